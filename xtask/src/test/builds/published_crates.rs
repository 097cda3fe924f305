//! `cargo xtask crates`: runs the test suites of published crates for Armv7 Linux under QEMU. Each
//! test must have the same result as when plain Cargo builds it.

use std::fs;
use std::path::{self, Path};

use anyhow::{Context, Result, ensure};

use super::{LINUX_TRIPLE, Test, TestContext, copy_contents, expect_built_by_halfword};
use crate::command::{Command, get_excerpt};
use crate::project::CargoProject;
use crate::{package_sources, paths};

const NO_FLAGS: &str = "";
/// Enables LLVM's auto-vectorisation of array code.
const NEON: &str = "-Ctarget-feature=+neon";
const THUMB: &str = "-Ctarget-feature=+thumb-mode";
const SMALL_THUMB: &str = "-Ctarget-feature=+thumb-mode -Copt-level=z";

/// Each crate, with a Cargo profile and options for rustc.
const CRATES: &[(&str, &str, &str)] = &[
    // Numbers.
    ("num-bigint@0.4.6", "release", NO_FLAGS),
    ("libm@0.2.8", "dev", THUMB),
    ("ethnum@1.5.2", "release", SMALL_THUMB),
    ("ryu@1.0.20", "release", THUMB),
    // Hashes and ciphers.
    ("sha2@0.10.9", "release", THUMB),
    ("siphasher@1.0.1", "dev", NO_FLAGS),
    ("adler2@2.0.1", "release", NEON),
    // Parsers.
    ("regex-syntax@0.8.5", "release", SMALL_THUMB),
    ("roxmltree@0.20.0", "release", NO_FLAGS),
    ("miniz_oxide@0.8.9", "release", NEON),
    // Collections.
    ("arrayvec@0.7.6", "dev", NO_FLAGS),
    ("fixedbitset@0.5.7", "release", NEON),
    ("slab@0.4.11", "release", SMALL_THUMB),
    // SIMD.
    ("wide@0.7.33", "release", NEON),
    ("chacha20@0.9.1", "release", NEON),
];

pub fn create_tests(with_docs: bool) -> Vec<Test> {
    let create_test = |&(package, profile, flags): &(&'static str, &'static str, &'static str)| {
        let check =
            move |context: &TestContext| check_crate(context, package, profile, flags, with_docs);
        Test::new(format!("crates/{package}"), check)
    };
    CRATES.iter().map(create_test).collect()
}

fn check_crate(
    context: &TestContext,
    package: &str,
    profile: &str,
    flags: &str,
    with_docs: bool,
) -> Result<()> {
    let source = paths::create_output_directory(format!("crates/{package}"))?;
    if !source.join("target").exists() {
        unpack_crate(package, &source)?;
    }
    let project = CargoProject {
        source_directory: source.to_str().context("the source path is not valid UTF-8")?,
        target: LINUX_TRIPLE,
        profile,
        backend: context.backend,
        backend_flags: "-verify-machineinstrs",
        target_directory: path::absolute(source.join("target"))?,
    };
    // A crate that denies warnings would not build with a later compiler.
    let flags = flags.split_whitespace().chain(["--cap-lints=allow"]);
    let config_entries = [
        "linker='arm-linux-gnueabihf-gcc'".into(),
        "runner='qemu-arm -L /usr/arm-linux-gnueabihf'".into(),
        format!("rustflags={:?}", Vec::from_iter(flags)),
    ];
    let cargo = |subcommand: &str| -> Result<Command> {
        let config_entries =
            config_entries.iter().map(|entry| format!("--config=target.{LINUX_TRIPLE}.{entry}"));
        Ok(project
            .create_cargo_command(subcommand)?
            .args(config_entries)
            .args((!with_docs).then_some("--tests")))
    };
    let expected = collect_results(cargo("test")?)?;
    let actual = collect_results(cargo("halfword test")?)?;
    let differing = expected.iter().filter(|line| !actual.contains(line));
    ensure!(
        actual == expected,
        "these results differ from plain Cargo's: {:#?}",
        Vec::from_iter(differing)
    );
    for program in list_test_executables(cargo("halfword test")?)? {
        expect_built_by_halfword(Path::new(&program))?;
    }
    let passed_count = actual.iter().filter(|line| line.ends_with(" ok")).count();
    println!("{package}: {passed_count} of {} tests pass, as with Cargo alone", actual.len());
    Ok(())
}

/// Copies `package` to `directory` and makes it a workspace root, since it is nested in Halfword's
/// workspace.
fn unpack_crate(package: &str, directory: &Path) -> Result<()> {
    copy_contents(package_sources::download_crate(package)?, directory)?;
    let manifest = directory.join("Cargo.toml");
    fs::write(&manifest, paths::read_text(&manifest)? + "\n[workspace]\n")?;
    Command::new(env!("CARGO")).arg("generate-lockfile").with_current_dir(directory).run().map(drop)
}

/// Runs `cargo` and returns the sorted result lines of the tests. Fails unless at least one test
/// passes.
fn collect_results(cargo: Command) -> Result<Vec<String>> {
    let cargo = cargo.args(["--no-fail-fast", "--", "--format=pretty"]);
    let output = cargo.output()?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let is_result = |line: &&str| line.starts_with("test ") && line.contains(" ... ");
    let mut results: Vec<String> = stdout.lines().filter(is_result).map(String::from).collect();
    let errors = get_excerpt(&output.stderr);
    ensure!(
        results.iter().any(|line| line.ends_with(" ok")),
        "nothing passed\n$ {cargo}\n{errors}"
    );
    results.sort();
    Ok(results)
}

fn list_test_executables(cargo: Command) -> Result<Vec<String>> {
    let messages = cargo.args(["--no-run", "--message-format=json"]).run()?.stdout;
    let messages = serde_json::Deserializer::from_slice(&messages).into_iter::<serde_json::Value>();
    let messages: Vec<serde_json::Value> = messages.collect::<Result<_, _>>()?;
    Ok(messages.iter().filter_map(|message| Some(message["executable"].as_str()?.into())).collect())
}
