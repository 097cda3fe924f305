//! The driver for `-stop-after` and `-run-pass`, whose output is machine IR text.
//!
//! Both run the ordinary pipeline on a function until the selected pass has finished. For
//! `-run-pass`, the parsed function replaces the pipeline's own directly before that pass. So the
//! pass gets the subtarget, reserved registers and frame properties that the LLVM IR implies.

use halfword_ir::{FunctionLoader, GlobalId};

use super::Target;
use super::functions::{ThreadContext, compile_function};
use crate::context::ModuleContext;
use crate::instrumentation::{CompilationReport, PassInstrumentation, StopPoint};
use crate::mir::{self, FunctionText};
use crate::{Error, Failure, PassSelection};

/// Returns the machine IR of the module's functions after the pass of `selection`. Without input
/// text, a function on which the pass does not run is omitted.
pub(super) fn print_machine_ir<T: Target, B: FunctionLoader>(
    target: &T,
    context: &ModuleContext,
    bodies: &B,
    selection: &PassSelection,
    report: &mut CompilationReport,
) -> Result<Vec<u8>, Failure<B::Error>> {
    let PassSelection { name: pass, instance, .. } = selection;
    let create_unreached_error = |functions: &str| {
        let suffix = if instance.get() == 1 { String::new() } else { format!(",{instance}") };
        Error::Invalid(format!(
            "`{pass}{suffix}` is not a pass on machine IR that runs on {functions} with these options"
        ))
    };
    let (mut output, mut workspace) = (String::new(), ThreadContext::<T>::default());
    for (id, input) in list_functions(context, selection).map_err(Failure::in_module)? {
        let Some(decl) = context.module.globals[id].as_function() else { continue };
        let name = context.names.get_name(context.symbol(id));
        let mut instrumentation = PassInstrumentation::new(context.options, name);
        instrumentation.names = Some(context.names);
        instrumentation.stop_point =
            Some(StopPoint { pass, remaining_runs: instance.get(), input });
        let result = compile_function(
            target,
            context,
            bodies,
            (id, decl),
            &mut workspace,
            &mut instrumentation,
        );
        report.append(instrumentation.finish());
        match result {
            Err(Failure::Compile(_, Error::Stopped(text))) => {
                output += &format!("\n{}\n{text}", mir::display_function_header(name))
            }
            Err(failure) => return Err(failure),
            Ok(_) if input.is_some() => {
                return Err(Failure::in_global(id, create_unreached_error("this function")));
            }
            Ok(_) => {}
        }
    }
    match output.is_empty() {
        true => Err(Failure::in_module(create_unreached_error("any function"))),
        false => Ok(output.into_bytes()),
    }
}

/// Returns the functions in the input text of `selection` or, without that, all defined functions.
fn list_functions<'a>(
    context: &ModuleContext,
    selection: &'a PassSelection,
) -> Result<Vec<(GlobalId, Option<FunctionText<'a>>)>, Error> {
    let globals = &context.module.globals;
    let has_body = |&id: &GlobalId| globals[id].is_defined() && globals[id].as_function().is_some();
    let Some(file) = &selection.input else {
        return Ok(globals.keys().filter(has_body).map(|id| (id, None)).collect());
    };
    let functions = mir::split_file(file).map(|(_, functions)| functions).unwrap_or_default();
    if functions.is_empty() {
        let separator = mir::SEPARATOR;
        return Err(Error::Invalid(format!("expected a function after a line `{separator}`")));
    }
    let resolve = |text: FunctionText<'a>| {
        let symbol = context.names.intern(&text.parse_name()?);
        let id = context.find_global(symbol).filter(has_body).ok_or_else(|| {
            let name = context.names.display_name(symbol);
            text.create_error(text.first_line, format!("the LLVM IR defines no function `{name}`"))
        })?;
        Ok((id, Some(text)))
    };
    functions.into_iter().map(resolve).collect()
}
