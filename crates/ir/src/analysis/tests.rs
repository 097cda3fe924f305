//! Checks the analyses against their definitions on random graphs.

use cranelift_entity::EntityRef;

use super::*;
use crate::{Block, Function, Op, Type};

fn build_function(successors: &[Vec<usize>]) -> Function {
    let mut function = Function::default();
    for targets in successors {
        let block = function.create_block();
        let op = if targets.is_empty() { Op::Return } else { Op::IndirectJump };
        let terminator = function.create_inst(op, Type::Void, &[]);
        function.append_inst(block, terminator);
        for &target in targets {
            function.add_edge(block, Block::new(target), &[], 0);
        }
    }
    function
}

fn generate_random_functions() -> impl Iterator<Item = Function> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..1000).map(move |_| {
        let count = rng.usize(2..14);
        let mut targets = |_| (0..rng.usize(..4)).map(|_| rng.usize(1..count)).collect();
        build_function(&(0..count).map(&mut targets).collect::<Vec<_>>())
    })
}

/// Whether there is a path from `from` to `to` that does not include `avoided`.
fn has_path(function: &Function, from: Block, to: Block, avoided: Option<Block>) -> bool {
    let (mut seen, mut worklist) = (Vec::from_iter(avoided), vec![from]);
    while let Some(block) = worklist.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            worklist.extend(function.successors(block));
        }
    }
    avoided != Some(to) && seen.contains(&to)
}

fn run_analyses(function: &Function) -> (Cfg, Dominators, Loops) {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    (cfg, dominators, loops)
}

fn compute_frequencies(successors: &[Vec<usize>]) -> Vec<f32> {
    let function = build_function(successors);
    let (cfg, _, loops) = run_analyses(&function);
    let frequencies = Frequencies::new(&function, &cfg, &loops);
    function.blocks().map(|block| frequencies.get_frequency(block)).collect()
}

#[test]
fn only_cycle_edges_point_backward() {
    for function in generate_random_functions() {
        let cfg = Cfg::new(&function);
        for block in function.blocks() {
            assert_eq!(cfg.is_reachable(block), has_path(&function, function.entry(), block, None));
            for edge in cfg.predecessors(block) {
                assert_eq!(function.edges(edge.block)[edge.edge_index()].target, block);
                let forward = cfg.get_position(edge.block) < cfg.get_position(block);
                assert!(forward || has_path(&function, block, edge.block, None));
            }
        }
    }
}

#[test]
fn block_order_preserves_source_order() {
    let cfg = Cfg::new(&build_function(&[vec![3, 1], vec![2], vec![], vec![4], vec![2]]));
    assert_eq!(cfg.order(), [0, 1, 3, 4, 2].map(Block::new));
}

#[test]
fn dominators_match_path_definition() {
    for function in generate_random_functions() {
        let (cfg, dominators, _) = run_analyses(&function);
        for &block in cfg.order() {
            let mut following = dominators.preorder().iter().skip_while(|&&other| other != block);
            assert_eq!(following.next(), Some(&block));
            assert!(following.is_sorted_by_key(|&other| !dominators.dominates(block, other)));
            for other in function.blocks() {
                let expected = !has_path(&function, function.entry(), block, Some(other));
                assert_eq!(dominators.dominates(other, block), expected);
                assert_eq!(dominators.ancestors(block).any(|ancestor| ancestor == other), expected);
            }
        }
    }
}

#[test]
fn loop_contains_blocks_that_reach_its_latches() {
    for function in generate_random_functions() {
        let (cfg, dominators, loops) = run_analyses(&function);
        for &header in cfg.order() {
            let sources = cfg.predecessors(header).iter().map(|edge| edge.block);
            let latches: Vec<_> = sources.filter(|&b| dominators.dominates(header, b)).collect();
            assert_eq!(loops.find_loop_with_header(header).is_some(), !latches.is_empty());
            let Some(id) = loops.find_loop_with_header(header) else { continue };
            for &block in cfg.order() {
                let reaches_latch = |&latch| has_path(&function, block, latch, Some(header));
                let expected = block == header || latches.iter().any(reaches_latch);
                assert_eq!(loops.contains(id, block), expected);
                let is_direct = loops.get_innermost_loop(block) == Some(id);
                assert_eq!(loops.get_direct_blocks(id).contains(&block), is_direct);
            }
            let enclosing = loops.iter_inner_first().filter(|&outer| loops.contains(outer, header));
            assert!(enclosing.eq(std::iter::successors(Some(id), |&inner| loops.parent(inner))));
        }
    }
}

#[test]
fn nested_loop_frequencies_multiply() {
    let actual = compute_frequencies(&[vec![1], vec![2], vec![2, 3], vec![1, 4], vec![]]);
    for (actual, expected) in actual.iter().zip([1.0, 16.0, 256.0, 16.0, 1.0]) {
        assert!((actual / expected - 1.0).abs() < 1e-3, "expected {expected}, found {actual}");
    }
}

#[test]
fn deep_loop_nest_has_finite_frequencies() {
    let depth = 20_000;
    let headers = (0..=depth).map(|block| vec![block + 1]);
    let latches = (0..depth).map(|level| vec![depth - level, depth + level + 2]);
    let actual = compute_frequencies(&headers.chain(latches).chain([vec![]]).collect::<Vec<_>>());
    assert!(actual.iter().all(|frequency| frequency.is_normal()));
    assert!(actual[depth] > actual[1]);
}

#[test]
fn branch_weights_override_unreachable_heuristic() {
    let mut function = build_function(&[vec![1, 2], vec![], vec![]]);
    let exit = function.last_inst(Block::new(1)).unwrap();
    function.rewrite_inst(exit, Op::Unreachable, &[]);
    let get_failure_probability = |function: &Function| {
        let (cfg, _, loops) = run_analyses(function);
        Frequencies::new(function, &cfg, &loops).get_probabilities(&cfg, function.entry())[0]
    };
    assert!(get_failure_probability(&function) < 0.001);
    for (edge, weight) in function.edges_mut(Block::new(0)).iter_mut().zip([3, 1]) {
        edge.weight = weight;
    }
    assert_eq!(get_failure_probability(&function), 0.75);
}

#[test]
fn reused_control_flow_equals_a_new_analysis() {
    let describe = |control_flow: &ControlFlow| {
        let (cfg, dominators) = (control_flow.cfg(), control_flow.dominators());
        let describe_block = |&block: &Block| {
            let edges = (cfg.successors(block).to_vec(), cfg.predecessors(block).to_vec());
            (block, edges, dominators.get_immediate_dominator(block))
        };
        let blocks = Vec::from_iter(cfg.order().iter().map(describe_block));
        (blocks, dominators.preorder().to_vec(), cfg.block_count(), cfg.has_cycles())
    };
    let mut reused = ControlFlow::new(&build_function(&[vec![]]));
    for function in generate_random_functions() {
        let expected = describe(&ControlFlow::new(&function));
        // `reused` describes the previous function in the first iteration, and this one in the second.
        for _ in 0..2 {
            let inherited = ControlFlow::inherit(&function, reused.cfg(), reused.dominators());
            assert_eq!(describe(&inherited), expected);
            reused.update(&function);
            assert_eq!(describe(&reused), expected);
        }
    }
}
