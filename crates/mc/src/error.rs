//! Assembler and object writer errors, and their source locations in assembly text.

use std::path::Path;
use std::sync::Arc;

/// An error, with its source location if assembly text caused it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    pub message: String,
    pub location: Option<Location>,
}

/// Distinguishes the errors from which a caller can recover.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ErrorKind {
    /// No form that relaxation may use for a branch or jump table reaches its target.
    BranchOutOfRange,
    Other,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Error {
        Error { kind: ErrorKind::Other, message: message.into(), location: None }
    }

    pub fn branch_out_of_range() -> Error {
        let message = "the function is too large: a branch target is out of range";
        Error { kind: ErrorKind::BranchOutOfRange, ..Error::new(message) }
    }

    pub fn is_branch_out_of_range(&self) -> bool {
        self.kind == ErrorKind::BranchOutOfRange
    }

    /// Attaches `location`, unless the error already has one.
    pub fn with_default_location(self, location: Option<Location>) -> Error {
        Error { location: self.location.or(location), ..self }
    }
}

/// A position in a file of assembly, in module assembly or in one inline statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The path of the text, if it was read by `.include`.
    pub file: Option<Arc<Path>>,
    pub text: Arc<[u8]>,
    pub offset: usize,
    /// The inline assembly statement that contains or includes the text.
    pub site: Option<InlineAsmSite>,
}

/// Identifies an inline assembly statement in the IR module.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlineAsmSite {
    /// The index of its function among the module's globals.
    pub function: u32,
    /// The index of its source location within that function.
    pub location: u32,
}

impl Location {
    /// Returns the file name (`None` for the main input) and the line number, honouring C
    /// preprocessor line markers.
    pub fn get_source_line(&self) -> (Option<String>, usize) {
        let parse_line_marker = |line: &[u8]| {
            let (number, quoted_name) =
                str::from_utf8(line).ok()?.strip_prefix("# ")?.split_once(" \"")?;
            Some((quoted_name.rsplit_once('"')?.0.to_owned(), number.parse::<u32>().ok()?))
        };
        let preceding_lines = self.text[..self.offset].rsplit(|&byte| byte == b'\n').skip(1);
        match preceding_lines
            .enumerate()
            .find_map(|(line_distance, line)| Some((line_distance, parse_line_marker(line)?)))
        {
            Some((line_distance, (file, first_line))) => {
                (Some(file), first_line as usize + line_distance)
            }
            None => {
                let file = self.file.as_ref().map(|path| path.display().to_string());
                (file, self.get_line_and_column().0)
            }
        }
    }

    /// Returns the one-based line and byte column.
    pub fn get_line_and_column(&self) -> (usize, usize) {
        let prefix = &self.text[..self.offset];
        let line_start = memchr::memrchr(b'\n', prefix).map_or(0, |newline| newline + 1);
        (memchr::memchr_iter(b'\n', prefix).count() + 1, self.offset - line_start + 1)
    }
}

/// A compact [`Location`], which the [`AsmSourceMap`] that issued it can expand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub struct AsmSourceLoc(u32);

impl AsmSourceLoc {
    /// The source location of compiler-generated code.
    pub const NONE: AsmSourceLoc = AsmSourceLoc(0);

    /// Returns the source location `bytes` bytes later in the same text.
    pub fn offset_by(self, bytes: usize) -> AsmSourceLoc {
        AsmSourceLoc(self.0 + bytes as u32)
    }
}

/// The assembly source texts of one buffer, mapped into a single offset space.
#[derive(Clone, Debug, Default)]
pub struct AsmSourceMap {
    /// The first byte of each text.
    texts: Vec<(AsmSourceLoc, Location)>,
}

impl AsmSourceMap {
    /// Registers `text` and returns the source location of its first byte.
    pub fn add_text(
        &mut self,
        text: Arc<[u8]>,
        file: Option<Arc<Path>>,
        site: Option<InlineAsmSite>,
    ) -> Result<AsmSourceLoc, Error> {
        let start = self
            .texts
            .last()
            .map_or(1, |(start, location)| start.0 as usize + location.text.len() + 1);
        if u32::try_from(start + text.len() + 1).is_err() {
            return Err(Error::new("the assembly text is larger than 4 GiB"));
        }
        self.texts.push((AsmSourceLoc(start as u32), Location { file, text, offset: 0, site }));
        Ok(AsmSourceLoc(start as u32))
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub fn get_location(&self, source_loc: AsmSourceLoc) -> Option<Location> {
        let index =
            self.texts.partition_point(|(start, _)| start.0 <= source_loc.0).checked_sub(1)?;
        let (start, start_location) = &self.texts[index];
        let offset = ((source_loc.0 - start.0) as usize).min(start_location.text.len());
        Some(Location { offset, ..start_location.clone() })
    }
}
