//! Tests of machine IR text and of the machine IR verifier, through `-stop-after` and `-run-pass`.

mod round_trip;
mod syntax;
mod verifier;

use std::io::Write;
use std::process::{Command, Stdio};

/// Runs `halfword` with `arguments` on `input`. Returns its output, or its diagnostic if it exits
/// with status 1. Any other outcome fails the test.
fn run_halfword(arguments: &str, input: &str) -> Result<String, String> {
    let mut child = Command::new(env!("CARGO_BIN_EXE_halfword"))
        .args(arguments.split_whitespace())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A usage error ends the process before it reads its input.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    match output.status.code() {
        Some(0) => Ok(String::from_utf8(output.stdout).unwrap()),
        Some(1) if stderr.starts_with("error: ") => Err(stderr),
        _ => panic!("halfword {arguments}: {}\n{stderr}\n{input}", output.status),
    }
}

const THUMB1: &str = "-mtriple=thumbv6m-none-eabi";
const THUMB2: &str = "-mtriple=thumbv7em-none-eabihf -mcpu=cortex-m7";
const HELIUM: &str = "-mtriple=thumbv8.1m.main-none-eabihf -mcpu=cortex-m55";
const MIPS: &str = "-mtriple=mipsel-linux-gnu";

/// Returns a `.mir` file of one function, whose lines are those of `body` separated by `|`.
fn create_file(body: &str) -> String {
    let lines = body.replace('|', "\n");
    format!("define void @f() {{ ret void }}\n--- machine IR\nfunction @f\n{lines}\n")
}

/// Asserts that `-run-pass=PASS` accepts the function `body` for `target`.
#[track_caller]
fn assert_accepted(target: &str, pass: &str, body: &str) {
    let result = run_halfword(&format!("{target} -run-pass={pass}"), &create_file(body));
    result.unwrap_or_else(|diagnostic| panic!("{diagnostic}"));
}

/// Asserts that `-run-pass=PASS` rejects the function `body` for `target` with `message`, at the
/// line that ends in `;!`.
#[track_caller]
fn assert_rejected(target: &str, pass: &str, body: &str, message: &str) {
    let file = create_file(body);
    let line_number = 1 + file.lines().position(|line| line.ends_with(";!")).unwrap();
    let diagnostic = run_halfword(&format!("{target} -run-pass={pass}"), &file).expect_err(body);
    assert!(diagnostic.lines().next().unwrap().contains(message), "{diagnostic}");
    assert!(diagnostic.contains(&format!("<stdin>:{line_number}:")), "{diagnostic}");
}
