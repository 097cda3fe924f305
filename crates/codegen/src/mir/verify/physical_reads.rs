//! Verifies that each physical register that an instruction reads, and the flags, are defined on
//! every path to it and not clobbered since.
//!
//! This is a forward dataflow analysis over register units, whose meet is intersection. It shares
//! nothing with the backward [liveness analysis](crate::mir::Liveness) on which the passes rely.
//! A predicated def counts as a definition, since its readers may have the same predicate.

use cranelift_entity::SecondaryMap;
use halfword_mc::{InstProperties, RegUnitSet};

use super::{MirPhase, VerifierError};
use crate::mir::text::display_units;
use crate::mir::{Block, Function, ImplicitOperands, TargetInstrInfo, TerminatorKind};

/// A bit set: register units in the low 64 bits, then the flags.
type Resources = u128;
const FLAGS: Resources = 1 << 64;

/// The reads and writes of an instruction, or of the part of one that follows its delay slots.
#[derive(Clone, Copy)]
struct Access {
    inst_index: usize,
    reads: Resources,
    clobbers: Resources,
    /// These take precedence over `clobbers`.
    defs: Resources,
}

/// A read of `resources` that are undefined on some path.
struct UndefinedRead {
    block: Block,
    inst_index: usize,
    resources: Resources,
}

pub(super) fn verify_physical_reads<M: TargetInstrInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    phase: MirPhase,
) -> Result<(), VerifierError> {
    let exempt = Resources::from(function.undefined_reads.0);
    let live_ins = function.live_ins.unwrap_or(RegUnitSet(u64::MAX));
    let reads = find_undefined_reads(function, instr_info, phase, live_ins);
    let Some(read) = reads.iter().find(|read| read.resources & !exempt != 0) else { return Ok(()) };
    let units = RegUnitSet((read.resources & !exempt) as u64);
    let subject = match units.is_empty() {
        true => "the flags".into(),
        false => display_units(units, instr_info).to_string(),
    };
    let message = format!("{subject} may be undefined or clobbered when read");
    Err(VerifierError { block: read.block, inst_index: Some(read.inst_index), message })
}

/// Returns the units that `function`, which is in SSA form, reads before it writes them.
pub fn compute_live_ins<M: TargetInstrInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
) -> RegUnitSet {
    collect_units(&find_undefined_reads(function, instr_info, MirPhase::Ssa, RegUnitSet::EMPTY))
}

/// Returns the units that the allocated `function` may read while they are undefined, given that
/// `live_ins` are defined on entry.
pub fn compute_undefined_reads<M: TargetInstrInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    live_ins: RegUnitSet,
) -> RegUnitSet {
    collect_units(&find_undefined_reads(function, instr_info, MirPhase::Allocated, live_ins))
}

fn collect_units(reads: &[UndefinedRead]) -> RegUnitSet {
    RegUnitSet(reads.iter().fold(0, |units, read| units | read.resources as u64))
}

/// Returns the undefined reads in the reachable blocks of `function`, in layout order, given that
/// `live_ins` are defined on entry.
fn find_undefined_reads<M: TargetInstrInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    phase: MirPhase,
    live_ins: RegUnitSet,
) -> Vec<UndefinedRead> {
    // Summarise each block by the resources that it leaves defined and those that it clobbers.
    let mut accesses = Vec::with_capacity(function.inst_count());
    let mut summaries = SecondaryMap::with_default((0..0, 0, 0));
    for &block in &function.order {
        let start = accesses.len();
        append_accesses(function, instr_info, block, &mut accesses);
        let (mut defined, mut clobbered): (Resources, Resources) = (0, 0);
        for access in &accesses[start..] {
            defined = defined & !access.clobbers | access.defs;
            clobbered |= access.clobbers;
        }
        summaries[block] = (start..accesses.len(), defined, clobbered);
    }

    // Propagate to a fixed point. A block is requeued only when its set shrinks, so at most 65
    // times.
    let mut defined_on_entry = SecondaryMap::<Block, Option<Resources>>::new();
    defined_on_entry[function.entry()] = Some(live_ins.0.into());
    let mut worklist = vec![(function.entry(), Resources::from(live_ins.0))];
    while let Some((block, incoming)) = worklist.pop() {
        let (data, &(_, defined, clobbered)) = (&function.blocks[block], &summaries[block]);
        let crosses_edges = match (phase, data.terminator_kind) {
            (MirPhase::Allocated, _) => Resources::MAX,
            (MirPhase::Ssa, TerminatorKind::Invoke | TerminatorKind::AsmGoto) => !FLAGS,
            (MirPhase::Ssa, _) => 0,
        };
        let outgoing = (incoming & !clobbered | defined) & crosses_edges;
        for successor in data.successors() {
            let meet = defined_on_entry[successor].map_or(outgoing, |known| known & outgoing);
            if defined_on_entry[successor].replace(meet) != Some(meet) {
                worklist.push((successor, meet));
            }
        }
    }

    let reserved = Resources::from(instr_info.get_reserved_units().0);
    let mut reads = Vec::new();
    for &block in &function.order {
        let Some(mut defined) = defined_on_entry[block] else { continue };
        for access in &accesses[summaries[block].0.clone()] {
            let resources = access.reads & !(defined | reserved);
            if resources != 0 {
                reads.push(UndefinedRead { block, inst_index: access.inst_index, resources });
            }
            defined = defined & !access.clobbers | access.defs;
        }
    }
    reads
}

/// Appends the accesses of `block` to `accesses`, in execution order.
fn append_accesses<M: TargetInstrInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    block: Block,
    accesses: &mut Vec<Access>,
) {
    let data = &function.blocks[block];
    let terminator_index = data.insts.len() - 1 - usize::from(data.delay_slot_count);
    // The implicit part of a control transfer, and the index of its last delay slot.
    let mut delayed = None;
    for (inst_index, inst) in data.insts.iter().enumerate() {
        let properties = instr_info.get_properties(inst);
        let flags_if = |property| if properties.contains(property) { FLAGS } else { 0 };
        let previous = data.insts[..inst_index].last().map(|previous| &previous.mc_inst);
        let ignored = instr_info.get_dont_care_reads(inst, previous);
        let ignored = Resources::from(ignored.units.0) | if ignored.flags { FLAGS } else { 0 };
        let to_access = |operands: ImplicitOperands| Access {
            inst_index,
            reads: Resources::from(operands.uses.0) & !ignored,
            clobbers: Resources::from(operands.clobbers.0)
                | flags_if(InstProperties::CLOBBERS_FLAGS),
            defs: Resources::from(operands.defs.0) | flags_if(InstProperties::SETS_FLAGS),
        };
        let delay_slot_count = match inst_index == terminator_index {
            true => usize::from(data.delay_slot_count),
            false => (function.are_delay_slots_filled && instr_info.is_delayed_call(inst)).into(),
        };
        let mut access = if delay_slot_count == 0 {
            to_access(function.get_register_effects(instr_info, inst))
        } else {
            let implicit = to_access(function.get_implicit_operands(inst));
            delayed = Some((implicit, inst_index + delay_slot_count));
            let explicit = function.get_register_effects(instr_info, &inst.mc_inst.into());
            Access { clobbers: 0, ..to_access(explicit) }
        };
        access.reads |= flags_if(InstProperties::READS_FLAGS) & !ignored;
        accesses.push(access);
        let due = delayed.take_if(|&mut (_, last_slot_index)| last_slot_index == inst_index);
        accesses.extend(due.map(|(implicit, _)| implicit));
    }
}
