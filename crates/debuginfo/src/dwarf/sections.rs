//! Serialises the DWARF sections with `gimli`, and adds them to the object as data with
//! relocations.

use cranelift_entity::EntityRef;
use gimli::write::{
    Address, Dwarf, EndianVec, RelocateWriter, Relocation, RelocationTarget, Sections,
};
use gimli::{RunTimeEndian, SectionId};
use halfword_codegen::context::ModuleContext;
use halfword_mc::{
    EncodedFragment, Endian, Object, RelocatableValue, RelocationSpecifier, Section, SectionFlags,
    SymbolId,
};

use crate::error::DwarfError;

/// What a relocated address refers to. `gimli` carries it as one number.
#[derive(Clone, Copy)]
pub struct AddressTarget {
    pub symbol: SymbolId,
    /// With a relocation specifier the value is an offset, so `DW_OP_addr` is replaced by
    /// `DW_OP_const4u`.
    pub modifier: RelocationSpecifier,
    /// Whether the address is the operand of a `DW_OP_addr`.
    pub is_operand: bool,
}

impl AddressTarget {
    pub fn to_address(self, addend: i64) -> Address {
        let low_bits = usize::from(self.is_operand) << 8 | usize::from(self.modifier.0);
        Address::Symbol { symbol: self.symbol.index() << 9 | low_bits, addend }
    }

    pub(super) fn from_number(number: usize) -> Self {
        let (symbol, modifier) = (SymbolId::new(number >> 9), RelocationSpecifier(number as u8));
        AddressTarget { symbol, modifier, is_operand: number >> 8 & 1 != 0 }
    }
}

#[derive(Clone)]
pub(super) struct SectionData {
    pub bytes: EndianVec<RunTimeEndian>,
    pub relocations: Vec<Relocation>,
}

impl SectionData {
    pub fn new(context: &ModuleContext) -> Self {
        let endian = match context.output.endian {
            Endian::Big => RunTimeEndian::Big,
            Endian::Little => RunTimeEndian::Little,
        };
        SectionData { bytes: EndianVec::new(endian), relocations: Vec::new() }
    }
}

impl RelocateWriter for SectionData {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

/// The contents of each section, in the order of the output.
pub(super) struct SectionList(pub Vec<(SectionId, SectionData)>);

impl SectionList {
    pub fn serialize(
        context: &ModuleContext,
        dwarf: &mut Dwarf,
    ) -> Result<SectionList, DwarfError> {
        let mut sections = Sections::new(SectionData::new(context));
        dwarf.write(&mut sections)?;
        let mut list = Vec::new();
        sections.for_each_mut(|id, contents| {
            list.push((id, std::mem::replace(contents, SectionData::new(context))));
            Ok::<(), DwarfError>(())
        })?;
        Ok(SectionList(list))
    }

    /// Removes a section. One that is absent is empty.
    pub fn take_section(&mut self, context: &ModuleContext, id: SectionId) -> SectionData {
        let index = self.0.iter().position(|section| section.0 == id);
        index.map_or_else(|| SectionData::new(context), |index| self.0.remove(index).1)
    }

    /// Appends the sections that are not empty to `object`, under the headers from `get_header`.
    pub fn append_to(
        mut self,
        object: &mut Object,
        get_header: fn(SectionId) -> Section,
    ) -> Result<(), DwarfError> {
        self.0.retain(|(_, contents)| !contents.bytes.slice().is_empty());
        // Each section, with the address at which the new contents will start.
        let starts = Vec::from_iter(self.0.iter().map(|&(id, _)| {
            let section = object.get_or_add_section(get_header(id));
            (id, section, object.get_section_end(section))
        }));
        for ((_, contents), &(_, section, _)) in self.0.into_iter().zip(&starts) {
            let mut bytes = contents.bytes.into_vec();
            for relocation in &contents.relocations {
                if let RelocationTarget::Symbol(number) = relocation.target
                    && let target = AddressTarget::from_number(number)
                    && target.is_operand
                    && target.modifier != RelocationSpecifier::NONE
                {
                    bytes[relocation.offset - 1] = gimli::DW_OP_const4u.0;
                }
            }
            let size = bytes.len() as u64;
            let mut fragment = EncodedFragment::from_data(bytes, size)?;
            for Relocation { offset, size, target, addend, .. } in contents.relocations {
                let base = match target {
                    RelocationTarget::Symbol(number) => {
                        let target = AddressTarget::from_number(number);
                        RelocatableValue::address(target.symbol).with_specifier(target.modifier)
                    }
                    RelocationTarget::Section(to) => starts
                        .iter()
                        .find(|start| start.0 == to)
                        .map_or(RelocatableValue::default(), |start| start.2),
                };
                fragment.add_data_fixup(offset as u32, size, base.offset_by(addend))?;
            }
            object.append_fragment(section, 1, fragment)?;
        }
        Ok(())
    }
}

pub(super) fn get_section_header(id: SectionId) -> Section {
    let section = Section::from_standard_name(id.name());
    match id {
        SectionId::DebugStr | SectionId::DebugLineStr => {
            Section { flags: SectionFlags::MERGE | SectionFlags::STRINGS, entry_size: 1, ..section }
        }
        _ => section,
    }
}
