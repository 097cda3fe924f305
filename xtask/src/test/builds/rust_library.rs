//! All of Rust's `core` and `compiler_builtins`, compiled from the bitcode that their rlibs embed,
//! and run by `tests/builds/library-user.rs`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection};

use super::{RUN_TIMEOUT_SECONDS, Test, TestContext};
use crate::command::Command;
use crate::cpu::Cpu;
use crate::toolchain::{self, LinkOptions, OptLevel};
use crate::{paths, sysroot};

pub fn create_tests() -> Vec<Test> {
    let create_test = |cpu| {
        Test::new(format!("builds/rust-library/{cpu}"), move |context| {
            check_library(context, Cpu::from_name(cpu)?)
        })
    };
    vec![create_test("cortex-m0"), create_test("cortex-m4")]
}

fn check_library(context: &TestContext, cpu: &Cpu) -> Result<()> {
    let sysroot = sysroot::find_or_install(cpu.triple)?;
    for name in ["core", "compiler_builtins"] {
        let pattern = format!("lib{name}-*.rlib");
        for rlib in
            paths::find_matches(sysroot::get_library_directory(&sysroot, cpu.triple), &pattern)?
        {
            let extract = Command::new("llvm-ar-22").arg("x").arg(rlib);
            extract.with_current_dir(&context.directory).run()?;
        }
        let members = paths::find_matches(&context.directory, &format!("{name}-*.rcgu.o"))?;
        ensure!(!members.is_empty(), "{} has no {name}", sysroot.display());
        members.iter().try_for_each(|member| extract_bitcode(member))?;
    }
    let rustc =
        Command::new("rustc").args(["--edition=2024", "--crate-type=lib", "--emit=llvm-bc"]);
    let rustc = rustc.args(["-Copt-level=1", "--target", cpu.triple, "--sysroot"]).arg(sysroot);
    rustc.arg("tests/builds/library-user.rs").run_to_file(&context.directory.join("user.bc"))?;

    let mut objects = Vec::new();
    for module in paths::find_matches(&context.directory, "*.bc")? {
        let object = module.with_extension("halfword.o");
        let compile = toolchain::create_codegen_command(context.backend, &module, OptLevel::O2);
        compile.args(["-verify-machineinstrs", "-trap-unreachable"]).run_to_file(&object)?;
        objects.push(object);
    }
    // The objects precede libgcc and the C library, so their libcall definitions take precedence.
    let image = context.directory.join("image.elf");
    LinkOptions::default().link(cpu, &objects, &image)?;
    toolchain::create_emulator_command(cpu, &image, &[])?
        .with_timeout(RUN_TIMEOUT_SECONDS)
        .run()
        .map(drop)
}

/// Writes the bitcode embedded in the object at `path` to a `.bc` file next to it.
fn extract_bitcode(path: &Path) -> Result<()> {
    let elf = fs::read(path)?;
    let elf = object::File::parse(&*elf)?;
    let section = elf.section_by_name(".llvmbc");
    let section = section.with_context(|| format!("{} embeds no bitcode", path.display()))?;
    Ok(fs::write(path.with_extension("bc"), section.data()?)?)
}
