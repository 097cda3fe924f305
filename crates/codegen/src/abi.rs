//! Types with which a target describes its calling convention: a [`CallingConvention`] for what
//! holds in every call, and an [`ArgumentLayout`] for each signature.

use halfword_ir::Align;
use halfword_mc::{PhysReg, RegUnitSet};
use smallvec::SmallVec;

/// The properties of a calling convention that do not depend on the signature.
#[derive(Debug)]
pub struct CallingConvention {
    /// The integer argument registers, in the order of assignment.
    pub argument_registers: &'static [PhysReg],
    /// The integer result registers, in the order of assignment.
    pub result_registers: &'static [PhysReg],
    /// The registers in which a landing pad receives the exception pointer and the selector.
    pub exception_registers: [PhysReg; 2],
    /// The register that holds the return address on entry.
    pub return_address: PhysReg,
    pub stack_pointer: PhysReg,
    /// The caller-saved registers.
    pub clobbers: RegUnitSet,
    /// The size of the area in which the callee may store `argument_registers`. The caller reserves
    /// it below the stack arguments. If it is zero, the callee's prologue must push the registers
    /// that need an address.
    pub shadow_area_bytes: u32,
    /// The alignment of the stack pointer at a call.
    pub stack_align: Align,
    /// The alignment of the argument area that loads and stores of stack arguments assume.
    pub argument_area_align: Align,
    pub indirect_result: IndirectResult,
}

/// How a result is returned in memory that the caller provides.
#[derive(Debug)]
pub struct IndirectResult {
    /// The register in which the caller passes the result pointer.
    pub pointer: PhysReg,
    /// The register in which the callee returns the result pointer or its `sret` argument, if it
    /// must.
    pub returned_pointer: Option<PhysReg>,
    /// The minimum alignment of the caller's stack slot for the result.
    pub min_slot_align: Align,
    /// The alignment of the result pointer that loads and stores assume.
    pub assumed_align: Align,
}

impl CallingConvention {
    /// Returns the offset from the stack pointer on entry of an argument that starts in argument
    /// register `first_reg`, once the registers are stored directly below the stack arguments.
    /// Returns `stack_offset` if `first_reg` is past the last register.
    pub fn get_argument_offset(&self, first_reg: u8, stack_offset: u32) -> i32 {
        match self.argument_registers.len() as i32 - i32::from(first_reg) {
            ..=0 => stack_offset as i32,
            reg_count => self.shadow_area_bytes as i32 - 4 * reg_count,
        }
    }
}

/// The location of one legal part of an argument or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// A register of the part's size, in either register bank.
    Reg(PhysReg),
    /// The low and the high word of a double.
    Pair(PhysReg, PhysReg),
    /// At this offset from the stack pointer at the call.
    Stack(u32),
    /// The part is a pointer to a `byval` object, which the caller copies.
    ByValue(ByValue),
}

impl Location {
    pub fn is_in_memory(&self) -> bool {
        !matches!(self, Location::Reg(_) | Location::Pair(..))
    }
}

/// A `byval` object: its leading words are in argument registers and the remainder is on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByValue {
    /// The index of the first register used, among the argument registers.
    pub first_reg: u8,
    pub reg_count: u8,
    /// The stack offset of the remainder.
    pub stack_offset: u32,
    pub size: u32,
    pub align: Align,
}

pub type Locations = SmallVec<[Location; 6]>;

/// The locations of the arguments and results of one signature.
#[derive(Clone, Debug)]
pub struct ArgumentLayout {
    /// One for each part of the parameters.
    pub arguments: Locations,
    /// One for each part of the result. `None` for an [indirect result](IndirectResult).
    pub results: Option<Locations>,
    /// The number of integer argument registers that are used or skipped.
    pub core_reg_count: u8,
    /// The size of the argument area, including any shadow area.
    pub stack_bytes: u32,
    /// The arguments that are passed in the most significant bits of their words: for each, its
    /// index in `arguments` and the number of padding bits below it.
    pub padded_arguments: Vec<(usize, u8)>,
}

impl ArgumentLayout {
    /// Returns the number of bits by which the argument part at `index` is shifted left.
    pub fn get_padding_bits(&self, index: usize) -> u8 {
        let entry = self.padded_arguments.iter().find(|entry| entry.0 == index);
        entry.map_or(0, |entry| entry.1)
    }
}
