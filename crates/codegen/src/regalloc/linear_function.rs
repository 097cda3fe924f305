//! The function as one indexed sequence of instructions, with numbered edges.
//!
//! Linearisation propagates copies within a class and the parameters of single-predecessor blocks,
//! so their uses refer to the original virtual register. It removes dead constants and copies, and
//! folds a constant whose only use is a copy to a physical register into that copy.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use halfword_mc::{FrameIndex, Imm, InstProperties, Reg, RegUnitSet, TiedOperands, VReg};

use super::buffers::reset_map;
use super::classes::RegClassInfos;
use super::program_point::{InstIndex, PoolRange, group_into};
use super::{ShortEncodingConstraint, Target};
use crate::Frequency;
use crate::mir::{Block, FrameObjectKind, Function, Inst, TerminatorKind};

/// Keeps sums of costs finite in deep loop nests.
const MAX_FREQUENCY: Frequency = 1e12;

/// An index into [`LinearFunction::insts`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct InstId(u32);
entity_impl!(InstId, "inst");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct EdgeId(u32);
entity_impl!(EdgeId, "edge");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexKind {
    Label,
    Inst,
    /// A parallel copy from physical registers, executed before the index's early point.
    FromFixed,
    /// A parallel copy of virtual registers and constants to physical registers, executed before
    /// the index's early point.
    ToFixed,
}

#[derive(Clone, Copy)]
pub struct IndexData {
    pub kind: IndexKind,
    pub block: Block,
    pub insts: PoolRange,
    pub frequency: Frequency,
    pub properties: InstProperties,
    pub short_encoding: ShortEncodingConstraint,
    pub ties: &'static [TiedOperands],
}

impl IndexData {
    /// Whether def `def_index` is written before all uses have been read. Tied defs are excluded.
    pub fn is_early_clobber(&self, def_index: u8) -> bool {
        self.properties.contains(InstProperties::EARLY_CLOBBER)
            && self.ties.iter().all(|tie| tie.def_index != def_index)
    }
}

#[derive(Clone, Copy, Default)]
pub struct BlockRange {
    /// The block's index in the function's order.
    pub position: u32,
    pub label: InstIndex,
    pub terminator: InstIndex,
    outgoing: PoolRange,
}

/// Where the copies of an edge can be inserted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EdgeInsertPoint {
    EndOfSource,
    StartOfTarget,
    /// A critical edge, which must be split.
    NewBlock,
    /// A critical indirect edge, which cannot be split.
    Unavailable,
}

#[derive(Clone, Copy)]
pub struct EdgeData {
    pub from: Block,
    pub to: Block,
    /// Its index among the edges of `from`.
    pub index: usize,
    pub frequency: Frequency,
    pub insert_point: EdgeInsertPoint,
}

pub struct LinearFunction<O> {
    pub indices: PrimaryMap<InstIndex, IndexData>,
    pub insts: PrimaryMap<InstId, Inst<O>>,
    pub blocks: SecondaryMap<Block, BlockRange>,
    pub edges: PrimaryMap<EdgeId, EdgeData>,
    incoming: Vec<EdgeId>,
    /// The range of `incoming` for each block.
    incoming_ranges: Vec<PoolRange>,
    /// The register that replaces each virtual register, which is itself unless it is a copy.
    originals: Vec<Reg>,
    pub use_counts: SecondaryMap<VReg, u32>,
    /// The defining instruction of each rematerialisable virtual register.
    pub remat_instructions: SecondaryMap<VReg, PackedOption<InstId>>,
}

impl<O> Default for LinearFunction<O> {
    fn default() -> Self {
        LinearFunction {
            indices: PrimaryMap::new(),
            insts: PrimaryMap::new(),
            blocks: SecondaryMap::new(),
            edges: PrimaryMap::new(),
            incoming: Vec::new(),
            incoming_ranges: Vec::new(),
            originals: Vec::new(),
            use_counts: SecondaryMap::new(),
            remat_instructions: SecondaryMap::new(),
        }
    }
}

impl<O: Copy> LinearFunction<O> {
    /// Replaces the contents with the instructions of `function`, whose blocks are left empty.
    pub fn linearize<T: Target<Op = O>>(
        &mut self,
        function: &mut Function<O>,
        target: &T,
        classes: &RegClassInfos,
    ) {
        let inst_count = function.inst_count();
        self.indices.clear();
        self.indices.reserve(inst_count + function.order.len());
        self.insts.clear();
        self.insts.reserve(inst_count);
        reset_map(&mut self.blocks, function.blocks.len());
        reset_map(&mut self.use_counts, function.classes.len());
        reset_map(&mut self.remat_instructions, function.classes.len());
        self.number_edges(function);
        self.propagate_copies(function, target);
        let immutable_slots = find_immutable_slots(function, target);
        for position in 0..function.order.len() {
            let block = function.order[position];
            self.blocks[block].position = position as u32;
            self.linearize_block(function, block, target, classes, &immutable_slots);
        }
    }

    pub fn incoming(&self, block: Block) -> &[EdgeId] {
        &self.incoming[self.incoming_ranges[block.index()].indices()]
    }

    pub fn outgoing(&self, block: Block) -> impl ExactSizeIterator<Item = EdgeId> + use<O> {
        self.blocks[block].outgoing.indices().map(EdgeId::new)
    }

    pub fn inst_ids(&self, inst_index: InstIndex) -> impl Iterator<Item = InstId> + use<O> {
        self.indices[inst_index].insts.indices().map(InstId::new)
    }

    /// Returns the first instruction at `inst_index`, which must not be a label.
    pub fn inst(&self, inst_index: InstIndex) -> &Inst<O> {
        &self.insts[InstId(self.indices[inst_index].insts.start)]
    }

    pub fn inst_mut(&mut self, inst_index: InstIndex) -> &mut Inst<O> {
        &mut self.insts[InstId(self.indices[inst_index].insts.start)]
    }

    fn number_edges(&mut self, function: &Function<O>) {
        self.edges.clear();
        self.incoming.clear();
        for &from in &function.order {
            let data = &function.blocks[from];
            let first = self.edges.len();
            for (index, edge) in data.edges.iter().enumerate() {
                let frequency = data.frequency.min(MAX_FREQUENCY) * edge.probability;
                let insert_point = EdgeInsertPoint::NewBlock;
                self.edges.push(EdgeData { from, to: edge.target, index, frequency, insert_point });
            }
            self.blocks[from].outgoing = PoolRange::new(first, self.edges.len());
        }
        let edges = self.edges.as_values_slice().iter().enumerate();
        let by_target = edges.map(|(index, edge)| (edge.to.index(), EdgeId::new(index)));
        let ranges = &mut self.incoming_ranges;
        group_into(&mut self.incoming, ranges, function.blocks.len(), by_target);
        for edge in self.edges.values_mut() {
            edge.insert_point = match function.blocks[edge.from].terminator_kind {
                TerminatorKind::Jump => EdgeInsertPoint::EndOfSource,
                _ if ranges[edge.to.index()].count() == 1 => EdgeInsertPoint::StartOfTarget,
                TerminatorKind::Indirect => EdgeInsertPoint::Unavailable,
                _ => EdgeInsertPoint::NewBlock,
            };
        }
    }

    /// Rewrites each use of a copied virtual register to the original, and computes `use_counts`.
    fn propagate_copies<T: Target<Op = O>>(&mut self, function: &mut Function<O>, target: &T) {
        let mut originals = std::mem::take(&mut self.originals);
        originals.clear();
        originals.extend(function.classes.keys().map(Reg::from));
        let Function { blocks, order, classes, debug_info, .. } = function;
        // Blocks follow their dominators, so one forward pass resolves chains of copies.
        for &block in order.iter() {
            if let [edge] = *self.incoming(block) {
                let EdgeData { from, index, .. } = self.edges[edge];
                for (position, &param) in blocks[block].params.iter().enumerate() {
                    if let Some(arg) = blocks[from].edges[index].args[position].as_virtual()
                        && classes[arg] == classes[param]
                    {
                        originals[param.index()] = originals[arg.index()];
                    }
                }
            }
            let data = &mut blocks[block];
            data.insts.retain_mut(|inst| {
                for used in &mut inst.uses {
                    if let Some(vreg) = used.as_virtual() {
                        *used = originals[vreg.index()];
                    }
                }
                if let (Some(to), Some(from)) =
                    (inst.defs[0].as_virtual(), inst.uses[0].as_virtual())
                    && target.is_copy(inst)
                    && classes[to] == classes[from]
                {
                    originals[to.index()] = from.into();
                    return false;
                }
                for vreg in inst.uses.iter().filter_map(|used| used.as_virtual()) {
                    self.use_counts[vreg] += 1;
                }
                true
            });
        }
        debug_info.rename_registers(|reg| {
            *reg = reg.as_virtual().map_or(*reg, |vreg| originals[vreg.index()])
        });
        // Rewrite edge arguments last, since a back edge can refer to a later block. Arguments of
        // propagated parameters are dropped.
        for &EdgeData { from, to, index, .. } in self.edges.values() {
            for position in 0..blocks[to].params.len() {
                let param = blocks[to].params[position];
                let arg = &mut blocks[from].edges[index].args[position];
                let is_replaced = originals[param.index()] != param.into();
                let vreg = arg.as_virtual().filter(|_| !is_replaced);
                *arg = vreg.map_or(Reg::NONE, |vreg| originals[vreg.index()]);
                if let Some(vreg) = arg.as_virtual() {
                    self.use_counts[vreg] += 1;
                }
            }
        }
        self.originals = originals;
    }

    /// Assigns indices to the label and instructions of `block`, grouping adjacent copies to or
    /// from physical registers into parallel copies.
    fn linearize_block<T: Target<Op = O>>(
        &mut self,
        function: &mut Function<O>,
        block: Block,
        target: &T,
        classes: &RegClassInfos,
        immutable_slots: &SecondaryMap<FrameIndex, bool>,
    ) {
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let label = IndexData {
            kind: IndexKind::Label,
            block,
            insts: PoolRange::new(self.insts.len(), self.insts.len()),
            frequency: function.blocks[block].frequency.min(MAX_FREQUENCY),
            properties: InstProperties::empty(),
            short_encoding: ShortEncodingConstraint::default(),
            ties: &[],
        };
        self.blocks[block].label = self.indices.push(label);
        let is_in_class = |vreg: Reg, reg: Reg| match (vreg.as_virtual(), reg.as_physical()) {
            (Some(vreg), Some(reg)) => classes[function.classes[vreg]].contains(reg),
            _ => false,
        };
        let mut copy_destinations = RegUnitSet::EMPTY;
        for index in 0..insts.len() {
            let inst = insts[index];
            let (def, used) = (inst.defs[0], inst.uses[0]);
            let is_copy = target.is_copy(&inst);
            let can_remat = !is_copy && is_rematerializable(&inst, target, immutable_slots);
            let use_count = def.as_virtual().map(|vreg| self.use_counts[vreg]);
            // Drop dead constants and dead copies from physical registers.
            if use_count == Some(0) && (can_remat || is_copy && used.as_physical().is_some()) {
                continue;
            }
            // Materialise a single-use constant directly in the physical register that it is copied
            // to.
            if can_remat
                && use_count == Some(1)
                && let Some(copy) = (insts[index + 1..].iter_mut().take(MAX_FOLD_DISTANCE))
                    .find(|later| later.uses[0] == def)
                && target.is_copy(copy)
                && is_in_class(def, copy.defs[0])
            {
                let destination = copy.defs[0];
                *copy = Inst { loc: copy.loc, ..inst };
                copy.defs[0] = destination;
                continue;
            }

            let id = self.insts.push(inst);
            let def_units =
                def.as_physical().map_or(RegUnitSet::EMPTY, |reg| target.get_reg_units(reg));
            let kind = if is_copy && is_in_class(def, used) {
                IndexKind::FromFixed
            } else if is_copy && is_in_class(used, def)
                || can_remat && !def_units.is_empty() && classes.units.contains(def_units)
            {
                IndexKind::ToFixed
            } else {
                IndexKind::Inst
            };
            let mut index_data =
                IndexData { kind, insts: PoolRange::new(id.index(), id.index() + 1), ..label };
            if kind == IndexKind::Inst {
                if let Some(vreg) = def.as_virtual().filter(|_| can_remat) {
                    self.remat_instructions[vreg] = id.into();
                }
                index_data.properties = target.get_properties(&inst);
                index_data.ties = target.get_tied_operands(&inst);
                if function.opt_level.optimizes() {
                    index_data.short_encoding =
                        get_short_encoding_constraint(&inst, is_copy, target);
                }
            } else if let Some((_, last)) = self.indices.last_mut()
                && last.kind == kind
                && !copy_destinations.overlaps(def_units)
            {
                // Same kind and disjoint destinations: join the preceding parallel copy.
                last.insts.end += 1;
                copy_destinations |= def_units;
                continue;
            }
            copy_destinations = def_units;
            self.blocks[block].terminator = self.indices.push(index_data);
        }
        insts.clear();
        function.blocks[block].insts = insts;
    }
}

/// The maximum distance, in instructions, from a constant to the copy into which it is folded.
const MAX_FOLD_DISTANCE: usize = 12;

/// Returns the short encoding constraint of `inst`. A cross-class copy is modelled as a tie that
/// saves its whole size, because it is removed if both operands get the same register.
fn get_short_encoding_constraint<T: Target>(
    inst: &Inst<T::Op>,
    is_copy: bool,
    target: &T,
) -> ShortEncodingConstraint {
    if is_copy {
        let tie = Some(TiedOperands { def_index: 0, use_index: 0 });
        ShortEncodingConstraint {
            saved_bytes: target.estimate_size(inst) as u8,
            needs_short_encoding_registers: false,
            tie,
        }
    } else {
        target.get_short_encoding_constraint(inst)
    }
}

/// Whether `inst` produces the same value at any program point: it is a constant or a load from one
/// of `immutable_slots`.
pub fn is_rematerializable<T: Target>(
    inst: &Inst<T::Op>,
    target: &T,
    immutable_slots: &SecondaryMap<FrameIndex, bool>,
) -> bool {
    target.is_rematerializable(inst)
        || matches!(inst.imm, Imm::FrameIndex { frame_index: slot, .. } if immutable_slots[slot])
            && target.get_reloaded_slot(inst).is_some()
}

/// Returns the incoming argument slots that are accessed only by non-volatile reloads.
pub fn find_immutable_slots<T: Target>(
    function: &Function<T::Op>,
    target: &T,
) -> SecondaryMap<FrameIndex, bool> {
    let is_incoming = |slot: FrameIndex| {
        matches!(function.frame.objects[slot].kind, FrameObjectKind::Incoming(_))
    };
    let mut immutable_slots = SecondaryMap::new();
    for slot in function.frame.objects.keys().filter(|&slot| is_incoming(slot)) {
        immutable_slots[slot] = true;
    }
    if immutable_slots.is_empty() {
        return immutable_slots;
    }
    for inst in function.order.iter().flat_map(|&block| &function.blocks[block].insts) {
        let Imm::FrameIndex { frame_index: slot, .. } = inst.imm else { continue };
        if !is_incoming(slot) {
            continue;
        }
        if target.get_properties(inst).contains(InstProperties::STORE) {
            // A tail call's arguments may overlap any incoming one.
            return SecondaryMap::new();
        }
        immutable_slots[slot] &= target.get_reloaded_slot(inst).is_some() && !inst.memory.volatile;
    }
    immutable_slots
}
