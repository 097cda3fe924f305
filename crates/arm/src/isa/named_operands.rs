//! Operands that are written as names: special registers, barrier options and interrupt masks.

use super::{Cond, Features};

/// A class of named operands. Each name maps to the instruction's immediate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NamedOperandKind {
    Barrier,
    /// The `aif` of `cpsid`.
    Interrupts,
    Endianness,
    /// A condition other than "always".
    Condition,
    /// A special register of the M profile, for `mrs`.
    MProfileRead,
    /// The same for `msr`, with the mask of the fields to write in bits 10 and 11.
    MProfileWrite,
    /// The status register of the A and R profiles, for `mrs`.
    StatusRead,
    /// The same with the fields to write, for `msr`.
    StatusWrite,
    /// A banked register of another processor mode.
    Banked,
    /// A register for `vmrs` and `vmsr`.
    FloatSystem,
}

type NameTable = &'static [(&'static str, u32)];

#[rustfmt::skip]
const BARRIERS: NameTable = &[
    ("sy", 15), ("st", 14), ("ld", 13), ("ish", 11), ("ishst", 10), ("ishld", 9), ("nsh", 7),
    ("nshst", 6), ("nshld", 5), ("osh", 3), ("oshst", 2), ("oshld", 1),
    ("sh", 11), ("shst", 10), ("un", 7), ("unst", 6),
];

#[rustfmt::skip]
const M_PROFILE: NameTable = &[
    ("apsr", 0), ("iapsr", 1), ("eapsr", 2), ("xpsr", 3), ("ipsr", 5), ("epsr", 6), ("iepsr", 7),
    ("msp", 8), ("psp", 9), ("msplim", 10), ("psplim", 11), ("primask", 16), ("basepri", 17),
    ("basepri_max", 18), ("faultmask", 19), ("control", 20),
    ("msp_ns", 0x88), ("psp_ns", 0x89), ("msplim_ns", 0x8a), ("psplim_ns", 0x8b), ("primask_ns", 0x90),
    ("basepri_ns", 0x91), ("faultmask_ns", 0x93), ("control_ns", 0x94), ("sp_ns", 0x98),
    ("psr", 3),
    ("pac_key_p_0", 0x20), ("pac_key_p_1", 0x21), ("pac_key_p_2", 0x22), ("pac_key_p_3", 0x23),
    ("pac_key_u_0", 0x24), ("pac_key_u_1", 0x25), ("pac_key_u_2", 0x26), ("pac_key_u_3", 0x27),
    ("pac_key_p_0_ns", 0xa0), ("pac_key_p_1_ns", 0xa1), ("pac_key_p_2_ns", 0xa2), ("pac_key_p_3_ns", 0xa3),
    ("pac_key_u_0_ns", 0xa4), ("pac_key_u_1_ns", 0xa5), ("pac_key_u_2_ns", 0xa6), ("pac_key_u_3_ns", 0xa7),
];

/// The masks of the M profile's `msr`. Only the registers that include the APSR have a choice.
const M_PROFILE_MASKS: NameTable = &[("_nzcvq", 0x800), ("_g", 0x400), ("_nzcvqg", 0xc00)];
const DEFAULT_MASK: u32 = 0x800;
const LAST_WITH_APSR: u32 = 3;

/// Bits 5 to 0 are R:M1:M, in the order of the encodings. Bit 8 tells these from status registers.
#[rustfmt::skip]
const BANKED: NameTable = &[
    ("r8_usr", 0x100), ("r9_usr", 0x102), ("r10_usr", 0x104), ("r11_usr", 0x106), ("r12_usr", 0x108),
    ("sp_usr", 0x10a), ("lr_usr", 0x10c), ("r8_fiq", 0x110), ("r9_fiq", 0x112), ("r10_fiq", 0x114),
    ("r11_fiq", 0x116), ("r12_fiq", 0x118), ("sp_fiq", 0x11a), ("lr_fiq", 0x11c), ("lr_irq", 0x101),
    ("sp_irq", 0x103), ("lr_svc", 0x105), ("sp_svc", 0x107), ("lr_abt", 0x109), ("sp_abt", 0x10b),
    ("lr_und", 0x10d), ("sp_und", 0x10f), ("lr_mon", 0x119), ("sp_mon", 0x11b), ("elr_hyp", 0x11d),
    ("sp_hyp", 0x11f), ("spsr_fiq", 0x13c), ("spsr_irq", 0x121), ("spsr_svc", 0x125),
    ("spsr_abt", 0x129), ("spsr_und", 0x12d), ("spsr_mon", 0x139), ("spsr_hyp", 0x13d),
];

#[rustfmt::skip]
const FLOAT_SYSTEM: NameTable = &[
    ("fpsid", 0), ("fpscr", 1), ("mvfr2", 5), ("mvfr1", 6), ("mvfr0", 7), ("fpexc", 8), ("fpinst", 9),
    ("fpinst2", 10), ("fpcxtns", 14), ("fpcxts", 15), ("fpcxt_ns", 14), ("fpcxt_s", 15),
];

const STATUS_FIELDS: &str = "fsxc";
const INTERRUPTS: &str = "aif";
const SPSR: u32 = 16;

fn find_value(table: NameTable, name: &str) -> Option<u32> {
    table.iter().find(|entry| entry.0 == name).map(|entry| entry.1)
}

fn find_name(table: NameTable, value: u32) -> Option<&'static str> {
    table.iter().find(|entry| entry.1 == value).map(|entry| entry.0)
}

/// Converts distinct `letters` from `alphabet` to a bit mask. The last letter of `alphabet` is bit
/// 0.
fn parse_flag_letters(alphabet: &str, letters: &str) -> Option<u32> {
    let bits = letters.chars().try_fold(0, |bits, letter| {
        let bit = 1 << alphabet.chars().rev().position(|candidate| candidate == letter)?;
        (bits & bit == 0).then_some(bits | bit)
    });
    bits.filter(|&bits| bits != 0)
}

fn format_flag_letters(alphabet: &str, bits: u32) -> Option<String> {
    let is_set = |&(index, _): &(usize, char)| bits >> (alphabet.len() - 1 - index) & 1 != 0;
    let letters = alphabet.char_indices().filter(is_set).map(|(_, letter)| letter);
    (1..1 << alphabet.len()).contains(&bits).then(|| letters.collect())
}

impl NamedOperandKind {
    fn get_table(self) -> NameTable {
        match self {
            NamedOperandKind::Barrier => BARRIERS,
            NamedOperandKind::Endianness => &[("le", 0), ("be", 1)],
            NamedOperandKind::MProfileRead | NamedOperandKind::MProfileWrite => M_PROFILE,
            NamedOperandKind::StatusRead => {
                &[("apsr", 0), ("cpsr", 0), ("spsr", 1), ("cpsr_all", 0), ("spsr_all", 1)]
            }
            NamedOperandKind::StatusWrite => &[
                ("apsr_nzcvq", 8),
                ("apsr_g", 4),
                ("apsr_nzcvqg", 12),
                ("apsr", 8),
                ("cpsr", 9),
                ("cpsr_all", 9),
                ("spsr", SPSR | 9),
                ("spsr_all", SPSR | 9),
                ("cpsr_flg", 8),
                ("spsr_flg", SPSR | 8),
                ("cpsr_ctl", 1),
                ("spsr_ctl", SPSR | 1),
            ],
            NamedOperandKind::Banked => BANKED,
            NamedOperandKind::FloatSystem => FLOAT_SYSTEM,
            NamedOperandKind::Interrupts | NamedOperandKind::Condition => &[],
        }
    }

    /// The value of `name`, which may be in either case.
    pub fn parse_name(self, name: &str) -> Option<i32> {
        let name = &name.to_ascii_lowercase();
        let listed = find_value(self.get_table(), name);
        let value = match self {
            NamedOperandKind::Condition => Cond::from_name(name.as_bytes()).map(|cond| cond as u32),
            NamedOperandKind::Interrupts => parse_flag_letters(INTERRUPTS, name),
            NamedOperandKind::MProfileWrite => {
                listed.map(|register| register | DEFAULT_MASK).or_else(|| {
                    let (register, mask) = name.split_at(name.rfind('_')?);
                    let register =
                        find_value(M_PROFILE, register).filter(|&r| r <= LAST_WITH_APSR)?;
                    Some(register | find_value(M_PROFILE_MASKS, mask)?)
                })
            }
            NamedOperandKind::StatusWrite => listed.or_else(|| match name.split_once('_')? {
                ("cpsr", fields) => parse_flag_letters(STATUS_FIELDS, fields),
                ("spsr", fields) => Some(SPSR | parse_flag_letters(STATUS_FIELDS, fields)?),
                _ => None,
            }),
            _ => listed,
        };
        value.map(|value| value as i32)
    }

    /// Returns the assembly syntax of `value`, or `None` if it is invalid.
    pub fn format_value(self, value: i32) -> Option<String> {
        let value = value as u32;
        let listed = find_name(self.get_table(), value).map(String::from);
        match self {
            // The load-only barrier options have names only from Armv8, so print them as numbers.
            NamedOperandKind::Barrier if value < 16 => {
                listed.filter(|_| value & 2 != 0).or_else(|| Some(format!("#{value}")))
            }
            NamedOperandKind::Condition => {
                Cond::ALL[..14].get(value as usize).map(|cond| cond.name().into())
            }
            NamedOperandKind::Interrupts => format_flag_letters(INTERRUPTS, value),
            NamedOperandKind::MProfileWrite => {
                let (register, mask) = (value & 0xff, value & !0xff);
                let suffix = match register {
                    0..=LAST_WITH_APSR => find_name(M_PROFILE_MASKS, mask)?,
                    _ => (mask == DEFAULT_MASK).then_some("")?,
                };
                Some(format!("{}{suffix}", find_name(M_PROFILE, register)?))
            }
            NamedOperandKind::StatusWrite => {
                let register = if value & SPSR == 0 { "cpsr" } else { "spsr" };
                Some(format!("{register}_{}", format_flag_letters(STATUS_FIELDS, value & !SPSR)?))
            }
            _ => listed,
        }
    }

    /// Returns the bits that are set in every value of this kind, and are not encoded.
    pub(super) fn get_implicit_bits(self) -> u32 {
        if self == NamedOperandKind::Banked { 0x100 } else { 0 }
    }

    /// Returns the features that the operand `value` requires.
    pub(super) fn get_required_features(self, value: i32) -> Features {
        match self {
            NamedOperandKind::MProfileRead | NamedOperandKind::MProfileWrite => {
                let mut required = Features::empty();
                required.set(Features::DSP, value & 0x400 != 0);
                let is_pac_key = matches!(value & 0x7f, 0x20..=0x27);
                required.set(Features::PACBTI, is_pac_key);
                required.set(Features::CMSE, value & 0x80 != 0 && !is_pac_key);
                required.set(Features::V8M_BASELINE, matches!(value & 0x7f, 10 | 11));
                required.set(Features::V7, matches!(value & 0x7f, 17..=19));
                required
            }
            NamedOperandKind::FloatSystem if value == 5 => Features::FP_ARMV8,
            NamedOperandKind::FloatSystem if value >= 14 => {
                Features::V8_1M_MAINLINE | Features::CMSE
            }
            _ => Features::empty(),
        }
    }
}
