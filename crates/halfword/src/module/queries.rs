//! Instruction properties for client passes. Where a property is unknown, the result is
//! conservative: it forbids the transformation.

use halfword_ir::{
    self as ir, Call, FunctionFlags, InlineAsm, InstFlags, Intrinsic, LandingPad, Op, OverflowOp,
};

use super::Inspector;
use super::body::get_edges;

/// # Algebraic properties
impl Inspector<'_> {
    /// Whether its first two operands can be exchanged.
    pub fn is_commutative(self) -> bool {
        use Intrinsic::*;
        match self.op() {
            Op::FCmp(condition) => condition.swapped() == condition,
            Op::Intrinsic(WithOverflow(op)) => !matches!(op, OverflowOp::SSub | OverflowOp::USub),
            Op::Intrinsic(SAddSat | UAddSat | MulFix { .. } | Fma | FMulAdd) => true,
            Op::Intrinsic(MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum) => true,
            op => op.is_commutative() || self.is_idempotent(),
        }
    }

    /// Whether `(a op b) op c` may become `a op (b op c)`. For floats that needs the
    /// [flags](crate::FastMath) `reassociate` and `no_signed_zeros`.
    pub fn is_associative(self) -> bool {
        match self.op() {
            Op::Add | Op::Mul | Op::Xor => true,
            Op::FAdd | Op::FMul => {
                let required = InstFlags::REASSOCIATE | InstFlags::NO_SIGNED_ZEROS;
                self.flags() & (required | InstFlags::STRICT) == required
            }
            _ => self.is_idempotent(),
        }
    }

    /// Whether `a op a` is `a`.
    pub fn is_idempotent(self) -> bool {
        use Intrinsic::{SMax, SMin, UMax, UMin};
        matches!(self.op(), Op::And | Op::Or | Op::Intrinsic(SMin | SMax | UMin | UMax))
    }

    /// Whether `a op a` is the operation's identity, which leaves any operand as it is on either side.
    pub fn is_nilpotent(self) -> bool {
        self.op() == Op::Xor
    }
}

/// # Effects
///
/// A volatile or atomic access and a fence count as both reading and writing, since other accesses
/// cannot be freely reordered with them.
impl Inspector<'_> {
    /// Whether the instruction may read memory or other machine state.
    pub fn may_read_memory(self) -> bool {
        match self.op() {
            Op::Load(_) => true,
            Op::Store(access) => !access.is_simple(),
            Op::Intrinsic(Intrinsic::MemSet { volatile, .. }) => volatile,
            Op::Call(id) => !self.ir_function().calls[id].flags.contains(FunctionFlags::NO_READS),
            _ => self.accesses_machine_state(),
        }
    }

    /// Whether the instruction may write memory or other machine state.
    pub fn may_write_memory(self) -> bool {
        match self.op() {
            Op::Intrinsic(Intrinsic::MaskedLoad(_) | Intrinsic::MaskedGather(_)) => false,
            Op::Call(id) => !self.ir_function().calls[id].flags.contains(FunctionFlags::NO_WRITES),
            _ => self.accesses_machine_state(),
        }
    }

    /// Whether the instruction may unwind, to a landing pad or to the function's caller.
    pub fn may_throw(self) -> bool {
        match self.op() {
            Op::Call(id) => !self.ir_function().calls[id].flags.contains(FunctionFlags::NO_UNWIND),
            op => op == Op::Resume,
        }
    }

    /// Whether the instruction must be kept even if its result is unused: it may write, throw, not
    /// return, or transfer control. Every call and terminator has side effects.
    pub fn has_side_effects(self) -> bool {
        self.ir_function().has_side_effects(self.value.id)
    }

    fn accesses_machine_state(self) -> bool {
        self.has_side_effects() && !self.is_terminator()
    }
}

/// # Equivalence and uses
impl<'m> Inspector<'m> {
    /// Whether `self` and `other` are instructions of one module with the same operation and
    /// operand types. Flags, such as fast-math flags, are ignored.
    pub fn is_same_operation_as(self, other: Inspector) -> bool {
        let get_strict_flags =
            |inspector: Inspector| inspector.flags() & (InstFlags::STRICT | InstFlags::SIGNALING);
        self.module.module_id == other.module.module_id
            && self.get_operation_key().is_some_and(|key| Some(key) == other.get_operation_key())
            && self.iter_types().eq(other.iter_types())
            && get_strict_flags(self) == get_strict_flags(other)
    }

    /// Whether `self` and `other` have the same operation, operands, flags and successors.
    /// Locations and metadata are ignored.
    pub fn is_identical_to(self, other: Inspector) -> bool {
        self.is_same_operation_as(other)
            && self.flags() == other.flags()
            && self.operands() == other.operands()
            && self.successors() == other.successors()
    }

    /// Whether an instruction of another block uses the value. A block argument counts as a use in
    /// its terminator's block.
    pub fn is_used_outside_its_block(self) -> bool {
        let (ir_function, id) = (self.ir_function(), self.value.id);
        self.body
            .users(id)
            .any(|user| ir_function.get_parent_block(user) != ir_function.get_parent_block(id))
    }

    pub(super) fn flags(self) -> InstFlags {
        self.ir_function().inst(self.value.id).flags
    }

    /// The types of the result and of the operands.
    fn iter_types(self) -> impl Iterator<Item = ir::Type> {
        let (ir_function, id) = (self.ir_function(), self.value.id);
        ir_function.operands(id).iter().copied().chain([id]).map(|value| ir_function.ty(value))
    }

    fn get_operation_key(self) -> Option<OperationKey<'m>> {
        let ir_function = self.ir_function();
        self.body.get_parent_block(self.value.id).ok()?;
        Some(match self.op() {
            Op::Call(id) => OperationKey::Call(&ir_function.calls[id]),
            Op::InlineAsm(id) => OperationKey::InlineAsm(&ir_function.inline_asms[id]),
            Op::Shuffle(id) => OperationKey::Shuffle(&ir_function.shuffles[id]),
            Op::LandingPad(id) => OperationKey::LandingPad(&ir_function.landing_pads[id]),
            Op::TargetIntrinsic(name) => OperationKey::TargetIntrinsic(&ir_function.names[name]),
            Op::Intrinsic(Intrinsic::ReadRegister(name) | Intrinsic::WriteRegister(name)) => {
                OperationKey::Register(&ir_function.names[name])
            }
            Op::Switch(id) => {
                let get_bits = |value| match ir_function.op(value) {
                    Op::WideConst(id) => (None, &*ir_function.wide_consts[id]),
                    _ => (ir_function.as_int(value), &[][..]),
                };
                let cases = ir_function.switches[id]
                    .iter()
                    .map(|case| (get_bits(case.value), case.edge_index));
                OperationKey::Switch(cases.collect())
            }
            op @ (Op::LifetimeStart(_) | Op::LifetimeEnd(_)) => {
                OperationKey::StackSlot(self.value.function.id, op)
            }
            op => OperationKey::Plain(op, get_edges(ir_function, self.value.id).len()),
        })
    }
}

/// An operation with its side-table indices resolved, so that it can be compared across functions.
#[derive(PartialEq)]
enum OperationKey<'a> {
    /// With the number of successors.
    Plain(Op, usize),
    StackSlot(ir::GlobalId, Op),
    Call(&'a Call),
    InlineAsm(&'a InlineAsm),
    Shuffle(&'a [Option<u32>]),
    LandingPad(&'a LandingPad),
    TargetIntrinsic(&'a str),
    Register(&'a str),
    Switch(Vec<(IntegerBits<'a>, u32)>),
}

/// The bits of a narrow integer, or the words of a wide one.
type IntegerBits<'a> = (Option<u64>, &'a [u32]);
