//! The exception types that a function references. Selection and the LSDA agree on their selectors.

use halfword_ir::{self as ir, GlobalId, LandingPadClause};
use rustc_hash::FxHashMap;

/// A type's `type_info` global, or `None` for a catch-all.
pub(crate) type TypeInfo = Option<GlobalId>;

/// The types that a function references. The selector of each is its one-based index.
#[derive(Default)]
pub(crate) struct TypeTable {
    pub type_infos: Vec<TypeInfo>,
    selectors: FxHashMap<TypeInfo, i32>,
}

impl TypeTable {
    pub fn from_catch_clauses(function: &ir::Function) -> TypeTable {
        let mut types = TypeTable::default();
        for clause in function.landing_pads.values().flat_map(|pad| &pad.clauses) {
            if let LandingPadClause::Catch(type_info) = *clause {
                types.intern(type_info);
            }
        }
        types
    }

    /// Adds `type_info` if it is new, and returns its selector.
    pub fn intern(&mut self, type_info: TypeInfo) -> i32 {
        *self.selectors.entry(type_info).or_insert_with(|| {
            self.type_infos.push(type_info);
            self.type_infos.len() as i32
        })
    }

    /// For a `type_info` that is not in the table, returns a selector that no landing pad produces.
    pub fn get_selector(&self, type_info: TypeInfo) -> i32 {
        self.selectors.get(&type_info).copied().unwrap_or(self.type_infos.len() as i32 + 1)
    }
}
