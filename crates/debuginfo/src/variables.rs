//! Collects a function's variables and labels, and assigns each to its scope.

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;
use gimli::write::{Expression, LocationList};
use halfword_ir::debug::{
    Binding, BindingKind, EntityKind, FunctionDebugData, IntegerField, MetadataGraph, NodeId,
    ReferenceField,
};
use rustc_hash::FxHashMap;

use super::bindings::VariableId;
use super::scopes::{MAX_DEPTH, ScopeId, ScopeTree};

/// Limits the retained variables, which are listed even without a binding. Each inlined call
/// repeats those of its callee.
const BASE_RETAINED_LIMIT: usize = 1 << 14;
const RETAINED_PER_SOURCE_INST: usize = 32;

pub(super) enum VariableLocation {
    OptimizedOut,
    /// One location for the whole scope.
    Single(Expression),
    List(LocationList),
    /// The offset of a label.
    LabelOffset(u32),
}

pub(super) struct Variable {
    pub node: NodeId,
    pub scope: ScopeId,
    pub location: VariableLocation,
}

#[derive(Default)]
pub(super) struct Variables<'a> {
    pub all: PrimaryMap<VariableId, Variable>,
    /// The bindings of the variables whose scopes have code, and separately those of labels.
    pub variable_bindings: Vec<(VariableId, &'a Binding)>,
    pub label_bindings: Vec<(VariableId, &'a Binding)>,
    ids: FxHashMap<(NodeId, PackedOption<NodeId>), VariableId>,
}

impl<'a> Variables<'a> {
    pub fn collect(
        body: &'a FunctionDebugData,
        graph: MetadataGraph,
        scopes: &mut ScopeTree,
    ) -> Variables<'a> {
        let mut variables = Variables::default();
        let mut retained_budget =
            BASE_RETAINED_LIMIT + RETAINED_PER_SOURCE_INST * body.locations.len();
        for scope in scopes.all.keys() {
            let (node, inlined_at) = (scopes.all[scope].node, scopes.all[scope].inlined_at);
            let retained = graph
                .get_entity(node)
                .into_iter()
                .flat_map(|entity| graph.iter_list(entity, ReferenceField::Members));
            for node in retained.take(retained_budget) {
                variables.intern(node, inlined_at, graph, scopes);
                retained_budget -= 1;
            }
        }
        for binding in &body.bindings {
            let id = variables.intern(binding.variable, binding.location.inlined_at, graph, scopes);
            let id = id.filter(|&id| !scopes.all[variables.all[id].scope].ranges.is_empty());
            let is_label = binding.kind == BindingKind::Label;
            let list = if is_label {
                &mut variables.label_bindings
            } else {
                &mut variables.variable_bindings
            };
            list.extend(id.map(|id| (id, binding)));
        }
        variables
    }

    fn intern(
        &mut self,
        node: NodeId,
        inlined_at: PackedOption<NodeId>,
        graph: MetadataGraph,
        scopes: &mut ScopeTree,
    ) -> Option<VariableId> {
        let entity = graph.get_entity(node).filter(|candidate| {
            matches!(candidate.kind, EntityKind::LocalVariable | EntityKind::Label)
        })?;
        let scope = entity.get_reference(ReferenceField::Scope)?;
        Some(*self.ids.entry((node, inlined_at)).or_insert_with(|| {
            let scope = scopes.intern(scope, inlined_at);
            self.all.push(Variable { node, scope, location: VariableLocation::OptimizedOut })
        }))
    }

    /// The variables sorted by scope, with each scope's parameters first and in order.
    pub fn into_sorted(self, graph: MetadataGraph) -> Vec<Variable> {
        let mut all: Vec<Variable> = self.all.into_iter().map(|(_, variable)| variable).collect();
        all.sort_by_key(|variable| {
            (variable.scope, get_argument_number(graph, variable.node).wrapping_sub(1))
        });
        all
    }
}

/// The one-based position of a parameter, or 0 for any other `variable`.
pub(super) fn get_argument_number(graph: MetadataGraph, variable: NodeId) -> u64 {
    graph.get_entity(variable).map_or(0, |entity| entity.get_integer(IntegerField::Argument))
}

/// The first non-zero `field` along the chain of base types from the variable or member `from`. The
/// search stops at a pointer, a reference or an array.
pub(super) fn find_type_field(
    graph: MetadataGraph,
    from: NodeId,
    field: IntegerField,
) -> Option<u64> {
    let get_base_type = |entity: &_| {
        graph.get_entity(halfword_ir::debug::Entity::get_reference(*entity, ReferenceField::Type)?)
    };
    let types =
        std::iter::successors(graph.get_entity(from), get_base_type).skip(1).take(MAX_DEPTH);
    for entity in types {
        let tag = gimli::DwTag(entity.get_integer(IntegerField::Tag) as u16);
        let inherits_from_base = !matches!(
            tag,
            gimli::DW_TAG_pointer_type
                | gimli::DW_TAG_reference_type
                | gimli::DW_TAG_rvalue_reference_type
                | gimli::DW_TAG_array_type
        );
        match entity.get_integer(field) {
            0 if inherits_from_base => {}
            0 => return None,
            found => return Some(found),
        }
    }
    None
}
