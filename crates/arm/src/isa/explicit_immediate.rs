//! Immediates whose syntax selects one of several encodings of the same value.
//!
//! Only the matcher and the decoder create them. They are stored in [`Opcode::parts`] of a scalar
//! instruction.

use super::Opcode;
use super::field::{ImmediateCodec, ImmediateField};
use super::operand_roles::is_vector;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ExplicitImmediate {
    /// `#-0`, an offset of zero that is subtracted.
    NegativeZero,
    /// `#byte, #rotation` in A32, where the even rotation also decides the shifter's carry.
    Rotation(u8),
}

const NEGATIVE_ZERO: u8 = 0x80;
const ROTATION: u8 = 0x40;

impl ExplicitImmediate {
    #[inline]
    pub fn from_opcode(opcode: Opcode) -> Option<ExplicitImmediate> {
        match opcode.parts {
            _ if opcode.parts == 0 || is_vector(opcode.op) => None,
            NEGATIVE_ZERO => Some(ExplicitImmediate::NegativeZero),
            parts => Some(ExplicitImmediate::Rotation(parts & !ROTATION)),
        }
    }

    pub fn store_in(self, opcode: &mut Opcode) {
        opcode.parts = match self {
            ExplicitImmediate::NegativeZero => NEGATIVE_ZERO,
            ExplicitImmediate::Rotation(rotation) => ROTATION | rotation,
        };
    }

    /// Encodes `value` into `field`, or returns `None` if the field cannot represent this explicit
    /// form.
    pub fn encode(self, field: &ImmediateField, value: u32) -> Option<u32> {
        match (self, field.codec) {
            (ExplicitImmediate::NegativeZero, ImmediateCodec::Signed) => {
                Some(field.sign.encode(true))
            }
            (ExplicitImmediate::Rotation(rotation), ImmediateCodec::A32Modified) => {
                let rotation = u32::from(rotation);
                Some(field.bits.deposit(rotation << 7 | value.rotate_left(rotation)))
            }
            _ => None,
        }
    }

    /// Returns the explicit form in `field` of `word`, or `None` if the encoder would select those
    /// bits for the plain value.
    pub fn decode(field: &ImmediateField, word: u32) -> Option<ExplicitImmediate> {
        let stored = field.bits.extract(word);
        match field.codec {
            ImmediateCodec::Signed if stored == 0 && field.sign.is_negative(word) => {
                Some(ExplicitImmediate::NegativeZero)
            }
            ImmediateCodec::A32Modified
                if field.encode(field.decode(word)) != Some(word & field.bits.mask()) =>
            {
                Some(ExplicitImmediate::Rotation(2 * (stored >> 8) as u8))
            }
            _ => None,
        }
    }

    /// The text of `value`, without its first `#`.
    pub fn format(self, value: u32) -> String {
        match self {
            ExplicitImmediate::NegativeZero => "-0".into(),
            ExplicitImmediate::Rotation(rotation) => {
                format!("{}, {rotation}", value.rotate_left(rotation.into()))
            }
        }
    }
}
