//! Integers of any width: constants, extension, and the operations that ignore unspecified bits.

use halfword_ir::{InstFlags, Op, Value};

use super::{IntValue, KnownExtension, PreferredExtension, word_count};
use crate::legalize::builder::{Builder, ValueList, low_mask};

/// Constants.
impl Builder<'_> {
    pub fn const_int(&mut self, bits: u32, value: u128) -> IntValue {
        IntValue::new(bits, self.const_words(value, word_count(bits)))
    }

    /// The constant of `bits` bits in which exactly the bits in the range `set` are 1.
    pub fn const_bit_range(&mut self, bits: u32, set: std::ops::Range<u32>) -> IntValue {
        let mask_below = |end: u32, index: u32| low_mask(end.saturating_sub(32 * index).min(32));
        let word =
            |index| self.const_i32(mask_below(set.end, index) & !mask_below(set.start, index));
        IntValue::new(bits, (0..bits.div_ceil(32)).map(word).collect())
    }

    /// The minimum and maximum integers of `bits` bits.
    pub fn get_min_max_constants(&mut self, bits: u32, signed: bool) -> (IntValue, IntValue) {
        let magnitude = bits - u32::from(signed);
        (self.const_bit_range(bits, magnitude..bits), self.const_bit_range(bits, 0..magnitude))
    }

    /// The value of a constant of at most 32 bits, zero-extended.
    pub fn as_small_constant(&self, int: &IntValue) -> Option<u32> {
        let word = self.as_i32_constant(int.low_word()).filter(|_| int.bits <= 32)?;
        Some(word & low_mask(int.bits))
    }
}

/// Extension.
impl Builder<'_> {
    #[inline]
    pub fn is_extended(&self, int: &IntValue, signed: bool) -> bool {
        int.known_extension.contains(KnownExtension::from_signedness(signed))
            || self.get_known_bits(int.top_word()).is_extended(int.top_word_bits(), signed)
    }

    /// Whether extending takes no instruction.
    pub fn is_extension_free(&self, int: &IntValue, signed: bool) -> bool {
        self.is_extended(int, signed) || self.as_i32_constant(int.top_word()).is_some()
    }

    /// The extensions that the top word of `int` is known to have.
    pub fn get_known_extension(&self, int: &IntValue) -> KnownExtension {
        let signednesses =
            [false, true].into_iter().filter(|&signed| self.is_extended(int, signed));
        signednesses.map(KnownExtension::from_signedness).collect()
    }

    /// Returns `int` with its top word sign- or zero-extended.
    #[inline]
    pub fn extend_int(&mut self, int: &IntValue, signed: bool) -> IntValue {
        let mut extended = int.clone();
        if !self.is_extended(int, signed) {
            extended.words[int.words.len() - 1] =
                self.extend_in_reg(int.top_word(), int.top_word_bits(), signed);
            extended.known_extension = KnownExtension::empty();
        }
        extended
    }

    /// Returns `int`, extended if that takes no instruction.
    fn extend_if_free(&mut self, int: &IntValue, signed: bool) -> IntValue {
        if self.is_extension_free(int, signed) { self.extend_int(int, signed) } else { int.clone() }
    }

    /// Zero-extends the `i1` value `int` to a word.
    pub fn emit_boolean(&mut self, int: &IntValue) -> Value {
        self.extend_int(int, false).low_word()
    }

    /// Truncates or extends `int` to `bits` bits.
    pub fn resize_int(&mut self, int: &IntValue, bits: u32, signed: bool) -> IntValue {
        if bits == int.bits {
            return int.clone();
        }
        if bits < int.bits {
            return IntValue::new(bits, int.words[..word_count(bits)].into());
        }
        let extended = self.extend_int(int, signed);
        let known_extension = if signed { KnownExtension::SIGN } else { KnownExtension::all() };
        IntValue::new(bits, self.resize_words(&extended.words, word_count(bits), signed))
            .with_known_extension(known_extension)
    }

    /// Whether to sign-extend `left` and `right`, where either extension is correct.
    pub fn is_sign_extension_cheaper(&self, left: &IntValue, right: &IntValue) -> bool {
        let count_free = |signed| {
            u8::from(self.is_extension_free(left, signed))
                + u8::from(self.is_extension_free(right, signed))
        };
        count_free(true) > count_free(false)
    }
}

/// Arithmetic and logic.
impl Builder<'_> {
    /// `Add`, `Sub` or `Mul`, which wrap.
    pub fn emit_wrapping_op(&mut self, op: Op, left: &IntValue, right: &IntValue) -> IntValue {
        self.emit_arithmetic(op, left, right, InstFlags::empty(), PreferredExtension::None)
    }

    /// `Add`, `Sub` or `Mul`. With a no-wrap flag, extended operands give an extended result.
    pub fn emit_arithmetic(
        &mut self,
        op: Op,
        left: &IntValue,
        right: &IntValue,
        flags: InstFlags,
        preferred_extension: PreferredExtension,
    ) -> IntValue {
        if left.bits == 32 {
            return IntValue::from_word(
                32,
                self.emit_word_arithmetic(op, left.low_word(), right.low_word()),
            );
        }
        let stays_extended = |signed| {
            flags.contains(get_no_wrap_flag(signed))
                && self.is_extension_free(left, signed)
                && self.is_extension_free(right, signed)
        };
        let signed = !stays_extended(false)
            || (preferred_extension == PreferredExtension::Sign && stays_extended(true));
        let known_extension = if stays_extended(signed) {
            KnownExtension::from_signedness(signed)
        } else {
            KnownExtension::empty()
        };
        let (left, right) = (self.extend_if_free(left, signed), self.extend_if_free(right, signed));
        let words = match op {
            _ if left.bits < 32 => ValueList::from_slice(&[self.emit_word_arithmetic(
                op,
                left.low_word(),
                right.low_word(),
            )]),
            Op::Add => self.add_words(&left.words, &right.words),
            Op::Sub => self.sub_words(&left.words, &right.words),
            _ => self.multiply_words(&left.words, &right.words),
        };
        IntValue::new(left.bits, words).with_known_extension(known_extension)
    }

    fn emit_word_arithmetic(&mut self, op: Op, left: Value, right: Value) -> Value {
        match op {
            Op::Add => self.add(left, right),
            Op::Sub => self.sub(left, right),
            _ => self.mul(left, right),
        }
    }

    pub fn decrement(&mut self, int: &IntValue) -> IntValue {
        let all_ones = self.const_bit_range(int.bits, 0..int.bits);
        self.emit_wrapping_op(Op::Add, int, &all_ones)
    }

    pub fn invert(&mut self, int: &IntValue) -> IntValue {
        let all_ones = self.const_bit_range(int.bits, 0..int.bits);
        self.emit_bitwise(Op::Xor, int, &all_ones)
    }

    /// `And`, `Or` or `Xor`.
    pub fn emit_bitwise(&mut self, op: Op, left: &IntValue, right: &IntValue) -> IntValue {
        self.emit_bitwise_with_hint(op, left, right, PreferredExtension::None)
    }

    /// `And`, `Or` or `Xor`. A constant `right` is extended according to `preferred_extension` and
    /// to the cost of the immediate.
    pub fn emit_bitwise_with_hint(
        &mut self,
        op: Op,
        left: &IntValue,
        right: &IntValue,
        preferred_extension: PreferredExtension,
    ) -> IntValue {
        if left.top_word_bits() == 32 {
            return IntValue::new(left.bits, self.emit_logic_words(op, &left.words, &right.words));
        }
        let Some(constant) = self.as_i32_constant(right.top_word()) else {
            return self.emit_bitwise_unchanged(op, left, right);
        };
        let inverse = !constant & low_mask(left.top_word_bits());
        let signed = match (op, preferred_extension) {
            _ if left.bits == 1 => false,
            (_, PreferredExtension::Sign) => self.is_extended(left, true),
            (Op::Xor, _) => {
                inverse == 0
                    && (preferred_extension == PreferredExtension::None
                        || !self.is_extended(left, false))
            }
            // Clearing a few bits takes a smaller constant than keeping many.
            (Op::And, _) => {
                left.top_word_bits() > 8
                    && inverse.count_ones() <= 4
                    && (preferred_extension == PreferredExtension::None
                        || self.is_extended(left, false))
            }
            _ => false,
        };
        let right = self.extend_int(right, signed);
        self.emit_bitwise_unchanged(op, left, &right)
    }

    fn emit_bitwise_unchanged(&mut self, op: Op, left: &IntValue, right: &IntValue) -> IntValue {
        let (a, b) = (self.get_known_extension(left), self.get_known_extension(right));
        let known_extension =
            if op == Op::And { a & b | (a | b) & KnownExtension::ZERO } else { a & b };
        IntValue::new(left.bits, self.emit_logic_words(op, &left.words, &right.words))
            .with_known_extension(known_extension)
    }

    pub fn select_int(
        &mut self,
        condition: Value,
        true_value: &IntValue,
        false_value: &IntValue,
    ) -> IntValue {
        self.select_int_with_hint(condition, true_value, false_value, PreferredExtension::None)
    }

    /// Selects between integers, extending constant arms according to `preferred_extension`.
    pub fn select_int_with_hint(
        &mut self,
        condition: Value,
        true_value: &IntValue,
        false_value: &IntValue,
        preferred_extension: PreferredExtension,
    ) -> IntValue {
        let (true_value, false_value) = match preferred_extension {
            PreferredExtension::None => (true_value.clone(), false_value.clone()),
            _ => {
                let signed = preferred_extension == PreferredExtension::Sign
                    || self.is_sign_extension_cheaper(true_value, false_value);
                (self.extend_if_free(true_value, signed), self.extend_if_free(false_value, signed))
            }
        };
        let known_extension =
            self.get_known_extension(&true_value) & self.get_known_extension(&false_value);
        IntValue::new(
            true_value.bits,
            self.select_words(condition, &true_value.words, &false_value.words),
        )
        .with_known_extension(known_extension)
    }

    /// Selects between `i1` values. With a constant arm, this becomes `And` or `Or`.
    pub fn select_i1(
        &mut self,
        condition: &IntValue,
        true_value: &IntValue,
        false_value: &IntValue,
    ) -> IntValue {
        // The unselected arm may be poison, so its known extension cannot be propagated.
        let drop_known_extension = |int: &IntValue| IntValue::new(1, int.words.clone());
        let (op, inverted, other) =
            match (self.as_small_constant(true_value), self.as_small_constant(false_value)) {
                (_, Some(0)) => (Op::And, false, true_value),
                (Some(1), _) => (Op::Or, false, false_value),
                (Some(_), _) => (Op::And, true, false_value),
                (_, Some(_)) => (Op::Or, true, true_value),
                (None, None) => {
                    let condition = self.emit_boolean(condition);
                    return self.select_int(condition, true_value, false_value);
                }
            };
        let condition = if inverted { self.invert(condition) } else { condition.clone() };
        self.emit_bitwise(op, &condition, &drop_known_extension(other))
    }

    pub fn emit_abs(&mut self, int: &IntValue) -> IntValue {
        let words = self.extend_int(int, true).words;
        let magnitude = match words[..] {
            [word] if self.get_known_bits(word).is_non_negative() => words,
            [word] => {
                ValueList::from_slice(&[self.emit_intrinsic(halfword_ir::Intrinsic::Abs, &[word])])
            }
            _ => {
                let sign = self.emit_extension_word(&words, true);
                self.negate_by_sign_mask(&words, sign)
            }
        };
        IntValue::new(int.bits, magnitude).with_known_extension(KnownExtension::ZERO)
    }
}

/// The flag that rules out signed or unsigned wrapping.
pub fn get_no_wrap_flag(signed: bool) -> InstFlags {
    if signed { InstFlags::NO_SIGNED_WRAP } else { InstFlags::NO_UNSIGNED_WRAP }
}
