//! Frame addressing: the offsets that an access can encode, and the expansion of the others.

use halfword_codegen::frame::{AddressExpansion, EmergencySpill, FrameAddress};
use halfword_mc::{Imm, PhysReg, Reg, RegUnitSet};

use super::{ArmFrameLowering, FunctionKind, with_implicit};
use crate::abi::CALL_CLOBBERED;
use crate::expand::materialize::split_immediate;
use crate::isa::reg::{RegBank, r};
use crate::isa::{Address, FlagMode, Inst, InstAccessors, Op, Opcode, Subtarget, build, reg};
use crate::target_info::addressing::{is_legal_offset, is_legal_sp_offset};
use crate::target_info::instr_info::Function;

/// `inst` rewritten to address `base + offset`, if one instruction can encode that.
pub(super) fn try_fold_offset(
    subtarget: Subtarget,
    inst: &Inst,
    base: PhysReg,
    offset: i32,
) -> Option<Inst> {
    let op = inst.operation();
    if op == Op::FrameAddress {
        return add_offset(subtarget, inst.defs[0], base, offset);
    }
    let is_legal = if base == reg::SP { is_legal_sp_offset } else { is_legal_offset };
    is_legal(subtarget, op, offset).then(|| inst.with_address(Address::offset(base.into(), offset)))
}

fn add_offset(subtarget: Subtarget, result: Reg, base: PhysReg, offset: i32) -> Option<Inst> {
    let encodable = match subtarget.is_thumb1() {
        true => base == reg::SP && is_legal_sp_offset(subtarget, Op::Ldr, offset),
        false => {
            subtarget.is_modified_immediate(offset)
                || subtarget.is_thumb() && (0..4096).contains(&offset)
        }
    };
    match offset {
        0 => Some(build::mov(result, Reg::from(base))),
        _ => encodable.then(|| build::alu(Op::Add, result, base.into(), offset)),
    }
}

impl ArmFrameLowering<'_> {
    /// Instructions for `result = base + offset`. They preserve the flags if `flags_live`.
    fn build_address(
        &self,
        result: Reg,
        base: PhysReg,
        offset: i32,
        flags_live: bool,
    ) -> Vec<Inst> {
        let subtarget = self.instr_info.subtarget;
        let parts = match subtarget.is_thumb1() {
            true if flags_live => None,
            true if base == reg::SP => {
                Some(offset.min(1020) & !3).map(|first| (first, offset.wrapping_sub(first)))
            }
            true => Some((0, offset)),
            false => split_immediate(subtarget, offset),
        };
        let two_insts = parts
            .filter(|&(_, remainder)| !subtarget.is_thumb1() || (0..256).contains(&remainder))
            .and_then(|(first, remainder)| {
                let remainder = build::alu(Op::Add, result, result, remainder)
                    .with_flags(if flags_live { FlagMode::Keep } else { FlagMode::Any });
                Some(vec![add_offset(subtarget, result, base, first)?, remainder])
            });
        let by_constant = || {
            vec![
                build::load_const(result, Imm::Int(offset)),
                build::alu(Op::Add, result, base.into(), result),
            ]
        };
        add_offset(subtarget, result, base, offset)
            .map(|inst| vec![inst])
            .or(two_insts)
            .unwrap_or_else(by_constant)
    }
}

impl AddressExpansion<Opcode> for ArmFrameLowering<'_> {
    fn expand_address(
        &self,
        inst: &Inst,
        address: FrameAddress,
        are_flags_live: bool,
    ) -> Option<Vec<Inst>> {
        (inst.operation() == Op::FrameAddress)
            .then(|| self.build_address(inst.defs[0], address.base, address.offset, are_flags_live))
    }

    fn get_scratch_candidates(&self) -> &[PhysReg] {
        #[rustfmt::skip]
        const ALL: &[PhysReg] = &[
            r(0), r(1), r(2), r(3), r(4), r(5), r(6), r(7),
            r(8), r(9), r(10), r(11), r(12), reg::LR,
        ];
        if self.instr_info.subtarget.is_thumb1() { &ALL[..8] } else { ALL }
    }

    fn get_writable_units(&self) -> RegUnitSet {
        let saved = self.layout.saved | self.layout.saved_later;
        match self.frame_info.kind {
            FunctionKind::ExceptionHandler(_) => saved,
            _ => saved | (CALL_CLOBBERED - reg::get_units(reg::LR)),
        }
    }

    /// Pushes two registers, which keeps the stack aligned for interrupts.
    fn build_emergency_spill(
        &self,
        function: &mut Function,
        spillable: RegUnitSet,
    ) -> EmergencySpill<Opcode> {
        let spilled = reg::collect_units(RegBank::Core.iter_registers(spillable).take(2));
        let [save, restore] = [build::push(spilled), build::pop(spilled)]
            .map(|transfer| with_implicit(function, transfer, RegUnitSet::EMPTY));
        EmergencySpill {
            scratch: r(spilled.0.trailing_zeros() as u8),
            stack_bytes: 8,
            save,
            restore,
        }
    }

    fn rebase_access(
        &self,
        inst: &Inst,
        FrameAddress { base, offset }: FrameAddress,
        scratch: PhysReg,
        are_flags_live: bool,
    ) -> (Vec<Inst>, Inst) {
        let (subtarget, scratch) = (self.instr_info.subtarget, Reg::from(scratch));
        // Fold the low part of the offset into the access, if one instruction can add the
        // remainder.
        let high_part = |low_part: i32| offset.wrapping_sub(low_part);
        let splits = [offset & 0xfff, offset & 0x3ff, offset & 0xff, offset.wrapping_sub(1020)];
        let low_part = splits.into_iter().find(|&low_part| {
            is_legal_offset(subtarget, inst.operation(), low_part)
                && add_offset(subtarget, scratch, base, high_part(low_part)).is_some()
        });
        let low_part = low_part.unwrap_or(0);
        let setup = self.build_address(scratch, base, high_part(low_part), are_flags_live);
        (setup, inst.with_address(Address::offset(scratch, low_part)))
    }
}
