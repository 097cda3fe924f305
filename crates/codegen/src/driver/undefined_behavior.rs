//! Clamps the alignment of an access to that of the variable it accesses, since front ends
//! overstate it.
//!
//! This does not change the behaviour of a program without undefined behaviour.

use halfword_ir::{Function, MemoryFlags, Module, Op, Value};

use crate::context::ModuleContext;
use crate::context::sections::get_variable_alignment;

pub(super) fn mitigate_undefined_behavior(context: &ModuleContext, function: &mut Function) {
    let module = context.module;
    let is_underaligned = |value: Value| match function.op(value) {
        Op::Global(id, _) => module.globals[id].align.is_some_and(|align| align.bytes() < 4),
        _ => false,
    };
    if function.constants().any(is_underaligned) {
        function.values().for_each(|value| clamp_access_alignment(module, function, value));
    }
}

/// An access through a pointer to a member of a packed structure claims the alignment of the
/// member's type. If `value` addresses a variable directly, the variable's alignment is used
/// instead, so that the access does not fault.
fn clamp_access_alignment(module: &Module, function: &mut Function, value: Value) {
    let (Op::Load(access) | Op::Store(access), &[address, ..]) =
        function.get_op_and_operands(value)
    else {
        return;
    };
    let Op::Global(id, offset) = function.op(address) else { return };
    let global = &module.globals[id];
    let defined = global.as_variable().filter(|_| global.is_defined() && access.is_simple());
    let Some(variable) = defined else { return };
    let known = get_variable_alignment(&module.types, global, variable).at_offset(offset as u64);
    if let Op::Load(MemoryFlags { align, .. }) | Op::Store(MemoryFlags { align, .. }) =
        &mut function.inst_mut(value).op
    {
        *align = known.min(*align);
    }
}
