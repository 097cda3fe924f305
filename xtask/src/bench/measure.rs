//! The measurements of one program on one CPU.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use object::elf::{SHF_ALLOC, SHF_EXECINSTR, SHT_PROGBITS};
use object::read::elf::{ElfFile32, SectionHeader};
use rayon::prelude::*;

use super::corpus::CorpusProgram;
use super::delay_slots::DelaySlotCounts;
use super::report::{ResultCell, ResultRow};
use super::resource_usage::ResourceUsage;
use crate::command::Command;
use crate::cpu::Cpu;
use crate::dwarf::DebugCoverage;
use crate::toolchain::{self, IrFormat, LLC, OptLevel, RunResult, SourceFile};
use crate::{cache, paths};

pub const RUN_TIMEOUT_SECONDS: u32 = 120;

pub struct BenchmarkCase<'a> {
    pub backend: &'a Path,
    pub program: &'a CorpusProgram,
    pub cpu: &'a Cpu,
    pub format: IrFormat,
    /// The optimisation level of the IR for the cycle and compile-time metrics.
    pub level: OptLevel,
}

/// One compiler's objects, in module order, and the result of running them.
pub struct CompilerBuild {
    pub objects: Vec<PathBuf>,
    run: RunResult,
}

impl BenchmarkCase<'_> {
    pub fn measure_size(&self) -> Result<ResultRow> {
        let (halfword, llc) =
            self.build_with_both_backends(&self.generate_modules(OptLevel::Oz)?, OptLevel::Oz)?;
        let library_range = ..self.program.library_sources.len();
        let halfword = FlashUsage::measure(&halfword.objects[library_range])?;
        let llc = FlashUsage::measure(&llc.objects[library_range])?;
        let gcc = FlashUsage::measure(
            &self.compile_sources(|source| source.compile_with_gcc(self.cpu, OptLevel::Os))?
                [library_range],
        )?;
        let halfword = halfword.get_adjusted_code_size(&llc);
        let (llc, gcc) = (llc.code as f64, gcc.code as f64);
        Ok(vec![
            ResultCell::count("halfword", halfword),
            ResultCell::count("llc", llc),
            ResultCell::count("gcc", gcc),
            ResultCell::ratio("to llc", halfword / llc),
            ResultCell::ratio("to smaller", halfword / llc.min(gcc)),
        ])
    }

    pub fn measure_cycles(&self) -> Result<ResultRow> {
        let (halfword, llc) =
            self.build_with_both_backends(&self.generate_modules(self.level)?, self.level)?;
        let level = if self.level == OptLevel::Oz { OptLevel::Os } else { self.level };
        let gcc = self.compile_sources(|source| source.compile_with_gcc(self.cpu, level))?;
        let gcc = RunResult::link_and_run_cached(self.cpu, &gcc, RUN_TIMEOUT_SECONDS)?;
        let [halfword, llc, gcc] = [halfword.run, llc.run, gcc].map(|run| run.cost as f64);
        Ok(vec![
            ResultCell::count("halfword", halfword),
            ResultCell::count("llc", llc),
            ResultCell::count("gcc", gcc),
            ResultCell::ratio("to llc", halfword / llc),
            ResultCell::ratio("to gcc", halfword / gcc),
        ])
    }

    pub fn measure_delay_slots(&self) -> Result<ResultRow> {
        let (halfword, llc) =
            self.build_with_both_backends(&self.generate_modules(OptLevel::O2)?, OptLevel::O2)?;
        let library_range = ..self.program.library_sources.len();
        let (halfword, llc) = (
            DelaySlotCounts::count(&halfword.objects[library_range])?,
            DelaySlotCounts::count(&llc.objects[library_range])?,
        );
        Ok(vec![
            ResultCell::count("halfword slots", halfword.total),
            ResultCell::count("llc slots", llc.total),
            ResultCell::ratio("halfword share", halfword.unfilled / halfword.total),
            ResultCell::ratio("llc share", llc.unfilled / llc.total),
        ])
    }

    pub fn measure_compile_time(&self, run_count: u32) -> Result<ResultRow> {
        let linked_module = self.link_modules(&self.generate_modules(self.level)?)?;
        self.build_with_both_backends(std::slice::from_ref(&linked_module), self.level)?;
        compare_compile_time_with_llc(self.backend, &linked_module, run_count)
    }

    pub fn measure_debug_info(&self, run_count: u32) -> Result<ResultRow> {
        let modules = self.compile_sources(|source| {
            let flags = [source.flags, &["-g".into()]].concat();
            SourceFile { flags: &flags, ..source }.compile_to_ir(
                self.cpu,
                OptLevel::O2,
                self.format,
            )
        })?;
        let linked_module = [self.link_modules(&modules)?];
        self.build_with_both_backends(&linked_module, OptLevel::O2)?;
        let directory = paths::create_output_directory(format!(
            "bench/{}/{}/debug",
            self.program.name, self.cpu.name
        ))?;
        compare_debug_info_with_llc(self.backend, &linked_module[0], &directory, run_count)
    }

    /// Links `modules` into one module with `llvm-link`.
    fn link_modules(&self, modules: &[PathBuf]) -> Result<PathBuf> {
        let (name, format_flag) = match self.format {
            IrFormat::Text => ("whole.ll", Some("-S")),
            IrFormat::Bitcode => ("whole.bc", None),
        };
        cache::get_command_output(
            name,
            Command::new("llvm-link-22").args(format_flag).args(modules),
            modules,
        )
    }

    /// Applies `compile` to the library sources and the driver. The driver's output is last.
    pub fn compile_sources(
        &self,
        compile: impl Fn(SourceFile) -> Result<PathBuf> + Sync,
    ) -> Result<Vec<PathBuf>> {
        let (flags, headers) = (&self.program.get_flags(self.cpu), &self.program.headers);
        let sources = self.program.library_sources.par_iter().chain([&self.program.driver]);
        sources.map(|path| compile(SourceFile { path, flags, headers })).collect()
    }

    pub fn generate_modules(&self, level: OptLevel) -> Result<Vec<PathBuf>> {
        self.compile_sources(|source| source.compile_to_ir(self.cpu, level, self.format))
    }

    /// Returns Halfword's and llc's builds of `modules`. Fails if their outputs differ when run.
    pub fn build_with_both_backends(
        &self,
        modules: &[PathBuf],
        level: OptLevel,
    ) -> Result<(CompilerBuild, CompilerBuild)> {
        let directory = paths::create_output_directory(format!(
            "bench/{}/{}/{level}",
            self.program.name, self.cpu.name
        ))?;
        let compile = |(index, module): (usize, &PathBuf)| {
            let object = directory.join(format!("{index}-{}.o", paths::get_stem(module)));
            toolchain::create_codegen_command(self.backend, module, level)
                .run_to_file(&object)
                .map(|()| object)
        };
        let objects = modules.par_iter().enumerate().map(compile).collect::<Result<Vec<_>>>()?;
        let image = directory.join("image.elf");
        let halfword = CompilerBuild {
            run: RunResult::link_and_run(self.cpu, &objects, &image, RUN_TIMEOUT_SECONDS)?,
            objects,
        };

        let objects = modules.par_iter().map(|module| toolchain::compile_with_llc(module, level));
        let objects = objects.collect::<Result<Vec<_>>>()?;
        let llc = CompilerBuild {
            run: RunResult::link_and_run_cached(self.cpu, &objects, RUN_TIMEOUT_SECONDS)?,
            objects,
        };
        halfword.run.check_against(&llc.run, &image)?;
        Ok((halfword, llc))
    }
}

/// Compares debug coverage, debug section size and compile time of `linked_module` with llc's.
/// Halfword's objects are written to `directory`.
pub fn compare_debug_info_with_llc(
    backend: &Path,
    linked_module: &Path,
    directory: &Path,
    run_count: u32,
) -> Result<ResultRow> {
    let [halfword, llc] = DebugCoverage::compare(backend, &[linked_module.into()], directory)?;
    let measure_usage = |backend: &Path| {
        ResourceUsage::measure_fastest(
            &toolchain::create_codegen_command(backend, linked_module, OptLevel::O2),
            run_count,
        )
    };
    Ok(vec![
        ResultCell::ratio("coverage", halfword.get_ratio()),
        ResultCell::ratio("llc's", llc.get_ratio()),
        ResultCell::ratio("coverage to llc", halfword.get_ratio() / llc.get_ratio()),
        ResultCell::ratio(
            "without entry values",
            halfword.get_ratio_without_entry_values() / llc.get_ratio_without_entry_values(),
        ),
        ResultCell::ratio(
            "variables to llc",
            halfword.located_variable_count / llc.located_variable_count,
        ),
        ResultCell::ratio("bytes to llc", halfword.section_bytes / llc.section_bytes),
        ResultCell::ratio(
            "time to llc",
            measure_usage(backend)?.milliseconds / measure_usage(LLC.as_ref())?.milliseconds,
        ),
    ])
}

pub fn compare_compile_time_with_llc(
    backend: &Path,
    linked_module: &Path,
    run_count: u32,
) -> Result<ResultRow> {
    let halfword = ResourceUsage::measure_fastest(
        &toolchain::create_codegen_command(backend, linked_module, OptLevel::O2),
        run_count,
    )?;
    let llc = ResourceUsage::measure_fastest(
        &toolchain::create_codegen_command(LLC, linked_module, OptLevel::O2),
        run_count,
    )?;
    let llc_unoptimized = ResourceUsage::measure_fastest(
        &toolchain::create_codegen_command(LLC, linked_module, OptLevel::O0),
        run_count,
    )?;
    Ok(vec![
        ResultCell::count("halfword ms", halfword.milliseconds),
        ResultCell::count("llc ms", llc.milliseconds),
        ResultCell::count("llc -O0 ms", llc_unoptimized.milliseconds),
        ResultCell::count("halfword MiB", halfword.mebibytes),
        ResultCell::count("llc MiB", llc.mebibytes),
        ResultCell::ratio("time to llc", halfword.milliseconds / llc.milliseconds),
        ResultCell::ratio("time to llc -O0", halfword.milliseconds / llc_unoptimized.milliseconds),
        ResultCell::ratio("memory to llc", halfword.mebibytes / llc.mebibytes),
    ])
}

/// The flash size of a set of objects in bytes, excluding unwind tables.
#[derive(Default)]
pub struct FlashUsage {
    /// Each section is rounded up to its alignment.
    pub code: u64,
    data: u64,
}

impl FlashUsage {
    /// Returns the code size plus the difference in data size from `reference`, so that moving
    /// tables from code to data does not improve the result.
    pub fn get_adjusted_code_size(&self, reference: &FlashUsage) -> f64 {
        (self.code + self.data) as f64 - reference.data as f64
    }

    pub fn measure(objects: &[PathBuf]) -> Result<FlashUsage> {
        let mut total = FlashUsage::default();
        for path in objects {
            let bytes = fs::read(path)?;
            let file: ElfFile32 = ElfFile32::parse(&*bytes)?;
            let endian = file.endian();
            for section in file.elf_section_table().iter() {
                let (flags, size) = (section.sh_flags(endian), u64::from(section.sh_size(endian)));
                if section.sh_type(endian) != SHT_PROGBITS || flags & SHF_ALLOC == 0 {
                    continue;
                }
                match flags & SHF_EXECINSTR {
                    0 => total.data += size,
                    _ => {
                        total.code +=
                            size.next_multiple_of(section.sh_addralign(endian).max(1).into())
                    }
                }
            }
        }
        Ok(total)
    }
}
