//! Register classes, allocation orders, spill code and register costs for the register allocator.

use halfword_codegen::mir::{RegClass, RegClassDesc};
use halfword_codegen::regalloc::{self, Cost, ShortEncodingConstraint, SplitLimits};
use halfword_ir::Align;
use halfword_mc::{FrameIndex, Imm, PhysReg, Reg, RegUnitSet, TiedOperands};

use crate::abi::CALLEE_SAVED;
use crate::isa::reg::{self, RegBank};
use crate::isa::{
    Address, Cond, Features, Format, Inst, InstAccessors, Offset, Op, Operand2, VectorForm, build,
};
use crate::target_info::instr_info::{ArmInstrInfo, HIGH, get_bank, may_be_narrow};
use crate::target_info::scheduling_model::CoreKind;

const fn make_register_order<const N: usize>(bank: RegBank, numbers: [u8; N]) -> [PhysReg; N] {
    let mut registers = [PhysReg(0); N];
    let mut index = 0;
    while index < N {
        registers[index] = bank.register(numbers[index]);
        index += 1;
    }
    registers
}

const fn make_ascending_order<const N: usize>(bank: RegBank) -> [PhysReg; N] {
    let mut numbers = [0; N];
    let mut index = 0;
    while index < N {
        numbers[index] = index as u8;
        index += 1;
    }
    make_register_order(bank, numbers)
}

const fn make_word_class(
    order: &'static [PhysReg],
    spill_register_class: Option<RegClass>,
) -> RegClassDesc {
    RegClassDesc {
        allocation_order: order,
        spill_size: 4,
        spill_align: Align::WORD,
        spill_register_class,
    }
}

const fn make_double_class(order: &'static [PhysReg]) -> RegClassDesc {
    RegClassDesc {
        allocation_order: order,
        spill_size: 8,
        spill_align: Align::WORD,
        spill_register_class: None,
    }
}

const fn make_quad_class(order: &'static [PhysReg]) -> RegClassDesc {
    RegClassDesc { spill_size: 16, ..make_double_class(order) }
}

const LOW_ORDER: &[PhysReg] = &make_ascending_order::<8>(RegBank::Core);
const CORE_ORDER: &[PhysReg] =
    &make_register_order(RegBank::Core, [0, 1, 2, 3, 12, 14, 4, 5, 6, 7, 8, 9, 10, 11]);
const HIGH_ORDER: &[PhysReg] = &make_register_order(RegBank::Core, [12, 14, 8, 9, 10, 11]);
const SINGLES: RegClassDesc = make_word_class(&make_ascending_order::<32>(RegBank::Single), None);
const DOUBLES_16: RegClassDesc = make_double_class(&make_ascending_order::<16>(RegBank::Double));
const DOUBLES_32: RegClassDesc = make_double_class(&make_ascending_order::<32>(RegBank::Double));

/// Thumb-1 cannot load or store a high register, so its core class contains only the low registers.
const THUMB1_CLASSES: &[RegClassDesc] = &[
    make_word_class(LOW_ORDER, Some(HIGH)),
    make_word_class(LOW_ORDER, Some(HIGH)),
    SINGLES,
    DOUBLES_16,
    make_word_class(HIGH_ORDER, None),
];
const D16_CLASSES: &[RegClassDesc] =
    &[make_word_class(LOW_ORDER, None), make_word_class(CORE_ORDER, None), SINGLES, DOUBLES_16];
const D32_CLASSES: &[RegClassDesc] =
    &[make_word_class(LOW_ORDER, None), make_word_class(CORE_ORDER, None), SINGLES, DOUBLES_32];

/// The register classes of a CPU with a vector unit or low-overhead loops. Helium has only the
/// first eight Q registers.
const fn make_vector_classes(doubles: RegClassDesc, quads: RegClassDesc) -> [RegClassDesc; 13] {
    const DOUBLES_8: RegClassDesc = make_double_class(&make_ascending_order::<8>(RegBank::Double));
    const QUADS_4: RegClassDesc = make_quad_class(&make_ascending_order::<4>(RegBank::Quad));
    const EVENS: RegClassDesc =
        make_word_class(&make_register_order(RegBank::Core, [0, 2, 12, 14, 4, 6, 8, 10]), None);
    const ODDS: RegClassDesc =
        make_word_class(&make_register_order(RegBank::Core, [1, 3, 5, 7, 9, 11]), None);
    const LR_ONLY: RegClassDesc = make_word_class(&[reg::LR], None);
    let [low, core, high] = [
        make_word_class(LOW_ORDER, None),
        make_word_class(CORE_ORDER, None),
        make_word_class(HIGH_ORDER, None),
    ];
    [
        low, core, SINGLES, doubles, high, quads, DOUBLES_16, DOUBLES_8, QUADS_8, QUADS_4, EVENS,
        ODDS, LR_ONLY,
    ]
}

const QUADS_8: RegClassDesc = make_quad_class(&make_ascending_order::<8>(RegBank::Quad));
/// Registers that overlap no S register come first, and callee-saved registers last.
const QUADS_16: RegClassDesc = make_quad_class(&make_register_order(
    RegBank::Quad,
    [8, 9, 10, 11, 12, 13, 14, 15, 0, 1, 2, 3, 4, 5, 6, 7],
));
const HELIUM_CLASSES: &[RegClassDesc] = &make_vector_classes(DOUBLES_16, QUADS_8);
const NEON_CLASSES: &[RegClassDesc] = &make_vector_classes(DOUBLES_32, QUADS_16);

/// Returns the register classes of the subtarget of `instr_info`.
pub(super) fn get_register_classes(instr_info: &ArmInstrInfo) -> &'static [RegClassDesc] {
    if instr_info.subtarget.is_thumb1() {
        THUMB1_CLASSES
    } else if instr_info.subtarget.has(Features::MVE) || instr_info.has_hardware_loops() {
        HELIUM_CLASSES
    } else if instr_info.subtarget.has(Features::NEON) {
        NEON_CLASSES
    } else if instr_info.subtarget.has(Features::D32) {
        D32_CLASSES
    } else {
        D16_CLASSES
    }
}

fn get_slot_address(slot: FrameIndex) -> Address {
    Address::new(reg::SP.into(), Offset::Imm(Imm::FrameIndex { frame_index: slot, offset: 0 }))
}

impl ArmInstrInfo {
    /// A Q-register load from `slot` if `is_load`, otherwise a store. The caller sets the data
    /// register.
    fn build_vector_transfer(&self, is_load: bool, slot: FrameIndex) -> Inst {
        let syntax = match (self.subtarget.has(Features::MVE), is_load) {
            (true, true) => "vldrw.u32 Qd, Address*4",
            (true, false) => "vstrw.32 Qa, Address*4",
            (false, true) => "vld1.32 Dd*2, Element:64:128",
            (false, false) => "vst1.32 Da*2, Element:64:128",
        };
        VectorForm::from_syntax(syntax, self.subtarget.features)
            .build_inst()
            .with_address(get_slot_address(slot))
    }
}

impl regalloc::Target for ArmInstrInfo {
    fn get_split_limits(&self) -> SplitLimits {
        // With eight registers, few splits find a free interval.
        if self.subtarget.is_thumb1() {
            SplitLimits { budget_per_inst: 3, min_split_benefit: 5.0 }
        } else {
            SplitLimits::DEFAULT
        }
    }

    fn get_callee_saved_units(&self) -> RegUnitSet {
        CALLEE_SAVED | reg::get_units(reg::LR)
    }

    fn get_callee_save_cost(&self, register: PhysReg, written: RegUnitSet) -> Cost {
        let saved = written & self.get_callee_saved_units();
        let cost = |bytes, cycles| Cost { bytes, cycles };
        // The faster cores transfer two registers per cycle, in parallel with other instructions.
        let cycles_per_register =
            if CoreKind::from_subtarget(self.subtarget) == CoreKind::SingleIssue {
                2.0
            } else {
                0.75
            };
        let is_thumb1 = self.subtarget.is_thumb1();
        let is_high = !reg::is_low(register) && register != reg::LR;
        let saved_high = saved & (reg::CORE_UNITS - reg::LOW_UNITS - reg::get_units(reg::LR));
        if reg::get_bank(register) != RegBank::Core {
            if saved.overlaps(reg::FLOAT_UNITS) { cost(0.0, 2.0) } else { cost(8.0, 6.0) }
        } else if is_thumb1 && is_high {
            // Saved and restored through a low register; the first one needs an extra push and pop.
            if saved_high.is_empty() { cost(8.0, 6.0) } else { cost(4.0, 4.0) }
        } else if !saved.overlaps(reg::CORE_UNITS) {
            // The pop replaces the return.
            cost(
                if self.subtarget.is_thumb() && !is_high { 2.0 } else { 4.0 },
                2.0 + cycles_per_register,
            )
        } else if self.subtarget.is_thumb() && is_high && saved_high.is_empty() {
            cost(4.0, cycles_per_register)
        } else {
            cost(0.0, cycles_per_register)
        }
    }

    fn build_spill(&self, from: Reg, class: RegClass, slot: FrameIndex) -> Inst {
        match get_bank(class) {
            RegBank::Single => build::vstr(Format::F32, from, get_slot_address(slot)),
            RegBank::Double => build::vstr(Format::F64, from, get_slot_address(slot)),
            RegBank::Quad => {
                let mut store = self.build_vector_transfer(false, slot);
                store.uses[2] = from;
                store
            }
            RegBank::Core => build::store(Op::Str, from, get_slot_address(slot)),
        }
    }

    fn build_reload(&self, to: Reg, class: RegClass, slot: FrameIndex) -> Inst {
        match get_bank(class) {
            RegBank::Single => build::vldr(Format::F32, to, get_slot_address(slot)),
            RegBank::Double => build::vldr(Format::F64, to, get_slot_address(slot)),
            RegBank::Quad => {
                Inst { defs: [to, Reg::NONE, Reg::NONE], ..self.build_vector_transfer(true, slot) }
            }
            RegBank::Core => build::load(Op::Ldr, to, get_slot_address(slot)),
        }
    }

    fn get_reloaded_slot(&self, inst: &Inst) -> Option<FrameIndex> {
        let Imm::FrameIndex { frame_index: slot, offset: 0 } = inst.imm else { return None };
        (matches!(inst.operation(), Op::Ldr | Op::Vldr) && inst.op.cond == Cond::Al).then_some(slot)
    }

    fn short_encoding_registers(&self) -> RegUnitSet {
        reg::LOW_UNITS
    }

    fn get_short_encoding_constraint(&self, inst: &Inst) -> ShortEncodingConstraint {
        use Op::*;
        if !self.subtarget.is_thumb2() {
            return ShortEncodingConstraint::default();
        }
        let two_address_tie = Some(TiedOperands { def_index: 0, use_index: 0 });
        let (needs_low_registers, tie) = match (inst.operation(), inst.operand2(), inst.imm) {
            (LoadConst, _, Imm::Int(0..256) | Imm::Symbol { .. }) => (true, None),
            _ if !may_be_narrow(inst) => return ShortEncodingConstraint::default(),
            (Cmp | Mov, Some(Operand2::Reg(_)), _) | (B | Bx | Blx | TailCall | Return, ..) => {
                return ShortEncodingConstraint::default();
            }
            (Add | Sub, Some(Operand2::Imm(8..)), _)
            | (Mov, Some(Operand2::ShiftedByReg(..)), _)
            | (Adc | Sbc | And | Orr | Eor | Bic | Mul, ..) => (true, two_address_tie),
            _ => (true, None),
        };
        ShortEncodingConstraint {
            saved_bytes: 2,
            needs_short_encoding_registers: needs_low_registers,
            tie,
        }
    }

    fn accepts_spill_registers(&self, inst: &Inst) -> bool {
        matches!((inst.operation(), inst.operand2()), (Op::Cmp, Some(Operand2::Reg(_))))
            || inst.operation() == Op::Blx
    }
}
