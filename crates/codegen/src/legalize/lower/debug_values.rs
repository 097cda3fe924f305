//! Maps the source values that debug information refers to onto their legal parts. It creates no
//! values.

use std::sync::Arc;

use cranelift_entity::{EntityRef, SecondaryMap};
use halfword_ir::analysis::Cfg;
use halfword_ir::{Type, Value};

use super::Legalizer;
use crate::mir::debug_info::{DebugValueMap, DebugValueParts};

impl Legalizer<'_> {
    pub(super) fn build_debug_value_map(&mut self, cfg: &Cfg) -> Option<Arc<DebugValueMap>> {
        let source = self.source;
        self.builder.function.debug = Some(source.debug.clone()?);
        let mut cache = SecondaryMap::<Value, Option<DebugValueParts>>::new();
        let spans = source.debug_value_operands.iter().map(|&value| {
            cache[value] = cache[value].or_else(|| self.record_debug_parts(value));
            cache[value]
        });
        Some(Arc::new(DebugValueMap { part_ranges: spans.collect(), cfg: cfg.clone() }))
    }

    fn record_debug_parts(&mut self, value: Value) -> Option<DebugValueParts> {
        let (ty, span) = (self.source.ty(value), self.part_ranges[value.index()]?);
        let parts = &self.part_pool[span.start as usize..][..span.len as usize];
        let bits = match ty {
            Type::Int(_) | Type::Ptr | Type::Float(_) => self.builder.get_bit_width(ty),
            Type::Vector(..)
                if self.builder.get_bit_width(ty.scalar_type()) == 32
                    && !self.builder.is_big_endian() =>
            {
                32 * span.len
            }
            _ => return None,
        };
        if parts.is_empty() || self.is_narrowed_load(value) {
            return None;
        }
        let debug_operands = &mut self.builder.function.debug_value_operands;
        debug_operands.extend_from_slice(parts);
        Some(DebugValueParts {
            start: debug_operands.len() as u32 - span.len,
            count: span.len,
            bits,
        })
    }
}
