//! The registers: their numbers, their names and their units.
//!
//! The compiler uses only the even floating-point registers, and moves the halves of a double by
//! `mthc1` and `mfhc1`. Such code runs whether those registers have 32 bits or 64. An odd register
//! shares the unit of the one before it.

use std::fmt;

use halfword_mc::{PhysReg, RegUnitSet};

pub const ZERO: PhysReg = PhysReg(0);
/// Reserved as the scratch register of sequences that are generated after register allocation.
pub const AT: PhysReg = PhysReg(1);
pub const V0: PhysReg = PhysReg(2);
pub const V1: PhysReg = PhysReg(3);
pub const A0: PhysReg = PhysReg(4);
pub const A1: PhysReg = PhysReg(5);
pub const A2: PhysReg = PhysReg(6);
pub const A3: PhysReg = PhysReg(7);
pub const S7: PhysReg = PhysReg(23);
/// Holds a function's own address on entry, unless it is called directly.
pub const T9: PhysReg = PhysReg(25);
pub const K0: PhysReg = PhysReg(26);
pub const K1: PhysReg = PhysReg(27);
pub const GP: PhysReg = PhysReg(28);
pub const SP: PhysReg = PhysReg(29);
pub const FP: PhysReg = PhysReg(30);
pub const RA: PhysReg = PhysReg(31);

pub const GENERAL_UNITS: RegUnitSet = RegUnitSet(0xffff_ffff);

const NAMES: [&str; 32] = [
    "zero", "at", "v0", "v1", "a0", "a1", "a2", "a3", "t0", "t1", "t2", "t3", "t4", "t5", "t6",
    "t7", "s0", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "t8", "t9", "k0", "k1", "gp", "sp", "fp",
    "ra",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegBank {
    General,
    Single,
    Double,
}

impl RegBank {
    pub const fn register(self, number: u8) -> PhysReg {
        PhysReg(32 * self as u8 + number)
    }

    pub fn of(reg: PhysReg) -> RegBank {
        match reg.0 / 32 {
            0 => RegBank::General,
            1 => RegBank::Single,
            _ => RegBank::Double,
        }
    }
}

pub fn get_encoding(reg: PhysReg) -> u8 {
    reg.0 % 32
}

#[inline]
pub fn get_units(reg: PhysReg) -> RegUnitSet {
    RegUnitSet(1 << if reg.0 < 32 { reg.0 } else { 32 + get_encoding(reg) / 2 })
}

pub fn collect_units(regs: impl IntoIterator<Item = PhysReg>) -> RegUnitSet {
    regs.into_iter().fold(RegUnitSet::EMPTY, |units, reg| units | get_units(reg))
}

/// Yields the widest register of each unit in `units`.
pub fn iter_registers(units: RegUnitSet) -> impl Iterator<Item = PhysReg> {
    units.indices().map(|unit| match unit as u8 {
        general @ ..32 => PhysReg(general),
        float => RegBank::Double.register(2 * (float - 32)),
    })
}

pub fn get_dwarf_number(reg: PhysReg) -> u16 {
    u16::from(get_encoding(reg)) + if RegBank::of(reg) == RegBank::General { 0 } else { 32 }
}

/// Parses a register name with its `$`. A floating-point register is returned as a single.
pub fn from_name(name: &[u8]) -> Option<PhysReg> {
    let name = str::from_utf8(name).ok()?.strip_prefix('$')?;
    let parse_number =
        |digits: &str| digits.parse().ok().filter(|&parse_number: &u8| parse_number < 32);
    match NAMES.iter().position(|&known| known == name) {
        Some(index) => Some(PhysReg(index as u8)),
        None if name == "s8" => Some(FP),
        None => match name.strip_prefix('f') {
            Some(digits) => parse_number(digits).map(|number| RegBank::Single.register(number)),
            None => parse_number(name).map(PhysReg),
        },
    }
}

pub fn format_name(reg: PhysReg) -> impl fmt::Display {
    fmt::from_fn(move |out| match RegBank::of(reg) {
        RegBank::General => write!(out, "${}", NAMES[usize::from(reg.0)]),
        RegBank::Single | RegBank::Double => write!(out, "$f{}", get_encoding(reg)),
    })
}
