//! Operand constraints of individual encodings that their fields cannot express.

use halfword_mc::{Imm, Reg};

use crate::isa::{Cond, Inst, InstAccessors, reg};

fn is_listed(inst: &Inst, register: Reg) -> bool {
    register
        .as_physical()
        .is_some_and(|register| inst.register_list().overlaps(reg::get_units(register)))
}

pub fn is_conditional(inst: &Inst) -> bool {
    inst.op.cond != Cond::Al
}

/// Before Armv6, the 16-bit high-register encodings require at least one high register.
pub fn has_high_register(inst: &Inst) -> bool {
    let mut registers = inst.defs.iter().chain(&inst.uses[..2]).filter_map(|r| r.as_physical());
    registers.any(|register| !reg::is_low(register))
}

pub fn not_both_pc(inst: &Inst) -> bool {
    inst.uses[..2] != [reg::PC.into(); 2]
}

pub fn has_high_not_both_pc(inst: &Inst) -> bool {
    has_high_register(inst) && not_both_pc(inst)
}

pub fn not_both_sp(inst: &Inst) -> bool {
    [inst.defs[0], inst.uses[0]] != [reg::SP.into(); 2]
}

/// Thumb-2 arithmetic writes the stack pointer only to adjust it.
pub fn writes_sp_only_from_sp(inst: &Inst) -> bool {
    inst.defs[0] != reg::SP.into() || inst.uses[0] == reg::SP.into()
}

pub fn base_listed(inst: &Inst) -> bool {
    is_listed(inst, inst.uses[0])
}

pub fn base_not_listed(inst: &Inst) -> bool {
    !inst.op.indexing.writes_back() || !base_listed(inst)
}

/// A written-back base is stored with its old value only if it is the first register.
pub fn base_first_if_listed(inst: &Inst) -> bool {
    let first = reg::RegBank::Core.iter_registers(inst.register_list()).next();
    base_not_listed(inst) || first == inst.uses[0].as_physical()
}

/// With `^`, only the form that returns from an exception may write back.
pub fn writes_back_only_to_return(inst: &Inst) -> bool {
    base_not_listed(inst) && (!inst.op.indexing.writes_back() || is_listed(inst, reg::PC.into()))
}

pub fn lists_multiple_registers(inst: &Inst) -> bool {
    inst.register_list().count() > 1
}

pub fn is_valid_wide_list(inst: &Inst) -> bool {
    let both_returns = inst.register_list().contains(reg::collect_units([reg::LR, reg::PC]));
    lists_multiple_registers(inst) && !both_returns && base_not_listed(inst)
}

/// Before Armv6, the defs of a multiply must differ from its first use.
pub fn defs_differ_from_first_use(inst: &Inst) -> bool {
    !inst.defs.contains(&inst.uses[0])
}

pub fn index_not_loaded(inst: &Inst) -> bool {
    !inst.defs[..2].contains(&inst.uses[1])
}

pub fn shift_below_32(inst: &Inst) -> bool {
    inst.op.shift.amount() != Some(32)
}

/// The last sixteen hints are `dbg`.
pub fn not_debug_hint(inst: &Inst) -> bool {
    !matches!(inst.imm, Imm::Int(240..))
}

/// `isb` has only the option `sy`.
pub fn is_full_system_barrier(inst: &Inst) -> bool {
    inst.imm == Imm::Int(15)
}

/// The M profile has no asynchronous abort to mask.
pub fn no_abort_mask(inst: &Inst) -> bool {
    matches!(inst.imm, Imm::Int(0..4))
}

/// The media and feature registers, 5 to 7, can only be read.
pub fn is_writable_float_register(inst: &Inst) -> bool {
    !matches!(inst.imm, Imm::Int(5..=7))
}

/// The Armv5 transfers support only `d0` to `d15`.
pub fn below_d16(inst: &Inst) -> bool {
    !inst.register_list().overlaps(reg::collect_units((16..32).map(reg::d)))
}
