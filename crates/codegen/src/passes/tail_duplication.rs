//! Tail duplication: after block placement, replaces a jump to a short block with a copy of that
//! block.
//!
//! When optimising for size, this applies to returns that are no larger than the jump. For speed it
//! also duplicates loop tests and interpreter dispatch blocks into their predecessors.

use halfword_mc::InstProperties;

use super::BranchInfo;
use super::branch_folding::{get_jump_target, is_externally_referenced};
use crate::mir::{Block, BlockData, Function, TerminatorKind};

/// The maximum instruction count of a duplicated block, and of one that ends in an indirect branch.
const MAX_TAIL_LENGTH: usize = 6;
const MAX_INDIRECT_TAIL_LENGTH: usize = 16;
/// The number of edges that may be duplicated, per block of the function.
const EDGE_BUDGET_PER_BLOCK: usize = 64;

/// Returns whether any block was duplicated. If so, run [`fold_branches`](super::fold_branches)
/// afterwards.
pub fn duplicate_tails<M: BranchInfo>(function: &mut Function<M::Op>, instr_info: &M) -> bool {
    if function.order.len() < 3 {
        return false;
    }
    let mut layout_successors = cranelift_entity::SecondaryMap::new();
    for pair in function.order.windows(2) {
        layout_successors[pair[0]] = Some(pair[1]);
    }
    let mut edge_budget = EDGE_BUDGET_PER_BLOCK * function.order.len();
    let mut changed = false;
    for &block in &function.order {
        let data = &function.blocks[block];
        let Some(target) = get_jump_target(data) else { continue };
        let tail = &function.blocks[target];
        if target == block
            || layout_successors[block] == Some(target)
            || !is_duplicable(instr_info, tail)
        {
            continue;
        }
        // Compare the jump and the tail's exit with the exit of a copy at this position in the
        // layout.
        let before = [(data, layout_successors[block]), (tail, layout_successors[target])]
            .map(|(data, next)| compute_exit_cost(instr_info, data, next));
        let after = compute_exit_cost(instr_info, tail, layout_successors[block]);
        let body = tail
            .insts
            .iter()
            .take(tail.insts.len() - usize::from(tail.terminator_kind == TerminatorKind::Jump));
        let bytes = body.map(|inst| instr_info.estimate_size(inst)).sum::<u32>() as f32 + after.0
            - before[0].0;
        let cycles = after.1 - before[0].1 - before[1].1;
        if function.opt_level.cost(bytes, cycles, data.frequency) >= 0.0
            || tail.edges.len() > edge_budget
        {
            continue;
        }
        edge_budget -= tail.edges.len();
        let BlockData { insts, terminator_kind, edges, frequency, .. } = tail.clone();
        function.blocks[target].frequency = (frequency - data.frequency).max(frequency / 1024.0);
        let data = &mut function.blocks[block];
        data.insts.pop();
        data.insts.extend(insts);
        (data.terminator_kind, data.edges) = (terminator_kind, edges);
        changed = true;
    }
    changed
}

fn is_duplicable<M: BranchInfo>(instr_info: &M, data: &BlockData<M::Op>) -> bool {
    let max_length = match data.terminator_kind {
        TerminatorKind::Jump | TerminatorKind::Branch | TerminatorKind::Exit => MAX_TAIL_LENGTH,
        TerminatorKind::Indirect => MAX_INDIRECT_TAIL_LENGTH,
        TerminatorKind::Table(_)
        | TerminatorKind::Invoke
        | TerminatorKind::AsmGoto
        | TerminatorKind::Unreachable => return false,
    };
    // The cost of a jump is negligible relative to a call.
    let excluded = InstProperties::NOT_DUPLICABLE | InstProperties::CALL;
    data.insts.len() <= max_length
        && !is_externally_referenced(data)
        && data.insts.iter().all(|inst| !instr_info.get_properties(inst).intersects(excluded))
}

/// Returns the bytes of jumps, and the cycles of jumps and taken branches, required to leave the
/// block `data` if `next` is its layout successor.
fn compute_exit_cost<M: BranchInfo>(
    instr_info: &M,
    data: &BlockData<M::Op>,
    next: Option<Block>,
) -> (f32, f32) {
    let taken_penalty = instr_info.get_taken_penalty();
    let jump_bytes = instr_info.estimate_size(&instr_info.build_jump()) as f32;
    let fallthrough = data.edges.iter().take(2).find(|edge| Some(edge.target) == next);
    match (data.terminator_kind, fallthrough) {
        (TerminatorKind::Jump, None) => (jump_bytes, 1.0 + taken_penalty),
        (TerminatorKind::Branch, Some(edge)) => (0.0, (1.0 - edge.probability) * taken_penalty),
        (TerminatorKind::Branch, None) => {
            (jump_bytes, taken_penalty + data.edges[0].probability.min(data.edges[1].probability))
        }
        _ => (0.0, 0.0),
    }
}
