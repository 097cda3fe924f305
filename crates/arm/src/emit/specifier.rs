//! Arm's relocation specifiers, such as `:lower16:` and `(GOT)`.

use halfword_mc::{RelocationSpecifier, SpecifierSyntax};
use object::elf::*;

/// The relocation that a specifier selects for a data word.
pub struct SpecifierInfo {
    pub is_implicitly_pc_relative: bool,
    pub relocation: Option<u32>,
    pub thread_local: bool,
}

macro_rules! modifiers {
    ($($name:ident = $number:literal, $prefix:literal $suffix:literal, $relocation:expr, $relative:literal, $tls:literal;)*) => {
        $(pub const $name: RelocationSpecifier = RelocationSpecifier($number);)*
        pub const SYNTAX: &[(RelocationSpecifier, SpecifierSyntax)] =
            &[$(($name, SpecifierSyntax { prefix: $prefix, suffix: $suffix, is_implicitly_pc_relative: $relative })),*];
        const ALL: &[SpecifierInfo] = &[$(SpecifierInfo {
            is_implicitly_pc_relative: $relative,
            relocation: $relocation,
            thread_local: $tls,
        }),*];
    };
}

// The last two columns: the relocation subtracts its own address; the symbol is thread-local.
modifiers! {
    LOWER16 = 1, ":lower16:" "", None, false, false;
    UPPER16 = 2, ":upper16:" "", None, false, false;
    LOWER0_7 = 3, ":lower0_7:" "", None, false, false;
    LOWER8_15 = 4, ":lower8_15:" "", None, false, false;
    UPPER0_7 = 5, ":upper0_7:" "", None, false, false;
    UPPER8_15 = 6, ":upper8_15:" "", None, false, false;
    GOT_PREL = 7, "" "(GOT_PREL)", Some(R_ARM_GOT_PREL), true, false;
    GOT = 8, "" "(GOT)", Some(R_ARM_GOT32), false, false;
    GOTOFF = 9, "" "(GOTOFF)", Some(R_ARM_GOTOFF), false, false;
    SBREL = 10, "" "(sbrel)", Some(R_ARM_SBREL32), false, false;
    TARGET1 = 11, "" "(target1)", Some(R_ARM_TARGET1), false, false;
    TARGET2 = 12, "" "(target2)", Some(R_ARM_TARGET2), false, false;
    PREL31 = 13, "" "(prel31)", Some(R_ARM_PREL31), false, false;
    TPOFF = 14, "" "(tpoff)", Some(R_ARM_TLS_LE32), false, true;
    GOTTPOFF = 15, "" "(gottpoff)", Some(R_ARM_TLS_IE32), true, true;
    TLSGD = 16, "" "(tlsgd)", Some(R_ARM_TLS_GD32), true, true;
    TLSLDM = 17, "" "(tlsldm)", Some(R_ARM_TLS_LDM32), true, true;
    TLSLDO = 18, "" "(tlsldo)", Some(R_ARM_TLS_LDO32), false, true;
    PLT = 19, "" "(PLT)", None, false, false;
}

pub fn get_specifier_info(specifier: RelocationSpecifier) -> Option<&'static SpecifierInfo> {
    ALL.get(usize::from(specifier.0).checked_sub(1)?)
}

/// Applies `specifier` to the constant `value`. Returns `None` if only a linker can apply it.
pub fn apply_to_constant(specifier: RelocationSpecifier, value: i64) -> Option<i64> {
    match get_bit_range(specifier) {
        Some((lowest, width)) => Some(value >> lowest & ((1 << width) - 1)),
        None => matches!(specifier, RelocationSpecifier::NONE | PLT).then_some(value),
    }
}

/// The lowest bit and the width of the bit field that `specifier` selects.
pub fn get_bit_range(specifier: RelocationSpecifier) -> Option<(u32, u32)> {
    match specifier {
        LOWER16 => Some((0, 16)),
        UPPER16 => Some((16, 16)),
        LOWER0_7 | LOWER8_15 | UPPER0_7 | UPPER8_15 => {
            Some((8 * u32::from(specifier.0 - LOWER0_7.0), 8))
        }
        _ => None,
    }
}
