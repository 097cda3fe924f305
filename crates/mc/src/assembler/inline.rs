//! Inline assembly: one parser handles all statements of a function, between compiled instructions.
//!
//! Compiled instructions always go to the main stream. The parser is suspended while they are
//! added, and the next statement resumes with the section and conditional stack of the previous
//! one.

use std::sync::Arc;

use super::{Dialect, Environment, ParseUnit, Parser};
use crate::{
    Alignment, AsmBuffer, AsmItem, AsmSourceLoc, CfiInstruction, Error, InlineAsmSite,
    InstructionSet, OutputContext, Section, SectionStream, SymbolId,
};

/// What inline assembly can observe of the function that contains it.
pub struct FunctionScope<'a> {
    /// Its index among the module's globals.
    pub index: u32,
    /// The section of the main stream.
    pub section: Section,
    /// Whether a symbol names this function or an earlier one, for `.ifdef`.
    pub is_compiled: Box<dyn Fn(SymbolId) -> bool + 'a>,
}

/// The parser state at the end of the previous statement.
pub(super) struct SuspendedState {
    stream: SectionStream,
    source_loc: AsmSourceLoc,
    item_count: usize,
    /// The index of an [`AsmItem::Align`] that only a compiled instruction needs.
    padding_index: Option<usize>,
}

impl<'a, T: InstructionSet> Parser<'a, T> {
    /// A parser for the inline assembly of a function.
    pub fn for_function(
        output: OutputContext<'a>,
        environment: Arc<Environment>,
        scope: FunctionScope<'a>,
    ) -> Self {
        // Macros make labels unique with `\@`, so each function has a separate range of values.
        let expansion_number = (u64::from(scope.index) + 1) * 1_000_000;
        Parser { expansion_number, ..Parser::new(output, environment, ParseUnit::Function(scope)) }
    }

    pub(super) fn get_function_scope(&self) -> Option<&FunctionScope<'a>> {
        if let ParseUnit::Function(scope) = &self.unit { Some(scope) } else { None }
    }

    /// Parses `text`, a statement whose operands have been substituted, and appends it to `buffer`.
    /// Errors report `location` in their [`InlineAsmSite`].
    pub fn parse_inline_statement<D: Dialect<T>>(
        &mut self,
        dialect: &mut D,
        buffer: &mut AsmBuffer<T>,
        text: &[u8],
        location: u32,
    ) -> Result<(), Error> {
        std::mem::swap(&mut self.buffer, buffer);
        let is_first = self.suspended_state.is_none();
        if let Some(SuspendedState { stream, source_loc, padding_index, .. }) =
            self.scan_compiled_items()?
        {
            if let Some(index) = padding_index {
                self.buffer.items[index] = AsmItem::SourceLoc(source_loc);
            }
            self.switch_to(stream);
        }
        if is_first {
            self.restore_section_stack();
        }
        self.inline_site = self
            .get_function_scope()
            .map(|scope| InlineAsmSite { function: scope.index, location });
        self.parse_statements(dialect, text)?;

        let (stream, source_loc) = (self.current_stream(), self.source_loc);
        self.switch_to(SectionStream::MAIN);
        let instruction_alignment = dialect.end_inline_statement(self)?;
        let padding_index = self.ends_in_string.then(|| {
            self.buffer.push(AsmItem::Align(Alignment::code(instruction_alignment)));
            self.buffer.items.len() - 1
        });
        self.end_text();
        let item_count = self.buffer.items.len();
        self.suspended_state =
            Some(SuspendedState { stream, source_loc, item_count, padding_index });
        std::mem::swap(&mut self.buffer, buffer);
        Ok(())
    }

    /// Ends parsing after the last compiled instruction of `buffer`, and attaches the
    /// [`ParseEffects`](super::ParseEffects) to it.
    pub fn finish_inline(
        mut self,
        dialect: &mut impl Dialect<T>,
        buffer: &mut AsmBuffer<T>,
    ) -> Result<(), Error> {
        self.buffer = std::mem::take(buffer);
        self.scan_compiled_items()?;
        let (finished, effects) = self.finish(dialect)?;
        *buffer = AsmBuffer { inline_asm_effects: Some(Arc::new(effects)), ..finished };
        Ok(())
    }

    /// Examines the items that the compiler has added since the last statement. The result has a
    /// `padding_index` only if that padding is unnecessary.
    fn scan_compiled_items(&mut self) -> Result<Option<SuspendedState>, Error> {
        let suspended_state = self.suspended_state.take();
        let mut has_instructions = false;
        for item in
            &self.buffer.items[suspended_state.as_ref().map_or(0, |state| state.item_count)..]
        {
            match item {
                AsmItem::Inst(_) => has_instructions = true,
                AsmItem::Cfi(CfiInstruction::StartProc { .. }) => self.has_open_frame = true,
                _ => {}
            }
        }
        let Some(SuspendedState { stream, source_loc, .. }) =
            suspended_state.as_ref().filter(|_| has_instructions)
        else {
            return Ok(suspended_state);
        };
        // A textual assembler would move or skip those instructions, which layout cannot do.
        let cause = if *stream != SectionStream::MAIN && self.is_executable(*stream) {
            "selects another executable section or subsection"
        } else if self.is_skipping() {
            "ends within a false `.if`"
        } else {
            self.ends_in_string = false;
            return Ok(suspended_state.map(|state| SuspendedState { padding_index: None, ..state }));
        };
        let message = format!("compiled instructions follow inline assembly that {cause}");
        Err(self.error_at(*source_loc, message))
    }
}
