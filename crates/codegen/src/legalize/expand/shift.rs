//! Shifts, funnel shifts and bit fields of integers of any width.

use halfword_ir::{InstFlags, IntCond, Op, Type, Value};

use super::integer::get_no_wrap_flag;
use super::{DivisionResult, IntValue, KnownExtension, word_count};
use crate::OptLevel;
use crate::legalize::builder::{Builder, ValueList, low_mask};
use crate::legalize::{Libcall, Operation};

impl Builder<'_> {
    /// `Shl`, `LShr` or `AShr`. An amount of the width or more gives an unspecified result.
    pub fn shift_int(
        &mut self,
        op: Op,
        int: &IntValue,
        amount: Value,
        flags: InstFlags,
    ) -> IntValue {
        if op == Op::Shl {
            let preserved = [false, true].into_iter();
            let preserved = preserved.filter(|&sign| {
                flags.contains(get_no_wrap_flag(sign)) && self.is_extended(int, sign)
            });
            let known_extension = preserved.map(KnownExtension::from_signedness).collect();
            return IntValue::new(int.bits, self.shift_words(op, &int.words, amount))
                .with_known_extension(known_extension);
        }
        let signed = op == Op::AShr;
        let shifted =
            match self.as_i32_constant(amount).map(|shift_count| shift_count.min(int.bits - 1)) {
                // This form is one bit-field extraction, or two shifts.
                Some(shift_count) if int.bits < 32 && !self.is_extended(int, signed) => {
                    let shifted_left = self.shl(int.low_word(), 32 - int.bits);
                    IntValue::from_word(
                        int.bits,
                        self.shift_by_constant(op, shifted_left, 32 - int.bits + shift_count),
                    )
                }
                _ => {
                    let words = self.extend_int(int, signed).words;
                    IntValue::new(int.bits, self.shift_words(op, &words, amount))
                }
            };
        shifted.with_known_extension(KnownExtension::from_signedness(signed))
    }

    pub fn shift_int_by(&mut self, op: Op, int: &IntValue, shift_count: u32) -> IntValue {
        let amount = self.const_i32(shift_count);
        self.shift_int(op, int, amount, InstFlags::empty())
    }

    /// Converts `amount` to a word that can be used as a shift amount.
    pub fn emit_shift_amount(&mut self, amount: &IntValue) -> Value {
        if amount.bits < 32 { self.extend_int(amount, false).low_word() } else { amount.low_word() }
    }

    fn shift_words(&mut self, op: Op, words: &[Value], amount: Value) -> ValueList {
        match (words, self.as_i32_constant(amount)) {
            (&[word], _) => ValueList::from_slice(&[self.shift(op, word, amount)]),
            (_, Some(shift_count)) => self.shift_words_by(op, words, shift_count),
            (&[low, high], None) => self.shift_pair(op, low, high, amount),
            _ => self.expand_barrel_shift(op, words, amount),
        }
    }

    pub fn shift_words_by(&mut self, op: Op, words: &[Value], shift_count: u32) -> ValueList {
        let count = words.len();
        let shift_count = shift_count.min(32 * count as u32 - 1);
        if op == Op::Shl {
            if shift_count == 1
                && count == 2
                && words.iter().all(|&word| self.as_i32_constant(word).is_none())
            {
                return self.add_words(words, words);
            }
            let mut padded = self.const_words(0, count);
            padded.extend_from_slice(words);
            return self.extract_bits(&padded, 32 * count as u32 - shift_count, count, false);
        }
        let signed = op == Op::AShr;
        let significant = self.count_significant_words(words, signed);
        self.extract_bits(&words[..significant], shift_count, count, signed)
    }

    /// Extracts `count` words starting at bit `offset` of `words`, which are sign- or zero-extended
    /// as needed.
    pub fn extract_bits(
        &mut self,
        words: &[Value],
        offset: u32,
        count: usize,
        signed: bool,
    ) -> ValueList {
        let (first, shift_count) = (offset as usize / 32, offset % 32);
        let word = |index: usize| match (words.get(index), words.get(index + 1)) {
            (Some(&low), Some(&high)) => {
                let (low, high) = (self.lshr(low, shift_count), self.shl(high, 32 - shift_count));
                self.or(low, high)
            }
            (Some(&top), None) => {
                self.shift_by_constant(if signed { Op::AShr } else { Op::LShr }, top, shift_count)
            }
            (None, _) => self.emit_extension_word(words, signed),
        };
        (first..first + count).map(word).collect()
    }

    /// Inserts `int` at bit `offset` of `words`, which must be zero in those bits.
    pub fn insert_bits(&mut self, words: &mut [Value], offset: u32, int: &IntValue) {
        let (first, shift_count) = (offset as usize / 32, offset % 32);
        let last = word_count(offset + int.bits) - 1;
        for (index, word) in (first..).zip(self.extend_int(int, false).words) {
            let low = self.shl(word, shift_count);
            words[index] = self.or(words[index], low);
            if index < last {
                let high = self.lshr(word, 32 - shift_count);
                words[index + 1] = self.or(words[index + 1], high);
            }
        }
    }

    fn shift_pair(&mut self, op: Op, low: Value, high: Value, amount: Value) -> ValueList {
        let known = self.get_known_bits(amount);
        let libcall = match op {
            Op::Shl => Libcall::ShiftLeft64,
            _ => Libcall::ShiftRight64 { signed: op == Op::AShr },
        };
        if known.ones & 32 != 0 {
            return self.expand_barrel_shift(op, &[low, high], amount);
        }
        let is_below_32 = known.zeros & 32 != 0;
        let is_expansion_large = !self.legality.is_legal(Operation::LongShift, Type::I32)
            || (op == Op::AShr && !self.legality.cheap_select);
        let prefers_call = self.opt_level == OptLevel::MinSize
            || (self.opt_level.prefers_size() && is_expansion_large);
        if prefers_call && !is_below_32 && self.has_libcall(libcall) {
            let arguments = [(Type::I64, &[low, high][..]), (Type::I32, &[amount])];
            return self.emit_pure_libcall(libcall, Type::I64, &arguments);
        }
        if !self.legality.is_legal(Operation::LongShift, Type::I32) {
            return self.expand_barrel_shift(op, &[low, high], amount);
        }

        // Bits cross from `source_word` into `destination_word`.
        let (source_word, destination_word, forward_op, reverse_op) = match op {
            Op::Shl => (low, high, Op::Shl, Op::LShr),
            _ => (high, low, Op::LShr, Op::Shl),
        };
        let width = self.const_i32(32);
        let complement = self.sub(width, amount);
        let shifted_destination = self.long_shift(forward_op, destination_word, amount);
        let carried_bits = self.long_shift(reverse_op, source_word, complement);
        let small_shift_result = self.or(shifted_destination, carried_bits);
        let excess = self.add_constant(amount, 32u32.wrapping_neg());
        let (new_destination, new_source) = if is_below_32 {
            (small_shift_result, self.shift(op, source_word, amount))
        } else if op == Op::AShr {
            let limit = self.const_i32(31);
            let is_large_shift = self.compare_constant(IntCond::Sge, excess, 0);
            // A minimum may become a branch where a select on a sign does not.
            let clamped = match self.legality.cheap_select {
                true => self.emit_min_max(IntCond::Ult, amount, limit),
                false => self.select(is_large_shift, limit, amount),
            };
            let new_source = self.shift(op, source_word, clamped);
            let large_shift_result = self.shift(op, source_word, excess);
            (self.select(is_large_shift, large_shift_result, small_shift_result), new_source)
        } else {
            let large_shift_result = self.long_shift(forward_op, source_word, excess);
            (
                self.or(small_shift_result, large_shift_result),
                self.long_shift(forward_op, source_word, amount),
            )
        };
        ValueList::from_slice(&if op == Op::Shl {
            [new_source, new_destination]
        } else {
            [new_destination, new_source]
        })
    }

    /// Shifts by whole words for each bit of `amount` above the low five, and then by `amount %
    /// 32`.
    fn expand_barrel_shift(&mut self, op: Op, words: &[Value], amount: Value) -> ValueList {
        let mut words = ValueList::from_slice(words);
        for stage in 0..words.len().next_power_of_two().ilog2() {
            let moved = self.shift_words_by(op, &words, 32 << stage);
            let applies = self.emit_mask(amount, 32 << stage);
            words = self.select_words(applies, &moved, &words);
        }
        let shift_count = self.emit_mask(amount, 31);
        let top = words.len() - 1;
        let word = |index: usize| match op {
            Op::Shl if index > 0 => {
                self.funnel_shift_word(op, words[index], words[index - 1], shift_count)
            }
            Op::LShr | Op::AShr if index < top => {
                self.funnel_shift_word(Op::LShr, words[index], words[index + 1], shift_count)
            }
            _ => self.shift(op, words[index], shift_count),
        };
        (0..=top).map(word).collect()
    }

    /// Shifts `word` by `shift_count`, which is below 32, shifting in the bits of `adjacent`.
    fn funnel_shift_word(
        &mut self,
        op: Op,
        word: Value,
        adjacent: Value,
        shift_count: Value,
    ) -> Value {
        let reverse_op = if op == Op::Shl { Op::LShr } else { Op::Shl };
        let shifted_in_bits = if self.legality.is_legal(Operation::LongShift, Type::I32) {
            let width = self.const_i32(32);
            let complement = self.sub(width, shift_count);
            self.long_shift(reverse_op, adjacent, complement)
        } else {
            let (shifted_by_one, remaining_count) = (
                self.shift_by_constant(reverse_op, adjacent, 1),
                self.xor_constant(shift_count, 31),
            );
            self.shift(reverse_op, shifted_by_one, remaining_count)
        };
        let shifted = self.shift(op, word, shift_count);
        self.or(shifted, shifted_in_bits)
    }

    /// The high half of the concatenation `high:low` shifted left, or its low half shifted right.
    pub fn funnel_shift(
        &mut self,
        op: Op,
        high: &IntValue,
        low: &IntValue,
        amount: &IntValue,
    ) -> IntValue {
        let bits = high.bits;
        if bits == 32 && high.words == low.words {
            let amount =
                if op == Op::Shl { self.negate(amount.low_word()) } else { amount.low_word() };
            return IntValue::from_word(32, self.rotate_right(high.low_word(), amount));
        }
        let shift_count = if bits.is_power_of_two() {
            self.emit_mask(amount.low_word(), low_mask(bits.ilog2()))
        } else {
            let width = self.const_int(bits, bits.into());
            let remainder = self.divide(DivisionResult::Remainder, amount, &width, false);
            self.emit_shift_amount(&remainder)
        };
        let (primary, adjacent, reverse_op) =
            if op == Op::Shl { (high, low, Op::LShr) } else { (low, high, Op::Shl) };
        let shifted_in_bits = match self.as_i32_constant(shift_count) {
            Some(0) => return primary.clone(),
            Some(shift_count) if bits.is_multiple_of(32) => {
                let offset = if op == Op::Shl { bits - shift_count } else { shift_count };
                let joined = [&low.words[..], &high.words[..]].concat();
                return IntValue::new(
                    bits,
                    self.extract_bits(&joined, offset, word_count(bits), false),
                );
            }
            Some(shift_count) => self.shift_int_by(reverse_op, adjacent, bits - shift_count),
            None if bits == 32 => {
                return IntValue::from_word(
                    32,
                    self.funnel_shift_word(
                        op,
                        primary.low_word(),
                        adjacent.low_word(),
                        shift_count,
                    ),
                );
            }
            None => {
                let (shifted_by_one, max_count) =
                    (self.shift_int_by(reverse_op, adjacent, 1), self.const_i32(bits - 1));
                let remaining_count = self.sub(max_count, shift_count);
                self.shift_int(reverse_op, &shifted_by_one, remaining_count, InstFlags::empty())
            }
        };
        let shifted = self.shift_int(op, primary, shift_count, InstFlags::empty());
        self.emit_bitwise(Op::Or, &shifted, &shifted_in_bits)
    }
}
