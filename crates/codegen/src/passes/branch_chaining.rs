//! Branch chaining: redirects a branch that would need a long encoding to a nearby jump with the
//! same target.
//!
//! It runs last, after [`update_terminators`](super::update_terminators()). Addresses are estimates
//! and affect only code size, because relaxation lengthens any branch that is out of range.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::BranchRangeInfo;
use crate::mir::{Block, BlockData, Function, TerminatorKind};

/// A jump or conditional branch that is emitted.
struct BranchSite {
    target: Block,
    address: i32,
    block: Block,
    is_jump: bool,
    /// The addresses within range of its short encoding.
    short_range: Range<i32>,
    is_out_of_range: bool,
}

pub fn chain_branches<M: BranchRangeInfo>(function: &mut Function<M::Op>, instr_info: &M) {
    let mut sites = collect_branch_sites(function, instr_info);
    sites.sort_by_key(|site| site.target);
    let mut trampolines: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    for group in sites.chunk_by(|a, b| a.target == b.target).filter(|group| group.len() > 1) {
        // A site that other branches are chained to keeps its original target.
        let mut previous_jump: Option<&BranchSite> = None;
        for (index, site) in group.iter().enumerate() {
            if !site.is_out_of_range
                || trampolines[site.block].is_some()
                || !is_profitable(function, instr_info, site)
            {
                previous_jump = Some(site).filter(|site| site.is_jump).or(previous_jump);
                continue;
            }
            // Prefer the last jump before this site, then the farthest one in range after it. An
            // out-of-range conditional branch can also serve, once it is inverted around a jump.
            let following = group[index + 1..]
                .iter()
                .take_while(|other| site.short_range.contains(&other.address));
            let can_chain_to =
                |other: &&BranchSite| other.is_jump || other.is_out_of_range && !site.is_jump;
            let preceding = previous_jump.filter(|other| site.short_range.contains(&other.address));
            match preceding
                .or_else(|| following.filter(can_chain_to).max_by_key(|other| other.is_jump))
            {
                Some(intermediate) => {
                    let jump = *trampolines[intermediate.block].get_or_insert_with(|| {
                        create_trampoline(function, instr_info, intermediate.block)
                    });
                    function.blocks[site.block].edges[0].target = jump;
                    previous_jump = Some(intermediate);
                }
                None => previous_jump = Some(site).filter(|site| site.is_jump).or(previous_jump),
            }
        }
    }
    let order = function.order.iter().flat_map(|&block| [Some(block), trampolines[block]]);
    function.order = order.flatten().collect();
}

/// Whether saving two bytes at `site` outweighs executing an extra taken jump.
fn is_profitable<M: BranchRangeInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    site: &BranchSite,
) -> bool {
    let data = &function.blocks[site.block];
    let frequency = data.frequency * data.edges[0].probability;
    function.opt_level.cost(-2.0, 1.0 + instr_info.get_taken_penalty(), frequency) < 0.0
}

fn collect_branch_sites<M: BranchRangeInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
) -> Vec<BranchSite> {
    let mut block_addresses: SecondaryMap<Block, i32> = SecondaryMap::new();
    let (mut sites, mut address) = (Vec::new(), 0);
    for (position, &block) in function.order.iter().enumerate() {
        let data = &function.blocks[block];
        let Some((last, body)) = data.insts.split_last() else { continue };
        block_addresses[block] = address;
        address += body.iter().map(|inst| instr_info.get_final_size(inst) as i32).sum::<i32>();
        let target = data.edges.first().map(|edge| edge.target);
        match (data.terminator_kind, target) {
            (TerminatorKind::Jump, _) if target.as_ref() == function.order.get(position + 1) => {
                continue;
            }
            (TerminatorKind::Jump | TerminatorKind::Branch, Some(target)) => {
                let (short_range, is_jump) = (
                    instr_info.get_short_range(last),
                    data.terminator_kind == TerminatorKind::Jump,
                );
                let short_range = address + short_range.start..address + short_range.end;
                sites.push(BranchSite {
                    target,
                    address,
                    block,
                    is_jump,
                    short_range,
                    is_out_of_range: false,
                });
            }
            (TerminatorKind::Table(table), _) => {
                address += function.jump_tables[table as usize].len() as i32
            }
            _ => {}
        }
        address += instr_info.get_final_size(last) as i32;
    }
    sites.iter_mut().for_each(|site| {
        site.is_out_of_range = !site.short_range.contains(&block_addresses[site.target])
    });
    sites
}

/// Splits the first edge of `block` with a new block that contains only a jump, and returns it. The
/// caller must insert it directly after `block`; a conditional branch is inverted to fall through
/// into it.
fn create_trampoline<M: BranchRangeInfo>(
    function: &mut Function<M::Op>,
    instr_info: &M,
    block: Block,
) -> Block {
    let trampoline = function.blocks.next_key();
    let data = &mut function.blocks[block];
    let target = std::mem::replace(&mut data.edges[0].target, trampoline);
    let (frequency, last) = (data.frequency * data.edges[0].probability, data.insts.len() - 1);
    if data.terminator_kind == TerminatorKind::Branch {
        data.insts[last].mc_inst = instr_info.invert_branch(&data.insts[last]);
        data.edges.reverse();
    }
    function.blocks.push(BlockData::with_jump_to(target, frequency, instr_info))
}
