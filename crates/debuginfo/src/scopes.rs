//! The tree of a function's lexical blocks and inlined calls, with the code ranges of each.
//!
//! A scope has a greater ID than its parent. A scope that is nested beyond [`MAX_DEPTH`], or is in
//! a cycle, is merged into its deepest valid ancestor.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, entity_impl};
use halfword_ir::debug::{EntityKind, Location, MetadataGraph, NodeId, ReferenceField};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The maximum nesting depth of scopes.
pub(super) const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ScopeId(u32);
entity_impl!(ScopeId);

impl ScopeId {
    pub const FUNCTION: ScopeId = ScopeId(0);
}

pub(super) struct Scope {
    /// A subprogram or a lexical block.
    pub node: NodeId,
    pub inlined_at: PackedOption<NodeId>,
    pub parent: ScopeId,
    depth: u16,
    /// Sorted offsets from the start of the function.
    pub ranges: SmallVec<[Range<u32>; 1]>,
}

impl Scope {
    /// From the start of its first range to the end of its last.
    pub fn extent(&self) -> Option<Range<u32>> {
        Some(self.ranges.first()?.start..self.ranges.last()?.end)
    }
}

pub(super) struct ScopeTree<'a> {
    graph: MetadataGraph<'a>,
    pub all: PrimaryMap<ScopeId, Scope>,
    ids: FxHashMap<(NodeId, PackedOption<NodeId>), ScopeId>,
    /// The innermost scope with an open range. Each of its ancestors has one too.
    current: ScopeId,
}

impl<'a> ScopeTree<'a> {
    pub fn new(graph: MetadataGraph<'a>, subprogram: NodeId) -> Self {
        let (parent, ranges) = (ScopeId::FUNCTION, std::iter::once(0..0).collect());
        let function =
            Scope { node: subprogram, inlined_at: None.into(), parent, depth: 0, ranges };
        let all = [function].into_iter().collect();
        ScopeTree { graph, all, ids: FxHashMap::default(), current: parent }
    }

    pub fn intern_location(&mut self, location: Location) -> ScopeId {
        self.intern(location.scope, location.inlined_at)
    }

    pub fn intern(&mut self, node: NodeId, inlined_at: PackedOption<NodeId>) -> ScopeId {
        let mut missing = SmallVec::<[_; 8]>::new();
        let (mut key, mut scope) = (Some((node, inlined_at)), ScopeId::FUNCTION);
        while let Some(inner @ (node, inlined_at)) = key.filter(|_| missing.len() < 4 * MAX_DEPTH) {
            if let Some(&known) = self.ids.get(&inner) {
                scope = known;
                break;
            }
            let Some(entity) = self.graph.get_entity(node) else { break };
            key = match entity.kind {
                EntityKind::Subprogram => {
                    (inlined_at.expand().and_then(|call| self.graph.get_location(call)))
                        .map(|call| (call.scope, call.inlined_at))
                }
                _ => entity.get_reference(ReferenceField::Scope).map(|outer| (outer, inlined_at)),
            };
            missing.push((
                inner,
                key.is_some()
                    && matches!(entity.kind, EntityKind::Subprogram | EntityKind::LexicalBlock),
            ));
        }
        for (key @ (node, inlined_at), is_scope) in missing.into_iter().rev() {
            let depth = self.all[scope].depth + 1;
            if is_scope && usize::from(depth) <= MAX_DEPTH {
                let ranges = SmallVec::new();
                scope = self.all.push(Scope { node, inlined_at, parent: scope, depth, ranges });
            }
            self.ids.insert(key, scope);
        }
        scope
    }

    /// The innermost scope that contains both `a` and `b`.
    pub fn find_common_ancestor(&self, mut a: ScopeId, mut b: ScopeId) -> ScopeId {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.all[*later].parent;
        }
        a
    }

    /// Makes the code from `offset` on belong to `scope`.
    pub fn enter(&mut self, scope: ScopeId, offset: u32) {
        let (mut exited, mut entered) = (std::mem::replace(&mut self.current, scope), scope);
        while exited != entered {
            if exited > entered {
                self.close_range(exited, offset);
                exited = self.all[exited].parent;
            } else {
                self.all[entered].ranges.push(offset..offset);
                entered = self.all[entered].parent;
            }
        }
    }

    pub fn finish(&mut self, size: u32) {
        self.enter(ScopeId::FUNCTION, size);
        self.close_range(ScopeId::FUNCTION, size);
    }

    fn close_range(&mut self, scope: ScopeId, offset: u32) {
        if let Some(open) = self.all[scope].ranges.last_mut() {
            open.end = offset;
        }
    }
}
