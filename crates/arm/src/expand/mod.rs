//! Post-allocation pseudo-instruction expansion, using the liveness of the flags.
//!
//! Pseudo-instructions that need no labels become real instructions. Every instruction after which
//! the flags are dead is marked as free to clobber them, which enables Thumb's 16-bit encodings.

pub mod atomics;
pub mod materialize;

use halfword_codegen::mir::are_flags_live_before;
use halfword_mc::{Reg, RegUnitSet};

use crate::frame::with_implicit;
use crate::isa::reg::RegBank;
use crate::isa::{
    self, Cond, Features, FlagMode, Format, Inst, InstAccessors, Op, Subtarget, VectorForm, build,
    reg,
};
use crate::security::cmse;
use crate::target_info::instr_info::{ArmInstrInfo, Function, MirInst};

pub fn expand_pseudos(function: &mut Function, instr_info: &ArmInstrInfo) {
    let (mut expanded, mut expansion) = (Vec::new(), Vec::new());
    for block_index in 0..function.order.len() {
        let block = function.order[block_index];
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let mut flags_live = false;
        // Instructions to insert, each with the index that it precedes, in reverse order.
        let mut insertions = Vec::new();
        for (index, inst) in insts.iter_mut().enumerate().rev() {
            expand_inst(&mut expansion, function, instr_info, inst, flags_live);
            if expansion.is_empty() {
                flags_live = allow_flag_clobber(inst, flags_live);
                continue;
            }
            let original = *inst;
            let mut finished = expansion.drain(..).rev().map(|mut new_inst: Inst| {
                if original.op.cond != Cond::Al {
                    new_inst.op.cond = original.op.cond;
                }
                flags_live = allow_flag_clobber(&mut new_inst, flags_live);
                let is_new_list =
                    new_inst.operation().has_list() && !original.operation().has_list();
                // Only the branch of a non-secure call reads its arguments and clobbers registers.
                let surrounds_call =
                    original.operation() == Op::NonSecureCall && new_inst.operation() != Op::Blxns;
                let implicit = match is_new_list || surrounds_call {
                    true => with_implicit(function, new_inst, RegUnitSet::EMPTY).implicit,
                    false => original.implicit,
                };
                MirInst { mc_inst: new_inst, implicit, ..original }
            });
            *inst = finished.next().unwrap_or(original);
            insertions.extend(finished.map(|new_inst| (index, new_inst)));
        }
        if !insertions.is_empty() {
            let mut copied = 0;
            for (index, new_inst) in insertions.into_iter().rev() {
                expanded.extend_from_slice(&insts[std::mem::replace(&mut copied, index)..index]);
                expanded.push(new_inst);
            }
            expanded.extend_from_slice(&insts[copied..]);
            std::mem::swap(&mut insts, &mut expanded);
            expanded.clear();
        }
        function.blocks[block].insts = insts;
    }
}

/// Lets `inst` clobber the flags unless `flags_live` after it. Returns whether they are live before
/// it.
#[inline]
fn allow_flag_clobber(inst: &mut Inst, flags_live: bool) -> bool {
    if !flags_live && inst.op.flags == FlagMode::Keep && inst.operation().has_s_form() {
        inst.op.flags = FlagMode::Any;
    }
    are_flags_live_before(isa::get_properties(inst), flags_live)
}

/// Appends to `expansion` the instructions that replace `inst`, or nothing if it needs no
/// expansion.
#[inline]
fn expand_inst(
    expansion: &mut Vec<Inst>,
    function: &Function,
    instr_info: &ArmInstrInfo,
    inst: &MirInst,
    flags_live: bool,
) {
    let (subtarget, result, source) = (instr_info.subtarget, inst.defs[0], inst.uses[0]);
    match inst.operation() {
        Op::LoadConst => {
            materialize::materialize_constant(expansion, instr_info, result, inst.imm, flags_live)
        }
        Op::Copy => expand_copy(expansion, subtarget, result, source, flags_live),
        Op::Mov if subtarget.is_thumb1() && inst.with_cond(Cond::Al).as_copy().is_some() => {
            expand_copy(expansion, subtarget, result, source, flags_live)
        }
        Op::Sbc if source.is_none() => expansion.push(build::alu(Op::Sbc, result, result, result)),
        Op::Return => expansion.push(build::branch_indirect(Op::Bx, reg::LR.into())),
        Op::TailCall if source.is_some() => expansion.push(build::branch_indirect(Op::Bx, source)),
        Op::TailCall => expansion.push(build::branch(Op::B, inst.imm)),
        Op::NonSecureCall => {
            cmse::expand_non_secure_call(expansion, subtarget, function.get_implicit_operands(inst))
        }
        _ if inst.op.indexing.writes_back() => {
            expansion.extend(convert_to_multiple(subtarget, inst))
        }
        _ => {}
    }
}

fn expand_copy(
    expansion: &mut Vec<Inst>,
    subtarget: Subtarget,
    to: Reg,
    from: Reg,
    flags_live: bool,
) {
    let both = reg::collect_units([to, from].into_iter().filter_map(Reg::as_physical));
    match to.as_physical().map(reg::get_bank) {
        Some(RegBank::Single) => {
            expansion.push(build::float_unary(Op::Vmov, Format::F32, to, from))
        }
        Some(RegBank::Double) => {
            expansion.push(build::float_unary(Op::Vmov, Format::F64, to, from))
        }
        Some(RegBank::Quad) => {
            let form = VectorForm::from_syntax("vmov Qd, Qnm", subtarget.features);
            expansion.push(Inst { op: form.build_inst().op, ..build::copy(to, from) })
        }
        // Before Armv6, every move between low registers sets the flags.
        _ if flags_live
            && subtarget.is_thumb()
            && !subtarget.has(Features::V6)
            && reg::LOW_UNITS.contains(both) =>
        {
            expansion.extend([build::push(get_units(from)), build::pop(get_units(to))]);
        }
        _ => expansion.push(build::mov(to, from)),
    }
}

fn get_units(reg: Reg) -> RegUnitSet {
    reg::collect_units(reg.as_physical())
}

/// The load or store multiple that implements `inst`, an access with write-back, where one is
/// required or preferred.
fn convert_to_multiple(subtarget: Subtarget, inst: &MirInst) -> Option<Inst> {
    let (op, data) = match inst.operation() {
        Op::Vldr => (Op::Vldm, inst.defs[0]),
        Op::Vstr => (Op::Vstm, inst.stored_registers()[0]),
        Op::Ldr if subtarget.is_thumb1() => (Op::Ldm, inst.defs[0]),
        Op::Str if subtarget.is_thumb1() => (Op::Stm, inst.stored_registers()[0]),
        _ => return None,
    };
    let base = inst.address()?.base;
    Some(build::load_store_multiple(op, base, base, get_units(data)).with_format(inst.op.format))
}
