//! A greedy, priority-based register allocator over live intervals, with a single cost model.
//!
//! **Analysis.** Instructions are numbered in layout order ([`linear_function`]). Copies within a
//! class are propagated away, and each sequence of copies to or from physical registers becomes one
//! parallel copy. Every virtual register gets a live range ([`liveness`]). Virtual registers
//! related by tied operands or block parameters are merged into one *coalesced value* if their
//! ranges do not interfere ([`coalesce`]). Each remaining relation becomes an *interval copy*,
//! which costs nothing if its source and destination are assigned the same location.
//!
//! **Assignment.** A coalesced value starts as one live interval ([`live_intervals`]). Intervals
//! are dequeued according to the [`PriorityHeuristic`] and take the lowest-cost free register
//! ([`assign`]); the cost ([`costs`]) counts long encodings, copies and the first use of a
//! callee-saved register. If no register is free, an interval evicts intervals of lower spill
//! weight. If that fails, it is deferred until all others have been tried and is then split
//! ([`split`]): a frequency-weighted minimum cut of its [`split_graph`] finds the regions that fit
//! best in the gaps of one register or, failing that, the regions dense enough to evict other
//! intervals. The same cut keeps an argument in its incoming register until a cold path requires
//! saving it. Every split adds interval copies, which act as hints between the new intervals.
//!
//! An interval for which no register is profitable is spilled: to a register of its spill register
//! class, to a stack slot or, if it is rematerialisable, to no storage. Each instruction that has
//! it as an operand then gets a *temporary*, an interval of one instruction with infinite spill
//! weight. Finally, intervals are recoloured where that lowers the total cost ([`recolor`]).
//!
//! **Rewriting.** Registers are substituted and code is inserted only after assignment. Spill
//! stores go after definitions or at register-to-stack copies, whichever costs less
//! ([`spill_placement`]). Interval copies become instructions ([`rewrite`], [`parallel_move`]), and
//! those whose destination already holds the value are removed ([`redundant_moves`]).
//!
//! Evictions and splits are limited per interval, and liveness, interference queries, splitting and
//! recolouring have budgets proportional to the function's size, so compile time is nearly linear.
//! The [`checker`] verifies the result independently of these algorithms.

mod assign;
mod buffers;
mod checker;
mod classes;
mod coalesce;
mod costs;
mod debug_locations;
mod indirect_edges;
mod interference_matrix;
mod linear_function;
mod live_intervals;
mod liveness;
mod min_cut;
mod parallel_move;
mod program_point;
mod recolor;
mod redundant_moves;
mod rewrite;
mod spill_placement;
mod split;
mod split_graph;
mod target;
#[cfg(test)]
mod tests;

pub use assign::PriorityHeuristic;
pub use buffers::Buffers;
use halfword_mc::RegUnitSet;
pub use target::{Cost, ShortEncodingConstraint, SplitLimits, Target};

use crate::Error;
use crate::mir::{self, Function, MirPhase};

/// The result of register allocation that frame lowering requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocation {
    /// The units that some instruction defines or clobbers.
    pub written: RegUnitSet,
}

/// Replaces the virtual registers, block parameters and edge arguments of `function` with physical
/// registers and spill slots. If `verify` is set, also proves that the result is equivalent to the
/// input.
pub fn allocate<T: Target>(
    function: &mut Function<T::Op>,
    target: &T,
    priority: PriorityHeuristic,
    verify: bool,
    buffers: &mut Buffers<T::Op>,
) -> Result<Allocation, Error> {
    allocate_with_liveness_budget(
        function,
        target,
        priority,
        liveness::BUDGET_PER_BLOCK,
        verify,
        buffers,
    )
}

/// Like [`allocate`], with `liveness_budget_per_block` as a parameter so that tests can exhaust it
/// with small functions.
fn allocate_with_liveness_budget<T: Target>(
    function: &mut Function<T::Op>,
    target: &T,
    priority: PriorityHeuristic,
    liveness_budget_per_block: usize,
    verify: bool,
    buffers: &mut Buffers<T::Op>,
) -> Result<Allocation, Error> {
    if verify {
        mir::verify(function, target, MirPhase::Ssa)?;
    }
    indirect_edges::isolate_indirect_targets(function, target);
    let original = verify.then(|| function.clone());

    let classes = classes::RegClassInfos::new(function, target);
    let Buffers { linear, liveness, ranges, coalesced, assignment, rewrite, redundant_moves } =
        buffers;
    linear.linearize(function, target, &classes);
    liveness::compute_live_ranges(function, linear, liveness_budget_per_block, liveness, ranges);
    coalesce::coalesce(function, target, linear, ranges, coalesced);
    assignment.intervals.build(function, linear, ranges, coalesced);
    let mut allocator =
        assign::Allocator::new(function, target, &classes, linear, assignment, priority);
    allocator.assign_intervals()?;
    if function.opt_level.optimizes() {
        allocator.recolor();
    }
    let assign::AssignmentState { intervals, matrix, .. } = assignment;
    spill_placement::insert_spill_stores(linear, &classes, intervals);
    rewrite::rewrite_function(function, target, &classes, linear, intervals, matrix, rewrite);
    let written = redundant_moves::remove_redundant_moves(function, target, redundant_moves);

    if let Some(original) = original {
        record_undefined_registers(&original, function, target);
        mir::verify(function, target, MirPhase::Allocated)?;
        checker::check_allocation(&original, function, target)?;
    }
    Ok(Allocation { written })
}

/// Records in `allocated`, for the verifier, which registers hold values on entry and which may be
/// read without a value. `original` is the function before allocation.
fn record_undefined_registers<T: Target>(
    original: &Function<T::Op>,
    allocated: &mut Function<T::Op>,
    target: &T,
) {
    let live_ins = mir::compute_live_ins(original, target) | target.get_callee_saved_units();
    allocated.live_ins = Some(live_ins);
    // An undefined argument needs no copy, so its parameter's register is undefined on that path.
    // The checker proves that no other read is.
    let mut edges = original.order.iter().flat_map(|&block| &original.blocks[block].edges);
    if edges.any(|edge| edge.args.contains(&halfword_mc::Reg::NONE)) {
        allocated.undefined_reads = mir::compute_undefined_reads(allocated, target, live_ins);
    }
}
