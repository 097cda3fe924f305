//! A machine function whose instructions are final, and its layout and encoding into a fragment.

use std::borrow::Cow;

use cranelift_entity::EntityRef;
use halfword_codegen::context::ModuleContext;
use halfword_codegen::emit::{DebugLabelEmitter, emit_outlined_function, linearize};
use halfword_codegen::outline::OutlinedName;
use halfword_codegen::passes::chain_branches;
use halfword_codegen::pipeline;
use halfword_codegen::pipeline::EmittedFunction;
use halfword_codegen::{Error, OptionalPass};
use halfword_ir as ir;
use halfword_mc::{EncodedFragment, SectionFlags};

use crate::Arm;
use crate::emit::asm_backend::PURE_CODE;
use crate::emit::linearize::ArmInstWriter;
use crate::emit::{self, AsmBuffer, Directive, LayoutConstraints, UnwindDirective, unwind};
use crate::frame::{self, PrologueStep};
use crate::function_context::{FunctionContext, Platform, has_fixed_address};
use crate::isa::{Features, Inst, Subtarget};
use crate::target_info::instr_info::ArmInstrInfo;

pub type FinalMachineFunction = pipeline::FinalMachineFunction<Arm>;

/// Lays out and encodes `final_function`. `source` is the IR that it was selected from. Debug
/// information is produced only if `is_final`.
pub fn lay_out_function(
    function_context: &FunctionContext,
    final_function: &FinalMachineFunction,
    source: &ir::Function,
    is_final: bool,
) -> Result<EmittedFunction, Error> {
    let context = function_context.context;
    let mut function = Cow::Borrowed(&final_function.function);
    if final_function.instr_info.opt_level.prefers_size()
        && function_context.subtarget.is_thumb()
        && context.options.is_pass_enabled(OptionalPass::BranchChaining)
    {
        chain_branches(function.to_mut(), &final_function.instr_info);
    }
    let function = &*function;
    let mut buffer = AsmBuffer::with_labels(function.blocks.len());
    let start = function_context.platform.has_unwind_tables.then(|| {
        buffer.emit_directive(Directive::Unwind(UnwindDirective::Start));
        buffer.bind_new_label()
    });
    let (texts, instr_info) = (&final_function.asm_texts, &final_function.instr_info);
    let (debug_context, writer) =
        ((context, final_function.id), ArmInstWriter::new(function_context, texts));
    let mut writer = DebugLabelEmitter::new(
        &mut buffer,
        debug_context,
        (function, instr_info),
        is_final,
        writer,
    );
    writer.start_cfi(&mut buffer, frame::compute_frame_shape(&final_function.frame.steps), false);
    let call_sites =
        linearize(&mut buffer, (context, source), (function, instr_info), texts, &mut writer)?;
    if let Some(start) = start {
        unwind::emit_unwind_info(
            &mut buffer,
            function_context,
            source,
            &final_function.frame.steps,
            &call_sites,
            start,
        );
    }
    let constraints = LayoutConstraints {
        is_function: true,
        is_lr_saved: final_function.frame.is_lr_saved,
        has_fixed_address: has_fixed_address(context),
    };
    let fragment = emit::emit_fragment(
        buffer,
        function_context.subtarget,
        constraints,
        context.output,
        function_context.id.index() + 1,
    )?;
    let (section_flags, debug) =
        (get_section_flags(function_context.subtarget), writer.build_debug_info(&fragment));
    Ok(EmittedFunction {
        fragment,
        section_flags,
        stack_usage: final_function.frame.stack,
        debug_info: debug,
    })
}

/// Lays out and encodes an outlined function. `steps` describes its frame if it must be unwindable.
pub fn lay_out_outlined_function(
    context: &ModuleContext,
    platform: Platform,
    instr_info: &ArmInstrInfo,
    name: OutlinedName,
    insts: &[Inst],
    steps: Option<&[PrologueStep]>,
) -> Result<EncodedFragment, Error> {
    let mut buffer = AsmBuffer::default();
    if platform.has_unwind_tables {
        buffer.emit_directive(Directive::Unwind(UnwindDirective::Start));
    }
    emit_outlined_function(&mut buffer, context, instr_info, insts, false);
    if platform.has_unwind_tables {
        unwind::emit_frame_directives(&mut buffer, steps);
        buffer.emit_directive(Directive::Unwind(UnwindDirective::End));
    }
    let constraints = LayoutConstraints {
        is_function: true,
        is_lr_saved: false,
        has_fixed_address: has_fixed_address(context),
    };
    Ok(emit::emit_fragment(
        buffer,
        instr_info.subtarget,
        constraints,
        context.output,
        name.ordinal,
    )?)
}

pub fn get_section_flags(subtarget: Subtarget) -> SectionFlags {
    if subtarget.has(Features::EXECUTE_ONLY) { PURE_CODE } else { SectionFlags::empty() }
}
