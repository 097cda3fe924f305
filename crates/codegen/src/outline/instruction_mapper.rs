//! Maps functions to the outliner's instruction string, and records where a sequence may start and
//! end.
//!
//! Two instructions have the same ID if they and their register effects are equal. Every block ends
//! with an element that has no ID, so no sequence crosses a block boundary.

use cranelift_entity::EntityRef;
use halfword_mc::{self as mc, Imm, InstProperties};
use rustc_hash::FxHashMap;

use super::candidates::{InstructionId, OutlineInstruction};
use super::{InstructionInfo, OutlineGroup, OutlineTarget, TargetOp};
use crate::mir::{Block, ImplicitOperands, Inst, Liveness, TargetInstrInfo};
use crate::pipeline::FinalMachineFunction;

/// The weight of a cycle relative to other passes. A call adds several cycles to a sequence of only
/// a few.
const CYCLE_WEIGHT: f32 = 2.0;

/// An instruction of the instruction string, with its context.
#[derive(Clone, Copy)]
pub struct MappedInstruction<O> {
    pub inst: mc::Inst<O>,
    /// All of its register effects. A predicated def also counts as a use.
    pub effects: ImplicitOperands,
    /// Its size, without any literal.
    pub bytes: u32,
    pub(super) may_start: bool,
    pub(super) may_end: bool,
    /// The index of its function in the group.
    pub(super) function_index: usize,
    pub(super) block: Block,
    /// Its index in `block`.
    pub(super) index: usize,
}

/// `string` and `mapped_insts` are parallel.
pub(super) struct InstructionMapper<'a, T: OutlineTarget> {
    pub group: &'a OutlineGroup<'a, T>,
    pub string: Vec<OutlineInstruction>,
    pub mapped_insts: Vec<MappedInstruction<TargetOp<T>>>,
    instruction_ids: FxHashMap<(mc::Inst<TargetOp<T>>, ImplicitOperands), InstructionId>,
}

impl<'a, T: OutlineTarget> InstructionMapper<'a, T> {
    pub fn new(group: &'a OutlineGroup<'a, T>) -> Self {
        let instruction_ids = FxHashMap::default();
        InstructionMapper { group, string: Vec::new(), mapped_insts: Vec::new(), instruction_ids }
    }

    /// Appends the instructions of `final_function`, the member `function_index` of the group.
    pub fn add_function(
        &mut self,
        function_index: usize,
        final_function: &FinalMachineFunction<T>,
    ) {
        let function = &final_function.function;
        let instr_info = &T::unreserve_call_clobbers(final_function.instr_info);
        let (liveness, call_clobbers) =
            (Liveness::new(function, instr_info), T::get_call_clobbers());
        let frame_units = T::get_frame_pointer(final_function)
            .into_iter()
            .fold(instr_info.get_reg_units(T::STACK_POINTER), |units, pointer| {
                units | instr_info.get_reg_units(pointer)
            });
        let mut all_infos = T::describe_instructions(self.group, final_function);
        let mut block_infos: Vec<InstructionInfo> = Vec::new();
        for &block in &function.order {
            let data = &function.blocks[block];
            block_infos.clear();
            block_infos.extend(all_infos.by_ref().take(data.insts.len()));
            let cycle_cost = function.opt_level.cost(0.0, CYCLE_WEIGHT, data.frequency);
            let terminator_index = data.insts.len() - 1 - usize::from(data.delay_slot_count);
            let (start, mut live) = (self.string.len(), liveness.compute_live_out(function, block));
            // Liveness runs backwards, so the block is appended in reverse and then turned around.
            for (index, (inst, info)) in data.insts.iter().zip(&block_infos).enumerate().rev() {
                live.step_backward(function, instr_info, inst);
                let properties = instr_info.get_properties(inst);
                let mut effects = function.get_register_effects(instr_info, inst);
                if properties.contains(InstProperties::PREDICATED) {
                    effects.uses |= effects.defs | effects.clobbers;
                }
                let is_clobber_live =
                    live.units.overlaps(call_clobbers) || T::CALL_CLOBBERS_FLAGS && live.flags;
                self.mapped_insts.push(MappedInstruction {
                    inst: inst.mc_inst,
                    effects,
                    bytes: info.bytes,
                    may_start: info.may_start && !is_clobber_live,
                    may_end: info.may_end,
                    function_index,
                    block,
                    index,
                });
                let is_outlinable = info.is_outlinable
                    && index < terminator_index
                    && is_relocatable(inst, properties)
                    && !effects.defs.overlaps(frame_units);
                let next_id = InstructionId::new(self.instruction_ids.len());
                let id = is_outlinable.then(|| {
                    *self.instruction_ids.entry((inst.mc_inst, effects)).or_insert(next_id)
                });
                let bytes = info.bytes as f32 + info.literal_bytes;
                let call_padding_bytes = info.call_padding_bytes as f32;
                self.string.push(OutlineInstruction { id, bytes, call_padding_bytes, cycle_cost });
            }
            self.mapped_insts[start..].reverse();
            self.string[start..].reverse();
        }
    }
}

/// Whether `inst`, which has `properties`, depends neither on its address nor on its function.
fn is_relocatable<O>(inst: &Inst<O>, properties: InstProperties) -> bool {
    let excluded =
        InstProperties::BRANCH | InstProperties::NOT_DUPLICABLE | InstProperties::SIDE_EFFECTS;
    !properties.intersects(excluded)
        && !inst.is_unmergeable
        && !matches!(inst.imm, Imm::Label { .. } | Imm::Expr(_))
}
