//! The mnemonics that VFP arithmetic had before unified syntax, as aliases.

use halfword_mc::Imm;

use super::EncodingSpec;
use super::aliases::{alias, set_immediate};
use crate::isa::Op::{self, *};
use crate::isa::{Format, Inst};

const fn single(op: Op, syntax: &'static str) -> EncodingSpec {
    alias(op, syntax).format(Format::F32)
}

const fn double(op: Op, syntax: &'static str) -> EncodingSpec {
    alias(op, syntax).format(Format::F64)
}

/// `fconsts` takes the encoded byte: a sign, three bits of exponent and four of fraction.
fn expand_float(inst: Inst) -> Option<Inst> {
    let Imm::Int(byte @ 0..=255) = inst.imm else { return None };
    let exponent = if byte & 0x40 == 0 { 0x4000_0000 } else { 0x3e00_0000 };
    Some(Inst { imm: Imm::Int((byte & 0x80) << 24 | exponent | (byte & 0x3f) << 19), ..inst })
}

#[rustfmt::skip]
pub const ROWS: &[EncodingSpec] = &[
    single(Vadd, "fadds Fd, Fn, Fm"), double(Vadd, "faddd Fd, Fn, Fm"),
    single(Vsub, "fsubs Fd, Fn, Fm"), double(Vsub, "fsubd Fd, Fn, Fm"),
    single(Vmul, "fmuls Fd, Fn, Fm"), double(Vmul, "fmuld Fd, Fn, Fm"),
    single(Vnmul, "fnmuls Fd, Fn, Fm"), double(Vnmul, "fnmuld Fd, Fn, Fm"),
    single(Vdiv, "fdivs Fd, Fn, Fm"), double(Vdiv, "fdivd Fd, Fn, Fm"),
    single(Vmla, "fmacs Fda, Fn, Fm"), double(Vmla, "fmacd Fda, Fn, Fm"),
    single(Vmls, "fnmacs Fda, Fn, Fm"), double(Vmls, "fnmacd Fda, Fn, Fm"),
    single(Vnmls, "fmscs Fda, Fn, Fm"), double(Vnmls, "fmscd Fda, Fn, Fm"),
    single(Vnmla, "fnmscs Fda, Fn, Fm"), double(Vnmla, "fnmscd Fda, Fn, Fm"),
    single(Vabs, "fabss Fd, Fn"), double(Vabs, "fabsd Fd, Fn"),
    single(Vneg, "fnegs Fd, Fn"), double(Vneg, "fnegd Fd, Fn"),
    single(Vsqrt, "fsqrts Fd, Fn"), double(Vsqrt, "fsqrtd Fd, Fn"),
    single(Vcmp, "fcmps Fn, Fm"), double(Vcmp, "fcmpd Fn, Fm"),
    single(Vcmpe, "fcmpes Fn, Fm"), double(Vcmpe, "fcmped Fn, Fm"),
    single(Vcmp, "fcmpzs Fn"), double(Vcmp, "fcmpzd Fn"),
    single(Vcmpe, "fcmpezs Fn"), double(Vcmpe, "fcmpezd Fn"),
    single(VcvtFromSigned, "fsitos Fd, Sn"), double(VcvtFromSigned, "fsitod Fd, Sn"),
    single(VcvtFromUnsigned, "fuitos Fd, Sn"), double(VcvtFromUnsigned, "fuitod Fd, Sn"),
    single(VcvtrToSigned, "ftosis Sd, Fn"), double(VcvtrToSigned, "ftosid Sd, Fn"),
    single(VcvtToSigned, "ftosizs Sd, Fn"), double(VcvtToSigned, "ftosizd Sd, Fn"),
    single(VcvtrToUnsigned, "ftouis Sd, Fn"), double(VcvtrToUnsigned, "ftouid Sd, Fn"),
    single(VcvtToUnsigned, "ftouizs Sd, Fn"), double(VcvtToUnsigned, "ftouizd Sd, Fn"),
    single(VcvtFromFixedS16, "fshtos Fdn, #Imm"), double(VcvtFromFixedS16, "fshtod Fdn, #Imm"),
    single(VcvtToFixedS16, "ftoshs Fdn, #Imm"), double(VcvtToFixedS16, "ftoshd Fdn, #Imm"),
    single(VcvtFromFixedU16, "fuhtos Fdn, #Imm"), double(VcvtFromFixedU16, "fuhtod Fdn, #Imm"),
    single(VcvtToFixedU16, "ftouhs Fdn, #Imm"), double(VcvtToFixedU16, "ftouhd Fdn, #Imm"),
    single(VcvtFromFixedS32, "fsltos Fdn, #Imm"), double(VcvtFromFixedS32, "fsltod Fdn, #Imm"),
    single(VcvtToFixedS32, "ftosls Fdn, #Imm"), double(VcvtToFixedS32, "ftosld Fdn, #Imm"),
    single(VcvtFromFixedU32, "fultos Fdn, #Imm"), double(VcvtFromFixedU32, "fultod Fdn, #Imm"),
    single(VcvtToFixedU32, "ftouls Fdn, #Imm"), double(VcvtToFixedU32, "ftould Fdn, #Imm"),
    single(Vmov, "fconsts Fd, #Imm").with_rewrite(expand_float), double(Vmov, "fconstd Fd, #Imm").with_rewrite(expand_float),
    alias(VcvtToDouble, "fcvtds Dd, Sn"), alias(VcvtToSingle, "fcvtsd Sd, Dn"),
    alias(VmovToLane, "fmdlr Ddn, Rm").with_rewrite(set_immediate::<0>), alias(VmovToLane, "fmdhr Ddn, Rm").with_rewrite(set_immediate::<1>),
    alias(VmovFromLane, "fmrdl Rd, Dn").with_rewrite(set_immediate::<0>), alias(VmovFromLane, "fmrdh Rd, Dn").with_rewrite(set_immediate::<1>),
];
