//! Checks that `llvm-mc` disassembly reassembles to the same bytes, which detects missing table
//! entries.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use fastrand::Rng;

use super::round_trip::{Sample, generate_samples};
use super::{TestTarget, assert_no_failures, get_sample_multiplier, iter_targets, to_bytes};
use crate::isa::*;

/// Generates sampled encodings, copies with a few bits flipped, and random words.
fn generate_words(target: &TestTarget, random: &mut Rng) -> Vec<Vec<u8>> {
    let all_features =
        (Features::all() - (Features::M_PROFILE | Features::V8)) | target.subtarget.features;
    let full_target = TestTarget {
        subtarget: Subtarget { features: all_features, ..target.subtarget },
        ..*target
    };
    let mut words = Vec::new();
    for sample in generate_samples(&full_target, get_sample_multiplier(), random) {
        let mut word = to_bytes(&sample.encoded);
        words.push(word.clone());
        for _ in 0..random.u8(1..4) {
            word[random.usize(..usize::from(sample.encoded.size))] ^= 1 << random.u8(..8);
        }
        words.extend([word, random.u32(..).to_le_bytes().into()]);
    }
    if target.subtarget.is_thumb() {
        words.retain_mut(|word| {
            word.resize(if word[1] >= 0xe8 { 4 } else { 2 }, 0);
            let opens_it = word[1] == 0xbf && word[0] & 15 != 0;
            let opens_vpt = word[1] & 0xee == 0xee && word[0] & 0x81 == 1 && word[3] & 15 == 15;
            !opens_it && !opens_vpt
        });
    }
    words
}

/// Runs `llvm-mc` on `input`. Returns the instruction text by encoding, and the line numbers with
/// diagnostics.
fn run_llvm_mc(
    target: &TestTarget,
    options: &[&str],
    input: &str,
) -> (HashMap<Vec<u8>, String>, Vec<usize>) {
    let output = target.run_llvm_mc(&[options, &["-show-encoding"]].concat(), input);
    let (listing, messages) = (String::from_utf8(output.stdout), String::from_utf8(output.stderr));
    let (listing, messages) = (listing.unwrap(), messages.unwrap());
    let instructions = listing.lines().filter_map(|line| {
        let (text, bytes) = line.split_once("@ encoding: [")?;
        let byte = |byte: &str| u8::from_str_radix(byte.strip_prefix("0x")?, 16).ok();
        let bytes = bytes.trim_end_matches(']').split(',').map(byte).collect::<Option<_>>()?;
        Some((bytes, text.split('@').next()?.trim().to_owned()))
    });
    let lines = messages.lines().filter_map(|line| line.split(':').nth(1)?.parse().ok());
    (instructions.collect(), lines.collect())
}

/// The predictable instructions among `words`, if `llvm-mc` itself encodes their text that way.
fn disassemble(target: &TestTarget, words: &[Vec<u8>]) -> Vec<(Vec<u8>, String)> {
    let mut input = String::new();
    words.iter().for_each(|word| writeln!(input, "{word:?}").unwrap());
    let (decoded, diagnosed) = run_llvm_mc(target, &["--disassemble"], &input);
    let diagnosed: HashSet<&Vec<u8>> = diagnosed.into_iter().map(|line| &words[line - 1]).collect();
    let valid_words = words.iter().filter(|word| !diagnosed.contains(word));
    let mut found: Vec<_> =
        valid_words.filter_map(|word| Some((word.clone(), decoded.get(word)?.clone()))).collect();
    let text: String = found.iter().flat_map(|(_, text)| [text, "\n"]).collect();
    let (encoded, _) = run_llvm_mc(target, &[], &text);
    found.retain(|(word, text)| encoded.get(word) == Some(text));
    found
}

/// Whether the instruction starts as one that `docs/assembler.md` lists as missing.
fn is_unsupported(text: &str) -> bool {
    let starts = |names: &[&str]| names.iter().any(|name| text.starts_with(name));
    starts(&["vfmal", "vfmsl", "vjcvt", "__brkdiv0"])
        || starts(&["vcmla", "vdot", "vfmab", "vfmat", "vusdot", "vsudot"]) && text.contains('[')
}

/// Whether the table may differ from `llvm-mc` here.
fn is_known_difference(text: &str, was_rejected: bool) -> bool {
    let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();
    let registers: Vec<_> =
        words.iter().filter_map(|word| reg::from_name(word.as_bytes())).collect();
    let repeats = registers.iter().collect::<HashSet<_>>().len() < registers.len();
    let is_special = registers.contains(&reg::SP) || registers.contains(&reg::PC);
    // `llvm-mc` accepts many UNPREDICTABLE or reserved forms.
    let is_unpredictable = is_special || matches!(words[0], "cpsie" | "cpsid" | "isb") || text.starts_with('f')
        || text.starts_with("vscclrm") && text.contains("d16")
        || text.starts_with("vcvt") && text.contains("f16") && text.contains('#')
        // A list that runs past `d31` is printed with the names of other registers.
        || text.contains('{') && (text.contains("fpinst") || text.contains("mvfr"));
    let has_rotation = matches!(text.split(", ").collect::<Vec<_>>()[..], [.., byte, rotation]
        if byte.starts_with('#') && rotation.starts_with('#') && !text.contains("bf"));
    let lists_one = text.ends_with('}') && registers.len() == 2;
    // It also selects differently among equivalent encodings. `#-0` has a distinct sign bit with no
    // effect.
    repeats
        || was_rejected && (is_unpredictable || has_rotation)
        || was_rejected && is_unsupported(text)
        || lists_one
        // It prints one `udf` with its Windows alias.
        || text == "__brkdiv0"
        || text.contains("#-0")
}

#[test]
fn llvm_mc_disassembly_round_trips() {
    let (mut random, mut failures, mut count) = (Rng::with_seed(2), Vec::new(), 0);
    // `llvm-mc` lets the older architectures have many later instructions.
    let is_recent = |target: &TestTarget| {
        target.subtarget.features.intersects(Features::V7 | Features::M_PROFILE)
    };
    for target in iter_targets().filter(is_recent) {
        for (word, text) in disassemble(&target, &generate_words(&target, &mut random)) {
            let actual = target
                .parse_instruction(&text, ItState::Outside, VptPredicate::Outside)
                .map_err(|error| error.message)
                .map(|inst| {
                    Sample::new(inst, &target, ItState::Outside, 0)
                        .map(|sample| to_bytes(&sample.encoded))
                });
            count += 1;
            if actual.as_ref() != Ok(&Some(word.clone()))
                && !is_known_difference(&text, actual.is_err())
            {
                let mnemonic = text.split(['\t', '.']).next().unwrap();
                let stem = &mnemonic[..mnemonic.len().saturating_sub(2)];
                let is_conditional = Cond::from_name(&mnemonic.as_bytes()[stem.len()..]).is_some();
                let kind = format!(
                    "{} {:?}",
                    if is_conditional { stem } else { mnemonic },
                    actual.as_ref().err()
                );
                failures
                    .push((kind, format!("{target}: `{text}` is {word:02x?}, not {actual:02x?}")));
            }
        }
    }
    assert_no_failures(failures);
    assert!(count > 10_000, "only {count} instructions were tested");
}
