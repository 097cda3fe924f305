//! Tests the diagnostics of `halfword cc`: source locations, warnings under `-W` options, and
//! option names.

use std::fs;

use anyhow::{Result, ensure};

use super::clang_wrapper::{SOURCE_DIRECTORY, create_command, create_wrapper_command};
use super::{Test, TestContext, copy_contents, expect_error, expect_text};

/// The macro that enables an error in `diagnosed.c`, and the start of its diagnostic.
const ERROR_CASES: &[(&str, &str)] = &[
    (
        "INSTRUCTION",
        "diagnosed.c:11:5: error: the instruction `frobnicate` is not supported (in function `run`)",
    ),
    ("CONSTRAINT", "diagnosed.c:13:5: error: an operand of inline assembly"),
    ("ERROR_ATTRIBUTE", "diagnosed.c:15:5: error: call to `removed` declared"),
    ("INTRINSIC", "diagnosed.c:17:5: error: "),
    ("ATTRIBUTE", "diagnosed.c:8: error: the attribute `zero-call-used-regs`"),
];

pub fn create_tests() -> Vec<Test> {
    vec![
        Test::new("builds/cc/error-locations".into(), check_error_locations),
        Test::new("builds/cc/warnings-of-back-end".into(), check_warnings),
        Test::new("builds/cc/options".into(), check_options),
    ]
}

fn check_error_locations(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    for (macro_name, expected) in ERROR_CASES {
        for options in ["-O0", "-Oz -g"] {
            let arguments = format!("-c {options} -D{macro_name} diagnosed.c");
            expect_error(&create_wrapper_command(context, &arguments)?, expected)?;
        }
    }
    ensure!(!context.directory.join("diagnosed.o").exists(), "a failed compilation left an object");
    Ok(())
}

fn check_warnings(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    for (macro_name, line, group) in
        [("WARNING_ATTRIBUTE", 19, "attribute-warning"), ("WARNING", 21, "inline-asm")]
    {
        for (options, severity) in [
            (String::new(), Some("warning")),
            ("-Werror".into(), Some("error")),
            (format!("-Werror -Wno-error={group}"), Some("warning")),
            (format!("-Werror -Wno-{group}"), None),
            ("-w".into(), None),
        ] {
            let compile = create_wrapper_command(
                context,
                &format!("-c -O2 -D{macro_name} {options} diagnosed.c"),
            )?;
            let output = compile.output()?;
            ensure!(
                output.status.success() == (severity != Some("error")),
                "wrong status of {compile}"
            );
            ensure!(
                output.stderr.is_empty() == severity.is_none(),
                "wrong diagnostics of {compile}"
            );
            if let Some(severity) = severity {
                expect_text(&output.stderr, &format!("diagnosed.c:{line}:5: {severity}: "))?;
                expect_text(&output.stderr, &format!("-W{group}]"))?;
            }
        }
    }
    Ok(())
}

fn check_options(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    let unsupported =
        ["-flto=thin", "-fsjlj-exceptions", "-pg", "-mabi=apcs-gnu", "-mllvm -enable-ipra"];
    for option in unsupported {
        let compile = create_wrapper_command(context, &format!("-c {option} main.c"))?;
        expect_error(&compile, &format!("Halfword does not support {option}\n"))?;
    }
    let optimizer_options = "-mllvm -enable-dfa-jump-thread -mllvm --asan-globals=0";
    create_wrapper_command(context, &format!("-c -O2 {optimizer_options} main.c"))?.run()?;
    expect_text(
        &create_command(context, "halfword cc --help")?.run()?.stdout,
        "CC=\"halfword cc clang\"",
    )?;

    fs::write(context.directory.join("future.ll"), "define void @f() \"future\" { ret void }")?;
    let compile = "clang-22 --target=thumbv7m-none-eabi -w -c future.ll";
    expect_error(
        &create_command(context, &format!("halfword cc {compile}"))?,
        "`future` is unknown",
    )?;
    create_command(context, &format!("halfword cc --ignore-unknown=future {compile}"))?
        .run()
        .map(drop)
}
