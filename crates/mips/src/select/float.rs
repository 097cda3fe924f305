//! Floating-point arithmetic and conversions.

use halfword_codegen::select::{InstructionSelector, MultiplyAddKind};
use halfword_ir::{self as ir, InstFlags, Intrinsic, Type, Value};
use halfword_mc::{Imm, Reg};

use super::Selector;
use crate::instr_info::{DOUBLE, SINGLE};
use crate::isa::{Format, Op, Opcode, OpcodeDetail, build};

/// The `cond` of `c.ole`.
const LESS_OR_EQUAL: u8 = 6;

impl Selector<'_> {
    pub(super) fn get_float_format(&self, value: Value) -> Format {
        if self.ir.ty(value) == Type::F64 { Format::Double } else { Format::Single }
    }

    fn new_float_vreg(&mut self, format: Format) -> Reg {
        self.create_vreg(if format == Format::Double { DOUBLE } else { SINGLE })
    }

    /// Emits `op` on `source`, and returns its result in a new register of `format`.
    fn emit_float_unary(&mut self, format: Format, op: impl Into<Opcode>, source: Reg) -> Reg {
        let result = self.new_float_vreg(format);
        self.emit(build::unary(op, result, source));
        result
    }

    fn materialize_float(&mut self, format: Format, value: f32) -> Reg {
        let result = self.new_float_vreg(format);
        match format {
            Format::Single => self.emit_float_constant(result, Type::F32, value.to_bits().into()),
            Format::Double => {
                self.emit_float_constant(result, Type::F64, f64::from(value).to_bits())
            }
        }
        result
    }

    pub(super) fn join_double(&mut self, result: Reg, [low, high]: [Reg; 2]) {
        let half = self.emit_float_unary(Format::Double, Op::Mtc1, low);
        self.emit(build::tie_destination(half, build::unary(Op::Mthc1, result, high)));
    }

    pub(super) fn select_float_binary(
        &mut self,
        value: Value,
        result: Reg,
        left: Value,
        right: Value,
    ) {
        let format = self.get_float_format(value);
        // Some cores do not round the product, so both operations must allow contraction.
        let allows_contraction = |value: Value| {
            self.function_context.subtarget.multiply_add
                && self.ir.inst(value).flags & (InstFlags::CONTRACT | InstFlags::STRICT)
                    == InstFlags::CONTRACT
        };
        let fused = self.match_multiply_add(value).find(|fused| {
            fused.kind != MultiplyAddKind::SubtractProduct
                && allows_contraction(fused.product)
                && allows_contraction(value)
        });
        if let Some(fused) = fused {
            let op = if fused.kind == MultiplyAddKind::Add { Op::FMadd } else { Op::FMsub };
            let operands = [fused.addend, fused.factors[0], fused.factors[1]];
            let sources = operands.map(|operand| self.get_value_register(operand));
            return self.emit(build::inst(op.with_format(format), result, &sources, Imm::None));
        }
        let op = match self.ir.op(value) {
            ir::Op::FAdd => Op::FAdd,
            ir::Op::FSub => Op::FSub,
            ir::Op::FMul => Op::FMul,
            _ => Op::FDiv,
        };
        let (left, right) = (self.get_value_register(left), self.get_value_register(right));
        self.emit(build::binary(op.with_format(format), result, left, right));
    }

    pub(super) fn select_float_unary(&mut self, value: Value, result: Reg, operand: Value) {
        let (from, to, source) = (
            self.get_float_format(operand),
            self.get_float_format(value),
            self.get_register_or_zero(operand),
        );
        let from_word = if to == Format::Double { Op::CvtDW } else { Op::CvtSW };
        let can_use_abs = self.function_context.subtarget.abs_2008
            || self.ir.inst(value).flags.contains(InstFlags::NO_NANS);
        let (op, source) = match self.ir.op(value) {
            ir::Op::FNeg => (Op::FNeg.with_format(to), source),
            ir::Op::FpExt => (Op::CvtDS.into(), source),
            ir::Op::FpTrunc => (Op::CvtSD.into(), source),
            ir::Op::Bitcast if self.ir.ty(value) == Type::I32 => (Op::Mfc1.into(), source),
            ir::Op::Bitcast => (Op::Mtc1.into(), source),
            ir::Op::FpToSi => (
                Op::Mfc1.into(),
                self.emit_float_unary(Format::Single, Op::TruncW.with_format(from), source),
            ),
            ir::Op::FpToUi => return self.lower_float_to_unsigned(result, from, source),
            ir::Op::UiToFp if !self.get_known_bits(operand).is_non_negative() => {
                return self.lower_unsigned_to_float(result, to, source);
            }
            ir::Op::SiToFp | ir::Op::UiToFp => {
                (from_word.into(), self.emit_float_unary(Format::Single, Op::Mtc1, source))
            }
            ir::Op::Intrinsic(Intrinsic::Sqrt) => (Op::FSqrt.with_format(to), source),
            _ if can_use_abs => (Op::FAbs.with_format(to), source),
            _ => return self.clear_sign(result, to, source),
        };
        self.emit(build::unary(op, result, source));
    }

    /// Clears the sign bit with integer operations, because the legacy `abs.fmt` is arithmetic: it
    /// leaves a NaN unchanged or replaces it.
    fn clear_sign(&mut self, result: Reg, format: Format, source: Reg) {
        let (read, write, tied) = match format {
            Format::Single => (Op::Mfc1, Op::Mtc1, Reg::NONE),
            Format::Double => (Op::Mfhc1, Op::Mthc1, source),
        };
        let signed = self.emit_def(|word| build::unary(read, word, source));
        let magnitude = self.emit_def(|word| build::bit_field(Op::Ext, word, signed, 0, 31));
        self.emit(build::tie_destination(tied, build::unary(write, result, magnitude)));
    }

    /// Subtracts 2³¹ from inputs of at least 2³¹, converts as signed, and restores the top bit.
    fn lower_float_to_unsigned(&mut self, result: Reg, format: Format, source: Reg) {
        let (limit, zero) =
            (self.materialize_float(format, 2f32.powi(31)), self.materialize_float(format, 0.0));
        let (sign_bit, bias, reduced) = (
            self.materialize_i32(i32::MIN),
            self.new_float_vreg(format),
            self.new_float_vreg(format),
        );
        let compare =
            Opcode { format, ..Op::Compare.with_detail(OpcodeDetail::Condition(LESS_OR_EQUAL)) };
        self.emit(build::without_def(compare, &[limit, source], Imm::None));
        self.emit(build::tie_destination(
            zero,
            build::unary(Op::FMovt.with_format(format), bias, limit),
        ));
        let sign_bit = self.emit_def(|bit| {
            build::tie_destination(sign_bit, build::unary(Op::Movf, bit, Reg::NONE))
        });
        self.emit(build::binary(Op::FSub.with_format(format), reduced, source, bias));
        let truncated =
            self.emit_float_unary(Format::Single, Op::TruncW.with_format(format), reduced);
        let low = self.emit_def(|word| build::unary(Op::Mfc1, word, truncated));
        self.emit(build::binary(Op::Or, result, low, sign_bit));
    }

    /// Converts through a double, which represents every word exactly, so that a single is rounded
    /// only once.
    fn lower_unsigned_to_float(&mut self, result: Reg, format: Format, source: Reg) {
        let bits = self.emit_float_unary(Format::Single, Op::Mtc1, source);
        let signed = self.emit_float_unary(Format::Double, Op::CvtDW, bits);
        let (range, adjusted) = (
            self.materialize_float(Format::Double, 2f32.powi(32)),
            self.new_float_vreg(Format::Double),
        );
        self.emit(build::binary(Op::FAdd.with_format(Format::Double), adjusted, signed, range));
        let is_high = self.emit_binary(Op::Slt, source, Reg::NONE);
        let exact =
            if format == Format::Double { result } else { self.new_float_vreg(Format::Double) };
        self.emit(build::tie_destination(
            signed,
            build::binary(Op::FMovn.with_format(Format::Double), exact, adjusted, is_high),
        ));
        self.emit_all((format == Format::Single).then(|| build::unary(Op::CvtSD, result, exact)));
    }
}
