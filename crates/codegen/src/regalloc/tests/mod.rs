//! Tests of the allocator on a toy target, with the checker and an interpreter as oracles.

mod moves;
mod random;
mod toy;

use halfword_mc::{Imm, PhysReg, Reg, RegUnitSet};
use toy::{CALLER_SAVED, Op, ToyTarget, WORD, compute_trace, make_inst};

use super::{
    Buffers, PriorityHeuristic, allocate, allocate_with_liveness_budget, checker, indirect_edges,
    liveness,
};
use crate::OptLevel;
use crate::mir::{
    BlockData, Edge, Function, ImplicitOperands, Inst, TargetInstrInfo, TerminatorKind,
};

#[test]
fn allocation_preserves_semantics() {
    check_random_functions(0..400, liveness::BUDGET_PER_BLOCK);
}

#[test]
fn conservative_live_ranges_preserve_semantics() {
    check_random_functions(400..600, 0);
}

fn check_random_functions(seeds: std::ops::Range<u64>, liveness_budget_per_block: usize) {
    let mut buffers = Buffers::default();
    for seed in seeds {
        let random::TestCase { function: original, has_undefined } =
            random::generate_test_case(seed);
        let mut allocated = original.clone();
        let priority = [PriorityHeuristic::Length, PriorityHeuristic::Density][seed as usize % 2];
        if let Err(error) = allocate_with_liveness_budget(
            &mut allocated,
            &ToyTarget,
            priority,
            liveness_budget_per_block,
            true,
            &mut buffers,
        ) {
            panic!("seed {seed}: {error}");
        }
        for path_seed in (0..3).filter(|_| !has_undefined) {
            assert_eq!(
                compute_trace(&original, path_seed),
                compute_trace(&allocated, path_seed),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn reused_buffers_do_not_affect_the_result() {
    let mut reused = Buffers::default();
    for seed in 600..800 {
        let original = random::generate_test_case(seed).function;
        let [expected, actual] = [&mut Buffers::default(), &mut reused].map(|buffers| {
            let mut function = original.clone();
            allocate(&mut function, &ToyTarget, PriorityHeuristic::default(), false, buffers)
                .unwrap();
            format!("{:?} {:?} {:?}", function.order, function.blocks, function.frame)
        });
        assert_eq!(actual, expected, "seed {seed}");
    }
}

#[test]
fn checker_rejects_mutations_that_change_the_trace() {
    let mut rejected_count = 0;
    for seed in 0..200 {
        let random::TestCase { function: mut original, has_undefined } =
            random::generate_test_case(seed);
        indirect_edges::isolate_indirect_targets(&mut original, &ToyTarget);
        let mut mutated = original.clone();
        allocate(
            &mut mutated,
            &ToyTarget,
            PriorityHeuristic::default(),
            false,
            &mut Buffers::default(),
        )
        .unwrap();
        let mut rng = fastrand::Rng::with_seed(seed);
        let insts = &mut mutated.blocks[rng.choice(&mutated.order).copied().unwrap()].insts;
        let index = rng.usize(..insts.len());
        match insts[index].op {
            Op::Copy | Op::Load | Op::Store | Op::Constant => _ = insts.remove(index),
            _ => insts.insert(
                index,
                ToyTarget.build_copy(PhysReg(rng.u8(..5)).into(), PhysReg(5).into()).into(),
            ),
        }
        if !has_undefined && compute_trace(&original, 0) != compute_trace(&mutated, 0) {
            assert!(
                checker::check_allocation(&original, &mutated, &ToyTarget).is_err(),
                "seed {seed}"
            );
            rejected_count += 1;
        }
    }
    assert!(rejected_count > 30, "only {rejected_count} mutations changed the trace");
}

fn build_call(function: &mut Function<Op>, uses: RegUnitSet) -> Inst<Op> {
    let implicit = function.intern_implicit(ImplicitOperands {
        uses,
        defs: RegUnitSet(1),
        clobbers: CALLER_SAVED,
    });
    Inst { implicit, ..make_inst(Op::Call, &[], &[], Imm::None).into() }
}

fn count_insts(function: &Function<Op>, op: Op) -> usize {
    let insts = function.order.iter().flat_map(|&block| &function.blocks[block].insts);
    insts.filter(|inst| inst.op == op).count()
}

#[test]
fn shifting_arguments_takes_one_copy_each() {
    let mut function = Function::new(OptLevel::MinSize);
    let [first, second] = [(); 2].map(|()| Reg::from(function.new_vreg(WORD)));
    let [r0, r1, r2] = [0, 1, 2].map(|number| Reg::from(PhysReg(number)));
    let mut block = BlockData::new(1.0);
    let copies = [(first, r0), (second, r1), (r1, first), (r2, second)];
    block.insts.extend(copies.map(|(to, from)| Inst::from(ToyTarget.build_copy(to, from))));
    block.insts.push(build_call(&mut function, RegUnitSet(0b110)));
    block.terminator_kind = TerminatorKind::Exit;
    function.order.push(function.blocks.push(block));
    allocate(
        &mut function,
        &ToyTarget,
        PriorityHeuristic::default(),
        true,
        &mut Buffers::default(),
    )
    .unwrap();
    assert_eq!(count_insts(&function, Op::Copy), 2);
}

#[test]
fn cold_call_adds_no_copies_to_the_hot_path() {
    let mut function = Function::new(OptLevel::Speed);
    let [entry, cold, exit] = [1.0, 0.01, 1.0].map(|f| function.blocks.push(BlockData::new(f)));
    function.order = vec![entry, cold, exit];
    let (value, r0) = (Reg::from(function.new_vreg(WORD)), Reg::from(PhysReg(0)));
    let branch = make_inst(Op::Branch, &[], &[value], Imm::None);
    function.blocks[entry].insts = vec![ToyTarget.build_copy(value, r0).into(), branch.into()];
    function.blocks[entry].terminator_kind = TerminatorKind::Branch;
    function.blocks[entry].edges.extend([Edge::new(cold, 0.01), Edge::new(exit, 0.99)]);
    function.blocks[cold].insts =
        vec![build_call(&mut function, RegUnitSet::EMPTY), ToyTarget.build_jump().into()];
    function.blocks[cold].terminator_kind = TerminatorKind::Jump;
    function.blocks[cold].edges.push(Edge::new(exit, 1.0));
    function.blocks[exit].insts =
        vec![ToyTarget.build_copy(r0, value).into(), build_call(&mut function, RegUnitSet(1))];
    function.blocks[exit].terminator_kind = TerminatorKind::Exit;
    allocate(
        &mut function,
        &ToyTarget,
        PriorityHeuristic::default(),
        true,
        &mut Buffers::default(),
    )
    .unwrap();
    assert_eq!([entry, exit].map(|block| function.blocks[block].insts.len()), [1, 1]);
}
