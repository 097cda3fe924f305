//! Selects the IV use groups that get new IVs, by comparing the costs of a few complete solutions.
//!
//! A solution's cost is the instructions that remain in the loop, those added to the preheader, and
//! spill code for each register required beyond the target's register count.

use halfword_ir::{Block, Function, IntCond, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::affine::AffineTerm;
use super::iv_users::{IvUse, IvUseGroup, LastAccess, LoopIvInfo};
use super::trip_count;
use crate::OptLevel;
use crate::prepare::{Analyses, TargetCostInfo};

/// The average size of an instruction.
const AVERAGE_INST_BYTES: f32 = 3.0;
/// The number of registers assumed to be required for values local to one iteration.
const TEMPORARY_REGISTERS: usize = 3;
/// The cost of each excess register, in instructions per iteration.
const SPILL_COST: f32 = 2.5;
/// Costing one group separately can traverse the whole loop, so it is skipped if there are more
/// groups than this.
const MAX_GROUPS_COSTED_SEPARATELY: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum RewriteStrategy {
    Keep,
    /// The group gets a new IV, equal to its expression with the constant offset `bias`.
    NewIv {
        bias: i32,
    },
    /// The group is an invariant base plus a new index IV, which all such groups with the same IV
    /// term share.
    Indexed,
}

pub(super) struct LsrSolution {
    /// One strategy per group.
    pub strategies: Vec<RewriteStrategy>,
    pub exit_rewrite: ExitTestRewrite,
}

/// How the exit test is rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ExitTestRewrite {
    Keep,
    /// A new IV counts down to zero.
    CountDown,
    /// A new IV counts the remaining iterations, and the loop continues while it exceeds 1.
    HardwareLoop,
}

/// Returns the lowest-cost solution, or `None` if that leaves the loop unchanged.
pub(super) fn select_solution(
    function: &Function,
    analyses: &Analyses,
    loop_info: &LoopIvInfo,
    opt_level: OptLevel,
    cost_info: &TargetCostInfo,
) -> Option<LsrSolution> {
    let use_hardware_loop = cost_info.has_hardware_loops
        && trip_count::has_computable_trip_count(function, analyses, loop_info);
    let model =
        CostModel { function, analyses, loop_info, opt_level, cost_info, use_hardware_loop };
    let mut indexable: FxHashMap<AffineTerm, usize> = FxHashMap::default();
    for group in loop_info.groups.iter().filter(|group| model.is_indexable(group)) {
        *indexable.entry(group.iv_term).or_default() += 1;
    }
    let is_address = |group: &IvUseGroup| group.iv_uses.iter().any(|iv_use| !iv_use.needs_register);
    let new_iv_if = |group: &IvUseGroup, condition: bool| {
        let bias = model.select_bias(group);
        // Replacing an existing IV is profitable only if that enables a post-increment or
        // pre-increment access.
        let improves = !group.is_existing_iv()
            || model.can_fold_increment(group, bias) && !model.can_fold_increment(group, 0);
        if condition && improves { RewriteStrategy::NewIv { bias } } else { RewriteStrategy::Keep }
    };
    // The candidate solutions: no change; new IVs for the groups that are profitable alone, for all
    // address groups, or for all groups; and shared index IVs.
    let heuristics: [&dyn Fn(&IvUseGroup) -> RewriteStrategy; 5] = [
        &|_| RewriteStrategy::Keep,
        &|group| new_iv_if(group, model.is_new_iv_profitable(group)),
        &|group| new_iv_if(group, is_address(group)),
        &|group| new_iv_if(group, true),
        &|group| match model.is_indexable(group) && indexable[&group.iv_term] > 1 {
            true => RewriteStrategy::Indexed,
            false => new_iv_if(group, is_address(group)),
        },
    ];
    let mut solutions: Vec<(f32, LsrSolution)> = Vec::new();
    for heuristic in heuristics {
        let strategies: Vec<_> = loop_info.groups.iter().map(heuristic).collect();
        if solutions.iter().all(|(_, solution)| solution.strategies != strategies) {
            solutions.push(model.evaluate_solution(strategies));
        }
    }
    let (_, best) = solutions.into_iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    (best.exit_rewrite != ExitTestRewrite::Keep
        || best.strategies.iter().any(|&strategy| strategy != RewriteStrategy::Keep))
    .then_some(best)
}

struct CostModel<'a> {
    function: &'a Function,
    analyses: &'a Analyses,
    loop_info: &'a LoopIvInfo,
    opt_level: OptLevel,
    cost_info: &'a TargetCostInfo,
    use_hardware_loop: bool,
}

/// The accumulated cost of a solution.
#[derive(Default)]
struct SolutionCost {
    cost: f32,
    /// The existing values that must still be computed in registers.
    needed: FxHashSet<Value>,
    /// The number of registers live throughout the loop, excluding [`LoopIvInfo::other_registers`].
    register_count: usize,
}

impl CostModel<'_> {
    fn compute_inst_cost(&self, count: f32, block: Block) -> f32 {
        count
            * self.opt_level.cost(
                AVERAGE_INST_BYTES,
                1.0,
                self.analyses.frequencies.get_frequency(block),
            )
    }

    fn is_indexable(&self, group: &IvUseGroup) -> bool {
        let is_plain = |iv_use: &IvUse| {
            !iv_use.needs_register && !iv_use.is_live_out && !iv_use.is_float_address
        };
        self.cost_info.max_index_shift.is_some()
            && !group.terms.is_empty()
            && matches!(&group.iv_uses[..], [iv_use] if is_plain(iv_use))
    }

    /// Whether a new IV for `group` costs less than the instructions that it replaces, even if the
    /// old IV remains.
    fn is_new_iv_profitable(&self, group: &IvUseGroup) -> bool {
        if self.loop_info.groups.len() > MAX_GROUPS_COSTED_SEPARATELY {
            return false;
        }
        let mut keep_cost = SolutionCost::default();
        keep_cost.needed.insert(self.loop_info.variables[group.iv_term.iv_index].param);
        group.iv_uses.iter().for_each(|iv_use| self.add_kept_use_cost(iv_use, &mut keep_cost));
        let mut new_iv_cost = SolutionCost::default();
        self.add_new_iv_cost(group, self.select_bias(group), &mut new_iv_cost);
        new_iv_cost.cost < keep_cost.cost
    }

    /// Selects the exit test rewrite for `strategies`, and returns the total cost with the
    /// solution.
    fn evaluate_solution(&self, strategies: Vec<RewriteStrategy>) -> (f32, LsrSolution) {
        let loop_info = self.loop_info;
        let mut total = SolutionCost::default();
        let mut indices = FxHashSet::default();
        for (group, strategy) in loop_info.groups.iter().zip(&strategies) {
            match strategy {
                RewriteStrategy::Keep => group
                    .iv_uses
                    .iter()
                    .for_each(|iv_use| self.add_kept_use_cost(iv_use, &mut total)),
                RewriteStrategy::NewIv { bias } => self.add_new_iv_cost(group, *bias, &mut total),
                RewriteStrategy::Indexed => {
                    total.register_count += 1;
                    total.cost +=
                        self.compute_inst_cost((group.terms.len() - 1) as f32, loop_info.preheader);
                    if indices.insert(group.iv_term) {
                        self.add_iv_cost(group.iv_term, 0, 1.0, &mut total);
                    }
                }
            }
        }
        // Count down only if the tested IV is otherwise dead and is not already compared with zero.
        let mut exit_rewrite = ExitTestRewrite::Keep;
        if let Some(test) = &loop_info.exit_test {
            let iv_term = AffineTerm { iv_index: test.iv_index, scale: 1, factor: None };
            if self.use_hardware_loop {
                exit_rewrite = ExitTestRewrite::HardwareLoop;
                self.add_iv_cost(iv_term, 0, 0.0, &mut total);
            } else if !total.needed.contains(&loop_info.variables[test.iv_index].param)
                && self.function.as_int(test.limit) != Some(0)
                && self.function.op(test.compare) != Op::ICmp(IntCond::Sgt)
            {
                exit_rewrite = ExitTestRewrite::CountDown;
                self.add_iv_cost(iv_term, 0, 1.0, &mut total);
            } else {
                self.add_value_costs([test.tested, test.limit], &mut total);
                total.cost += self.compute_inst_cost(1.0, test.block);
            }
        }
        // An increment that folds into an access is free: mark it as already counted.
        for group in &loop_info.groups {
            let next = loop_info.variables[group.iv_term.iv_index].next;
            if group.is_existing_iv() && self.can_fold_increment(group, 0) {
                total.needed.insert(next);
            }
        }
        for variable in &loop_info.variables {
            if total.needed.contains(&variable.param) {
                self.add_value_costs([variable.next], &mut total);
            }
        }
        let register_count =
            total.register_count + loop_info.other_registers.len() + TEMPORARY_REGISTERS;
        let excess = register_count.saturating_sub(self.cost_info.register_count as usize);
        (
            total.cost + self.compute_inst_cost(SPILL_COST * excess as f32, loop_info.header),
            LsrSolution { strategies, exit_rewrite },
        )
    }

    /// Adds to `total` the cost of a new IV whose start is a sum of `term_count` values and whose
    /// update takes `increment_count` instructions.
    fn add_iv_cost(
        &self,
        iv_term: AffineTerm,
        term_count: usize,
        increment_count: f32,
        total: &mut SolutionCost,
    ) {
        let starts_from_constant =
            self.function.as_int(self.loop_info.variables[iv_term.iv_index].start).is_some();
        let factors = usize::from(iv_term.factor.is_some());
        let setup = term_count.saturating_sub(1) + 1 + factors + usize::from(!starts_from_constant);
        total.cost += self.compute_inst_cost(setup as f32, self.loop_info.preheader);
        total.cost += self.compute_inst_cost(increment_count, self.loop_info.header);
        total.register_count += 1 + factors;
    }

    /// Whether the last access of `group` can also increment an IV with offset `bias`. Its address
    /// must be the IV's value before or after the increment.
    fn can_fold_increment(&self, group: &IvUseGroup, bias: i32) -> bool {
        let stride = self.loop_info.get_stride(group.iv_term);
        group.last_access.is_some_and(|LastAccess { block, offset, required_stride }| {
            self.cost_info.has_post_increment
                && required_stride.is_none_or(|step| step == stride && offset == bias)
                && group.iv_term.factor.is_none()
                && stride.unsigned_abs() <= self.cost_info.max_offset
                && [0, stride].contains(&offset.wrapping_sub(bias))
                && self.loop_info.dominates_latches(self.analyses, block)
        })
    }

    /// Returns the constant offset for a new IV of `group`: one that allows folding the increment,
    /// or else the lowest, since short encodings have only non-negative offsets.
    fn select_bias(&self, group: &IvUseGroup) -> i32 {
        let lowest = group.iv_uses.iter().map(|iv_use| iv_use.offset).min().unwrap_or(0);
        let stride = self.loop_info.get_stride(group.iv_term);
        let before_last = group.last_access.map(|last| last.offset.wrapping_sub(stride));
        let mut choices = std::iter::once(lowest).chain(before_last);
        choices.find(|&bias| self.can_fold_increment(group, bias)).unwrap_or(lowest)
    }

    fn add_new_iv_cost(&self, group: &IvUseGroup, bias: i32, total: &mut SolutionCost) {
        let increment_count = if self.can_fold_increment(group, bias) { 0.0 } else { 1.0 };
        self.add_iv_cost(group.iv_term, group.terms.len(), increment_count, total);
        for iv_use in &group.iv_uses {
            if iv_use.is_live_out && !iv_use.needs_register {
                total.cost += self.compute_inst_cost(1.0, self.loop_info.preheader);
            }
            let max_offset = if iv_use.needs_register { 0 } else { self.cost_info.max_offset };
            if iv_use.offset.abs_diff(bias) > max_offset {
                let block =
                    self.function.get_parent_block(iv_use.value).unwrap_or(self.loop_info.header);
                total.cost += self.compute_inst_cost(1.0, block);
            }
        }
    }

    /// Adds to `total` the cost of the existing computation of `iv_use`, except what addressing
    /// modes fold.
    fn add_kept_use_cost(&self, iv_use: &IvUse, total: &mut SolutionCost) {
        match self.function.get_op_and_operands(iv_use.value) {
            _ if iv_use.is_live_out => self.add_value_costs([iv_use.value], total),
            (Op::Add, &[base, offset])
                if !iv_use.needs_register && self.function.as_int(offset).is_some() =>
            {
                self.add_value_costs([base], total);
            }
            (Op::Add, &[left, right])
                if !iv_use.needs_register
                    && !iv_use.is_float_address
                    && self.cost_info.max_index_shift.is_some() =>
            {
                self.add_value_costs(
                    [left, right].map(|part| self.strip_foldable_shift(part)),
                    total,
                );
            }
            _ => self.add_value_costs([iv_use.value], total),
        }
    }

    /// Returns the operand of `value` if it is a left shift that an address or addition can fold,
    /// otherwise `value`.
    fn strip_foldable_shift(&self, value: Value) -> Value {
        let fits =
            |amount| self.function.as_int(amount) <= self.cost_info.max_index_shift.map(u64::from);
        match self.function.get_op_and_operands(value) {
            (Op::Shl, &[shifted, amount]) if self.is_defined_in_loop(value) && fits(amount) => {
                shifted
            }
            _ => value,
        }
    }

    fn is_defined_in_loop(&self, value: Value) -> bool {
        self.function
            .get_parent_block(value)
            .is_some_and(|block| self.analyses.loops.contains(self.loop_info.loop_id, block))
    }

    /// Adds to `total` the cost of `values` and their transitive operands, counting each value
    /// once.
    fn add_value_costs(&self, values: impl IntoIterator<Item = Value>, total: &mut SolutionCost) {
        let mut worklist = smallvec::SmallVec::<[Value; 8]>::from_iter(values);
        while let Some(value) = worklist.pop() {
            let (op, operands) = self.function.get_op_and_operands(value);
            if matches!(op, Op::Int(_)) || !total.needed.insert(value) {
                continue;
            }
            match self
                .function
                .get_parent_block(value)
                .filter(|_| self.is_defined_in_loop(value) && op != Op::Param)
            {
                None => {
                    total.register_count +=
                        usize::from(!self.loop_info.other_registers.contains(&value))
                }
                Some(block) => {
                    // A multiplication needs its constant in a register, or expands to several
                    // instructions.
                    total.cost +=
                        self.compute_inst_cost(if op == Op::Mul { 1.5 } else { 1.0 }, block);
                    worklist
                        .extend(operands.iter().map(|&operand| self.strip_foldable_shift(operand)));
                }
            }
        }
    }
}
