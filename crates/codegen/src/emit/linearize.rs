//! Emits a function's blocks in layout order, after the pass that updates terminators has run.
//!
//! Terminators get their target labels here, and jumps to the next block are omitted. A block's
//! label has the same index as the block.

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use halfword_ir::{self as ir, LandingPadId};
use halfword_mc::{
    self as mc, Alignment, AsmBuffer, AsmItem, Imm, InstProperties, InstructionSet, Label,
    RelocationSpecifier, SectionStream, SectionType, StreamDestination, SymbolId,
};

use crate::context::ModuleContext;
use crate::mir::{Block, BlockData, Function, Inst, TargetInstrInfo, TerminatorKind};
use crate::select::{AsmText, get_machine_block};
use crate::{Error, OptLevel, StressMode};

/// The maximum number of gaps that [`StressMode::Ranges`] inserts in one function.
const MAX_STRESS_GAPS: usize = 128;
/// The fill byte of those gaps. Most instruction sets fault on it.
const GAP_BYTE: u8 = 0xde;

/// The target hooks of [`linearize`].
pub trait InstEmitter<T: InstructionSet> {
    /// A distance in bytes beyond the range of ordinary branches and literal loads, for
    /// [`StressMode::Ranges`].
    const OUT_OF_RANGE_DISTANCE: usize;

    /// Called after the label of each block.
    fn start_block(&mut self, _buffer: &mut AsmBuffer<T>, _block: Block) {}

    /// Emits `inst`, or its expansion if it is a pseudo-instruction. The immediate operand of a
    /// jump or a branch is its target.
    fn emit_inst(&mut self, buffer: &mut AsmBuffer<T>, inst: &mc::Inst<T::Op>)
    -> Result<(), Error>;

    /// Records the `targets` of jump table `table_index`, and returns the operand of the indirect
    /// jump.
    fn emit_jump_table(
        &mut self,
        buffer: &mut AsmBuffer<T>,
        table_index: u32,
        targets: Vec<Label>,
    ) -> Imm;

    /// Marks an unreachable point.
    fn mark_unreachable(&mut self, _buffer: &mut AsmBuffer<T>) {}

    /// Called after the last block.
    fn finish(&mut self, buffer: &mut AsmBuffer<T>) -> Result<(), Error>;
}

/// A call that has a landing pad.
pub struct CallSite {
    pub start: Label,
    pub end: Label,
    pub landing_pad: Label,
    pub landing_pad_id: Option<LandingPadId>,
    /// Whether a call without a landing pad may lie between the previous site and this one.
    pub follows_call: bool,
}

fn get_block_label(block: Block) -> Label {
    Label::new(block.index())
}

pub fn create_label_operand(label: Label) -> Imm {
    Imm::Label { label, addend: 0, specifier: RelocationSpecifier::NONE }
}

/// Returns the stream for data that the linker keeps or discards with the function in `buffer`.
/// `prefix` starts the name of its section.
pub fn get_associated_stream<T: InstructionSet>(
    buffer: &mut AsmBuffer<T>,
    prefix: &'static str,
) -> SectionStream {
    buffer.get_or_add_stream(StreamDestination::AssociatedSection {
        parent: SectionStream::MAIN,
        prefix,
        ty: SectionType::PROGBITS,
        link_order: false,
        implied: false,
    })
}

/// Appends `function` to `buffer`, which must have a label for each block. Returns the call sites
/// that have landing pads.
pub fn linearize<T: InstructionSet, M: TargetInstrInfo<Op = T::Op>>(
    buffer: &mut AsmBuffer<T>,
    (context, source): (&ModuleContext, &ir::Function),
    (function, instr_info): (&Function<T::Op>, &M),
    asm_texts: &[AsmText],
    emitter: &mut impl InstEmitter<T>,
) -> Result<Vec<CallSite>, Error> {
    let blocks = || function.order.iter().map(|&block| &function.blocks[block]);
    buffer.items.reserve(blocks().map(|data| data.insts.len() + 1).sum::<usize>() + 16);
    let symbols = collect_block_symbols(context, source, function, asm_texts);
    let bind = |buffer: &mut AsmBuffer<T>, block: Block| {
        buffer.bind_label(get_block_label(block));
        buffer.items.extend(symbols[block].iter().copied().map(AsmItem::Symbol));
    };

    // An unreachable block may still have its address taken.
    let mut laid_out = EntitySet::with_capacity(function.blocks.len());
    laid_out.extend(function.order.iter().copied());
    for (block, data) in &function.blocks {
        if data.address_taken && !laid_out.contains(block) {
            bind(buffer, block);
        }
    }
    let loop_alignment =
        context.options.loop_alignment.filter(|_| function.opt_level == OptLevel::Speed);
    let loop_tops = loop_alignment.map(|_| find_loop_tops(function)).unwrap_or_default();
    let mut linearizer = Linearizer {
        buffer,
        function,
        instr_info,
        emitter,
        sites: Vec::new(),
        has_uncovered_call: false,
    };
    let mut gaps =
        0..if context.options.is_stress_enabled(StressMode::Ranges) { MAX_STRESS_GAPS } else { 0 };
    for (index, &block) in function.order.iter().enumerate() {
        let (data, next) = (&function.blocks[block], function.order.get(index + 1).copied());
        if let Some(alignment) = loop_alignment.filter(|_| loop_tops.contains(block)) {
            linearizer.buffer.push(AsmItem::Align(Alignment::code(alignment.bytes())));
        }
        bind(linearizer.buffer, block);
        linearizer.emitter.start_block(linearizer.buffer, block);
        linearizer.emit_block(data, next)?;
        if next.is_some_and(|next| has_no_fallthrough(data, next))
            && let Some(gap_index) = gaps.next()
        {
            linearizer.emit_stress_gap(gap_index);
        }
    }
    linearizer.emitter.finish(linearizer.buffer)?;
    Ok(linearizer.sites)
}

/// The targets of backward edges whose source runs at least as often as the entry block.
fn find_loop_tops<O>(function: &Function<O>) -> EntitySet<Block> {
    let (mut visited, mut tops) = (EntitySet::new(), EntitySet::new());
    for &block in &function.order {
        visited.insert(block);
        let data = &function.blocks[block];
        if data.frequency >= function.blocks[function.entry()].frequency {
            tops.extend(data.successors().filter(|&target| visited.contains(target)));
        }
    }
    tops
}

/// Whether control cannot fall through from the end of `data` to `next`.
fn has_no_fallthrough<O>(data: &BlockData<O>, next: Block) -> bool {
    data.terminator_kind == TerminatorKind::Exit
        || data.terminator_kind == TerminatorKind::Jump && data.edges[0].target != next
}

/// The symbols by which data and inline assembly refer to each block.
fn collect_block_symbols<O>(
    context: &ModuleContext,
    source: &ir::Function,
    function: &Function<O>,
    asm_texts: &[AsmText],
) -> SecondaryMap<Block, Vec<SymbolId>> {
    let mut symbols: SecondaryMap<Block, Vec<SymbolId>> = SecondaryMap::new();
    for data in function.order.iter().map(|&block| &function.blocks[block]) {
        if let (TerminatorKind::AsmGoto, Some(Imm::Int(asm_index))) =
            (data.terminator_kind, data.insts.last().map(|inst| inst.imm))
        {
            let labels = data.successors().skip(1).zip(&asm_texts[asm_index as usize].labels);
            labels.for_each(|(target, &name)| symbols[target].push(name));
        }
    }
    for &(name, block) in &source.labels {
        symbols[get_machine_block(block)].push(context.symbol(name));
    }
    symbols
}

struct Linearizer<'a, T: InstructionSet, M, W> {
    buffer: &'a mut AsmBuffer<T>,
    function: &'a Function<T::Op>,
    instr_info: &'a M,
    emitter: &'a mut W,
    sites: Vec<CallSite>,
    /// Whether there may have been a call since the last of `sites`.
    has_uncovered_call: bool,
}

impl<T: InstructionSet, M: TargetInstrInfo<Op = T::Op>, W: InstEmitter<T>> Linearizer<'_, T, M, W> {
    fn emit_block(&mut self, data: &BlockData<T::Op>, next: Option<Block>) -> Result<(), Error> {
        let (body, terminators) =
            data.insts.split_at(data.insts.len() - 1 - usize::from(data.delay_slot_count));
        self.emit_insts(body)?;
        let imm = match data.terminator_kind {
            TerminatorKind::Jump if Some(data.edges[0].target) == next => return Ok(()),
            TerminatorKind::Jump | TerminatorKind::Branch => {
                create_label_operand(get_block_label(data.edges[0].target))
            }
            TerminatorKind::Table(table_index) => {
                let entries = self.function.jump_tables[table_index as usize].iter();
                let targets =
                    entries.map(|&edge| get_block_label(data.edges[edge as usize].target));
                self.emitter.emit_jump_table(self.buffer, table_index, targets.collect())
            }
            TerminatorKind::Invoke => return self.emit_invoke(terminators, data.edges[1].target),
            TerminatorKind::AsmGoto | TerminatorKind::Indirect | TerminatorKind::Exit => {
                return self.emit_insts(terminators);
            }
            TerminatorKind::Unreachable => {
                self.emitter.mark_unreachable(self.buffer);
                return Ok(());
            }
        };
        let mut terminator = terminators[0];
        terminator.imm = imm;
        self.emit_insts(&[terminator])?;
        self.emit_insts(&terminators[1..])
    }

    /// Emits padding. The first gap is out of range, and later sizes follow the ruler sequence, so
    /// that distances of every magnitude occur.
    fn emit_stress_gap(&mut self, gap_index: usize) {
        let halvings = 6u32.saturating_sub(gap_index.trailing_zeros());
        self.buffer.emit_bytes(&vec![GAP_BYTE; W::OUT_OF_RANGE_DISTANCE >> halvings]);
    }

    fn emit_invoke(&mut self, call: &[Inst<T::Op>], landing_pad: Block) -> Result<(), Error> {
        let (start, follows_call) = (self.buffer.bind_new_label(), self.has_uncovered_call);
        self.emit_insts(call)?;
        let (end, landing_pad_id) =
            (self.buffer.bind_new_label(), self.function.blocks[landing_pad].landing_pad);
        self.sites.push(CallSite {
            start,
            end,
            landing_pad: get_block_label(landing_pad),
            landing_pad_id,
            follows_call,
        });
        self.has_uncovered_call = false;
        Ok(())
    }

    fn emit_insts(&mut self, insts: &[Inst<T::Op>]) -> Result<(), Error> {
        for inst in insts {
            let may_call = InstProperties::CALL | InstProperties::SIDE_EFFECTS;
            self.has_uncovered_call = self.has_uncovered_call
                || self.instr_info.get_properties(inst).intersects(may_call);
            self.emitter.emit_inst(self.buffer, inst)?;
        }
        Ok(())
    }
}
