//! The target-independent part of a GNU-syntax assembler. It parses text into the items of an
//! [`AsmBuffer`]; a target's [`Dialect`] parses instructions and target-specific directives.
//!
//! Parsing is single-pass. Values that are not yet known remain expressions for layout, so only
//! conditionals, repetition counts and the like need their operands defined earlier. Parsing stops
//! at the first error. An error within an expansion is reported at the invoking statement.

mod cfi_directives;
mod conditionals;
mod continuations;
mod cursor;
mod data;
mod driver;
mod environment;
mod expansion_limits;
mod expression;
mod flatten;
mod includes;
mod inline;
mod input;
mod linker;
mod macros;
mod numeric_labels;
mod sections;
mod symbols;

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use self::conditionals::OpenConditional;
pub use self::cursor::Cursor;
pub use self::driver::{FileOptions, assemble_file};
pub use self::environment::{Environment, ParseEffects};
use self::environment::{EnvironmentChanges, EnvironmentReads};
use self::expansion_limits::ExpansionCounters;
pub use self::inline::FunctionScope;
use self::inline::SuspendedState;
use self::input::{InputStack, SourceKind, Statement};
use self::numeric_labels::NumericLabels;
use self::sections::SectionState;
use self::symbols::Symbols;
use crate::{
    AsmBuffer, AsmItem, AsmSourceLoc, EncodedFragment, Error, InlineAsmSite, InstructionSet,
    OutputContext, SectionFlags, SymbolId, TargetAsmItem,
};

/// Printing a warning requires a search for its line, and a repetition can generate any number.
const MAX_WARNINGS: usize = 100;
/// The size that layout assumes for an instruction that only an external assembler can parse.
const UNKNOWN_INSTRUCTION_SIZE: u8 = 4;

/// The target-specific part of the assembly parser.
pub trait Dialect<T: InstructionSet> {
    /// The part of the state that passes from module assembly to the inline assembly of each
    /// function in turn.
    type SharedState: Any + Clone + Default + PartialEq + Send + Sync;

    /// Starts a comment that runs to the end of the line.
    const COMMENT_CHAR: u8;
    /// Whether the operand of `.align` is a base-2 logarithm rather than a number of bytes.
    const ALIGN_IS_LOG2: bool;
    /// The names that `.reloc` takes, with their ELF numbers.
    const RELOCATION_TYPES: &'static [(&'static str, u8)];

    /// Parses a statement that is neither a directive nor a macro invocation.
    fn parse_instruction(&mut self, parser: &mut Parser<T>, line: &mut Cursor)
    -> Result<(), Error>;

    /// Parses the operands of directive `name`, which is in lower case. Returns false if it is
    /// unknown.
    fn parse_directive(
        &mut self,
        name: &str,
        parser: &mut Parser<T>,
        line: &mut Cursor,
    ) -> Result<bool, Error>;

    /// Called before the named label `symbol` is defined.
    fn on_label(&mut self, symbol: SymbolId, parser: &mut Parser<T>);

    /// Returns the DWARF number of the register called `name`.
    fn parse_dwarf_register(&self, name: &[u8]) -> Option<u16>;

    /// Whether `parse_directive` sets the mode of all later instructions, in any section.
    fn is_mode_change(_directive: &T::Directive) -> bool {
        false
    }

    /// The directive that restores the mode in which the text starts, if the target has modes.
    fn get_initial_mode(&self) -> Option<T::Directive> {
        None
    }

    /// Called after each inline assembly statement, in the main stream. Restores the state that
    /// compiled code relies on, and returns its instruction alignment in bytes.
    fn end_inline_statement(&mut self, parser: &mut Parser<T>) -> Result<u32, Error>;

    /// Called after all text of a file, of module assembly or of a function.
    fn finish(&mut self, _parser: &mut Parser<T>) -> Result<(), Error> {
        Ok(())
    }

    fn get_shared_state(&self) -> Self::SharedState;

    /// Continues from `state`, which earlier text of the module left.
    fn restore_shared_state(&mut self, state: Self::SharedState);

    /// Lays out and encodes `buffer`, the whole of a file or of module assembly, as fragment 0.
    fn encode_buffer(
        &self,
        buffer: AsmBuffer<T>,
        output: OutputContext,
    ) -> Result<EncodedFragment, Error>;

    /// The flags of `.text` beyond the standard ones.
    fn get_text_section_flags(&self) -> SectionFlags {
        SectionFlags::empty()
    }
}

/// The kind of input that a parser handles.
enum ParseUnit<'a> {
    File,
    /// Module assembly, which the inline assembly of functions continues.
    Module,
    Function(FunctionScope<'a>),
}

/// Parses any number of texts into one [`AsmBuffer`], which it owns while parsing.
pub struct Parser<'a, T: InstructionSet> {
    pub buffer: AsmBuffer<T>,
    output: OutputContext<'a>,
    environment: Arc<Environment>,
    lookups: EnvironmentReads,
    changes: EnvironmentChanges,
    unit: ParseUnit<'a>,
    input: InputStack,
    expansion_counters: ExpansionCounters,
    /// The files that `.include` has read.
    included_files: FxHashSet<PathBuf>,
    /// The value of `\@`.
    expansion_number: u64,
    /// Whether `.altmacro` is in effect.
    has_alternate_macros: bool,
    conditional_stack: Vec<OpenConditional>,
    sections: SectionState,
    symbols: Symbols,
    numeric_labels: NumericLabels,
    source_loc: AsmSourceLoc,
    /// The source location that was last emitted as an item.
    recorded_source_loc: AsmSourceLoc,
    file_name: Option<Vec<u8>>,
    warnings: Vec<Error>,
    /// The inline statement that is being parsed.
    inline_site: Option<InlineAsmSite>,
    suspended_state: Option<SuspendedState>,
    /// Whether a `.cfi_startproc`, or the compiler's equivalent, has not been closed yet.
    has_open_frame: bool,
    /// Whether a string may have misaligned the main stream. Only assembly output sets it: Kbuild
    /// extracts such strings from a function that is never run.
    ends_in_string: bool,
}

impl<'a, T: InstructionSet> Parser<'a, T> {
    /// A parser for a whole file. Its main stream is `.text`.
    fn for_file(output: OutputContext<'a>, environment: Environment) -> Self {
        Parser::new(output, Arc::new(environment), ParseUnit::File)
    }

    /// A parser for module assembly. Its main stream is `.text`.
    pub fn for_module(output: OutputContext<'a>, environment: Arc<Environment>) -> Self {
        Parser::new(output, environment, ParseUnit::Module)
    }

    fn new(output: OutputContext<'a>, environment: Arc<Environment>, unit: ParseUnit<'a>) -> Self {
        Parser {
            buffer: AsmBuffer::default(),
            output,
            environment,
            lookups: EnvironmentReads::default(),
            changes: EnvironmentChanges::default(),
            unit,
            input: InputStack::default(),
            expansion_counters: ExpansionCounters::default(),
            included_files: FxHashSet::default(),
            expansion_number: 0,
            has_alternate_macros: false,
            conditional_stack: Vec::new(),
            sections: SectionState::default(),
            symbols: Symbols::default(),
            numeric_labels: NumericLabels::new(),
            source_loc: AsmSourceLoc::NONE,
            recorded_source_loc: AsmSourceLoc::NONE,
            file_name: None,
            warnings: Vec::new(),
            inline_site: None,
            suspended_state: None,
            has_open_frame: false,
            ends_in_string: false,
        }
    }

    pub fn output(&self) -> OutputContext<'a> {
        self.output
    }

    /// Parses the whole text of a file or of module assembly.
    pub fn parse<D: Dialect<T>>(
        mut self,
        dialect: &mut D,
        text: &[u8],
    ) -> Result<(AsmBuffer<T>, ParseEffects), Error> {
        self.parse_statements(dialect, text)?;
        self.finish(dialect)
    }

    fn parse_statements<D: Dialect<T>>(
        &mut self,
        dialect: &mut D,
        text: &[u8],
    ) -> Result<(), Error> {
        self.source_loc = self.push_file(text.into(), None, SourceKind::File, D::COMMENT_CHAR)?;
        // Record a source location even for a text that emits only data, to distinguish it from
        // compiler output.
        self.record_source_loc();
        while let Some(statement) = self.input.next_statement() {
            let mut line = Cursor::new(statement.bytes());
            if let Err(mut error) = self.parse_statement(dialect, &statement, &mut line) {
                if statement.is_expanded() {
                    let text = String::from_utf8_lossy(statement.bytes().trim_ascii());
                    error.message += &format!(", in the expansion `{text:.80}`");
                }
                return Err(error.with_default_location(
                    self.buffer.source_map.get_location(statement.source_loc_at(line.offset())),
                ));
            }
        }
        Ok(())
    }

    /// Returns to the main stream, for items that come from the compiler.
    fn end_text(&mut self) {
        self.switch_to(crate::SectionStream::MAIN);
        self.source_loc = AsmSourceLoc::NONE;
        self.record_source_loc();
        self.sections.end_segment();
    }

    /// Checks that no construct is left open, and returns the buffer.
    fn finish(
        mut self,
        dialect: &mut impl Dialect<T>,
    ) -> Result<(AsmBuffer<T>, ParseEffects), Error> {
        if let Some(conditional) = self.conditional_stack.last() {
            return Err(self.error_at(conditional.source_loc, "`.endif` is missing"));
        }
        dialect.finish(&mut self)?;
        self.set_target_state(dialect.get_shared_state());
        self.finish_symbols();
        self.finish_numeric_labels()?;
        self.save_section_stack();
        self.end_text();
        self.flatten_subsections(dialect);
        self.split_streams_at_alignments();
        let effects = self.take_effects();
        Ok((self.buffer, effects))
    }

    /// Creates a symbol through which other functions refer to a label of this buffer.
    fn create_private_symbol(&self, purpose: &str, number: u64) -> SymbolId {
        let buffer_index = self.get_function_scope().map_or(0, |scope| scope.index + 1);
        self.output.names.intern(format!(".L{purpose}.{buffer_index}.{number}").as_bytes())
    }

    /// Records a warning about the current statement.
    pub fn add_warning(&mut self, message: impl Into<String>) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(self.error(message));
        }
    }

    /// Whether the text is a whole file, and not part of a module.
    pub fn is_whole_file(&self) -> bool {
        matches!(self.unit, ParseUnit::File)
    }

    /// The source location of the current statement.
    pub fn source_loc(&self) -> AsmSourceLoc {
        self.source_loc
    }

    pub fn error_at(&self, source_loc: AsmSourceLoc, message: impl Into<String>) -> Error {
        Error::new(message).with_default_location(self.buffer.source_map.get_location(source_loc))
    }

    /// An error about the current statement as a whole.
    pub fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.source_loc, message)
    }

    /// Appends `item`. `size` is its size in bytes, if that is known before layout.
    pub fn emit(&mut self, item: TargetAsmItem<T>, size: Option<u32>) {
        self.record_source_loc();
        if matches!(item, AsmItem::Align(_)) && self.current_stream() == crate::SectionStream::MAIN
        {
            self.ends_in_string = false;
        }
        self.buffer.push(item);
        match size {
            Some(size) => self.sections.advance(size),
            None => self.sections.end_segment(),
        }
    }

    /// Like [`Self::emit`], but attributes `item` to the earlier statement at `source_loc`.
    pub fn emit_at(&mut self, source_loc: AsmSourceLoc, item: TargetAsmItem<T>, size: Option<u32>) {
        let current = std::mem::replace(&mut self.source_loc, source_loc);
        self.emit(item, size);
        self.source_loc = current;
    }

    fn record_source_loc(&mut self) {
        if std::mem::replace(&mut self.recorded_source_loc, self.source_loc) != self.source_loc {
            self.buffer.push(AsmItem::SourceLoc(self.source_loc));
        }
    }

    fn push_file(
        &mut self,
        text: Arc<[u8]>,
        file: Option<Arc<Path>>,
        kind: SourceKind,
        comment_char: u8,
    ) -> Result<AsmSourceLoc, Error> {
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = *text {
            return Err(Error::new("the text is in UTF-16; save it as UTF-8"));
        }
        let preprocessed = input::preprocess(text.to_vec(), comment_char);
        let source_loc = self.buffer.source_map.add_text(text, file, self.inline_site)?;
        self.input
            .push(preprocessed, kind, source_loc, self.conditional_stack.len())
            .map(|()| source_loc)
    }

    fn parse_statement<D: Dialect<T>>(
        &mut self,
        dialect: &mut D,
        statement: &Statement,
        line: &mut Cursor,
    ) -> Result<(), Error> {
        let mut labels_end;
        loop {
            labels_end = line.offset();
            if line.is_at_end() {
                return Ok(());
            }
            self.source_loc = statement.source_loc_at(line.offset());
            if !self.parse_label(dialect, line)? {
                break;
            }
        }
        let mut operands = *line;
        let name = operands.take_word().to_ascii_lowercase();
        let name = String::from_utf8_lossy(&name);
        let start = std::mem::replace(line, operands);
        if self.parse_conditional_directive(&name, line)? || self.is_skipping() {
            return Ok(());
        }
        if let Some(definition) = self.find_macro(name.as_bytes()) {
            return self.expand_macro(&definition, line, D::COMMENT_CHAR);
        }
        *line = start;
        if self.parse_assignment(line)? {
            return line.expect_end();
        }
        if !name.starts_with('.') {
            if statement.counts_toward_limits() {
                self.expansion_counters.count_instruction()?;
            }
            let item_count = self.buffer.items.len();
            return match dialect.parse_instruction(self, line) {
                Err(error) if self.buffer.items.len() == item_count => {
                    self.copy_statement(statement, labels_end, UNKNOWN_INSTRUCTION_SIZE, error)
                }
                result => result.and_then(|()| line.expect_end()),
            };
        }
        *line = operands;
        let is_known = dialect.parse_directive(&name, self, line)?
            || self.parse_data_directive(&name, line, D::ALIGN_IS_LOG2)?
            || self.parse_symbol_directive(&name, line)?
            || self.parse_section_directive(&name, line)?
            || self.parse_cfi_directive(&name, line, dialect)?
            || self.parse_linker_directive::<D>(&name, line)?
            || self.parse_macro_directive(&name, line, D::COMMENT_CHAR)?
            || self.parse_file_directive(&name, line, D::COMMENT_CHAR)?;
        if !is_known {
            let error = self.error(format!("the directive `{name}` is not supported"));
            return self.copy_statement(statement, labels_end, 0, error);
        }
        line.expect_end()
    }

    /// Copies `statement` from offset `start` to the output for an external assembler, assuming
    /// that it takes `size` bytes. Without such an assembler, fails with `error`.
    fn copy_statement(
        &mut self,
        statement: &Statement,
        start: usize,
        size: u8,
        error: Error,
    ) -> Result<(), Error> {
        if !self.environment.copies_unknown_statements {
            return Err(error);
        }
        let preprocessed = &statement.bytes()[start..];
        let source = self.buffer.source_map.get_location(statement.source_loc_at(start));
        let text = match source.as_ref().filter(|_| !statement.is_expanded()) {
            Some(source) => &source.text[source.offset..][..preprocessed.len()],
            None => preprocessed,
        };
        let first_byte = self.buffer.bytes.len();
        self.buffer.bytes.extend_from_slice(text);
        self.emit(AsmItem::Verbatim { text: first_byte..self.buffer.bytes.len(), size }, None);
        Ok(())
    }

    fn parse_file_directive(
        &mut self,
        name: &str,
        line: &mut Cursor,
        comment_char: u8,
    ) -> Result<bool, Error> {
        let mut message = || match line.is_at_end() {
            true => Ok(format!("`{name}` is reached")),
            false => line.parse_string().map(|text| String::from_utf8_lossy(&text).into_owned()),
        };
        match name {
            ".error" | ".err" | ".abort" => return Err(self.error(message()?)),
            ".warning" | ".print" => self.add_warning(message()?),
            ".file" if line.peek() == Some(b'"') => self.file_name = Some(line.parse_string()?),
            ".file" | ".loc" => return Err(self.error("line tables in assembly are not supported")),
            ".include" => self.parse_include(line, comment_char)?,
            ".end" => {
                self.input.exit_all();
                self.conditional_stack.clear();
            }
            // These affect only listings, or enable an optional linker optimisation.
            ".list" | ".nolist" | ".title" | ".sbttl" | ".psize" | ".eject" | ".extern"
            | ".addrsig" | ".addrsig_sym" => _ = line.take_remaining(),
            _ => return Ok(false),
        }
        Ok(true)
    }
}
