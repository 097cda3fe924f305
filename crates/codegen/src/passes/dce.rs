//! Dead code elimination on SSA machine IR. It also classifies the uses of each remaining value.
//!
//! One backward pass suffices: only block parameters carry values along back edges, and all of them
//! are kept.

use cranelift_entity::EntityRef;
use halfword_ir::analysis::Cfg;
use halfword_mc::{InstProperties, Reg, VReg};

use crate::mir::{Block, Function, ImplicitId, Inst, TargetInstrInfo, are_flags_live_before};

/// How a virtual register is used. Its kind is the maximum over its uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum UsageKind {
    Unused,
    /// Used only by copies, edge arguments and tied operands, so extending its live range costs a
    /// copy.
    Consumed,
    Read,
}

pub(super) struct UsageMap(Vec<UsageKind>);

impl UsageMap {
    #[inline]
    pub fn get_usage(&self, reg: VReg) -> UsageKind {
        self.0[reg.index()]
    }

    #[inline]
    fn record_usage(&mut self, reg: Reg, usage: UsageKind) {
        if let Some(reg) = reg.as_virtual() {
            self.0[reg.index()] = self.0[reg.index()].max(usage);
        }
    }
}

const SIDE_EFFECT_PROPERTIES: InstProperties = InstProperties::STORE
    .union(InstProperties::SIDE_EFFECTS)
    .union(InstProperties::CALL)
    .union(InstProperties::BRANCH);

/// Whether `inst` has no effect other than writing its defs and possibly the flags.
#[inline]
pub(super) fn is_side_effect_free<O>(inst: &Inst<O>, properties: InstProperties) -> bool {
    !properties.intersects(SIDE_EFFECT_PROPERTIES)
        && !inst.memory.volatile
        && inst.implicit == ImplicitId::NONE
}

/// Returns the only def of `inst` if `inst` is rematerialisable or a pure function of virtual
/// registers, other than a copy.
#[inline]
pub(super) fn get_pure_def<M: TargetInstrInfo>(
    instr_info: &M,
    inst: &Inst<M::Op>,
    properties: InstProperties,
) -> Option<VReg> {
    let [def, Reg::NONE, Reg::NONE] = inst.defs else { return None };
    let stateful = InstProperties::LOAD
        | InstProperties::READS_FLAGS
        | InstProperties::SETS_FLAGS
        | InstProperties::NOT_DUPLICABLE;
    let is_pure = || {
        is_side_effect_free(inst, properties)
            && !properties.intersects(stateful)
            && inst.uses.iter().all(|reg| reg.as_physical().is_none())
            && !instr_info.is_copy(inst)
    };
    def.as_virtual().filter(|_| is_pure() || instr_info.is_rematerializable(inst))
}

pub(super) fn eliminate_dead_code<M: TargetInstrInfo>(
    function: &mut Function<M::Op>,
    instr_info: &M,
    cfg: &Cfg<Block>,
) -> UsageMap {
    let mut usages = UsageMap(vec![UsageKind::Unused; function.classes.len()]);
    let mut dead_indices = Vec::new();
    for &block in cfg.order().iter().rev() {
        let data = &mut function.blocks[block];
        for &arg in data.edges.iter().flat_map(|edge| &edge.args) {
            usages.record_usage(arg, UsageKind::Consumed);
        }
        let mut flags_live = false;
        for (index, inst) in data.insts.iter().enumerate().rev() {
            let properties = instr_info.get_properties(inst);
            let is_unused = |reg: &Reg| {
                reg.as_virtual()
                    .map_or(reg.is_none(), |reg| usages.get_usage(reg) == UsageKind::Unused)
            };
            let sets_flags = properties.contains(InstProperties::SETS_FLAGS);
            // An instruction that has no defs and does not set the flags is conservatively kept.
            let is_needed = !inst.defs.iter().all(is_unused)
                || if sets_flags { flags_live } else { inst.defs.iter().all(|reg| reg.is_none()) };
            if !is_needed && is_side_effect_free(inst, properties) {
                dead_indices.push(index);
                continue;
            }
            flags_live = are_flags_live_before(properties, flags_live);
            let (is_copy, ties) = (instr_info.is_copy(inst), instr_info.get_tied_operands(inst));
            for (operand_index, &reg) in (0..).zip(&inst.uses) {
                let is_consumed = is_copy || ties.iter().any(|tie| tie.use_index == operand_index);
                usages.record_usage(
                    reg,
                    if is_consumed { UsageKind::Consumed } else { UsageKind::Read },
                );
            }
        }
        if !dead_indices.is_empty() {
            let mut indices = 0..;
            data.insts.retain(|_| {
                let index = indices.next();
                dead_indices.pop_if(|dead_index| Some(*dead_index) == index).is_none()
            });
        }
    }
    usages
}
