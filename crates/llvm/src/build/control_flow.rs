//! Blocks, terminators and phis.
//!
//! Edges are only recorded while a function is parsed. Once all blocks are known, phi inputs are
//! converted to edge arguments in linear time. Unwind edges and `callbr` edges are split, and the
//! new blocks follow those of the input.

use std::ops::Range;

use cranelift_entity::{EntityRef, SecondaryMap};
use halfword_ir::{
    Block, DebugLoc, GlobalId, LandingPad, LandingPadClause, LandingPadId, Op, SwitchCase, Type,
    Value,
};
use smallvec::SmallVec;

use super::body::LocalBinding;
use super::{BodyBuilder, Constant, LocalId, metadata, types};
use crate::error::{Error, Result};
use crate::limits::ExpansionLimit;

type SpanLookup<'a> = &'a dyn Fn(LocalId) -> Option<Range<usize>>;

#[derive(Default)]
pub(super) struct ControlFlowState {
    blocks: Vec<SourceBlock>,
    edges: Vec<SourceEdge>,
    /// For each phi, its range in `phi_inputs`.
    phis: Vec<Range<usize>>,
    phi_inputs: Vec<(LocalId, Value)>,
    /// The edge index for each successor in the input.
    successors: Vec<usize>,
    /// The most recent edge to each block, used to merge duplicate successors.
    latest_edge: SecondaryMap<LocalId, Option<usize>>,
    /// Placeholders for the addresses of blocks.
    block_addresses: Vec<(LocalId, Value)>,
}

impl ControlFlowState {
    pub fn with_capacity(block_count: usize) -> ControlFlowState {
        ControlFlowState {
            blocks: Vec::with_capacity(block_count),
            edges: Vec::with_capacity(2 * block_count),
            successors: Vec::with_capacity(2 * block_count),
            ..ControlFlowState::default()
        }
    }
}

struct SourceBlock {
    name: LocalId,
    phis: Range<usize>,
    first_successor: usize,
    landing_pad: Option<(LandingPadId, Type)>,
}

#[derive(Clone, Copy)]
struct SourceEdge {
    from: Block,
    to: LocalId,
    weight: u32,
    kind: EdgeKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum EdgeKind {
    Direct,
    /// Split by an empty block.
    Split,
    /// Split by a block that holds the landing pad instruction.
    Unwind,
}

impl BodyBuilder<'_> {
    /// Starts the next block. The previous block must be terminated.
    pub fn start_block(&mut self, name: LocalId) -> Result<()> {
        if !self.control_flow.blocks.is_empty() {
            self.block = self.function.create_block();
        }
        if let Some(debug_builder) = &mut self.debug {
            debug_builder.start_block(self.block);
        }
        let phis = self.control_flow.phis.len()..self.control_flow.phis.len();
        let first_successor = self.control_flow.successors.len();
        self.control_flow.blocks.push(SourceBlock {
            name,
            phis,
            first_successor,
            landing_pad: None,
        });
        match std::mem::replace(&mut self.bindings[name], LocalBinding::Block(self.block)) {
            LocalBinding::Unreferenced => Ok(()),
            LocalBinding::ForwardReference(_) => {
                Err(Error::new("this is a block, but was used as a value"))
            }
            _ => Err(Error::new("this name is already defined")),
        }
    }

    /// The current block, if it has its terminator.
    #[inline]
    pub fn get_terminated_block(&self) -> Option<Block> {
        let last = self.function.last_inst(self.block)?;
        self.function.op(last).is_terminator().then_some(self.block)
    }

    /// Starts a phi, whose inputs follow.
    pub fn start_phi(&mut self, ty: Type) -> Result<Value> {
        let (phis, inputs) = (self.control_flow.phis.len(), self.control_flow.phi_inputs.len());
        self.get_block_for_param("a phi", ty)?.phis.end = phis + 1;
        self.control_flow.phis.push(inputs..inputs);
        Ok(self.function.add_param(self.block, ty))
    }

    pub fn add_phi_input(&mut self, from: LocalId, value: Value) {
        self.control_flow.phi_inputs.push((from, value));
        if let Some(phi) = self.control_flow.phis.last_mut() {
            phi.end += 1;
        }
    }

    /// A clause is a filter if it is an array. The result is the block's last parameter.
    pub fn add_landing_pad(
        &mut self,
        ty: Type,
        cleanup: bool,
        clauses: &[Constant],
    ) -> Result<Value> {
        self.expansion_limit.increase(ExpansionLimit::PER_OPERAND * clauses.len() as u64);
        self.expansion_limit.consume(clauses.iter().map(|clause| clause.members().len()).sum())?;
        let type_info = |info: &Constant| match info.as_global() {
            None if !info.is_zero() => Err(Error::unsupported("catching anything but a global")),
            global => Ok(global),
        };
        let clause = |clause: &Constant| match clause.ty {
            Type::Aggregate(id) if clause.is_zero() => Ok(LandingPadClause::Filter(vec![
                    None;
                    self.types.get_member_count(id).min(1) as usize
                ])),
            Type::Aggregate(_) => clause
                .members()
                .iter()
                .map(type_info)
                .collect::<Result<_>>()
                .map(LandingPadClause::Filter),
            _ => type_info(clause).map(LandingPadClause::Catch),
        };
        let clauses = clauses.iter().map(clause).collect::<Result<_>>()?;
        let pad = self.function.landing_pads.push(LandingPad { cleanup, clauses });
        self.get_block_for_param("a landing pad", ty)?.landing_pad = Some((pad, ty));
        Ok(self.function.add_param(self.block, ty))
    }

    /// The current block, if a parameter of type `ty` can be added to it.
    fn get_block_for_param(&mut self, construct: &str, ty: Type) -> Result<&mut SourceBlock> {
        let empty = self.function.first_inst(self.block).is_none();
        match &mut self.control_flow.blocks[..] {
            _ if ty == Type::Void => Err(Error::new(format!("{construct} cannot be `void`"))),
            [_, .., block] if empty && block.landing_pad.is_none() => Ok(block),
            _ => Err(Error::new(format!(
                "{construct} must start a block other than the entry block"
            ))),
        }
    }

    pub(super) fn create_block_address(&mut self, block: LocalId) -> Value {
        let placeholder = self.function.create_inst(Op::Undef, Type::Ptr, &[]);
        self.control_flow.block_addresses.push((block, placeholder));
        placeholder
    }
}

/// Terminators.
impl BodyBuilder<'_> {
    pub fn emit_return(&mut self, value: Option<Value>) -> Result<()> {
        let ty = value.map_or(Type::Void, |value| self.ty(value));
        types::expect_type(self.types, self.result_type, ty)?;
        self.emit_terminator(Op::Return, value.filter(|_| ty != Type::Void).as_slice())
    }

    pub fn emit_jump(&mut self, to: LocalId) -> Result<()> {
        self.emit_terminator(Op::Jump, &[])?;
        self.record_edge(to, EdgeKind::Direct);
        Ok(())
    }

    pub fn emit_branch(
        &mut self,
        condition: Value,
        if_true: LocalId,
        if_false: LocalId,
    ) -> Result<()> {
        if if_true == if_false {
            types::expect_type(self.types, Type::I1, self.ty(condition))?;
            return self.emit_jump(if_true);
        }
        self.emit_terminator(Op::Branch, &[condition])?;
        self.record_edge(if_true, EdgeKind::Direct);
        self.record_edge(if_false, EdgeKind::Direct);
        Ok(())
    }

    pub fn emit_switch(
        &mut self,
        value: Value,
        default: LocalId,
        cases: &[(Value, LocalId)],
    ) -> Result<()> {
        let first = self.record_unique_edge(default);
        let case = |&(value, to)| SwitchCase {
            value,
            edge_index: (self.record_unique_edge(to) - first) as u32,
        };
        let cases = cases.iter().map(case).collect();
        let id = self.function.switches.push(cases);
        self.emit_terminator(Op::Switch(id), &[value])
    }

    pub fn emit_indirect_jump(&mut self, address: Value, targets: &[LocalId]) -> Result<()> {
        self.emit_terminator(Op::IndirectJump, &[address])?;
        for &to in targets {
            self.record_unique_edge(to);
        }
        Ok(())
    }

    /// Terminates the block after `call`, which [`Self::emit_call`] has just returned.
    pub fn emit_invoke(
        &mut self,
        call: Option<Value>,
        normal: LocalId,
        unwind: LocalId,
    ) -> Result<()> {
        let call = call.filter(|&call| matches!(self.function.op(call), Op::Call(_)));
        let call = call.ok_or_else(|| Error::unsupported("invoking an intrinsic or assembly"))?;
        self.emit_terminator(Op::Invoke, &[call])?;
        self.record_edge(normal, EdgeKind::Direct);
        self.record_edge(unwind, EdgeKind::Unwind);
        Ok(())
    }

    /// Terminates the block after `asm`, which [`Self::emit_call`] has just returned. `targets[0]`
    /// is the fall-through successor.
    pub fn emit_asm_goto(&mut self, asm: Option<Value>, targets: &[LocalId]) -> Result<()> {
        let asm = asm.filter(|&asm| matches!(self.function.op(asm), Op::InlineAsm(_)));
        let asm = asm.ok_or_else(|| Error::unsupported("a `callbr` of anything but assembly"))?;
        self.emit_terminator(Op::AsmGoto, &[asm])?;
        for &to in targets {
            self.record_edge(to, EdgeKind::Split);
        }
        Ok(())
    }

    /// Emits the terminator `op`. The caller records its edges, if it has any.
    pub fn emit_terminator(&mut self, op: Op, operands: &[Value]) -> Result<()> {
        self.emit(op, Type::Void, operands).map(drop)
    }

    /// The range of [`ControlFlowState::successors`] for a terminated `block`.
    fn get_successor_range(&self, block: Block) -> Range<usize> {
        let ControlFlowState { blocks, successors, .. } = &self.control_flow;
        let end =
            blocks.get(block.index() + 1).map_or(successors.len(), |next| next.first_successor);
        blocks[block.index()].first_successor..end
    }

    /// The maximum number of operands in a `!prof` node for a terminated `block`.
    pub fn get_max_profile_operands(&self, block: Block) -> usize {
        self.get_successor_range(block).len() + metadata::MAX_TUPLE_OPERANDS
    }

    /// Applies the branch weights in `node`, a `!prof` node, to the successors of a terminated
    /// `block`.
    pub fn set_branch_weights(&mut self, block: Block, node: &[metadata::TupleOperand]) {
        let (successors, weights) =
            (self.get_successor_range(block), metadata::get_branch_weights(node));
        if weights.len() == successors.len() {
            for (&edge, weight) in self.control_flow.successors[successors].iter().zip(weights) {
                let total = &mut self.control_flow.edges[edge].weight;
                *total = total.saturating_add(weight);
            }
        }
    }

    fn record_edge(&mut self, to: LocalId, kind: EdgeKind) -> usize {
        let index = self.control_flow.edges.len();
        self.control_flow.edges.push(SourceEdge { from: self.block, to, weight: 0, kind });
        self.control_flow.successors.push(index);
        index
    }

    fn record_unique_edge(&mut self, to: LocalId) -> usize {
        let state = &mut self.control_flow;
        if let Some(index) = state.latest_edge[to].filter(|&e| state.edges[e].from == self.block) {
            state.successors.push(index);
            return index;
        }
        let index = self.record_edge(to, EdgeKind::Direct);
        self.control_flow.latest_edge[to] = Some(index);
        index
    }
}

/// The arguments of all edges. Those of one edge are contiguous, and parallel edges share them.
struct EdgeArguments {
    values: Vec<Value>,
    edge_ranges: Vec<Range<usize>>,
}

impl BodyBuilder<'_> {
    pub(super) fn connect_blocks(
        &mut self,
        labels: &[(GlobalId, LocalId)],
        get_span: SpanLookup,
    ) -> Result<()> {
        if self.get_terminated_block().is_none() {
            return Err(Error::new("the function does not end with a terminator"));
        }
        let state = std::mem::take(&mut self.control_flow);
        for &(global, name) in labels {
            let block = self.resolve_target(name, get_span)?;
            self.function.labels.push((global, block));
        }
        for &(name, placeholder) in &state.block_addresses {
            let address = Op::BlockAddress(self.resolve_target(name, get_span)?);
            let address = self.function.intern_constant(address, Type::Ptr);
            self.replace_placeholder(placeholder, address)?;
        }
        let targets: Vec<Block> = state
            .edges
            .iter()
            .map(|edge| self.resolve_target(edge.to, get_span))
            .collect::<Result<_>>()?;
        let arguments = self.compute_edge_arguments(&state, &targets, get_span)?;
        for ((edge, &target), range) in state.edges.iter().zip(&targets).zip(arguments.edge_ranges)
        {
            let pad = state.blocks[target.index()].landing_pad;
            if pad.is_some() != (edge.kind == EdgeKind::Unwind) {
                let message = "unwind edges, and no other edges, must target a landing pad";
                return Err(Error::new(message).with_span(get_span(edge.to)));
            }
            self.add_edge(edge, target, &arguments.values[range], pad)?;
        }
        Ok(())
    }

    fn resolve_target(&self, name: LocalId, get_span: SpanLookup) -> Result<Block> {
        let message = match self.bindings[name] {
            LocalBinding::Block(block) if block != self.function.entry() => return Ok(block),
            LocalBinding::Block(_) => "the entry block cannot be a branch target",
            _ => "there is no such block",
        };
        Err(Error::new(message).with_span(get_span(name)))
    }

    fn compute_edge_arguments(
        &self,
        state: &ControlFlowState,
        targets: &[Block],
        get_span: SpanLookup,
    ) -> Result<EdgeArguments> {
        let mut arguments =
            EdgeArguments { values: Vec::new(), edge_ranges: vec![0..0; targets.len()] };
        if state.phis.is_empty() {
            return Ok(arguments);
        }
        // The edges into each block, as a linked list.
        let mut last_incoming = vec![None; state.blocks.len()];
        let previous_incoming: Vec<Option<usize>> = (targets.iter().enumerate())
            .map(|(edge, target)| last_incoming[target.index()].replace(edge))
            .collect();
        // For each predecessor: its most recently processed successor, and its row in that
        // successor's table.
        let mut rows = SecondaryMap::<Block, Option<(LocalId, usize)>>::new();
        let mut table: Vec<Option<Value>> = Vec::new();

        for (block, last) in state.blocks.iter().zip(last_incoming) {
            let phis = &state.phis[block.phis.clone()];
            if phis.is_empty() {
                continue;
            }
            let mismatch = || {
                let message = "a phi of this block needs one value for each predecessor";
                Error::new(message).with_span(get_span(block.name))
            };
            let mut row_count = 0;
            for edge in std::iter::successors(last, |&edge| previous_incoming[edge]) {
                let entry = &mut rows[state.edges[edge].from];
                entry.take_if(|(successor, _)| *successor != block.name);
                let (_, row) = *entry.get_or_insert((block.name, row_count));
                row_count = row_count.max(row + 1);
                let start = arguments.values.len() + row * phis.len();
                arguments.edge_ranges[edge] = start..start + phis.len();
            }
            if phis.iter().any(|inputs| inputs.len() < row_count) {
                return Err(mismatch());
            }
            // Fill a table with one row for each predecessor and one column for each phi.
            table.clear();
            table.resize(row_count * phis.len(), None);
            for (column, inputs) in phis.iter().enumerate() {
                for &(from, value) in &state.phi_inputs[inputs.clone()] {
                    let LocalBinding::Block(from) = self.bindings[from] else {
                        return Err(mismatch());
                    };
                    let row = rows[from].filter(|&(successor, _)| successor == block.name);
                    table[row.ok_or_else(mismatch)?.1 * phis.len() + column].get_or_insert(value);
                }
            }
            for value in &table {
                arguments.values.push(value.ok_or_else(mismatch)?);
            }
        }
        Ok(arguments)
    }

    fn add_edge(
        &mut self,
        edge: &SourceEdge,
        target: Block,
        arguments: &[Value],
        pad: Option<(LandingPadId, Type)>,
    ) -> Result<()> {
        if self.has_expressions {
            // An `invoke` or `callbr` call may transfer control before the terminator, so insert
            // before the call.
            let insert_point = self.function.last_inst(edge.from).map(|last| {
                match self.function.get_op_and_operands(last) {
                    (Op::Invoke | Op::AsmGoto, &[call]) => call,
                    _ => last,
                }
            });
            for &argument in arguments {
                self.insert_expression(argument, edge.from, insert_point);
            }
        }
        if edge.kind == EdgeKind::Direct {
            self.function.add_edge(edge.from, target, arguments, edge.weight);
            return Ok(());
        }
        (self.block, self.loc) = (self.function.create_block(), DebugLoc::NONE);
        let mut arguments = SmallVec::<[Value; 8]>::from_slice(arguments);
        if let Some((pad, ty)) = pad {
            arguments.push(self.emit(Op::LandingPad(pad), ty, &[])?);
        }
        self.emit(Op::Jump, Type::Void, &[])?;
        self.function.add_edge(self.block, target, &arguments, 0);
        self.function.add_edge(edge.from, self.block, &[], edge.weight);
        Ok(())
    }
}
