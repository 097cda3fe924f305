//! Lowers intrinsic calls: each is dropped, folded, expanded or kept as one instruction.

use std::ops::Range;

use halfword_ir::{
    Align, FloatCond, FloatType, InstFlags, IntCond, Intrinsic, MemoryFlags, Op, Type, Value, print,
};
use smallvec::SmallVec;

use super::intrinsic_names::{IntrinsicLowering, MaskedAccessKind};
use super::{BodyBuilder, CallSite, Constant, NamedIntrinsic, attributes, types};
use crate::error::{Error, Result};
use crate::limits::ExpansionLimit;

const HALF: Type = Type::Float(FloatType::Half);

/// The predicate of an `fcmp`, by name.
pub fn parse_float_predicate(name: &[u8]) -> Option<FloatCond> {
    // A predicate's index in this list is its bit set of outcomes.
    const NAMES: [&[u8]; 16] = [
        b"false", b"oeq", b"ogt", b"oge", b"olt", b"ole", b"one", b"ord", b"uno", b"ueq", b"ugt",
        b"uge", b"ult", b"ule", b"une", b"true",
    ];
    FloatCond::from_bits(NAMES.iter().position(|&candidate| candidate == name)? as u8)
}

impl CallSite {
    /// The pointee alignment of the argument at `argument_index`.
    fn get_pointee_align(&self, argument_index: usize) -> Option<Align> {
        self.signature.params.get(argument_index)?.pointee_align
    }
}

impl BodyBuilder<'_> {
    pub(super) fn emit_intrinsic_call(
        &mut self,
        intrinsic: &NamedIntrinsic,
        site: &CallSite,
    ) -> Result<Option<Value>> {
        let (name, ty) = (&intrinsic.name, site.signature.result.ty);
        if intrinsic.lowering == IntrinsicLowering::Unknown {
            return Err(Error::unsupported(format_args!("the intrinsic `{name}`")));
        }
        let result = self.lower_intrinsic(intrinsic, site).and_then(|result| {
            let found = result.map_or(Type::Void, |value| self.ty(value));
            types::expect_type(self.types, ty, found).map(|()| result)
        });
        result.map_err(|error| Error::new(format!("invalid call of `{name}`: {error}")))
    }

    fn lower_intrinsic(
        &mut self,
        intrinsic: &NamedIntrinsic,
        site: &CallSite,
    ) -> Result<Option<Value>> {
        let ty = site.signature.result.ty;
        let mut flags = site.flags;
        flags.set(InstFlags::STRICT, intrinsic.strict);
        let [destination, source] =
            [0, 1].map(|index| site.get_pointee_align(index).unwrap_or(Align::BYTE));
        let is_set = |flag: Value| self.function.as_int(flag) != Some(0);
        let text = site.metadata.as_deref();

        let (op, operands): (Op, &[Value]) = match (intrinsic.lowering, &site.arguments[..], text) {
            (IntrinsicLowering::Operation(op), arguments, _) => (op, arguments),
            (IntrinsicLowering::Target, arguments, _) => {
                let name = match site.element_types.iter().copied().flatten().next() {
                    Some(element) => {
                        &format!("{}.{}", intrinsic.name, print::display_type(self.types, element))
                    }
                    None => &*intrinsic.name,
                };
                (Op::TargetIntrinsic(self.function.intern_name(name)), arguments)
            }
            (IntrinsicLowering::Discard, ..) => {
                return Ok((ty != Type::Void).then(|| self.function.intern_constant(Op::Undef, ty)));
            }
            (IntrinsicLowering::FirstArgument, &[first, ..], _) => {
                return Ok(Some(self.forward_value(first)));
            }
            (IntrinsicLowering::True, ..) => return self.materialize_int(Type::I1, 1).map(Some),
            (IntrinsicLowering::Zero, ..) => return self.materialize_int(Type::I64, 0).map(Some),
            (IntrinsicLowering::CallFrameAddress, &[offset], _) => {
                let entry = self.emit(Op::Intrinsic(Intrinsic::StackPointerOnEntry), ty, &[])?;
                return self.build_gep(Type::I8, entry, &[offset], InstFlags::empty()).map(Some);
            }
            (IntrinsicLowering::IsConstant, &[value], _) => {
                use Op::{Float, Int, WideConst, Zero};
                let is_constant =
                    matches!(self.function.op(value), Int(_) | Float(_) | WideConst(_) | Zero);
                return self.materialize_int(Type::I1, is_constant.into()).map(Some);
            }
            // The optimiser has already folded the known sizes, and "unknown" is always a valid
            // result.
            (IntrinsicLowering::ObjectSize, &[_, minimum, ..], _) if matches!(ty, Type::Int(_)) => {
                return self.materialize_int(ty, if is_set(minimum) { 0 } else { -1 }).map(Some);
            }
            // Before LLVM 22, a size comes first.
            (
                lowering @ (IntrinsicLowering::LifetimeStart | IntrinsicLowering::LifetimeEnd),
                &[.., object],
                _,
            ) => match self.function.op(object) {
                Op::StackAddress(slot) if lowering == IntrinsicLowering::LifetimeStart => {
                    (Op::LifetimeStart(slot), &[])
                }
                Op::StackAddress(slot) => (Op::LifetimeEnd(slot), &[]),
                op => {
                    self.lifetimes_unknown |= !matches!(op, Op::DynamicAlloca(_));
                    return Ok(None);
                }
            },
            (IntrinsicLowering::MemCopy { inline }, &[ref operands @ .., volatile], _) => {
                let volatile = is_set(volatile);
                (
                    Op::Intrinsic(Intrinsic::MemCopy { destination, source, volatile, inline }),
                    operands,
                )
            }
            (IntrinsicLowering::MemMove, &[ref operands @ .., volatile], _) => {
                let volatile = is_set(volatile);
                (Op::Intrinsic(Intrinsic::MemMove { destination, source, volatile }), operands)
            }
            (IntrinsicLowering::MemSet { inline }, &[ref operands @ .., volatile], _) => {
                let volatile = is_set(volatile);
                (Op::Intrinsic(Intrinsic::MemSet { destination, volatile, inline }), operands)
            }
            (IntrinsicLowering::Masked(kind), ..) => {
                return self.emit_masked_access(kind, site).map(Some);
            }
            (IntrinsicLowering::FirstActiveLane, &[mask, _], _) if matches!(ty, Type::Int(_)) => {
                let lanes = self.get_lane_range(mask)?;
                let default_value = self.materialize_int(ty, lanes.end.into())?;
                let make_lane_index = |this: &mut Self, lane: u16| {
                    this.materialize_constant(&Constant::scalar(this.types, ty, lane.into()))
                };
                return self
                    .select_last_active(mask, lanes.rev(), default_value, make_lane_index)
                    .map(Some);
            }
            (IntrinsicLowering::LastActiveLane, &[data, mask, default_value], _) => {
                let lanes = self.get_lane_range(mask)?;
                return self
                    .select_last_active(mask, lanes, default_value, |this, lane| {
                        this.extract_lane(data, lane)
                    })
                    .map(Some);
            }
            (IntrinsicLowering::Compare { signaling }, arguments, Some(predicate)) => {
                flags.set(InstFlags::SIGNALING, signaling);
                let condition = parse_float_predicate(predicate);
                (Op::FCmp(condition.ok_or_else(|| Error::new("unknown predicate"))?), arguments)
            }
            (IntrinsicLowering::ReadRegister, arguments, Some(register)) => {
                let register = self.function.intern_name(&String::from_utf8_lossy(register));
                (Op::Intrinsic(Intrinsic::ReadRegister(register)), arguments)
            }
            (IntrinsicLowering::WriteRegister, arguments, Some(register)) => {
                let register = self.function.intern_name(&String::from_utf8_lossy(register));
                (Op::Intrinsic(Intrinsic::WriteRegister(register)), arguments)
            }
            (IntrinsicLowering::LoadRelative, &[table, offset], _) => {
                let entry = self.build_gep(Type::I8, table, &[offset], InstFlags::empty())?;
                let step =
                    self.emit(Op::Load(MemoryFlags::simple(Align::WORD)), Type::I32, &[entry])?;
                return self.build_gep(Type::I8, table, &[step], InstFlags::empty()).map(Some);
            }
            (IntrinsicLowering::ToHalfBits, arguments, _) => {
                (Op::Bitcast, &[self.emit(Op::FpTrunc, HALF, arguments)?])
            }
            (IntrinsicLowering::FromHalfBits, arguments, _) => {
                (Op::FpExt, &[self.emit(Op::Bitcast, HALF, arguments)?])
            }
            _ => return Err(Error::new("wrong arguments")),
        };
        self.emit_with_flags(op, ty, operands, flags).map(Some)
    }

    fn get_lane_range(&mut self, vector: Value) -> Result<Range<u16>> {
        self.expansion_limit.increase(8 * ExpansionLimit::PER_OPERAND);
        match self.ty(vector) {
            Type::Vector(_, lanes) => Ok(0..lanes),
            _ => Err(Error::new("expected a vector")),
        }
    }

    fn extract_lane(&mut self, vector: Value, lane: u16) -> Result<Value> {
        // With its compare and select, a lane uses as much memory as several members of a constant.
        self.expansion_limit.consume(8)?;
        let index = self.function.intern_i32_constant(lane.into());
        self.emit(Op::ExtractElement, self.ty(vector).scalar_type(), &[vector, index])
    }

    /// Selects `get_lane_value` of the last of `lanes` in which `mask` is non-zero, or
    /// `default_value` if there is none.
    fn select_last_active(
        &mut self,
        mask: Value,
        mut lanes: impl Iterator<Item = u16>,
        default_value: Value,
        get_lane_value: impl Fn(&mut Self, u16) -> Result<Value>,
    ) -> Result<Value> {
        let zero = self.materialize_int(self.ty(mask).scalar_type(), 0)?;
        lanes.try_fold(default_value, |previous, lane| {
            let (bits, lane_value) = (self.extract_lane(mask, lane)?, get_lane_value(self, lane)?);
            let is_active =
                self.emit_compare(Op::ICmp(IntCond::Ne), [bits, zero], InstFlags::empty())?;
            self.emit(Op::Select, self.ty(default_value), &[is_active, lane_value, previous])
        })
    }

    fn emit_masked_access(&mut self, kind: MaskedAccessKind, site: &CallSite) -> Result<Value> {
        let (address_index, intrinsic): (usize, fn(Align) -> Intrinsic) = match kind {
            MaskedAccessKind::Load => (0, Intrinsic::MaskedLoad),
            MaskedAccessKind::Gather => (0, Intrinsic::MaskedGather),
            MaskedAccessKind::Store => (1, Intrinsic::MaskedStore),
            MaskedAccessKind::Scatter => (1, Intrinsic::MaskedScatter),
        };
        let mut operands: SmallVec<[Value; 8]> = site.arguments.clone();
        // Before LLVM 22, the alignment is an argument after the address.
        let align = match operands.len() {
            4 => {
                let bytes = self.function.as_int(operands.remove(address_index + 1));
                attributes::clamp_alignment(bytes.unwrap_or(1).max(1))?
            }
            _ => site.get_pointee_align(address_index).unwrap_or(Align::BYTE),
        };
        let op = Op::Intrinsic(intrinsic(align));
        self.emit_with_flags(op, site.signature.result.ty, &operands, site.flags)
    }
}
