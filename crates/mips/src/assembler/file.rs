//! Assembles a whole file into an object.

use std::path::PathBuf;

use halfword_codegen::Options;
use halfword_codegen::triple::Triple;
use halfword_mc::assembler::{FileOptions, assemble_file};
use halfword_mc::{Endian, Error};

use super::Dialect;
use crate::emit;
use crate::function_context::{Platform, Subtarget};
use crate::target::is_big_endian;

/// The assembler's configuration before the first line of a file.
#[derive(Clone, Debug, Default)]
pub struct AssemblyOptions {
    pub triple: Triple,
    pub cpu: Option<String>,
    /// Such as `+fpxx,+nooddspreg`.
    pub features: String,
    pub no_executable_stack: bool,
    pub include_directories: Vec<PathBuf>,
    pub constants: Vec<(String, i64)>,
}

/// Returns the feature changes for `option`, an operand of `.module` or `.nan`.
pub(super) fn get_option_features(option: &[u8]) -> Result<&'static str, Error> {
    Ok(match option {
        b"fp=32" => "-fpxx,-fp64",
        b"fp=xx" => "+fpxx,-fp64",
        b"fp=64" => "-fpxx,+fp64",
        b"softfloat" => "+soft-float",
        b"hardfloat" => "-soft-float",
        b"oddspreg" => "-nooddspreg",
        b"nooddspreg" => "+nooddspreg",
        b"2008" => "+nan2008",
        b"legacy" => "-nan2008",
        b"arch=mips32r2" => "",
        _ => return Err(Error::new(format!("`{}` is not supported", option.escape_ascii()))),
    })
}

/// Assembles `text`, and returns the ELF object and any warnings.
pub fn assemble(text: &[u8], options: &AssemblyOptions) -> Result<(Vec<u8>, Vec<Error>), Error> {
    let convert_error = |error: halfword_codegen::Error| Error::new(error.to_string());
    let big_endian = is_big_endian(&options.triple).map_err(convert_error)?;
    let file_options = FileOptions {
        backend: &emit::MipsAsmBackend,
        endian: if big_endian { Endian::Big } else { Endian::Little },
        include_directories: &options.include_directories,
        constants: &options.constants,
    };
    assemble_file(text, Dialect::new(false), file_options, |dialect, object| {
        let features = [options.features.as_str(), &dialect.features.join(",")].join(",");
        let cpu_options = Options { cpu: options.cpu.clone(), features, ..Options::default() };
        let subtarget = Subtarget::new(&Default::default(), &cpu_options).map_err(convert_error)?;
        emit::emit_abi_flags(
            object,
            Platform { big_endian, is_pic: dialect.is_pic, has_unwind_tables: false },
            subtarget,
            true,
        )?;
        if options.no_executable_stack {
            object.add_gnu_stack_note();
        }
        Ok(())
    })
}
