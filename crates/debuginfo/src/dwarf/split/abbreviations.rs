//! Rewrites an abbreviation table to the indexed forms of a split unit.

use gimli::write::Writer;
use gimli::{DwAt, DwForm};
use halfword_codegen::context::ModuleContext;

use crate::dwarf::sections::SectionData;
use crate::error::DwarfError;

/// The converted copy of `table`. `is_standard` selects DWARF 5's forms instead of GNU's.
pub(super) fn convert_forms(
    context: &ModuleContext,
    table: &SectionData,
    is_standard: bool,
) -> Result<SectionData, DwarfError> {
    let mut out = SectionData::new(context);
    // The flag for children is one byte, 0 or 1, so the whole table is a sequence of LEB128s.
    let mut fields = table.bytes.slice().split_inclusive(|byte| byte & 0x80 == 0);
    let mut read_field = || fields.next().unwrap_or(&[0]);
    let decode = |field: &[u8]| {
        field.iter().rev().fold(0, |value, byte| value << 7 | u16::from(byte & 0x7f))
    };
    while let code = read_field()
        && code != [0]
    {
        out.write(&[code, read_field(), read_field()].concat())?;
        while let (name, form) = (DwAt(decode(read_field())), DwForm(decode(read_field())))
            && name.0 != 0
        {
            if let Some(form) = get_split_form(name, form, is_standard) {
                out.write_uleb128(name.0.into())?;
                out.write_uleb128(form.0.into())?;
            }
            if form == gimli::DW_FORM_implicit_const {
                out.write(read_field())?;
            }
        }
        out.write(&[0, 0])?;
    }
    out.write_u8(0)?;
    Ok(out)
}

/// `None` for an attribute that a split unit does not have.
fn get_split_form(name: DwAt, form: DwForm, is_standard: bool) -> Option<DwForm> {
    Some(match (name, form, is_standard) {
        (gimli::DW_AT_stmt_list, ..) | (gimli::DW_AT_GNU_dwo_id, _, true) => return None,
        (_, gimli::DW_FORM_addr, true) => gimli::DW_FORM_addrx,
        (_, gimli::DW_FORM_addr, false) => gimli::DW_FORM_GNU_addr_index,
        (_, gimli::DW_FORM_strp, true) => gimli::DW_FORM_strx,
        (_, gimli::DW_FORM_strp, false) => gimli::DW_FORM_GNU_str_index,
        (gimli::DW_AT_ranges, gimli::DW_FORM_sec_offset, true) => gimli::DW_FORM_rnglistx,
        (_, gimli::DW_FORM_sec_offset, true) => gimli::DW_FORM_loclistx,
        _ => form,
    })
}
