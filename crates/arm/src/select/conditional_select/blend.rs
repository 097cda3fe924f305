//! Selects as arithmetic on a [mask](super::mask), for code without predication.
//!
//! The *set arm* of a select is its result where the mask is all ones, and the *clear arm* is its
//! result where the mask is zero. No sequence here contains a branch.

use halfword_ir::{self as ir, Value};
use halfword_mc::Reg;
use smallvec::SmallVec;

use super::mask::Condition;
use crate::isa::{Op, ShiftKind, build};
use crate::select::carry_chain::WordOperand;
use crate::select::{ArmSelector, InstructionSelector};

/// A select of words whose condition is given separately.
#[derive(Clone, Copy)]
struct Blend {
    result: Reg,
    if_true: WordOperand,
    if_false: WordOperand,
}

impl Blend {
    /// The set arm and the clear arm, for a mask that is all ones where the condition is `polarity`.
    fn get_arms(self, polarity: bool) -> (WordOperand, WordOperand) {
        if polarity { (self.if_true, self.if_false) } else { (self.if_false, self.if_true) }
    }
}

/// How many instructions [`ArmSelector::emit_masked_constant`] takes for `value`.
fn get_masking_cost(value: i32) -> u32 {
    match value {
        -1 => 0,
        _ if is_shifted_mask(value) => 1,
        _ => 2,
    }
}

/// Whether `value` is all ones, shifted left or right.
fn is_shifted_mask(value: i32) -> bool {
    value.count_ones() == value.leading_ones().max(value.trailing_ones())
}

impl ArmSelector<'_> {
    /// Emits `selects`, which are listed last first and all depend on `condition`, if the source may
    /// have written them with a mask. Returns whether it did.
    pub(super) fn try_emit_masked_selects(&mut self, condition: Value, selects: &[Value]) -> bool {
        let (ir, condition) = (self.ir, self.get_condition(condition));
        let get_arms = |select: Value| [1, 2].map(|index| ir.operands(select)[index]);
        if !condition.is_single_bit()
            && !selects.iter().any(|&select| self.is_masking(get_arms(select)))
        {
            return false;
        }
        let blends = selects.iter().rev().map(|&select| {
            let [if_true, if_false] = get_arms(select).map(|arm| self.as_word(arm));
            Blend { result: std::mem::take(&mut self.regs[select]), if_true, if_false }
        });
        let blends: SmallVec<[Blend; 4]> = blends.collect();
        self.emit_blends(&condition, &blends);
        true
    }

    /// Whether a select with these arms is the optimiser's form of arithmetic on a mask or on a
    /// comparison's result.
    fn is_masking(&self, arms @ [first, second]: [Value; 2]) -> bool {
        // All ones in a narrow type may be zero-extended.
        arms.iter().any(|&arm| matches!(self.get_i32_constant(arm), Some(0 | -1 | 0xff | 0xffff)))
            || arms.iter().all(|&arm| self.get_i32_constant(arm).is_some())
            || arms.iter().all(|&arm| self.get_known_bits(arm).is_boolean())
            || self.is_derived_from(first, second)
            || self.is_derived_from(second, first)
    }

    /// Whether `updated` is one arithmetic or logical operation away from `base`.
    fn is_derived_from(&self, updated: Value, base: Value) -> bool {
        use ir::Op::*;
        let get_displaced = |value: Value| {
            self.match_add(value).filter(|sum| self.get_i32_constant(sum.1).is_some())
        };
        match self.ir.get_op_and_operands(updated) {
            (Add | Sub | And | Or | Xor, operands) if operands.contains(&base) => true,
            (Result(_), &[chain]) => {
                matches!(self.ir.get_op_and_operands(chain), (AddMultiword | SubMultiword, words) if words.contains(&base))
            }
            // Legalisation reassociates `(x + 1) + 2`.
            _ => get_displaced(updated).zip(get_displaced(base)).is_some_and(|(a, b)| a.0 == b.0),
        }
    }

    /// Emits `blends`, which all depend on `condition` and share one mask.
    fn emit_blends(&mut self, condition: &Condition, blends: &[Blend]) {
        let get_cost = |polarity: bool| {
            let costs = blends.iter().map(|blend| self.get_blend_cost(blend.get_arms(polarity)));
            condition.get_polarity_cost(polarity) + costs.sum::<u32>()
        };
        let (polarity, mask) = (get_cost(true) <= get_cost(false), self.create_word_vreg());
        self.emit_mask(mask, condition, polarity);
        for blend in blends {
            self.emit_blend(blend.result, mask, blend.get_arms(polarity));
        }
    }

    /// About how many instructions [`ArmSelector::emit_blend`] takes for these set and clear arms.
    fn get_blend_cost(&self, arms: (WordOperand, WordOperand)) -> u32 {
        match arms {
            (WordOperand::Constant(set), WordOperand::Constant(clear)) => {
                get_masking_cost(set.wrapping_sub(clear)) + u32::from(clear != 0)
            }
            (_, WordOperand::Constant(0)) | (WordOperand::Constant(0 | -1), _) => 1,
            (_, WordOperand::Constant(-1)) => 2,
            (set, clear) => match (self.match_update(set, clear), self.match_update(clear, set)) {
                (Some((_, WordOperand::Constant(operand))), _) => 1 + get_masking_cost(operand),
                (_, Some((_, WordOperand::Constant(_)))) => 3,
                (Some(_), _) | (_, Some(_)) => 2,
                _ => 3 + u32::from(matches!(set, WordOperand::Constant(_))),
            },
        }
    }

    /// The `op` and `operand` for which `updated` is `base op operand`, if a zero operand would leave
    /// `base` unchanged and nothing else uses `updated`.
    fn match_update(&self, updated: WordOperand, base: WordOperand) -> Option<(Op, WordOperand)> {
        let (WordOperand::Value(updated), WordOperand::Value(base)) = (updated, base) else {
            return None;
        };
        let (op, &[left, right]) = self.ir.get_op_and_operands(updated) else { return None };
        let operand = match op {
            _ if !self.is_foldable(updated) => return None,
            _ if left == base => self.as_word(right),
            ir::Op::Add | ir::Op::Or | ir::Op::Xor if right == base => self.as_word(left),
            _ => return None,
        };
        Some(match (op, operand) {
            (ir::Op::Add, WordOperand::Constant(term))
                if get_masking_cost(term.wrapping_neg()) < get_masking_cost(term) || term < -1 =>
            {
                (Op::Sub, WordOperand::Constant(term.wrapping_neg()))
            }
            (ir::Op::And, WordOperand::Constant(bits)) => (Op::Bic, WordOperand::Constant(!bits)),
            (ir::Op::Add, _) => (Op::Add, operand),
            (ir::Op::Sub, _) => (Op::Sub, operand),
            (ir::Op::Or, _) => (Op::Orr, operand),
            (ir::Op::Xor, _) => (Op::Eor, operand),
            _ => return None,
        })
    }

    fn emit_blend(&mut self, result: Reg, mask: Reg, (set, clear): (WordOperand, WordOperand)) {
        let inst = match (set, clear) {
            (WordOperand::Constant(set), WordOperand::Constant(clear)) => {
                let difference = self.emit_masked_constant(mask, set.wrapping_sub(clear));
                return self.emit_sum(result, difference, clear);
            }
            (_, WordOperand::Constant(0)) => {
                build::alu(Op::And, result, self.get_word_register(set), mask)
            }
            (WordOperand::Constant(0), _) => {
                build::alu(Op::Bic, result, self.get_word_register(clear), mask)
            }
            (WordOperand::Constant(-1), _) => {
                build::alu(Op::Orr, result, self.get_word_register(clear), mask)
            }
            (_, WordOperand::Constant(-1)) => {
                let inverse = self.emit_def(|inverse| build::mvn(inverse, mask));
                build::alu(Op::Orr, result, inverse, self.get_word_register(set))
            }
            (WordOperand::Value(set), WordOperand::Constant(clear)) => {
                let (set, difference) = (self.get_value_register(set), self.create_word_vreg());
                self.emit_sum(difference, set, clear.wrapping_neg());
                let masked = self.emit_def(|masked| build::alu(Op::And, masked, difference, mask));
                return self.emit_sum(result, masked, clear);
            }
            _ if let Some((op, operand)) = self.match_update(set, clear) => {
                let masked = match operand {
                    WordOperand::Constant(operand) => self.emit_masked_constant(mask, operand),
                    WordOperand::Value(operand) => {
                        let operand = self.get_value_register(operand);
                        self.emit_def(|masked| build::alu(Op::And, masked, mask, operand))
                    }
                };
                build::alu(op, result, self.get_word_register(clear), masked)
            }
            _ if let Some((op, operand)) = self.match_update(clear, set) => {
                let operand = self.get_word_register(operand);
                let masked = self.emit_def(|masked| build::alu(Op::Bic, masked, operand, mask));
                build::alu(op, result, self.get_word_register(set), masked)
            }
            _ => {
                let (set, clear) = (self.get_word_register(set), self.get_word_register(clear));
                let difference = self.emit_def(|def| build::alu(Op::Sub, def, set, clear));
                let masked = self.emit_def(|masked| build::alu(Op::And, masked, difference, mask));
                build::alu(Op::Add, result, clear, masked)
            }
        };
        self.emit(inst);
    }

    /// Emits `mask & value`.
    fn emit_masked_constant(&mut self, mask: Reg, value: i32) -> Reg {
        match value {
            -1 => mask,
            1.. if is_shifted_mask(value) => self
                .emit_def(|def| build::shift(ShiftKind::Lsr, def, mask, value.count_zeros() as u8)),
            _ if is_shifted_mask(value) => self
                .emit_def(|def| build::shift(ShiftKind::Lsl, def, mask, value.count_zeros() as u8)),
            _ => {
                let constant = self.materialize_i32(value);
                self.emit_def(|masked| build::alu(Op::And, masked, mask, constant))
            }
        }
    }

    /// Emits `result = word + constant`.
    fn emit_sum(&mut self, result: Reg, word: Reg, constant: i32) {
        match constant {
            0 => self.emit(build::copy(result, word)),
            _ => self.emit_add_constant(result, word, constant),
        }
    }

    /// Emits `result = other op comparison`, where `op` is `Add` or `Sub` and `comparison` is 0 or
    /// 1. Returns `false`, having emitted nothing, if a mask is not profitable.
    pub(super) fn emit_sum_with_condition(
        &mut self,
        op: Op,
        result: Reg,
        other: Value,
        comparison: Value,
    ) -> bool {
        let Some(condition) = self.classify_comparison(comparison) else { return false };
        let Some(base) = self.get_i32_constant(other) else {
            return self.emit_increment(op, result, other, &condition);
        };
        let stepped = base.wrapping_add(if op == Op::Add { 1 } else { -1 });
        let blend = Blend {
            result,
            if_true: WordOperand::Constant(stepped),
            if_false: WordOperand::Constant(base),
        };
        self.emit_blends(&condition, &[blend]);
        true
    }
}
