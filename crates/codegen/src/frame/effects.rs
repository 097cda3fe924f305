//! The effect of an instruction on the frame. A target states it once, and both stack usage and call
//! frame information are derived from it.

use halfword_mc::{self as mc, PhysReg};

use crate::mir::TargetInstrInfo;

/// One effect of an instruction. All effects of an instruction read the registers' values from
/// before it. Offsets are in bytes from the stack pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameEffect {
    /// `to = from + amount`. A copy adds zero.
    Add { to: PhysReg, from: PhysReg, amount: i32 },
    /// Adds a register to the stack pointer, which allocates or deallocates the locals of a frame
    /// that is too large for an immediate.
    AdjustByLocals,
    /// Stores `from` in memory that the instruction allocates.
    Push { from: PhysReg, offset: i32 },
    /// Stores `from` in memory that is already allocated. It is a save only within the save area.
    Store { from: PhysReg, offset: i32 },
    /// Loads `to` from the stack.
    Load { to: PhysReg, offset: i32 },
    /// Uses this many bytes below the stack pointer, and releases them again.
    Transient(u32),
}

/// The instruction information that frame lowering and the frame analyses require.
pub trait FrameInstrInfo: TargetInstrInfo {
    const STACK_POINTER: PhysReg;

    /// Whether `inst` is inline assembly, which may use the stack without declaring it.
    fn is_inline_asm(&self, inst: &mc::Inst<Self::Op>) -> bool;

    /// Calls `visit` with each effect of `inst`. Any other register that `inst` writes gets an
    /// unknown value.
    fn visit_frame_effects(&self, inst: &mc::Inst<Self::Op>, visit: impl FnMut(FrameEffect));
}
