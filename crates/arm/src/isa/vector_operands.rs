//! Encoding and printing of vector-only operands: register lists, addresses and VPT masks.

use std::fmt::{self, Formatter};

use halfword_mc::{Imm, PhysReg};

use super::encode::encode_register;
use super::encoding::{OperandField, RegisterField, TupleLanes};
use super::reg::{self, RegBank};
use super::{Features, Format, Indexing, Inst, Op};

/// The values of Neon's index field that mean no index register, without and with write-back.
pub(super) const NO_INDEX: [u32; 2] = [15, 13];

/// A Q register stands for the first D register of a list.
fn get_first_register(field: RegisterField, inst: &Inst) -> Option<PhysReg> {
    let register = field.position.get(inst).as_physical()?;
    field.bank?.iter_registers(reg::get_units(register)).next()
}

fn get_integer_immediate(inst: &Inst) -> Option<i32> {
    if let Imm::Int(value) = inst.imm { Some(value) } else { None }
}

pub(super) fn encode_operand(
    operand: &OperandField,
    inst: &Inst,
    features: Features,
) -> Option<u32> {
    let writes_back = inst.op.indexing.writes_back();
    let register = |field: RegisterField| {
        encode_register(&field, get_first_register(field, inst)?, Format::None, features)
    };
    match *operand {
        OperandField::Tuple { first, count, stride, lanes } => {
            let last = reg::get_number(get_first_register(first, inst)?) + (count - 1) * stride;
            let lane = match lanes {
                TupleLanes::One(bits) => bits.try_deposit(get_integer_immediate(inst)? as u32)?,
                _ => 0,
            };
            let exists = last < if first.bank == Some(RegBank::Quad) { 8 } else { 32 };
            exists.then_some(register(first)? | lane)
        }
        OperandField::NeonAddress { base, index, alignment, alignments } => {
            if inst.op.op == Op::VectorTransfer
                && !writes_back
                && get_integer_immediate(inst).unwrap_or(0) != 0
            {
                return None;
            }
            let index_field = match inst.uses[1].as_physical() {
                Some(reg::SP | reg::PC) => return None,
                Some(register) => register.0.into(),
                None => NO_INDEX[usize::from(writes_back)],
            };
            let alignment_field = match inst.op.shift.amount()? {
                0 => 0,
                log2 if alignments >> log2 & 1 == 0 => return None,
                _ if alignments.is_power_of_two() => u32::MAX,
                log2 => (alignments & ((2 << log2) - 1)).count_ones(),
            };
            Some(register(base)? | index.deposit(index_field) | alignment.deposit(alignment_field))
        }
        OperandField::MveAddress { base, offset, pre_index_bit, writes_back: write_bit } => {
            let mode = match inst.op.indexing {
                Indexing::Offset => pre_index_bit,
                Indexing::Pre => pre_index_bit | write_bit,
                _ => write_bit,
            };
            let updates_sp = writes_back && inst.uses[0] == reg::SP.into();
            (!updates_sp)
                .then_some(register(base)? | offset.encode(get_integer_immediate(inst)?)? | mode)
        }
        OperandField::VptMask(bits) => {
            bits.try_deposit(get_integer_immediate(inst)? as u32).filter(|&mask| mask != 0)
        }
        _ => None,
    }
}

pub(super) fn write_operand(
    out: &mut Formatter<'_>,
    operand: &OperandField,
    inst: &Inst,
) -> fmt::Result {
    let (number, indexing) = (get_integer_immediate(inst).unwrap_or(0), inst.op.indexing);
    let name = |field| get_first_register(field, inst).map(reg::format_name).ok_or(fmt::Error);
    match *operand {
        OperandField::Tuple { first, count, stride, lanes } => {
            let start = get_first_register(first, inst).ok_or(fmt::Error)?;
            for index in 0..count {
                let opening = if index == 0 { "{" } else { ", " };
                write!(out, "{opening}{}", reg::format_name(PhysReg(start.0 + index * stride)))?;
                match lanes {
                    TupleLanes::Whole => {}
                    TupleLanes::All => out.write_str("[]")?,
                    TupleLanes::One(_) => write!(out, "[{number}]")?,
                }
            }
            out.write_str("}")
        }
        OperandField::NeonAddress { base, .. } => {
            write!(out, "[{}", name(base)?)?;
            if let Some(log2 @ 1..) = inst.op.shift.amount() {
                write!(out, ":{}", 1 << log2)?;
            }
            match inst.uses[1].as_physical() {
                Some(index) => write!(out, "], {}", reg::format_name(index)),
                None => out.write_str(if indexing.writes_back() { "]!" } else { "]" }),
            }
        }
        OperandField::MveAddress { base, .. } => match indexing {
            Indexing::Offset if number == 0 => write!(out, "[{}]", name(base)?),
            Indexing::Offset => write!(out, "[{}, #{number}]", name(base)?),
            Indexing::Pre => write!(out, "[{}, #{number}]!", name(base)?),
            _ => write!(out, "[{}], #{number}", name(base)?),
        },
        _ => Ok(()),
    }
}

/// Encodes the mask of a VPT block. `else_flags` gives, for each instruction after the first,
/// whether it is an "else".
pub fn encode_vpt_mask(else_flags: impl IntoIterator<Item = bool>) -> i32 {
    let (mut mask, mut bit, mut previous) = (0, 8, false);
    for is_else in else_flags {
        mask |= if is_else != previous { bit } else { 0 };
        (bit, previous) = (bit >> 1, is_else);
    }
    mask | bit
}

/// The inverse of [`encode_vpt_mask`].
pub fn decode_vpt_mask(mask: i32) -> impl Iterator<Item = bool> {
    (mask.trailing_zeros() + 1..4).rev().scan(false, move |is_else, bit| {
        *is_else ^= mask >> bit & 1 != 0;
        Some(*is_else)
    })
}
