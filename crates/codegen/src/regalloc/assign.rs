//! The main allocation loop: dequeues each interval and assigns a free register, evicts, splits or
//! spills.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use halfword_mc::RegUnitSet;
use smallvec::SmallVec;

use super::Target;
use super::buffers::reset_vec;
use super::classes::{AllocatableReg, RegClassInfos};
use super::costs::AllocationHints;
use super::interference_matrix::InterferenceMatrix;
use super::linear_function::LinearFunction;
use super::live_intervals::{
    CopyOperand, CopyOperandSpec, InsertPoint, LiveInterval, LiveIntervals, Location, UseKind,
    UsePoint,
};
use super::program_point::{PoolRange, Segment};
use super::split::Splitter;
use crate::Error;
use crate::mir::{Function, RegClass};

/// An interval that has been evicted this many times cannot evict others, which guarantees
/// termination.
const MAX_EVICTIONS: u8 = 4;
/// The maximum number of intervals evicted for one assignment.
const MAX_VICTIMS: usize = 8;
/// Added to each length in program points, so that a short interval's spill weight depends mostly
/// on its uses.
const LENGTH_BIAS: f32 = 24.0;

/// The number of program points that interference queries for long intervals may scan, per
/// instruction index.
const SEARCH_BUDGET_PER_INST: usize = 2048;
/// Intervals shorter than this many points are not charged to the search budget.
const LONG_INTERVAL_LENGTH: u32 = 1024;
/// Scales the spill weight of an interval whose class has only one register.
const SINGLE_REGISTER_WEIGHT_FACTOR: f32 = 1024.0;

/// The frame set-up cost in bytes attributed to one spill slot. It breaks ties in favour of a
/// register.
const SPILL_SLOT_COST: f32 = 0.5;

pub type InterferingIntervals = SmallVec<[LiveInterval; MAX_VICTIMS]>;

/// The order in which intervals are assigned. Neither heuristic is best for all functions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PriorityHeuristic {
    /// Longest first, with block-local intervals last.
    #[default]
    Length,
    /// Highest ratio of use points to length first.
    Density,
}

/// The priority queue key. Later variants are dequeued first, then greater values. Non-negative
/// floats are stored as their bits, which preserves their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum QueuePriority {
    /// Assignment failed once; the interval is split or spilled if it fails again. The value is its
    /// spill weight.
    Deferred(u32),
    /// A block-local interval. These are assigned in order of their start points, which packs them
    /// best.
    Local(Reverse<u32>),
    /// The value is the interval's length or use density.
    Global(u32),
    Temporary,
}

type QueueEntry = (QueuePriority, Reverse<LiveInterval>);

/// The data that assignment updates, and its buffers.
#[derive(Default)]
pub struct AssignmentState {
    pub intervals: LiveIntervals,
    pub matrix: InterferenceMatrix,
    splitter: Splitter,
    max_spill_costs: Vec<f32>,
    initial_queue: Vec<QueueEntry>,
    queue: BinaryHeap<QueueEntry>,
}

pub struct Allocator<'a, T: Target> {
    pub function: &'a Function<T::Op>,
    pub target: &'a T,
    pub classes: &'a RegClassInfos,
    pub linear: &'a LinearFunction<T::Op>,
    pub intervals: &'a mut LiveIntervals,
    pub matrix: &'a mut InterferenceMatrix,
    pub short_encoding_registers: RegUnitSet,
    pub callee_saved: RegUnitSet,
    /// Indexed by coalesced value. See [`MoveCosts::max_spill_cost`](super::costs::MoveCosts::max_spill_cost).
    pub max_spill_costs: &'a mut [f32],
    pub splitter: &'a mut Splitter,
    heuristic: PriorityHeuristic,
    /// The remaining number of program points that may be scanned for long intervals.
    search_budget: usize,
    /// The initial intervals, sorted once. They are merged with `queue`.
    initial_queue: &'a mut Vec<QueueEntry>,
    /// Requeued and new intervals.
    queue: &'a mut BinaryHeap<QueueEntry>,
}

impl<'a, T: Target> Allocator<'a, T> {
    /// Prepares to assign `state.intervals`, and resets the rest of `state`.
    pub fn new(
        function: &'a Function<T::Op>,
        target: &'a T,
        classes: &'a RegClassInfos,
        linear: &'a LinearFunction<T::Op>,
        state: &'a mut AssignmentState,
        heuristic: PriorityHeuristic,
    ) -> Self {
        let AssignmentState { intervals, matrix, splitter, max_spill_costs, initial_queue, queue } =
            state;
        matrix.build(function, target, linear, classes.units);
        splitter.reset(function.opt_level, target.get_split_limits(), linear.indices.len());
        reset_vec(max_spill_costs, intervals.values.len(), f32::INFINITY);
        initial_queue.clear();
        queue.clear();
        Allocator {
            function,
            target,
            classes,
            linear,
            matrix,
            short_encoding_registers: target.short_encoding_registers(),
            callee_saved: target.get_callee_saved_units(),
            max_spill_costs,
            splitter,
            heuristic,
            search_budget: SEARCH_BUDGET_PER_INST * linear.indices.len(),
            initial_queue,
            queue,
            intervals,
        }
    }

    /// Assigns a location to every interval. Fails if an instruction's operands cannot all be in
    /// registers.
    pub fn assign_intervals(&mut self) -> Result<(), Error> {
        for interval in self.intervals.intervals.keys() {
            self.initial_queue.push((self.compute_priority(interval), Reverse(interval)));
        }
        self.initial_queue.sort_unstable();
        loop {
            let is_initial_next = self.initial_queue.last() > self.queue.peek();
            let next = if is_initial_next { self.initial_queue.pop() } else { self.queue.pop() };
            match next {
                Some((QueuePriority::Temporary, Reverse(interval))) => {
                    self.allocate_temporary(interval)?
                }
                Some((queue_priority, Reverse(interval))) => self.allocate_interval(
                    interval,
                    matches!(queue_priority, QueuePriority::Deferred(_)),
                ),
                None => return Ok(()),
            }
        }
    }

    fn compute_priority(&self, interval: LiveInterval) -> QueuePriority {
        let (segments, length) =
            (self.intervals.segments(interval), self.intervals[interval].length);
        match self.heuristic {
            PriorityHeuristic::Length if self.is_local(interval) => {
                QueuePriority::Local(Reverse(segments[0].start.0))
            }
            PriorityHeuristic::Length => QueuePriority::Global(length),
            PriorityHeuristic::Density => {
                let use_count = self.intervals.use_points(interval).len() as f32;
                QueuePriority::Global((use_count / (length as f32 + LENGTH_BIAS)).to_bits())
            }
        }
    }

    pub fn is_local(&self, interval: LiveInterval) -> bool {
        let segments = self.intervals.segments(interval);
        let (first, last) = (segments[0].start, segments[segments.len() - 1].end.previous());
        self.linear.indices[first.inst_index()].block
            == self.linear.indices[last.inst_index()].block
    }

    pub fn enqueue(&mut self, interval: LiveInterval) {
        self.queue.push((self.compute_priority(interval), Reverse(interval)));
    }

    /// Recomputes the spill weight of `interval`, and returns the benefit of assigning it a
    /// register.
    pub fn update_spill_weight(&mut self, interval: LiveInterval) -> f32 {
        let benefit = self.compute_benefit(interval);
        let has_choice =
            self.classes[self.intervals.get_value_data(interval).class].registers.len() > 1;
        let weight = benefit.max(0.0) / (self.intervals[interval].length as f32 + LENGTH_BIAS);
        self.intervals[interval].spill_weight =
            if has_choice { weight } else { SINGLE_REGISTER_WEIGHT_FACTOR * weight };
        benefit
    }

    /// Tries a free register for `interval`, then eviction. If both fail, defers it or, if
    /// `is_deferred`, splits or spills it.
    fn allocate_interval(&mut self, interval: LiveInterval, is_deferred: bool) {
        let length = self.intervals[interval].length;
        // Once the search budget is exhausted, long intervals are spilled without an interference
        // query.
        if length >= LONG_INTERVAL_LENGTH {
            let Some(remaining) = self.search_budget.checked_sub(length as usize) else {
                self.intervals[interval].location = Location::Spilled;
                return self.add_temporaries(interval);
            };
            self.search_budget = remaining;
        }
        let benefit = self.update_spill_weight(interval);
        let hints = self.compute_hints(interval);
        let class = self.intervals.get_value_data(interval).class;
        let needs_spill_slot = self.intervals.get_value_data(interval).remat_instruction.is_none();
        let slot_cost = if needs_spill_slot && benefit > 0.0 { SPILL_SLOT_COST } else { 0.0 };
        // Take a free register only if it costs less than spilling. If it is not the hinted one,
        // splitting may still satisfy the hint on the hot paths.
        if let Some((register, cost)) = self.find_best_free_register(interval, class, &hints)
            && (cost < benefit + slot_cost || benefit == 0.0 && cost == 0.0)
        {
            if !self.try_split_around_hint(interval, register, &hints) {
                self.assign(interval, register);
            }
            return;
        }
        let may_evict = benefit > 0.0 && self.intervals[interval].eviction_count < MAX_EVICTIONS;
        if may_evict && self.try_evict(interval, &hints, benefit) {
            return;
        }
        // Defer splitting until the other intervals are assigned and the interference is known.
        if !is_deferred {
            self.queue.push((
                QueuePriority::Deferred(self.intervals[interval].spill_weight.to_bits()),
                Reverse(interval),
            ));
        } else if !self.try_split(interval, benefit) {
            self.spill(interval);
        }
    }

    /// Assigns a register to a temporary, which cannot be split or spilled, at any cost.
    fn allocate_temporary(&mut self, interval: LiveInterval) -> Result<(), Error> {
        let hints = self.compute_hints(interval);
        let class = self.intervals.get_value_data(interval).class;
        if let Some((register, _)) = self.find_best_free_register(interval, class, &hints) {
            self.assign(interval, register);
        } else if !self.try_evict(interval, &hints, f32::INFINITY) {
            return Err(Error::Invalid(
                "an instruction requires more registers than are available".into(),
            ));
        }
        Ok(())
    }

    /// Returns the best register of `class` that is free throughout `interval`, and its cost. Ties
    /// go to the earliest in allocation order.
    pub fn find_best_free_register(
        &self,
        interval: LiveInterval,
        class: RegClass,
        hints: &AllocationHints,
    ) -> Option<(AllocatableReg, f32)> {
        let class = &self.classes[class];
        let free = self.matrix.find_free_units(class.units, self.intervals.segments(interval));
        let mut best = None;
        let mut best_score = f32::INFINITY;
        for &register in class.registers.iter().filter(|register| free.contains(register.units)) {
            let cost = hints.compute_cost(register, self.short_encoding_registers);
            let speculative_weight = hints.get_speculative_weight(register.reg);
            // The callee-save cost can only raise the score, so compute it only for a register that
            // might win.
            if cost - speculative_weight < best_score {
                let cost = cost + self.compute_callee_save_cost(register);
                if cost - speculative_weight < best_score {
                    (best, best_score) = (Some((register, cost)), cost - speculative_weight);
                    // Only a speculative hint can make a score negative.
                    if best_score == 0.0 && !hints.has_speculative_hints() {
                        break;
                    }
                }
            }
        }
        best
    }

    pub fn assign(&mut self, interval: LiveInterval, register: AllocatableReg) {
        self.matrix.insert_interval(register.units, self.intervals.segments(interval), interval);
        self.intervals[interval].location = Location::Reg(register.reg);
    }

    pub fn unassign(&mut self, interval: LiveInterval) {
        if let Location::Reg(reg) = self.intervals[interval].location {
            self.matrix
                .remove_interval(self.target.get_reg_units(reg), self.intervals.segments(interval));
        }
        self.intervals[interval].location = Location::Unassigned;
    }

    /// Returns the intervals that interfere with `interval` in `register`, or `None` if there are
    /// more than `max_count` or `can_evict` rejects one. `register` must have no fixed
    /// interference.
    pub fn find_interferences(
        &self,
        interval: LiveInterval,
        register: AllocatableReg,
        max_count: usize,
        can_evict: impl Fn(LiveInterval) -> bool,
    ) -> Option<InterferingIntervals> {
        let mut interferences = InterferingIntervals::new();
        for unit in register.units.indices() {
            for &(mut remaining) in self.intervals.segments(interval) {
                while remaining.start < remaining.end
                    && let Some((point, owner)) =
                        self.matrix.find_first_interference(unit, remaining)
                {
                    if owner != interval && !interferences.contains(&owner) {
                        if interferences.len() == max_count || !can_evict(owner) {
                            return None;
                        }
                        interferences.push(owner);
                    }
                    // Skip the remainder of the interfering segment.
                    remaining.start = self.intervals.find_segment_end(owner, point);
                }
            }
        }
        Some(interferences)
    }

    /// Assigns `interval` the register whose interfering intervals have the lowest total spill
    /// weight, and requeues them. Each must have a lower weight than `interval`, and the register
    /// must cost less than `benefit`. Returns whether there was such a register.
    fn try_evict(&mut self, interval: LiveInterval, hints: &AllocationHints, benefit: f32) -> bool {
        let class = &self.classes[self.intervals.get_value_data(interval).class];
        let evictable =
            self.matrix.find_evictable_units(class.units, self.intervals.segments(interval));
        let weight = self.intervals[interval].spill_weight;
        let mut best: Option<(AllocatableReg, InterferingIntervals, (f32, f32))> = None;
        for &register in class.registers.iter().filter(|reg| evictable.contains(reg.units)) {
            let cost = hints.compute_cost(register, self.short_encoding_registers)
                + self.compute_callee_save_cost(register);
            // Prune: one victim that outweighs the best total so far rules this register out.
            let max_weight =
                best.as_ref().map_or(weight, |(_, _, (total_weight, _))| total_weight.min(weight));
            let has_lower_weight = |other| {
                let other: f32 = self.intervals.intervals[other].spill_weight;
                other < weight && other <= max_weight
            };
            if cost < benefit
                && let Some(victims) =
                    self.find_interferences(interval, register, MAX_VICTIMS, has_lower_weight)
            {
                let total_weight =
                    victims.iter().map(|&victim| self.intervals[victim].spill_weight).sum();
                if best.as_ref().is_none_or(|(_, _, score)| (total_weight, cost) < *score) {
                    best = Some((register, victims, (total_weight, cost)));
                }
            }
        }
        let Some((register, victims, _)) = best else { return false };
        for victim in victims {
            self.unassign(victim);
            self.intervals[victim].eviction_count =
                self.intervals[victim].eviction_count.saturating_add(1);
            self.enqueue(victim);
        }
        self.assign(interval, register);
        true
    }

    /// Spills `interval` to a spill register or to the stack, and creates temporaries for its
    /// operands.
    fn spill(&mut self, interval: LiveInterval) {
        if !self.try_spill_to_register(interval) {
            self.intervals[interval].location = Location::Spilled;
        }
        self.add_temporaries(interval);
    }

    /// Creates a temporary at each instruction that requires the spilled `interval` in a register
    /// of its class.
    fn add_temporaries(&mut self, interval: LiveInterval) {
        let is_in_spill_register = self.intervals[interval].location != Location::Spilled;
        let is_rematerialized = !is_in_spill_register
            && self.intervals.get_value_data(interval).remat_instruction.is_some();
        let inst_index_of = |this: &Self, index: usize| {
            this.intervals.use_points[this.intervals.use_point_pool[index]].point.inst_index()
        };
        let mut remaining = self.intervals[interval].use_points.indices();
        while let Some(first) = remaining.clone().next() {
            let inst_index = inst_index_of(self, first);
            remaining.start += remaining
                .clone()
                .take_while(|&index| inst_index_of(self, index) == inst_index)
                .count();
            let use_points: SmallVec<[UsePoint; 4]> =
                self.intervals.use_point_pool[first..remaining.start].into();
            // Copies can access the spill location directly, and a rematerialised def is deleted.
            let needs_register = use_points.iter().any(|&use_point| {
                match self.intervals.use_points[use_point].kind {
                    UseKind::Use(_) => true,
                    UseKind::Def { .. } => !is_rematerialized,
                    _ => false,
                }
            });
            if needs_register
                && !(is_in_spill_register
                    && self.target.accepts_spill_registers(self.linear.inst(inst_index)))
            {
                self.add_temporary(interval, &use_points);
            }
        }
    }

    /// Assigns `interval` a free register of its spill register class if that costs less than the
    /// stack. Returns whether it did.
    fn try_spill_to_register(&mut self, interval: LiveInterval) -> bool {
        let Some(spill_class) =
            self.classes[self.intervals.get_value_data(interval).class].spill_register_class
        else {
            return false;
        };
        let Some((register, _)) =
            self.find_best_free_register(interval, spill_class, &self.compute_hints(interval))
        else {
            return false;
        };
        let move_costs = self.get_move_costs(self.intervals[interval].value);
        // The gain is the memory accesses avoided, less the copies that replace them.
        let mut gain = -self.compute_callee_save_cost(register);
        for use_point in self
            .intervals
            .use_points(interval)
            .iter()
            .map(|&use_point| &self.intervals.use_points[use_point])
        {
            let inst_index = use_point.point.inst_index();
            gain += self.compute_use_benefit(use_point, &move_costs);
            gain -= match (use_point.kind, self.get_copy_partner(use_point)) {
                (UseKind::Parameter(_), _) => 0.0,
                (_, Some((copy, other))) => match self.intervals.get_operand_location(other).0 {
                    Location::Reg(reg) if reg == register.reg => 0.0,
                    // A memory access goes through a scratch register, which may have to be saved.
                    Location::Spilled => 2.0 * self.compute_copy_cost(move_costs.copy, copy),
                    _ => self.compute_copy_cost(move_costs.copy, copy),
                },
                _ if self.target.accepts_spill_registers(self.linear.inst(inst_index)) => 0.0,
                _ => self
                    .classes
                    .weigh_cost(move_costs.copy, self.linear.indices[inst_index].frequency),
            };
        }
        if gain > 0.0 {
            self.assign(interval, register);
            // Its temporaries depend on this location, so it must never be evicted.
            self.intervals[interval].spill_weight = f32::INFINITY;
        }
        gain > 0.0
    }

    /// Moves the operands among `use_points`, which are all those of `base` at one index, to a new
    /// temporary interval, with the copies that reload and spill it.
    fn add_temporary(&mut self, base: LiveInterval, use_points: &[UsePoint]) {
        let inst_index = self.intervals.use_points[use_points[0]].point.inst_index();
        let frequency = self.linear.indices[inst_index].frequency;
        let (mut reads, mut writes, mut is_def_live, mut copy_source) = (false, false, false, None);
        let mut start = inst_index.late();
        for use_point in use_points.iter().map(|&use_point| self.intervals.use_points[use_point]) {
            match use_point.kind {
                UseKind::Use(_) => reads = true,
                UseKind::Def { is_dead, .. } => (writes, is_def_live) = (true, !is_dead),
                UseKind::CopyDestination(copy) => {
                    copy_source = Some(self.intervals.copies[copy].from)
                }
                UseKind::CopySource(_) | UseKind::Parameter(_) => continue,
            }
            start = start.min(use_point.point);
        }
        let end = if writes { inst_index.end() } else { inst_index.late() };
        let temporary =
            self.intervals.add_interval(self.intervals[base].value, &[Segment { start, end }]);

        let first = self.intervals.use_point_pool.len();
        let mut operands = SmallVec::<[CopyOperand; 4]>::new();
        // Reload before the instruction. If a copy into `base` is at the same index, read that
        // copy's source instead.
        if reads && !(writes && copy_source.is_some()) {
            let from = match copy_source {
                Some(operand) => CopyOperandSpec::Existing(operand),
                None => CopyOperandSpec::New(base, inst_index.early().previous()),
            };
            let to = CopyOperandSpec::New(temporary, inst_index.early());
            operands.push(
                self.intervals.add_copy(from, to, InsertPoint::Before(inst_index), frequency).to,
            );
        }
        operands.extend(use_points.iter().filter_map(|&use_point| {
            match self.intervals.use_points[use_point].kind {
                UseKind::Use(_) | UseKind::Def { .. } => Some(CopyOperand::UsePoint(use_point)),
                // A copied value that this instruction overwrites goes directly to the temporary.
                UseKind::CopyDestination(_) if writes => Some(CopyOperand::UsePoint(use_point)),
                _ => None,
            }
        }));
        // Spill a live def after the instruction.
        if is_def_live {
            let [from, to] =
                [temporary, base].map(|interval| CopyOperandSpec::New(interval, inst_index.late()));
            operands.push(
                self.intervals.add_copy(from, to, InsertPoint::After(inst_index), frequency).from,
            );
        }
        for use_point in operands.into_iter().filter_map(CopyOperand::as_use_point) {
            self.intervals.use_points[use_point].interval = temporary;
            self.intervals.use_point_pool.push(use_point);
        }
        let use_points = PoolRange::new(first, self.intervals.use_point_pool.len());
        let data = &mut self.intervals[temporary];
        (data.use_points, data.is_temporary, data.spill_weight) = (use_points, true, f32::INFINITY);
        self.queue.push((QueuePriority::Temporary, Reverse(temporary)));
    }
}
