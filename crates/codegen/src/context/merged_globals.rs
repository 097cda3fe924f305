//! The result of global merging: the blocks of variables that share a base address.

use cranelift_entity::SecondaryMap;
use halfword_ir::{Align, GlobalId};

/// The blocks of merged variables in a module.
#[derive(Default)]
pub struct MergedGlobals {
    /// The members of each block, in order of address.
    pub(crate) blocks: Vec<Vec<GlobalId>>,
    /// For each member, the first member of its block and its offset from that.
    locations: SecondaryMap<GlobalId, Option<(GlobalId, u32)>>,
}

impl MergedGlobals {
    /// The address `global + offset`, relative to the start of the block of `global` if it is
    /// merged.
    #[inline]
    pub fn get_base_and_offset(&self, global: GlobalId, offset: i32) -> (GlobalId, i32) {
        match self.locations[global] {
            Some((first, member_offset)) => (first, offset.wrapping_add(member_offset as i32)),
            None => (global, offset),
        }
    }

    pub(crate) fn contains(&self, global: GlobalId) -> bool {
        self.locations[global].is_some()
    }

    /// Adds a block of `members`, each with its size and alignment, in order of address.
    pub(crate) fn add_block(&mut self, members: impl Iterator<Item = (GlobalId, u32, Align)>) {
        let (mut block, mut end) = (Vec::new(), 0);
        for (id, size, align) in members {
            let member_offset = align.round_up(end);
            block.push(id);
            self.locations[id] = Some((block[0], member_offset as u32));
            end = member_offset + u64::from(size);
        }
        self.blocks.push(block);
    }
}
