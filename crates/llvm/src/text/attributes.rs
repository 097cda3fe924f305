//! Parses attributes and calling conventions.

use std::sync::Arc;

use halfword_ir::{Attributes, CallConv};

use super::lexer::TokenKind;
use super::names;
use super::parser::Parser;
use crate::build::attributes::{
    self, AttributeArgument, AttributeKind, MEMORY_READS, MEMORY_WRITES, ParamAttributes,
};
use crate::build::decode_calling_convention;
use crate::error::{Error, Result};

fn lookup_convention_number(word: &[u8]) -> Option<u64> {
    Some(match word {
        b"ccc" => 0,
        b"fastcc" => 8,
        b"coldcc" => 9,
        b"ghccc" => 10,
        b"anyregcc" => 13,
        b"preserve_mostcc" => 14,
        b"preserve_allcc" => 15,
        b"swiftcc" => 16,
        b"cxx_fast_tlscc" => 17,
        b"tailcc" => 18,
        b"cfguard_checkcc" => 19,
        b"swifttailcc" => 20,
        b"preserve_nonecc" => 21,
        b"arm_apcscc" => 66,
        b"arm_aapcscc" => 67,
        b"arm_aapcs_vfpcc" => 68,
        _ => return names::parse_decimal(word.strip_prefix(b"cc")?),
    })
}

impl Parser<'_, '_> {
    pub fn parse_calling_convention(&mut self) -> Result<CallConv> {
        let number = match self.cursor.eat_word("cc") {
            true => self.cursor.parse_unsigned()?,
            false => self.cursor.eat_keyword(lookup_convention_number).unwrap_or(0),
        };
        Ok(decode_calling_convention(number))
    }

    pub fn parse_param_attributes(&mut self) -> Result<ParamAttributes> {
        let mut attributes = ParamAttributes::default();
        loop {
            let start = self.cursor.token.start;
            if let Some(kind) = self.cursor.eat_keyword(AttributeKind::from_name) {
                let argument = self.parse_attribute_argument(kind)?;
                self.cursor
                    .with_span_from(start, attributes.add_attribute(self.types, kind, argument))?;
            } else if self.cursor.token.kind == TokenKind::String {
                self.parse_string_attribute(&mut Attributes::default())?;
            } else {
                return Ok(attributes);
            }
        }
    }

    /// The attributes of a function, a call or a variable, if there are any.
    pub fn parse_function_attributes(&mut self) -> Result<Option<Arc<Attributes>>> {
        let mut merged: Option<Arc<Attributes>> = None;
        loop {
            let token = self.cursor.token;
            if token.kind == TokenKind::Hash && !self.cursor.text().starts_with(b"#dbg") {
                self.cursor.advance();
                // As in LLVM, a group that is not defined is empty.
                match (self.scope.attribute_groups.get(&self.cursor.get_name(token)), &mut merged) {
                    (Some(group), Some(merged)) => {
                        attributes::merge_attributes(Arc::make_mut(merged), group)?
                    }
                    (group, None) => merged = group.cloned(),
                    (None, _) => {}
                }
            } else if token.kind == TokenKind::String {
                self.parse_string_attribute(Arc::make_mut(merged.get_or_insert_default()))?;
            } else if let Some(kind) = self.cursor.eat_keyword(|word| {
                AttributeKind::from_name(word).filter(|&kind| kind != AttributeKind::Align)
            }) {
                let argument = self.parse_attribute_argument(kind)?;
                let merged = Arc::make_mut(merged.get_or_insert_default());
                self.cursor.with_span_from(
                    token.start,
                    attributes::add_function_attribute(merged, kind, argument),
                )?;
            } else {
                return Ok(merged);
            }
        }
    }

    /// `{ attribute... }`
    pub fn parse_attribute_group(&mut self) -> Result<Arc<Attributes>> {
        self.cursor.expect(b'{')?;
        let group = self.parse_function_attributes()?.unwrap_or_default();
        if self.cursor.token.kind == TokenKind::Word {
            return Err(self.unknown_attribute_error());
        }
        self.cursor.expect(b'}').map(|()| group)
    }

    #[cold]
    fn unknown_attribute_error(&self) -> Box<Error> {
        let name = self.cursor.text().escape_ascii();
        Error::unsupported(format_args!("the attribute `{name}`"))
            .with_span(self.cursor.token.span())
    }

    fn parse_string_attribute(&mut self, attributes: &mut Attributes) -> Result<()> {
        let key = self.cursor.parse_string()?;
        let value =
            if self.cursor.eat(b'=') { self.cursor.parse_string()? } else { Default::default() };
        attributes::add_string_attribute(attributes, &key, &value)
    }

    fn parse_attribute_argument(&mut self, kind: AttributeKind) -> Result<AttributeArgument> {
        match kind {
            AttributeKind::Align | AttributeKind::StackAlign if self.cursor.is_at(b'(') => {
                self.cursor.parse_parenthesized_number().map(AttributeArgument::Int)
            }
            AttributeKind::Align | AttributeKind::StackAlign => {
                self.cursor.eat(b'=');
                self.cursor.parse_unsigned().map(AttributeArgument::Int)
            }
            AttributeKind::ByValue | AttributeKind::ElementType => {
                self.cursor.expect(b'(')?;
                let ty = self.parse_type()?;
                self.cursor.expect(b')').map(|()| AttributeArgument::Type(ty))
            }
            AttributeKind::Memory => self.parse_memory_effects().map(AttributeArgument::Int),
            _ => self.cursor.skip_parentheses().map(|()| AttributeArgument::None),
        }
    }

    /// `(read, argmem: readwrite)`. The effects of all locations are merged.
    fn parse_memory_effects(&mut self) -> Result<u64> {
        let mut effects = 0;
        self.parse_list(b"()", |parser| {
            if parser.cursor.token.kind == TokenKind::Label {
                parser.cursor.advance();
            }
            let effect = parser.cursor.eat_keyword(|word| match word {
                b"none" => Some(0),
                b"read" => Some(MEMORY_READS),
                b"write" => Some(MEMORY_WRITES),
                b"readwrite" => Some(MEMORY_READS | MEMORY_WRITES),
                _ => None,
            });
            effects |=
                effect.ok_or_else(|| parser.cursor.expected_error("a kind of memory access"))?;
            Ok(())
        })?;
        Ok(effects)
    }
}
