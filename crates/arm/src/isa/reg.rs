//! Physical registers: numbering, register units and names.
//!
//! The core registers are units 0 to 15 and the S registers 16 to 47. `d0` to `d15` are pairs of S
//! registers; `d16` to `d31` have one unit each, 48 to 63. A Q register is a pair of D registers.

use std::fmt;

use halfword_mc::{PhysReg, RegUnitSet};

/// A family of registers of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegBank {
    Core,
    Single,
    Double,
    Quad,
}

impl RegBank {
    const fn first(self) -> u8 {
        match self {
            RegBank::Core => 0,
            RegBank::Single => 16,
            RegBank::Double => 48,
            RegBank::Quad => 80,
        }
    }

    pub const fn count(self) -> u8 {
        match self {
            RegBank::Core | RegBank::Quad => 16,
            RegBank::Single | RegBank::Double => 32,
        }
    }

    pub const fn register(self, number: u8) -> PhysReg {
        debug_assert!(number < self.count());
        PhysReg(self.first() + number)
    }

    /// Iterates in ascending order over the registers of this bank whose units are all in `set`.
    pub fn iter_registers(self, set: RegUnitSet) -> impl Iterator<Item = PhysReg> {
        let registers = (0..self.count()).map(move |number| self.register(number));
        registers.filter(move |&reg| set.contains(get_units(reg)))
    }
}

pub const fn r(number: u8) -> PhysReg {
    RegBank::Core.register(number)
}

pub const fn s(number: u8) -> PhysReg {
    RegBank::Single.register(number)
}

pub const fn d(number: u8) -> PhysReg {
    RegBank::Double.register(number)
}

pub const fn q(number: u8) -> PhysReg {
    RegBank::Quad.register(number)
}

pub const R0: PhysReg = r(0);
pub const R1: PhysReg = r(1);
pub const R2: PhysReg = r(2);
pub const R3: PhysReg = r(3);
pub const R4: PhysReg = r(4);
pub const R5: PhysReg = r(5);
pub const R6: PhysReg = r(6);
pub const R7: PhysReg = r(7);
pub const R9: PhysReg = r(9);
pub const R10: PhysReg = r(10);
pub const R11: PhysReg = r(11);
pub const R12: PhysReg = r(12);
pub const SP: PhysReg = r(13);
pub const LR: PhysReg = r(14);
pub const PC: PhysReg = r(15);

/// `r0` to `r7`, which is all that most 16-bit encodings can name.
pub const LOW_UNITS: RegUnitSet = RegUnitSet(0xff);
pub const CORE_UNITS: RegUnitSet = RegUnitSet(0xffff);
pub const FLOAT_UNITS: RegUnitSet = RegUnitSet(!0xffff);

/// Returns the DWARF register number of `reg`, or `None` for a Q register.
pub fn get_dwarf_number(reg: PhysReg) -> Option<u16> {
    let first = match get_bank(reg) {
        RegBank::Core => 0,
        RegBank::Single => 64,
        RegBank::Double => 256,
        RegBank::Quad => return None,
    };
    Some(first + u16::from(get_number(reg)))
}

#[inline]
pub const fn get_bank(reg: PhysReg) -> RegBank {
    match reg.0 {
        0..16 => RegBank::Core,
        16..48 => RegBank::Single,
        48..80 => RegBank::Double,
        _ => RegBank::Quad,
    }
}

/// The number of a register within its bank: 3 for `r3`, `s3`, `d3` and `q3`.
#[inline]
pub const fn get_number(reg: PhysReg) -> u8 {
    reg.0 - get_bank(reg).first()
}

#[inline]
pub const fn is_low(reg: PhysReg) -> bool {
    reg.0 < 8
}

#[inline]
pub const fn get_units(reg: PhysReg) -> RegUnitSet {
    // Every pass after allocation asks this of every operand. A table with an entry for each `u8`
    // needs no branch.
    const UNITS: &[RegUnitSet; 256] = &{
        let (mut units, mut number) = ([RegUnitSet::EMPTY; 256], 0);
        while number <= q(15).0 {
            units[number as usize] = compute_units(PhysReg(number));
            number += 1;
        }
        units
    };
    UNITS[reg.0 as usize]
}

const fn compute_units(reg: PhysReg) -> RegUnitSet {
    RegUnitSet(match (get_bank(reg), get_number(reg)) {
        (RegBank::Core | RegBank::Single, _) => 1 << reg.0,
        (RegBank::Double, n @ 0..16) => 0b11 << (16 + 2 * n),
        (RegBank::Double, n) => 1 << (48 + n - 16),
        (RegBank::Quad, n @ 0..8) => 0b1111 << (16 + 4 * n),
        (RegBank::Quad, n) => 0b11 << (48 + 2 * (n - 8)),
    })
}

/// The units of all of `regs`.
pub fn collect_units(regs: impl IntoIterator<Item = PhysReg>) -> RegUnitSet {
    regs.into_iter().fold(RegUnitSet::EMPTY, |set, reg| set | get_units(reg))
}

pub fn format_name(reg: PhysReg) -> impl fmt::Display {
    fmt::from_fn(move |out| match (reg, get_bank(reg)) {
        (SP, _) => out.write_str("sp"),
        (LR, _) => out.write_str("lr"),
        (PC, _) => out.write_str("pc"),
        (_, RegBank::Core) => write!(out, "r{}", get_number(reg)),
        (_, RegBank::Single) => write!(out, "s{}", get_number(reg)),
        (_, RegBank::Double) => write!(out, "d{}", get_number(reg)),
        (_, RegBank::Quad) => write!(out, "q{}", get_number(reg)),
    })
}

/// Parses the register `name`, case-insensitively. AAPCS aliases are accepted.
pub fn from_name(name: &[u8]) -> Option<PhysReg> {
    const ALIASES: [(&[u8], PhysReg); 7] = [
        (b"sb", R9),
        (b"sl", R10),
        (b"fp", R11),
        (b"ip", R12),
        (b"sp", SP),
        (b"lr", LR),
        (b"pc", PC),
    ];
    let (letter, index) = match *name {
        [letter, ones @ b'0'..=b'9'] => (letter, ones - b'0'),
        [letter, tens @ b'1'..=b'3', ones @ b'0'..=b'9'] => {
            (letter, (tens - b'0') * 10 + (ones - b'0'))
        }
        _ => {
            return ALIASES
                .iter()
                .find(|alias| alias.0.eq_ignore_ascii_case(name))
                .map(|alias| alias.1);
        }
    };
    match (letter.to_ascii_lowercase(), index) {
        (b'r', 0..16) => Some(r(index)),
        (b's', 0..32) => Some(s(index)),
        (b'd', 0..32) => Some(d(index)),
        (b'q', 0..16) => Some(q(index)),
        (b'a', 1..=4) => Some(r(index - 1)),
        (b'v', 1..=8) => Some(r(index + 3)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn register_names_round_trip() {
        for reg in (0..=q(15).0).map(PhysReg) {
            assert_eq!(
                from_name(format_name(reg).to_string().to_uppercase().as_bytes()),
                Some(reg)
            );
        }
        assert_eq!(from_name(b"r16"), None);
    }

    #[test]
    fn super_register_units_equal_subregister_units() {
        for n in 0..16 {
            assert_eq!(get_units(d(n)), collect_units([s(2 * n), s(2 * n + 1)]));
            assert_eq!(get_units(q(n)), collect_units([d(2 * n), d(2 * n + 1)]));
        }
        assert_eq!(collect_units((0..32).map(d)), FLOAT_UNITS);
    }
}
