//! The 32-bit Arm target: Thumb-1, Thumb-2 and A32. `pipeline` lists the passes in order.
//!
//! This crate is internal to Halfword and has no stable interface; use the `halfword` crate.

mod abi;
mod assembler;
mod emit;
mod expand;
mod frame;
mod function_context;
mod isa;
mod outline;
mod pipeline;
mod post_ra;
mod pre_ra;
mod rewrite;
mod security;
mod select;
mod target;
mod target_info;
#[cfg(test)]
mod tests;

pub use assembler::{AssemblyOptions, assemble};
pub use isa::{Decoder, Features, Inst, InstructionSet, Op, Opcode, Subtarget};
pub use target::Arm;
