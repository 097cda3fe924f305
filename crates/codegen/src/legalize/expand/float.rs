//! Floating-point arithmetic: instructions where a format is native, else libcalls or integer
//! operations on the bit pattern.
//!
//! The 16-bit formats are promoted to a wider format and the result is rounded back, which is
//! correctly rounded for the basic operations.

use halfword_ir::{FloatCond, FloatType, InstFlags, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::{FloatValue, IntValue};
use crate::legalize::builder::{Builder, ValueList};
use crate::legalize::{FloatArithmeticOp, Libcall, Operation};

/// How many bits of the significand are stored.
pub fn fraction_bits(format: FloatType) -> u32 {
    match format {
        FloatType::BFloat => 7,
        FloatType::Half => 10,
        FloatType::Single => 23,
        FloatType::Double => 52,
        FloatType::Quad => 112,
    }
}

pub fn exponent_bias(format: FloatType) -> u32 {
    (1 << (format.bits() - fraction_bits(format) - 2)) - 1
}

/// The bit pattern of 2 to the power of `exponent`, or of infinity if that overflows `format`.
pub fn encode_power_of_two(format: FloatType, exponent: u32) -> u128 {
    let bias = exponent_bias(format);
    u128::from(exponent.min(bias + 1) + bias) << fraction_bits(format)
}

pub fn encode_infinity(format: FloatType) -> u128 {
    encode_power_of_two(format, u32::MAX)
}

pub fn sign_bit(format: FloatType) -> u128 {
    1 << (format.bits() - 1)
}

/// Conversions between floats and their bit patterns.
impl Builder<'_> {
    pub fn is_native(&self, format: FloatType) -> bool {
        self.legality.is_native_float(Type::Float(format))
    }

    pub fn is_strict(&self) -> bool {
        self.float_flags.contains(InstFlags::STRICT)
    }

    pub fn const_float(&mut self, format: FloatType, bits: u128) -> FloatValue {
        let bits = self.const_int(format.bits(), bits);
        self.float_from_bits(format, &bits.words)
    }

    pub fn float_to_bits(&mut self, float: &FloatValue) -> IntValue {
        let (bits, value) = (float.format.bits(), float.parts[0]);
        if !self.is_native(float.format) {
            return IntValue::new(bits, float.parts.clone());
        }
        match self.function.get_op_and_operands(value) {
            (Op::Float(constant), _) => self.const_int(bits, constant.into()),
            (Op::Undef, _) => {
                IntValue::new(bits, ValueList::from_elem(self.undef(Type::I32), bits as usize / 32))
            }
            (Op::Bitcast | Op::JoinDouble, words) => IntValue::new(bits, words.into()),
            _ if bits == 32 => {
                IntValue::from_word(32, self.emit_pure(Op::Bitcast, Type::I32, &[value]))
            }
            _ => {
                let tuple = self.emit_pure(Op::SplitDouble, Type::Tuple, &[value]);
                IntValue::new(bits, self.extract_results(tuple, 2))
            }
        }
    }

    pub fn float_from_bits(&mut self, format: FloatType, words: &[Value]) -> FloatValue {
        let ty = Type::Float(format);
        let value = match (self.as_constant(words), self.function.get_op_and_operands(words[0])) {
            _ if !self.is_native(format) => return FloatValue { format, parts: words.into() },
            (Some(bits), _) => self.function.intern_constant(Op::Float(bits as u64), ty),
            (_, (Op::Bitcast, &[single])) if ty == Type::F32 => single,
            _ => self.emit_pure(
                if ty == Type::F32 { Op::Bitcast } else { Op::JoinDouble },
                ty,
                words,
            ),
        };
        FloatValue { format, parts: ValueList::from_slice(&[value]) }
    }

    /// The bit pattern of `float`, if it is a constant.
    pub fn as_float_constant(&self, float: &FloatValue) -> Option<u128> {
        let bits = match self.function.op(float.parts[0]) {
            Op::Float(bits) => bits.into(),
            _ => self.as_constant(&float.parts)?,
        };
        Some(bits & (u128::MAX >> (128 - float.format.bits())))
    }

    /// The bit pattern of `float` with the sign bit cleared.
    pub fn emit_magnitude_bits(&mut self, float: &FloatValue) -> IntValue {
        let bits = self.float_to_bits(float);
        let mask = self.const_int(bits.bits, sign_bit(float.format) - 1);
        self.emit_bitwise(Op::And, &bits, &mask)
    }

    /// Applies the bitwise `op` to the bit pattern of `float` and `other`.
    pub fn emit_float_bitwise(
        &mut self,
        float: &FloatValue,
        op: Op,
        other: &IntValue,
    ) -> FloatValue {
        let bits = self.float_to_bits(float);
        let result = self.emit_bitwise(op, &bits, other);
        self.float_from_bits(float.format, &result.words)
    }

    pub fn select_float(
        &mut self,
        condition: Value,
        true_value: &FloatValue,
        false_value: &FloatValue,
    ) -> FloatValue {
        FloatValue {
            format: true_value.format,
            parts: self.select_words(condition, &true_value.parts, &false_value.parts),
        }
    }
}

/// Arithmetic.
impl Builder<'_> {
    /// An operation or intrinsic whose operands and result all have one format.
    pub fn expand_float_op(&mut self, op: Op, operands: &[FloatValue]) -> FloatValue {
        use Intrinsic::*;
        let format = operands[0].format;
        if self.has_instruction(op, format) {
            return self.emit_native_float_op(op, operands);
        }
        match (op, operands) {
            (Op::FNeg, [value]) => {
                let sign = self.const_int(format.bits(), sign_bit(format));
                self.emit_float_bitwise(value, Op::Xor, &sign)
            }
            (Op::Intrinsic(FAbs), [value]) => {
                let magnitude = self.emit_magnitude_bits(value);
                self.float_from_bits(format, &magnitude.words)
            }
            (Op::Intrinsic(CopySign), [value, sign_source]) => {
                let (sign, bits) = (
                    self.const_int(format.bits(), sign_bit(format)),
                    self.float_to_bits(sign_source),
                );
                let (sign, magnitude) =
                    (self.emit_bitwise(Op::And, &bits, &sign), self.emit_magnitude_bits(value));
                let joined = self.emit_bitwise(Op::Or, &magnitude, &sign);
                self.float_from_bits(format, &joined.words)
            }
            (Op::Intrinsic(FMulAdd), [left, right, addend]) => {
                self.multiply_add(left, right, addend)
            }
            (Op::Intrinsic(Canonicalize), [value]) => {
                let one = self.const_float(format, encode_power_of_two(format, 0));
                self.expand_float_op(Op::FMul, &[value.clone(), one])
            }
            _ if format.bits() == 16 => {
                let wide =
                    if op == Op::Intrinsic(Fma) { FloatType::Double } else { FloatType::Single };
                let operands: SmallVec<[FloatValue; 3]> =
                    operands.iter().map(|operand| self.convert_float(operand, wide)).collect();
                let result = self.expand_float_op(op, &operands);
                self.convert_float(&result, format)
            }
            (
                Op::Intrinsic(kind @ (Minimum | Maximum | MinimumNum | MaximumNum)),
                [left, right],
            ) => self.expand_float_min_max(kind, left, right),
            (Op::Intrinsic(kind @ (MinNum | MaxNum)), [left, right])
                if self.float_flags.contains(InstFlags::NO_NANS)
                    || !self
                        .legality
                        .prefers_libcall(Operation::FloatMinMax, Type::Float(format))
                    || !self.has_float_libcall(op, format) =>
            {
                self.expand_float_min_max(kind, left, right)
            }
            _ => self.emit_float_libcall(op, operands),
        }
    }

    fn has_instruction(&self, op: Op, format: FloatType) -> bool {
        match op {
            Op::Intrinsic(intrinsic) => {
                self.legality.is_legal_float_intrinsic(intrinsic, Type::Float(format))
            }
            _ => op != Op::FRem && self.is_native(format),
        }
    }

    fn emit_native_float_op(&mut self, op: Op, operands: &[FloatValue]) -> FloatValue {
        let format = operands[0].format;
        let mut values: ValueList = operands.iter().map(|operand| operand.parts[0]).collect();
        if op.is_commutative() && matches!(self.function.op(values[0]), Op::Float(_)) {
            values.swap(0, 1);
        }
        let value = self.emit_pure_with_flags(op, Type::Float(format), &values, self.float_flags);
        FloatValue { format, parts: ValueList::from_slice(&[value]) }
    }

    fn multiply_add(
        &mut self,
        left: &FloatValue,
        right: &FloatValue,
        addend: &FloatValue,
    ) -> FloatValue {
        let fused = Op::Intrinsic(Intrinsic::Fma);
        if self.legality.prefers_fused && self.has_instruction(fused, left.format) {
            return self
                .emit_native_float_op(fused, &[left.clone(), right.clone(), addend.clone()]);
        }
        self.float_flags |= InstFlags::CONTRACT;
        let (left, negated) = match self.as_float_negation(left) {
            Some(positive) => (positive, true),
            None => (left.clone(), false),
        };
        let product = self.expand_float_op(Op::FMul, &[left, right.clone()]);
        match negated {
            true => self.expand_float_op(Op::FSub, &[addend.clone(), product]),
            false => self.expand_float_op(Op::FAdd, &[product, addend.clone()]),
        }
    }

    /// Returns `x` if `float` is `-x` and the rounding mode allows folding the negation into a
    /// subtraction.
    fn as_float_negation(&self, float: &FloatValue) -> Option<FloatValue> {
        let mut positive = float.clone();
        let top =
            positive.parts.last_mut().filter(|_| !self.is_strict() && float.format.bits() > 16)?;
        *top =
            match (self.function.get_op_and_operands(*top), self.match_constant_rhs(*top, Op::Xor))
            {
                ((Op::FNeg, &[operand]), _) | (_, Some((operand, 0x8000_0000))) => operand,
                _ => return None,
            };
        Some(positive)
    }

    /// Expands the minimum or maximum intrinsic `kind` into comparisons and selects.
    fn expand_float_min_max(
        &mut self,
        kind: Intrinsic,
        left: &FloatValue,
        right: &FloatValue,
    ) -> FloatValue {
        use Intrinsic::*;
        let is_minimum = matches!(kind, MinNum | Minimum | MinimumNum);
        let order = if is_minimum { FloatCond::LESS } else { FloatCond::GREATER };
        let selects_left = self.compare_floats(order, left, right);
        let mut result = self.select_float(selects_left, left, right);
        if !matches!(kind, MinNum | MaxNum)
            && !self.float_flags.contains(InstFlags::NO_SIGNED_ZEROS)
        {
            // Equal floats differ at most in the sign of a zero.
            let (equal, bits) =
                (self.compare_floats(FloatCond::EQUAL, left, right), self.float_to_bits(right));
            let merged =
                self.emit_float_bitwise(left, if is_minimum { Op::Or } else { Op::And }, &bits);
            result = self.select_float(equal, &merged, &result);
        }
        if self.float_flags.contains(InstFlags::NO_NANS) {
            return result;
        }
        // At this point `result` is `right` if either operand is a NaN.
        let tested = if matches!(kind, Minimum | Maximum) { left } else { right };
        let is_nan = self.compare_floats(FloatCond::UNORDERED, tested, tested);
        self.select_float(is_nan, left, &result)
    }

    fn has_float_libcall(&self, op: Op, format: FloatType) -> bool {
        get_float_libcall(op, format).is_some_and(|libcall| self.has_libcall(libcall))
    }

    fn emit_float_libcall(&mut self, op: Op, operands: &[FloatValue]) -> FloatValue {
        let format = operands[0].format;
        let Some(libcall) = get_float_libcall(op, format) else {
            self.report_unsupported(format!("the operation {op:?} on floats"));
            return operands[0].clone();
        };
        let ty = Type::Float(format);
        let arguments: SmallVec<[_; 3]> =
            operands.iter().map(|float| (ty, &float.parts[..])).collect();
        FloatValue { format, parts: self.emit_pure_libcall(libcall, ty, &arguments) }
    }
}

fn get_float_libcall(op: Op, format: FloatType) -> Option<Libcall> {
    Some(match op {
        Op::FAdd => Libcall::Arithmetic(FloatArithmeticOp::Add, format),
        Op::FSub => Libcall::Arithmetic(FloatArithmeticOp::Sub, format),
        Op::FMul => Libcall::Arithmetic(FloatArithmeticOp::Mul, format),
        Op::FDiv => Libcall::Arithmetic(FloatArithmeticOp::Div, format),
        Op::FRem => Libcall::Math("fmod", format),
        Op::Intrinsic(intrinsic) => {
            Libcall::Math(super::libm::get_function_name(intrinsic)?, format)
        }
        _ => return None,
    })
}
