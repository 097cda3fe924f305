//! The libcalls that legal code may use, and their default symbol names.

use std::borrow::Cow;

use halfword_ir::{Align, AtomicOp, CallConv, FloatType};

/// The symbol of [`Libcall::StackGuard`], the only entry that is a variable.
pub const STACK_GUARD: &str = "__stack_chk_guard";

/// An operation of the run-time library. Integer widths are in bits, 32 or 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Libcall {
    Divide {
        bits: u32,
        signed: bool,
    },
    Remainder {
        bits: u32,
        signed: bool,
    },
    /// Returns the quotient and then the remainder, in registers.
    DivideWithRemainder {
        bits: u32,
        signed: bool,
    },
    Multiply64,
    ShiftLeft64,
    ShiftRight64 {
        signed: bool,
    },
    /// The operand is a non-zero word.
    CountLeadingZeros,

    Arithmetic(FloatArithmeticOp, FloatType),
    /// Returns 1 if the relation holds, else 0.
    Test(FloatRelation, FloatType),
    /// Returns an integer that has the given relation to 0 if the operands have it to each other.
    /// For `Unordered`, returns non-zero if they are unordered.
    Compare(FloatRelation, FloatType),
    ConvertFloat {
        from: FloatType,
        to: FloatType,
    },
    FloatToInt {
        from: FloatType,
        bits: u32,
        signed: bool,
    },
    IntToFloat {
        bits: u32,
        signed: bool,
        to: FloatType,
    },
    /// A float raised to an `i32` power.
    IntegerPower(FloatType),
    /// A libm function, identified by the name of its `double` variant.
    Math(&'static str, FloatType),

    /// `(destination, source, length)`, where both addresses have the given alignment.
    MemCopy(Align),
    /// `(destination, source, length)`, where both addresses have the given alignment.
    MemMove(Align),
    /// `(destination, byte, length)`
    MemSet,
    /// `(destination, length, byte)`
    MemFill(Align),
    /// `(destination, length)`
    MemClear(Align),

    /// Atomic accesses of 1, 2, 4 or 8 bytes. `None` is the generic variant, which takes a size and
    /// passes values by pointer.
    AtomicLoad(Option<u32>),
    AtomicStore(Option<u32>),
    AtomicCompareExchange(Option<u32>),
    AtomicUpdate(AtomicOp, u32),

    ClearCache,
    ResumeUnwinding,
    /// Resumes unwinding after a C++ cleanup, where the ABI provides it. It takes no argument.
    EndCleanup,
    /// The variable that holds the stack protector's canary.
    StackGuard,
    StackCheckFailed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatArithmeticOp {
    Add,
    Sub,
    Mul,
    Div,
}

/// A relation between floats. All but the last are false if either is a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatRelation {
    Equal,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Unordered,
}

/// The symbol name and calling convention of a libcall.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LibcallInfo {
    pub name: Cow<'static, str>,
    pub conv: CallConv,
}

impl Libcall {
    /// The implementation in libgcc, libatomic or the C library, if they have one on any target.
    pub fn get_generic_info(self) -> Option<LibcallInfo> {
        Some(LibcallInfo { name: self.get_generic_name()?, conv: CallConv::C })
    }

    fn get_generic_name(self) -> Option<Cow<'static, str>> {
        let unless_signed = |signed: bool, prefix| if signed { "" } else { prefix };
        let format_atomic_name = |name: &str, bytes: Option<u32>| match bytes {
            Some(bytes) => format!("__atomic_{name}_{bytes}").into(),
            None => format!("__atomic_{name}").into(),
        };
        Some(match self {
            Libcall::Divide { bits, signed } => {
                format!("__{}div{}3", unless_signed(signed, "u"), get_int_mode(bits)).into()
            }
            Libcall::Remainder { bits, signed } => {
                format!("__{}mod{}3", unless_signed(signed, "u"), get_int_mode(bits)).into()
            }
            Libcall::Multiply64 => "__muldi3".into(),
            Libcall::ShiftLeft64 => "__ashldi3".into(),
            Libcall::ShiftRight64 { signed: true } => "__ashrdi3".into(),
            Libcall::ShiftRight64 { signed: false } => "__lshrdi3".into(),
            Libcall::CountLeadingZeros => "__clzsi2".into(),
            Libcall::Arithmetic(operation, float) => {
                format!("__{}{}3", operation.name(), get_float_mode(float)).into()
            }
            Libcall::Compare(relation, float) => {
                let relation =
                    if relation == FloatRelation::Unordered { "unord" } else { relation.name() };
                format!("__{relation}{}2", get_float_mode(float)).into()
            }
            Libcall::ConvertFloat { from, to } => {
                let conversion = if from.bits() < to.bits() { "extend" } else { "trunc" };
                format!("__{conversion}{}{}2", get_float_mode(from), get_float_mode(to)).into()
            }
            Libcall::FloatToInt { from, bits, signed } => {
                let sign = unless_signed(signed, "uns");
                format!("__fix{sign}{}{}", get_float_mode(from), get_int_mode(bits)).into()
            }
            Libcall::IntToFloat { bits, signed, to } => {
                let sign = unless_signed(signed, "un");
                format!("__float{sign}{}{}", get_int_mode(bits), get_float_mode(to)).into()
            }
            Libcall::IntegerPower(float) => format!("__powi{}2", get_float_mode(float)).into(),
            Libcall::Math(name, FloatType::Single) => format!("{name}f").into(),
            Libcall::Math(name, FloatType::Quad) => format!("{name}f128").into(),
            Libcall::Math(name, _) => name.into(),
            Libcall::MemCopy(_) => "memcpy".into(),
            Libcall::MemMove(_) => "memmove".into(),
            Libcall::MemSet => "memset".into(),
            Libcall::AtomicLoad(bytes) => format_atomic_name("load", bytes),
            Libcall::AtomicStore(bytes) => format_atomic_name("store", bytes),
            Libcall::AtomicCompareExchange(bytes) => format_atomic_name("compare_exchange", bytes),
            Libcall::AtomicUpdate(op, bytes) => {
                format_atomic_name(get_atomic_op_name(op)?, Some(bytes))
            }
            Libcall::ClearCache => "__clear_cache".into(),
            Libcall::ResumeUnwinding => "_Unwind_Resume".into(),
            Libcall::StackGuard => STACK_GUARD.into(),
            Libcall::StackCheckFailed => "__stack_chk_fail".into(),
            Libcall::DivideWithRemainder { .. }
            | Libcall::Test(..)
            | Libcall::EndCleanup
            | Libcall::MemFill(_)
            | Libcall::MemClear(_) => return None,
        })
    }
}

impl FloatArithmeticOp {
    pub fn name(self) -> &'static str {
        match self {
            FloatArithmeticOp::Add => "add",
            FloatArithmeticOp::Sub => "sub",
            FloatArithmeticOp::Mul => "mul",
            FloatArithmeticOp::Div => "div",
        }
    }
}

impl FloatRelation {
    pub fn name(self) -> &'static str {
        match self {
            FloatRelation::Equal => "eq",
            FloatRelation::Less => "lt",
            FloatRelation::LessOrEqual => "le",
            FloatRelation::Greater => "gt",
            FloatRelation::GreaterOrEqual => "ge",
            FloatRelation::Unordered => "un",
        }
    }
}

/// GCC's name for the integer machine mode of `bits` bits.
fn get_int_mode(bits: u32) -> &'static str {
    if bits == 32 { "si" } else { "di" }
}

/// GCC's name for the machine mode of `float`.
fn get_float_mode(float: FloatType) -> &'static str {
    match float {
        FloatType::Half => "hf",
        FloatType::BFloat => "bf",
        FloatType::Single => "sf",
        FloatType::Double => "df",
        FloatType::Quad => "tf",
    }
}

fn get_atomic_op_name(op: AtomicOp) -> Option<&'static str> {
    Some(match op {
        AtomicOp::Exchange => "exchange",
        AtomicOp::Add => "fetch_add",
        AtomicOp::Sub => "fetch_sub",
        AtomicOp::And => "fetch_and",
        AtomicOp::Nand => "fetch_nand",
        AtomicOp::Or => "fetch_or",
        AtomicOp::Xor => "fetch_xor",
        _ => return None,
    })
}
