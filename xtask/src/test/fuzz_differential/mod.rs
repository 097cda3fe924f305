//! `cargo xtask fuzz-differential`: differential fuzzing against llc. Each seed selects a
//! generator, a CPU and an optimisation level.

mod oracle;
mod test_case;

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail};
use rayon::prelude::*;

use self::oracle::{Verdict, compare_with_llc};
use self::test_case::{FuzzCase, Generator};
use super::PROFILE;
use super::runner::{Test, TestContext};
use crate::command::Command;
use crate::cpu::Cpu;
use crate::{paths, toolchain};

/// The seeds that `cargo xtask test` runs. llc's build of each one terminates.
const DEFAULT_SEEDS: std::ops::Range<u64> = 1..7;

#[derive(clap::Args)]
pub struct Args {
    first_seed: u64,
    count: u64,
    /// Only these CPUs
    #[arg(long, value_delimiter = ',', value_parser = Cpu::from_name, value_name = "CPUS")]
    on: Vec<&'static Cpu>,
    /// Only the seeds that select one of these generators
    #[arg(long, value_delimiter = ',', value_name = "GENERATORS")]
    from: Vec<Generator>,
    /// Test this binary instead of building one
    #[arg(long, value_name = "PATH")]
    backend: Option<PathBuf>,
    /// Do not reduce failing modules
    #[arg(long)]
    no_reduce: bool,
}

/// The arguments of the interestingness test that `llvm-reduce` runs on each candidate module.
#[derive(clap::Args)]
pub struct ReducerArgs {
    seed: u64,
    #[arg(value_parser = Cpu::from_name)]
    cpu: &'static Cpu,
    backend: PathBuf,
    signature: String,
    module: PathBuf,
}

/// Returns the tests that `cargo xtask test` runs.
pub fn create_default_tests(cpus: &[&'static Cpu]) -> Vec<Test> {
    let create_test = |seed| {
        let test_case = FuzzCase::new(seed, cpus);
        Test::new(format!("fuzz-differential/{test_case}"), move |context| {
            match run_test_case(&test_case, context)? {
                Verdict::Passed => Ok(()),
                Verdict::Inconclusive { reason: detail } | Verdict::Failed { detail, .. } => {
                    bail!(detail)
                }
            }
        })
    };
    DEFAULT_SEEDS.map(create_test).collect()
}

/// Runs the seeds of `args`. Returns whether at least one passed and none failed.
pub fn run_fuzzer(args: &Args) -> Result<bool> {
    let backend = args.backend.clone().map_or_else(|| toolchain::build_halfword(PROFILE), Ok)?;
    let backend = &path::absolute(backend)?;
    let run_and_report = |test_case: FuzzCase| -> Result<Verdict> {
        let context = TestContext {
            backend,
            directory: paths::create_output_directory(format!(
                "fuzz-differential/seed{}",
                test_case.seed
            ))?,
        };
        let verdict = run_test_case(&test_case, &context)?;
        match &verdict {
            Verdict::Passed => {}
            Verdict::Inconclusive { reason } => {
                let summary = reason.lines().filter(|line| !line.starts_with('$')).take(2);
                println!("inconclusive: {test_case}: {}", Vec::from_iter(summary).join(": "));
            }
            Verdict::Failed { signature, detail } => {
                println!("FAILED {test_case}: {detail}\n");
                if !args.no_reduce {
                    println!(
                        "{test_case} reduces to {}",
                        reduce_module(&test_case, &context, signature)?.display()
                    );
                }
                return Ok(verdict);
            }
        }
        fs::remove_dir_all(&context.directory)?;
        Ok(verdict)
    };
    let seeds = args.first_seed..args.first_seed + args.count;
    let test_cases = seeds.map(|seed| FuzzCase::new(seed, &args.on));
    let test_cases = test_cases
        .filter(|test_case| args.from.is_empty() || args.from.contains(&test_case.generator));
    let verdicts: Vec<Verdict> =
        test_cases.par_bridge().map(run_and_report).collect::<Result<_>>()?;
    let passed_count = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Passed)).count();
    let failed_count =
        verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Failed { .. })).count();
    let inconclusive_count = verdicts.len() - passed_count - failed_count;
    println!("{passed_count} passed, {failed_count} failed, {inconclusive_count} inconclusive");
    Ok(passed_count > 0 && failed_count == 0)
}

fn run_test_case(test_case: &FuzzCase, context: &TestContext) -> Result<Verdict> {
    let module = get_module_path(&context.directory);
    test_case.write_module(&module)?;
    compare_with_llc(test_case, context, &module)
}

fn reduce_module(test_case: &FuzzCase, context: &TestContext, signature: &str) -> Result<PathBuf> {
    let reduced = context.directory.join("reduced.ll");
    let (seed, backend) = (test_case.seed.to_string(), context.backend.to_string_lossy());
    let reducer_args = ["still-fails", &seed, test_case.cpu.name, &backend, signature];
    Command::new("llvm-reduce-22")
        .arg("--test")
        .arg(std::env::current_exe()?)
        .args(reducer_args.into_iter().flat_map(|argument| ["--test-arg", argument]))
        .arg(get_module_path(&context.directory))
        .run_to_file(&reduced)?;
    Ok(reduced)
}

/// Whether `args.module` fails with the same signature as the module that it was reduced from.
pub fn still_fails(args: &ReducerArgs) -> Result<bool> {
    let temp_directory =
        tempfile::tempdir_in(paths::create_output_directory("fuzz-differential")?)?;
    let context = TestContext { backend: &args.backend, directory: temp_directory.path().into() };
    let test_case = FuzzCase::new(args.seed, &[args.cpu]);
    Ok(match compare_with_llc(&test_case, &context, &args.module)? {
        Verdict::Failed { signature, .. } => signature == args.signature,
        Verdict::Passed | Verdict::Inconclusive { .. } => false,
    })
}

fn get_module_path(directory: &Path) -> PathBuf {
    directory.join("module.ll")
}
