//! A small target with irregular register constraints, and an interpreter for its functions before
//! and after allocation.

use std::fmt;
use std::hash::BuildHasher;

use halfword_ir::Align;
use halfword_mc::{
    self as mc, FrameIndex, Imm, InstProperties, PhysReg, Reg, RegUnitSet, TiedOperands,
};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::mir::{
    FrameObjectKind, Function, OpcodeSyntax, OperandConstraints, PhysRegSet, RegClass,
    RegClassDesc, TargetInstrInfo, TerminatorKind, display_variant, parse_variant,
};
use crate::regalloc::{Cost, ShortEncodingConstraint, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Copy,
    Constant,
    Load,
    Store,
    Jump,
    Plain,
    /// Accepts operands in spill registers.
    AcceptsSpillRegisters,
    Commutative,
    Tied,
    TiedCommutative,
    TiedPair,
    EarlyClobber,
    EarlyClobberTied,
    Call,
    Branch,
}

/// Registers 0 to 4, of which 3 and 4 are callee-saved. Registers 5 and 6 are its spill registers.
pub const WORD: RegClass = RegClass(0);
/// Registers 8 to 15.
pub const HALF: RegClass = RegClass(1);
/// Registers 16 to 19, each of which is two of [`HALF`].
pub const PAIR: RegClass = RegClass(2);
pub const CALLER_SAVED: RegUnitSet = RegUnitSet(0x3f27);

const fn make_register_range<const N: usize>(first: u8) -> [PhysReg; N] {
    let (mut registers, mut index) = ([PhysReg(0); N], 0);
    while index < N {
        registers[index] = PhysReg(first + index as u8);
        index += 1;
    }
    registers
}

const fn make_class(
    allocation_order: &'static [PhysReg],
    spill_size: u32,
    spill_register_class: Option<RegClass>,
) -> RegClassDesc {
    RegClassDesc { allocation_order, spill_size, spill_align: Align::WORD, spill_register_class }
}

pub const CLASSES: [RegClassDesc; 4] = [
    make_class(&make_register_range::<5>(0), 4, Some(RegClass(3))),
    make_class(&make_register_range::<8>(8), 4, None),
    make_class(&make_register_range::<4>(16), 8, None),
    make_class(&make_register_range::<2>(5), 4, None),
];

pub fn make_inst(op: Op, defs: &[Reg], uses: &[Reg], imm: Imm) -> mc::Inst<Op> {
    let mut inst = mc::Inst { op, defs: [Reg::NONE; 3], uses: [Reg::NONE; 4], imm };
    inst.defs[..defs.len()].copy_from_slice(defs);
    inst.uses[..uses.len()].copy_from_slice(uses);
    inst
}

impl OpcodeSyntax for Op {
    const CLASS_NAMES: &[&str] = &["word", "half", "pair", "spill"];
    const REGISTER_COUNT: u8 = 20;

    fn display_register(reg: PhysReg) -> impl fmt::Display {
        reg.0
    }

    fn display_opcode(self) -> impl fmt::Display {
        display_variant(self)
    }

    fn parse_opcode(text: &str) -> Option<Op> {
        use Op::*;
        let untied = [Copy, Constant, Load, Store, Jump, Plain, AcceptsSpillRegisters, Commutative];
        let others =
            [Tied, TiedCommutative, TiedPair, EarlyClobber, EarlyClobberTied, Call, Branch];
        parse_variant(&untied, text).or_else(|| parse_variant(&others, text))
    }
}

pub struct ToyTarget;

impl TargetInstrInfo for ToyTarget {
    type Op = Op;

    fn get_properties(&self, inst: &mc::Inst<Op>) -> InstProperties {
        match inst.op {
            Op::Commutative | Op::TiedCommutative => InstProperties::COMMUTATIVE,
            Op::EarlyClobber | Op::EarlyClobberTied | Op::Branch => InstProperties::EARLY_CLOBBER,
            Op::Store => InstProperties::STORE,
            _ => InstProperties::empty(),
        }
    }

    fn get_tied_operands(&self, inst: &mc::Inst<Op>) -> &'static [TiedOperands] {
        match inst.op {
            Op::Tied | Op::TiedCommutative | Op::EarlyClobberTied => {
                &[TiedOperands { def_index: 0, use_index: 0 }]
            }
            Op::TiedPair => &[
                TiedOperands { def_index: 0, use_index: 0 },
                TiedOperands { def_index: 1, use_index: 1 },
            ],
            _ => &[],
        }
    }

    fn get_reg_units(&self, reg: PhysReg) -> RegUnitSet {
        RegUnitSet(if reg.0 < 16 { 1 << reg.0 } else { 0x300 << (2 * (reg.0 - 16)) })
    }

    fn get_reserved_units(&self) -> RegUnitSet {
        RegUnitSet(1 << 7)
    }

    fn build_copy(&self, to: Reg, from: Reg) -> mc::Inst<Op> {
        make_inst(Op::Copy, &[to], &[from], Imm::None)
    }

    fn is_copy(&self, inst: &mc::Inst<Op>) -> bool {
        inst.op == Op::Copy
    }

    fn is_rematerializable(&self, inst: &mc::Inst<Op>) -> bool {
        inst.op == Op::Constant
    }

    fn build_jump(&self) -> mc::Inst<Op> {
        make_inst(Op::Jump, &[], &[], Imm::None)
    }

    fn estimate_size(&self, inst: &mc::Inst<Op>) -> u32 {
        if matches!(inst.imm, Imm::Int(4..)) { 6 } else { 2 }
    }

    fn estimate_latency(&self, inst: &mc::Inst<Op>) -> u32 {
        if matches!(inst.op, Op::Load | Op::Store | Op::Jump) { 2 } else { 1 }
    }

    fn get_operand_constraints(&self, _: &mc::Inst<Op>) -> Option<OperandConstraints> {
        Some(OperandConstraints::uniform(PhysRegSet::ALL))
    }

    fn get_register_classes(&self) -> &[RegClassDesc] {
        &CLASSES
    }
}

impl Target for ToyTarget {
    fn get_callee_saved_units(&self) -> RegUnitSet {
        RegUnitSet(0xff7f) - CALLER_SAVED
    }

    fn get_callee_save_cost(&self, _: PhysReg, _: RegUnitSet) -> Cost {
        Cost { bytes: 0.0, cycles: 2.0 }
    }

    fn build_spill(&self, from: Reg, _: RegClass, slot: FrameIndex) -> mc::Inst<Op> {
        make_inst(Op::Store, &[], &[from], Imm::FrameIndex { frame_index: slot, offset: 0 })
    }

    fn build_reload(&self, to: Reg, _: RegClass, slot: FrameIndex) -> mc::Inst<Op> {
        make_inst(Op::Load, &[to], &[], Imm::FrameIndex { frame_index: slot, offset: 0 })
    }

    fn get_reloaded_slot(&self, inst: &mc::Inst<Op>) -> Option<FrameIndex> {
        match (inst.op, inst.imm) {
            (Op::Load, Imm::FrameIndex { frame_index: slot, .. }) => Some(slot),
            _ => None,
        }
    }

    fn short_encoding_registers(&self) -> RegUnitSet {
        RegUnitSet(0b1011)
    }

    fn get_short_encoding_constraint(&self, inst: &mc::Inst<Op>) -> ShortEncodingConstraint {
        let tie =
            (inst.op == Op::Commutative).then_some(TiedOperands { def_index: 0, use_index: 0 });
        let saved_bytes = if matches!(inst.op, Op::Plain | Op::Commutative) { 2 } else { 0 };
        ShortEncodingConstraint { saved_bytes, needs_short_encoding_registers: true, tie }
    }

    fn accepts_spill_registers(&self, inst: &mc::Inst<Op>) -> bool {
        inst.op == Op::AcceptsSpillRegisters
    }
}

/// Hashes `parts` to a value with equal 32-bit halves, so that it fits a register of either size.
fn hash_value(parts: impl std::hash::Hash) -> u64 {
    (FxBuildHasher.hash_one(parts) >> 32) * 0x1_0000_0001
}

/// A register of one unit reads as that unit twice.
struct Storage {
    units: [u32; 16],
    others: FxHashMap<Result<Reg, FrameIndex>, u64>,
}

impl Storage {
    fn read(&self, reg: Reg) -> u64 {
        let Some(reg) = reg.as_physical() else {
            return self.others.get(&Ok(reg)).map_or(0, |v| *v);
        };
        let units: Vec<u32> =
            ToyTarget.get_reg_units(reg).indices().map(|unit| self.units[unit]).collect();
        u64::from(units[0]) | u64::from(units[units.len() - 1]) << 32
    }

    fn write(&mut self, reg: Reg, value: u64) {
        match reg.as_physical() {
            Some(reg) => {
                for (half, unit) in ToyTarget.get_reg_units(reg).indices().enumerate() {
                    self.units[unit] = (value >> (32 * half)) as u32;
                }
            }
            None if reg.is_some() => _ = self.others.insert(Ok(reg), value),
            None => {}
        }
    }
}

/// Interprets `function` along a path selected by `seed`, and returns a hash of the inputs of each
/// non-move instruction, up to a length limit.
pub fn compute_trace(function: &Function<Op>, seed: u64) -> Vec<u64> {
    let mut storage = Storage {
        units: std::array::from_fn(|unit| hash_value(unit) as u32),
        others: FxHashMap::default(),
    };
    let mut path_rng = fastrand::Rng::with_seed(seed);
    let (mut trace, mut block) = (Vec::new(), function.entry());
    while trace.len() < 300 {
        let data = &function.blocks[block];
        for inst in &data.insts {
            let mut uses = inst.uses.map(|source| storage.read(source));
            match (inst.op, inst.imm) {
                (Op::Jump, _) => {}
                (Op::Copy, _) => storage.write(inst.defs[0], uses[0]),
                (Op::Constant, imm) => storage.write(inst.defs[0], hash_value(imm)),
                (Op::Store, Imm::FrameIndex { frame_index: slot, .. }) => {
                    _ = storage.others.insert(Err(slot), uses[0])
                }
                (Op::Load, Imm::FrameIndex { frame_index: slot, .. }) => {
                    let value = match function.frame.objects[slot].kind {
                        FrameObjectKind::Incoming(offset) => hash_value(offset),
                        _ => storage.others.get(&Err(slot)).map_or(0, |value| *value),
                    };
                    storage.write(inst.defs[0], value);
                }
                _ => {
                    if ToyTarget.get_properties(inst).contains(InstProperties::COMMUTATIVE) {
                        uses[..2].sort_unstable();
                    }
                    let implicit = function.get_implicit_operands(inst);
                    let fixed: Vec<u32> =
                        implicit.uses.indices().map(|u| storage.units[u]).collect();
                    let digest = hash_value((inst.op, uses, fixed, trace.len()));
                    trace.push(digest);
                    implicit
                        .clobbers
                        .indices()
                        .for_each(|u| storage.units[u] = hash_value((digest, u)) as u32);
                    implicit.defs.indices().for_each(|unit| storage.units[unit] = digest as u32);
                    (0..)
                        .zip(inst.defs)
                        .for_each(|(n, result)| storage.write(result, hash_value((digest, n))));
                }
            }
        }
        let edge = match data.terminator_kind {
            TerminatorKind::Exit | TerminatorKind::Unreachable => break,
            TerminatorKind::Jump => &data.edges[0],
            _ => &data.edges[path_rng.usize(..data.edges.len())],
        };
        let args: Vec<u64> = edge.args.iter().map(|&arg| storage.read(arg)).collect();
        block = edge.target;
        for (&param, value) in function.blocks[block].params.iter().zip(args) {
            storage.write(param.into(), value);
        }
    }
    trace
}
