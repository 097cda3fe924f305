//! Tests debug information with gdb and `llvm-dwarfdump`. The sources are in `tests/debugging`.

mod formats;
mod objects;
mod session;
mod trace;

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::runner::{Test, TestContext};
use crate::command::Command;
use crate::cpu::{Cpu, Platform};
use crate::toolchain::{self, IrFormat, LinkOptions, OptLevel, SourceFile};
use crate::{dwarf, paths};

const SESSION_TIMEOUT_SECONDS: u32 = 300;
/// The maximum number of polls for QEMU's gdb socket.
const MAX_POLLS: usize = 3000;
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub fn create_tests() -> Result<Vec<Test>> {
    Ok([
        trace::create_tests()?,
        objects::create_tests()?,
        session::create_tests()?,
        formats::create_tests()?,
    ]
    .into_iter()
    .flatten()
    .collect())
}

fn get_source_path(name: &str) -> PathBuf {
    Path::new("tests/debugging").join(name)
}

/// Compiles the C or C++ file at `path` to IR with debug information. `flags` are separated by
/// spaces.
fn compile_to_debug_ir(path: &Path, flags: &str, cpu: &Cpu, level: OptLevel) -> Result<PathBuf> {
    let flags = ["-g", "-Itests/include"].into_iter().chain(flags.split_whitespace());
    let (flags, headers): (Vec<_>, _) =
        (flags.map(String::from).collect(), paths::find_matches("tests", "**/*.h")?);
    SourceFile { path, flags: &flags, headers: &headers }.compile_to_ir(cpu, level, IrFormat::Text)
}

/// Compiles `ir` with Halfword, verifies its DWARF, links it and returns the image's path.
fn build_image(
    context: &TestContext,
    ir: &Path,
    cpu: &Cpu,
    level: OptLevel,
    link_options: LinkOptions,
) -> Result<PathBuf> {
    let [object, image] = ["program.o", "image.elf"].map(|name| context.directory.join(name));
    dwarf::compile_and_verify(
        |ir| {
            toolchain::create_codegen_command(context.backend, ir, level)
                .args(cpu.is_pic().then_some("-relocation-model=pic"))
        },
        ir,
        &object,
    )?;
    link_options.link(cpu, &[object], &image).map(|()| image)
}

/// Starts `image` halted under QEMU, attaches gdb with the options that `add_gdb_options` appends,
/// and returns gdb's standard output and standard error.
fn run_gdb(
    cpu: &Cpu,
    image: &Path,
    add_gdb_options: impl FnOnce(Command) -> Command,
) -> Result<String> {
    // The path of a Unix socket has a short length limit.
    let directory = tempfile::tempdir()?;
    let socket = directory.path().join("gdb");
    let options = match cpu.platform {
        Platform::Board(_) => vec![
            "-S".into(),
            "-gdb".into(),
            format!("unix:{},server=on,wait=off", socket.display()),
        ],
        Platform::Linux { .. } | Platform::Freestanding { .. } => {
            vec!["-g".into(), socket.display().to_string()]
        }
    };
    let emulator = toolchain::create_emulator_command(cpu, image, &options)?;
    let command = Command::new("gdb-multiarch").args(["-batch", "-nx"]).arg(image);
    let command =
        add_gdb_options(command.args(["-ex", &format!("target remote {}", socket.display())]));
    let mut qemu = emulator.to_process().stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    (0..MAX_POLLS).take_while(|_| !socket.exists()).for_each(|_| thread::sleep(POLL_INTERVAL));
    let output = command.clone().with_timeout(SESSION_TIMEOUT_SECONDS).output();
    qemu.kill()?;
    qemu.wait()?;
    let output = output?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    ensure!(
        output.status.success(),
        "{}\n$ {emulator}\n$ {command}\n{stdout}{stderr}",
        output.status
    );
    Ok(format!("{stdout}{stderr}"))
}
