//! Addition, subtraction and other simple operations on multiword integers.

use halfword_ir::{Op, Type, Value};

use crate::legalize::builder::{Builder, ValueList};

/// The maximum words per operand of a carry chain. The carry is live throughout, which hinders
/// spilling.
pub const MAX_CHAIN_WORDS: usize = 4;

impl Builder<'_> {
    /// `count` words that hold `value`, zero-extended.
    pub fn const_words(&mut self, value: u128, count: usize) -> ValueList {
        let word = |index| value.checked_shr(32 * index as u32).unwrap_or(0) as u32;
        (0..count).map(|index| self.const_i32(word(index))).collect()
    }

    /// The value of constant words, if it fits.
    pub fn as_constant(&self, words: &[Value]) -> Option<u128> {
        let prepend = |high: u128, &word| {
            Some(high.checked_mul(1 << 32)? | u128::from(self.as_i32_constant(word)?))
        };
        words.iter().rev().try_fold(0, prepend)
    }

    /// The word that sign- or zero-extends `words`.
    pub fn emit_extension_word(&mut self, words: &[Value], signed: bool) -> Value {
        if signed { self.ashr(words[words.len() - 1], 31) } else { self.const_i32(0) }
    }

    /// `words`, truncated or extended to `count`.
    pub fn resize_words(&mut self, words: &[Value], count: usize, signed: bool) -> ValueList {
        let mut resized = ValueList::from_slice(&words[..count.min(words.len())]);
        if count > words.len() {
            resized.resize(count, self.emit_extension_word(words, signed));
        }
        resized
    }

    /// The length of `words` without the high words that only extend the lower ones. At least 1.
    pub fn count_significant_words(&self, words: &[Value], signed: bool) -> usize {
        let is_extension = |&top: &usize| match signed {
            true => self.is_sign_of(words[top], words[top - 1]),
            false => self.is_zero(words[top]),
        };
        words.len() - (1..words.len()).rev().take_while(is_extension).count()
    }

    pub fn emit_logic_words(&mut self, op: Op, left: &[Value], right: &[Value]) -> ValueList {
        left.iter().zip(right).map(|(&left, &right)| self.emit_logic_op(op, left, right)).collect()
    }

    /// The bitwise OR of `words`, which is zero if and only if they all are.
    pub fn or_reduce(&mut self, words: &[Value]) -> Value {
        words[1..].iter().fold(words[0], |bits, &word| self.or(bits, word))
    }

    pub fn select_words(
        &mut self,
        condition: Value,
        true_value: &[Value],
        false_value: &[Value],
    ) -> ValueList {
        true_value
            .iter()
            .zip(false_value)
            .map(|(&true_value, &false_value)| self.select(condition, true_value, false_value))
            .collect()
    }

    pub fn add_words(&mut self, left: &[Value], right: &[Value]) -> ValueList {
        let is_constant = self.as_constant(left).is_some();
        let (left, right) = if is_constant { (right, left) } else { (left, right) };
        self.emit_add_sub_words(Op::AddMultiword, left, right)
    }

    pub fn sub_words(&mut self, left: &[Value], right: &[Value]) -> ValueList {
        self.match_subtrahend(right, left)
            .unwrap_or_else(|| self.emit_add_sub_words(Op::SubMultiword, left, right))
    }

    /// Returns `x` if `difference` is defined as `minuend - x`.
    fn match_subtrahend(&self, difference: &[Value], minuend: &[Value]) -> Option<ValueList> {
        let &tuple = self.function.operands(difference[0]).first()?;
        let (op, operands) = self.function.get_op_and_operands(tuple);
        let is_result = |(index, &word)| {
            self.function.get_op_and_operands(word) == (Op::Result(index), &[tuple][..])
        };
        let (first, second) = operands.split_at(operands.len() / 2);
        (op == Op::SubMultiword && first == minuend && (0..).zip(difference).all(is_result))
            .then(|| second.into())
    }

    pub fn negate_words(&mut self, words: &[Value]) -> ValueList {
        let zero = self.const_words(0, words.len());
        self.sub_words(&zero, words)
    }

    /// `words` if `sign` is 0, and their negation if it is -1.
    pub fn negate_by_sign_mask(&mut self, words: &[Value], sign: Value) -> ValueList {
        let signs = ValueList::from_elem(sign, words.len());
        let flipped = self.emit_logic_words(Op::Xor, words, &signs);
        self.sub_words(&flipped, &signs)
    }

    /// Adds or subtracts. Low words that cannot produce a carry are kept out of the carry chain.
    fn emit_add_sub_words(&mut self, chain_op: Op, left: &[Value], right: &[Value]) -> ValueList {
        if let (Some(a), Some(b), 2..=4) =
            (self.as_constant(left), self.as_constant(right), left.len())
        {
            let sum =
                if chain_op == Op::AddMultiword { a.wrapping_add(b) } else { a.wrapping_sub(b) };
            return self.const_words(sum, left.len());
        }
        let mut sum = ValueList::new();
        for (index, (&a, &b)) in left.iter().zip(right).enumerate() {
            let (a_known, b_max) = (self.get_known_bits(a), self.get_known_bits(b).unsigned_max());
            let may_carry = match chain_op {
                Op::AddMultiword => a_known.unsigned_max().checked_add(b_max).is_none(),
                _ => a != b && a_known.unsigned_min() < b_max,
            };
            if may_carry && index + 1 < left.len() {
                sum.extend(self.emit_carry_chains(chain_op, &left[index..], &right[index..]));
                break;
            }
            sum.push(if chain_op == Op::AddMultiword { self.add(a, b) } else { self.sub(a, b) });
        }
        sum
    }

    /// Splits an addition or subtraction into chains of at most [`MAX_CHAIN_WORDS`] words. An extra
    /// top word materialises a chain's carry-out, and an extra bottom word regenerates it in the
    /// next chain.
    fn emit_carry_chains(
        &mut self,
        chain_op: Op,
        mut left: &[Value],
        mut right: &[Value],
    ) -> ValueList {
        let (mut sum, mut carry) = (ValueList::new(), None);
        while !left.is_empty() {
            let (mut a, mut b) = (ValueList::new(), ValueList::new());
            if let Some(carry) = carry {
                let is_add = chain_op == Op::AddMultiword;
                a.push(if is_add { carry } else { self.const_i32(0) });
                b.push(if is_add { self.const_i32(u32::MAX) } else { carry });
            }
            let (first, capacity) = (a.len(), MAX_CHAIN_WORDS - a.len());
            let word_count = if left.len() <= capacity { left.len() } else { capacity - 1 };
            a.extend_from_slice(&left[..word_count]);
            b.extend_from_slice(&right[..word_count]);
            (left, right) = (&left[word_count..], &right[word_count..]);
            if !left.is_empty() {
                a.push(self.const_i32(0));
                b.push(self.const_i32(0));
            }
            let tuple = self.emit_pure(chain_op, Type::Tuple, &[&a[..], &b[..]].concat());
            let results = self.extract_results(tuple, a.len());
            sum.extend_from_slice(&results[first..first + word_count]);
            carry = results.last().copied();
        }
        sum
    }
}
