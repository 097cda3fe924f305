//! The values that are not instructions: globals, constants and inline assembly.
//!
//! A constant may have forward references within its block. Constants with operands are kept as raw
//! records and resolved once the whole block has been read.

use std::ops::Range;

use cranelift_entity::EntityRef;
use halfword_ir::{Op, Type, Types};

use super::attributes::skip_range;
use super::bitstream::{BlockReader, FieldReader, Record, decode_signed, malformed_error};
use super::codes::{self, constant as code};
use super::types::TypeTable;
use crate::build::{Constant, InlineAsmCallee, LocalId, Symbol, types};
use crate::error::{Error, Result};
use crate::limits::{self, ExpansionLimit};

pub enum ValueEntry {
    Symbol(Symbol),
    Constant(Constant),
    Assembly(Box<InlineAsmCallee>),
    /// A record that is yet to be built.
    Pending {
        code: u8,
        ty: Type,
        fields: Range<usize>,
    },
}

impl ValueEntry {
    pub fn to_constant(&self) -> Result<Constant> {
        match self {
            ValueEntry::Symbol(symbol) => symbol.get_address(),
            ValueEntry::Constant(constant) => Ok(constant.clone()),
            _ => Err(malformed_error("expected a constant")),
        }
    }
}

/// The non-instruction values of a module or function, which have consecutive IDs.
#[derive(Default)]
pub struct ValueTable {
    pub first_id: u64,
    pub entries: Vec<ValueEntry>,
}

impl ValueTable {
    #[inline]
    pub fn next_id(&self) -> u64 {
        self.first_id + self.entries.len() as u64
    }

    #[inline]
    pub fn get(&self, id: u64) -> Option<&ValueEntry> {
        self.entries.get(usize::try_from(id.checked_sub(self.first_id)?).ok()?)
    }

    pub fn get_constant(&self, id: u64) -> Result<Constant> {
        self.get(id).ok_or_else(|| malformed_error("a constant is missing"))?.to_constant()
    }

    /// Adds a block of constants, which may also refer to those in `outer`.
    pub fn read_constants(
        &mut self,
        mut block: BlockReader,
        outer: &ValueTable,
        types: &Types,
        table: &TypeTable,
    ) -> Result<()> {
        let (mut record, mut ty, mut pending_fields) = (Record::default(), Type::I32, Vec::new());
        let (start, mut expansion_limit) =
            (self.next_id(), ExpansionLimit::for_input(block.remaining_bytes()));
        while block.next_record(&mut record)? {
            if record.code == code::SET_TYPE {
                ty = table.get_value_type(record.fields().read_field()?)?;
            } else if record.code == code::INLINE_ASM {
                self.entries
                    .push(ValueEntry::Assembly(Box::new(read_inline_asm(record.fields())?)));
            } else if let Some(constant) = read_literal(types, ty, record.code, record.fields())? {
                expansion_limit.consume(constant.compute_shallow_size())?;
                self.entries.push(ValueEntry::Constant(constant));
            } else {
                let code =
                    record.code.try_into().map_err(|_| unknown_constant_error(record.code))?;
                let fields = pending_fields.len()..pending_fields.len() + record.values.len();
                pending_fields.extend_from_slice(&record.values);
                self.entries.push(ValueEntry::Pending { code, ty, fields });
            }
        }
        let end = self.next_id();
        let mut resolver = ConstantResolver {
            values: self,
            outer,
            types,
            table,
            pending_fields: &pending_fields,
            expansion_limit,
        };
        for id in start..end {
            if let Some(ValueEntry::Pending { .. }) = resolver.values.get(id) {
                resolver.resolve_constant(id, 0)?;
            }
        }
        Ok(())
    }
}

fn unknown_constant_error(code: u64) -> Box<Error> {
    codes::unknown_code_error("a constant", code)
}

fn read_inline_asm(mut fields: FieldReader) -> Result<InlineAsmCallee> {
    let [_function_type, flags] = fields.read_array()?;
    let mut string = || {
        fields
            .read_field()
            .and_then(|length| fields.take_fields(length))
            .map(FieldReader::into_bytes)
    };
    let (text, constraints) = (string()?.into(), String::from_utf8_lossy(&string()?).into());
    Ok(InlineAsmCallee {
        text,
        constraints,
        side_effects: flags & 1 != 0,
        align_stack: flags & 2 != 0,
    })
}

/// Reads a constant without operands. Returns `None` for any other `code`.
fn read_literal(
    types: &Types,
    ty: Type,
    code: u64,
    mut fields: FieldReader,
) -> Result<Option<Constant>> {
    let scalar = ty.scalar_type();
    let wide = |words: &mut dyn Iterator<Item = u64>| {
        let words: Vec<u32> = words.flat_map(|word| [word as u32, (word >> 32) as u32]).collect();
        Constant::wide(types, scalar, &words, false).splat(types, ty)
    };
    let constant = match (code, scalar) {
        (code::NULL, _) => Constant::zero(types, ty),
        (code::UNDEF | code::POISON, _) => Constant::undef(ty),
        (code::INTEGER | code::BYTE, Type::Int(_)) => {
            Constant::scalar(types, scalar, decode_signed(fields.read_field()?)).splat(types, ty)?
        }
        (code::WIDE_INTEGER | code::WIDE_BYTE, Type::Int(_)) => {
            wide(&mut fields.0.iter().map(|&word| decode_signed(word) as u64))?
        }
        (code::FLOAT, Type::Float(_)) => wide(&mut fields.0.iter().copied())?,
        (code::STRING, _) => Constant::string(types, ty, &fields.into_bytes())?,
        (code::C_STRING, _) => {
            Constant::string(types, ty, &[&fields.into_bytes()[..], &[0]].concat())?
        }
        (code::DATA, _) => Constant::from_elements(types, ty, fields.0)?,
        (code::INTEGER | code::WIDE_INTEGER | code::FLOAT, _) => {
            return Err(malformed_error("a number has the wrong type"));
        }
        _ => return Ok(None),
    };
    Ok(Some(constant))
}

struct ConstantResolver<'r> {
    values: &'r mut ValueTable,
    outer: &'r ValueTable,
    types: &'r Types,
    table: &'r TypeTable,
    /// The fields of the pending records.
    pending_fields: &'r [u64],
    expansion_limit: ExpansionLimit,
}

impl ConstantResolver<'_> {
    /// A constant that contains itself exceeds the nesting limit.
    fn resolve_constant(&mut self, id: u64, depth: u32) -> Result<Constant> {
        match self.values.get(id) {
            Some(&ValueEntry::Pending { code, ty, ref fields }) => {
                let fields = FieldReader(&self.pending_fields[fields.clone()]);
                let constant =
                    self.build_constant(code.into(), ty, fields, limits::increment_depth(depth)?)?;
                types::expect_type(self.types, ty, constant.ty)?;
                self.expansion_limit.consume(constant.compute_shallow_size())?;
                self.values.entries[(id - self.values.first_id) as usize] =
                    ValueEntry::Constant(constant.clone());
                Ok(constant)
            }
            Some(entry) => entry.to_constant(),
            None => self.outer.get_constant(id),
        }
    }

    fn resolve_all(&mut self, ids: impl Iterator<Item = u64>, depth: u32) -> Result<Vec<Constant>> {
        ids.map(|id| self.resolve_constant(id, depth)).collect()
    }

    fn build_constant(
        &mut self,
        code: u64,
        ty: Type,
        mut fields: FieldReader,
        depth: u32,
    ) -> Result<Constant> {
        let (op, operands) = match (code, fields.0) {
            (code::AGGREGATE, members) => {
                return Constant::composite(
                    self.types,
                    ty,
                    self.resolve_all(members.iter().copied(), depth)?,
                );
            }
            (code::LOCAL_EQUIVALENT | code::NO_CFI, &[_, global]) => {
                return self.resolve_constant(global, depth);
            }
            (code::BLOCK_ADDRESS, &[_, function, block]) if block < u32::MAX.into() => {
                let function = self.resolve_constant(function, depth)?.as_global();
                let function = function.ok_or_else(|| malformed_error("expected a function"))?;
                return Ok(Constant::block_address(function, LocalId::new(block as usize)));
            }
            (code::ELEMENT_ADDRESS | code::ELEMENT_ADDRESS_IN_RANGE, _) => {
                let [source_type, _flags] = fields.read_array()?;
                if code == code::ELEMENT_ADDRESS_IN_RANGE {
                    let width = fields.read_field()?;
                    skip_range(&mut fields, width)?;
                }
                let [_, base] = fields.read_array()?;
                let (source_type, base) =
                    (self.table.get_value_type(source_type)?, self.resolve_constant(base, depth)?);
                let indices =
                    self.resolve_all(fields.0.iter().copied().skip(1).step_by(2), depth)?;
                return Constant::build_gep(self.types, source_type, &base, &indices);
            }
            (code::CAST, &[op, _, value, ..]) => (codes::decode_conversion_op(op)?, &[value][..]),
            (code::BINARY, &[op, left, right, ..]) => {
                (codes::decode_binary_op(op, ty)?, &[left, right][..])
            }
            (code::EXTRACT_ELEMENT, &[_, vector, _, index]) => {
                (Op::ExtractElement, &[vector, index][..])
            }
            (code::INSERT_ELEMENT, &[vector, element, _, index]) => {
                (Op::InsertElement, &[vector, element, index][..])
            }
            (code::SHUFFLE, _) => return Err(Error::unsupported("a constant `shufflevector`")),
            _ => return Err(unknown_constant_error(code)),
        };
        Constant::build_expression(
            self.types,
            op,
            ty,
            &self.resolve_all(operands.iter().copied(), depth)?,
        )
    }
}
