//! Makes a module's assembly one stream: module assembly, then the inline assembly of each function.
//!
//! Functions are first compiled in parallel, each in the assembler state after module assembly. One
//! thread then [advances](AssemblyStream::advance) the state over them in module order, and
//! recompiles those that read something that an earlier function changed. A later layout of a
//! function reads the same state as the accepted one.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use halfword_ir::GlobalId;
use halfword_mc::assembler::{Environment, FunctionScope, ParseEffects, Parser};
use halfword_mc::{self as mc, InstructionSet};
use rustc_hash::FxHashMap;

use super::ModuleContext;
use super::sections::get_function_section;
use crate::error::locate_statement;
use crate::options::AssemblerOptions;
use crate::{Error, Options, OutputKind, Warning, WarningKind};

/// The assembler state of one module.
pub struct AssemblyStream {
    has_fatal_warnings: bool,
    state: Mutex<StreamState>,
}

struct StreamState {
    /// After the last text that the stream has advanced over.
    current: Arc<Environment>,
    /// What the inline assembly of each function so far has read.
    inputs: FxHashMap<GlobalId, Arc<Environment>>,
    warnings: Vec<mc::Error>,
}

impl AssemblyStream {
    pub(super) fn new(options: &Options) -> Self {
        let AssemblerOptions { include_directories, has_fatal_warnings, is_external, .. } =
            &options.assembler;
        let mut environment = Environment::default();
        environment.include_directories.clone_from(include_directories);
        environment.copies_unknown_statements =
            *is_external && options.output == OutputKind::Assembly;
        let (current, inputs) = (Arc::new(environment), FxHashMap::default());
        let state = Mutex::new(StreamState { current, inputs, warnings: Vec::new() });
        AssemblyStream { has_fatal_warnings: *has_fatal_warnings, state }
    }

    fn lock_state(&self) -> MutexGuard<'_, StreamState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The state after the last text that the stream has advanced over.
    pub fn get_environment(&self) -> Arc<Environment> {
        self.lock_state().current.clone()
    }

    /// Advances over the inline assembly of `function`, or else over module assembly.
    pub fn advance(&self, function: Option<GlobalId>, outcome: &ParseEffects) -> Result<(), Error> {
        if let Some(warning) = outcome.warnings.first().filter(|_| self.has_fatal_warnings) {
            return Err(warning.clone().into());
        }
        let mut state = self.lock_state();
        Arc::make_mut(&mut state.current).apply_changes(outcome);
        state.inputs.extend(function.map(|id| (id, outcome.inputs.clone())));
        state.warnings.extend_from_slice(&outcome.warnings);
        Ok(())
    }

    /// The warnings so far, in module order.
    pub(crate) fn take_warnings(&self) -> Vec<Warning> {
        let convert = |warning: mc::Error| {
            let (function, cause) = locate_statement(warning.into());
            Warning { kind: WarningKind::Assembly, function, cause }
        };
        self.lock_state().warnings.drain(..).map(convert).collect()
    }
}

impl ModuleContext<'_> {
    /// A parser for the inline assembly of function `id`.
    pub fn create_inline_parser<T: InstructionSet>(&self, id: GlobalId) -> Parser<'_, T> {
        let state = self.assembly.lock_state();
        let environment = state.inputs.get(&id).unwrap_or(&state.current).clone();
        drop(state);
        let is_compiled = move |symbol| {
            self.find_global(symbol).is_some_and(|other| {
                let global = &self.module.globals[other];
                other <= id && global.is_defined() && global.as_function().is_some()
            })
        };
        let scope = FunctionScope {
            index: id.as_u32(),
            section: get_function_section(self, id),
            is_compiled: Box::new(is_compiled),
        };
        Parser::for_function(self.output, environment, scope)
    }
}
