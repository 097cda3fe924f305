//! An index of a metadata block. A node is decoded only on demand.

use super::bitstream::{BitReader, BlockReader, Record, malformed_error};
use super::codes::metadata as code;
use super::constants::{ValueEntry, ValueTable};
use crate::build::Symbol;
use crate::build::metadata::TupleOperand;
use crate::error::Result;

/// Strings and then nodes, numbered consecutively from `first_id`.
pub struct MetadataTable<'a> {
    block: BlockReader<'a>,
    first_id: u64,
    strings: Vec<&'a [u8]>,
    positions: Vec<u64>,
    /// Names, each with its nodes.
    pub named: Vec<(Vec<u8>, Vec<u64>)>,
    /// The value number of a variable or a function declaration, and an attachment's kind and node.
    pub global_attachments: Vec<(u64, [u64; 2])>,
}

impl<'a> MetadataTable<'a> {
    pub fn read(block: BlockReader<'a>, first_id: u64) -> Result<MetadataTable<'a>> {
        let mut table = MetadataTable {
            block,
            first_id,
            strings: vec![],
            positions: vec![],
            named: vec![],
            global_attachments: vec![],
        };
        let (mut record, mut name, mut node_position) = (Record::default(), Vec::new(), 0);
        while table.block.next_record(&mut record)? {
            match record.code {
                code::STRINGS => visit_strings(&record, |text| table.strings.push(text))?,
                code::NAME => name = record.fields().into_bytes(),
                code::NAMED => table.named.push((std::mem::take(&mut name), record.values.clone())),
                // A large block has an index of node positions, so the nodes can be skipped.
                code::INDEX_OFFSET => {
                    let [low, high] = record.fields().read_array()?;
                    node_position = table.block.position();
                    table.block.skip_bits(high << 32 | low);
                }
                code::INDEX => table.positions.extend(record.values.iter().map(|&delta| {
                    node_position = node_position.saturating_add(delta);
                    node_position
                })),
                code::GLOBAL_ATTACHMENT => {
                    let mut fields = record.fields();
                    let value = fields.read_field()?;
                    let pairs = fields.0.as_chunks().0.iter();
                    table.global_attachments.extend(pairs.map(|&pair| (value, pair)));
                }
                code::KIND => {}
                _ => table.positions.push(record.position),
            }
        }
        Ok(table)
    }

    /// The first ID after those in this table.
    pub fn next_id(&self) -> u64 {
        self.first_id + (self.strings.len() + self.positions.len()) as u64
    }
}

/// Visits the strings of a block, which are all in one record.
pub fn visit_strings<'a>(record: &Record<'a>, mut visit: impl FnMut(&'a [u8])) -> Result<()> {
    let invalid = || malformed_error("the strings of the metadata are invalid");
    let [count, offset] = record.fields().read_array()?;
    let parts = record.blob.split_at_checked(offset.try_into().unwrap_or(usize::MAX));
    let (lengths, mut text) = parts.filter(|_| count <= offset * 8 / 6).ok_or_else(invalid)?;
    let mut lengths = BitReader::new(lengths);
    for _ in 0..count {
        let length = lengths.read_vbr(6).try_into().unwrap_or(usize::MAX);
        visit(text.split_off(..length).ok_or_else(invalid)?);
    }
    Ok(())
}

/// The metadata and constants in scope: a module's, and optionally a function's.
pub struct MetadataScope<'t, 'a> {
    pub tables: [Option<&'t MetadataTable<'a>>; 2],
    pub value_tables: &'t [&'t ValueTable],
}

enum MetadataEntry<'a> {
    String(&'a [u8]),
    /// `None` if the record has more fields than the caller's limit.
    Node(Option<Record<'a>>),
}

impl<'a> MetadataScope<'_, 'a> {
    /// The operands of the tuple `id`. A string is treated as a one-element tuple. The result is
    /// empty for other nodes and for tuples with more than `max_operands` operands.
    pub fn read_tuple(&self, id: u64, max_operands: usize) -> Result<Vec<TupleOperand<'a>>> {
        match self.read_entry(id, max_operands)? {
            MetadataEntry::String(text) => Ok(vec![TupleOperand::String(text.into())]),
            MetadataEntry::Node(Some(record))
                if matches!(record.code, code::TUPLE | code::DISTINCT_TUPLE) =>
            {
                let operand = |field: &u64| {
                    field.checked_sub(1).map_or(Ok(TupleOperand::Other), |id| self.read_operand(id))
                };
                record.values.iter().map(operand).collect()
            }
            MetadataEntry::Node(_) => Ok(Vec::new()),
        }
    }

    fn read_operand(&self, id: u64) -> Result<TupleOperand<'a>> {
        Ok(match self.read_entry(id, 2)? {
            MetadataEntry::String(text) => TupleOperand::String(text.into()),
            MetadataEntry::Node(Some(record)) if record.code == code::VALUE => {
                let [_type, value] = record.fields().read_array()?;
                match self.value_tables.iter().find_map(|values| values.get(value)) {
                    Some(ValueEntry::Constant(value)) => TupleOperand::from_constant(value),
                    Some(&ValueEntry::Symbol(Symbol::Global(global))) => {
                        TupleOperand::Global(global)
                    }
                    _ => TupleOperand::Other,
                }
            }
            MetadataEntry::Node(_) => TupleOperand::Other,
        })
    }

    fn read_entry(&self, id: u64, max_fields: usize) -> Result<MetadataEntry<'a>> {
        let table = self
            .tables
            .iter()
            .flatten()
            .find(|table| (table.first_id..table.next_id()).contains(&id));
        let table = table.ok_or_else(|| malformed_error(&format!("there is no metadata {id}")))?;
        let index = (id - table.first_id) as usize;
        match index.checked_sub(table.strings.len()) {
            None => Ok(MetadataEntry::String(table.strings[index])),
            Some(node) => Ok(MetadataEntry::Node(
                table.block.read_record_at(table.positions[node], max_fields),
            )),
        }
    }
}
