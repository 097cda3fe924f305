//! Inline assembly. Its operands are assigned physical registers here, like those of a call, so
//! that its text is final before register allocation, which then tries to coalesce the copies.

mod constraint;
mod operands;
mod read_write_operands;
mod template;

use cranelift_entity::EntityRef;
use halfword_ir::{self as ir, Type, Value};
use halfword_mc::{PhysReg, RegUnitSet, SymbolId};

pub use self::constraint::Constraint;
pub(crate) use self::read_write_operands::lower_read_write_operands;
pub use self::template::AsmOperandValue;
use self::template::Template;
use super::driver::copy_outputs_on_each_edge;
use super::{AsmText, CallLowering, InstOf};
use crate::Error;
use crate::abi::Locations;
use crate::legalize::FlattenedField;
use crate::mir::ImplicitOperands;

/// What every statement is assumed to clobber. Some front ends add the last three on all targets.
const IMPLIED_CLOBBERS: [&str; 5] = ["memory", "cc", "dirflag", "fpsr", "flags"];

/// The registers of an operand: the first register, and all the units that the operand occupies.
pub type OperandRegister = (PhysReg, RegUnitSet);

/// A target's inline assembly constraints and operand modifiers. A `code` is one of a constraint's
/// [codes](Constraint::list_codes).
pub trait InlineAsmTarget<'a>: CallLowering<'a> {
    /// The string that starts a comment.
    const COMMENT_PREFIX: &'static str;

    /// Creates the pseudo-instruction for the assembly text at `index`.
    fn create_asm_inst(index: i32) -> InstOf<'a, Self>;

    /// The registers for a value of `word_count` words that starts in the register `name`.
    fn find_named_register(&self, name: &str, word_count: u32) -> Option<OperandRegister>;

    /// Whether `name`, in lower case and without `$`, is a register in which compiled code keeps no
    /// value across a statement.
    fn is_untracked_register(name: &str) -> bool;

    /// Whether an operand may explicitly name the reserved register `reg`.
    fn may_name_reserved(&self, reg: PhysReg) -> bool;

    /// The registers other than the stack pointer through which the function addresses its frame.
    fn get_frame_base_units(&self) -> RegUnitSet;

    /// The registers that `code` allows for a value of `word_count` words, in order of increasing
    /// cost. Empty if `code` is not a register constraint.
    fn get_constraint_registers(&self, code: &[u8], word_count: u32) -> Vec<OperandRegister>;

    /// Whether `code` is a target-specific constraint for memory that a register addresses.
    fn is_memory_constraint(code: &[u8]) -> bool;

    /// Whether `code` is a target-specific immediate constraint that accepts `value`.
    fn allows_integer(&self, code: &[u8], value: i32) -> bool;

    /// The location of each part of `field` if it starts in register `first`, or `None` if that is
    /// invalid.
    fn get_part_locations(&self, first: PhysReg, field: FlattenedField) -> Option<Locations>;

    /// Formats `operand` with `modifier`, which may be empty.
    fn format_operand(&self, operand: &AsmOperandValue, modifier: &str) -> Option<String>;

    /// Emits an empty statement that acts as a scheduling barrier and overwrites `clobbers`.
    fn emit_barrier(&mut self, clobbers: RegUnitSet) {
        emit_text(
            self,
            Vec::new(),
            Vec::new(),
            ImplicitOperands { clobbers, ..ImplicitOperands::default() },
        );
    }
}

fn emit_text<'a, S: InlineAsmTarget<'a>>(
    selector: &mut S,
    text: Vec<u8>,
    labels: Vec<SymbolId>,
    implicit: ImplicitOperands,
) {
    let inst = S::create_asm_inst(selector.asm_texts.len() as i32);
    selector.emit_with_implicit(inst, implicit);
    let location = selector.loc;
    selector.asm_texts.push(AsmText { text, labels, location });
}

fn parse_clobbers<'a, S: InlineAsmTarget<'a>>(
    selector: &S,
    constraints: &str,
) -> Result<RegUnitSet, Error> {
    let mut clobbered_units = RegUnitSet::EMPTY;
    for name in Constraint::list_clobbers(constraints) {
        let is_implied = || {
            let name = name.trim_start_matches('$').to_ascii_lowercase();
            IMPLIED_CLOBBERS.contains(&name.as_str()) || S::is_untracked_register(&name)
        };
        match selector.find_named_register(name, 1) {
            Some((_, units)) => clobbered_units |= units,
            None if is_implied() => {}
            None => {
                return Err(Error::Invalid(format!(
                    "inline assembly clobbers the unknown register `{name}`"
                )));
            }
        }
        if clobbered_units.overlaps(selector.get_frame_base_units()) {
            return Err(Error::Invalid(format!(
                "inline assembly clobbers `{name}`, which is a frame base register of this function"
            )));
        }
    }
    Ok(clobbered_units)
}

/// Selects `value`, which is inline assembly.
pub fn select_inline_asm<'a, S: InlineAsmTarget<'a>>(
    selector: &mut S,
    value: Value,
) -> Result<(), Error> {
    select_statement(selector, value)
        .map_err(|error| error.with_location(selector.ir.inst(value).loc))
}

fn select_statement<'a, S: InlineAsmTarget<'a>>(
    selector: &mut S,
    value: Value,
) -> Result<(), Error> {
    let ir = selector.ir;
    let (ir::Op::InlineAsm(id), arguments) = ir.get_op_and_operands(value) else { return Ok(()) };
    let asm = &ir.inline_asms[id];
    let clobbers = parse_clobbers(selector, &asm.constraints)?;
    let unique_id = format!("{}{:06}", selector.id.index(), selector.asm_texts.len());
    let mut labels = Vec::new();
    let mut asm_operands = operands::collect_operands(selector, asm, arguments)?;
    for asm_operand in asm_operands.iter_mut().filter(|asm_operand| asm_operand.constraint.is_label)
    {
        let name = format!(".Lgoto{unique_id}_{}", labels.len()).into_bytes();
        labels.push(selector.context.names.intern(&name));
        asm_operand.operand = Some(AsmOperandValue::Symbol(name));
    }
    operands::assign_registers(selector, &mut asm_operands, clobbers)?;

    let (mut input_parts, mut input_locations, mut output_locations) =
        (Vec::new(), Locations::new(), Locations::new());
    let mut implicit = ImplicitOperands { clobbers, ..ImplicitOperands::default() };
    for asm_operand in &asm_operands {
        let Some(((first, _), field)) = asm_operand.register.zip(asm_operand.field) else {
            continue;
        };
        let locations = selector
            .get_part_locations(first, field)
            .ok_or_else(|| asm_operand.constraint.create_unsatisfied_error())?;
        let units = selector.get_location_units(&locations);
        if asm_operand.is_result() {
            output_locations.extend(locations);
            implicit.defs |= units;
        } else {
            input_parts.extend(asm_operand.parts);
            input_locations.extend(locations);
            implicit.uses |= units;
        }
    }
    let operands: Vec<_> =
        asm_operands.into_iter().filter_map(|asm_operand| asm_operand.operand).collect();
    let format_operand =
        &|operand: &AsmOperandValue, modifier: &str| selector.format_operand(operand, modifier);
    let template = Template {
        operands: &operands,
        unique_id: &unique_id,
        comment_prefix: S::COMMENT_PREFIX,
        format_operand,
    };
    let text = template.expand(&asm.text)?;

    selector.copy_to_registers(&input_parts, &input_locations);
    let asm_index = selector.pending.len();
    emit_text(selector, text, labels, implicit);
    let used_results = selector.take_used_results(value);
    let unwinds =
        ir.last_inst(selector.source_block).is_some_and(|last| ir.op(last) == ir::Op::Invoke);
    match (selector.is_invoked(value), ir.ty(value)) {
        (false, _) => selector.copy_from_registers(&used_results, &output_locations),
        _ if unwinds => return Err(Error::unsupported("inline assembly that may unwind")),
        (true, Type::Void) => selector.split_block_at(asm_index),
        (true, _) => copy_outputs_on_each_edge(selector, &used_results, &output_locations),
    }
    Ok(())
}
