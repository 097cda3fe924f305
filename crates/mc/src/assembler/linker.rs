//! The directives that only the linker acts on: `.symver`, `.weakref` and `.reloc`.

use super::cursor::is_name_byte;
use super::{Cursor, Dialect, Parser};
use crate::{
    AsmItem, Binding, Error, Expr, InstructionSet, RelocatableValue, SymbolAttribute, Visibility,
};

impl<T: InstructionSet> Parser<'_, T> {
    pub(super) fn parse_linker_directive<D: Dialect<T>>(
        &mut self,
        name: &str,
        line: &mut Cursor,
    ) -> Result<bool, Error> {
        match name {
            ".symver" => self.parse_symbol_version(line)?,
            ".weakref" => {
                let alias = self.parse_symbol(line)?;
                line.expect(",")?;
                self.emit(
                    AsmItem::WeakReference { alias, target: self.parse_symbol(line)? },
                    Some(0),
                );
            }
            ".reloc" => self.parse_relocation(line, D::RELOCATION_TYPES)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Parses `symbol, name@version[, local | hidden | remove]`, with one to three `@`.
    fn parse_symbol_version(&mut self, line: &mut Cursor) -> Result<(), Error> {
        let symbol = self.parse_symbol(line)?;
        line.expect(",")?;
        let name = match line.peek() {
            Some(b'"') => line.parse_name()?,
            _ => line.take_while(|byte| is_name_byte(byte) || byte == b'@').into(),
        };
        let fields: Vec<&[u8]> = name.split(|&byte| byte == b'@').collect();
        let ([[_, ..], _] | [[_, ..], [], _] | [[_, ..], [], [], _]) = fields[..] else {
            return Err(self.error("expected `name@version`, with one to three `@`"));
        };
        let mut is_removed = false;
        let mut attribute = None;
        if line.eat(",") {
            attribute = line.parse_keyword("`local`, `hidden` or `remove`", |word| match word {
                b"local" => Some(Some(SymbolAttribute::Binding(Binding::Local))),
                b"hidden" => Some(Some(SymbolAttribute::Visibility(Visibility::Hidden))),
                b"remove" => Some(None),
                _ => None,
            })?;
            is_removed = attribute.is_none();
        }
        let versioned_name = self.output.names.intern(&name);
        let version = crate::SymbolVersion { versioned_name, is_removed, attribute };
        self.emit(AsmItem::Version(symbol, version), Some(0));
        Ok(())
    }

    /// Parses `address, type[, symbol]`.
    fn parse_relocation(
        &mut self,
        line: &mut Cursor,
        types: &'static [(&'static str, u8)],
    ) -> Result<(), Error> {
        let address = self.parse_expression(line)?;
        if !self.is_whole_file()
            && matches!(address, Expr::Value(RelocatableValue { plus: None, .. }))
        {
            return Err(self.error("in a module, `.reloc` takes a label and not a section offset"));
        }
        line.expect(",")?;
        let ty = line.parse_keyword("a relocation type", |word| {
            types.iter().find(|(name, _)| name.as_bytes() == word)
        })?;
        let value = if line.eat(",") {
            self.parse_expression(line)?
        } else {
            Expr::Value(RelocatableValue::constant(0))
        };
        let [address, value] = [address, value].map(|expr| self.buffer.exprs.push(expr));
        self.emit(AsmItem::Relocation { address, ty, value }, Some(0));
        Ok(())
    }
}
