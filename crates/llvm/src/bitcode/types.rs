//! The type table. An unsupported type is an error only where it is used.

use halfword_ir::{FloatType, Type, Types};

use super::bitstream::{BlockReader, FieldReader, Record, lookup_index, malformed_error};
use super::codes::{self, types as code};
use crate::build::types;
use crate::error::{Error, Result};

pub struct FunctionType {
    pub variadic: bool,
    /// These are indices into the table.
    pub result: u64,
    pub params: Box<[u64]>,
}

enum TypeEntry {
    Value(Type),
    Void,
    Function(FunctionType),
    Metadata,
    Invalid(Box<Error>),
}

#[derive(Default)]
pub struct TypeTable(Vec<TypeEntry>);

impl TypeTable {
    pub fn read(mut block: BlockReader, types: &Types) -> Result<TypeTable> {
        let (mut table, mut record) = (TypeTable::default(), Record::default());
        while block.next_record(&mut record)? {
            if !matches!(record.code, code::COUNT | code::NAME) {
                let entry = table.read_entry(types, record.code, record.fields());
                table.0.push(entry.unwrap_or_else(TypeEntry::Invalid));
            }
        }
        Ok(table)
    }

    fn read_entry(&self, types: &Types, code: u64, mut fields: FieldReader) -> Result<TypeEntry> {
        let unsupported = |name| Err(Error::unsupported(format_args!("the type `{name}`")));
        Ok(TypeEntry::Value(match code {
            code::VOID => return Ok(TypeEntry::Void),
            code::METADATA => return Ok(TypeEntry::Metadata),
            code::FUNCTION => {
                let [variadic, result] = fields.read_array()?;
                let params = fields.0.into();
                return Ok(TypeEntry::Function(FunctionType {
                    variadic: variadic != 0,
                    result,
                    params,
                }));
            }
            code::INTEGER | code::BYTE => types::make_int(fields.read_field()?)?,
            code::POINTER | code::TYPED_POINTER => Type::Ptr,
            code::HALF => Type::Float(FloatType::Half),
            code::BFLOAT => Type::Float(FloatType::BFloat),
            code::FLOAT => Type::F32,
            code::DOUBLE => Type::F64,
            code::FP128 => Type::Float(FloatType::Quad),
            code::ARRAY => {
                let [len, element] = fields.read_array()?;
                types::make_array(types, self.get_value_type(element)?, len)?
            }
            code::VECTOR => match fields.read_optional() {
                [lanes, element, 0] => types::make_vector(self.get_value_type(element)?, lanes)?,
                _ => return Err(Error::unsupported("a scalable vector")),
            },
            code::STRUCT | code::NAMED_STRUCT | code::OPAQUE => {
                let packed = fields.read_field()? != 0;
                let members: Result<Vec<_>> =
                    fields.0.iter().map(|&id| self.get_value_type(id)).collect();
                types::make_struct(types, &members?, packed)?
            }
            code::X86_FP80 => return unsupported("x86_fp80"),
            code::PPC_FP128 => return unsupported("ppc_fp128"),
            code::TOKEN => return unsupported("token"),
            code::TARGET => return unsupported("target"),
            _ => return Err(codes::unknown_code_error("a type", code)),
        }))
    }

    /// The first-class type with this `id`.
    #[inline]
    pub fn get_value_type(&self, id: u64) -> Result<Type> {
        match lookup_index(&self.0, id, "type")? {
            TypeEntry::Value(ty) => Ok(*ty),
            TypeEntry::Invalid(error) => Err(error.clone()),
            _ => Err(malformed_error("expected the type of a value")),
        }
    }

    pub fn get_result_type(&self, id: u64) -> Result<Type> {
        if let TypeEntry::Void = lookup_index(&self.0, id, "type")? {
            Ok(Type::Void)
        } else {
            self.get_value_type(id)
        }
    }

    pub fn get_function_type(&self, id: u64) -> Result<&FunctionType> {
        match lookup_index(&self.0, id, "type")? {
            TypeEntry::Function(function) => Ok(function),
            _ => Err(malformed_error("expected the type of a function")),
        }
    }

    pub fn is_metadata(&self, id: u64) -> bool {
        matches!(lookup_index(&self.0, id, "type"), Ok(TypeEntry::Metadata))
    }
}
