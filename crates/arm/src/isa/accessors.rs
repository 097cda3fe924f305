//! Instruction accessors that hide the operand layout.

use halfword_mc::{Imm, Reg, RegUnitSet};

use super::op::has_four_uses;
use super::{Address, Cond, FlagMode, Format, Inst, Offset, Op, Operand2, Width};

/// An extension trait for [`Inst`], which is defined in another crate.
pub trait InstAccessors: Sized {
    fn operation(&self) -> Op;
    fn with_cond(self, cond: Cond) -> Self;
    fn with_flags(self, flags: FlagMode) -> Self;
    fn with_format(self, format: Format) -> Self;
    fn with_width(self, width: Width) -> Self;
    /// Predicates the instruction on `cond`. The def takes the value of `prior` if `cond` is false.
    fn with_predicate(self, cond: Cond, prior: Reg) -> Self;
    /// The value of the def when the predicate is false, or [`Reg::NONE`].
    fn prior_value(&self) -> Reg;
    /// The last operand of a data-processing instruction, move or compare, unless it is symbolic.
    fn operand2(&self) -> Option<Operand2>;
    /// The result and the source of a plain copy between registers of one class.
    fn as_copy(&self) -> Option<(Reg, Reg)>;
    /// The address of a load or store of one or two registers.
    fn address(&self) -> Option<Address>;
    /// The same access at another address.
    fn with_address(self, address: Address) -> Self;
    /// The registers that a store writes to memory; the second is for a pair.
    fn stored_registers(&self) -> [Reg; 2];
    /// The register list, which is empty if the operation has none.
    fn register_list(&self) -> RegUnitSet;
    /// The registers written through a list. They are not among the `defs`.
    fn listed_defs(&self) -> RegUnitSet;
    /// The registers read through a list. They are not among the `uses`.
    fn listed_uses(&self) -> RegUnitSet;
    /// The opposite operation on the negated or inverted immediate: `sub #-1` for `add #1`.
    /// The result is the same; the carry and overflow flags may not be.
    fn with_opposite_immediate(self) -> Option<Self>;
}

impl InstAccessors for Inst {
    #[inline]
    fn operation(&self) -> Op {
        self.op.op
    }

    #[inline]
    fn with_cond(mut self, cond: Cond) -> Inst {
        self.op.cond = cond;
        self
    }

    #[inline]
    fn with_flags(mut self, flags: FlagMode) -> Inst {
        self.op.flags = flags;
        self
    }

    #[inline]
    fn with_format(mut self, format: Format) -> Inst {
        self.op.format = format;
        self
    }

    #[inline]
    fn with_width(mut self, width: Width) -> Inst {
        self.op.width = width;
        self
    }

    fn with_predicate(mut self, cond: Cond, prior: Reg) -> Inst {
        debug_assert!(!has_four_uses(self.op.op));
        self.uses[3] = prior;
        self.with_cond(cond)
    }

    #[inline]
    fn prior_value(&self) -> Reg {
        if has_four_uses(self.op.op) { Reg::NONE } else { self.uses[3] }
    }

    fn operand2(&self) -> Option<Operand2> {
        use Op::*;
        let use_index = match self.op.op {
            Mov | Mvn => 0,
            Add | Adc | Sub | Sbc | Rsb | Rsc | And | Orr | Eor | Bic | Orn => 1,
            Cmp | Cmn | Tst | Teq => 1,
            _ => return None,
        };
        let (reg, shift) = (self.uses[use_index], self.op.shift);
        Some(match (self.imm, shift.amount()) {
            (Imm::Int(value), _) => Operand2::Imm(value),
            (Imm::None, _) if shift.is_none() => Operand2::Reg(reg),
            (Imm::None, Some(_)) => Operand2::Shifted(reg, shift),
            (Imm::None, None) => {
                Operand2::ShiftedByReg(reg, shift.kind(), self.uses[use_index + 1])
            }
            _ => return None,
        })
    }

    #[inline]
    fn as_copy(&self) -> Option<(Reg, Reg)> {
        let is_copy = matches!(self.op.op, Op::Copy | Op::Mov | Op::Vmov)
            && self.op.cond == Cond::Al
            && self.op.flags != FlagMode::Set
            && self.op.shift.is_none()
            && self.uses[0].is_some();
        is_copy.then_some((self.defs[0], self.uses[0]))
    }

    fn address(&self) -> Option<Address> {
        use Op::*;
        let is_memory_access =
            matches!(self.op.op, Ldr | Ldrb | Ldrh | Ldrsb | Ldrsh | Ldrd | Vldr)
                || matches!(self.op.op, Str | Strb | Strh | Strd | Vstr | VectorTransfer);
        let [base, index, ..] = self.uses;
        let offset = match index {
            Reg::NONE => Offset::Imm(self.imm),
            _ => Offset::Index(index, self.op.shift),
        };
        let (indexing, updated_base) = (self.op.indexing, self.defs[2]);
        is_memory_access.then_some(Address { base, offset, indexing, updated_base })
    }

    fn with_address(mut self, address: Address) -> Inst {
        (self.uses[1], self.op.shift, self.imm) = match address.offset {
            Offset::Imm(offset) => (Reg::NONE, super::Shift::NONE, offset),
            Offset::Index(index, shift) => (index, shift, Imm::None),
        };
        self.uses[0] = address.base;
        self.defs[2] = address.updated_base;
        self.op.indexing = address.indexing;
        self
    }

    fn stored_registers(&self) -> [Reg; 2] {
        [self.uses[2], self.uses[3]]
    }

    #[inline]
    fn register_list(&self) -> RegUnitSet {
        match self.imm {
            Imm::Wide([low, high]) if self.op.op.has_list() => {
                RegUnitSet(u64::from(high) << 32 | u64::from(low))
            }
            _ => RegUnitSet::EMPTY,
        }
    }

    #[inline]
    fn listed_defs(&self) -> RegUnitSet {
        if self.op.op.writes_list() { self.register_list() } else { RegUnitSet::EMPTY }
    }

    #[inline]
    fn listed_uses(&self) -> RegUnitSet {
        self.register_list() - self.listed_defs()
    }

    fn with_opposite_immediate(mut self) -> Option<Inst> {
        use Op::*;
        let Imm::Int(value) = self.imm else { return None };
        let (op, opposite) = match self.op.op {
            Add => (Sub, value.wrapping_neg()),
            Sub => (Add, value.wrapping_neg()),
            Cmp => (Cmn, value.wrapping_neg()),
            Cmn => (Cmp, value.wrapping_neg()),
            Adc => (Sbc, !value),
            Sbc => (Adc, !value),
            And => (Bic, !value),
            Bic => (And, !value),
            Orr => (Orn, !value),
            Orn => (Orr, !value),
            Mov => (Mvn, !value),
            Mvn => (Mov, !value),
            _ => return None,
        };
        (self.op.op, self.imm) = (op, Imm::Int(opposite));
        Some(self)
    }
}
