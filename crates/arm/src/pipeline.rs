//! Arm's hooks in the shared pipeline, and the names of its own passes.

use halfword_codegen::instrumentation::PassInstrumentation;
use halfword_codegen::passes::{self, PassManager};
use halfword_codegen::pipeline::{
    EmittedFunction, FinalMachineFunction, PreparedFunction, SelectedFunction, TargetPipeline,
};
use halfword_codegen::prepare::TargetCostInfo;
use halfword_codegen::select::IselResult;
use halfword_codegen::{Error, OptLevel, OptionalPass};
use halfword_ir::{self as ir, print};
use halfword_mc::RegUnitSet;

use crate::emit::final_function;
use crate::frame::{self, FrameInfo, FrameSummary, FunctionKind};
use crate::function_context::FunctionContext;
use crate::isa::{Features, Subtarget};
use crate::post_ra::{errata, late_compare_elimination, load_store_opt, loops, merge_vmov_pairs};
use crate::pre_ra::{indexed_accesses, optimize_compares, vpr_cse};
use crate::security::pac_bti;
use crate::target_info::instr_info::{ArmInstrInfo, Function};
use crate::{Arm, expand, rewrite, select};

const LOWER_VECTORS: &str = "vectors";
const FIX_ERRATA: &str = "errata";
const ELIMINATE_COMPARES: &str = "compares";
const INSERT_BTI: &str = "branch-targets";

const INDEXED_ACCESSES: OptionalPass = OptionalPass::Target("write-back");
const OPTIMIZE_COMPARES: OptionalPass = OptionalPass::Target("flags");
const LOW_OVERHEAD_LOOPS: OptionalPass = OptionalPass::Target("loops");
const VPR_CSE: OptionalPass = OptionalPass::Target("predicates");
const LOAD_STORE_MULTIPLE: OptionalPass = OptionalPass::Target("multiple");
const MERGE_VMOV_PAIRS: OptionalPass = OptionalPass::Target("halves");

impl TargetPipeline for Arm {
    type Subtarget = Subtarget;
    type InstrInfo = ArmInstrInfo;
    type FunctionInfo = FrameInfo;
    type Frame = FrameSummary;

    const REQUIRED_PASSES: &[&str] = &[LOWER_VECTORS, FIX_ERRATA, ELIMINATE_COMPARES, INSERT_BTI];
    const OPTIONAL_PASSES: &[OptionalPass] = &[
        INDEXED_ACCESSES,
        OPTIMIZE_COMPARES,
        LOW_OVERHEAD_LOOPS,
        VPR_CSE,
        LOAD_STORE_MULTIPLE,
        MERGE_VMOV_PAIRS,
    ];
    const SEARCHES_ALLOCATION_ORDERS: bool = true;
    const MAX_TAIL_MERGE_PASSES: usize = 4;

    fn run_source_passes(
        function_context: &FunctionContext,
        source: &mut ir::Function,
        instrumentation: &mut PassInstrumentation,
    ) -> Option<ir::Signature> {
        rewrite::expand_intrinsics(source);
        if !rewrite::vector::is_applicable(source, function_context.subtarget) {
            return None;
        }
        let signature = instrumentation
            .run_pass(LOWER_VECTORS, || rewrite::vector::lower_vectors(source, function_context));
        let module = function_context.context.module;
        instrumentation.print_after_pass(|| print::display_function(module, source));
        signature
    }

    fn analyze_function(
        function_context: &FunctionContext,
        legal: &ir::Function,
    ) -> Result<(ArmInstrInfo, FrameInfo), Error> {
        let FunctionContext { subtarget, opt_level, .. } = *function_context;
        let frame_info = FrameInfo::new(function_context, legal)?;
        Ok((
            ArmInstrInfo { subtarget, opt_level, get_reserved_units: frame_info.reserved },
            frame_info,
        ))
    }

    fn get_cost_info(
        function_context: &FunctionContext,
        instr_info: &ArmInstrInfo,
    ) -> TargetCostInfo {
        instr_info.get_cost_info(function_context.allows_tail_calls())
    }

    fn select_instructions(
        function_context: &FunctionContext,
        prepared: &PreparedFunction<Arm>,
    ) -> Result<SelectedFunction<Arm>, Error> {
        let PreparedFunction { instr_info, function_info, legal, analyses, .. } = prepared;
        let IselResult { function, asm_texts } = select::select_instructions(
            function_context,
            instr_info,
            function_info,
            legal,
            analyses,
        )?;
        let (instr_info, function_info) = (*instr_info, function_info.clone());
        Ok(SelectedFunction { instr_info, function_info, function, asm_texts })
    }

    fn run_pre_allocation_passes(manager: &mut PassManager<ArmInstrInfo>) -> Result<(), Error> {
        let instr_info = manager.instr_info;
        if instr_info.opt_level.optimizes() {
            manager.run_optional_pass(INDEXED_ACCESSES, |function, _| {
                indexed_accesses::form_indexed_accesses(function, instr_info.subtarget)
            })?;
            manager.run_optional_pass(OPTIMIZE_COMPARES, optimize_compares::remove_compares)?;
        }
        if instr_info.has_hardware_loops() {
            manager.run_optional_pass(LOW_OVERHEAD_LOOPS, |function, _| {
                loops::reserve_counters(function)
            })?;
        }
        if instr_info.subtarget.has(Features::MVE) {
            manager.run_optional_pass(VPR_CSE, |function, _| {
                vpr_cse::eliminate_redundant_vpr_writes(function)
            })?;
        }
        Ok(())
    }

    fn lower_frame(
        function: &mut Function,
        instr_info: &ArmInstrInfo,
        frame_info: &FrameInfo,
        written: RegUnitSet,
    ) -> FrameSummary {
        frame::lower_frame(function, instr_info, frame_info, written)
    }

    fn run_pre_placement_passes(manager: &mut PassManager<ArmInstrInfo>) -> Result<(), Error> {
        let ArmInstrInfo { subtarget, opt_level, .. } = *manager.instr_info;
        if opt_level == OptLevel::Speed && !subtarget.is_thumb1() {
            manager.run_optional_pass(OptionalPass::Schedule, passes::schedule_function)?;
        }
        manager.run_optional_pass(LOAD_STORE_MULTIPLE, load_store_opt::merge_loads_and_stores)?;
        if subtarget.has_float_registers() && !subtarget.has_f64() {
            manager.run_optional_pass(MERGE_VMOV_PAIRS, |function, _| {
                merge_vmov_pairs::merge_vmov_pairs(function)
            })?;
        }
        Ok(())
    }

    fn run_expansion_passes(manager: &mut PassManager<ArmInstrInfo>) -> Result<(), Error> {
        manager.run_pass("expand", expand::expand_pseudos)?;
        if manager.instr_info.subtarget.has(Features::FIX_AES_1742098 | Features::AES) {
            manager.run_pass(FIX_ERRATA, errata::protect_aes_inputs)?;
        }
        Ok(())
    }

    fn run_pre_emit_passes(
        manager: &mut PassManager<ArmInstrInfo>,
        frame_info: &FrameInfo,
        frame: &mut FrameSummary,
    ) -> Result<(), Error> {
        let subtarget = manager.instr_info.subtarget;
        if manager.instr_info.has_hardware_loops() {
            manager.run_optional_pass(LOW_OVERHEAD_LOOPS, loops::form_hardware_loops)?;
        }
        manager.run_pass(ELIMINATE_COMPARES, |function, _| {
            late_compare_elimination::eliminate_compares(function, subtarget)
        })?;
        if frame_info.protection.has_bti && frame_info.kind != FunctionKind::Naked {
            manager.run_pass(INSERT_BTI, |function, _| pac_bti::insert_bti(function, subtarget))?;
        }
        frame.measure_stack(manager.get_function(), manager.instr_info);
        Ok(())
    }

    fn emit_function(
        function_context: &FunctionContext,
        final_function: &FinalMachineFunction<Arm>,
        source: &ir::Function,
        is_final: bool,
    ) -> Result<EmittedFunction, Error> {
        final_function::lay_out_function(function_context, final_function, source, is_final)
    }

    /// A long-range Thumb-1 branch is `bl`, which requires that `lr` is saved throughout.
    fn enable_long_branches(prepared: &mut PreparedFunction<Arm>) -> bool {
        prepared.function_info.must_save_lr = prepared.instr_info.subtarget.is_thumb1();
        prepared.function_info.must_save_lr
    }
}
