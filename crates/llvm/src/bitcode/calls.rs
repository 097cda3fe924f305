//! The records of `call`, `invoke` and `callbr`.

use halfword_ir::{InstFlags, TailCall, Value};

use super::bitstream::FieldReader;
use super::body::BodyReader;
use super::codes;
use super::constants::ValueEntry;
use crate::build::{CallSite, Callee, Symbol, decode_calling_convention, metadata};
use crate::error::Result;

// A call has its convention and these flags in one field.
const TAIL: u64 = 1;
const CONVENTION_MASK: u64 = 0x3ff;
const MUST_TAIL: u64 = 1 << 14;
const HAS_FLOAT_FLAGS: u64 = 1 << 17;

/// The fields of a call record that precede the callee's type.
struct CallHeader {
    attributes: u64,
    convention: u64,
    tail: TailCall,
    flags: InstFlags,
}

impl CallHeader {
    fn new(attributes: u64, convention: u64) -> CallHeader {
        let convention = convention & CONVENTION_MASK;
        CallHeader { attributes, convention, tail: TailCall::Never, flags: InstFlags::empty() }
    }
}

impl<'m> BodyReader<'m, '_> {
    pub fn read_call(&mut self, fields: &mut FieldReader) -> Result<Option<Value>> {
        let [attributes, packed] = fields.read_array()?;
        let mut header = CallHeader::new(attributes, packed >> 1);
        if packed & MUST_TAIL != 0 {
            header.tail = TailCall::Required;
        } else if packed & TAIL != 0 {
            header.tail = TailCall::Allowed;
        }
        if packed & HAS_FLOAT_FLAGS != 0 {
            header.flags = codes::decode_fast_math_flags(fields.read_field()?);
        }
        self.read_call_operands(header, fields)
    }

    pub fn read_invoke(&mut self, fields: &mut FieldReader) -> Result<Option<Value>> {
        let [attributes, convention, normal, unwind] = fields.read_array()?;
        let call = self.read_call_operands(CallHeader::new(attributes, convention), fields)?;
        self.builder
            .emit_invoke(call, self.get_block(normal)?, self.get_block(unwind)?)
            .map(|()| call)
    }

    pub fn read_callbr(&mut self, fields: &mut FieldReader) -> Result<Option<Value>> {
        let [attributes, packed, fallthrough, label_count] = fields.read_array()?;
        let targets = std::iter::once(&fallthrough).chain(fields.take_fields(label_count)?.0);
        let targets: Vec<_> = targets.map(|&index| self.get_block(index)).collect::<Result<_>>()?;
        let asm = self.read_call_operands(CallHeader::new(attributes, packed >> 1), fields)?;
        self.builder.emit_asm_goto(asm, &targets).map(|()| asm)
    }

    fn read_call_operands(
        &mut self,
        header: CallHeader,
        fields: &mut FieldReader,
    ) -> Result<Option<Value>> {
        let table = &self.tables.types;
        let (ty, list) = (
            table.get_function_type(fields.read_field()?)?,
            self.tables.attributes.get_list(header.attributes)?,
        );
        let result = list.get_result_attributes().with_type(table.get_result_type(ty.result)?);
        let mut site = CallSite::new(
            decode_calling_convention(header.convention),
            result,
            header.tail,
            header.flags,
        );
        site.bundle = self.bundle.take();
        let callee = self.read_callee(fields)?;
        if let Some(hash) = self.type_hash.take() {
            self.builder.check_type_hash(&callee, hash)?;
        }
        for (index, &param) in ty.params.iter().enumerate() {
            if !table.is_metadata(param) {
                let ty = table.get_value_type(param)?;
                site.push_argument(
                    self.read_value(fields, ty)?,
                    ty,
                    &list.get_param_attributes(index),
                );
            } else if let (id, None) = (self.to_absolute_id(fields.read_field()?), &site.metadata)
                && callee.takes_metadata()
            {
                site.metadata =
                    metadata::get_first_string(&self.read_tuple(id, metadata::MAX_TUPLE_OPERANDS)?);
            }
        }
        if ty.variadic {
            site.signature.fixed_param_count = Some(site.signature.params.len() as u32);
            let mut index = ty.params.len();
            while !fields.is_empty() {
                let argument = self.read_typed_value(fields)?;
                site.push_argument(
                    argument,
                    self.builder.ty(argument),
                    &list.get_param_attributes(index),
                );
                index += 1;
            }
        }
        self.builder.emit_call(callee, site, &list.function)
    }

    fn read_callee(&mut self, fields: &mut FieldReader) -> Result<Callee<'m>> {
        let id = self.to_absolute_id({ *fields }.read_field()?);
        let callee = match (self.tables.values.get(id), self.get_item(id)) {
            (Some(ValueEntry::Symbol(Symbol::Intrinsic(intrinsic))), _) => {
                Callee::Intrinsic(intrinsic)
            }
            (_, Some(ValueEntry::Assembly(assembly))) => Callee::Asm((**assembly).clone()),
            _ => return self.read_typed_value(fields).map(Callee::Value),
        };
        fields.read_field().map(|_| callee)
    }
}
