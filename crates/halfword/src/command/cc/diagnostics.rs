//! The back end's errors and warnings, in clang's format and under clang's `-W` options.

use halfword_codegen::WarningKind;
use halfword_codegen::instrumentation::CompilationReport;
use halfword_codegen::mir::StackUsage;
use halfword_ir::Global;

use super::job::ClangJob;
use crate::Error;
use crate::command::print_to_stderr;
use crate::pipeline::InputModule;

pub struct Diagnostic {
    is_error: bool,
    /// The name of the warning, as in `-Wname`.
    group: Option<&'static str>,
    cause: Error,
}

impl Diagnostic {
    pub fn from_error(cause: Error) -> Diagnostic {
        Diagnostic { is_error: true, group: None, cause }
    }

    /// A warning of `group`, unless `job` turns that off.
    fn from_warning(job: &ClangJob, group: &'static str, cause: Error) -> Option<Diagnostic> {
        let get_last_switch = |on: &str, off: &str| {
            let arguments = job.utf8_arguments().map(|argument| argument.trim_end_matches('='));
            arguments
                .rev()
                .find(|&argument| argument == on || argument == off)
                .map(|argument| argument == on)
        };
        // An option that names the group takes precedence over a plain `-Werror`.
        let (promotion, demotion) = (format!("-Werror={group}"), format!("-Wno-error={group}"));
        let is_error = get_last_switch(&promotion, &demotion)
            .or_else(|| get_last_switch("-Werror", "-Wno-error"));
        let is_disabled = job.has_argument("-w")
            || get_last_switch(&format!("-W{group}"), &format!("-Wno-{group}")) == Some(false);
        let is_error = is_error == Some(true);
        (!is_disabled).then_some(Diagnostic { is_error, group: Some(group), cause })
    }

    pub fn lacks_location(&self) -> bool {
        self.cause.source_location.is_none()
    }
}

/// The warnings of a compilation that succeeded.
pub fn collect_warnings(
    job: &ClangJob,
    input: &InputModule,
    report: &CompilationReport,
) -> Vec<Diagnostic> {
    let reported = report.warnings.iter().filter_map(|warning| {
        let group = match warning.kind {
            WarningKind::Assembly if job.has_argument("-massembler-no-warn") => return None,
            WarningKind::Assembly => "inline-asm",
            WarningKind::Attribute => "attribute-warning",
        };
        Some((group, input.describe_warning(warning)))
    });
    let large_frames = report.stack_usage.iter().filter_map(|&(id, StackUsage { size, .. })| {
        let function = &input.module.globals[id];
        let limit = get_frame_limit(function).filter(|&limit| size > limit)?;
        let name = String::from_utf8_lossy(&function.name);
        let message = format!("stack frame size ({size}) exceeds limit ({limit}) in '{name}'");
        Some(("frame-larger-than", Error::new(message).with_location(input.locate_function(id))))
    });
    let warnings = reported.chain(large_frames);
    warnings.filter_map(|(group, cause)| Diagnostic::from_warning(job, group, cause)).collect()
}

/// clang omits the attribute wherever the warning is disabled.
fn get_frame_limit(function: &Global) -> Option<u32> {
    function.as_function()?.attributes.get("warn-stack-size")?.parse().ok()
}

/// Prints `diagnostics`, and returns whether any of them is an error.
pub fn print(job: &ClangJob, diagnostics: &[Diagnostic]) -> bool {
    let source_name = job.get_source_name().to_string_lossy();
    for Diagnostic { is_error, group, cause } in diagnostics {
        let location = cause.source_location.as_ref();
        let location = location.map_or_else(|| source_name.to_string(), ToString::to_string);
        let (severity, promotion) = if *is_error { ("error", "-Werror,") } else { ("warning", "") };
        let options = group.map(|group| format!(" [{promotion}-W{group}]")).unwrap_or_default();
        let (message, excerpt) = (cause.format_for_clang(), cause.render_excerpt(&source_name));
        print_to_stderr(format_args!("{location}: {severity}: {message}{options}\n{excerpt}"));
    }
    diagnostics.iter().any(|diagnostic| diagnostic.is_error)
}
