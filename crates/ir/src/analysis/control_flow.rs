//! A control-flow graph and its dominator tree that are handed from one pass to the next, and are
//! recomputed only if an edge has changed.

use std::cell::OnceCell;

use cranelift_entity::EntityRef;

use super::{BlockGraph, Cfg, Dominators};
use crate::Block;

/// A [`Cfg`], with [`Dominators`] that are computed on first use.
pub struct ControlFlow<B = Block> {
    cfg: Cfg<B>,
    dominators: OnceCell<Dominators<B>>,
}

impl<B: EntityRef> ControlFlow<B> {
    pub fn new(graph: &impl BlockGraph<Block = B>) -> ControlFlow<B> {
        ControlFlow { cfg: Cfg::new(graph), dominators: OnceCell::new() }
    }

    /// Equivalent to [`ControlFlow::new`], but copies `cfg` and its `dominators` if `graph` has the
    /// same block numbers and edges.
    pub fn inherit<A: EntityRef>(
        graph: &impl BlockGraph<Block = B>,
        cfg: &Cfg<A>,
        dominators: &Dominators<A>,
    ) -> ControlFlow<B> {
        if cfg.matches_graph(graph) {
            ControlFlow {
                cfg: cfg.convert_blocks(),
                dominators: dominators.convert_blocks().into(),
            }
        } else {
            ControlFlow::new(graph)
        }
    }

    /// Makes the analyses valid for `graph`. If they already are, this only compares the edges.
    pub fn update(&mut self, graph: &impl BlockGraph<Block = B>) {
        if !self.cfg.matches_graph(graph) {
            self.cfg.recompute(graph);
            self.dominators.take();
        }
    }

    pub fn cfg(&self) -> &Cfg<B> {
        &self.cfg
    }

    pub fn dominators(&self) -> &Dominators<B> {
        self.dominators.get_or_init(|| Dominators::new(&self.cfg))
    }

    pub fn into_parts(self) -> (Cfg<B>, Dominators<B>) {
        let dominators = self.dominators.into_inner().unwrap_or_else(|| Dominators::new(&self.cfg));
        (self.cfg, dominators)
    }
}
