//! Conversions between float formats, and between floats and integers of any width.
//!
//! Conversions that have neither an instruction nor a libcall are expanded into integer operations,
//! and round to nearest.

use halfword_ir::{FloatCond, FloatType, InstFlags, IntCond, Op, Type, Value};
use rustc_apfloat::ieee::{Half, Single};
use rustc_apfloat::{Float as _, FloatConvert};

use super::float::{encode_infinity, encode_power_of_two, exponent_bias, fraction_bits, sign_bit};
use super::{FloatValue, IntValue, KnownExtension};
use crate::legalize::builder::{Builder, ValueList};
use crate::legalize::{Libcall, Operation};

/// Between formats.
impl Builder<'_> {
    fn emit_native_conversion(&mut self, op: Op, ty: Type, operand: Value) -> ValueList {
        ValueList::from_slice(&[self.emit_pure_with_flags(op, ty, &[operand], self.float_flags)])
    }

    pub fn convert_float(&mut self, float: &FloatValue, to: FloatType) -> FloatValue {
        use FloatType::{BFloat, Half, Single};
        let (from, value) = (float.format, float.parts[0]);
        let has_half_conversion = self.legality.is_legal(Operation::HalfConversion, Type::F32);
        let libcall = Libcall::ConvertFloat { from, to };
        let parts = match (from, to) {
            _ if from == to => return float.clone(),
            (BFloat, Single) => {
                let bits = self.shl(value, 16);
                return self.float_from_bits(to, &[bits]);
            }
            (Single, BFloat) => return self.round_to_bfloat(float),
            (Half, Single) => match self.as_float_constant(float).filter(|_| !self.is_strict()) {
                Some(bits) => return self.const_float(to, widen_half(bits)),
                None if has_half_conversion => {
                    self.emit_native_conversion(Op::FpExt, Type::F32, value)
                }
                None => {
                    let bits = self.emit_mask(value, 0xffff);
                    self.emit_pure_libcall(libcall, Type::F32, &[(Type::I16, &[bits])])
                }
            },
            (Single, Half) if has_half_conversion => {
                self.emit_native_conversion(Op::FpTrunc, Type::I32, value)
            }
            (Single, Half) => {
                self.emit_pure_libcall(libcall, Type::I16, &[(Type::F32, &float.parts)])
            }
            (Half | BFloat, _) => {
                let single = self.convert_float(float, Single);
                return self.convert_float(&single, to);
            }
            (_, Half | BFloat) => {
                let single = self.round_to_odd_single(float);
                return self.convert_float(&single, to);
            }
            _ if self.is_native(from) && self.is_native(to) => {
                let op = if to == Single { Op::FpTrunc } else { Op::FpExt };
                self.emit_native_conversion(op, Type::Float(to), value)
            }
            _ => self.emit_pure_libcall(
                libcall,
                Type::Float(to),
                &[(Type::Float(from), &float.parts)],
            ),
        };
        FloatValue { format: to, parts }
    }

    fn round_to_bfloat(&mut self, single: &FloatValue) -> FloatValue {
        let bits = self.float_to_bits(single).low_word();
        let upper = self.lshr(bits, 16);
        let (parity, biased) = (self.emit_mask(upper, 1), self.add_constant(bits, 0x7fff));
        let sum = self.add(biased, parity);
        let (rounded, quiet_bit) = (self.lshr(sum, 16), self.const_i32(0x40));
        let (quiet, doubled) = (self.or(upper, quiet_bit), self.shl(bits, 1));
        let is_nan = self.compare_constant(IntCond::Ugt, doubled, 0xff00_0000);
        FloatValue {
            format: FloatType::BFloat,
            parts: self.select_words(is_nan, &[quiet], &[rounded]),
        }
    }

    /// Converts `float` to single precision with round-to-odd: an inexact result has its last bit
    /// set. Rounding that to fewer bits equals rounding `float` directly, with no double-rounding
    /// error.
    fn round_to_odd_single(&mut self, float: &FloatValue) -> FloatValue {
        let nearest = self.convert_float(float, FloatType::Single);
        let round_trip = self.convert_float(&nearest, float.format);
        let (exact, rounded) =
            (self.emit_magnitude_bits(float), self.emit_magnitude_bits(&round_trip));
        let is_rounded_up = self.compare_ints(IntCond::Ugt, &rounded, &exact);
        let is_inexact = self.compare_ints(IntCond::Ne, &rounded, &exact);
        let bits = self.float_to_bits(&nearest).low_word();
        let truncated = self.sub(bits, is_rounded_up);
        let odd = self.or(truncated, is_inexact);
        self.float_from_bits(FloatType::Single, &[odd])
    }
}

fn widen_half(bits: u128) -> u128 {
    let single: Single = Half::from_bits(bits).convert(&mut false).value;
    single.to_bits()
}

/// To integers.
impl Builder<'_> {
    /// Rounds towards zero. The result for a number out of range is unspecified.
    pub fn float_to_int(&mut self, float: &FloatValue, bits: u32, signed: bool) -> IntValue {
        let float = self.promote_float(float);
        let (from, padded_bits) = (float.format, bits.next_multiple_of(32));
        let libcall = Libcall::FloatToInt { from, bits: padded_bits, signed };
        let words = if padded_bits == 32 && self.is_native(from) {
            self.emit_native_conversion(
                if signed { Op::FpToSi } else { Op::FpToUi },
                Type::I32,
                float.parts[0],
            )
        } else if padded_bits <= 64 && self.has_libcall(libcall) {
            self.emit_pure_libcall(
                libcall,
                Type::Int(padded_bits as u16),
                &[(Type::Float(from), &float.parts)],
            )
        } else {
            self.expand_float_to_int_inline(&float, padded_bits).words
        };
        IntValue::new(bits, words).with_known_extension(KnownExtension::from_signedness(signed))
    }

    fn expand_float_to_int_inline(&mut self, float: &FloatValue, bits: u32) -> IntValue {
        let (format, fraction) = (float.format, fraction_bits(float.format));
        let (pattern, magnitude) = (self.float_to_bits(float), self.emit_magnitude_bits(float));
        let biased = self.shift_int_by(Op::LShr, &magnitude, fraction).low_word();
        let exponent = self.add_constant(biased, exponent_bias(format).wrapping_neg());

        // With the implicit one in the most significant bit, the significand only needs a right
        // shift.
        let width = bits.max(format.bits());
        let widened = self.resize_int(&pattern, width, false);
        let shifted_left = self.shift_int_by(Op::Shl, &widened, width - 1 - fraction);
        let leading_one = self.const_bit_range(width, width - 1..width);
        let significand = self.emit_bitwise(Op::Or, &shifted_left, &leading_one);
        let top = self.const_i32(width - 1);
        let distance = self.sub(top, exponent);
        let integer = self.shift_int(Op::LShr, &significand, distance, InstFlags::empty());

        let (integer, zero) = (self.resize_int(&integer, bits, false), self.const_int(bits, 0));
        let is_fraction = self.compare_constant(IntCond::Slt, exponent, 0);
        let (integer, sign) =
            (self.select_int(is_fraction, &zero, &integer), self.ashr(pattern.top_word(), 31));
        IntValue::new(bits, self.negate_by_sign_mask(&integer.words, sign))
    }

    /// Rounds towards zero, clamps a number that is out of range, and converts a NaN to 0.
    pub fn float_to_int_saturating(
        &mut self,
        float: &FloatValue,
        bits: u32,
        signed: bool,
    ) -> IntValue {
        let float = self.promote_float(float);
        let format = float.format;
        if bits <= 32
            && self.legality.is_legal(Operation::SaturatingFloatToInt, Type::Float(format))
        {
            let word = self.float_to_int(&float, 32, signed);
            return self.saturate(&word, bits, signed);
        }
        let unchecked =
            self.float_to_int(&float, bits, signed).with_known_extension(KnownExtension::empty());
        let (min_value, max_value) = self.get_min_max_constants(bits, signed);
        let limit = encode_power_of_two(format, bits - u32::from(signed));
        let (floor, ceiling) =
            (if signed { limit | sign_bit(format) } else { 0 }, self.const_float(format, limit));
        let floor = self.const_float(format, floor);
        let is_high = self.compare_floats(FloatCond::GREATER | FloatCond::EQUAL, &float, &ceiling);
        let capped = self.select_int(is_high, &max_value, &unchecked);
        let is_above_floor = self.compare_floats(FloatCond::GREATER, &float, &floor);
        let clamped = self.select_int(is_above_floor, &capped, &min_value);
        if !signed {
            return clamped;
        }
        let (is_nan, zero) =
            (self.compare_floats(FloatCond::UNORDERED, &float, &float), self.const_int(bits, 0));
        self.select_int(is_nan, &zero, &clamped)
    }
}

/// From integers.
impl Builder<'_> {
    pub fn int_to_float(&mut self, int: &IntValue, to: FloatType, signed: bool) -> FloatValue {
        // An integer that is inexact in single precision overflows half precision anyway.
        if to == FloatType::Half || (to == FloatType::BFloat && int.bits <= 24) {
            let single = self.int_to_float(int, FloatType::Single, signed);
            return self.convert_float(&single, to);
        }
        let mut words = self.extend_int(int, signed).words;
        words.truncate(self.count_significant_words(&words, signed));
        let bits = 32 * words.len() as u32;
        let libcall = Libcall::IntToFloat { bits, signed, to };
        let parts = if bits == 32 && self.is_native(to) {
            self.emit_native_conversion(
                if signed { Op::SiToFp } else { Op::UiToFp },
                Type::Float(to),
                words[0],
            )
        } else if bits <= 64 && to != FloatType::BFloat && self.has_libcall(libcall) {
            self.emit_pure_libcall(libcall, Type::Float(to), &[(Type::Int(bits as u16), &words)])
        } else {
            return self.expand_int_to_float_inline(&words, to, signed);
        };
        FloatValue { format: to, parts }
    }

    fn expand_int_to_float_inline(
        &mut self,
        words: &[Value],
        format: FloatType,
        signed: bool,
    ) -> FloatValue {
        if self.is_strict() {
            self.report_unsupported("a constrained conversion of this integer to a float");
        }
        let (fraction, float_bits) = (fraction_bits(format), format.bits());
        let sign = self.emit_extension_word(words, signed);
        let magnitude =
            IntValue::new(32 * words.len() as u32, self.negate_by_sign_mask(words, sign));
        let width = magnitude.bits.max(float_bits);
        let magnitude = self.resize_int(&magnitude, width, false);
        let zeros = self.expand_ctlz(&magnitude, false);
        let normalized = self.shift_int(Op::Shl, &magnitude, zeros, InstFlags::empty());

        // Round to nearest, ties to even: up if the discarded bits exceed half an ULP, or equal it
        // and the significand is odd.
        let significand = self.shift_int_by(Op::LShr, &normalized, width - 1 - fraction);
        let mut discarded_bits = self.shift_int_by(Op::Shl, &normalized, fraction + 1);
        let parity = self.emit_mask(significand.low_word(), 1);
        discarded_bits.words[0] = self.or(discarded_bits.low_word(), parity);
        let half = self.const_bit_range(width, width - 1..width);
        let rounds_up =
            IntValue::from_word(32, self.compare_ints(IntCond::Ugt, &discarded_bits, &half));

        // The leading one adds 1 to the exponent field, and so does a carry out of the significand.
        let max_exponent = self.const_i32(width - 1 + exponent_bias(format) - 1);
        let exponent = self.sub(max_exponent, zeros);
        let field = self.resize_int(&IntValue::from_word(32, exponent), float_bits, false);
        let mut bits = self.shift_int_by(Op::Shl, &field, fraction);
        for term in [significand, rounds_up] {
            let term = self.resize_int(&term, float_bits, false);
            bits = self.emit_wrapping_op(Op::Add, &bits, &term);
        }
        if width > exponent_bias(format) {
            let overflows =
                self.compare_constant(IntCond::Uge, exponent, 2 * exponent_bias(format));
            let infinite = self.const_int(float_bits, encode_infinity(format));
            bits = self.select_int(overflows, &infinite, &bits);
        }
        let (is_nonzero, zero) = (self.or_reduce(words), self.const_int(float_bits, 0));
        let mut bits = self.select_int(is_nonzero, &bits, &zero);
        let sign = self.emit_mask(sign, 1 << (bits.top_word_bits() - 1));
        let top = bits.words.len() - 1;
        bits.words[top] = self.or(bits.top_word(), sign);
        self.float_from_bits(format, &bits.words)
    }
}
