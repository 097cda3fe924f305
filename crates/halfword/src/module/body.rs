//! A function body that clients can edit.
//!
//! The compiler's passes need no use lists, but clients query them constantly. An editable body
//! therefore maintains them, and every change to instructions and edges must go through the methods
//! here.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use halfword_ir::{self as ir, Function, FunctionFlags, Op, TailCall};

use super::{Global, Metadata, Position, Value};
use crate::error::{Error, Result, require};

pub(super) struct EditableBody {
    ir_function: Function,
    /// `(value, user)` pairs, where `user` is in a block and has `value` as an operand or edge
    /// argument.
    uses: BTreeSet<(ir::Value, ir::Value)>,
    /// The indices at which each value occurs in the function's debug value operands.
    debug_uses: HashMap<ir::Value, Vec<usize>>,
    pub metadata: HashMap<ir::Value, BTreeMap<String, Metadata>>,
    /// For each file, the debug scope of the locations that clients have set.
    pub file_scopes: HashMap<String, ir::debug::NodeId>,
    /// Whether an instruction has been added, moved or given different inputs.
    is_edited: bool,
}

/// A position in `block`: before `next`, or at the end if that is `None`.
#[derive(Clone, Copy, Debug)]
pub(super) struct InsertPoint {
    pub block: ir::Block,
    pub next: Option<ir::Value>,
}

/// An outgoing edge of a terminator, stored independently of its block.
pub(super) struct SuccessorEdge {
    pub target: ir::Block,
    pub args: Vec<ir::Value>,
    pub weight: u32,
}

impl EditableBody {
    pub fn new(ir_function: Function) -> EditableBody {
        let users = ir_function.blocks().flat_map(|block| ir_function.insts(block));
        let uses =
            users.flat_map(|user| iter_inputs(&ir_function, user).map(move |used| (used, user)));
        let (uses, mut debug_uses) = (uses.collect(), HashMap::<_, Vec<_>>::new());
        for (index, &value) in ir_function.debug_value_operands.iter().enumerate() {
            debug_uses.entry(value).or_default().push(index);
        }
        EditableBody {
            ir_function,
            uses,
            debug_uses,
            metadata: HashMap::new(),
            file_scopes: HashMap::new(),
            is_edited: false,
        }
    }

    pub fn ir_function(&self) -> &Function {
        &self.ir_function
    }

    /// Returns a copy for code generation. LLVM's `tail` marker asserts that the callee does not
    /// access the caller's frame, so it is cleared if the body was edited and has stack objects.
    pub fn clone_for_codegen(&self, function: &ir::Global) -> Function {
        let mut ir_function = self.ir_function.clone();
        let has_stack_objects = || {
            !ir_function.stack_slots.is_empty()
                || function.as_function().is_some_and(|declaration| {
                    declaration.signature.params.iter().any(|param| param.by_value.is_some())
                })
                || ir_function
                    .values()
                    .any(|value| matches!(ir_function.op(value), Op::DynamicAlloca(_)))
        };
        if self.is_edited && has_stack_objects() {
            for call in ir_function.calls.values_mut().filter(|call| call.tail == TailCall::Allowed)
            {
                call.tail = TailCall::Never;
            }
        }
        ir_function
    }

    /// Mutable access for changes that leave the operands, positions and edges of inserted
    /// instructions intact.
    pub fn ir_function_mut(&mut self) -> &mut Function {
        &mut self.ir_function
    }

    pub fn add_block(&mut self, params: &[ir::Type]) -> ir::Block {
        let block = self.ir_function.create_block();
        for &ty in params {
            self.ir_function.add_param(block, ty);
        }
        block
    }

    /// Returns the index of `value`. Fails if it has been erased or does not belong to `function`,
    /// the owner of this body.
    pub fn resolve_value(&self, function: Global, value: Value) -> Result<ir::Value> {
        require(value.function == function, "the value belongs to another function")?;
        let exists = self.ir_function.get_parent_block(value.id).is_some()
            || self.ir_function.op(value.id).is_constant();
        require(exists, "the instruction has been erased")?;
        Ok(value.id)
    }

    /// Returns the block that contains `value`. Fails for a block parameter or a constant.
    pub fn get_parent_block(&self, value: ir::Value) -> Result<ir::Block> {
        let block = self
            .ir_function
            .get_parent_block(value)
            .filter(|_| self.ir_function.op(value) != Op::Param);
        block.ok_or_else(|| Error::new("the value is not an instruction"))
    }

    pub fn users(&self, used: ir::Value) -> impl Iterator<Item = ir::Value> {
        let uses = self.uses.range((used, ir::Value::from_u32(0))..);
        uses.take_while(move |&&(other, _)| other == used).map(|&(_, user)| user)
    }

    /// Returns the outgoing edges of `value`, which are empty unless it is a terminator.
    pub fn get_successor_edges(&self, value: ir::Value) -> Vec<SuccessorEdge> {
        let copy_edge = |edge: &ir::Edge| SuccessorEdge {
            target: edge.target,
            args: self.ir_function.edge_args(edge).into(),
            weight: edge.weight,
        };
        get_edges(&self.ir_function, value).iter().map(copy_edge).collect()
    }

    /// Converts `position`, which must be in `function`, to an insertion point.
    pub fn resolve_position(&self, function: Global, position: Position) -> Result<InsertPoint> {
        require(position.function() == function, "the position is in another function")?;
        let (block, next) = match position {
            Position::Before(value) => {
                (self.get_parent_block(self.resolve_value(function, value)?)?, Some(value.id))
            }
            Position::After(value) => (
                self.get_parent_block(self.resolve_value(function, value)?)?,
                self.ir_function.next_inst(value.id),
            ),
            Position::End(block) => (block.id, None),
        };
        Ok(InsertPoint { block, next })
    }

    /// Checks that an instruction with the operation `op` may be inserted at the given point.
    pub fn check_insert_point(
        &self,
        InsertPoint { block, next }: InsertPoint,
        op: Op,
    ) -> Result<()> {
        let Some(next) = next else {
            let last = self.ir_function.last_inst(block).map(|last| self.ir_function.op(last));
            return require(
                !last.is_some_and(Op::is_terminator),
                "the block already has its terminator",
            );
        };
        require(!op.is_terminator(), "a terminator must end its block")?;
        let is_landing_pad = matches!(self.ir_function.op(next), Op::LandingPad(_));
        require(!is_landing_pad, "a landing pad must start its block")?;
        // Only a few pure instructions lie between a branching call and its terminator, so this
        // scan is short.
        let call = self.find_branching_call(block).into_iter();
        let mut following_insts = call.flat_map(|call| {
            self.ir_function.insts_backward(block).take_while(move |&value| value != call)
        });
        require(
            !following_insts.any(|value| value == next),
            "cannot insert between an `invoke` or `callbr` call and its terminator",
        )
    }

    /// Returns the call or inline assembly of the `invoke` or `callbr` that terminates `block`.
    pub fn find_branching_call(&self, block: ir::Block) -> Option<ir::Value> {
        match self.ir_function.get_op_and_operands(self.ir_function.last_inst(block)?) {
            (Op::Invoke | Op::AsmGoto, &[call]) => Some(call),
            _ => None,
        }
    }

    /// Inserts the unlinked instruction `value` with the edges `successors`. The insertion point
    /// must have passed [`Self::check_insert_point`].
    pub fn insert_instruction(
        &mut self,
        InsertPoint { block, next }: InsertPoint,
        value: ir::Value,
        successors: &[SuccessorEdge],
    ) {
        match next {
            Some(next) => self.ir_function.insert_before(block, next, value),
            None => self.ir_function.append_inst(block, value),
        }
        for successor in successors {
            self.ir_function.add_edge(block, successor.target, &successor.args, successor.weight);
        }
        self.add_uses(value);
    }

    /// Removes the instruction `value` and its edges from its block.
    pub fn unlink_instruction(&mut self, value: ir::Value) {
        self.remove_uses(value);
        if let Some(block) = self.ir_function.get_parent_block(value)
            && self.ir_function.op(value).is_terminator()
        {
            self.ir_function.clear_edges(block);
        }
        self.ir_function.remove_inst(value);
    }

    /// Replaces each input of `user` with the result of `replacement`, which receives the operand
    /// index, or `None` for an edge argument, and the current value.
    pub fn map_inputs(
        &mut self,
        module: &ir::Module,
        user: ir::Value,
        replacement: impl Fn(Option<usize>, ir::Value) -> ir::Value,
    ) {
        self.remove_uses(user);
        let old_callee = self.ir_function.operands(user).first().copied();
        // The operand of `Invoke` or `AsmGoto` identifies its call instruction; it is not a use of
        // the result.
        if !matches!(self.ir_function.op(user), Op::Invoke | Op::AsmGoto) {
            for (index, operand) in self.ir_function.operands_mut(user).iter_mut().enumerate() {
                *operand = replacement(Some(index), *operand);
            }
        }
        if let Some(block) = self.ir_function.get_parent_block(user) {
            for edge in 0..get_edges(&self.ir_function, user).len() {
                for arg in self.ir_function.edge_args_mut(block, edge) {
                    *arg = replacement(None, *arg);
                }
            }
        }
        if let (Op::Call(id), &[callee, ..]) = self.ir_function.get_op_and_operands(user)
            && Some(callee) != old_callee
        {
            self.update_call_attributes(module, id, callee);
        }
        self.add_uses(user);
    }

    pub fn replace_debug_uses(&mut self, old: ir::Value, new: ir::Value) {
        let Some(indices) = self.debug_uses.remove(&old) else { return };
        indices.iter().for_each(|&index| self.ir_function.debug_value_operands[index] = new);
        self.debug_uses.entry(new).or_default().extend(indices);
    }

    /// Replaces the attributes that `call` inherited from its previous callee with those of
    /// `callee`.
    fn update_call_attributes(&mut self, module: &ir::Module, call: ir::CallId, callee: ir::Value) {
        use FunctionFlags as F;
        let declared = match self.ir_function.op(callee) {
            Op::Global(global, 0) => module.globals[global].as_function(),
            _ => None,
        };
        let call = &mut self.ir_function.calls[call];
        call.flags -= F::NO_RETURN | F::NO_UNWIND | F::NO_READS | F::NO_WRITES | F::COLD;
        call.flags |= declared.map(|callee| callee.attributes.flags).unwrap_or_default();
        call.signature.params.iter_mut().for_each(|param| param.returned = false);
    }

    fn add_uses(&mut self, user: ir::Value) {
        self.is_edited = true;
        self.uses.extend(iter_inputs(&self.ir_function, user).map(|used| (used, user)));
    }

    fn remove_uses(&mut self, user: ir::Value) {
        for used in iter_inputs(&self.ir_function, user) {
            self.uses.remove(&(used, user));
        }
    }
}

pub(super) fn get_edges(ir_function: &Function, value: ir::Value) -> &[ir::Edge] {
    let block =
        ir_function.get_parent_block(value).filter(|_| ir_function.op(value).is_terminator());
    block.map_or(&[], |block| ir_function.edges(block))
}

/// Returns the operands and edge arguments of `user`.
fn iter_inputs(ir_function: &Function, user: ir::Value) -> impl Iterator<Item = ir::Value> {
    let args = get_edges(ir_function, user).iter().flat_map(|edge| ir_function.edge_args(edge));
    ir_function.operands(user).iter().chain(args).copied()
}
