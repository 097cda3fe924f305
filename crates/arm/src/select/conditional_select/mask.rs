//! Conditions as masks, for code without predication. A mask is all ones or zero.
//!
//! No sequence here contains a branch, so its timing does not depend on the condition. Each kind of
//! condition has one polarity in which its mask is cheapest; [`super::blend`] picks the polarity.

use halfword_ir::{self as ir, IntCond, OverflowOp, Value};
use halfword_mc::{Imm, Reg};
use smallvec::SmallVec;

use crate::isa::{FlagMode, Inst, InstAccessors, Op, ShiftKind, build};
use crate::select::carry_chain::WordOperand;
use crate::select::condition::as_compare;
use crate::select::{ArmSelector, InstructionSelector};

/// The words of an integer, lowest first.
type Words = SmallVec<[WordOperand; 4]>;

/// A property of integers for which there is a branch-free sequence.
enum Predicate {
    Equal(Value, WordOperand),
    /// The first integer is less than the second.
    Less {
        left: Words,
        right: Words,
        signed: bool,
    },
    /// The unsigned sum of the two words wraps.
    Carry(Value, Value),
    /// The signed `Add` or `Sub` of the two words overflows.
    Overflow(Op, Value, Value),
    /// The bit of the word with this index is set.
    Bit(Value, u8),
    /// The word, which is 0 or 1, is 1.
    Boolean(Value),
}

/// A predicate or its negation.
pub(super) struct Condition {
    predicate: Predicate,
    is_negated: bool,
}

/// Where the sequence for a condition leaves its result.
enum Indicator {
    /// The carry flag.
    Carry,
    /// The top bit of a register.
    Sign(Reg),
    /// A register that holds 0 or 1.
    Boolean(Reg),
    /// A register that holds 0 or -1.
    Mask(Reg),
}

/// `sbc result, result, result`: all ones if the carry is clear, else zero. It has no uses until
/// [`crate::expand`], since the previous value of `result` is irrelevant.
fn build_borrow_mask(result: Reg) -> Inst {
    build::inst(Op::Sbc, [result], [], Imm::None)
}

impl Condition {
    /// Whether the condition is one bit of a word, a carry or an overflow flag.
    pub(super) fn is_single_bit(&self) -> bool {
        !matches!(self.predicate, Predicate::Equal(..) | Predicate::Less { .. })
    }

    fn new(predicate: Predicate, is_negated: bool) -> Condition {
        Condition { predicate, is_negated }
    }

    /// How many more instructions the mask takes that is all ones where the condition has the value
    /// `polarity`, compared with the cheaper of the two masks.
    pub(super) fn get_polarity_cost(&self, polarity: bool) -> u32 {
        let is_direct = polarity != self.is_negated;
        match self.predicate {
            Predicate::Equal(..) | Predicate::Boolean(_) | Predicate::Bit(_, ..31) => 0,
            Predicate::Carry(..) => is_direct.into(),
            _ => (!is_direct).into(),
        }
    }
}

impl ArmSelector<'_> {
    /// The condition that `value` is not zero. A comparison is repeated unless its result is in a
    /// register anyway.
    pub(super) fn get_condition(&self, value: Value) -> Condition {
        let uses = self.uses[value];
        let is_repeated = uses.total == uses.conditions && self.should_recompute_compare(value);
        (is_repeated.then(|| self.classify_comparison(value)).flatten())
            .unwrap_or_else(|| self.classify_non_zero(value))
    }

    /// The condition for which `value` is 1, if it is a comparison of integers or an overflow test.
    pub(super) fn classify_comparison(&self, value: Value) -> Option<Condition> {
        let predicate = match self.ir.get_op_and_operands(value) {
            (ir::Op::ICmp(cond), &[left, right]) => {
                return Some(self.classify_word_comparison(cond, left, right));
            }
            (ir::Op::CompareMultiword(cond), operands) => {
                let (left, right) = operands.split_at(operands.len() / 2);
                return Some(self.classify_ordering(cond, left, right));
            }
            (ir::Op::Overflows(kind), &[left, right]) => match kind {
                OverflowOp::UAdd => Predicate::Carry(left, right),
                OverflowOp::USub => {
                    return Some(self.classify_ordering(IntCond::Ult, &[left], &[right]));
                }
                OverflowOp::SAdd => Predicate::Overflow(Op::Add, left, right),
                _ => Predicate::Overflow(Op::Sub, left, right),
            },
            _ => return None,
        };
        Some(Condition::new(predicate, false))
    }

    fn classify_word_comparison(&self, cond: IntCond, left: Value, right: Value) -> Condition {
        use IntCond::*;
        match (cond, self.get_i32_constant(right)) {
            (Eq | Ne, Some(0)) => {
                let non_zero = self.classify_non_zero(left);
                Condition { is_negated: non_zero.is_negated != (cond == Eq), ..non_zero }
            }
            (Eq | Ne, _) => Condition::new(Predicate::Equal(left, self.as_word(right)), cond == Ne),
            (Slt, Some(0)) | (Sle, Some(-1)) => Condition::new(Predicate::Bit(left, 31), false),
            (Sge, Some(0)) | (Sgt, Some(-1)) => Condition::new(Predicate::Bit(left, 31), true),
            (Ult | Uge, None) if let Some(carry) = self.match_carry(left, right) => {
                Condition::new(carry, cond == Uge)
            }
            (Ugt | Ule, None) if let Some(carry) = self.match_carry(right, left) => {
                Condition::new(carry, cond == Ule)
            }
            _ => self.classify_ordering(cond, &[left], &[right]),
        }
    }

    /// The carry of `sum`, if `term` is one of its operands. A sum is below an addend if and only
    /// if it wraps.
    fn match_carry(&self, sum: Value, term: Value) -> Option<Predicate> {
        let (ir::Op::Add, &[left, right]) = self.ir.get_op_and_operands(sum) else { return None };
        (self.is_in_current_block(sum) && [left, right].contains(&term))
            .then_some(Predicate::Carry(left, right))
    }

    fn classify_non_zero(&self, value: Value) -> Condition {
        let uses = self.uses[value];
        if let (ir::Op::And, &[source, bits]) = self.ir.get_op_and_operands(value)
            && let Some(bits) = self.get_i32_constant(bits).filter(|bits| bits.count_ones() == 1)
            && (self.is_foldable(value)
                || self.is_in_current_block(value) && uses.total == uses.conditions)
        {
            return Condition::new(Predicate::Bit(source, bits.trailing_zeros() as u8), false);
        }
        match self.get_known_bits(value).is_boolean() {
            true => Condition::new(Predicate::Boolean(value), false),
            false => Condition::new(Predicate::Equal(value, WordOperand::Constant(0)), true),
        }
    }

    fn classify_ordering(&self, cond: IntCond, left: &[Value], right: &[Value]) -> Condition {
        use IntCond::*;
        let is_non_negative =
            |words: &[Value]| self.get_known_bits(words[words.len() - 1]).is_non_negative();
        let signed = cond.is_signed() && !(is_non_negative(left) && is_non_negative(right));
        let [mut left, mut right]: [Words; 2] =
            [left, right].map(|words| words.iter().map(|&word| self.as_word(word)).collect());
        let mut is_negated = matches!(cond, Uge | Sge | Ule | Sle);
        if matches!(cond, Ugt | Sgt | Ule | Sle) {
            match right[..] {
                // `x > c` is the negation of `x < c + 1`, which keeps the constant an immediate.
                [WordOperand::Constant(bound)] if bound != -1 && bound != i32::MAX => {
                    (right[0], is_negated) = (WordOperand::Constant(bound + 1), !is_negated);
                }
                _ => std::mem::swap(&mut left, &mut right),
            }
        }
        Condition::new(Predicate::Less { left, right, signed }, is_negated)
    }

    /// Emits into `result` the mask that is all ones where `condition` has the value `polarity`.
    pub(super) fn emit_mask(&mut self, result: Reg, condition: &Condition, polarity: bool) {
        let is_direct = polarity != condition.is_negated;
        // `sbcs` gives all ones for a clear carry, so a carry is preferred in the other polarity.
        let prefers_set = is_direct != matches!(condition.predicate, Predicate::Equal(..));
        let (indicator, is_set_if_true) = self.emit_predicate(&condition.predicate, prefers_set);
        let is_inverted = is_set_if_true != is_direct;
        let inst = match (indicator, is_inverted) {
            (Indicator::Carry, true) => build_borrow_mask(result),
            (Indicator::Carry, false) => {
                let inverse = self.emit_def(build_borrow_mask);
                build::mvn(result, inverse)
            }
            (Indicator::Sign(word), false) => build::shift(ShiftKind::Asr, result, word, 31),
            (Indicator::Sign(word), true) => {
                let inverse = self.emit_def(|inverse| build::mvn(inverse, word));
                build::shift(ShiftKind::Asr, result, inverse, 31)
            }
            (Indicator::Boolean(bit), false) => build::alu(Op::Rsb, result, bit, 0),
            (Indicator::Boolean(bit), true) => build::alu(Op::Sub, result, bit, 1),
            (Indicator::Mask(mask), false) => build::copy(result, mask),
            (Indicator::Mask(mask), true) => build::mvn(result, mask),
        };
        self.emit(inst);
    }

    /// Emits into `result` 1 where `condition` holds, and else 0.
    pub(super) fn emit_boolean(&mut self, result: Reg, condition: &Condition) {
        match (&condition.predicate, condition.is_negated) {
            (&Predicate::Equal(left, right), is_negated) => {
                return self.emit_equality(result, !is_negated, left, right);
            }
            (Predicate::Less { left, right, signed: true }, true)
                if !self.has_short_signed_form(left, right) =>
            {
                // The high word of the difference, plus one.
                let top = left.len() - 1;
                let signs = [(ShiftKind::Asr, left[top]), (ShiftKind::Lsr, right[top])]
                    .map(|(kind, word)| self.emit_sign(kind, word));
                self.emit_subtraction_flags(left, right);
                return self.emit(build::alu(Op::Adc, result, signs[0], signs[1]));
            }
            _ => {}
        }
        let (indicator, is_set_if_true) =
            self.emit_predicate(&condition.predicate, !condition.is_negated);
        let is_inverted = is_set_if_true == condition.is_negated;
        let (mask, is_inverted) = match (indicator, is_inverted) {
            (Indicator::Sign(word), false) => {
                return self.emit(build::shift(ShiftKind::Lsr, result, word, 31));
            }
            (Indicator::Sign(word), true) => {
                (self.emit_def(|mask| build::shift(ShiftKind::Asr, mask, word, 31)), true)
            }
            (Indicator::Boolean(bit), false) => return self.emit(build::copy(result, bit)),
            (Indicator::Boolean(bit), true) => {
                (self.emit_def(|mask| build::alu(Op::Rsb, mask, bit, 0)), true)
            }
            (Indicator::Carry, _) => (self.emit_def(build_borrow_mask), !is_inverted),
            (Indicator::Mask(mask), _) => (mask, is_inverted),
        };
        let (op, operand) = if is_inverted { (Op::Add, 1) } else { (Op::Rsb, 0) };
        self.emit(build::alu(op, result, mask, operand));
    }

    /// Emits `result = other + condition` for `Op::Add`, or `other - condition` for `Op::Sub`, where
    /// the condition counts as 0 or 1. Returns `false`, having emitted nothing, if that is no shorter
    /// than computing the 0 or 1 first.
    pub(super) fn emit_increment(
        &mut self,
        op: Op,
        result: Reg,
        other: Value,
        condition: &Condition,
    ) -> bool {
        if condition.get_polarity_cost(true) == 0 {
            let (other, mask) = (self.get_value_register(other), self.create_word_vreg());
            self.emit_mask(mask, condition, true);
            self.emit(build::alu(
                if op == Op::Add { Op::Sub } else { Op::Add },
                result,
                other,
                mask,
            ));
            return true;
        }
        // In the costlier polarity, these leave the carry set where the condition holds.
        let sets_carry = matches!(
            condition.predicate,
            Predicate::Carry(..) | Predicate::Less { signed: false, .. }
        );
        if op == Op::Add && sets_carry {
            let (other, zero) = (self.get_value_register(other), self.materialize_i32(0));
            self.emit_predicate(&condition.predicate, true);
            self.emit(build::alu(Op::Adc, result, zero, other));
        }
        op == Op::Add && sets_carry
    }

    /// Emits the test of `predicate`. Returns its indicator, and whether that is set where the predicate
    /// holds or where it does not. That is `prefers_set` if both take as many instructions.
    fn emit_predicate(&mut self, predicate: &Predicate, prefers_set: bool) -> (Indicator, bool) {
        match *predicate {
            Predicate::Equal(left, right) => {
                let difference = self.emit_difference(left, right);
                // Negation sets the carry only for zero; subtracting 1 clears it only for zero.
                let inst = match prefers_set {
                    true => build::alu(Op::Rsb, self.create_word_vreg(), difference, 0)
                        .with_flags(FlagMode::Set),
                    false => build::compare(Op::Cmp, difference, 1),
                };
                self.emit(inst);
                (Indicator::Carry, prefers_set)
            }
            Predicate::Less { ref left, ref right, signed: false } => {
                self.emit_subtraction_flags(left, right);
                (Indicator::Carry, false)
            }
            Predicate::Less { ref left, ref right, signed: true } => {
                (self.emit_signed_less(left, right), true)
            }
            Predicate::Carry(left, right) => {
                let inst =
                    self.build_flag_setter(Op::Add, WordOperand::Value(left), self.as_word(right));
                self.emit(inst);
                (Indicator::Carry, true)
            }
            Predicate::Overflow(op, left, right) => {
                let (left, right) = (self.get_value_register(left), self.get_value_register(right));
                let wrapped = self.emit_def(|wrapped| build::alu(op, wrapped, left, right));
                // The sign changes, although that of `right` does not allow it to.
                let changed = self.emit_def(|changed| build::alu(Op::Eor, changed, wrapped, left));
                let differs = self.emit_def(|differs| build::alu(Op::Eor, differs, right, left));
                let combine = if op == Op::Add { Op::Bic } else { Op::And };
                (
                    Indicator::Sign(
                        self.emit_def(|result| build::alu(combine, result, changed, differs)),
                    ),
                    true,
                )
            }
            Predicate::Bit(word, 31) => (Indicator::Sign(self.get_value_register(word)), true),
            Predicate::Bit(word, index) if prefers_set => {
                let word = self.get_value_register(word);
                let raised =
                    self.emit_def(|result| build::shift(ShiftKind::Lsl, result, word, 31 - index));
                (Indicator::Sign(raised), true)
            }
            Predicate::Bit(word, index) => {
                let word = self.get_value_register(word);
                let shift = |result| build::shift(ShiftKind::Lsr, result, word, index + 1);
                self.emit_def(|result| shift(result).with_flags(FlagMode::Set));
                (Indicator::Carry, true)
            }
            Predicate::Boolean(word) => (Indicator::Boolean(self.get_value_register(word)), true),
        }
    }

    /// Emits instructions that clear the carry if and only if `left` is below `right`, unsigned.
    fn emit_subtraction_flags(&mut self, left: &[WordOperand], right: &[WordOperand]) {
        let mut insts = self.build_carry_chain(true, &[Reg::NONE; 4][..left.len()], left, right);
        insts[0] = as_compare(insts[0], self.subtarget.is_thumb1()).unwrap_or(insts[0]);
        self.emit_all(insts);
    }

    /// Whether the sign of `left - right` decides a signed comparison, at most with that of `left`.
    fn has_short_signed_form(&self, left: &[WordOperand], right: &[WordOperand]) -> bool {
        match (left, right) {
            ([WordOperand::Value(_)], [WordOperand::Constant(_)]) => true,
            (&[left], &[right]) => self.has_spare_sign_bit(left) && self.has_spare_sign_bit(right),
            _ => false,
        }
    }

    /// Whether the two top bits of `word` are equal. The difference of two such words cannot overflow.
    fn has_spare_sign_bit(&self, word: WordOperand) -> bool {
        match word {
            WordOperand::Value(value) => self.get_known_bits(value).is_extended(31, true),
            WordOperand::Constant(value) => value << 1 >> 1 == value,
        }
    }

    fn emit_signed_less(&mut self, left: &[WordOperand], right: &[WordOperand]) -> Indicator {
        if !self.has_short_signed_form(left, right) {
            // The high word of the difference of the sign-extended integers.
            let signs =
                [left, right].map(|words| self.emit_sign(ShiftKind::Asr, words[words.len() - 1]));
            self.emit_subtraction_flags(left, right);
            return Indicator::Mask(
                self.emit_def(|mask| build::alu(Op::Sbc, mask, signs[0], signs[1])),
            );
        }
        let (left, right, difference) = (left[0], right[0], self.create_word_vreg());
        let subtraction = self.build_add_sub(Op::Sub, difference, left, right);
        self.emit(subtraction);
        match (left, right) {
            (WordOperand::Value(value), WordOperand::Constant(bound))
                if !(self.has_spare_sign_bit(left) && self.has_spare_sign_bit(right)) =>
            {
                // The difference overflows only where the sign of `left` decides.
                let (op, value) =
                    (if bound < 0 { Op::And } else { Op::Orr }, self.get_value_register(value));
                Indicator::Sign(self.emit_def(|result| build::alu(op, result, difference, value)))
            }
            _ => Indicator::Sign(difference),
        }
    }

    /// Emits `word` shifted right by 31, with `kind` either `Asr` or `Lsr`.
    fn emit_sign(&mut self, kind: ShiftKind, word: WordOperand) -> Reg {
        match word {
            WordOperand::Constant(value) if kind == ShiftKind::Asr => {
                self.materialize_i32(value >> 31)
            }
            WordOperand::Constant(value) => self.materialize_i32((value < 0).into()),
            WordOperand::Value(value) => {
                let source = self.get_value_register(value);
                self.emit_def(|sign| build::shift(kind, sign, source, 31))
            }
        }
    }
}
