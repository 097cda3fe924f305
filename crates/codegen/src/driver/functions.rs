//! Reads and compiles a module's functions independently. Those whose inline assembly depends on
//! that of an earlier function are [recompiled](crate::context::AssemblyStream), in module order.

use halfword_ir::{FunctionDecl, FunctionLoader, GlobalId, print, verify};

use super::{EmittedFunction, Target, threads};
use crate::FunctionContext;
use crate::context::ModuleContext;
use crate::diagnostics::check_body;
use crate::instrumentation::{CompilationReport, PassInstrumentation};
use crate::opt_level::get_opt_level;
use crate::pipeline::{Buffers, Pipeline, RetainedFunction};
use crate::select::asm::lower_read_write_operands;
use crate::{Error, Failure};

/// A compiled function.
pub(super) struct FunctionResult<'a, T: Target> {
    pub id: GlobalId,
    pub decl: &'a FunctionDecl,
    pub code: EmittedFunction,
    /// Present if the function takes part in the module passes.
    pub retained: Option<RetainedFunction<T>>,
}

/// What a thread reuses from one function to the next: the target's cache and the pipeline's buffers.
pub(super) type ThreadContext<T> = (<T as Target>::Workspace, Buffers<T>);

/// Compiles every function that the module defines, and returns the results in module order.
pub(super) fn compile_all<'a, T: Target, B: FunctionLoader>(
    target: &T,
    context: &ModuleContext<'a>,
    bodies: &B,
    report: &mut CompilationReport,
) -> Result<Vec<FunctionResult<'a, T>>, Failure<B::Error>> {
    let defined = context.module.globals.iter().filter(|(_, global)| global.is_defined());
    let functions: Vec<_> =
        defined.filter_map(|(id, global)| Some((id, global.as_function()?))).collect();

    let compile = |workspace: &mut ThreadContext<T>, &(id, decl): &(GlobalId, &'a FunctionDecl)| {
        let mut instrumentation =
            PassInstrumentation::new(context.options, context.names.get_name(context.symbol(id)));
        instrumentation.names = Some(context.names);
        let result =
            compile_function(target, context, bodies, (id, decl), workspace, &mut instrumentation);
        (result, instrumentation.finish())
    };
    let attempts =
        threads::map_parallel(context.options.threads, &functions, |workspace, function| {
            match compile(workspace, function) {
                attempt @ (Err(_), _) if !is_assembler_failure(&attempt.0) => {
                    Err(Box::new(attempt))
                }
                attempt => Ok(attempt),
            }
        });

    let (stream, mut workspace) = (&context.assembly, ThreadContext::<T>::default());
    let mut results = Vec::with_capacity(functions.len());
    report.warnings.extend(stream.take_warnings());
    for (attempt, function) in attempts.into_iter().zip(&functions) {
        let (mut result, mut function_report) = attempt.unwrap_or_else(|failed| *failed);
        let outcome = result
            .as_ref()
            .ok()
            .and_then(|compiled| compiled.code.fragment.get_inline_asm_effects());
        if outcome.is_some_and(|outcome| !stream.get_environment().is_consistent_with(outcome))
            || is_assembler_failure(&result)
        {
            (result, function_report) = compile(&mut workspace, function);
        }
        report.append(function_report);
        let compiled = result?;
        if let Some(outcome) = compiled.code.fragment.get_inline_asm_effects() {
            let id = compiled.id;
            stream.advance(Some(id), outcome).map_err(|error| Failure::in_global(id, error))?;
            report.warnings.extend(stream.take_warnings());
        }
        results.push(compiled);
    }
    let checked = stream.get_environment().check_forward_references();
    checked.map(|()| results).map_err(|error| Failure::in_module(error.into()))
}

/// Whether `result` is a failure that the assembler state of an earlier function could prevent.
fn is_assembler_failure<R, E>(result: &Result<R, Failure<E>>) -> bool {
    matches!(result, Err(Failure::Compile(_, error)) if matches!(error.get_cause(), Error::Assembly(_)))
}

pub(super) fn compile_function<'a, T: Target, B: FunctionLoader>(
    target: &T,
    context: &ModuleContext,
    bodies: &B,
    (id, decl): (GlobalId, &'a FunctionDecl),
    (workspace, buffers): &mut ThreadContext<T>,
    instrumentation: &mut PassInstrumentation,
) -> Result<FunctionResult<'a, T>, Failure<B::Error>> {
    let module = context.module;
    let mut body = instrumentation
        .run_pass("read", || bodies.load_function(module, id))
        .map_err(Failure::Read)?;
    instrumentation.print_after_pass(|| print::display_function(module, &body));
    check_body(&body, context.options).map_err(|error| Failure::in_global(id, error))?;
    // Later passes assume valid input, so this check is not optional.
    let checked = instrumentation
        .run_pass("verify", || verify::verify_and_analyze_function(module, id, &body));
    let control_flow =
        checked.map_err(|error| Failure::in_global(id, Error::Invalid(error.to_string())))?;

    super::undefined_behavior::mitigate_undefined_behavior(context, &mut body);
    if context.options.is_single_threaded {
        super::single_thread::remove_atomicity(&mut body);
    }
    lower_read_write_operands(module, &mut body);
    let opt_level = get_opt_level(context.options.level, decl.attributes.flags);
    let compiled = target.get_subtarget(context, decl, workspace).and_then(|subtarget| {
        let function_context =
            &FunctionContext::new(context, target.get_platform(), id, decl, subtarget, opt_level);
        Pipeline::<T> { function_context, instrumentation, buffers }
            .compile_function(body, control_flow)
    });
    let (code, retained) = compiled.map_err(|error| Failure::in_global(id, error))?;
    Ok(FunctionResult { id, decl, code, retained })
}
