//! Sinks a pure instruction to its only user if that is in a colder block of the same loop.
//!
//! The instruction must have at most one non-constant operand. That operand is then live instead of
//! the result, so register pressure does not increase.

use halfword_ir::{Function, Op, Type, Value};

use super::Analyses;

/// The user's block frequency must be less than this fraction of the defining block's.
const MAX_FREQUENCY_RATIO: f32 = 0.9;

pub(super) fn sink_instructions(function: &mut Function, analyses: &Analyses) {
    let Analyses { cfg, loops, frequencies, uses, .. } = analyses;
    // Iterate backwards, so that operands can sink after their users.
    for &block in cfg.order().iter().rev().filter(|&&block| !cfg.successors(block).is_empty()) {
        let mut cursor = function.last_inst(block);
        while let Some(value) = cursor {
            cursor = function.previous_inst(value);
            if let Some(user) = uses.only_user(value)
                && let Some(target) = function.get_parent_block(user)
                && target != block
                && frequencies.get_frequency(target)
                    < MAX_FREQUENCY_RATIO * frequencies.get_frequency(block)
                && loops.get_innermost_loop(target) == loops.get_innermost_loop(block)
                && is_sinkable(function, value)
            {
                function.remove_inst(value);
                function.insert_before(target, user, value);
            }
        }
    }
}

fn is_sinkable(function: &Function, value: Value) -> bool {
    let (op, operands) = function.get_op_and_operands(value);
    let variable_operands = operands.iter().filter(|&&operand| !function.op(operand).is_constant());
    op.is_pure()
        && !function.has_side_effects(value)
        && !matches!(op, Op::Result(_) | Op::Intrinsic(_))
        && !matches!(function.ty(value), Type::Tuple)
        && variable_operands.count() <= 1
}
