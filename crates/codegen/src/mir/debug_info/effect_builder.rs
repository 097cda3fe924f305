//! Builds the debug effect record of each instruction while the register allocator rewrites it.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use halfword_mc::{Imm, InstProperties, PhysReg, Reg, RegUnitSet, VReg};

use super::{DebugEffect, DebugEffectTable, DebugValueId, MachineDebugInfo, MachineLocation};
use crate::mir::{Frame, Inst, TargetInstrInfo};

/// The effects that have been recorded for an instruction that is not yet emitted.
pub struct PendingDebugEffects(Vec<DebugEffect>);

pub struct DebugEffectBuilder<'a> {
    records: &'a mut DebugEffectTable,
    value_ids: SecondaryMap<VReg, PackedOption<DebugValueId>>,
}

impl<'a> DebugEffectBuilder<'a> {
    /// Returns `None` without debug information.
    pub fn new(debug_info: &'a mut MachineDebugInfo) -> Option<DebugEffectBuilder<'a>> {
        let tables = debug_info.0.as_deref_mut()?;
        let mut value_ids = SecondaryMap::<VReg, PackedOption<DebugValueId>>::new();
        for (value_id, reg) in &tables.values.regs {
            if let Some(reg) = reg.as_virtual() {
                let first = value_ids[reg].expand().unwrap_or(value_id);
                (value_ids[reg], tables.values.representatives[value_id]) = (first.into(), first);
            }
        }
        Some(DebugEffectBuilder { records: &mut tables.records, value_ids })
    }

    fn get_value_id(&self, value: Reg) -> Option<DebugValueId> {
        self.value_ids[value.as_virtual()?].expand()
    }

    /// Records that `value` is defined in `location` before the next instruction.
    pub fn record_def(&mut self, value: Reg, location: MachineLocation) {
        self.records.effects.extend(
            self.get_value_id(value).map(|value_id| DebugEffect::Define(location, value_id)),
        );
    }

    /// Records that `reg` holds `value` before the next instruction.
    pub fn record_use(&mut self, value: Reg, reg: PhysReg) {
        let location = MachineLocation::Reg(reg);
        self.records.effects.extend(
            self.get_value_id(value).map(|value_id| DebugEffect::Contains(location, value_id)),
        );
    }

    pub fn take_pending(&mut self) -> PendingDebugEffects {
        PendingDebugEffects(self.records.effects.split_off(self.records.committed_count() as usize))
    }

    pub fn restore_pending(&mut self, pending: PendingDebugEffects) {
        self.records.effects.extend(pending.0);
    }

    /// Creates the record of `inst`, and stores it in its `loc`. `results` are the virtual
    /// registers that it defines, and `is_reload` is whether it reloads a spill slot.
    pub fn record_instruction<T: TargetInstrInfo>(
        &mut self,
        (frame, target): (&Frame, &T),
        inst: &mut Inst<T::Op>,
        is_reload: bool,
        written_units: RegUnitSet,
        results: [Reg; 3],
    ) {
        let own_start = self.records.effects.len();
        let to_location = |reg: Reg| reg.as_physical().map(MachineLocation::Reg);
        let copy = match (to_location(inst.defs[0]), inst.imm) {
            (Some(to), _) if target.is_copy(inst) => Some((to, to_location(inst.uses[0]))),
            (Some(to), Imm::FrameIndex { frame_index: slot, .. }) if is_reload => {
                Some((to, Some(MachineLocation::Slot(slot))))
            }
            (_, Imm::FrameIndex { frame_index: slot, .. })
                if frame.is_spill_slot(slot)
                    && target.get_properties(inst).contains(InstProperties::STORE) =>
            {
                let sources = inst.uses.iter().filter_map(|source| source.as_physical());
                let mut stored = sources.filter(|&reg| {
                    !target.get_reserved_units().overlaps(target.get_reg_units(reg))
                });
                Some((MachineLocation::Slot(slot), stored.next().map(MachineLocation::Reg)))
            }
            _ => None,
        };
        self.records.effects.extend(match (copy, written_units) {
            (Some((to, from)), _) => Some(DebugEffect::Copy { to, from }),
            (None, RegUnitSet::EMPTY) => None,
            (None, written_units) => Some(DebugEffect::Clobber(written_units)),
        });
        for (value, reg) in results.into_iter().zip(inst.defs) {
            to_location(reg).into_iter().for_each(|location| self.record_def(value, location));
        }
        inst.loc = self.records.commit_record(inst.loc, own_start);
    }
}
