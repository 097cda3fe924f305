//! The target hooks of each group of passes.

use halfword_mc::{self as mc, Reg, RegUnitSet};

use crate::mir::{Inst, TargetInstrInfo};
use crate::regalloc::{self, Cost};

/// Hooks for machine CSE and LICM.
pub trait CseTarget: regalloc::Target {
    /// Returns the bytes of [`TargetInstrInfo::estimate_size`] that are a constant pool entry,
    /// which identical instructions share even without CSE.
    fn get_literal_size(&self, _inst: &mc::Inst<Self::Op>) -> u32 {
        0
    }

    /// Whether `inst`, which has no side effects, may trap if it is executed speculatively.
    fn may_trap(&self, inst: &mc::Inst<Self::Op>) -> bool;
}

/// Hooks for passes that change the CFG or the block layout.
pub trait BranchInfo: TargetInstrInfo {
    /// Returns `branch`, the terminator of a
    /// [`TerminatorKind::Branch`](crate::mir::TerminatorKind::Branch), with the opposite condition.
    fn invert_branch(&self, branch: &mc::Inst<Self::Op>) -> mc::Inst<Self::Op>;

    /// Returns the extra cycles of a taken branch, beyond the one cycle of a branch that is not
    /// taken.
    fn get_taken_penalty(&self) -> f32;

    /// Whether a jump table's targets must follow it for its entries to be short.
    fn has_forward_tables(&self) -> bool;
}

/// Hooks for targets whose branches have a short-range encoding.
pub trait BranchRangeInfo: BranchInfo {
    /// Returns the size in bytes of the final instruction `inst`, excluding any constant pool
    /// entry.
    fn get_final_size(&self, inst: &mc::Inst<Self::Op>) -> u32;

    /// Returns the estimated displacement range of the short encoding of `branch`, which may be
    /// conditional or not.
    fn get_short_range(&self, branch: &mc::Inst<Self::Op>) -> std::ops::Range<i32>;
}

/// Hooks for if-conversion.
pub trait PredicationInfo: BranchInfo {
    /// Returns `inst` predicated on the condition of `branch`, or `None` if it is not predicable.
    fn predicate_inst(
        &self,
        inst: &mc::Inst<Self::Op>,
        branch: &mc::Inst<Self::Op>,
    ) -> Option<mc::Inst<Self::Op>>;

    /// Whether `inst` has a predicate that implies the condition of `branch`.
    fn subsumes_predicate(&self, _branch: &mc::Inst<Self::Op>, _inst: &mc::Inst<Self::Op>) -> bool {
        false
    }

    /// Returns the overhead of predicating `count` consecutive instructions.
    fn get_predication_cost(&self, count: usize) -> Cost;

    /// Returns the cost that the branch ending `insts` adds to them when it is not taken.
    fn get_branch_cost(&self, insts: &[Inst<Self::Op>]) -> Cost;
}

/// Hooks for targets whose branches, calls and returns have delay slots.
pub trait DelaySlotInfo: TargetInstrInfo {
    fn get_delay_slot_count(&self, inst: &mc::Inst<Self::Op>) -> u8;

    /// Whether `inst`, which has no side effects, is allowed in a delay slot and occupies exactly
    /// one.
    fn fits_delay_slot(&self, inst: &mc::Inst<Self::Op>) -> bool;

    /// Whether `inst`, a load or a computation, may fault if it is executed speculatively.
    fn may_fault(&self, inst: &mc::Inst<Self::Op>) -> bool;

    fn get_stack_pointer_units(&self) -> RegUnitSet;

    fn build_nop(&self) -> mc::Inst<Self::Op>;

    /// Returns the equivalent of a branch, call or return that has no delay slots, if there is one.
    fn get_compact_form(&self, _branch: &mc::Inst<Self::Op>) -> Option<mc::Inst<Self::Op>> {
        None
    }
}

/// The bytes that a memory access covers, as offsets `start..end` from `base`.
#[derive(Clone, Copy, Debug)]
pub struct MemoryRange {
    pub base: Reg,
    pub start: i32,
    pub end: i32,
}

/// Hooks for instruction scheduling.
pub trait SchedulingInfo: TargetInstrInfo {
    /// Returns the number of issue slots from the issue of `inst` until its results are ready; at
    /// least 1.
    fn get_latency(&self, inst: &mc::Inst<Self::Op>) -> u32;

    fn get_memory_range(&self, inst: &mc::Inst<Self::Op>) -> Option<MemoryRange>;

    /// Whether the instruction is of a kind that executes faster directly after another of that
    /// kind.
    fn is_clustered(&self, _inst: &mc::Inst<Self::Op>) -> bool {
        false
    }
}
