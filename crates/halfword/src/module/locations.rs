//! Source locations, which become the object's line table.
//!
//! A function gets debug information with its first location, and the module with its first such
//! function. Debug information read from LLVM IR, such as scopes and variables, is preserved.

use std::path::Path;
use std::sync::Arc;

use halfword_ir::debug::{
    self, EntityBuilder, EntityKind, IntegerField, Metadata, MetadataGraph, MetadataNode, NodeId,
    ReferenceField,
};
use halfword_ir::{self as ir, DebugLoc};

use super::body::EditableBody;
use super::{Editor, Global, Inspector, Module, Value};
use crate::error::{Error, Result, require};

/// `DW_LANG_C`, whose expression syntax every debugger supports.
const LANGUAGE: u64 = 2;

/// A position in a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The path by which a debugger finds the file.
    pub file: String,
    /// One-based. Line 0 denotes code that has no single source line.
    pub line: u32,
    /// One-based, or 0 for the whole line.
    pub column: u32,
}

impl Location {
    /// Creates the location at `line` and `column` of `file`.
    pub fn new(file: impl Into<String>, line: u32, column: u32) -> Location {
        Location { file: file.into(), line, column }
    }
}

/// # Locations
impl Inspector<'_> {
    /// The instruction's source location. For inlined code, it is in the inlined function.
    pub fn location(self) -> Option<Location> {
        let (program, body) = (self.module.ir.debug.as_ref()?, self.ir_function().debug.as_ref()?);
        let location = body.get_location(self.ir_function().inst(self.value.id).loc)?;
        let graph = MetadataGraph::new(&program.metadata, &body.metadata);
        let file = graph
            .get_entity(graph.get_entity(location.scope)?.get_reference(ReferenceField::File)?)?;
        let [directory, name] = [ReferenceField::Directory, ReferenceField::Name]
            .map(|field| String::from_utf8_lossy(graph.get_string(file, field)));
        let path = Path::new(&*directory).join(&*name);
        Some(Location::new(path.to_string_lossy(), location.line, location.column))
    }
}

/// # Locations
impl Editor<'_> {
    /// Sets or removes the instruction's location, which is then in the function's outermost scope.
    /// The first location set in a function also becomes its declaration line.
    pub fn set_location(&mut self, location: Option<&Location>) -> Result<()> {
        self.body.get_parent_block(self.value.id)?;
        let loc = intern_location(self.module, self.value.function, self.body, location)?;
        self.body.ir_function_mut().inst_mut(self.value.id).loc = loc;
        Ok(())
    }

    /// Copies the location of `other`, an instruction of the same function, including its scope,
    /// inlined-at chain and visible variables.
    pub fn copy_location_from(&mut self, other: Value) -> Result<()> {
        self.body.get_parent_block(self.value.id)?;
        let loc =
            self.body.ir_function().inst(self.body.resolve_value(self.value.function, other)?).loc;
        self.body.ir_function_mut().inst_mut(self.value.id).loc = loc;
        Ok(())
    }
}

impl Module {
    pub(super) fn intern_location(
        &mut self,
        function: Global,
        location: Option<&Location>,
    ) -> Result<DebugLoc> {
        let (module, body) = self.split_borrow_mut(function)?;
        intern_location(module, function, body, location)
    }
}

fn intern_location(
    module: &mut ir::Module,
    function: Global,
    body: &mut EditableBody,
    location: Option<&Location>,
) -> Result<DebugLoc> {
    let Some(Location { file, line, column }) = location else { return Ok(DebugLoc::NONE) };
    require(!file.is_empty() && !file.contains('\0'), "a path cannot be empty or hold the byte 0")?;
    let mut debug = match body.ir_function_mut().debug.take() {
        Some(debug) => debug,
        None => {
            let program = module.debug.get_or_insert_with(|| create_compile_unit(file));
            Arc::new(create_subprogram(program, &module.globals[function.id], file, *line)?)
        }
    };
    let debug_body = Arc::make_mut(&mut debug);
    let scope = *body.file_scopes.entry(file.clone()).or_insert_with(|| {
        let file = add_file(&mut debug_body.metadata, file);
        let mut scope = EntityBuilder::new(EntityKind::LexicalBlockFile);
        scope
            .set_reference(ReferenceField::Scope, debug_body.subprogram)
            .set_reference(ReferenceField::File, file);
        debug_body.metadata.add_node(MetadataNode::Entity(scope.finish()))
    });
    let loc = debug_body.add_location(debug::Location {
        line: *line,
        column: *column,
        scope,
        inlined_at: None.into(),
    });
    body.ir_function_mut().debug = Some(debug);
    Ok(loc)
}

fn create_compile_unit(file: &str) -> debug::ModuleDebugData {
    let mut metadata = Metadata::default();
    let mut unit = EntityBuilder::new(EntityKind::CompileUnit);
    unit.set_reference(ReferenceField::File, add_file(&mut metadata, file));
    unit.set_integer(IntegerField::Language, LANGUAGE).set_integer(IntegerField::EmissionKind, 1);
    let units = vec![metadata.add_node(MetadataNode::Entity(unit.finish()))];
    debug::ModuleDebugData { metadata, units, globals: Vec::new() }
}

fn create_subprogram(
    program: &debug::ModuleDebugData,
    function: &ir::Global,
    file: &str,
    line: u32,
) -> Result<debug::FunctionDebugData> {
    // The module's metadata table cannot grow, since function-local nodes are numbered after it.
    let graph = MetadataGraph::for_module(&program.metadata);
    let is_emitted = |&unit: &NodeId| {
        graph.get_entity(unit).is_some_and(|unit| unit.get_integer(IntegerField::EmissionKind) != 0)
    };
    let unit = program.units.iter().copied().find(is_emitted);
    let unit =
        unit.ok_or_else(|| Error::new("no compile unit of the module emits debug information"))?;

    let mut metadata = Metadata::for_function(&program.metadata);
    let mut entity = EntityBuilder::new(EntityKind::Subprogram);
    entity.set_reference(ReferenceField::Unit, unit).set_reference(
        ReferenceField::Name,
        metadata.add_node(MetadataNode::String(&function.name)),
    );
    entity
        .set_reference(ReferenceField::File, add_file(&mut metadata, file))
        .set_integer(IntegerField::Line, line.into());
    if function.linkage == ir::Linkage::Internal {
        entity.set_integer(IntegerField::SubprogramFlags, debug::SubprogramFlags::LOCAL.bits());
    }
    let subprogram = metadata.add_node(MetadataNode::Entity(entity.finish()));
    Ok(debug::FunctionDebugData::new(metadata, subprogram))
}

fn add_file(metadata: &mut Metadata, path: &str) -> NodeId {
    let mut file = EntityBuilder::new(EntityKind::File);
    file.set_reference(
        ReferenceField::Name,
        metadata.add_node(MetadataNode::String(path.as_bytes())),
    );
    metadata.add_node(MetadataNode::Entity(file.finish()))
}
