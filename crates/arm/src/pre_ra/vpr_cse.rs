//! CSE of writes to Helium's predicate register (VPR). Runs on SSA machine IR.
//!
//! Like the flags, the VPR is never live across an edge, and selection defines it for each user.

use halfword_mc::{InstProperties, Reg};

use crate::isa::{self, Inst, InstAccessors, Op, PredicateUse, VptPredicate};
use crate::target_info::instr_info::{Function, MirInst};

/// The known contents of the VPR.
#[derive(Default)]
struct VprState {
    /// The instructions that computed it. Each after the first is predicated on the previous
    /// result.
    defining_insts: Vec<Inst>,
    /// A register that holds a copy.
    copy: Reg,
}

impl VprState {
    /// Returns how many leading instructions of `insts` are redundant. If none is, updates the
    /// state for `insts[0]`.
    fn count_redundant(&mut self, insts: &[MirInst]) -> usize {
        let inst = insts[0].mc_inst;
        if inst.operation() == Op::InlineAsm
            || isa::get_properties(&inst).contains(InstProperties::CALL)
        {
            *self = VprState::default();
        }
        if inst.operation() != Op::Vector {
            return 0;
        }
        let form = inst.op.form;
        match form.predicate_use() {
            PredicateUse::Reads => self.copy = inst.defs[0],
            PredicateUse::Writes if inst.uses[0].is_some() && inst.uses[0] == self.copy => {
                return 1;
            }
            PredicateUse::SetsLaneCount | PredicateUse::Compares | PredicateUse::Writes => {
                let next = insts.iter().take(self.defining_insts.len()).map(|inst| &inst.mc_inst);
                if !self.defining_insts.is_empty() && next.eq(&self.defining_insts) {
                    return self.defining_insts.len();
                }
                if inst.op.vpt_predicate == VptPredicate::Outside {
                    self.defining_insts = vec![inst];
                } else if !self.defining_insts.is_empty() {
                    self.defining_insts.push(inst);
                }
                self.copy = Reg::NONE;
            }
            PredicateUse::None | PredicateUse::Selects | PredicateUse::TransfersFpscr => {}
        }
        0
    }
}

pub fn eliminate_redundant_vpr_writes(function: &mut Function) {
    for block in function.blocks.values_mut() {
        let (mut state, insts) = (VprState::default(), &mut block.insts);
        let (mut read_index, mut write_index) = (0, 0);
        while read_index < insts.len() {
            match state.count_redundant(&insts[read_index..]) {
                0 => {
                    (insts[write_index], read_index, write_index) =
                        (insts[read_index], read_index + 1, write_index + 1)
                }
                redundant_count => read_index += redundant_count,
            }
        }
        insts.truncate(write_index);
    }
}
