//! Self-checking programs: `tests/programs/*`, in C, C++, IR or assembly.
//!
//! Each is built for every CPU that it lists, in each build configuration, and must exit with
//! status 0 under QEMU. `docs/testing.md` describes the directives.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::directives::Directives;
use super::runner::{Test, TestContext};
use crate::command::Command;
use crate::cpu::Cpu;
use crate::paths::{self, has_extension};
use crate::toolchain::{self, Assembler, IrFormat, LinkOptions, OptLevel, SourceFile};

const RUN_TIMEOUT_SECONDS: u32 = 60;
const INCLUDE_FLAG: &str = "-Itests/include";

/// The optimisation level and tools with which a program is built.
struct BuildConfiguration {
    name: &'static str,
    level: OptLevel,
    method: OutputMethod,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum OutputMethod {
    /// Halfword's object, which must be identical for any thread count, linked by GNU ld.
    Object,
    /// Halfword's object, which must be identical from bitcode and from text, linked by lld.
    Lld,
    /// Halfword's assembly text.
    Text(Assembler),
}

const CONFIGURATIONS: &[BuildConfiguration] = &[
    BuildConfiguration { name: "O0", level: OptLevel::O0, method: OutputMethod::Object },
    BuildConfiguration { name: "O2", level: OptLevel::O2, method: OutputMethod::Object },
    BuildConfiguration { name: "Oz", level: OptLevel::Oz, method: OutputMethod::Object },
    BuildConfiguration { name: "lld", level: OptLevel::O2, method: OutputMethod::Lld },
    BuildConfiguration {
        name: "gnu-as",
        level: OptLevel::O2,
        method: OutputMethod::Text(Assembler::Gnu),
    },
    BuildConfiguration {
        name: "llvm-mc",
        level: OptLevel::Oz,
        method: OutputMethod::Text(Assembler::Llvm),
    },
];

struct TestProgram {
    /// The test's own file comes first.
    sources: Vec<PathBuf>,
    headers: Vec<PathBuf>,
    /// The first source is also compiled by GCC with `-DPEER`, and both objects are linked.
    has_peer: bool,
    compiler_flags: Vec<String>,
    backend_flags: Vec<String>,
    linker_flags: Vec<String>,
}

/// If `cpus` is empty, each program runs on the CPUs that it lists.
pub fn create_tests(cpus: &[&'static Cpu]) -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for path in paths::find_matches("tests/programs", "*.*")? {
        tests
            .extend(create_program_tests(&path, cpus).with_context(|| path.display().to_string())?);
    }
    Ok(tests)
}

fn create_program_tests(path: &Path, cpus: &[&'static Cpu]) -> Result<Vec<Test>> {
    let text = paths::read_text(path)?;
    let directives = Directives::parse(&text);
    let listed_cpus = directives.get_words("cpus")?;
    let listed_cpus =
        listed_cpus.iter().map(|name| Cpu::from_name(name)).collect::<Result<Vec<_>>>()?;
    ensure!(!listed_cpus.is_empty(), "the opening comment has no `cpus:` line");

    let extra_sources =
        directives.get_words("with")?.into_iter().map(|name| path.with_file_name(name));
    let program = Arc::new(TestProgram {
        sources: [path.into()].into_iter().chain(extra_sources).collect(),
        headers: paths::find_matches("tests", "**/*.h")?,
        has_peer: ["#ifdef PEER", "#ifndef PEER"].iter().any(|line| text.contains(line)),
        compiler_flags: [vec![INCLUDE_FLAG.into()], directives.get_words("cflags")?].concat(),
        backend_flags: directives.get_words("flags")?,
        linker_flags: directives.get_words("ldflags")?,
    });
    let mut tests = Vec::new();
    let is_round_robin = cpus.is_empty()
        && listed_cpus.len() >= 3
        && directives.get_words("configurations")?.is_empty();
    for (rotation, &cpu) in
        (paths::get_stem(path).len()..).zip(if cpus.is_empty() { &listed_cpus } else { cpus })
    {
        // The configurations that use other tools are assigned to the CPUs round-robin.
        let is_assigned = |configuration: &&BuildConfiguration| {
            configuration.method == OutputMethod::Object
                || !is_round_robin
                || configuration.name == CONFIGURATIONS[3 + rotation % 3].name
        };
        // With lld, GCC's C++ objects for MIPS fail to link or crash, also when linked with llc's.
        let needs_gnu_ld = cpu.is_mips() && program.has_peer && has_extension(path, "cpp");
        for configuration in select_configurations(path, &directives)?
            .into_iter()
            .filter(is_assigned)
            .filter(|configuration| configuration.method != OutputMethod::Lld || !needs_gnu_ld)
        {
            let name =
                format!("programs/{}/{}/{}", paths::get_stem(path), cpu.name, configuration.name);
            let program = program.clone();
            tests.push(Test::new(name, move |context| {
                program.build_and_run(context, cpu, configuration)
            }));
        }
    }
    Ok(tests)
}

/// Builds and runs the C file at `path`, which has a `PEER` part for GCC and no directives.
pub fn check_with_gcc_peer(
    context: &TestContext,
    path: PathBuf,
    cpu: &Cpu,
    level: OptLevel,
) -> Result<()> {
    let program = TestProgram {
        sources: vec![path],
        headers: paths::find_matches("tests", "**/*.h")?,
        has_peer: true,
        compiler_flags: vec![INCLUDE_FLAG.into()],
        backend_flags: Vec::new(),
        linker_flags: Vec::new(),
    };
    program.build_and_run(
        context,
        cpu,
        &BuildConfiguration { name: "", level, method: OutputMethod::Object },
    )
}

fn select_configurations(
    path: &Path,
    directives: &Directives,
) -> Result<Vec<&'static BuildConfiguration>> {
    let names = directives.get_words("configurations")?;
    if names.is_empty() {
        // Optimisation levels and assembly output do not apply to an assembly source.
        let applies = |configuration: &&BuildConfiguration| {
            !has_extension(path, "s") || matches!(configuration.name, "O2" | "lld")
        };
        return Ok(CONFIGURATIONS.iter().filter(applies).collect());
    }
    let find = |name: &String| {
        CONFIGURATIONS
            .iter()
            .find(|configuration| configuration.name == name)
            .with_context(|| format!("unknown configuration {name}"))
    };
    names.iter().map(find).collect()
}

impl TestProgram {
    fn build_and_run(
        &self,
        context: &TestContext,
        cpu: &Cpu,
        configuration: &BuildConfiguration,
    ) -> Result<()> {
        let objects = self
            .sources
            .iter()
            .map(|source| self.build_object(context, source, cpu, configuration));
        let mut objects = objects.collect::<Result<Vec<_>>>()?;
        if self.has_peer {
            let flags = [&self.compiler_flags[..], &["-DPEER".into()]].concat();
            let peer = SourceFile { path: &self.sources[0], flags: &flags, headers: &self.headers };
            objects.push(peer.compile_with_gcc(cpu, OptLevel::O2)?);
        }
        let image = context.directory.join("image.elf");
        let is_cpp = self.sources.iter().any(|source| has_extension(source, "cpp"));
        let link_options = LinkOptions {
            uses_lld: configuration.method == OutputMethod::Lld,
            is_cpp,
            flags: &self.linker_flags,
        };
        link_options.link(cpu, &objects, &image)?;
        toolchain::create_emulator_command(cpu, &image, &[])?
            .with_timeout(RUN_TIMEOUT_SECONDS)
            .run()
            .map(drop)
    }

    fn build_object(
        &self,
        context: &TestContext,
        path: &Path,
        cpu: &Cpu,
        configuration: &BuildConfiguration,
    ) -> Result<PathBuf> {
        let object = context.directory.join(paths::get_stem(path) + ".o");
        if has_extension(path, "s") {
            let assemble = Command::new(context.backend).arg("as").args(cpu.get_backend_flags());
            assemble.arg(path).run_to_file(&object)?;
            return Ok(object);
        }
        let (ir, flags) = if has_extension(path, "ll") {
            (
                path.into(),
                [&cpu.get_backend_flags()[..], &[format!("-{}", configuration.level)]].concat(),
            )
        } else {
            let source = SourceFile { path, flags: &self.compiler_flags, headers: &self.headers };
            (source.compile_to_ir(cpu, configuration.level, IrFormat::Text)?, Vec::new())
        };
        let compile = |ir: &Path| {
            let command =
                toolchain::create_codegen_command(context.backend, ir, configuration.level)
                    .args(&flags);
            let command = command.args(cpu.is_pic().then_some("-relocation-model=pic"));
            command.arg("-verify-machineinstrs").args(&self.backend_flags)
        };
        match configuration.method {
            OutputMethod::Object => {
                let threads = ["--threads=1", "--threads=3"];
                write_identical(threads.map(|threads| compile(&ir).arg(threads)), &object)?;
            }
            OutputMethod::Lld => {
                let bitcode = object.with_extension("bc");
                Command::new("llvm-as-22").arg(&ir).run_to_file(&bitcode)?;
                write_identical([compile(&ir), compile(&bitcode)], &object)?;
            }
            OutputMethod::Text(assembler) => {
                let text = object.with_extension("s");
                compile(&ir).arg("-filetype=asm").run_to_file(&text)?;
                assembler.create_command(cpu.triple, &text).run_to_file(&object)?;
            }
        }
        Ok(object)
    }
}

/// Writes `object` with the first command, and checks that the second gives the same bytes.
fn write_identical([first, second]: [Command; 2], object: &Path) -> Result<()> {
    let second_object = object.with_extension("second.o");
    first.clone().run_to_file(object)?;
    second.clone().run_to_file(&second_object)?;
    ensure!(
        fs::read(object)? == fs::read(second_object)?,
        "the objects differ\n$ {first}\n$ {second}"
    );
    Ok(())
}
