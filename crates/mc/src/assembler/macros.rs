//! Macros and repetitions, which are expanded by text substitution.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cursor::is_name_byte;
use super::input::{SourceKind, measure_quoted_string, preprocess};
use super::{Cursor, Parser};
use crate::{Error, InstructionSet};

#[derive(Default)]
struct MacroParameter {
    name: Vec<u8>,
    default: Vec<u8>,
    is_required: bool,
    is_vararg: bool,
}

pub(super) struct Macro {
    parameters: Vec<MacroParameter>,
    parameter_indices: FxHashMap<Vec<u8>, usize>,
    body: Vec<u8>,
}

impl Macro {
    fn new(parameters: Vec<MacroParameter>, body: Vec<u8>) -> Macro {
        let parameter_indices =
            parameters.iter().map(|parameter| parameter.name.clone()).zip(0..).collect();
        Macro { parameters, parameter_indices, body }
    }

    /// Converts the body from `.altmacro` syntax, in which a parameter needs no backslash and `&`
    /// joins it to adjacent text, to standard syntax.
    fn escape_parameters(&self) -> Vec<u8> {
        let mut body = Vec::with_capacity(self.body.len());
        let mut tokens = self.body.chunk_by(|&a, &b| is_name_byte(a) && is_name_byte(b)).peekable();
        while let Some(token) = tokens.next() {
            if self.parameter_indices.contains_key(token) {
                body.pop_if(|byte| matches!(byte, b'\\' | b'&'));
                body.extend([b"\\", token, b"\\()"].concat());
                tokens.next_if(|&next| next == b"&");
            } else {
                body.extend_from_slice(token);
            }
        }
        body
    }
}

impl<T: InstructionSet> Parser<'_, T> {
    pub(super) fn find_macro(&self, name: &[u8]) -> Option<Arc<Macro>> {
        let changed = self.changes.macros.get(name).cloned();
        changed.unwrap_or_else(|| self.environment.macros.get(name).cloned())
    }

    pub(super) fn parse_macro_directive(
        &mut self,
        name: &str,
        line: &mut Cursor,
        comment_char: u8,
    ) -> Result<bool, Error> {
        match name {
            ".macro" => self.define_macro(line)?,
            ".altmacro" | ".noaltmacro" => self.has_alternate_macros = name == ".altmacro",
            ".purgem" => {
                let name = line.parse_name()?.to_ascii_lowercase();
                self.find_macro(&name).ok_or_else(|| self.error("there is no such macro"))?;
                self.changes.macros.insert(name, None);
            }
            ".exitm" => {
                let conditional_depth = self.input.exit_macro();
                self.conditional_stack.truncate(
                    conditional_depth.ok_or_else(|| self.error("`.exitm` is outside a macro"))?,
                );
            }
            ".rept" | ".rep" => {
                let count = u64::try_from(self.parse_constant(line)?);
                let count = count.map_err(|_| self.error("the count is negative"))?;
                let body = self.take_repetition_body()?;
                self.expansion_counters.count_statements(&body, count)?;
                self.expansion_counters.count_bytes(count.saturating_mul(body.len() as u64))?;
                self.push_expansion(body.repeat(count as usize), SourceKind::Repetition)?;
            }
            ".irp" | ".irpc" => self.expand_irp(line, name == ".irpc", comment_char)?,
            ".endm" | ".endmacro" | ".endr" => {
                return Err(self.error(format!("`{name}` has no matching opening directive")));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn push_expansion(&mut self, text: Vec<u8>, kind: SourceKind) -> Result<(), Error> {
        self.input.push(text, kind, self.source_loc, self.conditional_stack.len())
    }

    /// Preprocesses `text` again before pushing it, since arguments can contain comments and
    /// separators.
    fn push_substituted(
        &mut self,
        text: Vec<u8>,
        kind: SourceKind,
        comment_char: u8,
    ) -> Result<(), Error> {
        let text = preprocess(text, comment_char);
        self.expansion_counters.count_statements(&text, 1)?;
        self.push_expansion(text, kind)
    }

    fn define_macro(&mut self, line: &mut Cursor) -> Result<(), Error> {
        let name = line.parse_name()?.to_ascii_lowercase();
        let mut parameters = Vec::new();
        line.eat(",");
        while !line.is_at_end() {
            let mut parameter = MacroParameter {
                name: line.parse_name()?.into_owned(),
                ..MacroParameter::default()
            };
            if line.eat(":") {
                parameter.is_vararg =
                    line.parse_keyword("`req` or `vararg`", |word| match word {
                        b"req" => Some(false),
                        b"vararg" => Some(true),
                        _ => None,
                    })?;
                parameter.is_required = !parameter.is_vararg;
            }
            if line.eat("=") {
                parameter.default = take_plain_argument(line).to_vec();
            }
            parameters.push(parameter);
            line.eat(",");
        }
        let body = self.take_block_body(&[".macro"], &[".endm", ".endmacro"])?;
        if self.find_macro(&name).is_some() {
            return Err(self.error(format!("the macro `{}` is defined twice", name.escape_ascii())));
        }
        self.changes.macros.insert(name, Some(Arc::new(Macro::new(parameters, body))));
        Ok(())
    }

    fn take_repetition_body(&mut self) -> Result<Vec<u8>, Error> {
        self.take_block_body(&[".rept", ".rep", ".irp", ".irpc"], &[".endr"])
    }

    /// Consumes statements up to the one of `closers` that ends the current block. Each of
    /// `openers` starts a nested block.
    fn take_block_body(&mut self, openers: &[&str], closers: &[&str]) -> Result<Vec<u8>, Error> {
        let (mut body, mut depth) = (Vec::new(), 0usize);
        while let Some(statement) = self.input.next_in_same_text() {
            let mut line = Cursor::new(statement.bytes());
            let (mut word, mut labels_end) = (line.take_word(), 0);
            while line.eat(":") {
                labels_end = line.offset();
                word = line.take_word();
            }
            let matches_any = |names: &[&str]| {
                names.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(word))
            };
            if matches_any(closers) && depth == 0 {
                body.extend_from_slice(&statement.bytes()[..labels_end]);
                body.extend((labels_end != 0).then_some(b'\n'));
                return Ok(body);
            }
            depth = depth + usize::from(matches_any(openers)) - usize::from(matches_any(closers));
            let text = statement.bytes().trim_ascii();
            body.extend_from_slice(text);
            body.extend((!text.is_empty()).then_some(b'\n'));
        }
        Err(self.error(format!("`{}` is missing", closers[0])))
    }

    fn expand_irp(
        &mut self,
        line: &mut Cursor,
        by_character: bool,
        comment_char: u8,
    ) -> Result<(), Error> {
        let parameter =
            MacroParameter { name: line.parse_name()?.into_owned(), ..MacroParameter::default() };
        line.eat(",");
        let mut values = Vec::new();
        while !line.is_at_end() {
            values.push(self.parse_argument(line)?);
            line.eat(",");
        }
        if by_character {
            values.retain(|value| !value.is_empty());
        }
        if values.is_empty() {
            values.push(Cow::default());
        }
        let block = Macro::new(vec![parameter], self.take_repetition_body()?);
        let mut text = Vec::new();
        for value in values {
            if by_character && !value.is_empty() {
                value.chunks(1).try_for_each(|byte| {
                    self.substitute_parameters(&block, &[byte.into()], &mut text)
                })?;
            } else {
                self.substitute_parameters(&block, &[value], &mut text)?;
            }
        }
        self.push_substituted(text, SourceKind::Repetition, comment_char)
    }

    pub(super) fn expand_macro(
        &mut self,
        definition: &Macro,
        line: &mut Cursor,
        comment_char: u8,
    ) -> Result<(), Error> {
        let parameters = &definition.parameters;
        let mut values = vec![Cow::default(); parameters.len()];
        let mut positional = 0..parameters.len();
        while !line.is_at_end() {
            let mut lookahead = *line;
            let keyword_index = definition
                .parameter_indices
                .get(lookahead.take_word())
                .filter(|_| !lookahead.eat("==") && lookahead.eat("="));
            if keyword_index.is_some() {
                *line = lookahead;
            }
            let index = keyword_index.copied().or_else(|| positional.next());
            let index = index.ok_or_else(|| Error::new("the macro takes no more arguments"))?;
            values[index] = if parameters[index].is_vararg {
                line.take_remaining().into()
            } else {
                self.parse_argument(line)?
            };
            line.eat(",");
        }
        for (value, parameter) in
            values.iter_mut().zip(parameters).filter(|(value, _)| value.is_empty())
        {
            if parameter.is_required {
                return Err(
                    self.error(format!("`{}` needs a value", parameter.name.escape_ascii()))
                );
            }
            *value = Cow::Borrowed(&parameter.default[..]);
        }
        let mut text = Vec::new();
        self.substitute_parameters(definition, &values, &mut text)?;
        self.expansion_number += 1;
        self.push_substituted(text, SourceKind::Macro, comment_char)
    }

    /// Under `.altmacro`, an argument may also be `%expression` or `<text>`, in which `!` escapes.
    fn parse_argument<'t>(&mut self, line: &mut Cursor<'t>) -> Result<Cow<'t, [u8]>, Error> {
        if self.has_alternate_macros && line.eat("%") {
            return Ok(self.parse_constant(line)?.to_string().into_bytes().into());
        }
        if !self.has_alternate_macros || line.peek() != Some(b'<') {
            return Ok(take_plain_argument(line).into());
        }
        let (mut text, mut depth) = (Vec::new(), 0usize);
        let mut bytes = line.remaining().iter().enumerate().skip(1);
        while let Some((index, &byte)) = bytes.next() {
            match byte {
                b'!' => text.extend(bytes.next().map(|(_, &escaped)| escaped)),
                b'>' if depth == 0 => {
                    line.advance(index + 1);
                    return Ok(text.into());
                }
                _ => {
                    depth = depth + usize::from(byte == b'<') - usize::from(byte == b'>');
                    text.push(byte);
                }
            }
        }
        Err(Error::new("the argument has no closing `>`"))
    }

    fn substitute_parameters(
        &mut self,
        definition: &Macro,
        values: &[Cow<[u8]>],
        text: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let escaped = self.has_alternate_macros.then(|| definition.escape_parameters());
        let mut remaining = escaped.as_deref().unwrap_or(&definition.body);
        self.expansion_counters.count_bytes((remaining.len() + values.len()) as u64)?;
        while let Some(backslash) = memchr::memchr(b'\\', remaining) {
            text.extend_from_slice(&remaining[..backslash]);
            remaining = &remaining[backslash + 1..];
            let length = remaining.iter().take_while(|&&byte| is_name_byte(byte)).count();
            if let Some(&index) = definition.parameter_indices.get(&remaining[..length]) {
                self.expansion_counters.count_bytes(values[index].len() as u64)?;
                text.extend_from_slice(&values[index]);
                remaining = &remaining[length..];
            } else if let Some(after) = remaining.strip_prefix(b"()") {
                remaining = after;
            } else if let Some(after) = remaining.strip_prefix(b"@") {
                text.extend_from_slice(self.expansion_number.to_string().as_bytes());
                remaining = after;
            } else {
                text.push(b'\\');
            }
        }
        text.extend_from_slice(remaining);
        Ok(())
    }
}

/// Consumes one argument and strips its quotes. It ends at a comma, or at whitespace that is
/// neither within brackets nor adjacent to an operator.
fn take_plain_argument<'t>(line: &mut Cursor<'t>) -> &'t [u8] {
    let is_operator = |byte: u8| b"+-*/%<>=&|^!".contains(&byte);
    let remaining = line.remaining();
    if remaining.first() == Some(&b'"') {
        let quoted = &remaining[1..measure_quoted_string(remaining)];
        line.advance(quoted.len() + 1);
        return quoted.strip_suffix(b"\"").unwrap_or(quoted);
    }
    let (mut length, mut depth) = (0, 0usize);
    while let Some(&byte) = remaining.get(length) {
        let mut step = 1;
        match byte {
            b',' if depth == 0 => break,
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            b'"' => step = measure_quoted_string(&remaining[length..]),
            _ if byte.is_ascii_whitespace() && depth == 0 => {
                let after = remaining[length..].trim_ascii_start();
                if !is_operator(remaining[length - 1])
                    && !after.first().copied().is_some_and(is_operator)
                {
                    break;
                }
                step = remaining.len() - length - after.len();
            }
            _ => {}
        }
        length += step;
    }
    line.advance(length);
    remaining[..length].trim_ascii_end()
}
