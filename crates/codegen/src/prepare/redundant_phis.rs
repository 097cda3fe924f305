//! Redundant phi elimination: replaces each block parameter that has only one distinct incoming
//! value with that value.
//!
//! Branch folding and the expansion of wide integers produce such parameters. One whose incoming
//! value is a numeric constant or undefined is kept, because its users would have to be folded
//! again to remain legal.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use halfword_ir::analysis::Cfg;
use halfword_ir::{Block, Function, Op, Value};

use super::dce::retain_params;

#[derive(Default)]
struct Aliases(SecondaryMap<Value, PackedOption<Value>>);

impl Aliases {
    fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.0[value].expand() {
            if self.0[next].is_some() {
                self.0[value] = self.0[next];
            }
            value = next;
        }
        value
    }
}

pub(super) fn remove_redundant_params(function: &mut Function, cfg: &Cfg) {
    let mut aliases = Aliases::default();
    let blocks = &cfg.order()[1..];
    let mut found = false;
    for &block in blocks {
        found |= find_aliases(function, cfg, block, &mut aliases);
    }
    if !found {
        return;
    }
    // Back edge arguments are resolved only after the first pass.
    if cfg.has_cycles() {
        for &block in blocks.iter().rev() {
            find_aliases(function, cfg, block, &mut aliases);
        }
    }
    for &block in blocks {
        retain_params(function, cfg, block, |param| aliases.0[param].is_none());
    }
    function.map_uses(|value| aliases.resolve(value));
}

fn find_aliases(function: &Function, cfg: &Cfg, block: Block, aliases: &mut Aliases) -> bool {
    let mut found = false;
    for (index, &param) in function.params(block).iter().enumerate() {
        if aliases.0[param].is_some() {
            continue;
        }
        let edges =
            cfg.predecessors(block).iter().map(|e| &function.edges(e.block)[e.edge_index()]);
        let arguments = edges.map(|edge| aliases.resolve(function.edge_args(edge)[index]));
        let mut others = arguments.filter(|&value| value != param);
        if let Some(first) = others.next()
            && others.all(|other| other == first)
            && !matches!(function.op(first), Op::Int(_) | Op::Float(_) | Op::Undef)
        {
            aliases.0[param] = first.into();
            found = true;
        }
    }
    found
}
