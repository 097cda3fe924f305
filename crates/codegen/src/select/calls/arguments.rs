//! Moves the arguments of a call or a tail call to their locations.

use halfword_ir::{self as ir, Value};
use halfword_mc::FrameIndex;
use smallvec::SmallVec;

use super::{CallLowering, CallOperands, CopiesOf, RegisterCopies};
use crate::abi::{ArgumentLayout, Location};
use crate::select::{AddressBase, MemoryAccess};

/// One legal part of an outgoing argument.
#[derive(Clone, Copy)]
pub(super) struct Argument {
    pub value: Value,
    pub location: Location,
    /// See [`ArgumentLayout::padded_arguments`].
    padding_bits: u8,
}

pub(super) type Arguments = SmallVec<[Argument; 8]>;

/// Pairs the arguments of `call` with their locations in `layout`.
pub(super) fn list_arguments(call: CallOperands, layout: &ArgumentLayout) -> Arguments {
    let parts = call.arguments.iter().zip(&layout.arguments).enumerate();
    parts
        .map(|(index, (&value, &location))| Argument {
            value,
            location,
            padding_bits: layout.get_padding_bits(index),
        })
        .collect()
}

/// Emits the stores of the stack arguments to `area`, and returns the copies for the register
/// arguments. `area` may be `None` only if none of `arguments` has a part on the stack.
pub(super) fn lower_arguments<'a, S: CallLowering<'a>>(
    selector: &mut S,
    mut arguments: Arguments,
    area: Option<FrameIndex>,
) -> CopiesOf<'a, S> {
    let mut copies = RegisterCopies::default();
    arguments.retain(|argument| {
        selector.ir.op(argument.value) != ir::Op::Undef
            || S::ZEROES_UNDEFINED_ARGUMENTS && !matches!(argument.location, Location::Stack(_))
    });
    // `byval` arguments come first: they may call `memcpy`, which overwrites the shadow area.
    for argument in &arguments {
        if let Location::ByValue(object) = argument.location {
            selector.lower_by_value_argument(argument.value, object, area, &mut copies);
        }
    }
    if S::STORES_STACK_ARGUMENTS_FIRST && area.is_some() {
        arguments.sort_by_key(|argument| !argument.location.is_in_memory());
    }
    for Argument { value, location, padding_bits } in arguments {
        let mut source = match location {
            Location::ByValue(object) => {
                if let Some(area) = area {
                    selector.finish_by_value_argument(value, object, area, &mut copies);
                }
                continue;
            }
            Location::Stack(_) => selector.get_register_or_zero(value),
            Location::Reg(_) | Location::Pair(..) => selector.get_value_register(value),
        };
        if padding_bits > 0 {
            source = selector.emit_def(|padded| S::build_shift_left(padded, source, padding_bits));
        }
        if let (Location::Stack(offset), Some(area)) = (location, area) {
            let align = selector.convention.argument_area_align.at_offset(offset.into());
            let access = MemoryAccess::full_register(selector.ir.ty(value), align);
            selector.emit_store(source, (AddressBase::Slot(area), offset as i32), access);
        } else {
            selector.add_location_copy(source, location, &mut copies);
            copies.uses |= selector.get_location_units(&[location]);
        }
    }
    copies
}
