//! Path utilities. Every task runs in the repository root, so relative paths start there.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub fn get_repository_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// Returns the directory `target/xtask/{name}`, creating it if necessary.
pub fn create_output_directory(name: impl AsRef<Path>) -> Result<PathBuf> {
    let directory = Path::new("target/xtask").join(name);
    fs::create_dir_all(&directory)?;
    Ok(directory)
}

/// Returns the paths under `directory` that match the glob `pattern`, in sorted order.
pub fn find_matches(directory: impl AsRef<Path>, pattern: &str) -> Result<Vec<PathBuf>> {
    let directory = glob::Pattern::escape(&directory.as_ref().to_string_lossy());
    Ok(glob::glob(&format!("{directory}/{pattern}"))?.collect::<Result<_, _>>()?)
}

pub fn get_stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual == extension)
}

pub fn read_text(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}
