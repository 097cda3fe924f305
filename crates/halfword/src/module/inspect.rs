//! Read-only access to a value's opcode, type, operands, users and block.

use std::fmt::{self, Debug, Display};

use halfword_ir::{self as ir, Function, Op, print};

use super::body::EditableBody;
use super::{Block, Global, Module, Opcode, Type, Value};
use crate::error::Result;

/// A read-only view of one value. It displays as a line of an IR listing.
#[derive(Clone, Copy)]
pub struct Inspector<'m> {
    pub(super) module: &'m Module,
    pub(super) body: &'m EditableBody,
    pub(super) value: Value,
}

impl Module {
    /// A view of an instruction, a parameter or a constant.
    pub fn inspect(&self, value: Value) -> Result<Inspector<'_>> {
        let body = self.body(value.function)?;
        body.resolve_value(value.function, value)?;
        Ok(Inspector { module: self, body, value })
    }
}

/// # Structure
impl<'m> Inspector<'m> {
    /// The value's opcode.
    pub fn opcode(self) -> Opcode {
        Opcode::from_internal(self.op())
    }

    /// The value's type, which is `Void` for an instruction without a result.
    pub fn ty(self) -> Type {
        self.module.to_public_type(self.ir_function().ty(self.value.id))
    }

    /// The operands, in the order that [`Opcode`] documents.
    pub fn operands(self) -> Vec<Value> {
        self.to_handles(self.ir_function().operands(self.value.id).iter().copied())
    }

    /// The successor blocks of a terminator, each with its block arguments.
    pub fn successors(self) -> Vec<(Block, Vec<Value>)> {
        let successors = self.body.get_successor_edges(self.value.id).into_iter();
        successors
            .map(|successor| {
                (
                    self.value.function.block_handle(successor.target),
                    self.to_handles(successor.args),
                )
            })
            .collect()
    }

    /// The distinct instructions that use the value as an operand or a block argument.
    pub fn users(self) -> Vec<Value> {
        self.to_handles(self.body.users(self.value.id))
    }

    /// The parent block, or `None` for a constant.
    pub fn block(self) -> Option<Block> {
        self.ir_function()
            .get_parent_block(self.value.id)
            .map(|id| self.value.function.block_handle(id))
    }

    /// Whether the value is a terminator.
    pub fn is_terminator(self) -> bool {
        self.op().is_terminator()
    }

    /// The zero-extended bits of an integer constant that is at most 64 bits wide.
    pub fn as_int(self) -> Option<u64> {
        self.ir_function().as_int(self.value.id)
    }

    /// The function or variable, if the value is its address.
    pub fn as_global(self) -> Option<Global> {
        let Op::Global(id, 0) = self.op() else { return None };
        Some(Global { module_id: self.module.module_id, id })
    }

    pub(super) fn ir_function(self) -> &'m Function {
        self.body.ir_function()
    }

    pub(super) fn op(self) -> Op {
        self.ir_function().op(self.value.id)
    }

    fn to_handles(self, ids: impl IntoIterator<Item = ir::Value>) -> Vec<Value> {
        ids.into_iter().map(|id| self.value.function.value_handle(id)).collect()
    }
}

impl Display for Inspector<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        print::display_instruction(&self.module.ir, self.ir_function(), self.value.id).fmt(out)
    }
}

impl Debug for Inspector<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, out)
    }
}
