//! The codecs that map immediates to bit fields and back.

use std::ops::RangeInclusive;

use halfword_mc::table::BitField;

use super::immediate;

/// How a number is represented.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImmediateCodec {
    Unsigned,
    /// The magnitude of a negative number.
    Negative,
    /// A magnitude, with a separate sign bit.
    Signed,
    TwosComplement,
    /// The two's complement offset of a 32-bit Thumb branch, with the J1 and J2 bits permuted.
    Jump20,
    Jump24,
    /// The distance to the other end of a loop, whose lowest bit is stored highest.
    Loop {
        backward: bool,
    },
    /// A two's complement whose lowest eleven bits are stored as for a loop.
    BranchFuture,
    ThumbModified,
    A32Modified,
    /// The magnitude as an A32 modified immediate, with a separate sign bit.
    SignedModified,
    Float,
    /// The value minus one.
    MinusOne,
    /// A fraction bit count, stored as this integer width minus the count.
    FractionBits(u8),
    /// A value in `min..=max`, stored as `base + value` truncated to the field.
    BasePlus {
        base: u8,
        min: u8,
        max: u8,
    },
    /// A value in `1..=max`, stored as `base - value` truncated to the field.
    BaseMinus {
        base: u8,
        max: u8,
    },
    /// Unsigned, with the implicit low bits set to ones.
    OnesFilled,
    /// One bit for each byte of a 64-bit value whose bytes are all 0 or 0xff.
    ByteMask,
    /// The logarithm of a power of two.
    Log2,
}

/// A numeric field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImmediateField {
    pub codec: ImmediateCodec,
    /// The number is a multiple of `1 << scale`, and those low bits are not stored.
    pub scale: u8,
    pub bits: BitField,
    pub sign: SignBits,
}

/// The bits that are set to add, and those set to subtract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SignBits {
    pub plus: u32,
    pub minus: u32,
}

impl SignBits {
    pub fn encode(self, negative: bool) -> u32 {
        if negative { self.minus } else { self.plus }
    }

    /// Whether `word` has the bits that subtract.
    pub fn is_negative(self, word: u32) -> bool {
        word & (self.plus | self.minus) != self.plus
    }
}

impl ImmediateField {
    #[inline]
    pub fn encode(&self, value: i32) -> Option<u32> {
        let low_bits = if self.codec == ImmediateCodec::OnesFilled { !value } else { value };
        if low_bits & ((1 << self.scale) - 1) != 0 {
            return None;
        }
        let scaled = value >> self.scale;
        let stored = match self.codec {
            ImmediateCodec::Unsigned | ImmediateCodec::OnesFilled | ImmediateCodec::ByteMask => {
                value as u32 >> self.scale
            }
            ImmediateCodec::Log2 => {
                (value as u32).is_power_of_two().then(|| value.trailing_zeros())?
            }
            ImmediateCodec::BasePlus { .. } | ImmediateCodec::BaseMinus { .. }
                if !self.range().contains(&value) =>
            {
                return None;
            }
            ImmediateCodec::BasePlus { base, .. } => {
                return Some(self.bits.deposit((i32::from(base) + value) as u32));
            }
            ImmediateCodec::BaseMinus { base, .. } => {
                return Some(self.bits.deposit((i32::from(base) - value) as u32));
            }
            ImmediateCodec::Negative => (scaled < 0).then_some(scaled.unsigned_abs())?,
            ImmediateCodec::Signed => scaled.unsigned_abs(),
            ImmediateCodec::TwosComplement => self.encode_twos_complement(scaled)?,
            ImmediateCodec::Jump20 => {
                let unpermuted = self.encode_twos_complement(value >> 1)?;
                let (j2, j1) = (unpermuted >> 18 & 1, unpermuted >> 17 & 1);
                unpermuted & 0x8_07ff | (unpermuted & 0x1_f800) << 2 | j1 << 12 | j2 << 11
            }
            ImmediateCodec::Jump24 => {
                let unpermuted = self.encode_twos_complement(value >> 1)?;
                let j1_j2 = (if value < 0 { unpermuted } else { !unpermuted }) >> 21 & 3;
                unpermuted & 0x80_07ff | (unpermuted & 0x1f_f800) << 2 | j1_j2 << 11
            }
            ImmediateCodec::Loop { .. } => {
                let distance = self.range().contains(&value).then(|| scaled.unsigned_abs())?;
                (distance & 1) << 10 | distance >> 1
            }
            ImmediateCodec::BranchFuture => {
                let unpermuted = self.encode_twos_complement(scaled)?;
                unpermuted & !0x7ff | (unpermuted & 1) << 10 | unpermuted >> 1 & 0x3ff
            }
            ImmediateCodec::ThumbModified => immediate::encode_thumb_modified(value as u32)?,
            ImmediateCodec::A32Modified => immediate::encode_a32_modified(value as u32)?,
            ImmediateCodec::SignedModified => immediate::encode_a32_modified(value.unsigned_abs())?,
            ImmediateCodec::Float => immediate::encode_float(f32::from_bits(value as u32))?,
            ImmediateCodec::MinusOne => (value as u32).checked_sub(1)?,
            ImmediateCodec::FractionBits(size) => u32::from(size).checked_sub(value as u32)?,
        };
        Some(self.bits.try_deposit(stored)? | self.sign.encode(value < 0))
    }

    /// Returns the number in this field of `word`: the inverse of [`Self::encode`] for any bits that
    /// it can produce.
    pub fn decode(&self, word: u32) -> i32 {
        let (stored, width) = (self.bits.extract(word), self.bits.width());
        let sign_extend = |value: u32| (value << (32 - width)) as i32 >> (32 - width);
        let truncate = |value: i32| value & ((1 << width) - 1);
        let scaled = (stored << self.scale) as i32;
        let rotate_lowest_bit = || (stored & 0x3ff) << 1 | stored >> 10 & 1;
        let value = match self.codec {
            ImmediateCodec::Unsigned | ImmediateCodec::ByteMask | ImmediateCodec::Signed => scaled,
            ImmediateCodec::OnesFilled => scaled | ((1 << self.scale) - 1),
            ImmediateCodec::Log2 => 1 << stored,
            ImmediateCodec::BasePlus { base, min, .. } => {
                truncate(stored as i32 - i32::from(base) - i32::from(min)) + i32::from(min)
            }
            ImmediateCodec::BaseMinus { base, .. } => {
                truncate(i32::from(base) - stored as i32 - 1) + 1
            }
            ImmediateCodec::Negative => -scaled,
            ImmediateCodec::TwosComplement => sign_extend(stored) << self.scale,
            ImmediateCodec::Jump20 => {
                let (j1, j2) = (stored >> 12 & 1, stored >> 11 & 1);
                sign_extend(stored & 0x8_07ff | stored >> 2 & 0x1_f800 | j2 << 18 | j1 << 17) << 1
            }
            ImmediateCodec::Jump24 => {
                let i1_i2 = (if sign_extend(stored) < 0 { stored } else { !stored }) >> 11 & 3;
                sign_extend(stored & 0x80_07ff | stored >> 2 & 0x1f_f800 | i1_i2 << 21) << 1
            }
            ImmediateCodec::Loop { backward } => {
                (rotate_lowest_bit() << self.scale) as i32 * if backward { -1 } else { 1 }
            }
            ImmediateCodec::BranchFuture => {
                sign_extend(stored & !0x7ff | rotate_lowest_bit()) << self.scale
            }
            ImmediateCodec::ThumbModified => immediate::decode_thumb_modified(stored) as i32,
            ImmediateCodec::A32Modified | ImmediateCodec::SignedModified => {
                immediate::decode_a32_modified(stored) as i32
            }
            ImmediateCodec::Float => immediate::decode_float(stored).to_bits() as i32,
            ImmediateCodec::MinusOne => stored as i32 + 1,
            ImmediateCodec::FractionBits(size) => i32::from(size) - stored as i32,
        };
        if self.sign.is_negative(word) { value.wrapping_neg() } else { value }
    }

    fn encode_twos_complement(&self, value: i32) -> Option<u32> {
        let unused_bits = 32 - self.bits.width();
        (value << unused_bits >> unused_bits == value)
            .then_some((value << unused_bits) as u32 >> unused_bits)
    }

    /// A range in which every multiple of `1 << scale` is encodable.
    pub fn range(&self) -> RangeInclusive<i32> {
        let (width, step) = (self.bits.width(), 1 << self.scale);
        let max_value = ((1i32 << width) - 1).saturating_mul(step);
        match self.codec {
            ImmediateCodec::Unsigned | ImmediateCodec::OnesFilled | ImmediateCodec::ByteMask => {
                0..=max_value
            }
            ImmediateCodec::Log2 => 1..=2,
            ImmediateCodec::Loop { backward } => {
                if backward {
                    -max_value..=0
                } else {
                    0..=max_value
                }
            }
            ImmediateCodec::BasePlus { min, max, .. } => min.into()..=max.into(),
            ImmediateCodec::BaseMinus { max, .. } => 1..=max.into(),
            ImmediateCodec::Negative => -max_value..=-step,
            ImmediateCodec::Signed => -max_value..=max_value,
            ImmediateCodec::TwosComplement | ImmediateCodec::BranchFuture => {
                -(step << (width - 1))..=(step << (width - 1)) - step
            }
            ImmediateCodec::Jump20 | ImmediateCodec::Jump24 => -(1 << width)..=(1 << width) - step,
            ImmediateCodec::ThumbModified | ImmediateCodec::A32Modified => 0..=256,
            ImmediateCodec::SignedModified => -256..=256,
            ImmediateCodec::Float => 0x3f80_0000..=0x3f80_0000,
            ImmediateCodec::MinusOne => 1..=max_value + 1,
            ImmediateCodec::FractionBits(size) => 1..=i32::from(size),
        }
    }
}
