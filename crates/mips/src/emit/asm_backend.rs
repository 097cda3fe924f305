//! The ELF conventions of o32: relocations and the application of fixups.

use halfword_mc::{
    AsmBackend, Binding, CieParameters, Error, FixupFieldId, FixupKind, FixupSite, FixupValue,
    PhysReg, Relocation, RelocationSpecifier, SpecifierSyntax, SymbolInfo,
};
use object::elf::*;

use super::modifier;
use crate::isa::{FixupField, reg, split_hi_lo};

/// A GNU extension.
const R_MIPS_PC32: u32 = 248;

pub struct MipsAsmBackend;

impl AsmBackend for MipsAsmBackend {
    fn get_elf_machine(&self) -> u16 {
        EM_MIPS
    }

    fn get_data_mapping_symbol(&self) -> Option<&'static str> {
        None
    }

    fn get_specifiers(&self) -> &'static [(RelocationSpecifier, SpecifierSyntax)] {
        modifier::SYNTAX
    }

    fn get_cie_parameters(&self) -> CieParameters {
        CieParameters {
            code_alignment: 1,
            data_alignment: -4,
            return_address: reg::get_dwarf_number(reg::RA),
            stack_pointer: reg::get_dwarf_number(reg::SP),
        }
    }

    fn get_dwarf_register(&self, register: PhysReg) -> u16 {
        reg::get_dwarf_number(register)
    }

    fn is_register_symbol(&self, name: &[u8]) -> bool {
        reg::from_name(name).is_some()
    }

    fn aligns_data_directives(&self) -> bool {
        true
    }

    fn is_pc_relative(&self, field: FixupFieldId) -> bool {
        FixupField::from_id(field) == FixupField::Branch
    }

    fn can_resolve_locally(&self, _: FixupFieldId, symbol: SymbolInfo, _: u8) -> bool {
        symbol.binding != Binding::Weak
    }

    fn get_relocation(
        &self,
        kind: FixupKind,
        specifier: RelocationSpecifier,
        is_pc_relative: bool,
    ) -> Option<Relocation> {
        let ty = match (kind, specifier, is_pc_relative) {
            (FixupKind::Data { size: 4 }, RelocationSpecifier::NONE, true) => R_MIPS_PC32,
            (FixupKind::Data { size: 4 }, RelocationSpecifier::NONE, false) => R_MIPS_32,
            (FixupKind::Instruction(field), _, false) => {
                match (FixupField::from_id(field), specifier) {
                    (FixupField::Branch, RelocationSpecifier::NONE) => R_MIPS_PC16,
                    (FixupField::Jump, RelocationSpecifier::NONE) => R_MIPS_26,
                    (FixupField::Signed | FixupField::Unsigned, _) => {
                        return modifier::relocation(specifier);
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(Relocation { ty: ty as u8, needs_symbol: false, thread_local: false })
    }

    fn get_paired_low_relocation(&self, ty: u8) -> Option<u8> {
        matches!(ty.into(), R_MIPS_HI16 | R_MIPS_GOT16).then_some(R_MIPS_LO16 as u8)
    }

    fn apply_fixup(
        &self,
        site: FixupSite,
        fixup_value: FixupValue,
        bytes: &mut [u8],
    ) -> Result<(), Error> {
        let FixupKind::Instruction(field) = site.kind else {
            return Err(Error::new("only an instruction can take this operator"));
        };
        let (FixupValue::Resolved(value) | FixupValue::Addend(value)) = fixup_value;
        let (high, low) = split_hi_lo(value as i32);
        let bits = match (site.specifier, fixup_value) {
            (RelocationSpecifier::NONE, _) => FixupField::from_id(field).encode_value(value),
            (modifier::HI | modifier::LO, _) | (_, FixupValue::Addend(_)) => {
                Some(if modifier::is_high_half(site.specifier) { high } else { low & 0xffff } as u32)
            }
            _ => return Err(Error::new("this operator needs a symbol")),
        };
        let bits =
            bits.ok_or_else(|| Error::new(format!("{value} is out of range or misaligned")))?;
        let word = &mut bytes[..4];
        site.endian.write(word, site.endian.read(word) | u64::from(bits));
        Ok(())
    }
}
