//! Computes the value of each variable at each source instruction index.
//!
//! Equal bindings of a variable are one [`VariableDef`]. A def is *active* at an instruction if it
//! is the last binding of its bits on every path to it: a forward dataflow problem whose meet is
//! intersection. Sets are bitsets, in which the defs of each variable are adjacent. The analysis
//! runs on the source function, so no pass can invalidate it.

use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use halfword_codegen::mir::debug_info::{DebugValueMap, DebugValueParts};
use halfword_ir::debug::{
    Binding, BindingKind, BindingOperand, FunctionDebugData, IntegerConstant, MetadataGraph,
    MetadataNode, operation,
};
use halfword_ir::{Block, DebugLoc, GlobalId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::expression::split_operations;

/// The maximum size of the bitsets of all blocks. Beyond it, each block uses only its own bindings.
const MAX_BITSET_WORDS: usize = 1 << 22;
/// The maximum number of dataflow iterations, with the same fallback.
const MAX_ITERATIONS: usize = 24;
/// The maximum number of simultaneously active fragments of one variable.
const MAX_FRAGMENTS: usize = 256;

/// One instance of a variable. Each inlined call has its own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct VariableId(u32);
entity_impl!(VariableId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum DefOperand {
    Value(DebugValueParts),
    Integer(u8, [u32; 4]),
    Address(GlobalId, i32),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct VariableDef<'a> {
    pub variable: VariableId,
    /// [`WHOLE_VARIABLE`], or the bit range of a fragment.
    pub bits: Range<u32>,
    pub is_address: bool,
    pub operands: SmallVec<[DefOperand; 1]>,
    pub expression: &'a [u64],
}

pub(super) const WHOLE_VARIABLE: Range<u32> = 0..u32::MAX;

/// The bit range of its variable that `expression` describes.
pub(super) fn get_fragment_bits(expression: &[u64]) -> Range<u32> {
    let saturate = |bits: u64| u32::try_from(bits).unwrap_or(u32::MAX);
    match split_operations(expression).last() {
        Some(&[operation::FRAGMENT, offset, size]) => {
            saturate(offset)..saturate(offset.saturating_add(size))
        }
        _ => WHOLE_VARIABLE,
    }
}

fn overlaps(a: &Range<u32>, b: &Range<u32>) -> bool {
    a.start < b.end && b.start < a.end
}

/// A binding that takes effect at one source instruction, unlike a declaration, which gives a
/// variable's address for its whole scope.
struct Assignment {
    source_index: u32,
    variable: VariableId,
    bits: Range<u32>,
    def: Option<usize>,
}

pub(super) struct BindingDataflow<'a> {
    /// Sorted by variable, and then by first bit.
    pub defs: Vec<VariableDef<'a>>,
    pub def_ranges: PrimaryMap<VariableId, Range<usize>>,
    assignments: Vec<Assignment>,
    /// The source instruction indices of each reachable block, sorted.
    blocks: Vec<(Range<u32>, Block)>,
    /// The set of defs from declarations, which are always active.
    declared: Vec<u64>,
    /// The set of active defs on entry to each block, or `None` if the analysis exceeded a limit.
    entry_sets: Option<Vec<u64>>,
}

impl<'a> BindingDataflow<'a> {
    /// `variable_bindings` are the bindings of the `variable_count` variables, in source order.
    pub fn new(
        (body, value_map, graph): (&FunctionDebugData, &DebugValueMap, MetadataGraph<'a>),
        variable_bindings: &[(VariableId, &Binding)],
        variable_count: usize,
    ) -> BindingDataflow<'a> {
        let mut def_indices =
            FxHashMap::with_capacity_and_hasher(variable_bindings.len(), Default::default());
        let mut intern_def = |variable, binding: &Binding, bits: &Range<u32>| {
            let operands =
                binding.operands.iter().map(|&operand| resolve_operand(operand, value_map, graph));
            let operands =
                operands.collect::<Option<SmallVec<_>>>().filter(|all| !all.is_empty())?;
            let (is_address, next) = (binding.kind != BindingKind::Value, def_indices.len());
            let expression = graph.get_expression(binding.expression);
            let def =
                VariableDef { variable, bits: bits.clone(), is_address, operands, expression };
            Some(*def_indices.entry(def).or_insert(next))
        };
        let mut declarations_by_variable =
            vec![SmallVec::<[(Range<u32>, usize); 1]>::new(); variable_count];
        let mut assignments = Vec::with_capacity(variable_bindings.len());
        // Declarations come first, because they override any assignment to the same bits.
        for is_declaration in [true, false] {
            let variable_bindings = variable_bindings.iter().filter(|variable_bindings| {
                (variable_bindings.1.kind == BindingKind::Declare) == is_declaration
            });
            for &(variable, binding) in variable_bindings {
                let bits = get_fragment_bits(graph.get_expression(binding.fragment));
                let declarations = &mut declarations_by_variable[variable.index()];
                if declarations.iter().take(64).any(|declaration| overlaps(&declaration.0, &bits)) {
                    continue;
                }
                match intern_def(variable, binding, &bits) {
                    def if is_declaration => declarations.extend(def.map(|def| (bits, def))),
                    def => assignments.push(Assignment {
                        source_index: binding.source_index.0,
                        variable,
                        bits,
                        def,
                    }),
                }
            }
        }

        let mut unique_defs: Vec<(VariableDef, usize)> = def_indices.into_iter().collect();
        unique_defs
            .sort_unstable_by_key(|(def, first_seen)| (def.variable, def.bits.start, *first_seen));
        let mut sorted_indices = vec![0; unique_defs.len()];
        let mut def_ranges: PrimaryMap<_, _> = (0..variable_count).map(|_| 0..0).collect();
        for (index, (def, first_seen)) in unique_defs.iter().enumerate() {
            let range: &mut Range<usize> = &mut def_ranges[def.variable];
            (sorted_indices[*first_seen], *range) =
                (index, if range.end == 0 { index } else { range.start }..index + 1);
        }
        assignments
            .iter_mut()
            .for_each(|assignment| assignment.def = assignment.def.map(|def| sorted_indices[def]));
        let mut declared = vec![0; sorted_indices.len().div_ceil(64)];
        declarations_by_variable
            .iter()
            .flatten()
            .for_each(|declaration| insert(&mut declared, sorted_indices[declaration.1]));
        let blocks =
            value_map.cfg.order().iter().map(|&block| (body.source_ranges[block].clone(), block));
        let mut blocks: Vec<_> = blocks.collect();
        blocks.sort_unstable_by_key(|block| (block.0.start, block.0.end));
        let defs = unique_defs.into_iter().map(|(def, _)| def).collect();
        let mut bindings =
            BindingDataflow { defs, def_ranges, assignments, blocks, declared, entry_sets: None };
        bindings.entry_sets = bindings.solve(body, value_map);
        bindings
    }

    fn solve(
        &self,
        body: &FunctionDebugData,
        DebugValueMap { cfg, .. }: &DebugValueMap,
    ) -> Option<Vec<u64>> {
        let word_count = self.declared.len();
        if self.assignments.is_empty() || word_count * cfg.block_count() > MAX_BITSET_WORDS {
            return None;
        }
        let get_set_range =
            |block: Block| block.index() * word_count..(block.index() + 1) * word_count;
        let mut entry_sets = vec![u64::MAX; word_count * cfg.block_count()];
        entry_sets[get_set_range(cfg.order()[0])].copy_from_slice(&self.declared);
        let (mut is_dirty, mut active) = (vec![true; cfg.block_count()], self.declared.clone());
        for _ in 0..MAX_ITERATIONS {
            for &block in cfg.order() {
                if !std::mem::take(&mut is_dirty[block.index()]) {
                    continue;
                }
                active.copy_from_slice(&entry_sets[get_set_range(block)]);
                for assignment in self.assignments_in(body.source_ranges[block].clone()) {
                    self.apply(assignment, assignment.def, &mut active);
                }
                for &next in cfg.successors(block) {
                    is_dirty[next.index()] |=
                        intersect(&mut entry_sets[get_set_range(next)], &active);
                }
            }
            if cfg.order().iter().all(|block| !is_dirty[block.index()]) {
                return Some(entry_sets);
            }
        }
        None
    }

    fn assignments_in(&self, source_indices: Range<u32>) -> impl Iterator<Item = &Assignment> {
        let first = self
            .assignments
            .partition_point(|assignment| assignment.source_index < source_indices.start);
        self.assignments[first..]
            .iter()
            .take_while(move |assignment| assignment.source_index < source_indices.end)
    }

    /// Kills the defs in `active` that `assignment` overlaps, and adds `def`.
    fn apply(&self, assignment: &Assignment, def: Option<usize>, active: &mut [u64]) {
        let (mut remaining, mut kept_count) = (self.def_ranges[assignment.variable].clone(), 0);
        while let Some(old) = pop_first_member(active, &mut remaining) {
            if overlaps(&self.defs[old].bits, &assignment.bits) {
                active[old / 64] &= !(1 << (old % 64));
            } else {
                kept_count += 1;
            }
        }
        def.filter(|_| kept_count < MAX_FRAGMENTS).into_iter().for_each(|def| insert(active, def));
    }

    /// The index in `blocks` of the block that contains `source_index`.
    fn find_block(&self, source_index: DebugLoc) -> Option<usize> {
        let index =
            self.blocks.partition_point(|block| block.0.start <= source_index.0).checked_sub(1)?;
        self.blocks[index].0.contains(&source_index.0).then_some(index)
    }

    fn get_entry_set(&self, block: usize) -> &[u64] {
        let (word_count, block) = (self.declared.len(), self.blocks[block].1.index());
        self.entry_sets
            .as_ref()
            .map_or(&self.declared, |entry_sets| &entry_sets[block * word_count..][..word_count])
    }
}

fn resolve_operand(
    operand: BindingOperand,
    value_map: &DebugValueMap,
    graph: MetadataGraph,
) -> Option<DefOperand> {
    match operand {
        BindingOperand::Value(index) => {
            value_map.part_ranges.get(index as usize)?.map(DefOperand::Value)
        }
        BindingOperand::Constant(node) => match graph.get(node) {
            MetadataNode::Integer(IntegerConstant { width, bits }) => {
                Some(DefOperand::Integer(width, [0, 32, 64, 96].map(|low| (bits >> low) as u32)))
            }
            MetadataNode::Address(global, offset) => Some(DefOperand::Address(global, offset)),
            _ => None,
        },
    }
}

fn insert(set: &mut [u64], member: usize) {
    set[member / 64] |= 1 << (member % 64);
}

/// Intersects `set` with `other`, and returns whether `set` changed.
fn intersect(set: &mut [u64], other: &[u64]) -> bool {
    let lost = |(word, other): (&mut u64, &u64)| std::mem::replace(word, *word & other) & !other;
    set.iter_mut().zip(other).map(lost).fold(0, |all, lost| all | lost) != 0
}

/// Returns the first member of `set` in `remaining`, and advances `remaining` past it.
#[inline]
fn pop_first_member(set: &[u64], remaining: &mut Range<usize>) -> Option<usize> {
    while remaining.start < remaining.end {
        match set[remaining.start / 64] >> (remaining.start % 64) {
            0 => remaining.start = (remaining.start | 63) + 1,
            bits => {
                remaining.start += bits.trailing_zeros() as usize;
                return remaining.next();
            }
        }
    }
    None
}

/// Tracks the active defs along a sequence of machine instructions.
pub(super) struct BindingCursor<'a> {
    bindings: &'a BindingDataflow<'a>,
    active: Vec<u64>,
    scratch: Vec<u64>,
    /// The source indices of the current block that have been applied, and the end of that block's
    /// indices.
    pub visited: Range<u32>,
    end: u32,
    next_assignment: usize,
    /// The source blocks of the last instruction sought: several if it is merged from different
    /// blocks.
    merged_blocks: SmallVec<[usize; 4]>,
    /// The work done so far, for the compile-time budget.
    pub work: usize,
}

impl<'a> BindingCursor<'a> {
    pub fn new(bindings: &'a BindingDataflow<'a>) -> Self {
        let (active, scratch) = (bindings.declared.clone(), bindings.declared.clone());
        BindingCursor {
            bindings,
            active,
            scratch,
            visited: 0..0,
            end: 0,
            next_assignment: 0,
            merged_blocks: SmallVec::new(),
            work: 0,
        }
    }

    pub fn active_defs(&self, variable: VariableId) -> impl Iterator<Item = &'a VariableDef<'a>> {
        let mut remaining = self.bindings.def_ranges[variable].clone();
        std::iter::from_fn(move || {
            Some(&self.bindings.defs[pop_first_member(&self.active, &mut remaining)?])
        })
    }

    /// Moves to `source_indices`, and calls `on_change` for each affected variable. Unless
    /// `may_go_back`, the cursor does not move backwards for an instruction that was only scheduled
    /// later in its block.
    pub fn seek(
        &mut self,
        source_indices: &[DebugLoc],
        may_go_back: bool,
        on_change: &mut impl FnMut(VariableId),
    ) {
        let bindings = self.bindings;
        if let [DebugLoc(source_index)] = *source_indices
            && (self.visited.start..self.end).contains(&source_index)
            && (!may_go_back || source_index + 1 >= self.visited.end)
        {
            while let Some(assignment) = bindings
                .assignments
                .get(self.next_assignment)
                .filter(|next| next.source_index <= source_index)
            {
                bindings.apply(assignment, assignment.def, &mut self.active);
                on_change(assignment.variable);
                self.next_assignment += 1;
            }
            self.visited.end = self.visited.end.max(source_index + 1);
            return;
        }
        let blocks: Option<SmallVec<[usize; 4]>> =
            source_indices.iter().map(|&source_index| bindings.find_block(source_index)).collect();
        let blocks = blocks.unwrap_or_default();
        if blocks.len() > 1 && blocks == self.merged_blocks {
            return;
        }
        self.scratch.copy_from_slice(
            blocks.first().map_or(&bindings.declared, |&b| bindings.get_entry_set(b)),
        );
        (self.visited, self.end) = (0..0, 0);
        for &block in &blocks {
            let mut visited = bindings.blocks[block].0.clone();
            if let [source_index] = source_indices {
                self.end = std::mem::replace(&mut visited.end, source_index.0 + 1);
                self.visited = visited.clone();
                self.next_assignment = bindings
                    .assignments
                    .partition_point(|assignment| assignment.source_index <= source_index.0);
            }
            intersect(&mut self.scratch, bindings.get_entry_set(block));
            // Merged code describes only the variables that none of its blocks assigns.
            for assignment in bindings.assignments_in(visited) {
                bindings.apply(
                    assignment,
                    assignment.def.filter(|_| source_indices.len() == 1),
                    &mut self.scratch,
                );
                self.work += 1;
            }
        }
        self.work += self.active.len() * blocks.len() / 8;
        self.merged_blocks = blocks;
        std::mem::swap(&mut self.active, &mut self.scratch);
        self.scratch.iter_mut().zip(&self.active).for_each(|(old, new)| *old ^= new);
        let mut remaining = 0..bindings.defs.len();
        while let Some(def) = pop_first_member(&self.scratch, &mut remaining) {
            on_change(bindings.defs[def].variable);
        }
    }
}
