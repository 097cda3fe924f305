//! Records the location of each value in the debug information while the rewriter emits
//! instructions.

use cranelift_entity::SecondaryMap;
use halfword_mc::{FrameIndex, Reg, RegUnitSet};

use super::Target;
use super::linear_function::{IndexKind, LinearFunction};
use super::live_intervals::{CoalescedValue, LiveIntervals, Location, UseKind};
use super::program_point::InstIndex;
use crate::mir::debug_info::{DebugEffectBuilder, MachineLocation, PendingDebugEffects};
use crate::mir::{Block, Frame, Function, Inst, MachineDebugInfo};

pub struct DebugLocationRecorder<'a, T: Target> {
    effect_builder: DebugEffectBuilder<'a>,
    target: &'a T,
    linear: &'a LinearFunction<T::Op>,
    intervals: &'a LiveIntervals,
    /// The label, index and location of each block parameter, sorted by descending label.
    parameters: Vec<(InstIndex, u32, MachineLocation)>,
}

impl<'a, T: Target> DebugLocationRecorder<'a, T> {
    /// Returns `None` if the function has no debug information.
    pub fn new(
        debug_info: &'a mut MachineDebugInfo,
        (target, linear, intervals): (&'a T, &'a LinearFunction<T::Op>, &'a LiveIntervals),
        slots: &SecondaryMap<CoalescedValue, Option<FrameIndex>>,
    ) -> Option<Self> {
        let effect_builder = DebugEffectBuilder::new(debug_info)?;
        let parameters = intervals.use_points.values().filter_map(|use_point| {
            let UseKind::Parameter(index) = use_point.kind else { return None };
            let location = match intervals[use_point.interval].location {
                Location::Reg(reg) => MachineLocation::Reg(reg),
                _ => MachineLocation::Slot(slots[intervals[use_point.interval].value]?),
            };
            Some((use_point.point.inst_index(), index, location))
        });
        let mut parameters: Vec<_> = parameters.collect();
        parameters.sort_by_key(|parameter| std::cmp::Reverse(parameter.0));
        Some(DebugLocationRecorder { effect_builder, target, linear, intervals, parameters })
    }

    /// Records the locations of the parameters of `block`. Call it after any edge copies at the
    /// start of the block.
    pub fn record_block_params(&mut self, function: &Function<T::Op>, block: Block) {
        let label = self.linear.blocks[block].label;
        while let Some((_, index, location)) = self.parameters.pop_if(|next| next.0 == label) {
            self.effect_builder
                .record_def(function.blocks[block].params[index as usize].into(), location);
        }
    }

    /// Records that the results of a copy from physical registers at `inst_index` are in those
    /// registers. Call it before emitting the moves that precede `inst_index`.
    pub fn record_fixed_copies(&mut self, inst_index: InstIndex) {
        if self.linear.indices[inst_index].kind == IndexKind::FromFixed {
            for copy in self.linear.inst_ids(inst_index).map(|id| &self.linear.insts[id]) {
                if let Some(source) = copy.uses[0].as_physical() {
                    self.effect_builder.record_def(copy.defs[0], MachineLocation::Reg(source));
                }
            }
        }
    }

    pub fn record_moves(&mut self, frame: &Frame, moves: &mut [Inst<T::Op>]) {
        for inst in moves {
            let written = inst.defs[0]
                .as_physical()
                .map_or(RegUnitSet::EMPTY, |reg| self.target.get_reg_units(reg));
            let is_reload = self.target.get_reloaded_slot(inst).is_some();
            self.effect_builder.record_instruction(
                (frame, self.target),
                inst,
                is_reload,
                written,
                [Reg::NONE; 3],
            );
        }
    }

    /// Records the effects of `inst`, the rewritten instruction at `inst_index`.
    pub fn record_inst(
        &mut self,
        function: &Function<T::Op>,
        frame: &Frame,
        inst_index: InstIndex,
        inst: &mut Inst<T::Op>,
    ) {
        let original = self.linear.inst(inst_index);
        for use_point in self.intervals.operands(inst_index) {
            if let (UseKind::Use(index), Location::Reg(reg)) =
                (use_point.kind, self.intervals[use_point.interval].location)
            {
                self.effect_builder.record_use(original.uses[usize::from(index)], reg);
            }
        }
        let effects = function.get_register_effects(self.target, inst);
        let is_reload = self.target.get_reloaded_slot(inst).is_some();
        self.effect_builder.record_instruction(
            (frame, self.target),
            inst,
            is_reload,
            effects.defs | effects.clobbers,
            original.defs,
        );
    }

    /// Removes the effects recorded since the last instruction, so that they are not attached to
    /// the following ones until `restore_pending`.
    pub fn take_pending(&mut self) -> PendingDebugEffects {
        self.effect_builder.take_pending()
    }

    pub fn restore_pending(&mut self, pending: PendingDebugEffects) {
        self.effect_builder.restore_pending(pending);
    }
}
