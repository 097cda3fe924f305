//! Expands atomic pseudo-instructions into `ll`/`sc` loops. This happens at emission so that no
//! pass can insert anything between the two.
//!
//! The uses are the address of the word, the operand and, for a compare-exchange, the new value.
//! The first def is the old value and the second is scratch. For fewer than 32 bits, the last use
//! is the amount by which to rotate the word right: an update needs its field in the top bits,
//! where carries cannot affect other fields, and a compare-exchange needs it in the bottom bits. An
//! update leaves its old value in the top bits too.

use halfword_codegen::emit::create_label_operand;
use halfword_ir::AtomicOp;
use halfword_mc::{Imm, Reg};

use super::AsmBuffer;
use crate::isa::build::{self, binary, bit_field, immediate, unary};
use crate::isa::{Inst, Op, OpcodeDetail, reg};

const AT: Reg = Reg::physical(reg::AT);

pub(super) fn emit_atomic_loop(buffer: &mut AsmBuffer, inst: &Inst) {
    let ([old, scratch, _], [address, operand, new, rotation]) = (inst.defs, inst.uses);
    let bits = if let Imm::Int(bits) = inst.imm { bits as u32 } else { 32 };
    let (retry_label, exit_label) = (buffer.bind_new_label(), buffer.new_label());
    let mut emit = |insts: &[Inst]| insts.iter().for_each(|&inst| buffer.emit_inst(inst));
    let exit_if_unequal =
        build::without_def(Op::Bne, &[old, operand], create_label_operand(exit_label));
    emit(&[immediate(Op::Ll, old, address, 0)]);
    match (inst.op.detail, bits) {
        (OpcodeDetail::Update(op), 32) => emit(&build_update(op, [old, operand, scratch])),
        (OpcodeDetail::Update(op), _) => {
            emit(&[binary(Op::Rotrv, old, old, rotation)]);
            emit(&build_update(op, [old, operand, scratch]));
            emit(&[bit_field(Op::Ins, AT, old, 0, 32 - bits)]);
        }
        (_, 32) => emit(&[exit_if_unequal, unary(Op::Move, AT, new)]),
        _ => emit(&[
            binary(Op::Rotrv, AT, old, rotation),
            bit_field(Op::Ext, old, AT, 0, bits),
            exit_if_unequal,
            bit_field(Op::Ins, AT, new, 0, bits),
        ]),
    }
    if bits < 32 {
        emit(&[unary(Op::Negu, scratch, rotation), binary(Op::Rotrv, AT, AT, scratch)]);
    }
    let retry = build::without_def(Op::Beqz, &[AT], create_label_operand(retry_label));
    emit(&[immediate(Op::Sc, AT, address, 0), retry, build::nullary(Op::Nop)]);
    buffer.bind_label(exit_label);
}

/// Returns the instructions that compute the new value in `$at`.
fn build_update(op: AtomicOp, [old, operand, scratch]: [Reg; 3]) -> Vec<Inst> {
    let apply = |op| binary(op, AT, old, operand);
    let replace_if = |compare_op, move_op| {
        let test = binary(compare_op, scratch, old, operand);
        vec![test, unary(Op::Move, AT, old), binary(move_op, AT, operand, scratch)]
    };
    match op {
        AtomicOp::Add => vec![apply(Op::Addu)],
        AtomicOp::Sub => vec![apply(Op::Subu)],
        AtomicOp::And => vec![apply(Op::And)],
        AtomicOp::Nand => vec![apply(Op::And), unary(Op::Not, AT, AT)],
        AtomicOp::Or => vec![apply(Op::Or)],
        AtomicOp::Xor => vec![apply(Op::Xor)],
        AtomicOp::SMax => replace_if(Op::Slt, Op::Movn),
        AtomicOp::SMin => replace_if(Op::Slt, Op::Movz),
        AtomicOp::UMax => replace_if(Op::Sltu, Op::Movn),
        AtomicOp::UMin => replace_if(Op::Sltu, Op::Movz),
        // The only other operation in legal IR is exchange.
        _ => vec![unary(Op::Move, AT, operand)],
    }
}
