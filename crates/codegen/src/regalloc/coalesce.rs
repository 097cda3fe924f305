//! Coalesces copy-related virtual registers whose live ranges do not interfere.
//!
//! Tied operands come first, because an uncoalesced tie extends the def's live range. Block
//! parameters follow, highest-cost edge first. Ties of commutative instructions that kill both uses
//! come last, when it is known which use is the better partner for the def.

use cranelift_entity::SecondaryMap;
use halfword_mc::{InstProperties, PhysReg, Reg, TiedOperands, VReg};

use super::Target;
use super::buffers::reset_map;
use super::linear_function::{EdgeId, EdgeInsertPoint, IndexKind, LinearFunction};
use super::liveness::{LiveRange, LiveRanges};
use super::program_point::{self, InstIndex, ProgramPoint, Segment, merge_segments};
use crate::mir::Function;

/// The result of [`coalesce`], with its buffers.
#[derive(Default)]
pub struct CoalescingResult {
    nodes: SecondaryMap<VReg, UnionFindNode>,
    /// The ties that require a copy before their instruction, sorted by index.
    pub uncoalesced_ties: Vec<(InstIndex, TiedOperands)>,
    commutable_ties: Vec<(InstIndex, TiedOperands)>,
    weighted_edges: Vec<(f32, EdgeId)>,
}

impl CoalescingResult {
    /// Returns the representative of the coalesced value of `vreg`, unless that is `vreg` itself.
    pub fn get_leader(&self, vreg: VReg) -> Option<VReg> {
        self.nodes[vreg].parent
    }
}

/// Coalesces the virtual registers of `function` and overwrites `result`. The live range of each
/// coalesced value is merged into its leader's entry of `ranges`, and the other entries are emptied.
pub fn coalesce<T: Target>(
    function: &Function<T::Op>,
    target: &T,
    linear: &mut LinearFunction<T::Op>,
    ranges: &mut LiveRanges,
    result: &mut CoalescingResult,
) {
    let CoalescingResult { nodes, uncoalesced_ties, commutable_ties, weighted_edges } = result;
    reset_map(nodes, function.classes.len());
    uncoalesced_ties.clear();
    let mut coalescer = Coalescer { function, linear, ranges, nodes, uncoalesced_ties };
    coalescer.coalesce_unambiguous_ties(target, commutable_ties);
    coalescer.coalesce_block_params(weighted_edges);
    for (inst_index, tie) in commutable_ties.drain(..) {
        coalescer.coalesce_commutable_tie(inst_index, tie);
    }
    // Compress every path, so that each parent is a leader.
    for vreg in function.classes.keys() {
        if coalescer.nodes[vreg].parent.is_some() {
            coalescer.nodes[vreg].parent = Some(coalescer.find_leader(vreg));
        }
    }
    uncoalesced_ties.sort_by_key(|&(inst_index, _)| inst_index);
}

#[derive(Clone, Copy, Default)]
struct UnionFindNode {
    parent: Option<VReg>,
    /// A physical register that a member is copied to or from.
    fixed_hint: Option<PhysReg>,
    has_parameter: bool,
}

struct Coalescer<'a, O> {
    function: &'a Function<O>,
    linear: &'a mut LinearFunction<O>,
    ranges: &'a mut LiveRanges,
    nodes: &'a mut SecondaryMap<VReg, UnionFindNode>,
    uncoalesced_ties: &'a mut Vec<(InstIndex, TiedOperands)>,
}

impl<O: Copy> Coalescer<'_, O> {
    /// Returns the representative of `vreg`, with path halving.
    fn find_leader(&mut self, mut vreg: VReg) -> VReg {
        while let Some(parent) = self.nodes[vreg].parent {
            let Some(grandparent) = self.nodes[parent].parent else { return parent };
            self.nodes[vreg].parent = Some(grandparent);
            vreg = grandparent;
        }
        vreg
    }

    /// Coalesces the ties that have one preferable use, and appends the others to `commutable_ties`.
    fn coalesce_unambiguous_ties<T: Target<Op = O>>(
        &mut self,
        target: &T,
        commutable_ties: &mut Vec<(InstIndex, TiedOperands)>,
    ) {
        for inst_index in self.linear.indices.keys() {
            let data = self.linear.indices[inst_index];
            if matches!(data.kind, IndexKind::FromFixed | IndexKind::ToFixed) {
                self.record_fixed_hints(inst_index, target);
            }
            for &tie in data.ties {
                let inst = *self.linear.inst(inst_index);
                let Some(def) = inst.defs[usize::from(tie.def_index)].as_virtual() else {
                    continue;
                };
                let source = inst.uses[usize::from(tie.use_index)];
                let other = inst.uses[usize::from(tie.use_index ^ 1)];
                let can_commute = data.properties.contains(InstProperties::COMMUTATIVE)
                    && tie.use_index < 2
                    && data.ties.len() == 1
                    && other.as_virtual().is_some();
                // Commute the operands so that the tied use is the killed one. If both are killed,
                // defer the choice.
                if can_commute && self.is_killed_at(other, inst_index) {
                    if !self.is_killed_at(source, inst_index) {
                        self.linear.inst_mut(inst_index).uses.swap(0, 1);
                    } else if source != other && inst.uses[2..] == [Reg::NONE; 2] {
                        commutable_ties.push((inst_index, tie));
                        continue;
                    }
                }
                if !self.try_coalesce_tie(inst_index, tie, def) {
                    self.insert_tie_copy(inst_index, tie);
                }
            }
        }
    }

    fn record_fixed_hints<T: Target<Op = O>>(&mut self, inst_index: InstIndex, target: &T) {
        for id in self.linear.inst_ids(inst_index) {
            let inst = self.linear.insts[id];
            let operands = [inst.defs[0], inst.uses[0]];
            if let Some(vreg) = operands.iter().find_map(|operand| operand.as_virtual())
                && target.is_copy(&inst)
            {
                let leader = self.find_leader(vreg);
                self.nodes[leader].fixed_hint =
                    operands.iter().find_map(|operand| operand.as_physical());
            }
        }
    }

    fn is_killed_at(&mut self, source: Reg, inst_index: InstIndex) -> bool {
        source.as_virtual().is_some_and(|vreg| {
            let leader = self.find_leader(vreg);
            program_point::find_segment(&self.ranges[leader], inst_index.late()).is_none()
        })
    }

    fn try_coalesce_tie(&mut self, inst_index: InstIndex, tie: TiedOperands, def: VReg) -> bool {
        let inst = self.linear.inst(inst_index);
        let source = inst.uses[usize::from(tie.use_index)];
        // An early-clobber def would overwrite a register that another use operand still reads.
        let is_read_late =
            self.linear.indices[inst_index].properties.contains(InstProperties::EARLY_CLOBBER)
                && inst.uses.iter().filter(|&&other| other == source).count() > 1;
        !is_read_late
            && source.as_virtual().is_some_and(|vreg| self.try_merge(vreg, inst_index.early(), def))
    }

    /// Coalesces the def of `tie` with the better of two killed commutable uses, or else with the
    /// other.
    fn coalesce_commutable_tie(&mut self, inst_index: InstIndex, tie: TiedOperands) {
        let inst = *self.linear.inst(inst_index);
        let Some(def) = inst.defs[usize::from(tie.def_index)].as_virtual() else { return };
        let leader = self.find_leader(def);
        let def_hint = self.nodes[leader].fixed_hint;
        // Rank the uses lexicographically: already coalesced with the def, same fixed hint, no
        // conflicting hint, coalesced with a block parameter.
        let [tied, other] = [tie.use_index, tie.use_index ^ 1].map(|index| {
            let source = self.find_leader(inst.uses[usize::from(index)].as_virtual()?);
            let UnionFindNode { fixed_hint, has_parameter, .. } = self.nodes[source];
            let matches_hint = def_hint.is_some() && fixed_hint == def_hint;
            let conflicts_with_hint = def_hint.is_some() && fixed_hint.is_some() && !matches_hint;
            Some((source == leader, matches_hint, !conflicts_with_hint, has_parameter))
        });
        if other > tied {
            self.linear.inst_mut(inst_index).uses.swap(0, 1);
        }
        if !self.try_coalesce_tie(inst_index, tie, def) {
            self.linear.inst_mut(inst_index).uses.swap(0, 1);
            if !self.try_coalesce_tie(inst_index, tie, def) {
                self.insert_tie_copy(inst_index, tie);
            }
        }
    }

    /// Records that `tie` requires a copy before `inst_index`. The def's range is extended back to
    /// the copy, and the range of a killed use ends at it.
    fn insert_tie_copy(&mut self, inst_index: InstIndex, tie: TiedOperands) {
        let inst = *self.linear.inst(inst_index);
        let source = inst.uses[usize::from(tie.use_index)];
        self.uncoalesced_ties.push((inst_index, tie));
        if let Some(vreg) = source.as_virtual()
            && inst.uses.iter().filter(|&&other| other == source).count() == 1
            && self.is_killed_at(source, inst_index)
        {
            let leader = self.find_leader(vreg);
            if let Some(index) =
                program_point::find_segment(&self.ranges[leader], inst_index.early())
            {
                self.ranges[leader][index].end = inst_index.early();
            }
        }
        if let Some(def) = inst.defs[usize::from(tie.def_index)].as_virtual() {
            let leader = self.find_leader(def);
            insert_segment(&mut self.ranges[leader], Segment::at(inst_index.early()));
        }
    }

    /// Coalesces block parameters with their arguments. `edges` is an empty buffer.
    fn coalesce_block_params(&mut self, edges: &mut Vec<(f32, EdgeId)>) {
        let (function, opt_level) = (self.function, self.function.opt_level);
        edges.extend(
            self.linear
                .edges
                .iter()
                .filter(|(_, edge)| !function.blocks[edge.to].params.is_empty())
                .map(|(id, edge)| {
                    // A copy on a critical edge also costs a jump.
                    let inst_count =
                        if edge.insert_point == EdgeInsertPoint::NewBlock { 2.0 } else { 1.0 };
                    (inst_count * opt_level.cost(2.0, 1.0, edge.frequency), id)
                }),
        );
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, id) in edges.drain(..) {
            let edge = self.linear.edges[id];
            let args = &function.blocks[edge.from].edges[edge.index].args;
            let read_point = self.linear.blocks[edge.from].terminator.late();
            for (arg, &param) in args.iter().zip(&function.blocks[edge.to].params) {
                if let Some(arg) = arg.as_virtual().filter(|_| self.linear.use_counts[param] > 0) {
                    self.try_merge(arg, read_point, param);
                    let leader = self.find_leader(param);
                    self.nodes[leader].has_parameter = true;
                }
            }
        }
    }

    /// Merges `source`, which is read at `read_point`, with `def`, unless they interfere. Returns
    /// whether they are now coalesced.
    fn try_merge(&mut self, source: VReg, read_point: ProgramPoint, def: VReg) -> bool {
        let (mut large, mut small) = (self.find_leader(source), self.find_leader(def));
        if large == small {
            return true;
        }
        // Coalesced values share a spill slot, which `returns_twice` forbids, and a coalesced
        // constant can no longer be rematerialised.
        if self.function.calls_returns_twice
            || self.function.classes[large] != self.function.classes[small]
            || self.linear.remat_instructions[source].is_some()
                && !self.is_only_local_use(source, read_point)
        {
            return false;
        }
        // Merge the range with fewer segments into the other.
        if self.ranges[large].len() < self.ranges[small].len() {
            std::mem::swap(&mut large, &mut small);
        }
        if self.ranges[small].iter().any(|&segment| overlaps(&self.ranges[large], segment)) {
            return false;
        }
        let mut added = std::mem::take(&mut self.ranges[small]);
        let range = &mut self.ranges[large];
        if added.len() <= 4 {
            added.iter().for_each(|&segment| insert_segment(range, segment));
        } else {
            // Sort only the segments that lie within the span of the added ones.
            let first = range.partition_point(|other| other.end < added[0].start);
            let last = range.partition_point(|other| other.start <= added[added.len() - 1].end);
            added.extend(range.drain(first..last));
            added.sort();
            added.dedup_by(merge_segments);
            range.insert_from_slice(first, &added);
        }
        added.clear();
        self.ranges[small] = added;
        let merged = self.nodes[small];
        self.nodes[small].parent = Some(large);
        let node = &mut self.nodes[large];
        node.fixed_hint = node.fixed_hint.or(merged.fixed_hint);
        node.has_parameter |= merged.has_parameter;
        self.linear.remat_instructions[source] = None.into();
        true
    }

    /// Whether the use at `point` is the only use of `constant` and is in its defining block.
    fn is_only_local_use(&self, constant: VReg, point: ProgramPoint) -> bool {
        let block_at = |point: ProgramPoint| self.linear.indices[point.inst_index()].block;
        self.linear.use_counts[constant] == 1
            && block_at(self.ranges[constant][0].start) == block_at(point)
    }
}

fn overlaps(range: &[Segment], segment: Segment) -> bool {
    let index = range.partition_point(|other| other.end <= segment.start);
    range.get(index).is_some_and(|other| other.start < segment.end)
}

/// Inserts `segment`, which must not overlap `range`, and merges it with adjacent segments.
fn insert_segment(range: &mut LiveRange, segment: Segment) {
    let index = range.partition_point(|other| other.start < segment.start);
    let joins_previous = index > 0 && range[index - 1].end == segment.start;
    let joins_next = range.get(index).is_some_and(|next| next.start == segment.end);
    match (joins_previous, joins_next) {
        (true, true) => range[index - 1].end = range.remove(index).end,
        (true, false) => range[index - 1].end = segment.end,
        (false, true) => range[index].start = segment.start,
        (false, false) => range.insert(index, segment),
    }
}
