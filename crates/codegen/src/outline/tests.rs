//! Tests of outlining candidate selection, with one ASCII character per instruction.

use std::ops::Range;

use cranelift_entity::EntityRef;

use super::candidates::*;
use super::suffix_array::{self, Repeats};
use crate::regalloc::Cost;

/// A call takes two bytes and a return one. An occurrence cannot start at a multiple of seven.
struct MockTarget;

impl CandidateCosts for MockTarget {
    type CallKind = ();

    fn get_call_kind(&self, sequence: Range<usize>) -> Option<((), OutlineOverhead)> {
        let call_cost = Cost { bytes: 2.0, cycles: 1.0 };
        Some(((), OutlineOverhead { function_bytes: sequence.len() as f32 + 1.0, call_cost }))
    }

    fn can_outline_at(&self, sequence: Range<usize>) -> bool {
        !sequence.start.is_multiple_of(7)
    }
}

/// A space cannot be outlined, and an upper-case character is too hot for a call to be profitable.
fn to_instruction_string(text: &[u8]) -> Vec<OutlineInstruction> {
    let to_instruction = |byte: &u8| OutlineInstruction {
        id: (*byte != b' ').then(|| InstructionId::new(byte.to_ascii_lowercase().into())),
        bytes: 1.0,
        call_padding_bytes: 0.0,
        cycle_cost: if byte.is_ascii_uppercase() { 100.0 } else { 0.0 },
    };
    text.iter().map(to_instruction).collect()
}

fn select_occurrences(text: &str) -> Vec<(usize, Vec<usize>)> {
    let candidates = select_candidates(&to_instruction_string(text.as_bytes()), &MockTarget);
    candidates.into_iter().map(|candidate| (candidate.length, candidate.starts)).collect()
}

#[test]
fn selects_only_profitable_candidates() {
    assert_eq!(select_occurrences(" abcde  abcde"), []);
    assert_eq!(select_occurrences(" abcdef abcdef abcdef"), [(6, vec![1, 8, 15])]);
    assert_eq!(select_occurrences(" abcdef ABCDEF abcdef"), [(6, vec![1, 15])]);
    assert_eq!(select_occurrences(" abcdef abc def abc"), []);
}

#[test]
fn finds_every_repeat() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let text: Vec<u8> = (0..60).map(|_| b"aaabbc "[rng.usize(..7)]).collect();
        let Repeats { suffixes, repeats } =
            suffix_array::find_repeats(&to_instruction_string(&text));
        for (start, length) in (0..50).flat_map(|start| (1..10).map(move |length| (start, length)))
        {
            let substring = &text[start..start + length];
            let count = text.windows(length).filter(|other| *other == substring).count();
            let found = repeats.iter().filter(|repeat| {
                repeat.lengths.contains(&length)
                    && suffixes[repeat.suffixes.clone()].contains(&(start as u32))
            });
            let expected = (count > 1 && !substring.contains(&b' ')).then_some(count);
            assert!(found.map(|repeat| repeat.suffixes.len()).eq(expected));
        }
    }
}

#[test]
fn occurrences_are_identical_disjoint_and_legal() {
    let mut rng = fastrand::Rng::with_seed(2);
    for alphabet in [&b"a"[..], b"ab", b"aaaaaaab "] {
        let text: Vec<u8> = (0..3000).map(|_| alphabet[rng.usize(..alphabet.len())]).collect();
        let mut is_outlined = vec![false; text.len()];
        let candidates = select_candidates(&to_instruction_string(&text), &MockTarget);
        assert!(!candidates.is_empty());
        for OutlineCandidate { length, starts, .. } in candidates {
            for &start in &starts {
                assert_eq!(text[start..][..length], text[starts[0]..][..length]);
                assert!(!start.is_multiple_of(7) && !text[start..][..length].contains(&b' '));
                assert!(!is_outlined[start..][..length].contains(&true));
                is_outlined[start..][..length].fill(true);
            }
        }
    }
}
