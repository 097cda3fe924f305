//! Encoding and branch relaxation. Every instruction is one word, except compiler-generated long
//! branches.
//!
//! A branch has a range of 128 KiB. One whose target is out of range becomes
//!
//! ```text
//!         inverted branch to 1
//!         nop
//!         long-range jump
//!     1:  the original delay slot
//! ```
//!
//! so that the delay slot still executes on both paths. Position-independent code obtains its own
//! address with `bal`, and jumps through `$at`, which no delay slot uses.

use halfword_mc::{
    AsmItem, EncodedFragment, Encoder, Error, FragmentWriter, Imm, Layout, OutputContext, Reg,
    RelocatableValue, SizeKind, assemble_buffer,
};
use rustc_hash::FxHashSet;

use super::{AsmBuffer, Mips32};
use crate::isa::reg::{AT, RA, SP};
use crate::isa::{FixupField, Inst, Op, OpcodeDetail, build, encode, print_inst, split_hi_lo};

/// The instruction count of a position-independent jump, and the index within it of the return
/// address of its `bal`.
const PIC_JUMP_LENGTH: u32 = 9;
const RETURN_POINT_INDEX: u32 = 5;
/// The stack space in which that jump saves `$ra`.
const PIC_JUMP_STACK_BYTES: u32 = 8;

const WORD_LOG2: u8 = 2;

/// Lays out and encodes `buffer`. `fragment_index` must be unique within the object, since it is
/// part of label names.
pub fn encode_buffer(
    buffer: &AsmBuffer,
    is_pic: bool,
    output: OutputContext,
    fragment_index: usize,
) -> Result<EncodedFragment, Error> {
    Ok(encode_with_stack_usage(buffer, is_pic, output, fragment_index)?.0)
}

/// Like [`encode_buffer`], and also returns the bytes of stack that the long branches use.
pub(super) fn encode_with_stack_usage(
    buffer: &AsmBuffer,
    is_pic: bool,
    output: OutputContext,
    fragment_index: usize,
) -> Result<(EncodedFragment, u32), Error> {
    let mut out = FragmentWriter::new(buffer, output, fragment_index);
    out.require_alignment(WORD_LOG2);
    let mut encoder = MipsEncoder { buffer, is_pic, long_branches: FxHashSet::default() };
    let fragment = assemble_buffer(buffer, &mut encoder, out)?;
    Ok((
        fragment,
        if is_pic && !encoder.long_branches.is_empty() { PIC_JUMP_STACK_BYTES } else { 0 },
    ))
}

struct MipsEncoder<'a> {
    buffer: &'a AsmBuffer,
    is_pic: bool,
    /// The item indices of the branches that are out of range.
    long_branches: FxHashSet<usize>,
}

impl MipsEncoder<'_> {
    fn get_inst(&self, index: usize) -> Option<&Inst> {
        if let AsmItem::Inst(inst) = &self.buffer.items[index] { Some(inst) } else { None }
    }

    fn compute_branch_distance(&self, index: usize, layout: &Layout<Mips32>) -> Option<i64> {
        let target = layout
            .find_defining_item(RelocatableValue::from_operand(self.get_inst(index)?.imm)?.plus?)?;
        Some(i64::from(layout.get_offset(target)) - i64::from(layout.get_offset(index)))
    }

    /// Writes the long form of `branch`. `distance` is from the first instruction of that form.
    fn write_long_branch(
        &self,
        branch: &Inst,
        mut distance: i64,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let with_target =
            |op, label| Inst { imm: halfword_codegen::emit::create_label_operand(label), ..op };
        let write = |inst: Inst, out: &mut FragmentWriter| {
            write_instruction(&inst, RelocatableValue::from_operand(inst.imm), out)
        };
        let delay_slot_label = out.new_label();
        if branch.op.op != Op::B {
            write(
                with_target(
                    Inst { op: branch.op.op.invert_condition().into(), ..*branch },
                    delay_slot_label,
                ),
                out,
            )?;
            write(build::nullary(Op::Nop), out)?;
            distance -= 8;
        }
        if self.is_pic {
            let (high, low) = split_hi_lo(distance as i32 - 4 * RETURN_POINT_INDEX as i32);
            let return_point = out.new_label();
            let sequence: [Inst; PIC_JUMP_LENGTH as usize] = [
                build::immediate(Op::Addiu, SP, SP, -(PIC_JUMP_STACK_BYTES as i32)),
                build::store(Op::Sw, RA, SP, Imm::Int(0)),
                build::immediate(Op::Lui, AT, Reg::NONE, high),
                with_target(build::nullary(Op::Bal), return_point),
                build::immediate(Op::Addiu, AT, AT, low),
                build::binary(Op::Addu, AT, AT, RA),
                build::immediate(Op::Lw, RA, SP, 0),
                build::immediate(Op::Addiu, SP, SP, PIC_JUMP_STACK_BYTES as i32),
                build::unary(Op::Jr, Reg::NONE, AT),
            ];
            for (index, inst) in (0..).zip(sequence) {
                if index == RETURN_POINT_INDEX {
                    out.bind_label(return_point);
                }
                write(inst, out)?;
            }
        } else {
            write(build::without_def(Op::J, &[], branch.imm), out)?;
        }
        out.bind_label(delay_slot_label);
        Ok(())
    }
}

/// Writes a native instruction. `operand` is the value of its immediate, if that is an integer or
/// an address.
fn write_instruction(
    inst: &Inst,
    operand: Option<RelocatableValue>,
    out: &mut FragmentWriter,
) -> Result<(), Error> {
    let (word, field) = encode(inst)?;
    if let Some((field, value)) = field.zip(operand) {
        out.add_instruction_fixup(field.to_id(), value);
    }
    if let Some(printer) = out.printer() {
        let operand = operand.unwrap_or_default();
        // Writing to a printer cannot fail.
        let _ = print_inst(inst, printer.print_str("\t"), |printer| {
            printer.print_value(operand);
            Ok(())
        });
        printer.end_line();
    }
    out.write_instruction(4, word)
}

impl Encoder<Mips32> for MipsEncoder<'_> {
    fn measure_item(&mut self, index: usize, _: &Layout<Mips32>) -> Result<SizeKind, Error> {
        Ok(match self.get_inst(index) {
            Some(inst) if inst.op.detail == OpcodeDetail::Relaxable => SizeKind::Variable,
            Some(_) => SizeKind::Fixed(4),
            None => SizeKind::Fixed(0),
        })
    }

    fn get_item_size(&mut self, index: usize, _: u32) -> u32 {
        let Some(branch) = self.get_inst(index).filter(|_| self.long_branches.contains(&index))
        else {
            return 4;
        };
        let jump_length = if self.is_pic { PIC_JUMP_LENGTH } else { 1 };
        4 * (jump_length + if branch.op.op == Op::B { 0 } else { 2 })
    }

    fn relax_instruction(
        &mut self,
        index: usize,
        layout: &Layout<Mips32>,
        margin: u32,
    ) -> Result<bool, Error> {
        let is_in_range = |distance: i64| {
            FixupField::Branch
                .encode_value(distance + distance.signum() * i64::from(margin))
                .is_some()
        };
        Ok(!self.compute_branch_distance(index, layout).is_none_or(is_in_range)
            && self.long_branches.insert(index))
    }

    fn write_item(
        &mut self,
        index: usize,
        layout: &Layout<Mips32>,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let Some(inst) = self.get_inst(index) else { return Ok(()) };
        // Assembly text may put instructions in any section.
        out.require_alignment(WORD_LOG2);
        match self
            .long_branches
            .contains(&index)
            .then(|| self.compute_branch_distance(index, layout))
            .flatten()
        {
            Some(distance) => self.write_long_branch(inst, distance, out),
            None => write_instruction(inst, layout.evaluate_operand(inst.imm)?, out),
        }
    }

    /// A `nop` is all zeros.
    fn write_padding(&mut self, size: u32, out: &mut FragmentWriter) -> Result<(), Error> {
        out.write_fill(size.into(), 1, 0)
    }
}
