//! Maps the keywords of textual debug metadata to their numeric values.

use std::sync::LazyLock;

use gimli::{DwAte, DwLang, DwOp, DwTag};
use halfword_ir::debug::{SubprogramFlags, TypeFlags, operation};
use rustc_hash::FxHashMap;

/// The constants of the DWARF standard and its vendors.
static DWARF_CONSTANTS: LazyLock<FxHashMap<&[u8], u64>> = LazyLock::new(|| {
    let wide = (0..=u16::MAX)
        .flat_map(|n| [DwTag(n).static_string(), DwLang(n).static_string()].map(|name| (name, n)));
    let narrow = (0..=u8::MAX).flat_map(|n| {
        [DwAte(n).static_string(), DwOp(n).static_string()].map(|name| (name, n.into()))
    });
    wide.chain(narrow)
        .filter_map(|(name, number)| Some((name?.as_bytes(), number.into())))
        .collect()
});

pub fn lookup_keyword(word: &[u8]) -> Option<u64> {
    if let Some(name) = word.strip_prefix(b"DIFlag") {
        return Some(lookup_type_flag(name).bits());
    } else if let Some(name) = word.strip_prefix(b"DISPFlag") {
        return Some(lookup_subprogram_flag(name).bits());
    }
    Some(match word {
        b"false" | b"NoDebug" => 0,
        b"true" | b"FullDebug" | b"CSK_MD5" => 1,
        b"LineTablesOnly" | b"CSK_SHA1" => 2,
        b"DebugDirectivesOnly" | b"CSK_SHA256" => 3,
        b"DW_OP_LLVM_fragment" => operation::FRAGMENT,
        b"DW_OP_LLVM_convert" => operation::CONVERT,
        b"DW_OP_LLVM_arg" => operation::OPERAND,
        _ if word.starts_with(b"DW_OP_LLVM_") => operation::UNKNOWN,
        _ => return DWARF_CONSTANTS.get(word).copied(),
    })
}

/// Flags that do not affect the output map to the empty set.
fn lookup_type_flag(name: &[u8]) -> TypeFlags {
    match name {
        b"Private" => TypeFlags::PRIVATE,
        b"Protected" => TypeFlags::PROTECTED,
        b"Public" => TypeFlags::PUBLIC,
        b"FwdDecl" => TypeFlags::DECLARATION,
        b"Virtual" => TypeFlags::VIRTUAL,
        b"IndirectVirtualBase" => TypeFlags::DECLARATION | TypeFlags::VIRTUAL,
        b"Artificial" => TypeFlags::ARTIFICIAL,
        b"Explicit" => TypeFlags::EXPLICIT,
        b"Prototyped" => TypeFlags::PROTOTYPED,
        b"ObjectPointer" => TypeFlags::OBJECT_POINTER,
        b"Vector" => TypeFlags::VECTOR,
        b"StaticMember" => TypeFlags::STATIC_MEMBER,
        b"LValueReference" => TypeFlags::LVALUE_REFERENCE,
        b"RValueReference" => TypeFlags::RVALUE_REFERENCE,
        b"ExportSymbols" => TypeFlags::EXPORTS_SYMBOLS,
        b"BitField" => TypeFlags::BIT_FIELD,
        b"NoReturn" => TypeFlags::NO_RETURN,
        b"TypePassByValue" => TypeFlags::PASSED_BY_VALUE,
        b"TypePassByReference" => TypeFlags::PASSED_BY_REFERENCE,
        b"EnumClass" => TypeFlags::ENUM_CLASS,
        _ => TypeFlags::empty(),
    }
}

fn lookup_subprogram_flag(name: &[u8]) -> SubprogramFlags {
    match name {
        b"Virtual" => SubprogramFlags::VIRTUAL,
        b"PureVirtual" => SubprogramFlags::PURE_VIRTUAL,
        b"LocalToUnit" => SubprogramFlags::LOCAL,
        b"MainSubprogram" => SubprogramFlags::MAIN,
        b"Deleted" => SubprogramFlags::DELETED,
        _ => SubprogramFlags::empty(),
    }
}
