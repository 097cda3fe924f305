//! Lowering of the instructions that operate on whole values. The others are scalarised.

use halfword_ir::{MemoryFlags, Op, Ordering, Type, Value};

use super::{Legalizer, ValueParts};
use crate::legalize::builder::ValueList;
use crate::legalize::expand::IntValue;

impl Legalizer<'_> {
    pub(super) fn lower_instruction(&mut self, value: Value) -> ValueParts {
        let (source, ty) = (self.source, self.source.ty(value));
        match source.get_op_and_operands(value) {
            (Op::PtrAdd | Op::Add, &[left, right]) if matches!(ty, Type::Ptr | Type::I32) => {
                self.lower_add(value, left, right).into()
            }
            (Op::Load(access), &[address]) => self.lower_load(value, address, access),
            (Op::Or, _) if let Some(int) = self.combine_byte_loads(value) => int.into(),
            (Op::Store(access), &[address, stored]) => {
                self.lower_store(address, stored, access);
                ValueParts::default()
            }
            (Op::Call(call), operands) => self.lower_call(value, call, operands),
            (op @ (Op::InlineAsm(_) | Op::TargetIntrinsic(_) | Op::LandingPad(_)), _) => {
                self.lower_passthrough(value, op)
            }
            (op @ (Op::Machine(_) | Op::Result(_)), operands) => {
                let operands: ValueList =
                    operands.iter().map(|&operand| self.get_word(operand)).collect();
                match op.is_pure() {
                    true => self.builder.emit_pure(op, ty, &operands).into(),
                    false => {
                        let legal = self.builder.emit(op, ty, &operands);
                        self.builder.function.inst_mut(legal).flags = source.inst(value).flags;
                        legal.into()
                    }
                }
            }
            (Op::Intrinsic(intrinsic), operands) => {
                self.lower_intrinsic(value, intrinsic, operands)
            }
            (op @ (Op::Fence { .. } | Op::LifetimeStart(_) | Op::LifetimeEnd(_)), _) => {
                if !self.ends_lifetime_at_return(value) {
                    self.builder.emit(op, Type::Void, &[]);
                }
                ValueParts::default()
            }
            (op @ Op::DynamicAlloca(_), &[size]) => {
                let size = self.get_resized_word(size);
                self.builder.emit(op, Type::I32, &[size]).into()
            }
            (Op::VaArg, &[va_list]) => {
                let va_list = self.get_word(va_list);
                self.builder.expand_va_arg(va_list, ty).into()
            }
            (Op::AtomicRmw(op, access), &[address, operand]) => {
                let (location, operand) =
                    (self.get_location(address, access), self.get_bit_pattern(operand));
                let old = self.builder.expand_atomic_rmw(op, location, ty, &operand);
                self.builder.bitcast_from_words(ty, &old.words).into()
            }
            (Op::CmpXchg { access, failure, weak }, &[address, expected, new]) => {
                let (location, bits) = (
                    self.get_location(address, access),
                    [expected, new].map(|value| self.get_bit_pattern(value)),
                );
                let (old, success) =
                    self.builder.compare_exchange(location, &bits[0], &bits[1], failure, weak);
                let mut parts = self.builder.bitcast_from_words(source.ty(new), &old.words);
                parts.push(success);
                parts.into()
            }
            (Op::Bitcast, &[operand]) => {
                let bits = self.get_bit_pattern(operand);
                self.builder.bitcast_from_words(ty, &bits.words).into()
            }
            (Op::Freeze, &[operand]) => self.lower_freeze(operand),
            (Op::ExtractValue(index), &[aggregate]) => {
                let start = self.get_part_range(aggregate).start as usize
                    + self.get_member_part_index(aggregate, index);
                ValueList::from_slice(&self.part_pool[start..][..self.builder.count_parts(ty)])
                    .into()
            }
            (Op::InsertValue(index), &[aggregate, member]) => {
                let (mut parts, member) = (self.get_parts(aggregate), self.get_parts(member));
                parts[self.get_member_part_index(aggregate, index)..][..member.len()]
                    .copy_from_slice(&member);
                parts.into()
            }
            _ => self.scalarize(value),
        }
    }

    /// Whether `value` is a lifetime-end marker just before a return, where it could only block a
    /// tail call.
    fn ends_lifetime_at_return(&self, value: Value) -> bool {
        const MAX_SCAN_DISTANCE: usize = 16;
        let following_insts =
            std::iter::successors(Some(value), |&value| self.source.next_inst(value));
        let mut ops = following_insts.take(MAX_SCAN_DISTANCE).map(|value| self.source.op(value));
        ops.find(|op| !matches!(op, Op::LifetimeEnd(_))) == Some(Op::Return)
    }

    /// The bit pattern of the scalar or vector `value`.
    fn get_bit_pattern(&mut self, value: Value) -> IntValue {
        let parts = self.get_parts(value);
        self.builder.bitcast_to_int(self.source.ty(value), &parts)
    }

    /// Truncates or zero-extends the count or index `value` to a word.
    pub(super) fn get_resized_word(&mut self, value: Value) -> Value {
        let int = self.get_int(value, 0);
        self.builder.resize_int(&int, 32, false).low_word()
    }

    fn get_member_part_index(&self, aggregate: Value, index: u32) -> usize {
        match self.source.ty(aggregate) {
            Type::Aggregate(id) => self.builder.get_member_part_index(id, index),
            _ => 0,
        }
    }

    /// Lowers a 32-bit addition, reassociating the constant terms of single-use operands outwards.
    fn lower_add(&mut self, value: Value, left: Value, right: Value) -> Value {
        let (op, words) = (self.source.op(value), [self.get_word(left), self.get_word(right)]);
        match self.builder.as_i32_constant(words[1]) {
            Some(bytes) if op == Op::PtrAdd => return self.builder.offset_address(words[0], bytes),
            Some(constant) => return self.builder.add_constant(words[0], constant),
            None => {}
        }
        let [(left, left_term), (right, right_term)] =
            [(left, words[0]), (right, words[1])].map(|(operand, word)| {
                let has_one_use = self.use_analysis.get_use_count(operand) == 1;
                self.builder
                    .match_local_constant_rhs(word, Op::Add)
                    .filter(|_| has_one_use)
                    .unwrap_or((word, 0))
            });
        let sum = self.builder.add(left, right);
        self.builder.add_constant(sum, left_term.wrapping_add(right_term))
    }

    fn lower_store(&mut self, address: Value, stored: Value, access: MemoryFlags) {
        let (location, ty) = (self.get_location(address, access), self.source.ty(stored));
        if access.ordering != Ordering::NotAtomic {
            let bits = self.get_bit_pattern(stored);
            self.builder.atomic_store(location, &bits);
        } else if let Type::Int(_) | Type::Ptr = ty {
            let int = self.get_int(stored, 0);
            self.builder.store_int(location, &int);
        } else {
            let parts = self.get_parts(stored);
            self.builder.store_value(location, ty, &parts);
        }
    }

    /// Replaces `undef` parts with zero; every other word is already frozen. Drops the known
    /// extension, which does not hold for poison.
    fn lower_freeze(&mut self, operand: Value) -> ValueParts {
        let mut parts = self.get_parts(operand);
        for part in &mut parts {
            if self.builder.is_undef(*part) {
                *part = self.builder.const_zero(self.builder.function.ty(*part));
            }
        }
        parts.into()
    }
}
