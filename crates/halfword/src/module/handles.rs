//! Handles, which clients hold instead of references into a module.
//!
//! Each handle identifies its module, so a handle from another module is rejected rather than
//! resolved to whatever has the same index. Nothing is ever removed from a module's tables, so a
//! valid index stays valid.

use std::sync::atomic::{AtomicUsize, Ordering};

use halfword_ir as ir;

/// Identifies a module uniquely within this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ModuleId(usize);

impl ModuleId {
    pub fn new() -> ModuleId {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(0);
        ModuleId(NEXT_ID.fetch_add(1, Ordering::Relaxed))
    }
}

/// A function or a variable of a [`Module`](crate::Module).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Global {
    pub(super) module_id: ModuleId,
    pub(super) id: ir::GlobalId,
}

/// A basic block. It has block parameters instead of LLVM's phis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    pub(super) function: Global,
    pub(super) id: ir::Block,
}

/// An instruction, a parameter of a block, or a constant. It belongs to one function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    pub(super) function: Global,
    pub(super) id: ir::Value,
}

impl Block {
    /// The function that the block is in.
    pub fn function(self) -> Global {
        self.function
    }
}

impl Value {
    /// The function that the value belongs to.
    pub fn function(self) -> Global {
        self.function
    }
}

/// An insertion position for an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Position {
    /// Before an instruction.
    Before(Value),
    /// After an instruction that is not a terminator.
    After(Value),
    /// At the end of a block that has no terminator yet.
    End(Block),
}

impl Position {
    pub(super) fn function(self) -> Global {
        match self {
            Position::Before(value) | Position::After(value) => value.function,
            Position::End(block) => block.function,
        }
    }
}

impl Global {
    pub(super) fn block_handle(self, id: ir::Block) -> Block {
        Block { function: self, id }
    }

    pub(super) fn value_handle(self, id: ir::Value) -> Value {
        Value { function: self, id }
    }
}
