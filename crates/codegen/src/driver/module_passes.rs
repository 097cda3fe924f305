//! The module passes on all functions that are optimised for size, between register allocation and
//! final layout.
//!
//! Each such function has been laid out without debug information, and its final machine IR has
//! been retained. That is modified here on one thread, in module order. A function is then laid out
//! again, in parallel, only if it was modified or needs debug information.

use halfword_ir::{FunctionFlags, GlobalId};
use halfword_mc::Section;
use rustc_hash::FxHashMap;

use super::functions::FunctionResult;
use super::sharing::{RangePartitioner, SharingScope};
use super::{Target, threads};
use crate::FunctionContext;
use crate::context::ModuleContext;
use crate::context::sections::choose_outlined_section;
use crate::instrumentation::{CompilationReport, PassInstrumentation};
use crate::outline::{OutlinedFunction, Outliner};
use crate::pipeline::{FinalMachineFunction, RetainedFunction};
use crate::{Failure, OptionalPass};

pub(super) struct OutlinedDefinition {
    pub section: Section,
    /// It directly follows this function, to be in range of its callers. Otherwise it follows all
    /// of the module's functions.
    pub predecessor: Option<GlobalId>,
    pub function: OutlinedFunction,
}

pub(super) fn run_module_passes<T: Target, E>(
    target: &T,
    context: &ModuleContext,
    functions: &mut [FunctionResult<T>],
    report: &mut CompilationReport,
) -> Result<Vec<OutlinedDefinition>, Failure<E>> {
    if functions.iter().all(|function| function.retained.is_none()) {
        return Ok(Vec::new());
    }
    let mut instrumentation =
        PassInstrumentation::new(context.options, &context.module.source_name);
    let outlined_functions =
        instrumentation.run_pass("outline", || run_outliner(target, context, functions));
    let result = outlined_functions.and_then(|outlined_functions| {
        let emit = || emit_functions(target, context, functions, &outlined_functions);
        instrumentation.run_pass("emit", emit).map(|()| outlined_functions)
    });
    report.append(instrumentation.finish());
    result
}

fn run_outliner<T: Target, E>(
    target: &T,
    context: &ModuleContext,
    functions: &mut [FunctionResult<T>],
) -> Result<Vec<OutlinedDefinition>, Failure<E>> {
    let mut partitioner =
        T::get_call_range(target.get_platform()).map(|range| RangePartitioner::new(context, range));
    let mut scopes: Vec<Vec<&mut FinalMachineFunction<T>>> = Vec::new();
    let mut scope_indices = FxHashMap::default();
    for FunctionResult { id, code, retained, .. } in functions {
        // Every function takes space between a caller and its outlined functions.
        let range_scope = partitioner
            .as_mut()
            .map(|partitioner| partitioner.add_function(*id, code.fragment.size()));
        let Some(RetainedFunction { final_function, .. }) =
            retained.as_mut().filter(|_| may_outline(context, *id))
        else {
            continue;
        };
        let Some(scope) =
            range_scope.unwrap_or_else(|| Some(SharingScope::for_function(context, *id)))
        else {
            continue;
        };
        let index = *scope_indices.entry(scope).or_insert(scopes.len());
        match scopes.get_mut(index) {
            Some(members) => members.push(final_function),
            None => scopes.push(vec![final_function]),
        }
    }
    let mut outliner = Outliner::<T>::new(context, target.get_platform());
    let mut outlined_functions = Vec::new();
    for members in scopes {
        let predecessor = partitioner.as_ref().and(members.last()).map(|member| member.id);
        for function in outliner.outline_functions(members).map_err(Failure::in_module)? {
            let section = choose_outlined_section(context, function.symbol, &function.callers);
            outlined_functions.push(OutlinedDefinition { section, predecessor, function });
        }
    }
    Ok(outlined_functions)
}

fn may_outline(context: &ModuleContext, id: GlobalId) -> bool {
    let global = &context.module.globals[id];
    let flags = global.as_function().map(|decl| decl.attributes.flags).unwrap_or_default();
    context.options.is_pass_enabled(OptionalPass::Outline)
        && !flags.contains(FunctionFlags::NO_OUTLINE)
}

/// Emits again those of `functions` that call one of `outlined_functions` or need debug information.
fn emit_functions<T: Target, E>(
    target: &T,
    context: &ModuleContext,
    functions: &mut [FunctionResult<T>],
    outlined_functions: &[OutlinedDefinition],
) -> Result<(), Failure<E>> {
    // The maximum stack depth of the outlined functions that each caller calls.
    let mut callee_depths = FxHashMap::<GlobalId, u32>::default();
    for OutlinedDefinition { function, .. } in outlined_functions {
        for &caller in &function.callers {
            let depth = callee_depths.entry(caller).or_default();
            *depth = function.stack_depth.max(*depth);
        }
    }
    let has_debug_info = context.needs_debug_frame();
    let mut functions: Vec<_> = functions
        .iter_mut()
        .filter(|function| has_debug_info || callee_depths.contains_key(&function.id))
        .collect();
    let results = threads::map_parallel(context.options.threads, &functions, |(), function| {
        let emitted =
            function.retained.as_ref().map(|RetainedFunction { final_function, source }| {
                let FinalMachineFunction { id, subtarget, opt_level, .. } = *final_function;
                let function_context = FunctionContext::new(
                    context,
                    target.get_platform(),
                    id,
                    function.decl,
                    subtarget,
                    opt_level,
                );
                T::emit_function(&function_context, final_function, source, true)
            });
        emitted.transpose().map_err(|error| (function.id, error))
    });
    for (function, result) in functions.iter_mut().zip(results) {
        if let Some(code) = result.map_err(|(id, error)| Failure::in_global(id, error))? {
            function.code = code;
            function.code.stack_usage.size += callee_depths.get(&function.id).unwrap_or(&0);
        }
    }
    Ok(())
}
