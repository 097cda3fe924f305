//! Prints names, values and data in the assembly syntax common to GNU as and llvm-mc.

use std::fmt;
use std::io::Write;

use cranelift_entity::{EntityRef, PrimaryMap};

use crate::{
    Alignment, Binding, Expr, ExprId, Operator, OutputContext, RelocatableValue,
    RelocationSpecifier, SymbolAttribute, SymbolId, SymbolKind, SymbolOrLabel, Visibility,
};

/// Assembly text under construction. It is bytes, because names need not be UTF-8.
#[derive(Clone)]
pub struct AsmPrinter<'a> {
    pub(crate) text: Vec<u8>,
    output: OutputContext<'a>,
    /// Makes the label names of this fragment unique within the object.
    fragment_index: usize,
}

impl<'a> AsmPrinter<'a> {
    pub(crate) fn new(output: OutputContext<'a>, fragment_index: usize) -> AsmPrinter<'a> {
        AsmPrinter { text: Vec::new(), output, fragment_index }
    }

    pub fn print_str(&mut self, text: &str) -> &mut Self {
        self.text.extend_from_slice(text.as_bytes());
        self
    }

    pub fn print_display(&mut self, value: impl fmt::Display) -> &mut Self {
        // Writing to a vector cannot fail.
        let _ = write!(self.text, "{value}");
        self
    }

    /// Starts the line of a directive that has operands.
    pub fn start_directive(&mut self, name: &str) -> &mut Self {
        self.print_str("\t").print_str(name).print_str("\t")
    }

    pub fn end_line(&mut self) {
        self.text.push(b'\n');
    }

    /// Prints `bytes` as a string literal, escaping all but printable ASCII.
    pub fn print_quoted_string(&mut self, bytes: &[u8]) -> &mut Self {
        self.print_str("\"");
        for &byte in bytes {
            match byte {
                b'"' | b'\\' => self.text.extend([b'\\', byte]),
                b' '..=b'~' => self.text.push(byte),
                _ => _ = self.print_display(format_args!("\\{byte:03o}")),
            }
        }
        self.print_str("\"")
    }

    pub(crate) fn print_section_name(&mut self, name: &[u8]) -> &mut Self {
        self.print_name(name, is_plain_identifier(name))
    }

    pub fn print_symbol(&mut self, symbol: SymbolId) -> &mut Self {
        let name = self.output.names.get_name(symbol);
        self.print_name(
            name,
            is_plain_identifier(name) && !self.output.backend.is_reserved_name(name),
        )
    }

    fn print_name(&mut self, name: &[u8], is_bare: bool) -> &mut Self {
        if is_bare {
            self.text.extend_from_slice(name);
            return self;
        }
        // GNU as does not accept numeric escapes in a symbol name, nor llvm-mc in a section name.
        self.print_str("\"");
        for &byte in name {
            if matches!(byte, b'"' | b'\\') {
                self.text.push(b'\\');
            }
            self.text.push(byte);
        }
        self.print_str("\"")
    }

    pub fn print_symbol_or_label(&mut self, target: impl Into<SymbolOrLabel>) -> &mut Self {
        match (target.into(), self.fragment_index) {
            (SymbolOrLabel::Symbol(symbol), _) => self.print_symbol(symbol),
            (SymbolOrLabel::Label(label), fragment_index) => {
                self.print_display(format_args!(".LB{fragment_index}_{}", label.index()))
            }
        }
    }

    pub fn print_value(&mut self, value: RelocatableValue) -> &mut Self {
        let syntax = self.output.get_specifier_syntax(value.specifier);
        let is_name = value.plus.is_some() && value.minus.is_none() && value.addend == 0;
        let needs_parentheses =
            !(syntax.prefix.is_empty() || is_name && syntax.prefix.ends_with(':'));
        self.print_str(syntax.prefix).print_str(if needs_parentheses { "(" } else { "" });
        match value.plus {
            Some(plus) => self.print_symbol_or_label(plus).print_str(syntax.suffix),
            None => self.print_display(value.addend),
        };
        match value.minus {
            Some(minus) if syntax.is_implicitly_pc_relative => {
                self.print_str("+(.-").print_symbol_or_label(minus).print_str(")")
            }
            Some(minus) => self.print_str("-").print_symbol_or_label(minus),
            None => self,
        };
        if value.plus.is_some() && value.addend != 0 {
            self.print_display(format_args!("{:+}", value.addend));
        }
        self.print_str(if needs_parentheses { ")" } else { "" })
    }

    pub fn print_expr(&mut self, exprs: &PrimaryMap<ExprId, Expr>, expr: ExprId) -> &mut Self {
        match exprs[expr] {
            Expr::Value(value) => self.print_value(value),
            Expr::Binary(operator, left, right) => {
                let token = Operator::TOKENS.iter().find(|entry| entry.1 == operator);
                self.print_operand(exprs, left).print_str(token.map_or("", |entry| entry.0));
                self.print_operand(exprs, right)
            }
            Expr::WithSpecifier(specifier, inner) => {
                let syntax = self.output.get_specifier_syntax(specifier);
                self.print_str(syntax.prefix).print_operand(exprs, inner).print_str(syntax.suffix)
            }
        }
    }

    fn print_operand(&mut self, exprs: &PrimaryMap<ExprId, Expr>, expr: ExprId) -> &mut Self {
        match exprs[expr] {
            // GNU as recognises a relocation specifier only at the start of the whole expression.
            Expr::Value(value)
                if value.specifier != RelocationSpecifier::NONE && value.addend == 0 =>
            {
                self.print_value(value)
            }
            Expr::Value(value @ RelocatableValue { plus: Some(_), minus: None, addend: 0, .. })
            | Expr::Value(value @ RelocatableValue { plus: None, minus: None, addend: 0.., .. }) => {
                self.print_value(value)
            }
            _ => self.print_str("(").print_expr(exprs, expr).print_str(")"),
        }
    }

    /// Prints the data directive for an integer of `size` bytes: 1, 2, 4 or 8.
    pub fn start_integer_directive(&mut self, size: u8) -> &mut Self {
        self.start_directive(match (size, self.output.backend.aligns_data_directives()) {
            (1, _) => ".byte",
            (2, false) => ".short",
            (4, false) => ".long",
            (_, false) => ".quad",
            (2, true) => ".2byte",
            (4, true) => ".4byte",
            (_, true) => ".8byte",
        })
    }

    pub(crate) fn print_label(&mut self, target: impl Into<SymbolOrLabel>) {
        self.print_symbol_or_label(target).print_str(":").end_line();
    }

    pub(crate) fn print_bytes(&mut self, bytes: &[u8]) {
        const BYTES_PER_LINE: usize = 64;
        for line in bytes.chunks(BYTES_PER_LINE) {
            if line.iter().all(|&byte| byte == 0) {
                self.print_zeros(line.len() as u64);
            } else {
                self.start_directive(".ascii").print_quoted_string(line).end_line();
            }
        }
    }

    pub(crate) fn print_zeros(&mut self, count: u64) {
        if count != 0 {
            self.start_directive(".zero").print_display(count).end_line();
        }
    }

    pub(crate) fn print_fill(&mut self, count: u32, size: u8, pattern: u64) {
        if pattern == 0 {
            return self.print_zeros(u64::from(count) * u64::from(size));
        }
        self.start_directive(".fill")
            .print_display(format_args!("{count}, {size}, {pattern:#x}"))
            .end_line();
    }

    pub(crate) fn print_alignment(&mut self, Alignment { log2, fill, max_padding }: Alignment) {
        self.start_directive(".p2align").print_display(log2);
        match (fill, max_padding) {
            (None, u32::MAX) => self,
            (None, _) => self.print_display(format_args!(",, {max_padding}")),
            (Some(fill), u32::MAX) => self.print_display(format_args!(", {fill}")),
            (Some(fill), _) => self.print_display(format_args!(", {fill}, {max_padding}")),
        }
        .end_line();
    }

    pub(crate) fn print_attribute(&mut self, symbol: SymbolId, attribute: SymbolAttribute) {
        let (directive, suffix) = match attribute {
            SymbolAttribute::Binding(Binding::Local) => (".local", ""),
            SymbolAttribute::Binding(Binding::Global) => (".globl", ""),
            SymbolAttribute::Binding(Binding::Weak) => (".weak", ""),
            SymbolAttribute::Visibility(Visibility::Default) => return,
            SymbolAttribute::Visibility(Visibility::Internal) => (".internal", ""),
            SymbolAttribute::Visibility(Visibility::Hidden) => (".hidden", ""),
            SymbolAttribute::Visibility(Visibility::Protected) => (".protected", ""),
            SymbolAttribute::Kind(SymbolKind::Untyped) => (".type", ",%notype"),
            SymbolAttribute::Kind(SymbolKind::Object) => (".type", ",%object"),
            SymbolAttribute::Kind(SymbolKind::Function) => (".type", ",%function"),
            SymbolAttribute::Kind(SymbolKind::ThreadLocal) => (".type", ",%tls_object"),
            SymbolAttribute::Kind(SymbolKind::IndirectFunction) => {
                (".type", ",%gnu_indirect_function")
            }
        };
        self.start_directive(directive).print_symbol(symbol).print_str(suffix).end_line();
    }

    /// Prints `directive`, `symbol` and a comma, ready for the remaining operands.
    pub(crate) fn start_symbol_directive(
        &mut self,
        directive: &str,
        symbol: SymbolId,
    ) -> &mut Self {
        self.start_directive(directive).print_symbol(symbol).print_str(", ")
    }

    pub(crate) fn print_common(&mut self, symbol: SymbolId, size: u32, align: u32) {
        self.start_symbol_directive(".comm", symbol)
            .print_display(format_args!("{size}, {align}"))
            .end_line();
    }
}

impl fmt::Write for AsmPrinter<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.print_str(text);
        Ok(())
    }
}

fn is_plain_identifier(name: &[u8]) -> bool {
    let has_valid_start = match name {
        [] | [b'.'] | [b'.', b'0'..=b'9', ..] => false,
        [first, ..] => !first.is_ascii_digit() && *first != b'$',
    };
    has_valid_start && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(byte))
}

impl OutputContext<'_> {
    /// Returns the name of `symbol` in assembly syntax, quoted if necessary.
    pub fn format_symbol_name(self, symbol: SymbolId) -> Vec<u8> {
        let mut printer = AsmPrinter::new(self, 0);
        printer.print_symbol(symbol);
        printer.text
    }
}
