//! Splits a mnemonic into its base, `s` suffix, condition, `.w` or `.n` qualifier, and data types.

use super::vector_aliases::ALIASES;
use crate::isa::encoding::Encoding;
use crate::isa::operand_roles::is_vector;
use crate::isa::print::get_format_name;
use crate::isa::table::{Rewrite, SYNONYMS};
use crate::isa::{Cond, FlagMode, Format, Op, Opcode, Shift, Width};

/// One parse of a mnemonic. Mnemonics are ambiguous: `bls` is `b` with `ls`, or `bl` with `s`.
#[derive(Clone, Copy)]
pub(super) struct ParsedMnemonic<'a> {
    pub base: &'a str,
    sets_flags: bool,
    cond: Cond,
    width: Width,
    /// Such as `.s32.f64`.
    pub types: &'a str,
    /// Set if the mnemonic is an alias of `base` with other operands.
    pub rewrite: Option<Rewrite>,
}

/// Expands the abbreviations `.f` and `.d`, and removes the repeated type of `vrinta.f32.f32`.
pub(super) fn normalize_types(word: &mut String) {
    let Some((stem, last_type)) = word.rsplit_once('.') else { return };
    match last_type {
        "f" => *word = format!("{stem}.f32"),
        "d" => *word = format!("{stem}.f64"),
        _ if stem.starts_with("vrint") && stem.ends_with(last_type) => word.truncate(stem.len()),
        _ => {}
    }
}

impl<'a> ParsedMnemonic<'a> {
    /// Returns every parse of the lower-case `word`, longest base first.
    pub fn parse_all(word: &'a str) -> impl Iterator<Item = ParsedMnemonic<'a>> {
        let (head, suffixes) = word.split_at(word.find('.').unwrap_or(word.len()));
        let (width, types) = match suffixes.split_at_checked(2) {
            Some((".w", types)) => (Width::Wide, types),
            Some((".n", types)) => (Width::Narrow, types),
            _ => (Width::Any, suffixes),
        };
        let conditional = head
            .split_at_checked(head.len().saturating_sub(2))
            .and_then(|(stem, name)| Some((stem, Cond::from_name(name.as_bytes())?)));
        [(head, Cond::Al)].into_iter().chain(conditional).flat_map(move |(stem, cond)| {
            let flag_setting = stem.strip_suffix('s').map(|base| (base, true));
            [(stem, false)].into_iter().chain(flag_setting).flat_map(move |(base, sets_flags)| {
                let base = SYNONYMS.iter().find(|pair| pair.0 == base).map_or(base, |pair| pair.1);
                let plain = ParsedMnemonic { base, sets_flags, cond, width, types, rewrite: None };
                let alias = ALIASES.iter().find(|alias| alias.0 == base);
                let alias = alias.map(|&(_, base, rewrite)| ParsedMnemonic {
                    base,
                    rewrite: Some(rewrite),
                    ..plain
                });
                [plain].into_iter().chain(alias)
            })
        })
    }

    /// Returns the opcode that this mnemonic denotes, or `None` if its suffixes are incompatible
    /// with `encoding`.
    pub fn match_opcode(&self, encoding: &Encoding) -> Option<Opcode> {
        let op = encoding.spec.op;
        if is_vector(op) {
            return (!self.sets_flags)
                .then(|| Opcode { cond: self.cond, ..encoding.form.build_inst().op });
        }
        let format = match (self.match_format(encoding)?, encoding.spec.format) {
            (Format::None, format) | (format, Format::None) => format,
            (actual, fixed) => (actual == fixed).then_some(fixed)?,
        };
        (!self.sets_flags || op.has_s_form()).then_some(Opcode {
            op,
            cond: self.cond,
            flags: if self.sets_flags { FlagMode::Set } else { FlagMode::Keep },
            shift: encoding.spec.shift.unwrap_or(Shift::NONE),
            indexing: encoding.indexing,
            format,
            width: if encoding.spec.is_plain() { Width::Plain } else { self.width },
            ..Opcode::new(op)
        })
    }

    /// Whether the data types equal `expected` or are more specific. An empty `expected` matches
    /// any types.
    pub fn has_types(&self, expected: &str) -> bool {
        let actual = self.types.trim_start_matches('.');
        let generalized = match expected.as_bytes() {
            [] => return true,
            // A coprocessor of CDE, which is written as an operand.
            [b'p', b'0'..=b'7'] => return actual.is_empty(),
            [b'i', ..] => actual.strip_prefix(['s', 'u']).map(|size| (size, &expected[1..])),
            [b'0'..=b'9', ..] => {
                actual.strip_prefix(['i', 's', 'u', 'f', 'p']).map(|size| (size, expected))
            }
            _ => None,
        };
        // Lanes that are accessed whole are neither signed nor unsigned.
        let is_full_width = matches!(
            (self.base, expected),
            ("vldrb", "u8") | ("vldrh", "u16") | ("vldrw" | "vldrd", _)
        );
        actual == expected
            || generalized.is_some_and(|(actual, expected)| actual == expected)
            || is_full_width && actual.trim_start_matches(['i', 's', 'f']) == &expected[1..]
    }

    /// Returns the format that the data types specify, or `None` if they do not match `encoding`.
    fn match_format(&self, encoding: &Encoding) -> Option<Format> {
        if encoding.mnemonic.types.is_empty() && self.base.starts_with('v') {
            // A transfer may mention the size of its registers.
            let size = self.types.trim_start_matches(['.', 'f', 'i', 'p', 's', 'u']);
            let takes_any_size = encoding.spec.op.has_list()
                || matches!(encoding.spec.op, Op::VmovToCore | Op::VmovFromCore)
                    && self.types != ".f16";
            let is_valid =
                matches!(size, "" | "32" | "64") || takes_any_size && matches!(size, "8" | "16");
            return is_valid.then_some(Format::None);
        }
        let (mut format, mut actual) = (Format::None, self.types.split('.'));
        for expected in encoding.mnemonic.types.split('.') {
            let actual = actual.next()?;
            if expected == "F" {
                format = [Format::F32, Format::F64]
                    .into_iter()
                    .find(|&f| get_format_name(f) == actual)?;
            } else if expected != actual
                && actual.strip_prefix(['f', 'i', 's', 'u']) != Some(expected)
            {
                return None;
            }
        }
        actual.next().is_none().then_some(format)
    }
}
