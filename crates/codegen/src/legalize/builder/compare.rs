//! Comparisons and selects of words.

use halfword_ir::{InstFlags, IntCond, Intrinsic, KnownBits, Op, Type, Value};

use super::Builder;

/// The result of the comparison `cond`, if the known bits `left` and `right` determine it.
fn fold_by_known_bits(cond: IntCond, left: KnownBits, right: KnownBits) -> Option<bool> {
    let get_range = |known: KnownBits| -> (i64, i64) {
        if cond.is_signed() {
            (known.signed_min().into(), known.signed_max().into())
        } else {
            (known.unsigned_min().into(), known.unsigned_max().into())
        }
    };
    let is_less = |left, right| match (get_range(left), get_range(right)) {
        ((_, left_max), (right_min, _)) if left_max < right_min => Some(true),
        ((left_min, _), (_, right_max)) if left_min >= right_max => Some(false),
        _ => None,
    };
    match cond {
        IntCond::Eq | IntCond::Ne => {
            let differ = left.ones & right.zeros | left.zeros & right.ones != 0;
            let both_constant = left.as_constant().is_some() && right.as_constant().is_some();
            (differ || both_constant).then_some(differ == (cond == IntCond::Ne))
        }
        IntCond::Ult | IntCond::Slt => is_less(left, right),
        IntCond::Ugt | IntCond::Sgt => is_less(right, left),
        IntCond::Uge | IntCond::Sge => is_less(left, right).map(|holds| !holds),
        IntCond::Ule | IntCond::Sle => is_less(right, left).map(|holds| !holds),
    }
}

impl Builder<'_> {
    pub fn compare(&mut self, cond: IntCond, left: Value, right: Value) -> Value {
        if left == right {
            let zero = KnownBits::constant(0);
            return self.const_i32((fold_by_known_bits(cond, zero, zero) == Some(true)).into());
        }
        if let Some(holds) =
            fold_by_known_bits(cond, self.get_known_bits(left), self.get_known_bits(right))
        {
            return self.const_i32(holds.into());
        }
        match (self.as_i32_constant(left), self.as_i32_constant(right)) {
            (_, Some(constant)) => self.simplify_constant_compare(cond, left, constant),
            (Some(constant), _) => self.simplify_constant_compare(cond.swapped(), right, constant),
            _ => self.emit_pure(Op::ICmp(cond), Type::I32, &[left, right]),
        }
    }

    pub fn compare_constant(&mut self, cond: IntCond, left: Value, right: u32) -> Value {
        let right = self.const_i32(right);
        self.compare(cond, left, right)
    }

    fn simplify_constant_compare(&mut self, cond: IntCond, value: Value, constant: u32) -> Value {
        let known = self.get_known_bits(value);
        let (cond, constant) = match (cond, constant) {
            (IntCond::Ult, 1) | (IntCond::Ule, 0) => (IntCond::Eq, 0),
            (IntCond::Uge, 1) | (IntCond::Ugt, 0) => (IntCond::Ne, 0),
            (IntCond::Eq | IntCond::Ne, bit)
                if bit.is_power_of_two() && bit == known.unsigned_max() =>
            {
                (cond.inverse(), 0)
            }
            other => other,
        };
        if cond.is_equality() && constant == 0 {
            match (cond, self.function.get_op_and_operands(value)) {
                (IntCond::Ne, _) if known.is_boolean() => return value,
                (_, (Op::Xor, &[left, right])) if self.is_local(value) => {
                    return self.compare(cond, left, right);
                }
                _ => {}
            }
            if cond == IntCond::Eq
                && let Some(inverse) = self.invert_compare(value)
            {
                return inverse;
            }
        }
        self.emit_with_constant_rhs(Op::ICmp(cond), value, constant)
    }

    /// The inverse comparison, if `value` is an invertible comparison.
    pub(super) fn invert_compare(&mut self, value: Value) -> Option<Value> {
        let flags = self.function.inst(value).flags;
        let op = match self.function.op(value) {
            Op::ICmp(cond) => Op::ICmp(cond.inverse()),
            Op::CompareMultiword(cond) => Op::CompareMultiword(cond.inverse()),
            Op::FCmp(cond) if !flags.contains(InstFlags::STRICT) => Op::FCmp(cond.complement()),
            _ => return None,
        };
        let operands = super::ValueList::from_slice(self.function.operands(value));
        Some(self.emit_pure_with_flags(op, Type::I32, &operands, flags))
    }

    /// Strips a Boolean negation from `condition`. Returns the operand and whether there was one.
    pub(super) fn strip_not(&self, condition: Value) -> (Value, bool) {
        match self.match_constant_rhs(condition, Op::Xor) {
            Some((inner, 1)) if self.get_known_bits(inner).is_boolean() => (inner, true),
            _ => (condition, false),
        }
    }

    /// Whether `condition` is non-zero, if its known bits determine that.
    pub fn evaluate_condition(&self, condition: Value) -> Option<bool> {
        let known = self.get_known_bits(condition);
        (known.ones != 0 || known.unsigned_max() == 0).then_some(known.ones != 0)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        if let Some(holds) = self.evaluate_condition(condition) {
            return if holds { if_true } else { if_false };
        }
        if if_true == if_false || self.is_undef(if_false) {
            return if_true;
        }
        if self.is_undef(if_true) {
            return if_false;
        }
        let (condition, negated) = self.strip_not(condition);
        let (if_true, if_false) = if negated { (if_false, if_true) } else { (if_true, if_false) };
        self.select_by_arithmetic(condition, if_true, if_false).unwrap_or_else(|| {
            self.emit_pure(Op::Select, self.function.ty(if_true), &[condition, if_true, if_false])
        })
    }

    /// Replaces a select by shifts and logic, if it is a sign test with a zero arm, or converts a
    /// Boolean to 0 and 1.
    fn select_by_arithmetic(
        &mut self,
        condition: Value,
        true_value: Value,
        false_value: Value,
    ) -> Option<Value> {
        let sign_test = match self.function.get_op_and_operands(condition) {
            (Op::ICmp(cond), &[tested, bound]) => match (cond, self.as_i32_constant(bound)) {
                (IntCond::Slt, Some(0)) => Some((tested, true_value, false_value)),
                (IntCond::Sgt, Some(u32::MAX)) => Some((tested, false_value, true_value)),
                _ => None,
            },
            _ => None,
        };
        if let Some((tested, if_negative, if_non_negative)) = sign_test
            && self.is_zero(if_non_negative)
        {
            if self.as_i32_constant(if_negative) == Some(1) {
                return Some(self.lshr(tested, 31));
            }
            let sign = self.ashr(tested, 31);
            return Some(self.and(if_negative, sign));
        }
        if !self.get_known_bits(condition).is_boolean() {
            return None;
        }
        match (self.as_i32_constant(true_value)?, self.as_i32_constant(false_value)?) {
            (1, 0) => Some(condition),
            (0, 1) => Some(self.xor_constant(condition, 1)),
            _ => None,
        }
    }

    /// `SMin`, `SMax`, `UMin` or `UMax`: `left` if `select_left_cond` holds, else `right`.
    pub fn emit_min_max(&mut self, select_left_cond: IntCond, left: Value, right: Value) -> Value {
        if let Some(holds) = fold_by_known_bits(
            select_left_cond,
            self.get_known_bits(left),
            self.get_known_bits(right),
        ) {
            return if holds { left } else { right };
        }
        let intrinsic = match select_left_cond {
            IntCond::Slt => Intrinsic::SMin,
            IntCond::Sgt => Intrinsic::SMax,
            IntCond::Ult => Intrinsic::UMin,
            _ => Intrinsic::UMax,
        };
        let (left, right) = self.move_constant_to_rhs(left, right);
        self.emit_intrinsic(intrinsic, &[left, right])
    }
}
