//! Legalisation: translates a source function with arbitrary types into one whose values each fit a
//! register.
//!
//! It is a single forward pass in reverse post-order, through a builder that performs constant
//! folding, algebraic simplification, known-bits analysis and local value numbering. Blocks keep
//! their indices, and an unreachable block contains only `Unreachable`. Dead instructions may
//! remain.
//!
//! There are three layers: `lower` traverses the source function, `expand` expands an operation on
//! any type into operations on 32-bit words, and `builder` emits those.
//!
//! # Legal IR
//!
//! **Types** are `I32` (pointers too), `Tuple`, `Void`, and `F32` and `F64` where [`LegalityInfo`]
//! declares them native. Only `Result` reads a tuple, in the block that defines it.
//!
//! **Constants** are `Int`, `Float`, `Undef`, `Global`, `External`, `BlockAddress` and
//! `StackAddress`. An `Int` or `Float` operand of a commutative operation or a compare is on the
//! right. The offset of a `Global` is that of the source, with constant additions folded in.
//!
//! **Words** have `Add`, `Sub`, `Mul`, `And`, `Or`, `Xor`, `Shl`, `LShr`, `AShr`, `RotateRight`,
//! `SignExtendInReg`, `AssertExtended`, `AddMultiword`, `SubMultiword`, and the intrinsics `SMin`,
//! `SMax`, `UMin`, `UMax` and `Abs`. Depending on the [`ActionTable`] they also have `UDiv`,
//! `SDiv`, `MulWide`, `LongShl`, `LongLShr`, `Ctlz` (32 for 0), `BitReverse`, `Bswap`, `SAddSat`
//! and `SSubSat`.
//! - Subtracting a constant is `Add`, negation is `Sub` from 0, inversion is `Xor` with -1,
//!   zero-extension is `And`, and multiplying by a power of two is `Shl`.
//! - Constant terms of a sum are outermost, where addressing modes can fold them.
//! - Constant shift amounts are 1 to 31. A variable one above 31 gives an unspecified result.
//! - `Abs` has one operand and wraps. `Ctlz` has one operand.
//! - Multiword operations have 2 to 4 words per operand. A `CompareMultiword` never tests equality.
//! - The only flag is `DISJOINT`, on an `Or` whose operands' known bits prove it, so no word is
//!   poison.
//!
//! **Floats** have `FAdd`, `FSub`, `FMul`, `FDiv`, `FNeg`, `FCmp`, `FpExt`, `FpTrunc`, conversions
//! to and from a word (see [`Operation::SaturatingFloatToInt`]), `Bitcast` between `F32` and
//! `I32`, `SplitDouble`, `JoinDouble`, and the intrinsics `FAbs` and `Sqrt`. Depending on
//! the [`ActionTable`] they also have `Fma`, `MinNum`, `MaxNum` and the rounding intrinsics from
//! `Floor` to `RoundEven`. With [`Operation::HalfConversion`], `FpExt` from `I32` and
//! `FpTrunc` to `I32` convert between `F32` and a half-precision value in the low 16 bits; the high
//! bits are ignored on input and unspecified on output. `FMulAdd` is split into `FMul` and `FAdd`,
//! both marked `CONTRACT`, unless [`LegalityInfo::prefers_fused`].
//!
//! **Conditions** are words. `ICmp`, `FCmp` (with any predicate but always-false and always-true),
//! `CompareMultiword` and `Overflows` yield 0 or 1. `Overflows` is only for additions and
//! subtractions. `Branch` and `Select` test for non-zero, and `Select` operates on words or native
//! floats.
//!
//! **Memory** has `Load`, `Store`, `LoadNarrow`, `StoreNarrow`, `LoadPair`, `StorePair`,
//! `AtomicUpdate` (from `Exchange` to `UMin`), `CompareExchange`, `Fence`, `DynamicAlloca` and the
//! lifetime markers. Floats and pairs are at least word-aligned, and words and halfwords are
//! misaligned only with [`LegalityInfo::unaligned_access`]. Accesses keep their atomic ordering:
//! the target inserts the barriers.
//!
//! **Calls**, `InlineAsm`, `TargetIntrinsic`, `Return` and the entry block's parameters use *ABI
//! parts*, while signatures keep their source types: see [`flatten_type`]. A result of one part is
//! the instruction's value, and a result of several is a tuple. Narrow integers are extended as
//! their attributes specify, and otherwise have unspecified high bits. Those of `InlineAsm` and
//! `TargetIntrinsic` are zero-extended, and their constants stay constants. `LandingPad` is a tuple
//! of two words. If a source call is followed only by the return of its result, the operands of the
//! `Return` are exactly the call's parts, and no instruction with side effects lies between them.
//!
//! **`Machine`** instructions pass through unchanged. Only they and calls define and use the type
//! `V128`. A target may also add a `Bitcast` between a half and the `F32` whose low 16 bits hold
//! it.
//!
//! **Intrinsics** that access machine state remain, on ABI parts, except `VaCopy`. The target must
//! reject those that it does not support.
//!
//! **Terminators** are `Jump`, `Branch`, `JumpTable`, `IndirectJump`, `Invoke`, `AsmGoto`, `Return`
//! and `Unreachable`. No two edges of a `JumpTable` share a target.
//!
//! # Limits
//!
//! An aggregate value has at most 64 KiB and a vector 8 KiB. A function is rejected if it would
//! grow by millions of words, or if it implements a floating-point libcall and would call itself.

mod abi_parts;
mod actions;
mod builder;
mod expand;
mod legality;
mod libcall;
mod lower;
mod verify;

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use halfword_ir::{Function, KnownBits, Op, StackSlotId, Value};

pub use abi_parts::{FlattenedField, flatten_type};
pub use actions::{ActionTable, LegalizeAction, Operation};
pub use legality::LegalityInfo;
pub use libcall::{FloatArithmeticOp, FloatRelation, Libcall, LibcallInfo, STACK_GUARD};
pub use lower::legalize;
pub use verify::verify;

use crate::mir::SlotClass;
use crate::mir::debug_info::DebugValueMap;

/// A function in legal IR, with the known bits of its `I32` values.
pub struct LegalFunction {
    pub function: Function,
    /// A pass that changes what a value computes must update its entry.
    pub value_known_bits: SecondaryMap<Value, KnownBits>,
    /// The stack protector's classes. Without a guard, every slot is [`SlotClass::Other`].
    pub slot_classes: SecondaryMap<StackSlotId, SlotClass>,
    /// Present with debug information.
    pub debug_value_map: Option<Arc<DebugValueMap>>,
}

impl LegalFunction {
    /// The facts of any value, including one made after legalisation.
    #[inline]
    pub fn get_known_bits(&self, value: Value) -> KnownBits {
        match self.function.op(value) {
            Op::Int(bits) => KnownBits::constant(bits as u32),
            _ => self.value_known_bits[value],
        }
    }
}
