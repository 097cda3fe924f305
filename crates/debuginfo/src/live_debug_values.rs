//! Forward dataflow over final machine code that finds which registers and spill slots hold each
//! tracked value.
//!
//! A value stays in a location until that is overwritten, even after its last use. The set on entry
//! to a block is the intersection over its predecessors.

use std::borrow::Cow;

use cranelift_entity::{EntitySet, SecondaryMap};
use halfword_codegen::emit::{FinalCode, FinalInst};
use halfword_codegen::mir::Block;
use halfword_codegen::mir::debug_info::{
    DebugEffect, DebugValueId, MachineLocation, SalvageExpression,
};
use halfword_ir::analysis::{BlockGraph, Cfg};
use halfword_mc::{InstProperties, RegUnitSet};
use smallvec::SmallVec;

/// Beyond this many entries, values in spill slots are no longer tracked.
const MAX_LOCATIONS: usize = 160;
/// The maximum number of dataflow iterations. Each level of loop nesting may need one.
const MAX_ITERATIONS: usize = 24;

/// Pairs of a location and the value that it holds. They are sorted, so registers come first.
#[derive(Clone, Default)]
pub(super) struct LocationSet(Vec<(MachineLocation, DebugValueId)>);

impl LocationSet {
    /// The location that is likely to hold `value_id` longest, excluding those for which
    /// `is_clobbered` is true.
    #[inline]
    pub fn find_location(
        &self,
        value_id: DebugValueId,
        is_clobbered: impl Fn(MachineLocation) -> bool,
    ) -> Option<MachineLocation> {
        self.0
            .iter()
            .rev()
            .find(|entry| entry.1 == value_id && !is_clobbered(entry.0))
            .map(|entry| entry.0)
    }

    pub fn values_in(
        &self,
        code: &FinalCode,
        units: RegUnitSet,
    ) -> impl Iterator<Item = DebugValueId> {
        let in_registers = self.0.iter().map_while(|&(location, value_id)| match location {
            MachineLocation::Reg(reg) => Some((code.get_reg_units(reg), value_id)),
            MachineLocation::Slot(_) => None,
        });
        in_registers.filter(move |held| held.0.overlaps(units)).map(|held| held.1)
    }

    /// Copies `other` to `self`, and calls `on_change` for each value whose locations differ.
    pub fn assign(&mut self, other: &LocationSet, on_change: &mut impl FnMut(DebugValueId)) {
        if self.0 != other.0 {
            for (entries, other_entries) in [(&self.0, &other.0), (&other.0, &self.0)] {
                let difference =
                    entries.iter().filter(|entry| other_entries.binary_search(entry).is_err());
                difference.for_each(|entry| on_change(entry.1));
            }
            self.0.clone_from(&other.0);
        }
    }

    fn add(
        &mut self,
        location: MachineLocation,
        value_id: DebugValueId,
        on_change: &mut impl FnMut(DebugValueId),
    ) {
        let limit = if matches!(location, MachineLocation::Reg(_)) {
            2 * MAX_LOCATIONS
        } else {
            MAX_LOCATIONS
        };
        if let Err(index) = self.0.binary_search(&(location, value_id))
            && self.0.len() < limit
        {
            self.0.insert(index, (location, value_id));
            on_change(value_id);
        }
    }

    #[inline]
    fn remove_if(
        &mut self,
        should_remove: impl Fn(MachineLocation, DebugValueId) -> bool,
        on_change: &mut impl FnMut(DebugValueId),
    ) {
        let mut kept_count = 0;
        for index in 0..self.0.len() {
            let entry @ (location, value_id) = self.0[index];
            if should_remove(location, value_id) {
                on_change(value_id);
            } else {
                self.0[kept_count] = entry;
                kept_count += 1;
            }
        }
        self.0.truncate(kept_count);
    }

    fn clobber(
        &mut self,
        code: &FinalCode,
        units: RegUnitSet,
        on_change: &mut impl FnMut(DebugValueId),
    ) {
        if !units.is_empty() && self.values_in(code, units).next().is_some() {
            self.remove_if(
                |location, _| get_location_units(code, location).overlaps(units),
                on_change,
            );
        }
    }
}

pub(super) fn get_location_units(code: &FinalCode, location: MachineLocation) -> RegUnitSet {
    if let MachineLocation::Reg(reg) = location {
        code.get_reg_units(reg)
    } else {
        RegUnitSet::EMPTY
    }
}

/// The transfer functions and the solver of the dataflow problem for `code`.
#[derive(Clone, Copy)]
pub(super) struct LocationDataflow<'a> {
    pub code: &'a FinalCode,
}

impl LocationDataflow<'_> {
    /// The instructions of `block` in the order in which they take effect: a delay slot precedes
    /// its call.
    pub fn get_execution_order(&self, block: Block) -> Cow<'_, [FinalInst]> {
        let layout_order = self.code.get_insts(block);
        let mut insts = Cow::from(layout_order);
        for slot in (1..layout_order.len()).filter(|&slot| layout_order[slot - 1].is_delayed_call) {
            insts.to_mut().swap(slot - 1, slot);
        }
        insts
    }

    /// The locations on entry to each block. All are `None` if the dataflow does not converge.
    pub fn solve(&self) -> SecondaryMap<Block, Option<LocationSet>> {
        let (code, values) = (self.code, &self.code.tables.values);
        let mut locations = LocationSet::default();
        for (value_id, expression) in &values.expressions {
            if let SalvageExpression::Argument { reg, .. } = *expression {
                locations.add(
                    MachineLocation::Reg(reg),
                    values.representatives[value_id],
                    &mut drop,
                );
            }
        }
        let mut entry_locations = SecondaryMap::with_capacity(code.block_count());
        entry_locations[code.entry()] = Some(locations.clone());
        if code.order.iter().all(|&block| code.get_successors(block).is_empty()) {
            return entry_locations;
        }
        let (cfg, mut dirty_blocks) = (Cfg::new(code), EntitySet::new());
        dirty_blocks.insert(code.entry());
        for _ in 0..MAX_ITERATIONS {
            for &block in cfg.order() {
                let successors = code.get_successors(block);
                let start = entry_locations[block].as_ref().filter(|_| dirty_blocks.remove(block));
                let Some(start) = start.filter(|_| !successors.is_empty()) else { continue };
                locations.0.clone_from(&start.0);
                let insts = self.get_execution_order(block);
                for index in 0..insts.len() {
                    self.apply_preceding_effects(&mut locations, &insts, index, &mut drop);
                    self.apply_inst_effects(&mut locations, &insts, index, &mut drop);
                }
                dirty_blocks.extend(
                    successors
                        .iter()
                        .copied()
                        .filter(|&next| meet(&mut entry_locations[next], &locations)),
                );
            }
            if dirty_blocks.is_empty() {
                return entry_locations;
            }
        }
        SecondaryMap::new()
    }

    /// Applies to `locations` the effects that precede `insts[index]`.
    #[inline]
    pub fn apply_preceding_effects(
        &self,
        locations: &mut LocationSet,
        insts: &[FinalInst],
        index: usize,
        on_change: &mut impl FnMut(DebugValueId),
    ) {
        if index == 0 || insts[index - 1].loc != insts[index].loc {
            for &effect in self.code.tables.records.get_effects(insts[index].loc)[0] {
                self.apply_effect(locations, effect, on_change);
            }
        }
    }

    /// Applies to `locations` the effects of `insts[index]` itself.
    #[inline]
    pub fn apply_inst_effects(
        &self,
        locations: &mut LocationSet,
        insts: &[FinalInst],
        index: usize,
        on_change: &mut impl FnMut(DebugValueId),
    ) {
        let inst = &insts[index];
        let properties = inst.properties;
        let is_predicated = properties.contains(InstProperties::PREDICATED);
        if is_predicated && properties.contains(InstProperties::BRANCH) {
            return;
        }
        let mut unrecorded_defs = inst.written_units;
        if insts.get(index + 1).is_none_or(|next| next.loc != inst.loc) {
            for &effect in self.code.tables.records.get_effects(inst.loc)[1] {
                let effect = match effect {
                    DebugEffect::Copy { to, .. } if is_predicated => {
                        DebugEffect::Copy { to, from: None }
                    }
                    _ => effect,
                };
                unrecorded_defs -= self.apply_effect(locations, effect, on_change);
            }
        }
        locations.clobber(self.code, unrecorded_defs, on_change);
    }

    /// Applies `effect`, and returns the register units that it overwrites.
    fn apply_effect(
        &self,
        locations: &mut LocationSet,
        effect: DebugEffect,
        on_change: &mut impl FnMut(DebugValueId),
    ) -> RegUnitSet {
        match effect {
            DebugEffect::Clobber(units) => {
                locations.clobber(self.code, units, on_change);
                return units;
            }
            DebugEffect::Copy { to, from } => {
                let copied = locations.0.iter().filter(|entry| Some(entry.0) == from);
                let copied: SmallVec<[DebugValueId; 4]> = copied.map(|entry| entry.1).collect();
                let units = get_location_units(self.code, to);
                match to {
                    MachineLocation::Reg(_) => locations.clobber(self.code, units, on_change),
                    MachineLocation::Slot(_) => {
                        locations.remove_if(|location, _| location == to, on_change)
                    }
                }
                copied.into_iter().for_each(|value_id| locations.add(to, value_id, on_change));
                return units;
            }
            DebugEffect::Contains(location, value_id) => {
                locations.add(location, value_id, on_change)
            }
            DebugEffect::Define(location, value_id) => {
                locations.remove_if(
                    |other, held_id| held_id == value_id && other != location,
                    on_change,
                );
                locations.add(location, value_id, on_change);
            }
        }
        RegUnitSet::EMPTY
    }
}

/// Intersects `start` with `incoming`, and returns whether `start` changed.
fn meet(start: &mut Option<LocationSet>, incoming: &LocationSet) -> bool {
    let Some(LocationSet(locations)) = start else {
        return start.replace(incoming.clone()).is_none();
    };
    let count = locations.len();
    locations.retain(|entry| incoming.0.binary_search(entry).is_ok());
    locations.len() < count
}
