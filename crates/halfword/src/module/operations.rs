//! The public operation enums, and their conversion to and from the internal IR's.

use halfword_ir::{self as ir, FloatCond, IntCond, Op, OverflowOp};

/// Defines a public enum whose variants each map to one internal value.
macro_rules! mirror {
    ($(#[$doc:meta])* $name:ident: $internal:ty { $($text:literal $variant:ident = $value:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $text] $variant,)*
        }

        impl $name {
            pub(super) fn to_internal(self) -> $internal {
                match self {
                    $($name::$variant => $value,)*
                }
            }

            fn from_internal(internal: $internal) -> Option<$name> {
                [$($name::$variant),*].into_iter().find(|variant| variant.to_internal() == internal)
            }
        }
    };
}

mirror! {
    /// An operation on two values of one type, or on each lane of two vectors. Integers wrap.
    /// Division by zero, a signed quotient that overflows and a shift by the width or more are
    /// undefined, as in LLVM IR.
    BinaryOp: Op {
        "The sum of integers." Add = Op::Add,
        "The difference of integers." Sub = Op::Sub,
        "The product of integers." Mul = Op::Mul,
        "The quotient of unsigned integers." UDiv = Op::UDiv,
        "The quotient of signed integers, rounded towards zero." SDiv = Op::SDiv,
        "The remainder of unsigned integers." URem = Op::URem,
        "The remainder of signed integers, with the sign of the first." SRem = Op::SRem,
        "Bitwise AND." And = Op::And,
        "Bitwise OR." Or = Op::Or,
        "Bitwise XOR." Xor = Op::Xor,
        "A left shift." Shl = Op::Shl,
        "A logical right shift." LShr = Op::LShr,
        "An arithmetic right shift." AShr = Op::AShr,
        "The minimum of signed integers." SMin = Op::Intrinsic(ir::Intrinsic::SMin),
        "The maximum of signed integers." SMax = Op::Intrinsic(ir::Intrinsic::SMax),
        "The minimum of unsigned integers." UMin = Op::Intrinsic(ir::Intrinsic::UMin),
        "The maximum of unsigned integers." UMax = Op::Intrinsic(ir::Intrinsic::UMax),
        "The sum of floats." FAdd = Op::FAdd,
        "The difference of floats." FSub = Op::FSub,
        "The product of floats." FMul = Op::FMul,
        "The quotient of floats." FDiv = Op::FDiv,
        "The remainder of floats, as from C's `fmod`." FRem = Op::FRem,
    }
}

const fn float_compare(outcomes: u8) -> Op {
    Op::FCmp(FloatCond::from_bits_truncate(outcomes))
}
const EQUAL: u8 = FloatCond::EQUAL.bits();
const LESS: u8 = FloatCond::LESS.bits();
const GREATER: u8 = FloatCond::GREATER.bits();
const UNORDERED: u8 = FloatCond::UNORDERED.bits();

mirror! {
    /// A comparison of two values of one type, which yields an `i1`. The names are those of LLVM
    /// IR. If either float is a NaN, the ordered predicates (`FO…`) are false and the unordered
    /// ones (`FU…`) are true.
    Comparison: Op {
        "Integers or pointers are equal." Eq = Op::ICmp(IntCond::Eq),
        "Integers or pointers differ." Ne = Op::ICmp(IntCond::Ne),
        "Unsigned `<`." Ult = Op::ICmp(IntCond::Ult),
        "Unsigned `<=`." Ule = Op::ICmp(IntCond::Ule),
        "Unsigned `>`." Ugt = Op::ICmp(IntCond::Ugt),
        "Unsigned `>=`." Uge = Op::ICmp(IntCond::Uge),
        "Signed `<`." Slt = Op::ICmp(IntCond::Slt),
        "Signed `<=`." Sle = Op::ICmp(IntCond::Sle),
        "Signed `>`." Sgt = Op::ICmp(IntCond::Sgt),
        "Signed `>=`." Sge = Op::ICmp(IntCond::Sge),
        "C's `==`." FOeq = float_compare(EQUAL),
        "Less or greater." FOne = float_compare(LESS | GREATER),
        "C's `<`." FOlt = float_compare(LESS),
        "C's `<=`." FOle = float_compare(LESS | EQUAL),
        "C's `>`." FOgt = float_compare(GREATER),
        "C's `>=`." FOge = float_compare(GREATER | EQUAL),
        "Neither is a NaN." FOrd = float_compare(LESS | EQUAL | GREATER),
        "Neither less nor greater." FUeq = float_compare(UNORDERED | EQUAL),
        "C's `!=`." FUne = float_compare(UNORDERED | LESS | GREATER),
        "Not `>=`." FUlt = float_compare(UNORDERED | LESS),
        "Not `>`." FUle = float_compare(UNORDERED | LESS | EQUAL),
        "Not `<=`." FUgt = float_compare(UNORDERED | GREATER),
        "Not `<`." FUge = float_compare(UNORDERED | GREATER | EQUAL),
        "Either is a NaN." FUno = float_compare(UNORDERED),
        "Never." FFalse = float_compare(0),
        "Always." FTrue = float_compare(UNORDERED | LESS | EQUAL | GREATER),
    }
}

mirror! {
    /// A type conversion. Converting a float that is out of range of the integer type is undefined.
    Conversion: Op {
        "To a narrower integer." Trunc = Op::Trunc,
        "Zero extension to a wider integer." ZExt = Op::ZExt,
        "Sign extension to a wider integer." SExt = Op::SExt,
        "To a narrower float." FpTrunc = Op::FpTrunc,
        "To a wider float." FpExt = Op::FpExt,
        "From a float to an unsigned integer, towards zero." FpToUi = Op::FpToUi,
        "From a float to a signed integer, towards zero." FpToSi = Op::FpToSi,
        "From an unsigned integer to a float." UiToFp = Op::UiToFp,
        "From a signed integer to a float." SiToFp = Op::SiToFp,
        "From a pointer to an integer." PtrToInt = Op::PtrToInt,
        "From an integer to a pointer." IntToPtr = Op::IntToPtr,
        "To another type with the same bits." Bitcast = Op::Bitcast,
    }
}

const fn with_overflow(operation: OverflowOp) -> Op {
    Op::Intrinsic(ir::Intrinsic::WithOverflow(operation))
}

mirror! {
    /// An intrinsic operation. A checked one takes two integers, and yields a structure of the
    /// wrapped result and an `i1` overflow flag.
    Intrinsic: Op {
        "The checked sum of signed integers." CheckedSAdd = with_overflow(OverflowOp::SAdd),
        "The checked sum of unsigned integers." CheckedUAdd = with_overflow(OverflowOp::UAdd),
        "The checked difference of signed integers." CheckedSSub = with_overflow(OverflowOp::SSub),
        "The checked difference of unsigned integers." CheckedUSub = with_overflow(OverflowOp::USub),
        "The checked product of signed integers." CheckedSMul = with_overflow(OverflowOp::SMul),
        "The checked product of unsigned integers." CheckedUMul = with_overflow(OverflowOp::UMul),
        "The number of set bits." CountOnes = Op::Intrinsic(ir::Intrinsic::Ctpop),
        "The number of leading zeros. It takes an integer, and a constant `i1` that is 1 \
         if the integer is never 0." LeadingZeros = Op::Intrinsic(ir::Intrinsic::Ctlz),
        "The number of trailing zeros. It takes the same operands as `LeadingZeros`."
            TrailingZeros = Op::Intrinsic(ir::Intrinsic::Cttz),
        "An integer with its bytes reversed." SwapBytes = Op::Intrinsic(ir::Intrinsic::Bswap),
        "The negation of a float." FNeg = Op::FNeg,
        "The absolute value of a float." FAbs = Op::Intrinsic(ir::Intrinsic::FAbs),
        "The square root of a float." Sqrt = Op::Intrinsic(ir::Intrinsic::Sqrt),
        "Aborts with a trap. It takes no operands." Trap = Op::Intrinsic(ir::Intrinsic::Trap),
    }
}

mirror! {
    /// The operation that an atomic update applies to the old value and its operand.
    AtomicOp: ir::AtomicOp {
        "The operand." Exchange = ir::AtomicOp::Exchange,
        "The sum." Add = ir::AtomicOp::Add,
        "The difference." Sub = ir::AtomicOp::Sub,
        "Bitwise AND." And = ir::AtomicOp::And,
        "Bitwise OR." Or = ir::AtomicOp::Or,
        "Bitwise XOR." Xor = ir::AtomicOp::Xor,
    }
}

/// How an atomic access is ordered with others, as in C and Rust.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ordering {
    /// Ordered only with accesses to the same address.
    Relaxed,
    /// Later accesses cannot be reordered before it.
    Acquire,
    /// Earlier accesses cannot be reordered after it.
    Release,
    /// Both `Acquire` and `Release`.
    AcquireRelease,
    /// `AcquireRelease`, with a single total order of all such accesses.
    SequentiallyConsistent,
}

impl Ordering {
    pub(super) fn to_internal(self) -> ir::Ordering {
        match self {
            Ordering::Relaxed => ir::Ordering::Relaxed,
            Ordering::Acquire => ir::Ordering::Acquire,
            Ordering::Release => ir::Ordering::Release,
            Ordering::AcquireRelease => ir::Ordering::AcquireRelease,
            Ordering::SequentiallyConsistent => ir::Ordering::SequentiallyConsistent,
        }
    }
}

/// How memory is loaded or stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Access {
    /// At an address that is aligned for the type.
    Plain,
    /// At any address.
    Unaligned,
    /// Aligned, and never removed, merged or reordered with another such access: for a device.
    Volatile,
    /// Atomic, at an address that is a multiple of the size.
    Atomic(Ordering),
}

/// The opcode of a [`Value`](crate::Value). Operands are listed in brackets.
///
/// A later release may give a name to what is now [`Opcode::Other`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Opcode {
    /// A number, an address or another value that belongs to no block.
    Constant,
    /// A parameter of a block.
    Param,
    /// `[left, right]`
    Binary(BinaryOp),
    /// `[left, right]`
    Compare(Comparison),
    /// `[value]`
    Convert(Conversion),
    /// `[argument…]`
    Intrinsic(Intrinsic),
    /// `[condition, if true, if false]`
    Select,
    /// `[pointer, bytes]`. LLVM's `getelementptr` reads as these and as arithmetic.
    Offset,
    /// `[structure or array]`, yielding this member.
    Extract(u32),
    /// `[structure or array, member]`, yielding the first with this member replaced.
    Insert(u32),
    /// `[address]`
    Load,
    /// `[address, value]`
    Store,
    /// `[address, value]`, yielding the old contents.
    AtomicUpdate(AtomicOp),
    /// `[address, expected, new]`, yielding the old contents and whether they were replaced.
    CompareExchange,
    /// No operands.
    Fence,
    /// `[callee, argument…]`
    Call,
    /// `[argument…]`
    InlineAssembly,
    /// A terminator with one successor.
    Jump,
    /// `[condition]`: a terminator with successors for true and for false.
    Branch,
    /// `[integer]`: a terminator whose first successor is the default.
    Switch,
    /// `[]` or `[value]`: a terminator.
    Return,
    /// A terminator that is never executed.
    Unreachable,
    /// Any other instruction of LLVM IR. It can be inspected and edited, but not built.
    Other,
}

impl Opcode {
    pub(super) fn from_internal(op: Op) -> Opcode {
        match op {
            _ if op.is_constant() => Opcode::Constant,
            Op::Param => Opcode::Param,
            Op::Select => Opcode::Select,
            Op::PtrAdd => Opcode::Offset,
            Op::ExtractValue(index) => Opcode::Extract(index),
            Op::InsertValue(index) => Opcode::Insert(index),
            Op::Load(_) => Opcode::Load,
            Op::Store(_) => Opcode::Store,
            Op::AtomicRmw(op, _) => {
                AtomicOp::from_internal(op).map_or(Opcode::Other, Opcode::AtomicUpdate)
            }
            Op::CmpXchg { .. } => Opcode::CompareExchange,
            Op::Fence { .. } => Opcode::Fence,
            Op::Call(_) => Opcode::Call,
            Op::InlineAsm(_) => Opcode::InlineAssembly,
            Op::Jump => Opcode::Jump,
            Op::Branch => Opcode::Branch,
            Op::Switch(_) => Opcode::Switch,
            Op::Return => Opcode::Return,
            Op::Unreachable => Opcode::Unreachable,
            _ => (BinaryOp::from_internal(op).map(Opcode::Binary))
                .or_else(|| Comparison::from_internal(op).map(Opcode::Compare))
                .or_else(|| Conversion::from_internal(op).map(Opcode::Convert))
                .or_else(|| Intrinsic::from_internal(op).map(Opcode::Intrinsic))
                .unwrap_or(Opcode::Other),
        }
    }
}
