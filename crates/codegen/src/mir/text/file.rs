//! The layout of a `.mir` file: a module in textual LLVM IR, a separator line, and the machine IR of
//! its functions, each after a `function @name` line.

use std::fmt::{self, Display};

use super::lexer::Lexer;
use super::print::display_symbol_name;
use crate::Error;

/// The line that ends the LLVM IR.
pub const SEPARATOR: &str = "--- machine IR";

/// The text of one function, starting with its `function` line.
#[derive(Clone, Copy, Debug)]
pub struct FunctionText<'a> {
    pub text: &'a str,
    /// The number of the first line of `text` in its file, counted from 1.
    pub first_line: usize,
}

impl FunctionText<'_> {
    /// Returns the error `message` at the line of the file that has `line_number`.
    pub fn create_error(&self, line_number: usize, message: String) -> Error {
        let line = self.text.lines().nth(line_number - self.first_line).unwrap_or_default();
        Error::MachineIrText { line_number, line: line.into(), message }
    }

    /// Parses the `function` line, and returns the name of the function's symbol.
    pub fn parse_name(&self) -> Result<Vec<u8>, Error> {
        let mut lexer = Lexer(self.text.lines().next().unwrap_or_default());
        let name = match lexer.accept_keyword("function") {
            true => lexer.read_symbol_name().and_then(|name| lexer.expect_end().map(|()| name)),
            false => Err(lexer.describe_mismatch("`function`")),
        };
        name.map_err(|message| self.create_error(self.first_line, message))
    }
}

/// Formats the line that starts the function whose symbol has `name`.
pub fn display_function_header(name: &[u8]) -> impl Display {
    fmt::from_fn(move |out| write!(out, "function {}", display_symbol_name(name)))
}

/// Splits `file` into its LLVM IR and its functions. Returns `None` if it has no separator.
pub fn split_file(file: &str) -> Option<(&str, Vec<FunctionText<'_>>)> {
    let mut lines = (1..).zip(file.split_inclusive('\n')).scan(0, |end, (line_number, line)| {
        *end += line.len();
        Some((line_number, *end - line.len(), line))
    });
    let (_, ir_length, _) = lines.find(|(_, _, line)| line.trim_end() == SEPARATOR)?;
    // Any text before the first `function` line counts as a function, whose header is malformed.
    let lines = lines.filter(|(_, _, line)| !Lexer(line).is_at_end()).enumerate();
    let starts: Vec<(usize, usize)> = lines
        .filter(|(index, (_, _, line))| *index == 0 || Lexer(line).accept_keyword("function"))
        .map(|(_, (line_number, offset, _))| (line_number, offset))
        .collect();
    let ends = starts.iter().skip(1).map(|&(_, offset)| offset).chain([file.len()]);
    let functions = starts.iter().zip(ends);
    let functions = functions
        .map(|(&(first_line, start), end)| FunctionText { text: &file[start..end], first_line });
    Some((&file[..ir_length], functions.collect()))
}
