//! The reader of LLVM's bitcode.
//!
//! Blocks store their length, so function bodies are skipped in constant time and decoded on
//! demand, on any thread.

mod attributes;
mod bitstream;
mod body;
mod calls;
mod codes;
mod constants;
mod debug;
mod globals;
mod instructions;
mod metadata;
mod module;
mod type_hash;
mod types;

use cranelift_entity::SecondaryMap;
use halfword_ir::{Function, GlobalId, Module};
use rustc_hash::FxHashMap;

use self::attributes::AttributeTable;
use self::bitstream::{BlockInfo, BlockRange, Record, malformed_error};
use self::codes::block;
use self::constants::ValueTable;
use self::metadata::MetadataTable;
use self::types::TypeTable;
use crate::build::BlockLabels;
use crate::error::{Error, Result};

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

/// The tables that the records of a module and of its functions index into.
#[derive(Default)]
struct ModuleTables<'a> {
    block_info: BlockInfo,
    types: TypeTable,
    attributes: AttributeTable,
    values: ValueTable,
    metadata: Option<MetadataTable<'a>>,
    bundle_tags: Vec<String>,
    /// The names of the kinds of metadata, by their numbers.
    metadata_kinds: FxHashMap<u64, Vec<u8>>,
}

impl ModuleTables<'_> {
    fn get_metadata_kind(&self, number: u64) -> Result<&[u8]> {
        let name = self.metadata_kinds.get(&number).map(Vec::as_slice);
        name.ok_or_else(|| malformed_error(&format!("there is no metadata kind {number}")))
    }
}

pub struct BitcodeLoader<'a> {
    tables: ModuleTables<'a>,
    body_ranges: SecondaryMap<GlobalId, Option<BlockRange<'a>>>,
    labels: BlockLabels,
}

impl BitcodeLoader<'_> {
    pub fn load_function(&self, module: &Module, function: GlobalId) -> Result<Function> {
        let range = self.body_ranges[function].ok_or_else(|| Error::new("there is no body"))?;
        body::read_body(&self.tables, module, function, range)?
            .finish(&self.labels.get_function_labels(function), &|_| None)
    }
}

pub fn is_bitcode(input: &[u8]) -> bool {
    input.starts_with(MAGIC) || input.starts_with(WRAPPER_MAGIC)
}

pub fn read_module<'a>(
    input: &'a [u8],
    default_layout: crate::DefaultLayoutFn,
) -> Result<(Module, BitcodeLoader<'a>)> {
    let (mut module, mut strings) = (None, None);
    for range in BlockRange::iter_top_level(strip_wrapper(input)?) {
        let range = range?;
        match range.id {
            block::MODULE if module.replace(range).is_some() => {
                return Err(Error::unsupported("a file of several modules"));
            }
            block::STRING_TABLE => strings = Some(read_first_record(range)?.blob),
            _ => {}
        }
    }
    let module = module.ok_or_else(|| malformed_error("there is no module"))?;
    module::read_module_block(
        module,
        strings.ok_or_else(|| malformed_error("there is no string table"))?,
        default_layout,
    )
}

/// The producer string of the identification block, such as `LLVM22.1.0`.
pub fn read_producer(input: &[u8]) -> Option<String> {
    let range = BlockRange::iter_top_level(strip_wrapper(input).ok()?).next()?.ok()?;
    let record = read_first_record(range).ok().filter(|_| range.id == block::IDENTIFICATION)?;
    Some(String::from_utf8_lossy(&record.fields().into_bytes()).into())
}

fn read_first_record(range: BlockRange) -> Result<Record> {
    let mut record = Record::default();
    range.enter_block(&BlockInfo::default()).next_record(&mut record).map(|_| record)
}

/// Returns the bitstream in `input`. A wrapper has a magic number, a version, then the stream's
/// offset and size.
fn strip_wrapper(input: &[u8]) -> Result<&[u8]> {
    let stream = match input.as_chunks().0 {
        [magic, _, offset, size, ..] if magic == WRAPPER_MAGIC => {
            let [offset, size] = [offset, size].map(|&field| u32::from_le_bytes(field) as usize);
            input.get(offset..).and_then(|rest| rest.get(..size))
        }
        _ => Some(input),
    };
    stream
        .filter(|stream| stream.starts_with(MAGIC))
        .ok_or_else(|| malformed_error("the wrapper is invalid"))
}
