//! Parses debug metadata and debug records.
//!
//! Numbered nodes come first in the module's table, in order. A node written inline, in another
//! node or in a function, is appended to the current table.

use cranelift_entity::EntityRef;
use halfword_ir::debug::{
    self, BindingKind, EntityBuilder, IntegerConstant, IntegerField, Location, Metadata,
    MetadataNode, ModuleDebugData, NodeId, ReferenceField,
};
use smallvec::{SmallVec, smallvec};

use super::body::BodyParser;
use super::dwarf_keywords;
use super::lexer::TokenKind;
use super::parser::{Cursor, Parser};
use crate::build::debug::{
    AssignmentStore, DebugRecord, RecordOperand, RecordOperands, build_module_debug_data,
    make_constant_node, make_expression_node,
};
use crate::build::debug_schema::{self, NodeSchema, SchemaField};
use crate::error::{Error, Result};

impl Cursor<'_> {
    /// An integer of up to 128 bits, which wraps if it is unsigned.
    fn parse_wide_integer(&mut self) -> Result<i128> {
        let text = str::from_utf8(self.text()).unwrap_or_default();
        let value = text.parse().or_else(|_| text.parse::<u128>().map(|bits| bits as i128));
        let value = value.map_err(|_| self.expected_error("an integer of at most 128 bits"))?;
        self.advance();
        Ok(value)
    }

    /// Numbers and the names of constants, joined by `|`.
    fn parse_debug_integer(&mut self) -> Result<u64> {
        let mut bits = 0;
        loop {
            bits |= match self.token.kind {
                TokenKind::Word => self
                    .eat_keyword(dwarf_keywords::lookup_keyword)
                    .ok_or_else(|| self.expected_error("a known constant of debug information"))?,
                _ => self
                    .parse_unsigned()
                    .or_else(|_| self.parse_wide_integer().map(|value| value as u64))?,
            };
            if !self.eat(b'|') {
                return Ok(bits);
            }
        }
    }

    fn skip_field(&mut self) -> Result<()> {
        while !(self.is_at(b',') || self.is_at(b')')) {
            self.skip_token_tree()?;
        }
        Ok(())
    }
}

impl<'a> Parser<'a, '_> {
    /// Parses every numbered node. The list of compile units is at `units_position`.
    pub fn parse_debug_info(&mut self, units_position: usize) -> Result<ModuleDebugData> {
        let mut metadata = Metadata::default();
        self.scope.nodes.iter().for_each(|_| _ = metadata.add_node(MetadataNode::Other));
        for (index, &(_, position)) in self.scope.nodes.iter().enumerate() {
            self.cursor.seek(position);
            self.parse_node_definition(&mut metadata, Some(NodeId::new(index)))?;
        }
        let mut globals = Vec::new();
        for (global, position) in std::mem::take(&mut self.attachments) {
            self.cursor.seek(position);
            globals.push((global, self.parse_required_node(&mut metadata)?));
        }
        self.cursor.seek(units_position);
        self.cursor.expect(b'!')?;
        let list = self.collect_list(b"{}", |parser| parser.parse_required_node(&mut metadata))?;
        self.cursor.with_span_from(units_position, build_module_debug_data(metadata, list, globals))
    }

    pub fn parse_required_node(&mut self, table: &mut Metadata) -> Result<NodeId> {
        match self.cursor.word() {
            b"null" => Err(self.cursor.expected_error("metadata")),
            _ => self.parse_node(table),
        }
    }

    fn parse_optional_node(&mut self, table: &mut Metadata) -> Result<Option<NodeId>> {
        if self.cursor.eat_word("null") { Ok(None) } else { self.parse_node(table).map(Some) }
    }

    #[inline]
    fn parse_node(&mut self, table: &mut Metadata) -> Result<NodeId> {
        let token = self.cursor.token;
        let Some(number) = self.parse_node_number() else {
            return self.parse_nested(|parser| parser.parse_node_definition(table, None));
        };
        // LLVM numbers its nodes without gaps.
        let nodes = &self.scope.nodes;
        let index = match nodes.get(number as usize) {
            Some(node) if node.0 == number => Ok(number as usize),
            _ => nodes.binary_search_by_key(&number, |node| node.0),
        };
        let missing =
            |_| Error::new(format!("there is no metadata `!{number}`")).with_span(token.span());
        index.map(NodeId::new).map_err(missing)
    }

    /// Parses a node's contents and stores it under the `reserved` ID, or under a new ID if that is
    /// `None`.
    fn parse_node_definition(
        &mut self,
        table: &mut Metadata,
        reserved: Option<NodeId>,
    ) -> Result<NodeId> {
        let store_node = |table: &mut Metadata, node: MetadataNode| match reserved {
            Some(id) => {
                table.replace_node(id, node);
                Ok(id)
            }
            None => Ok(table.add_node(node)),
        };
        self.cursor.eat_word("distinct");
        if self.cursor.eat(b'!') && self.cursor.token.kind != TokenKind::String {
            let items =
                self.collect_list(b"{}", |parser| Ok(parser.parse_optional_node(table)?.into()))?;
            return store_node(table, MetadataNode::List(&items));
        }
        match self.cursor.token.kind {
            TokenKind::Metadata => {}
            TokenKind::String => {
                return store_node(table, MetadataNode::String(&self.cursor.parse_string()?));
            }
            TokenKind::Number => {
                let bits = (self.cursor.parse_wide_integer()? as u64).into();
                return store_node(
                    table,
                    MetadataNode::Integer(IntegerConstant { width: 64, bits }),
                );
            }
            _ => {
                let ty = self.parse_type()?;
                return store_node(
                    table,
                    make_constant_node(self.types, &self.parse_constant(ty)?),
                );
            }
        }
        let name = &self.cursor.text()[1..];
        self.cursor.advance();
        if name == b"DILocation" {
            let location = self.parse_location(table)?;
            store_node(table, MetadataNode::Location(location))
        } else if name == b"DIExpression" {
            let mut words = SmallVec::<[u64; 8]>::new();
            self.parse_list(b"()", |parser| {
                parser.cursor.parse_debug_integer().map(|word| words.push(word))
            })?;
            store_node(table, make_expression_node(&words))
        } else if let Some(schema) = debug_schema::find_schema_by_name(name) {
            let mut entity = self.parse_debug_entity(&schema, table)?;
            store_node(table, MetadataNode::Entity(entity.finish()))
        } else {
            self.cursor.skip_parentheses()?;
            store_node(
                table,
                if name == b"DIAssignID" { MetadataNode::Assignment } else { MetadataNode::Other },
            )
        }
    }

    /// Calls `parse_value` with the name of each field in a parenthesised list.
    #[inline]
    fn parse_fields(
        &mut self,
        mut parse_value: impl FnMut(&mut Self, &[u8]) -> Result<()>,
    ) -> Result<()> {
        self.parse_list(b"()", |parser| {
            let name = parser.cursor.text();
            parser.cursor.expect_kind(TokenKind::Label, "the name of a field")?;
            parse_value(parser, name)
        })
    }

    fn parse_location(&mut self, table: &mut Metadata) -> Result<Location> {
        let start = self.cursor.token.start;
        let (mut line, mut column, mut scope, mut inlined_at) = (0, 0, None, None);
        self.parse_fields(|parser, name| {
            match name {
                b"line" => line = parser.cursor.parse_unsigned()? as u32,
                b"column" => column = parser.cursor.parse_unsigned()? as u32,
                b"scope" => scope = parser.parse_optional_node(table)?,
                b"inlinedAt" => inlined_at = parser.parse_optional_node(table)?,
                _ => parser.cursor.skip_field()?,
            }
            Ok(())
        })?;
        let scope = scope.ok_or_else(|| Error::new("a location needs a scope"));
        let scope = self.cursor.with_span_from(start, scope)?;
        Ok(Location { line, column, scope, inlined_at: inlined_at.into() })
    }

    fn parse_debug_entity(
        &mut self,
        schema: &NodeSchema,
        table: &mut Metadata,
    ) -> Result<EntityBuilder> {
        let mut entity = EntityBuilder::new(schema.kind);
        entity.set_integer(
            IntegerField::IsDefinition,
            (schema.kind == debug::EntityKind::GlobalVariable).into(),
        );
        self.parse_fields(|parser, name| {
            match debug_schema::find_field(name) {
                SchemaField::ReferenceField(ReferenceField::Value)
                    if schema.kind == debug::EntityKind::Enumerator =>
                {
                    entity.set_enumerator_value(parser.cursor.parse_wide_integer()?)
                }
                // A size or offset that is a node is computed at run time.
                SchemaField::IntegerField(_) if parser.cursor.token.kind == TokenKind::Metadata => {
                    return parser.cursor.skip_field();
                }
                field @ SchemaField::ReferenceField(reference_field) if schema.has_field(field) => {
                    entity.set_reference(reference_field, parser.parse_optional_node(table)?)
                }
                field @ SchemaField::IntegerField(integer_field) if schema.has_field(field) => {
                    entity.set_integer(integer_field, parser.cursor.parse_debug_integer()?)
                }
                _ => return parser.cursor.skip_field(),
            };
            Ok(())
        })?;
        Ok(entity)
    }

    /// The operands of a debug record: one value, a list of them, or an empty node.
    fn parse_record_operands(&mut self, table: &mut Metadata) -> Result<RecordOperands> {
        if self.cursor.text() != b"!DIArgList" {
            return Ok(smallvec![self.parse_record_operand(table)?]);
        }
        self.cursor.advance();
        self.collect_list(b"()", |parser| parser.parse_record_operand(table))
            .map(RecordOperands::from_vec)
    }

    fn parse_record_operand(&mut self, table: &mut Metadata) -> Result<RecordOperand> {
        if matches!(self.cursor.token.kind, TokenKind::Metadata | TokenKind::Punctuation(b'!')) {
            return self.parse_node(table).map(RecordOperand::Node);
        }
        let ty = self.parse_type()?;
        match self.cursor.token.kind {
            TokenKind::Local => self.parse_local().map(RecordOperand::Local),
            _ => Ok(RecordOperand::Node(
                table.add_node(make_constant_node(self.types, &self.parse_constant(ty)?)),
            )),
        }
    }

    fn parse_next_node(&mut self, table: &mut Metadata) -> Result<NodeId> {
        self.cursor.expect(b',')?;
        self.parse_required_node(table)
    }
}

impl BodyParser<'_, '_> {
    /// `#dbg_value(...)` and the like.
    pub fn parse_debug_record(&mut self) -> Result<()> {
        let (name, parser) = (self.parser.cursor.text(), &mut self.parser);
        parser.cursor.advance();
        let Some(debug_builder) = &mut self.builder.debug else {
            return parser.cursor.skip_parentheses();
        };
        let kind = match name {
            b"#dbg_value" | b"#dbg_assign" | b"#dbg_declare_value" => BindingKind::Value,
            b"#dbg_declare" => BindingKind::Declare,
            b"#dbg_label" => BindingKind::Label,
            _ => return Err(Error::unsupported(format_args!("`{}`", name.escape_ascii()))),
        };
        let table = &mut debug_builder.metadata;
        parser.cursor.expect(b'(')?;
        let (inputs, variable, expression) = match kind {
            BindingKind::Label => (RecordOperands::new(), parser.parse_required_node(table)?, None),
            _ => (
                parser.parse_record_operands(table)?,
                parser.parse_next_node(table)?,
                Some(parser.parse_next_node(table)?),
            ),
        };
        let mut store = None;
        if name == b"#dbg_assign" {
            let id = parser.parse_next_node(table)?;
            parser.cursor.expect(b',')?;
            let address = parser.parse_record_operands(table)?;
            store = Some(Box::new(AssignmentStore {
                id,
                address,
                expression: parser.parse_next_node(table)?,
            }));
        }
        let location = parser.parse_next_node(table)?;
        parser.cursor.expect(b')')?;
        let record = DebugRecord { kind, inputs, variable, expression, location, store };
        debug_builder.add_record(debug_builder.current_source_index() + 1, record)
    }
}
