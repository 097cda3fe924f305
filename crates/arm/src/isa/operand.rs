//! Operands made of several parts: the flexible second operand, and addresses.

use halfword_mc::{Imm, Reg};

use super::{Indexing, Shift, ShiftKind};

/// The last operand of a data-processing instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand2 {
    Imm(i32),
    Reg(Reg),
    Shifted(Reg, Shift),
    /// A value and the register that holds the shift amount. Thumb supports this only for `Mov`.
    ShiftedByReg(Reg, ShiftKind, Reg),
}

impl From<i32> for Operand2 {
    fn from(value: i32) -> Operand2 {
        Operand2::Imm(value)
    }
}

impl From<Reg> for Operand2 {
    fn from(reg: Reg) -> Operand2 {
        Operand2::Reg(reg)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offset {
    /// An integer, a frame index or, with no base, a label.
    Imm(Imm),
    Index(Reg, Shift),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Reg,
    pub offset: Offset,
    pub indexing: Indexing,
    /// Receives `base + offset` if the indexing writes back.
    pub updated_base: Reg,
}

impl Address {
    pub fn new(base: Reg, offset: Offset) -> Address {
        Address { base, offset, indexing: Indexing::Offset, updated_base: Reg::NONE }
    }

    pub fn offset(base: Reg, offset: i32) -> Address {
        Address::new(base, Offset::Imm(Imm::Int(offset)))
    }

    pub fn indexed(base: Reg, index: Reg, shift: Shift) -> Address {
        Address::new(base, Offset::Index(index, shift))
    }

    /// The PC-relative address of the label or symbol `target`.
    pub fn literal(target: Imm) -> Address {
        Address::new(Reg::NONE, Offset::Imm(target))
    }

    /// This address, which is also written to `updated_base`.
    pub fn pre_indexed(self, updated_base: Reg) -> Address {
        self.with_write_back(Indexing::Pre, updated_base)
    }

    /// The base alone, while `updated_base` receives this address.
    pub fn post_indexed(self, updated_base: Reg) -> Address {
        self.with_write_back(Indexing::Post, updated_base)
    }

    fn with_write_back(self, mode: Indexing, updated_base: Reg) -> Address {
        let indexing = if self.indexing.subtracts() { mode.to_subtracting() } else { mode };
        Address { indexing, updated_base, ..self }
    }
}
