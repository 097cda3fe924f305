//! The graph of debug metadata, stored as flat records.
//!
//! A module has one table, and each function has another whose IDs continue from the module's. IDs
//! depend on whether the input is text or bitcode, so no output may be ordered by them. The graph
//! is not validated: a reference may point to a node of any kind or form a cycle.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, entity_impl};

use super::{Entity, EntityKind, ReferenceField};
use crate::GlobalId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId(u32);
entity_impl!(NodeId, "!");

/// A source location. Line 0 denotes code that is not attributable to one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub line: u32,
    pub column: u32,
    pub scope: NodeId,
    /// The location of the call that the scope's function was inlined at.
    pub inlined_at: PackedOption<NodeId>,
}

/// The bits of an integer or a float, zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntegerConstant {
    /// From 1 to 128.
    pub width: u8,
    pub bits: u128,
}

impl IntegerConstant {
    pub fn to_signed(self) -> i128 {
        let shift = 128 - self.width;
        (self.bits << shift) as i128 >> shift
    }
}

#[derive(Clone, Copy, Debug)]
pub enum MetadataNode<'a> {
    /// A node that is irrelevant to debug information.
    Other,
    String(&'a [u8]),
    List(&'a [PackedOption<NodeId>]),
    Integer(IntegerConstant),
    /// An offset from a global.
    Address(GlobalId, i32),
    /// DWARF operations, each followed by its operands, with LLVM's extensions.
    Expression(&'a [u64]),
    Location(Location),
    /// Identifies an assignment to a variable that lives in memory.
    Assignment,
    Entity(Entity<'a>),
}

/// An index range in one of a table's pools.
#[derive(Clone, Copy)]
struct PoolRange {
    start: u32,
    end: u32,
}

impl PoolRange {
    fn append_to<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> PoolRange {
        let start = pool.len() as u32;
        pool.extend_from_slice(items);
        PoolRange { start, end: pool.len() as u32 }
    }

    #[inline]
    fn as_slice<T>(self, pool: &[T]) -> &[T] {
        pool.get(self.start as usize..self.end as usize).unwrap_or_default()
    }
}

#[derive(Clone, Copy)]
enum NodeRecord {
    Other,
    String(PoolRange),
    List(PoolRange),
    Integer { width: u8, bytes: [u8; 16] },
    Address(GlobalId, i32),
    Expression(PoolRange),
    Location(Location),
    Assignment,
    Entity { kind: EntityKind, present_mask: [u8; 8], values: PoolRange },
}

const _: () = assert!(size_of::<NodeRecord>() <= 20);

/// A table of nodes with consecutive IDs.
#[derive(Clone, Default)]
pub struct Metadata {
    first_id: usize,
    records: Vec<NodeRecord>,
    text: Vec<u8>,
    lists: Vec<PackedOption<NodeId>>,
    numbers: Vec<u64>,
}

impl Metadata {
    /// An empty function-local table whose IDs follow those of the module's table, `shared`.
    pub fn for_function(shared: &Metadata) -> Metadata {
        Metadata { first_id: shared.next_id(), ..Metadata::default() }
    }

    /// The ID that the next added node receives.
    pub fn next_id(&self) -> usize {
        self.first_id + self.records.len()
    }

    #[inline]
    pub fn add_node(&mut self, node: MetadataNode) -> NodeId {
        let record = self.encode_node(node);
        self.records.push(record);
        NodeId::new(self.next_id() - 1)
    }

    /// Replaces node `id` of this table, which allows forward references and cycles.
    pub fn replace_node(&mut self, id: NodeId, node: MetadataNode) {
        self.records[id.index() - self.first_id] = self.encode_node(node);
    }

    #[inline]
    fn encode_node(&mut self, node: MetadataNode) -> NodeRecord {
        match node {
            MetadataNode::Other => NodeRecord::Other,
            MetadataNode::String(text) => {
                NodeRecord::String(PoolRange::append_to(&mut self.text, text))
            }
            MetadataNode::List(items) => {
                NodeRecord::List(PoolRange::append_to(&mut self.lists, items))
            }
            MetadataNode::Integer(IntegerConstant { width, bits }) => {
                NodeRecord::Integer { width, bytes: bits.to_ne_bytes() }
            }
            MetadataNode::Address(global, offset) => NodeRecord::Address(global, offset),
            MetadataNode::Expression(words) => {
                NodeRecord::Expression(PoolRange::append_to(&mut self.numbers, words))
            }
            MetadataNode::Location(location) => NodeRecord::Location(location),
            MetadataNode::Assignment => NodeRecord::Assignment,
            MetadataNode::Entity(Entity { kind, present_mask, values }) => {
                let values = PoolRange::append_to(&mut self.numbers, values);
                NodeRecord::Entity { kind, present_mask: present_mask.to_ne_bytes(), values }
            }
        }
    }

    /// The node, if it is in this table.
    #[inline]
    pub fn get(&self, id: NodeId) -> Option<MetadataNode<'_>> {
        Some(match *self.records.get(id.index().checked_sub(self.first_id)?)? {
            NodeRecord::Other => MetadataNode::Other,
            NodeRecord::String(span) => MetadataNode::String(span.as_slice(&self.text)),
            NodeRecord::List(span) => MetadataNode::List(span.as_slice(&self.lists)),
            NodeRecord::Integer { width, bytes } => {
                MetadataNode::Integer(IntegerConstant { width, bits: u128::from_ne_bytes(bytes) })
            }
            NodeRecord::Address(global, offset) => MetadataNode::Address(global, offset),
            NodeRecord::Expression(span) => MetadataNode::Expression(span.as_slice(&self.numbers)),
            NodeRecord::Location(location) => MetadataNode::Location(location),
            NodeRecord::Assignment => MetadataNode::Assignment,
            NodeRecord::Entity { kind, present_mask, values } => {
                let (present_mask, values) =
                    (u64::from_ne_bytes(present_mask), values.as_slice(&self.numbers));
                MetadataNode::Entity(Entity { kind, present_mask, values })
            }
        })
    }
}

/// The nodes that are visible in one function, or at module level.
#[derive(Clone, Copy)]
pub struct MetadataGraph<'a> {
    shared: &'a Metadata,
    local: &'a Metadata,
}

impl<'a> MetadataGraph<'a> {
    pub fn new(shared: &'a Metadata, local: &'a Metadata) -> MetadataGraph<'a> {
        MetadataGraph { shared, local }
    }

    pub fn for_module(shared: &'a Metadata) -> MetadataGraph<'a> {
        MetadataGraph { shared, local: shared }
    }

    /// Whether `id` is a module-level node, and so the same in every function.
    #[inline]
    pub fn is_shared(self, id: NodeId) -> bool {
        id.index() < self.shared.next_id()
    }

    #[inline]
    pub fn get(self, id: NodeId) -> MetadataNode<'a> {
        if self.is_shared(id) { self.shared } else { self.local }
            .get(id)
            .unwrap_or(MetadataNode::Other)
    }

    #[inline]
    pub fn get_entity(self, id: NodeId) -> Option<Entity<'a>> {
        if let MetadataNode::Entity(entity) = self.get(id) { Some(entity) } else { None }
    }

    #[inline]
    pub fn get_location(self, id: NodeId) -> Option<Location> {
        if let MetadataNode::Location(location) = self.get(id) { Some(location) } else { None }
    }

    /// Empty for any node but an expression.
    #[inline]
    pub fn get_expression(self, id: Option<NodeId>) -> &'a [u64] {
        if let Some(MetadataNode::Expression(words)) = id.map(|id| self.get(id)) {
            words
        } else {
            &[]
        }
    }

    /// The node that `field` of `entity` refers to, or [`MetadataNode::Other`] if the field is
    /// absent.
    #[inline]
    pub fn resolve_reference(self, entity: Entity, field: ReferenceField) -> MetadataNode<'a> {
        entity.get_reference(field).map_or(MetadataNode::Other, |id| self.get(id))
    }

    /// Empty unless `field` refers to a string.
    #[inline]
    pub fn get_string(self, entity: Entity, field: ReferenceField) -> &'a [u8] {
        if let MetadataNode::String(text) = self.resolve_reference(entity, field) {
            text
        } else {
            &[]
        }
    }

    /// Empty unless `field` refers to a list.
    pub fn get_list(self, entity: Entity, field: ReferenceField) -> &'a [PackedOption<NodeId>] {
        if let MetadataNode::List(items) = self.resolve_reference(entity, field) {
            items
        } else {
            &[]
        }
    }

    /// The non-null items of [`MetadataGraph::get_list`].
    pub fn iter_list(
        self,
        entity: Entity,
        field: ReferenceField,
    ) -> impl Iterator<Item = NodeId> + use<'a> {
        self.get_list(entity, field).iter().filter_map(|item| item.expand())
    }
}
