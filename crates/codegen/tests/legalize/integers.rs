//! Integer operations of any width, as the LLVM Language Reference defines them.

use halfword_ir::{AtomicOp, InstFlags, IntCond, Intrinsic, Op, OverflowOp};
use num_bigint::{BigInt, BigUint};

#[derive(Clone, Debug)]
pub struct ApInt {
    pub width: u32,
    pub bits: BigUint,
}

impl ApInt {
    pub fn wrap(width: u32, value: impl Into<BigInt>) -> ApInt {
        let mask = (BigInt::from(1) << width) - 1;
        ApInt { width, bits: BigInt::into_parts(value.into() & mask).1 }
    }

    /// `None` if the value does not fit.
    pub fn try_new(width: u32, value: BigInt, signed: bool) -> Option<ApInt> {
        Some(ApInt::wrap(width, value.clone())).filter(|int| int.to_bigint(signed) == value)
    }

    pub fn saturate(width: u32, value: BigInt, signed: bool) -> ApInt {
        let limit = BigInt::from(1) << (width - u32::from(signed));
        ApInt::wrap(width, value.clamp(if signed { -&limit } else { BigInt::ZERO }, limit - 1))
    }

    pub fn to_bigint(&self, signed: bool) -> BigInt {
        let is_negative = signed && self.bits.bit((self.width - 1).into());
        BigInt::from(self.bits.clone()) - (BigInt::from(u8::from(is_negative)) << self.width)
    }

    /// The value as the amount of a shift, if it is less than the width.
    fn to_shift_amount(&self) -> Option<u32> {
        u32::try_from(&self.bits).ok().filter(|&shift_count| shift_count < self.width)
    }
}

pub fn compare(cond: IntCond, left: &ApInt, right: &ApInt) -> bool {
    let order = left.to_bigint(cond.is_signed()).cmp(&right.to_bigint(cond.is_signed()));
    match cond {
        IntCond::Eq => order.is_eq(),
        IntCond::Ne => order.is_ne(),
        IntCond::Ult | IntCond::Slt => order.is_lt(),
        IntCond::Ule | IntCond::Sle => order.is_le(),
        IntCond::Ugt | IntCond::Sgt => order.is_gt(),
        IntCond::Uge | IntCond::Sge => order.is_ge(),
    }
}

/// `None` is poison, or for a division by zero or one that overflows, undefined behaviour.
pub fn evaluate_binary_op(op: Op, flags: InstFlags, left: &ApInt, right: &ApInt) -> Option<ApInt> {
    let exact = |signed| {
        let (a, b) = (left.to_bigint(signed), right.to_bigint(signed));
        let is_exact =
            |divisor: &BigInt| !flags.contains(InstFlags::EXACT) || &a % divisor == BigInt::ZERO;
        Some(match op {
            Op::Add | Op::PtrAdd => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::And => a & b,
            Op::Or if flags.contains(InstFlags::DISJOINT) && &a & &b != BigInt::ZERO => {
                return None;
            }
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => a << right.to_shift_amount()?,
            Op::LShr | Op::AShr if is_exact(&(BigInt::from(1) << right.to_shift_amount()?)) => {
                a >> right.to_shift_amount()?
            }
            Op::UDiv | Op::SDiv if b != BigInt::ZERO && is_exact(&b) => {
                ApInt::try_new(left.width, a / b, signed)?.to_bigint(signed)
            }
            Op::URem | Op::SRem if b != BigInt::ZERO => {
                ApInt::try_new(left.width, &a / &b, signed).map(|_| a % b)?
            }
            _ => return None,
        })
    };
    check_no_wrap(left.width, flags, exact)?;
    Some(ApInt::wrap(left.width, exact(matches!(op, Op::AShr | Op::SDiv | Op::SRem))?))
}

/// `None` if the `exact` result, unsigned or signed, violates a no-wrap flag in `flags`.
pub fn check_no_wrap(
    width: u32,
    flags: InstFlags,
    exact: impl Fn(bool) -> Option<BigInt>,
) -> Option<()> {
    for (flag, signed) in [(InstFlags::NO_UNSIGNED_WRAP, false), (InstFlags::NO_SIGNED_WRAP, true)]
    {
        if flags.contains(flag) {
            ApInt::try_new(width, exact(signed)?, signed)?;
        }
    }
    Some(())
}

pub fn evaluate_overflow_op(kind: OverflowOp, left: &ApInt, right: &ApInt) -> (ApInt, bool) {
    use OverflowOp::*;
    let signed = matches!(kind, SAdd | SSub | SMul);
    let (a, b) = (left.to_bigint(signed), right.to_bigint(signed));
    let exact = match kind {
        SAdd | UAdd => a + b,
        SSub | USub => a - b,
        SMul | UMul => a * b,
    };
    (ApInt::wrap(left.width, exact.clone()), ApInt::try_new(left.width, exact, signed).is_none())
}

/// `None` is poison.
pub fn evaluate_intrinsic(
    intrinsic: Intrinsic,
    result_width: u32,
    operands: &[ApInt],
) -> Option<ApInt> {
    use Intrinsic::*;
    let signed = match intrinsic {
        MulFix { signed, .. } | DivFix { signed, .. } => signed,
        _ => matches!(intrinsic, Abs | SMin | SMax | SCmp | SAddSat | SSubSat | SShlSat),
    };
    let (width, bits) = (operands[0].width, &operands[0].bits);
    let (a, b) = (
        operands[0].to_bigint(signed),
        operands.get(1).map_or(BigInt::ZERO, |int| int.to_bigint(signed)),
    );
    let third = || operands[2].to_bigint(false);
    let permuted = |from: &dyn Fn(u32) -> u32| -> BigInt {
        (0..width).map(|index| BigInt::from(u8::from(bits.bit(from(index).into()))) << index).sum()
    };
    let exact: BigInt = match intrinsic {
        Abs => a.magnitude().clone().into(),
        SMin | UMin => a.min(b),
        SMax | UMax => a.max(b),
        SCmp | UCmp => (a.cmp(&b) as i8).into(),
        Ctlz | Cttz if a == BigInt::ZERO && b != BigInt::ZERO => return None,
        Ctlz => (u64::from(width) - bits.bits()).into(),
        Cttz => bits.trailing_zeros().unwrap_or(width.into()).into(),
        Ctpop => bits.count_ones().into(),
        Bswap => permuted(&|index| width - 8 - index / 8 * 8 + index % 8),
        BitReverse => permuted(&|index| width - 1 - index),
        FunnelShiftLeft => (a << width | b) << u32::try_from(third() % width).ok()? >> width,
        FunnelShiftRight => (a << width | b) >> u32::try_from(third() % width).ok()?,
        SAddSat | UAddSat => return Some(ApInt::saturate(width, a + b, signed)),
        SSubSat | USubSat => return Some(ApInt::saturate(width, a - b, signed)),
        SShlSat | UShlSat => {
            return Some(ApInt::saturate(width, a << operands[1].to_shift_amount()?, signed));
        }
        MulFix { saturating, .. } | DivFix { saturating, .. } => {
            let scale = u32::try_from(third()).ok()?;
            let exact = match intrinsic {
                MulFix { .. } => (a * b) >> scale,
                _ if b == BigInt::ZERO => return None,
                _ => {
                    let scaled = a << scale;
                    let floor_remainder = (&scaled % &b + &b) % &b;
                    (scaled - floor_remainder) / b
                }
            };
            return if saturating {
                Some(ApInt::saturate(width, exact, signed))
            } else {
                ApInt::try_new(width, exact, signed)
            };
        }
        _ => panic!("no reference for {intrinsic:?}"),
    };
    Some(ApInt::wrap(result_width, exact))
}

pub fn evaluate_atomic_op(op: AtomicOp, old: &ApInt, operand: &ApInt) -> ApInt {
    let signed = matches!(op, AtomicOp::SMin | AtomicOp::SMax);
    let (a, b) = (old.to_bigint(signed), operand.to_bigint(signed));
    let new = match op {
        AtomicOp::Exchange => b,
        AtomicOp::Add => a + b,
        AtomicOp::Sub => a - b,
        AtomicOp::And => a & b,
        AtomicOp::Nand => !(a & b),
        AtomicOp::Or => a | b,
        AtomicOp::Xor => a ^ b,
        AtomicOp::SMin | AtomicOp::UMin => a.min(b),
        AtomicOp::SMax | AtomicOp::UMax => a.max(b),
        AtomicOp::IncrementWrap => {
            if a >= b {
                BigInt::ZERO
            } else {
                a + 1
            }
        }
        AtomicOp::DecrementWrap => {
            if a == BigInt::ZERO || a > b {
                b
            } else {
                a - 1
            }
        }
        AtomicOp::SubIfFits => {
            if a >= b {
                a - b
            } else {
                a
            }
        }
        AtomicOp::SubSaturating => (a - b).max(BigInt::ZERO),
        _ => panic!("no reference for {op:?}"),
    };
    ApInt::wrap(old.width, new)
}
