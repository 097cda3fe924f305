//! Constant islands: places a function's literals in constant pools within range of their loads.
//!
//! Each relaxation iteration places them from scratch, in one forward pass. A load joins the
//! pending pool, sharing an entry if possible, and lowers the maximum offset at which that pool may
//! start. The pool is placed after a barrier, a point that control does not fall through, if the
//! next barrier would be out of range for a load in its current encoding. Without a barrier, it is
//! placed with a branch around it, at the last site in range of the longest encodings.

use std::ops::Range;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use halfword_mc::{Error, FragmentWriter, Imm, Label, Layout, RelocatableValue};
use rustc_hash::FxHashMap;

use super::Arm;
use super::instruction::{
    EncodedInst, is_in_range, no_encoding_error, to_label, write_instruction,
};
use crate::isa::reg::{self, RegBank};
use crate::isa::{
    self, Address, Format, Inst, InstAccessors, ItState, Op, SelectedEncoding, Subtarget, build,
};

/// The shortest range of any literal load, in bytes.
const MIN_LOAD_RANGE: u32 = 1020;
/// The maximum size of the branch around a pool plus the pool's alignment padding.
const MAX_OVERHEAD: u32 = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct LoadId(u32);
entity_impl!(LoadId);

#[derive(Clone, Copy, PartialEq, Eq)]
struct LiteralId(u32);
entity_impl!(LiteralId);

#[derive(Clone, Copy, PartialEq, Eq)]
struct EntryId(u32);
entity_impl!(EntryId);

struct Literal {
    value: Imm,
    size: u32,
    last_load: LoadId,
    latest_entry: Option<EntryId>,
}

struct LiteralLoad {
    item: usize,
    literal: LiteralId,
    /// The item index of the next load of the same literal.
    next_use: Option<usize>,
    /// The smallest encoding that has not yet been found out of range.
    shortest: SelectedEncoding,
    longest: SelectedEncoding,
    /// The encoding and pool entry chosen in this iteration.
    encoded: SelectedEncoding,
    entry: EntryId,
}

struct PoolEntry {
    literal: LiteralId,
    /// Relative to the pool while that is pending, and afterwards to the start of the function.
    offset: u32,
}

/// A position at which a pool may be placed.
#[derive(Clone, Copy)]
struct PoolSite {
    after: usize,
    is_barrier: bool,
}

struct ConstantPool {
    after: usize,
    /// The branch over the pool.
    skip: Option<SelectedEncoding>,
    entries: Range<usize>,
}

/// The pool whose entries have not been placed yet.
struct PendingPool {
    first_entry: usize,
    size: u32,
    /// The maximum start offset that is in range of the loads in their current encodings, and in
    /// their longest.
    preferred_start: u32,
    latest_start: u32,
}

impl PendingPool {
    fn starting_at(first_entry: usize) -> PendingPool {
        PendingPool { first_entry, size: 0, preferred_start: u32::MAX, latest_start: u32::MAX }
    }
}

pub(super) struct ConstantIslands {
    subtarget: Subtarget,
    literal_ids: FxHashMap<Imm, LiteralId>,
    literals: PrimaryMap<LiteralId, Literal>,
    loads: PrimaryMap<LoadId, LiteralLoad>,
    sites: Vec<PoolSite>,
    /// For each item, an upper bound on the size of those before it.
    bounds: Vec<u32>,
    next_site: usize,
    next_load: usize,
    entries: PrimaryMap<EntryId, PoolEntry>,
    pending: PendingPool,
    pools: Vec<ConstantPool>,
    labels: SecondaryMap<EntryId, Option<Label>>,
}

/// The load from the pool entry `entry` that implements the `LoadLiteral` `pseudo`.
fn build_pool_load(pseudo: &Inst, entry: Label) -> Inst {
    let (result, address) = (pseudo.defs[0], Address::literal(to_label(entry)));
    let load = match result.as_physical().map(reg::get_bank) {
        Some(RegBank::Single) => build::vldr(Format::F32, result, address),
        Some(RegBank::Double) => build::vldr(Format::F64, result, address),
        _ => build::load(Op::Ldr, result, address),
    };
    load.with_cond(pseudo.op.cond).with_width(pseudo.op.width)
}

/// The highest address in range of a load with encoding `encoded` at `offset`.
fn get_max_address(encoded: &SelectedEncoding, offset: u32) -> u32 {
    encoded
        .encoding
        .get_fixup()
        .map_or(0, |fixup| fixup.range().end().wrapping_sub(fixup.compute_value(offset, 0)) as u32)
}

impl ConstantIslands {
    pub fn new(subtarget: Subtarget) -> ConstantIslands {
        ConstantIslands {
            subtarget,
            literal_ids: FxHashMap::default(),
            literals: PrimaryMap::new(),
            loads: PrimaryMap::new(),
            sites: Vec::new(),
            bounds: Vec::new(),
            next_site: 0,
            next_load: 0,
            entries: PrimaryMap::new(),
            pending: PendingPool::starting_at(0),
            pools: Vec::new(),
            labels: SecondaryMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.loads.is_empty()
    }

    /// Allows a pool after the item `after`. The last site must be a barrier.
    #[inline]
    pub fn add_site(&mut self, after: usize, is_barrier: bool) {
        if !self.is_empty() {
            self.sites.push(PoolSite { after, is_barrier });
        }
    }

    /// Removes the last site, unless it is a barrier.
    pub fn remove_last_site(&mut self) {
        self.sites.pop_if(|site| !site.is_barrier);
    }

    pub fn add_load(
        &mut self,
        item: usize,
        pseudo: &Inst,
        subtarget: Subtarget,
        it_state: ItState,
    ) -> Result<LoadId, Error> {
        let inst = build_pool_load(pseudo, Label::from_u32(0));
        let mut encodings = isa::iter_encodings(&inst, subtarget, it_state);
        let shortest = encodings.next().ok_or_else(|| no_encoding_error(pseudo))?;
        let size = if matches!(pseudo.imm, Imm::Wide(_)) { 8 } else { 4 };
        if (size == 8) != (inst.op.format == Format::F64) {
            return Err(no_encoding_error(pseudo));
        }
        let id = self.loads.next_key();
        let literal = *self.literal_ids.entry(pseudo.imm).or_insert_with(|| {
            self.literals.push(Literal {
                value: pseudo.imm,
                size,
                last_load: id,
                latest_entry: None,
            })
        });
        let previous = std::mem::replace(&mut self.literals[literal].last_load, id);
        if let Some(previous) = self.loads.get_mut(previous) {
            previous.next_use = Some(item);
        }
        let (longest, entry) = (encodings.last().unwrap_or(shortest), EntryId(0));
        Ok(self.loads.push(LiteralLoad {
            item,
            literal,
            next_use: None,
            shortest,
            longest,
            encoded: shortest,
            entry,
        }))
    }

    /// Discards the previous placement. `max_sizes` bounds the size of each item in this iteration.
    pub fn start_iteration(&mut self, max_sizes: impl Iterator<Item = u32>) {
        self.bounds.clear();
        self.bounds.push(0);
        self.bounds.extend(max_sizes.scan(0u32, |sum, size| {
            *sum = sum.saturating_add(size);
            Some(*sum)
        }));
        self.literals.values_mut().for_each(|literal| literal.latest_entry = None);
        self.entries.clear();
        self.pools.clear();
        (self.next_site, self.next_load, self.pending) = (0, 0, PendingPool::starting_at(0));
    }

    /// Assigns a pool entry to the load `id` at `offset`, and returns the size of the load.
    pub fn assign_pool_entry(&mut self, id: LoadId, offset: u32) -> u32 {
        self.next_load = id.0 as usize + 1;
        let load = &mut self.loads[id];
        let literal = &mut self.literals[load.literal];
        let pending =
            literal.latest_entry.filter(|entry| entry.0 as usize >= self.pending.first_entry);
        if let Some(earlier) = literal.latest_entry.filter(|_| pending.is_none()) {
            // A longer load costs less than a new entry, unless nearby loads would share that
            // entry.
            let has_nearby_use = load
                .next_use
                .is_some_and(|next| self.bounds[next] - self.bounds[load.item] < MIN_LOAD_RANGE);
            let is_profitable = load.shortest.size == load.longest.size || !has_nearby_use;
            if is_profitable && is_in_range(&load.longest, offset, self.entries[earlier].offset, 0)
            {
                (load.entry, load.encoded) = (earlier, load.longest);
                return load.longest.size.into();
            }
        }
        let entry = pending.unwrap_or_else(|| {
            self.pending.size += literal.size;
            self.entries
                .push(PoolEntry { literal: load.literal, offset: self.pending.size - literal.size })
        });
        (literal.latest_entry, load.entry, load.encoded) = (Some(entry), entry, load.shortest);
        let start_for =
            |encoded| get_max_address(encoded, offset).saturating_sub(self.entries[entry].offset);
        self.pending.preferred_start = self.pending.preferred_start.min(start_for(&load.shortest));
        self.pending.latest_start = self.pending.latest_start.min(start_for(&load.longest));
        load.shortest.size.into()
    }

    /// Decides whether to place the pending pool after `item`, which ends at `offset`. Returns the
    /// size of the island, or 0.
    #[inline]
    pub fn insert_island_after(&mut self, item: usize, offset: u32) -> u32 {
        let Some(&site) = self.sites.get(self.next_site).filter(|site| site.after == item) else {
            return 0;
        };
        self.next_site += 1;
        if self.pending.size == 0 || self.can_defer(site, offset) {
            return 0;
        }
        let skip = (!site.is_barrier).then(|| self.encode_skip_branch(offset));
        let start = (offset + skip.map_or(0, |skip| skip.size.into())).next_multiple_of(4);
        let pending =
            std::mem::replace(&mut self.pending, PendingPool::starting_at(self.entries.len()));
        let entries = pending.first_entry..self.entries.len();
        entries.clone().for_each(|entry| self.entries[EntryId(entry as u32)].offset += start);
        self.pools.push(ConstantPool { after: item, skip, entries });
        start + pending.size - offset
    }

    /// Whether the pending pool can be deferred past `site`, at `offset`, with all of its loads in
    /// range.
    fn can_defer(&self, site: PoolSite, offset: u32) -> bool {
        let later = &self.sites[self.next_site..];
        let Some(next) = later.first() else { return false };
        let end_of = |other: &PoolSite| {
            offset.saturating_add(self.bounds[other.after + 1] - self.bounds[site.after + 1])
        };
        if site.is_barrier {
            let next_barrier = later.iter().find(|site| site.is_barrier).unwrap_or(next);
            if end_of(next_barrier).saturating_add(2) > self.pending.preferred_start {
                return false;
            }
        }
        // The loads up to the next site would get entries after all pending ones.
        let start = end_of(next).saturating_add(MAX_OVERHEAD);
        let mut end = start.saturating_add(self.pending.size);
        let upcoming_loads = self.loads.values().as_slice()[self.next_load..].iter();
        start <= self.pending.latest_start
            && upcoming_loads.take_while(|load| load.item <= next.after).all(|load| {
                end = end.saturating_add(self.literals[load.literal].size);
                end <= get_max_address(&load.longest, offset)
            })
    }

    /// The encoding of a branch at `offset` over the pending pool.
    fn encode_skip_branch(&self, offset: u32) -> SelectedEncoding {
        let branch = build::branch(Op::B, to_label(Label::from_u32(0)));
        let end = (offset + MAX_OVERHEAD + self.pending.size).next_multiple_of(4);
        // If no encoding is in range, the longest is kept and writing it reports the error.
        isa::iter_encodings(&branch, self.subtarget, ItState::Outside)
            .reduce(
                |shorter, longer| {
                    if is_in_range(&shorter, offset, end, 0) { shorter } else { longer }
                },
            )
            .expect("every instruction set has a branch")
    }

    /// Relaxes the load `id` to its longest encoding if its entry is out of range. Returns whether
    /// it changed.
    pub fn relax_load(&mut self, id: LoadId, offset: u32, margin: u32) -> bool {
        let load = &mut self.loads[id];
        let entry = self.entries[load.entry].offset;
        let needs_relaxation = load.encoded.size < load.longest.size
            && !is_in_range(&load.encoded, offset, entry, margin);
        if needs_relaxation {
            (load.shortest, load.encoded) = (load.longest, load.longest);
        }
        needs_relaxation
    }

    fn get_entry_label(&mut self, entry: EntryId, out: &mut FragmentWriter) -> Label {
        *self.labels[entry].get_or_insert_with(|| out.new_label())
    }

    pub fn write_load(
        &mut self,
        id: LoadId,
        pseudo: &Inst,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let label = self.get_entry_label(self.loads[id].entry, out);
        write_instruction(
            &build_pool_load(pseudo, label),
            &self.loads[id].encoded,
            Some(RelocatableValue::address(label)),
            out,
        )
    }

    pub fn write_island(
        &mut self,
        after: usize,
        layout: &Layout<Arm>,
        out: &mut FragmentWriter,
    ) -> Result<(), Error> {
        let pool = &self.pools[self.pools.partition_point(|pool| pool.after < after)];
        let (entries, skip) = (pool.entries.clone(), pool.skip.map(|skip| (skip, out.new_label())));
        if let Some((encoded, end)) = skip {
            EncodedInst { inst: build::branch(Op::B, to_label(end)), encoded }.write(out)?;
        }
        out.align_data(4)?;
        for entry in entries.map(|entry| EntryId(entry as u32)) {
            let label = self.get_entry_label(entry, out);
            out.bind_label(label);
            match self.literals[self.entries[entry].literal].value {
                Imm::Wide([low, high]) => out.write_value(
                    8,
                    RelocatableValue::constant(i64::from(high) << 32 | i64::from(low)),
                )?,
                imm => out.write_value(
                    4,
                    layout
                        .evaluate_operand(imm)?
                        .ok_or_else(|| Error::new("a literal has no value"))?,
                )?,
            }
        }
        if let Some((_, end)) = skip {
            out.bind_label(end);
        }
        Ok(())
    }
}
