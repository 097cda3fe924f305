//! Addition, subtraction and multiplication of words.

use halfword_ir::{Op, Type, Value};

use super::Builder;

impl Builder<'_> {
    pub fn add(&mut self, left: Value, right: Value) -> Value {
        let (left, right) = self.move_constant_to_rhs(left, right);
        if let Some(constant) = self.as_i32_constant(right) {
            return self.add_constant(left, constant);
        }
        if let Some(negated) = self.as_negation(right) {
            return self.sub(left, negated);
        }
        if let Some(negated) = self.as_negation(left) {
            return self.sub(right, negated);
        }
        self.emit_pure(Op::Add, Type::I32, &[left, right])
    }

    pub fn add_constant(&mut self, value: Value, constant: u32) -> Value {
        if constant == 0 {
            return value;
        }
        if let Op::Global(global, offset) = self.function.op(value) {
            return self.const_address(Op::Global(global, offset.wrapping_add(constant as i32)));
        }
        if let Some((base, inner)) = self.match_local_constant_rhs(value, Op::Add) {
            return match inner.wrapping_add(constant) {
                0 => base,
                total => self.emit_with_constant_rhs(Op::Add, base, total),
            };
        }
        self.emit_with_constant_rhs(Op::Add, value, constant)
    }

    /// Adds `bytes` to `address`. Unlike [`Builder::add_constant`] it merges an offset from any
    /// block, because the sum is likely to be folded into an addressing mode.
    pub fn offset_address(&mut self, address: Value, bytes: u32) -> Value {
        match self.match_constant_rhs(address, Op::Add) {
            Some((base, inner)) if bytes != 0 => self.add_constant(base, inner.wrapping_add(bytes)),
            _ => self.add_constant(address, bytes),
        }
    }

    pub fn sub(&mut self, left: Value, right: Value) -> Value {
        if let Some(constant) = self.as_i32_constant(right) {
            return self.add_constant(left, constant.wrapping_neg());
        }
        if left == right {
            return self.const_i32(0);
        }
        if let Some(negated) = self.as_negation(right) {
            return self.add(left, negated);
        }
        // `0 - (x >> 31)` with a logical shift is `x >> 31` with an arithmetic one.
        if self.is_zero(left)
            && let Some((signed, 31)) = self.match_local_constant_rhs(right, Op::LShr)
        {
            return self.ashr(signed, 31);
        }
        self.emit_pure(Op::Sub, Type::I32, &[left, right])
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let zero = self.const_i32(0);
        self.sub(zero, value)
    }

    fn as_negation(&self, value: Value) -> Option<Value> {
        match self.function.get_op_and_operands(value) {
            (Op::Sub, &[zero, negated]) if self.is_zero(zero) && self.is_local(value) => {
                Some(negated)
            }
            _ => None,
        }
    }

    pub fn mul(&mut self, left: Value, right: Value) -> Value {
        let (left, right) = self.move_constant_to_rhs(left, right);
        match (self.as_i32_constant(left), self.as_i32_constant(right)) {
            (Some(left), Some(right)) => self.const_i32(left.wrapping_mul(right)),
            (_, Some(u32::MAX)) => self.negate(left),
            (_, Some(factor)) if factor.is_power_of_two() => self.shl(left, factor.ilog2()),
            _ => self.emit_pure(Op::Mul, Type::I32, &[left, right]),
        }
    }

    pub fn mul_constant(&mut self, value: Value, factor: u32) -> Value {
        let factor = self.const_i32(factor);
        self.mul(value, factor)
    }
}
