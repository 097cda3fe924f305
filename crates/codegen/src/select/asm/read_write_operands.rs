//! Rewrites read-write operands such as `"+rm"(x)` to register operands, before legalisation.
//!
//! The front end emits an indirect output, which is an address, and a tied input, which is a value.
//! The two cannot share a register, so the output becomes a result of the statement, followed by a
//! store.

use halfword_ir::{
    AggregateKind, Align, Function, InlineAsm, MemoryFlags, Module, Op, Type, Value,
};

use super::Constraint;

/// An indirect output that has a direct input tied to it.
struct ReadWriteOperand {
    /// Its indices among the constraints, the arguments and the new results.
    constraint_index: usize,
    argument_index: usize,
    result_index: usize,
    ty: Type,
    align: Align,
}

/// Rewrites each eligible statement in `function`. Register assignment rejects any tied indirect
/// output that remains.
pub(crate) fn lower_read_write_operands(module: &Module, function: &mut Function) {
    if function.inline_asms.values().all(|asm| !asm.constraints.contains('*')) {
        return;
    }
    for value in function.values() {
        rewrite_statement(module, function, value);
    }
}

fn rewrite_statement(module: &Module, function: &mut Function, value: Value) -> Option<()> {
    let (Op::InlineAsm(id), arguments) = function.get_op_and_operands(value) else { return None };
    let (block, loc) = (function.get_parent_block(value)?, function.inst(value).loc);
    let asm = &function.inline_asms[id];
    let updates = find_read_write_operands(module, function, asm, arguments);
    // No store can follow a statement that terminates its block.
    if updates.is_empty()
        || matches!(function.get_op_and_operands(function.last_inst(block)?), (Op::AsmGoto | Op::Invoke, &[last]) if last == value)
    {
        return None;
    }
    let (mut asm, mut arguments) = (asm.clone(), arguments.to_vec());
    let old_type = asm.signature.result.ty;
    let mut fields: Vec<Type> = match old_type {
        Type::Void => Vec::new(),
        Type::Aggregate(id) => match &module.types.get_aggregate(id).kind {
            AggregateKind::Struct { fields, .. } => fields.to_vec(),
            AggregateKind::Array { .. } => return None,
        },
        scalar => vec![scalar],
    };
    let mut constraints: Vec<String> =
        Constraint::split_items(&asm.constraints).map(String::from).collect();
    let mut addresses = Vec::new();
    for (removed_count, operand) in updates.iter().enumerate() {
        (operand.result_index <= fields.len())
            .then(|| fields.insert(operand.result_index, operand.ty))?;
        constraints[operand.constraint_index].retain(|letter| letter != '*');
        asm.signature.params.remove(operand.argument_index - removed_count);
        addresses.push(arguments.remove(operand.argument_index - removed_count));
    }
    asm.element_types.clear();
    asm.constraints = constraints.join(",").into();
    let ty =
        module.types.intern(AggregateKind::Struct { fields: fields[..].into(), packed: false });
    asm.signature.result.ty = ty;
    function.inline_asms[id] = asm;

    let insert = |function: &mut Function, op: Op, ty: Type, operands: &[Value]| {
        let inserted = function.create_inst(op, ty, operands);
        function.inst_mut(inserted).loc = loc;
        function.insert_before(block, value, inserted);
        inserted
    };
    let statement = insert(function, Op::InlineAsm(id), ty, &arguments);
    for (operand, address) in updates.iter().zip(addresses) {
        let result = insert(
            function,
            Op::ExtractValue(operand.result_index as u32),
            operand.ty,
            &[statement],
        );
        insert(
            function,
            Op::Store(MemoryFlags::simple(operand.align)),
            Type::Void,
            &[address, result],
        );
    }
    let mut original_results = (0..fields.len())
        .filter(|&index| updates.iter().all(|operand| operand.result_index != index));
    if let Type::Aggregate(_) = old_type {
        let mut aggregate = function.intern_constant(Op::Undef, old_type);
        for (member, index) in (0..).zip(original_results) {
            let result =
                insert(function, Op::ExtractValue(index as u32), fields[index], &[statement]);
            aggregate = insert(function, Op::InsertValue(member), old_type, &[aggregate, result]);
        }
        // The `freeze` acts as a copy, so the existing uses need not be replaced.
        function.rewrite_inst(value, Op::Freeze, &[aggregate]);
    } else if let Some(index) = original_results.next() {
        function.rewrite_inst(value, Op::ExtractValue(index as u32), &[statement]);
    } else {
        function.remove_inst(value);
    }
    Some(())
}

fn find_read_write_operands(
    module: &Module,
    function: &Function,
    asm: &InlineAsm,
    arguments: &[Value],
) -> Vec<ReadWriteOperand> {
    let mut argument_indices = 0..arguments.len();
    let operands: Vec<(Constraint, Option<usize>)> = Constraint::parse_list(&asm.constraints)
        .map(|constraint| {
            (constraint, if constraint.has_argument() { argument_indices.next() } else { None })
        })
        .collect();
    let (mut updates, mut result_index) = (Vec::new(), 0);
    for (constraint_index, &(output, argument_index)) in operands.iter().enumerate() {
        let is_tied = |input: &Constraint| {
            !input.is_indirect && input.get_tied_output() == Some(constraint_index)
        };
        if output.is_output
            && let Some(argument_index) = argument_index
            && let Some(&(_, Some(input))) = operands.iter().find(|(input, _)| is_tied(input))
            && let element_type = asm.element_types.get(argument_index).copied().flatten()
            && let operands = (arguments[argument_index], arguments[input])
            && let Some((ty, align)) =
                get_store_type_and_alignment(module, function, operands, element_type)
        {
            updates.push(ReadWriteOperand {
                constraint_index,
                argument_index,
                result_index,
                ty,
                align,
            });
            result_index += 1;
        } else if output.is_output && !output.is_indirect {
            result_index += 1;
        }
    }
    updates
}

/// The type and the alignment with which to store the output that is tied to `input`.
fn get_store_type_and_alignment(
    module: &Module,
    function: &Function,
    (address, input): (Value, Value),
    element_type: Option<Type>,
) -> Option<(Type, Align)> {
    let input_type = function.ty(input);
    let has_input_size =
        |ty: Type| module.types.get_alloc_size(ty) == module.types.get_alloc_size(input_type);
    match (element_type, find_object_alignment(module, function, address, input)) {
        (Some(Type::Aggregate(_)) | None, align) => Some((input_type, align?)),
        (Some(ty), Some(align)) if has_input_size(ty) => Some((input_type, align)),
        // The object may be a member of a packed structure.
        (Some(ty), _) => Some((ty, Align::BYTE)),
    }
}

/// The alignment of the object at `address`, if it provably has the size of `input`. An input may
/// be wider than its output, and must then not be stored at full width.
fn find_object_alignment(
    module: &Module,
    function: &Function,
    address: Value,
    input: Value,
) -> Option<Align> {
    let has_same_size = |ty: Type| {
        module.types.get_alloc_size(ty) == module.types.get_alloc_size(function.ty(input))
    };
    match (function.op(address), function.get_op_and_operands(input)) {
        (Op::StackAddress(slot), _) if has_same_size(function.stack_slots[slot].ty) => {
            Some(function.stack_slots[slot].align)
        }
        (Op::Global(id, 0), _)
            if module.globals[id]
                .as_variable()
                .is_some_and(|variable| has_same_size(variable.ty)) =>
        {
            Some(
                module.globals[id]
                    .align
                    .unwrap_or(module.types.get_abi_align(module.globals[id].as_variable()?.ty)),
            )
        }
        (_, (Op::Load(access), &[source])) if source == address => Some(access.align),
        _ => None,
    }
}
