//! Reverse constant propagation: on an edge where a compared value equals a constant, passes that
//! value as the edge argument instead of the constant.
//!
//! `if (!p) return 0` then needs no instruction to materialise the zero.

use halfword_ir::{Function, IntCond, Op};

use super::Analyses;

/// Returns whether `function` was changed.
pub(super) fn unpropagate_constants(function: &mut Function, analyses: &Analyses) -> bool {
    let mut changed = false;
    for &block in analyses.cfg.order() {
        let Some((Op::Branch, &[condition])) =
            function.last_inst(block).map(|terminator| function.get_op_and_operands(terminator))
        else {
            continue;
        };
        let (edge, tested, constant) = match function.get_op_and_operands(condition) {
            (Op::ICmp(IntCond::Eq), &[left, right]) => (0, left, right),
            (Op::ICmp(IntCond::Ne), &[left, right]) => (1, left, right),
            _ => continue,
        };
        if function.as_int(constant).is_some() {
            let mut args = function.edge_args_mut(block, edge).iter_mut();
            if let Some(arg) = args.find(|arg| **arg == constant) {
                (*arg, changed) = (tested, true);
            }
        }
    }
    changed
}
