//! Runs the `halfword` executable that is installed in the same directory as this one.

use std::env;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::process::Command;

use crate::process::{self, Result};

/// The environment variable with the path of `halfword`.
const BACKEND_VARIABLE: &str = "CARGO_HALFWORD_BACKEND";
/// The environment variable with a hash of both executables' metadata and of the user's options.
pub const FINGERPRINT_VARIABLE: &str = "CARGO_HALFWORD_STAMP";
/// The environment variable with the user's own options for `halfword`.
const FLAGS_VARIABLE: &str = "HALFWORD_FLAGS";

pub const BITCODE_MAGIC: &[u8; 4] = b"BC\xc0\xde";

/// Adds the path and the fingerprint of the back end to the environment of `cargo`.
pub fn set_backend_environment(cargo: &mut Command) -> Result {
    let executable_path = process::get_executable_path()?;
    let halfword =
        executable_path.with_file_name("halfword").with_extension(env::consts::EXE_EXTENSION);
    let mut hasher = DefaultHasher::new();
    env::var_os(FLAGS_VARIABLE).hash(&mut hasher);
    for program in [&halfword, &executable_path] {
        let identity = program.metadata().and_then(|file| Ok((file.len(), file.modified()?)));
        let describe_error = |error| format!("cannot find {}: {error}", program.display());
        identity.map_err(describe_error)?.hash(&mut hasher);
    }
    cargo
        .env(BACKEND_VARIABLE, halfword)
        .env(FINGERPRINT_VARIABLE, format!("{:016x}", hasher.finish()));
    Ok(())
}

/// The command with these `options` and then the user's, so that the user's take precedence.
pub fn create_command(options: &[String]) -> Command {
    let flags = env::var_os(FLAGS_VARIABLE).unwrap_or_default();
    let mut halfword = Command::new(env::var_os(BACKEND_VARIABLE).unwrap_or_default());
    halfword.args(options).args(flags.to_string_lossy().split_whitespace());
    halfword
}

/// Replaces the bitcode in `file` by its object.
pub fn compile_in_place(file: &Path, options: &[String]) -> Result {
    process::run(create_command(options).arg("-o").arg(file).arg("--").arg(file))
}
