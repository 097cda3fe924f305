//! Literal pools for `ldr r0, =value`.
//!
//! A section's literals are pending until `.ltorg` or the end of the source. Until then each load
//! is the pseudo-instruction that the compiler also uses, so the pending loads of inline assembly
//! use the function's constant pools.

use std::collections::BTreeMap;

use halfword_mc::{
    Alignment, AsmItem, AsmSourceLoc, Expr, Imm, Label, RelocatableValue, RelocationSpecifier,
    SectionStream,
};
use rustc_hash::FxHashMap;

use super::Parser;
use crate::isa::{Address, Inst, InstAccessors, Op, build};

/// The item index of each load without a pool entry, by section.
#[derive(Default)]
pub(super) struct LiteralPools {
    pending_loads: BTreeMap<SectionStream, Vec<(usize, AsmSourceLoc)>>,
}

impl LiteralPools {
    /// Adds an [`Op::LoadLiteral`].
    pub fn emit_load(&mut self, load: Inst, parser: &mut Parser) {
        parser.emit(AsmItem::Inst(load), None);
        let loads = self.pending_loads.entry(parser.current_stream()).or_default();
        loads.push((parser.buffer.items.len() - 1, parser.source_loc()));
    }

    /// Emits the pending literals of the current section and points their loads at the entries.
    pub fn emit_pool(&mut self, parser: &mut Parser) {
        let Some(loads) = self.pending_loads.remove(&parser.current_stream()) else { return };
        parser.emit(AsmItem::Align(Alignment::data(4)), None);
        let mut entries: FxHashMap<Imm, Label> = FxHashMap::default();
        for (item_index, source_loc) in loads {
            let AsmItem::Inst(pseudo) = parser.buffer.items[item_index] else { continue };
            let label = *entries
                .entry(pseudo.imm)
                .or_insert_with(|| emit_entry(pseudo.imm, source_loc, parser));
            let address = Address::literal(Imm::Label {
                label,
                addend: 0,
                specifier: RelocationSpecifier::NONE,
            });
            let load = build::load(Op::Ldr, pseudo.defs[0], address);
            parser.buffer.items[item_index] =
                AsmItem::Inst(load.with_cond(pseudo.op.cond).with_width(pseudo.op.width));
        }
    }

    pub fn emit_all_pools(&mut self, parser: &mut Parser) {
        let current = parser.current_stream();
        while let Some(&stream) = self.pending_loads.keys().next() {
            parser.switch_to(stream);
            self.emit_pool(parser);
        }
        parser.switch_to(current);
    }

    /// Defers the pending loads of the main stream to the function's constant island placement.
    pub fn defer_to_function_pools(&mut self) {
        self.pending_loads.remove(&SectionStream::MAIN);
    }
}

fn emit_entry(literal: Imm, source_loc: AsmSourceLoc, parser: &mut Parser) -> Label {
    let label = parser.bind_new_label();
    let value = match literal {
        Imm::Expr(value) => value,
        _ => parser
            .buffer
            .exprs
            .push(Expr::Value(RelocatableValue::from_operand(literal).unwrap_or_default())),
    };
    parser.emit_at(source_loc, AsmItem::Value { size: 4, value }, Some(4));
    label
}
