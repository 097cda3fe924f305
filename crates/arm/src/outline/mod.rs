//! Arm's hooks in the machine outliner and in function merging.
//!
//! A linker may insert a veneer on any branch between sections, and a veneer may clobber `r12` and
//! the flags, so both must be dead where a sequence starts. The return has no veneer, so a sequence
//! may leave results in either.

mod call_kind;

use std::hash::{Hash, Hasher};

use halfword_codegen::Error;
use halfword_codegen::mir::StackUsage;
use halfword_codegen::outline::{
    self, InstructionInfo, OutlineOverhead, OutlineTarget, OutlinedName,
};
use halfword_codegen::passes::BranchRangeInfo;
use halfword_codegen::pipeline::EmittedFunction;
use halfword_mc::{Imm, PhysReg, RegUnitSet};
use rustc_hash::FxHashMap;

use self::call_kind::{CallKind, CallKindSelector, FRAME_BYTES};
use crate::Arm;
use crate::emit::final_function::{self, FinalMachineFunction};
use crate::frame::FunctionKind;
use crate::isa::{Cond, Features, Inst, InstAccessors, Op, Opcode, build, reg};
use crate::target_info::instr_info::{ArmInstrInfo, Function, MirInst};

type MappedInstruction = outline::MappedInstruction<Opcode>;
type OutlineGroup<'a> = outline::OutlineGroup<'a, Arm>;

impl OutlineTarget for Arm {
    type CallKind = CallKind;

    const STACK_POINTER: PhysReg = reg::SP;
    const CALL_CLOBBERS_FLAGS: bool = true;

    /// A CMSE entry function is not merged, because it has a second symbol.
    fn write_function_key(
        final_function: &FinalMachineFunction,
        key: &mut impl Hasher,
    ) -> Option<()> {
        final_function.frame.steps.hash(key);
        (final_function.function_info.kind != FunctionKind::SecureEntry).then_some(())
    }

    fn get_call_clobbers() -> RegUnitSet {
        reg::collect_units([reg::R12, reg::LR])
    }

    fn allows_outlining(final_function: &FinalMachineFunction) -> bool {
        let FinalMachineFunction { function, subtarget, function_info, frame, .. } = final_function;
        let mut insts = function.order.iter().flat_map(|&block| &function.blocks[block].insts);
        matches!(function_info.kind, FunctionKind::Ordinary | FunctionKind::MProfileHandler)
            && frame.is_lr_saved
            && !function_info.protection.is_enabled()
            && subtarget.has(Features::V5T)
            && !subtarget.has(Features::LONG_CALLS)
            && !insts.any(|inst| inst.operation() == Op::Blxns)
    }

    fn get_frame_pointer(final_function: &FinalMachineFunction) -> Option<PhysReg> {
        final_function.function_info.frame_pointer
    }

    fn unreserve_call_clobbers(mut instr_info: ArmInstrInfo) -> ArmInstrInfo {
        instr_info.get_reserved_units -= Self::get_call_clobbers();
        instr_info
    }

    fn describe_instructions(
        _: &OutlineGroup,
        final_function: &FinalMachineFunction,
    ) -> impl Iterator<Item = InstructionInfo> {
        let FinalMachineFunction { function, instr_info, .. } = final_function;
        let literal_uses = count_literal_uses(function);
        let blocks = function.order.iter().map(|&block| &function.blocks[block].insts);
        let positions = blocks.flat_map(|insts| (0..insts.len()).map(move |index| (insts, index)));
        positions.map(move |(insts, index)| {
            let (inst, body) = (&insts[index], &insts[..insts.len() - 1]);
            let is_predicated =
                |index| body.get(index).is_some_and(|inst: &MirInst| inst.op.cond != Cond::Al);
            // On Thumb, a predicated run needs an `it` or a branch.
            let needs_it = instr_info.subtarget.is_thumb()
                && is_predicated(index)
                && !is_predicated(index.wrapping_sub(1));
            let named = inst.uses.iter().chain(&inst.defs).filter_map(|reg| reg.as_physical());
            let named_units = reg::collect_units(named) | inst.register_list();
            InstructionInfo {
                bytes: instr_info.get_final_size(inst) + 2 * u32::from(needs_it),
                literal_bytes: get_literal_size(inst) as f32
                    / literal_uses.get(&inst.imm).unwrap_or(&1.0),
                call_padding_bytes: 0,
                is_outlinable: !named_units.overlaps(reg::collect_units([reg::LR, reg::PC])),
                may_start: true,
                may_end: !(is_predicated(index) && is_predicated(index + 1)),
            }
        })
    }

    fn select_call_kind(
        group: &OutlineGroup,
        sequence: &[MappedInstruction],
    ) -> Option<(CallKind, OutlineOverhead)> {
        (CallKindSelector { group }).select_call_kind(sequence)
    }

    fn emit_outlined_function(
        group: &OutlineGroup,
        name: OutlinedName,
        sequence: &[MappedInstruction],
        call_kind: CallKind,
        needs_unwind_table: bool,
    ) -> Result<EmittedFunction, Error> {
        let (insts, steps) = CallKindSelector { group }.build_body(call_kind, sequence);
        let fragment = final_function::lay_out_outlined_function(
            group.context,
            group.platform,
            &group.instr_info,
            name,
            &insts,
            needs_unwind_table.then_some(&steps[..]),
        )?;
        let size = if matches!(call_kind, CallKind::Framed(_)) { FRAME_BYTES } else { 0 };
        Ok(EmittedFunction {
            fragment,
            section_flags: final_function::get_section_flags(group.subtarget),
            stack_usage: StackUsage { size, is_dynamic: false },
            debug_info: None,
        })
    }

    fn build_call(_: &OutlineGroup, callee: Imm) -> Inst {
        build::branch(Op::Bl, callee)
    }
}

fn get_literal_size(inst: &Inst) -> u32 {
    match (inst.operation(), inst.imm) {
        (Op::LoadLiteral, Imm::Wide(_)) => 8,
        (Op::LoadLiteral | Op::LoadPcRelative, _) => 4,
        _ => 0,
    }
}

/// The number of loads of each literal in `function`.
fn count_literal_uses(function: &Function) -> FxHashMap<Imm, f32> {
    let mut uses = FxHashMap::default();
    let insts = function.order.iter().flat_map(|&block| &function.blocks[block].insts);
    for load in insts.filter(|inst| inst.operation() == Op::LoadLiteral) {
        *uses.entry(load.imm).or_default() += 1.0;
    }
    uses
}
