//! The assembler state that carries over from module assembly to each function, in module order.
//!
//! A parser never modifies its [`Environment`]. Its [`ParseEffects`] record what it read and what
//! it changed, so functions can be assembled in parallel and validated afterwards in module order.
//! No state refers to the labels or expressions of one [`AsmBuffer`](crate::AsmBuffer): such values
//! are exported as private symbols.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Parser;
use super::macros::Macro;
use super::sections::{SavedSectionPair, SectionKey};
use crate::{Error, InstructionSet, RelocatableValue, Section, SymbolId};

type TargetState = Arc<dyn Any + Send + Sync>;

/// The value in expressions of a symbol that an earlier buffer defined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ExportedSymbol {
    /// Its own address.
    Address,
    /// The last value of a variable.
    Variable(RelocatableValue),
}

/// A reference such as `1f` whose label is in a later function.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct ForwardReference {
    /// The private symbol that the next label with that number must define.
    pub symbol: SymbolId,
    /// The error to report if there is no such label.
    pub error: Error,
}

/// The assembler's options, and its state between two buffers.
#[derive(Clone, Default)]
pub struct Environment {
    /// Where `.include` and `.incbin` search after the working directory.
    pub include_directories: Vec<PathBuf>,
    /// Whether an unknown instruction or directive is copied to assembly output, not rejected.
    pub copies_unknown_statements: bool,
    pub(super) macros: Arc<FxHashMap<Vec<u8>, Arc<Macro>>>,
    pub(super) section_stack: Vec<SavedSectionPair>,
    target_state: Option<TargetState>,
    symbols: FxHashMap<SymbolId, ExportedSymbol>,
    /// The last definition of each numeric label.
    numeric_labels: FxHashMap<u64, SymbolId>,
    forward_references: BTreeMap<u64, Vec<ForwardReference>>,
    /// The first declaration of each section.
    sections: FxHashMap<SectionKey, Section>,
}

/// The result of each lookup in the tables of an [`Environment`].
#[derive(Default)]
pub(super) struct EnvironmentReads {
    symbols: FxHashMap<SymbolId, Option<ExportedSymbol>>,
    numeric_labels: FxHashMap<u64, Option<SymbolId>>,
    forward_references: FxHashMap<u64, Option<Vec<ForwardReference>>>,
    sections: FxHashMap<SectionKey, Option<Section>>,
}

/// The changes that parsing one buffer makes to an [`Environment`].
#[derive(Default)]
pub(super) struct EnvironmentChanges {
    /// `None` removes the macro.
    pub macros: FxHashMap<Vec<u8>, Option<Arc<Macro>>>,
    pub section_stack: Vec<SavedSectionPair>,
    target_state: Option<TargetState>,
    pub symbols: Vec<(SymbolId, ExportedSymbol)>,
    pub numeric_labels: Vec<(u64, SymbolId)>,
    pub forward_references: Vec<(u64, ForwardReference)>,
    pub sections: Vec<(SectionKey, Section)>,
}

/// The results of a parse other than items: warnings, and its reads and writes of the environment.
pub struct ParseEffects {
    /// From `.file`.
    pub file_name: Option<Vec<u8>>,
    pub warnings: Vec<Error>,
    /// The part of the environment that the text depends on. Parsing in it gives the same items.
    pub inputs: Arc<Environment>,
    lookups: EnvironmentReads,
    changes: EnvironmentChanges,
}

impl Environment {
    /// The [shared state](super::Dialect::SharedState) of the dialect.
    pub fn get_target_state<S: Any + Clone + Default>(&self) -> S {
        self.target_state
            .as_ref()
            .and_then(|state| state.downcast_ref())
            .cloned()
            .unwrap_or_default()
    }

    /// Whether the parse that produced the given effects would have the same result in this
    /// environment.
    pub fn is_consistent_with(&self, ParseEffects { inputs, lookups, .. }: &ParseEffects) -> bool {
        let get_address = |state: &Option<TargetState>| state.as_ref().map(Arc::as_ptr);
        Arc::ptr_eq(&self.macros, &inputs.macros)
            && get_address(&self.target_state) == get_address(&inputs.target_state)
            && self.section_stack == inputs.section_stack
            && lookups.symbols.iter().all(|(id, found)| self.symbols.get(id) == found.as_ref())
            && (lookups.numeric_labels.iter())
                .all(|(number, found)| self.numeric_labels.get(number) == found.as_ref())
            && (lookups.forward_references.iter())
                .all(|(number, found)| self.forward_references.get(number) == found.as_ref())
            && lookups.sections.iter().all(|(key, found)| self.sections.get(key) == found.as_ref())
    }

    /// Applies the changes of a parse, which must be [consistent](Self::is_consistent_with) with
    /// this environment.
    pub fn apply_changes(&mut self, ParseEffects { changes, .. }: &ParseEffects) {
        for (name, definition) in &changes.macros {
            // A macro that one text both defines and removes must not invalidate later parses.
            if let Some(definition) = definition {
                Arc::make_mut(&mut self.macros).insert(name.clone(), definition.clone());
            } else if self.macros.contains_key(name) {
                Arc::make_mut(&mut self.macros).remove(name);
            }
        }
        self.section_stack.clone_from(&changes.section_stack);
        self.target_state = changes.target_state.clone().or(self.target_state.take());
        self.symbols.extend(changes.symbols.iter().copied());
        for &(number, symbol) in &changes.numeric_labels {
            self.numeric_labels.insert(number, symbol);
            self.forward_references.remove(&number);
        }
        for (number, reference) in &changes.forward_references {
            self.forward_references.entry(*number).or_default().push(reference.clone());
        }
        for (identity, section) in &changes.sections {
            self.sections.entry(identity.clone()).or_insert_with(|| section.clone());
        }
    }

    /// Fails if a reference such as `1f` has no label by the end of the module.
    pub fn check_forward_references(&self) -> Result<(), Error> {
        self.forward_references
            .values()
            .flatten()
            .next()
            .map_or(Ok(()), |reference| Err(reference.error.clone()))
    }
}

/// The entries that `lookups` found.
fn collect_found<K: Clone, V: Clone, M: FromIterator<(K, V)>>(
    lookups: &FxHashMap<K, Option<V>>,
) -> M {
    lookups.iter().filter_map(|(key, found)| Some((key.clone(), found.clone()?))).collect()
}

impl<T: InstructionSet> Parser<'_, T> {
    /// The [shared state](super::Dialect::SharedState) that earlier text left.
    pub fn get_target_state<S: Any + Clone + Default>(&self) -> S {
        self.environment.get_target_state()
    }

    /// Stores the part of a dialect's state that later functions inherit.
    pub(super) fn set_target_state<S: Any + Clone + Default + PartialEq + Send + Sync>(
        &mut self,
        state: S,
    ) {
        let is_changed = state != self.get_target_state();
        self.changes.target_state = is_changed.then(|| Arc::new(state) as TargetState);
    }

    pub(super) fn import_symbol(&mut self, symbol: SymbolId) -> Option<ExportedSymbol> {
        let found = self.environment.symbols.get(&symbol).copied();
        *self.lookups.symbols.entry(symbol).or_insert(found)
    }

    pub(super) fn import_numeric_label(&mut self, number: u64) -> Option<SymbolId> {
        let found = self.environment.numeric_labels.get(&number).copied();
        *self.lookups.numeric_labels.entry(number).or_insert(found)
    }

    /// The symbols that the first label with this `number` must define.
    pub(super) fn import_forward_references(&mut self, number: u64) -> Vec<SymbolId> {
        let found = self.environment.forward_references.get(&number).cloned();
        let symbols = found.iter().flatten().map(|reference| reference.symbol).collect();
        self.lookups.forward_references.insert(number, found);
        symbols
    }

    pub(super) fn import_section(&mut self, identity: SectionKey) -> Option<Section> {
        let found = self.environment.sections.get(&identity).cloned();
        self.lookups.sections.entry(identity).or_insert(found).clone()
    }

    pub(super) fn take_effects(&mut self) -> ParseEffects {
        let (environment, lookups) = (&self.environment, std::mem::take(&mut self.lookups));
        let inputs = Environment {
            include_directories: environment.include_directories.clone(),
            copies_unknown_statements: environment.copies_unknown_statements,
            macros: environment.macros.clone(),
            section_stack: environment.section_stack.clone(),
            target_state: environment.target_state.clone(),
            symbols: collect_found(&lookups.symbols),
            numeric_labels: collect_found(&lookups.numeric_labels),
            forward_references: collect_found(&lookups.forward_references),
            sections: collect_found(&lookups.sections),
        };
        ParseEffects {
            file_name: self.file_name.take(),
            warnings: std::mem::take(&mut self.warnings),
            inputs: Arc::new(inputs),
            lookups,
            changes: std::mem::take(&mut self.changes),
        }
    }
}
