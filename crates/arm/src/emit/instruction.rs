//! Encodes and writes single instructions, and selects the encoding of one with a symbolic operand.

use std::fmt::{self, Write};

use halfword_mc::{
    AsmBackend, AsmPrinter, Error, FixupKind, FragmentWriter, Imm, Label, Layout, RelocatableValue,
    RelocationSpecifier,
};

use super::asm_backend::{ArmAsmBackend, get_mode};
use super::{Arm, specifier};
use crate::isa::{
    self, Inst, InstAccessors, InstructionSet, ItState, SelectedEncoding, Subtarget, print,
};

/// An instruction with its selected encoding.
#[derive(Clone, Copy)]
pub(super) struct EncodedInst {
    pub inst: Inst,
    pub encoded: SelectedEncoding,
}

/// The size in bytes of the units in which `set` stores an instruction.
pub(super) fn get_unit_size(set: InstructionSet) -> usize {
    if set == InstructionSet::Thumb { 2 } else { 4 }
}

pub(super) fn to_label(label: Label) -> Imm {
    Imm::Label { label, addend: 0, specifier: RelocationSpecifier::NONE }
}

pub(super) fn no_encoding_error(inst: &Inst) -> Error {
    let text = halfword_codegen::mir::display_inst(inst);
    Error::new(format!("this processor has no encoding for `{text}`"))
}

impl EncodedInst {
    /// The shortest encoding.
    #[inline]
    pub fn new(inst: Inst, subtarget: Subtarget, it_state: ItState) -> Result<EncodedInst, Error> {
        let encoded =
            isa::encode(&inst, subtarget, it_state).ok_or_else(|| no_encoding_error(&inst))?;
        Ok(EncodedInst { inst, encoded })
    }

    pub fn size(&self) -> u32 {
        self.encoded.size.into()
    }

    /// Writes an instruction whose operand, if it is symbolic, is a plain symbol or label.
    #[inline]
    pub fn write(&self, out: &mut FragmentWriter) -> Result<(), Error> {
        write_instruction(
            &self.inst,
            &self.encoded,
            RelocatableValue::from_operand(self.inst.imm),
            out,
        )
    }
}

/// Whether `target` is in range of `encoded` at `address`, even if it were `margin` bytes further
/// away.
#[inline]
pub(super) fn is_in_range(
    encoded: &SelectedEncoding,
    address: u32,
    target: u32,
    margin: u32,
) -> bool {
    encoded.encoding.get_fixup().is_some_and(|fixup| {
        let distance = fixup.compute_value(address, target);
        let further =
            distance.saturating_add(if distance < 0 { -(margin as i32) } else { margin as i32 });
        fixup.fits(distance) && (margin == 0 || fixup.range().contains(&further))
    })
}

#[inline]
pub(super) fn write_instruction(
    inst: &Inst,
    encoded: &SelectedEncoding,
    operand: Option<RelocatableValue>,
    out: &mut FragmentWriter,
) -> Result<(), Error> {
    if let Some(printer) = out.printer() {
        print_line(inst, encoded, operand, printer);
    }
    if let Some(value) = operand.filter(|_| encoded.needs_fixup) {
        let fixup = encoded.fixup().ok_or_else(|| no_encoding_error(inst))?;
        if fixup.aligns_pc {
            out.require_alignment(2);
        }
        out.add_instruction_fixup(encoded.encoding.to_field_id(), value);
    }
    write_bits(encoded.bits, encoded.size, encoded.encoding.set(), out)
}

#[inline]
pub(super) fn write_bits(
    bits: u32,
    size: u8,
    set: InstructionSet,
    out: &mut FragmentWriter,
) -> Result<(), Error> {
    let unit = get_unit_size(set) as u8;
    if !out.offset().is_multiple_of(unit.into()) {
        return Err(Error::new(format!("the instruction is not aligned to {unit} bytes")));
    }
    out.require_alignment(unit.ilog2() as u8);
    if size > unit {
        out.write_instruction(unit, bits >> 16)?;
    }
    out.write_instruction(unit, bits)
}

fn print_line(
    inst: &Inst,
    encoded: &SelectedEncoding,
    operand: Option<RelocatableValue>,
    printer: &mut AsmPrinter,
) {
    // A name need not be UTF-8, so it cannot pass through a formatter.
    const OPERAND: char = '\0';
    let placeholder = |_, out: &mut fmt::Formatter<'_>| out.write_char(OPERAND);
    let text = print::format_assembly(inst, encoded, &placeholder).to_string();
    if print::needs_raw_encoding(inst, encoded) {
        printer.start_directive(".inst.w").print_display(format_args!("{:#x}\t@", encoded.bits));
    }
    match (text.split_once(OPERAND), operand) {
        (Some((before, after)), Some(value)) => {
            printer.print_str("\t").print_str(before).print_value(value).print_str(after)
        }
        _ => printer.print_str("\t").print_str(&text),
    }
    .end_line();
}

/// The longest-range encoding of `inst` that has a relocation for `value`. If none has, the longest
/// one: the object may still define the symbol as a constant or within range.
pub(super) fn select_relocatable_encoding(
    inst: &Inst,
    value: RelocatableValue,
    subtarget: Subtarget,
    it_state: ItState,
) -> Result<SelectedEncoding, Error> {
    let is_relocatable = |encoded: &SelectedEncoding| {
        let kind = FixupKind::Instruction(encoded.encoding.to_field_id());
        ArmAsmBackend.get_relocation(kind, value.specifier, value.minus.is_some()).is_some()
    };
    let best = isa::iter_encodings(inst, subtarget, it_state).max_by_key(is_relocatable);
    best.ok_or_else(|| no_encoding_error(inst))
}

/// An instruction whose operand depends on layout, and that relaxes only among its own encodings.
pub(super) struct SymbolicInst<'a, 'c> {
    pub index: usize,
    pub inst: &'a Inst,
    pub subtarget: Subtarget,
    pub it_state: ItState,
    pub layout: &'a Layout<'c, Arm>,
}

impl SymbolicInst<'_, '_> {
    /// The first encoding of at least `min_size` bytes that can encode the operand, or else the
    /// last. `set_at` gives the instruction set at an item index.
    pub fn select_encoding(
        &self,
        min_size: u8,
        margin: u32,
        set_at: impl Fn(usize) -> InstructionSet,
    ) -> Result<(EncodedInst, RelocatableValue), Error> {
        let SymbolicInst { index, inst, subtarget, it_state, layout } = *self;
        let value = layout.evaluate_operand(inst.imm)?.ok_or_else(|| no_encoding_error(inst))?;
        let encodings = |inst| {
            isa::iter_encodings(inst, subtarget, it_state)
                .filter(|candidate| candidate.size >= min_size)
        };
        let is_known = value.plus.is_none() && value.minus.is_none();
        if let Some(constant) =
            specifier::apply_to_constant(value.specifier, value.addend).filter(|_| is_known)
        {
            let value = RelocatableValue::constant(constant);
            let out_of_range =
                || Error::new(format!("{constant} is out of range for this instruction"));
            let constant_inst = Inst { imm: value.as_operand().ok_or_else(out_of_range)?, ..*inst };
            let encoded_inst = [Some(constant_inst), constant_inst.with_opposite_immediate()]
                .into_iter()
                .flatten()
                .find_map(|inst| {
                    let encoded = isa::iter_encodings(&inst, subtarget, it_state)
                        .find(|candidate| candidate.size >= min_size)?;
                    Some(EncodedInst { inst, encoded })
                });
            let mut encoded_inst = encoded_inst.ok_or_else(out_of_range)?;
            // The distance to an absolute address is known only to the linker.
            if encoded_inst.encoded.needs_fixup {
                encoded_inst.encoded =
                    select_relocatable_encoding(&encoded_inst.inst, value, subtarget, it_state)?;
            }
            return Ok((encoded_inst, value));
        }

        // A target in the same stream may be resolved without a relocation.
        let local_target = value
            .plus
            .filter(|_| value.minus.is_none() && value.specifier == RelocationSpecifier::NONE);
        let local_target = local_target.and_then(|target| {
            Some((layout.find_defining_item(target)?, layout.get_target_info(target)))
        });
        let local_target =
            local_target.filter(|&(item, _)| layout.get_stream(item) == layout.get_stream(index));
        let direct = local_target.and_then(|(item, info)| {
            let is_function = info.kind.is_function();
            let tag = if is_function { get_mode(set_at(item)).address_tag } else { 0 };
            let target =
                (layout.get_offset(item) | u32::from(tag)).wrapping_add(value.addend as u32);
            encodings(inst).find(|encoded| {
                let field = encoded.encoding.to_field_id();
                ArmAsmBackend.is_pc_relative(field)
                    && ArmAsmBackend.can_resolve_locally(field, info, tag)
                    && is_in_range(
                        encoded,
                        layout.get_offset(index),
                        encoded.encoding.get_encoded_address(target, is_function),
                        margin,
                    )
            })
        });
        let encoded = direct
            .map_or_else(|| select_relocatable_encoding(inst, value, subtarget, it_state), Ok)?;
        Ok((EncodedInst { inst: *inst, encoded }, value))
    }
}
