//! The instruction printer.

use std::fmt::{self, Write};

use halfword_mc::table::write_operands;
use halfword_mc::{Imm, Reg};

use super::{Inst, OperandField, OperandKind, reg};

/// Prints `inst` to `out`. `print_immediate` prints the operand that may depend on an address.
pub fn print_inst<W: Write + ?Sized>(
    inst: &Inst,
    out: &mut W,
    mut print_immediate: impl FnMut(&mut W) -> fmt::Result,
) -> fmt::Result {
    use OperandKind::*;
    write!(out, "{}", inst.op.mnemonic())?;
    let has_default_value = |field: &OperandField| match field.kind {
        Flag => inst.op.number == 0,
        _ => inst.imm == Imm::None,
    };
    let tokens = &inst.op.op.get_compiled_encoding().row.tokens;
    write_operands(out, tokens, has_default_value, |out, field| match (field.kind, inst.imm) {
        (Register(position, _) | Base(position) | Index(position), _) => {
            write!(out, "{}", format_register(position.get(inst)))
        }
        (Zero, _) => write!(out, "{}", format_register(Reg::NONE)),
        (Flag, _) => write!(out, "$fcc{}", inst.op.number),
        (Special, _) => write!(out, "${}", inst.op.number),
        (Hint, _) => write!(out, "{}", inst.op.number),
        (Position, Imm::Wide([value, _])) | (Size | Extent, Imm::Wide([_, value])) => {
            write!(out, "{value}")
        }
        _ => print_immediate(out),
    })
}

fn format_register(reg: Reg) -> impl fmt::Display {
    fmt::from_fn(move |out| match reg.as_virtual() {
        Some(reg) => write!(out, "{reg}"),
        None => write!(out, "{}", reg::format_name(reg.as_physical().unwrap_or(reg::ZERO))),
    })
}
