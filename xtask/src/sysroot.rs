//! Rust's standard library for the Arm targets.
//!
//! rustup installs it. Where rustup is absent or cannot download, it is built once from the
//! `rust-src` package of conda-forge, and kept in `target/xtask`.

use std::fs;
use std::path::{self, Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};

use crate::command::Command;
use crate::{cache, paths};

/// Serialises installation, since neither rustup nor micromamba may run concurrently with itself.
static INSTALL_LOCK: Mutex<()> = Mutex::new(());

const EMPTY_PACKAGE: &str = "package = { name = 'empty', edition = '2024' }\n\
                             lib.path = 'lib.rs'\nworkspace = {}\n";

/// Returns the `--sysroot` directory for `target`, installing or building it if necessary.
pub fn find_or_install(target: &str) -> Result<PathBuf> {
    let _guard = INSTALL_LOCK.lock();
    let default_sysroot = PathBuf::from(query_rustc("--print=sysroot")?);
    let version = query_rustc("--version")?;
    let version = version.split(' ').nth(1).context("rustc has no version")?;
    let built_sysroot = path::absolute(
        paths::create_output_directory("sysroots")?.join(format!("{version}-{target}")),
    )?;
    if built_sysroot.exists() {
        return Ok(built_sysroot);
    } else if get_library_directory(&default_sysroot, target).exists() {
        return Ok(default_sysroot);
    }
    match Command::new("rustup").args(["target", "add", target]).run_verbose() {
        Ok(()) => Ok(default_sysroot),
        Err(error) => {
            eprintln!("warning: {error:#}");
            build_sysroot(version, target, &built_sysroot).map(|()| built_sysroot)
        }
    }
}

/// Returns the directory of the libraries for `target` in `sysroot`.
pub fn get_library_directory(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target).join("lib")
}

/// Returns the target triple of this machine.
pub fn get_host_triple() -> Result<String> {
    query_rustc("--print=host-tuple")
}

fn query_rustc(option: &str) -> Result<String> {
    Ok(String::from_utf8(Command::new("rustc").arg(option).run()?.stdout)?.trim().into())
}

fn build_sysroot(version: &str, target: &str, sysroot: &Path) -> Result<()> {
    let temp_directory = tempfile::tempdir_in(sysroot.with_file_name(""))?;
    let package = temp_directory.path();
    fs::write(package.join("Cargo.toml"), EMPTY_PACKAGE)?;
    fs::write(package.join("lib.rs"), "#![no_std]\n")?;
    let crates = if target.contains("-none-") { "core,alloc" } else { "std,panic_abort,test" };
    let cargo = Command::new(env!("CARGO")).args(["build", "--release", "--target-dir=out"]);
    let cargo = cargo.arg(format!("-Zbuild-std={crates}")).args(["--target", target]);
    let cargo = cargo.with_env("__CARGO_TESTS_ONLY_SRC_ROOT", download_rust_source(version)?);
    let cargo = cargo.with_env("RUSTFLAGS", "-Cembed-bitcode=yes -Zforce-unstable-if-unmarked");
    cargo.with_env("RUSTC_BOOTSTRAP", "1").with_current_dir(package).run_verbose()?;

    let temp_sysroot = package.join("sysroot");
    let directory = get_library_directory(&temp_sysroot, target);
    fs::create_dir_all(&directory)?;
    for library in paths::find_matches(package.join("out").join(target), "release/deps/lib*")? {
        fs::rename(&library, directory.join(library.file_name().unwrap_or_default()))?;
    }
    // rustc looks for its linker in the sysroot's host directory.
    let host = Path::new("lib/rustlib").join(get_host_triple()?);
    let default_sysroot = PathBuf::from(query_rustc("--print=sysroot")?);
    Command::new("ln")
        .arg("-s")
        .args([default_sysroot.join(&host), temp_sysroot.join(&host)])
        .run()?;
    Ok(fs::rename(temp_sysroot, sysroot)?)
}

fn download_rust_source(version: &str) -> Result<PathBuf> {
    let prefix = cache::get_or_create_file("rust-src", version, &[], |prefix| {
        let create = Command::new("micromamba").args(["create", "--yes", "--no-deps"]);
        let create = create.args(["--override-channels", "--channel=conda-forge", "--prefix"]);
        create.arg(path::absolute(prefix)?).arg(format!("rust-src={version}")).run_verbose()
    })?;
    Ok(path::absolute(prefix.join("lib/rustlib/src/rust/library"))?)
}
