//! Tail merging: keeps one copy of the identical instructions that end blocks with the same
//! successors.
//!
//! Blocks with equal terminator kinds and targets form a group. Its members are compared backwards
//! until they differ. The common tail moves to a new block if that is profitable, and the group is
//! partitioned by the differing instruction, so each instruction is hashed at most once. A block is
//! split only where the flags are dead.

use std::hash::Hash;

use halfword_mc::{self as mc, InstProperties};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::BranchInfo;
use super::branch_folding::is_externally_referenced;
use crate::mir::{
    Block, BlockData, Edge, Function, ImplicitId, Inst, MachineDebugInfo, TerminatorKind,
    are_flags_live_before,
};

type Blocks = SmallVec<[Block; 4]>;

/// Blocks with a common tail.
struct MergeGroup {
    members: Blocks,
    /// The number of instructions in the common tail, including the terminator.
    tail_length: usize,
    /// Whether the flags are live before the common tail.
    flags_live: bool,
    /// The size of the common tail, excluding an unconditional jump.
    bytes: u32,
    /// The length and size of the longest common tail before which the flags are dead.
    split_point: (usize, u32),
}

impl MergeGroup {
    fn new(members: Blocks) -> MergeGroup {
        MergeGroup { members, tail_length: 0, flags_live: false, bytes: 0, split_point: (0, 0) }
    }
}

/// Returns whether any tails were merged. It may leave empty blocks for
/// [`fold_branches`](super::fold_branches) to remove.
pub fn merge_tails<M: BranchInfo>(function: &mut Function<M::Op>, instr_info: &M) -> bool {
    let block_count = function.blocks.len();
    if function.order.len() < 3 {
        return false;
    }
    let exit_keys = function.order.iter().filter_map(|&block| {
        let data = &function.blocks[block];
        let targets = [0, 1].map(|edge| data.edges.get(edge).map(|edge| edge.target));
        matches!(
            data.terminator_kind,
            TerminatorKind::Jump
                | TerminatorKind::Branch
                | TerminatorKind::Exit
                | TerminatorKind::Unreachable
        )
        .then_some(((data.terminator_kind, targets), block))
    });
    let mut worklist: Vec<MergeGroup> = partition_by_key(exit_keys).map(MergeGroup::new).collect();
    let mut merger = TailMerger { function, instr_info };
    while let Some(mut group) = worklist.pop() {
        merger.extend_common_tail(&mut group);
        if let Some(merged_blocks) = merger.select_profitable_members(&group) {
            merger.extract_common_tail(&merged_blocks, group.split_point.0);
            group.members.retain(|member| merged_blocks.binary_search(member).is_err());
            worklist.extend(merger.partition_group(&group));
            // The merged blocks now end in identical jumps; subsets of them may have more in
            // common.
            group = MergeGroup {
                tail_length: 1,
                split_point: (1, 0),
                ..MergeGroup::new(merged_blocks)
            };
            merger.extend_common_tail(&mut group);
        }
        worklist.extend(merger.partition_group(&group));
    }
    function.blocks.len() > block_count
}

/// Returns the sets of two or more blocks with equal keys, in order of their first members.
fn partition_by_key<K: Hash + Eq, I: Iterator<Item = (K, Block)>>(
    keyed: I,
) -> impl Iterator<Item = Blocks> + use<K, I> {
    let mut indices = FxHashMap::default();
    let mut sets: Vec<Blocks> = Vec::new();
    for (key, block) in keyed {
        let index = *indices.entry(key).or_insert(sets.len());
        match sets.get_mut(index) {
            Some(set) => set.push(block),
            None => sets.push(smallvec![block]),
        }
    }
    sets.into_iter().filter(|set| set.len() > 1)
}

struct TailMerger<'a, M: BranchInfo> {
    function: &'a mut Function<M::Op>,
    instr_info: &'a M,
}

impl<M: BranchInfo> TailMerger<'_, M> {
    /// Returns the comparison key of the instruction before the last `tail_length` of `block`, or
    /// `None` if there is none or it is unmergeable.
    fn get_inst_before_tail(
        &self,
        block: Block,
        tail_length: usize,
    ) -> Option<(mc::Inst<M::Op>, ImplicitId)> {
        let inst = self.function.blocks[block].insts.iter().nth_back(tail_length)?;
        (!inst.is_unmergeable).then_some((inst.mc_inst, inst.implicit))
    }

    /// Extends the common tail of `group` while all members have the same instruction.
    fn extend_common_tail(&self, group: &mut MergeGroup) {
        let terminator_kind = self.function.blocks[group.members[0]].terminator_kind;
        while let Some(key @ (inst, _)) =
            self.get_inst_before_tail(group.members[0], group.tail_length)
            && group.members[1..]
                .iter()
                .all(|&block| self.get_inst_before_tail(block, group.tail_length) == Some(key))
            && let properties = self.instr_info.get_properties(&inst)
            && !properties.contains(InstProperties::NOT_DUPLICABLE)
        {
            if group.tail_length > 0
                || matches!(terminator_kind, TerminatorKind::Branch | TerminatorKind::Exit)
            {
                group.bytes += self.instr_info.estimate_size(&inst);
            }
            group.tail_length += 1;
            group.flags_live = are_flags_live_before(properties, group.flags_live);
            if !group.flags_live {
                group.split_point = (group.tail_length, group.bytes);
            }
        }
    }

    /// Returns the subgroups of `group` that have a longer common tail.
    fn partition_group(&self, group: &MergeGroup) -> Vec<MergeGroup> {
        let keyed = group.members.iter().filter_map(|&block| {
            let key @ (inst, _) = self.get_inst_before_tail(block, group.tail_length)?;
            let properties = self.instr_info.get_properties(&inst);
            (!properties.contains(InstProperties::NOT_DUPLICABLE)).then_some((key, block))
        });
        partition_by_key(keyed).map(|members| MergeGroup { members, ..*group }).collect()
    }

    /// Returns the sorted members of `group` for which merging is profitable, if there are at least
    /// two.
    fn select_profitable_members(&self, group: &MergeGroup) -> Option<Blocks> {
        let (tail_length, bytes) = group.split_point;
        let blocks = &self.function.blocks;
        let ends_in_jump = blocks[group.members[0]].terminator_kind == TerminatorKind::Jump;
        let jump_bytes = self.instr_info.estimate_size(&self.instr_info.build_jump()) as f32;
        let jump_cycles = 1.0 + self.instr_info.get_taken_penalty();
        let opt_level = self.function.opt_level;
        // A member that consists only of the tail is removed, and its predecessors branch to the
        // merged block.
        let is_entire_block = |block: Block| {
            blocks[block].insts.len() == tail_length && !is_externally_referenced(&blocks[block])
        };
        let gain = |block: Block| match (is_entire_block(block), ends_in_jump) {
            (true, true) => bytes as f32 + jump_bytes / 2.0,
            (true, false) => bytes as f32 - opt_level.cost(0.0, 1.0, blocks[block].frequency),
            (false, true) => bytes as f32 - opt_level.cost(0.0, 1.0, blocks[block].frequency),
            (false, false) => {
                bytes as f32 - opt_level.cost(jump_bytes, jump_cycles, blocks[block].frequency)
            }
        };
        // The member with the lowest gain is assumed to fall through into the merged block, so it
        // is always included.
        let fallthrough_block =
            group.members.iter().copied().min_by(|&a, &b| gain(a).total_cmp(&gain(b)))?;
        let mut merged_blocks = group.members.clone();
        merged_blocks.retain(|&mut block| block == fallthrough_block || gain(block) > 0.0);
        merged_blocks.sort_unstable();
        (bytes > 0 && merged_blocks.len() > 1).then_some(merged_blocks)
    }

    /// Moves the last `tail_length` instructions of `merged_blocks` to a new block, and makes them
    /// jump to it.
    fn extract_common_tail(&mut self, merged_blocks: &[Block], tail_length: usize) {
        let Function { blocks, debug_info, .. } = self.function;
        let tail_block = blocks.next_key();
        let mut tail = BlockData::new(0.0);
        for &block in merged_blocks {
            let data = &mut blocks[block];
            let insts = data.insts.drain(data.insts.len() - tail_length..);
            if tail.insts.is_empty() {
                tail.insts.extend(insts);
                (tail.terminator_kind, tail.edges) = (data.terminator_kind, data.edges.clone());
            } else {
                tail.insts
                    .iter_mut()
                    .zip(insts)
                    .for_each(|(kept, other)| merge_inst_metadata(kept, &other, debug_info));
            }
            tail.frequency += data.frequency;
            // Edge probabilities are the frequency-weighted mean over the merged blocks.
            let weight = data.frequency / tail.frequency.max(f32::MIN_POSITIVE);
            for (kept, other) in tail.edges.iter_mut().zip(&data.edges) {
                kept.probability += weight * (other.probability - kept.probability);
            }
            data.insts.push(self.instr_info.build_jump().into());
            (data.terminator_kind, data.edges) =
                (TerminatorKind::Jump, smallvec![Edge::new(tail_block, 1.0)]);
        }
        blocks.push(tail);
        self.function.order.push(tail_block);
    }
}

/// Weakens the memory operand and debug location of `kept` so that they are also valid for `other`.
fn merge_inst_metadata<O>(kept: &mut Inst<O>, other: &Inst<O>, debug_info: &mut MachineDebugInfo) {
    kept.memory.align = kept.memory.align.min(other.memory.align);
    kept.memory.volatile |= other.memory.volatile;
    debug_info.record_merge(&mut kept.loc, other.loc);
}
