//! Calls with random signatures, between Halfword's code and GCC's and in both directions.

use anyhow::Result;

use super::programs;
use super::runner::Test;
use crate::cpu::Cpu;
use crate::toolchain::OptLevel;
use crate::{cache, random_calls};

/// One CPU for each calling convention variant: soft and hard floats and vectors, in each byte
/// order.
const DEFAULT_CPUS: &[&str] = &[
    "cortex-m0",
    "cortex-m4",
    "cortex-m4-softfp",
    "cortex-m55",
    "cortex-a9-neon",
    "cortex-a53-big",
    "cortex-a53-big-thumb",
    "mips-little",
    "mips-big",
    "mips-soft",
];
const LEVELS: [OptLevel; 3] = [OptLevel::O2, OptLevel::Oz, OptLevel::O0];

/// Returns the tests that `cargo xtask test` runs. If `cpus` is empty, uses `DEFAULT_CPUS`.
pub fn create_default_tests(cpus: &[&'static Cpu]) -> Result<Vec<Test>> {
    let default_cpus =
        DEFAULT_CPUS.iter().map(|name| Cpu::from_name(name)).collect::<Result<Vec<_>>>()?;
    let cpus = if cpus.is_empty() { &default_cpus } else { cpus };
    Ok((0..).zip(cpus).flat_map(|(seed, &cpu)| create_tests(&[seed], &[cpu])).collect())
}

pub fn create_tests(seeds: &[u32], cpus: &[&'static Cpu]) -> Vec<Test> {
    let pairs = seeds.iter().flat_map(|&seed| cpus.iter().map(move |&cpu| (seed, cpu)));
    let create_test = |(seed, cpu): (u32, &'static Cpu)| {
        Test::new(format!("calls/seed{seed}/{}", cpu.name), move |context| {
            let text = random_calls::generate_program(seed.into(), cpu.has_vector_unit());
            let source = cache::get_or_create_file("calls.c", &text, &[], |path| {
                Ok(std::fs::write(path, &text)?)
            })?;
            programs::check_with_gcc_peer(
                context,
                source,
                cpu,
                LEVELS[seed as usize % LEVELS.len()],
            )
        })
    };
    pairs.map(create_test).collect()
}
