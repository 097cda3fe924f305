//! Branch relaxation: the forms of a branch within a function, in order of increasing range.
//!
//! Beyond its own encodings, a conditional branch becomes an inverted branch over an unconditional
//! one, and `cbz` may first become a comparison and a branch. `le` and `wls` become a subtraction
//! and a branch. On Thumb-1 the longest form is `bl`.

use halfword_mc::{Error, FragmentWriter, Imm, SymbolOrLabel};

use super::instruction::{
    EncodedInst, is_in_range, no_encoding_error, to_label, write_instruction,
};
use crate::isa::{
    self, Cond, FlagMode, Inst, InstAccessors, ItState, Op, SelectedEncoding, Subtarget, build,
};

/// The instruction that precedes the one that branches to the target.
#[derive(Clone, Copy, PartialEq, Eq)]
enum BranchPrefix {
    None,
    /// A comparison that sets the flags for the branch.
    Compare,
    /// A branch with the opposite condition, over the next instruction.
    InvertedBranch,
}

/// The current form of a branch.
#[derive(Clone, Copy)]
pub(super) struct RelaxableBranch {
    pub target: SymbolOrLabel,
    /// The index of this form in the relaxation order.
    rank: u8,
    prefix: BranchPrefix,
    prefix_size: u8,
    jump: SelectedEncoding,
    it_state: ItState,
}

/// The condition under which `inst` is taken. For a branch that tests a register, it refers to the
/// flags from [`build_comparison`].
fn get_condition(inst: &Inst) -> Cond {
    match inst.operation() {
        Op::Cbz | Op::Wls => Cond::Eq,
        Op::Cbnz => Cond::Ne,
        Op::Le => Cond::Hi,
        _ => inst.op.cond,
    }
}

/// The flag-setting equivalent of the test in `inst`. `le` and `wls` are generated only where `lr`
/// is dead on the loop's exit edge.
fn build_comparison(inst: &Inst) -> Inst {
    match inst.operation() {
        op @ (Op::Le | Op::Wls) => {
            build::alu(Op::Sub, inst.defs[0], inst.uses[0], i32::from(op == Op::Le))
                .with_flags(FlagMode::Set)
        }
        _ => build::compare(Op::Cmp, inst.uses[0], 0),
    }
}

fn build_inverted_branch(inst: &Inst, target: Imm) -> Inst {
    match inst.operation() {
        Op::Cbz => build::compare_and_branch(Op::Cbnz, inst.uses[0], target),
        Op::Cbnz => build::compare_and_branch(Op::Cbz, inst.uses[0], target),
        _ => build::branch(Op::B, target).with_cond(inst.op.cond.inverse()),
    }
}

impl RelaxableBranch {
    /// The shortest form.
    pub fn new(
        inst: &Inst,
        target: SymbolOrLabel,
        subtarget: Subtarget,
        it_state: ItState,
    ) -> Result<RelaxableBranch, Error> {
        let jump = isa::encode(inst, subtarget, it_state).ok_or_else(|| no_encoding_error(inst))?;
        Ok(RelaxableBranch {
            target,
            rank: 0,
            prefix: BranchPrefix::None,
            prefix_size: 0,
            jump,
            it_state,
        })
    }

    pub fn size(&self) -> u32 {
        u32::from(self.prefix_size + self.jump.size)
    }

    pub fn is_in_range(&self, address: u32, target: u32, margin: u32) -> bool {
        is_in_range(&self.jump, address + u32::from(self.prefix_size), target, margin)
    }

    /// Advances to the first form that is in range, or else to the last. `span` is the address of
    /// the branch and that of its target. Returns whether the form changed.
    pub fn relax(
        &mut self,
        inst: &Inst,
        subtarget: Subtarget,
        is_lr_saved: bool,
        span: (u32, u32),
        margin: u32,
    ) -> bool {
        let (start, (address, target)) = (*self, span);
        for (rank, (prefix, jump)) in
            start.list_forms(inst, subtarget, is_lr_saved).into_iter().enumerate()
        {
            let prefix_size = match prefix {
                BranchPrefix::None => 0,
                BranchPrefix::Compare => {
                    isa::get_encoded_size(&build_comparison(inst), subtarget).unwrap_or(0) as u8
                }
                BranchPrefix::InvertedBranch => {
                    super::instruction::get_unit_size(subtarget.set) as u8
                }
            };
            if rank as u8 > start.rank && prefix_size + jump.size >= start.size() as u8 {
                *self = RelaxableBranch { rank: rank as u8, prefix, prefix_size, jump, ..start };
                // A forward target moves by the growth of the branch.
                let shift = if target > address { self.size() - start.size() } else { 0 };
                if self.is_in_range(address, target + shift, margin) {
                    break;
                }
            }
        }
        self.rank != start.rank
    }

    fn list_forms(
        &self,
        inst: &Inst,
        subtarget: Subtarget,
        is_lr_saved: bool,
    ) -> Vec<(BranchPrefix, SelectedEncoding)> {
        let mut forms = Vec::new();
        let mut add = |prefix, jump: Inst, count| {
            forms.extend(
                isa::iter_encodings(&jump, subtarget, self.it_state)
                    .take(count)
                    .map(|jump| (prefix, jump)),
            );
        };
        add(BranchPrefix::None, *inst, usize::MAX);
        let plain = build::branch(Op::B, inst.imm);
        if matches!(inst.operation(), Op::Le | Op::Wls) {
            add(BranchPrefix::Compare, plain.with_cond(get_condition(inst)), usize::MAX);
            return forms;
        }
        if inst.operation() != Op::B {
            add(BranchPrefix::Compare, plain.with_cond(get_condition(inst)), 1);
        }
        let prefix = if get_condition(inst) == Cond::Al {
            BranchPrefix::None
        } else {
            BranchPrefix::InvertedBranch
        };
        if self.it_state == ItState::Outside && prefix == BranchPrefix::InvertedBranch {
            add(prefix, plain, usize::MAX);
        }
        if is_lr_saved && subtarget.is_thumb() && !subtarget.has_cbz() {
            add(prefix, build::branch(Op::Bl, inst.imm), usize::MAX);
        }
        forms
    }

    pub fn write(
        &self,
        inst: &Inst,
        subtarget: Subtarget,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let plain = build::branch(self.jump.encoding.operation(), inst.imm);
        let target = halfword_mc::RelocatableValue::from_operand(inst.imm);
        match self.prefix {
            BranchPrefix::None if plain.operation() == inst.operation() => {
                write_instruction(inst, &self.jump, target, out)
            }
            BranchPrefix::None => write_instruction(&plain, &self.jump, target, out),
            BranchPrefix::Compare => {
                EncodedInst::new(build_comparison(inst), subtarget, self.it_state)?.write(out)?;
                write_instruction(&plain.with_cond(get_condition(inst)), &self.jump, target, out)
            }
            BranchPrefix::InvertedBranch => {
                let next = out.new_label();
                EncodedInst::new(
                    build_inverted_branch(inst, to_label(next)),
                    subtarget,
                    self.it_state,
                )?
                .write(out)?;
                write_instruction(&plain, &self.jump, target, out)?;
                out.bind_label(next);
                Ok(())
            }
        }
    }
}
