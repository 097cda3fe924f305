//! The module driver's interface to MIPS.

use halfword_codegen::context::ModuleContext;
use halfword_codegen::driver::Target;
use halfword_codegen::emit::exceptions::needs_unwind_table;
use halfword_codegen::triple::{ObjectFormat, Triple, TripleAbi};
use halfword_codegen::{Error, Options, RelocationModel};
use halfword_ir::{DataLayout, FunctionDecl, Module};
use halfword_mc::{AsmBackend, Object, RelocationSpecifier};

use crate::function_context::{Platform, Subtarget};
use crate::{assembler, emit};

pub struct Mips {
    platform: Platform,
}

/// Fails for a triple that is not of 32-bit MIPS with ELF and o32.
pub(crate) fn is_big_endian(triple: &Triple) -> Result<bool, Error> {
    let is_o32 = triple.object_format == ObjectFormat::Elf && triple.abi != TripleAbi::Other;
    match triple.get_architecture() {
        "mips" if is_o32 => Ok(true),
        "mipsel" if is_o32 => Ok(false),
        _ => Err(Error::unsupported(format!("the target `{triple}`"))),
    }
}

impl Mips {
    /// Returns the data layout of `triple`, or `None` unless that is for 32-bit MIPS with o32.
    pub fn get_data_layout(triple: &Triple) -> Option<DataLayout> {
        Some(DataLayout { big_endian: is_big_endian(triple).ok()?, ..DataLayout::default() })
    }

    pub fn new(triple: &Triple, module: &Module, options: &Options) -> Result<Mips, Error> {
        let big_endian = is_big_endian(triple)?;
        let is_pic = match options.relocation_model {
            RelocationModel::Static => false,
            RelocationModel::Pic | RelocationModel::Pie => true,
            _ => return Err(Error::unsupported("this relocation model on MIPS")),
        };
        let defined = module.globals.values().filter(|global| global.is_defined());
        let has_unwind_tables =
            defined.filter_map(|global| global.as_function()).any(needs_unwind_table);
        Ok(Mips { platform: Platform { big_endian, is_pic, has_unwind_tables } })
    }
}

impl Target for Mips {
    type Workspace = ();

    const USES_MERGED_VARIABLES: bool = false;

    fn architecture(&self) -> &dyn AsmBackend {
        &emit::MipsAsmBackend
    }

    fn structor_modifier(&self) -> RelocationSpecifier {
        RelocationSpecifier::NONE
    }

    /// The object has the ABI of its first function.
    fn begin_object(&self, context: &ModuleContext, object: &mut Object) -> Result<(), Error> {
        let module = context.module;
        let first_function = module
            .globals
            .values()
            .filter(|global| global.is_defined())
            .find_map(|global| global.as_function());
        let attributes = first_function.map_or(&module.asm_attributes, |decl| &decl.attributes);
        let has_assembly = !module.asm.trim_ascii().is_empty();
        match Subtarget::new(attributes, context.options) {
            Ok(subtarget) => emit::emit_abi_flags(
                object,
                self.platform,
                subtarget,
                first_function.is_some() || has_assembly,
            )?,
            // Compiling the function reports this error, with the function's name.
            Err(_) if first_function.is_some() => {}
            Err(error) => return Err(error),
        }
        if has_assembly {
            assembler::add_module_assembly(context, self.platform.is_pic, object)?;
        }
        Ok(())
    }

    fn get_platform(&self) -> Platform {
        self.platform
    }

    fn get_subtarget(
        &self,
        context: &ModuleContext,
        decl: &FunctionDecl,
        (): &mut (),
    ) -> Result<Subtarget, Error> {
        Subtarget::new(&decl.attributes, context.options)
    }

    fn finish_object(&self, context: &ModuleContext, object: &mut Object) -> Result<(), Error> {
        halfword_codegen::emit::eh_frame::define_personalities(context, object)
    }
}
