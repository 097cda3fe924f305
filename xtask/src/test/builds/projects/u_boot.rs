//! U-Boot for QEMU's `virt` machine. It must boot and compute a checksum at its prompt.

use std::fs;

use anyhow::Result;

use super::super::expect_built_by_halfword;
use super::{Test, TestContext, create_make_command, expect_console};
use crate::command::Command;
use crate::{package_sources, paths};

/// The first line break stops the automatic boot. The checksum is that of 4096 bytes of `0x5a`.
const SCRIPT: &[(&str, &str)] =
    &[("Net:", "\n\nmw.b 41000000 5a 1000; crc32 41000000 1000; poweroff\n"), ("==> 7cd551dd", "")];

/// Debian's patches add this option, which clang's driver rejects.
const GNU_ASSEMBLER_OPTION: &str = "--debug-prefix-map=$(srctree)/=";

/// Plain clang needs these too. Its assembler rejects `.globl` on a weak symbol, and an example
/// loses its stubs unless the compiler states a version of GCC.
const CLANG_WORKAROUNDS: [&str; 2] =
    ["AFLAGS_relocate.o=-Dglobl=weak", "CFLAGS_stubs.o=-DGCC_VERSION=40000"];

pub fn create_tests() -> Vec<Test> {
    vec![Test::new("projects/u-boot".into(), build_and_boot)]
}

fn build_and_boot(context: &TestContext) -> Result<()> {
    let source = package_sources::download_debian_source("u-boot")?;
    let makefile = paths::read_text(&source.join("Makefile"))?;
    fs::write(source.join("Makefile"), makefile.replace(GNU_ASSEMBLER_OPTION, ""))?;
    let make = create_make_command(context, source)?.args(CLANG_WORKAROUNDS);
    let make = make.arg("CROSS_COMPILE=arm-linux-gnueabihf-");
    let make = make.arg("CC=halfword cc clang-22 --target=arm-linux-gnueabi");
    make.clone().arg("qemu_arm_defconfig").run()?;
    make.run_verbose()?;
    expect_built_by_halfword(&context.directory.join("common/main.o"))?;
    let qemu = Command::new("qemu-system-arm").args(["-machine", "virt", "-bios"]);
    expect_console(qemu.arg(context.directory.join("u-boot.bin")), SCRIPT)
}
