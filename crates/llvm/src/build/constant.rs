//! Constants as trees, before they are materialised in a function or flattened into an initialiser.
//!
//! Constructors check types and constant-fold where possible. Clones share their subtrees.

use std::sync::Arc;

use halfword_ir::{GlobalId, Op, Type, Types, verify};

use super::{LocalId, types};
use crate::error::{Error, Result};
use crate::limits;

#[derive(Clone, Debug)]
pub struct Constant {
    pub ty: Type,
    pub(super) kind: ConstantKind,
}

#[derive(Clone, Debug)]
pub(super) enum ConstantKind {
    Undef,
    /// A vector or aggregate whose bits are all zero.
    Zero,
    /// A scalar of at most 64 bits, zero-extended.
    Bits(u64),
    /// A wider scalar, in 32-bit words, least significant first.
    Wide(Arc<[u32]>),
    Address(GlobalId, i64),
    BlockAddress(GlobalId, LocalId),
    Members(Arc<[Constant]>),
    /// An array of integers or floats, as its in-memory bytes, which are not all zero.
    Bytes(Arc<[u8]>),
    Expression(Arc<ConstantExpression>),
}

#[derive(Debug)]
pub(super) struct ConstantExpression {
    pub op: Op,
    pub operands: Box<[Constant]>,
    /// The number of operations in the whole tree.
    size: u32,
}

impl Constant {
    pub fn undef(ty: Type) -> Constant {
        Constant { ty, kind: ConstantKind::Undef }
    }

    pub fn zero(types: &Types, ty: Type) -> Constant {
        match ty {
            Type::Int(_) | Type::Float(_) | Type::Ptr => Constant::scalar(types, ty, 0),
            _ => Constant { ty, kind: ConstantKind::Zero },
        }
    }

    /// A scalar with the bits of `value`, sign-extended or truncated to the width of `ty`.
    #[inline]
    pub fn scalar(types: &Types, ty: Type, value: i64) -> Constant {
        match types.get_bit_width(ty) {
            bits @ 1..=64 => {
                Constant { ty, kind: ConstantKind::Bits(value as u64 & u64::MAX >> (64 - bits)) }
            }
            _ => Constant::wide(types, ty, &[value as u32, (value >> 32) as u32], value < 0),
        }
    }

    /// A scalar from `words`, least significant first. Any higher bits are set if `negative`.
    pub fn wide(types: &Types, ty: Type, words: &[u32], negative: bool) -> Constant {
        let bits = types.get_bit_width(ty);
        let word = |index: u64| {
            let word = words.get(index as usize).copied().unwrap_or(if negative { !0 } else { 0 });
            word & !u32::MAX.unbounded_shl(bits.saturating_sub(32 * index) as u32)
        };
        let kind = match bits {
            0..=64 => ConstantKind::Bits(u64::from(word(0)) | u64::from(word(1)) << 32),
            _ => ConstantKind::Wide((0..bits.div_ceil(32)).map(word).collect()),
        };
        Constant { ty, kind }
    }

    pub fn address(global: GlobalId) -> Constant {
        Constant { ty: Type::Ptr, kind: ConstantKind::Address(global, 0) }
    }

    pub fn block_address(function: GlobalId, block: LocalId) -> Constant {
        Constant { ty: Type::Ptr, kind: ConstantKind::BlockAddress(function, block) }
    }

    /// An aggregate or vector.
    pub fn composite(types: &Types, ty: Type, members: Vec<Constant>) -> Result<Constant> {
        types::expect_member_count(types, ty, members.len() as u64)?;
        for (index, member) in members.iter().enumerate() {
            let expected = match ty {
                Type::Vector(lane, _) => lane.into(),
                _ => types::get_member(types, ty, index as u64)?.0,
            };
            types::expect_type(types, expected, member.ty)?;
        }
        let all_zero = members.iter().all(Constant::is_zero);
        Ok(Constant {
            ty,
            kind: if all_zero { ConstantKind::Zero } else { ConstantKind::Members(members.into()) },
        })
    }

    /// The constant in every lane if `ty` is a vector, and otherwise itself.
    pub fn splat(self, types: &Types, ty: Type) -> Result<Constant> {
        match ty {
            Type::Vector(_, lanes) => Constant::composite(types, ty, vec![self; lanes.into()]),
            _ => types::expect_type(types, ty, self.ty).map(|()| self),
        }
    }

    /// An array of `i8`.
    pub fn string(types: &Types, ty: Type, bytes: &[u8]) -> Result<Constant> {
        types::expect_type(types, ty, types::make_array(types, Type::I8, bytes.len() as u64)?)?;
        Ok(Constant::from_bytes(ty, bytes))
    }

    fn from_bytes(ty: Type, bytes: &[u8]) -> Constant {
        let all_zero = bytes.iter().all(|&byte| byte == 0);
        Constant {
            ty,
            kind: if all_zero { ConstantKind::Zero } else { ConstantKind::Bytes(bytes.into()) },
        }
    }

    /// An array or vector of integers or floats, from the bits of each.
    pub fn from_elements(types: &Types, ty: Type, numbers: &[u64]) -> Result<Constant> {
        if let Type::Vector(lane, _) = ty {
            let make_lane = |&bits: &u64| Constant::scalar(types, lane.into(), bits as i64);
            return Constant::composite(types, ty, numbers.iter().map(make_lane).collect());
        }
        let (element, _) = types::get_member(types, ty, 0)?;
        types::expect_type(types, ty, types::make_array(types, element, numbers.len() as u64)?)?;
        let size = types.get_alloc_size(element) as usize;
        if element.as_element_type().is_none()
            || size > 8
            || types.get_bit_width(element) != 8 * size as u64
        {
            return Err(Error::new("invalid element type for a constant data array"));
        }
        let mut bytes = Vec::with_capacity(size * numbers.len());
        for number in numbers {
            match types.layout().big_endian {
                true => bytes.extend_from_slice(&number.to_be_bytes()[8 - size..]),
                false => bytes.extend_from_slice(&number.to_le_bytes()[..size]),
            }
        }
        Ok(Constant::from_bytes(ty, &bytes))
    }

    /// The result of an operation on constants.
    pub fn build_expression(
        types: &Types,
        op: Op,
        ty: Type,
        operands: &[Constant],
    ) -> Result<Constant> {
        let operand_types: Vec<Type> = operands.iter().map(|operand| operand.ty).collect();
        verify::verify_operation(types, op, ty, &operand_types).map_err(Error::new)?;
        if let Some(folded) = fold_constant(types, op, ty, operands) {
            return Ok(folded);
        }
        let size = operands.iter().map(Constant::get_expression_size).fold(1, u32::saturating_add);
        if size > limits::MAX_EXPRESSION_SIZE {
            let limit = limits::MAX_EXPRESSION_SIZE;
            return Err(Error::unsupported(format_args!("a constant of over {limit} operations")));
        }
        let expression = ConstantExpression { op, operands: operands.into(), size };
        Ok(Constant { ty, kind: ConstantKind::Expression(Arc::new(expression)) })
    }

    fn get_expression_size(&self) -> u32 {
        match &self.kind {
            ConstantKind::Expression(expression) => expression.size,
            ConstantKind::Members(lanes) => lanes.iter().map(Constant::get_expression_size).sum(),
            _ => 0,
        }
    }

    /// The number of members, words or operations, excluding those of nested aggregates.
    pub fn compute_shallow_size(&self) -> usize {
        match &self.kind {
            ConstantKind::Members(members) => members
                .iter()
                .map(|member| match &member.kind {
                    ConstantKind::Wide(words) => words.len(),
                    ConstantKind::Expression(expression) => expression.size as usize,
                    _ => 1,
                })
                .sum(),
            ConstantKind::Wide(words) => words.len(),
            _ => 0,
        }
    }

    pub fn is_zero(&self) -> bool {
        match &self.kind {
            ConstantKind::Zero | ConstantKind::Bits(0) => true,
            ConstantKind::Wide(words) => words.iter().all(|&word| word == 0),
            _ => false,
        }
    }

    /// The bits of an integer of at most 64 bits.
    pub fn as_int(&self) -> Option<u64> {
        match (self.ty, &self.kind) {
            (Type::Int(_), &ConstantKind::Bits(bits)) => Some(bits),
            _ => None,
        }
    }

    /// The global and offset, if the constant is an address.
    pub fn as_address(&self) -> Option<(GlobalId, i64)> {
        match self.kind {
            ConstantKind::Address(global, offset) => Some((global, offset)),
            _ => None,
        }
    }

    /// The global, if the constant is its address with offset 0.
    pub fn as_global(&self) -> Option<GlobalId> {
        self.as_address().and_then(|(global, offset)| (offset == 0).then_some(global))
    }

    /// The members of a composite, unless they are all zero or undefined.
    pub(super) fn members(&self) -> &[Constant] {
        match &self.kind {
            ConstantKind::Members(members) => members,
            _ => &[],
        }
    }

    /// The lane at `index` of a vector. A scalar is treated as a splat.
    pub(super) fn extract_lane(&self, types: &Types, index: u16) -> Result<Constant> {
        match (self.ty, &self.kind) {
            (Type::Vector(..), ConstantKind::Members(lanes))
                if usize::from(index) < lanes.len() =>
            {
                Ok(lanes[usize::from(index)].clone())
            }
            (Type::Vector(lane, _), ConstantKind::Zero) => Ok(Constant::zero(types, lane.into())),
            (Type::Vector(lane, _), ConstantKind::Undef) => Ok(Constant::undef(lane.into())),
            (Type::Vector(..), _) => Err(Error::unsupported("this constant vector expression")),
            _ => Ok(self.clone()),
        }
    }
}

fn fold_constant(types: &Types, op: Op, ty: Type, operands: &[Constant]) -> Option<Constant> {
    let fits_u64 = ty.as_element_type().is_some() && types.get_bit_width(ty) <= 64;
    let make_scalar = |bits: u64| fits_u64.then(|| Constant::scalar(types, ty, bits as i64));
    let (first, last) = (operands.first()?, operands.last()?);
    match (op, &first.kind, &last.kind) {
        (Op::Bitcast, ..) if first.ty == ty => Some(first.clone()),
        (Op::PtrAdd, _, ConstantKind::Bits(0)) => Some(first.clone()),
        (Op::PtrAdd, &ConstantKind::Address(global, offset), &ConstantKind::Bits(step)) => {
            let sum = sign_extend(step.wrapping_add_signed(offset), types.get_bit_width(ty));
            Some(Constant { ty, kind: ConstantKind::Address(global, sum) })
        }
        (Op::Trunc | Op::PtrToInt | Op::IntToPtr | Op::Bitcast, &ConstantKind::Bits(bits), _) => {
            make_scalar(bits)
        }
        (_, &ConstantKind::Bits(left), &ConstantKind::Bits(right)) => match op {
            Op::Add | Op::PtrAdd => make_scalar(left.wrapping_add(right)),
            Op::Sub => make_scalar(left.wrapping_sub(right)),
            Op::Mul => make_scalar(left.wrapping_mul(right)),
            Op::Xor => make_scalar(left ^ right),
            _ => None,
        },
        _ => None,
    }
}

/// The signed value of the low `width` bits, for a width from 1 to 64.
pub(super) fn sign_extend(bits: u64, width: u64) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}
