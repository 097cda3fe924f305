//! DWARF generation, from the front end's metadata and each function's [`FinalCode`].
//!
//! Debug information adds no instruction and no use, so `-g` never changes the code. Code generation
//! maintains only each instruction's `loc` and the [side tables](halfword_codegen::mir::debug_info).
//! This crate derives the rest, for all functions in parallel:
//!
//! | Result | Module |
//! |---|---|
//! | The line and scope of each instruction | `lines`, `scopes` |
//! | The value of each variable at each source instruction | `variables`, `bindings` |
//! | The machine locations of each value | `live_debug_values` |
//! | The location of each variable | `location_lists`, `expression` |
//!
//! One thread then builds the sections, in `dwarf`. Call frame information is not built here:
//! unwinding needs it too, so it is part of frame lowering.
//!
//! This crate is internal to Halfword and has no stable interface; use the `halfword` crate.

mod bindings;
mod dwarf;
mod error;
mod expression;
mod lines;
mod live_debug_values;
mod location_lists;
mod scopes;
mod variables;

use std::convert::Infallible;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use halfword_codegen::Error;
use halfword_codegen::context::ModuleContext;
use halfword_codegen::driver::map_parallel;
use halfword_codegen::emit::FinalCode;
use halfword_ir::debug::{FunctionDebugData, MetadataGraph};
use halfword_mc::{Object, SymbolId};

use self::scopes::{Scope, ScopeId, ScopeTree};

/// The debug information of one function's final code.
struct FunctionDebugInfo {
    body: Arc<FunctionDebugData>,
    symbol: SymbolId,
    /// The start address, without the low bits that `symbol` may have set.
    start: SymbolId,
    size: u32,
    rows: Vec<lines::LineRow>,
    scopes: PrimaryMap<ScopeId, Scope>,
    variables: Vec<variables::Variable>,
    call_sites: Vec<location_lists::DebugCallSite>,
}

/// Adds the DWARF sections of the module and its `functions` to `object`. This is the
/// [`DebugInfoWriter`](halfword_codegen::driver::DebugInfoWriter) for DWARF.
///
/// Returns the `.dwo` file if the options request one, even for a module without debug information.
pub fn write_dwarf(
    context: &ModuleContext,
    functions: Vec<FinalCode>,
    object: &mut Object,
) -> Result<Option<Vec<u8>>, Error> {
    let debug_infos = map_parallel(context.options.threads, &functions, |(): &mut (), code| {
        Ok::<_, Infallible>(compute_debug_info(context, code))
    });
    // Free the side tables before the DIEs are built, which is when memory use peaks.
    drop(functions);
    let debug_infos = debug_infos.into_iter().filter_map(|Ok(info)| info).collect();
    dwarf::emit_dwarf(context, debug_infos, object).map_err(|error| error.0)
}

/// Computes the line rows, scopes, variable locations and call sites of `code`. Returns `None` if
/// the module has no debug metadata.
fn compute_debug_info(context: &ModuleContext, code: &FinalCode) -> Option<FunctionDebugInfo> {
    let body = &code.tables.body;
    let graph = MetadataGraph::new(&context.module.debug.as_ref()?.metadata, &body.metadata);
    let mut scopes = ScopeTree::new(graph, body.subprogram);
    let rows = lines::build_line_rows(code, graph, &mut scopes);
    scopes.finish(code.size());
    let mut variables = variables::Variables::collect(body, graph, &mut scopes);
    let call_sites =
        location_lists::compute_variable_locations(context, graph, code, &scopes, &mut variables);
    Some(FunctionDebugInfo {
        body: body.clone(),
        symbol: context.symbol(code.id),
        start: code.start,
        size: code.size(),
        rows,
        scopes: scopes.all,
        variables: variables.into_sorted(graph),
        call_sites,
    })
}
