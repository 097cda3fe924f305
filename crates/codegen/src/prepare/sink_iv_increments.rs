//! Sinks the increment of each induction variable as late in its block as its users allow, or to
//! the latch if only the exit test uses it.
//!
//! The old value is then usually dead, so both can share a register, and an access through the old
//! value can fold the increment as a post-increment. The variable that the block's branch tests is
//! incremented last, so that its increment can set the flags.

use cranelift_entity::EntitySet;
use halfword_ir::{Block, Function, Op, Value};

use super::Analyses;

pub(super) fn sink_iv_increments(function: &mut Function, analyses: &Analyses) {
    let Analyses { cfg, loops, .. } = analyses;
    let mut increments: Vec<(Block, Value)> = Vec::new();
    for loop_id in loops.iter_inner_first() {
        let header = loops.header(loop_id);
        let Some(back_edge) = cfg.predecessors(header).last() else { continue };
        let args = function.edge_args(&function.edges(back_edge.block)[back_edge.edge_index()]);
        let variables: Vec<_> =
            function.params(header).iter().copied().zip(args.iter().copied()).collect();
        for (param, next) in variables {
            let is_invariant = |step| {
                function.get_parent_block(step).is_none_or(|block| !loops.contains(loop_id, block))
            };
            if let (Op::Add | Op::Sub, &[base, step]) = function.get_op_and_operands(next)
                && base == param
                && is_invariant(step)
            {
                if cfg.predecessors(header).len() == 2
                    && loops.get_innermost_loop(back_edge.block) == Some(loop_id)
                {
                    sink_to_latch(function, analyses, next, back_edge.block);
                }
                increments.extend(function.get_parent_block(next).map(|block| (block, next)));
            }
        }
    }
    increments.sort_unstable();
    increments.dedup();
    let mut unscheduled = EntitySet::new();
    for group in increments.chunk_by(|a, b| a.0 == b.0) {
        sink_within_block(function, analyses, group, &mut unscheduled);
    }
}

/// Moves `increment` and its comparison to `latch`, if their only uses are that block's branch and
/// back edge.
fn sink_to_latch(function: &mut Function, analyses: &Analyses, increment: Value, latch: Block) {
    let Some(branch) = function.last_inst(latch).filter(|&last| function.op(last) == Op::Branch)
    else {
        return;
    };
    let compare = function.operands(branch)[0];
    if let (Op::ICmp(_), &[tested, limit]) = function.get_op_and_operands(compare)
        && tested == increment
        && function.op(limit).is_constant()
        && function.get_parent_block(increment) != Some(latch)
        && (analyses.uses.count(compare), analyses.uses.count(increment)) == (1, 2)
    {
        for moved in [increment, compare] {
            function.remove_inst(moved);
            function.insert_before(latch, branch, moved);
        }
    }
}

fn sink_within_block(
    function: &mut Function,
    analyses: &Analyses,
    increments: &[(Block, Value)],
    unscheduled: &mut EntitySet<Value>,
) {
    let block = increments[0].0;
    let Some(terminator) = function.last_inst(block) else { return };
    let exit_test = match function.get_op_and_operands(terminator) {
        (Op::Branch, &[condition])
            if matches!(function.op(condition), Op::ICmp(_))
                && function.get_parent_block(condition) == Some(block)
                && analyses.uses.count(condition) == 1 =>
        {
            function.remove_inst(condition);
            function.insert_before(block, terminator, condition);
            condition
        }
        (Op::Branch | Op::Jump, _) => terminator,
        _ => return,
    };
    // Remove the increments, then reinsert each before its first user. Those that the exit test
    // does not use are inserted first when it is reached.
    for &(_, increment) in increments {
        function.remove_inst(increment);
        unscheduled.insert(increment);
    }
    let mut insert_increment = |function: &mut Function, increment, user| {
        if unscheduled.remove(increment) {
            function.insert_before(block, user, increment);
        }
    };
    let mut cursor = function.first_inst(block);
    while let Some(user) = cursor {
        if user == exit_test {
            for &(_, increment) in increments {
                if !function.operands(exit_test).contains(&increment) {
                    insert_increment(function, increment, exit_test);
                }
            }
        }
        for index in 0..function.operands(user).len() {
            insert_increment(function, function.operands(user)[index], user);
        }
        cursor = function.next_inst(user);
    }
}
