//! Assembles a whole file into an object of its own.
//!
//! Its build attributes describe the CPU alone, and say nothing of the ABI unless the text does. So
//! the object links with code of any floating-point ABI.

use std::path::PathBuf;

use halfword_codegen::triple::Triple;
use halfword_mc::assembler::{FileOptions, assemble_file};
use halfword_mc::{Endian, Error};

use super::ArmDialect;
use super::directives::apply_feature_directive;
use crate::emit::asm_backend::ArmAsmBackend;
use crate::emit::attributes::{BuildAttributes, tag};
use crate::isa::matcher::Syntax;
use crate::isa::{Features, Subtarget, cpu};
use crate::target::resolve_architecture;

/// The initial assembler state for a file. Names are as in the corresponding directives.
#[derive(Clone, Debug, Default)]
pub struct AssemblyOptions {
    pub triple: Option<Triple>,
    pub architecture: Option<String>,
    pub cpu: Option<String>,
    pub float_unit: Option<String>,
    /// Such as `+dsp,-fp64`.
    pub features: String,
    pub thumb: bool,
    pub big_endian: bool,
    /// A conditional Thumb instruction needs no `it` before it.
    pub implicit_it: bool,
    pub no_executable_stack: bool,
    pub include_directories: Vec<PathBuf>,
    pub constants: Vec<(String, i64)>,
}

impl AssemblyOptions {
    /// The subtarget, and whether it is big-endian.
    fn resolve_subtarget(&self) -> Result<(Subtarget, bool), Error> {
        let triple = &self.triple.clone().unwrap_or_else(|| "arm-none-eabi".into());
        let (mut features, big_endian) = resolve_architecture(triple)
            .ok_or_else(|| Error::new(format!("the target `{triple}` is not supported")))?;
        let thumb = self.thumb || features.contains(Features::THUMB_MODE);
        let cpu = self.cpu.clone().filter(|name| name != "generic");
        if cpu.is_some() {
            features = cpu::apply_features(features, "-fpregs,-d32,-fp16");
        }
        let choices = [
            (".arch", "architecture", &self.architecture),
            (".cpu", "CPU", &cpu),
            (".fpu", "floating-point unit", &self.float_unit),
        ];
        for (directive, description, name) in choices {
            let Some(name) = name else { continue };
            features = apply_feature_directive(features, directive, name).ok_or_else(|| {
                Error::new(format!("the {description} `{name}` is not supported"))
            })?;
        }
        // The name of an FPU says nothing of half precision, so it does not disable that extension.
        let names = [&self.architecture, &cpu].into_iter().flatten();
        for extension in
            names.flat_map(|name| name.split('+').skip(1)).filter(|name| name.contains("fp16"))
        {
            features =
                apply_feature_directive(features, ".arch_extension", extension).unwrap_or(features);
        }
        features.set(Features::THUMB_MODE, thumb);
        let features = cpu::try_apply_features(features, &self.features)
            .map_err(|name| Error::new(format!("the feature `{name}` is not supported")))?;
        Ok((Subtarget::new(features), big_endian || self.big_endian))
    }
}

/// Assembles `text` and returns the ELF object and the warnings that its directives request.
///
/// As in GNU as, the text starts in divided syntax. If it is invalid that way, it starts in unified
/// syntax, as in LLVM. If both fail, the error is the one that is later in the text.
pub fn assemble(text: &[u8], options: &AssemblyOptions) -> Result<(Vec<u8>, Vec<Error>), Error> {
    assemble_with_syntax(text, options, Syntax::Divided).or_else(|divided_error| {
        assemble_with_syntax(text, options, Syntax::Unified).map_err(|unified_error| {
            match (&divided_error.location, &unified_error.location) {
                (Some(divided), Some(unified))
                    if divided.file == unified.file && divided.offset > unified.offset =>
                {
                    divided_error
                }
                _ => unified_error,
            }
        })
    })
}

fn assemble_with_syntax(
    text: &[u8],
    options: &AssemblyOptions,
    syntax: Syntax,
) -> Result<(Vec<u8>, Vec<Error>), Error> {
    let (subtarget, big_endian) = options.resolve_subtarget()?;
    let file_options = FileOptions {
        backend: &ArmAsmBackend,
        endian: if big_endian { Endian::Big } else { Endian::Little },
        include_directories: &options.include_directories,
        constants: &options.constants,
    };
    let mut dialect =
        ArmDialect { syntax, implicit_it: options.implicit_it, ..ArmDialect::new(subtarget) };
    let cpu_name = options.cpu.as_deref().and_then(|name| name.split('+').next());
    dialect.attributes.texts.extend(cpu_name.map(|name| (tag::CPU_NAME, name.into())));
    assemble_file(text, dialect, file_options, |dialect, object| {
        if options.no_executable_stack {
            object.add_gnu_stack_note();
        }
        let mut attributes = BuildAttributes::default();
        attributes.set_cpu_attributes(dialect.subtarget.features);
        attributes.numbers.extend(dialect.attributes.numbers);
        attributes.texts.extend(dialect.attributes.texts);
        attributes.write(object)
    })
}

#[cfg(test)]
mod tests {
    use object::{Object, ObjectSection};

    use super::*;

    fn assemble_thumb(cpu: &str, text: &str) -> Result<Vec<u16>, String> {
        let options = AssemblyOptions { cpu: Some(cpu.into()), thumb: true, ..Default::default() };
        let (bytes, _) = assemble(text.as_bytes(), &options).map_err(|error| error.message)?;
        let object = object::File::parse(&*bytes).unwrap();
        let code = object.section_by_name(".text").unwrap().data().unwrap();
        Ok(code.chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect())
    }

    #[test]
    fn unified_syntax_is_used_only_if_divided_fails() {
        assert_eq!(assemble_thumb("cortex-m3", "mov r0, r1"), Ok(vec![0x1c08]));
        assert_eq!(
            assemble_thumb("cortex-m3", "mov r0, r1; adds r0, #1"),
            Ok(vec![0x4608, 0x3001])
        );
        let error = assemble_thumb("cortex-m3", ".syntax divided; adds r0, #1").unwrap_err();
        assert!(error.contains("`.syntax unified`"), "{error}");
    }

    #[test]
    fn the_later_error_is_reported() {
        for first_line in ["add r0, r1, r2", "adds r0, r1, r2"] {
            let error = assemble_thumb("cortex-m0", &format!("{first_line}\nmisspelt r0"));
            assert!(error.unwrap_err().contains("misspelt"), "{first_line}");
        }
    }

    /// The expected encodings are those of llvm-mc.
    #[test]
    fn hash_constant_is_pc_relative_offset() {
        let text = ".syntax unified; b #4; cbz r0, #2; adr r1, #8; ldr r3, #604; nop; nop";
        let expected = [0xe002, 0xb108, 0xa102, 0x4b97];
        assert_eq!(assemble_thumb("cortex-m3", text).unwrap()[..4], expected);
        assert!(assemble_thumb("cortex-a9", "blx #8").unwrap_err().contains("not an offset"));
    }
}
