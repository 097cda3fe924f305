//! Counting and reordering the bits of integers of any width.

use halfword_ir::{IntCond, Intrinsic, Op, Type, Value};

use super::{IntValue, KnownExtension};
use crate::legalize::builder::{Builder, ValueList};
use crate::legalize::{Libcall, Operation};

/// Bit counts. Each result is a word; `is_zero_defined` says whether it must be correct for an
/// input of 0.
impl Builder<'_> {
    pub fn expand_ctlz(&mut self, int: &IntValue, is_zero_defined: bool) -> Value {
        let words = self.extend_int(int, false).words;
        let count =
            self.combine_zero_counts(words.into_iter(), is_zero_defined, Builder::emit_word_ctlz);
        self.add_constant(count, int.top_word_bits().wrapping_sub(32))
    }

    pub fn expand_cttz(&mut self, int: &IntValue, is_zero_defined: bool) -> Value {
        let mut words = int.words.clone();
        let has_sentinel = is_zero_defined && int.top_word_bits() < 32;
        if has_sentinel {
            let sentinel = self.const_i32(1 << int.top_word_bits());
            words[int.words.len() - 1] = self.or(int.top_word(), sentinel);
        }
        self.combine_zero_counts(
            words.into_iter().rev(),
            is_zero_defined && !has_sentinel,
            Builder::emit_word_cttz,
        )
    }

    /// Counts the consecutive zero bits, starting from the last word that `words` yields.
    fn combine_zero_counts(
        &mut self,
        words: impl Iterator<Item = Value>,
        is_zero_defined: bool,
        count_word: fn(&mut Self, Value, bool) -> Value,
    ) -> Value {
        let count = words.fold(None, |previous_count, word| {
            let word_zeros = count_word(self, word, is_zero_defined && previous_count.is_none());
            let Some(previous_count) = previous_count else { return Some(word_zeros) };
            let previous_count = self.add_constant(previous_count, 32);
            Some(self.select(word, word_zeros, previous_count))
        });
        count.unwrap_or_else(|| self.const_i32(0))
    }

    fn emit_word_ctlz(&mut self, word: Value, is_zero_defined: bool) -> Value {
        if let Some(bits) = self.as_i32_constant(word) {
            return self.const_i32(bits.leading_zeros());
        }
        if self.legality.is_legal(Operation::CountLeadingZeros, Type::I32) {
            return self.emit_intrinsic(Intrinsic::Ctlz, &[word]);
        }
        if self.legality.prefers_libcall(Operation::CountLeadingZeros, Type::I32)
            && self.has_libcall(Libcall::CountLeadingZeros)
        {
            let count = self.emit_pure_libcall(
                Libcall::CountLeadingZeros,
                Type::I32,
                &[(Type::I32, &[word])],
            );
            let width = self.const_i32(32);
            return if is_zero_defined { self.select(word, count[0], width) } else { count[0] };
        }
        let smeared = [1, 2, 4, 8, 16].into_iter().fold(word, |bits, shift_count| {
            let lower = self.lshr(bits, shift_count);
            self.or(bits, lower)
        });
        let leading_mask = self.xor_constant(smeared, u32::MAX);
        self.emit_word_ctpop(leading_mask)
    }

    fn emit_word_cttz(&mut self, word: Value, is_zero_defined: bool) -> Value {
        if self.legality.is_legal(Operation::BitReverse, Type::I32)
            && self.legality.is_legal(Operation::CountLeadingZeros, Type::I32)
        {
            let reversed = self.emit_intrinsic(Intrinsic::BitReverse, &[word]);
            return self.emit_word_ctlz(reversed, is_zero_defined);
        }
        let uses_ctlz = self.legality.is_legal(Operation::CountLeadingZeros, Type::I32)
            || self.opt_level.prefers_size();
        let (isolated, top) = if uses_ctlz && !is_zero_defined {
            let negated = self.negate(word);
            (self.and(word, negated), 31)
        } else {
            let (decremented, inverted) =
                (self.add_constant(word, u32::MAX), self.xor_constant(word, u32::MAX));
            (self.and(decremented, inverted), 32)
        };
        if !uses_ctlz {
            return self.emit_word_ctpop(isolated);
        }
        let (top, leading_count) =
            (self.const_i32(top), self.emit_word_ctlz(isolated, is_zero_defined));
        self.sub(top, leading_count)
    }

    pub fn expand_ctpop(&mut self, int: &IntValue) -> Value {
        let zero = self.const_i32(0);
        self.extend_int(int, false).words.into_iter().fold(zero, |total, word| {
            let count = self.emit_word_ctpop(word);
            self.add(total, count)
        })
    }

    /// Sums neighbouring bits, pairs and nibbles in parallel, and then the bytes.
    fn emit_word_ctpop(&mut self, word: Value) -> Value {
        let used_bytes = 4 - (self.get_known_bits(word).leading_zeros() / 8).min(3);
        let splat_byte = |byte: u32| (byte * 0x0101_0101) >> (32 - 8 * used_bytes);
        let halved = self.lshr(word, 1);
        let odd = self.emit_mask(halved, splat_byte(0x55));
        let pairs = self.sub(word, odd);
        let upper = self.lshr(pairs, 2);
        let [even, odd] = [pairs, upper].map(|bits| self.emit_mask(bits, splat_byte(0x33)));
        let nibbles = self.add(even, odd);
        let upper = self.lshr(nibbles, 4);
        let sums = self.add(nibbles, upper);
        let bytes = self.emit_mask(sums, splat_byte(0x0f));
        if used_bytes == 1 {
            return bytes;
        }
        let total = self.mul_constant(bytes, 0x0101_0101);
        self.lshr(total, 24)
    }

    /// Compares the population count of `int` with `count`, 1 or 2, without computing it, if `cond`
    /// permits.
    pub fn simplify_ctpop_compare(
        &mut self,
        cond: IntCond,
        int: &IntValue,
        count: u64,
    ) -> Option<Value> {
        let (op, cond) = match (cond, count) {
            (IntCond::Ult, 2) => (Op::And, IntCond::Eq),
            (IntCond::Ugt, 1) => (Op::And, IntCond::Ne),
            (IntCond::Eq, 1) => (Op::Xor, IntCond::Ugt),
            (IntCond::Ne, 1) => (Op::Xor, IntCond::Ule),
            _ => return None,
        };
        let decremented = self.decrement(int);
        let combined = self.emit_bitwise(op, int, &decremented);
        Some(match op {
            Op::And => self.compare_with_zero(cond, &combined),
            _ => self.compare_ints(cond, &combined, &decremented),
        })
    }

    /// Converts the bit count `count` to an integer of `bits` bits.
    pub fn resize_bit_count(&mut self, count: Value, bits: u32) -> IntValue {
        self.resize_int(&IntValue::from_word(32, count), bits, false)
            .with_known_extension(KnownExtension::ZERO)
    }
}

/// Reversals.
impl Builder<'_> {
    pub fn swap_bytes(&mut self, int: &IntValue) -> IntValue {
        self.reverse_words(int, Builder::emit_word_bswap)
    }

    pub fn reverse_bits(&mut self, int: &IntValue) -> IntValue {
        self.reverse_words(int, Builder::emit_word_bitreverse)
    }

    fn reverse_words(
        &mut self,
        int: &IntValue,
        reverse_word: fn(&mut Self, Value) -> Value,
    ) -> IntValue {
        let words: ValueList =
            int.words.iter().rev().map(|&word| reverse_word(self, word)).collect();
        IntValue::new(int.bits, self.shift_words_by(Op::LShr, &words, 32 - int.top_word_bits()))
    }

    fn emit_word_bswap(&mut self, word: Value) -> Value {
        if self.legality.is_legal(Operation::ByteSwap, Type::I32) {
            return self.emit_intrinsic(Intrinsic::Bswap, &[word]);
        }
        let half = self.const_i32(16);
        let rotated = self.rotate_right(word, half);
        self.swap_adjacent_fields(rotated, 8, 0x00ff_00ff)
    }

    fn emit_word_bitreverse(&mut self, word: Value) -> Value {
        if self.legality.is_legal(Operation::BitReverse, Type::I32) {
            return self.emit_intrinsic(Intrinsic::BitReverse, &[word]);
        }
        let swapped = self.emit_word_bswap(word);
        let stages = [(4, 0x0f0f_0f0f), (2, 0x3333_3333), (1, 0x5555_5555)];
        stages
            .into_iter()
            .fold(swapped, |bits, (width, mask)| self.swap_adjacent_fields(bits, width, mask))
    }

    /// Swaps each field of `width` bits under `mask` with the field above it.
    fn swap_adjacent_fields(&mut self, word: Value, width: u32, mask: u32) -> Value {
        let (lower, upper) = (self.emit_mask(word, mask), self.lshr(word, width));
        let (shifted_left, shifted_right) = (self.shl(lower, width), self.emit_mask(upper, mask));
        self.or(shifted_left, shifted_right)
    }
}
