//! Registers the 32-bit MIPS target.

use halfword_codegen::triple::Triple;
use halfword_codegen::{Error, Options};
use halfword_ir::{DataLayout, Module};
use halfword_mips::Mips;

use super::{AssemblyOptions, AssemblyResult, RegisteredTarget};

impl RegisteredTarget for Mips {
    fn get_data_layout(triple: &Triple) -> Option<DataLayout> {
        Mips::get_data_layout(triple)
    }

    fn create(triple: &Triple, module: &Module, options: &Options) -> Result<Mips, Error> {
        Mips::new(triple, module, options)
    }

    fn assemble(triple: &Triple, text: &[u8], options: AssemblyOptions) -> AssemblyResult {
        let is_big_endian = Mips::get_data_layout(triple).is_some_and(|layout| layout.big_endian);
        let has_other_byte_order =
            if is_big_endian { options.little_endian } else { options.big_endian };
        if has_other_byte_order || options.thumb || options.float_unit.is_some() {
            let message = format!("an option is incompatible with target `{triple}`");
            return Err(halfword_mc::Error::new(message));
        }
        let soft_float_feature = if options.soft_float { "+soft-float" } else { "" };
        let options = halfword_mips::AssemblyOptions {
            triple: triple.clone(),
            cpu: options.cpu.or(options.architecture),
            features: [soft_float_feature, &options.features].join(","),
            no_executable_stack: options.no_executable_stack,
            include_directories: options.include_directories,
            constants: options.constants,
        };
        halfword_mips::assemble(text, &options)
    }
}
