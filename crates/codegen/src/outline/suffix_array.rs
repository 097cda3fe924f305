//! Finds the repeated substrings of an instruction string.
//!
//! Suffixes are sorted by an MSD radix sort, one instruction ID at a time, that stops at buckets of
//! one suffix. The result is a suffix array truncated at depth [`MAX_LENGTH`], so the work is at
//! most that multiple of the string's length, and there are fewer repeats than suffixes.

use std::ops::{Range, RangeInclusive};

use super::candidates::{InstructionId, OutlineInstruction};

/// The maximum length of a repeat. A longer one is found as several.
pub(super) const MAX_LENGTH: usize = 96;

/// The substrings that have the same set of start indices. Each is a prefix of the next.
pub(super) struct Repeat {
    /// A range of [`Repeats::suffixes`].
    pub suffixes: Range<usize>,
    pub lengths: RangeInclusive<usize>,
}

pub(super) struct Repeats {
    pub suffixes: Vec<u32>,
    pub repeats: Vec<Repeat>,
}

pub(super) fn find_repeats(string: &[OutlineInstruction]) -> Repeats {
    let id_at = |suffix: u32, offset: usize| -> Option<InstructionId> {
        string.get(suffix as usize + offset)?.id
    };
    let mut suffixes: Vec<u32> = (0..string.len() as u32).collect();
    let mut repeats = Vec::new();
    // Buckets of suffixes, each with the length of their known common prefix.
    let mut worklist = vec![(0..suffixes.len(), 0)];
    while let Some((range, prefix_length)) = worklist.pop() {
        let bucket = &mut suffixes[range.clone()];
        let all_match = |&offset: &usize| {
            let first = bucket.first().and_then(|&suffix| id_at(suffix, offset));
            first.is_some() && bucket.iter().all(|&suffix| id_at(suffix, offset) == first)
        };
        let length = prefix_length + (prefix_length..MAX_LENGTH).take_while(all_match).count();
        if length > 0 {
            repeats
                .push(Repeat { suffixes: range.clone(), lengths: prefix_length.max(1)..=length });
        }
        if length == MAX_LENGTH {
            continue;
        }
        bucket.sort_by_key(|&suffix| id_at(suffix, length));
        let mut start = range.start;
        for sub_bucket in bucket.chunk_by(|&a, &b| id_at(a, length) == id_at(b, length)) {
            if sub_bucket.len() > 1 && id_at(sub_bucket[0], length).is_some() {
                worklist.push((start..start + sub_bucket.len(), length + 1));
            }
            start += sub_bucket.len();
        }
    }
    Repeats { suffixes, repeats }
}
