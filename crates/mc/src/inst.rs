//! The instruction record that selection, allocation, the assembler and the encoder all share.
//!
//! Register defs and uses are in separate fixed-size arrays, so a generic pass finds them without
//! knowing the opcode. A read-write register appears in both arrays, linked by [`TiedOperands`].
//! Only a target's constructors and accessors know the role of each operand index.

use cranelift_entity::entity_impl;

use crate::{Label, Reg, SymbolId};

/// One instruction. `O` is the target's operation with its modifiers, such as a predicate or a shift.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst<O> {
    pub op: O,
    pub defs: [Reg; 3],
    pub uses: [Reg; 4],
    pub imm: Imm,
}

/// An object in a function's stack frame.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FrameIndex(u32);
entity_impl!(FrameIndex, "slot");

/// An assembler expression that the other variants of [`Imm`] cannot represent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExprId(u32);
entity_impl!(ExprId, "expr");

/// A target-defined operator on an address, such as its low half or its GOT entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub struct RelocationSpecifier(pub u8);

impl RelocationSpecifier {
    /// The address itself.
    pub const NONE: RelocationSpecifier = RelocationSpecifier(0);
}

/// The operand of an instruction that is not a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub enum Imm {
    #[default]
    None,
    Int(i32),
    /// Sixty-four bits, low word first: a double, or a register list as a mask of units.
    Wide([u32; 2]),
    Symbol {
        symbol: SymbolId,
        addend: i32,
        specifier: RelocationSpecifier,
    },
    Label {
        label: Label,
        addend: i32,
        specifier: RelocationSpecifier,
    },
    Expr(ExprId),
    /// An address in the stack frame. Frame index elimination replaces it before encoding.
    FrameIndex {
        frame_index: FrameIndex,
        offset: i32,
    },
}

/// A def that must be assigned the same register as a use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TiedOperands {
    /// An index into [`Inst::defs`].
    pub def_index: u8,
    /// An index into [`Inst::uses`].
    pub use_index: u8,
}

bitflags::bitflags! {
    /// The effects and constraints of an instruction, beyond its register defs and uses.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
    pub struct InstProperties: u16 {
        const LOAD = 1 << 0;
        const STORE = 1 << 1;
        /// Has unmodelled side effects: never removed, merged or reordered.
        const SIDE_EFFECTS = 1 << 2;
        const CALL = 1 << 3;
        /// Transfers control without returning: a branch, a return or a tail call.
        const BRANCH = 1 << 4;
        const READS_FLAGS = 1 << 5;
        /// Defines condition flags that a later instruction may read.
        const SETS_FLAGS = 1 << 6;
        /// May leave the condition flags with any value.
        const CLOBBERS_FLAGS = 1 << 7;
        /// Executes conditionally, so its defs may keep their previous values.
        const PREDICATED = 1 << 8;
        const PREDICABLE = 1 << 9;
        const NOT_DUPLICABLE = 1 << 10;
        /// The first two uses may be swapped.
        const COMMUTATIVE = 1 << 11;
        /// Defs are written before uses are read, so they share no register unless tied.
        const EARLY_CLOBBER = 1 << 12;
    }
}
