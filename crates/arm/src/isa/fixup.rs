//! Fixups: instruction fields whose value depends on a label, symbol or expression.

use std::ops::RangeInclusive;

use halfword_mc::FixupFieldId;

use super::encoding::{Encoding, OperandField};
use super::field::{ImmediateCodec, ImmediateField};
use super::{InstructionSet, Op, table};

/// A field that is filled in after layout, or by the linker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// The ELF relocation for a plain symbol, such as `R_ARM_THM_CALL`. For `movw`, `movt` and the
    /// 16-bit `movs` and `adds`, the operand's relocation specifier selects a related type.
    pub relocation: Option<u32>,
    /// Whether the field holds a distance from the program counter, not the value itself.
    pub pc_relative: bool,
    /// How far the program counter is ahead of the instruction; 0 unless `pc_relative`.
    pub pc_bias: u32,
    /// Whether the program counter is rounded down to a multiple of four.
    pub aligns_pc: bool,
    immediate_field: ImmediateField,
}

impl Encoding {
    /// Returns the fixup for this encoding's immediate, or `None` if it cannot be symbolic.
    pub fn get_fixup(&self) -> Option<Fixup> {
        let (&immediate_field, pc_relative) =
            self.row.operands.iter().find_map(|operand| match operand {
                OperandField::Immediate(immediate_field) => Some((immediate_field, false)),
                OperandField::Label(immediate_field) => Some((immediate_field, true)),
                _ => None,
            })?;
        let thumb = self.set == InstructionSet::Thumb;
        let stays_in_thumb = matches!(self.spec.op, Op::B | Op::Bl | Op::Cbz | Op::Cbnz)
            || matches!(
                immediate_field.codec,
                ImmediateCodec::Loop { .. } | ImmediateCodec::BranchFuture
            );
        Some(Fixup {
            relocation: self.spec.relocation.map(u32::from),
            pc_relative,
            pc_bias: u32::from(pc_relative) * if thumb { 4 } else { 8 },
            aligns_pc: pc_relative && thumb && !stays_in_thumb,
            immediate_field,
        })
    }
}

impl Fixup {
    /// Computes the field value with which an instruction at `address` refers to `target`.
    #[inline]
    pub fn compute_value(&self, address: u32, target: u32) -> i32 {
        let pc = address.wrapping_add(self.pc_bias) & if self.aligns_pc { !3 } else { !0 };
        target.wrapping_sub(if self.pc_relative { pc } else { 0 }) as i32
    }

    /// Every multiple of [`step`](Self::step) in this range fits. A modified immediate takes others too.
    pub fn range(&self) -> RangeInclusive<i32> {
        self.immediate_field.range()
    }

    pub fn step(&self) -> u32 {
        1 << self.immediate_field.scale
    }

    #[inline]
    pub fn fits(&self, value: i32) -> bool {
        self.immediate_field.encode(value).is_some()
    }

    /// `bits` with `value` in the field, if it fits. `movw` and `movt` take a value of 16 bits.
    #[inline]
    pub fn patch(&self, bits: u32, value: i32) -> Option<u32> {
        let ImmediateField { bits: field, sign, .. } = self.immediate_field;
        Some(bits & !(field.mask() | sign.plus | sign.minus) | self.immediate_field.encode(value)?)
    }
}

impl Encoding {
    pub fn operation(&self) -> Op {
        self.spec.op
    }

    pub fn set(&self) -> InstructionSet {
        self.set
    }

    pub fn size(&self) -> u8 {
        self.row.size
    }

    /// Returns the identifier by which fixups refer to this encoding.
    pub fn to_field_id(&self) -> FixupFieldId {
        let index = table::get_encodings(self.spec.op, self.set)
            .iter()
            .position(|encoding| std::ptr::eq(encoding, self));
        FixupFieldId(
            (self.spec.op as u16) << 7 | (self.set as u16) << 6 | index.unwrap_or(0) as u16,
        )
    }

    pub fn from_field_id(FixupFieldId(id): FixupFieldId) -> &'static Encoding {
        let set = if id & 1 << 6 == 0 { InstructionSet::Thumb } else { InstructionSet::A32 };
        &table::get_encodings(Op::ALL[usize::from(id >> 7)], set)[usize::from(id & 63)]
    }
}
