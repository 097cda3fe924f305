//! Adds a module's globals to its object: their symbols, contents and relocations.

use halfword_ir::{
    self as ir, Align, Global, GlobalId, GlobalKind, Initializer, Linkage, Structor, Variable,
};
use halfword_mc::{
    Binding, EncodedFragment, Object, RelocatableValue, RelocationSpecifier, Section, SectionFlags,
    SectionGroup, SectionId, SymbolInfo, SymbolKind, Visibility,
};

use super::EmittedFunction;
use super::metadata_sections::StackSizes;
use super::module_passes::OutlinedDefinition;
use crate::context::ModuleContext;
use crate::context::sections::{
    SectionKind, get_function_section, get_section, get_variable_alignment,
};
use crate::outline::OutlinedFunction;
use crate::{Error, Failure};

/// The priority of a constructor or destructor that states none.
const DEFAULT_PRIORITY: u32 = 65535;

/// Declares the globals that other objects define.
pub(super) fn declare_globals(context: &ModuleContext, object: &mut Object) {
    for (id, global) in context.module.globals.iter().filter(|(_, global)| !global.is_defined()) {
        object.declare_symbol(context.symbol(id), get_symbol_info(global));
    }
}

/// Defines `functions` and `outlined_functions`, and then every other global.
pub(super) fn define_globals<E>(
    context: &ModuleContext,
    functions: Vec<(GlobalId, EmittedFunction)>,
    mut outlined_functions: Vec<OutlinedDefinition>,
    object: &mut Object,
) -> Result<(), Failure<E>> {
    let mut stack_sizes = StackSizes::default();
    outlined_functions
        .sort_by_key(|outlined| (outlined.predecessor.is_none(), outlined.predecessor));
    let mut outlined_functions = outlined_functions.into_iter().peekable();
    for (id, code) in functions {
        define_function(context, id, code, &mut stack_sizes, object)
            .map_err(|error| Failure::in_global(id, error))?;
        while let Some(outlined) = outlined_functions.next_if(|next| next.predecessor == Some(id)) {
            define_outlined_function(context, outlined, &mut stack_sizes, object)
                .map_err(Failure::in_module)?;
        }
    }
    for outlined in outlined_functions {
        define_outlined_function(context, outlined, &mut stack_sizes, object)
            .map_err(Failure::in_module)?;
    }
    let defined = context.module.globals.iter().filter(|(_, global)| global.is_defined());
    let (associated, independent): (Vec<_>, Vec<_>) = defined
        .filter(|&(id, _)| !context.merged_globals.contains(id))
        .partition(|(_, global)| global.associated.is_some());
    for (id, _) in independent {
        define_data_or_alias(context, id, object).map_err(|error| Failure::in_global(id, error))?;
    }
    for block in &context.merged_globals.blocks {
        define_merged_block(context, block, object)
            .map_err(|error| Failure::in_global(block[0], error))?;
    }
    // `llvm-mc` requires the symbol that a section is linked to before that section.
    for (id, _) in associated {
        define_data_or_alias(context, id, object).map_err(|error| Failure::in_global(id, error))?;
    }
    Ok(())
}

fn define_function(
    context: &ModuleContext,
    id: GlobalId,
    code: EmittedFunction,
    stack_sizes: &mut StackSizes,
    object: &mut Object,
) -> Result<(), Error> {
    let global = &context.module.globals[id];
    let mut section = get_function_section(context, id);
    section.flags |= code.section_flags;
    let section = object.get_or_add_section(section);
    let align = global.align.unwrap_or(Align::BYTE).bytes();
    if let Some(hash) = global.as_function().and_then(|decl| decl.type_hash) {
        add_type_hash(context, hash, section, align.max(code.fragment.get_alignment()), object)?;
    }
    stack_sizes.add_entry(context, object, (section, align), &code)?;
    object.define_symbol(
        context.symbol(id),
        get_symbol_info(global),
        section,
        align,
        code.fragment,
    )?;
    Ok(())
}

fn define_outlined_function(
    context: &ModuleContext,
    OutlinedDefinition { mut section, function, .. }: OutlinedDefinition,
    stack_sizes: &mut StackSizes,
    object: &mut Object,
) -> Result<(), Error> {
    let OutlinedFunction { symbol, code, .. } = function;
    section.flags |= code.section_flags;
    let section = object.get_or_add_section(section);
    stack_sizes.add_entry(context, object, (section, 1), &code)?;
    let info = SymbolInfo { kind: SymbolKind::Function, ..Default::default() };
    object.define_symbol(symbol, info, section, 1, code.fragment)?;
    Ok(())
}

/// Appends the kcfi type `hash` of the function that comes next in `section`. Padding goes before the
/// hash, so that the function has the alignment `align` without any after it.
fn add_type_hash(
    context: &ModuleContext,
    hash: u32,
    section: SectionId,
    align: u32,
    object: &mut Object,
) -> Result<(), Error> {
    let (distance, align) = (u64::from(context.module.get_type_hash_distance()), align.max(4));
    let padding = distance.next_multiple_of(align.into()) - distance;
    object.append_fragment(section, align, EncodedFragment::from_data(Vec::new(), padding)?)?;
    // A fixup is printed as an integer directive, in the target's byte order.
    let mut fragment = EncodedFragment::from_data(Vec::new(), distance)?;
    fragment.add_data_fixup(0, 4, RelocatableValue::constant(hash.into()))?;
    Ok(object.append_fragment(section, 1, fragment)?)
}

/// Defines `duplicate` as an alias of `canonical`, whose code has `size` bytes.
pub(super) fn define_duplicate_function(
    context: &ModuleContext,
    duplicate: GlobalId,
    canonical: GlobalId,
    size: u32,
    object: &mut Object,
) -> Result<(), Error> {
    let (symbol, info) =
        (context.symbol(duplicate), get_symbol_info(&context.module.globals[duplicate]));
    object.define_alias(symbol, info, context.symbol(canonical), 0)?;
    object.set_size(symbol, size);
    Ok(())
}

/// Defines the data or alias of `id`, and its local alias if it needs one.
fn define_data_or_alias(
    context: &ModuleContext,
    id: GlobalId,
    object: &mut Object,
) -> Result<(), Error> {
    let global = &context.module.globals[id];
    let (symbol, info) = (context.symbol(id), get_symbol_info(global));
    match global.kind {
        GlobalKind::Variable(ref variable @ Variable { initializer: Some(ref data), .. }) => {
            define_variable(context, id, variable, data, object)?;
        }
        GlobalKind::Alias { target, offset, ty } => {
            object.define_alias(symbol, info, context.symbol(target), offset)?;
            if let Some(size) =
                ty.and_then(|ty| context.module.types.get_alloc_size(ty).try_into().ok())
            {
                object.set_size(symbol, size);
            }
        }
        GlobalKind::IFunc { resolver } => {
            object.define_alias(symbol, info, context.symbol(resolver), 0)?;
        }
        GlobalKind::Variable(_) | GlobalKind::Function(_) | GlobalKind::Label { .. } => {}
    }
    let direct = context.get_direct_symbol(id);
    if direct != symbol {
        object.define_alias(
            direct,
            SymbolInfo { kind: info.kind, ..Default::default() },
            symbol,
            0,
        )?;
    }
    Ok(())
}

/// Defines merged variables one after another, in the section of the first.
fn define_merged_block(
    context: &ModuleContext,
    block: &[GlobalId],
    object: &mut Object,
) -> Result<(), Error> {
    let members = block.iter().filter_map(|&id| {
        let global = &context.module.globals[id];
        let variable = global.as_variable()?;
        let align = get_variable_alignment(&context.module.types, global, variable).bytes();
        let data = variable.initializer.as_ref()?;
        Some((id, data, align, SectionKind::for_variable(context, global, variable, data)))
    });
    let max_align = members.clone().map(|(_, _, align, _)| align).max().unwrap_or(1);
    for (id, data, align, section_kind) in members {
        let (global, fragment) = (
            &context.module.globals[id],
            EncodedFragment::from_data(data.bytes.clone(), data.size.into())?,
        );
        let section = object.get_or_add_section(get_section(context, block[0], section_kind));
        let align = if id == block[0] { max_align } else { align };
        object.define_symbol(
            context.symbol(id),
            get_symbol_info(global),
            section,
            align,
            fragment,
        )?;
    }
    Ok(())
}

fn define_variable(
    context: &ModuleContext,
    id: GlobalId,
    variable: &Variable,
    data: &Initializer,
    object: &mut Object,
) -> Result<(), Error> {
    let global = &context.module.globals[id];
    if global.section.as_deref() == Some(b"llvm.metadata") {
        return Ok(());
    }
    let (symbol, info) = (context.symbol(id), get_symbol_info(global));
    let align = get_variable_alignment(&context.module.types, global, variable).bytes();
    let section_kind = SectionKind::for_variable(context, global, variable, data);
    if global.linkage == Linkage::Common && section_kind == SectionKind::Bss {
        return Ok(object.define_common(symbol, info, data.size.max(1), align)?);
    }
    let mut fragment = EncodedFragment::from_data(data.bytes.clone(), data.size.into())?;
    for reloc in &data.relocs {
        let address =
            RelocatableValue::address(context.symbol(reloc.target)).offset_by(reloc.addend);
        let minus = reloc.relative_to.map(|base| context.symbol(base).into());
        fragment.add_data_fixup(reloc.offset, reloc.size, RelocatableValue { minus, ..address })?;
    }
    let section = object.get_or_add_section(get_section(context, id, section_kind));
    object.define_symbol(symbol, info, section, align, fragment)?;
    Ok(())
}

/// The symbol table attributes of `global`.
pub fn get_symbol_info(global: &Global) -> SymbolInfo {
    let binding = match global.linkage {
        Linkage::Internal | Linkage::Private => Binding::Local,
        Linkage::WeakAny | Linkage::WeakOdr | Linkage::ExternWeak => Binding::Weak,
        Linkage::External | Linkage::Common | Linkage::AvailableExternally => Binding::Global,
    };
    let visibility = match global.visibility {
        ir::Visibility::Default => Visibility::Default,
        ir::Visibility::Hidden => Visibility::Hidden,
        ir::Visibility::Protected => Visibility::Protected,
    };
    let kind = match global.kind {
        _ if global.tls.is_some() => SymbolKind::ThreadLocal,
        GlobalKind::Function(_) | GlobalKind::Alias { ty: None, .. } => SymbolKind::Function,
        GlobalKind::Variable(_) => SymbolKind::Object,
        GlobalKind::IFunc { .. } => SymbolKind::IndirectFunction,
        // An alias takes the kind of its target, which may be a function whatever the type says.
        GlobalKind::Alias { .. } | GlobalKind::Label { .. } => SymbolKind::Untyped,
    };
    SymbolInfo { binding, visibility, kind }
}

/// Fills `.init_array` and `.fini_array`, or `.ctors` and `.dtors`, which run in the opposite order.
/// The linker sorts their input sections by the priority in the name.
pub(super) fn add_structors(
    context: &ModuleContext,
    modifier: RelocationSpecifier,
    object: &mut Object,
) -> Result<(), Error> {
    let module = context.module;
    // An ABI that has a relocation modifier for the entries defines it only for the arrays.
    let uses_ctors = context.options.object.uses_ctors && modifier == RelocationSpecifier::NONE;
    let names = if uses_ctors { [".ctors", ".dtors"] } else { [".init_array", ".fini_array"] };
    let pointer_size = module.types.layout().pointer_bits / 8;
    let is_kept =
        |entry: &&Structor| entry.associated.is_none_or(|id| module.globals[id].is_defined());
    for (array, entries) in names.into_iter().zip([&module.constructors, &module.destructors]) {
        let mut entries = Vec::from_iter(entries.iter().filter(is_kept));
        if uses_ctors {
            entries.reverse();
        }
        for entry in entries {
            let name = match entry.priority {
                DEFAULT_PRIORITY.. => array.to_owned(),
                priority if uses_ctors => format!("{array}.{:05}", DEFAULT_PRIORITY - priority),
                priority => format!("{array}.{priority}"),
            };
            let group = entry
                .associated
                .map(|id| SectionGroup { signature: context.symbol(id), comdat: true });
            let flags = SectionFlags::ALLOC | SectionFlags::WRITE;
            let section = object.get_or_add_section(Section {
                group,
                flags,
                ..Section::from_standard_name(name)
            });
            let mut fragment = EncodedFragment::from_data(Vec::new(), pointer_size.into())?;
            let address =
                RelocatableValue::address(context.symbol(entry.function)).with_specifier(modifier);
            fragment.add_data_fixup(0, pointer_size as u8, address)?;
            object.append_fragment(section, pointer_size, fragment)?;
        }
    }
    Ok(())
}
