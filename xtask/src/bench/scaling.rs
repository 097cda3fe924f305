//! `cargo xtask scaling`: measures the growth in compile time when each of the [`scaling_cases`] is
//! made ten times as large.

use std::path::PathBuf;

use anyhow::Result;

use super::resource_usage::ResourceUsage;
use crate::cpu::Cpu;
use crate::toolchain::{self, OptLevel, build_halfword};
use crate::{paths, scaling_cases};

/// The lower bound on a baseline time. Shorter times are dominated by process start-up.
const MIN_MILLISECONDS: f64 = 10.0;

#[derive(clap::Args)]
pub struct Args {
    /// Only these files of bench/shapes
    cases: Vec<String>,
    #[arg(long, default_value = "cortex-m4", value_parser = Cpu::from_name, value_name = "CPU")]
    on: &'static Cpu,
    /// Fail if any compile time grows by more than this factor
    #[arg(long, default_value_t = 15.0, value_name = "FACTOR")]
    max_growth: f64,
    /// The number of timed runs per compilation; the fastest is reported
    #[arg(long, default_value = "3", value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Measure this binary instead of a fresh release build
    #[arg(long, value_name = "PATH")]
    backend: Option<PathBuf>,
}

/// Returns whether at least one case was measured and none exceeds `args.max_growth`.
pub fn run(args: &Args) -> Result<bool> {
    let backend = args.backend.clone().map_or_else(|| build_halfword("release"), Ok)?;
    let (directory, mut cases, mut worst_growth) =
        (paths::create_output_directory("scaling-cases")?, scaling_cases::load_all()?, 0.0_f64);
    cases.retain(|case| args.cases.is_empty() || args.cases.contains(&case.name));
    println!("| Case | Level | Time, ms | At ten times the size | MiB | Growth |");
    println!("|---|---|--:|--:|--:|--:|");
    for case in &cases {
        let modules = [
            case.write_module(case.default_size, &directory)?,
            case.write_module(10 * case.default_size, &directory)?,
        ];
        for level in [OptLevel::O2, OptLevel::Oz] {
            let [small, large] = modules.each_ref().map(|module| {
                let compile =
                    toolchain::create_codegen_command_for_cpu(&backend, module, level, args.on);
                ResourceUsage::measure_fastest(&compile, args.runs)
            });
            let (small, ResourceUsage { milliseconds: large, mebibytes }) =
                (small?.milliseconds, large?);
            let (name, growth) = (&case.name, large / small.max(MIN_MILLISECONDS));
            println!(
                "| `{name}` | {level} | {small:.0} | {large:.0} | {mebibytes:.0} | {growth:.1} |"
            );
            worst_growth = worst_growth.max(growth);
        }
    }
    println!("the worst growth is {worst_growth:.1}");
    Ok(!cases.is_empty() && worst_growth <= args.max_growth)
}
