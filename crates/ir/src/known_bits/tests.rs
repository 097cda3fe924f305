//! Checks that each transfer function is sound for concrete operands consistent with its inputs.

use super::*;

/// The known bits of an operand, and concrete values consistent with them.
type OperandSample = (KnownBits, Vec<u32>);

fn is_consistent(known: KnownBits, word: u32) -> bool {
    word & known.zeros == 0
        && !word & known.ones == 0
        && KnownBits::constant(word).sign_bits >= known.sign_bits
        && known.signed_min() <= word as i32
        && word as i32 <= known.signed_max()
}

fn make_sample(words: Vec<u32>) -> OperandSample {
    (
        words
            .iter()
            .map(|&word| KnownBits::constant(word))
            .reduce(KnownBits::intersect_with)
            .unwrap(),
        words,
    )
}

/// Every known-bits pattern of three bits with all its concrete values. `embed` maps the three bits
/// into a word.
fn make_three_bit_samples(embed: fn(u32) -> u32) -> Vec<OperandSample> {
    let patterns = (0..8).flat_map(|unknown_mask| (0..8).map(move |ones| (unknown_mask, ones)));
    let allowed = |(unknown_mask, ones): (u32, u32)| {
        make_sample((0..8).filter(|bits| bits & !unknown_mask == ones).map(embed).collect())
    };
    patterns.filter(|(unknown_mask, ones)| unknown_mask & ones == 0).map(allowed).collect()
}

/// The known bits common to each pair of boundary values, with some consistent values.
fn make_boundary_samples() -> Vec<OperandSample> {
    let words = [0, 1, 5, 31, 0xff, 0x8000, i32::MAX as u32, 1 << 31, -6i32 as u32, u32::MAX];
    let pairs =
        (0..words.len()).flat_map(|index| words[index..].iter().map(move |&b| (words[index], b)));
    pairs.map(|(a, b)| make_sample(vec![a, b, a & b, a | b])).collect()
}

/// Sets of samples. Every pair within a set is tested.
fn make_sample_sets() -> [Vec<OperandSample>; 2] {
    let embeddings: [fn(u32) -> u32; 3] =
        [|bits| bits, |bits| bits << 29, |bits| ((bits << 29) as i32 >> 29) as u32];
    [embeddings.into_iter().flat_map(make_three_bit_samples).collect(), make_boundary_samples()]
}

/// `evaluate` gives `None` where the result is unspecified.
fn assert_sound(
    op: Op,
    infer: impl Fn([KnownBits; 2]) -> KnownBits,
    evaluate: impl Fn(u32, u32) -> Option<u32>,
) {
    for samples in make_sample_sets() {
        for (left, right) in
            samples.iter().flat_map(|left| samples.iter().map(move |other| (left, other)))
        {
            let known = infer([left.0, right.0]);
            for &a in &left.1 {
                for &b in &right.1 {
                    let word = evaluate(a, b);
                    assert!(
                        word.is_none_or(|word| is_consistent(known, word)),
                        "{op:?} {a:#x} {b:#x}"
                    );
                }
            }
        }
    }
}

#[test]
fn single_word_operations_are_sound() {
    type Evaluate = fn(u32, u32) -> Option<u32>;
    let operations: [(Op, Evaluate); 24] = [
        (Op::Add, |a, b| Some(a.wrapping_add(b))),
        (Op::Sub, |a, b| Some(a.wrapping_sub(b))),
        (Op::Mul, |a, b| Some(a.wrapping_mul(b))),
        (Op::UDiv, u32::checked_div),
        (Op::SDiv, |a, b| Some((a as i32).checked_div(b as i32)? as u32)),
        (Op::And, |a, b| Some(a & b)),
        (Op::Or, |a, b| Some(a | b)),
        (Op::Xor, |a, b| Some(a ^ b)),
        // Some CPUs take the amount modulo 32; the others behave like the long shifts.
        (Op::Shl, |a, b| Some(a.wrapping_shl(b))),
        (Op::LShr, |a, b| Some(a.wrapping_shr(b))),
        (Op::AShr, |a, b| Some((a as i32).wrapping_shr(b) as u32)),
        (Op::LongShl, |a, b| Some(a.unbounded_shl(b & 0xff))),
        (Op::LongLShr, |a, b| Some(a.unbounded_shr(b & 0xff))),
        (Op::RotateRight, |a, b| Some(a.rotate_right(b))),
        (Op::SignExtendInReg(2), |a, _| Some(((a << 30) as i32 >> 30) as u32)),
        (Op::SignExtendInReg(8), |a, _| Some(a as i8 as u32)),
        (Op::Intrinsic(Intrinsic::Abs), |a, _| Some((a as i32).unsigned_abs())),
        (Op::Intrinsic(Intrinsic::Ctlz), |a, _| Some(a.leading_zeros())),
        (Op::Intrinsic(Intrinsic::Bswap), |a, _| Some(a.swap_bytes())),
        (Op::Intrinsic(Intrinsic::BitReverse), |a, _| Some(a.reverse_bits())),
        (Op::Intrinsic(Intrinsic::UMin), |a, b| Some(a.min(b))),
        (Op::Intrinsic(Intrinsic::UMax), |a, b| Some(a.max(b))),
        (Op::Intrinsic(Intrinsic::SMin), |a, b| Some((a as i32).min(b as i32) as u32)),
        (Op::Intrinsic(Intrinsic::SMax), |a, b| Some((a as i32).max(b as i32) as u32)),
    ];
    for (op, evaluate) in operations {
        assert_sound(op, |known| KnownBits::compute_for_op(op, |index| known[index]), evaluate);
    }
}

/// The second word of a multiword operation is tested with and without a carry from the first.
#[test]
fn multiword_results_are_sound() {
    type Evaluate = fn(u32, u32) -> u32;
    let results: [(Op, u32, Evaluate); 9] = [
        (Op::MulWide { signed: true }, 0, u32::wrapping_mul),
        (Op::MulWide { signed: false }, 1, |a, b| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        (Op::MulWide { signed: true }, 1, |a, b| {
            ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32
        }),
        (Op::AddMultiword, 0, u32::wrapping_add),
        (Op::AddMultiword, 1, u32::wrapping_add),
        (Op::AddMultiword, 1, |a, b| a.wrapping_add(b).wrapping_add(1)),
        (Op::SubMultiword, 0, u32::wrapping_sub),
        (Op::SubMultiword, 1, u32::wrapping_sub),
        (Op::SubMultiword, 1, |a, b| a.wrapping_sub(b).wrapping_sub(1)),
    ];
    for (op, index, evaluate) in results {
        let words_per_operand = if matches!(op, Op::MulWide { .. }) { 1 } else { 2 };
        let infer = |known: [KnownBits; 2]| {
            KnownBits::compute_for_result(op, index, 2 * words_per_operand, |operand_index| {
                known[operand_index / words_per_operand]
            })
        };
        assert_sound(op, infer, |a, b| Some(evaluate(a, b)));
    }
}
