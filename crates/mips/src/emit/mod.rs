//! Emits a machine function, or parsed assembly, as an encoded fragment.

mod abi_flags;
mod asm_backend;
pub mod atomic;
mod encoder;
mod function;
pub mod modifier;

pub use abi_flags::emit_abi_flags;
pub use asm_backend::MipsAsmBackend;
pub use encoder::encode_buffer;
pub use function::{build_global_pointer_setup, emit_function, get_jump_table_symbol};

use crate::isa::Opcode;

pub struct Mips32;

impl halfword_mc::InstructionSet for Mips32 {
    type Op = Opcode;
    /// No directive outlives parsing.
    type Directive = std::convert::Infallible;
}

pub type AsmBuffer = halfword_mc::AsmBuffer<Mips32>;
