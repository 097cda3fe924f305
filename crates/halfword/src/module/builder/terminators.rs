//! Builds terminators.

use std::collections::{HashMap, HashSet};

use halfword_ir::{self as ir, Op, SwitchCase};

use super::Builder;
use crate::error::{Result, require};
use crate::module::body::SuccessorEdge;
use crate::module::{Block, Value};

/// # Terminators
///
/// Each block ends in a terminator. A successor is any block except the entry block, with an
/// argument for each of its parameters.
impl Builder<'_> {
    /// Jumps unconditionally to `target`.
    pub fn jump(&mut self, target: Block, arguments: &[Value]) -> Result<Value> {
        let successor = self.create_edge((target, arguments))?;
        self.add_instruction_with_edges(Op::Jump, ir::Type::Void, &[], &[successor])
    }

    /// Branches to `if_true` or `if_false`, depending on the `i1` value `condition`.
    pub fn branch(
        &mut self,
        condition: Value,
        if_true: (Block, &[Value]),
        if_false: (Block, &[Value]),
    ) -> Result<Value> {
        let successors = [self.create_edge(if_true)?, self.create_edge(if_false)?];
        self.add_instruction_with_edges(Op::Branch, ir::Type::Void, &[condition], &successors)
    }

    /// Branches to the block of the case that equals the integer `value`, or else to `default`.
    /// Case values are converted as by [`Builder::int`]. The blocks must have no parameters.
    pub fn switch(
        &mut self,
        value: Value,
        default: Block,
        cases: &[(i128, Block)],
    ) -> Result<Value> {
        let ty = self.get_type(value)?;
        let unused_bits = 128_u64.saturating_sub(self.module.ir.types.get_bit_width(ty).max(1));
        let (mut successors, mut table) = (vec![self.create_edge((default, &[]))?], Vec::new());
        let (mut edge_indices, mut seen) = (HashMap::from([(default, 0)]), HashSet::new());
        for &(case, target) in cases {
            require(seen.insert(case << unused_bits), "a switch cannot repeat a case")?;
            let edge = *edge_indices.entry(target).or_insert(successors.len());
            if edge == successors.len() {
                successors.push(self.create_edge((target, &[]))?);
            }
            let value = self.int(self.module.to_public_type(ty), case)?.id;
            table.push(SwitchCase { value, edge_index: edge as u32 });
        }
        let id = self.body_mut()?.ir_function_mut().switches.push(table);
        self.add_instruction_with_edges(Op::Switch(id), ir::Type::Void, &[value], &successors)
    }

    /// Returns from the function, with a value unless its result is `Void`.
    pub fn ret(&mut self, result: Option<Value>) -> Result<Value> {
        let ty = result.map_or(Ok(ir::Type::Void), |result| self.get_type(result))?;
        let expected = self.module.get_declaration(self.function)?.signature.result.ty;
        require(ty == expected, "a function must return a value of its result type")?;
        self.add_instruction(Op::Return, ir::Type::Void, result.as_slice())
    }

    /// Terminates a block whose end is never executed.
    pub fn unreachable(&mut self) -> Result<Value> {
        self.add_instruction(Op::Unreachable, ir::Type::Void, &[])
    }

    fn create_edge(&self, (target, arguments): (Block, &[Value])) -> Result<SuccessorEdge> {
        require(target.function == self.function, "the block is in another function")?;
        let (ir_function, args) =
            (self.module.body(self.function)?.ir_function(), self.resolve_values(arguments)?);
        require(target.id != ir_function.entry(), "the entry block cannot be a successor")?;
        let get_types = |values: &[ir::Value]| {
            Vec::from_iter(values.iter().map(|&value| ir_function.ty(value)))
        };
        let types_match = get_types(&args) == get_types(ir_function.params(target.id));
        require(types_match, "the argument types must match the successor's parameter types")?;
        Ok(SuccessorEdge { target: target.id, args, weight: 0 })
    }
}
