//! The forms of an inline jump table, which follows its dispatch instructions.
//!
//! On Thumb every target follows the table at this point, so offsets are unsigned and no form needs
//! a relocation. Execute-only code cannot read a table, so it gets a table of branches, or no jump
//! table on a CPU without `b.w`.

use halfword_mc::{Error, FragmentWriter, Label, Reg, RelocatableValue};
use smallvec::{SmallVec, smallvec};

use super::LayoutConstraints;
use super::instruction::{EncodedInst, no_encoding_error, to_label};
use crate::isa::{
    self, Address, Features, FlagMode, Inst, InstAccessors, ItState, Op, Operand2, Shift,
    ShiftKind, Subtarget, build, reg,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum JumpTableForm {
    /// `tbb` or `tbh`, by the size of an entry.
    TableBranch(u8),
    /// An offset of this size is loaded and added to the program counter.
    Offsets(u8),
    /// The table holds branches of this size.
    Branches(u8),
    /// A32 loads the program counter from a table of absolute addresses.
    Addresses,
}

/// The current form of a jump table.
#[derive(Clone, Copy)]
pub(super) struct RelaxableJumpTable {
    /// The current form, followed by those that it may be relaxed to.
    forms: &'static [JumpTableForm],
    dispatch_size: u32,
    entry_count: u32,
}

impl RelaxableJumpTable {
    /// The shortest form.
    pub fn new(
        inst: &Inst,
        entry_count: usize,
        subtarget: Subtarget,
        constraints: LayoutConstraints,
    ) -> Result<RelaxableJumpTable, Error> {
        use JumpTableForm::*;
        let execute_only = subtarget.has(Features::EXECUTE_ONLY);
        let forms: &[JumpTableForm] = match (subtarget.is_a32(), execute_only) {
            (true, false) if constraints.has_fixed_address => &[Addresses],
            (true, _) => &[Branches(4)],
            (false, true) => &[Branches(2), Branches(4)],
            _ if subtarget.is_thumb2() => &[TableBranch(1), TableBranch(2), Branches(4)],
            _ => &[Offsets(1), Offsets(2), Offsets(4)],
        };
        RelaxableJumpTable::with_forms(forms, inst, entry_count as u32, subtarget)
    }

    fn with_forms(
        forms: &'static [JumpTableForm],
        inst: &Inst,
        entry_count: u32,
        subtarget: Subtarget,
    ) -> Result<RelaxableJumpTable, Error> {
        let dispatch = build_dispatch(forms[0], inst, subtarget)?;
        Ok(RelaxableJumpTable {
            forms,
            dispatch_size: dispatch.iter().map(EncodedInst::size).sum(),
            entry_count,
        })
    }

    fn entry_size(&self) -> u8 {
        match self.forms[0] {
            JumpTableForm::TableBranch(size)
            | JumpTableForm::Offsets(size)
            | JumpTableForm::Branches(size) => size,
            JumpTableForm::Addresses => 4,
        }
    }

    /// The padding before the dispatch instructions that word-aligns a table of words.
    fn get_padding(&self, offset: u32) -> u32 {
        if self.forms[0] == JumpTableForm::Offsets(4) {
            offset.wrapping_add(self.dispatch_size) & 2
        } else {
            0
        }
    }

    pub fn size(&self, offset: u32) -> u32 {
        let entries =
            self.entry_count.saturating_mul(self.entry_size().into()).saturating_add(1) & !1;
        entries.saturating_add(self.dispatch_size + self.get_padding(offset))
    }

    /// Whether each of `targets` is in range of its entry, with `margin` bytes to spare.
    pub fn is_in_range(
        &self,
        offset: u32,
        targets: impl Iterator<Item = u32>,
        margin: u32,
    ) -> bool {
        let start = offset + self.dispatch_size;
        (0..).zip(targets).all(|(entry, target): (u32, u32)| {
            let (base, range) = match self.forms[0] {
                JumpTableForm::TableBranch(1) => (start, 2 * 0xff),
                JumpTableForm::TableBranch(_) => (start, 2 * 0xffff),
                JumpTableForm::Offsets(1) => (start + 2, 2 * 0xff),
                JumpTableForm::Offsets(2) => (start + 2, 0xffff),
                JumpTableForm::Branches(2) => (start + 2 * entry + 4, 2046),
                _ => return true,
            };
            target.saturating_sub(base).saturating_add(margin) <= range
        })
    }

    /// Advances to the next form, if there is one. Returns whether the form changed.
    pub fn relax(&mut self, inst: &Inst, subtarget: Subtarget) -> Result<bool, Error> {
        let [_, larger @ ..] = self.forms else { return Ok(false) };
        if !larger.is_empty() {
            *self = RelaxableJumpTable::with_forms(larger, inst, self.entry_count, subtarget)?;
        }
        Ok(!larger.is_empty())
    }

    pub fn write(
        &self,
        inst: &Inst,
        targets: &[Label],
        subtarget: Subtarget,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let form = self.forms[0];
        if form == JumpTableForm::Offsets(4) {
            out.require_alignment(2);
        }
        if self.get_padding(out.offset()) != 0 {
            EncodedInst::new(build::nullary(Op::Nop), subtarget, ItState::Outside)?.write(out)?;
        }
        build_dispatch(form, inst, subtarget)?
            .iter()
            .try_for_each(|encoded_inst| encoded_inst.write(out))?;
        let table = out.bind_new_label();
        for &target in targets {
            let distance = RelocatableValue::difference(target, table);
            match form {
                JumpTableForm::TableBranch(size) => out.write_scaled_distance(size, distance, 1)?,
                JumpTableForm::Offsets(4) => out.write_value(4, distance)?,
                JumpTableForm::Offsets(size) => {
                    out.write_scaled_distance(size, distance.offset_by(-2), u8::from(size == 1))?
                }
                JumpTableForm::Branches(size) => {
                    encode_entry_branch(target, size, subtarget)?.write(out)?
                }
                JumpTableForm::Addresses => {
                    out.write_value(4, RelocatableValue::address(target))?
                }
            }
        }
        if self.entry_size() == 1 {
            out.align_data(2)?;
        }
        Ok(())
    }
}

fn encode_entry_branch(
    target: Label,
    size: u8,
    subtarget: Subtarget,
) -> Result<EncodedInst, Error> {
    let inst = build::branch(Op::B, to_label(target));
    let encoded = isa::iter_encodings(&inst, subtarget, ItState::Outside)
        .filter(|candidate| candidate.size == size)
        .last();
    Ok(EncodedInst { inst, encoded: encoded.ok_or_else(|| no_encoding_error(&inst))? })
}

/// The dispatch instructions before the table. They rely on the program counter reading two
/// instructions ahead.
fn build_dispatch(
    form: JumpTableForm,
    inst: &Inst,
    subtarget: Subtarget,
) -> Result<SmallVec<[EncodedInst; 5]>, Error> {
    let (index, scratch, pc) = (inst.uses[0], inst.defs[0], Reg::from(reg::PC));
    let shift = |result, source, amount| {
        build::shift(ShiftKind::Lsl, result, source, amount).with_flags(FlagMode::Any)
    };
    let add = |result, addend: Reg| build::alu(Op::Add, result, result, addend);
    let load = |op, offset| build::load(op, scratch, Address::offset(scratch, offset));
    let (add_pc, jump, padding) = (add(scratch, pc), add(pc, scratch), build::nullary(Op::Nop));
    let insts: SmallVec<[Inst; 5]> = match form {
        JumpTableForm::TableBranch(1) => smallvec![build::table_branch(Op::Tbb, pc, index)],
        JumpTableForm::TableBranch(_) => smallvec![build::table_branch(Op::Tbh, pc, index)],
        JumpTableForm::Offsets(1) => {
            let copy = (scratch != index).then(|| shift(scratch, index, 0));
            copy.into_iter()
                .chain([add_pc, load(Op::Ldrb, 4), shift(scratch, scratch, 1), jump])
                .collect()
        }
        JumpTableForm::Offsets(2) => {
            smallvec![shift(scratch, index, 1), add_pc, load(Op::Ldrh, 2), jump]
        }
        JumpTableForm::Offsets(_) => {
            smallvec![shift(scratch, index, 2), add_pc, load(Op::Ldr, 4), jump, padding]
        }
        JumpTableForm::Branches(_) if subtarget.is_a32() => {
            smallvec![build::alu(Op::Add, pc, pc, Operand2::Shifted(index, Shift::lsl(2))), padding]
        }
        JumpTableForm::Branches(size) => {
            smallvec![shift(scratch, index, size.ilog2() as u8), jump, padding]
        }
        JumpTableForm::Addresses => {
            smallvec![build::load(Op::Ldr, pc, Address::indexed(pc, index, Shift::lsl(2))), padding]
        }
    };
    insts.into_iter().map(|inst| EncodedInst::new(inst, subtarget, ItState::Outside)).collect()
}
