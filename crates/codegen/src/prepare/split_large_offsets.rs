//! Splits large constant address offsets into a shared base and small offsets.
//!
//! An access whose offset is out of range needs the offset in a register. If several such offsets
//! from one base are close together, one new base, computed in their common dominator, brings all
//! of them into range.

use cranelift_entity::SecondaryMap;
use halfword_ir::{Block, Function, MemoryWidth, Op, Type, Value};

use super::{Analyses, TargetCostInfo};
use crate::OptLevel;

/// An address, `base + offset`, that its access cannot encode.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LargeOffsetAddress {
    base: Value,
    offset: u32,
    address: Value,
    /// The smallest offset that the access cannot encode.
    offset_limit: u32,
}

/// Returns whether `function` was changed.
pub(super) fn split_large_offsets(
    function: &mut Function,
    analyses: &Analyses,
    opt_level: OptLevel,
    cost_info: &TargetCostInfo,
) -> bool {
    let mut addresses = collect_large_offsets(function, analyses, cost_info);
    addresses.sort_unstable();
    addresses.dedup_by_key(|entry| entry.address);
    if addresses.len() < 2 {
        return false;
    }
    let mut positions = SecondaryMap::with_capacity(function.value_count());
    let values = analyses.cfg.order().iter().flat_map(|&block| function.insts(block));
    values.zip(0..).for_each(|(value, position)| positions[value] = position);
    let mut changed = false;
    // The addresses are sorted by base and offset. Cluster them greedily, starting from each
    // word-aligned lowest offset.
    let mut remaining = &addresses[..];
    while let Some(first) = remaining.first() {
        let start = first.offset & !3;
        let is_in_range = |other: &&LargeOffsetAddress| {
            other.base == first.base && other.offset - start < other.offset_limit
        };
        let (cluster, later) =
            remaining.split_at(remaining.iter().take_while(is_in_range).count().max(1));
        changed |= cluster.len() > 1
            && try_rebase_cluster(function, analyses, (opt_level, cost_info), &positions, cluster);
        remaining = later;
    }
    changed
}

fn collect_large_offsets(
    function: &Function,
    analyses: &Analyses,
    cost_info: &TargetCostInfo,
) -> Vec<LargeOffsetAddress> {
    let values = analyses.cfg.order().iter().flat_map(|&block| function.insts(block));
    values.filter_map(|value| match_large_offset(function, cost_info, value)).collect()
}

fn match_large_offset(
    function: &Function,
    cost_info: &TargetCostInfo,
    access: Value,
) -> Option<LargeOffsetAddress> {
    let [byte, halfword, word] = cost_info.offset_limits;
    let (offset_limit, address) = match function.get_op_and_operands(access) {
        (Op::Load(_) | Op::Store(_), &[address, ..]) => (word, address),
        (Op::LoadNarrow { width, .. } | Op::StoreNarrow { width, .. }, &[address, ..]) => {
            (if width == MemoryWidth::Byte { byte } else { halfword }, address)
        }
        _ => return None,
    };
    let (Op::Add, &[base, offset]) = function.get_op_and_operands(address) else { return None };
    let offset = function.as_int(offset)? as u32;
    let is_out_of_range =
        (offset_limit..1 << 31).contains(&offset) && !function.op(base).is_constant();
    is_out_of_range.then_some(LargeOffsetAddress { base, offset, address, offset_limit })
}

/// Rewrites the addresses in `cluster` relative to a new base at their lowest word-aligned offset.
/// Returns false if that is unprofitable or there is no insert point.
fn try_rebase_cluster(
    function: &mut Function,
    Analyses { dominators, frequencies, .. }: &Analyses,
    (opt_level, cost_info): (OptLevel, &TargetCostInfo),
    positions: &SecondaryMap<Value, u32>,
    cluster: &[LargeOffsetAddress],
) -> bool {
    let start = cluster[0].offset & !3;
    let blocks = || cluster.iter().filter_map(|entry| function.get_parent_block(entry.address));
    let common_dominator = |upper: Block, block: Block| {
        let mut ancestors = dominators.ancestors(upper);
        ancestors
            .find(|&ancestor| dominators.dominates(ancestor, block))
            .unwrap_or(function.entry())
    };
    let Some(insert_block) = blocks().reduce(common_dominator) else { return false };
    let offset_cost = |block: Block| {
        let bytes = if start < 256 { cost_info.min_instruction_bytes } else { 4 };
        opt_level.cost(bytes as f32, 1.0, frequencies.get_frequency(block))
    };
    let new_base_cost = offset_cost(insert_block)
        + opt_level.cost(
            cost_info.min_instruction_bytes as f32,
            2.0,
            frequencies.get_frequency(insert_block),
        );
    if blocks().map(offset_cost).sum::<f32>() <= new_base_cost {
        return false;
    }

    // Insert the new base before the cluster's first address in that block, or else before the
    // terminator.
    let local = cluster.iter().map(|entry| entry.address);
    let first = local.filter(|&address| function.get_parent_block(address) == Some(insert_block));
    let first = first.min_by_key(|&address| positions[address]);
    let is_plain = |&last: &Value| !matches!(function.op(last), Op::Invoke | Op::AsmGoto);
    let Some(insert_point) = first.or(function.last_inst(insert_block).filter(is_plain)) else {
        return false;
    };
    let operands = [cluster[0].base, function.intern_i32_constant(start)];
    let new_base = function.create_inst(Op::Add, Type::I32, &operands);
    function.inst_mut(new_base).loc = function.inst(insert_point).loc;
    function.insert_before(insert_block, insert_point, new_base);
    for entry in cluster {
        let operands = [new_base, function.intern_i32_constant(entry.offset - start)];
        function.rewrite_inst(entry.address, Op::Add, &operands);
    }
    true
}
