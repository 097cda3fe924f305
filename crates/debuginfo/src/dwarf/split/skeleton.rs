//! Writes what the object keeps of a split unit: the skeleton unit, its ranges and `.debug_addr`.

use gimli::write::{Address, Range, Result, Writer};
use gimli::{DwAt, DwForm, Encoding, SectionId};
use halfword_codegen::context::ModuleContext;

use super::{AddressTarget, SectionData, SectionList, get_dwo_name_attribute};

pub(super) struct SkeletonUnit<'a> {
    pub encoding: Encoding,
    pub dwo_id: u64,
    pub dwo_name: &'a [u8],
    pub directory: &'a [u8],
    pub code_ranges: &'a [Range],
    pub addresses: &'a [(usize, i64)],
    pub has_line_table: bool,
}

/// The only entry of a unit, and its abbreviation.
struct EntryWriter {
    info: SectionData,
    abbreviation: SectionData,
    offset_form: DwForm,
}

impl EntryWriter {
    /// Declares an attribute, and returns the writer for its value.
    fn add_attribute(&mut self, name: DwAt, form: DwForm) -> Result<&mut SectionData> {
        self.abbreviation.write_uleb128(name.0.into())?;
        self.abbreviation.write_uleb128(form.0.into())?;
        Ok(&mut self.info)
    }

    fn add_offset(&mut self, name: DwAt, section: SectionId, offset: usize) -> Result<()> {
        self.add_attribute(name, self.offset_form)?.write_offset(offset, section, 4)
    }

    fn add_string(&mut self, name: DwAt, text: &[u8]) -> Result<()> {
        self.add_attribute(name, gimli::DW_FORM_string)?.write(&[text, b"\0"].concat())
    }
}

impl SkeletonUnit<'_> {
    fn is_standard(&self) -> bool {
        self.encoding.version >= 5
    }

    pub fn write_sections(
        &self,
        context: &ModuleContext,
        sections: &mut SectionList,
    ) -> Result<()> {
        let mut entry = self.start_unit(context)?;
        if self.has_line_table {
            entry.add_offset(gimli::DW_AT_stmt_list, SectionId::DebugLine, 0)?;
        }
        if !self.directory.is_empty() {
            entry.add_string(gimli::DW_AT_comp_dir, self.directory)?;
        }
        entry.add_string(get_dwo_name_attribute(self.encoding), self.dwo_name)?;
        if !self.code_ranges.is_empty() {
            self.write_ranges(context, &mut entry, sections)?;
        }
        if !self.addresses.is_empty() {
            self.write_addresses(context, &mut entry, sections)?;
        }
        let EntryWriter { mut info, mut abbreviation, .. } = entry;
        abbreviation.write(&[0; 3])?;
        write_length(&mut info)?;
        sections.0.extend([(SectionId::DebugAbbrev, abbreviation), (SectionId::DebugInfo, info)]);
        Ok(())
    }

    fn start_unit(&self, context: &ModuleContext) -> Result<EntryWriter> {
        const ABBREVIATION_CODE: u8 = 1;
        let (mut info, mut abbreviation) = (SectionData::new(context), SectionData::new(context));
        info.write_u32(0)?;
        info.write_u16(self.encoding.version)?;
        let tag = if self.is_standard() {
            info.write(&[gimli::DW_UT_skeleton.0, self.encoding.address_size])?;
            info.write_offset(0, SectionId::DebugAbbrev, 4)?;
            info.write_u64(self.dwo_id)?;
            gimli::DW_TAG_skeleton_unit
        } else {
            info.write_offset(0, SectionId::DebugAbbrev, 4)?;
            info.write_u8(self.encoding.address_size)?;
            gimli::DW_TAG_compile_unit
        };
        info.write_u8(ABBREVIATION_CODE)?;
        abbreviation.write(&[ABBREVIATION_CODE, tag.0 as u8, gimli::DW_CHILDREN_no.0])?;
        let offset_form = if self.encoding.version >= 4 {
            gimli::DW_FORM_sec_offset
        } else {
            gimli::DW_FORM_data4
        };
        let mut entry = EntryWriter { info, abbreviation, offset_form };
        if !self.is_standard() {
            entry.add_attribute(gimli::DW_AT_GNU_dwo_id, gimli::DW_FORM_data8)?;
            entry.info.write_u64(self.dwo_id)?;
        }
        Ok(entry)
    }

    /// In GNU's encoding the split unit's own ranges stay in the object, and these follow them.
    fn write_ranges(
        &self,
        context: &ModuleContext,
        entry: &mut EntryWriter,
        sections: &mut SectionList,
    ) -> Result<()> {
        let id = if self.is_standard() { SectionId::DebugRngLists } else { SectionId::DebugRanges };
        let mut out = sections.take_section(context, id);
        if self.is_standard() {
            self.write_table_header(&mut out)?;
            out.write_u32(0)?;
        } else {
            entry.add_offset(gimli::DW_AT_GNU_ranges_base, id, 0)?;
        }
        entry.add_attribute(gimli::DW_AT_low_pc, gimli::DW_FORM_addr)?.write_u32(0)?;
        entry.add_offset(gimli::DW_AT_ranges, id, out.len())?;
        for range in self.code_ranges {
            let &Range::StartLength { begin: begin @ Address::Symbol { symbol, addend }, length } =
                range
            else {
                continue;
            };
            if self.is_standard() {
                out.write_u8(gimli::DW_RLE_start_length.0)?;
                out.write_address(begin, 4)?;
                out.write_uleb128(length)?;
            } else {
                out.write_address(begin, 4)?;
                out.write_address(Address::Symbol { symbol, addend: addend + length as i64 }, 4)?;
            }
        }
        if self.is_standard() {
            out.write_u8(gimli::DW_RLE_end_of_list.0)?;
            write_length(&mut out)?;
        } else {
            out.write_u64(0)?;
        }
        sections.0.push((id, out));
        Ok(())
    }

    fn write_addresses(
        &self,
        context: &ModuleContext,
        entry: &mut EntryWriter,
        sections: &mut SectionList,
    ) -> Result<()> {
        let mut out = SectionData::new(context);
        if self.is_standard() {
            self.write_table_header(&mut out)?;
        }
        let base =
            if self.is_standard() { gimli::DW_AT_addr_base } else { gimli::DW_AT_GNU_addr_base };
        entry.add_offset(base, SectionId::DebugAddr, out.len())?;
        for &(number, addend) in self.addresses {
            let target = AddressTarget { is_operand: false, ..AddressTarget::from_number(number) };
            out.write_address(target.to_address(addend), 4)?;
        }
        if self.is_standard() {
            write_length(&mut out)?;
        }
        sections.0.push((SectionId::DebugAddr, out));
        Ok(())
    }

    /// A length of zero, the version, and the sizes of an address and a segment selector.
    fn write_table_header(&self, out: &mut SectionData) -> Result<()> {
        out.write_u32(0)?;
        out.write_u16(self.encoding.version)?;
        out.write(&[self.encoding.address_size, 0])
    }
}

/// Fills in the initial length of the only unit or table in `out`.
fn write_length(out: &mut SectionData) -> Result<()> {
    out.write_u32_at(0, out.len() as u32 - 4)
}
