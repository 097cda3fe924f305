//! Physical and virtual registers, and the register units that model aliasing.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use cranelift_entity::entity_impl;

/// A physical register. Each target defines the numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhysReg(pub u8);

/// A virtual register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(u32);
entity_impl!(VReg, "%");

/// A register operand: physical, virtual or absent.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Reg(u32);

impl Reg {
    pub const NONE: Reg = Reg(0);
    const FIRST_PHYSICAL: u32 = 1;
    const FIRST_VIRTUAL: u32 = Self::FIRST_PHYSICAL + 256;

    #[inline]
    pub const fn physical(reg: PhysReg) -> Reg {
        Reg(Self::FIRST_PHYSICAL + reg.0 as u32)
    }

    #[inline]
    pub fn is_some(self) -> bool {
        self != Reg::NONE
    }

    #[inline]
    pub fn is_none(self) -> bool {
        self == Reg::NONE
    }

    #[inline]
    pub fn as_physical(self) -> Option<PhysReg> {
        u8::try_from(self.0.wrapping_sub(Self::FIRST_PHYSICAL)).ok().map(PhysReg)
    }

    #[inline]
    pub fn as_virtual(self) -> Option<VReg> {
        self.0.checked_sub(Self::FIRST_VIRTUAL).map(VReg)
    }
}

impl From<PhysReg> for Reg {
    #[inline]
    fn from(reg: PhysReg) -> Reg {
        Reg::physical(reg)
    }
}

impl From<VReg> for Reg {
    #[inline]
    fn from(reg: VReg) -> Reg {
        Reg(Reg::FIRST_VIRTUAL + reg.0)
    }
}

impl std::fmt::Debug for Reg {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.as_physical(), self.as_virtual()) {
            (Some(reg), _) => write!(out, "${}", reg.0),
            (_, Some(reg)) => write!(out, "{reg}"),
            _ => out.write_str("_"),
        }
    }
}

/// A set of register units. Two registers overlap exactly when they share a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub struct RegUnitSet(pub u64);

impl RegUnitSet {
    pub const EMPTY: RegUnitSet = RegUnitSet(0);

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub fn overlaps(self, other: RegUnitSet) -> bool {
        self.0 & other.0 != 0
    }

    #[inline]
    pub fn contains(self, other: RegUnitSet) -> bool {
        other.0 & !self.0 == 0
    }

    #[inline]
    pub fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// The indices of the units, in ascending order.
    #[inline]
    pub fn indices(self) -> impl Iterator<Item = usize> {
        iter_set_bits(self.0)
    }
}

/// Yields the indices of the set bits of `bits`, in ascending order.
#[inline]
pub fn iter_set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(index)
    })
}

macro_rules! set_operator {
    ($op:ident $method:ident, $assign:ident $assign_method:ident, |$a:ident, $b:ident| $bits:expr) => {
        impl $op for RegUnitSet {
            type Output = RegUnitSet;
            #[inline]
            fn $method(self, other: RegUnitSet) -> RegUnitSet {
                let ($a, $b) = (self.0, other.0);
                RegUnitSet($bits)
            }
        }
        impl $assign for RegUnitSet {
            #[inline]
            fn $assign_method(&mut self, other: RegUnitSet) {
                *self = self.$method(other);
            }
        }
    };
}
set_operator!(BitOr bitor, BitOrAssign bitor_assign, |a, b| a | b);
set_operator!(BitAnd bitand, BitAndAssign bitand_assign, |a, b| a & b);
set_operator!(Sub sub, SubAssign sub_assign, |a, b| a & !b);
