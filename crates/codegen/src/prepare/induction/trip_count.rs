//! Determines whether a loop's trip count can be computed in its preheader.
//!
//! The *exit distance* is the difference between the tested IV's start and its limit, modulo 2^32.
//! It gives the trip count only if it is a non-zero multiple of the step: a distance of zero means
//! that the IV wraps through its whole range.

use halfword_ir::analysis::is_known_not_equal;
use halfword_ir::{Function, IntCond, Op};

use super::affine::AffineExpr;
use super::iv_users::{ExitTest, IvUseGroup, LoopIvInfo};
use crate::prepare::Analyses;

pub(super) fn has_computable_trip_count(
    function: &Function,
    analyses: &Analyses,
    loop_info: &LoopIvInfo,
) -> bool {
    let (Some(test), [back_edge]) = (&loop_info.exit_test, &loop_info.back_edges[..]) else {
        return false;
    };
    let step = loop_info.variables[test.iv_index].step.unsigned_abs();
    let continue_edge = usize::from(function.op(test.compare) == Op::ICmp(IntCond::Eq));
    let is_exit_edge = |edge: usize| {
        !analyses.loops.contains(loop_info.loop_id, function.edges(test.block)[edge].target)
    };
    if loop_info.has_calls
        || !step.is_power_of_two()
        || back_edge.block != test.block
        || !is_exit_edge(1 - continue_edge)
    {
        return false;
    }
    // With any other distance, such a group's accesses would wrap around the address space.
    let is_bounding = |group: &IvUseGroup| {
        group.is_accessed_every_iteration
            && group.iv_term.factor.is_none()
            && loop_info.get_stride(group.iv_term).unsigned_abs() >= step
    };
    function.op(test.compare) == Op::ICmp(IntCond::Sgt)
        || loop_info.exiting_blocks.len() == 1 && loop_info.groups.iter().any(is_bounding)
        || compute_exit_distance(function, loop_info, test).is_some_and(|distance| {
            match distance.terms[..] {
                [] => distance.offset != 0 && distance.offset.unsigned_abs().is_multiple_of(step),
                [(term, 1)] if step == 1 => {
                    let entry = analyses.cfg.predecessors(loop_info.header)[0];
                    is_known_not_equal(
                        function,
                        &analyses.cfg,
                        entry,
                        term,
                        distance.offset.wrapping_neg() as u32,
                    )
                }
                _ => false,
            }
        })
}

fn compute_exit_distance(
    function: &Function,
    loop_info: &LoopIvInfo,
    test: &ExitTest,
) -> Option<AffineExpr> {
    let (iv_term, start) = (test.remaining.iv_term?, loop_info.variables[test.iv_index].start);
    let start = function
        .as_int(start)
        .map_or(AffineExpr::invariant(start, 0), |constant| AffineExpr::constant(constant as i32));
    let offset = test.remaining.offset.wrapping_sub(loop_info.get_stride(iv_term));
    AffineExpr { iv_term: None, terms: test.remaining.terms.clone(), offset }
        .checked_add(start.scale_by(iv_term.scale))
}
