//! Results that are returned in memory because they do not fit in the result registers. The caller
//! allocates a stack slot and passes its address; the callee stores each part through it.

use halfword_ir::{Type, Value};
use halfword_mc::{FrameIndex, Reg};

use super::{CallLowering, CopiesOf};
use crate::legalize::flatten_type;
use crate::mir::FrameObjectKind;
use crate::select::{AddressBase, MemoryAccess};

/// Allocates the stack slot for a callee's result of type `ty`, and adds its address to `copies`.
pub(super) fn pass_result_slot<'a, S: CallLowering<'a>>(
    selector: &mut S,
    ty: Type,
    copies: &mut CopiesOf<'a, S>,
) -> FrameIndex {
    let (types, convention) = (&selector.context.module.types, selector.convention);
    let size = types.get_alloc_size(ty) as u32;
    let min_align = convention.indirect_result.min_slot_align;
    let align = types.get_abi_align(ty).clamp(min_align, convention.stack_align);
    let slot = selector.machine_function.frame.add_object(FrameObjectKind::Local, size, align);
    let address = selector.materialize_frame_address(slot, 0);
    selector.add_register_copy(convention.indirect_result.pointer, address, copies);
    slot
}

/// Loads a callee's result of type `ty` from `slot` into `used_results`, skipping each `Reg::NONE`.
pub(super) fn load_result<'a>(
    selector: &mut impl CallLowering<'a>,
    ty: Type,
    slot: FrameIndex,
    used_results: &[Reg],
) {
    for (&result, (offset, access)) in used_results.iter().zip(list_parts(selector, ty)) {
        if result.is_some() {
            selector.emit_load(result, (AddressBase::Slot(slot), offset), access);
        }
    }
}

/// Stores `parts`, the function's result of type `ty`, and returns the result pointer.
pub(super) fn store_result<'a>(
    selector: &mut impl CallLowering<'a>,
    ty: Type,
    parts: &[Value],
) -> Reg {
    let register = selector.convention.indirect_result.pointer;
    let pointer = selector.get_live_in(register);
    for (&part, (offset, access)) in parts.iter().zip(list_parts(selector, ty)) {
        let source = selector.get_register_or_zero(part);
        selector.emit_store(source, (AddressBase::Reg(pointer), offset), access);
    }
    pointer
}

/// Returns the offset and the access of each legal part of an indirect result of type `ty`.
fn list_parts<'a>(selector: &impl CallLowering<'a>, ty: Type) -> Vec<(i32, MemoryAccess)> {
    let (types, big_endian) = (&selector.context.module.types, selector.is_big_endian());
    let align = selector.convention.indirect_result.assumed_align;
    let parts = flatten_type(types, selector.get_legality(), ty).into_iter().flat_map(|field| {
        let bytes =
            types.get_alloc_size(field.ty).min(types.get_alloc_size(field.part_type)) as u32;
        (0..field.part_count).map(move |part| {
            let word_index = if big_endian { field.part_count - 1 - part } else { part };
            let offset = field.offset + 4 * word_index;
            let access =
                MemoryAccess::full_register(field.part_type, align.at_offset(offset.into()));
            (offset as i32, MemoryAccess { bytes, ..access })
        })
    });
    parts.collect()
}
