//! Floating-point arithmetic, conversions and constants.

use halfword_codegen::Error;
use halfword_codegen::select::MultiplyAddKind;
use halfword_ir::{self as ir, Intrinsic, Type, Value};
use halfword_mc::{Imm, Reg};

use super::{ArmSelector, InstructionSelector};
use crate::expand::materialize::get_float_immediate;
use crate::isa::{Features, Format, Op, build};
use crate::target_info::instr_info::SINGLE;

impl ArmSelector<'_> {
    pub(super) fn get_float_format(&self, value: Value) -> Format {
        if self.ir.ty(value) == Type::F64 { Format::F64 } else { Format::F32 }
    }

    pub(super) fn emit_scalar_float_constant(&mut self, result: Reg, format: Format, bits: u64) {
        let words = [bits as u32, (bits >> 32) as u32];
        let (number, literal) = match format {
            Format::F64 => (f64::from_bits(bits), Imm::Wide(words)),
            _ => (f32::from_bits(words[0]).into(), Imm::Int(words[0] as i32)),
        };
        let inst = match (get_float_immediate(self.subtarget, number), format) {
            (Some(number), _) => build::vmov_immediate(format, result, number),
            _ if !self.subtarget.has(Features::EXECUTE_ONLY) => {
                build::load_literal(result, literal)
            }
            (_, Format::F64) => {
                build::double_from_core(result, words.map(|word| self.materialize_i32(word as i32)))
            }
            _ => build::single_from_core(result, self.materialize_i32(words[0] as i32)),
        };
        self.emit(inst);
    }

    pub(super) fn select_float_arithmetic(
        &mut self,
        value: Value,
        result: Reg,
        left: Value,
        right: Value,
    ) {
        let format = self.get_float_format(value);
        let op = match self.ir.op(value) {
            ir::Op::FAdd => Op::Vadd,
            ir::Op::FSub => Op::Vsub,
            ir::Op::FMul => Op::Vmul,
            _ => Op::Vdiv,
        };
        // `vmla` rounds twice, like a separate multiply and add. It is smaller than they are, but
        // no faster.
        let mut candidates = self.match_multiply_add(value);
        let inst = match candidates.next_back().filter(|_| self.opt_level.prefers_size()) {
            Some(fused) => build::float_multiply_add(
                match fused.kind {
                    MultiplyAddKind::Add => Op::Vmla,
                    MultiplyAddKind::SubtractProduct => Op::Vmls,
                    MultiplyAddKind::SubtractAddend => Op::Vnmls,
                },
                format,
                result,
                fused.factors.map(|factor| self.get_value_register(factor)),
                self.get_value_register(fused.addend),
            ),
            None => build::float_binary(
                op,
                format,
                result,
                self.get_value_register(left),
                self.get_value_register(right),
            ),
        };
        self.emit(inst);
    }

    /// Selects a negation or a conversion.
    pub(super) fn select_float_unary(&mut self, value: Value, result: Reg, operand: Value) {
        let (to, from) = (self.get_float_format(value), self.get_float_format(operand));
        if self.ir.op(value) == ir::Op::FNeg
            && let Some([left, right]) = self.match_foldable(operand, ir::Op::FMul)
        {
            let inst = build::float_binary(
                Op::Vnmul,
                to,
                result,
                self.get_value_register(left),
                self.get_value_register(right),
            );
            return self.emit(inst);
        }
        let inst = match (self.ir.op(value), self.ir.ty(operand), self.ir.ty(value)) {
            (ir::Op::FNeg, ..) => {
                build::float_unary(Op::Vneg, to, result, self.get_value_register(operand))
            }
            (ir::Op::FpExt, Type::F32, _) => {
                build::unary(Op::VcvtToDouble, result, self.get_value_register(operand))
            }
            (ir::Op::FpTrunc, _, Type::F32) => {
                build::unary(Op::VcvtToSingle, result, self.get_value_register(operand))
            }
            (ir::Op::Bitcast, Type::F32, _) => {
                build::core_from_single(result, self.get_value_register(operand))
            }
            (ir::Op::Bitcast, ..)
                if let (ir::Op::FpTrunc, &[wide]) = self.ir.get_op_and_operands(operand)
                    && self.is_foldable(operand) =>
            {
                build::float_unary(
                    Op::VcvtbToHalf,
                    self.get_float_format(wide),
                    result,
                    self.get_value_register(wide),
                )
            }
            (ir::Op::Bitcast, ..) => {
                build::single_from_core(result, self.get_value_register(operand))
            }
            (op, Type::I32, _) => {
                let op = match op {
                    ir::Op::SiToFp => Op::VcvtFromSigned,
                    ir::Op::UiToFp => Op::VcvtFromUnsigned,
                    _ => Op::VcvtbFromHalf,
                };
                build::float_unary(op, to, result, self.copy_to_single(operand))
            }
            (op, ..) => {
                let op = match op {
                    ir::Op::FpToSi => Op::VcvtToSigned,
                    ir::Op::FpToUi => Op::VcvtToUnsigned,
                    _ => Op::VcvtbToHalf,
                };
                let (single, source) = (self.create_vreg(SINGLE), self.get_value_register(operand));
                self.emit(build::float_unary(op, from, single, source));
                build::core_from_single(result, single)
            }
        };
        self.emit(inst);
    }

    /// An S register that holds the `i32` value `word`.
    fn copy_to_single(&mut self, word: Value) -> Reg {
        if let (ir::Op::Bitcast, &[single]) = self.ir.get_op_and_operands(word) {
            return self.get_value_register(single);
        }
        let (single, word) = (self.create_vreg(SINGLE), self.get_value_register(word));
        self.emit(build::single_from_core(single, word));
        single
    }

    pub(super) fn select_float_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        value: Value,
        result: Reg,
    ) -> Result<(), Error> {
        let op = match intrinsic {
            Intrinsic::Sqrt => Op::Vsqrt,
            Intrinsic::FAbs => Op::Vabs,
            Intrinsic::Floor => Op::Vrintm,
            Intrinsic::Ceil => Op::Vrintp,
            Intrinsic::FTrunc => Op::Vrintz,
            Intrinsic::Rint => Op::Vrintx,
            Intrinsic::NearbyInt => Op::Vrintr,
            Intrinsic::Round => Op::Vrinta,
            Intrinsic::RoundEven => Op::Vrintn,
            Intrinsic::MinNum => Op::Vminnm,
            Intrinsic::MaxNum => Op::Vmaxnm,
            Intrinsic::Fma => Op::Vfma,
            _ => return Err(Error::unsupported(format!("the intrinsic {intrinsic:?}"))),
        };
        let format = self.get_float_format(value);
        let inst = match *self.ir.operands(value) {
            [left, right] => build::float_binary(
                op,
                format,
                result,
                self.get_value_register(left),
                self.get_value_register(right),
            ),
            [left, right, addend] => {
                let [(left, a), (right, b), (addend, c)] = [left, right, addend].map(|operand| {
                    match self.ir.get_op_and_operands(operand) {
                        (ir::Op::FNeg, &[source]) => (self.get_value_register(source), true),
                        _ => (self.get_value_register(operand), false),
                    }
                });
                let op = [[Op::Vfma, Op::Vfnms], [Op::Vfms, Op::Vfnma]][usize::from(a != b)]
                    [usize::from(c)];
                build::float_multiply_add(op, format, result, [left, right], addend)
            }
            ref operands => {
                build::float_unary(op, format, result, self.get_value_register(operands[0]))
            }
        };
        self.emit(inst);
        Ok(())
    }
}
