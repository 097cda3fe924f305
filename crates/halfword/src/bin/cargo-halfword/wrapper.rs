//! Wrapper mode, for rustc and rustdoc: makes each final crate leave its code generation to
//! Halfword.
//!
//! A final crate is one that links its dependencies into an executable or a library for C. Other
//! crates only supply bitcode, and host crates are compiled by rustc as usual.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::backend::FINGERPRINT_VARIABLE;
use crate::invocation::Invocation;
use crate::process::{self, Result};
use crate::target_spec::TargetSpec;
use crate::translate::build_backend_options;
use crate::{archive, linker};

/// The environment variable that names the user's rustdoc.
pub const RUSTDOC_VARIABLE: &str = "CARGO_HALFWORD_RUSTDOC";

pub fn run_rustc(rustc: &OsStr, arguments: &[OsString]) -> Result {
    let invocation = Invocation::new(arguments)?;
    let (libraries, final_crate_types): (Vec<_>, Vec<_>) =
        invocation.get_list_items("--crate-type").partition(|kind| matches!(*kind, "lib" | "rlib"));
    // A test has no crate type.
    let is_final = libraries.is_empty() || !final_crate_types.is_empty();
    if !is_final || !is_cargo_building(&invocation) || is_host_crate(&invocation) {
        return process::replace_process(Command::new(rustc).args(arguments));
    } else if final_crate_types.contains(&"dylib") {
        return Err(String::from("Halfword needs fat LTO, which a `dylib` cannot have").into());
    }

    let options = build_backend_options(&invocation, &TargetSpec::query(rustc, &invocation)?)?;
    let mut command = Command::new(rustc);
    if libraries.is_empty() {
        command.args(arguments);
    } else {
        // LTO is not possible in a run that also makes an rlib.
        let library_arguments = invocation.get_arguments_without(&["--crate-type"]);
        process::run(Command::new(rustc).args(library_arguments).arg("--crate-type=rlib"))?;
        command.args(invocation.get_arguments_without(&["--crate-type", "--emit"]));
        command.args(["--crate-type", &final_crate_types.join(",")]);
    }
    run_with_linker_override(&mut command, &invocation, &options)?;
    if final_crate_types.contains(&"staticlib") {
        archive::compile_members(&get_output_path(&invocation, "lib", "a"), &options)?;
    }
    add_fingerprint_dependency(&get_output_path(&invocation, "", "d"))
}

pub fn run_rustdoc(arguments: &[OsString]) -> Result {
    let invocation = Invocation::new(arguments)?;
    let mut rustdoc =
        Command::new(env::var_os(RUSTDOC_VARIABLE).unwrap_or_else(|| "rustdoc".into()));
    rustdoc.args(arguments);
    if invocation.has_switch("--test") && !is_host_crate(&invocation) {
        let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
        let options = build_backend_options(&invocation, &TargetSpec::query(&rustc, &invocation)?)?;
        return run_with_linker_override(&mut rustdoc, &invocation, &options);
    }
    process::replace_process(&mut rustdoc)
}

/// False for Cargo's queries, and for the probe compilations of build scripts.
fn is_cargo_building(invocation: &Invocation) -> bool {
    let is_named_by_cargo =
        |name| env::var_os("CARGO_CRATE_NAME").is_some_and(|crate_name| crate_name == name);
    invocation.get_value("--crate-name").is_some_and(is_named_by_cargo)
        && invocation.get_list_items("--emit").any(|kind| kind == "link")
}

/// Whether this is a build script, a procedural macro, or a test of the latter.
fn is_host_crate(invocation: &Invocation) -> bool {
    let is_script = |name: &str| name.starts_with("build_script_");
    invocation.get_value("--target").is_none()
        && (invocation.get_value("--crate-name").is_some_and(is_script)
            || invocation.get_values("--extern").any(|name| name == "proc_macro"))
}

/// Runs `compiler` so that it emits bitcode, and calls this program instead of the linker.
fn run_with_linker_override(
    compiler: &mut Command,
    invocation: &Invocation,
    options: &[String],
) -> Result {
    let configured = invocation.get_codegen_option("linker").unwrap_or_default();
    let executable_path = process::get_executable_path()?;
    let describe_error = |error| format!("cannot copy {}: {error}", executable_path.display());

    // rustc infers the linker flavour from the linker's name, so the copy must have that name.
    let name =
        Path::new(configured).file_name().or(executable_path.file_name()).unwrap_or_default();
    let parent = invocation.get_value("--out-dir").map_or_else(env::temp_dir, PathBuf::from);
    let temporary_directory = tempfile::tempdir_in(parent).map_err(describe_error)?;
    let linker_copy = temporary_directory.path().join(name);
    fs::copy(&executable_path, &linker_copy).map_err(describe_error)?;

    let mut linker_option = OsString::from("-Clinker=");
    linker_option.push(linker_copy);
    compiler.args(["-Clto=fat", "-Clinker-plugin-lto"]).arg(linker_option);
    process::run(
        compiler
            .env(linker::OPTIONS_VARIABLE, options.join("\n"))
            .env(linker::LINKER_VARIABLE, configured),
    )
}

/// The path of one of rustc's outputs.
fn get_output_path(invocation: &Invocation, prefix: &str, extension: &str) -> PathBuf {
    let name = invocation.get_value("--crate-name").unwrap_or_default();
    let suffix = invocation.get_codegen_option("extra-filename").unwrap_or_default();
    let output_directory = Path::new(invocation.get_value("--out-dir").unwrap_or_default());
    output_directory.join(format!("{prefix}{name}{suffix}.{extension}"))
}

/// Adds a dependency on [`FINGERPRINT_VARIABLE`] to rustc's dep-info file, so that Cargo rebuilds
/// the crate when the back end changes.
fn add_fingerprint_dependency(dep_info_path: &Path) -> Result {
    let fingerprint = env::var(FINGERPRINT_VARIABLE).unwrap_or_default();
    let file = OpenOptions::new().append(true).open(dep_info_path);
    let written =
        file.and_then(|mut file| writeln!(file, "# env-dep:{FINGERPRINT_VARIABLE}={fingerprint}"));
    Ok(written.map_err(|error| format!("cannot write {}: {error}", dep_info_path.display()))?)
}
