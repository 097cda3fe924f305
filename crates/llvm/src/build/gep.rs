//! Lowers `getelementptr` to pointer arithmetic.
//!
//! Each variable index is scaled and added in order. The constant parts are summed and added last,
//! so that they can be folded into an addressing mode.

use halfword_ir::{AggregateKind, InstFlags, Op, Type, Types, Value};
use smallvec::SmallVec;

use super::constant::sign_extend;
use super::{BodyBuilder, Constant, types};
use crate::error::{Error, Result};

/// The byte offset from the base pointer to the element.
struct GepOffset<Index> {
    /// The variable indices, each with its stride.
    terms: SmallVec<[(Index, u64); 4]>,
    constant: i64,
    /// A non-zero constant part preceded a variable index, so adding it last reorders the sum.
    reordered: bool,
}

/// Decomposes a GEP over `ty`. Each of `indices` comes with its type and, if constant, its value.
fn compute_gep_offset<Index>(
    types: &Types,
    mut ty: Type,
    indices: impl Iterator<Item = (Index, Type, Option<u64>)>,
) -> Result<GepOffset<Index>> {
    let mut offset = GepOffset { terms: SmallVec::new(), constant: 0, reordered: false };
    let mut has_constant_part = false;
    for (position, (index, index_type, constant_index)) in indices.enumerate() {
        let Type::Int(width) = index_type.scalar_type() else {
            return Err(Error::new("an index of `getelementptr` must be an integer"));
        };
        ty = match ty {
            _ if position == 0 => ty,
            Type::Vector(lane, _) => lane.into(),
            Type::Aggregate(id) => match types.get_aggregate(id).kind {
                AggregateKind::Array { element, .. } => element,
                AggregateKind::Struct { .. } => {
                    let field = constant_index
                        .ok_or_else(|| Error::new("the index of a field must be constant"))?;
                    let (field_type, field_offset) = types::get_member(types, ty, field)?;
                    offset.constant = offset.constant.wrapping_add_unsigned(field_offset);
                    has_constant_part |= field_offset != 0;
                    ty = field_type;
                    continue;
                }
            },
            _ => {
                return Err(Error::new(
                    "`getelementptr` has more indices than its type has levels",
                ));
            }
        };
        let stride = types.get_alloc_size(ty);
        if let Some(bits) = constant_index {
            let step = sign_extend(bits, width.into()).wrapping_mul(stride as i64);
            offset.constant = offset.constant.wrapping_add(step);
            has_constant_part |= step != 0;
        } else if stride != 0 {
            offset.reordered |= has_constant_part;
            offset.terms.push((index, stride));
        }
    }
    Ok(offset)
}

/// The result is a vector of pointers if any operand is a vector.
fn compute_result_type(
    types: &Types,
    base: Type,
    indices: impl Iterator<Item = Type>,
) -> Result<Type> {
    types::expect_type(types, Type::Ptr, base.scalar_type())?;
    let mut result = base;
    for index in indices.filter(|index| matches!(index, Type::Vector(..))) {
        let pointers = types::with_same_lane_count(index, Type::Ptr);
        if result != Type::Ptr && result != pointers {
            return Err(Error::new("the vectors of a `getelementptr` differ in length"));
        }
        result = pointers;
    }
    Ok(result)
}

/// The cast that converts an index of type `index` to pointer width, if one is needed.
fn get_index_cast(types: &Types, index: Type) -> Option<Op> {
    match types.get_bit_width(index.scalar_type()).cmp(&types.layout().pointer_bits.into()) {
        std::cmp::Ordering::Less => Some(Op::SExt),
        std::cmp::Ordering::Equal => None,
        std::cmp::Ordering::Greater => Some(Op::Trunc),
    }
}

impl Constant {
    pub fn build_gep(
        types: &Types,
        source_type: Type,
        base: &Constant,
        indices: &[Constant],
    ) -> Result<Constant> {
        let ty = compute_result_type(types, base.ty, indices.iter().map(|index| index.ty))?;
        if let Type::Vector(_, lanes) = ty {
            let build_lane = |build_lane| {
                let indices: Result<Vec<_>> =
                    indices.iter().map(|index| index.extract_lane(types, build_lane)).collect();
                Constant::build_gep(
                    types,
                    source_type,
                    &base.extract_lane(types, build_lane)?,
                    &indices?,
                )
            };
            return Constant::composite(
                types,
                ty,
                (0..lanes).map(build_lane).collect::<Result<_>>()?,
            );
        }
        let offset = compute_gep_offset(
            types,
            source_type,
            indices.iter().map(|index| (index, index.ty, index.as_int())),
        )?;
        let offset_type = types::get_offset_type(types);
        let make_offset = |value| Constant::scalar(types, offset_type, value);
        let mut address = base.clone();
        for (index, stride) in offset.terms {
            let mut step = index.clone();
            if let Some(op) = get_index_cast(types, step.ty) {
                step = Constant::build_expression(types, op, offset_type, &[step])?;
            }
            if stride != 1 {
                step = Constant::build_expression(
                    types,
                    Op::Mul,
                    offset_type,
                    &[step, make_offset(stride as i64)],
                )?;
            }
            address = Constant::build_expression(types, Op::PtrAdd, ty, &[address, step])?;
        }
        Constant::build_expression(types, Op::PtrAdd, ty, &[address, make_offset(offset.constant)])
    }
}

impl BodyBuilder<'_> {
    /// `flags` may contain `IN_BOUNDS` and the two wrap flags; `NO_SIGNED_WRAP` represents `nusw`.
    pub fn build_gep(
        &mut self,
        source_type: Type,
        base: Value,
        indices: &[Value],
        mut flags: InstFlags,
    ) -> Result<Value> {
        let types = self.types;
        let ty =
            compute_result_type(types, self.ty(base), indices.iter().map(|&index| self.ty(index)))?;
        let typed_indices =
            indices.iter().map(|&index| (index, self.ty(index), self.get_splat_value(index)));
        let offset = compute_gep_offset(types, source_type, typed_indices)?;

        if flags.contains(InstFlags::IN_BOUNDS) {
            flags |= InstFlags::NO_SIGNED_WRAP;
        }
        let scale_flags = flags - InstFlags::IN_BOUNDS;
        flags -= InstFlags::NO_SIGNED_WRAP;
        // After reordering, an intermediate pointer may be out of bounds unless all offsets are
        // non-negative.
        if offset.reordered && !flags.contains(InstFlags::NO_UNSIGNED_WRAP) {
            flags -= InstFlags::IN_BOUNDS;
        }

        let offset_type = types::get_offset_type(types);
        let offset_vector_type = types::with_same_lane_count(ty, offset_type);
        let mut address = self.emit_splat(base, ty)?;
        for &(mut step, stride) in &offset.terms {
            let step_type = types::with_same_lane_count(self.ty(step), offset_type);
            if let Some(op) = get_index_cast(types, self.ty(step)) {
                step = self.emit(op, step_type, &[step])?;
            }
            if stride != 1 {
                let (op, scale) = match stride.is_power_of_two()
                    && stride < 1 << (types.get_bit_width(offset_type) - 1)
                {
                    true => (Op::Shl, stride.ilog2().into()),
                    false => (Op::Mul, stride as i64),
                };
                let scale = self.materialize_int(step_type, scale)?;
                step = self.emit_with_flags(op, step_type, &[step, scale], scale_flags)?;
            }
            let step = self.emit_splat(step, offset_vector_type)?;
            address = self.emit_with_flags(Op::PtrAdd, ty, &[address, step], flags)?;
        }
        if offset.constant == 0 {
            return Ok(self.forward_value(address));
        }
        if let Op::Global(global, base_offset) = self.function.op(address)
            && let Ok(sum) = i32::try_from(offset.constant.wrapping_add(base_offset.into()))
        {
            return Ok(self.function.intern_constant(Op::Global(global, sum), ty));
        }
        let step = self.materialize_int(offset_vector_type, offset.constant)?;
        self.emit_with_flags(Op::PtrAdd, ty, &[address, step], flags)
    }

    /// The bits of an integer constant or of a constant splat vector.
    fn get_splat_value(&self, value: Value) -> Option<u64> {
        match self.function.get_op_and_operands(value) {
            (Op::Int(bits), _) => Some(bits),
            (Op::Zero, _) if self.types.get_bit_width(self.ty(value).scalar_type()) <= 64 => {
                Some(0)
            }
            (Op::Composite, [first, rest @ ..]) if rest.iter().all(|lane| lane == first) => {
                self.function.as_int(*first)
            }
            _ => None,
        }
    }

    /// Splats the scalar `value` to the vector type `ty`. Returns `value` if it already has type
    /// `ty`.
    fn emit_splat(&mut self, value: Value, ty: Type) -> Result<Value> {
        let Type::Vector(_, lanes) = ty else { return Ok(value) };
        if self.ty(value) == ty {
            return Ok(value);
        }
        let (undef, zero) =
            (self.function.intern_constant(Op::Undef, ty), self.function.intern_i32_constant(0));
        let first = self.emit(Op::InsertElement, ty, &[undef, value, zero])?;
        self.emit_shuffle_with_mask(ty, [first, undef], vec![Some(0); lanes.into()])
    }
}
