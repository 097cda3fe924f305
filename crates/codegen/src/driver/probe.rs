//! The placement probe: a copy of the object, with marker symbols that show where a linker puts each
//! input section that takes part in sharing across sections.
//!
//! A *set* is an outlined function and its callers, a function and a duplicate that became its
//! alias, or a block of merged variables. Its *host* is the definition that the others depend on.
//! The input section of a merged function or variable is missing from the object, so the probe has
//! a one-byte section of the same name instead; an empty one could be removed with its output
//! section. Only the probe has markers and these sections, never the object.
//!
//! A marker is a local symbol named `__halfword_marker.VERSION.MODULE.KIND.SET.ROLE.INDEX`.

use std::hash::BuildHasher;

use halfword_ir::GlobalId;
use halfword_mc::{EncodedFragment, Object, Section, SectionFlags, SymbolId, SymbolInfo};
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::module_passes::OutlinedDefinition;
use crate::Error;
use crate::context::ModuleContext;
use crate::context::sections::{get_function_section, get_variable_section};

const MARKER_PREFIX: &str = "__halfword_marker";
/// Must change whenever the syntax or the semantics of marker names change.
const FORMAT_VERSION: u32 = 1;

/// What the members of a set share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SharingKind {
    Code,
    Data,
}

/// What the address of a marker identifies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MarkerRole {
    /// The shared definition. Garbage collection may remove it.
    Host,
    /// A caller of an outlined function. Garbage collection may remove it.
    Caller,
    /// The input section of a merged function or variable. It has `SHF_GNU_RETAIN`.
    Merged,
    /// The same without that flag. If the image has it, the linker script keeps the section.
    Kept,
}

const KIND_NAMES: [(&str, SharingKind); 2] =
    [("code", SharingKind::Code), ("data", SharingKind::Data)];
const ROLE_NAMES: [(&str, MarkerRole); 4] = [
    ("host", MarkerRole::Host),
    ("caller", MarkerRole::Caller),
    ("merged", MarkerRole::Merged),
    ("kept", MarkerRole::Kept),
];

/// Identifies a set among all the objects of a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SharingSetId {
    module_hash: u64,
    pub kind: SharingKind,
    index: usize,
}

/// The fields of a marker's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PlacementMarker {
    pub set: SharingSetId,
    pub role: MarkerRole,
    index: usize,
}

impl PlacementMarker {
    /// Returns `None` for any other symbol, including a marker of another format version.
    pub fn parse_name(name: &[u8]) -> Option<Self> {
        let fields = str::from_utf8(name.strip_prefix(MARKER_PREFIX.as_bytes())?).ok()?;
        let ["", version, module_hash, kind, set_index, role, index] =
            Vec::from_iter(fields.split('.'))[..]
        else {
            return None;
        };
        let set = SharingSetId {
            module_hash: u64::from_str_radix(module_hash, 16).ok()?,
            kind: KIND_NAMES.iter().find(|entry| entry.0 == kind)?.1,
            index: set_index.parse().ok()?,
        };
        let role = ROLE_NAMES.iter().find(|entry| entry.0 == role)?.1;
        let marker = PlacementMarker { set, role, index: index.parse().ok()? };
        (version.parse() == Ok(FORMAT_VERSION)).then_some(marker)
    }

    fn format_name(self) -> String {
        let PlacementMarker { set, role, index } = self;
        let (kind, role) = (KIND_NAMES[set.kind as usize].0, ROLE_NAMES[role as usize].0);
        let (module_hash, set_index) = (set.module_hash, set.index);
        format!(
            "{MARKER_PREFIX}.{FORMAT_VERSION}.{module_hash:x}.{kind}.{set_index}.{role}.{index}"
        )
    }
}

/// Definitions of different input sections that share `host`.
pub(super) struct SharingSet {
    kind: SharingKind,
    host: SymbolId,
    /// One caller from each input section.
    callers: Vec<SymbolId>,
    /// The input sections of the definitions that were merged into the section of `host`.
    merged_sections: Vec<Section>,
}

/// The sets that span input sections. `duplicates` pairs each merged function with its host.
pub(super) fn find_sharing_sets(
    context: &ModuleContext,
    outlined_functions: &[OutlinedDefinition],
    duplicates: &[(GlobalId, GlobalId)],
) -> Vec<SharingSet> {
    let mut sets = Vec::new();
    for OutlinedDefinition { section, function, .. } in outlined_functions {
        let mut sections = FxHashSet::from_iter([section.clone()]);
        let callers = function.callers.iter().copied();
        let callers = callers.filter(|&id| sections.insert(get_function_section(context, id)));
        sets.push(SharingSet {
            kind: SharingKind::Code,
            host: function.symbol,
            callers: callers.map(|id| context.symbol(id)).collect(),
            merged_sections: Vec::new(),
        });
    }
    let mut add_merged = |kind, host, host_section, mut merged_sections: Vec<Section>| {
        merged_sections.retain(|section| *section != host_section);
        let host = context.symbol(host);
        sets.push(SharingSet { kind, host, callers: Vec::new(), merged_sections });
    };
    for &(duplicate, host) in duplicates {
        let sections = vec![get_function_section(context, duplicate)];
        add_merged(SharingKind::Code, host, get_function_section(context, host), sections);
    }
    for block in &context.merged_globals.blocks {
        let mut sections = block.iter().filter_map(|&id| get_variable_section(context, id));
        if let Some(host_section) = sections.next() {
            add_merged(SharingKind::Data, block[0], host_section, sections.collect());
        }
    }
    sets.retain(|set| !(set.callers.is_empty() && set.merged_sections.is_empty()));
    sets
}

/// Turns a copy of the object into the probe.
pub(super) fn add_markers(
    context: &ModuleContext,
    sets: &[SharingSet],
    object: &mut Object,
) -> Result<(), Error> {
    let module_hash = FxBuildHasher.hash_one(&context.module.source_name);
    for (index, set) in sets.iter().enumerate() {
        let id = SharingSetId { module_hash, kind: set.kind, index };
        let intern_marker = |role, index| {
            context.names.intern(PlacementMarker { set: id, role, index }.format_name().as_bytes())
        };
        let info = SymbolInfo::default();
        object.define_alias(intern_marker(MarkerRole::Host, 0), info, set.host, 0)?;
        for (index, &caller) in set.callers.iter().enumerate() {
            object.define_alias(intern_marker(MarkerRole::Caller, index), info, caller, 0)?;
        }
        for (index, section) in set.merged_sections.iter().enumerate() {
            let retained = (MarkerRole::Merged, section.flags | SectionFlags::RETAIN);
            for (role, flags) in [retained, (MarkerRole::Kept, section.flags)] {
                // `unique` separates it from any live section of the same name.
                let unique = Some(role as u32);
                let section =
                    object.get_or_add_section(Section { flags, unique, ..section.clone() });
                let contents = EncodedFragment::from_data(Vec::new(), 1)?;
                object.define_symbol(intern_marker(role, index), info, section, 1, contents)?;
            }
        }
    }
    Ok(())
}
