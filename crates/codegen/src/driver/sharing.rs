//! Decides which functions or variables may share code or storage.
//!
//! A linker script may move any input section anywhere. So outlining and merging never make one
//! input section depend on another, unless the options allow it. Even then a section that the
//! program names shares only with itself, and a section group only with its own members.

use halfword_ir::GlobalId;
use halfword_mc::{Section, SectionGroup};
use rustc_hash::FxHashMap;

use crate::StressMode;
use crate::context::ModuleContext;
use crate::context::sections::{
    SectionKind, get_explicit_section_name, get_function_section, get_section,
};

/// Two functions, or two variables, may share only if their scopes are equal.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum SharingScope {
    /// One input section.
    Section(Section),
    /// All sections with default names that are in this section group, or in none.
    Group(Option<SectionGroup>),
    /// The functions of one input section in the [partition](RangePartitioner) that starts with
    /// this one.
    Partition(GlobalId),
}

impl SharingScope {
    pub fn for_global(context: &ModuleContext, id: GlobalId, section_kind: SectionKind) -> Self {
        let section = get_section(context, id, section_kind);
        let shares_across_sections = match section_kind {
            SectionKind::Code | SectionKind::ColdCode => {
                context.options.shares_code_across_sections
            }
            _ => context.options.shares_data_across_sections,
        };
        let is_explicit = get_explicit_section_name(context, id, section_kind).is_some();
        if shares_across_sections && !is_explicit && section.linked_to.is_none() {
            SharingScope::Group(section.group)
        } else {
            SharingScope::Section(section)
        }
    }

    pub fn for_function(context: &ModuleContext, id: GlobalId) -> Self {
        SharingScope::for_global(context, id, SectionKind::for_function(context, id))
    }
}

/// Divides the functions of each input section into runs that are short enough for every member to
/// reach the outlined functions that follow the run.
pub(super) struct RangePartitioner<'a> {
    context: &'a ModuleContext<'a>,
    max_bytes: u64,
    /// The first function and the size so far of the last partition of each section.
    open_partitions: FxHashMap<Section, (GlobalId, u64)>,
}

impl<'a> RangePartitioner<'a> {
    /// `call_range` is the range of a call in bytes.
    pub fn new(context: &'a ModuleContext<'a>, call_range: u32) -> Self {
        // Outlining shrinks a partition by estimate only, so half of the range is a margin. Under
        // stress, outlining makes it up to four times as large.
        let divisor = if context.options.is_stress_enabled(StressMode::Outlining) { 8 } else { 2 };
        let max_bytes = u64::from(call_range / divisor);
        RangePartitioner { context, max_bytes, open_partitions: FxHashMap::default() }
    }

    /// Adds the function `id`, the next in module order, whose code has `code_bytes`. Returns its
    /// scope, or `None` if it is too large for any partition.
    pub fn add_function(&mut self, id: GlobalId, code_bytes: u32) -> Option<SharingScope> {
        let module = self.context.module;
        let global = &module.globals[id];
        // A type hash precedes the function, and both may be padded to its alignment.
        let has_type_hash = global.as_function().is_some_and(|decl| decl.type_hash.is_some());
        let hash_bytes = if has_type_hash { module.get_type_hash_distance() } else { 0 };
        let padding_bytes = 2 * u64::from(global.align.map_or(0, |align| align.bytes()));
        let bytes = u64::from(code_bytes) + u64::from(hash_bytes) + padding_bytes;

        let section = get_function_section(self.context, id);
        let (first, size) = self.open_partitions.entry(section).or_insert((id, 0));
        *size += bytes;
        if *size > self.max_bytes {
            (*first, *size) = (id, bytes);
        }
        (bytes <= self.max_bytes).then_some(SharingScope::Partition(*first))
    }
}
