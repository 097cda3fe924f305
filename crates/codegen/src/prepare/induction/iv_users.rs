//! Finds a loop's induction variables, the affine functions of them, and the uses of those
//! functions.

use cranelift_entity::SecondaryMap;
use halfword_ir::analysis::{Loop, Predecessor};
use halfword_ir::{Block, Function, InstFlags, IntCond, Op, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::affine::{AffineExpr, AffineTerm, InvariantTerms};
use crate::prepare::{Analyses, TargetCostInfo};

/// A header parameter that is incremented by a constant in each iteration.
pub(super) struct InductionVariable {
    pub param: Value,
    pub start: Value,
    pub step: i32,
    /// The incremented value, which the back edges pass.
    pub next: Value,
}

/// An affine function of an IV that has a non-affine user.
pub(super) struct IvUse {
    pub value: Value,
    pub offset: i32,
    /// Whether it is the address of a floating-point or vector access.
    pub is_float_address: bool,
    /// Whether it has a use other than as an address, and so must be materialised in a register.
    pub needs_register: bool,
    /// Whether it is used after a loop that exits only from its latch. That alone does not set
    /// `needs_register`.
    pub is_live_out: bool,
}

/// IV uses that differ only by constant offsets.
pub(super) struct IvUseGroup {
    pub iv_term: AffineTerm,
    pub terms: InvariantTerms,
    pub iv_uses: Vec<IvUse>,
    /// The group's last use in the loop, if that is a memory access.
    pub last_access: Option<LastAccess>,
    /// Whether every iteration makes a non-volatile access through the group, so that it cannot
    /// wrap.
    pub is_accessed_every_iteration: bool,
}

#[derive(Clone, Copy)]
pub(super) struct LastAccess {
    pub block: Block,
    pub offset: i32,
    /// For a floating-point access, its size: it can only post-increment its base, and only by that
    /// amount.
    pub required_stride: Option<i32>,
}

impl IvUseGroup {
    /// Whether the group's values are already an existing IV plus constants.
    pub fn is_existing_iv(&self) -> bool {
        self.iv_term.scale == 1 && self.iv_term.factor.is_none() && self.terms.is_empty()
    }
}

/// A comparison of an IV with an invariant limit, used only by a branch. It is an equality test, or
/// `Sgt` with a constant limit for an IV whose step is -1.
pub(super) struct ExitTest {
    pub compare: Value,
    pub block: Block,
    pub iv_index: usize,
    pub tested: Value,
    pub limit: Value,
    /// A decreasing expression that is zero exactly when the IV equals the limit.
    pub remaining: AffineExpr,
}

pub(super) struct LoopIvInfo {
    pub loop_id: Loop,
    pub header: Block,
    pub preheader: Block,
    pub back_edges: Vec<Predecessor>,
    pub variables: Vec<InductionVariable>,
    pub groups: Vec<IvUseGroup>,
    pub exit_test: Option<ExitTest>,
    /// The source block of each exit edge.
    pub exiting_blocks: Vec<Block>,
    /// Whether the loop contains a call or inline assembly.
    pub has_calls: bool,
    /// The 32-bit header parameters and invariant values that need registers under any solution.
    pub other_registers: FxHashSet<Value>,
}

impl LoopIvInfo {
    /// Returns the change of `iv_term` per iteration, in units of its factor.
    pub fn get_stride(&self, iv_term: AffineTerm) -> i32 {
        iv_term.scale.wrapping_mul(self.variables[iv_term.iv_index].step)
    }

    /// Returns the latch, if it is unique and is the source of the only exit edge.
    pub fn get_only_exiting_latch(&self) -> Option<Block> {
        matches!((&self.exiting_blocks[..], &self.back_edges[..]), ([exit], [back]) if *exit == back.block)
            .then(|| self.exiting_blocks[0])
    }

    /// Whether `block` dominates every latch, and so executes in every iteration that takes a back
    /// edge.
    pub fn dominates_latches(&self, analyses: &Analyses, block: Block) -> bool {
        // The limit keeps the total work for all groups linear.
        self.back_edges.len() <= 16
            && self.back_edges.iter().all(|edge| analyses.dominators.dominates(block, edge.block))
    }
}

/// A value defined in the loop that has an affine expression.
struct AffineValue {
    value: Value,
    affine: AffineExpr,
    /// The number of its uses visited so far.
    use_count: u32,
    /// The index of its group, and its index in that group's `iv_uses`.
    iv_use: Option<(usize, usize)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum IvUseKind {
    Address {
        ty: Type,
        /// Whether the access is neither masked nor volatile, so that it occurs whenever the
        /// instruction executes.
        is_unconditional: bool,
    },
    Operand,
}

/// Lookup tables that are reused for each loop.
#[derive(Default)]
pub(super) struct IvScanner {
    has_hardware_loops: bool,
    affine_values: Vec<AffineValue>,
    indices: SecondaryMap<Value, Option<u32>>,
    groups: FxHashMap<(AffineTerm, InvariantTerms), usize>,
}

impl IvScanner {
    pub fn new(cost_info: &TargetCostInfo) -> IvScanner {
        IvScanner { has_hardware_loops: cost_info.has_hardware_loops, ..IvScanner::default() }
    }

    pub fn scan_loop(
        &mut self,
        function: &mut Function,
        analyses: &Analyses,
        loop_id: Loop,
    ) -> Option<LoopIvInfo> {
        self.affine_values
            .drain(..)
            .for_each(|affine_value| self.indices[affine_value.value] = None);
        self.groups = FxHashMap::default();
        let mut loop_info = find_induction_variables(function, analyses, loop_id)?;
        for (index, variable) in loop_info.variables.iter().enumerate() {
            self.add_affine_value(variable.param, AffineExpr::from_iv(index));
        }
        let mut scan = LoopScan { scanner: self, function, analyses, loop_info: &mut loop_info };
        for &block in analyses.loops.get_direct_blocks(loop_id) {
            scan.scan_block(block);
        }
        // Any uses that the scan did not visit are outside the loop.
        for index in 0..scan.scanner.affine_values.len() {
            let AffineValue { value, use_count, .. } = scan.scanner.affine_values[index];
            if use_count < analyses.uses.count(value) {
                scan.record_iv_use(index, IvUseKind::Operand, None);
            }
        }
        Some(loop_info)
    }

    fn add_affine_value(&mut self, value: Value, affine: AffineExpr) {
        self.indices[value] = Some(self.affine_values.len() as u32);
        self.affine_values.push(AffineValue { value, affine, use_count: 0, iv_use: None });
    }
}

/// Returns the basic IVs of `loop_id`, or `None` if it has none, has no preheader, or has a back
/// edge that cannot take arguments.
fn find_induction_variables(
    function: &Function,
    analyses: &Analyses,
    loop_id: Loop,
) -> Option<LoopIvInfo> {
    let header = analyses.loops.header(loop_id);
    let (entry, back_edges) = analyses.cfg.predecessors(header).split_first()?;
    let has_args = |edge: &Predecessor| {
        let terminator = function.last_inst(edge.block).map(|value| function.op(value));
        matches!(terminator, Some(Op::Jump | Op::Branch | Op::JumpTable(_)))
    };
    if function.op(function.last_inst(entry.block)?) != Op::Jump
        || !back_edges
            .iter()
            .all(|edge| analyses.loops.contains(loop_id, edge.block) && has_args(edge))
    {
        return None;
    }
    let arg = |edge: &Predecessor, index: usize| {
        function.edge_args(&function.edges(edge.block)[edge.edge_index()])[index]
    };
    let (mut variables, mut other_registers) = (Vec::new(), FxHashSet::default());
    for (index, &param) in function.params(header).iter().enumerate() {
        let (start, next) = (arg(entry, index), arg(back_edges.first()?, index));
        if let (Op::Add, &[base, step]) = function.get_op_and_operands(next)
            && let Some(step) = function.as_int(step)
            && base == param
            && function.op(start) != Op::Undef
            && back_edges.iter().all(|edge| arg(edge, index) == next)
        {
            variables.push(InductionVariable { param, start, step: step as i32, next });
        } else if function.ty(param) == Type::I32 {
            other_registers.insert(param);
        }
    }
    (!variables.is_empty()).then(|| LoopIvInfo {
        loop_id,
        header,
        preheader: entry.block,
        back_edges: back_edges.to_vec(),
        variables,
        groups: Vec::new(),
        exit_test: None,
        exiting_blocks: Vec::new(),
        has_calls: false,
        other_registers,
    })
}

struct LoopScan<'a> {
    scanner: &'a mut IvScanner,
    function: &'a mut Function,
    analyses: &'a Analyses,
    loop_info: &'a mut LoopIvInfo,
}

impl LoopScan<'_> {
    fn scan_block(&mut self, block: Block) {
        let mut cursor = self.function.first_inst(block);
        while let Some(value) = cursor {
            cursor = self.function.next_inst(value);
            self.loop_info.has_calls |=
                matches!(self.function.op(value), Op::Call(_) | Op::InlineAsm(_));
            let affine = self.compute_affine_expr(value);
            let is_rewritable = affine.is_some() || self.try_record_exit_test(value, block);
            for index in 0..self.function.operands(value).len() {
                let kind = (!is_rewritable).then(|| self.classify_use(value, index));
                self.record_use(self.function.operands(value)[index], kind, block);
            }
            if let Some(affine) = affine {
                self.scanner.add_affine_value(value, affine);
            }
        }
        for edge in 0..self.function.edges(block).len() {
            let edge = self.function.edges(block)[edge];
            if !self.analyses.loops.contains(self.loop_info.loop_id, edge.target) {
                self.loop_info.exiting_blocks.push(block);
            }
            for index in 0..self.function.edge_args(&edge).len() {
                let param = self.function.params(edge.target)[index];
                let is_increment =
                    edge.target == self.loop_info.header && self.scanner.indices[param].is_some();
                let kind = (!is_increment).then_some(IvUseKind::Operand);
                self.record_use(self.function.edge_args(&edge)[index], kind, block);
            }
        }
    }

    fn is_invariant(&self, value: Value) -> bool {
        self.function
            .get_parent_block(value)
            .is_none_or(|block| !self.analyses.loops.contains(self.loop_info.loop_id, block))
    }

    fn get_affine_expr(&mut self, value: Value) -> Option<AffineExpr> {
        match (self.scanner.indices[value], self.function.op(value)) {
            (Some(index), _) => Some(self.scanner.affine_values[index as usize].affine.clone()),
            (_, Op::Int(bits)) => Some(AffineExpr::constant(bits as i32)),
            (_, Op::Global(global, offset)) => Some(AffineExpr::invariant(
                self.function.intern_constant(Op::Global(global, 0), Type::I32),
                offset,
            )),
            (_, Op::Undef) => None,
            _ => self.is_invariant(value).then(|| AffineExpr::invariant(value, 0)),
        }
    }

    fn compute_affine_expr(&mut self, value: Value) -> Option<AffineExpr> {
        let op = match self.function.op(value) {
            Op::Or if self.function.inst(value).flags.contains(InstFlags::DISJOINT) => Op::Add,
            op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl) => op,
            _ => return None,
        };
        let &[left, right] = self.function.operands(value) else { return None };
        let (left, right) = (self.get_affine_expr(left)?, self.get_affine_expr(right)?);
        match op {
            Op::Add => left.checked_add(right),
            Op::Sub => left.checked_add(right.scale_by(-1)),
            Op::Shl => Some(left.scale_by(1i32.checked_shl(right.as_constant()? as u32)?)),
            _ if left.iv_term.is_none() && right.iv_term.is_some() => right.checked_mul(&left),
            _ => left.checked_mul(&right),
        }
    }

    /// Records `compare` as the loop's exit test if it qualifies and none is recorded yet. Returns
    /// whether it did.
    fn try_record_exit_test(&mut self, compare: Value, block: Block) -> bool {
        let (Op::ICmp(cond), &[left, right]) = self.function.get_op_and_operands(compare) else {
            return false;
        };
        let is_descending = self.scanner.has_hardware_loops
            && cond == IntCond::Sgt
            && self.function.as_int(right).is_some_and(|limit| limit as i32 != i32::MIN);
        if !cond.is_equality() && !is_descending {
            return false;
        }
        let terminator =
            self.function.last_inst(block).filter(|&last| self.function.op(last) == Op::Branch);
        let (tested, limit) = if self.is_invariant(left) { (right, left) } else { (left, right) };
        let is_candidate = self.loop_info.exit_test.is_none()
            && terminator.is_some()
            && self.analyses.uses.only_user(compare) == terminator
            && self.is_invariant(limit)
            && self.loop_info.dominates_latches(self.analyses, block);
        if is_candidate
            && let Some(affine) = self.get_affine_expr(tested)
            && let Some(iv_index) = affine.as_iv_index()
            && (cond.is_equality() || self.loop_info.variables[iv_index].step == -1)
            && let Some(difference) =
                self.get_affine_expr(limit).and_then(|limit| affine.checked_add(limit.scale_by(-1)))
        {
            let remaining = difference.scale_by(if self.loop_info.variables[iv_index].step < 0 {
                1
            } else {
                -1
            });
            self.loop_info.exit_test =
                Some(ExitTest { compare, block, iv_index, tested, limit, remaining });
            return true;
        }
        false
    }

    fn classify_use(&self, user: Value, operand: usize) -> IvUseKind {
        let (ty, is_unconditional) = match self.function.get_op_and_operands(user) {
            _ if operand > 0 => return IvUseKind::Operand,
            (op @ Op::Machine(machine), _) if op.is_machine_access() => {
                (Type::V128, !machine.is_masked)
            }
            (Op::Load(access) | Op::LoadNarrow { access, .. }, _) => {
                (self.function.ty(user), access.is_simple())
            }
            (Op::Store(access) | Op::StoreNarrow { access, .. }, &[_, stored]) => {
                (self.function.ty(stored), access.is_simple())
            }
            _ => return IvUseKind::Operand,
        };
        IvUseKind::Address { ty, is_unconditional }
    }

    /// Counts a use of `value` in `block`. `kind` is `None` for a use that rewriting can eliminate.
    fn record_use(&mut self, value: Value, kind: Option<IvUseKind>, block: Block) {
        if let Some(index) = self.scanner.indices[value] {
            self.scanner.affine_values[index as usize].use_count += 1;
            if let Some(kind) = kind {
                self.record_iv_use(index as usize, kind, Some(block));
            }
        } else if kind.is_some()
            && self.function.ty(value) == Type::I32
            && !self.function.op(value).is_constant()
            && self.is_invariant(value)
        {
            self.loop_info.other_registers.insert(value);
        }
    }

    /// Adds affine value `index` to its group, for a use in `block` or, if that is `None`, after
    /// the loop.
    fn record_iv_use(&mut self, index: usize, kind: IvUseKind, block: Option<Block>) {
        let AffineValue { value, affine, iv_use, .. } = &mut self.scanner.affine_values[index];
        let Some(iv_term) = affine.iv_term else {
            self.loop_info.other_registers.insert(*value);
            return;
        };
        let runs_every_iteration =
            block.is_some_and(|block| self.loop_info.dominates_latches(self.analyses, block));
        let exits_only_from_latch = self.loop_info.get_only_exiting_latch().is_some();
        let groups = &mut self.loop_info.groups;
        let (group_index, index) = *iv_use.get_or_insert_with(|| {
            let key = (iv_term, affine.terms.clone());
            let group_index = *self.scanner.groups.entry(key).or_insert(groups.len());
            if group_index == groups.len() {
                let terms = affine.terms.clone();
                groups.push(IvUseGroup {
                    iv_term,
                    terms,
                    iv_uses: Vec::new(),
                    last_access: None,
                    is_accessed_every_iteration: false,
                });
            }
            let iv_uses = &mut groups[group_index].iv_uses;
            iv_uses.push(IvUse {
                value: *value,
                offset: affine.offset,
                is_float_address: false,
                needs_register: false,
                is_live_out: false,
            });
            (group_index, iv_uses.len() - 1)
        });
        let group = &mut groups[group_index];
        match (kind, block) {
            (IvUseKind::Address { ty, is_unconditional }, Some(block)) => {
                let required_stride = match ty {
                    Type::Float(format) => Some(format.bits() as i32 / 8),
                    _ => None,
                };
                group.last_access =
                    Some(LastAccess { block, offset: affine.offset, required_stride });
                group.is_accessed_every_iteration |= is_unconditional && runs_every_iteration;
                group.iv_uses[index].is_float_address |= ty != Type::I32;
            }
            (_, None) if exits_only_from_latch => group.iv_uses[index].is_live_out = true,
            _ => {
                group.last_access = group.last_access.filter(|_| block.is_none());
                group.iv_uses[index].needs_register = true;
            }
        }
    }
}
