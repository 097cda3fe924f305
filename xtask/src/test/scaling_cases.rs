//! The pathological inputs of the scaling benchmark, which must compile and pass the verifiers.

use anyhow::Result;

use super::runner::Test;
use crate::cpu::Cpu;
use crate::scaling_cases;
use crate::toolchain::{self, OptLevel};

const CPUS: [&str; 4] = ["cortex-m0", "cortex-m4", "cortex-a9", "mips-little"];
/// The verifiers are superlinear, so each module's default size is divided by this.
const SIZE_DIVISOR: u32 = 4;

pub fn create_tests() -> Result<Vec<Test>> {
    let create_test = |case: scaling_cases::ScalingCase| {
        Test::new(format!("scaling-cases/{}", case.name), move |context| {
            let module = case.write_module(case.default_size / SIZE_DIVISOR, &context.directory)?;
            for (cpu, level) in
                CPUS.into_iter().zip([OptLevel::Oz, OptLevel::O2].into_iter().cycle())
            {
                let compile = toolchain::create_codegen_command_for_cpu(
                    context.backend,
                    &module,
                    level,
                    Cpu::from_name(cpu)?,
                );
                compile.arg("-verify-machineinstrs").run_to_file(&module.with_extension("o"))?;
            }
            Ok(())
        })
    };
    Ok(scaling_cases::load_all()?.into_iter().map(create_test).collect())
}
