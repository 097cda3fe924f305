//! Per-function register class information: the allocatable registers and the costs of moves.

use halfword_mc::{self as mc, FrameIndex, PhysReg, Reg, RegUnitSet};

use super::{Cost, Target};
use crate::mir::{Function, RegClass, TargetInstrInfo};
use crate::{Frequency, OptLevel};

#[derive(Clone, Copy, Debug)]
pub struct AllocatableReg {
    pub reg: PhysReg,
    pub units: RegUnitSet,
}

#[derive(Clone, Default)]
pub struct RegClassInfo {
    /// In allocation order, without reserved registers.
    pub registers: Vec<AllocatableReg>,
    pub units: RegUnitSet,
    pub reload_cost: Cost,
    pub spill_cost: Cost,
    pub copy_cost: Cost,
    pub spill_register_class: Option<RegClass>,
}

impl RegClassInfo {
    pub fn contains(&self, reg: PhysReg) -> bool {
        self.registers.iter().any(|register| register.reg == reg)
    }
}

/// Classes that the function does not use are empty.
pub struct RegClassInfos {
    infos: Vec<RegClassInfo>,
    /// The units of all classes.
    pub units: RegUnitSet,
    pub jump_cost: Cost,
    opt_level: OptLevel,
}

impl RegClassInfos {
    pub fn new<T: Target>(function: &Function<T::Op>, target: &T) -> RegClassInfos {
        let mut classes = RegClassInfos {
            infos: vec![RegClassInfo::default(); target.get_register_classes().len()],
            units: RegUnitSet::EMPTY,
            jump_cost: estimate_cost(target, &target.build_jump()),
            opt_level: function.opt_level,
        };
        for &class in function.classes.values() {
            if classes[class].registers.is_empty() {
                classes.compute_class_info(class, target);
            }
        }
        classes
    }

    fn compute_class_info<T: Target>(&mut self, class: RegClass, target: &T) {
        let description = &target.get_register_classes()[usize::from(class.0)];
        let mut registers = Vec::with_capacity(description.allocation_order.len());
        registers.extend(
            (description
                .allocation_order
                .iter()
                .map(|&reg| AllocatableReg { reg, units: target.get_reg_units(reg) }))
            .filter(|register| !register.units.overlaps(target.get_reserved_units())),
        );
        let Some(sample) = registers.first().map(|register| Reg::from(register.reg)) else {
            return;
        };
        let units =
            registers.iter().fold(RegUnitSet::EMPTY, |union, register| union | register.units);
        let slot = FrameIndex::from_u32(0);
        self.units |= units;
        self.infos[usize::from(class.0)] = RegClassInfo {
            registers,
            units,
            reload_cost: estimate_cost(target, &target.build_reload(sample, class, slot)),
            spill_cost: estimate_cost(target, &target.build_spill(sample, class, slot)),
            copy_cost: estimate_cost(target, &target.build_copy(sample, sample)),
            spill_register_class: description.spill_register_class,
        };
        if let Some(spill_register_class) = description.spill_register_class {
            self.compute_class_info(spill_register_class, target);
        }
    }

    /// Converts `cost` to a scalar, for an instruction that executes with `frequency`.
    #[inline]
    pub fn weigh_cost(&self, cost: Cost, frequency: Frequency) -> f32 {
        self.opt_level.cost(cost.bytes, cost.cycles, frequency)
    }
}

impl std::ops::Index<RegClass> for RegClassInfos {
    type Output = RegClassInfo;

    fn index(&self, class: RegClass) -> &RegClassInfo {
        &self.infos[usize::from(class.0)]
    }
}

pub fn estimate_cost<M: TargetInstrInfo>(instr_info: &M, inst: &mc::Inst<M::Op>) -> Cost {
    Cost {
        bytes: instr_info.estimate_size(inst) as f32,
        cycles: instr_info.estimate_latency(inst) as f32,
    }
}
