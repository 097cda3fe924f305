//! Printing and parsing lose nothing that a pass observes: running a pass on the text from before it
//! gives the text that the uninterrupted pipeline has after it.

use super::{HELIUM, MIPS, THUMB1, THUMB2, run_halfword};

/// Checks each of `passes` but the first. They must be all that change `module` on `target`.
fn check_passes(target: &str, module: &str, passes: &[&str]) {
    let run = |option: String, input: &str| {
        let result = run_halfword(&format!("{target} {option}"), input);
        result.unwrap_or_else(|diagnostic| panic!("{target} {option}: {diagnostic}"))
    };
    let mut before = run(format!("-stop-after={}", passes[0]), module);
    for pass in &passes[1..] {
        let expected = run(format!("-stop-after={pass}"), module);
        let actual = run(format!("-run-pass={pass}"), &before);
        assert!(actual == expected, "{target} {pass}:\n{actual}\nexpected:\n{expected}");
        before = expected;
    }
}

/// Checks the passes that every target has, on modules with loops, switches, calls, stack objects,
/// atomics and floating point.
fn check_modules(target: &str) {
    let modules = [
        include_str!("../../../../examples/crc32.ll"),
        include_str!("../../../../tests/files/code/control-m4.ll"),
        include_str!("../../../../tests/files/code/memory-m4.ll"),
        include_str!("../../../../tests/files/code/floats-m4.ll"),
    ];
    for module in modules {
        check_passes(target, module, &["select", "share"]);
        let passes = ["select", "allocate", "frame", "fold-branches", "expand", "settle-branches"];
        check_passes(&format!("{target} -O0"), module, &passes);
        check_passes(target, module, &["frame", "fold-branches", "merge-tails"]);
    }
}

#[test]
fn thumb1_round_trips() {
    check_modules(THUMB1);
}

#[test]
fn thumb2_round_trips() {
    check_modules(THUMB2);
}

#[test]
fn mips_round_trips() {
    check_modules(MIPS);
    let module = include_str!("../../../../tests/files/code/delay-slots-mips.ll");
    check_passes(MIPS, module, &["expand", "settle-branches", "delay-slots"]);
}

#[test]
fn vectors_round_trip() {
    let module = include_str!("../../../../tests/programs/active-lanes.ll");
    check_passes(HELIUM, module, &["flags", "loops", "predicates", "allocate", "frame"]);
}
