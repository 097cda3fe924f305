//! Tests on random CFGs with empty blocks, redundant parameters and irreducible cycles.

use halfword_ir::{MemoryWidth, StackSlot, StackSlotId};
use rustc_hash::FxHashSet;

use super::*;

/// Each block has no parameters or two, and any edge may lead to any block but the entry.
fn generate_cfg(
    rng: &mut Rng,
    mut emit_body: impl FnMut(&mut Builder, &mut Rng, &mut Vec<Value>),
) -> Builder {
    let mut builder = Builder::new();
    let mut blocks = vec![builder.block];
    for _ in 0..rng.usize(2..8) {
        blocks.push(if rng.bool() {
            builder.new_block::<2>().0
        } else {
            builder.new_block::<0>().0
        });
    }
    for (index, &block) in blocks.iter().enumerate() {
        builder.block = block;
        let mut values = [&builder.arguments, builder.function.params(block)].concat();
        let successors = if index + 1 == blocks.len() { 0 } else { rng.usize(1..=2) };
        let mut targets = Vec::from_iter((0..successors).map(|_| rng.usize(1..blocks.len())));
        if successors == 1 && rng.bool() {
            targets[0] = index + 1;
        }
        // Every cycle contains a store, so the trace length limit terminates its execution.
        if targets.iter().any(|&target| target <= index) || rng.bool() {
            emit_body(&mut builder, rng, &mut values);
            builder.store(values[values.len() - 1], values[rng.usize(..values.len())]);
        }
        let pick = |rng: &mut Rng, values: &[Value]| values[rng.usize(..values.len())];
        let condition = (successors == 2).then(|| {
            let loaded = builder.load(pick(rng, &values));
            let bit = builder.emit_with_constant(Op::And, loaded, 1);
            builder.emit_with_constant(Op::ICmp([IntCond::Eq, IntCond::Ne][rng.usize(..2)]), bit, 0)
        });
        values.push(builder.function.intern_i32_constant(0));
        let args = [(); 2].map(|()| [(); 2].map(|()| pick(rng, &values)));
        let edges = targets.iter().zip(&args).map(|(&target, args)| {
            (blocks[target], &args[..builder.function.params(blocks[target]).len()])
        });
        match &Vec::from_iter(edges)[..] {
            [] => drop(builder.emit(Op::Return, &args[0])),
            edges => builder.terminate_block(condition, edges, block),
        }
    }
    builder
}

#[test]
fn random_cfgs_keep_their_semantics() {
    for seed in 0..1000 {
        let mut rng = Rng::with_seed(seed);
        let builder = generate_cfg(&mut rng, |builder, rng, values| {
            for _ in 0..rng.usize(..3) {
                let address =
                    builder.emit_with_constant(Op::Add, builder.arguments[0], rng.i32(120..200));
                let (access, width) = (
                    MemoryFlags::simple(Align::BYTE),
                    [MemoryWidth::Byte, MemoryWidth::Halfword][rng.usize(..2)],
                );
                let narrow = Op::LoadNarrow { access, width, signed: false };
                values.push(if rng.bool() {
                    builder.load(address)
                } else {
                    builder.emit(narrow, &[address])
                });
            }
            builder.emit_random_insts(rng, values);
        });
        builder.check_preparation(&mut rng, 24);
    }
}

/// The oracle explores every path and checks that slots that are live at the same time remain
/// distinct.
#[test]
fn interfering_slots_are_not_merged() {
    const SLOT_COUNT: usize = 4;
    let mut merged_count = 0;
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let Builder { mut function, .. } = generate_cfg(&mut rng, |builder, rng, _| {
            for _ in 0..rng.usize(..4) {
                let slot = StackSlotId::new(rng.usize(..SLOT_COUNT));
                builder.emit([Op::LifetimeStart, Op::LifetimeEnd][rng.usize(..2)](slot), &[]);
            }
        });
        let addresses = [(); SLOT_COUNT].map(|()| {
            let align = Align::new(1 << rng.u32(..4)).unwrap();
            let slot =
                function.stack_slots.push(StackSlot { size: rng.u32(1..9), align, ty: Type::I8 });
            function.intern_constant(Op::StackAddress(slot), Type::I32)
        });
        let (before, cfg) = (function.stack_slots.clone(), Cfg::new(&function));
        stack_coloring::color_stack_slots(&mut function, &cfg, &Default::default());
        let representatives = addresses.map(|address| match function.op(address) {
            Op::StackAddress(representative) => representative,
            op => panic!("{op:?} is not a stack address"),
        });
        for (original, &representative) in before.values().zip(&representatives) {
            let representative = function.stack_slots[representative];
            assert!(
                representative.size >= original.size && representative.align >= original.align,
                "seed {seed}"
            );
        }
        merged_count += usize::from(FxHashSet::from_iter(representatives).len() < SLOT_COUNT);

        // A slot without a start marker is live throughout.
        let reachable_insts = || cfg.order().iter().flat_map(|&block| function.insts(block));
        let has_start_marker = |slot| {
            reachable_insts()
                .any(|value| function.op(value) == Op::LifetimeStart(StackSlotId::new(slot)))
        };
        let always_live: [bool; SLOT_COUNT] = std::array::from_fn(|slot| !has_start_marker(slot));
        let (mut worklist, mut seen) =
            (vec![(function.entry(), always_live)], FxHashSet::default());
        while let Some((block, mut live)) = worklist.pop() {
            for value in function.insts(block) {
                match function.op(value) {
                    Op::LifetimeStart(slot) => live[slot.index()] = true,
                    Op::LifetimeEnd(slot) => live[slot.index()] = always_live[slot.index()],
                    _ => {}
                }
                let mut occupied = FxHashSet::default();
                assert!(
                    (0..SLOT_COUNT)
                        .all(|slot| !live[slot] || occupied.insert(representatives[slot])),
                    "seed {seed}"
                );
            }
            let successors = cfg.successors(block).iter().map(|&target| (target, live));
            worklist.extend(successors.filter(|&state| seen.insert(state)));
        }
    }
    assert!(merged_count > 20, "only {merged_count} functions share a slot");
}
