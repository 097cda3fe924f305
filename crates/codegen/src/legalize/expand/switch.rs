//! Switch lowering: binary search trees whose leaves are range checks, bit tests and jump tables.
//!
//! Cases are sorted as signed words and grouped into clusters in one pass. The tree halves the
//! branch weight at each level. A multiword switch is a switch on its top word, whose cases lead to
//! switches on the remaining words.

use halfword_ir::{Block, IntCond, Op, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::IntValue;
use crate::OptLevel;
use crate::legalize::Operation;
use crate::legalize::builder::{BranchTarget, Builder};

/// The minimum number of case ranges for which a jump table is cheaper than comparisons.
const MIN_JUMP_TABLE_RANGES: usize = 4;
/// For one, two and three successors, the minimum number of comparisons that bit tests must
/// replace.
const MIN_BIT_TEST_COMPARISONS: [i64; 3] = [3, 5, 6];

pub struct LoweredCase {
    /// A constant.
    pub value: IntValue,
    /// An index into the switch's successors.
    pub successor_index: usize,
}

/// Consecutive case values with the same successor.
#[derive(Clone, Copy)]
struct CaseRange {
    low: i64,
    high: i64,
    successor_index: usize,
    weight: u64,
}

impl CaseRange {
    fn comparison_count(&self) -> i64 {
        if self.low == self.high { 1 } else { 2 }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ClusterKind {
    Compare,
    BitTest,
    JumpTable,
}

/// Adjacent case ranges that are tested together.
#[derive(Clone, Copy)]
struct CaseCluster<'a> {
    kind: ClusterKind,
    ranges: &'a [CaseRange],
    weight: u64,
}

impl<'a> CaseCluster<'a> {
    fn new(kind: ClusterKind, ranges: &'a [CaseRange]) -> CaseCluster<'a> {
        CaseCluster { kind, ranges, weight: ranges.iter().map(|range| range.weight).sum() }
    }

    fn bounds(&self) -> Bounds {
        (self.ranges[0].low, self.ranges[self.ranges.len() - 1].high)
    }
}

/// The minimum and maximum value, inclusive.
type Bounds = (i64, i64);

fn get_span(ranges: &[CaseRange]) -> i64 {
    ranges[ranges.len() - 1].high - ranges[0].low + 1
}

/// The distinct successors of `ranges`, stopping at one more than bit tests support.
fn collect_distinct_successors(ranges: &[CaseRange]) -> SmallVec<[usize; 4]> {
    let mut successors = SmallVec::new();
    for range in ranges {
        if successors.len() <= MIN_BIT_TEST_COMPARISONS.len()
            && !successors.contains(&range.successor_index)
        {
            successors.push(range.successor_index);
        }
    }
    successors
}

fn is_bit_test_profitable(ranges: &[CaseRange]) -> bool {
    get_span(ranges) <= 32
        && MIN_BIT_TEST_COMPARISONS.get(collect_distinct_successors(ranges).len() - 1).is_some_and(
            |&min_comparisons| {
                ranges.iter().map(CaseRange::comparison_count).sum::<i64>() >= min_comparisons
            },
        )
}

/// Clusters the sorted `ranges`. A jump table may have `max_entries_per_compare` entries for each
/// comparison that it replaces.
fn form_clusters(ranges: &[CaseRange], max_entries_per_compare: i64) -> Vec<CaseCluster<'_>> {
    let is_dense = |ranges: &[CaseRange], comparison_count| {
        get_span(ranges) <= max_entries_per_compare * comparison_count
    };
    // The start index and comparison count of each run, which merges with earlier runs while it
    // stays dense.
    let mut runs: Vec<(usize, i64)> = Vec::new();
    for (index, range) in ranges.iter().enumerate() {
        let (mut start, mut comparison_count) = (index, range.comparison_count());
        while let Some(&(previous_start, previous_comparisons)) = runs.last()
            && is_dense(&ranges[previous_start..=index], comparison_count + previous_comparisons)
        {
            (start, comparison_count) = (previous_start, comparison_count + previous_comparisons);
            runs.pop();
        }
        runs.push((start, comparison_count));
    }
    // A wide range is sparse by itself, and can separate runs that are dense in total.
    if runs.len() > 1 && is_dense(ranges, runs.iter().map(|run| run.1).sum()) {
        runs.truncate(1);
    }

    let (mut clusters, mut unclustered_start) = (Vec::new(), 0);
    let ends = runs.iter().skip(1).map(|run| run.0).chain([ranges.len()]);
    for (&(start, _), end) in runs.iter().zip(ends) {
        if end - start >= MIN_JUMP_TABLE_RANGES && !is_bit_test_profitable(&ranges[start..end]) {
            add_non_table_clusters(&ranges[unclustered_start..start], &mut clusters);
            clusters.push(CaseCluster::new(ClusterKind::JumpTable, &ranges[start..end]));
            unclustered_start = end;
        }
    }
    add_non_table_clusters(&ranges[unclustered_start..], &mut clusters);
    clusters
}

/// Clusters `ranges` that are in no jump table: greedily the longest bit test, or else a single
/// range.
fn add_non_table_clusters<'a>(mut ranges: &'a [CaseRange], clusters: &mut Vec<CaseCluster<'a>>) {
    while let Some(first) = ranges.first() {
        let within_word = ranges.iter().take_while(|range| range.high - first.low < 32).count();
        let (kind, length) =
            match (2..=within_word).rev().find(|&n| is_bit_test_profitable(&ranges[..n])) {
                Some(length) => (ClusterKind::BitTest, length),
                None => (ClusterKind::Compare, 1),
            };
        clusters.push(CaseCluster::new(kind, &ranges[..length]));
        ranges = &ranges[length..];
    }
}

/// A switch on one word.
struct WordSwitch<'a> {
    word: Value,
    /// The first is the default.
    successors: &'a [BranchTarget],
    /// The default is unreachable.
    is_exhaustive: bool,
    /// The source has branch weights; otherwise a uniform distribution is assumed.
    has_weights: bool,
}

impl WordSwitch<'_> {
    fn to_edge_weight(&self, weight: u64) -> u32 {
        if self.has_weights { weight.clamp(1, u32::MAX.into()) as u32 } else { 0 }
    }

    fn get_successor(&self, index: usize, weight: u64) -> BranchTarget {
        self.successors[index].with_weight(self.to_edge_weight(weight))
    }
}

impl Builder<'_> {
    /// Terminates the block with a switch on `value`. `successors[0]` is the default, which is
    /// unreachable if `is_exhaustive`.
    pub fn expand_switch(
        &mut self,
        value: &IntValue,
        cases: &[LoweredCase],
        successors: &[BranchTarget],
        is_exhaustive: bool,
    ) {
        let signed = value.top_word_bits() == 32
            || (self.is_extended(value, true) && !self.is_extended(value, false));
        let words = self.extend_int(value, signed).words;
        // The words of each case value, most significant first, and its successor index.
        let mut keys: Vec<(SmallVec<[i32; 2]>, usize)> = Vec::with_capacity(cases.len());
        for case in cases.iter().filter(|case| case.successor_index != 0) {
            let key = self.extend_int(&case.value, signed).words;
            let key = key.iter().rev().map(|&word| self.as_i32_constant(word).unwrap_or(0) as i32);
            keys.push((key.collect(), case.successor_index));
        }
        keys.sort_unstable();
        let is_exhaustive = is_exhaustive && keys.len() == cases.len();

        let mut worklist = vec![(self.current_block(), 0, &keys[..])];
        while let Some((block, level, keys)) = worklist.pop() {
            self.switch_to_block(block);
            let word = words[words.len() - 1 - level];
            if level + 1 == words.len() {
                self.expand_word_switch(
                    word,
                    keys.iter().map(|(key, successor_index)| (key[level], *successor_index)),
                    successors,
                    is_exhaustive,
                );
                continue;
            }
            let (mut groups, mut group_successors) = (Vec::new(), vec![successors[0].clone()]);
            for group in keys.chunk_by(|a, b| a.0[level] == b.0[level]) {
                let block = self.function.create_block();
                let weight = group
                    .iter()
                    .fold(0u32, |sum, key| sum.saturating_add(successors[key.1].weight));
                groups.push((group[0].0[level], group_successors.len()));
                group_successors.push(BranchTarget::new(block, &[]).with_weight(weight));
                worklist.push((block, level + 1, group));
            }
            self.expand_word_switch(word, groups.into_iter(), &group_successors, is_exhaustive);
        }
    }

    /// `cases` yields each case value with its successor index, in ascending order of value.
    fn expand_word_switch(
        &mut self,
        word: Value,
        cases: impl Iterator<Item = (i32, usize)>,
        successors: &[BranchTarget],
        is_exhaustive: bool,
    ) {
        let known = self.get_known_bits(word);
        let bounds: Bounds = (known.signed_min().into(), known.signed_max().into());
        let (mut ranges, mut range_counts) =
            (Vec::<CaseRange>::new(), FxHashMap::<usize, u64>::default());
        for (value, successor_index) in
            cases.map(|(value, successor_index)| (i64::from(value), successor_index))
        {
            match ranges.last_mut() {
                _ if value < bounds.0 || value > bounds.1 => {}
                Some(last)
                    if last.successor_index == successor_index && (last.high + 1 == value) =>
                {
                    last.high = value
                }
                Some(last) if last.high == value => {}
                _ => {
                    ranges.push(CaseRange { low: value, high: value, successor_index, weight: 1 });
                    *range_counts.entry(successor_index).or_default() += 1;
                }
            }
        }
        let has_weights = successors[0].weight != 0
            || ranges.iter().any(|range| successors[range.successor_index].weight != 0);
        for range in ranges.iter_mut().filter(|_| has_weights) {
            range.weight = (u64::from(successors[range.successor_index].weight)
                / range_counts[&range.successor_index])
                .max(1);
        }
        let max_entries_per_compare = match self.opt_level.prefers_size() {
            _ if !self.legality.is_legal(Operation::JumpTable, Type::I32) => 0,
            true => 3,
            false => 8,
        };
        let word_switch = WordSwitch { word, successors, is_exhaustive, has_weights };
        self.emit_binary_search(
            &word_switch,
            &form_clusters(&ranges, max_entries_per_compare),
            bounds,
        );
    }

    fn emit_binary_search(
        &mut self,
        word_switch: &WordSwitch,
        clusters: &[CaseCluster],
        bounds: Bounds,
    ) {
        // A linear chain is smaller than a tree, which needs an extra comparison at each inner
        // node.
        let max_chain_length = match self.opt_level {
            OptLevel::MinSize => 16,
            OptLevel::Size => 6,
            OptLevel::Debug | OptLevel::Speed => 3,
        };
        let mut prefix_weights = vec![0];
        prefix_weights.extend(clusters.iter().scan(0, |sum, cluster| {
            *sum += cluster.weight;
            Some(*sum)
        }));
        let default_weight = u64::from(word_switch.successors[0].weight);
        let mut worklist: Vec<(Block, _, _, _)> =
            vec![(self.current_block(), 0..clusters.len(), bounds, default_weight)];
        while let Some((block, cluster_range, bounds, default_weight)) = worklist.pop() {
            self.switch_to_block(block);
            if cluster_range.len() <= max_chain_length {
                self.emit_compare_chain(
                    word_switch,
                    &clusters[cluster_range],
                    bounds,
                    default_weight,
                );
                continue;
            }
            let half =
                prefix_weights[cluster_range.start].midpoint(prefix_weights[cluster_range.end]);
            let middle = prefix_weights
                .partition_point(|&weight| weight < half)
                .clamp(cluster_range.start + 1, cluster_range.end - 1);
            let pivot = clusters[middle].bounds().0;
            let sides = [
                (middle..cluster_range.end, (pivot, bounds.1)),
                (cluster_range.start..middle, (bounds.0, pivot - 1)),
            ];
            let [above, below] = sides.map(|(side, bounds)| {
                let block = self.function.create_block();
                let weight =
                    prefix_weights[side.end] - prefix_weights[side.start] + default_weight / 2;
                worklist.push((block, side, bounds, default_weight / 2));
                BranchTarget::new(block, &[]).with_weight(word_switch.to_edge_weight(weight))
            });
            let is_above = self.compare_constant(IntCond::Sge, word_switch.word, pivot as u32);
            self.branch(is_above, above, below);
        }
    }

    /// Tests `clusters` sequentially, in descending order of weight.
    fn emit_compare_chain(
        &mut self,
        word_switch: &WordSwitch,
        clusters: &[CaseCluster],
        mut bounds: Bounds,
        default_weight: u64,
    ) {
        let mut clusters = clusters.to_vec();
        clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.weight));
        let mut remaining_weight =
            default_weight + clusters.iter().map(|cluster| cluster.weight).sum::<u64>();
        for (index, cluster) in clusters.iter().enumerate() {
            remaining_weight -= cluster.weight;
            let is_last = index + 1 == clusters.len();
            let (mut low, high) = cluster.bounds();
            if word_switch.is_exhaustive && is_last {
                bounds = (low, high);
            }
            // Starting from 0 saves a subtraction, but sends more values to the default.
            let can_start_at_zero = match cluster.kind {
                ClusterKind::BitTest => high < 32,
                ClusterKind::JumpTable => low <= 2,
                ClusterKind::Compare => false,
            };
            let first = if can_start_at_zero && low > 0 && clusters.len() == 1 { 0 } else { low };
            if bounds.0 < low {
                low = first;
            }
            let is_inside = self.emit_range_check(word_switch.word, (low, high), bounds);
            let is_always_inside = self.evaluate_condition(is_inside) == Some(true);
            let inside = match cluster.kind {
                ClusterKind::Compare => {
                    word_switch.get_successor(cluster.ranges[0].successor_index, cluster.weight)
                }
                _ if is_always_inside => {
                    return self.emit_cluster_dispatch(word_switch, cluster, first);
                }
                _ => BranchTarget::new(self.function.create_block(), &[])
                    .with_weight(word_switch.to_edge_weight(cluster.weight)),
            };
            let outside = match is_last || is_always_inside {
                true => word_switch.get_successor(0, remaining_weight),
                false => BranchTarget::new(self.function.create_block(), &[])
                    .with_weight(word_switch.to_edge_weight(remaining_weight)),
            };
            let (inside_block, outside_block) = (inside.block, outside.block);
            self.branch(is_inside, inside, outside);
            if cluster.kind != ClusterKind::Compare {
                self.switch_to_block(inside_block);
                self.emit_cluster_dispatch(word_switch, cluster, first);
            }
            if is_last || is_always_inside {
                return;
            }
            self.switch_to_block(outside_block);
            if low <= bounds.0 {
                bounds.0 = high + 1;
            } else if high >= bounds.1 {
                bounds.1 = low - 1;
            }
        }
        self.jump(word_switch.get_successor(0, default_weight));
    }

    /// Tests whether `word`, which is known to be within `bounds`, is in `low..=high`.
    fn emit_range_check(&mut self, word: Value, (low, high): Bounds, bounds: Bounds) -> Value {
        match (low <= bounds.0, high >= bounds.1) {
            (true, true) => self.const_i32(1),
            _ if low == high => self.compare_constant(IntCond::Eq, word, low as u32),
            (true, false) => self.compare_constant(IntCond::Sle, word, high as u32),
            (false, true) => self.compare_constant(IntCond::Sge, word, low as u32),
            (false, false) => {
                let distance = self.add_constant(word, (low as u32).wrapping_neg());
                self.compare_constant(IntCond::Ule, distance, (high - low) as u32)
            }
        }
    }

    /// Emits the bit tests or jump table of `cluster`, for a word between `first` and its upper
    /// bound.
    fn emit_cluster_dispatch(
        &mut self,
        word_switch: &WordSwitch,
        cluster: &CaseCluster,
        first: i64,
    ) {
        let index = self.add_constant(word_switch.word, (first as u32).wrapping_neg());
        match cluster.kind {
            ClusterKind::JumpTable => self.emit_jump_table(word_switch, cluster, index, first),
            _ => self.emit_bit_tests(word_switch, cluster, index, first),
        }
    }

    fn emit_bit_tests(
        &mut self,
        word_switch: &WordSwitch,
        cluster: &CaseCluster,
        index: Value,
        first: i64,
    ) {
        let one = self.const_i32(1);
        let bit = self.shift(Op::Shl, one, index);
        let successors = collect_distinct_successors(cluster.ranges);
        let covered: i64 = cluster.ranges.iter().map(|range| range.high - range.low + 1).sum();
        let has_gaps = !word_switch.is_exhaustive && covered <= cluster.bounds().1 - first;
        let mut remaining_weight = cluster.weight;
        for (position, &successor_index) in successors.iter().enumerate() {
            let ranges =
                || cluster.ranges.iter().filter(|range| range.successor_index == successor_index);
            let values = ranges().flat_map(|range| range.low..=range.high);
            let mask = values.fold(0, |mask, value| mask | 1 << (value - first));
            let weight = ranges().map(|range| range.weight).sum();
            remaining_weight -= weight;
            let (matches, taken) =
                (self.emit_mask(bit, mask), word_switch.get_successor(successor_index, weight));
            match position + 1 == successors.len() {
                false => self.branch_or_fall_through(
                    matches,
                    taken,
                    word_switch.to_edge_weight(remaining_weight),
                ),
                true if has_gaps => self.branch(matches, taken, word_switch.get_successor(0, 1)),
                true => self.jump(taken),
            }
        }
    }

    fn emit_jump_table(
        &mut self,
        word_switch: &WordSwitch,
        cluster: &CaseCluster,
        index: Value,
        first: i64,
    ) {
        let (mut entries, mut successors) = (Vec::new(), Vec::<BranchTarget>::new());
        let mut edges = FxHashMap::<usize, u32>::default();
        let mut add_edge = |successor_index, weight| {
            let edge_index = *edges.entry(successor_index).or_insert_with(|| {
                successors.push(word_switch.successors[successor_index].with_weight(0));
                successors.len() as u32 - 1
            });
            let total = &mut successors[edge_index as usize].weight;
            *total = total.saturating_add(word_switch.to_edge_weight(weight));
            edge_index
        };
        for range in cluster.ranges {
            let start = (range.low - first) as usize;
            if entries.len() < start {
                entries.resize(
                    start,
                    add_edge(if word_switch.is_exhaustive { range.successor_index } else { 0 }, 1),
                );
            }
            entries.resize(
                (range.high - first) as usize + 1,
                add_edge(range.successor_index, range.weight),
            );
        }
        let table = self.function.jump_tables.push(entries);
        self.emit_terminator(Op::JumpTable(table), &[index], &successors);
    }
}
