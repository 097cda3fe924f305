//! The error of DWARF generation.

use halfword_codegen::Error;

/// A code generation error that can also be converted from `gimli`'s.
pub(crate) struct DwarfError(pub Error);

impl DwarfError {
    pub fn unsupported(construct: impl Into<String>) -> DwarfError {
        DwarfError(Error::unsupported(construct))
    }
}

impl From<gimli::write::Error> for DwarfError {
    fn from(error: gimli::write::Error) -> DwarfError {
        DwarfError(Error::Invalid(format!("the debug information cannot be written: {error}")))
    }
}

impl From<halfword_mc::Error> for DwarfError {
    fn from(error: halfword_mc::Error) -> DwarfError {
        DwarfError(error.into())
    }
}
