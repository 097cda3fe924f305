//! Improves a complete assignment by local recolouring.
//!
//! An interval with broken hints or long encodings tries the registers in which it would cost less.
//! It may displace a few other intervals, each of which must find a free register; the change is
//! kept if the total cost decreases. Recolouring neither splits nor spills, so the assignment is
//! valid after every change.

use smallvec::SmallVec;

use super::Target;
use super::assign::Allocator;
use super::classes::AllocatableReg;
use super::live_intervals::{LiveInterval, Location, UseKind};

const MAX_DISPLACED: usize = 3;
/// The number of attempts per interval after which it may no longer displace others.
const MAX_CANDIDATES: usize = 4;
/// The number of use points that may be examined, per instruction index.
const BUDGET_PER_INST: usize = 16;
const MIN_GAIN: f32 = 0.01;

impl<T: Target> Allocator<'_, T> {
    pub fn recolor(&mut self) {
        let mut budget = BUDGET_PER_INST * self.linear.indices.len();
        let mut worklist: Vec<LiveInterval> = self.intervals.intervals.keys().collect();
        worklist.iter().for_each(|&interval| self.spill_if_unused(interval));
        // A second pass improves only code size.
        for _ in 0..1 + usize::from(self.function.opt_level.prefers_size()) {
            let mut changed = false;
            worklist.retain(|&interval| {
                let Some(current) = self.get_assigned_register(interval) else { return false };
                let hints = self.compute_hints(interval);
                let current_cost = hints.compute_cost(current, self.short_encoding_registers);
                if current_cost == 0.0 {
                    return false;
                }
                let class = &self.classes[self.intervals.get_value_data(interval).class];
                let evictable = self
                    .matrix
                    .find_evictable_units(class.units, self.intervals.segments(interval));
                let mut candidates: SmallVec<[(f32, AllocatableReg); 16]> = (class
                    .registers
                    .iter())
                .filter(|register| evictable.contains(register.units))
                .map(|&register| {
                    (
                        current_cost - hints.compute_cost(register, self.short_encoding_registers),
                        register,
                    )
                })
                .filter(|&(gain, _)| gain > MIN_GAIN)
                .collect();
                candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
                let mut remaining_attempts = MAX_CANDIDATES;
                // Try the candidates in order of decreasing gain, until one succeeds.
                changed |= candidates.iter().any(|&(gain, candidate)| {
                    self.try_recolor(
                        interval,
                        current,
                        candidate,
                        gain,
                        &mut remaining_attempts,
                        &mut budget,
                    )
                });
                !candidates.is_empty()
            });
            if !changed {
                break;
            }
        }
    }

    /// Spills `interval` if it is a split product that no instruction reads and its register only
    /// adds copies to or from spilled neighbours.
    fn spill_if_unused(&mut self, interval: LiveInterval) {
        let data = self.intervals[interval];
        let is_rematerializable =
            self.intervals.get_value_data(interval).remat_instruction.is_some();
        let needs_no_register = |&use_point| match self.intervals.use_points[use_point].kind {
            UseKind::Use(_) => false,
            UseKind::Def { .. } => is_rematerializable,
            _ => true,
        };
        if data.split_depth > 0
            && self.get_assigned_register(interval).is_some()
            && self.intervals.use_points(interval).iter().all(needs_no_register)
            && self.compute_benefit(interval) < 0.0
        {
            self.unassign(interval);
            self.intervals[interval].location = Location::Spilled;
        }
    }

    /// Returns the register of `interval`, or `None` if it is not in a register of its own class.
    fn get_assigned_register(&self, interval: LiveInterval) -> Option<AllocatableReg> {
        let Location::Reg(reg) = self.intervals[interval].location else { return None };
        let units = self.target.get_reg_units(reg);
        let class = &self.classes[self.intervals.get_value_data(interval).class];
        class.units.contains(units).then_some(AllocatableReg { reg, units })
    }

    /// Moves `interval` from `current` to `candidate`, which saves `gain`, if reassigning the
    /// displaced intervals costs less than that. Otherwise restores the assignment and returns
    /// false.
    fn try_recolor(
        &mut self,
        interval: LiveInterval,
        current: AllocatableReg,
        candidate: AllocatableReg,
        gain: f32,
        remaining_attempts: &mut usize,
        budget: &mut usize,
    ) -> bool {
        let mut gain = gain - self.compute_callee_save_cost(candidate);
        if gain <= MIN_GAIN {
            return false;
        }
        let max_displaced = if *remaining_attempts == 0 { 0 } else { MAX_DISPLACED };
        let is_movable = |other| self.get_assigned_register(other).is_some();
        let Some(displaced) =
            self.find_interferences(interval, candidate, max_displaced, is_movable)
        else {
            return false;
        };
        let estimate_work = |&interval: &LiveInterval| {
            let element_count =
                self.intervals.use_points(interval).len() + self.intervals.segments(interval).len();
            element_count + self.intervals[interval].length as usize / 256
        };
        let work = estimate_work(&interval) + displaced.iter().map(estimate_work).sum::<usize>();
        if work > *budget {
            return false;
        }
        *budget -= work;
        *remaining_attempts = remaining_attempts.saturating_sub(1);

        let written = self.matrix.written;
        let old_assignments: SmallVec<[(LiveInterval, AllocatableReg); MAX_DISPLACED]> =
            (displaced.iter())
                .filter_map(|&other| Some((other, self.get_assigned_register(other)?)))
                .collect();
        // The displaced intervals keep their old `location` until reassigned, so that each move's
        // cost is exact.
        for &(other, register) in &old_assignments {
            self.matrix.remove_interval(register.units, self.intervals.segments(other));
        }
        self.unassign(interval);
        self.assign(interval, candidate);
        let mut moved_count = 0;
        for &(other, register) in &old_assignments {
            let class = self.intervals.get_value_data(other).class;
            if self
                .matrix
                .find_free_units(self.classes[class].units, self.intervals.segments(other))
                .is_empty()
            {
                break;
            }
            let hints = self.compute_hints(other);
            let Some((replacement, cost)) = self.find_best_free_register(other, class, &hints)
            else {
                break;
            };
            gain += hints.compute_cost(register, self.short_encoding_registers) - cost;
            self.assign(other, replacement);
            moved_count += 1;
        }
        if moved_count == old_assignments.len() && gain > MIN_GAIN {
            return true;
        }
        // Roll back, including any callee-saved units that the attempt marked as written.
        old_assignments[..moved_count].iter().for_each(|&(other, _)| self.unassign(other));
        self.unassign(interval);
        self.assign(interval, current);
        old_assignments.iter().for_each(|&(other, register)| self.assign(other, register));
        self.matrix.written = written;
        false
    }
}
