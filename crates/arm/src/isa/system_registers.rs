//! Reads and writes of system and coprocessor registers, by their ACLE names.

use halfword_codegen::Error;
use halfword_mc::{Imm, PhysReg, Reg};

use crate::isa::{Features, Inst, NamedOperandKind, Op, Subtarget, build};

/// Parses the fields of a `name` such as `cp15:0:c13:c0:3` or, for a 64-bit register, `cp15:1:c14`.
fn parse_coprocessor_fields(name: &str) -> Option<Vec<u8>> {
    let number = |field: &str| {
        field.trim_start_matches(['c', 'p', 'C', 'P']).parse().ok().filter(|&number| number < 16)
    };
    name.split(':').map(number).collect()
}

/// The opcode and immediate that access the register `name`. `ops` holds the opcodes for a status
/// register, a floating-point system register, and a 32-bit and a 64-bit coprocessor register.
/// `name_tables` holds the status register names of the M profile and of the other profiles.
fn resolve_register(
    subtarget: Subtarget,
    name: &str,
    ops: [Op; 4],
    name_tables: [NamedOperandKind; 2],
) -> Result<(Op, Imm), Error> {
    let status = match subtarget.has(Features::M_PROFILE) {
        true => name_tables[0].parse_name(name),
        false => {
            name_tables[1].parse_name(name).or_else(|| NamedOperandKind::Banked.parse_name(name))
        }
    };
    match (status, NamedOperandKind::FloatSystem.parse_name(name), parse_coprocessor_fields(name)) {
        (Some(number), ..) => Ok((ops[0], Imm::Int(number))),
        (_, Some(number), _) => Ok((ops[1], Imm::Int(number))),
        (.., Some(numbers)) if numbers.len() == 5 => {
            Ok((ops[2], build::pack_coprocessor_operands(&numbers, 0)))
        }
        (.., Some(numbers)) if numbers.len() == 3 => {
            Ok((ops[3], build::pack_coprocessor_operands(&numbers, 0)))
        }
        _ => Err(Error::Invalid(format!("this CPU has no register `{name}`"))),
    }
}

pub fn read_register(
    subtarget: Subtarget,
    name: &str,
    [low, high]: [Reg; 2],
) -> Result<Inst, Error> {
    let (op, imm) = resolve_register(
        subtarget,
        name,
        [Op::Mrs, Op::Vmrs, Op::Mrc, Op::Mrrc],
        [NamedOperandKind::MProfileRead, NamedOperandKind::StatusRead],
    )?;
    Ok(build::inst(op, [low, if op == Op::Mrrc { high } else { Reg::NONE }], [], imm))
}

pub fn write_register(subtarget: Subtarget, name: &str, words: [Reg; 2]) -> Result<Inst, Error> {
    let (op, imm) = resolve_register(
        subtarget,
        name,
        [Op::Msr, Op::Vmsr, Op::Mcr, Op::Mcrr],
        [NamedOperandKind::MProfileWrite, NamedOperandKind::StatusWrite],
    )?;
    Ok(build::inst(op, [], words, imm))
}

/// Reads a register that every M-profile CPU has.
pub fn read_m_profile(name: &str, result: PhysReg) -> Inst {
    let number =
        NamedOperandKind::MProfileRead.parse_name(name).expect("the M profile has this register");
    build::read_system_register(Op::Mrs, result.into(), number)
}

pub fn write_m_profile(name: &str, value: PhysReg) -> Inst {
    let number =
        NamedOperandKind::MProfileWrite.parse_name(name).expect("the M profile has this register");
    build::write_system_register(Op::Msr, number, value.into())
}
