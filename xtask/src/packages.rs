//! The Debian packages that the tests and the benchmark need.

use std::env;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use crate::command::Command;

/// Each package, with a program on `PATH` or an absolute path that exists if it is installed.
const PACKAGES: &[(&str, &str)] = &[
    ("clang-22", "clang-22"),
    ("llvm-22", "llc-22"),
    ("llvm-19", "llvm-as-19"),
    ("lld-22", "ld.lld-22"),
    ("qemu-user", "qemu-arm"),
    ("qemu-system-arm", "qemu-system-arm"),
    ("gdb-multiarch", "gdb-multiarch"),
    ("gcc", "cc"),
    ("gcc-arm-none-eabi", "arm-none-eabi-gcc"),
    ("picolibc-arm-none-eabi", "/usr/lib/picolibc/arm-none-eabi/include/stdio.h"),
    ("gcc-arm-linux-gnueabihf", "arm-linux-gnueabihf-gcc"),
    ("g++-arm-linux-gnueabihf", "arm-linux-gnueabihf-g++"),
    ("libc6-dev-armhf-cross", "/usr/arm-linux-gnueabihf/include/stdio.h"),
    ("g++-mipsel-linux-gnu", "mipsel-linux-gnu-g++"),
    ("g++-mips-linux-gnu", "mips-linux-gnu-g++"),
    ("libc6-dev-mipsel-cross", "/usr/mipsel-linux-gnu/include/stdio.h"),
    ("libc6-dev-mips-cross", "/usr/mips-linux-gnu/include/stdio.h"),
    ("csmith", "csmith"),
    ("libcsmith-dev", "/usr/include/csmith/csmith.h"),
    ("time", "time"),
    ("make", "make"),
    ("cmake", "cmake"),
    ("ccache", "ccache"),
    ("distcc", "distccd"),
    ("sccache", "sccache"),
    ("strace", "strace"),
];

fn is_present(probe_path: &str) -> bool {
    let search_path = env::var_os("PATH").unwrap_or_default();
    env::split_paths(&search_path).any(|directory| directory.join(probe_path).is_file())
}

fn find_missing(required: &[(&'static str, &str)]) -> Vec<&'static str> {
    let absent = required.iter().filter(|(_, probe_path)| !is_present(probe_path));
    absent.map(|(package, _)| *package).collect()
}

/// Installs the missing packages of `PACKAGES`, which every task requires.
pub fn install_missing() -> Result<()> {
    install(PACKAGES)
}

/// Installs the missing packages of `required` on Debian and its derivatives. On other systems,
/// returns an error that lists them.
pub fn install(required: &[(&'static str, &str)]) -> Result<()> {
    let packages = find_missing(required);
    if packages.is_empty() {
        return Ok(());
    }
    if !Path::new("/etc/debian_version").exists() {
        bail!("install your system's equivalents of these Debian packages: {}", packages.join(" "));
    }
    let is_root = Command::new("id").arg("-u").run()?.stdout.trim_ascii() == b"0";
    let apt = if is_root { Command::new("env") } else { Command::new("sudo").arg("env") };
    let apt = apt.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    // One unreachable source fails the update, even if it provides no required package.
    if let Err(error) = apt.clone().arg("update").run_verbose() {
        eprintln!("warning: {error}");
    }
    apt.args(["install", "--yes", "--no-install-recommends"]).args(packages).run_verbose()?;
    let packages = find_missing(required);
    ensure!(packages.is_empty(), "still missing: {}", packages.join(" "));
    Ok(())
}
