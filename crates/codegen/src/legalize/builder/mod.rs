//! The builder of legal IR. It folds and simplifies each requested operation on 32-bit words.
//!
//! The known bits of a value hold for the word that the machine computes, even where the source
//! value is poison. Simplifications inspect an operand's definition only if it is in the current
//! block, unless doing so cannot lengthen a live range.

mod arithmetic;
mod bitwise;
mod compare;
mod control_flow;
#[cfg(test)]
mod tests;

use std::hash::BuildHasher;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use halfword_ir::{
    Block, DebugLoc, Function, InstFlags, Intrinsic, KnownBits, Op, StackSlotId, Type, Types, Value,
};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::expand::CachedDivision;
use super::{LegalFunction, LegalityInfo};
use crate::mir::SlotClass;
use crate::{Error, OptLevel};

pub use control_flow::BranchTarget;

/// The legal values that represent a wider value. An integer's words are least significant first.
pub type ValueList = SmallVec<[Value; 4]>;

/// The size of the direct-mapped value-numbering table. A collision only misses a CSE opportunity.
const CSE_TABLE_SIZE: usize = 1024;

/// A word with the lowest `bits` set, for 0 to 32.
pub fn low_mask(bits: u32) -> u32 {
    ((1u64 << bits) - 1) as u32
}

pub struct Builder<'a> {
    pub function: Function,
    pub legality: &'a LegalityInfo,
    pub opt_level: OptLevel,
    pub types: &'a Types,
    /// The function's symbol name, which no libcall may refer to.
    pub function_name: &'a [u8],
    /// The debug location for subsequently emitted instructions.
    pub loc: DebugLoc,
    /// The flags for subsequently emitted floating-point instructions.
    pub float_flags: InstFlags,
    /// The most recent software division, cached so that a quotient and a remainder can share it.
    pub last_division: Option<CachedDivision>,
    block: Block,
    reachable: SecondaryMap<Block, bool>,
    known_bits: SecondaryMap<Value, KnownBits>,
    cse_table: Vec<PackedOption<Value>>,
    pub slot_classes: SecondaryMap<StackSlotId, SlotClass>,
    unsupported_error: Option<Error>,
}

impl<'a> Builder<'a> {
    /// A builder for a function that has only its empty entry block.
    pub fn new(
        types: &'a Types,
        legality: &'a LegalityInfo,
        opt_level: OptLevel,
        function_name: &'a [u8],
    ) -> Builder<'a> {
        let mut function = Function::default();
        let block = function.create_block();
        let mut reachable = SecondaryMap::new();
        reachable[block] = true;
        Builder {
            function,
            legality,
            opt_level,
            types,
            function_name,
            loc: DebugLoc::NONE,
            float_flags: InstFlags::empty(),
            last_division: None,
            block,
            reachable,
            known_bits: SecondaryMap::new(),
            cse_table: vec![None.into(); CSE_TABLE_SIZE],
            slot_classes: SecondaryMap::new(),
            unsupported_error: None,
        }
    }

    /// Reserves capacity for about `value_count` values.
    pub fn reserve(&mut self, value_count: usize) {
        self.function.reserve(value_count);
        self.known_bits.resize(value_count);
    }

    pub fn finish(self) -> LegalFunction {
        LegalFunction {
            function: self.function,
            value_known_bits: self.known_bits,
            slot_classes: self.slot_classes,
            debug_value_map: None,
        }
    }

    /// Records that `construct` is unsupported. Building continues until [`Builder::take_error`],
    /// which returns the first such error.
    pub fn report_unsupported(&mut self, construct: impl Into<String>) {
        self.unsupported_error.get_or_insert_with(|| Error::unsupported(construct));
    }

    pub fn take_error(&mut self) -> Result<(), Error> {
        self.unsupported_error.take().map_or(Ok(()), Err)
    }

    pub fn is_big_endian(&self) -> bool {
        self.types.layout().big_endian
    }
}

/// Constants and queries.
impl Builder<'_> {
    pub fn const_i32(&mut self, bits: u32) -> Value {
        let value = self.function.intern_i32_constant(bits);
        self.known_bits[value] = KnownBits::constant(bits);
        value
    }

    pub fn const_address(&mut self, op: Op) -> Value {
        let value = self.function.intern_constant(op, Type::I32);
        self.known_bits[value] =
            KnownBits::compute_for_value(&self.function, value, |_| KnownBits::UNKNOWN);
        value
    }

    pub fn const_zero(&mut self, ty: Type) -> Value {
        if ty == Type::I32 {
            self.const_i32(0)
        } else {
            self.function.intern_constant(Op::Float(0), ty)
        }
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.function.intern_constant(Op::Undef, ty)
    }

    #[inline]
    pub fn get_known_bits(&self, value: Value) -> KnownBits {
        self.known_bits[value]
    }

    #[inline]
    pub fn as_i32_constant(&self, value: Value) -> Option<u32> {
        self.function.as_int(value).map(|bits| bits as u32)
    }

    #[inline]
    pub fn is_zero(&self, value: Value) -> bool {
        self.as_i32_constant(value) == Some(0)
    }

    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        self.function.op(value) == Op::Undef
    }

    /// Whether `value` is defined in the current block.
    #[inline]
    pub fn is_local(&self, value: Value) -> bool {
        self.function.get_parent_block(value) == Some(self.block)
    }

    /// The operands of `value`, if it is `op` with a constant right operand.
    #[inline]
    pub fn match_constant_rhs(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        match self.function.get_op_and_operands(value) {
            (actual_op, &[left, right]) if actual_op == op => {
                Some((left, self.as_i32_constant(right)?))
            }
            _ => None,
        }
    }

    /// Like [`Builder::match_constant_rhs`], but only if `value` is defined in the current block.
    #[inline]
    pub fn match_local_constant_rhs(&self, value: Value, op: Op) -> Option<(Value, u32)> {
        self.match_constant_rhs(value, op).filter(|_| self.is_local(value))
    }

    #[inline]
    fn move_constant_to_rhs(&self, left: Value, right: Value) -> (Value, Value) {
        if self.as_i32_constant(left).is_some() { (right, left) } else { (left, right) }
    }
}

/// Instruction emission without algebraic simplification.
impl Builder<'_> {
    /// Appends an instruction that is never subject to CSE or folding.
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.append(op, ty, operands, InstFlags::empty());
        self.known_bits[value] =
            KnownBits::compute_for_value(&self.function, value, |operand| self.known_bits[operand]);
        value
    }

    /// Emits a side-effect-free operation, unless its known bits make it a constant or an identical
    /// instruction is found in the current block.
    #[inline]
    pub fn emit_pure(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.emit_pure_with_flags(op, ty, operands, InstFlags::empty())
    }

    pub fn emit_pure_with_flags(
        &mut self,
        op: Op,
        ty: Type,
        operands: &[Value],
        flags: InstFlags,
    ) -> Value {
        let known = match (ty, op) {
            (Type::I32, Op::Result(index)) => {
                let (op, operands) = self.function.get_op_and_operands(operands[0]);
                KnownBits::compute_for_result(op, index, operands.len(), |operand_index| {
                    self.known_bits[operands[operand_index]]
                })
            }
            (Type::I32, _) => KnownBits::compute_for_op(op, |operand_index| {
                self.known_bits[operands[operand_index]]
            }),
            _ => KnownBits::UNKNOWN,
        };
        if let Some(bits) = known.as_constant() {
            return self.const_i32(bits);
        }
        let bucket = FxBuildHasher.hash_one((op, operands)) as usize % CSE_TABLE_SIZE;
        if let Some(existing) = self.cse_table[bucket].expand()
            && self.is_local(existing)
            && self.function.get_op_and_operands(existing) == (op, operands)
            && self.function.ty(existing) == ty
            && !(flags | self.function.inst(existing).flags).contains(InstFlags::STRICT)
        {
            // The reused instruction may keep only the flags that hold for both occurrences.
            self.function.inst_mut(existing).flags &= flags;
            return existing;
        }
        let value = self.append(op, ty, operands, flags);
        self.known_bits[value] = known;
        self.cse_table[bucket] = value.into();
        value
    }

    /// Emits a legal intrinsic with an `I32` result.
    pub fn emit_intrinsic(&mut self, intrinsic: Intrinsic, operands: &[Value]) -> Value {
        self.emit_pure(Op::Intrinsic(intrinsic), Type::I32, operands)
    }

    /// Extracts the first `count` results of `tuple`, which are words.
    pub fn extract_results(&mut self, tuple: Value, count: usize) -> ValueList {
        (0..count as u32)
            .map(|index| self.emit_pure(Op::Result(index), Type::I32, &[tuple]))
            .collect()
    }

    #[inline]
    fn append(&mut self, op: Op, ty: Type, operands: &[Value], flags: InstFlags) -> Value {
        let value = self.function.create_inst(op, ty, operands);
        let inst = self.function.inst_mut(value);
        (inst.flags, inst.loc) = (flags, self.loc);
        self.function.append_inst(self.block, value);
        value
    }

    fn emit_with_constant_rhs(&mut self, op: Op, left: Value, right: u32) -> Value {
        let right = self.const_i32(right);
        self.emit_pure(op, Type::I32, &[left, right])
    }
}
