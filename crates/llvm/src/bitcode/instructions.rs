//! The records of instructions, apart from calls.

use halfword_ir::{MemoryFlags, Op, Type, Value};
use smallvec::SmallVec;

use super::bitstream::{FieldReader, decode_signed, malformed_error};
use super::body::BodyReader;
use super::codes::{self, instruction as code};
use crate::build::{attributes, types};
use crate::error::{Error, Result};

/// The synchronisation scope `singlethread`.
const SINGLE_THREAD: u64 = 0;

impl BodyReader<'_, '_> {
    /// Adds an instruction, and returns its result if it has one.
    #[inline]
    pub fn read_instruction(
        &mut self,
        code: u64,
        fields: &mut FieldReader,
    ) -> Result<Option<Value>> {
        let result = match code {
            code::LOAD | code::ATOMIC_LOAD => {
                let (address, ty) = (self.read_typed_value(fields)?, self.read_type(fields)?);
                let access = self.read_memory_flags(fields, ty)?;
                self.builder.emit(Op::Load(access), ty, &[address])
            }
            code::STORE | code::ATOMIC_STORE => {
                let (address, value) =
                    (self.read_typed_value(fields)?, self.read_typed_value(fields)?);
                let access = self.read_memory_flags(fields, self.builder.ty(value))?;
                self.builder.emit(Op::Store(access), Type::Void, &[address, value])
            }
            code::ELEMENT_ADDRESS => self.read_gep(fields),
            code::BINARY => {
                let (operands, ty) = self.read_operand_pair(fields)?;
                self.emit_with_record_flags(
                    codes::decode_binary_op(fields.read_field()?, ty)?,
                    ty,
                    &operands,
                    fields,
                )
            }
            code::COMPARE => {
                let (operands, _) = self.read_operand_pair(fields)?;
                let (op, [flags]) =
                    (codes::decode_comparison_op(fields.read_field()?)?, fields.read_optional());
                self.builder.emit_compare(op, operands, codes::decode_flags(op, flags))
            }
            code::CAST => {
                let (value, ty) = (self.read_typed_value(fields)?, self.read_type(fields)?);
                let (op, [flags]) =
                    (codes::decode_conversion_op(fields.read_field()?)?, fields.read_optional());
                self.builder.emit_conversion(op, value, ty, codes::decode_flags(op, flags))
            }
            code::SELECT => {
                let (([left, right], ty), condition) =
                    (self.read_operand_pair(fields)?, self.read_typed_value(fields)?);
                self.emit_with_record_flags(Op::Select, ty, &[condition, left, right], fields)
            }
            code::NEGATE => match (self.read_typed_value(fields)?, fields.read_field()?) {
                (value, 0) => {
                    self.emit_with_record_flags(Op::FNeg, self.builder.ty(value), &[value], fields)
                }
                (_, other) => Err(codes::unknown_code_error("an operation", other)),
            },
            code::FREEZE => {
                let value = self.read_typed_value(fields)?;
                self.builder.emit(Op::Freeze, self.builder.ty(value), &[value])
            }
            code::PHI => self.read_phi(fields),
            code::ALLOCA => self.read_alloca(fields),
            code::CALL => return self.read_call(fields),
            code::INVOKE => return self.read_invoke(fields),
            code::CALL_BRANCH => return self.read_callbr(fields),
            code::BRANCH
            | code::RETURN
            | code::SWITCH
            | code::INDIRECT_BRANCH
            | code::RESUME
            | code::UNREACHABLE => return self.read_terminator(code, fields).map(|()| None),
            _ => self.read_uncommon_instruction(code, fields),
        };
        result.map(Some)
    }

    fn read_uncommon_instruction(&mut self, code: u64, fields: &mut FieldReader) -> Result<Value> {
        match code {
            code::EXTRACT_ELEMENT => {
                let (vector, index) =
                    (self.read_typed_value(fields)?, self.read_typed_value(fields)?);
                let ty = self.builder.ty(vector).scalar_type();
                self.builder.emit(Op::ExtractElement, ty, &[vector, index])
            }
            code::INSERT_ELEMENT => {
                let vector = self.read_typed_value(fields)?;
                let ty = self.builder.ty(vector);
                let (element, index) =
                    (self.read_value(fields, ty.scalar_type())?, self.read_typed_value(fields)?);
                self.builder.emit(Op::InsertElement, ty, &[vector, element, index])
            }
            code::SHUFFLE => {
                let ([first, second], _) = self.read_operand_pair(fields)?;
                let mask = self.get_defined_value(self.to_absolute_id(fields.read_field()?))?;
                self.builder.emit_shuffle(first, second, mask)
            }
            code::EXTRACT_VALUE => {
                let aggregate = self.read_typed_value(fields)?;
                self.builder.emit_extract_value(aggregate, &read_index_path(fields)?)
            }
            code::INSERT_VALUE => {
                let (aggregate, member) =
                    (self.read_typed_value(fields)?, self.read_typed_value(fields)?);
                self.builder.emit_insert_value(aggregate, member, &read_index_path(fields)?)
            }
            code::VA_ARG => {
                let (list, ty) = (self.read_type_and_value(fields)?, self.read_type(fields)?);
                self.builder.emit(Op::VaArg, ty, &[list])
            }
            code::FENCE => {
                let [ordering, scope] = fields.read_array()?;
                let (ordering, single_thread) =
                    (codes::decode_ordering(ordering)?, scope == SINGLE_THREAD);
                self.builder.emit(Op::Fence { ordering, single_thread }, Type::Void, &[])
            }
            code::ATOMIC_RMW => {
                let (address, value) =
                    (self.read_typed_value(fields)?, self.read_typed_value(fields)?);
                let ([op, volatile, ordering, scope, align], ty) =
                    (fields.read_array()?, self.builder.ty(value));
                let access = self.decode_memory_flags(ty, [align, volatile, ordering, scope])?;
                self.builder.emit(
                    Op::AtomicRmw(codes::decode_atomic_op(op)?, access),
                    ty,
                    &[address, value],
                )
            }
            code::COMPARE_EXCHANGE => {
                let (address, ([expected, new], ty)) =
                    (self.read_typed_value(fields)?, self.read_operand_pair(fields)?);
                let [volatile, ordering, scope, failure, weak, align] = fields.read_array()?;
                let access = self.decode_memory_flags(ty, [align, volatile, ordering, scope])?;
                let failure = codes::decode_ordering(failure)?;
                self.builder.emit_compare_exchange(
                    [address, expected, new],
                    access,
                    failure,
                    weak != 0,
                )
            }
            code::LANDING_PAD => self.read_landing_pad(fields),
            code::FIRST_FUNCLET..=code::LAST_FUNCLET => {
                Err(Error::unsupported("exception handling with funclets"))
            }
            _ => Err(codes::unknown_code_error("an instruction", code)),
        }
    }

    fn read_terminator(&mut self, code: u64, fields: &mut FieldReader) -> Result<()> {
        match code {
            code::BRANCH => {
                let first = self.get_block(fields.read_field()?)?;
                if fields.is_empty() {
                    return self.builder.emit_jump(first);
                }
                let (second, condition) =
                    (self.get_block(fields.read_field()?)?, self.read_value(fields, Type::I1)?);
                self.builder.emit_branch(condition, first, second)
            }
            code::RETURN => {
                let value =
                    (!fields.is_empty()).then(|| self.read_typed_value(fields)).transpose()?;
                self.builder.emit_return(value)
            }
            code::SWITCH => {
                let (value, default) =
                    (self.read_type_and_value(fields)?, self.get_block(fields.read_field()?)?);
                let mut cases = Vec::with_capacity(fields.0.len() / 2);
                while !fields.is_empty() {
                    cases.push((
                        self.get_defined_value(fields.read_field()?)?,
                        self.get_block(fields.read_field()?)?,
                    ));
                }
                self.builder.emit_switch(value, default, &cases)
            }
            code::INDIRECT_BRANCH => {
                let address = self.read_type_and_value(fields)?;
                let targets: Result<Vec<_>> =
                    fields.0.iter().map(|&index| self.get_block(index)).collect();
                self.builder.emit_indirect_jump(address, &targets?)
            }
            code::RESUME => {
                let exception = self.read_typed_value(fields)?;
                self.builder.emit_terminator(Op::Resume, &[exception])
            }
            _ => self.builder.emit_terminator(Op::Unreachable, &[]),
        }
    }

    /// Two operands of one type.
    #[inline]
    fn read_operand_pair(&mut self, fields: &mut FieldReader) -> Result<([Value; 2], Type)> {
        let left = self.read_typed_value(fields)?;
        let ty = self.builder.ty(left);
        Ok(([left, self.read_value(fields, ty)?], ty))
    }

    fn read_type_and_value(&mut self, fields: &mut FieldReader) -> Result<Value> {
        let ty = self.read_type(fields)?;
        self.read_value(fields, ty)
    }

    /// Adds an operation with the flags that may end its record.
    #[inline]
    fn emit_with_record_flags(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Value],
        fields: &mut FieldReader,
    ) -> Result<Value> {
        let [flags] = fields.read_optional();
        self.builder.emit_with_flags(op, ty, operands, codes::decode_flags(op, flags))
    }

    /// Reads the trailing fields of a load or store record.
    #[inline]
    fn read_memory_flags(&self, fields: &mut FieldReader, ty: Type) -> Result<MemoryFlags> {
        let ([align, volatile], [ordering, scope]) = (fields.read_array()?, fields.read_optional());
        self.decode_memory_flags(ty, [align, volatile, ordering, scope])
    }

    #[inline]
    fn decode_memory_flags(
        &self,
        ty: Type,
        [align, volatile, ordering, scope]: [u64; 4],
    ) -> Result<MemoryFlags> {
        Ok(MemoryFlags {
            align: codes::decode_alignment(align)
                .map_or_else(|| Ok(self.types.get_abi_align(ty)), attributes::clamp_alignment)?,
            volatile: volatile != 0,
            ordering: codes::decode_ordering(ordering)?,
            single_thread: ordering != 0 && scope == SINGLE_THREAD,
        })
    }

    fn read_gep(&mut self, fields: &mut FieldReader) -> Result<Value> {
        let flags = codes::decode_flags(Op::PtrAdd, fields.read_field()?);
        let (source_type, base) = (self.read_type(fields)?, self.read_typed_value(fields)?);
        let mut indices = SmallVec::<[Value; 4]>::new();
        while !fields.is_empty() {
            indices.push(self.read_typed_value(fields)?);
        }
        self.builder.build_gep(source_type, base, &indices, flags)
    }

    fn read_alloca(&mut self, fields: &mut FieldReader) -> Result<Value> {
        const IN_ALLOCA: u64 = 1 << 5;
        const SWIFT_ERROR: u64 = 1 << 7;
        let (ty, count_type) = (self.read_type(fields)?, self.read_type(fields)?);
        let (count, packed) =
            (self.get_value(fields.read_field()?, count_type)?, fields.read_field()?);
        if packed & (IN_ALLOCA | SWIFT_ERROR) != 0 {
            return Err(Error::unsupported("`inalloca` or `swifterror`"));
        }
        // The alignment has five bits below the flags and three above.
        let align = codes::decode_alignment(packed & 0x1f | packed >> 3 & 0xe0);
        self.builder.emit_alloca(ty, count, align.map(types::make_align).transpose()?)
    }

    fn read_phi(&mut self, fields: &mut FieldReader) -> Result<Value> {
        let ty = self.read_type(fields)?;
        let phi = self.builder.start_phi(ty)?;
        for &[relative_id, from] in fields.0.as_chunks().0 {
            let value =
                self.get_value(self.to_absolute_id(decode_signed(relative_id) as u64), ty)?;
            self.builder.add_phi_input(self.get_block(from)?, value);
        }
        Ok(phi)
    }

    fn read_landing_pad(&mut self, fields: &mut FieldReader) -> Result<Value> {
        let (ty, [cleanup, _count]) = (self.read_type(fields)?, fields.read_array()?);
        let clause = |&[_kind, relative_id]: &[u64; 2]| {
            let item = self.get_item(self.to_absolute_id(relative_id));
            item.ok_or_else(|| malformed_error("a clause must be a constant"))?.to_constant()
        };
        let clauses: Result<Vec<_>> = fields.0.as_chunks().0.iter().map(clause).collect();
        self.builder.add_landing_pad(ty, cleanup != 0, &clauses?)
    }
}

/// The indices of a member of nested aggregates.
fn read_index_path(fields: &FieldReader) -> Result<SmallVec<[u32; 4]>> {
    match fields.0 {
        [] => Err(malformed_error("a member needs an index")),
        indices => Ok(indices.iter().map(|&index| index.try_into().unwrap_or(u32::MAX)).collect()),
    }
}
