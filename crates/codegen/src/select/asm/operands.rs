//! Matches the constraints of an inline assembly statement with its values, and resolves each to an
//! immediate or to registers.

use halfword_ir::{self as ir, Type, Value};
use halfword_mc::RegUnitSet;

use super::{AsmOperandValue, Constraint, InlineAsmTarget, OperandRegister};
use crate::Error;
use crate::legalize::{FlattenedField, flatten_type};
use crate::mir::TargetInstrInfo;

/// An operand during constraint resolution.
pub(super) struct AsmOperand<'a> {
    pub constraint: Constraint<'a>,
    /// Its type, unless it is a label.
    pub field: Option<FlattenedField>,
    /// The parts of its argument, if it has one.
    pub parts: &'a [Value],
    pub operand: Option<AsmOperandValue>,
    pub register: Option<OperandRegister>,
}

impl AsmOperand<'_> {
    fn word_count(&self) -> u32 {
        self.field.map_or(0, FlattenedField::word_count)
    }

    /// Whether the operand is a register def rather than a use.
    pub fn is_result(&self) -> bool {
        self.constraint.is_output && !self.constraint.is_indirect
    }
}

/// Matches each constraint of `asm` with a result or with parts of `arguments`. Immediate operands
/// are resolved here.
pub(super) fn collect_operands<'a>(
    selector: &impl InlineAsmTarget<'a>,
    asm: &'a ir::InlineAsm,
    mut arguments: &'a [Value],
) -> Result<Vec<AsmOperand<'a>>, Error> {
    let mismatch_error =
        || Error::Invalid("the constraints of inline assembly do not match its type".into());
    let flatten = |ty| flatten_type(&selector.context.module.types, selector.get_legality(), ty);
    let mut results = flatten(asm.signature.result.ty).into_iter();
    let mut params = asm.signature.params.iter();
    let create_operand = |constraint: Constraint<'a>| {
        let mut asm_operand =
            AsmOperand { constraint, field: None, parts: &[], operand: None, register: None };
        if asm_operand.is_result() {
            asm_operand.field = Some(results.next().ok_or_else(mismatch_error)?);
        } else if !constraint.is_label {
            let [field] = flatten(params.next().ok_or_else(mismatch_error)?.ty)[..] else {
                return Err(mismatch_error());
            };
            asm_operand.field = Some(field);
            asm_operand.parts =
                arguments.split_off(..field.part_count as usize).ok_or_else(mismatch_error)?;
            asm_operand.operand = match_constant_operand(selector, &asm_operand);
        }
        Ok(asm_operand)
    };
    let constraints =
        Constraint::parse_list(&asm.constraints).filter(|constraint| !constraint.is_clobber);
    let asm_operands = constraints.map(create_operand).collect::<Result<_, _>>()?;
    if results.next().is_some() { Err(mismatch_error()) } else { Ok(asm_operands) }
}

/// The immediate or symbol for `asm_operand`, if it is a constant and its constraint accepts that.
fn match_constant_operand<'a>(
    selector: &impl InlineAsmTarget<'a>,
    asm_operand: &AsmOperand,
) -> Option<AsmOperandValue> {
    let (constraint, context, ir) = (asm_operand.constraint, selector.context, selector.ir);
    let (&low, field) =
        asm_operand.parts.first().zip(asm_operand.field).filter(|_| !constraint.is_indirect)?;
    match ir.op(low) {
        ir::Op::Global(global, offset) if constraint.allows_symbol() => {
            let mut text = context.output.format_symbol_name(context.symbol(global));
            if offset != 0 {
                text.extend(format!("{offset:+}").bytes());
            }
            Some(AsmOperandValue::Symbol(text))
        }
        ir::Op::Int(_) => {
            let mut words = asm_operand.parts.iter().take(2).rev();
            let bits = words.try_fold(0, |bits, &word| Some(bits << 32 | ir.as_int(word)?))?;
            let width = context.module.types.get_bit_width(field.ty).min(64);
            let unused_bits = if field.ty == Type::I1 { 0 } else { 64 - width };
            let value = (bits as i64) << unused_bits >> unused_bits;
            let allows = |code: &[u8]| {
                matches!(code, b"i" | b"n" | b"X") || selector.allows_integer(code, value as i32)
            };
            constraint.list_codes().any(allows).then_some(AsmOperandValue::Integer(value))
        }
        _ => None,
    }
}

/// The registers that the constraint of `asm_operand` allows, ignoring any tie to an output.
fn list_candidate_registers<'a, S: InlineAsmTarget<'a>>(
    selector: &S,
    asm_operand: &AsmOperand,
) -> Vec<OperandRegister> {
    let (constraint, word_count) = (asm_operand.constraint, asm_operand.word_count());
    let is_memory = |code: &[u8]| matches!(code, b"m" | b"o" | b"V" | b"p" | b"X");
    let get_registers = |code: &[u8]| {
        selector.get_constraint_registers(
            if matches!(code, b"g" | b"X") { b"r" } else { code },
            word_count,
        )
    };
    let mut codes = constraint.list_codes();
    match (constraint.is_in_memory(), constraint.get_register_name()) {
        (true, _) if codes.any(|code| is_memory(code) || S::is_memory_constraint(code)) => {
            get_registers(b"r")
        }
        (true, _) => Vec::new(),
        (false, Some(name)) => selector.find_named_register(name, word_count).into_iter().collect(),
        (false, None) => {
            codes.map(get_registers).find(|candidates| !candidates.is_empty()).unwrap_or_default()
        }
    }
}

/// The register that `input` shares with its tied `output`.
fn get_tied_register(
    input: &AsmOperand,
    output: Option<&AsmOperand>,
) -> Result<OperandRegister, Error> {
    let unsatisfied_error = || input.constraint.create_unsatisfied_error();
    let output =
        output.filter(|output| output.constraint.is_output).ok_or_else(unsatisfied_error)?;
    match (input.constraint.is_indirect, output.constraint.is_indirect) {
        (false, false) if input.word_count() <= output.word_count() => {
            output.register.ok_or_else(unsatisfied_error)
        }
        (true, true) if input.parts == output.parts => {
            output.register.ok_or_else(unsatisfied_error)
        }
        (false, true) => Err(Error::unsupported(
            "an input of inline assembly that is tied to this kind of output in memory",
        )),
        _ => Err(unsatisfied_error()),
    }
}

/// Assigns registers greedily: explicitly named registers first, then operands by increasing
/// candidate count, then tied inputs.
pub(super) fn assign_registers<'a>(
    selector: &impl InlineAsmTarget<'a>,
    asm_operands: &mut [AsmOperand],
    clobbers: RegUnitSet,
) -> Result<(), Error> {
    let tied: Vec<_> =
        asm_operands.iter().map(|asm_operand| asm_operand.constraint.get_tied_output()).collect();
    let unassigned =
        asm_operands.iter().enumerate().filter(|(_, asm_operand)| asm_operand.operand.is_none());
    let mut order: Vec<_> = unassigned
        .map(|(index, asm_operand)| (index, list_candidate_registers(selector, asm_operand)))
        .collect();
    order.sort_by_key(|&(index, ref candidates)| {
        (
            asm_operands[index].constraint.get_register_name().is_none(),
            tied[index].is_some(),
            candidates.len(),
        )
    });
    let reserved = selector.instr_info.get_reserved_units();
    let (mut read_units, mut written_units) = (RegUnitSet::EMPTY, RegUnitSet::EMPTY);
    for (index, candidates) in order {
        let (constraint, is_result) =
            (asm_operands[index].constraint, asm_operands[index].is_result());
        // An early-clobber or tied output must not share its register with any other input.
        let may_overlap_inputs =
            is_result && !constraint.is_early_clobber && !tied.contains(&Some(index));
        let conflicts = match (may_overlap_inputs, is_result) {
            (true, _) => written_units,
            (false, true) => read_units | written_units,
            (false, false) => read_units,
        };
        let (first, units) = match (tied[index], constraint.get_register_name(), &candidates[..]) {
            (Some(output), ..) => {
                get_tied_register(&asm_operands[index], asm_operands.get(output))?
            }
            (_, _, []) => return Err(constraint.create_unsatisfied_error()),
            (_, Some(name), &[(first, units), ..])
                if reserved.overlaps(units) && !selector.may_name_reserved(first) =>
            {
                let message =
                    format!("inline assembly needs `{name}`, which this function reserves");
                return Err(Error::Invalid(message));
            }
            (_, Some(_), _) => candidates[0],
            _ => {
                let free = candidates
                    .iter()
                    .find(|candidate| !candidate.1.overlaps(reserved | clobbers | conflicts));
                *free.ok_or_else(|| {
                    Error::Invalid(
                        "inline assembly requires more registers than are available".into(),
                    )
                })?
            }
        };
        written_units |= if is_result { units } else { RegUnitSet::EMPTY };
        read_units |= if may_overlap_inputs { RegUnitSet::EMPTY } else { units };
        let asm_operand = &mut asm_operands[index];
        asm_operand.register = Some((first, units));
        asm_operand.operand = Some(match constraint.is_in_memory() {
            true => AsmOperandValue::Memory(first),
            false => AsmOperandValue::Register(first, asm_operand.word_count()),
        });
    }
    Ok(())
}
