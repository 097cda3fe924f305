//! Large C projects from Debian's source packages, built by their own build systems with
//! `halfword cc` as the compiler. They take too long for CI.

mod linux;
mod picolibc;
mod u_boot;

use std::io::{BufRead, BufReader, Write};
use std::path::{self, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};

use super::{Test, TestContext};
use crate::command::Command;
use crate::packages;
use crate::toolchain::add_backend_to_path;

const BOOT_TIMEOUT_SECONDS: u32 = 300;

/// Contains `clang`, `ld.lld` and the other tools without version suffixes.
const LLVM_DIRECTORY: &str = "/usr/lib/llvm-22/bin";

/// The packages that these builds require in addition to those of the other tests.
const PACKAGES: &[(&str, &str)] = &[
    ("bc", "bc"),
    ("bison", "bison"),
    ("dpkg-dev", "dpkg-source"),
    ("flex", "flex"),
    ("libssl-dev", "/usr/include/openssl/evp.h"),
    ("meson", "meson"),
    ("ninja-build", "ninja"),
];

pub fn create_tests() -> Result<Vec<Test>> {
    packages::install(PACKAGES)?;
    let suites = [linux::create_tests(), u_boot::create_tests(), picolibc::create_tests()];
    Ok(suites.into_iter().flatten().collect())
}

/// `make` for a project that uses Kbuild, with its output in the test's directory.
fn create_make_command(context: &TestContext, source: PathBuf) -> Result<Command> {
    let job_count = std::thread::available_parallelism()?;
    let make = Command::new("make").args(["--silent", "--keep-going", &format!("-j{job_count}")]);
    let output_directory = format!("O={}", path::absolute(&context.directory)?.display());
    add_backend_to_path(context.backend, make.arg("-C").arg(source).arg(output_directory))
}

/// Runs `qemu` and follows `script`: for each pair, waits for a console line that contains the
/// first string, then writes the second to the console.
fn expect_console(qemu: Command, script: &[(&str, &str)]) -> Result<()> {
    let qemu = qemu.args(["-nographic", "-nic", "none", "-monitor", "none", "-no-reboot"]);
    let qemu = qemu.with_timeout(BOOT_TIMEOUT_SECONDS);
    let mut child = qemu.to_process().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut console_input = child.stdin.take().context("QEMU has no standard input")?;
    let console = child.stdout.take().context("QEMU has no standard output")?;
    let (mut steps, mut transcript) = (script.iter().peekable(), String::new());
    for line in BufReader::new(console).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        if let Some((_, input)) = steps.next_if(|(expected, _)| line.contains(expected)) {
            console_input.write_all(input.as_bytes())?;
        }
        transcript += &(line + "\n");
    }
    child.wait()?;
    match steps.next() {
        Some((expected, _)) => bail!("expected `{expected}` from\n$ {qemu}\n{transcript}"),
        None => Ok(()),
    }
}
