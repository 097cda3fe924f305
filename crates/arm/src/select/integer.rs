//! Arithmetic and logic on words, for Thumb-2 and A32.

use halfword_codegen::select::{BitFieldExtract, match_contiguous_mask};
use halfword_ir::{self as ir, Value};
use halfword_mc::Reg;

use super::{ArmSelector, InstructionSelector};
use crate::expand::materialize::split_immediate;
use crate::isa::{Features, Inst, InstAccessors, Op, Operand2, Shift, ShiftKind, build};

/// The machine shift for `op`, if both interpret the shift amount in the same way.
pub(super) fn get_shift_kind(op: ir::Op) -> Option<ShiftKind> {
    match op {
        ir::Op::Shl | ir::Op::LongShl => Some(ShiftKind::Lsl),
        ir::Op::LShr | ir::Op::LongLShr => Some(ShiftKind::Lsr),
        ir::Op::AShr => Some(ShiftKind::Asr),
        ir::Op::RotateRight => Some(ShiftKind::Ror),
        _ => None,
    }
}

impl ArmSelector<'_> {
    pub(super) fn select_integer_op(&mut self, op: ir::Op, result: Reg, left: Value, right: Value) {
        match op {
            ir::Op::Add => self.select_add(result, left, right),
            ir::Op::Sub => self.select_subtract(result, left, right),
            ir::Op::Mul => self.select_multiply(result, left, right),
            ir::Op::And => self.select_and(result, left, right),
            ir::Op::Or => self.select_or(result, left, right),
            _ if self.get_i32_constant(right) == Some(-1) => {
                let operand = self.select_operand2(left);
                self.emit(build::mvn(result, operand));
            }
            _ => self.emit_commutative(Op::Eor, result, left, right),
        }
    }

    /// The source and the shift, if `value` is a shift by a constant.
    pub(super) fn match_constant_shift(&self, value: Value) -> Option<(Value, ShiftKind, u32)> {
        let kind = get_shift_kind(self.ir.op(value))?;
        self.get_shift_operands(value).map(|(source, amount)| (source, kind, amount))
    }

    /// Whether `value` is a shift that is profitable to fold into its user.
    pub(super) fn folds_as_shift(&self, value: Value) -> bool {
        let possible = self.match_constant_shift(value).is_some()
            || self.subtarget.is_a32()
                && get_shift_kind(self.ir.op(value)).is_some()
                && self.is_foldable(value);
        // Folding a shift into every user costs no cycles, only wider encodings.
        let repeatable = || {
            self.is_in_current_block(value)
                && (!self.opt_level.prefers_size() || self.subtarget.is_a32())
        };
        possible
            && !self.subtarget.is_thumb1()
            && (self.is_foldable(value) || self.opt_level.optimizes() && repeatable())
    }

    /// `value` as a flexible second operand: a register, with its shift folded if that is
    /// profitable.
    pub(super) fn select_operand2(&mut self, value: Value) -> Operand2 {
        match (self.ir.get_op_and_operands(value), self.match_constant_shift(value)) {
            _ if !self.folds_as_shift(value) => self.get_value_register(value).into(),
            (_, Some((source, kind, amount))) => {
                Operand2::Shifted(self.get_value_register(source), Shift::new(kind, amount as u8))
            }
            ((op, operands), None) => {
                let kind = get_shift_kind(op).unwrap_or(ShiftKind::Lsl);
                Operand2::ShiftedByReg(
                    self.get_value_register(operands[0]),
                    kind,
                    self.get_value_register(operands[1]),
                )
            }
        }
    }

    /// `inst` or its equivalent with the negated or inverted immediate, whichever is encodable.
    pub(super) fn find_encodable_form(&self, inst: Inst) -> Option<Inst> {
        let fits = |inst: &Inst| match inst.operand2() {
            Some(Operand2::Imm(value)) => {
                self.subtarget.is_modified_immediate(value)
                    && (inst.operation() != Op::Orn || self.subtarget.is_thumb())
            }
            _ => false,
        };
        let opposite = inst.with_opposite_immediate().filter(fits);
        let small_opposite =
            opposite.filter(|inst| matches!(inst.operand2(), Some(Operand2::Imm(1..256))));
        small_opposite.or(Some(inst).filter(fits)).or(opposite)
    }

    fn emit_with_immediate(&mut self, op: Op, result: Reg, left: Reg, value: i32) {
        let inst = self.find_encodable_form(build::alu(op, result, left, value));
        let inst =
            inst.unwrap_or_else(|| build::alu(op, result, left, self.materialize_i32(value)));
        self.emit(inst);
    }

    fn emit_commutative(&mut self, op: Op, result: Reg, left: Value, right: Value) {
        let swap = self.folds_as_shift(left)
            && !self.folds_as_shift(right)
            && self.get_i32_constant(right).is_none();
        let (left, right) = if swap { (right, left) } else { (left, right) };
        let left = self.get_value_register(left);
        match self.get_i32_constant(right) {
            Some(value) => self.emit_with_immediate(op, result, left, value),
            None => {
                let right = self.select_operand2(right);
                self.emit(build::alu(op, result, left, right));
            }
        }
    }

    /// Emits `result = left + value`, for Thumb-2 and A32.
    pub(super) fn emit_wide_add_constant(&mut self, result: Reg, left: Reg, value: i32) {
        let (op, magnitude) =
            if value < 0 { (Op::Sub, value.wrapping_neg()) } else { (Op::Add, value) };
        if let Some(inst) = self.find_encodable_form(build::alu(Op::Add, result, left, value)) {
            self.emit(inst);
        } else if self.subtarget.is_thumb() && (0..4096).contains(&magnitude) {
            self.emit(build::alu(op, result, left, magnitude));
        } else if self.subtarget.has_movw() && (0..0x1_0000).contains(&magnitude) {
            let magnitude = self.materialize_i32(magnitude);
            self.emit(build::alu(op, result, left, magnitude));
        } else if let Some((high, low)) = split_immediate(self.subtarget, magnitude) {
            let partial = self.emit_def(|partial| build::alu(op, partial, left, high));
            self.emit(build::alu(op, result, partial, low));
        } else {
            self.emit_with_immediate(Op::Add, result, left, value);
        }
    }

    fn select_add(&mut self, result: Reg, left: Value, right: Value) {
        if let Some(value) = self.get_i32_constant(right) {
            let left = self.get_value_register(left);
            return self.emit_add_constant(result, left, value);
        }
        for (addend, other) in [(left, right), (right, left)] {
            if !self.is_foldable(other) {
                continue;
            }
            if self.try_emit_multiply_add(result, other, addend) {
                return;
            }
            if let Some((source, bits, signed)) =
                self.match_extension(other).filter(|_| self.subtarget.has_simd32())
            {
                let op = [[Op::Uxtab, Op::Uxtah], [Op::Sxtab, Op::Sxtah]][usize::from(signed)]
                    [usize::from(bits == 16)];
                let (source, rotation) = self.fold_rotation(source, bits);
                let addend = self.get_value_register(addend);
                return self.emit(build::extend_add(op, result, addend, source, rotation));
            }
        }
        self.emit_commutative(Op::Add, result, left, right);
    }

    fn select_subtract(&mut self, result: Reg, left: Value, right: Value) {
        if self.get_i32_constant(left).is_none_or(|value| value != 0)
            && self.try_emit_multiply_subtract(result, left, right)
        {
            return;
        }
        let reversed = match self.get_i32_constant(left) {
            Some(value) => self.subtarget.is_modified_immediate(value).then_some(value.into()),
            None if self.folds_as_shift(left) && !self.folds_as_shift(right) => {
                Some(self.select_operand2(left))
            }
            None => None,
        };
        let inst = match reversed {
            Some(left) => build::alu(Op::Rsb, result, self.get_value_register(right), left),
            None => build::alu(
                Op::Sub,
                result,
                self.get_value_register(left),
                self.select_operand2(right),
            ),
        };
        self.emit(inst);
    }

    /// A register and a rotation that leave the low `bits` of `value` in the low bits.
    fn fold_rotation(&mut self, value: Value, bits: u32) -> (Reg, u8) {
        match self.match_constant_shift(value) {
            Some((source, kind, amount @ (8 | 16 | 24)))
                if kind != ShiftKind::Lsl && amount + bits <= 32 =>
            {
                (self.get_value_register(source), amount as u8)
            }
            _ => (self.get_value_register(value), 0),
        }
    }

    /// Emits `op`, which inverts its last operand, if `left` or `right` is a foldable NOT. Returns
    /// whether it did.
    fn try_fold_not(&mut self, op: Op, result: Reg, left: Value, right: Value) -> bool {
        let mut orders = [(left, right), (right, left)].into_iter();
        let Some((plain, source)) =
            orders.find_map(|(plain, other)| Some((plain, self.match_not(other)?)))
        else {
            return false;
        };
        let inst =
            build::alu(op, result, self.get_value_register(plain), self.select_operand2(source));
        self.emit(inst);
        true
    }

    fn select_and(&mut self, result: Reg, left: Value, right: Value) {
        if self.try_fold_not(Op::Bic, result, left, right) {
            return;
        }
        let Some(mask) = self.get_i32_constant(right) else {
            return self.emit_commutative(Op::And, result, left, right);
        };
        // Bits that are known to be zero may be either set or clear in the mask.
        let widest = mask | self.get_known_bits(left).zeros as i32;
        let low_width = match_contiguous_mask(mask).filter(|run| run.0 == 0).map(|run| run.1);
        if let Some(width) = low_width
            && self.try_emit_bit_field_extract(Op::Ubfx, result, left, width)
        {
            return;
        }
        let left = self.get_value_register(left);
        let immediate = [mask, widest]
            .into_iter()
            .find_map(|mask| self.find_encodable_form(build::alu(Op::And, result, left, mask)));
        let bit_fields = self.subtarget.has_bit_fields();
        match (low_width, immediate, match_contiguous_mask(!mask)) {
            (Some(8), ..) if self.subtarget.has(Features::V6) => {
                self.emit(build::extend(Op::Uxtb, result, left, 0))
            }
            (Some(16), ..) if self.subtarget.has(Features::V6) => {
                self.emit(build::extend(Op::Uxth, result, left, 0))
            }
            (_, Some(inst), _) => self.emit(inst),
            (Some(width), ..) if bit_fields => {
                self.emit(build::extract(Op::Ubfx, result, left, 0, width))
            }
            (.., Some((lowest, width))) if bit_fields => {
                self.emit(build::bfc(result, left, lowest, width))
            }
            _ => self.emit_with_immediate(Op::And, result, left, mask),
        }
    }

    /// Emits `op`, `Ubfx` or `Sbfx`, for the low `width` bits of `value`, if that is a right shift.
    /// Returns whether it did.
    fn try_emit_bit_field_extract(
        &mut self,
        op: Op,
        result: Reg,
        value: Value,
        width: u32,
    ) -> bool {
        let is_profitable = || {
            self.subtarget.has_bit_fields()
                && (self.is_foldable(value) || self.is_in_current_block(value))
        };
        let Some(field) = self.match_bit_field_extract(value, width).filter(|_| is_profitable())
        else {
            return false;
        };
        let inst = self.build_extract(op, result, field);
        self.emit(inst);
        true
    }

    fn build_extract(&mut self, op: Op, result: Reg, field: BitFieldExtract) -> Inst {
        build::extract(op, result, self.get_value_register(field.source), field.lowest, field.width)
    }

    fn select_or(&mut self, result: Reg, left: Value, right: Value) {
        let done = self.try_emit_bit_field_insert(result, left, right)
            || self.try_emit_bit_field_insert(result, right, left)
            || self.subtarget.is_thumb() && self.try_fold_not(Op::Orn, result, left, right);
        if !done {
            self.emit_commutative(Op::Orr, result, left, right);
        }
    }

    /// Emits `bfi` if `masked | field` replaces a bit field. Returns whether it did.
    fn try_emit_bit_field_insert(&mut self, result: Reg, masked: Value, field: Value) -> bool {
        let insert =
            self.subtarget.has_bit_fields().then(|| self.match_bit_field_insert(masked, field));
        let Some(insert) = insert.flatten() else { return false };
        let (base, source) =
            (self.get_value_register(insert.base), self.get_value_register(insert.source));
        self.emit(build::bfi(result, base, source, insert.lowest, insert.width));
        true
    }

    /// A shift or rotation, in any instruction set.
    pub(super) fn select_shift(
        &mut self,
        kind: ShiftKind,
        result: Reg,
        source: Value,
        amount: Value,
    ) {
        let amount = match self.get_i32_constant(amount) {
            Some(amount @ 1..32) if kind != ShiftKind::Ror || !self.subtarget.is_thumb1() => {
                amount as u32
            }
            _ => {
                let inst = build::shift_by_register(
                    kind,
                    result,
                    self.get_value_register(source),
                    self.get_value_register(amount),
                );
                return self.emit(inst);
            }
        };
        // Thumb-1 has no immediate masks, so shift the masked bits out instead.
        if let (ShiftKind::Lsl, Some((inner, mask))) = (kind, self.match_and_constant(source))
            && let Some((0, width)) =
                match_contiguous_mask(mask).filter(|_| self.subtarget.is_thumb1())
            && width + amount < 32
            && self.match_constant_shift(inner).is_none()
        {
            let (inner, above) = (self.get_value_register(inner), 32 - width);
            return self.emit_shift_pair(
                result,
                inner,
                (kind, above),
                (ShiftKind::Lsr, above - amount),
            );
        }
        let inst = match (kind, self.match_shift_pair(source, amount)) {
            (ShiftKind::Lsr | ShiftKind::Asr, Some(field)) if self.subtarget.has_bit_fields() => {
                let op = if kind == ShiftKind::Lsr { Op::Ubfx } else { Op::Sbfx };
                self.build_extract(op, result, field)
            }
            _ => build::shift(kind, result, self.get_value_register(source), amount as u8),
        };
        self.emit(inst);
    }

    /// Sign extension of the low `bits`, in any instruction set.
    pub(super) fn select_sign_extend(&mut self, result: Reg, value: Value, bits: u32) {
        if self.try_emit_bit_field_extract(Op::Sbfx, result, value, bits) {
            return;
        }
        let source = self.get_value_register(value);
        match bits {
            8 if self.subtarget.has(Features::V6) => {
                self.emit(build::extend(Op::Sxtb, result, source, 0))
            }
            16 if self.subtarget.has(Features::V6) => {
                self.emit(build::extend(Op::Sxth, result, source, 0))
            }
            _ if self.subtarget.has_bit_fields() => {
                self.emit(build::extract(Op::Sbfx, result, source, 0, bits))
            }
            _ => self.emit_shift_pair(
                result,
                source,
                (ShiftKind::Lsl, 32 - bits),
                (ShiftKind::Asr, 32 - bits),
            ),
        }
    }

    /// Emits two consecutive shifts. The amount of `first` may be zero.
    pub(super) fn emit_shift_pair(
        &mut self,
        result: Reg,
        source: Reg,
        first: (ShiftKind, u32),
        second: (ShiftKind, u32),
    ) {
        let intermediate = match first {
            (_, 0) => source,
            (kind, amount) => {
                self.emit_def(|intermediate| build::shift(kind, intermediate, source, amount as u8))
            }
        };
        self.emit(build::shift(second.0, result, intermediate, second.1 as u8));
    }
}
