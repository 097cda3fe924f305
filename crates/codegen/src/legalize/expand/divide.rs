//! Quotients and remainders of integers of any width.
//!
//! Division by a constant is multiplication by its scaled reciprocal, after Granlund and Montgomery,
//! "Division by Invariant Integers using Multiplication" (1994).

use halfword_ir::{AggregateKind, Block, IntCond, Op, Type, Value};

use super::{IntValue, KnownExtension};
use crate::OptLevel;
use crate::legalize::builder::{Builder, ValueList};
use crate::legalize::{Libcall, Operation};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DivisionResult {
    Quotient,
    /// The quotient of a dividend that is a multiple of the divisor.
    ExactQuotient,
    Remainder,
}

/// An expensive division that has been emitted, cached for reuse within its block.
#[derive(Clone)]
pub struct CachedDivision {
    block: Block,
    operands: (ValueList, ValueList, bool),
    quotient: ValueList,
    remainder: Option<ValueList>,
}

/// The multiplier of at most `bits` bits with the smallest `shift` such that, for dividends up to
/// `max_dividend`, the quotient is the product shifted right by `scale + shift`.
fn find_magic_multiplier(
    divisor: u128,
    max_dividend: u128,
    scale: u32,
    bits: u32,
) -> Option<(u128, u32)> {
    let candidates =
        (0..128 - scale).map(|shift| ((1u128 << (scale + shift)) / divisor + 1, shift));
    candidates.take_while(|&(multiplier, _)| multiplier >> bits == 0).find(
        |&(multiplier, shift)| {
            let power = 1 << (scale + shift);
            (multiplier * divisor - power) * max_dividend < power
        },
    )
}

/// The inverse of an odd number modulo 2^64, by Newton's iteration.
fn compute_modular_inverse(odd: u64) -> u64 {
    (0..5)
        .fold(odd, |inverse, _| inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse))))
}

impl Builder<'_> {
    pub fn divide(
        &mut self,
        result_kind: DivisionResult,
        left: &IntValue,
        right: &IntValue,
        signed: bool,
    ) -> IntValue {
        let bits = left.bits;
        let known_extension = KnownExtension::from_signedness(signed);
        let (left, right) = (self.extend_int(left, signed), self.extend_int(right, signed));
        let signed = signed
            && ![&left, &right]
                .iter()
                .all(|int| self.get_known_bits(int.top_word()).is_non_negative());
        let (count, left, right) = (left.words.len(), left.words, right.words);
        // The minimum signed integer divided by -1 needs one more bit than either operand.
        let may_overflow = signed && self.get_known_bits(right[0]).zeros == 0;
        let length = |words| self.count_significant_words(words, signed);
        let used_words = if may_overflow { count } else { length(&left).max(length(&right)) };
        let (left, right) = (&left[..used_words], &right[..used_words]);
        let result = self
            .divide_by_constant(result_kind, left, right, signed)
            .unwrap_or_else(|| self.divide_words(result_kind, left, right, signed));
        IntValue::new(bits, self.resize_words(&result, count, signed))
            .with_known_extension(known_extension)
    }

    /// Folds `quotient * divisor` to `dividend - remainder`, if the cached division also produced
    /// the remainder. Source IR uses that product to derive a remainder from a quotient.
    pub fn fold_quotient_product(&mut self, left: &[Value], right: &[Value]) -> Option<ValueList> {
        let CachedDivision { operands: (dividend, divisor, _), quotient, remainder, .. } =
            self.last_division.as_ref()?;
        let factors = [&quotient[..], &divisor[..]];
        let remainder =
            remainder.clone().filter(|_| factors == [left, right] || factors == [right, left])?;
        Some(self.sub_words(&dividend.clone(), &remainder))
    }

    fn emit_remainder_from_quotient(
        &mut self,
        quotient: &[Value],
        left: &[Value],
        right: &[Value],
        signed: bool,
    ) -> ValueList {
        // An unsigned remainder has no more words than the divisor.
        let used_words =
            if signed { right.len() } else { self.count_significant_words(right, false) };
        let product = match used_words {
            1 => ValueList::from_slice(&[self.mul(quotient[0], right[0])]),
            _ => self.multiply_words(&quotient[..used_words], &right[..used_words]),
        };
        let remainder = self.sub_words(&left[..used_words], &product);
        self.resize_words(&remainder, left.len(), false)
    }

    fn divide_words(
        &mut self,
        result_kind: DivisionResult,
        left: &[Value],
        right: &[Value],
        signed: bool,
    ) -> ValueList {
        let needs_remainder = result_kind == DivisionResult::Remainder;
        let (quotient, remainder) = if left.len() == 1
            && self.legality.is_legal(Operation::Divide, Type::I32)
        {
            let op = if signed { Op::SDiv } else { Op::UDiv };
            (ValueList::from_slice(&[self.emit_pure(op, Type::I32, &[left[0], right[0]])]), None)
        } else {
            let (block, operands) = (self.current_block(), (left.into(), right.into(), signed));
            let bits = 32 * left.len() as u32;
            let division = match self.last_division.take() {
                Some(last) if last.block == block && last.operands == operands => last,
                _ if needs_remainder
                    && self.prefers_division_libcall(bits)
                    && self.has_libcall(Libcall::Remainder { bits, signed }) =>
                {
                    return self.call_division(Libcall::Remainder { bits, signed }, left, right);
                }
                _ => {
                    let (quotient, remainder) =
                        self.emit_software_division(needs_remainder, left, right, signed);
                    CachedDivision { block: self.current_block(), operands, quotient, remainder }
                }
            };
            self.last_division = Some(division.clone());
            (division.quotient, division.remainder)
        };
        match remainder {
            _ if !needs_remainder => quotient,
            Some(remainder) => remainder,
            None => self.emit_remainder_from_quotient(&quotient, left, right, signed),
        }
    }

    fn prefers_division_libcall(&self, bits: u32) -> bool {
        let Ok(bits) = bits.try_into() else { return false };
        self.legality.prefers_libcall(Operation::Divide, Type::Int(bits))
    }

    /// Divides by a libcall or a loop. Returns the quotient, and the remainder if it is a
    /// by-product.
    fn emit_software_division(
        &mut self,
        needs_remainder: bool,
        left: &[Value],
        right: &[Value],
        signed: bool,
    ) -> (ValueList, Option<ValueList>) {
        let bits = 32 * left.len() as u32;
        let (div_libcall, divmod_libcall) =
            (Libcall::Divide { bits, signed }, Libcall::DivideWithRemainder { bits, signed });
        // In the run-time library, one of these functions is implemented with the other.
        let is_callable = self.prefers_division_libcall(bits)
            && !self.is_compiling_libcall(div_libcall)
            && !self.is_compiling_libcall(divmod_libcall);
        if is_callable
            && self.has_libcall(divmod_libcall)
            && (needs_remainder || !self.has_libcall(div_libcall))
        {
            let results = self.call_division(divmod_libcall, left, right);
            let (quotient, remainder) = results.split_at(left.len());
            return (quotient.into(), Some(remainder.into()));
        }
        if is_callable && self.has_libcall(div_libcall) {
            return (self.call_division(div_libcall, left, right), None);
        }
        let [left_sign, right_sign] =
            [left, right].map(|words| self.emit_extension_word(words, signed));
        let (left, right) = (
            self.negate_by_sign_mask(left, left_sign),
            self.negate_by_sign_mask(right, right_sign),
        );
        let results = self.emit_shift_subtract_division(&left, &right);
        let (quotient, remainder) = results.split_at(left.len());
        let sign = self.xor(left_sign, right_sign);
        (
            self.negate_by_sign_mask(quotient, sign),
            Some(self.negate_by_sign_mask(remainder, left_sign)),
        )
    }

    fn call_division(&mut self, libcall: Libcall, left: &[Value], right: &[Value]) -> ValueList {
        let ty = Type::Int(32 * left.len() as u16);
        let result = match libcall {
            Libcall::DivideWithRemainder { .. } => {
                self.types.intern(AggregateKind::Struct { fields: [ty, ty].into(), packed: false })
            }
            _ => ty,
        };
        self.emit_pure_libcall(libcall, result, &[(ty, left), (ty, right)])
    }

    /// Restoring division. Returns the unsigned quotient followed by the remainder. Each iteration
    /// shifts one dividend bit into the remainder, and one quotient bit into the vacated position.
    fn emit_shift_subtract_division(&mut self, left: &[Value], right: &[Value]) -> ValueList {
        let count = left.len();
        let initial = self.resize_words(left, 2 * count, false);
        let trip_count = self.const_i32(32 * count as u32);
        self.emit_counted_loop(trip_count, &initial, |builder, state| {
            let shifted = builder.shift_words_by(Op::Shl, state, 1);
            let fits = builder.compare_words(IntCond::Uge, &shifted[count..], right);
            builder.emit_if(fits, &shifted, |builder| {
                let mut next = ValueList::from_slice(&shifted[..count]);
                next[0] = builder.add_constant(next[0], 1);
                next.extend(builder.sub_words(&shifted[count..], right));
                next
            })
        })
    }
}

/// Constant divisors.
impl Builder<'_> {
    fn divide_by_constant(
        &mut self,
        result_kind: DivisionResult,
        left: &[Value],
        right: &[Value],
        signed: bool,
    ) -> Option<ValueList> {
        let (count, bits) = (left.len(), 32 * left.len() as u32);
        let divisor = self.as_constant(right).filter(|&divisor| divisor != 0 && count <= 4)?;
        let is_negative = signed && divisor >> (bits - 1) != 0;
        let magnitude = if is_negative {
            divisor.wrapping_neg() << (128 - bits) >> (128 - bits)
        } else {
            divisor
        };
        let is_divide_smaller = self.opt_level == OptLevel::MinSize
            && count == 1
            && self.legality.is_legal(Operation::Divide, Type::I32);
        let is_constant = self.as_constant(left).is_some();
        let uses_magic_multiplier = match count {
            1 if self.legality.is_legal(Operation::WideningMultiply, Type::I32) => {
                !is_divide_smaller
            }
            1 if self.legality.is_legal(Operation::Divide, Type::I32) => false,
            1 | 2 => self.opt_level == OptLevel::Speed,
            _ => false,
        };

        let quotient = if result_kind == DivisionResult::ExactQuotient && count <= 2 {
            self.emit_exact_division(left, magnitude as u64, signed)
        } else if magnitude.is_power_of_two() && !signed {
            if result_kind == DivisionResult::Remainder {
                let mask = self.const_words(magnitude - 1, count);
                return Some(self.emit_logic_words(Op::And, left, &mask));
            }
            self.shift_words_by(Op::LShr, left, magnitude.ilog2())
        } else if magnitude.is_power_of_two() && !(is_divide_smaller && magnitude > 2) {
            let biased = self.bias_towards_zero(left, magnitude.ilog2());
            if result_kind == DivisionResult::Remainder {
                let mask = self.const_words(magnitude.wrapping_neg(), count);
                let multiple = self.emit_logic_words(Op::And, &biased, &mask);
                return Some(self.sub_words(left, &multiple));
            }
            self.shift_words_by(Op::AShr, &biased, magnitude.ilog2())
        } else if !signed && magnitude >> (bits - 1) != 0 {
            let fits = self.compare_words(IntCond::Uge, left, right);
            self.resize_words(&[fits], count, false)
        } else if magnitude.is_power_of_two()
            || !(uses_magic_multiplier || is_constant && count == 1)
        {
            return None;
        } else if signed {
            self.emit_signed_magic_division(left, magnitude)?
        } else {
            self.emit_unsigned_magic_division(left, magnitude)
        };
        if result_kind == DivisionResult::Remainder {
            let magnitude = self.const_words(magnitude, count);
            return Some(self.emit_remainder_from_quotient(&quotient, left, &magnitude, signed));
        }
        Some(if is_negative { self.negate_words(&quotient) } else { quotient })
    }

    fn emit_exact_division(&mut self, left: &[Value], divisor: u64, signed: bool) -> ValueList {
        let trailing_zeros = divisor.trailing_zeros();
        let odd =
            self.shift_words_by(if signed { Op::AShr } else { Op::LShr }, left, trailing_zeros);
        let inverse =
            self.const_words(compute_modular_inverse(divisor >> trailing_zeros).into(), left.len());
        self.multiply_words(&odd, &inverse)
    }

    /// Biases a negative dividend so that an arithmetic shift by `shift_count` rounds towards zero.
    fn bias_towards_zero(&mut self, left: &[Value], shift_count: u32) -> ValueList {
        let mut bias = self.const_words(0, left.len());
        let sign = self.emit_extension_word(left, true);
        for (word, start) in bias.iter_mut().zip((0..shift_count).step_by(32)) {
            *word = self.lshr(sign, 32 - (shift_count - start).min(32));
        }
        self.add_words(left, &bias)
    }

    fn emit_multiply_high(&mut self, left: &[Value], multiplier: u128, signed: bool) -> ValueList {
        let multiplier = self.const_words(multiplier, left.len());
        self.multiply_full(left, &multiplier, signed)[left.len()..].into()
    }

    fn emit_unsigned_magic_division(&mut self, left: &[Value], divisor: u128) -> ValueList {
        let bits = 32 * left.len() as u32;
        let prepend =
            |high: u128, &word| high << 32 | u128::from(self.get_known_bits(word).unsigned_max());
        let max_dividend = left.iter().rev().fold(0, prepend);
        if let &[word] = left
            && max_dividend <= 0xffff
            && let Some((multiplier, shift)) = find_magic_multiplier(divisor, max_dividend, 0, 32)
            && multiplier * max_dividend <= u32::MAX.into()
        {
            let product = self.mul_constant(word, multiplier as u32);
            return ValueList::from_slice(&[self.lshr(product, shift)]);
        }
        // Pre-shifting an even divisor can shorten a multiplier that would not fit otherwise.
        for trailing_zeros in [0, divisor.trailing_zeros()] {
            if let Some((multiplier, shift)) = find_magic_multiplier(
                divisor >> trailing_zeros,
                max_dividend >> trailing_zeros,
                bits,
                bits,
            ) {
                let reduced = self.shift_words_by(Op::LShr, left, trailing_zeros);
                let high = self.emit_multiply_high(&reduced, multiplier, false);
                return self.shift_words_by(Op::LShr, &high, shift);
            }
        }
        // The multiplier is one bit too wide. That bit contributes the dividend itself, which is
        // added without overflow.
        let length = divisor.ilog2() + 1;
        let high =
            self.emit_multiply_high(left, (((1 << length) - divisor) << bits) / divisor + 1, false);
        let difference = self.sub_words(left, &high);
        let half = self.shift_words_by(Op::LShr, &difference, 1);
        let mean = self.add_words(&half, &high);
        self.shift_words_by(Op::LShr, &mean, length - 1)
    }

    fn emit_signed_magic_division(&mut self, left: &[Value], divisor: u128) -> Option<ValueList> {
        let (count, bits) = (left.len(), 32 * left.len() as u32);
        let top = left[count - 1];
        let max_dividend = 1 << (bits - self.get_known_bits(top).sign_bits);
        let narrow_multiplier = find_magic_multiplier(divisor, max_dividend, 0, 31)
            .filter(|&(multiplier, _)| count == 1 && multiplier * max_dividend <= 1 << 31);
        let floor = if let Some((multiplier, shift)) = narrow_multiplier {
            let product = self.mul_constant(top, multiplier as u32);
            ValueList::from_slice(&[self.ashr(product, shift)])
        } else {
            let (multiplier, shift) = find_magic_multiplier(divisor, max_dividend, bits, bits)?;
            let mut high = self.emit_multiply_high(left, multiplier, true);
            if multiplier >> (bits - 1) != 0 {
                high = self.add_words(&high, left);
            }
            self.shift_words_by(Op::AShr, &high, shift)
        };
        let sign = ValueList::from_elem(self.ashr(top, 31), count);
        Some(self.sub_words(&floor, &sign))
    }
}
