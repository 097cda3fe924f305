//! The instruction selection driver: visits a function's blocks, and lowers their terminators and
//! edges.

use halfword_ir::{self as ir, DebugLoc, FunctionFlags, InstFlags, Intrinsic, Op, Type, Value};
use halfword_mc::{InstProperties, Reg};
use smallvec::{SmallVec, smallvec};

use super::calls::{lower_call, lower_formal_arguments, lower_return, try_lower_tail_call};
use super::{CallLowering, InstructionSelector, IntrinsicLowering, IselContext, get_machine_block};
use crate::Error;
use crate::abi::Location;
use crate::mir::{BlockData, Edge, TargetInstrInfo, TerminatorKind};

/// Selects every reachable block, in post-order.
pub fn select_function<'a>(selector: &mut impl IntrinsicLowering<'a>) -> Result<(), Error> {
    for &block in selector.analyses.cfg.order().iter().rev() {
        select_block(selector, block).map_err(|error| error.with_location(selector.loc))?;
    }
    selector.machine_function.order.reverse();
    Ok(())
}

fn select_block<'a>(
    selector: &mut impl IntrinsicLowering<'a>,
    block: ir::Block,
) -> Result<(), Error> {
    let ir = selector.ir;
    (selector.source_block, selector.block) = (block, get_machine_block(block));
    let mut next =
        ir.last_inst(block).map(|last| select_terminator(selector, last)).transpose()?.flatten();
    while let Some(value) = next {
        selector.flush_pending();
        next = ir.previous_inst(value);
        let is_tuple_used =
            || ir.ty(value) == Type::Tuple && selector.tuple_results.contains_key(&value);
        if !(selector.regs[value].is_some() || ir.has_side_effects(value) || is_tuple_used()) {
            continue;
        }
        selector.loc = ir.inst(value).loc;
        select_value(selector, value)?;
    }
    selector.flush_pending();
    if block == ir.entry() {
        selector.loc = DebugLoc::NONE;
        lower_formal_arguments(selector);
        selector.flush_pending();
        for (physical_register, vreg) in std::mem::take(&mut selector.live_ins) {
            selector.emit_copy(vreg, physical_register.into());
        }
    } else {
        let params = ir
            .params(block)
            .iter()
            .filter_map(|&param| selector.get_value_register(param).as_virtual());
        selector.machine_function.blocks[get_machine_block(block)].params = params.collect();
    }
    selector.finish_block();
    Ok(())
}

/// Selects `value`, which is not a terminator.
fn select_value<'a, S: IntrinsicLowering<'a>>(selector: &mut S, value: Value) -> Result<(), Error> {
    let ir = selector.ir;
    match ir.get_op_and_operands(value) {
        (Op::LifetimeStart(_) | Op::LifetimeEnd(_), _) => {}
        (Op::Result(index), &[tuple]) => {
            let reg = selector.regs[value];
            selector.mark_result_used(tuple, index as usize, reg);
        }
        (Op::LandingPad(pad), _) => {
            let block = get_machine_block(selector.source_block);
            selector.machine_function.blocks[block].landing_pad = Some(pad);
            let used_results = selector.take_used_results(value);
            let locations = selector.convention.exception_registers.map(Location::Reg);
            selector.copy_from_registers(&used_results, &locations);
        }
        (Op::Call(_), _) => {
            lower_call(selector, value)?;
            selector.mark_unmergeable(value);
        }
        (Op::Intrinsic(intrinsic), _) => {
            let result = match ir.ty(value) {
                Type::Void | Type::Tuple => Reg::NONE,
                _ => selector.get_value_register(value),
            };
            selector.select_intrinsic(intrinsic, value, result)?;
            selector.mark_unmergeable(value);
        }
        _ => selector.select_instruction(value)?,
    }
    // Mark strict floating-point instructions volatile, so that later passes do not merge, move or
    // remove them.
    if ir.inst(value).flags.contains(InstFlags::STRICT) {
        let native_insts = selector.pending.iter_mut().filter(|inst| !S::is_pseudo(&inst.mc_inst));
        native_insts.for_each(|inst| inst.memory.volatile = true);
    }
    Ok(())
}

/// Selects the terminator `value`, and returns the next instruction to select in reverse order.
fn select_terminator<'a>(
    selector: &mut impl CallLowering<'a>,
    mut value: Value,
) -> Result<Option<Value>, Error> {
    let ir = selector.ir;
    selector.loc = ir.inst(value).loc;
    let (op, operands) = ir.get_op_and_operands(value);
    let mut edges = lower_edges(selector, matches!(op, Op::JumpTable(_)));
    let terminator_kind = match op {
        Op::Jump => selector.emit_jump(TerminatorKind::Jump),
        Op::Branch => {
            selector.select_branch(operands[0]);
            TerminatorKind::Branch
        }
        Op::JumpTable(table) => {
            let index = selector.get_value_register(operands[0]);
            select_jump_table(selector, index, ir.jump_tables[table].clone())
        }
        Op::IndirectJump => {
            let address = selector.get_value_register(operands[0]);
            selector.emit_indirect_jump(address);
            edges.iter().for_each(|edge| {
                selector.machine_function.blocks[edge.target].address_taken = true
            });
            TerminatorKind::Indirect
        }
        Op::AsmGoto if ir.ty(operands[0]) != Type::Void => {
            // Each successor edge copies the outputs and sets its index. The edges join in a block
            // that has both as parameters, so that each output still has one def.
            let successor_index = selector.create_word_vreg();
            selector.start_continuation_block().params.extend(successor_index.as_virtual());
            select_jump_table(selector, successor_index, (0..edges.len() as u32).collect())
        }
        Op::Invoke | Op::AsmGoto => {
            // The instructions after the call go in a continuation block.
            let head = selector.block;
            selector.start_continuation_block();
            let to_continuation = Edge::new(selector.block, edges[0].probability);
            let normal_edge =
                Edge { probability: 1.0, ..std::mem::replace(&mut edges[0], to_continuation) };
            let head = &mut selector.machine_function.blocks[head];
            head.terminator_kind =
                if op == Op::Invoke { TerminatorKind::Invoke } else { TerminatorKind::AsmGoto };
            head.edges = std::mem::replace(&mut edges, smallvec![normal_edge]);
            selector.emit_jump(TerminatorKind::Jump)
        }
        Op::Return
            if let Some(decl) = selector.get_decl()
                && !selector.is_naked() =>
        {
            match try_lower_tail_call(selector, value)? {
                Some(call) => {
                    selector.mark_unmergeable(call);
                    value = call;
                }
                None => lower_return(selector, &decl.signature, operands),
            }
            TerminatorKind::Exit
        }
        _ => {
            if selector.needs_trap(value) {
                selector.emit_trap();
            }
            selector.emit_jump(TerminatorKind::Unreachable)
        }
    };
    let block = selector.get_current_block();
    (block.terminator_kind, block.edges) = (terminator_kind, edges);
    Ok(ir.previous_inst(value))
}

fn select_jump_table<'a>(
    selector: &mut impl InstructionSelector<'a>,
    index: Reg,
    entries: Vec<u32>,
) -> TerminatorKind {
    let table_index = selector.machine_function.jump_tables.len() as u32;
    selector.machine_function.jump_tables.push(entries);
    selector.emit_table_jump(index, table_index);
    TerminatorKind::Table(table_index)
}

/// Lowers the current block's edges and their arguments. With `splits_edges`, an edge that passes
/// constants is split, and they are materialised in the new block.
fn lower_edges<'a>(
    selector: &mut impl InstructionSelector<'a>,
    splits_edges: bool,
) -> SmallVec<[Edge; 2]> {
    let (ir, analyses, source) = (selector.ir, selector.analyses, selector.source_block);
    let probabilities = analyses.frequencies.get_probabilities(&analyses.cfg, source);
    let mut edges = SmallVec::new();
    for (edge, &probability) in ir.edges(source).iter().zip(probabilities) {
        let get_argument_register = |&arg: &Value| {
            if ir.op(arg) == Op::Undef { Reg::NONE } else { selector.get_value_register(arg) }
        };
        let args = ir.edge_args(edge).iter().map(get_argument_register).collect();
        let edge = Edge { target: get_machine_block(edge.target), probability, args };
        let needs_block = splits_edges && !selector.pending.is_empty();
        edges.push(if needs_block { selector.split_edge(edge) } else { edge });
    }
    edges
}

/// Ends the block at the pending `asm goto`, and copies its outputs from `locations` to
/// `used_results` on each successor edge.
pub(super) fn copy_outputs_on_each_edge<'a>(
    selector: &mut impl CallLowering<'a>,
    used_results: &[Reg],
    locations: &[Location],
) {
    let head = std::mem::take(&mut selector.pending);
    let join_block = selector.block;
    selector
        .get_current_block()
        .params
        .extend(used_results.iter().filter_map(|reg| reg.as_virtual()));
    selector.finish_block();
    let probabilities: Vec<f32> =
        selector.get_current_block().edges.iter().map(|edge| edge.probability).collect();
    selector.block = get_machine_block(selector.source_block);
    for (successor_index, probability) in (0..).zip(probabilities) {
        let create_output_register = |reg: &Reg| {
            let class = reg.as_virtual().map(|vreg| selector.machine_function.classes[vreg]);
            class.map_or(Reg::NONE, |class| selector.create_vreg(class))
        };
        let outputs: SmallVec<[Reg; 4]> = used_results.iter().map(create_output_register).collect();
        selector.copy_from_registers(&outputs, locations);
        let outputs = outputs.into_iter().filter(|reg| reg.is_some());
        let args = [selector.materialize_i32(successor_index)].into_iter().chain(outputs).collect();
        let edge = selector.split_edge(Edge { target: join_block, probability, args });
        selector.get_current_block().edges.push(edge);
    }
    selector.get_current_block().terminator_kind = TerminatorKind::AsmGoto;
    selector.pending = head;
}

impl<'a, M: TargetInstrInfo> IselContext<'a, M> {
    fn get_current_block(&mut self) -> &mut BlockData<M::Op> {
        &mut self.machine_function.blocks[self.block]
    }

    fn start_continuation_block(&mut self) -> &mut BlockData<M::Op> {
        let frequency = self.get_current_block().frequency;
        self.block = self.machine_function.blocks.push(BlockData::new(frequency));
        self.get_current_block()
    }

    fn emit_jump(&mut self, terminator_kind: TerminatorKind) -> TerminatorKind {
        self.push(self.instr_info.build_jump().into());
        terminator_kind
    }

    /// Moves the pending instructions to a new block on `edge`, and returns the edge to that block.
    fn split_edge(&mut self, edge: Edge) -> Edge {
        let (terminator_kind, probability) =
            (self.emit_jump(TerminatorKind::Jump), edge.probability);
        let data = BlockData {
            insts: self.pending.drain(..).collect(),
            terminator_kind,
            edges: smallvec![Edge { probability: 1.0, ..edge }],
            ..BlockData::new(self.get_current_block().frequency * probability)
        };
        let block = self.machine_function.blocks.push(data);
        self.machine_function.order.push(block);
        Edge::new(block, probability)
    }

    fn get_decl(&self) -> Option<&'a ir::FunctionDecl> {
        self.context.module.globals[self.id].as_function()
    }

    fn is_naked(&self) -> bool {
        self.get_decl().is_some_and(|decl| decl.attributes.flags.contains(FunctionFlags::NAKED))
    }

    /// Whether the terminator `unreachable` needs a trap. Without one, a path that does execute it
    /// would fall through to the next block in the layout.
    fn needs_trap(&self, unreachable: Value) -> bool {
        let (ir, options) = (self.ir, self.context.options);
        let trusts_noreturn = !options.trap_unreachable || options.no_trap_after_noreturn;
        let never_returns = |value: Value| match ir.op(value) {
            Op::Call(call) => {
                trusts_noreturn && ir.calls[call].flags.contains(FunctionFlags::NO_RETURN)
            }
            op => matches!(op, Op::Intrinsic(Intrinsic::Trap | Intrinsic::UbsanTrap)),
        };
        let has_effect = |&value: &Value| {
            ir.has_side_effects(value)
                && !matches!(ir.op(value), Op::LifetimeStart(_) | Op::LifetimeEnd(_))
        };
        // An edge is never taken if it is a gap in a jump table or the return of a `noreturn` callee.
        let is_dead_edge =
            |source: ir::Block| match ir.last_inst(source).map(|last| ir.get_op_and_operands(last))
            {
                Some((Op::JumpTable(_), _)) => !options.trap_unreachable,
                Some((Op::Invoke, &[call])) => {
                    never_returns(call) && ir.edges(source)[0].target == self.source_block
                }
                _ => false,
            };
        let earlier =
            std::iter::successors(ir.previous_inst(unreachable), |&value| ir.previous_inst(value));
        let mut effects = earlier.filter(has_effect).peekable();
        let is_dead = match effects.peek() {
            Some(_) => effects.any(never_returns),
            None => {
                let predecessors = self.analyses.cfg.predecessors(self.source_block);
                !predecessors.is_empty()
                    && predecessors.iter().all(|source| is_dead_edge(source.block))
            }
        };
        !is_dead && !self.is_naked()
    }

    /// Marks the pending calls and traps as unmergeable if `value` has the attribute `nomerge`.
    fn mark_unmergeable(&mut self, value: Value) {
        let is_unmergeable = match self.ir.op(value) {
            Op::Call(call) => self.ir.calls[call].flags.contains(FunctionFlags::NO_MERGE),
            _ => self.ir.inst(value).flags.contains(InstFlags::NO_MERGE),
        };
        if is_unmergeable {
            let transfers =
                InstProperties::CALL | InstProperties::BRANCH | InstProperties::SIDE_EFFECTS;
            for inst in &mut self.pending {
                inst.is_unmergeable = self.instr_info.get_properties(inst).intersects(transfers);
            }
        }
    }
}
