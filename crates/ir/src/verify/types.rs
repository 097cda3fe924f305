//! Verifies the operand and result types of each operation.

use smallvec::SmallVec;

use super::{CheckResult, intrinsics, require};
use crate::{AtomicOp, Function, MemoryFlags, Op, Ordering, Param, Signature, Type, Types, Value};

const WRONG_OPERANDS: &str = "the operation cannot have these operands or this type";

pub(super) fn is_int(ty: Type) -> bool {
    matches!(ty.scalar_type(), Type::Int(_))
}

pub(super) fn is_float(ty: Type) -> bool {
    matches!(ty.scalar_type(), Type::Float(_))
}

pub(super) fn is_pointer(ty: Type) -> bool {
    ty.scalar_type() == Type::Ptr
}

/// Whether both types are scalars, or both are vectors of the same length.
pub(super) fn has_same_lane_count(left: Type, right: Type) -> bool {
    let lane_count = |ty| if let Type::Vector(_, lane_count) = ty { lane_count } else { 0 };
    lane_count(left) == lane_count(right)
}

/// `mask` has an `i1` for each lane of `ty`.
pub(super) fn is_mask_for(mask: Type, ty: Type) -> bool {
    mask.scalar_type() == Type::I1 && has_same_lane_count(mask, ty)
}

fn is_value_type(ty: Type) -> bool {
    !matches!(ty, Type::Void | Type::Tuple)
}

/// Type-checks `value`, an instruction or constant of a source function.
pub fn verify_instruction(types: &Types, function: &Function, value: Value) -> CheckResult {
    let ((op, operands), ty) = (function.get_op_and_operands(value), function.ty(value));
    let type_of = |&operand: &Value| function.ty(operand);
    let is_void = ty == Type::Void;
    let matches_signature = |signature: &Signature, arguments: &[Value]| {
        let params = signature.params.iter().map(|param| param.ty);
        ty == signature.result.ty
            && signature.fixed_param_count.is_none_or(|fixed| fixed as usize <= arguments.len())
            && arguments.iter().map(type_of).eq(params)
    };
    let is_valid = match (op, operands) {
        _ if op.is_constant() => is_valid_constant(types, function, value),
        (Op::Call(id), [callee, arguments @ ..]) => {
            self::verify_signature(types, &function.calls[id].signature)?;
            type_of(callee) == Type::Ptr
                && matches_signature(&function.calls[id].signature, arguments)
        }
        (Op::InlineAsm(id), _) => matches_signature(&function.inline_asms[id].signature, operands),
        (Op::Intrinsic(intrinsic), _) => {
            intrinsics::is_well_typed(types, function, intrinsic, value)
        }
        (Op::Shuffle(id), [first, second]) => match (type_of(first), ty) {
            (
                Type::Vector(element_type, count),
                Type::Vector(result_element_type, result_count),
            ) => {
                let mask = &function.shuffles[id];
                type_of(first) == type_of(second)
                    && (element_type, mask.len()) == (result_element_type, result_count.into())
                    && mask.iter().flatten().all(|&index| index < 2 * u32::from(count))
            }
            _ => false,
        },
        (Op::Switch(id), [tested]) => {
            let is_case = |case: Value| {
                type_of(&case) == type_of(tested)
                    && matches!(function.op(case), Op::Int(_) | Op::WideConst(_))
            };
            let cases = &function.switches[id];
            is_void
                && matches!(type_of(tested), Type::Int(_))
                && cases.iter().all(|case| is_case(case.value))
        }
        (Op::Invoke, &[call]) => is_void && matches!(function.op(call), Op::Call(_)),
        (Op::AsmGoto, &[asm]) => is_void && matches!(function.op(asm), Op::InlineAsm(_)),
        (Op::LifetimeStart(slot) | Op::LifetimeEnd(slot), []) => {
            is_void && function.stack_slots.is_valid(slot)
        }
        (_, [first]) => return verify_operation(types, op, ty, &[type_of(first)]),
        (_, [first, second]) => {
            return verify_operation(types, op, ty, &[type_of(first), type_of(second)]);
        }
        _ => {
            return verify_operation(
                types,
                op,
                ty,
                &operands.iter().map(type_of).collect::<SmallVec<[_; 4]>>(),
            );
        }
    };
    require(is_valid, WRONG_OPERANDS)
}

/// Checks that the ABI attributes of each parameter are compatible with its type.
pub fn verify_signature(
    types: &Types,
    Signature { params, result, .. }: &Signature,
) -> CheckResult {
    let is_address = |param: &Param| param.by_value.is_some() || param.struct_return || param.nest;
    require(!is_address(result), "a result cannot be `byval`, `sret` or `nest`")?;
    let mut has_nest = false;
    for param in params {
        require(
            param.ty == Type::Ptr || !is_address(param),
            "`byval`, `sret` and `nest` need a pointer",
        )?;
        require(
            !(param.nest && std::mem::replace(&mut has_nest, true)),
            "only one parameter can be `nest`",
        )?;
        let matches_result = || {
            param.ty == result.ty || is_valid_conversion(types, Op::Bitcast, param.ty, result.ty)
        };
        require(!param.returned || matches_result(), "`returned` needs the type of the result")?;
    }
    Ok(())
}

fn is_valid_constant(types: &Types, function: &Function, value: Value) -> bool {
    let ((op, members), ty) = (function.get_op_and_operands(value), function.ty(value));
    let fits = |bits: u64| {
        types.get_bit_width(ty) <= 64 && bits.unbounded_shr(types.get_bit_width(ty) as u32) == 0
    };
    let is_member = |(&member, index): (&Value, u64)| {
        let expected = match ty {
            Type::Aggregate(id) => types.get_member(id, index).map(|member| member.0),
            _ => Some(ty.scalar_type()),
        };
        member < value && function.op(member).is_constant() && Some(function.ty(member)) == expected
    };
    match (op, ty) {
        (Op::Int(bits), Type::Int(_) | Type::Ptr) | (Op::Float(bits), Type::Float(_)) => fits(bits),
        (Op::WideConst(id), Type::Int(_) | Type::Float(_)) => {
            types.get_bit_width(ty) > 64
                && function.wide_consts[id].len() as u64 == types.get_bit_width(ty).div_ceil(32)
        }
        (Op::Undef, _) => is_value_type(ty),
        (Op::Zero, Type::Vector(..) | Type::Aggregate(_)) => true,
        (Op::Composite, Type::Vector(_, lane_count)) => {
            members.len() == lane_count.into() && members.iter().zip(0..).all(is_member)
        }
        (Op::Composite, Type::Aggregate(id)) => {
            members.len() as u64 == types.get_member_count(id)
                && members.iter().zip(0..).all(is_member)
        }
        (Op::Global(..) | Op::External(_), Type::Ptr) => true,
        (Op::BlockAddress(block), Type::Ptr) => (block.as_u32() as usize) < function.block_count(),
        (Op::StackAddress(slot), Type::Ptr) => function.stack_slots.is_valid(slot),
        _ => false,
    }
}

/// Type-checks an `op` that refers to none of its function's side tables, given its result type
/// `ty` and the types of its `operands`.
#[inline]
pub fn verify_operation(types: &Types, op: Op, ty: Type, operands: &[Type]) -> CheckResult {
    use Op::*;
    let offset_type = Type::Int(types.layout().pointer_bits as u16);
    let get_member_type = |aggregate, index: u32| match aggregate {
        Type::Aggregate(id) => types.get_member(id, index.into()).map(|member| member.0),
        _ => None,
    };
    let is_void = ty == Type::Void;
    let is_valid = match (op, operands) {
        (Add | Sub | Mul | UDiv | SDiv | URem | SRem, &[left, right])
        | (And | Or | Xor | Shl | LShr | AShr, &[left, right]) => {
            require(is_int(ty), "this operation needs integers")?;
            left == ty && right == ty
        }
        (FAdd | FSub | FMul | FDiv | FRem | FNeg, _) => {
            require(is_float(ty), "this operation needs floats")?;
            operands.len() == 2 - usize::from(op == FNeg)
                && operands.iter().all(|&operand| operand == ty)
        }
        (PtrAdd, &[base, offset]) => {
            is_pointer(ty)
                && base == ty
                && offset.scalar_type() == offset_type
                && has_same_lane_count(offset, ty)
        }
        (ICmp(_), &[left, right]) => {
            (is_int(left) || is_pointer(left)) && left == right && is_mask_for(ty, left)
        }
        (FCmp(_), &[left, right]) => is_float(left) && left == right && is_mask_for(ty, left),
        (Select, &[condition, left, right]) => {
            (condition == Type::I1 || is_mask_for(condition, ty))
                && is_value_type(ty)
                && [left, right] == [ty; 2]
        }
        (Freeze, &[operand]) => is_value_type(ty) && operand == ty,
        (Trunc | ZExt | SExt | FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp, &[from])
        | (PtrToInt | IntToPtr | Bitcast, &[from]) => {
            return require(
                is_valid_conversion(types, op, from, ty),
                "invalid source or destination type for this conversion",
            );
        }
        (Load(access), [Type::Ptr]) => {
            check_access(types, access, ty, &[Ordering::Release, Ordering::AcquireRelease])?;
            is_value_type(ty)
        }
        (Store(access), &[Type::Ptr, stored]) => {
            check_access(types, access, stored, &[Ordering::Acquire, Ordering::AcquireRelease])?;
            is_void && is_value_type(stored)
        }
        (AtomicRmw(operation, access), &[Type::Ptr, operand]) => {
            use AtomicOp::{Exchange, FAdd, FMax, FMaximum, FMin, FMinimum, FSub};
            check_access(types, access, ty, &[Ordering::NotAtomic, Ordering::Unordered])?;
            operand == ty
                && match operation {
                    Exchange => true,
                    FAdd | FSub | FMax | FMin | FMaximum | FMinimum => is_float(ty),
                    _ => matches!(ty, Type::Int(_)),
                }
        }
        (CmpXchg { access, failure, .. }, &[Type::Ptr, expected, new]) => {
            use Ordering::{Acquire, Relaxed, SequentiallyConsistent};
            check_access(types, access, new, &[Ordering::NotAtomic, Ordering::Unordered])?;
            matches!(failure, Relaxed | Acquire | SequentiallyConsistent)
                && matches!(new, Type::Int(_) | Type::Ptr)
                && expected == new
                && [0, 1, 2].map(|index| get_member_type(ty, index))
                    == [Some(new), Some(Type::I1), None]
        }
        (Fence { ordering, .. }, []) => is_void && (ordering.is_acquire() || ordering.is_release()),
        (DynamicAlloca(_), &[size]) => size == offset_type && ty == Type::Ptr,
        (VaArg, [Type::Ptr]) | (Param, []) => is_value_type(ty),
        (LandingPad(_), []) => {
            [0, 1, 2].map(|index| get_member_type(ty, index))
                == [Some(Type::Ptr), Some(Type::I32), None]
        }
        (ExtractValue(index), &[aggregate]) => get_member_type(aggregate, index) == Some(ty),
        (InsertValue(index), &[aggregate, inserted]) => {
            aggregate == ty && get_member_type(ty, index) == Some(inserted)
        }
        (ExtractElement, &[Type::Vector(element_type, _), Type::Int(_)]) => {
            ty == element_type.into()
        }
        (InsertElement, &[vector @ Type::Vector(element_type, _), element, Type::Int(_)]) => {
            vector == ty && element == element_type.into()
        }
        (TargetIntrinsic(_), _) => operands.iter().copied().all(is_value_type),
        (Jump | Return | Unreachable, []) | (Branch, [Type::I1]) | (IndirectJump, [Type::Ptr]) => {
            is_void
        }
        (Return, &[result]) => is_void && is_value_type(result),
        (Resume, &[exception]) => is_void && get_member_type(exception, 0) == Some(Type::Ptr),
        _ => false,
    };
    require(is_valid, WRONG_OPERANDS)
}

fn is_valid_conversion(types: &Types, op: Op, from: Type, to: Type) -> bool {
    let (from_bits, to_bits) = (types.get_bit_width(from), types.get_bit_width(to));
    if op == Op::Bitcast {
        let is_numeric = |ty| is_int(ty) || is_float(ty);
        return from_bits == to_bits
            && (is_numeric(from) && is_numeric(to) || is_pointer(from) && is_pointer(to));
    }
    has_same_lane_count(from, to)
        && match op {
            Op::Trunc => is_int(from) && is_int(to) && from_bits > to_bits,
            Op::ZExt | Op::SExt => is_int(from) && is_int(to) && from_bits < to_bits,
            Op::FpTrunc => is_float(from) && is_float(to) && from_bits > to_bits,
            Op::FpExt => is_float(from) && is_float(to) && from_bits < to_bits,
            Op::FpToUi | Op::FpToSi => is_float(from) && is_int(to),
            Op::UiToFp | Op::SiToFp => is_int(from) && is_float(to),
            Op::PtrToInt => is_pointer(from) && is_int(to),
            _ => is_int(from) && is_pointer(to),
        }
}

#[inline]
fn check_access(
    types: &Types,
    access: MemoryFlags,
    ty: Type,
    invalid_orderings: &[Ordering],
) -> CheckResult {
    require(
        !invalid_orderings.contains(&access.ordering),
        "this access cannot have this ordering",
    )?;
    let is_atomic_size =
        || types.get_bit_width(ty) >= 8 && types.get_bit_width(ty).is_power_of_two();
    require(
        access.ordering == Ordering::NotAtomic
            || ty.scalar_type().as_element_type().is_some() && is_atomic_size(),
        "an atomic access needs a number or pointer whose size is a power of two",
    )
}
