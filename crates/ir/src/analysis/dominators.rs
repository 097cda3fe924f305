//! The dominator tree, computed by the Lengauer-Tarjan algorithm with path compression.
//!
//! The tree is numbered in pre-order, so a block dominates a range of numbers.

use cranelift_entity::EntityRef;

use super::Cfg;
use crate::Block;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct TreeNode {
    parent: u32,
    /// Its index in the pre-order.
    number: u32,
    /// How many blocks it dominates, itself included.
    subtree_size: u32,
}

#[derive(Clone)]
pub struct Dominators<B = Block> {
    nodes: Vec<TreeNode>,
    preorder: Vec<B>,
}

impl<B: EntityRef> Dominators<B> {
    pub fn new(cfg: &Cfg<B>) -> Dominators<B> {
        let mut nodes =
            vec![TreeNode { parent: NONE, number: NONE, subtree_size: 0 }; cfg.block_count()];
        for (number, &(block, _)) in (0..).zip(&cfg.dfs_tree) {
            nodes[block.index()].number = number;
        }
        let vertices = LengauerTarjan::compute_dominators(cfg, |block| nodes[block.index()].number);
        for (&(block, _), vertex) in cfg.dfs_tree.iter().zip(&vertices).skip(1) {
            nodes[block.index()].parent = cfg.dfs_tree[vertex.dominator as usize].0.index() as u32;
        }

        // The backward pass accumulates subtree sizes and each subtree's distance from the end of
        // its parent's range. The forward pass converts that distance to a pre-order number.
        let order = cfg.order();
        for block in order[1..].iter().rev() {
            let TreeNode { parent, subtree_size, .. } = nodes[block.index()];
            nodes[parent as usize].subtree_size += subtree_size + 1;
            nodes[block.index()].number = nodes[parent as usize].subtree_size;
            nodes[block.index()].subtree_size += 1;
        }
        nodes[order[0].index()].subtree_size += 1;
        let mut preorder = order.to_vec();
        for &block in &order[1..] {
            let parent = nodes[nodes[block.index()].parent as usize];
            let node = &mut nodes[block.index()];
            node.number = parent.number + parent.subtree_size - node.number;
            preorder[node.number as usize] = block;
        }
        Dominators { nodes, preorder }
    }

    /// Returns a copy whose blocks have the same numbers and the type `C`.
    pub(super) fn convert_blocks<C: EntityRef>(&self) -> Dominators<C> {
        let preorder = self.preorder.iter().map(|block| C::new(block.index())).collect();
        Dominators { nodes: self.nodes.clone(), preorder }
    }

    /// The immediate dominator of `block`. The entry has none.
    #[inline]
    pub fn get_immediate_dominator(&self, block: B) -> Option<B> {
        let parent = self.nodes[block.index()].parent;
        (parent != NONE).then(|| B::new(parent as usize))
    }

    /// Whether every path to `block` passes through `dominator`, which may be `block` itself.
    #[inline]
    pub fn dominates(&self, dominator: B, block: B) -> bool {
        let TreeNode { number, subtree_size, .. } = self.nodes[dominator.index()];
        self.nodes[block.index()].number.wrapping_sub(number) < subtree_size
    }

    /// The dominator tree in pre-order. Siblings follow [`Cfg::order`].
    pub fn preorder(&self) -> &[B] {
        &self.preorder
    }

    /// `block` and its dominators, from the nearest up to the entry.
    pub fn ancestors(&self, block: B) -> impl Iterator<Item = B> {
        std::iter::successors(Some(block), |&block| self.get_immediate_dominator(block))
    }
}

/// Per-block state of the algorithm. All fields are DFS numbers.
#[derive(Clone, Copy)]
struct Vertex {
    semidominator: u32,
    dominator: u32,
    /// An ancestor in the forest of processed vertices.
    ancestor: u32,
    /// The vertex with the lowest semidominator on the path from here to `ancestor`, exclusive.
    best: u32,
    /// The head of the list of vertices whose semidominator is this vertex.
    bucket: u32,
    next_in_bucket: u32,
}

struct LengauerTarjan {
    vertices: Vec<Vertex>,
    path: Vec<u32>,
}

impl LengauerTarjan {
    fn compute_dominators<B: EntityRef>(
        cfg: &Cfg<B>,
        get_dfs_number: impl Fn(B) -> u32,
    ) -> Vec<Vertex> {
        let vertex = |number| Vertex {
            semidominator: number,
            dominator: 0,
            ancestor: NONE,
            best: number,
            bucket: NONE,
            next_in_bucket: NONE,
        };
        let count = cfg.dfs_tree.len();
        let mut state =
            LengauerTarjan { vertices: (0..count as u32).map(vertex).collect(), path: Vec::new() };
        // Compute semidominators in reverse DFS order.
        for (index, &(block, parent)) in cfg.dfs_tree.iter().enumerate().skip(1).rev() {
            let mut semidominator = parent;
            for predecessor in cfg.predecessors(block) {
                let best = state.eval_and_compress(get_dfs_number(predecessor.block));
                semidominator = semidominator.min(state.vertex_mut(best).semidominator);
            }
            let next = std::mem::replace(&mut state.vertex_mut(semidominator).bucket, index as u32);
            let vertex = &mut state.vertices[index];
            (vertex.semidominator, vertex.ancestor) = (semidominator, parent);
            vertex.next_in_bucket = next;

            let mut member = std::mem::replace(&mut state.vertex_mut(parent).bucket, NONE);
            while member != NONE {
                let best = state.eval_and_compress(member);
                let deferred = state.vertex_mut(best).semidominator < parent;
                state.vertex_mut(member).dominator = if deferred { best } else { parent };
                member = state.vertex_mut(member).next_in_bucket;
            }
        }
        // Resolve the deferred immediate dominators in DFS order.
        for index in 1..count {
            let Vertex { dominator, semidominator, .. } = state.vertices[index];
            if dominator != semidominator {
                state.vertices[index].dominator = state.vertex_mut(dominator).dominator;
            }
        }
        state.vertices
    }

    fn vertex_mut(&mut self, number: u32) -> &mut Vertex {
        &mut self.vertices[number as usize]
    }

    /// Returns the vertex with the lowest semidominator among `start` and its processed ancestors,
    /// compressing the path.
    fn eval_and_compress(&mut self, start: u32) -> u32 {
        let mut top = start;
        loop {
            let ancestor = self.vertex_mut(top).ancestor;
            if ancestor == NONE || self.vertex_mut(ancestor).ancestor == NONE {
                break;
            }
            self.path.push(top);
            top = ancestor;
        }
        let Vertex { ancestor: root, mut best, .. } = *self.vertex_mut(top);
        while let Some(descendant) = self.path.pop() {
            let candidate = self.vertex_mut(descendant).best;
            if self.vertex_mut(candidate).semidominator <= self.vertex_mut(best).semidominator {
                best = candidate;
            }
            let vertex = self.vertex_mut(descendant);
            (vertex.ancestor, vertex.best) = (root, best);
        }
        best
    }
}
