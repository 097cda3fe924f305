//! Malformed input gives an error or another valid module, and never a panic.

use fastrand::Rng;

use crate::{SAMPLES, read_and_print, read_sample, run_command};

const MUTANT_COUNT: usize = 400;

/// Whether `input` is rejected. Asserts that the error's span lies within it.
fn is_rejected(input: &[u8]) -> bool {
    let Err(error) = read_and_print(input) else { return false };
    assert!(error.span.clone().is_none_or(|span| input.get(span).is_some()), "{error:?}");
    true
}

fn assert_mutants_rejected(name: &str, mut generate_mutant: impl FnMut(&mut Rng) -> Vec<u8>) {
    let mut rng = Rng::with_seed(1);
    let rejected_count =
        (0..MUTANT_COUNT).filter(|_| is_rejected(&generate_mutant(&mut rng))).count();
    assert!(
        rejected_count > MUTANT_COUNT / 5,
        "{name}: only {rejected_count} mutants were rejected"
    );
}

#[test]
fn truncated_bitcode_is_rejected() {
    let bitcode = run_command("llvm-as-22", &read_sample("control.ll"));
    for length in 1..bitcode.len() {
        assert!(is_rejected(&bitcode[..length]), "{length} of {} bytes", bitcode.len());
    }
}

#[test]
fn text_truncated_in_function_is_rejected() {
    let text = read_sample("big-endian.ll");
    let start = text.windows(6).position(|word| word == b"define").unwrap();
    for length in 0..text.trim_ascii_end().len() {
        assert!(is_rejected(&text[..length]) || length <= start, "{length} bytes");
    }
}

#[test]
fn flipped_bitcode_bits_never_panic() {
    for name in SAMPLES {
        let bitcode = run_command("llvm-as-22", &read_sample(name));
        assert_mutants_rejected(name, |rng| {
            let mut mutant = bitcode.clone();
            for _ in 0..rng.usize(1..4) {
                mutant[rng.usize(..bitcode.len())] ^= 1 << rng.u32(..8);
            }
            mutant
        });
    }
}

#[test]
fn mutated_text_never_panics() {
    for name in SAMPLES {
        let text = read_sample(name);
        let words: Vec<&[u8]> = text.split_inclusive(|byte| b" ,()\n".contains(byte)).collect();
        assert_mutants_rejected(name, |rng| {
            let mut mutant = words.clone();
            let byte = [rng.u8(..)];
            mutant[rng.usize(..words.len())] = match rng.u8(..8) {
                0 => &[],
                1 => &byte,
                2 => b"18446744073709551615 ",
                _ => words[rng.usize(..words.len())],
            };
            mutant.concat()
        });
    }
}
