//! Emits instructions with physical registers as bytes or assembly text.
//!
//! [`lower`] first makes predication explicit, as IT blocks or branches. Then `mc`'s relaxation
//! loop queries the [`encoder`] for sizes, while each [`branch`] and each of the [`jump_tables`] is
//! relaxed to longer forms and [`constant_islands`] are placed. For handwritten instructions only
//! the encoding is chosen, except for the branches of `asm goto`.

pub mod asm_backend;
pub mod attributes;
mod branch;
mod branch_future;
mod constant_islands;
pub mod ehabi;
mod encoder;
pub mod final_function;
mod instruction;
mod jump_tables;
pub mod linearize;
mod lower;
pub mod specifier;
mod speculation;
pub mod unwind;

use halfword_mc::{self as mc, EncodedFragment, Error, FragmentWriter, Imm, OutputContext};

use crate::isa::{Features, Opcode, Subtarget};
pub use ehabi::UnwindDirective;

pub struct Arm;

impl mc::InstructionSet for Arm {
    type Op = Opcode;
    type Directive = Directive;
}

pub type AsmBuffer = mc::AsmBuffer<Arm>;

#[derive(Clone, Copy, Debug)]
pub enum Directive {
    /// The instructions that follow are for this CPU and instruction set.
    Subtarget(Subtarget),
    /// Control never passes this point, as after a call that does not return.
    Unreachable,
    /// `.inst`: an instruction of 2 or 4 bytes, given as a number.
    Raw {
        bits: u32,
        size: u8,
    },
    Unwind(UnwindDirective),
    /// The branch point of the branch future that follows. For `bfcsel`, a preceding directive
    /// gives the address after the branch.
    BranchPoint(Imm),
}

/// What layout may assume about the code in a buffer.
#[derive(Clone, Copy, Debug)]
pub struct LayoutConstraints {
    /// The code is compiler-generated, apart from inline assembly.
    pub is_function: bool,
    /// `lr` is saved, so `bl` can serve as a long-range branch.
    pub is_lr_saved: bool,
    /// Jump tables may contain absolute addresses.
    pub has_fixed_address: bool,
}

/// Lays out and encodes `buffer`, whose first instructions are for `subtarget`. `ordinal` must be
/// unique among the fragments of an object.
pub fn emit_fragment(
    mut buffer: AsmBuffer,
    subtarget: Subtarget,
    constraints: LayoutConstraints,
    output: OutputContext,
    ordinal: usize,
) -> Result<EncodedFragment, Error> {
    if constraints.is_function {
        lower::lower_instructions(&mut buffer, subtarget)?;
        if subtarget.has(Features::BRANCH_FUTURE | Features::LOW_OVERHEAD_BRANCHES) {
            branch_future::insert_branch_futures(&mut buffer, subtarget);
        }
    }
    let mut writer = FragmentWriter::new(&buffer, output, ordinal);
    encoder::select_subtarget(&mut writer, None, subtarget);
    writer.end_preamble();
    let mut encoder = encoder::ArmEncoder::new(&buffer, subtarget, constraints);
    mc::assemble_buffer(&buffer, &mut encoder, writer)
}
