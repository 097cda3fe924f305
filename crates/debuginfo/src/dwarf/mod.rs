//! Builds a module's DWARF with `gimli`, from its metadata and the debug information of its
//! functions.
//!
//! A debugging information entry (DIE) is created on the first reference to its node, as a child of
//! the DIE of the node's scope, and gets its attributes later from a worklist. So no traversal
//! recurses, and the output order depends only on the module. A type is emitted in the first unit
//! that references it; namespaces are repeated in each unit.

mod entities;
mod functions;
mod globals;
mod sections;
mod split;
mod units;

use std::collections::VecDeque;

use cranelift_entity::{PrimaryMap, entity_impl};
use gimli::write::{self, AttributeValue, DebugInfoRef, FileId, StringId, UnitEntryId};
use gimli::{DwAt, DwTag, Encoding};
use halfword_codegen::context::ModuleContext;
use halfword_ir::ModuleFlag;
use halfword_ir::debug::{
    Entity, EntityKind, MetadataGraph, MetadataNode, ModuleDebugData, NodeId, ReferenceField,
};
use halfword_mc::Object;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use self::sections::AddressTarget;
use self::sections::SectionList;
use super::FunctionDebugInfo;
use super::scopes::MAX_DEPTH;
use crate::error::DwarfError;

/// The version for a module that specifies none, and the supported versions.
const DEFAULT_VERSION: u16 = 4;
const VERSIONS: std::ops::RangeInclusive<u64> = 2..=5;

/// Limits the total number of member and parameter DIEs: a base amount, plus an amount for each
/// node. Many nodes can share one list, so the expansion could be quadratic.
const BASE_CHILD_LIMIT: usize = 1 << 18;
const CHILDREN_PER_NODE: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct UnitId(u32);
entity_impl!(UnitId);

#[derive(Clone, Copy, PartialEq, Eq)]
struct Die {
    unit: UnitId,
    id: UnitEntryId,
    depth: u16,
}

/// The DIEs, files and strings that were created for the nodes of one metadata table.
#[derive(Default)]
struct NodeCache {
    /// The key has a unit for a node that each unit repeats.
    entries: FxHashMap<(NodeId, Option<UnitId>), Die>,
    files: FxHashMap<(NodeId, UnitId), FileId>,
    strings: FxHashMap<NodeId, StringId>,
}

struct DwarfBuilder<'a> {
    context: &'a ModuleContext<'a>,
    /// The metadata of the current function, or of the module.
    graph: MetadataGraph<'a>,
    encoding: Encoding,
    dwarf: write::Dwarf,
    units: PrimaryMap<UnitId, units::CompileUnit>,
    /// For the current function's own nodes, and for the module's.
    caches: [NodeCache; 2],
    worklist: VecDeque<(NodeId, Die)>,
    /// The entries of functions that the module defines, whether they have code or not.
    definitions: Vec<Die>,
    /// The remaining number of member and parameter DIEs. `None` once the limit is exceeded.
    child_budget: Option<usize>,
}

/// Adds the sections of the module's debug information to its object. Returns the `.dwo` file if the
/// options ask for one, even for a module without debug information.
pub(crate) fn emit_dwarf(
    context: &ModuleContext,
    functions: Vec<FunctionDebugInfo>,
    object: &mut Object,
) -> Result<Option<Vec<u8>>, DwarfError> {
    let dwo_name = context.options.object.split_dwarf_name.as_deref();
    let dwo_sections = match &context.module.debug {
        Some(program) => build_sections(context, program, functions, object)?,
        None => SectionList(Vec::new()),
    };
    dwo_name.map_or(Ok(None), |_| split::emit_dwo_sections(context, dwo_sections, object))
}

/// Returns the `.dwo` sections, which are none unless DWARF is split.
fn build_sections(
    context: &ModuleContext,
    program: &ModuleDebugData,
    functions: Vec<FunctionDebugInfo>,
    object: &mut Object,
) -> Result<SectionList, DwarfError> {
    let version = match context.module.get_flag("Dwarf Version") {
        Some(&ModuleFlag::Int(version)) if VERSIONS.contains(&version) => version as u16,
        Some(&ModuleFlag::Int(version @ 1..)) => {
            return Err(DwarfError::unsupported(format!("DWARF version {version}")));
        }
        _ => DEFAULT_VERSION,
    };
    let bodies: Vec<_> = functions.iter().map(|function| function.body.clone()).collect();
    let shared_count = program.metadata.next_id();
    let node_count = shared_count
        + bodies.iter().map(|body| body.metadata.next_id() - shared_count).sum::<usize>();
    let mut builder = DwarfBuilder {
        context,
        graph: MetadataGraph::for_module(&program.metadata),
        encoding: Encoding { address_size: 4, format: gimli::Format::Dwarf32, version },
        dwarf: write::Dwarf::new(),
        units: PrimaryMap::new(),
        caches: Default::default(),
        worklist: VecDeque::new(),
        definitions: Vec::new(),
        child_budget: Some(BASE_CHILD_LIMIT + CHILDREN_PER_NODE * node_count),
    };
    builder.add_globals(program);
    let graphs = bodies.iter().map(|body| MetadataGraph::new(&program.metadata, &body.metadata));
    builder.add_functions(functions, graphs);
    if builder.child_budget.is_none() {
        return Err(DwarfError::unsupported(format!(
            "debug information whose shared lists expand to over {BASE_CHILD_LIMIT} members"
        )));
    }
    if let Some(dwo_name) = &context.options.object.split_dwarf_name {
        return builder.write_split(dwo_name, object);
    }
    builder.finish_units();
    SectionList::serialize(context, &mut builder.dwarf)?
        .append_to(object, sections::get_section_header)?;
    Ok(SectionList(Vec::new()))
}

impl<'a> DwarfBuilder<'a> {
    fn get_cache(&mut self, node: NodeId) -> &mut NodeCache {
        &mut self.caches[usize::from(self.graph.is_shared(node))]
    }

    fn get_unit_mut(&mut self, unit: UnitId) -> &mut write::Unit {
        self.dwarf.units.get_mut(self.units[unit].id)
    }

    fn add_die(&mut self, parent: Die, tag: DwTag) -> Die {
        Die {
            id: self.get_unit_mut(parent.unit).add(parent.id, tag),
            depth: parent.depth + 1,
            ..parent
        }
    }

    #[inline]
    fn set_attribute(&mut self, entry: Die, name: DwAt, value: AttributeValue) {
        self.get_unit_mut(entry.unit).get_mut(entry.id).set(name, value);
    }

    fn set_number(&mut self, entry: Die, name: DwAt, number: u64) {
        self.set_attribute(entry, name, AttributeValue::Udata(number));
    }

    fn set_flag(&mut self, entry: Die, name: DwAt, is_set: bool) {
        if is_set {
            self.set_attribute(entry, name, AttributeValue::FlagPresent);
        }
    }

    fn intern_string(&mut self, text: &[u8]) -> StringId {
        self.dwarf.strings.add(truncate_at_nul(text))
    }

    fn set_string(&mut self, entry: Die, name: DwAt, node: Option<NodeId>) {
        let Some((node, MetadataNode::String(text @ [_, ..]))) =
            node.map(|node| (node, self.graph.get(node)))
        else {
            return;
        };
        let string = self.get_cache(node).strings.get(&node).copied().unwrap_or_else(|| {
            let string = self.intern_string(text);
            self.get_cache(node).strings.insert(node, string);
            string
        });
        self.set_attribute(entry, name, AttributeValue::StringRef(string));
    }

    fn set_reference(&mut self, entry: Die, name: DwAt, to: Die) {
        let value = match to.unit == entry.unit {
            true => AttributeValue::UnitRef(to.id),
            false => {
                AttributeValue::DebugInfoRef(DebugInfoRef::Entry(self.units[to.unit].id, to.id))
            }
        };
        self.set_attribute(entry, name, value);
    }

    /// Sets the attribute `name` of `entry` to a reference to the DIE of `node`, if that can have
    /// one.
    fn set_link(&mut self, entry: Die, name: DwAt, node: Option<NodeId>) {
        if let Some(to) = node.and_then(|node| self.get_or_create_die(node, entry.unit)) {
            self.set_reference(entry, name, to);
        }
    }

    fn find_die(&mut self, node: NodeId) -> Option<Die> {
        self.get_cache(node).entries.get(&(node, None)).copied()
    }

    /// The DIE of `node`, which is created as a child of `parent` if it does not exist.
    fn get_or_create_child_die(&mut self, node: NodeId, entity: Entity, parent: Die) -> Die {
        let key = (node, (entity.kind == EntityKind::Namespace).then_some(parent.unit));
        if let Some(&entry) = self.get_cache(node).entries.get(&key) {
            return entry;
        }
        let is_too_deep = usize::from(parent.depth) > 2 * MAX_DEPTH;
        let parent = if is_too_deep { self.units[parent.unit].root } else { parent };
        let entry = self.add_die(parent, entities::get_tag(entity));
        self.get_cache(node).entries.insert(key, entry);
        self.worklist.push_back((node, entry));
        entry
    }

    /// The DIE of `node`, which must not be local to a call. Missing DIEs of its scopes are created
    /// too, in `unit` unless a scope determines the unit.
    fn get_or_create_die(&mut self, node: NodeId, mut unit: UnitId) -> Option<Die> {
        if let Some(entry) = self.find_die(node) {
            return Some(entry);
        }
        let mut missing = SmallVec::<[(NodeId, Entity); 8]>::new();
        let (mut next, mut parent) = (Some(node), None);
        for depth in 0..MAX_DEPTH {
            let Some((id, entity)) = next.and_then(|id| Some((id, self.graph.get_entity(id)?)))
            else {
                break;
            };
            next = entity.get_reference(ReferenceField::Scope);
            match entity.kind {
                EntityKind::LexicalBlock | EntityKind::LexicalBlockFile if depth > 0 => continue,
                EntityKind::Type
                | EntityKind::SubroutineType
                | EntityKind::Namespace
                | EntityKind::GlobalVariable
                | EntityKind::Import => {}
                EntityKind::Subprogram => {
                    unit = entity
                        .get_reference(ReferenceField::Unit)
                        .and_then(|unit_node| self.get_or_create_unit(unit_node))
                        .unwrap_or(unit);
                }
                _ => break,
            }
            let key = (id, (entity.kind == EntityKind::Namespace).then_some(unit));
            parent = self.get_cache(id).entries.get(&key).copied();
            if parent.is_some() {
                break;
            }
            missing.push((id, entity));
            next = next.filter(|_| entity.get_reference(ReferenceField::Declaration).is_none());
        }
        for (id, entity) in missing.into_iter().rev() {
            parent = Some(self.get_or_create_child_die(
                id,
                entity,
                parent.unwrap_or(self.units[unit].root),
            ));
        }
        parent
    }

    /// Adds the attributes and children of every DIE in the worklist.
    fn populate_pending_dies(&mut self) {
        while let Some((node, entry)) = self.worklist.pop_front() {
            let Some(entity) = self.graph.get_entity(node) else { continue };
            let signature = entity
                .get_reference(ReferenceField::Type)
                .filter(|_| entity.kind == EntityKind::Subprogram);
            let signature = signature.and_then(|signature| self.graph.get_entity(signature));
            let child_count = self.graph.get_list(entity, ReferenceField::Members).len()
                + self.graph.get_list(entity, ReferenceField::TemplateParameters).len()
                + signature.map_or(0, |signature| {
                    self.graph.get_list(signature, ReferenceField::Members).len()
                });
            self.child_budget =
                self.child_budget.and_then(|child_budget| child_budget.checked_sub(child_count));
            if self.child_budget.is_some() {
                self.populate_die(entity, entry);
            }
        }
    }
}

/// DWARF strings are NUL-terminated.
fn truncate_at_nul(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == 0).next().unwrap_or(text)
}
