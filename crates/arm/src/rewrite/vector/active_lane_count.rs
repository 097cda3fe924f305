//! Adds a counter of the remaining elements to loops whose mask selects those elements.
//!
//! The mask is then a `vctp` of the counter, and the loop continues while the counter exceeds one
//! vector. This is the form that [`loops`](crate::post_ra::loops) converts to hardware tail predication.

use halfword_ir::analysis::{Cfg, Predecessor, is_known_not_equal};
use halfword_ir::{Block, Function, InstFlags, IntCond, Intrinsic, Op, Type, Value};

use super::value::{lane_bits, lane_count};
use crate::rewrite::editor::IrEditor;

/// A loop of one block.
struct SingleBlockLoop {
    block: Block,
    entry: Predecessor<Block>,
    /// The index of the back edge among the block's edges.
    back_edge_index: usize,
    branch: Value,
    /// The loop continues while this comparison holds.
    continue_condition: (IntCond, [Value; 2]),
}

pub fn insert_lane_counters(ir: &mut Function, cfg: &Cfg) {
    for &block in cfg.order() {
        let Some(single_block_loop) = SingleBlockLoop::analyze(ir, cfg, block) else { continue };
        let match_mask =
            |mask: Value| Some((mask, single_block_loop.find_initial_count(ir, cfg, mask)?));
        let first = ir.insts(block).find_map(match_mask);
        if let Some((mask, start)) = first {
            single_block_loop.add_counter(ir, mask, start);
        }
    }
}

/// The number of remaining elements before the first iteration.
#[derive(Clone, Copy)]
enum InitialLaneCount {
    Unsigned(Value),
    /// If it is negative, there is one iteration, with every lane active.
    Signed(Value),
}

impl SingleBlockLoop {
    fn analyze(ir: &Function, cfg: &Cfg, block: Block) -> Option<SingleBlockLoop> {
        let &[entry, back_edge] = cfg.predecessors(block) else { return None };
        let branch = ir
            .last_inst(block)
            .filter(|&last| ir.op(last) == Op::Branch && back_edge.block == block)?;
        let (Op::ICmp(cond), &[left, right]) = ir.get_op_and_operands(ir.operands(branch)[0])
        else {
            return None;
        };
        let continue_condition =
            (if back_edge.edge_index() == 0 { cond } else { cond.inverse() }, [left, right]);
        let has_arguments = matches!(ir.op(ir.last_inst(entry.block)?), Op::Jump | Op::Branch);
        has_arguments.then_some(SingleBlockLoop {
            block,
            entry,
            back_edge_index: back_edge.edge_index(),
            branch,
            continue_condition,
        })
    }

    /// The initial and next values of `param`, if it is an induction variable with the given
    /// `step`.
    fn match_induction_variable(
        &self,
        ir: &Function,
        param: Value,
        step: u32,
    ) -> Option<(Value, Value)> {
        let index = ir.params(self.block).iter().position(|&candidate| candidate == param)?;
        let [start, next] =
            [(self.entry.block, self.entry.edge_index()), (self.block, self.back_edge_index)]
                .map(|(from, edge)| ir.edge_args(&ir.edges(from)[edge])[index]);
        (ir.ty(param) == Type::I32 && split_constant_offset(ir, next) == (param, step))
            .then_some((start, next))
    }

    fn find_initial_count(
        &self,
        ir: &Function,
        cfg: &Cfg,
        mask: Value,
    ) -> Option<InitialLaneCount> {
        let (lanes, (cond, [tested, end])) = (lane_count(ir.ty(mask)), self.continue_condition);
        match ir.get_op_and_operands(mask) {
            (Op::TargetIntrinsic(name), &[count])
                if ir.names[name].starts_with("llvm.arm.mve.vctp") =>
            {
                let (start, _) = self.match_induction_variable(ir, count, lanes.wrapping_neg())?;
                // With an unsigned exit test, the loop already has the required form.
                ((cond, tested, ir.as_int(end)) == (IntCond::Sgt, count, Some(lanes.into())))
                    .then_some(InitialLaneCount::Signed(start))
            }
            (Op::Intrinsic(Intrinsic::ActiveLaneMask), &[index, limit])
                if [2, 4, 8, 16].contains(&lanes) =>
            {
                let (start, next) = self.match_induction_variable(ir, index, lanes)?;
                // With a limit of zero, the index would wrap around.
                let has_lanes = ir.inst(next).flags.contains(InstFlags::NO_UNSIGNED_WRAP)
                    || is_known_not_equal(ir, cfg, self.entry, limit, 0);
                let is_counted =
                    ir.as_int(start) == Some(0) && (cond, tested) == (IntCond::Ne, next);
                let is_invariant = ir.get_parent_block(limit) != Some(self.block);
                (is_counted && is_invariant && has_lanes && is_rounded_up(ir, end, limit, lanes))
                    .then_some(InitialLaneCount::Unsigned(limit))
            }
            _ => None,
        }
    }

    fn add_counter(&self, ir: &mut Function, mask: Value, start: InitialLaneCount) {
        let Some(insert_point) = ir.last_inst(self.entry.block) else { return };
        let (count, mut editor) = (lane_count(ir.ty(mask)), IrEditor { ir, insert_point });
        let lanes = editor.ir.intern_i32_constant(count);
        let start = match start {
            InitialLaneCount::Unsigned(start) => start,
            InitialLaneCount::Signed(start) => {
                let zero = editor.ir.intern_i32_constant(0);
                let is_negative = editor.emit(Op::ICmp(IntCond::Slt), Type::I1, &[start, zero]);
                editor.emit(Op::Select, Type::I32, &[is_negative, lanes, start])
            }
        };
        editor.insert_point = self.branch;
        let counter = editor.ir.add_param(self.block, Type::I32);
        let next = editor.emit_with_constant_rhs(Op::Add, counter, count.wrapping_neg().into());
        let cond = if self.back_edge_index == 0 { IntCond::Ugt } else { IntCond::Ule };
        let should_continue = editor.emit(Op::ICmp(cond), Type::I1, &[counter, lanes]);
        ir.operands_mut(self.branch)[0] = should_continue;
        ir.push_edge_arg(self.entry.block, self.entry.edge_index(), start);
        ir.push_edge_arg(self.block, self.back_edge_index, next);
        let name = ir.intern_name(&format!("llvm.arm.mve.vctp{}", 128 / count));
        ir.rewrite_inst(mask, Op::TargetIntrinsic(name), &[counter]);
    }
}

/// Splits `value` into a base and a constant offset.
fn split_constant_offset(ir: &Function, value: Value) -> (Value, u32) {
    match ir.get_op_and_operands(value) {
        (Op::Add, &[base, offset]) if let Some(offset) = ir.as_int(offset) => (base, offset as u32),
        _ => (value, 0),
    }
}

/// Whether `end` is `limit` rounded up to a multiple of `lanes`, modulo 2^32.
fn is_rounded_up(ir: &Function, end: Value, limit: Value, lanes: u32) -> bool {
    let low_mask = lanes - 1;
    if let Some((end, limit)) = ir.as_int(end).zip(ir.as_int(limit)) {
        return end as u32 == (limit as u32).wrapping_add(low_mask) & !low_mask;
    }
    let (Op::And, &[sum, mask]) = ir.get_op_and_operands(end) else { return false };
    let Some(mask) = ir.as_int(mask).map(|mask| mask as u32) else { return false };
    let ((base, offset), (limit_base, limit_offset)) =
        (split_constant_offset(ir, sum), split_constant_offset(ir, limit));
    // The optimiser drops from the mask the high bits that the sum cannot have.
    let kept = mask | low_mask;
    let keeps_all = kept == u32::MAX
        || (kept + 1).is_power_of_two()
            && u64::from(get_upper_bound(ir, base)) + u64::from(offset) <= kept.into();
    mask & low_mask == 0
        && keeps_all
        && (base == limit_base && offset == limit_offset.wrapping_add(low_mask)
            || (base, offset) == (limit, low_mask))
}

/// An unsigned upper bound of `value`, derived from its defining instruction.
fn get_upper_bound(ir: &Function, value: Value) -> u32 {
    match ir.get_op_and_operands(value) {
        (Op::ZExt, &[narrow]) => u32::MAX >> (32 - lane_bits(ir.ty(narrow))),
        (Op::And, &[_, mask]) => ir.as_int(mask).map_or(u32::MAX, |mask| mask as u32),
        (Op::LShr, &[_, shift_count]) => ir
            .as_int(shift_count)
            .and_then(|shift_count| u32::MAX.checked_shr(shift_count as u32))
            .unwrap_or(u32::MAX),
        _ => u32::MAX,
    }
}
