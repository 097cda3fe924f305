//! How the procedure call standard (AAPCS) classifies C types.

use halfword_codegen::c_abi::{AbiClassifier, PassMode, is_composite, pass_in_words};
use halfword_ir::{AggregateKind, ElementType, Type, Types};

use crate::Arm;

/// The size in bytes of the largest homogeneous aggregate: four Q registers.
const MAX_HOMOGENEOUS_SIZE: u64 = 64;

impl AbiClassifier for Arm {
    fn classify_argument(&self, types: &Types, ty: Type, is_variadic: bool) -> PassMode {
        match (ty, types.get_alloc_size(ty)) {
            (Type::Vector(..), ..=4) => PassMode::Coerced(Type::I32),
            (Type::Vector(_, lane_count), size) if !lane_count.is_power_of_two() => match size {
                8 | 16 => PassMode::Coerced(Type::Vector(ElementType::Int(32), size as u16 / 4)),
                _ => PassMode::Indirect,
            },
            _ if !is_composite(ty) || self.is_float_candidate(types, ty, is_variadic) => {
                PassMode::Direct
            }
            _ => pass_in_words(types, ty),
        }
    }

    fn classify_result(&self, types: &Types, ty: Type, is_variadic: bool) -> PassMode {
        match (ty, types.get_alloc_size(ty)) {
            (Type::Vector(..), 17..) => PassMode::Indirect,
            _ if !is_composite(ty) || self.is_float_candidate(types, ty, is_variadic) => {
                PassMode::Direct
            }
            (_, 0) => PassMode::Ignored,
            (_, ..=4) => PassMode::Coerced(Type::I32),
            _ => PassMode::Indirect,
        }
    }
}

impl Arm {
    /// Whether `ty` is a homogeneous aggregate that is passed in floating-point registers.
    fn is_float_candidate(&self, types: &Types, ty: Type, is_variadic: bool) -> bool {
        let size = types.get_alloc_size(ty);
        self.is_hard_float()
            && !is_variadic
            && (1..=MAX_HOMOGENEOUS_SIZE).contains(&size)
            && find_base_type(types, ty).is_some_and(|base| size <= 4 * types.get_alloc_size(base))
    }
}

/// The one float or vector type that all scalar members of `ty` have. Vectors of one size count as
/// one type. As in clang, an empty structure is skipped, while a zero-length array or a 16-bit float
/// disqualifies its aggregate.
fn find_base_type(types: &Types, ty: Type) -> Option<Type> {
    let is_empty_structure = |ty: Type| {
        matches!(ty, Type::Aggregate(id) if matches!(types.get_aggregate(id).kind, AggregateKind::Struct { .. }))
            && types.get_alloc_size(ty) == 0
    };
    match (ty, types.get_alloc_size(ty)) {
        (Type::F32 | Type::F64, _) => Some(ty),
        (Type::Vector(..), size @ (8 | 16)) => Some(Type::Vector(ElementType::Int(8), size as u16)),
        (Type::Aggregate(id), 1..) => match &types.get_aggregate(id).kind {
            AggregateKind::Array { element, .. } => find_base_type(types, *element),
            AggregateKind::Struct { fields, .. } => {
                let fields = fields.iter().filter(|&&field| !is_empty_structure(field));
                let mut bases = fields.map(|&field| find_base_type(types, field));
                let first = bases.next()?;
                first.filter(|_| bases.all(|base| base == first))
            }
        },
        _ => None,
    }
}
