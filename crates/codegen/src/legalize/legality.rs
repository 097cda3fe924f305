//! The target's description of which operations are legal on a function's subtarget.

use halfword_ir::{Align, Intrinsic, Type};

use super::{ActionTable, LegalizeAction, Libcall, LibcallInfo, Operation};

/// What a subtarget has beyond the baseline of legal IR, and the costs and limits that guide
/// expansion. The byte order comes from the module's data layout.
#[derive(Clone, Copy, Debug)]
pub struct LegalityInfo {
    pub actions: ActionTable,
    /// A legal `Fma` is cheaper than a multiplication and an addition, where both are allowed.
    pub prefers_fused: bool,
    /// A `Select` needs no branch.
    pub cheap_select: bool,
    /// Word and halfword accesses may be misaligned.
    pub unaligned_access: bool,
    /// `LoadPair` and `StorePair`, for volatile accesses that have at least this alignment.
    pub pair_align: Option<Align>,
    /// The widest lock-free atomic load and store, in bytes.
    pub atomic_access_bytes: u8,
    /// The widest lock-free `AtomicUpdate` and `CompareExchange`, in bytes.
    pub atomic_update_bytes: u8,
    /// Narrow arguments are received already extended, as their attributes specify.
    pub caller_extends_arguments: bool,
    /// The maximum store count of an inline `memcpy` or `memset`, when optimising for speed.
    pub inline_stores_for_speed: u32,
    /// The same, when optimising for size.
    pub inline_stores_for_size: u32,
    /// Maps each libcall to its symbol and calling convention, or to `None` if it is unavailable.
    pub libcalls: fn(Libcall) -> Option<LibcallInfo>,
}

impl LegalityInfo {
    /// A CPU with only the baseline operations of legal IR, and libgcc's generic libcalls.
    pub const MINIMAL: LegalityInfo = LegalityInfo {
        actions: ActionTable::BASELINE,
        prefers_fused: false,
        cheap_select: false,
        unaligned_access: false,
        pair_align: None,
        atomic_access_bytes: 4,
        atomic_update_bytes: 0,
        caller_extends_arguments: true,
        inline_stores_for_speed: 8,
        inline_stores_for_size: 3,
        libcalls: Libcall::get_generic_info,
    };

    #[inline]
    pub fn is_legal(&self, operation: Operation, ty: Type) -> bool {
        self.actions.get_action(operation, ty) == LegalizeAction::Legal
    }

    /// Whether the floating-point `intrinsic` is legal on `ty`.
    pub fn is_legal_float_intrinsic(&self, intrinsic: Intrinsic, ty: Type) -> bool {
        Operation::from_float_intrinsic(intrinsic)
            .is_some_and(|operation| self.is_legal(operation, ty))
    }

    /// Whether `operation` on `ty` should become a libcall rather than an inline expansion.
    #[inline]
    pub fn prefers_libcall(&self, operation: Operation, ty: Type) -> bool {
        self.actions.get_action(operation, ty) == LegalizeAction::Libcall
    }

    /// Whether values of type `ty` stay unsplit, in floating-point or vector registers.
    #[inline]
    pub fn is_native_float(&self, ty: Type) -> bool {
        match ty {
            Type::Float(_) => self.is_legal(Operation::FloatArithmetic, ty),
            _ => ty == Type::V128,
        }
    }
}
