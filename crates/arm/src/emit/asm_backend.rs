//! Arm's ELF conventions: mapping symbols, relocations and the application of fixups.

use halfword_mc::SectionFlags;
use halfword_mc::{
    AsmBackend, Binding, CieParameters, Endian, Error, FixupFieldId, FixupKind, FixupSite,
    FixupValue, IsaMode, PhysReg, Relocation, RelocationSpecifier, SpecifierSyntax, SymbolInfo,
    SymbolKind,
};
use object::elf::*;

use super::specifier;
use crate::isa::{Encoding, InstructionSet, Op, reg};

/// `SHF_ARM_PURECODE`: the section contains only instructions, so it may be mapped execute-only.
pub const PURE_CODE: SectionFlags = SectionFlags::from_bits_retain(0x2000_0000);

static THUMB: IsaMode =
    IsaMode { mapping_symbol: Some("$t"), address_tag: 1, alias_directive: ".thumb_set" };
static A32: IsaMode =
    IsaMode { mapping_symbol: Some("$a"), address_tag: 0, alias_directive: ".set" };

pub fn get_mode(set: InstructionSet) -> &'static IsaMode {
    if set == InstructionSet::Thumb { &THUMB } else { &A32 }
}

/// The first of the four relocations for the bytes of an address.
const R_ARM_THM_ALU_ABS_G0_NC: u32 = 132;

pub struct ArmAsmBackend;

fn read_instruction_bits(endian: Endian, bytes: &[u8], encoding: &Encoding) -> u32 {
    let bits = endian.read(&bytes[..encoding.size().into()]) as u32;
    if encoding.halves_are_swapped(endian) { bits.rotate_left(16) } else { bits }
}

impl Encoding {
    /// A wide Thumb instruction is two halfwords, the high one first.
    fn halves_are_swapped(&self, endian: Endian) -> bool {
        self.set() == InstructionSet::Thumb && self.size() == 4 && endian == Endian::Little
    }

    fn is_branch(&self) -> bool {
        matches!(self.operation(), Op::B | Op::Bl | Op::Blx) || self.operation().is_branch_future()
    }

    /// Whether the instruction's result includes the Thumb bit of a function address.
    fn keeps_thumb_bit(&self) -> bool {
        self.operation() == Op::Adr
    }

    /// The address that the instruction encodes for `address`, whose low bit is the Thumb bit if
    /// `is_function`.
    pub(super) fn get_encoded_address(&self, address: u32, is_function: bool) -> u32 {
        if is_function && !self.keeps_thumb_bit() { address & !1 } else { address }
    }
}

impl AsmBackend for ArmAsmBackend {
    fn get_elf_machine(&self) -> u16 {
        EM_ARM
    }

    fn get_address_tag_mask(&self) -> u8 {
        THUMB.address_tag
    }

    fn get_execute_only_flag(&self) -> Option<(u8, SectionFlags)> {
        Some((b'y', PURE_CODE))
    }

    fn get_data_mapping_symbol(&self) -> Option<&'static str> {
        Some("$d")
    }

    fn get_specifiers(&self) -> &'static [(RelocationSpecifier, SpecifierSyntax)] {
        specifier::SYNTAX
    }

    fn get_cie_parameters(&self) -> CieParameters {
        CieParameters {
            code_alignment: 1,
            data_alignment: -4,
            return_address: 14,
            stack_pointer: 13,
        }
    }

    fn get_dwarf_register(&self, register: PhysReg) -> u16 {
        reg::get_dwarf_number(register).unwrap_or(u16::MAX)
    }

    fn get_debug_tls_specifier(&self) -> Option<RelocationSpecifier> {
        Some(specifier::TLSLDO)
    }

    fn get_static_base(&self) -> Option<(PhysReg, RelocationSpecifier)> {
        Some((reg::R9, specifier::SBREL))
    }

    fn is_reserved_name(&self, name: &[u8]) -> bool {
        reg::from_name(name).is_some()
    }

    fn is_pc_relative(&self, field: FixupFieldId) -> bool {
        Encoding::from_field_id(field).get_fixup().is_some_and(|fixup| fixup.pc_relative)
    }

    fn can_resolve_locally(
        &self,
        field: FixupFieldId,
        symbol: SymbolInfo,
        address_tag: u8,
    ) -> bool {
        let encoding = Encoding::from_field_id(field);
        if !encoding.is_branch() {
            let relocation = self.get_relocation(
                FixupKind::Instruction(field),
                RelocationSpecifier::NONE,
                false,
            );
            return symbol.binding != Binding::Weak || relocation.is_none();
        }
        // A call that may need to switch instruction set is left to the linker.
        let changes_set = address_tag != get_mode(encoding.set()).address_tag;
        symbol.binding == Binding::Local
            && symbol.kind != SymbolKind::IndirectFunction
            && (!symbol.kind.is_function() || changes_set == (encoding.operation() == Op::Blx))
    }

    fn includes_address_tag(&self, field: FixupFieldId) -> bool {
        Encoding::from_field_id(field).keeps_thumb_bit()
    }

    fn get_relocation(
        &self,
        kind: FixupKind,
        specifier: RelocationSpecifier,
        relative: bool,
    ) -> Option<Relocation> {
        let info = specifier::get_specifier_info(specifier);
        let (ty, needs_symbol) = match (kind, info) {
            (FixupKind::Data { size: 4 }, None) => {
                (if relative { R_ARM_REL32 } else { R_ARM_ABS32 }, false)
            }
            (FixupKind::Data { size: 2 }, None) if !relative => (R_ARM_ABS16, false),
            (FixupKind::Data { size: 1 }, None) if !relative => (R_ARM_ABS8, false),
            (FixupKind::Data { size: 4 }, Some(info))
                if info.is_implicitly_pc_relative || !relative =>
            {
                (info.relocation?, specifier != specifier::PREL31)
            }
            (FixupKind::Instruction(field), _) => {
                let base_type = Encoding::from_field_id(field).get_fixup()?.relocation?;
                // Of each family of four, the high half is the odd one, and the relative pair comes second.
                let half = |first: u32| {
                    first + u32::from(specifier == specifier::UPPER16) + 2 * u32::from(relative)
                };
                match (base_type, specifier::get_bit_range(specifier)) {
                    (R_ARM_MOVW_ABS_NC | R_ARM_MOVT_ABS, Some((_, 16))) => {
                        (half(R_ARM_MOVW_ABS_NC), false)
                    }
                    (R_ARM_THM_MOVW_ABS_NC | R_ARM_THM_MOVT_ABS, Some((_, 16))) => {
                        (half(R_ARM_THM_MOVW_ABS_NC), false)
                    }
                    (R_ARM_THM_ALU_ABS_G0_NC, Some((lowest, 8))) if !relative => {
                        (base_type + lowest / 8, true)
                    }
                    // Not every linker supports this relocation.
                    (R_ARM_THM_JUMP6, _) => return None,
                    _ if self.is_pc_relative(field)
                        && !relative
                        && matches!(specifier, RelocationSpecifier::NONE | specifier::PLT) =>
                    {
                        (base_type, true)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(Relocation {
            ty: ty as u8,
            needs_symbol,
            thread_local: info.is_some_and(|info| info.thread_local),
        })
    }

    fn apply_fixup(
        &self,
        site: FixupSite,
        fixup_value: FixupValue,
        bytes: &mut [u8],
    ) -> Result<(), Error> {
        let (FixupValue::Resolved(full_value) | FixupValue::Addend(full_value)) = fixup_value;
        let out_of_range = |value: i64| match (site.kind, fixup_value) {
            (FixupKind::Instruction(field), FixupValue::Resolved(_))
                if self.is_pc_relative(field) =>
            {
                Error::new(format!(
                    "the target, {full_value} bytes away, is out of range or misaligned"
                ))
            }
            _ => Error::new(format!("{value} is out of range for this instruction")),
        };
        let FixupKind::Instruction(field) = site.kind else {
            let mask = if site.specifier == specifier::PREL31 { 0x7fff_ffff } else { 0xffff_ffff };
            let is_complete =
                matches!(fixup_value, FixupValue::Addend(_)) || site.specifier == specifier::PREL31;
            if !is_complete || site.kind != (FixupKind::Data { size: 4 }) {
                return Err(Error::new("this modifier applies only to a word that holds a symbol"));
            }
            site.endian.write(&mut bytes[..4], full_value as u64 & mask);
            return Ok(());
        };
        let encoding = Encoding::from_field_id(field);
        let fixup = encoding.get_fixup().ok_or_else(|| out_of_range(full_value))?;
        let value = match (fixup_value, specifier::get_bit_range(site.specifier)) {
            (FixupValue::Resolved(value), Some((lowest, width))) => {
                value >> lowest & ((1 << width) - 1)
            }
            (FixupValue::Addend(addend), Some((_, 16))) => {
                i16::try_from(addend).map_err(|_| out_of_range(addend))? as u16 as i64
            }
            (FixupValue::Resolved(distance), None) if fixup.pc_relative => {
                // A branch offset does not encode the Thumb bit.
                let distance = if encoding.is_branch() { distance & !1 } else { distance };
                fixup.compute_value(site.offset, site.offset.wrapping_add(distance as u32)).into()
            }
            // The field is unsigned, so the addend wraps around.
            (FixupValue::Addend(addend @ 0..0x400), None)
                if fixup.relocation == Some(R_ARM_THM_PC8) =>
            {
                (addend - i64::from(fixup.pc_bias)) & 0x3ff
            }
            (FixupValue::Addend(addend), None) => addend - i64::from(fixup.pc_bias),
            _ => full_value,
        };
        let word = i32::try_from(value).or_else(|_| u32::try_from(value).map(|word| word as i32));
        let bits = word
            .ok()
            .and_then(|word| fixup.patch(read_instruction_bits(site.endian, bytes, encoding), word))
            .ok_or_else(|| out_of_range(value))?;
        let bits =
            if encoding.halves_are_swapped(site.endian) { bits.rotate_left(16) } else { bits };
        site.endian.write(&mut bytes[..encoding.size().into()], bits.into());
        Ok(())
    }
}
