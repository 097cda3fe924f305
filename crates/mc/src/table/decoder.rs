//! The decoder: the inverse of the encoder, from the same rows.
//!
//! A decision tree over single bits finds the few rows whose fixed bits can match a word. Each
//! yields an instruction, which is accepted only if the encoder can produce the word from it. So
//! the decoder has no constraints of its own: it accepts exactly the encoder's outputs.
//!
//! Several instructions may have the same encoding. The decoder prefers one for which the word is
//! the encoder's first choice, then the row with the highest priority, then the earlier row.

use std::cmp::Reverse;

use super::{CompiledRow, OperandCodec};
use crate::{Imm, Inst, Reg};

/// A subtree with at most this many rows is searched linearly.
const MAX_LEAF_ROW_COUNT: usize = 4;

/// An instruction, and the size of its encoding in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecodedInst<O> {
    pub inst: Inst<O>,
    pub size: u8,
}

/// Why bytes do not start with an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the input ends within an instruction")]
    Truncated,
    /// No row encodes `word`, of `size` bytes, for this CPU and mode.
    #[error("unknown instruction {word:#x} of {size} bytes")]
    Unknown { word: u32, size: u8 },
}

/// A target's table row, as the decoder uses it.
pub trait DecodableRow: 'static {
    type Opcode: Copy;
    type Field: OperandCodec<Opcode = Self::Opcode>;
    /// Everything but the word that decoding depends on, such as features and predication.
    type Mode: Copy;

    fn get_compiled_row(&self) -> &CompiledRow<Self::Field>;

    /// Orders the rows that can decode the same word, highest first. By default the row with the
    /// most fixed bits, which is the most specific, is first.
    fn get_priority(&self) -> impl Ord {
        self.get_compiled_row().fixed_mask.count_ones()
    }

    /// Returns the operation and its modifiers for `word`, which has this row's fixed bits, or
    /// `None` if they are invalid in `mode`.
    fn decode_opcode(&self, word: u32, mode: Self::Mode) -> Option<Self::Opcode>;

    /// Adds what no single field determines to `inst`, which has all the operands of `word`.
    fn complete_inst(&self, _inst: &mut Inst<Self::Opcode>, _word: u32, _mode: Self::Mode) {}

    /// Iterates over the encodings of `inst` in `mode`, in the encoder's order of preference. An
    /// integer in a label operand is the value of its fixup.
    fn iter_encoded_words(inst: &Inst<Self::Opcode>, mode: Self::Mode)
    -> impl Iterator<Item = u32>;
}

/// The index of an instruction set's rows by their fixed bits.
pub struct DecodeTree<R: 'static>(Node<R>);

enum Node<R: 'static> {
    /// The rows that remain possible, in order of preference.
    Leaf(Box<[&'static R]>),
    /// A subtree for each value of the word's bit number `bit`. A row that does not fix that bit
    /// is in both.
    Branch { bit: u32, children: Box<[Node<R>; 2]> },
}

impl<R: DecodableRow> DecodeTree<R> {
    /// Indexes those of `rows` that have an encoding.
    pub fn new(rows: impl Iterator<Item = &'static R>) -> Self {
        let mut rows: Vec<_> = rows.filter(|row| row.get_compiled_row().size != 0).collect();
        rows.sort_by_cached_key(|&row| Reverse(row.get_priority()));
        DecodeTree(build_subtree(rows))
    }

    /// Decodes `word`, an instruction of `size` bytes, in `mode`.
    pub fn decode(
        &self,
        word: u32,
        size: u8,
        mode: R::Mode,
    ) -> Result<DecodedInst<R::Opcode>, DecodeError> {
        let mut fallback = None;
        for inst in self.find_rows(word).iter().filter_map(|&row| decode_row(row, word, mode)) {
            let rank = R::iter_encoded_words(&inst, mode).position(|encoded| encoded == word);
            match rank {
                Some(0) => return Ok(DecodedInst { inst, size }),
                Some(_) => fallback = fallback.or(Some(DecodedInst { inst, size })),
                None => {}
            }
        }
        fallback.ok_or(DecodeError::Unknown { word, size })
    }

    fn find_rows(&self, word: u32) -> &[&'static R] {
        let mut node = &self.0;
        loop {
            match node {
                Node::Leaf(rows) => return rows,
                Node::Branch { bit, children } => node = &children[(word >> bit & 1) as usize],
            }
        }
    }
}

/// Returns the instruction that `word` is according to `row`, without checking constraints.
fn decode_row<R: DecodableRow>(row: &R, word: u32, mode: R::Mode) -> Option<Inst<R::Opcode>> {
    let compiled = row.get_compiled_row();
    if word & compiled.fixed_mask != compiled.fixed_bits {
        return None;
    }
    let op = row.decode_opcode(word, mode)?;
    let mut inst = Inst { op, defs: [Reg::NONE; 3], uses: [Reg::NONE; 4], imm: Imm::None };
    compiled.operands.iter().try_for_each(|field| field.decode(word, &mut inst))?;
    row.complete_inst(&mut inst, word, mode);
    Some(inst)
}

fn build_subtree<R: DecodableRow>(rows: Vec<&'static R>) -> Node<R> {
    if rows.len() <= MAX_LEAF_ROW_COUNT {
        return Node::Leaf(rows.into());
    }
    let iter_child_rows = |bit: u32, value: u32| {
        rows.iter().copied().filter(move |row| {
            let compiled = row.get_compiled_row();
            (compiled.fixed_mask & (compiled.fixed_bits ^ value << bit)) >> bit & 1 == 0
        })
    };
    // Both children must be smaller, for termination. The sum of their squared sizes penalises
    // both imbalance and rows that are in both.
    let splits = (0..u32::BITS).filter_map(|bit| {
        let sizes = [0, 1].map(|value| iter_child_rows(bit, value).count());
        (!sizes.contains(&rows.len())).then(|| (sizes[0].pow(2) + sizes[1].pow(2), bit))
    });
    let Some((_, bit)) = splits.min() else { return Node::Leaf(rows.into()) };
    let children = [0, 1].map(|value| build_subtree(iter_child_rows(bit, value).collect()));
    Node::Branch { bit, children: Box::new(children) }
}
