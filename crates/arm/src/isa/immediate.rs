//! Encoders and decoders for modified immediates and VFP floating-point immediates.

/// The 12-bit field of a Thumb-2 modified immediate: a byte, repeated or rotated.
#[inline]
pub fn encode_thumb_modified(value: u32) -> Option<u32> {
    let [first, second, ..] = value.to_le_bytes().map(u32::from);
    if value == first {
        Some(first)
    } else if value == first * 0x0001_0001 {
        Some(0x100 | first)
    } else if value == second * 0x0100_0100 {
        Some(0x200 | second)
    } else if value == first * 0x0101_0101 {
        Some(0x300 | first)
    } else {
        let rotation = value.leading_zeros() + 8;
        let byte = value.rotate_left(rotation);
        (byte < 0x100).then_some(rotation << 7 | byte & 0x7f)
    }
}

/// Returns the value of `field`: the inverse of [`encode_thumb_modified`].
pub fn decode_thumb_modified(field: u32) -> u32 {
    match [1, 0x0001_0001, 0x0100_0100, 0x0101_0101].get(field as usize >> 8) {
        Some(multiplier) => (field & 0xff) * multiplier,
        None => (0x80 | field & 0x7f).rotate_right(field >> 7),
    }
}

/// The 12-bit field of an A32 modified immediate: a byte rotated by the least even amount.
#[inline]
pub fn encode_a32_modified(value: u32) -> Option<u32> {
    (0..16).find_map(|half_rotation| {
        let byte = value.rotate_left(2 * half_rotation);
        (byte < 0x100).then_some(half_rotation << 8 | byte)
    })
}

/// Returns the value of `field`: the inverse of [`encode_a32_modified`].
pub fn decode_a32_modified(field: u32) -> u32 {
    (field & 0xff).rotate_right(2 * (field >> 8))
}

/// The 8-bit field of `vmov`, which holds ±(16 to 31)/16 × 2^(-3 to 4).
pub fn encode_float(value: f32) -> Option<u32> {
    let bits = value.to_bits();
    let fits = bits.trailing_zeros() >= 19 && (0.125..32.0).contains(&value.abs());
    fits.then_some(bits >> 31 << 7 | bits >> 19 & 0x7f)
}

/// Returns the value of `field`: the inverse of [`encode_float`].
pub fn decode_float(field: u32) -> f32 {
    let high_exponent_bits = if field & 0x40 == 0 { 0x4000_0000 } else { 0x3c00_0000 };
    f32::from_bits(field >> 7 << 31 | high_exponent_bits | (field & 0x7f) << 19)
}

/// `value` as the operand of [`build::vmov_immediate`](super::build::vmov_immediate), if it can be.
pub fn to_float_immediate(value: f64) -> Option<f32> {
    let single = value as f32;
    (f64::from(single) == value && encode_float(single).is_some()).then_some(single)
}
