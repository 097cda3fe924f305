//! Selection of comparisons, and of the branches, selects and booleans that use them.

use halfword_codegen::select::InstructionSelector;
use halfword_ir::{self as ir, FloatCond, InstFlags, IntCond, Intrinsic, OverflowOp, Type, Value};
use halfword_mc::{Imm, Reg};

use super::Selector;
use crate::isa::{Op, Opcode, OpcodeDetail, build, fits_signed, fits_unsigned};

/// Where the result of a comparison is.
#[derive(Clone, Copy)]
enum ConditionLocation {
    /// A register that is non-zero for true.
    Word(Reg),
    /// A register that is 1 for true and 0 for false.
    Bit(Reg),
    /// In the floating-point condition flag.
    Flag,
}

/// A condition that holds when the boolean in `location` equals `polarity`.
#[derive(Clone, Copy)]
struct LoweredCondition {
    location: ConditionLocation,
    polarity: bool,
}

impl LoweredCondition {
    /// Returns the conditional move that executes when the condition holds, and its condition
    /// operand.
    fn get_conditional_move(self) -> (Op, Reg) {
        let (op, tested) = match self.location {
            ConditionLocation::Word(word) | ConditionLocation::Bit(word) => (Op::Movn, word),
            ConditionLocation::Flag => (Op::Movt, Reg::NONE),
        };
        (if self.polarity { op } else { op.invert_condition() }, tested)
    }
}

/// Expresses `cond` as "less than". Returns whether to swap the operands, and the polarity of the
/// result.
fn canonicalize_to_less(cond: IntCond) -> (bool, bool) {
    match cond {
        IntCond::Slt | IntCond::Ult => (false, true),
        IntCond::Sge | IntCond::Uge => (false, false),
        IntCond::Sgt | IntCond::Ugt => (true, true),
        _ => (true, false),
    }
}

fn get_set_less_op(signed: bool) -> Op {
    if signed { Op::Slt } else { Op::Sltu }
}

impl Selector<'_> {
    pub(super) fn select_conditional_branch(&mut self, condition: Value) {
        if let (ir::Op::ICmp(cond), &[left, right]) = self.ir.get_op_and_operands(condition)
            && let Some(op) = self.find_compare_branch(cond, right)
        {
            let left = self.get_register_or_zero(left);
            let right = if matches!(op, Op::Beq | Op::Bne) {
                self.get_register_or_zero(right)
            } else {
                Reg::NONE
            };
            return self.emit(build::binary(op, Reg::NONE, left, right));
        }
        let lowered = self.lower_condition(condition);
        let (op, tested) = match lowered.location {
            ConditionLocation::Word(word) | ConditionLocation::Bit(word) => (Op::Bnez, word),
            ConditionLocation::Flag => (Op::Bc1t, Reg::NONE),
        };
        self.emit(build::unary(
            if lowered.polarity { op } else { op.invert_condition() },
            Reg::NONE,
            tested,
        ));
    }

    /// Returns the branch that performs the comparison `cond` against `right` itself, if there is
    /// one.
    fn find_compare_branch(&self, cond: IntCond, right: Value) -> Option<Op> {
        use IntCond::*;
        Some(match (cond, self.get_i32_constant(right)) {
            (Eq | Ule, Some(0)) | (Ult, Some(1)) => Op::Beqz,
            (Ne | Ugt, Some(0)) | (Uge, Some(1)) => Op::Bnez,
            (Eq, _) => Op::Beq,
            (Ne, _) => Op::Bne,
            (Slt, Some(0)) | (Sle, Some(-1)) => Op::Bltz,
            (Sge, Some(0)) | (Sgt, Some(-1)) => Op::Bgez,
            (Sgt, Some(0)) | (Sge, Some(1)) => Op::Bgtz,
            (Sle, Some(0)) | (Slt, Some(1)) => Op::Blez,
            _ => return None,
        })
    }

    /// Lowers `condition`, recomputing a comparison if that costs no more than keeping its boolean
    /// live.
    fn lower_condition(&mut self, condition: Value) -> LoweredCondition {
        let should_recompute = match self.ir.op(condition) {
            _ if self.ir.has_side_effects(condition) => false,
            ir::Op::ICmp(_) | ir::Op::FCmp(_) => {
                self.is_in_current_block(condition) || self.is_foldable(condition)
            }
            ir::Op::CompareMultiword(_) | ir::Op::Overflows(_) => self.is_foldable(condition),
            _ => false,
        };
        if should_recompute {
            self.lower_comparison(condition)
        } else {
            LoweredCondition {
                location: ConditionLocation::Word(self.get_register_or_zero(condition)),
                polarity: true,
            }
        }
    }

    fn lower_comparison(&mut self, comparison: Value) -> LoweredCondition {
        let (op, operands) = self.ir.get_op_and_operands(comparison);
        let (left, right) = (operands[0], operands[1]);
        match op {
            ir::Op::ICmp(cond) if cond.is_equality() => LoweredCondition {
                location: ConditionLocation::Word(self.emit_equality_difference(left, right)),
                polarity: cond == IntCond::Ne,
            },
            ir::Op::ICmp(cond) => self.lower_ordered_compare(cond, left, right),
            ir::Op::FCmp(cond) => {
                let is_signaling = self.ir.inst(comparison).flags.contains(InstFlags::SIGNALING);
                self.lower_float_compare(cond, is_signaling, left, right)
            }
            ir::Op::Overflows(kind) => LoweredCondition {
                location: ConditionLocation::Bit(self.emit_overflow_check(kind, left, right)),
                polarity: true,
            },
            ir::Op::CompareMultiword(cond) => self.lower_multiword_compare(cond, operands),
            _ => LoweredCondition {
                location: ConditionLocation::Word(self.get_register_or_zero(comparison)),
                polarity: true,
            },
        }
    }

    /// Returns a register that is zero exactly if `left` equals `right`.
    fn emit_equality_difference(&mut self, left: Value, right: Value) -> Reg {
        let source = self.get_register_or_zero(left);
        match self.get_i32_constant(right) {
            Some(0) => source,
            Some(constant) if fits_unsigned(constant) => {
                self.emit_binary_immediate(Op::Xori, source, constant)
            }
            Some(constant) if fits_signed(constant.wrapping_neg()) => {
                self.emit_binary_immediate(Op::Addiu, source, -constant)
            }
            _ => {
                let other = self.get_register_or_zero(right);
                self.emit_binary(Op::Xor, source, other)
            }
        }
    }

    fn lower_ordered_compare(
        &mut self,
        cond: IntCond,
        left: Value,
        right: Value,
    ) -> LoweredCondition {
        let ((is_swapped, polarity), signed) = (canonicalize_to_less(cond), cond.is_signed());
        let source = self.get_register_or_zero(left);
        // `c < x` is the opposite of `x < c + 1`, unless that wraps.
        let bound = self.get_i32_constant(right).and_then(|constant| match is_swapped {
            true => constant.checked_add(1).filter(|&next| constant != 0 && (signed || next != 0)),
            false => Some(constant),
        });
        if let Some(bound) = bound.filter(|&bound| fits_signed(bound)) {
            let bit = self.emit_binary_immediate(
                if signed { Op::Slti } else { Op::Sltiu },
                source,
                bound,
            );
            return LoweredCondition {
                location: ConditionLocation::Bit(bit),
                polarity: polarity != is_swapped,
            };
        }
        let other = self.get_register_or_zero(right);
        let (less, greater) = if is_swapped { (other, source) } else { (source, other) };
        LoweredCondition {
            location: ConditionLocation::Bit(self.emit_binary(
                get_set_less_op(signed),
                less,
                greater,
            )),
            polarity,
        }
    }

    /// Compares from the least significant word up. Each word that differs overrides the result so
    /// far.
    fn lower_multiword_compare(&mut self, cond: IntCond, operands: &[Value]) -> LoweredCondition {
        let (is_swapped, polarity) = canonicalize_to_less(cond);
        let (mut lefts, mut rights) = operands.split_at(operands.len() / 2);
        if is_swapped {
            std::mem::swap(&mut lefts, &mut rights);
        }
        let mut accumulated = Reg::NONE;
        for (index, (&left, &right)) in lefts.iter().zip(rights).enumerate() {
            let op = get_set_less_op(cond.is_signed() && index + 1 == lefts.len());
            let (first, second) =
                (self.get_register_or_zero(left), self.get_register_or_zero(right));
            let (word_result, lower_result) = (self.emit_binary(op, first, second), accumulated);
            accumulated = word_result;
            if index > 0 {
                let differs =
                    if second.is_none() { first } else { self.emit_binary(Op::Xor, first, second) };
                accumulated = self.emit_def(|bit| {
                    build::tie_destination(
                        word_result,
                        build::binary(Op::Movz, bit, lower_result, differs),
                    )
                });
            }
        }
        LoweredCondition { location: ConditionLocation::Bit(accumulated), polarity }
    }

    fn emit_overflow_check(&mut self, kind: OverflowOp, left: Value, right: Value) -> Reg {
        let (left, right) = (self.get_register_or_zero(left), self.get_register_or_zero(right));
        if kind == OverflowOp::USub {
            return self.emit_binary(Op::Sltu, left, right);
        }
        let result = self.emit_binary(
            if kind == OverflowOp::SSub { Op::Subu } else { Op::Addu },
            left,
            right,
        );
        // A signed result has overflowed if it moved to the wrong side of `left`.
        let (has_decreased, should_decrease) = match kind {
            OverflowOp::UAdd => return self.emit_binary(Op::Sltu, result, left),
            OverflowOp::SSub => (
                self.emit_binary(Op::Slt, result, left),
                self.emit_binary(Op::Slt, Reg::NONE, right),
            ),
            _ => (
                self.emit_binary(Op::Slt, result, left),
                self.emit_binary(Op::Slt, right, Reg::NONE),
            ),
        };
        self.emit_binary(Op::Xor, has_decreased, should_decrease)
    }

    /// No `c.cond.fmt` condition includes "greater", so such a `cond` is tested as its complement.
    fn lower_float_compare(
        &mut self,
        cond: FloatCond,
        is_signaling: bool,
        left: Value,
        right: Value,
    ) -> LoweredCondition {
        let polarity = !cond.contains(FloatCond::GREATER);
        let tested_cond = if polarity { cond } else { cond.complement() };
        let bits = [FloatCond::UNORDERED, FloatCond::EQUAL, FloatCond::LESS]
            .map(|relation| tested_cond.contains(relation));
        let number = bits
            .into_iter()
            .rev()
            .fold(u8::from(is_signaling), |number, bit| number << 1 | u8::from(bit));
        let op = Opcode {
            format: self.get_float_format(left),
            ..Op::Compare.with_detail(OpcodeDetail::Condition(number))
        };
        let sources = [self.get_value_register(left), self.get_value_register(right)];
        self.emit(build::without_def(op, &sources, Imm::None));
        LoweredCondition { location: ConditionLocation::Flag, polarity }
    }

    pub(super) fn materialize_boolean(&mut self, result: Reg, comparison: Value) {
        let lowered = self.lower_comparison(comparison);
        let inst = match (lowered.location, lowered.polarity) {
            (ConditionLocation::Bit(bit), true) => build::copy(result, bit),
            (ConditionLocation::Word(word), true) => {
                build::binary(Op::Sltu, result, Reg::NONE, word)
            }
            (ConditionLocation::Bit(word) | ConditionLocation::Word(word), false) => {
                build::immediate(Op::Sltiu, result, word, 1)
            }
            (ConditionLocation::Flag, _) => {
                let clear = build::unary(
                    lowered.get_conditional_move().0.invert_condition(),
                    result,
                    Reg::NONE,
                );
                build::tie_destination(self.materialize_i32(1), clear)
            }
        };
        self.emit(inst);
    }

    pub(super) fn lower_select(
        &mut self,
        result: Reg,
        condition: Value,
        true_value: Value,
        false_value: Value,
    ) {
        self.emit_conditional_move(result, [true_value, false_value], |selector| {
            selector.lower_condition(condition)
        });
    }

    pub(super) fn lower_min_max(
        &mut self,
        intrinsic: Intrinsic,
        result: Reg,
        left: Value,
        right: Value,
    ) {
        let signed = matches!(intrinsic, Intrinsic::SMin | Intrinsic::SMax);
        let is_min = matches!(intrinsic, Intrinsic::SMin | Intrinsic::UMin);
        let cond = if signed { IntCond::Slt } else { IntCond::Ult };
        let operands = if is_min { [left, right] } else { [right, left] };
        self.emit_conditional_move(result, operands, |selector| {
            selector.lower_ordered_compare(cond, left, right)
        });
    }

    fn emit_conditional_move(
        &mut self,
        result: Reg,
        [true_value, false_value]: [Value; 2],
        emit_condition: impl FnOnce(&mut Self) -> LoweredCondition,
    ) {
        // The tied operand is overwritten, so prefer a value that has no other use and is not
        // `$zero`.
        let clobber_cost = |value: Value| match self.ir.op(value) {
            ir::Op::Int(0) | ir::Op::Undef => 3,
            ir::Op::Param => 1,
            op if op.is_constant() || self.uses[value].total == 1 => 0,
            _ => 2,
        };
        let is_swapped = clobber_cost(true_value) < clobber_cost(false_value);
        let (moved, kept) =
            if is_swapped { (false_value, true_value) } else { (true_value, false_value) };
        let (source, tied) = (self.get_register_or_zero(moved), self.get_value_register(kept));
        let lowered = emit_condition(self);
        let (op, tested) = LoweredCondition { polarity: lowered.polarity != is_swapped, ..lowered }
            .get_conditional_move();
        let op = if self.ir.ty(true_value) == Type::I32 {
            op.into()
        } else {
            op.to_float_move().with_format(self.get_float_format(true_value))
        };
        self.emit(build::tie_destination(tied, build::binary(op, result, source, tested)));
    }
}
