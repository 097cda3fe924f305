//! Split DWARF, compressed sections and forced `.debug_frame`, compared with ordinary DWARF.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use object::Object;

use super::{Test, TestContext, compile_to_debug_ir, get_source_path, session};
use crate::command::Command;
use crate::cpu::Cpu;
use crate::toolchain::{self, Assembler, LinkOptions, OptLevel};
use crate::{dwarf, paths};

/// Each program, with a CPU and clang's options.
const PROGRAMS: &[(&str, &str, &str)] = &[
    ("session.c", "cortex-m4", "-gdwarf-4"),
    ("session.c", "cortex-a9", "-gdwarf-5"),
    ("session.c", "mips-big", "-gdwarf-5"),
    ("session.c", "cortex-a53-big", "-gdwarf-4"),
    ("session.cpp", "cortex-a9-thumb", "-gdwarf-5"),
];

type Check = fn(&FormatCase) -> Result<()>;

const CHECKS: [(&str, Check); 3] = [
    ("split", check_split_dwarf),
    ("compressed", check_compression),
    ("forced-frame", check_forced_frame),
];

pub fn create_tests() -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for &(name, cpu, flags) in PROGRAMS {
        let cpu = Cpu::from_name(cpu)?;
        tests.extend(CHECKS.map(|(format, check)| {
            Test::new(format!("debugging/{format}/{name}/{}", cpu.name), move |context| {
                let program = &get_source_path(name);
                check(&FormatCase {
                    context,
                    program,
                    cpu,
                    ir: &compile_to_debug_ir(program, flags, cpu, OptLevel::O2)?,
                })
            })
        }));
    }
    Ok(tests)
}

struct FormatCase<'a> {
    context: &'a TestContext<'a>,
    program: &'a Path,
    cpu: &'a Cpu,
    ir: &'a Path,
}

impl FormatCase<'_> {
    fn create_command(&self) -> Command {
        toolchain::create_codegen_command(self.context.backend, self.ir, OptLevel::O2)
    }

    /// Links `object` and runs the program's gdb session, if its CPU has a C library.
    fn run_session(&self, object: &Path) -> Result<()> {
        if matches!(self.cpu.platform, crate::cpu::Platform::Freestanding { .. }) {
            return Ok(());
        }
        let link = LinkOptions {
            is_cpp: paths::has_extension(self.program, "cpp"),
            ..LinkOptions::default()
        };
        let image = object.with_extension("elf");
        link.link(self.cpu, &[object.into()], &image)?;
        session::run_script(self.context, self.program, self.cpu, &image)
    }
}

fn dump_dwarf(option: &str, object: &Path) -> Result<String> {
    let output = Command::new(dwarf::DWARFDUMP).arg(option).arg(object).run()?;
    let errors = String::from_utf8_lossy(&output.stderr);
    // The dumper cannot apply the relocation for a thread-local variable.
    ensure!(
        errors.lines().all(|line| line.contains("R_ARM_TLS_LDO32")),
        "{option} {}: {errors}",
        object.display()
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// The statistics about variables, functions and calls, for which the dumper follows skeletons.
fn get_statistics(object: &Path) -> Result<Vec<String>> {
    let text = dump_dwarf("--statistics", object)?;
    let lines =
        text.lines().filter(|line| !line.contains("\"file\"") && !line.contains(" in .debug"));
    Ok(lines.map(String::from).collect())
}

fn check_split_dwarf(case: &FormatCase) -> Result<()> {
    let directory = std::path::absolute(&case.context.directory)?;
    let [baseline, split, dwo, single, text] =
        ["plain.o", "split.o", "split.dwo", "single.o", "single.s"]
            .map(|name| directory.join(name));
    case.create_command().run_to_file(&baseline)?;
    let expected = get_statistics(&baseline)?;
    let check_statistics = |object: &Path| {
        let actual = get_statistics(object)?;
        let difference = expected.iter().zip(&actual).find(|(left, right)| left != right);
        ensure!(
            actual == expected,
            "{} differs from {}: {difference:?}",
            object.display(),
            baseline.display()
        );
        Ok(())
    };
    let compile_split = |name: &Path| case.create_command().arg("-split-dwarf-file").arg(name);

    compile_split(&dwo).arg("-split-dwarf-output").arg(&dwo).run_to_file(&split)?;
    ensure!(
        !dump_dwarf("--debug-info", &split)?.contains("DW_TAG_subprogram"),
        "nothing was split"
    );
    for file in [&split, &dwo] {
        dump_dwarf("--verify", file)?;
    }
    dwarf::expect_same_allocated_sections(&split, &baseline)?;
    check_statistics(&split)?;
    // `llvm-dwp` reads only little-endian files.
    if object::File::parse(&*fs::read(&dwo)?)?.is_little_endian() {
        Command::new("llvm-dwp-22").arg(&dwo).run_to_file(&directory.join("package.dwp"))?;
    }
    case.run_session(&split)?;

    compile_split(&single).run_to_file(&single)?;
    check_statistics(&single)?;
    compile_split(&single).arg("-filetype=asm").run_to_file(&text)?;
    for assembler in [Assembler::Gnu, Assembler::Llvm] {
        assembler.create_command(case.cpu.triple, &text).run_to_file(&single)?;
        check_statistics(&single)?;
    }
    Ok(())
}

fn check_compression(case: &FormatCase) -> Result<()> {
    let [baseline, compressed] =
        ["plain.o", "compressed.o"].map(|name| case.context.directory.join(name));
    case.create_command().run_to_file(&baseline)?;
    let dump_all =
        |object| -> Result<String> { Ok(dump_dwarf("--all", object)?.lines().skip(1).collect()) };
    for format in ["zstd", "zlib"] {
        case.create_command()
            .arg(format!("-compress-debug-sections={format}"))
            .run_to_file(&compressed)?;
        ensure!(
            compressed.metadata()?.len() < baseline.metadata()?.len(),
            "{format} saves nothing"
        );
        ensure!(dump_all(&compressed)? == dump_all(&baseline)?, "{format} changes the DWARF");
    }
    case.run_session(&compressed)
}

fn check_forced_frame(case: &FormatCase) -> Result<()> {
    let [baseline, stripped, forced] =
        ["plain.o", "stripped.bc", "forced.o"].map(|name| case.context.directory.join(name));
    case.create_command().run_to_file(&baseline)?;
    Command::new("opt-22")
        .args(["-strip-debug", "-preserve-bc-uselistorder"])
        .arg(case.ir)
        .run_to_file(&stripped)?;
    FormatCase { ir: &stripped, ..*case }
        .create_command()
        .arg("-force-dwarf-frame-section")
        .run_to_file(&forced)?;
    let [expected, actual] = [&baseline, &forced].map(|object| dump_dwarf("--debug-frame", object));
    ensure!(
        expected?.lines().skip(1).eq(actual?.lines().skip(1)),
        "the frames differ from those of -g"
    );
    dwarf::expect_same_allocated_sections(&forced, &baseline)
}
