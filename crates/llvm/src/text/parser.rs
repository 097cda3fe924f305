//! A cursor over tokens. The other files of this module add the grammar to it.

use std::borrow::Cow;

use halfword_ir::{Align, GlobalId, Types};

use super::ModuleScope;
use super::lexer::{Lexer, Token, TokenKind};
use super::names::{self, LocalTable, Name};
use crate::build::{LocalId, types};
use crate::error::{Error, Result};
use crate::limits;

/// No other construct has a `*`.
const TYPED_POINTER: &str = "a typed pointer (`T*` instead of `ptr`)";

/// A token stream with one token of lookahead.
#[derive(Clone)]
pub struct Cursor<'a> {
    pub lexer: Lexer<'a>,
    pub token: Token,
    /// Where the token before this one ends.
    previous_end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a [u8], position: usize) -> Cursor<'a> {
        let mut lexer = Lexer { source, position };
        Cursor { token: lexer.next_token(), lexer, previous_end: position }
    }

    pub fn seek(&mut self, position: usize) {
        *self = Cursor::new(self.lexer.source, position);
    }

    /// Consumes and returns the current token.
    #[inline]
    pub fn advance(&mut self) -> Token {
        self.previous_end = self.token.end;
        std::mem::replace(&mut self.token, self.lexer.next_token())
    }

    #[inline]
    pub fn text(&self) -> &'a [u8] {
        &self.lexer.source[self.token.span()]
    }

    /// The text of the current token if it is a word, otherwise an empty slice.
    #[inline]
    pub fn word(&self) -> &'a [u8] {
        if self.token.kind == TokenKind::Word { self.text() } else { &[] }
    }

    #[inline]
    pub fn get_name(&self, token: Token) -> Name<'a> {
        Name::from_token(token, self.lexer.source)
    }

    #[inline]
    pub fn is_at(&self, punctuation: u8) -> bool {
        self.token.kind == TokenKind::Punctuation(punctuation)
    }

    /// Consumes the current token if `matches`, and returns `matches`.
    #[inline]
    fn eat_if(&mut self, matches: bool) -> bool {
        if matches {
            self.advance();
        }
        matches
    }

    #[inline]
    pub fn eat(&mut self, punctuation: u8) -> bool {
        self.eat_if(self.is_at(punctuation))
    }

    #[inline]
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.eat_if(self.word() == word.as_bytes())
    }

    /// Consumes the current word if `lookup` recognises it, and returns the result of `lookup`.
    #[inline]
    pub fn eat_keyword<T>(&mut self, lookup: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let value = if self.token.kind == TokenKind::Word { lookup(self.text()) } else { None };
        self.eat_if(value.is_some());
        value
    }

    /// Consumes a comma, unless a metadata attachment follows it.
    #[inline]
    pub fn eat_operand_comma(&mut self) -> bool {
        let more = self.is_at(b',') && self.lexer.peek() != Some(b'!');
        self.eat_if(more)
    }

    #[inline]
    pub fn expect(&mut self, punctuation: u8) -> Result<()> {
        if self.eat(punctuation) {
            Ok(())
        } else {
            Err(self.expected_error(&format!("`{}`", char::from(punctuation))))
        }
    }

    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_error(&format!("`{word}`"))) }
    }

    #[inline]
    pub fn expect_kind(&mut self, kind: TokenKind, description: &str) -> Result<Token> {
        if self.token.kind == kind {
            Ok(self.advance())
        } else {
            Err(self.expected_error(description))
        }
    }

    /// Steps through a list that ends with `close`. True while there is another item.
    #[inline]
    pub fn next_item(&mut self, close: u8, first: bool) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if first || self.eat(b',') {
            Ok(true)
        } else {
            Err(self.expected_error(&format!("`,` or `{}`", char::from(close))))
        }
    }

    #[inline]
    pub fn parse_unsigned(&mut self) -> Result<u64> {
        let number =
            names::parse_decimal(self.text()).filter(|_| self.token.kind == TokenKind::Number);
        let number = number.ok_or_else(|| self.expected_error("a number"))?;
        self.advance();
        Ok(number)
    }

    /// `(7)`
    pub fn parse_parenthesized_number(&mut self) -> Result<u64> {
        self.expect(b'(')?;
        let number = self.parse_unsigned()?;
        self.expect(b')').map(|()| number)
    }

    pub fn parse_alignment(&mut self) -> Result<Align> {
        let span = self.token.span();
        types::make_align(self.parse_unsigned()?).map_err(|error| error.with_span(span))
    }

    pub fn parse_string(&mut self) -> Result<Cow<'a, [u8]>> {
        let token = self.expect_kind(TokenKind::String, "a string")?;
        Ok(names::unescape(&self.lexer.source[token.start + 1..token.end - 1]))
    }

    /// Skips the current token and, if it is an opening bracket, everything through the matching
    /// closing bracket.
    pub fn skip_token_tree(&mut self) -> Result<()> {
        let closed = match self.token.kind {
            TokenKind::Punctuation(b'(') => self.lexer.skip_group(b'(', b')'),
            TokenKind::Punctuation(b'[') => self.lexer.skip_group(b'[', b']'),
            TokenKind::Punctuation(b'{') => self.lexer.skip_group(b'{', b'}'),
            TokenKind::UnterminatedString | TokenKind::End => {
                return Err(self.expected_error("more"));
            }
            _ => true,
        };
        if !closed {
            return Err(Error::new("this bracket is never closed").with_span(self.token.span()));
        }
        self.token.end = self.lexer.position;
        self.advance();
        Ok(())
    }

    pub fn skip_parentheses(&mut self) -> Result<()> {
        if self.is_at(b'(') { self.skip_token_tree() } else { Ok(()) }
    }

    /// Address spaces make no difference to the supported targets.
    #[inline]
    pub fn skip_address_space(&mut self) -> Result<()> {
        if self.eat_word("addrspace") { self.skip_parentheses() } else { Ok(()) }
    }

    #[cold]
    pub fn expected_error(&self, description: &str) -> Box<Error> {
        let message = match self.token.kind {
            TokenKind::UnterminatedString => {
                return Error::new("this string is never closed").with_span(self.get_quote_span());
            }
            TokenKind::End => format!("expected {description}, but the input ends"),
            TokenKind::Punctuation(b'*') => {
                return Error::unsupported(TYPED_POINTER).with_span(self.token.span());
            }
            _ => {
                let shown = &self.text()[..self.text().len().min(40)];
                format!(
                    "expected {description}, found `{}`",
                    String::from_utf8_lossy(shown).escape_debug()
                )
            }
        };
        Error::new(message).with_span(self.token.span())
    }

    fn get_quote_span(&self) -> std::ops::Range<usize> {
        self.token.start..self.token.start + 1
    }

    /// If `result` is an error without a span, gives it the span from `start` to the end of the
    /// last consumed token.
    #[inline]
    pub fn with_span_from<T>(&self, start: usize, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.with_span(start..self.previous_end.max(start)))
    }
}

/// A cursor that knows the module's names and types.
pub struct Parser<'a, 's> {
    pub cursor: Cursor<'a>,
    pub scope: &'s ModuleScope<'a>,
    pub types: &'s Types,
    pub locals: LocalTable<'a>,
    /// The offsets of the `!dbg` attachments of the globals parsed so far.
    pub attachments: Vec<(GlobalId, usize)>,
    depth: u32,
}

impl<'a, 's> Parser<'a, 's> {
    pub fn new(scope: &'s ModuleScope<'a>, types: &'s Types, position: usize) -> Parser<'a, 's> {
        let cursor = Cursor::new(scope.source, position);
        Parser {
            cursor,
            scope,
            types,
            locals: LocalTable::default(),
            attachments: Vec::new(),
            depth: 0,
        }
    }

    /// Calls the recursive production `parse` under the nesting limit. Errors default to the span
    /// that it consumed.
    pub fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let start = self.cursor.token.start;
        self.depth = limits::increment_depth(self.depth)
            .map_err(|error| error.with_span(self.cursor.token.span()))?;
        let result = parse(self);
        self.depth -= 1;
        self.cursor.with_span_from(start, result)
    }

    /// Calls `parse` at the offset `position`, then restores the cursor.
    pub fn parse_at<T>(
        &mut self,
        position: usize,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let saved_cursor =
            std::mem::replace(&mut self.cursor, Cursor::new(self.scope.source, position));
        let result = parse(self);
        self.cursor = saved_cursor;
        result
    }

    /// Runs `item` for each item between `open` and `close`.
    #[inline]
    pub fn parse_list(
        &mut self,
        [open, close]: &[u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.cursor.expect(*open)?;
        let mut first = true;
        while self.cursor.next_item(*close, std::mem::take(&mut first))? {
            item(self)?;
        }
        Ok(())
    }

    /// The results of `item` for each item between `open` and `close`.
    pub fn collect_list<T>(
        &mut self,
        brackets: &[u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.parse_list(brackets, |parser| item(parser).map(|item| items.push(item)))?;
        Ok(items)
    }

    /// `%name`
    #[inline]
    pub fn parse_local(&mut self) -> Result<LocalId> {
        let token = self.cursor.expect_kind(TokenKind::Local, "a local name")?;
        Ok(self.locals.intern_name(self.cursor.get_name(token), token))
    }
}
