//! The instruction decoder.
//!
//! A word with several names decodes as the most specific, such as `move` rather than `or`. `$zero`
//! is an absent register, and an optional code of zero is absent too. The immediate of a branch is
//! its distance from the branch, and that of a jump is the low 28 bits of its target.

use std::sync::LazyLock;

use halfword_mc::table::{CompiledRow, DecodableRow, DecodeError, DecodeTree, DecodedInst};
use halfword_mc::{Endian, Imm};

use super::encoding::CompiledEncoding;
use super::{Format, Inst, Op, Opcode, OpcodeDetail, OperandField, try_encode};

/// Decodes the instruction at the start of `bytes`, which are in `endian` order. The first call
/// compiles all rows.
pub fn decode(bytes: &[u8], endian: Endian) -> Result<DecodedInst<Opcode>, DecodeError> {
    static TREE: LazyLock<DecodeTree<CompiledEncoding>> =
        LazyLock::new(|| DecodeTree::new(Op::ALL.iter().map(|op| op.get_compiled_encoding())));
    TREE.decode(endian.read(bytes.get(..4).ok_or(DecodeError::Truncated)?) as u32, 4, ())
}

impl DecodableRow for CompiledEncoding {
    type Opcode = Opcode;
    type Field = OperandField;
    type Mode = ();

    fn get_compiled_row(&self) -> &CompiledRow<OperandField> {
        &self.row
    }

    fn decode_opcode(&self, word: u32, (): ()) -> Option<Opcode> {
        let format = if word & self.double_bit == 0 { Format::Single } else { Format::Double };
        let detail = match self.condition_bits.mask() {
            0 => OpcodeDetail::None,
            _ => OpcodeDetail::Condition(self.condition_bits.extract(word) as u8),
        };
        Some(Opcode { format, detail, ..self.op.into() })
    }

    fn iter_encoded_words(inst: &Inst, (): ()) -> impl Iterator<Item = u32> {
        try_encode(inst).into_iter().filter_map(|(word, field)| match (field, inst.imm) {
            (Some(field), Imm::Int(value)) => Some(word | field.encode_value(value.into())?),
            _ => Some(word),
        })
    }
}
