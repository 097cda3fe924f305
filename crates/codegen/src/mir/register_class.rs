//! Register classes, and the registers that an instruction accepts for each operand.

use halfword_ir::Align;
use halfword_mc::PhysReg;

/// A register class. The numbering is target-specific.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegClass(pub u8);

/// The target's description of a register class.
#[derive(Clone, Copy, Debug)]
pub struct RegClassDesc {
    /// The class's registers, most preferred first. Reserved registers are skipped.
    pub allocation_order: &'static [PhysReg],
    pub spill_size: u32,
    pub spill_align: Align,
    /// A class of registers that few instructions can encode but that are cheaper to spill to than
    /// the stack. They are accessed with copies.
    pub spill_register_class: Option<RegClass>,
}

/// A set of physical registers. Unlike a set of units, it distinguishes overlapping registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub struct PhysRegSet([u128; 2]);

impl PhysRegSet {
    pub const EMPTY: PhysRegSet = PhysRegSet([0; 2]);
    pub const ALL: PhysRegSet = PhysRegSet([u128::MAX; 2]);

    /// Returns the set that has the register `first + n` for each set bit `n` of `mask`.
    pub fn from_mask(first: PhysReg, mask: u32) -> PhysRegSet {
        let (mask, shift) = (u128::from(mask), u32::from(first.0));
        PhysRegSet(match shift.checked_sub(128) {
            None => [mask << shift, mask.unbounded_shr(128 - shift)],
            Some(high_shift) => [0, mask << high_shift],
        })
    }

    pub fn union(self, other: PhysRegSet) -> PhysRegSet {
        PhysRegSet([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }

    pub fn contains(self, reg: PhysReg) -> bool {
        self.0[usize::from(reg.0 / 128)] >> (reg.0 % 128) & 1 != 0
    }

    pub fn is_subset_of(self, other: PhysRegSet) -> bool {
        self.union(other) == other
    }
}

impl FromIterator<PhysReg> for PhysRegSet {
    fn from_iter<I: IntoIterator<Item = PhysReg>>(regs: I) -> PhysRegSet {
        let singletons = regs.into_iter().map(|reg| PhysRegSet::from_mask(reg, 1));
        singletons.fold(PhysRegSet::EMPTY, PhysRegSet::union)
    }
}

/// The registers that each explicit operand of an instruction may be. The set of an operand that
/// the instruction does not have is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub struct OperandConstraints {
    pub defs: [PhysRegSet; 3],
    pub uses: [PhysRegSet; 4],
}

impl OperandConstraints {
    /// Allows `registers` for every operand.
    pub const fn uniform(registers: PhysRegSet) -> OperandConstraints {
        OperandConstraints { defs: [registers; 3], uses: [registers; 4] }
    }
}
