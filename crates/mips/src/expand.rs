//! Expands pseudo-instructions, so that each resulting instruction can fill a delay slot.
//!
//! Out-of-range frame offsets use `$at`, as long branches do. They are split only here, when no
//! pass can insert a branch between their instructions any more.

use halfword_mc::{Imm, Reg, RelocatableValue, RelocationSpecifier};
use smallvec::{SmallVec, smallvec};

use crate::emit::modifier;
use crate::instr_info::{Function, MipsInstrInfo, MirInst};
use crate::isa::reg::{self, RegBank};
use crate::isa::{Format, Inst, Op, OperandKind, build, fits_signed, split_hi_lo};

pub fn expand_pseudos(function: &mut Function, _: &MipsInstrInfo) {
    for &block in &function.order {
        let insts = &mut function.blocks[block].insts;
        let mut expanded = Vec::with_capacity(insts.len() + insts.len() / 4);
        for inst in insts.iter() {
            match inst.op.op.encoding().is_pseudo() {
                // The link register is written before the delay slot executes.
                _ if matches!(inst.op.op, Op::Jal | Op::Jalr) => expanded.push(MirInst {
                    mc_inst: Inst { defs: [reg::RA.into(), Reg::NONE, Reg::NONE], ..**inst },
                    ..*inst
                }),
                true => expanded.extend(
                    expand_pseudo(inst)
                        .into_iter()
                        .map(|new_inst| MirInst { mc_inst: new_inst, ..*inst }),
                ),
                false if let Some(offset) = get_out_of_range_offset(inst) => {
                    let (base_index, (high, low)) =
                        (inst.op.op.encoding().get_base_index(), split_hi_lo(offset));
                    let base = [
                        build::immediate(Op::Lui, reg::AT, Reg::NONE, high),
                        build::binary(Op::Addu, reg::AT, reg::AT, inst.uses[base_index]),
                    ];
                    expanded
                        .extend(base.map(|new_inst| MirInst { loc: inst.loc, ..new_inst.into() }));
                    let mut rebased = *inst;
                    (rebased.uses[base_index], rebased.imm) = (reg::AT.into(), Imm::Int(low));
                    expanded.push(rebased);
                }
                false => expanded.push(*inst),
            }
        }
        *insts = expanded;
    }
}

/// Returns the offset of a memory access or frame address if it does not fit in 16 bits.
#[inline]
fn get_out_of_range_offset(inst: &Inst) -> Option<i32> {
    let Imm::Int(offset) = inst.imm else { return None };
    let is_offset = || inst.op.op == Op::Addiu || inst.op.op.has_operand(OperandKind::Offset);
    (!fits_signed(offset) && is_offset()).then_some(offset)
}

/// Returns the instruction count of a constant or an out-of-range offset. Anything else counts as
/// one.
#[inline]
pub fn count_expanded_insts(inst: &Inst) -> u32 {
    match inst.op.op {
        Op::Constant | Op::FConstant => expand_pseudo(inst).len() as u32,
        _ if get_out_of_range_offset(inst).is_some() => 3,
        _ => 1,
    }
}

/// Returns the operand `address` with `specifier` as its relocation specifier.
pub fn apply_specifier(address: Imm, specifier: RelocationSpecifier) -> Imm {
    RelocatableValue::from_operand(address)
        .and_then(|value| value.with_specifier(specifier).as_operand())
        .unwrap_or(address)
}

fn expand_pseudo(inst: &Inst) -> SmallVec<[Inst; 6]> {
    let result = inst.defs[0];
    let as_native = |op: Op| smallvec![Inst { op: op.into(), ..*inst }];
    match (inst.op.op, inst.imm) {
        (Op::Copy, _) => match result.as_physical().map(RegBank::of) {
            Some(RegBank::Single) => {
                smallvec![Inst { op: Op::FMov.with_format(Format::Single), ..*inst }]
            }
            Some(RegBank::Double) => {
                smallvec![Inst { op: Op::FMov.with_format(Format::Double), ..*inst }]
            }
            _ => as_native(Op::Move),
        },
        (Op::Constant, Imm::Int(0)) => smallvec![build::unary(Op::Move, result, Reg::NONE)],
        (Op::Constant, Imm::Int(value)) => build::load_word(result, value).into_iter().collect(),
        (Op::Constant, address)
            if apply_specifier(address, RelocationSpecifier::NONE) == address =>
        {
            smallvec![
                build::inst(Op::Lui, result, &[], apply_specifier(address, modifier::HI)),
                build::inst(Op::Addiu, result, &[result], apply_specifier(address, modifier::LO)),
            ]
        }
        (Op::Constant, _) => as_native(Op::Lui),
        (Op::FConstant, Imm::Wide([low, high])) => {
            let mut insts = build_word_to_fpr(Op::Mtc1, result, low, Reg::NONE);
            if inst.op.format == Format::Double {
                insts.extend(build_word_to_fpr(Op::Mthc1, result, high, result));
            }
            insts
        }
        (Op::LoadGot, _) => as_native(Op::Lw),
        (Op::Return, _) => smallvec![build::unary(Op::Jr, Reg::NONE, reg::RA)],
        _ => smallvec![*inst],
    }
}

/// Returns the instructions that move the constant `word` to floating-point register `result`,
/// using `op`.
fn build_word_to_fpr(op: Op, result: Reg, word: u32, tied: Reg) -> SmallVec<[Inst; 6]> {
    let source = if word == 0 { Reg::NONE } else { reg::AT.into() };
    let load = build::load_word(source, word as i32).into_iter().filter(|_| word != 0);
    load.chain([build::tie_destination(tied, build::unary(op, result, source))]).collect()
}
