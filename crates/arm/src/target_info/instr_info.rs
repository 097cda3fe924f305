//! Arm's instruction information for the generic machine passes, specific to one function.

use halfword_codegen::OptLevel;
use halfword_codegen::mir::{self, LiveRegs, OperandConstraints, RegClass, RegClassDesc};
use halfword_mc::{Imm, InstProperties, PhysReg, Reg, RegUnitSet, TiedOperands};

use crate::expand::materialize::ConstantSequence;
use crate::isa::{
    self, Cond, Features, FlagMode, Inst, InstAccessors, Offset, Op, Opcode, Operand2, Subtarget,
    build, reg,
};
use crate::target_info::addressing::{is_narrow_offset, pair_may_overwrite_base};

pub type Function = mir::Function<Opcode>;
pub type MirInst = mir::Inst<Opcode>;

/// `r0` to `r7`.
pub const LOW: RegClass = RegClass(0);
/// `r0` to `r12`, and `lr`.
pub const CORE: RegClass = RegClass(1);
pub const SINGLE: RegClass = RegClass(2);
pub const DOUBLE: RegClass = RegClass(3);
/// Thumb-1 spill registers: the core registers that only `mov`, `add` and `cmp` can encode.
pub const HIGH: RegClass = RegClass(4);
pub const QUAD: RegClass = RegClass(5);
/// The lowest D or Q registers, the only ones that some vector instructions can encode.
pub const DOUBLE_16: RegClass = RegClass(6);
pub const DOUBLE_8: RegClass = RegClass(7);
pub const QUAD_8: RegClass = RegClass(8);
pub const QUAD_4: RegClass = RegClass(9);
/// The registers for the low and the high word of a Helium accumulator.
pub const EVEN: RegClass = RegClass(10);
pub const ODD: RegClass = RegClass(11);
/// Only `lr`, the counter of a low-overhead loop.
pub const LINK: RegClass = RegClass(12);

pub fn get_bank(class: RegClass) -> reg::RegBank {
    match class {
        SINGLE => reg::RegBank::Single,
        DOUBLE | DOUBLE_16 | DOUBLE_8 => reg::RegBank::Double,
        QUAD | QUAD_8 | QUAD_4 => reg::RegBank::Quad,
        _ => reg::RegBank::Core,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct ArmInstrInfo {
    pub subtarget: Subtarget,
    pub opt_level: OptLevel,
    /// The registers that the allocator may not use.
    pub get_reserved_units: RegUnitSet,
}

impl ArmInstrInfo {
    /// Whether to form low-overhead loops, which end in `le` or `letp`.
    pub fn has_hardware_loops(&self) -> bool {
        self.opt_level == OptLevel::Speed && self.subtarget.has(Features::LOW_OVERHEAD_BRANCHES)
    }

    /// The class of an integer or pointer.
    pub fn word_class(&self) -> RegClass {
        if self.subtarget.is_thumb1() { LOW } else { CORE }
    }
}

/// Whether the only Thumb-1 encoding of `inst` ties its def to its first use.
fn is_two_address(inst: &Inst) -> bool {
    match (inst.operation(), inst.operand2()) {
        (Op::Sbc, _) if inst.uses[0].is_none() => false,
        (
            Op::And | Op::Orr | Op::Eor | Op::Bic | Op::Adc | Op::Sbc | Op::Mul | Op::JumpTable,
            _,
        ) => true,
        (Op::Mov, Some(Operand2::ShiftedByReg(..))) => true,
        (Op::Add | Op::Sub, Some(Operand2::Imm(value))) => {
            value > 7 && inst.uses[0] != reg::SP.into()
        }
        _ => false,
    }
}

/// Whether `inst` has a 16-bit Thumb-2 encoding, assuming low registers and dead flags.
pub fn may_be_narrow(inst: &Inst) -> bool {
    use Op::*;
    if let Some(address) = inst.address() {
        let op = inst.operation();
        return !address.indexing.writes_back()
            && match address.offset {
                Offset::Index(_, shift) => shift.is_none(),
                Offset::Imm(Imm::Int(offset)) if address.base != reg::SP.into() => {
                    is_narrow_offset(op, offset)
                }
                Offset::Imm(_) => matches!(op, Ldr | Str),
            };
    }
    match (inst.operation(), inst.operand2()) {
        (Add | Sub | Mov | Cmp, Some(Operand2::Imm(value))) => (0..256).contains(&value),
        (Rsb, Some(Operand2::Imm(value))) => value == 0,
        (Mov, Some(Operand2::Shifted(_, shift))) => shift.kind() != isa::ShiftKind::Ror,
        (Mov, Some(_)) => true,
        (
            Add | Sub | Adc | Sbc | And | Orr | Eor | Bic | Mvn | Cmp | Cmn | Tst,
            Some(Operand2::Reg(_)),
        ) => true,
        (Sxtb | Sxth | Uxtb | Uxth, _) => inst.op.shift.is_none(),
        (
            Copy | Mul | Rev | Rev16 | Revsh | FrameAddress | B | Bx | Return | Cbz | Cbnz | Udf
            | Bkpt,
            _,
        ) => true,
        (Blx | TailCall, _) => inst.uses[0].is_some(),
        (Push | Pop, _) => {
            (inst.register_list() - reg::LOW_UNITS - reg::collect_units([reg::LR, reg::PC]))
                .is_empty()
        }
        _ => false,
    }
}

impl mir::TargetInstrInfo for ArmInstrInfo {
    type Op = Opcode;

    #[inline]
    fn get_properties(&self, inst: &Inst) -> InstProperties {
        use Op::*;
        let mut properties = isa::get_properties(inst);
        // Before Armv6, the destination of a multiplication is early-clobber.
        if !self.subtarget.has(Features::V6)
            && matches!(inst.operation(), Mul | Mla | Umull | Smull | Umlal | Smlal)
        {
            properties |= InstProperties::EARLY_CLOBBER;
        }
        if inst.operation() == Ldrd
            && !pair_may_overwrite_base(self.subtarget)
            && inst.uses[0].as_virtual().is_some()
        {
            properties |= InstProperties::EARLY_CLOBBER;
        }
        // Thumb-1 has no IT block in which a 16-bit encoding would preserve the flags.
        if inst.op.flags == FlagMode::Any
            && self.subtarget.is_thumb1()
            && inst.operation().has_s_form()
        {
            properties |= InstProperties::CLOBBERS_FLAGS;
        }
        properties
    }

    #[inline]
    fn get_tied_operands(&self, inst: &Inst) -> &'static [TiedOperands] {
        if self.subtarget.is_thumb1() && is_two_address(inst) {
            &[TiedOperands { def_index: 0, use_index: 0 }]
        } else {
            isa::get_tied_operands(inst)
        }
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
        inst.operation() == Op::Copy && inst.op.cond == Cond::Al
    }

    #[inline]
    fn is_rematerializable(&self, inst: &Inst) -> bool {
        let constant = match inst.operation() {
            Op::LoadConst | Op::LoadLiteral | Op::LoadPcRelative | Op::FrameAddress => true,
            Op::Vmov => inst.uses[0].is_none(),
            Op::Vector => inst.uses == [Reg::NONE; 4] && isa::get_properties(inst).is_empty(),
            _ => false,
        };
        constant && inst.op.cond == Cond::Al
    }

    fn build_jump(&self) -> Inst {
        build::nullary(Op::B)
    }

    fn estimate_size(&self, inst: &Inst) -> u32 {
        let min_inst_size = if self.subtarget.is_thumb() { 2 } else { 4 };
        match inst.operation() {
            Op::LoadConst => {
                ConstantSequence::new(self, inst.imm, true).size_in_bytes(self.subtarget)
            }
            Op::LoadLiteral => 8,
            Op::LoadPcRelative => 4 + 2 * min_inst_size,
            Op::JumpTable | Op::InlineAsm => 16,
            Op::Bl | Op::Dmb | Op::Mrs | Op::Msr => 4,
            _ if self.subtarget.is_thumb1() || may_be_narrow(inst) => min_inst_size,
            _ => 4,
        }
    }

    fn estimate_latency(&self, inst: &Inst) -> u32 {
        match inst.operation() {
            Op::LoadConst => ConstantSequence::new(self, inst.imm, true).cycle_count(),
            Op::Str | Op::Strb | Op::Strh if self.subtarget.is_thumb1() => 2,
            _ => isa::get_latency(inst),
        }
    }

    fn get_operand_constraints(&self, inst: &Inst) -> Option<OperandConstraints> {
        isa::get_operand_constraints(inst, self.subtarget)
    }

    fn get_dont_care_reads(&self, inst: &Inst, previous: Option<&Inst>) -> LiveRegs {
        let units = match inst.operation() {
            // A push saves registers whether or not they hold values, and may pad the frame.
            Op::Push | Op::Vpush => inst.register_list(),
            // `sbc x, y, y` depends only on the carry flag.
            Op::Sbc if inst.operand2() == Some(Operand2::Reg(inst.uses[0])) => {
                reg::collect_units(inst.uses[0].as_physical())
            }
            // The workaround for CVE-2021-35465 is a move of a register to itself.
            Op::Vmov if inst.defs[0] == inst.uses[0] => {
                reg::collect_units(inst.uses[0].as_physical())
            }
            Op::Mov if self.subtarget.is_thumb1() && is_high_register_save(inst, previous) => {
                reg::collect_units(inst.uses[0].as_physical())
            }
            _ => RegUnitSet::EMPTY,
        };
        // Thumb-1 tests the condition of a run of predicated instructions only before the first.
        let continues_run = self.subtarget.is_thumb1()
            && inst.op.cond != Cond::Al
            && previous.is_some_and(|previous| {
                [inst.op.cond, inst.op.cond.inverse()].contains(&previous.op.cond)
            })
            && inst.operation() != Op::B
            && !inst.operation().properties().contains(InstProperties::READS_FLAGS);
        // The program may read a status register at any point.
        LiveRegs { units, flags: continues_run || matches!(inst.operation(), Op::Mrs | Op::Vmrs) }
    }

    fn get_register_classes(&self) -> &[RegClassDesc] {
        super::register_info::get_register_classes(self)
    }
}

/// Whether the move `inst` is one of those that copy `r8` to `r11` into `r4` to `r7` after a push,
/// which is how a Thumb-1 non-secure call saves them whether or not they hold values.
fn is_high_register_save(inst: &Inst, previous: Option<&Inst>) -> bool {
    let get_saved_index = |inst: &Inst| {
        let (low, high) = (inst.defs[0].as_physical()?.0, inst.uses[0].as_physical()?.0);
        (inst.operation() == Op::Mov && (4..8).contains(&low) && high == low + 4).then(|| low - 4)
    };
    match (get_saved_index(inst), previous) {
        (Some(0), Some(previous)) => previous.operation() == Op::Push,
        (Some(index), Some(previous)) => get_saved_index(previous) == Some(index - 1),
        _ => false,
    }
}
