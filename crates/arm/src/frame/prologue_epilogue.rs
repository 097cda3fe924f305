//! The prologue and epilogue sequences. The flags are dead in both.

use halfword_codegen::OptLevel;
use halfword_codegen::mir::ImplicitOperands;
use halfword_mc::{Imm, PhysReg, Reg, RegUnitSet};

use super::float_state::{restore_float_status, save_float_status, split_float_lists};
use super::layout::{SCRATCH, THUMB1_SMALL_FRAME};
use super::{ArmFrameLowering, BASE_POINTER, FunctionKind};
use crate::abi::{CALLEE_SAVED, CORE_ARGUMENT_REGS};
use crate::isa::reg::{LR, PC, RegBank, SP};
use crate::isa::{Features, FlagMode, Format, Inst, InstAccessors, Op, ShiftKind, build, reg};
use crate::security::cmse;
use crate::target_info::instr_info::{Function, MirInst};

/// One effect of a prologue, as unwind information describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PrologueStep {
    /// Computes the return address authentication code in `r12`.
    Sign,
    /// Pushes core or D registers.
    Save(RegUnitSet),
    /// Decrements the stack pointer by this many bytes.
    Pad(u32),
    /// Sets the frame pointer to the stack pointer plus this offset.
    SetFramePointer(PhysReg, u32),
}

fn mov(to: PhysReg, from: PhysReg) -> Inst {
    build::copy(to.into(), from.into())
}

/// The last `count` of `r0` to `r3`.
fn get_last_argument_regs(count: u32) -> RegUnitSet {
    RegUnitSet(CORE_ARGUMENT_REGS.0 << (4 - count)) & CORE_ARGUMENT_REGS
}

/// `inst` with its register list as implicit operands, and `more_uses` as additional implicit uses.
pub fn with_implicit(function: &mut Function, inst: Inst, more_uses: RegUnitSet) -> MirInst {
    let implicit = ImplicitOperands {
        uses: inst.listed_uses() | more_uses,
        defs: inst.listed_defs(),
        clobbers: RegUnitSet::EMPTY,
    };
    MirInst { implicit: function.intern_implicit(implicit), ..inst.into() }
}

impl ArmFrameLowering<'_> {
    /// Extra registers to push or pop with the saved ones, which replace the stack adjustment for
    /// locals.
    fn get_folded_local_regs(&self) -> RegUnitSet {
        let layout = self.layout;
        let words = layout.locals_size / 4;
        let has_single_push = (layout.saved_later | layout.saved_floats).is_empty()
            && self.frame_info.frame_pointer.is_none();
        let folds = has_single_push
            && !layout.saved.is_empty()
            && !layout.saved.overlaps(CORE_ARGUMENT_REGS);
        if folds && words <= if self.instr_info.opt_level == OptLevel::MinSize { 4 } else { 1 } {
            get_last_argument_regs(words)
        } else {
            RegUnitSet::EMPTY
        }
    }

    /// Thumb-1 can push only low registers, so high registers are copied through saved low ones in
    /// batches. Each batch holds (low, high) pairs, and the first batch is stored at the highest
    /// address.
    fn get_high_register_batches(&self) -> Vec<Vec<(PhysReg, PhysReg)>> {
        let low_regs: Vec<PhysReg> = RegBank::Core
            .iter_registers(
                self.layout.saved
                    & (reg::LOW_UNITS - reg::collect_units(self.frame_info.frame_pointer)),
            )
            .collect();
        let high: Vec<PhysReg> = RegBank::Core.iter_registers(self.layout.saved_later).collect();
        high.rchunks(low_regs.len().max(1))
            .map(|batch| low_regs.iter().copied().zip(batch.iter().copied()).collect())
            .collect()
    }

    fn adjust_stack(&self, insts: &mut Vec<Inst>, op: Op, mut bytes: u32) {
        let subtarget = self.instr_info.subtarget;
        if subtarget.is_thumb1() && bytes > THUMB1_SMALL_FRAME {
            let distance = if op == Op::Sub { -(bytes as i32) } else { bytes as i32 };
            insts.push(build::load_const(SCRATCH.into(), Imm::Int(distance)));
            return insts.push(build::alu(Op::Add, SP.into(), SP.into(), Reg::from(SCRATCH)));
        }
        while bytes > 0 {
            let step = match bytes {
                _ if subtarget.is_thumb1() => bytes.min(508),
                ..4096 if subtarget.is_thumb() => bytes,
                _ => bytes & 0xff << (bytes.trailing_zeros() & !1),
            };
            insts.push(build::alu(op, SP.into(), SP.into(), step as i32));
            bytes -= step;
        }
    }

    /// Builds the prologue, and the steps that describe it to the unwinder.
    pub(super) fn build_entry_sequence(&self) -> (Vec<Inst>, Vec<PrologueStep>) {
        let (frame_info, layout) = (self.frame_info, self.layout);
        let (mut insts, mut steps) = (Vec::new(), Vec::new());
        if layout.signs_return_address {
            insts.push(build::inst(Op::Pac, [reg::R12.into()], [LR.into(), SP.into()], Imm::None));
            steps.push(PrologueStep::Sign);
        }
        if frame_info.pushed_arguments > 0 {
            insts.push(build::push(get_last_argument_regs(frame_info.pushed_arguments.into())));
            steps.push(PrologueStep::Pad(4 * u32::from(frame_info.pushed_arguments)));
        }
        if frame_info.saves_caller_context {
            insts.push(cmse::save_caller_context());
            steps.push(PrologueStep::Pad(cmse::CALLER_CONTEXT_BYTES));
        }
        let folded = self.get_folded_local_regs();
        if !layout.saved.is_empty() {
            insts.push(build::push(layout.saved | folded));
            steps.push(PrologueStep::Save(layout.saved));
        }
        if let Some(pointer) = frame_info.frame_pointer {
            let record_offset = 4 * (layout.saved.count() - 2);
            insts.push(if record_offset == 0 {
                mov(pointer, SP)
            } else {
                build::alu(Op::Add, pointer.into(), SP.into(), record_offset as i32)
            });
            steps.push(PrologueStep::SetFramePointer(pointer, record_offset));
        }
        if self.instr_info.subtarget.is_thumb1() {
            for batch in self.get_high_register_batches() {
                insts.extend(batch.iter().map(|&(low, high)| mov(low, high)));
                insts.push(build::push(reg::collect_units(batch.iter().map(|pair| pair.0))));
            }
        } else if !layout.saved_later.is_empty() {
            insts.push(build::push(layout.saved_later));
        }
        steps.extend(
            (!layout.saved_later.is_empty()).then_some(PrologueStep::Save(layout.saved_later)),
        );
        if frame_info.saves_float_state {
            save_float_status(&mut insts, self.instr_info.subtarget, layout.status_temporaries);
            steps.push(PrologueStep::Pad(4 * layout.status_temporaries.count()));
        }
        for list in split_float_lists(layout.saved_floats) {
            insts.push(build::vpush(Format::F64, list));
            steps.push(PrologueStep::Save(list));
        }
        self.adjust_stack(&mut insts, Op::Sub, layout.locals_size - 4 * folded.count());
        steps.extend((layout.locals_size > 0).then_some(PrologueStep::Pad(layout.locals_size)));
        if let Some(align) = frame_info.requirements.realign {
            let shift = |kind: ShiftKind| {
                build::shift(kind, SCRATCH.into(), SCRATCH.into(), align.log2())
                    .with_flags(FlagMode::Any)
            };
            insts.extend([
                mov(SCRATCH, SP),
                shift(ShiftKind::Lsr),
                shift(ShiftKind::Lsl),
                mov(SP, SCRATCH),
            ]);
        }
        if frame_info.is_dynamic {
            insts.push(mov(BASE_POINTER, SP));
        }
        (insts, steps)
    }

    /// Builds the epilogue that ends with `exit` or its replacement, and preserves the registers in
    /// `live_out`. Each instruction is paired with its additional implicit uses.
    pub(super) fn build_exit_sequence(
        &self,
        exit: Inst,
        live_out: RegUnitSet,
    ) -> impl Iterator<Item = (Inst, RegUnitSet)> {
        let (frame_info, layout, subtarget) =
            (self.frame_info, self.layout, self.instr_info.subtarget);
        let mut insts = Vec::new();
        let folded = Some(self.get_folded_local_regs())
            .filter(|folded| !folded.overlaps(live_out))
            .unwrap_or_default();
        self.deallocate_locals(&mut insts, layout.locals_size - 4 * folded.count());
        self.restore_later_saves(&mut insts);

        let lr_units = layout.saved & reg::get_units(LR);
        let other_saved = (layout.saved - lr_units) | folded;
        let is_simple_return =
            matches!(frame_info.kind, FunctionKind::Ordinary | FunctionKind::MProfileHandler)
                && frame_info.pushed_arguments == 0
                && !layout.signs_return_address;
        let mut last = exit;
        let mut return_uses = live_out | CALLEE_SAVED | layout.saved | reg::get_units(LR);
        if is_simple_return
            && exit.operation() == Op::Return
            && !lr_units.is_empty()
            && subtarget.has(Features::V5T)
        {
            last = build::pop(other_saved | reg::get_units(PC));
            return_uses -= other_saved | lr_units;
        } else {
            self.restore_first_saves(&mut insts, other_saved, lr_units, live_out);
            if frame_info.saves_caller_context {
                cmse::restore_caller_context(&mut insts, subtarget, live_out);
            }
            self.adjust_stack(&mut insts, Op::Add, 4 * u32::from(frame_info.pushed_arguments));
        }
        if layout.signs_return_address {
            insts.push(build::inst(
                Op::Aut,
                [],
                [reg::R12.into(), LR.into(), SP.into()],
                Imm::None,
            ));
        }
        match frame_info.kind {
            FunctionKind::ExceptionHandler(offset) => {
                last = build::alu(Op::Sub, PC.into(), LR.into(), offset).with_flags(FlagMode::Set)
            }
            FunctionKind::SecureEntry => {
                return_uses |= cmse::clear_for_return(&mut insts, subtarget, live_out);
                last = build::branch_indirect(Op::Bxns, LR.into());
            }
            _ => {}
        }
        insts.into_iter().map(|inst| (inst, RegUnitSet::EMPTY)).chain([(last, return_uses)])
    }

    fn deallocate_locals(&self, insts: &mut Vec<Inst>, bytes: u32) {
        let frame_info = self.frame_info;
        let Some(pointer) = frame_info.get_required_frame_pointer() else {
            return self.adjust_stack(insts, Op::Add, bytes);
        };
        // Write `sp` once, so that an interrupt never finds a saved register below it.
        let below = self.layout.count_bytes_below_record(frame_info) as i32;
        let subtract =
            build::alu(Op::Sub, SCRATCH.into(), SCRATCH.into(), below).with_flags(FlagMode::Any);
        insts.extend([mov(SCRATCH, pointer), subtract, mov(SP, SCRATCH)]);
    }

    fn restore_later_saves(&self, insts: &mut Vec<Inst>) {
        let layout = self.layout;
        let lists = split_float_lists(layout.saved_floats);
        insts.extend(lists.into_iter().rev().map(|list| build::vpop(Format::F64, list)));
        if self.frame_info.saves_float_state {
            restore_float_status(insts, self.instr_info.subtarget, layout.status_temporaries);
        }
        if self.instr_info.subtarget.is_thumb1() {
            for batch in self.get_high_register_batches().into_iter().rev() {
                insts.push(build::pop(reg::collect_units(batch.iter().map(|pair| pair.0))));
                insts.extend(batch.iter().map(|&(low, high)| mov(high, low)));
            }
        } else if !layout.saved_later.is_empty() {
            insts.push(build::pop(layout.saved_later));
        }
    }

    /// Pops `other_saved` and `lr_units`, which is `lr` or empty, preserving the registers in
    /// `live_out`.
    fn restore_first_saves(
        &self,
        insts: &mut Vec<Inst>,
        other_saved: RegUnitSet,
        lr_units: RegUnitSet,
        live_out: RegUnitSet,
    ) {
        let popped = if self.instr_info.subtarget.is_thumb1() {
            other_saved
        } else {
            other_saved | lr_units
        };
        if !popped.is_empty() {
            insts.push(build::pop(popped));
        }
        if popped.contains(lr_units) {
            return;
        }
        // Thumb-1 pops the return address through a low register, spilling one if none is free.
        match RegBank::Core.iter_registers(CORE_ARGUMENT_REGS - live_out).last() {
            Some(free) => insts.extend([build::pop(reg::get_units(free)), mov(LR, free)]),
            None => {
                let (r2, r3) = (reg::R2, reg::R3);
                let load_return_address =
                    build::load(Op::Ldr, r2.into(), crate::isa::Address::offset(SP.into(), 8));
                insts.extend([
                    build::push(reg::collect_units([r2, r3])),
                    load_return_address,
                    mov(LR, r2),
                    build::pop(reg::collect_units([r2, r3])),
                ]);
                self.adjust_stack(insts, Op::Add, 4);
            }
        }
    }
}
