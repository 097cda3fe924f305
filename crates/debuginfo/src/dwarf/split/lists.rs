//! Converts the lists of a split unit. A range list has a base address and offset pairs, and a
//! location list has a start address and a length in each entry.

use gimli::Endianity;
use gimli::write::{Location, LocationList, RelocationTarget, Writer};
use halfword_mc::SymbolId;
use rustc_hash::FxHashMap;

use super::{AddressTarget, HEADER_SIZE, SectionData, SplitUnitConverter};
use crate::error::DwarfError;
use crate::expression::create_address;

/// `list`, whose base address is `start`, without offset pairs. GNU's encoding has none, and gdb 13
/// ignores their base address in a `.dwo` file.
pub fn remove_base_address(list: LocationList, start: SymbolId) -> LocationList {
    let entries = list.0.into_iter().filter_map(|entry| match entry {
        Location::OffsetPair { begin, end, data } => Some(Location::StartLength {
            begin: create_address(start, begin as i64),
            length: end - begin,
            data,
        }),
        _ => None,
    });
    LocationList(entries.collect())
}

impl SplitUnitConverter<'_> {
    /// Converts a DWARF 5 table, and gives it an offset array for the lists at `list_offsets`.
    /// Each entry that has an address gets the kind `indexed_kind`.
    pub(super) fn convert_lists(
        &mut self,
        mut lists: SectionData,
        list_offsets: &[i64],
        indexed_kind: u8,
    ) -> Result<SectionData, DwarfError> {
        let mut out = SectionData::new(self.context);
        if list_offsets.is_empty() {
            return Ok(out);
        }
        for relocation in std::mem::take(&mut lists.relocations) {
            if let RelocationTarget::Symbol(number) = relocation.target
                && !AddressTarget::from_number(number).is_operand
            {
                lists.write_u8_at(relocation.offset - 1, indexed_kind)?;
            }
            self.replace_address(&mut lists, relocation)?;
        }
        let (header, entries) = lists.bytes.slice().split_at(HEADER_SIZE);
        let array_size = 4 * list_offsets.len();
        out.write_u32((HEADER_SIZE - 4 + array_size + entries.len()) as u32)?;
        out.write(&header[4..8])?;
        out.write_u32(list_offsets.len() as u32)?;
        for &offset in list_offsets {
            out.write_u32((array_size + offset as usize - HEADER_SIZE) as u32)?;
        }
        out.write(entries)?;
        Ok(out)
    }

    /// Converts `.debug_loc`, and maps the old offset of each list to its new one.
    pub(super) fn convert_gnu_locations(
        &mut self,
        mut lists: SectionData,
    ) -> Result<(SectionData, FxHashMap<i64, i64>), DwarfError> {
        let mut bounds = FxHashMap::default();
        for relocation in std::mem::take(&mut lists.relocations) {
            match relocation.target {
                RelocationTarget::Symbol(number)
                    if !AddressTarget::from_number(number).is_operand =>
                {
                    bounds.insert(relocation.offset, (number, relocation.addend));
                }
                _ => self.replace_address(&mut lists, relocation)?,
            }
        }
        let (mut out, mut new_offsets) = (SectionData::new(self.context), FxHashMap::default());
        let (bytes, endian) = (lists.bytes.slice(), lists.endian());
        let mut offset = 0;
        new_offsets.insert(0, 0);
        while offset < bytes.len() {
            let range = bounds.get(&offset).zip(bounds.get(&(offset + 4)));
            offset += 8;
            let Some((&start, &end)) = range else {
                out.write_u8(gimli::DW_LLE_end_of_list.0)?;
                new_offsets.insert(offset as i64, out.len() as i64);
                continue;
            };
            out.write_u8(gimli::DW_LLE_startx_length.0)?;
            out.write_uleb128(self.addresses.get_index(start) as u64)?;
            out.write_u32((end.1 - start.1) as u32)?;
            let expression_size = 2 + usize::from(endian.read_u16(&bytes[offset..]));
            out.write(&bytes[offset..][..expression_size])?;
            offset += expression_size;
        }
        Ok((out, new_offsets))
    }
}
