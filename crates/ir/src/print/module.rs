//! Prints a module's globals and properties, one to a line.

use std::fmt::{Formatter, Result};

use super::{
    display_global, display_quoted, display_signature, display_type, to_snake_case,
    write_attributes, write_keywords,
};
use crate::{GlobalId, GlobalKind, Initializer, Module, ModuleFlag, UnnamedAddr, Visibility};

pub fn write_module(f: &mut Formatter, module: &Module) -> Result {
    if !module.source_name.is_empty() {
        writeln!(f, "source {}", display_quoted(&module.source_name))?;
    }
    if let Some(triple) = &module.triple {
        writeln!(f, "triple {triple:?}")?;
    }
    for (kind, strings) in [
        ("producer", &module.producers),
        ("command_line", &module.command_lines),
        ("dependent_library", &module.dependent_libraries),
        ("linker_option", &module.linker_options),
    ] {
        strings.iter().try_for_each(|string| writeln!(f, "{kind} {}", display_quoted(string)))?;
    }
    for (name, flag) in &module.flags {
        match flag {
            ModuleFlag::Int(value) => writeln!(f, "flag {name:?} {value}"),
            ModuleFlag::String(value) => writeln!(f, "flag {name:?} {value:?}"),
            ModuleFlag::Other => writeln!(f, "flag {name:?}"),
        }?;
    }
    for (key, value) in &module.asm_attributes.strings {
        writeln!(f, "asm {key:?}={value:?}")?;
    }
    for line in module.asm.split_inclusive(|&byte| byte == b'\n') {
        writeln!(f, "asm {}", display_quoted(line))?;
    }
    for (kind, list) in [("constructor", &module.constructors), ("destructor", &module.destructors)]
    {
        for entry in list {
            write!(
                f,
                "{kind} {} priority {}",
                display_global(module, entry.function, 0),
                entry.priority
            )?;
            if let Some(associated) = entry.associated {
                write!(f, " with {}", display_global(module, associated, 0))?;
            }
            writeln!(f)?;
        }
    }
    for id in module.globals.keys() {
        write!(f, "{} =", display_global(module, id, 0))?;
        write_properties(f, module, id)?;
        write_definition(f, module, id)?;
        writeln!(f)?;
    }
    Ok(())
}

fn write_properties(f: &mut Formatter, module: &Module, id: GlobalId) -> Result {
    let global = &module.globals[id];
    write!(f, " {}", to_snake_case(global.linkage))?;
    write_keywords(
        f,
        &[
            (global.visibility == Visibility::Hidden, "hidden"),
            (global.visibility == Visibility::Protected, "protected"),
            (global.dso_local, "dso_local"),
            (global.unnamed_addr == UnnamedAddr::InModule, "local_unnamed_addr"),
            (global.unnamed_addr == UnnamedAddr::Everywhere, "unnamed_addr"),
            (global.used, "used"),
            (global.retain, "retain"),
            (global.is_excluded, "excluded"),
        ],
    )?;
    match global.associated {
        Some(Some(target)) => {
            write!(f, " associated {}", super::display_global(module, target, 0))?
        }
        Some(None) => write!(f, " associated null")?,
        None => {}
    }
    if let Some(model) = global.tls {
        write!(f, " tls {}", to_snake_case(model))?;
    }
    if let Some(section) = &global.section {
        write!(f, " section {}", display_quoted(section))?;
    }
    if let Some(comdat) = global.comdat.map(|id| &module.comdats[id]) {
        write!(
            f,
            " {} {}",
            if comdat.deduplicate { "comdat" } else { "group" },
            display_quoted(&comdat.name)
        )?;
    }
    global.align.map_or(Ok(()), |align| write!(f, " align {}", align.bytes()))
}

fn write_definition(f: &mut Formatter, module: &Module, id: GlobalId) -> Result {
    let types = &module.types;
    match &module.globals[id].kind {
        GlobalKind::Function(function) => {
            let keyword = if function.defined { "function" } else { "declaration" };
            write!(f, " {keyword} {}", display_signature(types, &function.signature))?;
            if let Some(personality) = function.personality {
                write!(f, " personality {}", display_global(module, personality, 0))?;
            }
            write_attributes(f, &function.attributes)
        }
        GlobalKind::Variable(variable) => {
            write_keywords(f, &[(variable.externally_initialized, "externally_initialized")])?;
            let keyword = if variable.constant { "constant" } else { "variable" };
            write!(f, " {keyword} {}", display_type(types, variable.ty))?;
            if let Some(attributes) = &variable.attributes {
                write_attributes(f, attributes)?;
            }
            variable
                .initializer
                .as_ref()
                .map_or(Ok(()), |initializer| write_initializer(f, module, initializer))
        }
        GlobalKind::Alias { target, offset, ty: value_type } => {
            write!(f, " alias {}", display_global(module, *target, *offset))?;
            value_type
                .map_or(Ok(()), |value_type| write!(f, ": {}", display_type(types, value_type)))
        }
        GlobalKind::IFunc { resolver } => {
            write!(f, " ifunc {}", display_global(module, *resolver, 0))
        }
        GlobalKind::Label { function } => {
            write!(f, " label in {}", display_global(module, *function, 0))
        }
    }
}

fn write_initializer(f: &mut Formatter, module: &Module, initializer: &Initializer) -> Result {
    write!(f, " size {} {}", initializer.size, display_quoted(&initializer.bytes))?;
    for reloc in &initializer.relocs {
        let end = u64::from(reloc.offset) + u64::from(reloc.size);
        write!(
            f,
            "\n  {}..{end} = {}",
            reloc.offset,
            display_global(module, reloc.target, reloc.addend)
        )?;
        if let Some(origin) = reloc.relative_to {
            write!(f, " - {}", display_global(module, origin, 0))?;
        }
    }
    Ok(())
}
