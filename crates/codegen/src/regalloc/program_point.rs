//! Instruction indices, program points and live segments in a linearised function.

use cranelift_entity::entity_impl;

/// The index of a block label, an instruction or a parallel copy. Spill code and copies are
/// inserted between indices.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct InstIndex(u32);
entity_impl!(InstIndex, "index");

impl InstIndex {
    /// The point at which uses are read and early-clobber defs are written.
    pub fn early(self) -> ProgramPoint {
        ProgramPoint(2 * self.0)
    }

    /// The point at which other defs are written.
    pub fn late(self) -> ProgramPoint {
        ProgramPoint(2 * self.0 + 1)
    }

    pub fn next(self) -> InstIndex {
        InstIndex(self.0 + 1)
    }

    /// The exclusive end of this index: the early point of the next one.
    pub fn end(self) -> ProgramPoint {
        self.next().early()
    }
}

/// The early or late half of an [`InstIndex`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Default)]
pub struct ProgramPoint(pub u32);

impl ProgramPoint {
    pub fn inst_index(self) -> InstIndex {
        InstIndex(self.0 / 2)
    }

    pub fn next(self) -> ProgramPoint {
        ProgramPoint(self.0 + 1)
    }

    pub fn previous(self) -> ProgramPoint {
        ProgramPoint(self.0 - 1)
    }
}

/// The non-empty half-open range of program points `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Segment {
    pub start: ProgramPoint,
    pub end: ProgramPoint,
}

impl Segment {
    pub fn at(point: ProgramPoint) -> Segment {
        Segment { start: point, end: point.next() }
    }

    pub fn length(self) -> u32 {
        self.end.0 - self.start.0
    }
}

/// Returns the index of the segment that contains `point`. `segments` must be sorted and disjoint.
pub fn find_segment(segments: &[Segment], point: ProgramPoint) -> Option<usize> {
    let index = segments.partition_point(|segment| segment.end <= point);
    (segments.get(index)?.start <= point).then_some(index)
}

/// Extends `earlier` to cover `later` if they overlap or are adjacent, and returns whether they do.
/// `later` must not start before `earlier`. The parameter order is that of `dedup_by`.
pub fn merge_segments(later: &mut Segment, earlier: &mut Segment) -> bool {
    let are_contiguous = later.start <= earlier.end;
    if are_contiguous {
        earlier.end = earlier.end.max(later.end);
    }
    are_contiguous
}

/// A range of indices into a pool that stores many lists.
#[derive(Clone, Copy, Debug, Default)]
pub struct PoolRange {
    pub start: u32,
    pub end: u32,
}

impl PoolRange {
    pub fn new(start: usize, end: usize) -> PoolRange {
        PoolRange { start: start as u32, end: end as u32 }
    }

    pub fn indices(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn count(self) -> usize {
        (self.end - self.start) as usize
    }
}

/// Appends `items` to `pool`, grouped by key with a stable counting sort, and sets `ranges` to the
/// range of each key in `0..key_count`.
pub fn group_into<I: Copy>(
    pool: &mut Vec<I>,
    ranges: &mut Vec<PoolRange>,
    key_count: usize,
    items: impl Iterator<Item = (usize, I)> + Clone,
) {
    ranges.clear();
    ranges.resize(key_count, PoolRange::default());
    let ranges = ranges.as_mut_slice();
    let Some((_, placeholder)) = items.clone().next() else { return };
    items.clone().for_each(|(key, _)| ranges[key].end += 1);
    let mut next_start = pool.len() as u32;
    for range in ranges.iter_mut() {
        let count = range.end;
        *range = PoolRange { start: next_start, end: next_start };
        next_start += count;
    }
    pool.resize(next_start as usize, placeholder);
    for (key, item) in items {
        pool[ranges[key].end as usize] = item;
        ranges[key].end += 1;
    }
}
