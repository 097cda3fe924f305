//! The DIEs and line table rows of functions that have code.
//!
//! A subprogram that is inlined anywhere has an *abstract* instance tree with the names and types,
//! to which each concrete instance refers. A lexical block has a DIE only if it declares something.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use gimli::write::{self, AttributeValue, Expression, RangeList};
use halfword_ir::debug::{EntityKind, MetadataGraph, NodeId, ReferenceField};
use halfword_mc::SymbolId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Die, DwarfBuilder, NodeCache, UnitId, entities, split};
use crate::FunctionDebugInfo;
use crate::expression::{ExpressionOp, create_address, encode_expression};
use crate::lines::LineRow;
use crate::location_lists::DebugCallSite;
use crate::scopes::{Scope, ScopeId};
use crate::variables::{Variable, VariableLocation, get_argument_number};

/// The parent DIEs for the contents of a scope.
#[derive(Clone, Copy, Default)]
struct ScopeDies {
    /// The parent for DIEs that have code or a location. A scope without code has none.
    concrete: Option<Die>,
    /// The parent for names and types, if the subprogram has an abstract instance.
    origin: Option<Die>,
}

/// The subprograms of the calls that were inlined in a function.
fn list_inlined_subprograms<'f>(
    function: &'f FunctionDebugInfo,
    graph: MetadataGraph<'f>,
) -> impl Iterator<Item = NodeId> {
    let scopes = function.scopes.values().skip(1).filter(|scope| !scope.ranges.is_empty());
    let is_subprogram = move |node: &NodeId| {
        graph.get_entity(*node).is_some_and(|entity| entity.kind == EntityKind::Subprogram)
    };
    scopes.map(|scope| scope.node).filter(is_subprogram)
}

impl<'a> DwarfBuilder<'a> {
    pub(super) fn add_functions(
        &mut self,
        functions: Vec<FunctionDebugInfo>,
        graphs: impl Iterator<Item = MetadataGraph<'a>> + Clone,
    ) {
        let functions_with_graphs = functions.iter().zip(graphs.clone());
        let inlined_nodes = functions_with_graphs
            .flat_map(|(function, graph)| list_inlined_subprograms(function, graph));
        let shared: FxHashSet<NodeId> =
            inlined_nodes.filter(|&node| self.graph.is_shared(node)).collect();
        let (mut entries, mut call_site_dies) = (FxHashMap::default(), Vec::new());
        for (function, graph) in functions.into_iter().zip(graphs) {
            (self.graph, self.caches[0]) = (graph, NodeCache::default());
            let subprogram = function.body.subprogram;
            let is_inlined = shared.contains(&subprogram)
                || list_inlined_subprograms(&function, graph).any(|node| node == subprogram);
            let symbol = function.symbol;
            if let Some(entry) = self.add_function(function, is_inlined, &mut call_site_dies) {
                entries.insert(symbol, entry);
            }
            self.populate_pending_dies();
        }
        self.set_call_origins(call_site_dies, &entries);
        for entry in std::mem::take(&mut self.definitions) {
            if !self.has_code(entry) {
                self.set_attribute(
                    entry,
                    gimli::DW_AT_inline,
                    AttributeValue::Inline(gimli::DW_INL_inlined),
                );
            }
        }
    }

    fn has_code(&mut self, entry: Die) -> bool {
        self.get_unit_mut(entry.unit).get(entry.id).get(gimli::DW_AT_low_pc).is_some()
    }

    /// Adds the DIEs and line rows of one function. Each call site with a known callee is appended
    /// to `call_site_dies`.
    fn add_function(
        &mut self,
        FunctionDebugInfo { body, start, size, rows, scopes, variables, call_sites: calls, .. }: FunctionDebugInfo,
        is_inlined: bool,
        call_site_dies: &mut Vec<(Die, SymbolId)>,
    ) -> Option<Die> {
        let unit = self.get_or_create_unit(
            self.graph.get_entity(body.subprogram)?.get_reference(ReferenceField::Unit)?,
        )?;
        let subprogram_die = self.get_or_create_die(body.subprogram, unit)?;
        let origin = (is_inlined || self.has_code(subprogram_die)).then_some(subprogram_die);
        let entry = origin.map_or(subprogram_die, |origin| {
            self.add_concrete_die(origin, self.units[origin.unit].root, None)
        });
        self.set_code_ranges(entry, start, &scopes[ScopeId::FUNCTION].ranges);
        let frame_base = encode_expression(&[ExpressionOp::Plain(gimli::DW_OP_call_frame_cfa)]);
        self.set_attribute(entry, gimli::DW_AT_frame_base, AttributeValue::Exprloc(frame_base));
        let code_range =
            write::Range::StartLength { begin: create_address(start, 0), length: size.into() };
        self.units[entry.unit].code_ranges.push(code_range);
        self.add_line_rows(entry.unit, start, size, &rows);

        let mut scope_dies = PrimaryMap::<ScopeId, ScopeDies>::with_capacity(scopes.len());
        let mut variables = variables.into_iter();
        for (id, scope) in &scopes {
            let variable_count =
                variables.as_slice().iter().take_while(|variable| variable.scope == id).count();
            let dies = match id {
                ScopeId::FUNCTION => ScopeDies { concrete: Some(entry), origin },
                _ => self
                    .add_scope(scope, scope_dies[scope.parent], start, variable_count > 0)
                    .unwrap_or_default(),
            };
            scope_dies.push(dies);
            // A concrete instance omits an optimised-out variable, unless that would change the
            // order of the parameters.
            let has_location =
                |variable: &Variable| !matches!(variable.location, VariableLocation::OptimizedOut);
            let parameters = variables.as_slice()[..variable_count]
                .iter()
                .take_while(|variable| get_argument_number(self.graph, variable.node) != 0);
            let last_located_parameter = parameters
                .enumerate()
                .filter(|parameter| has_location(parameter.1))
                .last()
                .map_or(0, |last| last.0);
            for (index, variable) in variables.by_ref().take(variable_count).enumerate() {
                let is_needed = index < last_located_parameter || has_location(&variable);
                self.add_variable(variable, dies, start, is_needed);
            }
        }
        self.add_call_sites(entry, start, calls, call_site_dies);
        Some(entry)
    }

    /// Adds a child of `parent` whose abstract origin is `origin`. Its tag is `tag`, or else that
    /// of `origin`.
    fn add_concrete_die(&mut self, origin: Die, parent: Die, tag: Option<gimli::DwTag>) -> Die {
        let tag = tag.unwrap_or_else(|| self.get_unit_mut(origin.unit).get(origin.id).tag());
        let entry = self.add_die(parent, tag);
        self.set_reference(entry, gimli::DW_AT_abstract_origin, origin);
        entry
    }

    fn add_scope(
        &mut self,
        scope: &Scope,
        outer: ScopeDies,
        start: SymbolId,
        has_variables: bool,
    ) -> Option<ScopeDies> {
        let entity = self.graph.get_entity(scope.node)?;
        let parent = outer.concrete.filter(|_| !scope.ranges.is_empty());
        let scope_dies = if entity.kind == EntityKind::Subprogram {
            let origin = self.get_or_create_die(scope.node, parent?.unit)?;
            let entry =
                self.add_concrete_die(origin, parent?, Some(gimli::DW_TAG_inlined_subroutine));
            let call = self.graph.get_location(scope.inlined_at.expand()?)?;
            let file = self
                .graph
                .get_entity(call.scope)
                .and_then(|scope| self.get_file_id(entry.unit, scope));
            self.set_attribute(entry, gimli::DW_AT_call_file, AttributeValue::FileIndex(file));
            self.set_number(entry, gimli::DW_AT_call_line, call.line.into());
            self.set_number(entry, gimli::DW_AT_call_column, call.column.into());
            ScopeDies { concrete: Some(entry), origin: Some(origin) }
        } else if has_variables {
            let origin =
                outer.origin.map(|outer| self.get_or_create_child_die(scope.node, entity, outer));
            let concrete = parent.map(|parent| match origin {
                Some(origin) => self.add_concrete_die(origin, parent, None),
                None => self.add_die(parent, gimli::DW_TAG_lexical_block),
            });
            ScopeDies { concrete, origin }
        } else {
            return Some(ScopeDies { concrete: parent, ..outer });
        };
        scope_dies
            .concrete
            .into_iter()
            .for_each(|entry| self.set_code_ranges(entry, start, &scope.ranges));
        Some(scope_dies)
    }

    fn set_code_ranges(&mut self, entry: Die, start: SymbolId, ranges: &[Range<u32>]) {
        if let [range] = ranges {
            let get_address =
                |offset: u32| AttributeValue::Address(create_address(start, offset.into()));
            self.set_attribute(entry, gimli::DW_AT_low_pc, get_address(range.start));
            let length = AttributeValue::Udata(range.len() as u64);
            return self.set_attribute(
                entry,
                gimli::DW_AT_high_pc,
                if self.encoding.version < 4 { get_address(range.end) } else { length },
            );
        }
        let base = write::Range::BaseAddress { address: create_address(start, 0) };
        let pairs = ranges.iter().map(|range| write::Range::OffsetPair {
            begin: range.start.into(),
            end: range.end.into(),
        });
        let list = self
            .get_unit_mut(entry.unit)
            .ranges
            .add(RangeList(std::iter::once(base).chain(pairs).collect()));
        self.set_attribute(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    fn add_variable(
        &mut self,
        variable: Variable,
        scope_dies: ScopeDies,
        start: SymbolId,
        is_needed: bool,
    ) {
        let Some(entity) = self.graph.get_entity(variable.node) else { return };
        let origin = scope_dies
            .origin
            .map(|parent| self.get_or_create_child_die(variable.node, entity, parent));
        let entry = match (scope_dies.concrete, origin) {
            (Some(parent), Some(origin)) if is_needed => {
                self.add_concrete_die(origin, parent, None)
            }
            (Some(parent), None) if self.find_die(variable.node).is_none() => {
                self.get_or_create_child_die(variable.node, entity, parent)
            }
            // Only inconsistent metadata has one variable in two functions that are not inlined.
            (Some(parent), None) => self.add_die(parent, entities::get_tag(entity)),
            _ => return,
        };
        let (name, value) = match variable.location {
            VariableLocation::OptimizedOut => return,
            VariableLocation::Single(expression) => {
                (gimli::DW_AT_location, AttributeValue::Exprloc(expression))
            }
            VariableLocation::List(mut list) => {
                if self.context.options.object.split_dwarf_name.is_some() {
                    list = split::remove_base_address(list, start);
                }
                let list = self.get_unit_mut(entry.unit).locations.add(list);
                (gimli::DW_AT_location, AttributeValue::LocationListRef(list))
            }
            VariableLocation::LabelOffset(offset) => {
                (gimli::DW_AT_low_pc, AttributeValue::Address(create_address(start, offset.into())))
            }
        };
        self.set_attribute(entry, name, value);
    }

    fn add_line_rows(&mut self, unit: UnitId, start: SymbolId, size: u32, rows: &[LineRow]) {
        self.get_unit_mut(unit).line_program.begin_sequence(Some(create_address(start, 0)));
        let mut scope = None;
        for &LineRow { offset, position, is_statement, ends_prologue } in rows {
            let is_new = scope.replace(position.scope) != Some(position.scope);
            let entity = self.graph.get_entity(position.scope).filter(|_| is_new);
            let file = entity.and_then(|scope| self.get_file_id(unit, scope));
            let program = &mut self.get_unit_mut(unit).line_program;
            let row = program.row();
            (row.address_offset, row.file) = (offset.into(), file.unwrap_or(row.file));
            (row.line, row.column) = (position.line.into(), position.column.into());
            (row.is_statement, row.prologue_end) = (is_statement, ends_prologue);
            program.generate_row();
        }
        self.get_unit_mut(unit).line_program.end_sequence(size.into());
    }

    /// Before DWARF 5, call sites are a GNU extension.
    fn choose_by_version<T>(&self, standard: T, extension: T) -> T {
        if self.encoding.version >= 5 { standard } else { extension }
    }

    fn add_call_sites(
        &mut self,
        function: Die,
        start: SymbolId,
        calls: Vec<DebugCallSite>,
        call_site_dies: &mut Vec<(Die, SymbolId)>,
    ) {
        let all_calls_attribute = self.choose_by_version(
            gimli::DW_AT_call_all_tail_calls,
            gimli::DW_AT_GNU_all_tail_call_sites,
        );
        self.set_flag(function, all_calls_attribute, !calls.is_empty());
        for DebugCallSite { code_range, callee, is_tail, arguments } in calls {
            let site = self.add_die(
                function,
                self.choose_by_version(gimli::DW_TAG_call_site, gimli::DW_TAG_GNU_call_site),
            );
            let return_address =
                AttributeValue::Address(create_address(start, code_range.end.into()));
            self.set_attribute(
                site,
                self.choose_by_version(gimli::DW_AT_call_return_pc, gimli::DW_AT_low_pc),
                return_address,
            );
            self.set_flag(
                site,
                self.choose_by_version(gimli::DW_AT_call_tail_call, gimli::DW_AT_GNU_tail_call),
                is_tail,
            );
            call_site_dies.extend(callee.map(|callee| (site, callee)));
            arguments
                .into_iter()
                .for_each(|(reg, value)| self.add_call_site_parameter(site, reg, value));
        }
    }

    fn add_call_site_parameter(&mut self, site: Die, reg: Expression, value: Expression) {
        let tag = self.choose_by_version(
            gimli::DW_TAG_call_site_parameter,
            gimli::DW_TAG_GNU_call_site_parameter,
        );
        let (entry, name) = (
            self.add_die(site, tag),
            self.choose_by_version(gimli::DW_AT_call_value, gimli::DW_AT_GNU_call_site_value),
        );
        self.set_attribute(entry, gimli::DW_AT_location, AttributeValue::Exprloc(reg));
        self.set_attribute(entry, name, AttributeValue::Exprloc(value));
    }

    /// Links each call site to its callee. A callee that has no DIE in the module gets a
    /// declaration with only its linkage name.
    fn set_call_origins(
        &mut self,
        call_site_dies: Vec<(Die, SymbolId)>,
        defined: &FxHashMap<SymbolId, Die>,
    ) {
        let mut declared = FxHashMap::default();
        for (site, callee) in call_site_dies {
            let declare = || {
                let entry = self.add_die(self.units[site.unit].root, gimli::DW_TAG_subprogram);
                let name = self.intern_string(self.context.names.get_name(callee));
                self.set_attribute(
                    entry,
                    gimli::DW_AT_linkage_name,
                    AttributeValue::StringRef(name),
                );
                self.set_flag(entry, gimli::DW_AT_declaration, true);
                entry
            };
            let callee = defined
                .get(&callee)
                .copied()
                .unwrap_or_else(|| *declared.entry(callee).or_insert_with(declare));
            self.set_reference(
                site,
                self.choose_by_version(gimli::DW_AT_call_origin, gimli::DW_AT_abstract_origin),
                callee,
            );
        }
    }
}
