//! Halfword's set-up, end-to-end tests and benchmark: `cargo xtask --help`.

mod bench;
mod cache;
mod command;
mod cpu;
mod dwarf;
mod fuzz_inputs;
mod package_sources;
mod packages;
mod paths;
mod project;
mod random_c;
mod random_calls;
mod random_ir;
mod scaling_cases;
mod soft_float;
mod sysroot;
mod test;
mod toolchain;

use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the Debian packages that the tests and the benchmark need
    Setup,
    /// Print the sysroot that contains Rust's standard library for a target, installing it if
    /// necessary
    Sysroot { target: String },
    /// Run every check, or those that the filters select
    Test(test::Args),
    /// Rewrite the expected output of the file tests
    Bless(test::TestSelection),
    /// Run csmith programs and compare their output with llc's builds
    Csmith(test::SeedArgs),
    /// Run random IR programs and compare their output with llc's builds
    RandomIr(test::SeedArgs),
    /// Run programs that call to and from GCC's code with random signatures
    Calls(test::SeedArgs),
    /// Run the test suites of published crates through `cargo halfword test` and compare with plain
    /// Cargo
    Crates(test::CrateArgs),
    /// Build picolibc, U-Boot and Linux through `halfword cc`, and run them under QEMU
    Projects(test::TestSelection),
    /// Search for miscompilations by differential fuzzing over all generators, CPUs and levels, and
    /// reduce the failures
    FuzzDifferential(test::fuzz_differential::Args),
    #[command(hide = true)]
    StillFails(test::fuzz_differential::ReducerArgs),
    /// Search for malformed input that crashes a reader, the compiler or the assembler
    FuzzInputs(fuzz_inputs::Args),
    /// Compare size, cycles, compile time and memory with llc, GCC and rustc
    Bench(bench::Args),
    /// Measure how compile time grows with the size of pathological inputs
    Scaling(bench::scaling::Args),
}

fn run_task(task: Task) -> Result<bool> {
    std::env::set_current_dir(paths::get_repository_root())?;
    packages::install_missing()?;
    match task {
        Task::Setup => Ok(true),
        Task::Sysroot { target } => {
            println!("{}", sysroot::find_or_install(&target)?.display());
            Ok(true)
        }
        Task::Test(args) => test::run(&args),
        Task::Bless(selection) => test::bless_file_tests(&selection),
        Task::Csmith(args) => test::run_csmith(&args),
        Task::RandomIr(args) => test::run_random_ir(&args),
        Task::Calls(args) => test::run_calls(&args),
        Task::Crates(args) => test::run_crates(&args),
        Task::Projects(selection) => test::run_projects(&selection),
        Task::FuzzDifferential(args) => test::fuzz_differential::run_fuzzer(&args),
        Task::StillFails(args) => test::fuzz_differential::still_fails(&args),
        Task::FuzzInputs(args) => fuzz_inputs::run(&args).map(|()| true),
        Task::Bench(args) => bench::run(&args),
        Task::Scaling(args) => bench::scaling::run(&args),
    }
}

fn main() -> ExitCode {
    let succeeded = run_task(Task::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if succeeded.unwrap_or(false) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
