//! Folds a pointer increment into a load or store as pre- or post-indexing. Runs on SSA machine IR.
//!
//! Thumb-1 and the floating-point unit have write-back only on load and store multiple, which
//! replace these instructions after register allocation.

use cranelift_entity::SecondaryMap;
use halfword_ir::Align;
use halfword_mc::{Imm, Reg, VReg};

use crate::isa::{
    Address, Cond, Features, FlagMode, Format, Inst, InstAccessors, Offset, Op, Operand2, Subtarget,
};
use crate::target_info::addressing::is_legal_write_back_offset;
use crate::target_info::instr_info::{CORE, Function, LOW, MirInst};

/// The maximum distance, in instructions, between the increment and the access.
const WINDOW: usize = 24;

/// `next = pointer + distance`.
#[derive(Clone, Copy)]
struct PointerIncrement {
    next: Reg,
    pointer: Reg,
    distance: i32,
}

impl PointerIncrement {
    fn from_inst(inst: &Inst) -> Option<PointerIncrement> {
        let distance = match (inst.operation(), inst.operand2()?) {
            _ if inst.op.cond != Cond::Al || inst.op.flags == FlagMode::Set => return None,
            (Op::Add, Operand2::Imm(distance)) => distance,
            (Op::Sub, Operand2::Imm(distance)) => distance.wrapping_neg(),
            _ => return None,
        };
        inst.defs[0].as_virtual().map(|_| PointerIncrement {
            next: inst.defs[0],
            pointer: inst.uses[0],
            distance,
        })
    }

    /// `access` with this increment folded into its address, if that is encodable.
    fn fold_into(self, subtarget: Subtarget, access: &MirInst) -> Option<Inst> {
        let address = access
            .address()
            .filter(|address| !address.indexing.writes_back() && access.op.cond == Cond::Al)?;
        let incremented = Address::offset(self.pointer, self.distance);
        let is_word = access.memory.align >= Align::WORD && !access.memory.volatile;
        let as_multiple = match (access.operation(), access.op.format) {
            (Op::Vldr | Op::Vstr, Format::F64) => self.distance == 8,
            (Op::Vldr | Op::Vstr, _) => self.distance == 4,
            (Op::Ldr | Op::Str, _) => self.distance == 4 && is_word,
            _ => false,
        };
        let (as_multiple, fits) = match access.operation() {
            Op::VectorTransfer => {
                let fits = access.op.form.accepts_post_increment(self.distance);
                (fits, fits && subtarget.has(Features::MVE))
            }
            op => (as_multiple, is_legal_write_back_offset(subtarget, op, self.distance)),
        };
        let address = match (address.base, address.offset) {
            _ if access
                .stored_registers()
                .iter()
                .any(|&stored| stored == self.pointer || stored == self.next) =>
            {
                return None;
            }
            (base, Offset::Imm(Imm::Int(0))) if base == self.pointer && (fits || as_multiple) => {
                incremented.post_indexed(self.next)
            }
            (base, Offset::Imm(Imm::Int(0))) if base == self.next && fits => {
                incremented.pre_indexed(self.next)
            }
            _ if address == incremented && fits => incremented.pre_indexed(self.next),
            _ => return None,
        };
        Some(access.with_address(address))
    }
}

pub fn form_indexed_accesses(function: &mut Function, subtarget: Subtarget) {
    // The positions, in block order, of each register's last and second-to-last use.
    let mut last_uses: SecondaryMap<VReg, [usize; 2]> =
        SecondaryMap::with_capacity(function.classes.len());
    let mut position = 0;
    for block in function.order.iter().map(|&block| &function.blocks[block]) {
        let edge_args = block.edges.iter().map(|edge| &edge.args[..]);
        for sources in block.insts.iter().map(|inst| &inst.uses[..]).chain(edge_args) {
            position += 1;
            for source in sources.iter().filter_map(|source| source.as_virtual()) {
                last_uses[source] = [position, last_uses[source][0]];
            }
        }
    }
    let mut start = 1;
    for &block in &function.order {
        let block = &mut function.blocks[block];
        let (insts, mut folded) = (&mut block.insts, Vec::new());
        for index in 0..insts.len() {
            let Some((increment, pointer)) = PointerIncrement::from_inst(&insts[index])
                .and_then(|increment| Some((increment, increment.pointer.as_virtual()?)))
            else {
                continue;
            };
            // The old pointer must die here, or it would need a copy.
            let other_use = last_uses[pointer]
                .into_iter()
                .find(|&used| used != start + index)
                .and_then(|used| used.checked_sub(start));
            let dies_at_increment = last_uses[pointer][0] == start + index;
            let next_use = (index + 1..insts.len().min(index + WINDOW))
                .find(|&later| insts[later].uses.contains(&increment.next));
            let candidates = [
                other_use.filter(|&other| {
                    other < insts.len()
                        && other.abs_diff(index) < WINDOW
                        && next_use.is_none_or(|next| other < next)
                }),
                next_use.filter(|_| dies_at_increment),
            ];
            if let Some((access, inst)) = candidates
                .into_iter()
                .flatten()
                .find_map(|access| Some((access, increment.fold_into(subtarget, &insts[access])?)))
            {
                // Some vector accesses accept only a low register as their base.
                let needs_low_base = inst.operation() == Op::VectorTransfer
                    && inst
                        .op
                        .form
                        .get_operand_roles()
                        .uses
                        .iter()
                        .any(|role| role.allowed == 0xff && role.index == 0);
                if let Some(next) = increment.next.as_virtual().filter(|_| needs_low_base) {
                    if ![CORE, LOW].contains(&function.classes[next]) {
                        continue;
                    }
                    function.classes[next] = LOW;
                }
                insts[access].mc_inst = inst;
                folded.push(index);
            }
        }
        start += insts.len() + block.edges.len();
        if !folded.is_empty() {
            let mut indices = 0..;
            insts.retain(|_| {
                indices.next().is_none_or(|index| folded.binary_search(&index).is_err())
            });
        }
    }
}
