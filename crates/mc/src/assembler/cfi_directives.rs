//! The `.cfi_` directives.

use super::{Cursor, Dialect, Parser};
use crate::{AsmItem, CfiInstruction, EncodedPointer, Error, InstructionSet};

/// The pointer encoding that denotes an absent pointer.
const DW_EH_PE_OMIT: u8 = 0xff;

impl<T: InstructionSet> Parser<'_, T> {
    pub(super) fn parse_cfi_directive(
        &mut self,
        name: &str,
        line: &mut Cursor,
        dialect: &impl Dialect<T>,
    ) -> Result<bool, Error> {
        use CfiInstruction::*;
        let Some(name) = name.strip_prefix(".cfi_") else { return Ok(false) };
        let instruction = match name {
            "sections" => self.parse_cfi_sections(line)?,
            "startproc" => StartProc { simple: line.eat("simple") },
            "endproc" => EndProc,
            "signal_frame" => SignalFrame,
            "remember_state" => RememberState,
            "restore_state" => RestoreState,
            "def_cfa_offset" => DefCfaOffset(self.parse_integer(line)?),
            "adjust_cfa_offset" => AdjustCfaOffset(self.parse_integer(line)?),
            "def_cfa_register" => DefCfaRegister(self.parse_cfi_register(line, dialect)?),
            "return_column" => ReturnColumn(self.parse_cfi_register(line, dialect)?),
            "restore" => Restore(self.parse_cfi_register(line, dialect)?),
            "undefined" => Undefined(self.parse_cfi_register(line, dialect)?),
            "same_value" => SameValue(self.parse_cfi_register(line, dialect)?),
            "def_cfa" | "offset" | "rel_offset" | "register" => {
                let register = self.parse_cfi_register(line, dialect)?;
                line.expect(",")?;
                match name {
                    "def_cfa" => DefCfa { register, offset: self.parse_integer(line)? },
                    "offset" => Offset { register, offset: self.parse_integer(line)? },
                    "rel_offset" => RelOffset { register, offset: self.parse_integer(line)? },
                    _ => Register { register, saved_in: self.parse_cfi_register(line, dialect)? },
                }
            }
            "personality" | "lsda" => match self.parse_encoded_pointer(line)? {
                None => return Ok(true),
                Some(pointer) if name == "lsda" => Lsda(pointer),
                Some(pointer) => Personality(pointer),
            },
            "escape" => {
                let start = self.buffer.bytes.len();
                self.parse_operand_list(line, |parser, line| {
                    let byte = parser.parse_constant(line)? as u8;
                    parser.buffer.bytes.push(byte);
                    Ok(())
                })?;
                Escape { start, end: self.buffer.bytes.len() }
            }
            _ => return Ok(false),
        };
        match instruction {
            StartProc { .. } | EndProc => self.has_open_frame = instruction != EndProc,
            // A function has an FDE only in its final layout, and only on request. Without one, CFI
            // rules in inline assembly are ignored.
            _ if instruction.is_frame_body()
                && !self.has_open_frame
                && self.inline_site.is_some() =>
            {
                return Ok(true);
            }
            _ => {}
        }
        self.emit(AsmItem::Cfi(instruction), Some(0));
        Ok(true)
    }

    fn parse_cfi_register(
        &mut self,
        line: &mut Cursor,
        dialect: &impl Dialect<T>,
    ) -> Result<u16, Error> {
        line.parse_keyword("a register", |name| dialect.parse_dwarf_register(name))
            .or_else(|_| self.parse_integer(line))
    }

    fn parse_cfi_sections(&mut self, line: &mut Cursor) -> Result<CfiInstruction, Error> {
        let (mut eh_frame, mut debug_frame) = (false, false);
        self.parse_operand_list(line, |_, line| {
            *line.parse_keyword("`.eh_frame` or `.debug_frame`", |name| match name {
                b".eh_frame" => Some(&mut eh_frame),
                b".debug_frame" => Some(&mut debug_frame),
                _ => None,
            })? = true;
            Ok(())
        })?;
        Ok(CfiInstruction::Sections { eh_frame, debug_frame })
    }

    fn parse_encoded_pointer(
        &mut self,
        line: &mut Cursor,
    ) -> Result<Option<EncodedPointer>, Error> {
        let encoding = self.parse_integer(line)?;
        if encoding == DW_EH_PE_OMIT {
            return Ok(None);
        }
        if !EncodedPointer::is_supported(encoding) {
            return Err(self.error(format!("the pointer encoding {encoding:#x} is not supported")));
        }
        line.expect(",")?;
        Ok(Some(EncodedPointer { encoding, symbol: self.parse_symbol(line)? }))
    }
}
