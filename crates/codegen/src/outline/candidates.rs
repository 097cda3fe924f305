//! The machine outliner's selection of repeated instruction sequences.
//!
//! The input is one instruction string, in which interchangeable instructions have the same ID. All
//! repeats found by [`suffix_array`] enter a priority queue keyed by gain. The best one claims its
//! occurrences; a repeat whose gain has decreased as a result is requeued, possibly with another
//! length. Selected occurrences never overlap.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use cranelift_entity::entity_impl;

use super::suffix_array::{self, Repeat, Repeats};
use crate::regalloc::Cost;

/// Identifies an equivalence class of interchangeable instructions.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstructionId(u32);
entity_impl!(InstructionId, "inst");

/// One element of the instruction string.
#[derive(Clone, Copy, Debug)]
pub struct OutlineInstruction {
    /// `None` for an instruction that cannot be outlined. No sequence contains one.
    pub id: Option<InstructionId>,
    /// The bytes that removing the instruction saves in its function.
    pub bytes: f32,
    /// The size of the no-ops that a call needs if it replaces a sequence that starts here.
    pub call_padding_bytes: f32,
    /// The cost in bytes of one extra cycle at this instruction.
    pub cycle_cost: f32,
}

/// The cost of outlining a sequence.
#[derive(Clone, Copy, Debug)]
pub struct OutlineOverhead {
    /// The total size of the outlined function.
    pub function_bytes: f32,
    /// The size of the call that replaces an occurrence, and the cycles of the call and return.
    pub call_cost: Cost,
}

/// The costs and constraints of candidates. Each `sequence` is a range of the instruction string.
pub trait CandidateCosts {
    /// How an outlined function is called and how it returns.
    type CallKind: Copy;

    /// Returns the call kind and overhead for `sequence`, or `None` if it cannot be outlined. The
    /// result must depend only on the instruction IDs.
    fn get_call_kind(&self, sequence: Range<usize>) -> Option<(Self::CallKind, OutlineOverhead)>;

    /// Whether the context of the occurrence at `sequence` allows replacing it with a call.
    fn can_outline_at(&self, sequence: Range<usize>) -> bool;
}

/// A sequence to outline, and the occurrences to replace.
#[derive(Debug)]
pub struct OutlineCandidate<F> {
    pub call_kind: F,
    pub length: usize,
    /// In ascending order.
    pub starts: Vec<usize>,
    gain: f32,
}

/// The minimum gain of an outlined function, in bytes.
const MIN_GAIN: f32 = 0.5;

/// Returns the profitable candidates in `string`, highest gain first.
pub fn select_candidates<R: CandidateCosts>(
    string: &[OutlineInstruction],
    target: &R,
) -> Vec<OutlineCandidate<R::CallKind>> {
    let Repeats { suffixes, repeats } = suffix_array::find_repeats(string);
    let sums = string.iter().scan(0.0, |sum, inst| {
        *sum += f64::from(inst.bytes);
        Some(*sum)
    });
    let prefix_sizes = [0.0].into_iter().chain(sums).collect();
    let mut selector = CandidateSelector {
        string,
        target,
        suffixes,
        prefix_sizes,
        is_outlined: vec![false; string.len()],
    };

    // Positive floats have the same order as their bit patterns.
    let rank = |candidate: &OutlineCandidate<R::CallKind>| candidate.gain.to_bits();
    let mut queue: BinaryHeap<_> = (repeats.iter().enumerate())
        .filter_map(|(index, repeat)| {
            Some((rank(&selector.find_best_candidate(repeat)?), Reverse(index)))
        })
        .collect();
    let mut selected = Vec::new();
    // Lazy greedy selection: re-evaluate the top repeat, and accept it only if its gain has not
    // decreased. It is requeued in either case, since it may have occurrences left.
    while let Some((queued_rank, Reverse(index))) = queue.pop() {
        let Some(candidate) = selector.find_best_candidate(&repeats[index]) else { continue };
        queue.push((rank(&candidate), Reverse(index)));
        if rank(&candidate) >= queued_rank {
            for &start in &candidate.starts {
                selector.is_outlined[start..start + candidate.length].fill(true);
            }
            selected.push(candidate);
        }
    }
    selected
}

struct CandidateSelector<'a, R> {
    string: &'a [OutlineInstruction],
    target: &'a R,
    suffixes: Vec<u32>,
    prefix_sizes: Vec<f64>,
    is_outlined: Vec<bool>,
}

impl<R: CandidateCosts> CandidateSelector<'_, R> {
    fn get_sequence_size(&self, start: usize, length: usize) -> f32 {
        (self.prefix_sizes[start + length] - self.prefix_sizes[start]) as f32
    }

    /// Returns the candidate of the most profitable length for `repeat`, using only instructions
    /// that are not yet outlined.
    fn find_best_candidate(&self, repeat: &Repeat) -> Option<OutlineCandidate<R::CallKind>> {
        let (shortest, longest) = (*repeat.lengths.start(), *repeat.lengths.end());
        let with_available_length = |&start: &u32| {
            let outlined = &self.is_outlined[start as usize..][..longest];
            let available_length = outlined.iter().take_while(|&&is_outlined| !is_outlined).count();
            (available_length >= shortest).then_some((start as usize, available_length))
        };
        let mut occurrences: Vec<(usize, usize)> = self.suffixes[repeat.suffixes.clone()]
            .iter()
            .filter_map(with_available_length)
            .collect();
        occurrences.sort_unstable();

        let mut best: Option<OutlineCandidate<R::CallKind>> = None;
        for length in repeat.lengths.clone().rev() {
            let starts = occurrences
                .iter()
                .filter(|&&(_, available_length)| available_length >= length)
                .map(|&(start, _)| start);
            let best_gain = best.as_ref().map_or(MIN_GAIN, |best| best.gain);
            // An upper bound on the gain: all occurrences but one are removed at no cost.
            let max_gain: f32 =
                starts.clone().skip(1).map(|start| self.get_sequence_size(start, length)).sum();
            if max_gain > best_gain {
                best = self
                    .build_candidate(starts, length)
                    .filter(|candidate| candidate.gain > best_gain)
                    .or(best);
            }
        }
        best
    }

    /// Builds a candidate from the occurrences of `length` instructions at `starts` that are legal,
    /// profitable and disjoint. Returns `None` if there are fewer than two.
    fn build_candidate(
        &self,
        starts: impl Iterator<Item = usize> + Clone,
        length: usize,
    ) -> Option<OutlineCandidate<R::CallKind>> {
        let first = starts.clone().next()?;
        let (call_kind, OutlineOverhead { function_bytes, call_cost }) =
            self.target.get_call_kind(first..first + length)?;
        let mut candidate =
            OutlineCandidate { call_kind, length, starts: Vec::new(), gain: -function_bytes };
        for start in starts {
            let OutlineInstruction { call_padding_bytes, cycle_cost, .. } = self.string[start];
            let cost = call_cost.bytes + call_padding_bytes + call_cost.cycles * cycle_cost;
            let gain = self.get_sequence_size(start, length) - cost;
            let overlaps = candidate.starts.last().is_some_and(|last| last + length > start);
            if gain > 0.0 && !overlaps && self.target.can_outline_at(start..start + length) {
                candidate.gain += gain;
                candidate.starts.push(start);
            }
        }
        (candidate.starts.len() > 1).then_some(candidate)
    }
}
