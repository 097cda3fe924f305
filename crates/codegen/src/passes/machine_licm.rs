//! Machine LICM: hoists constants and other loop-invariant instructions into loop preheaders.
//!
//! Inner loops are processed first, so a value can be hoisted again out of the enclosing loop.
//! Identical instructions in a loop form one candidate, and the candidates with the highest savings
//! get the loop's free registers.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use halfword_ir::DebugLoc;
use halfword_ir::analysis::{Cfg, Loop, Loops};
use halfword_mc::{self as mc, Reg, VReg};
use rustc_hash::FxHashMap;

use super::CseTarget;
use super::dce::{UsageMap, get_pure_def};
use super::machine_cse::compute_reuse_saving;
use super::register_pressure::RegisterPressure;
use crate::mir::{Block, Function, Inst, TerminatorKind};

/// A set of identical invariant instructions in one loop.
struct Candidate<O> {
    /// The first instruction. Each use that is defined by a candidate refers to that candidate's
    /// `reg`.
    inst: Inst<O>,
    reg: VReg,
    saving: f32,
    /// Whether a non-invariant instruction or an edge of the loop uses the result.
    is_used_in_loop: bool,
    is_selected: bool,
}

struct MachineLicm<'a, T: CseTarget> {
    target: &'a T,
    loops: &'a Loops<Block>,
    usages: &'a UsageMap,
    pressure: RegisterPressure,
    def_blocks: Vec<Block>,
    /// Maps the other defs of a hoisted candidate to its `reg`.
    replacements: SecondaryMap<VReg, PackedOption<VReg>>,
    /// For the current loop, in order of definition.
    candidates: Vec<Candidate<T::Op>>,
    candidate_of: Vec<Option<u32>>,
}

pub(super) fn hoist_loop_invariants<T: CseTarget>(
    function: &mut Function<T::Op>,
    target: &T,
    cfg: &Cfg<Block>,
    loops: &Loops<Block>,
    usages: &UsageMap,
) {
    if loops.loop_count() == 0 {
        return;
    }
    let mut def_blocks = vec![function.entry(); function.classes.len()];
    for &block in cfg.order().iter().filter(|&&block| loops.get_innermost_loop(block).is_some()) {
        let data = &function.blocks[block];
        let defs = data.insts.iter().flat_map(|inst| inst.defs).filter_map(Reg::as_virtual);
        defs.chain(data.params.iter().copied()).for_each(|reg| def_blocks[reg.index()] = block);
    }
    let mut licm = MachineLicm {
        target,
        loops,
        usages,
        pressure: RegisterPressure::new(function, target, loops),
        def_blocks,
        replacements: SecondaryMap::new(),
        candidates: Vec::new(),
        candidate_of: vec![None; function.classes.len()],
    };
    for loop_id in loops.iter_inner_first() {
        let is_inside = |reg: VReg| loops.contains(loop_id, licm.def_blocks[reg.index()]);
        licm.pressure.measure_loop(function, target, loops, loop_id, is_inside);
        if let Some(preheader) = find_preheader(function, cfg, loops, loop_id) {
            licm.find_candidates(function, loop_id);
            licm.select_candidates(function, loop_id, preheader);
            licm.hoist_selected(function, loop_id, preheader);
        }
        licm.pressure.propagate_to_parent(loops, loop_id);
    }
    licm.rewrite_uses(function, cfg);
}

/// Returns the only block that enters `loop_id`, if it ends in an unconditional jump.
fn find_preheader<O>(
    function: &Function<O>,
    cfg: &Cfg<Block>,
    loops: &Loops<Block>,
    loop_id: Loop,
) -> Option<Block> {
    let predecessors = cfg.predecessors(loops.header(loop_id)).iter().map(|edge| edge.block);
    let mut entering_blocks =
        predecessors.filter(|&predecessor| !loops.contains(loop_id, predecessor));
    let first = entering_blocks.next()?;
    (entering_blocks.next().is_none()
        && function.blocks[first].terminator_kind == TerminatorKind::Jump)
        .then_some(first)
}

impl<T: CseTarget> MachineLicm<'_, T> {
    fn get_candidate_index(&self, reg: Reg) -> Option<usize> {
        Some(self.candidate_of[reg.as_virtual()?.index()]? as usize)
    }

    /// Returns the register that replaces `reg` after the loops processed so far.
    fn resolve_replacement(&self, reg: VReg) -> VReg {
        let replacements = std::iter::successors(Some(reg), |&reg| self.replacements[reg].expand());
        replacements.last().unwrap_or(reg)
    }

    /// Returns the register that holds the value of `reg` in the preheader, assuming that its
    /// candidate is hoisted, or `None` if it varies in the loop.
    fn get_invariant_operand(&self, reg: Reg, loop_id: Loop) -> Option<Reg> {
        let Some(reg) = reg.as_virtual().map(|reg| self.resolve_replacement(reg)) else {
            return Some(reg);
        };
        match self.get_candidate_index(reg.into()) {
            Some(index) => Some(self.candidates[index].reg.into()),
            None => {
                (!self.loops.contains(loop_id, self.def_blocks[reg.index()])).then_some(reg.into())
            }
        }
    }

    fn find_candidates(&mut self, function: &Function<T::Op>, loop_id: Loop) {
        self.candidates.clear();
        let mut expressions = FxHashMap::default();
        for &block in self.loops.get_direct_blocks(loop_id) {
            let data = &function.blocks[block];
            for inst in &data.insts {
                let Some((reg, inst)) = self.get_hoisted_inst(inst, loop_id) else {
                    self.record_loop_uses(&inst.uses);
                    continue;
                };
                let key =
                    (mc::Inst { defs: [Reg::NONE; 3], ..inst.mc_inst }, function.classes[reg]);
                let index = *expressions.entry(key).or_insert(self.candidates.len());
                if index == self.candidates.len() {
                    // A value defined in an inner loop's preheader is used in that loop, whose
                    // blocks are not scanned here.
                    let is_used_in_loop = self.loops.has_inner_loops(loop_id);
                    self.candidates.push(Candidate {
                        inst,
                        reg,
                        saving: 0.0,
                        is_used_in_loop,
                        is_selected: false,
                    });
                }
                self.candidate_of[reg.index()] = Some(index as u32);
                self.candidates[index].saving += compute_reuse_saving(
                    self.target,
                    function.opt_level,
                    &inst,
                    self.usages.get_usage(reg),
                    data.frequency,
                );
            }
            data.edges.iter().for_each(|edge| self.record_loop_uses(&edge.args));
        }
    }

    /// Returns the def of `inst` and its form in the preheader, if it is invariant, pure and safe
    /// to speculate.
    fn get_hoisted_inst(&self, inst: &Inst<T::Op>, loop_id: Loop) -> Option<(VReg, Inst<T::Op>)> {
        let mut hoisted = Inst { loc: DebugLoc::NONE, ..*inst };
        for reg in &mut hoisted.uses {
            *reg = self.get_invariant_operand(*reg, loop_id)?;
        }
        let def = get_pure_def(self.target, inst, self.target.get_properties(inst))?;
        (!self.target.may_trap(inst)).then_some((def, hoisted))
    }

    fn record_loop_uses(&mut self, regs: &[Reg]) {
        for &reg in regs {
            if let Some(index) = self.get_candidate_index(reg) {
                self.candidates[index].is_used_in_loop = true;
            }
        }
    }

    fn select_candidates(&mut self, function: &Function<T::Op>, loop_id: Loop, preheader: Block) {
        let frequency = function.blocks[preheader].frequency;
        for index in 0..self.candidates.len() {
            let Candidate { inst, .. } = self.candidates[index];
            let bytes = self.target.estimate_size(&inst) - self.target.get_literal_size(&inst);
            // Charge for executing it in the preheader, and for possibly saving one more register.
            let cycles = self.target.estimate_latency(&inst) as f32;
            let hoist_cost = function.opt_level.cost(bytes as f32 + 0.5, cycles + 1.0, frequency);
            // Hoisting a candidate also hoists its operands, so it is credited with their savings.
            let operands = inst.uses.iter().filter_map(|&reg| self.get_candidate_index(reg));
            let operand_saving: f32 = operands.map(|operand| self.candidates[operand].saving).sum();
            self.candidates[index].saving += operand_saving - hoist_cost;
        }

        // Only results that are used in the loop occupy a register there. Reserve registers in
        // order of decreasing saving.
        let mut ranking: Vec<usize> = (0..self.candidates.len()).collect();
        ranking.retain(|&index| {
            self.candidates[index].is_used_in_loop && self.candidates[index].saving > 0.0
        });
        ranking.sort_by(|&a, &b| self.candidates[b].saving.total_cmp(&self.candidates[a].saving));
        for index in ranking {
            let candidate = &mut self.candidates[index];
            candidate.is_selected =
                self.pressure.try_reserve_register(loop_id, function.classes[candidate.reg]);
        }
        // Select the operands of the selected candidates, transitively.
        for index in (0..self.candidates.len()).rev() {
            let Candidate { inst, is_selected, .. } = self.candidates[index];
            for reg in inst.uses {
                if let Some(operand) = self.get_candidate_index(reg) {
                    self.candidates[operand].is_selected |= is_selected;
                }
            }
        }
    }

    fn hoist_selected(&mut self, function: &mut Function<T::Op>, loop_id: Loop, preheader: Block) {
        if self.candidates.is_empty() {
            return;
        }
        for &block in self.loops.get_direct_blocks(loop_id) {
            function.blocks[block].insts.retain(|inst| {
                let Some(reg) = inst.defs[0].as_virtual() else { return true };
                let Some(index) = self.candidate_of[reg.index()].take() else { return true };
                let candidate = &self.candidates[index as usize];
                if candidate.is_selected {
                    self.def_blocks[reg.index()] = preheader;
                    if reg != candidate.reg {
                        self.replacements[reg] = candidate.reg.into();
                    }
                }
                !candidate.is_selected
            });
        }
        let insts = &mut function.blocks[preheader].insts;
        let jump = insts.pop();
        let selected = self.candidates.iter().filter(|candidate| candidate.is_selected);
        insts.extend(selected.map(|candidate| candidate.inst).chain(jump));
    }

    fn rewrite_uses(&self, function: &mut Function<T::Op>, cfg: &Cfg<Block>) {
        if self.replacements.is_empty() {
            return;
        }
        let rename = |reg: &mut Reg| {
            *reg = reg.as_virtual().map_or(*reg, |old| self.resolve_replacement(old).into())
        };
        function.debug_info.rename_registers(rename);
        for &block in cfg.order() {
            let data = &mut function.blocks[block];
            let uses = data.insts.iter_mut().flat_map(|inst| &mut inst.mc_inst.uses);
            uses.chain(data.edges.iter_mut().flat_map(|edge| &mut edge.args)).for_each(rename);
        }
    }
}
