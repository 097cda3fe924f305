//! Numeric local labels: `1:`, `1b` and `1f`. A reference may cross from one function to another.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Parser;
use super::environment::ForwardReference;
use crate::{
    AsmItem, AsmSourceLoc, Error, Expr, Imm, InstructionSet, Label, RelocatableValue, SymbolId,
    SymbolOrLabel,
};

#[derive(Clone, Copy, Default)]
pub(super) struct NumericLabel {
    previous: Option<Label>,
    /// The label for the next definition, with the location of the first reference to it.
    next: Option<(Label, AsmSourceLoc)>,
}

pub(super) type NumericLabels = BTreeMap<u64, NumericLabel>;

impl<T: InstructionSet> Parser<'_, T> {
    pub(super) fn define_numeric_label(&mut self, number: u64) -> Label {
        let NumericLabel { previous, next } = *self.numeric_labels.entry(number).or_default();
        let label = next.map_or_else(|| self.buffer.new_label(), |(label, _)| label);
        self.numeric_labels.insert(number, NumericLabel { previous: Some(label), next: None });
        if previous.is_none() {
            for symbol in self.import_forward_references(number) {
                self.emit(AsmItem::Symbol(symbol), Some(0));
            }
        }
        self.bind_label(label);
        label
    }

    pub(super) fn find_numeric_label(
        &mut self,
        number: u64,
        is_forward: bool,
    ) -> Result<SymbolOrLabel, Error> {
        let entry = self.numeric_labels.entry(number).or_default();
        if is_forward {
            let (label, _) =
                entry.next.get_or_insert_with(|| (self.buffer.new_label(), self.source_loc));
            return Ok(SymbolOrLabel::Label(*label));
        }
        (entry.previous.map(SymbolOrLabel::Label))
            .or_else(|| self.import_numeric_label(number).map(SymbolOrLabel::Symbol))
            .ok_or_else(|| Error::new(format!("there is no earlier label `{number}`")))
    }

    /// Exports the last definition of each label, and each reference that has no definition yet.
    pub(super) fn finish_numeric_labels(&mut self) -> Result<(), Error> {
        let is_file = self.is_whole_file();
        let mut replacements = FxHashMap::default();
        for (number, NumericLabel { previous, next }) in std::mem::take(&mut self.numeric_labels) {
            if let Some(label) = previous.filter(|_| !is_file) {
                let symbol = self.create_private_symbol("last", number);
                let value = self.buffer.add_expr(RelocatableValue::address(label));
                self.buffer.push(AsmItem::Equate(symbol, value));
                self.changes.numeric_labels.push((number, symbol));
            }
            if let Some((label, source_loc)) = next {
                let error =
                    self.error_at(source_loc, format!("there is no later label `{number}`"));
                if is_file {
                    return Err(error);
                }
                let symbol = self.create_private_symbol("next", number);
                replacements.insert(label, symbol);
                self.changes.forward_references.push((number, ForwardReference { symbol, error }));
            }
        }
        if !replacements.is_empty() {
            self.replace_labels(&replacements);
        }
        Ok(())
    }

    fn replace_labels(&mut self, replacements: &FxHashMap<Label, SymbolId>) {
        for item in &mut self.buffer.items {
            if let AsmItem::Inst(inst) = item
                && let Imm::Label { label, addend, specifier } = inst.imm
                && let Some(&symbol) = replacements.get(&label)
            {
                inst.imm = Imm::Symbol { symbol, addend, specifier };
            }
        }
        for expr in self.buffer.exprs.values_mut() {
            let Expr::Value(RelocatableValue { plus, minus, .. }) = expr else { continue };
            for operand in [plus, minus] {
                if let Some(SymbolOrLabel::Label(label)) = operand
                    && let Some(&symbol) = replacements.get(label)
                {
                    *operand = Some(SymbolOrLabel::Symbol(symbol));
                }
            }
        }
    }
}
