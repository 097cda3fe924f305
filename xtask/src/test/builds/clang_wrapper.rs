//! Tests `halfword cc` on the sources in `tests/builds/c`. Where possible, plain clang is the
//! oracle.

use std::fs;
use std::path::{self, Path};
use std::process::Output;

use anyhow::{Context, Result, ensure};

use super::{
    EXAMPLE_OUTPUT, RUN_TIMEOUT_SECONDS, Test, TestContext, copy_contents,
    expect_built_by_halfword, expect_error, expect_text,
};
use crate::command::Command;
use crate::paths::{self, has_extension};
use crate::toolchain::add_backend_to_path;

pub(super) const SOURCE_DIRECTORY: &str = "tests/builds/c";
pub(super) const CLANG: &str = "clang-22 --target=arm-linux-gnueabihf -mcpu=cortex-a9 -mthumb";

/// The test name, the arguments for which Halfword must behave like clang, and the output files
/// that Halfword must generate.
const CLANG_PARITY_CASES: &[(&str, &str, &[&str])] = &[
    ("dependencies", "-c -MD -MP -MJ entry.json main.c", &["main.o"]),
    ("dependency-names", "-c -MD main.c -o main.c.obj", &["main.c.obj"]),
    ("kbuild-dependencies", "-c -Wp,-MMD,other.d -o main.o main.c", &["main.o"]),
    ("dependency-target", "-c -MMD -MT target -MF other.d main.c", &["main.o"]),
    ("side-files", "-c -g -gsplit-dwarf --coverage -fstack-usage main.c -o out.o", &["out.o"]),
    ("precompiled-header", "-c -x c-header shared.h -o shared.pch", &[]),
    ("error", "-c -DBROKEN -Lunused -MD faulty.c", &[]),
    ("response-file", "@options.rsp -MMD", &["a b$.o"]),
    ("several-sources", "-O2 -c main.c scale.cpp twice.S", &["main.o", "scale.o"]),
    ("link", "-Os main.c scale.cpp twice.S -o program", &["program"]),
    ("shared-library", "-O2 -fPIC -shared scale.cpp -o libscale.so", &["libscale.so"]),
    ("assembly", "-S -O2 main.c", &["main.s"]),
    ("save-temps", "-c -save-temps main.c", &["main.s", "main.o"]),
    ("debug", "-c -g -O2 main.c", &["main.o"]),
    ("fpu-assembly", "-c fpu-assembly.c", &["fpu-assembly.o"]),
    ("preprocess", "-E main.c", &[]),
    ("syntax-only", "-fsyntax-only -Wall faulty.c", &[]),
    ("ir", "-S -emit-llvm main.c", &[]),
    ("version", "--version", &[]),
    ("warnings", "-c -Wall -Lunused faulty.c", &["faulty.o"]),
    ("error-in-one-source", "-c -DBROKEN faulty.c main.c", &["main.o"]),
    ("no-link-after-error", "-DBROKEN faulty.c main.c scale.cpp twice.S", &[]),
    ("missing-source", "-c absent.c main.c", &[]),
    ("unknown-option", "-c -fabsent main.c", &[]),
];

pub fn create_tests() -> Vec<Test> {
    let format_name = |case: &str| format!("builds/cc/{case}");
    let mut tests = vec![
        Test::new(format_name("cmake-example"), check_cmake_example),
        Test::new(format_name("make"), check_make),
        Test::new(format_name("processes"), check_process_count),
        Test::new(format_name("stack-usage"), check_stack_usage),
        Test::new(format_name("frame-limit"), check_frame_limit),
        Test::new(format_name("failures"), check_failures),
        Test::new(format_name("mips"), check_mips),
        Test::new(format_name("loop-alignment"), check_loop_alignment),
    ];
    tests.extend(CLANG_PARITY_CASES.iter().map(|&(case, arguments, output_files)| {
        Test::new(format_name(case), move |context| {
            check_clang_parity(context, arguments, output_files)
        })
    }));
    tests
}

/// Parses the shell-quoted `command_line` into a command that runs in the test's directory.
pub(super) fn create_command(context: &TestContext, command_line: &str) -> Result<Command> {
    let argv = shlex::split(command_line).context("unbalanced quotes")?;
    Ok(add_backend_to_path(context.backend, Command::new(&argv[0]).args(&argv[1..]))?
        .with_current_dir(&context.directory))
}

pub(super) fn create_wrapper_command(context: &TestContext, arguments: &str) -> Result<Command> {
    create_command(context, &format!("halfword cc {CLANG} {arguments}"))
}

fn run_program(context: &TestContext) -> Result<Output> {
    expect_built_by_halfword(&context.directory.join("program"))?;
    create_command(context, "qemu-arm -L /usr/arm-linux-gnueabihf program")?
        .with_timeout(RUN_TIMEOUT_SECONDS)
        .run()
}

fn check_clang_parity(context: &TestContext, arguments: &str, output_files: &[&str]) -> Result<()> {
    let expected =
        record_effects(context, &create_command(context, &format!("{CLANG} {arguments}"))?)?;
    let halfword = create_wrapper_command(context, arguments)?;
    let actual = record_effects(context, &halfword)?;
    ensure!(actual == expected, "$ {halfword}\ngives\n{actual}\nbut clang alone gives\n{expected}");
    for path in output_files.iter().map(|name| context.directory.join(name)) {
        match has_extension(&path, "s") {
            true => expect_text(&fs::read(path)?, "Halfword ")?,
            false => expect_built_by_halfword(&path)?,
        }
    }
    if output_files.contains(&"program") { run_program(context).map(drop) } else { Ok(()) }
}

/// Runs `command` on a fresh copy of the sources, and describes all its effects except the
/// generated code.
fn record_effects(context: &TestContext, command: &Command) -> Result<String> {
    fs::remove_dir_all(&context.directory)?;
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    let mut effects = format!("{:#?}\n", command.output()?);
    for path in paths::find_matches(&context.directory, "*")? {
        effects += &format!("{}\n", path.display());
        if ["d", "i", "ll"].iter().any(|extension| has_extension(&path, extension)) {
            effects += &paths::read_text(&path)?;
        }
    }
    Ok(effects)
}

fn check_cmake_example(context: &TestContext) -> Result<()> {
    let local_build = Path::new("examples/c-firmware/build");
    copy_contents("examples/c-firmware", &context.directory)?;
    if local_build.exists() {
        fs::remove_dir_all(context.directory.join("build"))?;
    }
    let output =
        create_command(context, "cmake --workflow --preset run")?.with_timeout(300).run()?;
    expect_text(&output.stdout, EXAMPLE_OUTPUT)?;
    expect_built_by_halfword(&context.directory.join("build/firmware.elf"))
}

fn check_make(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    let make = create_command(context, &format!("make 'CC=halfword cc {CLANG}' 'CXX=$(CC)'"))?;
    make.run()?;
    run_program(context)?;
    make.clone().arg("--question").run()?;
    expect_text(&make.args(["--what-if=shared.h"]).run()?.stdout, "-o scale.o")
}

/// A compilation of one source starts clang once, and so does a command without code generation.
fn check_process_count(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    for arguments in [
        "-c main.c",
        "-O2 -g -MD -fstack-usage -c scale.cpp -o scale.cpp.obj",
        "-S -Wp,-MMD,main.d main.c -o main.s",
        "@options.rsp",
        "-c twice.S",
        "-E main.c",
        "-print-resource-dir",
    ] {
        // The driver's own jobs would bypass a wrapper script, so strace records the executed
        // programs.
        let trace = "strace --quiet=all --trace=execve --successful-only --follow-forks -o trace";
        let count_runs = |line: String| {
            create_command(context, &format!("{trace} {line} {arguments}"))?.run()?;
            let trace = paths::read_text(&context.directory.join("trace"))?;
            let programs = trace.lines().filter_map(|line| line.split('"').nth(1));
            anyhow::Ok(programs.filter(|program| program.contains("/clang")).count())
        };
        let (expected, actual) =
            (count_runs(CLANG.into())?, count_runs(format!("halfword cc {CLANG}"))?);
        ensure!(
            actual == expected,
            "`{arguments}` starts clang {actual} times, expected {expected}"
        );
    }
    Ok(())
}

/// On MIPS Linux, clang produces a position-independent executable by default.
fn check_mips(context: &TestContext) -> Result<()> {
    let (source, clang) =
        (path::absolute("tests/programs/dynamic-stack.c")?, "clang-22 --target=mips-linux-gnu");
    let headers = path::absolute("tests/include")?;
    let run_wrapper = |options| {
        let wrapper = create_command(context, &format!("halfword cc {clang} -O2 -w {options}"))?;
        wrapper.arg("-I").arg(&headers).arg(&source).run()
    };
    run_wrapper("-fno-pic -mno-abicalls -c -o bare.o")?;
    expect_built_by_halfword(&context.directory.join("bare.o"))?;
    run_wrapper("-g -o program")?;
    expect_built_by_halfword(&context.directory.join("program"))?;
    create_command(context, "qemu-mips -L /usr/mips-linux-gnu program")?
        .with_timeout(RUN_TIMEOUT_SECONDS)
        .run()
        .map(drop)
}

/// The reported frame sizes must equal those that the program measures at run time.
fn check_stack_usage(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    for level in ["-O0", "-O2"] {
        create_wrapper_command(context, &format!("{level} -fstack-usage frames.c -o program"))?
            .run()?;
        let report = fs::read(context.directory.join("program.su"))?;
        let measured = String::from_utf8(run_program(context)?.stdout)?;
        ensure!(measured.lines().count() == 2, "the program prints\n{measured}");
        measured.split_inclusive('\n').try_for_each(|line| expect_text(&report, line))?;
        let mut lines = str::from_utf8(&report)?.lines();
        let varying = lines.find(|line| line.starts_with("frames.c:17:varying\t"));
        expect_text(varying.context("`varying` is not listed")?.as_bytes(), "\tdynamic")?;
    }
    Ok(())
}

fn check_frame_limit(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    let object = context.directory.join("frames.o");
    for (options, severity) in [
        ("-Werror", Some("error")),
        ("-Werror=frame-larger-than -Wno-error", Some("error")),
        ("-Wno-error=frame-larger-than -Werror", Some("warning")),
        ("", Some("warning")),
        ("-Werror -Wno-frame-larger-than", None),
        ("-Wframe-larger-than=400", None),
    ] {
        let arguments = format!("-O2 -c -Wframe-larger-than=200 {options} frames.c");
        let output = create_wrapper_command(context, &arguments)?.output()?;
        let succeeds = severity != Some("error");
        ensure!((output.status.success(), object.exists()) == (succeeds, succeeds), "{arguments}");
        let text = String::from_utf8(output.stderr)?;
        ensure!(text.lines().count() == usize::from(severity.is_some()), "{arguments}\n{text}");
        if let Some(severity) = severity {
            expect_text(text.as_bytes(), &format!("frames.c:8: {severity}: stack frame size (3"))?;
            expect_text(text.as_bytes(), ") exceeds limit (200) in 'large' [")?;
        }
    }
    Ok(())
}

fn check_failures(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    let object = context.directory.join("main.o");
    fs::write(&object, "earlier")?;
    let rejected = create_wrapper_command(context, "-c -pg main.c")?;
    expect_error(&rejected, "does not support -pg")?;
    expect_error(
        &create_command(context, "halfword cc clang-22 --target=x86_64 -c main.c")?,
        "x86_64",
    )?;
    expect_error(&create_command(context, "halfword cc absent -c main.c")?, "cannot start absent")?;
    expect_error(&create_command(context, "halfword cc -c main.c")?, "Usage: halfword cc clang")?;
    expect_error(&create_wrapper_command(context, "main.c")?, "undefined reference to `scale'")?;
    expect_text(&fs::read(object)?, "earlier")
}

/// Each loop starts at a multiple of `-falign-loops`, and the padding before it is harmless.
fn check_loop_alignment(context: &TestContext) -> Result<()> {
    copy_contents(SOURCE_DIRECTORY, &context.directory)?;
    create_wrapper_command(context, "-O2 -fno-unroll-loops -falign-loops=64 loops.c -o program")?
        .run()?;
    run_program(context).map(drop)
}
