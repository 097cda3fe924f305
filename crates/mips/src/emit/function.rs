//! MIPS's function emission hooks: global pointer setup, jump tables and inline assembly.

use cranelift_entity::EntityRef;
use halfword_codegen::Error;
use halfword_codegen::emit::eh_frame::{PendingLsda, needs_eh_frame};
use halfword_codegen::emit::exceptions::needs_unwind_table;
use halfword_codegen::emit::{self, DebugLabelEmitter, get_associated_stream, linearize};
use halfword_codegen::frame::measure_stack_depth;
use halfword_codegen::pipeline::EmittedFunction;
use halfword_codegen::select::AsmText;
use halfword_ir as ir;
use halfword_mc::{
    Alignment, AsmItem, Imm, Label, PhysReg, RelocatableValue, SectionFlags, SectionStream,
    SymbolId, SymbolNames,
};

use super::encoder::encode_with_stack_usage;
use super::{AsmBuffer, Mips32, atomic, modifier};
use crate::assembler::{InlineAssembler, create_inline_assembler};
use crate::frame::FrameLayout;
use crate::function_context::FunctionContext;
use crate::instr_info::{Function, MipsInstrInfo};
use crate::isa::reg::{GP, T9};
use crate::isa::{Inst, Op, OpcodeDetail, build};

/// Returns the symbol of the function's jump table `number`.
pub fn get_jump_table_symbol(function_context: &FunctionContext, number: u32) -> SymbolId {
    function_context
        .context
        .names
        .intern(format!(".Ltable{}_{number}", function_context.id.index()).as_bytes())
}

/// Returns the instructions that set `$gp`. `address_register` must hold the address of the first
/// of them.
pub fn build_global_pointer_setup(address_register: PhysReg, names: &SymbolNames) -> [Inst; 3] {
    let gp_disp =
        |specifier| Imm::Symbol { symbol: names.intern(b"_gp_disp"), addend: 0, specifier };
    [
        build::inst(Op::Lui, GP, &[], gp_disp(modifier::HI)),
        build::inst(Op::Addiu, GP, &[GP.into()], gp_disp(modifier::LO)),
        build::binary(Op::Addu, GP, GP, address_register),
    ]
}

/// Linearises and encodes `function`. `source` is the IR function that it was selected from.
/// Debug information is produced only if `is_final`.
pub fn emit_function(
    function_context: &FunctionContext,
    source: &ir::Function,
    (function, instr_info): (&Function, &MipsInstrInfo),
    asm_texts: &[AsmText],
    layout: &FrameLayout,
    is_final: bool,
) -> Result<EmittedFunction, Error> {
    let context = function_context.context;
    let mut buffer = AsmBuffer::with_labels(function.blocks.len());
    let (subject, writer) = (
        (context, function_context.id),
        MipsFunctionWriter {
            function_context,
            asm_texts,
            assembler: create_inline_assembler(function_context),
        },
    );
    let mut label_emitter =
        DebugLabelEmitter::new(&mut buffer, subject, (function, instr_info), is_final, writer);
    let FunctionContext { decl, platform, .. } = *function_context;
    let needs_eh_frame =
        needs_eh_frame(context, needs_unwind_table(decl), platform.has_unwind_tables);
    label_emitter.start_cfi(&mut buffer, layout.shape, needs_eh_frame);
    let lsda = PendingLsda::declare(&mut buffer, subject, decl, source);
    if layout.computes_global_pointer {
        buffer.items.extend(build_global_pointer_setup(T9, context.names).map(AsmItem::Inst));
    }
    let sites = linearize(
        &mut buffer,
        (context, source),
        (function, instr_info),
        asm_texts,
        &mut label_emitter,
    )?;
    if let Some(lsda) = lsda {
        lsda.emit(&mut buffer, context, source, &sites);
    }
    let (is_pic, fragment_index) =
        (function_context.platform.is_pic, function_context.id.index() + 1);
    let (fragment, branch_bytes) =
        encode_with_stack_usage(&buffer, is_pic, context.output, fragment_index)?;
    let mut stack = layout.stack;
    stack.size = measure_stack_depth(function, instr_info, stack.size) + branch_bytes;
    let (section_flags, debug) = (SectionFlags::empty(), label_emitter.build_debug_info(&fragment));
    Ok(EmittedFunction { fragment, section_flags, stack_usage: stack, debug_info: debug })
}

struct MipsFunctionWriter<'a> {
    function_context: &'a FunctionContext<'a>,
    asm_texts: &'a [AsmText],
    assembler: InlineAssembler<'a>,
}

impl emit::InstEmitter<Mips32> for MipsFunctionWriter<'_> {
    const OUT_OF_RANGE_DISTANCE: usize = 1 << 17;

    fn emit_inst(&mut self, buffer: &mut AsmBuffer, inst: &Inst) -> Result<(), Error> {
        let has_target =
            matches!(inst.imm, Imm::Label { .. }) && inst.op.op.encoding().has_delay_slot();
        match (inst.op.op, inst.imm) {
            (Op::InlineAsm, Imm::Int(number)) => {
                self.assembler.assemble_statement(buffer, &self.asm_texts[number as usize])?
            }
            (Op::AtomicUpdate | Op::AtomicExchange, _) => atomic::emit_atomic_loop(buffer, inst),
            (op, _) if has_target => {
                buffer.emit_inst(Inst { op: op.with_detail(OpcodeDetail::Relaxable), ..*inst })
            }
            _ => buffer.emit_inst(*inst),
        }
        Ok(())
    }

    /// Position-independent entries are distances from the table.
    fn emit_jump_table(&mut self, buffer: &mut AsmBuffer, number: u32, targets: Vec<Label>) -> Imm {
        let stream = get_associated_stream(buffer, ".rodata");
        buffer.push(AsmItem::SwitchStream(stream));
        buffer.push(AsmItem::Align(Alignment::data(4)));
        buffer.push(AsmItem::Symbol(get_jump_table_symbol(self.function_context, number)));
        let minus = self.function_context.platform.is_pic.then(|| buffer.bind_new_label().into());
        targets.into_iter().for_each(|target| {
            buffer.emit_value(4, RelocatableValue { minus, ..RelocatableValue::address(target) })
        });
        buffer.push(AsmItem::SwitchStream(SectionStream::MAIN));
        Imm::None
    }

    fn finish(&mut self, buffer: &mut AsmBuffer) -> Result<(), Error> {
        self.assembler.finish(buffer)
    }
}
