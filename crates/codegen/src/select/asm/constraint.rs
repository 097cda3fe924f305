//! Target-independent parsing of inline assembly constraints.

use crate::Error;

/// One operand's constraint, or a clobber.
#[derive(Clone, Copy)]
pub struct Constraint<'a> {
    pub is_output: bool,
    pub is_early_clobber: bool,
    /// Whether the argument is the operand's address.
    pub is_indirect: bool,
    pub is_label: bool,
    pub is_clobber: bool,
    /// The alternatives: letters, a register in braces, or the index of a tied output.
    codes: &'a str,
}

impl<'a> Constraint<'a> {
    pub(super) fn split_items(text: &str) -> impl Iterator<Item = &str> {
        text.split(',').filter(|item| !item.is_empty())
    }

    pub(super) fn parse_list(text: &'a str) -> impl Iterator<Item = Constraint<'a>> {
        Constraint::split_items(text).map(|item| {
            let codes = item.trim_start_matches(['=', '&', '*', '%', '!', '~']);
            let has_prefix = |prefix: char| item[..item.len() - codes.len()].contains(prefix);
            Constraint {
                is_output: has_prefix('='),
                is_early_clobber: has_prefix('&'),
                is_indirect: has_prefix('*'),
                is_label: has_prefix('!'),
                is_clobber: has_prefix('~'),
                codes,
            }
        })
    }

    /// The names of the registers that the constraints in `text` clobber.
    pub fn list_clobbers(text: &'a str) -> impl Iterator<Item = &'a str> {
        let clobbers = Constraint::parse_list(text).filter(|constraint| constraint.is_clobber);
        clobbers.filter_map(|constraint| constraint.get_register_name())
    }

    pub(super) fn has_argument(&self) -> bool {
        !(self.is_clobber || self.is_label || self.is_output && !self.is_indirect)
    }

    pub(super) fn get_register_name(&self) -> Option<&'a str> {
        self.codes.strip_prefix('{')?.strip_suffix('}')
    }

    pub(super) fn get_tied_output(&self) -> Option<usize> {
        self.codes.split('|').next()?.parse().ok()
    }

    /// The alternatives that are one letter or, after a `^`, two letters.
    pub fn list_codes(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let mut remaining = self.codes.as_bytes();
        std::iter::from_fn(move || match remaining {
            [] | [b'{', ..] => None,
            [b'^', ..] => remaining.split_off(..3).map(|code| &code[1..]),
            _ => remaining.split_off(..1),
        })
    }

    /// Whether this is a memory operand, whose argument is its address.
    pub(super) fn is_in_memory(&self) -> bool {
        self.is_indirect || self.codes == "p"
    }

    pub(super) fn allows_symbol(&self) -> bool {
        self.list_codes().any(|code| matches!(code, b"i" | b"s" | b"X"))
    }

    pub(super) fn create_unsatisfied_error(&self) -> Error {
        Error::Invalid(format!(
            "an operand of inline assembly cannot satisfy the constraint `{}`",
            self.codes
        ))
    }
}
