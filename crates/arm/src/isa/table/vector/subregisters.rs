//! VFP moves, repeated here so that they can access subregisters of vector registers, and the VFP
//! conversions to bfloat16 and to JavaScript integers.

use super::spec::{VectorSpec, row};
use crate::isa::Features;

#[rustfmt::skip]
pub const ROWS: &[VectorSpec] = &[
    row("vmov Sd, Sn",     "f32", "cccc 1110 1D11 0000 dddd 1010 01N0 nnnn").scalar(),
    row("vmov Dd, Rn, Rm", "",    "cccc 1100 0100 mmmm nnnn 1011 00D1 dddd").scalar(),
    row("vmov Rd, Re, Dn", "",    "cccc 1100 0101 eeee dddd 1011 00N1 nnnn").scalar(),
    row("vjcvt Sd, Dn",    "s32.f64",  "cccc 1110 1D11 1001 dddd 1011 11N0 nnnn").with_features(Features::V8_3A.union(Features::FP_ARMV8)),
    row("vcvtb Sd, Sn",    "bf16.f32", "cccc 1110 1D11 0011 dddd 1001 01N0 nnnn").with_features(Features::BF16),
    row("vcvtt Sd, Sn",    "bf16.f32", "cccc 1110 1D11 0011 dddd 1001 11N0 nnnn").with_features(Features::BF16),
];
