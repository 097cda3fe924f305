//! Module assembly and inline assembly, which share the module's assembler state.
//!
//! Register aliases and build attributes pass from one text to the next. As in LLVM, each inline
//! statement starts with the CPU and the instruction set of its function.

use std::collections::BTreeMap;

use halfword_codegen::Error;
use halfword_codegen::context::ModuleContext;
use halfword_codegen::emit::assemble_module;
use halfword_mc::{EncodedFragment, Object, PhysReg};
use rustc_hash::FxHashMap;

use super::{ArmDialect, Parser};
use crate::emit::attributes::BuildAttributes;
use crate::emit::{Arm, LayoutConstraints, emit_fragment};
use crate::function_context::FunctionContext;
use crate::isa::Subtarget;

pub type InlineAssembler<'a> = halfword_codegen::emit::InlineAssembler<'a, Arm, ArmDialect>;

/// The part of an [`ArmDialect`] that later functions inherit.
#[derive(Clone, Default, PartialEq)]
pub struct SharedState {
    pub(super) aliases: FxHashMap<Vec<u8>, PhysReg>,
    pub(super) attribute_numbers: BTreeMap<u32, u32>,
    pub(super) attribute_texts: BTreeMap<u32, Vec<u8>>,
}

fn create_dialect(context: &ModuleContext, subtarget: Subtarget) -> ArmDialect {
    ArmDialect {
        implicit_it: context.options.assembler.has_implicit_it,
        ..ArmDialect::new(subtarget)
    }
}

/// Assembles the module's own assembly into `object`.
pub fn add_module_assembly(
    context: &ModuleContext,
    subtarget: Subtarget,
    object: &mut Object,
) -> Result<(), Error> {
    assemble_module(context, create_dialect(context, subtarget), object)
}

pub fn create_inline_assembler<'a>(function_context: &FunctionContext<'a>) -> InlineAssembler<'a> {
    let FunctionContext { context, id, subtarget, .. } = *function_context;
    InlineAssembler::new(context, id, create_dialect(context, subtarget))
}

/// Applies the `.eabi_attribute` directives of the whole module, once it has been compiled.
pub fn apply_attribute_directives(context: &ModuleContext, attributes: &mut BuildAttributes) {
    let state: SharedState = context.assembly.get_environment().get_target_state();
    attributes.numbers.extend(state.attribute_numbers);
    attributes.texts.extend(state.attribute_texts);
}

/// Assembles `text`, the body of a compiler-supplied function, independently of the module's
/// assembler state. `fragment_index` must be unique within the object.
pub fn assemble_runtime_function(
    context: &ModuleContext,
    text: &str,
    subtarget: Subtarget,
    fragment_index: usize,
) -> Result<EncodedFragment, Error> {
    let parser = Parser::for_module(context.output, Default::default());
    let (buffer, _) = parser.parse(&mut ArmDialect::new(subtarget), text.as_bytes())?;
    let constraints =
        LayoutConstraints { is_function: true, is_lr_saved: false, has_fixed_address: false };
    Ok(emit_fragment(buffer, subtarget, constraints, context.output, fragment_index)?)
}
