//! Sequentialises parallel moves.
//!
//! A move is emitted once no pending move reads its destination. When only cycles remain, one is
//! broken by copying a source to a scratch register or slot. A move that no single instruction
//! implements goes through a scratch register; if none is free, one is saved and restored around
//! the move.

use halfword_ir::DebugLoc;
use halfword_mc::{FrameIndex, PhysReg, RegUnitSet};
use smallvec::SmallVec;

use super::Target;
use super::classes::{AllocatableReg, RegClassInfos};
use super::linear_function::{InstId, LinearFunction};
use crate::mir::{Frame, FrameObjectKind, Inst, MemOperand, RegClass};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MoveOperand {
    Reg(PhysReg),
    Slot(FrameIndex),
    /// The result of this rematerialisable instruction.
    Constant(InstId),
}

#[derive(Clone, Copy)]
pub struct Move {
    pub from: MoveOperand,
    pub to: MoveOperand,
    /// Irrelevant for a move of a constant to a fixed physical register.
    pub class: Option<RegClass>,
}

/// The state of a register unit or a slot.
#[derive(Clone, Copy, Default)]
struct LocationState {
    reader_count: u32,
    /// The XOR of the indices of the pending readers. When one reader remains, this is its index.
    reader_xor: u32,
    /// The pending move that writes this location.
    writer: Option<u32>,
}

const UNIT_COUNT: usize = u64::BITS as usize;

pub struct ParallelMoveResolver<'a, T: Target> {
    target: &'a T,
    classes: &'a RegClassInfos,
    linear: &'a LinearFunction<T::Op>,
    pub frame: Frame,
    /// One state per register unit, then one per slot. All are reset between calls.
    states: Vec<LocationState>,
    scratch_slots: Vec<(RegClass, FrameIndex)>,
    /// The units that are live after the current parallel move or must not be written.
    unavailable: RegUnitSet,
    loc: DebugLoc,
}

impl<'a, T: Target> ParallelMoveResolver<'a, T> {
    pub fn new(
        target: &'a T,
        classes: &'a RegClassInfos,
        linear: &'a LinearFunction<T::Op>,
        frame: Frame,
    ) -> Self {
        ParallelMoveResolver {
            target,
            classes,
            linear,
            states: Vec::new(),
            frame,
            scratch_slots: Vec::new(),
            unavailable: RegUnitSet::EMPTY,
            loc: DebugLoc::NONE,
        }
    }

    /// Whether a single instruction implements `mv`. Spill registers cannot be loaded, stored or
    /// rematerialised directly.
    pub fn is_direct(&self, mv: &Move) -> bool {
        match (mv.from, mv.to) {
            (MoveOperand::Reg(_), MoveOperand::Reg(_)) => true,
            (MoveOperand::Reg(reg), _) | (_, MoveOperand::Reg(reg)) => {
                mv.class.is_none_or(|class| self.classes[class].contains(reg))
            }
            _ => false,
        }
    }

    /// Appends instructions for `moves` to `out`. Destinations must not overlap, and no move may be
    /// an identity. `unavailable` is called only if a scratch register might be required.
    pub fn emit_moves(
        &mut self,
        moves: &mut [Move],
        unavailable: impl FnOnce() -> RegUnitSet,
        loc: DebugLoc,
        out: &mut Vec<Inst<T::Op>>,
    ) {
        self.loc = loc;
        // Fast path: a few direct moves, none of which overwrites a later one's source.
        let is_in_order = |(index, first): (usize, &Move)| {
            self.is_direct(first)
                && moves[index + 1..]
                    .iter()
                    .all(|later| !self.operands_overlap(first.to, later.from))
        };
        if moves.len() <= 4 && moves.iter().enumerate().all(is_in_order) {
            return moves.iter().for_each(|&mv| self.emit_direct(mv, out));
        }

        self.unavailable = unavailable();
        self.states.resize(UNIT_COUNT + self.frame.objects.len(), LocationState::default());
        for (index, mv) in (0..).zip(&*moves) {
            self.add_reader(mv.from, index);
            self.get_state_indices(mv.to)
                .for_each(|state_index| self.states[state_index].writer = Some(index));
        }
        // Moves to registers are popped last, so that their destinations can serve as scratch
        // registers.
        let mut ready: SmallVec<[u32; 8]> = (0..moves.len() as u32).rev().collect();
        ready.sort_by_key(|&index| !matches!(moves[index as usize].to, MoveOperand::Reg(_)));
        for first_pending in 0..moves.len() {
            loop {
                while let Some(index) = ready.pop() {
                    let mv = moves[index as usize];
                    if self.has_pending_write(mv.to) && self.is_unread(mv.to) {
                        self.emit_move(mv, out);
                        self.get_state_indices(mv.to)
                            .for_each(|state_index| self.states[state_index].writer = None);
                        self.remove_reader(mv.from, index, &mut ready);
                    }
                }
                // No move is ready. If this one is still pending, redirect a reader of its
                // destination to a scratch location.
                let blocked = moves[first_pending].to;
                if !self.has_pending_write(blocked) {
                    break;
                }
                let first = self.find_only_reader(blocked).unwrap_or(first_pending as u32);
                for (index, mv) in (first..).zip(&mut moves[first as usize..]) {
                    if self.has_pending_write(mv.to) && self.operands_overlap(mv.from, blocked) {
                        self.break_cycle(mv, index, &mut ready, out);
                        break;
                    }
                }
            }
        }
    }

    fn get_state_indices(&self, operand: MoveOperand) -> impl Iterator<Item = usize> + use<T> {
        let (units, slot) = match operand {
            MoveOperand::Reg(reg) => (self.target.get_reg_units(reg), None),
            MoveOperand::Slot(slot) => {
                (RegUnitSet::EMPTY, Some(UNIT_COUNT + slot.as_u32() as usize))
            }
            MoveOperand::Constant(_) => (RegUnitSet::EMPTY, None),
        };
        units.indices().chain(slot)
    }

    fn operands_overlap(&self, a: MoveOperand, b: MoveOperand) -> bool {
        match (a, b) {
            (MoveOperand::Reg(a), MoveOperand::Reg(b)) => {
                self.target.get_reg_units(a).overlaps(self.target.get_reg_units(b))
            }
            _ => a == b,
        }
    }

    fn has_pending_write(&self, operand: MoveOperand) -> bool {
        self.get_state_indices(operand).all(|state_index| self.states[state_index].writer.is_some())
    }

    fn is_unread(&self, operand: MoveOperand) -> bool {
        self.get_state_indices(operand)
            .all(|state_index| self.states[state_index].reader_count == 0)
    }

    /// Returns the only pending reader of `operand` if it is a slot. There can be too many slots to
    /// search the moves for each.
    fn find_only_reader(&self, operand: MoveOperand) -> Option<u32> {
        let state =
            self.states[self.get_state_indices(operand).find(|&state| state >= UNIT_COUNT)?];
        (state.reader_count == 1).then_some(state.reader_xor)
    }

    /// Records that move `reader` has not yet read `source`.
    fn add_reader(&mut self, source: MoveOperand, reader: u32) {
        for state_index in self.get_state_indices(source) {
            self.states[state_index].reader_count += 1;
            self.states[state_index].reader_xor ^= reader;
        }
    }

    /// Records that move `reader` has read `source`, and adds the pending writers of `source` to
    /// `ready`.
    fn remove_reader(&mut self, source: MoveOperand, reader: u32, ready: &mut SmallVec<[u32; 8]>) {
        for state_index in self.get_state_indices(source) {
            self.states[state_index].reader_count -= 1;
            self.states[state_index].reader_xor ^= reader;
            ready.extend(self.states[state_index].writer);
        }
    }

    /// Copies the source of `mv` to a scratch location, and makes `mv` read that instead.
    fn break_cycle(
        &mut self,
        mv: &mut Move,
        index: u32,
        ready: &mut SmallVec<[u32; 8]>,
        out: &mut Vec<Inst<T::Op>>,
    ) {
        let Some(class) = mv.class else { return };
        let is_copy = matches!((mv.from, mv.to), (MoveOperand::Reg(_), MoveOperand::Reg(_)));
        let scratch = self.allocate_scratch(class, is_copy);
        self.add_reader(scratch, index);
        self.emit_move(Move { to: scratch, ..*mv }, out);
        self.remove_reader(std::mem::replace(&mut mv.from, scratch), index, ready);
    }

    /// Returns a register of `class` that no pending move reads and that is either free or, with
    /// `allow_pending_write`, yet to be overwritten.
    fn find_scratch_register(
        &self,
        class: RegClass,
        allow_pending_write: bool,
    ) -> Option<MoveOperand> {
        let is_scratch = |register: &&AllocatableReg| {
            let operand = MoveOperand::Reg(register.reg);
            let is_free = !register.units.overlaps(self.unavailable);
            self.is_unread(operand)
                && (is_free || allow_pending_write && self.has_pending_write(operand))
        };
        self.classes[class]
            .registers
            .iter()
            .find(is_scratch)
            .map(|register| MoveOperand::Reg(register.reg))
    }

    /// Returns a scratch location for `class`: a free register, else a spill register if
    /// `allow_spill_register`, else a reused or new slot.
    fn allocate_scratch(&mut self, class: RegClass, allow_spill_register: bool) -> MoveOperand {
        let spill_class = self.classes[class].spill_register_class.filter(|_| allow_spill_register);
        let register = self.find_scratch_register(class, false);
        if let Some(operand) = register.or_else(|| self.find_scratch_register(spill_class?, false))
        {
            return operand;
        }
        let mut slots = self.scratch_slots.iter();
        if let Some(&(_, slot)) = slots.find(|&&(slot_class, slot)| {
            slot_class == class && self.is_unread(MoveOperand::Slot(slot))
        }) {
            return MoveOperand::Slot(slot);
        }
        let layout = self.target.get_register_classes()[usize::from(class.0)];
        let slot =
            self.frame.add_object(FrameObjectKind::Spill, layout.spill_size, layout.spill_align);
        self.scratch_slots.push((class, slot));
        self.states.push(LocationState::default());
        MoveOperand::Slot(slot)
    }

    fn emit_move(&mut self, mv: Move, out: &mut Vec<Inst<T::Op>>) {
        let Some(class) = mv.class.filter(|_| !self.is_direct(&mv)) else {
            return self.emit_direct(mv, out);
        };
        let sequence: &[(MoveOperand, MoveOperand)] =
            if let Some(scratch) = self.find_scratch_register(class, true) {
                &[(mv.from, scratch), (scratch, mv.to)]
            } else {
                // No register is free: save the first of the class, use it and restore it.
                let scratch = MoveOperand::Reg(self.classes[class].registers[0].reg);
                let saved = self.allocate_scratch(class, true);
                &[(scratch, saved), (mv.from, scratch), (scratch, mv.to), (saved, scratch)]
            };
        sequence.iter().for_each(|&(from, to)| self.emit_direct(Move { from, to, ..mv }, out));
    }

    fn emit_direct(&self, mv: Move, out: &mut Vec<Inst<T::Op>>) {
        let access = |mc_inst, class: RegClass| {
            let align = self.target.get_register_classes()[usize::from(class.0)].spill_align;
            Inst { memory: MemOperand { align, volatile: false }, ..Inst::from(mc_inst) }
        };
        let inst = match (mv.from, mv.to, mv.class) {
            (MoveOperand::Reg(from), MoveOperand::Reg(to), _) => {
                self.target.build_copy(to.into(), from.into()).into()
            }
            (MoveOperand::Reg(from), MoveOperand::Slot(slot), Some(class)) => {
                access(self.target.build_spill(from.into(), class, slot), class)
            }
            (MoveOperand::Slot(slot), MoveOperand::Reg(to), Some(class)) => {
                access(self.target.build_reload(to.into(), class, slot), class)
            }
            (MoveOperand::Constant(remat_instruction), MoveOperand::Reg(to), _) => {
                let mut inst = self.linear.insts[remat_instruction];
                inst.defs[0] = to.into();
                inst
            }
            _ => unreachable!("the move is not direct"),
        };
        out.push(Inst { loc: self.loc, ..inst });
    }
}
