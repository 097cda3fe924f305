//! The table-driven encoder, decoder, printer and assembly matcher.
//!
//! A target describes each encoding once, as a row of its instruction table with a bit pattern and
//! a syntax template:
//!
//! ```text
//! "addiu Rd, Rn, Signed"    "001001 nnnnn ddddd iiiiiiiiiiiiiiii"
//! ```
//!
//! A row is compiled to a [`CompiledRow`] when it is first used. The target supplies the kinds of
//! operand: it defines the field names of its templates, and how one field is encoded
//! ([`OperandCodec`]), printed ([`write_operands`]) and parsed ([`OperandMatcher`]). This module
//! iterates over the fields, indexes the rows and chooses among them.

mod bits;
mod decoder;
mod index;
mod matcher;
mod row;
mod syntax;

pub use bits::{BitField, BitPattern};
pub use decoder::{DecodableRow, DecodeError, DecodeTree, DecodedInst};
pub use index::{MnemonicIndex, OpcodeIndex};
pub use matcher::{Mismatch, OperandMatcher, select_candidate};
pub use row::{CompiledRow, OperandCodec, OperandPosition};
pub use syntax::{SyntaxToken, write_operands};
