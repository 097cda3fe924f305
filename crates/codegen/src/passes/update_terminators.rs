//! Updates terminators and edges to match the final block layout.
//!
//! Afterwards a conditional branch is taken along its first edge and falls through along its
//! second, and a call or inline assembly with edges falls through along its first. Only a
//! [`TerminatorKind::Jump`] requires a jump instruction.

use super::BranchInfo;
use crate::mir::{BlockData, Edge, Function, TerminatorKind};

pub fn update_terminators<M: BranchInfo>(function: &mut Function<M::Op>, instr_info: &M) {
    let order = std::mem::take(&mut function.order);
    function.order.reserve(order.len());
    for (position, &block) in order.iter().enumerate() {
        function.order.push(block);
        let (data, next) = (&mut function.blocks[block], order.get(position + 1).copied());
        let Some(terminator) = data.insts.last_mut() else { continue };
        let fallthrough_index = match (data.terminator_kind, &data.edges[..]) {
            (TerminatorKind::Branch, [taken, not_taken]) => {
                // Invert the branch if its taken edge can fall through. If neither edge can, put
                // the extra jump on the less likely one.
                let is_taken_less_likely = taken.probability < not_taken.probability;
                if Some(taken.target) == next
                    || Some(not_taken.target) != next && is_taken_less_likely
                {
                    terminator.mc_inst = instr_info.invert_branch(terminator);
                    data.edges.reverse();
                }
                1
            }
            (TerminatorKind::Invoke | TerminatorKind::AsmGoto, _) => 0,
            _ => continue,
        };
        let Edge { target, probability, .. } = data.edges[fallthrough_index];
        if Some(target) != next {
            let jump = BlockData::with_jump_to(target, data.frequency * probability, instr_info);
            let jump = function.blocks.push(jump);
            function.blocks[block].edges[fallthrough_index].target = jump;
            function.order.push(jump);
        }
    }
}
