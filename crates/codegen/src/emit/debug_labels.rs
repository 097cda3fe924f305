//! Inserts what debug information needs into a function's instruction stream: a start label, a mark
//! with the index of each instruction, and CFI instructions.

use cranelift_entity::EntityRef;
use halfword_ir::GlobalId;
use halfword_ir::debug::{IntegerField, MetadataGraph, ReferenceField};
use halfword_mc::{
    self as mc, AsmBuffer, AsmItem, CfiInstruction, EncodedFragment, Imm, InstructionSet, Label,
    OffsetMark, SymbolId,
};

use super::eh_frame::start_frame_description;
use super::{FinalCode, InstEmitter};
use crate::Error;
use crate::context::ModuleContext;
use crate::frame::cfi::{CfiList, CfiTarget, FrameShape, compute_cfi, compute_outlined_cfi};
use crate::mir::{Block, Function, TargetInstrInfo};

/// The CFI instructions of an open frame description that are not yet emitted.
struct CfiEmitter(std::iter::Peekable<<CfiList as IntoIterator>::IntoIter>);

impl CfiEmitter {
    fn open<T: InstructionSet>(
        buffer: &mut AsmBuffer<T>,
        cfi_instructions: CfiList,
        eh_frame: bool,
        debug_frame: bool,
    ) -> CfiEmitter {
        start_frame_description(buffer, eh_frame, debug_frame);
        CfiEmitter(cfi_instructions.into_iter().peekable())
    }

    fn advance_to<T: InstructionSet>(&mut self, buffer: &mut AsmBuffer<T>, inst_index: u32) {
        while let Some((_, cfi)) = self.0.next_if(|cfi| cfi.0 <= inst_index) {
            buffer.push(AsmItem::Cfi(cfi));
        }
    }
}

/// Wraps a target's emitter. Without debug information or `.eh_frame` it adds nothing.
pub struct DebugLabelEmitter<'a, M: TargetInstrInfo, W> {
    subject: (&'a ModuleContext<'a>, GlobalId),
    function: (&'a Function<M::Op>, &'a M),
    emitter: W,
    is_enabled: bool,
    cfi_emitter: Option<CfiEmitter>,
    start: Option<SymbolId>,
    /// The indices of the next instruction, and of the next block's first instruction.
    next_index: u32,
    next_block_index: u32,
}

impl<'a, M: TargetInstrInfo, W> DebugLabelEmitter<'a, M, W> {
    /// Must be called before the first instruction is emitted. Debug information is generated only
    /// if the layout `is_final`.
    pub fn new<T: InstructionSet>(
        buffer: &mut AsmBuffer<T>,
        subject @ (context, id): (&'a ModuleContext<'a>, GlobalId),
        function: (&'a Function<M::Op>, &'a M),
        is_final: bool,
        emitter: W,
    ) -> Self {
        let is_enabled = is_final && context.needs_debug_frame();
        let start = is_enabled.then(|| get_start_label(context, id, function.0)).flatten();
        buffer.items.extend(start.map(AsmItem::Symbol));
        DebugLabelEmitter {
            subject,
            function,
            emitter,
            is_enabled,
            cfi_emitter: None,
            start,
            next_index: 0,
            next_block_index: 0,
        }
    }

    /// Opens the frame description if the function needs `.debug_frame`. `shape` describes its frame.
    /// If `needs_eh_frame`, the frame is described in `.eh_frame` too.
    pub fn start_cfi<T: InstructionSet>(
        &mut self,
        buffer: &mut AsmBuffer<T>,
        shape: FrameShape,
        needs_eh_frame: bool,
    ) where
        M: CfiTarget,
    {
        let ((function, instr_info), output) = (self.function, self.subject.0.output);
        self.cfi_emitter = (self.is_enabled || needs_eh_frame).then(|| {
            let cfi_instructions = compute_cfi(function, instr_info, shape, output);
            CfiEmitter::open(buffer, cfi_instructions, needs_eh_frame, self.is_enabled)
        });
    }

    /// Describes the function for debug information, given its encoded code, `fragment`.
    pub fn build_debug_info(self, fragment: &EncodedFragment) -> Option<Box<FinalCode>> {
        FinalCode::new(self.subject.1, self.function, self.start?, fragment).map(Box::new)
    }
}

impl<T: InstructionSet, M: TargetInstrInfo, W: InstEmitter<T>> InstEmitter<T>
    for DebugLabelEmitter<'_, M, W>
{
    const OUT_OF_RANGE_DISTANCE: usize = W::OUT_OF_RANGE_DISTANCE;

    fn start_block(&mut self, buffer: &mut AsmBuffer<T>, block: Block) {
        self.next_index = self.next_block_index;
        self.next_block_index += self.function.0.blocks[block].insts.len() as u32;
        self.emitter.start_block(buffer, block);
    }

    #[inline]
    fn emit_inst(
        &mut self,
        buffer: &mut AsmBuffer<T>,
        inst: &mc::Inst<T::Op>,
    ) -> Result<(), Error> {
        if self.is_enabled || self.cfi_emitter.is_some() {
            self.cfi_emitter
                .iter_mut()
                .for_each(|cfi_emitter| cfi_emitter.advance_to(buffer, self.next_index));
            buffer.items.extend(self.start.map(|_| AsmItem::Mark(OffsetMark(self.next_index))));
            self.next_index += 1;
        }
        self.emitter.emit_inst(buffer, inst)
    }

    fn emit_jump_table(
        &mut self,
        buffer: &mut AsmBuffer<T>,
        table_index: u32,
        targets: Vec<Label>,
    ) -> Imm {
        self.emitter.emit_jump_table(buffer, table_index, targets)
    }

    fn mark_unreachable(&mut self, buffer: &mut AsmBuffer<T>) {
        self.emitter.mark_unreachable(buffer);
    }

    fn finish(&mut self, buffer: &mut AsmBuffer<T>) -> Result<(), Error> {
        self.emitter.finish(buffer)?;
        buffer.items.extend(self.cfi_emitter.take().map(|_| AsmItem::Cfi(CfiInstruction::EndProc)));
        Ok(())
    }
}

/// Appends `insts`, the body of an outlined function, with CFI if `.debug_frame` is required.
pub fn emit_outlined_function<T: InstructionSet, M: CfiTarget<Op = T::Op>>(
    buffer: &mut AsmBuffer<T>,
    context: &ModuleContext,
    instr_info: &M,
    insts: &[mc::Inst<T::Op>],
    needs_eh_frame: bool,
) {
    let needs_debug_frame = context.needs_debug_frame();
    let mut cfi_emitter = (needs_debug_frame || needs_eh_frame).then(|| {
        let cfi_instructions = compute_outlined_cfi(insts, instr_info, context.output);
        CfiEmitter::open(buffer, cfi_instructions, needs_eh_frame, needs_debug_frame)
    });
    for (index, &inst) in (0..).zip(insts) {
        cfi_emitter.iter_mut().for_each(|cfi_emitter| cfi_emitter.advance_to(buffer, index));
        buffer.emit_inst(inst);
    }
    buffer.items.extend(cfi_emitter.map(|_| AsmItem::Cfi(CfiInstruction::EndProc)));
}

/// The label that a [`DebugLabelEmitter`] must emit at the start of function `id`, or `None` if it
/// gets no debug information.
fn get_start_label<O>(
    context: &ModuleContext,
    id: GlobalId,
    function: &Function<O>,
) -> Option<SymbolId> {
    let body = &function.debug_info.tables()?.body;
    let graph = MetadataGraph::new(&context.module.debug.as_ref()?.metadata, &body.metadata);
    let unit = graph
        .get_entity(graph.get_entity(body.subprogram)?.get_reference(ReferenceField::Unit)?)?;
    let name = || context.names.intern(format!(".Lcode_start{}", id.index()).as_bytes());
    (unit.get_integer(IntegerField::EmissionKind) != 0).then(name)
}
