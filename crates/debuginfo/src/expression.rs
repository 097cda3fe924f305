//! Builds the DWARF location expression of a variable from its active defs and the locations of
//! their values.
//!
//! Expressions compute on words, without DWARF 5's typed stack, so that every debugger can evaluate
//! them. A value that cannot be expressed in that way is omitted.

use std::ops::Range;

use gimli::write::{Address, Expression};
use gimli::{DwOp, Register};
use halfword_codegen::context::ModuleContext;
use halfword_codegen::mir::debug_info::{
    DebugValueId, MAX_SALVAGE_DEPTH, MachineDebugTables, MachineLocation, SalvageExpression,
    SlotAddress,
};
use halfword_ir::debug::operation::{CONVERT, FRAGMENT, OPERAND};
use halfword_ir::{IntCond, Op};
use halfword_mc::{Endian, FrameIndex, RelocationSpecifier, SymbolId};

use super::bindings::{DefOperand, VariableDef, WHOLE_VARIABLE};
use super::dwarf::AddressTarget;

const WORD_BITS: u32 = 32;

/// One operation of a DWARF expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ExpressionOp {
    Plain(DwOp),
    Constant(u32),
    Register(u16),
    RegisterOffset(u16, i32),
    FrameOffset(i32),
    Address(SymbolId, i32),
    EntryValue(u16),
    PlusConstant(u32),
    DerefSize(u8),
    /// `DW_OP_piece` or `DW_OP_bit_piece` of this many bits.
    Piece(u32),
}

impl ExpressionOp {
    /// Converts `op`, a standard DWARF opcode followed by its operands.
    pub fn from_words(op: &[u64]) -> Option<ExpressionOp> {
        Some(match (DwOp(op[0].try_into().ok()?), &op[1..]) {
            (gimli::DW_OP_constu | gimli::DW_OP_consts, &[word]) => {
                ExpressionOp::Constant(word as u32)
            }
            (gimli::DW_OP_plus_uconst, &[amount]) => ExpressionOp::PlusConstant(amount as u32),
            (gimli::DW_OP_deref_size, &[size @ 1..=4]) => ExpressionOp::DerefSize(size as u8),
            (code, []) if has_no_operands(code) => ExpressionOp::Plain(code),
            _ => return None,
        })
    }
}

const STACK_VALUE: ExpressionOp = ExpressionOp::Plain(gimli::DW_OP_stack_value);

pub(super) fn create_address(symbol: SymbolId, offset: i64) -> Address {
    AddressTarget { symbol, modifier: RelocationSpecifier::NONE, is_operand: false }
        .to_address(offset)
}

pub(super) fn append_ops(out: &mut Expression, ops: &[ExpressionOp]) {
    for &expression_op in ops {
        match expression_op {
            ExpressionOp::Plain(op) => out.op(op),
            ExpressionOp::Constant(word @ ..0x8000_0000) => out.op_constu(word.into()),
            ExpressionOp::Constant(word) => out.op_consts((word as i32).into()),
            ExpressionOp::Register(number) => out.op_reg(Register(number)),
            ExpressionOp::RegisterOffset(number, offset) => {
                out.op_breg(Register(number), offset.into())
            }
            ExpressionOp::FrameOffset(offset) => out.op_fbreg(offset.into()),
            ExpressionOp::Address(symbol, offset) => {
                let target =
                    AddressTarget { symbol, modifier: RelocationSpecifier::NONE, is_operand: true };
                out.op_addr(target.to_address(offset.into()));
            }
            ExpressionOp::EntryValue(number) => {
                out.op_entry_value(encode_expression(&[ExpressionOp::Register(number)]))
            }
            ExpressionOp::PlusConstant(amount) => out.op_plus_uconst(amount.into()),
            ExpressionOp::DerefSize(size) => out.op_deref_size(size),
            ExpressionOp::Piece(bits) if bits % 8 == 0 => out.op_piece((bits / 8).into()),
            ExpressionOp::Piece(bits) => out.op_bit_piece(bits.into(), 0),
        }
    }
}

pub(super) fn encode_expression(ops: &[ExpressionOp]) -> Expression {
    let mut expression = Expression::new();
    append_ops(&mut expression, ops);
    expression
}

/// Splits the `words` of an LLVM `DIExpression` into operations, each with its operands.
pub(super) fn split_operations(mut words: &[u64]) -> impl Iterator<Item = &[u64]> + Clone {
    std::iter::from_fn(move || {
        let operand_count = match (*words.first()?, DwOp(words[0] as u8)) {
            (FRAGMENT | CONVERT, _) => 2,
            (OPERAND, _) => 1,
            (_, gimli::DW_OP_constu | gimli::DW_OP_consts | gimli::DW_OP_plus_uconst) => 1,
            (_, gimli::DW_OP_deref_size) => 1,
            _ => 0,
        };
        words.split_off(..words.len().min(1 + operand_count))
    })
}

/// Builds an expression in `out`. A method that returns `None` may leave partial output there.
pub(super) struct ExpressionBuilder<'a, F> {
    pub context: &'a ModuleContext<'a>,
    pub tables: &'a MachineDebugTables,
    pub find_location: F,
    pub out: &'a mut Vec<ExpressionOp>,
}

impl<F: Fn(DebugValueId) -> Option<MachineLocation>> ExpressionBuilder<'_, F> {
    /// Describes a variable of `size` bits from its active `defs`. It appends nothing if no
    /// fragment has a location.
    pub fn describe_variable<'t>(
        &mut self,
        defs: impl Iterator<Item = &'t VariableDef<'t>>,
        size: Option<u32>,
    ) {
        let (start, mut described_bits) = (self.out.len(), 0);
        for def in defs {
            let end = def.bits.end.min(size.unwrap_or(u32::MAX));
            if def.bits.start < described_bits
                || def.bits.start >= end && def.bits != WHOLE_VARIABLE
            {
                continue;
            }
            let before = self.out.len();
            self.out.extend(
                (def.bits.start > described_bits)
                    .then(|| ExpressionOp::Piece(def.bits.start - described_bits)),
            );
            let max_bits = end - def.bits.start;
            match self.describe_def(def, max_bits) {
                None => self.out.truncate(before),
                Some(Some(bits)) => described_bits = def.bits.start + bits,
                Some(None) if def.bits == WHOLE_VARIABLE || size == Some(max_bits) => return,
                Some(None) => {
                    self.out.push(ExpressionOp::Piece(max_bits));
                    described_bits = end;
                }
            }
        }
        if let Some(size) = size.filter(|&size| size > described_bits && self.out.len() > start) {
            self.out.push(ExpressionOp::Piece(size - described_bits));
        }
    }

    /// Describes up to `max_bits` bits of `def`. If it emits `DW_OP_piece` operations, the inner
    /// value is the sum of their sizes.
    fn describe_def(&mut self, def: &VariableDef, max_bits: u32) -> Option<Option<u32>> {
        let mut ops = split_operations(def.expression).filter(|op| op[0] != FRAGMENT);
        let is_trivial =
            |op: &[u64]| op == [OPERAND, 0] || op == [gimli::DW_OP_stack_value.0.into()];
        match def.operands[..] {
            [operand] if !def.is_address && ops.clone().all(is_trivial) => {
                self.describe_operand(operand, max_bits)
            }
            _ => {
                let start = self.out.len();
                if ops.clone().all(|op| op[0] != OPERAND) {
                    self.push_operand(def.operands[0], ops.clone())?;
                }
                let mut widened = None;
                while let Some(op) = ops.next() {
                    match *op {
                        [OPERAND, index] => {
                            self.push_operand(*def.operands.get(index as usize)?, ops.clone())?
                        }
                        [CONVERT, bits, encoding] => {
                            let signed = encoding == gimli::DW_ATE_signed.0.into();
                            widened = (bits > WORD_BITS.into()).then_some(signed);
                            self.push_extension(bits.min(WORD_BITS.into()) as u32, signed);
                        }
                        _ if is_trivial(op) => self.out.push(STACK_VALUE),
                        _ if widened.is_some() => return None,
                        _ => self.push_operation(op)?,
                    }
                }
                match self.out[start..] {
                    [.., STACK_VALUE] if max_bits > WORD_BITS && max_bits != u32::MAX => {
                        self.split_extended_value(start, max_bits, widened?)
                    }
                    [.., ExpressionOp::Plain(gimli::DW_OP_deref)] if !def.is_address => {
                        self.out.pop().map(|_| None)
                    }
                    _ => Some(None),
                }
            }
        }
    }

    /// Extends the word that the operations from `start` on compute to `bits` bits, as a composite
    /// of two words.
    fn split_extended_value(
        &mut self,
        start: usize,
        bits: u32,
        signed: bool,
    ) -> Option<Option<u32>> {
        let computation = start..self.out.len() - 1;
        self.out.push(ExpressionOp::Piece(WORD_BITS));
        let low = self.out.len() - start;
        if signed {
            self.out.extend_from_within(computation);
            self.out.extend([
                ExpressionOp::Constant(WORD_BITS - 1),
                ExpressionOp::Plain(gimli::DW_OP_shra),
            ]);
        } else {
            self.out.push(ExpressionOp::Constant(0));
        }
        self.out.extend([STACK_VALUE, ExpressionOp::Piece(WORD_BITS)]);
        if self.is_big_endian() {
            self.out[start..].rotate_left(low);
        }
        (bits == 2 * WORD_BITS).then_some(Some(bits))
    }

    fn is_big_endian(&self) -> bool {
        self.context.output.endian == Endian::Big
    }

    fn get_value_ids(&self, range: Range<u32>) -> &[DebugValueId] {
        &self.tables.values.operand_ids[range.start as usize..range.end as usize]
    }

    /// Describes `source` without any computation applied to it.
    fn describe_operand(&mut self, source: DefOperand, max_bits: u32) -> Option<Option<u32>> {
        let (mut source, mut bits) = (source, get_bit_width(source));
        if let DefOperand::Value(parts) = source {
            let first = self.get_value_ids(parts.start..parts.start + 1)[0];
            let is_exact =
                bits >= max_bits.min(WORD_BITS) && (bits >= WORD_BITS || !self.is_big_endian());
            match self.tables.values.expressions[first] {
                SalvageExpression::Double(double_bits) => {
                    source = DefOperand::Integer(
                        64,
                        [double_bits as u32, (double_bits >> 32) as u32, 0, 0],
                    )
                }
                _ if parts.count == 1 && is_exact => {
                    return self.describe_location(first).map(|()| None);
                }
                _ => {}
            }
        }
        if bits <= WORD_BITS {
            self.push_operand(source, std::iter::empty())?;
            self.out.push(STACK_VALUE);
            return Some(None);
        }
        bits = bits.min(max_bits);
        let (count, mut is_known) = (bits.div_ceil(WORD_BITS), false);
        for index in 0..count {
            let (word, before) =
                (if self.is_big_endian() { count - 1 - index } else { index }, self.out.len());
            let located = match source {
                DefOperand::Value(parts) => self.describe_location(
                    self.get_value_ids(parts.start..parts.start + parts.count)[word as usize],
                ),
                DefOperand::Integer(_, words) => {
                    self.out.extend([ExpressionOp::Constant(words[word as usize]), STACK_VALUE]);
                    Some(())
                }
                DefOperand::Address(..) => None,
            };
            is_known |= located.is_some();
            self.out.truncate(located.map_or(before, |()| usize::MAX));
            self.out.push(ExpressionOp::Piece((bits - WORD_BITS * word).min(WORD_BITS)));
        }
        is_known.then_some(Some(bits))
    }

    /// Pushes `source`. One that is wider than a word must be truncated by `following_ops`.
    fn push_operand<'o>(
        &mut self,
        source: DefOperand,
        mut following_ops: impl Iterator<Item = &'o [u64]>,
    ) -> Option<()> {
        let bits = get_bit_width(source);
        let converted =
            [(); 2].map(|()| following_ops.next().filter(|op| op.len() == 3 && op[0] == CONVERT));
        if bits > WORD_BITS && (converted[0].is_none() || converted[1]?[1] > WORD_BITS.into()) {
            return None;
        }
        match source {
            DefOperand::Value(parts) => {
                (parts.count == bits.div_ceil(WORD_BITS)).then_some(())?;
                self.push_value(
                    self.get_value_ids(parts.start..parts.start + 1)[0],
                    MAX_SALVAGE_DEPTH,
                )?;
                self.push_extension(if converted[0].is_some() { WORD_BITS } else { bits }, false);
            }
            DefOperand::Integer(_, words) => self.out.push(ExpressionOp::Constant(words[0])),
            DefOperand::Address(global, offset) => self
                .out
                .push(ExpressionOp::Address(self.context.get_static_address(global)?, offset)),
        }
        Some(())
    }

    fn push_extension(&mut self, bits: u32, signed: bool) {
        let (unused, plain) =
            (ExpressionOp::Constant(WORD_BITS.saturating_sub(bits)), ExpressionOp::Plain);
        match (bits, signed) {
            (WORD_BITS.., _) => {}
            (_, true) => {
                self.out.extend([unused, plain(gimli::DW_OP_shl), unused, plain(gimli::DW_OP_shra)])
            }
            (_, false) => {
                self.out.extend([ExpressionOp::Constant((1 << bits) - 1), plain(gimli::DW_OP_and)])
            }
        }
    }

    fn push_operation(&mut self, op: &[u64]) -> Option<()> {
        match ExpressionOp::from_words(op)? {
            ExpressionOp::Plain(op) => self.push_arithmetic(op),
            ExpressionOp::PlusConstant(amount) => self.push_addition(amount as i32),
            expression_op => self.out.push(expression_op),
        }
        Some(())
    }

    fn push_arithmetic(&mut self, op: DwOp) {
        let amount = match (op, self.out.last()) {
            (gimli::DW_OP_plus, Some(&ExpressionOp::Constant(word))) => word as i32,
            (gimli::DW_OP_minus, Some(&ExpressionOp::Constant(word))) => {
                (word as i32).wrapping_neg()
            }
            _ => return self.out.push(ExpressionOp::Plain(op)),
        };
        self.out.pop();
        self.push_addition(amount);
    }

    fn push_addition(&mut self, amount: i32) {
        match self.out.last_mut() {
            Some(ExpressionOp::RegisterOffset(_, offset) | ExpressionOp::FrameOffset(offset)) => {
                *offset = offset.wrapping_add(amount)
            }
            _ if amount >= 0 => self.out.push(ExpressionOp::PlusConstant(amount as u32)),
            _ => self.out.extend([
                ExpressionOp::Constant(amount.unsigned_abs()),
                ExpressionOp::Plain(gimli::DW_OP_minus),
            ]),
        }
    }

    fn get_dwarf_register(&self, reg: halfword_mc::PhysReg) -> u16 {
        self.context.output.backend.get_dwarf_register(reg)
    }

    fn get_slot_address(&self, slot: FrameIndex) -> Option<ExpressionOp> {
        Some(match self.tables.slots[slot]? {
            SlotAddress::Cfa(offset) => ExpressionOp::FrameOffset(offset),
            SlotAddress::Register(base, offset) => {
                ExpressionOp::RegisterOffset(self.get_dwarf_register(base), offset)
            }
        })
    }

    /// Describes the register or memory location of `value_id`, or else computes it as a stack
    /// value.
    fn describe_location(&mut self, mut value_id: DebugValueId) -> Option<()> {
        let values = &self.tables.values;
        for _ in 0..=MAX_SALVAGE_DEPTH {
            let location_op = match (
                (self.find_location)(values.representatives[value_id]),
                values.expressions[value_id],
            ) {
                (Some(MachineLocation::Reg(reg)), _) => {
                    ExpressionOp::Register(self.get_dwarf_register(reg))
                }
                (Some(MachineLocation::Slot(slot)), _) => self.get_slot_address(slot)?,
                (None, SalvageExpression::StackArgument(offset)) => {
                    ExpressionOp::FrameOffset(offset)
                }
                (None, SalvageExpression::Copy(source)) => {
                    value_id = source;
                    continue;
                }
                (None, _) => {
                    self.push_value(value_id, MAX_SALVAGE_DEPTH)?;
                    STACK_VALUE
                }
            };
            self.out.push(location_op);
            return Some(());
        }
        None
    }

    /// Pushes the word `value_id`, through at most `depth` levels of salvage expressions.
    pub fn push_value(&mut self, value_id: DebugValueId, depth: u8) -> Option<()> {
        let (values, load) = (&self.tables.values, ExpressionOp::Plain(gimli::DW_OP_deref));
        match ((self.find_location)(values.representatives[value_id]), values.expressions[value_id])
        {
            (Some(MachineLocation::Reg(reg)), _) => {
                self.out.push(ExpressionOp::RegisterOffset(self.get_dwarf_register(reg), 0))
            }
            (Some(MachineLocation::Slot(slot)), _) => {
                self.out.extend([self.get_slot_address(slot)?, load])
            }
            (_, SalvageExpression::Word(word)) => self.out.push(ExpressionOp::Constant(word)),
            (_, SalvageExpression::Address(symbol, offset)) => {
                self.out.push(ExpressionOp::Address(symbol, offset))
            }
            (_, SalvageExpression::SlotAddress(slot)) => {
                self.out.push(self.get_slot_address(slot)?)
            }
            (_, SalvageExpression::Argument { reg, is_word: true }) => {
                self.out.push(ExpressionOp::EntryValue(self.get_dwarf_register(reg)))
            }
            (_, SalvageExpression::StackArgument(offset)) => {
                self.out.extend([ExpressionOp::FrameOffset(offset), load])
            }
            (_, SalvageExpression::StackAddress(offset)) => {
                self.out.push(ExpressionOp::FrameOffset(offset))
            }
            (_, SalvageExpression::Copy(source)) => {
                self.push_value(source, depth.checked_sub(1)?)?
            }
            (_, SalvageExpression::Binary(op, left, right)) => {
                self.push_value(left, depth.checked_sub(1)?)?;
                self.push_value(right, depth - 1)?;
                self.push_arithmetic(to_dwarf_op(op)?);
            }
            (_, SalvageExpression::Induction([first, replacement, start], scale)) => {
                self.push_value(replacement, depth.checked_sub(1)?)?;
                self.push_value(start, depth - 1)?;
                self.push_arithmetic(gimli::DW_OP_minus);
                self.out.extend([
                    ExpressionOp::Constant(scale as u32),
                    ExpressionOp::Plain(gimli::DW_OP_div),
                ]);
                self.push_value(first, depth - 1)?;
                self.push_arithmetic(gimli::DW_OP_plus);
            }
            (_, SalvageExpression::SignExtend(bits, low)) => {
                self.push_value(low, depth.checked_sub(1)?)?;
                self.push_extension(bits.into(), true);
            }
            (
                _,
                SalvageExpression::Unknown
                | SalvageExpression::Double(_)
                | SalvageExpression::Argument { .. },
            ) => return None,
        }
        Some(())
    }
}

fn get_bit_width(source: DefOperand) -> u32 {
    match source {
        DefOperand::Value(parts) => parts.bits,
        DefOperand::Integer(width, _) => width.into(),
        DefOperand::Address(..) => WORD_BITS,
    }
}

fn has_no_operands(op: DwOp) -> bool {
    let opcode_ranges = [
        (gimli::DW_OP_deref, gimli::DW_OP_deref),
        (gimli::DW_OP_dup, gimli::DW_OP_over),
        (gimli::DW_OP_swap, gimli::DW_OP_rot),
        (gimli::DW_OP_abs, gimli::DW_OP_plus),
        (gimli::DW_OP_shl, gimli::DW_OP_xor),
        (gimli::DW_OP_eq, gimli::DW_OP_ne),
        (gimli::DW_OP_lit0, gimli::DW_OP_lit31),
        (gimli::DW_OP_stack_value, gimli::DW_OP_stack_value),
    ];
    opcode_ranges.iter().any(|&(first, last)| (first..=last).contains(&op))
}

fn to_dwarf_op(op: Op) -> Option<DwOp> {
    Some(match op {
        Op::Add => gimli::DW_OP_plus,
        Op::Sub => gimli::DW_OP_minus,
        Op::Mul => gimli::DW_OP_mul,
        Op::And => gimli::DW_OP_and,
        Op::Or => gimli::DW_OP_or,
        Op::Xor => gimli::DW_OP_xor,
        Op::Shl => gimli::DW_OP_shl,
        Op::LShr => gimli::DW_OP_shr,
        Op::AShr => gimli::DW_OP_shra,
        Op::ICmp(IntCond::Eq) => gimli::DW_OP_eq,
        Op::ICmp(IntCond::Ne) => gimli::DW_OP_ne,
        Op::ICmp(IntCond::Slt) => gimli::DW_OP_lt,
        Op::ICmp(IntCond::Sgt) => gimli::DW_OP_gt,
        _ => return None,
    })
}
