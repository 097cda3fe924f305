//! Lowers conditions to the flags. Each user recomputes its condition immediately before reading
//! them.

use halfword_codegen::select::match_contiguous_mask;
use halfword_ir::{self as ir, FloatCond, InstFlags, IntCond, OverflowOp, Value};
use halfword_mc::Reg;
use smallvec::{SmallVec, smallvec};

use super::carry_chain::{FlagSequence, WordOperand};
use super::{ArmSelector, InstructionSelector};
use crate::isa::{Cond, FlagMode, Inst, InstAccessors, Op, Operand2, ShiftKind, build};

/// Flag-setting instructions that have not been emitted yet, and the condition that holds after
/// them if the tested value is true. Their operands have already been emitted.
pub(super) struct FlagTest {
    pub insts: FlagSequence,
    pub cond: Cond,
}

impl FlagTest {
    fn new(inst: Inst, cond: Cond) -> FlagTest {
        FlagTest { insts: smallvec![inst], cond }
    }

    fn inverse(self) -> FlagTest {
        FlagTest { cond: self.cond.inverse(), ..self }
    }
}

fn to_machine_cond(cond: IntCond) -> Cond {
    match cond {
        IntCond::Eq => Cond::Eq,
        IntCond::Ne => Cond::Ne,
        IntCond::Ult => Cond::Lo,
        IntCond::Ule => Cond::Ls,
        IntCond::Ugt => Cond::Hi,
        IntCond::Uge => Cond::Hs,
        IntCond::Slt => Cond::Lt,
        IntCond::Sle => Cond::Le,
        IntCond::Sgt => Cond::Gt,
        IntCond::Sge => Cond::Ge,
    }
}

/// The equivalent comparison with the adjacent constant, such as `<= 255` for `< 256`.
fn adjust_compare_constant(cond: IntCond, value: i32) -> Option<(IntCond, i32)> {
    let unsigned = value as u32;
    Some(match cond {
        IntCond::Eq | IntCond::Ne => return None,
        IntCond::Ult => (IntCond::Ule, unsigned.checked_sub(1)? as i32),
        IntCond::Uge => (IntCond::Ugt, unsigned.checked_sub(1)? as i32),
        IntCond::Ule => (IntCond::Ult, unsigned.checked_add(1)? as i32),
        IntCond::Ugt => (IntCond::Uge, unsigned.checked_add(1)? as i32),
        IntCond::Slt => (IntCond::Sle, value.checked_sub(1)?),
        IntCond::Sge => (IntCond::Sgt, value.checked_sub(1)?),
        IntCond::Sle => (IntCond::Slt, value.checked_add(1)?),
        IntCond::Sgt => (IntCond::Sge, value.checked_add(1)?),
    })
}

/// The comparison that sets the same flags as the addition or subtraction `inst`, if any.
pub(super) fn as_compare(inst: Inst, thumb1: bool) -> Option<Inst> {
    let op = match (inst.operation(), inst.operand2()?) {
        (Op::Sub, _) => Op::Cmp,
        (Op::Add, Operand2::Imm(_)) if thumb1 => return None,
        (Op::Add, _) => Op::Cmn,
        _ => return None,
    };
    Some(build::compare(op, inst.uses[0], inst.operand2()?))
}

impl ArmSelector<'_> {
    /// Emits the test of `value` for non-zero, and returns the condition that then holds if it is.
    pub(super) fn emit_test(&mut self, value: Value) -> Cond {
        let test = self.build_test(value);
        self.emit_all(test.insts);
        test.cond
    }

    pub(super) fn build_test(&mut self, value: Value) -> FlagTest {
        match self.ir.get_op_and_operands(value) {
            (
                ir::Op::ICmp(_)
                | ir::Op::FCmp(_)
                | ir::Op::CompareMultiword(_)
                | ir::Op::Overflows(_),
                _,
            ) if self.should_recompute_compare(value) => self.build_comparison_test(value),
            (op @ (ir::Op::And | ir::Op::Or), &[first, second]) if self.is_foldable(value) => self
                .build_conditional_compare(op == ir::Op::And, first, second)
                .unwrap_or_else(|| self.build_non_zero_test(value)),
            _ => self.build_non_zero_test(value),
        }
    }

    /// Whether a user should recompute the comparison `value` rather than test its boolean result.
    pub(super) fn should_recompute_compare(&self, value: Value) -> bool {
        let is_single_compare = matches!(self.ir.op(value), ir::Op::ICmp(_));
        let uses = self.uses[value];
        let strict = self.ir.inst(value).flags.contains(InstFlags::STRICT);
        !strict
            && (self.is_in_current_block(value)
                || self.is_foldable(value)
                || is_single_compare && uses.total == uses.conditions)
    }

    /// The flag test for `value`, an instruction whose result is 0 or 1.
    pub(super) fn build_comparison_test(&mut self, value: Value) -> FlagTest {
        match self.ir.get_op_and_operands(value) {
            (ir::Op::ICmp(cond), &[left, right]) => self.build_compare(cond, left, right),
            (ir::Op::FCmp(cond), &[left, right]) => {
                self.build_float_compare(cond, left, right, self.ir.inst(value).flags)
            }
            (ir::Op::CompareMultiword(cond), operands) => {
                self.build_multiword_compare(cond, operands)
            }
            (ir::Op::Overflows(kind), &[left, right]) => {
                let op = if matches!(kind, OverflowOp::SAdd | OverflowOp::UAdd) {
                    Op::Add
                } else {
                    Op::Sub
                };
                let cond = match kind {
                    OverflowOp::UAdd => Cond::Hs,
                    OverflowOp::USub => Cond::Lo,
                    _ => Cond::Vs,
                };
                FlagTest::new(
                    self.build_flag_setter(op, WordOperand::Value(left), self.as_word(right)),
                    cond,
                )
            }
            _ => self.build_non_zero_test(value),
        }
    }

    /// An instruction that sets the flags as `op`, which is `Add` or `Sub`, would.
    pub(super) fn build_flag_setter(
        &mut self,
        op: Op,
        left: WordOperand,
        right: WordOperand,
    ) -> Inst {
        let inst = self.build_add_sub(op, Reg::NONE, left, right);
        as_compare(inst, self.subtarget.is_thumb1()).unwrap_or_else(|| {
            let mut inst = inst.with_flags(FlagMode::Set);
            inst.defs[0] = self.create_word_vreg();
            inst
        })
    }

    /// A conditional comparison for `first & second` if `is_and`, otherwise `first | second`: the
    /// second executes only if the first does not decide the result.
    fn build_conditional_compare(
        &mut self,
        is_and: bool,
        first: Value,
        second: Value,
    ) -> Option<FlagTest> {
        let match_simple_compare = |value: Value| match self.ir.get_op_and_operands(value) {
            (ir::Op::ICmp(cond), &[_, right]) if self.is_foldable(value) => Some((cond, right)),
            _ => None,
        };
        let ((first_cond, _), (cond, _)) =
            match_simple_compare(first).zip(match_simple_compare(second))?;
        if first_cond != cond || !self.subtarget.has_full_predication() {
            return None;
        }
        // Use plain `cmp` for both, so that they produce the same condition code.
        let predicate =
            if is_and { to_machine_cond(cond) } else { to_machine_cond(cond).inverse() };
        let insts = [(first, Cond::Al), (second, predicate)].map(|(value, predicate)| {
            let operands = self.ir.operands(value);
            let left = self.get_value_register(operands[0]);
            let right = match self.get_i32_constant(operands[1]) {
                Some(value) if self.subtarget.is_modified_immediate(value) => value.into(),
                _ => self.select_operand2(operands[1]),
            };
            build::compare(Op::Cmp, left, right).with_cond(predicate)
        });
        Some(FlagTest { insts: insts[..].into(), cond: to_machine_cond(cond) })
    }

    pub(super) fn build_compare(&mut self, cond: IntCond, left: Value, right: Value) -> FlagTest {
        if let Some(value) = self.get_i32_constant(right) {
            return self.build_compare_with_constant(cond, left, value);
        }
        if self.folds_as_shift(left) && !self.folds_as_shift(right) {
            return self.build_compare(cond.swapped(), right, left);
        }
        FlagTest::new(
            build::compare(Op::Cmp, self.get_value_register(left), self.select_operand2(right)),
            to_machine_cond(cond),
        )
    }

    fn build_compare_with_constant(&mut self, cond: IntCond, left: Value, value: i32) -> FlagTest {
        let cost = |(_, value): &(IntCond, i32)| match *value {
            0 => 0,
            1..256 => 1,
            value
                if self.subtarget.is_modified_immediate(value)
                    || self.subtarget.is_modified_immediate(value.wrapping_neg()) =>
            {
                2
            }
            -255..0 => 2,
            value => 2 + self.get_constant_size(value),
        };
        let forms = [Some((cond, value)), adjust_compare_constant(cond, value)];
        let (cond, value) = forms.into_iter().flatten().min_by_key(cost).unwrap_or((cond, value));
        // These read only N and Z, so the instruction that computes `left` may set the flags
        // instead.
        let cond = match (cond, value) {
            (IntCond::Eq | IntCond::Ule, 0) => return self.build_non_zero_test(left).inverse(),
            (IntCond::Ne | IntCond::Ugt, 0) => return self.build_non_zero_test(left),
            (IntCond::Slt, 0) => Cond::Mi,
            (IntCond::Sge, 0) => Cond::Pl,
            (IntCond::Ult | IntCond::Uge, 256..)
                if value.count_ones() == 1 && self.subtarget.is_thumb1() =>
            {
                let test = self.build_bit_test(left, value.wrapping_neg());
                return if cond == IntCond::Uge { test } else { test.inverse() };
            }
            _ => to_machine_cond(cond),
        };
        FlagTest::new(
            self.build_flag_setter(Op::Sub, WordOperand::Value(left), WordOperand::Constant(value)),
            cond,
        )
    }

    fn build_non_zero_test(&mut self, value: Value) -> FlagTest {
        let only_tested = self.is_foldable(value)
            || self.is_in_current_block(value)
                && self.uses[value].total == self.uses[value].conditions;
        let inst = match self.ir.get_op_and_operands(value) {
            (ir::Op::And, &[left, right]) if only_tested => match self.get_i32_constant(right) {
                Some(mask) => return self.build_bit_test(left, mask),
                None => {
                    let (left, right) =
                        if self.folds_as_shift(left) { (right, left) } else { (left, right) };
                    build::compare(
                        Op::Tst,
                        self.get_value_register(left),
                        self.select_operand2(right),
                    )
                }
            },
            (ir::Op::Xor | ir::Op::Sub, &[left, right])
                if only_tested && self.get_i32_constant(right).is_none() =>
            {
                build::compare(Op::Cmp, self.get_value_register(left), self.select_operand2(right))
            }
            _ => build::compare(Op::Cmp, self.get_value_register(value), 0),
        };
        FlagTest::new(inst, Cond::Ne)
    }

    /// The test of whether any bit of `mask` is set in `value`.
    fn build_bit_test(&mut self, value: Value, mask: i32) -> FlagTest {
        let source = self.get_value_register(value);
        // On Thumb a shift has a 16-bit encoding and needs no constant.
        let shift = match match_contiguous_mask(mask)
            .filter(|_| self.subtarget.is_thumb() || !self.subtarget.is_modified_immediate(mask))
        {
            Some((31, _)) => return FlagTest::new(build::compare(Op::Cmp, source, 0), Cond::Mi),
            Some((0, width @ ..32)) => Some((ShiftKind::Lsl, 32 - width, Cond::Ne)),
            Some((bit, 1)) => Some((ShiftKind::Lsl, 31 - bit, Cond::Mi)),
            Some((lowest @ 1.., width)) if lowest + width == 32 => {
                Some((ShiftKind::Lsr, lowest, Cond::Ne))
            }
            _ => None,
        };
        match shift {
            Some((kind, amount, cond)) => FlagTest::new(
                build::shift(kind, self.create_word_vreg(), source, amount as u8)
                    .with_flags(FlagMode::Set),
                cond,
            ),
            None if self.subtarget.is_modified_immediate(mask) => {
                FlagTest::new(build::compare(Op::Tst, source, mask), Cond::Ne)
            }
            None => {
                FlagTest::new(build::compare(Op::Tst, source, self.materialize_i32(mask)), Cond::Ne)
            }
        }
    }

    /// A multiword comparison. The subtraction leaves Z invalid, so `cond` is rewritten to `<` or
    /// `>=`.
    fn build_multiword_compare(&mut self, mut cond: IntCond, operands: &[Value]) -> FlagTest {
        let mut words: SmallVec<[WordOperand; 4]> =
            operands.iter().map(|&word| self.as_word(word)).collect();
        let (mut left, mut right) = words.split_at_mut(operands.len() / 2);
        if matches!(cond, IntCond::Ule | IntCond::Ugt | IntCond::Sle | IntCond::Sgt) {
            match (adjust_compare_constant(cond, 0), right[0]) {
                (Some((next, _)), WordOperand::Constant(low))
                    if low != -1
                        && right.iter().all(|word| matches!(word, WordOperand::Constant(_))) =>
                {
                    (cond, right[0]) = (next, WordOperand::Constant(low.wrapping_add(1)));
                }
                _ => (cond, left, right) = (cond.swapped(), right, left),
            }
        }
        let mut insts = self.build_carry_chain(true, &[Reg::NONE; 4][..left.len()], left, right);
        insts[0] = as_compare(insts[0], self.subtarget.is_thumb1()).unwrap_or(insts[0]);
        FlagTest { insts, cond: to_machine_cond(cond) }
    }

    fn build_float_compare(
        &mut self,
        cond: FloatCond,
        left: Value,
        right: Value,
        flags: InstFlags,
    ) -> FlagTest {
        const EQUAL: u8 = FloatCond::EQUAL.bits();
        const GREATER: u8 = FloatCond::GREATER.bits();
        const LESS: u8 = FloatCond::LESS.bits();
        const NOT_LESS: u8 = EQUAL | GREATER;
        const NOT_GREATER: u8 = EQUAL | LESS;
        const NOT_EQUAL: u8 = LESS | GREATER;
        let op = if flags.contains(InstFlags::SIGNALING) { Op::Vcmpe } else { Op::Vcmp };
        let (format, left) = (self.get_float_format(left), self.get_value_register(left));
        let right = if self.ir.op(right) == ir::Op::Float(0) {
            Reg::NONE
        } else {
            self.get_value_register(right)
        };
        let mut insts: FlagSequence =
            smallvec![build::float_compare(op, format, left, right), build::nullary(Op::VmrsFlags)];
        let inverted = cond.contains(FloatCond::UNORDERED);
        let ordered = match if inverted { cond.complement() } else { cond }.bits() {
            EQUAL => Cond::Eq,
            GREATER => Cond::Gt,
            LESS => Cond::Mi,
            NOT_LESS => Cond::Ge,
            NOT_GREATER => Cond::Ls,
            NOT_EQUAL => {
                // No single condition code means "ordered and not equal", so first make unordered
                // read as equal.
                let any = self.materialize_i32(0);
                insts.push(build::compare(Op::Cmp, any, any).with_cond(Cond::Vs));
                Cond::Ne
            }
            _ => Cond::Vc,
        };
        FlagTest { insts, cond: if inverted { ordered.inverse() } else { ordered } }
    }
}
