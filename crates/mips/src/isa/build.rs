//! Constructors for instructions.

use halfword_mc::{Imm, Reg};
use smallvec::{SmallVec, smallvec};

use super::{Format, Inst, Op, Opcode, OpcodeDetail, TIED_USE, fits_signed, fits_unsigned};

/// Any instruction with at most one def.
pub fn inst(op: impl Into<Opcode>, result: impl Into<Reg>, use_regs: &[Reg], imm: Imm) -> Inst {
    let mut uses = [Reg::NONE; 4];
    uses[..use_regs.len()].copy_from_slice(use_regs);
    Inst { op: op.into(), defs: [result.into(), Reg::NONE, Reg::NONE], uses, imm }
}

pub fn nullary(op: Op) -> Inst {
    without_def(op, &[], Imm::None)
}

/// An instruction without a def, such as a store or a branch.
pub fn without_def(op: impl Into<Opcode>, use_regs: &[Reg], imm: Imm) -> Inst {
    inst(op, Reg::NONE, use_regs, imm)
}

pub fn unary(op: impl Into<Opcode>, result: impl Into<Reg>, source: impl Into<Reg>) -> Inst {
    inst(op, result, &[source.into()], Imm::None)
}

pub fn binary(
    op: impl Into<Opcode>,
    result: impl Into<Reg>,
    left: impl Into<Reg>,
    right: impl Into<Reg>,
) -> Inst {
    inst(op, result, &[left.into(), right.into()], Imm::None)
}

/// An operation on a register and a constant, or a load from their sum.
pub fn immediate(op: Op, result: impl Into<Reg>, source: impl Into<Reg>, value: i32) -> Inst {
    inst(op, result, &[source.into()], Imm::Int(value))
}

pub fn store(op: Op, value: impl Into<Reg>, base: impl Into<Reg>, offset: Imm) -> Inst {
    without_def(op, &[value.into(), base.into()], offset)
}

/// An instruction that names a special register or a hint.
pub fn with_number(op: Op, result: impl Into<Reg>, source: Reg, number: u8) -> Inst {
    unary(Opcode { number, ..op.into() }, result, source)
}

/// `ext` or `ins`.
pub fn bit_field(op: Op, result: Reg, source: Reg, position: u32, size: u32) -> Inst {
    inst(op, result, &[source], Imm::Wide([position, size]))
}

pub fn copy(to: impl Into<Reg>, from: impl Into<Reg>) -> Inst {
    unary(Op::Copy, to, from)
}

/// Adds `tied` as a use tied to the def of `inst`, which writes its destination partly or
/// conditionally.
pub fn tie_destination(tied: Reg, mut inst: Inst) -> Inst {
    inst.uses[TIED_USE] = tied;
    inst
}

/// The one or two native instructions that materialise `value` in `result`.
pub fn load_word(result: Reg, value: i32) -> SmallVec<[Inst; 2]> {
    let upper = inst(Op::Lui, result, &[], Imm::Int((value as u32 >> 16) as i32));
    match value & 0xffff {
        _ if fits_signed(value) => smallvec![immediate(Op::Addiu, result, Reg::NONE, value)],
        _ if fits_unsigned(value) => smallvec![immediate(Op::Ori, result, Reg::NONE, value)],
        0 => smallvec![upper],
        low => smallvec![upper, immediate(Op::Ori, result, result, low)],
    }
}

impl Op {
    pub fn with_format(self, format: Format) -> Opcode {
        Opcode { format, ..self.into() }
    }

    pub fn with_detail(self, detail: OpcodeDetail) -> Opcode {
        Opcode { detail, ..self.into() }
    }

    /// Returns the branch or conditional move with the opposite condition.
    pub fn invert_condition(self) -> Op {
        use Op::*;
        const PAIRS: [[Op; 2]; 7] = [
            [Beq, Bne],
            [Beqz, Bnez],
            [Blez, Bgtz],
            [Bltz, Bgez],
            [Bc1f, Bc1t],
            [Movz, Movn],
            [Movf, Movt],
        ];
        let pair = PAIRS.iter().find(|pair| pair.contains(&self));
        pair.map_or(self, |&[first, second]| if self == first { second } else { first })
    }

    /// Returns the floating-point counterpart of an integer conditional move.
    pub fn to_float_move(self) -> Op {
        match self {
            Op::Movz => Op::FMovz,
            Op::Movn => Op::FMovn,
            Op::Movf => Op::FMovf,
            Op::Movt => Op::FMovt,
            other => other,
        }
    }
}
