//! The text form of machine IR, which `docs/machine-ir.md` describes.
//!
//! The syntax is the same for every target, which supplies only names through [`OpcodeSyntax`].
//! Parsing a printed function restores everything that a pass can observe, except the debug side
//! tables.

mod file;
mod lexer;
mod parse;
mod print;

use std::fmt::{self, Debug, Display};

pub use file::{FunctionText, SEPARATOR, display_function_header, split_file};
use halfword_mc::PhysReg;
pub use parse::parse_function;
pub use print::{FunctionPrinter, display_function, display_inst};
pub(super) use print::{display_class, display_register, display_units};

/// The names of a target's opcodes, registers and register classes.
pub trait OpcodeSyntax: Copy {
    /// Indexed by [`RegClass`](super::RegClass).
    const CLASS_NAMES: &[&str];

    /// The physical registers are numbered from zero up to this count.
    const REGISTER_COUNT: u8;

    /// Formats a name for `reg` that no other register has, without the `$`.
    fn display_register(reg: PhysReg) -> impl Display;

    /// Formats the opcode with all its modifiers as one word. Spaces and punctuation other than `.`,
    /// `-` and `?` may occur only between `<` and `>`.
    fn display_opcode(self) -> impl Display;

    /// The inverse of [`OpcodeSyntax::display_opcode`]. Returns `None` if `text` is not an opcode.
    fn parse_opcode(text: &str) -> Option<Self>;
}

/// Formats the enum variant `variant` in snake case: `LoadConst` becomes `load_const`.
pub fn display_variant(variant: impl Debug) -> impl Display {
    fmt::from_fn(move |out| {
        format!("{variant:?}").char_indices().try_for_each(|(index, letter)| {
            let separator = if index > 0 && letter.is_ascii_uppercase() { "_" } else { "" };
            write!(out, "{separator}{}", letter.to_ascii_lowercase())
        })
    })
}

/// Returns the one of `variants` that [`display_variant`] formats as `name`.
pub fn parse_variant<T: Copy + Debug>(variants: &[T], name: &str) -> Option<T> {
    variants.iter().copied().find(|variant| display_variant(variant).to_string() == name)
}
