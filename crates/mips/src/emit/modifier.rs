//! MIPS's relocation specifiers, such as `%hi` and `%got`.

use halfword_mc::{Relocation, RelocationSpecifier, SpecifierSyntax};
use object::elf::*;

macro_rules! modifiers {
    ($($name:ident = $number:literal, $prefix:literal, $relocation:ident, $kind:ident;)*) => {
        $(pub const $name: RelocationSpecifier = RelocationSpecifier($number);)*

        pub(super) const SYNTAX: &[(RelocationSpecifier, SpecifierSyntax)] =
            &[$(($name, SpecifierSyntax { prefix: $prefix, suffix: "", is_implicitly_pc_relative: false })),*];

        pub(super) fn relocation(specifier: RelocationSpecifier) -> Option<Relocation> {
            let (ty, kind) = match specifier {
                $($name => ($relocation as u8, RelocationClass::$kind),)*
                _ => return None,
            };
            let (needs_symbol, thread_local) = (kind != RelocationClass::Address, kind == RelocationClass::ThreadLocal);
            Some(Relocation { ty, needs_symbol, thread_local })
        }
    };
}

/// What a relocation refers to. All but `Address` need the symbol itself, not its section.
#[derive(PartialEq)]
enum RelocationClass {
    Address,
    Symbol,
    ThreadLocal,
}

// Longer names precede their prefixes.
modifiers! {
    HI = 1, "%hi", R_MIPS_HI16, Address;
    LO = 2, "%lo", R_MIPS_LO16, Address;
    GOT_TPREL = 3, "%gottprel", R_MIPS_TLS_GOTTPREL, ThreadLocal;
    GOT_DISP = 13, "%got_disp", R_MIPS_GOT_DISP, Symbol;
    GOT = 4, "%got", R_MIPS_GOT16, Address;
    CALL = 5, "%call16", R_MIPS_CALL16, Symbol;
    GP_REL = 6, "%gp_rel", R_MIPS_GPREL16, Address;
    TLS_GD = 7, "%tlsgd", R_MIPS_TLS_GD, ThreadLocal;
    TLS_LDM = 8, "%tlsldm", R_MIPS_TLS_LDM, ThreadLocal;
    DTPREL_HI = 9, "%dtprel_hi", R_MIPS_TLS_DTPREL_HI16, ThreadLocal;
    DTPREL_LO = 10, "%dtprel_lo", R_MIPS_TLS_DTPREL_LO16, ThreadLocal;
    TPREL_HI = 11, "%tprel_hi", R_MIPS_TLS_TPREL_HI16, ThreadLocal;
    TPREL_LO = 12, "%tprel_lo", R_MIPS_TLS_TPREL_LO16, ThreadLocal;
}

/// Whether the relocated field stores the high half of the addend.
pub(super) fn is_high_half(specifier: RelocationSpecifier) -> bool {
    matches!(specifier, HI | GOT | DTPREL_HI | TPREL_HI)
}
