//! Computes the live range of each virtual register.
//!
//! Most virtual registers are local to one block and need only their last use. The others are
//! propagated backwards from their uses in batches of 64, one bit each, visiting only blocks in
//! which a member of the batch is live.
//!
//! That work and the size of the ranges are O(virtual registers × blocks) in the worst case, so
//! both have a budget. Once it is exhausted, each remaining virtual register gets a conservative
//! range without lifetime holes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use halfword_mc::{VReg, iter_set_bits};
use smallvec::SmallVec;

use super::linear_function::{IndexKind, LinearFunction};
use super::program_point::{PoolRange, ProgramPoint, Segment, group_into, merge_segments};
use crate::mir::{Block, Function};

/// The average number of live-through values per block above which ranges become conservative. It
/// far exceeds the register count, so most such values are spilled in any case.
pub const BUDGET_PER_BLOCK: usize = 256;
/// The budget is computed for at least this many blocks.
const MIN_BUDGET_BLOCKS: usize = 256;

/// Sorted, disjoint segments, none adjacent to the next.
pub type LiveRange = SmallVec<[Segment; 2]>;

/// The live range of each virtual register. Entries beyond the function's virtual registers are
/// stale, and are kept for their capacity.
pub type LiveRanges = SecondaryMap<VReg, LiveRange>;

#[derive(Default)]
pub struct LivenessBuffers {
    /// The uses outside the defining block, in program order.
    nonlocal_uses: Vec<(VReg, ProgramPoint)>,
    /// The points of `nonlocal_uses`, grouped by virtual register into `use_ranges`.
    use_pool: Vec<ProgramPoint>,
    use_ranges: Vec<PoolRange>,
    nonlocal_vregs: Vec<VReg>,
    dataflow: DataflowState,
}

/// Sets `ranges` to the live range of each virtual register. The range is empty for one that has no
/// definition or is an unused block parameter.
pub fn compute_live_ranges<O: Copy>(
    function: &Function<O>,
    linear: &LinearFunction<O>,
    budget_per_block: usize,
    buffers: &mut LivenessBuffers,
    ranges: &mut LiveRanges,
) {
    // In reverse, so that `ranges` grows at most once.
    function.classes.keys().rev().for_each(|vreg| ranges[vreg].clear());
    let nonlocal_uses = &mut buffers.nonlocal_uses;
    nonlocal_uses.clear();
    for &block in &function.order {
        let block_range = linear.blocks[block];
        let start = block_range.label.early();
        let data = &function.blocks[block];
        for &param in data.params.iter().filter(|&&param| linear.use_counts[param] > 0) {
            ranges[param].push(Segment { start, end: block_range.label.end() });
        }
        // A use in the defining block extends the definition's segment. Other uses are left to the
        // dataflow analysis.
        let mut record_use = |ranges: &mut LiveRanges, vreg: VReg, point: ProgramPoint| match ranges
            [vreg]
            .first_mut()
        {
            Some(local) if local.start >= start => local.end = local.end.max(point.next()),
            _ => nonlocal_uses.push((vreg, point)),
        };
        let mut inst_index = block_range.label;
        while inst_index != block_range.terminator {
            inst_index = inst_index.next();
            let data = &linear.indices[inst_index];
            let is_inst = data.kind == IndexKind::Inst;
            // A parallel copy executes before its index: it reads at the previous point and writes
            // at the early point.
            let read_point =
                if is_inst { inst_index.early() } else { inst_index.early().previous() };
            for inst in linear.inst_ids(inst_index).map(|id| &linear.insts[id]) {
                for vreg in inst.uses.iter().filter_map(|used| used.as_virtual()) {
                    record_use(ranges, vreg, read_point);
                }
                for (index, def) in (0..).zip(inst.defs) {
                    let Some(vreg) = def.as_virtual() else { continue };
                    let is_early = data.is_early_clobber(index);
                    let start =
                        if is_inst && !is_early { inst_index.late() } else { inst_index.early() };
                    ranges[vreg].push(Segment { start, end: inst_index.end() });
                }
            }
        }
        // Edge arguments are live across the terminator.
        let args = data.edges.iter().flat_map(|edge| &edge.args);
        for vreg in args.filter_map(|arg| arg.as_virtual()) {
            record_use(ranges, vreg, block_range.terminator.late());
        }
    }
    if !nonlocal_uses.is_empty() {
        let budget = budget_per_block * function.order.len().max(MIN_BUDGET_BLOCKS);
        extend_across_blocks(function, linear, budget, buffers, ranges);
    }
}

/// Extends `ranges` to cover `buffers.nonlocal_uses`: exactly until `budget` live-through blocks have been
/// counted, then conservatively.
fn extend_across_blocks<O: Copy>(
    function: &Function<O>,
    linear: &LinearFunction<O>,
    mut budget: usize,
    buffers: &mut LivenessBuffers,
    ranges: &mut LiveRanges,
) {
    let LivenessBuffers { nonlocal_uses, use_pool, use_ranges, nonlocal_vregs, dataflow } = buffers;
    let keyed = nonlocal_uses.iter().map(|&(vreg, point)| (vreg.index(), point));
    use_pool.clear();
    group_into(use_pool, use_ranges, function.classes.len(), keyed);
    let uses_of = |vreg: VReg| &use_pool[use_ranges[vreg.index()].indices()];
    nonlocal_vregs.clear();
    nonlocal_vregs
        .extend(function.classes.keys().filter(|&vreg| use_ranges[vreg.index()].count() > 0));
    let mut dataflow = LivenessDataflow::new(function, linear, dataflow);
    let mut remaining = &mut nonlocal_vregs[..];
    while !remaining.is_empty() && budget > 0 {
        let batch;
        (batch, remaining) = remaining.split_at_mut(remaining.len().min(u64::BITS as usize));
        for (bit, &vreg) in batch.iter().enumerate() {
            if let Some(definition) = ranges[vreg].first() {
                dataflow
                    .get_block_bits(linear.indices[definition.start.inst_index()].block)
                    .defined |= 1 << bit;
            }
            for point in uses_of(vreg) {
                dataflow.mark_live_in(linear.indices[point.inst_index()].block, 1 << bit);
            }
        }
        dataflow.propagate();
        // Where a used value is not live-out, it is live from the block's label to the use.
        for (bit, &vreg) in batch.iter().enumerate() {
            for &point in uses_of(vreg) {
                let block = linear.indices[point.inst_index()].block;
                if dataflow.get_block_bits(block).live_out & 1 << bit == 0 {
                    let start = linear.blocks[block].label.early();
                    ranges[vreg].push(Segment { start, end: point.next() });
                }
            }
        }
        budget = budget.saturating_sub(dataflow.drain_into(batch, ranges));
    }
    extend_conservatively(function, linear, remaining, uses_of, ranges);
    for &mut vreg in nonlocal_vregs {
        ranges[vreg].sort_unstable();
        ranges[vreg].dedup_by(merge_segments);
    }
}

/// Extends the range of each of `vregs` from its definition to its last use, and to the end of any
/// cycle that returns to a use without passing the definition.
fn extend_conservatively<'a, O: Copy>(
    function: &Function<O>,
    linear: &LinearFunction<O>,
    vregs: &mut [VReg],
    uses_of: impl Fn(VReg) -> &'a [ProgramPoint],
    ranges: &mut LiveRanges,
) {
    let label = |block: Block| linear.blocks[block].label.early();
    let end_of = |block: Block| linear.blocks[block].terminator.end();
    let definition = |range: &LiveRange| range.first().map_or(ProgramPoint(0), |first| first.start);
    // Visit definitions and blocks in reverse layout order, so that each back edge is examined
    // once.
    vregs.sort_by_key(|&vreg| Reverse(definition(&ranges[vreg])));
    let mut blocks = function.order.iter().copied().rev().peekable();
    // The spans of the back edges whose targets follow the current definition: disjoint, in
    // descending order.
    let mut cycles: Vec<Segment> = Vec::new();
    for &mut vreg in vregs {
        let start = definition(&ranges[vreg]);
        while let Some(block) = blocks.next_if(|&block| label(block) > start) {
            let predecessors = linear.incoming(block).iter().map(|&edge| linear.edges[edge].from);
            if let Some(mut end) = predecessors.map(end_of).max().filter(|&end| end > label(block))
            {
                while let Some(inner) = cycles.pop_if(|inner| inner.start < end) {
                    end = end.max(inner.end);
                }
                cycles.push(Segment { start: label(block), end });
            }
        }
        ranges[vreg].extend(uses_of(vreg).iter().flat_map(|&point| {
            // A use precedes its definition in the layout only in the stub of an indirect edge. The
            // value then stays live to the end of the function.
            let (stub, end) = if point < start {
                let start = label(linear.indices[point.inst_index()].block);
                (
                    Some(Segment { start, end: point.next() }),
                    ProgramPoint(2 * linear.indices.len() as u32),
                )
            } else {
                let enclosing = cycles.get(cycles.partition_point(|cycle| cycle.start > point));
                (None, enclosing.map_or(point.next(), |cycle| cycle.end.max(point.next())))
            };
            stub.into_iter().chain([Segment { start, end }])
        }));
    }
}

/// The dataflow state of one block, with one bit per virtual register of the batch.
#[derive(Clone, Copy, Default)]
struct BlockLiveness {
    defined: u64,
    live_in: u64,
    live_out: u64,
    is_touched: bool,
    is_queued: bool,
}

/// The buffers of [`LivenessDataflow`]. Between batches, `bits` is clear and the others are empty.
#[derive(Default)]
struct DataflowState {
    bits: Vec<BlockLiveness>,
    touched: Vec<u32>,
    queue: BinaryHeap<u32>,
}

/// Backward liveness propagation for one batch. The worklist is a max-heap of layout positions, so
/// later blocks are processed first.
struct LivenessDataflow<'a, O> {
    order: &'a [Block],
    linear: &'a LinearFunction<O>,
    bits: &'a mut [BlockLiveness],
    touched: &'a mut Vec<u32>,
    queue: &'a mut BinaryHeap<u32>,
}

impl<'a, O: Copy> LivenessDataflow<'a, O> {
    fn new(
        function: &'a Function<O>,
        linear: &'a LinearFunction<O>,
        state: &'a mut DataflowState,
    ) -> Self {
        let DataflowState { bits, touched, queue } = state;
        bits.resize(function.order.len(), BlockLiveness::default());
        LivenessDataflow { order: &function.order, linear, bits, touched, queue }
    }

    fn get_block_bits(&mut self, block: Block) -> &mut BlockLiveness {
        let position = self.linear.blocks[block].position;
        let bits = &mut self.bits[position as usize];
        if !std::mem::replace(&mut bits.is_touched, true) {
            self.touched.push(position);
        }
        bits
    }

    fn mark_live_in(&mut self, block: Block, vregs: u64) {
        let bits = self.get_block_bits(block);
        let newly_live = vregs & !bits.defined & !bits.live_in;
        bits.live_in |= newly_live;
        if newly_live != 0 && !std::mem::replace(&mut bits.is_queued, true) {
            self.queue.push(self.linear.blocks[block].position);
        }
    }

    fn propagate(&mut self) {
        while let Some(position) = self.queue.pop() {
            let bits = &mut self.bits[position as usize];
            bits.is_queued = false;
            let live = bits.live_in;
            for &edge in self.linear.incoming(self.order[position as usize]) {
                let from = self.linear.edges[edge].from;
                self.get_block_bits(from).live_out |= live;
                self.mark_live_in(from, live);
            }
        }
    }

    /// Adds to `ranges` one segment for each sequence of consecutive blocks that a member of
    /// `batch` is live through, and resets the state. Returns the number of live-through values,
    /// summed over blocks.
    fn drain_into(&mut self, batch: &[VReg], ranges: &mut LiveRanges) -> usize {
        self.touched.sort_unstable();
        let mut starts = [ProgramPoint(0); u64::BITS as usize];
        let (mut open, mut live_through_count) = (0, 0);
        for position in self.touched.drain(..).map(|position| position as usize) {
            let bits = std::mem::take(&mut self.bits[position]);
            let block_range = self.linear.blocks[self.order[position]];
            let end = block_range.terminator.end();
            // In the defining block, extend the definition's segment to the end of the block.
            for bit in iter_set_bits(bits.live_out & bits.defined) {
                ranges[batch[bit]][0].end = end;
            }
            let live_through = bits.live_out & !bits.defined;
            live_through_count += live_through.count_ones() as usize;
            for bit in iter_set_bits(live_through & !open) {
                starts[bit] = block_range.label.early();
            }
            let next_live_through = self.bits.get(position + 1).map_or(0, |next_live_through| {
                next_live_through.live_out & !next_live_through.defined
            });
            open = live_through & next_live_through;
            for bit in iter_set_bits(live_through & !next_live_through) {
                ranges[batch[bit]].push(Segment { start: starts[bit], end });
            }
        }
        live_through_count
    }
}
