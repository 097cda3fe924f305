//! `halfword cc clang ARGS…`: clang, with Halfword as its code generator.
//!
//! clang's driver turns the arguments into jobs and logs them. A job that would generate code stops
//! at IR, which Halfword compiles. Options are read only from the normalised command lines of the
//! jobs; the user's own command line determines only the number of processes (see [`strategy`]).

mod backend_options;
mod code_generation;
mod diagnostics;
mod driver_jobs;
mod job;
mod single_process;
mod stack_usage;
mod strategy;

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::{Command, ExitStatus};

use self::code_generation::CodeGenerator;
use self::driver_jobs::Driver;
use self::job::{ClangJob, JobKind};
use self::strategy::{CommandLine, Strategy};
use super::files::Stream;
use super::{Failure, print_to_stderr, response, signal_cleanup, write_output};

const HELP: &str = "\
Runs clang with Halfword as its code generator.

Usage: halfword cc [OPTIONS] CLANG [ARGS]...

Arguments:
  CLANG      Any name or path of clang 19 or newer, such as clang++ or /opt/llvm/bin/clang-22
  [ARGS]...  clang's own arguments

Options:
      --ignore-unknown=NAMES  Ignore these unknown attributes, module flags and kinds of metadata
  -h, --help                  Print help
  -V, --version               Print version

Examples:
  make CC=\"halfword cc clang\" CXX=\"halfword cc clang++\"
  cmake -DCMAKE_C_COMPILER_LAUNCHER=\"halfword;cc\" ...
";

/// `command_line` has Halfword's options, the compiler and its arguments.
pub(super) fn launch(mut command_line: &[OsString]) -> Result<(), Failure> {
    let mut ignored_names = Vec::new();
    while let Some(option) =
        command_line.first().and_then(|argument| argument.to_str()?.strip_prefix('-'))
    {
        match option.trim_start_matches('-') {
            "h" | "help" => return write_output(&Stream::Standard, HELP.as_bytes()),
            "V" | "version" => {
                let version = concat!("halfword ", env!("CARGO_PKG_VERSION"), "\n");
                return write_output(&Stream::Standard, version.as_bytes());
            }
            option => match option.strip_prefix("ignore-unknown=") {
                Some(names) => ignored_names.extend(names.split(',').map(String::from)),
                None => break,
            },
        }
        command_line = &command_line[1..];
    }
    let is_program = |argument: &OsString| !argument.as_encoded_bytes().starts_with(b"-");
    let Some((clang, arguments)) =
        command_line.split_first().filter(|(argument, _)| is_program(argument))
    else {
        let usage = "Usage: halfword cc clang ARGS...\n\nFor more information, try '--help'.";
        return Err(format!("error: expected the name of a compiler\n\n{usage}").into());
    };
    run_clang(clang, arguments, &ignored_names)
}

fn run_clang(
    clang: &OsStr,
    arguments: &[OsString],
    ignored_names: &[String],
) -> Result<(), Failure> {
    let expanded_arguments = response::expand(arguments.to_vec())?;
    let command_line = CommandLine::parse(&expanded_arguments);
    let route = command_line.choose_strategy();
    if route == Strategy::PassThrough {
        return replace_process(Command::new(clang).args(arguments));
    }
    let temporary_directory = signal_cleanup::register_temporary(tempfile::tempdir);
    let temporary_directory =
        temporary_directory.map_err(|error| format!("error: no temporary directory: {error}"))?;
    let driver = Driver { program: clang, scratch_directory: temporary_directory.path() };
    let generator = CodeGenerator { scratch_directory: temporary_directory.path(), ignored_names };

    if let Strategy::SingleProcess(compilation) = route
        && let Some((job, bitcode)) =
            single_process::emit_bitcode(&driver, arguments, &compilation)?
    {
        backend_options::check_options(&job, &expanded_arguments)?;
        return generator.generate(&job, &bitcode, None);
    }
    let jobs = driver.list_jobs(arguments)?;
    jobs.iter().try_for_each(|job| backend_options::check_options(job, &expanded_arguments))?;
    run_jobs(&jobs, &generator, command_line.has_option("-v --verbose"))
}

/// Like clang, this continues after a failure with the jobs that do not depend on it.
fn run_jobs(jobs: &[ClangJob], generator: &CodeGenerator, is_verbose: bool) -> Result<(), Failure> {
    let mut missing_files = Vec::new();
    let mut outcome = Ok(());
    for (index, job) in jobs.iter().enumerate() {
        if missing_files.iter().any(|&file| job.has_argument(file)) {
            missing_files.extend(job.get_output());
            continue;
        }
        if is_verbose {
            print_to_stderr(format_args!("{job}\n"));
        }
        if let Err(failure) = run_job(job, &jobs[..index], &jobs[index + 1..], generator) {
            missing_files.extend(job.get_output());
            outcome = outcome.and(Err(Failure::Reported(failure.report())));
        }
    }
    outcome
}

fn run_job(
    job: &ClangJob,
    earlier: &[ClangJob],
    later: &[ClangJob],
    generator: &CodeGenerator,
) -> Result<(), Failure> {
    match job.get_kind() {
        JobKind::Generate(_) => {
            let assembly_job = later.iter().find(|later| later.assembles_output_of(job));
            generator.generate(job, &generator.emit_text_ir(job)?, assembly_job)
        }
        JobKind::Assemble if earlier.iter().any(|earlier| job.assembles_output_of(earlier)) => {
            Ok(())
        }
        JobKind::FrontEnd | JobKind::Assemble => execute(&mut job.to_command()),
        JobKind::External => execute(&mut job.to_command()).map_err(|failure| match failure {
            Failure::Reported(_) => format!("error: {} failed", job.program().display()).into(),
            Failure::Diagnostic(_) => failure,
        }),
    }
}

/// Replaces this process by `command`, where the system supports that.
fn replace_process(command: &mut Command) -> Result<(), Failure> {
    #[cfg(unix)]
    {
        let error = std::os::unix::process::CommandExt::exec(command);
        Err(describe_start_error(command, &error).into())
    }
    #[cfg(not(unix))]
    execute(command)
}

fn execute(command: &mut Command) -> Result<(), Failure> {
    let status = command.status().map_err(|error| describe_start_error(command, &error))?;
    check_status(command, status)
}

fn describe_start_error(command: &Command, error: &io::Error) -> String {
    format!("error: cannot start {}: {error}", command.get_program().display())
}

fn check_status(command: &Command, status: ExitStatus) -> Result<(), Failure> {
    match status.code().map(u8::try_from) {
        Some(Ok(0)) => Ok(()),
        Some(Ok(code)) => Err(Failure::Reported(code.into())),
        _ => Err(format!("error: {} ended with {status}", command.get_program().display()).into()),
    }
}
