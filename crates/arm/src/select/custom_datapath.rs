//! The intrinsics of `arm_cde.h` for core, S and D registers. Those for Q registers are
//! [templates](crate::rewrite::vector).
//!
//! Each has a coprocessor, then its register operands, then an immediate.

use halfword_codegen::mir::ImplicitOperands;
use halfword_codegen::select::CallLowering;
use halfword_ir::{Type, Value};
use halfword_mc::{Imm, Reg};

use super::{ArmSelector, InstructionSelector};
use crate::abi::Location;
use crate::isa::reg::{self, RegBank};
use crate::isa::{Inst, VectorForm, build};
use crate::target_info::instr_info::{DOUBLE, SINGLE};

impl ArmSelector<'_> {
    /// Selects `llvm.arm.cde.{name}`. Returns `None` if the subtarget has no such instruction.
    pub(super) fn select_cde_intrinsic(&mut self, name: &str, value: Value) -> Option<()> {
        let (mnemonic, bank) = match name.split_once('.') {
            None if name.starts_with("cx") => (name, RegBank::Core),
            Some((mnemonic, "f32")) => (mnemonic, RegBank::Single),
            Some((mnemonic, "f64")) => (mnemonic, RegBank::Double),
            _ => return None,
        };
        let &[coprocessor, ref operands @ .., immediate] = self.ir.operands(value) else {
            return None;
        };
        let (coprocessor, immediate) = (
            format!("p{}", self.get_i32_constant(coprocessor)?),
            self.get_i32_constant(immediate)?,
        );
        let (form, _) = VectorForm::find_by_mnemonic(mnemonic, self.subtarget.features).find(
            |&(form, types)| {
                types == coprocessor
                    && form.get_operand_roles().defs[0].bank == bank
                    && self.subtarget.has(form.features())
                    && form.accepts_immediate(immediate)
            },
        )?;
        let inst = Inst { imm: Imm::Int(immediate), ..form.build_inst() };
        match form.get_operand_roles().defs.len() {
            1 => self.select_cde_single_result(inst, bank, value, operands),
            _ => self.select_cde_register_pair(inst, value, operands),
        }
    }

    /// Values of a floating-point type that the subtarget cannot compute with are in core registers.
    fn select_cde_single_result(
        &mut self,
        mut inst: Inst,
        bank: RegBank,
        value: Value,
        mut operands: &[Value],
    ) -> Option<()> {
        let is_soft_float =
            bank != RegBank::Core && matches!(self.ir.ty(value), Type::I32 | Type::Tuple);
        let class = if bank == RegBank::Double { DOUBLE } else { SINGLE };
        for port in &inst.op.form.get_operand_roles().uses {
            let mut source = self.get_value_register(*operands.split_off_first()?);
            if is_soft_float {
                let low = std::mem::replace(&mut source, self.create_vreg(class));
                let transfer = match bank {
                    RegBank::Double => build::double_from_core(
                        source,
                        [low, self.get_value_register(*operands.split_off_first()?)],
                    ),
                    _ => build::single_from_core(source, low),
                };
                self.emit(transfer);
            }
            inst.uses[usize::from(port.index)] = source;
        }
        inst.defs[0] =
            if is_soft_float { self.create_vreg(class) } else { self.get_value_register(value) };
        self.emit(inst);
        if is_soft_float {
            let transfer = match bank {
                RegBank::Double => {
                    build::core_from_double(self.take_result_registers(value), inst.defs[0])
                }
                _ => build::core_from_single(self.get_value_register(value), inst.defs[0]),
            };
            self.emit(transfer);
        }
        operands.is_empty().then_some(())
    }

    /// The result needs an even register and its successor, so it is fixed to `r2` and `r3`.
    fn select_cde_register_pair(
        &mut self,
        mut inst: Inst,
        value: Value,
        operands: &[Value],
    ) -> Option<()> {
        let (ports, pair) = (inst.op.form.get_operand_roles(), [reg::R2, reg::R3]);
        if operands.len() != ports.uses.len() {
            return None;
        }
        let (accumulator, sources) = operands.split_at(if ports.has_tied_def() { 2 } else { 0 });
        for (index, &source) in sources.iter().enumerate() {
            inst.uses[index] = self.get_value_register(source);
        }
        inst.defs[..2].copy_from_slice(&pair.map(Reg::from));
        if !accumulator.is_empty() {
            self.copy_to_registers(accumulator, &pair.map(Location::Reg));
            inst.uses[2..].copy_from_slice(&pair.map(Reg::from));
        }
        self.emit_with_implicit(inst, ImplicitOperands::default());
        let used_results = self.take_used_results(value);
        self.copy_from_registers(&used_results, &pair.map(Location::Reg));
        Some(())
    }
}
