//! Random IR programs, which must print the same checksums as llc's builds. Each of a program's two
//! modules is also linked with llc's build of the other, which checks calls in both directions.

use std::path::PathBuf;

use anyhow::Result;

use super::runner::{Test, TestContext};
use crate::cpu::Cpu;
use crate::random_ir;
use crate::toolchain::{self, OptLevel, RunResult, SourceFile};

const DEFAULT_SEEDS: [u32; 3] = [1, 2, 3];
const DEFAULT_CPUS: &[&str] = &["cortex-m0", "cortex-m4", "cortex-m7", "cortex-a9", "mips-big"];
const RUN_TIMEOUT_SECONDS: u32 = 60;

/// Returns the tests that `cargo xtask test` runs. If `cpus` is empty, uses `DEFAULT_CPUS`.
pub fn create_default_tests(cpus: &[&'static Cpu]) -> Result<Vec<Test>> {
    let default_cpus =
        DEFAULT_CPUS.iter().map(|name| Cpu::from_name(name)).collect::<Result<Vec<_>>>()?;
    Ok(create_tests(&DEFAULT_SEEDS, if cpus.is_empty() { &default_cpus } else { cpus }))
}

pub fn create_tests(seeds: &[u32], cpus: &[&'static Cpu]) -> Vec<Test> {
    let pairs = seeds.iter().flat_map(|&seed| cpus.iter().map(move |&cpu| (seed, cpu)));
    let create_test = |(seed, cpu): (u32, &'static Cpu)| {
        Test::new(format!("random-ir/seed{seed}/{}", cpu.name), move |context| {
            check_seed(context, seed, cpu)
        })
    };
    pairs.map(create_test).collect()
}

fn check_seed(context: &TestContext, seed: u32, cpu: &Cpu) -> Result<()> {
    let mut sources = Vec::new();
    for (name, text) in
        ["leaves.ll", "main.ll"].into_iter().zip(random_ir::generate_module_pair(seed.into(), cpu))
    {
        sources.push(context.directory.join(name));
        std::fs::write(context.directory.join(name), text)?;
    }
    let build = |backend: &std::path::Path, name: &str, flags: &[&str]| -> Result<Vec<PathBuf>> {
        let compile = |source: &PathBuf| {
            let object = source.with_extension(format!("{name}.o"));
            toolchain::create_codegen_command(backend, source, OptLevel::O2)
                .args(cpu.get_backend_flags())
                .args(flags)
                .run_to_file(&object)?;
            Ok(object)
        };
        sources.iter().map(compile).collect()
    };
    let conversion_object = build_half_conversions(cpu)?;
    let run = |name: &str, objects: &[PathBuf]| {
        let image = context.directory.join(format!("{name}.elf"));
        RunResult::link_and_run(
            cpu,
            &[objects, conversion_object.as_slice()].concat(),
            &image,
            RUN_TIMEOUT_SECONDS,
        )
        .map(|run| (run, image))
    };
    let llc_objects = build(toolchain::LLC.as_ref(), "llc", &[])?;
    let (expected, _) = run("llc", &llc_objects)?;
    for level in ["-O0", "-Oz", "-O2"] {
        let halfword_objects =
            build(context.backend, &level[1..], &[level, "-verify-machineinstrs"])?;
        let mut images = vec![run(&level[1..], &halfword_objects)?];
        if level == "-O2" {
            images.push(run("called", &[halfword_objects[0].clone(), llc_objects[1].clone()])?);
            images.push(run("calling", &[llc_objects[0].clone(), halfword_objects[1].clone()])?);
        }
        images.iter().try_for_each(|(run, image)| run.check_against(&expected, image))?;
    }
    Ok(())
}

/// Builds the `half` conversion libcalls, if the libgcc of `cpu` lacks them.
pub fn build_half_conversions(cpu: &Cpu) -> Result<Option<PathBuf>> {
    let source = SourceFile { path: "tests/include/half.c".as_ref(), flags: &[], headers: &[] };
    cpu.is_mips().then(|| source.compile_with_gcc(cpu, OptLevel::O2)).transpose()
}
