//! Bitwise operations, shifts and extensions of words.

use halfword_ir::{InstFlags, Op, Type, Value};

use super::{Builder, low_mask};

/// The maximum number of instructions that [`Builder::simplify_demanded_bits`] looks through.
const MAX_DEMANDED_BITS_DEPTH: usize = 4;

impl Builder<'_> {
    /// `And`, `Or` or `Xor`.
    pub fn emit_logic_op(&mut self, op: Op, left: Value, right: Value) -> Value {
        match op {
            Op::And => self.and(left, right),
            Op::Or => self.or(left, right),
            _ => self.xor(left, right),
        }
    }

    pub fn and(&mut self, left: Value, right: Value) -> Value {
        let (left, right) = self.move_constant_to_rhs(left, right);
        match self.as_i32_constant(right) {
            Some(mask) => self.emit_mask(left, mask),
            None if left == right => left,
            None => self.emit_pure(Op::And, Type::I32, &[left, right]),
        }
    }

    pub fn emit_mask(&mut self, value: Value, mask: u32) -> Value {
        if self.get_known_bits(value).unsigned_max() & !mask == 0 {
            return value;
        }
        if self.is_undef(value) {
            return self.const_i32(0);
        }
        let value = self.simplify_demanded_bits(value, mask);
        let (value, mask) = match self.match_local_constant_rhs(value, Op::And) {
            Some((inner, inner_mask)) => (inner, inner_mask & mask),
            None => (value, mask),
        };
        if self.get_known_bits(value).unsigned_max() & !mask == 0 {
            return value;
        }
        if let Some((inner, shift_count)) = self.match_local_constant_rhs(value, Op::AShr)
            && mask == u32::MAX >> shift_count
        {
            return self.lshr(inner, shift_count);
        }
        self.emit_with_constant_rhs(Op::And, value, mask)
    }

    pub fn or(&mut self, left: Value, right: Value) -> Value {
        let (left, right) = self.move_constant_to_rhs(left, right);
        let (left_known, right_known) = (self.get_known_bits(left), self.get_known_bits(right));
        if left == right
            || self.is_undef(right)
            || right_known.unsigned_max() & !left_known.ones == 0
        {
            return left;
        }
        if self.is_undef(left) {
            return right;
        }
        let disjoint = left_known.unsigned_max() & right_known.unsigned_max() == 0;
        let flags = if disjoint { InstFlags::DISJOINT } else { InstFlags::empty() };
        self.emit_pure_with_flags(Op::Or, Type::I32, &[left, right], flags)
    }

    pub fn xor(&mut self, left: Value, right: Value) -> Value {
        let (left, right) = self.move_constant_to_rhs(left, right);
        match self.as_i32_constant(right) {
            Some(bits) => self.xor_constant(left, bits),
            None if left == right => self.const_i32(0),
            None => self.emit_pure(Op::Xor, Type::I32, &[left, right]),
        }
    }

    pub fn xor_constant(&mut self, value: Value, bits: u32) -> Value {
        let (value, bits) = match self.match_local_constant_rhs(value, Op::Xor) {
            Some((inner, inner_bits)) => (inner, inner_bits ^ bits),
            None => (value, bits),
        };
        match bits {
            0 => value,
            1 if let Some(inverse) = self.invert_compare(value) => inverse,
            _ => self.emit_with_constant_rhs(Op::Xor, value, bits),
        }
    }

    /// Returns an existing value that equals `value` in the `demanded` bits, bypassing instructions
    /// that do not affect them.
    pub fn simplify_demanded_bits(&self, mut value: Value, demanded: u32) -> Value {
        for _ in 0..MAX_DEMANDED_BITS_DEPTH {
            if !self.is_local(value) {
                break;
            }
            let is_clear = |operand| self.get_known_bits(operand).unsigned_max() & demanded == 0;
            value = match self.function.get_op_and_operands(value) {
                (Op::And, &[left, right]) if demanded & !self.get_known_bits(right).ones == 0 => {
                    left
                }
                (Op::Or | Op::Xor, &[left, right]) if is_clear(right) => left,
                (Op::Or | Op::Xor, &[left, right]) if is_clear(left) => right,
                (Op::SignExtendInReg(bits), &[inner]) if demanded >> bits == 0 => inner,
                _ => break,
            };
        }
        value
    }

    /// `Shl`, `LShr` or `AShr`, by an `amount` below 32.
    pub fn shift(&mut self, op: Op, value: Value, amount: Value) -> Value {
        match self.as_i32_constant(amount) {
            Some(shift_count) => self.shift_by_constant(op, value, shift_count),
            None => self.emit_pure(op, Type::I32, &[value, amount]),
        }
    }

    pub fn shift_by_constant(&mut self, op: Op, value: Value, shift_count: u32) -> Value {
        match op {
            Op::Shl => self.shl(value, shift_count),
            Op::LShr => self.lshr(value, shift_count),
            _ => self.ashr(value, shift_count),
        }
    }

    pub fn shl(&mut self, value: Value, shift_count: u32) -> Value {
        if shift_count == 0 {
            return value;
        }
        if shift_count >= 32 || self.is_undef(value) {
            return self.const_i32(0);
        }
        let value = self.simplify_demanded_bits(value, u32::MAX >> shift_count);
        if let Some((inner, inner_count)) = self.match_local_constant_rhs(value, Op::Shl) {
            return self.shl(inner, inner_count + shift_count);
        }
        let shifted_right = self.match_local_constant_rhs(value, Op::LShr);
        if let Some((inner, inner_count)) =
            shifted_right.or(self.match_local_constant_rhs(value, Op::AShr))
            && inner_count <= shift_count
            && self.get_known_bits(inner).trailing_zeros() >= inner_count
        {
            return self.shl(inner, shift_count - inner_count);
        }
        self.emit_with_constant_rhs(Op::Shl, value, shift_count)
    }

    pub fn lshr(&mut self, value: Value, shift_count: u32) -> Value {
        if shift_count == 0 {
            return value;
        }
        if shift_count >= 32 || self.is_undef(value) {
            return self.const_i32(0);
        }
        let value = self.simplify_demanded_bits(value, u32::MAX << shift_count);
        if let Some((inner, inner_count)) = self.match_local_constant_rhs(value, Op::LShr) {
            return self.lshr(inner, inner_count + shift_count);
        }
        if let Some((inner, inner_count)) = self.match_local_constant_rhs(value, Op::Shl)
            && inner_count == shift_count
        {
            return self.emit_mask(inner, u32::MAX >> shift_count);
        }
        let value = match self.match_local_constant_rhs(value, Op::AShr) {
            Some((inner, _)) if shift_count == 31 => inner,
            _ => value,
        };
        self.emit_with_constant_rhs(Op::LShr, value, shift_count)
    }

    pub fn ashr(&mut self, value: Value, shift_count: u32) -> Value {
        let (shift_count, known) = (shift_count.min(31), self.get_known_bits(value));
        if shift_count == 0 || known.sign_bits == 32 {
            return value;
        }
        if known.is_non_negative() {
            return self.lshr(value, shift_count);
        }
        if let Some((inner, inner_count)) = self.match_local_constant_rhs(value, Op::AShr) {
            return self.ashr(inner, inner_count + shift_count);
        }
        if let Some((inner, inner_count)) = self.match_local_constant_rhs(value, Op::Shl)
            && inner_count == shift_count
        {
            return self.extend_in_reg(inner, 32 - shift_count, true);
        }
        self.emit_with_constant_rhs(Op::AShr, value, shift_count)
    }

    /// `Shl` or `LShr` by the low byte of `amount`. Requires `long_shifts` to be legal.
    pub fn long_shift(&mut self, op: Op, value: Value, amount: Value) -> Value {
        match self.as_i32_constant(amount) {
            Some(shift_count) => self.shift_by_constant(op, value, shift_count & 0xff),
            None if op == Op::Shl => self.emit_pure(Op::LongShl, Type::I32, &[value, amount]),
            None => self.emit_pure(Op::LongLShr, Type::I32, &[value, amount]),
        }
    }

    pub fn rotate_right(&mut self, value: Value, amount: Value) -> Value {
        match self.as_i32_constant(amount).map(|shift_count| shift_count % 32) {
            Some(0) => value,
            Some(shift_count) => self.emit_with_constant_rhs(Op::RotateRight, value, shift_count),
            None => self.emit_pure(
                Op::RotateRight,
                Type::I32,
                &[value, self.simplify_demanded_bits(amount, 31)],
            ),
        }
    }

    /// Sign- or zero-extends the low `bits` bits of `value` to a full word.
    pub fn extend_in_reg(&mut self, value: Value, bits: u32, signed: bool) -> Value {
        if self.get_known_bits(value).is_extended(bits, signed) {
            return value;
        }
        if !signed || self.is_undef(value) {
            return self.emit_mask(value, low_mask(bits));
        }
        if bits == 1 && self.get_known_bits(value).is_boolean() {
            return self.negate(value);
        }
        let value = self.simplify_demanded_bits(value, low_mask(bits));
        if self.get_known_bits(value).is_extended(bits, true) {
            return value;
        }
        match self.match_local_constant_rhs(value, Op::LShr) {
            Some((inner, shift_count)) if shift_count + bits == 32 => self.ashr(inner, shift_count),
            _ => self.emit_pure(Op::SignExtendInReg(bits as u8), Type::I32, &[value]),
        }
    }

    /// Whether every bit of `high` is the sign bit of `low`.
    pub fn is_sign_of(&self, high: Value, low: Value) -> bool {
        let strip_ashr =
            |value| self.match_constant_rhs(value, Op::AShr).map_or(value, |(inner, _)| inner);
        let (high_known, low_known) = (self.get_known_bits(high), self.get_known_bits(low));
        let same_known_sign =
            (high_known.zeros & low_known.zeros | high_known.ones & low_known.ones) >> 31 != 0;
        high_known.sign_bits == 32
            && (same_known_sign || strip_ashr(high) == strip_ashr(low) || strip_ashr(high) == low)
    }
}
