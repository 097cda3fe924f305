//! Register scavenging: finds a scratch register, after register allocation, for a frame access whose
//! offset is out of range. It may write a caller-saved register that the allocator did not.

use halfword_mc::{self as mc, PhysReg, RegUnitSet};

use super::FrameInstrInfo;
use crate::mir::{Function, Inst, LiveRegs};

/// An address in the frame: `base + offset`.
#[derive(Clone, Copy)]
pub struct FrameAddress {
    pub base: PhysReg,
    pub offset: i32,
}

/// Instructions that free a live register around one access, by pushing it.
pub struct EmergencySpill<O> {
    pub scratch: PhysReg,
    /// The number of bytes by which `save` decrements the stack pointer.
    pub stack_bytes: i32,
    pub save: Inst<O>,
    pub restore: Inst<O>,
}

/// The target hooks that expand an access whose offset is out of range. The instructions that they
/// build must preserve the flags if `are_flags_live`.
pub trait AddressExpansion<O> {
    /// Expands `inst` if it only computes `address`, and so needs no register besides its def.
    fn expand_address(
        &self,
        inst: &mc::Inst<O>,
        address: FrameAddress,
        are_flags_live: bool,
    ) -> Option<Vec<mc::Inst<O>>>;

    /// Returns the registers that can be the base of an access, in order of preference.
    fn get_scratch_candidates(&self) -> &[PhysReg];

    /// Returns the units that the function may write: the caller-saved ones, and those that its
    /// prologue saves.
    fn get_writable_units(&self) -> RegUnitSet;

    /// Builds a spill of one of the registers in `spillable`.
    fn build_emergency_spill(
        &self,
        function: &mut Function<O>,
        spillable: RegUnitSet,
    ) -> EmergencySpill<O>;

    /// Returns the instructions that set `scratch`, and `inst` rewritten to access `address`
    /// through it.
    fn rebase_access(
        &self,
        inst: &mc::Inst<O>,
        address: FrameAddress,
        scratch: PhysReg,
        are_flags_live: bool,
    ) -> (Vec<mc::Inst<O>>, mc::Inst<O>);
}

/// Returns the expansion of `inst`, which cannot encode `address`. `live` is the live set before it.
pub(super) fn expand_access<M: FrameInstrInfo>(
    function: &mut Function<M::Op>,
    instr_info: &M,
    target: &dyn AddressExpansion<M::Op>,
    inst: Inst<M::Op>,
    mut address: FrameAddress,
    live: LiveRegs,
) -> Vec<Inst<M::Op>> {
    let with_location = |new_inst: Inst<M::Op>| Inst { loc: inst.loc, ..new_inst };
    if let Some(insts) = target.expand_address(&inst, address, live.flags) {
        return insts.into_iter().map(Inst::from).map(with_location).collect();
    }
    let get_units = |reg: PhysReg| instr_info.get_reg_units(reg);
    let candidates = target.get_scratch_candidates().iter().copied();
    let candidates =
        candidates.filter(|&reg| !get_units(reg).overlaps(instr_info.get_reserved_units()));

    // Prefer the def of a load, which is dead before it; then any dead register that may be written.
    let dead_units = target.get_writable_units() - live.units;
    let own_def = candidates.clone().find(|&reg| inst.defs[0] == reg.into());
    let free =
        own_def.or_else(|| candidates.clone().find(|&reg| dead_units.contains(get_units(reg))));
    let (scratch, spill) = match free {
        Some(scratch) => (scratch, None),
        None => {
            let units = candidates.fold(RegUnitSet::EMPTY, |units, reg| units | get_units(reg));
            let spillable = units - function.get_register_effects(instr_info, &inst).uses;
            let spill = target.build_emergency_spill(function, spillable);
            if address.base == M::STACK_POINTER {
                address.offset = address.offset.wrapping_add(spill.stack_bytes);
            }
            (spill.scratch, Some((spill.save, spill.restore)))
        }
    };
    let (setup, access) = target.rebase_access(&inst, address, scratch, live.flags);
    let (save, restore) = spill.unzip();
    let before = save.into_iter().chain(setup.into_iter().map(Inst::from));
    before.chain([Inst { mc_inst: access, ..inst }]).chain(restore).map(with_location).collect()
}
