//! The compiled form of a table row, and the encoder of its operands.

use super::syntax::parse_template;
use super::{BitPattern, SyntaxToken};
use crate::{Inst, Reg};

/// The target-independent part of a compiled row. `F` is the target's operand field.
#[derive(Debug)]
pub struct CompiledRow<F> {
    /// In bytes; 0 for an alias or a pseudo-instruction.
    pub size: u8,
    /// The bits that have the same value in every instruction of this row. They include the zeros
    /// above an instruction that is shorter than the word.
    pub fixed_mask: u32,
    pub fixed_bits: u32,
    /// The operands with their punctuation.
    pub tokens: Vec<SyntaxToken<F>>,
    /// The operands alone, which is all that encoding and decoding need.
    pub operands: Vec<F>,
}

impl<F: Copy> CompiledRow<F> {
    /// Compiles `pattern` and the operand syntax `template`. `parse_field` converts each field name
    /// of `template`, from left to right. A malformed row panics.
    pub fn new(
        pattern: &BitPattern,
        template: &'static str,
        mut parse_field: impl FnMut(&'static str) -> F,
    ) -> Self {
        let (size, fixed_bits) = (pattern.get_size(), pattern.get_mask(b'1'));
        let unused_mask = u32::MAX.checked_shl(8 * u32::from(size)).unwrap_or(0);
        let tokens = parse_template(template, &mut parse_field);
        CompiledRow {
            size,
            fixed_mask: fixed_bits | pattern.get_mask(b'0') | unused_mask,
            fixed_bits,
            operands: tokens.iter().filter_map(SyntaxToken::get_operand).copied().collect(),
            tokens,
        }
    }
}

impl<F: OperandCodec> CompiledRow<F> {
    /// Returns the fixed bits combined with the operands of `inst`, or `None` if a field cannot
    /// hold its operand. The target adds the bits of the opcode's modifiers.
    #[inline]
    pub fn encode(&self, inst: &Inst<F::Opcode>, features: F::Features) -> Option<u32> {
        let add_operand = |word, field: &F| Some(word | field.encode(inst, features)?);
        self.operands.iter().try_fold(self.fixed_bits, add_operand)
    }
}

/// A target's operand field, which converts between one operand and its bits.
pub trait OperandCodec {
    type Opcode: Copy;
    /// The CPU features that determine which operand values exist.
    type Features: Copy;

    /// Returns the bits for this operand of `inst`, or `None` if the field cannot hold it. The
    /// field of an operand that needs a fixup is zero.
    fn encode(&self, inst: &Inst<Self::Opcode>, features: Self::Features) -> Option<u32>;

    /// Stores this operand of `word` in `inst`, which has the earlier operands. Returns `None` if
    /// the record cannot represent it. It need not validate the operand, since the decoder encodes
    /// the result again.
    fn decode(&self, word: u32, inst: &mut Inst<Self::Opcode>) -> Option<()>;
}

/// An index into an instruction's `defs` followed by its `uses`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OperandPosition(pub u8);

impl OperandPosition {
    pub const FIRST_DEF: OperandPosition = OperandPosition(0);
    pub const UPDATED_BASE: OperandPosition = OperandPosition(2);
    pub const FIRST_USE: OperandPosition = OperandPosition(3);

    /// Returns the position that `letter` denotes in a row: `d`, `e` and `w` are the defs, and `n`,
    /// `m`, `a` and `b` are the uses.
    pub fn from_letter(letter: u8) -> Option<OperandPosition> {
        let index = b"dewnmab".iter().position(|&known| known == letter)?;
        Some(OperandPosition(index as u8))
    }

    #[inline]
    pub fn get<O>(self, inst: &Inst<O>) -> Reg {
        let index = usize::from(self.0);
        if index < 3 { inst.defs[index] } else { inst.uses[index - 3] }
    }

    #[inline]
    pub fn set<O>(self, inst: &mut Inst<O>, reg: Reg) {
        let index = usize::from(self.0);
        *(if index < 3 { &mut inst.defs[index] } else { &mut inst.uses[index - 3] }) = reg;
    }
}
