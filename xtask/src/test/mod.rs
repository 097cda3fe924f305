//! `cargo xtask test`: lints, unit tests, and the suites that drive the `halfword` command.

mod assembly;
mod builds;
mod calls;
mod cargo;
mod csmith;
mod debugging;
mod directives;
mod files;
pub mod fuzz_differential;
mod intrinsics;
mod multi_image;
mod objects;
mod programs;
mod random_ir_programs;
mod runner;
mod scaling_cases;

use std::path::PathBuf;
use std::{panic, thread};

use anyhow::Result;

use crate::cpu::Cpu;
use crate::toolchain::build_halfword;
use runner::{Test, TestCounts};

/// The Cargo profile under test: optimised, with assertions and overflow checks.
const PROFILE: &str = "quick";

#[derive(clap::Args)]
pub struct TestSelection {
    /// Keep only the tests whose names contain all of these, such as `programs/ cortex-m0/`
    filters: Vec<String>,
    /// Test this binary instead of building one
    #[arg(long, value_name = "PATH")]
    backend: Option<PathBuf>,
}

impl TestSelection {
    fn get_backend(&self) -> Result<PathBuf> {
        self.backend.clone().map_or_else(|| build_halfword(PROFILE), Ok)
    }

    fn matches_filters(&self, name: &str) -> bool {
        self.filters.iter().all(|filter| name.contains(filter))
    }

    fn run(&self, mut tests: Vec<Test>) -> Result<TestCounts> {
        tests.retain(|test| self.matches_filters(&test.name));
        if tests.is_empty() {
            return Ok(TestCounts::default());
        }
        Ok(runner::run_tests(&tests, &self.get_backend()?))
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: TestSelection,
    /// Run programs on these CPUs instead of those that each one lists
    #[arg(long, value_delimiter = ',', value_parser = Cpu::from_name, value_name = "CPUS")]
    on: Vec<&'static Cpu>,
}

#[derive(clap::Args)]
pub struct SeedArgs {
    first_seed: u32,
    count: u32,
    #[arg(long, value_delimiter = ',', value_parser = Cpu::from_name, value_name = "CPUS")]
    #[arg(default_value = "cortex-m0,cortex-m4")]
    on: Vec<&'static Cpu>,
    #[command(flatten)]
    selection: TestSelection,
}

#[derive(clap::Args)]
pub struct CrateArgs {
    #[command(flatten)]
    selection: TestSelection,
    /// Also run the doctests, each of which links all of `std`
    #[arg(long)]
    docs: bool,
}

impl SeedArgs {
    fn run(&self, create_tests: fn(&[u32], &[&'static Cpu]) -> Vec<Test>) -> Result<bool> {
        let seeds: Vec<u32> = (self.first_seed..self.first_seed + self.count).collect();
        Ok(self.selection.run(create_tests(&seeds, &self.on))?.print_summary())
    }
}

/// Runs the selected tests. Returns whether at least one ran and none failed.
pub fn run(args: &Args) -> Result<bool> {
    // Start the longest tests first, to balance the load across cores.
    let mut tests = builds::create_tests();
    tests.extend(debugging::create_tests()?);
    tests.extend(files::create_tests(files::FileTestMode::Compare)?);
    tests.extend(objects::create_tests()?);
    tests.extend(assembly::create_tests()?);
    tests.extend(intrinsics::create_tests(&args.on));
    tests.extend(programs::create_tests(&args.on)?);
    tests.extend(multi_image::create_tests()?);
    tests.extend(scaling_cases::create_tests()?);
    tests.extend(csmith::create_default_tests(&args.on)?);
    tests.extend(random_ir_programs::create_default_tests(&args.on)?);
    tests.extend(calls::create_default_tests(&args.on)?);
    tests.extend(fuzz_differential::create_default_tests(&args.on));
    // Run the Cargo checks concurrently, so that each side uses the cores that the other leaves
    // idle.
    thread::scope(|scope| {
        let checks = scope.spawn(|| cargo::run_checks(|name| args.selection.matches_filters(name)));
        let mut counts = args.selection.run(tests)?;
        counts += checks.join().unwrap_or_else(|payload| panic::resume_unwind(payload));
        Ok(counts.print_summary())
    })
}

pub fn bless_file_tests(selection: &TestSelection) -> Result<bool> {
    Ok(selection.run(files::create_tests(files::FileTestMode::Rewrite)?)?.print_summary())
}

pub fn run_csmith(args: &SeedArgs) -> Result<bool> {
    let seeds =
        csmith::find_terminating_seeds(args.first_seed..args.first_seed + args.count, args.on[0])?;
    println!(
        "{} of {} programs terminate within the timeout when built by llc",
        seeds.len(),
        args.count
    );
    Ok(args.selection.run(csmith::create_tests(&seeds, &args.on))?.print_summary())
}

pub fn run_random_ir(args: &SeedArgs) -> Result<bool> {
    args.run(random_ir_programs::create_tests)
}

pub fn run_calls(args: &SeedArgs) -> Result<bool> {
    args.run(calls::create_tests)
}

pub fn run_crates(args: &CrateArgs) -> Result<bool> {
    Ok(args.selection.run(builds::published_crates::create_tests(args.docs))?.print_summary())
}

pub fn run_projects(selection: &TestSelection) -> Result<bool> {
    Ok(selection.run(builds::projects::create_tests()?)?.print_summary())
}
