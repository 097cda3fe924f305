//! Random C programs from csmith, which must print the same checksum as llc's builds of them.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;

use super::runner::{Test, TestContext};
use crate::cache;
use crate::command::Command;
use crate::cpu::Cpu;
use crate::toolchain::{self, IrFormat, OptLevel, RunResult, SourceFile};

/// The seeds that `cargo xtask test` runs. Each gives a program that terminates.
const DEFAULT_SEEDS: &[u32] = &[1, 2, 3, 4, 5, 6];
const DEFAULT_CPUS: &[&str] = &["cortex-m0", "cortex-m4"];
const LEVELS: [OptLevel; 3] = [OptLevel::O0, OptLevel::O2, OptLevel::Oz];

/// An unoptimised program that runs longer than this is assumed not to terminate.
const TERMINATION_TIMEOUT_SECONDS: u32 = 5;
const RUN_TIMEOUT_SECONDS: u32 = 60;
pub const INCLUDE_FLAG: &str = "-I/usr/include/csmith";

/// Returns the tests that `cargo xtask test` runs. If `cpus` is empty, uses `DEFAULT_CPUS`.
pub fn create_default_tests(cpus: &[&'static Cpu]) -> Result<Vec<Test>> {
    let default_cpus =
        DEFAULT_CPUS.iter().map(|name| Cpu::from_name(name)).collect::<Result<Vec<_>>>()?;
    Ok(create_tests(DEFAULT_SEEDS, if cpus.is_empty() { &default_cpus } else { cpus }))
}

pub fn create_tests(seeds: &[u32], cpus: &[&'static Cpu]) -> Vec<Test> {
    let mut tests = Vec::new();
    for &seed in seeds {
        for &cpu in cpus {
            tests.extend(LEVELS.map(|level| {
                let name = format!("csmith/seed{seed}/{}/{level}", cpu.name);
                Test::new(name, move |context| check_seed(context, seed, cpu, level))
            }));
        }
    }
    tests
}

/// Returns the `seeds` whose programs terminate when llc builds them for `cpu`.
pub fn find_terminating_seeds(seeds: Range<u32>, cpu: &Cpu) -> Result<Vec<u32>> {
    let try_seed = |seed| {
        let object =
            toolchain::compile_with_llc(&generate_ir(seed, cpu, OptLevel::O0)?, OptLevel::O0)?;
        Ok(RunResult::link_and_run_cached(cpu, &[object], TERMINATION_TIMEOUT_SECONDS)
            .is_ok()
            .then_some(seed))
    };
    seeds.into_par_iter().map(try_seed).filter_map(Result::transpose).collect()
}

fn check_seed(context: &TestContext, seed: u32, cpu: &Cpu, level: OptLevel) -> Result<()> {
    let ir = generate_ir(seed, cpu, level)?;
    let (object, image) =
        (context.directory.join("program.o"), context.directory.join("image.elf"));
    toolchain::create_codegen_command(context.backend, &ir, level)
        .arg("-verify-machineinstrs")
        .run_to_file(&object)?;
    let llc = RunResult::link_and_run_cached(
        cpu,
        &[toolchain::compile_with_llc(&ir, level)?],
        RUN_TIMEOUT_SECONDS,
    )?;
    RunResult::link_and_run(cpu, &[object], &image, RUN_TIMEOUT_SECONDS)?
        .check_against(&llc, &image)
}

fn generate_ir(seed: u32, cpu: &Cpu, level: OptLevel) -> Result<PathBuf> {
    let name = format!("seed{seed}.c");
    let path = cache::get_or_create_file(&name, seed, &[], |path| write_source(seed.into(), path))?;
    SourceFile { path: &path, flags: &[INCLUDE_FLAG.into()], headers: &[] }.compile_to_ir(
        cpu,
        level,
        IrFormat::Text,
    )
}

pub fn write_source(seed: u64, path: &Path) -> Result<()> {
    let (directory, name) =
        path.parent().zip(path.file_name()).context("the source path has no parent directory")?;
    let csmith = Command::new("csmith").args(["--no-argc", "--seed", &seed.to_string()]);
    // csmith writes an auxiliary file to its working directory.
    csmith.with_current_dir(directory).run_to_file(name.as_ref())
}
