//! Labels, variables and the directives that describe symbols.
//!
//! A use of a variable takes its value at that point in the text. The symbol table gets the final
//! value.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::environment::ExportedSymbol;
use super::{Cursor, Dialect, Parser};
use crate::evaluate::EvaluationContext;
use crate::fragment::Position;
use crate::{
    Alignment, AsmItem, AsmSourceLoc, Binding, Error, Expr, ExprId, InstructionSet, Label,
    RelocatableValue, Section, SymbolAttribute, SymbolId, SymbolInfo, SymbolKind, SymbolOrLabel,
    Visibility,
};

#[derive(Clone, Copy, Default)]
enum SymbolState {
    #[default]
    Undefined,
    /// Used before any definition.
    ForwardReferenced,
    Label(Position),
    /// `is_frozen` is set if an earlier use refers to the symbol itself, which forbids
    /// reassignment.
    Variable {
        value: Expr,
        source_loc: AsmSourceLoc,
        is_frozen: bool,
    },
    Common,
}

#[derive(Clone, Copy, Default)]
struct Symbol {
    state: SymbolState,
    info: SymbolInfo,
    /// Whether `.local` has named it.
    is_declared_local: bool,
    /// Whether a use has been replaced by the address that the symbol aliases.
    is_substituted: bool,
}

#[derive(Default)]
pub(super) struct Symbols {
    table: FxHashMap<SymbolId, Symbol>,
    /// In the order of their first assignments.
    variables: Vec<SymbolId>,
    labels: SecondaryMap<Label, Option<Position>>,
    /// The labels of the text at the position of the last one, each with the index of its item.
    recent_labels: Vec<(SymbolOrLabel, usize)>,
}

impl Symbols {
    fn get(&self, id: SymbolId) -> Symbol {
        self.table.get(&id).copied().unwrap_or_default()
    }

    fn entry(&mut self, id: SymbolId) -> &mut Symbol {
        self.table.entry(id).or_default()
    }
}

impl<T: InstructionSet> EvaluationContext for Parser<'_, T> {
    fn exprs(&self) -> &PrimaryMap<ExprId, Expr> {
        &self.buffer.exprs
    }

    fn get_position(&self, target: SymbolOrLabel) -> Option<Position> {
        match target {
            SymbolOrLabel::Label(label) => self.symbols.labels[label],
            SymbolOrLabel::Symbol(symbol) => match self.symbols.get(symbol).state {
                SymbolState::Label(position) => Some(position),
                _ => None,
            },
        }
    }

    fn get_equated_expr(&self, _: SymbolId) -> Option<ExprId> {
        // References to assigned variables are substituted during parsing.
        None
    }

    fn get_symbol_info(&self, symbol: SymbolId) -> SymbolInfo {
        self.symbols.get(symbol).info
    }
}

impl<T: InstructionSet> Parser<'_, T> {
    /// Parses and interns a symbol name.
    pub fn parse_symbol(&self, line: &mut Cursor) -> Result<SymbolId, Error> {
        Ok(self.output.names.intern(&line.parse_name()?))
    }

    /// Whether the text so far defines `symbol` as a label of this buffer.
    pub fn has_label(&self, symbol: SymbolId) -> bool {
        matches!(self.symbols.get(symbol).state, SymbolState::Label(_))
    }

    /// Binds `label` to the current position.
    pub fn bind_label(&mut self, label: Label) {
        self.symbols.labels[label] = Some(self.sections.position());
        self.buffer.bind_label(label);
    }

    /// Creates a label and binds it to the current position.
    pub fn bind_new_label(&mut self) -> Label {
        let label = self.buffer.new_label();
        self.bind_label(label);
        label
    }

    pub fn set_attribute(&mut self, symbol: SymbolId, attribute: SymbolAttribute) {
        self.symbols.entry(symbol).info.set_attribute(attribute);
        self.buffer.push(AsmItem::Attribute(symbol, attribute));
    }

    /// Parses a label with its colon, if one is next.
    pub(super) fn parse_label(
        &mut self,
        dialect: &mut impl Dialect<T>,
        line: &mut Cursor,
    ) -> Result<bool, Error> {
        let mut lookahead = *line;
        let name = if lookahead.peek() == Some(b'"') {
            lookahead.parse_name()?
        } else {
            lookahead.take_word().into()
        };
        if name.is_empty() || !lookahead.eat(":") {
            return Ok(false);
        }
        let number =
            line.peek().filter(u8::is_ascii_digit).map(|_| String::from_utf8_lossy(&name).parse());
        match number {
            _ if self.is_skipping() => {}
            Some(Ok(number)) => {
                let label = self.define_numeric_label(number);
                self.record_label(label.into());
            }
            Some(Err(_)) => return Err(line.expected_error("a label")),
            None => {
                let symbol = self.output.names.intern(&name);
                dialect.on_label(symbol, self);
                self.define_label(symbol)?;
                self.record_label(symbol.into());
            }
        }
        *line = lookahead;
        Ok(true)
    }

    /// Records `label`, which the last item defines.
    fn record_label(&mut self, label: SymbolOrLabel) {
        self.discard_earlier_labels();
        self.symbols.recent_labels.push((label, self.buffer.items.len() - 1));
    }

    fn discard_earlier_labels(&mut self) {
        let current = Some(self.sections.position());
        if self
            .symbols
            .recent_labels
            .last()
            .is_some_and(|entry| self.get_position(entry.0) != current)
        {
            self.symbols.recent_labels.clear();
        }
    }

    /// Runs `emit_padding`, and moves the labels at the current position past what it emits.
    pub fn pad_before_labels<R>(&mut self, emit_padding: impl FnOnce(&mut Self) -> R) -> R {
        self.discard_earlier_labels();
        let (labels, start) =
            (std::mem::take(&mut self.symbols.recent_labels), self.sections.position());
        let result = emit_padding(self);
        let position = self.sections.position();
        for (label, index) in labels.into_iter().filter(|_| position != start) {
            let item = std::mem::replace(
                &mut self.buffer.items[index],
                AsmItem::SourceLoc(self.source_loc),
            );
            self.buffer.push(item);
            match label {
                SymbolOrLabel::Label(label) => self.symbols.labels[label] = Some(position),
                SymbolOrLabel::Symbol(symbol) => {
                    self.symbols.entry(symbol).state = SymbolState::Label(position)
                }
            }
        }
        result
    }

    fn define_symbol(&mut self, symbol: SymbolId, state: SymbolState) -> Result<(), Error> {
        match std::mem::replace(&mut self.symbols.entry(symbol).state, state) {
            SymbolState::Undefined | SymbolState::ForwardReferenced => Ok(()),
            _ => Err(self
                .error(format!("`{}` is defined twice", self.output.names.display_name(symbol)))),
        }
    }

    fn define_label(&mut self, symbol: SymbolId) -> Result<(), Error> {
        let position = self.sections.position();
        self.define_symbol(symbol, SymbolState::Label(position))?;
        self.emit(AsmItem::Symbol(symbol), Some(0));
        Ok(())
    }

    /// Returns the expression for a reference to `id`: the variable's value or the symbol's
    /// address.
    pub(super) fn reference_symbol(&mut self, id: SymbolId) -> Expr {
        let symbol = self.symbols.entry(id);
        let address = Expr::Value(RelocatableValue::address(id));
        match &mut symbol.state {
            SymbolState::Variable { value, is_frozen, .. } => {
                let is_constant =
                    matches!(value, Expr::Value(value) if value.as_constant().is_some());
                if is_constant || symbol.info == SymbolInfo::default() {
                    symbol.is_substituted |= !is_constant;
                    return *value;
                }
                *is_frozen = true;
                address
            }
            SymbolState::Undefined => match self.import_symbol(id) {
                Some(ExportedSymbol::Variable(value)) => Expr::Value(value),
                Some(ExportedSymbol::Address) | None => {
                    self.symbols.entry(id).state = SymbolState::ForwardReferenced;
                    address
                }
            },
            SymbolState::ForwardReferenced | SymbolState::Label(_) | SymbolState::Common => address,
        }
    }

    pub(super) fn is_defined(&mut self, symbol: SymbolId) -> bool {
        !matches!(
            self.symbols.get(symbol).state,
            SymbolState::Undefined | SymbolState::ForwardReferenced
        ) || self.import_symbol(symbol).is_some()
            || self.get_function_scope().is_some_and(|scope| (scope.is_compiled)(symbol))
    }

    /// Parses `name = value`. Returns false if the statement is not an assignment.
    pub(super) fn parse_assignment(&mut self, line: &mut Cursor) -> Result<bool, Error> {
        let mut lookahead = *line;
        let Some(name) = lookahead.parse_name().ok().filter(|_| lookahead.eat("=")) else {
            return Ok(false);
        };
        lookahead.eat("=");
        *line = lookahead;
        let value = self.parse_expression(line)?;
        if *name == *b"." {
            let end = self.buffer.exprs.push(value);
            self.emit(AsmItem::FillTo { end, byte: 0 }, None);
        } else {
            self.assign_symbol(self.output.names.intern(&name), value)?;
        }
        Ok(true)
    }

    pub fn assign_symbol(&mut self, symbol: SymbolId, value: Expr) -> Result<(), Error> {
        let state = self.symbols.get(symbol).state;
        let is_frozen = matches!(state, SymbolState::ForwardReferenced);
        let variable = SymbolState::Variable {
            value: self.try_fold_constant(value),
            source_loc: self.source_loc,
            is_frozen,
        };
        match state {
            SymbolState::Variable { is_frozen: false, .. } => {
                self.symbols.entry(symbol).state = variable
            }
            SymbolState::Variable { is_frozen: true, .. } => {
                let name = self.output.names.display_name(symbol);
                return Err(self.error(format!(
                    "`{name}` cannot change: an earlier use needs its final value"
                )));
            }
            _ => {
                self.define_symbol(symbol, variable)?;
                self.symbols.variables.push(symbol);
            }
        }
        Ok(())
    }

    /// Emits the final value of each variable, and exports the symbols that this buffer defines.
    pub(super) fn finish_symbols(&mut self) {
        let is_file = self.is_whole_file();
        let labels = self.symbols.table.iter().filter(|(_, symbol)| {
            !is_file && matches!(symbol.state, SymbolState::Label(_) | SymbolState::Common)
        });
        self.changes.symbols.extend(labels.map(|(&id, _)| (id, ExportedSymbol::Address)));
        for (index, id) in (0..).zip(std::mem::take(&mut self.symbols.variables)) {
            let Symbol { state, info, .. } = self.symbols.get(id);
            let SymbolState::Variable { value, source_loc, .. } = state else { continue };
            self.source_loc = source_loc;
            let expr = self.buffer.exprs.push(value);
            self.emit(AsmItem::Equate(id, expr), Some(0));
            let exported = match value {
                _ if is_file => continue,
                Expr::Value(value) if value.as_constant().is_some() => {
                    ExportedSymbol::Variable(value)
                }
                _ if info != SymbolInfo::default() => ExportedSymbol::Address,
                Expr::Value(
                    value @ RelocatableValue {
                        plus: Some(SymbolOrLabel::Symbol(_)),
                        minus: None,
                        ..
                    },
                ) => ExportedSymbol::Variable(value),
                _ => {
                    let symbol = self.create_private_symbol("value", index);
                    self.emit(AsmItem::Equate(symbol, expr), Some(0));
                    ExportedSymbol::Variable(RelocatableValue::address(symbol))
                }
            };
            self.changes.symbols.push((id, exported));
        }
    }

    pub(super) fn parse_symbol_directive(
        &mut self,
        name: &str,
        line: &mut Cursor,
    ) -> Result<bool, Error> {
        let attribute = match name {
            ".globl" | ".global" => SymbolAttribute::Binding(Binding::Global),
            ".weak" => SymbolAttribute::Binding(Binding::Weak),
            ".local" => SymbolAttribute::Binding(Binding::Local),
            ".hidden" => SymbolAttribute::Visibility(Visibility::Hidden),
            ".internal" => SymbolAttribute::Visibility(Visibility::Internal),
            ".protected" => SymbolAttribute::Visibility(Visibility::Protected),
            ".type" | ".size" | ".set" | ".equ" | ".equiv" | ".comm" | ".lcomm" => {
                return self.parse_symbol_operands(name, line).map(|()| true);
            }
            _ => return Ok(false),
        };
        loop {
            let symbol = self.parse_symbol(line)?;
            let entry = self.symbols.entry(symbol);
            entry.is_declared_local |= name == ".local";
            if entry.is_substituted && name == ".weak" {
                return Err(self.error("`.weak` must precede the first use of an alias"));
            }
            // A weak symbol is global already.
            if entry.info.binding != Binding::Weak
                || attribute != SymbolAttribute::Binding(Binding::Global)
            {
                self.set_attribute(symbol, attribute);
            }
            if !line.eat(",") {
                return Ok(true);
            }
        }
    }

    /// Parses a directive that has a symbol and further operands.
    fn parse_symbol_operands(&mut self, name: &str, line: &mut Cursor) -> Result<(), Error> {
        let symbol = self.parse_symbol(line)?;
        if name == ".type" {
            line.eat(",");
            self.set_attribute(symbol, SymbolAttribute::Kind(parse_symbol_kind(line)?));
            return Ok(());
        }
        line.expect(",")?;
        if matches!(name, ".comm" | ".lcomm") {
            return self.parse_common(symbol, name == ".lcomm", line);
        }
        let value = self.parse_expression(line)?;
        match name {
            ".size" => {
                let size = self.buffer.exprs.push(value);
                self.emit(AsmItem::Size(symbol, size), Some(0));
                Ok(())
            }
            ".equiv" if self.is_defined(symbol) => self.define_symbol(symbol, SymbolState::Common),
            _ => self.assign_symbol(symbol, value),
        }
    }

    fn parse_common(
        &mut self,
        symbol: SymbolId,
        is_local: bool,
        line: &mut Cursor,
    ) -> Result<(), Error> {
        let size: u32 = self.parse_integer(line)?;
        let natural_alignment = 1 << size.clamp(1, 8).ilog2();
        let align: u32 =
            if line.eat(",") { self.parse_integer::<u32>(line)?.max(1) } else { natural_alignment };
        if !align.is_power_of_two() {
            return Err(self.error("the alignment is not a power of two"));
        }
        if !is_local && !self.symbols.get(symbol).is_declared_local {
            self.define_symbol(symbol, SymbolState::Common)?;
            self.emit(AsmItem::Common { symbol, size, align }, Some(0));
            return Ok(());
        }
        self.with_section(Section::from_standard_name(".bss"), |parser| {
            parser.emit(AsmItem::Align(Alignment::data(align)), None);
            parser.set_attribute(symbol, SymbolAttribute::Kind(SymbolKind::Object));
            parser.define_label(symbol)?;
            let count = parser.buffer.add_expr(RelocatableValue::constant(size.into()));
            parser.emit(AsmItem::Size(symbol, count), Some(0));
            parser.emit(AsmItem::Fill { count, size: 1, pattern: 0 }, Some(size));
            Ok(())
        })
    }
}

fn parse_symbol_kind(line: &mut Cursor) -> Result<SymbolKind, Error> {
    let quoted = line.eat("\"");
    line.take_while(|byte| b"%@#".contains(&byte));
    let kind = line.parse_keyword("a type of symbol", |word| match word {
        b"function" | b"STT_FUNC" => Some(SymbolKind::Function),
        b"object" | b"STT_OBJECT" | b"common" | b"STT_COMMON" => Some(SymbolKind::Object),
        b"tls_object" | b"STT_TLS" => Some(SymbolKind::ThreadLocal),
        b"gnu_indirect_function" | b"STT_GNU_IFUNC" => Some(SymbolKind::IndirectFunction),
        b"notype" | b"STT_NOTYPE" => Some(SymbolKind::Untyped),
        _ => None,
    })?;
    if quoted {
        line.expect("\"")?;
    }
    Ok(kind)
}
