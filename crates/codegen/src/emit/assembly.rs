//! Runs a target's assembler on module assembly and inline assembly. Each text continues from the
//! state that earlier ones left.

use halfword_ir::GlobalId;
use halfword_mc::assembler::{Dialect, Parser};
use halfword_mc::{AsmBuffer, InstructionSet, Object};

use crate::Error;
use crate::context::ModuleContext;
use crate::select::AsmText;

/// Assembles the module assembly of `context`, if any, into `object`, starting in the state
/// `dialect`.
pub fn assemble_module<T: InstructionSet>(
    context: &ModuleContext,
    mut dialect: impl Dialect<T>,
    object: &mut Object,
) -> Result<(), Error> {
    let text = &context.module.asm;
    if text.trim_ascii().is_empty() {
        return Ok(());
    }
    let parser = Parser::for_module(context.output, context.assembly.get_environment());
    dialect.restore_shared_state(parser.get_target_state());
    let effects = parser.assemble_into(&mut dialect, text, object)?;
    context.assembly.advance(None, &effects)
}

/// Assembles the inline assembly statements of one function, in layout order.
pub struct InlineAssembler<'a, T: InstructionSet, D> {
    context: &'a ModuleContext<'a>,
    function: GlobalId,
    dialect: D,
    /// Created at the first statement that is not blank, so that other functions do not depend on
    /// the module's assembler state.
    parser: Option<Parser<'a, T>>,
}

impl<'a, T: InstructionSet, D: Dialect<T>> InlineAssembler<'a, T, D> {
    /// Creates an assembler for `function`. `dialect` is the initial state apart from its shared
    /// part.
    pub fn new(context: &'a ModuleContext<'a>, function: GlobalId, dialect: D) -> Self {
        InlineAssembler { context, function, dialect, parser: None }
    }

    /// Appends the statement `asm` to `buffer`.
    pub fn assemble_statement(
        &mut self,
        buffer: &mut AsmBuffer<T>,
        asm: &AsmText,
    ) -> Result<(), Error> {
        if asm.text.trim_ascii().is_empty() {
            return Ok(());
        }
        let parser = self.parser.get_or_insert_with(|| {
            let parser = self.context.create_inline_parser(self.function);
            self.dialect.restore_shared_state(parser.get_target_state());
            parser
        });
        Ok(parser.parse_inline_statement(&mut self.dialect, buffer, &asm.text, asm.location.0)?)
    }

    /// Ends the assembly after the function's last instruction is in `buffer`.
    pub fn finish(&mut self, buffer: &mut AsmBuffer<T>) -> Result<(), Error> {
        let Some(parser) = self.parser.take() else { return Ok(()) };
        Ok(parser.finish_inline(&mut self.dialect, buffer)?)
    }
}
