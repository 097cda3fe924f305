//! Malformed machine IR text, and misuse of `-run-pass` and `-stop-after`.

use super::{MIPS, THUMB2, assert_rejected, create_file, run_halfword};

#[test]
fn reports_malformed_lines() {
    let cases = [
        ("b0:|frobnicate ;!", "expected an opcode"),
        ("b0:|$r0 = add.lsl99 $r0, $r1 ;!", "expected an opcode"),
        ("b0:|$r16 = copy $r0 ;!", "expected a register"),
        ("b0:|%0 = copy $r0 ;!", "expected `:`"),
        ("b0:|%4294967295:core = copy $r0 ;!", "virtual registers"),
        ("b0:|$r0 = add $r0, ;!", "expected an operand"),
        ("b0:|$r0 = add $r0, #4294967296 ;!", "expected an integer"),
        ("b0:|$r0 = add $r0, $r0, $r0, $r0, $r0 ;!", "at most 4 uses"),
        ("b0:|$r0 = ldr $sp, slot0 ;!", "no object slot0"),
        ("b0:|bl @\"f ;!", "no closing quote"),
        ("b0:|bl @\"\\é\" ;!", "two hex digits"),
        ("b0:|return uses($r3 to $r0) ;!", "range is empty"),
        ("b0: frequency(NaN) ;!", "non-negative number"),
        ("b0: ;!|return", "does not end with"),
        ("b0:|return|-> exit|b0: ;!", "defined twice"),
        ("b0: ;!|b|-> jump b7", "not in the layout"),
        ("b0: ;!|-> exit", "no terminator"),
        ("b4294967295: ;!", "block numbers"),
        ("slot1 = local size(4) align(4) ;!", "expected `slot0`"),
        ("slot0 = local size(4) align(3) ;!", "not a power of two"),
        ("slot0 = local size(4294967295) align(4) ;!", "the frame is larger"),
        ("b0:|return|-> exit|function @g ;!", "defines no function `g`"),
        ("b0:|$r0 = copy %0 ;!|return|-> exit", "not dominated"),
    ];
    for (body, message) in cases {
        assert_rejected(THUMB2, "share", body, message);
    }
}

#[test]
fn reports_a_pass_that_does_not_run() {
    let file = create_file("b0:|return|-> exit");
    for options in ["-run-pass=select", "-run-pass=delay-slots", "-O0 -run-pass=share"] {
        let diagnostic = run_halfword(&format!("{THUMB2} {options}"), &file).unwrap_err();
        assert!(diagnostic.contains("is not a pass on machine IR that runs"), "{diagnostic}");
    }
    let diagnostic = run_halfword("-stop-after=alocate", &file).unwrap_err();
    assert!(diagnostic.contains("no pass named `alocate`"), "{diagnostic}");
}

#[test]
fn preserves_every_attribute() {
    let body = r#"  block_count 3
  vreg_count 0
  calls_returns_twice
  dynamic_allocation
  live_ins($r0 to $r3, $lr, $s0, $s1)
  undefined_reads($r5)
  outgoing_args_size 8
  slot0 = incoming(-4) size(4) align(4)
  slot1 = local size(64) align(8) large_array
  table0 = (0, 0)
b0: frequency(0.33333334)
  $r2 = ldr $sp, slot1 + 4 align(4) volatile loc(7)
  $r3 = load_const b2 + -2 specifier(1)
  bl @"a \22name\22;\FF" + 8 uses($r0) defs($r0) clobbers($r0, $r1) nomerge
  $r1 = jump_table $r0, #0
  -> table0 b2 probability(0.25)
b2: frequency(1) address_taken landing_pad(1)
  return
  -> exit
"#;
    let output = run_halfword(&format!("{THUMB2} -run-pass=compares"), &create_file(body)).unwrap();
    assert!(output.ends_with(body), "{output}");
}

/// `run_halfword` fails the test on a panic.
#[test]
fn damaged_text_never_panics() {
    let module = include_str!("../../../../examples/crc32.ll");
    let mut rng = fastrand::Rng::with_seed(1);
    for target in [THUMB2, MIPS] {
        for (previous, pass) in [("share", "allocate"), ("frame", "fold-branches")] {
            let file = run_halfword(&format!("{target} -stop-after={previous}"), module).unwrap();
            let (ir, text) = file.split_at(file.find("function @").unwrap());
            for _ in 0..25 {
                let mut words: Vec<&str> = text.split_inclusive([' ', '\n']).collect();
                let [index, other] = [(); 2].map(|()| rng.usize(..words.len()));
                words[index] = if rng.bool() { words[other] } else { "" };
                let damaged = format!("{ir}{}", words.concat());
                _ = run_halfword(&format!("{target} -run-pass={pass}"), &damaged);
            }
        }
    }
}
