//! Removes moves whose destination already holds the value, and replaces reloads of values that are
//! in a register with copies. Register contents are tracked over extended basic blocks.

use cranelift_entity::SecondaryMap;
use halfword_mc::{self as mc, FrameIndex, Imm, PhysReg, Reg, RegUnitSet};

use super::Target;
use super::buffers::reset_map;
use super::program_point::PoolRange;
use crate::mir::{Block, Function, Inst};

/// Bounds the linear searches. The oldest equivalence is discarded first.
const MAX_EQUIVALENCES: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum RegContents<O> {
    Reg(PhysReg),
    Slot(FrameIndex),
    /// The materialising instruction, with its defs cleared.
    Constant(mc::Inst<O>),
}

#[derive(Clone, Copy)]
struct Equivalence<O> {
    reg: PhysReg,
    equals: RegContents<O>,
    /// A write to any of these units invalidates the equivalence.
    depends_on: RegUnitSet,
}

struct Equivalences<O> {
    entries: Vec<Equivalence<O>>,
}

pub struct RedundantMoveBuffers<O> {
    predecessor_counts: SecondaryMap<Block, u32>,
    /// The equivalences at the current instruction.
    known: Equivalences<O>,
    /// The equivalences at the ends of the visited blocks.
    exit_states: Vec<Equivalence<O>>,
    /// The range of `exit_states` that holds at the start of each block.
    entry_states: SecondaryMap<Block, PoolRange>,
}

impl<O> Default for RedundantMoveBuffers<O> {
    fn default() -> Self {
        RedundantMoveBuffers {
            predecessor_counts: SecondaryMap::new(),
            known: Equivalences { entries: Vec::new() },
            exit_states: Vec::new(),
            entry_states: SecondaryMap::new(),
        }
    }
}

impl<O: Copy + Eq> Equivalences<O> {
    fn contains(&self, reg: PhysReg, content: RegContents<O>) -> bool {
        self.entries.iter().any(|entry| entry.reg == reg && entry.equals == content)
    }

    fn find_register(&self, content: RegContents<O>) -> Option<PhysReg> {
        self.entries.iter().find(|entry| entry.equals == content).map(|entry| entry.reg)
    }

    fn add(&mut self, entry: Equivalence<O>) {
        if self.entries.len() == MAX_EQUIVALENCES {
            self.entries.remove(0);
        }
        self.entries.push(entry);
    }
}

/// Removes redundant copies, spills, reloads and constants from `function`. Returns the units that
/// the remaining instructions write.
pub fn remove_redundant_moves<T: Target>(
    function: &mut Function<T::Op>,
    target: &T,
    buffers: &mut RedundantMoveBuffers<T::Op>,
) -> RegUnitSet {
    let RedundantMoveBuffers { predecessor_counts, known, exit_states, entry_states } = buffers;
    reset_map(predecessor_counts, function.blocks.len());
    reset_map(entry_states, function.blocks.len());
    exit_states.clear();
    for &block in &function.order {
        function.blocks[block]
            .successors()
            .for_each(|successor| predecessor_counts[successor] += 1);
    }
    let mut written = RegUnitSet::EMPTY;
    for position in 0..function.order.len() {
        let block = function.order[position];
        known.entries.clear();
        known.entries.extend_from_slice(&exit_states[entry_states[block].indices()]);
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let mut removed_loc = None;
        insts.retain_mut(|inst| {
            if let Some(loc) = removed_loc {
                function.debug_info.record_removal(loc, std::slice::from_mut(inst));
            }
            let writes = apply_inst(function, target, inst, known);
            written |= writes.unwrap_or_default();
            removed_loc = writes.is_none().then_some(inst.loc);
            writes.is_some()
        });
        function.blocks[block].insts = insts;
        let state = PoolRange::new(exit_states.len(), exit_states.len() + known.entries.len());
        let mut is_inherited = false;
        for successor in
            function.blocks[block].successors().filter(|&next| predecessor_counts[next] == 1)
        {
            (entry_states[successor], is_inherited) = (state, true);
        }
        if is_inherited {
            exit_states.extend_from_slice(&known.entries);
        }
    }
    written
}

/// Updates `known` with the effect of `inst`, and may rewrite a reload as a copy. Returns the units
/// written, or `None` if `inst` is redundant.
fn apply_inst<T: Target>(
    function: &Function<T::Op>,
    target: &T,
    inst: &mut Inst<T::Op>,
    known: &mut Equivalences<T::Op>,
) -> Option<RegUnitSet> {
    let implicit = function.get_implicit_operands(inst);
    let defs = inst.defs.iter().filter_map(|def| def.as_physical());
    let writes = defs
        .fold(implicit.defs | implicit.clobbers, |units, reg| units | target.get_reg_units(reg));
    let spill_slot = match inst.imm {
        Imm::FrameIndex { frame_index: slot, .. } if function.frame.is_spill_slot(slot) => {
            Some(slot)
        }
        _ => None,
    };
    let (def, source) = (inst.defs[0].as_physical(), inst.uses[0].as_physical());
    let mut new_entry = None;
    if let (Some(reg), Some(source), true) = (def, source, target.is_copy(inst)) {
        let depends_on = writes | target.get_reg_units(source);
        let equals = RegContents::Reg(source);
        if reg == source
            || known.contains(reg, equals)
            || known.contains(source, RegContents::Reg(reg))
        {
            return None;
        }
        new_entry = (!depends_on.overlaps(target.get_reserved_units())).then_some(Equivalence {
            reg,
            equals,
            depends_on,
        });
    } else if let (Some(reg), Some(slot)) = (def, spill_slot) {
        // A reload.
        let equals = RegContents::Slot(slot);
        if known.contains(reg, equals) {
            return None;
        }
        if let Some(source_reg) = known.find_register(equals) {
            *inst =
                Inst { loc: inst.loc, ..target.build_copy(reg.into(), source_reg.into()).into() };
        }
        new_entry = Some(Equivalence { reg, equals, depends_on: writes });
    } else if let Some(slot) = spill_slot {
        // A spill store.
        let equals = RegContents::Slot(slot);
        let mut uses = inst.uses.iter().filter_map(|source| source.as_physical());
        let stored =
            uses.find(|&reg| !target.get_reg_units(reg).overlaps(target.get_reserved_units()));
        if stored.is_some_and(|reg| known.contains(reg, equals)) {
            return None;
        }
        known.entries.retain(|entry| entry.equals != equals);
        new_entry =
            stored.map(|reg| Equivalence { reg, equals, depends_on: target.get_reg_units(reg) });
    } else if let Some(reg) = def.filter(|_| target.is_rematerializable(inst)) {
        let equals = RegContents::Constant(mc::Inst { defs: [Reg::NONE; 3], ..inst.mc_inst });
        if known.contains(reg, equals) {
            return None;
        }
        new_entry = (!writes.overlaps(target.get_reserved_units())).then_some(Equivalence {
            reg,
            equals,
            depends_on: writes,
        });
    }
    if known.entries.iter().any(|entry| entry.depends_on.overlaps(writes)) {
        known.entries.retain(|entry| !entry.depends_on.overlaps(writes));
    }
    if let Some(entry) = new_entry {
        known.add(entry);
    }
    Some(writes)
}
