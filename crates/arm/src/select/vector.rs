//! Emits the instructions that [`rewrite::vector`](crate::rewrite::vector) has selected. This
//! module only assigns their register classes, addressing mode and predicate.

use halfword_codegen::mir::{ImplicitOperands, RegClass};
use halfword_ir::{self as ir, MachineOp, SideEffect, Type, Value};
use halfword_mc::{Imm, PhysReg, Reg};
use smallvec::SmallVec;

use super::{ArmSelector, InstructionSelector};
use crate::isa::operand_roles::{PRIOR_VALUE_INDEX, RegisterOperand};
use crate::isa::reg::{self, RegBank};
use crate::isa::{
    Address, Features, Inst, InstAccessors, Offset, Op, VectorForm, VptPredicate, build,
};
use crate::rewrite::vector::VectorOpDescriptor;
use crate::target_info::instr_info::{
    CORE, DOUBLE, DOUBLE_8, DOUBLE_16, EVEN, LOW, ODD, QUAD, QUAD_4, QUAD_8, SINGLE,
};

impl ArmSelector<'_> {
    /// Emits a zero vector, which also serves as the definition of an undefined one.
    pub(super) fn emit_zero_vector(&mut self, result: Reg) {
        let inst =
            VectorForm::from_syntax("vmov.i32 Qd, #Imm", self.subtarget.features).build_inst();
        self.emit(Inst { defs: [result, Reg::NONE, Reg::NONE], imm: Imm::Int(0), ..inst });
    }

    /// The subclass of `class` whose registers `role` can encode, in whole or in part.
    fn get_constrained_class(&self, class: RegClass, role: &RegisterOperand) -> RegClass {
        let doubles = match role.bank {
            RegBank::Core => {
                return match role.allowed {
                    0x5555 => EVEN,
                    0x0aaa => ODD,
                    0xff => LOW,
                    _ => class,
                };
            }
            RegBank::Single => 16,
            RegBank::Double => role.allowed.count_ones(),
            RegBank::Quad => 2 * role.allowed.count_ones(),
        };
        match (class, doubles) {
            (_, 16) if !self.subtarget.has(Features::D32) => class,
            (DOUBLE | DOUBLE_16, 8) => DOUBLE_8,
            (DOUBLE, 16) => DOUBLE_16,
            (QUAD | QUAD_8, 8) => QUAD_4,
            (QUAD, 16) => QUAD_8,
            _ => class,
        }
    }

    /// Constrains the class of `register` for `role`. If its other uses forbid that, returns a new
    /// register, which the caller must copy.
    fn constrain_register(&mut self, register: Reg, role: &RegisterOperand) -> Reg {
        let Some(vreg) = register.as_virtual() else { return register };
        let (old, new) = (
            self.machine_function.classes[vreg],
            self.get_constrained_class(self.machine_function.classes[vreg], role),
        );
        if role.bank == RegBank::Core && old != CORE && old != new {
            return self.create_vreg(new);
        }
        self.machine_function.classes[vreg] = new;
        register
    }

    fn constrain_use(&mut self, register: Reg, role: &RegisterOperand) -> Reg {
        let constrained = self.constrain_register(register, role);
        if constrained != register {
            self.emit(build::copy(constrained, register));
        }
        constrained
    }

    /// The fixed registers of a register list: the first ones, which are caller-saved.
    fn get_list_registers(&self, role: &RegisterOperand) -> impl Iterator<Item = PhysReg> + use<> {
        let start = if self.subtarget.has(Features::MVE) { reg::q(0) } else { reg::q(8) };
        let (first, stride) =
            (role.bank.iter_registers(reg::get_units(start)).next().unwrap_or(start), role.stride);
        (0..role.count).map(move |index| PhysReg(first.0 + index * stride))
    }

    pub(super) fn select_machine_op(&mut self, value: Value, op: MachineOp) {
        let mut results = self.take_used_results(value);
        let form = VectorOpDescriptor::decode(op).form;
        if form.get_operand_roles().defs.is_empty() && op.effect == SideEffect::None {
            self.emit_vector_instruction(value, op, &[], 0);
            let read = VectorForm::from_syntax("vmrs Rd, p0", self.subtarget.features).build_inst();
            return self.emit(Inst { defs: [results[0], Reg::NONE, Reg::NONE], ..read });
        }
        let banks = form
            .get_operand_roles()
            .defs
            .iter()
            .flat_map(|role| std::iter::repeat_n(role.bank, role.count.into()));
        for (index, bank) in banks.enumerate() {
            results.resize(results.len().max(index + 1), Reg::NONE);
            if results[index].is_none() {
                let ty = self.ir.ty(value);
                results[index] = if ty == Type::Tuple {
                    self.create_vreg([CORE, SINGLE, DOUBLE, QUAD][bank as usize])
                } else {
                    self.create_vreg_for_type(ty)
                };
            }
        }
        self.emit_vector_instruction(value, op, &results, 0);
    }

    /// Sets the predicate to `word`, if possible by recomputing the comparison that defined it.
    fn set_predicate(&mut self, word: Value, depth: u32) {
        const MAX_DEPTH: u32 = 3;
        if let ir::Op::Machine(op) = self.ir.op(word)
            && let form = VectorOpDescriptor::decode(op).form
            && form.get_operand_roles().defs.is_empty()
            && depth < MAX_DEPTH
            && (self.is_in_current_block(word) || form.syntax().starts_with("vctp"))
        {
            return self.emit_vector_instruction(word, op, &[], depth + 1);
        }
        let write = VectorForm::from_syntax("vmsr p0, Rn", self.subtarget.features).build_inst();
        let uses = [self.get_value_register(word), Reg::NONE, Reg::NONE, Reg::NONE];
        self.emit(Inst { uses, ..write });
    }

    /// Emits the vector instruction `op`. `depth` counts the comparisons being recomputed for one
    /// predicate.
    fn emit_vector_instruction(
        &mut self,
        value: Value,
        op: MachineOp,
        results: &[Reg],
        depth: u32,
    ) {
        let (descriptor, mut operands) = (VectorOpDescriptor::decode(op), self.ir.operands(value));
        let (roles, mut inst, mut implicit) = (
            descriptor.form.get_operand_roles(),
            descriptor.form.build_inst(),
            ImplicitOperands::default(),
        );
        inst.op.parts = descriptor.subreg_indices;
        inst.imm = if roles.has_immediate { Imm::Int(op.imm) } else { Imm::None };
        let predicate = op.is_masked.then(|| operands.split_off_last()).flatten();
        if let Some(&prior) = descriptor.has_prior.then(|| operands.split_off_last()).flatten() {
            inst.uses[PRIOR_VALUE_INDEX] = self.get_value_register(prior);
        }
        let mut sources = &roles.uses[..];
        if inst.operation() == Op::VectorTransfer
            && let (Some(&pointer), Some(base)) =
                (operands.split_off_first(), sources.split_off_last())
        {
            let address = self.select_vector_address(descriptor.form, pointer, base);
            inst = inst.with_address(address);
        }
        let mut moves = SmallVec::<[Inst; 4]>::new();
        for role in sources {
            let role_operands = operands.split_off(..usize::from(role.count)).unwrap_or_default();
            if let [only] = *role_operands {
                let register = self.get_value_register(only);
                inst.uses[usize::from(role.index)] = self.constrain_use(register, role);
                continue;
            }
            let is_loaded = roles.defs.iter().any(|result| result.count > 1);
            for (register, &member) in self.get_list_registers(role).zip(role_operands) {
                if !is_loaded || self.ir.op(member) != ir::Op::Undef {
                    moves.push(build::copy(register.into(), self.get_value_register(member)));
                    implicit.uses |= reg::get_units(register);
                }
            }
            inst.uses[usize::from(role.index)] = self
                .get_list_registers(role)
                .next()
                .filter(|_| !is_loaded)
                .map_or(Reg::NONE, Reg::from);
        }
        let (mut copies, mut results) = (SmallVec::<[Inst; 4]>::new(), results.iter().copied());
        for role in &roles.defs {
            let registers: SmallVec<[Reg; 4]> = match (role.count, results.clone().next()) {
                (1, Some(only)) => [self.constrain_register(only, role)][..].into(),
                _ => self.get_list_registers(role).map(Reg::from).collect(),
            };
            inst.defs[usize::from(role.index)] = registers[0];
            implicit.defs |=
                reg::collect_units(registers.iter().filter_map(|register| register.as_physical()));
            let pairs = registers
                .into_iter()
                .zip(&mut results)
                .filter(|(register, result)| register != result);
            copies.extend(pairs.map(|(register, result)| build::copy(result, register)));
        }
        if let Some(&word) = predicate {
            self.set_predicate(word, depth);
            inst.op.vpt_predicate = if descriptor.form.syntax().starts_with("vpsel") {
                VptPredicate::Outside
            } else {
                VptPredicate::Then
            };
        }
        self.emit_all(moves);
        self.emit_with_implicit(inst, implicit);
        self.emit_all(copies);
    }

    fn select_vector_address(
        &mut self,
        form: VectorForm,
        pointer: Value,
        role: &RegisterOperand,
    ) -> Address {
        let has_offsets = self.subtarget.has(Features::MVE);
        if let Some((slot, offset)) = self.match_frame_address(pointer) {
            // Frame index elimination knows the offset range of word-element transfers only.
            let moves_words = ["vldrw", "vstrw"].iter().any(|name| form.syntax().starts_with(name));
            if !has_offsets || moves_words && offset % 4 == 0 {
                return Address::new(
                    reg::SP.into(),
                    Offset::Imm(Imm::FrameIndex { frame_index: slot, offset }),
                );
            }
        }
        let displaced = self
            .match_add(pointer)
            .and_then(|(base, offset)| Some((base, self.get_i32_constant(offset)?)));
        let fits = |&(_, offset): &(Value, i32)| {
            has_offsets && form.accepts_immediate(offset) && !self.uses[pointer].is_edge_argument
        };
        let (base, offset) = displaced.filter(fits).unwrap_or((pointer, 0));
        let base = self.get_value_register(base);
        Address::offset(self.constrain_use(base, role), offset)
    }
}
