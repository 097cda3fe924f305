//! The buffers that outlive the allocation of one function, and helpers that reset a buffer while
//! keeping its capacity.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{assign, coalesce, linear_function, liveness, redundant_moves, rewrite};

/// The allocator's data structures, which a thread reuses from one function to the next. Each stage
/// resets those that it fills, so their contents never affect a result.
pub struct Buffers<O> {
    pub(super) linear: linear_function::LinearFunction<O>,
    pub(super) liveness: liveness::LivenessBuffers,
    pub(super) ranges: liveness::LiveRanges,
    pub(super) coalesced: coalesce::CoalescingResult,
    pub(super) assignment: assign::AssignmentState,
    pub(super) rewrite: rewrite::RewriteBuffers,
    pub(super) redundant_moves: redundant_moves::RedundantMoveBuffers<O>,
}

impl<O> Default for Buffers<O> {
    fn default() -> Self {
        Buffers {
            linear: Default::default(),
            liveness: Default::default(),
            ranges: Default::default(),
            coalesced: Default::default(),
            assignment: Default::default(),
            rewrite: Default::default(),
            redundant_moves: Default::default(),
        }
    }
}

/// Sets `buffer` to `length` copies of `value`.
pub fn reset_vec<T: Clone>(buffer: &mut Vec<T>, length: usize, value: T) {
    buffer.clear();
    buffer.resize(length, value);
}

/// Sets every entry of `map` to its default, with storage for the first `key_count`.
pub fn reset_map<K: EntityRef, V: Clone>(map: &mut SecondaryMap<K, V>, key_count: usize) {
    map.clear();
    map.resize(key_count);
}
