//! The debug side tables of machine IR. Without debug information they are empty and cost nothing.
//!
//! Register allocation gives each instruction a unique [`DebugLoc`], which indexes a
//! [`DebugEffectRecord`]: its source instruction index, and its effects on the locations of tracked
//! values. Later passes keep the records valid by three rules.
//! - The instructions that one instruction expands to share its `loc` and stay adjacent. No others
//!   share it.
//! - A pass that removes, reorders or merges instructions reports that through
//!   [`MachineDebugInfo`].
//! - Defs that the record does not mention, such as scratch registers, need not be reported.

mod effect_builder;
mod values;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use halfword_ir::DebugLoc;
use halfword_ir::debug::FunctionDebugData;
use halfword_mc::{FrameIndex, Imm, PhysReg, Reg, RegUnitSet};
use smallvec::{SmallVec, smallvec};

pub(crate) use self::effect_builder::{DebugEffectBuilder, PendingDebugEffects};
pub use self::values::{
    DebugValueId, DebugValueMap, DebugValueParts, MAX_SALVAGE_DEPTH, SalvageExpression, SourceCall,
    TrackedValues,
};
use crate::mir::{Function, Inst};

/// A location that can hold a value. Greater locations tend to hold a value for longer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum MachineLocation {
    Reg(PhysReg),
    Slot(FrameIndex),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DebugEffect {
    /// The registers are overwritten with untracked values.
    Clobber(RegUnitSet),
    /// `to` receives the value in `from`, or an untracked value if `from` is `None`.
    Copy { to: MachineLocation, from: Option<MachineLocation> },
    /// The location holds the value. Other locations may hold it too.
    Contains(MachineLocation, DebugValueId),
    /// The value is defined in the location, so every other location holds a stale instance.
    Define(MachineLocation, DebugValueId),
}

/// The address of a slot after frame layout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SlotAddress {
    /// An offset from the CFA, which is the stack pointer on entry.
    Cfa(i32),
    Register(PhysReg, i32),
}

pub type SourceIndices = SmallVec<[DebugLoc; 2]>;

#[derive(Clone, Copy)]
enum SourceOrigin {
    Single(DebugLoc),
    /// Identical instructions with these records or source indices were merged into this one.
    Merged(DebugLoc, DebugLoc),
}

#[derive(Clone, Copy)]
struct DebugEffectRecord {
    origin: SourceOrigin,
    /// Indices into the effects: the start of those that precede the instruction, the start of its
    /// own, and their end.
    bounds: [u32; 3],
}

#[derive(Clone)]
pub struct DebugEffectTable {
    /// The `DebugLoc` of the first record. Lower values are source instruction indices.
    first_loc: u32,
    records: Vec<DebugEffectRecord>,
    /// The effects after those of the last record are pending for the next record.
    effects: Vec<DebugEffect>,
}

impl DebugEffectTable {
    #[inline]
    fn get_record(&self, loc: DebugLoc) -> DebugEffectRecord {
        let record = loc.0.checked_sub(self.first_loc).map(|index| self.records[index as usize]);
        record.unwrap_or(DebugEffectRecord { origin: SourceOrigin::Single(loc), bounds: [0; 3] })
    }

    #[inline]
    fn get_effect_ranges(&self, loc: DebugLoc) -> [Range<usize>; 2] {
        let [start, own_start, end] = self.get_record(loc).bounds;
        [start as usize..own_start as usize, own_start as usize..end as usize]
    }

    /// The effects that precede the instruction at `loc`, and its own effects.
    #[inline]
    pub fn get_effects(&self, loc: DebugLoc) -> [&[DebugEffect]; 2] {
        let [before, own_range] = self.get_effect_ranges(loc);
        [&self.effects[before], &self.effects[own_range]]
    }

    /// The source instruction indices of the instruction at `loc`: usually one, and none if the
    /// compiler generated it.
    #[inline]
    pub fn get_source_indices(&self, loc: DebugLoc) -> SourceIndices {
        match self.get_record(loc).origin {
            SourceOrigin::Single(source_index) => SourceIndices::from_buf_and_len(
                [source_index; 2],
                (source_index != DebugLoc::NONE).into(),
            ),
            SourceOrigin::Merged(..) => self.collect_merged_source_indices(loc),
        }
    }

    fn collect_merged_source_indices(&self, loc: DebugLoc) -> SourceIndices {
        let (mut source_indices, mut worklist): (SourceIndices, SourceIndices) =
            (SourceIndices::new(), smallvec![loc]);
        while let Some(loc) = worklist.pop() {
            match self.get_record(loc).origin {
                SourceOrigin::Single(DebugLoc::NONE) => {}
                SourceOrigin::Single(source_index) => source_indices.push(source_index),
                SourceOrigin::Merged(a, b) => worklist.extend([b, a]),
            }
        }
        source_indices
    }

    /// The number of effects that belong to records.
    fn committed_count(&self) -> u32 {
        self.records.last().map_or(0, |last| last.bounds[2])
    }

    /// Creates a record from the pending effects, with the source origin of `origin_loc`. The
    /// effects from `own_start` on are the instruction's own, and earlier ones precede it.
    fn commit_record(&mut self, origin_loc: DebugLoc, own_start: usize) -> DebugLoc {
        self.commit_record_with_origin(self.get_record(origin_loc).origin, own_start)
    }

    fn commit_record_with_origin(&mut self, origin: SourceOrigin, own_start: usize) -> DebugLoc {
        let start = self.committed_count();
        self.records.push(DebugEffectRecord {
            origin,
            bounds: [start, own_start as u32, self.effects.len() as u32],
        });
        DebugLoc(self.first_loc + self.records.len() as u32 - 1)
    }

    fn copy_effects(&mut self, ranges: impl IntoIterator<Item = Range<usize>>) -> usize {
        ranges.into_iter().for_each(|range| self.effects.extend_from_within(range));
        self.effects.len()
    }

    /// Makes `effects`, which belong to the instruction at `from`, precede the first of
    /// `following_insts`.
    fn transfer_effects<O>(
        &mut self,
        from: DebugLoc,
        effects: Range<usize>,
        following_insts: &mut [Inst<O>],
    ) {
        let successor_location = following_insts.first().map(|first| first.loc);
        let Some(successor_location) = successor_location
            .filter(|&successor_location| successor_location != from && !effects.is_empty())
        else {
            return;
        };
        let [before, own_range] = self.get_effect_ranges(successor_location);
        let own_start = self.copy_effects([effects, before]);
        self.copy_effects([own_range]);
        let loc = self.commit_record(successor_location, own_start);
        following_insts
            .iter_mut()
            .take_while(|inst| inst.loc == successor_location)
            .for_each(|inst| inst.loc = loc);
    }

    /// Appends the conservative meet of the effect lists `a` and `b`: shared effects are kept, and
    /// any other write becomes a clobber. Returns the new effect count.
    fn copy_common_effects(&mut self, a: Range<usize>, b: Range<usize>) -> usize {
        for (own_range, other) in [(a.clone(), b.clone()), (b, a.clone())] {
            for index in own_range {
                let effect = self.effects[index];
                let is_shared = self.effects[other.clone()].contains(&effect);
                self.effects.extend(match effect {
                    _ if is_shared => a.contains(&index).then_some(effect),
                    DebugEffect::Clobber(_) => Some(effect),
                    DebugEffect::Copy { to, .. } => Some(DebugEffect::Copy { to, from: None }),
                    DebugEffect::Contains(..) | DebugEffect::Define(..) => None,
                });
            }
        }
        self.effects.len()
    }
}

#[derive(Clone)]
pub struct MachineDebugTables {
    pub body: Arc<FunctionDebugData>,
    pub values: TrackedValues,
    pub records: DebugEffectTable,
    pub slots: SecondaryMap<FrameIndex, Option<SlotAddress>>,
}

impl MachineDebugTables {
    /// The physical registers that may hold a tracked value, with repetitions.
    pub fn registers(&self) -> impl Iterator<Item = PhysReg> {
        let arguments =
            self.values.expressions.values().filter_map(|expression| match *expression {
                SalvageExpression::Argument { reg, .. } => Some(reg),
                _ => None,
            });
        let written = self.records.effects.iter().filter_map(|effect| match *effect {
            DebugEffect::Copy { to: MachineLocation::Reg(reg), .. }
            | DebugEffect::Contains(MachineLocation::Reg(reg), _)
            | DebugEffect::Define(MachineLocation::Reg(reg), _) => Some(reg),
            _ => None,
        });
        arguments.chain(written)
    }
}

/// The interface through which passes update a function's [`MachineDebugTables`]. Every method does
/// nothing if the function has no debug information.
#[derive(Clone, Default)]
pub struct MachineDebugInfo(Option<Box<MachineDebugTables>>);

impl fmt::Debug for MachineDebugInfo {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("MachineDebugInfo")
    }
}

impl MachineDebugInfo {
    pub(crate) fn new(body: Arc<FunctionDebugData>, values: TrackedValues) -> MachineDebugInfo {
        let first_loc = body.locations.len() as u32;
        let records = DebugEffectTable { first_loc, records: Vec::new(), effects: Vec::new() };
        MachineDebugInfo(Some(Box::new(MachineDebugTables {
            body,
            values,
            records,
            slots: SecondaryMap::new(),
        })))
    }

    /// The tables, for the analyses of the final code, or `None` without debug information.
    pub fn tables(&self) -> Option<&MachineDebugTables> {
        self.0.as_deref()
    }

    /// Applies `rename` to the tracked virtual registers, after a pass has replaced them by
    /// equivalent ones.
    pub fn rename_registers(&mut self, rename: impl FnMut(&mut Reg)) {
        self.0.iter_mut().flat_map(|tables| tables.values.regs.values_mut()).for_each(rename);
    }

    /// Records the removal of a redundant instruction: transfers the debug effects of
    /// `removed_location` to the first instruction in `following_insts`.
    #[inline]
    pub fn record_removal<O>(
        &mut self,
        removed_location: DebugLoc,
        following_insts: &mut [Inst<O>],
    ) {
        if let Some(MachineDebugTables { records, .. }) = self.0.as_deref_mut() {
            let [before, own_range] = records.get_effect_ranges(removed_location);
            records.transfer_effects(
                removed_location,
                before.start..own_range.end,
                following_insts,
            );
        }
    }

    /// Records that the instruction at `moved` has moved past `following_insts` into a delay slot
    /// of the branch at `branch_location`, whose source origin it takes. `is_continuation` means
    /// that an earlier part of its expansion stays behind.
    pub fn record_delay_slot_move<O>(
        &mut self,
        moved: &mut DebugLoc,
        is_continuation: bool,
        following_insts: &mut [Inst<O>],
        branch_location: DebugLoc,
    ) {
        if let Some(MachineDebugTables { records, .. }) =
            self.0.as_deref_mut().filter(|_| *moved != branch_location)
        {
            let [before, own_range] = records.get_effect_ranges(*moved);
            let kept = (!is_continuation && following_insts.is_empty()).then(|| before.clone());
            if !is_continuation {
                records.transfer_effects(*moved, before, following_insts);
            }
            let own_start = records.copy_effects(kept);
            records.copy_effects([own_range]);
            *moved = records.commit_record(branch_location, own_start);
        }
    }

    /// Makes the effects that precede the terminator at `branch_location` follow the instruction at
    /// `moved`, which has moved into its delay slot. They describe the state after that instruction.
    pub fn defer_preceding_effects(
        &mut self,
        branch_location: &mut DebugLoc,
        moved: &mut DebugLoc,
    ) {
        let Some(MachineDebugTables { records, .. }) = self.0.as_deref_mut() else { return };
        let [deferred, branch_range] = records.get_effect_ranges(*branch_location);
        if deferred.is_empty() || moved == branch_location {
            return;
        }
        let [before, own_range] = records.get_effect_ranges(*moved);
        let own_start = records.copy_effects([before]);
        records.copy_effects([own_range, deferred]);
        *moved = records.commit_record(*moved, own_start);
        let own_start = records.effects.len();
        records.copy_effects([branch_range]);
        *branch_location = records.commit_record(*branch_location, own_start);
    }

    /// Returns a `loc` for a new instruction with the source origin of `other`.
    pub fn clone_location(&mut self, other: DebugLoc) -> DebugLoc {
        let records = self.0.as_mut().map(|tables| &mut tables.records);
        records.map_or(other, |records| records.commit_record(other, records.effects.len()))
    }

    /// Records that the instruction at `kept` now also represents the identical instruction at
    /// `other`, from another path.
    #[inline]
    pub fn record_merge(&mut self, kept: &mut DebugLoc, other: DebugLoc) {
        let Some(MachineDebugTables { records, .. }) = self.0.as_deref_mut() else { return };
        if *kept != other {
            let ([a_before, a_own], [b_before, b_own]) =
                (records.get_effect_ranges(*kept), records.get_effect_ranges(other));
            let own_start = records.copy_common_effects(a_before, b_before);
            records.copy_common_effects(a_own, b_own);
            *kept =
                records.commit_record_with_origin(SourceOrigin::Merged(*kept, other), own_start);
        }
    }

    /// Records that `new` is a permutation of `old` that preserves their data dependences.
    pub fn record_reordering<O>(&mut self, old: &[Inst<O>], new: &mut [Inst<O>]) {
        let Some(MachineDebugTables { records, .. }) = self.0.as_deref_mut() else { return };
        // Effects between instructions, and those of a multi-instruction expansion, depend on the
        // order.
        let is_order_independent = |pair: &[Inst<O>]| {
            let [before, own_range] = records.get_effect_ranges(pair[1].loc);
            before.is_empty() && (own_range.is_empty() || pair[0].loc != pair[1].loc)
        };
        if !old.windows(2).all(is_order_independent) {
            return self.record_replacement(old.iter().map(|inst| inst.loc), new.iter_mut());
        }
        let (first, [before, own_range]) = (old[0].loc, records.get_effect_ranges(old[0].loc));
        if let Some(index @ 1..) = new.iter().position(|inst| inst.loc == first)
            && !before.is_empty()
        {
            let own_start = records.effects.len();
            records.copy_effects([own_range]);
            let loc = records.commit_record(first, own_start);
            new[index..]
                .iter_mut()
                .filter(|inst| inst.loc == first)
                .for_each(|inst| inst.loc = loc);
            records.transfer_effects(first, before, new);
        }
    }

    /// Records that the `new` instructions together replace the `old` ones. Both are in execution
    /// order, and each new instruction has the `loc` of the old one from which it derives.
    pub fn record_replacement<'a, O: 'a>(
        &mut self,
        old: impl Iterator<Item = DebugLoc>,
        new: impl Iterator<Item = &'a mut Inst<O>>,
    ) {
        let Some(MachineDebugTables { records, .. }) = self.0.as_deref_mut() else { return };
        let mut old: SmallVec<[DebugLoc; 8]> = old.collect();
        old.dedup();
        let ranges = old.into_iter().flat_map(|loc| records.get_effect_ranges(loc));
        let mut ranges = ranges.collect::<SmallVec<[_; 16]>>().into_iter();
        let (mut leading_range, mut new) = (ranges.next(), new.peekable());
        while let Some(inst) = new.next() {
            let own_start = records.copy_effects(leading_range.take());
            if new.peek().is_none() {
                records.copy_effects(&mut ranges);
            }
            inst.loc = records.commit_record(inst.loc, own_start);
        }
    }
}

impl<O> Function<O> {
    /// Records the address of each referenced slot. It must run after frame layout and before frame
    /// indices are eliminated.
    pub fn record_slot_addresses(
        &mut self,
        get_address: impl Fn(&Function<O>, FrameIndex) -> SlotAddress,
    ) {
        let Some(mut tables) = self.debug_info.0.take() else { return };
        for inst in self.order.iter().flat_map(|&block| &self.blocks[block].insts) {
            if let Imm::FrameIndex { frame_index: slot, .. } = inst.imm {
                tables.slots[slot] = Some(get_address(self, slot));
            }
        }
        self.debug_info.0 = Some(tables);
    }
}
