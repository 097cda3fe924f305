//! Split DWARF: moves a unit to `.dwo` sections, which have no relocations, and leaves a skeleton.
//!
//! `gimli` writes only ordinary units, so its output is converted. Each relocated field has 4 bytes,
//! and becomes an index into a table as a ULEB128 of the same size. No entry moves, so references
//! between entries stay valid. DWARF 5 has the standard encoding, and earlier versions have GNU's.

mod abbreviations;
mod lists;
mod skeleton;

use std::hash::{DefaultHasher, Hasher};

use gimli::write::{AttributeValue, Relocation, RelocationTarget, Writer};
use gimli::{Encoding, SectionId};
use halfword_codegen::OutputKind;
use halfword_codegen::context::ModuleContext;
use halfword_mc::{Object, RelocationSpecifier, Section, SectionFlags, encode_leb128};
use rustc_hash::FxHashMap;

pub(super) use self::lists::remove_base_address;
use self::skeleton::SkeletonUnit;
use super::sections::{AddressTarget, SectionData, SectionList, get_section_header};
use super::{Die, DwarfBuilder, truncate_at_nul};
use crate::error::DwarfError;

/// The size of the header of a DWARF 5 unit without its ID, and of a table of lists.
const HEADER_SIZE: usize = 12;

impl DwarfBuilder<'_> {
    /// Gives `root` its first attributes, which [`rewrite_root`] expects.
    pub(super) fn start_split_unit(&mut self, root: Die, dwo_name: &str) {
        self.set_attribute(root, gimli::DW_AT_stmt_list, AttributeValue::LineProgramRef);
        self.set_attribute(root, gimli::DW_AT_GNU_dwo_id, AttributeValue::Data8(0));
        let name = AttributeValue::StringRef(self.intern_string(dwo_name.as_bytes()));
        self.set_attribute(root, get_dwo_name_attribute(self.encoding), name);
    }

    /// Adds the skeleton of the only unit to `object`, and returns the `.dwo` sections.
    pub(super) fn write_split(
        mut self,
        dwo_name: &str,
        object: &mut Object,
    ) -> Result<SectionList, DwarfError> {
        let (context, encoding) = (self.context, self.encoding);
        let Some(unit) = self.units.values().next() else { return Ok(SectionList(Vec::new())) };
        let mut sections = SectionList::serialize(context, &mut self.dwarf)?;
        let mut converter =
            SplitUnitConverter { context, encoding, addresses: IndexTable::default() };
        let has_line_table = (sections.0.iter()).any(|(id, contents)| {
            *id == SectionId::DebugLine && !contents.bytes.slice().is_empty()
        });
        let (dwo_sections, dwo_id) = converter.convert_unit(&mut sections, has_line_table)?;
        let skeleton = SkeletonUnit {
            encoding,
            dwo_id,
            dwo_name: truncate_at_nul(dwo_name.as_bytes()),
            directory: &unit.directory,
            code_ranges: &unit.code_ranges,
            addresses: &converter.addresses.keys,
            has_line_table,
        };
        skeleton.write_sections(context, &mut sections)?;
        sections.append_to(object, get_section_header)?;
        Ok(dwo_sections)
    }
}

/// Adds `dwo_sections` to `object`, or returns them as a `.dwo` file if the options ask for one.
pub(super) fn emit_dwo_sections(
    context: &ModuleContext,
    dwo_sections: SectionList,
    object: &mut Object,
) -> Result<Option<Vec<u8>>, DwarfError> {
    let options = context.options;
    if options.object.embeds_split_dwarf || options.output == OutputKind::Assembly {
        return dwo_sections.append_to(object, get_dwo_header).map(|()| None);
    }
    let mut file = Object::new(context.output);
    file.set_debug_compression(options.object.debug_compression);
    dwo_sections.append_to(&mut file, get_dwo_header)?;
    Ok(Some(file.finish()?))
}

fn get_dwo_header(id: SectionId) -> Section {
    let mut section = get_section_header(id);
    section.name.extend(b".dwo");
    section.flags |= SectionFlags::EXCLUDE;
    section
}

fn get_dwo_name_attribute(encoding: Encoding) -> gimli::DwAt {
    if encoding.version >= 5 { gimli::DW_AT_dwo_name } else { gimli::DW_AT_GNU_dwo_name }
}

/// Assigns indices to distinct keys in order of first use.
#[derive(Default)]
struct IndexTable<K> {
    keys: Vec<K>,
    indices: FxHashMap<K, usize>,
}

impl<K: Copy + Eq + std::hash::Hash> IndexTable<K> {
    fn get_index(&mut self, key: K) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            self.keys.push(key);
            self.keys.len() - 1
        })
    }
}

struct SplitUnitConverter<'a> {
    context: &'a ModuleContext<'a>,
    encoding: Encoding,
    /// The entries of `.debug_addr`: the number of an [`AddressTarget`], and an addend.
    addresses: IndexTable<(usize, i64)>,
}

impl SplitUnitConverter<'_> {
    /// Removes the unit's sections from `sections`. Returns them converted, with the unit's ID.
    fn convert_unit(
        &mut self,
        sections: &mut SectionList,
        has_line_table: bool,
    ) -> Result<(SectionList, u64), DwarfError> {
        use SectionId::*;
        let (context, is_standard) = (self.context, self.encoding.version >= 5);
        let [mut info, abbreviations, strings, gnu_locations, locations, ranges] =
            [DebugInfo, DebugAbbrev, DebugStr, DebugLoc, DebugLocLists, DebugRngLists]
                .map(|id| sections.take_section(context, id));
        let (gnu_locations, gnu_location_offsets) = self.convert_gnu_locations(gnu_locations)?;
        let [mut string_offsets, mut location_offsets, mut range_offsets] =
            [(); 3].map(|()| IndexTable::<i64>::default());
        for relocation in std::mem::take(&mut info.relocations) {
            let Relocation { offset, target, addend, .. } = relocation;
            let table = match target {
                RelocationTarget::Section(DebugStr) => &mut string_offsets,
                RelocationTarget::Section(DebugLocLists) => &mut location_offsets,
                RelocationTarget::Section(DebugRngLists) => &mut range_offsets,
                RelocationTarget::Section(id) => {
                    let value = if id == DebugLoc { gnu_location_offsets[&addend] } else { addend };
                    info.write_u32_at(offset, value as u32)?;
                    continue;
                }
                RelocationTarget::Symbol(_) => {
                    self.replace_address(&mut info, relocation)?;
                    continue;
                }
            };
            write_index_at(&mut info, offset, table.get_index(addend))?;
        }

        let mut string_table = SectionData::new(context);
        if is_standard {
            string_table.write_u32(4 + 4 * string_offsets.keys.len() as u32)?;
            string_table.write_u16(self.encoding.version)?;
            string_table.write_u16(0)?;
        }
        for &offset in &string_offsets.keys {
            string_table.write_u32(offset as u32)?;
        }
        let mut hasher = DefaultHasher::new();
        [&info, &strings].iter().for_each(|contents| hasher.write(contents.bytes.slice()));
        let dwo_id = hasher.finish();
        rewrite_root(&mut info, is_standard, has_line_table, dwo_id)?;
        let dwo_sections = vec![
            (DebugInfo, info),
            (DebugAbbrev, abbreviations::convert_forms(context, &abbreviations, is_standard)?),
            (DebugStr, strings),
            (DebugStrOffsets, string_table),
            (DebugLoc, gnu_locations),
            (
                DebugLocLists,
                self.convert_lists(
                    locations,
                    &location_offsets.keys,
                    gimli::DW_LLE_startx_length.0,
                )?,
            ),
            (
                DebugRngLists,
                self.convert_lists(ranges, &range_offsets.keys, gimli::DW_RLE_base_addressx.0)?,
            ),
        ];
        Ok((SectionList(dwo_sections), dwo_id))
    }

    /// Replaces the address at `relocation` by its index, and a `DW_OP_addr` by its indexed form.
    fn replace_address(
        &mut self,
        out: &mut SectionData,
        relocation: Relocation,
    ) -> Result<(), DwarfError> {
        let Relocation { offset, target: RelocationTarget::Symbol(number), addend, .. } =
            relocation
        else {
            return Ok(());
        };
        let target = AddressTarget::from_number(number);
        if target.is_operand {
            let operation = match self.encoding.version {
                // gdb 13 lacks `DW_OP_constx`.
                _ if target.modifier != RelocationSpecifier::NONE => gimli::DW_OP_GNU_const_index,
                5.. => gimli::DW_OP_addrx,
                _ => gimli::DW_OP_GNU_addr_index,
            };
            out.write_u8_at(offset - 1, operation.0)?;
        }
        write_index_at(out, offset, self.addresses.get_index((number, addend)))
    }
}

/// Overwrites the 4 bytes at `offset` with `index` as a padded ULEB128.
fn write_index_at(out: &mut SectionData, offset: usize, index: usize) -> Result<(), DwarfError> {
    if index >= 1 << 28 {
        return Err(DwarfError::unsupported("split DWARF with more than 2^28 entries in a table"));
    }
    Ok(out.write_at(offset, &encode_leb128(index as i64, false, 4))?)
}

/// Stores `dwo_id`, which DWARF 5 has in the header and GNU's encoding as the root's first attribute.
/// Drops the root's `DW_AT_stmt_list`, whose bytes pad the index of the `.dwo` file's name.
fn rewrite_root(
    info: &mut SectionData,
    is_standard: bool,
    has_line_table: bool,
    dwo_id: u64,
) -> gimli::write::Result<()> {
    const UNIT_TYPE_OFFSET: usize = 6;
    let root_offset = if is_standard { HEADER_SIZE } else { HEADER_SIZE - 1 };
    if is_standard {
        let abbreviation_code = info.bytes.slice()[root_offset];
        info.write_u8_at(UNIT_TYPE_OFFSET, gimli::DW_UT_split_compile.0)?;
        info.write_u64_at(root_offset, dwo_id)?;
        info.write_u8_at(root_offset + 8, abbreviation_code)?;
    } else {
        info.write_u64_at(root_offset + 1, dwo_id)?;
    }
    // That name is the unit's first string.
    info.write_at(root_offset + 9, &encode_leb128(0, false, if has_line_table { 8 } else { 4 }))
}
