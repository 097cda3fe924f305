//! An evaluator of source functions, which tracks poison and stops at undefined behaviour.

use std::collections::HashMap;

use halfword_ir::{FloatType, Function, InstFlags, Intrinsic, Op, ReductionOp, Type, Types, Value};
use num_bigint::{BigInt, BigUint};

use crate::floats;
use crate::integers::{self, ApInt};
use crate::memory::{BASE_ADDRESS, Memory};

#[derive(Clone, Debug)]
pub enum RuntimeValue {
    Bits(BigUint),
    /// A NaN whose sign and payload are unspecified.
    Nan,
    Poison,
    /// Lanes or members.
    List(Vec<RuntimeValue>),
}

impl From<Option<ApInt>> for RuntimeValue {
    fn from(int: Option<ApInt>) -> RuntimeValue {
        int.map_or(RuntimeValue::Poison, |int| RuntimeValue::Bits(int.bits))
    }
}

impl From<bool> for RuntimeValue {
    fn from(condition: bool) -> RuntimeValue {
        RuntimeValue::Bits(u8::from(condition).into())
    }
}

impl RuntimeValue {
    /// A scalar is the same in every lane.
    pub fn get_member(&self, index: usize) -> RuntimeValue {
        match self {
            RuntimeValue::List(members) => members[index].clone(),
            scalar => scalar.clone(),
        }
    }

    fn as_bits(&self) -> Option<&BigUint> {
        if let RuntimeValue::Bits(bits) = self { Some(bits) } else { None }
    }

    fn to_u32(&self) -> Option<u32> {
        self.as_bits()?.try_into().ok()
    }

    fn from_float(format: FloatType, bits: u128) -> RuntimeValue {
        if floats::is_nan(format, bits) {
            RuntimeValue::Nan
        } else {
            RuntimeValue::Bits(bits.into())
        }
    }
}

/// The lanes of a vector in order of significance, or a scalar as its only lane.
pub fn get_lane_order(types: &Types, ty: Type) -> Vec<usize> {
    let count = if let Type::Vector(_, lanes) = ty { lanes.into() } else { 1 };
    if types.layout().big_endian { (0..count).rev().collect() } else { (0..count).collect() }
}

/// The scalar or vector of type `ty` whose bit pattern is `bits`. `None` gives poison.
pub fn unpack_bits(types: &Types, ty: Type, bits: Option<BigUint>) -> RuntimeValue {
    let width = types.get_bit_width(ty.scalar_type());
    let lane = |position: usize| {
        bits.as_ref().map(|bits| ApInt::wrap(width as u32, bits >> (position as u64 * width)))
    };
    match ty {
        Type::Vector(..) => RuntimeValue::List(
            get_lane_order(types, ty).into_iter().map(|position| lane(position).into()).collect(),
        ),
        _ => lane(0).into(),
    }
}

pub struct Evaluator<'a> {
    types: &'a Types,
    function: &'a Function,
    memory: &'a mut Memory,
    values: HashMap<Value, RuntimeValue>,
}

/// The result, or `None` for undefined behaviour.
pub fn evaluate_function(
    types: &Types,
    function: &Function,
    mut arguments: Vec<RuntimeValue>,
    memory: &mut Memory,
) -> Option<RuntimeValue> {
    let mut evaluator = Evaluator { types, function, memory, values: HashMap::new() };
    let mut block = function.entry();
    loop {
        evaluator.values.extend(function.params(block).iter().copied().zip(arguments));
        for value in function.insts(block).filter(|&value| !function.op(value).is_terminator()) {
            let result = evaluator.evaluate_instruction(value)?;
            evaluator.values.insert(value, result);
        }
        let edge = match function.get_op_and_operands(function.last_inst(block)?) {
            (Op::Return, &[result]) => return Some(evaluator.get_value(result)),
            (Op::Jump, _) => 0,
            (Op::Branch, &[condition]) => 1 - evaluator.get_value(condition).to_u32()?,
            (Op::Switch(id), &[tested]) => {
                let tested = evaluator.get_value(tested).as_bits()?.clone();
                let case = function.switches[id]
                    .iter()
                    .find(|case| evaluator.get_value(case.value).as_bits() == Some(&tested));
                case.map_or(0, |case| case.edge_index)
            }
            _ => return None,
        };
        let edge = &function.edges(block)[edge as usize];
        arguments = function.edge_args(edge).iter().map(|&arg| evaluator.get_value(arg)).collect();
        block = edge.target;
    }
}

impl Evaluator<'_> {
    fn get_value(&self, value: Value) -> RuntimeValue {
        match self.function.get_op_and_operands(value) {
            (Op::Int(bits) | Op::Float(bits), _) => RuntimeValue::Bits(bits.into()),
            (Op::WideConst(id), _) => {
                RuntimeValue::Bits(BigUint::from_slice(&self.function.wide_consts[id]))
            }
            (Op::Global(_, offset), _) => {
                RuntimeValue::Bits(BASE_ADDRESS.wrapping_add_signed(offset).into())
            }
            (Op::Zero, _) => RuntimeValue::Bits(BigUint::ZERO),
            (Op::Undef, _) => RuntimeValue::Poison,
            (Op::Composite, members) => {
                RuntimeValue::List(members.iter().map(|&member| self.get_value(member)).collect())
            }
            _ => self.values[&value].clone(),
        }
    }

    fn get_width(&self, value: Value) -> u32 {
        self.types.get_bit_width(self.function.ty(value).scalar_type()) as u32
    }

    fn get_int(&self, value: Value, lane: usize) -> Option<ApInt> {
        Some(ApInt {
            width: self.get_width(value),
            bits: self.get_value(value).get_member(lane).as_bits()?.clone(),
        })
    }

    fn get_format(&self, value: Value) -> FloatType {
        let Type::Float(format) = self.function.ty(value).scalar_type() else {
            panic!("not a float")
        };
        format
    }

    fn get_float(&self, value: Value, lane: usize) -> Option<u128> {
        match self.get_value(value).get_member(lane) {
            RuntimeValue::Nan => Some(floats::get_nan_bits(self.get_format(value))),
            other => other.as_bits()?.try_into().ok(),
        }
    }

    fn get_bit_pattern(&self, value: Value) -> Option<BigUint> {
        let lanes = get_lane_order(self.types, self.function.ty(value)).into_iter().rev();
        lanes.into_iter().try_fold(BigUint::ZERO, |high, lane| {
            Some(high << self.get_width(value) | self.get_int(value, lane)?.bits)
        })
    }

    fn get_members(&self, value: Value) -> Vec<RuntimeValue> {
        let count = match self.function.ty(value) {
            Type::Aggregate(id) => self.types.get_member_count(id) as usize,
            ty => get_lane_order(self.types, ty).len(),
        };
        let composite = self.get_value(value);
        (0..count).map(|index| composite.get_member(index)).collect()
    }

    fn evaluate_instruction(&mut self, value: Value) -> Option<RuntimeValue> {
        let (ty, (op, operands)) =
            (self.function.ty(value), self.function.get_op_and_operands(value));
        let operand = |index: usize| self.get_value(operands[index]);
        Some(match op {
            Op::Bitcast => unpack_bits(self.types, ty, self.get_bit_pattern(operands[0])),
            Op::ExtractValue(index) => operand(0).get_member(index as usize),
            Op::ExtractElement => {
                let lane = operand(1)
                    .to_u32()
                    .and_then(|lane| self.get_members(operands[0]).get(lane as usize).cloned());
                lane.unwrap_or(RuntimeValue::Poison)
            }
            Op::InsertValue(_) | Op::InsertElement => {
                let index =
                    if let Op::InsertValue(index) = op { Some(index) } else { operand(2).to_u32() };
                let mut members = self.get_members(operands[0]);
                let Some(member) = index.and_then(|index| members.get_mut(index as usize)) else {
                    return Some(RuntimeValue::Poison);
                };
                *member = operand(1);
                RuntimeValue::List(members)
            }
            Op::Shuffle(mask) => {
                let lanes = [self.get_members(operands[0]), self.get_members(operands[1])].concat();
                let lane = |from: &Option<u32>| {
                    from.map_or(RuntimeValue::Poison, |from| lanes[from as usize].clone())
                };
                RuntimeValue::List(self.function.shuffles[mask].iter().map(lane).collect())
            }
            Op::Intrinsic(Intrinsic::Reduce(reduction)) => {
                self.evaluate_reduction(reduction, operands[0]).into()
            }
            Op::Intrinsic(Intrinsic::WithOverflow(kind)) => {
                match (self.get_int(operands[0], 0), self.get_int(operands[1], 0)) {
                    (Some(left), Some(right)) => {
                        let (result, overflows) =
                            integers::evaluate_overflow_op(kind, &left, &right);
                        RuntimeValue::List(vec![Some(result).into(), overflows.into()])
                    }
                    _ => RuntimeValue::Poison,
                }
            }
            _ if op.has_side_effects() || matches!(op, Op::Load(_)) => {
                self.evaluate_memory_access(value)?
            }
            _ => {
                let count = get_lane_order(self.types, ty).len();
                let lanes: Vec<Option<RuntimeValue>> =
                    (0..count).map(|lane| self.evaluate_lane(value, lane)).collect();
                let must_be_defined = matches!(
                    op,
                    Op::UDiv
                        | Op::SDiv
                        | Op::URem
                        | Op::SRem
                        | Op::Intrinsic(Intrinsic::DivFix { .. })
                );
                if must_be_defined && lanes.iter().any(Option::is_none) {
                    return None;
                }
                let mut lanes: Vec<RuntimeValue> =
                    lanes.into_iter().map(|lane| lane.unwrap_or(RuntimeValue::Poison)).collect();
                if let Type::Vector(..) = ty { RuntimeValue::List(lanes) } else { lanes.pop()? }
            }
        })
    }

    fn evaluate_reduction(&self, reduction: ReductionOp, vector: Value) -> Option<ApInt> {
        (1..self.get_members(vector).len()).try_fold(
            self.get_int(vector, 0)?,
            |accumulator, lane| {
                let pair = [accumulator, self.get_int(vector, lane)?];
                match reduction {
                    ReductionOp::Add => integers::evaluate_binary_op(
                        Op::Add,
                        InstFlags::empty(),
                        &pair[0],
                        &pair[1],
                    ),
                    ReductionOp::Xor => integers::evaluate_binary_op(
                        Op::Xor,
                        InstFlags::empty(),
                        &pair[0],
                        &pair[1],
                    ),
                    ReductionOp::SMin => {
                        integers::evaluate_intrinsic(Intrinsic::SMin, pair[0].width, &pair)
                    }
                    ReductionOp::UMax => {
                        integers::evaluate_intrinsic(Intrinsic::UMax, pair[0].width, &pair)
                    }
                    _ => panic!("no reference for {reduction:?}"),
                }
            },
        )
    }

    fn evaluate_memory_access(&mut self, value: Value) -> Option<RuntimeValue> {
        let (ty, (op, operands)) =
            (self.function.ty(value), self.function.get_op_and_operands(value));
        let address = self.get_value(operands[0]).to_u32()?;
        let accessed = operands.get(1).map_or(ty, |&operand| self.function.ty(operand));
        let size = self.types.get_store_size(accessed) as usize;
        let (old, new) = match op {
            Op::Load(_) => {
                return Some(unpack_bits(self.types, ty, self.memory.read(address, size)));
            }
            Op::Store(_) => (RuntimeValue::Poison, self.get_bit_pattern(operands[1])),
            Op::AtomicRmw(op, _) => {
                let (operand, old) =
                    (self.get_int(operands[1], 0)?, self.memory.read(address, size)?);
                let new = integers::evaluate_atomic_op(
                    op,
                    &ApInt { width: operand.width, bits: old.clone() },
                    &operand,
                );
                (RuntimeValue::Bits(old), Some(new.bits))
            }
            Op::CmpXchg { .. } => {
                let old = self.memory.read(address, size)?;
                let matches = old == self.get_bit_pattern(operands[1])?;
                let new =
                    if matches { self.get_bit_pattern(operands[2]) } else { Some(old.clone()) };
                (RuntimeValue::List(vec![RuntimeValue::Bits(old), matches.into()]), new)
            }
            _ => {
                let (second, length) = (
                    self.get_value(operands[1]).to_u32()?,
                    self.get_value(operands[2]).to_u32()? as usize,
                );
                match op {
                    Op::Intrinsic(Intrinsic::MemSet { .. }) => {
                        self.memory.get_bytes_mut(address, length).fill(Some(second as u8))
                    }
                    _ => self.memory.copy(address, second, length),
                }
                return Some(RuntimeValue::Poison);
            }
        };
        self.memory.write(address, size, new.as_ref());
        Some(old)
    }

    /// `None` is poison.
    fn evaluate_lane(&self, value: Value, lane: usize) -> Option<RuntimeValue> {
        let (flags, (op, operands)) =
            (self.function.inst(value).flags, self.function.get_op_and_operands(value));
        match op {
            Op::Freeze => return Some(self.get_value(operands[0]).get_member(lane)),
            Op::Select => {
                return Some(
                    self.get_value(
                        operands
                            [2 - self.get_value(operands[0]).get_member(lane).to_u32()? as usize],
                    )
                    .get_member(lane),
                );
            }
            _ if matches!(self.function.ty(operands[0]).scalar_type(), Type::Float(_)) => {
                return self.evaluate_float_lane(value, lane);
            }
            _ => {}
        }
        let ints: Vec<ApInt> =
            operands.iter().map(|&operand| self.get_int(operand, lane)).collect::<Option<_>>()?;
        let (width, first) = (self.get_width(value), &ints[0]);
        let result = match op {
            Op::ICmp(cond) => return Some(integers::compare(cond, first, &ints[1]).into()),
            _ if flags.contains(InstFlags::NON_NEGATIVE)
                && first.to_bigint(true) < BigInt::ZERO =>
            {
                return None;
            }
            Op::SiToFp | Op::UiToFp => {
                let exact = first.to_bigint(op == Op::SiToFp);
                let bits = floats::from_int(
                    self.get_format(value),
                    exact.magnitude().try_into().ok()?,
                    exact < BigInt::ZERO,
                );
                return Some(RuntimeValue::Bits(bits.into()));
            }
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr => {
                integers::check_no_wrap(width, flags, |signed| Some(first.to_bigint(signed)))?;
                ApInt::wrap(width, first.to_bigint(op == Op::SExt))
            }
            Op::Intrinsic(intrinsic) => integers::evaluate_intrinsic(intrinsic, width, &ints)?,
            _ => integers::evaluate_binary_op(op, flags, first, &ints[1])?,
        };
        Some(RuntimeValue::Bits(result.bits))
    }

    fn evaluate_float_lane(&self, value: Value, lane: usize) -> Option<RuntimeValue> {
        use Intrinsic::*;
        let (op, operands) = self.function.get_op_and_operands(value);
        let (format, first) = (self.get_format(operands[0]), self.get_float(operands[0], lane)?);
        if self.function.inst(value).flags.contains(InstFlags::NO_NANS) {
            for &operand in operands {
                self.get_float(operand, lane).filter(|&bits| !floats::is_nan(format, bits))?;
            }
        }
        Some(match op {
            Op::FCmp(cond) => cond
                .contains(floats::compare(format, first, self.get_float(operands[1], lane)?))
                .into(),
            Op::FpExt | Op::FpTrunc => RuntimeValue::from_float(
                self.get_format(value),
                floats::convert(format, self.get_format(value), first),
            ),
            Op::FpToSi | Op::FpToUi | Op::Intrinsic(FpToSiSat | FpToUiSat) => {
                let signed = matches!(op, Op::FpToSi | Op::Intrinsic(FpToSiSat));
                let (bits, fits) = floats::to_int(format, first, self.get_width(value), signed);
                (fits || matches!(op, Op::Intrinsic(_)))
                    .then(|| ApInt::wrap(self.get_width(value), bits))
                    .into()
            }
            Op::Intrinsic(IsFpClass) => {
                self.get_int(operands[0], lane)?;
                self.get_int(operands[1], 0)?
                    .bits
                    .bit(floats::get_class_bit(format, first).into())
                    .into()
            }
            _ => {
                if op == Op::Intrinsic(CopySign) {
                    self.get_int(operands[1], lane)?;
                }
                let bits: Vec<u128> = operands
                    .iter()
                    .map(|&operand| self.get_float(operand, lane))
                    .collect::<Option<_>>()?;
                RuntimeValue::from_float(format, floats::evaluate_op(op, format, &bits))
            }
        })
    }
}
