//! Legal addressing modes of each load and store.

use halfword_ir::Align;

use crate::isa::{Features, Op, Subtarget};

/// The access size in bytes of `op`, a load or store of one core register.
pub fn get_access_size(op: Op) -> i32 {
    match op {
        Op::Ldrb | Op::Ldrsb | Op::Strb => 1,
        Op::Ldrh | Op::Ldrsh | Op::Strh => 2,
        _ => 4,
    }
}

/// Whether A32 encodes `op` with a 12-bit offset or a shifted index (addressing mode 2).
fn is_word_or_byte(op: Op) -> bool {
    matches!(op, Op::Ldr | Op::Str | Op::Ldrb | Op::Strb)
}

fn is_imm8_scaled_by_4(offset: i32) -> bool {
    offset % 4 == 0 && (-1020..=1020).contains(&offset)
}

/// Whether a 16-bit encoding of `op` can add `offset` to a low register.
pub fn is_narrow_offset(op: Op, offset: i32) -> bool {
    matches!(op, Op::Ldr | Op::Str | Op::Ldrb | Op::Strb | Op::Ldrh | Op::Strh)
        && offset % get_access_size(op) == 0
        && (0..32 * get_access_size(op)).contains(&offset)
}

/// Whether `op` can add `offset` to a base register other than the stack pointer.
pub fn is_legal_offset(subtarget: Subtarget, op: Op, offset: i32) -> bool {
    match op {
        _ if subtarget.is_thumb1() => is_narrow_offset(op, offset),
        Op::Vldr | Op::Vstr => is_imm8_scaled_by_4(offset),
        // Only word-element transfers are queried.
        Op::VectorTransfer if subtarget.has(Features::MVE) => {
            offset % 4 == 0 && offset.unsigned_abs() < 512
        }
        Op::VectorTransfer => offset == 0,
        Op::Ldrd | Op::Strd if subtarget.is_thumb() => is_imm8_scaled_by_4(offset),
        _ if subtarget.is_thumb() => (-255..4096).contains(&offset),
        _ => offset.unsigned_abs() < if is_word_or_byte(op) { 4096 } else { 256 },
    }
}

/// Whether `op` can add `offset` to the stack pointer.
pub fn is_legal_sp_offset(subtarget: Subtarget, op: Op, offset: i32) -> bool {
    match op {
        Op::Ldr | Op::Str if subtarget.is_thumb1() => offset >= 0 && is_imm8_scaled_by_4(offset),
        _ => !subtarget.is_thumb1() && is_legal_offset(subtarget, op, offset),
    }
}

/// Whether `op` can add `offset` to its base register with write-back.
pub fn is_legal_write_back_offset(subtarget: Subtarget, op: Op, offset: i32) -> bool {
    match op {
        Op::Vldr | Op::Vstr => false,
        Op::Ldrd | Op::Strd => is_legal_offset(subtarget, op, offset),
        _ => {
            !subtarget.is_thumb1()
                && is_legal_offset(subtarget, op, offset)
                && (subtarget.is_a32() || offset < 256)
        }
    }
}

/// The maximum left shift of the index register of `op`, or `None` if it has no indexed form.
pub fn get_max_index_shift(subtarget: Subtarget, op: Op) -> Option<u32> {
    match op {
        Op::Vldr | Op::Vstr | Op::Ldrd | Op::Strd => None,
        _ if subtarget.is_thumb2() => Some(3),
        _ if subtarget.is_a32() && is_word_or_byte(op) => Some(31),
        _ => Some(0),
    }
}

/// The alignment that `ldrd` and `strd` require. Armv6 accepts word alignment only if unaligned
/// accesses are enabled.
pub fn get_pair_align(subtarget: Subtarget) -> Align {
    let allows_word_align = subtarget.has(Features::V7)
        || subtarget.has(Features::V6) && !subtarget.has(Features::STRICT_ALIGN);
    if allows_word_align { Align::WORD } else { Align::DOUBLEWORD }
}

/// Whether the first destination of `ldrd` may be its base register. On Cortex-M3 an interrupt can
/// corrupt such a load, and only code that uses the DSP extension is known not to run there.
pub fn pair_may_overwrite_base(subtarget: Subtarget) -> bool {
    subtarget.has(Features::DSP)
}
