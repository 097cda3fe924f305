//! The scalar operations of the vector table: half-precision arithmetic and 64-bit shifts.

use halfword_ir::{FloatType, Intrinsic, Op, Type, Value};

use super::VectorLowering;
use super::arithmetic::get_lanewise_instruction;
use super::instruction_builder::InstRequest;
use super::value::{RegOperand, RegOperands};
use crate::isa::Features;
use crate::isa::reg::RegBank;

pub const HALF: Type = Type::Float(FloatType::Half);

pub fn is_long_shift(op: Op, ty: Type) -> bool {
    ty == Type::I64 && matches!(op, Op::Shl | Op::LShr | Op::AShr)
}

impl VectorLowering<'_> {
    pub(super) fn is_native_half(&self, ty: Type) -> bool {
        ty == HALF && self.features.contains(Features::FULL_FP16)
    }

    pub(super) fn lower_half_operation(&mut self, op: Op, operands: &[Value]) -> Option<Value> {
        let (prefix, operands): (_, &[Value]) = match (op, operands) {
            (Op::Select, &[condition, true_value, false_value]) => {
                let [true_value, false_value] =
                    [true_value, false_value].map(|half| self.emit_bitcast(half, Type::F32));
                let selected = self.emit(op, Type::F32, &[condition, true_value, false_value]);
                return Some(self.emit_bitcast(selected, HALF));
            }
            (Op::FDiv, _) => ("vdiv.f", operands),
            (Op::Intrinsic(Intrinsic::Sqrt), _) => ("vsqrt.f", operands),
            (Op::Intrinsic(Intrinsic::NearbyInt), _) => ("vrintr.f", operands),
            (Op::Intrinsic(Intrinsic::Fma | Intrinsic::FMulAdd), &[left, right, addend]) => {
                ("vfma.f", &[addend, left, right])
            }
            _ => (get_lanewise_instruction(op)?.0, operands),
        };
        let register = |&half| RegOperand::new(self.emit_bitcast(half, Type::F32), RegBank::Single);
        let args: RegOperands = operands.iter().map(register).collect();
        let result = self.emit_named(format!("{prefix}16"), &args)?;
        Some(self.emit_bitcast(result.value, HALF))
    }

    pub(super) fn lower_long_shift(
        &mut self,
        shift: Value,
        shifted: Value,
        amount: Value,
    ) -> Option<Value> {
        let op = self.ir.op(shift);
        let constant = self.ir.as_int(amount);
        // With a constant amount, the generic expansion is better if only one word is read or
        // produced.
        let has_one_word = matches!(self.ir.op(shifted), Op::ZExt | Op::SExt | Op::Mul)
            || self.get_single_user(shift).is_some_and(|user| self.ir.op(user) == Op::Trunc);
        if constant.is_some_and(|shift_count| has_one_word || !(2..32).contains(&shift_count)) {
            return None;
        }
        let name = match op {
            Op::AShr => "asrl",
            Op::LShr if constant.is_some() => "lsrl",
            _ => "lsll",
        };
        let mut request = InstRequest::new(name, &self.split_words(shifted));
        request.imm = constant.map(|shift_count| shift_count as i32);
        if constant.is_none() {
            let (zero, shift_count) =
                (self.ir.intern_i32_constant(0), self.convert_to_int(amount, 32, false));
            // A negative amount shifts the other way.
            let shift_count = if op == Op::LShr {
                self.emit(Op::Sub, Type::I32, &[zero, shift_count])
            } else {
                shift_count
            };
            request.args.push(RegOperand::from_word(shift_count));
        }
        self.emit_scalar_result(request)
    }
}
