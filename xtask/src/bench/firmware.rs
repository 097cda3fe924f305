//! Measures one Rust image of `bench/rust` on one CPU, compared with rustc's own build.

use std::fs;
use std::path::{self, Path, PathBuf};

use anyhow::Result;

use super::measure::{
    FlashUsage, RUN_TIMEOUT_SECONDS, compare_compile_time_with_llc, compare_debug_info_with_llc,
};
use super::report::{Metric, ResultCell, ResultRow};
use crate::cpu::Cpu;
use crate::paths;
use crate::project::CargoProject;
use crate::toolchain::{OptLevel, RunResult};

const PACKAGE: &str = "bench/rust";

pub fn list_image_names() -> Result<Vec<String>> {
    Ok(paths::find_matches(PACKAGE, "src/bin/*.rs")?
        .iter()
        .map(|path| paths::get_stem(path))
        .collect())
}

/// Whether `cpu` has a triple that rustc supports and a board with the images' memory map.
pub fn supports_cpu(cpu: &Cpu) -> bool {
    ["cortex-m0", "cortex-m3", "cortex-m4"].contains(&cpu.name)
}

pub struct FirmwareCase<'a> {
    pub backend: &'a Path,
    pub name: &'a str,
    pub cpu: &'a Cpu,
    pub level: OptLevel,
}

/// One compiler's image and the result of running it.
struct FirmwareBuild {
    image: PathBuf,
    run: RunResult,
}

impl FirmwareCase<'_> {
    pub fn measure(&self, metric: Metric, run_count: u32) -> Result<ResultRow> {
        let project = CargoProject {
            source_directory: PACKAGE,
            target: self.cpu.triple,
            profile: match (metric, self.level) {
                (Metric::Debug, _) => "described",
                (Metric::Size, _) | (_, OptLevel::Oz) => "small",
                _ => "release",
            },
            backend: self.backend,
            backend_flags: "",
            target_directory: path::absolute(paths::create_output_directory("cargo")?)?,
        };
        let directory = format!("bench/{}/{}/{}", self.name, self.cpu.name, project.profile);
        let directory = path::absolute(paths::create_output_directory(directory)?)?;
        let copy_and_run = |name: &str| -> Result<FirmwareBuild> {
            let image = directory.join(name);
            fs::copy(project.get_artifact_path(self.name), &image)?;
            Ok(FirmwareBuild {
                run: RunResult::run_image(self.cpu, &image, RUN_TIMEOUT_SECONDS)?,
                image,
            })
        };

        // The bitcode contains the whole program, as rustc passes it to LLVM's back end.
        let module = project.get_artifact_path(self.name).with_extension("bc");
        let cargo = project.create_cargo_command("rustc")?.args(["--bin", self.name, "--"]);
        cargo.arg(format!("--emit=llvm-bc={}", module.display())).run()?;
        let rustc = copy_and_run("rustc.elf")?;
        project.create_cargo_command("halfword build")?.args(["--bin", self.name]).run()?;
        let halfword = copy_and_run("halfword.elf")?;
        halfword.run.check_against(&rustc.run, &halfword.image)?;

        let (halfword, rustc) = match metric {
            Metric::Size => {
                let (halfword, rustc) =
                    (FlashUsage::measure(&[halfword.image])?, FlashUsage::measure(&[rustc.image])?);
                (halfword.get_adjusted_code_size(&rustc), rustc.code as f64)
            }
            Metric::Cycles => (halfword.run.cost as f64, rustc.run.cost as f64),
            Metric::Time => return compare_compile_time_with_llc(self.backend, &module, run_count),
            Metric::Slots => anyhow::bail!("{} has no delay slots", self.cpu.name),
            Metric::Debug => {
                return compare_debug_info_with_llc(self.backend, &module, &directory, run_count);
            }
        };
        Ok(vec![
            ResultCell::count("halfword", halfword),
            ResultCell::count("rustc", rustc),
            ResultCell::ratio("to rustc", halfword / rustc),
        ])
    }
}
