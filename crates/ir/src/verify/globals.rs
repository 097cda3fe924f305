//! Verifies a module's globals, excluding function bodies.

use cranelift_entity::EntityRef;

use super::{CheckResult, Error, require, types};
use crate::{Global, GlobalKind, Linkage, Module};

/// Checks that each global's linkage is valid, and that aliases resolve to definitions.
pub fn verify_globals(module: &Module) -> Result<(), Error> {
    let get_name = |global: &Global| String::from_utf8_lossy(&global.name).into_owned();
    if let Some(alias) = find_alias_cycle(module) {
        return Err(Error(format!("`@{}` is an alias of itself", get_name(alias))));
    }
    module.globals.values().try_for_each(|global| {
        check_global(module, global)
            .map_err(|message| Error(format!("{message}: `@{}`", get_name(global))))
    })
}

fn check_global(module: &Module, global: &Global) -> CheckResult {
    match global.linkage {
        Linkage::AvailableExternally => return Ok(()),
        Linkage::External => {}
        Linkage::ExternWeak => {
            require(!global.is_defined(), "a definition cannot be `extern_weak`")?
        }
        Linkage::Common => {
            let initializer =
                global.as_variable().and_then(|variable| variable.initializer.as_ref());
            let is_zero = initializer.is_some_and(|initializer| initializer.bytes.is_empty());
            require(is_zero, "only a variable that is all zero can be `common`")?;
        }
        _ => require(global.is_defined(), "a declaration must be external")?,
    }
    match global.kind {
        GlobalKind::Function(ref function) => {
            require(global.tls.is_none(), "a function cannot be thread-local")?;
            types::verify_signature(&module.types, &function.signature)
        }
        GlobalKind::Alias { target, .. } => require(
            module.globals[target].is_defined(),
            "an alias needs a definition as its target",
        ),
        GlobalKind::IFunc { resolver } => {
            let resolver = &module.globals[resolver];
            let is_resolver = resolver.is_defined() && resolver.as_variable().is_none();
            require(is_resolver, "an `ifunc` needs a function with a body to resolve it")
        }
        GlobalKind::Variable(_) | GlobalKind::Label { .. } => Ok(()),
    }
}

fn find_alias_cycle(module: &Module) -> Option<&Global> {
    let mut reached_from = vec![None; module.globals.len()];
    for start in module.globals.keys() {
        let mut current = start;
        while let GlobalKind::Alias { target, .. } = module.globals[current].kind {
            match reached_from[current.index()].replace(start) {
                None => current = target,
                Some(origin) if origin != start => break,
                Some(_) => return Some(&module.globals[current]),
            }
        }
    }
    None
}
