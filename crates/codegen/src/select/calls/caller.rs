//! The caller's side of an ordinary call, an `invoke` or a libcall.

use halfword_ir::{FunctionFlags, TailCall, Value};
use halfword_mc::{FrameIndex, PhysReg, Reg, RegUnitSet};

use super::arguments::{list_arguments, lower_arguments};
use super::{CallLowering, RegisterCopies, indirect_result};
use crate::Error;
use crate::abi::Location;
use crate::mir::{ImplicitOperands, TargetInstrInfo};
use crate::select::IselContext;

/// Reserves the largest outgoing argument area of any call. A function with dynamic allocations
/// must call this before selection, because they lie directly above the area.
pub fn reserve_max_outgoing_area<'a>(selector: &mut impl CallLowering<'a>) -> Result<(), Error> {
    let convention = selector.convention;
    let mut bytes = convention.shadow_area_bytes;
    for call in selector.ir.calls.values() {
        bytes = bytes.max(selector.assign_arguments(&call.signature)?.stack_bytes);
    }
    selector.machine_function.frame.has_dynamic_allocation = true;
    selector.reserve_outgoing_area(bytes.next_multiple_of(convention.stack_align.bytes()));
    Ok(())
}

/// Lowers the call instruction `value`. If it is invoked, the block is split after the call.
pub fn lower_call<'a>(selector: &mut impl CallLowering<'a>, value: Value) -> Result<(), Error> {
    let Some(operands) = selector.get_call_operands(value) else { return Ok(()) };
    let (call, callee) = (operands.call, operands.callee);
    if call.tail == TailCall::Required {
        return Err(Error::unsupported("a `musttail` call that cannot be lowered as a tail call"));
    }
    selector.machine_function.calls_returns_twice |=
        call.flags.contains(FunctionFlags::RETURNS_TWICE);
    let layout = selector.assign_arguments(&call.signature)?;
    let result_type = call.signature.result.ty;

    let (area, area_uses) = selector.reserve_call_area(layout.stack_bytes);
    let mut copies = lower_arguments(selector, list_arguments(operands, &layout), area);
    selector.record_call_site(callee, (operands.arguments, &layout.arguments), false);
    let result_slot = (layout.results.is_none())
        .then(|| indirect_result::pass_result_slot(selector, result_type, &mut copies));
    let inst = selector.build_call(operands, &layout, &mut copies)?;

    let (results, is_invoked) =
        (layout.results.as_deref().unwrap_or_default(), selector.is_invoked(value));
    let mut defs = selector.get_location_units(results);
    if is_invoked {
        defs |= selector
            .get_location_units(&selector.convention.exception_registers.map(Location::Reg));
    }
    let (uses, clobbers) = (copies.uses | area_uses, selector.get_call_clobbers(callee));
    selector.emit_all(copies.insts);
    let call_index = selector.pending.len();
    selector.emit_with_implicit(inst, ImplicitOperands { uses, defs, clobbers });

    let used_results = selector.take_used_results(value);
    match result_slot {
        Some(slot) => indirect_result::load_result(selector, result_type, slot, &used_results),
        None => selector.copy_from_registers(&used_results, results),
    }
    if is_invoked {
        selector.split_block_at(call_index);
    }
    Ok(())
}

/// See [`CallLowering::emit_libcall`].
pub(super) fn emit_libcall<'a>(
    selector: &mut impl CallLowering<'a>,
    name: &str,
    arguments: &[Reg],
    clobbers: RegUnitSet,
) -> PhysReg {
    let convention = selector.convention;
    let (_, area_uses) = selector.reserve_call_area(convention.shadow_area_bytes);
    let mut copies = RegisterCopies::default();
    for (&register, &argument) in convention.argument_registers.iter().zip(arguments) {
        selector.add_register_copy(register, argument, &mut copies);
    }
    let inst = selector.build_libcall(name, &mut copies);
    let result = convention.result_registers[0];
    let (uses, defs) = (copies.uses | area_uses, selector.instr_info.get_reg_units(result));
    selector.emit_all(copies.insts);
    selector.emit_with_implicit(inst, ImplicitOperands { uses, defs, clobbers });
    result
}

impl<M: TargetInstrInfo> IselContext<'_, M> {
    /// Reserves an outgoing argument area of size `bytes` for one call, unless `bytes` is zero.
    /// Returns the area, and the registers through which the callee accesses it.
    fn reserve_call_area(&mut self, bytes: u32) -> (Option<FrameIndex>, RegUnitSet) {
        if bytes == 0 {
            return (None, RegUnitSet::EMPTY);
        }
        let uses = self.instr_info.get_reg_units(self.convention.stack_pointer);
        (Some(self.reserve_outgoing_area(bytes)), uses)
    }
}
