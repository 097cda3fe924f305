//! Splits text into tokens, and skips bracketed text quickly. Line ends are only white space.

use std::ops::Range;

use memchr::{memchr, memchr2};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A keyword or a type such as `i32`.
    Word,
    /// Starts with a digit or a sign.
    Number,
    String,
    /// A word, number or string with a colon, which is not part of the token's text.
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name` or `!7`
    Metadata,
    /// `#7`, or a debug record's `#dbg_value`.
    Hash,
    /// `^7`
    Summary,
    /// Any other single byte.
    Punctuation(u8),
    /// A string with no closing quote.
    UnterminatedString,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: TokenKind,
    pub start: usize,
    pub end: usize,
}

impl Token {
    pub fn span(self) -> Range<usize> {
        self.start..self.end
    }
}

const IS_NAME_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128u8 {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_' | b'\\');
        byte += 1;
    }
    table
};

#[derive(Clone, Copy)]
pub struct Lexer<'a> {
    pub source: &'a [u8],
    pub position: usize,
}

impl Lexer<'_> {
    pub fn next_token(&mut self) -> Token {
        let first = self.peek();
        let start = self.position;
        let Some(first) = first else { return Token { kind: TokenKind::End, start, end: start } };
        self.position += 1;
        let kind = match first {
            b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' => {
                self.skip_name();
                return self.finish_token(TokenKind::Word, start);
            }
            b'0'..=b'9' | b'-' | b'+' => {
                self.skip_name();
                // The sign of an exponent.
                if self.current() == Some(b'+') {
                    self.position += 1;
                    self.skip_name();
                }
                return self.finish_token(TokenKind::Number, start);
            }
            b'"' if self.skip_string() => return self.finish_token(TokenKind::String, start),
            b'"' => TokenKind::UnterminatedString,
            b'%' => self.lex_name(TokenKind::Local),
            b'@' => self.lex_name(TokenKind::Global),
            b'$' => {
                let kind = self.lex_name(TokenKind::Comdat);
                return self.finish_token(kind, start);
            }
            b'!' if self.current().is_some_and(|byte| IS_NAME_BYTE[usize::from(byte)]) => {
                self.lex_name(TokenKind::Metadata)
            }
            b'#' => self.lex_name(TokenKind::Hash),
            b'^' => self.lex_name(TokenKind::Summary),
            other => TokenKind::Punctuation(other),
        };
        Token { kind, start, end: self.position }
    }

    /// The first byte of the next token.
    #[inline]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match self.current()? {
                b' ' | b'\t'..=b'\r' => self.position += 1,
                b';' | b'/' if self.skip_comment() => {}
                byte => return Some(byte),
            }
        }
    }

    /// Moves past the `close` that matches an `open` just read. False if there is none.
    pub fn skip_group(&mut self, open: u8, close: u8) -> bool {
        let mut depth = 1usize;
        while let Some(distance) = memchr2(open, close, self.remaining_input()) {
            let bracket = self.position + distance;
            if self.skip_to(bracket) {
                self.position += 1;
                depth = if self.source[bracket] == open { depth + 1 } else { depth - 1 };
                if depth == 0 {
                    return true;
                }
            }
        }
        false
    }

    /// Advances to `target_offset`. If that is inside a string or comment, advances past it and
    /// returns false.
    fn skip_to(&mut self, target_offset: usize) -> bool {
        while let Some(before) = self.source.get(self.position..target_offset) {
            let Some(distance) = memchr::memchr3(b'"', b';', b'/', before) else {
                self.position = target_offset;
                return true;
            };
            self.position += distance;
            if !self.skip_comment() {
                self.position += 1;
                if before[distance] == b'"' {
                    self.skip_string();
                }
            }
        }
        false
    }

    #[inline]
    fn current(&self) -> Option<u8> {
        self.source.get(self.position).copied()
    }

    #[inline]
    fn remaining_input(&self) -> &[u8] {
        &self.source[self.position..]
    }

    #[inline]
    fn skip_name(&mut self) {
        self.position += self
            .remaining_input()
            .iter()
            .take_while(|&&byte| IS_NAME_BYTE[usize::from(byte)])
            .count();
    }

    /// Moves past the closing quote, or else to the end.
    fn skip_string(&mut self) -> bool {
        let length = memchr(b'"', self.remaining_input());
        self.position += length.map_or(self.remaining_input().len(), |length| length + 1);
        length.is_some()
    }

    fn skip_comment(&mut self) -> bool {
        let length = match self.remaining_input() {
            rest @ [b';', ..] => memchr2(b'\n', b'\r', rest),
            [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").map(|inside| inside + 4),
            _ => return false,
        };
        self.position += length.unwrap_or(self.remaining_input().len());
        true
    }

    /// Reads what follows a sigil.
    #[inline]
    fn lex_name(&mut self, kind: TokenKind) -> TokenKind {
        if self.current() != Some(b'"') {
            self.skip_name();
            return kind;
        }
        self.position += 1;
        if self.skip_string() { kind } else { TokenKind::UnterminatedString }
    }

    /// Returns a token of `kind` that begins at `start`, or a label if a colon follows.
    #[inline]
    fn finish_token(&mut self, kind: TokenKind, start: usize) -> Token {
        let end = self.position;
        if self.current() == Some(b':') {
            self.position += 1;
            return Token { kind: TokenKind::Label, start, end };
        }
        Token { kind, start, end }
    }
}
