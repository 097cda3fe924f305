//! The programs of `bench/corpus.toml`, whose sources come from crates.io and PyPI.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;

use crate::cpu::Cpu;
use crate::{package_sources, paths};

const DRIVER_DIRECTORY: &str = "bench/drivers";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ManifestEntry {
    #[serde(rename = "crate")]
    crate_: Option<String>,
    sdist: Option<String>,
    root: PathBuf,
    sources: Vec<String>,
    exclude: Vec<String>,
    include: Vec<PathBuf>,
    define: Vec<String>,
    define_with_neon: Vec<String>,
}

pub struct CorpusProgram {
    pub name: String,
    pub library_sources: Vec<PathBuf>,
    /// The source of the workload and `main`. It is excluded from size measurements.
    pub driver: PathBuf,
    pub headers: Vec<PathBuf>,
    flags: Vec<String>,
    neon_flags: Vec<String>,
}

impl CorpusProgram {
    pub fn get_flags(&self, cpu: &Cpu) -> Vec<String> {
        [&self.flags[..], if cpu.has_neon() { &self.neon_flags } else { &[] }].concat()
    }
}

/// Loads the programs whose names satisfy `is_selected`, downloading their sources if necessary.
pub fn load_programs(is_selected: impl Fn(&String) -> bool) -> Result<Vec<CorpusProgram>> {
    let manifest = paths::read_text(Path::new("bench/corpus.toml"))?;
    let mut entries: BTreeMap<String, ManifestEntry> = toml::from_str(&manifest)?;
    entries.retain(|name, _| is_selected(name));
    entries.into_iter().map(|(name, entry)| create_program(name, &entry)).collect()
}

fn create_program(name: String, entry: &ManifestEntry) -> Result<CorpusProgram> {
    let package = match (&entry.crate_, &entry.sdist) {
        (Some(package), None) => package_sources::download_crate(package)?,
        (None, Some(package)) => package_sources::download_pypi_package(package)?,
        _ => bail!("{name} needs either `crate` or `sdist`"),
    };
    let root = package.join(&entry.root);
    let mut library_sources = Vec::new();
    for pattern in &entry.sources {
        library_sources.extend(paths::find_matches(&root, pattern)?);
    }
    library_sources.retain(|path| !entry.exclude.iter().any(|excluded| path.ends_with(excluded)));

    let defines = |names: &[String]| names.iter().map(|name| format!("-D{name}")).collect();
    let directories = entry.include.iter().map(|directory| root.join(directory));
    let directories =
        [root.clone()].into_iter().chain(directories).chain([DRIVER_DIRECTORY.into()]);
    let includes: Vec<_> =
        directories.map(|directory| format!("-I{}", directory.display())).collect();
    Ok(CorpusProgram {
        library_sources,
        driver: Path::new(DRIVER_DIRECTORY).join(format!("{name}.c")),
        headers: paths::find_matches(DRIVER_DIRECTORY, "*.h")?,
        flags: [includes, defines(&entry.define)].concat(),
        neon_flags: defines(&entry.define_with_neon),
        name,
    })
}
