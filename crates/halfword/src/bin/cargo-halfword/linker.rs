//! Linker mode: compiles the bitcode inputs to objects, then runs the project's own linker. Objects
//! share code and data across sections where the placement check allows that.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use halfword::placement::{self, ProbeBuild, SharingKind};

use crate::backend::{self, BITCODE_MAGIC};
use crate::process::{self, Failure, Result};

/// The environment variable with the options for `halfword`, one on each line. Its presence selects
/// linker mode.
pub const OPTIONS_VARIABLE: &str = "CARGO_HALFWORD_OPTIONS";
/// The environment variable that names the project's linker. It is empty if none is configured.
pub const LINKER_VARIABLE: &str = "CARGO_HALFWORD_LINKER";

/// The files of one module.
struct ModuleFiles {
    /// The path in the linker's arguments. Linker scripts can match it, so every link uses it.
    linker_input: PathBuf,
    bitcode: PathBuf,
    object: PathBuf,
    probe: PathBuf,
}

struct LinkJob {
    backend_options: Vec<String>,
    linker_arguments: Vec<OsString>,
    modules: Vec<ModuleFiles>,
}

pub fn run(arguments: &[OsString]) -> Result {
    let inputs: Vec<_> =
        arguments.iter().map(Path::new).filter(|path| is_bitcode_module(path)).collect();
    let Some(first_input) = inputs.first() else {
        return Err(String::from("rustc gave the linker no bitcode for Halfword").into());
    };
    let parent = first_input.with_file_name("");
    let directory = tempfile::tempdir_in(&parent).map_err(describe_error(&parent))?;
    let mut modules = Vec::new();
    for (index, input) in inputs.into_iter().enumerate() {
        let stem = directory.path().join(index.to_string());
        let [bitcode, object, probe] =
            ["bc", "o", "probe"].map(|extension| stem.with_extension(extension));
        fs::copy(input, &bitcode).map_err(describe_error(input))?;
        modules.push(ModuleFiles { linker_input: input.into(), bitcode, object, probe });
    }
    let linker_arguments =
        arguments.iter().filter(|argument| !is_plugin_option(argument.as_encoded_bytes()));
    let mut link = LinkJob {
        backend_options: env::var(OPTIONS_VARIABLE)
            .unwrap_or_default()
            .lines()
            .map(String::from)
            .collect(),
        linker_arguments: linker_arguments.cloned().collect(),
        modules,
    };

    // rustc shows these notes if the link fails, or with `-W linker-messages`.
    for violation in placement::compile_with_checked_sharing(&mut link)? {
        eprintln!("note: Halfword: {violation}");
    }
    for module in &link.modules {
        module.replace_linker_input(&module.object)?;
    }
    drop(directory);
    process::replace_process(link.create_linker_command().args(&link.linker_arguments))
}

impl ModuleFiles {
    /// Unlinks the input first, because it may be a hard link into rustc's incremental cache.
    fn replace_linker_input(&self, source: &Path) -> Result {
        let path = &self.linker_input;
        let copied = fs::remove_file(path).and_then(|()| fs::copy(source, path));
        copied.map(drop).map_err(describe_error(path))
    }
}

impl LinkJob {
    fn create_linker_command(&self) -> Command {
        // rustc has put its own lld on the search path.
        let default = if self.linker_arguments[0] == "-flavor" { "rust-lld" } else { "cc" };
        let configured = env::var_os(LINKER_VARIABLE).filter(|linker| !linker.is_empty());
        let mut linker = Command::new(configured.unwrap_or_else(|| default.into()));
        linker.env_remove(OPTIONS_VARIABLE);
        linker
    }
}

impl ProbeBuild for LinkJob {
    type Error = Failure;

    fn compile_modules(&mut self, kinds: &[SharingKind]) -> Result<Vec<Vec<u8>>> {
        let mut options = self.backend_options.clone();
        options.extend(kinds.iter().map(|kind| match kind {
            SharingKind::Code => "-enable-machine-outliner".into(),
            SharingKind::Data => "-arm-global-merge".into(),
        }));
        let mut probes = Vec::new();
        for ModuleFiles { bitcode, object, probe, .. } in &self.modules {
            let mut halfword = backend::create_command(&options);
            halfword.arg("-placement-probe").arg(probe).arg("-o").arg(object);
            process::run(halfword.arg("--").arg(bitcode))?;
            probes.push(fs::read(probe).map_err(describe_error(probe))?);
        }
        probes.retain(|probe| !probe.is_empty());
        Ok(probes)
    }

    fn link_probes(&mut self) -> Result<Option<Vec<u8>>> {
        let output_option = self.linker_arguments.windows(2).rfind(|pair| pair[0] == "-o");
        let Some([_, image_path]) = output_option else { return Ok(None) };
        for module in &self.modules {
            let size = module.probe.metadata().map_err(describe_error(&module.probe))?.len();
            module.replace_linker_input(if size == 0 { &module.object } else { &module.probe })?;
        }
        // The final link repeats any diagnostics, and overwrites any map file.
        let arguments = placement::remove_strip_options(&self.linker_arguments);
        let output = self.create_linker_command().args(arguments).output();
        if !output.is_ok_and(|output| output.status.success()) {
            return Ok(None);
        }
        let Ok(image) = fs::read(image_path) else { return Ok(None) };
        fs::remove_file(image_path).map_err(describe_error(image_path.as_ref()))?;
        Ok(Some(image))
    }
}

fn describe_error(path: &Path) -> impl FnOnce(io::Error) -> Failure {
    move |error| format!("{}: {error}", path.display()).into()
}

/// Whether this is one of rustc's own temporary objects, and holds bitcode.
fn is_bitcode_module(path: &Path) -> bool {
    let mut magic = [0; BITCODE_MAGIC.len()];
    path.as_os_str().as_encoded_bytes().ends_with(b".rcgu.o")
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *BITCODE_MAGIC
}

fn is_plugin_option(argument: &[u8]) -> bool {
    argument.strip_prefix(b"-Wl,").unwrap_or(argument).starts_with(b"-plugin-opt=")
}
