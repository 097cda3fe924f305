//! Collects debug information while a module or a function is read.
//!
//! Nothing here creates a value, so a function's IR is identical with and without debug
//! information.

use cranelift_entity::SecondaryMap;
use halfword_ir::debug::{
    self, Binding, BindingKind, BindingOperand, EntityKind, IntegerConstant, Location, Metadata,
    MetadataGraph, MetadataNode, NodeId, operation,
};
use halfword_ir::{Block, DebugLoc, GlobalId, Module, ModuleFlag, Type, Types, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{Constant, LocalId, constant};
use crate::error::{Error, Result};
use crate::limits::MAX_DEBUG_EXPRESSION_SIZE;

/// The named metadata that lists a module's units.
pub const COMPILE_UNITS_NAME: &[u8] = b"llvm.dbg.cu";

/// As in LLVM, debug information is used only if the `Debug Info Version` module flag is 3.
pub fn has_current_debug_version(module: &Module) -> bool {
    module.get_flag("Debug Info Version") == Some(&ModuleFlag::Int(3))
}

#[cold]
fn expected_error(description: &str) -> Box<Error> {
    Error::new(format!("invalid debug information: expected {description}"))
}

fn expect_kind(
    graph: MetadataGraph,
    id: NodeId,
    kind: EntityKind,
    description: &str,
) -> Result<()> {
    graph
        .get_entity(id)
        .filter(|entity| entity.kind == kind)
        .map(drop)
        .ok_or_else(|| expected_error(description))
}

/// `globals` may also hold the attachments of functions, which are dropped.
pub fn build_module_debug_data(
    metadata: Metadata,
    units: Vec<NodeId>,
    mut globals: Vec<(GlobalId, NodeId)>,
) -> Result<debug::ModuleDebugData> {
    let graph = MetadataGraph::for_module(&metadata);
    units.iter().try_for_each(|&unit| {
        expect_kind(graph, unit, EntityKind::CompileUnit, "a compile unit")
    })?;
    globals.retain(|&(_, id)| {
        graph
            .get_entity(id)
            .is_some_and(|entity| entity.kind == EntityKind::GlobalVariableExpression)
    });
    globals.sort_by_key(|&(global, _)| global);
    Ok(debug::ModuleDebugData { metadata, units, globals })
}

pub fn make_constant_node(types: &Types, constant: &Constant) -> MetadataNode<'static> {
    let integer = |bits| match types.get_bit_width(constant.ty) {
        width @ 1..=128 => MetadataNode::Integer(IntegerConstant { width: width as u8, bits }),
        _ => MetadataNode::Other,
    };
    match (constant.ty, &constant.kind) {
        (Type::Vector(..) | Type::Aggregate(_), _) => MetadataNode::Other,
        (_, &constant::ConstantKind::Bits(bits)) => integer(bits.into()),
        (_, constant::ConstantKind::Wide(words)) => {
            integer(words.iter().rfold(0, |bits, &word| bits << 32 | u128::from(word)))
        }
        (_, &constant::ConstantKind::Address(global, offset)) => offset
            .try_into()
            .map_or(MetadataNode::Other, |offset| MetadataNode::Address(global, offset)),
        _ => MetadataNode::Other,
    }
}

pub fn make_expression_node(words: &[u64]) -> MetadataNode<'_> {
    MetadataNode::Expression(if words.len() <= MAX_DEBUG_EXPRESSION_SIZE {
        words
    } else {
        &[operation::UNKNOWN]
    })
}

/// An operand of a debug record.
#[derive(Clone, Copy)]
pub enum RecordOperand {
    Local(LocalId),
    Node(NodeId),
}

pub type RecordOperands = SmallVec<[RecordOperand; 1]>;

/// A debug record, such as `#dbg_value`.
pub struct DebugRecord {
    pub kind: BindingKind,
    pub inputs: RecordOperands,
    pub variable: NodeId,
    pub expression: Option<NodeId>,
    pub location: NodeId,
    pub store: Option<Box<AssignmentStore>>,
}

/// The destination of a `#dbg_assign`, valid if the instruction with the same `id` still exists.
pub struct AssignmentStore {
    pub id: NodeId,
    pub address: RecordOperands,
    pub expression: NodeId,
}

/// The debug information of the function that is being read.
pub struct DebugInfoBuilder<'m> {
    pub shared: &'m Metadata,
    pub metadata: Metadata,
    pub subprogram: Option<NodeId>,
    locations: Vec<Option<Location>>,
    /// Each block with its first source instruction index.
    blocks: Vec<(Block, u32)>,
    /// Each record with its source instruction index and the first index of its block.
    records: Vec<(u32, u32, DebugRecord)>,
    /// For each assignment ID, the source instruction indices of its stores.
    stores: FxHashMap<NodeId, SmallVec<[u32; 2]>>,
}

impl<'m> DebugInfoBuilder<'m> {
    pub fn new(module_data: &'m debug::ModuleDebugData) -> DebugInfoBuilder<'m> {
        DebugInfoBuilder {
            shared: &module_data.metadata,
            metadata: Metadata::for_function(&module_data.metadata),
            subprogram: None,
            locations: vec![None],
            blocks: Vec::new(),
            records: Vec::new(),
            stores: FxHashMap::default(),
        }
    }

    pub fn graph(&self) -> MetadataGraph<'_> {
        MetadataGraph::new(self.shared, &self.metadata)
    }

    /// The index of the most recent source instruction, counting from 1.
    pub fn current_source_index(&self) -> u32 {
        self.locations.len() as u32 - 1
    }

    pub(super) fn start_block(&mut self, block: Block) {
        self.blocks.push((block, self.current_source_index() + 1));
    }

    #[inline]
    pub(super) fn start_instruction(&mut self) -> DebugLoc {
        self.locations.push(None);
        DebugLoc(self.current_source_index())
    }

    /// Sets the location of the most recent instruction.
    #[inline]
    pub fn set_location(&mut self, location: Option<Location>) {
        if let [_, .., latest] = &mut self.locations[..] {
            *latest = location;
        }
    }

    pub fn get_location(&self, id: NodeId) -> Result<Location> {
        self.graph().get_location(id).ok_or_else(|| expected_error("a location"))
    }

    /// Records that node `id` is attached to the instruction at `source_index`.
    pub fn attach_node(&mut self, source_index: u32, id: NodeId) {
        if let MetadataNode::Assignment = self.graph().get(id) {
            self.stores.entry(id).or_default().push(source_index.min(u32::MAX - 1));
        }
    }

    /// Adds a `record` that precedes the instruction at `source_index`.
    pub fn add_record(&mut self, source_index: u32, record: DebugRecord) -> Result<()> {
        let graph = self.graph();
        match record.kind {
            BindingKind::Label => {
                expect_kind(graph, record.variable, EntityKind::Label, "a label")?
            }
            _ => {
                expect_kind(graph, record.variable, EntityKind::LocalVariable, "a local variable")?
            }
        }
        let address = record.store.as_ref().map(|store| store.expression);
        let mut expressions = record.expression.into_iter().chain(address);
        if !expressions.all(|id| matches!(graph.get(id), MetadataNode::Expression(_))) {
            return Err(expected_error("an expression"));
        }
        let block_start = self.blocks.last().map_or(0, |&(_, start)| start);
        self.records.push((source_index, block_start, record));
        Ok(())
    }

    /// `value_of` returns the value of a local, which is then appended to `debug_value_operands`.
    pub(super) fn finish(
        self,
        debug_value_operands: &mut Vec<Value>,
        value_of: impl Fn(LocalId) -> Option<Value>,
    ) -> Result<Option<debug::FunctionDebugData>> {
        let Some(subprogram) = self.subprogram else { return Ok(None) };
        let graph = self.graph();
        expect_kind(graph, subprogram, EntityKind::Subprogram, "a subprogram")?;
        let bindings = self.compute_bindings(|inputs| {
            let operands = inputs.iter().map(|&input| match input {
                RecordOperand::Local(local) => {
                    debug_value_operands.push(value_of(local)?);
                    Some(BindingOperand::Value(debug_value_operands.len() as u32 - 1))
                }
                RecordOperand::Node(id) => {
                    matches!(graph.get(id), MetadataNode::Integer(_) | MetadataNode::Address(..))
                        .then_some(BindingOperand::Constant(id))
                }
            });
            operands.collect::<Option<_>>().unwrap_or_default()
        })?;
        let ends = self
            .blocks
            .iter()
            .skip(1)
            .map(|&(_, start)| start)
            .chain([self.current_source_index() + 1]);
        let mut source_ranges = SecondaryMap::with_capacity(self.blocks.len());
        for (&(block, start), end) in self.blocks.iter().zip(ends) {
            source_ranges[block] = start..end;
        }
        let DebugInfoBuilder { metadata, locations, .. } = self;
        Ok(Some(debug::FunctionDebugData {
            metadata,
            subprogram,
            locations,
            source_ranges,
            bindings,
        }))
    }

    /// Converts the records to bindings, lowering assignment tracking. A variable is in memory once
    /// the store of its assignment has executed. Before that, or if the store was deleted, it is
    /// bound to the assigned value. A variable whose memory is always up to date gets
    /// [`BindingKind::Declare`].
    fn compute_bindings(
        &self,
        mut convert_operands: impl FnMut(&[RecordOperand]) -> SmallVec<[BindingOperand; 1]>,
    ) -> Result<Vec<Binding>> {
        let mut bindings = Vec::with_capacity(self.records.len());
        let (mut assigned, mut not_always_in_memory) = (Vec::new(), FxHashSet::default());
        let instance = |binding: &Binding| (binding.variable, binding.location.inlined_at);
        for (source_index, block_start, record) in &self.records {
            let mut binding = Binding {
                source_index: DebugLoc(*source_index),
                variable: record.variable,
                location: self.get_location(record.location)?,
                kind: record.kind,
                operands: smallvec![],
                expression: record.expression,
                fragment: record.expression,
            };
            if let Some(store) = &record.store {
                let in_memory = Binding {
                    kind: BindingKind::Address,
                    operands: convert_operands(&store.address),
                    expression: Some(store.expression),
                    ..binding.clone()
                };
                let stores = self.stores.get(&store.id).filter(|_| !in_memory.operands.is_empty());
                let stores = stores.map_or(&[][..], |indices| indices);
                let next = stores.partition_point(|store| store < source_index);
                if stores[..next].last().is_some_and(|store| store >= block_start) {
                    assigned.push(bindings.len());
                    bindings.push(in_memory);
                    continue;
                }
                let after = stores.get(next).map(|store| DebugLoc(store + 1));
                bindings.extend(after.map(|source_index| Binding { source_index, ..in_memory }));
            }
            if !self.stores.is_empty() {
                not_always_in_memory.insert(instance(&binding));
            }
            binding.operands = convert_operands(&record.inputs);
            bindings.push(binding);
        }
        for index in assigned {
            if !not_always_in_memory.contains(&instance(&bindings[index])) {
                bindings[index].kind = BindingKind::Declare;
            }
        }
        bindings.sort_by_key(|binding| binding.source_index.0);
        Ok(bindings)
    }
}
