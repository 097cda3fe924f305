//! The target-independent description of an encoded function, from which debug information is
//! derived.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use halfword_ir::analysis::BlockGraph;
use halfword_ir::{DebugLoc, GlobalId};
use halfword_mc::{EncodedFragment, Imm, InstProperties, PhysReg, RegUnitSet, SymbolId};
use smallvec::SmallVec;

use crate::mir::debug_info::MachineDebugTables;
use crate::mir::{Block, Function, TargetInstrInfo};

/// What debug information needs to know of an instruction.
#[derive(Clone, Copy)]
pub struct FinalInst {
    pub loc: DebugLoc,
    pub properties: InstProperties,
    /// The register units that it defines or clobbers.
    pub written_units: RegUnitSet,
    /// The symbol of its immediate operand, such as the callee of a direct call.
    pub symbol: Option<SymbolId>,
    /// Whether it is a call that takes effect after the instruction in its delay slot.
    pub is_delayed_call: bool,
}

#[derive(Default)]
struct FinalBlock {
    /// A range of [`FinalCode::insts`].
    insts: Range<usize>,
    successors: SmallVec<[Block; 2]>,
}

/// A function's control flow, code offsets and debug side tables. An instruction index counts
/// through the blocks in layout order.
pub struct FinalCode {
    pub id: GlobalId,
    /// The start address, without the low bits that the function's symbol may have set.
    pub start: SymbolId,
    pub tables: MachineDebugTables,
    /// The blocks in layout order, entry first.
    pub order: Vec<Block>,
    blocks: PrimaryMap<Block, FinalBlock>,
    insts: Vec<FinalInst>,
    /// The code offset of each instruction, followed by the size of the code.
    offsets: Vec<u32>,
    /// The units of each register that `tables` mentions, by register number.
    reg_units: Vec<RegUnitSet>,
}

impl FinalCode {
    /// Describes `function`, which is global `id`. `fragment` is its encoding, with the label `start`
    /// and a mark for each instruction index. Returns `None` if it has no debug information or no
    /// code.
    pub(super) fn new<M: TargetInstrInfo>(
        id: GlobalId,
        (function, instr_info): (&Function<M::Op>, &M),
        start: SymbolId,
        fragment: &EncodedFragment,
    ) -> Option<FinalCode> {
        let tables = function.debug_info.tables().filter(|_| fragment.size() > 0)?.clone();
        let mut blocks: PrimaryMap<Block, FinalBlock> =
            function.blocks.keys().map(|_| FinalBlock::default()).collect();
        let mut insts = Vec::with_capacity(function.inst_count());
        for &block in &function.order {
            let (data, first_index) = (&function.blocks[block], insts.len());
            insts.extend(data.insts.iter().map(|inst| {
                let effects = function.get_register_effects(instr_info, inst);
                FinalInst {
                    loc: inst.loc,
                    properties: instr_info.get_properties(inst),
                    written_units: effects.defs | effects.clobbers,
                    symbol: match inst.imm {
                        Imm::Symbol { symbol, .. } => Some(symbol),
                        _ => None,
                    },
                    is_delayed_call: instr_info.is_delayed_call(inst),
                }
            }));
            let successors = data.successors().collect();
            blocks[block] = FinalBlock { insts: first_index..insts.len(), successors };
        }
        let mut reg_units = Vec::new();
        for reg in tables.registers() {
            let number = usize::from(reg.0);
            reg_units.resize(reg_units.len().max(number + 1), RegUnitSet::EMPTY);
            reg_units[number] = instr_info.get_reg_units(reg);
        }
        let (order, offsets) = (function.order.clone(), compute_offsets(insts.len(), fragment));
        Some(FinalCode { id, start, tables, order, blocks, insts, offsets, reg_units })
    }

    /// The size of the code in bytes.
    pub fn size(&self) -> u32 {
        self.offsets[self.insts.len()]
    }

    pub fn inst_count(&self) -> usize {
        self.insts.len()
    }

    /// The instructions of `block`, in layout order.
    #[inline]
    pub fn get_insts(&self, block: Block) -> &[FinalInst] {
        &self.insts[self.blocks[block].insts.clone()]
    }

    #[inline]
    pub fn get_successors(&self, block: Block) -> &[Block] {
        &self.blocks[block].successors
    }

    /// The code offsets of the instruction at `inst_index`. The range is empty if it was not emitted.
    #[inline]
    pub fn get_code_range(&self, inst_index: usize) -> Range<u32> {
        self.offsets[inst_index]..self.offsets[inst_index + 1]
    }

    /// The units of `reg`, which must be one of [`MachineDebugTables::registers`].
    #[inline]
    pub fn get_reg_units(&self, reg: PhysReg) -> RegUnitSet {
        self.reg_units[usize::from(reg.0)]
    }
}

impl BlockGraph for FinalCode {
    type Block = Block;

    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    fn entry(&self) -> Block {
        self.order[0]
    }

    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.get_successors(block).iter().copied()
    }
}

/// The offset in `fragment` of each of `inst_count` instructions, followed by its size.
fn compute_offsets(inst_count: usize, fragment: &EncodedFragment) -> Vec<u32> {
    let mut offsets = vec![fragment.size(); inst_count + 1];
    fragment.marks().iter().for_each(|&(mark, offset)| offsets[mark.0 as usize] = offset);
    // An instruction that was not emitted, or was moved past another, gets an empty range.
    for index in (0..inst_count).rev() {
        offsets[index] = offsets[index].min(offsets[index + 1]);
    }
    offsets[0] = 0;
    offsets
}
