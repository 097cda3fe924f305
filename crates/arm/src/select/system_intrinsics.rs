//! The dispatch of intrinsics, and those that access processor state: frame records and system
//! registers.

use halfword_codegen::Error;
use halfword_codegen::mir::ImplicitOperands;
use halfword_codegen::select::IntrinsicLowering;
use halfword_codegen::select::asm::{Constraint, InlineAsmTarget, select_inline_asm};
use halfword_ir::{Align, InlineAsmId, Intrinsic, Type, Value};
use halfword_mc::{PhysReg, Reg, RegUnitSet};

use super::{ArmSelector, InstructionSelector};
use crate::abi::{CALL_CLOBBERED, CALLEE_SAVED, STACK_ALIGN};
use crate::isa::reg::RegBank;
use crate::isa::{Address, Features, Inst, Op, ShiftKind, build, reg};

/// The number of the FPSCR for `vmrs` and `vmsr`.
pub const FPSCR: i32 = 1;
/// The bit position of the rounding mode in the FPSCR.
const ROUNDING_SHIFT: u8 = 22;
/// The FPSCR's status bits, and its reserved bits.
const FPSCR_STATUS: i32 = 0xf800_009f_u32 as i32;
const FPSCR_RESERVED: i32 = 0x6060;
/// The LTPSIZE field. With Helium it must not be cleared, as that would enable tail predication.
pub const FPSCR_LOOP_LANES: i32 = 7 << 16;

impl<'a> IntrinsicLowering<'a> for ArmSelector<'a> {
    fn build_reserved_move(to: Reg, from: Reg) -> Inst {
        build::mov(to, from)
    }

    fn select_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        value: Value,
        result: Reg,
    ) -> Result<(), Error> {
        use Intrinsic::*;
        let subtarget = self.subtarget;
        match (intrinsic, self.ir.operands(value)) {
            (SMin | SMax | UMin | UMax, &[left, right]) => {
                self.select_min_max(intrinsic, result, left, right)
            }
            (Abs, &[source]) => self.select_abs(result, source),
            (SAddSat, &[left, right]) => self.emit_binary(Op::Qadd, result, left, right),
            (SSubSat, &[left, right]) => self.emit_binary(Op::Qsub, result, left, right),
            (Ctlz, &[source]) => self.emit_unary(Op::Clz, result, source),
            (BitReverse, &[source]) => self.emit_unary(Op::Rbit, result, source),
            (Bswap, &[source]) => self.emit_unary(Op::Rev, result, source),
            _ if matches!(self.ir.ty(value), Type::Float(_)) => {
                self.select_float_intrinsic(intrinsic, value, result)?
            }
            (ReturnAddress, &[depth]) if self.get_i32_constant(depth) != Some(0) => {
                let record = self.emit_frame_record_address(self.get_i32_constant(depth))?;
                self.emit(build::load(Op::Ldr, result, Address::offset(record, 4)));
            }
            (FrameAddress, &[depth]) => {
                let record = self.emit_frame_record_address(self.get_i32_constant(depth))?;
                self.emit(build::copy(result, record));
            }
            (AddressOfReturnAddress, _) => {
                let record = self.emit_frame_record_address(Some(0))?;
                self.emit_add_constant(result, record, 4);
            }
            (SaveAllRegisters, _) => self.emit_barrier(self.get_allocatable_callee_saved()),
            (SetJump, &[buffer]) => {
                self.machine_function.calls_returns_twice = true;
                let clobbers = CALL_CLOBBERED | self.get_allocatable_callee_saved();
                self.emit_nonlocal_jump(Op::SetJump, buffer, reg::get_units(reg::R0), clobbers);
                self.emit(build::copy(result, reg::R0.into()));
            }
            (LongJump, &[buffer]) => {
                self.emit_nonlocal_jump(Op::LongJump, buffer, RegUnitSet::EMPTY, RegUnitSet::EMPTY)
            }
            (ThreadPointer, _) => self.emit_thread_pointer(result),
            (ReadRegister(name), _) => self.read_named_register(&self.ir.names[name], value)?,
            (WriteRegister(name), words) => {
                self.write_named_register(&self.ir.names[name], words)?
            }
            (ReadCycleCounter, _)
                if subtarget.has(Features::PERFORMANCE_MONITOR) && !subtarget.is_thumb1() =>
            {
                let [low, high] = self.take_result_registers(value);
                self.emit(build::mrc(low, [15, 0, 9, 13, 0]));
                self.emit_word_constant(high, 0);
            }
            (Prefetch, &[address, write, _, data]) => self.select_prefetch(
                address,
                self.get_i32_constant(write) == Some(1),
                self.get_i32_constant(data) == Some(1),
            ),
            (DebugTrap, _) if subtarget.has(Features::V5T) => {
                self.emit(build::with_number(Op::Bkpt, 0))
            }
            (
                GetRounding | SetRounding | GetFpEnv | SetFpEnv | ResetFpEnv | GetFpMode
                | SetFpMode | ResetFpMode,
                operands,
            ) if subtarget.has_f32() => {
                self.select_float_environment(intrinsic, result, operands)?
            }
            _ => self.select_generic_intrinsic(intrinsic, value, result)?,
        }
        Ok(())
    }
}

impl ArmSelector<'_> {
    fn get_allocatable_callee_saved(&self) -> RegUnitSet {
        let allocatable = CALLEE_SAVED - self.instr_info.get_reserved_units;
        if self.subtarget.has_float_registers() {
            allocatable
        } else {
            allocatable & reg::CORE_UNITS
        }
    }

    fn emit_nonlocal_jump(
        &mut self,
        op: Op,
        buffer: Value,
        defs: RegUnitSet,
        clobbers: RegUnitSet,
    ) {
        let address = self.get_value_register(buffer);
        self.emit(build::copy(reg::R0.into(), address));
        self.emit_with_implicit(
            build::nullary(op),
            ImplicitOperands { uses: reg::get_units(reg::R0), defs, clobbers },
        );
    }

    /// Selects the inline assembly `value`, preserving the frame pointer and the RWPI static base
    /// if it clobbers them.
    pub(super) fn select_inline_asm(
        &mut self,
        value: Value,
        asm: InlineAsmId,
    ) -> Result<(), Error> {
        let clobbered = Constraint::list_clobbers(&self.ir.inline_asms[asm].constraints)
            .filter_map(|name| reg::from_name(name.as_bytes()));
        let mut copies = Vec::new();
        for fixed in RegBank::Core
            .iter_registers(reg::collect_units(clobbered) & self.frame_info.preserved_by_assembly)
        {
            if self.is_invoked(value) {
                return Err(Error::Invalid(format!(
                    "`asm goto` clobbers the reserved register `{}`",
                    reg::format_name(fixed)
                )));
            }
            let copy = self.create_word_vreg();
            self.read_reserved_register(copy, fixed);
            copies.push((fixed, copy));
        }
        select_inline_asm(self, value)?;
        for (fixed, copy) in copies {
            self.push(build::mov(fixed.into(), copy).into());
        }
        Ok(())
    }

    /// The address of the frame record (saved frame pointer and return address) `depth` frames up.
    fn emit_frame_record_address(&mut self, depth: Option<i32>) -> Result<Reg, Error> {
        let (Some(pointer), Some(depth @ 0..=1024)) = (self.frame_info.frame_pointer, depth) else {
            return Err(Error::unsupported(
                "a frame address without a frame pointer or a constant depth of at most 1024",
            ));
        };
        let current_record = self.create_word_vreg();
        self.read_reserved_register(current_record, pointer);
        Ok((0..depth).fold(current_record, |record, _| {
            self.emit_def(|outer| build::load(Op::Ldr, outer, Address::offset(record, 0)))
        }))
    }

    /// Selects a dynamic `alloca`. The object overlays the outgoing argument area, which moves
    /// below it.
    pub(super) fn select_dynamic_alloca(&mut self, value: Value, align: Align) {
        let (size, result) =
            (self.get_value_register(self.ir.operands(value)[0]), self.get_value_register(value));
        let area = self.machine_function.frame.max_outgoing_args_size as i32;
        let (stack, top, bottom) =
            (self.create_word_vreg(), self.create_word_vreg(), self.create_word_vreg());
        self.read_reserved_register(stack, reg::SP);
        self.emit_add_constant(top, stack, area);
        let start = self.emit_def(|start| build::alu(Op::Sub, start, top, size));
        let zeros = align.max(STACK_ALIGN).log2().into();
        self.emit_shift_pair(result, start, (ShiftKind::Lsr, zeros), (ShiftKind::Lsl, zeros));
        self.emit_add_constant(bottom, result, -area);
        self.push(build::mov(reg::SP.into(), bottom).into());
    }

    fn select_prefetch(&mut self, address: Value, write: bool, data: bool) {
        let subtarget = self.subtarget;
        let op = match (write, data) {
            _ if subtarget.is_thumb1() || !subtarget.has(Features::V5TE) => return,
            (false, true) => Op::Pld,
            (true, true) if subtarget.has(Features::V7 | Features::MULTIPROCESSING) => Op::Pldw,
            (false, false) if subtarget.has(Features::V7) => Op::Pli,
            _ => return,
        };
        let address = Address::offset(self.get_value_register(address), 0);
        self.emit(build::preload(op, address));
    }

    /// The core register called `name`, if any. It is an error unless the register is reserved.
    fn find_reserved_register(&self, name: &str) -> Result<Option<PhysReg>, Error> {
        match reg::from_name(name.as_bytes()).filter(|&named| reg::get_bank(named) == RegBank::Core)
        {
            Some(named) if !self.instr_info.get_reserved_units.contains(reg::get_units(named)) => {
                Err(Error::unsupported(format!("a variable in the unreserved register `{name}`")))
            }
            named => Ok(named),
        }
    }

    fn read_named_register(&mut self, name: &str, value: Value) -> Result<(), Error> {
        let [low, high] = self.take_result_registers(value);
        match self.find_reserved_register(name)? {
            Some(fixed) => self.read_reserved_register(low, fixed),
            None => self.emit(crate::isa::system_registers::read_register(
                self.subtarget,
                name,
                [low, high],
            )?),
        }
        Ok(())
    }

    fn write_named_register(&mut self, name: &str, words: &[Value]) -> Result<(), Error> {
        match self.find_reserved_register(name)? {
            Some(fixed) => self.write_reserved_register(fixed, words[0]),
            None => {
                let words = [0, 1].map(|index| {
                    words.get(index).map_or(Reg::NONE, |&word| self.get_value_register(word))
                });
                self.emit(crate::isa::system_registers::write_register(
                    self.subtarget,
                    name,
                    words,
                )?);
            }
        }
        Ok(())
    }

    fn select_float_environment(
        &mut self,
        intrinsic: Intrinsic,
        result: Reg,
        operands: &[Value],
    ) -> Result<(), Error> {
        use Intrinsic::*;
        // LLVM numbers the rounding modes one higher than the FPSCR does, modulo 4.
        let (kept, replacement) = match intrinsic {
            GetFpEnv | GetFpMode => {
                self.emit(build::read_system_register(Op::Vmrs, result, FPSCR));
                return Ok(());
            }
            GetRounding => {
                let fpscr =
                    self.emit_def(|fpscr| build::read_system_register(Op::Vmrs, fpscr, FPSCR));
                let next =
                    self.emit_def(|next| build::alu(Op::Add, next, fpscr, 1 << ROUNDING_SHIFT));
                self.emit_shift_pair(
                    result,
                    next,
                    (ShiftKind::Lsl, 30 - u32::from(ROUNDING_SHIFT)),
                    (ShiftKind::Lsr, 30),
                );
                return Ok(());
            }
            SetRounding => {
                let mode = self.get_value_register(operands[0]);
                let previous = self.emit_def(|previous| build::alu(Op::Sub, previous, mode, 1));
                (
                    !(3 << ROUNDING_SHIFT),
                    self.emit_def(|field| {
                        build::shift(ShiftKind::Lsl, field, previous, ROUNDING_SHIFT)
                    }),
                )
            }
            SetFpEnv => (0, self.get_value_register(operands[0])),
            ResetFpEnv => (0, self.materialize_i32(0)),
            SetFpMode => (FPSCR_STATUS, self.get_value_register(operands[0])),
            ResetFpMode => (FPSCR_STATUS | FPSCR_RESERVED, self.materialize_i32(0)),
            _ => return Err(Error::unsupported(format!("the intrinsic {intrinsic:?}"))),
        };
        let kept = kept | if self.subtarget.has(Features::MVE) { FPSCR_LOOP_LANES } else { 0 };
        let (fpscr, mask) = (
            self.emit_def(|fpscr| build::read_system_register(Op::Vmrs, fpscr, FPSCR)),
            self.materialize_i32(kept),
        );
        let kept = self.emit_def(|kept| build::alu(Op::And, kept, fpscr, mask));
        let replaced = self.emit_def(|replaced| build::alu(Op::Bic, replaced, replacement, mask));
        let merged = self.emit_def(|merged| build::alu(Op::Orr, merged, kept, replaced));
        self.emit(build::write_system_register(Op::Vmsr, FPSCR, merged));
        Ok(())
    }
}
