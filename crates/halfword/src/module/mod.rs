//! The library's modules, which clients read or build, inspect, edit and compile.
//!
//! Every type here wraps an internal type, so that the internals can change. An operation checks
//! its local preconditions (handles, types, positions) before it changes anything, so a rejected
//! operation has no effect. Function-wide invariants, such as dominance, may be violated between
//! edits: the verifier checks them before any function is compiled.

mod body;
mod builder;
mod edit;
mod flags_and_metadata;
mod globals;
mod handles;
mod inspect;
mod locations;
mod operations;
mod queries;
mod types;

use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Debug, Display};

use halfword_codegen::c_abi::{self, AbiClassifier};
use halfword_codegen::instrumentation::CompilationReport;
use halfword_ir::{self as ir, FunctionLoader, GlobalId, print, verify};

use self::body::EditableBody;
pub use self::builder::Builder;
pub use self::edit::Editor;
pub use self::flags_and_metadata::{FastMath, Metadata};
pub use self::globals::{Contents, Linkage};
use self::handles::ModuleId;
pub use self::handles::{Block, Global, Position, Value};
pub use self::inspect::Inspector;
pub use self::locations::Location;
pub use self::operations::{
    Access, AtomicOp, BinaryOp, Comparison, Conversion, Intrinsic, Opcode, Ordering,
};
pub use self::types::{Compound, Param, Signature, Type};
use crate::error::{Error, Result};
use crate::targets::{self, BodyLoader};
use crate::{Options, pipeline};

/// The functions and variables that become one object.
///
/// Its contents are identified by handles: [`Global`], [`Block`] and [`Value`]. Using a handle of
/// another module, or of an erased instruction, is an error. The module displays as a
/// human-readable listing, whose format may change.
pub struct Module {
    module_id: ModuleId,
    ir: ir::Module,
    names: HashMap<Box<[u8]>, GlobalId>,
    bodies: BTreeMap<GlobalId, EditableBody>,
}

/// # Whole modules
impl Module {
    /// An empty module for a target, such as `thumbv7em-none-eabihf`. The triple is checked when
    /// the module is compiled.
    pub fn new(triple: &str) -> Module {
        let types = ir::Types::new(targets::get_default_data_layout(Some(triple)));
        let ir = ir::Module { triple: Some(triple.into()), types, ..ir::Module::default() };
        Module { module_id: ModuleId::new(), ir, names: HashMap::new(), bodies: BTreeMap::new() }
    }

    /// Reads LLVM IR, as text or bitcode.
    pub fn read(input: &[u8]) -> Result<Module> {
        let convert_error = |error| Error::from_reader(error, input);
        let (ir, loader) =
            halfword_llvm::read_module_with_layout(input, &targets::get_default_data_layout)
                .map_err(convert_error)?;
        let (mut names, mut bodies) = (HashMap::new(), BTreeMap::new());
        for (id, global) in &ir.globals {
            if !global.name.is_empty() {
                names.insert(global.name.clone(), id);
            }
            if global.as_function().is_some_and(|function| function.defined) {
                bodies.insert(
                    id,
                    EditableBody::new(loader.load_function(&ir, id).map_err(convert_error)?),
                );
            }
        }
        Ok(Module { module_id: ModuleId::new(), ir, names, bodies })
    }

    /// Checks that every block is terminated, that every definition dominates its uses, and the
    /// other function-wide invariants. [`Module::compile`] checks them too.
    pub fn verify(&self) -> Result<()> {
        self.bodies.iter().try_for_each(|(&id, body)| {
            let result = verify::verify_function(&self.ir, id, body.ir_function());
            result.map_err(|error| {
                Error::new(error.to_string()).with_global_context(&self.ir.globals[id])
            })
        })
    }

    /// Compiles the module to an object or assembly text, according to `options`, without modifying
    /// it.
    pub fn compile(&self, options: &Options) -> Result<Vec<u8>> {
        let options = options.to_internal();
        // The options can change the target and the float ABI, so signatures are lowered only now.
        let compiler = pipeline::create_compiler(&self.ir, &options)?;
        let lowered = c_abi::lower_declarations(&*compiler, &self.ir);
        let stored = StoredBodies { source: self, classifier: &*compiler };
        let bodies = BodyLoader(&|module, function| stored.load_function(module, function));
        let module = lowered.as_ref().unwrap_or(&self.ir);
        pipeline::generate_code(
            &*compiler,
            module,
            &bodies,
            &options,
            &mut CompilationReport::default(),
        )
    }
}

/// # Blocks
impl Module {
    /// Adds an empty block with parameters of these types to a function that has a body.
    pub fn add_block(&mut self, function: Global, params: &[Type]) -> Result<Block> {
        let params = params.iter().map(|&ty| self.to_value_type(ty)).collect::<Result<Vec<_>>>()?;
        Ok(function.block_handle(self.body_mut(function)?.add_block(&params)))
    }

    /// The blocks of `function`, starting with its entry block.
    pub fn blocks(&self, function: Global) -> Result<Vec<Block>> {
        Ok(self
            .body(function)?
            .ir_function()
            .blocks()
            .map(|id| function.block_handle(id))
            .collect())
    }

    /// The parameters of a block.
    pub fn params(&self, block: Block) -> Result<Vec<Value>> {
        let params = self.body(block.function)?.ir_function().params(block.id);
        Ok(params.iter().map(|&id| block.function.value_handle(id)).collect())
    }

    /// The instructions of a block, first to last.
    pub fn instructions(&self, block: Block) -> Result<Vec<Value>> {
        let instructions = self.body(block.function)?.ir_function().insts(block.id);
        Ok(instructions.map(|id| block.function.value_handle(id)).collect())
    }

    fn body(&self, function: Global) -> Result<&EditableBody> {
        self.resolve_global(function)?;
        self.bodies.get(&function.id).ok_or_else(no_body_error)
    }

    fn body_mut(&mut self, function: Global) -> Result<&mut EditableBody> {
        self.split_borrow_mut(function).map(|(_, body)| body)
    }

    /// Mutably borrows both the module-level IR and the body of `function`.
    fn split_borrow_mut(
        &mut self,
        function: Global,
    ) -> Result<(&mut ir::Module, &mut EditableBody)> {
        self.resolve_global(function)?;
        Ok((&mut self.ir, self.bodies.get_mut(&function.id).ok_or_else(no_body_error)?))
    }
}

fn no_body_error() -> Error {
    Error::new("the global is not a function with a body")
}

/// Supplies code generation with a copy of each body, since it modifies its input.
struct StoredBodies<'a> {
    source: &'a Module,
    classifier: &'a dyn AbiClassifier,
}

impl FunctionLoader for StoredBodies<'_> {
    type Error = Error;

    fn load_function(&self, module: &ir::Module, function: GlobalId) -> Result<ir::Function> {
        let Module { ir: source, bodies, .. } = self.source;
        let mut ir_function = bodies[&function].clone_for_codegen(&source.globals[function]);
        c_abi::lower_body(self.classifier, (source, function), &module.types, &mut ir_function)
            .map_err(|error| {
                Error::from_codegen(error).with_global_context(&source.globals[function])
            })?;
        Ok(ir_function)
    }
}

impl Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}", print::display_module(&self.ir))?;
        self.bodies.iter().try_for_each(|(&id, body)| {
            let name = String::from_utf8_lossy(&self.ir.globals[id].name);
            write!(out, "\n@{name}:\n{}", print::display_function(&self.ir, body.ir_function()))
        })
    }
}

impl Debug for Module {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, out)
    }
}
