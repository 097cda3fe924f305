//! Subcommand mode, which the user starts: runs Cargo with fat LTO, and with this program as the
//! rustc wrapper.
//!
//! Cargo includes the workspace wrapper in the names of artefacts, so these coexist with those of
//! plain Cargo. `RUSTC_WRAPPER` stays available for a compiler cache.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use crate::process::{self, Result};
use crate::{backend, linker, wrapper};

const USAGE: &str = "\
Builds with Cargo, and has Halfword generate the machine code.

Usage: cargo halfword <build|run|test|bench> [Cargo's arguments]

HALFWORD_FLAGS holds further options for the `halfword` command.";

const COMMANDS: &[&str] = &["build", "b", "run", "r", "test", "t", "bench"];
const BUILT_IN_PROFILES: [&str; 4] = ["dev", "release", "test", "bench"];
const WRAPPER_VARIABLE: &str = "RUSTC_WORKSPACE_WRAPPER";

pub fn run(arguments: &[OsString]) -> Result {
    match arguments.first().and_then(|argument| argument.to_str()) {
        Some(command) if COMMANDS.contains(&command) => return run_cargo(command, &arguments[1..]),
        Some("-h" | "--help") => println!("{USAGE}"),
        Some("-V" | "--version") => println!("cargo-halfword {}", env!("CARGO_PKG_VERSION")),
        _ => return Err(format!("expected `build`, `run`, `test` or `bench`\n\n{USAGE}").into()),
    }
    Ok(())
}

fn run_cargo(command: &str, arguments: &[OsString]) -> Result {
    let executable_path = process::get_executable_path()?;
    if env::var_os(WRAPPER_VARIABLE)
        .is_some_and(|other| !other.is_empty() && other != executable_path)
    {
        return Err(
            format!("{WRAPPER_VARIABLE} is set, and `cargo halfword` needs it for itself").into()
        );
    }
    check_packages(arguments)?;

    let mut cargo = create_cargo_command(command);
    for profile in
        BUILT_IN_PROFILES.into_iter().chain(find_option_values(arguments, &["--profile"]))
    {
        cargo.arg(format!("--config=profile.'{profile}'.lto='fat'"));
    }
    backend::set_backend_environment(cargo.env(WRAPPER_VARIABLE, &executable_path))?;
    if let Some(rustdoc) = env::var_os("RUSTDOC").filter(|rustdoc| *rustdoc != executable_path) {
        cargo.env(wrapper::RUSTDOC_VARIABLE, rustdoc);
    }
    process::replace_process(
        cargo.env("RUSTDOC", executable_path).env_remove(linker::OPTIONS_VARIABLE).args(arguments),
    )
}

fn create_cargo_command(command: &str) -> Command {
    let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    cargo.arg(command);
    cargo
}

/// Rejects packages from outside the workspace, for which Cargo would not run the wrapper.
fn check_packages(arguments: &[OsString]) -> Result {
    let specs = find_option_values(arguments, &["--package", "-p"]);
    if specs.is_empty() {
        return Ok(());
    }
    let list_packages = |selection: &[String]| {
        let mut tree = create_cargo_command("tree");
        tree.args(["--quiet", "--depth=0", "--prefix=none", "--no-dedupe"]).args(selection);
        for option in ["--manifest-path", "--config", "--target", "--features"] {
            tree.args(
                find_option_values(arguments, &[option]).iter().flat_map(|value| [option, value]),
            );
        }
        let is_shared = |argument: &&str| ["--frozen", "--locked", "--offline"].contains(argument);
        process::capture_output(tree.args(list_cargo_arguments(arguments).filter(is_shared)))
    };
    let members = list_packages(&["--workspace".into()])?;
    let selected =
        list_packages(&Vec::from_iter(specs.iter().map(|spec| format!("--package={spec}"))))?;
    let is_member =
        |package: &str| package.is_empty() || members.lines().any(|member| member == package);
    match selected.lines().find(|package| !is_member(package)) {
        Some(package) => Err(format!("{package} is not a member of the workspace").into()),
        None => Ok(()),
    }
}

/// The `arguments` before `--`, which are for Cargo and not for the program that it runs.
fn list_cargo_arguments(arguments: &[OsString]) -> impl Iterator<Item = &str> {
    arguments
        .iter()
        .map(|argument| argument.to_str().unwrap_or_default())
        .take_while(|&argument| argument != "--")
}

/// The values in `arguments` of the option that has these `names`.
fn find_option_values<'a>(arguments: &'a [OsString], names: &[&str]) -> Vec<&'a str> {
    let mut arguments = list_cargo_arguments(arguments);
    let mut values = Vec::new();
    while let Some(argument) = arguments.next() {
        match names.iter().find_map(|name| argument.strip_prefix(name)) {
            Some("") => values.extend(arguments.next()),
            Some(suffix) if argument.starts_with("--") => values.extend(suffix.strip_prefix('=')),
            Some(suffix) => values.push(suffix.trim_start_matches('=')),
            None => {}
        }
    }
    values
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_values_in_every_syntax_before_separator() {
        let line = "-p a -pb -p=c --package d --package=e --packages f --profile g -- -p h";
        let arguments = Vec::from_iter(line.split(' ').map(OsString::from));
        assert_eq!(find_option_values(&arguments, &["--package", "-p"]), ["a", "b", "c", "d", "e"]);
        assert_eq!(find_option_values(&arguments, &["--profile"]), ["g"]);
    }
}
