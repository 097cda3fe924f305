//! Fills the delay slots of branches, calls and returns. It is the last pass, after
//! [`update_terminators`](super::update_terminators()).
//!
//! A control transfer first reads and writes its explicit operands, such as the link register. Then
//! its delay slots execute, and only then is control transferred and do its [`ImplicitOperands`]
//! take effect.
//!
//! A slot is filled with an earlier instruction of its block if dependences allow. Otherwise a jump
//! or branch takes an instruction that can be moved to the start of a successor, provided that it
//! is safe to speculate on the other path. If that successor has other predecessors, the
//! instruction is duplicated and the edge is redirected past the original. In the debug
//! information, an instruction in a delay slot belongs to its branch.

use cranelift_entity::{EntityRef, SecondaryMap};
use halfword_mc::{InstProperties, RegUnitSet};
use smallvec::{SmallVec, smallvec};

use super::DelaySlotInfo;
use super::branch_folding::{count_predecessors, get_jump_target, is_externally_referenced};
use super::dce::is_side_effect_free;
use crate::mir::{
    Block, BlockData, Edge, Function, ImplicitOperands, Inst, Liveness, TerminatorKind,
};

/// The maximum distance, in instructions, of a candidate from its slot or from the start of its
/// block.
const SEARCH_WINDOW: usize = 12;

/// A bit set: register units in the low 64 bits, then the flags and memory.
type Resources = u128;
const FLAGS: Resources = 1 << 64;
const MEMORY: Resources = 1 << 65;

/// The resources that a set of instructions reads and writes.
#[derive(Clone, Copy, Default)]
struct ResourceEffects {
    reads: Resources,
    writes: Resources,
}

impl ResourceEffects {
    fn conflicts_with(self, other: ResourceEffects) -> bool {
        self.writes & (other.reads | other.writes) != 0 || self.reads & other.writes != 0
    }

    fn union(self, other: ResourceEffects) -> ResourceEffects {
        ResourceEffects { reads: self.reads | other.reads, writes: self.writes | other.writes }
    }

    fn written_units(self) -> RegUnitSet {
        RegUnitSet(self.writes as u64)
    }
}

pub fn fill_delay_slots<M: DelaySlotInfo>(function: &mut Function<M::Op>, instr_info: &M) {
    let mut filler = DelaySlotFiller::new(function, instr_info);
    let order = std::mem::take(&mut filler.function.order);
    order.iter().for_each(|&block| filler.fill_from_preceding_insts(block));
    let mut next = order.first().copied();
    while let Some(block) = next {
        filler.fill_terminator_slots(block);
        next = filler.layout_successors[block];
    }
    let order =
        std::iter::successors(order.first().copied(), |&block| filler.layout_successors[block]);
    filler.function.order = order.collect();
    filler.function.are_delay_slots_filled = true;
}

struct DelaySlotFiller<'a, M: DelaySlotInfo> {
    function: &'a mut Function<M::Op>,
    instr_info: &'a M,
    /// The block layout as a linked list, so that blocks can be inserted.
    layout_successors: SecondaryMap<Block, Option<Block>>,
    predecessor_counts: Vec<u32>,
    /// A superset of each block's live-in units.
    live_in: SecondaryMap<Block, RegUnitSet>,
}

impl<'a, M: DelaySlotInfo> DelaySlotFiller<'a, M> {
    fn new(function: &'a mut Function<M::Op>, instr_info: &'a M) -> Self {
        let (mut layout_successors, mut live_in) = (SecondaryMap::new(), SecondaryMap::new());
        function.order.windows(2).for_each(|pair| layout_successors[pair[0]] = Some(pair[1]));
        if function.opt_level.optimizes() && function.order.len() > 1 {
            let liveness = Liveness::new(function, instr_info);
            function.order.iter().for_each(|&block| live_in[block] = liveness.live_in(block));
        }
        DelaySlotFiller {
            predecessor_counts: count_predecessors(function),
            function,
            instr_info,
            layout_successors,
            live_in,
        }
    }

    fn get_effects(&self, inst: &Inst<M::Op>) -> ResourceEffects {
        let properties = self.instr_info.get_properties(inst);
        if properties.intersects(
            InstProperties::SIDE_EFFECTS | InstProperties::CALL | InstProperties::BRANCH,
        ) {
            return ResourceEffects { reads: Resources::MAX, writes: Resources::MAX };
        }
        let ImplicitOperands { uses, defs, clobbers } =
            self.function.get_register_effects(self.instr_info, inst);
        let resource_if = |mask, resource| if properties.intersects(mask) { resource } else { 0 };
        // Adjusting the stack pointer allocates or frees memory, so it is ordered with memory
        // accesses.
        let is_ordered =
            inst.memory.volatile || defs.overlaps(self.instr_info.get_stack_pointer_units());
        ResourceEffects {
            reads: Resources::from(uses.0)
                | resource_if(InstProperties::READS_FLAGS, FLAGS)
                | resource_if(InstProperties::LOAD, MEMORY),
            writes: Resources::from((defs | clobbers).0)
                | resource_if(InstProperties::SETS_FLAGS | InstProperties::CLOBBERS_FLAGS, FLAGS)
                | resource_if(InstProperties::STORE, MEMORY)
                | if is_ordered { MEMORY } else { 0 },
        }
    }

    /// Returns the effects that `branch` has before its delay slots execute.
    fn get_pre_slot_effects(&self, branch: &Inst<M::Op>) -> ResourceEffects {
        let explicit = self.function.get_register_effects(self.instr_info, &branch.mc_inst.into());
        let reads_flags =
            self.instr_info.get_properties(branch).contains(InstProperties::READS_FLAGS);
        ResourceEffects {
            reads: Resources::from(explicit.uses.0) | if reads_flags { FLAGS } else { 0 },
            writes: explicit.defs.0.into(),
        }
    }

    /// Returns the position in `insts` of the first instruction that fits a delay slot, satisfies
    /// `is_acceptable`, and has no dependence on `crossed` or on the instructions before it in
    /// `insts`.
    fn find_candidate<'i>(
        &self,
        insts: impl Iterator<Item = &'i Inst<M::Op>>,
        mut crossed: ResourceEffects,
        is_acceptable: impl Fn(&Inst<M::Op>, ResourceEffects) -> bool,
    ) -> Option<usize>
    where
        M::Op: 'i,
    {
        let window = if self.function.opt_level.optimizes() { SEARCH_WINDOW } else { 0 };
        insts.take(window).position(|inst| {
            let effects = self.get_effects(inst);
            let is_barrier = (effects.writes | crossed.writes) == Resources::MAX;
            let is_movable = !is_barrier && !effects.conflicts_with(crossed);
            crossed = crossed.union(effects);
            is_movable && self.instr_info.fits_delay_slot(inst) && is_acceptable(inst, effects)
        })
    }

    /// Whether the terminator of `block` emits no instruction.
    fn is_terminator_elided(&self, block: Block) -> bool {
        let data = &self.function.blocks[block];
        data.terminator_kind == TerminatorKind::Unreachable
            || data.terminator_kind == TerminatorKind::Jump
                && get_jump_target(data) == self.layout_successors[block]
    }

    /// Fills the delay slots in `block` from earlier instructions. The slots of calls are padded;
    /// those of the terminator may remain incomplete.
    fn fill_from_preceding_insts(&mut self, block: Block) {
        let insts = std::mem::take(&mut self.function.blocks[block].insts);
        let mut filled = Vec::with_capacity(insts.len() + 4);
        let (mut search_start, last) = (0, insts.len() - 1);
        for (index, mut inst) in insts.iter().copied().enumerate() {
            let slot_count = self.instr_info.get_delay_slot_count(&inst);
            if slot_count == 0 || index == last && self.is_terminator_elided(block) {
                filled.push(inst);
                continue;
            }
            // Each candidate is inserted before those already found, so it must be independent of
            // them.
            let mut moved: SmallVec<[Inst<M::Op>; 2]> = SmallVec::new();
            let mut crossed = self.get_pre_slot_effects(&inst);
            while moved.len() < slot_count.into()
                && let Some(distance) =
                    self.find_candidate(filled[search_start..].iter().rev(), crossed, |_, _| true)
            {
                let candidate_index = filled.len() - 1 - distance;
                let mut delayed_inst: Inst<M::Op> = filled.remove(candidate_index);
                let has_same_loc_before = filled[..candidate_index]
                    .last()
                    .is_some_and(|before| before.loc == delayed_inst.loc);
                self.function.debug_info.record_delay_slot_move(
                    &mut delayed_inst.loc,
                    has_same_loc_before,
                    &mut filled[candidate_index..],
                    inst.loc,
                );
                if index == last && filled.last().is_none_or(|previous| previous.loc != inst.loc) {
                    let debug_info = &mut self.function.debug_info;
                    debug_info.defer_preceding_effects(&mut inst.loc, &mut delayed_inst.loc);
                }
                moved.insert(0, delayed_inst);
                crossed = crossed.union(self.get_effects(&moved[0]));
            }
            filled.push(inst);
            let branch_index = filled.len() - 1;
            filled.extend(moved);
            if index == last {
                self.function.blocks[block].delay_slot_count =
                    (filled.len() - 1 - branch_index) as u8;
            } else {
                pad_delay_slots(self.instr_info, &mut filled, branch_index);
            }
            // Later searches must not take instructions from these slots.
            search_start = filled.len();
        }
        self.function.blocks[block].insts = filled;
    }

    /// Fills the remaining delay slots of the terminator of `block` from its successors, likelier
    /// first, or pads them. If `block` is its own successor, this may instead move the terminator
    /// to a new following block, which is processed next.
    fn fill_terminator_slots(&mut self, block: Block) {
        while !self.is_terminator_elided(block) {
            let data = &self.function.blocks[block];
            let branch_index = data.insts.len() - 1 - usize::from(data.delay_slot_count);
            let edges: &[usize] = match data.terminator_kind {
                _ if data.delay_slot_count
                    == self.instr_info.get_delay_slot_count(&data.insts[branch_index]) =>
                {
                    return;
                }
                TerminatorKind::Branch if data.edges[0].probability < data.edges[1].probability => {
                    &[1, 0]
                }
                TerminatorKind::Branch => &[0, 1],
                TerminatorKind::Jump => &[0],
                _ => &[],
            };
            if !edges.iter().any(|&edge| self.fill_from_successor(block, edge)) {
                let data = &mut self.function.blocks[block];
                pad_delay_slots(self.instr_info, &mut data.insts, branch_index);
                data.delay_slot_count = (data.insts.len() - 1 - branch_index) as u8;
                return;
            }
        }
    }

    /// Fills one delay slot of the terminator of `block` from the target of `edge`. Returns whether
    /// there was a candidate.
    fn fill_from_successor(&mut self, mut block: Block, edge: usize) -> bool {
        let data = &self.function.blocks[block];
        let (mut target, other) = (data.edges[edge].target, data.edges.get(1 - edge));
        let is_shared = self.predecessor_counts[target.index()] > 1
            || is_externally_referenced(&self.function.blocks[target]);
        let is_safe = |inst: &Inst<M::Op>, effects: ResourceEffects| match other {
            None => effects.writes & FLAGS == 0,
            Some(other) => {
                is_side_effect_free(inst, self.instr_info.get_properties(inst))
                    && effects.writes & (FLAGS | MEMORY) == 0
                    && !effects.written_units().overlaps(self.live_in[other.target])
                    && !self.instr_info.may_fault(inst)
            }
        };
        // A fall-through edge cannot skip an instruction, so its target must have no other
        // predecessor.
        let insts = self.function.blocks[target].insts.iter().filter(|_| edge == 0 || !is_shared);
        let Some(candidate_index) = self.find_candidate(insts, ResourceEffects::default(), is_safe)
        else {
            return false;
        };

        let Function { blocks, debug_info, .. } = self.function;
        let mut inst = blocks[target].insts.remove(candidate_index);
        debug_info.record_removal(inst.loc, &mut blocks[target].insts[candidate_index..]);
        inst.loc = debug_info.clone_location(inst.loc);
        let live = self.live_in[target] | self.get_effects(&inst).written_units();
        if is_shared {
            let remainder = self.split_block(target, inst);
            self.predecessor_counts[target.index()] -= 1;
            self.predecessor_counts[remainder.index()] += 1;
            (block, target) = (if block == target { remainder } else { block }, remainder);
        }
        self.live_in[target] |= live;
        let data = &mut self.function.blocks[block];
        data.edges[edge].target = target;
        let loc = self.function.debug_info.clone_location(data.insts[data.insts.len() - 1].loc);
        data.insts.push(Inst { loc, ..inst });
        data.delay_slot_count += 1;
        true
    }

    /// Moves the contents of `block` to a fall-through successor, leaving only `first`, and returns
    /// that successor.
    fn split_block(&mut self, block: Block, first: Inst<M::Op>) -> Block {
        let data = &self.function.blocks[block];
        if let Some(next) = get_jump_target(data)
            .filter(|_| data.insts.len() == 1 && self.is_terminator_elided(block))
        {
            self.function.blocks[block].insts.insert(0, first);
            return next;
        }
        let remainder = self.function.blocks.next_key();
        let head = BlockData {
            insts: vec![first, self.instr_info.build_jump().into()],
            terminator_kind: TerminatorKind::Jump,
            edges: smallvec![Edge::new(remainder, 1.0)],
            address_taken: data.address_taken,
            landing_pad: data.landing_pad,
            ..BlockData::new(data.frequency)
        };
        let tail = std::mem::replace(&mut self.function.blocks[block], head);
        self.function.blocks.push(BlockData { address_taken: false, landing_pad: None, ..tail });
        self.layout_successors[remainder] = self.layout_successors[block].replace(remainder);
        self.predecessor_counts.push(1);
        remainder
    }
}

/// Pads the delay slots of the last branch in `insts`, at `branch_index`, with no-ops. If all are
/// empty, uses its compact form if there is one.
fn pad_delay_slots<M: DelaySlotInfo>(
    instr_info: &M,
    insts: &mut Vec<Inst<M::Op>>,
    branch_index: usize,
) {
    let branch = insts[branch_index];
    match instr_info.get_compact_form(&branch).filter(|_| insts.len() == branch_index + 1) {
        Some(compact) => insts[branch_index].mc_inst = compact,
        None => {
            let nop = Inst { loc: branch.loc, ..instr_info.build_nop().into() };
            insts.resize(
                branch_index + 1 + usize::from(instr_info.get_delay_slot_count(&branch)),
                nop,
            );
        }
    }
}
