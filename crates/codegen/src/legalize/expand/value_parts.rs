//! The representation of a source value as legal *parts*, and its conversion to a bit pattern and
//! to ABI parts.
//!
//! The parts of an integer or pointer are its words. A float is one part if its format is native,
//! and else the words of its bit pattern. A vector has the parts of each lane in order, and an
//! aggregate those of each flattened field. Value parts therefore differ from ABI parts only for
//! vectors, whose lanes ABI parts pack into words.

use halfword_ir::{AggregateId, AggregateKind, Type, Value};
use smallvec::SmallVec;

use super::{FloatValue, IntValue, word_count};
use crate::legalize::builder::{Builder, ValueList};
use crate::legalize::flatten_type;

/// The maximum size of an aggregate SSA value.
const MAX_AGGREGATE_BYTES: u64 = 1 << 16;
/// The maximum size of a vector.
const MAX_VECTOR_BITS: u64 = 1 << 16;

/// The number of a vector's lanes. Any other type counts as one.
pub fn lane_count(ty: Type) -> usize {
    match ty {
        Type::Vector(_, lanes) => lanes.into(),
        _ => 1,
    }
}

impl Builder<'_> {
    /// Returns whether `ty` is within the size limits, and reports it as unsupported if not.
    #[inline]
    pub fn check_type_size(&mut self, ty: Type) -> bool {
        let description = match ty {
            Type::Aggregate(_) if self.types.get_alloc_size(ty) > MAX_AGGREGATE_BYTES => {
                format!("an aggregate value of more than {MAX_AGGREGATE_BYTES} bytes")
            }
            Type::Vector(..) if self.types.get_bit_width(ty) > MAX_VECTOR_BITS => {
                format!("a vector of more than {MAX_VECTOR_BITS} bits")
            }
            _ => return true,
        };
        self.report_unsupported(description);
        false
    }

    /// The width in bits of the scalar or vector type `ty`.
    #[inline]
    pub fn get_bit_width(&self, ty: Type) -> u32 {
        self.types.get_bit_width(ty) as u32
    }

    /// The part type and part count of the scalar or vector type `ty`.
    fn get_field_parts(&self, ty: Type) -> (Type, usize) {
        match ty.scalar_type() {
            lane if self.legality.is_native_float(lane) => (lane, lane_count(ty)),
            lane => (Type::I32, lane_count(ty) * word_count(self.get_bit_width(lane))),
        }
    }

    pub fn get_part_types(&self, ty: Type) -> SmallVec<[Type; 4]> {
        let fields = flatten_type(self.types, self.legality, ty);
        let field_parts = fields.iter().map(|field| self.get_field_parts(field.ty));
        field_parts.flat_map(|(ty, count)| std::iter::repeat_n(ty, count)).collect()
    }

    pub fn count_parts(&self, ty: Type) -> usize {
        match ty {
            Type::Aggregate(_) => self.get_part_types(ty).len(),
            _ => self.get_field_parts(ty).1,
        }
    }

    /// The index of the first part of member `index` among the parts of `aggregate`.
    pub fn get_member_part_index(&self, aggregate: AggregateId, index: u32) -> usize {
        match &self.types.get_aggregate(aggregate).kind {
            AggregateKind::Array { element, .. } => self.count_parts(*element) * index as usize,
            AggregateKind::Struct { fields, .. } => {
                fields.iter().take(index as usize).map(|&field| self.count_parts(field)).sum()
            }
        }
    }

    /// Calls `visit` with the type, byte offset and parts of each flattened field of a value of
    /// type `ty`.
    pub fn for_each_field(
        &mut self,
        ty: Type,
        mut parts: &[Value],
        mut visit: impl FnMut(&mut Self, Type, u32, &[Value]),
    ) {
        for field in flatten_type(self.types, self.legality, ty) {
            let (field_parts, remaining_parts) = parts.split_at(self.count_parts(field.ty));
            visit(self, field.ty, field.offset, field_parts);
            parts = remaining_parts;
        }
    }

    /// The bit offset of `lane` when a value of type `vector` is bitcast to an integer.
    fn get_lane_bit_offset(&self, vector: Type, lane: usize) -> u32 {
        let position = if self.is_big_endian() { lane_count(vector) - 1 - lane } else { lane };
        position as u32 * self.get_bit_width(vector.scalar_type())
    }

    /// Returns the bit pattern of the scalar or vector of type `ty` that consists of `parts`.
    pub fn bitcast_to_int(&mut self, ty: Type, parts: &[Value]) -> IntValue {
        match ty {
            Type::Float(format) => self.float_to_bits(&FloatValue { format, parts: parts.into() }),
            Type::Vector(..) => {
                let mut packed = self.const_int(self.get_bit_width(ty), 0);
                for (lane, parts) in parts.chunks(self.count_parts(ty.scalar_type())).enumerate() {
                    let bits = self.bitcast_to_int(ty.scalar_type(), parts);
                    self.insert_bits(&mut packed.words, self.get_lane_bit_offset(ty, lane), &bits);
                }
                packed
            }
            _ => IntValue::new(self.get_bit_width(ty), parts.into()),
        }
    }

    /// Returns the parts of the scalar or vector of type `ty` whose bit pattern is `words`.
    pub fn bitcast_from_words(&mut self, ty: Type, words: &[Value]) -> ValueList {
        match ty {
            Type::Float(format) => self.float_from_bits(format, words).parts,
            Type::Vector(..) => {
                let (bits, mut parts) = (self.get_bit_width(ty.scalar_type()), ValueList::new());
                for lane in 0..lane_count(ty) {
                    let offset = self.get_lane_bit_offset(ty, lane);
                    let low_words = &words[..word_count(offset + bits)];
                    let lane_words = self.extract_bits(low_words, offset, word_count(bits), false);
                    parts.extend(self.bitcast_from_words(ty.scalar_type(), &lane_words));
                }
                parts
            }
            _ => words.into(),
        }
    }

    pub fn convert_to_abi_parts(&mut self, ty: Type, parts: &[Value]) -> ValueList {
        let mut abi_parts = ValueList::new();
        self.for_each_field(ty, parts, |builder, field_type, _, parts| match field_type {
            Type::Vector(..) => abi_parts.extend(builder.bitcast_to_int(field_type, parts).words),
            _ => abi_parts.extend_from_slice(parts),
        });
        abi_parts
    }

    pub fn convert_from_abi_parts(&mut self, ty: Type, mut abi_parts: &[Value]) -> ValueList {
        let mut parts = ValueList::new();
        for field in flatten_type(self.types, self.legality, ty) {
            let (field_parts, remaining_parts) = abi_parts.split_at(field.part_count as usize);
            match field.ty {
                Type::Vector(..) => parts.extend(self.bitcast_from_words(field.ty, field_parts)),
                _ => parts.extend_from_slice(field_parts),
            }
            abi_parts = remaining_parts;
        }
        parts
    }
}
