//! The sources of published packages, downloaded once and kept outside the repository's files.

use std::path::{self, PathBuf};
use std::sync::Mutex;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::command::Command;
use crate::paths;

/// Returns the source directory of the crates.io `package`, given as `NAME@VERSION`.
pub fn download_crate(package: &str) -> Result<PathBuf> {
    let cargo_home = env::var_os("CARGO_HOME").context("run this through `cargo xtask`")?;
    let pattern = format!("registry/src/*/{}", package.replace('@', "-"));
    if paths::find_matches(&cargo_home, &pattern)?.is_empty() {
        Command::new(env!("CARGO")).args(["info", "--registry", "crates-io", package]).run()?;
    }
    let directory = paths::find_matches(&cargo_home, &pattern)?.pop();
    directory.with_context(|| format!("Cargo did not unpack {package}"))
}

/// Returns the source directory of the PyPI `package`, given as `NAME@VERSION`.
pub fn download_pypi_package(package: &str) -> Result<PathBuf> {
    let (name, version) = package.split_once('@').context("expected NAME@VERSION")?;
    let (downloads, release) =
        (paths::create_output_directory("packages")?, format!("{name}-{version}"));
    let directory = downloads.join(&release);
    if !directory.exists() {
        let temp_directory = tempfile::tempdir_in(&downloads)?;
        let pip = Command::new("pip").args(["download", "--no-deps", "--no-binary", name]);
        pip.arg(format!("{name}=={version}")).arg("--dest").arg(temp_directory.path()).run()?;
        let archive = temp_directory.path().join(format!("{release}.tar.gz"));
        Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(temp_directory.path()).run()?;
        fs::rename(temp_directory.path().join(release), &directory)?;
    }
    Ok(directory)
}

/// Returns the absolute path of the Debian source package `name`, unpacked and patched. It is
/// downloaded from the system's APT archives without changing the system's APT configuration.
pub fn download_debian_source(name: &str) -> Result<PathBuf> {
    static DOWNLOAD_LOCK: Mutex<()> = Mutex::new(());
    let _guard = DOWNLOAD_LOCK.lock();
    let downloads = path::absolute(paths::create_output_directory("packages")?)?;
    let directory = downloads.join(format!("debian-{name}"));
    if directory.exists() {
        return Ok(directory);
    }
    let temp_directory = tempfile::tempdir_in(&downloads)?;
    let targets = Command::new("apt-get").args(["indextargets", "--format"]);
    let targets = targets.arg("deb-src $(REPO_URI) $(RELEASE) main");
    let targets = targets.args(["Origin: Debian", "Identifier: Packages", "Component: main"]);
    fs::write(temp_directory.path().join("sources.list"), targets.run()?.stdout)?;
    fs::create_dir_all(temp_directory.path().join("lists/partial"))?;
    let private_paths = [
        ("Etc::SourceList", "sources.list"),
        ("Etc::SourceParts", "absent"),
        ("State::Lists", "lists"),
        ("Cache", "."),
    ];
    let private_paths = private_paths.map(|(key, path)| {
        format!("--option=Dir::{key}={}", temp_directory.path().join(path).display())
    });
    let apt = Command::new("apt-get").args(private_paths).with_current_dir(temp_directory.path());
    apt.clone().arg("update").run()?;
    apt.args(["source", name]).run()?;
    let unpacked = paths::find_matches(temp_directory.path(), &format!("{name}-*"))?.pop();
    fs::rename(unpacked.with_context(|| format!("apt-get did not unpack {name}"))?, &directory)?;
    Ok(directory)
}
