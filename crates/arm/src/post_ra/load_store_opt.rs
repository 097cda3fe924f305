//! Merges loads or stores of consecutive words into `ldm`, `stm`, `ldrd` and `strd`. Runs after
//! register allocation and frame index elimination, and considers only runs of adjacent
//! instructions.

use halfword_codegen::mir::{LiveRegs, Liveness, TargetInstrInfo as _};
use halfword_ir::Align;
use halfword_mc::{Imm, PhysReg, Reg, RegUnitSet};
use smallvec::{SmallVec, smallvec};

use crate::frame::with_implicit;
use crate::isa::{
    self, Address, Cond, FlagMode, Indexing, Inst, InstAccessors, Offset, Op, build, reg,
};
use crate::target_info::addressing::{get_pair_align, is_legal_offset, pair_may_overwrite_base};
use crate::target_info::instr_info::{ArmInstrInfo, Function, MirInst};

/// The maximum number of accesses in a run.
const MAX_RUN_LENGTH: usize = 12;

/// A load or store of an aligned word.
#[derive(Clone, Copy)]
struct WordAccess {
    op: Op,
    data: PhysReg,
    base: PhysReg,
    offset: i32,
    original: MirInst,
}

impl WordAccess {
    fn from_inst(inst: &MirInst) -> Option<WordAccess> {
        let op = inst.operation();
        let data = match op {
            Op::Ldr => inst.defs[0],
            Op::Str => inst.stored_registers()[0],
            _ => return None,
        };
        let Address {
            base, offset: Offset::Imm(Imm::Int(offset)), indexing: Indexing::Offset, ..
        } = inst.address()?
        else {
            return None;
        };
        let (data, base) = (data.as_physical()?, base.as_physical()?);
        let aligned = inst.memory.align >= Align::WORD && offset % 4 == 0;
        let is_mergeable = aligned
            && !inst.memory.volatile
            && inst.op.cond == Cond::Al
            && data != reg::SP
            && data != reg::PC;
        is_mergeable.then_some(WordAccess { op, data, base, offset, original: *inst })
    }

    /// Whether this access and `later` may be reordered.
    fn commutes_with(&self, later: &WordAccess) -> bool {
        let independent = self.op == Op::Str || self.data != later.data && self.data != self.base;
        self.op == later.op && self.base == later.base && self.offset != later.offset && independent
    }
}

type Replacement = SmallVec<[Inst; 3]>;

pub fn merge_loads_and_stores(function: &mut Function, instr_info: &ArmInstrInfo) {
    let has_run = |insts: &[MirInst]| {
        insts.windows(2).any(|pair| {
            pair[0].operation() == pair[1].operation()
                && WordAccess::from_inst(&pair[0])
                    .zip(WordAccess::from_inst(&pair[1]))
                    .is_some_and(|(a, b)| a.commutes_with(&b))
        })
    };
    let blocks: Vec<_> = function
        .order
        .iter()
        .copied()
        .filter(|&block| has_run(&function.blocks[block].insts))
        .collect();
    if blocks.is_empty() {
        return;
    }
    // Global liveness of a base register only saves bytes, so compute it only when optimising for
    // size.
    let liveness = instr_info.opt_level.prefers_size().then(|| Liveness::new(function, instr_info));
    let mut reversed = Vec::new();
    for block in blocks {
        let mut live = match &liveness {
            Some(liveness) => liveness.compute_live_out(function, block),
            None if function.blocks[block].edges.is_empty() => {
                LiveRegs { units: instr_info.get_reserved_units, flags: false }
            }
            None => LiveRegs { units: reg::CORE_UNITS, flags: false },
        };
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        reversed.reserve(insts.len());
        while let Some(last) = insts.pop() {
            let Some(word) = WordAccess::from_inst(&last) else {
                live.step_backward(function, instr_info, &last);
                reversed.push(last);
                continue;
            };
            let mut run: SmallVec<[WordAccess; MAX_RUN_LENGTH]> = SmallVec::new();
            run.push(word);
            while let Some(word) = insts.last().and_then(WordAccess::from_inst)
                && run.len() < MAX_RUN_LENGTH
                && run.iter().all(|later| word.commutes_with(later))
            {
                insts.pop();
                run.push(word);
            }
            let start = reversed.len();
            match run.len() {
                1 => reversed.push(last),
                _ => {
                    let locs: SmallVec<[_; MAX_RUN_LENGTH]> =
                        run.iter().map(|word| word.original.loc).collect();
                    merge_run(function, instr_info, &mut run, live, &mut reversed);
                    function.debug_info.record_replacement(
                        locs.into_iter().rev(),
                        reversed[start..].iter_mut().rev(),
                    );
                }
            }
            reversed[start..]
                .iter()
                .for_each(|inst| live.step_backward(function, instr_info, inst));
        }
        insts.extend(reversed.drain(..).rev());
        function.blocks[block].insts = insts;
    }
}

/// Appends the cheapest instructions for `run` to `reversed`, last first. `live` is the live set
/// after the run.
fn merge_run(
    function: &mut Function,
    instr_info: &ArmInstrInfo,
    run: &mut [WordAccess],
    mut live: LiveRegs,
    reversed: &mut Vec<MirInst>,
) {
    run.sort_by_key(|word| word.offset);
    let mut groups: SmallVec<[&[WordAccess]; 4]> = SmallVec::new();
    let mut remaining = &*run;
    while !remaining.is_empty() {
        let ascending = 1 + remaining
            .windows(2)
            .take_while(|pair| pair[0].offset + 4 == pair[1].offset && pair[0].data < pair[1].data)
            .count();
        let is_pair = remaining.get(1).is_some_and(|next| remaining[0].offset + 4 == next.offset)
            && instr_info.subtarget.is_thumb2();
        groups.extend(remaining.split_off(..ascending.max(1 + usize::from(is_pair))));
    }
    // A load that overwrites the base register must come last.
    groups
        .sort_by_key(|group| group.iter().any(|word| word.op == Op::Ldr && word.data == word.base));
    let cost = |insts: &[Inst]| -> f32 {
        let bytes: u32 = insts
            .iter()
            .map(|inst| {
                isa::get_encoded_size(inst, instr_info.subtarget).unwrap_or(u32::from(u16::MAX))
            })
            .sum();
        instr_info.opt_level.cost(bytes as f32, estimate_cycles(instr_info, insts) as f32, 1.0)
    };
    for group in groups.into_iter().rev() {
        let mut separate: SmallVec<[&WordAccess; 4]> = group.iter().collect();
        separate.sort_by_key(|word| word.op == Op::Ldr && word.data == word.base);
        let unmerged: Replacement = separate.iter().map(|word| word.original.mc_inst).collect();
        let candidates = build_candidates(instr_info, group, live);
        let best = (candidates.iter().map(|candidate| (cost(candidate), candidate)))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|&(best_cost, _)| best_cost < cost(&unmerged));
        for &machine_inst in best.map_or(&unmerged, |(_, best)| best).iter().rev() {
            let implicit = with_implicit(function, machine_inst, RegUnitSet::EMPTY).implicit;
            let inst = MirInst { mc_inst: machine_inst, implicit, ..group[0].original };
            live.step_backward(function, instr_info, &inst);
            reversed.push(inst);
        }
    }
}

fn estimate_cycles(instr_info: &ArmInstrInfo, insts: &[Inst]) -> u32 {
    let subtarget = instr_info.subtarget;
    if !subtarget.has(isa::Features::M_PROFILE) {
        return insts.len() as u32;
    }
    // From Cortex-M3 on, consecutive loads are pipelined: each after the first saves a cycle.
    let overlapped = insts
        .iter()
        .skip(1)
        .filter(|inst| inst.operation() == Op::Ldr && subtarget.is_thumb2())
        .count();
    insts.iter().map(|inst| instr_info.estimate_latency(inst)).sum::<u32>() - overlapped as u32
}

/// Candidate sequences that transfer the consecutive `words` at once. Some may not be encodable.
fn build_candidates(
    instr_info: &ArmInstrInfo,
    words: &[WordAccess],
    live: LiveRegs,
) -> SmallVec<[Replacement; 4]> {
    let mut candidates = SmallVec::new();
    let WordAccess { op, base, offset, .. } = words[0];
    let (is_load, length) = (op == Op::Ldr, 4 * words.len() as i32);
    if let [first, second] = words
        && is_legal_offset(instr_info.subtarget, Op::Ldrd, offset)
        && first.original.memory.align >= get_pair_align(instr_info.subtarget)
        && (!is_load || first.data != base || pair_may_overwrite_base(instr_info.subtarget))
    {
        let (pair, address) =
            ([first.data.into(), second.data.into()], Address::offset(base.into(), offset));
        candidates.push(smallvec![if is_load {
            build::load_pair(Op::Ldrd, pair, address)
        } else {
            build::strd(pair, address)
        }]);
    }
    if words.len() < 2 || words.windows(2).any(|pair| pair[0].data >= pair[1].data) {
        return candidates;
    }
    let list = reg::collect_units(words.iter().map(|word| word.data));
    let modes = [
        (0, Op::Ldm, Op::Stm),
        (4, Op::Ldmib, Op::Stmib),
        (-length, Op::Ldmdb, Op::Stmdb),
        (4 - length, Op::Ldmda, Op::Stmda),
    ];
    let select_op = |(_, load, store): (i32, Op, Op)| if is_load { load } else { store };
    candidates.extend(modes.into_iter().filter(|mode| mode.0 == offset).map(|mode| {
        smallvec![build::load_store_multiple(select_op(mode), base.into(), Reg::NONE, list)]
    }));

    let flags = if live.flags { FlagMode::Keep } else { FlagMode::Any };
    let add = |to: PhysReg, amount: i32| {
        let op = if amount < 0 { Op::Sub } else { Op::Add };
        (amount != 0 || to != base)
            .then(|| build::alu(op, to.into(), base.into(), amount.abs()).with_flags(flags))
    };
    let build_multiple = |start: PhysReg, updated: Reg| {
        build::load_store_multiple(select_op(modes[0]), start.into(), updated, list)
    };
    if is_load && (offset != 0 || base == reg::SP) {
        // The first destination register can serve as the base.
        let start = words[0].data;
        candidates.push(
            add(start, offset).into_iter().chain([build_multiple(start, Reg::NONE)]).collect(),
        );
    }
    if !list.overlaps(reg::get_units(base))
        && !instr_info.get_reserved_units.overlaps(reg::get_units(base))
    {
        // Use write-back, and restore the base afterwards if it is live.
        let restore_base =
            add(base, -offset - length).filter(|_| live.units.overlaps(reg::get_units(base)));
        candidates.push(
            add(base, offset)
                .into_iter()
                .chain([build_multiple(base, base.into())])
                .chain(restore_base)
                .collect(),
        );
    }
    candidates
}
