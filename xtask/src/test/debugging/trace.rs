//! Single-steps a program in gdb and compares the trace with that of its `llc -O0` build.
//!
//! Unwinding must succeed at every instruction. A variable may be unavailable, but may only show a
//! value that it has at some point in llc's build. In a call of `probe`, it may only show the value
//! that it has at that call.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::{Test, TestContext, build_image, compile_to_debug_ir, get_source_path, run_gdb};
use crate::cpu::Cpu;
use crate::toolchain::{self, LinkOptions, OptLevel};
use crate::{cache, paths};

/// The builds that are stepped through, with clang's options.
const BUILDS: &[(&str, OptLevel, &str)] = &[
    ("cortex-m0", OptLevel::O2, ""),
    ("cortex-m0", OptLevel::Oz, "-fno-omit-frame-pointer"),
    ("cortex-m4", OptLevel::O2, "-fomit-frame-pointer"),
    ("cortex-m4", OptLevel::Oz, "-fomit-frame-pointer -gdwarf-4"),
    ("cortex-a9", OptLevel::O2, ""),
    ("cortex-a53-big-thumb", OptLevel::O2, ""),
    ("mips-big", OptLevel::O2, ""),
    ("mips-pic", OptLevel::Oz, ""),
];

/// Values do not depend on the CPU, so one reference serves for all.
const REFERENCE_CPU: &str = "cortex-a9";

/// The minimum fraction of variables that must be available at the probes. Many are dead there.
const MIN_AVAILABLE_FRACTION: f64 = 0.5;

#[derive(Deserialize)]
struct Trace {
    faults: Vec<String>,
    /// The available variables of all frames, at each call of `probe`.
    probes: Vec<BTreeMap<String, String>>,
    /// Each observed variable and value, with the address of the first observation.
    values: Vec<(String, String, u32)>,
}

pub fn create_tests() -> Result<Vec<Test>> {
    let create_test = |&(cpu, level, flags): &(&str, OptLevel, &'static str)| {
        let cpu = Cpu::from_name(cpu)?;
        let check = move |context: &TestContext| check_trace(context, cpu, level, flags);
        Ok(Test::new(format!("debugging/trace/{}/{level}", cpu.name), check))
    };
    BUILDS.iter().map(create_test).collect()
}

fn record_trace(cpu: &Cpu, image: &Path, output: &Path) -> Result<()> {
    let gdb_output = run_gdb(cpu, image, |gdb| {
        gdb.arg("-x").arg(get_source_path("trace.py")).with_env("TRACE", output)
    })?;
    ensure!(output.exists(), "trace.py failed on {}:\n{gdb_output}", image.display());
    Ok(())
}

fn read_trace(path: &Path) -> Result<Trace> {
    Ok(serde_json::from_str(&paths::read_text(path)?)?)
}

fn get_reference_trace() -> Result<Trace> {
    static RECORDING_LOCK: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let (_guard, cpu) = (RECORDING_LOCK.lock(), Cpu::from_name(REFERENCE_CPU)?);
    let ir = compile_to_debug_ir(&get_source_path("trace.c"), "", cpu, OptLevel::O0)?;
    let object = toolchain::compile_with_llc(&ir, OptLevel::O0)?;
    read_trace(&cache::get_or_create_file(
        "trace.json",
        cpu,
        &[object.clone(), get_source_path("trace.py")],
        |path| {
            let image = path.with_extension("elf");
            LinkOptions::default().link(cpu, &[object], &image)?;
            record_trace(cpu, &image, path)
        },
    )?)
}

fn check_trace(context: &TestContext, cpu: &Cpu, level: OptLevel, flags: &str) -> Result<()> {
    let ir = compile_to_debug_ir(&get_source_path("trace.c"), flags, cpu, level)?;
    let output = context.directory.join("trace.json");
    record_trace(cpu, &build_image(context, &ir, cpu, level, LinkOptions::default())?, &output)?;
    let (Trace { mut faults, probes, values }, expected) =
        (read_trace(&output)?, get_reference_trace()?);

    let reference_values: BTreeSet<_> =
        expected.values.iter().map(|(name, value, _)| (name, value)).collect();
    for (name, value, address) in
        values.iter().filter(|sample| !reference_values.contains(&(&sample.0, &sample.1)))
    {
        faults.push(format!(
            "{name} shows {value}, which it never has in the reference, at {address:#x}"
        ));
    }
    ensure!(probes.len() == expected.probes.len(), "{} probes ran", probes.len());
    for (probe_index, (actual, expected)) in probes.iter().zip(&expected.probes).enumerate() {
        for (name, value) in
            actual.iter().filter(|&(name, value)| expected.get(name) != Some(value))
        {
            faults.push(format!(
                "{name} is {:?} at probe {probe_index}, not {value}",
                expected.get(name)
            ));
        }
    }
    ensure!(faults.is_empty(), "in {}:\n{}", context.directory.display(), faults.join("\n"));
    let [available_count, total_count] =
        [&probes, &expected.probes].map(|probes| probes.iter().flatten().count() as f64);
    ensure!(
        available_count >= MIN_AVAILABLE_FRACTION * total_count,
        "only {available_count} of {total_count} values are known at the probes"
    );
    Ok(())
}
