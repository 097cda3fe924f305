//! Multiword addition and subtraction, as carry chains.

use halfword_ir::Value;
use halfword_mc::Reg;
use smallvec::SmallVec;

use super::{ArmSelector, InstructionSelector};
use crate::isa::{FlagMode, Inst, InstAccessors, Op, Operand2, build};

/// The instructions of a carry chain, deferred until all of their operands are in registers.
pub(super) type FlagSequence = SmallVec<[Inst; 4]>;

impl ArmSelector<'_> {
    /// Selects the multiword addition `value`, or subtraction if `subtract`.
    pub(super) fn select_carry_chain(&mut self, value: Value, subtract: bool, operands: &[Value]) {
        let (left, right) = operands.split_at(operands.len() / 2);
        if let (false, &[a, b], &[c, d]) = (subtract || self.subtarget.is_thumb1(), left, right)
            && self.try_emit_multiply_add_long(value, [a, b], [c, d])
        {
            return;
        }
        let mut results = self.tuple_results.remove(&value).unwrap_or_default();
        while results.last().is_some_and(|result| result.is_none()) {
            results.pop();
        }
        let right: SmallVec<[WordOperand; 4]> =
            right.iter().map(|&word| self.as_word(word)).collect();
        let left: SmallVec<[WordOperand; 4]> =
            left.iter().map(|&word| self.as_word(word)).collect();
        let mut chain = self.build_carry_chain(subtract, &results, &left, &right);
        if let Some(last) = chain.last_mut() {
            last.op.flags = FlagMode::Keep;
        }
        chain.into_iter().for_each(|inst| self.emit(inst));
    }

    pub(super) fn as_word(&self, value: Value) -> WordOperand {
        self.get_i32_constant(value).map_or(WordOperand::Value(value), WordOperand::Constant)
    }

    /// One flag-setting instruction for each of `results`, which are [`Reg::NONE`] where unused.
    pub(super) fn build_carry_chain(
        &mut self,
        subtract: bool,
        results: &[Reg],
        left: &[WordOperand],
        right: &[WordOperand],
    ) -> FlagSequence {
        let words = results.iter().zip(left).zip(right).enumerate();
        words
            .map(|(index, ((&result, &left), &right))| {
                let op = [[Op::Add, Op::Adc], [Op::Sub, Op::Sbc]][usize::from(subtract)]
                    [usize::from(index > 0)];
                let result = if result.is_some() { result } else { self.create_word_vreg() };
                self.build_add_sub(op, result, left, right).with_flags(FlagMode::Set)
            })
            .collect()
    }

    /// One instruction that sets the carry and overflow flags exactly as `op` does.
    pub(super) fn build_add_sub(
        &mut self,
        op: Op,
        result: Reg,
        left: WordOperand,
        right: WordOperand,
    ) -> Inst {
        if let (Op::Sub, WordOperand::Constant(value)) = (op, left)
            && (value == 0 || self.subtarget.is_modified_immediate(value))
        {
            return build::alu(Op::Rsb, result, self.get_word_register(right), value);
        }
        let left = self.get_word_register(left);
        let right = match right {
            WordOperand::Value(value) => self.select_operand2(value),
            WordOperand::Constant(value) => {
                let inst = build::alu(op, result, left, value);
                let reads_carry = matches!(op, Op::Adc | Op::Sbc);
                let fits = |inst: &Inst| match inst.operand2() {
                    Some(Operand2::Imm(0..256)) if self.subtarget.is_thumb1() => !reads_carry,
                    Some(Operand2::Imm(value)) => self.subtarget.is_modified_immediate(value),
                    _ => false,
                };
                // Negating 0 or `i32::MIN` changes the flags; the inversion for `adc` and `sbc`
                // never does.
                let opposite = inst
                    .with_opposite_immediate()
                    .filter(|_| reads_carry || value != 0 && value != i32::MIN);
                let forms = if value < 0 { [opposite, Some(inst)] } else { [Some(inst), opposite] };
                match forms.into_iter().flatten().find(fits) {
                    Some(inst) => return inst,
                    None if reads_carry && (-256..0).contains(&value) => {
                        let opposite = if op == Op::Adc { Op::Sbc } else { Op::Adc };
                        return build::alu(opposite, result, left, self.materialize_i32(!value));
                    }
                    None => self.materialize_i32(value).into(),
                }
            }
        };
        build::alu(op, result, left, right)
    }

    pub(super) fn get_word_register(&mut self, word: WordOperand) -> Reg {
        match word {
            WordOperand::Value(value) => self.get_value_register(value),
            WordOperand::Constant(value) => self.materialize_i32(value),
        }
    }
}

/// An operand: an IR value, or a constant that need not exist in the IR.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WordOperand {
    Value(Value),
    Constant(i32),
}
