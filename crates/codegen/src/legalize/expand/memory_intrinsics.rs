//! `memcpy`, `memmove`, `memset` and `bcmp`: expanded inline for small constant lengths, else
//! libcalls.

use halfword_ir::{Align, FunctionFlags, IntCond, Op, TailCall, Type, Value};
use smallvec::SmallVec;

use super::MemoryLocation;
use super::libcall_lowering::LibcallArgument;
use crate::legalize::Libcall;
use crate::legalize::builder::{Builder, ValueList};

/// The maximum accesses of an operation that must be inline, beyond which it becomes a loop.
const MAX_FORCED_INLINE_ACCESSES: u32 = 64;
/// The maximum words of an inline `memmove`, which loads them all before its first store.
const MAX_INLINE_MEMMOVE_WORDS: u32 = 4;

/// The arguments common to `memcpy`, `memmove` and `memset`.
#[derive(Clone, Copy)]
pub struct MemoryIntrinsicArgs {
    pub destination: MemoryLocation,
    pub length: Value,
    /// No function may be called.
    pub inline: bool,
    pub tail: TailCall,
}

/// An offset and a size in bytes.
type Chunk = (u32, u32);

impl Builder<'_> {
    /// Splits `length` bytes into accesses that are legal for all `locations`, if `length` is
    /// constant and `max_accesses` suffice. Raises the alignment of stack slots to a word.
    fn split_into_chunks(
        &mut self,
        locations: &mut [MemoryLocation],
        length: Value,
        max_accesses: u32,
    ) -> Option<SmallVec<[Chunk; 8]>> {
        let length = self.as_i32_constant(length).filter(|&length| length <= 4 * max_accesses)?;
        let mut max_size = 4;
        for location in locations.iter_mut() {
            if let Op::StackAddress(slot) = self.function.op(location.address) {
                let slot = &mut self.function.stack_slots[slot];
                slot.align = slot.align.max(Align::WORD);
                location.access.align = slot.align;
            }
            *location = self.offset_location(*location, 0);
            max_size = max_size.min(self.get_max_access_size(location.access.align));
        }
        let may_overlap = self.legality.unaligned_access
            && locations.iter().all(|location| location.access.is_simple());
        let (mut chunks, mut offset) = (SmallVec::new(), 0);
        while offset < length {
            let chunk = match length - offset {
                3 if may_overlap && offset > 0 => (offset - 1, 4),
                remaining => (offset, max_size.min(1 << remaining.ilog2())),
            };
            chunks.push(chunk);
            offset = chunk.0 + chunk.1;
        }
        (chunks.len() <= max_accesses as usize).then_some(chunks)
    }

    fn get_max_stores(&self, inline: bool) -> u32 {
        match self.opt_level.prefers_size() {
            _ if inline => MAX_FORCED_INLINE_ACCESSES,
            true => self.legality.inline_stores_for_size,
            false => self.legality.inline_stores_for_speed,
        }
    }

    fn load_chunk(&mut self, location: MemoryLocation, (offset, size): Chunk) -> Value {
        let location = self.offset_location(location, offset);
        self.emit_load(location, size, false)
    }

    fn store_chunk(&mut self, location: MemoryLocation, (offset, size): Chunk, word: Value) {
        let location = self.offset_location(location, offset);
        self.emit_store(location, size, word);
    }

    /// Whether a libcall could recurse: the memory functions are often implemented with each other.
    fn is_compiling_memory_libcall(&self) -> bool {
        let aligned = [Libcall::MemCopy, Libcall::MemMove, Libcall::MemFill, Libcall::MemClear];
        let aligns = [Align::BYTE, Align::WORD, Align::DOUBLEWORD];
        let mut libcalls =
            aligned.iter().flat_map(|libcall| aligns.map(libcall)).chain([Libcall::MemSet]);
        self.function_name.windows(3).any(|name| name == b"mem")
            && libcalls.any(|libcall| self.is_compiling_libcall(libcall))
    }

    fn call_memory_intrinsic(
        &mut self,
        libcall: Libcall,
        args: MemoryIntrinsicArgs,
        arguments: &[LibcallArgument],
    ) {
        self.emit_libcall(libcall, Type::Void, arguments, FunctionFlags::NO_UNWIND, args.tail);
    }

    pub fn expand_memcpy(
        &mut self,
        args: MemoryIntrinsicArgs,
        source: MemoryLocation,
        may_overlap: bool,
    ) {
        let MemoryIntrinsicArgs { destination, length, inline, .. } = args;
        let max_accesses = self.get_max_stores(inline).min(if may_overlap {
            MAX_INLINE_MEMMOVE_WORDS
        } else {
            u32::MAX
        });
        let mut locations = [destination, source];
        if let Some(chunks) = self.split_into_chunks(&mut locations, length, max_accesses) {
            // Adjacent loads, and adjacent stores, can later merge into one instruction each.
            for group in
                chunks.chunks(if may_overlap { MAX_INLINE_MEMMOVE_WORDS as usize } else { 2 })
            {
                let words: ValueList =
                    group.iter().map(|&chunk| self.load_chunk(locations[1], chunk)).collect();
                for (&chunk, word) in group.iter().zip(words) {
                    self.store_chunk(locations[0], chunk, word);
                }
            }
        } else if inline || self.is_compiling_memory_libcall() {
            let backwards = match may_overlap {
                true => self.compare(IntCond::Ugt, destination.address, source.address),
                false => self.const_i32(0),
            };
            self.emit_byte_loop(length, backwards, |builder, index| {
                let (from, to) = (
                    builder.get_byte_location(source, index),
                    builder.get_byte_location(destination, index),
                );
                let byte = builder.emit_load(from, 1, false);
                builder.emit_store(to, 1, byte);
            });
        } else {
            let align = locations[0].access.align.min(locations[1].access.align);
            let libcall =
                if may_overlap { Libcall::MemMove(align) } else { Libcall::MemCopy(align) };
            let [to, from] = [destination, source].map(|location| [location.address]);
            self.call_memory_intrinsic(
                libcall,
                args,
                &[(Type::Ptr, &to), (Type::Ptr, &from), (Type::I32, &[length])],
            );
        }
    }

    /// Fills the destination with the low 8 bits of `byte`.
    pub fn expand_memset(&mut self, args: MemoryIntrinsicArgs, byte: Value) {
        let MemoryIntrinsicArgs { destination, length, inline, .. } = args;
        // There are no loads, so more stores fit in the code size of a copy.
        let mut locations = [destination];
        if let Some(chunks) =
            self.split_into_chunks(&mut locations, length, self.get_max_stores(inline) * 3 / 2)
        {
            let is_bytewise = chunks.iter().all(|&(_, size)| size == 1);
            let byte = self.emit_mask(byte, 0xff);
            let word = if is_bytewise { byte } else { self.mul_constant(byte, 0x0101_0101) };
            for chunk in chunks {
                self.store_chunk(locations[0], chunk, word);
            }
        } else if inline || self.is_compiling_memory_libcall() {
            let backwards = self.const_i32(0);
            self.emit_byte_loop(length, backwards, |builder, index| {
                let location = builder.get_byte_location(destination, index);
                builder.emit_store(location, 1, byte);
            });
        } else {
            let align = locations[0].access.align;
            let (address, length) =
                ((Type::Ptr, &[destination.address][..]), (Type::I32, &[length][..]));
            let value = (Type::I32, &[byte][..]);
            if self.is_zero(byte) && self.has_libcall(Libcall::MemClear(align)) {
                self.call_memory_intrinsic(Libcall::MemClear(align), args, &[address, length]);
            } else if self.has_libcall(Libcall::MemFill(align)) {
                self.call_memory_intrinsic(
                    Libcall::MemFill(align),
                    args,
                    &[address, length, value],
                );
            } else {
                self.call_memory_intrinsic(Libcall::MemSet, args, &[address, value, length]);
            }
        }
    }

    fn get_byte_location(&mut self, mut location: MemoryLocation, index: Value) -> MemoryLocation {
        location.access.align = Align::BYTE;
        MemoryLocation { address: self.add(location.address, index), ..location }
    }

    /// Emits a loop over the indices below `length`, descending if `backwards` is 1.
    fn emit_byte_loop(
        &mut self,
        length: Value,
        backwards: Value,
        body: impl FnOnce(&mut Self, Value),
    ) {
        self.emit_if(length, &[], |builder| {
            let (last, zero) = (builder.add_constant(length, u32::MAX), builder.const_i32(0));
            let first = builder.select(backwards, last, zero);
            let (down, up) = (builder.const_i32(u32::MAX), builder.const_i32(1));
            let step = builder.select(backwards, down, up);
            builder.emit_counted_loop(length, &[first], |builder, state| {
                body(builder, state[0]);
                ValueList::from_slice(&[builder.add(state[0], step)])
            });
            ValueList::new()
        });
    }

    /// Returns a word that is zero if and only if the `length` bytes at both `locations` are equal,
    /// or `None` if `length` is not a small constant.
    pub fn expand_bcmp(
        &mut self,
        mut locations: [MemoryLocation; 2],
        length: Value,
    ) -> Option<Value> {
        let chunks =
            self.split_into_chunks(&mut locations, length, self.get_max_stores(false) / 2)?;
        let zero = self.const_i32(0);
        Some(chunks.into_iter().fold(zero, |differences, chunk| {
            let [left, right] = locations.map(|location| self.load_chunk(location, chunk));
            let difference = self.xor(left, right);
            self.or(differences, difference)
        }))
    }
}
