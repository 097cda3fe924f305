//! The body of a function: instructions in basic blocks, with block parameters instead of phis.
//!
//! Every instruction is a [`Value`], whether or not it has a result. Constants and block parameters
//! are instructions too, but are not linked into any block's instruction list. The first block is
//! the entry and has no predecessors. Each edge passes one argument for each parameter of its
//! target.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityList, Keys, ListPool, PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Align, Call, CallId, GlobalId, InlineAsm, InlineAsmId, InstFlags, Op, Type, debug};

macro_rules! indices {
    ($($name:ident $prefix:literal),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}
indices!(Value "v", Block "b", StackSlotId "stack", SwitchId "switch", JumpTableId "table");
indices!(WideConstId "wide", ShuffleId "shuffle", NameId "name", LandingPadId "pad");

/// A source instruction index, which the function's [`debug::FunctionDebugData`] resolves to a
/// source location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
pub struct DebugLoc(pub u32);

impl DebugLoc {
    pub const NONE: DebugLoc = DebugLoc(0);
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub flags: InstFlags,
    pub loc: DebugLoc,
    operands: OperandRange,
}

/// An index range in the operand pool of a [`Function`].
#[derive(Clone, Copy, Debug)]
struct OperandRange {
    start: u32,
    end: u32,
}

impl OperandRange {
    #[inline]
    fn append_to(pool: &mut Vec<Value>, operands: &[Value]) -> OperandRange {
        let start = pool.len() as u32;
        // Operand lists are short, so pushing each is faster than calling `memcpy`.
        operands.iter().for_each(|&operand| pool.push(operand));
        OperandRange { start, end: pool.len() as u32 }
    }

    #[inline]
    fn to_range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

const _: () = assert!(size_of::<Inst>() <= 40);

/// An instruction's parent block and its links in that block's doubly linked list.
#[derive(Clone, Copy, Default)]
struct LayoutNode {
    block: PackedOption<Block>,
    previous: PackedOption<Value>,
    next: PackedOption<Value>,
}

#[derive(Clone, Default)]
struct BlockData {
    params: EntityList<Value>,
    first: PackedOption<Value>,
    last: PackedOption<Value>,
    edges: SmallVec<[Edge; 2]>,
}

/// A control-flow edge with its block arguments.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub target: Block,
    /// Branch weight, relative to the block's other edges. All are 0 when there is no profile data.
    pub weight: u32,
    args: EntityList<Value>,
}

/// A fixed-size stack object.
#[derive(Clone, Copy, Debug)]
pub struct StackSlot {
    pub size: u32,
    pub align: Align,
    /// The allocated source type, which the stack protector uses to find arrays.
    pub ty: Type,
}

#[derive(Clone, Copy, Debug)]
pub struct SwitchCase {
    /// An integer constant.
    pub value: Value,
    /// An index into the block's edges.
    pub edge_index: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LandingPad {
    pub cleanup: bool,
    pub clauses: Vec<LandingPadClause>,
}

/// The exceptions that a landing pad handles, by type info. `None` matches any exception.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LandingPadClause {
    Catch(Option<GlobalId>),
    Filter(Vec<Option<GlobalId>>),
}

#[derive(Clone, Default)]
pub struct Function {
    insts: PrimaryMap<Value, Inst>,
    layout: PrimaryMap<Value, LayoutNode>,
    blocks: PrimaryMap<Block, BlockData>,
    operands: Vec<Value>,
    /// The pool for block parameters and edge arguments, which are growable lists.
    value_lists: ListPool<Value>,
    constants: FxHashMap<(Op, Type), Value>,
    /// Interned `i32` constants. They are the most common, and a dedicated map is much faster.
    i32_constants: FxHashMap<u32, Value>,
    pub stack_slots: PrimaryMap<StackSlotId, StackSlot>,
    /// The stack protector's slot, which frame layout puts between the other slots and the saved
    /// registers.
    pub stack_guard: Option<StackSlotId>,
    pub calls: PrimaryMap<CallId, Call>,
    pub inline_asms: PrimaryMap<InlineAsmId, InlineAsm>,
    pub switches: PrimaryMap<SwitchId, Vec<SwitchCase>>,
    /// Entries are indices into the block's edges.
    pub jump_tables: PrimaryMap<JumpTableId, Vec<u32>>,
    /// Bits in 32-bit words, least significant first.
    pub wide_consts: PrimaryMap<WideConstId, Box<[u32]>>,
    /// The source lane of each result lane; `None` where it is undefined.
    pub shuffles: PrimaryMap<ShuffleId, Box<[Option<u32>]>>,
    pub names: PrimaryMap<NameId, Box<str>>,
    pub landing_pads: PrimaryMap<LandingPadId, LandingPad>,
    /// The blocks whose addresses occur in initialisers, each with its label global.
    pub labels: Vec<(GlobalId, Block)>,
    /// The first use of each unsupported or unknown call attribute or metadata kind.
    pub unhandled: Vec<(crate::support::UnhandledName, DebugLoc)>,
    pub debug: Option<Arc<debug::FunctionDebugData>>,
    /// The values that debug information refers to. These are not uses, and keep nothing alive.
    pub debug_value_operands: Vec<Value>,
    /// Relations that recover eliminated induction variables from their replacements, for debug
    /// information.
    pub induction_relations: Vec<debug::InductionRelation>,
}

/// Instructions.
impl Function {
    /// An empty function with capacity for about `value_count` values.
    pub fn with_capacity(value_count: usize) -> Function {
        Function {
            insts: PrimaryMap::with_capacity(value_count),
            layout: PrimaryMap::with_capacity(value_count),
            blocks: PrimaryMap::with_capacity(value_count / 6),
            operands: Vec::with_capacity(2 * value_count),
            value_lists: ListPool::with_capacity(value_count),
            i32_constants: FxHashMap::with_capacity_and_hasher(
                (value_count / 4).min(256),
                Default::default(),
            ),
            ..Function::default()
        }
    }

    /// Creates an instruction without inserting it into a block.
    #[inline]
    pub fn create_inst(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let operands = OperandRange::append_to(&mut self.operands, operands);
        self.layout.push(LayoutNode::default());
        self.insts.push(Inst { op, ty, flags: InstFlags::empty(), loc: DebugLoc::NONE, operands })
    }

    /// Reserves capacity for about `value_count` more values.
    pub fn reserve(&mut self, value_count: usize) {
        self.insts.reserve(value_count);
        self.layout.reserve(value_count);
        self.operands.reserve(2 * value_count);
        self.i32_constants.reserve(value_count / 8);
        self.constants.reserve((value_count / 16).min(256));
    }

    /// Returns the unique value for the operand-free constant `op` of type `ty`.
    #[inline]
    pub fn intern_constant(&mut self, op: Op, ty: Type) -> Value {
        debug_assert!(op.is_constant());
        let next_value = self.insts.next_key();
        let value = *match (op, ty) {
            (Op::Int(bits), Type::I32) if let Ok(bits) = bits.try_into() => {
                self.i32_constants.entry(bits).or_insert(next_value)
            }
            _ => self.constants.entry((op, ty)).or_insert(next_value),
        };
        if value == next_value { self.create_inst(op, ty, &[]) } else { value }
    }

    /// The constants that have no operands, in no particular order.
    pub fn constants(&self) -> impl Iterator<Item = Value> {
        self.constants.values().chain(self.i32_constants.values()).copied()
    }

    /// Returns the unique `i32` constant with the value `bits`.
    pub fn intern_i32_constant(&mut self, bits: u32) -> Value {
        self.intern_constant(Op::Int(bits.into()), Type::I32)
    }

    /// Returns an ID for `name`. Only the first `SEARCH_LIMIT` names are deduplicated, which bounds
    /// the linear search.
    pub fn intern_name(&mut self, name: &str) -> NameId {
        const SEARCH_LIMIT: usize = 1024;
        let mut candidates = self.names.iter().take(SEARCH_LIMIT);
        let existing = candidates.find(|(_, existing)| ***existing == *name).map(|(id, _)| id);
        existing.unwrap_or_else(|| self.names.push(name.into()))
    }

    /// The number of values ever created: the length of a table indexed by [`Value`].
    pub fn value_count(&self) -> usize {
        self.insts.len()
    }

    /// Every value ever created, in a block or not.
    pub fn values(&self) -> Keys<Value> {
        self.insts.keys()
    }

    #[inline]
    pub fn inst(&self, value: Value) -> &Inst {
        &self.insts[value]
    }

    #[inline]
    pub fn inst_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value]
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.insts[value].op
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        &self.operands[self.insts[value].operands.to_range()]
    }

    #[inline]
    pub fn operands_mut(&mut self, value: Value) -> &mut [Value] {
        &mut self.operands[self.insts[value].operands.to_range()]
    }

    /// The operation and operands of `value`, as a pair for pattern matching.
    #[inline]
    pub fn get_op_and_operands(&self, value: Value) -> (Op, &[Value]) {
        (self.op(value), self.operands(value))
    }

    /// The bits of an integer constant of at most 64 bits.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<u64> {
        match self.op(value) {
            Op::Int(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether `value` must execute even if its result is unused.
    #[inline]
    pub fn has_side_effects(&self, value: Value) -> bool {
        let inst = &self.insts[value];
        inst.op.has_side_effects() || inst.flags.contains(InstFlags::STRICT)
    }

    /// Replaces the operation and operands of `value` and clears its flags. Its position and uses
    /// are unchanged.
    pub fn rewrite_inst(&mut self, value: Value, op: Op, operands: &[Value]) {
        let operands = OperandRange::append_to(&mut self.operands, operands);
        let inst = &mut self.insts[value];
        (inst.op, inst.operands, inst.flags) = (op, operands, InstFlags::empty());
    }

    /// Maps every operand, edge argument and debug value operand through `replacement`.
    pub fn map_uses(&mut self, mut replacement: impl FnMut(Value) -> Value) {
        for inst in self.insts.values() {
            let operands = &mut self.operands[inst.operands.to_range()];
            operands.iter_mut().for_each(|value| *value = replacement(*value));
        }
        for edge in self.blocks.values_mut().flat_map(|block| &mut block.edges) {
            let args = edge.args.as_mut_slice(&mut self.value_lists);
            args.iter_mut().for_each(|value| *value = replacement(*value));
        }
        self.debug_value_operands.iter_mut().for_each(|value| *value = replacement(*value));
    }
}

/// Instruction layout.
impl Function {
    /// The block of an instruction or parameter. Constants and removed instructions have none.
    #[inline]
    pub fn get_parent_block(&self, value: Value) -> Option<Block> {
        self.layout[value].block.expand()
    }

    #[inline]
    pub fn first_inst(&self, block: Block) -> Option<Value> {
        self.blocks[block].first.expand()
    }

    /// The last instruction, which in a complete block is the terminator.
    #[inline]
    pub fn last_inst(&self, block: Block) -> Option<Value> {
        self.blocks[block].last.expand()
    }

    #[inline]
    pub fn next_inst(&self, value: Value) -> Option<Value> {
        self.layout[value].next.expand()
    }

    #[inline]
    pub fn previous_inst(&self, value: Value) -> Option<Value> {
        self.layout[value].previous.expand()
    }

    /// The instructions of a block, first to last.
    pub fn insts(&self, block: Block) -> impl Iterator<Item = Value> {
        std::iter::successors(self.first_inst(block), |&value| self.next_inst(value))
    }

    /// The instructions of a block, last to first.
    pub fn insts_backward(&self, block: Block) -> impl Iterator<Item = Value> {
        std::iter::successors(self.last_inst(block), |&value| self.previous_inst(value))
    }

    #[inline]
    pub fn append_inst(&mut self, block: Block, value: Value) {
        self.link_inst(value, block, self.last_inst(block), None);
    }

    /// Inserts `value` before `insert_point`, an instruction of `block`.
    pub fn insert_before(&mut self, block: Block, insert_point: Value, value: Value) {
        self.link_inst(value, block, self.previous_inst(insert_point), Some(insert_point));
    }

    /// Unlinks `value` from its block. It may be reinserted.
    pub fn remove_inst(&mut self, value: Value) {
        let node = std::mem::take(&mut self.layout[value]);
        if let Some(block) = node.block.expand() {
            self.link_neighbors(block, node.previous.expand(), node.next.expand());
        }
    }

    #[inline]
    fn link_inst(
        &mut self,
        value: Value,
        block: Block,
        previous: Option<Value>,
        next: Option<Value>,
    ) {
        debug_assert!(self.get_parent_block(value).is_none() && !self.op(value).is_constant());
        self.layout[value].block = block.into();
        self.link_neighbors(block, previous, Some(value));
        self.link_neighbors(block, Some(value), next);
    }

    #[inline]
    fn link_neighbors(&mut self, block: Block, before: Option<Value>, after: Option<Value>) {
        match before {
            Some(before) => self.layout[before].next = after.into(),
            None => self.blocks[block].first = after.into(),
        }
        match after {
            Some(after) => self.layout[after].previous = before.into(),
            None => self.blocks[block].last = before.into(),
        }
    }
}

/// Blocks and edges.
impl Function {
    pub fn entry(&self) -> Block {
        Block(0)
    }

    pub fn create_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Every block in order of creation, reachable or not.
    pub fn blocks(&self) -> Keys<Block> {
        self.blocks.keys()
    }

    #[inline]
    pub fn params(&self, block: Block) -> &[Value] {
        self.blocks[block].params.as_slice(&self.value_lists)
    }

    pub fn add_param(&mut self, block: Block, ty: Type) -> Value {
        let param = self.create_inst(Op::Param, ty, &[]);
        self.attach_param(block, param);
        param
    }

    /// Makes a value that is not yet in a block the last parameter of `block`.
    pub fn attach_param(&mut self, block: Block, param: Value) {
        self.insts[param].op = Op::Param;
        self.layout[param].block = block.into();
        self.blocks[block].params.push(param, &mut self.value_lists);
    }

    /// Clears the parent block of a former parameter, so that it can be inserted as an instruction.
    pub fn detach_param(&mut self, param: Value) {
        self.layout[param].block = None.into();
    }

    /// Replaces the parameter list of `block`. The caller updates its predecessor edges.
    pub fn set_params(&mut self, block: Block, params: &[Value]) {
        self.blocks[block].params = EntityList::from_slice(params, &mut self.value_lists);
    }

    #[inline]
    pub fn edges(&self, block: Block) -> &[Edge] {
        &self.blocks[block].edges
    }

    pub fn edges_mut(&mut self, block: Block) -> &mut [Edge] {
        &mut self.blocks[block].edges
    }

    pub fn add_edge(&mut self, from: Block, target: Block, args: &[Value], weight: u32) {
        let args = EntityList::from_slice(args, &mut self.value_lists);
        self.blocks[from].edges.push(Edge { target, weight, args });
    }

    pub fn clear_edges(&mut self, block: Block) {
        self.blocks[block].edges.clear();
    }

    #[inline]
    pub fn edge_args(&self, edge: &Edge) -> &[Value] {
        edge.args.as_slice(&self.value_lists)
    }

    pub fn edge_args_mut(&mut self, block: Block, edge_index: usize) -> &mut [Value] {
        self.blocks[block].edges[edge_index].args.as_mut_slice(&mut self.value_lists)
    }

    pub fn set_edge_args(&mut self, block: Block, edge_index: usize, args: &[Value]) {
        self.blocks[block].edges[edge_index].args =
            EntityList::from_slice(args, &mut self.value_lists);
    }

    pub fn push_edge_arg(&mut self, block: Block, edge_index: usize, arg: Value) {
        self.blocks[block].edges[edge_index].args.push(arg, &mut self.value_lists);
    }
}
