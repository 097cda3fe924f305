//! `cargo xtask bench`: compares Halfword with llc and GCC on published C libraries, and with rustc
//! on firmware built from published crates.
//!
//! A measurement is valid only if the program built for it runs correctly. `docs/performance.md`
//! describes the method.

mod chart;
pub mod corpus;
mod delay_slots;
mod explain;
mod firmware;
mod measure;
mod report;
mod resource_usage;
pub mod scaling;

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::cpu::Cpu;
use crate::paths;
use crate::toolchain::{IrFormat, OptLevel, build_halfword};
use firmware::FirmwareCase;
use measure::BenchmarkCase;
use report::{Language, Metric, ResultTable};

#[derive(clap::Args)]
pub struct Args {
    #[arg(default_values = ["size", "cycles", "time", "slots", "debug"])]
    metrics: Vec<Metric>,
    #[arg(long, value_delimiter = ',', value_parser = Cpu::from_name, value_name = "CPUS")]
    #[arg(default_value = "cortex-m0,cortex-m4")]
    on: Vec<&'static Cpu>,
    /// Only these programs of bench/corpus.toml and bench/rust/src/bin
    #[arg(long, value_delimiter = ',', value_name = "PROGRAMS")]
    only: Vec<String>,
    /// The format of clang's IR
    #[arg(long, default_value = "ll")]
    format: IrFormat,
    /// The optimisation level of the IR for cycles and time; `Oz` shows the cost of size mode
    #[arg(long, default_value = "O2")]
    level: OptLevel,
    /// Print a size or cycle breakdown of each C program instead of the totals
    #[arg(long)]
    explain: bool,
    /// The number of timed runs per compiler; the fastest is reported
    #[arg(long, default_value = "3", value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Measure this binary instead of a fresh release build
    #[arg(long, value_name = "PATH")]
    backend: Option<PathBuf>,
    /// The output path of the results [default: target/xtask/bench/results.json]
    #[arg(long, value_name = "PATH")]
    json: Option<PathBuf>,
    /// Also write an SVG chart of the mean ratios for C
    #[arg(long, value_name = "PATH")]
    chart: Option<PathBuf>,
}

/// Runs the benchmark. Returns whether every measurement succeeded.
pub fn run(args: &Args) -> Result<bool> {
    let is_selected = |name: &String| args.only.is_empty() || args.only.contains(name);
    let programs = corpus::load_programs(is_selected)?;
    let images = Vec::from_iter(firmware::list_image_names()?.into_iter().filter(is_selected));
    for name in &args.only {
        let is_known =
            images.contains(name) || programs.iter().any(|program| program.name == *name);
        ensure!(is_known, "the benchmark has no program named {name}");
    }
    let backend = args.backend.clone().map_or_else(|| build_halfword("release"), Ok)?;
    let mut tables = Vec::new();
    for &metric in &args.metrics {
        let cpus = if metric == Metric::Slots {
            delay_slots::select_cpus(&args.on)?
        } else {
            args.on.clone()
        };
        for cpu in cpus {
            let mut table = ResultTable::new(metric, Language::C, cpu);
            for program in &programs {
                let (format, level) = (args.format, args.level);
                let case = BenchmarkCase { backend: &backend, program, cpu, format, level };
                if args.explain {
                    explain::print_breakdown(metric, &case)?;
                    continue;
                }
                let row = match metric {
                    Metric::Size => case.measure_size(),
                    Metric::Cycles => case.measure_cycles(),
                    Metric::Time => case.measure_compile_time(args.runs),
                    Metric::Slots => case.measure_delay_slots(),
                    Metric::Debug => case.measure_debug_info(args.runs),
                };
                table.add_row(&program.name, row);
            }
            let mut rust_table = ResultTable::new(metric, Language::Rust, cpu);
            for name in images.iter().filter(|_| firmware::supports_cpu(cpu) && !args.explain) {
                let firmware = FirmwareCase { backend: &backend, name, cpu, level: args.level };
                rust_table.add_row(name, firmware.measure(metric, args.runs));
            }
            for table in [table, rust_table].into_iter().filter(|table| !table.is_empty()) {
                println!("{table}");
                tables.push(table);
            }
        }
    }
    let json =
        args.json.clone().unwrap_or(paths::create_output_directory("bench")?.join("results.json"));
    fs::write(&json, serde_json::to_string_pretty(&tables)? + "\n")?;
    println!("wrote {}", json.display());
    if let Some(path) = &args.chart {
        fs::write(path, chart::Chart(&tables).to_string())?;
    }
    Ok(tables.iter().all(ResultTable::is_complete))
}
