//! Assigns a source position to each instruction of a laid-out function, and builds the rows of its
//! line table.
//!
//! A compiler-generated instruction takes the position of the previous instruction in its block, or
//! else of the next. The prologue has the line on which the function's body starts. An instruction
//! that is merged from several lines has line 0, in their common scope.

use halfword_codegen::emit::FinalCode;
use halfword_codegen::mir::debug_info::DebugEffectTable;
use halfword_ir::DebugLoc;
use halfword_ir::debug::{FunctionDebugData, IntegerField, Location, MetadataGraph, NodeId};

use super::scopes::{ScopeId, ScopeTree};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct SourcePosition {
    /// The scope, which determines the file.
    pub scope: NodeId,
    pub line: u32,
    pub column: u32,
}

pub(super) struct LineRow {
    pub offset: u32,
    pub position: SourcePosition,
    pub is_statement: bool,
    pub ends_prologue: bool,
}

/// Builds the line table rows of `code`, and records in `scopes` the code ranges of each scope.
pub(super) fn build_line_rows(
    code: &FinalCode,
    graph: MetadataGraph,
    scopes: &mut ScopeTree,
) -> Vec<LineRow> {
    let (body, records) = (&*code.tables.body, &code.tables.records);
    let body_line = graph.get_entity(body.subprogram).map_or(0, |function| {
        function.get_integer(IntegerField::ScopeLine).max(function.get_integer(IntegerField::Line))
            as u32
    });
    let mut last =
        (SourcePosition { scope: body.subprogram, line: body_line, column: 0 }, ScopeId::FUNCTION);
    let mut rows =
        vec![LineRow { offset: 0, position: last.0, is_statement: true, ends_prologue: false }];
    let mut resolver = PositionResolver { body, records, scopes, cached: None };
    let (mut in_prologue, mut first_index) = (true, 0);
    for insts in code.order.iter().map(|&block| code.get_insts(block)) {
        let mut current = match first_index {
            0 => None,
            _ => insts.iter().find_map(|inst| resolver.resolve(inst.loc)),
        };
        let mut starts_block = true;
        for (inst, inst_index) in insts.iter().zip(first_index..) {
            current = resolver.resolve(inst.loc).or(current);
            let range = code.get_code_range(inst_index);
            let Some((position, scope)) = current.filter(|_| !range.is_empty()) else { continue };
            let is_new = std::mem::take(&mut starts_block)
                || (position.line, scope) != (last.0.line, last.1);
            let is_statement = is_new && position.line != 0;
            let ends_prologue = position.line != 0 && std::mem::take(&mut in_prologue);
            if is_statement || ends_prologue || position != last.0 {
                let is_statement = is_statement || ends_prologue;
                rows.push(LineRow { offset: range.start, position, is_statement, ends_prologue });
            }
            resolver.scopes.enter(scope, range.start);
            last = (position, scope);
        }
        first_index += insts.len();
    }
    rows
}

struct PositionResolver<'a, 'g> {
    body: &'a FunctionDebugData,
    records: &'a DebugEffectTable,
    scopes: &'a mut ScopeTree<'g>,
    cached: Option<(Location, ScopeId)>,
}

impl PositionResolver<'_, '_> {
    fn resolve(&mut self, loc: DebugLoc) -> Option<(SourcePosition, ScopeId)> {
        let mut found: Option<(SourcePosition, ScopeId)> = None;
        for location in self
            .records
            .get_source_indices(loc)
            .iter()
            .filter_map(|&source_index| self.body.get_location(source_index))
        {
            let Location { scope: node, inlined_at, line, column } = location;
            let scope = match self.cached {
                Some((cached, scope))
                    if (cached.scope, cached.inlined_at) == (node, inlined_at) =>
                {
                    scope
                }
                _ => self.cached.insert((location, self.scopes.intern_location(location))).1,
            };
            let position = SourcePosition { scope: node, line, column };
            found =
                Some(found.map_or((position, scope), |other| self.merge(other, (position, scope))));
        }
        found
    }

    fn merge(
        &self,
        a: (SourcePosition, ScopeId),
        b: (SourcePosition, ScopeId),
    ) -> (SourcePosition, ScopeId) {
        let scope = self.scopes.find_common_ancestor(a.1, b.1);
        let column = if a.0 == b.0 { a.0.column } else { 0 };
        let inlined_at = |scope: ScopeId| self.scopes.all[scope].inlined_at;
        let is_same_inline_site = [a.1, b.1].map(inlined_at) == [inlined_at(scope); 2];
        match is_same_inline_site && a.0.line == b.0.line {
            true => (SourcePosition { column, ..a.0 }, scope),
            false => {
                (SourcePosition { scope: self.scopes.all[scope].node, line: 0, column: 0 }, scope)
            }
        }
    }
}
