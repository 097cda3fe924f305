//! The registers that each operand of an instruction accepts, for the machine IR verifier.
//!
//! They derive from the instruction table, independently of the classes that selection chooses. An
//! operand accepts a register if some encoding with the same operands and format does.

use halfword_codegen::mir::{OperandConstraints, PhysRegSet};
use halfword_mc::table::OperandPosition;
use halfword_mc::{Imm, Reg};

use super::encoding::{ItState, OperandField, OperandSignature};
use super::operand_roles::{RegisterOperand, is_vector};
use super::reg::{self, RegBank};
use super::{Inst, InstAccessors, Op, Subtarget, table};

/// Returns the constraints on the operands of `inst` on `subtarget`, or `None` if no encoding has
/// its operands. The registers of `inst` are physical, and only their banks matter.
pub fn get_operand_constraints(inst: &Inst, subtarget: Subtarget) -> Option<OperandConstraints> {
    let op = inst.operation();
    let mut constraints = if is_vector(op) {
        get_vector_constraints(inst)
    } else if op.is_pseudo() || op == Op::Sbc && inst.uses == [Reg::NONE; 4] {
        get_pseudo_constraints(inst, subtarget)?
    } else {
        get_scalar_constraints(inst, subtarget)?
    };
    if let Imm::FrameIndex { .. } = inst.imm {
        // Frame index elimination replaces the base register if no encoding accepts `sp`.
        constraints.uses[0] = constraints.uses[0].union(PhysRegSet::from_mask(reg::SP, 1));
    }
    if inst.op.indexing.writes_back() {
        constraints.defs[2] = constraints.uses[0];
    }
    // The allocator copies a tied use to the register of its def, so only its bank is constrained.
    for tie in super::get_tied_operands(inst) {
        constraints.uses[usize::from(tie.use_index)] =
            get_same_bank(inst.defs[usize::from(tie.def_index)])?;
    }
    Some(constraints)
}

/// Returns the registers of `bank` whose numbers are the set bits of `mask`.
fn select_registers(bank: RegBank, mask: u32) -> PhysRegSet {
    PhysRegSet::from_mask(bank.register(0), mask & u32::MAX >> (32 - bank.count()))
}

/// Returns all registers in the bank of `register`, or `None` if it is absent.
fn get_same_bank(register: Reg) -> Option<PhysRegSet> {
    Some(select_registers(reg::get_bank(register.as_physical()?), u32::MAX))
}

fn get_pseudo_constraints(inst: &Inst, subtarget: Subtarget) -> Option<OperandConstraints> {
    let core = select_registers(RegBank::Core, u32::MAX);
    let encodable =
        if subtarget.is_thumb1() { select_registers(RegBank::Core, 0xff) } else { core };
    let mut constraints = OperandConstraints::default();
    match inst.operation() {
        Op::Copy => {
            constraints.defs[0] = get_same_bank(inst.uses[0])?;
            constraints.uses[0] = get_same_bank(inst.defs[0])?;
        }
        Op::LoadLiteral if get_same_bank(inst.defs[0])? != core => {
            constraints.defs[0] = select_registers(RegBank::Single, u32::MAX)
                .union(select_registers(RegBank::Double, u32::MAX));
        }
        Op::LoadConst | Op::LoadLiteral | Op::LoadPcRelative | Op::FrameAddress | Op::Sbc => {
            constraints.defs[0] = inst.defs[0].is_some().then_some(encodable)?;
        }
        Op::JumpTable => constraints = OperandConstraints::uniform(encodable),
        Op::ExclusiveLoop => constraints = OperandConstraints::uniform(core),
        Op::TailCall | Op::NonSecureCall => constraints.uses[0] = core,
        _ => {}
    }
    Some(constraints)
}

fn get_scalar_constraints(inst: &Inst, subtarget: Subtarget) -> Option<OperandConstraints> {
    let format = inst.op.format;
    let shape = OperandSignature::from_inst(inst, ItState::Outside).get_operand_shape();
    let encodings = table::get_encodings(inst.operation(), subtarget.set).iter();
    let encodings =
        encodings.filter(|encoding| encoding.row.size > 0 && encoding.signature.accepts(shape));
    let mut constraints = None;
    // Emission expands some instructions that the CPU lacks, such as `blx` on Armv4T.
    let any_available =
        encodings.clone().any(|encoding| encoding.is_available(subtarget.features, format));
    for encoding in encodings {
        if any_available && !encoding.is_available(subtarget.features, format) {
            continue;
        }
        let OperandConstraints { defs, uses } = constraints.get_or_insert_default();
        for operand in &encoding.row.operands {
            let OperandField::Register(field) = operand else { continue };
            for OperandPosition(position) in [field.position, field.tied] {
                let set = match position.checked_sub(OperandPosition::FIRST_USE.0) {
                    Some(use_index) => &mut uses[usize::from(use_index)],
                    None => &mut defs[usize::from(position)],
                };
                *set = set.union(select_registers(field.get_bank(format), field.allowed));
            }
        }
    }
    constraints
}

fn get_vector_constraints(inst: &Inst) -> OperandConstraints {
    let (roles, mut constraints) =
        (inst.op.form.get_operand_roles(), OperandConstraints::default());
    for role in &roles.defs {
        let index = usize::from(role.index);
        constraints.defs[index] = get_role_registers(role, inst.defs[index]);
    }
    for role in &roles.uses {
        let index = usize::from(role.index);
        constraints.uses[index] = get_role_registers(role, inst.uses[index]);
    }
    constraints
}

/// Returns the registers that `role` can encode. If `operand` is in a bank of super-registers,
/// returns instead those of that bank whose subregisters `role` can all encode.
fn get_role_registers(role: &RegisterOperand, operand: Reg) -> PhysRegSet {
    let encodable = select_registers(role.bank, role.allowed);
    match operand.as_physical().map(reg::get_bank) {
        Some(bank) if role.bank != RegBank::Core && bank as u8 > role.bank as u8 => {
            let subregisters = role.bank.iter_registers(reg::FLOAT_UNITS);
            let units = reg::collect_units(subregisters.filter(|&part| encodable.contains(part)));
            bank.iter_registers(units).collect()
        }
        _ => encodable,
    }
}
