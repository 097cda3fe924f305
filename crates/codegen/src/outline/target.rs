//! The target hooks of outlining and function merging: legality, costs and call forms.

use std::hash::Hasher;

use halfword_mc::{self as mc, Imm, PhysReg, RegUnitSet};

use super::{MappedInstruction, OutlineOverhead, OutlinedName};
use crate::context::ModuleContext;
use crate::mir::{Inst, TargetInstrInfo};
use crate::pipeline::EmittedFunction;
use crate::pipeline::{FinalMachineFunction, MachineFunction, TargetPipeline};
use crate::{Error, SubtargetInfo};

/// The opcode type of the target `T`.
pub type TargetOp<T> = <<T as TargetPipeline>::InstrInfo as TargetInstrInfo>::Op;

/// The properties of a group of functions that may share outlined functions.
pub struct OutlineGroup<'a, T: TargetPipeline> {
    pub context: &'a ModuleContext<'a>,
    pub platform: <T::Subtarget as SubtargetInfo>::Platform,
    pub subtarget: T::Subtarget,
    /// That of the first function.
    pub instr_info: T::InstrInfo,
    /// Some of the functions have a frame chain through this register, so an outlined function with
    /// a frame must too.
    pub frame_pointer: Option<PhysReg>,
}

/// The target's costs and constraints for one instruction in its context.
#[derive(Clone, Copy)]
pub struct InstructionInfo {
    /// Its size, without any literal.
    pub bytes: u32,
    /// Its share of the size of a literal that it loads.
    pub literal_bytes: f32,
    /// The size of the no-ops in the delay slots of a call that replaces a sequence starting here.
    pub call_padding_bytes: u32,
    /// It behaves the same in an outlined function. The outliner itself rejects terminators and
    /// their delay slots, branches, side effects, references to labels, and writes to the stack
    /// pointer and the frame pointer.
    pub is_outlinable: bool,
    /// A sequence may start with it, provided that a call clobbers nothing that is live.
    pub may_start: bool,
    /// A sequence may end with it.
    pub may_end: bool,
}

pub trait OutlineTarget: TargetPipeline {
    /// How an outlined function is built from its sequence, and how it returns.
    type CallKind: Copy;

    const STACK_POINTER: PhysReg;

    /// Whether the flags must be dead at a call to an outlined function.
    const CALL_CLOBBERS_FLAGS: bool;

    /// Writes to `key` the target's own state that determines how `final_function` is emitted, for
    /// function merging. Returns `None` if it must not be merged with an identical function.
    fn write_function_key(
        final_function: &FinalMachineFunction<Self>,
        key: &mut impl Hasher,
    ) -> Option<()>;

    /// The units that must be dead at a call to an outlined function: the link register, and any
    /// scratch register of a linker veneer. The return clobbers nothing.
    fn get_call_clobbers() -> RegUnitSet;

    /// The range in bytes of a call to an outlined function on `_platform`, or `None` if the linker
    /// makes it reach any section. A call of limited range stays within its section.
    fn get_call_range(_platform: <Self::Subtarget as SubtargetInfo>::Platform) -> Option<u32> {
        None
    }

    /// Whether `final_function` may call outlined functions. That requires at least that its
    /// prologue saves the link register, so that it can be unwound from them.
    fn allows_outlining(final_function: &FinalMachineFunction<Self>) -> bool;

    fn get_frame_pointer(final_function: &FinalMachineFunction<Self>) -> Option<PhysReg>;

    /// Returns `instr_info` with none of the call clobbers reserved, so that liveness analysis
    /// tracks them.
    fn unreserve_call_clobbers(instr_info: Self::InstrInfo) -> Self::InstrInfo {
        instr_info
    }

    /// Describes each instruction of `final_function`, a member of `group`, in layout order.
    fn describe_instructions(
        group: &OutlineGroup<Self>,
        final_function: &FinalMachineFunction<Self>,
    ) -> impl Iterator<Item = InstructionInfo>;

    /// Returns the call kind and overhead for `sequence`, or `None` if it cannot be outlined. The
    /// result must be the same for every occurrence of `sequence` in `group`.
    fn select_call_kind(
        group: &OutlineGroup<Self>,
        sequence: &[MappedInstruction<TargetOp<Self>>],
    ) -> Option<(Self::CallKind, OutlineOverhead)>;

    /// Builds and encodes the function `name`, which executes `sequence` and returns as `call_kind`
    /// specifies. `needs_unwind_table` is set if one of its callers needs one.
    fn emit_outlined_function(
        group: &OutlineGroup<Self>,
        name: OutlinedName,
        sequence: &[MappedInstruction<TargetOp<Self>>],
        call_kind: Self::CallKind,
        needs_unwind_table: bool,
    ) -> Result<EmittedFunction, Error>;

    /// Builds a call to the outlined function `callee`.
    fn build_call(group: &OutlineGroup<Self>, callee: Imm) -> mc::Inst<TargetOp<Self>>;

    /// Appends `call` and its delay slots to `insts`, the start of a block of `_function`.
    fn append_call(
        _function: &mut MachineFunction<Self>,
        insts: &mut Vec<Inst<TargetOp<Self>>>,
        call: Inst<TargetOp<Self>>,
    ) {
        insts.push(call);
    }
}
