//! LLVM's bitstream: nested blocks of records, each record a code and a list of numbers.
//!
//! Reading past the end of the data yields zeros and is detected at the end of the record. Every
//! length is checked against the size of the enclosing block.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::error::{Error, Result};

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// Far more fields than LLVM puts in one abbreviation.
const MAX_ABBREVIATION_OPERANDS: u64 = 256;
/// The corresponding limit for literal operands, which occupy no bits in a record.
const MAX_ABBREVIATION_LITERALS: usize = 16;

const CHAR6_TABLE: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[cold]
pub fn malformed_error(description: &str) -> Box<Error> {
    Error::new(format!("malformed bitcode: {description}"))
}

fn truncated_error() -> Box<Error> {
    malformed_error("a record or block is truncated")
}

/// A bit-granular cursor over the data.
#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    data: &'a [u8],
    position: u64,
    end: u64,
}

impl<'a> BitReader<'a> {
    pub fn new(data: &'a [u8]) -> BitReader<'a> {
        BitReader { data, position: 0, end: data.len() as u64 * 8 }
    }

    /// Reads up to 32 bits.
    #[inline]
    fn read_fixed(&mut self, width: u8) -> u64 {
        let rest = self.data.get((self.position / 8) as usize..).unwrap_or_default();
        let word = match rest.first_chunk() {
            Some(&bytes) => u64::from_le_bytes(bytes),
            None => rest.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let value = word >> (self.position % 8) & ((1 << width) - 1);
        self.position += u64::from(width);
        value
    }

    /// Reads a variable bit rate (VBR) integer in chunks of `width` bits, whose highest bit is the
    /// continuation flag.
    #[inline]
    pub fn read_vbr(&mut self, width: u8) -> u64 {
        let continuation_bit = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        loop {
            let chunk = self.read_fixed(width);
            value |= (chunk & (continuation_bit - 1)) << shift;
            shift += width - 1;
            if chunk & continuation_bit == 0 || shift >= 64 {
                return value;
            }
        }
    }

    /// Reads an item count, checking that this many items of at least `width` bits fit in the
    /// block.
    #[inline]
    fn read_length(&mut self, width: u8) -> Result<u64> {
        let length = self.read_vbr(6);
        let bit_count = length.saturating_mul(width.into());
        if bit_count <= self.end.saturating_sub(self.position) {
            Ok(length)
        } else {
            Err(truncated_error())
        }
    }

    fn align_to_word(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    #[inline]
    fn read_scalar(&mut self, encoding: ScalarEncoding) -> u64 {
        match encoding {
            ScalarEncoding::Literal(value) => value,
            ScalarEncoding::Fixed(width) => self.read_fixed(width),
            ScalarEncoding::Vbr(width) => self.read_vbr(width),
            ScalarEncoding::Char6 => CHAR6_TABLE[self.read_fixed(6) as usize].into(),
        }
    }
}

#[derive(Clone, Copy)]
enum ScalarEncoding {
    Literal(u64),
    Fixed(u8),
    Vbr(u8),
    Char6,
}

/// How a kind of record is encoded.
#[derive(Clone)]
struct Abbreviation {
    code: ScalarEncoding,
    fields: Box<[ScalarEncoding]>,
    tail: TrailingOperand,
}

#[derive(Clone, Copy)]
enum TrailingOperand {
    None,
    Array(ScalarEncoding),
    Blob,
}

impl Abbreviation {
    fn read(reader: &mut BitReader) -> Result<Abbreviation> {
        let invalid = || malformed_error("an abbreviation is invalid");
        let count = reader.read_vbr(5);
        let (mut scalars, mut is_array, mut tail) = (Vec::new(), false, TrailingOperand::None);
        for remaining in (0..count).rev().take_while(|_| count <= MAX_ABBREVIATION_OPERANDS) {
            if reader.read_fixed(1) == 1 {
                scalars.push(ScalarEncoding::Literal(reader.read_vbr(8)));
                continue;
            }
            match reader.read_fixed(3) {
                encoding @ (1 | 2) => scalars.push(match (encoding, reader.read_vbr(5)) {
                    (_, 0) => ScalarEncoding::Literal(0),
                    (1, width @ 1..=32) => ScalarEncoding::Fixed(width as u8),
                    (_, width @ 2..=32) => ScalarEncoding::Vbr(width as u8),
                    _ => return Err(invalid()),
                }),
                3 if remaining == 1 => is_array = true,
                4 => scalars.push(ScalarEncoding::Char6),
                5 if remaining == 0 && !is_array => tail = TrailingOperand::Blob,
                _ => return Err(invalid()),
            }
        }
        if scalars.iter().filter(|scalar| matches!(scalar, ScalarEncoding::Literal(_))).count()
            > MAX_ABBREVIATION_LITERALS
        {
            return Err(invalid());
        }
        if is_array {
            tail = TrailingOperand::Array(scalars.pop().ok_or_else(invalid)?);
        }
        let (&code, fields) = scalars.split_first().ok_or_else(invalid)?;
        Ok(Abbreviation { code, fields: fields.into(), tail })
    }
}

/// The abbreviations that all blocks of a kind start with.
#[derive(Default)]
pub struct BlockInfo(FxHashMap<u64, Arc<Vec<Abbreviation>>>);

impl BlockInfo {
    pub fn read(range: BlockRange) -> Result<BlockInfo> {
        const SET_BLOCK_ID: u64 = 1;
        let mut info = BlockInfo::default();
        let (mut block, mut record, mut id) = (range.enter_block(&info), Record::default(), 0);
        loop {
            let has_record = block.next_record(&mut record)?;
            Arc::make_mut(info.0.entry(id).or_default()).append(&mut block.local_abbreviations);
            match has_record {
                false => return Ok(info),
                true if record.code == SET_BLOCK_ID => id = record.fields().read_field()?,
                true => {}
            }
        }
    }
}

/// A block that has not been entered.
#[derive(Clone, Copy)]
pub struct BlockRange<'a> {
    pub id: u64,
    reader: BitReader<'a>,
    abbreviation_width: u8,
}

impl<'a> BlockRange<'a> {
    /// The blocks at the top level, which follow four bytes of magic.
    pub fn iter_top_level(data: &'a [u8]) -> impl Iterator<Item = Result<BlockRange<'a>>> {
        let mut reader = BitReader { position: 32, ..BitReader::new(data) };
        // Archives may pad a file.
        std::iter::from_fn(move || {
            (reader.position + 64 <= reader.end && reader.read_fixed(2) == ENTER_BLOCK)
                .then(|| BlockRange::skip_block(&mut reader))
        })
    }

    fn skip_block(reader: &mut BitReader<'a>) -> Result<BlockRange<'a>> {
        let (id, abbreviation_width) = (reader.read_vbr(8), reader.read_vbr(4));
        reader.align_to_word();
        let words = reader.read_fixed(32);
        let contents = BitReader { end: reader.position + 32 * words, ..*reader };
        reader.position = contents.end;
        match abbreviation_width {
            _ if contents.end > reader.end => Err(truncated_error()),
            2..=32 => Ok(BlockRange {
                id,
                reader: contents,
                abbreviation_width: abbreviation_width as u8,
            }),
            _ => Err(malformed_error("a block's header is invalid")),
        }
    }

    pub fn size_in_bytes(&self) -> u64 {
        (self.reader.end - self.reader.position) / 8
    }

    /// An upper bound on the number of records in the block.
    pub fn max_record_count(&self) -> u64 {
        (self.reader.end - self.reader.position) / u64::from(self.abbreviation_width)
    }

    pub fn enter_block(self, info: &BlockInfo) -> BlockReader<'a> {
        let shared_abbreviations = info.0.get(&self.id).cloned();
        BlockReader {
            reader: self.reader,
            abbreviation_width: self.abbreviation_width,
            shared_abbreviations,
            local_abbreviations: Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct Record<'a> {
    pub code: u64,
    pub values: Vec<u64>,
    pub blob: &'a [u8],
    /// The bit offset of the record, for [`BlockReader::read_record_at`].
    pub position: u64,
}

impl Record<'_> {
    #[inline]
    pub fn fields(&self) -> FieldReader<'_> {
        FieldReader(&self.values)
    }
}

/// The unread fields of a record.
#[derive(Clone, Copy)]
pub struct FieldReader<'r>(pub &'r [u64]);

impl<'r> FieldReader<'r> {
    #[inline]
    pub fn read_field(&mut self) -> Result<u64> {
        self.0.split_off_first().copied().ok_or_else(too_few_fields_error)
    }

    #[inline]
    pub fn read_array<const N: usize>(&mut self) -> Result<[u64; N]> {
        let (first, rest) = self.0.split_first_chunk().ok_or_else(too_few_fields_error)?;
        self.0 = rest;
        Ok(*first)
    }

    /// Reads `N` fields. Omitted trailing fields are zero.
    #[inline]
    pub fn read_optional<const N: usize>(&mut self) -> [u64; N] {
        [(); N].map(|()| self.0.split_off_first().copied().unwrap_or(0))
    }

    pub fn take_fields(&mut self, count: u64) -> Result<FieldReader<'r>> {
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        self.0.split_off(..count).map(FieldReader).ok_or_else(too_few_fields_error)
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads a NUL-terminated string, one character per field.
    pub fn read_c_string(&mut self) -> Result<Vec<u8>> {
        let length = self.0.iter().take_while(|&&character| character != 0).count();
        let text = self.take_fields(length as u64)?.into_bytes();
        self.read_field().map(|_| text)
    }

    /// The remaining fields, one byte each.
    pub fn into_bytes(self) -> Vec<u8> {
        self.0.iter().map(|&value| value as u8).collect()
    }
}

#[cold]
fn too_few_fields_error() -> Box<Error> {
    malformed_error("a record has too few fields")
}

/// Decodes an integer whose sign is in the lowest bit. Negative zero encodes `i64::MIN`.
#[inline]
pub fn decode_signed(value: u64) -> i64 {
    match value {
        1 => i64::MIN,
        _ if value & 1 == 0 => (value >> 1) as i64,
        _ => -((value >> 1) as i64),
    }
}

/// Returns `table[index]`, or an error that names `description` if `index` is out of range.
#[inline]
pub fn lookup_index<'t, T>(table: &'t [T], index: u64, description: &str) -> Result<&'t T> {
    let item = usize::try_from(index).ok().and_then(|index| table.get(index));
    item.ok_or_else(|| malformed_error(&format!("there is no {description} {index}")))
}

pub enum BlockEntry<'a> {
    Record,
    /// A block within this one, which has been skipped.
    Block(BlockRange<'a>),
    End,
}

pub struct BlockReader<'a> {
    reader: BitReader<'a>,
    abbreviation_width: u8,
    shared_abbreviations: Option<Arc<Vec<Abbreviation>>>,
    local_abbreviations: Vec<Abbreviation>,
}

impl<'a> BlockReader<'a> {
    #[inline]
    pub fn next_entry(&mut self, record: &mut Record<'a>) -> Result<BlockEntry<'a>> {
        loop {
            record.position = self.reader.position;
            match self.reader.read_fixed(self.abbreviation_width) {
                _ if self.reader.position > self.reader.end => return Err(truncated_error()),
                END_BLOCK => return Ok(BlockEntry::End),
                ENTER_BLOCK => {
                    return BlockRange::skip_block(&mut self.reader).map(BlockEntry::Block);
                }
                DEFINE_ABBREVIATION => {
                    self.local_abbreviations.push(Abbreviation::read(&mut self.reader)?)
                }
                id => {
                    self.reader.position = self.read_record(self.reader, id, record)?;
                    return Ok(BlockEntry::Record);
                }
            }
        }
    }

    /// Reads the next record, skipping sub-blocks. Returns false at the end of the block.
    pub fn next_record(&mut self, record: &mut Record<'a>) -> Result<bool> {
        loop {
            match self.next_entry(record)? {
                BlockEntry::Record => return Ok(true),
                BlockEntry::Block(_) => {}
                BlockEntry::End => return Ok(false),
            }
        }
    }

    pub fn remaining_bytes(&self) -> u64 {
        self.reader.end.saturating_sub(self.reader.position) / 8
    }

    pub fn position(&self) -> u64 {
        self.reader.position
    }

    pub fn skip_bits(&mut self, count: u64) {
        self.reader.position = self.reader.position.saturating_add(count).min(self.reader.end);
    }

    /// Reads the record at the bit offset `position`, if it is valid and has at most `max_fields`
    /// fields.
    pub fn read_record_at(&self, position: u64, max_fields: usize) -> Option<Record<'a>> {
        const MAX_FIELD_BITS: u64 = 128;
        let position = position.min(self.reader.end);
        let end = self.reader.end.min(position + MAX_FIELD_BITS * (max_fields as u64 + 2));
        let mut reader = BitReader { position, end, ..self.reader };
        let (id, mut record) = (reader.read_fixed(self.abbreviation_width), Record::default());
        self.read_record(reader, id, &mut record).ok()?;
        (record.values.len() <= max_fields).then_some(record)
    }

    /// Returns the position after the record.
    #[inline]
    fn read_record(
        &self,
        mut reader: BitReader<'a>,
        id: u64,
        record: &mut Record<'a>,
    ) -> Result<u64> {
        let values = &mut record.values;
        values.clear();
        if id == UNABBREVIATED {
            record.code = reader.read_vbr(6);
            values.extend((0..reader.read_length(6)?).map(|_| reader.read_vbr(6)));
        } else {
            let abbreviation = self.get_abbreviation(id);
            let abbreviation =
                abbreviation.ok_or_else(|| malformed_error("an abbreviation is missing"))?;
            record.code = reader.read_scalar(abbreviation.code);
            values.extend(abbreviation.fields.iter().map(|&field| reader.read_scalar(field)));
            match abbreviation.tail {
                TrailingOperand::None => {}
                TrailingOperand::Array(ScalarEncoding::Literal(_)) => {
                    return Err(malformed_error("an array has a zero-width element encoding"));
                }
                TrailingOperand::Array(element) => {
                    values.extend((0..reader.read_length(1)?).map(|_| reader.read_scalar(element)))
                }
                TrailingOperand::Blob => {
                    let length = reader.read_length(8)?;
                    reader.align_to_word();
                    let start = (reader.position / 8) as usize;
                    record.blob =
                        reader.data.get(start..start + length as usize).unwrap_or_default();
                    reader.position += 8 * length;
                    reader.align_to_word();
                }
            }
        }
        if reader.position <= reader.end { Ok(reader.position) } else { Err(truncated_error()) }
    }

    #[inline]
    fn get_abbreviation(&self, id: u64) -> Option<&Abbreviation> {
        let index = id.checked_sub(FIRST_ABBREVIATION)? as usize;
        let shared_abbreviations =
            self.shared_abbreviations.as_deref().map_or(&[][..], Vec::as_slice);
        shared_abbreviations
            .get(index)
            .or_else(|| self.local_abbreviations.get(index - shared_abbreviations.len()))
    }
}
