//! Liveness of physical registers after register allocation.
//!
//! A register is live only if a later instruction reads it, as an explicit operand or as one of its
//! [`ImplicitOperands`]. A return must therefore list the registers that are live into the caller,
//! and an instruction with a register list must repeat the list as implicit operands. Reserved
//! registers are always live.

use cranelift_entity::EntityRef;
use halfword_ir::analysis::Cfg;
use halfword_mc::{InstProperties, Reg, RegUnitSet};

use super::{Block, Function, ImplicitOperands, Inst, TargetInstrInfo};

impl<O> Function<O> {
    /// Returns the physical register units that `inst` uses, defines and clobbers, explicitly or
    /// implicitly.
    #[inline]
    pub fn get_register_effects(
        &self,
        instr_info: &impl TargetInstrInfo<Op = O>,
        inst: &Inst<O>,
    ) -> ImplicitOperands {
        let units_of = |regs: &[Reg]| {
            let physical = regs.iter().filter_map(|reg| reg.as_physical());
            physical.fold(RegUnitSet::EMPTY, |union, reg| union | instr_info.get_reg_units(reg))
        };
        let ImplicitOperands { uses, defs, clobbers } = self.get_implicit_operands(inst);
        ImplicitOperands {
            uses: uses | units_of(&inst.uses),
            defs: defs | units_of(&inst.defs),
            clobbers,
        }
    }

    /// Returns the units that some instruction defines or clobbers.
    pub fn compute_written_units(&self, instr_info: &impl TargetInstrInfo<Op = O>) -> RegUnitSet {
        let insts = self.order.iter().flat_map(|&block| &self.blocks[block].insts);
        let effects = insts.map(|inst| self.get_register_effects(instr_info, inst));
        effects.fold(RegUnitSet::EMPTY, |units, effects| units | effects.defs | effects.clobbers)
    }
}

/// Whether the flags are live before an instruction with `properties`, given `live_after`.
#[inline]
pub fn are_flags_live_before(properties: InstProperties, live_after: bool) -> bool {
    let overwrites =
        properties.intersects(InstProperties::SETS_FLAGS | InstProperties::CLOBBERS_FLAGS);
    properties.contains(InstProperties::READS_FLAGS) || (live_after && !overwrites)
}

/// The register units and flags that are live at one point between instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub struct LiveRegs {
    pub units: RegUnitSet,
    pub flags: bool,
}

impl LiveRegs {
    /// Updates the set from the point after `inst` to the point before it.
    #[inline]
    pub fn step_backward<M: TargetInstrInfo>(
        &mut self,
        function: &Function<M::Op>,
        instr_info: &M,
        inst: &Inst<M::Op>,
    ) {
        let properties = instr_info.get_properties(inst);
        let effects = function.get_register_effects(instr_info, inst);
        // A predicated def may not execute, so it does not kill the previous value.
        if !properties.contains(InstProperties::PREDICATED) {
            self.units -= (effects.defs | effects.clobbers) - instr_info.get_reserved_units();
        }
        self.units |= effects.uses;
        self.flags = are_flags_live_before(properties, self.flags);
    }
}

/// The live-in register units of each block.
pub struct Liveness {
    live_in: Vec<RegUnitSet>,
    reserved: RegUnitSet,
}

impl Liveness {
    pub fn new<M: TargetInstrInfo>(function: &Function<M::Op>, instr_info: &M) -> Liveness {
        let reserved = instr_info.get_reserved_units();
        let mut live_in = vec![reserved; function.blocks.len()];
        let mut preserved = vec![RegUnitSet::EMPTY; function.blocks.len()];
        // Summarise each block by its upward-exposed uses and the units that it does not kill.
        for &block in &function.order {
            let mut upward_exposed = RegUnitSet::EMPTY;
            let mut killed = RegUnitSet::EMPTY;
            for inst in &function.blocks[block].insts {
                let effects = function.get_register_effects(instr_info, inst);
                upward_exposed |= effects.uses - killed;
                if !instr_info.get_properties(inst).contains(InstProperties::PREDICATED) {
                    killed |= effects.defs | effects.clobbers;
                }
            }
            live_in[block.index()] |= upward_exposed;
            preserved[block.index()] = RegUnitSet(!killed.0);
        }

        // Propagate backwards to a fixed point. A block is requeued only when its live-in set gains
        // a unit, so at most 64 times.
        if function.order.len() > 1 {
            let cfg = Cfg::new(function);
            let mut worklist = cfg.order().to_vec();
            while let Some(block) = worklist.pop() {
                for edge in cfg.predecessors(block) {
                    let predecessor = edge.block.index();
                    let propagated = live_in[block.index()] & preserved[predecessor];
                    if !live_in[predecessor].contains(propagated) {
                        live_in[predecessor] |= propagated;
                        worklist.push(edge.block);
                    }
                }
            }
        }
        Liveness { live_in, reserved }
    }

    #[inline]
    pub fn live_in(&self, block: Block) -> RegUnitSet {
        self.live_in[block.index()]
    }

    /// Returns the live-out set of `block`, from which [`LiveRegs::step_backward`] can start.
    pub fn compute_live_out<O>(&self, function: &Function<O>, block: Block) -> LiveRegs {
        let successors = function.blocks[block].successors();
        let units = successors.fold(self.reserved, |union, target| union | self.live_in(target));
        LiveRegs { units, flags: false }
    }
}
