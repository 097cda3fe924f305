//! picolibc under Meson. Each of its tests must pass, or end as it does when plain clang builds it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{self, Path};

use anyhow::{Context, Result, ensure};

use super::super::expect_built_by_halfword;
use super::{Test, TestContext};
use crate::command::Command;
use crate::toolchain::add_backend_to_path;
use crate::{cache, package_sources, paths};

const CROSS_FILE: &str = "scripts/cross-clang-thumbv7m-none-eabi.txt";

pub fn create_tests() -> Vec<Test> {
    vec![Test::new("projects/picolibc".into(), compare_results)]
}

fn compare_results(context: &TestContext) -> Result<()> {
    let source = package_sources::download_debian_source("picolibc")?;
    let build = |name: &str, compiler| {
        build_and_test(context, &source, &context.directory.join(name), compiler)
    };
    let expected_log = cache::get_or_create_file("results.json", &source, &[], |path| {
        Ok(fs::write(path, build("clang", "'clang-22'")?)?)
    })?;
    let expected = parse_results(&paths::read_text(&expected_log)?)?;
    let actual = parse_results(&build("halfword", "'halfword', 'cc', 'clang-22'")?)?;
    expect_built_by_halfword(&context.directory.join("halfword/test/malloc"))?;

    let passed_count = actual.values().filter(|result| *result == "OK").count();
    println!("picolibc: {passed_count} of {} tests pass", actual.len());
    let differences = expected.iter().filter(|&(name, result)| {
        !actual.get(name).is_some_and(|actual| actual == result || actual == "OK")
    });
    let differences =
        Vec::from_iter(differences.map(|(name, result)| (name, result, actual.get(name))));
    ensure!(
        passed_count > 0 && differences.is_empty(),
        "results differ (name, clang, Halfword): {differences:#?}"
    );
    Ok(())
}

/// Builds in `directory` with `compiler`, which is part of a Meson array, and returns the test log.
fn build_and_test(
    context: &TestContext,
    source: &Path,
    directory: &Path,
    compiler: &str,
) -> Result<String> {
    let gcc = Command::new("arm-none-eabi-gcc").args(["-mthumb", "-mcpu=cortex-m3"]);
    let libgcc = String::from_utf8(gcc.arg("-print-libgcc-file-name").run()?.stdout)?;
    let libgcc_directory = Path::new(libgcc.trim()).with_file_name("");
    let cross_file = paths::read_text(&source.join(CROSS_FILE))?
        .replace("['clang'", &format!("[{compiler}"))
        .replace(
            "c_link_args = [",
            &format!("c_link_args = ['-L{}', ", libgcc_directory.display()),
        );
    let cross_path = path::absolute(directory.with_extension("txt"))?;
    fs::write(&cross_path, cross_file)?;

    let meson = |subcommand: &str| {
        add_backend_to_path(context.backend, Command::new("meson").arg(subcommand))
    };
    let options = ["-Dtests=true", "-Dtests-enable-full-malloc-stress=false", "-Dmultilib=false"];
    meson("setup")?
        .args(options)
        .arg("--cross-file")
        .args([&cross_path, directory, source])
        .run()?;
    meson("compile")?.arg("-C").arg(directory).run()?;
    meson("test")?.args(["--timeout-multiplier=20", "-C"]).arg(directory).output()?;
    paths::read_text(&directory.join("meson-logs/testlog.json"))
}

/// The result of each test, by its name, from Meson's log.
fn parse_results(log: &str) -> Result<BTreeMap<String, String>> {
    let parse_line = |line| {
        let record: serde_json::Value = serde_json::from_str(line)?;
        let get_field = |key| record[key].as_str().map(String::from).context("incomplete test log");
        Ok((get_field("name")?, get_field("result")?))
    };
    log.lines().map(parse_line).collect()
}
