//! An evaluator of legal functions, which also checks the known bits of each value and the
//! alignment of each access.
//!
//! Bits that legal IR leaves unspecified evaluate to garbage.

use std::collections::HashMap;

use halfword_codegen::legalize::LegalFunction;
use halfword_ir::{FloatType, Intrinsic, MemoryFlags, Op, OverflowOp, Type, Value};
use num_bigint::BigUint;

use crate::floats;
use crate::integers::{self, ApInt};
use crate::memory::{BASE_ADDRESS, Memory};
use crate::runtime_library::TestCpu;

const GARBAGE_BITS: u64 = 0xa5c3_96e1_d2b4_7887;

/// The contents of registers.
pub type RegisterValues = Vec<u64>;

pub fn join_words(words: &[u64]) -> u128 {
    words.iter().rev().fold(0, |high, &word| high << 32 | u128::from(word))
}

pub fn split_words(value: u128, count: usize) -> RegisterValues {
    (0..count).map(|index| (value >> (32 * index)) as u32 as u64).collect()
}

struct Evaluator<'a> {
    legal: &'a LegalFunction,
    library: &'a TestCpu,
    memory: &'a mut Memory,
    slots: Vec<u32>,
    values: HashMap<Value, RegisterValues>,
}

pub fn evaluate_function(
    legal: &LegalFunction,
    library: &TestCpu,
    mut arguments: RegisterValues,
    memory: &mut Memory,
) -> RegisterValues {
    let function = &legal.function;
    let allocate = |slot: &halfword_ir::StackSlot| {
        let address =
            slot.align.round_up(u64::from(BASE_ADDRESS) + memory.bytes.len() as u64) as u32;
        memory
            .bytes
            .resize((address + slot.size - BASE_ADDRESS) as usize, Some(GARBAGE_BITS as u8));
        address
    };
    let slots = function.stack_slots.values().map(allocate).collect();
    let mut evaluator = Evaluator { legal, library, memory, slots, values: HashMap::new() };
    let mut block = function.entry();
    for _ in 0..100_000 {
        for (&param, argument) in function.params(block).iter().zip(arguments) {
            evaluator.set_value(param, vec![argument]);
        }
        for value in function.insts(block).filter(|&value| !function.op(value).is_terminator()) {
            let result = evaluator.evaluate_instruction(value);
            evaluator.set_value(value, result);
        }
        let (op, operands) = function.get_op_and_operands(function.last_inst(block).unwrap());
        let operands = evaluator.get_values(operands);
        let edge = match op {
            Op::Return => return operands,
            Op::Jump => 0,
            Op::Branch => usize::from(operands[0] == 0),
            Op::JumpTable(table) => function.jump_tables[table][operands[0] as usize] as usize,
            _ => panic!("reached {op:?} in {block}"),
        };
        let edge = &function.edges(block)[edge];
        (block, arguments) = (edge.target, evaluator.get_values(function.edge_args(edge)));
    }
    panic!("the function did not return within 100,000 blocks")
}

impl Evaluator<'_> {
    fn get_values(&self, values: &[Value]) -> RegisterValues {
        let function = &self.legal.function;
        let get = |&value: &Value| match function.op(value) {
            Op::Int(bits) | Op::Float(bits) => bits,
            Op::Undef if function.ty(value) == Type::F64 => GARBAGE_BITS,
            Op::Undef | Op::External(_) => GARBAGE_BITS >> 32,
            Op::Global(_, offset) => BASE_ADDRESS.wrapping_add_signed(offset).into(),
            Op::StackAddress(slot) => self.slots[slot.as_u32() as usize].into(),
            _ => self.values[&value][0],
        };
        values.iter().map(get).collect()
    }

    fn set_value(&mut self, value: Value, parts: RegisterValues) {
        if self.legal.function.ty(value) == Type::I32 {
            let (word, known) =
                (u32::try_from(parts[0]).unwrap(), self.legal.get_known_bits(value));
            let sign_bits = word.leading_zeros().max(word.leading_ones());
            let is_consistent =
                word & known.zeros == 0 && !word & known.ones == 0 && sign_bits >= known.sign_bits;
            assert!(is_consistent, "{value} is {word:#x}, which contradicts {known:x?}");
        }
        self.values.insert(value, parts);
    }

    fn evaluate_instruction(&mut self, value: Value) -> RegisterValues {
        let function = &self.legal.function;
        let (ty, (op, operands)) = (function.ty(value), function.get_op_and_operands(value));
        if let Op::Result(index) = op {
            return vec![self.values[&operands[0]][index as usize]];
        }
        let (inputs, first_type) = (self.get_values(operands), function.ty(operands[0]));
        let (left, right) = inputs.split_at(inputs.len() / 2);
        let wide = |words: &[u64]| ApInt::wrap(32 * words.len() as u32, join_words(words));
        match op {
            Op::Call(id) => {
                let Op::External(name) = function.op(operands[0]) else {
                    panic!("the callee is not a libcall")
                };
                self.library.call_libcall(
                    &function.names[name],
                    &function.calls[id].signature,
                    &inputs[1..],
                    self.memory,
                )
            }
            Op::Select => vec![inputs[if inputs[0] != 0 { 1 } else { 2 }]],
            Op::AddMultiword => {
                split_words(join_words(left).wrapping_add(join_words(right)), left.len())
            }
            Op::SubMultiword => {
                split_words(join_words(left).wrapping_sub(join_words(right)), left.len())
            }
            Op::ICmp(cond) | Op::CompareMultiword(cond) => {
                vec![integers::compare(cond, &wide(left), &wide(right)).into()]
            }
            Op::MulWide { signed: false } => split_words(u128::from(left[0] * right[0]), 2),
            Op::MulWide { signed: true } => {
                split_words((i128::from(left[0] as i32) * i128::from(right[0] as i32)) as u128, 2)
            }
            Op::SplitDouble => split_words(inputs[0].into(), 2),
            Op::JoinDouble => vec![join_words(&inputs) as u64],
            Op::Bitcast | Op::AssertExtended { .. } => inputs,
            _ if op.has_side_effects() || !op.is_pure() => {
                self.evaluate_memory_access(value, &inputs)
            }
            _ if ty == Type::I32 && first_type == Type::I32 => {
                vec![evaluate_word_op(op, inputs[0] as u32, inputs[inputs.len() - 1] as u32).into()]
            }
            _ => vec![evaluate_float_op(op, first_type, ty, &inputs)],
        }
    }

    fn read(&mut self, address: u32, access: MemoryFlags, size: usize) -> u64 {
        assert!(
            address.is_multiple_of(access.align.bytes()),
            "{address:#x} is not aligned as {access:?}"
        );
        self.memory.read(address, size).unwrap().try_into().unwrap()
    }

    fn write(
        &mut self,
        address: u32,
        access: MemoryFlags,
        size: usize,
        bits: u64,
    ) -> RegisterValues {
        self.read(address, access, size);
        self.memory.write(address, size, Some(&BigUint::from(bits)));
        Vec::new()
    }

    fn evaluate_memory_access(&mut self, value: Value, inputs: &[u64]) -> RegisterValues {
        let function = &self.legal.function;
        let (address, words) = (inputs[0] as u32, &inputs[1..]);
        let size_of = |value| if function.ty(value) == Type::F64 { 8 } else { 4 };
        let second =
            |access: MemoryFlags| MemoryFlags { align: access.align.at_offset(4), ..access };
        match function.get_op_and_operands(value) {
            (Op::Load(access), _) => vec![self.read(address, access, size_of(value))],
            (Op::Store(access), &[_, stored]) => {
                self.write(address, access, size_of(stored), words[0])
            }
            (Op::LoadNarrow { access, width, signed }, _) => {
                vec![extend_to_word(
                    self.read(address, access, width.bits() as usize / 8),
                    width.bits(),
                    signed,
                )]
            }
            (Op::StoreNarrow { access, width }, _) => {
                self.write(address, access, width.bits() as usize / 8, words[0])
            }
            (Op::LoadPair(access), _) => {
                vec![self.read(address, access, 4), self.read(address + 4, second(access), 4)]
            }
            (Op::StorePair(access), _) => {
                self.write(address, access, 4, words[0]);
                self.write(address + 4, second(access), 4, words[1])
            }
            (Op::AtomicUpdate { op, access, bytes }, _) => {
                let (width, old) = (8 * u32::from(bytes), self.read(address, access, bytes.into()));
                let new = integers::evaluate_atomic_op(
                    op,
                    &ApInt::wrap(width, old),
                    &ApInt::wrap(width, join_words(words)),
                );
                self.write(address, access, bytes.into(), new.bits.try_into().unwrap());
                let signed =
                    matches!(op, halfword_ir::AtomicOp::SMin | halfword_ir::AtomicOp::SMax);
                if bytes == 8 {
                    split_words(old.into(), 2)
                } else {
                    vec![extend_to_word(old, width, signed)]
                }
            }
            (Op::CompareExchange { access, bytes, .. }, _) => {
                let ((expected, new), old) =
                    (words.split_at(words.len() / 2), self.read(address, access, bytes.into()));
                let matches = u128::from(old) == join_words(expected);
                self.write(
                    address,
                    access,
                    bytes.into(),
                    if matches { join_words(new) as u64 } else { old },
                );
                [split_words(old.into(), new.len()), vec![matches.into()]].concat()
            }
            (op, _) => panic!("no reference for {op:?}"),
        }
    }
}

fn extend_to_word(bits: u64, width: u32, signed: bool) -> u64 {
    let shifted_left = (bits as u32) << (32 - width);
    if signed { (shifted_left as i32 >> (32 - width)) as u32 } else { shifted_left >> (32 - width) }
        .into()
}

fn evaluate_word_op(op: Op, a: u32, b: u32) -> u32 {
    let (x, y) = (a as i32, b as i32);
    match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::SDiv => {
            if y == 0 {
                0
            } else {
                x.wrapping_div(y) as u32
            }
        }
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        // Some CPUs take the amount modulo 32 and others do not, so neither may be relied on.
        Op::Shl if a & 1 == 0 => a.wrapping_shl(b),
        Op::LShr if a & 1 == 0 => a.wrapping_shr(b),
        Op::AShr if a & 1 == 0 => x.wrapping_shr(b) as u32,
        Op::Shl | Op::LongShl => a.unbounded_shl(b & 0xff),
        Op::LShr | Op::LongLShr => a.unbounded_shr(b & 0xff),
        Op::AShr => x.unbounded_shr(b & 0xff) as u32,
        Op::RotateRight => a.rotate_right(b),
        Op::SignExtendInReg(bits) => extend_to_word(a.into(), bits.into(), true) as u32,
        Op::Overflows(OverflowOp::UAdd) => a.checked_add(b).is_none().into(),
        Op::Overflows(OverflowOp::USub) => a.checked_sub(b).is_none().into(),
        Op::Overflows(OverflowOp::SAdd) => x.checked_add(y).is_none().into(),
        Op::Overflows(OverflowOp::SSub) => x.checked_sub(y).is_none().into(),
        Op::Intrinsic(Intrinsic::Abs) => x.unsigned_abs(),
        Op::Intrinsic(Intrinsic::SMin) => x.min(y) as u32,
        Op::Intrinsic(Intrinsic::SMax) => x.max(y) as u32,
        Op::Intrinsic(Intrinsic::UMin) => a.min(b),
        Op::Intrinsic(Intrinsic::UMax) => a.max(b),
        Op::Intrinsic(Intrinsic::Ctlz) => a.leading_zeros(),
        Op::Intrinsic(Intrinsic::Bswap) => a.swap_bytes(),
        Op::Intrinsic(Intrinsic::BitReverse) => a.reverse_bits(),
        Op::Intrinsic(Intrinsic::SAddSat) => x.saturating_add(y) as u32,
        Op::Intrinsic(Intrinsic::SSubSat) => x.saturating_sub(y) as u32,
        _ => panic!("no reference for {op:?}"),
    }
}

fn evaluate_float_op(op: Op, from: Type, to: Type, inputs: &[u64]) -> u64 {
    let format = |ty| if let Type::Float(format) = ty { format } else { FloatType::Half };
    let operands: Vec<u128> = inputs.iter().map(|&bits| bits.into()).collect();
    let first = operands[0];
    (match op {
        Op::FCmp(cond) => cond.contains(floats::compare(format(from), first, operands[1])).into(),
        Op::FpExt if from == Type::I32 => {
            floats::convert(FloatType::Half, format(to), first & 0xffff)
        }
        Op::FpTrunc if to == Type::I32 => {
            floats::convert(format(from), FloatType::Half, first) | 0x5a5a_0000
        }
        Op::FpExt | Op::FpTrunc => floats::convert(format(from), format(to), first),
        Op::FpToSi | Op::FpToUi => {
            floats::to_int(format(from), first, 32, op == Op::FpToSi).0 & 0xffff_ffff
        }
        Op::UiToFp => floats::from_int(format(to), first, false),
        Op::SiToFp => {
            floats::from_int(format(to), (first as i32).unsigned_abs().into(), (first as i32) < 0)
        }
        _ => floats::evaluate_op(op, format(to), &operands),
    }) as u64
}
