//! The checks that Cargo runs: formatting, lints, and the crates' own tests.

use std::io::{self, Write};
use std::process::Stdio;

use anyhow::{Result, ensure};

use super::runner::TestCounts;
use crate::command::Command;
use crate::toolchain::create_cargo_command;

pub fn run_checks(is_selected: impl Fn(&str) -> bool) -> TestCounts {
    let format = Command::new(env!("CARGO")).args(["fmt", "--all", "--check"]);
    let all_targets = ["--workspace", "--all-targets", "--features=halfword-fuzz/targets"];
    let clippy = create_cargo_command("clippy").args(all_targets).args(["--", "--deny=warnings"]);
    let mut counts: TestCounts = [("cargo/fmt", format), ("cargo/clippy", clippy)]
        .into_iter()
        .filter(|(name, _)| is_selected(name))
        .map(|(name, command)| TestCounts::from_result(name, command.run_verbose()))
        .sum();
    if is_selected("cargo/test") {
        match run_crate_tests() {
            Ok(passed_count) => counts.passed_count += passed_count,
            Err(error) => counts += TestCounts::from_result("cargo/test", Err(error)),
        }
    }
    counts
}

/// Runs `cargo test` and returns the number of passed tests. Any failure is an error.
fn run_crate_tests() -> Result<usize> {
    // Unoptimised, since optimising each crate a second time takes longer than its tests do.
    let command = create_cargo_command("test").args([
        "--quiet",
        "--no-fail-fast",
        "--workspace",
        "--exclude",
        "xtask",
    ]);
    eprintln!("$ {command}");
    let output = command.to_process().stderr(Stdio::inherit()).output()?;
    io::stdout().write_all(&output.stdout)?;
    ensure!(output.status.success(), "{}\n$ {command}", output.status);
    let parse_passed_count = |line: &str| {
        line.strip_prefix("test result: ok. ")?.split(' ').next()?.parse::<usize>().ok()
    };
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(parse_passed_count).sum())
}
