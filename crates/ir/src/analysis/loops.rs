//! Natural loops and how they nest.
//!
//! A loop's header dominates all its blocks, and the loop contains every block that reaches a back
//! edge without passing through the header. An irreducible cycle is not a loop, though it may be
//! nested in one or contain some.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, Keys, PrimaryMap, entity_impl};

use super::{Cfg, Dominators};
use crate::Block;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone)]
struct LoopData<B> {
    header: B,
    parent: PackedOption<Loop>,
    /// Where its blocks start in `Loops::blocks`.
    start: u32,
    /// The number of blocks, first excluding and then including those of inner loops.
    direct_block_count: u32,
    total_block_count: u32,
}

#[derive(Clone)]
pub struct Loops<B = Block> {
    loops: PrimaryMap<Loop, LoopData<B>>,
    /// For each block. Empty if there are no cycles.
    innermost: Vec<PackedOption<Loop>>,
    blocks: Vec<B>,
}

impl<B: EntityRef> Loops<B> {
    pub fn new(cfg: &Cfg<B>, dominators: &Dominators<B>) -> Loops<B> {
        let mut loops =
            Loops { loops: PrimaryMap::new(), innermost: Vec::new(), blocks: Vec::new() };
        if cfg.has_cycles() {
            loops.discover_loops(cfg, dominators);
            loops.group_blocks(cfg);
        }
        loops
    }

    /// Walks backward from each header's back edges, inner loops first, collapsing each inner loop
    /// to its header.
    fn discover_loops(&mut self, cfg: &Cfg<B>, dominators: &Dominators<B>) {
        self.innermost = vec![None.into(); cfg.block_count()];
        let get_predecessors = |block| cfg.predecessors(block).iter().map(|edge| edge.block);
        // A union-find forest that maps a loop to the outermost enclosing loop found so far.
        let mut outer: PrimaryMap<Loop, Loop> = PrimaryMap::new();
        let mut worklist = Vec::new();
        for &header in cfg.order().iter().rev() {
            worklist.extend(
                get_predecessors(header).filter(|&source| dominators.dominates(header, source)),
            );
            if worklist.is_empty() {
                continue;
            }
            let data = LoopData {
                header,
                parent: None.into(),
                start: 0,
                direct_block_count: 1,
                total_block_count: 1,
            };
            let id = self.loops.push(data);
            outer.push(id);
            self.innermost[header.index()] = id.into();
            while let Some(block) = worklist.pop() {
                let Some(mut inner) = self.innermost[block.index()].expand() else {
                    self.innermost[block.index()] = id.into();
                    self.loops[id].direct_block_count += 1;
                    self.loops[id].total_block_count += 1;
                    worklist.extend(get_predecessors(block));
                    continue;
                };
                while outer[inner] != inner {
                    outer[inner] = outer[outer[inner]];
                    inner = outer[inner];
                }
                if inner != id {
                    outer[inner] = id;
                    self.loops[inner].parent = id.into();
                    self.loops[id].total_block_count += self.loops[inner].total_block_count;
                    worklist.extend(get_predecessors(self.loops[inner].header));
                }
            }
        }
    }

    /// Assigns each loop a contiguous range of `blocks`: its direct blocks, then those of its inner
    /// loops.
    fn group_blocks(&mut self, cfg: &Cfg<B>) {
        let mut ends = vec![0; self.loops.len()];
        let mut total = 0;
        for id in self.loops.keys().rev() {
            let LoopData { parent, direct_block_count, total_block_count, .. } = self.loops[id];
            let end = parent.expand().map_or(&mut total, |parent| &mut ends[parent.index()]);
            let start = std::mem::replace(end, *end + total_block_count);
            ends[id.index()] = start + direct_block_count;
            self.loops[id].start = start;
        }
        self.blocks = vec![cfg.order()[0]; total as usize];
        ends.fill(0);
        for &block in cfg.order() {
            if let Some(id) = self.get_innermost_loop(block) {
                self.blocks[(self.loops[id].start + ends[id.index()]) as usize] = block;
                ends[id.index()] += 1;
            }
        }
    }

    /// Every loop, each before its parent.
    pub fn iter_inner_first(&self) -> Keys<Loop> {
        self.loops.keys()
    }

    /// The length for a table indexed by loops.
    pub fn loop_count(&self) -> usize {
        self.loops.len()
    }

    #[inline]
    pub fn get_innermost_loop(&self, block: B) -> Option<Loop> {
        self.innermost.get(block.index())?.expand()
    }

    #[inline]
    pub fn header(&self, id: Loop) -> B {
        self.loops[id].header
    }

    /// The loop whose header is `block`.
    #[inline]
    pub fn find_loop_with_header(&self, block: B) -> Option<Loop> {
        self.get_innermost_loop(block).filter(|&id| self.header(id) == block)
    }

    #[inline]
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        self.loops[id].parent.expand()
    }

    pub fn has_inner_loops(&self, id: Loop) -> bool {
        self.loops[id].direct_block_count != self.loops[id].total_block_count
    }

    /// Whether the block is in the loop, directly or in an inner one.
    #[inline]
    pub fn contains(&self, id: Loop, block: B) -> bool {
        self.get_innermost_loop(block).is_some_and(|inner| self.contains_loop(id, inner))
    }

    /// Whether `inner` is `outer` or is nested in it.
    #[inline]
    fn contains_loop(&self, outer: Loop, inner: Loop) -> bool {
        self.loops[inner].start.wrapping_sub(self.loops[outer].start)
            < self.loops[outer].total_block_count
    }

    /// The loop's blocks that are in no inner loop, in [`Cfg::order`], so header first.
    pub fn get_direct_blocks(&self, id: Loop) -> &[B] {
        let LoopData { start, direct_block_count, .. } = self.loops[id];
        &self.blocks[start as usize..][..direct_block_count as usize]
    }
}
