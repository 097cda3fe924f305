//! Tail calls: their eligibility and their lowering. A tail call passes its stack arguments in the
//! function's incoming argument area.

use halfword_ir::{self as ir, TailCall, Value};
use rustc_hash::FxHashMap;

use super::arguments::{Arguments, list_arguments, lower_arguments};
use super::{CallLowering, CallOperands};
use crate::abi::{ArgumentLayout, Location};
use crate::mir::{ImplicitOperands, TargetInstrInfo};
use crate::select::IselContext;
use crate::{Error, OptLevel};

/// If `return_inst` follows a call that is eligible as a tail call, emits a jump to the callee and
/// returns the call.
pub fn try_lower_tail_call<'a>(
    selector: &mut impl CallLowering<'a>,
    return_inst: Value,
) -> Result<Option<Value>, Error> {
    let candidate = selector.find_tail_call_candidate(return_inst);
    let Some(operands) = candidate.filter(|&operands| selector.allows_tail_call(operands)) else {
        return Ok(None);
    };
    let CallOperands { value, call, callee, .. } = operands;
    let layout = selector.assign_arguments(&call.signature)?;
    if !selector.returns_result_of(return_inst, operands, &layout) {
        return Ok(None);
    }
    let Some(arguments) = selector.get_tail_call_arguments(operands, &layout) else {
        return Ok(None);
    };

    selector.loc = selector.ir.inst(value).loc;
    let needs_area = arguments.iter().any(|argument| argument.location.is_in_memory());
    let area = needs_area.then(|| selector.create_incoming_slot(0, layout.stack_bytes));
    selector.overwrites_arguments |= needs_area;
    let mut copies = lower_arguments(selector, arguments, area);
    selector.record_call_site(callee, (operands.arguments, &layout.arguments), true);

    // Forward the result pointer and, in a variadic `musttail` call, the variadic arguments.
    let convention = selector.convention;
    let result_pointer = layout.results.is_none().then_some(&convention.indirect_result.pointer);
    let variadic_registers = match (call.tail, call.signature.fixed_param_count) {
        (TailCall::Required, Some(_)) => {
            &convention.argument_registers[layout.core_reg_count.into()..]
        }
        _ => &[],
    };
    for &register in result_pointer.into_iter().chain(variadic_registers) {
        let entry_value = selector.get_live_in(register);
        selector.add_register_copy(register, entry_value, &mut copies);
    }

    let jump = selector.build_tail_call(callee, &mut copies)?;
    let implicit = ImplicitOperands { uses: copies.uses, ..ImplicitOperands::default() };
    selector.emit_all(copies.insts);
    selector.emit_with_implicit(jump, implicit);
    Ok(Some(value))
}

impl<'a, M: TargetInstrInfo> IselContext<'a, M> {
    /// The call that immediately precedes `return_inst`, ignoring instructions that emit no code,
    /// if it may be a tail call.
    fn find_tail_call_candidate(&self, return_inst: Value) -> Option<CallOperands<'a>> {
        use ir::Op::{AssertExtended, LifetimeEnd, Result};
        let ir = self.ir;
        let before =
            std::iter::successors(ir.previous_inst(return_inst), |&value| ir.previous_inst(value))
                .find(|&value| {
                    !matches!(ir.op(value), LifetimeEnd(_) | Result(_) | AssertExtended { .. })
                });
        self.get_call_operands(before?).filter(|parts| parts.call.tail != TailCall::Never)
    }

    /// Whether `return_inst` returns exactly the results of `call`, in the same registers.
    /// `layout` is the callee's.
    fn returns_result_of(
        &self,
        return_inst: Value,
        call: CallOperands,
        layout: &ArgumentLayout,
    ) -> bool {
        let is_part = |(part_index, &part): (usize, &Value)| match self
            .ir
            .get_op_and_operands(self.skip_assert_extended(part))
        {
            (ir::Op::Result(index), &[tuple]) => {
                tuple == call.value && index as usize == part_index
            }
            (op, _) => {
                self.skip_assert_extended(part) == call.value && part_index == 0
                    || op == ir::Op::Undef
            }
        };
        let has_same_locations = match [&self.argument_layout.results, &layout.results] {
            [Some(caller_results), Some(callee_results)] => {
                callee_results.starts_with(caller_results)
            }
            [None, None] => call.call.tail == TailCall::Required,
            _ => false,
        };
        has_same_locations && self.ir.operands(return_inst).iter().enumerate().all(is_part)
    }

    /// The arguments of the tail call `call`, whose signature has `layout`, excluding incoming
    /// stack arguments that are forwarded unchanged. Other stack arguments overwrite the incoming
    /// ones. Returns `None` if `call` must be an ordinary call.
    fn get_tail_call_arguments(
        &self,
        call: CallOperands,
        layout: &ArgumentLayout,
    ) -> Option<Arguments> {
        let incoming = &self.argument_layout;
        let params = self.ir.params(self.ir.entry()).iter().zip(&incoming.arguments);
        let in_memory: FxHashMap<&Value, &Location> =
            params.filter(|(_, location)| location.is_in_memory()).collect();
        // The caller deallocates the incoming argument area, so the new arguments must fit in it.
        let may_overwrite = call.call.tail == TailCall::Required
            || self.opt_level == OptLevel::Speed
                && layout.stack_bytes <= incoming.stack_bytes
                && !incoming
                    .arguments
                    .iter()
                    .any(|location| matches!(location, Location::ByValue(_)));
        let mut arguments = Arguments::new();
        for argument in list_arguments(call, layout) {
            let is_forwarded = || {
                in_memory.get(&self.skip_assert_extended(argument.value))
                    == Some(&&argument.location)
            };
            match argument.location {
                Location::Stack(_) if is_forwarded() => {}
                Location::ByValue(_) if !is_forwarded() => return None,
                location if location.is_in_memory() && !may_overwrite => return None,
                _ => arguments.push(argument),
            }
        }
        Some(arguments)
    }

    fn skip_assert_extended(&self, value: Value) -> Value {
        match self.ir.get_op_and_operands(value) {
            (ir::Op::AssertExtended { .. }, &[source]) => source,
            _ => value,
        }
    }
}
