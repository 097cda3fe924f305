//! Chooses the section and the alignment of each function and variable.
//!
//! Names follow the conventions that linker scripts rely on. A section's flags depend on its
//! contents and not on its name: a function in `.data.ramfunc` is executable.

use cranelift_entity::EntityRef;
use halfword_ir::{
    AggregateKind, Align, ComdatId, DataReloc, FunctionFlags, Global, GlobalId, Initializer,
    Linkage, Type, Types, UnnamedAddr, Variable,
};
use halfword_mc::{Section, SectionFlags, SectionGroup, SectionType, SymbolId};

use super::ModuleContext;
use crate::opt_level::get_opt_level;

/// Sections that only tools read: coverage mappings and embedded bitcode.
const NON_ALLOCATED_SECTIONS: [&[u8]; 6] = [
    b"__llvm_covmap",
    b"__llvm_covfun",
    b"__llvm_covdata",
    b"__llvm_covnames",
    b".llvmbc",
    b".llvmcmd",
];

/// LLVM's section types for offloading images and for the bitcode of a fat LTO object.
const LLVM_SECTION_TYPES: [(&[u8], SectionType); 2] =
    [(b".llvm.offloading", SectionType(0x6fff_4c0b)), (b".llvm.lto", SectionType(0x6fff_4c0c))];

/// The kind of section that a global requires.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SectionKind {
    Code,
    /// Rarely executed code, which linkers group separately.
    ColdCode,
    ReadOnly,
    /// A string that the linker may merge with equal ones, or with the tail of a longer one.
    MergeableString {
        char_size: u32,
        align: Align,
    },
    /// A constant that the linker may merge with equal ones.
    MergeableConstant {
        size: u32,
    },
    /// Read-only once the loader has applied its relocations (RELRO).
    ReadOnlyAfterRelocation,
    Data,
    Bss,
    ThreadData,
    ThreadBss,
}

impl SectionKind {
    pub fn for_function(context: &ModuleContext, id: GlobalId) -> Self {
        let decl = context.module.globals[id].as_function();
        let flags = decl.map(|decl| decl.attributes.flags).unwrap_or_default();
        let is_cold = flags.contains(FunctionFlags::COLD)
            && get_opt_level(context.options.level, flags).optimizes();
        if is_cold { SectionKind::ColdCode } else { SectionKind::Code }
    }

    pub fn for_variable(
        context: &ModuleContext,
        global: &Global,
        variable: &Variable,
        data: &Initializer,
    ) -> Self {
        let is_zeros = !variable.constant
            && (global.linkage == Linkage::Common || !context.options.object.keeps_zeros_in_data)
            && global.section.is_none()
            && data.relocs.is_empty()
            && data.bytes.iter().all(|&byte| byte == 0);
        let needs_loader = |reloc: &DataReloc| match reloc.relative_to {
            Some(base) => !context.is_image_local(base) || !context.is_image_local(reloc.target),
            None => true,
        };
        if global.tls.is_some() {
            if is_zeros { SectionKind::ThreadBss } else { SectionKind::ThreadData }
        } else if !variable.constant {
            if is_zeros { SectionKind::Bss } else { SectionKind::Data }
        } else if context.is_position_independent() && data.relocs.iter().any(needs_loader) {
            SectionKind::ReadOnlyAfterRelocation
        } else if data.relocs.is_empty() && global.unnamed_addr == UnnamedAddr::Everywhere {
            let types = &context.module.types;
            SectionKind::for_mergeable(
                types,
                variable.ty,
                data,
                get_variable_alignment(types, global, variable),
            )
        } else {
            SectionKind::ReadOnly
        }
    }

    fn for_mergeable(types: &Types, ty: Type, data: &Initializer, align: Align) -> Self {
        if let Some(Type::Int(bits @ (8 | 16 | 32))) = get_element_type(types, ty)
            && is_string(data, u32::from(bits / 8))
        {
            SectionKind::MergeableString { char_size: u32::from(bits / 8), align }
        } else if matches!(data.size, 4 | 8 | 16 | 32) && align.bytes() <= data.size {
            SectionKind::MergeableConstant { size: data.size }
        } else {
            SectionKind::ReadOnly
        }
    }

    /// The default section that all globals of this kind share.
    fn get_shared_section(self) -> Section {
        let mergeable = |name: String, flags, entry_size| {
            let flags = SectionFlags::ALLOC | SectionFlags::MERGE | flags;
            Section { entry_size, ..Section::new(name, SectionType::PROGBITS, flags) }
        };
        match self {
            SectionKind::Code => Section::from_standard_name(".text"),
            SectionKind::ColdCode => Section::from_standard_name(".text.unlikely."),
            SectionKind::ReadOnly => Section::from_standard_name(".rodata"),
            SectionKind::MergeableString { char_size, align } => {
                let name = format!(".rodata.str{char_size}.{}", align.bytes());
                mergeable(name, SectionFlags::STRINGS, char_size)
            }
            SectionKind::MergeableConstant { size } => {
                mergeable(format!(".rodata.cst{size}"), SectionFlags::empty(), size)
            }
            SectionKind::ReadOnlyAfterRelocation => Section::from_standard_name(".data.rel.ro"),
            SectionKind::Data => Section::from_standard_name(".data"),
            SectionKind::Bss => Section::from_standard_name(".bss"),
            SectionKind::ThreadData => Section::from_standard_name(".tdata"),
            SectionKind::ThreadBss => Section::from_standard_name(".tbss"),
        }
    }

    /// The attribute by which `#pragma clang section` redirects a variable of this kind.
    fn get_pragma_attribute(self) -> Option<&'static str> {
        match self {
            SectionKind::ReadOnly
            | SectionKind::MergeableString { .. }
            | SectionKind::MergeableConstant { .. } => Some("rodata-section"),
            SectionKind::ReadOnlyAfterRelocation => Some("relro-section"),
            SectionKind::Data => Some("data-section"),
            SectionKind::Bss => Some("bss-section"),
            SectionKind::Code
            | SectionKind::ColdCode
            | SectionKind::ThreadData
            | SectionKind::ThreadBss => None,
        }
    }
}

/// Whether the last character is zero and no other is.
fn is_string(data: &Initializer, char_size: u32) -> bool {
    let is_character = |bytes: &&[u8]| bytes.iter().any(|&byte| byte != 0);
    let length = data.bytes.chunks(char_size as usize).take_while(is_character).count();
    (length as u64 + 1) * u64::from(char_size) == u64::from(data.size)
}

fn get_element_type(types: &Types, ty: Type) -> Option<Type> {
    let Type::Aggregate(id) = ty else { return None };
    match types.get_aggregate(id).kind {
        AggregateKind::Array { element, .. } => Some(element),
        AggregateKind::Struct { .. } => None,
    }
}

/// The name that a `section` attribute or `#pragma clang section` gives to a global's section.
pub(crate) fn get_explicit_section_name<'a>(
    context: &ModuleContext<'a>,
    id: GlobalId,
    kind: SectionKind,
) -> Option<&'a [u8]> {
    let global = &context.module.globals[id];
    let by_pragma = || match global.as_function() {
        Some(decl) => decl.attributes.get("implicit-section-name"),
        None => global.as_variable()?.attributes.as_ref()?.get(kind.get_pragma_attribute()?),
    };
    global.section.as_deref().or_else(|| by_pragma().map(str::as_bytes))
}

/// The section for a global that this object defines.
pub(crate) fn get_section(context: &ModuleContext, id: GlobalId, kind: SectionKind) -> Section {
    let global = &context.module.globals[id];
    let mut section = match get_explicit_section_name(context, id, kind) {
        Some(name) => get_named_section(name, kind, global.is_excluded),
        None => get_default_section(context, id, kind),
    };
    section.flags.set(SectionFlags::RETAIN, global.retain);
    section.group = global.comdat.map(|comdat| get_section_group(context, comdat));
    if let Some(target) = global.associated {
        let target = target.map(|target| context.resolve_alias(target)).filter(|&target| {
            let target = &context.module.globals[target];
            target.is_defined() && target.linkage != Linkage::Common
        });
        section.linked_to = target.map(|target| context.symbol(target));
        if target.is_none() {
            section.flags |= SectionFlags::LINK_ORDER;
            section.unique = Some(get_unique_id(context.symbol(id)));
        }
    }
    section
}

/// A section ID that is specific to `symbol`, and above those that assembly text is likely to use.
fn get_unique_id(symbol: SymbolId) -> u32 {
    !(symbol.index() as u32)
}

pub(crate) fn get_function_section(context: &ModuleContext, id: GlobalId) -> Section {
    get_section(context, id, SectionKind::for_function(context, id))
}

/// Returns `None` unless `id` is a variable with an initialiser.
pub(crate) fn get_variable_section(context: &ModuleContext, id: GlobalId) -> Option<Section> {
    let global = &context.module.globals[id];
    let variable = global.as_variable()?;
    let kind = SectionKind::for_variable(context, global, variable, variable.initializer.as_ref()?);
    Some(get_section(context, id, kind))
}

/// The section of `callers` if they have only one, otherwise a default section in their group.
pub(crate) fn choose_outlined_section(
    context: &ModuleContext,
    symbol: SymbolId,
    callers: &[GlobalId],
) -> Section {
    let first = get_function_section(context, callers[0]);
    if callers[1..].iter().all(|&id| get_function_section(context, id) == first) {
        return first;
    }
    let mut section = SectionKind::Code.get_shared_section();
    if context.options.function_sections || first.group.is_some() {
        make_unique(context, &mut section, symbol);
    }
    Section { group: first.group, ..section }
}

fn get_section_group(context: &ModuleContext, comdat: ComdatId) -> SectionGroup {
    let comdat = &context.module.comdats[comdat];
    SectionGroup { signature: context.names.intern(&comdat.name), comdat: comdat.deduplicate }
}

fn make_unique(context: &ModuleContext, section: &mut Section, symbol: SymbolId) {
    if context.options.object.omits_section_suffixes {
        section.unique = Some(get_unique_id(symbol));
        return;
    }
    let stem = section.name.strip_suffix(b".").unwrap_or(&section.name);
    section.name = [stem, b".", context.names.get_name(symbol)].concat();
}

fn get_default_section(context: &ModuleContext, id: GlobalId, kind: SectionKind) -> Section {
    let global = &context.module.globals[id];
    let mut section = kind.get_shared_section();
    let is_unique_requested = match kind {
        SectionKind::Code | SectionKind::ColdCode => context.options.function_sections,
        SectionKind::MergeableString { .. } | SectionKind::MergeableConstant { .. } => false,
        _ => context.options.data_sections,
    };
    if is_unique_requested
        || global.retain
        || global.comdat.is_some()
        || global.associated.is_some()
    {
        make_unique(context, &mut section, context.symbol(id));
    }
    section
}

/// The section for an explicit `name`. It is never mergeable, since any global may be added to it.
fn get_named_section(name: &[u8], kind: SectionKind, is_excluded: bool) -> Section {
    let (implied, needed) = (Section::from_standard_name(name), kind.get_shared_section());
    let ty = if implied.ty == SectionType::PROGBITS { needed.ty } else { implied.ty };
    let mut flags = needed.flags - SectionFlags::MERGE - SectionFlags::STRINGS;
    if implied.ty == SectionType::NOBITS || implied.flags.contains(SectionFlags::TLS) {
        flags |= implied.flags;
    } else if NON_ALLOCATED_SECTIONS.contains(&name) {
        flags = SectionFlags::empty();
    } else if is_excluded {
        flags = SectionFlags::EXCLUDE;
    }
    let llvm_type = LLVM_SECTION_TYPES
        .iter()
        .find(|(family, _)| matches!(name.strip_prefix(*family), Some([] | [b'.', ..])));
    Section::new(name, llvm_type.map_or(ty, |entry| entry.1), flags)
}

/// The minimum alignment that code may have assumed for a variable that this object defines.
pub(crate) fn get_variable_alignment(types: &Types, global: &Global, variable: &Variable) -> Align {
    match global.align {
        // Named sections are often read as arrays, which padding would break.
        Some(align) if global.section.is_some() => align,
        Some(align) => align.max(types.get_abi_align(variable.ty)),
        None => get_preferred_alignment(types, variable.ty),
    }
}

/// The alignment that LLVM's optimiser assumes for a definition without an explicit one.
fn get_preferred_alignment(types: &Types, ty: Type) -> Align {
    const MAX_UNPADDED_SIZE: u64 = 16;
    let innermost =
        std::iter::successors(Some(ty), |&ty| get_element_type(types, ty)).last().unwrap_or(ty);
    let bytes = match innermost {
        _ if types.get_alloc_size(ty) > MAX_UNPADDED_SIZE => MAX_UNPADDED_SIZE,
        Type::Aggregate(_) => u64::from(types.layout().pointer_bits / 8),
        Type::Vector { .. } => types.get_alloc_size(innermost).next_power_of_two(),
        _ => 1,
    };
    types.get_abi_align(ty).max(Align::new(bytes).unwrap_or(Align::BYTE))
}
