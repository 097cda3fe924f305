//! Frame lowering. From high addresses to low, a frame holds:
//!
//! 1. the caller's stack arguments;
//! 2. argument registers, pushed to make variadic and by-value arguments contiguous, and then
//!    the caller's floating-point context in an Armv8.1-M entry function;
//! 3. saved core registers, with the frame record on top;
//! 4. saved floating-point registers, below their status in an `interrupt_save_fp` handler;
//! 5. locals and spills, the most frequently used lowest, in range of short offsets;
//! 6. outgoing stack arguments.
//!
//! The stack pointer does not change after the prologue, except for dynamic allocations. A function
//! with those addresses its locals through a base pointer.

mod addressing;
mod effects;
mod float_state;
mod info;
mod layout;
mod nonlocal_jump;
mod prologue_epilogue;

pub use effects::compute_frame_shape;
use halfword_codegen::frame::{
    self, AddressExpansion, FrameAddress, FrameGeometry, FrameLowering, measure_stack_depth,
};
use halfword_codegen::mir::StackUsage;
use halfword_ir::Align;
use halfword_mc::RegUnitSet;
pub use info::{BASE_POINTER, FrameInfo, FunctionKind};
pub use layout::FrameLayout;
pub use nonlocal_jump::{expand_long_jump, expand_set_jump};
pub use prologue_epilogue::{PrologueStep, with_implicit};

use crate::isa::{Inst, Opcode, reg};
use crate::target_info::instr_info::{ArmInstrInfo, Function, MirInst};

/// The size of a frame record: the frame pointer and the return address.
const FRAME_RECORD_BYTES: u32 = 8;

/// The properties of a frame that later passes need.
pub struct FrameSummary {
    /// The steps of the prologue, for unwinding.
    pub steps: Vec<PrologueStep>,
    pub stack: StackUsage,
    /// `lr` is saved in every block, so a `bl` may be inserted anywhere.
    pub is_lr_saved: bool,
}

/// Eliminates frame indices and inserts the prologue and epilogues, shrink-wrapped where possible.
/// `written` is the set of registers that the allocator reported as written.
pub fn lower_frame(
    function: &mut Function,
    instr_info: &ArmInstrInfo,
    frame_info: &FrameInfo,
    written: RegUnitSet,
) -> FrameSummary {
    let layout = FrameLayout::new(function, instr_info, frame_info, written);
    let record_depth = frame_info.count_header_bytes() + FRAME_RECORD_BYTES;
    let geometry = FrameGeometry {
        requirements: &frame_info.requirements,
        locals: &layout.locals,
        size: layout.size(frame_info),
        entry_align: Align::WORD,
        saved: layout.saved | layout.saved_later | layout.saved_floats,
        frame_pointer: frame_info
            .get_required_frame_pointer()
            .map(|pointer| (pointer, record_depth)),
        base_pointer: frame_info.is_dynamic.then_some(BASE_POINTER),
    };
    let mut target =
        ArmFrameLowering { instr_info, frame_info, layout: &layout, steps: Vec::new() };
    let lowered = frame::lower_frame(function, instr_info, geometry, &mut target);
    let is_lr_saved = layout.saved.contains(reg::get_units(reg::LR)) && lowered.is_set_up_on_entry;
    FrameSummary { steps: target.steps, stack: lowered.stack, is_lr_saved }
}

impl FrameSummary {
    /// Replaces the prologue's size by the stack usage of the final `function`.
    pub fn measure_stack(&mut self, function: &Function, instr_info: &ArmInstrInfo) {
        self.stack.size = measure_stack_depth(function, instr_info, self.stack.size);
    }
}

struct ArmFrameLowering<'a> {
    instr_info: &'a ArmInstrInfo,
    frame_info: &'a FrameInfo,
    layout: &'a FrameLayout,
    /// The steps of the prologue, once it is built.
    steps: Vec<PrologueStep>,
}

impl FrameLowering<Opcode> for ArmFrameLowering<'_> {
    fn fold_address(
        &self,
        inst: &Inst,
        address: FrameAddress,
    ) -> Result<Inst, &dyn AddressExpansion<Opcode>> {
        addressing::try_fold_offset(self.instr_info.subtarget, inst, address.base, address.offset)
            .ok_or(self)
    }

    fn allows_shrink_wrapping(&self, function: &Function) -> bool {
        self.frame_info.kind == FunctionKind::Ordinary
            && self.frame_info.pushed_arguments == 0
            && !self.layout.signs_return_address
            && !may_need_long_branch(function, self.instr_info, self.frame_info)
    }

    fn build_prologue(&mut self, function: &mut Function) -> Vec<MirInst> {
        let (insts, steps) = self.build_entry_sequence();
        self.steps = steps;
        insts.into_iter().map(|inst| with_implicit(function, inst, RegUnitSet::EMPTY)).collect()
    }

    fn build_epilogue(&self, function: &mut Function, exit: MirInst) -> Vec<MirInst> {
        let live_out = function.get_register_effects(self.instr_info, &exit).uses;
        let insts = self.build_exit_sequence(exit.mc_inst, live_out);
        let is_unmergeable = exit.is_unmergeable;
        insts
            .map(|(inst, uses)| MirInst { is_unmergeable, ..with_implicit(function, inst, uses) })
            .collect()
    }
}

/// Whether a branch is likely to be relaxed to `bl`, so that `lr` must be saved throughout. After a
/// false negative, layout fails and the function is recompiled with [`FrameInfo::must_save_lr`].
fn may_need_long_branch(
    function: &Function,
    instr_info: &ArmInstrInfo,
    frame_info: &FrameInfo,
) -> bool {
    /// This many ordinary instructions are within the range of a short branch, even with a literal
    /// each.
    const MAX_SHORT_BRANCH_INSTS: usize = 200;
    let count = function.inst_count();
    instr_info.subtarget.is_thumb1() && (frame_info.must_save_lr || count > MAX_SHORT_BRANCH_INSTS)
}
