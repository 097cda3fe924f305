//! The error type of both readers.

use std::fmt::Display;
use std::ops::Range;

use halfword_ir::debug::SourceLocation;

/// Input that is malformed, or that uses something Halfword does not support.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    /// The byte range of the error, if the input is text.
    pub span: Option<Range<usize>>,
    /// The source location of the construct, if the input is text and has debug information.
    pub source_location: Option<SourceLocation>,
}

/// The error is boxed to keep results small on the paths that succeed.
pub(crate) type Result<T> = std::result::Result<T, Box<Error>>;

impl Error {
    #[cold]
    pub(crate) fn new(message: impl Into<String>) -> Box<Error> {
        Box::new(Error { message: message.into(), span: None, source_location: None })
    }

    /// For valid LLVM IR that Halfword cannot compile.
    #[cold]
    pub(crate) fn unsupported(construct: impl Display) -> Box<Error> {
        Error::new(format!("{construct} is not supported"))
    }

    /// Sets the error's span to `span`, unless it already has one.
    #[cold]
    pub(crate) fn with_span(
        mut self: Box<Error>,
        span: impl Into<Option<Range<usize>>>,
    ) -> Box<Error> {
        self.span = self.span.take().or(span.into());
        self
    }
}
