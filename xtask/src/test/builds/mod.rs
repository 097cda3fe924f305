//! Tests Halfword in complete builds: through the clang and Cargo wrappers, and on Rust's standard
//! library.

mod cargo_wrapper;
mod clang_diagnostics;
mod clang_wrapper;
mod launchers;
pub mod projects;
pub mod published_crates;
mod rust_library;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection};

use super::runner::{Test, TestContext};
use crate::command::Command;

const RUN_TIMEOUT_SECONDS: u32 = 60;
const LINUX_TRIPLE: &str = "armv7-unknown-linux-gnueabihf";

/// The expected output of both example firmware images.
const EXAMPLE_OUTPUT: &str = "\
sample 0: 250.0 mV
sample 1: 437.5 mV
sample 2: 578.1 mV
sample 3: 683.6 mV
sample 4: 512.7 mV
sample 5: 384.5 mV
sample 6: 288.4 mV
sample 7: 216.3 mV
";

pub fn create_tests() -> Vec<Test> {
    let suites = [
        cargo_wrapper::create_tests(),
        rust_library::create_tests(),
        clang_wrapper::create_tests(),
        clang_diagnostics::create_tests(),
        launchers::create_tests(),
    ];
    suites.into_iter().flatten().collect()
}

/// Recursively copies the contents of the directory `from` into `to`.
fn copy_contents(from: impl AsRef<Path>, to: &Path) -> Result<()> {
    Command::new("cp").arg("-R").arg(from.as_ref().join(".")).arg(to).run().map(drop)
}

/// Whether the `.comment` section of an ELF file names Halfword.
fn has_halfword_ident(elf: &[u8]) -> Result<bool> {
    let comment =
        object::File::parse(elf)?.section_by_name(".comment").map(|section| section.data());
    Ok(String::from_utf8_lossy(comment.transpose()?.unwrap_or_default()).contains("Halfword "))
}

fn expect_built_by_halfword(path: &Path) -> Result<()> {
    let elf = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(has_halfword_ident(&elf)?, "Halfword did not generate {}", path.display());
    Ok(())
}

fn expect_text(actual: &[u8], expected: &str) -> Result<()> {
    let actual = String::from_utf8_lossy(actual);
    ensure!(actual.contains(expected), "expected\n{expected}\nwithin\n{actual}");
    Ok(())
}

/// Runs `command`, which must fail with `message` in its standard error.
fn expect_error(command: &Command, message: &str) -> Result<()> {
    let output = command.output()?;
    ensure!(!output.status.success(), "expected the command to fail\n$ {command}");
    expect_text(&output.stderr, message).with_context(|| format!("$ {command}"))
}
