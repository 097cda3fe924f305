//! The `!kcfi_type` of a function definition, which bitcode stores at the end of the body.

use super::ModuleTables;
use super::bitstream::{BlockEntry, BlockRange, Record};
use super::codes::block;
use super::metadata::{MetadataScope, MetadataTable};
use crate::build::metadata::{MAX_TUPLE_OPERANDS, TYPE_HASH, get_type_hash};
use crate::error::Result;

/// The type hash of the function whose body is `body`, if it has one.
pub fn read_type_hash<'a>(tables: &ModuleTables<'a>, body: BlockRange<'a>) -> Result<Option<u32>> {
    let (mut function, mut record) = (body.enter_block(&tables.block_info), Record::default());
    let (mut local_extent, mut node) = (None, None);
    loop {
        match function.next_entry(&mut record)? {
            BlockEntry::Block(inner) if inner.id == block::METADATA => local_extent = Some(inner),
            BlockEntry::Block(inner) if inner.id == block::ATTACHMENTS => {
                node = find_attachment(tables, inner)?;
            }
            BlockEntry::Record | BlockEntry::Block(_) => {}
            BlockEntry::End => break,
        }
    }
    let Some(node) = node else { return Ok(None) };
    let shared = tables.metadata.as_ref();
    let first = shared.map_or(0, MetadataTable::next_id);
    let local = local_extent
        .map(|it| MetadataTable::read(it.enter_block(&tables.block_info), first))
        .transpose()?;
    let metadata =
        MetadataScope { tables: [shared, local.as_ref()], value_tables: &[&tables.values] };
    get_type_hash(&metadata.read_tuple(node, MAX_TUPLE_OPERANDS)?).map(Some)
}

/// The node of the function's own `!kcfi_type` in the block `attachments`.
fn find_attachment(tables: &ModuleTables, attachments: BlockRange) -> Result<Option<u64>> {
    let (mut block, mut record) = (attachments.enter_block(&tables.block_info), Record::default());
    while block.next_record(&mut record)? {
        // An instruction's attachments start with its number.
        let ([], pairs) = record.values.as_rchunks() else { continue };
        for &[kind, node] in pairs {
            if tables.get_metadata_kind(kind)? == TYPE_HASH {
                return Ok(Some(node));
            }
        }
    }
    Ok(None)
}
