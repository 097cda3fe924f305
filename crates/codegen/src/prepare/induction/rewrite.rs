//! Applies a strength reduction solution: creates the new IVs and rewrites the IV uses in terms of
//! them.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use halfword_ir::debug::InductionRelation;
use halfword_ir::{Block, Function, IntCond, Intrinsic, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::affine::{AffineTerm, InvariantTerms};
use super::cost_model::{ExitTestRewrite, LsrSolution, RewriteStrategy};
use super::iv_users::{ExitTest, IvUseGroup, LoopIvInfo};
use crate::prepare::Analyses;

/// Rewrites the loop according to `solution`. Replaced values are recorded in `aliases`; the caller
/// must rewrite their uses.
pub(super) fn apply_solution(
    function: &mut Function,
    analyses: &Analyses,
    loop_info: &LoopIvInfo,
    solution: &LsrSolution,
    aliases: &mut SecondaryMap<Value, PackedOption<Value>>,
) {
    let mut rewriter =
        Rewriter { function, analyses, loop_info, aliases, in_loop_aliases: FxHashMap::default() };
    let mut indices = FxHashMap::default();
    for (group, strategy) in loop_info.groups.iter().zip(&solution.strategies) {
        match strategy {
            RewriteStrategy::Keep => {}
            RewriteStrategy::NewIv { bias } => rewriter.rewrite_with_new_iv(group, *bias),
            RewriteStrategy::Indexed => {
                let index = *indices.entry(group.iv_term).or_insert_with(|| {
                    let index = rewriter.create_affine_iv(group.iv_term, &InvariantTerms::new(), 0);
                    rewriter.record_debug_induction(
                        index,
                        group.iv_term,
                        group.last_access.is_some(),
                    );
                    rewriter.emit_iv_increment(
                        index,
                        group.iv_term,
                        rewriter.get_increment_block(group.iv_term),
                    );
                    index
                });
                for iv_use in &group.iv_uses {
                    let base = rewriter.emit_invariant_sum(group.terms.clone(), iv_use.offset);
                    rewriter.function.rewrite_inst(iv_use.value, Op::Add, &[base, index]);
                }
            }
        }
    }
    match (&loop_info.exit_test, solution.exit_rewrite) {
        (Some(test), ExitTestRewrite::CountDown) => rewriter.rewrite_to_count_down(test),
        (Some(test), ExitTestRewrite::HardwareLoop) => rewriter.rewrite_to_hardware_loop(test),
        (None, _) | (_, ExitTestRewrite::Keep) => {}
    }
    rewriter.rewrite_in_loop_uses();
}

struct Rewriter<'a> {
    function: &'a mut Function,
    analyses: &'a Analyses,
    loop_info: &'a LoopIvInfo,
    aliases: &'a mut SecondaryMap<Value, PackedOption<Value>>,
    /// The replacement inside the loop for each IV use whose entry in `aliases` is valid only after
    /// the loop.
    in_loop_aliases: FxHashMap<Value, Value>,
}

impl Rewriter<'_> {
    fn rewrite_with_new_iv(&mut self, group: &IvUseGroup, bias: i32) {
        let iv = self.create_affine_iv(group.iv_term, &group.terms, bias);
        self.record_debug_induction(iv, group.iv_term, group.last_access.is_some());
        // In the block of the last access, the increment can be folded into that access.
        let block = match group.last_access {
            Some(last) if self.loop_info.dominates_latches(self.analyses, last.block) => last.block,
            _ => self.get_increment_block(group.iv_term),
        };
        let next = self.emit_iv_increment(iv, group.iv_term, block);
        for iv_use in &group.iv_uses {
            let distance = iv_use.offset.wrapping_sub(bias);
            let mut in_loop_value = iv;
            if distance != 0 {
                in_loop_value = self.create_offset_add(iv, distance);
                self.insert_at_def(iv_use.value, in_loop_value);
            }
            match self.loop_info.get_only_exiting_latch() {
                // Compute the exit value from the incremented IV, so that the old value's live
                // range ends at the increment.
                Some(exit) if iv_use.is_live_out && group.iv_term.factor.is_none() => {
                    let mut exit_value = next;
                    if distance != self.loop_info.get_stride(group.iv_term) {
                        exit_value = self.create_offset_add(
                            next,
                            distance.wrapping_sub(self.loop_info.get_stride(group.iv_term)),
                        );
                        self.insert_after_loop(exit_value, exit);
                    }
                    self.in_loop_aliases.insert(iv_use.value, in_loop_value);
                    self.aliases[iv_use.value] = exit_value.into();
                }
                _ => self.aliases[iv_use.value] = in_loop_value.into(),
            }
        }
    }

    fn create_offset_add(&mut self, base: Value, distance: i32) -> Value {
        let distance = self.function.intern_i32_constant(distance as u32);
        self.function.create_inst(Op::Add, Type::I32, &[base, distance])
    }

    /// Inserts `value` at the start of the loop's exit block if that is dedicated, otherwise at the
    /// end of the exiting block `exit`.
    fn insert_after_loop(&mut self, value: Value, exit: Block) {
        let Analyses { cfg, loops, .. } = self.analyses;
        let is_dedicated_exit = |&&next: &&Block| {
            !loops.contains(self.loop_info.loop_id, next) && cfg.predecessors(next).len() == 1
        };
        let function = &mut *self.function;
        let is_branch =
            function.last_inst(exit).is_some_and(|last| function.op(last) == Op::Branch);
        if let Some(&next) = cfg.successors(exit).iter().find(is_dedicated_exit)
            && is_branch
            && function.params(next).is_empty()
            && let Some(first) = function.first_inst(next)
        {
            function.inst_mut(value).loc = function.inst(first).loc;
            function.insert_before(next, first, value);
        } else {
            self.insert_at_end(value, exit);
        }
    }

    /// Rewrites the uses inside the loop of values that are also live-out.
    fn rewrite_in_loop_uses(&mut self) {
        let (function, in_loop_aliases) = (&mut *self.function, &self.in_loop_aliases);
        let replace =
            |used: &mut Value| *used = in_loop_aliases.get(used).copied().unwrap_or(*used);
        for &block in self
            .analyses
            .loops
            .get_direct_blocks(self.loop_info.loop_id)
            .iter()
            .filter(|_| !in_loop_aliases.is_empty())
        {
            let mut cursor = function.first_inst(block);
            while let Some(user) = cursor {
                function.operands_mut(user).iter_mut().for_each(replace);
                cursor = function.next_inst(user);
            }
            for edge in 0..function.edges(block).len() {
                if self
                    .analyses
                    .loops
                    .contains(self.loop_info.loop_id, function.edges(block)[edge].target)
                {
                    function.edge_args_mut(block, edge).iter_mut().for_each(replace);
                }
            }
        }
    }

    /// Inserts `new` at the definition of `iv_use`.
    fn insert_at_def(&mut self, iv_use: Value, new: Value) {
        let block = self.function.get_parent_block(iv_use).unwrap_or(self.loop_info.header);
        let is_param = self.function.op(iv_use) == Op::Param;
        if let Some(insert_point) =
            if is_param { self.function.first_inst(block) } else { Some(iv_use) }
        {
            self.function.inst_mut(new).loc = self.function.inst(insert_point).loc;
            self.function.insert_before(block, insert_point, new);
        }
    }

    fn rewrite_to_count_down(&mut self, test: &ExitTest) {
        let Some(iv_term) = test.remaining.iv_term else { return };
        let stride = self.loop_info.get_stride(iv_term);
        // In the latch, the decrement can set the flags for the branch.
        let is_latch = self.loop_info.back_edges.iter().any(|edge| edge.block == test.block);
        let offset = test.remaining.offset.wrapping_sub(if is_latch { stride } else { 0 });
        let counter = self.create_affine_iv(iv_term, &test.remaining.terms, offset);
        self.record_debug_induction(counter, iv_term, false);
        let block = if is_latch { test.block } else { self.get_increment_block(iv_term) };
        let next = self.emit_iv_increment(counter, iv_term, block);
        let operands =
            [if is_latch { next } else { counter }, self.function.intern_i32_constant(0)];
        self.replace_exit_test(test, self.function.op(test.compare), operands);
    }

    fn rewrite_to_hardware_loop(&mut self, test: &ExitTest) {
        let Some(iv_term) = test.remaining.iv_term else { return };
        let stride = self.loop_info.get_stride(iv_term);
        let offset = test.remaining.offset.wrapping_sub(stride);
        let mut trip_count = self.emit_start_value(iv_term, &test.remaining.terms, offset);
        if self.function.op(test.compare) == Op::ICmp(IntCond::Sgt) {
            // An IV that starts at or below its limit gives a trip count of 1.
            let limit = self.function.as_int(test.limit).unwrap_or(0) as i32;
            let first = self.emit_start_value(
                iv_term,
                &InvariantTerms::new(),
                test.remaining.offset.wrapping_add(limit),
            );
            let highest = self.emit_in_preheader(Op::Intrinsic(Intrinsic::SMax), first, test.limit);
            trip_count = self.emit_invariant_sum(
                InvariantTerms::from_slice(&[(highest, 1)]),
                1i32.wrapping_sub(limit),
            );
        }
        // The stride is a power of two, so a shift converts the distance to iterations.
        let shift = stride.trailing_zeros();
        if let Some(distance) = self.function.as_int(trip_count) {
            trip_count = self.function.intern_i32_constant(distance as u32 >> shift);
        } else if shift > 0 {
            let shift = self.function.intern_i32_constant(shift);
            trip_count = self.emit_in_preheader(Op::LShr, trip_count, shift);
        }
        let counter = self.create_iv(trip_count);
        if shift == 0 {
            self.record_debug_induction(counter, iv_term, false);
        }
        let [step, one] = [u32::MAX, 1].map(|word| self.function.intern_i32_constant(word));
        self.emit_increment(counter, step, test.block);
        let continues_if_true = self.function.op(test.compare) != Op::ICmp(IntCond::Eq);
        self.replace_exit_test(
            test,
            Op::ICmp(if continues_if_true { IntCond::Ugt } else { IntCond::Ule }),
            [counter, one],
        );
    }

    fn replace_exit_test(&mut self, test: &ExitTest, op: Op, operands: [Value; 2]) {
        self.function.rewrite_inst(test.compare, op, &operands);
        self.function.remove_inst(test.compare);
        self.insert_at_end(test.compare, test.block);
    }

    /// Returns the latest block known to execute in every iteration.
    fn get_increment_block(&self, iv_term: AffineTerm) -> Block {
        match &self.loop_info.back_edges[..] {
            [only] => only.block,
            _ => self
                .function
                .get_parent_block(self.loop_info.variables[iv_term.iv_index].next)
                .unwrap_or(self.loop_info.header),
        }
    }

    /// Adds a header parameter equal to `iv_term + terms + offset`. The caller must then add its
    /// [increment](Self::emit_iv_increment).
    fn create_affine_iv(
        &mut self,
        iv_term: AffineTerm,
        terms: &InvariantTerms,
        offset: i32,
    ) -> Value {
        let start = self.emit_start_value(iv_term, terms, offset);
        self.create_iv(start)
    }

    fn create_iv(&mut self, start: Value) -> Value {
        self.function.push_edge_arg(self.loop_info.preheader, 0, start);
        self.function.add_param(self.loop_info.header, Type::I32)
    }

    /// Emits the value of `iv_term + terms + offset` in the first iteration into the preheader.
    fn emit_start_value(
        &mut self,
        iv_term: AffineTerm,
        terms: &InvariantTerms,
        mut offset: i32,
    ) -> Value {
        let start = self.loop_info.variables[iv_term.iv_index].start;
        let mut terms = terms.clone();
        match (
            self.function.as_int(start).map(|start| iv_term.scale.wrapping_mul(start as i32)),
            iv_term.factor,
        ) {
            (Some(scaled_start), None) => offset = offset.wrapping_add(scaled_start),
            (Some(scaled_start), Some(factor)) => terms.push((factor, scaled_start)),
            (None, None) => terms.push((start, iv_term.scale)),
            (None, Some(factor)) => {
                terms.push((self.emit_in_preheader(Op::Mul, start, factor), iv_term.scale))
            }
        }
        self.emit_invariant_sum(terms, offset)
    }

    /// Records how a debugger can recover the original IV from `iv`, which must be the most
    /// recently created. That requires a division, which is exact only if `iv` cannot wrap, as an
    /// address cannot.
    fn record_debug_induction(&mut self, iv: Value, iv_term: AffineTerm, is_address: bool) {
        let is_exact =
            iv_term.factor.is_none() && (is_address || iv_term.scale.unsigned_abs() == 1);
        let (function, old) = (&mut *self.function, &self.loop_info.variables[iv_term.iv_index]);
        let entry_args = function.edge_args(&function.edges(self.loop_info.preheader)[0]);
        if let Some(&start) = entry_args.last().filter(|_| is_exact && function.debug.is_some()) {
            let first_operand = function.debug_value_operands.len() as u32;
            function.debug_value_operands.extend([old.param, old.start, iv, start]);
            function.induction_relations.push(InductionRelation {
                first_operand_index: first_operand,
                scale: iv_term.scale,
            });
        }
    }

    /// Emits the increment of `iv`, the most recently created IV, at the end of `block`, and
    /// returns it.
    fn emit_iv_increment(&mut self, iv: Value, iv_term: AffineTerm, block: Block) -> Value {
        let stride = self.loop_info.get_stride(iv_term);
        let stride = match iv_term.factor {
            Some(factor) => {
                self.emit_invariant_sum(InvariantTerms::from_slice(&[(factor, stride)]), 0)
            }
            None => self.function.intern_i32_constant(stride as u32),
        };
        self.emit_increment(iv, stride, block)
    }

    fn emit_increment(&mut self, iv: Value, stride: Value, block: Block) -> Value {
        let next = self.function.create_inst(Op::Add, Type::I32, &[iv, stride]);
        self.insert_at_end(next, block);
        for edge in &self.loop_info.back_edges {
            self.function.push_edge_arg(edge.block, edge.edge_index(), next);
        }
        next
    }

    /// Emits `terms + offset` into the preheader.
    fn emit_invariant_sum(&mut self, mut terms: InvariantTerms, mut offset: i32) -> Value {
        terms.retain(|(_, scale)| *scale != 0);
        // Positive terms come first, so that the negative ones can be subtracted.
        terms.sort_by_key(|&(_, scale)| scale < 0);
        let mut total = None;
        for (mut value, scale) in terms {
            if let (Op::Global(global, global_offset), 1) = (self.function.op(value), scale) {
                let offset = global_offset.wrapping_add(std::mem::take(&mut offset));
                value = self.function.intern_constant(Op::Global(global, offset), Type::I32);
            }
            let magnitude = scale.unsigned_abs();
            if magnitude > 1 {
                let (op, amount) = if magnitude.is_power_of_two() {
                    (Op::Shl, magnitude.ilog2())
                } else {
                    (Op::Mul, magnitude)
                };
                let amount = self.function.intern_i32_constant(amount);
                value = self.emit_in_preheader(op, value, amount);
            }
            total = Some(match (total, scale < 0) {
                (None, false) => value,
                (None, true) => {
                    let from =
                        self.function.intern_i32_constant(std::mem::take(&mut offset) as u32);
                    self.emit_in_preheader(Op::Sub, from, value)
                }
                (Some(total), false) => self.emit_in_preheader(Op::Add, total, value),
                (Some(total), true) => self.emit_in_preheader(Op::Sub, total, value),
            });
        }
        let constant = self.function.intern_i32_constant(offset as u32);
        match total {
            Some(total) if offset != 0 => self.emit_in_preheader(Op::Add, total, constant),
            _ => total.unwrap_or(constant),
        }
    }

    fn emit_in_preheader(&mut self, op: Op, left: Value, right: Value) -> Value {
        let value = self.function.create_inst(op, Type::I32, &[left, right]);
        self.insert_at_end(value, self.loop_info.preheader);
        value
    }

    /// Inserts `value` at the last point of `block` from which it is available on every outgoing
    /// edge.
    fn insert_at_end(&mut self, value: Value, block: Block) {
        let Some(terminator) = self.function.last_inst(block) else { return };
        let insert_point = match self.function.get_op_and_operands(terminator) {
            (Op::Invoke | Op::AsmGoto, &[call]) => call,
            _ => terminator,
        };
        self.function.inst_mut(value).loc = self.function.inst(insert_point).loc;
        self.function.insert_before(block, insert_point, value);
    }
}
