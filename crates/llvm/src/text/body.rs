//! Parses a function body: its blocks and the names of its values.

use halfword_ir::support::NameCategory;
use halfword_ir::{Function, GlobalId, Module, Type, Value};

use super::TextLoader;
use super::globals::FunctionDefinition;
use super::lexer::{Token, TokenKind};
use super::names::Name;
use super::parser::Parser;
use crate::build::{BodyBuilder, LocalId};
use crate::error::{Error, Result};

/// Typical of optimised C.
const BYTES_PER_VALUE: usize = 36;

pub struct BodyParser<'a, 'm> {
    pub parser: Parser<'a, 'm>,
    pub builder: BodyBuilder<'m>,
    /// The number of the next value or block that has no name.
    next_number: u32,
}

pub fn parse_body(
    loader: &TextLoader,
    module: &Module,
    id: GlobalId,
    definition: &FunctionDefinition,
) -> Result<Function> {
    let mut parser = Parser::new(&loader.scope, &module.types, definition.parameters);
    parser.locals.dense_limit = definition.entity.span.len();
    let builder = BodyBuilder::new(module, id, definition.entity.span.len() / BYTES_PER_VALUE)?;
    let mut body = BodyParser { parser, builder, next_number: 0 };
    body.define_arguments()?;
    if let Some((position, debug_builder)) = definition.subprogram.zip(body.builder.debug.as_mut())
    {
        body.parser.cursor.seek(position);
        debug_builder.subprogram =
            Some(body.parser.parse_required_node(&mut debug_builder.metadata)?);
    }
    body.parser.cursor.seek(definition.body);
    body.parse_blocks()?;
    definition.entity.expect_end(&body.parser.cursor)?;

    let BodyParser { parser: Parser { mut locals, cursor, .. }, builder, .. } = body;
    let labels = loader.labels.get_function_labels(id).into_iter().map(|(global, block)| {
        let name_token = loader.label_names[block];
        (global, locals.intern_name(cursor.get_name(name_token), name_token))
    });
    let labels: Vec<_> = labels.collect();
    builder.finish(&labels, &|local| Some(locals.tokens[local].span()))
}

impl BodyParser<'_, '_> {
    fn define_arguments(&mut self) -> Result<()> {
        self.parser.cursor.expect(b'(')?;
        for argument in self.builder.arguments() {
            let cursor = &mut self.parser.cursor;
            let mut last = cursor.token;
            // The first token is part of the type, which may look like a name.
            cursor.skip_token_tree()?;
            last.kind = TokenKind::Word;
            while !(cursor.eat(b',') || cursor.eat(b')')) {
                last = cursor.token;
                cursor.skip_token_tree()?;
            }
            let local = self.declare_local(last, last.kind == TokenKind::Local);
            self.builder
                .define_value(local, argument)
                .map_err(|error| error.with_span(last.span()))?;
        }
        Ok(())
    }

    /// Returns the local defined at `token`. If `named`, the token is its name; otherwise it takes
    /// the next number.
    #[inline]
    fn declare_local(&mut self, token: Token, named: bool) -> LocalId {
        let name =
            if named { self.parser.cursor.get_name(token) } else { Name::Number(self.next_number) };
        if let Name::Number(number) = name {
            self.next_number = number.wrapping_add(1);
        }
        let local = self.parser.locals.intern_name(name, token);
        self.parser.locals.tokens[local] = token;
        local
    }

    fn parse_blocks(&mut self) -> Result<()> {
        self.parser.cursor.expect(b'{')?;
        loop {
            let token = self.parser.cursor.token;
            let name = self.declare_local(token, token.kind == TokenKind::Label);
            if token.kind == TokenKind::Label {
                self.parser.cursor.advance();
            }
            self.builder.start_block(name).map_err(|error| error.with_span(token.span()))?;
            while self.builder.get_terminated_block().is_none() {
                let start = self.parser.cursor.token.start;
                let result =
                    self.parse_statement().map_err(|error| self.add_source_location(error, start));
                self.parser.cursor.with_span_from(start, result)?;
            }
            let cursor = &mut self.parser.cursor;
            if cursor.word() == b"uselistorder" {
                while !cursor.is_at(b'}') {
                    cursor.skip_token_tree()?;
                }
            }
            if cursor.eat(b'}') {
                return Ok(());
            }
        }
    }

    /// Adds to `error` the `!dbg` location of the statement that starts at the offset `start`.
    #[cold]
    fn add_source_location(&mut self, mut error: Box<Error>, start: usize) -> Box<Error> {
        let mut parser = Parser::new(self.parser.scope, self.parser.types, start);
        let Some(debug_builder) = &mut self.builder.debug else { return error };
        let source = parser.cursor.lexer.source;
        let end =
            memchr::memchr(b'\n', &source[start..]).map_or(source.len(), |length| start + length);
        while parser.cursor.token.start < end && parser.cursor.text() != b"!dbg" {
            parser.cursor.advance();
        }
        let location_node = (parser.cursor.advance().start < end)
            .then(|| parser.parse_required_node(&mut debug_builder.metadata).ok())
            .flatten();
        let graph = debug_builder.graph();
        error.source_location = (location_node
            .and_then(|id| graph.resolve_location(graph.get_location(id)?)))
        .or_else(|| graph.resolve_subprogram(debug_builder.subprogram?));
        error
    }

    /// An instruction with its name and its metadata, or a debug record.
    fn parse_statement(&mut self) -> Result<()> {
        let cursor = &mut self.parser.cursor;
        let first = cursor.token;
        let named = first.kind == TokenKind::Local;
        if named {
            cursor.advance();
            cursor.expect(b'=')?;
        } else if first.kind == TokenKind::Hash && cursor.text().starts_with(b"#dbg_") {
            return self.parse_debug_record();
        }
        self.builder.start_instruction();
        match self.parse_instruction()?.filter(|&value| self.builder.ty(value) != Type::Void) {
            Some(value) => {
                let local = self.declare_local(first, named);
                self.builder.define_value(local, value)?;
            }
            None if named => return Err(Error::new("this instruction has no result to name")),
            None => {}
        }
        while self.parser.cursor.eat(b',') {
            let kind = self.parser.cursor.text();
            self.parser.cursor.expect_kind(TokenKind::Metadata, "metadata")?;
            if kind == b"!prof"
                && let Some(block) = self.builder.get_terminated_block()
            {
                let node = self.parser.parse_tuple(self.builder.get_max_profile_operands(block))?;
                self.builder.set_branch_weights(block, &node);
            } else if let (b"!dbg" | b"!DIAssignID", Some(debug_builder)) =
                (kind, &mut self.builder.debug)
            {
                let id = self.parser.parse_required_node(&mut debug_builder.metadata)?;
                match kind {
                    b"!dbg" => debug_builder.set_location(Some(debug_builder.get_location(id)?)),
                    _ => debug_builder.attach_node(debug_builder.current_source_index(), id),
                }
            } else {
                self.builder.record_metadata_use(NameCategory::InstructionMetadata, &kind[1..]);
                self.parser.cursor.skip_metadata()?;
            }
        }
        Ok(())
    }

    pub fn parse_value(&mut self, ty: Type) -> Result<Value> {
        let start = self.parser.cursor.token.start;
        let value = match self.parser.cursor.token.kind {
            TokenKind::Local => self.builder.get_or_create_value(self.parser.parse_local()?, ty),
            _ => self.builder.materialize_operand(&self.parser.parse_constant(ty)?),
        };
        self.parser.cursor.with_span_from(start, value)
    }

    pub fn parse_typed_value(&mut self) -> Result<Value> {
        let ty = self.parser.parse_type()?;
        self.parse_value(ty)
    }

    /// `label %name`
    pub fn parse_label(&mut self) -> Result<LocalId> {
        self.parser.cursor.expect_word("label")?;
        self.parser.parse_local()
    }
}
