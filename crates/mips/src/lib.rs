//! MIPS32 Release 2 with the o32 ABI, in either byte order.
//!
//! This crate is internal to Halfword and has no stable interface; use the `halfword` crate.

mod abi;
mod assembler;
mod emit;
mod expand;
mod features;
mod frame;
mod function_context;
mod instr_info;
mod isa;
mod outline;
mod pipeline;
mod select;
mod target;

pub use assembler::{AssemblyOptions, assemble};
pub use isa::{Inst, Op, Opcode, decode};
pub use target::Mips;
