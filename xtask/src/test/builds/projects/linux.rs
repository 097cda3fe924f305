//! Linux, in a minimal configuration for QEMU's `virt` machine. It must boot, pass the self-tests
//! that the configuration enables, and run an `init` program.

use std::fs;
use std::path::{self, Path};

use anyhow::Result;

use super::super::expect_built_by_halfword;
use super::{LLVM_DIRECTORY, Test, TestContext, create_make_command, expect_console};
use crate::command::Command;
use crate::{package_sources, paths};

const INPUT_DIRECTORY: &str = "tests/builds/projects";

const SCRIPT: &[(&str, &str)] = &[
    ("test_printf: all", ""),
    ("crc32: self tests passed", ""),
    ("atomic64_test: passed", ""),
    ("init: all checks passed", ""),
];

pub fn create_tests() -> Vec<Test> {
    vec![Test::new("projects/linux".into(), build_and_boot)]
}

fn build_and_boot(context: &TestContext) -> Result<()> {
    let (inputs, directory) = (Path::new(INPUT_DIRECTORY), path::absolute(&context.directory)?);
    let gcc = Command::new("arm-linux-gnueabihf-gcc").args(["-O2", "-static", "-pthread"]);
    gcc.arg(inputs.join("init.c")).run_to_file(&directory.join("init-program"))?;
    let initramfs = directory.join("initramfs.list");
    let nodes = "dir /dev 755 0 0\nnod /dev/console 600 0 0 c 5 1\ndir /proc 755 0 0";
    fs::write(&initramfs, format!("{nodes}\nfile /init init-program 755 0 0\n"))?;
    let configuration = paths::read_text(&inputs.join("linux.config"))?
        + &format!("CONFIG_INITRAMFS_SOURCE=\"{}\"\n", initramfs.display());
    fs::write(directory.join("minimal.config"), configuration)?;

    let make = create_make_command(context, package_sources::download_debian_source("linux")?)?;
    let make = make.args(["ARCH=arm", &format!("LLVM={LLVM_DIRECTORY}/")]);
    let make = make.args(["CC=halfword cc clang-22", "HOSTCC=cc"]);
    make.clone().args(["KCONFIG_ALLCONFIG=minimal.config", "allnoconfig"]).run()?;
    make.arg("zImage").run_verbose()?;
    expect_built_by_halfword(&directory.join("kernel/fork.o"))?;

    let qemu = Command::new("qemu-system-arm").args(["-machine", "virt", "-smp", "2"]);
    let qemu = qemu.args(["-append", "panic=-1", "-kernel"]);
    expect_console(qemu.arg(directory.join("arch/arm/boot/zImage")), SCRIPT)
}
