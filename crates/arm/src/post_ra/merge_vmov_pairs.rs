//! Merges two `vmov`s between core registers and the halves of one D register. Such pairs arise
//! with a single-precision FPU, where D registers only pass arguments and results.

use halfword_mc::{PhysReg, Reg};

use crate::isa::{Cond, Format, Inst, InstAccessors, Op, build, reg};
use crate::target_info::instr_info::{Function, MirInst};

pub fn merge_vmov_pairs(function: &mut Function) {
    for &block in &function.order {
        function.blocks[block].insts.dedup_by(|second: &mut MirInst, first| {
            let Some(merged) = try_merge_pair(first, second) else { return false };
            first.mc_inst = merged;
            function
                .debug_info
                .record_replacement([first.loc, second.loc].into_iter(), [first].into_iter());
            true
        });
    }
}

fn try_merge_pair(first: &Inst, second: &Inst) -> Option<Inst> {
    let is_plain = |op: Op| {
        (first.operation(), first.op.format, first.op.cond) == (op, Format::F32, Cond::Al)
            && second.op == first.op
    };
    if is_plain(Op::VmovToCore) && first.defs[0] != second.defs[0] {
        let double = find_double_register([first.uses[0], second.uses[0]])?;
        Some(build::core_from_double([first.defs[0], second.defs[0]], double.into()))
    } else if is_plain(Op::VmovFromCore) {
        let double = find_double_register([first.defs[0], second.defs[0]])?;
        Some(build::double_from_core(double.into(), [first.uses[0], second.uses[0]]))
    } else {
        None
    }
}

/// The D register that consists of the S registers `low` and `high`, if any.
fn find_double_register([low, high]: [Reg; 2]) -> Option<PhysReg> {
    let (low, high) = (reg::get_number(low.as_physical()?), reg::get_number(high.as_physical()?));
    (low % 2 == 0 && high == low + 1).then(|| reg::d(low / 2))
}
