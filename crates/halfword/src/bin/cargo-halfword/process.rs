//! Runs child processes, and propagates their failures.

use std::path::PathBuf;
use std::process::{Command, ExitCode, ExitStatus};
use std::{env, io};

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Debug, PartialEq)]
pub enum Failure {
    Message(String),
    /// A child process failed, and has printed its own diagnostics.
    Reported(ExitCode),
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure::Message(message)
    }
}

pub fn get_executable_path() -> Result<PathBuf> {
    Ok(env::current_exe().map_err(|error| format!("cannot find cargo-halfword: {error}"))?)
}

pub fn run(command: &mut Command) -> Result {
    let status = command.status().map_err(|error| describe_start_error(command, error))?;
    check_status(command, status)
}

/// Runs `command`, and returns its standard output.
pub fn capture_output(command: &mut Command) -> Result<String> {
    let output = command.stderr(io::stderr()).output();
    let output = output.map_err(|error| describe_start_error(command, error))?;
    check_status(command, output.status)?;
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// Replaces this process by `command`, so that only a debugger that Cargo runs receives Ctrl-C.
#[cfg(unix)]
pub fn replace_process(command: &mut Command) -> Result {
    let error = std::os::unix::process::CommandExt::exec(command);
    Err(describe_start_error(command, error))
}

#[cfg(not(unix))]
pub use run as replace_process;

fn check_status(command: &Command, status: ExitStatus) -> Result {
    match status.code().map(u8::try_from) {
        Some(Ok(0)) => Ok(()),
        Some(Ok(code)) => Err(Failure::Reported(code.into())),
        _ => Err(format!("`{}` ended with {status}", command.get_program().display()).into()),
    }
}

fn describe_start_error(command: &Command, error: io::Error) -> Failure {
    format!("cannot start `{}`: {error}", command.get_program().display()).into()
}
