//! Debug metadata, and the records that give a function's locations and variables.
//!
//! Every node of a block is decoded and keeps its bitcode ID.

use cranelift_entity::packed_option::PackedOption;
use halfword_ir::Types;
use halfword_ir::debug::{
    BindingKind, EntityBuilder, EntityKind, IntegerConstant, IntegerField, Location, Metadata,
    MetadataGraph, MetadataNode, NodeId, ReferenceField,
};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::bitstream::{BlockReader, FieldReader, Record, decode_signed, malformed_error};
use super::body::BodyReader;
use super::codes::{instruction, metadata as code};
use super::constants::{ValueEntry, ValueTable};
use super::metadata::visit_strings;
use crate::build::debug::{self, AssignmentStore, RecordOperand, RecordOperands};
use crate::build::debug_schema::{self, NodeSchema, SchemaField};
use crate::error::Result;
use crate::limits::MAX_DEBUG_EXPRESSION_SIZE;

/// The kind of attachment that is written `!dbg`.
pub const ATTACHMENT_KIND: u64 = 0;

#[inline]
pub fn decode_node_id(number: u64) -> Result<NodeId> {
    let number = u32::try_from(number).ok().filter(|&number| number != u32::MAX);
    number.map(NodeId::from_u32).ok_or_else(|| malformed_error("there is no such metadata"))
}

/// Decodes a 1-based node ID, where 0 means null.
#[inline]
fn decode_optional_node_id(field: u64) -> Result<Option<NodeId>> {
    field.checked_sub(1).map(decode_node_id).transpose()
}

fn decode_location([line, column, scope, inlined_at]: [u64; 4]) -> Result<Location> {
    let (scope, inlined_at) = (decode_node_id(scope)?, decode_optional_node_id(inlined_at)?.into());
    Ok(Location { line: line as u32, column: column as u32, scope, inlined_at })
}

/// Adds the nodes of one block to a table.
pub struct NodeReader<'r> {
    pub types: &'r Types,
    pub value_tables: &'r [&'r ValueTable],
    /// The module's table, if this block is a function's.
    pub shared: Option<&'r Metadata>,
    pub metadata: &'r mut Metadata,
}

/// The contents of a metadata block other than nodes.
#[derive(Default)]
pub struct MetadataBlockInfo {
    /// The nodes that wrap function-local values, each with its value ID.
    pub locals: FxHashMap<NodeId, u64>,
    /// The value IDs of globals, each with an attached node.
    pub attachments: Vec<(u64, NodeId)>,
}

impl NodeReader<'_> {
    pub fn read_nodes(self, mut block: BlockReader) -> Result<MetadataBlockInfo> {
        let (mut record, mut block_info) = (Record::default(), MetadataBlockInfo::default());
        let mut list = Vec::<PackedOption<NodeId>>::new();
        // One more than the highest referenced node ID.
        let mut referenced_end = 0;
        while block.next_record(&mut record)? {
            let mut fields = record.fields();
            let node = match record.code {
                code::STRINGS => {
                    visit_strings(&record, |text| {
                        _ = self.metadata.add_node(MetadataNode::String(text))
                    })?;
                    continue;
                }
                code::GLOBAL_ATTACHMENT => {
                    let global = fields.read_field()?;
                    for &[_, id] in fields.0.as_chunks().0 {
                        block_info.attachments.push((global, decode_node_id(id)?));
                    }
                    continue;
                }
                code::NAME | code::NAMED | code::KIND | code::INDEX_OFFSET | code::INDEX => {
                    continue;
                }
                code::VALUE => {
                    let [_type, value] = fields.read_array()?;
                    self.get_constant_node(value).unwrap_or_else(|| {
                        block_info
                            .locals
                            .insert(NodeId::from_u32(self.metadata.next_id() as u32), value);
                        MetadataNode::Other
                    })
                }
                code::TUPLE | code::DISTINCT_TUPLE | code::ARGUMENTS => {
                    list.clear();
                    let bias = u64::from(record.code == code::ARGUMENTS);
                    for field in fields.0.iter().map(|field| field.saturating_add(bias)) {
                        referenced_end = referenced_end.max(field);
                        list.push(decode_optional_node_id(field)?.into());
                    }
                    MetadataNode::List(&list)
                }
                code::LOCATION => {
                    let _distinct = fields.read_field()?;
                    MetadataNode::Location(decode_location(fields.read_array()?)?)
                }
                code::EXPRESSION => {
                    debug::make_expression_node(fields.0.get(1..).unwrap_or_default())
                }
                code::ASSIGNMENT => MetadataNode::Assignment,
                other => match debug_schema::find_schema_by_code(other) {
                    Some(schema) => {
                        let mut entity = self.read_entity(&schema, fields, &mut referenced_end)?;
                        self.metadata.add_node(MetadataNode::Entity(entity.finish()));
                        continue;
                    }
                    None => MetadataNode::Other,
                },
            };
            self.metadata.add_node(node);
        }
        if referenced_end > self.metadata.next_id() as u64 {
            return Err(malformed_error(&format!("there is no metadata {}", referenced_end - 1)));
        }
        Ok(block_info)
    }

    /// `None` for a function-local value.
    fn get_constant_node(&self, value: u64) -> Option<MetadataNode<'static>> {
        let entry = self.value_tables.iter().find_map(|values| values.get(value))?;
        Some(value_to_node(self.types, entry))
    }

    #[inline]
    fn read_entity(
        &self,
        schema: &NodeSchema,
        mut fields: FieldReader,
        referenced_end: &mut u64,
    ) -> Result<EntityBuilder> {
        let (flags, mut entity) = (fields.read_field()?, EntityBuilder::new(schema.kind));
        // From LLVM 21 on, sizes and offsets are nodes. A composite type flags this in a different
        // bit.
        let is_composite =
            schema.fields.contains(&SchemaField::ReferenceField(ReferenceField::Members));
        let sizes_are_nodes = flags >> (1 + u8::from(is_composite)) & 1 != 0;
        for (&field, &value) in schema.fields.iter().zip(fields.0) {
            match field {
                _ if value == 0 => continue,
                SchemaField::Unused => continue,
                SchemaField::ReferenceField(reference_field) => {
                    *referenced_end = value.max(*referenced_end);
                    entity.set_reference(reference_field, decode_optional_node_id(value)?)
                }
                SchemaField::IntegerField(
                    integer_field @ (IntegerField::Size | IntegerField::Offset),
                ) if sizes_are_nodes => {
                    let graph =
                        MetadataGraph::new(self.shared.unwrap_or(self.metadata), self.metadata);
                    let MetadataNode::Integer(size) = graph.get(decode_node_id(value - 1)?) else {
                        continue;
                    };
                    entity.set_integer(integer_field, size.bits as u64)
                }
                SchemaField::IntegerField(integer_field) => {
                    entity.set_integer(integer_field, value)
                }
            };
        }
        match schema.kind {
            EntityKind::Namespace => {
                entity.set_integer(IntegerField::ExportsSymbols, flags >> 1 & 1)
            }
            EntityKind::Enumerator => {
                let [width, _name, low] = fields.read_array()?;
                let [low, high] =
                    [low, fields.read_optional::<1>()[0]].map(|word| decode_signed(word) as u64);
                let width = width.clamp(1, 128) as u8;
                let bits = (u128::from(high) << 64 | u128::from(low)) & u128::MAX >> (128 - width);
                let is_unsigned = flags >> 1 & 1;
                let value = if is_unsigned == 1 {
                    bits as i128
                } else {
                    IntegerConstant { width, bits }.to_signed()
                };
                entity
                    .set_integer(IntegerField::IsUnsigned, is_unsigned)
                    .set_enumerator_value(value)
            }
            _ => &mut entity,
        };
        Ok(entity)
    }
}

fn value_to_node(types: &Types, entry: &ValueEntry) -> MetadataNode<'static> {
    entry
        .to_constant()
        .map_or(MetadataNode::Other, |constant| debug::make_constant_node(types, &constant))
}

impl BodyReader<'_, '_> {
    /// A record about the instruction that was read last.
    pub fn read_debug_record(&mut self, code: u64, mut fields: FieldReader) -> Result<()> {
        let kind = match code {
            instruction::LOCATION => {
                let [line, column, scope, inlined_at] = fields.read_array()?;
                let located = |scope| decode_location([line, column, scope, inlined_at]);
                self.last_location = scope.checked_sub(1).map(located).transpose()?;
                None
            }
            instruction::SAME_LOCATION => None,
            instruction::DEBUG_DECLARE => Some(BindingKind::Declare),
            instruction::DEBUG_LABEL => Some(BindingKind::Label),
            _ => Some(BindingKind::Value),
        };
        let record = kind.map(|kind| self.read_binding_record(code, kind, fields)).transpose()?;
        let Some(debug_builder) = &mut self.builder.debug else { return Ok(()) };
        match record {
            Some(record) => {
                debug_builder.add_record(debug_builder.current_source_index(), record)?
            }
            None => debug_builder.set_location(self.last_location),
        }
        Ok(())
    }

    fn read_binding_record(
        &mut self,
        code: u64,
        kind: BindingKind,
        mut fields: FieldReader,
    ) -> Result<debug::DebugRecord> {
        let (location, variable) =
            (decode_node_id(fields.read_field()?)?, decode_node_id(fields.read_field()?)?);
        let (mut inputs, mut expression, mut store) = (RecordOperands::new(), None, None);
        if kind != BindingKind::Label {
            expression = Some(decode_node_id(fields.read_field()?)?);
            inputs = match code {
                instruction::DEBUG_SIMPLE_VALUE => {
                    self.get_value_operand(self.to_absolute_id(fields.read_field()?))?
                }
                _ => self.get_record_operands(decode_node_id(fields.read_field()?)?)?,
            };
        }
        if code == instruction::DEBUG_ASSIGN {
            let [id, expression, address] = fields.read_array()?.map(decode_node_id);
            let address = self.get_record_operands(address?)?;
            store = Some(Box::new(AssignmentStore { id: id?, address, expression: expression? }));
        }
        Ok(debug::DebugRecord { kind, inputs, variable, expression, location, store })
    }

    fn get_value_operand(&mut self, value: u64) -> Result<RecordOperands> {
        let constant = self.get_item(value).map(|entry| value_to_node(self.types, entry));
        Ok(smallvec![match constant.zip(self.builder.debug.as_mut()) {
            Some((constant, debug_builder)) =>
                RecordOperand::Node(debug_builder.metadata.add_node(constant)),
            None => RecordOperand::Local(self.get_local(value)?),
        }])
    }

    /// The operands that node `id` denotes: its items if it is a list, otherwise the node itself.
    fn get_record_operands(&self, id: NodeId) -> Result<RecordOperands> {
        let input = |id| match self.local_nodes.get(&id) {
            Some(&value) => self.get_local(value).map(RecordOperand::Local),
            None => Ok(RecordOperand::Node(id)),
        };
        match self.builder.debug.as_ref().map(|debug_builder| debug_builder.graph().get(id)) {
            Some(MetadataNode::List(items)) if items.len() <= MAX_DEBUG_EXPRESSION_SIZE => {
                items.iter().filter_map(|id| id.expand()).map(input).collect()
            }
            _ => Ok(smallvec![input(id)?]),
        }
    }
}
