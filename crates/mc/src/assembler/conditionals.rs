//! Conditional assembly: the `.if` family of directives.

use super::{Cursor, Parser};
use crate::{AsmSourceLoc, Error, InstructionSet};

#[derive(Clone, Copy, PartialEq, Eq)]
enum ConditionalState {
    Assembling,
    /// No branch has been taken yet.
    AwaitingBranch,
    /// A branch has been taken, or the whole conditional is within skipped text.
    Done,
}

/// An `.if` whose `.endif` has not been parsed yet.
pub(super) struct OpenConditional {
    state: ConditionalState,
    has_else: bool,
    pub source_loc: AsmSourceLoc,
}

impl<T: InstructionSet> Parser<'_, T> {
    pub(super) fn is_skipping(&self) -> bool {
        self.conditional_stack
            .last()
            .is_some_and(|conditional| conditional.state != ConditionalState::Assembling)
    }

    /// Parses directive `name` if it opens, continues or closes a conditional; otherwise returns
    /// false.
    pub(super) fn parse_conditional_directive(
        &mut self,
        name: &str,
        line: &mut Cursor,
    ) -> Result<bool, Error> {
        if let Some(suffix) = name.strip_prefix(".if") {
            let state = if self.is_skipping() {
                ConditionalState::Done
            } else {
                self.evaluate_condition(suffix, line)?
            };
            self.conditional_stack.push(OpenConditional {
                state,
                has_else: false,
                source_loc: self.source_loc,
            });
            return Ok(true);
        }
        if !matches!(name, ".elseif" | ".else" | ".endif") {
            return Ok(false);
        }
        let conditional = self
            .conditional_stack
            .pop()
            .filter(|conditional| !conditional.has_else || name == ".endif");
        let conditional =
            conditional.ok_or_else(|| self.error(format!("`{name}` has no matching `.if`")))?;
        let state = match (name, conditional.state) {
            (".endif", _) => return line.expect_end().map(|()| true),
            (".elseif", ConditionalState::AwaitingBranch) => self.evaluate_condition("", line)?,
            (_, ConditionalState::AwaitingBranch) => {
                line.expect_end().map(|()| ConditionalState::Assembling)?
            }
            _ => ConditionalState::Done,
        };
        self.conditional_stack.push(OpenConditional {
            state,
            has_else: name == ".else",
            ..conditional
        });
        Ok(true)
    }

    fn evaluate_condition(
        &mut self,
        suffix: &str,
        line: &mut Cursor,
    ) -> Result<ConditionalState, Error> {
        let is_true = match suffix {
            "" | "ne" => self.parse_constant(line)? != 0,
            "eq" => self.parse_constant(line)? == 0,
            "lt" => self.parse_constant(line)? < 0,
            "le" => self.parse_constant(line)? <= 0,
            "gt" => self.parse_constant(line)? > 0,
            "ge" => self.parse_constant(line)? >= 0,
            "def" | "ndef" | "notdef" => {
                self.is_defined(self.parse_symbol(line)?) == (suffix == "def")
            }
            "b" | "nb" => line.take_remaining().is_empty() == (suffix == "b"),
            "c" | "nc" | "eqs" | "nes" => {
                let first = parse_comparison_operand(line, |byte| byte != b',')?;
                line.expect(",")?;
                (first == parse_comparison_operand(line, |_| true)?)
                    == matches!(suffix, "c" | "eqs")
            }
            _ => return Err(self.error(format!("the directive `.if{suffix}` is not supported"))),
        };
        line.expect_end()?;
        Ok(if is_true { ConditionalState::Assembling } else { ConditionalState::AwaitingBranch })
    }
}

fn parse_comparison_operand(
    line: &mut Cursor,
    is_operand_byte: impl Fn(u8) -> bool,
) -> Result<Vec<u8>, Error> {
    if line.peek() == Some(b'"') {
        return line.parse_string();
    }
    let text = line.take_while(is_operand_byte).trim_ascii_end();
    let unquoted = text.strip_prefix(b"'").and_then(|text| text.strip_suffix(b"'"));
    Ok(unquoted.unwrap_or(text).to_vec())
}
