//! Target-independent intrinsics. Operands are those of the LLVM intrinsic of the same name.
//!
//! Readers drop or fold the ones that generate no code, such as `assume`, `expect` and
//! `objectsize`, and lower constrained floating point to ordinary operations marked
//! [`InstFlags::STRICT`](crate::InstFlags::STRICT).

use crate::{Align, NameId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    // Integers.
    Abs,
    SMin,
    SMax,
    UMin,
    UMax,
    SCmp,
    UCmp,
    Ctlz,
    Cttz,
    Ctpop,
    Bswap,
    BitReverse,
    FunnelShiftLeft,
    FunnelShiftRight,
    WithOverflow(OverflowOp),
    SAddSat,
    UAddSat,
    SSubSat,
    USubSat,
    SShlSat,
    UShlSat,
    MulFix {
        signed: bool,
        saturating: bool,
    },
    DivFix {
        signed: bool,
        saturating: bool,
    },
    PtrMask,

    // Floats.
    Sqrt,
    FAbs,
    CopySign,
    Fma,
    FMulAdd,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
    MinimumNum,
    MaximumNum,
    Floor,
    Ceil,
    FTrunc,
    Rint,
    NearbyInt,
    Round,
    RoundEven,
    /// `lround` or `llround`, by the type of the result.
    LRound,
    /// `lrint` or `llrint`, by the type of the result.
    LRint,
    FpToSiSat,
    FpToUiSat,
    IsFpClass,
    Canonicalize,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    SinCos,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Pow,
    PowI,
    Ldexp,
    Frexp,
    Modf,

    // Vectors.
    Reduce(ReductionOp),
    ActiveLaneMask,
    /// `[address, mask, passthru]`, whether the producer gave the alignment as an operand or an
    /// attribute.
    MaskedLoad(Align),
    /// `[value, address, mask]`
    MaskedStore(Align),
    /// `[addresses, mask, passthru]`
    MaskedGather(Align),
    /// `[value, addresses, mask]`
    MaskedScatter(Align),

    /// `[destination, source, length]`; `inline` forbids lowering to a libcall.
    MemCopy {
        destination: Align,
        source: Align,
        volatile: bool,
        inline: bool,
    },
    /// `[destination, source, length]`
    MemMove {
        destination: Align,
        source: Align,
        volatile: bool,
    },
    /// `[destination, byte, length]`; `inline` forbids lowering to a libcall.
    MemSet {
        destination: Align,
        volatile: bool,
        inline: bool,
    },

    // Machine state.
    VaStart,
    VaCopy,
    StackSave,
    StackRestore,
    ReturnAddress,
    AddressOfReturnAddress,
    FrameAddress,
    StackPointerOnEntry,
    /// Forces the function to save every callee-saved register.
    SaveAllRegisters,
    /// `[buffer]`. Returns 0, and 1 again whenever `LongJump` is given the same buffer.
    SetJump,
    LongJump,
    ThreadPointer,
    ReadRegister(NameId),
    WriteRegister(NameId),
    ReadCycleCounter,
    GetRounding,
    SetRounding,
    GetFpEnv,
    SetFpEnv,
    ResetFpEnv,
    GetFpMode,
    SetFpMode,
    ResetFpMode,
    Prefetch,
    ClearCache,
    Trap,
    DebugTrap,
    UbsanTrap,
    /// Traps unless the function at the first operand has the second as its kcfi type hash.
    CheckTypeHash,
    /// The selector that a landing pad yields for this type info.
    EhTypeId,
}

impl Intrinsic {
    /// Whether the intrinsic reads or writes any state besides its operands and result.
    pub fn has_side_effects(self) -> bool {
        use Intrinsic::*;
        matches!(self, MaskedLoad(_) | MaskedStore(_) | MaskedGather(_) | MaskedScatter(_))
            || matches!(
                self,
                MemCopy { .. } | MemMove { .. } | MemSet { .. } | Prefetch | ClearCache
            )
            || matches!(self, SaveAllRegisters | SetJump | LongJump | CheckTypeHash)
            || matches!(
                self,
                VaStart | VaCopy | StackSave | StackRestore | Trap | DebugTrap | UbsanTrap
            )
            || matches!(
                self,
                ReadRegister(_) | WriteRegister(_) | ReadCycleCounter | GetRounding | SetRounding
            )
            || matches!(
                self,
                GetFpEnv | SetFpEnv | ResetFpEnv | GetFpMode | SetFpMode | ResetFpMode
            )
    }
}

/// An arithmetic operation with overflow detection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OverflowOp {
    SAdd,
    UAdd,
    SSub,
    USub,
    SMul,
    UMul,
}

/// The operation that combines a vector's lanes into one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReductionOp {
    Add,
    Mul,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FMul,
    FMin,
    FMax,
    FMinimum,
    FMaximum,
}
