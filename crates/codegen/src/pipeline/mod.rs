//! The pipeline of one function, from source IR to an encoded fragment.
//!
//! [`phases`] lists the passes, and [`TargetPipeline`] the hooks that a target implements. Each
//! phase returns the function in a type of its own, so that the module driver can act between
//! phases. This file runs the phases back to back, and holds the two cases in which some run twice:
//! the search for the smaller allocation, and a branch that turns out to be out of range.

mod functions;
mod phases;
mod target;

use halfword_ir as ir;
use halfword_ir::analysis::ControlFlow;

pub use self::functions::{
    AllocatedFunction, EmittedFunction, FinalMachineFunction, PreparedFunction, SelectedFunction,
};
pub use self::phases::Pipeline;
pub use self::target::{MachineFunction, TargetPipeline};
use crate::mir::TargetInstrInfo;
use crate::regalloc::{self, PriorityHeuristic};
use crate::{Error, OptLevel, OptionalPass};

/// The largest function, in instructions, that is allocated twice: about three times SQLite's
/// largest. Beyond the cache size, cloning the function takes a disproportionate share of compile
/// time.
const MAX_SEARCH_INST_COUNT: usize = 1 << 15;

/// The storage that a thread reuses from one function to the next. It never affects a result.
pub struct Buffers<T: TargetPipeline> {
    regalloc: regalloc::Buffers<<T::InstrInfo as TargetInstrInfo>::Op>,
}

impl<T: TargetPipeline> Default for Buffers<T> {
    fn default() -> Self {
        Buffers { regalloc: regalloc::Buffers::default() }
    }
}

/// A function that is kept for the module passes, with what is needed to emit it again.
pub struct RetainedFunction<T: TargetPipeline> {
    pub final_function: FinalMachineFunction<T>,
    /// The legal IR that it was selected from.
    pub source: ir::Function,
}

impl<T: TargetPipeline> Pipeline<'_, '_, T> {
    /// Runs every phase on `source`. At minimum size the function is also retained for the module
    /// passes, and the returned code has no debug information.
    pub fn compile_function(
        &mut self,
        source: ir::Function,
        control_flow: ControlFlow,
    ) -> Result<(EmittedFunction, Option<RetainedFunction<T>>), Error> {
        let mut prepared = self.prepare_function(source, control_flow)?;
        let (code, final_function) = match self.run_machine_phases(&prepared) {
            // Only layout discovers the need for a long branch, which may in turn need a register
            // that the frame must save.
            Err(error)
                if error.is_branch_out_of_range() && T::enable_long_branches(&mut prepared) =>
            {
                self.run_machine_phases(&prepared)
            }
            result => result,
        }?;
        let source = prepared.legal.function;
        Ok((code, self.is_retained().then_some(RetainedFunction { final_function, source })))
    }

    fn is_retained(&self) -> bool {
        self.function_context.opt_level == OptLevel::MinSize
    }

    fn run_machine_phases(
        &mut self,
        prepared: &PreparedFunction<T>,
    ) -> Result<(EmittedFunction, FinalMachineFunction<T>), Error> {
        let selected = self.select_function(prepared)?;
        let searches = T::SEARCHES_ALLOCATION_ORDERS
            && self.function_context.opt_level == OptLevel::MinSize
            && self
                .function_context
                .context
                .options
                .is_pass_enabled(OptionalPass::AllocationSearch)
            && selected.function.inst_count() <= MAX_SEARCH_INST_COUNT;
        let mut allocate_and_emit = |selected, priority| {
            let allocated = self.allocate_function(selected, priority)?;
            let final_function = self.finalize_function(allocated)?;
            let is_final = !self.is_retained();
            let code = self.emit_function(&final_function, &prepared.legal.function, is_final)?;
            Ok((code, final_function))
        };
        if !searches {
            return allocate_and_emit(selected, PriorityHeuristic::default());
        }
        let by_length = allocate_and_emit(selected.clone(), PriorityHeuristic::Length)?;
        let by_density = allocate_and_emit(selected, PriorityHeuristic::Density)?;
        Ok(std::cmp::min_by_key(by_length, by_density, |(code, _)| code.fragment.size()))
    }
}
