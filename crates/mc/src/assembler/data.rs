//! The directives that emit data and padding.

use super::{Cursor, Parser};
use crate::{
    Alignment, AsmItem, Error, Expr, Format, InstructionSet, MAX_SIZE, Section, SectionFlags,
    SectionStream, SectionType, encode_leb128,
};

impl<T: InstructionSet> Parser<'_, T> {
    pub fn emit_bytes(&mut self, bytes: &[u8]) {
        self.buffer.emit_bytes(bytes);
        self.sections.advance(bytes.len().try_into().unwrap_or(u32::MAX));
    }

    /// Emits an integer or an address of 1, 2, 4 or 8 bytes.
    pub fn emit_value(&mut self, size: u8, expr: Expr) -> Result<(), Error> {
        let Some(value) = as_constant(expr) else {
            let value = self.buffer.exprs.push(expr);
            self.emit(AsmItem::Value { size, value }, Some(size.into()));
            return Ok(());
        };
        crate::asm_backend::check_fits(value, size)?;
        self.emit_integer(size, value as u64);
        Ok(())
    }

    pub fn emit_alignment(&mut self, alignment: Alignment) {
        // Layout may add code between the statements of a function.
        let is_contiguous = self.get_function_scope().is_none();
        let size = self.sections.compute_padding(alignment).filter(|_| is_contiguous);
        self.emit(AsmItem::Align(alignment), size);
        if size.is_none() && alignment.max_padding == u32::MAX {
            self.sections.start_aligned_segment(alignment.log2);
        }
    }

    fn emit_integer(&mut self, size: u8, value: u64) {
        let bytes = &mut [0; 8][..size.into()];
        self.output.endian.write(bytes, value);
        self.emit_bytes(bytes);
    }

    /// Parses a possibly empty comma-separated list, calling `parse_operand` for each element.
    pub fn parse_operand_list(
        &mut self,
        line: &mut Cursor,
        mut parse_operand: impl FnMut(&mut Self, &mut Cursor) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mut has_more = !line.is_at_end();
        while has_more {
            parse_operand(self, line)?;
            has_more = line.eat(",");
        }
        Ok(())
    }

    pub(super) fn parse_data_directive(
        &mut self,
        name: &str,
        line: &mut Cursor,
        align_is_log2: bool,
    ) -> Result<bool, Error> {
        match name {
            ".byte" | ".dc.b" => self.parse_values(1, line)?,
            ".short" | ".hword" | ".2byte" | ".dc.w" | ".dc" => self.parse_values(2, line)?,
            ".word" | ".long" | ".int" | ".4byte" | ".dc.l" | ".dc.a" => {
                self.parse_values(4, line)?
            }
            ".quad" | ".8byte" => self.parse_values(8, line)?,
            ".float" | ".single" => self.parse_floats(4, line)?,
            ".double" => self.parse_floats(8, line)?,
            ".ascii" => self.parse_strings(b"", line)?,
            ".asciz" | ".string" => self.parse_strings(b"\0", line)?,
            ".uleb128" | ".sleb128" => self.parse_leb128_values(name == ".sleb128", line)?,
            ".space" | ".skip" | ".zero" | ".fill" => self.parse_fill(name == ".fill", line)?,
            ".org" => {
                let end = self.parse_expression(line)?;
                let end = self.buffer.exprs.push(end);
                let byte = self.parse_optional_constant(line)?.unwrap_or(0) as u8;
                self.emit(AsmItem::FillTo { end, byte }, None);
            }
            ".p2align" => self.parse_align_directive(true, line)?,
            ".balign" => self.parse_align_directive(false, line)?,
            ".align" => self.parse_align_directive(align_is_log2, line)?,
            ".balignw" | ".balignl" | ".p2alignw" | ".p2alignl" => {
                let size = if name.ends_with('w') { 2 } else { 4 };
                match self.parse_alignment_operands(name.starts_with(".p2"), line)? {
                    (alignment, None) => self.emit_alignment(alignment),
                    (alignment, Some(pattern)) => {
                        let pattern = pattern as u32 & u32::MAX >> (32 - 8 * size);
                        self.emit(AsmItem::AlignWithPattern { alignment, size, pattern }, None);
                    }
                }
            }
            ".incbin" => self.parse_incbin(line)?,
            ".ident" => {
                let text = [b"\0", line.parse_string()?.as_slice(), b"\0"].concat();
                let flags = SectionFlags::MERGE | SectionFlags::STRINGS;
                let comment = Section::new(".comment", SectionType::PROGBITS, flags);
                self.with_section(Section { entry_size: 1, ..comment }, |parser| {
                    parser.emit_bytes(&text)
                });
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Parses a comma and a constant, either of which may be missing.
    pub(super) fn parse_optional_constant(
        &mut self,
        line: &mut Cursor,
    ) -> Result<Option<i64>, Error> {
        let is_present = line.eat(",") && !matches!(line.peek(), None | Some(b','));
        is_present.then(|| self.parse_constant(line)).transpose()
    }

    fn parse_values(&mut self, size: u8, line: &mut Cursor) -> Result<(), Error> {
        self.parse_operand_list(line, |parser, line| {
            line.peek();
            let start = *line;
            let expr = parser.parse_expression(line)?;
            parser.emit_value(size, expr).inspect_err(|_| *line = start)
        })
    }

    fn parse_floats(&mut self, size: u8, line: &mut Cursor) -> Result<(), Error> {
        self.parse_operand_list(line, |parser, line| {
            let start = *line;
            let text =
                String::from_utf8_lossy(line.take_while(|byte| byte != b',').trim_ascii_end());
            let text =
                ["0f", "0d", "0r"].iter().find_map(|tag| text.strip_prefix(tag)).unwrap_or(&text);
            let bits = match size {
                4 => text.parse().map(|value: f32| value.to_bits().into()),
                _ => text.parse().map(f64::to_bits),
            };
            let bits = bits.map_err(|_| {
                *line = start;
                line.expected_error("a decimal number")
            })?;
            parser.emit_integer(size, bits);
            Ok(())
        })
    }

    fn parse_strings(&mut self, terminator: &[u8], line: &mut Cursor) -> Result<(), Error> {
        self.parse_operand_list(line, |parser, line| {
            let mut text = line.parse_string()?;
            while line.peek() == Some(b'"') {
                text.extend(line.parse_string()?);
            }
            parser.emit_string(&text);
            parser.emit_bytes(terminator);
            Ok(())
        })
    }

    /// Build scripts search assembly output for strings, so each is printed on a separate line.
    fn emit_string(&mut self, text: &[u8]) {
        if self.output.format != Format::Assembly {
            return self.emit_bytes(text);
        }
        let start = self.buffer.bytes.len();
        self.buffer.bytes.extend_from_slice(text);
        self.emit(AsmItem::String(start..self.buffer.bytes.len()), text.len().try_into().ok());
        self.ends_in_string |= self.current_stream() == SectionStream::MAIN;
    }

    fn parse_leb128_values(&mut self, signed: bool, line: &mut Cursor) -> Result<(), Error> {
        self.parse_operand_list(line, |parser, line| {
            let expr = parser.parse_expression(line)?;
            match as_constant(parser.try_fold_constant(expr)) {
                Some(value) => parser.emit_bytes(&encode_leb128(value, signed, 0)),
                None => {
                    let value = parser.buffer.exprs.push(expr);
                    parser.emit(AsmItem::Leb128 { signed, value }, None);
                }
            }
            Ok(())
        })
    }

    fn parse_fill(&mut self, has_size: bool, line: &mut Cursor) -> Result<(), Error> {
        let count = self.parse_expression(line)?;
        let count = self.try_fold_constant(count);
        let size = if has_size { self.parse_optional_constant(line)?.unwrap_or(1) } else { 1 };
        // GNU as takes at most four bytes of the pattern, and llvm-mc follows it.
        let pattern = u64::from(self.parse_optional_constant(line)?.unwrap_or(0) as u32);
        let size @ 0..=8 = size else { return Err(self.error("the size is not between 0 and 8")) };
        if size != 0 {
            let byte_count =
                as_constant(count).and_then(|count| u32::try_from(count.checked_mul(size)?).ok());
            let count = self.buffer.exprs.push(count);
            self.emit(AsmItem::Fill { count, size: size as u8, pattern }, byte_count);
        }
        Ok(())
    }

    /// Parses and emits an alignment directive. Its operand is a logarithm if `is_log2`, otherwise
    /// bytes.
    pub fn parse_align_directive(&mut self, is_log2: bool, line: &mut Cursor) -> Result<(), Error> {
        let (alignment, pattern) = self.parse_alignment_operands(is_log2, line)?;
        let fill = pattern.map(|byte| byte as u8).or(alignment.fill);
        self.emit_alignment(Alignment { fill, ..alignment });
        Ok(())
    }

    /// Returns the alignment with the section's default padding, and the pattern if one is given.
    fn parse_alignment_operands(
        &mut self,
        is_log2: bool,
        line: &mut Cursor,
    ) -> Result<(Alignment, Option<i64>), Error> {
        let amount: u32 = if line.is_at_end() && is_log2 { 2 } else { self.parse_integer(line)? };
        if !is_log2 && amount != 0 && !amount.is_power_of_two() {
            return Err(self.error("the alignment is not a power of two"));
        }
        let log2 = if is_log2 { amount } else { amount.max(1).ilog2() };
        if log2 > MAX_SIZE.ilog2() {
            return Err(self.error("the alignment is larger than 1 GiB"));
        }
        let (pattern, fill) =
            (self.parse_optional_constant(line)?, (!self.is_in_code()).then_some(0));
        let max_padding = self
            .parse_optional_constant(line)?
            .and_then(|max_padding| u32::try_from(max_padding).ok());
        let max_padding = max_padding.filter(|&max_padding| max_padding != 0).unwrap_or(u32::MAX);
        Ok((Alignment { log2: log2 as u8, fill, max_padding }, pattern))
    }
}

fn as_constant(expr: Expr) -> Option<i64> {
    match expr {
        Expr::Value(value) => value.as_constant(),
        _ => None,
    }
}
