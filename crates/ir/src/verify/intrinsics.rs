//! Verifies the signature of each intrinsic, and that its immediate operands are constants.

use smallvec::SmallVec;

use super::types::{has_same_lane_count, is_float, is_int, is_mask_for, is_pointer};
use crate::{Function, Intrinsic, ReductionOp, Type, Types, Value};

pub(super) fn is_well_typed(
    types: &Types,
    function: &Function,
    intrinsic: Intrinsic,
    value: Value,
) -> bool {
    let operands = function.operands(value);
    let operand_types: SmallVec<[Type; 4]> =
        operands.iter().map(|&operand| function.ty(operand)).collect();
    let mut immediates = operands.iter().skip(get_first_immediate_index(intrinsic));
    let ty = function.ty(value);
    let scale_fits = || match (intrinsic, operands.last().and_then(|&last| function.as_int(last))) {
        (Intrinsic::MulFix { signed, .. } | Intrinsic::DivFix { signed, .. }, Some(scale)) => {
            scale + u64::from(signed) <= types.get_bit_width(ty.scalar_type())
        }
        _ => true,
    };
    has_signature(types, intrinsic, ty, &operand_types)
        && immediates.all(|&operand| function.as_int(operand).is_some())
        && scale_fits()
}

/// The index from which the operands of `intrinsic` must be constants.
fn get_first_immediate_index(intrinsic: Intrinsic) -> usize {
    use Intrinsic::*;
    match intrinsic {
        ReturnAddress | FrameAddress | UbsanTrap => 0,
        Abs | Ctlz | Cttz | IsFpClass | Prefetch => 1,
        MulFix { .. } | DivFix { .. } => 2,
        _ => usize::MAX,
    }
}

fn has_signature(types: &Types, intrinsic: Intrinsic, ty: Type, operands: &[Type]) -> bool {
    use Intrinsic::*;
    use Type::{Int, Ptr, Vector, Void};
    let pair = match ty {
        Type::Aggregate(id) if types.get_member_count(id) == 2 => types
            .get_member(id, 0)
            .zip(types.get_member(id, 1))
            .map(|(first, second)| (first.0, second.0)),
        _ => None,
    };
    let has_int_operands = |count| is_int(ty) && operands == &[ty; 3][..count];
    let has_float_operands = |count| is_float(ty) && operands == &[ty; 3][..count];
    let is_masked_access = |data: Type, mask, address: Type, scattered: bool| {
        let is_valid_address = if scattered {
            is_pointer(address) && has_same_lane_count(address, data)
        } else {
            address == Ptr
        };
        matches!(data, Vector(..)) && is_mask_for(mask, data) && is_valid_address
    };
    match (intrinsic, operands) {
        (Ctpop | BitReverse, _) => has_int_operands(1),
        (Bswap, _) => {
            has_int_operands(1) && types.get_bit_width(ty.scalar_type()).is_multiple_of(16)
        }
        (SMin | SMax | UMin | UMax, _) => has_int_operands(2),
        (SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat, _) => has_int_operands(2),
        (FunnelShiftLeft | FunnelShiftRight, _) => has_int_operands(3),
        (Abs | Ctlz | Cttz, _) => is_int(ty) && operands == [ty, Type::I1],
        (MulFix { .. } | DivFix { .. }, _) => is_int(ty) && operands == [ty, ty, Type::I32],
        (SCmp | UCmp, &[left, right]) => {
            is_int(left)
                && left == right
                && matches!(ty.scalar_type(), Int(2..))
                && has_same_lane_count(ty, left)
        }
        (WithOverflow(_), &[left, right]) => pair.is_some_and(|(result, overflow)| {
            is_int(result) && [left, right] == [result; 2] && is_mask_for(overflow, result)
        }),
        (PtrMask, &[pointer, mask]) => {
            let has_pointer_width = is_int(mask)
                && has_same_lane_count(mask, ty)
                && types.get_bit_width(mask) == types.get_bit_width(ty);
            is_pointer(ty) && pointer == ty && has_pointer_width
        }

        (Sqrt | FAbs | Floor | Ceil | FTrunc | Rint | NearbyInt | Round | RoundEven, _)
        | (Canonicalize | Sin | Cos | Tan | Asin | Acos | Atan | Sinh | Cosh | Tanh, _)
        | (Exp | Exp2 | Exp10 | Log | Log2 | Log10, _) => has_float_operands(1),
        (CopySign | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum, _)
        | (Atan2 | Pow, _) => has_float_operands(2),
        (Fma | FMulAdd, _) => has_float_operands(3),
        (LRound | LRint | FpToSiSat | FpToUiSat, &[from]) => {
            is_float(from) && is_int(ty) && has_same_lane_count(from, ty)
        }
        (IsFpClass, &[tested, Type::I32]) => is_float(tested) && is_mask_for(ty, tested),
        (PowI, &[base, Int(_)]) => is_float(ty) && base == ty,
        (Ldexp, &[base, exponent]) => {
            is_float(ty) && base == ty && is_int(exponent) && has_same_lane_count(exponent, ty)
        }
        (SinCos | Modf, &[operand]) => is_float(operand) && pair == Some((operand, operand)),
        (Frexp, &[operand]) => pair.is_some_and(|(fraction, exponent)| {
            is_float(operand)
                && fraction == operand
                && is_int(exponent)
                && has_same_lane_count(exponent, operand)
        }),

        (Reduce(reduction), &[ref start @ .., Vector(element_type, _)])
            if ty == element_type.into() =>
        {
            match reduction {
                ReductionOp::FAdd | ReductionOp::FMul => is_float(ty) && start == [ty],
                ReductionOp::FMin
                | ReductionOp::FMax
                | ReductionOp::FMinimum
                | ReductionOp::FMaximum => is_float(ty) && start.is_empty(),
                _ => is_int(ty) && start.is_empty(),
            }
        }
        (ActiveLaneMask, &[base @ Int(_), limit]) => {
            base == limit && matches!(ty, Vector(..)) && ty.scalar_type() == Type::I1
        }
        (MaskedLoad(_) | MaskedGather(_), &[address, mask, passthru]) => {
            passthru == ty
                && is_masked_access(ty, mask, address, matches!(intrinsic, MaskedGather(_)))
        }
        (MaskedStore(_) | MaskedScatter(_), &[stored, address, mask]) => {
            ty == Void
                && is_masked_access(stored, mask, address, matches!(intrinsic, MaskedScatter(_)))
        }

        (MemCopy { .. } | MemMove { .. }, [Ptr, Ptr, Int(_)])
        | (MemSet { .. }, [Ptr, Type::I8, Int(_)])
        | (VaStart | StackRestore | LongJump, [Ptr])
        | (VaCopy | ClearCache, [Ptr, Ptr])
        | (WriteRegister(_) | SetFpEnv | SetFpMode, [Int(_)])
        | (SetRounding, [Type::I32])
        | (Prefetch, [Ptr, Type::I32, Type::I32, Type::I32])
        | (UbsanTrap, [Type::I8])
        | (CheckTypeHash, [Ptr, Type::I32])
        | (ResetFpEnv | ResetFpMode | Trap | DebugTrap | SaveAllRegisters, []) => ty == Void,
        (StackSave | AddressOfReturnAddress | StackPointerOnEntry | ThreadPointer, [])
        | (ReturnAddress | FrameAddress, [Type::I32]) => ty == Ptr,
        (ReadRegister(_) | GetFpEnv | GetFpMode, []) => matches!(ty, Int(_)),
        (ReadCycleCounter, []) => ty == Type::I64,
        (GetRounding, []) | (EhTypeId | SetJump, [Ptr]) => ty == Type::I32,
        _ => false,
    }
}
