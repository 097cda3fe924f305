//! CFG simplification, and insertion of loop preheaders and exit blocks.
//!
//! Only the edges of jumps and conditional branches are redirected; other terminators constrain
//! their edges.

use cranelift_entity::{EntityRef, EntitySet};
use halfword_ir::analysis::{Cfg, Predecessor};
use halfword_ir::{Block, Function, Op, TailCall, Type, Value};
use smallvec::SmallVec;

use super::dce::find_param_index;

type Values = SmallVec<[Value; 8]>;

/// Bypasses empty blocks and merges blocks into their only predecessor. With `allows_tail_calls`,
/// also duplicates returns into predecessors that end in a call. Returns whether `function` was
/// changed.
pub(super) fn simplify_cfg(function: &mut Function, cfg: &Cfg, allows_tail_calls: bool) -> bool {
    let mut predecessor_counts: Vec<usize> =
        function.blocks().map(|b| cfg.predecessors(b).len()).collect();
    let mut changed = false;
    // Iterate backwards, so that a chain of empty blocks is bypassed in linear time.
    for &block in cfg.order().iter().rev() {
        for edge in 0..function.edges(block).len() {
            if let Some((skipped, target)) = bypass_empty_block(function, cfg, block, edge) {
                predecessor_counts[skipped.index()] -= 1;
                predecessor_counts[target.index()] +=
                    usize::from(predecessor_counts[skipped.index()] > 0);
                if predecessor_counts[skipped.index()] == 0 {
                    function.clear_edges(skipped);
                }
                changed = true;
            }
        }
    }

    let mut address_taken = None;
    for &block in cfg.order() {
        while let Some(target) = get_jump_target(function, block) {
            if predecessor_counts[target.index()] == 1
                && function.params(target).is_empty()
                && !address_taken
                    .get_or_insert_with(|| find_address_taken_blocks(function))
                    .contains(target)
            {
                merge_blocks(function, block, target);
            } else if !(allows_tail_calls
                && duplicate_return_for_tail_call(function, block, target))
            {
                break;
            }
            changed = true;
        }
    }
    changed
}

fn get_terminator_op(function: &Function, block: Block) -> Option<Op> {
    function.last_inst(block).map(|value| function.op(value))
}

fn get_jump_target(function: &Function, block: Block) -> Option<Block> {
    let edge = function.edges(block).first()?;
    (get_terminator_op(function, block) == Some(Op::Jump)).then_some(edge.target)
}

/// The blocks whose addresses are taken.
fn find_address_taken_blocks(function: &Function) -> EntitySet<Block> {
    let in_code = function.values().filter_map(|value| match function.op(value) {
        Op::BlockAddress(block) => Some(block),
        _ => None,
    });
    let mut address_taken = EntitySet::new();
    address_taken.extend(in_code.chain(function.labels.iter().map(|&(_, block)| block)));
    address_taken
}

/// Redirects edge `edge` of `block` past an empty target. Returns the bypassed block and the new
/// target.
fn bypass_empty_block(
    function: &mut Function,
    cfg: &Cfg,
    block: Block,
    edge: usize,
) -> Option<(Block, Block)> {
    let empty = function.edges(block)[edge].target;
    if function.first_inst(empty) != function.last_inst(empty) || !function.params(empty).is_empty()
    {
        return None;
    }
    let target = get_jump_target(function, empty)?;
    // Keep an empty block before a loop header: it is the preheader.
    let is_header = cfg.predecessors(target).last().is_some_and(|e| is_back_edge(cfg, e, target));
    let is_preheader = is_header && cfg.get_position(empty) < cfg.get_position(target);
    if is_preheader
        || !matches!(get_terminator_op(function, block), Some(Op::Jump | Op::Branch))
        || function.edges(block).iter().any(|edge| edge.target == target)
    {
        return None;
    }
    let args = Values::from_slice(function.edge_args(&function.edges(empty)[0]));
    function.edges_mut(block)[edge].target = target;
    function.set_edge_args(block, edge, &args);
    Some((empty, target))
}

fn is_back_edge(cfg: &Cfg, edge: &Predecessor, target: Block) -> bool {
    cfg.get_position(edge.block) >= cfg.get_position(target)
}

/// Replaces the jump that ends `block` with the instructions and edges of `target`.
fn merge_blocks(function: &mut Function, block: Block, target: Block) {
    if let Some(jump) = function.last_inst(block) {
        function.remove_inst(jump);
    }
    while let Some(value) = function.first_inst(target) {
        function.remove_inst(value);
        function.append_inst(block, value);
    }
    function.clear_edges(block);
    for index in 0..function.edges(target).len() {
        let edge = function.edges(target)[index];
        let args = Values::from_slice(function.edge_args(&edge));
        function.add_edge(block, edge.target, &args, edge.weight);
    }
    function.clear_edges(target);
}

/// Replaces the jump that ends `block` with a return, if `target` only returns the result of the
/// call before that jump. Returns whether it did.
fn duplicate_return_for_tail_call(function: &mut Function, block: Block, target: Block) -> bool {
    /// Bounds the scan of `target`, which is repeated for each predecessor.
    const MAX_MARKERS: usize = 16;
    let is_marker = |value| matches!(function.op(value), Op::LifetimeEnd(_));
    let (Some(jump), Some(exit)) = (function.last_inst(block), function.last_inst(target)) else {
        return false;
    };
    let first = function.insts(target).take(MAX_MARKERS).find(|&value| !is_marker(value));
    if function.op(exit) != Op::Return || first != Some(exit) {
        return false;
    }
    let emits_no_code = |&value: &Value| {
        is_marker(value) || matches!(function.op(value), Op::Result(_) | Op::AssertExtended { .. })
    };
    let Some(call) = function.insts_backward(block).skip(1).find(|value| !emits_no_code(value))
    else {
        return false;
    };
    if !matches!(function.op(call), Op::Call(id) if function.calls[id].tail != TailCall::Never) {
        return false;
    }

    let args = function.edge_args(&function.edges(block)[0]);
    let mut parts = Values::new();
    for (index, &part) in (0..).zip(function.operands(exit)) {
        let mut part = find_param_index(function.params(target), part)
            .map_or(part, |param_index| args[param_index]);
        if let (Op::AssertExtended { .. }, &[extended]) = function.get_op_and_operands(part) {
            part = extended;
        }
        if (part, index) != (call, 0)
            && function.get_op_and_operands(part) != (Op::Result(index), &[call])
        {
            return false;
        }
        parts.push(part);
    }
    function.rewrite_inst(jump, Op::Return, &parts);
    function.inst_mut(jump).loc = function.inst(exit).loc;
    function.clear_edges(block);
    true
}

/// Adds a preheader to each cycle that lacks one and whose entry edges can be redirected. Returns
/// whether any was added.
pub(super) fn add_preheaders(function: &mut Function, cfg: &Cfg) -> bool {
    if !cfg.has_cycles() {
        return false;
    }
    let block_count = function.block_count();
    for &header in cfg.order() {
        let edges = cfg.predecessors(header);
        let entry_edges = &edges[..edges.partition_point(|edge| !is_back_edge(cfg, edge, header))];
        let source_op = |edge: &Predecessor| get_terminator_op(function, edge.block);
        let is_redirectable = |edge| matches!(source_op(edge), Some(Op::Jump | Op::Branch));
        let has_preheader = matches!(entry_edges, [only] if source_op(only) == Some(Op::Jump));
        if entry_edges.len() < edges.len()
            && !has_preheader
            && entry_edges.iter().all(is_redirectable)
        {
            add_preheader(function, header, entry_edges);
        }
    }
    function.block_count() > block_count
}

/// Splits each exit edge of a latch that has an `Add` result as an argument, so that exit values
/// can be computed outside the loop. Returns whether any edge was split.
pub(super) fn split_exit_edges(function: &mut Function, cfg: &Cfg) -> bool {
    let block_count = function.block_count();
    for &latch in cfg.order().iter().filter(|_| cfg.has_cycles()) {
        let (Some(Op::Branch), &[first, second]) =
            (get_terminator_op(function, latch), cfg.successors(latch))
        else {
            continue;
        };
        let exit_index = match [first, second]
            .map(|target| cfg.get_position(target) <= cfg.get_position(latch))
        {
            [true, false] => 1,
            [false, true] => 0,
            _ => continue,
        };
        let edge = function.edges(latch)[exit_index];
        let args = Values::from_slice(function.edge_args(&edge));
        if args.iter().any(|&arg| function.op(arg) == Op::Add) {
            let exit = function.create_block();
            append_jump(function, exit, edge.target, &args);
            function.edges_mut(latch)[exit_index].target = exit;
            function.set_edge_args(latch, exit_index, &[]);
        }
    }
    function.block_count() > block_count
}

fn append_jump(function: &mut Function, block: Block, target: Block, args: &[Value]) {
    let jump = function.create_inst(Op::Jump, Type::Void, &[]);
    function.append_inst(block, jump);
    function.add_edge(block, target, args, 0);
}

fn add_preheader(function: &mut Function, header: Block, entry_edges: &[Predecessor]) {
    let preheader = function.create_block();
    let args_of = |function: &Function, edge: &Predecessor| {
        Values::from_slice(function.edge_args(&function.edges(edge.block)[edge.edge_index()]))
    };
    let incoming_args: Vec<Values> =
        entry_edges.iter().map(|edge| args_of(function, edge)).collect();
    for edge in entry_edges {
        function.edges_mut(edge.block)[edge.edge_index()].target = preheader;
        function.set_edge_args(edge.block, edge.edge_index(), &[]);
    }
    // The preheader needs a parameter only where the entry edges pass different values.
    let mut header_args = incoming_args[0].clone();
    for (index, value) in header_args.iter_mut().enumerate() {
        if incoming_args.iter().any(|args| args[index] != *value) {
            *value = function.add_param(preheader, function.ty(function.params(header)[index]));
            for (edge, args) in entry_edges.iter().zip(&incoming_args) {
                function.push_edge_arg(edge.block, edge.edge_index(), args[index]);
            }
        }
    }
    append_jump(function, preheader, header, &header_args);
}
