//! Tests the builder's simplifications against a reference evaluator, on all short sequences of
//! operations.
//!
//! Each operation uses the result of the previous one. The simplified value must equal the
//! unsimplified sequence on all inputs, and its known bits must hold.

use halfword_ir::{DataLayout, IntCond};

use super::*;

const CONDITIONS: [IntCond; 10] = {
    use IntCond::*;
    [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge]
};
const ARITHMETIC: [Op; 6] = [Op::Add, Op::Sub, Op::Mul, Op::And, Op::Or, Op::Xor];
const SHIFTS: [Op; 3] = [Op::Shl, Op::LShr, Op::AShr];
const MIN_MAX_INTRINSICS: [(Intrinsic, IntCond); 4] = [
    (Intrinsic::SMin, IntCond::Slt),
    (Intrinsic::SMax, IntCond::Sgt),
    (Intrinsic::UMin, IntCond::Ult),
    (Intrinsic::UMax, IntCond::Ugt),
];
const BOUNDARY_VALUES: [u32; 6] = [0, 1, i32::MAX as u32, 1 << 31, u32::MAX, 0x9e37_79b6];

#[derive(Clone, Copy, Debug)]
enum Operand {
    PreviousResult,
    FirstArgument,
    SecondArgument,
    Constant(u32),
}
use Operand::*;

type Operation = (Op, [Operand; 3]);

fn make_binary(op: Op, left: Operand, right: Operand) -> Operation {
    (op, [left, right, Constant(0)])
}

fn make_extension(bits: u8) -> Operation {
    make_binary(Op::SignExtendInReg(bits), PreviousResult, Constant(0))
}

fn evaluate(op: Op, a: u32, b: u32, c: u32) -> u32 {
    match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << b,
        Op::LShr => a >> b,
        Op::AShr => (a as i32 >> b) as u32,
        Op::LongShl => a.unbounded_shl(b & 0xff),
        Op::LongLShr => a.unbounded_shr(b & 0xff),
        Op::RotateRight => a.rotate_right(b),
        Op::SignExtendInReg(bits) => ((a << (32 - bits)) as i32 >> (32 - bits)) as u32,
        Op::ICmp(cond) => cond.evaluate_i32(a, b).into(),
        Op::Select => [b, c][usize::from(a == 0)],
        Op::Intrinsic(Intrinsic::SMin) => (a as i32).min(b as i32) as u32,
        Op::Intrinsic(Intrinsic::SMax) => (a as i32).max(b as i32) as u32,
        Op::Intrinsic(Intrinsic::UMin) => a.min(b),
        Op::Intrinsic(Intrinsic::UMax) => a.max(b),
        _ => panic!("no reference for {op:?}"),
    }
}

fn build_operation(builder: &mut Builder, op: Op, [a, b, c]: [Value; 3]) -> Value {
    match op {
        Op::Add => builder.add(a, b),
        Op::Sub => builder.sub(a, b),
        Op::Mul => builder.mul(a, b),
        Op::And | Op::Or | Op::Xor => builder.emit_logic_op(op, a, b),
        Op::Shl | Op::LShr | Op::AShr => builder.shift(op, a, b),
        Op::LongShl => builder.long_shift(Op::Shl, a, b),
        Op::LongLShr => builder.long_shift(Op::LShr, a, b),
        Op::RotateRight => builder.rotate_right(a, b),
        Op::SignExtendInReg(bits) => builder.extend_in_reg(a, bits.into(), true),
        Op::ICmp(cond) => builder.compare(cond, a, b),
        Op::Select => builder.select(a, b, c),
        _ => {
            let (_, cond) =
                MIN_MAX_INTRINSICS.into_iter().find(|entry| op == Op::Intrinsic(entry.0)).unwrap();
            builder.emit_min_max(cond, a, b)
        }
    }
}

struct SequenceChecker<'a> {
    builder: Builder<'a>,
    arguments: [Value; 2],
    /// The result of each value for each input.
    results: SecondaryMap<Value, Vec<u32>>,
    input_count: usize,
    sequence: Vec<Operation>,
}

impl SequenceChecker<'_> {
    fn evaluate_on_all_inputs(&self, op: Op, operands: &[Value]) -> Vec<u32> {
        let [a, b, c] = [0, 1, 2]
            .map(|operand_index| &self.results[operands[operand_index % operands.len()]][..]);
        let mut words = vec![0; self.input_count];
        let mut index = 0;
        while index < self.input_count {
            words[index] = evaluate(op, a[index], b[index], c[index]);
            index += 1;
        }
        words
    }

    /// Evaluates `value` as the builder emitted it, and checks its known bits.
    fn interpret(&mut self, value: Value) {
        if !self.results[value].is_empty() {
            return;
        }
        let operands = ValueList::from_slice(self.builder.function.operands(value));
        operands.iter().for_each(|&operand| self.interpret(operand));
        let words = match self.builder.as_i32_constant(value) {
            Some(word) => vec![word; self.input_count],
            None => self.evaluate_on_all_inputs(self.builder.function.op(value), &operands),
        };
        let known = self.builder.get_known_bits(value);
        let matches_known_bits =
            |&word: &u32| KnownBits::constant(word).intersect_with(known) == known;
        assert!(
            words.iter().all(matches_known_bits),
            "{:x?} contradicts the known bits {known:x?}",
            self.sequence
        );
        self.results[value] = words;
    }

    fn check_continuations(&mut self, previous_result: Value, levels: &[&[Operation]]) {
        let Some((operations, remaining_levels)) = levels.split_first() else { return };
        for &operation @ (op, operands) in *operations {
            self.sequence.push(operation);
            let operands = operands.map(|operand| match operand {
                PreviousResult => previous_result,
                FirstArgument => self.arguments[0],
                SecondArgument => self.arguments[1],
                Constant(word) => self.builder.const_i32(word),
            });
            let built = build_operation(&mut self.builder, op, operands);
            operands.into_iter().chain([built]).for_each(|value| self.interpret(value));
            assert_eq!(
                self.results[built],
                self.evaluate_on_all_inputs(op, &operands),
                "{:x?}",
                self.sequence
            );
            self.check_continuations(built, remaining_levels);
            self.sequence.pop();
        }
    }
}

/// Checks each sequence that takes one operation from each of `levels`, on all pairs of `words`.
/// The known bits of both arguments are those common to all `words`.
fn check_sequences(words: &[u32], levels: &[&[Operation]]) {
    let types = Types::new(DataLayout::default());
    let mut builder = Builder::new(&types, &LegalityInfo::MINIMAL, OptLevel::Speed, b"");
    let arguments = [(); 2].map(|()| builder.function.add_param(builder.block, Type::I32));
    let known =
        words.iter().map(|&word| KnownBits::constant(word)).reduce(KnownBits::intersect_with);
    arguments.iter().for_each(|&argument| builder.known_bits[argument] = known.unwrap());
    let input_count = words.len() * words.len();
    let mut table = SecondaryMap::new();
    table[arguments[0]] = words.repeat(words.len());
    table[arguments[1]] = words.iter().flat_map(|&word| vec![word; words.len()]).collect();
    SequenceChecker { builder, arguments, results: table, input_count, sequence: Vec::new() }
        .check_continuations(arguments[0], levels);
}

/// Every operation, with each of `constants` or shift `amounts` and with each argument.
fn list_operations(constants: &[u32], amounts: &[u32]) -> Vec<Operation> {
    let others =
        || constants.iter().map(|&word| Constant(word)).chain([FirstArgument, SecondArgument]);
    let min_max_ops = MIN_MAX_INTRINSICS.map(|(intrinsic, _)| Op::Intrinsic(intrinsic));
    let mut operations = Vec::new();
    for op in ARITHMETIC.into_iter().chain(CONDITIONS.map(Op::ICmp)).chain(min_max_ops) {
        operations.extend(others().map(|other| make_binary(op, PreviousResult, other)));
        operations.push(make_binary(op, Constant(constants[1]), PreviousResult));
    }
    for op in SHIFTS.into_iter().chain([Op::RotateRight]) {
        operations.extend(
            amounts
                .iter()
                .map(|&shift_count| make_binary(op, PreviousResult, Constant(shift_count))),
        );
    }
    operations.extend(amounts.iter().map(|&shift_count| make_extension(32 - shift_count as u8)));
    operations.extend(others().map(|other| make_binary(Op::Sub, other, PreviousResult)));
    operations.extend(
        [Op::Add, Op::Or, Op::Xor, Op::RotateRight]
            .map(|op| make_binary(op, SecondArgument, PreviousResult)),
    );
    for op in [Op::LongShl, Op::LongLShr] {
        operations.extend([
            make_binary(op, PreviousResult, SecondArgument),
            make_binary(op, SecondArgument, PreviousResult),
        ]);
    }
    let arms = [Constant(0), Constant(1), SecondArgument];
    operations.extend(arms.iter().flat_map(|&true_value| {
        arms.map(|false_value| (Op::Select, [PreviousResult, true_value, false_value]))
    }));
    operations
}

#[test]
fn two_operations_on_every_operand_and_constant_of_three_bits() {
    for numbers in [0..8, -4..4] {
        let words: Vec<u32> = numbers.map(i32::cast_unsigned).collect();
        let operations = list_operations(&words, &[0, 1, 2, 3, 29, 30, 31]);
        check_sequences(&words, &[&operations, &operations]);
    }
}

#[test]
fn two_operations_on_boundary_values() {
    let operations = list_operations(&BOUNDARY_VALUES, &[1, 8, 31]);
    check_sequences(&BOUNDARY_VALUES, &[&operations, &operations]);
}

#[test]
fn all_pairs_of_shifts_masks_and_extensions() {
    let mut operations: Vec<Operation> = (1..32).map(make_extension).collect();
    for shift_count in 1..32 {
        operations.extend(SHIFTS.map(|op| make_binary(op, PreviousResult, Constant(shift_count))));
        operations.push(make_binary(Op::And, PreviousResult, Constant(u32::MAX >> shift_count)));
    }
    check_sequences(&[0x9e37_79b1, !0x9e37_79b1, 1 << 31], &[&operations, &operations]);
}

/// Covers the simplifications that look through one operation at another.
#[test]
fn three_operations_on_boundary_values() {
    let mut operations = vec![make_extension(1), make_extension(8), make_extension(24)];
    for shift_count in [8, 24, 31] {
        operations.extend(SHIFTS.map(|op| make_binary(op, PreviousResult, Constant(shift_count))));
    }
    for op in [Op::And, Op::Or, Op::Xor] {
        operations.extend(
            [Constant(1), Constant(0xff), Constant(!0xff), SecondArgument]
                .map(|operand| make_binary(op, PreviousResult, operand)),
        );
    }
    operations.extend([
        make_binary(Op::Or, SecondArgument, PreviousResult),
        make_binary(Op::Sub, Constant(0), PreviousResult),
        make_binary(Op::ICmp(IntCond::Eq), PreviousResult, Constant(0)),
        make_binary(Op::ICmp(IntCond::Slt), PreviousResult, Constant(0)),
        (Op::Select, [PreviousResult, SecondArgument, Constant(0)]),
    ]);
    check_sequences(
        &[0, 0x9e37_79b1, !0x9e37_79b1, u32::MAX],
        &[&operations, &operations, &operations],
    );
}

/// An `undef` operand may be any word, but the result must be one that some word produces.
#[test]
fn undef_operand_folds_to_a_valid_refinement() {
    let types = Types::new(DataLayout::default());
    let mut builder = Builder::new(&types, &LegalityInfo::MINIMAL, OptLevel::Speed, b"");
    let [other, condition] = [(); 2].map(|()| builder.function.add_param(builder.block, Type::I32));
    let (undef, zero) = (builder.undef(Type::I32), builder.const_i32(0));
    assert_eq!([builder.emit_mask(undef, 0xff), builder.extend_in_reg(undef, 8, true)], [zero; 2]);
    assert_eq!([builder.shl(undef, 1), builder.lshr(undef, 1)], [zero; 2]);
    assert_eq!([builder.or(undef, other), builder.or(other, undef)], [other; 2]);
    assert_eq!(builder.select(condition, undef, other), other);
    assert_eq!(builder.select(condition, other, undef), other);
}
