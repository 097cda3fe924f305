//! The target registry: the targets that Cargo features enable, looked up by [`Triple`].
//!
//! Nothing else in this crate depends on a target's crate. A target has a module here that
//! implements [`RegisteredTarget`], a row in [`TARGETS`] and a feature of the same name.

#[cfg(feature = "arm")]
mod arm;
#[cfg(feature = "mips")]
mod mips;

use std::path::PathBuf;

use halfword_codegen::c_abi::AbiClassifier;
use halfword_codegen::driver::{self, Target};
use halfword_codegen::instrumentation::CompilationReport;
use halfword_codegen::triple::Triple;
use halfword_codegen::{self as codegen, Failure, OptionalPass, Options, REQUIRED_PASSES};
use halfword_ir::{DataLayout, Function, FunctionLoader, GlobalId, Module};

use crate::Error;

const TARGETS: &[TargetEntry] = &[
    #[cfg(feature = "arm")]
    TargetEntry::new::<halfword_arm::Arm>(),
    #[cfg(feature = "mips")]
    TargetEntry::new::<halfword_mips::Mips>(),
];

/// The options of `halfword as`. A target rejects those that would be wrong to ignore.
#[cfg_attr(not(feature = "arm"), allow(dead_code))]
pub(crate) struct AssemblyOptions {
    pub architecture: Option<String>,
    pub cpu: Option<String>,
    pub float_unit: Option<String>,
    pub features: String,
    pub thumb: bool,
    pub implicit_it: bool,
    pub big_endian: bool,
    #[cfg_attr(not(feature = "mips"), allow(dead_code))]
    pub little_endian: bool,
    #[cfg_attr(not(feature = "mips"), allow(dead_code))]
    pub soft_float: bool,
    pub no_executable_stack: bool,
    pub include_directories: Vec<PathBuf>,
    pub constants: Vec<(String, i64)>,
}

/// An object, and the warnings that its assembly text caused.
pub(crate) type AssemblyResult = Result<(Vec<u8>, Vec<halfword_mc::Error>), halfword_mc::Error>;

/// What the registry needs of a target, beyond the module driver's interface.
trait RegisteredTarget: Target + AbiClassifier + 'static {
    /// Returns the data layout of `triple`, or `None` if this target does not support `triple`.
    fn get_data_layout(triple: &Triple) -> Option<DataLayout>;

    fn create(triple: &Triple, module: &Module, options: &Options) -> Result<Self, codegen::Error>;

    fn assemble(triple: &Triple, text: &[u8], options: AssemblyOptions) -> AssemblyResult;
}

/// Loads function bodies from any source, so that the module driver is instantiated once per target.
pub(crate) struct BodyLoader<'a>(
    pub &'a (dyn Fn(&Module, GlobalId) -> crate::Result<Function> + Sync),
);

impl FunctionLoader for BodyLoader<'_> {
    type Error = Error;

    fn load_function(&self, module: &Module, function: GlobalId) -> crate::Result<Function> {
        self.0(module, function)
    }
}

/// A target that is configured for one module.
pub(crate) trait ModuleCompiler: AbiClassifier {
    /// Calls [`driver::compile_module`] for this target.
    fn compile_module(
        &self,
        module: &Module,
        bodies: &BodyLoader,
        options: &Options,
        report: &mut CompilationReport,
    ) -> Result<Vec<u8>, Failure<Error>>;
}

impl<T: RegisteredTarget> ModuleCompiler for T {
    fn compile_module(
        &self,
        module: &Module,
        bodies: &BodyLoader,
        options: &Options,
        report: &mut CompilationReport,
    ) -> Result<Vec<u8>, Failure<Error>> {
        driver::compile_module(
            self,
            module,
            bodies,
            options,
            halfword_debuginfo::write_dwarf,
            report,
        )
    }
}

type CompilerResult = Result<Box<dyn ModuleCompiler>, codegen::Error>;

/// The items of one [`RegisteredTarget`].
struct TargetEntry {
    get_data_layout: fn(&Triple) -> Option<DataLayout>,
    create: fn(&Triple, &Module, &Options) -> CompilerResult,
    assemble: fn(&Triple, &[u8], AssemblyOptions) -> AssemblyResult,
    required_passes: &'static [&'static str],
    optional_passes: &'static [OptionalPass],
}

impl TargetEntry {
    const fn new<T: RegisteredTarget>() -> Self {
        TargetEntry {
            get_data_layout: T::get_data_layout,
            create: |triple, module, options| Ok(Box::new(T::create(triple, module, options)?)),
            assemble: T::assemble,
            required_passes: T::REQUIRED_PASSES,
            optional_passes: T::OPTIONAL_PASSES,
        }
    }
}

/// Returns the target that supports `triple`, and its data layout.
fn find_target(triple: &Triple) -> Result<(&'static TargetEntry, DataLayout), codegen::Error> {
    let found = TARGETS.iter().find_map(|entry| Some((entry, (entry.get_data_layout)(triple)?)));
    found.ok_or_else(|| codegen::Error::unsupported(format!("the target `{triple}`")))
}

/// Returns the data layout of a module for `triple` that specifies none. An unsupported `triple` is
/// reported only when the module is compiled.
pub(crate) fn get_default_data_layout(triple: Option<&str>) -> DataLayout {
    find_target(&triple.unwrap_or_default().into()).map(|(_, layout)| layout).unwrap_or_default()
}

/// Configures the target that `options` or else `module` names.
pub(crate) fn create_compiler(module: &Module, options: &Options) -> CompilerResult {
    let text = options.triple.as_deref().or(module.triple.as_deref());
    let Some(triple) = text.filter(|text| !text.is_empty()).map(Triple::from) else {
        let message = "the module has no target triple; specify one with -mtriple";
        return Err(codegen::Error::Invalid(message.into()));
    };
    let (entry, expected) = find_target(&triple)?;
    let describe = |layout: &DataLayout| {
        let byte_order = if layout.big_endian { "big" } else { "little" };
        format!("{}-bit {byte_order}-endian pointers", layout.pointer_bits)
    };
    let actual = module.types.layout();
    if (actual.big_endian, actual.pointer_bits) != (expected.big_endian, expected.pointer_bits) {
        return Err(codegen::Error::Invalid(format!(
            "the module's data layout is incompatible with target `{triple}`: expected {}, found {}",
            describe(&expected),
            describe(actual)
        )));
    }
    (entry.create)(&triple, module, options)
}

/// Assembles `text` with the assembler for `triple`.
pub(crate) fn assemble(triple: &Triple, text: &[u8], options: AssemblyOptions) -> AssemblyResult {
    let (entry, _) =
        find_target(triple).map_err(|error| halfword_mc::Error::new(error.to_string()))?;
    (entry.assemble)(triple, text, options)
}

/// Yields the optional passes of the shared pipeline and of every target.
pub(crate) fn list_optional_passes() -> impl Iterator<Item = OptionalPass> {
    let target_passes = TARGETS.iter().flat_map(|entry| entry.optional_passes);
    OptionalPass::SHARED.iter().chain(target_passes).copied()
}

/// Yields the names of all passes of the shared pipeline and of every target.
pub(crate) fn list_pass_names() -> impl Iterator<Item = &'static str> {
    let target_passes = TARGETS.iter().flat_map(|entry| entry.required_passes);
    let required = REQUIRED_PASSES.iter().chain(target_passes).copied();
    required.chain(list_optional_passes().map(OptionalPass::name))
}
