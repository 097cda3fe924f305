//! The Arm instruction sets: one set of operations, and one table of their encodings.
//!
//! An [`Inst`] is an [`Op`] with modifiers and operands; [`build`] constructs one and
//! [`InstAccessors`] inspects it. It is independent of any encoding. The encoder, the decoder, the
//! printer and the assembly matcher are driven by the same table, through [`halfword_mc::table`],
//! so each instruction is described once.

mod accessors;
pub mod build;
pub mod cpu;
mod decode;
mod decode_operands;
mod encode;
mod encoding;
mod explicit_immediate;
mod features;
mod field;
mod fixup;
pub mod immediate;
pub mod matcher;
mod mir_syntax;
mod named_operands;
mod op;
mod opcode;
mod operand;
mod operand_constraints;
pub mod operand_roles;
pub mod print;
pub mod reg;
pub mod system_registers;
mod table;
#[cfg(test)]
mod tests;
mod vector_operands;

pub use accessors::InstAccessors;
pub use decode::Decoder;
pub use encode::{SelectedEncoding, encode, get_encoded_size, is_predicable, iter_encodings};
pub use encoding::{Encoding, ItState};
pub use features::{Features, InstructionSet, Subtarget};
pub use fixup::Fixup;
pub use named_operands::NamedOperandKind;
pub use op::{Op, get_latency, get_properties, get_tied_operands};
pub use opcode::{
    BranchFuture, Cond, FlagMode, Format, Indexing, Opcode, Shift, ShiftKind, VptPredicate, Width,
};
pub use operand::{Address, Offset, Operand2};
pub use operand_constraints::get_operand_constraints;
pub use table::vector::{PredicateUse, VectorForm};
pub use vector_operands::{decode_vpt_mask, encode_vpt_mask};

pub type Inst = halfword_mc::Inst<Opcode>;
