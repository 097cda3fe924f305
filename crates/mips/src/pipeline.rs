//! MIPS's hooks in the shared pipeline.

use halfword_codegen::Error;
use halfword_codegen::passes::{self, PassManager};
use halfword_codegen::pipeline::{
    EmittedFunction, FinalMachineFunction, PreparedFunction, SelectedFunction, TargetPipeline,
};
use halfword_codegen::prepare::TargetCostInfo;
use halfword_codegen::select::IselResult;
use halfword_ir as ir;
use halfword_mc::RegUnitSet;

use crate::frame::{self, FrameInfo, FrameLayout};
use crate::function_context::{FunctionContext, Subtarget};
use crate::instr_info::{Function, MipsInstrInfo};
use crate::{Mips, emit, expand, select};

#[derive(Clone)]
pub struct MipsFunctionInfo {
    pub frame_info: FrameInfo,
    /// The function starts by computing `$gp` from its own address. Selection decides this.
    pub computes_global_pointer: bool,
}

impl TargetPipeline for Mips {
    type Subtarget = Subtarget;
    type InstrInfo = MipsInstrInfo;
    type FunctionInfo = MipsFunctionInfo;
    type Frame = FrameLayout;

    fn analyze_function(
        function_context: &FunctionContext,
        legal: &ir::Function,
    ) -> Result<(MipsInstrInfo, MipsFunctionInfo), Error> {
        let frame_info = FrameInfo::new(function_context, legal)?;
        let instr_info = MipsInstrInfo { get_reserved_units: frame_info.reserved };
        Ok((instr_info, MipsFunctionInfo { frame_info, computes_global_pointer: false }))
    }

    fn get_cost_info(function_context: &FunctionContext, _: &MipsInstrInfo) -> TargetCostInfo {
        TargetCostInfo {
            allows_tail_calls: function_context.allows_tail_calls(),
            register_count: 25,
            has_hardware_loops: false,
            has_post_increment: false,
            max_offset: i16::MAX as u32,
            offset_limits: [1 << 15; 3],
            min_instruction_bytes: 4,
            max_index_shift: None,
        }
    }

    fn select_instructions(
        function_context: &FunctionContext,
        prepared: &PreparedFunction<Mips>,
    ) -> Result<SelectedFunction<Mips>, Error> {
        let PreparedFunction { instr_info, function_info, legal, analyses, .. } = prepared;
        let frame_info = function_info.frame_info.clone();
        let (IselResult { function, asm_texts }, computes_global_pointer) =
            select::select_instructions(
                function_context,
                instr_info,
                &frame_info,
                legal,
                analyses,
            )?;
        let function_info = MipsFunctionInfo { frame_info, computes_global_pointer };
        Ok(SelectedFunction { instr_info: *instr_info, function_info, function, asm_texts })
    }

    fn lower_frame(
        function: &mut Function,
        instr_info: &MipsInstrInfo,
        function_info: &MipsFunctionInfo,
        written: RegUnitSet,
    ) -> FrameLayout {
        let mut layout =
            frame::lower_frame(function, instr_info, &function_info.frame_info, written);
        layout.computes_global_pointer = function_info.computes_global_pointer;
        layout
    }

    fn run_expansion_passes(manager: &mut PassManager<MipsInstrInfo>) -> Result<(), Error> {
        manager.run_pass("expand", expand::expand_pseudos)
    }

    fn run_pre_emit_passes(
        manager: &mut PassManager<MipsInstrInfo>,
        _: &MipsFunctionInfo,
        _: &mut FrameLayout,
    ) -> Result<(), Error> {
        manager.run_pass("delay-slots", passes::fill_delay_slots)
    }

    fn emit_function(
        function_context: &FunctionContext,
        final_function: &FinalMachineFunction<Mips>,
        source: &ir::Function,
        is_final: bool,
    ) -> Result<EmittedFunction, Error> {
        let FinalMachineFunction { function, instr_info, asm_texts, frame, .. } = final_function;
        emit::emit_function(
            function_context,
            source,
            (function, instr_info),
            asm_texts,
            frame,
            is_final,
        )
    }
}
