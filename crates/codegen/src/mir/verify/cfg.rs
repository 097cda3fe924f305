//! Verifies the block layout, the terminators and the edges.

use cranelift_entity::SecondaryMap;

use super::{MirPhase, VerifierError, ensure};
use crate::mir::{Block, Function, TerminatorKind};

pub(super) fn verify_cfg<O>(function: &Function<O>, phase: MirPhase) -> Result<(), VerifierError> {
    let mut is_in_layout = SecondaryMap::<Block, bool>::new();
    let mut predecessor_counts = SecondaryMap::<Block, u32>::new();
    for &block in &function.order {
        ensure(
            !std::mem::replace(&mut is_in_layout[block], true),
            block,
            "the block occurs twice in the layout",
        )?;
        function.blocks[block].successors().for_each(|target| predecessor_counts[target] += 1);
    }
    for &block in &function.order {
        let data = &function.blocks[block];
        let edge_count = data.edges.len();
        let are_edges_valid = match data.terminator_kind {
            TerminatorKind::Jump => edge_count == 1,
            TerminatorKind::Branch | TerminatorKind::Invoke => edge_count == 2,
            TerminatorKind::Table(table) => (function.jump_tables.get(table as usize))
                .is_some_and(|entries| entries.iter().all(|&entry| (entry as usize) < edge_count)),
            TerminatorKind::Indirect => true,
            TerminatorKind::AsmGoto => edge_count >= 1,
            TerminatorKind::Exit | TerminatorKind::Unreachable => edge_count == 0,
        };
        ensure(are_edges_valid, block, "the edge count does not match the terminator kind")?;
        let has_terminator = data.insts.len() > data.delay_slot_count.into();
        ensure(has_terminator, block, "the block has no terminator")?;
        ensure(
            data.delay_slot_count == 0 || function.are_delay_slots_filled,
            block,
            "the block has delay slots before they are filled",
        )?;
        ensure(data.frequency >= 0.0, block, "the block frequency is negative or NaN")?;
        let may_have_params = phase == MirPhase::Ssa && block != function.entry();
        ensure(data.params.is_empty() || may_have_params, block, "unexpected block parameters")?;
        let requires_dedicated_target = phase == MirPhase::Ssa
            && matches!(data.terminator_kind, TerminatorKind::Invoke | TerminatorKind::AsmGoto);
        for edge in &data.edges {
            ensure(
                is_in_layout[edge.target],
                block,
                "an edge targets a block that is not in the layout",
            )?;
            let param_count = function.blocks[edge.target].params.len();
            ensure(
                edge.args.len() == param_count,
                block,
                "an edge has the wrong number of arguments",
            )?;
            let has_dedicated_target = predecessor_counts[edge.target] == 1 && param_count == 0;
            ensure(
                has_dedicated_target || !requires_dedicated_target,
                block,
                "an `Invoke` or `AsmGoto` edge has no dedicated target",
            )?;
            let returns_to_entry = phase == MirPhase::Ssa && edge.target == function.entry();
            ensure(!returns_to_entry, block, "an edge targets the entry block")?;
        }
    }
    Ok(())
}
