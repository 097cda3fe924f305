//! Frame layout: the registers that a function saves and the offset of each frame object.

use halfword_codegen::frame::LocalsLayout;
use halfword_codegen::mir::TerminatorKind;
use halfword_mc::{InstProperties, RegUnitSet};

use super::effects::count_register_bytes;
use super::{BASE_POINTER, FrameInfo, FunctionKind};
use crate::abi::{CALLEE_SAVED, STACK_ALIGN};
use crate::isa::reg::RegBank;
use crate::isa::{Features, InstAccessors, Op, reg};
use crate::security::pac_bti::SigningScope;
use crate::target_info::instr_info::{ArmInstrInfo, Function};

/// The largest stack adjustment, in bytes, that Thumb-1 makes without a scratch register.
pub const THUMB1_SMALL_FRAME: u32 = 3 * 508;
/// Holds the stack pointer's value where `sp` cannot be an operand. Frames that use it save it.
pub const SCRATCH: halfword_mc::PhysReg = reg::R4;

#[derive(Debug)]
pub struct FrameLayout {
    /// The core registers of the first push, which holds the frame record if there is one.
    pub saved: RegUnitSet,
    /// The core registers that are pushed afterwards.
    pub saved_later: RegUnitSet,
    /// The core registers through which the floating-point status is pushed next.
    pub status_temporaries: RegUnitSet,
    /// D registers.
    pub saved_floats: RegUnitSet,
    /// The return address is signed, and `r12` is saved with the authentication code.
    pub signs_return_address: bool,
    /// The bytes below the saved registers.
    pub locals_size: u32,
    pub locals: LocalsLayout,
}

impl FrameLayout {
    pub fn new(
        function: &Function,
        instr_info: &ArmInstrInfo,
        frame_info: &FrameInfo,
        written: RegUnitSet,
    ) -> FrameLayout {
        let subtarget = instr_info.subtarget;
        let (mut has_calls, mut has_tail_calls) = (frame_info.aligns_stack, false);
        for block in function.order.iter().map(|&block| &function.blocks[block]) {
            for inst in &block.insts {
                has_calls |= inst.operation().properties().contains(InstProperties::CALL);
            }
            has_tail_calls |= block.terminator_kind == TerminatorKind::Exit
                && block.insts.last().is_some_and(|inst| inst.operation() == Op::TailCall);
        }
        let locals = LocalsLayout::assign_frame_offsets(function);
        let mut locals_size = locals.end;

        let lr_units = reg::get_units(reg::LR);
        let preserved = match frame_info.kind {
            FunctionKind::ExceptionHandler(_) => CALLEE_SAVED | RegUnitSet(0x5fff),
            _ => CALLEE_SAVED | lr_units,
        };
        // Reserved registers that the function does not define itself are not saved or restored.
        let mut saved = (written & preserved & reg::CORE_UNITS)
            - (frame_info.reserved - lr_units - reg::collect_units([reg::R7, reg::R11]));
        saved |= reg::collect_units(
            frame_info
                .frame_pointer
                .into_iter()
                .chain(frame_info.is_dynamic.then_some(BASE_POINTER)),
        );
        let high =
            if subtarget.is_thumb1() { saved & RegUnitSet(0x0f00) } else { RegUnitSet::EMPTY };
        let needs_sp_scratch = frame_info.requirements.realign.is_some() || frame_info.is_dynamic;
        let low_scratch = saved & (reg::LOW_UNITS - reg::collect_units(frame_info.frame_pointer));
        if needs_sp_scratch
            || subtarget.is_thumb1()
                && (locals_size + 4 > THUMB1_SMALL_FRAME
                    || !high.is_empty() && low_scratch.is_empty())
        {
            saved |= reg::get_units(SCRATCH);
        }
        // Popping the return address saves an instruction.
        if frame_info.must_save_lr
            || frame_info.frame_pointer.is_some()
            || !saved.is_empty() && !has_tail_calls
        {
            saved |= lr_units;
        }
        let signs_return_address = match frame_info.protection.signing {
            SigningScope::Never => false,
            SigningScope::IfSaved => saved.contains(lr_units),
            SigningScope::Always => true,
        };
        if signs_return_address {
            saved |= reg::get_units(reg::R12);
        }
        // The FPSCR comes first, then FPEXC or Helium's predicate.
        let has_second_status = !subtarget.has(Features::M_PROFILE) || subtarget.has(Features::MVE);
        let status_temporaries = match (frame_info.saves_float_state, has_second_status) {
            (false, _) => RegUnitSet::EMPTY,
            (true, false) => reg::get_units(reg::R4),
            (true, true) => reg::collect_units([reg::R4, reg::R5]),
        };
        saved |= status_temporaries;
        let mut saved_floats = match RegBank::Double
            .iter_registers(CALLEE_SAVED)
            .filter(|&double| written.overlaps(reg::get_units(double)))
            .last()
        {
            Some(last) => reg::collect_units((8..=reg::get_number(last)).map(reg::d)),
            None => RegUnitSet::EMPTY,
        };
        if frame_info.saves_float_state {
            let doubles = RegBank::Double.iter_registers(reg::FLOAT_UNITS - frame_info.reserved);
            saved_floats |= reg::collect_units(
                doubles.filter(|&double| written.overlaps(reg::get_units(double))),
            );
        }

        let align = if has_calls { STACK_ALIGN } else { locals.align.min(STACK_ALIGN) };
        let size = frame_info.count_header_bytes()
            + 4 * (saved.count() + status_temporaries.count())
            + locals_size;
        if !size.is_multiple_of(align.bytes()) {
            // Align by saving one more register, which unlike a stack adjustment needs no
            // instruction.
            match RegBank::Core
                .iter_registers((CALLEE_SAVED & reg::LOW_UNITS) - saved - frame_info.reserved)
                .last()
            {
                Some(spare) if locals_size == 0 && !saved.is_empty() => {
                    saved |= reg::get_units(spare)
                }
                _ => locals_size += 4,
            }
        }
        let saved_later = match frame_info.frame_pointer {
            Some(pointer) => RegUnitSet(saved.0 >> (pointer.0 + 1) << (pointer.0 + 1)) - lr_units,
            None => high,
        };
        FrameLayout {
            saved: saved - saved_later,
            saved_later,
            status_temporaries,
            saved_floats,
            signs_return_address,
            locals_size,
            locals,
        }
    }

    /// The bytes of saved registers below the frame record.
    pub fn count_bytes_below_record(&self, frame_info: &FrameInfo) -> u32 {
        let pointer = frame_info.frame_pointer.map_or(0, |pointer| pointer.0);
        4 * RegUnitSet(self.saved.0 & ((1 << pointer) - 1)).count() + self.count_later_bytes()
    }

    /// The bytes of the registers that are saved after the first push.
    fn count_later_bytes(&self) -> u32 {
        4 * self.status_temporaries.count()
            + count_register_bytes(self.saved_later | self.saved_floats)
    }

    /// The total stack adjustment of the prologue in bytes, excluding realignment.
    pub fn size(&self, frame_info: &FrameInfo) -> u32 {
        frame_info.count_header_bytes()
            + 4 * self.saved.count()
            + self.count_later_bytes()
            + self.locals_size
    }
}
