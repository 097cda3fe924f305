//! Bitcode block IDs, record codes and operand encodings.

use halfword_ir::{AtomicOp, FloatCond, InstFlags, IntCond, Linkage, Op, Ordering, Type};

use crate::error::{Error, Result};

macro_rules! codes {
    ($($module:ident { $($name:ident = $code:literal),* $(,)? })*) => {$(
        pub mod $module {
            $(pub const $name: u64 = $code;)*
        }
    )*};
}

codes! {
    block {
        INFO = 0, MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11,
        FUNCTION = 12, IDENTIFICATION = 13, METADATA = 15, ATTACHMENTS = 16, TYPES = 17,
        BUNDLE_TAGS = 21, METADATA_KINDS = 22, STRING_TABLE = 23,
    }
    module {
        VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, ASM = 4, SECTION_NAME = 5, VARIABLE = 7,
        FUNCTION = 8, GC_NAME = 11, COMDAT = 12, SYMBOL_TABLE_OFFSET = 13, ALIAS = 14,
        SOURCE_NAME = 16, HASH = 17, IFUNC = 18, ASM_PROPERTY = 19, IDENTIFIERS = 20,
    }
    types {
        COUNT = 1, VOID = 2, FLOAT = 3, DOUBLE = 4, OPAQUE = 6, INTEGER = 7, TYPED_POINTER = 8,
        HALF = 10, ARRAY = 11, VECTOR = 12, X86_FP80 = 13, FP128 = 14, PPC_FP128 = 15,
        METADATA = 16, STRUCT = 18, NAME = 19, NAMED_STRUCT = 20, FUNCTION = 21, TOKEN = 22,
        BFLOAT = 23, POINTER = 25, TARGET = 26, BYTE = 27,
    }
    attribute {
        KEYWORD = 0, INTEGER = 1, KEY = 3, KEY_AND_VALUE = 4, MISSING_TYPE = 5, TYPE = 6, RANGE = 7,
        RANGES = 8,
    }
    constant {
        SET_TYPE = 1, NULL = 2, UNDEF = 3, INTEGER = 4, WIDE_INTEGER = 5, FLOAT = 6, AGGREGATE = 7,
        STRING = 8, C_STRING = 9, BINARY = 10, CAST = 11, EXTRACT_ELEMENT = 14, INSERT_ELEMENT = 15,
        SHUFFLE = 16, BLOCK_ADDRESS = 21, DATA = 22, POISON = 26, LOCAL_EQUIVALENT = 27,
        NO_CFI = 29, INLINE_ASM = 30, ELEMENT_ADDRESS_IN_RANGE = 31, ELEMENT_ADDRESS = 32,
        BYTE = 35, WIDE_BYTE = 36,
    }
    metadata {
        VALUE = 2, TUPLE = 3, NAME = 4, DISTINCT_TUPLE = 5, KIND = 6, LOCATION = 7, NAMED = 10,
        EXPRESSION = 29, STRINGS = 35, GLOBAL_ATTACHMENT = 36, INDEX_OFFSET = 38, INDEX = 39,
        ARGUMENTS = 46, ASSIGNMENT = 47,
    }
    instruction {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7, SHUFFLE = 8,
        RETURN = 10, BRANCH = 11, SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16, ALLOCA = 19,
        LOAD = 20, VA_ARG = 23, EXTRACT_VALUE = 26, INSERT_VALUE = 27, COMPARE = 28, SELECT = 29,
        INDIRECT_BRANCH = 31, SAME_LOCATION = 33, CALL = 34, LOCATION = 35, FENCE = 36, RESUME = 39,
        ATOMIC_LOAD = 41, ELEMENT_ADDRESS = 43, STORE = 44, ATOMIC_STORE = 45,
        COMPARE_EXCHANGE = 46, LANDING_PAD = 47, FIRST_FUNCLET = 48, LAST_FUNCLET = 52,
        OPERAND_BUNDLE = 55, NEGATE = 56, CALL_BRANCH = 57, FREEZE = 58, ATOMIC_RMW = 59,
        BLOCK_ADDRESS_USERS = 60, FIRST_DEBUG_RECORD = 61, DEBUG_DECLARE = 62, DEBUG_ASSIGN = 63,
        DEBUG_SIMPLE_VALUE = 64, DEBUG_LABEL = 65, LAST_DEBUG_RECORD = 66,
    }
}

#[cold]
pub fn unknown_code_error(description: &str, code: u64) -> Box<Error> {
    Error::unsupported(format_args!("{description} with the code {code}"))
}

#[inline]
fn lookup_code<T: Copy>(table: &[T], code: u64, description: &str) -> Result<T> {
    let item = usize::try_from(code).ok().and_then(|index| table.get(index));
    item.copied().ok_or_else(|| unknown_code_error(description, code))
}

#[inline]
pub fn decode_binary_op(code: u64, ty: Type) -> Result<Op> {
    use Op::*;
    const INTEGER: [Op; 13] =
        [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];
    Ok(match (lookup_code(&INTEGER, code, "an operation")?, ty.scalar_type()) {
        (Add, Type::Float(_)) => FAdd,
        (Sub, Type::Float(_)) => FSub,
        (Mul, Type::Float(_)) => FMul,
        (SDiv, Type::Float(_)) => FDiv,
        (SRem, Type::Float(_)) => FRem,
        (op, _) => op,
    })
}

#[inline]
pub fn decode_conversion_op(code: u64) -> Result<Op> {
    use Op::*;
    const OPS: [Op; 14] = [
        Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr,
        Bitcast, Bitcast, PtrToInt,
    ];
    lookup_code(&OPS, code, "a conversion")
}

#[inline]
pub fn decode_comparison_op(code: u64) -> Result<Op> {
    use IntCond::*;
    const FIRST_INT_PREDICATE: u64 = 32;
    const CONDITIONS: [IntCond; 10] = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];
    match code {
        0..16 => Ok(Op::FCmp(FloatCond::from_bits_truncate(code as u8))),
        _ => lookup_code(&CONDITIONS, code.wrapping_sub(FIRST_INT_PREDICATE), "a predicate")
            .map(Op::ICmp),
    }
}

pub fn decode_atomic_op(code: u64) -> Result<AtomicOp> {
    use AtomicOp::*;
    const OPS: [AtomicOp; 21] = [
        Exchange,
        Add,
        Sub,
        And,
        Nand,
        Or,
        Xor,
        SMax,
        SMin,
        UMax,
        UMin,
        FAdd,
        FSub,
        FMax,
        FMin,
        IncrementWrap,
        DecrementWrap,
        SubIfFits,
        SubSaturating,
        FMaximum,
        FMinimum,
    ];
    lookup_code(&OPS, code, "an atomic operation")
}

pub fn decode_ordering(code: u64) -> Result<Ordering> {
    use Ordering::*;
    const ORDERINGS: [Ordering; 7] =
        [NotAtomic, Unordered, Relaxed, Acquire, Release, AcquireRelease, SequentiallyConsistent];
    lookup_code(&ORDERINGS, code, "an ordering")
}

pub fn decode_linkage(code: u64) -> Result<Linkage> {
    Ok(match code {
        0 => Linkage::External,
        2 => return Err(Error::unsupported("appending linkage")),
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        16 | 18 => Linkage::WeakAny,
        17 | 19 => Linkage::WeakOdr,
        _ => return Err(unknown_code_error("a linkage", code)),
    })
}

/// Decodes the flag field `bits`, whose layout depends on `op`. Each list starts at bit 0.
#[inline]
pub fn decode_flags(op: Op, bits: u64) -> InstFlags {
    use Op::*;
    match op {
        _ if bits == 0 => InstFlags::empty(),
        Add | Sub | Mul | Shl | Trunc => {
            decode_bit_set(bits, &[InstFlags::NO_UNSIGNED_WRAP, InstFlags::NO_SIGNED_WRAP])
        }
        UDiv | SDiv | LShr | AShr => decode_bit_set(bits, &[InstFlags::EXACT]),
        Or => decode_bit_set(bits, &[InstFlags::DISJOINT]),
        ZExt => decode_bit_set(bits, &[InstFlags::NON_NEGATIVE]),
        UiToFp => {
            decode_bit_set(bits, &[InstFlags::NON_NEGATIVE]) | decode_fast_math_flags(bits >> 1)
        }
        PtrAdd => decode_bit_set(
            bits,
            &[InstFlags::IN_BOUNDS, InstFlags::NO_SIGNED_WRAP, InstFlags::NO_UNSIGNED_WRAP],
        ),
        FAdd | FSub | FMul | FDiv | FRem | FNeg | FCmp(_) | Select | FpTrunc | FpExt | SiToFp => {
            decode_fast_math_flags(bits)
        }
        _ => InstFlags::empty(),
    }
}

pub fn decode_fast_math_flags(bits: u64) -> InstFlags {
    const FLAGS_BY_BIT: [InstFlags; 8] = [
        InstFlags::FAST,
        InstFlags::NO_NANS,
        InstFlags::NO_INFINITIES,
        InstFlags::NO_SIGNED_ZEROS,
        InstFlags::RECIPROCAL,
        InstFlags::CONTRACT,
        InstFlags::APPROXIMATE,
        InstFlags::REASSOCIATE,
    ];
    decode_bit_set(bits, &FLAGS_BY_BIT)
}

#[inline]
fn decode_bit_set(bits: u64, flags_by_bit: &[InstFlags]) -> InstFlags {
    flags_by_bit
        .iter()
        .zip(0..)
        .filter(|(_, bit)| bits >> bit & 1 != 0)
        .map(|(&flag, _)| flag)
        .collect()
}

/// An alignment in bytes, if the field gives one.
#[inline]
pub fn decode_alignment(field: u64) -> Option<u64> {
    field.checked_sub(1).map(|log2| 1 << log2.min(63))
}
