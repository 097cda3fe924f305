//! Assembles a complete text into an object: a whole file, or module assembly.

use std::path::PathBuf;

use super::{Dialect, Environment, ParseEffects, Parser};
use crate::{
    AsmBackend, Endian, Error, Expr, Format, InstructionSet, Object, OutputContext,
    RelocatableValue, Section, SymbolNames,
};

/// The configuration of [`assemble_file`] that is not part of a [`Dialect`].
pub struct FileOptions<'a> {
    pub backend: &'a dyn AsmBackend,
    pub endian: Endian,
    pub include_directories: &'a [PathBuf],
    /// Symbols that are defined before the first line.
    pub constants: &'a [(String, i64)],
}

/// Assembles `text`, starting in the state `dialect`, and returns the ELF object and any warnings.
/// `add_trailing_sections` receives the final state, from which it writes the target's attributes.
pub fn assemble_file<T: InstructionSet, D: Dialect<T>>(
    text: &[u8],
    mut dialect: D,
    options: FileOptions,
    add_trailing_sections: impl FnOnce(D, &mut Object) -> Result<(), Error>,
) -> Result<(Vec<u8>, Vec<Error>), Error> {
    let FileOptions { backend, endian, include_directories, constants } = options;
    let names = &SymbolNames::default();
    let mut object = Object::new(OutputContext { format: Format::Elf, endian, backend, names });
    let mut environment = Environment::default();
    environment.include_directories.extend_from_slice(include_directories);
    let mut parser = Parser::for_file(object.output(), environment);
    for (name, value) in constants {
        let value = Expr::Value(RelocatableValue::constant(*value));
        parser.assign_symbol(names.intern(name.as_bytes()), value)?;
    }
    let effects = parser.assemble_into(&mut dialect, text, &mut object)?;
    if let Some(name) = &effects.file_name {
        object.set_file_name(name);
    }
    add_trailing_sections(dialect, &mut object)?;
    Ok((object.finish()?, effects.warnings))
}

impl<T: InstructionSet> Parser<'_, T> {
    /// Parses and encodes `text`, and appends it to `object`. Its main stream goes to `.text`.
    pub fn assemble_into(
        self,
        dialect: &mut impl Dialect<T>,
        text: &[u8],
        object: &mut Object,
    ) -> Result<ParseEffects, Error> {
        let (buffer, effects) = self.parse(dialect, text)?;
        let fragment = dialect.encode_buffer(buffer, object.output())?;
        let mut section = Section::from_standard_name(".text");
        section.flags |= dialect.get_text_section_flags();
        let section = object.get_or_add_section(section);
        object.append_fragment(section, 1, fragment).map(|()| effects)
    }
}
