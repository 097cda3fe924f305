//! The machine outliner: moves sequences that recur in final functions into outlined functions.
//!
//! Each pass has four steps. The [`instruction_mapper`] maps a group of functions to one
//! instruction string, [`candidates`] selects among its repeats, the target emits a function for
//! each, and [`rewrite`] replaces the occurrences with calls. A target supplies only its legality,
//! costs and call forms, through [`OutlineTarget`].

mod candidates;
mod instruction_mapper;
mod rewrite;
mod suffix_array;
mod target;
#[cfg(test)]
mod tests;

use std::ops::Range;

use halfword_ir::GlobalId;
use halfword_mc::{Imm, RelocationSpecifier, SymbolId};
use rustc_hash::FxHashMap;

pub use self::candidates::OutlineOverhead;
use self::candidates::{CandidateCosts, select_candidates};
use self::instruction_mapper::InstructionMapper;
pub use self::instruction_mapper::MappedInstruction;
use self::rewrite::{Replacement, replace_occurrences};
pub use self::target::{InstructionInfo, OutlineGroup, OutlineTarget, TargetOp};
use crate::context::ModuleContext;
use crate::pipeline::EmittedFunction;
use crate::pipeline::FinalMachineFunction;
use crate::{Error, StressMode, SubtargetInfo};

/// The second pass finds sequences that contain the calls of the first.
const PASS_COUNT: usize = 2;
/// Under [`StressMode::Outlining`], the assumed size of an instruction: more than any outlining
/// overhead.
const STRESSED_BYTES: f32 = 64.0;

/// A function that the outliner created, which has no counterpart in the module.
pub struct OutlinedFunction {
    pub symbol: SymbolId,
    pub code: EmittedFunction,
    /// The functions that it was outlined from. There is at least one.
    pub callers: Vec<GlobalId>,
    /// Its stack usage in bytes, including the outlined functions that it calls.
    pub stack_depth: u32,
}

#[derive(Clone, Copy)]
pub struct OutlinedName {
    pub symbol: SymbolId,
    /// Unique among outlined functions, and greater than one plus any global's index.
    pub ordinal: usize,
}

/// Creates the outlined functions of one module.
pub struct Outliner<'a, T: OutlineTarget> {
    context: &'a ModuleContext<'a>,
    platform: <T::Subtarget as SubtargetInfo>::Platform,
    name_count: usize,
    /// The [`OutlinedFunction::stack_depth`] of each function so far.
    stack_depths: FxHashMap<SymbolId, u32>,
}

impl<'a, T: OutlineTarget> Outliner<'a, T> {
    pub fn new(
        context: &'a ModuleContext<'a>,
        platform: <T::Subtarget as SubtargetInfo>::Platform,
    ) -> Self {
        Outliner { context, platform, name_count: 0, stack_depths: FxHashMap::default() }
    }

    /// Moves repeated sequences of `functions` to new outlined functions, which any of them with
    /// the same subtarget may call. Only the callers of those are modified.
    pub fn outline_functions(
        &mut self,
        functions: Vec<&mut FinalMachineFunction<T>>,
    ) -> Result<Vec<OutlinedFunction>, Error> {
        let mut groups: Vec<Vec<&mut FinalMachineFunction<T>>> = Vec::new();
        for member in functions {
            if member.function.calls_returns_twice || !T::allows_outlining(member) {
                continue;
            }
            match groups.iter_mut().find(|members| members[0].subtarget == member.subtarget) {
                Some(members) => members.push(member),
                None => groups.push(vec![member]),
            }
        }
        let mut outlined_functions = Vec::new();
        for mut members in groups {
            let group = OutlineGroup {
                context: self.context,
                platform: self.platform,
                subtarget: members[0].subtarget,
                instr_info: members[0].instr_info,
                frame_pointer: members.iter().find_map(|member| T::get_frame_pointer(member)),
            };
            for _ in 0..PASS_COUNT {
                self.run_pass(&group, &mut members, &mut outlined_functions)?;
            }
        }
        Ok(outlined_functions)
    }

    /// Outlines once from `members`, the functions of `group`, and appends to `outlined_functions`.
    fn run_pass(
        &mut self,
        group: &OutlineGroup<T>,
        members: &mut [&mut FinalMachineFunction<T>],
        outlined_functions: &mut Vec<OutlinedFunction>,
    ) -> Result<(), Error> {
        let mut mapper = InstructionMapper::new(group);
        members.iter().enumerate().for_each(|(index, member)| mapper.add_function(index, member));
        if self.context.options.is_stress_enabled(StressMode::Outlining) {
            mapper.string.iter_mut().for_each(|element| element.bytes = STRESSED_BYTES);
        }
        let mut replacements = Vec::new();
        for candidate in select_candidates(&mapper.string, &mapper) {
            let get_sequence = |start: usize| &mapper.mapped_insts[start..][..candidate.length];
            let starts = candidate.starts.iter().copied();
            let callers =
                starts.clone().map(|start| &members[mapper.mapped_insts[start].function_index]);
            let needs_unwind_table = callers.clone().any(|caller| caller.needs_unwind_table);
            let (name, sequence) = (self.generate_name(), get_sequence(candidate.starts[0]));
            let code = T::emit_outlined_function(
                group,
                name,
                sequence,
                candidate.call_kind,
                needs_unwind_table,
            )?;

            let symbol = name.symbol;
            let stack_depth = code.stack_usage.size + self.get_max_callee_depth(sequence);
            self.stack_depths.insert(symbol, stack_depth);
            let callers = callers.map(|caller| caller.id).collect();
            outlined_functions.push(OutlinedFunction { symbol, code, callers, stack_depth });

            let callee = Imm::Symbol { symbol, addend: 0, specifier: RelocationSpecifier::NONE };
            let call = T::build_call(group, callee);
            replacements.extend(starts.map(|start| Replacement {
                start,
                sequence: get_sequence(start),
                call,
            }));
        }
        replace_occurrences(members, replacements);
        Ok(())
    }

    /// Returns a name that is unique in the module.
    fn generate_name(&mut self) -> OutlinedName {
        loop {
            self.name_count += 1;
            let symbol =
                self.context.names.intern(format!("outlined.{}", self.name_count).as_bytes());
            if self.context.find_global(symbol).is_none() {
                let ordinal = self.context.module.globals.len() + self.name_count;
                return OutlinedName { symbol, ordinal };
            }
        }
    }

    /// The maximum stack depth of the outlined functions that `sequence` calls.
    fn get_max_callee_depth(&self, sequence: &[MappedInstruction<TargetOp<T>>]) -> u32 {
        let depths = sequence.iter().filter_map(|mapped| match mapped.inst.imm {
            Imm::Symbol { symbol, .. } => self.stack_depths.get(&symbol).copied(),
            _ => None,
        });
        depths.max().unwrap_or(0)
    }
}

impl<T: OutlineTarget> CandidateCosts for InstructionMapper<'_, T> {
    type CallKind = T::CallKind;

    fn get_call_kind(&self, sequence: Range<usize>) -> Option<(T::CallKind, OutlineOverhead)> {
        T::select_call_kind(self.group, &self.mapped_insts[sequence])
    }

    fn can_outline_at(&self, sequence: Range<usize>) -> bool {
        self.mapped_insts[sequence.start].may_start && self.mapped_insts[sequence.end - 1].may_end
    }
}
