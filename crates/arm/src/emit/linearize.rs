//! Arm's linearisation hooks: pseudo-instructions that need labels, and inline assembly.

use cranelift_entity::EntityRef;
use halfword_codegen::Error;
use halfword_codegen::emit::{self, create_label_operand};
use halfword_mc::{Imm, Label, Reg};

use crate::assembler::{InlineAssembler, create_inline_assembler};
use crate::emit::{Arm, AsmBuffer, Directive};
use crate::expand::atomics;
use crate::frame;
use crate::function_context::FunctionContext;
use crate::isa::{Features, Inst, InstAccessors, Op, build, reg};
use crate::select::AsmText;

pub struct ArmInstWriter<'a> {
    function_context: &'a FunctionContext<'a>,
    asm_texts: &'a [AsmText],
    assembler: InlineAssembler<'a>,
    /// Thumb on Armv4T has no `blx`, so an indirect call is a `bl` to a `bx` veneer, one per
    /// register.
    veneers: Vec<(Label, Reg)>,
}

impl<'a> ArmInstWriter<'a> {
    pub fn new(function_context: &'a FunctionContext<'a>, asm_texts: &'a [AsmText]) -> Self {
        ArmInstWriter {
            function_context,
            asm_texts,
            assembler: create_inline_assembler(function_context),
            veneers: Vec::new(),
        }
    }
}

impl emit::InstEmitter<Arm> for ArmInstWriter<'_> {
    const OUT_OF_RANGE_DISTANCE: usize = 1 << 12;

    fn emit_inst(&mut self, buffer: &mut AsmBuffer, inst: &Inst) -> Result<(), Error> {
        let (subtarget, target) = (self.function_context.subtarget, inst.uses[0]);
        match (inst.operation(), inst.imm) {
            (Op::InlineAsm, Imm::Int(asm_index)) => {
                self.assembler.assemble_statement(buffer, &self.asm_texts[asm_index as usize])?
            }
            (Op::ExclusiveLoop, _) => atomics::expand_atomic_loop(
                buffer,
                subtarget,
                self.function_context.platform.big_endian,
                inst,
            ),
            (Op::SetJump, _) => frame::expand_set_jump(buffer),
            (Op::LongJump, _) => frame::expand_long_jump(buffer),
            (Op::Blx, _) if !subtarget.has(Features::V5T) && subtarget.is_a32() => {
                buffer.emit_inst(
                    build::mov(reg::LR.into(), Reg::from(reg::PC)).with_cond(inst.op.cond),
                );
                buffer.emit_inst(build::branch_indirect(Op::Bx, target).with_cond(inst.op.cond));
            }
            (Op::Blx, _) if !subtarget.has(Features::V5T) => {
                let existing =
                    self.veneers.iter().find(|veneer| veneer.1 == target).map(|veneer| veneer.0);
                let veneer = existing.unwrap_or_else(|| buffer.new_label());
                self.veneers.extend(existing.is_none().then_some((veneer, target)));
                buffer.emit_inst(build::branch(Op::Bl, create_label_operand(veneer)));
            }
            _ => buffer.emit_inst(*inst),
        }
        Ok(())
    }

    fn emit_jump_table(&mut self, buffer: &mut AsmBuffer, _: u32, targets: Vec<Label>) -> Imm {
        Imm::Int(buffer.jump_tables.push(targets).index() as i32)
    }

    fn mark_unreachable(&mut self, buffer: &mut AsmBuffer) {
        buffer.emit_directive(Directive::Unreachable);
    }

    fn finish(&mut self, buffer: &mut AsmBuffer) -> Result<(), Error> {
        for (veneer, target) in self.veneers.drain(..) {
            buffer.bind_label(veneer);
            buffer.emit_inst(build::branch_indirect(Op::Bx, target));
        }
        self.assembler.finish(buffer)
    }
}
