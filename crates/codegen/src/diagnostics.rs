//! Reports source-requested diagnostics, and input that Halfword would otherwise silently ignore.
//!
//! [`halfword_ir::support`] has the table of attributes, module flags and metadata.

use halfword_ir::support::{NameCategory, SupportStatus, UnhandledName};
use halfword_ir::{Function, Global, GlobalId, Module, ModuleFlag, Op};

use crate::instrumentation::PassInstrumentation;
use crate::{Error, Failure, Options, Warning, WarningKind};

fn check_unhandled(unhandled: &UnhandledName, options: &Options) -> Result<(), Error> {
    match unhandled.support {
        SupportStatus::Unknown
            if options.ignored_names.iter().any(|name| **name == *unhandled.name) =>
        {
            Ok(())
        }
        SupportStatus::Unknown => Err(Error::Invalid(format!(
            "{unhandled} is unknown; if it does not affect code generation, pass \
             --ignore-unknown={} to halfword",
            unhandled.name.escape_debug()
        ))),
        _ => Err(Error::unsupported(unhandled.to_string())),
    }
}

/// Checks the module flags, and the attributes and metadata of each definition.
pub fn check_module<E>(module: &Module, options: &Options) -> Result<(), Failure<E>> {
    let flags = module.flags.iter().filter_map(|(name, flag)| {
        let value = match flag {
            ModuleFlag::Int(number) => number.to_string(),
            ModuleFlag::String(text) => text.to_string(),
            ModuleFlag::Other => String::new(),
        };
        Some((NameCategory::ModuleFlag.find_unhandled(name, &value)?, None))
    });
    let definitions = module.globals.iter().filter(|(_, global)| global.is_defined());
    let attributes = definitions.filter_map(|(id, global)| {
        let function_attributes = global.as_function().map(|decl| &decl.attributes);
        let attributes = function_attributes
            .or(global.as_variable().and_then(|variable| variable.attributes.as_ref()))?;
        Some(attributes.find_unhandled().map(move |unhandled| (unhandled, Some(id))))
    });
    let mut unhandled_items =
        attributes.flatten().chain(module.unhandled.iter().cloned()).chain(flags);
    unhandled_items.try_for_each(|(unhandled, owner)| {
        check_unhandled(&unhandled, options).map_err(|error| Failure::Compile(owner, error))
    })
}

/// Checks the attributes of the calls in `body`, and the metadata of its instructions.
pub fn check_body(body: &Function, options: &Options) -> Result<(), Error> {
    body.unhandled.iter().try_for_each(|(unhandled, location)| {
        check_unhandled(unhandled, options).map_err(|error| error.with_location(*location))
    })
}

/// The message of C's `error` or `warning` attribute on `callee`, and whether it is an error.
fn find_call_diagnostic(callee: &Global) -> Option<(String, bool)> {
    let attributes = &callee.as_function()?.attributes;
    let error = attributes.get("dontcall-error").map(|text| (text, "error"));
    let (text, kind) = error.or(attributes.get("dontcall-warn").map(|text| (text, "warning")))?;
    let name = String::from_utf8_lossy(&callee.name);
    Some((
        format!("call to `{name}` declared with the `{kind}` attribute: {text}"),
        error.is_some(),
    ))
}

/// Reports the calls of functions with C's `error` or `warning` attribute in `function`, which is
/// the legalised body of `id`. Legalisation has removed unreachable calls.
pub fn check_calls(
    module: &Module,
    id: GlobalId,
    function: &Function,
    instrumentation: &mut PassInstrumentation,
) -> Result<(), Error> {
    let find_diagnostic = |callee| match function.op(callee) {
        Op::Global(callee, _) => find_call_diagnostic(&module.globals[callee]),
        _ => None,
    };
    if function.constants().all(|constant| find_diagnostic(constant).is_none()) {
        return Ok(());
    }
    for value in function.blocks().flat_map(|block| function.insts(block)) {
        let (Op::Call(_), &[callee, ..]) = function.get_op_and_operands(value) else { continue };
        let Some((message, is_error)) = find_diagnostic(callee) else { continue };
        let cause = Error::Invalid(message).with_location(function.inst(value).loc);
        if is_error {
            return Err(cause);
        }
        instrumentation.warn(Warning { kind: WarningKind::Attribute, function: Some(id), cause });
    }
    Ok(())
}
