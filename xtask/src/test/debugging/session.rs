//! Scripted gdb sessions: a sequence of commands and their expected output.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{Test, TestContext, build_image, compile_to_debug_ir, get_source_path, run_gdb};
use crate::command::Command;
use crate::cpu::Cpu;
use crate::toolchain::{LinkOptions, OptLevel};
use crate::{paths, sysroot};

/// Each program, with the CPUs that it runs on and clang's options there.
const SESSIONS: &[(&str, &str, &str)] = &[
    ("session.c", "cortex-m0", ""),
    ("session.c", "cortex-m4", "-gdwarf-4"),
    ("session.c", "cortex-a9", ""),
    ("session.c", "mips-little", ""),
    ("session.cpp", "cortex-a9-thumb", ""),
    ("session.rs", "cortex-m0", ""),
    ("session.rs", "cortex-m4", ""),
];

/// The marker that gdb prints before each command's output.
const SEPARATOR: &str = "<next command>";

pub fn create_tests() -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for &(name, cpu, flags) in SESSIONS {
        let cpu = Cpu::from_name(cpu)?;
        tests.extend([OptLevel::O0, OptLevel::O2].map(|level| {
            Test::new(format!("debugging/{name}/{}/{level}", cpu.name), move |context| {
                let path = get_source_path(name);
                let ir = match paths::has_extension(&path, "rs") {
                    true => compile_rust_to_ir(context, &path, cpu, level)?,
                    false => compile_to_debug_ir(&path, flags, cpu, level)?,
                };
                let link_options = LinkOptions {
                    is_cpp: paths::has_extension(&path, "cpp"),
                    ..LinkOptions::default()
                };
                run_script(
                    context,
                    &path,
                    cpu,
                    &build_image(context, &ir, cpu, level, link_options)?,
                )
            })
        }));
    }
    Ok(tests)
}

fn compile_rust_to_ir(
    context: &TestContext,
    path: &Path,
    cpu: &Cpu,
    level: OptLevel,
) -> Result<PathBuf> {
    let ir = context.directory.join("program.bc");
    Command::new("rustc")
        .args([
            "--edition=2024",
            "--crate-type=lib",
            "--emit=llvm-bc",
            "-g",
            "-Cdebug-assertions=no",
        ])
        .arg(if level == OptLevel::O0 { "-Copt-level=0" } else { "-Copt-level=2" })
        .args(["--target", cpu.triple, "--sysroot"])
        .args([&sysroot::find_or_install(cpu.triple)?, path])
        .run_to_file(&ir)?;
    Ok(ir)
}

/// Reads the gdb script of `program`, replacing each `@name` with the number of the source line
/// marked `// @name`.
fn read_script(program: &Path) -> Result<String> {
    let mut script = paths::read_text(&program.with_added_extension("gdb"))?;
    for (line, line_number) in paths::read_text(program)?.lines().zip(1..) {
        if let Some((_, name)) = line.split_once("// @") {
            script = script.replace(&format!("@{name}\n"), &format!("{line_number}\n"));
        }
    }
    Ok(script)
}

/// Runs the gdb script of `program` on `image`. The `#> ` lines after a command must occur in its
/// output, in order.
pub(super) fn run_script(
    context: &TestContext,
    program: &Path,
    cpu: &Cpu,
    image: &Path,
) -> Result<()> {
    let script = read_script(program)?;
    let mut exchanges: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in script.lines() {
        match (line.strip_prefix("#> "), exchanges.last_mut()) {
            (Some(expected), Some((_, response))) => response.push(expected),
            _ if line.starts_with('#') => {}
            _ => exchanges.push((line, Vec::new())),
        }
    }
    let commands = exchanges.iter().map(|(command, _)| format!("echo {SEPARATOR}\n{command}\n"));
    let file = context.directory.join("commands");
    fs::write(&file, commands.collect::<String>())?;
    let output = run_gdb(cpu, image, |gdb| gdb.arg("-x").arg(&file))?;

    let responses: Vec<&str> = output.split(SEPARATOR).skip(1).collect();
    ensure!(responses.len() == exchanges.len(), "gdb stopped early:\n{output}");
    for ((command, expected), response) in exchanges.iter().zip(responses) {
        expected.iter().try_fold(response, |remaining, substring| {
            let after_match = remaining.split_once(substring).map(|(_, remaining)| remaining);
            after_match.with_context(|| {
                format!("`{command}` should print `{substring}`, but prints\n{response}")
            })
        })?;
    }
    Ok(())
}
