//! Asks clang's driver for its jobs.
//!
//! Under `-fdriver-only` the driver does all its own work: it expands response files, prints its
//! diagnostics and answers queries such as `--version`. It logs the jobs and runs none.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use super::job::ClangJob;
use super::{Failure, execute};
use crate::command::files::to_os_string;

/// clang's driver, which logs its jobs.
pub struct Driver<'a> {
    pub program: &'a OsStr,
    /// Holds the log, and the files that pass from one job to the next.
    pub scratch_directory: &'a Path,
}

impl Driver<'_> {
    fn get_log_path(&self) -> PathBuf {
        self.scratch_directory.join("jobs")
    }

    /// A command that runs the driver with logging, and has no arguments yet.
    pub fn create_command(&self) -> Command {
        let mut command = Command::new(self.program);
        command.envs([("TMPDIR", self.scratch_directory), ("TMP", self.scratch_directory)]);
        command.env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", self.get_log_path());
        command
    }

    /// The jobs that `arguments` ask for. None of them has run.
    pub fn list_jobs(&self, arguments: &[OsString]) -> Result<Vec<ClangJob>, Failure> {
        execute(self.create_command().arg("-fdriver-only").args(arguments))?;
        Ok(self.take_logged_jobs()?)
    }

    /// Reads the log and removes it, since the driver appends to an existing one.
    pub fn take_logged_jobs(&self) -> Result<Vec<ClangJob>, String> {
        let log = self.get_log_path();
        match fs::read(&log).and_then(|text| fs::remove_file(&log).map(|()| text)) {
            Ok(text) => Ok(parse_job_log(&text).into_iter().filter_map(ClangJob::new).collect()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(format!("error: cannot read {}: {error}", log.display())),
        }
    }
}

/// The quoted arguments on each line of `log`. Within quotes a backslash escapes, and a newline
/// does not end the line.
fn parse_job_log(log: &[u8]) -> Vec<Vec<OsString>> {
    let (mut lines, mut arguments) = (Vec::new(), Vec::new());
    let mut bytes = log.iter().copied();
    while let Some(byte) = bytes.next() {
        if byte == b'"' {
            let mut argument = Vec::new();
            while let Some(byte) = bytes.next().filter(|&byte| byte != b'"') {
                argument.extend(if byte == b'\\' { bytes.next() } else { Some(byte) });
            }
            arguments.push(to_os_string(argument));
        } else if byte == b'\n' && !arguments.is_empty() {
            lines.push(std::mem::take(&mut arguments));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn preserves_quotes_and_newlines_in_arguments() {
        let log = b"[Logging clang options]\n (in-process)\n \"cc\" \"a \\\"\\$\\\\\n\" \"\"\r\n \"ld\"\n";
        assert_eq!(parse_job_log(log), [&["cc", "a \"$\\\n", ""][..], &["ld"]]);
    }
}
