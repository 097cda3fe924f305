//! What a function requires of its frame, including the frame pointer policy. It is decided before
//! instruction selection, because it reserves registers.

use halfword_ir::{self as ir, Align, FunctionDecl, FunctionFlags, Intrinsic};

use crate::context::ModuleContext;
use crate::{Error, FramePointer, StressMode};

/// With spill slots and arguments added, frame offsets still fit in 31 bits.
const MAX_LOCALS_SIZE: u64 = 1 << 29;

/// The frame features that a function's instructions, its attributes and the options require.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameRequirements {
    /// The function has no prologue or epilogue.
    pub is_naked: bool,
    has_calls: bool,
    pub has_dynamic_alloca: bool,
    needs_frame_record: bool,
    pub has_va_start: bool,
    pub has_stack_aligning_asm: bool,
    /// A `LongJump` may resume the function.
    pub is_longjmp_target: bool,
    /// The prologue aligns the stack pointer to this.
    pub realign: Option<Align>,
    /// The attributes or the options ask for a frame pointer, whether or not the code needs one.
    pub is_frame_pointer_requested: bool,
    /// The prologue sets up a frame pointer.
    pub has_frame_pointer: bool,
    /// The frame pointer register is not allocatable, even if the prologue does not set it.
    pub reserves_frame_pointer: bool,
    /// [`StressMode::Registers`] applies, so the target withholds registers from the allocator.
    pub is_register_stressed: bool,
}

impl FrameRequirements {
    /// Computes the requirements of `function`, the legalised body of `decl`. `stack_align` is the
    /// ABI's stack alignment at a call. With `forced_align`, the stack is realigned to at least
    /// that even if no local needs it.
    pub fn compute(
        context: &ModuleContext,
        decl: &FunctionDecl,
        function: &ir::Function,
        stack_align: Align,
        forced_align: Option<Align>,
    ) -> Result<FrameRequirements, Error> {
        let body = FrameRequirements::scan_body(function)?;
        let is_naked = decl.attributes.flags.contains(FunctionFlags::NAKED);
        let forced_align =
            forced_align.or(decl.attributes.get("stackrealign").map(|_| stack_align));
        let max_slot_align = function.stack_slots.values().map(|slot| slot.align).max();
        let realign = max_slot_align
            .filter(|&align| align > stack_align)
            .max(forced_align)
            .filter(|_| !is_naked);

        // Dynamic allocation and realignment leave the stack pointer at an unknown distance from the
        // saved registers, so the epilogue needs a frame pointer.
        let policy = context.get_frame_pointer_policy(decl);
        let is_requested =
            policy == FramePointer::All || policy == FramePointer::NonLeaf && body.has_calls;
        let is_required = body.has_dynamic_alloca || body.needs_frame_record || realign.is_some();
        let has_frame_pointer = !is_naked && (is_requested || is_required);
        Ok(FrameRequirements {
            is_naked,
            realign,
            is_frame_pointer_requested: is_requested,
            has_frame_pointer,
            reserves_frame_pointer: has_frame_pointer || policy != FramePointer::None,
            is_register_stressed: context.options.is_stress_enabled(StressMode::Registers)
                && function.inline_asms.is_empty()
                && !body.is_longjmp_target,
            ..body
        })
    }

    /// Returns the requirements that follow from the instructions of `function` alone.
    fn scan_body(function: &ir::Function) -> Result<FrameRequirements, Error> {
        let get_padded_size =
            |slot: &ir::StackSlot| u64::from(slot.size) + u64::from(slot.align.bytes());
        if function.stack_slots.values().map(get_padded_size).sum::<u64>() > MAX_LOCALS_SIZE {
            return Err(Error::unsupported("a stack frame of more than 512 MiB"));
        }
        let mut requirements = FrameRequirements::default();
        for value in function.values().filter(|&value| function.get_parent_block(value).is_some()) {
            match function.get_op_and_operands(value) {
                (ir::Op::Call(_), _) => requirements.has_calls = true,
                (ir::Op::DynamicAlloca(_), _) => requirements.has_dynamic_alloca = true,
                (ir::Op::InlineAsm(asm), _) => {
                    requirements.has_stack_aligning_asm |= function.inline_asms[asm].align_stack
                }
                (ir::Op::Intrinsic(Intrinsic::SetJump), _) => {
                    (requirements.is_longjmp_target, requirements.needs_frame_record) = (true, true)
                }
                (ir::Op::Intrinsic(Intrinsic::VaStart), _) => requirements.has_va_start = true,
                (
                    ir::Op::Intrinsic(Intrinsic::FrameAddress | Intrinsic::AddressOfReturnAddress),
                    _,
                ) => requirements.needs_frame_record = true,
                (ir::Op::Intrinsic(Intrinsic::ReturnAddress), &[depth]) => {
                    requirements.needs_frame_record |= function.as_int(depth) != Some(0)
                }
                _ => {}
            }
        }
        Ok(requirements)
    }
}
