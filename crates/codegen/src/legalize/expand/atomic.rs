//! Atomic accesses: instructions where the CPU has them, else `__atomic` libcalls or
//! compare-exchange loops.
//!
//! Values here are bit patterns, represented as integers of a whole number of bytes.

use halfword_ir::{
    AtomicOp, IntCond, Intrinsic, MemoryFlags, Op, Ordering, OverflowOp, Type, Value,
};

use super::{IntValue, MemoryLocation};
use crate::legalize::Libcall;
use crate::legalize::builder::{Builder, ValueList};

/// The size in bytes of an access of `bits` bits, if it is 1, 2, 4 or 8 and `location` is naturally
/// aligned, as instructions and sized libcalls require.
fn get_natural_size(location: MemoryLocation, bits: u32) -> Option<u32> {
    let bytes = bits / 8;
    (matches!(bits, 8 | 16 | 32 | 64) && location.access.align.bytes() >= bytes).then_some(bytes)
}

fn int_type(bits: u32) -> Type {
    Type::Int(bits as u16)
}

impl Builder<'_> {
    /// The C `const_memory_order` for an ordering.
    fn const_memory_order(&mut self, ordering: Ordering) -> [Value; 1] {
        [self.const_i32(match ordering {
            Ordering::NotAtomic | Ordering::Unordered | Ordering::Relaxed => 0,
            Ordering::Acquire => 2,
            Ordering::Release => 3,
            Ordering::AcquireRelease => 4,
            Ordering::SequentiallyConsistent => 5,
        })]
    }

    fn store_to_temporary(&mut self, int: &IntValue) -> MemoryLocation {
        let location = self.create_stack_temporary(int_type(int.bits));
        self.store_int(location, int);
        location
    }

    /// Calls the generic `libcall`, which loads or stores any size through `buffer`.
    fn call_generic_load_store(
        &mut self,
        libcall: Libcall,
        location: MemoryLocation,
        bits: u32,
        buffer: MemoryLocation,
    ) {
        let (size, order) =
            ([self.const_i32(bits / 8)], self.const_memory_order(location.access.ordering));
        let (address, buffer) = ([location.address], [buffer.address]);
        let arguments = [
            (Type::I32, &size[..]),
            (Type::Ptr, &address),
            (Type::Ptr, &buffer),
            (Type::I32, &order),
        ];
        self.emit_memory_libcall(libcall, Type::Void, &arguments);
    }

    pub fn atomic_load(&mut self, location: MemoryLocation, bits: u32) -> IntValue {
        let Some(bytes) = get_natural_size(location, bits) else {
            let buffer = self.create_stack_temporary(int_type(bits));
            self.call_generic_load_store(Libcall::AtomicLoad(None), location, bits, buffer);
            return self.load_int(buffer, bits, false);
        };
        if bytes > self.legality.atomic_access_bytes.into() {
            let order = self.const_memory_order(location.access.ordering);
            let arguments = [(Type::Ptr, &[location.address][..]), (Type::I32, &order)];
            IntValue::new(
                bits,
                self.emit_memory_libcall(
                    Libcall::AtomicLoad(Some(bytes)),
                    int_type(bits),
                    &arguments,
                ),
            )
        } else if bytes == 8 {
            IntValue::new(bits, self.load_pair(location))
        } else {
            IntValue::from_word(bits, self.emit_load(location, bytes, false))
        }
    }

    pub fn atomic_store(&mut self, location: MemoryLocation, int: &IntValue) {
        let Some(bytes) = get_natural_size(location, int.bits) else {
            let buffer = self.store_to_temporary(int);
            return self.call_generic_load_store(
                Libcall::AtomicStore(None),
                location,
                int.bits,
                buffer,
            );
        };
        if bytes > self.legality.atomic_access_bytes.into() {
            self.call_with_value(Libcall::AtomicStore(Some(bytes)), Type::Void, location, int);
        } else if bytes == 8 {
            self.store_pair(location, &int.words);
        } else {
            self.emit_store(location, bytes, int.low_word());
        }
    }

    fn call_with_value(
        &mut self,
        libcall: Libcall,
        result: Type,
        location: MemoryLocation,
        int: &IntValue,
    ) -> ValueList {
        let (value, order) =
            (self.extend_int(int, false).words, self.const_memory_order(location.access.ordering));
        let arguments = [
            (Type::Ptr, &[location.address][..]),
            (int_type(int.bits), &value),
            (Type::I32, &order),
        ];
        self.emit_memory_libcall(libcall, result, &arguments)
    }

    fn get_lock_free_update_size(&self, location: MemoryLocation, bits: u32) -> Option<u8> {
        get_natural_size(location, bits)
            .map(|bytes| bytes as u8)
            .filter(|&bytes| bytes <= self.legality.atomic_update_bytes)
    }

    /// Returns the old value at `location`, and 1 if it was replaced with `new`, else 0.
    pub fn compare_exchange(
        &mut self,
        location: MemoryLocation,
        expected: &IntValue,
        new: &IntValue,
        failure: Ordering,
        weak: bool,
    ) -> (IntValue, Value) {
        let (bits, access) = (new.bits, location.access);
        if access.ordering == Ordering::NotAtomic {
            let old = self.load_int(location, bits, false);
            let is_equal = self.compare_ints(IntCond::Eq, &old, expected);
            self.emit_if(is_equal, &[], |builder| {
                builder.store_int(location, new);
                ValueList::new()
            });
            return (old, is_equal);
        }
        if let Some(bytes) = self.get_lock_free_update_size(location, bits) {
            let operands =
                [&[location.address], &self.extend_int(expected, false).words[..], &new.words]
                    .concat();
            let tuple = self.emit(
                Op::CompareExchange { access, failure, weak, bytes },
                Type::Tuple,
                &operands,
            );
            let results = self.extract_results(tuple, new.words.len() + 1);
            let (old, success) = results.split_at(new.words.len());
            return (IntValue::new(bits, old.into()), success[0]);
        }
        let (buffer, size) = (self.store_to_temporary(expected), get_natural_size(location, bits));
        let (new_type, new) = match size {
            Some(_) => (int_type(bits), self.extend_int(new, false).words),
            None => (Type::Ptr, ValueList::from_slice(&[self.store_to_temporary(new).address])),
        };
        let [on_success, on_failure] =
            [access.ordering, failure].map(|order| self.const_memory_order(order));
        let arguments = [
            (Type::I32, &[self.const_i32(bits / 8)][..]),
            (Type::Ptr, &[location.address]),
            (Type::Ptr, &[buffer.address]),
            (new_type, &new),
            (Type::I32, &on_success),
            (Type::I32, &on_failure),
        ];
        let arguments = &arguments[usize::from(size.is_some())..];
        let success =
            self.emit_memory_libcall(Libcall::AtomicCompareExchange(size), Type::I1, arguments);
        (self.load_int(buffer, bits, false), self.emit_mask(success[0], 1))
    }

    /// Applies `op` to `location` and `operand`, the bit pattern of a value of type `ty`. Returns
    /// the old value.
    pub fn expand_atomic_rmw(
        &mut self,
        op: AtomicOp,
        location: MemoryLocation,
        ty: Type,
        operand: &IntValue,
    ) -> IntValue {
        use AtomicOp::*;
        let (bits, access) = (operand.bits, location.access);
        if access.ordering == Ordering::NotAtomic {
            let old = self.load_int(location, bits, false);
            let new = self.compute_rmw_value(op, ty, &old, operand);
            self.store_int(location, &new);
            return old;
        }
        let is_legal_op =
            matches!(op, Exchange | Add | Sub | And | Nand | Or | Xor | SMin | SMax | UMin | UMax);
        match (self.get_lock_free_update_size(location, bits), get_natural_size(location, bits)) {
            (Some(bytes), _) if is_legal_op => {
                let words = self.extend_int(operand, matches!(op, SMin | SMax)).words;
                let operands = [&[location.address], &words[..]].concat();
                let update = Op::AtomicUpdate { op, access, bytes };
                return IntValue::new(
                    bits,
                    self.emit_with_parts(update, int_type(bits), &operands).1,
                );
            }
            (None, Some(bytes)) if self.has_libcall(Libcall::AtomicUpdate(op, bytes)) => {
                let libcall = Libcall::AtomicUpdate(op, bytes);
                return IntValue::new(
                    bits,
                    self.call_with_value(libcall, int_type(bits), location, operand),
                );
            }
            _ => {}
        }
        // The initial load need not be atomic: a torn value only costs one more iteration.
        let expected = self.load_int(
            MemoryLocation { access: MemoryFlags::simple(access.align), ..location },
            bits,
            false,
        );
        let failure = match access.ordering {
            Ordering::Release => Ordering::Relaxed,
            Ordering::AcquireRelease => Ordering::Acquire,
            other => other,
        };
        let old = self.emit_loop(&expected.words, |builder, expected| {
            let expected = IntValue::new(bits, expected.into());
            let new = builder.compute_rmw_value(op, ty, &expected, operand);
            let (old, success) = builder.compare_exchange(location, &expected, &new, failure, true);
            (builder.xor_constant(success, 1), old.words)
        });
        IntValue::new(bits, old)
    }

    fn compute_rmw_value(
        &mut self,
        op: AtomicOp,
        ty: Type,
        old: &IntValue,
        operand: &IntValue,
    ) -> IntValue {
        let float_operation = match op {
            AtomicOp::Exchange => return operand.clone(),
            AtomicOp::Add => return self.emit_wrapping_op(Op::Add, old, operand),
            AtomicOp::Sub => return self.emit_wrapping_op(Op::Sub, old, operand),
            AtomicOp::And => return self.emit_bitwise(Op::And, old, operand),
            AtomicOp::Or => return self.emit_bitwise(Op::Or, old, operand),
            AtomicOp::Xor => return self.emit_bitwise(Op::Xor, old, operand),
            AtomicOp::Nand => {
                let conjunction = self.emit_bitwise(Op::And, old, operand);
                return self.invert(&conjunction);
            }
            AtomicOp::SMin => return self.emit_int_min_max(IntCond::Slt, old, operand),
            AtomicOp::SMax => return self.emit_int_min_max(IntCond::Sgt, old, operand),
            AtomicOp::UMin => return self.emit_int_min_max(IntCond::Ult, old, operand),
            AtomicOp::UMax => return self.emit_int_min_max(IntCond::Ugt, old, operand),
            AtomicOp::SubSaturating => {
                return self.expand_saturating_op(OverflowOp::USub, old, operand);
            }
            AtomicOp::SubIfFits => {
                let (difference, borrows) = self.expand_overflow_op(OverflowOp::USub, old, operand);
                return self.select_int(borrows, old, &difference);
            }
            AtomicOp::IncrementWrap => {
                let (zero, one) = (self.const_int(old.bits, 0), self.const_int(old.bits, 1));
                let wraps = self.compare_ints(IntCond::Uge, old, operand);
                let next = self.emit_wrapping_op(Op::Add, old, &one);
                return self.select_int(wraps, &zero, &next);
            }
            AtomicOp::DecrementWrap => {
                let previous = self.decrement(old);
                return self.emit_int_min_max(IntCond::Ult, &previous, operand);
            }
            AtomicOp::FAdd => Op::FAdd,
            AtomicOp::FSub => Op::FSub,
            AtomicOp::FMin => Op::Intrinsic(Intrinsic::MinNum),
            AtomicOp::FMax => Op::Intrinsic(Intrinsic::MaxNum),
            AtomicOp::FMinimum => Op::Intrinsic(Intrinsic::Minimum),
            AtomicOp::FMaximum => Op::Intrinsic(Intrinsic::Maximum),
        };
        let Type::Float(format) = ty.scalar_type() else {
            self.report_unsupported("a floating-point atomic operation on an integer");
            return old.clone();
        };
        let [old, operand] = [old, operand].map(|bits| self.bitcast_from_words(ty, &bits.words));
        let (parts_per_lane, mut parts) = (self.count_parts(ty.scalar_type()), ValueList::new());
        for lanes in old.chunks(parts_per_lane).zip(operand.chunks(parts_per_lane)) {
            let operands =
                [lanes.0, lanes.1].map(|lane| super::FloatValue { format, parts: lane.into() });
            parts.extend(self.expand_float_op(float_operation, &operands).parts);
        }
        self.bitcast_to_int(ty, &parts)
    }
}
