//! Removes comparisons that are redundant in the final block order.
//!
//! A block's leading comparison is removed if it repeats the last comparison of its only
//! predecessor, as is common in a lowered switch. After this pass the flags are live across such
//! edges. A comparison with zero is fused with a forward branch into `cbz` or `cbnz`.

use cranelift_entity::SecondaryMap;
use halfword_codegen::mir::{Block, BlockData, MachineDebugInfo, TerminatorKind};
use halfword_mc::Imm;

use crate::isa::{Cond, Inst, InstAccessors, Op, Opcode, Operand2, Subtarget, build, reg};
use crate::target_info::instr_info::Function;

pub fn eliminate_compares(function: &mut Function, subtarget: Subtarget) {
    let mut predecessor_counts: SecondaryMap<Block, u32> =
        SecondaryMap::with_capacity(function.blocks.len());
    let mut positions = predecessor_counts.clone();
    for (position, &block) in (0..).zip(&function.order) {
        positions[block] = position;
        function.blocks[block].successors().for_each(|target| predecessor_counts[target] += 1);
    }
    let mut flags_live_in = false;
    for &block in &function.order {
        let data = &function.blocks[block];
        let compare = find_last_comparison(data);
        let flags_live_out = compare.is_some_and(|compare| {
            let next = data.edges[1].target;
            let successor = &function.blocks[next];
            predecessor_counts[next] == 1
                && !successor.address_taken
                && successor.insts[0].mc_inst == compare
        });
        let data = &mut function.blocks[block];
        if std::mem::replace(&mut flags_live_in, flags_live_out) {
            function.debug_info.record_removal(data.insts.remove(0).loc, &mut data.insts);
        } else if let Some(compare) = compare
            && !flags_live_out
            && subtarget.has_cbz()
            && positions[data.edges[0].target] > positions[block]
        {
            fuse_compare_and_branch(data, &compare, &mut function.debug_info);
        }
    }
}

/// The unpredicated comparison immediately before the conditional branch of `block`.
fn find_last_comparison(block: &BlockData<Opcode>) -> Option<Inst> {
    let (TerminatorKind::Branch, [.., compare, _]) = (block.terminator_kind, &block.insts[..])
    else {
        return None;
    };
    (compare.operation() == Op::Cmp && compare.op.cond == Cond::Al).then_some(compare.mc_inst)
}

/// Replaces `compare` and the terminator of `block` with `cbz` or `cbnz`, if they test a low
/// register for zero.
fn fuse_compare_and_branch(
    block: &mut BlockData<Opcode>,
    compare: &Inst,
    debug_info: &mut MachineDebugInfo,
) {
    let branch_index = block.insts.len() - 1;
    let op = match block.insts[branch_index].op.cond {
        Cond::Eq => Op::Cbz,
        Cond::Ne => Op::Cbnz,
        _ => return,
    };
    let tested = compare.uses[0];
    if tested.as_physical().is_some_and(reg::is_low) && compare.operand2() == Some(Operand2::Imm(0))
    {
        block.insts[branch_index].mc_inst = build::compare_and_branch(op, tested, Imm::None);
        debug_info.record_removal(
            block.insts.remove(branch_index - 1).loc,
            &mut block.insts[branch_index - 1..],
        );
    }
}
