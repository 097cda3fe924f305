//! The instruction set: one table, and the encoder, decoder and printer derived from it.
//!
//! An instruction's defs and uses are in assembly syntax order. An absent register is `$zero`, so
//! that generic passes see no operand there. The previous value of a partly written def is the last
//! use.

pub mod build;
mod decode;
mod encode;
mod encoding;
mod mir_syntax;
mod operand_constraints;
mod print;
pub mod reg;
mod table;
#[cfg(test)]
mod tests;

pub use decode::decode;
pub use encode::{FixupField, encode, try_encode};
pub use encoding::{Encoding, OperandField, OperandKind};
use halfword_ir::AtomicOp;
pub use operand_constraints::get_operand_constraints;
pub use print::print_inst;
pub use table::Op;

pub type Inst = halfword_mc::Inst<Opcode>;

/// The index of the use that is tied to the def.
pub const TIED_USE: usize = 3;

/// An operation with its modifiers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub op: Op,
    pub format: Format,
    /// The number of the condition flag, special register or hint operand.
    pub number: u8,
    pub detail: OpcodeDetail,
}

impl From<Op> for Opcode {
    fn from(op: Op) -> Opcode {
        Opcode { op, format: Format::Single, number: 0, detail: OpcodeDetail::None }
    }
}

/// The `fmt` of a floating-point operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Single,
    Double,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OpcodeDetail {
    None,
    /// The `cond` of a comparison: an index into [`CONDITIONS`].
    Condition(u8),
    /// What an [`Op::AtomicUpdate`] computes.
    Update(AtomicOp),
    /// A compiler-generated branch, which is relaxed to a long branch if it is out of range.
    Relaxable,
}

/// The bits of a condition are: unordered, equal, less, and that a quiet NaN signals.
pub const CONDITIONS: [&str; 16] = [
    "f", "un", "eq", "ueq", "olt", "ult", "ole", "ule", "sf", "ngle", "seq", "ngl", "lt", "nge",
    "le", "ngt",
];

pub fn fits_signed(value: i32) -> bool {
    i16::try_from(value).is_ok()
}

pub fn fits_unsigned(value: i32) -> bool {
    u16::try_from(value).is_ok()
}

/// Splits `value` into the operand of `lui` and the signed low half that is added to it.
pub fn split_hi_lo(value: i32) -> (i32, i32) {
    ((value.wrapping_add(0x8000) as u32 >> 16) as i32, (value as i16).into())
}
