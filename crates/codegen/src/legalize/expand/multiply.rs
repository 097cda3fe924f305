//! Multiplication of multiword integers.

use halfword_ir::{Op, Type, Value};

use crate::OptLevel;
use crate::legalize::builder::{Builder, ValueList};
use crate::legalize::{Libcall, Operation};

/// If both factors have more words than this, the partial products are computed in a loop.
const MAX_UNROLLED_ROWS: usize = 8;

impl Builder<'_> {
    /// The low and the high word of the product of two words.
    pub fn multiply_wide(&mut self, left: Value, right: Value, signed: bool) -> [Value; 2] {
        let (left, right) =
            if self.as_i32_constant(left).is_some() { (right, left) } else { (left, right) };
        let (a, b) = (self.get_known_bits(left), self.get_known_bits(right));
        let fits_word = match signed {
            true => a.sign_bits + b.sign_bits >= 34,
            false => a.unsigned_max().checked_mul(b.unsigned_max()).is_some(),
        };
        if fits_word {
            let low = self.mul(left, right);
            return [low, self.emit_extension_word(&[low], signed)];
        }
        let widen = |word: u32| if signed { word as i32 as u64 } else { word.into() };
        let product =
            match (self.as_i32_constant(left).map(widen), self.as_i32_constant(right).map(widen)) {
                (Some(left), Some(right)) => self.const_words(left.wrapping_mul(right).into(), 2),
                (_, Some(factor)) if factor.is_power_of_two() => {
                    let widened = self.resize_words(&[left], 2, signed);
                    self.shift_words_by(Op::Shl, &widened, factor.ilog2())
                }
                _ if self.legality.is_legal(Operation::WideningMultiply, Type::I32) => {
                    let tuple = self.emit_pure(Op::MulWide { signed }, Type::Tuple, &[left, right]);
                    self.extract_results(tuple, 2)
                }
                _ if self.prefers_multiply_libcall() => {
                    let [left, right] =
                        [left, right].map(|word| self.resize_words(&[word], 2, signed));
                    self.call_multiply(&left, &right)
                }
                _ => {
                    return [self.mul(left, right), self.expand_multiply_high(left, right, signed)];
                }
            };
        [product[0], product[1]]
    }

    fn prefers_multiply_libcall(&self) -> bool {
        self.legality.prefers_libcall(Operation::WideningMultiply, Type::I32)
            && self.opt_level != OptLevel::Speed
            && self.has_libcall(Libcall::Multiply64)
    }

    fn call_multiply(&mut self, left: &[Value], right: &[Value]) -> ValueList {
        self.emit_pure_libcall(
            Libcall::Multiply64,
            Type::I64,
            &[(Type::I64, left), (Type::I64, right)],
        )
    }

    /// Long multiplication with 16-bit digits, in which no partial sum overflows a word.
    fn expand_multiply_high(&mut self, left: Value, right: Value, signed: bool) -> Value {
        let right_shift = if signed { Op::AShr } else { Op::LShr };
        let [(a_low, a_high), (b_low, b_high)] = [left, right].map(|word| {
            (self.emit_mask(word, 0xffff), self.shift_by_constant(right_shift, word, 16))
        });
        let lowest = self.mul(a_low, b_low);
        let (carry, cross) = (self.lshr(lowest, 16), self.mul(a_high, b_low));
        let first = self.add(cross, carry);
        let (digit, cross) = (self.emit_mask(first, 0xffff), self.mul(a_low, b_high));
        let second = self.add(cross, digit);
        let highest = self.mul(a_high, b_high);
        [first, second].into_iter().fold(highest, |sum, middle| {
            let carry = self.shift_by_constant(right_shift, middle, 16);
            self.add(sum, carry)
        })
    }

    /// The product, in as many words as each factor has.
    pub fn multiply_words(&mut self, left: &[Value], right: &[Value]) -> ValueList {
        let (left, right) =
            if self.as_constant(left).is_some() { (right, left) } else { (left, right) };
        let count = left.len();
        if let Some(product) =
            self.multiply_by_shifts(left, right).or_else(|| self.fold_quotient_product(left, right))
        {
            return product;
        }
        let length = |signed| {
            self.count_significant_words(left, signed)
                .max(self.count_significant_words(right, signed))
        };
        let signed_length = length(true);
        if 2 * signed_length <= count && signed_length < length(false) {
            let product = self.multiply_full(&left[..signed_length], &right[..signed_length], true);
            return self.resize_words(&product, count, true);
        }
        let needs_wide_product =
            length(false) > 1 && !self.is_zero(left[0]) && !self.is_zero(right[0]);
        if count == 2 && needs_wide_product && self.prefers_multiply_libcall() {
            return self.call_multiply(left, right);
        }
        self.expand_long_multiplication(left, right)
    }

    /// Multiplies with shifts by a constant power of two or, where profitable, a sum or difference
    /// of two.
    fn multiply_by_shifts(&mut self, left: &[Value], right: &[Value]) -> Option<ValueList> {
        let factor = self.as_constant(right).filter(|&factor| factor != 0 && left.len() <= 4)?;
        let all_ones = u128::MAX >> (128 - 32 * left.len());
        let term = |builder: &mut Self, power: u128| match power & all_ones {
            0 => builder.const_words(0, left.len()),
            _ => builder.shift_words_by(Op::Shl, left, power.ilog2()),
        };
        if factor.is_power_of_two() {
            return Some(term(self, factor));
        }
        let lowest_bit = 1 << factor.trailing_zeros();
        let rounded_up = factor.wrapping_add(lowest_bit) & all_ones;
        let is_profitable = !self.legality.is_legal(Operation::WideningMultiply, Type::I32)
            && !self.opt_level.prefers_size();
        if rounded_up == 0 || (is_profitable && rounded_up.is_power_of_two()) {
            let (high, low) = (term(self, rounded_up), term(self, lowest_bit));
            return Some(self.sub_words(&high, &low));
        }
        (is_profitable && (factor - lowest_bit).is_power_of_two()).then(|| {
            let (high, low) = (term(self, factor - lowest_bit), term(self, lowest_bit));
            self.add_words(&high, &low)
        })
    }

    /// The full product, in twice as many words as each factor has.
    pub fn multiply_full(&mut self, left: &[Value], right: &[Value], signed: bool) -> ValueList {
        if let (&[left], &[right]) = (left, right) {
            return ValueList::from_slice(&self.multiply_wide(left, right, signed));
        }
        let count = left.len();
        let [a, b] = [left, right].map(|words| self.resize_words(words, 2 * count, false));
        let mut product = self.expand_long_multiplication(&a, &b);
        if signed {
            // Read as unsigned, a negative factor adds the other one to the high half.
            for (factor, other) in [(left, right), (right, left)] {
                let sign = ValueList::from_elem(self.emit_extension_word(factor, true), count);
                let excess = self.emit_logic_words(Op::And, other, &sign);
                let high = self.sub_words(&product[count..], &excess);
                product[count..].copy_from_slice(&high);
            }
        }
        product
    }

    fn expand_long_multiplication(&mut self, left: &[Value], right: &[Value]) -> ValueList {
        let count = left.len();
        let length = |words| self.count_significant_words(words, false);
        let (left, right) =
            if length(left) < length(right) { (right, left) } else { (left, right) };
        let row_count = length(right);
        let mut product = self.const_words(0, count);
        if row_count <= MAX_UNROLLED_ROWS {
            for (row, &digit) in right[..row_count].iter().enumerate() {
                self.add_partial_product(&mut product[row..], left, digit);
            }
            return product;
        }
        // Horner's rule: each iteration shifts the product left by a word and consumes the highest
        // remaining digit.
        product.extend_from_slice(&right[..row_count]);
        let trip_count = self.const_i32(row_count as u32);
        let mut state = self.emit_counted_loop(trip_count, &product, |builder, state| {
            let (product, digits) = state.split_at(count);
            let mut next = builder.shift_words_by(Op::Shl, product, 32);
            builder.add_partial_product(&mut next, left, digits[row_count - 1]);
            next.extend(builder.shift_words_by(Op::Shl, digits, 32));
            next
        });
        state.truncate(count);
        state
    }

    /// Adds `factor * digit` to `sum`, truncated to the length of `sum`.
    fn add_partial_product(&mut self, sum: &mut [Value], factor: &[Value], digit: Value) {
        let zero = self.const_i32(0);
        let (top, mut carry) = (sum.len() - 1, zero);
        for index in 0..top {
            let product = self.multiply_wide(factor[index], digit, false);
            let partial = self.add_words(&product, &[sum[index], zero]);
            let total = self.add_words(&partial, &[carry, zero]);
            (sum[index], carry) = (total[0], total[1]);
        }
        let product = self.mul(factor[top], digit);
        let partial = self.add(sum[top], carry);
        sum[top] = self.add(partial, product);
    }
}
