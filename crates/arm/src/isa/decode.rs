//! The instruction decoder for A32 and Thumb.
//!
//! It accepts what the encoder can produce for the subtarget, so it rejects UNPREDICTABLE operands
//! and the instructions of other CPUs. The decoded record is canonical:
//!
//! - A label operand is an integer: its distance from the program counter, as in
//!   [`Fixup::compute_value`](super::Fixup::compute_value). An instruction that can be written with
//!   either a label or `pc` has the label.
//! - A word with several names has the most specific, such as `pop` rather than `ldm sp!`. It is a
//!   generic coprocessor instruction only if no extension of the subtarget defines it.
//! - The flag mode is `Keep` or `Set`.
//! - The width is `Any` unless the encoder needs another to select the same encoding.

use std::sync::LazyLock;

use halfword_mc::table::{CompiledRow, DecodableRow, DecodeError, DecodeTree, DecodedInst};
use halfword_mc::{Endian, Imm};

use super::encoding::{Encoding, FlagEffect, OperandField};
use super::operand_roles::is_vector;
use super::{
    Cond, FlagMode, Format, Inst, InstructionSet, ItState, Op, Opcode, Shift, Subtarget,
    VptPredicate, Width, decode_vpt_mask, iter_encodings, table,
};

/// A Thumb instruction has 32 bits if its first halfword is at least this.
const FIRST_WIDE_HALFWORD: u32 = 0xe800;

/// Decodes consecutive instructions, tracking IT and VPT blocks.
#[derive(Clone, Copy, Debug)]
pub struct Decoder {
    endian: Endian,
    /// The modes of the next four instructions, which is the most that a block can hold.
    modes: [DecodeMode; 4],
}

/// The subtarget, and the predicate that an enclosing block gives to an instruction.
#[derive(Clone, Copy, Debug)]
pub struct DecodeMode {
    pub(super) subtarget: Subtarget,
    pub(super) it_state: ItState,
    pub(super) cond: Cond,
    pub(super) vpt_predicate: VptPredicate,
}

impl DecodeMode {
    pub(super) fn outside_block(subtarget: Subtarget) -> DecodeMode {
        let (it_state, vpt_predicate) = (ItState::Outside, VptPredicate::Outside);
        DecodeMode { subtarget, it_state, cond: Cond::Al, vpt_predicate }
    }
}

impl Decoder {
    /// Creates a decoder that starts outside any block. `endian` is the byte order of instructions,
    /// which is little-endian in a BE-8 image.
    pub fn new(subtarget: Subtarget, endian: Endian) -> Decoder {
        Decoder { endian, modes: [DecodeMode::outside_block(subtarget); 4] }
    }

    /// Decodes the instruction at the start of `bytes`, which follows the previously decoded one.
    /// An unknown instruction also takes its position in the current block.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<DecodedInst<Opcode>, DecodeError> {
        let mode = self.modes[0];
        let read = |offset: usize, size: usize| {
            let unit = bytes.get(offset..offset + size).ok_or(DecodeError::Truncated)?;
            Ok(self.endian.read(unit) as u32)
        };
        let (word, size) = match mode.subtarget.set {
            InstructionSet::A32 => (read(0, 4)?, 4),
            InstructionSet::Thumb => match read(0, 2)? {
                first @ FIRST_WIDE_HALFWORD.. => (first << 16 | read(2, 2)?, 4),
                only => (only, 2),
            },
        };
        self.modes[0] = DecodeMode::outside_block(mode.subtarget);
        self.modes.rotate_left(1);
        decode_word(word, size, mode).inspect(|decoded| self.open_block(&decoded.inst))
    }

    /// Predicates the following instructions if `inst` opens an IT or VPT block.
    fn open_block(&mut self, inst: &Inst) {
        let (Opcode { op, cond, form, .. }, Imm::Int(mask)) = (inst.op, inst.imm) else { return };
        if op == Op::It {
            let last_index = 3 - mask.trailing_zeros() as usize;
            for (index, mode) in self.modes[..=last_index].iter_mut().enumerate() {
                // From the second instruction on, a mask bit replaces the condition's lowest bit.
                let is_else = index > 0 && (mask >> (4 - index) ^ cond as i32) & 1 != 0;
                mode.cond = if is_else { cond.inverse() } else { cond };
                mode.it_state = if index == last_index { ItState::Last } else { ItState::Inside };
            }
        } else if op == Op::Vector && form.opens_vpt_block() {
            let else_flags = [false].into_iter().chain(decode_vpt_mask(mask));
            for (mode, is_else) in self.modes.iter_mut().zip(else_flags) {
                mode.vpt_predicate = VptPredicate::from_is_else(is_else);
            }
        }
    }
}

/// Decodes `word`, of `size` bytes, in `mode`. A 32-bit Thumb instruction has its first halfword in
/// the high half. The first call for an instruction set compiles all its rows.
pub(super) fn decode_word(
    word: u32,
    size: u8,
    mode: DecodeMode,
) -> Result<DecodedInst<Opcode>, DecodeError> {
    static TREES: [LazyLock<DecodeTree<Encoding>>; 2] = [
        LazyLock::new(|| DecodeTree::new(table::iter_all_encodings(InstructionSet::Thumb))),
        LazyLock::new(|| DecodeTree::new(table::iter_all_encodings(InstructionSet::A32))),
    ];
    TREES[mode.subtarget.set as usize].decode(word, size, mode)
}

impl Encoding {
    /// Whether the coprocessor is an operand. These encodings overlap those of the floating-point,
    /// vector and custom datapath extensions.
    pub(super) fn is_generic_coprocessor(&self) -> bool {
        matches!(self.row.operands.first(), Some(OperandField::Nibble { .. }))
    }

    pub(super) fn has_label(&self) -> bool {
        self.row.operands.iter().any(|operand| matches!(operand, OperandField::Label(_)))
    }
}

impl DecodableRow for Encoding {
    type Opcode = Opcode;
    type Field = OperandField;
    type Mode = DecodeMode;

    fn get_compiled_row(&self) -> &CompiledRow<OperandField> {
        &self.row
    }

    fn get_priority(&self) -> impl Ord {
        (!self.is_generic_coprocessor(), self.row.fixed_mask.count_ones(), self.has_label())
    }

    fn decode_opcode(&self, word: u32, mode: DecodeMode) -> Option<Opcode> {
        let op = self.spec.op;
        if mode.vpt_predicate != VptPredicate::Outside && !is_vector(op) {
            return None;
        }
        let sets_flags = match self.mnemonic.flags {
            FlagEffect::None => false,
            FlagEffect::Optional => word & self.s_bit != 0,
            FlagEffect::OutsideIt => mode.it_state == ItState::Outside,
            FlagEffect::Always => true,
        };
        Some(Opcode {
            cond: match self.cond_bits.mask() {
                // These execute unconditionally even in an IT block.
                0 if matches!(op, Op::Bkpt | Op::Hlt) => Cond::Al,
                0 => mode.cond,
                _ => *Cond::ALL.get(self.cond_bits.extract(word) as usize)?,
            },
            flags: if sets_flags { FlagMode::Set } else { FlagMode::Keep },
            shift: self.spec.shift.unwrap_or(Shift::NONE),
            indexing: self.indexing,
            format: match self.double_bit {
                0 => self.spec.format,
                bit if word & bit == 0 => Format::F32,
                _ => Format::F64,
            },
            form: self.form,
            vpt_predicate: mode.vpt_predicate,
            ..Opcode::new(op)
        })
    }

    fn complete_inst(&self, inst: &mut Inst, word: u32, mode: DecodeMode) {
        if inst.op.indexing.writes_back() {
            inst.defs[2] = inst.uses[0];
        }
        let selects_word = |&width: &Width| {
            let inst = Inst { op: Opcode { width, ..inst.op }, ..*inst };
            Self::iter_encoded_words(&inst, mode).next() == Some(word)
        };
        let width = [Width::Any, Width::Wide, Width::Plain].into_iter().find(selects_word);
        inst.op.width = width.unwrap_or(Width::Any);
    }

    fn iter_encoded_words(inst: &Inst, mode: DecodeMode) -> impl Iterator<Item = u32> {
        iter_encodings(inst, mode.subtarget, mode.it_state).filter_map(|encoded| {
            match (encoded.fixup(), inst.imm) {
                (Some(fixup), Imm::Int(distance)) => fixup.patch(encoded.bits, distance),
                _ => Some(encoded.bits),
            }
        })
    }
}
