//! Assembly aliases. Only the matcher uses them; the encoder and the printer do not.

use halfword_mc::Imm;

use super::needs::ANY;
use super::{EncodingSpec, row};
use crate::isa::Op::{self, *};
use crate::isa::{Inst, reg};

pub(super) const fn alias(op: Op, syntax: &'static str) -> EncodingSpec {
    row(op, syntax, "", ANY)
}

pub(super) fn set_immediate<const VALUE: i32>(inst: Inst) -> Option<Inst> {
    Some(Inst { imm: Imm::Int(VALUE), ..inst })
}

fn set_sp_base(mut inst: Inst) -> Option<Inst> {
    inst.uses[0] = reg::SP.into();
    if inst.op.indexing.writes_back() {
        inst.defs[2] = inst.uses[0];
    }
    Some(inst)
}

pub const ROWS: &[EncodingSpec] = &[
    alias(Mov, "mov{s} Rd, Rn, Shift"),
    alias(Mov, "mov{s} Rd, Rn, Kind Rm"),
    alias(Mov, "cpy Rd, Rn"),
    alias(LoadLiteral, "ldr Rd, =@Imm"),
    alias(Dmb, "dmb {Barrier}"),
    alias(Dsb, "dsb {Barrier}"),
    alias(Isb, "isb {Barrier}"),
    alias(Rsb, "neg{s} Rd, Rn{, #Imm}"),
    alias(Mul, "mul{s} Rdm, Rn"),
    alias(Pkhbt, "pkhtb Rd, Rm, Rn"),
    alias(Bkpt, "bkpt {#Imm}"),
    alias(Vlstm, "vlstm Rn, {{d0 - d15}}"),
    alias(Vlldm, "vlldm Rn, {{d0 - d15}}"),
    alias(Hint, "clrbhb").with_rewrite(set_immediate::<22>),
    alias(Hint, "tsb csync").with_rewrite(set_immediate::<18>),
    alias(Dsb, "dfb").with_rewrite(set_immediate::<12>),
    alias(Srs, "srsia #Imm{!}").with_rewrite(set_sp_base),
    alias(Srsdb, "srsdb #Imm{!}").with_rewrite(set_sp_base),
    alias(Srsda, "srsda #Imm{!}").with_rewrite(set_sp_base),
    alias(Srsib, "srsib #Imm{!}").with_rewrite(set_sp_base),
    alias(Cps, "cpsie none, #Imm"),
    alias(Cps, "cpsid none, #Imm"),
    alias(VmrsFlags, "fmstat"),
    alias(Vmov, "vmov Fd, Fn"),
    alias(VmovFromLane, "vmov Rd, Dn[Imm]"),
    alias(VmovToLane, "vmov Ddn[Imm], Rm"),
];

/// Mnemonics, each with the one that the table uses for it.
#[rustfmt::skip]
pub const SYNONYMS: &[(&str, &str)] = &[
    ("ldmia", "ldm"), ("ldmfd", "ldm"), ("ldmea", "ldmdb"), ("ldmfa", "ldmda"), ("ldmed", "ldmib"),
    ("stmia", "stm"), ("stmea", "stm"), ("stmfd", "stmdb"), ("stmed", "stmda"), ("stmfa", "stmib"),
    ("rfe", "rfeia"), ("rfefd", "rfeia"), ("rfeea", "rfedb"), ("rfefa", "rfeda"), ("rfeed", "rfeib"),
    ("srs", "srsia"), ("srsea", "srsia"), ("srsfd", "srsdb"), ("srsed", "srsda"), ("srsfa", "srsib"),
    ("vmlav", "vmladav"), ("vmlava", "vmladava"), ("vmlalv", "vmlaldav"), ("vmlalva", "vmlaldava"),
    ("vrmlalvh", "vrmlaldavh"), ("vrmlalvha", "vrmlaldavha"),
    ("vldm", "vldmia"), ("vstm", "vstmia"), ("swi", "svc"), ("asl", "lsl"),
    ("fldmias", "vldmia"), ("fldmiad", "vldmia"), ("fldmfds", "vldmia"), ("fldmfdd", "vldmia"),
    ("fstmias", "vstmia"), ("fstmiad", "vstmia"), ("fldmdbs", "vldmdb"), ("fldmdbd", "vldmdb"),
    ("fstmdbs", "vstmdb"), ("fstmdbd", "vstmdb"), ("fstmfds", "vstmdb"), ("fstmfdd", "vstmdb"),
    ("flds", "vldr"), ("fldd", "vldr"), ("fsts", "vstr"), ("fstd", "vstr"),
    ("fmrx", "vmrs"), ("fmxr", "vmsr"), ("fmrs", "vmov"), ("fmsr", "vmov"),
    ("fmrrd", "vmov"), ("fmdrr", "vmov"), ("fcpys", "vmov"), ("fcpyd", "vmov"),
    ("fldmeas", "vldmdb"), ("fldmead", "vldmdb"), ("fstmeas", "vstmia"), ("fstmead", "vstmia"),
    ("fldmfdx", "fldmiax"), ("fldmeax", "fldmdbx"), ("fstmeax", "fstmiax"), ("fstmfdx", "fstmdbx"),
    ("smi", "smc"), ("ldsb", "ldrsb"), ("ldsh", "ldrsh"),
    ("saddsubx", "sasx"), ("qaddsubx", "qasx"), ("shaddsubx", "shasx"), ("uaddsubx", "uasx"), ("uqaddsubx", "uqasx"), ("uhaddsubx", "uhasx"),
    ("ssubaddx", "ssax"), ("qsubaddx", "qsax"), ("shsubaddx", "shsax"), ("usubaddx", "usax"), ("uqsubaddx", "uqsax"), ("uhsubaddx", "uhsax"),
];
