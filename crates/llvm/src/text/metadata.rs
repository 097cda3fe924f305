//! Parses metadata tuples. A node is parsed only on demand.

use super::lexer::TokenKind;
use super::names::Name;
use super::parser::{Cursor, Parser};
use crate::build::metadata::{self, TupleOperand};
use crate::error::{Error, Result};

impl Cursor<'_> {
    /// Moves past a node, a reference to one or a string.
    pub fn skip_metadata(&mut self) -> Result<()> {
        self.eat_word("distinct");
        if self.eat(b'!') {
            return self.skip_token_tree();
        }
        self.expect_kind(TokenKind::Metadata, "metadata")?;
        self.skip_parentheses()
    }
}

impl<'a> Parser<'a, '_> {
    /// Parses an inline or referenced tuple and returns its operands. The result is empty for other
    /// nodes and for tuples with more than `max_operands` operands.
    pub fn parse_tuple(&mut self, max_operands: usize) -> Result<Vec<TupleOperand<'a>>> {
        let token = self.cursor.token;
        if let Some(number) = self.parse_node_number() {
            return self
                .parse_numbered_tuple(number, max_operands)
                .map_err(|error| error.with_span(token.span()));
        }
        let operands =
            self.parse_at(token.start, |parser| parser.parse_inline_tuple(max_operands))?;
        self.cursor.skip_metadata().map(|()| operands)
    }

    pub fn parse_numbered_tuple(
        &mut self,
        number: u32,
        max_operands: usize,
    ) -> Result<Vec<TupleOperand<'a>>> {
        let nodes = &self.scope.nodes;
        let index = nodes.binary_search_by_key(&number, |node| node.0);
        let index = index.map_err(|_| Error::new(format!("there is no metadata `!{number}`")))?;
        self.parse_at(nodes[index].1, |parser| parser.parse_inline_tuple(max_operands))
    }

    /// The string in an argument of type `metadata`, or at the start of its tuple.
    pub fn parse_metadata_argument(&mut self) -> Result<Option<Box<[u8]>>> {
        match self.cursor.token.kind {
            TokenKind::Punctuation(b'!') if self.cursor.lexer.peek() == Some(b'"') => {
                Ok(metadata::get_first_string(&[self.parse_metadata_operand()?]))
            }
            TokenKind::Punctuation(b'!') | TokenKind::Metadata => {
                Ok(metadata::get_first_string(&self.parse_tuple(metadata::MAX_TUPLE_OPERANDS)?))
            }
            _ => self.parse_metadata_operand().map(|_| None),
        }
    }

    pub fn parse_node_number(&mut self) -> Option<u32> {
        if self.cursor.token.kind != TokenKind::Metadata {
            return None;
        }
        let Name::Number(number) = self.cursor.get_name(self.cursor.token) else { return None };
        self.cursor.advance();
        Some(number)
    }

    /// This may stop before the end of the node.
    fn parse_inline_tuple(&mut self, max_operands: usize) -> Result<Vec<TupleOperand<'a>>> {
        let mut operands = Vec::new();
        self.cursor.eat_word("distinct");
        if self.cursor.eat(b'!') {
            self.cursor.expect(b'{')?;
            while self.cursor.next_item(b'}', operands.is_empty())? {
                if operands.len() == max_operands {
                    return Ok(Vec::new());
                }
                operands.push(self.parse_metadata_operand()?);
            }
        }
        Ok(operands)
    }

    fn parse_metadata_operand(&mut self) -> Result<TupleOperand<'a>> {
        if let Some(number) = self.parse_node_number() {
            return Ok(TupleOperand::Node(number));
        }
        match self.cursor.token.kind {
            TokenKind::Punctuation(b'!') if self.cursor.lexer.peek() == Some(b'"') => {
                self.cursor.advance();
                return self.cursor.parse_string().map(TupleOperand::String);
            }
            TokenKind::Punctuation(b'!') | TokenKind::Metadata => self.cursor.skip_metadata()?,
            _ if self.cursor.word() == b"null" => self.cursor.skip_token_tree()?,
            _ => {
                let ty = self.parse_type()?;
                if self.cursor.token.kind != TokenKind::Local {
                    return Ok(TupleOperand::from_constant(&self.parse_constant(ty)?));
                }
                self.cursor.advance();
            }
        }
        Ok(TupleOperand::Other)
    }
}
