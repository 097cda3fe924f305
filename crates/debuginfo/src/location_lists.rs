//! Builds the location list of each variable, in one pass over a function's final code.
//!
//! An instruction's source index determines the value of a variable, and the location dataflow
//! determines where that value is. A variable is re-evaluated only when one of the two changes, and
//! only within the extent of its scope. During a call, every register that it may clobber counts as
//! overwritten.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use gimli::write::{Expression, Location, LocationList};
use halfword_codegen::context::ModuleContext;
use halfword_codegen::emit::{FinalCode, FinalInst};
use halfword_codegen::mir::debug_info::{DebugValueId, MAX_SALVAGE_DEPTH, MachineDebugTables};
use halfword_ir::DebugLoc;
use halfword_ir::debug::{IntegerField, MetadataGraph};
use halfword_mc::{InstProperties, RegUnitSet, SymbolId};

use super::bindings::{BindingCursor, BindingDataflow, DefOperand, VariableId};
use super::expression::{ExpressionBuilder, ExpressionOp, create_address, encode_expression};
use super::live_debug_values::{LocationDataflow, LocationSet, get_location_units};
use super::scopes::ScopeTree;
use super::variables::{VariableLocation, Variables, find_type_field};

/// The work budget for each instruction and binding, and the base budget of any function. Beyond
/// it, the remaining code describes only variables with a fixed location.
const BUDGET_PER_ITEM: usize = 256;
const BASE_BUDGET: usize = 1 << 20;
/// The work that is charged for each stored expression operation.
const STORED_OP_COST: usize = 8;

/// A call site, with the argument values that a debugger can recover after the callee has
/// overwritten them.
pub(super) struct DebugCallSite {
    pub code_range: Range<u32>,
    pub callee: Option<SymbolId>,
    pub is_tail: bool,
    /// The register, and its value.
    pub arguments: Vec<(Expression, Expression)>,
}

struct LocationEntry {
    variable: VariableId,
    code_range: Range<u32>,
    ops: Range<usize>,
}

struct VariableState {
    /// The code range from the start of the variable's scope to its end.
    scope_extent: Range<u32>,
    size: Option<u32>,
    /// The index of the entry whose range is still open.
    open_entry: Option<usize>,
}

/// The variables that must be re-evaluated.
struct DirtyVariables {
    variables: Vec<VariableId>,
    is_listed: Vec<bool>,
    /// The variables that may depend on each value, sorted by value, and the index at which each
    /// value's users start.
    users: Vec<(DebugValueId, VariableId)>,
    first_user: Vec<u32>,
    work: usize,
}

impl DirtyVariables {
    fn new(bindings: &BindingDataflow, tables: &MachineDebugTables) -> DirtyVariables {
        let (values, mut users, mut worklist) = (&tables.values, Vec::new(), Vec::new());
        for def in &bindings.defs {
            for operand in &def.operands {
                if let DefOperand::Value(parts) = operand {
                    let value_ids =
                        &values.operand_ids[parts.start as usize..][..parts.count as usize];
                    worklist.extend(
                        value_ids.iter().map(|&value_id| (value_id, 2 * MAX_SALVAGE_DEPTH)),
                    );
                }
            }
            while let Some((value_id, depth)) = worklist.pop() {
                users.push((values.representatives[value_id], def.variable));
                let operands = values.expressions[value_id].operands().into_iter().flatten();
                worklist.extend(operands.filter(|_| depth > 0).map(|operand| (operand, depth - 1)));
            }
        }
        users.sort_unstable();
        users.dedup();
        let mut first_user = vec![0; values.expressions.len() + 1];
        users.iter().for_each(|user| first_user[user.0.index() + 1] += 1);
        (1..first_user.len()).for_each(|value_id| first_user[value_id] += first_user[value_id - 1]);
        let is_listed = vec![false; bindings.def_ranges.len()];
        DirtyVariables { variables: Vec::new(), is_listed, users, first_user, work: 0 }
    }

    #[inline]
    fn mark_variable(&mut self, variable: VariableId) {
        self.work += 1;
        if !std::mem::replace(&mut self.is_listed[variable.index()], true) {
            self.variables.push(variable);
        }
    }

    #[inline]
    fn mark_users(&mut self, value_id: DebugValueId) {
        for user in self.first_user[value_id.index()]..self.first_user[value_id.index() + 1] {
            self.mark_variable(self.users[user as usize].1);
        }
    }
}

struct LocationListBuilder<'a> {
    context: &'a ModuleContext<'a>,
    code: &'a FinalCode,
    cursor: BindingCursor<'a>,
    locations: LocationSet,
    dirty: DirtyVariables,
    states: PrimaryMap<VariableId, VariableState>,
    /// The variables whose scopes have not started yet, latest first.
    unopened: Vec<VariableId>,
    /// The source indices whose labels were assigned last.
    labeled_range: Range<u32>,
    entries: Vec<LocationEntry>,
    ops: Vec<ExpressionOp>,
    calls: Vec<DebugCallSite>,
}

/// Sets the location of each of `variables` in `code`, and returns the call sites.
pub(super) fn compute_variable_locations(
    context: &ModuleContext,
    graph: MetadataGraph,
    code: &FinalCode,
    scopes: &ScopeTree,
    variables: &mut Variables,
) -> Vec<DebugCallSite> {
    let tables = &code.tables;
    let source = (&*tables.body, &*tables.values.value_map, graph);
    let bindings = BindingDataflow::new(source, &variables.variable_bindings, variables.all.len());
    let states = variables.all.iter().map(|(id, variable)| VariableState {
        scope_extent: scopes.all[variable.scope].extent().unwrap_or_default(),
        size: (!bindings.def_ranges[id].is_empty())
            .then(|| find_type_field(graph, variable.node, IntegerField::Size)?.try_into().ok())
            .flatten(),
        open_entry: None,
    });
    let states: PrimaryMap<VariableId, VariableState> = states.collect();
    let mut unopened: Vec<_> =
        states.keys().filter(|&id| !bindings.def_ranges[id].is_empty()).collect();
    unopened.sort_by_key(|&id| std::cmp::Reverse(states[id].scope_extent.start));
    let mut builder = LocationListBuilder {
        context,
        code,
        cursor: BindingCursor::new(&bindings),
        locations: LocationSet::default(),
        dirty: DirtyVariables::new(&bindings, tables),
        states,
        unopened,
        labeled_range: 0..0,
        entries: Vec::new(),
        ops: Vec::new(),
        calls: Vec::new(),
    };
    builder.run(variables);

    let LocationListBuilder { mut entries, ops, states, calls, .. } = builder;
    entries.retain(|LocationEntry { variable, code_range, .. }| {
        let ranges = &scopes.all[variables.all[*variable].scope].ranges;
        let next = ranges.get(ranges.partition_point(|range| range.end <= code_range.start));
        !code_range.is_empty() && next.is_some_and(|range| range.start < code_range.end)
    });
    entries.sort_by_key(|entry| entry.variable);
    for entries in entries.chunk_by(|a, b| a.variable == b.variable) {
        let (variable, encode_entry) = (entries[0].variable, |entry: &LocationEntry| {
            encode_expression(&ops[entry.ops.clone()])
        });
        variables.all[variable].location = if entries[0].code_range == states[variable].scope_extent
        {
            VariableLocation::Single(encode_entry(&entries[0]))
        } else {
            let base = Location::BaseAddress { address: create_address(code.start, 0) };
            let pairs = entries.iter().map(|entry| {
                let (begin, end) = (entry.code_range.start.into(), entry.code_range.end.into());
                Location::OffsetPair { begin, end, data: encode_entry(entry) }
            });
            VariableLocation::List(LocationList(std::iter::once(base).chain(pairs).collect()))
        };
    }
    calls
}

impl LocationListBuilder<'_> {
    fn run(&mut self, variables: &mut Variables) {
        let (code, records) = (self.code, &self.code.tables.records);
        let dataflow = LocationDataflow { code };
        let (entry_locations, empty) = (dataflow.solve(), LocationSet::default());
        let budget =
            BASE_BUDGET + BUDGET_PER_ITEM * (code.inst_count() + variables.variable_bindings.len());
        let (mut inst_index, mut previous) = (0, None);
        for &block in &code.order {
            let insts = &*dataflow.get_execution_order(block);
            let start = entry_locations[block].as_ref();
            self.locations
                .assign(start.unwrap_or(&empty), &mut |value_id| self.dirty.mark_users(value_id));
            let first_source_indices = insts
                .iter()
                .map(|inst| records.get_source_indices(inst.loc))
                .find(|indices| !indices.is_empty());
            match (previous.replace(block), first_source_indices) {
                (None, _) => self.seek(&[DebugLoc(1)], true),

                (Some(previous), None) if code.get_successors(previous).contains(&block) => {}
                (_, first_source_indices) => {
                    self.seek(&first_source_indices.unwrap_or_default(), true)
                }
            }

            for (index, inst) in insts.iter().enumerate() {
                let code_range = code.get_code_range(inst_index);
                inst_index += 1;
                if self.dirty.work + self.cursor.work + STORED_OP_COST * self.ops.len() > budget {
                    return self.stop_tracking(code_range.start);
                }
                dataflow.apply_preceding_effects(
                    &mut self.locations,
                    insts,
                    index,
                    &mut |value_id| self.dirty.mark_users(value_id),
                );
                if !code_range.is_empty() {
                    let source_indices = records.get_source_indices(inst.loc);
                    if !source_indices.is_empty() {
                        self.seek(&source_indices, false);
                        self.assign_label_offsets(code_range.start, variables);
                    }
                    self.update_locations(code_range.start, RegUnitSet::EMPTY);
                    if inst.properties.intersects(InstProperties::CALL | InstProperties::BRANCH) {
                        self.visit_call(inst, &source_indices, code_range);
                    }
                }
                dataflow.apply_inst_effects(&mut self.locations, insts, index, &mut |value_id| {
                    self.dirty.mark_users(value_id)
                });
            }
        }
    }

    /// Describes only the variables with a fixed location from `offset` on.
    fn stop_tracking(&mut self, offset: u32) {
        self.locations
            .assign(&LocationSet::default(), &mut |value_id| self.dirty.mark_users(value_id));
        self.seek(&[], true);
        self.update_locations(offset, RegUnitSet::EMPTY);
        while let Some(&next) = self.unopened.last() {
            self.update_locations(self.states[next].scope_extent.start, RegUnitSet::EMPTY);
        }
    }

    fn seek(&mut self, source_indices: &[DebugLoc], may_go_back: bool) {
        self.cursor
            .seek(source_indices, may_go_back, &mut |variable| self.dirty.mark_variable(variable));
    }

    fn assign_label_offsets(
        &mut self,
        offset: u32,
        Variables { all, label_bindings, .. }: &mut Variables,
    ) {
        let mut visited = self.cursor.visited.clone();
        let earlier = std::mem::replace(&mut self.labeled_range, visited.clone());
        if earlier.start == visited.start {
            visited.start = earlier.end;
        }
        let first = label_bindings.partition_point(|label| label.1.source_index.0 < visited.start);
        for &(label, _) in
            label_bindings[first..].iter().take_while(|label| label.1.source_index.0 < visited.end)
        {
            if let location @ VariableLocation::OptimizedOut = &mut all[label].location {
                *location = VariableLocation::LabelOffset(offset);
            }
        }
    }

    /// Re-evaluates the dirty variables at `offset`, ignoring the contents of the `clobbered`
    /// registers.
    fn update_locations(&mut self, offset: u32, clobbered: RegUnitSet) {
        while let Some(variable) =
            self.unopened.pop_if(|id| self.states[*id].scope_extent.start <= offset)
        {
            self.dirty.mark_variable(variable);
        }
        let (context, code, tables) = (self.context, self.code, &self.code.tables);
        while let Some(variable) = self.dirty.variables.pop() {
            self.dirty.is_listed[variable.index()] = false;
            let state = &mut self.states[variable];
            if !state.scope_extent.contains(&offset) {
                continue;
            }
            let first = self.ops.len();
            let find_location = |value_id| {
                self.locations.find_location(value_id, |location| {
                    get_location_units(code, location).overlaps(clobbered)
                })
            };
            ExpressionBuilder { context, tables, find_location, out: &mut self.ops }
                .describe_variable(self.cursor.active_defs(variable), state.size);
            if let Some(open_entry) =
                state.open_entry.map(|open_entry| &mut self.entries[open_entry])
            {
                if self.ops[open_entry.ops.clone()] == self.ops[first..] {
                    self.dirty.work += self.ops.drain(first..).len();
                    continue;
                }
                open_entry.code_range.end = offset;
            }
            let ops = first..self.ops.len();
            state.open_entry = (!ops.is_empty()).then_some(self.entries.len());
            self.entries.extend(state.open_entry.map(|_| LocationEntry {
                variable,
                code_range: offset..state.scope_extent.end,
                ops,
            }));
        }
    }

    /// Handles `inst`, which may be a call or a tail call: invalidates clobbered locations, and
    /// records the call site.
    fn visit_call(
        &mut self,
        inst: &FinalInst,
        source_indices: &[DebugLoc],
        code_range: Range<u32>,
    ) {
        let (context, code, tables) = (self.context, self.code, &self.code.tables);
        let returns = inst.properties.contains(InstProperties::CALL);
        let clobbered = if returns { inst.written_units } else { RegUnitSet(!0) };
        if returns {
            self.locations
                .values_in(code, clobbered)
                .for_each(|value_id| self.dirty.mark_users(value_id));
            self.update_locations(code_range.start + 1, clobbered);
            self.locations
                .values_in(code, clobbered)
                .for_each(|value_id| self.dirty.mark_users(value_id));
        }

        let (Some(source_index), calls) = (source_indices.first(), &tables.values.calls) else {
            return;
        };
        let calls =
            calls[calls.partition_point(|call| call.source_index.0 < source_index.0)..].iter();
        let mut calls = calls.take_while(|call| call.source_index == *source_index);
        let matches_callee = |callee: Option<SymbolId>| {
            inst.symbol.is_none() || callee.is_none() || callee == inst.symbol
        };
        let Some(call) = calls.find(|call| call.is_tail != returns && matches_callee(call.callee))
        else {
            return;
        };
        let first = self.ops.len();
        let mut arguments = Vec::new();
        for &(reg, value) in tables.values.arguments[call.arguments.clone()]
            .iter()
            .filter(|_| source_indices.len() == 1)
        {
            let is_clobbered =
                |location| !returns || get_location_units(code, location).overlaps(clobbered);
            let find_location = |value_id| self.locations.find_location(value_id, is_clobbered);
            let mut builder =
                ExpressionBuilder { context, tables, find_location, out: &mut self.ops };
            if builder.push_value(value, MAX_SALVAGE_DEPTH).is_some() {
                let reg = ExpressionOp::Register(context.output.backend.get_dwarf_register(reg));
                arguments.push((encode_expression(&[reg]), encode_expression(&self.ops[first..])));
            }
            self.ops.truncate(first);
        }
        let callee = call.callee.filter(|_| inst.symbol.is_some() || source_indices.len() == 1);
        self.calls.push(DebugCallSite { code_range, callee, is_tail: call.is_tail, arguments });
    }
}
