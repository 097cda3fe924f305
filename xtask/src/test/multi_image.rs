//! Programs of more than one image, whose sources are in `tests/systems`. Each must exit with
//! status 0.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::runner::{Test, TestContext};
use crate::command::Command;
use crate::cpu::{self, Cpu};
use crate::paths;
use crate::toolchain::{self, IrFormat, LinkOptions, OptLevel, SourceFile};

const RUN_TIMEOUT_SECONDS: u32 = 60;

type Scenario = fn(&MultiImageBuild) -> Result<()>;

/// Each name is a source directory, optionally followed by `/variant`.
const SCENARIOS: &[(&str, Scenario, &[&str])] = &[
    ("shared-library", check_shared_library, &["cortex-a9", "cortex-a9-thumb", "mips-little"]),
    ("movable-image", check_movable_image, &["cortex-m0", "cortex-m4", "arm926"]),
    ("stack-usage", check_stack_usage, &["cortex-m0", "cortex-m4", "arm7tdmi-thumb", "mips-pic"]),
    (
        "secure-pair/soft",
        |build| check_secure_pair(build, "soft"),
        &["cortex-m23", "cortex-m33", "cortex-m55"],
    ),
    (
        "secure-pair/softfp",
        |build| check_secure_pair(build, "softfp"),
        &["cortex-m33", "cortex-m55"],
    ),
    ("secure-pair/hard", |build| check_secure_pair(build, "hard"), &["cortex-m33", "cortex-m55"]),
];

pub fn create_tests() -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for &(name, scenario, cpus) in SCENARIOS {
        for cpu in cpus {
            let cpu = Cpu::from_name(cpu)?;
            tests.extend([OptLevel::O0, OptLevel::O2, OptLevel::Oz].map(|level| {
                Test::new(format!("multi-image/{name}/{}/{level}", cpu.name), move |context| {
                    let directory = name.split_once('/').map_or(name, |(directory, _)| directory);
                    let sources = Path::new("tests/systems").join(directory);
                    scenario(&MultiImageBuild { context, sources, cpu, level })
                })
            }));
        }
    }
    Ok(tests)
}

/// A library and an executable that share thread-local variables under every TLS model.
fn check_shared_library(build: &MultiImageBuild) -> Result<()> {
    let library = build.compile("library.c", &["-fPIC"], "pic")?;
    let library = build.link("library.so", &[library], &["-shared", "-Wl,-z,text"])?;
    let main = build.compile("main.c", &["-fPIE"], "pic")?;
    build.run(&build.link("main.elf", &[main, library], &["-pie", "-pthread", "-Wl,-z,text"])?, &[])
}

/// A ROPI and RWPI image, which a loader runs at two addresses with two sets of data.
fn check_movable_image(build: &MultiImageBuild) -> Result<()> {
    let image = build.compile("image.c", &["-fropi", "-frwpi"], "ropi-rwpi")?;
    let linker = Command::new("ld.lld-22").arg("-T");
    linker
        .arg(build.sources.join("image.ld"))
        .arg(image)
        .run_to_file(&build.get_output_path("image.elf"))?;
    let path = format!(
        "-DIMAGE=\"{}\"",
        build.write_flat_binary(&build.get_output_path("image.elf"), &[])?.display()
    );
    let loader = build.compile("loader.c", &[&path], "static")?;
    build.run(&build.link("loader.elf", &[loader], &[])?, &[])
}

/// Runs functions on a pattern-filled stack and compares the bytes written with `-fstack-usage`.
fn check_stack_usage(build: &MultiImageBuild) -> Result<()> {
    let (functions, definitions) = build.compile_with_stack_usage("functions.c", &[])?;
    let flags: Vec<&str> = definitions.iter().map(String::as_str).collect();
    let main =
        build.compile("main.c", &flags, if build.cpu.is_pic() { "pic" } else { "static" })?;
    build.run(&build.link("main.elf", &[main, functions], &[])?, &[])
}

/// Secure and non-secure images that call each other and check that no secrets leak in registers.
fn check_secure_pair(build: &MultiImageBuild, float_abi: &str) -> Result<()> {
    let cpu = build.cpu;
    let cpu::Platform::Board(board) = &cpu.platform else { bail!("{} has no board", cpu.name) };
    let non_secure_start = if cpu.name == "cortex-m55" { 0x4_0000 } else { 0x20_0000 };
    let gateways_start = board.flash_address + 0x10_0000;
    let addresses = [
        ("SECURE_START", board.flash_address),
        ("GATEWAYS_START", gateways_start),
        ("NON_SECURE_START", non_secure_start),
    ];
    let link_with = |linker: &str, script: &str| {
        Command::new(linker)
            .args(addresses.map(|(name, address)| format!("--defsym={name}={address:#x}")))
            .arg("-T")
            .arg(build.sources.join(script))
    };
    let probes = build.get_output_path("probes.o");
    Command::new("clang-22")
        .args([&format!("--target={}", cpu.triple), "-c"])
        .args(cpu.flags.split(' '))
        .arg(build.sources.join("probes.S"))
        .run_to_file(&probes)?;
    let float_abi = format!("-mfloat-abi={float_abi}");
    let secure_flags = ["-mcmse", &float_abi];
    let transitions = build.compile("transitions.c", &secure_flags, "static")?;
    let (_, definitions) = build.compile_with_stack_usage("transitions.c", &secure_flags)?;
    let harness_flags: Vec<&str> =
        definitions.iter().map(String::as_str).chain(secure_flags).collect();
    let harness = build.compile("harness.c", &harness_flags, "static")?;

    let (import_library, secure) =
        (build.get_output_path("entries.o"), build.get_output_path("secure.elf"));
    let linker = if build.level == OptLevel::Oz { "ld.lld-22" } else { "arm-none-eabi-ld" };
    link_with(linker, "secure.ld")
        .args(["--cmse-implib", &format!("--out-implib={}", import_library.display())])
        .arg(format!("--section-start=.gnu.sgstubs={gateways_start:#x}"))
        .args([&harness, &transitions, &probes])
        .run_to_file(&secure)?;
    let non_secure = build.get_output_path("non-secure.elf");
    link_with("ld.lld-22", "non-secure.ld")
        .args([build.compile("non-secure.c", &[&float_abi], "static")?, probes, import_library])
        .run_to_file(&non_secure)?;
    build.run(&secure, &to_strings(&["-device", &format!("loader,file={}", non_secure.display())]))
}

struct MultiImageBuild<'a> {
    context: &'a TestContext<'a>,
    sources: PathBuf,
    cpu: &'a Cpu,
    level: OptLevel,
}

fn to_strings(strings: &[&str]) -> Vec<String> {
    strings.iter().map(|&string| string.into()).collect()
}

impl MultiImageBuild<'_> {
    fn get_output_path(&self, name: &str) -> PathBuf {
        self.context.directory.join(name)
    }

    fn compile(&self, name: &str, flags: &[&str], relocation_model: &str) -> Result<PathBuf> {
        let (path, flags) =
            (self.sources.join(name), to_strings(&[flags, &["-Itests/include"]].concat()));
        let source = SourceFile {
            path: &path,
            flags: &flags,
            headers: &paths::find_matches("tests", "**/*.h")?,
        };
        let (ir, object) = (
            source.compile_to_ir(self.cpu, self.level, IrFormat::Text)?,
            self.get_output_path(name).with_extension("o"),
        );
        toolchain::create_codegen_command(self.context.backend, &ir, self.level)
            .args(["-verify-machineinstrs", "-relocation-model", relocation_model])
            .run_to_file(&object)?;
        Ok(object)
    }

    /// Compiles through `halfword cc`. Returns the object, and `-DREPORTED_name=bytes` for each function.
    fn compile_with_stack_usage(
        &self,
        name: &str,
        flags: &[&str],
    ) -> Result<(PathBuf, Vec<String>)> {
        let source =
            SourceFile { path: &self.sources.join(name), flags: &to_strings(flags), headers: &[] };
        let clang = source.create_clang_command(self.cpu, self.level, IrFormat::Bitcode);
        let object = self.get_output_path("reported.o");
        Command::new(self.context.backend)
            .arg("cc")
            .args(clang.argv().iter().filter(|&string| string != "-emit-llvm"))
            .arg("-fstack-usage")
            .run_to_file(&object)?;
        let parse_line = |line: &str| {
            let (location, usage) = line.split_once('\t')?;
            let (function, bytes) = (location.rsplit_once(':')?.1, usage.split_once('\t')?.0);
            Some(format!("-DREPORTED_{function}={bytes}"))
        };
        let report = paths::read_text(&object.with_extension("su"))?;
        Ok((object, report.lines().filter_map(parse_line).collect()))
    }

    fn link(&self, name: &str, objects: &[PathBuf], flags: &[&str]) -> Result<PathBuf> {
        let image = self.get_output_path(name);
        LinkOptions { flags: &to_strings(flags), ..LinkOptions::default() }
            .link(self.cpu, objects, &image)?;
        Ok(image)
    }

    /// Writes the memory contents of `image` as a raw binary, and returns its path.
    fn write_flat_binary(&self, image: &Path, flags: &[&str]) -> Result<PathBuf> {
        let (objcopy, binary) = (Command::new("llvm-objcopy-22"), image.with_extension("bin"));
        objcopy.args(["-O", "binary"]).args(flags).args([image, &binary]).run()?;
        Ok(binary)
    }

    fn run(&self, image: &Path, options: &[String]) -> Result<()> {
        toolchain::create_emulator_command(self.cpu, image, options)?
            .with_timeout(RUN_TIMEOUT_SECONDS)
            .run()
            .map(drop)
    }
}
