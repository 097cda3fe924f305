//! Frame properties that must be decided before instruction selection, because they reserve
//! registers.

use halfword_codegen::frame::FrameRequirements;
use halfword_codegen::{Error, RelocationModel};
use halfword_ir::{self as ir, FunctionFlags};
use halfword_mc::{PhysReg, RegUnitSet};

use crate::abi::Abi;
use crate::abi::{Location, STACK_ALIGN};
use crate::function_context::{FunctionContext, is_secure_entry};
use crate::isa::{Features, reg};
use crate::security::cmse::CALLER_CONTEXT_BYTES;
use crate::security::pac_bti::BranchProtection;

/// Holds the post-prologue stack pointer in a frame with dynamic allocations.
pub const BASE_POINTER: PhysReg = reg::R6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Ordinary,
    /// It has no prologue or epilogue.
    Naked,
    /// An M-profile interrupt handler, for which the hardware saves the caller-saved registers.
    MProfileHandler,
    /// An A- or R-profile exception handler, which saves every register that it writes and returns
    /// to `lr` minus this many bytes.
    ExceptionHandler(i32),
    /// A CMSE entry function, which must leave no secrets in registers on return.
    SecureEntry,
}

#[derive(Clone, Debug)]
pub struct FrameInfo {
    pub requirements: FrameRequirements,
    pub kind: FunctionKind,
    pub frame_pointer: Option<PhysReg>,
    /// The stack pointer changes after the prologue.
    pub is_dynamic: bool,
    /// How many argument registers the prologue pushes, counting down from `r3`.
    pub pushed_arguments: u8,
    /// The prologue saves FPCXTNS, as an entry function must from Armv8.1-M.
    pub saves_caller_context: bool,
    /// An interrupt handler that also preserves the floating-point registers and their status.
    pub saves_float_state: bool,
    /// `__builtin_longjmp` may resume the function, so its frame must outlive its calls.
    pub is_jump_target: bool,
    /// Reserved registers whose values the function needs after inline assembly that clobbers them.
    pub preserved_by_assembly: RegUnitSet,
    /// The stack must have call alignment even if the function has no calls.
    pub aligns_stack: bool,
    /// `lr` is saved even in a leaf function, so that long-range branches can use `bl`.
    pub must_save_lr: bool,
    pub protection: BranchProtection,
    pub reserved: RegUnitSet,
}

impl FunctionKind {
    pub fn from_context(function_context: &FunctionContext) -> Result<FunctionKind, Error> {
        let attributes = &function_context.decl.attributes;
        Ok(match attributes.get("interrupt") {
            _ if attributes.flags.contains(FunctionFlags::NAKED) => FunctionKind::Naked,
            _ if is_secure_entry(function_context.decl) => FunctionKind::SecureEntry,
            None => FunctionKind::Ordinary,
            Some(_) if function_context.subtarget.has(Features::M_PROFILE) => {
                FunctionKind::MProfileHandler
            }
            Some(_) if function_context.subtarget.is_thumb1() => {
                return Err(Error::unsupported("an interrupt handler in Thumb-1"));
            }
            Some("" | "IRQ" | "FIQ" | "ABORT") => FunctionKind::ExceptionHandler(4),
            Some("SWI" | "UNDEF") => FunctionKind::ExceptionHandler(0),
            Some(other) => return Err(Error::unsupported(format!("the interrupt kind `{other}`"))),
        })
    }
}

impl FrameInfo {
    pub fn new(
        function_context: &FunctionContext,
        function: &ir::Function,
    ) -> Result<FrameInfo, Error> {
        let (subtarget, decl) = (function_context.subtarget, function_context.decl);
        let kind = FunctionKind::from_context(function_context)?;
        // An interrupt may occur while the stack is only word-aligned.
        let is_handler =
            matches!(kind, FunctionKind::MProfileHandler | FunctionKind::ExceptionHandler(_));
        let forced_align = decl.attributes.stack_align.or(is_handler.then_some(STACK_ALIGN));
        let context = function_context.context;
        let requirements =
            FrameRequirements::compute(context, decl, function, STACK_ALIGN, forced_align)?;
        let arguments = Abi::new(function_context).compute_layout(&decl.signature)?;
        if kind == FunctionKind::SecureEntry
            && (arguments.stack_bytes > 0
                || arguments.results.is_none()
                || decl.signature.params.iter().any(|param| param.struct_return)
                || requirements.has_va_start)
        {
            return Err(Error::unsupported("a secure entry with arguments or a result in memory"));
        }
        let first_by_value = arguments.arguments.iter().find_map(|location| match location {
            Location::ByValue(object) => Some(object.first_reg),
            _ => None,
        });
        let first_pushed = first_by_value
            .or(requirements.has_va_start.then_some(arguments.core_reg_count))
            .unwrap_or(4);

        let has_frame_pointer = requirements.has_frame_pointer;
        if requirements.is_frame_pointer_requested
            && subtarget.is_thumb1()
            && subtarget.has(Features::AAPCS_FRAME_CHAIN)
        {
            return Err(Error::unsupported("an AAPCS frame chain through `r11` in Thumb-1"));
        }
        let chains_through_r11 = subtarget.is_a32()
            || subtarget.is_thumb2() && subtarget.has(Features::AAPCS_FRAME_CHAIN);
        let pointer = if chains_through_r11 { reg::R11 } else { reg::R7 };

        let is_rwpi = matches!(
            context.options.relocation_model,
            RelocationModel::Rwpi | RelocationModel::RopiRwpi
        );
        let reserved_if = [
            (reg::SP, true),
            (reg::PC, true),
            (reg::LR, subtarget.is_thumb1()),
            (reg::R9, is_rwpi || subtarget.has(Features::RESERVE_R9)),
            (pointer, requirements.reserves_frame_pointer),
            (BASE_POINTER, requirements.has_dynamic_alloca),
        ];
        let is_stressed = requirements.is_register_stressed;
        let saves_float_state = is_handler
            && decl.attributes.get("save-fp").is_some()
            && subtarget.has_float_registers();
        let doubles = match subtarget.has(Features::D32) {
            _ if is_stressed && !saves_float_state => 10,
            true => 32,
            false => 16,
        };
        let stress_reserved =
            [reg::R5, reg::R9, reg::R10, reg::R11].into_iter().filter(|_| is_stressed);
        let unavailable = reg::collect_units((doubles..32).map(reg::d).chain(stress_reserved));
        Ok(FrameInfo {
            requirements,
            kind,
            frame_pointer: has_frame_pointer.then_some(pointer),
            is_dynamic: requirements.has_dynamic_alloca,
            pushed_arguments: 4 - first_pushed,
            saves_caller_context: kind == FunctionKind::SecureEntry
                && subtarget.has(Features::V8_1M_MAINLINE),
            saves_float_state,
            is_jump_target: requirements.is_longjmp_target,
            preserved_by_assembly: reg::collect_units(
                has_frame_pointer
                    .then_some(pointer)
                    .into_iter()
                    .chain((is_rwpi && kind != FunctionKind::Naked).then_some(reg::R9)),
            ),
            aligns_stack: requirements.has_stack_aligning_asm || requirements.has_dynamic_alloca,
            must_save_lr: false,
            protection: BranchProtection::from_decl(decl, subtarget)?,
            reserved: reg::collect_units(
                reserved_if.into_iter().filter(|entry| entry.1).map(|entry| entry.0),
            ) | unavailable,
        })
    }

    /// The bytes that the prologue pushes before the saved registers.
    pub fn count_header_bytes(&self) -> u32 {
        let context = if self.saves_caller_context { CALLER_CONTEXT_BYTES } else { 0 };
        4 * u32::from(self.pushed_arguments) + context
    }

    /// The frame pointer, if its offset from the stack pointer is not constant.
    pub fn get_required_frame_pointer(&self) -> Option<PhysReg> {
        self.frame_pointer.filter(|_| self.is_dynamic || self.requirements.realign.is_some())
    }

    /// The registers, other than the stack pointer, through which the frame is addressed.
    pub fn get_frame_base_registers(&self) -> RegUnitSet {
        reg::collect_units(
            self.get_required_frame_pointer()
                .into_iter()
                .chain(self.is_dynamic.then_some(BASE_POINTER)),
        )
    }
}
