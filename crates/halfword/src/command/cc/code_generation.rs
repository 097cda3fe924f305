//! Runs the back end for a clang job: compiles its IR, prints the diagnostics and writes the
//! outputs.

use std::path::Path;
use std::process::{ExitCode, Stdio};

use halfword_codegen::instrumentation::CompilationReport;
use halfword_codegen::{Options, OutputKind};

use super::diagnostics::{self, Diagnostic};
use super::job::{ClangJob, JobKind};
use super::{Failure, backend_options, execute, stack_usage};
use crate::command::files::Stream;
use crate::command::{read_input, write_output};
use crate::pipeline::InputModule;

pub struct CodeGenerator<'a> {
    pub scratch_directory: &'a Path,
    /// The value of `--ignore-unknown`.
    pub ignored_names: &'a [String],
}

/// The result of compiling a job's IR. Nothing has been printed or written yet.
#[derive(Default)]
struct CompilationOutput {
    diagnostics: Vec<Diagnostic>,
    /// In the order in which they are written.
    files: Vec<(Stream, Vec<u8>)>,
}

impl CodeGenerator<'_> {
    /// Runs the front end of `job`.
    pub fn emit_text_ir(&self, job: &ClangJob) -> Result<Vec<u8>, Failure> {
        let path = self.scratch_directory.join("module.ll");
        execute(&mut job.to_ir_command(&path))?;
        Ok(read_input(&Stream::File(path))?)
    }

    /// Compiles `ir`, which is from `job`. Under `-save-temps` that job outputs assembly text, and
    /// the object of `assembly_job`, which would assemble it, is written too.
    pub fn generate(
        &self,
        job: &ClangJob,
        ir: &[u8],
        assembly_job: Option<&ClangJob>,
    ) -> Result<(), Failure> {
        let output = match job.get_kind() {
            JobKind::Generate(kind) => kind,
            _ => OutputKind::Object,
        };
        let ignored_names = self.ignored_names.to_vec();
        let options = Options { output, ignored_names, ..backend_options::translate_options(job)? };
        let CompilationOutput { mut diagnostics, files } = compile(job, ir, &options, assembly_job);
        if diagnostics.iter().any(Diagnostic::lacks_location)
            && let Some(ir) = self.emit_ir_with_locations(job)
            && let located = compile(job, &ir, &options, None).diagnostics
            && located.len() == diagnostics.len()
        {
            diagnostics = located;
        }
        if diagnostics::print(job, &diagnostics) {
            return Err(Failure::Reported(ExitCode::FAILURE));
        }
        files.iter().try_for_each(|(stream, bytes)| write_output(stream, bytes))
    }

    /// Repeats the front end of `job`, silently, with a source location on each instruction. That
    /// would slow every compilation down, so it is done only when there is something to report.
    fn emit_ir_with_locations(&self, job: &ClangJob) -> Option<Vec<u8>> {
        let path = self.scratch_directory.join("located.ll");
        let mut command = job.to_ir_command(&path);
        // This option makes clang track locations, and has no other effect on IR.
        command.arg("-stack-usage-file").arg(path.with_extension("su"));
        command.stdout(Stdio::null()).stderr(Stdio::null());
        let succeeded = job.has_regular_input() && execute(&mut command).is_ok();
        succeeded.then(|| std::fs::read(path).ok())?
    }
}

fn compile(
    job: &ClangJob,
    ir: &[u8],
    options: &Options,
    assembly_job: Option<&ClangJob>,
) -> CompilationOutput {
    let mut outcome = CompilationOutput::default();
    if let Err(error) = compile_into(&mut outcome, job, ir, options, assembly_job) {
        outcome.diagnostics.push(Diagnostic::from_error(error));
    }
    outcome
}

fn compile_into(
    outcome: &mut CompilationOutput,
    job: &ClangJob,
    ir: &[u8],
    options: &Options,
    assembly_job: Option<&ClangJob>,
) -> crate::Result<()> {
    let mut report = CompilationReport::default();
    let mut input = InputModule::read(ir, options, &mut report)?;
    input.module.asm_attributes = backend_options::get_cpu_attributes(job);
    let bytes = input.compile(options, &mut report)?;
    outcome.diagnostics = diagnostics::collect_warnings(job, &input, &report);

    if let Some(path) = job.get_value("-stack-usage-file") {
        let listing = stack_usage::format_listing(&input, &report.stack_usage);
        outcome.files.push((Stream::File(path.into()), listing));
    }
    if let Some(path) = assembly_job.and_then(ClangJob::get_output) {
        let options = Options { output: OutputKind::Object, ..options.clone() };
        outcome.files.push((path.to_owned().into(), input.compile(&options, &mut report)?));
    }
    let split_dwarf_path = assembly_job.unwrap_or(job).get_value("-split-dwarf-output");
    if let Some((path, bytes)) = split_dwarf_path.zip(report.split_dwarf) {
        outcome.files.push((Stream::File(path.into()), bytes));
    }
    outcome
        .files
        .push((job.get_output().map_or(Stream::Standard, |path| path.to_owned().into()), bytes));
    Ok(())
}
