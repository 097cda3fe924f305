//! Exhaustive tests of parallel moves among a few locations, with each kind of scratch register
//! availability.

use cranelift_entity::EntityRef;
use halfword_ir::{Align, DebugLoc};
use halfword_mc::{FrameIndex, Imm, PhysReg, Reg, RegUnitSet};

use super::toy::{CLASSES, HALF, Op, PAIR, ToyTarget, WORD, make_inst};
use crate::OptLevel;
use crate::mir::{
    BlockData, FrameObjectKind, Function, Inst, RegClass, TargetInstrInfo, TerminatorKind,
};
use crate::regalloc::classes::RegClassInfos;
use crate::regalloc::linear_function::{InstId, LinearFunction};
use crate::regalloc::parallel_move::{Move, MoveOperand, ParallelMoveResolver};

/// The simulated storage has one cell per register unit, then this cell for the constant, then two
/// cells per slot.
const CONSTANT_CELL: usize = 16;
const SLOT_COUNT: usize = 2;
const CHECKED_CELL_COUNT: usize = CONSTANT_CELL + 1 + 2 * SLOT_COUNT;

fn reg(number: u8) -> MoveOperand {
    MoveOperand::Reg(PhysReg(number))
}

fn slot(number: u32) -> MoveOperand {
    MoveOperand::Slot(FrameIndex::from_u32(number))
}

fn get_first_cell(operand: MoveOperand) -> usize {
    match operand {
        MoveOperand::Reg(reg) => ToyTarget.get_reg_units(reg).0.trailing_zeros() as usize,
        MoveOperand::Constant(_) => CONSTANT_CELL,
        MoveOperand::Slot(slot) => CONSTANT_CELL + 1 + 2 * slot.index(),
    }
}

fn get_cell_count(class: Option<RegClass>) -> usize {
    1 + usize::from(class == Some(PAIR))
}

fn get_units(operand: MoveOperand) -> RegUnitSet {
    if let MoveOperand::Reg(reg) = operand {
        ToyTarget.get_reg_units(reg)
    } else {
        RegUnitSet::EMPTY
    }
}

/// Executes `insts` and returns, for each cell, the cell whose initial contents it holds.
fn simulate_moves(insts: &[Inst<Op>]) -> [usize; 64] {
    let mut cells = std::array::from_fn(|cell| cell);
    for inst in insts {
        let to_operand = |reg: Reg| MoveOperand::Reg(reg.as_physical().unwrap());
        let (from, to) = match (inst.op, inst.imm) {
            (Op::Copy, _) => (to_operand(inst.uses[0]), to_operand(inst.defs[0])),
            (Op::Constant, _) => (MoveOperand::Constant(InstId::new(0)), to_operand(inst.defs[0])),
            (Op::Load, Imm::FrameIndex { frame_index: slot, .. }) => {
                (MoveOperand::Slot(slot), to_operand(inst.defs[0]))
            }
            (Op::Store, Imm::FrameIndex { frame_index: slot, .. }) => {
                (to_operand(inst.uses[0]), MoveOperand::Slot(slot))
            }
            _ => panic!("{inst:?} is not a move"),
        };
        let is_spill_register = |operand| {
            CLASSES[3].allocation_order.iter().any(|&reg| operand == MoveOperand::Reg(reg))
        };
        assert!(
            inst.op == Op::Copy || !is_spill_register(from) && !is_spill_register(to),
            "{inst:?}"
        );
        let (first, count) =
            (get_first_cell(from), get_units(from).count().max(get_units(to).count()));
        cells.copy_within(first..first + count as usize, get_first_cell(to));
    }
    cells
}

/// Calls `check` with every set of moves among `operands` whose destinations do not overlap: each
/// operand from index `next` on is the destination of no move, or of a move from each other operand
/// of its class.
fn for_each_move_set(
    operands: &[(MoveOperand, RegClass)],
    moves: &mut Vec<Move>,
    next: usize,
    check: &mut dyn FnMut(&[Move]),
) {
    let Some(&(to, class)) = operands.get(next) else { return check(moves) };
    for_each_move_set(operands, moves, next + 1, check);
    if matches!(to, MoveOperand::Constant(_))
        || moves.iter().any(|mv| get_units(mv.to).overlaps(get_units(to)))
    {
        return;
    }
    for &(from, _) in operands.iter().filter(|&&(from, other)| other == class && from != to) {
        moves.push(Move { from, to, class: Some(class) });
        for_each_move_set(operands, moves, next + 1, check);
        moves.pop();
    }
}

/// Checks every set of moves among `operands`, and returns the number of sets. Each of
/// `scratch_sets` lists units that may be clobbered unless they are destinations.
fn check_all_move_sets(operands: &[(MoveOperand, RegClass)], scratch_sets: &[RegUnitSet]) -> usize {
    let mut function = Function::new(OptLevel::Speed);
    let [word, ..] = [WORD, HALF, PAIR].map(|class| Reg::from(function.new_vreg(class)));
    let mut block = BlockData::new(1.0);
    block.insts.push(make_inst(Op::Constant, &[word], &[], Imm::Int(1)).into());
    block.insts.push(make_inst(Op::Plain, &[], &[word], Imm::None).into());
    block.terminator_kind = TerminatorKind::Exit;
    function.order.push(function.blocks.push(block));
    (0..SLOT_COUNT)
        .for_each(|_| _ = function.frame.add_object(FrameObjectKind::Spill, 8, Align::WORD));
    let classes = RegClassInfos::new(&function, &ToyTarget);
    let mut linear = LinearFunction::default();
    linear.linearize(&mut function, &ToyTarget, &classes);
    let mut resolver = ParallelMoveResolver::new(&ToyTarget, &classes, &linear, function.frame);

    let (mut count, mut out) = (0, Vec::new());
    for_each_move_set(operands, &mut Vec::new(), 0, &mut |moves| {
        let (mut expected, mut written) = (simulate_moves(&[]), RegUnitSet::EMPTY);
        for mv in moves {
            written |= get_units(mv.to);
            for part in 0..get_cell_count(mv.class) {
                expected[get_first_cell(mv.to) + part] = get_first_cell(mv.from) + part;
            }
        }
        for (scratch_index, &scratch) in scratch_sets.iter().enumerate() {
            let (mut order, scratch) = (moves.to_vec(), scratch - written);
            order.rotate_left((count + scratch_index) % moves.len().max(1));
            out.clear();
            resolver.emit_moves(&mut order, || classes.units - scratch, DebugLoc::NONE, &mut out);
            let mut cells = simulate_moves(&out);
            scratch.indices().for_each(|unit| cells[unit] = expected[unit]);
            assert_eq!(
                cells[..CHECKED_CELL_COUNT],
                expected[..CHECKED_CELL_COUNT],
                "{scratch:?} free: {out:#?}"
            );
        }
        count += 1;
    });
    count
}

#[test]
fn resolves_moves_among_registers_spill_registers_and_slots() {
    let operands =
        [reg(0), reg(1), reg(5), slot(0), slot(1), MoveOperand::Constant(InstId::new(0))];
    // No scratch register; the operand registers; an unrelated register; an unrelated spill
    // register.
    let scratch_sets =
        [RegUnitSet::EMPTY, RegUnitSet(0b10_0011), RegUnitSet(1 << 2), RegUnitSet(1 << 6)];
    assert_eq!(
        check_all_move_sets(&operands.map(|operand| (operand, WORD)), &scratch_sets),
        6_usize.pow(5)
    );
}

#[test]
fn resolves_moves_among_aliasing_registers() {
    let halves = [reg(8), reg(9), reg(10), reg(11), slot(0)].map(|operand| (operand, HALF));
    let pairs = [reg(16), reg(17), slot(1)].map(|operand| (operand, PAIR));
    // No scratch register; the operand registers; half of an unrelated pair; the whole pair.
    let scratch_sets =
        [RegUnitSet::EMPTY, RegUnitSet(0xf00), RegUnitSet(1 << 12), RegUnitSet(3 << 12)];
    let expected_count = (5 * 5 + 2_usize).pow(2) * 5 * 3;
    assert_eq!(check_all_move_sets(&[&halves[..], &pairs].concat(), &scratch_sets), expected_count);
}
