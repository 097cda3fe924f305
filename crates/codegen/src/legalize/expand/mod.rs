//! Operations on values of any scalar type, expanded into operations on words.
//!
//! Nothing here inspects the source function: operands are passed as [`IntValue`] and
//! [`FloatValue`], or as the *parts* of a value of a given type (see [`value_parts`]).

mod atomic;
mod bit_manipulation;
mod compare;
mod divide;
mod float;
mod float_compare;
mod float_convert;
mod integer;
mod kcfi;
mod libcall_lowering;
mod libm;
mod memory;
mod memory_intrinsics;
mod multiply;
mod multiword;
mod overflow;
mod shift;
mod store_merging;
mod switch;
pub mod value_parts;

use halfword_ir::{FloatType, Value};

use super::builder::ValueList;

pub use divide::{CachedDivision, DivisionResult};
pub use integer::get_no_wrap_flag;
pub use memory::MemoryLocation;
pub use memory_intrinsics::MemoryIntrinsicArgs;
pub use multiword::MAX_CHAIN_WORDS;
pub use switch::LoweredCase;

bitflags::bitflags! {
    /// The extensions that an integer's top word is known to have, unless the integer is poison.
    ///
    /// This is a property of a source value and not of its word, which a non-poison source value
    /// may share. That keeps the builder's known bits unconditional.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
    pub struct KnownExtension: u8 {
        const ZERO = 1 << 0;
        const SIGN = 1 << 1;
    }
}

impl KnownExtension {
    pub fn from_signedness(signed: bool) -> KnownExtension {
        if signed { KnownExtension::SIGN } else { KnownExtension::ZERO }
    }
}

/// The extension that the users of a narrow integer prefer its word to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub enum PreferredExtension {
    #[default]
    None,
    /// Either zero- or sign-extension.
    Any,
    Zero,
    Sign,
}

/// An integer or pointer. The bits of its top word beyond its width are unspecified.
#[derive(Clone, Debug)]
pub struct IntValue {
    pub bits: u32,
    pub words: ValueList,
    pub known_extension: KnownExtension,
}

impl IntValue {
    pub fn new(bits: u32, words: ValueList) -> IntValue {
        debug_assert_eq!(words.len(), word_count(bits));
        IntValue { bits, words, known_extension: KnownExtension::empty() }
    }

    /// An integer of at most 32 bits.
    pub fn from_word(bits: u32, word: Value) -> IntValue {
        IntValue::new(bits, ValueList::from_slice(&[word]))
    }

    pub fn with_known_extension(self, known_extension: KnownExtension) -> IntValue {
        IntValue { known_extension, ..self }
    }

    pub fn low_word(&self) -> Value {
        self.words[0]
    }

    pub fn top_word(&self) -> Value {
        self.words[self.words.len() - 1]
    }

    /// The number of significant bits in the top word: 1 to 32.
    pub fn top_word_bits(&self) -> u32 {
        (self.bits - 1) % 32 + 1
    }
}

/// A float: one native value, or else the words of its bit pattern.
#[derive(Clone, Debug)]
pub struct FloatValue {
    pub format: FloatType,
    pub parts: ValueList,
}

pub fn word_count(bits: u32) -> usize {
    bits.div_ceil(32) as usize
}
