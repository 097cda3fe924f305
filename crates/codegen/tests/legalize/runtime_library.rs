//! A model of the run-time library, for the evaluator of legal functions.

use std::collections::HashMap;

use halfword_codegen::legalize::{
    FloatArithmeticOp, FloatRelation, LegalityInfo, Libcall, LibcallInfo,
};
use halfword_ir::{
    Align, AtomicOp, CallConv, FloatCond, FloatType, InstFlags, Intrinsic, Op, Signature, Type,
};
use num_bigint::{BigInt, BigUint};

use crate::floats;
use crate::integers::{self, ApInt};
use crate::legal_evaluator::{RegisterValues, join_words, split_words};
use crate::memory::Memory;

const LIBM_FUNCTIONS: [(&str, Intrinsic); 5] = [
    ("fma", Intrinsic::Fma),
    ("floor", Intrinsic::Floor),
    ("round", Intrinsic::Round),
    ("fmin", Intrinsic::MinNum),
    ("fmax", Intrinsic::MaxNum),
];

/// A libcall table like an embedded ABI's, with functions such as divmod that the generic table
/// lacks.
pub fn get_eabi_like_libcall(libcall: Libcall) -> Option<LibcallInfo> {
    let is_missing = matches!(
        libcall,
        Libcall::Remainder { .. } | Libcall::Divide { bits: 64, .. } | Libcall::Compare(..)
    );
    let is_extra = matches!(
        libcall,
        Libcall::DivideWithRemainder { .. }
            | Libcall::Test(..)
            | Libcall::MemFill(_)
            | Libcall::MemClear(_)
    );
    match libcall.get_generic_info() {
        _ if is_extra => {
            Some(LibcallInfo { name: format!("{libcall:?}").into(), conv: CallConv::SoftFloat })
        }
        generic => generic.filter(|_| !is_missing),
    }
}

/// A libcall table without the functions that have an inline expansion.
pub fn get_minimal_libcall(libcall: Libcall) -> Option<LibcallInfo> {
    use Libcall::*;
    let is_missing = matches!(
        libcall,
        Divide { .. } | Remainder { .. } | Multiply64 | ShiftLeft64 | ShiftRight64 { .. }
    ) || matches!(
        libcall,
        CountLeadingZeros | FloatToInt { .. } | IntToFloat { .. } | AtomicUpdate(..)
    );
    libcall.get_generic_info().filter(|_| !is_missing)
}

fn list_libcalls() -> Vec<Libcall> {
    use Libcall::*;
    let formats = [FloatType::Half, FloatType::Single, FloatType::Double, FloatType::Quad];
    let integers = [(32, false), (32, true), (64, false), (64, true)];
    let mut libcalls = vec![Multiply64, ShiftLeft64, CountLeadingZeros, MemSet];
    for (bits, signed) in integers {
        libcalls.extend([
            Divide { bits, signed },
            Remainder { bits, signed },
            DivideWithRemainder { bits, signed },
            ShiftRight64 { signed },
        ]);
        libcalls.extend(formats.iter().flat_map(|&float| {
            [FloatToInt { from: float, bits, signed }, IntToFloat { bits, signed, to: float }]
        }));
    }
    for float in formats {
        use self::FloatArithmeticOp::{Add, Div, Mul, Sub};
        use FloatRelation::*;
        libcalls.extend([Add, Sub, Mul, Div].map(|operation| Arithmetic(operation, float)));
        let relations = [Equal, Less, LessOrEqual, Greater, GreaterOrEqual, Unordered];
        libcalls.extend(
            relations
                .iter()
                .flat_map(|&relation| [Test(relation, float), Compare(relation, float)]),
        );
        libcalls.extend(formats.map(|to| ConvertFloat { from: float, to }));
        libcalls.extend(LIBM_FUNCTIONS.map(|(name, _)| Math(name, float)));
    }
    for align in (0..8).filter_map(|log2| Align::new(1 << log2)).rev() {
        libcalls.extend([MemCopy(align), MemMove(align), MemFill(align), MemClear(align)]);
    }
    for size in [None, Some(1), Some(2), Some(4), Some(8)] {
        use AtomicOp::*;
        libcalls.extend([AtomicLoad(size), AtomicStore(size), AtomicCompareExchange(size)]);
        libcalls.extend(size.into_iter().flat_map(|size| {
            [Exchange, Add, Sub, And, Nand, Or, Xor].map(|op| AtomicUpdate(op, size))
        }));
    }
    libcalls
}

pub struct TestCpu {
    pub legality: LegalityInfo,
    libcalls_by_name: HashMap<String, Libcall>,
}

impl TestCpu {
    pub fn new(legality: LegalityInfo) -> TestCpu {
        let make_entry = |libcall| Some(((legality.libcalls)(libcall)?.name.into_owned(), libcall));
        TestCpu {
            legality,
            libcalls_by_name: list_libcalls().into_iter().filter_map(make_entry).collect(),
        }
    }

    fn part_count(&self, ty: Type) -> usize {
        match ty {
            Type::Void => 0,
            Type::Int(bits) => bits.div_ceil(32).into(),
            Type::Float(format) if !self.legality.is_native_float(ty) => {
                format.bits().div_ceil(32) as usize
            }
            _ => 1,
        }
    }

    pub fn call_libcall(
        &self,
        name: &str,
        signature: &Signature,
        mut parts: &[u64],
        memory: &mut Memory,
    ) -> RegisterValues {
        let take = |param: &halfword_ir::Param| {
            join_words(parts.split_off(..self.part_count(param.ty)).unwrap())
        };
        let arguments: Vec<u128> = signature.params.iter().map(take).collect();
        let result = evaluate_libcall(self.libcalls_by_name[name], &arguments, memory);
        match signature.result.ty {
            Type::Aggregate(_) => split_words(result, 2 * self.part_count(signature.params[0].ty)),
            ty if self.legality.is_native_float(ty) => vec![result as u64],
            ty => split_words(result, self.part_count(ty)),
        }
    }
}

fn is_relation_true(relation: FloatRelation, outcome: FloatCond) -> bool {
    outcome.intersects(match relation {
        FloatRelation::Equal => FloatCond::EQUAL,
        FloatRelation::Less => FloatCond::LESS,
        FloatRelation::LessOrEqual => FloatCond::LESS | FloatCond::EQUAL,
        FloatRelation::Greater => FloatCond::GREATER,
        FloatRelation::GreaterOrEqual => FloatCond::GREATER | FloatCond::EQUAL,
        FloatRelation::Unordered => FloatCond::UNORDERED,
    })
}

fn evaluate_libcall(libcall: Libcall, arguments: &[u128], memory: &mut Memory) -> u128 {
    let (a, b) = (arguments[0], arguments.get(1).copied().unwrap_or(0));
    let binary = |op, bits| -> u128 {
        let result = integers::evaluate_binary_op(
            op,
            InstFlags::empty(),
            &ApInt::wrap(bits, a),
            &ApInt::wrap(bits, b),
        );
        result.map_or(0xbad, |int| int.bits.try_into().unwrap())
    };
    let quotient = |bits, signed| binary(if signed { Op::SDiv } else { Op::UDiv }, bits);
    let remainder = |bits, signed| binary(if signed { Op::SRem } else { Op::URem }, bits);
    match libcall {
        Libcall::Divide { bits, signed } => quotient(bits, signed),
        Libcall::Remainder { bits, signed } => remainder(bits, signed),
        Libcall::DivideWithRemainder { bits, signed } => {
            quotient(bits, signed) | remainder(bits, signed) << bits
        }
        Libcall::Multiply64 => binary(Op::Mul, 64),
        Libcall::ShiftLeft64 => binary(Op::Shl, 64),
        Libcall::ShiftRight64 { signed } => binary(if signed { Op::AShr } else { Op::LShr }, 64),
        Libcall::CountLeadingZeros => {
            if a == 0 {
                0xbad
            } else {
                (a as u32).leading_zeros().into()
            }
        }
        Libcall::Arithmetic(operation, float) => {
            let op = match operation {
                FloatArithmeticOp::Add => Op::FAdd,
                FloatArithmeticOp::Sub => Op::FSub,
                FloatArithmeticOp::Mul => Op::FMul,
                FloatArithmeticOp::Div => Op::FDiv,
            };
            floats::evaluate_op(op, float, arguments)
        }
        Libcall::Math(name, float) => {
            let (_, intrinsic) = LIBM_FUNCTIONS.into_iter().find(|entry| entry.0 == name).unwrap();
            floats::evaluate_op(Op::Intrinsic(intrinsic), float, arguments)
        }
        Libcall::Test(relation, float)
        | Libcall::Compare(relation @ FloatRelation::Unordered, float) => {
            is_relation_true(relation, floats::compare(float, a, b)).into()
        }
        Libcall::Compare(relation, float) => match floats::compare(float, a, b) {
            FloatCond::EQUAL => 0,
            FloatCond::LESS => u128::MAX,
            FloatCond::UNORDERED
                if matches!(relation, FloatRelation::Greater | FloatRelation::GreaterOrEqual) =>
            {
                u128::MAX
            }
            _ => 1,
        },
        Libcall::ConvertFloat { from, to } => floats::convert(from, to, a),
        Libcall::FloatToInt { from, bits, signed } => match floats::to_int(from, a, bits, signed) {
            (int, true) => int,
            _ => 0xbad,
        },
        Libcall::IntToFloat { bits, signed, to } => {
            let exact = ApInt::wrap(bits, a).to_bigint(signed);
            floats::from_int(to, exact.magnitude().try_into().unwrap(), exact < BigInt::ZERO)
        }
        _ => evaluate_memory_libcall(libcall, arguments, memory),
    }
}

fn evaluate_memory_libcall(libcall: Libcall, arguments: &[u128], memory: &mut Memory) -> u128 {
    let word = |index: usize| arguments[index] as u32;
    let length = |index: usize| arguments[index] as usize;
    if let Libcall::MemFill(align) | Libcall::MemClear(align) = libcall {
        assert!(word(0).is_multiple_of(align.bytes()));
    }
    match libcall {
        Libcall::MemCopy(_) | Libcall::MemMove(_) => memory.copy(word(0), word(1), length(2)),
        Libcall::MemSet => memory.get_bytes_mut(word(0), length(2)).fill(Some(word(1) as u8)),
        Libcall::MemFill(_) => memory.get_bytes_mut(word(0), length(1)).fill(Some(word(2) as u8)),
        Libcall::MemClear(_) => memory.get_bytes_mut(word(0), length(1)).fill(Some(0)),
        Libcall::AtomicLoad(None) => memory.copy(word(2), word(1), length(0)),
        Libcall::AtomicStore(None) => memory.copy(word(1), word(2), length(0)),
        Libcall::AtomicLoad(Some(size)) => {
            return memory.read(word(0), size as usize).unwrap().try_into().unwrap();
        }
        Libcall::AtomicStore(Some(size)) => {
            memory.write(word(0), size as usize, Some(&arguments[1].into()))
        }
        Libcall::AtomicUpdate(op, size) => {
            let old = ApInt::wrap(8 * size, memory.read(word(0), size as usize).unwrap());
            let new = integers::evaluate_atomic_op(op, &old, &ApInt::wrap(8 * size, arguments[1]));
            memory.write(word(0), size as usize, Some(&new.bits));
            return old.bits.try_into().unwrap();
        }
        Libcall::AtomicCompareExchange(size) => {
            let (size, address, expected, new) = match size {
                Some(size) => (size as usize, word(0), word(1), Some(BigUint::from(arguments[2]))),
                None => (length(0), word(1), word(2), memory.read(word(3), length(0))),
            };
            if memory.read(address, size) == memory.read(expected, size) {
                memory.write(address, size, new.as_ref());
                return 1;
            }
            memory.copy(expected, address, size);
        }
        _ => panic!("no reference for {libcall:?}"),
    }
    0
}
