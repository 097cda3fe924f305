//! Merges a narrow store with a recent adjacent store, where one word can supply the bytes of both.
//!
//! The earlier store sinks to the later one, past instructions that cannot access its bytes.

use halfword_ir::{Align, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::MemoryLocation;
use crate::legalize::Operation;
use crate::legalize::builder::Builder;

/// How many preceding instructions are scanned for an adjacent store.
const MAX_SCAN_DISTANCE: usize = 16;
/// How many instructions a byte is traced through.
const MAX_TRACE_DEPTH: usize = 3;

/// Where a stored byte comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ByteProvider {
    Constant(u8),
    /// A byte of a word, indexed from the least significant.
    FromWord(Value, u32),
}

/// A non-volatile, non-atomic store of the low `bytes` bytes of `word`.
#[derive(Clone, Copy)]
pub struct NarrowStore {
    pub location: MemoryLocation,
    pub bytes: u32,
    pub word: Value,
}

impl Builder<'_> {
    /// `address - origin` in bytes, if it is a known constant.
    pub fn get_address_distance(&self, origin: Value, address: Value) -> Option<i32> {
        let [(origin, start), (base, end)] =
            [origin, address].map(|sum| self.match_constant_rhs(sum, Op::Add).unwrap_or((sum, 0)));
        let base_distance = match (self.function.op(origin), self.function.op(base)) {
            (Op::Global(first, from), Op::Global(second, to)) if first == second => {
                to.wrapping_sub(from)
            }
            _ if origin == base => 0,
            _ => return None,
        };
        Some(base_distance.wrapping_add(end.wrapping_sub(start) as i32))
    }

    /// Merges `store` with an adjacent store, which is removed. The caller emits the returned
    /// store.
    pub fn merge_store(&mut self, store: NarrowStore) -> Option<NarrowStore> {
        let (inst, adjacent, distance) = self.find_adjacent_store(store)?;
        let (first, second) = if distance < 0 { (adjacent, store) } else { (store, adjacent) };
        let bytes = 2 * store.bytes;
        if self.get_max_access_size(first.location.access.align) < bytes {
            return None;
        }
        let halves = if self.is_big_endian() { [second, first] } else { [first, second] };
        let get_providers = |half: &NarrowStore| {
            (0..half.bytes)
                .map(|index| self.find_byte_provider(half.word, index))
                .collect::<SmallVec<[ByteProvider; 2]>>()
        };
        let providers: SmallVec<[ByteProvider; 4]> =
            halves.iter().flat_map(get_providers).collect();
        let word = self.assemble_word(&providers)?;
        self.function.remove_inst(inst);
        Some(NarrowStore { location: first.location, bytes, word })
    }

    /// Finds a store of the same size directly below or above `store` in memory. Returns its
    /// instruction, its description and its distance in bytes.
    fn find_adjacent_store(&self, store: NarrowStore) -> Option<(Value, NarrowStore, i32)> {
        let mut intervening_ranges = SmallVec::<[std::ops::Range<i64>; 8]>::new();
        for inst in self.function.insts_backward(self.current_block()).take(MAX_SCAN_DISTANCE) {
            let (access, bytes, address, word) = match self.function.get_op_and_operands(inst) {
                (Op::StoreNarrow { access, width }, &[address, word]) => {
                    (access, width.bits() / 8, address, word)
                }
                (Op::Store(access), &[address, word]) => {
                    (access, self.get_bit_width(self.function.ty(word)) / 8, address, word)
                }
                (op, _) if op.is_pure() && !self.function.has_side_effects(inst) => continue,
                _ => return None,
            };
            let distance = self
                .get_address_distance(store.location.address, address)
                .filter(|_| access.is_simple())?;
            // Merging a pair that is known to straddle an alignment boundary would prevent two
            // aligned merges.
            let upper_align = if distance < 0 { store.location.access.align } else { access.align };
            if bytes == store.bytes
                && distance.unsigned_abs() == bytes
                && upper_align <= Align::WORD.at_offset(bytes.into())
            {
                let mut written = (0..bytes).map(|index| i64::from(distance) + i64::from(index));
                let is_unclobbered = !written
                    .any(|byte| intervening_ranges.iter().any(|range| range.contains(&byte)));
                return is_unclobbered.then_some((
                    inst,
                    NarrowStore { location: MemoryLocation { address, access }, bytes, word },
                    distance,
                ));
            }
            intervening_ranges.push(i64::from(distance)..i64::from(distance) + i64::from(bytes));
        }
        None
    }

    fn find_byte_provider(&self, mut word: Value, mut index: u32) -> ByteProvider {
        for _ in 0..MAX_TRACE_DEPTH {
            let shifted =
                self.match_constant_rhs(word, Op::LShr).or(self.match_constant_rhs(word, Op::AShr));
            (word, index) = match (self.function.get_op_and_operands(word), shifted) {
                ((Op::Int(bits), _), _) => {
                    return ByteProvider::Constant((bits >> (8 * index)) as u8);
                }
                ((Op::Intrinsic(Intrinsic::Bswap), &[swapped]), _) => (swapped, 3 - index),
                (_, Some((inner, shift_count)))
                    if shift_count % 8 == 0 && index + shift_count / 8 < 4 =>
                {
                    (inner, index + shift_count / 8)
                }
                _ => break,
            };
        }
        ByteProvider::FromWord(word, index)
    }

    /// Emits a word whose low bytes are `providers`, if that is cheap.
    fn assemble_word(&mut self, providers: &[ByteProvider]) -> Option<Value> {
        let ByteProvider::FromWord(word, first) = providers[0] else {
            let prepend = |high: u32, byte: &ByteProvider| match *byte {
                ByteProvider::Constant(low) => Some(high << 8 | u32::from(low)),
                ByteProvider::FromWord(..) => None,
            };
            return providers.iter().rev().try_fold(0, prepend).map(|bits| self.const_i32(bits));
        };
        let is_consecutive = |step: i32| {
            (0..).zip(providers).all(|(position, &byte)| {
                byte == ByteProvider::FromWord(word, first.wrapping_add_signed(step * position))
            })
        };
        if is_consecutive(1) {
            return Some(self.lshr(word, 8 * first));
        }
        (is_consecutive(-1) && self.legality.is_legal(Operation::ByteSwap, Type::I32)).then(|| {
            let swapped = self.emit_intrinsic(Intrinsic::Bswap, &[word]);
            self.lshr(swapped, 8 * (3 - first))
        })
    }
}
