//! Peephole on SSA machine IR: removes a comparison if a nearby instruction can set the same flags.

use halfword_mc::{InstProperties, Reg};

use crate::isa::{self, Cond, FlagMode, Inst, InstAccessors, Op, Operand2, build};
use crate::target_info::instr_info::{ArmInstrInfo, Function, MirInst, may_be_narrow};

/// The maximum distance, in instructions, from a comparison back to the instruction that replaces
/// it.
const WINDOW: usize = 12;

pub fn remove_compares(function: &mut Function, instr_info: &ArmInstrInfo) {
    for &block in &function.order {
        let insts = &mut function.blocks[block].insts;
        let mut removed = Vec::new();
        for index in 1..insts.len() {
            let start = index.saturating_sub(WINDOW).max(removed.last().map_or(0, |last| last + 1));
            let (before, after) = insts[start..].split_at_mut(index - start + 1);
            if matches!(before[index - start].operation(), Op::Cmp | Op::Cmn)
                && try_replace_compare(instr_info, before, after)
            {
                removed.push(index);
            }
        }
        if !removed.is_empty() {
            let mut indices = 0..;
            insts.retain(|_| {
                indices.next().is_none_or(|index| removed.binary_search(&index).is_err())
            });
        }
    }
}

/// Tries to make the comparison that ends `before` redundant, and returns whether it did. The
/// comparison remains last in `before`; `after` is the rest of the block.
fn try_replace_compare(
    instr_info: &ArmInstrInfo,
    before: &mut [MirInst],
    after: &mut [MirInst],
) -> bool {
    let Some((compare, earlier)) =
        before.split_last_mut().filter(|(compare, _)| compare.op.cond == Cond::Al)
    else {
        return false;
    };
    let tests_result = compare.operand2() == Some(Operand2::Imm(0))
        && reads_only_conditions(after, [Cond::Eq, Cond::Ne, Cond::Mi, Cond::Pl]);
    let match_flag_setter = |(index, inst): (usize, &MirInst)| {
        let same_operation = matches!(
            (inst.operation(), compare.operation()),
            (Op::Sub, Op::Cmp) | (Op::Add, Op::Cmn)
        );
        let same_operands = same_operation
            && inst.uses[0] == compare.uses[0]
            && inst.operand2() == compare.operand2();
        let carry_cond = get_carry_condition(inst, compare)
            .filter(|&cond| reads_only_conditions(after, [cond, cond.inverse()]));
        let is_equivalent = same_operands
            || tests_result && inst.defs[0] == compare.uses[0]
            || carry_cond.is_some();
        (is_equivalent && can_set_flags(instr_info, inst)).then_some((index, carry_cond))
    };
    let Some((setter_index, carry_cond)) =
        earlier.iter().enumerate().rev().find_map(match_flag_setter)
    else {
        return false;
    };
    let is_replaced = set_flags_early(instr_info, &mut earlier[setter_index..]);
    if let Some(carry_cond) = carry_cond.filter(|_| is_replaced) {
        rewrite_carry_users(instr_info, after, carry_cond);
    }
    is_replaced
}

/// Rewrites the instructions in `after` that test `carry_cond`, or its inverse, to test the carry
/// flag.
fn rewrite_carry_users(instr_info: &ArmInstrInfo, after: &mut [MirInst], carry_cond: Cond) {
    let count = measure_flag_live_range(after);
    for reader in after[..count].iter_mut().filter(|inst| inst.op.cond != Cond::Al) {
        reader.op.cond = if reader.op.cond == carry_cond { Cond::Hs } else { Cond::Lo };
        let adds_carry = (reader.operation(), reader.op.cond) == (Op::Add, Cond::Hs)
            && reader.operand2() == Some(Operand2::Imm(1))
            && reader.prior_value() == reader.uses[0];
        if adds_carry && !instr_info.subtarget.is_thumb1() {
            reader.mc_inst = build::alu(Op::Adc, reader.defs[0], reader.uses[0], 0);
        }
    }
}

/// The condition under which `compare` shows that `sum` overflowed: the sum is below an addend.
fn get_carry_condition(sum: &Inst, compare: &Inst) -> Option<Cond> {
    let (Op::Add, Op::Cmp, Operand2::Reg(right)) =
        (sum.operation(), compare.operation(), compare.operand2()?)
    else {
        return None;
    };
    let is_addend = |reg: Reg| reg == sum.uses[0] || sum.operand2() == Some(Operand2::Reg(reg));
    match [compare.uses[0], right] {
        [left, right] if left == sum.defs[0] && is_addend(right) => Some(Cond::Lo),
        [left, right] if right == sum.defs[0] && is_addend(left) => Some(Cond::Hi),
        _ => None,
    }
}

/// Makes `insts[0]` set the flags for the code after `insts`, if that is legal and profitable.
fn set_flags_early(instr_info: &ArmInstrInfo, insts: &mut [MirInst]) -> bool {
    let (result, between) = (insts[0].defs[0], &insts[1..]);
    // If nothing in between uses the result, sink the instruction to the comparison.
    if !between.iter().any(|inst| inst.uses.contains(&result)) {
        insts[0].op.flags = FlagMode::Set;
        insts.rotate_left(1);
        return true;
    }
    // Otherwise the flags stay live in between, which forbids flag-setting 16-bit encodings there.
    let flag_effects =
        InstProperties::READS_FLAGS | InstProperties::SETS_FLAGS | InstProperties::CLOBBERS_FLAGS;
    let loses_short_form = |inst: &&MirInst| {
        instr_info.subtarget.is_thumb() && inst.operation().has_s_form() && may_be_narrow(inst)
    };
    let max_widened =
        if instr_info.opt_level.prefers_size() || instr_info.subtarget.is_thumb1() { 0 } else { 2 };
    let flags_preserved =
        !between.iter().any(|inst| isa::get_properties(inst).intersects(flag_effects));
    let is_profitable =
        flags_preserved && between.iter().filter(loses_short_form).count() <= max_widened;
    if is_profitable {
        insts[0].op.flags = FlagMode::Set;
    }
    is_profitable
}

/// The number of leading instructions of `after` that precede the next definition of the flags.
fn measure_flag_live_range(after: &[MirInst]) -> usize {
    let keeps_flags = |inst: &&MirInst| {
        let properties = isa::get_properties(inst);
        properties.contains(InstProperties::READS_FLAGS)
            || !properties.intersects(InstProperties::SETS_FLAGS | InstProperties::CLOBBERS_FLAGS)
    };
    after.iter().take_while(keeps_flags).count()
}

/// Whether `after` reads the current flags only through `conditions`.
fn reads_only_conditions<const N: usize>(after: &[MirInst], conditions: [Cond; N]) -> bool {
    after[..measure_flag_live_range(after)].iter().all(|inst| {
        let unpredicated = isa::get_properties(&inst.with_cond(Cond::Al));
        !unpredicated.intersects(InstProperties::READS_FLAGS | InstProperties::SETS_FLAGS)
            && (inst.op.cond == Cond::Al || conditions.contains(&inst.op.cond))
    })
}

fn can_set_flags(instr_info: &ArmInstrInfo, inst: &Inst) -> bool {
    let subtarget = instr_info.subtarget;
    let encodable = match (inst.operation(), inst.operand2()) {
        (Op::Mul, _) => !subtarget.is_thumb2(),
        (Op::Adc | Op::Sbc | Op::Rsc, _) | (_, None) => false,
        (_, Some(Operand2::Imm(value))) => {
            subtarget.is_thumb1() || subtarget.is_modified_immediate(value)
        }
        _ => true,
    };
    let is_not_physical = |reg: &Reg| reg.as_physical().is_none();
    encodable
        && inst.op.cond == Cond::Al
        && inst.op.flags != FlagMode::Set
        && inst.uses.iter().chain(&inst.defs).all(is_not_physical)
}
