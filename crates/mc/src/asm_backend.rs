//! The target interface of the object writer: byte order, fixup kinds and relocations.

use crate::SectionFlags;
use crate::{CieParameters, Error, PhysReg, RelocationSpecifier, SymbolInfo, SymbolNames};

/// Byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub enum Endian {
    #[default]
    Little,
    Big,
}

impl Endian {
    /// Reads a value of at most eight bytes.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> u64 {
        let shift_in = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        match self {
            Endian::Little => bytes.iter().rev().fold(0, shift_in),
            Endian::Big => bytes.iter().fold(0, shift_in),
        }
    }

    /// Writes the low bytes of `value` to `bytes`, whose length is at most eight.
    #[inline]
    pub fn write(self, bytes: &mut [u8], value: u64) {
        match self {
            Endian::Little => bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]),
            Endian::Big => bytes.copy_from_slice(&value.to_be_bytes()[8 - bytes.len()..]),
        }
    }
}

/// One of the instruction sets that a target can switch between, such as Thumb or A32.
#[derive(Debug, PartialEq, Eq)]
pub struct IsaMode {
    /// The mapping symbol that marks the start of a region in this mode, if the ABI has one.
    pub mapping_symbol: Option<&'static str>,
    /// The low bits that are set in the address of a function in this mode.
    pub address_tag: u8,
    /// The directive that defines an alias as a function in this mode.
    pub alias_directive: &'static str,
}

/// A target-defined number for an instruction field that a fixup can patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FixupFieldId(pub u16);

/// The encoding of a fixup, which is applied once addresses are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupKind {
    /// A signed or unsigned integer.
    Data {
        size: u8,
    },
    /// An unsigned distance, in units of `1 << shift` bytes.
    Distance {
        size: u8,
        shift: u8,
    },
    Instruction(FixupFieldId),
    /// Patches no bytes and only emits a relocation of this type.
    Relocation(u8),
}

/// The kind and location of a fixup, as passed to [`AsmBackend::apply_fixup`].
#[derive(Clone, Copy, Debug)]
pub struct FixupSite {
    pub kind: FixupKind,
    pub specifier: RelocationSpecifier,
    /// Congruent to the final address, modulo the alignment of the code.
    pub offset: u32,
    pub endian: Endian,
}

/// The value that a fixup is patched with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupValue {
    /// The full value, before the relocation specifier is applied. For a PC-relative field, the
    /// distance from the fixup.
    Resolved(i64),
    /// The implicit addend of a REL relocation.
    Addend(i64),
}

/// The relocation that represents an unresolved fixup.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub ty: u8,
    /// Whether the relocation must reference the symbol itself, not its section plus an offset.
    pub needs_symbol: bool,
    pub thread_local: bool,
}

/// The assembly syntax of a relocation specifier.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpecifierSyntax {
    /// Precedes the whole expression, which is parenthesised unless it is a bare name and the
    /// prefix ends in a colon.
    pub prefix: &'static str,
    /// Immediately follows the symbol name.
    pub suffix: &'static str,
    /// Whether the relocation subtracts its own address although the expression does not.
    pub is_implicitly_pc_relative: bool,
}

/// The object-file conventions of a target.
pub trait AsmBackend: Sync {
    fn get_elf_machine(&self) -> u16;

    /// The mapping symbol for data in a code section, if the ABI has one.
    fn get_data_mapping_symbol(&self) -> Option<&'static str>;

    /// The bits of a code address that hold the [`IsaMode::address_tag`] of its function.
    fn get_address_tag_mask(&self) -> u8 {
        0
    }

    /// The processor-specific flag of a section that contains only instructions, if the ABI has
    /// one, and the letter that stands for it in `.section`.
    fn get_execute_only_flag(&self) -> Option<(u8, SectionFlags)> {
        None
    }

    /// The relocation specifiers that have an assembly syntax.
    fn get_specifiers(&self) -> &'static [(RelocationSpecifier, SpecifierSyntax)];

    fn get_cie_parameters(&self) -> CieParameters;

    /// Returns the DWARF register number of `reg`, which must be able to hold a value.
    fn get_dwarf_register(&self, reg: PhysReg) -> u16;

    /// The specifier for a thread-local variable's offset in its module's TLS block, for use in
    /// debug information.
    fn get_debug_tls_specifier(&self) -> Option<RelocationSpecifier> {
        None
    }

    /// The static base register of position-independent data, and the specifier for offsets from
    /// it.
    fn get_static_base(&self) -> Option<(PhysReg, RelocationSpecifier)> {
        None
    }

    /// Whether the name must be quoted for an assembler to parse it as a symbol.
    fn is_reserved_name(&self, _name: &[u8]) -> bool {
        false
    }

    /// Whether an assembler parses the name as a register even if it is quoted.
    fn is_register_symbol(&self, _name: &[u8]) -> bool {
        false
    }

    /// Whether GNU as implicitly aligns `.short`, `.long` and `.quad`, so that assembly output must
    /// avoid them.
    fn aligns_data_directives(&self) -> bool {
        false
    }

    fn is_pc_relative(&self, field: FixupFieldId) -> bool;

    /// Whether PC-relative `field` can be resolved to `symbol`, defined in the same section,
    /// without a relocation.
    fn can_resolve_locally(&self, field: FixupFieldId, symbol: SymbolInfo, address_tag: u8)
    -> bool;

    /// Whether a field's distance to a function includes the address tag of its [`IsaMode`].
    fn includes_address_tag(&self, _field: FixupFieldId) -> bool {
        true
    }

    /// Returns the relocation for a fixup, or `None` if there is none. `is_pc_relative` requests a
    /// PC-relative relocation for a `kind` that is not itself PC-relative.
    fn get_relocation(
        &self,
        kind: FixupKind,
        specifier: RelocationSpecifier,
        is_pc_relative: bool,
    ) -> Option<Relocation>;

    /// For a relocation type that stores only the high half of its addend, returns the type that
    /// stores the low half. The linker expects one of those next in the relocation table.
    fn get_paired_low_relocation(&self, _ty: u8) -> Option<u8> {
        None
    }

    /// Patches an instruction field, or data that has a relocation specifier. `bytes` starts at the
    /// fixup, and is unchanged after an error.
    fn apply_fixup(
        &self,
        site: FixupSite,
        fixup_value: FixupValue,
        bytes: &mut [u8],
    ) -> Result<(), Error>;
}

/// The kind of file to produce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Elf,
    Assembly,
}

/// The output configuration that an object and all its fragments share.
#[derive(Clone, Copy)]
pub struct OutputContext<'a> {
    pub format: Format,
    pub endian: Endian,
    pub backend: &'a dyn AsmBackend,
    pub names: &'a SymbolNames,
}

impl OutputContext<'_> {
    /// Applies a fixup of any kind, delegating target-specific ones to the backend. `bytes` starts
    /// at the fixup.
    pub(crate) fn apply_fixup(
        &self,
        site: FixupSite,
        fixup_value: FixupValue,
        bytes: &mut [u8],
    ) -> Result<(), Error> {
        let (FixupValue::Resolved(value) | FixupValue::Addend(value)) = fixup_value;
        let (size, value) = match site.kind {
            FixupKind::Data { size } if site.specifier == RelocationSpecifier::NONE => {
                (size, value)
            }
            FixupKind::Distance { size, shift } => {
                if value < 0 || value.trailing_zeros() < shift.into() {
                    return Err(Error::new(format!(
                        "invalid jump-table offset {value}: expected a non-negative multiple of {}",
                        1 << shift
                    )));
                }
                (size, value >> shift)
            }
            FixupKind::Relocation(_) => return Ok(()),
            _ => return self.backend.apply_fixup(site, fixup_value, bytes),
        };
        check_fits(value, size)?;
        site.endian.write(&mut bytes[..size.into()], value as u64);
        Ok(())
    }

    pub(crate) fn get_specifier_syntax(&self, specifier: RelocationSpecifier) -> SpecifierSyntax {
        let mut specifiers = self.backend.get_specifiers().iter();
        specifiers.find(|entry| entry.0 == specifier).map_or_else(Default::default, |entry| entry.1)
    }

    pub(crate) fn is_pc_relative(&self, kind: FixupKind) -> bool {
        matches!(kind, FixupKind::Instruction(field) if self.backend.is_pc_relative(field))
    }
}

/// Checks that a value fits in `size` bytes, as a signed or as an unsigned integer.
pub(crate) fn check_fits(value: i64, size: u8) -> Result<(), Error> {
    let bits = 8 * size;
    if !(-1i128 << (bits - 1)..1 << bits).contains(&value.into()) {
        return Err(Error::new(format!("{value} does not fit in {bits} bits")));
    }
    Ok(())
}
