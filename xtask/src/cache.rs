//! A persistent cache of other compilers' output. Halfword's own output is never cached.
//!
//! An entry is keyed by the command that creates it and the contents of that command's inputs, and
//! is created atomically. Remove `target/xtask` after upgrading a compiler.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::command::Command;
use crate::paths;

/// Returns the path of the cached file `name`, calling `create` to write it on a miss. Its contents
/// must depend only on `key` and the contents of `inputs`.
pub fn get_or_create_file(
    name: &str,
    key: impl Hash,
    inputs: &[PathBuf],
    create: impl FnOnce(&Path) -> Result<()>,
) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    for input in inputs {
        let contents = fs::read(input).with_context(|| format!("cannot read {}", input.display()));
        contents?.hash(&mut hasher);
    }
    let directory = paths::create_output_directory(format!("cache/{:016x}", hasher.finish()))?;
    let path = directory.join(name);
    if !path.exists() {
        let temp_directory = tempfile::tempdir_in(&directory)?;
        let temp_path = temp_directory.path().join(name);
        create(&temp_path)?;
        fs::rename(temp_path, &path)?;
    }
    Ok(path)
}

/// Returns the path of the cached file that `command` writes when given `-o`.
pub fn get_command_output(name: &str, command: Command, inputs: &[PathBuf]) -> Result<PathBuf> {
    get_or_create_file(name, command.clone(), inputs, |path| command.run_to_file(path))
}
