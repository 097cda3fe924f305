//! Integer and floating-point literals.

use halfword_ir::{FloatType, Type, Types};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::names;
use crate::build::Constant;

/// More digits than the widest integer has.
const MAX_LITERAL_LENGTH: usize = 20_000;

/// Parses an integer in decimal, or in hexadecimal after `u0x` or `s0x`, truncated to the width of
/// `ty`.
#[inline]
pub fn parse_integer(types: &Types, ty: Type, text: &[u8]) -> Option<Constant> {
    let digits = text.strip_prefix(b"-").unwrap_or(text);
    let negative = digits.len() < text.len();
    match names::parse_decimal(digits).and_then(|magnitude| i64::try_from(magnitude).ok()) {
        Some(value) => Some(Constant::scalar(types, ty, if negative { -value } else { value })),
        None => parse_wide_integer(types, ty, digits, negative),
    }
}

fn parse_wide_integer(types: &Types, ty: Type, text: &[u8], negative: bool) -> Option<Constant> {
    let (radix, digits) = match text {
        [b'u' | b's', b'0', b'x', digits @ ..] => (16, digits),
        _ => (10, text),
    };
    if digits.is_empty() || digits.len() > MAX_LITERAL_LENGTH {
        return None;
    }
    let mut words: Vec<u32> = Vec::new();
    for &digit in digits {
        let mut carry = char::from(digit).to_digit(radix)?;
        for word in &mut words {
            (*word, carry) = word.carrying_mul(radix, carry);
        }
        words.extend((carry != 0).then_some(carry));
    }
    if negative {
        let mut borrow = false;
        for word in &mut words {
            (*word, borrow) = 0u32.borrowing_sub(*word, borrow);
        }
        return Some(Constant::wide(types, ty, &words, borrow));
    }
    // After `s0x`, the highest bit that is set is the sign.
    let signed = words.last_mut().filter(|_| text[0] == b's');
    let extended = signed.map(|top| *top |= u32::MAX << top.ilog2()).is_some();
    Some(Constant::wide(types, ty, &words, extended))
}

pub fn parse_float(types: &Types, ty: FloatType, text: &[u8]) -> Option<Constant> {
    let text = str::from_utf8(text).ok().filter(|text| text.len() <= MAX_LITERAL_LENGTH)?;
    let bits = match ty {
        FloatType::Half => parse_float_bits::<Half>(text, "0xH"),
        FloatType::BFloat => parse_float_bits::<BFloat>(text, "0xR"),
        FloatType::Single => parse_float_bits::<Single>(text, "f0x"),
        FloatType::Double => parse_float_bits::<Double>(text, "f0x"),
        FloatType::Quad => match text.strip_prefix("0xL") {
            // The low half is written first.
            Some(digits) => parse_hexadecimal(digits).map(|bits| bits.rotate_left(64)),
            None => parse_float_bits::<Quad>(text, "f0x"),
        },
    }?;
    let words = [0, 32, 64, 96].map(|shift| (bits >> shift) as u32);
    Some(Constant::wide(types, Type::Float(ty), &words, false))
}

fn parse_hexadecimal(digits: &str) -> Option<u128> {
    u128::from_str_radix(digits, 16).ok()
}

/// Parses a literal to its bit pattern. After `raw_prefix` or `f0x`, the digits are the bit
/// pattern.
fn parse_float_bits<F: Float>(text: &str, raw_prefix: &str) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    if let Some(digits) = text.strip_prefix(raw_prefix).or(text.strip_prefix("f0x")) {
        return parse_hexadecimal(digits);
    }
    if let Some(bits) = text.strip_prefix("0x").and_then(parse_hexadecimal) {
        return narrow_double::<F>(bits.try_into().ok()?);
    }
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    let payload = |prefix| parse_hexadecimal(magnitude.strip_prefix(prefix)?.strip_suffix(')')?);
    let value = match magnitude {
        "inf" => F::INFINITY,
        "qnan" => F::qnan(None),
        _ if let Some(payload) = payload("nan(0x") => F::qnan(Some(payload)),
        _ if let Some(payload) = payload("snan(0x") => F::snan(Some(payload)),
        _ if !magnitude.starts_with(|first: char| first.is_ascii_digit()) => return None,
        _ => magnitude.parse().ok()?,
    };
    Some(if text.starts_with('-') { -value } else { value }.to_bits())
}

/// Narrows the double `bits` to `F`, or returns `None` if that is inexact. A signalling NaN stays
/// signalling.
fn narrow_double<F: Float>(bits: u64) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let double = Double::from_bits(bits.into());
    let mut inexact = false;
    let converted: F = double.convert(&mut inexact).value;
    let quiet_bit = u128::from(double.is_signaling()) << (F::PRECISION - 2);
    (!inexact).then(|| converted.to_bits() & !quiet_bit)
}
