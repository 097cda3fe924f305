//! Mark-and-sweep DCE of instructions and block parameters. It also computes the use counts
//! that the other passes and instruction selection share.
//!
//! Marking starts from the instructions with side effects, so dead cycles are removed too.

use cranelift_entity::EntityRef;
use halfword_ir::analysis::Cfg;
use halfword_ir::{Block, Function, Op, Value};
use smallvec::SmallVec;

/// How each value is used, as an operand or as the argument of an edge.
pub struct Uses {
    entries: Vec<UseCounts>,
}

/// The uses of one value.
#[derive(Clone, Copy)]
pub struct UseCounts {
    pub total: u32,
    /// As the address of a load or store.
    pub addresses: u32,
    /// As a condition, or in a comparison with zero.
    pub conditions: u32,
    /// Whether it is passed as a block argument.
    pub is_edge_argument: bool,
    /// One of the users. For an edge's argument, the terminator.
    user: Value,
}

impl std::ops::Index<Value> for Uses {
    type Output = UseCounts;

    #[inline]
    fn index(&self, value: Value) -> &UseCounts {
        &self.entries[value.index()]
    }
}

impl Uses {
    #[inline]
    pub fn count(&self, value: Value) -> u32 {
        self[value].total
    }

    /// Returns the user of `value` if it has exactly one use. The user of an edge argument is the
    /// terminator.
    #[inline]
    pub fn only_user(&self, value: Value) -> Option<Value> {
        let UseCounts { total, user, .. } = self[value];
        (total == 1).then_some(user)
    }
}

pub(super) fn eliminate_dead_code(function: &mut Function, cfg: &Cfg) -> Uses {
    let unused = UseCounts {
        total: 0,
        addresses: 0,
        conditions: 0,
        is_edge_argument: false,
        user: Value::new(0),
    };
    let mut marker = LiveValueMarker {
        function,
        cfg,
        uses: Uses { entries: vec![unused; function.value_count()] },
        worklist: Vec::new(),
    };
    // In reverse order, most live values are marked before they are visited.
    let mut dead_candidates = Vec::new();
    for &block in cfg.order().iter().rev() {
        for value in marker.function.insts_backward(block) {
            if marker.function.has_side_effects(value) {
                marker.mark_operands(value);
            } else if marker.uses.count(value) == 0 {
                dead_candidates.push(value);
            }
        }
    }
    let uses = marker.uses;
    for value in dead_candidates.into_iter().filter(|&value| uses.count(value) == 0) {
        function.remove_inst(value);
    }
    for &block in &cfg.order()[1..] {
        retain_params(function, cfg, block, |param| uses.count(param) > 0);
    }
    uses
}

struct LiveValueMarker<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    uses: Uses,
    worklist: Vec<Value>,
}

impl LiveValueMarker<'_> {
    /// Counts the uses by `root` and, transitively, by every value that becomes live as a result.
    fn mark_operands(&mut self, root: Value) {
        let function = self.function;
        self.worklist.push(root);
        while let Some(value) = self.worklist.pop() {
            match function.get_op_and_operands(value) {
                (Op::Param, _) => self.mark_arguments(value),
                (op, operands) => {
                    operands.iter().for_each(|&operand| self.mark_use(operand, value));
                    self.classify_first_operand(op, operands);
                }
            }
        }
    }

    /// Counts the first of `operands` as an address or a condition, if `op` uses it as one.
    #[inline]
    fn classify_first_operand(&mut self, op: Op, operands: &[Value]) {
        let Some(first) = operands.first() else { return };
        let counts = &mut self.uses.entries[first.index()];
        match (op, operands) {
            (Op::Load(_) | Op::LoadNarrow { .. } | Op::Store(_) | Op::StoreNarrow { .. }, _) => {
                counts.addresses += 1
            }
            (Op::Branch | Op::Select, _) => counts.conditions += 1,
            (Op::ICmp(cond), &[_, right])
                if cond.is_equality() && self.function.as_int(right) == Some(0) =>
            {
                counts.conditions += 1
            }
            _ if op.is_machine_access() => counts.addresses += 1,
            _ => {}
        }
    }

    fn mark_arguments(&mut self, param: Value) {
        let function = self.function;
        let Some(block) = function.get_parent_block(param) else { return };
        let Some(index) = find_param_index(function.params(block), param) else { return };
        for edge in self.cfg.predecessors(block) {
            let argument =
                function.edge_args(&function.edges(edge.block)[edge.edge_index()])[index];
            self.mark_use(argument, function.last_inst(edge.block).unwrap_or(param));
            self.uses.entries[argument.index()].is_edge_argument = true;
        }
    }

    #[inline]
    fn mark_use(&mut self, value: Value, user: Value) {
        let entry = &mut self.uses.entries[value.index()];
        (entry.total, entry.user) = (entry.total + 1, user);
        if entry.total == 1 && !self.function.has_side_effects(value) {
            self.worklist.push(value);
        }
    }
}

/// Returns the index of `param` in `params`. Parameters are nearly always sorted, so a binary
/// search is tried first.
pub(super) fn find_param_index(params: &[Value], param: Value) -> Option<usize> {
    params.binary_search(&param).ok().or_else(|| params.iter().position(|&other| other == param))
}

/// Removes the parameters of `block` that `keep` rejects, and the corresponding edge arguments.
pub(super) fn retain_params(
    function: &mut Function,
    cfg: &Cfg,
    block: Block,
    keep: impl Fn(Value) -> bool,
) {
    if function.params(block).iter().all(|&param| keep(param)) {
        return;
    }
    let params = function.params(block).to_vec();
    let kept = |list: &[Value]| -> SmallVec<[Value; 8]> {
        list.iter().zip(&params).filter(|&(_, &param)| keep(param)).map(|(&v, _)| v).collect()
    };
    for edge in cfg.predecessors(block) {
        let args = kept(function.edge_args(&function.edges(edge.block)[edge.edge_index()]));
        function.set_edge_args(edge.block, edge.edge_index(), &args);
    }
    function.set_params(block, &kept(&params));
}
