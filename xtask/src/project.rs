//! Builds of Rust packages for Arm, by Cargo alone or by `cargo halfword`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::command::Command;
use crate::sysroot;
use crate::toolchain::add_backend_to_path;

const BUILD_TIMEOUT_SECONDS: u32 = 900;

/// A Cargo package and its build configuration.
pub struct CargoProject<'a> {
    /// The directory that contains the manifest.
    pub source_directory: &'a str,
    pub target: &'a str,
    pub profile: &'a str,
    /// The `halfword` executable. `cargo-halfword` must be in the same directory.
    pub backend: &'a Path,
    pub backend_flags: &'a str,
    /// The absolute path of Cargo's target directory.
    pub target_directory: PathBuf,
}

impl CargoProject<'_> {
    /// Returns the Cargo command for the space-separated `subcommand`, such as `halfword run`.
    pub fn create_cargo_command(&self, subcommand: &str) -> Result<Command> {
        let sysroot = serde_json::to_string(&sysroot::find_or_install(self.target)?)?;
        let flags = ["rustflags", "rustdocflags"].map(|flags| {
            format!("--config=target.{}.{flags}=['--sysroot', {sysroot}]", self.target)
        });
        // Cargo would prefer a `cargo-halfword` in its own directory to the one under test.
        let cargo =
            if subcommand.starts_with("halfword ") { "cargo-halfword" } else { env!("CARGO") };
        let cargo = Command::new(cargo).args(subcommand.split(' ')).args(["--quiet", "--locked"]);
        let cargo = cargo.args(["--target", self.target, "--profile", self.profile]).args(flags);
        let cargo = cargo.with_env("CARGO_TARGET_DIR", &self.target_directory);
        let cargo = add_backend_to_path(
            self.backend,
            cargo.with_env("HALFWORD_FLAGS", self.backend_flags),
        )?;
        Ok(cargo.with_current_dir(self.source_directory).with_timeout(BUILD_TIMEOUT_SECONDS))
    }

    pub fn get_artifact_path(&self, name: &str) -> PathBuf {
        self.target_directory
            .join(self.target)
            .join(self.profile.replace("dev", "debug"))
            .join(name)
    }
}
