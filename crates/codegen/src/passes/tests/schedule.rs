//! Tests that the scheduler preserves the semantics of random blocks and hides latency.

use super::*;

fn generate_straight_line_code(rng: &mut Rng) -> Function {
    let mut insts = Vec::new();
    for _ in 0..rng.usize(..60) {
        let [result, left, right] = [(); 3].map(|()| r(rng.u8(..6)));
        let sum = make_inst(Opcode::Add, result, &[left, right], rng.i32(0..9));
        insts.extend(match rng.u8(..24) {
            0 => vec![make_effect(Opcode::Output, left, 0)],
            1..4 => vec![make_effect(Opcode::Store, left, 0)],
            4..9 => vec![make_inst(Opcode::Load, result, &[], 0)],
            9..12 => vec![make_effect(Opcode::Test, right, 0), with_predicate(rng.bool(), sum)],
            _ => vec![sum],
        });
    }
    insts.extend((0..6).map(|number| make_effect(Opcode::Output, r(number), 0)));
    build_function(OptLevel::Speed, &[(&insts, &[])])
}

#[test]
fn scheduling_preserves_semantics() {
    assert_preserves_semantics(generate_straight_line_code, |function| {
        schedule_function(function, &TOY)
    });
}

#[test]
fn independent_instructions_hide_load_latency() {
    let [load, user] =
        [make_inst(Opcode::Load, r(1), &[], 0), make_inst(Opcode::Add, r(1), &[r(1)], 1)];
    let [first, second] = [2, 3].map(|number| make_inst(Opcode::Add, r(number), &[r(number)], 1));
    let mut function = build_function(OptLevel::Speed, &[(&[first, load, user, second], &[])]);
    schedule_function(&mut function, &TOY);
    let insts = function.blocks[function.entry()].insts.iter().map(|inst| inst.mc_inst);
    assert_eq!(insts.take(4).collect::<Vec<_>>(), [load, first, second, user]);
}
