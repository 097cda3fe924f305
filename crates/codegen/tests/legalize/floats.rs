//! Reference floating-point operations on the bit patterns of any format, using `rustc_apfloat`.

use halfword_ir::{FloatCond, FloatType, Intrinsic, Op};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

/// Evaluates `$body` with `$name` as the type for `$format`.
macro_rules! with_format {
    ($format:expr, $name:ident => $body:expr) => {
        with_format!($format, $name => $body; Half Half, BFloat BFloat, Single Single, Double Double, Quad Quad)
    };
    ($format:expr, $name:ident => $body:expr; $($variant:ident $ty:ty),*) => {
        match $format {$(
            FloatType::$variant => {
                type $name = $ty;
                $body
            }
        )*}
    };
}

pub fn get_nan_bits(format: FloatType) -> u128 {
    with_format!(format, F => F::NAN.to_bits())
}

pub fn is_nan(format: FloatType, bits: u128) -> bool {
    with_format!(format, F => F::from_bits(bits).is_nan())
}

pub fn evaluate_op(op: Op, format: FloatType, operands: &[u128]) -> u128 {
    with_format!(format, F => evaluate_typed_op(op, |index| F::from_bits(operands[index])).to_bits())
}

fn evaluate_typed_op<F: Float>(op: Op, operand: impl Fn(usize) -> F) -> F {
    let x = operand(0);
    let round = |mode| x.round_to_integral(mode).value;
    let min_max = |prefers_less: bool, prefers_nan: bool| match operand(1) {
        y if x.is_nan() || y.is_nan() => {
            if x.is_nan() == prefers_nan {
                x
            } else {
                y
            }
        }
        y if (x < y || x == y && x.is_negative()) == prefers_less => x,
        y => y,
    };
    match op {
        Op::FAdd => (x + operand(1)).value,
        Op::FSub => (x - operand(1)).value,
        Op::FMul => (x * operand(1)).value,
        Op::FDiv => (x / operand(1)).value,
        Op::FNeg => -x,
        Op::Intrinsic(Intrinsic::Canonicalize) => x,
        Op::Intrinsic(Intrinsic::FAbs) => x.abs(),
        Op::Intrinsic(Intrinsic::CopySign) => x.copy_sign(operand(1)),
        Op::Intrinsic(Intrinsic::Fma) => x.mul_add(operand(1), operand(2)).value,
        Op::Intrinsic(Intrinsic::FMulAdd) => ((x * operand(1)).value + operand(2)).value,
        Op::Intrinsic(Intrinsic::Floor) => round(Round::TowardNegative),
        Op::Intrinsic(Intrinsic::Round) => round(Round::NearestTiesToAway),
        Op::Intrinsic(Intrinsic::Minimum) => min_max(true, true),
        Op::Intrinsic(Intrinsic::Maximum) => min_max(false, true),
        Op::Intrinsic(Intrinsic::MinimumNum | Intrinsic::MinNum) => min_max(true, false),
        Op::Intrinsic(Intrinsic::MaximumNum | Intrinsic::MaxNum) => min_max(false, false),
        _ => panic!("no reference for {op:?}"),
    }
}

pub fn compare(format: FloatType, left: u128, right: u128) -> FloatCond {
    match with_format!(format, F => F::from_bits(left).partial_cmp(&F::from_bits(right))) {
        Some(std::cmp::Ordering::Less) => FloatCond::LESS,
        Some(std::cmp::Ordering::Equal) => FloatCond::EQUAL,
        Some(std::cmp::Ordering::Greater) => FloatCond::GREATER,
        None => FloatCond::UNORDERED,
    }
}

pub fn convert(from: FloatType, to: FloatType, bits: u128) -> u128 {
    with_format!(from, F => with_format!(to, T => {
        FloatConvert::<T>::convert(F::from_bits(bits), &mut false).value.to_bits()
    }))
}

/// The truncated and saturated integer in two's complement, and whether it was in range.
pub fn to_int(format: FloatType, float: u128, bits: u32, signed: bool) -> (u128, bool) {
    let truncated = with_format!(format, F => F::from_bits(float).round_to_integral(Round::TowardZero).value.to_bits());
    let exact: Quad = Quad::from_bits(convert(format, FloatType::Quad, truncated));
    let magnitude = exact.abs().to_u128(128);
    let max_value = (u128::MAX >> (128 - bits)) >> u32::from(signed);
    let limit = match exact.is_negative() {
        true if signed => max_value + 1,
        true => 0,
        false => max_value,
    };
    let clamped = if exact.is_nan() { 0 } else { magnitude.value.min(limit) };
    let fits = magnitude.status.is_empty() && magnitude.value <= limit;
    (if exact.is_negative() { clamped.wrapping_neg() } else { clamped }, fits)
}

pub fn from_int(format: FloatType, magnitude: u128, negative: bool) -> u128 {
    with_format!(format, F => {
        let float = F::from_u128(magnitude).value;
        if negative { -float } else { float }.to_bits()
    })
}

/// The bit of `llvm.is.fpclass` for a float's class.
pub fn get_class_bit(format: FloatType, bits: u128) -> u32 {
    with_format!(format, F => {
        let float = F::from_bits(bits);
        let rank = [float.is_zero(), float.is_denormal(), float.is_normal()].iter().take_while(|is| !**is).count() as u32;
        match float.is_negative() {
            _ if float.is_nan() => u32::from(!float.is_signaling()),
            true => 5 - rank,
            false => 6 + rank,
        }
    })
}
