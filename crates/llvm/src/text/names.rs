//! Names and strings, and the numbering of a function's locals.

use std::borrow::Cow;

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHashMap;

use super::lexer::{Token, TokenKind};
use crate::build::LocalId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Number(u32),
    Identifier(Cow<'a, [u8]>),
}

impl<'a> Name<'a> {
    /// The name in a label, or in a token that starts with a sigil.
    #[inline]
    pub fn from_token(token: Token, source: &'a [u8]) -> Name<'a> {
        let text = &source[token.start + usize::from(token.kind != TokenKind::Label)..token.end];
        match text {
            [b'"', inside @ .., b'"'] => Name::Identifier(unescape(inside)),
            _ => match parse_decimal(text).and_then(|number| number.try_into().ok()) {
                Some(number) => Name::Number(number),
                None => Name::Identifier(text.into()),
            },
        }
    }

    /// Empty for a number.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Name::Number(_) => &[],
            Name::Identifier(text) => text,
        }
    }
}

#[inline]
pub fn parse_decimal(digits: &[u8]) -> Option<u64> {
    let shift_in = |number: u64, digit: &u8| {
        let digit = digit.is_ascii_digit().then(|| u64::from(digit - b'0'))?;
        number.checked_mul(10)?.checked_add(digit)
    };
    digits.first()?;
    digits.iter().try_fold(0, shift_in)
}

/// Decodes `\\` and `\7F`. Any other backslash is literal.
pub fn unescape(mut text: &[u8]) -> Cow<'_, [u8]> {
    if !text.contains(&b'\\') {
        return text.into();
    }
    let digit = |byte: u8| char::from(byte).to_digit(16).unwrap_or(0) as u8;
    let mut bytes = Vec::with_capacity(text.len());
    loop {
        let (byte, length) = match *text {
            [] => return bytes.into(),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), 3)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
}

/// Assigns an ID to each value or block name, in order of first occurrence.
#[derive(Default)]
pub struct LocalTable<'a> {
    /// Numbers below this are looked up in `numbered`, whose length is thus bounded by the input
    /// size.
    pub dense_limit: usize,
    numbered: Vec<PackedOption<LocalId>>,
    named: FxHashMap<Name<'a>, LocalId>,
    /// The token that defines each local or, if it is undefined, first uses it.
    pub tokens: PrimaryMap<LocalId, Token>,
}

impl<'a> LocalTable<'a> {
    #[inline]
    pub fn intern_name(&mut self, name: Name<'a>, token: Token) -> LocalId {
        let Name::Number(number) = name else { return self.intern_hashed(name, token) };
        let number = number as usize;
        if number >= self.numbered.len() {
            if number >= self.dense_limit {
                return self.intern_hashed(name, token);
            }
            self.numbered.resize(2 * number + 32, None.into());
            self.numbered.truncate(self.dense_limit);
        }
        self.numbered[number].expand().unwrap_or_else(|| {
            let local = self.tokens.push(token);
            self.numbered[number] = local.into();
            local
        })
    }

    fn intern_hashed(&mut self, name: Name<'a>, token: Token) -> LocalId {
        *self.named.entry(name).or_insert_with(|| self.tokens.push(token))
    }
}
