//! An interpreter for the few operations that these tests use, and a check of SSA form.

use cranelift_entity::EntityRef;
use halfword_ir::{Function, Intrinsic, Op, Value};
use rustc_hash::FxHashMap;

use crate::prepare::Analyses;

/// Returns the operands of the executed stores and return, stopping at the first store after
/// `max_trace_length` words. Panics on a use of an undefined value.
pub fn interpret(function: &Function, arguments: &[u32], max_trace_length: usize) -> Vec<u32> {
    let mut values: FxHashMap<Value, u32> = FxHashMap::default();
    let (mut block, mut args) = (function.entry(), arguments.to_vec());
    let mut trace = Vec::new();
    loop {
        assert_eq!(function.params(block).len(), args.len());
        values.extend(function.params(block).iter().copied().zip(args));
        let read = |values: &FxHashMap<Value, u32>, list: &[Value]| -> Vec<u32> {
            let word = |&value: &Value| match function.op(value) {
                Op::Int(bits) => bits as u32,
                Op::Global(_, offset) => 0x1000u32.wrapping_add_signed(offset),
                _ => values[&value],
            };
            list.iter().map(word).collect()
        };
        let mut edge = 0;
        for value in function.insts(block) {
            let operands = read(&values, function.operands(value));
            let result = match (function.op(value), &operands[..]) {
                (Op::Add, &[left, right]) => left.wrapping_add(right),
                (Op::Sub, &[left, right]) => left.wrapping_sub(right),
                (Op::Mul, &[left, right]) => left.wrapping_mul(right),
                (Op::Shl, &[left, right]) => left << right,
                (Op::And, &[left, right]) => left & right,
                (Op::Or, &[left, right]) => left | right,
                (Op::Intrinsic(Intrinsic::SMax), &[left, right]) => {
                    (left as i32).max(right as i32) as u32
                }
                (Op::LShr, &[left, right]) => left >> right,
                (Op::ICmp(cond), &[left, right]) => cond.evaluate_i32(left, right).into(),
                (Op::Load(_) | Op::LoadNarrow { .. }, &[address]) => {
                    address.wrapping_mul(0x9e37_79b1) >> 7
                }
                (Op::Branch, &[condition]) => {
                    edge = usize::from(condition == 0);
                    continue;
                }
                (Op::Jump, _) => continue,
                (Op::Store(_), _) if trace.len() < max_trace_length => {
                    trace.extend(operands);
                    continue;
                }
                (Op::Store(_) | Op::Return, _) => return [trace, operands].concat(),
                (op, _) => panic!("{op:?} is not interpreted"),
            };
            values.insert(value, result);
        }
        let edge = &function.edges(block)[edge];
        (block, args) = (edge.target, read(&values, function.edge_args(edge)));
    }
}

/// Checks that definitions dominate uses, that the use counts are correct and that there is no dead
/// code.
pub fn verify_ssa(function: &Function, analyses: &Analyses) {
    let mut counts = vec![0; function.value_count()];
    let mut defined = Vec::new();
    for &block in analyses.cfg.order() {
        defined.extend(function.params(block));
        for value in function.insts(block) {
            let edges = function.edges(block).iter().filter(|_| function.op(value).is_terminator());
            for &used in
                edges.flat_map(|edge| function.edge_args(edge)).chain(function.operands(value))
            {
                counts[used.index()] += 1;
                let is_dominated = function
                    .get_parent_block(used)
                    .is_some_and(|def_block| analyses.dominators.dominates(def_block, block));
                assert!(function.op(used).is_constant() || is_dominated && defined.contains(&used));
            }
            defined.push(value);
        }
    }
    for value in defined.into_iter().skip(function.params(function.entry()).len()) {
        assert_eq!(analyses.uses.count(value), counts[value.index()]);
        assert!(counts[value.index()] > 0 || function.has_side_effects(value));
    }
}
