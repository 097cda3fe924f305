//! Verifies each instruction's operands against the target's [`OperandConstraints`].
//!
//! A physical register must be in the set of its operand. For a virtual register, every register
//! that the allocator could assign must be.

use halfword_mc::{self as mc, Imm, PhysReg, Reg, VReg};

use super::{MirPhase, VerifierError, ensure};
use crate::mir::text::{display_class, display_register};
use crate::mir::{Function, OperandConstraints, PhysRegSet, TargetInstrInfo};

struct ClassMembers {
    /// The registers of the class that are not reserved.
    allocatable: PhysRegSet,
    /// Any register of the class, from which the target can determine the register bank.
    representative: PhysReg,
    spill_size: u32,
}

struct OperandVerifier<'a, M: TargetInstrInfo> {
    function: &'a Function<M::Op>,
    instr_info: &'a M,
    phase: MirPhase,
    /// Indexed by register class.
    classes: Vec<ClassMembers>,
}

pub(super) fn verify_operands<M: TargetInstrInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    phase: MirPhase,
) -> Result<(), VerifierError> {
    let reserved = instr_info.get_reserved_units();
    let is_allocatable = |&reg: &PhysReg| !instr_info.get_reg_units(reg).overlaps(reserved);
    let classes = instr_info.get_register_classes().iter().map(|class| ClassMembers {
        allocatable: class.allocation_order.iter().copied().filter(is_allocatable).collect(),
        representative: class.allocation_order[0],
        spill_size: class.spill_size,
    });
    let verifier = OperandVerifier { function, instr_info, phase, classes: classes.collect() };
    for &block in &function.order {
        let data = &function.blocks[block];
        for (index, inst) in data.insts.iter().enumerate() {
            let inst_error = |message| VerifierError { block, inst_index: Some(index), message };
            verifier.verify_inst(inst).map_err(inst_error)?;
        }
        let get_size = |vreg| match verifier.get_class(vreg) {
            Ok(class) => Ok(class.spill_size),
            Err(message) => Err(VerifierError { block, inst_index: None, message }),
        };
        data.params.iter().try_for_each(|&param| get_size(param).map(drop))?;
        for edge in &data.edges {
            for (arg, &param) in edge.args.iter().zip(&function.blocks[edge.target].params) {
                let Some(arg) = arg.as_virtual() else { continue };
                let has_equal_size = get_size(arg)? == get_size(param)?;
                ensure(has_equal_size, block, "a block argument and its parameter differ in size")?;
            }
        }
    }
    Ok(())
}

impl<M: TargetInstrInfo> OperandVerifier<'_, M> {
    fn get_class(&self, vreg: VReg) -> Result<&ClassMembers, String> {
        if self.phase != MirPhase::Ssa {
            return Err(format!("the virtual register {vreg} remains after register allocation"));
        }
        let class = self.function.classes.get(vreg);
        let members = class.and_then(|class| self.classes.get(usize::from(class.0)));
        members.ok_or_else(|| format!("{vreg} has no register class that this CPU supports"))
    }

    fn verify_inst(&self, inst: &mc::Inst<M::Op>) -> Result<(), String> {
        let mut physical_inst = *inst;
        for reg in physical_inst.defs.iter_mut().chain(&mut physical_inst.uses) {
            if let Some(vreg) = reg.as_virtual() {
                *reg = self.get_class(vreg)?.representative.into();
            }
        }
        let OperandConstraints { defs, uses } = (self.instr_info)
            .get_operand_constraints(&physical_inst)
            .ok_or("no form of the opcode has these operands")?;
        self.verify_registers("def", &inst.defs, &defs)?;
        self.verify_registers("use", &inst.uses, &uses)?;

        for tie in self.instr_info.get_tied_operands(inst) {
            let (def, tied_use) =
                (inst.defs[usize::from(tie.def_index)], inst.uses[usize::from(tie.use_index)]);
            if def.as_physical().is_some() && def != tied_use {
                return Err("a tied def and use are in different registers".into());
            }
        }
        match inst.imm {
            Imm::FrameIndex { frame_index, .. }
                if !self.function.frame.objects.is_valid(frame_index) =>
            {
                Err(format!("the frame has no object {frame_index}"))
            }
            _ => Ok(()),
        }
    }

    /// Checks each of `regs` against its set in `constraints`. `role` is "def" or "use".
    fn verify_registers(
        &self,
        role: &str,
        regs: &[Reg],
        constraints: &[PhysRegSet],
    ) -> Result<(), String> {
        for (index, (&reg, &allowed)) in regs.iter().zip(constraints).enumerate() {
            if reg.as_physical().is_some_and(|physical| !allowed.contains(physical)) {
                return Err(format!("{role} {index} cannot be {}", display_register::<M::Op>(reg)));
            }
            if let Some(vreg) = reg.as_virtual()
                && !self.get_class(vreg)?.allocatable.is_subset_of(allowed)
            {
                let class = display_class::<M::Op>(self.function.classes[vreg]);
                return Err(format!("{role} {index} cannot be {vreg}, whose class is `{class}`"));
            }
        }
        Ok(())
    }
}
