//! Estimates the register pressure of loops without a liveness analysis.
//!
//! A loop's pressure is the values that it uses but does not define, plus the maximum number of its
//! own values that are live at once, treating its blocks as straight-line code. Values that are
//! only live through the loop are ignored, since they can be spilled around it.

use std::ops::{Add, Sub};

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use halfword_ir::analysis::{Loop, Loops};
use halfword_mc::{InstProperties, Reg, RegUnitSet, VReg};

use crate::mir::{Block, Function, RegClass};
use crate::regalloc::Target;

/// A call that executes in a smaller fraction of a loop's iterations is ignored: registers can be
/// spilled around it.
const MIN_CALL_FREQUENCY: f32 = 0.125;

/// A count of register units in each of two banks: that of the target's first class, and all
/// others.
#[derive(Clone, Copy, Default)]
pub(super) struct PressureSet([i32; 2]);

impl PressureSet {
    fn max(self, other: PressureSet) -> PressureSet {
        PressureSet([0, 1].map(|bank| self.0[bank].max(other.0[bank])))
    }
}

impl Add for PressureSet {
    type Output = PressureSet;

    fn add(self, other: PressureSet) -> PressureSet {
        PressureSet([0, 1].map(|bank| self.0[bank] + other.0[bank]))
    }
}

impl Sub for PressureSet {
    type Output = PressureSet;

    fn sub(self, other: PressureSet) -> PressureSet {
        PressureSet([0, 1].map(|bank| self.0[bank] - other.0[bank]))
    }
}

#[derive(Clone, Copy)]
struct ClassCapacity {
    bank: usize,
    width: i32,
    units: i32,
    callee_saved_units: i32,
}

#[derive(Clone, Copy, Default)]
struct LoopPressure {
    peak: PressureSet,
    /// The maximum pressure across a frequent call, or `None` if the loop has no such call.
    across_calls: Option<PressureSet>,
}

impl LoopPressure {
    fn max(self, other: LoopPressure) -> LoopPressure {
        let across_calls = self.across_calls.into_iter().chain(other.across_calls);
        LoopPressure {
            peak: self.peak.max(other.peak),
            across_calls: across_calls.reduce(PressureSet::max),
        }
    }

    fn add_pressure(self, extra: PressureSet) -> LoopPressure {
        LoopPressure {
            peak: self.peak + extra,
            across_calls: self.across_calls.map(|pressure| pressure + extra),
        }
    }
}

pub(super) struct RegisterPressure {
    classes: Vec<ClassCapacity>,
    /// The pressure of each loop. Until a loop is measured, it is the maximum over its inner loops.
    loops: Vec<LoopPressure>,
    /// For each register, the last loop in which it was found live.
    live_in: Vec<PackedOption<Loop>>,
}

impl RegisterPressure {
    pub fn new<T: Target>(
        function: &Function<T::Op>,
        target: &T,
        loops: &Loops<Block>,
    ) -> RegisterPressure {
        let units_of = |order: &[_]| {
            order.iter().fold(RegUnitSet::EMPTY, |units, &reg| units | target.get_reg_units(reg))
                - target.get_reserved_units()
        };
        let first_bank = target
            .get_register_classes()
            .first()
            .map_or(RegUnitSet::EMPTY, |class| units_of(class.allocation_order));
        let classes = target.get_register_classes().iter().map(|class| {
            let units = units_of(class.allocation_order);
            ClassCapacity {
                bank: usize::from(!units.overlaps(first_bank)),
                width: class
                    .allocation_order
                    .first()
                    .map_or(1, |&reg| target.get_reg_units(reg).count() as i32),
                units: units.count() as i32,
                callee_saved_units: (units & target.get_callee_saved_units()).count() as i32,
            }
        });
        RegisterPressure {
            classes: classes.collect(),
            loops: vec![LoopPressure::default(); loops.loop_count()],
            live_in: vec![None.into(); function.classes.len()],
        }
    }

    fn get_class_pressure(&self, class: RegClass) -> PressureSet {
        let ClassCapacity { bank, width, .. } = self.classes[usize::from(class.0)];
        let mut pressure = PressureSet::default();
        pressure.0[bank] = width;
        pressure
    }

    /// Computes the pressure of `loop_id`. Its inner loops must have been
    /// [propagated](RegisterPressure::propagate_to_parent). `is_inside` returns whether a register
    /// is defined in the loop.
    pub fn measure_loop<T: Target>(
        &mut self,
        function: &Function<T::Op>,
        target: &T,
        loops: &Loops<Block>,
        loop_id: Loop,
        is_inside: impl Fn(VReg) -> bool,
    ) {
        let header = &function.blocks[loops.header(loop_id)];
        let (mut live, mut invariant) = (PressureSet::default(), PressureSet::default());
        let mut local_pressure = LoopPressure::default();
        let mut step_backward = |defs: &[Reg], uses: &[Reg], is_frequent_call: bool| {
            for reg in defs.iter().filter_map(|reg| reg.as_virtual()) {
                if self.live_in[reg.index()] == loop_id.into() {
                    live = live - self.get_class_pressure(function.classes[reg]);
                }
            }
            let across_calls = is_frequent_call.then_some(live);
            for reg in uses.iter().filter_map(|reg| reg.as_virtual()) {
                if std::mem::replace(&mut self.live_in[reg.index()], loop_id.into())
                    != loop_id.into()
                {
                    let total = if is_inside(reg) { &mut live } else { &mut invariant };
                    *total = *total + self.get_class_pressure(function.classes[reg]);
                }
            }
            local_pressure = local_pressure.max(LoopPressure { peak: live, across_calls });
        };
        for &block in loops.get_direct_blocks(loop_id).iter().rev() {
            let data = &function.blocks[block];
            // Count only back edge arguments. Those of other edges would accumulate once per arm of
            // a conditional.
            let back_edge = data.edges.iter().find(|edge| edge.target == loops.header(loop_id));
            step_backward(&[], back_edge.map_or(&[], |edge| &edge.args), false);
            let is_frequent = data.frequency >= MIN_CALL_FREQUENCY * header.frequency;
            for inst in data.insts.iter().rev() {
                let is_call = target.get_properties(inst).contains(InstProperties::CALL);
                step_backward(&inst.defs, &inst.uses, is_call && is_frequent);
            }
            data.params.iter().for_each(|&param| step_backward(&[param.into()], &[], false));
        }
        // This loop's header parameters stay live throughout its inner loops.
        let loop_carried =
            header.params.iter().map(|&param| self.get_class_pressure(function.classes[param]));
        let inner = self.loops[loop_id.index()]
            .add_pressure(loop_carried.fold(PressureSet::default(), PressureSet::add));
        self.loops[loop_id.index()] = local_pressure.add_pressure(invariant).max(inner);
    }

    /// Reserves a register of `class` throughout the measured loop `loop_id`, and returns whether
    /// one was free. Across frequent calls it must be callee-saved.
    pub fn try_reserve_register(&mut self, loop_id: Loop, class: RegClass) -> bool {
        let ClassCapacity { bank, units, callee_saved_units, .. } =
            self.classes[usize::from(class.0)];
        let needed = self.loops[loop_id.index()].add_pressure(self.get_class_pressure(class));
        let fits = needed.peak.0[bank] <= units
            && needed.across_calls.is_none_or(|pressure| pressure.0[bank] <= callee_saved_units);
        if fits {
            self.loops[loop_id.index()] = needed;
        }
        fits
    }

    /// Merges the pressure of `loop_id` into that of its parent loop.
    pub fn propagate_to_parent(&mut self, loops: &Loops<Block>, loop_id: Loop) {
        if let Some(parent) = loops.parent(loop_id) {
            self.loops[parent.index()] =
                self.loops[parent.index()].max(self.loops[loop_id.index()]);
        }
    }
}
