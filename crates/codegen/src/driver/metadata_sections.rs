//! The non-allocated sections that describe an object to linkers and other tools.

use halfword_ir::{GlobalKind, UnnamedAddr};
use halfword_mc::{
    EncodedFragment, Object, RelocatableValue, Section, SectionFlags, SectionId, SectionType,
    SymbolId, SymbolInfo, encode_leb128,
};
use rustc_hash::FxHashMap;

use super::EmittedFunction;
use crate::Error;
use crate::context::ModuleContext;

const LINKER_OPTIONS: SectionType = SectionType(0x6fff_4c01);
const DEPENDENT_LIBRARIES: SectionType = SectionType(0x6fff_4c04);

/// Adds the sections for the module's named metadata, and the address-significance table.
pub(super) fn add_sections(context: &ModuleContext, object: &mut Object) -> Result<(), Error> {
    let module = context.module;
    let create_table = |name: &str, ty| Section {
        entry_size: 1,
        ..Section::new(name, ty, SectionFlags::MERGE | SectionFlags::STRINGS)
    };
    let options = Section::new(".linker-options", LINKER_OPTIONS, SectionFlags::EXCLUDE);
    for (header, prefix, strings) in [
        (options, "", &module.linker_options),
        (create_table(".deplibs", DEPENDENT_LIBRARIES), "", &module.dependent_libraries),
        (create_table(".GCC.command.line", SectionType::PROGBITS), "\0", &module.command_lines),
    ] {
        if !strings.is_empty() {
            let terminated = strings.iter().flat_map(|string| string.iter().copied().chain([0]));
            let bytes = Vec::from_iter(prefix.bytes().chain(terminated));
            let (section, size) = (object.get_or_add_section(header), bytes.len() as u64);
            object.append_fragment(section, 1, EncodedFragment::from_data(bytes, size)?)?;
        }
    }
    if context.options.object.has_address_significance_table {
        object.set_significant_symbols(list_significant_symbols(context));
    }
    Ok(())
}

/// The globals whose addresses the module may compare. Unlike llc's list, it includes definitions
/// that the module does not use, which an optimiser marks `local_unnamed_addr` anyway.
fn list_significant_symbols(context: &ModuleContext) -> Vec<SymbolId> {
    let significant = context.module.globals.iter().filter(|(_, global)| {
        global.unnamed_addr == UnnamedAddr::No
            && global.tls.is_none()
            && !matches!(global.kind, GlobalKind::Label { .. })
    });
    significant.map(|(id, _)| context.symbol(id)).collect()
}

/// The entries of `.stack_sizes`, which has one section for each section of code.
#[derive(Default)]
pub(super) struct StackSizes {
    headers: FxHashMap<SectionId, Section>,
    entry_count: usize,
}

impl StackSizes {
    /// Adds the entry for `function`, which the caller appends to `section` next, aligned to `align`.
    /// A function with a dynamic frame has no entry.
    pub fn add_entry(
        &mut self,
        context: &ModuleContext,
        object: &mut Object,
        (section, align): (SectionId, u32),
        function: &EmittedFunction,
    ) -> Result<(), Error> {
        if !context.options.object.has_stack_sizes || function.stack_usage.is_dynamic {
            return Ok(());
        }
        // The function's own symbol may have low address bits set.
        let start = context.names.intern(format!(".Lstack_size{}", self.entry_count).as_bytes());
        self.entry_count += 1;
        let (align, empty) = (
            align.max(function.fragment.get_alignment()),
            EncodedFragment::from_data(Vec::new(), 0)?,
        );
        object.define_symbol(start, SymbolInfo::default(), section, align, empty)?;

        let header = self.headers.entry(section).or_insert_with(|| Section {
            group: object.get_header(section).group,
            linked_to: Some(start),
            ..Section::from_standard_name(".stack_sizes")
        });
        let address_size = context.module.types.layout().pointer_bits / 8;
        let mut bytes = vec![0; address_size as usize];
        bytes.extend(encode_leb128(function.stack_usage.size.into(), false, 1));
        let size = bytes.len() as u64;
        let mut entry = EncodedFragment::from_data(bytes, size)?;
        entry.add_data_fixup(0, address_size as u8, RelocatableValue::address(start))?;
        let table = object.get_or_add_section(header.clone());
        Ok(object.append_fragment(table, 1, entry)?)
    }
}
