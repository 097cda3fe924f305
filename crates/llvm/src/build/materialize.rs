//! Materialises constants as values of a function.
//!
//! An expression that does not fold becomes detached instructions. Its user inserts them
//! immediately before itself, so their order does not depend on the order in which a reader parsed
//! them.

use halfword_ir::{Block, Op, Type, Value};

use super::constant::ConstantKind;
use super::{BodyBuilder, Constant, types};
use crate::error::{Error, Result};
use crate::limits::ExpansionLimit;

impl BodyBuilder<'_> {
    /// The result is valid for one use only, because it may be a detached expression.
    #[inline]
    pub fn materialize_operand(&mut self, constant: &Constant) -> Result<Value> {
        self.expansion_limit.increase(ExpansionLimit::PER_OPERAND);
        self.materialize_constant(constant)
    }

    /// The integer `value`, splatted if `ty` is a vector.
    pub fn materialize_int(&mut self, ty: Type, value: i64) -> Result<Value> {
        self.materialize_operand(
            &Constant::scalar(self.types, ty.scalar_type(), value).splat(self.types, ty)?,
        )
    }

    pub(super) fn materialize_constant(&mut self, constant: &Constant) -> Result<Value> {
        self.expansion_limit.consume(1)?;
        let ty = constant.ty;
        let op = match &constant.kind {
            ConstantKind::Undef => Op::Undef,
            ConstantKind::Zero => Op::Zero,
            ConstantKind::Bits(bits) if matches!(ty, Type::Float(_)) => Op::Float(*bits),
            ConstantKind::Bits(bits) => Op::Int(*bits),
            ConstantKind::Wide(words) => {
                self.expansion_limit.consume(words.len())?;
                Op::WideConst(self.function.wide_consts.push((**words).into()))
            }
            &ConstantKind::Address(global, offset) => {
                let out_of_range =
                    |_| Error::unsupported("an address 2 GiB or more from its global");
                Op::Global(global, offset.try_into().map_err(out_of_range)?)
            }
            &ConstantKind::BlockAddress(function, block) if function == self.id => {
                return Ok(self.create_block_address(block));
            }
            ConstantKind::BlockAddress(..) => {
                return Err(Error::unsupported("the address of another function's block in code"));
            }
            ConstantKind::Members(members) => return self.materialize_composite(ty, members),

            ConstantKind::Bytes(bytes) => {
                return self.materialize_composite(ty, &self.decode_elements(ty, bytes)?);
            }
            ConstantKind::Expression(expression) => {
                let operands = self.materialize_all(&expression.operands)?;
                self.has_expressions = true;
                return Ok(self.function.create_inst(expression.op, ty, &operands));
            }
        };
        Ok(self.function.intern_constant(op, ty))
    }

    fn materialize_all(&mut self, constants: &[Constant]) -> Result<Vec<Value>> {
        constants.iter().map(|constant| self.materialize_constant(constant)).collect()
    }

    /// Decodes the in-memory `bytes` of an `array`, stopping after enough elements to exceed the
    /// expansion limit.
    fn decode_elements(&self, array: Type, bytes: &[u8]) -> Result<Vec<Constant>> {
        let (element, _) = types::get_member(self.types, array, 0)?;
        let shift_in = |bits: i64, &byte: &u8| bits << 8 | i64::from(byte);
        let decode_element = |bytes: &[u8]| match self.types.layout().big_endian {
            true => bytes.iter().fold(0, shift_in),
            false => bytes.iter().rfold(0, shift_in),
        };
        let elements =
            bytes.chunks(self.types.get_alloc_size(element) as usize).map(decode_element);
        let elements = elements.take(self.expansion_limit.remaining() as usize + 1);
        Ok(elements.map(|bits| Constant::scalar(self.types, element, bits)).collect())
    }

    /// Builds a constant with `undef` for members that are instructions or unresolved block
    /// addresses, then inserts those members.
    fn materialize_composite(&mut self, ty: Type, constants: &[Constant]) -> Result<Value> {
        let mut members = self.materialize_all(constants)?;
        let mut computed = Vec::new();
        for ((member, constant), index) in members.iter_mut().zip(constants).zip(0..) {
            if !self.function.op(*member).is_constant()
                || matches!(constant.kind, ConstantKind::BlockAddress(..))
            {
                self.has_expressions = true;
                let undef = self.function.intern_constant(Op::Undef, self.ty(*member));
                computed.push((index, std::mem::replace(member, undef)));
            }
        }
        let aggregate = self.function.create_inst(Op::Composite, ty, &members);
        Ok(computed.into_iter().fold(aggregate, |aggregate, (index, member)| match ty {
            Type::Vector(..) => {
                let index = self.function.intern_i32_constant(index);
                self.function.create_inst(Op::InsertElement, ty, &[aggregate, member, index])
            }
            _ => self.function.create_inst(Op::InsertValue(index), ty, &[aggregate, member]),
        }))
    }

    /// Inserts the detached expression `root` before `insert_point`, or at the end of `block` if
    /// that is `None`.
    pub(super) fn insert_expression(
        &mut self,
        root: Value,
        block: Block,
        insert_point: Option<Value>,
    ) {
        if !self.is_detached(root) {
            return;
        }
        let mut worklist = vec![root];
        while let Some(&value) = worklist.last() {
            let operands = self.function.operands(value);
            if let Some(&operand) = operands.iter().find(|&&operand| self.is_detached(operand)) {
                worklist.push(operand);
                continue;
            }
            match insert_point {
                Some(insert_point) => self.function.insert_before(block, insert_point, value),
                None => self.function.append_inst(block, value),
            }
            worklist.pop();
        }
    }

    fn is_detached(&self, value: Value) -> bool {
        self.function.get_parent_block(value).is_none() && !self.function.op(value).is_constant()
    }

    /// Returns `value` as the result of a no-op instruction, inserting it if detached so that it
    /// can have multiple uses.
    pub(super) fn forward_value(&mut self, value: Value) -> Value {
        self.insert_expression(value, self.block, None);
        value
    }
}
