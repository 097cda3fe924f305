//! Loop strength reduction of innermost loops.
//!
//! [`iv_users`] finds the affine functions of induction variables (IVs), and groups those that
//! differ only by a constant. [`cost_model`] compares a few solutions for computing them.
//! [`rewrite`] creates a new IV for each selected group. A counter that then only controls the exit
//! test is rewritten to count down to zero, or to count down the [`trip_count`]. All arithmetic
//! wraps, so every rewritten value equals the original. The old computations are left for DCE.

mod affine;
mod cost_model;
mod iv_users;
mod rewrite;
mod trip_count;

use cranelift_entity::SecondaryMap;
use halfword_ir::Function;

use super::{Analyses, TargetCostInfo};
use crate::OptLevel;

/// Returns whether `function` was changed.
pub(super) fn reduce_loop_strength(
    function: &mut Function,
    analyses: &Analyses,
    opt_level: OptLevel,
    cost_info: &TargetCostInfo,
) -> bool {
    let loops = &analyses.loops;
    let mut scanner = iv_users::IvScanner::new(cost_info);
    let mut aliases = SecondaryMap::new();
    let mut changed = false;
    for loop_id in loops.iter_inner_first().filter(|&loop_id| !loops.has_inner_loops(loop_id)) {
        if let Some(loop_info) = scanner.scan_loop(function, analyses, loop_id)
            && let Some(solution) =
                cost_model::select_solution(function, analyses, &loop_info, opt_level, cost_info)
        {
            rewrite::apply_solution(function, analyses, &loop_info, &solution, &mut aliases);
            changed = true;
        }
    }
    if changed {
        function.map_uses(|value| aliases[value].expand().unwrap_or(value));
    }
    changed
}
