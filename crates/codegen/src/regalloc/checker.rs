//! A symbolic checker that proves an allocated function equivalent to its SSA input.
//!
//! Copies, constants, spills and reloads are *moves*; all other instructions must be the same in
//! both functions, in the same blocks and order. The input determines the symbolic value that each
//! use must read. The allocated function is then abstractly interpreted: each register and spill
//! slot holds a set of symbolic values, moves copy the sets, and the meet at a control-flow join is
//! their intersection.

use std::collections::BTreeSet;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use halfword_mc::{self as mc, FrameIndex, Imm, InstProperties, PhysReg, Reg, RegUnitSet, VReg};
use rustc_hash::FxHashMap;

use super::Target;
use super::linear_function::{find_immutable_slots, is_rematerializable};
use crate::Error;
use crate::mir::{self, Block, Function, Inst, RegClass, TerminatorKind};

/// The symbolic value of an instruction result, a block parameter or a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Value(u32);
entity_impl!(Value, "value");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Location {
    Reg(PhysReg),
    Slot(FrameIndex),
    /// The location of an undefined value, which every location is considered to contain.
    Anywhere,
}

#[derive(Clone, Default, PartialEq)]
struct CheckerState(BTreeSet<(Location, Value)>);

impl CheckerState {
    fn contains(&self, location: Location, value: Value) -> bool {
        self.0.contains(&(location, value)) || self.0.contains(&(Location::Anywhere, value))
    }

    fn get_values(&self, location: Location) -> Vec<Value> {
        let facts = self.0.range((location, Value(0))..=(location, Value(u32::MAX - 1)));
        facts.map(|&(_, value)| value).collect()
    }

    fn clobber(&mut self, units: RegUnitSet, target: &impl Target) {
        let registers = ..(Location::Slot(FrameIndex::from_u32(0)), Value(0));
        let is_clobbered = |fact: &(Location, Value)| matches!(fact.0, Location::Reg(reg) if target.get_reg_units(reg).overlaps(units));
        self.0.extract_if(registers, is_clobbered).for_each(drop);
    }

    fn set_values(&mut self, location: Location, values: Vec<Value>, target: &impl Target) {
        match location {
            Location::Reg(reg) => self.clobber(target.get_reg_units(reg), target),
            _ => self
                .get_values(location)
                .iter()
                .for_each(|&old| _ = self.0.remove(&(location, old))),
        }
        self.0.extend(values.into_iter().map(|value| (location, value)));
    }

    fn meet(&self, other: &CheckerState) -> CheckerState {
        let facts = self.0.union(&other.0).copied();
        CheckerState(facts.filter(|&(p, v)| self.contains(p, v) && other.contains(p, v)).collect())
    }
}

/// A value in register `alias`, at the time that the overlapping register `stored` of another size
/// was spilled to `slot`. Reloading `stored` restores the value.
struct SavedAliasValue {
    stored: PhysReg,
    slot: FrameIndex,
    alias: PhysReg,
    value: Value,
}

/// An instruction of the input that is not a move.
#[derive(Clone)]
struct ExpectedInstruction<O> {
    inst: Inst<O>,
    /// The values that it reads from fixed physical registers.
    fixed_uses: Vec<(PhysReg, Value)>,
    /// The values that it writes to fixed physical registers.
    fixed_defs: Vec<(PhysReg, Value)>,
}

/// Where the values in fixed registers originate in one block of the input, and the instructions to
/// expect there.
#[derive(Clone)]
struct ValueOrigin<O> {
    /// The values in physical registers on entry to the block.
    live_ins: Vec<(PhysReg, Value)>,
    expected_insts: Vec<ExpectedInstruction<O>>,
}

struct Checker<'a, T: Target> {
    original: &'a Function<T::Op>,
    allocated: &'a Function<T::Op>,
    target: &'a T,
    immutable_slots: SecondaryMap<FrameIndex, bool>,
    values: PrimaryMap<Value, ()>,
    vreg_values: SecondaryMap<VReg, Value>,
    constants: FxHashMap<mc::Inst<T::Op>, Value>,
    origins: SecondaryMap<Block, Option<ValueOrigin<T::Op>>>,
    /// The saved aliases of the current sequence of moves.
    saved_aliases: Vec<SavedAliasValue>,
}

/// Checks that `allocated` is equivalent to `original`. A mismatch is an internal error that prints
/// both functions.
pub fn check_allocation<T: Target>(
    original: &Function<T::Op>,
    allocated: &Function<T::Op>,
    target: &T,
) -> Result<(), Error> {
    let mut checker = Checker {
        original,
        allocated,
        target,
        immutable_slots: find_immutable_slots(original, target),
        values: original.classes.keys().map(drop).collect(),
        vreg_values: SecondaryMap::with_default(Value(0)),
        constants: FxHashMap::default(),
        origins: SecondaryMap::new(),
        saved_aliases: Vec::new(),
    };
    checker.number_values();
    checker.run_dataflow().map_err(|(block, message)| {
        let [before, after] =
            [original, allocated].map(|function| mir::display_function(function, target));
        Error::Internal(format!(
            "incorrect register allocation in {block}: {message}\n{before}\n{after}"
        ))
    })
}

impl<T: Target> Checker<'_, T> {
    fn is_plain_copy(&self, inst: &Inst<T::Op>) -> bool {
        self.target.is_copy(inst)
            && !self.is_reserved(inst.defs[0])
            && !self.is_reserved(inst.uses[0])
    }

    fn is_reserved(&self, reg: Reg) -> bool {
        reg.as_physical().is_some_and(|reg| {
            self.target.get_reg_units(reg).overlaps(self.target.get_reserved_units())
        })
    }

    fn get_constant_value(&mut self, inst: &Inst<T::Op>) -> Option<Value> {
        if self.is_reserved(inst.defs[0])
            || !is_rematerializable(inst, self.target, &self.immutable_slots)
        {
            return None;
        }
        let key = mc::Inst { defs: [Reg::NONE; 3], ..inst.mc_inst };
        Some(*self.constants.entry(key).or_insert_with(|| self.values.push(())))
    }

    /// Assigns a symbolic value to each virtual register. Copies, identical constants and the
    /// parameters of single-predecessor blocks share the value of their source.
    fn number_values(&mut self) {
        let original = self.original;
        let mut incoming_edges = SecondaryMap::<Block, Vec<&mir::Edge>>::new();
        for edge in original.order.iter().flat_map(|&block| &original.blocks[block].edges) {
            incoming_edges[edge.target].push(edge);
        }
        for value in original.classes.keys() {
            self.vreg_values[value] = Value(value.as_u32());
        }
        for &block in &original.order {
            if let [edge] = incoming_edges[block][..] {
                for (&param, arg) in original.blocks[block].params.iter().zip(&edge.args) {
                    self.vreg_values[param] = self.vreg_values[arg.as_virtual().unwrap_or(param)];
                }
            }
            self.origins[block] = Some(self.summarize_block(block));
        }
    }

    fn summarize_block(&mut self, block: Block) -> ValueOrigin<T::Op> {
        let (original, target) = (self.original, self.target);
        let mut origin = ValueOrigin { live_ins: Vec::new(), expected_insts: Vec::new() };
        let mut fixed_values = Vec::<(PhysReg, Value)>::new();
        for inst in &original.blocks[block].insts {
            // A register that no move has written holds a new value, defined by its last writer or
            // live-in to the block.
            let physical = inst.uses.iter().filter(|&&source| !self.is_reserved(source));
            for reg in physical.filter_map(|source| source.as_physical()).collect::<Vec<_>>() {
                if fixed_values.iter().all(|&(other, _)| other != reg) {
                    let fact = (reg, self.values.push(()));
                    let writer = origin.expected_insts.iter_mut().rfind(|earlier| {
                        let effects = original.get_register_effects(target, &earlier.inst);
                        (effects.defs | effects.clobbers).overlaps(target.get_reg_units(reg))
                    });
                    writer.map_or(&mut origin.live_ins, |writer| &mut writer.fixed_defs).push(fact);
                    fixed_values.push(fact);
                }
            }
            let effects = original.get_register_effects(target, inst);
            let moved = match inst.uses[0].as_virtual() {
                _ if !self.is_plain_copy(inst) => self.get_constant_value(inst),
                Some(source) => Some(self.vreg_values[source]),
                None => fixed_values
                    .iter()
                    .find(|fact| inst.uses[0] == fact.0.into())
                    .map(|fact| fact.1),
            };
            if moved.is_none() {
                let fixed_uses = fixed_values
                    .iter()
                    .filter(|fact| target.get_reg_units(fact.0).overlaps(effects.uses));
                let fixed_uses = fixed_uses.copied().collect();
                origin.expected_insts.push(ExpectedInstruction {
                    inst: *inst,
                    fixed_uses,
                    fixed_defs: Vec::new(),
                });
            }
            fixed_values.retain(|fact| {
                !target.get_reg_units(fact.0).overlaps(effects.defs | effects.clobbers)
            });
            match (moved, inst.defs[0].as_virtual()) {
                (Some(value), Some(def)) => self.vreg_values[def] = value,
                (Some(value), None) => {
                    fixed_values.extend(inst.defs[0].as_physical().map(|r| (r, value)))
                }
                (None, _) => {}
            }
        }
        origin
    }

    fn run_dataflow(&mut self) -> Result<(), (Block, String)> {
        let order = &self.original.order;
        let mut positions = SecondaryMap::<Block, usize>::new();
        order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
        let mut states = SecondaryMap::<Block, Option<CheckerState>>::new();
        states[order[0]] = Some(CheckerState::default());
        let mut worklist = BTreeSet::from([0]);
        let mut position = 0;
        // Completing each forward sweep before revisiting earlier blocks minimises the number of
        // passes.
        while let Some(&next) = worklist.range(position..).next().or(worklist.first()) {
            position = next;
            worklist.remove(&position);
            let block = order[position];
            let mut state = states[block].clone().unwrap_or_default();
            self.transfer_block(block, &mut state).map_err(|message| (block, message))?;
            let [before, after] = [self.original, self.allocated].map(|f| &f.blocks[block]);
            if before.terminator_kind != after.terminator_kind
                || before.edges.len() != after.edges.len()
            {
                return Err((block, "the terminator kind or edge count changed".into()));
            }
            for (edge, allocated_edge) in before.edges.iter().zip(&after.edges) {
                let incoming = self
                    .transfer_edge(edge, allocated_edge.target, &state)
                    .map_err(|p| (block, p))?;
                let known = &mut states[edge.target];
                let merged = known.as_ref().map_or(incoming.clone(), |known| known.meet(&incoming));
                if known.as_ref() != Some(&merged) {
                    *known = Some(merged);
                    worklist.insert(positions[edge.target]);
                }
            }
        }
        Ok(())
    }

    /// Returns the state on entry to the target of the input's `edge`. `actual_target` is its
    /// target after allocation, which differs if the edge was split.
    fn transfer_edge(
        &mut self,
        edge: &mir::Edge,
        actual_target: Block,
        state: &CheckerState,
    ) -> Result<CheckerState, String> {
        let mut state = state.clone();
        if actual_target != edge.target {
            let split_block = &self.allocated.blocks[actual_target];
            let moves = &split_block.insts[..split_block.insts.len() - 1];
            if split_block.terminator_kind != TerminatorKind::Jump
                || split_block.edges[0].target != edge.target
                || !moves.iter().all(|inst| self.transfer_move(inst, &mut state))
            {
                return Err(format!(
                    "{actual_target} is not a block of moves that jumps to {}",
                    edge.target
                ));
            }
        }
        self.saved_aliases.clear();
        // Bind the block parameters in parallel: invalidate their previous locations, and add every
        // location that holds the corresponding argument.
        let mut bindings = Vec::new();
        let mut redefined = BTreeSet::new();
        let mut bound = Vec::new();
        for (&param, arg) in self.original.blocks[edge.target].params.iter().zip(&edge.args) {
            let value = Value(param.as_u32());
            if self.vreg_values[param] == value {
                redefined.insert(value);
                match arg.as_virtual() {
                    Some(arg) => bindings.push((self.vreg_values[arg], value)),
                    None => bound.push((Location::Anywhere, value)),
                }
            }
        }
        bindings.sort_unstable();
        for &(location, current) in &state.0 {
            let matching = &bindings[bindings.partition_point(|&(arg, _)| arg < current)..];
            let params = matching.iter().take_while(|&&(arg, _)| arg == current);
            bound.extend(params.map(|&(_, param)| (location, param)));
        }
        state.0.retain(|(_, value)| !redefined.contains(value));
        state.0.extend(bound);
        Ok(state)
    }

    fn transfer_block(&mut self, block: Block, state: &mut CheckerState) -> Result<(), String> {
        let origin = self.origins[block].clone().ok_or("the block is not in the layout")?;
        state.0.extend(origin.live_ins.iter().map(|&(reg, value)| (Location::Reg(reg), value)));
        let mut expected_insts = origin.expected_insts.iter();
        for (index, inst) in self.allocated.blocks[block].insts.iter().enumerate() {
            if !self.transfer_move(inst, state) {
                let expected = expected_insts.next().ok_or("unexpected extra instruction")?;
                self.check_inst(expected, inst, state)
                    .map_err(|message| format!("instruction {index} {message}"))?;
            }
        }
        expected_insts.next().map_or(Ok(()), |_| Err("an instruction is missing".into()))
    }

    /// Applies `inst` to `state` if it is a move, and returns whether it is.
    fn transfer_move(&mut self, inst: &Inst<T::Op>, state: &mut CheckerState) -> bool {
        let [def, source] =
            [inst.defs[0], inst.uses[0]].map(|r| r.as_physical().map(Location::Reg));
        let mut accessed = None;
        let (to, values) = if self.is_plain_copy(inst) {
            (def, source.map(|source| state.get_values(source)))
        } else if let Some(value) = self.get_constant_value(inst) {
            (def, Some(vec![value]))
        } else if let Some((from, to)) = self.match_spill_or_reload(inst) {
            accessed = Some(from);
            (Some(to), Some(state.get_values(from)))
        } else {
            (None, None)
        };
        let Some((to, values)) = to.zip(values) else {
            self.saved_aliases.clear();
            return false;
        };
        state.set_values(to, values, self.target);
        self.update_saved_aliases(accessed, to, state);
        true
    }

    fn update_saved_aliases(
        &mut self,
        from: Option<Location>,
        to: Location,
        state: &mut CheckerState,
    ) {
        let units = |reg| self.target.get_reg_units(reg);
        self.saved_aliases.retain(|saved| match to {
            Location::Reg(reg) => !units(reg).overlaps(units(saved.alias) - units(saved.stored)),
            _ => to != Location::Slot(saved.slot),
        });
        match (from, to) {
            (Some(Location::Reg(stored)), Location::Slot(slot)) => {
                let registers = state.0.iter().map_while(|&(location, value)| match location {
                    Location::Reg(alias) => Some(SavedAliasValue { stored, slot, alias, value }),
                    _ => None,
                });
                let is_affected = |saved: &SavedAliasValue| {
                    saved.alias != stored && units(saved.alias).overlaps(units(stored))
                };
                self.saved_aliases.extend(registers.filter(is_affected));
            }
            (Some(Location::Slot(slot)), Location::Reg(stored)) => {
                let restored = self
                    .saved_aliases
                    .iter()
                    .filter(|saved| (saved.stored, saved.slot) == (stored, slot));
                state.0.extend(restored.map(|saved| (Location::Reg(saved.alias), saved.value)));
            }
            _ => {}
        }
    }

    /// Returns the source and destination of `inst` if it is a spill or reload of a slot that the
    /// allocator created.
    fn match_spill_or_reload(&self, inst: &Inst<T::Op>) -> Option<(Location, Location)> {
        let Imm::FrameIndex { frame_index: slot, .. } = inst.imm else { return None };
        if self.original.frame.objects.is_valid(slot) {
            return None;
        }
        let size = self.allocated.frame.objects[slot].size;
        let classes = (0..).map(RegClass).zip(self.target.get_register_classes());
        classes.filter(|(_, info)| info.spill_size == size).find_map(|(class, info)| {
            let operands = inst.defs.iter().chain(&inst.uses).filter_map(|reg| reg.as_physical());
            let reg = operands.into_iter().find(|reg| info.allocation_order.contains(reg))?;
            let (register, memory) = (Location::Reg(reg), Location::Slot(slot));
            if inst.mc_inst == self.target.build_spill(reg.into(), class, slot) {
                Some((register, memory))
            } else {
                (inst.mc_inst == self.target.build_reload(reg.into(), class, slot))
                    .then_some((memory, register))
            }
        })
    }

    /// Whether `reg` is a valid assignment for `operand` of the input instruction `inst`.
    fn is_valid_assignment(&self, operand: Reg, reg: Reg, inst: &Inst<T::Op>) -> bool {
        let (Some(value), Some(physical)) = (operand.as_virtual(), reg.as_physical()) else {
            return operand == reg;
        };
        let info = |class: RegClass| self.target.get_register_classes()[usize::from(class.0)];
        let class = info(self.original.classes[value]);
        let is_spill_register = class
            .spill_register_class
            .is_some_and(|spill_class| info(spill_class).allocation_order.contains(&physical));
        !self.is_reserved(reg)
            && (class.allocation_order.contains(&physical)
                || is_spill_register && self.target.accepts_spill_registers(inst))
    }

    fn check_inst(
        &self,
        expected: &ExpectedInstruction<T::Op>,
        inst: &Inst<T::Op>,
        state: &mut CheckerState,
    ) -> Result<(), &'static str> {
        let (original, target) = (&expected.inst, self.target);
        if (inst.op, inst.imm, inst.implicit) != (original.op, original.imm, original.implicit) {
            return Err("differs from the expected instruction");
        }
        let properties = target.get_properties(original);
        let check_uses = |sources: [Reg; 4]| {
            (0..).zip(sources).zip(inst.uses).all(|((index, source), reg)| {
                let operand_pair = source.as_virtual().zip(reg.as_physical());
                // A tied use is read from its def's register, which may be of another class.
                let is_tied = operand_pair.is_some()
                    && target.get_tied_operands(original).iter().any(|tie| tie.use_index == index);
                (is_tied || self.is_valid_assignment(source, reg, original))
                    && operand_pair.is_none_or(|(value, reg)| {
                        state.contains(Location::Reg(reg), self.vreg_values[value])
                    })
            })
        };
        let [first, second, third, fourth] = original.uses;
        let commutes = properties.contains(InstProperties::COMMUTATIVE);
        if !(check_uses(original.uses) || commutes && check_uses([second, first, third, fourth])) {
            return Err("reads an incorrect value");
        }
        if !expected
            .fixed_uses
            .iter()
            .all(|&(reg, value)| state.contains(Location::Reg(reg), value))
        {
            return Err("reads an incorrect value from a fixed register");
        }

        let units =
            |reg: Reg| reg.as_physical().map_or(RegUnitSet::EMPTY, |reg| target.get_reg_units(reg));
        let fixed = self.original.get_register_effects(target, original);
        let mut written = fixed.defs | fixed.clobbers;
        state.clobber(written, target);
        for (index, (&def, reg)) in (0..).zip(original.defs.iter().zip(inst.defs)) {
            if !self.is_valid_assignment(def, reg, original) {
                return Err("has a def in an invalid register");
            }
            let (Some(value), Some(physical)) = (def.as_virtual(), reg.as_physical()) else {
                continue;
            };
            let tied = target
                .get_tied_operands(original)
                .iter()
                .find(|tie| tie.def_index == index)
                .map(|tie| tie.use_index);
            let untied = (0..).zip(inst.uses).filter(|&(source, _)| Some(source) != tied);
            let read =
                untied.fold(fixed.uses, |read_units, (_, source)| read_units | units(source));
            let is_early = properties.contains(InstProperties::EARLY_CLOBBER);
            if units(reg).overlaps(written) || is_early && units(reg).overlaps(read) {
                return Err("has a def that overlaps another operand");
            }
            written |= units(reg);
            state.set_values(Location::Reg(physical), vec![self.vreg_values[value]], target);
        }
        state.0.extend(expected.fixed_defs.iter().map(|&(reg, value)| (Location::Reg(reg), value)));
        Ok(())
    }
}
