//! Runs external tools. Every error includes the command line that reproduces it.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::path::Path;
use std::process::{self, Output, Stdio};

use anyhow::{Context, Result, ensure};

/// The maximum number of lines shown from each output stream of a failed tool.
const MAX_EXCERPT_LINES: usize = 30;

#[derive(Clone, Hash)]
pub struct Command {
    argv: Vec<OsString>,
}

impl Command {
    pub fn new(program: impl AsRef<OsStr>) -> Command {
        Command { argv: vec![program.as_ref().into()] }
    }

    pub fn arg(self, argument: impl AsRef<OsStr>) -> Command {
        self.args([argument])
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        self.argv.extend(arguments.into_iter().map(|argument| argument.as_ref().into()));
        self
    }

    pub fn argv(&self) -> &[OsString] {
        &self.argv
    }

    /// Terminates the command with status 124 after `seconds` of wall time, and disables core
    /// dumps.
    pub fn with_timeout(self, seconds: u32) -> Command {
        let timeout = ["timeout", "--foreground", &seconds.to_string()];
        Command::new("prlimit").arg("--core=0").args(timeout).args(self.argv)
    }

    /// Kills the command after `seconds` of CPU time, and disables core dumps.
    pub fn with_cpu_time_limit(self, seconds: u32) -> Command {
        Command::new("prlimit").args(["--core=0", &format!("--cpu={seconds}")]).args(self.argv)
    }

    /// Sets the environment variable `variable` to `value`.
    pub fn with_env(self, variable: &str, value: impl AsRef<OsStr>) -> Command {
        let assignment = [variable.as_ref(), value.as_ref()].join("=".as_ref());
        Command::new("env").arg(assignment).args(self.argv)
    }

    /// Sets the working directory to `directory`.
    pub fn with_current_dir(self, directory: impl AsRef<Path>) -> Command {
        Command::new("env").arg("-C").arg(directory.as_ref()).args(self.argv)
    }

    pub fn to_process(&self) -> process::Command {
        let mut process = process::Command::new(&self.argv[0]);
        process.args(&self.argv[1..]).stdin(Stdio::null());
        process
    }

    /// Runs the command and captures its output, regardless of its exit status.
    pub fn output(&self) -> Result<Output> {
        self.to_process().output().with_context(|| format!("cannot start {self}"))
    }

    /// Runs the command and captures its output. A non-zero exit status is an error.
    pub fn run(&self) -> Result<Output> {
        let output = self.output()?;
        let (stdout, stderr) = (get_excerpt(&output.stdout), get_excerpt(&output.stderr));
        ensure!(output.status.success(), "{}\n$ {self}\n{stdout}{stderr}", output.status);
        Ok(output)
    }

    /// Runs the command with `-o path` appended.
    pub fn run_to_file(self, path: &Path) -> Result<()> {
        self.arg("-o").arg(path).run().map(drop)
    }

    /// Prints the command line and runs it with inherited standard output and standard error.
    pub fn run_verbose(&self) -> Result<()> {
        eprintln!("$ {self}");
        let status = self.to_process().status().with_context(|| format!("cannot start {self}"))?;
        ensure!(status.success(), "{status}\n$ {self}");
        Ok(())
    }
}

impl Display for Command {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let arguments: Vec<_> =
            self.argv.iter().map(|argument| argument.to_string_lossy()).collect();
        out.write_str(
            &shlex::try_join(arguments.iter().map(|argument| &**argument))
                .map_err(|_| fmt::Error)?,
        )
    }
}

/// Returns the first `MAX_EXCERPT_LINES` lines of `bytes`.
pub fn get_excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).split_inclusive('\n').take(MAX_EXCERPT_LINES).collect()
}
