//! The lexer for one statement. Comments are already removed, and each method skips leading
//! whitespace.

use std::borrow::Cow;

use crate::Error;

/// A position in a statement. After a parse error, it is the reported error position.
#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    text: &'t [u8],
    offset: usize,
    /// The offset of the trailing whitespace.
    end: usize,
}

pub(super) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t [u8]) -> Cursor<'t> {
        Cursor { text, offset: 0, end: text.trim_ascii_end().len() }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The unconsumed text, without leading or trailing whitespace.
    pub fn remaining(&mut self) -> &'t [u8] {
        self.offset = self.text.len() - self.text[self.offset..].trim_ascii_start().len();
        self.text.get(self.offset..self.end).unwrap_or_default()
    }

    pub fn advance(&mut self, bytes: usize) {
        self.offset = self.text.len().min(self.offset + bytes);
    }

    pub fn take_remaining(&mut self) -> &'t [u8] {
        let remaining = self.remaining();
        self.advance(remaining.len());
        remaining
    }

    pub fn peek(&mut self) -> Option<u8> {
        self.remaining().first().copied()
    }

    pub fn is_at_end(&mut self) -> bool {
        self.peek().is_none()
    }

    /// Consumes `token` if it is next, ignoring ASCII case.
    pub fn eat(&mut self, token: &str) -> bool {
        let next = self.remaining().get(..token.len());
        let found = next.is_some_and(|next| next.eq_ignore_ascii_case(token.as_bytes()));
        self.advance(if found { token.len() } else { 0 });
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<(), Error> {
        self.eat(token).then_some(()).ok_or_else(|| self.expected_error(&format!("`{token}`")))
    }

    pub fn expect_end(&mut self) -> Result<(), Error> {
        self.is_at_end()
            .then_some(())
            .ok_or_else(|| self.expected_error("the end of the statement"))
    }

    /// Returns an error saying that `description` was expected at this position.
    pub fn expected_error(&mut self, description: &str) -> Error {
        let remaining = self.remaining();
        let length = remaining.iter().take(40).take_while(|&&byte| is_name_byte(byte)).count();
        Error::new(match remaining.get(..length.max(1)) {
            Some(found) => format!("expected {description}, found `{}`", found.escape_ascii()),
            None => format!("expected {description}"),
        })
    }

    pub fn take_while(&mut self, mut predicate: impl FnMut(u8) -> bool) -> &'t [u8] {
        let remaining = self.remaining();
        let length = remaining.iter().take_while(|&&byte| predicate(byte)).count();
        self.advance(length);
        &remaining[..length]
    }

    /// Consumes a possibly empty sequence of identifier and number characters.
    pub fn take_word(&mut self) -> &'t [u8] {
        self.take_while(is_name_byte)
    }

    /// Consumes a word if `lookup` recognises it; otherwise fails, expecting `description`.
    pub fn parse_keyword<R>(
        &mut self,
        description: &str,
        lookup: impl FnOnce(&[u8]) -> Option<R>,
    ) -> Result<R, Error> {
        let mut lookahead = *self;
        let found =
            lookup(lookahead.take_word()).ok_or_else(|| self.expected_error(description))?;
        *self = lookahead;
        Ok(found)
    }

    /// Parses a symbol name, plain or quoted.
    pub fn parse_name(&mut self) -> Result<Cow<'t, [u8]>, Error> {
        match self.peek() {
            Some(b'"') => self.parse_quoted(false).map(Cow::Owned),
            Some(first) if is_name_byte(first) && !first.is_ascii_digit() => {
                Ok(self.take_word().into())
            }
            _ => Err(self.expected_error("a name")),
        }
    }

    pub fn parse_string(&mut self) -> Result<Vec<u8>, Error> {
        self.parse_quoted(true)
    }

    /// Parses a quoted string. Unless `all_escapes` is set, only a quote and a backslash can be
    /// escaped.
    fn parse_quoted(&mut self, all_escapes: bool) -> Result<Vec<u8>, Error> {
        if !self.eat("\"") {
            return Err(self.expected_error("a string"));
        }
        let mut bytes = Vec::new();
        loop {
            match self.next_byte()? {
                b'"' => return Ok(bytes),
                b'\\'
                    if all_escapes || matches!(self.text.get(self.offset), Some(b'"' | b'\\')) =>
                {
                    bytes.push(self.parse_escape()?);
                }
                byte => bytes.push(byte),
            }
        }
    }

    /// Parses a character constant after its opening quote. The closing quote is optional.
    pub(super) fn parse_character(&mut self) -> Result<u8, Error> {
        let value = match self.next_byte()? {
            b'\\' => self.parse_escape()?,
            byte => byte,
        };
        self.advance(usize::from(self.text.get(self.offset) == Some(&b'\'')));
        Ok(value)
    }

    fn next_byte(&mut self) -> Result<u8, Error> {
        let byte =
            self.text.get(self.offset).ok_or_else(|| Error::new("the quote is not closed"))?;
        self.offset += 1;
        Ok(*byte)
    }

    fn parse_escape(&mut self) -> Result<u8, Error> {
        let (radix, max_digits) = match self.next_byte()? {
            b'b' => return Ok(8),
            b't' => return Ok(b'\t'),
            b'n' => return Ok(b'\n'),
            b'v' => return Ok(11),
            b'f' => return Ok(12),
            b'r' => return Ok(b'\r'),
            byte @ (b'"' | b'\'' | b'\\') => return Ok(byte),
            b'x' | b'X' => (16, usize::MAX),
            b'0'..=b'7' => {
                self.offset -= 1;
                (8, 3)
            }
            byte => return Err(Error::new(format!("unknown escape `\\{}`", byte.escape_ascii()))),
        };
        let digits = self.text[self.offset..].iter().take(max_digits);
        let mut value = 0u8;
        for digit in digits.map_while(|&byte| char::from(byte).to_digit(radix)) {
            value = value.wrapping_mul(radix as u8).wrapping_add(digit as u8);
            self.offset += 1;
        }
        Ok(value)
    }
}
