//! Registers the 32-bit Arm target.

use halfword_arm::Arm;
use halfword_codegen::triple::Triple;
use halfword_codegen::{Error, Options};
use halfword_ir::{DataLayout, Module};

use super::{AssemblyOptions, AssemblyResult, RegisteredTarget};

impl RegisteredTarget for Arm {
    fn get_data_layout(triple: &Triple) -> Option<DataLayout> {
        Arm::get_data_layout(triple)
    }

    fn create(triple: &Triple, module: &Module, options: &Options) -> Result<Arm, Error> {
        Arm::new(triple, module, options)
    }

    fn assemble(triple: &Triple, text: &[u8], options: AssemblyOptions) -> AssemblyResult {
        let options = halfword_arm::AssemblyOptions {
            triple: Some(triple.clone()),
            architecture: options.architecture,
            cpu: options.cpu,
            float_unit: options.float_unit,
            features: options.features,
            thumb: options.thumb,
            big_endian: options.big_endian,
            implicit_it: options.implicit_it,
            no_executable_stack: options.no_executable_stack,
            include_directories: options.include_directories,
            constants: options.constants,
        };
        halfword_arm::assemble(text, &options)
    }
}
