//! Comparisons of integers of any width, and the operations built from them.

use halfword_ir::{IntCond, Op, Type, Value};

use super::multiword::MAX_CHAIN_WORDS;
use super::{IntValue, KnownExtension};
use crate::legalize::builder::{Builder, low_mask};

fn to_unsigned(cond: IntCond) -> IntCond {
    match cond {
        IntCond::Slt => IntCond::Ult,
        IntCond::Sle => IntCond::Ule,
        IntCond::Sgt => IntCond::Ugt,
        IntCond::Sge => IntCond::Uge,
        other => other,
    }
}

impl Builder<'_> {
    /// 1 if the condition holds, else 0.
    pub fn compare_ints(&mut self, cond: IntCond, left: &IntValue, right: &IntValue) -> Value {
        if left.bits == 32 {
            return self.compare(cond, left.low_word(), right.low_word());
        }
        if let Some(constant) = self.as_small_constant(right)
            && let Some(result) = self.compare_without_extending(cond, left, constant)
        {
            return result;
        }
        // Sign-extension also preserves the unsigned order.
        let signed = cond.is_signed() || self.is_sign_extension_cheaper(left, right);
        let (left, right) = (self.extend_int(left, signed), self.extend_int(right, signed));
        self.compare_words(cond, &left.words, &right.words)
    }

    pub fn compare_with_zero(&mut self, cond: IntCond, int: &IntValue) -> Value {
        let zero = self.const_int(int.bits, 0);
        self.compare_ints(cond, int, &zero)
    }

    /// Sign tests and range checks of a narrow integer that is not extended.
    fn compare_without_extending(
        &mut self,
        cond: IntCond,
        int: &IntValue,
        bound: u32,
    ) -> Option<Value> {
        let (word, all_ones) = (int.low_word(), low_mask(int.bits));
        let is_sign_test =
            (cond, bound) == (IntCond::Slt, 0) || (cond, bound) == (IntCond::Sgt, all_ones);
        if is_sign_test && !self.is_extended(int, true) {
            let shifted_left = self.shl(word, 32 - int.bits);
            let cond = if cond == IntCond::Slt { cond } else { IntCond::Sge };
            return Some(self.compare_constant(cond, shifted_left, 0));
        }

        // The sum is below a bound if its operand is in a range, which may wrap around.
        let (operand, addend) = self.match_local_constant_rhs(word, Op::Add)?;
        if self.is_extended(int, false)
            || !self.get_known_bits(operand).is_extended(int.bits, false)
        {
            return None;
        }
        let (cond, length) = match cond {
            IntCond::Ult => (cond, bound),
            IntCond::Ugt => (IntCond::Uge, bound + 1),
            _ => return None,
        };
        let (start, modulus) = (addend.wrapping_neg() & all_ones, all_ones + 1);
        let (cond, start, length) = match (start + length).checked_sub(modulus + 1) {
            None => (cond, start, length),
            Some(last) => (cond.inverse(), last + 1, modulus - length),
        };
        let distance = self.add_constant(operand, start.wrapping_neg());
        Some(self.compare_constant(cond, distance, length))
    }

    pub fn compare_words(&mut self, cond: IntCond, left: &[Value], right: &[Value]) -> Value {
        if left.len() > 1 && self.as_constant(left).is_some() && self.as_constant(right).is_none() {
            return self.compare_words(cond.swapped(), right, left);
        }
        let length = |signed| {
            self.count_significant_words(left, signed)
                .max(self.count_significant_words(right, signed))
        };
        let (cond, length) = match (length(false), length(true)) {
            (unsigned_length, signed_length)
                if unsigned_length < left.len() && unsigned_length <= signed_length =>
            {
                (to_unsigned(cond), unsigned_length)
            }
            (_, length) => (cond, length),
        };
        // Low words in which `right` is 0, or all ones, depending on `cond`, cannot affect the
        // result.
        let neutral = match to_unsigned(cond) {
            IntCond::Ult | IntCond::Uge => Some(0),
            IntCond::Ule | IntCond::Ugt => Some(u32::MAX),
            _ => None,
        };
        let is_neutral =
            |&&word: &&Value| neutral.is_some() && self.as_i32_constant(word) == neutral;
        let first = right[..length - 1].iter().take_while(is_neutral).count();
        let (left, right) = (&left[first..length], &right[first..length]);
        match left.len() {
            1 => self.compare(cond, left[0], right[0]),
            _ if cond.is_equality() => self.emit_equality_compare(cond, left, right),
            _ => self.emit_ordering_compare(cond, left, right),
        }
    }

    fn emit_equality_compare(&mut self, cond: IntCond, left: &[Value], right: &[Value]) -> Value {
        if right.iter().all(|&word| self.as_i32_constant(word) == Some(u32::MAX)) {
            let common = left[1..].iter().fold(left[0], |bits, &word| self.and(bits, word));
            return self.compare_constant(cond, common, u32::MAX);
        }
        let differences = self.emit_logic_words(Op::Xor, left, right);
        let any_difference = self.or_reduce(&differences);
        self.compare_constant(cond, any_difference, 0)
    }

    /// Compares in groups of [`MAX_CHAIN_WORDS`] words. The most significant unequal group
    /// determines the result.
    fn emit_ordering_compare(&mut self, cond: IntCond, left: &[Value], right: &[Value]) -> Value {
        let groups = left.chunks(MAX_CHAIN_WORDS).zip(right.chunks(MAX_CHAIN_WORDS));
        let (top, mut result) = (groups.len() - 1, left[0]);
        for (index, (left, right)) in groups.enumerate() {
            let cond = if index == top { cond } else { to_unsigned(cond) };
            let order = match (left, right) {
                (&[left], &[right]) => self.compare(cond, left, right),
                _ => self.emit_pure(Op::CompareMultiword(cond), Type::I32, &[left, right].concat()),
            };
            result = if index == 0 {
                order
            } else {
                let differ = self.emit_equality_compare(IntCond::Ne, left, right);
                self.select(differ, order, result)
            };
        }
        result
    }

    /// The minimum or maximum: `left` if the strict comparison `select_left_cond` holds, else
    /// `right`.
    pub fn emit_int_min_max(
        &mut self,
        select_left_cond: IntCond,
        left: &IntValue,
        right: &IntValue,
    ) -> IntValue {
        let signed = select_left_cond.is_signed() || self.is_sign_extension_cheaper(left, right);
        let (left, right) = (self.extend_int(left, signed), self.extend_int(right, signed));
        let result = if left.bits <= 32 {
            IntValue::from_word(
                left.bits,
                self.emit_min_max(select_left_cond, left.low_word(), right.low_word()),
            )
        } else {
            let selects_left = self.compare_words(select_left_cond, &left.words, &right.words);
            IntValue::new(left.bits, self.select_words(selects_left, &left.words, &right.words))
        };
        result.with_known_extension(KnownExtension::from_signedness(signed))
    }

    /// -1, 0 or 1 in `bits` bits, as `left` is less than, equal to or greater than `right`.
    pub fn emit_three_way_compare(
        &mut self,
        left: &IntValue,
        right: &IntValue,
        signed: bool,
        bits: u32,
    ) -> IntValue {
        let greater = if signed { IntCond::Sgt } else { IntCond::Ugt };
        let is_greater = self.compare_ints(greater, left, right);
        let is_less = self.compare_ints(greater.swapped(), left, right);
        let order = IntValue::from_word(2, self.sub(is_greater, is_less))
            .with_known_extension(KnownExtension::SIGN);
        self.resize_int(&order, bits, true)
    }
}
