//! The hooks through which a target takes part in the pipeline, in the order in which they run.

use halfword_ir::{self as ir, Signature};
use halfword_mc::RegUnitSet;

use super::{EmittedFunction, FinalMachineFunction, PreparedFunction, SelectedFunction};
use crate::instrumentation::PassInstrumentation;
use crate::mir::{self, TargetInstrInfo};
use crate::passes::{CseTarget, PassManager, PredicationInfo};
use crate::prepare::TargetCostInfo;
use crate::{Error, FunctionContext, OptionalPass, SubtargetInfo};

/// A function in the machine IR of the target `T`.
pub type MachineFunction<T> =
    mir::Function<<<T as TargetPipeline>::InstrInfo as TargetInstrInfo>::Op>;

pub trait TargetPipeline: Sized {
    type Subtarget: SubtargetInfo;

    /// The instruction and register information of one function.
    type InstrInfo: CseTarget<Op: Send + Sync> + PredicationInfo + Copy + Send + Sync;

    /// What the target decides about one function before and during instruction selection, such as
    /// whether it has a frame pointer.
    type FunctionInfo: Clone + Send + Sync;

    /// What later passes and emission need to know about the lowered frame.
    type Frame: Send + Sync;

    /// The names of the target's own passes that cannot be disabled, for `-print-after`.
    const REQUIRED_PASSES: &[&str] = &[];

    /// The target's own optional passes, for `-print-after` and `-disable-stages`.
    const OPTIONAL_PASSES: &[OptionalPass] = &[];

    /// Whether, at minimum size, a function is allocated in two priority orders and the smaller
    /// result is kept.
    const SEARCHES_ALLOCATION_ORDERS: bool = false;

    /// How often tail merging may run when optimising for size. It can make predecessors identical
    /// in turn.
    const MAX_TAIL_MERGE_PASSES: usize = 1;

    /// Rewrites the function `_source` before legalisation. Returns its new signature if that
    /// changed.
    fn run_source_passes(
        _function_context: &FunctionContext<Self::Subtarget>,
        _source: &mut ir::Function,
        _instrumentation: &mut PassInstrumentation,
    ) -> Option<Signature> {
        None
    }

    /// Makes the decisions about the function `legal` that must precede instruction selection,
    /// because they reserve registers.
    fn analyze_function(
        function_context: &FunctionContext<Self::Subtarget>,
        legal: &ir::Function,
    ) -> Result<(Self::InstrInfo, Self::FunctionInfo), Error>;

    /// Returns the costs that guide the passes on legal IR.
    fn get_cost_info(
        function_context: &FunctionContext<Self::Subtarget>,
        instr_info: &Self::InstrInfo,
    ) -> TargetCostInfo;

    /// Translates `prepared` to machine IR in SSA form.
    fn select_instructions(
        function_context: &FunctionContext<Self::Subtarget>,
        prepared: &PreparedFunction<Self>,
    ) -> Result<SelectedFunction<Self>, Error>;

    /// Runs passes on SSA form, directly before register allocation.
    fn run_pre_allocation_passes(
        _pass_manager: &mut PassManager<Self::InstrInfo>,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Eliminates the frame indices of `function`, and inserts its prologue and epilogues.
    /// `written` is the set of units that the allocator reported as written.
    fn lower_frame(
        function: &mut MachineFunction<Self>,
        instr_info: &Self::InstrInfo,
        function_info: &Self::FunctionInfo,
        written: RegUnitSet,
    ) -> Self::Frame;

    /// Runs optimisations within blocks, between if-conversion and block placement. It is not
    /// called at `-O0`.
    fn run_pre_placement_passes(
        _pass_manager: &mut PassManager<Self::InstrInfo>,
    ) -> Result<(), Error> {
        Ok(())
    }

    /// Expands pseudo-instructions, in a pass named `expand`, and applies errata workarounds.
    fn run_expansion_passes(pass_manager: &mut PassManager<Self::InstrInfo>) -> Result<(), Error>;

    /// Runs the passes that require the final block order and terminators, and completes `frame`
    /// from their result.
    fn run_pre_emit_passes(
        pass_manager: &mut PassManager<Self::InstrInfo>,
        function_info: &Self::FunctionInfo,
        frame: &mut Self::Frame,
    ) -> Result<(), Error>;

    /// Lays out and encodes `final_function`, which was selected from `source`. Debug information
    /// is produced only if `is_final`.
    fn emit_function(
        function_context: &FunctionContext<Self::Subtarget>,
        final_function: &FinalMachineFunction<Self>,
        source: &ir::Function,
        is_final: bool,
    ) -> Result<EmittedFunction, Error>;

    /// Called if emission found a branch out of range. Returns whether it changed `_prepared` to
    /// make a longer branch available, in which case the machine phases run once more.
    fn enable_long_branches(_prepared: &mut PreparedFunction<Self>) -> bool {
        false
    }
}
