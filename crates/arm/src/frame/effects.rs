//! The effect of Arm instructions on the frame, for stack usage and call frame information.

use halfword_codegen::frame::{CfiTarget, FrameEffect, FrameInstrInfo, FrameShape};
use halfword_mc::{Imm, PhysReg, RegUnitSet};

use super::PrologueStep;
use crate::isa::reg::{self, LR, RegBank, SP, d, r};
use crate::isa::{Address, Cond, Format, Inst, InstAccessors, Offset, Op, Operand2};
use crate::target_info::instr_info::ArmInstrInfo;

/// `blxns` pushes the return address and the status register on the secure stack.
const NON_SECURE_RETURN_BYTES: u32 = 8;

/// The size of `registers` in memory. From `d16` on, a unit is a whole D register.
pub(super) fn count_register_bytes(registers: RegUnitSet) -> u32 {
    let upper_doubles =
        RegBank::Double.iter_registers(registers).filter(|&double| reg::get_number(double) >= 16);
    4 * (registers.count() + upper_doubles.count() as u32)
}

pub fn compute_frame_shape(steps: &[PrologueStep]) -> FrameShape {
    let mut shape = FrameShape::default();
    for &step in steps {
        match step {
            PrologueStep::Sign => {}
            PrologueStep::Save(saved) => shape.size += count_register_bytes(saved),
            PrologueStep::Pad(bytes) => (shape.size, shape.locals) = (shape.size + bytes, bytes),
            PrologueStep::SetFramePointer(pointer, _) => shape.frame_pointer = Some(pointer),
        }
    }
    shape
}

impl CfiTarget for ArmInstrInfo {
    fn preserved_registers(&self) -> &'static [PhysReg] {
        #[rustfmt::skip]
        const ALL: &[PhysReg] = &[
            LR, r(4), r(5), r(6), r(7), r(8), r(9), r(10), r(11),
            d(8), d(9), d(10), d(11), d(12), d(13), d(14), d(15),
        ];
        if self.subtarget.has_float_registers() { ALL } else { &ALL[..9] }
    }
}

impl FrameInstrInfo for ArmInstrInfo {
    const STACK_POINTER: PhysReg = SP;

    fn is_inline_asm(&self, inst: &Inst) -> bool {
        inst.operation() == Op::InlineAsm
    }

    #[inline]
    fn visit_frame_effects(&self, inst: &Inst, mut visit: impl FnMut(FrameEffect)) {
        let op = inst.operation();
        match (op, inst.imm) {
            (Op::Push | Op::Vpush | Op::Pop | Op::Vpop, _) => return visit_push_pop(inst, visit),
            (Op::Blxns, _) => return visit(FrameEffect::Transient(NON_SECURE_RETURN_BYTES)),
            (_, Imm::Int(amount))
                if inst.op.indexing.writes_back()
                    && inst.uses[0] == SP.into()
                    && inst.defs.contains(&SP.into()) =>
            {
                return visit(FrameEffect::Add { to: SP, from: SP, amount });
            }
            (Op::Mov | Op::Add | Op::Sub | Op::Ldr, _) => {}
            _ => return,
        }
        let (Some(to), Some(from)) = (inst.defs[0].as_physical(), inst.uses[0].as_physical())
        else {
            return;
        };
        match (op, inst.operand2()) {
            (Op::Mov, Some(Operand2::Reg(_))) => visit(FrameEffect::Add { to, from, amount: 0 }),
            (Op::Add, Some(Operand2::Imm(amount))) => visit(FrameEffect::Add { to, from, amount }),
            (Op::Sub, Some(Operand2::Imm(amount))) => {
                visit(FrameEffect::Add { to, from, amount: amount.wrapping_neg() })
            }
            (Op::Add, Some(Operand2::Reg(_))) if to == SP => visit(FrameEffect::AdjustByLocals),
            (Op::Ldr, _) if from == SP => {
                if let Some(Address { offset: Offset::Imm(Imm::Int(offset)), .. }) = inst.address()
                {
                    visit(FrameEffect::Load { to, offset });
                }
            }
            _ => {}
        }
    }
}

fn visit_push_pop(inst: &Inst, mut visit: impl FnMut(FrameEffect)) {
    let (list, pc_units) = (inst.register_list(), reg::get_units(reg::PC));
    // Only the path on which a conditional return is not taken continues in the function.
    if inst.op.cond != Cond::Al && list.overlaps(pc_units) {
        return;
    }
    let bank = match (inst.operation(), inst.op.format) {
        (Op::Push | Op::Pop, _) => RegBank::Core,
        (_, Format::F64) => RegBank::Double,
        _ => RegBank::Single,
    };
    let register_size = if bank == RegBank::Double { 8 } else { 4 };
    let size = count_register_bytes(list) as i32;
    let is_push = matches!(inst.operation(), Op::Push | Op::Vpush);
    for (listed, offset) in bank.iter_registers(list - pc_units).zip((0..).step_by(register_size)) {
        visit(match is_push {
            true => FrameEffect::Push { from: listed, offset: offset - size },
            false => FrameEffect::Load { to: listed, offset },
        });
    }
    visit(FrameEffect::Add { to: SP, from: SP, amount: if is_push { -size } else { size } });
}
