//! Splits one line of machine IR text into tokens. A comment runs from `;` to the end of the line.

use std::str::FromStr;

/// The unread part of a line. Each method skips leading white space, and an error is the message of
/// a diagnostic.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'a>(pub &'a str);

pub(super) fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-?".contains(byte)
}

impl<'a> Lexer<'a> {
    pub fn is_at_end(self) -> bool {
        matches!(self.0.trim_start().bytes().next(), None | Some(b';'))
    }

    /// Returns the message for a line that does not continue with `expected`.
    pub fn describe_mismatch(self, expected: &str) -> String {
        match self.0.split_whitespace().next().filter(|_| !self.is_at_end()) {
            Some(found) => format!("expected {expected}, found `{found}`"),
            None => format!("expected {expected}, found the end of the line"),
        }
    }

    pub fn expect_end(self) -> Result<(), String> {
        if self.is_at_end() { Ok(()) } else { Err(self.describe_mismatch("the end of the line")) }
    }

    pub fn starts_with(self, punctuation: &str) -> bool {
        self.0.trim_start().starts_with(punctuation)
    }

    /// Consumes `punctuation` if it is next.
    pub fn accept(&mut self, punctuation: &str) -> bool {
        self.0.trim_start().strip_prefix(punctuation).map(|rest| self.0 = rest).is_some()
    }

    pub fn expect(&mut self, punctuation: &str) -> Result<(), String> {
        match self.accept(punctuation) {
            true => Ok(()),
            false => Err(self.describe_mismatch(&format!("`{punctuation}`"))),
        }
    }

    /// Consumes a word, which may start with any text between `<` and `>`. The result is empty if
    /// no word is next.
    pub fn read_word(&mut self) -> &'a str {
        let text = self.0.trim_start();
        let start = text.find('>').filter(|_| text.starts_with('<')).map_or(0, |end| end + 1);
        let length = text[start..].bytes().take_while(is_word_byte).count();
        let word;
        (word, self.0) = text.split_at(start + length);
        word
    }

    /// Consumes the next word if `parse` accepts it.
    pub fn accept_word<T>(&mut self, parse: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let mut rest = *self;
        parse(rest.read_word()).inspect(|_| *self = rest)
    }

    /// Consumes a word that `parse` accepts. `expected` describes such words.
    pub fn expect_word<T>(
        &mut self,
        expected: &str,
        parse: impl FnOnce(&'a str) -> Option<T>,
    ) -> Result<T, String> {
        self.accept_word(parse).ok_or_else(|| self.describe_mismatch(expected))
    }

    pub fn accept_keyword(&mut self, keyword: &str) -> bool {
        self.accept_word(|word| (word == keyword).then_some(())).is_some()
    }

    /// Consumes a word that is `prefix` followed by a number, such as `b3`, and returns the number.
    pub fn accept_index(&mut self, prefix: &str) -> Option<u32> {
        self.accept_word(|word| u32::from_str(word.strip_prefix(prefix)?).ok())
    }

    /// Consumes an integer in the range of `T`, in decimal or after `0x` in hex.
    pub fn read_integer<T: TryFrom<i128>>(&mut self) -> Result<T, String> {
        let expected = format_args!("an integer of type {}", std::any::type_name::<T>());
        let value = self.accept_word(|word| match word.strip_prefix("0x") {
            Some(digits) => T::try_from(i128::from_str_radix(digits, 16).ok()?).ok(),
            None => T::try_from(word.parse().ok()?).ok(),
        });
        value.ok_or_else(|| self.describe_mismatch(&expected.to_string()))
    }

    /// Consumes a number that is finite and not negative.
    pub fn read_float(&mut self) -> Result<f32, String> {
        let is_valid = |value: &f32| value.is_finite() && *value >= 0.0;
        self.expect_word("a non-negative number", |word| word.parse().ok().filter(is_valid))
    }

    /// Consumes `@` and a symbol name, which is a word or a quoted string with `\XX` escapes.
    pub fn read_symbol_name(&mut self) -> Result<Vec<u8>, String> {
        self.expect("@")?;
        if !self.accept("\"") {
            return self
                .expect_word("a symbol name", |word| (!word.is_empty()).then(|| word.into()));
        }
        let quoted;
        (quoted, self.0) = self.0.split_once('"').ok_or("the symbol name has no closing quote")?;
        let mut segments = quoted.split('\\');
        let mut name = Vec::from(segments.next().unwrap_or_default());
        for segment in segments {
            let escape = segment
                .split_at_checked(2)
                .and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest)));
            let (byte, rest) = escape.ok_or("expected two hex digits after `\\`")?;
            name.push(byte);
            name.extend(rest.bytes());
        }
        Ok(name)
    }

    /// Consumes `(`, what `read` consumes, and `)`.
    pub fn read_parenthesized<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Result<T, String> {
        self.expect("(")?;
        let value = read(self)?;
        self.expect(")").map(|()| value)
    }

    /// Consumes one or more items that are separated by commas.
    pub fn read_separated<T>(
        &mut self,
        mut read_item: impl FnMut(&mut Self) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        let mut items = vec![read_item(self)?];
        while self.accept(",") {
            items.push(read_item(self)?);
        }
        Ok(items)
    }

    /// Consumes a parenthesised list, which may be empty.
    pub fn read_list<T>(
        &mut self,
        read_item: impl FnMut(&mut Self) -> Result<T, String>,
    ) -> Result<Vec<T>, String> {
        self.read_parenthesized(|lexer| match lexer.starts_with(")") {
            true => Ok(Vec::new()),
            false => lexer.read_separated(read_item),
        })
    }
}
