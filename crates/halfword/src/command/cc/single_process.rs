//! Gets the bitcode of one source from one clang process.
//!
//! The driver runs its only job in its own process, with the action changed to write bitcode to a
//! temporary file, and logs that job. Its diagnostics are buffered until the log confirms what
//! [`strategy`](super::strategy) assumed, so that an abandoned attempt prints nothing.

use std::env;
use std::ffi::{OsStr, OsString};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::driver_jobs::Driver;
use super::job::{ClangJob, JobKind};
use super::strategy::Compilation;
use super::{Failure, check_status, describe_start_error};
use crate::command::files::Stream;
use crate::command::{read_input, signal_cleanup};

/// The job, with the user's output, and its bitcode. `None` means that the compilation has to be
/// repeated through the driver's jobs.
pub fn emit_bitcode(
    driver: &Driver,
    arguments: &[OsString],
    compilation: &Compilation,
) -> Result<Option<(ClangJob, Vec<u8>)>, Failure> {
    let output_name = OsStr::new(match &compilation.output {
        Stream::File(path) => path.as_path(),
        Stream::Standard => Path::new("-"),
    });
    let token = driver.scratch_directory.file_name().unwrap_or_default().to_string_lossy();
    let token = token.trim_start_matches('.');
    let bitcode_path = get_output_stem(driver, &compilation.output).with_extension(token);
    let removal_guard =
        signal_cleanup::register_temporary(|| tempfile::TempPath::try_from_path(&bitcode_path));
    let _removal_guard =
        removal_guard.map_err(|error| format!("error: no temporary file: {error}"))?;

    let mut command = driver.create_command();
    command.args(supports_color().then_some("-fcolor-diagnostics")).args(arguments);
    if compilation.has_implicit_dependency_target {
        command.arg("-MQ").arg(output_name);
    }
    command.args(["-Xclang", "-emit-llvm-bc", "-o"]).arg(&bitcode_path);
    let result = command.stdin(Stdio::inherit()).stdout(Stdio::inherit()).output();
    let result = result.map_err(|error| describe_start_error(&command, &error))?;

    let mut jobs = driver.take_logged_jobs()?;
    jobs.iter_mut().for_each(|job| job.restore_output(output_name));
    let is_expected = |job: &ClangJob| {
        matches!(job.get_kind(), JobKind::Generate(_))
            && !job.utf8_arguments().any(|argument| argument.contains(token))
    };
    let diagnostics = String::from_utf8_lossy(&result.stderr);
    let is_final = match &jobs[..] {
        [] => !result.status.success(),
        [job] if is_expected(job) && result.status.success() => {
            !has_assembler_message(&diagnostics)
        }
        [job] if is_expected(job) => has_source_error(&diagnostics, &compilation.source),
        _ => false,
    };
    if !is_final {
        return Ok(None);
    }
    // As in `print_to_stderr`, a failure to write to standard error cannot be reported.
    let _ = io::stderr().write_all(&result.stderr);
    check_status(&command, result.status)?;
    let bitcode = read_input(&Stream::File(bitcode_path))?;
    Ok(jobs.pop().map(|job| (job, bitcode)))
}

/// The path that the bitcode file shares its directory and stem with. The driver names dependency,
/// coverage and stack-usage files by replacing the extension of the output, so they keep their names.
fn get_output_stem(driver: &Driver, output: &Stream) -> PathBuf {
    match output {
        Stream::File(path) if path.is_file() || !path.exists() => path.clone(),
        _ => driver.scratch_directory.join("module"),
    }
}

/// Whether clang would colour its diagnostics if it wrote them to this process's standard error.
fn supports_color() -> bool {
    io::stderr().is_terminal()
        && env::var_os("TERM").is_some_and(|terminal| terminal != "dumb")
        && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// The bitcode writer assembles file-scope assembly without the job's features and include
/// directories, so it reports errors in valid text. The text writer does not.
fn has_assembler_message(diagnostics: &str) -> bool {
    diagnostics.contains("<inline asm>")
}

/// Whether the front end reported an error in `source`, in which case no writer ran.
fn has_source_error(diagnostics: &str, source: &Path) -> bool {
    let location = format!("{}:", source.display());
    !has_assembler_message(diagnostics)
        && diagnostics.lines().any(|line| line.contains(&location) && line.contains("error: "))
}
