//! The target hooks common to all machine IR passes. A pass that requires more hooks defines a
//! subtrait.

use std::fmt::Debug;
use std::hash::Hash;

use halfword_mc::{self as mc, InstProperties, PhysReg, Reg, RegUnitSet, TiedOperands};

use super::{LiveRegs, OpcodeSyntax, OperandConstraints, RegClassDesc};

pub trait TargetInstrInfo {
    /// An opcode with its modifiers.
    type Op: OpcodeSyntax + Debug + Eq + Hash;

    fn get_properties(&self, inst: &mc::Inst<Self::Op>) -> InstProperties;

    /// Returns the defs of `inst` that must be assigned the same register as one of its uses.
    fn get_tied_operands(&self, inst: &mc::Inst<Self::Op>) -> &'static [TiedOperands];

    /// Returns the registers that each operand of `inst` may be, or `None` if no form of its opcode
    /// has its operands. The verifier has replaced each virtual register of `inst` with an
    /// arbitrary register of its class.
    fn get_operand_constraints(&self, inst: &mc::Inst<Self::Op>) -> Option<OperandConstraints>;

    /// Returns the registers and flags that `_inst` may read while they are undefined, such as a
    /// register that it pushes only to align the stack. `_previous` precedes it in its block.
    fn get_dont_care_reads(
        &self,
        _inst: &mc::Inst<Self::Op>,
        _previous: Option<&mc::Inst<Self::Op>>,
    ) -> LiveRegs {
        LiveRegs::default()
    }

    /// Indexed by [`RegClass`](super::RegClass). Two classes are either disjoint or nested, or
    /// their registers have different sizes.
    fn get_register_classes(&self) -> &[RegClassDesc];

    fn get_reg_units(&self, reg: PhysReg) -> RegUnitSet;

    /// Returns the units of registers that are always live and never allocated, such as the stack
    /// pointer.
    fn get_reserved_units(&self) -> RegUnitSet;

    /// Builds a copy between two registers of equal size and any classes. It preserves the flags.
    fn build_copy(&self, to: Reg, from: Reg) -> mc::Inst<Self::Op>;

    /// Whether `inst` is an unconditional [copy](TargetInstrInfo::build_copy) of `uses[0]` to
    /// `defs[0]`.
    fn is_copy(&self, inst: &mc::Inst<Self::Op>) -> bool;

    /// Whether `inst` computes `defs[0]` from only constants and the frame address, so that it can
    /// be rematerialised anywhere, even where the flags are live.
    fn is_rematerializable(&self, inst: &mc::Inst<Self::Op>) -> bool;

    /// Builds the terminator of a [`TerminatorKind::Jump`](super::TerminatorKind::Jump) block.
    fn build_jump(&self) -> mc::Inst<Self::Op>;

    /// Whether `inst` is a call with a delay slot: in final code it takes effect after the next
    /// instruction.
    fn is_delayed_call(&self, _inst: &mc::Inst<Self::Op>) -> bool {
        false
    }

    /// Estimates the size of `inst` in bytes, including any constant pool entry. Virtual registers
    /// are assumed to allow short encodings.
    fn estimate_size(&self, inst: &mc::Inst<Self::Op>) -> u32;

    /// Estimates the execution time of `inst` in cycles.
    fn estimate_latency(&self, inst: &mc::Inst<Self::Op>) -> u32;
}
