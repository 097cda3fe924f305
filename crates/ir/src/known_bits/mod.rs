//! Known-bits analysis for 32-bit values in legal IR.
//!
//! A result depends only on the instruction's operation and the known bits of its operands, so a
//! pass that creates instructions in order can cache it in a table. It never depends on
//! [`InstFlags`](crate::InstFlags), so it stays valid when a flag is dropped or an instruction is
//! moved.

use crate::{AtomicOp, Function, Intrinsic, Op, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownBits {
    /// The bits that are always clear.
    pub zeros: u32,
    /// The bits that are always set.
    pub ones: u32,
    /// The number of high bits known to equal the sign bit, including it: 1 to 32.
    pub sign_bits: u32,
}

impl Default for KnownBits {
    fn default() -> KnownBits {
        KnownBits::UNKNOWN
    }
}

/// A word with the lowest `bits` set, for 0 to 32.
fn make_low_mask(bits: u32) -> u32 {
    ((1u64 << bits) - 1) as u32
}

/// Constructors and lattice operations.
impl KnownBits {
    pub const UNKNOWN: KnownBits = KnownBits { zeros: 0, ones: 0, sign_bits: 1 };

    #[inline]
    fn new(zeros: u32, ones: u32, sign_bits: u32) -> KnownBits {
        let sign_bits = sign_bits.clamp(1, 32);
        let high = !make_low_mask(32 - sign_bits);
        let propagate_sign = |bits: u32| if bits & high != 0 { bits | high } else { bits };
        let (zeros, ones) = (propagate_sign(zeros), propagate_sign(ones));
        let sign_bits = sign_bits.max(zeros.leading_ones()).max(ones.leading_ones());
        KnownBits { zeros, ones, sign_bits }
    }

    #[inline]
    pub fn constant(bits: u32) -> KnownBits {
        let sign_bits = bits.leading_zeros().max(bits.leading_ones());
        KnownBits { zeros: !bits, ones: bits, sign_bits }
    }

    /// A word that is extended from its lowest `bits`.
    #[inline]
    fn from_extension(bits: u32, signed: bool) -> KnownBits {
        if signed {
            KnownBits::new(0, 0, 33 - bits)
        } else {
            KnownBits::new(!make_low_mask(bits), 0, 1)
        }
    }

    /// A word that is a multiple of 2 to the power of `log2`.
    fn from_alignment(log2: u32) -> KnownBits {
        KnownBits::new(make_low_mask(log2.min(32)), 0, 1)
    }

    fn from_unsigned_max(limit: u32) -> KnownBits {
        KnownBits::from_extension(32 - limit.leading_zeros(), false)
    }

    /// The bits known in both: valid for a value that may be either `self` or `other`.
    #[inline]
    pub fn intersect_with(self, other: KnownBits) -> KnownBits {
        KnownBits {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            sign_bits: self.sign_bits.min(other.sign_bits),
        }
    }

    /// The bits known in either: valid for a value that both `self` and `other` describe.
    #[inline]
    fn union_with(self, other: KnownBits) -> KnownBits {
        let sign_bits = self.sign_bits.max(other.sign_bits);
        KnownBits::new(self.zeros | other.zeros, self.ones | other.ones, sign_bits)
    }
}

/// Queries.
impl KnownBits {
    #[inline]
    pub fn as_constant(self) -> Option<u32> {
        (self.zeros | self.ones == u32::MAX).then_some(self.ones)
    }

    /// Whether the word equals the extension of its lowest `bits`.
    #[inline]
    pub fn is_extended(self, bits: u32, signed: bool) -> bool {
        if signed { self.sign_bits + bits > 32 } else { self.leading_zeros() + bits >= 32 }
    }

    /// Whether the word is 0 or 1.
    #[inline]
    pub fn is_boolean(self) -> bool {
        self.unsigned_max() <= 1
    }

    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.zeros >> 31 != 0
    }

    #[inline]
    pub fn leading_zeros(self) -> u32 {
        self.zeros.leading_ones()
    }

    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    #[inline]
    pub fn unsigned_min(self) -> u32 {
        self.ones
    }

    /// The largest value, which is also the mask of the bits that may be set.
    #[inline]
    pub fn unsigned_max(self) -> u32 {
        !self.zeros
    }

    pub fn signed_min(self) -> i32 {
        ((self.ones | (!self.zeros & 1 << 31)) as i32).max(i32::MIN >> (self.sign_bits - 1))
    }

    pub fn signed_max(self) -> i32 {
        ((!self.zeros & (self.ones | i32::MAX as u32)) as i32).min(i32::MAX >> (self.sign_bits - 1))
    }
}

/// Transfer functions.
impl KnownBits {
    /// The known bits of `value`, which must not be a tuple result. `get_known_bits` gives those of
    /// its operands.
    #[inline]
    pub fn compute_for_value(
        function: &Function,
        value: Value,
        get_known_bits: impl Fn(Value) -> KnownBits,
    ) -> KnownBits {
        if function.ty(value) != Type::I32 {
            return KnownBits::UNKNOWN;
        }
        match function.get_op_and_operands(value) {
            (Op::StackAddress(slot), _) => {
                KnownBits::from_alignment(function.stack_slots[slot].align.log2().into())
            }
            (op, operands) => {
                KnownBits::compute_for_op(op, |index| get_known_bits(operands[index]))
            }
        }
    }

    /// The known bits of the result of `op`. `operand` gives those of each operand by index.
    #[inline]
    pub fn compute_for_op(op: Op, operand: impl Fn(usize) -> KnownBits) -> KnownBits {
        match op {
            Op::Int(bits) => KnownBits::constant(bits as u32),
            Op::Add => operand(0).compute_add_with_carry(operand(1), KnownBits::constant(0)),
            Op::Sub => {
                operand(0).compute_add_with_carry(operand(1).inverted(), KnownBits::constant(1))
            }
            Op::Mul => operand(0).compute_mul(operand(1)),
            Op::UDiv => KnownBits::from_unsigned_max(
                operand(0).unsigned_max() / operand(1).unsigned_min().max(1),
            ),
            Op::SDiv => KnownBits::new(0, 0, operand(0).sign_bits - 1),
            Op::And | Op::Or | Op::Xor => operand(0).compute_bitwise(op, operand(1)),
            Op::Shl | Op::LShr | Op::AShr | Op::LongShl | Op::LongLShr | Op::RotateRight => {
                operand(0).compute_shift(op, operand(1))
            }
            Op::ICmp(_) | Op::FCmp(_) | Op::CompareMultiword(_) | Op::Overflows(_) => {
                KnownBits::from_unsigned_max(1)
            }
            Op::Select => operand(1).intersect_with(operand(2)),
            Op::LoadNarrow { width, signed, .. } => KnownBits::from_extension(width.bits(), signed),
            Op::AtomicUpdate { op, bytes: bytes @ ..4, .. } => KnownBits::from_extension(
                u32::from(bytes) * 8,
                matches!(op, AtomicOp::SMin | AtomicOp::SMax),
            ),
            Op::SignExtendInReg(bits) => {
                let (value, mask) = (operand(0), make_low_mask(bits.into()));
                KnownBits::new(value.zeros & mask, value.ones & mask, 33 - u32::from(bits))
            }
            Op::AssertExtended { bits, signed } => KnownBits::from_extension(bits.into(), signed),
            Op::Intrinsic(intrinsic) => KnownBits::compute_for_intrinsic(intrinsic, operand),
            _ => KnownBits::UNKNOWN,
        }
    }

    fn compute_for_intrinsic(
        intrinsic: Intrinsic,
        operand: impl Fn(usize) -> KnownBits,
    ) -> KnownBits {
        let permuted = |permute: fn(u32) -> u32| {
            KnownBits::new(permute(operand(0).zeros), permute(operand(0).ones), 1)
        };
        match intrinsic {
            Intrinsic::Ctlz | Intrinsic::Cttz | Intrinsic::Ctpop => {
                KnownBits::from_unsigned_max(32)
            }
            Intrinsic::Bswap => permuted(u32::swap_bytes),
            Intrinsic::BitReverse => permuted(u32::reverse_bits),
            Intrinsic::Abs => KnownBits::from_extension(33 - operand(0).sign_bits, false),
            Intrinsic::UMax => operand(0).intersect_with(operand(1)),
            Intrinsic::UMin => {
                let limit = operand(0).unsigned_max().min(operand(1).unsigned_max());
                operand(0)
                    .intersect_with(operand(1))
                    .union_with(KnownBits::from_unsigned_max(limit))
            }
            Intrinsic::SMin | Intrinsic::SMax => {
                let pick = if intrinsic == Intrinsic::SMin { i32::min } else { i32::max };
                let (left, right) = (operand(0), operand(1));
                let low = pick(left.signed_min(), right.signed_min());
                let high = pick(left.signed_max(), right.signed_max());
                left.intersect_with(right).union_with(KnownBits::from_signed_range(low, high))
            }
            _ => KnownBits::UNKNOWN,
        }
    }

    /// The known bits of result `index` of `op`, which has `operand_count` operands. `operand`
    /// gives those of each operand by index.
    pub fn compute_for_result(
        op: Op,
        index: u32,
        operand_count: usize,
        operand: impl Fn(usize) -> KnownBits,
    ) -> KnownBits {
        let index = index as usize;
        match op {
            Op::MulWide { .. } if index == 0 => operand(0).compute_mul(operand(1)),
            Op::MulWide { signed: false } => {
                let limit = |index| u64::from(operand(index).unsigned_max());
                KnownBits::from_unsigned_max(((limit(0) * limit(1)) >> 32) as u32)
            }
            Op::MulWide { signed: true } => {
                KnownBits::new(0, 0, operand(0).sign_bits + operand(1).sign_bits - 1)
            }
            Op::AddMultiword => {
                let carry = KnownBits::from_unsigned_max(u32::from(index > 0));
                operand(index).compute_add_with_carry(operand(operand_count / 2 + index), carry)
            }
            Op::SubMultiword => {
                let carry = if index > 0 {
                    KnownBits::from_unsigned_max(1)
                } else {
                    KnownBits::constant(1)
                };
                operand(index)
                    .compute_add_with_carry(operand(operand_count / 2 + index).inverted(), carry)
            }
            Op::CompareExchange { .. } if index == operand_count / 2 => {
                KnownBits::from_unsigned_max(1)
            }
            Op::CompareExchange { bytes: bytes @ ..4, .. } => {
                KnownBits::from_extension(u32::from(bytes) * 8, false)
            }
            _ => KnownBits::UNKNOWN,
        }
    }

    fn from_signed_range(low: i32, high: i32) -> KnownBits {
        if low >= 0 {
            return KnownBits::from_unsigned_max(high as u32);
        }
        let sign_bits = |bits: i32| KnownBits::constant(bits as u32).sign_bits;
        KnownBits::new(0, 0, sign_bits(low).min(sign_bits(high)))
    }

    fn inverted(self) -> KnownBits {
        KnownBits { zeros: self.ones, ones: self.zeros, ..self }
    }

    #[inline]
    fn compute_bitwise(self, op: Op, other: KnownBits) -> KnownBits {
        let (zeros, ones) = match op {
            Op::And => (self.zeros | other.zeros, self.ones & other.ones),
            Op::Or => (self.zeros & other.zeros, self.ones | other.ones),
            _ => (
                self.zeros & other.zeros | self.ones & other.ones,
                self.zeros & other.ones | self.ones & other.zeros,
            ),
        };
        KnownBits::new(zeros, ones, self.sign_bits.min(other.sign_bits))
    }

    /// Carries are monotonic in the operands, so a carry on which the minimum and maximum sums
    /// agree is known.
    #[inline]
    fn compute_add_with_carry(self, other: KnownBits, carry: KnownBits) -> KnownBits {
        let total = |bound: fn(KnownBits) -> u32| {
            bound(self).wrapping_add(bound(other)).wrapping_add(bound(carry))
        };
        let (min_sum, max_sum) = (total(KnownBits::unsigned_min), total(KnownBits::unsigned_max));
        let known_mask =
            (self.zeros | self.ones) & (other.zeros | other.ones) & !(min_sum ^ max_sum);
        let sign_bits = self.sign_bits.min(other.sign_bits) - 1;
        KnownBits::new(!min_sum & known_mask, min_sum & known_mask, sign_bits)
    }

    fn compute_mul(self, other: KnownBits) -> KnownBits {
        let limit = self.unsigned_max().saturating_mul(other.unsigned_max());
        let low = KnownBits::from_alignment(self.trailing_zeros() + other.trailing_zeros());
        let sign_bits = (self.sign_bits + other.sign_bits).saturating_sub(33);
        KnownBits::new(KnownBits::from_unsigned_max(limit).zeros | low.zeros, 0, sign_bits)
    }

    fn compute_shift(self, op: Op, amount: KnownBits) -> KnownBits {
        let KnownBits { zeros, ones, sign_bits } = self;
        let Some(shift_amount) = amount.as_constant().filter(|&shift_amount| shift_amount < 32)
        else {
            return match op {
                Op::Shl | Op::LongShl => {
                    let clear = self.leading_zeros().saturating_sub(amount.unsigned_max());
                    KnownBits::new(
                        !make_low_mask(32 - clear) | make_low_mask(self.trailing_zeros()),
                        0,
                        1,
                    )
                }
                Op::LShr | Op::LongLShr => KnownBits::from_unsigned_max(self.unsigned_max()),
                Op::AShr => KnownBits::new(zeros & 1 << 31, ones & 1 << 31, sign_bits),
                _ => KnownBits::UNKNOWN,
            };
        };
        match op {
            Op::Shl | Op::LongShl => KnownBits::new(
                zeros << shift_amount | make_low_mask(shift_amount),
                ones << shift_amount,
                sign_bits.saturating_sub(shift_amount),
            ),
            Op::LShr | Op::LongLShr => {
                KnownBits::new(!(!zeros >> shift_amount), ones >> shift_amount, 1)
            }
            Op::AShr => {
                let shift = |bits: u32| (bits as i32 >> shift_amount) as u32;
                KnownBits::new(shift(zeros), shift(ones), sign_bits + shift_amount)
            }
            _ => {
                KnownBits::new(zeros.rotate_right(shift_amount), ones.rotate_right(shift_amount), 1)
            }
        }
    }
}

#[cfg(test)]
mod tests;
