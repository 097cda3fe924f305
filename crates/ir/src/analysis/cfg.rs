//! Successor and predecessor lists of a control-flow graph, and a topological order of its blocks
//! that ignores DFS back edges.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use cranelift_entity::EntityRef;

use crate::{Block, Function};

/// Blocks and the edges between them.
pub trait BlockGraph {
    type Block: EntityRef;

    /// The length for a table indexed by blocks.
    fn block_count(&self) -> usize;

    fn entry(&self) -> Self::Block;

    /// The target of each edge in turn. A block may appear more than once.
    fn successors(&self, block: Self::Block) -> impl Iterator<Item = Self::Block>;
}

impl BlockGraph for Function {
    type Block = Block;

    fn block_count(&self) -> usize {
        self.block_count()
    }

    fn entry(&self) -> Block {
        self.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.edges(block).iter().map(|edge| edge.target)
    }
}

/// A predecessor edge, identified by its source block and successor index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predecessor<B = Block> {
    pub block: B,
    edge_index: u32,
}

impl<B> Predecessor<B> {
    /// The index of the edge among the successors of `block`.
    #[inline]
    pub fn edge_index(&self) -> usize {
        self.edge_index as usize
    }
}

const UNREACHABLE: u32 = u32::MAX;

#[derive(Clone)]
struct CfgNode {
    successors: Range<u32>,
    predecessors: Range<u32>,
    position: u32,
    /// The number of incoming edges, excluding DFS back edges, whose sources are not yet ordered.
    pending_predecessors: u32,
    on_stack: bool,
}

#[derive(Clone)]
pub struct Cfg<B = Block> {
    nodes: Vec<CfgNode>,
    successors: Vec<B>,
    predecessors: Vec<Predecessor<B>>,
    order: Vec<B>,
    /// The blocks in DFS pre-order, each with its parent's index in this list.
    pub(super) dfs_tree: Vec<(B, u32)>,
    cyclic: bool,
}

impl<B: EntityRef> Cfg<B> {
    pub fn new(graph: &impl BlockGraph<Block = B>) -> Cfg<B> {
        let mut cfg = Cfg {
            nodes: Vec::new(),
            successors: Vec::new(),
            predecessors: Vec::new(),
            order: Vec::new(),
            dfs_tree: Vec::new(),
            cyclic: false,
        };
        cfg.recompute(graph);
        cfg
    }

    /// Replaces the contents with the analysis of `graph`, reusing the storage.
    pub(super) fn recompute(&mut self, graph: &impl BlockGraph<Block = B>) {
        let block_count = graph.block_count();
        let node = CfgNode {
            successors: 0..0,
            predecessors: 0..0,
            position: UNREACHABLE,
            pending_predecessors: 0,
            on_stack: false,
        };
        self.nodes.clear();
        self.nodes.resize(block_count, node);
        self.successors.clear();
        self.successors.reserve(2 * block_count);
        self.order.clear();
        self.order.reserve(block_count);
        self.dfs_tree.clear();
        self.dfs_tree.reserve(block_count);
        self.cyclic = false;
        self.run_dfs(graph);
        self.sort_topologically();
        self.collect_predecessors();
    }

    /// Whether `graph` has the same block count, entry and reachable edges, so that analysing it
    /// would give the same result.
    pub(super) fn matches_graph(&self, graph: &impl BlockGraph) -> bool {
        graph.block_count() == self.block_count()
            && graph.entry().index() == self.order[0].index()
            && self.order.iter().all(|&block| {
                let targets = graph.successors(EntityRef::new(block.index()));
                targets
                    .map(EntityRef::index)
                    .eq(self.successors(block).iter().map(|target| target.index()))
            })
    }

    /// Returns a copy whose blocks have the same numbers and the type `C`.
    pub(super) fn convert_blocks<C: EntityRef>(&self) -> Cfg<C> {
        let convert = |block: &B| C::new(block.index());
        let convert_edge = |edge: &Predecessor<B>| Predecessor {
            block: convert(&edge.block),
            edge_index: edge.edge_index,
        };
        Cfg {
            nodes: self.nodes.clone(),
            successors: self.successors.iter().map(convert).collect(),
            predecessors: self.predecessors.iter().map(convert_edge).collect(),
            order: self.order.iter().map(convert).collect(),
            dfs_tree: self
                .dfs_tree
                .iter()
                .map(|(block, parent)| (convert(block), *parent))
                .collect(),
            cyclic: self.cyclic,
        }
    }

    /// Records the successors of reachable blocks and counts the incoming edges of each.
    fn run_dfs(&mut self, graph: &impl BlockGraph<Block = B>) {
        let mut stack = Vec::with_capacity(self.nodes.len());
        stack.push(self.visit_block(graph, graph.entry(), 0));
        while let Some((dfs_number, edges)) = stack.last_mut() {
            let dfs_number = *dfs_number;
            let Some(edge) = edges.next() else {
                self.nodes[self.dfs_tree[dfs_number as usize].0.index()].on_stack = false;
                stack.pop();
                continue;
            };
            let target = self.successors[edge as usize];
            let node = &mut self.nodes[target.index()];
            node.predecessors.end += 1;
            node.pending_predecessors += u32::from(!node.on_stack);
            self.cyclic |= node.on_stack;
            if node.position == UNREACHABLE {
                stack.push(self.visit_block(graph, target, dfs_number));
            }
        }
    }

    #[inline]
    fn visit_block(
        &mut self,
        graph: &impl BlockGraph<Block = B>,
        block: B,
        parent: u32,
    ) -> (u32, Range<u32>) {
        let start = self.successors.len() as u32;
        self.successors.extend(graph.successors(block));
        let node = &mut self.nodes[block.index()];
        node.successors = start..self.successors.len() as u32;
        node.position = self.dfs_tree.len() as u32;
        node.on_stack = true;
        self.dfs_tree.push((block, parent));
        (node.position, node.successors.clone())
    }

    /// Sorts topologically, always taking the lowest-numbered block that is ready.
    fn sort_topologically(&mut self) {
        // Usually the newly ready block is the lowest-numbered one, so `lowest` bypasses the heap.
        let (mut lowest, mut ready) = (Some(self.dfs_tree[0].0.index()), BinaryHeap::new());
        while let Some(index) = lowest.take().or_else(|| ready.pop().map(|Reverse(index)| index)) {
            self.nodes[index].position = self.order.len() as u32;
            self.order.push(B::new(index));
            for target in &self.successors[to_usize_range(&self.nodes[index].successors)] {
                let node = &mut self.nodes[target.index()];
                // The target of a back edge is already ordered.
                if node.pending_predecessors > 0 {
                    node.pending_predecessors -= 1;
                    if node.pending_predecessors == 0 {
                        let least = lowest.or(ready.peek().map(|least| least.0));
                        let deferred = match least.is_none_or(|least| target.index() < least) {
                            true => lowest.replace(target.index()),
                            false => Some(target.index()),
                        };
                        ready.extend(deferred.map(Reverse));
                    }
                }
            }
        }
    }

    fn collect_predecessors(&mut self) {
        let mut start = 0;
        for node in &mut self.nodes {
            let count = node.predecessors.end;
            node.predecessors = start..start;
            start += count;
        }
        self.predecessors
            .resize(start as usize, Predecessor { block: self.order[0], edge_index: 0 });
        for &block in &self.order {
            let targets = &self.successors[to_usize_range(&self.nodes[block.index()].successors)];
            for (edge_index, target) in (0..).zip(targets) {
                let end = &mut self.nodes[target.index()].predecessors.end;
                self.predecessors[*end as usize] = Predecessor { block, edge_index };
                *end += 1;
            }
        }
    }

    /// The length for a table indexed by blocks.
    pub fn block_count(&self) -> usize {
        self.nodes.len()
    }

    /// The reachable blocks, entry first. Only DFS back edges point backward, so each block follows
    /// its dominators. Ties are broken by lower block number.
    #[inline]
    pub fn order(&self) -> &[B] {
        &self.order
    }

    /// The index of a reachable block in [`order`](Cfg::order).
    #[inline]
    pub fn get_position(&self, block: B) -> usize {
        self.nodes[block.index()].position as usize
    }

    #[inline]
    pub fn is_reachable(&self, block: B) -> bool {
        self.nodes[block.index()].position != UNREACHABLE
    }

    pub fn has_cycles(&self) -> bool {
        self.cyclic
    }

    #[inline]
    pub fn successors(&self, block: B) -> &[B] {
        &self.successors[self.get_edge_indices(block)]
    }

    /// One entry for each incoming edge of `block`, sorted by the position of its source.
    #[inline]
    pub fn predecessors(&self, block: B) -> &[Predecessor<B>] {
        &self.predecessors[to_usize_range(&self.nodes[block.index()].predecessors)]
    }

    /// The length for a table indexed by [`get_edge_indices`](Cfg::get_edge_indices).
    pub fn edge_count(&self) -> usize {
        self.successors.len()
    }

    /// The graph-wide unique indices of the outgoing edges of `block`.
    #[inline]
    pub fn get_edge_indices(&self, block: B) -> Range<usize> {
        to_usize_range(&self.nodes[block.index()].successors)
    }
}

#[inline]
fn to_usize_range(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
