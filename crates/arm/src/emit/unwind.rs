//! EHABI unwind directives for a compiled function: its prologue and its call-site table (LSDA).

use halfword_codegen::emit::CallSite;
use halfword_codegen::emit::exceptions::{
    LsdaFormat, emit_lsda, get_required_personality, needs_unwind_table,
};
use halfword_ir as ir;
use halfword_mc::{AsmItem, Label, RelocatableValue, SectionStream};

use crate::emit::{AsmBuffer, Directive, UnwindDirective, ehabi, specifier};
use crate::frame::PrologueStep;
use crate::function_context::FunctionContext;
use crate::isa::reg;

/// The linker defines the meaning of a type-info reference (`R_ARM_TARGET2`), so the table declares
/// it absolute.
const LSDA_FORMAT: LsdaFormat = LsdaFormat { encoding: 0, has_references_in_filters: true };

/// Emits the unwind directives for the prologue `steps`, or `.cantunwind` if they are `None`.
pub fn emit_frame_directives(buffer: &mut AsmBuffer, steps: Option<&[PrologueStep]>) {
    let Some(steps) = steps else {
        return buffer.emit_directive(Directive::Unwind(UnwindDirective::CantUnwind));
    };
    for step in steps {
        buffer.emit_directive(Directive::Unwind(match *step {
            PrologueStep::Sign => continue,
            PrologueStep::Save(saved)
                if steps[0] == PrologueStep::Sign && saved.overlaps(reg::get_units(reg::R12)) =>
            {
                UnwindDirective::SaveSigned(saved)
            }
            PrologueStep::Save(saved) => UnwindDirective::Save(saved),
            PrologueStep::Pad(bytes) => UnwindDirective::Pad(bytes as i32),
            PrologueStep::SetFramePointer(pointer, offset) => {
                UnwindDirective::SetFramePointer(pointer, reg::SP, offset as i32)
            }
        }));
    }
}

/// Completes the unwind entry of a function that began with [`UnwindDirective::Start`] at the label
/// `start`.
pub fn emit_unwind_info(
    buffer: &mut AsmBuffer,
    function_context: &FunctionContext,
    function: &ir::Function,
    steps: &[PrologueStep],
    call_sites: &[CallSite],
    start: Label,
) {
    let end = buffer.bind_new_label();
    emit_frame_directives(buffer, needs_unwind_table(function_context.decl).then_some(steps));
    let mut emit_directive =
        |directive: UnwindDirective| buffer.emit_directive(Directive::Unwind(directive));
    if let Some(personality_function) = get_required_personality(
        function_context.context.module,
        function_context.decl,
        !call_sites.is_empty(),
    ) {
        emit_directive(UnwindDirective::Personality(
            function_context.context.symbol(personality_function),
        ));
        emit_directive(UnwindDirective::HandlerData);
        let table = buffer.get_or_add_stream(ehabi::get_extab_section(SectionStream::MAIN));
        buffer.push(AsmItem::SwitchStream(table));
        emit_lsda(buffer, function, (call_sites, [start, end]), LSDA_FORMAT, |_, info| {
            RelocatableValue::address(function_context.context.symbol(info))
                .with_specifier(specifier::TARGET2)
        });
        buffer.push(AsmItem::SwitchStream(SectionStream::MAIN));
    }
    buffer.emit_directive(Directive::Unwind(UnwindDirective::End));
}
