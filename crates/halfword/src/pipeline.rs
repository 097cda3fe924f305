//! Connects the reader, the target and the module driver, and converts their errors to diagnostics.

use std::borrow::Cow;

use halfword_codegen::instrumentation::{CompilationReport, PassInstrumentation};
use halfword_codegen::{Failure, FloatAbi, Options, Warning};
use halfword_ir::FunctionLoader;
use halfword_ir::debug::SourceLocation;
use halfword_ir::{DebugLoc, GlobalId, Module, ModuleFlag};
use halfword_llvm::LazyFunctionLoader;

use crate::Error;
use crate::targets::{self, BodyLoader, ModuleCompiler};

pub(crate) fn compile(
    ir: &[u8],
    options: &Options,
    report: &mut CompilationReport,
) -> Result<Vec<u8>, Error> {
    InputModule::read(ir, options, report)?.compile(options, report)
}

/// A module whose globals have been read, and whose function bodies are read on demand.
pub(crate) struct InputModule<'a> {
    ir: &'a [u8],
    pub module: Module,
    pub bodies: LazyFunctionLoader<'a>,
}

impl<'a> InputModule<'a> {
    pub fn read(
        ir: &'a [u8],
        options: &Options,
        report: &mut CompilationReport,
    ) -> Result<Self, Error> {
        let mut instrumentation = PassInstrumentation::new(options, b"the module");
        let get_layout = |module_triple: Option<&str>| {
            targets::get_default_data_layout(options.triple.as_deref().or(module_triple))
        };
        let read = instrumentation
            .run_pass("read", || halfword_llvm::read_module_with_layout(ir, &get_layout));
        report.append(instrumentation.finish());
        let (module, bodies) = read.map_err(|error| Error::from_reader(error, ir))?;
        Ok(InputModule { ir, module, bodies })
    }

    pub fn compile(
        &self,
        options: &Options,
        report: &mut CompilationReport,
    ) -> Result<Vec<u8>, Error> {
        let InputModule { ir, module, bodies } = self;
        let load_function = |module: &Module, function| {
            bodies.load_function(module, function).map_err(|error| Error::from_reader(error, ir))
        };
        let (compiler, bodies) = (create_compiler(module, options)?, &BodyLoader(&load_function));
        generate_code(&*compiler, module, bodies, options, report)
    }

    pub fn describe_warning(&self, warning: &Warning) -> Error {
        describe_error(&self.module, &self.bodies, warning.function, warning.cause.clone())
    }

    /// The line on which `function` is defined, if the module records that.
    pub fn locate_function(&self, function: GlobalId) -> Option<SourceLocation> {
        resolve_source_location(&self.module, &self.bodies, function, DebugLoc::NONE)
    }
}

/// Configures the target that `options` select for `module`.
pub(crate) fn create_compiler(
    module: &Module,
    options: &Options,
) -> Result<Box<dyn ModuleCompiler>, Error> {
    targets::create_compiler(module, &apply_module_flags(module, options))
        .map_err(Error::from_codegen)
}

/// Compiles `module`, whose functions `bodies` loads, with `compiler`.
pub(crate) fn generate_code(
    compiler: &dyn ModuleCompiler,
    module: &Module,
    bodies: &BodyLoader,
    options: &Options,
    report: &mut CompilationReport,
) -> Result<Vec<u8>, Error> {
    let options = &*apply_module_flags(module, options);
    compiler.compile_module(module, bodies, options, report).map_err(|failure| match failure {
        Failure::Read(error) => error,
        Failure::Compile(global, error) => describe_error(module, bodies, global, error),
    })
}

/// Adds to `error` the name of `global`, which caused it, and its location in the source.
fn describe_error(
    module: &Module,
    bodies: &impl FunctionLoader,
    global: Option<GlobalId>,
    error: halfword_codegen::Error,
) -> Error {
    let Some(id) = global else { return Error::from_codegen(error) };
    let location = resolve_source_location(module, bodies, id, error.get_location());
    Error::from_codegen(error).with_global_context(&module.globals[id]).with_location(location)
}

/// Resolves `location` in the function `id`, by reading its body again.
fn resolve_source_location(
    module: &Module,
    bodies: &impl FunctionLoader,
    id: GlobalId,
    location: DebugLoc,
) -> Option<SourceLocation> {
    module.debug.as_ref().and(module.globals[id].as_function()).filter(|decl| decl.defined)?;
    bodies.load_function(module, id).ok()?.debug?.resolve_location(module, location)
}

/// `options`, with the float ABI from the flags of `module` if they specify none.
fn apply_module_flags<'a>(module: &Module, options: &'a Options) -> Cow<'a, Options> {
    let float_abi = match module.get_flag("float-abi") {
        Some(ModuleFlag::String(name)) if options.float_abi.is_none() => {
            if **name == *"hard" {
                FloatAbi::Hard
            } else {
                FloatAbi::Soft
            }
        }
        _ => return Cow::Borrowed(options),
    };
    Cow::Owned(Options { float_abi: Some(float_abi), ..options.clone() })
}
