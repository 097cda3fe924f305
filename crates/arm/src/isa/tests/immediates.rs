//! Checks the immediate encoders against the architecture's expansion functions.

use std::collections::HashMap;

use fastrand::Rng;

use crate::isa::immediate::{
    encode_a32_modified, encode_float, encode_thumb_modified, to_float_immediate,
};

/// A repeated byte of zero is unpredictable.
fn expand_thumb(field: u32) -> Option<u32> {
    let byte = field & 0xff;
    match field >> 8 {
        0 => Some(byte),
        1..4 if byte == 0 => None,
        1 => Some(byte << 16 | byte),
        2 => Some(byte << 24 | byte << 8),
        3 => Some(byte << 24 | byte << 16 | byte << 8 | byte),
        _ => Some((byte | 0x80).rotate_right(field >> 7)),
    }
}

fn expand_a32(field: u32) -> Option<u32> {
    Some((field & 0xff).rotate_right(2 * (field >> 8)))
}

fn expand_float(field: u32) -> Option<u32> {
    let exponent = if field & 0x40 == 0 { 0b10_0000 } else { 0b01_1111 };
    Some(field >> 7 << 31 | exponent << 25 | (field & 0x3f) << 19)
}

/// Checks that `encode` returns the lowest `bits`-wide field that `expand` maps to a value, and
/// `None` if there is none. Tests expanded values, their rotations and single-bit changes, and
/// random values.
fn check_encoder(bits: u32, expand: fn(u32) -> Option<u32>, encode: fn(u32) -> Option<u32>) {
    let lowest: HashMap<u32, u32> =
        (0..1 << bits).rev().filter_map(|field| Some((expand(field)?, field))).collect();
    let neighbors =
        |&value: &u32| (0..32).flat_map(move |n| [value ^ 1 << n, value.rotate_left(n)]);
    let mut rng = Rng::with_seed(1);
    for value in lowest.keys().flat_map(neighbors).chain((0..10_000).map(|_| rng.u32(..))) {
        assert_eq!(encode(value), lowest.get(&value).copied(), "{value:#x}");
    }
}

#[test]
fn thumb_modified_immediates_match_expansion() {
    check_encoder(12, expand_thumb, encode_thumb_modified);
}

#[test]
fn a32_modified_immediates_match_expansion() {
    check_encoder(12, expand_a32, encode_a32_modified);
}

#[test]
fn vmov_immediates_match_expansion() {
    check_encoder(8, expand_float, |bits| encode_float(f32::from_bits(bits)));
    assert_eq!(to_float_immediate(-1.5), Some(-1.5));
    assert_eq!(to_float_immediate(1.5f64.next_up()), None);
}
