//! Tests of the passes on a toy target: they must preserve the semantics of random functions and
//! optimise specific ones.

mod delay_slots;
mod schedule;
mod toy;

use cranelift_entity::EntityRef;
use fastrand::Rng;
use halfword_ir::analysis::{Cfg, ControlFlow, Dominators};
use halfword_mc::{PhysReg, Reg, RegUnitSet, VReg};
use toy::{Function, Inst, Opcode, TOY, make_inst, with_predicate};

use super::if_conversion::convert_ifs;
use super::*;
use crate::OptLevel;
use crate::mir::{Block, BlockData, Edge, Liveness, RegClass, TargetInstrInfo, TerminatorKind};

const OPT_LEVELS: [OptLevel; 3] = [OptLevel::Speed, OptLevel::Size, OptLevel::MinSize];
/// A constant that has a long encoding on the toy target.
const LARGE_CONSTANT: i32 = 1000;

fn r(number: u8) -> Reg {
    PhysReg(number).into()
}

fn v(number: usize) -> Reg {
    VReg::new(number).into()
}

fn make_effect(kind: Opcode, source: Reg, imm: i32) -> Inst {
    make_inst(kind, Reg::NONE, &[source], imm)
}

fn make_output(imm: i32) -> Inst {
    make_effect(Opcode::Output, Reg::NONE, imm)
}

/// Builds a function from each block's instructions and successors. A block with several successors
/// branches on a new input.
fn build_function(opt_level: OptLevel, blocks: &[(&[Inst], &[usize])]) -> Function {
    let mut function = Function::new(opt_level);
    function.classes.extend([RegClass(0); 400]);
    for &(insts, targets) in blocks {
        let input = make_inst(Opcode::Input, r(0), &[], 0);
        let (terminator_kind, terminator_insts) = match targets.len() {
            0 => (TerminatorKind::Exit, vec![make_effect(Opcode::Return, r(1), 0)]),
            1 => (TerminatorKind::Jump, vec![TOY.build_jump()]),
            2 => (
                TerminatorKind::Branch,
                vec![
                    input,
                    make_effect(Opcode::Test, r(0), 0),
                    with_predicate(true, TOY.build_jump()),
                ],
            ),
            _ => (TerminatorKind::Table(0), vec![input, make_effect(Opcode::Jump, r(0), 0)]),
        };
        let edge = |&target| Edge::new(Block::new(target), 1.0 / targets.len() as f32);
        let insts = insts.iter().chain(&terminator_insts).map(|&inst| inst.into()).collect();
        let edges = targets.iter().map(edge).collect();
        let block = function.blocks.push(BlockData {
            insts,
            terminator_kind,
            edges,
            ..BlockData::new(1.0)
        });
        function.order.push(block);
    }
    function
}

fn count_insts(function: &Function, block: Option<usize>, kind: Opcode) -> usize {
    let blocks =
        function.order.iter().filter(|other| block.is_none_or(|block| other.index() == block));
    blocks.flat_map(|&other| &function.blocks[other].insts).filter(|inst| inst.op.0 == kind).count()
}

fn get_layout(function: &Function) -> Vec<usize> {
    function.order.iter().map(|block| block.index()).collect()
}

fn generate_cfg(rng: &mut Rng) -> Function {
    let block_count = rng.usize(2..12);
    let mut successors =
        |block: usize| -> Vec<usize> {
            let targets = 0..[0, 1, 1, 1, 2, 2, 2, 3][rng.usize(..8)];
            let near = (block + 1).min(block_count - 1)..block_count.min(block + 4);
            targets
                .map(|_| {
                    if rng.u8(..5) == 0 {
                        rng.usize(1..block_count)
                    } else {
                        rng.usize(near.clone())
                    }
                })
                .collect()
        };
    let edges: Vec<_> = (0..block_count).map(&mut successors).collect();
    let blocks: Vec<_> = edges.iter().map(|targets| (&[][..], &targets[..])).collect();
    let mut function = build_function(OPT_LEVELS[rng.usize(..3)], &blocks);
    function.blocks.values_mut().for_each(|data| data.frequency = 4f32.powi(rng.i32(-4..4)));
    function
}

/// Uses few distinct instructions, so that common tails are frequent.
fn generate_allocated_function(rng: &mut Rng) -> Function {
    let mut function = generate_cfg(rng);
    for data in function.blocks.values_mut() {
        for _ in 0..rng.usize(..3) {
            let insts = match rng.u8(..7) {
                0 => vec![make_inst(Opcode::Add, r(1), &[r(1), r(2)], 1)],
                5 => vec![
                    make_effect(Opcode::Test, r(0), 0),
                    with_predicate(rng.bool(), make_output(8)),
                ],
                6 => vec![make_inst(Opcode::Add, r(0), &[r(0)], 1)],
                1 => vec![make_effect(Opcode::Call, r(1), 0)],
                2 => vec![
                    make_effect(Opcode::Test, r(1), rng.i32(..).abs() % 2),
                    with_predicate(true, make_output(7)),
                ],
                _ => vec![make_effect(Opcode::Output, r(1), rng.i32(0..2))],
            };
            data.insts.splice(..0, insts.into_iter().map(Into::into));
        }
    }
    function
}

fn generate_ssa_function(rng: &mut Rng) -> Function {
    let mut function = generate_cfg(rng);
    let cfg = Cfg::new(&function);
    let dominators = Dominators::new(&cfg);
    function.order = cfg.order().to_vec();
    let mut fresh = (0..).map(VReg::new);
    let mut visible = vec![Vec::new(); function.blocks.len()];
    for &block in cfg.order() {
        let data = &mut function.blocks[block];
        let mut values = Vec::new();
        if let Some(parent) = dominators.get_immediate_dominator(block) {
            data.params.extend(fresh.next());
            values.extend(visible[parent.index()].iter().copied().chain([data.params[0].into()]));
        }
        let mut insts = Vec::new();
        for result in fresh.by_ref().take(rng.usize(1..8)).map(Reg::from) {
            let [left, right] = [2, usize::MAX].map(|max_count| {
                rng.choice(&values[..values.len().min(max_count)]).copied().unwrap_or_default()
            });
            values.push(result);
            insts.extend(match rng.u8(..6) {
                0 => vec![
                    make_inst(Opcode::Input, result, &[], 0),
                    make_effect(Opcode::Call, right, 0),
                ],
                1 | 2 => vec![make_inst(Opcode::Add, result, &[left, right], 0)],
                3 => vec![
                    make_effect(Opcode::Test, left, 0),
                    make_inst(Opcode::Add, result, &[left], 0),
                    with_predicate(true, make_output(1)),
                ],
                _ => vec![make_inst(Opcode::Constant, result, &[], LARGE_CONSTANT * rng.i32(0..3))],
            });
            insts.extend(rng.bool().then(|| make_effect(Opcode::Output, result, 0)));
        }
        data.insts.splice(..0, insts.into_iter().map(Into::into));
        data.edges.iter_mut().for_each(|edge| edge.args.extend(rng.choice(&values).copied()));
        visible[block.index()] = values;
    }
    function
}

fn assert_preserves_semantics(generate: fn(&mut Rng) -> Function, pass: impl Fn(&mut Function)) {
    for seed in 0..600 {
        let before = generate(&mut Rng::with_seed(seed));
        let mut after = before.clone();
        pass(&mut after);
        for input_seed in 0..3 {
            assert_eq!(
                TOY.interpret(&before, input_seed),
                TOY.interpret(&after, input_seed),
                "seed {seed}"
            );
        }
    }
}

fn run_ssa_passes(function: &mut Function) {
    run_licm_and_cse(function, &TOY, &ControlFlow::new(function));
}

#[test]
fn licm_and_cse_preserve_semantics() {
    assert_preserves_semantics(generate_ssa_function, run_ssa_passes);
}

#[test]
fn post_allocation_passes_preserve_semantics() {
    assert_preserves_semantics(generate_allocated_function, |function| {
        for pass in [
            merge_tails,
            |input: &mut _, toy: &_| convert_ifs(input, toy, 0.0),
            merge_tails,
            duplicate_tails,
        ] {
            fold_branches(function, &TOY);
            compute_block_layout(function, &TOY);
            pass(function, &TOY);
        }
    });
}

#[test]
fn placement_keeps_every_block_and_puts_tables_before_their_targets() {
    for seed in 0..1000 {
        let mut function = generate_allocated_function(&mut Rng::with_seed(seed));
        fold_branches(&mut function, &TOY);
        let before = function.order.clone();
        compute_block_layout(&mut function, &TOY);
        assert_eq!(function.entry(), before[0]);
        for block in before {
            let mut following = function.order.split(|&other| other == block).skip(1);
            let (later, data) =
                (following.next().expect("the block is in the layout"), &function.blocks[block]);
            assert!(following.next().is_none(), "seed {seed}");
            let all_follow = data.successors().all(|target| later.contains(&target));
            assert!(data.terminator_kind != TerminatorKind::Table(0) || all_follow, "seed {seed}");
        }
    }
}

#[test]
fn cse_keeps_only_large_constants_across_calls() {
    for (value, expected) in [(1, 2), (LARGE_CONSTANT, 1)] {
        let uses = (0..2).map(|n| {
            [make_inst(Opcode::Constant, v(n), &[], value), make_effect(Opcode::Call, v(n), 0)]
        });
        let mut function =
            build_function(OptLevel::MinSize, &[(&uses.flatten().collect::<Vec<_>>(), &[])]);
        run_ssa_passes(&mut function);
        assert_eq!(count_insts(&function, None, Opcode::Constant), expected);
    }
}

#[test]
fn licm_respects_register_pressure_and_skips_trapping_insts() {
    let constants = (2..22).map(|n| {
        [make_inst(Opcode::Constant, v(n), &[], n as i32), make_effect(Opcode::Output, v(n), 0)]
    });
    let mut body: Vec<_> = constants.flatten().collect();
    body.extend([
        make_inst(Opcode::Divide, v(1), &[v(0), v(0)], 0),
        make_effect(Opcode::Output, v(1), 0),
    ]);
    let entry = [make_inst(Opcode::Input, v(0), &[], 0)];
    let mut function =
        build_function(OptLevel::Speed, &[(&entry, &[1]), (&body, &[1, 2]), (&[], &[])]);
    function.blocks[Block::new(1)].frequency = 16.0;
    run_ssa_passes(&mut function);
    // Of six registers, one holds the divisor and one is a temporary for the other values.
    assert_eq!(count_insts(&function, Some(0), Opcode::Constant), 4);
    assert_eq!(count_insts(&function, Some(1), Opcode::Divide), 1);
}

#[test]
fn dead_instructions_and_redundant_compares_are_removed() {
    let test = [make_effect(Opcode::Test, v(0), 0), with_predicate(true, make_output(1))];
    let dead = [make_inst(Opcode::Add, v(1), &[v(0)], 1), make_effect(Opcode::Test, v(1), 0)];
    let insts = [&[make_inst(Opcode::Input, v(0), &[], 0)][..], &test, &test, &dead].concat();
    let mut function = build_function(OptLevel::Speed, &[(&insts, &[])]);
    run_ssa_passes(&mut function);
    assert_eq!([Opcode::Test, Opcode::Add].map(|kind| count_insts(&function, None, kind)), [1, 0]);
}

#[test]
fn empty_diamond_folds_into_one_block() {
    let mut function = build_function(
        OptLevel::Size,
        &[(&[], &[1, 2]), (&[], &[3]), (&[], &[3]), (&[make_output(1)], &[])],
    );
    fold_branches(&mut function, &TOY);
    assert_eq!((get_layout(&function), count_insts(&function, None, Opcode::Test)), (vec![0], 0));
}

#[test]
fn exit_tails_are_merged_only_for_size() {
    let [first, second] = [1, 2].map(|imm| [make_output(imm), make_output(3), make_output(4)]);
    for (opt_level, outputs) in [(OptLevel::MinSize, 4), (OptLevel::Speed, 6)] {
        let mut function =
            build_function(opt_level, &[(&[], &[1, 2]), (&first, &[]), (&second, &[])]);
        merge_tails(&mut function, &TOY);
        assert_eq!(count_insts(&function, None, Opcode::Output), outputs);
    }
}

#[test]
fn a_loop_is_rotated_and_cold_code_goes_last() {
    let work = [make_output(1)];
    let blocks: [(&[_], &[_]); 5] =
        [(&[], &[1, 2]), (&work, &[]), (&[], &[3, 4]), (&work, &[2]), (&[], &[])];
    let mut function = build_function(OptLevel::Speed, &blocks);
    for (data, frequency) in function.blocks.values_mut().zip([1.0, 0.001, 16.0, 15.0, 1.0]) {
        data.frequency = frequency;
    }
    for (block, probabilities) in [(0, [0.001, 0.999]), (2, [0.94, 0.06])] {
        let edges = function.blocks[Block::new(block)].edges.iter_mut();
        edges.zip(probabilities).for_each(|(edge, probability)| edge.probability = probability);
    }
    compute_block_layout(&mut function, &TOY);
    let hot: Vec<_> = get_layout(&function).into_iter().filter(|&block| block != 1).collect();
    assert_eq!(hot, [0, 3, 2, 4]);
}

#[test]
fn short_diamond_is_if_converted() {
    let blocks: [(&[_], &[_]); 4] =
        [(&[], &[1, 2]), (&[make_output(1)], &[3]), (&[make_output(2)], &[3]), (&[], &[])];
    let mut function = build_function(OptLevel::Speed, &blocks);
    assert!(convert_ifs(&mut function, &TOY, 0.0));
    fold_branches(&mut function, &TOY);
    assert_eq!(get_layout(&function), [0]);
}

#[test]
fn if_conversion_keeps_subsumed_predicates() {
    let test = make_effect(Opcode::Test, r(0), 0);
    let change = make_inst(Opcode::Add, r(0), &[r(0)], 1);
    for (first, flag, is_converted) in
        [(make_output(1), true, true), (make_output(1), false, false), (change, true, false)]
    {
        let arm = [first, test, with_predicate(flag, make_output(2))];
        let mut function =
            build_function(OptLevel::Size, &[(&[], &[1, 2]), (&arm, &[2]), (&[], &[])]);
        convert_ifs(&mut function, &TOY, 0.0);
        fold_branches(&mut function, &TOY);
        assert_eq!(count_insts(&function, None, Opcode::Test) == 1, is_converted);
    }
}

#[test]
fn return_block_is_tail_duplicated() {
    let blocks: [(&[_], &[_]); 4] =
        [(&[], &[1, 2]), (&[make_output(1)], &[3]), (&[make_output(2)], &[3]), (&[], &[])];
    let mut function = build_function(OptLevel::MinSize, &blocks);
    assert!(duplicate_tails(&mut function, &TOY));
    assert_eq!([1, 2].map(|block| count_insts(&function, Some(block), Opcode::Return)), [1, 0]);
}

#[test]
fn liveness_propagates_through_loops_and_predicated_defs() {
    let write = |reg| make_inst(Opcode::Constant, reg, &[], 0);
    let reads = [make_effect(Opcode::Output, r(2), 0), make_effect(Opcode::Output, r(3), 0)];
    let writes =
        [make_effect(Opcode::Test, r(4), 0), with_predicate(true, write(r(2))), write(r(3))];
    let function = build_function(
        OptLevel::Speed,
        &[(&[], &[1]), (&reads, &[2, 3]), (&writes, &[1]), (&[], &[])],
    );
    let liveness = Liveness::new(&function, &TOY);
    let block = Block::new(2);
    let mut live = liveness.compute_live_out(&function, block);
    assert_eq!(live.units, RegUnitSet(0b1_1110));
    function.blocks[block]
        .insts
        .iter()
        .rev()
        .for_each(|inst| live.step_backward(&function, &TOY, inst));
    assert_eq!([live.units, liveness.live_in(block)], [RegUnitSet(0b1_0110); 2]);
}
