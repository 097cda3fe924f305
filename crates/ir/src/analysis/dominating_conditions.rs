//! Proves that an `i32` differs from a constant, using the branch conditions that dominate an edge.

use super::{Cfg, Predecessor};
use crate::{Block, Function, Op, Type, Value};

/// The maximum length of the single-predecessor chain that is searched.
const MAX_DEPTH: usize = 6;

/// Whether `value`, an `i32`, is known to differ from `constant` on `edge`.
pub fn is_known_not_equal(
    function: &Function,
    cfg: &Cfg,
    edge: Predecessor<Block>,
    value: Value,
    constant: u32,
) -> bool {
    // Look through one addition of a constant or one zero extension.
    let source = match function.get_op_and_operands(value) {
        (Op::Add, &[base, offset]) => {
            function.as_int(offset).map(|offset| (base, constant.wrapping_sub(offset as u32)))
        }
        (Op::ZExt, &[narrow]) => Some((narrow, constant)),
        _ => None,
    };
    let mut queries = [(value, constant)].into_iter().chain(source);
    queries.any(|(value, constant)| is_excluded_by_branch(function, cfg, edge, value, constant))
}

fn is_excluded_by_branch(
    function: &Function,
    cfg: &Cfg,
    edge: Predecessor<Block>,
    value: Value,
    constant: u32,
) -> bool {
    if let Some(bits) = function.as_int(value) {
        return bits != u64::from(constant);
    }
    let get_single_predecessor = |edge: &Predecessor<Block>| match *cfg.predecessors(edge.block) {
        [only] => Some(only),
        _ => None,
    };
    std::iter::successors(Some(edge), get_single_predecessor).take(MAX_DEPTH).any(|edge| {
        let terminator =
            function.last_inst(edge.block).map(|last| function.get_op_and_operands(last));
        let Some((Op::Branch, &[condition])) = terminator else { return false };
        let (Op::ICmp(cond), &[left, right]) = function.get_op_and_operands(condition) else {
            return false;
        };
        let is_exact = function.ty(left) == Type::I32 || cond.is_equality();
        left == value
            && is_exact
            && function.as_int(right).is_some_and(|right| {
                cond.evaluate_i32(constant, right as u32) != (edge.edge_index() == 0)
            })
    })
}
