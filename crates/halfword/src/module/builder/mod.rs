//! Adds instructions to a function. Each is type-checked before it is inserted.

mod calls;
mod memory;
mod terminators;

use halfword_ir::{self as ir, AggregateKind, Op, print, verify};
use halfword_llvm::types::with_same_lane_count;

use super::body::{EditableBody, InsertPoint, SuccessorEdge};
use super::{
    BinaryOp, Comparison, Conversion, Global, Intrinsic, Location, Module, Position, Type, Value,
};
use crate::error::{Error, Result, require};

/// Inserts instructions in sequence at one position in a function.
///
/// A method fails, and adds nothing, if the operand types are invalid for the operation, if a value
/// belongs to another function, or if the instruction is not allowed at that position.
#[derive(Debug)]
pub struct Builder<'m> {
    module: &'m mut Module,
    function: Global,
    insert_point: InsertPoint,
    loc: ir::DebugLoc,
}

/// # Instructions
impl Module {
    /// Returns a builder that inserts at `position`. If that is before or after an instruction, new
    /// instructions inherit its source location.
    pub fn builder(&mut self, position: Position) -> Result<Builder<'_>> {
        let function = position.function();
        let body = self.body(function)?;
        let insert_point = body.resolve_position(function, position)?;
        let loc = match position {
            Position::Before(value) | Position::After(value) => {
                body.ir_function().inst(value.id).loc
            }
            Position::End(_) => ir::DebugLoc::NONE,
        };
        Ok(Builder { module: self, function, insert_point, loc })
    }
}

/// # Locations
impl Builder<'_> {
    /// Sets the source location of subsequent instructions, as [`Editor::set_location`] would.
    ///
    /// [`Editor::set_location`]: crate::Editor::set_location
    pub fn set_location(&mut self, location: Option<&Location>) -> Result<()> {
        self.loc = self.module.intern_location(self.function, location)?;
        Ok(())
    }
}

/// # Constants
///
/// Constants belong to no block, and can be used anywhere in the function.
impl Builder<'_> {
    /// An integer or pointer constant. `value` is truncated or sign-extended to the width of `ty`.
    pub fn int(&mut self, ty: Type, value: i128) -> Result<Value> {
        let ty = self.module.to_internal_type(ty)?;
        require(matches!(ty, ir::Type::Int(_) | ir::Type::Ptr), "the type is not an integer")?;
        let width = self.module.ir.types.get_bit_width(ty) as u32;
        if width <= 64 {
            return self.intern_constant(Op::Int(value as u64 & u64::MAX >> (64 - width)), ty);
        }
        let get_word = |start: u32| {
            let mask = u32::MAX >> (start + 32).saturating_sub(width);
            (value >> start.min(127)) as u32 & mask
        };
        let words = (0..width).step_by(32).map(get_word).collect();
        let id = self.body_mut()?.ir_function_mut().wide_consts.push(words);
        self.intern_constant(Op::WideConst(id), ty)
    }

    /// An `F32`.
    pub fn f32(&mut self, value: f32) -> Result<Value> {
        self.intern_constant(Op::Float(value.to_bits().into()), ir::Type::F32)
    }

    /// An `F64`.
    pub fn f64(&mut self, value: f64) -> Result<Value> {
        self.intern_constant(Op::Float(value.to_bits()), ir::Type::F64)
    }

    /// An undefined value of type `ty`, such as a structure whose members are yet to be inserted.
    pub fn undefined(&mut self, ty: Type) -> Result<Value> {
        self.intern_constant(Op::Undef, self.module.to_value_type(ty)?)
    }

    /// The address of a function or a variable.
    pub fn address(&mut self, global: Global) -> Result<Value> {
        self.module.resolve_global(global)?;
        self.intern_constant(Op::Global(global.id, 0), ir::Type::Ptr)
    }

    fn intern_constant(&mut self, op: Op, ty: ir::Type) -> Result<Value> {
        Ok(self.function.value_handle(self.body_mut()?.ir_function_mut().intern_constant(op, ty)))
    }
}

/// # Computations
impl Builder<'_> {
    /// Applies the arithmetic or bitwise operation `op` to `left` and `right`.
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Result<Value> {
        self.add_instruction(op.to_internal(), self.get_type(left)?, &[left, right])
    }

    /// Compares `left` with `right`. Yields an `i1`, or one per lane for vectors.
    pub fn compare(&mut self, predicate: Comparison, left: Value, right: Value) -> Result<Value> {
        self.add_instruction(
            predicate.to_internal(),
            with_same_lane_count(self.get_type(left)?, ir::Type::I1),
            &[left, right],
        )
    }

    /// Converts `value` to the type `to`.
    pub fn convert(&mut self, conversion: Conversion, value: Value, to: Type) -> Result<Value> {
        self.add_instruction(conversion.to_internal(), self.module.to_internal_type(to)?, &[value])
    }

    /// Yields `if_true` or `if_false`, depending on the `i1` value `condition`.
    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Result<Value> {
        self.add_instruction(Op::Select, self.get_type(if_true)?, &[condition, if_true, if_false])
    }

    /// Applies `intrinsic` to `arguments`.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value]) -> Result<Value> {
        let mut ty = arguments.first().map_or(Ok(ir::Type::Void), |&first| self.get_type(first))?;
        if let Op::Intrinsic(ir::Intrinsic::WithOverflow(_)) = intrinsic.to_internal() {
            ty = self.get_result_and_flag_type(ty);
        }
        self.add_instruction(intrinsic.to_internal(), ty, arguments)
    }

    /// Yields the member at `index` of the structure or array `compound`.
    pub fn extract(&mut self, compound: Value, index: u32) -> Result<Value> {
        let ty = self.module.to_public_type(self.get_type(compound)?);
        let (member, _) = self.module.member(ty, index.into())?;
        self.add_instruction(
            Op::ExtractValue(index),
            self.module.to_internal_type(member)?,
            &[compound],
        )
    }

    /// Yields the structure or array `compound` with the member at `index` replaced by `member`.
    pub fn insert(&mut self, compound: Value, index: u32, member: Value) -> Result<Value> {
        self.add_instruction(Op::InsertValue(index), self.get_type(compound)?, &[compound, member])
    }
}

impl Builder<'_> {
    fn body_mut(&mut self) -> Result<&mut EditableBody> {
        self.module.body_mut(self.function)
    }

    fn resolve_values(&self, values: &[Value]) -> Result<Vec<ir::Value>> {
        let body = self.module.body(self.function)?;
        values.iter().map(|&value| body.resolve_value(self.function, value)).collect()
    }

    fn get_type(&self, value: Value) -> Result<ir::Type> {
        let body = self.module.body(self.function)?;
        Ok(body.ir_function().ty(body.resolve_value(self.function, value)?))
    }

    /// Returns the structure type `{ty, i1}`, with one flag per lane if `ty` is a vector.
    fn get_result_and_flag_type(&self, ty: ir::Type) -> ir::Type {
        let fields = [ty, with_same_lane_count(ty, ir::Type::I1)].into();
        self.module.ir.types.intern(AggregateKind::Struct { fields, packed: false })
    }

    fn add_instruction(&mut self, op: Op, ty: ir::Type, operands: &[Value]) -> Result<Value> {
        self.add_instruction_with_edges(op, ty, operands, &[])
    }

    fn add_instruction_with_edges(
        &mut self,
        op: Op,
        ty: ir::Type,
        operands: &[Value],
        successors: &[SuccessorEdge],
    ) -> Result<Value> {
        let (operands, insert_point) = (self.resolve_values(operands)?, self.insert_point);
        let (module, body) = self.module.split_borrow_mut(self.function)?;
        body.check_insert_point(insert_point, op)?;
        let value = body.ir_function_mut().create_inst(op, ty, &operands);
        verify::verify_instruction(&module.types, body.ir_function(), value).map_err(
            |violation| {
                let types = operands.iter().map(|&operand| body.ir_function().ty(operand));
                let types = types.map(|ty| print::display_type(&module.types, ty).to_string());
                Error::new(format!(
                    "{violation}; the operands are ({})",
                    Vec::from_iter(types).join(", ")
                ))
            },
        )?;
        body.ir_function_mut().inst_mut(value).loc = self.loc;
        body.insert_instruction(insert_point, value, successors);
        Ok(self.function.value_handle(value))
    }
}
