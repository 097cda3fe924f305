//! Branch future instructions, which notify the core of a branch a few instructions in advance.
//!
//! They are hints, and the branch itself remains. Its *branch point* is a label that is created
//! only here, after linearisation, so it occupies no bytes, ends no block and cannot be duplicated.

use halfword_mc::{
    AsmItem, AsmSourceLoc, Error, Imm, InstProperties, Label, Layout, Reg, TargetAsmItem,
};

use super::instruction::to_label;
use super::{Arm, AsmBuffer, Directive};
use crate::isa::{
    self, BranchFuture, Cond, Features, Inst, InstAccessors, Op, Subtarget, VptPredicate, build,
    reg,
};

/// The number of instructions between a future and its branch: at least enough to be profitable, at
/// most what is encodable.
const DISTANCE_RANGE: std::ops::RangeInclusive<usize> = 2..=6;

/// Inserts a branch future, where legal, for each branch within the function or to a register.
pub(super) fn insert_branch_futures(buffer: &mut AsmBuffer, subtarget: Subtarget) {
    // The item indices of the instructions since the last item that a future must not cross.
    let mut run: Vec<usize> = Vec::new();
    let mut is_handwritten = false;
    for item in std::mem::take(&mut buffer.items) {
        let mut after_branch = None;
        match item {
            AsmItem::Inst(inst) if !is_handwritten && can_follow_future(&inst) => {
                run.push(buffer.items.len())
            }
            AsmItem::Mark(_) | AsmItem::Cfi(_) => {}
            _ => {
                if let AsmItem::Inst(branch) = item
                    && let Some(future) = build_future(&branch, subtarget)
                {
                    after_branch = insert_future(buffer, &run, future);
                }
                run.clear();
            }
        }
        if let AsmItem::SourceLoc(origin) = item {
            is_handwritten = origin != AsmSourceLoc::NONE;
        }
        buffer.push(item);
        buffer.items.extend(after_branch.map(AsmItem::Label));
    }
}

fn can_follow_future(inst: &Inst) -> bool {
    let excluded = InstProperties::BRANCH | InstProperties::CALL | InstProperties::PREDICATED;
    !isa::get_properties(inst).intersects(excluded)
        && inst.op.vpt_predicate == VptPredicate::Outside
        && !(inst.operation() == Op::Vector && inst.op.form.opens_vpt_block())
        && inst.operation() != Op::It
        && !inst.uses.contains(&reg::PC.into())
}

fn build_future(branch: &Inst, subtarget: Subtarget) -> Option<Inst> {
    Some(match (branch.operation(), branch.imm, branch.op.cond) {
        (Op::B, Imm::Label { .. }, Cond::Al) => build::branch(Op::Bf, branch.imm),
        (Op::B, Imm::Label { .. }, cond) => {
            let mut future = build::branch(Op::Bfcsel, branch.imm);
            BranchFuture { gap: 0, cond }.store_in(&mut future.op);
            future
        }
        (Op::Bl, Imm::Symbol { .. }, Cond::Al) if subtarget.has(Features::BRANCH_FUTURE_CALLS) => {
            build::branch(Op::Bfl, branch.imm)
        }
        (Op::Bx, _, Cond::Al) => build::branch_indirect(Op::Bfx, branch.uses[0]),
        (Op::Blx, Imm::None, Cond::Al) => build::branch_indirect(Op::Bflx, branch.uses[0]),
        _ => return None,
    })
}

/// Inserts `future` among the instructions of `run`, if enough of them may follow it. Returns the
/// label, if any, that must be bound after the branch.
fn insert_future(buffer: &mut AsmBuffer, run: &[usize], future: Inst) -> Option<Label> {
    // The future reads its target and its condition immediately, and may write `lr` at any time.
    let read = reg::collect_units(future.uses[0].as_physical());
    let lr_units =
        reg::collect_units(matches!(future.operation(), Op::Bfl | Op::Bflx).then_some(reg::LR));
    let is_conditional = future.operation() == Op::Bfcsel;
    let may_follow = |&&index: &&usize| {
        let AsmItem::Inst(inst) = buffer.items[index] else { return false };
        let to_units =
            |regs: &[Reg]| reg::collect_units(regs.iter().filter_map(|reg| reg.as_physical()));
        let flags = InstProperties::SETS_FLAGS | InstProperties::CLOBBERS_FLAGS;
        !((to_units(&inst.defs) | inst.listed_defs()).overlaps(read | lr_units)
            || (to_units(&inst.uses) | inst.listed_uses()).overlaps(lr_units)
            || is_conditional && isa::get_properties(&inst).intersects(flags))
    };
    let distance = run.iter().rev().take(*DISTANCE_RANGE.end()).take_while(may_follow).count();
    if !DISTANCE_RANGE.contains(&distance) {
        return None;
    }
    let (point, after_branch) =
        (buffer.bind_new_label(), is_conditional.then(|| buffer.new_label()));
    let points = after_branch.into_iter().chain([point]).map(to_label).map(Directive::BranchPoint);
    let insert_index = run[run.len() - distance];
    buffer.items.splice(
        insert_index..insert_index,
        points.map(AsmItem::Directive).chain([AsmItem::Inst(future)]),
    );
    after_branch
}

/// The future `inst` at item `index`, with the offsets given by its branch point directives.
pub(super) fn resolve_future(
    items: &[TargetAsmItem<Arm>],
    index: usize,
    mut inst: Inst,
    layout: &Layout<Arm>,
) -> Result<Inst, Error> {
    let gap_to = |point: Option<Imm>| -> Result<i32, Error> {
        if let Some(Imm::Int(gap)) = point {
            return Ok(gap);
        }
        let value = layout
            .evaluate_operand(point.unwrap_or_default())?
            .filter(|value| value.minus.is_none());
        let item = value
            .and_then(|value| layout.find_defining_item(value.plus?))
            .filter(|&item| layout.get_stream(item) == layout.get_stream(index));
        let (item, value) = item
            .zip(value)
            .ok_or_else(|| Error::new("a branch point must be in the same section"))?;
        Ok((layout.get_offset(item).wrapping_sub(layout.get_offset(index) + 4) as i32)
            .wrapping_add(value.addend as i32))
    };
    let mut points = iter_branch_points(items, index);
    let gap = gap_to(points.next())?;
    if !BranchFuture::is_valid_gap(gap) {
        return Err(Error::new("a branch point must be 2 to 30 bytes after its branch future"));
    }
    BranchFuture { gap, ..BranchFuture::from_opcode(inst.op) }.store_in(&mut inst.op);
    if matches!(inst.operation(), Op::Bfcsel | Op::BfcselWide) {
        inst.op.op = match gap_to(points.next())?.wrapping_sub(gap) {
            2 => Op::Bfcsel,
            4 => Op::BfcselWide,
            _ => {
                return Err(Error::new(
                    "the third operand must be 2 or 4 bytes after the branch point",
                ));
            }
        };
    }
    Ok(inst)
}

fn iter_branch_points(items: &[TargetAsmItem<Arm>], index: usize) -> impl Iterator<Item = Imm> {
    items[..index].iter().rev().filter_map(|item| match item {
        AsmItem::Directive(Directive::BranchPoint(point)) => Some(*point),
        _ => None,
    })
}

/// Checks that the branch point of the compiler-generated `future` is at its branch.
pub(super) fn verify_branch_point(
    items: &[TargetAsmItem<Arm>],
    index: usize,
    future: &Inst,
    layout: &Layout<Arm>,
) -> Result<(), Error> {
    let point = match iter_branch_points(items, index).next() {
        Some(Imm::Label { label, .. }) => layout.find_defining_item(label.into()),
        _ => None,
    };
    match point.map(|point| &items[point..]) {
        Some([AsmItem::Label(_), AsmItem::Inst(branch), ..])
            if (branch.uses[0], branch.imm) == (future.uses[0], future.imm) =>
        {
            Ok(())
        }
        _ => Err(Error::new("a branch point does not immediately precede its branch")),
    }
}
