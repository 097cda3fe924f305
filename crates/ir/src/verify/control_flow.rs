//! Verifies blocks, edges and SSA dominance.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{CheckResult, VerifierError, require};
use crate::analysis::ControlFlow;
use crate::{Block, Function, Op, Value};

/// Checks the blocks, edges and dominance of `function`, and returns the analyses that this required.
pub(super) fn check_control_flow(function: &Function) -> Result<ControlFlow, VerifierError> {
    let mut predecessor_counts = vec![0u32; function.block_count()];
    for edge in function.blocks().flat_map(|block| function.edges(block)) {
        let count = predecessor_counts
            .get_mut(edge.target.index())
            .filter(|_| edge.target != function.entry());
        *count.ok_or(VerifierError(
            "an edge must target a block other than the entry block",
            None,
        ))? += 1;
    }
    let mut checker =
        EdgeChecker { function, predecessor_counts, last_switch: SecondaryMap::new() };
    // The position of each instruction in its block. Parameters are at 0.
    let mut positions = vec![0u32; function.value_count()];
    let (mut pad_count, mut invoke_count) = (0, 0);
    for block in function.blocks() {
        let last =
            function.last_inst(block).ok_or(VerifierError("a block cannot be empty", None))?;
        for (value, position) in function.insts(block).zip(1..) {
            positions[value.index()] = position;
            let op = function.op(value);
            pad_count += usize::from(matches!(op, Op::LandingPad(_)));
            require(
                op.is_terminator() == (value == last),
                "a block has one terminator, at its end",
            )
            .map_err(|message| VerifierError(message, Some(value)))?;
        }
        invoke_count += usize::from(function.op(last) == Op::Invoke);
        checker
            .check_terminator(block, last)
            .map_err(|message| VerifierError(message, Some(last)))?;
    }
    require(pad_count == invoke_count, "a landing pad must start the target of an unwind edge")
        .map_err(|message| VerifierError(message, None))?;
    let control_flow = ControlFlow::new(function);
    check_dominance(function, &control_flow, &positions).map(|()| control_flow)
}

struct EdgeChecker<'a> {
    function: &'a Function,
    predecessor_counts: Vec<u32>,
    /// For each block, the most recently checked predecessor that ends in a switch.
    last_switch: SecondaryMap<Block, Option<Block>>,
}

impl EdgeChecker<'_> {
    fn check_terminator(&mut self, block: Block, terminator: Value) -> CheckResult {
        let function = self.function;
        let edges = function.edges(block);
        let types_match = |values: &'_ [Value], others: &[Value]| {
            values
                .iter()
                .map(|&value| function.ty(value))
                .eq(others.iter().map(|&other| function.ty(other)))
        };
        require(
            edges
                .iter()
                .all(|edge| types_match(function.edge_args(edge), function.params(edge.target))),
            "an edge must pass a value of the right type for each parameter",
        )?;
        let is_dedicated = |target: Block| {
            self.predecessor_counts[target.index()] == 1 && function.params(target).is_empty()
        };
        let is_pad = |target| {
            function
                .first_inst(target)
                .is_some_and(|first| matches!(function.op(first), Op::LandingPad(_)))
        };
        match (function.get_op_and_operands(terminator), edges) {
            ((Op::Jump, _), [_]) | ((Op::Branch, _), [_, _]) | ((Op::IndirectJump, _), _) => Ok(()),
            ((Op::Return | Op::Resume | Op::Unreachable, _), []) => Ok(()),
            ((Op::Switch(id), _), [_, ..]) => {
                let cases = &function.switches[id];
                require(
                    cases.iter().all(|case| (case.edge_index as usize) < edges.len()),
                    "a case needs an edge",
                )?;
                require(
                    edges
                        .iter()
                        .all(|edge| self.last_switch[edge.target].replace(block) != Some(block)),
                    "the edges of a switch must have distinct targets",
                )?;
                let mut keys: Vec<_> =
                    cases.iter().map(|case| self.get_case_key(case.value)).collect();
                keys.sort_unstable();
                require(
                    keys.windows(2).all(|pair| pair[0] != pair[1]),
                    "a switch cannot repeat a case",
                )
            }
            ((Op::JumpTable(id), _), [_, ..]) => require(
                function.jump_tables[id].iter().all(|&edge| (edge as usize) < edges.len()),
                "an entry of a jump table needs an edge",
            ),
            ((Op::Invoke, &[call]), [_, unwind]) => {
                require(
                    is_dedicated(unwind.target) && is_pad(unwind.target),
                    "an unwind edge must target a dedicated landing pad",
                )?;
                self.check_last_side_effect(block, call)
            }
            ((Op::AsmGoto, &[asm]), [_, labels @ ..]) => {
                require(
                    edges.iter().all(|edge| is_dedicated(edge.target)),
                    "each edge from assembly must target a dedicated block",
                )?;
                require(
                    count_label_operands(function, asm) == labels.len(),
                    "assembly needs an edge for each label",
                )?;
                self.check_last_side_effect(block, asm)
            }
            _ => Err("the terminator has the wrong number of edges"),
        }
    }

    /// A sort key that is equal exactly for equal integer constants.
    fn get_case_key(&self, constant: Value) -> (Option<u64>, &[u32]) {
        match self.function.op(constant) {
            Op::WideConst(id) => (None, &self.function.wide_consts[id]),
            _ => (self.function.as_int(constant), &[]),
        }
    }

    fn check_last_side_effect(&self, block: Block, effect: Value) -> CheckResult {
        let mut preceding = self.function.insts_backward(block).skip(1);
        require(
            preceding.find(|&value| self.function.has_side_effects(value)) == Some(effect),
            "the terminator's operand must be the last side effect in its block",
        )
    }
}

fn count_label_operands(function: &Function, asm: Value) -> usize {
    match function.op(asm) {
        Op::InlineAsm(id) => {
            let constraints = function.inline_asms[id].constraints.split(',');
            constraints.filter(|constraint| constraint.starts_with('!')).count()
        }
        _ => 0,
    }
}

/// Checks that each use in a reachable block is dominated by its definition.
fn check_dominance(
    function: &Function,
    control_flow: &ControlFlow,
    positions: &[u32],
) -> Result<(), VerifierError> {
    let (cfg, dominators) = (control_flow.cfg(), control_flow.dominators());
    for &block in cfg.order() {
        for user in function.insts(block) {
            let is_available = |&used: &Value| match function.get_parent_block(used) {
                Some(def_block) if def_block == block => {
                    positions[used.index()] < positions[user.index()]
                }
                Some(def_block) => dominators.dominates(def_block, block),
                None => function.op(used).is_constant(),
            };
            let edges =
                if function.next_inst(user).is_none() { function.edges(block) } else { &[] };
            if !(function.operands(user).iter().all(is_available)
                && edges.iter().flat_map(|edge| function.edge_args(edge)).all(is_available))
            {
                return Err(VerifierError(
                    "a value is used where it may not have been defined",
                    Some(user),
                ));
            }
        }
    }
    Ok(())
}

/// Checks that the normal edge of an invoke dominates every use of its result in another block,
/// because a call that unwinds has no result.
pub(super) fn check_invoke_results(
    function: &Function,
    control_flow: &ControlFlow,
) -> Result<(), VerifierError> {
    let (cfg, dominators) = (control_flow.cfg(), control_flow.dominators());
    // For each block, whether exactly one of its predecessor edges is not a back edge.
    let has_one_entry = Vec::from_iter(function.blocks().map(|block| {
        let sources = cfg.predecessors(block).iter().map(|from| from.block);
        sources.filter(|&from| !dominators.dominates(block, from)).count() == 1
    }));
    for &block in cfg.order() {
        let is_available = |&used: &Value| {
            let def_block = function.get_parent_block(used).filter(|&def_block| def_block != block);
            match def_block.and_then(|def_block| {
                Some((
                    function.get_op_and_operands(function.last_inst(def_block)?),
                    function.edges(def_block),
                ))
            }) {
                Some(((Op::Invoke, &[call]), [normal, _])) if call == used => {
                    has_one_entry[normal.target.index()]
                        && !def_block
                            .is_some_and(|def_block| dominators.dominates(normal.target, def_block))
                        && dominators.dominates(normal.target, block)
                }
                _ => true,
            }
        };
        let operands = function.insts(block).flat_map(|user| function.operands(user));
        let arguments = function.edges(block).iter().flat_map(|edge| function.edge_args(edge));
        if let Some(&call) = operands.chain(arguments).find(|used| !is_available(used)) {
            return Err(VerifierError(
                "the result of a call is used where it may have unwound",
                Some(call),
            ));
        }
    }
    Ok(())
}
