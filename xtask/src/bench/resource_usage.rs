//! The CPU time and peak memory of a compiler that is pinned to one core.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::command::Command;
use crate::paths;

pub struct ResourceUsage {
    pub milliseconds: f64,
    pub mebibytes: f64,
}

impl ResourceUsage {
    /// Runs `compile` `run_count` times and returns the sample with the lowest CPU time.
    pub fn measure_fastest(compile: &Command, run_count: u32) -> Result<ResourceUsage> {
        let samples =
            (0..run_count).map(|_| ResourceUsage::measure(compile)).collect::<Result<Vec<_>>>()?;
        samples
            .into_iter()
            .min_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds))
            .context("no runs")
    }

    fn measure(compile: &Command) -> Result<ResourceUsage> {
        let temp_directory = tempfile::tempdir()?;
        let peak_path = temp_directory.path().join("peak");
        // `time` reports the peak memory, because a direct child's would include this process's.
        // `wait4` reports the CPU time, because the clock of `time` is too coarse.
        let command = Command::new("time").args(["-f%M", "-o"]).arg(&peak_path);
        let command = command.args(["taskset", "-c", &find_first_core()?]).args(compile.argv());
        let command = command.arg("-o").arg(temp_directory.path().join("out.o"));
        let result = command.to_process().spawn()?.wait4()?;
        ensure!(result.status.success(), "{}\n$ {command}", result.status);
        Ok(ResourceUsage {
            milliseconds: (result.rusage.utime + result.rusage.stime).as_secs_f64() * 1000.0,
            mebibytes: paths::read_text(&peak_path)?.trim().parse::<f64>()? / 1024.0,
        })
    }
}

/// Returns the lowest-numbered core in this process's affinity mask.
fn find_first_core() -> Result<String> {
    let status = paths::read_text(Path::new("/proc/self/status"))?;
    let list = status.lines().find_map(|line| line.strip_prefix("Cpus_allowed_list:"));
    Ok(list
        .context("/proc/self/status has no Cpus_allowed_list")?
        .trim()
        .chars()
        .take_while(char::is_ascii_digit)
        .collect())
}
