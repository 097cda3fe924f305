//! Blocks, terminators, and the loops and conditionals that expansions need.
//!
//! Each edge merges the known bits of its arguments into its target's parameters. The result is
//! complete when the block becomes current, unless the block has a predecessor that is emitted
//! later.

use cranelift_entity::EntitySet;
use halfword_ir::{Block, KnownBits, Op, Type, Value};

use super::{Builder, ValueList};

/// The target block of an edge, with its arguments and branch weight.
#[derive(Clone, Debug)]
pub struct BranchTarget {
    pub block: Block,
    pub args: ValueList,
    pub weight: u32,
}

impl BranchTarget {
    pub fn new(block: Block, args: &[Value]) -> BranchTarget {
        BranchTarget { block, args: args.into(), weight: 0 }
    }

    pub fn with_weight(&self, weight: u32) -> BranchTarget {
        BranchTarget { weight, ..self.clone() }
    }
}

impl Builder<'_> {
    pub fn current_block(&self) -> Block {
        self.block
    }

    /// Whether `block` has been marked reachable, by an edge emitted so far or as a loop header.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.reachable[block]
    }

    /// Continues in `block`, all of whose predecessor edges have been emitted.
    pub fn switch_to_block(&mut self, block: Block) {
        self.block = block;
    }

    /// Continues in `block`, which may get back edges later, so its parameters have no known bits.
    pub fn switch_to_loop_header(&mut self, block: Block) {
        for &param in self.function.params(block) {
            self.known_bits[param] = KnownBits::UNKNOWN;
        }
        self.reachable[block] = true;
        self.block = block;
    }

    /// The current block's parameters, or the constants that they are known to be.
    pub fn get_block_params(&mut self) -> ValueList {
        let params = ValueList::from_slice(self.function.params(self.block));
        let fold_param =
            |param| self.get_known_bits(param).as_constant().map_or(param, |c| self.const_i32(c));
        params.into_iter().map(fold_param).collect()
    }

    /// Creates a block whose parameters have the types of `values`.
    fn create_block_with_params(&mut self, values: &[Value]) -> Block {
        let block = self.function.create_block();
        for &value in values {
            self.function.add_param(block, self.function.ty(value));
        }
        block
    }

    pub fn emit_terminator(&mut self, op: Op, operands: &[Value], successors: &[BranchTarget]) {
        self.emit(op, Type::Void, operands);
        for successor in successors {
            let is_first = !std::mem::replace(&mut self.reachable[successor.block], true);
            for (&param, &arg) in self.function.params(successor.block).iter().zip(&successor.args)
            {
                let known = self.known_bits[arg];
                self.known_bits[param] =
                    if is_first { known } else { known.intersect_with(self.known_bits[param]) };
            }
            self.function.add_edge(self.block, successor.block, &successor.args, successor.weight);
        }
    }

    pub fn jump(&mut self, target: BranchTarget) {
        self.emit_terminator(Op::Jump, &[], &[target]);
    }

    pub fn branch(&mut self, condition: Value, if_true: BranchTarget, if_false: BranchTarget) {
        let has_same_target = if_true.block == if_false.block && if_true.args == if_false.args;
        match (self.evaluate_condition(condition), self.strip_not(condition)) {
            (Some(false), _) => self.jump(if_false),
            (Some(true), _) => self.jump(if_true),
            _ if has_same_target => self.jump(if_true),
            (_, (tested, false)) => {
                self.emit_terminator(Op::Branch, &[tested], &[if_true, if_false])
            }
            (_, (tested, true)) => {
                self.emit_terminator(Op::Branch, &[tested], &[if_false, if_true])
            }
        }
    }

    /// Branches to `target` if `condition` is non-zero, and otherwise continues in a new block.
    pub fn branch_or_fall_through(
        &mut self,
        condition: Value,
        target: BranchTarget,
        fallthrough_weight: u32,
    ) {
        let fallthrough = self.function.create_block();
        self.branch(
            condition,
            target,
            BranchTarget::new(fallthrough, &[]).with_weight(fallthrough_weight),
        );
        self.switch_to_block(fallthrough);
    }

    /// Emits a do-while loop whose loop-carried values start as `initial`. `body` returns the
    /// continue condition and the next values. Returns the values of the last iteration.
    pub fn emit_loop(
        &mut self,
        initial: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> (Value, ValueList),
    ) -> ValueList {
        let header = self.create_block_with_params(initial);
        self.jump(BranchTarget::new(header, initial));
        self.switch_to_loop_header(header);
        let state = self.get_block_params();
        let (continue_condition, next) = body(self, &state);
        self.branch_or_fall_through(continue_condition, BranchTarget::new(header, &next), 0);
        next
    }

    /// Like [`Builder::emit_loop`], for a loop of `trip_count` iterations, which must be non-zero.
    pub fn emit_counted_loop(
        &mut self,
        trip_count: Value,
        initial: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> ValueList,
    ) -> ValueList {
        let initial: ValueList = initial.iter().copied().chain([trip_count]).collect();
        let mut state = self.emit_loop(&initial, |builder, state| {
            let (state, count) = (&state[..state.len() - 1], state[state.len() - 1]);
            let mut next = body(builder, state);
            let remaining_count = builder.add_constant(count, u32::MAX);
            next.push(remaining_count);
            (remaining_count, next)
        });
        state.pop();
        state
    }

    /// Emits `body` under `condition`. Returns its values if `condition` is non-zero, else
    /// `else_values`.
    pub fn emit_if(
        &mut self,
        condition: Value,
        else_values: &[Value],
        body: impl FnOnce(&mut Self) -> ValueList,
    ) -> ValueList {
        match self.evaluate_condition(condition) {
            Some(true) => return body(self),
            Some(false) => return else_values.into(),
            None => {}
        }
        let (then_block, join_block) =
            (self.function.create_block(), self.create_block_with_params(else_values));
        self.branch(
            condition,
            BranchTarget::new(then_block, &[]),
            BranchTarget::new(join_block, else_values),
        );
        self.switch_to_block(then_block);
        let values = body(self);
        self.jump(BranchTarget::new(join_block, &values));
        self.switch_to_block(join_block);
        self.get_block_params()
    }

    /// Replaces the contents of each block that is unreachable from the entry with `Unreachable`.
    pub fn clear_unreachable_blocks(&mut self) {
        let mut visited = EntitySet::with_capacity(self.function.block_count());
        let mut worklist = vec![self.function.entry()];
        visited.insert(self.function.entry());
        while let Some(block) = worklist.pop() {
            let targets = self.function.edges(block).iter().map(|edge| edge.target);
            worklist.extend(targets.filter(|&target| visited.insert(target)));
        }
        for block in self.function.blocks().filter(|&block| !visited.contains(block)) {
            while let Some(value) = self.function.last_inst(block) {
                self.function.remove_inst(value);
            }
            self.function.clear_edges(block);
            self.function.set_params(block, &[]);
            self.switch_to_block(block);
            self.emit_terminator(Op::Unreachable, &[], &[]);
        }
    }
}
