//! Machine code: instructions, symbols, layout, assembler syntax and object files.
//!
//! This crate is internal to Halfword and has no stable interface; use the `halfword` crate.

mod asm_backend;
mod asm_buffer;
pub mod assembler;
mod cfi;
mod error;
mod evaluate;
mod expr;
mod fragment;
mod inst;
mod layout;
mod leb128;
mod object;
mod printer;
mod reg;
mod section;
mod symbol;
pub mod table;
mod writer;

pub use asm_backend::{
    AsmBackend, Endian, FixupFieldId, FixupKind, FixupSite, FixupValue, Format, IsaMode,
    OutputContext, Relocation, SpecifierSyntax,
};
pub use asm_buffer::{
    Alignment, AsmBuffer, AsmItem, InstructionSet, JumpTable, OffsetMark, TargetAsmItem,
};
pub use cfi::{CfiInstruction, CieParameters, EncodedPointer};
pub use error::{AsmSourceLoc, AsmSourceMap, Error, InlineAsmSite, Location};
pub use expr::{Expr, Operator, RelocatableValue, SymbolOrLabel};
pub use fragment::{EncodedFragment, MAX_SIZE};
pub use inst::{ExprId, FrameIndex, Imm, Inst, InstProperties, RelocationSpecifier, TiedOperands};
pub use layout::{Encoder, Layout, SizeKind, assemble_buffer};
pub use leb128::encode_leb128;
pub use object::{Compression, Object, SectionId};
pub use printer::AsmPrinter;
pub use reg::{PhysReg, Reg, RegUnitSet, VReg, iter_set_bits};
pub use section::{
    Section, SectionFlags, SectionGroup, SectionStream, SectionType, StreamDestination,
};
pub use symbol::{
    Binding, Label, SymbolAttribute, SymbolId, SymbolInfo, SymbolKind, SymbolNames, SymbolVersion,
    Visibility,
};
pub use writer::FragmentWriter;
