//! Rebuilds the blocks from the linear function, substituting physical registers and emitting the
//! moves that interval copies require.

use cranelift_entity::{EntityRef, SecondaryMap};
use halfword_ir::DebugLoc;
use halfword_mc::{FrameIndex, InstProperties, RegUnitSet};

use super::classes::RegClassInfos;
use super::debug_locations::DebugLocationRecorder;
use super::interference_matrix::InterferenceMatrix;
use super::linear_function::{EdgeId, EdgeInsertPoint, IndexKind, LinearFunction};
use super::live_intervals::{
    CoalescedValue, CopyOperand, InsertPoint, LiveIntervals, Location, UseKind,
};
use super::parallel_move::{Move, MoveOperand, ParallelMoveResolver};
use super::program_point::{InstIndex, PoolRange, ProgramPoint, Segment, group_into};
use super::{Target, spill_placement};
use crate::mir::{Block, BlockData, Edge, Function, Inst, TerminatorKind};

#[derive(Default)]
pub struct RewriteBuffers {
    /// Each move, with the index of its insert point.
    keyed_moves: Vec<(usize, Move)>,
    moves: Vec<Move>,
    move_ranges: Vec<PoolRange>,
}

pub fn rewrite_function<T: Target>(
    function: &mut Function<T::Op>,
    target: &T,
    classes: &RegClassInfos,
    linear: &LinearFunction<T::Op>,
    intervals: &LiveIntervals,
    matrix: &mut InterferenceMatrix,
    buffers: &mut RewriteBuffers,
) {
    let slots = spill_placement::assign_spill_slots(function, target, intervals);
    let RewriteBuffers { keyed_moves, moves, move_ranges } = buffers;
    keyed_moves.clear();
    keyed_moves.extend(iter_moves(linear, intervals, &slots));
    moves.clear();
    let insert_point_count = 2 * linear.indices.len() + linear.edges.len();
    group_into(moves, move_ranges, insert_point_count, keyed_moves.iter().copied());
    let mut debug_info = std::mem::take(&mut function.debug_info);
    let mut rewriter = Rewriter {
        target,
        classes,
        linear,
        intervals,
        unsaved: target.get_callee_saved_units() - matrix.written,
        matrix,
        moves,
        move_ranges,
        sequencer: ParallelMoveResolver::new(
            target,
            classes,
            linear,
            std::mem::take(&mut function.frame),
        ),
        debug_recorder: DebugLocationRecorder::new(
            &mut debug_info,
            (target, linear, intervals),
            &slots,
        ),
    };
    let capacity = function.order.capacity();
    for block in std::mem::replace(&mut function.order, Vec::with_capacity(capacity)) {
        function.order.push(block);
        rewriter.emit_block(function, block);
    }
    function.frame = rewriter.sequencer.frame;
    function.debug_info = debug_info;
}

fn get_insert_point_index<O>(linear: &LinearFunction<O>, insert_point: InsertPoint) -> usize {
    match insert_point {
        InsertPoint::Before(inst_index) => 2 * inst_index.index(),
        InsertPoint::After(inst_index) => 2 * inst_index.index() + 1,
        InsertPoint::Edge(edge) => 2 * linear.indices.len() + edge.index(),
    }
}

/// Returns the copies that require code, each with the index of its insert point. Identity copies
/// and spills of rematerialisable values are omitted.
fn iter_moves<O>(
    linear: &LinearFunction<O>,
    intervals: &LiveIntervals,
    slots: &SecondaryMap<CoalescedValue, Option<FrameIndex>>,
) -> impl Iterator<Item = (usize, Move)> {
    let location_of = move |operand| match (operand, intervals.get_operand_location(operand)) {
        (CopyOperand::Constant(remat_instruction), _) => {
            Some(MoveOperand::Constant(remat_instruction))
        }
        (_, (Location::Reg(reg), _)) => Some(MoveOperand::Reg(reg)),
        (_, (_, value)) => {
            let remat_instruction = intervals.values[value?].remat_instruction;
            remat_instruction.map(MoveOperand::Constant).or(slots[value?].map(MoveOperand::Slot))
        }
    };
    let needed = intervals.copies.values().filter(|copy| !copy.is_redundant);
    needed.filter_map(move |copy| {
        let (from, to) = (location_of(copy.from)?, location_of(copy.to)?);
        let value = intervals
            .get_operand_location(copy.from)
            .1
            .or(intervals.get_operand_location(copy.to).1);
        let class = value.map(|value| intervals.values[value].class);
        (from != to && !matches!(to, MoveOperand::Constant(_)))
            .then(|| (get_insert_point_index(linear, copy.insert_point), Move { from, to, class }))
    })
}

struct Rewriter<'a, T: Target> {
    target: &'a T,
    classes: &'a RegClassInfos,
    linear: &'a LinearFunction<T::Op>,
    intervals: &'a LiveIntervals,
    matrix: &'a mut InterferenceMatrix,
    /// Unwritten callee-saved units. They are not used as scratch registers, since they would have
    /// to be saved.
    unsaved: RegUnitSet,
    moves: &'a mut [Move],
    /// For each insert point, the moves that have not been emitted yet.
    move_ranges: &'a mut [PoolRange],
    sequencer: ParallelMoveResolver<'a, T>,
    debug_recorder: Option<DebugLocationRecorder<'a, T>>,
}

impl<T: Target> Rewriter<'_, T> {
    fn emit_block(&mut self, function: &mut Function<T::Op>, block: Block) {
        let linear = self.linear;
        let block_range = linear.blocks[block];
        let mut out = std::mem::take(&mut function.blocks[block].insts);
        let mut loc = linear.inst(block_range.label.next()).loc;
        if let [edge] = *linear.incoming(block)
            && linear.edges[edge].insert_point == EdgeInsertPoint::StartOfTarget
        {
            self.emit_moves(InsertPoint::Edge(edge), loc, &mut out);
        }
        self.debug_recorder
            .iter_mut()
            .for_each(|debug_recorder| debug_recorder.record_block_params(function, block));
        let mut inst_index = block_range.label;
        loop {
            self.emit_moves(InsertPoint::After(inst_index), loc, &mut out);
            inst_index = inst_index.next();
            loc = linear.inst(inst_index).loc;
            self.debug_recorder
                .iter_mut()
                .for_each(|debug_recorder| debug_recorder.record_fixed_copies(inst_index));
            self.emit_moves(InsertPoint::Before(inst_index), loc, &mut out);
            if inst_index == block_range.terminator {
                break;
            }
            if linear.indices[inst_index].kind == IndexKind::Inst {
                self.emit_inst(function, inst_index, &mut out);
            }
        }

        // Emit each outgoing edge's moves before the terminator, or split the edge. Moves at the
        // start of a target are emitted with that block.
        for id in linear.outgoing(block) {
            let edge = linear.edges[id];
            function.blocks[block].edges[edge.index].args.clear();
            if self.move_ranges[get_insert_point_index(linear, InsertPoint::Edge(id))].count() == 0
            {
                continue;
            }
            if edge.insert_point == EdgeInsertPoint::EndOfSource
                || edge.insert_point == EdgeInsertPoint::NewBlock && self.try_hoist_edge_moves(id)
            {
                self.emit_moves(InsertPoint::Edge(id), loc, &mut out);
            } else if edge.insert_point == EdgeInsertPoint::NewBlock {
                let mut data = BlockData::new(edge.frequency);
                // The pending debug effects belong to the terminator, which executes before these
                // moves.
                let pending = self.debug_recorder.as_mut().map(DebugLocationRecorder::take_pending);
                self.emit_moves(InsertPoint::Edge(id), loc, &mut data.insts);
                self.debug_recorder
                    .iter_mut()
                    .zip(pending)
                    .for_each(|(debug_recorder, pending)| debug_recorder.restore_pending(pending));
                data.insts.push(Inst { loc, ..self.target.build_jump().into() });
                data.terminator_kind = TerminatorKind::Jump;
                data.edges.push(Edge::new(edge.to, 1.0));
                let split_block = function.blocks.push(data);
                function.order.push(split_block);
                function.blocks[block].edges[edge.index].target = split_block;
            }
        }
        self.emit_inst(function, inst_index, &mut out);
        function.blocks[block].insts = out;
        function.blocks[block].params.clear();
    }

    fn emit_inst(
        &mut self,
        function: &Function<T::Op>,
        inst_index: InstIndex,
        out: &mut Vec<Inst<T::Op>>,
    ) {
        out.push(*self.linear.inst(inst_index));
        let Some(inst) = out.last_mut() else { return };
        if !self.rewrite_operands(inst_index, inst) {
            out.pop();
        } else if let Some(debug_recorder) = &mut self.debug_recorder {
            debug_recorder.record_inst(function, &self.sequencer.frame, inst_index, inst);
        }
    }

    #[inline]
    fn emit_moves(&mut self, insert_point: InsertPoint, loc: DebugLoc, out: &mut Vec<Inst<T::Op>>) {
        let range = std::mem::take(
            &mut self.move_ranges[get_insert_point_index(self.linear, insert_point)],
        );
        if range.count() > 0 {
            self.emit_parallel_move(range, insert_point, loc, out);
        }
    }

    fn emit_parallel_move(
        &mut self,
        range: PoolRange,
        insert_point: InsertPoint,
        loc: DebugLoc,
        out: &mut Vec<Inst<T::Op>>,
    ) {
        let point_after: ProgramPoint = match insert_point {
            InsertPoint::Before(inst_index) => inst_index.early(),
            InsertPoint::After(inst_index) => inst_index.late(),
            InsertPoint::Edge(edge) => self.linear.blocks[self.linear.edges[edge].to].label.early(),
        };
        let unavailable = || {
            let free = self.matrix.find_free_units(self.classes.units, &[Segment::at(point_after)]);
            (self.classes.units - free) | self.unsaved
        };
        let first = out.len();
        self.sequencer.emit_moves(&mut self.moves[range.indices()], unavailable, loc, out);
        self.debug_recorder.iter_mut().for_each(|debug_recorder| {
            debug_recorder.record_moves(&self.sequencer.frame, &mut out[first..])
        });
    }

    /// Returns whether the moves of critical edge `id` should execute before the branch, and if so
    /// reserves their destinations. That requires the destinations to be free across the
    /// terminator, and the extra executions to cost less than the jump of a split edge.
    fn try_hoist_edge_moves(&mut self, id: EdgeId) -> bool {
        let edge = self.linear.edges[id];
        let terminator = self.linear.blocks[edge.from].terminator;
        let (mut units, mut cost) = (RegUnitSet::EMPTY, 0.0);
        for edge_move in &self.moves
            [self.move_ranges[get_insert_point_index(self.linear, InsertPoint::Edge(id))].indices()]
        {
            let (MoveOperand::Reg(to), Some(class)) = (edge_move.to, edge_move.class) else {
                return false;
            };
            if !self.sequencer.is_direct(edge_move) {
                return false;
            }
            let class = &self.classes[class];
            let move_cost = if matches!(edge_move.from, MoveOperand::Slot(_)) {
                class.reload_cost
            } else {
                class.copy_cost
            };
            units |= self.target.get_reg_units(to);
            cost += self.classes.weigh_cost(move_cost, self.linear.indices[terminator].frequency)
                - self.classes.weigh_cost(move_cost, edge.frequency);
        }
        let terminator_segment = Segment { start: terminator.early(), end: terminator.end() };
        let is_profitable = cost < self.classes.weigh_cost(self.classes.jump_cost, edge.frequency)
            && self.matrix.find_free_units(units, &[terminator_segment]) == units;
        if is_profitable {
            self.matrix.reserve(units, terminator_segment);
        }
        is_profitable
    }

    /// Substitutes physical registers in `inst`. Returns false if it defines a spilled
    /// rematerialisable value and must be deleted.
    fn rewrite_operands(&self, inst_index: InstIndex, inst: &mut Inst<T::Op>) -> bool {
        for use_point in self.intervals.operands(inst_index) {
            let Location::Reg(reg) = self.intervals[use_point.interval].location else {
                return false;
            };
            match use_point.kind {
                UseKind::Use(index) => inst.uses[usize::from(index)] = reg.into(),
                UseKind::Def { index, .. } => inst.defs[usize::from(index)] = reg.into(),
                _ => {}
            }
        }
        let data = &self.linear.indices[inst_index];
        for tie in data.ties {
            inst.uses[usize::from(tie.use_index)] = inst.defs[usize::from(tie.def_index)];
        }
        // Commute the operands if that satisfies the short encoding's two-address constraint.
        if let Some(tie) = data.short_encoding.tie
            && data.properties.contains(InstProperties::COMMUTATIVE)
            && data.ties.iter().all(|tie| tie.use_index >= 2)
            && tie.use_index < 2
            && inst.uses[usize::from(tie.use_index ^ 1)] == inst.defs[usize::from(tie.def_index)]
        {
            inst.uses.swap(0, 1);
        }
        true
    }
}
