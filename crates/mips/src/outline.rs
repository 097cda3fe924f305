//! MIPS's hooks in the machine outliner and in function merging.
//!
//! Outlining runs after delay slots are filled, and never separates a call from its slot. An
//! outlined function has no frame and does not compute `$gp`: it works on its caller's registers,
//! and a call to it clobbers only `$ra`. So its sequence has at most one call, at its end.
//!
//! Position-independent code calls with `bal`, which needs neither `$t9` nor a GOT entry, but has a
//! range of only 128 KiB.

use std::hash::{Hash, Hasher};

use halfword_codegen::Error;
use halfword_codegen::emit::eh_frame::needs_eh_frame;
use halfword_codegen::emit::emit_outlined_function;
use halfword_codegen::mir::StackUsage;
use halfword_codegen::outline::{
    self, InstructionInfo, OutlineOverhead, OutlineTarget, OutlinedName,
};
use halfword_codegen::pipeline::EmittedFunction;
use halfword_codegen::pipeline::FinalMachineFunction;
use halfword_codegen::regalloc::Cost;
use halfword_mc::{
    Imm, InstProperties, PhysReg, Reg, RegUnitSet, RelocationSpecifier, SectionFlags,
};

use crate::Mips;
use crate::abi::CALLEE_SAVED;
use crate::emit::{AsmBuffer, encode_buffer};
use crate::function_context::Platform;
use crate::instr_info::{Function, MirInst};
use crate::isa::reg::{self, FP, RA, SP};
use crate::isa::{Inst, Op, Opcode, build};

type MappedInstruction = outline::MappedInstruction<Opcode>;
type OutlineGroup<'a> = outline::OutlineGroup<'a, Mips>;

const INST_BYTES: u32 = 4;
const BRANCH_RANGE: u32 = 1 << 17;

#[derive(Clone, Copy)]
pub enum CallKind {
    /// The sequence has no calls. Its last instruction moves to the delay slot of a return.
    Leaf,
    /// It ends with its only call and that call's delay slot. The call becomes a tail call.
    Thunk,
}

impl OutlineTarget for Mips {
    type CallKind = CallKind;

    const STACK_POINTER: PhysReg = SP;
    const CALL_CLOBBERS_FLAGS: bool = false;

    fn write_function_key(
        final_function: &FinalMachineFunction<Mips>,
        key: &mut impl Hasher,
    ) -> Option<()> {
        final_function.function_info.computes_global_pointer.hash(key);
        Some(())
    }

    fn get_call_clobbers() -> RegUnitSet {
        reg::get_units(RA)
    }

    fn get_call_range(platform: Platform) -> Option<u32> {
        platform.is_pic.then_some(BRANCH_RANGE)
    }

    fn allows_outlining(final_function: &FinalMachineFunction<Mips>) -> bool {
        let FinalMachineFunction { function, subtarget, .. } = final_function;
        let saves_link_register =
            |inst: &MirInst| inst.op.op == Op::Sw && inst.uses[..2] == [RA.into(), SP.into()];
        function.blocks[function.entry()].insts.iter().any(saves_link_register)
            && !subtarget.long_calls
    }

    fn get_frame_pointer(final_function: &FinalMachineFunction<Mips>) -> Option<PhysReg> {
        let base_registers = final_function.function_info.frame_info.get_frame_base_registers();
        base_registers.overlaps(reg::get_units(FP)).then_some(FP)
    }

    fn describe_instructions(
        group: &OutlineGroup,
        final_function: &FinalMachineFunction<Mips>,
    ) -> impl Iterator<Item = InstructionInfo> {
        let function = &final_function.function;
        // A `%hi` relocation must be in the same section as its `%lo`.
        let may_leave_section =
            group.context.options.shares_code_across_sections && !group.platform.is_pic;
        let blocks = function.order.iter().map(|&block| &function.blocks[block].insts);
        let positions = blocks.flat_map(|insts| (0..insts.len()).map(move |index| (insts, index)));
        positions.map(move |(insts, index)| {
            let (inst, preceding) = (&insts[index], &insts[..index]);
            let has_specifier = matches!(inst.imm, Imm::Symbol { specifier, .. } if specifier != RelocationSpecifier::NONE);
            InstructionInfo {
                bytes: INST_BYTES,
                literal_bytes: 0.0,
                call_padding_bytes: if can_fill_slot_from(preceding) { 0 } else { INST_BYTES },
                is_outlinable: (is_call(inst) || is_independent_of_frame(inst))
                    && !(has_specifier && may_leave_section),
                may_start: !ends_with_open_slot(preceding),
                may_end: !has_delay_slot(inst),
            }
        })
    }

    fn select_call_kind(
        _: &OutlineGroup,
        sequence: &[MappedInstruction],
    ) -> Option<(CallKind, OutlineOverhead)> {
        let (call_kind, return_bytes, cycles) =
            match sequence.iter().position(|mapped| has_delay_slot(&mapped.inst)) {
                None => (CallKind::Leaf, INST_BYTES, 4.0),
                Some(index) if index + 2 == sequence.len() => (CallKind::Thunk, 0, 2.0),
                Some(_) => return None,
            };
        let function_bytes = (INST_BYTES * sequence.len() as u32 + return_bytes) as f32;
        let call_cost = Cost { bytes: INST_BYTES as f32, cycles };
        Some((call_kind, OutlineOverhead { function_bytes, call_cost }))
    }

    fn emit_outlined_function(
        group: &OutlineGroup,
        name: OutlinedName,
        sequence: &[MappedInstruction],
        call_kind: CallKind,
        needs_unwind_table: bool,
    ) -> Result<EmittedFunction, Error> {
        let mut insts: Vec<Inst> = sequence.iter().map(|mapped| mapped.inst).collect();
        let slot_index = insts.len() - 1;
        match call_kind {
            CallKind::Leaf => insts.insert(slot_index, build::unary(Op::Jr, Reg::NONE, RA)),
            CallKind::Thunk => {
                let call = insts[slot_index - 1];
                let jump = match call.op.op {
                    Op::Jal => Op::J,
                    Op::Bal => Op::B,
                    _ => Op::Jr,
                };
                insts[slot_index - 1] = build::without_def(jump, &call.uses, call.imm);
            }
        }
        let OutlineGroup { context, platform, .. } = *group;
        let mut buffer = AsmBuffer::default();
        let needs_eh_frame =
            needs_eh_frame(context, needs_unwind_table, platform.has_unwind_tables);
        emit_outlined_function(&mut buffer, context, &group.instr_info, &insts, needs_eh_frame);
        Ok(EmittedFunction {
            fragment: encode_buffer(&buffer, platform.is_pic, context.output, name.ordinal)?,
            section_flags: SectionFlags::empty(),
            stack_usage: StackUsage::default(),
            debug_info: None,
        })
    }

    fn build_call(group: &OutlineGroup, callee: Imm) -> Inst {
        build::inst(if group.platform.is_pic { Op::Bal } else { Op::Jal }, RA, &[], callee)
    }

    /// Moves the preceding instruction into the delay slot if possible. It still executes before
    /// the sequence.
    fn append_call(function: &mut Function, insts: &mut Vec<MirInst>, call: MirInst) {
        let can_fill_slot = can_fill_slot_from(insts);
        let slot = match insts.pop_if(|_| can_fill_slot) {
            Some(mut moved) => {
                let is_continuation = insts.last().is_some_and(|before| before.loc == moved.loc);
                function.debug_info.record_delay_slot_move::<Opcode>(
                    &mut moved.loc,
                    is_continuation,
                    &mut [],
                    call.loc,
                );
                moved
            }
            None => MirInst {
                loc: function.debug_info.clone_location(call.loc),
                ..build::nullary(Op::Nop).into()
            },
        };
        insts.extend([call, slot]);
    }
}

fn has_delay_slot(inst: &Inst) -> bool {
    inst.op.op.encoding().has_delay_slot()
}

fn is_call(inst: &Inst) -> bool {
    matches!(inst.op.op, Op::Jal | Op::Jalr | Op::Bal)
}

/// Whether the instruction that follows `insts` is in a delay slot.
fn ends_with_open_slot(insts: &[MirInst]) -> bool {
    insts.last().is_some_and(|last| has_delay_slot(last))
}

/// Whether `inst` does not name `$ra` and cannot be part of a prologue or an epilogue, which the
/// call frame information describes.
fn is_independent_of_frame(inst: &Inst) -> bool {
    let (transferred, base) = match inst.op.op {
        Op::Sw | Op::Sdc1 => (inst.uses[0], inst.uses[1]),
        Op::Lw | Op::Ldc1 => (inst.defs[0], inst.uses[0]),
        _ => (Reg::NONE, Reg::NONE),
    };
    let may_save_or_restore =
        base == SP.into() && reg::collect_units(transferred.as_physical()).overlaps(CALLEE_SAVED);
    !may_save_or_restore
        && ![SP.into(), FP.into()].contains(&inst.defs[0])
        && !inst.defs.iter().chain(&inst.uses).any(|&register| register == RA.into())
}

/// Whether the last of `insts` can move into the delay slot of a call that follows it.
fn can_fill_slot_from(insts: &[MirInst]) -> bool {
    insts.split_last().is_some_and(|(last, preceding)| {
        !last.op.op.encoding().properties.contains(InstProperties::SIDE_EFFECTS)
            && !has_delay_slot(last)
            && !ends_with_open_slot(preceding)
            && is_independent_of_frame(last)
    })
}
