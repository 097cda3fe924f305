//! Expands atomic read-modify-write operations into loops of exclusive loads and stores.
//!
//! A loop remains one pseudo-instruction until layout, because a spill inside it could clear the
//! exclusive monitor on every iteration. Its operands are: the address in `uses[0]`; the operand,
//! or the expected and the new value, in `uses[1]` and `uses[2]`; the old value in `defs[0]`; and
//! scratch registers in `defs[1]` and `defs[2]`. Two-word values need even/odd register pairs, so
//! they use fixed registers, and each operand names the first of its pair.

use halfword_codegen::emit::create_label_operand;
use halfword_ir::AtomicOp;
use halfword_mc::{Imm, Label, Reg};

use crate::emit::AsmBuffer;
use crate::isa::{Address, Cond, FlagMode, Inst, InstAccessors, Op, Subtarget, build, reg};

const ATOMIC_OPS: [AtomicOp; 11] = {
    use AtomicOp::*;
    [Exchange, Add, Sub, And, Nand, Or, Xor, SMax, SMin, UMax, UMin]
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AtomicLoop {
    /// `None` for compare-and-exchange.
    pub update: Option<AtomicOp>,
    pub bytes: u8,
    /// Whether the load has acquire semantics, and the store release semantics.
    pub acquire: bool,
    pub release: bool,
}

impl AtomicLoop {
    pub fn to_imm(self) -> Imm {
        let update =
            ATOMIC_OPS.iter().position(|&op| Some(op) == self.update).unwrap_or(ATOMIC_OPS.len());
        Imm::Int(i32::from_le_bytes([
            update as u8,
            self.bytes,
            self.acquire.into(),
            self.release.into(),
        ]))
    }

    fn from_inst(inst: &Inst) -> AtomicLoop {
        let [update, bytes, acquire, release] =
            if let Imm::Int(packed) = inst.imm { packed.to_le_bytes() } else { [0; 4] };
        AtomicLoop {
            update: ATOMIC_OPS.get(usize::from(update)).copied(),
            bytes,
            acquire: acquire != 0,
            release: release != 0,
        }
    }
}

/// The exclusive load and store opcodes for an access of `bytes` bytes: 1, 2, 4 or 8.
pub fn get_exclusive_ops(bytes: u8, acquire: bool, release: bool) -> (Op, Op) {
    let size = bytes.ilog2() as usize;
    let loads = [
        [Op::Ldrexb, Op::Ldrexh, Op::Ldrex, Op::Ldrexd],
        [Op::Ldaexb, Op::Ldaexh, Op::Ldaex, Op::Ldaexd],
    ];
    let stores = [
        [Op::Strexb, Op::Strexh, Op::Strex, Op::Strexd],
        [Op::Stlexb, Op::Stlexh, Op::Stlex, Op::Stlexd],
    ];
    (loads[usize::from(acquire)][size], stores[usize::from(release)][size])
}

/// Emits into `buffer` the loop for `inst`, an `ExclusiveLoop` with physical registers.
pub fn expand_atomic_loop(
    buffer: &mut AsmBuffer,
    subtarget: Subtarget,
    big_endian: bool,
    inst: &Inst,
) {
    let atomic_loop = AtomicLoop::from_inst(inst);
    // A value's registers: `pair` gives them in memory order, `words` least significant first.
    let pair = |first: Reg| {
        [
            first,
            first
                .as_physical()
                .filter(|_| atomic_loop.bytes == 8)
                .map_or(Reg::NONE, |first| reg::r(first.0 + 1).into()),
        ]
    };
    let words = |first: Reg| {
        let words = pair(first).into_iter().filter(|word| word.is_some());
        if big_endian { words.rev().collect::<Vec<Reg>>() } else { words.collect() }
    };
    let branch = |cond: Cond, label: Label| {
        build::branch(Op::B, create_label_operand(label)).with_cond(cond)
    };
    let ([old, status, new], [address, operand, replacement, _]) = (inst.defs, inst.uses);
    let (load, store) =
        get_exclusive_ops(atomic_loop.bytes, atomic_loop.acquire, atomic_loop.release);
    let address = Address::offset(address, 0);

    let (retry, done) = (buffer.bind_new_label(), buffer.new_label());
    buffer.emit_inst(build::load_pair(load, pair(old), address));
    if matches!(atomic_loop.update, Some(AtomicOp::SMax | AtomicOp::SMin)) && atomic_loop.bytes < 4
    {
        buffer.emit_inst(build::extend(
            if atomic_loop.bytes == 1 { Op::Sxtb } else { Op::Sxth },
            old,
            old,
            0,
        ));
    }
    let stored = match atomic_loop.update {
        None => {
            for (old, expected) in std::iter::zip(words(old), words(operand)) {
                buffer.emit_inst(build::compare(Op::Cmp, old, expected));
                buffer.emit_inst(branch(Cond::Ne, done));
            }
            replacement
        }
        Some(AtomicOp::Exchange) => operand,
        Some(op) => {
            emit_update(buffer, subtarget, op, &words(new), &words(old), &words(operand));
            new
        }
    };
    buffer.emit_inst(build::store_exclusive(store, status, pair(stored), address));
    buffer.emit_inst(build::compare(Op::Cmp, status, 0));
    buffer.emit_inst(branch(Cond::Ne, retry));
    buffer.bind_label(done);
}

/// Emits `new = old op operand`. Each slice holds one register per word, least significant first.
fn emit_update(
    buffer: &mut AsmBuffer,
    subtarget: Subtarget,
    op: AtomicOp,
    new: &[Reg],
    old: &[Reg],
    operand: &[Reg],
) {
    let (low_op, high_op, keep_old_cond) = match op {
        AtomicOp::Add => (Op::Add, Op::Adc, None),
        AtomicOp::And | AtomicOp::Nand => (Op::And, Op::And, None),
        AtomicOp::Or => (Op::Orr, Op::Orr, None),
        AtomicOp::Xor => (Op::Eor, Op::Eor, None),
        AtomicOp::SMax => (Op::Sub, Op::Sbc, Some(Cond::Ge)),
        AtomicOp::SMin => (Op::Sub, Op::Sbc, Some(Cond::Lt)),
        AtomicOp::UMax => (Op::Sub, Op::Sbc, Some(Cond::Hs)),
        AtomicOp::UMin => (Op::Sub, Op::Sbc, Some(Cond::Lo)),
        _ => (Op::Sub, Op::Sbc, None),
    };
    for index in 0..new.len() {
        let op = if index == 0 { low_op } else { high_op };
        let mut left = old[index];
        if subtarget.is_thumb1() && !matches!(op, Op::Add | Op::Sub) {
            buffer.emit_inst(build::mov(new[index], std::mem::replace(&mut left, new[index])));
        }
        buffer
            .emit_inst(build::alu(op, new[index], left, operand[index]).with_flags(FlagMode::Set));
    }
    for index in 0..new.len() {
        if op == AtomicOp::Nand {
            buffer.emit_inst(build::mvn(new[index], new[index]).with_flags(FlagMode::Any));
        } else if let Some(cond) = keep_old_cond {
            buffer.emit_inst(build::mov(new[index], operand[index]));
            buffer.emit_inst(build::mov(new[index], old[index]).with_cond(cond));
        }
    }
}
