//! Hardening against straight-line speculation (`-mharden-sls`).
//!
//! A core may speculate past an indirect branch into the bytes that follow it. So a barrier follows
//! each return and indirect jump, and an indirect call is a direct call of a *thunk* that makes the
//! jump. Thunks lie at the end of their function: they are in its section, and no linker veneer can
//! come between them and their callers. Inline assembly is left as it is.
//!
//! Earlier passes guarantee that no return is predicated, that there are no jump tables, and that
//! the target of an indirect call is not in `lr`.

use halfword_mc::{AsmItem, AsmSourceLoc, Error, InstProperties, Label, Reg, TargetAsmItem};

use super::instruction::to_label;
use super::{Arm, AsmBuffer, Directive};
use crate::isa::build::Barrier;
use crate::isa::{self, Features, Inst, InstAccessors, Op, Subtarget, build};

pub(super) fn insert_sls_barriers(
    buffer: &mut AsmBuffer,
    subtarget: Subtarget,
) -> Result<(), Error> {
    let [hardens_jumps, hardens_calls] = [Features::HARDEN_SLS_RETBR, Features::HARDEN_SLS_BLR]
        .map(|feature| subtarget.has(feature));
    if !hardens_jumps && !hardens_calls {
        return Ok(());
    }
    if !subtarget.has(Features::BARRIERS) || subtarget.is_thumb1() {
        return Err(Error::new("the features `harden-sls-*` need Armv7 or later"));
    }
    let (mut thunks, mut is_handwritten) = (Vec::<(Reg, Label)>::new(), false);
    for item in std::mem::take(&mut buffer.items) {
        match item {
            AsmItem::SourceLoc(origin) => is_handwritten = origin != AsmSourceLoc::NONE,
            _ if is_handwritten => {}
            AsmItem::Inst(inst) if hardens_jumps && is_indirect_jump(&inst) => {
                buffer.items.extend(build_guarded_jump(inst, subtarget));
                continue;
            }
            AsmItem::Inst(inst @ Inst { uses: [target, ..], .. })
                if hardens_calls && inst.operation() == Op::Blx && target.is_some() =>
            {
                let existing = thunks.iter().find(|thunk| thunk.0 == target).map(|thunk| thunk.1);
                let label = existing.unwrap_or_else(|| buffer.new_label());
                thunks.extend(existing.is_none().then_some((target, label)));
                buffer.emit_inst(build::branch(Op::Bl, to_label(label)).with_cond(inst.op.cond));
                continue;
            }
            _ => {}
        }
        buffer.push(item);
    }
    let end = buffer
        .items
        .iter()
        .rposition(|item| matches!(item, AsmItem::Inst(_) | AsmItem::SourceLoc(_)));
    let end = end.map_or(0, |last| last + 1);
    let thunks = thunks.into_iter().flat_map(|(target, label)| {
        let jump = build::branch_indirect(Op::Bx, target);
        [AsmItem::Label(label)].into_iter().chain(build_guarded_jump(jump, subtarget))
    });
    buffer.items.splice(end..end, thunks);
    Ok(())
}

/// Whether `inst` is a return, or a jump to an address in a register or in memory.
fn is_indirect_jump(inst: &Inst) -> bool {
    isa::get_properties(inst).contains(InstProperties::BRANCH)
        && inst.operation() != Op::B
        && !inst.operation().tests_register()
}

/// `jump`, and the barrier that follows it.
fn build_guarded_jump(jump: Inst, subtarget: Subtarget) -> Vec<TargetAsmItem<Arm>> {
    let barrier = match subtarget.has(Features::SPECULATION_BARRIER) {
        true => vec![build::nullary(Op::Sb)],
        false => [Op::Dsb, Op::Isb].map(|op| build::barrier(op, Barrier::System)).into(),
    };
    let insts = [jump].into_iter().chain(barrier).map(AsmItem::Inst);
    insts.chain([AsmItem::Directive(Directive::Unreachable)]).collect()
}
