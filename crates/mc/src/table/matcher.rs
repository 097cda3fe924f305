//! The assembly matcher: matches operands against a syntax template, and chooses among the rows of
//! a mnemonic.

use super::SyntaxToken;

/// A target's parser for operand fields `F`. It builds one instruction while it consumes an
/// `Input`, which is statement text or a list of parsed operands.
pub trait OperandMatcher<F, Input> {
    type Error;

    /// Consumes the literal `text` of a template from `input`.
    fn match_text(&mut self, text: &str, input: &mut Input) -> Result<(), Self::Error>;

    /// Consumes one operand from `input`, and stores it as `field` specifies.
    fn match_operand(&mut self, field: &F, input: &mut Input) -> Result<(), Self::Error>;

    /// Whether `input` continues with the optional `group`.
    fn is_present(&self, group: &[SyntaxToken<F>], input: &Input) -> bool;

    /// Stores the value that `field` has when its optional group is omitted.
    fn apply_default(&mut self, _field: &F) {}

    /// Consumes `tokens` from `input`. After an error, `input` is at the mismatch.
    fn match_tokens(
        &mut self,
        tokens: &[SyntaxToken<F>],
        input: &mut Input,
    ) -> Result<(), Self::Error> {
        tokens.iter().try_for_each(|token| match token {
            SyntaxToken::Text(text) => self.match_text(text, input),
            SyntaxToken::Operand(field) => self.match_operand(field, input),
            SyntaxToken::Optional(group) if self.is_present(group, input) => {
                self.match_tokens(group, input)
            }
            SyntaxToken::Optional(_) => {
                token.get_operand().into_iter().for_each(|field| self.apply_default(field));
                Ok(())
            }
        })
    }
}

/// Why a row does not match a statement, from the least to the most informative reason.
pub enum Mismatch<I, E> {
    /// The row does not apply to the mnemonic as it is written.
    Inapplicable,
    /// The operands differ from the template at `offset` in the input.
    Syntax { offset: usize, error: E },
    /// The operands match the template, but the resulting instruction has no encoding.
    Unencodable(I),
}

impl<I, E> Mismatch<I, E> {
    /// Returns the mismatch that is closer to a match, preferring `self` to an equally close
    /// `later` one.
    pub fn select_closer(self, later: Self) -> Self {
        let get_rank = |mismatch: &Self| match *mismatch {
            Mismatch::Inapplicable => (0, 0),
            Mismatch::Syntax { offset, .. } => (1, offset),
            Mismatch::Unencodable(_) => (2, 0),
        };
        if get_rank(&later) > get_rank(&self) { later } else { self }
    }
}

/// Returns the result of `match_candidate` for the first of `candidates` that matches, or else the
/// closest mismatch, which is the one to report.
pub fn select_candidate<C, I, E>(
    candidates: impl IntoIterator<Item = C>,
    mut match_candidate: impl FnMut(C) -> Result<I, Mismatch<I, E>>,
) -> Result<I, Mismatch<I, E>> {
    let mut closest = Mismatch::Inapplicable;
    for candidate in candidates {
        match match_candidate(candidate) {
            Ok(inst) => return Ok(inst),
            Err(mismatch) => closest = closest.select_closer(mismatch),
        }
    }
    Err(closest)
}
