//! The workaround for Cortex-A57 erratum 1742098 and Cortex-A72 erratum 1655431.
//!
//! On those cores, an interrupt between the instructions of a fused AES pair can corrupt the result if
//! an input of `aese` or `aesd` was last written 32 bits at a time. A `vorr` of the whole register
//! before the instruction avoids that. It is inserted unless every path is known to write the input
//! with a full-width write. The pass runs after [`crate::expand`].

use cranelift_entity::SecondaryMap;
use halfword_codegen::mir::Block;
use halfword_mc::{Reg, RegUnitSet};

use crate::isa::{Cond, Format, Inst, InstAccessors, Op, VectorForm, reg};
use crate::target_info::instr_info::{ArmInstrInfo, Function, MirInst};

pub fn protect_aes_inputs(function: &mut Function, instr_info: &ArmInstrInfo) {
    let mut insts = function.order.iter().flat_map(|&block| &function.blocks[block].insts);
    if !insts.any(|inst| get_aes_inputs(inst).next().is_some()) {
        return;
    }
    let unsafe_on_entry = find_unsafe_units(function, instr_info);
    let form = VectorForm::from_syntax("vorr Qd, Qn, Qm", instr_info.subtarget.features);
    for block in function.order.clone() {
        let (mut unsafe_units, mut insts) = (unsafe_on_entry[block], Vec::new());
        for inst in &function.blocks[block].insts {
            for input in get_aes_inputs(inst) {
                if unsafe_units.overlaps(get_units(input)) {
                    unsafe_units -= get_units(input);
                    let mut rewrite = form.build_inst();
                    (rewrite.defs[0], rewrite.uses[0], rewrite.uses[1]) = (input, input, input);
                    insts.push(MirInst { loc: inst.loc, ..rewrite.into() });
                }
            }
            unsafe_units = step_forward(function, instr_info, inst, unsafe_units);
            insts.push(*inst);
        }
        function.blocks[block].insts = insts;
    }
}

/// For each block, the units whose last write before it may have been 32 bits wide.
fn find_unsafe_units(
    function: &Function,
    instr_info: &ArmInstrInfo,
) -> SecondaryMap<Block, RegUnitSet> {
    let mut on_entry = SecondaryMap::new();
    on_entry[function.entry()] = reg::FLOAT_UNITS;
    let mut worklist: Vec<Block> = function.order.iter().rev().copied().collect();
    while let Some(block) = worklist.pop() {
        let data = &function.blocks[block];
        let transfer = |units, inst| step_forward(function, instr_info, inst, units);
        let on_exit = data.insts.iter().fold(on_entry[block], transfer);
        for successor in data.successors() {
            if !on_entry[successor].contains(on_exit) {
                on_entry[successor] |= on_exit;
                worklist.push(successor);
            }
        }
    }
    on_entry
}

/// The unsafe units after `inst` and its workaround, given those before.
fn step_forward(
    function: &Function,
    instr_info: &ArmInstrInfo,
    inst: &MirInst,
    before: RegUnitSet,
) -> RegUnitSet {
    let before = get_aes_inputs(inst).fold(before, |units, input| units - get_units(input));
    let effects = function.get_register_effects(instr_info, inst);
    match writes_whole_registers(inst) {
        true => before - effects.defs,
        false => before | (effects.defs | effects.clobbers) & reg::FLOAT_UNITS,
    }
}

/// Whether `inst` always writes each of its results 64 or 128 bits at a time.
fn writes_whole_registers(inst: &Inst) -> bool {
    let is_full_width = match inst.operation() {
        Op::VectorTransfer => inst.op.parts == 0,
        Op::Vector if inst.op.parts == 0 => matches!(
            inst.op.form.mnemonic(),
            "aese" | "aesd" | "aesmc" | "aesimc" | "vand" | "vbic" | "veor" | "vmvn" | "vorr"
        ),
        Op::Vldr | Op::Vmov | Op::VmovFromCore => inst.op.format == Format::F64,
        _ => false,
    };
    is_full_width && inst.op.cond == Cond::Al
}

/// The source registers of `inst`, if it is `aese` or `aesd`.
fn get_aes_inputs(inst: &Inst) -> impl Iterator<Item = Reg> {
    let is_affected =
        inst.operation() == Op::Vector && matches!(inst.op.form.mnemonic(), "aese" | "aesd");
    inst.uses.into_iter().filter(move |source| is_affected && source.is_some())
}

fn get_units(register: Reg) -> RegUnitSet {
    reg::collect_units(register.as_physical())
}
