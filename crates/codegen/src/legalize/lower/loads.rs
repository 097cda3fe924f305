//! Loads: narrowed where only a field is used, and combined where adjacent bytes are reassembled.

use halfword_ir::{MemoryFlags, Op, Ordering, Type, Value};
use smallvec::SmallVec;

use super::use_analysis::UseKinds;
use super::{Legalizer, ValueParts};
use crate::legalize::Operation;
use crate::legalize::expand::{IntValue, MemoryLocation, PreferredExtension};

/// The maximum distance in instructions from a byte load to the root `or` that combines it.
const MAX_SCAN_DISTANCE: usize = 48;

/// A byte or halfword within a word.
struct LoadedField {
    start: u32,
    bits: u32,
    signed: bool,
}

/// The byte position in the combined integer, and the load that supplies it.
type ByteLoad = (u32, Value);

impl Legalizer<'_> {
    pub(super) fn lower_load(
        &mut self,
        value: Value,
        address: Value,
        access: MemoryFlags,
    ) -> ValueParts {
        let (location, ty) = (self.get_location(address, access), self.source.ty(value));
        let bits = self.builder.get_bit_width(ty);
        match ty {
            _ if access.ordering != Ordering::NotAtomic => {
                let bits = self.builder.atomic_load(location, bits);
                self.builder.bitcast_from_words(ty, &bits.words).into()
            }
            Type::I32
                if let Some(field) = self.find_used_field(value).filter(|_| access.is_simple()) =>
            {
                self.load_field(location, field).into()
            }
            Type::Int(_) | Type::Ptr => self
                .builder
                .load_int(
                    location,
                    bits,
                    self.use_analysis.get_preferred_extension(value) == PreferredExtension::Sign,
                )
                .into(),
            Type::F32 if self.use_analysis.is_only_used_as(value, UseKinds::BITS) => {
                self.builder.load_as_words(location, ty).into()
            }
            _ => self.builder.load_value(location, ty).into(),
        }
    }

    /// The only user of `value`, if it is in the same block, with its constant right operand if
    /// any.
    fn get_single_local_user(&self, value: Value) -> Option<(Value, Option<u64>)> {
        let user = self.use_analysis.get_single_user(value)?;
        let constant =
            self.source.operands(user).get(1).and_then(|&right| self.source.as_int(right));
        (self.source.get_parent_block(user) == self.source.get_parent_block(value))
            .then_some((user, constant))
    }

    /// The only field of `word` that is used, if a narrower load saves its extraction.
    fn find_used_field(&self, word: Value) -> Option<LoadedField> {
        let (user, constant) = self.get_single_local_user(word)?;
        let (start, shift) = match (self.source.op(user), constant) {
            (op @ (Op::LShr | Op::AShr), Some(shift_count @ (8 | 16 | 24))) => {
                (shift_count as u32, Some(op))
            }
            _ => (0, None),
        };
        let extraction =
            if shift.is_some() { self.get_single_local_user(user) } else { Some((user, constant)) };
        let extracted = extraction.and_then(|(user, constant)| {
            match (self.source.op(user), self.source.ty(user)) {
                (Op::And, _) if matches!(constant, Some(0xff | 0xffff)) => {
                    Some((constant?.count_ones(), false))
                }
                (Op::Trunc, Type::Int(bits @ (8 | 16)))
                    if start > 0
                        || self.use_analysis.get_preferred_extension(user)
                            != PreferredExtension::None =>
                {
                    Some((
                        bits.into(),
                        self.use_analysis.get_preferred_extension(user) == PreferredExtension::Sign,
                    ))
                }
                _ => None,
            }
        });
        let (bits, signed) = extracted.or(shift.map(|op| (32 - start, op == Op::AShr)))?;
        (matches!(bits, 8 | 16) && start % bits == 0).then_some(LoadedField { start, bits, signed })
    }

    /// Whether `value` comes from a narrowed load, so that only the bits its user demands are
    /// valid.
    pub(super) fn is_narrowed_load(&self, value: Value) -> bool {
        let word = match self.source.get_op_and_operands(value) {
            (Op::LShr | Op::AShr, &[shifted, _]) => shifted,
            _ => value,
        };
        matches!(self.source.op(word), Op::Load(access) if access.is_simple())
            && self.source.ty(word) == Type::I32
            && self
                .find_used_field(word)
                .is_some_and(|field| word == value || field.start + field.bits < 32)
    }

    /// Loads a field, and returns a word that is valid only in the bits of that field.
    fn load_field(
        &mut self,
        word_location: MemoryLocation,
        LoadedField { start, bits, signed }: LoadedField,
    ) -> Value {
        let offset = if self.builder.is_big_endian() { 32 - start - bits } else { start };
        let location = self.builder.offset_location(word_location, offset / 8);
        let field = self.builder.load_int(location, bits, signed).low_word();
        self.builder.shl(field, start)
    }

    /// Replaces `or` with one load, if it assembles adjacent bytes in either byte order.
    pub(super) fn combine_byte_loads(&mut self, or: Value) -> Option<IntValue> {
        let Type::Int(width @ ..=64) = self.source.ty(or) else { return None };
        let mut bytes = self.collect_byte_loads(or)?;
        bytes.sort_unstable();
        let count = bytes.len() as u32;
        if !count.is_power_of_two()
            || 8 * count > width.into()
            || !self.are_loads_unclobbered(&bytes, or)
        {
            return None;
        }
        let locations: SmallVec<[MemoryLocation; 8]> =
            bytes.iter().map(|&(_, load)| self.get_load_location(load)).collect::<Option<_>>()?;
        let step = self
            .builder
            .get_address_distance(locations[0].address, locations[1].address)
            .filter(|step| matches!(step, 1 | -1))?;
        let is_consecutive = |(index, location): (i32, &MemoryLocation)| {
            bytes[index as usize].0 == index as u32
                && self.builder.get_address_distance(locations[0].address, location.address)
                    == Some(index * step)
        };
        let first = locations[if step == 1 { 0 } else { locations.len() - 1 }];
        let is_swapped = (step == 1) == self.builder.is_big_endian();
        let is_legal = (0..).zip(&locations).all(is_consecutive)
            && self.builder.get_max_access_size(first.access.align) >= count.min(4)
            && (!is_swapped || self.builder.legality.is_legal(Operation::ByteSwap, Type::I32));
        is_legal.then(|| {
            let loaded = self.builder.load_int(first, 8 * count, false);
            let ordered = if is_swapped { self.builder.swap_bytes(&loaded) } else { loaded };
            self.builder.resize_int(&ordered, width.into(), false)
        })
    }

    fn get_load_location(&mut self, load: Value) -> Option<MemoryLocation> {
        match self.source.get_op_and_operands(load) {
            (Op::Load(access), &[address]) if access.is_simple() => {
                Some(self.get_location(address, access))
            }
            _ => None,
        }
    }

    /// The byte loads that `root` is assembled from, if it has no other inputs and they have no
    /// other uses.
    fn collect_byte_loads(&self, root: Value) -> Option<SmallVec<[ByteLoad; 8]>> {
        const MAX_VISITED_NODES: usize = 32;
        let (source, mut bytes) = (self.source, SmallVec::new());
        // Each value with its byte position, and the position at which a narrower type truncates
        // it.
        let mut worklist = SmallVec::<[(Value, u32, u32); 8]>::from_slice(&[(root, 0, u32::MAX)]);
        for _ in 0..MAX_VISITED_NODES {
            let Some((value, position, end)) = worklist.pop() else { return Some(bytes) };
            let end = end.min(position + self.builder.get_bit_width(source.ty(value)) / 8);
            match source.get_op_and_operands(value) {
                _ if value != root && self.use_analysis.get_use_count(value) != 1 => return None,
                (Op::Or, &[left, right]) => {
                    worklist.extend([(left, position, end), (right, position, end)])
                }
                (Op::ZExt, &[narrow]) => worklist.push((narrow, position, end)),
                (Op::Shl, &[shifted, shift_count]) => {
                    let shift_count = source
                        .as_int(shift_count)
                        .filter(|&shift_count| shift_count % 8 == 0 && shift_count < 64)?;
                    worklist.push((shifted, position + shift_count as u32 / 8, end));
                }
                (Op::Load(_), _) if source.ty(value) == Type::I8 && position < end => {
                    bytes.push((position, value))
                }
                _ => return None,
            }
        }
        None
    }

    /// Whether no instruction can write memory between the loads in `bytes` and `user`.
    fn are_loads_unclobbered(&self, bytes: &[ByteLoad], user: Value) -> bool {
        let preceding_insts =
            std::iter::successors(Some(user), |&value| self.source.previous_inst(value));
        let side_effect_free_insts = preceding_insts
            .take(MAX_SCAN_DISTANCE)
            .take_while(|&value| !self.source.has_side_effects(value));
        side_effect_free_insts.filter(|&value| bytes.iter().any(|byte| byte.1 == value)).count()
            == bytes.len()
    }
}
