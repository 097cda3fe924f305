//! The generic coprocessor instructions. Thumb-2 has the A32 encodings, with "always" for `cccc`.

use super::needs::*;
use super::{EncodingSpec, row};
use crate::isa::Op::*;

#[rustfmt::skip]
pub const ROWS: &[EncodingSpec] = &[
    // Operations and moves.
    row(Cdp, "cdp pN:p, #N:o, cN:v, cN:x, cN:y, #N:q",          "cccc 1110 oooo xxxx vvvv pppp qqq0 yyyy", ANY).without_features(V8),
    row(Mcr, "mcr pN:p, #N:o, Rn, cN:x, cN:y{, #N:q}",          "cccc 1110 ooo0 xxxx nnnn pppp qqq1 yyyy", ANY),
    row(Mrc, "mrc pN:p, #N:o, Rd, cN:x, cN:y{, #N:q}",          "cccc 1110 ooo1 xxxx dddd pppp qqq1 yyyy", ANY),
    row(Mrc, "mrc pN:p, #N:o, apsr_nzcv, cN:x, cN:y{, #N:q}",   "cccc 1110 ooo1 xxxx 1111 pppp qqq1 yyyy", ANY),
    row(Mcrr, "mcrr pN:p, #N:o, Rn, Rm, cN:y",                  "cccc 1100 0100 mmmm nnnn pppp oooo yyyy", V5TE),
    row(Mrrc, "mrrc pN:p, #N:o, Rd, Re, cN:y",                  "cccc 1100 0101 eeee dddd pppp oooo yyyy", V5TE),
    row(Cdp2, "cdp2 pN:p, #N:o, cN:v, cN:x, cN:y, #N:q",        "1111 1110 oooo xxxx vvvv pppp qqq0 yyyy", V5T).without_features(V8),
    row(Mcr2, "mcr2 pN:p, #N:o, Rn, cN:x, cN:y{, #N:q}",        "1111 1110 ooo0 xxxx nnnn pppp qqq1 yyyy", V5T).without_features(V8),
    row(Mrc2, "mrc2 pN:p, #N:o, Rd, cN:x, cN:y{, #N:q}",        "1111 1110 ooo1 xxxx dddd pppp qqq1 yyyy", V5T).without_features(V8),
    row(Mrc2, "mrc2 pN:p, #N:o, apsr_nzcv, cN:x, cN:y{, #N:q}", "1111 1110 ooo1 xxxx 1111 pppp qqq1 yyyy", V5T).without_features(V8),
    row(Mcrr2, "mcrr2 pN:p, #N:o, Rn, Rm, cN:y",                "1111 1100 0100 mmmm nnnn pppp oooo yyyy", V6).without_features(V8),
    row(Mrrc2, "mrrc2 pN:p, #N:o, Rd, Re, cN:y",                "1111 1100 0101 eeee dddd pppp oooo yyyy", V6).without_features(V8),

    // Loads and stores.
    row(Ldc, "ldc pN:p, cN:v, [Rn|sp{, #Signed*4}]",        "cccc 1101 +001 nnnn vvvv pppp iiii iiii", ANY),
    row(Ldc, "ldc pN:p, cN:v, [Rn|sp, #Signed*4]!",         "cccc 1101 +011 nnnn vvvv pppp iiii iiii", ANY),
    row(Ldc, "ldc pN:p, cN:v, [Rn|sp], #Signed*4",          "cccc 1100 +011 nnnn vvvv pppp iiii iiii", ANY),
    row(LdcOption, "ldc pN:p, cN:v, [Rn|any], {{Imm}}",     "cccc 1100 1001 nnnn vvvv pppp iiii iiii", ANY),
    row(Ldcl, "ldcl pN:p, cN:v, [Rn|sp{, #Signed*4}]",      "cccc 1101 +101 nnnn vvvv pppp iiii iiii", ANY),
    row(Ldcl, "ldcl pN:p, cN:v, [Rn|sp, #Signed*4]!",       "cccc 1101 +111 nnnn vvvv pppp iiii iiii", ANY),
    row(Ldcl, "ldcl pN:p, cN:v, [Rn|sp], #Signed*4",        "cccc 1100 +111 nnnn vvvv pppp iiii iiii", ANY),
    row(LdclOption, "ldcl pN:p, cN:v, [Rn|any], {{Imm}}",   "cccc 1100 1101 nnnn vvvv pppp iiii iiii", ANY),
    row(Ldc2, "ldc2 pN:p, cN:v, [Rn|sp{, #Signed*4}]",      "1111 1101 +001 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Ldc2, "ldc2 pN:p, cN:v, [Rn|sp, #Signed*4]!",       "1111 1101 +011 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Ldc2, "ldc2 pN:p, cN:v, [Rn|sp], #Signed*4",        "1111 1100 +011 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Ldc2Option, "ldc2 pN:p, cN:v, [Rn|any], {{Imm}}",   "1111 1100 1001 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Ldc2l, "ldc2l pN:p, cN:v, [Rn|sp{, #Signed*4}]",    "1111 1101 +101 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Ldc2l, "ldc2l pN:p, cN:v, [Rn|sp, #Signed*4]!",     "1111 1101 +111 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Ldc2l, "ldc2l pN:p, cN:v, [Rn|sp], #Signed*4",      "1111 1100 +111 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Ldc2lOption, "ldc2l pN:p, cN:v, [Rn|any], {{Imm}}", "1111 1100 1101 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Stc, "stc pN:p, cN:v, [Rn|sp{, #Signed*4}]",        "cccc 1101 +000 nnnn vvvv pppp iiii iiii", ANY),
    row(Stc, "stc pN:p, cN:v, [Rn|sp, #Signed*4]!",         "cccc 1101 +010 nnnn vvvv pppp iiii iiii", ANY),
    row(Stc, "stc pN:p, cN:v, [Rn|sp], #Signed*4",          "cccc 1100 +010 nnnn vvvv pppp iiii iiii", ANY),
    row(StcOption, "stc pN:p, cN:v, [Rn|any], {{Imm}}",     "cccc 1100 1000 nnnn vvvv pppp iiii iiii", ANY),
    row(Stcl, "stcl pN:p, cN:v, [Rn|sp{, #Signed*4}]",      "cccc 1101 +100 nnnn vvvv pppp iiii iiii", ANY),
    row(Stcl, "stcl pN:p, cN:v, [Rn|sp, #Signed*4]!",       "cccc 1101 +110 nnnn vvvv pppp iiii iiii", ANY),
    row(Stcl, "stcl pN:p, cN:v, [Rn|sp], #Signed*4",        "cccc 1100 +110 nnnn vvvv pppp iiii iiii", ANY),
    row(StclOption, "stcl pN:p, cN:v, [Rn|any], {{Imm}}",   "cccc 1100 1100 nnnn vvvv pppp iiii iiii", ANY),
    row(Stc2, "stc2 pN:p, cN:v, [Rn|sp{, #Signed*4}]",      "1111 1101 +000 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Stc2, "stc2 pN:p, cN:v, [Rn|sp, #Signed*4]!",       "1111 1101 +010 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Stc2, "stc2 pN:p, cN:v, [Rn|sp], #Signed*4",        "1111 1100 +010 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Stc2Option, "stc2 pN:p, cN:v, [Rn|any], {{Imm}}",   "1111 1100 1000 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Stc2l, "stc2l pN:p, cN:v, [Rn|sp{, #Signed*4}]",    "1111 1101 +100 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Stc2l, "stc2l pN:p, cN:v, [Rn|sp, #Signed*4]!",     "1111 1101 +110 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Stc2l, "stc2l pN:p, cN:v, [Rn|sp], #Signed*4",      "1111 1100 +110 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
    row(Stc2lOption, "stc2l pN:p, cN:v, [Rn|any], {{Imm}}", "1111 1100 1100 nnnn vvvv pppp iiii iiii", V5T).without_features(V8),
];
