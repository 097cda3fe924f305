//! Conditional values: selects, minima and maxima, and conditions materialised as 0 or 1.
//!
//! They become a predicated instruction whose def is tied to a prior value. Thumb-1 has no
//! predication. There, boolean results and selects that represent masking are computed without a
//! branch, by [`mask`] and [`blend`]. Any other select is a predicated move that is later lowered
//! to a branch.

mod blend;
mod mask;

use halfword_ir::{self as ir, IntCond, Intrinsic, Type, Value};
use halfword_mc::{Imm, InstProperties, Reg};
use smallvec::SmallVec;

use super::carry_chain::WordOperand;
use super::condition::FlagTest;
use super::{ArmSelector, InstructionSelector};
use crate::isa::{
    self, Cond, Features, FlagMode, Format, Inst, InstAccessors, Op, Operand2, Shift, ShiftKind,
    build, reg,
};

impl ArmSelector<'_> {
    /// Emits the select `last` together with the immediately preceding selects on the same
    /// condition.
    pub(super) fn lower_select_group(&mut self, last: Value) {
        let condition = self.ir.operands(last)[0];
        let mut group: SmallVec<[Value; 4]> = SmallVec::new();
        for value in
            std::iter::successors(Some(last), |&value| self.ir.previous_inst(value)).take(8)
        {
            let (op, operands) = self.ir.get_op_and_operands(value);
            let feeds_group = group.iter().any(|&later| self.depends_on(later, value));
            if op != ir::Op::Select || operands[0] != condition || feeds_group {
                break;
            }
            if self.regs[value].is_some() {
                group.push(value);
            }
        }
        if self.subtarget.is_thumb1() && self.try_emit_masked_selects(condition, &group) {
            return;
        }
        let test = self.build_test(condition);
        let moves: SmallVec<[Inst; 4]> = group
            .into_iter()
            .rev()
            .map(|value| {
                let (result, operands) =
                    (std::mem::take(&mut self.regs[value]), self.ir.operands(value));
                self.build_select(result, test.cond, operands[1], operands[2])
            })
            .collect();
        self.emit_all(test.insts);
        moves.into_iter().for_each(|inst| self.push(inst.into()));
    }

    fn depends_on(&self, select: Value, value: Value) -> bool {
        self.ir.operands(select).contains(&value)
    }

    /// The instruction that yields `true_value` if `cond` holds and otherwise `false_value`. Its
    /// operands have been emitted.
    fn build_select(
        &mut self,
        result: Reg,
        cond: Cond,
        true_value: Value,
        false_value: Value,
    ) -> Inst {
        if self.ir.ty(true_value) != Type::I32 {
            let format = self.get_float_format(true_value);
            let (true_value, false_value) =
                (self.get_value_register(true_value), self.get_value_register(false_value));
            return self.build_float_select(format, result, cond, true_value, false_value);
        }
        if self.subtarget.has(Features::V8_1M_MAINLINE)
            && ![true_value, false_value].into_iter().any(|value| self.is_predicable(value))
        {
            return self.build_csel(result, cond, true_value, false_value);
        }
        // The prior value is overwritten, so prefer the operand that has no other use.
        let move_priority = |value: Value| match self.ir.op(value) {
            _ if self.is_predicable(value) => 4,
            ir::Op::Int(0..256) => 3,
            op if op.is_constant() => 0,
            _ if self.uses[value].total > 1 => 2,
            _ => 1,
        };
        let (cond, moved, prior) = if move_priority(false_value) > move_priority(true_value) {
            (cond.inverse(), false_value, true_value)
        } else {
            (cond, true_value, false_value)
        };
        let prior = self.get_value_register(prior);
        self.build_predicable_move(result, moved).with_predicate(cond, prior)
    }

    /// `csel`, `csinc` or `csinv`, which derive 0, 1 and -1 from the zero register.
    fn build_csel(
        &mut self,
        result: Reg,
        cond: Cond,
        true_value: Value,
        false_value: Value,
    ) -> Inst {
        let is_one_or_minus_one =
            |value: Value| matches!(self.get_i32_constant(value), Some(1 | -1));
        let (cond, true_value, false_value) = if is_one_or_minus_one(true_value) {
            (cond.inverse(), false_value, true_value)
        } else {
            (cond, true_value, false_value)
        };
        let first = if self.get_i32_constant(true_value) == Some(0) {
            reg::PC.into()
        } else {
            self.get_value_register(true_value)
        };
        let (op, second) = match self.get_i32_constant(false_value) {
            Some(constant @ -1..=1) => {
                ([Op::Csinv, Op::Csel, Op::Csinc][(constant + 1) as usize], reg::PC.into())
            }
            _ => (Op::Csel, self.get_value_register(false_value)),
        };
        build::inst(op, [result], [first, second], Imm::Int(cond as i32))
    }

    fn build_float_select(
        &mut self,
        format: Format,
        result: Reg,
        cond: Cond,
        true_value: Reg,
        false_value: Reg,
    ) -> Inst {
        let direct = |cond: Cond| match cond {
            _ if !self.subtarget.has(Features::FP_ARMV8) => None,
            Cond::Eq => Some(Op::Vseleq),
            Cond::Ge => Some(Op::Vselge),
            Cond::Gt => Some(Op::Vselgt),
            Cond::Vs => Some(Op::Vselvs),
            _ => None,
        };
        match (direct(cond), direct(cond.inverse())) {
            (Some(op), _) => build::float_binary(op, format, result, true_value, false_value),
            (_, Some(op)) => build::float_binary(op, format, result, false_value, true_value),
            _ => build::float_unary(Op::Vmov, format, result, true_value)
                .with_predicate(cond, false_value),
        }
    }

    /// Whether `value` is a simple operation that can be folded into a select as a predicated
    /// instruction.
    fn is_predicable(&self, value: Value) -> bool {
        use ir::Op::*;
        let simple = matches!(self.ir.op(value), Add | Sub | And | Or | Xor | Shl | LShr | AShr);
        simple
            && self.subtarget.has_full_predication()
            && self.is_foldable(value)
            && self.is_in_current_block(value)
    }

    /// Whether a predicated instruction may load `value`. Only a move from a register has 16 bits
    /// whatever its registers, as `restrict-it` requires.
    fn is_predicable_constant(&self, value: i32) -> bool {
        self.get_constant_cycles(value) == 1
            && (self.subtarget.is_thumb1() || self.subtarget.has_full_predication())
    }

    /// A predicable instruction that sets `result` to 1. Its operands have been emitted.
    pub(super) fn build_predicable_one(&mut self, result: Reg) -> Inst {
        match self.is_predicable_constant(1) {
            true => build::load_const(result, Imm::Int(1)),
            false => build::mov(result, self.materialize_i32(1)),
        }
    }

    /// A predicable instruction that computes `value` into `result`.
    fn build_predicable_move(&mut self, result: Reg, value: Value) -> Inst {
        if let Some(value) =
            self.get_i32_constant(value).filter(|&value| self.is_predicable_constant(value))
        {
            return build::load_const(result, Imm::Int(value));
        }
        if !self.is_predicable(value) {
            return build::mov(result, self.get_value_register(value));
        }
        let computed = self.create_word_vreg();
        self.select_word_op(value, computed);
        match self.pending.pop_if(|inst| {
            isa::get_tied_operands(inst).is_empty()
                && isa::get_properties(inst).contains(InstProperties::PREDICABLE)
        }) {
            Some(mut inst) => {
                inst.defs[0] = result;
                inst.mc_inst
            }
            None => build::mov(result, computed),
        }
    }

    pub(super) fn select_min_max(
        &mut self,
        intrinsic: Intrinsic,
        result: Reg,
        left: Value,
        right: Value,
    ) {
        if self.try_emit_saturate(intrinsic, result, left, right) {
            return;
        }
        let keeps_left = match intrinsic {
            Intrinsic::SMin => IntCond::Slt,
            Intrinsic::SMax => IntCond::Sgt,
            Intrinsic::UMin => IntCond::Ult,
            _ => IntCond::Ugt,
        };
        if self.get_i32_constant(right) == Some(0) && keeps_left.is_signed() {
            let op = if intrinsic == Intrinsic::SMax { Op::Bic } else { Op::And };
            let left = self.get_value_register(left);
            let sign = self.get_sign_mask(left);
            return self.emit(build::alu(op, result, left, sign));
        }
        let test = self.build_compare(keeps_left, left, right);
        let inst = self.build_min_max_select(result, test.cond, left, right);
        self.emit_all(test.insts);
        self.push(inst.into());
    }

    /// Like `build_select`, for operands that the comparison also uses.
    fn build_min_max_select(&mut self, result: Reg, cond: Cond, left: Value, right: Value) -> Inst {
        if self.subtarget.has(Features::V8_1M_MAINLINE) {
            return self.build_csel(result, cond, left, right);
        }
        let moves_right = self.uses[left].total == 1
            || self.uses[right].total > 1
            || self.get_i32_constant(right).is_some();
        let (cond, moved, prior) =
            if moves_right { (cond.inverse(), right, left) } else { (cond, left, right) };
        let inst = match self
            .get_i32_constant(moved)
            .filter(|&value| self.is_predicable_constant(value))
        {
            Some(value) => build::load_const(result, Imm::Int(value)),
            None => build::mov(result, self.get_value_register(moved)),
        };
        inst.with_predicate(cond, self.get_value_register(prior))
    }

    /// All ones if `word` is negative, else zero.
    fn get_sign_mask(&mut self, word: Reg) -> Operand2 {
        match self.subtarget.is_thumb1() {
            true => self.emit_def(|sign| build::shift(ShiftKind::Asr, sign, word, 31)).into(),
            false => Operand2::Shifted(word, Shift::new(ShiftKind::Asr, 31)),
        }
    }

    /// Emits `ssat` or `usat` if `outer` and `inner` are a minimum and a maximum that clamp to a
    /// bit width. Returns whether it did.
    fn try_emit_saturate(
        &mut self,
        outer: Intrinsic,
        result: Reg,
        inner: Value,
        outer_limit: Value,
    ) -> bool {
        let (ir::Op::Intrinsic(first), &[source, inner_limit]) = self.ir.get_op_and_operands(inner)
        else {
            return false;
        };
        let (min, max) = match (
            first,
            outer,
            self.get_i32_constant(inner_limit).zip(self.get_i32_constant(outer_limit)),
        ) {
            (Intrinsic::SMax, Intrinsic::SMin, Some(limits))
            | (Intrinsic::SMax, Intrinsic::UMin, Some(limits @ (0, _))) => limits,
            (Intrinsic::SMin, Intrinsic::SMax, Some((max, min))) => (min, max),
            _ => return false,
        };
        let bits = max.trailing_ones() as i32;
        let (op, bits) = match min {
            _ if max < 0 || max.count_ones() != bits as u32 => return false,
            _ if self.subtarget.is_thumb1() || !self.subtarget.has(Features::V6) => return false,
            0 => (Op::Usat, bits),
            _ if min == !max => (Op::Ssat, bits + 1),
            _ => return false,
        };
        let (source, shift) = match self.match_constant_shift(source) {
            Some((source, kind @ (ShiftKind::Lsl | ShiftKind::Asr), amount)) => {
                (source, Shift::new(kind, amount as u8))
            }
            _ => (source, Shift::NONE),
        };
        let source = self.get_value_register(source);
        self.emit(build::saturate(op, result, bits, source, shift));
        true
    }

    pub(super) fn select_abs(&mut self, result: Reg, value: Value) {
        let source = self.get_value_register(value);
        if !self.subtarget.has_full_predication() {
            let sign = self.get_sign_mask(source);
            let flipped = self.emit_def(|flipped| build::alu(Op::Eor, flipped, source, sign));
            return self.emit(build::alu(Op::Sub, result, flipped, sign));
        }
        self.emit(build::compare(Op::Cmp, source, 0));
        self.emit(build::alu(Op::Rsb, result, source, 0).with_predicate(Cond::Mi, source));
    }

    /// Materialises the comparison `value` as 0 or 1.
    pub(super) fn select_boolean(&mut self, result: Reg, value: Value) {
        if !self.subtarget.has_full_predication()
            && let Some(condition) = self.classify_comparison(value)
        {
            return self.emit_boolean(result, &condition);
        }
        if let (ir::Op::ICmp(cond), &[left, right]) = self.ir.get_op_and_operands(value) {
            match (cond, self.get_i32_constant(right)) {
                (IntCond::Eq | IntCond::Ne, _) => {
                    return self.emit_equality(
                        result,
                        cond == IntCond::Eq,
                        left,
                        self.as_word(right),
                    );
                }
                (IntCond::Slt, Some(0)) => {
                    let left = self.get_value_register(left);
                    return self.emit(build::shift(ShiftKind::Lsr, result, left, 31));
                }
                (IntCond::Sgt, Some(-1)) => {
                    let left = self.get_value_register(left);
                    let inverted = self.emit_def(|inverted| build::mvn(inverted, left));
                    return self.emit(build::shift(ShiftKind::Lsr, result, inverted, 31));
                }
                (IntCond::Ugt | IntCond::Ule, None) => {
                    let test = self.build_compare(cond.swapped(), right, left);
                    return self.materialize_test(result, test);
                }
                _ => {}
            }
        }
        let test = self.build_comparison_test(value);
        self.materialize_test(result, test);
    }

    /// Emits `op` as a predicated operation with 1, if one of `operands` is the boolean result of a
    /// comparison. Returns whether it did.
    pub(super) fn try_fold_boolean_operand(
        &mut self,
        op: ir::Op,
        result: Reg,
        operands: &[Value],
    ) -> bool {
        let (op, commutes) = match op {
            ir::Op::Add => (Op::Add, true),
            ir::Op::Sub => (Op::Sub, false),
            ir::Op::Or if self.subtarget.has_full_predication() => (Op::Orr, true),
            _ => return false,
        };
        let is_foldable_compare = |value: Value| match self.ir.get_op_and_operands(value) {
            (ir::Op::ICmp(IntCond::Slt), &[_, right])
                if self.get_i32_constant(right) == Some(0) =>
            {
                false
            }
            (op, _) => {
                use ir::Op::{CompareMultiword, FCmp, ICmp, Overflows};
                matches!(op, ICmp(_) | FCmp(_) | CompareMultiword(_) | Overflows(_))
                    && self.is_foldable(value)
            }
        };
        let (other, comparison) = match *operands {
            [left, right] if is_foldable_compare(right) => (left, right),
            [left, right] if commutes && is_foldable_compare(left) => (right, left),
            _ => return false,
        };
        if !self.subtarget.has_full_predication() {
            return self.emit_sum_with_condition(op, result, other, comparison);
        }
        if self.get_i32_constant(other).is_some() {
            return false;
        }
        let (other, test) =
            (self.get_value_register(other), self.build_comparison_test(comparison));
        self.emit_all(test.insts);
        let inst = match (op, test.cond) {
            (Op::Add, Cond::Hs) => build::alu(Op::Adc, result, other, 0),
            (Op::Sub, Cond::Lo) => build::alu(Op::Sbc, result, other, 0),
            (_, cond) => build::alu(op, result, other, 1).with_predicate(cond, other),
        };
        self.push(inst.into());
        true
    }

    fn materialize_test(&mut self, result: Reg, test: FlagTest) {
        if self.subtarget.has(Features::V8_1M_MAINLINE) {
            self.emit_all(test.insts);
            let inverse_cond = Imm::Int(test.cond.inverse() as i32);
            return self.emit(build::inst(Op::Csinc, [result], [reg::PC.into(); 2], inverse_cond));
        }
        let zero = self.materialize_i32(0);
        let set = self.build_predicable_one(result);
        self.emit_all(test.insts);
        match test.cond {
            Cond::Hs => self.emit(build::alu(Op::Adc, result, zero, zero)),
            Cond::Lo if self.subtarget.is_thumb() => {
                let mask = self.emit_def(|mask| build::alu(Op::Sbc, mask, zero, zero));
                self.emit(build::alu(Op::Rsb, result, mask, 0));
            }
            cond => self.push(set.with_predicate(cond, zero).into()),
        }
    }

    /// Emits a word that is zero if and only if `left` equals `right`.
    pub(super) fn emit_difference(&mut self, left: Value, right: WordOperand) -> Reg {
        match right {
            WordOperand::Constant(0) => self.get_value_register(left),
            right => {
                let difference = self.create_word_vreg();
                let inst = self.build_add_sub(Op::Sub, difference, WordOperand::Value(left), right);
                self.emit(inst);
                difference
            }
        }
    }

    pub(super) fn emit_equality(
        &mut self,
        result: Reg,
        equal: bool,
        left: Value,
        right: WordOperand,
    ) {
        let difference = self.emit_difference(left, right);
        let set_flags = |inst: Inst| inst.with_flags(FlagMode::Set);
        let prefers_narrow = self.subtarget.is_thumb() && self.opt_level.prefers_size();
        if equal && self.subtarget.has_clz() && !prefers_narrow {
            let zeros = self.emit_def(|zeros| build::unary(Op::Clz, zeros, difference));
            self.emit(build::shift(ShiftKind::Lsr, result, zeros, 5));
        } else if equal {
            // x + -x + carry, where negating carries only for zero.
            let negated =
                self.emit_def(|negated| set_flags(build::alu(Op::Rsb, negated, difference, 0)));
            self.emit(build::alu(Op::Adc, result, negated, difference));
        } else if self.subtarget.is_thumb() {
            // x - (x - 1) - borrow, where decrementing borrows only for zero.
            let decremented =
                self.emit_def(|less| set_flags(build::alu(Op::Sub, less, difference, 1)));
            self.emit(build::alu(Op::Sbc, result, difference, decremented));
        } else {
            self.emit(build::compare(Op::Cmp, difference, 0));
            self.emit(build::load_const(result, Imm::Int(1)).with_predicate(Cond::Ne, difference));
        }
    }
}
