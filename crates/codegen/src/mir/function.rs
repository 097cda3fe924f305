//! Functions, blocks and instructions of machine IR.

use std::ops::{Deref, DerefMut};

use cranelift_entity::{PrimaryMap, entity_impl};
use halfword_ir::analysis::BlockGraph;
use halfword_ir::{Align, DebugLoc};
use halfword_mc::{self as mc, Reg, RegUnitSet, VReg};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Frame, RegClass, TargetInstrInfo};
use crate::mir::MachineDebugInfo;
use crate::{Frequency, OptLevel};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "b");

/// An MC instruction with its compiler-only metadata.
#[derive(Clone, Copy, Debug)]
pub struct Inst<O> {
    pub mc_inst: mc::Inst<O>,
    pub implicit: ImplicitId,
    pub memory: MemOperand,
    /// Set for a call or trap with the `nomerge` attribute. Its address must identify it, so it is
    /// never merged with an identical instruction.
    pub is_unmergeable: bool,
    pub loc: DebugLoc,
}

impl<O> From<mc::Inst<O>> for Inst<O> {
    #[inline]
    fn from(mc_inst: mc::Inst<O>) -> Inst<O> {
        Inst {
            mc_inst,
            implicit: ImplicitId::NONE,
            memory: MemOperand::default(),
            is_unmergeable: false,
            loc: DebugLoc::NONE,
        }
    }
}

impl<O> Deref for Inst<O> {
    type Target = mc::Inst<O>;

    #[inline]
    fn deref(&self) -> &mc::Inst<O> {
        &self.mc_inst
    }
}

impl<O> DerefMut for Inst<O> {
    #[inline]
    fn deref_mut(&mut self) -> &mut mc::Inst<O> {
        &mut self.mc_inst
    }
}

/// The properties of a load's or store's memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub struct MemOperand {
    pub align: Align,
    /// Volatile or atomic: its width, and its order relative to other such accesses, must be
    /// preserved.
    pub volatile: bool,
}

/// Physical registers that an instruction reads or writes besides its explicit operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub struct ImplicitOperands {
    pub uses: RegUnitSet,
    /// Units that hold results after the instruction.
    pub defs: RegUnitSet,
    /// Units that are undefined after the instruction. A use may be assigned to one, but no value
    /// may be live across the instruction in one.
    pub clobbers: RegUnitSet,
}

/// An interned [`ImplicitOperands`]: within a function, equal indices imply equal contents.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ImplicitId(u32);
entity_impl!(ImplicitId, "implicit");

impl ImplicitId {
    pub const NONE: ImplicitId = ImplicitId(0);
}

/// How a block's terminator uses its edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TerminatorKind {
    /// One edge.
    Jump,
    /// Two edges: the first for a true condition, the second for a false one.
    Branch,
    /// A jump through the entry of [`Function::jump_tables`] with this index.
    Table(u32),
    /// An indirect branch to one of the edges' targets. These edges cannot be split or redirected.
    Indirect,
    /// A call, with a normal edge followed by an unwind edge. Neither has arguments, and before
    /// register allocation each is the only predecessor edge of its target.
    Invoke,
    /// Inline assembly, with a fall-through edge followed by one edge per label. The edges have the
    /// same constraints as those of [`TerminatorKind::Invoke`].
    AsmGoto,
    /// No edges: a return or a tail call.
    Exit,
    /// No edges; control never gets here. The terminator is a jump that is not emitted.
    Unreachable,
}

#[derive(Clone, Debug)]
pub struct Edge {
    pub target: Block,
    /// The probability that control leaves the source block by this edge.
    pub probability: f32,
    /// One argument per parameter of `target`; `Reg::NONE` for an undefined value.
    pub args: SmallVec<[Reg; 4]>,
}

impl Edge {
    pub fn new(target: Block, probability: f32) -> Edge {
        Edge { target, probability, args: SmallVec::new() }
    }
}

#[derive(Clone, Debug)]
pub struct BlockData<O> {
    pub params: SmallVec<[VReg; 4]>,
    /// Ends with the terminator, followed by `delay_slot_count` instructions.
    pub insts: Vec<Inst<O>>,
    /// The number of instructions in the terminator's delay slots. Zero until the last pass.
    pub delay_slot_count: u8,
    pub terminator_kind: TerminatorKind,
    pub edges: SmallVec<[Edge; 2]>,
    pub frequency: Frequency,
    /// Whether the block's address is taken. If so, it is never merged, duplicated or removed.
    pub address_taken: bool,
    /// The landing pad, if the block is the target of an unwind edge.
    pub landing_pad: Option<halfword_ir::LandingPadId>,
}

impl<O> BlockData<O> {
    /// Creates a block with no instructions or edges; the caller must add its terminator.
    pub fn new(frequency: Frequency) -> BlockData<O> {
        BlockData {
            params: SmallVec::new(),
            insts: Vec::new(),
            delay_slot_count: 0,
            terminator_kind: TerminatorKind::Unreachable,
            edges: SmallVec::new(),
            frequency,
            address_taken: false,
            landing_pad: None,
        }
    }

    /// Creates a block that contains only a jump to `target`.
    pub fn with_jump_to(
        target: Block,
        frequency: Frequency,
        instr_info: &impl TargetInstrInfo<Op = O>,
    ) -> Self {
        BlockData {
            insts: vec![instr_info.build_jump().into()],
            terminator_kind: TerminatorKind::Jump,
            edges: smallvec![Edge::new(target, 1.0)],
            ..BlockData::new(frequency)
        }
    }

    pub fn successors(&self) -> impl Iterator<Item = Block> {
        self.edges.iter().map(|edge| edge.target)
    }
}

#[derive(Clone, Debug)]
pub struct Function<O> {
    pub opt_level: OptLevel,
    /// An `Imm::Label` refers to the block whose index is the label's number.
    pub blocks: PrimaryMap<Block, BlockData<O>>,
    /// The block layout, entry first; other blocks are dead. Before register allocation each block
    /// follows its dominators. After block placement this is the emission order.
    pub order: Vec<Block>,
    pub classes: PrimaryMap<VReg, RegClass>,
    /// Entries are indices into the edges of the block that uses the table.
    pub jump_tables: Vec<Vec<u32>>,
    pub frame: Frame,
    /// Whether the function calls a `returns_twice` function such as `setjmp`. If so, stack slots
    /// must not be shared.
    pub calls_returns_twice: bool,
    /// Whether each control transfer is followed by its delay slots, which execute before its
    /// implicit operands take effect.
    pub are_delay_slots_filled: bool,
    /// The unreserved units that are defined on entry, or `None` if any may be. Only the verifier
    /// reads this, and register allocation sets it only when verifying.
    pub live_ins: Option<RegUnitSet>,
    /// The units that may be read while undefined, because they hold undefined block arguments. It
    /// is set and read as `live_ins` is.
    pub undefined_reads: RegUnitSet,
    pub debug_info: MachineDebugInfo,
    implicits: PrimaryMap<ImplicitId, ImplicitOperands>,
    implicit_ids: FxHashMap<ImplicitOperands, ImplicitId>,
}

impl<O> Function<O> {
    pub fn new(opt_level: OptLevel) -> Function<O> {
        let mut function = Function {
            opt_level,
            blocks: PrimaryMap::new(),
            order: Vec::new(),
            classes: PrimaryMap::new(),
            jump_tables: Vec::new(),
            frame: Frame::default(),
            calls_returns_twice: false,
            are_delay_slots_filled: false,
            live_ins: None,
            undefined_reads: RegUnitSet::EMPTY,
            debug_info: MachineDebugInfo::default(),
            implicits: PrimaryMap::new(),
            implicit_ids: FxHashMap::default(),
        };
        function.intern_implicit(ImplicitOperands::default());
        function
    }

    pub fn entry(&self) -> Block {
        self.order[0]
    }

    /// Returns the number of instructions in the blocks of `order`.
    pub fn inst_count(&self) -> usize {
        self.order.iter().map(|&block| self.blocks[block].insts.len()).sum()
    }

    #[inline]
    pub fn new_vreg(&mut self, class: RegClass) -> VReg {
        self.classes.push(class)
    }

    pub fn intern_implicit(&mut self, implicit: ImplicitOperands) -> ImplicitId {
        *self.implicit_ids.entry(implicit).or_insert_with(|| self.implicits.push(implicit))
    }

    #[inline]
    pub fn get_implicit_operands(&self, inst: &Inst<O>) -> ImplicitOperands {
        self.implicits[inst.implicit]
    }
}

impl<O> BlockGraph for Function<O> {
    type Block = Block;

    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn entry(&self) -> Block {
        self.entry()
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.blocks[block].successors()
    }
}
