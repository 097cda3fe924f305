//! Non-atomic loads and stores of any type, split as size and alignment require.

use halfword_ir::{Align, FloatType, MemoryFlags, MemoryWidth, Op, Type, Value};
use smallvec::SmallVec;

use super::store_merging::NarrowStore;
use super::value_parts::lane_count;
use super::{IntValue, KnownExtension, word_count};
use crate::legalize::builder::{Builder, ValueList, low_mask};
use crate::legalize::flatten_type;

/// An address with the alignment, volatility and ordering of the access.
#[derive(Clone, Copy)]
pub struct MemoryLocation {
    pub address: Value,
    pub access: MemoryFlags,
}

impl MemoryLocation {
    pub fn plain(address: Value, align: Align) -> MemoryLocation {
        MemoryLocation { address, access: MemoryFlags::simple(align) }
    }
}

fn get_memory_width(bytes: u32) -> Option<MemoryWidth> {
    match bytes {
        1 => Some(MemoryWidth::Byte),
        2 => Some(MemoryWidth::Halfword),
        _ => None,
    }
}

/// Single accesses.
impl Builder<'_> {
    /// Advances `location` by `offset` bytes, and infers the best known alignment.
    pub fn offset_location(&mut self, location: MemoryLocation, offset: u32) -> MemoryLocation {
        let address = self.offset_address(location.address, offset);
        let known = Align::new(1 << self.get_known_bits(address).trailing_zeros().min(2));
        let align = location.access.align.at_offset(offset.into()).max(known.unwrap_or_default());
        MemoryLocation { address, access: MemoryFlags { align, ..location.access } }
    }

    /// The largest access, in bytes, that an address of this alignment allows.
    pub fn get_max_access_size(&self, align: Align) -> u32 {
        if self.legality.unaligned_access { 4 } else { align.bytes().min(4) }
    }

    /// One load of 1, 2 or 4 bytes.
    pub fn emit_load(
        &mut self,
        MemoryLocation { address, access }: MemoryLocation,
        bytes: u32,
        signed: bool,
    ) -> Value {
        let op = get_memory_width(bytes).map_or(Op::Load(access), |width| Op::LoadNarrow {
            access,
            width,
            signed,
        });
        self.emit(op, Type::I32, &[address])
    }

    /// One store of 1, 2 or 4 bytes.
    pub fn emit_store(&mut self, location: MemoryLocation, bytes: u32, word: Value) {
        let MemoryLocation { address, access } = location;
        if self.is_undef(word) && access.is_simple() {
            return;
        }
        let word = self.simplify_demanded_bits(word, low_mask(8 * bytes));
        if bytes < 4
            && access.is_simple()
            && self.opt_level.optimizes()
            && let Some(merged) = self.merge_store(NarrowStore { location, bytes, word })
        {
            return self.emit_store(merged.location, merged.bytes, merged.word);
        }
        let op = get_memory_width(bytes)
            .map_or(Op::Store(access), |width| Op::StoreNarrow { access, width });
        let word = self
            .as_i32_constant(word)
            .map_or(word, |bits| self.const_smallest_immediate(bits, 8 * bytes));
        self.emit(op, Type::Void, &[address, word]);
    }

    /// An `I32` constant of small magnitude whose low `bits` bits are those of `constant`.
    pub fn const_smallest_immediate(&mut self, constant: u32, bits: u32) -> Value {
        let negative = constant | !low_mask(bits);
        self.const_i32(if bits > 8 && !negative < 0x100 {
            negative
        } else {
            constant & low_mask(bits)
        })
    }

    /// Converts two words between least-significant-first order and memory order.
    fn to_memory_order(&self, words: &[Value]) -> [Value; 2] {
        if self.is_big_endian() { [words[1], words[0]] } else { [words[0], words[1]] }
    }

    pub fn load_pair(&mut self, location: MemoryLocation) -> ValueList {
        let tuple = self.emit(Op::LoadPair(location.access), Type::Tuple, &[location.address]);
        let words = self.extract_results(tuple, 2);
        ValueList::from_slice(&self.to_memory_order(&words))
    }

    pub fn store_pair(&mut self, location: MemoryLocation, words: &[Value]) {
        let [first, second] = self.to_memory_order(words);
        self.emit(Op::StorePair(location.access), Type::Void, &[location.address, first, second]);
    }
}

/// Integers.
impl Builder<'_> {
    fn is_pair_access(&self, access: MemoryFlags, bytes: u32) -> bool {
        bytes == 8
            && access.volatile
            && self.legality.pair_align.is_some_and(|min_align| access.align >= min_align)
    }

    /// The access at byte `offset` of the integer of `bytes` bytes at `base`: its location, size,
    /// and bit position in the integer. It stays within one word of the integer.
    fn get_next_access(
        &mut self,
        base: MemoryLocation,
        bytes: u32,
        offset: u32,
    ) -> (MemoryLocation, u32, u32) {
        let location = self.offset_location(base, offset);
        let remaining = bytes - offset;
        let remaining_in_word = if self.is_big_endian() {
            (remaining - 1) % 4 + 1
        } else {
            remaining.min(4 - offset % 4)
        };
        let size =
            self.get_max_access_size(location.access.align).min(1 << remaining_in_word.ilog2());
        (location, size, 8 * if self.is_big_endian() { remaining - size } else { offset })
    }

    pub fn load_int(&mut self, base: MemoryLocation, bits: u32, signed: bool) -> IntValue {
        let bytes = bits.div_ceil(8);
        if self.is_pair_access(base.access, bytes) {
            return IntValue::new(bits, self.load_pair(base));
        }
        let mut words = SmallVec::<[Option<Value>; 4]>::from_elem(None, word_count(bits));
        let mut offset = 0;
        while offset < bytes {
            let (location, size, start) = self.get_next_access(base, bytes, offset);
            let loaded = self.emit_load(location, size, signed && start + 8 * size == bits);
            let field = self.shl(loaded, start % 32);
            let word = &mut words[start as usize / 32];
            *word = Some(word.map_or(field, |partial_word| self.or(partial_word, field)));
            offset += size;
        }
        // A store pads its last byte with zeros.
        let known_extension =
            if bits == 1 { KnownExtension::ZERO } else { KnownExtension::empty() };
        IntValue::new(bits, words.into_iter().flatten().collect())
            .with_known_extension(known_extension)
    }

    pub fn store_int(&mut self, base: MemoryLocation, int: &IntValue) {
        let bytes = int.bits.div_ceil(8);
        let words = match int.bits % 8 {
            0 => int.words.clone(),
            _ => self.extend_int(int, false).words,
        };
        if self.is_pair_access(base.access, bytes) {
            return self.store_pair(base, &words);
        }
        let mut offset = 0;
        while offset < bytes {
            let (location, size, start) = self.get_next_access(base, bytes, offset);
            let field = self.lshr(words[start as usize / 32], start % 32);
            self.emit_store(location, size, field);
            offset += size;
        }
    }
}

/// Values of any type, as parts.
impl Builder<'_> {
    fn has_float_access(&self, ty: Type, access: MemoryFlags) -> bool {
        self.legality.is_native_float(ty) && access.align >= Align::WORD
    }

    /// Whether a vector is accessed lane by lane, rather than as one integer.
    fn has_lane_access(&self, ty: Type, access: MemoryFlags) -> bool {
        matches!(ty, Type::Vector(..))
            && self.get_bit_width(ty.scalar_type()).is_multiple_of(8)
            && !access.volatile
    }

    pub fn load_value(&mut self, location: MemoryLocation, ty: Type) -> ValueList {
        let mut parts = ValueList::new();
        if let Type::Aggregate(_) = ty {
            for field in flatten_type(self.types, self.legality, ty) {
                let location = self.offset_location(location, field.offset);
                parts.extend(self.load_value(location, field.ty));
            }
        } else if self.has_lane_access(ty, location.access) {
            for lane in 0..lane_count(ty) as u32 {
                let location =
                    self.offset_location(location, lane * self.get_bit_width(ty.scalar_type()) / 8);
                parts.extend(self.load_value(location, ty.scalar_type()));
            }
        } else if self.has_float_access(ty, location.access) {
            parts.push(self.emit(Op::Load(location.access), ty, &[location.address]));
        } else {
            parts = self.load_as_words(location, ty);
        }
        parts
    }

    /// Loads a scalar or vector through integer registers.
    pub fn load_as_words(&mut self, location: MemoryLocation, ty: Type) -> ValueList {
        let bits = self.load_int(location, self.get_bit_width(ty), false);
        self.bitcast_from_words(ty, &bits.words)
    }

    pub fn store_value(&mut self, location: MemoryLocation, ty: Type, parts: &[Value]) {
        let is_constant = parts.iter().all(|&part| self.function.op(part).is_constant());
        if let Type::Aggregate(_) = ty {
            self.for_each_field(ty, parts, |builder, field_type, offset, parts| {
                let location = builder.offset_location(location, offset);
                builder.store_value(location, field_type, parts);
            });
        } else if self.has_lane_access(ty, location.access) && !is_constant {
            for (lane, parts) in (0..).zip(parts.chunks(self.count_parts(ty.scalar_type()))) {
                let location =
                    self.offset_location(location, lane * self.get_bit_width(ty.scalar_type()) / 8);
                self.store_value(location, ty.scalar_type(), parts);
            }
        } else if self.has_float_access(ty, location.access)
            && !self.prefers_integer_store(location, parts[0])
        {
            self.emit(Op::Store(location.access), Type::Void, &[location.address, parts[0]]);
        } else {
            let bits = self.bitcast_to_int(ty, parts);
            self.store_int(location, &bits);
        }
    }

    fn prefers_integer_store(&self, location: MemoryLocation, float: Value) -> bool {
        let would_split = self.function.ty(float) == Type::F64 && location.access.volatile;
        matches!(self.function.op(float), Op::Float(_) | Op::Undef | Op::Bitcast | Op::JoinDouble)
            && !would_split
    }

    /// Fetches the next argument, of type `ty`, from a `va_list` that is a single pointer to
    /// word-sized slots.
    pub fn expand_va_arg(&mut self, va_list: Value, ty: Type) -> ValueList {
        let va_list = MemoryLocation::plain(va_list, Align::WORD);
        let align = self.types.get_abi_align(ty).clamp(Align::WORD, Align::DOUBLEWORD);
        let mut address = self.emit_load(va_list, 4, false);
        if align > Align::WORD {
            let biased = self.add_constant(address, align.bytes() - 1);
            address = self.emit_mask(biased, align.bytes().wrapping_neg());
        }
        let next =
            self.add_constant(address, Align::WORD.round_up(self.types.get_alloc_size(ty)) as u32);
        self.emit_store(va_list, 4, next);
        let location = MemoryLocation::plain(address, align);
        match ty {
            Type::Int(..32) | Type::Float(FloatType::Half | FloatType::BFloat) => {
                self.load_value(location, Type::I32)
            }
            _ => self.load_value(location, ty),
        }
    }
}
