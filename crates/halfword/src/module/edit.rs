//! Moves, clones and erases instructions, and replaces their operands.

use halfword_ir::{self as ir, Op};

use super::body::{EditableBody, InsertPoint};
use super::{Module, Position, Value};
use crate::error::{Result, require};

/// Changes one value. A method that fails changes nothing.
///
/// An edit may leave a use before its definition, or a block without a terminator. That is an error
/// only if it persists when the module is verified or compiled.
pub struct Editor<'m> {
    pub(super) module: &'m mut ir::Module,
    pub(super) body: &'m mut EditableBody,
    pub(super) value: Value,
}

impl Module {
    /// An editor of an instruction, a parameter or a constant.
    pub fn edit(&mut self, value: Value) -> Result<Editor<'_>> {
        let (module, body) = self.split_borrow_mut(value.function)?;
        body.resolve_value(value.function, value)?;
        Ok(Editor { module, body, value })
    }
}

/// # Moving, cloning and erasing
impl Editor<'_> {
    /// Moves the instruction to `position` in its function. A terminator keeps its successors.
    pub fn move_to(&mut self, position: Position) -> Result<()> {
        let (id, insert_point) = (self.value.id, self.resolve_destination(position)?);
        let ir_function = self.body.ir_function();
        if insert_point.block == self.body.get_parent_block(id)?
            && [Some(id), ir_function.next_inst(id)].contains(&insert_point.next)
        {
            return Ok(());
        }
        self.body.check_insert_point(insert_point, ir_function.op(id))?;
        let successors = self.body.get_successor_edges(id);
        self.body.unlink_instruction(id);
        self.body.insert_instruction(insert_point, id, &successors);
        Ok(())
    }

    /// Adds a copy of the instruction to its function, with the same operands, successors, flags,
    /// location and metadata.
    pub fn clone_to(&mut self, position: Position) -> Result<Value> {
        let (id, insert_point) = (self.value.id, self.resolve_destination(position)?);
        self.body.check_insert_point(insert_point, self.body.ir_function().op(id))?;
        let ir_function = self.body.ir_function_mut();
        let (original, operands) = (*ir_function.inst(id), ir_function.operands(id).to_vec());
        let op = match original.op {
            // A call's table entry changes with its callee, so two calls cannot share one.
            Op::Call(call) => Op::Call(ir_function.calls.push(ir_function.calls[call].clone())),
            op => op,
        };
        let copy = ir_function.create_inst(op, original.ty, &operands);
        (ir_function.inst_mut(copy).flags, ir_function.inst_mut(copy).loc) =
            (original.flags, original.loc);
        self.body.insert_instruction(insert_point, copy, &self.body.get_successor_edges(id));
        let metadata = self.body.metadata.get(&id).cloned();
        self.body.metadata.extend(metadata.map(|metadata| (copy, metadata)));
        Ok(self.value.function.value_handle(copy))
    }

    /// Removes an instruction that has no other users. Later use of its handle is an error.
    pub fn erase(self) -> Result<()> {
        let id = self.value.id;
        self.body.get_parent_block(id)?;
        require(self.body.users(id).all(|user| user == id), "the instruction is still used")?;
        self.body.unlink_instruction(id);
        self.body.metadata.remove(&id);
        Ok(())
    }

    fn resolve_destination(&self, position: Position) -> Result<InsertPoint> {
        let id = self.value.id;
        let is_pinned = self.body.find_branching_call(self.body.get_parent_block(id)?) == Some(id)
            || matches!(
                self.body.ir_function().op(id),
                Op::LandingPad(_) | Op::Invoke | Op::AsmGoto
            );
        require(
            !is_pinned,
            "cannot move an `invoke` or `callbr` call, its terminator or its landing pad",
        )?;
        self.body.resolve_position(self.value.function, position)
    }
}

/// # Uses
impl Editor<'_> {
    /// Replaces all uses of the value with `new`, which must have the same type, including uses in
    /// debug information. If `new` is itself a user, it is left unchanged.
    pub fn replace_uses_with(&mut self, new: Value) -> Result<()> {
        let (old, new) = (self.value.id, self.resolve_replacement(self.value.id, new)?);
        for user in Vec::from_iter(self.body.users(old).filter(|&user| user != new)) {
            self.body.map_inputs(self.module, user, |_, used| if used == old { new } else { used });
        }
        self.body.replace_debug_uses(old, new);
        Ok(())
    }

    /// Replaces the operand at `index` with `new`, which must have the same type.
    pub fn set_operand(&mut self, index: usize, new: Value) -> Result<()> {
        let id = self.value.id;
        self.body.get_parent_block(id)?;
        let (op, operands) = self.body.ir_function().get_op_and_operands(id);
        let is_replaceable = index < operands.len() && !matches!(op, Op::Invoke | Op::AsmGoto);
        require(is_replaceable, "the instruction has no such operand to replace")?;
        let new = self.resolve_replacement(operands[index], new)?;
        self.body.map_inputs(self.module, id, |operand_index, used| {
            if operand_index == Some(index) { new } else { used }
        });
        Ok(())
    }

    fn resolve_replacement(&self, old: ir::Value, new: Value) -> Result<ir::Value> {
        let (ir_function, new) =
            (self.body.ir_function(), self.body.resolve_value(self.value.function, new)?);
        require(
            ir_function.ty(old) == ir_function.ty(new),
            "the replacement must have the type of the replaced value",
        )?;
        Ok(new)
    }
}
