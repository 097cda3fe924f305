//! Matchers for the patterns of legal IR that many targets select as one instruction: addresses,
//! bit fields and multiply-adds.
//!
//! A matcher emits nothing and requests no register. The target decides whether to use a match.

use halfword_ir::{self as ir, InstFlags, Value};
use halfword_mc::FrameIndex;

use super::IselContext;
use crate::mir::TargetInstrInfo;

/// The `width` bits of `source` that start at bit `lowest`.
#[derive(Clone, Copy)]
pub struct BitFieldExtract {
    pub source: Value,
    pub lowest: u32,
    pub width: u32,
}

/// `base`, with its `width` bits that start at bit `lowest` replaced by the low bits of `source`.
#[derive(Clone, Copy)]
pub struct BitFieldInsert {
    pub base: Value,
    pub source: Value,
    pub lowest: u32,
    pub width: u32,
}

/// A floating-point addition or subtraction of `addend` and `product`.
#[derive(Clone, Copy)]
pub struct MultiplyAdd {
    pub kind: MultiplyAddKind,
    /// The multiplication of `factors`.
    pub product: Value,
    pub factors: [Value; 2],
    pub addend: Value,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MultiplyAddKind {
    /// `product + addend`
    Add,
    /// `product - addend`
    SubtractAddend,
    /// `addend - product`
    SubtractProduct,
}

/// The lowest bit and the width of `mask`, if its set bits are contiguous.
pub fn match_contiguous_mask(mask: i32) -> Option<(u32, u32)> {
    let (lowest, width) = (mask.trailing_zeros(), mask.count_ones());
    (mask != 0 && lowest + width + mask.leading_zeros() == 32).then_some((lowest, width))
}

/// Single operations.
impl<M: TargetInstrInfo> IselContext<'_, M> {
    /// The two operands of `value`, if its operation is `op` and its user can fold it.
    #[inline]
    pub fn match_foldable(&self, value: Value, op: ir::Op) -> Option<[Value; 2]> {
        match self.ir.get_op_and_operands(value) {
            (actual, &[left, right]) if actual == op && self.is_foldable(value) => {
                Some([left, right])
            }
            _ => None,
        }
    }

    /// The operands, if `value` is an `add` or a disjoint `or`.
    pub fn match_add(&self, value: Value) -> Option<(Value, Value)> {
        match self.ir.get_op_and_operands(value) {
            (ir::Op::Add, &[left, right]) => Some((left, right)),
            (ir::Op::Or, &[left, right])
                if self.ir.inst(value).flags.contains(InstFlags::DISJOINT) =>
            {
                Some((left, right))
            }
            _ => None,
        }
    }

    /// The operand of `value`, if that is a bitwise NOT that its user can fold.
    pub fn match_not(&self, value: Value) -> Option<Value> {
        let [source, ones] = self.match_foldable(value, ir::Op::Xor)?;
        (self.get_i32_constant(ones) == Some(-1)).then_some(source)
    }

    /// The source and the mask, if `value` is an `And` with a constant that its user can fold.
    pub fn match_and_constant(&self, value: Value) -> Option<(Value, i32)> {
        let [source, mask] = self.match_foldable(value, ir::Op::And)?;
        Some((source, self.get_i32_constant(mask)?))
    }

    /// The source and the amount of the shift or rotation `shift`, if the amount is a constant from
    /// 1 to 31.
    pub fn get_shift_operands(&self, shift: Value) -> Option<(Value, u32)> {
        let &[source, amount] = self.ir.operands(shift) else { return None };
        let amount = self.get_i32_constant(amount).filter(|amount| (1..32).contains(amount))?;
        Some((source, amount as u32))
    }

    /// The source and the amount, if `value` is a left shift by a constant.
    fn match_shift_left(&self, value: Value) -> Option<(Value, u32)> {
        matches!(self.ir.op(value), ir::Op::Shl | ir::Op::LongShl)
            .then(|| self.get_shift_operands(value))?
    }

    /// The source, width and signedness, if `value` extends a byte or a halfword.
    pub fn match_extension(&self, value: Value) -> Option<(Value, u32, bool)> {
        match self.ir.get_op_and_operands(value) {
            (ir::Op::SignExtendInReg(bits @ (8 | 16)), &[source]) => {
                Some((source, bits.into(), true))
            }
            (ir::Op::And, &[source, mask]) => match self.get_i32_constant(mask)? {
                0xff => Some((source, 8, false)),
                0xffff => Some((source, 16, false)),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Addresses.
impl<M: TargetInstrInfo> IselContext<'_, M> {
    /// The frame index and the offset, if `value` is a constant offset from a stack slot.
    pub fn match_frame_address(&self, value: Value) -> Option<(FrameIndex, i32)> {
        let with_offset = self
            .match_add(value)
            .and_then(|(base, offset)| Some((base, self.get_i32_constant(offset)?)));
        let (base, offset) = with_offset.unwrap_or((value, 0));
        match self.ir.op(base) {
            ir::Op::StackAddress(slot) => Some((self.slots[slot], offset)),
            _ => None,
        }
    }

    /// The base and the offset, if `pointer` is a constant offset from anything but a stack slot.
    /// A loop-carried `pointer` does not match: folding it would keep its old value live.
    pub fn match_base_offset(&self, pointer: Value) -> Option<(Value, i32)> {
        let (base, offset) = self.match_add(pointer)?;
        let offset = self.get_i32_constant(offset)?;
        let is_slot = matches!(self.ir.op(base), ir::Op::StackAddress(_));
        (!is_slot && !self.uses[pointer].is_edge_argument).then_some((base, offset))
    }

    /// The two terms, if `pointer` is a sum without a constant offset. Either may be the base.
    pub fn match_base_index(&self, pointer: Value) -> Option<(Value, Value)> {
        self.match_add(pointer).filter(|&(_, right)| self.get_i32_constant(right).is_none())
    }

    /// Whether `pointer` is defined in the current block and every use of it is as an address, so
    /// that it is dead once each access has folded it.
    pub fn is_only_address(&self, pointer: Value) -> bool {
        let uses = self.uses[pointer];
        uses.total == uses.addresses && self.is_in_current_block(pointer)
    }
}

/// Bit fields.
impl<M: TargetInstrInfo> IselContext<'_, M> {
    /// The field that the low `width` bits of `value` hold, if `value` is a right shift or rotation
    /// by a constant. `value` may have other uses.
    pub fn match_bit_field_extract(&self, value: Value, width: u32) -> Option<BitFieldExtract> {
        use ir::Op::{AShr, LShr, LongLShr, RotateRight};
        if !matches!(self.ir.op(value), LShr | LongLShr | AShr | RotateRight) {
            return None;
        }
        let (source, lowest) = self.get_shift_operands(value)?;
        (lowest + width <= 32).then_some(BitFieldExtract { source, lowest, width })
    }

    /// The field that a right shift of `value` by `right_amount` extracts, if `value` is a foldable
    /// left shift by at most as much.
    pub fn match_shift_pair(&self, value: Value, right_amount: u32) -> Option<BitFieldExtract> {
        let (source, left_amount) = self.match_shift_left(value)?;
        let (lowest, width) =
            (right_amount.checked_sub(left_amount)?, 32_u32.checked_sub(right_amount)?);
        self.is_foldable(value).then_some(BitFieldExtract { source, lowest, width })
    }

    /// Matches `masked | field`, where `masked` clears a bit field and `field` has no other bit set.
    pub fn match_bit_field_insert(&self, masked: Value, field: Value) -> Option<BitFieldInsert> {
        let (base, mask) = self.match_and_constant(masked)?;
        let (lowest, width) = match_contiguous_mask(!mask)
            .filter(|_| self.get_known_bits(field).zeros as i32 & mask == mask)?;
        // The insertion makes redundant any mask that keeps all of `needed_bits`.
        let skip_mask = |value: Value, needed_bits: i32| match self.match_and_constant(value) {
            Some((source, mask)) if mask & needed_bits == needed_bits => source,
            _ => value,
        };
        let shifted = skip_mask(field, !mask);
        let source = match self.match_shift_left(shifted) {
            _ if lowest == 0 && self.get_i32_constant(field).is_none() => shifted,
            Some((source, amount)) if amount == lowest => {
                skip_mask(source, (!mask as u32 >> lowest) as i32)
            }
            _ => return None,
        };
        Some(BitFieldInsert { base, source, lowest, width })
    }
}

/// Multiply-adds.
impl<M: TargetInstrInfo> IselContext<'_, M> {
    /// Yields a match for each operand of `value` that is a foldable `FMul`, left operand first, if
    /// `value` is a non-strict `FAdd` or `FSub`. An instruction that does not round the product also
    /// requires [`InstFlags::CONTRACT`] on both operations.
    pub fn match_multiply_add(
        &self,
        value: Value,
    ) -> impl DoubleEndedIterator<Item = MultiplyAdd> + use<M> {
        use MultiplyAddKind::*;
        let match_product = |kind, product, addend| {
            let factors = self.match_foldable(product, ir::Op::FMul)?;
            Some(MultiplyAdd { kind, product, factors, addend })
        };
        let matches = match self.ir.get_op_and_operands(value) {
            _ if self.ir.inst(value).flags.contains(InstFlags::STRICT) => [None; 2],
            (ir::Op::FAdd, &[left, right]) => {
                [match_product(Add, left, right), match_product(Add, right, left)]
            }
            (ir::Op::FSub, &[left, right]) => [
                match_product(SubtractAddend, left, right),
                match_product(SubtractProduct, right, left),
            ],
            _ => [None; 2],
        };
        matches.into_iter().flatten()
    }
}
