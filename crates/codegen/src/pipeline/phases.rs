//! The pass table: every pass of a function, in order, grouped in phases. A call of `T` is a
//! [target hook](TargetPipeline).

use std::borrow::Cow;

use halfword_ir::analysis::ControlFlow;
use halfword_ir::{self as ir, print};

use super::{
    AllocatedFunction, Buffers, EmittedFunction, FinalMachineFunction, PreparedFunction,
    SelectedFunction, TargetPipeline,
};
use crate::diagnostics::check_calls;
use crate::emit::exceptions::needs_unwind_table;
use crate::instrumentation::PassInstrumentation;
use crate::legalize::{self, legalize};
use crate::mir::MirPhase;
use crate::passes::{self, PassManager};
use crate::prepare::Analyses;
use crate::regalloc::PriorityHeuristic;
use crate::{Error, FunctionContext, OptionalPass, prepare};

/// Runs the phases of one function. It has no state of its own, so each phase may run in another
/// instance.
pub struct Pipeline<'a, 'b, T: TargetPipeline> {
    pub function_context: &'a FunctionContext<'a, T::Subtarget>,
    pub instrumentation: &'a mut PassInstrumentation<'b>,
    pub buffers: &'a mut Buffers<T>,
}

impl<'a, 'b, T: TargetPipeline> Pipeline<'a, 'b, T> {
    /// Legalises `source` and optimises the legal IR. `control_flow` is reused where it still
    /// describes the function.
    pub fn prepare_function(
        &mut self,
        mut source: ir::Function,
        mut control_flow: ControlFlow,
    ) -> Result<PreparedFunction<'a, T>, Error> {
        let FunctionContext { context, id, opt_level, ref legality, .. } = *self.function_context;
        let (module, instrumentation) = (context.module, &mut *self.instrumentation);
        let mut decl = Cow::Borrowed(self.function_context.decl);
        if let Some(signature) =
            T::run_source_passes(self.function_context, &mut source, instrumentation)
        {
            decl.to_mut().signature = signature;
        }
        let mut legal = instrumentation.run_pass("legalize", || {
            control_flow.update(&source);
            let (name, cfg) = (&module.globals[id].name, control_flow.cfg());
            legalize(module, name, &decl, &source, cfg, legality, opt_level)
        })?;
        instrumentation.print_after_pass(|| print::display_function(module, &legal.function));
        if context.options.verify {
            legalize::verify(module, &decl.signature, &legal.function, legality)?;
        }
        check_calls(module, id, &legal.function, instrumentation)?;

        let function_context = &FunctionContext { decl: &decl, ..*self.function_context };
        let (instr_info, function_info) = T::analyze_function(function_context, &legal.function)?;
        let cost_info = T::get_cost_info(function_context, &instr_info);
        let analyses = instrumentation.run_pass("prepare", || {
            prepare::prepare_function(
                &mut legal,
                control_flow,
                opt_level,
                &cost_info,
                context.options,
            )
        });
        instrumentation.print_after_pass(|| print::display_function(module, &legal.function));
        Ok(PreparedFunction { decl, legal, analyses, instr_info, function_info })
    }

    /// Translates `prepared` to machine IR and optimises that in SSA form.
    pub fn select_function(
        &mut self,
        prepared: &PreparedFunction<T>,
    ) -> Result<SelectedFunction<T>, Error> {
        let function_context = &FunctionContext { decl: &prepared.decl, ..*self.function_context };
        let select = || T::select_instructions(function_context, prepared);
        let mut selected = self.instrumentation.run_pass("select", select)?;
        let (mut manager, _) = self.create_pass_manager(&mut selected, MirPhase::Ssa);
        manager.print_and_verify()?;
        if function_context.opt_level.optimizes() {
            manager.run_optional_pass(OptionalPass::MachineCse, |function, instr_info| {
                let Analyses { cfg, dominators, .. } = &prepared.analyses;
                let control_flow = ControlFlow::inherit(function, cfg, dominators);
                passes::run_licm_and_cse(function, instr_info, &control_flow)
            })?;
        }
        T::run_pre_allocation_passes(&mut manager)?;
        Ok(selected)
    }

    /// Allocates the registers of `machine`, in the order that `priority` gives.
    pub fn allocate_function(
        &mut self,
        mut machine: SelectedFunction<T>,
        priority: PriorityHeuristic,
    ) -> Result<AllocatedFunction<T>, Error> {
        let (mut manager, buffers) = self.create_pass_manager(&mut machine, MirPhase::Ssa);
        let written = manager.allocate_registers(priority, &mut buffers.regalloc)?.written;
        Ok(AllocatedFunction { machine, written })
    }

    /// Lowers the frame of `allocated`, and fixes its instructions and block order.
    pub fn finalize_function(
        &mut self,
        allocated: AllocatedFunction<T>,
    ) -> Result<FinalMachineFunction<T>, Error> {
        let FunctionContext { context, id, decl, subtarget, opt_level, .. } =
            *self.function_context;
        let SelectedFunction { instr_info, function_info, mut function, asm_texts } =
            allocated.machine;
        let mut manager = PassManager::new(
            &mut function,
            &instr_info,
            MirPhase::Allocated,
            context.options,
            self.instrumentation,
        );

        let mut frame = manager.run_pass("frame", |function, instr_info| {
            // With `-run-pass`, `function` is not the one that the allocator reported on.
            let written = match context.options.pass_selection {
                Some(_) => function.compute_written_units(instr_info),
                None => allocated.written,
            };
            T::lower_frame(function, instr_info, &function_info, written)
        })?;
        manager.run_pass("fold-branches", passes::fold_branches)?;
        if opt_level.optimizes() {
            for _ in 0..if opt_level.prefers_size() { T::MAX_TAIL_MERGE_PASSES } else { 1 } {
                if !manager.run_cfg_pass(OptionalPass::MergeTails, passes::merge_tails)? {
                    break;
                }
            }
            manager.convert_ifs()?;
            T::run_pre_placement_passes(&mut manager)?;
            manager.run_pass("place", passes::compute_block_layout)?;
            manager.run_cfg_pass(OptionalPass::DuplicateTails, passes::duplicate_tails)?;
        }
        T::run_expansion_passes(&mut manager)?;
        manager.run_pass("settle-branches", passes::update_terminators)?;
        T::run_pre_emit_passes(&mut manager, &function_info, &mut frame)?;

        let needs_unwind_table = needs_unwind_table(decl);
        Ok(FinalMachineFunction {
            id,
            subtarget,
            opt_level,
            instr_info,
            function_info,
            function,
            asm_texts,
            frame,
            needs_unwind_table,
        })
    }

    /// Lays out and encodes `final_function`, which was selected from `source`. Debug information
    /// is produced only if `is_final`.
    pub fn emit_function(
        &mut self,
        final_function: &FinalMachineFunction<T>,
        source: &ir::Function,
        is_final: bool,
    ) -> Result<EmittedFunction, Error> {
        let emit = || T::emit_function(self.function_context, final_function, source, is_final);
        self.instrumentation.run_pass("emit", emit)
    }

    /// Returns a pass manager for `machine`, and the buffers, which it does not borrow.
    fn create_pass_manager<'m>(
        &'m mut self,
        machine: &'m mut SelectedFunction<T>,
        phase: MirPhase,
    ) -> (PassManager<'m, 'b, T::InstrInfo>, &'m mut Buffers<T>) {
        let options = self.function_context.context.options;
        let manager = PassManager::new(
            &mut machine.function,
            &machine.instr_info,
            phase,
            options,
            self.instrumentation,
        );
        (manager, self.buffers)
    }
}
