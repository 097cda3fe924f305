//! Bit patterns, and the fields that their letters define.

/// The bit positions of a field. The value's low bits fill the mask `low` from its least
/// significant bit, then `high`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BitField {
    pub low: u32,
    pub high: u32,
}

impl BitField {
    #[inline]
    pub fn mask(self) -> u32 {
        self.low | self.high
    }

    #[inline]
    pub fn width(self) -> u32 {
        self.mask().count_ones()
    }

    /// Calls `visit` with the mask and the lowest bit of each run of adjacent bits, in ascending
    /// order of significance within the value.
    #[inline]
    fn for_each_run(self, mut visit: impl FnMut(u32, u32)) {
        for mut mask in [self.low, self.high] {
            while mask != 0 {
                let start = mask.trailing_zeros();
                let run = mask & !mask.wrapping_add(1 << start);
                visit(run, start);
                mask ^= run;
            }
        }
    }

    /// Scatters `value` into the field's bit positions, discarding excess high bits.
    #[inline]
    pub fn deposit(self, mut value: u32) -> u32 {
        let mut bits = 0;
        self.for_each_run(|run, start| {
            bits |= value << start & run;
            value >>= (run >> start).trailing_ones();
        });
        bits
    }

    /// Like [`Self::deposit`], but returns `None` if `value` is wider than the field.
    #[inline]
    pub fn try_deposit(self, value: u32) -> Option<u32> {
        (value >> self.width() == 0).then(|| self.deposit(value))
    }

    /// Gathers the field's bits from `word`: the inverse of [`Self::deposit`].
    #[inline]
    pub fn extract(self, word: u32) -> u32 {
        let (mut value, mut width) = (0, 0);
        self.for_each_run(|run, start| {
            value |= (word & run) >> start << width;
            width += run.count_ones();
        });
        value
    }
}

/// A parsed bit pattern: one character for each bit, most significant first, with any spaces.
///
/// `0` and `1` are fixed bits. A lower-case letter marks the bits of a field, and the same letter
/// in upper case marks bits of that field that are more significant, wherever they are in the word.
pub struct BitPattern {
    /// The bit positions of each ASCII character.
    masks: [u32; 128],
    bit_count: u8,
}

impl BitPattern {
    /// Parses `text`, which is empty for a row without an encoding. Panics unless it has a whole
    /// number of halfwords.
    pub fn new(text: &str) -> BitPattern {
        let mut pattern = BitPattern { masks: [0; 128], bit_count: 0 };
        for letter in text.bytes().rev().filter(|&letter| letter != b' ') {
            pattern.masks[usize::from(letter)] |= 1 << pattern.bit_count;
            pattern.bit_count += 1;
        }
        assert!(matches!(pattern.bit_count, 0 | 16 | 32), "wrong bit count in pattern `{text}`");
        pattern
    }

    /// Returns the size of the instruction in bytes.
    pub fn get_size(&self) -> u8 {
        self.bit_count / 8
    }

    /// Returns the bit positions of exactly `character`.
    pub fn get_mask(&self, character: u8) -> u32 {
        self.masks[usize::from(character)]
    }

    /// Returns the field that the lower-case `letter` and its upper case mark.
    pub fn get_field(&self, letter: u8) -> BitField {
        BitField { low: self.get_mask(letter), high: self.get_mask(letter.to_ascii_uppercase()) }
    }
}
