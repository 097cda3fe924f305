//! Live range splitting.
//!
//! Each strategy assigns gains to the nodes and costs to the edges of the interval's [split
//! graph](super::split_graph), and computes a minimum cut. The connected components on each side
//! become new intervals, and the cut edges become interval copies.

use cranelift_entity::EntityRef;
use halfword_mc::RegUnitSet;
use smallvec::SmallVec;

use super::assign::Allocator;
use super::classes::AllocatableReg;
use super::costs::AllocationHints;
use super::linear_function::EdgeInsertPoint;
use super::live_intervals::{
    CopyOperandSpec, InsertPoint, LiveInterval, Location, UseKind, UsePoint, UsePointData,
};
use super::min_cut::CutEdge;
use super::program_point::{PoolRange, ProgramPoint, Segment, group_into, merge_segments};
use super::split_graph::{SplitGraph, SplitRegion};
use super::{SplitLimits, Target};
use crate::union_find::UnionFind;
use crate::{Frequency, OptLevel};

/// An interval produced by this many successive splits is not split again.
const MAX_SPLIT_DEPTH: u8 = 6;
/// The maximum number of registers for which a region split of one interval is evaluated.
const MAX_CANDIDATES: usize = 3;
/// Occupying a contended register for this many instructions is modelled as costing one reload. The
/// second value is tried if the first does not split the interval.
const INSTS_PER_RELOAD: [f32; 2] = [32.0, 6.0];
/// The cost of an edge that cannot be cut. It is finite so that flow can be subtracted from it.
const UNSPLITTABLE_COST: f32 = 1e30;
/// The minimum gain of a split, which must exceed any rounding error.
const MIN_GAIN: f32 = 0.25;

/// The compile-time limits of splitting. Code optimised for speed gains little from the longest
/// searches.
#[derive(Clone, Copy)]
struct SplitConfig {
    limits: SplitLimits,
    /// The minimum remaining potential gain, per region, for another candidate register to be
    /// evaluated.
    min_candidate_benefit: f32,
    /// Dense-region splitting applies only to intervals with a lower split depth than this.
    max_dense_split_depth: u8,
    /// The minimum weight of a hint, per block and use point of its interval, for a split around
    /// it.
    min_hint_benefit: f32,
}

impl SplitConfig {
    const THOROUGH: SplitConfig = SplitConfig {
        limits: SplitLimits { budget_per_inst: 24, min_split_benefit: 0.0 },
        min_candidate_benefit: 0.0,
        max_dense_split_depth: MAX_SPLIT_DEPTH,
        min_hint_benefit: 0.0,
    };
}

impl Default for SplitConfig {
    fn default() -> SplitConfig {
        SplitConfig::THOROUGH
    }
}

/// The buffers of [`Allocator::apply_split`].
#[derive(Default)]
struct PartitionBuffers {
    /// For each region, the index of the child interval that contains it.
    child_of: Vec<usize>,
    /// Each use point, with the index of its child interval.
    use_points: Vec<(usize, UsePoint)>,
    use_ranges: Vec<PoolRange>,
    segments: Vec<Segment>,
    segment_ranges: Vec<PoolRange>,
}

/// The intervals that a split produces, each with whether the cut selects it.
type SplitChildren = SmallVec<[(LiveInterval, bool); 8]>;

#[derive(Default)]
pub struct Splitter {
    graph: SplitGraph,
    partition: PartitionBuffers,
    config: SplitConfig,
    budget: usize,
}

impl Splitter {
    /// Sets the limits for a function with `index_count` instruction indices.
    pub fn reset(&mut self, opt_level: OptLevel, limits: SplitLimits, index_count: usize) {
        let for_speed = SplitConfig {
            limits,
            min_candidate_benefit: 32.0,
            max_dense_split_depth: 1,
            min_hint_benefit: 1.5,
        };
        self.config = match opt_level {
            OptLevel::Debug => {
                SplitConfig { limits: SplitLimits { budget_per_inst: 0, ..limits }, ..for_speed }
            }
            OptLevel::Speed => for_speed,
            OptLevel::Size | OptLevel::MinSize => SplitConfig::THOROUGH,
        };
        self.budget = self.config.limits.budget_per_inst * index_count;
        self.graph.clear_blocks();
    }
}

impl<T: Target> Allocator<'_, T> {
    /// Splits `interval`, which got no register, if a register is profitable for part of it.
    /// `benefit` is that of the whole interval. Returns whether it was split.
    pub fn try_split(&mut self, interval: LiveInterval, benefit: f32) -> bool {
        self.with_split_graph(
            interval,
            self.classes[self.intervals.get_value_data(interval).class].units,
            benefit,
            self.splitter.config.limits.min_split_benefit,
            |this, graph| {
                this.record_max_spill_cost(interval);
                let benefits = this.compute_spill_costs(interval, graph);
                this.try_region_split(interval, graph, &benefits)
                    || this.intervals[interval].split_depth
                        < this.splitter.config.max_dense_split_depth
                        && this.try_split_dense_regions(interval, graph, &benefits)
            },
        )
    }

    /// Splits `interval`, for which `available` is free, if assigning part of it to its strongest
    /// other hint reduces the cost of copies. Returns whether it was split.
    pub fn try_split_around_hint(
        &mut self,
        interval: LiveInterval,
        available: AllocatableReg,
        hints: &AllocationHints,
    ) -> bool {
        let class = &self.classes[self.intervals.get_value_data(interval).class];
        let broken_hints = hints.register_hints.iter().filter(|(reg, _)| *reg != available.reg);
        let Some(&(hint_reg, weight)) = broken_hints.max_by(|a, b| a.1.total_cmp(&b.1)) else {
            return false;
        };
        // A split adds at least one copy, so the hint must outweigh the size of one. Single local
        // segments and repeatedly split intervals are skipped.
        if self.intervals[interval].split_depth > 1
            || weight <= self.classes.weigh_cost(class.copy_cost, 0.0) + MIN_GAIN
            || self.intervals.segments(interval).len() == 1 && self.is_local(interval)
            || !class.contains(hint_reg)
        {
            return false;
        }
        let hinted = AllocatableReg { reg: hint_reg, units: self.target.get_reg_units(hint_reg) };
        self.with_split_graph(
            interval,
            hinted.units,
            weight,
            self.splitter.config.min_hint_benefit,
            |this, graph| {
                // Both sides of the cut are in registers, so a cut edge costs a copy in either
                // direction.
                this.set_edge_costs(graph, |insert_point, frequency| {
                    [this.compute_move_cost(class.copy_cost, insert_point, frequency); 2]
                });
                let gain = |use_point: &UsePointData| {
                    let Some((copy, other)) = this.get_copy_partner(use_point) else { return 0.0 };
                    match this.intervals.get_operand_location(other).0 {
                        Location::Reg(reg) if reg == hint_reg => {
                            this.compute_copy_cost(class.copy_cost, copy)
                        }
                        Location::Reg(reg) if reg == available.reg => {
                            -this.compute_copy_cost(class.copy_cost, copy)
                        }
                        _ => 0.0,
                    }
                };
                let gains = this.sum_by_region(graph, gain);
                restrict_to_register(graph, hinted, &gains);
                graph.solve(MIN_GAIN).is_some() && this.split_and_assign(interval, graph, hinted)
            },
        )
    }

    /// Builds the split graph of `interval` for the candidate `units`, and returns the result of
    /// `try_split` on it. Returns false without building it if the depth limit or budget is
    /// exhausted, or if `benefit` is below `min_benefit` per block and use point.
    fn with_split_graph(
        &mut self,
        interval: LiveInterval,
        units: RegUnitSet,
        benefit: f32,
        min_benefit: f32,
        try_split: impl FnOnce(&mut Self, &mut SplitGraph) -> bool,
    ) -> bool {
        let position = |point: ProgramPoint| {
            self.linear.blocks[self.linear.indices[point.inst_index()].block].position as usize
        };
        let block_count =
            |segment: &Segment| position(segment.end.previous()) - position(segment.start) + 1;
        let size = self.intervals.segments(interval).iter().map(block_count).sum::<usize>()
            + self.intervals.use_points(interval).len();
        if self.intervals[interval].split_depth >= MAX_SPLIT_DEPTH
            || 2 * size > self.splitter.budget
            || benefit.max(0.0) < min_benefit * size as f32
        {
            return false;
        }
        let mut graph = std::mem::take(&mut self.splitter.graph);
        self.build_split_graph(interval, units, &mut graph);
        let work = graph.regions.len().max(graph.edges.len());
        self.splitter.budget = self.splitter.budget.saturating_sub(work);
        let was_split = graph.regions.len() > 1 && try_split(self, &mut graph);
        self.splitter.graph = graph;
        was_split
    }

    /// Sets the cost of cutting each edge. `edge_costs` returns the costs of entering and of
    /// leaving the selected set.
    fn set_edge_costs(
        &self,
        graph: &mut SplitGraph,
        edge_costs: impl Fn(InsertPoint, Frequency) -> [f32; 2],
    ) {
        for (graph_edge, &(insert_point, frequency)) in
            graph.edges.iter_mut().zip(&graph.edge_points)
        {
            [graph_edge.entry_cost, graph_edge.exit_cost] = if self.can_insert_copy(insert_point) {
                edge_costs(insert_point, frequency)
            } else {
                [UNSPLITTABLE_COST; 2]
            };
        }
    }

    fn can_insert_copy(&self, insert_point: InsertPoint) -> bool {
        !matches!(insert_point, InsertPoint::Edge(edge) if self.linear.edges[edge].insert_point == EdgeInsertPoint::Unavailable)
    }

    fn sum_by_region(
        &self,
        graph: &SplitGraph,
        use_gain: impl Fn(&UsePointData) -> f32,
    ) -> Vec<f32> {
        graph
            .regions
            .iter()
            .map(|region| self.iter_region_uses(region).map(&use_gain).sum())
            .collect()
    }

    /// At the first split of a value, derives its `max_spill_cost` from the cost of storing it at
    /// every definition.
    fn record_max_spill_cost(&mut self, interval: LiveInterval) {
        if self.intervals[interval].split_depth == 0 {
            let value = self.intervals[interval].value;
            let move_costs = self.get_move_costs(value);
            let use_points = self
                .intervals
                .use_points(interval)
                .iter()
                .map(|&use_point| &self.intervals.use_points[use_point]);
            let defs = use_points.filter(|use_point| {
                matches!(use_point.kind, UseKind::Def { .. } | UseKind::CopyDestination(_))
            });
            let total: f32 = defs
                .map(|use_point| self.compute_use_benefit(use_point, &move_costs).max(0.0))
                .sum();
            // Halved because several register-to-stack copies share those stores.
            self.max_spill_costs[value.index()] = total / 2.0;
        }
    }

    /// Sets the edge costs on the assumption that unselected regions are spilled: entering is a
    /// reload and leaving is a spill. Returns each region's benefit from a register.
    fn compute_spill_costs(&self, interval: LiveInterval, graph: &mut SplitGraph) -> Vec<f32> {
        let move_costs = self.get_move_costs(self.intervals[interval].value);
        self.set_edge_costs(graph, |insert_point, frequency| {
            let store = self.compute_move_cost(move_costs.spill, insert_point, frequency);
            [
                self.compute_move_cost(move_costs.reload, insert_point, frequency),
                store.min(move_costs.max_spill_cost),
            ]
        });
        self.sum_by_region(graph, |use_point| match use_point.kind {
            UseKind::Def { .. } => {
                self.compute_use_benefit(use_point, &move_costs).min(move_costs.max_spill_cost)
            }
            _ => self.compute_use_benefit(use_point, &move_costs),
        })
    }

    /// Assigns part of `interval` to the gaps of the register with the highest gain, and requeues
    /// the remainder. Returns whether any register was profitable.
    fn try_region_split(
        &mut self,
        interval: LiveInterval,
        graph: &mut SplitGraph,
        benefits: &[f32],
    ) -> bool {
        let class = &self.classes[self.intervals.get_value_data(interval).class];
        // Rank the registers with a cheap estimate, since each minimum cut is expensive: sum the
        // benefits at both ends of every edge across which a unit is free.
        let mut scores = [0.0f32; u64::BITS as usize];
        for edge in &graph.edges {
            let (from, to) = (edge.from as usize, edge.to as usize);
            let free = graph.regions[from].free_units & graph.regions[to].free_units;
            let weight =
                benefits[to].max(0.0) + benefits[from].max(0.0) + edge.entry_cost.min(1.0) / 8.0;
            free.indices().for_each(|unit| scores[unit] += weight);
        }
        let mut candidates: SmallVec<[(f32, AllocatableReg); 32]> = (class.registers.iter())
            .map(|&register| {
                let min_score =
                    register.units.indices().map(|unit| scores[unit]).fold(f32::MAX, f32::min);
                (min_score - self.compute_callee_save_cost(register), register)
            })
            .filter(|&(score, _)| score > 0.0)
            .collect();
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));

        // Solve for the best candidates. The best gain so far is a lower bound that lets the solver
        // stop early.
        let mut best = None;
        let mut best_gain = MIN_GAIN;
        let max_gain: f32 = benefits.iter().map(|benefit| benefit.max(0.0)).sum();
        let min_benefit = self.splitter.config.min_candidate_benefit * benefits.len() as f32;
        for &(_, register) in candidates.iter().take(MAX_CANDIDATES) {
            restrict_to_register(graph, register, benefits);
            let save_cost = self.compute_callee_save_cost(register);
            if let Some(gain) = graph.solve(best_gain + save_cost) {
                (best, best_gain) = (Some(register), gain - save_cost);
                std::mem::swap(&mut graph.best_selected, &mut graph.selected);
            }
            if max_gain - best_gain < min_benefit {
                break;
            }
        }
        std::mem::swap(&mut graph.best_selected, &mut graph.selected);
        best.is_some_and(|register| self.split_and_assign(interval, graph, register))
    }

    /// Splits the regions whose use density may let them evict other intervals from the sparse
    /// remainder, and requeues all of them. Returns whether `interval` was split.
    fn try_split_dense_regions(
        &mut self,
        interval: LiveInterval,
        graph: &mut SplitGraph,
        benefits: &[f32],
    ) -> bool {
        let reload_cost = self.get_move_costs(self.intervals[interval].value).reload;
        for insts_per_reload in INSTS_PER_RELOAD {
            // Interference is ignored. Instead each region is charged in proportion to its length.
            let occupancy_cost = |region: &SplitRegion| {
                let inst_count = region.segment.length() as f32 / 2.0;
                self.classes.weigh_cost(reload_cost, region.frequency) * inst_count
                    / insts_per_reload
            };
            graph.gains.clear();
            graph.gains.extend(
                (graph.regions.iter().zip(benefits)).map(|(s, gain)| gain - occupancy_cost(s)),
            );
            if graph.solve(0.0).is_none() {
                return false;
            }
            let Some(children) = self.apply_split(interval, graph) else { continue };
            // The sparse intervals would not gain from another split.
            for &(child, _) in children.iter().filter(|(_, is_dense)| !is_dense) {
                self.intervals[child].split_depth = MAX_SPLIT_DEPTH;
            }
            children.into_iter().for_each(|(child, _)| self.enqueue(child));
            return true;
        }
        false
    }

    /// Applies the cut in `graph`, assigns the selected intervals to `register` and requeues the
    /// others. Returns whether `interval` was split.
    fn split_and_assign(
        &mut self,
        interval: LiveInterval,
        graph: &SplitGraph,
        register: AllocatableReg,
    ) -> bool {
        let Some(children) = self.apply_split(interval, graph) else { return false };
        for (child, is_selected) in children {
            if is_selected {
                self.update_spill_weight(child);
                self.assign(child, register);
            } else {
                self.enqueue(child);
            }
        }
        true
    }

    /// Replaces `interval` with one child per connected component of the cut, and returns each
    /// child with whether it is selected. Returns `None` if the cut is trivial or crosses an edge
    /// that cannot take a copy.
    fn apply_split(&mut self, interval: LiveInterval, graph: &SplitGraph) -> Option<SplitChildren> {
        let is_cut =
            |edge: &CutEdge| graph.selected[edge.from as usize] != graph.selected[edge.to as usize];
        let mut components = UnionFind::new(graph.regions.len());
        for (edge, &(insert_point, _)) in graph.edges.iter().zip(&graph.edge_points) {
            if !is_cut(edge) {
                components.union(edge.from as usize, edge.to as usize);
            } else if !self.can_insert_copy(insert_point) {
                return None;
            }
        }
        if graph.selected.iter().all(|&is_selected| is_selected == graph.selected[0]) {
            return None;
        }
        // Number the children in order of their first regions. The intervals are created at the
        // end.
        let first = self.intervals.intervals.len();
        let PartitionBuffers { child_of, use_points, use_ranges, segments, segment_ranges } =
            &mut self.splitter.partition;
        let mut children = SplitChildren::new();
        child_of.clear();
        for (index, &is_selected) in graph.selected.iter().enumerate() {
            let leader = components.find(index);
            if leader == index {
                children.push((LiveInterval::new(first + children.len()), is_selected));
            }
            child_of.push(if leader == index { children.len() - 1 } else { child_of[leader] });
        }

        // Distribute the use points, and add a copy for each cut edge.
        use_points.clear();
        for (region, &child) in graph.regions.iter().zip(&*child_of) {
            use_points.extend(
                self.intervals.use_point_pool[region.use_points.indices()]
                    .iter()
                    .map(|&s| (child, s)),
            );
        }
        for (edge, &(insert_point, frequency)) in graph.edges.iter().zip(&graph.edge_points) {
            if is_cut(edge) {
                let (from, to) = (edge.from as usize, edge.to as usize);
                let exit_point = graph.regions[from].segment.end.previous();
                let copy = self.intervals.add_copy(
                    CopyOperandSpec::New(interval, exit_point),
                    CopyOperandSpec::New(interval, graph.regions[to].segment.start),
                    insert_point,
                    frequency,
                );
                use_points
                    .extend(copy.from.as_use_point().map(|use_point| (child_of[from], use_point)));
                use_points
                    .extend(copy.to.as_use_point().map(|use_point| (child_of[to], use_point)));
            }
        }
        use_points.sort_by_key(|&(_, use_point)| self.intervals.use_points[use_point].point);
        for &(child, use_point) in &*use_points {
            self.intervals.use_points[use_point].interval = children[child].0;
        }
        group_into(
            &mut self.intervals.use_point_pool,
            use_ranges,
            children.len(),
            use_points.iter().copied(),
        );

        // Create the children, merging their adjacent segments.
        segments.clear();
        let keyed =
            child_of.iter().zip(&graph.regions).map(|(&child, region)| (child, region.segment));
        group_into(segments, segment_ranges, children.len(), keyed);
        let parent = self.intervals[interval];
        for (segment_range, &use_range) in segment_ranges.iter().zip(&*use_ranges) {
            let mut child_segments =
                SmallVec::<[Segment; 8]>::from_slice(&segments[segment_range.indices()]);
            child_segments.dedup_by(merge_segments);
            let child = self.intervals.add_interval(parent.value, &child_segments);
            self.intervals[child].use_points = use_range;
            self.intervals[child].split_depth = parent.split_depth + 1;
        }
        Some(children)
    }
}

/// Sets each region's gain from `gains` where `register` is free, and to negative infinity
/// elsewhere.
fn restrict_to_register(graph: &mut SplitGraph, register: AllocatableReg, gains: &[f32]) {
    graph.gains.clear();
    graph.gains.extend(graph.regions.iter().zip(gains).map(|(region, &gain)| {
        if region.free_units.contains(register.units) { gain } else { f32::NEG_INFINITY }
    }));
}
