//! The integrated assembler, for whole files, module assembly and inline assembly.
//!
//! `mc` parses the target-independent syntax. This module adds the instructions, the common macros
//! and the directives of MIPS. Under `.set reorder`, the default for each text, every delay slot
//! gets a `nop`.
//!
//! The options of `.set` carry over from one text to the next while a `.set push` is open.
//! Otherwise each inline statement starts with the defaults, as in LLVM.

mod data_alignment;
mod file;
mod macros;
mod matcher;
mod relocations;

use halfword_codegen::context::ModuleContext;
use halfword_codegen::emit::assemble_module;
use halfword_mc::assembler::{self as common, Cursor};
use halfword_mc::{
    AsmItem, EncodedFragment, Error, Imm, Object, OutputContext, PhysReg, RelocatableValue,
    SymbolAttribute, SymbolId, SymbolKind,
};

pub use self::file::{AssemblyOptions, assemble};
use self::matcher::Argument;
use crate::emit::{self, AsmBuffer, Mips32};
use crate::function_context::FunctionContext;
use crate::isa::reg;

type Parser<'a> = common::Parser<'a, Mips32>;
pub type InlineAssembler<'a> = halfword_codegen::emit::InlineAssembler<'a, Mips32, Dialect>;

/// Assembles the module-level assembly into `object`.
pub fn add_module_assembly(
    context: &ModuleContext,
    is_pic: bool,
    object: &mut Object,
) -> Result<(), halfword_codegen::Error> {
    assemble_module(context, Dialect::new(is_pic), object)
}

pub fn create_inline_assembler<'a>(function_context: &FunctionContext<'a>) -> InlineAssembler<'a> {
    let dialect = Dialect::new(function_context.platform.is_pic);
    InlineAssembler::new(function_context.context, function_context.id, dialect)
}

/// The assembler options that `.set` controls.
#[derive(Clone, Copy, PartialEq)]
pub struct SetOptions {
    fills_delay_slots: bool,
    /// Macros may use `$at`.
    has_temporary: bool,
}

pub struct Dialect {
    /// The value of `is_pic` before any directive.
    is_initially_pic: bool,
    is_pic: bool,
    options: SetOptions,
    options_stack: Vec<SetOptions>,
    /// Whether `.align 0` has turned off the automatic alignment of data.
    has_packed_data: bool,
    /// Where `.cprestore` saved `$gp`, as an offset from `frame_register`.
    saved_gp_offset: Option<i32>,
    frame_register: PhysReg,
    /// The feature changes from `.module` and `.nan`.
    features: Vec<&'static str>,
}

impl Dialect {
    fn new(is_pic: bool) -> Dialect {
        Dialect {
            is_initially_pic: is_pic,
            is_pic,
            options: SetOptions { fills_delay_slots: true, has_temporary: true },
            options_stack: Vec::new(),
            has_packed_data: false,
            saved_gp_offset: None,
            frame_register: reg::SP,
            features: Vec::new(),
        }
    }

    fn emit_statement(
        &self,
        parser: &mut Parser,
        name: &str,
        arguments: &[Argument],
    ) -> Result<(), Error> {
        let insts = macros::MacroExpander::new(self, parser).expand(name, arguments);
        let insts = insts.map_err(|message| parser.error(message))?;
        insts.into_iter().for_each(|inst| parser.emit(AsmItem::Inst(inst), Some(4)));
        Ok(())
    }

    /// Parses a `.set` option. Returns false for the form that defines a symbol.
    fn parse_set_directive(&mut self, line: &mut Cursor) -> Result<bool, Error> {
        let mut lookahead = *line;
        let option = lookahead.take_word();
        if lookahead.peek() == Some(b',') || option.is_empty() {
            return Ok(false);
        }
        match option {
            b"reorder" | b"noreorder" => self.options.fills_delay_slots = option == b"reorder",
            b"at" | b"noat" => self.options.has_temporary = option == b"at",
            b"push" => self.options_stack.push(self.options),
            b"pop" => {
                self.options =
                    self.options_stack.pop().ok_or_else(|| Error::new("`.set push` is missing"))?
            }
            // These only affect diagnostics, or select the behaviour that is already in effect.
            b"arch" => _ = lookahead.take_remaining(),
            b"macro" | b"nomacro" | b"volatile" | b"novolatile" | b"hardfloat" | b"softfloat"
            | b"oddspreg" | b"nooddspreg" | b"nomips16" | b"nomicromips" | b"mips0" | b"mips1"
            | b"mips2" | b"mips3" | b"mips4" | b"mips32" | b"mips32r2" | b"mips32r3"
            | b"mips32r5" | b"mips64" | b"mips64r2" => {}
            _ => {
                return Err(Error::new(format!(
                    "`.set {}` is not supported",
                    option.escape_ascii()
                )));
            }
        }
        *line = lookahead;
        Ok(true)
    }
}

impl common::Dialect<Mips32> for Dialect {
    /// The stack of `.set push` followed by the current options, or nothing if that stack is empty.
    type SharedState = Vec<SetOptions>;

    const COMMENT_CHAR: u8 = b'#';
    const ALIGN_IS_LOG2: bool = true;
    const RELOCATION_TYPES: &'static [(&'static str, u8)] = relocations::RELOCATION_TYPES;

    fn parse_instruction(&mut self, parser: &mut Parser, line: &mut Cursor) -> Result<(), Error> {
        let name = String::from_utf8_lossy(line.take_word()).to_ascii_lowercase();
        let mut arguments = Vec::new();
        parser.parse_operand_list(line, |parser, line| {
            Argument::parse(parser, line).map(|argument| arguments.push(argument))
        })?;
        self.emit_statement(parser, &name, &arguments)
    }

    fn parse_directive(
        &mut self,
        name: &str,
        parser: &mut Parser,
        line: &mut Cursor,
    ) -> Result<bool, Error> {
        if parser.is_whole_file() && self.align_data(name, parser, line)? {
            return Ok(true);
        }
        match name {
            ".set" => return self.parse_set_directive(line),
            ".module" | ".nan" => {
                self.features.push(file::get_option_features(line.take_remaining())?)
            }
            ".abicalls" => self.is_pic = true,
            ".option" if line.eat("pic0") => self.is_pic = false,
            ".option" if line.eat("pic2") => self.is_pic = true,
            ".cpload" => {
                let address_register = line.parse_keyword("a register", reg::from_name)?;
                let setup =
                    emit::build_global_pointer_setup(address_register, parser.output().names);
                setup
                    .into_iter()
                    .filter(|_| self.is_pic)
                    .for_each(|inst| parser.emit(AsmItem::Inst(inst), Some(4)));
            }
            ".cprestore" => {
                let offset = parser.parse_integer(line)?;
                if self.is_pic {
                    self.saved_gp_offset = Some(offset);
                    let slot = Argument::Address(Imm::Int(offset), reg::SP);
                    self.emit_statement(parser, "sw", &[Argument::General(reg::GP), slot])?;
                }
            }
            ".frame" => {
                self.frame_register = line.parse_keyword("a register", reg::from_name)?;
                line.take_remaining();
            }
            ".half" | ".dword" => parser.parse_operand_list(line, |parser, line| {
                let value = parser.parse_expression(line)?;
                parser.emit_value(if name == ".half" { 2 } else { 8 }, value)
            })?,
            ".end" if line.is_at_end() => return Ok(false),
            ".ent" => {
                (self.saved_gp_offset, self.frame_register) = (None, reg::SP);
                parser.set_attribute(
                    parser.parse_symbol(line)?,
                    SymbolAttribute::Kind(SymbolKind::Function),
                );
                line.take_remaining();
            }
            ".end" => {
                let (symbol, end) = (parser.parse_symbol(line)?, parser.bind_new_label());
                // The symbol may be that of a compiled function, which has its size already.
                if parser.has_label(symbol) {
                    let size = parser.buffer.add_expr(RelocatableValue::difference(end, symbol));
                    parser.emit(AsmItem::Size(symbol, size), Some(0));
                }
            }
            // These describe procedures to debuggers that predate DWARF, or have no effect here.
            ".mask" | ".fmask" | ".insn" => _ = line.take_remaining(),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn on_label(&mut self, _: SymbolId, _: &mut Parser) {}

    fn parse_dwarf_register(&self, name: &[u8]) -> Option<u16> {
        reg::from_name(name).map(reg::get_dwarf_number)
    }

    fn end_inline_statement(&mut self, _: &mut Parser) -> Result<u32, Error> {
        self.restore_shared_state(self.get_shared_state());
        Ok(4)
    }

    fn get_shared_state(&self) -> Vec<SetOptions> {
        let current = (!self.options_stack.is_empty()).then_some(self.options);
        self.options_stack.iter().copied().chain(current).collect()
    }

    fn restore_shared_state(&mut self, mut options_stack: Vec<SetOptions>) {
        let initial = Dialect::new(self.is_initially_pic);
        let options = options_stack.pop().unwrap_or(initial.options);
        *self = Dialect { options, options_stack, ..initial };
    }

    fn encode_buffer(
        &self,
        buffer: AsmBuffer,
        output: OutputContext,
    ) -> Result<EncodedFragment, Error> {
        emit::encode_buffer(&buffer, self.is_pic, output, 0)
    }
}
