//! The interference matrix: which interval occupies each register unit at each program point.
//!
//! Each unit has one bit per point. The words of all units for the same 64 points are contiguous,
//! so one pass over a live range finds every free register. Where a segment covers all 64 points, a
//! per-word summary answers the query for all units at once.

use halfword_mc::{InstProperties, Reg, RegUnitSet};

use super::Target;
use super::buffers::reset_vec;
use super::linear_function::{IndexKind, LinearFunction};
use super::live_intervals::LiveInterval;
use super::program_point::{ProgramPoint, Segment};
use crate::mir::Function;

#[derive(Default)]
pub struct InterferenceMatrix {
    occupied: UnitBitMatrix,
    /// The subset of `occupied` that is due to physical register operands and clobbers.
    fixed: UnitBitMatrix,
    /// Laid out like [`UnitBitMatrix::bits`]: the points at which a segment starts to occupy a
    /// unit. A segment has a start in every word that it touches.
    starts: Vec<u64>,
    /// 64 entries, one per point, for each word of `starts`. An entry is valid only at a point in `starts` that is occupied
    /// and not fixed.
    owners: Vec<LiveInterval>,
    /// The units written by fixed operands, clobbers or assigned intervals.
    pub written: RegUnitSet,
}

#[derive(Default)]
struct UnitBitMatrix {
    /// One more than the highest unit that can be allocated.
    unit_count: usize,
    bits: Vec<u64>,
    /// For each word of 64 points, the units that have any bit set.
    summaries: Vec<RegUnitSet>,
}

impl UnitBitMatrix {
    #[inline]
    fn set_bits(&mut self, units: RegUnitSet, word: usize, bits: u64) {
        self.summaries[word] |= units;
        for unit in units.indices() {
            self.bits[word * self.unit_count + unit] |= bits;
        }
    }

    /// Returns the subset of `units` that has no bit set in `segments`.
    fn find_clear_units(&self, mut units: RegUnitSet, segments: &[Segment]) -> RegUnitSet {
        for &segment in segments {
            for (word, bits) in iter_word_masks(segment) {
                let candidates = units & self.summaries[word];
                if bits == u64::MAX {
                    units -= candidates;
                } else {
                    let row = &self.bits[word * self.unit_count..][..self.unit_count];
                    for unit in candidates.indices() {
                        units.0 ^= u64::from(row[unit] & bits != 0) << unit;
                    }
                }
                if units.is_empty() {
                    return units;
                }
            }
        }
        units
    }
}

/// Returns the index of each word that `segment` touches, with the mask of the points that it
/// covers.
fn iter_word_masks(segment: Segment) -> impl Iterator<Item = (usize, u64)> {
    let (start, last) = (segment.start.0 as usize, segment.end.0 as usize - 1);
    (start / 64..last / 64 + 1).map(move |word| {
        let from = if word == start / 64 { u64::MAX << (start % 64) } else { u64::MAX };
        let to = if word == last / 64 { u64::MAX >> (63 - last % 64) } else { u64::MAX };
        (word, from & to)
    })
}

impl InterferenceMatrix {
    /// Replaces the contents with the fixed interference of `function` on the units `allocatable`.
    pub fn build<T: Target>(
        &mut self,
        function: &Function<T::Op>,
        target: &T,
        linear: &LinearFunction<T::Op>,
        allocatable: RegUnitSet,
    ) {
        let unit_count = (u64::BITS - allocatable.0.leading_zeros()) as usize;
        let word_count = (2 * linear.indices.len()).div_ceil(64);
        self.occupied.unit_count = unit_count;
        reset_vec(&mut self.occupied.bits, unit_count * word_count, 0);
        reset_vec(&mut self.occupied.summaries, word_count, RegUnitSet::EMPTY);
        reset_vec(&mut self.starts, unit_count * word_count, 0);
        // No entry of `owners` is valid yet, so it need not be cleared.
        if self.owners.len() < 64 * self.starts.len() {
            self.owners.resize(64 * self.starts.len(), LiveInterval::default());
        }
        self.written = RegUnitSet::EMPTY;
        self.reserve_fixed_registers(function, target, linear, allocatable);
        self.fixed.unit_count = unit_count;
        self.fixed.bits.clone_from(&self.occupied.bits);
        self.fixed.summaries.clone_from(&self.occupied.summaries);
    }

    /// Computes the live ranges of physical register operands in one backward pass, and marks them
    /// and all clobbers as occupied.
    fn reserve_fixed_registers<T: Target>(
        &mut self,
        function: &Function<T::Op>,
        target: &T,
        linear: &LinearFunction<T::Op>,
        allocatable: RegUnitSet,
    ) {
        let units_of = |regs: &[Reg]| {
            let physical = regs.iter().filter_map(|reg| reg.as_physical());
            physical.fold(RegUnitSet::EMPTY, |units, reg| units | target.get_reg_units(reg))
        };
        let mut live = RegUnitSet::EMPTY;
        let mut ends = [ProgramPoint(0); u64::BITS as usize];
        for (inst_index, data) in linear.indices.iter().rev() {
            let (mut uses, mut defs, mut clobbers) =
                (RegUnitSet::EMPTY, RegUnitSet::EMPTY, RegUnitSet::EMPTY);
            for inst in linear.inst_ids(inst_index).map(|id| &linear.insts[id]) {
                let implicit = function.get_implicit_operands(inst);
                uses |= units_of(&inst.uses) | implicit.uses;
                defs |= units_of(&inst.defs) | implicit.defs;
                clobbers |= implicit.clobbers;
            }
            self.written |= defs | clobbers;
            let is_inst = data.kind == IndexKind::Inst;
            // Physical registers that are live-in to a block are treated as defined at its label.
            if data.kind == IndexKind::Label {
                defs = live;
            }
            let is_early = !is_inst || data.properties.contains(InstProperties::EARLY_CLOBBER);
            let start = if is_early { inst_index.early() } else { inst_index.late() };
            for unit in (defs & allocatable).indices() {
                let is_live = live.0 & 1 << unit != 0;
                let end = if is_live { ends[unit] } else { inst_index.end() };
                self.reserve(RegUnitSet(1 << unit), Segment { start, end });
            }
            // A clobber occupies only the late point, so it does not interfere with a use that is
            // killed here.
            if !clobbers.is_empty() {
                self.reserve(clobbers & allocatable, Segment::at(inst_index.late()));
            }
            live -= defs;
            for unit in (uses - live).indices() {
                ends[unit] = if is_inst { inst_index.late() } else { inst_index.early() };
            }
            live |= uses;
        }
    }

    /// Marks `units` as occupied in `segment`, with no owning interval.
    pub fn reserve(&mut self, units: RegUnitSet, segment: Segment) {
        iter_word_masks(segment).for_each(|(word, bits)| self.occupied.set_bits(units, word, bits));
    }

    pub fn insert_interval(
        &mut self,
        units: RegUnitSet,
        segments: &[Segment],
        owner: LiveInterval,
    ) {
        self.written |= units;
        for &segment in segments {
            for (word, bits) in iter_word_masks(segment) {
                let first = bits.trailing_zeros() as usize;
                self.occupied.set_bits(units, word, bits);
                for unit in units.indices() {
                    let word_index = word * self.occupied.unit_count + unit;
                    // Clear stale start bits, which `remove_interval` leaves set.
                    self.starts[word_index] = self.starts[word_index] & !bits | 1 << first;
                    self.owners[64 * word_index + first] = owner;
                }
            }
        }
    }

    pub fn remove_interval(&mut self, units: RegUnitSet, segments: &[Segment]) {
        let occupied = &mut self.occupied;
        for &segment in segments {
            for (word, bits) in iter_word_masks(segment) {
                for unit in units.indices() {
                    let word_bits = &mut occupied.bits[word * occupied.unit_count + unit];
                    *word_bits &= !bits;
                    occupied.summaries[word].0 &= !(u64::from(*word_bits == 0) << unit);
                }
            }
        }
    }

    /// Returns the subset of `units` that is free throughout `segments`.
    pub fn find_free_units(&self, units: RegUnitSet, segments: &[Segment]) -> RegUnitSet {
        self.occupied.find_clear_units(units, segments)
    }

    /// Returns the subset of `units` that has no fixed interference in `segments`, and so can be
    /// freed by eviction.
    pub fn find_evictable_units(&self, units: RegUnitSet, segments: &[Segment]) -> RegUnitSet {
        self.fixed.find_clear_units(units, segments)
    }

    /// Returns the first point of `segment` at which `unit` is occupied, and the occupying
    /// interval. `unit` must be [evictable](InterferenceMatrix::find_evictable_units) in `segment`.
    pub fn find_first_interference(
        &self,
        unit: usize,
        segment: Segment,
    ) -> Option<(ProgramPoint, LiveInterval)> {
        iter_word_masks(segment).find_map(|(word, bits)| {
            let word_index = word * self.occupied.unit_count + unit;
            let occupied = self.occupied.bits[word_index] & bits;
            let bit = (occupied != 0).then(|| occupied.trailing_zeros())?;
            // The owner is recorded at the nearest start bit at or below the occupied bit.
            let start = (self.starts[word_index] & u64::MAX >> (63 - bit)).ilog2() as usize;
            Some((ProgramPoint(64 * word as u32 + bit), self.owners[64 * word_index + start]))
        })
    }
}
