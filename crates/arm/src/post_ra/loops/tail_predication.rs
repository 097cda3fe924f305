//! Tail predication: the hardware disables the excess lanes in a loop's last iteration.
//!
//! The loop is a single block that computes `vctp` of its counter and predicates some instructions
//! on it. The hardware would mask *every* vector instruction, including spills and copies, so the
//! result of a previously unmasked instruction becomes *stale* in the inactive lanes. The loop is
//! transformed only if no stale value can flow to an active lane, memory, a scalar or the code
//! after the loop. Only the last iteration has inactive lanes, so one forward pass suffices.

use halfword_codegen::mir::Block;
use halfword_mc::{InstProperties, Reg, RegUnitSet};

use crate::isa::operand_roles::{PRIOR_VALUE_INDEX, is_vector};
use crate::isa::{self, Inst, InstAccessors, PredicateUse, VptPredicate, reg};
use crate::target_info::instr_info::{ArmInstrInfo, Function, MirInst};

/// The contents of the predicate register in the original loop.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PredicateState {
    /// The active lanes. The transformation removes the instruction that sets it.
    Tail,
    /// A subset of the active lanes.
    WithinTail,
    Other,
}

/// Whether `inst` is a `vctp` that activates the first `counter` of `lanes` lanes.
pub fn is_tail_mask(inst: &Inst, counter: Reg, lanes: i32) -> bool {
    is_vector(inst.operation())
        && inst.op.form.predicate_use() == PredicateUse::SetsLaneCount
        && (inst.uses[0], inst.op.vpt_predicate) == (counter, VptPredicate::Outside)
        && inst.op.form.lane_bits() * lanes as u32 == 128
}

/// Removes the explicit mask from the loop `block` if tail predication can replace it. Returns
/// whether it did. `live_out` is live after the loop.
pub fn apply_tail_predication(
    function: &mut Function,
    instr_info: &ArmInstrInfo,
    block: Block,
    lanes: i32,
    live_out: RegUnitSet,
) -> bool {
    let insts = &function.blocks[block].insts;
    let body = &insts[..insts.len() - 2];
    let mut analysis = StaleLaneAnalysis {
        function,
        instr_info,
        lanes,
        predicate: PredicateState::Other,
        stale: RegUnitSet::EMPTY,
    };
    let Some(unmasked) =
        body.iter().map(|inst| analysis.analyze_inst(inst)).collect::<Option<Vec<bool>>>()
    else {
        return false;
    };
    if analysis.stale.overlaps(live_out) {
        return false;
    }
    let insts = &mut function.blocks[block].insts;
    for (index, is_unmasked) in unmasked.into_iter().enumerate().rev() {
        if is_tail_mask(&insts[index], reg::LR.into(), lanes) {
            function.debug_info.record_removal(insts.remove(index).loc, &mut insts[index..]);
        } else if is_unmasked {
            insts[index].op.vpt_predicate = VptPredicate::Outside;
        }
    }
    true
}

struct StaleLaneAnalysis<'a> {
    function: &'a Function,
    instr_info: &'a ArmInstrInfo,
    lanes: i32,
    predicate: PredicateState,
    stale: RegUnitSet,
}

impl StaleLaneAnalysis<'_> {
    /// Whether `inst` should be removed from its VPT block, or `None` if it prevents tail
    /// predication.
    fn analyze_inst(&mut self, inst: &MirInst) -> Option<bool> {
        if is_tail_mask(inst, reg::LR.into(), self.lanes) {
            self.predicate = PredicateState::Tail;
            return Some(false);
        }
        let (effects, properties) =
            (self.function.get_register_effects(self.instr_info, inst), isa::get_properties(inst));
        let written = effects.defs | effects.clobbers;
        if written.overlaps(reg::get_units(reg::LR)) {
            return None;
        }
        if is_vector(inst.operation()) {
            return self.analyze_vector_inst(inst, effects.uses, written);
        }
        if properties.intersects(InstProperties::CALL | InstProperties::SIDE_EFFECTS)
            || effects.uses.overlaps(self.stale)
        {
            return None;
        }
        if !properties.contains(InstProperties::PREDICATED) {
            self.stale -= written;
        }
        Some(false)
    }

    fn analyze_vector_inst(
        &mut self,
        inst: &MirInst,
        read: RegUnitSet,
        written: RegUnitSet,
    ) -> Option<bool> {
        let (form, is_in_block) = (inst.op.form, inst.op.vpt_predicate != VptPredicate::Outside);
        let accesses = isa::get_properties(inst) & (InstProperties::LOAD | InstProperties::STORE);
        let mask = if is_in_block { self.predicate } else { PredicateState::Other };
        let is_masked = mask != PredicateState::Other;
        // The prior value only fills the lanes that are not written.
        let sources =
            form.get_operand_roles().uses.iter().map(|role| inst.uses[usize::from(role.index)]);
        let operands = reg::collect_units(sources.filter_map(Reg::as_physical));
        let is_lanewise = form.lane_group_bits() * self.lanes as u32 <= 128;
        if operands.overlaps(self.stale) && !is_lanewise {
            return None;
        }
        match form.predicate_use() {
            PredicateUse::SetsLaneCount | PredicateUse::Compares => {
                // Inactive lanes will compare as false, which is observable only in stale values.
                self.predicate =
                    if is_masked { PredicateState::WithinTail } else { PredicateState::Other };
                return is_lanewise.then_some(mask == PredicateState::Tail);
            }
            PredicateUse::Selects if self.predicate == PredicateState::Tail => return None,
            PredicateUse::Reads | PredicateUse::Writes | PredicateUse::TransfersFpscr => {
                return None;
            }
            PredicateUse::Selects | PredicateUse::None => {}
        }
        if !form.is_predicable() {
            return (accesses.is_empty() && !read.overlaps(self.stale)).then_some(false);
        }
        if is_masked {
            // Inactive lanes keep their prior value, unless that is undefined or a load zeroes
            // them.
            let has_prior =
                form.get_operand_roles().has_tied_def() || inst.uses[PRIOR_VALUE_INDEX].is_some();
            if !has_prior {
                self.stale -= reg::collect_units(inst.defs[0].as_physical());
            }
            return Some(mask == PredicateState::Tail);
        }
        let has_scalar_result =
            form.get_operand_roles().defs.iter().any(|role| role.bank == reg::RegBank::Core);
        let is_safe =
            is_lanewise && !has_scalar_result && !accesses.contains(InstProperties::STORE);
        self.stale |= written & reg::FLOAT_UNITS;
        is_safe.then_some(false)
    }
}
