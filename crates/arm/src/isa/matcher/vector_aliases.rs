//! Vector instructions that have no encoding of their own and assemble as equivalent ones.

use halfword_mc::assembler::Cursor;
use halfword_mc::{Imm, PhysReg};

use super::mnemonic::ParsedMnemonic;
use super::operands::parse_float;
use super::{OperandContext, find_encodable_form};
use crate::isa::table::Rewrite;
use crate::isa::{Features, Inst, InstAccessors, ItState, Op, Opcode, Subtarget, VectorForm};

/// Each alias, the mnemonic whose syntax parses it, and the rewrite of the parsed instruction.
pub(super) const ALIASES: &[(&str, &str, Rewrite)] = &[
    ("vclt", "vcgt", swap_sources),
    ("vcle", "vcge", swap_sources),
    ("vaclt", "vacgt", swap_sources),
    ("vacle", "vacge", swap_sources),
    ("vzip", "vtrn", require_two_lanes),
    ("vuzp", "vtrn", require_two_lanes),
    ("vcvt", "vcvt", remove_zero_fraction),
];

fn swap_sources(mut inst: Inst) -> Option<Inst> {
    inst.uses.swap(0, 1);
    inst.uses[0].is_some().then_some(inst)
}

/// With two lanes in each register, interleaving is the same as transposing.
fn require_two_lanes(inst: Inst) -> Option<Inst> {
    inst.op.form.syntax().starts_with("vtrn.32 D").then_some(inst)
}

/// Fixed point with no fraction bits is an integer.
fn remove_zero_fraction(inst: Inst) -> Option<Inst> {
    if inst.operation() != Op::Vector || inst.imm != Imm::Int(0) {
        return None;
    }
    let syntax = inst.op.form.syntax().strip_suffix(", #Fraction")?;
    let mut forms =
        VectorForm::find_by_mnemonic("vcvt", inst.op.form.features()).map(|(form, _)| form);
    let mut inst = Inst { imm: Imm::None, ..inst };
    inst.op.form = forms.find(|form| form.syntax() == syntax)?;
    Some(inst)
}

/// Repeats the low `lane_bits` of `lane` to fill 64 bits.
fn replicate_lane(lane: u64, lane_bits: u32) -> u64 {
    let mask = u64::MAX >> (64 - lane_bits);
    (lane & mask) * (u64::MAX / mask)
}

/// Parses `register, #constant`, where the register may be repeated, into the register and the 64-bit
/// pattern that the constant gives it.
fn parse_operands(
    types: &str,
    lane_bits: u32,
    line: &mut Cursor,
    context: &mut impl OperandContext,
) -> Option<(PhysReg, u64)> {
    let register = context.lookup_register(line.take_word())?;
    line.expect(",").ok()?;
    let mut lookahead = *line;
    if let Some(source) = context.lookup_register(lookahead.take_word()) {
        (source == register && lookahead.eat(",")).then(|| *line = lookahead)?;
    }
    let lane = match types {
        ".f32" => (parse_float(line).ok()? as f32).to_bits().into(),
        _ if types.starts_with(".f") => return None,
        _ => {
            line.eat("#");
            context.parse_constant(line).ok()?
        }
    };
    let fits = lane_bits == 64 || (-1 << (lane_bits - 1)..1 << lane_bits).contains(&lane);
    (fits && line.is_at_end()).then(|| (register, replicate_lane(lane as u64, lane_bits)))
}

/// Parses a move or a logical operation whose constant only another lane size or the complementary
/// operation can encode, such as `vmov.i32 d0, #-1` or `vand.i32 d0, #0xffffff00`.
pub(super) fn parse_constant_operation(
    parsed_mnemonic: &ParsedMnemonic,
    line: &mut Cursor,
    (subtarget, it_state): (Subtarget, ItState),
    context: &mut impl OperandContext,
) -> Option<Inst> {
    // The real mnemonics, each with whether it takes the complement.
    let candidates: &[(&str, bool)] = match parsed_mnemonic.base {
        "vmov" => &[("vmov", false), ("vmvn", true)],
        "vmvn" => &[("vmvn", false), ("vmov", true)],
        "vorr" => &[("vorr", false)],
        "vbic" => &[("vbic", false)],
        "vand" => &[("vbic", true)],
        "vorn" => &[("vorr", true)],
        _ => return None,
    };
    let size = parsed_mnemonic.types.strip_prefix('.')?.trim_start_matches(['i', 's', 'u', 'f']);
    let written_bits = size.parse().ok().filter(|bits| [8, 16, 32, 64].contains(bits))?;
    let (register, pattern) = parse_operands(parsed_mnemonic.types, written_bits, line, context)?;
    let extensions = subtarget.features & (Features::NEON | Features::MVE);
    let build = |mnemonic, pattern: u64, lane_bits: u32| {
        let value = match lane_bits {
            64 => pattern.to_be_bytes().iter().try_fold(0, |mask, &byte| {
                matches!(byte, 0 | 0xff).then_some(mask << 1 | i32::from(byte & 1))
            })?,
            _ if replicate_lane(pattern, lane_bits) != pattern => return None,
            _ => (pattern >> (64 - lane_bits)) as i32,
        };
        let types = format!("i{lane_bits}");
        VectorForm::find_by_mnemonic(mnemonic, extensions)
            .filter(|entry| entry.1 == types)
            .find_map(|(form, _)| {
                let mut inst = Inst { imm: Imm::Int(value), ..form.build_inst() };
                inst.op = Opcode {
                    vpt_predicate: context.get_vpt_predicate(),
                    ..parsed_mnemonic.match_opcode(form.get_encoding(subtarget.set))?
                };
                inst.defs[0] = register.into();
                if form.get_operand_roles().has_tied_def() {
                    inst.uses[2] = register.into();
                }
                find_encodable_form(inst, subtarget, it_state)
            })
    };
    let narrower = [64, 32, 16, 8].into_iter().filter(|&bits| bits <= written_bits);
    let same_or_narrower = candidates
        .iter()
        .flat_map(|&candidate| narrower.clone().map(move |bits| (candidate, bits)));
    same_or_narrower.chain(candidates.iter().map(|&candidate| (candidate, 64))).find_map(
        |((mnemonic, is_inverted), lane_bits)| {
            build(mnemonic, if is_inverted { !pattern } else { pattern }, lane_bits)
        },
    )
}
