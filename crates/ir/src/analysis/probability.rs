//! Branch probability analysis: from branch weights if the front end gave them, otherwise from
//! static heuristics.
//!
//! The strongest heuristic that distinguishes a block's edges applies: paths to `unreachable` or
//! exception handling, then loop exits, then the form of the condition.

use cranelift_entity::EntityRef;

use super::{Cfg, Loops};
use crate::{Block, FloatCond, Function, FunctionFlags, IntCond, Op, Value};

/// The odds of a path to `unreachable` or exception handling against a normal path.
const FAILURE_ODDS: f32 = 1.0 / 2048.0;
/// The odds of a path to a function marked cold.
const COLD_ODDS: f32 = 1.0 / 32.0;
/// The odds of a loop exit edge against an edge within the loop.
const LOOP_EXIT_ODDS: f32 = 1.0 / 15.0;
/// The odds that two values are equal, or that one is negative.
const SPECIAL_VALUE_ODDS: f32 = 0.6;

/// The probability of each edge, indexed by [`Cfg::get_edge_indices`].
pub(super) fn compute_edge_probabilities(
    function: &Function,
    cfg: &Cfg,
    loops: &Loops,
) -> Vec<f32> {
    let block_odds = compute_block_odds(function, cfg);
    let mut probabilities = vec![1.0; cfg.edge_count()];
    for &block in cfg.order() {
        let odds = &mut probabilities[cfg.get_edge_indices(block)];
        if odds.len() < 2 {
            continue;
        }
        let edges = function.edges(block);
        let has_weights = edges.iter().any(|edge| edge.weight != 0);
        let innermost = loops.get_innermost_loop(block);
        for (odds, edge) in odds.iter_mut().zip(edges) {
            let is_loop_exit = innermost.is_some_and(|id| !loops.contains(id, edge.target));
            let estimate = block_odds[edge.target.index()].min(if is_loop_exit {
                LOOP_EXIT_ODDS
            } else {
                1.0
            });
            *odds = if has_weights { (edge.weight as f32).max(0.01) } else { estimate };
        }
        if !has_weights
            && odds[0] == odds[1]
            && let Some((Op::Branch, &[condition])) =
                function.last_inst(block).map(|v| function.get_op_and_operands(v))
        {
            odds[0] *= estimate_true_odds(function, condition);
        }
        let total: f32 = odds.iter().sum();
        odds.iter_mut().for_each(|odds| *odds /= total);
    }
    probabilities
}

/// For each block, the odds of entering it. They are low if every path from it reaches a failure
/// block or a cold call.
fn compute_block_odds(function: &Function, cfg: &Cfg) -> Vec<f32> {
    let is_cold = |call: &crate::Call| call.flags.contains(FunctionFlags::COLD);
    let any_cold_calls = function.calls.values().any(is_cold);
    let has_cold_call = |block| {
        let mut ops = function.insts(block).map(|value| function.op(value));
        ops.any(|op| matches!(op, Op::Call(call) if is_cold(&function.calls[call])))
    };
    let mut block_odds = vec![1.0; cfg.block_count()];
    for &block in cfg.order().iter().rev() {
        let successor_odds = cfg.successors(block).iter().map(|target| block_odds[target.index()]);
        let successor_odds = successor_odds.reduce(f32::max).unwrap_or(1.0);
        block_odds[block.index()] = if is_failure_block(function, block) {
            FAILURE_ODDS
        } else if any_cold_calls && has_cold_call(block) {
            successor_odds.min(COLD_ODDS)
        } else {
            successor_odds
        };
    }
    block_odds
}

fn is_failure_block(function: &Function, block: Block) -> bool {
    let op = |value: Option<Value>| value.map(|value| function.op(value));
    matches!(op(function.last_inst(block)), Some(Op::Unreachable | Op::Resume))
        || matches!(op(function.first_inst(block)), Some(Op::LandingPad(_)))
}

/// The odds that `condition` is true rather than false, estimated from its form.
fn estimate_true_odds(function: &Function, condition: Value) -> f32 {
    let is_zero = |value| function.as_int(value) == Some(0);
    let is_minus_one = |value| function.as_int(value) == Some(u32::MAX.into());
    match function.get_op_and_operands(condition) {
        // Bit tests and compound conditions are assumed to be unbiased.
        (Op::And | Op::Or | Op::Xor | Op::Select, _) => 1.0,
        (Op::ICmp(_), &[left, right]) if is_zero(right) && function.op(left) == Op::And => 1.0,
        (Op::ICmp(cond) | Op::CompareMultiword(cond), &[.., right]) => match cond {
            IntCond::Eq => SPECIAL_VALUE_ODDS,
            IntCond::Ne => 1.0 / SPECIAL_VALUE_ODDS,
            IntCond::Slt | IntCond::Sle if is_zero(right) => SPECIAL_VALUE_ODDS,
            IntCond::Slt if function.as_int(right) == Some(1) => SPECIAL_VALUE_ODDS,
            IntCond::Sgt | IntCond::Sge if is_zero(right) || is_minus_one(right) => {
                1.0 / SPECIAL_VALUE_ODDS
            }
            _ => 1.0,
        },
        (Op::FCmp(cond), _) => match cond {
            FloatCond::UNORDERED => COLD_ODDS,
            _ if !cond == FloatCond::UNORDERED => 1.0 / COLD_ODDS,
            _ if cond - FloatCond::UNORDERED == FloatCond::EQUAL => SPECIAL_VALUE_ODDS,
            _ if !cond - FloatCond::UNORDERED == FloatCond::EQUAL => 1.0 / SPECIAL_VALUE_ODDS,
            _ => 1.0,
        },
        (Op::Overflows(_), _) => COLD_ODDS,
        _ => 1.0 / SPECIAL_VALUE_ODDS,
    }
}
