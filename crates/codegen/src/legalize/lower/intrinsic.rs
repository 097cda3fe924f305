//! Target-independent intrinsics.

use halfword_ir::{
    Align, IntCond, Intrinsic, MemoryFlags, Op, OverflowOp, ReductionOp, Type, Value,
};
use smallvec::SmallVec;

use super::scalarize::get_float_format;
use super::{Legalizer, ValueParts};
use crate::legalize::Libcall;
use crate::legalize::builder::{Builder, ValueList};
use crate::legalize::expand::value_parts::lane_count;
use crate::legalize::expand::{FloatValue, IntValue, MemoryIntrinsicArgs, MemoryLocation};

impl Legalizer<'_> {
    pub(super) fn lower_intrinsic(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
        operands: &[Value],
    ) -> ValueParts {
        use Intrinsic::*;
        let first_type = operands.first().map_or(Type::Void, |&first| self.source.ty(first));
        let (ty, lanes) = (self.source.ty(value), lane_count(first_type));
        match (intrinsic, operands) {
            (MaskedLoad(align) | MaskedGather(align), &[address, mask, passthrough]) => self
                .map_lanes(lane_count(ty), |this, lane| {
                    let (location, passthrough) = (
                        this.get_lane_location(address, align, ty, lane),
                        this.get_lane(passthrough, lane),
                    );
                    let is_active = this.get_boolean(mask, lane);
                    this.builder
                        .emit_if(is_active, &passthrough.values, |builder| {
                            builder.load_value(location, ty.scalar_type())
                        })
                        .into()
                }),
            (Reduce(reduction), _) => self.lower_reduction(reduction, operands),
            (ActiveLaneMask, &[base, limit]) => {
                let [base, limit] = [base, limit].map(|operand| self.get_int(operand, 0));
                let remaining = self.builder.expand_saturating_op(OverflowOp::USub, &limit, &base);
                let remaining = self.builder.resize_int(&remaining, base.bits.max(32), false);
                self.map_lanes(lane_count(ty), |this, lane| {
                    let lane = this.builder.const_int(remaining.bits, lane as u128);
                    this.builder.compare_ints(IntCond::Ugt, &remaining, &lane).into()
                })
            }
            (WithOverflow(_) | SinCos | Frexp | Modf, _) => {
                let mut second_results = ValueList::new();
                let mut parts = self.map_lanes(lanes, |this, lane| {
                    let [first, second] =
                        this.lower_two_result_intrinsic(value, intrinsic, operands, lane);
                    second_results.extend(second);
                    first.into()
                });
                parts.values.extend(second_results);
                parts
            }
            (ReturnAddress | AddressOfReturnAddress | FrameAddress, _)
            | (StackPointerOnEntry | ThreadPointer | EhTypeId, _) => {
                self.lower_passthrough(value, Op::Intrinsic(intrinsic))
            }
            _ if intrinsic.has_side_effects() => {
                self.lower_side_effect_intrinsic(value, intrinsic, operands)
            }
            _ if matches!(first_type.scalar_type(), Type::Float(_)) => self
                .map_lanes(lanes, |this, lane| {
                    this.lower_float_intrinsic(value, intrinsic, operands, lane)
                }),
            _ => self.map_lanes(lanes, |this, lane| {
                this.lower_int_intrinsic(value, intrinsic, operands, lane)
            }),
        }
    }

    fn lower_side_effect_intrinsic(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
        operands: &[Value],
    ) -> ValueParts {
        use Intrinsic::*;
        let access = |align, volatile| MemoryFlags { volatile, ..MemoryFlags::simple(align) };
        match (intrinsic, operands) {
            (MemCopy { destination, source, volatile, inline }, &[to, from, length]) => {
                let args = self.get_memory_intrinsic_args(
                    to,
                    access(destination, volatile),
                    length,
                    inline,
                );
                let source = self.get_location(from, access(source, volatile));
                self.builder.expand_memcpy(args, source, false);
            }
            (MemMove { destination, source, volatile }, &[to, from, length]) => {
                let args = self.get_memory_intrinsic_args(
                    to,
                    access(destination, volatile),
                    length,
                    false,
                );
                let source = self.get_location(from, access(source, volatile));
                self.builder.expand_memcpy(args, source, true);
            }
            (MemSet { destination, volatile, inline }, &[to, byte, length]) => {
                let args = self.get_memory_intrinsic_args(
                    to,
                    access(destination, volatile),
                    length,
                    inline,
                );
                let byte = self.get_word(byte);
                self.builder.expand_memset(args, byte);
            }
            (MaskedStore(align) | MaskedScatter(align), &[stored, address, mask]) => {
                let ty = self.source.ty(stored);
                for lane in 0..lane_count(ty) {
                    let (location, parts) = (
                        self.get_lane_location(address, align, ty, lane),
                        self.get_lane(stored, lane),
                    );
                    let is_active = self.get_boolean(mask, lane);
                    self.builder.emit_if(is_active, &[], |builder| {
                        builder.store_value(location, ty.scalar_type(), &parts.values);
                        ValueList::new()
                    });
                }
            }
            (VaCopy, &[destination, source]) => {
                let [to, from] = [destination, source]
                    .map(|list| self.get_location(list, MemoryFlags::simple(Align::WORD)));
                let pointer = self.builder.emit_load(from, 4, false);
                self.builder.emit_store(to, 4, pointer);
            }
            (CheckTypeHash, &[callee, hash]) => {
                let [callee, hash] = [callee, hash].map(|operand| self.get_word(operand));
                self.builder.check_type_hash(callee, hash, self.module.get_type_hash_distance());
            }
            (ClearCache, &[start, end]) => {
                let [start, end] = [start, end].map(|address| [self.get_word(address)]);
                self.builder.emit_memory_libcall(
                    Libcall::ClearCache,
                    Type::Void,
                    &[(Type::Ptr, &start), (Type::Ptr, &end)],
                );
            }
            _ => return self.lower_passthrough(value, Op::Intrinsic(intrinsic)),
        }
        ValueParts::default()
    }

    fn get_memory_intrinsic_args(
        &mut self,
        to: Value,
        access: MemoryFlags,
        length: Value,
        inline: bool,
    ) -> MemoryIntrinsicArgs {
        MemoryIntrinsicArgs {
            destination: self.get_location(to, access),
            length: self.get_resized_word(length),
            inline,
            tail: self.memory_libcall_tail,
        }
    }

    /// The memory location of `lane`. `address` points to the whole vector, or is a vector of
    /// pointers.
    fn get_lane_location(
        &mut self,
        address: Value,
        align: Align,
        vector: Type,
        lane: usize,
    ) -> MemoryLocation {
        let (location, bits) = (
            MemoryLocation::plain(self.get_int(address, lane).low_word(), align),
            self.builder.get_bit_width(vector.scalar_type()),
        );
        if self.source.ty(address) != Type::Ptr {
            return location;
        }
        if !bits.is_multiple_of(8) {
            self.builder.report_unsupported("a masked access to lanes that are not whole bytes");
        }
        self.builder.offset_location(location, lane as u32 * bits / 8)
    }

    fn lower_two_result_intrinsic(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
        operands: &[Value],
        lane: usize,
    ) -> [ValueList; 2] {
        if let Intrinsic::WithOverflow(kind) = intrinsic {
            let (left, right) = (self.get_int(operands[0], lane), self.get_int(operands[1], lane));
            let (result, overflows) = self.builder.expand_overflow_op(kind, &left, &right);
            return [result.words, ValueList::from_slice(&[overflows])];
        }
        let float = self.get_float(operands[0], lane);
        match (intrinsic, self.source.ty(value)) {
            (Intrinsic::Frexp, Type::Aggregate(id)) => {
                let exponent = self
                    .module
                    .types
                    .get_member(id, 1)
                    .map_or(Type::I32, |(ty, _)| ty.scalar_type());
                let (significand, exponent) =
                    self.builder.expand_frexp(&float, self.builder.get_bit_width(exponent));
                [significand.parts, exponent.words]
            }
            (Intrinsic::SinCos, _) => self.builder.expand_sincos(&float).map(|float| float.parts),
            _ => self.builder.expand_modf(&float).map(|float| float.parts),
        }
    }

    fn lower_int_intrinsic(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
        operands: &[Value],
        lane: usize,
    ) -> ValueParts {
        use Intrinsic::*;
        let ints: SmallVec<[IntValue; 3]> =
            operands.iter().map(|&operand| self.get_int(operand, lane)).collect();
        let (bits, builder) =
            (self.builder.get_bit_width(self.source.ty(value).scalar_type()), &mut self.builder);
        let result = match (intrinsic, &ints[..]) {
            (Abs, [int, ..]) => builder.emit_abs(int),
            (SMin, [left, right]) => builder.emit_int_min_max(IntCond::Slt, left, right),
            (SMax, [left, right]) => builder.emit_int_min_max(IntCond::Sgt, left, right),
            (UMin, [left, right]) => builder.emit_int_min_max(IntCond::Ult, left, right),
            (UMax, [left, right]) => builder.emit_int_min_max(IntCond::Ugt, left, right),
            (SCmp | UCmp, [left, right]) => {
                builder.emit_three_way_compare(left, right, intrinsic == SCmp, bits)
            }
            (Ctlz | Cttz, [int, zero_is_poison]) => {
                let count_zeros =
                    if intrinsic == Ctlz { Builder::expand_ctlz } else { Builder::expand_cttz };
                let count =
                    count_zeros(builder, int, builder.as_small_constant(zero_is_poison) != Some(1));
                builder.resize_bit_count(count, bits)
            }
            (Ctpop, [int]) => {
                let count = builder.expand_ctpop(int);
                builder.resize_bit_count(count, bits)
            }
            (Bswap, [int]) => builder.swap_bytes(int),
            (BitReverse, [int]) => builder.reverse_bits(int),
            (FunnelShiftLeft, [high, low, amount]) => {
                builder.funnel_shift(Op::Shl, high, low, amount)
            }
            (FunnelShiftRight, [high, low, amount]) => {
                builder.funnel_shift(Op::LShr, high, low, amount)
            }
            (SAddSat, [left, right]) => builder.expand_saturating_op(OverflowOp::SAdd, left, right),
            (UAddSat, [left, right]) => builder.expand_saturating_op(OverflowOp::UAdd, left, right),
            (SSubSat, [left, right]) => builder.expand_saturating_op(OverflowOp::SSub, left, right),
            (USubSat, [left, right]) => builder.expand_saturating_op(OverflowOp::USub, left, right),
            (SShlSat | UShlSat, [int, amount]) => {
                let amount = builder.emit_shift_amount(amount);
                builder.expand_saturating_shift(int, amount, intrinsic == SShlSat)
            }
            (
                MulFix { signed, saturating } | DivFix { signed, saturating },
                [left, right, scale],
            ) => {
                let scale = builder.as_small_constant(scale).unwrap_or(0).min(bits);
                let exact = match intrinsic {
                    MulFix { .. } => builder.expand_fixed_point_mul(left, right, scale, signed),
                    _ => builder.expand_fixed_point_div(left, right, scale, signed),
                };
                if saturating {
                    builder.saturate(&exact, bits, signed)
                } else {
                    builder.resize_int(&exact, bits, signed)
                }
            }
            (PtrMask, [pointer, mask]) => {
                let mask = builder.resize_int(mask, bits, false);
                builder.emit_bitwise(Op::And, pointer, &mask)
            }
            _ => return self.report_unsupported(value),
        };
        result.into()
    }

    fn lower_float_intrinsic(
        &mut self,
        value: Value,
        intrinsic: Intrinsic,
        operands: &[Value],
        lane: usize,
    ) -> ValueParts {
        use Intrinsic::*;
        let (float, bits) = (
            self.get_float(operands[0], lane),
            self.builder.get_bit_width(self.source.ty(value).scalar_type()),
        );
        match (intrinsic, operands) {
            (LRound | LRint, _) => self.builder.round_to_int(intrinsic, &float, bits).into(),
            (FpToSiSat | FpToUiSat, _) => {
                self.builder.float_to_int_saturating(&float, bits, intrinsic == FpToSiSat).into()
            }
            (IsFpClass, &[_, classes]) => self
                .builder
                .expand_is_fpclass(&float, self.source.as_int(classes).unwrap_or(0) as u32)
                .into(),
            (PowI | Ldexp, &[_, exponent]) => {
                let exponent = self.get_int(exponent, lane);
                self.builder.expand_powi_or_ldexp(intrinsic, &float, &exponent).into()
            }
            _ => self.lower_float_op(Op::Intrinsic(intrinsic), operands, lane).into(),
        }
    }

    /// Reduces the lanes in order, after the start value if `operands` has one.
    fn lower_reduction(&mut self, reduction: ReductionOp, operands: &[Value]) -> ValueParts {
        let source = self.source;
        let ty = source.ty(operands[0]).scalar_type();
        let mut lanes = operands.iter().flat_map(|&operand| {
            (0..lane_count(source.ty(operand))).map(move |lane| (operand, lane))
        });
        let first =
            lanes.next().map(|(operand, lane)| self.get_lane(operand, lane)).unwrap_or_default();
        lanes.fold(first, |accumulator, (operand, lane)| {
            let pair = [accumulator, self.get_lane(operand, lane)];
            emit_reduction_step(&mut self.builder, reduction, ty, pair)
        })
    }
}

fn emit_reduction_step(
    builder: &mut Builder,
    reduction: ReductionOp,
    ty: Type,
    pair: [ValueParts; 2],
) -> ValueParts {
    let float_op = match reduction {
        ReductionOp::FAdd => Op::FAdd,
        ReductionOp::FMul => Op::FMul,
        ReductionOp::FMin => Op::Intrinsic(Intrinsic::MinNum),
        ReductionOp::FMax => Op::Intrinsic(Intrinsic::MaxNum),
        ReductionOp::FMinimum => Op::Intrinsic(Intrinsic::Minimum),
        ReductionOp::FMaximum => Op::Intrinsic(Intrinsic::Maximum),
        _ => {
            let [left, right] = &pair.map(|lane| {
                IntValue::new(builder.get_bit_width(ty), lane.values)
                    .with_known_extension(lane.known_extension)
            });
            return emit_int_reduction_step(builder, reduction, left, right).into();
        }
    };
    builder
        .expand_float_op(
            float_op,
            &pair.map(|lane| FloatValue { format: get_float_format(ty), parts: lane.values }),
        )
        .into()
}

fn emit_int_reduction_step(
    builder: &mut Builder,
    reduction: ReductionOp,
    left: &IntValue,
    right: &IntValue,
) -> IntValue {
    match reduction {
        ReductionOp::Add => builder.emit_wrapping_op(Op::Add, left, right),
        ReductionOp::Mul => builder.emit_wrapping_op(Op::Mul, left, right),
        ReductionOp::And => builder.emit_bitwise(Op::And, left, right),
        ReductionOp::Or => builder.emit_bitwise(Op::Or, left, right),
        ReductionOp::Xor => builder.emit_bitwise(Op::Xor, left, right),
        ReductionOp::SMin => builder.emit_int_min_max(IntCond::Slt, left, right),
        ReductionOp::SMax => builder.emit_int_min_max(IntCond::Sgt, left, right),
        ReductionOp::UMin => builder.emit_int_min_max(IntCond::Ult, left, right),
        _ => builder.emit_int_min_max(IntCond::Ugt, left, right),
    }
}
