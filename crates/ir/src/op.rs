//! The operations of the IR. Each variant's comment lists its operands in brackets.

use crate::{
    Align, Block, CallId, GlobalId, InlineAsmId, Intrinsic, JumpTableId, LandingPadId, NameId,
    OverflowOp, ShuffleId, StackSlotId, SwitchId, WideConstId,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Constants. They belong to no block and are available everywhere.
    /// An integer or pointer of at most 64 bits, zero-extended.
    Int(u64),
    /// The bits of a float of at most 64 bits.
    Float(u64),
    /// The bits of a wider integer or float.
    WideConst(WideConstId),
    /// An undefined or poison value.
    Undef,
    /// A vector or aggregate whose bits are all zero.
    Zero,
    /// A vector or aggregate of constants: `[member...]`.
    Composite,
    /// The address of a global plus an offset. For a thread-local global, the current thread's
    /// instance.
    Global(GlobalId, i32),
    /// The address of an external symbol, such as a libcall.
    External(NameId),
    /// The address of a block of this function.
    BlockAddress(Block),
    /// The address of a fixed-size stack slot.
    StackAddress(StackSlotId),

    /// A parameter of a block. Those of the entry block are the function's arguments.
    Param,

    // Integer arithmetic: `[left, right]`.
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    /// `[pointer, offset in bytes]`. The offset is as wide as the pointer.
    PtrAdd,

    // Floating-point arithmetic: `[left, right]`, or `[value]` for negation.
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    FNeg,

    /// `[left, right]`. In legal IR the result is a word, 0 or 1.
    ICmp(IntCond),
    /// `[left, right]`. In legal IR the result is a word, 0 or 1.
    FCmp(FloatCond),
    /// `[condition, if true, if false]`. In legal IR any non-zero word is true.
    Select,
    /// `[value]`
    Freeze,

    // Conversions to the instruction's type: `[value]`.
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    PtrToInt,
    IntToPtr,
    Bitcast,

    /// `[address]`
    Load(MemoryFlags),
    /// `[address, value]`
    Store(MemoryFlags),
    /// `[address, value]`, yielding the old value.
    AtomicRmw(AtomicOp, MemoryFlags),
    /// `[address, expected, new]`, yielding the old value and whether it was replaced.
    CmpXchg {
        access: MemoryFlags,
        failure: Ordering,
        weak: bool,
    },
    Fence {
        ordering: Ordering,
        single_thread: bool,
    },
    /// `[size in bytes]`: stack space that stays allocated until a stack restore or the function's
    /// return.
    DynamicAlloca(Align),
    /// `[address of the va_list]`
    VaArg,
    /// Starts the lifetime of the stack slot.
    LifetimeStart(StackSlotId),
    /// Ends the lifetime of the stack slot.
    LifetimeEnd(StackSlotId),

    /// `[aggregate]`. A path into nested aggregates is a chain of these.
    ExtractValue(u32),
    /// `[aggregate, member]`
    InsertValue(u32),
    /// `[vector, index]`
    ExtractElement,
    /// `[vector, element, index]`
    InsertElement,
    /// `[first, second]`
    Shuffle(ShuffleId),

    /// `[callee, argument...]`
    Call(CallId),
    /// `[argument...]`
    InlineAsm(InlineAsmId),
    /// `[argument...]`
    Intrinsic(Intrinsic),
    /// `[argument...]`. The name is the full intrinsic name, such as `llvm.target.operation.i32`.
    /// If an argument has an `elementtype`, that type is appended as a suffix.
    TargetIntrinsic(NameId),
    /// The exception pointer and selector. Must be the first instruction of an unwind destination.
    LandingPad(LandingPadId),

    /// `[operand...]`, each of which fits a register: a target instruction selected before
    /// legalisation. Multiple results form a tuple.
    Machine(MachineOp),

    // Operations that occur only in legal IR.
    /// `[tuple]`: one result of an instruction of type `Tuple`.
    Result(u32),
    /// `[address]`, extended to a word.
    LoadNarrow {
        access: MemoryFlags,
        width: MemoryWidth,
        signed: bool,
    },
    /// `[address, value]`, storing the low bits.
    StoreNarrow {
        access: MemoryFlags,
        width: MemoryWidth,
    },
    /// `[address]`, yielding the word at the address and the next one, from one volatile or atomic
    /// access.
    LoadPair(MemoryFlags),
    /// `[address, word at the address, next word]`, as one volatile or atomic access.
    StorePair(MemoryFlags),
    /// `[address, word...]`, yielding the old value. An 8-byte operand is two words, least
    /// significant first, and its result is a tuple. Operands and results narrower than 4 bytes are
    /// sign-extended for a signed minimum or maximum and zero-extended otherwise.
    AtomicUpdate {
        op: AtomicOp,
        access: MemoryFlags,
        bytes: u8,
    },
    /// `[address, expected word..., new word...]`, yielding a tuple: the old words, then 1 on
    /// success or 0 on failure. Words are least significant first. Expected values and results
    /// narrower than 4 bytes are zero-extended.
    CompareExchange {
        access: MemoryFlags,
        failure: Ordering,
        weak: bool,
        bytes: u8,
    },
    /// `[value, amount]`. Only the low byte of the amount is used, so 32 to 255 yield 0.
    LongShl,
    /// `[value, amount]`. Only the low byte of the amount is used, so 32 to 255 yield 0.
    LongLShr,
    /// `[value]`, sign-extended in its register from this many low bits.
    SignExtendInReg(u8),
    /// `[value]` unchanged, asserting that it is already extended from `bits` bits.
    AssertExtended {
        bits: u8,
        signed: bool,
    },
    /// `[value, amount]`. The amount is taken modulo the width.
    RotateRight,
    /// `[left, right]`, yielding the low and the high word of the product.
    MulWide {
        signed: bool,
    },
    /// `[left word..., right word...]`, least significant first, yielding the words of the sum.
    AddMultiword,
    /// `[left word..., right word...]`, least significant first, yielding the words of the
    /// difference.
    SubMultiword,
    /// `[left word..., right word...]`, least significant first, yielding 0 or 1.
    CompareMultiword(IntCond),
    /// `[left, right]`, yielding 1 if the operation on these words overflows, else 0.
    Overflows(OverflowOp),
    /// `[double]`, yielding its low and high word.
    SplitDouble,
    /// `[low word, high word]`, yielding a double.
    JoinDouble,

    // Terminators. Successor edges are stored in the block.
    /// One edge.
    Jump,
    /// `[condition]`; edges for true, then for false. In legal IR any non-zero word is true.
    Branch,
    /// `[value]`; edge 0 is the default, and each case holds an edge index. No two edges share a
    /// target.
    Switch(SwitchId),
    /// `[index]`, which must be in bounds; each entry is an edge index. Legal IR only.
    JumpTable(JumpTableId),
    /// `[address]`; one edge for each possible destination.
    IndirectJump,
    /// `[call]`; the normal edge, then the unwind edge.
    ///
    /// The call is in this block, followed only by instructions without side effects. The unwind
    /// edge has no arguments and is the only predecessor edge of its target.
    Invoke,
    /// `[inline assembly]`; the fall-through edge, then one edge for each label operand.
    ///
    /// The assembly is in this block, followed only by instructions without side effects. The edges
    /// have no arguments and each is the only predecessor edge of its target.
    AsmGoto,
    /// `[]` or `[value]`; in legal IR, the value's parts.
    Return,
    /// `[exception]`: resumes unwinding.
    Resume,
    Unreachable,
}

impl Op {
    /// Whether the value is available everywhere without being in a block.
    #[inline]
    pub fn is_constant(self) -> bool {
        use Op::*;
        matches!(
            self,
            Int(_)
                | Float(_)
                | WideConst(_)
                | Undef
                | Zero
                | Composite
                | Global(..)
                | External(_)
                | BlockAddress(_)
                | StackAddress(_)
        )
    }

    #[inline]
    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(
            self,
            Jump | Branch
                | Switch(_)
                | JumpTable(_)
                | IndirectJump
                | Invoke
                | AsmGoto
                | Return
                | Resume
                | Unreachable
        )
    }

    #[inline]
    pub fn is_commutative(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Mul
                | And
                | Or
                | Xor
                | FAdd
                | FMul
                | MulWide { .. }
                | ICmp(IntCond::Eq | IntCond::Ne)
        )
    }

    /// Whether the instruction must execute even if its result is unused.
    #[inline]
    pub fn has_side_effects(self) -> bool {
        use Op::*;
        match self {
            Load(access) | LoadNarrow { access, .. } => !access.is_simple(),
            LoadPair(_) | StorePair(_) | AtomicUpdate { .. } | CompareExchange { .. } => true,
            Intrinsic(intrinsic) => intrinsic.has_side_effects(),
            Machine(op) => matches!(op.effect, SideEffect::Store | SideEffect::Any),
            Store(_)
            | StoreNarrow { .. }
            | AtomicRmw(..)
            | CmpXchg { .. }
            | Fence { .. }
            | DynamicAlloca(_)
            | VaArg => true,
            LifetimeStart(_) | LifetimeEnd(_) | Call(_) | InlineAsm(_) | TargetIntrinsic(_)
            | LandingPad(_) => true,
            _ => self.is_terminator(),
        }
    }

    /// Whether the result depends only on the operands, which makes the instruction eligible for
    /// CSE.
    #[inline]
    pub fn is_pure(self) -> bool {
        !self.has_side_effects()
            && !matches!(self, Op::Load(_) | Op::LoadNarrow { .. } | Op::Param)
            && !self.is_machine_access()
    }

    /// Whether this is a target load or store, whose first operand is the address.
    #[inline]
    pub fn is_machine_access(self) -> bool {
        matches!(self, Op::Machine(MachineOp { effect: SideEffect::Load | SideEffect::Store, .. }))
    }
}

/// A target instruction. `opcode` and `imm` are opaque to target-independent code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MachineOp {
    pub opcode: u32,
    pub imm: i32,
    pub effect: SideEffect,
    /// The instruction is predicated by a mask that may disable any or all lanes.
    pub is_masked: bool,
}

/// The side effect of a [`MachineOp`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SideEffect {
    None,
    Load,
    Store,
    Any,
}

bitflags::bitflags! {
    /// Poison-generating, fast-math and other per-instruction flags.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Default)]
    pub struct InstFlags: u16 {
        const NO_UNSIGNED_WRAP = 1 << 0;
        const NO_SIGNED_WRAP = 1 << 1;
        const EXACT = 1 << 2;
        /// The operands of an `Or` have no set bit in common.
        const DISJOINT = 1 << 3;
        const NON_NEGATIVE = 1 << 4;
        const IN_BOUNDS = 1 << 5;
        const NO_NANS = 1 << 6;
        const NO_INFINITIES = 1 << 7;
        const NO_SIGNED_ZEROS = 1 << 8;
        const RECIPROCAL = 1 << 9;
        const CONTRACT = 1 << 10;
        const APPROXIMATE = 1 << 11;
        const REASSOCIATE = 1 << 12;
        /// All fast-math flags.
        const FAST = 0x7f << 6;
        /// Depends on the rounding mode or exception flags: never folded, merged, moved or removed.
        const STRICT = 1 << 13;
        /// A strict comparison that raises an exception on a quiet NaN too.
        const SIGNALING = 1 << 14;
        /// A trap that must not be merged with another, so that its address stays unique.
        const NO_MERGE = 1 << 15;
    }
}

/// The alignment, volatility and atomicity of a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryFlags {
    pub align: Align,
    pub volatile: bool,
    pub ordering: Ordering,
    /// The synchronisation scope is this thread and its signal or interrupt handlers.
    pub single_thread: bool,
}

impl MemoryFlags {
    pub fn simple(align: Align) -> MemoryFlags {
        MemoryFlags { align, volatile: false, ordering: Ordering::NotAtomic, single_thread: false }
    }

    /// Neither volatile nor atomic.
    #[inline]
    pub fn is_simple(self) -> bool {
        !self.volatile && self.ordering == Ordering::NotAtomic
    }
}

/// The width of a memory access smaller than a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryWidth {
    Byte,
    Halfword,
}

impl MemoryWidth {
    pub fn bits(self) -> u32 {
        match self {
            MemoryWidth::Byte => 8,
            MemoryWidth::Halfword => 16,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    NotAtomic,
    Unordered,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    SequentiallyConsistent,
}

impl Ordering {
    pub fn is_acquire(self) -> bool {
        matches!(
            self,
            Ordering::Acquire | Ordering::AcquireRelease | Ordering::SequentiallyConsistent
        )
    }

    pub fn is_release(self) -> bool {
        matches!(
            self,
            Ordering::Release | Ordering::AcquireRelease | Ordering::SequentiallyConsistent
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Exchange,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    SMax,
    SMin,
    UMax,
    UMin,
    FAdd,
    FSub,
    FMax,
    FMin,
    FMaximum,
    FMinimum,
    IncrementWrap,
    DecrementWrap,
    SubIfFits,
    SubSaturating,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntCond {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

impl IntCond {
    /// The logical negation of this condition.
    pub fn inverse(self) -> IntCond {
        use IntCond::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Ult => Uge,
            Ule => Ugt,
            Ugt => Ule,
            Uge => Ult,
            Slt => Sge,
            Sle => Sgt,
            Sgt => Sle,
            Sge => Slt,
        }
    }

    /// The equivalent condition for swapped operands.
    pub fn swapped(self) -> IntCond {
        use IntCond::*;
        match self {
            Eq | Ne => self,
            Ult => Ugt,
            Ule => Uge,
            Ugt => Ult,
            Uge => Ule,
            Slt => Sgt,
            Sle => Sge,
            Sgt => Slt,
            Sge => Sle,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, IntCond::Slt | IntCond::Sle | IntCond::Sgt | IntCond::Sge)
    }

    /// Evaluates the condition on the 32-bit constants `left` and `right`.
    pub fn evaluate_i32(self, left: u32, right: u32) -> bool {
        use IntCond::*;
        let order =
            if self.is_signed() { (left as i32).cmp(&(right as i32)) } else { left.cmp(&right) };
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, IntCond::Eq | IntCond::Ne)
    }
}

bitflags::bitflags! {
    /// A floating-point predicate, as the set of comparison outcomes for which it is true.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FloatCond: u8 {
        const EQUAL = 1 << 0;
        const GREATER = 1 << 1;
        const LESS = 1 << 2;
        const UNORDERED = 1 << 3;
    }
}

impl FloatCond {
    /// The equivalent condition for swapped operands.
    pub fn swapped(self) -> FloatCond {
        let mut swapped = self;
        swapped.set(FloatCond::GREATER, self.contains(FloatCond::LESS));
        swapped.set(FloatCond::LESS, self.contains(FloatCond::GREATER));
        swapped
    }
}
