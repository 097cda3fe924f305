//! The instruction printer: GNU unified syntax for encoded instructions.

use std::fmt::{self, Display, Formatter};

use halfword_mc::table::write_operands;
use halfword_mc::{Imm, Reg};

use super::encode::{commute_operands, get_immediate_words};
use super::encoding::{OperandField, get_float_bank};
use super::explicit_immediate::ExplicitImmediate;
use super::field::ImmediateCodec;
use super::reg::{self, RegBank};
use super::{
    BranchFuture, Encoding, Features, InstructionSet, VptPredicate, decode_vpt_mask,
    vector_operands,
};
use super::{Cond, Format, Inst, InstAccessors, Op, SelectedEncoding, Shift};

/// Writes a symbol, label or expression operand with its addend and relocation specifier, or a
/// numeric branch target.
pub type PrintSymbolic<'a> = &'a dyn Fn(Imm, &mut Formatter<'_>) -> fmt::Result;

/// Text that assembles to `encoded`, which is an encoding of `inst`. A tab follows the mnemonic.
pub fn format_assembly<'a>(
    inst: &Inst,
    encoded: &SelectedEncoding,
    print_symbolic: PrintSymbolic<'a>,
) -> impl Display + use<'a> {
    let inst = commute_operands(inst).filter(|_| encoded.commuted).unwrap_or(*inst);
    let SelectedEncoding { encoding, sets_flags, .. } = *encoded;
    fmt::from_fn(move |out| {
        let Inst { op: opcode, imm, .. } = inst;
        out.write_str(encoding.mnemonic.base)?;
        if sets_flags {
            out.write_str("s")?;
        }
        if let (Op::It, Imm::Int(mask)) = (opcode.op, imm) {
            for bit in (mask.trailing_zeros() + 1..4).rev() {
                out.write_str(if (mask >> bit ^ opcode.cond as i32) & 1 == 0 { "t" } else { "e" })?;
            }
        } else if opcode.cond != Cond::Al {
            out.write_str(opcode.cond.name())?;
        }
        if let (Some(OperandField::VptMask(_)), Imm::Int(mask)) =
            (encoding.row.operands.last(), imm)
        {
            decode_vpt_mask(mask).try_for_each(|is_else| {
                out.write_str(VptPredicate::from_is_else(is_else).suffix())
            })?;
        }
        out.write_str(opcode.vpt_predicate.suffix())?;
        out.write_str(encoding.mnemonic.width)?;
        match encoding.mnemonic.types.split_once('F') {
            Some((before, after)) => {
                write!(out, "{before}{}{after}", get_format_name(opcode.format))?
            }
            // GNU as 2.40 requires a signed or unsigned type here; the encoding is the same.
            None if is_mve_vmla(encoding) => {
                out.write_str(&encoding.mnemonic.types.replace('i', "s"))?
            }
            None => out.write_str(encoding.mnemonic.types)?,
        }
        write_operands(
            out,
            &encoding.row.tokens,
            |operand| has_default_value(operand, &inst),
            |out, operand| write_operand(out, operand, &inst, print_symbolic),
        )
    })
}

/// Whether llvm-mc or GNU as 2.40 rejects this 32-bit Thumb instruction under every directive, so
/// that assembly text must give its encoding.
pub fn needs_raw_encoding(inst: &Inst, encoded: &SelectedEncoding) -> bool {
    let is_pac_key = |operand: &OperandField| match (operand, inst.imm) {
        (OperandField::Named(names, _), Imm::Int(value)) => {
            names.get_required_features(value).contains(Features::PACBTI)
        }
        _ => false,
    };
    match inst.operation() {
        Op::Esb | Op::VlstmAll | Op::VlldmAll => encoded.encoding.set == InstructionSet::Thumb,
        Op::Mrs | Op::Msr => encoded.encoding.row.operands.iter().any(is_pac_key),
        _ => encoded.encoding.features.contains(Features::CDE),
    }
}

/// Whether `encoding` is Helium's `vmla` or `vmlas`.
fn is_mve_vmla(encoding: &Encoding) -> bool {
    matches!(encoding.mnemonic.base, "vmla" | "vmlas") && encoding.features.contains(Features::MVE)
}

pub(super) fn get_format_name(format: Format) -> &'static str {
    match format {
        Format::None => "",
        Format::F32 => "f32",
        Format::F64 => "f64",
    }
}

fn has_default_value(operand: &OperandField, inst: &Inst) -> bool {
    match operand {
        OperandField::Immediate(_) => {
            matches!(get_immediate_words(inst.imm), Some([0, _]))
                && ExplicitImmediate::from_opcode(inst.op).is_none()
        }
        OperandField::Shift { .. } | OperandField::ShiftAmount { .. } => inst.op.shift.is_none(),
        _ => false,
    }
}

fn write_operand(
    out: &mut Formatter<'_>,
    operand: &OperandField,
    inst: &Inst,
    print_symbolic: PrintSymbolic,
) -> fmt::Result {
    let opcode = inst.op;
    let immediate_words = get_immediate_words(inst.imm);
    let [first, second] = immediate_words.unwrap_or_default();
    match operand {
        OperandField::Register(field)
            if field.position.get(inst) == reg::PC.into()
                && let Some(name) = opcode.get_pc_alias() =>
        {
            out.write_str(name)
        }
        OperandField::Immediate(_)
            if let Some(explicit) = ExplicitImmediate::from_opcode(opcode) =>
        {
            out.write_str(&explicit.format(first))
        }
        OperandField::Register(field) => format_register(field.position.get(inst)).fmt(out),
        OperandField::Immediate(number) if immediate_words.is_some() => match number.codec {
            ImmediateCodec::Float => write!(out, "{:?}", f32::from_bits(first)),
            ImmediateCodec::ThumbModified | ImmediateCodec::A32Modified if first > 0xffff => {
                write!(out, "{first:#x}")
            }
            ImmediateCodec::ByteMask => {
                let bytes =
                    std::array::from_fn(|byte| if first >> byte & 1 == 0 { 0 } else { 0xff });
                write!(out, "{:#x}", u64::from_le_bytes(bytes))
            }
            ImmediateCodec::Unsigned => first.fmt(out),
            _ => (first as i32).fmt(out),
        },
        OperandField::Immediate(_) | OperandField::Label(_) => print_symbolic(inst.imm, out),
        OperandField::SecondWord(_) | OperandField::FieldWidth { .. } => second.fmt(out),
        OperandField::Nibble { index, .. } => (second >> (4 * index) & 15).fmt(out),
        OperandField::Named(names, _) => {
            out.write_str(&names.format_value(first as i32).unwrap_or_default())
        }
        OperandField::Shift { .. } => format_shift(opcode.shift).fmt(out),
        OperandField::ShiftAmount { .. } => opcode.shift.amount().unwrap_or(0).fmt(out),
        OperandField::ShiftKind(_) => out.write_str(opcode.shift.kind().name()),
        OperandField::Sign(_) => out.write_str(if opcode.indexing.subtracts() { "-" } else { "" }),
        OperandField::WriteBack(_) => {
            out.write_str(if opcode.indexing.writes_back() { "!" } else { "" })
        }
        OperandField::List { .. }
        | OperandField::SingleRegisterList(_)
        | OperandField::FloatList { .. } => format_register_list(inst).fmt(out),
        OperandField::Tuple { .. }
        | OperandField::NeonAddress { .. }
        | OperandField::MveAddress { .. }
        | OperandField::VptMask(_) => vector_operands::write_operand(out, operand, inst),
        OperandField::BranchPoint(_) => write!(out, "#{}", BranchFuture::from_opcode(opcode).gap),
        OperandField::BranchEnd(size) => {
            write!(out, "#{}", BranchFuture::from_opcode(opcode).gap + size)
        }
        OperandField::FutureCondition(_) => {
            out.write_str(BranchFuture::from_opcode(opcode).cond.name())
        }
        OperandField::FloatZero => out.write_str("0"),
        OperandField::ItCondition(_) => out.write_str(opcode.cond.name()),
    }
}

fn format_register(register: Reg) -> impl Display {
    fmt::from_fn(move |out| match register.as_physical() {
        Some(physical) => reg::format_name(physical).fmt(out),
        None => write!(out, "{register:?}"),
    })
}

fn format_shift(shift: Shift) -> impl Display {
    fmt::from_fn(move |out| match shift.amount() {
        _ if shift == Shift::RRX => out.write_str("rrx"),
        Some(amount) => write!(out, "{} #{amount}", shift.kind().name()),
        None => out.write_str(shift.kind().name()),
    })
}

fn format_register_list(inst: &Inst) -> impl Display + use<> {
    let (registers, format, trailer) =
        (inst.register_list(), inst.op.format, inst.op.op.list_trailer());
    let bank = if format == Format::None { RegBank::Core } else { get_float_bank(format) };
    fmt::from_fn(move |out| {
        out.write_str("{")?;
        write_separated(out, bank.iter_registers(registers).map(reg::format_name))?;
        trailer.iter().try_for_each(|trailer| write!(out, ", {trailer}"))?;
        out.write_str("}")
    })
}

fn write_separated(
    out: &mut Formatter<'_>,
    items: impl Iterator<Item = impl Display>,
) -> fmt::Result {
    for (index, item) in items.enumerate() {
        write!(out, "{}{item}", if index == 0 { "" } else { ", " })?;
    }
    Ok(())
}
