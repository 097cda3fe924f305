//! Commands for compiling, linking and running programs: clang, the back ends, GCC, the linkers and
//! QEMU.

use std::env;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::command::Command;
use crate::cpu::{Board, Cpu, Platform};
use crate::{cache, paths, soft_float};

pub const LLC: &str = "llc-22";
const SECTION_FLAGS: [&str; 2] = ["-ffunction-sections", "-fdata-sections"];
const COMPILE_TIMEOUT_SECONDS: u32 = 300;

/// The optimisation level at which clang generates IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "verbatim")]
pub enum OptLevel {
    O0,
    O2,
    Os,
    Oz,
}

impl Display for OptLevel {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, out)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum IrFormat {
    #[value(name = "ll")]
    Text,
    #[value(name = "bc")]
    Bitcode,
}

/// A C or C++ file and its compiler options.
#[derive(Clone, Copy)]
pub struct SourceFile<'a> {
    pub path: &'a Path,
    pub flags: &'a [String],
    /// The headers that may change between runs, and so are part of the cache key.
    pub headers: &'a [PathBuf],
}

impl SourceFile<'_> {
    pub fn compile_to_ir(self, cpu: &Cpu, level: OptLevel, format: IrFormat) -> Result<PathBuf> {
        let extension = if format == IrFormat::Text { "ll" } else { "bc" };
        self.run_cached(self.create_clang_command(cpu, level, format), extension)
    }

    /// Returns the command that compiles this file to IR, without `-o`.
    pub fn create_clang_command(self, cpu: &Cpu, level: OptLevel, format: IrFormat) -> Command {
        let platform_flags = match cpu.platform {
            Platform::Board(_) | Platform::Freestanding { .. } => {
                "-fshort-enums -isystem /usr/lib/picolibc/arm-none-eabi/include"
            }
            Platform::Linux { .. } if cpu.is_pic() => "-fPIC",
            Platform::Linux { .. } => "-fno-pic",
        };
        let format_flag = if format == IrFormat::Text { "-S" } else { "-c" };
        let clang = Command::new("clang-22").arg(format!("--target={}", cpu.triple));
        let clang = clang.args(cpu.flags.split(' ')).args(platform_flags.split(' '));
        self.add_compile_arguments(clang.args(["-emit-llvm", format_flag]), level)
    }

    pub fn compile_with_gcc(self, cpu: &Cpu, level: OptLevel) -> Result<PathBuf> {
        self.run_cached(
            self.add_compile_arguments(create_gcc_command(cpu, "gcc").arg("-c"), level),
            "o",
        )
    }

    fn add_compile_arguments(self, compiler: Command, level: OptLevel) -> Command {
        let compiler = compiler.args([&format!("-{level}"), "-w"]).args(SECTION_FLAGS);
        compiler.args(self.flags).arg(self.path)
    }

    fn run_cached(self, command: Command, extension: &str) -> Result<PathBuf> {
        let name = format!("{}.{extension}", paths::get_stem(self.path));
        cache::get_command_output(&name, command, &[self.headers, &[self.path.into()]].concat())
    }
}

fn create_gcc_command(cpu: &Cpu, driver: &str) -> Command {
    Command::new(cpu.get_gnu_tool_name(driver)).args(cpu.flags.split(' ')).arg(match cpu.platform {
        Platform::Board(_) => "--specs=picolibc.specs",
        Platform::Linux { .. } if cpu.is_pic() => "-fPIC",
        Platform::Linux { .. } => "-fno-pic",
        Platform::Freestanding { .. } => "-isystem/usr/lib/picolibc/arm-none-eabi/include",
    })
}

/// Returns a Cargo command that does not modify `Cargo.lock`.
pub fn create_cargo_command(subcommand: &str) -> Command {
    Command::new(env!("CARGO")).args([subcommand, "--locked"])
}

/// Builds Halfword with the Cargo `profile`, and returns the path of the executable.
pub fn build_halfword(profile: &str) -> Result<PathBuf> {
    create_cargo_command("build")
        .args(["--package", "halfword", "--profile", profile])
        .run_verbose()?;
    let target = env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into());
    Ok(Path::new(&target).join(profile).join("halfword"))
}

/// Prepends the directory of `backend` to the `PATH` of `command`, as if it were installed.
pub fn add_backend_to_path(backend: &Path, command: Command) -> Result<Command> {
    let directory = std::path::absolute(backend)?.with_file_name("");
    let inherited_path = env::var_os("PATH").unwrap_or_default();
    let search_path =
        env::join_paths([directory].into_iter().chain(env::split_paths(&inherited_path)))?;
    Ok(command.with_env("PATH", search_path))
}

/// Returns the command with which `backend`, Halfword or llc, compiles `ir` to an object, without
/// `-o`. Size optimisation is requested by function attributes in `ir`.
pub fn create_codegen_command(backend: impl AsRef<Path>, ir: &Path, level: OptLevel) -> Command {
    Command::new(backend.as_ref())
        .arg(if level == OptLevel::O0 { "-O0" } else { "-O2" })
        .args(["-filetype=obj", "-function-sections", "-data-sections"])
        .arg(ir)
        .with_timeout(COMPILE_TIMEOUT_SECONDS)
}

/// Like [`create_codegen_command`], for Halfword on `ir` that has no CPU or size attributes.
pub fn create_codegen_command_for_cpu(
    backend: &Path,
    ir: &Path,
    level: OptLevel,
    cpu: &Cpu,
) -> Command {
    create_codegen_command(backend, ir, level)
        .arg(format!("-{level}"))
        .args(cpu.get_backend_flags())
}

pub fn compile_with_llc(ir: &Path, level: OptLevel) -> Result<PathBuf> {
    cache::get_command_output(
        &format!("{}.o", paths::get_stem(ir)),
        create_codegen_command(LLC, ir, level),
        &[ir.into()],
    )
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Assembler {
    Gnu,
    Llvm,
}

impl Assembler {
    /// Returns the command that assembles `text`, without `-o`. The text must select its own CPU.
    pub fn create_command(self, triple: &str, text: &Path) -> Command {
        match self {
            Assembler::Gnu if triple.starts_with("mips") => Command::new("mips-linux-gnu-as")
                .arg("-mips32r2")
                .args(triple.starts_with("mipsel").then_some("-EL")),
            Assembler::Gnu => {
                Command::new("arm-none-eabi-as").args(triple.contains("ebv").then_some("-EB"))
            }
            Assembler::Llvm => Command::new("llvm-mc-22")
                .args(["-filetype=obj", "-triple", triple])
                .args(triple.starts_with("mips").then_some("-mcpu=mips32r2")),
        }
        .arg(text)
    }
}

/// The options for linking a program.
#[derive(Clone, Copy, Default)]
pub struct LinkOptions<'a> {
    pub uses_lld: bool,
    pub is_cpp: bool,
    /// On Linux these replace `-static -no-pie`.
    pub flags: &'a [String],
}

impl LinkOptions<'_> {
    pub fn link(self, cpu: &Cpu, objects: &[PathBuf], image: &Path) -> Result<()> {
        let mut linker = create_gcc_command(cpu, if self.is_cpp { "g++" } else { "gcc" });
        let objects = match cpu.needs_soft_float_shims() {
            true => &soft_float::redirect_float_calls(objects, image)?,
            false => objects,
        };
        linker = linker.arg("-Wl,--gc-sections").args(objects).args(self.flags);
        linker = match cpu.platform {
            Platform::Freestanding { .. } => linker.arg("-nostdlib").arg(compile_runtime(cpu)?),
            _ => linker.arg("-lm"),
        };
        if self.uses_lld {
            linker = linker.args(["-fuse-ld=lld", "-B/usr/lib/llvm-22/bin", "-Wl,-z,norelro"]);
            // Debian's MIPS libraries require an executable stack.
            linker = linker.args(cpu.is_mips().then_some("-Wl,-z,execstack"));
        }
        match &cpu.platform {
            // lld rejects the nested library groups that GCC would pass.
            Platform::Board(board) if self.uses_lld => linker
                .args(get_board_link_flags(board))
                .args(["-Ttests/include/board.ld", "-nodefaultlibs", "-lc", "-lsemihost", "-lgcc"]),
            Platform::Board(board) => linker.args(get_board_link_flags(board)),
            Platform::Linux { .. } if cpu.is_pic() => linker.arg("-pie"),
            Platform::Linux { .. } if self.flags.is_empty() => linker.args(["-static", "-no-pie"]),
            Platform::Linux { .. } | Platform::Freestanding { .. } => linker,
        }
        .run_to_file(image)
    }
}

fn compile_runtime(cpu: &Cpu) -> Result<PathBuf> {
    let (path, flags) = (Path::new("tests/include/runtime.c"), ["-ffreestanding".into()]);
    SourceFile { path, flags: &flags, headers: &[] }.compile_with_gcc(cpu, OptLevel::O0)
}

fn get_board_link_flags(board: &Board) -> Vec<String> {
    let memory = [
        ("flash", board.flash_address),
        ("flash_size", 4 << 20),
        ("ram", board.ram_address),
        ("ram_size", 16 << 20),
        ("stack_size", 1 << 20),
    ];
    let symbols = memory.map(|(name, value)| format!("-Wl,--defsym=__{name}={value:#x}"));
    let common_flags =
        ["--oslib=semihost", "--crt0=semihost", "-Wl,-z,noexecstack"].map(String::from);
    common_flags.into_iter().chain(symbols).collect()
}

/// Returns the QEMU command that runs `image`, with the additional QEMU `options`.
pub fn create_emulator_command(cpu: &Cpu, image: &Path, options: &[String]) -> Result<Command> {
    let board = match &cpu.platform {
        Platform::Board(board) => board,
        Platform::Freestanding { qemu_cpu: emulated } => {
            return Ok(Command::new("qemu-armeb")
                .args(["-cpu", emulated])
                .args(options)
                .arg(image));
        }
        Platform::Linux { qemu_cpu: emulated } => {
            let architecture = cpu.triple.split('-').next().unwrap_or_default();
            // The size of the environment would change the instruction count.
            let qemu = Command::new("env").args(["-i", &format!("PATH={}", env::var("PATH")?)]);
            let qemu = qemu.args([&format!("qemu-{architecture}"), "-cpu", emulated, "-L"]);
            return Ok(qemu.arg(format!("/usr/{}", cpu.triple)).args(options).arg(image));
        }
    };
    let mut qemu = Command::new("qemu-system-arm")
        .args(board.qemu_options.split(' '))
        .args(["-display", "none", "-serial", "none", "-monitor", "none"])
        .args([
            "-chardev",
            "stdio,id=out",
            "-semihosting-config",
            "enable=on,chardev=out,arg=test",
        ]);
    if board.flash_address != board.boot_address {
        let vectors = image.with_extension("vectors");
        let extract = Command::new("llvm-objcopy-22").args(["-O", "binary", "-j", ".init"]);
        extract.arg(image).arg(&vectors).run()?;
        let loader =
            format!("loader,file={},addr={},force-raw=on", vectors.display(), board.boot_address);
        qemu = qemu.args(["-device", &loader]);
    }
    Ok(qemu.args(options).arg("-kernel").arg(image))
}

/// The standard output and modelled cost of a run that exited with status 0.
#[derive(serde::Serialize, serde::Deserialize)]
pub struct RunResult {
    pub output: String,
    pub cost: u64,
}

impl RunResult {
    /// Links `objects` as `image` and runs it under the cost model of `cpu`.
    pub fn link_and_run(
        cpu: &Cpu,
        objects: &[PathBuf],
        image: &Path,
        timeout_seconds: u32,
    ) -> Result<RunResult> {
        LinkOptions::default().link(cpu, objects, image)?;
        RunResult::run_image(cpu, image, timeout_seconds)
    }

    pub fn run_image(cpu: &Cpu, image: &Path, timeout_seconds: u32) -> Result<RunResult> {
        let options = [
            "-plugin".into(),
            format!("{},model={}", build_cost_plugin()?.display(), cpu.cost_model),
        ];
        let output =
            create_emulator_command(cpu, image, &options)?.with_timeout(timeout_seconds).run()?;
        let log = String::from_utf8_lossy(&output.stderr);
        let cost = log.lines().find_map(|line| line.strip_prefix("cost: "));
        let cost = cost.context("the cost model printed nothing")?.parse()?;
        Ok(RunResult { output: String::from_utf8_lossy(&output.stdout).into(), cost })
    }

    /// Like [`RunResult::link_and_run`], but cached. Only for another compiler's objects.
    pub fn link_and_run_cached(
        cpu: &Cpu,
        objects: &[PathBuf],
        timeout_seconds: u32,
    ) -> Result<RunResult> {
        let record = cache::get_or_create_file(
            "run.json",
            cpu,
            &[objects, &[build_cost_plugin()?]].concat(),
            |path| {
                let run = RunResult::link_and_run(
                    cpu,
                    objects,
                    &path.with_extension("elf"),
                    timeout_seconds,
                )?;
                Ok(std::fs::write(path, serde_json::to_vec(&run)?)?)
            },
        )?;
        Ok(serde_json::from_str(&paths::read_text(&record)?)?)
    }

    pub fn check_against(&self, reference: &RunResult, image: &Path) -> Result<()> {
        let (image, actual, expected) = (image.display(), &self.output, &reference.output);
        anyhow::ensure!(
            actual == expected,
            "{image} prints\n{actual}\nbut LLVM's build prints\n{expected}"
        );
        Ok(())
    }
}

pub fn build_cost_plugin() -> Result<PathBuf> {
    let source = PathBuf::from("bench/cycles.c");
    let compile = Command::new("cc").args(["-O2", "-shared", "-fPIC"]).arg(&source);
    cache::get_command_output("cycles.so", compile, &[source])
}
