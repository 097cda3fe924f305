//! Symbols, which are scoped to an object, and labels, which are scoped to one buffer.

use std::borrow::Cow;
use std::sync::{Arc, PoisonError, RwLock};

use cranelift_entity::entity_impl;
use rustc_hash::FxHashMap;

/// An interned symbol name. Threads intern in any order, so output must never be ordered by it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SymbolId(u32);
entity_impl!(SymbolId, "symbol");

/// A position in one buffer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "label");

/// The symbol names of one object, shared by the threads that compile it.
#[derive(Default)]
pub struct SymbolNames {
    names: boxcar::Vec<Arc<[u8]>>,
    ids: RwLock<FxHashMap<Arc<[u8]>, SymbolId>>,
}

impl SymbolNames {
    pub fn intern(&self, name: &[u8]) -> SymbolId {
        if let Some(&id) = self.ids.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return id;
        }
        let mut ids = self.ids.write().unwrap_or_else(PoisonError::into_inner);
        *ids.entry(name.into())
            .or_insert_with_key(|name| SymbolId(self.names.push(name.clone()) as u32))
    }

    /// The symbol with this `name`, if it has been interned.
    pub fn find_symbol(&self, name: &[u8]) -> Option<SymbolId> {
        self.ids.read().unwrap_or_else(PoisonError::into_inner).get(name).copied()
    }

    pub fn get_name(&self, id: SymbolId) -> &[u8] {
        &self.names[id.0 as usize]
    }

    /// Returns the name of `id` for use in diagnostics.
    pub fn display_name(&self, id: SymbolId) -> Cow<'_, str> {
        String::from_utf8_lossy(self.get_name(id))
    }

    pub(crate) fn is_private(&self, id: SymbolId) -> bool {
        self.get_name(id).starts_with(b".L")
    }
}

/// The ELF symbol binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub enum Binding {
    #[default]
    Local,
    Global,
    Weak,
}

/// The ELF symbol visibility.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub enum Visibility {
    #[default]
    Default,
    Internal,
    Hidden,
    Protected,
}

/// The ELF symbol type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub enum SymbolKind {
    #[default]
    Untyped,
    Object,
    Function,
    ThreadLocal,
    /// A resolver that the dynamic linker calls to get the address of the implementation.
    IndirectFunction,
}

impl SymbolKind {
    pub fn is_function(self) -> bool {
        matches!(self, SymbolKind::Function | SymbolKind::IndirectFunction)
    }
}

/// The attributes of a symbol table entry, other than its value and size.
///
/// A local symbol whose name starts with `.L` is private: it is emitted only if a relocation must
/// reference it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub struct SymbolInfo {
    pub binding: Binding,
    pub visibility: Visibility,
    pub kind: SymbolKind,
}

/// One attribute of a symbol, as set by an assembler directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolAttribute {
    Binding(Binding),
    Visibility(Visibility),
    Kind(SymbolKind),
}

/// The operands of a `.symver` directive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolVersion {
    /// `name@version`, `name@@version` or `name@@@version`.
    pub versioned_name: SymbolId,
    /// Whether the versioned name replaces the original name.
    pub is_removed: bool,
    /// An attribute that applies to the original symbol but not to the versioned name.
    pub attribute: Option<SymbolAttribute>,
}

impl SymbolInfo {
    pub fn set_attribute(&mut self, attribute: SymbolAttribute) {
        match attribute {
            SymbolAttribute::Binding(binding) => self.binding = binding,
            SymbolAttribute::Visibility(visibility) => self.visibility = visibility,
            SymbolAttribute::Kind(kind) => self.kind = kind,
        }
    }

    /// The attributes that a symbol does not have by default.
    pub(crate) fn attributes(self) -> impl Iterator<Item = SymbolAttribute> {
        [
            (self.binding != Binding::Local).then_some(SymbolAttribute::Binding(self.binding)),
            (self.visibility != Visibility::Default)
                .then_some(SymbolAttribute::Visibility(self.visibility)),
            (self.kind != SymbolKind::Untyped).then_some(SymbolAttribute::Kind(self.kind)),
        ]
        .into_iter()
        .flatten()
    }
}
