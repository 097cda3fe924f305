//! Target hooks for the generic passes: addressing costs, CSE, branch analysis and predication.

use halfword_codegen::mir::TargetInstrInfo as _;
use halfword_codegen::passes::{BranchInfo, BranchRangeInfo, CseTarget, PredicationInfo};
use halfword_codegen::prepare::TargetCostInfo;
use halfword_codegen::regalloc::Cost;
use halfword_mc::InstProperties;

use crate::expand::materialize::ConstantSequence;
use crate::isa::{self, Cond, Features, FlagMode, Inst, InstAccessors, Op, Operand2, reg};
use crate::target_info::instr_info::{ArmInstrInfo, MirInst};
use crate::target_info::scheduling_model::CoreKind;

/// The maximum number of instructions in an IT block.
const MAX_IT_BLOCK_LENGTH: usize = 4;

impl ArmInstrInfo {
    /// The cost model for the preparation passes. `tail_calls` is whether calls may become tail
    /// calls.
    pub fn get_cost_info(&self, tail_calls: bool) -> TargetCostInfo {
        let thumb1 = self.subtarget.is_thumb1();
        TargetCostInfo {
            allows_tail_calls: tail_calls,
            register_count: if thumb1 { 8 } else { 14 },
            has_hardware_loops: self.has_hardware_loops(),
            has_post_increment: !thumb1,
            max_offset: if thumb1 { 62 } else { 255 },
            offset_limits: match (thumb1, self.subtarget.is_thumb()) {
                (true, _) => [32, 64, 128],
                (_, true) => [4096; 3],
                _ => [4096, 256, 4096],
            },
            min_instruction_bytes: if self.subtarget.is_thumb() { 2 } else { 4 },
            max_index_shift: Some(if thumb1 { 0 } else { 3 }),
        }
    }
}

impl CseTarget for ArmInstrInfo {
    fn get_literal_size(&self, inst: &Inst) -> u32 {
        match inst.operation() {
            Op::LoadConst
                if matches!(
                    ConstantSequence::new(self, inst.imm, true),
                    ConstantSequence::Literal(_)
                ) =>
            {
                4
            }
            Op::LoadLiteral => 4,
            _ => 0,
        }
    }

    fn may_trap(&self, inst: &Inst) -> bool {
        matches!(inst.operation(), Op::Sdiv | Op::Udiv)
    }
}

impl BranchInfo for ArmInstrInfo {
    fn invert_branch(&self, branch: &Inst) -> Inst {
        let mut reversed = *branch;
        match branch.operation() {
            Op::Cbz => reversed.op.op = Op::Cbnz,
            Op::Cbnz => reversed.op.op = Op::Cbz,
            _ => reversed.op.cond = branch.op.cond.inverse(),
        }
        reversed
    }

    fn get_taken_penalty(&self) -> f32 {
        if CoreKind::from_subtarget(self.subtarget) == CoreKind::SingleIssue { 2.0 } else { 1.0 }
    }

    fn has_forward_tables(&self) -> bool {
        self.subtarget.is_thumb()
    }
}

impl BranchRangeInfo for ArmInstrInfo {
    fn get_final_size(&self, inst: &Inst) -> u32 {
        let min_inst_size = if self.subtarget.is_thumb() { 2 } else { 4 };
        match inst.operation() {
            Op::LoadLiteral if inst.defs[0].as_physical().is_some_and(reg::is_low) => min_inst_size,
            Op::LoadLiteral | Op::Bl => 4,
            Op::B if matches!(inst.imm, halfword_mc::Imm::Symbol { .. }) => 4,
            Op::B | Op::Cbz | Op::Cbnz => min_inst_size,
            Op::LoadPcRelative => 2 * min_inst_size,
            Op::JumpTable => 4,
            _ => isa::get_encoded_size(inst, self.subtarget).unwrap_or(min_inst_size),
        }
    }

    // The ranges are conservative, to allow for `it` instructions and relaxed branches added later.
    fn get_short_range(&self, branch: &Inst) -> std::ops::Range<i32> {
        match (branch.operation(), branch.op.cond) {
            _ if self.subtarget.is_a32() => -(1 << 25)..1 << 25,
            (Op::B, Cond::Al) => -1920..1920,
            (Op::B, _) => -240..240,
            _ => 4..122,
        }
    }
}

impl PredicationInfo for ArmInstrInfo {
    fn predicate_inst(&self, inst: &Inst, branch: &Inst) -> Option<Inst> {
        // CFI cannot describe the CFA on the path that skips a partly predicated epilogue.
        let adjusts_sp = inst.defs[0] == reg::SP.into()
            || matches!(inst.operation(), Op::Push | Op::Vpush | Op::Pop | Op::Vpop)
                && !inst.register_list().overlaps(reg::get_units(reg::PC));
        // The copy of a Q register is a vector instruction.
        let writes_quad = inst.defs[0].as_physical().map(reg::get_bank) == Some(reg::RegBank::Quad);
        // A speculation barrier must follow a return, and would also execute after a skipped one.
        let needs_barrier = self.subtarget.has(Features::HARDEN_SLS_RETBR)
            && isa::get_properties(inst).contains(InstProperties::BRANCH);
        let is_predicable = self.subtarget.has_full_predication()
            && !needs_barrier
            && !writes_quad
            && !adjusts_sp
            && branch.operation() == Op::B
            && isa::is_predicable(inst, self.subtarget);
        let flags = if inst.op.flags == FlagMode::Set { FlagMode::Set } else { FlagMode::Keep };
        is_predicable.then(|| inst.with_flags(flags).with_cond(branch.op.cond))
    }

    fn subsumes_predicate(&self, branch: &Inst, inst: &Inst) -> bool {
        self.subtarget.has_full_predication()
            && branch.operation() == Op::B
            && inst.op.cond.implies(branch.op.cond)
    }

    fn get_predication_cost(&self, count: usize) -> Cost {
        let it_block_count = if self.subtarget.is_thumb() {
            count.div_ceil(MAX_IT_BLOCK_LENGTH) as f32
        } else {
            0.0
        };
        // An `it` after a 16-bit instruction is folded and takes no cycle.
        Cost { bytes: 2.0 * it_block_count, cycles: 0.3 * it_block_count }
    }

    fn get_branch_cost(&self, insts: &[MirInst]) -> Cost {
        // The branch is free if it fuses with its comparison into `cbz`.
        if let [.., compare, branch] = insts
            && self.subtarget.has_cbz()
            && matches!(branch.op.cond, Cond::Eq | Cond::Ne)
            && (compare.operation(), compare.op.cond) == (Op::Cmp, Cond::Al)
            && compare.operand2() == Some(Operand2::Imm(0))
            && compare.uses[0]
                .as_physical()
                .is_some_and(|register| reg::LOW_UNITS.contains(reg::get_units(register)))
        {
            return Cost::default();
        }
        Cost { bytes: self.estimate_size(&self.build_jump()) as f32, cycles: 1.0 }
    }
}
