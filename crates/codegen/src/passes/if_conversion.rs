//! If-conversion: replaces a branch around a few instructions with predication.
//!
//! An *arm* is a successor of the branch whose instructions are all predicable. One or both arms
//! are appended to the branch's block if that lowers the cost. Only the last moved instruction may
//! write the flags, and only if no branch remains to read them.
//!
//! If an arm repeats the branch's comparison, the repetition is removed. Instructions that depended
//! on it keep their own predicate, provided that it implies the arm's condition. Inner branches are
//! converted first, so that `if (a >= b) { x; if (a > b) y; }` becomes one block.

use cranelift_entity::EntityRef;
use halfword_ir::DebugLoc;
use halfword_mc::{self as mc, InstProperties};
use smallvec::{SmallVec, smallvec};

use super::PredicationInfo;
use super::branch_folding::{count_predecessors, get_jump_target, is_externally_referenced};
use super::dce::is_side_effect_free;
use crate::mir::{Block, Edge, Function, Inst, TerminatorKind};

/// Predicating a longer arm is not profitable at any optimisation level.
const MAX_ARM_LENGTH: usize = 8;

struct BranchArm<O> {
    block: Block,
    probability: f32,
    /// The predicated instructions. They include a final return but not a final jump.
    insts: SmallVec<[Inst<O>; 4]>,
    /// The target of the arm's jump, or `None` if it exits the function.
    successor: Option<Block>,
    changes_flags: bool,
    /// The index in `insts` before which a repeated comparison was removed, and its debug location.
    removed_compare: Option<(usize, DebugLoc)>,
    /// The bytes that predication adds: the arm's whole size if other predecessors keep its block
    /// alive.
    size_increase: f32,
}

/// The CFG pattern of a conversion. The field is the edge index of an arm.
#[derive(Clone, Copy)]
enum IfConversionKind {
    /// Both arms are predicated, this one first, and the block jumps to their common successor.
    Diamond(usize),
    /// This arm is predicated, and the block jumps to the other target. The arm must jump there or
    /// return.
    Triangle(usize),
    /// This arm is predicated, and the branch is retargeted to the arm's successor.
    Fork(usize),
}

/// Converts the branches whose gain exceeds `min_gain`, and returns whether there were any. If so,
/// run [`fold_branches`](super::fold_branches) afterwards.
pub(super) fn convert_ifs<M: PredicationInfo>(
    function: &mut Function<M::Op>,
    instr_info: &M,
    min_gain: f32,
) -> bool {
    if function.order.len() < 3 {
        return false;
    }
    // A conversion only removes predecessors from surviving blocks, so stale counts are
    // conservative.
    let predecessor_counts = count_predecessors(function);
    let mut changed = false;
    for position in (0..function.order.len()).rev() {
        let block = function.order[position];
        if function.blocks[block].terminator_kind != TerminatorKind::Branch {
            continue;
        }
        let analyze_edge =
            |edge| analyze_arm(function, instr_info, &predecessor_counts, block, edge);
        let arms = [analyze_edge(0), analyze_edge(1)];
        if arms.iter().all(Option::is_none) {
            continue;
        }
        let kinds = [0, 1].into_iter().flat_map(|edge| {
            [IfConversionKind::Diamond, IfConversionKind::Triangle, IfConversionKind::Fork]
                .map(|kind| kind(edge))
        });
        let gains = kinds.filter_map(|kind| {
            Some((compute_gain(function, instr_info, block, &arms, kind)?, kind))
        });
        if let Some((gain, kind)) = gains.max_by(|a, b| a.0.total_cmp(&b.0))
            && gain > min_gain
        {
            apply_conversion(function, instr_info, block, &arms, kind);
            changed = true;
        }
    }
    changed
}

/// Returns the predicated form of the target of edge `edge` of `head`, or `None` if it cannot be
/// predicated. A target with other predecessors qualifies only if it exits the function.
fn analyze_arm<M: PredicationInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    predecessor_counts: &[u32],
    head: Block,
    edge: usize,
) -> Option<BranchArm<M::Op>> {
    let Edge { target: block, probability, .. } = function.blocks[head].edges[edge];
    let data = &function.blocks[block];
    let is_shared = predecessor_counts[block.index()] > 1 || is_externally_referenced(data);
    let body = match data.terminator_kind {
        TerminatorKind::Jump if !is_shared => data.insts.split_last()?.1,
        TerminatorKind::Exit => &data.insts,
        _ => return None,
    };
    if body.len() > MAX_ARM_LENGTH {
        return None;
    }
    let branch: &mc::Inst<M::Op> = function.blocks[head].insts.last()?;
    let condition = if edge == 0 { *branch } else { instr_info.invert_branch(branch) };
    let successor = get_jump_target(data);
    let mut arm = BranchArm {
        block,
        probability,
        insts: SmallVec::new(),
        successor,
        changes_flags: false,
        removed_compare: None,
        size_increase: 0.0,
    };
    let mut comparison = find_pure_compare(function, instr_info, head);
    for inst in body {
        if comparison.take_if(|comparison| comparison.mc_inst == inst.mc_inst).is_some()
            && !arm.changes_flags
        {
            arm.removed_compare = Some((arm.insts.len(), inst.loc));
            arm.size_increase -=
                if is_shared { 0.0 } else { instr_info.estimate_size(inst) as f32 };
            continue;
        }
        let effects = function.get_register_effects(instr_info, inst);
        // Once an operand of the comparison is overwritten, repeating it is no longer redundant.
        comparison.take_if(|comparison| {
            function
                .get_register_effects(instr_info, comparison)
                .uses
                .overlaps(effects.defs | effects.clobbers)
        });
        let predicated = match arm.removed_compare {
            Some(_) if instr_info.subsumes_predicate(&condition, inst) => inst.mc_inst,
            _ => instr_info.predicate_inst(inst, &condition)?,
        };
        let properties = instr_info.get_properties(&predicated);
        if arm.changes_flags || (is_shared && properties.contains(InstProperties::NOT_DUPLICABLE)) {
            return None;
        }
        arm.changes_flags =
            properties.intersects(InstProperties::SETS_FLAGS | InstProperties::CLOBBERS_FLAGS);
        let removed_bytes = if is_shared { 0 } else { instr_info.estimate_size(inst) };
        arm.size_increase += instr_info.estimate_size(&predicated) as f32 - removed_bytes as f32;
        arm.insts.push(Inst { mc_inst: predicated, ..*inst });
    }
    Some(arm)
}

/// Returns the instruction before the terminator of `block`, if its only effect is to set the
/// flags.
fn find_pure_compare<'a, M: PredicationInfo>(
    function: &'a Function<M::Op>,
    instr_info: &M,
    block: Block,
) -> Option<&'a Inst<M::Op>> {
    let [.., comparison, _] = &function.blocks[block].insts[..] else { return None };
    let properties = instr_info.get_properties(comparison);
    let is_pure_compare = properties.contains(InstProperties::SETS_FLAGS)
        && !properties.contains(InstProperties::READS_FLAGS)
        && is_side_effect_free(comparison, properties)
        && comparison.defs.iter().all(|def| def.is_none());
    is_pure_compare.then_some(comparison)
}

/// Returns the saving of conversion `kind` relative to the best layout of the branches, or `None`
/// if it does not apply.
fn compute_gain<M: PredicationInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    head: Block,
    arms: &[Option<BranchArm<M::Op>>; 2],
    kind: IfConversionKind,
) -> Option<f32> {
    let data = &function.blocks[head];
    let (IfConversionKind::Diamond(edge)
    | IfConversionKind::Triangle(edge)
    | IfConversionKind::Fork(edge)) = kind;
    let arm = arms[edge].as_ref()?;
    let other = data.edges[1 - edge].target;
    let (probability, other_probability) = (arm.probability, 1.0 - arm.probability);
    let branch_cost = instr_info.get_branch_cost(&data.insts);
    let taken_penalty = instr_info.get_taken_penalty();
    let (jump_bytes, jump_cycles) =
        (instr_info.estimate_size(&instr_info.build_jump()) as f32, 1.0 + taken_penalty);
    let out_of_line_cycles = |probability: f32| probability * (taken_penalty + jump_cycles);

    // A predicated instruction is charged one cycle on the path where its condition is false.
    let mut count = arm.insts.len();
    let mut skipped_cycles = other_probability * count as f32;
    let (bytes, cycles) = match kind {
        IfConversionKind::Diamond(_) => {
            let second = arms[1 - edge].as_ref()?;
            if arm.changes_flags || arm.successor.is_none() || arm.successor != second.successor {
                return None;
            }
            count += second.insts.len();
            skipped_cycles += probability * second.insts.len() as f32;
            let min_probability = probability.min(other_probability);
            let cycles =
                f32::min(taken_penalty + min_probability, out_of_line_cycles(min_probability));
            (branch_cost.bytes + jump_bytes - second.size_increase, branch_cost.cycles + cycles)
        }
        IfConversionKind::Triangle(_) if arm.successor == Some(other) => (
            branch_cost.bytes,
            branch_cost.cycles
                + f32::min(other_probability * taken_penalty, out_of_line_cycles(probability)),
        ),
        IfConversionKind::Triangle(_) if arm.successor.is_none() && arm.block != other => {
            match other == head || function.blocks[other].frequency > data.frequency {
                // The other target is a loop header or has a hotter predecessor, so a jump would
                // replace the branch.
                true => (branch_cost.bytes - jump_bytes, branch_cost.cycles - other_probability),
                false => (
                    branch_cost.bytes,
                    branch_cost.cycles + probability.min(other_probability) * taken_penalty,
                ),
            }
        }
        // The arm might have fallen through to its successor, so only half of its jump counts.
        IfConversionKind::Fork(_)
            if arm.successor.is_some_and(|next| next != other) && !arm.changes_flags =>
        {
            let before = probability.min(other_probability) * taken_penalty
                + 0.5 * probability * jump_cycles;
            let extra_bytes =
                instr_info.estimate_size(data.insts.last()?) as f32 - branch_cost.bytes;
            (
                0.5 * jump_bytes - extra_bytes,
                before - probability * taken_penalty - (1.0 - branch_cost.cycles),
            )
        }
        IfConversionKind::Triangle(_) | IfConversionKind::Fork(_) => return None,
    };
    let overhead = instr_info.get_predication_cost(count);
    let (bytes, cycles) =
        (bytes - arm.size_increase - overhead.bytes, cycles - skipped_cycles - overhead.cycles);
    Some(function.opt_level.cost(bytes, cycles, data.frequency))
}

fn apply_conversion<M: PredicationInfo>(
    function: &mut Function<M::Op>,
    instr_info: &M,
    head: Block,
    arms: &[Option<BranchArm<M::Op>>; 2],
    kind: IfConversionKind,
) {
    let data = &mut function.blocks[head];
    let (IfConversionKind::Diamond(edge)
    | IfConversionKind::Triangle(edge)
    | IfConversionKind::Fork(edge)) = kind;
    let Some(arm) = &arms[edge] else { return };
    let branch = data.insts.pop();
    let mut append = |insts: &mut Vec<Inst<M::Op>>, arm: &BranchArm<M::Op>| {
        let start = insts.len();
        insts.extend_from_slice(&arm.insts);
        if let Some((insert_index, loc)) = arm.removed_compare {
            function.debug_info.record_removal(loc, &mut insts[start + insert_index..]);
        }
    };
    append(&mut data.insts, arm);
    let mut successor = data.edges[1 - edge].target;
    match (kind, arm.successor, &arms[1 - edge]) {
        (IfConversionKind::Fork(_), Some(arm_successor), _) => {
            data.insts.extend(branch);
            data.edges[edge].target = arm_successor;
            return;
        }
        (IfConversionKind::Diamond(_), Some(join), Some(second)) => {
            append(&mut data.insts, second);
            successor = join;
        }
        _ => {}
    }
    data.insts.push(instr_info.build_jump().into());
    (data.terminator_kind, data.edges) =
        (TerminatorKind::Jump, smallvec![Edge::new(successor, 1.0)]);
}
