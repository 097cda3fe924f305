//! The callee's side of a call: formal arguments, variadic arguments and returns.

use halfword_ir::{self as ir, Align, Signature, Value};
use halfword_mc::Reg;
use smallvec::SmallVec;

use super::{CallLowering, indirect_result};
use crate::abi::{ByValue, Location, Locations};
use crate::mir::ImplicitOperands;
use crate::select::{AddressBase, MemoryAccess};

/// Copies the used formal arguments to their virtual registers. Every other instruction of the
/// function must already be selected.
pub fn lower_formal_arguments<'a, S: CallLowering<'a>>(selector: &mut S) {
    let (params, convention) = (selector.ir.params(selector.ir.entry()), selector.convention);
    let layout = selector.argument_layout.clone();
    // A padded argument arrives in a temporary register.
    let get_destination = |(index, &param): (usize, &Value)| match selector.regs[param] {
        reg if reg.is_some() && layout.get_padding_bits(index) > 0 => selector.create_word_vreg(),
        reg => reg,
    };
    let destinations: SmallVec<[Reg; 8]> = params.iter().enumerate().map(get_destination).collect();
    selector.copy_from_registers(&destinations, &layout.arguments);

    let locations = layout.arguments.iter().copied().enumerate();
    let get_object_offset =
        |object: ByValue| convention.get_argument_offset(object.first_reg, object.stack_offset);
    let unpadded_locations = (locations.clone())
        .map(|(index, location)| (layout.get_padding_bits(index) == 0).then_some(location));
    selector.record_argument_locations(unpadded_locations, get_object_offset);

    for ((&param, destination), (index, location)) in params.iter().zip(destinations).zip(locations)
    {
        match location {
            _ if destination.is_none() => continue,
            Location::Stack(offset) => {
                let align = convention.argument_area_align.at_offset(offset.into());
                let mut access = MemoryAccess::full_register(selector.ir.ty(param), align);
                access.flags.volatile = selector.overwrites_arguments;
                let slot = selector.create_incoming_slot(offset as i32, access.bytes);
                selector.emit_load(destination, (AddressBase::Slot(slot), 0), access);
            }
            Location::ByValue(object) => {
                let slot = selector.create_incoming_slot(get_object_offset(object), object.size);
                selector.emit_frame_address(destination, slot, 0);
            }
            Location::Reg(_) | Location::Pair(..) => {}
        }
        if let padding_bits @ 1.. = layout.get_padding_bits(index) {
            selector.emit(S::build_shift_right(selector.regs[param], destination, padding_bits));
        }
    }
    if convention.shadow_area_bytes > 0 {
        store_to_shadow_area(selector);
    }
}

/// Stores the registers that hold `byval` and variadic arguments to the shadow area, which makes
/// them contiguous with the stack arguments.
fn store_to_shadow_area<'a>(selector: &mut impl CallLowering<'a>) {
    let (layout, convention) = (&selector.argument_layout, selector.convention);
    let by_value = layout.arguments.iter().flat_map(|location| match location {
        Location::ByValue(object) => object.first_reg..object.first_reg + object.reg_count,
        _ => 0..0,
    });
    let variadic = (layout.core_reg_count..convention.argument_registers.len() as u8)
        .filter(|_| selector.reads_variadic_arguments);
    let indices: SmallVec<[u8; 4]> = by_value.chain(variadic).collect();
    for index in indices {
        let word = selector.get_live_in(convention.argument_registers[usize::from(index)]);
        let area = selector.create_incoming_slot(0, convention.shadow_area_bytes);
        let address = (AddressBase::Slot(area), convention.get_argument_offset(index, 0));
        selector.emit_store(word, address, MemoryAccess::integer(4, Align::WORD));
    }
}

/// Returns a register with the address of the first variadic argument.
pub fn emit_varargs_address<'a>(selector: &mut impl CallLowering<'a>) -> Reg {
    selector.reads_variadic_arguments = true;
    let layout = &selector.argument_layout;
    let offset = selector.convention.get_argument_offset(layout.core_reg_count, layout.stack_bytes);
    let slot = selector.create_incoming_slot(offset, 0);
    selector.materialize_frame_address(slot, 0)
}

/// Returns `parts` from the function, which has `signature`.
pub fn lower_return<'a>(
    selector: &mut impl CallLowering<'a>,
    signature: &Signature,
    parts: &[Value],
) {
    let (ir, returned_pointer) =
        (selector.ir, selector.convention.indirect_result.returned_pointer);
    let (mut locations, mut result_pointer) = (Locations::new(), None);
    if let Some(results) = &selector.argument_layout.results {
        let values: SmallVec<[Value; 4]>;
        (values, locations) = std::iter::zip(parts.iter().copied(), results.iter().copied())
            .filter(|&(part, _)| ir.op(part) != ir::Op::Undef)
            .unzip();
        let has_sret = signature.params.first().is_some_and(|param| param.struct_return);
        if has_sret && parts.is_empty() && returned_pointer.is_some() {
            result_pointer = Some(selector.get_value_register(ir.params(ir.entry())[0]));
        }
        selector.copy_to_registers(&values, &locations);
    } else {
        result_pointer = Some(indirect_result::store_result(selector, signature.result.ty, parts));
    }
    if let (Some(register), Some(pointer)) = (returned_pointer, result_pointer) {
        selector.emit_copy(register.into(), pointer);
        locations.push(Location::Reg(register));
    }
    let (inst, uses) = (selector.build_return(), selector.get_location_units(&locations));
    selector.emit_with_implicit(inst, ImplicitOperands { uses, ..ImplicitOperands::default() });
}
