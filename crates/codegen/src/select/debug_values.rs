//! Builds a function's [`TrackedValues`] from the result of instruction selection: the virtual
//! register and the salvage expression of each value, and the argument locations of calls.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{PrimaryMap, SecondaryMap};
use halfword_ir::{self as ir, IntCond, Op, Type, Value};
use halfword_mc::PhysReg;
use rustc_hash::FxHashMap;

use super::IselContext;
use crate::abi::{ByValue, Location};
use crate::mir::debug_info::{
    DebugValueId, MAX_SALVAGE_DEPTH, SalvageExpression, SourceCall, TrackedValues,
};
use crate::mir::{MachineDebugInfo, TargetInstrInfo};

/// The argument locations that instruction selection reports for debug information.
#[derive(Default)]
pub struct CallDebugInfo {
    /// For each parameter of the entry block.
    parameter_expressions: Vec<SalvageExpression>,
    calls: Vec<SourceCall>,
    arguments: Vec<(PhysReg, Value)>,
}

impl<M: TargetInstrInfo> IselContext<'_, M> {
    /// Records the incoming location of each parameter that is received unchanged.
    /// `get_by_value_offset` returns the offset of a `byval` object from the stack pointer on
    /// entry, once it is contiguous in memory.
    pub fn record_argument_locations(
        &mut self,
        locations: impl Iterator<Item = Option<Location>>,
        get_by_value_offset: impl Fn(ByValue) -> i32,
    ) {
        let ir = self.ir;
        if self.legal.debug_value_map.is_none() {
            return;
        }
        let overwrites_arguments =
            ir.calls.values().any(|call| call.tail == ir::TailCall::Required);
        let describe_parameter = |(&param, location): (&Value, Option<Location>)| match location {
            Some(Location::Reg(reg)) => {
                SalvageExpression::Argument { reg, is_word: ir.ty(param) == Type::I32 }
            }
            Some(Location::Stack(offset)) if !overwrites_arguments => {
                SalvageExpression::StackArgument(offset as i32)
            }
            Some(Location::ByValue(object)) => {
                SalvageExpression::StackAddress(get_by_value_offset(object))
            }
            _ => SalvageExpression::Unknown,
        };
        self.call_debug_info.parameter_expressions =
            ir.params(ir.entry()).iter().zip(locations).map(describe_parameter).collect();
    }

    /// Records the call that is being selected, so that a debugger can recover the entry values of
    /// the callee's arguments.
    pub fn record_call_site(
        &mut self,
        callee: Value,
        passed: (&[Value], &[Location]),
        is_tail: bool,
    ) {
        if self.legal.debug_value_map.is_none() || !self.opt_level.optimizes() {
            return;
        }
        let callee = match self.ir.op(callee) {
            Op::Global(global, 0) => Some(self.context.symbol(global)),
            _ if is_tail => None,
            _ => return,
        };
        let CallDebugInfo { calls, arguments, .. } = &mut self.call_debug_info;
        let first = arguments.len();
        for (&value, location) in passed.0.iter().zip(passed.1).filter(|_| callee.is_some()) {
            if let (&Location::Reg(reg), Type::I32) = (location, self.ir.ty(value)) {
                arguments.push((reg, value));
            }
        }
        calls.push(SourceCall {
            source_index: self.loc,
            callee,
            is_tail,
            arguments: first..arguments.len(),
        });
    }

    /// Builds the function's debug side tables, after selection is complete.
    pub(crate) fn build_debug_info(&mut self) -> MachineDebugInfo {
        let (Some(body), Some(value_map)) =
            (self.ir.debug.clone(), self.legal.debug_value_map.clone())
        else {
            return MachineDebugInfo::default();
        };
        let CallDebugInfo { parameter_expressions, mut calls, arguments } =
            std::mem::take(&mut self.call_debug_info);
        calls.sort_by_key(|call| call.source_index.0);
        let mut numbering = ValueNumbering {
            value_ids: SecondaryMap::with_capacity(self.ir.value_count()),
            values: PrimaryMap::new(),
            depth: 0,
            inductions: FxHashMap::default(),
        };
        // Among several replacements of an induction variable, prefer one with a constant start,
        // which needs no register.
        for induction in self.ir.induction_relations.iter().filter(|induction| induction.scale != 0)
        {
            if let [old, first, new, start, ..] =
                self.ir.debug_value_operands[induction.first_operand_index as usize..]
                && (self.ir.op(start).is_constant() || !numbering.inductions.contains_key(&old))
            {
                numbering.inductions.insert(old, ([first, new, start], induction.scale));
            }
        }
        let operand_count = self
            .ir
            .induction_relations
            .first()
            .map_or(usize::MAX, |first| first.first_operand_index as usize);
        let operand_ids = self
            .ir
            .debug_value_operands
            .iter()
            .take(operand_count)
            .map(|&value| numbering.intern(value))
            .collect();
        let arguments =
            arguments.iter().map(|&(reg, value)| (reg, numbering.intern(value))).collect();
        let mut expressions = PrimaryMap::with_capacity(numbering.values.len());
        while let Some(&(value, depth)) = numbering.values.get(expressions.next_key()) {
            numbering.depth = depth + 1;
            expressions.push(self.build_salvage_expression(value, &mut numbering));
        }
        for (&param, expression) in
            self.ir.params(self.ir.entry()).iter().zip(parameter_expressions)
        {
            numbering.value_ids[param]
                .expand()
                .into_iter()
                .for_each(|value_id| expressions[value_id] = expression);
        }
        let regs = numbering.values.values().map(|&(value, _)| self.regs[value]).collect();
        let representatives = expressions.keys().collect();
        MachineDebugInfo::new(
            body,
            TrackedValues {
                value_map,
                operand_ids,
                expressions,
                regs,
                representatives,
                calls,
                arguments,
            },
        )
    }

    fn build_salvage_expression(
        &self,
        value: Value,
        numbering: &mut ValueNumbering,
    ) -> SalvageExpression {
        let ty = self.ir.ty(value);
        match self.ir.get_op_and_operands(value) {
            (Op::Float(bits), _) if ty == Type::F64 => SalvageExpression::Double(bits),
            (Op::Int(bits) | Op::Float(bits), _) => SalvageExpression::Word(bits as u32),
            (Op::Global(global, offset), _) => self
                .context
                .get_static_address(global)
                .map_or(SalvageExpression::Unknown, |symbol| {
                    SalvageExpression::Address(symbol, offset)
                }),
            (Op::StackAddress(slot), _) => SalvageExpression::SlotAddress(self.slots[slot]),
            _ if numbering.depth > MAX_SALVAGE_DEPTH => SalvageExpression::Unknown,
            (Op::Param, _) => match numbering.inductions.get(&value) {
                Some(&(values, scale)) if self.regs[value].is_none() => {
                    SalvageExpression::Induction(values.map(|value| numbering.intern(value)), scale)
                }
                _ => self.match_iv_increment(value).map_or(
                    SalvageExpression::Unknown,
                    |(next, step)| {
                        SalvageExpression::Binary(
                            Op::Sub,
                            numbering.intern(next),
                            numbering.intern(step),
                        )
                    },
                ),
            },
            (Op::AssertExtended { .. } | Op::Freeze, &[source]) => {
                SalvageExpression::Copy(numbering.intern(source))
            }
            (Op::Bitcast, &[source]) if ty == Type::F32 => {
                SalvageExpression::Copy(numbering.intern(source))
            }
            (Op::SignExtendInReg(bits), &[low]) => {
                SalvageExpression::SignExtend(bits, numbering.intern(low))
            }
            // Tracking two more values is profitable only if `value` has no register.
            (op, &[left, right])
                if is_salvageable(op)
                    && (self.regs[value].is_none() || self.ir.op(right).is_constant()) =>
            {
                SalvageExpression::Binary(op, numbering.intern(left), numbering.intern(right))
            }
            _ => SalvageExpression::Unknown,
        }
    }

    /// The next value of the loop header parameter `param`, which often reuses its register, and
    /// its constant step.
    fn match_iv_increment(&self, param: Value) -> Option<(Value, Value)> {
        let (ir, header) = (self.ir, self.ir.get_parent_block(param)?);
        self.analyses.loops.find_loop_with_header(header)?;
        let back_edge = self.analyses.cfg.predecessors(header).last()?;
        let index = ir.params(header).binary_search(&param).ok()?;
        let next = ir.edge_args(&ir.edges(back_edge.block)[back_edge.edge_index()])[index];
        let (Op::Add, &[base, step]) = ir.get_op_and_operands(next) else { return None };
        (base == param && ir.op(step).is_constant()).then_some((next, step))
    }
}

/// Assigns IDs to values in breadth-first order.
struct ValueNumbering {
    value_ids: SecondaryMap<Value, PackedOption<DebugValueId>>,
    /// Each value, with its operand distance from a debug value operand.
    values: PrimaryMap<DebugValueId, (Value, u8)>,
    depth: u8,
    /// The operands of a [`SalvageExpression::Induction`] for each parameter that has one.
    inductions: FxHashMap<Value, ([Value; 3], i32)>,
}

impl ValueNumbering {
    fn intern(&mut self, value: Value) -> DebugValueId {
        let value_id = self.value_ids[value].expand();
        let value_id = value_id.unwrap_or_else(|| self.values.push((value, self.depth)));
        self.value_ids[value] = value_id.into();
        value_id
    }
}

/// Whether `op` may be the operation of a [`SalvageExpression::Binary`].
fn is_salvageable(op: Op) -> bool {
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => true,
        Op::Shl | Op::LShr | Op::AShr => true,
        Op::ICmp(cond) => matches!(cond, IntCond::Eq | IntCond::Ne | IntCond::Slt | IntCond::Sgt),
        _ => false,
    }
}
