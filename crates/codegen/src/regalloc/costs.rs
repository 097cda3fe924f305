//! The cost model: the benefit of keeping an interval in a register, and the cost of each candidate
//! register.
//!
//! All quantities are in the unit of [`OptLevel::cost`](crate::OptLevel::cost) and depend on the
//! current assignment of the other intervals. An unassigned interval is assumed to get a favourable
//! register.

use cranelift_entity::EntityRef;
use halfword_mc::{InstProperties, PhysReg, RegUnitSet};
use smallvec::SmallVec;

use super::assign::Allocator;
use super::classes::{AllocatableReg, estimate_cost};
use super::linear_function::EdgeInsertPoint;
use super::live_intervals::{
    CoalescedValue, CopyOperand, InsertPoint, IntervalCopyData, LiveInterval, Location, UseKind,
    UsePointData,
};
use super::program_point::InstIndex;
use super::{Cost, Target};
use crate::Frequency;

/// Discounts a cost or saving that depends on an assignment not yet made.
const UNCERTAINTY_FACTOR: f32 = 0.5;

/// The costs that depend on which register an interval is assigned.
#[derive(Default)]
pub struct AllocationHints {
    /// Incurred in any register that short encodings cannot use.
    pub long_encoding_cost: f32,
    /// Each weight is incurred unless the interval is assigned the paired register.
    pub register_hints: SmallVec<[(PhysReg, f32); 4]>,
    /// Hints derived from the fixed hints of unassigned intervals. They rank free registers but are
    /// not part of the cost.
    speculative_hints: SmallVec<[(PhysReg, f32); 4]>,
}

impl AllocationHints {
    /// Returns the cost of the broken hints and long encodings if the interval is assigned
    /// `register`.
    pub fn compute_cost(
        &self,
        register: AllocatableReg,
        short_encoding_registers: RegUnitSet,
    ) -> f32 {
        let broken_hints = self.register_hints.iter().filter(|(reg, _)| *reg != register.reg);
        let encoding_cost = if short_encoding_registers.contains(register.units) {
            0.0
        } else {
            self.long_encoding_cost
        };
        broken_hints.fold(encoding_cost, |sum, (_, weight)| sum + weight)
    }

    pub fn has_speculative_hints(&self) -> bool {
        !self.speculative_hints.is_empty()
    }

    pub fn get_speculative_weight(&self, reg: PhysReg) -> f32 {
        self.speculative_hints
            .iter()
            .find(|(other, _)| *other == reg)
            .map_or(0.0, |&(_, weight)| weight)
    }
}

fn add_hint(weights: &mut SmallVec<[(PhysReg, f32); 4]>, reg: PhysReg, weight: f32) {
    match weights.iter_mut().find(|(other, _)| *other == reg) {
        Some((_, sum)) => *sum += weight,
        None => weights.push((reg, weight)),
    }
}

/// The costs of moving one coalesced value.
#[derive(Clone, Copy)]
pub struct MoveCosts {
    pub reload: Cost,
    pub spill: Cost,
    pub copy: Cost,
    /// An upper bound on the cost of one spill store, since spill placement can store at the
    /// definitions instead.
    pub max_spill_cost: f32,
}

impl<T: Target> Allocator<'_, T> {
    pub fn get_move_costs(&self, value: CoalescedValue) -> MoveCosts {
        let data = &self.intervals.values[value];
        let class = &self.classes[data.class];
        // A rematerialisable value is recomputed instead of reloaded, and is never stored.
        let (reload, spill) = match data.remat_instruction {
            Some(remat_instruction) => {
                (estimate_cost(self.target, &self.linear.insts[remat_instruction]), Cost::default())
            }
            None => (class.reload_cost, class.spill_cost),
        };
        MoveCosts {
            reload,
            spill,
            copy: class.copy_cost,
            max_spill_cost: self.max_spill_costs[value.index()],
        }
    }

    /// Returns the cost of one move at `insert_point`. On a critical edge it includes part of the
    /// cost of the jump in the new block.
    pub fn compute_move_cost(
        &self,
        inst_cost: Cost,
        insert_point: InsertPoint,
        frequency: Frequency,
    ) -> f32 {
        let cost = self.classes.weigh_cost(inst_cost, frequency);
        match insert_point {
            InsertPoint::Edge(edge)
                if cost > 0.0
                    && self.linear.edges[edge].insert_point == EdgeInsertPoint::NewBlock =>
            {
                cost + UNCERTAINTY_FACTOR
                    * self.classes.weigh_cost(self.classes.jump_cost, frequency)
            }
            _ => cost,
        }
    }

    pub fn compute_copy_cost(&self, inst_cost: Cost, copy: &IntervalCopyData) -> f32 {
        self.compute_move_cost(inst_cost, copy.insert_point, copy.frequency)
    }

    /// Returns the cost saved at `use_point` if its interval is in the best register rather than
    /// spilled. The result can be negative.
    pub fn compute_use_benefit(&self, use_point: &UsePointData, move_costs: &MoveCosts) -> f32 {
        let value = self.intervals[use_point.interval].value;
        let weigh_cost = |inst_cost| {
            self.classes
                .weigh_cost(inst_cost, self.linear.indices[use_point.point.inst_index()].frequency)
        };
        let is_same_value_spilled = |operand| {
            self.intervals.get_operand_location(operand) == (Location::Spilled, Some(value))
        };
        match use_point.kind {
            UseKind::Use(_) => weigh_cost(move_costs.reload),
            // Spilling a rematerialisable value deletes its definition.
            UseKind::Def { .. } if self.intervals.values[value].remat_instruction.is_some() => {
                -weigh_cost(move_costs.reload)
            }
            UseKind::Def { is_dead: true, .. } | UseKind::Parameter(_) => 0.0,
            UseKind::Def { .. } => weigh_cost(move_costs.spill),
            UseKind::CopySource(id) => {
                let copy = &self.intervals.copies[id];
                // A copy to or from a spilled interval of the same value is free if this interval
                // is spilled too, so a register adds a spill or reload.
                if is_same_value_spilled(copy.to) {
                    -self.compute_copy_cost(move_costs.spill, copy).min(move_costs.max_spill_cost)
                } else {
                    self.compute_copy_cost(move_costs.reload, copy)
                }
            }
            UseKind::CopyDestination(id) => {
                let copy = &self.intervals.copies[id];
                if is_same_value_spilled(copy.from) {
                    -self.compute_copy_cost(move_costs.reload, copy)
                } else {
                    self.compute_copy_cost(move_costs.spill, copy).min(move_costs.max_spill_cost)
                }
            }
        }
    }

    /// Returns the cost saved if `interval` is in the best register rather than spilled.
    pub fn compute_benefit(&self, interval: LiveInterval) -> f32 {
        let move_costs = self.get_move_costs(self.intervals[interval].value);
        let use_points = self
            .intervals
            .use_points(interval)
            .iter()
            .map(|&use_point| &self.intervals.use_points[use_point]);
        use_points.map(|use_point| self.compute_use_benefit(use_point, &move_costs)).sum()
    }

    /// Returns the prologue and epilogue cost of `register` if it is callee-saved and not yet
    /// written, otherwise zero.
    pub fn compute_callee_save_cost(&self, register: AllocatableReg) -> f32 {
        let written = self.matrix.written;
        if (register.units - written).overlaps(self.callee_saved) {
            self.classes.weigh_cost(self.target.get_callee_save_cost(register.reg, written), 1.0)
        } else {
            0.0
        }
    }

    /// Collects the hints of `interval` from its copies and from the short encodings of its
    /// instructions.
    pub fn compute_hints(&self, interval: LiveInterval) -> AllocationHints {
        let mut hints = AllocationHints::default();
        let mut last_index = None;
        for &use_point in self.intervals.use_points(interval) {
            let use_point = &self.intervals.use_points[use_point];
            match use_point.kind {
                UseKind::Use(_) | UseKind::Def { .. } => {
                    let inst_index = use_point.point.inst_index();
                    if last_index.replace(inst_index) != Some(inst_index) {
                        self.add_short_encoding_hints(interval, inst_index, &mut hints);
                    }
                }
                _ => self.add_copy_hint(use_point, &mut hints),
            }
        }
        hints
    }

    /// If `use_point` is an operand of a copy, returns the copy and its other operand.
    pub fn get_copy_partner(
        &self,
        use_point: &UsePointData,
    ) -> Option<(&IntervalCopyData, CopyOperand)> {
        match use_point.kind {
            UseKind::CopySource(id) => {
                Some((&self.intervals.copies[id], self.intervals.copies[id].to))
            }
            UseKind::CopyDestination(id) => {
                Some((&self.intervals.copies[id], self.intervals.copies[id].from))
            }
            _ => None,
        }
    }

    fn add_copy_hint(&self, use_point: &UsePointData, hints: &mut AllocationHints) {
        let Some((copy, other)) = self.get_copy_partner(use_point) else { return };
        let copy_cost =
            self.classes[self.intervals.get_value_data(use_point.interval).class].copy_cost;
        let weight = self.compute_copy_cost(copy_cost, copy);
        match other {
            CopyOperand::Fixed(reg) => add_hint(&mut hints.register_hints, reg, weight),
            CopyOperand::UsePoint(other)
                if self.intervals.use_points[other].interval != use_point.interval =>
            {
                self.add_interval_hint(self.intervals.use_points[other].interval, weight, hints);
            }
            _ => {}
        }
    }

    /// Adds a hint for the register of `other` or, if it is unassigned, a speculative hint for its
    /// fixed hint.
    fn add_interval_hint(&self, other: LiveInterval, weight: f32, hints: &mut AllocationHints) {
        match (self.intervals[other].location, self.intervals.get_value_data(other).fixed_hint) {
            (Location::Reg(reg), _) => add_hint(&mut hints.register_hints, reg, weight),
            (Location::Unassigned, Some(reg)) => {
                add_hint(&mut hints.speculative_hints, reg, UNCERTAINTY_FACTOR * weight);
            }
            _ => {}
        }
    }

    /// Adds the hints that let the instruction at `inst_index` use its short encoding.
    fn add_short_encoding_hints(
        &self,
        interval: LiveInterval,
        inst_index: InstIndex,
        hints: &mut AllocationHints,
    ) {
        let data = &self.linear.indices[inst_index];
        let constraint = data.short_encoding;
        if constraint.saved_bytes == 0 {
            return;
        }
        let mut saving = f32::from(constraint.saved_bytes);
        let (mut tied_def, mut tied_uses) = (None, [None; 2]);
        let commutes = data.properties.contains(InstProperties::COMMUTATIVE);
        // Find the operands of the two-address constraint. There is no saving if another operand's
        // register already requires the long encoding.
        for use_point in self.intervals.operands(inst_index) {
            if constraint.needs_short_encoding_registers
                && use_point.interval != interval
                && let Location::Reg(reg) = self.intervals[use_point.interval].location
                && !self.short_encoding_registers.contains(self.target.get_reg_units(reg))
            {
                return;
            }
            match (use_point.kind, constraint.tie) {
                (UseKind::Def { index, .. }, Some(tie)) if index == tie.def_index => {
                    tied_def = Some(use_point.interval);
                }
                (UseKind::Use(index), Some(tie)) if index == tie.use_index => {
                    tied_uses[0] = Some(use_point.interval);
                }
                (UseKind::Use(index), Some(tie)) if commutes && index ^ 1 == tie.use_index => {
                    tied_uses[1] = Some(use_point.interval);
                }
                _ => {}
            }
        }
        if let Some(tied_def) = tied_def {
            let location = |other: LiveInterval| self.intervals[other].location;
            let is_tie_satisfied = tied_uses.iter().flatten().any(|&tied_use| {
                tied_use == tied_def
                    || tied_use != interval
                        && tied_def != interval
                        && location(tied_use) == location(tied_def)
                        && location(tied_use) != Location::Unassigned
            });
            if !is_tie_satisfied {
                let mut may_satisfy_tie = false;
                for &tied_use in tied_uses.iter().flatten() {
                    // The def can reuse only the register of a use that is killed here.
                    if self.intervals.find_segment_end(tied_use, inst_index.early())
                        > inst_index.late()
                    {
                        continue;
                    }
                    may_satisfy_tie |= [tied_use, tied_def]
                        .iter()
                        .any(|&other| other != interval && location(other) == Location::Unassigned);
                    if interval == tied_use || interval == tied_def {
                        let other = if interval == tied_use { tied_def } else { tied_use };
                        self.add_interval_hint(other, saving, hints);
                    }
                }
                saving *= if may_satisfy_tie { UNCERTAINTY_FACTOR } else { 0.0 };
            }
        }
        if constraint.needs_short_encoding_registers {
            hints.long_encoding_cost += saving;
        }
    }
}
