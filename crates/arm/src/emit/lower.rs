//! Lowers compiler-generated instructions to ones that layout can handle individually.
//!
//! A *run* is a sequence of instructions predicated on one condition or its inverse. It ends at a
//! label, at an instruction without such a condition, and after one that sets the flags or may
//! transfer control. Thumb-2 gets an IT instruction for every four instructions of a run, or for
//! each one with `restrict-it`. Thumb-1 tests the condition once and branches, so the 16-bit
//! instructions of a run may clobber the flags; nothing after the run may then read them.

use halfword_mc::{
    AsmItem, AsmSourceLoc, Error, Imm, InstProperties, JumpTable, Label, Reg, RelocatableValue,
    TargetAsmItem,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::instruction::{no_encoding_error, to_label};
use super::{Arm, AsmBuffer, Directive, specifier};
use crate::isa::{
    self, Cond, Features, Inst, InstAccessors, Op, PredicateUse, Subtarget, VectorForm,
    VptPredicate, build, operand_roles, reg,
};

const IT_BLOCK_LENGTH: usize = 4;

struct PredicatedRun {
    /// The index of its first item.
    start: usize,
    conditions: SmallVec<[Cond; IT_BLOCK_LENGTH]>,
}

struct Lowering<'a> {
    buffer: &'a mut AsmBuffer,
    subtarget: Subtarget,
    run: Option<PredicatedRun>,
    /// The item index of the `vpst` or `vpt` that opened the current VPT block, and the block's
    /// length.
    vpt_block: Option<(usize, usize)>,
    /// The labels that have already been bound.
    bound_labels: cranelift_entity::EntitySet<Label>,
}

pub(super) fn lower_instructions(
    buffer: &mut AsmBuffer,
    subtarget: Subtarget,
) -> Result<(), Error> {
    super::speculation::insert_sls_barriers(buffer, subtarget)?;
    let capacity = buffer.items.len() + buffer.items.len() / 8 + 4;
    let items = std::mem::replace(&mut buffer.items, Vec::with_capacity(capacity));
    let mut lowering = Lowering {
        buffer,
        subtarget,
        run: None,
        vpt_block: None,
        bound_labels: Default::default(),
    };
    let mut is_handwritten = false;
    for item in items {
        match item {
            AsmItem::Inst(inst) if !is_handwritten => {
                lowering.lower_inst(inst)?;
                continue;
            }
            AsmItem::Mark(_) | AsmItem::Cfi(_) | AsmItem::Directive(Directive::Unwind(_)) => {}
            _ => lowering.end_run(),
        }
        match item {
            AsmItem::Label(label) => _ = lowering.bound_labels.insert(label),
            AsmItem::SourceLoc(origin) => is_handwritten = origin != AsmSourceLoc::NONE,
            _ => {}
        }
        lowering.buffer.push(item);
    }
    lowering.end_run();
    // The last pool goes here, before any unwind tables.
    let last = buffer
        .items
        .iter()
        .rposition(|item| matches!(item, AsmItem::Inst(_) | AsmItem::SourceLoc(_)));
    buffer
        .items
        .insert(last.map_or(0, |last| last + 1), AsmItem::Directive(Directive::Unreachable));
    Ok(())
}

impl Lowering<'_> {
    #[inline]
    fn lower_inst(&mut self, inst: Inst) -> Result<(), Error> {
        if inst.op.cond != Cond::Al && self.subtarget.is_thumb() {
            self.vpt_block = None;
            self.lower_predicated(inst);
            return Ok(());
        }
        let vpt_block = self.vpt_block;
        self.end_run();
        match (inst.operation(), inst.imm) {
            (Op::Vector | Op::VectorTransfer, _) => {
                self.lower_vector(operand_roles::resolve_subregisters(inst), vpt_block)
            }
            (Op::LoadPcRelative, _) => self.lower_pc_relative_load(&inst)?,
            (Op::JumpTable, Imm::Int(table)) if self.subtarget.is_thumb() => {
                self.buffer.emit_inst(inst);
                self.redirect_backward_targets(JumpTable::from_u32(table as u32));
            }
            _ => self.buffer.emit_inst(inst),
        }
        Ok(())
    }

    fn lower_predicated(&mut self, inst: Inst) {
        let cond = inst.op.cond;
        let continues = self.run.as_ref().is_some_and(|run| {
            let limit = if self.subtarget.has(Features::RESTRICT_IT) { 1 } else { IT_BLOCK_LENGTH };
            let has_capacity = self.subtarget.is_thumb1() || run.conditions.len() < limit;
            has_capacity && [cond, cond.inverse()].contains(&run.conditions[0])
        });
        if !continues {
            self.end_run();
            if self.encodes_condition(&inst) {
                return self.buffer.emit_inst(inst);
            }
        }
        let run = self.run.get_or_insert(PredicatedRun {
            start: self.buffer.items.len(),
            conditions: SmallVec::new(),
        });
        run.conditions.push(cond);
        self.buffer.emit_inst(inst);
        if isa::get_properties(&inst)
            .intersects(InstProperties::SETS_FLAGS | InstProperties::CALL | InstProperties::BRANCH)
            && !(self.subtarget.is_thumb1()
                && inst.operation().properties().contains(InstProperties::CALL))
        {
            self.end_run();
        }
    }

    /// Emits a vector instruction. A predicated one joins the VPT block `open`, or else opens one.
    fn lower_vector(&mut self, inst: Inst, open: Option<(usize, usize)>) {
        let syntax = inst.op.form.syntax();
        // Drop a move of a register to itself.
        if inst.defs[0] == inst.uses[0]
            && syntax.starts_with("vmov")
            && inst.op.vpt_predicate == VptPredicate::Outside
            && (syntax.ends_with("nm") || syntax.ends_with("Sn"))
        {
            return;
        }
        if inst.op.vpt_predicate == VptPredicate::Then {
            let (start, length) = open
                .filter(|&(_, length)| length < IT_BLOCK_LENGTH)
                .unwrap_or_else(|| (self.open_vpt_block(), 0));
            if let AsmItem::Inst(opening) = &mut self.buffer.items[start] {
                opening.imm = Imm::Int(isa::encode_vpt_mask(std::iter::repeat_n(false, length)));
            }
            self.vpt_block = Some((start, length + 1))
                .filter(|_| inst.op.form.predicate_use() == PredicateUse::None);
        }
        self.buffer.emit_inst(inst);
    }

    /// Emits a `vpst`, or converts an immediately preceding `vcmp` into `vpt`. Returns its item
    /// index.
    fn open_vpt_block(&mut self) -> usize {
        let features = self.subtarget.features;
        let items = &mut self.buffer.items;
        // Debug information items must not prevent the conversion.
        let index =
            items.iter().rposition(|item| !matches!(item, AsmItem::Mark(_) | AsmItem::Cfi(_)));
        match index.map(|index| (index, &mut items[index])) {
            Some((index, AsmItem::Inst(last)))
                if last.operation() == Op::Vector
                    && last.op.vpt_predicate == VptPredicate::Outside
                    && let Some(suffix) = last.op.form.syntax().strip_prefix("vcmp") =>
            {
                last.op.form = VectorForm::from_syntax(&format!("vpt{suffix}"), features);
                index
            }
            _ => {
                self.buffer.emit_inst(VectorForm::from_syntax("vpst", features).build_inst());
                self.buffer.items.len() - 1
            }
        }
    }

    fn encodes_condition(&self, inst: &Inst) -> bool {
        // A conditional branch has a range of 1 MiB: enough for another function only on a
        // microcontroller.
        let symbols_in_range =
            self.subtarget.is_thumb2() && self.subtarget.has(Features::M_PROFILE);
        inst.operation() == Op::B && (matches!(inst.imm, Imm::Label { .. }) || symbols_in_range)
    }

    #[inline]
    fn end_run(&mut self) {
        self.vpt_block = None;
        match self.run.take() {
            None => {}
            Some(run) if self.subtarget.is_thumb1() => self.branch_around(&run),
            Some(PredicatedRun { start, conditions }) => {
                self.buffer
                    .items
                    .insert(start, AsmItem::Inst(build::it(conditions[0], &conditions[1..])));
            }
        }
    }

    /// Lowers a Thumb-1 `run` to branches. Only one arm executes, so each arm's instructions can be
    /// made contiguous.
    fn branch_around(&mut self, run: &PredicatedRun) {
        let first = run.conditions[0];
        let mut arms: [Vec<TargetAsmItem<Arm>>; 2] = Default::default();
        let mut annotations = Vec::new();
        for item in self.buffer.items.drain(run.start..) {
            let AsmItem::Inst(inst) = item else {
                annotations.push(item);
                continue;
            };
            let arm = &mut arms[usize::from(inst.op.cond != first)];
            arm.append(&mut annotations);
            arm.push(AsmItem::Inst(inst.with_cond(Cond::Al)));
        }
        let [taken, other] = arms;
        let mut skipped_to = self.buffer.new_label();
        self.buffer
            .emit_inst(build::branch(Op::B, to_label(skipped_to)).with_cond(first.inverse()));
        self.buffer.items.extend(taken);
        if !other.is_empty() {
            let start = std::mem::replace(&mut skipped_to, self.buffer.new_label());
            self.buffer.emit_inst(build::branch(Op::B, to_label(skipped_to)));
            self.buffer.bind_label(start);
            self.buffer.items.extend(other);
        }
        self.buffer.bind_label(skipped_to);
        self.buffer.items.append(&mut annotations);
    }

    fn lower_pc_relative_load(&mut self, inst: &Inst) -> Result<(), Error> {
        let target =
            RelocatableValue::from_operand(inst.imm).ok_or_else(|| no_encoding_error(inst))?;
        let (result, pc, pc_label) = (inst.defs[0], Reg::from(reg::PC), self.buffer.new_label());
        let distance =
            target.relative_to(pc_label).offset_by(if self.subtarget.is_thumb() { -4 } else { -8 });
        if !self.subtarget.has(Features::EXECUTE_ONLY) {
            let distance = self.buffer.add_expr(distance);
            self.buffer.emit_inst(build::load_literal(result, Imm::Expr(distance)));
        } else if self.subtarget.has_movw()
            && target.specifier == halfword_mc::RelocationSpecifier::NONE
        {
            let [low, high] = [specifier::LOWER16, specifier::UPPER16]
                .map(|half| self.buffer.add_expr(distance.with_specifier(half)));
            self.buffer.emit_inst(build::movw(result, Imm::Expr(low)));
            self.buffer.emit_inst(build::movt(result, result, Imm::Expr(high)));
        } else {
            return Err(Error::new(
                "cannot materialise this position-independent address in execute-only code",
            ));
        }
        self.buffer.bind_label(pc_label);
        let (left, right) = if self.subtarget.is_thumb() { (result, pc) } else { (pc, result) };
        self.buffer.emit_inst(build::alu(Op::Add, result, left, right));
        Ok(())
    }

    /// Thumb's compact jump tables hold only forward offsets, so each backward target gets a branch
    /// stub after the table.
    fn redirect_backward_targets(&mut self, table: JumpTable) {
        let Some(targets) = self.buffer.jump_tables.get_mut(table) else { return };
        let mut targets = std::mem::take(targets);
        let mut stubs = FxHashMap::default();
        for target in targets.iter_mut().filter(|target| self.bound_labels.contains(**target)) {
            *target = *stubs.entry(*target).or_insert_with(|| {
                let stub = self.buffer.bind_new_label();
                self.buffer.emit_inst(build::branch(Op::B, to_label(*target)));
                stub
            });
        }
        self.buffer.jump_tables[table] = targets;
    }
}
