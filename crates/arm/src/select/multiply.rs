//! Multiplication for Thumb-2 and A32: by constants, of halfwords, with accumulation, and widening.

use halfword_ir::{self as ir, Value};
use halfword_mc::Reg;

use super::{ArmSelector, InstructionSelector};
use crate::isa::{Inst, Op, Operand2, Shift, ShiftKind, build};

/// A signed halfword within a word.
#[derive(Clone, Copy)]
struct HalfwordOperand {
    word: Value,
    top: bool,
    /// Using this operand folds the instruction that would extract the halfword.
    folds_extract: bool,
}

/// A constant factor as an odd factor, `(1 << amount) + 1`, `(1 << amount) - 1` or `1 - (1 <<
/// amount)`, shifted left by `zeros`.
#[derive(Clone, Copy)]
struct ShiftedSum {
    /// The operation that combines a word with its shifted copy.
    op: Op,
    amount: u8,
    zeros: u8,
}

impl ShiftedSum {
    fn from_factor(factor: i32) -> Option<ShiftedSum> {
        let zeros = factor.trailing_zeros();
        let odd = factor.checked_shr(zeros)?;
        let forms = [
            (Op::Add, odd.wrapping_sub(1)),
            (Op::Rsb, odd.wrapping_add(1)),
            (Op::Sub, 1_i32.wrapping_sub(odd)),
        ];
        let (op, power) = forms.into_iter().find(|(_, power)| power.count_ones() == 1)?;
        Some(ShiftedSum { op, amount: power.trailing_zeros() as u8, zeros: zeros as u8 })
    }

    /// `result` = `word` times the odd factor.
    fn build_odd_product(self, result: Reg, word: Reg) -> Inst {
        build::alu(self.op, result, word, Operand2::Shifted(word, Shift::lsl(self.amount)))
    }
}

/// The high word of a signed product, plus an addend if there is one.
#[derive(Clone, Copy)]
struct HighProduct {
    factors: [Value; 2],
    /// Rounds, by first adding `0x8000_0000` to the full product.
    rounds: bool,
    addend: Option<Value>,
}

impl ArmSelector<'_> {
    pub(super) fn select_multiply(&mut self, result: Reg, left: Value, right: Value) {
        let inst = match self.get_i32_constant(right).and_then(ShiftedSum::from_factor) {
            Some(sum) if sum.zeros == 0 => {
                sum.build_odd_product(result, self.get_value_register(left))
            }
            Some(sum) if !self.opt_level.prefers_size() => {
                let left = self.get_value_register(left);
                let odd = self.emit_def(|odd| sum.build_odd_product(odd, left));
                build::shift(ShiftKind::Lsl, result, odd, sum.zeros)
            }
            _ => match self.match_halfword_operands(left, right) {
                Some((variant, left, right)) => build::binary(
                    [Op::Smulbb, Op::Smulbt, Op::Smultb, Op::Smultt][variant],
                    result,
                    left,
                    right,
                ),
                None => build::binary(
                    Op::Mul,
                    result,
                    self.get_value_register(left),
                    self.get_value_register(right),
                ),
            },
        };
        self.emit(inst);
    }

    /// Emits `addend + product` as one instruction, if `product` is a multiplication.
    pub(super) fn try_emit_multiply_add(
        &mut self,
        result: Reg,
        product: Value,
        addend: Value,
    ) -> bool {
        if let (ir::Op::Result(1), &[pair]) = self.ir.get_op_and_operands(product)
            && self.uses[pair].total == 1
            && let Some(high @ HighProduct { addend: None, .. }) = self.match_high_product(pair)
        {
            self.emit_multiply_high(result, HighProduct { addend: Some(addend), ..high });
            return true;
        }
        let (ir::Op::Mul, &[left, right]) = self.ir.get_op_and_operands(product) else {
            return false;
        };
        let inst = match self.get_i32_constant(right).and_then(ShiftedSum::from_factor) {
            Some(sum) if !self.opt_level.prefers_size() => {
                let left = self.get_value_register(left);
                let odd = self.emit_def(|odd| sum.build_odd_product(odd, left));
                let scaled = Operand2::Shifted(odd, Shift::lsl(sum.zeros));
                build::alu(Op::Add, result, self.get_value_register(addend), scaled)
            }
            _ => {
                let (op, left, right) = match self.match_halfword_operands(left, right) {
                    Some((variant, left, right)) => {
                        ([Op::Smlabb, Op::Smlabt, Op::Smlatb, Op::Smlatt][variant], left, right)
                    }
                    None => {
                        (Op::Mla, self.get_value_register(left), self.get_value_register(right))
                    }
                };
                build::multiply_add(op, result, left, right, self.get_value_register(addend))
            }
        };
        self.emit(inst);
        true
    }

    /// Emits `minuend - product` as one instruction, if `product` is a multiplication.
    pub(super) fn try_emit_multiply_subtract(
        &mut self,
        result: Reg,
        minuend: Value,
        product: Value,
    ) -> bool {
        let (ir::Op::Mul, &[left, right]) = self.ir.get_op_and_operands(product) else {
            return false;
        };
        let fuses = self.subtarget.has_bit_fields() && self.is_foldable(product);
        if fuses {
            let inst = build::multiply_add(
                Op::Mls,
                result,
                self.get_value_register(left),
                self.get_value_register(right),
                self.get_value_register(minuend),
            );
            self.emit(inst);
        }
        fuses
    }

    fn match_halfword(&self, value: Value) -> Option<HalfwordOperand> {
        match (self.ir.get_op_and_operands(value), self.match_constant_shift(value)) {
            ((ir::Op::SignExtendInReg(16), &[source]), _) => {
                Some(match self.match_constant_shift(source) {
                    Some((word, ShiftKind::Lsr | ShiftKind::Asr, 16)) => {
                        HalfwordOperand { word, top: true, folds_extract: true }
                    }
                    _ => HalfwordOperand { word: source, top: false, folds_extract: true },
                })
            }
            (_, Some((word, ShiftKind::Asr, 16))) => {
                Some(HalfwordOperand { word, top: true, folds_extract: true })
            }
            _ => self.get_known_bits(value).is_extended(16, true).then_some(HalfwordOperand {
                word: value,
                top: false,
                folds_extract: false,
            }),
        }
    }

    /// The variant index (bottom-bottom, bottom-top, top-bottom, top-top) and the registers for a
    /// halfword multiplication, if it folds an extraction.
    fn match_halfword_operands(&mut self, left: Value, right: Value) -> Option<(usize, Reg, Reg)> {
        let (left, right) = self
            .match_halfword(left)
            .zip(self.match_halfword(right))
            .filter(|_| self.subtarget.has_dsp())?;
        let variant = 2 * usize::from(left.top) + usize::from(right.top);
        (left.folds_extract || right.folds_extract).then(|| {
            (variant, self.get_value_register(left.word), self.get_value_register(right.word))
        })
    }

    pub(super) fn select_widening_multiply(
        &mut self,
        value: Value,
        signed: bool,
        left: Value,
        right: Value,
    ) {
        if !self.try_emit_multiply_high(value) {
            let (op, results) =
                (if signed { Op::Smull } else { Op::Umull }, self.take_result_registers(value));
            let inst = build::multiply_long(
                op,
                results,
                self.get_value_register(left),
                self.get_value_register(right),
            );
            self.emit(inst);
        }
    }

    /// The instruction whose two results are `words`, if nothing else uses them.
    fn match_result_pair(&self, words: [Value; 2]) -> Option<Value> {
        match words.map(|word| self.ir.get_op_and_operands(word)) {
            [(ir::Op::Result(0), &[low]), (ir::Op::Result(1), &[high])] if low == high => {
                (self.uses[low].total == 2 && words.iter().all(|&word| self.is_foldable(word)))
                    .then_some(low)
            }
            _ => None,
        }
    }

    /// The signedness and factors, if `words` are a widening product with no other use.
    fn match_wide_product(&self, words: [Value; 2]) -> Option<(bool, Value, Value)> {
        match self.ir.get_op_and_operands(self.match_result_pair(words)?) {
            (ir::Op::MulWide { signed }, &[left, right]) => Some((signed, left, right)),
            _ => None,
        }
    }

    /// The high word of the two-word value `pair`, if one instruction gives it without the low word.
    fn match_high_product(&self, pair: Value) -> Option<HighProduct> {
        match self.ir.get_op_and_operands(pair) {
            _ if !self.subtarget.has_simd32() => None,
            (ir::Op::MulWide { signed: true }, &[left, right]) => {
                Some(HighProduct { factors: [left, right], rounds: false, addend: None })
            }
            (ir::Op::AddMultiword, &[a, b, c, d]) => [([a, b], [c, d]), ([c, d], [a, b])]
                .into_iter()
                .find_map(|(product, [low, high])| {
                    let (true, left, right) = self.match_wide_product(product)? else {
                        return None;
                    };
                    let low =
                        self.get_i32_constant(low).filter(|&low| low == 0 || low == i32::MIN)?;
                    let addend = (self.get_i32_constant(high) != Some(0)).then_some(high);
                    Some(HighProduct { factors: [left, right], rounds: low != 0, addend })
                }),
            _ => None,
        }
    }

    /// Emits the two-word value `pair`, if it is a product of which only the high word is used.
    fn try_emit_multiply_high(&mut self, pair: Value) -> bool {
        let high = self.match_high_product(pair).filter(|_| !self.is_result_used(pair, 0));
        if let Some(high) = high {
            let [_, result] = self.take_result_registers(pair);
            self.emit_multiply_high(result, high);
        }
        high.is_some()
    }

    fn emit_multiply_high(
        &mut self,
        result: Reg,
        HighProduct { factors, rounds, addend }: HighProduct,
    ) {
        let op = [[Op::Smmul, Op::Smmulr], [Op::Smmla, Op::Smmlar]][usize::from(addend.is_some())]
            [usize::from(rounds)];
        let [left, right] = factors.map(|factor| self.get_value_register(factor));
        let addend = addend.map_or(Reg::NONE, |addend| self.get_value_register(addend));
        self.emit(build::multiply_add(op, result, left, right, addend));
    }

    /// The factors and the addend, if `words` are an unsigned product plus a word.
    fn match_product_plus_word(&self, words: [Value; 2]) -> Option<[Value; 3]> {
        let (ir::Op::AddMultiword, &[a, b, c, d]) =
            self.ir.get_op_and_operands(self.match_result_pair(words)?)
        else {
            return None;
        };
        [([a, b], [c, d]), ([c, d], [a, b])].into_iter().find_map(|(product, [word, high])| {
            match self.match_wide_product(product) {
                Some((false, left, right)) if self.get_i32_constant(high) == Some(0) => {
                    Some([left, right, word])
                }
                _ => None,
            }
        })
    }

    /// The factors, if `low` and `high` are a sign-extended product of halfwords.
    fn match_extended_half_product(
        &self,
        [low, high]: [Value; 2],
    ) -> Option<(HalfwordOperand, HalfwordOperand)> {
        let (ir::Op::Mul, &[left, right]) = self.ir.get_op_and_operands(low) else { return None };
        let extends = self.match_constant_shift(high) == Some((low, ShiftKind::Asr, 31))
            && self.uses[low].total == 2;
        self.match_halfword(left)
            .zip(self.match_halfword(right))
            .filter(|_| extends && self.is_foldable(high) && self.subtarget.has_dsp())
    }

    /// Emits the two-word sum `value` as one instruction, if one of its terms is a product.
    pub(super) fn try_emit_multiply_add_long(
        &mut self,
        value: Value,
        first: [Value; 2],
        second: [Value; 2],
    ) -> bool {
        if self.try_emit_multiply_high(value) {
            return true;
        }
        let found = [(first, second), (second, first)].into_iter().find_map(|(product, addend)| {
            if let Some((signed, left, right)) = self.match_wide_product(product) {
                return Some((if signed { Op::Smlal } else { Op::Umlal }, left, right, addend));
            }
            if let Some((left, right)) = self.match_extended_half_product(product) {
                let op = [[Op::Smlalbb, Op::Smlalbt], [Op::Smlaltb, Op::Smlaltt]]
                    [usize::from(left.top)][usize::from(right.top)];
                return Some((op, left.word, right.word, addend));
            }
            let [left, right, word] = self.match_product_plus_word(product)?;
            (self.subtarget.has_simd32() && self.get_i32_constant(addend[1]) == Some(0))
                .then_some((Op::Umaal, left, right, [word, addend[0]]))
        });
        let Some((op, left, right, addend)) = found else { return false };
        let results = self.take_result_registers(value);
        let inst = build::multiply_add_long(
            op,
            results,
            self.get_value_register(left),
            self.get_value_register(right),
            addend.map(|word| self.get_value_register(word)),
        );
        self.emit(inst);
        true
    }
}
