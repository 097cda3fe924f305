//! Reinterprets a value as another type with shifts, as a store followed by a load would.

use halfword_ir::{Block, DebugLoc, ElementType, Function, Op, Type, Types, Value};

/// Inserts instructions before `insert_point`.
pub(super) struct InstInserter<'a> {
    pub types: &'a Types,
    pub function: &'a mut Function,
    pub block: Block,
    pub insert_point: Value,
    pub location: DebugLoc,
}

/// An integer and the position of its least significant bit within an object.
#[derive(Clone, Copy)]
struct BitField {
    value: Value,
    position: i64,
}

impl InstInserter<'_> {
    pub fn insert(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.function.create_inst(op, ty, operands);
        self.function.inst_mut(value).loc = self.location;
        self.function.insert_before(self.block, self.insert_point, value);
        value
    }

    /// The value of type `to` with the bytes of `value`. Bytes that `value` lacks are undefined.
    pub fn coerce(&mut self, value: Value, to: Type) -> Value {
        let mut fields = Vec::new();
        self.collect_fields(value, 0, &mut fields);
        self.build_value(to, 0, &fields)
    }

    /// The index, type and offset of each member of `ty` that has bytes.
    fn list_members(&self, ty: Type) -> Option<Vec<(u32, Type, u64)>> {
        let Type::Aggregate(id) = ty else { return None };
        let members = (0..).map_while(|index| {
            self.types.get_member(id, index.into()).map(|(ty, offset)| (index, ty, offset))
        });
        Some(members.filter(|&(_, ty, _)| self.types.get_alloc_size(ty) != 0).collect())
    }

    /// Bit positions grow with the address in little-endian order, and decrease in big-endian order.
    fn get_bit_position(&self, ty: Type, offset: u64) -> i64 {
        match self.types.layout().big_endian {
            true => -8 * (offset + self.types.get_store_size(ty)) as i64,
            false => 8 * offset as i64,
        }
    }

    fn get_integer_type(&self, ty: Type) -> Type {
        Type::Int(self.types.get_bit_width(ty) as u16)
    }

    /// `ty` with pointers replaced by integers.
    fn replace_pointers(&self, ty: Type) -> Type {
        let bits = self.types.layout().pointer_bits as u16;
        match ty {
            Type::Ptr => Type::Int(bits),
            Type::Vector(ElementType::Ptr, lane_count) => {
                Type::Vector(ElementType::Int(bits), lane_count)
            }
            _ => ty,
        }
    }

    fn convert(&mut self, op: Op, value: Value, to: Type) -> Value {
        if self.function.ty(value) == to { value } else { self.insert(op, to, &[value]) }
    }

    fn collect_fields(&mut self, value: Value, offset: u64, fields: &mut Vec<BitField>) {
        let ty = self.function.ty(value);
        if let Some(members) = self.list_members(ty) {
            for (index, member_type, member_offset) in members {
                let member = self.insert(Op::ExtractValue(index), member_type, &[value]);
                self.collect_fields(member, offset + member_offset, fields);
            }
            return;
        }
        // An undefined member must not make the other members of its word undefined.
        let value = self.insert(Op::Freeze, ty, &[value]);
        let value = self.convert(Op::PtrToInt, value, self.replace_pointers(ty));
        let value = self.convert(Op::Bitcast, value, self.get_integer_type(ty));
        fields.push(BitField { value, position: self.get_bit_position(ty, offset) });
    }

    fn build_value(&mut self, ty: Type, offset: u64, fields: &[BitField]) -> Value {
        if let Some(members) = self.list_members(ty) {
            let mut aggregate = self.function.intern_constant(Op::Undef, ty);
            for (index, member_type, member_offset) in members {
                let member = self.build_value(member_type, offset + member_offset, fields);
                aggregate = self.insert(Op::InsertValue(index), ty, &[aggregate, member]);
            }
            return aggregate;
        }
        let (integer_type, position) =
            (self.get_integer_type(ty), self.get_bit_position(ty, offset));
        let mut bits = None;
        for &field in fields {
            if let Some(part) = self.extract_overlap(field, integer_type, position) {
                bits = Some(
                    bits.map_or(part, |bits| self.insert(Op::Or, integer_type, &[bits, part])),
                );
            }
        }
        let Some(bits) = bits else { return self.function.intern_constant(Op::Undef, ty) };
        let value = self.convert(Op::Bitcast, bits, self.replace_pointers(ty));
        self.convert(Op::IntToPtr, value, ty)
    }

    /// The bits of `field` that lie in an integer of type `to` at `position`, if there are any.
    fn extract_overlap(&mut self, field: BitField, to: Type, position: i64) -> Option<Value> {
        let [from_width, to_width] =
            [self.function.ty(field.value), to].map(|ty| self.types.get_bit_width(ty) as i64);
        let distance = field.position - position;
        if distance >= to_width || -distance >= from_width {
            return None;
        }
        let value = self.shift_by(Op::LShr, field.value, -distance);
        let value =
            self.convert(if to_width < from_width { Op::Trunc } else { Op::ZExt }, value, to);
        Some(self.shift_by(Op::Shl, value, distance))
    }

    /// Shifts `value` if `amount` is positive.
    fn shift_by(&mut self, op: Op, value: Value, amount: i64) -> Value {
        if amount <= 0 {
            return value;
        }
        let ty = self.function.ty(value);
        let amount = match self.types.get_bit_width(ty) {
            ..=64 => Op::Int(amount as u64),
            width => {
                let mut words = vec![0; width.div_ceil(32) as usize];
                words[0] = amount as u32;
                Op::WideConst(self.function.wide_consts.push(words.into()))
            }
        };
        let amount = self.function.intern_constant(amount, ty);
        self.insert(op, ty, &[value, amount])
    }
}
