//! Copies a `byval` argument to its argument registers and to the stack.

use halfword_ir::{Align, Value};
use halfword_mc::{FrameIndex, Reg};

use super::{CallLowering, CopiesOf};
use crate::abi::ByValue;
use crate::mir::FrameObjectKind;
use crate::select::{AddressBase, MemoryAccess, MemoryAddress};

/// The maximum size of a copy to the stack that is expanded inline instead of calling `memcpy`.
const MAX_INLINE_COPY_BYTES: u32 = 32;

/// Copies the stack part of `object` from `pointer` to `area`, and adds its leading words to
/// `copies`.
pub(super) fn lower_by_value_argument<'a, S: CallLowering<'a>>(
    selector: &mut S,
    pointer: Value,
    object: ByValue,
    area: Option<FrameIndex>,
    copies: &mut CopiesOf<'a, S>,
) {
    let (source, convention) = (selector.get_address_base(pointer), selector.convention);
    let register_bytes = 4 * u32::from(object.reg_count);
    let stack_bytes = object.size.saturating_sub(register_bytes);
    // A tail call only forwards an incoming object, whose stack part needs no copy.
    let objects = &selector.machine_function.frame.objects;
    match area.filter(|&area| objects[area].kind == FrameObjectKind::Outgoing) {
        Some(area) if stack_bytes > MAX_INLINE_COPY_BYTES => {
            let to = selector.materialize_frame_address(area, object.stack_offset as i32);
            let (from, start) = (selector.create_word_vreg(), selector.get_value_register(pointer));
            selector.emit_add_constant(from, start, register_bytes as i32);
            let length = selector.materialize_i32(stack_bytes as i32);
            let name = selector.get_memcpy_name();
            selector.emit_libcall(name, &[to, from, length], convention.clobbers);
        }
        Some(area) => {
            for offset in (0..stack_bytes).step_by(4) {
                let word = load_object_word(selector, source, register_bytes + offset, object);
                let address = (AddressBase::Slot(area), (object.stack_offset + offset) as i32);
                selector.emit_store(word, address, MemoryAccess::integer(4, Align::WORD));
            }
        }
        None => {}
    }
    let registers = &convention.argument_registers[object.first_reg.into()..];
    for (offset, &register) in (0..register_bytes).step_by(4).zip(registers) {
        let word = load_object_word(selector, source, offset, object);
        selector.add_register_copy(register, word, copies);
    }
}

/// Loads the word at `offset` of `object`, which is at `base + start`, without reading past its end
/// or exceeding its alignment.
fn load_object_word<'a, S: CallLowering<'a>>(
    selector: &mut S,
    (base, start): MemoryAddress,
    offset: u32,
    object: ByValue,
) -> Reg {
    let byte_count = (object.size - offset).min(4);
    let step = if byte_count == 4 { object.align.bytes().min(4) } else { 1 };
    let mut word = Reg::NONE;
    for byte in (0..byte_count).step_by(step as usize) {
        let mut part = selector.create_word_vreg();
        let access = MemoryAccess::integer(step, object.align.at_offset((offset + byte).into()));
        selector.emit_load(part, (base, start.wrapping_add_unsigned(offset + byte)), access);
        let position = 8 * if selector.is_big_endian() { 4 - step - byte } else { byte };
        if position > 0 {
            part = selector.emit_def(|shifted| S::build_shift_left(shifted, part, position as u8));
        }
        word = match word {
            Reg::NONE => part,
            _ => selector.emit_def(|combined| S::build_or(combined, word, part)),
        };
    }
    word
}
