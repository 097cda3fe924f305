//! Saving floating-point state in a prologue: register lists, and the status registers that an
//! `interrupt_save_fp` handler preserves.

use halfword_mc::{PhysReg, Reg, RegUnitSet};

use crate::isa::reg::{self, RegBank};
use crate::isa::{Features, Inst, Op, Subtarget, VectorForm, build};
use crate::select::FPSCR;

/// The number of FPEXC for `vmrs` and `vmsr`.
const FPEXC: i32 = 8;

/// Splits the D registers in `doubles` into lists for `vpush`: consecutive, and on one side of `d16`.
pub(super) fn split_float_lists(doubles: RegUnitSet) -> Vec<RegUnitSet> {
    if doubles.is_empty() {
        return Vec::new();
    }
    let numbers: Vec<u8> = RegBank::Double.iter_registers(doubles).map(reg::get_number).collect();
    let lists = numbers.chunk_by(|&low, &high| low + 1 == high && high != 16);
    lists.map(|list| reg::collect_units(list.iter().copied().map(reg::d))).collect()
}

/// The read and the write of status register `index`, through `temporary`. The FPSCR is first. The
/// second is Helium's predicate on the M profile, and FPEXC on the others.
fn build_status_moves(subtarget: Subtarget, index: usize, temporary: PhysReg) -> [Inst; 2] {
    let number = if index == 0 { FPSCR } else { FPEXC };
    if index == 0 || !subtarget.has(Features::M_PROFILE) {
        return [
            build::read_system_register(Op::Vmrs, temporary.into(), number),
            build::write_system_register(Op::Vmsr, number, temporary.into()),
        ];
    }
    let [mut read, mut write] = ["vmrs Rd, vpr", "vmsr vpr, Rn"]
        .map(|text| VectorForm::from_syntax(text, subtarget.features).build_inst());
    (read.defs[0], write.uses[0]) = (Reg::from(temporary), Reg::from(temporary));
    [read, write]
}

/// Pushes one status register through each of the core registers in `temporaries`.
pub(super) fn save_float_status(
    insts: &mut Vec<Inst>,
    subtarget: Subtarget,
    temporaries: RegUnitSet,
) {
    for (index, temporary) in RegBank::Core.iter_registers(temporaries).enumerate() {
        insts.push(build_status_moves(subtarget, index, temporary)[0]);
    }
    insts.push(build::push(temporaries));
}

pub(super) fn restore_float_status(
    insts: &mut Vec<Inst>,
    subtarget: Subtarget,
    temporaries: RegUnitSet,
) {
    insts.push(build::pop(temporaries));
    for (index, temporary) in RegBank::Core.iter_registers(temporaries).enumerate() {
        insts.push(build_status_moves(subtarget, index, temporary)[1]);
    }
}
