//! The DIEs that compile units list besides functions: global variables with their locations, types
//! and imports.

use gimli::write::{AttributeValue, Expression};
use halfword_ir::GlobalId;
use halfword_ir::debug::operation::FRAGMENT;
use halfword_ir::debug::{IntegerField, ModuleDebugData, NodeId, ReferenceField};
use halfword_mc::RelocationSpecifier;
use rustc_hash::FxHashMap;

use super::{AddressTarget, Die, DwarfBuilder};
use crate::bindings::{WHOLE_VARIABLE, get_fragment_bits};
use crate::expression::{ExpressionOp, append_ops, split_operations};

/// The global that stores a fragment of a variable, and the fragment's expression. A constant has
/// no global.
type GlobalFragment<'a> = (Option<GlobalId>, &'a [u64]);

impl<'a> DwarfBuilder<'a> {
    pub(super) fn add_globals(&mut self, program: &ModuleDebugData) {
        let graph = self.graph;
        let mut storage_globals = FxHashMap::default();
        for &(global, expression_node) in
            program.globals.iter().filter(|attachment| self.context.is_emitted(attachment.0))
        {
            storage_globals.entry(expression_node).or_insert(global);
        }
        let mut variables: Vec<(Die, Vec<GlobalFragment>)> = Vec::new();
        let mut indices = FxHashMap::<NodeId, usize>::default();
        let units = program.units.iter().filter_map(|&node| Some((node, graph.get_entity(node)?)));
        let units = units.filter(|unit| unit.1.get_integer(IntegerField::EmissionKind) != 0);
        let listed = units.clone().flat_map(|(node, unit)| {
            graph
                .iter_list(unit, ReferenceField::Globals)
                .map(move |expression_node| (node, expression_node))
        });
        // Optimisations can leave a `DIGlobalVariableExpression` attached to a global although no
        // unit lists it.
        let first = units.clone().next().map(|unit| unit.0);
        let attached = program
            .globals
            .iter()
            .filter_map(|&(_, expression_node)| Some((first?, expression_node)));
        for (unit, node) in listed.chain(attached) {
            let Some((global_expression, variable)) = graph
                .get_entity(node)
                .and_then(|entity| Some((entity, entity.get_reference(ReferenceField::Target)?)))
            else {
                continue;
            };
            let Some(entry) = self
                .get_or_create_unit(unit)
                .and_then(|unit| self.get_or_create_die(variable, unit))
            else {
                continue;
            };
            let index = *indices.entry(variable).or_insert(variables.len());
            variables.extend((index == variables.len()).then(|| (entry, Vec::new())));
            variables[index].1.push((
                storage_globals.get(&node).copied(),
                graph.get_expression(global_expression.get_reference(ReferenceField::Value)),
            ));
        }
        for (node, unit) in units {
            let lists = [
                ReferenceField::Enumerations,
                ReferenceField::RetainedTypes,
                ReferenceField::Imports,
            ];
            for item in lists.into_iter().flat_map(|link| graph.iter_list(unit, link)) {
                self.get_or_create_unit(node).and_then(|unit| self.get_or_create_die(item, unit));
            }
        }
        self.populate_pending_dies();
        variables
            .into_iter()
            .for_each(|(entry, fragments)| self.set_global_location(entry, fragments));
    }

    fn set_global_location(&mut self, entry: Die, mut fragments: Vec<GlobalFragment>) {
        fragments.sort_by_key(|&(global, expression)| {
            (get_fragment_bits(expression).start, global.is_none())
        });
        let (mut location, mut described_bits) = (Expression::new(), 0);
        for (global, expression) in fragments {
            let bits = get_fragment_bits(expression);
            let Some(expression_ops) = convert_expression(expression, global.is_some())
                .filter(|_| bits.start >= described_bits)
            else {
                continue;
            };
            if let (None, true, &[_, constant, _]) = (global, bits == WHOLE_VARIABLE, expression) {
                return self.set_number(entry, gimli::DW_AT_const_value, constant);
            }
            append_ops(
                &mut location,
                (bits.start > described_bits)
                    .then_some(ExpressionOp::Piece(bits.start - described_bits))
                    .as_slice(),
            );
            if global.is_some_and(|global| self.push_address(global, &mut location).is_none()) {
                return;
            }
            append_ops(&mut location, &expression_ops);
            append_ops(
                &mut location,
                (bits != WHOLE_VARIABLE)
                    .then_some(ExpressionOp::Piece(bits.end - bits.start))
                    .as_slice(),
            );
            described_bits = bits.end;
        }
        if described_bits > 0 {
            self.set_attribute(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
        }
    }

    fn push_address(&self, global: GlobalId, out: &mut Expression) -> Option<()> {
        let (context, architecture) = (self.context, self.context.output.backend);
        let symbol = context.symbol(global);
        let mut push = |modifier| {
            out.op_addr(AddressTarget { symbol, modifier, is_operand: true }.to_address(0));
        };
        if context.module.globals[global].tls.is_some() {
            push(architecture.get_debug_tls_specifier()?);
            let is_standard = self.encoding.version >= 5;
            out.op(if is_standard {
                gimli::DW_OP_form_tls_address
            } else {
                gimli::DW_OP_GNU_push_tls_address
            });
        } else if context.is_static_based(global) {
            let (base, offset) = architecture.get_static_base()?;
            push(offset);
            append_ops(
                out,
                &[
                    ExpressionOp::RegisterOffset(architecture.get_dwarf_register(base), 0),
                    ExpressionOp::Plain(gimli::DW_OP_plus),
                ],
            );
        } else {
            push(RelocationSpecifier::NONE);
        }
        Some(())
    }
}

/// The operations of `expression` that follow a global's address or, without `has_address`, that
/// compute a constant.
fn convert_expression(expression: &[u64], has_address: bool) -> Option<Vec<ExpressionOp>> {
    let ops = split_operations(expression).filter(|op| op[0] != FRAGMENT);
    let expression_ops: Vec<ExpressionOp> =
        ops.map(ExpressionOp::from_words).collect::<Option<_>>()?;
    (has_address
        || matches!(
            expression_ops[..],
            [ExpressionOp::Constant(_), ExpressionOp::Plain(gimli::DW_OP_stack_value)]
        ))
    .then_some(expression_ops)
}
