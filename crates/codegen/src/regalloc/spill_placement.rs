//! Spill store placement and spill slot assignment.
//!
//! Register-assigned intervals of one value that are joined by copies form a *component*. A
//! reloaded value is already in its spill slot, so only definitions inside the component need
//! stores: either after each definition or at each register-to-stack copy, whichever costs less.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::{EntityRef, SecondaryMap};
use halfword_mc::FrameIndex;

use super::Target;
use super::classes::RegClassInfos;
use super::linear_function::{EdgeInsertPoint, LinearFunction};
use super::live_intervals::{
    CoalescedValue, CopyOperand, CopyOperandSpec, InsertPoint, LiveInterval, LiveIntervals,
    Location, UseKind, UsePoint,
};
use super::program_point::ProgramPoint;
use crate::mir::{FrameObjectKind, Function};
use crate::union_find::UnionFind;

pub fn insert_spill_stores<O: Copy>(
    linear: &LinearFunction<O>,
    classes: &RegClassInfos,
    intervals: &mut LiveIntervals,
) {
    // No interval was split and there are no temporaries.
    if intervals.intervals.len() == intervals.values.len() {
        return;
    }
    // Build the components, and collect the register-to-stack copies that leave them.
    let mut components = UnionFind::new(intervals.intervals.len());
    let mut spill_copies = Vec::new();
    for (id, copy) in intervals.copies.iter() {
        let (Some(from), Some(to)) = (copy.from.as_use_point(), copy.to.as_use_point()) else {
            continue;
        };
        let [from, to] = [from, to].map(|use_point| intervals.use_points[use_point].interval);
        if intervals[from].value == intervals[to].value
            && intervals[from].location != Location::Spilled
        {
            match intervals[to].location {
                Location::Spilled => spill_copies.push((id, from)),
                _ => components.union(from.index(), to.index()),
            }
        }
    }

    // For each component, the cost of storing at its spill copies minus the cost of storing at its
    // definitions.
    let mut cost_difference = vec![0.0; intervals.intervals.len()];
    let store_cost = |intervals: &LiveIntervals, interval, frequency| {
        classes.weigh_cost(classes[intervals.get_value_data(interval).class].spill_cost, frequency)
    };
    for &(id, from) in &spill_copies {
        let copy = intervals.copies[id];
        let component = components.find(from.index());
        cost_difference[component] += store_cost(intervals, from, copy.frequency);
        if matches!(copy.insert_point, InsertPoint::Edge(edge) if linear.edges[edge].insert_point == EdgeInsertPoint::NewBlock)
        {
            cost_difference[component] += classes.weigh_cost(classes.jump_cost, copy.frequency);
        }
    }
    let mut definitions = Vec::new();
    for interval in intervals.intervals.keys() {
        if cost_difference[components.find(interval.index())] > 0.0
            && intervals.get_value_data(interval).remat_instruction.is_none()
        {
            definitions.extend(
                find_definitions(intervals, interval)
                    .map(|use_point| (components.find(interval.index()), use_point)),
            );
        }
    }
    for &(component, use_point) in &definitions {
        let use_point = intervals.use_points[use_point];
        cost_difference[component] -= store_cost(
            intervals,
            use_point.interval,
            linear.indices[use_point.point.inst_index()].frequency,
        );
    }

    // Where storing at the definitions costs no more, omit the spill copies and add those stores.
    for (id, from) in spill_copies {
        intervals.copies[id].is_redundant = cost_difference[components.find(from.index())] >= 0.0;
    }
    for (_, use_point) in
        definitions.into_iter().filter(|&(component, _)| cost_difference[component] >= 0.0)
    {
        let data = intervals.use_points[use_point];
        let inst_index = data.point.inst_index();
        let [from, to] = [
            CopyOperand::UsePoint(use_point),
            CopyOperand::SpillSlot(intervals[data.interval].value),
        ]
        .map(CopyOperandSpec::Existing);
        intervals.add_copy(
            from,
            to,
            InsertPoint::After(inst_index),
            linear.indices[inst_index].frequency,
        );
    }
}

/// Returns one use point for each index at which `interval` receives a new value: a live def, or a
/// copy from anything but its own coalesced value.
fn find_definitions(
    intervals: &LiveIntervals,
    interval: LiveInterval,
) -> impl Iterator<Item = UsePoint> {
    let inst_index_of = |use_point: &UsePoint| intervals.use_points[*use_point].point.inst_index();
    let groups =
        intervals.use_points(interval).chunk_by(move |a, b| inst_index_of(a) == inst_index_of(b));
    groups.filter_map(move |use_points| {
        let mut incoming_copy = None;
        for &use_point in use_points
            .iter()
            .filter(|&&use_point| intervals.use_points[use_point].interval == interval)
        {
            match intervals.use_points[use_point].kind {
                UseKind::Def { is_dead, .. } => return (!is_dead).then_some(use_point),
                UseKind::CopyDestination(id) => {
                    let (_, source) = intervals.get_operand_location(intervals.copies[id].from);
                    if source != Some(intervals[interval].value) {
                        incoming_copy = Some(use_point);
                    }
                }
                _ => {}
            }
        }
        incoming_copy
    })
}

/// Assigns a spill slot to each spilled value that is not rematerialisable. Values of one class
/// whose extents are disjoint may share a slot.
pub fn assign_spill_slots<T: Target>(
    function: &mut Function<T::Op>,
    target: &T,
    intervals: &LiveIntervals,
) -> SecondaryMap<CoalescedValue, Option<FrameIndex>> {
    let mut spilled: Vec<(ProgramPoint, CoalescedValue)> = (intervals.intervals.values())
        .filter(|interval| interval.location == Location::Spilled)
        .filter(|interval| intervals.values[interval.value].remat_instruction.is_none())
        .map(|interval| (intervals.values[interval.value].extent.start, interval.value))
        .collect();
    spilled.sort_unstable();
    spilled.dedup();
    let mut slots = SecondaryMap::new();
    // Linear scan in order of start point, with a min-heap of slot end points per class.
    let mut active_slots = vec![
        BinaryHeap::<Reverse<(ProgramPoint, FrameIndex)>>::new();
        target.get_register_classes().len()
    ];
    for (start, value) in spilled {
        let data = intervals.values[value];
        let class = usize::from(data.class.0);
        let slot = match active_slots[class].peek() {
            Some(&Reverse((end, slot))) if end <= start && !function.calls_returns_twice => {
                active_slots[class].pop();
                slot
            }
            _ => {
                let layout = target.get_register_classes()[class];
                function.frame.add_object(
                    FrameObjectKind::Spill,
                    layout.spill_size,
                    layout.spill_align,
                )
            }
        };
        active_slots[class].push(Reverse((data.extent.end, slot)));
        slots[value] = Some(slot);
    }
    slots
}
