//! Machine CSE, applied where keeping a value in a register costs less than recomputing it.
//!
//! Identical instructions form an *equivalence class*, whose leader dominates the other members. A
//! class is divided into *clusters* of nearby members with no call between them. A caller-saved
//! register suffices within a cluster, so any saving is profitable. Merging the clusters creates a
//! long live range, probably in a callee-saved register, so their combined saving must exceed that
//! cost.

use std::collections::hash_map::Entry;

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use halfword_ir::analysis::{Cfg, Dominators, Loops};
use halfword_mc::{self as mc, InstProperties, Reg, VReg};
use rustc_hash::FxHashMap;

use super::CseTarget;
use super::dce::{UsageKind, UsageMap, get_pure_def, is_side_effect_free};
use crate::mir::{Block, Function, Inst, RegClass};
use crate::{Frequency, OptLevel};

/// The maximum distance, in instructions, between consecutive members of a cluster.
const MAX_CLUSTER_GAP: u32 = 32;
/// The distance that a call counts as. It exceeds the gap, so no cluster spans a call.
const CALL_DISTANCE: u32 = MAX_CLUSTER_GAP + 1;
/// The estimated cost of a long live range: saving a callee-saved register, or spilling another
/// value.
const LONG_RANGE_BYTES: f32 = 3.0;
const LONG_RANGE_CYCLES: f32 = 2.0;

#[derive(Clone, Copy, PartialEq, Eq)]
struct EquivalenceClassId(u32);
entity_impl!(EquivalenceClassId);

/// An instruction's def and its position.
#[derive(Clone, Copy)]
struct Occurrence {
    reg: VReg,
    block: Block,
    /// The length of the longest acyclic path from the entry block to the instruction.
    distance: u32,
}

struct EquivalenceClass {
    leader: Occurrence,
    /// The first member of the most recent cluster, with the distance of its last member.
    cluster: Occurrence,
    /// The total saving from merging all clusters.
    saving: f32,
}

/// Returns the saving from reusing an available result instead of executing `inst` with
/// `frequency`. Unless `usage` is `Read`, reuse costs a copy.
pub(super) fn compute_reuse_saving<T: CseTarget>(
    target: &T,
    opt_level: OptLevel,
    inst: &Inst<T::Op>,
    usage: UsageKind,
    frequency: Frequency,
) -> f32 {
    let cost = |inst: &mc::Inst<T::Op>| {
        let bytes = target.estimate_size(inst) - target.get_literal_size(inst);
        opt_level.cost(bytes as f32, target.estimate_latency(inst) as f32, frequency)
    };
    match usage {
        UsageKind::Read => cost(inst),
        _ => cost(inst) - cost(&target.build_copy(inst.defs[0], inst.defs[0])),
    }
}

pub(super) fn eliminate_common_subexpressions<T: CseTarget>(
    function: &mut Function<T::Op>,
    target: &T,
    cfg: &Cfg<Block>,
    dominators: &Dominators<Block>,
    loops: &Loops<Block>,
    usages: &UsageMap,
) {
    let distances = compute_block_distances(function, target, cfg, loops);
    // About half of the virtual registers are defined by pure instructions.
    let class_count = function.classes.len() / 2;
    let mut cse = MachineCse {
        target,
        opt_level: function.opt_level,
        dominators,
        usages,
        replacements: vec![Reg::NONE; function.classes.len()],
        expressions: FxHashMap::with_capacity_and_hasher(class_count, Default::default()),
        equivalence_classes: PrimaryMap::with_capacity(class_count),
        cluster_leaders: Vec::new(),
    };
    let Function { blocks, classes, debug_info, .. } = function;
    // First pass: CSE within clusters. It also removes a comparison whose result is still in the
    // flags.
    for &block in dominators.preorder() {
        let data = &mut blocks[block];
        let mut distance = distances[block.index()];
        let mut available_compare = None;
        data.insts.retain_mut(|inst| {
            inst.uses.iter_mut().for_each(|reg| cse.rewrite_use(reg));
            let properties = target.get_properties(inst);
            distance += get_inst_distance(properties);
            let is_redundant = match get_pure_def(target, inst, properties) {
                Some(reg) => cse.try_reuse_in_cluster(
                    inst,
                    classes[reg],
                    Occurrence { reg, block, distance },
                    data.frequency,
                ),
                None => available_compare == Some(inst.mc_inst),
            };
            if !is_redundant
                && properties
                    .intersects(InstProperties::SETS_FLAGS | InstProperties::CLOBBERS_FLAGS)
            {
                available_compare = is_compare(inst, properties).then_some(inst.mc_inst);
            }
            !is_redundant
        });
        data.edges.iter_mut().flat_map(|edge| &mut edge.args).for_each(|reg| cse.rewrite_use(reg));
    }

    debug_info.rename_registers(|reg| cse.rewrite_use(reg));
    // Second pass: remove the leaders of the clusters that are merged.
    if cse.merge_clusters() {
        debug_info.rename_registers(|reg| cse.rewrite_use(reg));
        for &block in cfg.order() {
            let data = &mut blocks[block];
            data.insts.retain_mut(|inst| {
                inst.uses.iter_mut().for_each(|reg| cse.rewrite_use(reg));
                inst.defs[0].as_virtual().is_none_or(|reg| cse.replacements[reg.index()].is_none())
            });
            data.edges
                .iter_mut()
                .flat_map(|edge| &mut edge.args)
                .for_each(|reg| cse.rewrite_use(reg));
        }
    }
}

/// Whether `inst` only sets the flags, and reads only virtual registers.
fn is_compare<O>(inst: &Inst<O>, properties: InstProperties) -> bool {
    is_side_effect_free(inst, properties)
        && !properties.intersects(InstProperties::READS_FLAGS | InstProperties::LOAD)
        && inst.defs.iter().all(|reg| reg.is_none())
        && inst.uses.iter().all(|reg| reg.as_physical().is_none())
}

fn get_inst_distance(properties: InstProperties) -> u32 {
    if properties.contains(InstProperties::CALL) { CALL_DISTANCE } else { 1 }
}

/// Returns the distance of the start of each block. Entering a loop counts as a call, because LICM
/// has already decided which values stay in registers throughout it.
fn compute_block_distances<T: CseTarget>(
    function: &Function<T::Op>,
    target: &T,
    cfg: &Cfg<Block>,
    loops: &Loops<Block>,
) -> Vec<u32> {
    let mut distances = vec![0; function.blocks.len()];
    for &block in cfg.order().iter().filter(|&&block| !cfg.successors(block).is_empty()) {
        let lengths = function.blocks[block]
            .insts
            .iter()
            .map(|inst| get_inst_distance(target.get_properties(inst)));
        let end = distances[block.index()] + lengths.sum::<u32>();
        for &next in cfg.successors(block) {
            if cfg.get_position(next) > cfg.get_position(block) {
                let loop_penalty =
                    if loops.find_loop_with_header(next).is_some() { CALL_DISTANCE } else { 0 };
                distances[next.index()] = distances[next.index()].max(end + loop_penalty);
            }
        }
    }
    distances
}

struct MachineCse<'a, T: CseTarget> {
    target: &'a T,
    opt_level: OptLevel,
    dominators: &'a Dominators<Block>,
    usages: &'a UsageMap,
    replacements: Vec<Reg>,
    /// The most recent class of each instruction, keyed without its def. Blocks are visited in
    /// dominator tree preorder, so a class whose leader does not dominate the current block is out
    /// of scope.
    expressions: FxHashMap<(mc::Inst<T::Op>, RegClass), EquivalenceClassId>,
    equivalence_classes: PrimaryMap<EquivalenceClassId, EquivalenceClass>,
    /// The first member of every cluster except the first of its class.
    cluster_leaders: Vec<(VReg, EquivalenceClassId)>,
}

impl<T: CseTarget> MachineCse<'_, T> {
    #[inline]
    fn rewrite_use(&self, reg: &mut Reg) {
        if let Some(old) = reg.as_virtual()
            && self.replacements[old.index()].is_some()
        {
            *reg = self.replacements[old.index()];
        }
    }

    /// Adds `inst` to its equivalence class. Returns true if an earlier member of the same cluster
    /// replaces it.
    fn try_reuse_in_cluster(
        &mut self,
        inst: &Inst<T::Op>,
        class: RegClass,
        occurrence: Occurrence,
        frequency: Frequency,
    ) -> bool {
        let key = (mc::Inst { defs: [Reg::NONE; 3], ..inst.mc_inst }, class);
        let dominates =
            |earlier: Occurrence| self.dominators.dominates(earlier.block, occurrence.block);
        let id = match self.expressions.entry(key) {
            Entry::Occupied(entry) if dominates(self.equivalence_classes[*entry.get()].leader) => {
                *entry.get()
            }
            entry => {
                entry.insert_entry(self.equivalence_classes.push(EquivalenceClass {
                    leader: occurrence,
                    cluster: occurrence,
                    saving: 0.0,
                }));
                return false;
            }
        };
        let saving = compute_reuse_saving(
            self.target,
            self.opt_level,
            inst,
            self.usages.get_usage(occurrence.reg),
            frequency,
        );
        if saving <= 0.0 {
            return false;
        }
        let equivalence_class = &mut self.equivalence_classes[id];
        let is_near = |cluster: &Occurrence| {
            dominates(*cluster) && occurrence.distance <= cluster.distance + MAX_CLUSTER_GAP
        };
        let cluster =
            [equivalence_class.cluster, equivalence_class.leader].into_iter().find(is_near);
        equivalence_class.cluster = cluster
            .map_or(occurrence, |cluster| Occurrence { distance: occurrence.distance, ..cluster });
        match cluster {
            Some(cluster) => self.replacements[occurrence.reg.index()] = cluster.reg.into(),
            None => {
                equivalence_class.saving += saving;
                self.cluster_leaders.push((occurrence.reg, id));
            }
        }
        cluster.is_some()
    }

    /// Replaces cluster leaders with their class leader where that is profitable. Returns whether
    /// any were replaced.
    fn merge_clusters(&mut self) -> bool {
        let long_range_cost = self.opt_level.cost(LONG_RANGE_BYTES, LONG_RANGE_CYCLES, 1.0);
        self.cluster_leaders
            .retain(|&(_, id)| self.equivalence_classes[id].saving > long_range_cost);
        for &(reg, id) in &self.cluster_leaders {
            self.replacements[reg.index()] = self.equivalence_classes[id].leader.reg.into();
        }
        !self.cluster_leaders.is_empty()
    }
}
