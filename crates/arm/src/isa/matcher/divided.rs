//! Divided (pre-UAL) syntax, as GNU as parses it.
//!
//! In A32 it differs only in putting the condition before the suffixes, so that order is accepted
//! in either syntax. In Thumb the original mnemonics select their 16-bit encodings and have no `s`
//! suffix, although most of them set the flags.

use halfword_mc::{Imm, Reg};

use super::find_encodable_form;
use crate::isa::{Cond, FlagMode, Inst, InstAccessors, ItState, Op, Subtarget, Width, build, reg};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Unified,
    Divided,
}

pub(super) const NEEDS_UNIFIED_SYNTAX: &str = "divided syntax has only the 16-bit Thumb forms, without \
    `s`, `.w` or IT blocks; this instruction needs `.syntax unified`";

/// The mnemonics that divided syntax limits to 16 bits.
#[rustfmt::skip]
const NARROW_MNEMONICS: &[&str] = &[
    "mov", "mvn", "cpy", "lsl", "lsr", "asr", "ror", "add", "sub", "adc", "sbc", "neg", "mul", "and", "orr", "eor", "bic",
    "cmp", "cmn", "tst", "teq", "adr", "sxtb", "sxth", "uxtb", "uxth", "rev", "rev16", "revsh", "nop", "b",
    "ldr", "ldrb", "ldrh", "ldrsb", "ldrsh", "str", "strb", "strh", "ldm", "ldmdb", "stm", "stmdb", "push", "pop",
];

/// Rewrites `ldreqb` as `ldrbeq`, and `umulleqs` as `umullseq`.
pub(super) fn move_condition_to_end(word: &str) -> Option<String> {
    let is_long_multiply = word.starts_with("um") || word.starts_with("sm");
    let (stem, remaining) = word.split_at_checked(if is_long_multiply { 5 } else { 3 })?;
    let (condition, suffix) = remaining.split_at_checked(2)?;
    Cond::from_name(condition.as_bytes())?;
    (1..=2).contains(&suffix.len()).then(|| format!("{stem}{suffix}{condition}"))
}

/// What `inst`, parsed from `mnemonic` as unified syntax, means in divided Thumb code.
pub(super) fn convert_thumb(inst: Inst, mnemonic: &str, subtarget: Subtarget) -> Option<Inst> {
    let find_form = |inst: Inst| find_encodable_form(inst, subtarget, ItState::Outside);
    if !NARROW_MNEMONICS.contains(&mnemonic) {
        return find_form(inst);
    }
    let has_s_suffix = inst.op.flags == FlagMode::Set;
    if inst.op.width != Width::Any || has_s_suffix && mnemonic != "mov" {
        return None;
    }
    let find_narrow =
        |inst: Inst, flags| find_form(inst.with_flags(flags).with_width(Width::Narrow));
    let (result, source) = (inst.defs[0], inst.uses[0]);
    match mnemonic {
        "nop" if inst.op.cond == Cond::Al => {
            find_narrow(build::mov(reg::r(8).into(), Reg::from(reg::r(8))), FlagMode::Keep)
        }
        "mov" if !inst.op.shift.is_none() => None,
        "mov" if inst.imm == Imm::None => {
            let addition = build::inst(Op::Add, [result], [source], Imm::Int(0));
            find_narrow(addition.with_cond(inst.op.cond), FlagMode::Set)
                .or_else(|| find_narrow(inst, inst.op.flags))
        }
        // It may still become a 32-bit move.
        "ldr" if inst.operation() == Op::LoadLiteral => {
            find_narrow(inst, FlagMode::Keep).map(|_| inst)
        }
        _ if mnemonic == "cpy" || !inst.operation().has_s_form() => {
            find_narrow(inst, FlagMode::Keep)
        }
        _ => find_narrow(inst, FlagMode::Set).or_else(|| find_narrow(inst, FlagMode::Keep)),
    }
}
