//! One command that clang's driver would run.

use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};
use std::path::Path;
use std::process::Command;

use halfword_codegen::OutputKind;

pub struct ClangJob {
    program: OsString,
    arguments: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JobKind {
    /// clang would run its back end.
    Generate(OutputKind),
    /// clang stops before the back end: it preprocesses, checks, or writes IR or a precompiled
    /// header.
    FrontEnd,
    /// clang assembles a file.
    Assemble,
    /// Another program runs, usually the linker.
    External,
}

impl ClangJob {
    pub fn new(command_line: Vec<OsString>) -> Option<ClangJob> {
        let mut command_line = command_line.into_iter();
        Some(ClangJob { program: command_line.next()?, arguments: command_line.collect() })
    }

    pub fn program(&self) -> &OsStr {
        &self.program
    }

    /// The arguments. One that is not UTF-8 cannot be a relevant option, and becomes an empty
    /// string.
    pub fn utf8_arguments(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.arguments.iter().map(|text| text.to_str().unwrap_or_default())
    }

    pub fn has_argument(&self, text: impl AsRef<OsStr>) -> bool {
        self.arguments.iter().any(|argument| argument == text.as_ref())
    }

    /// The argument after each occurrence of `option`.
    pub fn get_values(&self, option: &str) -> impl Iterator<Item = &OsStr> {
        self.arguments.windows(2).filter(move |pair| pair[0] == option).map(|pair| &*pair[1])
    }

    pub fn get_value(&self, option: &str) -> Option<&OsStr> {
        self.get_values(option).last()
    }

    /// The remainder of the last argument that starts with `prefix`.
    pub fn find_joined_value(&self, prefix: &str) -> Option<&str> {
        self.utf8_arguments().rev().find_map(|text| text.strip_prefix(prefix))
    }

    /// Whether the job's input can be read a second time.
    pub fn has_regular_input(&self) -> bool {
        self.arguments.last().is_some_and(|input| Path::new(input).is_file())
    }

    pub fn get_output(&self) -> Option<&OsStr> {
        self.get_value("-o")
    }

    /// Undoes what [`single_process`](super::single_process) changed: the output becomes `name`.
    pub fn restore_output(&mut self, name: &OsStr) {
        if let Some(index) = self.arguments.iter().rposition(|text| text == "-emit-llvm-bc") {
            self.arguments.remove(index);
        }
        let option_index = self.arguments.iter().rposition(|text| text == "-o");
        if let Some(value) = option_index.and_then(|index| self.arguments.get_mut(index + 1)) {
            *value = name.into();
        }
    }

    /// The name of the user's file, which under `-save-temps` is not this job's input.
    pub fn get_source_name(&self) -> &OsStr {
        self.get_value("-main-file-name").unwrap_or_default()
    }

    pub fn get_kind(&self) -> JobKind {
        match self.utf8_arguments().next() {
            Some("-cc1") => self
                .utf8_arguments()
                .find_map(parse_output_kind)
                .map_or(JobKind::FrontEnd, JobKind::Generate),
            Some("-cc1as") => JobKind::Assemble,
            _ => JobKind::External,
        }
    }

    /// Whether this job passes the assembly output of `other` to clang's assembler.
    pub fn assembles_output_of(&self, other: &ClangJob) -> bool {
        (self.get_kind(), other.get_kind())
            == (JobKind::Assemble, JobKind::Generate(OutputKind::Assembly))
            && self.arguments.last().map(OsString::as_os_str) == other.get_output()
    }

    pub fn to_command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    /// The job, changed to write optimised IR to `file`. That is text, because writing bitcode
    /// fails on file-scope assembly that uses the FPU.
    pub fn to_ir_command(&self, file: &Path) -> Command {
        let mut command = Command::new(&self.program);
        for (argument, text) in self.arguments.iter().zip(self.utf8_arguments()) {
            command.arg(if parse_output_kind(text).is_some() {
                "-emit-llvm".as_ref()
            } else {
                &**argument
            });
        }
        command.arg("-o").arg(file);
        command
    }
}

/// The command line, quoted as clang prints it under `-v`.
impl Display for ClangJob {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        std::iter::once(&self.program).chain(&self.arguments).try_for_each(|text| {
            let text = text.to_string_lossy().replace('\\', "\\\\");
            write!(out, " \"{}\"", text.replace('"', "\\\"").replace('$', "\\$"))
        })
    }
}

fn parse_output_kind(text: &str) -> Option<OutputKind> {
    match text {
        "-emit-obj" => Some(OutputKind::Object),
        "-S" => Some(OutputKind::Assembly),
        _ => None,
    }
}
