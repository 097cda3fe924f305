//! Terminators and their edges.

use halfword_ir::{Block, Edge, FunctionFlags, Op, SwitchCase, SwitchId, TailCall, Type, Value};
use smallvec::SmallVec;

use super::Legalizer;
use crate::legalize::Libcall;
use crate::legalize::builder::{BranchTarget, ValueList};
use crate::legalize::expand::LoweredCase;

/// How many levels of `and` and `or` in a condition become branches.
const MAX_CONDITION_DEPTH: u32 = 4;

/// A source condition that is a Boolean combination of others.
enum CompoundCondition {
    Not(Value),
    And(Value, Value),
    Or(Value, Value),
}

impl Legalizer<'_> {
    pub(super) fn lower_terminator(&mut self, block: Block, value: Value) {
        let source = self.source;
        let successors: SmallVec<[BranchTarget; 2]> =
            source.edges(block).iter().map(|edge| self.lower_edge(edge)).collect();
        match (source.get_op_and_operands(value), &successors[..]) {
            ((Op::Branch, &[condition]), [true_target, false_target]) => {
                let depth = if self.builder.opt_level.optimizes()
                    && true_target.block != false_target.block
                {
                    MAX_CONDITION_DEPTH
                } else {
                    0
                };
                self.lower_branch(condition, true_target.clone(), false_target.clone(), depth);
            }
            ((Op::Switch(id), &[tested]), _) => self.lower_switch(id, tested, &successors),
            ((Op::Return, result), _) => self.lower_return(result.first().copied()),
            ((Op::Resume, &[exception]), _) => self.lower_resume(exception),
            ((op @ (Op::Invoke | Op::AsmGoto), &[call]), _) => match self.last_call.take() {
                Some(lowered) if lowered.source == call => {
                    self.builder.emit_terminator(op, &[lowered.legal], &successors)
                }
                _ => self.builder.report_unsupported("an `invoke` or `callbr` of this intrinsic"),
            },
            ((op, operands), _) => {
                let operands: ValueList =
                    operands.iter().map(|&operand| self.get_word(operand)).collect();
                self.builder.emit_terminator(op, &operands, &successors);
            }
        }
    }

    fn lower_edge(&mut self, edge: &Edge) -> BranchTarget {
        let mut args = ValueList::new();
        for (&param, &arg) in
            self.source.params(edge.target).iter().zip(self.source.edge_args(edge))
        {
            match self.use_analysis.get_param_extension(param) {
                Some(signed) => {
                    let int = self.get_int(arg, 0);
                    args.push(self.builder.extend_int(&int, signed).low_word());
                }
                None => args.extend(self.get_parts(arg)),
            }
        }
        BranchTarget { block: edge.target, args, weight: edge.weight }
    }

    fn lower_resume(&mut self, exception: Value) {
        let personality = self.decl.personality.map(|id| &*self.module.globals[id].name);
        let exception = [(Type::Ptr, &[self.get_word(exception)][..])];
        let (libcall, arguments) = match personality {
            Some(b"__gxx_personality_v0") if self.builder.has_libcall(Libcall::EndCleanup) => {
                (Libcall::EndCleanup, &[][..])
            }
            _ => (Libcall::ResumeUnwinding, &exception[..]),
        };
        self.builder.emit_libcall(
            libcall,
            Type::Void,
            arguments,
            FunctionFlags::NO_RETURN,
            TailCall::Never,
        );
        self.builder.emit_terminator(Op::Unreachable, &[], &[]);
    }

    fn lower_switch(&mut self, id: SwitchId, tested: Value, successors: &[BranchTarget]) {
        let source = self.source;
        let case = |case: &SwitchCase| LoweredCase {
            value: self.get_int(case.value, 0),
            successor_index: case.edge_index as usize,
        };
        let cases: Vec<LoweredCase> = source.switches[id].iter().map(case).collect();
        let is_exhaustive = source
            .first_inst(successors[0].block)
            .is_some_and(|first| source.op(first) == Op::Unreachable);
        let tested = self.get_int(tested, 0);
        self.builder.expand_switch(&tested, &cases, successors, is_exhaustive);
    }

    /// Lowers a compound `condition` to short-circuit branches, up to `depth` levels, rather than
    /// materialising it.
    fn lower_branch(
        &mut self,
        condition: Value,
        true_target: BranchTarget,
        false_target: BranchTarget,
        depth: u32,
    ) {
        let (first, second, is_and) = match self.as_compound(condition).filter(|_| depth > 0) {
            Some(CompoundCondition::Not(inner)) => {
                return self.lower_branch(inner, false_target, true_target, depth - 1);
            }
            Some(CompoundCondition::And(first, second))
                if self.is_branch_profitable(first) || self.is_branch_profitable(second) =>
            {
                (first, second, true)
            }
            Some(CompoundCondition::Or(first, second))
                if self.is_branch_profitable(first) || self.is_branch_profitable(second) =>
            {
                (first, second, false)
            }
            _ => {
                let condition = self.get_boolean(condition, 0);
                return self.builder.branch(condition, true_target, false_target);
            }
        };
        // Each of the two tests is assumed to account for half of the short-circuit target's
        // weight.
        let (short_circuit_target, other) =
            if is_and { (&false_target, &true_target) } else { (&true_target, &false_target) };
        let half_weight_target =
            short_circuit_target.with_weight(short_circuit_target.weight.div_ceil(2));
        let second_test_block = self.builder.function.create_block();
        let second_test_target = BranchTarget::new(second_test_block, &[])
            .with_weight(other.weight.saturating_add(half_weight_target.weight));
        let order_targets = |continuing, short_circuiting| {
            if is_and { (continuing, short_circuiting) } else { (short_circuiting, continuing) }
        };
        let (true_target, false_target) =
            order_targets(second_test_target, half_weight_target.clone());
        self.lower_branch(first, true_target, false_target, depth - 1);
        self.builder.switch_to_block(second_test_block);
        let (true_target, false_target) = order_targets(other.clone(), half_weight_target);
        self.lower_branch(second, true_target, false_target, depth - 1);
    }

    fn as_compound(&self, condition: Value) -> Option<CompoundCondition> {
        let constant = |value| self.source.as_int(value);
        match self.source.get_op_and_operands(condition) {
            _ if self.use_analysis.get_use_count(condition) != 1 => None,
            (Op::Xor, &[inner, one]) if constant(one) == Some(1) => {
                Some(CompoundCondition::Not(inner))
            }
            (Op::And, &[first, second]) => Some(CompoundCondition::And(first, second)),
            (Op::Or, &[first, second]) => Some(CompoundCondition::Or(first, second)),
            (Op::Select, &[first, second, false_value]) if constant(false_value) == Some(0) => {
                Some(CompoundCondition::And(first, second))
            }
            (Op::Select, &[first, true_value, second]) if constant(true_value) == Some(1) => {
                Some(CompoundCondition::Or(first, second))
            }
            _ => None,
        }
    }

    /// Whether branching on `condition` avoids materialising it as a word.
    fn is_branch_profitable(&self, condition: Value) -> bool {
        matches!(self.source.op(condition), Op::ICmp(_) | Op::FCmp(_))
            || self.as_compound(condition).is_some()
    }
}
