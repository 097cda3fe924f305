//! Shrink-wrapping: moves the prologue later, so that early exits run without a frame.
//!
//! The save point is the nearest block that dominates all blocks that need the frame and is not in
//! a cycle. The frame then exists until the function exits. Blocks that are reachable both with and
//! without the frame are duplicated, up to a size limit.

use cranelift_entity::{EntitySet, SecondaryMap};
use halfword_ir::analysis::{Cfg, Dominators};
use halfword_mc::InstProperties;

use crate::mir::{Block, Function, Inst, TargetInstrInfo, TerminatorKind};

/// The maximum total instruction count of the duplicated blocks.
const MAX_DUPLICATED_INSTS: usize = 12;
/// The maximum number of dominators tried as the save point.
const MAX_CANDIDATES: usize = 4;

/// The blocks in which to insert the prologue and epilogues.
pub struct SaveRestorePoints {
    /// The block that starts with the prologue.
    pub save_block: Block,
    /// The exit blocks that require an epilogue.
    pub restore_blocks: Vec<Block>,
}

impl SaveRestorePoints {
    pub fn for_whole_function<O>(function: &Function<O>) -> SaveRestorePoints {
        SaveRestorePoints::from_region(function, function.entry(), &function.order)
    }

    fn from_region<O>(
        function: &Function<O>,
        save_block: Block,
        blocks: &[Block],
    ) -> SaveRestorePoints {
        SaveRestorePoints {
            save_block,
            restore_blocks: blocks
                .iter()
                .copied()
                .filter(|&block| function.blocks[block].terminator_kind == TerminatorKind::Exit)
                .collect(),
        }
    }
}

/// Chooses the save and restore points of `function`, duplicating blocks if necessary.
/// `needs_frame` returns whether an instruction requires the frame.
pub fn shrink_wrap<M: TargetInstrInfo>(
    function: &mut Function<M::Op>,
    instr_info: &M,
    needs_frame: impl Fn(&Function<M::Op>, &Inst<M::Op>) -> bool,
) -> SaveRestorePoints {
    let block_needs_frame =
        |block: Block| function.blocks[block].insts.iter().any(|inst| needs_frame(function, inst));
    if block_needs_frame(function.entry()) {
        return SaveRestorePoints::for_whole_function(function);
    }
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut frame_users = cfg.order().iter().copied().filter(|&block| block_needs_frame(block));
    let Some(mut common_dominator) = frame_users.next() else {
        return SaveRestorePoints::for_whole_function(function);
    };
    for block in frame_users {
        common_dominator = dominators
            .ancestors(common_dominator)
            .find(|&ancestor| dominators.dominates(ancestor, block))
            .unwrap_or(function.entry());
    }
    let candidates = dominators
        .ancestors(common_dominator)
        .take_while(|&block| block != function.entry())
        .take(MAX_CANDIDATES);
    let found = candidates.into_iter().find_map(|save_block| {
        let region = find_reachable_blocks(&cfg, save_block)?;
        // Blocks of the region that the save point does not dominate are also reachable without a
        // frame.
        let shared: Vec<Block> = region
            .iter()
            .copied()
            .filter(|&block| !dominators.dominates(save_block, block))
            .collect();
        let can_copy = |&block: &Block| {
            let data = &function.blocks[block];
            let is_plain = matches!(
                data.terminator_kind,
                TerminatorKind::Jump
                    | TerminatorKind::Branch
                    | TerminatorKind::Exit
                    | TerminatorKind::Unreachable
            ) && !data.address_taken;
            is_plain
                && !data.insts.iter().any(|inst| {
                    instr_info.get_properties(inst).contains(InstProperties::NOT_DUPLICABLE)
                })
        };
        let duplicated_count: usize =
            shared.iter().map(|&block| function.blocks[block].insts.len()).sum();
        // Require that at least 5% of calls avoid the prologue.
        let is_profitable = function.blocks[save_block].frequency < 0.95
            && duplicated_count <= MAX_DUPLICATED_INSTS;
        (is_profitable && shared.iter().all(can_copy)).then_some((save_block, region, shared))
    });
    let Some((save_block, mut region, shared)) = found else {
        return SaveRestorePoints::for_whole_function(function);
    };

    // Duplicate the shared blocks, and redirect the region's edges to the copies.
    let mut copies: SecondaryMap<Block, Option<Block>> = SecondaryMap::new();
    for block in shared {
        let save_frequency = function.blocks[save_block].frequency;
        let mut copy = function.blocks[block].clone();
        copy.frequency *= save_frequency;
        function.blocks[block].frequency *= 1.0 - save_frequency;
        let copy = function.blocks.push(copy);
        function.order.push(copy);
        copies[block] = Some(copy);
    }
    for block in &mut region {
        *block = copies[*block].unwrap_or(*block);
        for edge in &mut function.blocks[*block].edges {
            edge.target = copies[edge.target].unwrap_or(edge.target);
        }
    }
    SaveRestorePoints::from_region(function, save_block, &region)
}

/// Returns `start_block` and all blocks reachable from it, or `None` if it is in a cycle.
fn find_reachable_blocks(cfg: &Cfg<Block>, start_block: Block) -> Option<Vec<Block>> {
    let (mut blocks, mut seen) = (vec![start_block], EntitySet::new());
    let mut next = 0;
    while let Some(&block) = blocks.get(next) {
        blocks.extend(cfg.successors(block).iter().filter(|&&successor| seen.insert(successor)));
        next += 1;
    }
    (!seen.contains(start_block)).then_some(blocks)
}
