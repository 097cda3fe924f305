//! The scalar instructions that Armv8.1-M adds. The long shifts are among Helium's rows.

use super::{EncodingSpec, row};
use crate::isa::Features;
use crate::isa::Op::*;

const V8_1M: Features = Features::V8_1M_MAINLINE;
const LOOPS: Features = Features::LOW_OVERHEAD_BRANCHES;
const SECURE: Features = V8_1M.union(Features::CMSE);
const MVE: Features = Features::MVE;
const HINTS: Features = Features::M_PROFILE.union(Features::V7);
const PACBTI: Features = Features::PACBTI;

const R_ARM_THM_BF16: u32 = 136;
const R_ARM_THM_BF12: u32 = 137;
const R_ARM_THM_BF18: u32 = 138;

#[rustfmt::skip]
pub const ROWS: &[EncodingSpec] = &[
    row(Csel, "csel Rd, Zn, Zm, Condition",   "1110 1010 0101 nnnn 1000 dddd iiii mmmm", V8_1M),
    row(Csinc, "csinc Rd, Zn, Zm, Condition", "1110 1010 0101 nnnn 1001 dddd iiii mmmm", V8_1M),
    row(Csinv, "csinv Rd, Zn, Zm, Condition", "1110 1010 0101 nnnn 1010 dddd iiii mmmm", V8_1M),
    row(Csneg, "csneg Rd, Zn, Zm, Condition", "1110 1010 0101 nnnn 1011 dddd iiii mmmm", V8_1M),

    // Clearing registers, for secure code.
    row(Clrm, "clrm List",             "1110 1000 1001 1111 0l0l llll llll llll", SECURE),
    row(ClrmFlags, "clrm List",        "1110 1000 1001 1111 1l0l llll llll llll", SECURE),
    row(ClrmFlags, "clrm {{apsr}}",    "1110 1000 1001 1111 1000 0000 0000 0000", SECURE),
    row(VlstmAll, "vlstm Rn|sp, {{d0 - d31}}", "1110 1100 0010 nnnn 0000 1010 1000 0000", SECURE),
    row(VlldmAll, "vlldm Rn|sp, {{d0 - d31}}", "1110 1100 0011 nnnn 0000 1010 1000 0000", SECURE),
    row(Vscclrm, "vscclrm Floats",     "1110 1100 1D01 1111 dddd 101z llll llll", SECURE),
    row(Vscclrm, "vscclrm {{vpr}}",    "1110 1100 1001 1111 0000 1010 0000 0000", SECURE),

    // Saving and restoring the floating-point context, for secure code.
    row(VstrFpcxtns, "vstr fpcxtns, [Rn|sp{, #Signed*4}]",  "1110 1101 +100 nnnn 1100 1111 1iii iiii", SECURE),
    row(VstrFpcxtns, "vstr fpcxtns, [Rn|sp, #Signed*4]!",   "1110 1101 +110 nnnn 1100 1111 1iii iiii", SECURE),
    row(VstrFpcxtns, "vstr fpcxtns, [Rn|sp], #Signed*4",    "1110 1100 +110 nnnn 1100 1111 1iii iiii", SECURE),
    row(VldrFpcxtns, "vldr fpcxtns, [Rn|sp{, #Signed*4}]",  "1110 1101 +101 nnnn 1100 1111 1iii iiii", SECURE),
    row(VldrFpcxtns, "vldr fpcxtns, [Rn|sp, #Signed*4]!",   "1110 1101 +111 nnnn 1100 1111 1iii iiii", SECURE),
    row(VldrFpcxtns, "vldr fpcxtns, [Rn|sp], #Signed*4",    "1110 1100 +111 nnnn 1100 1111 1iii iiii", SECURE),
    row(VstrFpcxts, "vstr fpcxts, [Rn|sp{, #Signed*4}]",    "1110 1101 +100 nnnn 1110 1111 1iii iiii", SECURE),
    row(VstrFpcxts, "vstr fpcxts, [Rn|sp, #Signed*4]!",     "1110 1101 +110 nnnn 1110 1111 1iii iiii", SECURE),
    row(VstrFpcxts, "vstr fpcxts, [Rn|sp], #Signed*4",      "1110 1100 +110 nnnn 1110 1111 1iii iiii", SECURE),
    row(VldrFpcxts, "vldr fpcxts, [Rn|sp{, #Signed*4}]",    "1110 1101 +101 nnnn 1110 1111 1iii iiii", SECURE),
    row(VldrFpcxts, "vldr fpcxts, [Rn|sp, #Signed*4]!",     "1110 1101 +111 nnnn 1110 1111 1iii iiii", SECURE),
    row(VldrFpcxts, "vldr fpcxts, [Rn|sp], #Signed*4",      "1110 1100 +111 nnnn 1110 1111 1iii iiii", SECURE),

    // Low-overhead loops.
    row(Dls, "dls LRd, Rn",                    "1111 0000 0100 nnnn 1110 0000 0000 0001", LOOPS),
    row(Wls, "wls LRd, Rn, @Loop*2",           "1111 0000 0100 nnnn 1100 iiii iiii iii1", LOOPS),
    row(Le, "le LRdn, @LoopBack*2",            "1111 0000 0000 1111 1100 iiii iiii iii1", LOOPS),
    row(Le, "le @LoopBack*2",                  "1111 0000 0010 1111 1100 iiii iiii iii1", LOOPS),
    row(Dlstp8, "dlstp.8 LRd, Rn",             "1111 0000 0000 nnnn 1110 0000 0000 0001", MVE),
    row(Dlstp16, "dlstp.16 LRd, Rn",           "1111 0000 0001 nnnn 1110 0000 0000 0001", MVE),
    row(Dlstp32, "dlstp.32 LRd, Rn",           "1111 0000 0010 nnnn 1110 0000 0000 0001", MVE),
    row(Dlstp64, "dlstp.64 LRd, Rn",           "1111 0000 0011 nnnn 1110 0000 0000 0001", MVE),
    row(Wlstp8, "wlstp.8 LRd, Rn, @Loop*2",    "1111 0000 0000 nnnn 1100 iiii iiii iii1", MVE),
    row(Wlstp16, "wlstp.16 LRd, Rn, @Loop*2",  "1111 0000 0001 nnnn 1100 iiii iiii iii1", MVE),
    row(Wlstp32, "wlstp.32 LRd, Rn, @Loop*2",  "1111 0000 0010 nnnn 1100 iiii iiii iii1", MVE),
    row(Wlstp64, "wlstp.64 LRd, Rn, @Loop*2",  "1111 0000 0011 nnnn 1100 iiii iiii iii1", MVE),
    row(Letp, "letp LRdn, @LoopBack*2",        "1111 0000 0001 1111 1100 iiii iiii iii1", MVE),
    row(Lctp, "lctp",                          "1111 0000 0000 1111 1110 0000 0000 0001", MVE),

    // Branch futures.
    row(Bf, "bf Point, @Future*2",                          "1111 0hhh h10i iiii 1110 iiii iiii iii1", LOOPS).reloc(R_ARM_THM_BF16),
    row(Bfl, "bfl Point, @Future*2",                        "1111 0hhh hiii iiii 1100 iiii iiii iii1", LOOPS).reloc(R_ARM_THM_BF18),
    row(Bfx, "bfx Point, Rn",                               "1111 0hhh h110 nnnn 1110 0000 0000 0001", LOOPS),
    row(Bflx, "bflx Point, Rn",                             "1111 0hhh h111 nnnn 1110 0000 0000 0001", LOOPS),
    row(Bfcsel, "bfcsel Point, @Future*2, Past*2, If",      "1111 0hhh h0gg gg0i 1110 iiii iiii iii1", LOOPS).reloc(R_ARM_THM_BF12),
    row(BfcselWide, "bfcsel Point, @Future*2, Past*4, If",  "1111 0hhh h0gg gg1i 1110 iiii iiii iii1", LOOPS).reloc(R_ARM_THM_BF12),

    // Authenticated pointers and branch targets. The first four are hints on earlier CPUs.
    row(Pac, "pac IPd, LRn, SPm",         "1111 0011 1010 1111 1000 0000 0001 1101", HINTS),
    row(Pacbti, "pacbti IPd, LRn, SPm",   "1111 0011 1010 1111 1000 0000 0000 1101", HINTS),
    row(Aut, "aut IPn, LRm, SPa",         "1111 0011 1010 1111 1000 0000 0010 1101", HINTS),
    row(Bti, "bti",                       "1111 0011 1010 1111 1000 0000 0000 1111", HINTS),
    row(Pacg, "pacg Rd, Rn|sp, Rm|sp",    "1111 1011 0110 nnnn 1111 dddd 0000 mmmm", PACBTI),
    row(Autg, "autg Ra, Rn|sp, Rm|sp",    "1111 1011 0101 nnnn aaaa 1111 0000 mmmm", PACBTI),
    row(Bxaut, "bxaut Ra, Rn, Rm|sp",     "1111 1011 0101 nnnn aaaa 1111 0001 mmmm", PACBTI),
];
