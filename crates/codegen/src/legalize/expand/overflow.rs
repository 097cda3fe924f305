//! Arithmetic that detects overflow or saturates, and fixed-point arithmetic.

use halfword_ir::{InstFlags, IntCond, Intrinsic, Op, OverflowOp, Type, Value};

use super::{DivisionResult, IntValue, KnownExtension};
use crate::legalize::Operation;
use crate::legalize::builder::Builder;

fn get_op_and_signedness(kind: OverflowOp) -> (Op, bool) {
    match kind {
        OverflowOp::SAdd => (Op::Add, true),
        OverflowOp::UAdd => (Op::Add, false),
        OverflowOp::SSub => (Op::Sub, true),
        OverflowOp::USub => (Op::Sub, false),
        OverflowOp::SMul => (Op::Mul, true),
        OverflowOp::UMul => (Op::Mul, false),
    }
}

impl Builder<'_> {
    /// Returns the wrapped result, and 1 if the operation overflowed, else 0.
    pub fn expand_overflow_op(
        &mut self,
        kind: OverflowOp,
        left: &IntValue,
        right: &IntValue,
    ) -> (IntValue, Value) {
        let (op, signed) = get_op_and_signedness(kind);
        if op == Op::Mul || left.top_word_bits() < 32 {
            let exact = self.emit_widened_op(op, left, right, signed);
            let wrapped = self.resize_int(&exact, left.bits, signed);
            let round_trip = self.resize_int(&wrapped, exact.bits, signed);
            return (wrapped, self.compare_ints(IntCond::Ne, &exact, &round_trip));
        }
        let result = self.emit_wrapping_op(op, left, right);
        let overflows = match kind {
            _ if left.bits == 32 => {
                let swap = op == Op::Add && self.as_i32_constant(left.low_word()).is_some();
                let (a, b) = if swap { (right, left) } else { (left, right) };
                self.emit_pure(Op::Overflows(kind), Type::I32, &[a.low_word(), b.low_word()])
            }
            OverflowOp::UAdd => self.compare_ints(IntCond::Ult, &result, left),
            OverflowOp::USub => self.compare_ints(IntCond::Ult, left, right),
            _ => {
                let left_sign_change = self.xor(left.top_word(), result.top_word());
                let other = if op == Op::Add { &result } else { left };
                let right_sign_change = self.xor(right.top_word(), other.top_word());
                let both = self.and(left_sign_change, right_sign_change);
                self.compare_constant(IntCond::Slt, both, 0)
            }
        };
        (result, overflows)
    }

    /// Computes `op` in enough whole words that it cannot overflow. For `Add` and `Sub`, the top
    /// word of the operands must have an unused bit.
    fn emit_widened_op(
        &mut self,
        op: Op,
        left: &IntValue,
        right: &IntValue,
        signed: bool,
    ) -> IntValue {
        let padded_bits = left.bits.next_multiple_of(32);
        let (a, b) = (
            self.resize_int(left, padded_bits, signed),
            self.resize_int(right, padded_bits, signed),
        );
        if op == Op::Mul && left.bits > 16 {
            return IntValue::new(2 * padded_bits, self.multiply_full(&a.words, &b.words, signed));
        }
        self.emit_wrapping_op(op, &a, &b)
    }

    /// Clamps `int` to the range of an integer of `bits` bits, and resizes it to that width.
    pub fn saturate(&mut self, int: &IntValue, bits: u32, signed: bool) -> IntValue {
        if bits >= int.bits {
            return self.resize_int(int, bits, signed);
        }
        let (min_value, max_value) = self.get_min_max_constants(bits, signed);
        let max_value = self.resize_int(&max_value, int.bits, signed);
        let mut clamped = self.emit_int_min_max(
            if signed { IntCond::Slt } else { IntCond::Ult },
            int,
            &max_value,
        );
        if signed {
            let min_value = self.resize_int(&min_value, int.bits, true);
            clamped = self.emit_int_min_max(IntCond::Sgt, &clamped, &min_value);
        }
        self.resize_int(&clamped, bits, signed)
    }

    /// The minimum value of the width of `int` if it is `signed` and negative, else the maximum.
    fn emit_saturation_limit(&mut self, int: &IntValue, signed: bool) -> IntValue {
        let (_, max_value) = self.get_min_max_constants(int.bits, signed);
        if !signed {
            return max_value;
        }
        let sign = self.shift_int_by(Op::AShr, int, int.bits - 1);
        self.emit_bitwise(Op::Xor, &sign, &max_value)
    }

    /// Saturating addition or subtraction.
    pub fn expand_saturating_op(
        &mut self,
        kind: OverflowOp,
        left: &IntValue,
        right: &IntValue,
    ) -> IntValue {
        let ((op, signed), bits) = (get_op_and_signedness(kind), left.bits);
        if kind == OverflowOp::USub {
            let (left, right) = (self.extend_int(left, false), self.extend_int(right, false));
            let (difference, zero) =
                (self.emit_wrapping_op(op, &left, &right), self.const_int(bits, 0));
            let borrows = self.compare_ints(IntCond::Ult, &left, &right);
            return self.select_int(borrows, &zero, &difference);
        }
        if bits < 32 {
            let exact = self.emit_widened_op(op, left, right, signed);
            if !signed && !self.legality.cheap_select {
                // The source may have masked with the carry, so this must not become a branch.
                let carry = self.lshr(exact.low_word(), bits);
                let mask = self.negate(carry);
                return IntValue::from_word(bits, self.or(exact.low_word(), mask));
            }
            return self
                .saturate(&exact, bits, signed)
                .with_known_extension(KnownExtension::from_signedness(signed));
        }
        if bits == 32 && signed && self.legality.is_legal(Operation::SaturatingAdd, Type::I32) {
            let intrinsic = if op == Op::Add { Intrinsic::SAddSat } else { Intrinsic::SSubSat };
            return IntValue::from_word(
                32,
                self.emit_intrinsic(intrinsic, &[left.low_word(), right.low_word()]),
            );
        }
        let limit = self.emit_saturation_limit(left, signed);
        let (result, overflows) = self.expand_overflow_op(kind, left, right);
        self.select_int(overflows, &limit, &result)
    }

    pub fn expand_saturating_shift(
        &mut self,
        int: &IntValue,
        amount: Value,
        signed: bool,
    ) -> IntValue {
        let shifted = self.shift_int(Op::Shl, int, amount, InstFlags::empty());
        let right_shift = if signed { Op::AShr } else { Op::LShr };
        let round_trip = self.shift_int(right_shift, &shifted, amount, InstFlags::empty());
        let overflows = self.compare_ints(IntCond::Ne, int, &round_trip);
        let limit = self.emit_saturation_limit(int, signed);
        self.select_int(overflows, &limit, &shifted)
    }

    /// The product of numbers with `scale` fractional bits, rounded down, in a width that holds it.
    pub fn expand_fixed_point_mul(
        &mut self,
        left: &IntValue,
        right: &IntValue,
        scale: u32,
        signed: bool,
    ) -> IntValue {
        let exact = self.emit_widened_op(Op::Mul, left, right, signed);
        self.shift_int_by(if signed { Op::AShr } else { Op::LShr }, &exact, scale)
    }

    /// The quotient of numbers with `scale` fractional bits, rounded down, in a width that holds it.
    pub fn expand_fixed_point_div(
        &mut self,
        left: &IntValue,
        right: &IntValue,
        scale: u32,
        signed: bool,
    ) -> IntValue {
        let bits = left.bits + scale + u32::from(signed);
        let (left, right) =
            (self.resize_int(left, bits, signed), self.resize_int(right, bits, signed));
        let scaled = self.shift_int_by(Op::Shl, &left, scale);
        let quotient = self.divide(DivisionResult::Quotient, &scaled, &right, signed);
        if !signed {
            return quotient;
        }
        let remainder = self.divide(DivisionResult::Remainder, &scaled, &right, true);
        let is_inexact = self.compare_with_zero(IntCond::Ne, &remainder);
        let signs = self.emit_bitwise(Op::Xor, &left, &right);
        let is_negative = self.compare_with_zero(IntCond::Slt, &signs);
        let (rounded_up, decremented) =
            (self.and(is_inexact, is_negative), self.decrement(&quotient));
        self.select_int(rounded_up, &decremented, &quotient)
    }
}
