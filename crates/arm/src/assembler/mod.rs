//! The integrated assembler, for whole files, module assembly and inline assembly.
//!
//! `mc` parses the target-independent syntax. This module adds Arm instructions and directives, in
//! unified or divided syntax. IT blocks are validated, and are generated only in implicit-IT mode.

mod directives;
mod file;
mod inline;
mod instructions;
mod literals;
mod relocations;
mod unwind;

use halfword_mc::assembler::{self as common, Cursor};
use halfword_mc::{
    AsmItem, AsmSourceLoc, EncodedFragment, Error, OutputContext, PhysReg, SectionFlags,
    SymbolAttribute, SymbolId, SymbolKind,
};
use rustc_hash::FxHashMap;

pub use self::file::{AssemblyOptions, assemble};
use self::inline::SharedState;
pub use self::inline::{
    InlineAssembler, add_module_assembly, apply_attribute_directives, assemble_runtime_function,
    create_inline_assembler,
};
use self::instructions::ItBlock;
use self::literals::LiteralPools;
use crate::emit::asm_backend::PURE_CODE;
use crate::emit::attributes::BuildAttributes;
use crate::emit::{self, Arm, AsmBuffer, Directive, LayoutConstraints};
use crate::isa::matcher::Syntax;
use crate::isa::reg::{self, RegBank};
use crate::isa::{Features, Subtarget};

type Parser<'a> = common::Parser<'a, Arm>;

/// Arm's part of the assembler's state.
pub struct ArmDialect {
    subtarget: Subtarget,
    /// The subtarget before any directive.
    initial_subtarget: Subtarget,
    syntax: Syntax,
    it_block: ItBlock,
    /// Whether to insert an IT instruction before a conditional instruction outside an IT block.
    implicit_it: bool,
    /// Whether `.thumb_func` applies to the next label.
    has_pending_thumb_func: bool,
    /// The names that `.req` has given to registers, in lower case.
    aliases: FxHashMap<Vec<u8>, PhysReg>,
    literals: LiteralPools,
    attributes: BuildAttributes,
    /// The location and stream of a `.fnstart` without a matching `.fnend`.
    open_function: Option<(AsmSourceLoc, halfword_mc::SectionStream)>,
}

impl ArmDialect {
    fn new(subtarget: Subtarget) -> ArmDialect {
        ArmDialect {
            subtarget,
            initial_subtarget: subtarget,
            syntax: Syntax::Unified,
            it_block: ItBlock::default(),
            implicit_it: false,
            has_pending_thumb_func: false,
            aliases: FxHashMap::default(),
            literals: LiteralPools::default(),
            attributes: BuildAttributes::default(),
            open_function: None,
        }
    }

    /// Changes the CPU or the instruction set, and aligns what follows for the latter.
    fn set_subtarget(&mut self, subtarget: Subtarget, parser: &mut Parser) {
        let old = std::mem::replace(&mut self.subtarget, subtarget);
        if old.set != subtarget.set && parser.is_in_code() {
            let alignment = halfword_mc::Alignment::code(if subtarget.is_thumb() { 2 } else { 4 });
            parser.emit(AsmItem::Align(alignment), None);
        }
        if old != subtarget {
            parser.emit(AsmItem::Directive(Directive::Subtarget(subtarget)), Some(0));
        }
    }

    fn find_register(&self, name: &[u8]) -> Option<PhysReg> {
        reg::from_name(name).or_else(|| self.aliases.get(&name.to_ascii_lowercase()).copied())
    }

    fn parse_core_register(&self, line: &mut Cursor) -> Result<PhysReg, Error> {
        let is_core = |&register: &PhysReg| reg::get_bank(register) == RegBank::Core;
        line.parse_keyword("a core register", |name| self.find_register(name).filter(is_core))
    }
}

impl common::Dialect<Arm> for ArmDialect {
    type SharedState = SharedState;

    const COMMENT_CHAR: u8 = b'@';
    const ALIGN_IS_LOG2: bool = true;
    const RELOCATION_TYPES: &'static [(&'static str, u8)] = relocations::RELOCATION_TYPES;

    fn parse_instruction(&mut self, parser: &mut Parser, line: &mut Cursor) -> Result<(), Error> {
        if self.parse_register_alias(line)? {
            Ok(())
        } else {
            self.parse_machine_instruction(parser, line)
        }
    }

    fn parse_directive(
        &mut self,
        name: &str,
        parser: &mut Parser,
        line: &mut Cursor,
    ) -> Result<bool, Error> {
        Ok(self.parse_general_directive(name, parser, line)?
            || self.parse_unwind_directive(name, parser, line)?)
    }

    fn on_label(&mut self, symbol: SymbolId, parser: &mut Parser) {
        if std::mem::take(&mut self.has_pending_thumb_func) {
            parser.set_attribute(symbol, SymbolAttribute::Kind(SymbolKind::Function));
        }
    }

    fn parse_dwarf_register(&self, name: &[u8]) -> Option<u16> {
        reg::get_dwarf_number(self.find_register(name)?)
    }

    fn is_mode_change(directive: &Directive) -> bool {
        matches!(directive, Directive::Subtarget(_))
    }

    fn get_initial_mode(&self) -> Option<Directive> {
        Some(Directive::Subtarget(self.initial_subtarget))
    }

    fn end_inline_statement(&mut self, parser: &mut Parser) -> Result<u32, Error> {
        self.check_it_closed(parser)?;
        self.literals.defer_to_function_pools();
        self.syntax = Syntax::Unified;
        self.set_subtarget(self.initial_subtarget, parser);
        Ok(if self.subtarget.is_thumb() { 2 } else { 4 })
    }

    fn finish(&mut self, parser: &mut Parser) -> Result<(), Error> {
        self.check_it_closed(parser)?;
        if let Some((source_loc, _)) = self.open_function {
            return Err(parser.error_at(source_loc, "`.fnend` is missing"));
        }
        self.literals.emit_all_pools(parser);
        Ok(())
    }

    fn get_shared_state(&self) -> SharedState {
        SharedState {
            aliases: self.aliases.clone(),
            attribute_numbers: self.attributes.numbers.clone(),
            attribute_texts: self.attributes.texts.clone(),
        }
    }

    fn restore_shared_state(&mut self, state: SharedState) {
        self.aliases = state.aliases;
        self.attributes =
            BuildAttributes { numbers: state.attribute_numbers, texts: state.attribute_texts };
    }

    fn encode_buffer(
        &self,
        buffer: AsmBuffer,
        output: OutputContext,
    ) -> Result<EncodedFragment, Error> {
        let constraints =
            LayoutConstraints { is_function: false, is_lr_saved: false, has_fixed_address: false };
        emit::emit_fragment(buffer, self.initial_subtarget, constraints, output, 0)
    }

    fn get_text_section_flags(&self) -> SectionFlags {
        let is_execute_only = self.initial_subtarget.has(Features::EXECUTE_ONLY);
        if is_execute_only { PURE_CODE } else { SectionFlags::empty() }
    }
}
