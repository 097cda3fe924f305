//! MIPS's instruction and register information for the generic machine passes, specific to one
//! function.

use halfword_codegen::mir::{self, LiveRegs, OperandConstraints, RegClass, RegClassDesc};
use halfword_codegen::passes::{BranchInfo, CseTarget, DelaySlotInfo, PredicationInfo};
use halfword_codegen::regalloc::{self, Cost};
use halfword_ir::Align;
use halfword_mc::{FrameIndex, Imm, InstProperties, PhysReg, Reg, RegUnitSet, TiedOperands};

use crate::abi::CALLEE_SAVED;
use crate::expand;
use crate::isa::reg::{self, RegBank};
use crate::isa::{self, Format, Inst, Op, Opcode, TIED_USE, build};

pub type Function = mir::Function<Opcode>;
pub type MirInst = mir::Inst<Opcode>;

pub const WORD: RegClass = RegClass(0);
pub const SINGLE: RegClass = RegClass(1);
pub const DOUBLE: RegClass = RegClass(2);

#[derive(Clone, Copy, Debug)]
pub struct MipsInstrInfo {
    /// The registers that the allocator may not use.
    pub get_reserved_units: RegUnitSet,
}

impl mir::TargetInstrInfo for MipsInstrInfo {
    type Op = Opcode;

    #[inline]
    fn get_properties(&self, inst: &Inst) -> InstProperties {
        inst.op.op.encoding().properties
    }

    #[inline]
    fn get_tied_operands(&self, inst: &Inst) -> &'static [TiedOperands] {
        let is_tied = inst.uses[TIED_USE].is_some()
            && !matches!(inst.op.op, Op::AtomicUpdate | Op::AtomicExchange);
        if is_tied { &[TiedOperands { def_index: 0, use_index: TIED_USE as u8 }] } else { &[] }
    }

    #[inline]
    fn get_reg_units(&self, reg: PhysReg) -> RegUnitSet {
        reg::get_units(reg)
    }

    fn get_reserved_units(&self) -> RegUnitSet {
        self.get_reserved_units
    }

    fn build_copy(&self, to: Reg, from: Reg) -> Inst {
        build::copy(to, from)
    }

    #[inline]
    fn is_copy(&self, inst: &Inst) -> bool {
        inst.op.op == Op::Copy
    }

    #[inline]
    fn is_rematerializable(&self, inst: &Inst) -> bool {
        matches!(inst.op.op, Op::Constant | Op::FConstant | Op::FrameAddress)
    }

    fn is_delayed_call(&self, inst: &Inst) -> bool {
        matches!(inst.op.op, Op::Jal | Op::Jalr | Op::Bal)
    }

    fn build_jump(&self) -> Inst {
        build::nullary(Op::B)
    }

    /// A delay slot counts as half an instruction, since it is often filled.
    fn estimate_size(&self, inst: &Inst) -> u32 {
        4 * expand::count_expanded_insts(inst)
            + if inst.op.op.encoding().has_delay_slot() { 2 } else { 0 }
    }

    fn estimate_latency(&self, inst: &Inst) -> u32 {
        u32::from(inst.op.op.encoding().cycles) + expand::count_expanded_insts(inst) - 1
    }

    fn get_operand_constraints(&self, inst: &Inst) -> Option<OperandConstraints> {
        isa::get_operand_constraints(inst)
    }

    /// `mthi` and `mtlo` read the flags only to preserve the other half of the accumulator.
    fn get_dont_care_reads(&self, inst: &Inst, _: Option<&Inst>) -> LiveRegs {
        LiveRegs { units: RegUnitSet::EMPTY, flags: matches!(inst.op.op, Op::Mthi | Op::Mtlo) }
    }

    fn get_register_classes(&self) -> &[RegClassDesc] {
        &[
            RegClassDesc {
                allocation_order: WORD_ORDER,
                spill_size: 4,
                spill_align: Align::WORD,
                spill_register_class: None,
            },
            RegClassDesc {
                allocation_order: SINGLE_ORDER,
                spill_size: 4,
                spill_align: Align::WORD,
                spill_register_class: None,
            },
            RegClassDesc {
                allocation_order: DOUBLE_ORDER,
                spill_size: 8,
                spill_align: Align::DOUBLEWORD,
                spill_register_class: None,
            },
        ]
    }
}

const fn make_register_list<const N: usize>(bank: RegBank, numbers: [u8; N]) -> [PhysReg; N] {
    let (mut registers, mut index) = ([reg::ZERO; N], 0);
    while index < N {
        registers[index] = bank.register(numbers[index]);
        index += 1;
    }
    registers
}

/// The allocation order: caller-saved registers first, and among them those that pass no arguments.
pub const WORD_ORDER: &[PhysReg] = &make_register_list(
    RegBank::General,
    [
        2, 3, 8, 9, 10, 11, 12, 13, 14, 15, 24, 7, 6, 5, 4, 25, 28, 16, 17, 18, 19, 20, 21, 22, 23,
        30, 31,
    ],
);
const FLOAT_NUMBERS: [u8; 16] = [0, 2, 4, 6, 8, 10, 16, 18, 14, 12, 20, 22, 24, 26, 28, 30];
pub const SINGLE_ORDER: &[PhysReg] = &make_register_list(RegBank::Single, FLOAT_NUMBERS);
pub const DOUBLE_ORDER: &[PhysReg] = &make_register_list(RegBank::Double, FLOAT_NUMBERS);

/// The load and the store for each class.
pub const SPILL_OPS: [(Op, Op); 3] = [(Op::Lw, Op::Sw), (Op::Lwc1, Op::Swc1), (Op::Ldc1, Op::Sdc1)];

impl regalloc::Target for MipsInstrInfo {
    fn get_callee_saved_units(&self) -> RegUnitSet {
        CALLEE_SAVED | reg::get_units(reg::RA)
    }

    fn get_callee_save_cost(&self, _: PhysReg, written: RegUnitSet) -> Cost {
        // The first callee-saved register also requires a frame.
        let inst_count = if written.overlaps(self.get_callee_saved_units()) { 2.0 } else { 4.0 };
        Cost { bytes: 4.0 * inst_count, cycles: inst_count + 1.0 }
    }

    fn build_spill(&self, from: Reg, class: RegClass, frame_index: FrameIndex) -> Inst {
        build::store(
            SPILL_OPS[usize::from(class.0)].1,
            from,
            reg::SP,
            Imm::FrameIndex { frame_index, offset: 0 },
        )
    }

    fn build_reload(&self, to: Reg, class: RegClass, frame_index: FrameIndex) -> Inst {
        let load = SPILL_OPS[usize::from(class.0)].0;
        build::inst(load, to, &[reg::SP.into()], Imm::FrameIndex { frame_index, offset: 0 })
    }

    fn get_reloaded_slot(&self, inst: &Inst) -> Option<FrameIndex> {
        let Imm::FrameIndex { frame_index, offset: 0 } = inst.imm else { return None };
        SPILL_OPS.iter().any(|&(load, _)| load == inst.op.op).then_some(frame_index)
    }
}

impl CseTarget for MipsInstrInfo {
    /// A division is never moved, as its results are in the flags.
    fn may_trap(&self, _: &Inst) -> bool {
        false
    }
}

impl BranchInfo for MipsInstrInfo {
    fn invert_branch(&self, branch: &Inst) -> Inst {
        Inst { op: branch.op.op.invert_condition().into(), ..*branch }
    }

    /// The delay slot hides the fetch, but is harder to fill from the target than from the
    /// fall-through.
    fn get_taken_penalty(&self) -> f32 {
        0.5
    }

    fn has_forward_tables(&self) -> bool {
        false
    }
}

impl PredicationInfo for MipsInstrInfo {
    fn predicate_inst(&self, inst: &Inst, branch: &Inst) -> Option<Inst> {
        let (result, tested) = (inst.defs[0], branch.uses[0]);
        let op = match branch.op.op {
            Op::Beqz => Op::Movz,
            Op::Bnez => Op::Movn,
            Op::Bc1f => Op::Movf,
            Op::Bc1t => Op::Movt,
            _ => return None,
        };
        let op = match RegBank::of(result.as_physical()?) {
            RegBank::General => op.into(),
            RegBank::Single => op.to_float_move().with_format(Format::Single),
            RegBank::Double => op.to_float_move().with_format(Format::Double),
        };
        let is_move = matches!((inst.op.op, inst.imm), (Op::Copy, _) | (Op::Constant, Imm::Int(0)));
        (is_move && result != tested).then(|| {
            build::tie_destination(result, build::binary(op, result, inst.uses[0], tested))
        })
    }

    fn get_predication_cost(&self, _: usize) -> Cost {
        Cost::default()
    }

    fn get_branch_cost(&self, _: &[MirInst]) -> Cost {
        Cost { bytes: 6.0, cycles: 1.5 }
    }
}

impl DelaySlotInfo for MipsInstrInfo {
    #[inline]
    fn get_delay_slot_count(&self, inst: &Inst) -> u8 {
        inst.op.op.encoding().has_delay_slot().into()
    }

    /// A long branch clobbers `$at`.
    fn fits_delay_slot(&self, inst: &Inst) -> bool {
        !inst.defs.iter().chain(&inst.uses).any(|&register| register == reg::AT.into())
    }

    /// Loads from the stack frame cannot fault. Floating-point arithmetic may raise an exception.
    fn may_fault(&self, inst: &Inst) -> bool {
        let is_load = inst.op.op.encoding().properties.contains(InstProperties::LOAD);
        let is_in_frame = inst.uses[0] == reg::SP.into() && matches!(inst.imm, Imm::Int(_));
        is_load && !is_in_frame || inst.op.op.encoding().cycles > 2
    }

    fn get_stack_pointer_units(&self) -> RegUnitSet {
        reg::get_units(reg::SP)
    }

    fn build_nop(&self) -> Inst {
        build::nullary(Op::Nop)
    }
}
