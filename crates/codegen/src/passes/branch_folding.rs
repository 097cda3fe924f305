//! Branch folding after register allocation.
//!
//! It threads edges through empty blocks, replaces a conditional branch whose targets are equal
//! with a jump, removes unreachable blocks from the layout, and merges a block into its only
//! predecessor if that ends in a jump.

use cranelift_entity::{EntityRef, EntitySet};
use halfword_mc::InstProperties;

use super::dce::is_side_effect_free;
use crate::mir::{Block, BlockData, Function, TargetInstrInfo, TerminatorKind};

pub fn fold_branches<M: TargetInstrInfo>(function: &mut Function<M::Op>, instr_info: &M) {
    if function.order.len() == 1 {
        return;
    }
    // An empty block may be a `break` statement, on which a debugger must be able to set a
    // breakpoint.
    if function.opt_level.optimizes() {
        thread_jumps(function, instr_info);
    }
    let predecessor_counts = count_predecessors(function);
    let mut merged = EntitySet::with_capacity(function.blocks.len());
    for position in 0..function.order.len() {
        let block = function.order[position];
        while predecessor_counts[block.index()] > 0
            && let Some(target) = get_jump_target(&function.blocks[block])
            && predecessor_counts[target.index()] == 1
            && target != block
        {
            let mut next = std::mem::replace(&mut function.blocks[target], BlockData::new(0.0));
            let data = &mut function.blocks[block];
            if let Some(jump) = data.insts.pop() {
                function.debug_info.record_removal(jump.loc, &mut next.insts);
            }
            data.insts.extend(next.insts);
            (data.terminator_kind, data.edges) = (next.terminator_kind, next.edges);
            merged.insert(target);
        }
    }
    function
        .order
        .retain(|&block| predecessor_counts[block.index()] > 0 && !merged.contains(block));
}

/// Whether the block is referenced other than by an edge: it is address-taken or a landing pad.
pub(super) fn is_externally_referenced<O>(data: &BlockData<O>) -> bool {
    data.address_taken || data.landing_pad.is_some()
}

pub(super) fn get_jump_target<O>(data: &BlockData<O>) -> Option<Block> {
    (data.terminator_kind == TerminatorKind::Jump).then(|| data.edges[0].target)
}

fn thread_jumps<M: TargetInstrInfo>(function: &mut Function<M::Op>, instr_info: &M) {
    let mut destinations = vec![None; function.blocks.len()];
    let mut path = Vec::new();
    // Iterate backwards, so that a block emptied by folding its branch is itself bypassed.
    for &block in function.order.iter().rev() {
        let redirectable_count = match function.blocks[block].terminator_kind {
            TerminatorKind::Jump | TerminatorKind::Branch | TerminatorKind::Table(_) => {
                function.blocks[block].edges.len()
            }
            TerminatorKind::Invoke | TerminatorKind::AsmGoto => 1,
            TerminatorKind::Indirect | TerminatorKind::Exit | TerminatorKind::Unreachable => 0,
        };
        for edge in 0..redirectable_count {
            let mut target = function.blocks[block].edges[edge].target;
            // A block on the current path maps to itself, which terminates a cycle of empty blocks.
            while destinations[target.index()].is_none()
                && let data = &function.blocks[target]
                && let Some(next) = get_jump_target(data).filter(|_| data.insts.len() == 1)
            {
                destinations[target.index()] = Some(target);
                path.push(std::mem::replace(&mut target, next));
            }
            let target = destinations[target.index()].unwrap_or(target);
            path.drain(..).for_each(|empty: Block| destinations[empty.index()] = Some(target));
            function.blocks[block].edges[edge].target = target;
        }
        let data = &mut function.blocks[block];
        if data.terminator_kind == TerminatorKind::Branch
            && data.edges[0].target == data.edges[1].target
        {
            make_unconditional(data, instr_info);
        }
    }
}

/// Replaces the block's conditional branch with a jump along its first edge, and removes the
/// comparison that becomes dead.
fn make_unconditional<M: TargetInstrInfo>(data: &mut BlockData<M::Op>, instr_info: &M) {
    data.insts.pop();
    while let Some(last) = data.insts.last()
        && let properties = instr_info.get_properties(last)
        && properties.contains(InstProperties::SETS_FLAGS)
        && is_side_effect_free(last, properties)
        && last.defs.iter().all(|reg| reg.is_none())
    {
        data.insts.pop();
    }
    data.insts.push(instr_info.build_jump().into());
    data.terminator_kind = TerminatorKind::Jump;
    data.edges.truncate(1);
    data.edges[0].probability = 1.0;
}

/// Returns the number of edges into each block from reachable blocks. The entry and address-taken
/// blocks count two more, so that they are never merged or removed.
pub(super) fn count_predecessors<O>(function: &Function<O>) -> Vec<u32> {
    let mut predecessor_counts = vec![0; function.blocks.len()];
    let is_root =
        |&block: &Block| block == function.entry() || function.blocks[block].address_taken;
    let mut worklist = Vec::with_capacity(function.order.len());
    worklist.extend(function.order.iter().copied().filter(is_root));
    worklist.iter().for_each(|root| predecessor_counts[root.index()] = 2);
    while let Some(block) = worklist.pop() {
        let data = &function.blocks[block];
        for target in data.successors() {
            if predecessor_counts[target.index()] == 0 {
                worklist.push(target);
            }
            predecessor_counts[target.index()] += 1;
        }
    }
    predecessor_counts
}
