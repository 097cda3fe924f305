//! `cargo xtask fuzz-inputs`: runs a `cargo fuzz` target, with the test inputs as its seed corpus.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;

use crate::command::Command;
use crate::paths;

/// Longer inputs cost more fuzzing throughput than they add in coverage.
const MAX_INPUT_BYTES: u64 = 8192;
/// The memory limits allow for a 2 GiB section and its copy in the object.
const LIBFUZZER_LIMITS: [&str; 3] = ["-timeout=10", "-malloc_limit_mb=4200", "-rss_limit_mb=8400"];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum FuzzTarget {
    Text,
    Bitcode,
    Assembly,
}

#[derive(clap::Args)]
pub struct Args {
    target: FuzzTarget,
    /// The fuzzing duration in minutes
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    minutes: u32,
}

impl FuzzTarget {
    fn name(self) -> &'static str {
        match self {
            FuzzTarget::Text => "text",
            FuzzTarget::Bitcode => "bitcode",
            FuzzTarget::Assembly => "assembly",
        }
    }

    fn seed_corpus(self, corpus: &Path) -> Result<()> {
        let pattern = if self == FuzzTarget::Assembly { "**/*.s" } else { "**/*.ll" };
        let sources =
            [paths::find_matches("tests", pattern)?, paths::find_matches("crates", pattern)?];
        for (index, source) in sources.concat().iter().enumerate() {
            let seed = corpus.join(format!("seed{index}"));
            if self == FuzzTarget::Bitcode {
                // The exit status is ignored because some test inputs are deliberately invalid.
                Command::new("llvm-as-22").arg(source).arg("-o").arg(seed).output()?;
            } else {
                fs::copy(source, seed)?;
            }
        }
        Ok(())
    }
}

pub fn run(args: &Args) -> Result<()> {
    let name = args.target.name();
    let corpus = paths::create_output_directory(format!("fuzz-inputs/{name}/corpus"))?;
    let artifacts = paths::create_output_directory(format!("fuzz-inputs/{name}/artifacts"))?;
    args.target.seed_corpus(&corpus)?;
    Command::new(install_cargo_fuzz()?)
        // All of the code is safe Rust, so a sanitiser would only add overhead.
        .args([
            "fuzz",
            "run",
            "--sanitizer=none",
            "--features=libfuzzer",
            "--codegen-units=16",
            name,
        ])
        .arg(corpus)
        .arg("--")
        .args(LIBFUZZER_LIMITS)
        .arg(format!("-max_len={MAX_INPUT_BYTES}"))
        .arg(format!("-max_total_time={}", 60 * args.minutes))
        .arg(format!("-artifact_prefix={}/", artifacts.display()))
        .with_env("CARGO_PROFILE_RELEASE_LTO", "off")
        .run_verbose()
}

fn install_cargo_fuzz() -> Result<PathBuf> {
    let root = paths::create_output_directory("tools")?;
    let program = root.join("bin/cargo-fuzz");
    if !program.exists() {
        let install = ["install", "--locked", "--debug", "cargo-fuzz@^0.13", "--root"];
        Command::new("cargo").args(install).arg(root).run_verbose()?;
    }
    Ok(program)
}
