//! The instruction encoder, and the conversion of each kind of operand to and from its bits.

use halfword_mc::table::OperandCodec;
use halfword_mc::{Error, FixupFieldId, Imm, Reg};

use super::reg::{self, RegBank};
use super::{Format, Inst, Opcode, OpcodeDetail, OperandField, OperandKind};

/// An immediate field whose value may depend on an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixupField {
    Signed,
    Unsigned,
    /// A signed word offset from the delay slot.
    Branch,
    /// A word address in the same 256 MiB region as the delay slot.
    Jump,
}

impl FixupField {
    pub fn to_id(self) -> FixupFieldId {
        FixupFieldId(self as u16)
    }

    pub fn from_id(id: FixupFieldId) -> FixupField {
        [FixupField::Signed, FixupField::Unsigned, FixupField::Branch, FixupField::Jump]
            [usize::from(id.0)]
    }

    /// Returns the field bits for `value`, or `None` if it is out of range or misaligned. For a
    /// branch, `value` is the distance from the branch itself.
    pub fn encode_value(self, value: i64) -> Option<u32> {
        let signed = |value: i64| i16::try_from(value).ok().map(|value| (value as u16).into());
        match self {
            FixupField::Signed => signed(value),
            FixupField::Unsigned => u16::try_from(value).ok().map(u32::from),
            _ if value % 4 != 0 => None,
            FixupField::Branch => signed(value / 4 - 1),
            FixupField::Jump => Some((value >> 2) as u32 & 0x3ff_ffff),
        }
    }

    /// Returns the value in the field `bits`: the inverse of [`Self::encode_value`].
    fn decode_value(self, bits: u32) -> i32 {
        match self {
            FixupField::Signed => (bits as i16).into(),
            FixupField::Unsigned => bits as i32,
            FixupField::Branch => 4 * (i32::from(bits as i16) + 1),
            FixupField::Jump => 4 * bits as i32,
        }
    }
}

/// Encodes a native instruction. Also returns the field that still needs a fixup, if any.
pub fn encode(inst: &Inst) -> Result<(u32, Option<FixupField>), Error> {
    try_encode(inst)
        .ok_or_else(|| Error::new(format!("`{}` cannot take these operands", inst.op.mnemonic())))
}

/// Like [`encode`], but without a diagnostic.
#[inline]
pub fn try_encode(inst: &Inst) -> Option<(u32, Option<FixupField>)> {
    let encoding =
        Some(inst.op.op.get_compiled_encoding()).filter(|encoding| encoding.row.size != 0)?;
    let mut word = encoding.row.encode(inst, ())?;
    if inst.op.format == Format::Double {
        word |= encoding.double_bit;
    }
    if let OpcodeDetail::Condition(condition) = inst.op.detail {
        word |= encoding.condition_bits.deposit(condition.into());
    }
    Some((word, encoding.row.operands.iter().find_map(|field| field.get_pending_fixup(inst.imm))))
}

impl OperandField {
    /// Returns the kind of fixup that this field needs if the immediate is `imm`.
    #[inline]
    fn get_pending_fixup(&self, imm: Imm) -> Option<FixupField> {
        match (self.kind, imm) {
            (OperandKind::Value(field @ (FixupField::Branch | FixupField::Jump)), _) => Some(field),
            (_, Imm::Int(_)) => None,
            (OperandKind::Value(field), _) => Some(field),
            (OperandKind::Offset, _) => Some(FixupField::Signed),
            _ => None,
        }
    }
}

impl OperandCodec for OperandField {
    type Opcode = Opcode;
    type Features = ();

    #[inline]
    fn encode(&self, inst: &Inst, (): ()) -> Option<u32> {
        use OperandKind::*;
        let value = match (self.kind, inst.imm) {
            (Register(position, _) | Base(position) | Index(position), _) => {
                let number = position.get(inst).as_physical().map_or(0, reg::get_encoding);
                // `clz` and `clo` repeat their def in two adjacent fields.
                return Some(self.bits.deposit(u32::from(number) * 0x21));
            }
            (Value(_) | Offset, imm) if self.get_pending_fixup(imm).is_some() => 0,
            (Zero, _) | (Code, Imm::None) => 0,
            (Value(field), Imm::Int(value)) => field.encode_value(value.into())?,
            (Offset, Imm::Int(value)) => FixupField::Signed.encode_value(value.into())?,
            (Amount | Code, Imm::Int(value)) => value as u32,
            (Position, Imm::Wide([position, _])) => position,
            (Size | Extent, Imm::Wide([position @ ..32, size @ 1..=32]))
                if position + size <= 32 =>
            {
                size - 1 + if self.kind == Extent { position } else { 0 }
            }
            (Flag | Special | Hint, _) => inst.op.number.into(),
            _ => return None,
        };
        self.bits.try_deposit(value)
    }

    fn decode(&self, word: u32, inst: &mut Inst) -> Option<()> {
        use OperandKind::*;
        let value = self.bits.extract(word);
        let get_register = |bank: RegBank| match bank.register(value as u8 % 32) {
            reg::ZERO => Reg::NONE,
            register => register.into(),
        };
        match (self.kind, inst.imm) {
            (Register(position, bank), _) => {
                let is_double = inst.op.format == Format::Double;
                let format_bank = if is_double { RegBank::Double } else { RegBank::Single };
                position.set(inst, get_register(bank.unwrap_or(format_bank)));
            }
            (Base(position) | Index(position), _) => {
                position.set(inst, get_register(RegBank::General))
            }
            (Value(field), _) => inst.imm = Imm::Int(field.decode_value(value)),
            (Offset, _) => inst.imm = Imm::Int(FixupField::Signed.decode_value(value)),
            (Zero | Code, _) if value == 0 => {}
            (Amount | Code, _) => inst.imm = Imm::Int(value as i32),
            (Position, _) => inst.imm = Imm::Wide([value, 0]),
            (Size, Imm::Wide([position, _])) => inst.imm = Imm::Wide([position, value + 1]),
            (Extent, Imm::Wide([position, _])) => {
                inst.imm = Imm::Wide([position, (value + 1).checked_sub(position)?])
            }
            (Flag | Special | Hint, _) => inst.op.number = value as u8,
            (Zero | Size | Extent, _) => return None,
        }
        Some(())
    }
}
