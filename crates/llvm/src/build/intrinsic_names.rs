//! Maps the name of each LLVM intrinsic to its lowering.

use halfword_ir::{Intrinsic, Op, OverflowOp, ReductionOp};

#[derive(Clone, Debug)]
pub struct NamedIntrinsic {
    pub(super) name: Box<str>,
    pub(super) lowering: IntrinsicLowering,
    /// It is the constrained form of a floating-point operation.
    pub(super) strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum IntrinsicLowering {
    Unknown,
    Target,
    /// This operation, on the same arguments.
    Operation(Op),
    Discard,
    FirstArgument,
    True,
    Zero,
    /// The stack pointer on entry, plus an offset.
    CallFrameAddress,
    IsConstant,
    ObjectSize,
    LifetimeStart,
    LifetimeEnd,
    MemCopy {
        inline: bool,
    },
    MemMove,
    MemSet {
        inline: bool,
    },
    Masked(MaskedAccessKind),
    /// The index of the first non-zero lane, or the lane count if there is none.
    FirstActiveLane,
    /// The last lane that a mask selects, or else the third argument.
    LastActiveLane,
    Compare {
        signaling: bool,
    },
    ReadRegister,
    WriteRegister,
    LoadRelative,
    ToHalfBits,
    FromHalfBits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MaskedAccessKind {
    Load,
    Store,
    Gather,
    Scatter,
}

/// The name prefixes of LLVM's target-specific intrinsics.
const TARGET_PREFIXES: [&str; 16] = [
    "aarch64",
    "amdgcn",
    "arm",
    "bpf",
    "dx",
    "hexagon",
    "loongarch",
    "mips",
    "nvvm",
    "ppc",
    "riscv",
    "s390",
    "ve",
    "wasm",
    "x86",
    "xcore",
];

impl NamedIntrinsic {
    /// `None` unless the name is reserved for intrinsics.
    pub fn new(name: &[u8]) -> Option<NamedIntrinsic> {
        let unprefixed = String::from_utf8_lossy(name.strip_prefix(b"llvm.")?);
        let base = strip_type_suffixes(&unprefixed);
        let constrained = base.strip_prefix("experimental.constrained.");
        let lowering = match constrained {
            Some(operation) => classify_constrained_intrinsic(operation),
            None if base
                .split('.')
                .next()
                .is_some_and(|first| TARGET_PREFIXES.contains(&first)) =>
            {
                IntrinsicLowering::Target
            }
            None => classify_intrinsic(base),
        };
        let name = String::from_utf8_lossy(name).into();
        Some(NamedIntrinsic { name, lowering, strict: constrained.is_some() })
    }
}

/// Removes the overload suffixes, such as `.i32` or `.v4f32.p0`, from `name`.
fn strip_type_suffixes(name: &str) -> &str {
    let is_type = |part: &str| {
        let sized = |prefix| {
            part.strip_prefix(prefix).is_some_and(|n: &str| n.starts_with(char::is_numeric))
        };
        ["i", "f", "bf", "p", "v", "nxv", "a"].into_iter().any(sized)
            || part.starts_with("s_")
            || part.starts_with("sl_")
    };
    let first_type = name.match_indices('.').find(|&(dot, _)| is_type(&name[dot + 1..]));
    first_type.map_or(name, |(dot, _)| &name[..dot])
}

fn classify_constrained_intrinsic(name: &str) -> IntrinsicLowering {
    IntrinsicLowering::Operation(match name {
        "fadd" => Op::FAdd,
        "fsub" => Op::FSub,
        "fmul" => Op::FMul,
        "fdiv" => Op::FDiv,
        "frem" => Op::FRem,
        "fptrunc" => Op::FpTrunc,
        "fpext" => Op::FpExt,
        "fptosi" => Op::FpToSi,
        "fptoui" => Op::FpToUi,
        "sitofp" => Op::SiToFp,
        "uitofp" => Op::UiToFp,
        "fcmp" => return IntrinsicLowering::Compare { signaling: false },
        "fcmps" => return IntrinsicLowering::Compare { signaling: true },
        _ => return find_float_intrinsic(name).map_or(IntrinsicLowering::Unknown, keep_intrinsic),
    })
}

fn keep_intrinsic(intrinsic: Intrinsic) -> IntrinsicLowering {
    IntrinsicLowering::Operation(Op::Intrinsic(intrinsic))
}

fn classify_intrinsic(name: &str) -> IntrinsicLowering {
    match name {
        "assume"
        | "donothing"
        | "sideeffect"
        | "fake.use"
        | "va_end"
        | "var.annotation"
        | "codeview.annotation"
        | "pseudoprobe"
        | "invariant.start"
        | "invariant.end"
        | "experimental.noalias.scope.decl"
        | "dbg.declare"
        | "dbg.value"
        | "dbg.assign"
        | "dbg.label" => IntrinsicLowering::Discard,
        "expect"
        | "expect.with.probability"
        | "annotation"
        | "ptr.annotation"
        | "ssa.copy"
        | "launder.invariant.group"
        | "strip.invariant.group"
        | "threadlocal.address" => IntrinsicLowering::FirstArgument,
        "allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition" => {
            IntrinsicLowering::True
        }
        "readsteadycounter" => IntrinsicLowering::Zero,
        "eh.dwarf.cfa" => IntrinsicLowering::CallFrameAddress,
        "arithmetic.fence" => IntrinsicLowering::Operation(Op::Freeze),
        "is.constant" => IntrinsicLowering::IsConstant,
        "objectsize" => IntrinsicLowering::ObjectSize,
        "lifetime.start" => IntrinsicLowering::LifetimeStart,
        "lifetime.end" => IntrinsicLowering::LifetimeEnd,
        "memcpy" => IntrinsicLowering::MemCopy { inline: false },
        "memcpy.inline" => IntrinsicLowering::MemCopy { inline: true },
        "memmove" => IntrinsicLowering::MemMove,
        "memset" => IntrinsicLowering::MemSet { inline: false },
        "memset.inline" => IntrinsicLowering::MemSet { inline: true },
        "masked.load" => IntrinsicLowering::Masked(MaskedAccessKind::Load),
        "masked.store" => IntrinsicLowering::Masked(MaskedAccessKind::Store),
        "masked.gather" => IntrinsicLowering::Masked(MaskedAccessKind::Gather),
        "masked.scatter" => IntrinsicLowering::Masked(MaskedAccessKind::Scatter),
        "experimental.cttz.elts" => IntrinsicLowering::FirstActiveLane,
        "experimental.vector.extract.last.active" => IntrinsicLowering::LastActiveLane,
        "get.active.lane.mask" => keep_intrinsic(Intrinsic::ActiveLaneMask),
        "read_register" | "read_volatile_register" => IntrinsicLowering::ReadRegister,
        "write_register" => IntrinsicLowering::WriteRegister,
        "load.relative" => IntrinsicLowering::LoadRelative,
        "convert.to.fp16" => IntrinsicLowering::ToHalfBits,
        "convert.from.fp16" => IntrinsicLowering::FromHalfBits,
        _ => [
            find_integer_intrinsic,
            find_float_intrinsic,
            find_reduction_intrinsic,
            find_machine_state_intrinsic,
        ]
        .into_iter()
        .find_map(|find| find(name))
        .map_or(IntrinsicLowering::Unknown, keep_intrinsic),
    }
}

fn find_integer_intrinsic(name: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    let (signed, saturating) = (name.starts_with('s'), name.ends_with(".sat"));
    Some(match name {
        "abs" => Abs,
        "smin" => SMin,
        "smax" => SMax,
        "umin" => UMin,
        "umax" => UMax,
        "scmp" => SCmp,
        "ucmp" => UCmp,
        "ctlz" => Ctlz,
        "cttz" => Cttz,
        "ctpop" => Ctpop,
        "bswap" => Bswap,
        "bitreverse" => BitReverse,
        "fshl" => FunnelShiftLeft,
        "fshr" => FunnelShiftRight,
        "sadd.with.overflow" => WithOverflow(OverflowOp::SAdd),
        "uadd.with.overflow" => WithOverflow(OverflowOp::UAdd),
        "ssub.with.overflow" => WithOverflow(OverflowOp::SSub),
        "usub.with.overflow" => WithOverflow(OverflowOp::USub),
        "smul.with.overflow" => WithOverflow(OverflowOp::SMul),
        "umul.with.overflow" => WithOverflow(OverflowOp::UMul),
        "sadd.sat" => SAddSat,
        "uadd.sat" => UAddSat,
        "ssub.sat" => SSubSat,
        "usub.sat" => USubSat,
        "sshl.sat" => SShlSat,
        "ushl.sat" => UShlSat,
        "smul.fix" | "umul.fix" | "smul.fix.sat" | "umul.fix.sat" => MulFix { signed, saturating },
        "sdiv.fix" | "udiv.fix" | "sdiv.fix.sat" | "udiv.fix.sat" => DivFix { signed, saturating },
        "ptrmask" => PtrMask,
        _ => return None,
    })
}

fn find_float_intrinsic(name: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match name {
        "sqrt" => Sqrt,
        "fabs" => FAbs,
        "copysign" => CopySign,
        "fma" => Fma,
        "fmuladd" => FMulAdd,
        "minnum" => MinNum,
        "maxnum" => MaxNum,
        "minimum" => Minimum,
        "maximum" => Maximum,
        "minimumnum" => MinimumNum,
        "maximumnum" => MaximumNum,
        "floor" => Floor,
        "ceil" => Ceil,
        "trunc" => FTrunc,
        "rint" => Rint,
        "nearbyint" => NearbyInt,
        "round" => Round,
        "roundeven" => RoundEven,
        "lround" | "llround" => LRound,
        "lrint" | "llrint" => LRint,
        "fptosi.sat" => FpToSiSat,
        "fptoui.sat" => FpToUiSat,
        "is.fpclass" => IsFpClass,
        "canonicalize" => Canonicalize,
        "sin" => Sin,
        "cos" => Cos,
        "tan" => Tan,
        "asin" => Asin,
        "acos" => Acos,
        "atan" => Atan,
        "atan2" => Atan2,
        "sinh" => Sinh,
        "cosh" => Cosh,
        "tanh" => Tanh,
        "sincos" => SinCos,
        "exp" => Exp,
        "exp2" => Exp2,
        "exp10" => Exp10,
        "log" => Log,
        "log2" => Log2,
        "log10" => Log10,
        "pow" => Pow,
        "powi" => PowI,
        "ldexp" => Ldexp,
        "frexp" => Frexp,
        "modf" => Modf,
        _ => return None,
    })
}

fn find_reduction_intrinsic(name: &str) -> Option<Intrinsic> {
    use ReductionOp::*;
    Some(Intrinsic::Reduce(match name.strip_prefix("vector.reduce.")? {
        "add" => Add,
        "mul" => Mul,
        "and" => And,
        "or" => Or,
        "xor" => Xor,
        "smin" => SMin,
        "smax" => SMax,
        "umin" => UMin,
        "umax" => UMax,
        "fadd" => FAdd,
        "fmul" => FMul,
        "fmin" => FMin,
        "fmax" => FMax,
        "fminimum" => FMinimum,
        "fmaximum" => FMaximum,
        _ => return None,
    }))
}

fn find_machine_state_intrinsic(name: &str) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match name {
        "va_start" => VaStart,
        "va_copy" => VaCopy,
        "stacksave" | "stackaddress" => StackSave,
        "stackrestore" => StackRestore,
        "returnaddress" => ReturnAddress,
        "addressofreturnaddress" => AddressOfReturnAddress,
        "frameaddress" => FrameAddress,
        "sponentry" => StackPointerOnEntry,
        "eh.unwind.init" => SaveAllRegisters,
        "eh.sjlj.setjmp" => SetJump,
        "eh.sjlj.longjmp" => LongJump,
        "thread.pointer" => ThreadPointer,
        "readcyclecounter" => ReadCycleCounter,
        "get.rounding" => GetRounding,
        "set.rounding" => SetRounding,
        "get.fpenv" => GetFpEnv,
        "set.fpenv" => SetFpEnv,
        "reset.fpenv" => ResetFpEnv,
        "get.fpmode" => GetFpMode,
        "set.fpmode" => SetFpMode,
        "reset.fpmode" => ResetFpMode,
        "prefetch" => Prefetch,
        "clear_cache" => ClearCache,
        "trap" => Trap,
        "debugtrap" => DebugTrap,
        "ubsantrap" => UbsanTrap,
        "eh.typeid.for" => EhTypeId,
        _ => return None,
    })
}
