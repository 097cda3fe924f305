//! Selection of 32-bit integer arithmetic and logic.

use halfword_codegen::select::{BitFieldExtract, InstructionSelector, match_contiguous_mask};
use halfword_ir::{self as ir, Intrinsic, Value};
use halfword_mc::{Imm, Reg};

use super::Selector;
use crate::isa::{Op, build, fits_signed, fits_unsigned};

/// The code of the trap that Linux reports as a division by zero.
const DIVISION_BY_ZERO: i32 = 7;

impl Selector<'_> {
    fn select_register_form(&mut self, op: Op, result: Reg, left: Value, right: Value) {
        let inst = build::binary(
            op,
            result,
            self.get_register_or_zero(left),
            self.get_register_or_zero(right),
        );
        self.emit(inst);
    }

    fn select_immediate_form(&mut self, op: Op, result: Reg, left: Value, constant: i32) {
        let inst = build::immediate(op, result, self.get_register_or_zero(left), constant);
        self.emit(inst);
    }

    pub(super) fn select_add(&mut self, sum: Value, result: Reg, left: Value, right: Value) {
        match (self.match_frame_address(sum), self.get_i32_constant(right)) {
            (Some((slot, offset)), _) => self.emit_frame_address(result, slot, offset),
            (_, Some(constant)) => {
                let left = self.get_register_or_zero(left);
                self.emit_add_constant(result, left, constant);
            }
            _ => self.select_register_form(Op::Addu, result, left, right),
        }
    }

    pub(super) fn select_subtract(&mut self, result: Reg, left: Value, right: Value) {
        // Legal IR has a remainder as `left - left / divisor * divisor`.
        let division = self.match_foldable(right, ir::Op::Mul).and_then(|[first, second]| {
            [(first, second), (second, first)].into_iter().find_map(|(quotient, divisor)| {
                let op = Some(self.ir.op(quotient))
                    .filter(|op| matches!(op, ir::Op::UDiv | ir::Op::SDiv))?;
                (self.match_foldable(quotient, op)? == [left, divisor]).then_some((op, divisor))
            })
        });
        match division {
            Some((op, divisor)) => self.select_divide(op, Op::Mfhi, result, left, divisor),
            None => self.select_register_form(Op::Subu, result, left, right),
        }
    }

    /// `move_op` is `mflo` for the quotient or `mfhi` for the remainder. Traps on a zero divisor.
    pub(super) fn select_divide(
        &mut self,
        op: ir::Op,
        move_op: Op,
        result: Reg,
        left: Value,
        right: Value,
    ) {
        let sources = [self.get_register_or_zero(left), self.get_register_or_zero(right)];
        let op = if op == ir::Op::SDiv { Op::Div } else { Op::Divu };
        self.emit(build::without_def(op, &sources, Imm::None));
        if self.get_known_bits(right).ones == 0 {
            self.emit(build::without_def(Op::Teq, &sources[1..], Imm::Int(DIVISION_BY_ZERO)));
        }
        self.emit(build::inst(move_op, result, &[], Imm::None));
    }

    pub(super) fn select_multiply(&mut self, result: Reg, left: Value, right: Value) {
        let factor = self.get_i32_constant(right).unwrap_or(0) as u32;
        // Multiplication by 2^n + 1 or 2^n - 1 is a shift and an addition or subtraction.
        let candidates = [(Op::Addu, factor.wrapping_sub(1)), (Op::Subu, factor.wrapping_add(1))];
        match candidates.into_iter().find(|&(_, power)| power > 1 && power.is_power_of_two()) {
            Some((op, power)) => {
                let source = self.get_register_or_zero(left);
                let scaled = self.emit_binary_immediate(Op::Sll, source, power.ilog2() as i32);
                self.emit(build::binary(op, result, scaled, source));
            }
            None => self.select_register_form(Op::Mul, result, left, right),
        }
    }

    pub(super) fn select_widening_multiply(&mut self, product: Value, signed: bool) {
        let operands = self.ir.operands(product);
        let sources =
            [self.get_register_or_zero(operands[0]), self.get_register_or_zero(operands[1])];
        self.emit(build::without_def(
            if signed { Op::Mult } else { Op::Multu },
            &sources,
            Imm::None,
        ));
        for (result, op) in self.take_used_results(product).into_iter().zip([Op::Mflo, Op::Mfhi]) {
            self.emit_all(result.is_some().then(|| build::inst(op, result, &[], Imm::None)));
        }
    }

    pub(super) fn select_and(&mut self, result: Reg, left: Value, right: Value) {
        let Some(mask) = self.get_i32_constant(right) else {
            return self.select_register_form(Op::And, result, left, right);
        };
        let is_foldable_shift =
            matches!(self.ir.op(left), ir::Op::LShr | ir::Op::AShr) && self.is_foldable(left);
        match (match_contiguous_mask(mask), match_contiguous_mask(!mask)) {
            (Some((0, width)), _)
                if is_foldable_shift
                    && let Some(field) = self.match_bit_field_extract(left, width) =>
            {
                self.select_extract(result, field)
            }
            _ if fits_unsigned(mask) => self.select_immediate_form(Op::Andi, result, left, mask),
            (Some((0, width)), _) => {
                self.select_extract(result, BitFieldExtract { source: left, lowest: 0, width })
            }
            // Even with a copy for the tied operand, `ins` is no longer than the constant and
            // `and`.
            (_, Some((position, size))) => {
                let clear = build::bit_field(Op::Ins, result, Reg::NONE, position, size);
                let source = self.get_value_register(left);
                self.emit(build::tie_destination(source, clear));
            }
            _ => self.select_register_form(Op::And, result, left, right),
        }
    }

    fn select_extract(&mut self, result: Reg, field: BitFieldExtract) {
        let source = self.get_register_or_zero(field.source);
        self.emit(build::bit_field(Op::Ext, result, source, field.lowest, field.width));
    }

    pub(super) fn select_or_xor(&mut self, op: ir::Op, result: Reg, left: Value, right: Value) {
        let (register_op, immediate_op) =
            if op == ir::Op::Or { (Op::Or, Op::Ori) } else { (Op::Xor, Op::Xori) };
        match (op, self.get_i32_constant(right), self.match_foldable(left, ir::Op::Or)) {
            (ir::Op::Xor, Some(-1), Some([first, second])) => {
                self.select_register_form(Op::Nor, result, first, second)
            }
            (ir::Op::Xor, Some(-1), None) => {
                let source = self.get_register_or_zero(left);
                self.emit(build::unary(Op::Not, result, source));
            }
            (_, Some(constant), _) if fits_unsigned(constant) => {
                self.select_immediate_form(immediate_op, result, left, constant)
            }
            _ => self.select_register_form(register_op, result, left, right),
        }
    }

    pub(super) fn select_shift(&mut self, op: ir::Op, result: Reg, left: Value, right: Value) {
        let (immediate_op, register_op) = match op {
            ir::Op::Shl => (Op::Sll, Op::Sllv),
            ir::Op::LShr => (Op::Srl, Op::Srlv),
            ir::Op::AShr => (Op::Sra, Op::Srav),
            _ => (Op::Rotr, Op::Rotrv),
        };
        let Some(shift_amount) = self.get_i32_constant(right) else {
            // The instructions read only five bits of the amount.
            let amount = match self.ir.get_op_and_operands(right) {
                (ir::Op::And, &[amount, mask])
                    if self.get_i32_constant(mask).is_some_and(|mask| mask & 31 == 31) =>
                {
                    amount
                }
                _ => right,
            };
            return self.select_register_form(register_op, result, left, amount);
        };
        match self.match_shift_pair(left, shift_amount as u32).filter(|_| op == ir::Op::LShr) {
            Some(field) => self.select_extract(result, field),
            None => self.select_immediate_form(immediate_op, result, left, shift_amount),
        }
    }

    pub(super) fn select_sign_extend(&mut self, result: Reg, source: Value, bits: u8) {
        let (source, shift_amount) = (self.get_register_or_zero(source), 32 - i32::from(bits));
        let inst = match bits {
            8 => build::unary(Op::Seb, result, source),
            16 => build::unary(Op::Seh, result, source),
            _ => build::immediate(
                Op::Sra,
                result,
                self.emit_binary_immediate(Op::Sll, source, shift_amount),
                shift_amount,
            ),
        };
        self.emit(inst);
    }

    pub(super) fn select_integer_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        result: Reg,
        source: Value,
    ) {
        let source = self.get_register_or_zero(source);
        let inst = match intrinsic {
            Intrinsic::Ctlz => build::unary(Op::Clz, result, source),
            Intrinsic::Bswap => {
                let halves = self.emit_def(|halves| build::unary(Op::Wsbh, halves, source));
                build::immediate(Op::Rotr, result, halves, 16)
            }
            _ => {
                let sign = self.emit_binary_immediate(Op::Sra, source, 31);
                build::binary(Op::Subu, result, self.emit_binary(Op::Xor, source, sign), sign)
            }
        };
        self.emit(inst);
    }

    /// There is no carry flag: a carry is a comparison of a sum with one of its terms.
    pub(super) fn select_carry_chain(&mut self, chain: Value, subtracts: bool) {
        let (used_results, operands) = (self.take_used_results(chain), self.ir.operands(chain));
        let (lefts, rights) = operands.split_at(operands.len() / 2);
        let mut carry = Reg::NONE;
        for (index, &result) in used_results.iter().enumerate() {
            let is_last = index + 1 == used_results.len();
            let constant = self
                .get_i32_constant(rights[index])
                .filter(|&value| value != 0 && !subtracts && fits_signed(value));
            let mut word = self.get_register_or_zero(lefts[index]);
            let right = if constant.is_some() {
                Reg::NONE
            } else {
                self.get_register_or_zero(rights[index])
            };
            let mut carries = Vec::new();
            for (term, constant) in [(right, constant), (carry, None)] {
                let partial = word;
                word = match (constant, subtracts) {
                    (Some(constant), _) => self.emit_binary_immediate(Op::Addiu, partial, constant),
                    _ if term.is_none() => continue,
                    (_, false) if partial.is_none() => {
                        word = term;
                        continue;
                    }
                    (_, false) => self.emit_binary(Op::Addu, partial, term),
                    (_, true) => self.emit_binary(Op::Subu, partial, term),
                };
                let (less, greater) = if subtracts { (partial, term) } else { (word, partial) };
                carries.extend((!is_last).then(|| self.emit_binary(Op::Sltu, less, greater)));
            }
            carry = carries
                .into_iter()
                .reduce(|a, b| self.emit_binary(Op::Or, a, b))
                .unwrap_or_default();
            if result.is_some() {
                self.copy_word(result, word);
            }
        }
    }

    /// `source` may be `$zero`.
    pub(super) fn copy_word(&mut self, result: Reg, source: Reg) {
        if source.is_some() {
            self.emit(build::copy(result, source))
        } else {
            self.emit_word_constant(result, 0)
        }
    }
}
