//! Armv8.1-M's low-overhead loops.
//!
//! Such a loop is ordinary code until its blocks are in their final order: it ends in `subs lr, lr,
//! #step` and `bhi`, which is equivalent to `le` or `letp` except for the final value of `lr`. So a
//! loop that loses its register or its structure in an intervening pass is still correct. A step of
//! 1 counts iterations. A greater step counts lanes, and makes the loop a candidate for
//! [`tail_predication`].

mod tail_predication;

use cranelift_entity::SecondaryMap;
use halfword_codegen::mir::{
    Block, BlockData, Edge, Liveness, TargetInstrInfo as _, TerminatorKind,
};
use halfword_mc::{Imm, InstProperties, Reg};
use smallvec::smallvec;

use crate::isa::{
    self, Cond, FlagMode, Inst, InstAccessors, Op, Opcode, Operand2, VptPredicate, build, reg,
};
use crate::target_info::instr_info::{ArmInstrInfo, CORE, Function, LINK, MirInst};

/// The maximum number of blocks in a loop whose counter is assigned to `lr`.
const MAX_LOOP_BLOCKS: usize = 32;
/// The maximum span of a loop's branches, as counted by [`estimate_max_words`]. It leaves a margin
/// for the constant pools of earlier code.
const MAX_BRANCH_WORDS: usize = 600;

/// For each lane count, the loop-start instructions without and with a test for zero.
const LOOP_START_OPS: [(i32, Op, Op); 5] = [
    (1, Op::Dls, Op::Wls),
    (2, Op::Dlstp64, Op::Wlstp64),
    (4, Op::Dlstp32, Op::Wlstp32),
    (8, Op::Dlstp16, Op::Wlstp16),
    (16, Op::Dlstp8, Op::Wlstp8),
];

/// A loop latch, which takes the edge at index `back_edge` while `counter` is greater than `step`.
struct Latch {
    counter: Reg,
    next: Reg,
    step: i32,
    back_edge: usize,
}

impl Latch {
    fn from_block(block: &BlockData<Opcode>) -> Option<Latch> {
        let (TerminatorKind::Branch, [.., decrement, branch]) =
            (block.terminator_kind, &block.insts[..])
        else {
            return None;
        };
        let back_edge = [Cond::Hi, Cond::Ls].iter().position(|&cond| cond == branch.op.cond)?;
        let Operand2::Imm(step) = decrement.operand2()? else { return None };
        let is_decrement = (decrement.operation(), decrement.op.flags, decrement.op.cond)
            == (Op::Sub, FlagMode::Set, Cond::Al);
        (is_decrement && LOOP_START_OPS.iter().any(|start| start.0 == step)).then_some(Latch {
            counter: decrement.uses[0],
            next: decrement.defs[0],
            step,
            back_edge,
        })
    }
}

/// Constrains to `lr` the counter of each innermost loop that contains no calls.
pub fn reserve_counters(function: &mut Function) {
    let mut first_free = 0;
    for (position, &block) in function.order.iter().enumerate() {
        let data = &function.blocks[block];
        if data.insts.iter().any(|inst| isa::get_properties(inst).contains(InstProperties::CALL)) {
            first_free = position + 1;
        }
        let Some(latch) = Latch::from_block(data) else { continue };
        let (edge, start) = (
            &data.edges[latch.back_edge],
            first_free.max(position.saturating_sub(MAX_LOOP_BLOCKS)),
        );
        let mut edge_args = edge.args.iter().zip(&function.blocks[edge.target].params);
        if let Some(counters) = latch.counter.as_virtual().zip(latch.next.as_virtual())
            && function.order[start..=position].contains(&edge.target)
            && (latch.step == 1
                || edge.target == block
                    && data.insts.iter().any(|inst| {
                        tail_predication::is_tail_mask(inst, latch.counter, latch.step)
                    }))
            && edge_args.any(|(&arg, &param)| (arg, param) == (latch.next, counters.0))
            && [counters.0, counters.1].iter().all(|&value| function.classes[value] == CORE)
        {
            (function.classes[counters.0], function.classes[counters.1]) = (LINK, LINK);
            first_free = position + 1;
        }
    }
}

/// An upper bound on the size of `inst` in words, including its literal and its `it` or `vpst`.
fn estimate_max_words(inst: &MirInst) -> usize {
    let word_count = match inst.operation() {
        Op::InlineAsm | Op::JumpTable => MAX_BRANCH_WORDS,
        Op::ExclusiveLoop => 8,
        Op::LoadLiteral | Op::LoadPcRelative => 3,
        _ => 1,
    };
    word_count
        + usize::from(inst.op.cond != Cond::Al || inst.op.vpt_predicate != VptPredicate::Outside)
}

/// Block information computed before any loop is converted.
struct BlockInfo {
    liveness: Liveness,
    /// The offset of each block, as counted by [`estimate_max_words`].
    offsets: SecondaryMap<Block, usize>,
    /// The number of predecessor edges, plus 2 for the entry block and for address-taken blocks.
    predecessor_counts: SecondaryMap<Block, u32>,
}

impl BlockInfo {
    fn new(function: &Function, instr_info: &ArmInstrInfo) -> BlockInfo {
        let (mut offsets, mut predecessor_counts, mut count) =
            (SecondaryMap::new(), SecondaryMap::new(), 0);
        for &block in &function.order {
            let data = &function.blocks[block];
            offsets[block] = count;
            count += data.insts.iter().map(estimate_max_words).sum::<usize>();
            predecessor_counts[block] += 2 * u32::from(data.address_taken);
            data.successors().for_each(|target| predecessor_counts[target] += 1);
        }
        predecessor_counts[function.entry()] += 2;
        BlockInfo { liveness: Liveness::new(function, instr_info), offsets, predecessor_counts }
    }

    fn is_lr_live_in(&self, block: Block) -> bool {
        self.liveness.live_in(block).overlaps(reg::get_units(reg::LR))
    }

    fn is_in_range(&self, from: Block, to: Block) -> bool {
        self.offsets[to]
            .checked_sub(self.offsets[from])
            .is_some_and(|distance| distance < MAX_BRANCH_WORDS)
    }
}

/// Converts the loops that still have the required form into low-overhead loops. Terminators must
/// already match the final block order.
pub fn form_hardware_loops(function: &mut Function, instr_info: &ArmInstrInfo) {
    let lr = Reg::from(reg::LR);
    let find_lr_latch = |data: &BlockData<Opcode>| {
        Latch::from_block(data)
            .filter(|latch| (latch.counter, latch.next, latch.back_edge) == (lr, lr, 0))
    };
    if !function.order.iter().any(|&block| find_lr_latch(&function.blocks[block]).is_some()) {
        return;
    }
    let block_info = BlockInfo::new(function, instr_info);
    let old_order = std::mem::take(&mut function.order);
    for block in old_order {
        let data = &function.blocks[block];
        if let Some(Latch { step, .. }) = find_lr_latch(data) {
            let [header, exit] = [0, 1].map(|edge| data.edges[edge].target);
            if block_info.offsets[header] <= block_info.offsets[block]
                && block_info.is_in_range(header, exit)
                && !block_info.is_lr_live_in(exit)
            {
                convert_loop(function, instr_info, &block_info, (header, block), step);
            }
        }
        function.order.push(block);
    }
}

/// Converts the loop from `header` to `latch`. `function.order` holds the blocks before `latch`.
fn convert_loop(
    function: &mut Function,
    instr_info: &ArmInstrInfo,
    block_info: &BlockInfo,
    (header, latch): (Block, Block),
    step: i32,
) {
    let recent = function.order.iter().rev().take(MAX_LOOP_BLOCKS);
    let after_entry = function.order.len()
        - recent
            .take_while(|&&block| block_info.offsets[block] >= block_info.offsets[header])
            .count();
    // A loop-start instruction is inserted only if the loop's only entry edge is a fall-through.
    let entry =
        after_entry.checked_sub(1).map(|position| function.order[position]).filter(|&entry| {
            let data = &function.blocks[entry];
            let fall_through = data.edges.last().filter(|_| {
                matches!(data.terminator_kind, TerminatorKind::Jump | TerminatorKind::Branch)
            });
            block_info.predecessor_counts[header] == 2
                && fall_through.is_some_and(|edge| edge.target == header)
        });
    let live_out = block_info.liveness.live_in(function.blocks[latch].edges[1].target);
    if step > 1
        && !(header == latch
            && entry.is_some()
            && tail_predication::apply_tail_predication(
                function, instr_info, latch, step, live_out,
            ))
    {
        return;
    }
    let (insts, lr) = (&mut function.blocks[latch].insts, Reg::from(reg::LR));
    let index = insts.len() - 2;
    let decrement = insts.remove(index);
    insts[index].mc_inst = build::unary(if step == 1 { Op::Le } else { Op::Letp }, lr, lr);
    function.debug_info.record_removal(decrement.loc, &mut insts[index..]);

    let Some((mut entry, &(_, start, guarded_start))) =
        entry.zip(LOOP_START_OPS.iter().find(|ops| ops.0 == step))
    else {
        return;
    };
    if function.blocks[entry].terminator_kind == TerminatorKind::Branch {
        if step == 1 {
            return;
        }
        entry = add_preheader(function, instr_info, entry);
    }
    let Some(index) = insert_loop_start(function, instr_info, entry, start) else { return };
    if let Some(&guard) = after_entry.checked_sub(2).map(|position| &function.order[position])
        && function.order[after_entry - 1] == entry
        && block_info.predecessor_counts[entry] == 1
    {
        fold_guard(function, instr_info, block_info, guard, (entry, index), guarded_start);
    }
}

/// Splits the fall-through edge of `block`, the last block in the order, with an empty preheader.
fn add_preheader(function: &mut Function, instr_info: &ArmInstrInfo, block: Block) -> Block {
    let data = &function.blocks[block];
    let Edge { target, probability, .. } = data.edges[1];
    let preheader = function.blocks.push(BlockData {
        insts: vec![instr_info.build_jump().into()],
        terminator_kind: TerminatorKind::Jump,
        edges: smallvec![Edge::new(target, 1.0)],
        ..BlockData::new(data.frequency * probability)
    });
    function.blocks[block].edges[1].target = preheader;
    function.order.push(preheader);
    preheader
}

/// Whether a move from `source` to `lr` can be reordered with `inst`.
fn commutes_with_lr_move(
    function: &Function,
    instr_info: &ArmInstrInfo,
    inst: &MirInst,
    source: Reg,
) -> bool {
    let (effects, lr) = (function.get_register_effects(instr_info, inst), reg::get_units(reg::LR));
    let written = effects.defs | effects.clobbers;
    !effects.uses.overlaps(lr) && !written.overlaps(lr | reg::collect_units(source.as_physical()))
}

/// Ends `preheader` with the loop-start instruction `op`, replacing a move to `lr` if there is one.
/// Returns the index of that instruction, or `None` if it is unnecessary.
fn insert_loop_start(
    function: &mut Function,
    instr_info: &ArmInstrInfo,
    preheader: Block,
    op: Op,
) -> Option<usize> {
    let (insts, lr) = (&function.blocks[preheader].insts, Reg::from(reg::LR));
    let end = insts.len() - 1;
    let moved = insts[..end].iter().rposition(|inst| inst.defs[0] == lr).and_then(|index| {
        let (_, source) = insts[index].as_copy().filter(|&(_, source)| source != reg::SP.into())?;
        insts[index + 1..end]
            .iter()
            .all(|inst| commutes_with_lr_move(function, instr_info, inst, source))
            .then_some((index, source))
    });
    let insts = &mut function.blocks[preheader].insts;
    match moved {
        Some((index, source)) => {
            let old: Vec<_> = insts[index..end].iter().map(|inst| inst.loc).collect();
            insts[index].mc_inst = build::unary(op, lr, source);
            insts[index..end].rotate_left(1);
            function.debug_info.record_replacement(old.into_iter(), insts[index..end].iter_mut());
            Some(end - 1)
        }
        None if op == Op::Dls => None,
        None => {
            insts.insert(end, build::unary(op, lr, lr).into());
            Some(end)
        }
    }
}

/// Folds the branch in `guard`, which skips the loop for a zero trip count, into the loop-start
/// instruction `op`.
fn fold_guard(
    function: &mut Function,
    instr_info: &ArmInstrInfo,
    block_info: &BlockInfo,
    guard: Block,
    (preheader, index): (Block, usize),
    op: Op,
) {
    let (data, insts) = (&function.blocks[guard], &function.blocks[preheader].insts);
    let (TerminatorKind::Branch, [.., compare, branch]) = (data.terminator_kind, &data.insts[..])
    else {
        return;
    };
    let (start, exit) = (insts[index], data.edges[0].target);
    let count = start.uses[0];
    let expected: Inst = build::compare(Op::Cmp, count, 0);
    // After a tail-predicated loop start, the last lanes of vector instructions may be inactive.
    let is_unaffected =
        |inst: &MirInst| op == Op::Wls || !isa::operand_roles::is_vector(inst.operation());
    if compare.mc_inst == expected
        && branch.op.cond == Cond::Eq
        && data.edges[1].target == preheader
        && block_info.offsets[exit] > block_info.offsets[guard]
        && block_info.is_in_range(guard, exit)
        && !block_info.is_lr_live_in(exit)
        && insts[..index].iter().all(|inst| {
            commutes_with_lr_move(function, instr_info, inst, count) && is_unaffected(inst)
        })
    {
        let insts = &mut function.blocks[preheader].insts;
        function.debug_info.record_removal(insts.remove(index).loc, &mut insts[index..]);
        let insts = &mut function.blocks[guard].insts;
        let index = insts.len() - 2;
        function.debug_info.record_removal(insts.remove(index).loc, &mut insts[index..]);
        insts[index].mc_inst = build::inst(op, [start.defs[0]], [count], Imm::None);
    }
}
