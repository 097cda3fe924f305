//! Block placement.
//!
//! The initial order is depth-first, which keeps branches short. Edges are then made fall-throughs
//! greedily, highest saving first, linking blocks into chains; this also rotates top-tested loops.
//! The chains keep the initial order, except that cold chains go last when optimising for speed. If
//! jump tables have only forward offsets, no block moves across a table.

use cranelift_entity::EntityRef;
use halfword_ir::analysis::{Cfg, Dominators};
use smallvec::SmallVec;

use super::BranchInfo;
use crate::mir::{Block, BlockData, Edge, Function, TerminatorKind};

/// Blocks with a lower frequency, relative to the function entry, are cold.
const COLD_FREQUENCY: f32 = 1.0 / 100.0;

/// Rewrites [`Function::order`].
pub fn compute_block_layout<M: BranchInfo>(function: &mut Function<M::Op>, instr_info: &M) {
    if function.order.len() == 1 {
        return;
    }
    let cfg = Cfg::new(function);
    let mut order = compute_initial_order(function, &cfg);
    order.extend(function.order.iter().filter(|&&block| !cfg.is_reachable(block)));
    if instr_info.has_forward_tables() {
        order = insert_table_trampolines(function, instr_info, &order);
    }
    let mut chains = BlockChains::new(function, instr_info, &order);
    for (from, to) in rank_fallthrough_edges(function, instr_info, &cfg, &chains.nodes, &order) {
        chains.try_link(from, to);
    }
    function.order = chains.concatenate_chains(function, &order);
}

/// Returns a depth-first topological order in which only back edges go backwards. A branch is
/// followed by its likelier successor when optimising for speed, and by the one that dominates less
/// code when optimising for size.
fn compute_initial_order<O>(function: &Function<O>, cfg: &Cfg<Block>) -> Vec<Block> {
    let is_forward = |from, to| cfg.get_position(from) < cfg.get_position(to);
    let sizes = function.opt_level.prefers_size().then(|| compute_dominated_sizes(function, cfg));
    let priority = |edge: &Edge| match &sizes {
        Some(sizes) => -(sizes[edge.target.index()] as f32),
        None => edge.probability,
    };
    let mut unvisited_predecessors = vec![0; function.blocks.len()];
    for &block in cfg.order() {
        let edges = cfg.predecessors(block).iter();
        unvisited_predecessors[block.index()] =
            edges.filter(|edge| is_forward(edge.block, block)).count();
    }
    let mut order = Vec::with_capacity(function.order.len());
    let mut ready = vec![function.entry()];
    while let Some(block) = ready.pop() {
        order.push(block);
        let mut ready_edges: SmallVec<[&Edge; 2]> = SmallVec::new();
        for edge in function.blocks[block].edges.iter().filter(|e| is_forward(block, e.target)) {
            unvisited_predecessors[edge.target.index()] -= 1;
            if unvisited_predecessors[edge.target.index()] == 0 {
                ready_edges.push(edge);
            }
        }
        ready_edges
            .sort_by(|a, b| priority(a).total_cmp(&priority(b)).then(b.target.cmp(&a.target)));
        ready.extend(ready_edges.iter().map(|edge| edge.target));
    }
    order
}

/// For each block, the number of instructions in the blocks that it dominates.
fn compute_dominated_sizes<O>(function: &Function<O>, cfg: &Cfg<Block>) -> Vec<usize> {
    let dominators = Dominators::new(cfg);
    let mut sizes = vec![0; function.blocks.len()];
    for &block in cfg.order().iter().rev() {
        sizes[block.index()] += function.blocks[block].insts.len();
        if let Some(parent) = dominators.get_immediate_dominator(block) {
            sizes[parent.index()] += sizes[block.index()];
        }
    }
    sizes
}

/// Returns `order` with a trampoline block after each jump table for each of its backward edges.
fn insert_table_trampolines<M: BranchInfo>(
    function: &mut Function<M::Op>,
    instr_info: &M,
    order: &[Block],
) -> Vec<Block> {
    let mut is_visited = vec![false; function.blocks.len()];
    let mut extended = Vec::with_capacity(order.len());
    for &block in order {
        is_visited[block.index()] = true;
        extended.push(block);
        if !matches!(function.blocks[block].terminator_kind, TerminatorKind::Table(_)) {
            continue;
        }
        for index in 0..function.blocks[block].edges.len() {
            let Edge { target, probability, .. } = function.blocks[block].edges[index];
            if is_visited[target.index()] {
                let frequency = function.blocks[block].frequency * probability;
                let jump =
                    function.blocks.push(BlockData::with_jump_to(target, frequency, instr_info));
                function.blocks[block].edges[index].target = jump;
                extended.push(jump);
            }
        }
    }
    extended
}

/// Returns the edges that could fall through, in order of decreasing saving.
fn rank_fallthrough_edges<M: BranchInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    cfg: &Cfg<Block>,
    nodes: &[ChainNode],
    order: &[Block],
) -> impl Iterator<Item = (Block, Block)> + use<M> {
    let jump_bytes = instr_info.estimate_size(&instr_info.build_jump()) as f32;
    let penalty = instr_info.get_taken_penalty();
    let mut edges = Vec::with_capacity(2 * order.len());
    for &block in order {
        let data = &function.blocks[block];
        let candidate_count = match data.terminator_kind {
            TerminatorKind::Branch => 2,
            TerminatorKind::Jump | TerminatorKind::Invoke | TerminatorKind::AsmGoto => 1,
            TerminatorKind::Table(_)
            | TerminatorKind::Indirect
            | TerminatorKind::Exit
            | TerminatorKind::Unreachable => 0,
        };
        for edge in &data.edges[..candidate_count] {
            let (from, to) = (&nodes[block.index()], &nodes[edge.target.index()]);
            if from.section != to.section || edge.target == function.entry() {
                continue;
            }
            // A conditional branch needs no jump if either edge falls through, so its edge to a
            // join block is discounted in favour of other predecessors. A back edge is discounted
            // because falling through to a loop header costs a jump into the loop.
            let is_join = cfg.predecessors(edge.target).len() > 1;
            let (jump_fraction, cycles) = match (data.terminator_kind, is_join) {
                (TerminatorKind::Branch, true) if to.rank <= from.rank => (0.25, 0.5 * penalty),
                (TerminatorKind::Branch, true) => (0.5, penalty),
                (TerminatorKind::Branch, false) => (0.9, penalty),
                _ if to.rank <= from.rank => (0.4, 1.0 + penalty),
                _ => (1.0, 1.0 + penalty),
            };
            let adjacency_bonus = if to.rank == from.rank + 1 { 0.2 } else { 0.0 };
            let frequency = data.frequency * edge.probability;
            let saving = function.opt_level.cost(
                (jump_fraction + adjacency_bonus) * jump_bytes,
                cycles,
                frequency,
            );
            edges.push((saving, block, edge.target));
        }
    }
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    edges.into_iter().map(|(_, from, to)| (from, to))
}

#[derive(Clone, Copy)]
struct ChainNode {
    /// The block's index in the initial order.
    rank: u32,
    /// The number of forward-only jump tables before the block in the initial order.
    section: u32,
    next: Option<Block>,
    has_previous: bool,
    /// For the first or last block of a chain, the block at the opposite end.
    other_end: Block,
}

/// Sequences of blocks that are linked by fall-through edges.
struct BlockChains {
    nodes: Vec<ChainNode>,
}

impl BlockChains {
    fn new<M: BranchInfo>(
        function: &Function<M::Op>,
        instr_info: &M,
        order: &[Block],
    ) -> BlockChains {
        let singleton = |other_end| ChainNode {
            rank: 0,
            section: 0,
            next: None,
            has_previous: false,
            other_end,
        };
        let mut nodes: Vec<ChainNode> = function.blocks.keys().map(singleton).collect();
        let mut section = 0;
        for (rank, &block) in (0..).zip(order) {
            nodes[block.index()] = ChainNode { rank, section, ..singleton(block) };
            let is_table =
                matches!(function.blocks[block].terminator_kind, TerminatorKind::Table(_));
            section += u32::from(is_table && instr_info.has_forward_tables());
        }
        BlockChains { nodes }
    }

    /// Makes `from` fall through to `to`, if `from` ends a chain and `to` starts a different one.
    fn try_link(&mut self, from: Block, to: Block) {
        let (tail, head) = (self.nodes[from.index()], self.nodes[to.index()]);
        if tail.next.is_none() && !head.has_previous && tail.other_end != to {
            self.nodes[from.index()].next = Some(to);
            self.nodes[to.index()].has_previous = true;
            self.nodes[tail.other_end.index()].other_end = head.other_end;
            self.nodes[head.other_end.index()].other_end = tail.other_end;
        }
    }

    fn concatenate_chains<O>(&self, function: &Function<O>, order: &[Block]) -> Vec<Block> {
        let chain = |head| {
            std::iter::successors(Some(head), |block: &Block| self.nodes[block.index()].next)
        };
        let is_cold = |block: Block| {
            let data = &function.blocks[block];
            !function.opt_level.prefers_size()
                && data.frequency < COLD_FREQUENCY
                && !matches!(data.terminator_kind, TerminatorKind::Table(_))
        };
        let heads = order.iter().copied().filter(|block| !self.nodes[block.index()].has_previous);
        let (cold, hot): (Vec<_>, Vec<_>) =
            heads.partition(|&head| head != function.entry() && chain(head).all(is_cold));
        hot.into_iter().chain(cold).flat_map(chain).collect()
    }
}
