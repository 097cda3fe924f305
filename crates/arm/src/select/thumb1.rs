//! Arithmetic and logic on words for Thumb-1, which has few immediates and no shifted operands.

use halfword_codegen::select::match_contiguous_mask;
use halfword_ir::{self as ir, Value};
use halfword_mc::Reg;

use super::{ArmSelector, InstructionSelector};
use crate::isa::ShiftKind::{Lsl, Lsr};
use crate::isa::{Features, Op, build};

impl ArmSelector<'_> {
    pub(super) fn select_thumb1_integer_op(
        &mut self,
        op: ir::Op,
        result: Reg,
        left: Value,
        right: Value,
    ) {
        let inst = match (op, self.get_i32_constant(left), self.get_i32_constant(right)) {
            (ir::Op::Add, _, Some(value)) => {
                let left = self.get_value_register(left);
                return self.emit_thumb1_add_constant(result, left, value);
            }
            (ir::Op::And, _, Some(mask)) => {
                return self.emit_thumb1_and_constant(result, left, mask);
            }
            (ir::Op::Sub, Some(0), _) => {
                build::alu(Op::Rsb, result, self.get_value_register(right), 0)
            }
            (ir::Op::Xor, _, Some(-1)) => build::mvn(result, self.get_value_register(left)),
            (ir::Op::Mul, ..) => build::binary(
                Op::Mul,
                result,
                self.get_value_register(left),
                self.get_value_register(right),
            ),
            _ => {
                let (op, left, right) = match (op, self.match_not(left), self.match_not(right)) {
                    (ir::Op::And, _, Some(cleared)) => (Op::Bic, left, cleared),
                    (ir::Op::And, Some(cleared), _) => (Op::Bic, right, cleared),
                    (ir::Op::And, ..) => (Op::And, left, right),
                    (ir::Op::Add, ..) => (Op::Add, left, right),
                    (ir::Op::Sub, ..) => (Op::Sub, left, right),
                    (ir::Op::Or, ..) => (Op::Orr, left, right),
                    _ => (Op::Eor, left, right),
                };
                build::alu(
                    op,
                    result,
                    self.get_value_register(left),
                    self.get_value_register(right),
                )
            }
        };
        self.emit(inst);
    }

    pub(super) fn emit_thumb1_add_constant(&mut self, result: Reg, left: Reg, value: i32) {
        let (op, magnitude) =
            if value < 0 { (Op::Sub, value.wrapping_neg()) } else { (Op::Add, value) };
        let inst = match magnitude {
            0..256 => build::alu(op, result, left, magnitude),
            256..=510 => {
                let partial = self.emit_def(|partial| build::alu(op, partial, left, 255));
                build::alu(op, result, partial, magnitude - 255)
            }
            _ => build::alu(op, result, left, self.materialize_i32(magnitude)),
        };
        self.emit(inst);
    }

    fn emit_thumb1_and_constant(&mut self, result: Reg, value: Value, mask: i32) {
        let zeros = self.get_known_bits(value).zeros as i32;
        let shifted = self.match_constant_shift(value).filter(|_| self.is_foldable(value));
        // Two shifts isolate a bit field and leave it at the bottom, at the top, or above a shift's
        // zeros.
        let shifts = match (match_contiguous_mask(mask), shifted) {
            (Some((0, width)), Some((source, kind, amount)))
                if kind != Lsl && amount + width <= 32 =>
            {
                Some((source, (Lsl, 32 - amount - width), (Lsr, 32 - width)))
            }
            (Some((lowest, width)), Some((source, Lsl, amount)))
                if lowest <= amount && amount < lowest + width && lowest + width < 32 =>
            {
                let above = 32 - lowest - width;
                Some((source, (Lsl, above + amount), (Lsr, above)))
            }
            (Some((lowest, _)), Some((source, Lsr, amount)))
                if (mask | zeros) >> lowest == -1 && lowest > 0 && amount + lowest < 32 =>
            {
                Some((source, (Lsr, amount + lowest), (Lsl, lowest)))
            }
            _ => None,
        };
        if let Some((source, first, second)) = shifts {
            let source = self.get_value_register(source);
            return self.emit_shift_pair(result, source, first, second);
        }
        let source = self.get_value_register(value);
        let has_extend = self.subtarget.has(Features::V6);
        let inst = match (mask, match_contiguous_mask(mask), match_contiguous_mask(mask | zeros)) {
            (0xff, ..) if has_extend => build::extend(Op::Uxtb, result, source, 0),
            (0xffff, ..) if has_extend => build::extend(Op::Uxth, result, source, 0),
            (0..256, ..) => build::alu(Op::And, result, source, self.materialize_i32(mask)),
            _ if (0..256).contains(&!(mask | zeros)) => {
                build::alu(Op::Bic, result, source, self.materialize_i32(!(mask | zeros)))
            }
            (_, Some((0, width)), _) => {
                return self.emit_shift_pair(result, source, (Lsl, 32 - width), (Lsr, 32 - width));
            }
            (.., Some((lowest, width))) if lowest + width == 32 => {
                return self.emit_shift_pair(result, source, (Lsr, lowest), (Lsl, lowest));
            }
            _ if self.get_constant_size(!mask) < self.get_constant_size(mask) => {
                build::alu(Op::Bic, result, source, self.materialize_i32(!mask))
            }
            _ => build::alu(Op::And, result, source, self.materialize_i32(mask)),
        };
        self.emit(inst);
    }
}
