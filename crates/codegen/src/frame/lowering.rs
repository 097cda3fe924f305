//! The frame lowering driver. It eliminates frame indices, chooses the save and restore points, and
//! inserts the target's prologue and epilogues there.

use halfword_ir::Align;
use halfword_mc::{self as mc, PhysReg, RegUnitSet};

use super::frame_indices::eliminate_frame_indices;
use super::shrink_wrap::{SaveRestorePoints, shrink_wrap};
use super::{AddressExpansion, FrameAddress, FrameInstrInfo, FrameRequirements, LocalsLayout};
use crate::OptLevel;
use crate::mir::{Function, ImplicitOperands, Inst, StackUsage, TerminatorKind};

/// The frame of one function, as its target has laid it out.
#[derive(Clone, Copy)]
pub struct FrameGeometry<'a> {
    pub requirements: &'a FrameRequirements,
    pub locals: &'a LocalsLayout,
    /// The prologue's total stack pointer adjustment in bytes, excluding realignment.
    pub size: u32,
    /// The alignment of the stack pointer before it is realigned.
    pub entry_align: Align,
    /// The units of the registers that the prologue saves.
    pub saved: RegUnitSet,
    /// The register through which incoming arguments are addressed if that is not the stack
    /// pointer, and its distance in bytes below the CFA.
    pub frame_pointer: Option<(PhysReg, u32)>,
    /// The register that keeps the post-prologue stack pointer across dynamic allocations. Without
    /// one, a function that has those addresses its locals through `frame_pointer`.
    pub base_pointer: Option<PhysReg>,
}

/// The target hooks of [`lower_frame`], for one function. `O` is the target's opcode type.
pub trait FrameLowering<O> {
    /// Returns `inst` with its frame index replaced by `address`. If the offset is out of range,
    /// returns the hooks that expand the access instead.
    fn fold_address(
        &self,
        inst: &mc::Inst<O>,
        address: FrameAddress,
    ) -> Result<mc::Inst<O>, &dyn AddressExpansion<O>>;

    /// Whether the prologue of `function` may run later than on entry.
    fn allows_shrink_wrapping(&self, _function: &Function<O>) -> bool {
        true
    }

    /// Builds the instructions that save registers and allocate the frame. The flags are dead.
    fn build_prologue(&mut self, function: &mut Function<O>) -> Vec<Inst<O>>;

    /// Builds the instructions that replace `exit`, a return or tail call: they deallocate the
    /// frame, restore registers and leave the function. The flags are dead.
    fn build_epilogue(&self, function: &mut Function<O>, exit: Inst<O>) -> Vec<Inst<O>>;
}

#[derive(Default)]
pub struct LoweredFrame {
    /// The maximum that the prologue allocates, including the padding for realignment.
    pub stack: StackUsage,
    /// The prologue is in the entry block, so the frame exists in every block.
    pub is_set_up_on_entry: bool,
}

/// Eliminates the frame indices of `function` according to `geometry`, and inserts the prologue and
/// epilogues that `target` builds.
pub fn lower_frame<M: FrameInstrInfo>(
    function: &mut Function<M::Op>,
    instr_info: &M,
    geometry: FrameGeometry,
    target: &mut impl FrameLowering<M::Op>,
) -> LoweredFrame {
    eliminate_frame_indices(function, instr_info, geometry, target);
    let requirements = geometry.requirements;
    if requirements.is_naked {
        return LoweredFrame::default();
    }
    // The second return of a `returns_twice` call has no edge, so dominance does not cover it.
    let is_shrink_wrapped = function.opt_level == OptLevel::Speed
        && geometry.size > 0
        && !function.calls_returns_twice
        && target.allows_shrink_wrapping(function);
    let points = if is_shrink_wrapped {
        let frame_units = geometry.saved | instr_info.get_reg_units(M::STACK_POINTER);
        shrink_wrap(function, instr_info, |function, inst| {
            let ImplicitOperands { uses, defs, clobbers } =
                function.get_register_effects(instr_info, inst);
            instr_info.is_inline_asm(inst) || frame_units.overlaps(uses | defs | clobbers)
        })
    } else {
        SaveRestorePoints::for_whole_function(function)
    };
    for block in points.restore_blocks {
        let Some(exit) = function.blocks[block].insts.pop() else { continue };
        let epilogue = target.build_epilogue(function, exit).into_iter();
        function.blocks[block].insts.extend(epilogue.map(|inst| Inst { loc: exit.loc, ..inst }));
    }
    let prologue = target.build_prologue(function);
    function.blocks[points.save_block].insts.splice(..0, prologue);

    let padding = requirements
        .realign
        .map_or(0, |align| align.bytes().saturating_sub(geometry.entry_align.bytes()));
    LoweredFrame {
        stack: StackUsage {
            size: geometry.size + padding,
            is_dynamic: requirements.has_dynamic_alloca,
        },
        is_set_up_on_entry: points.save_block == function.entry(),
    }
}

/// Adds `units` to the implicit uses of every return and tail call of `function`, so that they are
/// live out.
pub fn add_exit_uses<O>(function: &mut Function<O>, units: RegUnitSet) {
    for position in 0..function.order.len() {
        let block = function.order[position];
        let data = &function.blocks[block];
        if let (TerminatorKind::Exit, Some(exit)) = (data.terminator_kind, data.insts.last()) {
            let (implicit, index) = (function.get_implicit_operands(exit), data.insts.len() - 1);
            function.blocks[block].insts[index].implicit = function
                .intern_implicit(ImplicitOperands { uses: implicit.uses | units, ..implicit });
        }
    }
}
