//! The context in which one function is compiled: module, subtarget, ABI and optimisation level.

use halfword_codegen::context::ModuleContext;
use halfword_codegen::legalize::{ActionTable, LegalityInfo, LegalizeAction, Operation};
use halfword_codegen::{RelocationModel, SubtargetInfo};
use halfword_ir::{Align, FunctionDecl, Type};

use crate::abi::{Abi, libcalls};
use crate::isa::{Features, Subtarget};

/// Module-wide platform properties, derived from the triple and the options.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    pub hard_float: bool,
    /// There is an operating system with a full C library.
    pub hosted: bool,
    /// Memory intrinsics use the EABI libcalls, such as `__aeabi_memcpy`.
    pub has_eabi_memory_libcalls: bool,
    pub big_endian: bool,
    /// Some function in the module has an unwind table, so the others must be marked `.cantunwind`.
    pub has_unwind_tables: bool,
}

pub type FunctionContext<'a> = halfword_codegen::FunctionContext<'a, Subtarget>;

impl SubtargetInfo for Subtarget {
    type Platform = Platform;

    fn get_legality(self, platform: Platform, decl: &FunctionDecl) -> LegalityInfo {
        build_legality_info(self, platform, decl)
    }

    fn supports_tail_calls(self) -> bool {
        !self.is_thumb1()
    }
}

impl<'a> Abi<'a> {
    /// The procedure call standard of the function that `function_context` describes.
    pub fn new(function_context: &'a FunctionContext) -> Self {
        Abi {
            types: &function_context.context.module.types,
            legality: &function_context.legality,
            hard_float: function_context.platform.hard_float,
            has_float_registers: function_context.subtarget.has_float_registers(),
        }
    }
}

/// Whether code may contain absolute code addresses.
pub fn has_fixed_address(context: &ModuleContext) -> bool {
    matches!(context.options.relocation_model, RelocationModel::Static | RelocationModel::Rwpi)
}

/// Whether `decl` is a CMSE entry function, callable from non-secure code.
pub fn is_secure_entry(decl: &FunctionDecl) -> bool {
    decl.attributes.get("cmse_nonsecure_entry").is_some()
}

fn build_action_table(subtarget: Subtarget) -> ActionTable {
    use LegalizeAction::{Expand, Legal};
    use Operation::*;
    let (has, thumb1) = (|features| subtarget.has(features), subtarget.is_thumb1());
    let word = &[Type::I32];
    let native_floats: &[Type] = match (subtarget.has_f32(), subtarget.has_f64()) {
        (_, true) => &[Type::F32, Type::F64],
        (true, false) => &[Type::F32],
        (false, false) => &[],
    };
    let has_half_conversion = subtarget.has_f32() && has(Features::FP16);
    let can_read_tables = !has(Features::EXECUTE_ONLY) || !thumb1 || has(Features::V8M_BASELINE);
    // A jump table directly follows its branch, where the speculation barrier must be.
    let has_jump_tables = can_read_tables && !has(Features::HARDEN_SLS_RETBR);
    ActionTable::BASELINE
        .with_action(Legal, &[LongShift], word)
        .with_action_if(subtarget.has_divide(), Legal, Divide, word)
        .with_action_if(!thumb1, Legal, WideningMultiply, word)
        .with_action_if(subtarget.has_clz(), Legal, CountLeadingZeros, word)
        .with_action_if(subtarget.has_bit_fields(), Legal, BitReverse, word)
        .with_action_if(has(Features::V6), Legal, ByteSwap, word)
        .with_action_if(subtarget.has_dsp(), Legal, SaturatingAdd, word)
        .with_action_if(!has_jump_tables, Expand, JumpTable, word)
        .with_action(Legal, &[FloatArithmetic, SaturatingFloatToInt], native_floats)
        .with_action_if(has(Features::VFP4), Legal, FusedMultiplyAdd, native_floats)
        .with_action_if(has(Features::FP_ARMV8), Legal, FloatMinMax, native_floats)
        .with_action_if(has(Features::FP_ARMV8), Legal, RoundToIntegral, native_floats)
        .with_action_if(has_half_conversion, Legal, HalfConversion, &[Type::F32])
}

/// The operations that are legal on `subtarget`, and the libcalls for the others.
fn build_legality_info(
    subtarget: Subtarget,
    platform: Platform,
    decl: &FunctionDecl,
) -> LegalityInfo {
    let has = |features: Features| subtarget.has(features);
    let (thumb1, m_profile) = (subtarget.is_thumb1(), has(Features::M_PROFILE));
    let atomic_update_bytes = match subtarget.is_thumb() {
        true if m_profile && has(Features::V8M_BASELINE) => 4,
        true if !m_profile && has(Features::V7) => 8,
        false if has(Features::V6K) => 8,
        _ => 0,
    };
    // Armv6 allows a word-aligned `ldrd` only where it allows unaligned accesses.
    let allows_word_aligned_pairs =
        has(Features::V7) || has(Features::V6) && !has(Features::STRICT_ALIGN);
    LegalityInfo {
        actions: build_action_table(subtarget),
        prefers_fused: false,
        cheap_select: !thumb1,
        unaligned_access: has(Features::V6)
            && !has(Features::STRICT_ALIGN)
            && !(m_profile && thumb1),
        pair_align: (!thumb1 && has(Features::V5TE)).then_some(if allows_word_aligned_pairs {
            Align::WORD
        } else {
            Align::DOUBLEWORD
        }),
        atomic_access_bytes: atomic_update_bytes.max(if has(Features::ATOMICS_32) { 4 } else { 0 }),
        atomic_update_bytes,
        caller_extends_arguments: !is_secure_entry(decl),
        inline_stores_for_speed: 16,
        inline_stores_for_size: 3,
        libcalls: match (platform.hosted, platform.has_eabi_memory_libcalls) {
            (true, _) => libcalls::get_hosted_libcall,
            (false, true) => libcalls::get_bare_metal_libcall,
            (false, false) => libcalls::get_gnu_eabi_libcall,
        },
    }
}
