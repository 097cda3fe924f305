//! Inserts instructions into a source function, before the one that they replace.

use halfword_ir::{Function, Intrinsic, Op, Type, Value};

pub struct IrEditor<'a> {
    pub ir: &'a mut Function,
    /// New instructions are inserted before this one, and inherit its debug location.
    pub insert_point: Value,
}

impl IrEditor<'_> {
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.ir.create_inst(op, ty, operands);
        self.ir.inst_mut(value).loc = self.ir.inst(self.insert_point).loc;
        let block = self.ir.get_parent_block(self.insert_point).unwrap_or(self.ir.entry());
        self.ir.insert_before(block, self.insert_point, value);
        value
    }

    /// Bitcasts `value` to `ty`, unless it has that type. A half occupies the low 16 bits of an
    /// `F32`.
    pub fn emit_bitcast(&mut self, value: Value, ty: Type) -> Value {
        if self.ir.ty(value) == ty { value } else { self.emit(Op::Bitcast, ty, &[value]) }
    }

    /// `left op right`, in the type of `left`.
    pub fn emit_with_constant_rhs(&mut self, op: Op, left: Value, right: u64) -> Value {
        let ty = self.ir.ty(left);
        let right = self.ir.intern_constant(Op::Int(right), ty);
        self.emit(op, ty, &[left, right])
    }

    /// Rewrites the instruction at `insert_point` to count the leading bits of `value` that equal
    /// its sign bit, excluding the sign bit itself.
    pub fn expand_cls(&mut self, value: Value) {
        let ty @ Type::Int(bits) = self.ir.ty(value) else { return };
        let signs = self.emit_with_constant_rhs(Op::AShr, value, u64::from(bits) - 1);
        let differing = self.emit(Op::Xor, ty, &[value, signs]);
        let zero_is_poison = self.ir.intern_constant(Op::Int(0), Type::I1);
        let mut zeros = self.emit(Op::Intrinsic(Intrinsic::Ctlz), ty, &[differing, zero_is_poison]);
        if bits > 32 {
            zeros = self.emit(Op::Trunc, Type::I32, &[zeros]);
        }
        let one = self.ir.intern_i32_constant(1);
        self.ir.rewrite_inst(self.insert_point, Op::Sub, &[zeros, one]);
    }
}
