//! Machine IR: a target's instructions in blocks with explicit edges.
//!
//! - Every block ends in one terminator, even if it will fall through. The terminator has no block
//!   operands: the block's [`TerminatorKind`] and edges give its successors.
//! - Before register allocation the function is in SSA form: each virtual register has one
//!   definition, an instruction or a block parameter, which dominates its uses.
//! - Before register allocation, an allocatable physical register is live only from a copy to the
//!   instruction that uses it, or from the instruction that defines it to a copy. It is live-in
//!   only at the entry block and along the edges of [`TerminatorKind::Invoke`] and
//!   [`TerminatorKind::AsmGoto`].
//! - Each register operand satisfies the [`OperandConstraints`] of its instruction.
//! - On every path to a read of the flags or of an unreserved physical register, there is a
//!   definition with no clobber after it. The exceptions are [`Function::undefined_reads`] and
//!   [`TargetInstrInfo::get_dont_care_reads`].
//! - Condition flags are not live across an edge, unless a target's last passes make them so.

pub mod debug_info;
mod frame;
mod function;
mod instr_info;
mod liveness;
mod register_class;
mod text;
mod type_table;
mod verify;

pub use debug_info::{MachineDebugInfo, SlotAddress};
pub use frame::{Frame, FrameObject, FrameObjectKind, SlotClass, StackUsage};
pub use function::{
    Block, BlockData, Edge, Function, ImplicitId, ImplicitOperands, Inst, MemOperand,
    TerminatorKind,
};
pub use instr_info::TargetInstrInfo;
pub use liveness::{LiveRegs, Liveness, are_flags_live_before};
pub use register_class::{OperandConstraints, PhysRegSet, RegClass, RegClassDesc};
pub use text::{
    FunctionPrinter, FunctionText, OpcodeSyntax, SEPARATOR, display_function,
    display_function_header, display_inst, display_variant, parse_function, parse_variant,
    split_file,
};
pub(crate) use type_table::{TypeInfo, TypeTable};
pub use verify::{MirPhase, compute_live_ins, compute_undefined_reads, verify};
