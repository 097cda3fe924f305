//! The `halfword` command. It is not part of the library's interface.
//!
//! Every failure prints a diagnostic, exits with status 1 and leaves the output file unchanged.

mod arguments;
mod assemble;
mod cc;
mod files;
mod machine_ir;
mod response;
mod signal_cleanup;
mod target_defaults;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use annotate_snippets::Level;
use halfword_codegen::instrumentation::CompilationReport;

use self::arguments::{CompileArguments, FileType};
use self::files::Stream;
use crate::pipeline::InputModule;

/// Why a step failed.
enum Failure {
    Diagnostic(String),
    /// The diagnostic has been printed already, or none is needed.
    Reported(ExitCode),
}

impl From<String> for Failure {
    fn from(diagnostic: String) -> Failure {
        Failure::Diagnostic(diagnostic)
    }
}

impl Failure {
    fn report(self) -> ExitCode {
        match self {
            Failure::Reported(status) => status,
            Failure::Diagnostic(diagnostic) => {
                print_to_stderr(format_args!("{diagnostic}\n"));
                ExitCode::FAILURE
            }
        }
    }
}

pub fn main() -> ExitCode {
    run(Vec::from_iter(std::env::args_os())).map_or_else(Failure::report, |()| ExitCode::SUCCESS)
}

fn run(command_line: Vec<OsString>) -> Result<(), Failure> {
    let outcome = match command_line.get(1).and_then(|argument| argument.to_str()) {
        Some("cc") => return cc::launch(&command_line[2..]),
        Some("as") => {
            assemble::parse(response::expand(command_line)?.into_iter().skip(1)).map(assemble::run)
        }
        _ => arguments::parse(response::expand(command_line)?.into_iter()).map(compile),
    };
    match outcome {
        Ok(outcome) => outcome,
        Err(error) if error.use_stderr() => Err(error.to_string().trim_end().to_owned().into()),
        Err(help) => write_output(&Stream::Standard, help.to_string().as_bytes()),
    }
}

fn compile(arguments: CompileArguments) -> Result<(), Failure> {
    let contents = read_input(&arguments.input)?;
    let (pass_selection, ir) = arguments.machine_ir.split_input(&contents)?;
    let mut report = CompilationReport::default();
    let (mut options, input_name) =
        (arguments.to_options(), arguments.input.get_display_name("<stdin>"));
    // Machine IR text includes what the verifier records about undefined registers.
    options.verify |= pass_selection.is_some();
    options.pass_selection = pass_selection;
    let mut input =
        InputModule::read(ir, &options, &mut report).map_err(|error| error.render(&input_name))?;
    arguments.target_defaults.apply_to_module(&mut input.module)?;
    let result = input.compile(&options, &mut report);
    print_to_stderr(&report);
    for warning in report.warnings.iter().map(|warning| input.describe_warning(warning)) {
        print_to_stderr(format_args!("{}\n", warning.render_as(Level::WARNING, &input_name)));
    }
    let bytes = result.map_err(|error| error.render(&input_name))?;
    if options.pass_selection.is_some() {
        let default_output = match arguments.machine_ir.run_pass {
            Some(_) => Stream::Standard,
            None => arguments.input.get_default_output("mir"),
        };
        let file = machine_ir::assemble_file(ir, &bytes);
        return write_output(&arguments.output.unwrap_or(default_output), &file);
    }
    if let Some(output) = &arguments.placement_probe {
        write_output(output, &report.placement_probe.unwrap_or_default())?;
    }
    let extension = match arguments.filetype {
        FileType::Asm => "s",
        FileType::Obj => "o",
        FileType::Null => return Ok(()),
    };
    if let (Some(output), Some(dwo_file)) =
        (&arguments.object.split_dwarf_output, &report.split_dwarf)
    {
        write_output(output, dwo_file)?;
    }
    write_output(
        &arguments.output.unwrap_or_else(|| arguments.input.get_default_output(extension)),
        &bytes,
    )
}

fn read_input(input: &Stream) -> Result<Vec<u8>, String> {
    input.read().map_err(|error| {
        format!("error: cannot read {}: {error}", input.get_display_name("<stdin>"))
    })
}

fn write_output(output: &Stream, bytes: &[u8]) -> Result<(), Failure> {
    output.write(bytes).map_err(|error| match error.kind() {
        // The reader closed the pipe early, as `head` does.
        io::ErrorKind::BrokenPipe => Failure::Reported(ExitCode::FAILURE),
        _ => format!("error: cannot write {}: {error}", output.get_display_name("<stdout>")).into(),
    })
}

/// Writes `text` to standard error. A failure is ignored, since it cannot be reported.
fn print_to_stderr(text: impl std::fmt::Display) {
    let _ = write!(io::stderr(), "{text}");
}
