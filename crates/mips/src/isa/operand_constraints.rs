//! The registers that each operand of an instruction accepts, for the machine IR verifier. They
//! derive from the instruction table, independently of the classes that selection chooses.

use halfword_codegen::mir::{OperandConstraints, PhysRegSet};
use halfword_mc::Reg;
use halfword_mc::table::OperandPosition;

use super::reg::RegBank;
use super::{Format, Inst, Op, OperandKind, TIED_USE};

/// Returns the constraints on the operands of `inst`, or `None` if it lacks a required operand. The
/// registers of `inst` are physical, and only their banks matter.
pub fn get_operand_constraints(inst: &Inst) -> Option<OperandConstraints> {
    let get_bank = |register: Reg| register.as_physical().map(RegBank::of);
    let [general, single, double] =
        [RegBank::General, RegBank::Single, RegBank::Double].map(get_bank_registers);
    let mut constraints = OperandConstraints::default();
    match inst.op.op {
        Op::Copy => {
            constraints.defs[0] = get_bank_registers(get_bank(inst.uses[0])?);
            constraints.uses[0] = get_bank_registers(get_bank(inst.defs[0])?);
            return Some(constraints);
        }
        Op::AtomicUpdate | Op::AtomicExchange => return Some(OperandConstraints::uniform(general)),
        Op::Constant | Op::FConstant | Op::FrameAddress if inst.defs[0].is_none() => return None,
        // The link register becomes an explicit def when pseudo-instructions are expanded.
        Op::Jal | Op::Jalr => constraints.defs[0] = PhysRegSet::from_mask(super::reg::RA, 1),
        _ => {}
    }
    for field in &inst.op.op.get_compiled_encoding().row.operands {
        let (OperandPosition(position), registers) = match field.kind {
            // These access a single, or the low word of a double.
            OperandKind::Register(position, Some(RegBank::Single))
                if matches!(inst.op.op, Op::Mfc1 | Op::Mtc1) =>
            {
                (position, single.union(double))
            }
            OperandKind::Register(position, Some(bank)) => (position, get_bank_registers(bank)),
            OperandKind::Register(position, None) => {
                (position, if inst.op.format == Format::Double { double } else { single })
            }
            OperandKind::Base(position) | OperandKind::Index(position) => (position, general),
            _ => continue,
        };
        match position.checked_sub(OperandPosition::FIRST_USE.0) {
            Some(use_index) => constraints.uses[usize::from(use_index)] = registers,
            None => constraints.defs[usize::from(position)] = registers,
        }
    }
    constraints.uses[TIED_USE] = constraints.defs[0];
    Some(constraints)
}

/// Returns the registers of `bank` that compiled code may use: of the floating-point ones, the even.
fn get_bank_registers(bank: RegBank) -> PhysRegSet {
    let mask = if bank == RegBank::General { u32::MAX } else { 0x5555_5555 };
    PhysRegSet::from_mask(bank.register(0), mask)
}
