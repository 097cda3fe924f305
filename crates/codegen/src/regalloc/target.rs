//! The target hooks of the register allocator.

use halfword_mc::{self as mc, FrameIndex, PhysReg, Reg, RegUnitSet, TiedOperands};

use crate::mir::{RegClass, TargetInstrInfo};

/// A code size and an execution time.
#[derive(Clone, Copy, Debug, PartialEq, Default)]
pub struct Cost {
    pub bytes: f32,
    pub cycles: f32,
}

/// The conditions under which an instruction has a shorter encoding. All of them must hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub struct ShortEncodingConstraint {
    /// Zero if the size does not depend on the register assignment.
    pub saved_bytes: u8,
    /// Every register operand must be in [`Target::short_encoding_registers`].
    pub needs_short_encoding_registers: bool,
    /// This def and use must be in the same register. If the instruction is commutative, either of
    /// the first two uses qualifies.
    pub tie: Option<TiedOperands>,
}

/// Compile-time limits on live range splitting.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SplitLimits {
    /// The number of split regions that may be examined per instruction. Intervals with the highest
    /// spill weight are split first.
    pub budget_per_inst: usize,
    /// The minimum benefit of a register, per block and use point of an interval, for a split to be
    /// attempted.
    pub min_split_benefit: f32,
}

impl SplitLimits {
    pub const DEFAULT: SplitLimits = SplitLimits { budget_per_inst: 12, min_split_benefit: 0.3 };
}

/// Register information and spill hooks. The instructions built here must preserve the flags.
pub trait Target: TargetInstrInfo {
    /// Returns the units that a function must save before it writes them.
    fn get_callee_saved_units(&self) -> RegUnitSet;

    /// Returns the additional prologue and epilogue cost of writing the callee-saved `reg`, given
    /// that the units `written` are already written. `written` includes call clobbers.
    fn get_callee_save_cost(&self, reg: PhysReg, written: RegUnitSet) -> Cost;

    /// Builds a store of `from`, a register of `class`, to `slot`.
    fn build_spill(&self, from: Reg, class: RegClass, slot: FrameIndex) -> mc::Inst<Self::Op>;

    /// Builds a load of `to`, a register of `class`, from `slot`.
    fn build_reload(&self, to: Reg, class: RegClass, slot: FrameIndex) -> mc::Inst<Self::Op>;

    /// Returns the slot from which `inst` loads `defs[0]`, if it is a
    /// [reload](Target::build_reload).
    fn get_reloaded_slot(&self, inst: &mc::Inst<Self::Op>) -> Option<FrameIndex>;

    /// The units of the registers that short encodings can use.
    fn short_encoding_registers(&self) -> RegUnitSet {
        RegUnitSet::EMPTY
    }

    fn get_short_encoding_constraint(&self, _inst: &mc::Inst<Self::Op>) -> ShortEncodingConstraint {
        ShortEncodingConstraint::default()
    }

    /// Returns the splitting limits that apply when optimising for speed.
    fn get_split_limits(&self) -> SplitLimits {
        SplitLimits::DEFAULT
    }

    /// Whether each register operand of the instruction may be in the [spill register
    /// class](crate::mir::RegClassDesc::spill_register_class) of its class.
    fn accepts_spill_registers(&self, _inst: &mc::Inst<Self::Op>) -> bool {
        false
    }
}
