//! The stack of input texts: files, and the expansions of macros and repetitions.
//!
//! A text is preprocessed before it is pushed: comments become spaces and statement separators
//! become newlines. No byte moves, so offsets in the preprocessed text are valid in the original.

use std::ops::Range;
use std::sync::Arc;

use super::cursor::{Cursor, is_name_byte};
use crate::{AsmSourceLoc, Error};

/// The deepest nesting of macros, repetitions and included files.
const MAX_NESTING: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SourceKind {
    File,
    /// A file that has been included before.
    RepeatedFile,
    Macro,
    Repetition,
}

struct InputFrame {
    bytes: Arc<[u8]>,
    next_offset: usize,
    kind: SourceKind,
    /// For a file, the location of its first byte; for an expansion, that of the invoking
    /// statement.
    source_loc: AsmSourceLoc,
    /// The number of open conditionals when the text was pushed.
    conditional_depth: usize,
}

/// One statement, which keeps its text alive while the stack changes.
pub(super) struct Statement {
    text: Arc<[u8]>,
    range: Range<usize>,
    source_loc: AsmSourceLoc,
    kind: SourceKind,
}

impl Statement {
    pub fn is_expanded(&self) -> bool {
        matches!(self.kind, SourceKind::Macro | SourceKind::Repetition)
    }

    /// Whether the statement comes from an expansion or a repeated inclusion.
    pub fn counts_toward_limits(&self) -> bool {
        self.kind != SourceKind::File
    }

    pub fn bytes(&self) -> &[u8] {
        &self.text[self.range.clone()]
    }

    pub fn source_loc_at(&self, offset: usize) -> AsmSourceLoc {
        self.source_loc.offset_by(if self.is_expanded() { 0 } else { self.range.start + offset })
    }
}

#[derive(Default)]
pub(super) struct InputStack {
    stack: Vec<InputFrame>,
}

impl InputStack {
    pub fn push(
        &mut self,
        preprocessed: Vec<u8>,
        kind: SourceKind,
        source_loc: AsmSourceLoc,
        conditional_depth: usize,
    ) -> Result<(), Error> {
        if self.stack.len() > MAX_NESTING {
            return Err(Error::new(format!(
                "macros and files are nested more than {MAX_NESTING} levels deep"
            )));
        }
        self.stack.push(InputFrame {
            bytes: preprocessed.into(),
            next_offset: 0,
            kind,
            source_loc,
            conditional_depth,
        });
        Ok(())
    }

    pub fn next_statement(&mut self) -> Option<Statement> {
        loop {
            if let Some(statement) = self.next_in_same_text() {
                return Some(statement);
            }
            self.stack.pop()?;
        }
    }

    pub fn next_in_same_text(&mut self) -> Option<Statement> {
        let text = self.stack.last_mut()?;
        let remaining = text.bytes.get(text.next_offset..)?;
        let range = text.next_offset
            ..text.next_offset + memchr::memchr(b'\n', remaining).unwrap_or(remaining.len());
        text.next_offset = range.end + 1;
        Some(Statement {
            text: text.bytes.clone(),
            range,
            source_loc: text.source_loc,
            kind: text.kind,
        })
    }

    /// Pops the innermost macro expansion, and returns the conditional depth at its start.
    pub fn exit_macro(&mut self) -> Option<usize> {
        let index = self.stack.iter().rposition(|text| text.kind == SourceKind::Macro)?;
        self.stack.drain(index..).next().map(|text| text.conditional_depth)
    }

    pub fn exit_all(&mut self) {
        self.stack.clear();
    }
}

/// Replaces comments and a byte-order mark with spaces, and statement separators, including a lone
/// carriage return, with newlines.
pub(super) fn preprocess(mut text: Vec<u8>, comment_char: u8) -> Vec<u8> {
    const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
    let (mut offset, mut starts_statement) = (0, true);
    // Where the statement starts, after any labels.
    let mut start = 0;
    while let Some(&byte) = text.get(offset) {
        let remaining = &text[offset..];
        let line_length = || memchr::memchr2(b'\n', b'\r', remaining).unwrap_or(remaining.len());
        let (length, is_blanked) = match remaining {
            _ if offset == 0 && remaining.starts_with(BYTE_ORDER_MARK) => {
                (BYTE_ORDER_MARK.len(), true)
            }
            [b'/', b'*', inside @ ..] => match memchr::memmem::find(inside, b"*/") {
                Some(end) => (end + 4, true),
                // The parser rejects the unterminated comment.
                None => break,
            },
            [b'/', b'/', ..] => (line_length(), true),
            [b'#', ..] if starts_statement => (line_length(), true),
            [b'@', ..] if is_in_versioned_name(&text[start..offset]) => (1, false),
            _ if byte == comment_char => (line_length(), true),
            [b'"', ..] => (measure_quoted_string(remaining), false),
            [b'\'', b'\\', escaped, b'\'', ..] if *escaped != b'\n' => (4, false),
            [b'\'', quoted, b'\'', ..] if *quoted != b'\n' => (3, false),
            [b'\'' | b'\\', next, ..] if *next != b'\n' => (2, false),
            _ => (1, false),
        };
        if is_blanked {
            text[offset..offset + length].fill(b' ');
        } else if matches!(byte, b';' | b'\n' | b'\r') && !remaining.starts_with(b"\r\n") {
            (text[offset], starts_statement, start) = (b'\n', true, offset + 1);
        } else if byte == b':' && is_label(&text[start..offset]) {
            (starts_statement, start) = (true, offset + 1);
        } else {
            starts_statement &= byte.is_ascii_whitespace();
        }
        offset += length;
    }
    text
}

/// Whether `prefix`, the start of a statement, is the name of a label.
fn is_label(prefix: &[u8]) -> bool {
    let name_length = prefix.iter().rev().take_while(|&&byte| is_name_byte(byte)).count();
    name_length != 0 && prefix[..prefix.len() - name_length].trim_ascii_end().is_empty()
}

/// Whether an `@` after `prefix`, the start of a statement, is part of an operand of `.symver`.
fn is_in_versioned_name(prefix: &[u8]) -> bool {
    prefix.last().is_some_and(|byte| !byte.is_ascii_whitespace())
        && Cursor::new(prefix).eat(".symver")
}

/// Returns the length of the string literal at the start of `text`. An unterminated one ends at the
/// newline.
pub(super) fn measure_quoted_string(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        match text[length..] {
            [] | [b'\n', ..] => return length,
            [b'"', ..] => return length + 1,
            [b'\\', next, ..] if next != b'\n' => length += 2,
            _ => length += 1,
        }
    }
}
