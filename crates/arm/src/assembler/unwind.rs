//! The directives of the exception-handling ABI, from `.fnstart` to `.fnend`.

use std::cell::Cell;

use halfword_mc::assembler::Cursor;
use halfword_mc::{Alignment, AsmItem, Error};

use super::{ArmDialect, Parser};
use crate::emit::ehabi::{AUTH_CODE_NAME, get_extab_section};
use crate::emit::{Directive, UnwindDirective};
use crate::isa::matcher;
use crate::isa::reg::{self, RegBank};

impl ArmDialect {
    pub(super) fn parse_unwind_directive(
        &mut self,
        name: &str,
        parser: &mut Parser,
        line: &mut Cursor,
    ) -> Result<bool, Error> {
        let directive = match name {
            ".fnstart" => UnwindDirective::Start,
            ".fnend" => UnwindDirective::End,
            ".cantunwind" => UnwindDirective::CantUnwind,
            ".handlerdata" => UnwindDirective::HandlerData,
            ".personality" => UnwindDirective::Personality(parser.parse_symbol(line)?),
            ".personalityindex" => match parse_immediate(parser, line)? {
                index @ 0..=2 => UnwindDirective::StandardPersonality(index as u8),
                _ => return Err(parser.error("the index is not 0, 1 or 2")),
            },
            ".save" => self.parse_saved_registers(line, RegBank::Core)?,
            ".vsave" => self.parse_saved_registers(line, RegBank::Double)?,
            ".pad" => UnwindDirective::Pad(parse_immediate(parser, line)?),
            ".setfp" => {
                let pointer = self.parse_core_register(line)?;
                line.expect(",")?;
                UnwindDirective::SetFramePointer(
                    pointer,
                    self.parse_core_register(line)?,
                    parse_optional_offset(parser, line)?,
                )
            }
            ".movsp" => UnwindDirective::MovSp(
                self.parse_core_register(line)?,
                parse_optional_offset(parser, line)?,
            ),
            ".unwind_raw" => {
                let (pad, start) = (parser.parse_integer(line)?, parser.buffer.bytes.len());
                while line.eat(",") {
                    let byte = parser.parse_integer(line)?;
                    parser.buffer.bytes.push(byte);
                }
                UnwindDirective::Raw { pad, start, end: parser.buffer.bytes.len() }
            }
            _ => return Ok(false),
        };
        match (directive, self.open_function) {
            (UnwindDirective::Start, Some(_)) => {
                return Err(parser.error("`.fnend` is missing before this"));
            }
            (UnwindDirective::Start, None) => {
                self.open_function = Some((parser.source_loc(), parser.current_stream()))
            }
            (_, None) => return Err(parser.error("`.fnstart` must precede this directive")),
            (UnwindDirective::End, Some((_, stream))) => {
                self.open_function = None;
                parser.switch_to(stream);
            }
            _ => {}
        }
        parser.emit(AsmItem::Directive(Directive::Unwind(directive)), Some(0));
        if let (UnwindDirective::HandlerData, Some((_, stream))) = (directive, self.open_function) {
            let table = parser.buffer.get_or_add_stream(get_extab_section(stream));
            parser.switch_to(table);
            // The data follows a word-aligned table entry that layout does not model.
            parser.emit(AsmItem::Align(Alignment::data(4)), None);
        }
        Ok(true)
    }

    /// Reads a list of the bank's registers.
    fn parse_saved_registers(
        &self,
        line: &mut Cursor,
        bank: RegBank,
    ) -> Result<UnwindDirective, Error> {
        let is_signed = Cell::new(false);
        let lookup_register =
            |name: &[u8]| match name.eq_ignore_ascii_case(AUTH_CODE_NAME.as_bytes()) {
                true => {
                    is_signed.set(true);
                    Some(reg::R12)
                }
                false => self.find_register(name),
            };
        match matcher::parse_register_list(line, None, lookup_register)? {
            (found, _) if found != bank => {
                Err(Error::new("`.save` takes core registers, and `.vsave` takes D registers"))
            }
            (_, saved) if is_signed.get() => Ok(UnwindDirective::SaveSigned(saved)),
            (_, saved) => Ok(UnwindDirective::Save(saved)),
        }
    }
}

fn parse_immediate(parser: &mut Parser, line: &mut Cursor) -> Result<i32, Error> {
    line.take_while(|byte| b"#$".contains(&byte));
    parser.parse_integer(line)
}

/// Parses an optional trailing offset, which defaults to 0.
fn parse_optional_offset(parser: &mut Parser, line: &mut Cursor) -> Result<i32, Error> {
    if line.eat(",") { parse_immediate(parser, line) } else { Ok(0) }
}
