//! The module driver: the target-independent steps from a module to its object.
//!
//! Functions are read and compiled in parallel. The [module passes](module_passes) then run on
//! those that are optimised for size. Finally, one thread adds all functions and other globals to
//! the object in module order. So neither the output nor the reported error depends on the number
//! of threads.

mod functions;
mod global_merge;
mod globals;
mod machine_ir;
mod merge_functions;
mod metadata_sections;
mod module_passes;
mod probe;
mod sharing;
mod single_thread;
mod target;
mod threads;
mod undefined_behavior;

use halfword_ir::{FunctionLoader, Module};
use halfword_mc::{Object, SymbolNames};

pub use self::globals::get_symbol_info;
pub use self::probe::{MarkerRole, PlacementMarker, SharingKind, SharingSetId};
pub use self::target::Target;
pub use self::threads::map_parallel;
use crate::context::ModuleContext;
use crate::emit::FinalCode;
use crate::instrumentation::{CompilationReport, PassInstrumentation};
use crate::pipeline::EmittedFunction;
use crate::{Error, Failure, OptionalPass, Options, diagnostics};

/// Adds to an object the debug sections for the module and the final code of its functions, which
/// are in module order. Returns the split debug file, if the options request one.
pub type DebugInfoWriter =
    fn(&ModuleContext, Vec<FinalCode>, &mut Object) -> Result<Option<Vec<u8>>, Error>;

/// Compiles `module` to an object, or to assembly or machine IR text. The dumps and timings that `options` request
/// are added to `report`, up to any failure.
pub fn compile_module<T: Target, B: FunctionLoader>(
    target: &T,
    module: &Module,
    bodies: &B,
    options: &Options,
    write_debug_info: DebugInfoWriter,
    report: &mut CompilationReport,
) -> Result<Vec<u8>, Failure<B::Error>> {
    diagnostics::check_module(module, options)?;
    let names = SymbolNames::default();
    let mut context = ModuleContext::new(module, options, target.architecture(), &names);
    let mut instrumentation = PassInstrumentation::new(options, &module.source_name);
    if T::USES_MERGED_VARIABLES {
        context.merged_globals = instrumentation
            .run_pass("merge-variables", || global_merge::merge_globals(&context, bodies));
    }
    let mut object = Object::new(context.output);
    object.set_debug_compression(options.object.debug_compression);
    globals::declare_globals(&context, &mut object);
    target.begin_object(&context, &mut object).map_err(Failure::in_module)?;

    if let Some(selection) = &options.pass_selection {
        return machine_ir::print_machine_ir(target, &context, bodies, selection, report);
    }
    let mut functions = functions::compile_all(target, &context, bodies, report)?;
    let duplicates = match options.is_pass_enabled(OptionalPass::MergeFunctions) {
        true => instrumentation.run_pass("merge-functions", || {
            merge_functions::merge_identical_functions(&context, &mut functions)
        }),
        false => Vec::new(),
    };
    let outlined_functions =
        module_passes::run_module_passes(target, &context, &mut functions, report)?;
    let sharing_sets = match options.builds_placement_probe {
        true => probe::find_sharing_sets(&context, &outlined_functions, &duplicates),
        false => Vec::new(),
    };
    let debug_infos = functions.iter_mut().filter_map(|function| function.code.debug_info.take());
    let debug_infos = debug_infos.map(|debug_info| *debug_info).collect();
    let functions: Vec<_> =
        functions.into_iter().map(|function| (function.id, function.code)).collect();
    report.stack_usage.extend(functions.iter().map(|(id, compiled)| (*id, compiled.stack_usage)));

    let find_index = |id| functions.binary_search_by_key(&id, |&(id, _)| id).ok();
    let duplicates = duplicates.into_iter().filter_map(|(duplicate, canonical)| {
        let code: &EmittedFunction = &functions[find_index(canonical)?].1;
        report.stack_usage.push((duplicate, code.stack_usage));
        Some((duplicate, canonical, code.fragment.size()))
    });
    let duplicates: Vec<_> = duplicates.collect();

    let bytes = instrumentation.run_pass("object", || {
        globals::define_globals(&context, functions, outlined_functions, &mut object)?;
        for (duplicate, canonical, size) in duplicates {
            globals::define_duplicate_function(&context, duplicate, canonical, size, &mut object)
                .map_err(|error| Failure::in_global(duplicate, error))?;
        }
        globals::add_structors(&context, target.structor_modifier(), &mut object)
            .and_then(|()| write_debug_info(&context, debug_infos, &mut object))
            .map(|dwo_file| report.split_dwarf = dwo_file)
            .and_then(|()| metadata_sections::add_sections(&context, &mut object))
            .and_then(|()| target.finish_object(&context, &mut object))
            .map_err(Failure::in_module)?;
        if !sharing_sets.is_empty() {
            let mut probe = object.clone();
            let bytes = probe::add_markers(&context, &sharing_sets, &mut probe)
                .and_then(|()| finalize_object(module, probe));
            report.placement_probe = Some(bytes.map_err(Failure::in_module)?);
        }
        finalize_object(module, object).map_err(Failure::in_module)
    });
    report.append(instrumentation.finish());
    bytes
}

/// Adds the file symbol, the producer identifications and `.note.GNU-stack`, and serialises
/// `object`.
fn finalize_object(module: &Module, mut object: Object) -> Result<Vec<u8>, Error> {
    let file_name = module.source_name.rsplit(|&byte| byte == b'/').next();
    if let Some(name) = file_name.filter(|name| !name.is_empty()) {
        object.set_file_name(name);
    }
    for producer in &module.producers {
        object.add_ident(&String::from_utf8_lossy(producer))?;
    }
    object.add_ident(concat!("Halfword ", env!("CARGO_PKG_VERSION")))?;
    object.add_gnu_stack_note();
    Ok(object.finish()?)
}
