//! The library's error type, with an excerpt of the offending line where there is one.

use std::fmt::{self, Display};
use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use halfword_ir::debug::SourceLocation;
use halfword_ir::{Global, GlobalKind};

/// The result type of every fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a module could not be read, changed or compiled.
///
/// It displays as one line. [`Error::render`] adds an excerpt of the input.
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    /// The kind and the name of the global that causes the error.
    subject: Option<Box<str>>,
    excerpt: Option<Box<SourceExcerpt>>,
    /// The location of the cause in the front end's source, if the IR records it.
    pub(crate) source_location: Option<SourceLocation>,
}

/// One line of text, with a highlighted range.
#[derive(Clone, Debug)]
struct SourceExcerpt {
    line: String,
    line_number: usize,
    marked: Range<usize>,
    /// Whether the line is from assembly embedded in the input, and is numbered relative to that.
    is_embedded: bool,
    /// The file that the line is from, if that is not the input.
    file: Option<String>,
}

impl Error {
    /// The diagnostic as the `halfword` command prints it, calling the input `file_name`.
    pub fn render(&self, file_name: &str) -> String {
        self.render_as(Level::ERROR, file_name)
    }

    pub(crate) fn render_as(&self, level: Level, file_name: &str) -> String {
        let title = level.primary_title(self.format_headline());
        let group = match &self.excerpt {
            None => title.element(Origin::path(file_name)),
            Some(excerpt) => title.element(excerpt.create_snippet(file_name)),
        };
        let origin = self.source_location.as_ref();
        let origin = origin.map(|location| Level::NOTE.message(format!("from {location}")));
        Renderer::plain().render(&[group.elements(origin)])
    }

    /// Renders the excerpt of the offending text, if there is one, from the IR of `source_name`.
    pub(crate) fn render_excerpt(&self, source_name: &str) -> String {
        let Some(excerpt) = &self.excerpt else { return String::new() };
        let name =
            if excerpt.is_embedded { source_name.into() } else { format!("IR of {source_name}") };
        let group = Group::with_level(Level::ERROR).element(excerpt.create_snippet(&name));
        Renderer::plain().render(&[group]) + "\n"
    }

    fn format_headline(&self) -> String {
        let prefix = self.subject.as_ref().map(|subject| format!("in {subject}: "));
        prefix.unwrap_or_default() + &self.message
    }

    /// The message with its subject last, since build scripts match on how clang's messages start.
    pub(crate) fn format_for_clang(&self) -> String {
        let suffix = self.subject.as_ref().map(|subject| format!(" (in {subject})"));
        self.message.clone() + &suffix.unwrap_or_default()
    }

    pub(crate) fn new(message: impl Into<String>) -> Error {
        Error { message: message.into(), subject: None, excerpt: None, source_location: None }
    }

    pub(crate) fn with_location(self, source_location: Option<SourceLocation>) -> Error {
        Error { source_location, ..self }
    }

    pub(crate) fn from_reader(error: halfword_llvm::Error, input: &[u8]) -> Error {
        let excerpt = error.span.map(|span| SourceExcerpt::new(input, span).into());
        Error { excerpt, source_location: error.source_location, ..Error::new(error.message) }
    }

    pub(crate) fn from_codegen(error: halfword_codegen::Error) -> Error {
        if let halfword_codegen::Error::MachineIrText { line_number, line, message } = error {
            let span = line.len() - line.trim_start().len()..line.len();
            let excerpt =
                SourceExcerpt { line_number, ..SourceExcerpt::new(line.as_bytes(), span) };
            return Error { excerpt: Some(excerpt.into()), ..Error::new(message) };
        }
        let halfword_codegen::Error::Assembly(cause) = error.get_cause() else {
            return Error::new(error.to_string());
        };
        let mut error = Error::from_assembler(cause.clone());
        error.excerpt.iter_mut().for_each(|excerpt| excerpt.is_embedded = true);
        error
    }

    pub(crate) fn from_assembler(error: halfword_mc::Error) -> Error {
        let excerpt = error.location.map(|location| {
            let (file, line_number) = location.get_source_line();
            SourceExcerpt {
                file,
                line_number,
                ..SourceExcerpt::new(&location.text, location.offset..location.offset)
            }
            .into()
        });
        Error { excerpt, ..Error::new(error.message) }
    }

    /// Names `global` as the cause.
    pub(crate) fn with_global_context(self, global: &Global) -> Error {
        let kind = match global.kind {
            GlobalKind::Function(_) | GlobalKind::IFunc { .. } => "function",
            GlobalKind::Variable(_) => "variable",
            GlobalKind::Alias { .. } => "alias",
            GlobalKind::Label { .. } => "label",
        };
        let subject = match &*global.name {
            [] => format!("an unnamed {kind}"),
            name => format!("{kind} `{}`", String::from_utf8_lossy(name)),
        };
        Error { subject: Some(subject.into()), ..self }
    }
}

/// Fails with `message` unless `condition` is true.
pub(crate) fn require(condition: bool, message: &str) -> Result<()> {
    if condition { Ok(()) } else { Err(Error::new(message)) }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.format_headline())?;
        let Some(excerpt) = &self.excerpt else { return Ok(()) };
        let column = excerpt.line[..excerpt.marked.start].chars().count() + 1;
        let text = if excerpt.is_embedded { " of the assembly" } else { "" };
        write!(out, " (line {}, column {column}{text})", excerpt.line_number)
    }
}

impl std::error::Error for Error {}

impl SourceExcerpt {
    /// `file_name` is that of the input.
    fn create_snippet(&self, file_name: &str) -> Snippet<'_, Annotation<'_>> {
        let path = match &self.file {
            Some(file) => file.clone(),
            None if self.is_embedded => format!("<assembly in {file_name}>"),
            None => file_name.to_owned(),
        };
        let snippet = Snippet::source(&self.line).line_start(self.line_number);
        snippet.path(path).annotation(AnnotationKind::Primary.span(self.marked.clone()))
    }

    /// The line on which `span` starts. The text need not be UTF-8.
    fn new(text: &[u8], span: Range<usize>) -> SourceExcerpt {
        let (before, after) = text.split_at(span.start.min(text.len()));
        let head = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let head = head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head);
        let remainder = after.split(|byte| b"\r\n".contains(byte)).next().unwrap_or_default();
        let (marked, tail) = remainder.split_at(span.len().min(remainder.len()));
        let [head, marked, tail] = [head, marked, tail].map(String::from_utf8_lossy);
        SourceExcerpt {
            line: format!("{head}{marked}{tail}"),
            line_number: before.iter().filter(|&&byte| byte == b'\n').count() + 1,
            marked: head.len()..head.len() + marked.len(),
            is_embedded: false,
            file: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_error(text: &[u8], span: Range<usize>) -> Error {
        Error { excerpt: Some(SourceExcerpt::new(text, span).into()), ..Error::new("wrong") }
    }

    #[test]
    fn columns_count_characters_after_any_byte_order_mark() {
        assert_eq!(
            create_error("\u{feff}é x".as_bytes(), 6..7).to_string(),
            "wrong (line 1, column 3)"
        );
        assert_eq!(create_error(b"a\r\n\xff x\r\n", 5..6).to_string(), "wrong (line 2, column 3)");
    }

    #[test]
    fn renders_every_span() {
        let text = b"\xef\xbb\xbfa\t\xc3\xa9\xff\r\n\n\0b\rc";
        for start in 0..text.len() + 2 {
            for end in start..text.len() + 2 {
                assert!(create_error(text, start..end).render("in.ll").contains("--> in.ll:"));
            }
        }
    }
}
