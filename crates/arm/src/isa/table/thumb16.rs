//! The 16-bit Thumb encodings.

use object::elf::*;

use super::constraints::*;
use super::needs::*;
use super::{EncodingSpec, row};
use crate::isa::Op::*;
use crate::isa::{Shift, ShiftKind};

/// The relocation for the lowest byte of an address, which `object` has no name for.
const R_ARM_THM_ALU_ABS_G0_NC: u32 = 132;

#[rustfmt::skip]
pub const ROWS: &[EncodingSpec] = &[
    // Moves and shifts.
    row(Mov, "mov Rd|any, Rn|any",  "0100 0110 dnnn nddd", V6),
    row(Mov, "mov Rd|any, Rn|any",  "0100 0110 dnnn nddd", ANY).with_constraint(has_high_register),
    row(Mov, "mov<s> Rd, #Imm",     "0010 0ddd iiii iiii", ANY).reloc(R_ARM_THM_ALU_ABS_G0_NC),
    row(Mov, "mov<s> Rd, Rn",       "0000 0000 00nn nddd", ANY).outside_it(),
    row(Mov, "lsl<s> Rd, Rn, #Lsl", "0000 0hhh hhnn nddd", ANY),
    row(Mov, "lsr<s> Rd, Rn, #Lsr", "0000 1hhh hhnn nddd", ANY),
    row(Mov, "asr<s> Rd, Rn, #Asr", "0001 0hhh hhnn nddd", ANY),
    row(Mov, "lsl<s> Rdn, Rm",      "0100 0000 10mm mddd", ANY).shift(Shift::by_register(ShiftKind::Lsl)),
    row(Mov, "lsr<s> Rdn, Rm",      "0100 0000 11mm mddd", ANY).shift(Shift::by_register(ShiftKind::Lsr)),
    row(Mov, "asr<s> Rdn, Rm",      "0100 0001 00mm mddd", ANY).shift(Shift::by_register(ShiftKind::Asr)),
    row(Mov, "ror<s> Rdn, Rm",      "0100 0001 11mm mddd", ANY).shift(Shift::by_register(ShiftKind::Ror)),
    row(Mvn, "mvn<s> Rd, Rn",       "0100 0011 11nn nddd", ANY),

    // Arithmetic and logic.
    row(Add, "add<s> Rdn, #Imm",    "0011 0ddd iiii iiii", ANY).reloc(R_ARM_THM_ALU_ABS_G0_NC),
    row(Add, "add<s> Rd, Rn, #Imm", "0001 110i iinn nddd", ANY),
    row(Add, "add Rd, SPn, #Imm*4", "1010 1ddd iiii iiii", ANY),
    row(Add, "add Rd, PCn, #Imm*4", "1010 0ddd iiii iiii", ANY),
    row(Add, "add SPdn, #Imm*4",    "1011 0000 0iii iiii", ANY),
    row(Add, "add Rdn|any, Rm|any", "0100 0100 dmmm mddd", V6M).with_constraint(not_both_pc),
    row(Add, "add Rdn|any, Rm|any", "0100 0100 dmmm mddd", ANY).with_constraint(has_high_not_both_pc),
    row(Add, "add<s> Rd, Rn, Rm",   "0001 100m mmnn nddd", ANY),
    row(Sub, "sub<s> Rdn, #Imm",    "0011 1ddd iiii iiii", ANY),
    row(Sub, "sub<s> Rd, Rn, #Imm", "0001 111i iinn nddd", ANY),
    row(Sub, "sub SPdn, #Imm*4",    "1011 0000 1iii iiii", ANY),
    row(Sub, "sub<s> Rd, Rn, Rm",   "0001 101m mmnn nddd", ANY),
    row(Rsb, "rsb<s> Rd, Rn, #Imm", "0100 0010 01nn nddd", ANY),
    row(Adc, "adc<s> Rdn, Rm",      "0100 0001 01mm mddd", ANY),
    row(Sbc, "sbc<s> Rdn, Rm",      "0100 0001 10mm mddd", ANY),
    row(Orr, "orr<s> Rdn, Rm",      "0100 0011 00mm mddd", ANY),
    row(Eor, "eor<s> Rdn, Rm",      "0100 0000 01mm mddd", ANY),
    row(Bic, "bic<s> Rdn, Rm",      "0100 0011 10mm mddd", ANY),
    row(And, "and<s> Rdn, Rm",      "0100 0000 00mm mddd", ANY),
    row(Mul, "mul<s> Rdm, Rn, Rdm", "0100 0011 01nn nddd", V6),
    row(Mul, "mul<s> Rdm, Rn, Rdm", "0100 0011 01nn nddd", ANY).with_constraint(defs_differ_from_first_use),
    row(Cmp, "cmp Rn, #Imm",        "0010 1nnn iiii iiii", ANY),
    row(Cmp, "cmp Rn, Rm",          "0100 0010 10mm mnnn", ANY),
    row(Cmp, "cmp Rn|sp, Rm|sp",    "0100 0101 nmmm mnnn", ANY).with_constraint(has_high_register),
    row(Cmn, "cmn Rn, Rm",          "0100 0010 11mm mnnn", ANY),
    row(Tst, "tst Rn, Rm",          "0100 0010 00mm mnnn", ANY),
    row(Adr, "adr Rd, @Imm*4",      "1010 0ddd iiii iiii", ANY).reloc(R_ARM_THM_PC8),
    row(Sxth, "sxth Rd, Rn",        "1011 0010 00nn nddd", V6),
    row(Sxtb, "sxtb Rd, Rn",        "1011 0010 01nn nddd", V6),
    row(Uxth, "uxth Rd, Rn",        "1011 0010 10nn nddd", V6),
    row(Uxtb, "uxtb Rd, Rn",        "1011 0010 11nn nddd", V6),
    row(Rev, "rev Rd, Rn",          "1011 1010 00nn nddd", V6),
    row(Rev16, "rev16 Rd, Rn",      "1011 1010 01nn nddd", V6),
    row(Revsh, "revsh Rd, Rn",      "1011 1010 11nn nddd", V6),

    // Loads and stores.
    row(Ldr, "ldr Rd, [Rn{, #Imm*4}]",   "0110 1iii iinn nddd", ANY),
    row(Ldrb, "ldrb Rd, [Rn{, #Imm}]",   "0111 1iii iinn nddd", ANY),
    row(Ldrh, "ldrh Rd, [Rn{, #Imm*2}]", "1000 1iii iinn nddd", ANY),
    row(Str, "str Ra, [Rn{, #Imm*4}]",   "0110 0iii iinn naaa", ANY),
    row(Strb, "strb Ra, [Rn{, #Imm}]",   "0111 0iii iinn naaa", ANY),
    row(Strh, "strh Ra, [Rn{, #Imm*2}]", "1000 0iii iinn naaa", ANY),
    row(Str, "str Ra, [Rn, Rm]",         "0101 000m mmnn naaa", ANY),
    row(Strh, "strh Ra, [Rn, Rm]",       "0101 001m mmnn naaa", ANY),
    row(Strb, "strb Ra, [Rn, Rm]",       "0101 010m mmnn naaa", ANY),
    row(Ldrsb, "ldrsb Rd, [Rn, Rm]",     "0101 011m mmnn nddd", ANY),
    row(Ldr, "ldr Rd, [Rn, Rm]",         "0101 100m mmnn nddd", ANY),
    row(Ldrh, "ldrh Rd, [Rn, Rm]",       "0101 101m mmnn nddd", ANY),
    row(Ldrb, "ldrb Rd, [Rn, Rm]",       "0101 110m mmnn nddd", ANY),
    row(Ldrsh, "ldrsh Rd, [Rn, Rm]",     "0101 111m mmnn nddd", ANY),
    row(Ldr, "ldr Rd, [SPn{, #Imm*4}]",  "1001 1ddd iiii iiii", ANY),
    row(Str, "str Ra, [SPn{, #Imm*4}]",  "1001 0aaa iiii iiii", ANY),
    row(Ldr, "ldr Rd, [PCn, #Imm*4]",    "0100 1ddd iiii iiii", ANY),
    row(Ldr, "ldr Rd, @Imm*4",           "0100 1ddd iiii iiii", ANY).reloc(R_ARM_THM_PC8),
    row(Ldm, "ldm Rn!, List",            "1100 1nnn llll llll", ANY).with_constraint(base_not_listed),
    row(Ldm, "ldm Rn, List",             "1100 1nnn llll llll", ANY).with_constraint(base_listed),
    row(Stm, "stm Rn!, List",            "1100 0nnn llll llll", ANY).with_constraint(base_first_if_listed),
    row(Push, "push List|lr",            "1011 010l llll llll", ANY),
    row(Pop, "pop List|pc",              "1011 110l llll llll", ANY),

    // Branches.
    row(B, "b @Twos*2",          "1101 cccc iiii iiii", ANY).reloc(R_ARM_THM_PC9).with_constraint(is_conditional),
    row(B, "b @Twos*2",          "1110 0iii iiii iiii", ANY).reloc(R_ARM_THM_PC11),
    row(Bx, "bx Rn|any",         "0100 0111 0nnn n000", ANY),
    row(Blx, "blx Rn|sp",        "0100 0111 1nnn n000", V5T),
    row(Bxns, "bxns Rn",         "0100 0111 0nnn n100", CMSE),
    row(Blxns, "blxns Rn",       "0100 0111 1nnn n100", CMSE),
    row(Cbz, "cbz Rn, @Imm*2",   "1011 00i1 iiii innn", BASELINE).reloc(R_ARM_THM_JUMP6),
    row(Cbnz, "cbnz Rn, @Imm*2", "1011 10i1 iiii innn", BASELINE).reloc(R_ARM_THM_JUMP6),
    row(It, "it Cond",           "1011 1111 cccc iiii", T2),

    // Hints and system instructions. Before there were hints, `nop` was `mov r8, r8`.
    row(Nop, "nop",                "1011 1111 0000 0000", V6M),
    row(Yield, "yield",            "1011 1111 0001 0000", V6M),
    row(Wfe, "wfe",                "1011 1111 0010 0000", V6M),
    row(Wfi, "wfi",                "1011 1111 0011 0000", V6M),
    row(Sev, "sev",                "1011 1111 0100 0000", V6M),
    row(Nop, "nop",                "0100 0110 1100 0000", ANY),
    row(Sevl, "sevl",              "1011 1111 0101 0000", V8),
    row(Hint, "hint #Imm",         "1011 1111 iiii 0000", V6M),
    row(Svc, "svc #Imm",           "1101 1111 iiii iiii", ANY),
    row(Udf, "udf #Imm",           "1101 1110 iiii iiii", ANY),
    row(Trap, "trap",              "1101 1110 1111 1110", ANY),
    row(Bkpt, "bkpt #Imm",         "1011 1110 iiii iiii", ANY),
    row(Hlt, "hlt #Imm",           "1011 1010 10ii iiii", V8),
    row(Cpsie, "cpsie Interrupts", "1011 0110 0110 00ii", M_PROFILE).with_constraint(no_abort_mask),
    row(Cpsie, "cpsie Interrupts", "1011 0110 0110 0iii", V6).not_m_profile(),
    row(Cpsid, "cpsid Interrupts", "1011 0110 0111 00ii", M_PROFILE).with_constraint(no_abort_mask),
    row(Cpsid, "cpsid Interrupts", "1011 0110 0111 0iii", V6).not_m_profile(),
    row(Setend, "setend Endian",   "1011 0110 0101 i000", V6).not_m_profile(),
];
