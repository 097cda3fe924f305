//! File tests: `tests/files/**/NAME.ll`, with the expected assembly in `NAME.s`.
//!
//! Both GNU as and llvm-mc must accept that assembly. Under `errors/`, compilation must fail with
//! the diagnostic in `NAME.err`. A `NAME.mir` runs one pass on machine IR, with the expected
//! functions in `NAME.out`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::directives::Directives;
use super::runner::{Test, TestContext};
use crate::command::Command;
use crate::paths;
use crate::toolchain::Assembler;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileTestMode {
    Compare,
    Rewrite,
}

pub fn create_tests(mode: FileTestMode) -> Result<Vec<Test>> {
    let sources = paths::find_matches("tests/files", "**/*.ll")?.into_iter();
    let sources = sources.chain(paths::find_matches("tests/files", "**/*.mir")?);
    let create_test = |source: std::path::PathBuf| {
        let name = source.strip_prefix("tests")?.with_extension("").display().to_string();
        Ok(Test::new(name, move |context| check_file(context, &source, mode)))
    };
    sources.map(create_test).collect()
}

fn check_file(context: &TestContext, source: &Path, mode: FileTestMode) -> Result<()> {
    let text = paths::read_text(source)?;
    let compile = Command::new(context.backend)
        .args(["-filetype=asm", "-verify-machineinstrs", "-o", "-"])
        .args(Directives::parse(&text).get_words("flags")?)
        .arg(source);
    if source.starts_with("tests/files/errors") {
        let output = compile.output()?;
        ensure!(output.status.code() == Some(1), "{}, not 1\n$ {compile}", output.status);
        ensure!(output.stdout.is_empty(), "there is partial output\n$ {compile}");
        return compare_or_rewrite(context, &source.with_extension("err"), &output.stderr, mode);
    }
    if source.extension().is_some_and(|extension| extension == "mir") {
        let output = String::from_utf8(compile.run()?.stdout)?;
        let functions = &output[output.find("\nfunction @").context("there is no function")? + 1..];
        let expected = source.with_extension("out");
        return compare_or_rewrite(context, &expected, functions.as_bytes(), mode);
    }
    // The version would otherwise be in every expected file.
    let assembly = String::from_utf8(compile.run()?.stdout)?;
    let lines = assembly.split_inclusive('\n').filter(|line| !line.contains("Halfword "));
    let expected = source.with_extension("s");
    compare_or_rewrite(context, &expected, lines.collect::<String>().as_bytes(), mode)?;

    let triple = text.lines().find_map(|line| line.strip_prefix("target triple = "));
    let triple = triple.context("the module names no triple")?.trim_matches('"');
    [Assembler::Gnu, Assembler::Llvm].into_iter().try_for_each(|assembler| {
        assembler
            .create_command(triple, &expected)
            .run_to_file(&context.directory.join("assembled.o"))
    })
}

/// Checks that the file `expected` contains `actual`. In `Rewrite` mode, overwrites the file
/// instead.
fn compare_or_rewrite(
    context: &TestContext,
    expected: &Path,
    actual: &[u8],
    mode: FileTestMode,
) -> Result<()> {
    if mode == FileTestMode::Rewrite {
        return Ok(fs::write(expected, actual)?);
    }
    let actual_path = context.directory.join("actual");
    fs::write(&actual_path, actual)?;
    let difference = Command::new("diff").arg("-u").arg(expected).arg(actual_path).run();
    difference.map(drop).context("the output differs; `cargo xtask bless` accepts it")
}
