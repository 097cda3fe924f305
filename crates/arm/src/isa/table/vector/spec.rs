//! A row of the vector table as it is written, and its expansion to a plain row for each type.

use super::super::{self as table, EncodingSpec};
use crate::isa::{Features, InstructionSet, Op};

pub const INTEGERS: &str = "i8 i16 i32";
pub const SIGNED: &str = "s8 s16 s32";
pub const SIGNED_OR_UNSIGNED: &str = "s8 s16 s32 u8 u16 u32";
pub const FLOATS: &str = "f16 f32";
pub const TO_INTEGER: &str = "s16.f16 u16.f16 s32.f32 u32.f32";
pub const TO_FLOAT: &str = "f16.s16 f16.u16 f32.s32 f32.u32";
pub const COPROCESSORS: &str = "p0 p1 p2 p3 p4 p5 p6 p7";

#[derive(Clone, Copy, Debug)]
pub struct VectorSpec {
    pub syntax: &'static str,
    pub types: &'static str,
    pattern: &'static str,
    /// Required in addition to the features of its extension.
    features: Features,
    /// The def is early-clobber for lanes of at least this many bits.
    pub early_clobber_min_bits: u32,
    /// Whether it reads or writes the predicate or the FPSCR, which are not modelled as operands.
    pub has_side_effects: bool,
    /// It cannot be in a VPT block.
    pub is_scalar: bool,
}

pub const fn row(syntax: &'static str, types: &'static str, pattern: &'static str) -> VectorSpec {
    let features = Features::empty();
    VectorSpec {
        syntax,
        types,
        pattern,
        features,
        early_clobber_min_bits: u32::MAX,
        has_side_effects: false,
        is_scalar: false,
    }
}

/// The size of the first of the types, or 0 if there is none.
pub fn parse_lane_bits(types: &str) -> u32 {
    let first = types.split('.').next().unwrap_or_default();
    first.trim_start_matches(char::is_alphabetic).parse().unwrap_or(0)
}

impl VectorSpec {
    pub const fn with_features(self, features: Features) -> Self {
        VectorSpec { features, ..self }
    }

    pub const fn early_clobber(self) -> Self {
        VectorSpec { early_clobber_min_bits: 0, ..self }
    }

    pub const fn early_clobber_for_words(self) -> Self {
        VectorSpec { early_clobber_min_bits: 32, ..self }
    }

    pub const fn with_side_effects(self) -> Self {
        VectorSpec { has_side_effects: true, ..self }
    }

    pub const fn scalar(self) -> Self {
        VectorSpec { is_scalar: true, ..self }
    }

    /// Each type, with whether `V` is a Q register.
    pub fn variants(&self) -> impl Iterator<Item = (&'static str, bool)> + use<> {
        let widths = if self.syntax.contains('V') { &[false, true][..] } else { &[false] };
        self.types.split(' ').flat_map(move |types| widths.iter().map(move |&quad| (types, quad)))
    }

    /// Expands one variant to a single-encoding row. The result is leaked to give it a static
    /// lifetime.
    pub fn expand(
        &self,
        extension: Features,
        (types, quad): (&str, bool),
        set: InstructionSet,
    ) -> &'static EncodingSpec {
        let (mnemonic, operands) = self.syntax.split_once(' ').unwrap_or((self.syntax, ""));
        let operands = operands.replace('V', if quad { "Q" } else { "D" });
        let operands = operands.replace("Whole", &parse_lane_bits(types).to_string());
        let coprocessor = (self.types == COPROCESSORS).then(|| parse_lane_bits(types));
        let operands = operands.replace("Coprocessor", types);
        let types = if coprocessor.is_some() { "" } else { types };
        let dot = if types.is_empty() { "" } else { "." };
        let syntax = format!("{mnemonic}{dot}{types} {operands}");

        let mut pattern = self.pattern.to_owned();
        let mut features = extension | self.features;
        if let Some(index) = coprocessor {
            pattern = pattern.replace("ppp", &format!("{index:03b}"));
            features |= Features::CDE | Features::from_cde_coprocessor(index);
        }
        if set == InstructionSet::Thumb && extension == Features::NEON {
            // Thumb moves the bit that tells signed from unsigned, and has another first byte.
            match pattern.as_bytes()[..9] {
                [b'1', b'1', b'1', b'1', _, b'0', b'0', b'1', moved] => {
                    pattern.replace_range(..9, &format!("111{} 1111", char::from(moved)))
                }
                _ if pattern.starts_with("1111 0100") => pattern.replace_range(..9, "1111 1001"),
                _ => {}
            }
        }
        let size = (parse_lane_bits(types) / 8).checked_ilog2().unwrap_or(0);
        let bit = |letter: char| match letter {
            'q' => Some(quad),
            'u' => Some(types.contains('u')),
            'f' => Some(types.starts_with('f')),
            'o' => Some(size == 0),
            'z' | 'Z' => Some(size >> u8::from(letter == 'Z') & 1 != 0),
            'y' | 'Y' => Some(size.wrapping_sub(1) >> u8::from(letter == 'Y') & 1 != 0),
            _ => None,
        };
        let pattern: String =
            pattern.chars().map(|c| bit(c).map_or(c, |set| if set { '1' } else { '0' })).collect();

        let is_float = types.contains('f') && !self.syntax.contains("#Float");
        let is_half = types.contains("f16") && !types.contains("f32") && !types.contains('b');
        let type_features = match extension {
            Features::MVE if is_float => Features::MVE_FLOAT,
            Features::NEON if is_half => Features::FULL_FP16,
            _ => Features::empty(),
        };
        let is_transfer = operands.contains("Address")
            || mnemonic.ends_with('1') && operands.contains("Element") && !operands.contains('|');
        let op = if is_transfer { Op::VectorTransfer } else { Op::Vector };
        let (syntax, features) = (syntax.leak().trim_end(), features | type_features);
        Box::leak(Box::new(table::row(op, syntax, pattern.leak(), features)))
    }
}
