//! Flattening of source types for calls: a value is a list of fields, each split into ABI parts.

use halfword_ir::{Type, Types};
use smallvec::{SmallVec, smallvec};

use super::LegalityInfo;

/// A scalar or vector field of a flattened type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlattenedField {
    /// Its type in the source.
    pub ty: Type,
    /// Its offset in bytes when the value is in memory.
    pub offset: u32,
    /// The type of each of its parts: a native float, or else `I32`.
    pub part_type: Type,
    /// The number of parts. Multiple parts are the words of its bit pattern, least significant
    /// first.
    pub part_count: u32,
}

impl FlattenedField {
    pub fn word_count(self) -> u32 {
        if self.part_type == Type::F64 { 2 } else { self.part_count }
    }
}

/// Flattens `ty` into its scalar and vector fields, in order. `Void` has none, and any other
/// non-aggregate type is one field.
///
/// The running time grows with the size of `ty`, which legalisation bounds for every type in a
/// legal function.
pub fn flatten_type(
    types: &Types,
    legality: &LegalityInfo,
    ty: Type,
) -> SmallVec<[FlattenedField; 2]> {
    let mut fields = SmallVec::new();
    let mut worklist: SmallVec<[(Type, u64); 4]> = smallvec![(ty, 0)];
    while let Some((ty, offset)) = worklist.pop() {
        match ty {
            Type::Void | Type::Tuple => {}
            Type::Aggregate(_) if types.get_alloc_size(ty) == 0 => {}
            Type::Aggregate(id) => {
                let members =
                    (0..types.get_member_count(id)).rev().filter_map(|i| types.get_member(id, i));
                worklist.extend(
                    members.map(|(member, member_offset)| (member, offset + member_offset)),
                );
            }
            _ => {
                let (part_type, part_count) = if legality.is_native_float(ty) {
                    (ty, 1)
                } else {
                    (Type::I32, types.get_bit_width(ty).div_ceil(32) as u32)
                };
                fields.push(FlattenedField { ty, offset: offset as u32, part_type, part_count });
            }
        }
    }
    fields
}
