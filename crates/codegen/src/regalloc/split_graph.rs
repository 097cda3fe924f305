//! Builds the graph of a live interval that [`split`](super::split) partitions.
//!
//! The nodes are *split regions*. A block in which the interval has no use point is one region. In
//! any other block, each index with a use point is a region, as are a label with several
//! predecessors, a terminator with several successors, and each gap between those. The edges follow
//! the flow of the value between regions.

use cranelift_entity::SecondaryMap;
use halfword_mc::RegUnitSet;

use super::Target;
use super::assign::Allocator;
use super::live_intervals::{InsertPoint, LiveInterval, UseKind, UsePointData};
use super::min_cut::{CutEdge, MinCut};
use super::program_point::{InstIndex, PoolRange, ProgramPoint, Segment};
use crate::Frequency;
use crate::mir::Block;

pub struct SplitRegion {
    pub segment: Segment,
    /// A subrange of the interval's use points.
    pub use_points: PoolRange,
    pub frequency: Frequency,
    /// The candidate units that are free throughout `segment`.
    pub free_units: RegUnitSet,
}

/// The graph of the interval being split. One instance is reused to avoid allocations.
#[derive(Default)]
pub struct SplitGraph {
    pub regions: Vec<SplitRegion>,
    pub edges: Vec<CutEdge>,
    /// For each edge, the insert point and frequency of the copy that cutting it requires.
    pub edge_points: Vec<(InsertPoint, Frequency)>,
    /// The region that is live-out of each block. Stale entries from other intervals are detected
    /// by comparing end points.
    exit_regions: SecondaryMap<Block, u32>,
    pub gains: Vec<f32>,
    pub selected: Vec<bool>,
    /// The best value of `selected` so far, while several candidate registers are compared.
    pub best_selected: Vec<bool>,
    solver: MinCut,
}

impl SplitGraph {
    /// Discards what was recorded about the blocks of the previous function.
    pub fn clear_blocks(&mut self) {
        self.exit_regions.clear();
    }

    pub fn solve(&mut self, min_gain: f32) -> Option<f32> {
        self.solver.solve(&self.gains, &self.edges, min_gain, &mut self.selected)
    }
}

impl<T: Target> Allocator<'_, T> {
    /// Builds the graph of `interval`, recording where each of the candidate `units` is free.
    pub fn build_split_graph(
        &self,
        interval: LiveInterval,
        units: RegUnitSet,
        graph: &mut SplitGraph,
    ) {
        self.build_regions(interval, units, graph);
        self.build_edges(interval, graph);
    }

    fn build_regions(&self, interval: LiveInterval, units: RegUnitSet, graph: &mut SplitGraph) {
        let point_of =
            |index: usize| self.intervals.use_points[self.intervals.use_point_pool[index]].point;
        let mut use_points = self.intervals[interval].use_points.indices();
        graph.regions.clear();
        for &Segment { mut start, end: limit } in self.intervals.segments(interval) {
            while start < limit {
                let inst_index = start.inst_index();
                let data = &self.linear.indices[inst_index];
                let block_range = self.linear.blocks[data.block];
                let next_use = use_points.clone().next().map(|index| point_of(index).inst_index());
                let segment =
                    Segment { start, end: self.find_region_end(inst_index, next_use).min(limit) };
                let first = use_points.start;
                use_points.start +=
                    use_points.clone().take_while(|&i| point_of(i) < segment.end).count();
                if segment.end == block_range.terminator.end() {
                    graph.exit_regions[data.block] = graph.regions.len() as u32;
                }
                graph.regions.push(SplitRegion {
                    segment,
                    use_points: PoolRange::new(first, use_points.start),
                    frequency: data.frequency,
                    free_units: self.matrix.find_free_units(units, &[segment]),
                });
                start = segment.end;
            }
        }
    }

    /// Returns the end of a region that starts at `inst_index`, given the index of the next use
    /// point. The caller clamps it to the segment.
    fn find_region_end(&self, inst_index: InstIndex, next_use: Option<InstIndex>) -> ProgramPoint {
        let block = self.linear.indices[inst_index].block;
        let block_range = &self.linear.blocks[block];
        let use_index = next_use.filter(|&use_index| use_index <= block_range.terminator);
        match use_index {
            None if inst_index == block_range.label || inst_index == block_range.terminator => {
                block_range.terminator.end()
            }
            None if self.linear.outgoing(block).len() > 1 => block_range.terminator.early(),
            None => block_range.terminator.end(),
            Some(_) if inst_index == block_range.label && self.linear.incoming(block).len() > 1 => {
                inst_index.end()
            }
            Some(use_index) if use_index == inst_index => inst_index.end(),
            Some(use_index) => use_index.early(),
        }
    }

    pub fn iter_region_uses(&self, region: &SplitRegion) -> impl Iterator<Item = &UsePointData> {
        self.intervals.use_point_pool[region.use_points.indices()]
            .iter()
            .map(|&use_point| &self.intervals.use_points[use_point])
    }

    fn build_edges(&self, interval: LiveInterval, graph: &mut SplitGraph) {
        let SplitGraph { regions, edges, edge_points, exit_regions, .. } = graph;
        edges.clear();
        edge_points.clear();
        edges.reserve(2 * regions.len());
        edge_points.reserve(2 * regions.len());
        for (to, region) in (0..).zip(regions.iter()) {
            let mut add_edge = |from, insert_point, frequency| {
                edges.push(CutEdge { from, to, entry_cost: 0.0, exit_cost: 0.0 });
                edge_points.push((insert_point, frequency));
            };
            let start = region.segment.start;
            let block = self.linear.indices[start.inst_index()].block;
            // Within a block, connect a region to the adjacent previous one unless it starts with a
            // redefinition.
            if start != self.linear.blocks[block].label.early() {
                let is_redefined = self.iter_region_uses(region).any(|use_point| {
                    use_point.point == start
                        && matches!(
                            use_point.kind,
                            UseKind::Def { .. } | UseKind::CopyDestination(_)
                        )
                });
                if to > 0 && regions[to as usize - 1].segment.end == start && !is_redefined {
                    add_edge(to - 1, InsertPoint::Before(start.inst_index()), region.frequency);
                }
                continue;
            }
            // At a label, connect the region to each predecessor's live-out region. For a block
            // parameter, only edges whose argument is the same coalesced value qualify.
            let parameter =
                self.iter_region_uses(region).find_map(|use_point| match use_point.kind {
                    UseKind::Parameter(index) => Some(index as usize),
                    _ => None,
                });
            for &id in self.linear.incoming(block) {
                let edge = self.linear.edges[id];
                let args = &self.function.blocks[edge.from].edges[edge.index].args;
                let carries_value = parameter.is_none_or(|index| {
                    self.intervals.get_coalesced_value(args[index])
                        == Some(self.intervals[interval].value)
                });
                let end = self.linear.blocks[edge.from].terminator.end();
                let exit = regions.get(exit_regions[edge.from] as usize);
                if carries_value && exit.is_some_and(|exit| exit.segment.end == end) {
                    add_edge(exit_regions[edge.from], InsertPoint::Edge(id), edge.frequency);
                }
            }
        }
        graph.solver.clear_graph();
    }
}
