//! The state of instruction selection for one function: its IR, its analyses and the machine IR so
//! far.

use std::cell::OnceCell;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap};
use halfword_ir::{self as ir, Align, DebugLoc, GlobalId, KnownBits, Type, Value};
use halfword_mc::{self as mc, FrameIndex, PhysReg, Reg, SymbolId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::debug_values::CallDebugInfo;
use crate::OptLevel;
use crate::abi::{ArgumentLayout, CallingConvention};
use crate::context::ModuleContext;
use crate::legalize::LegalFunction;
use crate::mir::{
    self, BlockData, FrameObjectKind, Function, ImplicitOperands, Inst, RegClass, TargetInstrInfo,
    TypeTable,
};
use crate::prepare::{Analyses, Uses};

/// The register class of each legal type.
#[derive(Clone, Copy, Debug)]
pub struct TypeRegClasses {
    pub word: RegClass,
    pub single: RegClass,
    pub double: RegClass,
    pub vector: Option<RegClass>,
}

/// An inline assembly statement after operand substitution.
#[derive(Clone)]
pub struct AsmText {
    pub text: Vec<u8>,
    /// The label symbols for the successors of an `asm goto`, excluding the fall-through edge.
    pub labels: Vec<SymbolId>,
    pub location: DebugLoc,
}

/// A function in machine IR, with the side tables that are kept until emission.
#[derive(Clone)]
pub struct IselResult<O> {
    pub function: Function<O>,
    /// Indexed by the immediate operand of each inline assembly instruction.
    pub asm_texts: Vec<AsmText>,
}

pub struct IselContext<'a, M: TargetInstrInfo> {
    pub context: &'a ModuleContext<'a>,
    pub id: GlobalId,
    pub instr_info: &'a M,
    pub legal: &'a LegalFunction,
    pub analyses: &'a Analyses,
    pub ir: &'a ir::Function,
    pub opt_level: OptLevel,
    pub convention: &'static CallingConvention,
    /// The argument and result locations of the function being selected.
    pub(super) argument_layout: ArgumentLayout,
    pub uses: &'a Uses,
    pub machine_function: Function<M::Op>,
    pub asm_texts: Vec<AsmText>,
    /// The virtual register of each value that a user has requested.
    pub regs: SecondaryMap<Value, Reg>,
    /// The requested result registers of each tuple that is not yet selected.
    pub tuple_results: FxHashMap<Value, SmallVec<[Reg; 4]>>,
    pub slots: PrimaryMap<ir::StackSlotId, FrameIndex>,
    pub source_block: ir::Block,
    pub loc: DebugLoc,
    /// Whether a tail call overwrites the incoming stack arguments, so that they cannot be reloaded
    /// later.
    pub(super) overwrites_arguments: bool,
    /// Whether a `va_start` has been selected.
    pub(super) reads_variadic_arguments: bool,
    /// The instructions for the value being selected, in order.
    pub pending: Vec<Inst<M::Op>>,
    /// The instructions for the remainder of the block, in reverse order.
    reversed_insts: Vec<Inst<M::Op>>,
    /// The block that receives `reversed_insts`.
    pub(super) block: mir::Block,
    classes: TypeRegClasses,
    /// The frame index of the outgoing argument area.
    pub(super) outgoing_args_slot: Option<FrameIndex>,
    /// Each live-in physical register, and the virtual register that receives its entry value.
    pub(super) live_ins: Vec<(PhysReg, Reg)>,
    pub(crate) call_debug_info: CallDebugInfo,
    type_table: OnceCell<TypeTable>,
}

pub fn get_machine_block(block: ir::Block) -> mir::Block {
    mir::Block::new(block.index())
}

impl<'a, M: TargetInstrInfo> IselContext<'a, M> {
    /// Creates the context for function `id`, with its frame objects and empty machine blocks.
    pub fn new(
        (context, id): (&'a ModuleContext<'a>, GlobalId),
        (legal, analyses): (&'a LegalFunction, &'a Analyses),
        instr_info: &'a M,
        classes: TypeRegClasses,
        (convention, argument_layout): (&'static CallingConvention, ArgumentLayout),
        opt_level: OptLevel,
    ) -> Self {
        let (ir, mut machine_function) = (&legal.function, Function::new(opt_level));
        let slots = ir.stack_slots.iter().map(|(id, slot)| {
            let is_guard = ir.stack_guard == Some(id);
            let kind = if is_guard { FrameObjectKind::Guard } else { FrameObjectKind::Local };
            let object =
                machine_function.frame.add_object(kind, slot.size, slot.align.max(Align::WORD));
            machine_function.frame.objects[object].class = legal.slot_classes[id];
            object
        });
        let slots = slots.collect();
        machine_function.blocks.extend(ir.blocks().map(|block| {
            let is_reachable = analyses.cfg.is_reachable(block);
            BlockData::new(if is_reachable {
                analyses.frequencies.get_frequency(block)
            } else {
                0.0
            })
        }));
        for &(_, block) in &ir.labels {
            machine_function.blocks[get_machine_block(block)].address_taken = true;
        }
        IselContext {
            context,
            id,
            instr_info,
            legal,
            analyses,
            ir,
            opt_level,
            convention,
            argument_layout,
            uses: &analyses.uses,
            machine_function,
            asm_texts: Vec::new(),
            regs: SecondaryMap::with_capacity(ir.value_count()),
            tuple_results: FxHashMap::default(),
            slots,
            source_block: ir.entry(),
            loc: DebugLoc::NONE,
            overwrites_arguments: false,
            reads_variadic_arguments: false,
            pending: Vec::new(),
            reversed_insts: Vec::new(),
            block: get_machine_block(ir.entry()),
            classes,
            outgoing_args_slot: None,
            live_ins: Vec::new(),
            call_debug_info: CallDebugInfo::default(),
            type_table: OnceCell::new(),
        }
    }

    pub fn finish(mut self) -> IselResult<M::Op> {
        self.machine_function.debug_info = self.build_debug_info();
        IselResult { function: self.machine_function, asm_texts: self.asm_texts }
    }
}

/// Queries on IR values.
impl<M: TargetInstrInfo> IselContext<'_, M> {
    #[inline]
    pub fn get_i32_constant(&self, value: Value) -> Option<i32> {
        self.ir.as_int(value).map(|bits| bits as i32)
    }

    #[inline]
    pub fn get_known_bits(&self, value: Value) -> KnownBits {
        self.legal.get_known_bits(value)
    }

    #[inline]
    pub fn is_in_current_block(&self, value: Value) -> bool {
        self.ir.get_parent_block(value) == Some(self.source_block)
    }

    /// Whether folding `value` into the instruction being selected is profitable: it has one use,
    /// no side effects, and would not run more often.
    pub fn is_foldable(&self, value: Value) -> bool {
        let runs_as_often = |block: ir::Block| {
            let frequencies = &self.analyses.frequencies;
            block == self.source_block
                || frequencies.get_frequency(block) * 1.01
                    >= frequencies.get_frequency(self.source_block)
        };
        self.uses[value].total == 1
            && self.ir.get_parent_block(value).is_some_and(runs_as_often)
            && !self.ir.has_side_effects(value)
    }

    /// The selector that a landing pad produces for the type information `info`.
    pub fn get_type_selector(&self, info: Value) -> i32 {
        let type_info = if let ir::Op::Global(id, _) = self.ir.op(info) { Some(id) } else { None };
        self.type_table
            .get_or_init(|| TypeTable::from_catch_clauses(self.ir))
            .get_selector(type_info)
    }

    pub fn is_big_endian(&self) -> bool {
        self.context.module.types.layout().big_endian
    }
}

/// Registers.
impl<M: TargetInstrInfo> IselContext<'_, M> {
    #[inline]
    pub fn create_vreg(&mut self, class: RegClass) -> Reg {
        self.machine_function.new_vreg(class).into()
    }

    #[inline]
    pub fn create_vreg_for_type(&mut self, ty: Type) -> Reg {
        self.create_vreg(match ty {
            Type::F32 => self.classes.single,
            Type::F64 => self.classes.double,
            Type::V128 if let Some(class) = self.classes.vector => class,
            _ => self.classes.word,
        })
    }

    /// Creates a virtual register of the word class.
    #[inline]
    pub fn create_word_vreg(&mut self) -> Reg {
        self.create_vreg(self.classes.word)
    }

    pub(super) fn mark_result_used(&mut self, tuple: Value, index: usize, reg: Reg) {
        let results = self.tuple_results.entry(tuple).or_default();
        results.resize(results.len().max(index + 1), Reg::NONE);
        match results[index] {
            Reg::NONE => results[index] = reg,
            existing => self.push(self.instr_info.build_copy(reg, existing).into()),
        }
    }

    pub fn is_result_used(&self, tuple: Value, index: usize) -> bool {
        let reg = self.tuple_results.get(&tuple).and_then(|results| results.get(index));
        reg.is_some_and(|reg| reg.is_some())
    }

    /// The registers that users have requested for the result of `value`, or for each element of
    /// its tuple. An unused result has `Reg::NONE` or no entry.
    pub fn take_used_results(&mut self, value: Value) -> SmallVec<[Reg; 4]> {
        match self.ir.ty(value) {
            Type::Tuple => self.tuple_results.remove(&value).unwrap_or_default(),
            _ => [self.regs[value]][..].into(),
        }
    }

    /// A register for each result of `value`. Unused results get new word registers.
    pub fn take_result_registers<const N: usize>(&mut self, value: Value) -> [Reg; N] {
        let used_results = self.take_used_results(value);
        std::array::from_fn(|index| {
            used_results
                .get(index)
                .copied()
                .filter(|reg| reg.is_some())
                .unwrap_or_else(|| self.create_word_vreg())
        })
    }
}

/// Emission.
impl<M: TargetInstrInfo> IselContext<'_, M> {
    #[inline]
    pub fn push(&mut self, inst: Inst<M::Op>) {
        self.pending.push(Inst { loc: self.loc, ..inst });
    }

    pub fn emit_with_implicit(&mut self, inst: mc::Inst<M::Op>, implicit: ImplicitOperands) {
        let implicit = self.machine_function.intern_implicit(implicit);
        self.push(Inst { implicit, ..inst.into() });
    }

    pub fn emit_memory_access(&mut self, inst: mc::Inst<M::Op>, access: ir::MemoryFlags) {
        let memory = mir::MemOperand { align: access.align, volatile: !access.is_simple() };
        self.push(Inst { memory, ..inst.into() });
    }

    #[inline]
    pub(super) fn flush_pending(&mut self) {
        self.reversed_insts.extend(self.pending.iter().rev());
        self.pending.clear();
    }

    pub(super) fn finish_block(&mut self) {
        self.flush_pending();
        self.machine_function.blocks[self.block].insts =
            self.reversed_insts.iter().rev().copied().collect();
        self.reversed_insts.clear();
        self.machine_function.order.push(self.block);
    }

    /// Makes the pending instruction at `index` a terminator. The instructions after it start the
    /// block being filled.
    pub fn split_block_at(&mut self, index: usize) {
        let head: Vec<_> = self.pending.drain(..=index).collect();
        self.finish_block();
        self.pending = head;
        self.block = get_machine_block(self.source_block);
    }
}
