//! The automatic alignment of data in whole files, as in GNU as. A module's assembly has none, as
//! in LLVM.
//!
//! `.word` and similar directives align to their size, until `.align 0`. That padding, and that of
//! `.align`, goes before any labels that immediately precede the directive.

use halfword_mc::assembler::Cursor;
use halfword_mc::{Alignment, Error};

use super::{Dialect, Parser};

impl Dialect {
    /// Emits the padding for directive `name`, and returns whether that completes the directive.
    pub(super) fn align_data(
        &mut self,
        name: &str,
        parser: &mut Parser,
        line: &mut Cursor,
    ) -> Result<bool, Error> {
        let size = match name {
            ".half" | ".hword" | ".short" => 2,
            ".word" | ".int" | ".long" | ".float" | ".single" => 4,
            ".dword" | ".quad" | ".double" => 8,
            ".align" => {
                self.has_packed_data = parser.parse_constant(&mut { *line }) == Ok(0);
                return parser
                    .pad_before_labels(|parser| parser.parse_align_directive(true, line))
                    .map(|()| true);
            }
            ".text" | ".data" | ".bss" | ".section" | ".pushsection" | ".popsection"
            | ".previous" => {
                self.has_packed_data = false;
                return Ok(false);
            }
            _ => return Ok(false),
        };
        if !self.has_packed_data {
            parser.pad_before_labels(|parser| parser.emit_alignment(Alignment::data(size)));
        }
        Ok(false)
    }
}
