//! The reader of LLVM's textual IR.
//!
//! One pass [indexes](index) the entities of the module, and a second parses all but function
//! bodies. Bodies, named types and metadata other than debug information are parsed when they are
//! needed, on any thread.

mod attributes;
mod body;
mod calls;
mod constants;
mod debug;
mod dwarf_keywords;
mod globals;
mod index;
mod instructions;
mod lexer;
mod literals;
mod metadata;
mod names;
mod parser;
mod types;

use std::collections::hash_map::Entry;
use std::sync::{Arc, OnceLock};

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use halfword_ir::{Attributes, Function, GlobalId, Module, Type, Types};
use rustc_hash::FxHashMap;

use self::globals::FunctionDefinition;
use self::index::{ModuleIndex, TopLevelEntity};
use self::lexer::Token;
use self::names::Name;
use self::parser::Parser;
use crate::build::metadata::{MAX_TUPLE_OPERANDS, TupleOperand};
use crate::build::{
    self, BlockLabels, LocalId, ModuleBuilder, NamedIntrinsic, SpecialVariable, Symbol,
};
use crate::error::{Error, Result};

/// The symbol tables for a module's top-level names.
#[derive(Default)]
struct ModuleScope<'a> {
    source: &'a [u8],
    types: FxHashMap<Name<'a>, (TopLevelEntity, OnceLock<Type>)>,
    symbols: FxHashMap<Name<'a>, Symbol>,
    attribute_groups: FxHashMap<Name<'a>, Arc<Attributes>>,
    comdats: FxHashMap<Name<'a>, bool>,
    nodes: Vec<(u32, usize)>,
}

pub struct TextLoader<'a> {
    scope: ModuleScope<'a>,
    definitions: SecondaryMap<GlobalId, Option<FunctionDefinition>>,
    labels: BlockLabels,
    /// The names of the blocks in `labels`.
    label_names: PrimaryMap<LocalId, Token>,
}

impl TextLoader<'_> {
    pub fn load_function(&self, module: &Module, function: GlobalId) -> Result<Function> {
        let definition = self.definitions[function].as_ref();
        let definition = definition.ok_or_else(|| Error::new("there is no body"))?;
        body::parse_body(self, module, function, definition)
            .map_err(|error| error.with_span(definition.entity.name.span()))
    }
}

pub fn read_module<'a>(
    source: &'a [u8],
    default_layout: crate::DefaultLayoutFn,
) -> Result<(Module, TextLoader<'a>)> {
    let mut index = ModuleIndex::new(source)?;
    let types = Types::new(match &index.layout {
        Some((text, span)) if !text.is_empty() => build::data_layout::parse_data_layout(text)
            .map_err(|error| error.with_span(span.clone()))?,
        _ => default_layout(index.triple.as_deref()),
    });
    let mut scope = ModuleScope::new(source, &mut index, &types)?;
    let DeclaredSymbols { global_count, special } = scope.declare_symbols(&mut index)?;
    let mut builder = ModuleBuilder::new(&types, global_count, source.len() as u64);
    let mut parser = Parser::new(&scope, &types, 0);

    for entity in &index.variables {
        parser.parse_entity(entity, |parser| parser.parse_variable(entity, &mut builder))?;
    }
    let mut definitions = SecondaryMap::new();
    for entity in &index.functions {
        let id = builder.module.globals.next_key();
        definitions[id] = parser
            .parse_entity(entity, |parser| parser.parse_function_header(entity, &mut builder))?;
    }
    for entity in index.aliases.iter().chain(&index.ifuncs) {
        parser.parse_entity(entity, |parser| parser.parse_alias(entity, &mut builder))?;
    }
    for (variable, entity) in special {
        parser.parse_entity(&entity, |parser| {
            builder.apply_special_variable(variable, &parser.parse_special_variable()?)
        })?;
    }
    for (name, position) in &index.named_metadata {
        builder.record_metadata_use(name.bytes(), None);
        if build::metadata::is_used_named_metadata(name.bytes()) {
            parser.cursor.seek(*position);
            let result = parser.parse_named_metadata(name.bytes(), &mut builder);
            parser.cursor.with_span_from(*position, result)?;
        }
    }

    let units = index
        .named_metadata
        .iter()
        .find(|(name, _)| name.bytes() == build::debug::COMPILE_UNITS_NAME);
    if let Some(&(_, units)) =
        units.filter(|_| build::debug::has_current_debug_version(&builder.module))
    {
        builder.module.debug = Some(parser.parse_debug_info(units)?);
    }

    let label_names = parser.locals.tokens;
    let (module, labels) = builder.finish()?;
    let ModuleIndex { source_name, triple, asm, asm_attributes, .. } = index;
    let module = Module { source_name, triple, asm, asm_attributes, types, ..module };
    Ok((module, TextLoader { scope, definitions, labels, label_names }))
}

struct DeclaredSymbols {
    /// How many globals there are.
    global_count: usize,
    special: Vec<(SpecialVariable, TopLevelEntity)>,
}

impl<'a> ModuleScope<'a> {
    /// Creates a scope with every table except `symbols` populated.
    fn new(
        source: &'a [u8],
        index: &mut ModuleIndex<'a>,
        types: &Types,
    ) -> Result<ModuleScope<'a>> {
        let (comdats, nodes) =
            (std::mem::take(&mut index.comdats), std::mem::take(&mut index.nodes));
        let mut scope = ModuleScope { source, comdats, nodes, ..ModuleScope::default() };
        for entity in &index.types {
            let name = Name::from_token(entity.name, source);
            if scope.types.insert(name, (entity.clone(), OnceLock::new())).is_some() {
                return Err(entity.redefinition_error());
            }
        }
        for entity in &index.attribute_groups {
            let mut parser = Parser::new(&scope, types, entity.span.start);
            let group = parser.parse_attribute_group()?;
            entity.expect_end(&parser.cursor)?;
            match scope.attribute_groups.entry(Name::from_token(entity.name, source)) {
                Entry::Occupied(existing) => {
                    build::attributes::merge_attributes(Arc::make_mut(existing.into_mut()), &group)?
                }
                Entry::Vacant(entry) => _ = entry.insert(group),
            }
        }
        Ok(scope)
    }

    /// Populates `symbols`, and removes intrinsics and special variables from `index`.
    fn declare_symbols(&mut self, index: &mut ModuleIndex) -> Result<DeclaredSymbols> {
        let mut declared = DeclaredSymbols { global_count: 0, special: Vec::new() };
        self.symbols.reserve(index.variables.len() + index.functions.len());
        let ModuleIndex { variables, functions, aliases, ifuncs, .. } = index;
        for (entities, are_functions) in
            [(variables, false), (functions, true), (aliases, false), (ifuncs, false)]
        {
            for entity in std::mem::take(entities) {
                let name = Name::from_token(entity.name, self.source);
                let symbol = if are_functions {
                    NamedIntrinsic::new(name.bytes()).map(Symbol::Intrinsic)
                } else {
                    SpecialVariable::from_name(name.bytes()).map(Symbol::Special)
                };
                let symbol = symbol.unwrap_or(Symbol::Global(GlobalId::new(declared.global_count)));
                match symbol {
                    Symbol::Global(_) => {
                        declared.global_count += 1;
                        entities.push(entity.clone());
                    }
                    Symbol::Special(variable) => declared.special.push((variable, entity.clone())),
                    Symbol::Intrinsic(_) => {}
                }
                if self.symbols.insert(name, symbol).is_some() {
                    return Err(entity.redefinition_error());
                }
            }
        }
        Ok(declared)
    }
}

impl Parser<'_, '_> {
    /// Calls `parse` at the start of `entity`. An error without a span gets that of the entity's
    /// name.
    fn parse_entity<T>(
        &mut self,
        entity: &TopLevelEntity,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.cursor.seek(entity.span.start);
        parse(self).map_err(|error| error.with_span(entity.name.span()))
    }

    fn parse_named_metadata(&mut self, name: &[u8], module: &mut ModuleBuilder) -> Result<()> {
        for operand in self.parse_tuple(usize::MAX)? {
            if let TupleOperand::Node(number) = operand {
                module.add_named_metadata(
                    name,
                    &self.parse_numbered_tuple(number, MAX_TUPLE_OPERANDS)?,
                )?;
            }
        }
        Ok(())
    }
}
