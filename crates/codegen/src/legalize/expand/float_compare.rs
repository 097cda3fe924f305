//! Floating-point comparisons and class tests.

use halfword_ir::{FloatCond, InstFlags, IntCond, Op, Type, Value};

use super::FloatValue;
use super::float::{encode_infinity, fraction_bits, sign_bit};
use crate::legalize::builder::Builder;
use crate::legalize::{FloatRelation, Libcall};

/// Each relation, its predicate, and the comparison of a three-way libcall's result with 0.
const RELATIONS: [(FloatRelation, FloatCond, IntCond); 6] = [
    (FloatRelation::Equal, FloatCond::EQUAL, IntCond::Eq),
    (FloatRelation::Less, FloatCond::LESS, IntCond::Slt),
    (FloatRelation::LessOrEqual, FloatCond::LESS.union(FloatCond::EQUAL), IntCond::Sle),
    (FloatRelation::Greater, FloatCond::GREATER, IntCond::Sgt),
    (FloatRelation::GreaterOrEqual, FloatCond::GREATER.union(FloatCond::EQUAL), IntCond::Sge),
    (FloatRelation::Unordered, FloatCond::UNORDERED, IntCond::Ne),
];

impl Builder<'_> {
    /// 1 if the predicate `cond` holds for `left` and `right`, else 0.
    pub fn compare_floats(
        &mut self,
        cond: FloatCond,
        left: &FloatValue,
        right: &FloatValue,
    ) -> Value {
        if cond.is_empty() || cond.is_all() {
            return self.const_i32(cond.is_all().into());
        }
        if self.as_float_constant(left).is_some() && self.as_float_constant(right).is_none() {
            return self.compare_floats(cond.swapped(), right, left);
        }
        if self.is_native(left.format) {
            let operands = [left.parts[0], right.parts[0]];
            return self.emit_pure_with_flags(
                Op::FCmp(cond),
                Type::I32,
                &operands,
                self.float_flags,
            );
        }
        if cond.contains(FloatCond::UNORDERED) && cond != FloatCond::UNORDERED
            || cond == FloatCond::UNORDERED.complement()
        {
            let inverse = self.compare_floats(cond.complement(), left, right);
            return self.xor_constant(inverse, 1);
        }
        if let Some(result) = self.compare_by_bits(cond, left, right) {
            return result;
        }
        let (left, right) = (self.promote_float(left), self.promote_float(right));
        match RELATIONS.into_iter().find(|relation| relation.1 == cond) {
            _ if self.is_native(left.format) => self.compare_floats(cond, &left, &right),
            Some((relation, _, result_cond)) => {
                self.emit_compare_libcall(relation, result_cond, &left, &right)
            }
            None if self.float_flags.contains(InstFlags::NO_NANS) => {
                self.compare_floats(FloatCond::EQUAL.complement(), &left, &right)
            }
            None => {
                let less = self.compare_floats(FloatCond::LESS, &left, &right);
                let greater = self.compare_floats(FloatCond::GREATER, &left, &right);
                self.or(less, greater)
            }
        }
    }

    /// Expands equality with a constant, and the test for a NaN, without a libcall.
    fn compare_by_bits(
        &mut self,
        cond: FloatCond,
        left: &FloatValue,
        right: &FloatValue,
    ) -> Option<Value> {
        let format = left.format;
        let is_not_nan = |bits: &u128| bits & !sign_bit(format) <= encode_infinity(format);
        let constant = self.as_float_constant(right).filter(is_not_nan);
        let (cond, ignores_sign, bound) = match (cond, constant) {
            _ if self.is_strict() => return None,
            (FloatCond::EQUAL, Some(bits)) if bits & !sign_bit(format) == 0 => {
                (IntCond::Eq, true, 0)
            }
            (FloatCond::EQUAL, Some(bits)) => (IntCond::Eq, false, bits),
            (FloatCond::UNORDERED, _) if constant.is_some() || left.parts == right.parts => {
                (IntCond::Ugt, true, encode_infinity(format))
            }
            _ => return None,
        };
        let (mut bits, mut bound) =
            (self.float_to_bits(left), self.const_int(format.bits(), bound));
        if ignores_sign {
            // Shifting the sign out of the top word needs no mask.
            for int in [&mut bits, &mut bound] {
                let top = int.words.len() - 1;
                int.words[top] = self.shl(int.words[top], 1);
            }
        }
        Some(self.compare_ints(cond, &bits, &bound))
    }

    fn emit_compare_libcall(
        &mut self,
        relation: FloatRelation,
        result_cond: IntCond,
        left: &FloatValue,
        right: &FloatValue,
    ) -> Value {
        let (format, ty) = (left.format, Type::Float(left.format));
        let (libcall, cond) = match Libcall::Test(relation, format) {
            test if self.has_libcall(test) => (test, IntCond::Ne),
            _ => (Libcall::Compare(relation, format), result_cond),
        };
        let mut result =
            self.emit_pure_libcall(libcall, Type::I32, &[(ty, &left.parts), (ty, &right.parts)])[0];
        if let Libcall::Test(..) = libcall {
            result =
                self.emit_pure(Op::AssertExtended { bits: 1, signed: false }, Type::I32, &[result]);
        }
        self.compare_constant(cond, result, 0)
    }

    /// 1 if `float` is in one of `classes`, else 0. `classes` is the mask of `llvm.is.fpclass`.
    pub fn expand_is_fpclass(&mut self, float: &FloatValue, classes: u32) -> Value {
        let format = float.format;
        let (normal, infinite) = (1 << fraction_bits(format), encode_infinity(format));
        // By magnitude: zero, subnormal, normal, infinite, signalling NaN, quiet NaN.
        let starts =
            [0, 1, normal, infinite, infinite + 1, infinite + normal / 2, sign_bit(format)];
        let [positive, negative] = [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]]
            .map(|bits| bits.map(|bit| classes >> bit & 1 != 0));
        let (bits, classes_by_sign) = match positive == negative {
            true => (self.emit_magnitude_bits(float), &[(positive, 0)][..]),
            false => {
                (self.float_to_bits(float), &[(positive, 0), (negative, sign_bit(format))][..])
            }
        };
        let mut result = self.const_i32(0);
        for (members, sign) in classes_by_sign {
            let mut first = 0;
            for run in members.chunk_by(|a, b| a == b) {
                let (start, end) = (starts[first], starts[first + run.len()]);
                first += run.len();
                if run[0] {
                    let (length, start) = (
                        self.const_int(bits.bits, end - start),
                        self.const_int(bits.bits, sign + start),
                    );
                    let distance = self.emit_wrapping_op(Op::Sub, &bits, &start);
                    let is_within = self.compare_ints(IntCond::Ult, &distance, &length);
                    result = self.or(result, is_within);
                }
            }
        }
        result
    }
}
