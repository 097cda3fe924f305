//! Scalarisation of lane-wise operations, where a scalar is one lane, and of element moves and
//! shuffles.

use halfword_ir::{FloatType, InstFlags, IntCond, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::{Legalizer, ValueParts};
use crate::legalize::expand::value_parts::lane_count;
use crate::legalize::expand::{
    DivisionResult, FloatValue, IntValue, KnownExtension, get_no_wrap_flag,
};

/// The format of `ty`, which must be a float or a vector of floats.
pub fn get_float_format(ty: Type) -> FloatType {
    match ty.scalar_type() {
        Type::Float(format) => format,
        _ => FloatType::Single,
    }
}

impl Legalizer<'_> {
    /// Concatenates the parts that `lower` returns for each of `count` lanes.
    #[inline]
    pub(super) fn map_lanes(
        &mut self,
        count: usize,
        mut lower: impl FnMut(&mut Self, usize) -> ValueParts,
    ) -> ValueParts {
        let mut result = lower(self, 0);
        for lane in 1..count {
            let parts = lower(self, lane);
            result.values.extend(parts.values);
            result.known_extension &= parts.known_extension;
        }
        result
    }

    pub(super) fn scalarize(&mut self, value: Value) -> ValueParts {
        let (source, lanes) = (self.source, lane_count(self.source.ty(value)));
        match source.get_op_and_operands(value) {
            (Op::ExtractElement, &[vector, index]) => self.lower_extract_element(vector, index),
            (Op::InsertElement, &[vector, element, index]) => {
                let (element, index) = (self.get_parts(element), self.get_resized_word(index));
                self.map_lanes(lanes, |this, lane| {
                    let (is_selected_lane, old) =
                        (this.compare_lane_index(index, lane), this.get_lane(vector, lane));
                    this.builder.select_words(is_selected_lane, &element, &old.values).into()
                })
            }
            (Op::Shuffle(mask), &[first, second]) => {
                let width = lane_count(source.ty(first));
                self.map_lanes(lanes, |this, lane| {
                    match source.shuffles[mask][lane].map(|from| from as usize) {
                        Some(from) if from < width => this.get_lane(first, from),
                        Some(from) if from < 2 * width => this.get_lane(second, from - width),
                        _ => this.get_undef_parts(source.ty(first).scalar_type()).into(),
                    }
                })
            }
            _ => self.map_lanes(lanes, |this, lane| this.lower_lane(value, lane)),
        }
    }

    fn compare_lane_index(&mut self, word: Value, lane: usize) -> Value {
        self.builder.compare_constant(IntCond::Eq, word, lane as u32)
    }

    fn lower_extract_element(&mut self, vector: Value, index: Value) -> ValueParts {
        let (lanes, index) = (lane_count(self.source.ty(vector)), self.get_resized_word(index));
        if let Some(lane) = self.builder.as_i32_constant(index) {
            return self.get_lane(vector, (lane as usize).min(lanes - 1));
        }
        let mut selected = self.get_lane(vector, 0);
        for lane in 1..lanes {
            let (is_selected_lane, candidate) =
                (self.compare_lane_index(index, lane), self.get_lane(vector, lane));
            selected.values =
                self.builder.select_words(is_selected_lane, &candidate.values, &selected.values);
        }
        selected
    }

    fn lower_lane(&mut self, value: Value, lane: usize) -> ValueParts {
        let source = self.source;
        match source.get_op_and_operands(value) {
            (Op::ICmp(cond), &[left, right]) => self.lower_icmp(cond, left, right, lane).into(),
            (Op::FCmp(cond), &[left, right]) => {
                let (left, right) = (self.get_float(left, lane), self.get_float(right, lane));
                self.builder.compare_floats(cond, &left, &right).into()
            }
            (Op::Select, &[condition, true_value, false_value]) => {
                self.lower_select(value, [condition, true_value, false_value], lane)
            }
            (op @ (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem | Op::FNeg), operands) => {
                self.lower_float_op(op, operands, lane).into()
            }
            (op, &[left, right]) => {
                let (left, right) = (self.get_int(left, lane), self.get_int(right, lane));
                self.lower_binary_op(value, op, &left, &right).into()
            }
            (op, &[operand]) => self.lower_cast(value, op, operand, lane),
            _ => self.report_unsupported(value),
        }
    }

    /// Reports the instruction `value` as unsupported, and returns one `undef` lane so that
    /// lowering can continue.
    pub(super) fn report_unsupported(&mut self, value: Value) -> ValueParts {
        self.builder.report_unsupported(format!(
            "the operation {:?} with these operands",
            self.source.op(value)
        ));
        self.get_undef_parts(self.source.ty(value).scalar_type()).into()
    }

    pub(super) fn lower_float_op(&mut self, op: Op, operands: &[Value], lane: usize) -> FloatValue {
        let operands: SmallVec<[FloatValue; 3]> =
            operands.iter().map(|&operand| self.get_float(operand, lane)).collect();
        self.builder.expand_float_op(op, &operands)
    }

    fn lower_icmp(&mut self, cond: IntCond, left: Value, right: Value, lane: usize) -> Value {
        if let (Op::Intrinsic(Intrinsic::Ctpop), &[counted]) = self.source.get_op_and_operands(left)
            && let Some(count) =
                self.source.as_int(right).filter(|_| self.use_analysis.get_use_count(left) == 1)
        {
            let counted = self.get_int(counted, lane);
            if let Some(result) = self.builder.simplify_ctpop_compare(cond, &counted, count) {
                return result;
            }
        }
        let (left, right) = (self.get_int(left, lane), self.get_int(right, lane));
        self.builder.compare_ints(cond, &left, &right)
    }

    fn lower_select(
        &mut self,
        value: Value,
        operands @ [condition, true_value, false_value]: [Value; 3],
        lane: usize,
    ) -> ValueParts {
        let ty = self.source.ty(value).scalar_type();
        if ty == Type::I1 {
            let [condition, true_value, false_value] =
                operands.map(|operand| self.get_int(operand, lane));
            return self.builder.select_i1(&condition, &true_value, &false_value).into();
        }
        let condition = self.get_boolean(condition, lane);
        if let Type::Int(_) = ty {
            let (true_value, false_value) =
                (self.get_int(true_value, lane), self.get_int(false_value, lane));
            return self
                .builder
                .select_int_with_hint(
                    condition,
                    &true_value,
                    &false_value,
                    self.use_analysis.get_preferred_extension(value),
                )
                .into();
        }
        let (true_value, false_value) =
            (self.get_lane(true_value, lane), self.get_lane(false_value, lane));
        self.builder.select_words(condition, &true_value.values, &false_value.values).into()
    }

    fn lower_binary_op(
        &mut self,
        value: Value,
        op: Op,
        left: &IntValue,
        right: &IntValue,
    ) -> IntValue {
        let (builder, flags, preferred_extension) = (
            &mut self.builder,
            self.source.inst(value).flags,
            self.use_analysis.get_preferred_extension(value),
        );
        match op {
            Op::PtrAdd => builder.emit_wrapping_op(Op::Add, left, right),
            // As an addition it can fold into an address offset, and has more encodings.
            Op::Or
                if flags.contains(InstFlags::DISJOINT)
                    && left.bits == 32
                    && builder.as_i32_constant(right.low_word()).is_some() =>
            {
                builder.emit_wrapping_op(Op::Add, left, right)
            }
            Op::And | Op::Or | Op::Xor => {
                builder.emit_bitwise_with_hint(op, left, right, preferred_extension)
            }
            Op::Shl | Op::LShr | Op::AShr => {
                let amount = builder.emit_shift_amount(right);
                builder.shift_int(op, left, amount, flags)
            }
            Op::URem | Op::SRem => {
                builder.divide(DivisionResult::Remainder, left, right, op == Op::SRem)
            }
            Op::UDiv | Op::SDiv if flags.contains(InstFlags::EXACT) => {
                builder.divide(DivisionResult::ExactQuotient, left, right, op == Op::SDiv)
            }
            Op::UDiv | Op::SDiv => {
                builder.divide(DivisionResult::Quotient, left, right, op == Op::SDiv)
            }
            _ => builder.emit_arithmetic(op, left, right, flags, preferred_extension),
        }
    }

    fn lower_cast(&mut self, value: Value, op: Op, operand: Value, lane: usize) -> ValueParts {
        let (ty, flags) = (self.source.ty(value).scalar_type(), self.source.inst(value).flags);
        let bits = self.builder.get_bit_width(ty);
        if let Op::FpExt | Op::FpTrunc | Op::FpToSi | Op::FpToUi = op {
            let float = self.get_float(operand, lane);
            return match ty {
                Type::Float(to) => self.builder.convert_float(&float, to).into(),
                _ => self.builder.float_to_int(&float, bits, op == Op::FpToSi).into(),
            };
        }
        // Flags describe all the operand's bits, including those that a narrowed load omits.
        let is_partial = !flags.is_empty() && self.is_narrowed_load(operand);
        let flags = if is_partial { InstFlags::empty() } else { flags };
        let (mut int, builder) = (self.get_int(operand, lane), &mut self.builder);
        if flags.contains(InstFlags::NON_NEGATIVE) && !builder.get_known_extension(&int).is_empty()
        {
            int.known_extension = KnownExtension::all();
        }
        match op {
            Op::Trunc => {
                let ends_below_top = bits <= int.bits - int.top_word_bits();
                let stays_extended = |&signed: &bool| {
                    flags.contains(get_no_wrap_flag(signed))
                        && (ends_below_top || builder.is_extended(&int, signed))
                };
                let known_extension = [false, true]
                    .into_iter()
                    .filter(stays_extended)
                    .map(KnownExtension::from_signedness)
                    .collect();
                builder.resize_int(&int, bits, false).with_known_extension(known_extension).into()
            }
            Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr => {
                builder.resize_int(&int, bits, op == Op::SExt).into()
            }
            Op::SiToFp | Op::UiToFp => {
                builder.int_to_float(&int, get_float_format(ty), op == Op::SiToFp).into()
            }
            _ => self.report_unsupported(value),
        }
    }
}
