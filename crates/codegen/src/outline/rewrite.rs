//! Replaces the selected occurrences with calls.
//!
//! A call has the register effects of the sequence that it replaces, plus the target's call
//! clobbers, so a later pass of the outliner can treat it like any other call.

use halfword_mc::{self as mc, RegUnitSet};

use super::{MappedInstruction, OutlineTarget, TargetOp};
use crate::mir::{ImplicitOperands, Inst, TargetInstrInfo};
use crate::pipeline::FinalMachineFunction;

/// An occurrence of a sequence, and the call that replaces it.
pub(super) struct Replacement<'a, O> {
    /// The index of `sequence` in the instruction string.
    pub start: usize,
    pub sequence: &'a [MappedInstruction<O>],
    pub call: mc::Inst<O>,
}

/// Applies `replacements`, which are disjoint, to `functions`. Each block is rebuilt once.
pub(super) fn replace_occurrences<T: OutlineTarget>(
    functions: &mut [&mut FinalMachineFunction<T>],
    mut replacements: Vec<Replacement<TargetOp<T>>>,
) {
    replacements.sort_unstable_by_key(|replacement| replacement.start);
    let get_block = |replacement: &Replacement<TargetOp<T>>| {
        (replacement.sequence[0].function_index, replacement.sequence[0].block)
    };
    for in_block in replacements.chunk_by(|a, b| get_block(a) == get_block(b)) {
        let (function_index, block) = get_block(&in_block[0]);
        let FinalMachineFunction { function, instr_info, .. } = &mut *functions[function_index];
        let old = std::mem::take(&mut function.blocks[block].insts);
        let (mut new, mut kept_from) = (Vec::new(), 0);
        for &Replacement { sequence, call, .. } in in_block {
            new.extend_from_slice(&old[kept_from..sequence[0].index]);
            kept_from = sequence[0].index + sequence.len();
            let replaced = &old[sequence[0].index..kept_from];
            let implicit = function.intern_implicit(combine_effects::<T>(instr_info, sequence));
            let mut call = Inst { implicit, loc: replaced[0].loc, ..call.into() };
            let locations = replaced.iter().map(|inst| inst.loc);
            function.debug_info.record_replacement(locations, [&mut call].into_iter());
            T::append_call(function, &mut new, call);
        }
        new.extend_from_slice(&old[kept_from..]);
        function.blocks[block].insts = new;
    }
}

/// The register effects of a call that executes `sequence`.
fn combine_effects<T: OutlineTarget>(
    instr_info: &T::InstrInfo,
    sequence: &[MappedInstruction<TargetOp<T>>],
) -> ImplicitOperands {
    let (mut combined, mut written) = (ImplicitOperands::default(), RegUnitSet::EMPTY);
    // A delayed call takes effect after the instruction that follows it.
    let with_slots = sequence.chunk_by(|previous, _| instr_info.is_delayed_call(&previous.inst));
    for MappedInstruction { effects, .. } in with_slots.flat_map(|chunk| chunk.iter().rev()) {
        combined.uses |= effects.uses - written;
        combined.defs = (combined.defs - effects.clobbers) | effects.defs;
        written |= effects.defs | effects.clobbers;
    }
    combined.clobbers = (written | T::get_call_clobbers()) - combined.defs;
    combined
}
