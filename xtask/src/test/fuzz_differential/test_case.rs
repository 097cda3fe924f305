//! Derives a test case from a seed: a generator, a CPU, an optimisation level, options and a
//! module.

use std::fmt::{self, Display};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;

use super::super::{csmith, intrinsics, random_ir_programs};
use crate::command::Command;
use crate::cpu::{Cpu, Platform};
use crate::toolchain::{self, IrFormat, OptLevel, SourceFile};
use crate::{random_c, random_ir};

/// The values of `-stress`. Each is enabled in a third of the test cases.
const STRESS_MODES: [&str; 4] = ["registers", "ranges", "if-conversion", "outlining"];

type CpuPredicate = fn(&Cpu) -> bool;

/// Options of clang, and the CPUs that support them. Each is enabled in a sixth of the C test
/// cases.
const C_OPTIONS: [(&str, CpuPredicate); 11] = [
    ("-g", |_| true),
    ("-fno-omit-frame-pointer", |_| true),
    ("-funwind-tables", |cpu| !matches!(cpu.platform, Platform::Board(_))),
    ("-fstack-protector-strong", |cpu| !matches!(cpu.platform, Platform::Freestanding { .. })),
    ("-fno-unroll-loops", |_| true),
    ("-fno-jump-tables", |_| true),
    ("-fwrapv", |_| true),
    ("-mno-unaligned-access", |cpu| !cpu.is_mips()),
    ("-mlong-calls", |cpu| !cpu.is_mips()),
    ("-ffixed-r9", |cpu| !cpu.is_mips()),
    ("-mexecute-only", |cpu| cpu.name.starts_with("cortex-m")),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Generator {
    /// csmith's C
    Csmith,
    /// C with loops over arrays
    Kernels,
    /// IR with every type and operation
    Scalars,
    /// IR on the types of a vector unit
    Vectors,
}

#[derive(Clone)]
pub struct FuzzCase {
    pub seed: u64,
    pub cpu: &'static Cpu,
    pub generator: Generator,
    level: OptLevel,
    stress_modes: Vec<&'static str>,
    c_options: Vec<&'static str>,
}

impl Display for FuzzCase {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "seed{}/{:?}/{}/{}", self.seed, self.generator, self.cpu.name, self.level)
    }
}

impl FuzzCase {
    /// Derives the test case of `seed` on one of `cpus`, or on any default CPU if `cpus` is empty.
    /// Passing only the selected CPU reproduces the same test case.
    pub fn new(seed: u64, cpus: &[&'static Cpu]) -> FuzzCase {
        let cpus = if cpus.is_empty() { &Cpu::list_defaults() } else { cpus };
        let mut rng = Rng::with_seed(seed);
        let cpu = cpus[rng.u32(..) as usize % cpus.len()];
        let generator = match rng.u8(..8) {
            0 => Generator::Csmith,
            1..4 => Generator::Kernels,
            4 | 5 if cpu.has_vector_unit() => Generator::Vectors,
            _ => Generator::Scalars,
        };
        let levels = [
            OptLevel::O0,
            OptLevel::O2,
            OptLevel::O2,
            OptLevel::O2,
            OptLevel::Os,
            OptLevel::Oz,
            OptLevel::Oz,
        ];
        let level = levels[rng.usize(..levels.len())];
        let stress_modes = STRESS_MODES.into_iter().filter(|_| rng.u8(..3) == 0).collect();
        let c_options =
            C_OPTIONS.into_iter().filter(|(_, is_supported)| rng.u8(..6) == 0 && is_supported(cpu));
        let c_options = c_options.map(|(option, _)| option).collect();
        FuzzCase { seed, cpu, generator, level, stress_modes, c_options }
    }

    /// Writes the IR to `module`, and any C source next to it.
    pub fn write_module(&self, module: &Path) -> Result<()> {
        let source = &module.with_extension("c");
        let compile_c = |header_flags: &[&str]| {
            let flags =
                Vec::from_iter(header_flags.iter().chain(&self.c_options).map(|&flag| flag.into()));
            let source = SourceFile { path: source, flags: &flags, headers: &[] };
            source.create_clang_command(self.cpu, self.level, IrFormat::Text).run_to_file(module)
        };
        match self.generator {
            Generator::Csmith => {
                csmith::write_source(self.seed, source)?;
                compile_c(&[csmith::INCLUDE_FLAG])
            }
            Generator::Kernels => {
                fs::write(source, random_c::generate_program(self.seed))?;
                compile_c(&["-include", random_c::HEADER])
            }
            Generator::Scalars => {
                Ok(fs::write(module, random_ir::generate_single_module(self.seed, self.cpu))?)
            }
            Generator::Vectors => {
                Ok(fs::write(module, random_ir::vectors::generate_module(self.seed)?)?)
            }
        }
    }

    /// Returns the command with which Halfword compiles `module` to an object, without `-o`.
    pub fn create_halfword_command(&self, backend: &Path, module: &Path) -> Command {
        let sharing_flags = ["-enable-machine-outliner", "-arm-global-merge"];
        self.create_compile_command(backend, module, self.level)
            .args([&format!("-{}", self.level), "-verify-machineinstrs"])
            .args(self.stress_modes.iter().map(|mode| format!("-stress={mode}")))
            .args(sharing_flags.iter().filter(|_| self.stress_modes.contains(&"outlining")))
    }

    /// Returns the corresponding llc command. The vector unit is disabled for random IR, on much of
    /// which llc would otherwise fail.
    pub fn create_llc_command(&self, module: &Path, level: OptLevel) -> Command {
        let scalar_flag =
            (!self.is_c() && self.cpu.has_vector_unit()).then_some("-mattr=-neon,-mve");
        self.create_compile_command(toolchain::LLC.as_ref(), module, level).args(scalar_flag)
    }

    /// Returns the `opt -O1` command, which constant-folds much that llc would otherwise compile.
    pub fn create_opt_command(&self, module: &Path) -> Command {
        Command::new("opt-22").arg("-O1").args(self.get_cpu_flags()).arg(module)
    }

    /// Returns the options that select the CPU, unless the module's attributes do.
    fn get_cpu_flags(&self) -> impl Iterator<Item = String> {
        self.cpu.get_backend_flags().into_iter().filter(|_| !self.is_c())
    }

    /// Whether the module comes from clang, which records the CPU in its attributes.
    fn is_c(&self) -> bool {
        matches!(self.generator, Generator::Csmith | Generator::Kernels)
    }

    fn create_compile_command(&self, backend: &Path, module: &Path, level: OptLevel) -> Command {
        toolchain::create_codegen_command(backend, module, level)
            .args(self.get_cpu_flags())
            .args(self.cpu.is_pic().then_some("-relocation-model=pic"))
    }

    /// Builds the additional objects that the module is linked with.
    pub fn build_support_objects(&self) -> Result<Vec<PathBuf>> {
        Ok(match self.generator {
            Generator::Csmith => Vec::new(),
            Generator::Kernels => {
                let (path, flags) = (random_c::HEADER.as_ref(), &["-xc".into(), "-DDRIVER".into()]);
                vec![
                    SourceFile { path, flags, headers: &[] }
                        .compile_with_gcc(self.cpu, OptLevel::O2)?,
                ]
            }
            Generator::Scalars => {
                random_ir_programs::build_half_conversions(self.cpu)?.into_iter().collect()
            }
            Generator::Vectors => vec![intrinsics::build_driver(self.cpu)?],
        })
    }
}
