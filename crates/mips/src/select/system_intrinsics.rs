//! The dispatch of intrinsics, and those that access machine state: the stack and special registers.

use halfword_codegen::Error;
use halfword_codegen::select::asm::InlineAsmTarget;
use halfword_codegen::select::{InstructionSelector, IntrinsicLowering, MemoryAccess};
use halfword_ir::{Align, Intrinsic, Value};
use halfword_mc::{Imm, PhysReg, Reg, RegUnitSet};

use super::Selector;
use crate::abi::{CALLEE_SAVED, STACK_ALIGN};
use crate::isa::{Inst, Op, build, reg};

/// The floating-point control and status register. Its two lowest bits are the rounding mode.
const FCSR: u8 = 31;

impl<'a> IntrinsicLowering<'a> for Selector<'a> {
    fn build_reserved_move(to: Reg, from: Reg) -> Inst {
        build::unary(Op::Move, to, from)
    }

    fn select_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        value: Value,
        result: Reg,
    ) -> Result<(), Error> {
        use Intrinsic::*;
        let hard_float = self.function_context.subtarget.hard_float;
        match (intrinsic, self.ir.operands(value)) {
            (SMin | SMax | UMin | UMax, &[left, right]) => {
                self.lower_min_max(intrinsic, result, left, right)
            }
            (Abs | Ctlz | Bswap, &[source]) => {
                self.select_integer_intrinsic(intrinsic, result, source)
            }
            (FAbs | Sqrt, &[source]) => self.select_float_unary(value, result, source),
            (VaStart, &[list]) => {
                let (list_address, first) =
                    (self.select_base_offset(list), self.emit_varargs_address());
                self.emit_store(first, list_address, MemoryAccess::integer(4, Align::WORD));
            }
            // Frames are not chained.
            (FrameAddress, &[depth]) if self.get_i32_constant(depth) == Some(0) => {
                self.read_reserved_register(result, reg::FP)
            }
            (SaveAllRegisters, _) => {
                let banks = if hard_float { RegUnitSet(!0) } else { reg::GENERAL_UNITS };
                self.emit_barrier((CALLEE_SAVED & banks) - self.instr_info.get_reserved_units);
            }
            (ThreadPointer, _) => self.read_thread_pointer(result),
            (ReadRegister(name), _) if result.is_some() => {
                let register = self.parse_reserved_register(&self.ir.names[name])?;
                self.read_reserved_register(result, register);
            }
            (WriteRegister(name), &[word]) => self
                .write_reserved_register(self.parse_reserved_register(&self.ir.names[name])?, word),
            (Prefetch, &[address, write, _, data]) if self.get_i32_constant(data) == Some(1) => {
                let (hint, address) = (
                    u8::from(self.get_i32_constant(write) == Some(1)),
                    self.get_value_register(address),
                );
                let inst = Inst {
                    imm: Imm::Int(0),
                    ..build::with_number(Op::Pref, Reg::NONE, address, hint)
                };
                self.emit(inst);
            }
            (GetRounding, _) if hard_float => {
                let status =
                    self.emit_def(|status| build::with_number(Op::Cfc1, status, Reg::NONE, FCSR));
                let mode = self.emit_binary_immediate(Op::Andi, status, 3);
                let mode = self.convert_rounding_mode(mode);
                self.emit(build::copy(result, mode));
            }
            (SetRounding, &[mode]) if hard_float => {
                let mode = self.get_register_or_zero(mode);
                let mode = self.convert_rounding_mode(mode);
                let status =
                    self.emit_def(|status| build::with_number(Op::Cfc1, status, Reg::NONE, FCSR));
                let changed = self.emit_def(|result| {
                    build::tie_destination(status, build::bit_field(Op::Ins, result, mode, 0, 2))
                });
                self.emit(build::with_number(Op::Ctc1, Reg::NONE, changed, FCSR));
            }
            _ => self.select_generic_intrinsic(intrinsic, value, result)?,
        }
        Ok(())
    }
}

impl Selector<'_> {
    /// Converts between LLVM's and the FCSR's rounding modes, which agree on up and down and swap
    /// the other two.
    fn convert_rounding_mode(&mut self, mode: Reg) -> Reg {
        let is_swapped = self.emit_binary_immediate(Op::Sltiu, mode, 2);
        self.emit_binary(Op::Xor, mode, is_swapped)
    }

    fn parse_reserved_register(&self, name: &str) -> Result<PhysReg, Error> {
        let register = reg::from_name(format!("${}", name.trim_start_matches('$')).as_bytes());
        register
            .filter(|&register| {
                self.instr_info.get_reserved_units.contains(reg::get_units(register))
            })
            .ok_or_else(|| {
                Error::unsupported(format!("a variable in the unreserved register `{name}`"))
            })
    }

    /// Allocates at the top of the outgoing argument area, which moves down below the new object.
    pub(super) fn lower_dynamic_alloca(&mut self, value: Value, align: Align) {
        let (size, result) =
            (self.get_register_or_zero(self.ir.operands(value)[0]), self.get_value_register(value));
        let (area, top) =
            (self.machine_function.frame.max_outgoing_args_size as i32, self.create_word_vreg());
        self.emit_add_constant(top, reg::SP.into(), area);
        let start = self.emit_binary(Op::Subu, top, size);
        let align_log2 = align.max(STACK_ALIGN).log2().into();
        self.emit(build::tie_destination(
            start,
            build::bit_field(Op::Ins, result, Reg::NONE, 0, align_log2),
        ));
        self.emit_add_constant(reg::SP.into(), result, -area);
    }
}
