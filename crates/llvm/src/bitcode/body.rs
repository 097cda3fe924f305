//! Reads a function block: its records and the numbering of its values.
//!
//! Value IDs continue from the module's: arguments, constants, then instruction results. An operand
//! is usually an ID relative to the next value, followed by its type if it is a forward reference.
//! As [`LocalId`]s, the blocks come first and the function's values after them.

use cranelift_entity::EntityRef;
use halfword_ir::debug::{Location, NodeId};
use halfword_ir::support::NameCategory;
use halfword_ir::{Block, GlobalId, Module, Type, Types, Value};
use rustc_hash::FxHashMap;

use super::ModuleTables;
use super::bitstream::{
    BlockEntry, BlockRange, FieldReader, Record, lookup_index, malformed_error,
};
use super::codes::{block, instruction as code};
use super::constants::{ValueEntry, ValueTable};
use super::debug::{self, NodeReader};
use super::metadata::{MetadataScope, MetadataTable};
use crate::build::metadata::TupleOperand;
use crate::build::{BodyBuilder, LocalId, TYPE_HASH_BUNDLE, types};
use crate::error::Result;

/// Typical of optimised C.
const BYTES_PER_VALUE: u64 = 5;

pub struct BodyReader<'m, 'a> {
    pub tables: &'m ModuleTables<'a>,
    pub types: &'m Types,
    pub builder: BodyBuilder<'m>,
    /// The tag of an operand bundle of the next call.
    pub bundle: Option<String>,
    /// The operand of that call's `kcfi` bundle, which `bundle` does not count.
    pub type_hash: Option<Value>,
    /// The most recent debug location, which a `SAME_LOCATION` record reuses.
    pub last_location: Option<Location>,
    /// The debug metadata nodes that wrap function-local values, each with its value ID.
    pub local_nodes: FxHashMap<NodeId, u64>,
    constants: ValueTable,
    /// The function's metadata, which is indexed only if it is needed.
    metadata_range: Option<BlockRange<'a>>,
    metadata: Option<MetadataTable<'a>>,
    next_value: u64,
    block_count: u64,
    /// An upper bound on the number of locals.
    max_locals: u64,
    instruction_count: u64,
    /// Each terminated block, preceded by the instruction index of its terminator.
    terminators: Vec<(u64, Block)>,
    is_in_block: bool,
}

pub fn read_body<'m, 'a>(
    tables: &'m ModuleTables<'a>,
    module: &'m Module,
    id: GlobalId,
    range: BlockRange<'a>,
) -> Result<BodyBuilder<'m>> {
    let (mut block, mut record) = (range.enter_block(&tables.block_info), Record::default());
    if !block.next_record(&mut record)? || record.code != code::BLOCK_COUNT {
        return Err(malformed_error("a function must start with its block count"));
    }
    let builder = BodyBuilder::new(module, id, (range.size_in_bytes() / BYTES_PER_VALUE) as usize)?;
    let arguments = builder.arguments();
    let first_constant = tables.values.next_id() + arguments.len() as u64;
    let max_locals = 2 * range.max_record_count() + arguments.len() as u64;
    let mut reader = BodyReader {
        tables,
        types: &module.types,
        builder,
        bundle: None,
        type_hash: None,
        last_location: None,
        local_nodes: FxHashMap::default(),
        constants: ValueTable { first_id: first_constant, entries: Vec::new() },
        metadata_range: None,
        metadata: None,
        next_value: tables.values.next_id(),
        block_count: record.fields().read_field()?.min(max_locals),
        max_locals: max_locals.min(u32::MAX.into()),
        instruction_count: 0,
        terminators: Vec::new(),
        is_in_block: false,
    };
    arguments.into_iter().try_for_each(|argument| reader.define_next_value(argument))?;
    loop {
        match block.next_entry(&mut record)? {
            BlockEntry::Record => reader.read_record(record.code, record.fields())?,
            BlockEntry::Block(inner) => reader.read_subblock(inner)?,
            BlockEntry::End => return Ok(reader.builder),
        }
    }
}

impl<'m, 'a> BodyReader<'m, 'a> {
    fn read_subblock(&mut self, range: BlockRange<'a>) -> Result<()> {
        let tables = self.tables;
        match range.id {
            block::CONSTANTS if self.instruction_count == 0 => {
                let block = range.enter_block(&tables.block_info);
                self.constants.read_constants(block, &tables.values, self.types, &tables.types)?;
                self.next_value = self.constants.next_id();
            }
            block::CONSTANTS => return Err(malformed_error("constants follow instructions")),
            block::METADATA => {
                self.metadata_range = Some(range);
                if let Some(debug_builder) = &mut self.builder.debug {
                    let (types, items) = (self.types, &[&tables.values, &self.constants]);
                    let (shared, metadata) =
                        (Some(debug_builder.shared), &mut debug_builder.metadata);
                    let reader = NodeReader { types, value_tables: items, shared, metadata };
                    self.local_nodes =
                        reader.read_nodes(range.enter_block(&tables.block_info))?.locals;
                }
            }
            block::ATTACHMENTS => self.read_attachments(range)?,
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn read_record(&mut self, code: u64, mut fields: FieldReader) -> Result<()> {
        match code {
            code::LOCATION
            | code::SAME_LOCATION
            | code::FIRST_DEBUG_RECORD..=code::LAST_DEBUG_RECORD => {
                return if self.builder.debug.is_some() {
                    self.read_debug_record(code, fields)
                } else {
                    Ok(())
                };
            }
            code::BLOCK_ADDRESS_USERS => return Ok(()),
            code::OPERAND_BUNDLE => {
                let tag =
                    lookup_index(&self.tables.bundle_tags, fields.read_field()?, "operand bundle")?;
                if tag == TYPE_HASH_BUNDLE {
                    self.type_hash = Some(self.read_typed_value(&mut fields)?);
                } else {
                    self.bundle.get_or_insert_with(|| tag.clone());
                }
                return Ok(());
            }
            _ => {}
        }
        if !self.is_in_block {
            self.builder.start_block(self.get_block(self.terminators.len() as u64)?)?;
        }
        self.builder.start_instruction();
        let result = self.read_instruction(code, &mut fields)?;
        if let Some(value) = result.filter(|&value| self.builder.ty(value) != Type::Void) {
            self.define_next_value(value)?;
        }
        let finished = self.builder.get_terminated_block();
        self.is_in_block = finished.is_none();
        self.terminators.extend(finished.map(|block| (self.instruction_count, block)));
        self.instruction_count += 1;
        Ok(())
    }

    /// Applies the branch weights and the debug information among the attached metadata.
    fn read_attachments(&mut self, range: BlockRange<'a>) -> Result<()> {
        const PROFILE_KIND: u64 = 2;
        let (mut block, mut record) =
            (range.enter_block(&self.tables.block_info), Record::default());
        while block.next_record(&mut record)? {
            // The function's own attachments have no instruction index before the (kind, node)
            // pairs.
            let (instruction, pairs) = record.values.as_rchunks();
            let category = match instruction {
                [] => NameCategory::GlobalMetadata,
                _ => NameCategory::InstructionMetadata,
            };
            // Most are `!dbg`, `!tbaa` or `!prof`, which need no look-up.
            for &[kind, _] in pairs.iter().filter(|[kind, _]| *kind > PROFILE_KIND) {
                let kind = self.tables.get_metadata_kind(kind)?;
                self.builder.record_metadata_use(category, kind);
                if instruction.is_empty() {
                    crate::build::metadata::check_function_attachment(kind)?;
                }
            }
            if let Some(debug_builder) = &mut self.builder.debug {
                for &[kind, node] in pairs {
                    match *instruction {
                        [number] => debug_builder.attach_node(
                            (number as u32).saturating_add(1),
                            debug::decode_node_id(node)?,
                        ),
                        _ if kind == debug::ATTACHMENT_KIND => {
                            debug_builder.subprogram = Some(debug::decode_node_id(node)?)
                        }
                        _ => {}
                    }
                }
            }
            if let [instruction] = instruction
                && let Some(&[_, node]) = pairs.iter().find(|[kind, _]| *kind == PROFILE_KIND)
                && let Ok(index) =
                    self.terminators.binary_search_by_key(instruction, |entry| entry.0)
            {
                let block = self.terminators[index].1;
                let node = self.read_tuple(node, self.builder.get_max_profile_operands(block))?;
                self.builder.set_branch_weights(block, &node);
            }
        }
        Ok(())
    }

    pub fn read_tuple(&mut self, id: u64, max_operands: usize) -> Result<Vec<TupleOperand<'a>>> {
        let shared = self.tables.metadata.as_ref();
        if let Some(range) = self.metadata_range.take() {
            let first = shared.map_or(0, MetadataTable::next_id);
            self.metadata =
                Some(MetadataTable::read(range.enter_block(&self.tables.block_info), first)?);
        }
        let items = &[&self.tables.values, &self.constants];
        MetadataScope { tables: [shared, self.metadata.as_ref()], value_tables: items }
            .read_tuple(id, max_operands)
    }

    #[inline]
    fn define_next_value(&mut self, value: Value) -> Result<()> {
        self.builder.define_value(self.get_local(self.next_value)?, value)?;
        self.next_value += 1;
        Ok(())
    }

    /// The local for the value `id`, which must not be a module-level value.
    #[inline]
    pub fn get_local(&self, id: u64) -> Result<LocalId> {
        let index = self.block_count.saturating_add(id - self.tables.values.next_id());
        if index < self.max_locals {
            Ok(LocalId::new(index as usize))
        } else {
            Err(malformed_error("there is no such value"))
        }
    }

    #[inline]
    pub fn get_block(&self, index: u64) -> Result<LocalId> {
        match index < self.block_count.min(self.max_locals) {
            true => Ok(LocalId::new(index as usize)),
            false => Err(malformed_error("there is no such block")),
        }
    }

    /// Converts `relative_id` to an absolute value ID, modulo 2³².
    #[inline]
    pub fn to_absolute_id(&self, relative_id: u64) -> u64 {
        (self.next_value.wrapping_sub(relative_id) as u32).into()
    }

    #[inline]
    pub fn get_item(&self, id: u64) -> Option<&ValueEntry> {
        self.tables.values.get(id).or_else(|| self.constants.get(id))
    }

    /// A value that precedes the current instruction.
    #[inline]
    pub fn get_defined_value(&mut self, id: u64) -> Result<Value> {
        match self.tables.values.get(id).or_else(|| self.constants.get(id)) {
            Some(ValueEntry::Constant(constant)) => self.builder.materialize_operand(constant),
            Some(item) => self.builder.materialize_operand(&item.to_constant()?),
            None => self
                .builder
                .get_defined_value(self.get_local(id)?)
                .ok_or_else(|| malformed_error("a value is missing")),
        }
    }

    /// The value with the absolute `id`, which must have type `ty`.
    #[inline]
    pub fn get_value(&mut self, id: u64, ty: Type) -> Result<Value> {
        if id >= self.next_value {
            return self.builder.get_or_create_value(self.get_local(id)?, ty);
        }
        let value = self.get_defined_value(id)?;
        types::expect_type(self.types, ty, self.builder.ty(value)).map(|()| value)
    }

    /// An operand whose type is known.
    #[inline]
    pub fn read_value(&mut self, fields: &mut FieldReader, ty: Type) -> Result<Value> {
        self.get_value(self.to_absolute_id(fields.read_field()?), ty)
    }

    /// Reads an operand that is followed by its type if it is a forward reference.
    #[inline]
    pub fn read_typed_value(&mut self, fields: &mut FieldReader) -> Result<Value> {
        match self.to_absolute_id(fields.read_field()?) {
            id if id < self.next_value => self.get_defined_value(id),
            id => self.get_value(id, self.read_type(fields)?),
        }
    }

    #[inline]
    pub fn read_type(&self, fields: &mut FieldReader) -> Result<Type> {
        self.tables.types.get_value_type(fields.read_field()?)
    }
}
