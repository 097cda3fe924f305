//! The symbol table of an object. It preserves the order in which symbols are defined or required.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::fragment::{Position, SymbolDefinition};
use crate::{Binding, Error, SymbolAttribute, SymbolId, SymbolInfo, SymbolKind, SymbolNames};

#[derive(Clone, Default)]
pub(super) struct Symbol {
    pub info: SymbolInfo,
    pub size: Option<u32>,
    /// Once aliases are resolved, the only ones left are those of undefined or common symbols.
    pub definition: Option<SymbolDefinition>,
    /// Whether the symbol must be emitted even if it is private or undefined.
    pub is_required: bool,
    is_registered: bool,
    /// Whether an assignment defined it, which another may replace.
    is_variable: bool,
    /// Whether it is a section's name. An assembler defines such a symbol implicitly.
    pub is_section_start: bool,
    forced_address_tag: Option<u8>,
}

impl Symbol {
    /// The bits that are set in the symbol's value beyond its offset.
    pub fn address_tag(&self) -> u8 {
        match self.definition {
            Some(SymbolDefinition::Position { address_tag, .. })
                if self.info.kind.is_function() =>
            {
                self.forced_address_tag.unwrap_or(address_tag)
            }
            _ => 0,
        }
    }

    pub fn binding(&self) -> Binding {
        match (self.info.binding, self.definition) {
            (Binding::Local, None | Some(SymbolDefinition::Common { .. })) => Binding::Global,
            (binding, _) => binding,
        }
    }
}

#[derive(Clone)]
pub(super) struct SymbolTable<'a> {
    names: &'a SymbolNames,
    symbols: SecondaryMap<SymbolId, Symbol>,
    /// The symbols that are defined or required, in order of registration.
    order: Vec<SymbolId>,
}

impl std::ops::Index<SymbolId> for SymbolTable<'_> {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id]
    }
}

impl<'a> SymbolTable<'a> {
    pub fn new(names: &'a SymbolNames) -> Self {
        SymbolTable { names, symbols: SecondaryMap::new(), order: Vec::new() }
    }

    pub fn set_attribute(&mut self, id: SymbolId, attribute: SymbolAttribute) {
        self.symbols[id].info.set_attribute(attribute);
    }

    /// Applies an attribute directive. `.globl` emits the symbol even if it is undefined and
    /// unused.
    pub fn apply_attribute_directive(&mut self, id: SymbolId, attribute: SymbolAttribute) {
        self.set_attribute(id, attribute);
        if attribute == SymbolAttribute::Binding(Binding::Global) {
            self.mark_required(id);
        }
    }

    pub fn set_size(&mut self, id: SymbolId, size: u32) {
        self.symbols[id].size = Some(size);
    }

    pub fn define(&mut self, id: SymbolId, definition: SymbolDefinition) -> Result<(), Error> {
        match (self.register_symbol(id).definition.replace(definition), definition) {
            // Each reference to one absolute address defines its symbol again.
            (None, _) | (Some(SymbolDefinition::Absolute(_)), SymbolDefinition::Absolute(_)) => {
                Ok(())
            }
            _ => Err(Error::new(format!("`{}` is defined twice", self.names.display_name(id)))),
        }
    }

    /// Defines a variable, or replaces its value.
    pub fn assign(&mut self, id: SymbolId, definition: SymbolDefinition) -> Result<(), Error> {
        let symbol = &mut self.symbols[id];
        symbol.definition.take_if(|_| symbol.is_variable);
        symbol.is_variable = true;
        self.define(id, definition)
    }

    pub fn force_address_tag(&mut self, id: SymbolId, tag: u8) {
        self.symbols[id].forced_address_tag = Some(tag);
    }

    /// The symbols in terms of which variables are defined.
    pub fn list_variable_bases(&self) -> impl Iterator<Item = SymbolId> {
        self.iter_in_order().filter_map(|id| match self.symbols[id] {
            Symbol {
                definition: Some(SymbolDefinition::Alias { base, .. }),
                is_variable: true,
                ..
            } => Some(base),
            _ => None,
        })
    }

    /// Does nothing if the symbol is defined or not local.
    pub fn define_section_start(&mut self, id: SymbolId, position: Position) {
        if self.symbols[id].definition.is_none() && self.symbols[id].info.binding == Binding::Local
        {
            let symbol = self.register_symbol(id);
            symbol.definition = Some(SymbolDefinition::Position { position, address_tag: 0 });
            symbol.is_section_start = true;
        }
    }

    /// Gives `versioned_name` the attributes of `original`, and its definition if it has one.
    pub fn copy_symbol(
        &mut self,
        original: SymbolId,
        versioned_name: SymbolId,
    ) -> Result<(), Error> {
        let Symbol { info, size, definition, forced_address_tag, .. } = self.symbols[original];
        if let Some(
            definition @ (SymbolDefinition::Position { .. } | SymbolDefinition::Absolute(_)),
        ) = definition
        {
            // A header may repeat the directive.
            if self.symbols[versioned_name].definition != Some(definition) {
                self.define(versioned_name, definition)?;
            }
        } else if let Some(SymbolDefinition::Common { .. }) = definition {
            let name = self.names.display_name(original);
            return Err(Error::new(format!("the common symbol `{name}` cannot have a version")));
        }
        let symbol = &mut self.symbols[versioned_name];
        (symbol.info, symbol.size, symbol.forced_address_tag) = (info, size, forced_address_tag);
        Ok(())
    }

    /// Redirects all references from each key of `new_names` to its value.
    pub fn rename_symbols(&mut self, new_names: &FxHashMap<SymbolId, SymbolId>) {
        if new_names.is_empty() {
            return;
        }
        for (id, symbol) in self.symbols.iter_mut() {
            if let Some(SymbolDefinition::Alias { base, .. }) = &mut symbol.definition {
                *base = new_names.get(base).copied().unwrap_or(*base);
            }
            if let Some(&base) = new_names.get(&id) {
                symbol.definition = Some(SymbolDefinition::Alias { base, addend: 0 });
            }
        }
    }

    /// Applies `rebase` to the position of each symbol.
    pub fn rebase(&mut self, rebase: impl Fn(&mut Position)) {
        for symbol in self.symbols.values_mut() {
            if let Some(SymbolDefinition::Position { position, .. }) = &mut symbol.definition {
                rebase(position);
            }
        }
    }

    pub fn mark_required(&mut self, id: SymbolId) {
        self.register_symbol(id).is_required = true;
    }

    fn register_symbol(&mut self, id: SymbolId) -> &mut Symbol {
        let symbol = &mut self.symbols[id];
        if !std::mem::replace(&mut symbol.is_registered, true) {
            self.order.push(id);
        }
        symbol
    }

    pub fn is_private(&self, id: SymbolId) -> bool {
        let symbol = &self.symbols[id];
        symbol.info.binding == Binding::Local
            && (symbol.is_section_start || self.names.is_private(id))
    }

    /// Whether the symbol is defined or something refers to it.
    pub fn is_used(&self, id: SymbolId) -> bool {
        let symbol = &self.symbols[id];
        symbol.is_registered
            || matches!(symbol.definition, Some(SymbolDefinition::Alias { base, .. }) if self.symbols[base].is_registered)
    }

    pub fn is_emitted(&self, id: SymbolId) -> bool {
        let symbol = &self.symbols[id];
        match symbol.definition {
            Some(SymbolDefinition::Alias { .. }) => false,
            Some(_) => symbol.is_required || !self.is_private(id),
            None => symbol.is_required,
        }
    }

    pub fn iter_in_order(&self) -> impl Iterator<Item = SymbolId> {
        self.order.iter().copied()
    }

    /// Gives each alias the definition at the end of its chain, visiting each link once.
    pub fn resolve_aliases(&mut self) -> Result<(), Error> {
        let mut chain = Vec::new();
        for index in 0..self.order.len() {
            let mut id = self.order[index];
            while let Some(SymbolDefinition::Alias { base, addend }) = self.symbols[id].definition {
                if chain.len() > self.order.len() {
                    let name = self.names.display_name(id);
                    return Err(Error::new(format!("`{name}` is defined in terms of itself")));
                }
                chain.push((id, base, addend));
                id = base;
            }
            while let Some((alias, base, addend)) = chain.pop() {
                self.inherit_definition(alias, base, addend);
            }
        }
        Ok(())
    }

    fn inherit_definition(&mut self, alias: SymbolId, base: SymbolId, addend: i64) {
        let Symbol { info, size, definition, forced_address_tag, .. } = self.symbols[base];
        let symbol = &mut self.symbols[alias];
        symbol.definition = Some(match definition {
            Some(SymbolDefinition::Position { mut position, address_tag }) => {
                position.offset = position.offset.wrapping_add(addend as u32);
                SymbolDefinition::Position {
                    position,
                    address_tag: forced_address_tag.unwrap_or(address_tag),
                }
            }
            Some(SymbolDefinition::Absolute(value)) => {
                SymbolDefinition::Absolute(value.wrapping_add(addend))
            }
            Some(SymbolDefinition::Alias { base, addend: base_addend }) => {
                SymbolDefinition::Alias { base, addend: addend.wrapping_add(base_addend) }
            }
            Some(SymbolDefinition::Common { .. }) | None => {
                SymbolDefinition::Alias { base, addend }
            }
        });
        symbol.size = symbol.size.or(size);
        if symbol.info.kind == SymbolKind::Untyped {
            symbol.info.kind = info.kind;
        }
    }
}
