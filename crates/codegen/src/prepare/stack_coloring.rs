//! Stack colouring: merges stack slots whose lifetimes are disjoint.
//!
//! A slot is live from each of its start markers to the end markers that follow. One without a
//! start marker is live throughout the function. Once the work budget is exhausted, the remaining
//! slots are not merged. Only slots of the same [`SlotClass`] are merged, which preserves the stack
//! protector's layout.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use halfword_ir::analysis::Cfg;
use halfword_ir::{Block, Function, FunctionFlags, Intrinsic, Op, StackSlotId};

use crate::mir::SlotClass;

/// The number of block visits allowed per marker and block boundary of the function.
const VISIT_BUDGET_FACTOR: usize = 32;
/// The maximum number of representative slots that each slot is tested against.
const MAX_CANDIDATES: usize = 48;

/// A lifetime marker. Positions number the markers and block boundaries in block order.
#[derive(Clone, Copy)]
struct LifetimeMarker {
    position: u32,
    block: Block,
    is_start: bool,
}

/// The inclusive first and last position of each segment of a lifetime.
type LiveSegments = Vec<(u32, u32)>;

pub(super) fn color_stack_slots(
    function: &mut Function,
    cfg: &Cfg,
    classes: &SecondaryMap<StackSlotId, SlotClass>,
) {
    let calls_returns_twice =
        || function.calls.values().any(|call| call.flags.contains(FunctionFlags::RETURNS_TWICE));
    if function.stack_slots.len() < 2 || calls_returns_twice() {
        return;
    }
    let mut markers: SecondaryMap<StackSlotId, Vec<LifetimeMarker>> = SecondaryMap::new();
    let mut block_ranges: SecondaryMap<Block, (u32, u32)> = SecondaryMap::new();
    let mut position = 0;
    for &block in cfg.order() {
        let first = position;
        for op in function.insts(block).map(|value| function.op(value)) {
            if op == Op::Intrinsic(Intrinsic::SetJump) {
                return;
            }
            if let Op::LifetimeStart(slot) | Op::LifetimeEnd(slot) = op {
                position += 1;
                markers[slot].push(LifetimeMarker {
                    position,
                    block,
                    is_start: op == Op::LifetimeStart(slot),
                });
            }
        }
        block_ranges[block] = (first, position + 1);
        position += 2;
    }

    let mut slots: Vec<StackSlotId> = function
        .stack_slots
        .keys()
        .filter(|&slot| markers[slot].iter().any(|marker| marker.is_start))
        .collect();
    if slots.len() < 2 {
        return;
    }
    // Colour the largest slots first, so that a representative is large enough for all slots merged
    // into it.
    slots.sort_by_key(|&slot| std::cmp::Reverse(function.stack_slots[slot].size));
    let mut liveness = SlotLiveness {
        cfg,
        block_ranges,
        visited: SecondaryMap::new(),
        budget: VISIT_BUDGET_FACTOR * position as usize,
    };
    let mut representatives: Vec<(StackSlotId, BTreeMap<u32, u32>)> = Vec::new();
    let mut representative_of: SecondaryMap<StackSlotId, Option<StackSlotId>> = SecondaryMap::new();
    for slot in slots {
        let Some(segments) = liveness.compute_live_segments(slot, &markers[slot]) else { break };
        let is_disjoint = |occupied: &BTreeMap<u32, u32>| {
            segments.iter().all(|&(first, last)| {
                occupied.range(..=last).next_back().is_none_or(|(_, &end)| end < first)
            })
        };
        // Try the smallest representatives first, so that small slots stay near the stack pointer.
        let mut candidates = representatives.iter_mut().rev().take(MAX_CANDIDATES);
        match candidates.find(|(representative, occupied)| {
            classes[*representative] == classes[slot] && is_disjoint(occupied)
        }) {
            Some((representative, occupied)) => {
                occupied.extend(segments);
                representative_of[slot] = Some(*representative);
                let align = function.stack_slots[slot].align;
                let representative = &mut function.stack_slots[*representative];
                representative.align = representative.align.max(align);
            }
            None => representatives.push((slot, segments.into_iter().collect())),
        }
    }
    for value in function.values() {
        if let Op::StackAddress(slot) = function.op(value) {
            function.inst_mut(value).op = Op::StackAddress(representative_of[slot].unwrap_or(slot));
        }
    }
}

struct SlotLiveness<'a> {
    cfg: &'a Cfg,
    block_ranges: SecondaryMap<Block, (u32, u32)>,
    /// The last slot that was found live on entry to each block.
    visited: SecondaryMap<Block, Option<StackSlotId>>,
    budget: usize,
}

impl SlotLiveness<'_> {
    /// Returns the disjoint live segments of `slot`, given its `markers`, or `None` if the budget
    /// is exhausted.
    fn compute_live_segments(
        &mut self,
        slot: StackSlotId,
        markers: &[LifetimeMarker],
    ) -> Option<LiveSegments> {
        let starts = markers.iter().filter(|marker| marker.is_start);
        let mut worklist: Vec<(Block, u32)> =
            starts.map(|marker| (marker.block, marker.position)).collect();
        let mut segments = LiveSegments::new();
        while let Some((block, from)) = worklist.pop() {
            self.budget = self.budget.checked_sub(1)?;
            // The segment ends at the block's next marker. If that is a start marker, it has its
            // own worklist entry.
            match markers
                .get(markers.partition_point(|marker| marker.position <= from))
                .filter(|next| next.block == block)
            {
                Some(next) => segments.push((from, next.position - 1)),
                None => {
                    segments.push((from, self.block_ranges[block].1));
                    for &successor in self.cfg.successors(block) {
                        if self.visited[successor].replace(slot) != Some(slot) {
                            worklist.push((successor, self.block_ranges[successor].0));
                        }
                    }
                }
            }
        }
        Some(segments)
    }
}
