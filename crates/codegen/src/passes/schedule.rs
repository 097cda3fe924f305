//! Post-allocation list scheduling: hides latencies and clusters adjacent memory accesses.
//!
//! A *node* is one instruction, or the sequence from a def of the flags to their last use, so the
//! flags are dead between nodes. Nodes that have side effects or write a reserved register, such as
//! the stack pointer, are scheduling barriers. The others are reordered within windows of bounded
//! size. No instruction is added or modified.

use std::cmp::Reverse;
use std::ops::Range;

use halfword_mc::{InstProperties, RegUnitSet, iter_set_bits};

use super::target::{MemoryRange, SchedulingInfo};
use crate::Frequency;
use crate::mir::{Function, Inst, are_flags_live_before};

/// A bit set of the nodes of one window.
type NodeSet = u32;
const WINDOW_SIZE: usize = NodeSet::BITS as usize;
/// Blocks with a lower frequency are not scheduled.
const MIN_FREQUENCY: Frequency = 0.2;
/// Windows with fewer nodes cannot benefit from scheduling.
const MIN_NODES: usize = 3;

#[derive(Clone, Default)]
struct ScheduleNode {
    insts: Range<usize>,
    uses: RegUnitSet,
    defs: RegUnitSet,
    may_load: bool,
    may_store: bool,
    /// The memory that the node accesses, if known.
    memory_range: Option<MemoryRange>,
    latency: u32,
    is_clustered: bool,
    /// The earlier nodes that it depends on, and the subset whose results it reads.
    predecessors: NodeSet,
    data_predecessors: NodeSet,
    /// The stall cycles on the longest path of data dependences from this node.
    height: u32,
}

impl ScheduleNode {
    /// Whether the memory accesses of the two nodes must stay in order. If a common base register
    /// is redefined between them, the dependences on that def order them.
    fn has_memory_dependence(&self, other: &ScheduleNode) -> bool {
        let are_disjoint = matches!((self.memory_range, other.memory_range), (Some(a), Some(b))
            if a.base == b.base && (a.end <= b.start || b.end <= a.start));
        (self.may_store && (other.may_load || other.may_store) || self.may_load && other.may_store)
            && !are_disjoint
    }

    fn is_adjacent_access(&self, other: &ScheduleNode) -> bool {
        self.may_store == other.may_store
            && matches!((self.memory_range, other.memory_range), (Some(a), Some(b))
                if a.base == b.base && (a.end == b.start || b.end == a.start))
    }
}

pub fn schedule_function<M: SchedulingInfo>(function: &mut Function<M::Op>, instr_info: &M) {
    let mut window = Vec::new();
    for position in 0..function.order.len() {
        let block = function.order[position];
        let data = &mut function.blocks[block];
        if data.frequency >= MIN_FREQUENCY && data.insts.len() > MIN_NODES {
            let mut insts = std::mem::take(&mut data.insts);
            schedule_block(function, instr_info, &mut insts, &mut window);
            function.blocks[block].insts = insts;
        }
    }
}

fn schedule_block<M: SchedulingInfo>(
    function: &mut Function<M::Op>,
    instr_info: &M,
    insts: &mut [Inst<M::Op>],
    window: &mut Vec<ScheduleNode>,
) {
    // Collect nodes backwards. A window ends at a barrier, at the start of the block or when it is
    // full.
    let mut end = insts.len();
    while end > 0 {
        let node = build_last_node(function, instr_info, &insts[..end]);
        end = node.as_ref().map_or_else(|&start| start, |node| node.insts.start);
        let ends_window = node.is_err() || end == 0 || window.len() + 1 == WINDOW_SIZE;
        window.extend(node);
        if !ends_window {
            continue;
        }
        let may_gain = |node: &ScheduleNode| node.latency > 1 || node.may_load || node.may_store;
        if window.len() >= MIN_NODES && window.iter().any(may_gain) {
            window.reverse();
            build_dependences(window);
            apply_order(function, insts, window, &list_schedule(window));
        }
        window.clear();
    }
}

/// Builds the node that ends `insts`. If it is a scheduling barrier, returns its start index as the
/// error.
fn build_last_node<M: SchedulingInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    insts: &[Inst<M::Op>],
) -> Result<ScheduleNode, usize> {
    let (mut node, mut combined_properties, mut flags_live) =
        (ScheduleNode::default(), InstProperties::empty(), false);
    let mut is_volatile = false;
    for (start, inst) in insts.iter().enumerate().rev() {
        let (properties, effects) =
            (instr_info.get_properties(inst), function.get_register_effects(instr_info, inst));
        node.insts = start..insts.len();
        node.uses |= effects.uses;
        node.defs |= effects.defs | effects.clobbers;
        node.latency = node.latency.max(instr_info.get_latency(inst));
        is_volatile |= inst.memory.volatile;
        combined_properties |= properties;
        flags_live = are_flags_live_before(properties, flags_live);
        if !flags_live {
            break;
        }
    }
    let barrier_properties =
        InstProperties::SIDE_EFFECTS | InstProperties::CALL | InstProperties::BRANCH;
    if combined_properties.intersects(barrier_properties)
        || node.defs.overlaps(instr_info.get_reserved_units())
    {
        return Err(node.insts.start);
    }
    node.may_load = combined_properties.contains(InstProperties::LOAD);
    // Treating a volatile access as a store to an unknown address orders it with all other
    // accesses.
    node.may_store = combined_properties.contains(InstProperties::STORE) || is_volatile;
    if let [only] = &insts[node.insts.clone()] {
        node.memory_range = instr_info.get_memory_range(only).filter(|_| !is_volatile);
        node.is_clustered = instr_info.is_clustered(only);
    }
    Ok(node)
}

fn iter_members(set: NodeSet) -> impl Iterator<Item = usize> {
    iter_set_bits(set.into())
}

/// Computes the predecessors and height of each of `nodes`.
fn build_dependences(nodes: &mut [ScheduleNode]) {
    for later in (0..nodes.len()).rev() {
        let (earlier, remaining) = nodes.split_at_mut(later);
        let node = &mut remaining[0];
        // Only the nearest preceding def of each unit is a data dependence.
        let mut unresolved_uses = node.uses;
        for (index, other) in earlier.iter_mut().enumerate().rev() {
            if other.defs.overlaps(unresolved_uses) {
                unresolved_uses -= other.defs;
                node.data_predecessors |= 1 << index;
                other.height = other.height.max(node.height + other.latency - 1);
            }
            let depends = other.defs.overlaps(node.uses | node.defs)
                || other.uses.overlaps(node.defs)
                || other.has_memory_dependence(node);
            node.predecessors |= NodeSet::from(depends) << index;
        }
    }
}

/// Returns the indices of `nodes` in scheduled order, by top-down list scheduling.
fn list_schedule(nodes: &[ScheduleNode]) -> Vec<usize> {
    let mut order: Vec<usize> = Vec::with_capacity(nodes.len());
    let mut unscheduled = NodeSet::MAX >> (WINDOW_SIZE - nodes.len());
    // `ready_cycles` holds the cycle at which each scheduled node's results become available.
    let (mut current_cycle, mut ready_cycles) = (0, [0; WINDOW_SIZE]);
    loop {
        let last = order.last().map(|&last| &nodes[last]);
        let earliest_issue = |node: &ScheduleNode| {
            iter_members(node.data_predecessors)
                .map(|predecessor| ready_cycles[predecessor])
                .fold(current_cycle, u32::max)
        };
        let priority = |&index: &usize| {
            let node = &nodes[index];
            let is_adjacent = last.is_some_and(|last| last.is_adjacent_access(node));
            // Prefer, in order: an adjacent access; continuing a cluster, or not starting one; the
            // earliest issue cycle; the critical path; the original order.
            let continues_cluster = last.is_some_and(|last| last.is_clustered) == node.is_clustered;
            (
                is_adjacent,
                continues_cluster,
                Reverse(earliest_issue(node)),
                node.height,
                Reverse(index),
            )
        };
        let ready =
            iter_members(unscheduled).filter(|&index| nodes[index].predecessors & unscheduled == 0);
        let Some(best) = ready.max_by_key(priority) else { return order };
        let (node, issue_cycle) = (&nodes[best], earliest_issue(&nodes[best]));
        current_cycle = issue_cycle + node.insts.len() as u32;
        ready_cycles[best] = current_cycle - 1 + node.latency;
        unscheduled &= !(1 << best);
        order.push(best);
    }
}

/// Permutes `insts` according to `order`. Each minimal range of nodes that is closed under the
/// permutation is rewritten separately, to preserve as much debug information as possible.
fn apply_order<O: Copy>(
    function: &mut Function<O>,
    insts: &mut [Inst<O>],
    nodes: &[ScheduleNode],
    order: &[usize],
) {
    let (mut first, mut max_index) = (0, 0);
    for (position, &index) in order.iter().enumerate() {
        max_index = max_index.max(index);
        if max_index > position {
            continue;
        }
        if first < position {
            let moved = nodes[first].insts.start..nodes[position].insts.end;
            let debug_range = extend_to_location_boundaries(insts, moved.clone());
            let old: Vec<Inst<O>> = insts[debug_range.clone()].to_vec();
            let sources =
                order[first..=position].iter().flat_map(|&index| nodes[index].insts.clone());
            moved.zip(sources).for_each(|(to, from)| insts[to] = old[from - debug_range.start]);
            function.debug_info.record_reordering(&old, &mut insts[debug_range]);
        }
        first = position + 1;
    }
}

/// Extends `range` over up to `MAX_EXTENSION` instructions on each side that have the same debug
/// location as that end.
fn extend_to_location_boundaries<O>(insts: &[Inst<O>], range: Range<usize>) -> Range<usize> {
    const MAX_EXTENSION: usize = 8;
    let has_same_loc = |end: usize| move |other: &&Inst<O>| other.loc == insts[end].loc;
    let before =
        insts[..range.start].iter().rev().take(MAX_EXTENSION).take_while(has_same_loc(range.start));
    let after =
        insts[range.end..].iter().take(MAX_EXTENSION).take_while(has_same_loc(range.end - 1));
    range.start - before.count()..range.end + after.count()
}
