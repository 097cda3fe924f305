//! Tests of the delay slot filler, on the toy target with varying slot counts.

use super::toy::{Op, ToyTarget};
use super::*;

/// Generates a function with chains of dependent instructions and accesses to the single memory
/// word.
fn generate_dependent_insts(rng: &mut Rng) -> Function {
    let mut function = generate_cfg(rng);
    for data in function.blocks.values_mut() {
        for _ in 0..rng.usize(..6) {
            let [result, left, right] = [(); 3].map(|()| r(rng.u8(1..5)));
            let insts = match rng.u8(..9) {
                0 => vec![make_inst(Opcode::Call, r(4), &[left], 0)],
                1 => vec![make_effect(Opcode::Output, left, 0)],
                2 => vec![make_inst(Opcode::Load, result, &[], 0)],
                3 => vec![make_effect(Opcode::Store, left, 0)],
                4 => vec![
                    make_effect(Opcode::Test, left, 0),
                    with_predicate(true, make_inst(Opcode::Add, result, &[], 3)),
                ],
                5 => vec![make_inst(Opcode::Constant, result, &[], rng.i32(0..100))],
                _ => vec![make_inst(Opcode::Add, result, &[left, right], rng.i32(0..100))],
            };
            data.insts.splice(..0, insts.into_iter().map(Into::into));
        }
    }
    fold_branches(&mut function, &TOY);
    function
}

fn run_filler(mut function: Function, target: ToyTarget) -> Function {
    update_terminators(&mut function, &TOY);
    fill_delay_slots(&mut function, &target);
    function
}

fn get_block_ops(function: &Function, block: usize) -> Vec<Op> {
    function.blocks[Block::new(block)].insts.iter().map(|inst| inst.op).collect()
}

#[test]
fn filling_preserves_semantics() {
    for seed in 0..450 {
        let before = generate_dependent_insts(&mut Rng::with_seed(seed));
        let target =
            ToyTarget { delay_slot_count: 1 + seed as u8 % 3, has_compact_return: seed % 2 == 0 };
        let after = run_filler(before.clone(), target);
        for input_seed in 0..3 {
            assert_eq!(
                TOY.interpret(&before, input_seed),
                target.interpret(&after, input_seed),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn unfilled_return_is_padded_or_made_compact() {
    let only_return = || build_function(OptLevel::Speed, &[(&[], &[])]);
    let padded =
        run_filler(only_return(), ToyTarget { delay_slot_count: 2, has_compact_return: false });
    assert_eq!(
        get_block_ops(&padded, 0),
        [(Opcode::Return, None), (Opcode::Nop, None), (Opcode::Nop, None)]
    );
    let compact =
        run_filler(only_return(), ToyTarget { delay_slot_count: 2, has_compact_return: true });
    assert_eq!(get_block_ops(&compact, 0), [(Opcode::CompactReturn, None)]);
}

#[test]
fn only_safe_instructions_are_speculated_from_a_successor() {
    let slot_for = |first: Inst| {
        let blocks: &[(&[Inst], &[usize])] =
            &[(&[], &[1, 2]), (&[first, make_effect(Opcode::Output, r(2), 0)], &[]), (&[], &[])];
        let target = ToyTarget { delay_slot_count: 1, has_compact_return: false };
        get_block_ops(&run_filler(build_function(OptLevel::Speed, blocks), target), 0)
            .pop()
            .unwrap()
            .0
    };
    assert_eq!(slot_for(make_inst(Opcode::Add, r(2), &[r(3)], 1)), Opcode::Add);
    // The other path returns `r1`.
    assert_eq!(slot_for(make_inst(Opcode::Add, r(1), &[r(3)], 1)), Opcode::Nop);
    assert_eq!(slot_for(make_inst(Opcode::Divide, r(2), &[r(3), r(4)], 0)), Opcode::Nop);
    assert_eq!(slot_for(make_effect(Opcode::Store, r(3), 0)), Opcode::Nop);
}
