//! Checks that every constant materialisation sequence is encodable, yields the constant, and
//! preserves live flags.

use std::collections::HashSet;

use halfword_codegen::OptLevel;
use halfword_mc::{Imm, Reg, RegUnitSet};

use super::iter_subtargets;
use crate::expand::materialize::{self, ConstantSequence, split_immediate};
use crate::isa::reg::{self, RegBank};
use crate::isa::{
    self, Features, FlagMode, Inst, InstAccessors, ItState, Op, Operand2, ShiftKind, Subtarget,
};
use crate::target_info::instr_info::ArmInstrInfo;

/// Generates values adjacent to rotated bit runs and repeated bytes, their complements, and random
/// values.
fn generate_values() -> Vec<i32> {
    let mut random = fastrand::Rng::with_seed(1);
    let patterns = [1, 0x81, 0xff, 0x101, 0x1fe, 0xffff, 0x00ab_00ab, 0x5a5a_5a5a_i32];
    let rotated = patterns
        .into_iter()
        .flat_map(|value| (0..32).map(move |rotation| value.rotate_left(rotation)));
    let neighbors = rotated.flat_map(|value| [value.wrapping_sub(1), value, value.wrapping_add(1)]);
    neighbors.flat_map(|value| [value, !value]).chain((0..200).map(|_| random.i32(..))).collect()
}

const FLAGS: i32 = 0x6000_0000;
const INITIAL_REGISTERS: [i32; 2] = [10, 11];

/// Interprets `insts`. Returns `r0` and `r1`, and the flags unless they were clobbered.
fn interpret(insts: &[Inst], subtarget: Subtarget) -> ([i32; 2], Option<i32>) {
    let (mut registers, mut flags, mut stack) = (INITIAL_REGISTERS, Some(FLAGS), Vec::new());
    let index_of = |reg: Reg| usize::from(reg::get_number(reg.as_physical().unwrap()));
    for inst in insts {
        let listed =
            || index_of(RegBank::Core.iter_registers(inst.register_list()).next().unwrap().into());
        let left = || registers[index_of(inst.uses[0])];
        let right = || match (inst.imm, inst.operand2()) {
            (Imm::Int(value), _) => value,
            (_, Some(Operand2::Reg(reg))) => registers[index_of(reg)],
            (_, Some(Operand2::Shifted(reg, shift))) if shift.kind() == ShiftKind::Lsl => {
                registers[index_of(reg)] << shift.amount().unwrap()
            }
            _ => panic!("{inst:?}"),
        };
        match inst.operation() {
            Op::Push => stack.push(registers[listed()]),
            Op::Pop => registers[listed()] = stack.pop().unwrap(),
            Op::Msr => flags = Some(left()),
            op => {
                registers[index_of(inst.defs[0])] = match op {
                    Op::Mov | Op::LoadLiteral => right(),
                    Op::Mvn => !right(),
                    Op::Movt => left() & 0xffff | right() << 16,
                    Op::Orr => left() | right(),
                    Op::Add => left().wrapping_add(right()),
                    Op::Mrs => flags.unwrap(),
                    _ => panic!("{inst:?}"),
                }
            }
        }
        if inst.operation() == Op::LoadLiteral {
            assert!(!subtarget.has(Features::EXECUTE_ONLY));
        } else if isa::encode(inst, subtarget, ItState::Outside).unwrap().sets_flags
            && inst.operation() != Op::Msr
        {
            flags = None;
        }
    }
    assert!(stack.is_empty());
    (registers, flags)
}

#[test]
fn materialized_constant_has_expected_value() {
    let (values, mut sequence_kinds) = (generate_values(), HashSet::new());
    for (name, subtarget) in iter_subtargets() {
        for (opt_level, result) in [(OptLevel::Speed, 0), (OptLevel::MinSize, 1)] {
            let instr_info =
                ArmInstrInfo { subtarget, opt_level, get_reserved_units: RegUnitSet::EMPTY };
            for (&value, flags_live) in values
                .iter()
                .flat_map(|constant_value| [(constant_value, false), (constant_value, true)])
            {
                let (mut insts, imm) = (Vec::new(), Imm::Int(value));
                materialize::materialize_constant(
                    &mut insts,
                    &instr_info,
                    reg::r(result).into(),
                    imm,
                    flags_live,
                );
                if !flags_live {
                    insts.iter_mut().for_each(|inst| inst.op.flags = FlagMode::Any);
                }
                let mut expected = INITIAL_REGISTERS;
                expected[usize::from(result)] = value;
                let (registers, flags) = interpret(&insts, subtarget);
                assert_eq!(registers, expected, "{name}: {value:#x}");
                assert!(!flags_live || flags == Some(FLAGS), "{name}: {value:#x} loses the flags");
                sequence_kinds.insert(std::mem::discriminant(&ConstantSequence::new(
                    &instr_info,
                    imm,
                    !flags_live,
                )));
            }
        }
    }
    assert_eq!(sequence_kinds.len(), 8, "a `ConstantSequence` variant was never selected");
}

#[test]
fn split_immediate_parts_sum_to_value() {
    for (name, subtarget) in iter_subtargets().filter(|(_, subtarget)| !subtarget.is_thumb1()) {
        assert_eq!(split_immediate(subtarget, 0x0034_0012), Some((0x0034_0000, 0x12)));
        for value in generate_values() {
            if let Some((high, low)) = split_immediate(subtarget, value) {
                assert_eq!((high | low, high & low), (value, 0), "{name}");
            }
        }
    }
}
