//! Call frame information (CFI), derived from a function's final instructions.
//!
//! The instructions are executed symbolically: a register may hold the canonical frame address
//! (CFA) plus a constant, or the entry value of a preserved register. The unwind rules after each
//! instruction follow from that state, so no pass has to maintain them. A block's entry state is
//! the exit state of the first predecessor visited. An instruction that changes the frame may be
//! predicated only if it exits the function, or is in a group that a branch will skip as a whole.
//!
//! No thread stops in a delay slot, so the slots of a terminator share its row. An unwinder looks up
//! the slot of a call for a frame that is in that call, so its row includes the slot's own effect.

use cranelift_entity::SecondaryMap;
use halfword_mc::{
    self as mc, CfiInstruction, Endian, InstProperties, OutputContext, PhysReg, RegUnitSet,
};
use smallvec::SmallVec;

use super::{FrameEffect, FrameInstrInfo};
use crate::mir::{Block, Function};

/// The size of each part of a register that spans several DWARF registers.
const WORD_BYTES: i32 = 4;

/// The target hooks for deriving CFI.
pub trait CfiTarget: FrameInstrInfo {
    /// The registers whose entry values an unwinder must restore, including the return address
    /// register.
    fn preserved_registers(&self) -> &'static [PhysReg];

    /// The number of consecutive DWARF registers that `reg` spans. If there are several, each holds
    /// one word, and the least significant comes first.
    fn count_dwarf_registers(&self, _reg: PhysReg) -> u16 {
        1
    }
}

/// The frame properties that cannot be derived from the instructions.
#[derive(Clone, Copy, Default)]
pub struct FrameShape {
    pub frame_pointer: Option<PhysReg>,
    /// The prologue's total stack pointer adjustment, and the final part of it, which allocates the
    /// locals.
    pub size: u32,
    pub locals: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SymbolicValue {
    /// The CFA plus this offset.
    CfaOffset(i32),
    /// The value of this register on entry.
    EntryValue(PhysReg),
}

/// The symbolic state of the registers and the stack at one program point.
#[derive(Clone)]
struct FrameState {
    shape: FrameShape,
    known: SmallVec<[(PhysReg, SymbolicValue); 24]>,
    /// A superset of the units of the registers in `known`.
    tracked_units: RegUnitSet,
    /// The registers whose entry values are saved, with their offsets from the CFA.
    saved: SmallVec<[(PhysReg, i32); 12]>,
    /// The values that the current instruction defines.
    results: SmallVec<[(PhysReg, SymbolicValue); 4]>,
}

impl FrameState {
    fn get_value(&self, reg: PhysReg) -> Option<SymbolicValue> {
        self.known.iter().find(|known| known.0 == reg).map(|known| known.1)
    }

    /// The offset of the address in `reg` from the CFA, if it is known.
    fn get_cfa_offset(&self, reg: PhysReg) -> Option<i32> {
        if let SymbolicValue::CfaOffset(offset) = self.get_value(reg)? {
            Some(offset)
        } else {
            None
        }
    }

    /// `to = from + amount`.
    fn record_add(&mut self, to: PhysReg, from: PhysReg, amount: i32) {
        self.results.extend(match self.get_value(from) {
            Some(SymbolicValue::CfaOffset(offset)) => {
                Some((to, SymbolicValue::CfaOffset(offset.wrapping_add(amount))))
            }
            value => value.filter(|_| amount == 0).map(|value| (to, value)),
        });
    }

    /// Records a store of `from` at the offset `address` from the CFA.
    fn record_store(&mut self, from: PhysReg, address: Option<i32>) {
        if let (Some(SymbolicValue::EntryValue(reg)), Some(address)) =
            (self.get_value(from), address)
            && self.saved.iter().all(|saved| saved.0 != reg)
        {
            self.saved.push((reg, address));
            // Use the saved copy from here on, because only some paths may overwrite the register.
            self.known.retain(|known| known.1 != SymbolicValue::EntryValue(reg));
        }
    }

    fn apply_effect(&mut self, effect: FrameEffect, stack_pointer: PhysReg) {
        let FrameShape { size, locals, .. } = self.shape;
        let get_address =
            |offset: i32| Some(self.get_cfa_offset(stack_pointer)?.wrapping_add(offset));
        match effect {
            FrameEffect::Add { to, from, amount } => self.record_add(to, from, amount),
            FrameEffect::AdjustByLocals => {
                let is_allocated = get_address(size as i32) == Some(0);
                let amount = if is_allocated { locals as i32 } else { -(locals as i32) };
                self.record_add(stack_pointer, stack_pointer, amount);
            }
            FrameEffect::Push { from, offset } => self.record_store(from, get_address(offset)),
            FrameEffect::Store { from, offset } => {
                let save_area = locals as i32 - size as i32..0;
                self.record_store(
                    from,
                    get_address(offset).filter(|address| save_area.contains(address)),
                );
            }
            FrameEffect::Load { to, offset } => {
                let address = get_address(offset);
                let saved = self.saved.iter().find(|saved| Some(saved.1) == address);
                self.results.extend(saved.map(|saved| (to, SymbolicValue::EntryValue(saved.0))));
            }
            FrameEffect::Transient(_) => {}
        }
    }

    /// Executes `inst` symbolically, and returns whether the unwind rules may have changed.
    fn execute<M: CfiTarget>(
        &mut self,
        instr_info: &M,
        inst: &mc::Inst<M::Op>,
        written: RegUnitSet,
    ) -> bool {
        let (known_count, saved_count) = (self.known.len(), self.saved.len());
        instr_info.visit_frame_effects(inst, |effect| self.apply_effect(effect, M::STACK_POINTER));
        // Without a frame pointer, the code addresses the frame through the stack pointer throughout.
        // So a write of an unknown value, by inline assembly or `stackrestore`, leaves it unchanged.
        if self.shape.frame_pointer.is_none()
            && written.overlaps(instr_info.get_reg_units(M::STACK_POINTER))
            && self.results.iter().all(|new| new.0 != M::STACK_POINTER)
        {
            self.record_add(M::STACK_POINTER, M::STACK_POINTER, 0);
        }
        let written =
            self.results.iter().fold(written, |all, new| all | instr_info.get_reg_units(new.0));
        if written.overlaps(self.tracked_units) {
            self.tracked_units -= written;
            self.known.retain(|known| !instr_info.get_reg_units(known.0).overlaps(written));
        }
        if (known_count, saved_count, 0) == (self.known.len(), self.saved.len(), self.results.len())
        {
            return false;
        }
        self.tracked_units |= self
            .results
            .iter()
            .fold(RegUnitSet::EMPTY, |all, new| all | instr_info.get_reg_units(new.0));
        self.known.append(&mut self.results);
        // An interrupt may overwrite what is below the stack pointer.
        if let Some(top) = self.get_cfa_offset(M::STACK_POINTER) {
            self.saved.retain(|saved| saved.1 >= top);
        }
        true
    }

    fn compute_row<M: CfiTarget>(&self, instr_info: &M) -> UnwindRow {
        let bases = self.shape.frame_pointer.into_iter().chain([M::STACK_POINTER]);
        let mut bases = bases.chain(self.known.iter().map(|known| known.0));
        let cfa = bases.find_map(|reg| Some((reg, self.get_cfa_offset(reg)?.wrapping_neg())));
        let get_rule = |&reg: &PhysReg| {
            let mut copies =
                self.known.iter().filter(|known| known.1 == SymbolicValue::EntryValue(reg));
            match self.saved.iter().find(|saved| saved.0 == reg) {
                Some(&(_, offset)) => RegisterRule::AtCfaOffset(offset),
                None if self.get_value(reg) == Some(SymbolicValue::EntryValue(reg)) => {
                    RegisterRule::Unchanged
                }
                None => copies
                    .next()
                    .map_or(RegisterRule::Undefined, |copy| RegisterRule::InRegister(copy.0)),
            }
        };
        UnwindRow {
            cfa,
            registers: instr_info.preserved_registers().iter().map(get_rule).collect(),
        }
    }

    fn at_entry<M: CfiTarget>(instr_info: &M, shape: FrameShape) -> FrameState {
        let originals = instr_info
            .preserved_registers()
            .iter()
            .map(|&reg| (reg, SymbolicValue::EntryValue(reg)));
        let known = [(M::STACK_POINTER, SymbolicValue::CfaOffset(0))].into_iter().chain(originals);
        FrameState {
            shape,
            known: known.collect(),
            tracked_units: RegUnitSet(!0),
            saved: SmallVec::new(),
            results: SmallVec::new(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum RegisterRule {
    Unchanged,
    AtCfaOffset(i32),
    InRegister(PhysReg),
    Undefined,
}

/// A row of the unwind table.
#[derive(PartialEq, Eq)]
struct UnwindRow {
    /// The CFA as a register plus an offset, or `None` if no register determines it.
    cfa: Option<(PhysReg, i32)>,
    /// For each preserved register.
    registers: SmallVec<[RegisterRule; 24]>,
}

/// CFI instructions, each with the layout index of the machine instruction that it precedes.
pub type CfiList = Vec<(u32, CfiInstruction)>;

/// The rows so far. Equal consecutive rows share one index.
struct UnwindTable<'a, M> {
    instr_info: &'a M,
    rows: Vec<UnwindRow>,
}

impl<M: CfiTarget> UnwindTable<'_, M> {
    /// The index of the row for `state`, which is `current` if the rules are unchanged.
    fn intern_row(&mut self, state: &FrameState, current: usize) -> usize {
        let row = state.compute_row(self.instr_info);
        if self.rows.get(current) == Some(&row) {
            return current;
        }
        self.rows.push(row);
        self.rows.len() - 1
    }

    /// Encodes the differences between consecutive rows. `starts` pairs an instruction index with
    /// the row that starts there.
    fn to_cfi_instructions(&self, mut starts: Vec<(u32, usize)>, output: OutputContext) -> CfiList {
        let target = output.backend;
        starts.sort_by_key(|start| start.0);
        let (mut instructions, mut current, mut cfa) = (Vec::new(), 0, self.rows[0].cfa);
        for (inst_index, row) in starts {
            let (old, new) = (&self.rows[std::mem::replace(&mut current, row)], &self.rows[row]);
            if std::ptr::eq(old, new) {
                continue;
            }
            if let Some((base, offset)) = new.cfa.filter(|_| new.cfa != cfa) {
                let register = target.get_dwarf_register(base);
                instructions.push(match cfa.replace((base, offset)) {
                    Some(old) if old.0 == base => {
                        (inst_index, CfiInstruction::DefCfaOffset(offset))
                    }
                    _ => (inst_index, CfiInstruction::DefCfa { register, offset }),
                });
            }
            let changes =
                old.registers.iter().zip(&new.registers).zip(self.instr_info.preserved_registers());
            for ((_, &rule), &reg) in changes.filter(|((old, new), _)| old != new) {
                let part_count = self.instr_info.count_dwarf_registers(reg);
                for part in 0..part_count {
                    let register = target.get_dwarf_register(reg) + part;
                    let word_index =
                        if output.endian == Endian::Big { part_count - 1 - part } else { part };
                    let cfi = match rule {
                        RegisterRule::Unchanged => CfiInstruction::Restore(register),
                        RegisterRule::AtCfaOffset(offset) => CfiInstruction::Offset {
                            register,
                            offset: offset + WORD_BYTES * i32::from(word_index),
                        },
                        RegisterRule::InRegister(copy) => CfiInstruction::Register {
                            register,
                            saved_in: target.get_dwarf_register(copy) + part,
                        },
                        RegisterRule::Undefined => CfiInstruction::Undefined(register),
                    };
                    instructions.push((inst_index, cfi));
                }
            }
        }
        instructions
    }
}

pub fn compute_cfi<M: CfiTarget>(
    function: &Function<M::Op>,
    instr_info: &M,
    shape: FrameShape,
    output: OutputContext,
) -> CfiList {
    // The index of each block's first instruction, until the block is visited.
    let mut first_indices =
        SecondaryMap::<Block, Option<u32>>::with_capacity(function.blocks.len());
    function.order.iter().fold(0, |first, &block| {
        first_indices[block] = Some(first);
        first + function.blocks[block].insts.len() as u32
    });
    let (mut table, mut starts) = (UnwindTable { instr_info, rows: Vec::new() }, Vec::new());
    let state = FrameState::at_entry(instr_info, shape);
    first_indices[function.entry()] = None;
    let mut worklist = vec![(function.entry(), 0, table.intern_row(&state, 0), state)];
    while let Some((block, first, mut row, mut state)) = worklist.pop() {
        let data = &function.blocks[block];
        let terminator_end = first + data.insts.len() as u32 - u32::from(data.delay_slot_count);
        let (mut started, mut is_call_slot) = (None, false);
        for (index, inst) in (first..).zip(&data.insts) {
            let row_before = row;
            // Only the path on which a predicated exit is not taken continues in the function.
            let predicated_exit = InstProperties::PREDICATED | InstProperties::BRANCH;
            if !instr_info.get_properties(inst).contains(predicated_exit) {
                let effects = function.get_register_effects(instr_info, inst);
                if state.execute(instr_info, inst, effects.defs | effects.clobbers) {
                    row = table.intern_row(&state, row);
                }
            }
            let inst_row = if is_call_slot { row } else { row_before };
            if (index < terminator_end || is_call_slot)
                && started.replace(inst_row) != Some(inst_row)
            {
                starts.push((index, inst_row));
            }
            is_call_slot = instr_info.is_delayed_call(inst);
        }
        for next in data.successors() {
            worklist
                .extend(first_indices[next].take().map(|first| (next, first, row, state.clone())));
        }
    }
    table.to_cfi_instructions(starts, output)
}

/// Computes the CFI of an outlined function, whose caller expects all the register changes that it
/// makes.
pub fn compute_outlined_cfi<M: CfiTarget>(
    insts: &[mc::Inst<M::Op>],
    instr_info: &M,
    output: OutputContext,
) -> CfiList {
    let mut table = UnwindTable { instr_info, rows: Vec::new() };
    let mut state = FrameState::at_entry(instr_info, FrameShape::default());
    let (mut row, mut starts) = (table.intern_row(&state, 0), Vec::new());
    for (index, inst) in (0..).zip(insts) {
        starts.push((index, row));
        state.execute(instr_info, inst, RegUnitSet::EMPTY);
        // Only stack pointer adjustments and register saves belong to the outlined function's
        // frame.
        let mut visible_state = FrameState::at_entry(instr_info, state.shape);
        visible_state.known[0].1 =
            state.get_value(M::STACK_POINTER).unwrap_or(SymbolicValue::CfaOffset(0));
        visible_state.saved.clone_from(&state.saved);
        row = table.intern_row(&visible_state, row);
    }
    table.to_cfi_instructions(starts, output)
}
