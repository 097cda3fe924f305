//! The first pass: finds the start of each top-level entity, skipping bracketed text.
//!
//! Any name may be a forward reference, so nothing is resolved until this pass completes.

use std::ops::Range;

use halfword_ir::Attributes;
use rustc_hash::FxHashMap;

use super::lexer::{Token, TokenKind};
use super::names::Name;
use super::parser::Cursor;
use crate::build::attributes;
use crate::error::{Error, Result};

/// A definition or declaration that is parsed later.
#[derive(Clone)]
pub struct TopLevelEntity {
    pub name: Token,
    /// From after the `=`, or from `define` or `declare`, to the start of the next entity.
    pub span: Range<usize>,
}

#[derive(Default)]
pub struct ModuleIndex<'a> {
    pub source_name: Box<[u8]>,
    pub triple: Option<String>,
    pub layout: Option<(Box<[u8]>, Range<usize>)>,
    pub asm: Vec<u8>,
    pub asm_attributes: Attributes,
    pub types: Vec<TopLevelEntity>,
    pub variables: Vec<TopLevelEntity>,
    pub functions: Vec<TopLevelEntity>,
    pub aliases: Vec<TopLevelEntity>,
    pub ifuncs: Vec<TopLevelEntity>,
    pub attribute_groups: Vec<TopLevelEntity>,
    /// Whether each comdat is deduplicated.
    pub comdats: FxHashMap<Name<'a>, bool>,
    /// The number of each metadata node and where its contents start, sorted by number.
    pub nodes: Vec<(u32, usize)>,
    pub named_metadata: Vec<(Name<'a>, usize)>,
}

impl<'a> ModuleIndex<'a> {
    pub fn new(source: &'a [u8]) -> Result<ModuleIndex<'a>> {
        let byte_order_mark = "\u{feff}".as_bytes();
        let start = if source.starts_with(byte_order_mark) { byte_order_mark.len() } else { 0 };
        let mut cursor = Cursor::new(source, start);
        let mut index = ModuleIndex::default();
        while cursor.token.kind != TokenKind::End {
            if !is_at_entity_start(&mut cursor) {
                return Err(cursor.expected_error("a definition or declaration"));
            }
            index.scan_entity(&mut cursor)?;
        }
        index.nodes.sort_unstable();
        Ok(index)
    }

    fn scan_entity(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        if cursor.token.kind == TokenKind::Word {
            return self.scan_keyword_entity(cursor);
        }
        let name = cursor.advance();
        cursor.expect(b'=')?;
        let start = cursor.token.start;
        match name.kind {
            TokenKind::Local => self.types.push(skip_to_entity_end(cursor, name, start)?),
            TokenKind::Global => {
                let list = loop {
                    match cursor.word() {
                        b"global" | b"constant" => break &mut self.variables,
                        b"alias" => break &mut self.aliases,
                        b"ifunc" => break &mut self.ifuncs,
                        b"" if !cursor.is_at(b'(') => {
                            return Err(cursor.expected_error("`global`, `constant` or `alias`"));
                        }
                        _ => cursor.skip_token_tree()?,
                    }
                };
                list.push(skip_to_entity_end(cursor, name, start)?);
            }
            TokenKind::Comdat => {
                cursor.expect_word("comdat")?;
                let deduplicate = cursor.eat_keyword(|word| match word {
                    b"any" => Some(true),
                    b"nodeduplicate" => Some(false),
                    _ => None,
                });
                let deduplicate =
                    deduplicate.ok_or_else(|| cursor.expected_error("`any` or `nodeduplicate`"))?;
                self.comdats.insert(cursor.get_name(name), deduplicate);
            }
            TokenKind::Metadata => {
                match cursor.get_name(name) {
                    Name::Number(number) => self.nodes.push((number, start)),
                    name => self.named_metadata.push((name, start)),
                }
                cursor.skip_metadata()?;
            }
            _ => _ = skip_to_entity_end(cursor, name, start)?,
        }
        Ok(())
    }

    /// An entity that starts with a keyword.
    fn scan_keyword_entity(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let (word, keyword) = (cursor.word(), cursor.advance());
        match word {
            b"define" | b"declare" => {
                while cursor.token.kind != TokenKind::Global {
                    if is_at_entity_start(cursor) {
                        return Err(cursor.expected_error("the name of a function"));
                    }
                    cursor.skip_token_tree()?;
                }
                let name = cursor.advance();
                self.functions.push(skip_to_entity_end(cursor, name, keyword.start)?);
            }
            b"attributes" => {
                let name =
                    cursor.expect_kind(TokenKind::Hash, "an attribute group, such as `#0`")?;
                cursor.expect(b'=')?;
                let start = cursor.token.start;
                self.attribute_groups.push(skip_to_entity_end(cursor, name, start)?);
            }
            b"source_filename" => {
                cursor.expect(b'=')?;
                self.source_name = cursor.parse_string()?.into();
            }
            b"target" if cursor.eat_word("triple") => {
                cursor.expect(b'=')?;
                let triple = String::from_utf8_lossy(&cursor.parse_string()?).into_owned();
                self.triple = Some(triple).filter(|triple| !triple.is_empty());
            }
            b"target" => {
                cursor.expect_word("datalayout")?;
                cursor.expect(b'=')?;
                let span = cursor.token.span();
                self.layout = Some((cursor.parse_string()?.into(), span));
            }
            b"module" => self.parse_module_asm(cursor)?,
            _ => _ = skip_to_entity_end(cursor, keyword, keyword.start)?,
        }
        Ok(())
    }

    /// `asm "line"`, or from LLVM 23 on, `asm(key: "value", ...) "line" "line"`.
    fn parse_module_asm(&mut self, cursor: &mut Cursor) -> Result<()> {
        cursor.expect_word("asm")?;
        let (has_properties, mut first) = (cursor.eat(b'('), true);
        while has_properties && cursor.next_item(b')', std::mem::take(&mut first))? {
            let key = cursor.text();
            cursor.expect_kind(TokenKind::Label, "a property")?;
            attributes::add_asm_property(&mut self.asm_attributes, key, &cursor.parse_string()?)?;
        }
        loop {
            self.asm.extend_from_slice(&cursor.parse_string()?);
            if self.asm.last().is_some_and(|&last| last != b'\n') {
                self.asm.push(b'\n');
            }
            if cursor.token.kind != TokenKind::String {
                return Ok(());
            }
        }
    }
}

fn is_at_entity_start(cursor: &mut Cursor) -> bool {
    match cursor.token.kind {
        TokenKind::Local
        | TokenKind::Global
        | TokenKind::Comdat
        | TokenKind::Metadata
        | TokenKind::Summary => cursor.lexer.peek() == Some(b'='),
        TokenKind::Word => match cursor.text() {
            b"define" | b"declare" | b"attributes" | b"source_filename" | b"module"
            | b"uselistorder" | b"uselistorder_bb" => true,
            b"target" => cursor.lexer.peek() != Some(b'('),
            _ => false,
        },
        kind => kind == TokenKind::End,
    }
}

fn skip_to_entity_end(cursor: &mut Cursor, name: Token, start: usize) -> Result<TopLevelEntity> {
    while !is_at_entity_start(cursor) {
        cursor.skip_token_tree()?;
    }
    Ok(TopLevelEntity { name, span: start..cursor.token.start })
}

impl TopLevelEntity {
    /// Checks that `cursor` has consumed all of the entity's text.
    pub fn expect_end(&self, cursor: &Cursor) -> Result<()> {
        match cursor.token.start == self.span.end {
            true => Ok(()),
            false => Err(cursor.expected_error("a definition or declaration")),
        }
    }

    #[cold]
    pub fn redefinition_error(&self) -> Box<Error> {
        Error::new("this name is already defined").with_span(self.name.span())
    }
}
