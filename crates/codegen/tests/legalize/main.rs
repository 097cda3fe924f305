//! Differential tests of legalisation and preparation: an evaluator of source IR and an evaluator
//! of legal IR must agree.
//!
//! `HALFWORD_SEEDS` sets how many random functions of each kind are tried.

mod equivalents;
mod expansions;
mod floats;
mod generate;
mod harness;
mod integers;
mod legal_evaluator;
mod memory;
mod quality;
mod runtime_library;
mod source_evaluator;

use fastrand::Rng;
use generate::GeneratorConfig;
use halfword_codegen::OptLevel;
use harness::{
    OPT_LEVELS, TestFunction, cartesian_product, create_test_cpus, generate_boundary_bits,
};
use integers::ApInt;
use num_bigint::{BigInt, BigUint};

fn check_random_functions(default_seed_count: u64, config: GeneratorConfig) {
    const INPUTS_PER_FUNCTION: usize = 6;
    let seed_count =
        std::env::var("HALFWORD_SEEDS").map_or(default_seed_count, |count| count.parse().unwrap());
    let (cpus, mut defined_count) = (create_test_cpus(), 0);
    for seed in 0..seed_count {
        let (test_function, mut rng) =
            (TestFunction::new(&generate::generate_function(seed, config)), Rng::with_seed(seed));
        let (cpu, opt_level) =
            (&cpus[seed as usize % cpus.len()], OPT_LEVELS[seed as usize % OPT_LEVELS.len()]);
        defined_count += test_function.check_equivalence(
            cpu,
            opt_level,
            &test_function.generate_inputs(&mut rng, INPUTS_PER_FUNCTION),
        );
    }
    assert!(
        2 * defined_count > INPUTS_PER_FUNCTION * seed_count as usize,
        "most runs must be free of undefined behaviour"
    );
}

#[test]
fn narrow_integers() {
    check_random_functions(
        500,
        GeneratorConfig {
            widths: &[1, 2, 5, 8, 8, 16, 16, 24, 31, 32, 32],
            ..GeneratorConfig::default()
        },
    );
}

#[test]
fn two_word_integers() {
    check_random_functions(
        400,
        GeneratorConfig {
            widths: &[8, 32, 32, 33, 48, 63, 64, 64, 64],
            ..GeneratorConfig::default()
        },
    );
}

#[test]
fn wide_integers() {
    check_random_functions(
        60,
        GeneratorConfig {
            widths: &[32, 64, 65, 96, 128, 128, 160, 256, 333],
            ..GeneratorConfig::default()
        },
    );
}

#[test]
fn floats_of_each_format() {
    check_random_functions(
        400,
        GeneratorConfig {
            widths: &[1, 8, 24, 32, 32, 40, 64, 100, 128],
            floats: true,
            ..GeneratorConfig::default()
        },
    );
}

#[test]
fn vectors() {
    check_random_functions(
        150,
        GeneratorConfig {
            widths: &[1, 3, 8, 16, 24, 32, 64],
            floats: true,
            vectors: true,
            memory: true,
        },
    );
}

#[test]
fn memory_accesses() {
    let widths = &[1, 8, 8, 16, 20, 24, 32, 32, 48, 56, 64, 64, 128];
    check_random_functions(
        400,
        GeneratorConfig { widths, memory: true, ..GeneratorConfig::default() },
    );
}

#[test]
fn range_checks_of_extended_values() {
    let (cpu, inputs) =
        (&create_test_cpus()[0], Vec::from_iter((0..8u8).map(|value| vec![BigUint::from(value)])));
    for (addend, bound) in (-4..4).flat_map(|addend| (-4..4).map(move |bound| (addend, bound))) {
        for cond in ["ult", "ugt", "ule"] {
            let body =
                format!("%s = add i3 %a, {addend}\n%r = icmp {cond} i3 %s, {bound}\nret i1 %r");
            let test_function =
                TestFunction::new(&format!("define i1 @f(i3 zeroext %a) {{\n{body}\n}}"));
            assert_eq!(
                test_function.check_equivalence(cpu, OptLevel::Speed, &inputs),
                inputs.len()
            );
        }
    }
}

/// An inexact magic multiplier fails first next to the largest multiples of the divisor.
#[test]
fn division_by_constants() {
    let (cpus, mut rng) = (create_test_cpus(), Rng::with_seed(1));
    for iteration in 0..600 {
        let (width, op) = (
            rng.choice([8, 16, 32, 32, 40, 64, 64]).unwrap(),
            ["udiv", "sdiv", "urem", "srem", "udiv exact", "sdiv exact"][iteration % 6],
        );
        let signed = op.starts_with('s');
        let divisor = if rng.bool() {
            generate_boundary_bits(&mut rng, width)
        } else {
            rng.u32(1..100).into()
        };
        let divisor = ApInt { width, bits: divisor.max(1u8.into()) };
        let limit = BigInt::from(1) << (width - u32::from(signed));
        let large_dividends = [
            &limit - 1,
            -&limit,
            ApInt { width, bits: generate_boundary_bits(&mut rng, width) }.to_bigint(signed),
        ];
        let multiples = large_dividends.map(|value| &value - &value % divisor.to_bigint(signed));
        let inputs = multiples.iter().flat_map(|multiple| {
            (-1..=1).map(move |step| vec![ApInt::wrap(width, multiple + step).bits])
        });
        let text = format!(
            "define i{width} @f(i{width} %a) {{\n%r = {op} i{width} %a, {}\nret i{width} %r\n}}",
            divisor.to_bigint(true)
        );
        let opt_level = if iteration % 7 == 0 { OptLevel::MinSize } else { OptLevel::Speed };
        assert!(
            TestFunction::new(&text).check_equivalence(
                &cpus[iteration % cpus.len()],
                opt_level,
                &inputs.collect::<Vec<_>>()
            ) > 0
        );
    }
}

/// Loads and stores bytes at adjacent addresses, mostly in an order that allows merging them.
#[test]
fn adjacent_byte_accesses() {
    let (cpus, mut rng) = (create_test_cpus(), Rng::with_seed(3));
    for iteration in 0..600 {
        let (count, is_reversed, is_constant) =
            (rng.choice([2, 3, 4, 8]).unwrap(), rng.bool(), rng.bool());
        let mut order: Vec<u32> = (0..count).collect();
        if rng.bool() {
            rng.shuffle(&mut order);
        }
        let (mut body, mut sum) = (String::new(), "%zero".to_string());
        for (step, index) in order.into_iter().enumerate() {
            let mut perturb = |nominal| if rng.u8(..12) == 0 { rng.u32(..count) } else { nominal };
            let (offset, shift) =
                (perturb(if is_reversed { count - 1 - index } else { index }), 8 * perturb(index));
            let align = 1 << offset.trailing_zeros().min(rng.u32(..4));
            let pointer_operand = format!("ptr %p{step}, align {align}");
            let byte = if is_constant { rng.i8(..).to_string() } else { format!("%t{step}") };
            body += &format!(
                "%p{step} = getelementptr i8, ptr %p, i32 {offset}
                 %s{step} = lshr i64 %a, {shift}\n%t{step} = trunc i64 %s{step} to i8\n"
            );
            if iteration % 2 == 0 || rng.u8(..12) == 0 {
                body += &format!("store i8 {byte}, {pointer_operand}\n");
            }
            if iteration % 2 == 1 || rng.u8(..12) == 0 {
                body += &format!(
                    "%b{step} = load i8, {pointer_operand}\n%w{step} = zext i8 %b{step} to i64\n%u{step} = shl i64 %w{step}, {shift}\n"
                );
                let previous_sum = std::mem::replace(&mut sum, format!("%u{step}"));
                if previous_sum != "%zero" {
                    body += &format!("%o{step} = or i64 {previous_sum}, {sum}\n");
                    sum = format!("%o{step}");
                }
            }
        }
        let order = rng.choice(['e', 'E']).unwrap();
        let test_function = TestFunction::new(&format!(
            "target datalayout = \"{order}-p:32:32\"\ndefine i64 @f(ptr %p, i64 %a) {{\n%zero = and i64 %a, 0\n{body}ret i64 {sum}\n}}"
        ));
        assert_eq!(
            test_function.check_equivalence(
                &cpus[iteration % cpus.len()],
                OptLevel::Speed,
                &test_function.generate_inputs(&mut rng, 2)
            ),
            2
        );
    }
}

/// A truncation's no-wrap flags must not be applied to bits that a narrowed load omits.
#[test]
fn fields_of_loaded_words() {
    let (cpus, mut rng) = (create_test_cpus(), Rng::with_seed(4));
    let mut extractions =
        [0xff, 0xffff, -1].map(|mask| format!("%r = and i32 %s, {mask}")).to_vec();
    for (ty, flags) in cartesian_product(["i8", "i16"], ["", "nuw", "nsw"]) {
        let both_extensions = format!(
            "%t = trunc {flags} i32 %s to {ty}\n%z = zext {ty} %t to i32\n%x = sext {ty} %t to i32"
        );
        extractions.extend([
            format!("%t = trunc {flags} i32 %s to {ty}\n%r = sext {ty} %t to i32"),
            format!("%t = trunc {flags} i32 %s to {ty}\n%r = zext {ty} %t to i32"),
            format!("{both_extensions}\n%r = add i32 %z, %x"),
            format!("{both_extensions}\n%y = sext {ty} %t to i32\n%m = mul i32 %x, %y\n%r = add i32 %m, %z"),
        ]);
    }
    let shifts = cartesian_product(["lshr", "ashr"], [8, 16, 24]).chain([("", 0)]);
    for ((op, shift_count), extraction) in cartesian_product(shifts, &extractions) {
        let body = match shift_count {
            0 => extraction.replace("%s", "%w"),
            _ => format!("%s = {op} i32 %w, {shift_count}\n{extraction}"),
        };
        let words = [
            0x1234_5678,
            0xfedc_ba98,
            0x80 << shift_count,
            !0x7f << shift_count,
            0x8000 << shift_count,
            !0x7fff << shift_count,
        ];
        let inputs = words.map(|word: u32| vec![memory::BASE_ADDRESS.into(), word.into()]);
        for order in ['e', 'E'] {
            let test_function = TestFunction::new(&format!(
                "target datalayout = \"{order}-p:32:32\"\ndefine i32 @f(ptr %p, i32 %a) {{
                 store i32 %a, ptr %p\n%w = load i32, ptr %p, align {}\n{body}\nret i32 %r\n}}",
                1 << rng.u32(..3)
            ));
            assert_eq!(
                test_function.check_equivalence(
                    rng.choice(&cpus).unwrap(),
                    OptLevel::Speed,
                    &inputs
                ),
                6
            );
        }
    }
}

#[test]
fn branches_on_compound_conditions() {
    let inputs =
        Vec::from_iter(cartesian_product(0..4u8, 0..4u8).map(|(a, b)| vec![a.into(), b.into()]));
    let combinations = [
        "and i1 %x, %n",
        "or i1 %n, %x",
        "select i1 %x, i1 %n, i1 false",
        "select i1 %n, i1 true, i1 %x",
    ];
    for (combination, tested) in cartesian_product(combinations, ["%c", "%d"]) {
        let negation = if tested == "%d" { "%d = xor i1 %c, true" } else { "" };
        let test_function = TestFunction::new(&format!(
            "define i8 @f(i2 %a, i2 %b) {{\n%x = icmp ult i2 %a, %b\n%y = icmp eq i2 %b, -1
             %n = xor i1 %y, true\n%c = {combination}\n{negation}\nbr i1 {tested}, label %yes, label %no
             yes: ret i8 1\nno: ret i8 2\n}}"
        ));
        assert_eq!(
            test_function.check_equivalence(&create_test_cpus()[0], OptLevel::Speed, &inputs),
            16
        );
    }
}

/// The wide range is too sparse for a jump table with the cases on either side, but not with all of
/// them.
#[test]
fn switch_that_is_dense_only_in_total() {
    let arm = |value| if (3..=42).contains(&value) { 3 } else { value };
    let cases: String =
        (0..46).map(|value| format!("i8 {value}, label %arm{}\n", arm(value))).collect();
    let arms: String = (0..46).map(|value| format!("arm{value}: ret i8 {value}\n")).collect();
    let test_function = TestFunction::new(&format!(
        "define i8 @f(i8 %a) {{\nswitch i8 %a, label %default [\n{cases}]\n{arms}default: ret i8 -1\n}}"
    ));
    let inputs = Vec::from_iter((0..=255u8).map(|value| vec![BigUint::from(value)]));
    assert_eq!(
        test_function.check_equivalence(&create_test_cpus()[0], OptLevel::Speed, &inputs),
        256
    );
}

#[test]
fn switches() {
    let (cpus, mut rng) = (create_test_cpus(), Rng::with_seed(2));
    for iteration in 0..300 {
        let (width, arms) = (
            rng.choice([3, 8, 16, 32, 32, 32, 64, 70]).unwrap(),
            rng.choice([1, 2, 3, 20]).unwrap(),
        );
        let mut values = std::collections::BTreeSet::new();
        for _ in 0..rng.u8(1..4) {
            let (start, spread) = (
                BigInt::from(generate_boundary_bits(&mut rng, width)),
                rng.choice([4, 20, 40, 1000]).unwrap(),
            );
            values.extend(
                (0..rng.u8(1..14))
                    .map(|_| ApInt::wrap(width, &start + rng.u32(..spread)).to_bigint(true)),
            );
        }
        let cases: String = values
            .iter()
            .map(|value| format!("i{width} {value}, label %arm{}\n", rng.u8(..arms)))
            .collect();
        let bodies: String = (0..arms).map(|arm| format!("arm{arm}: ret i32 {arm}\n")).collect();
        let weights: String =
            (0..=values.len()).map(|_| format!(", i32 {}", rng.u32(..1000))).collect();
        let profile = if rng.bool() { ", !prof !0" } else { "" };
        let default = if rng.u8(..4) == 0 { "unreachable" } else { "ret i32 -1" };
        let extension = if width < 32 { rng.choice(["", "signext"]).unwrap() } else { "" };
        let text = format!(
            "define i32 @f(i{width} {extension} %a) {{\nswitch i{width} %a, label %default [\n{cases}]{profile}\n\
             {bodies}default: {default}\n}}\n!0 = !{{!\"branch_weights\"{weights}}}"
        );
        let boundary_values = values
            .iter()
            .flat_map(|value| (-1..=1).map(move |step| value + step))
            .chain((-1..=2).map(BigInt::from));
        let inputs: Vec<_> =
            boundary_values.map(|value| vec![ApInt::wrap(width, value).bits]).collect();
        let defined_count = TestFunction::new(&text).check_equivalence(
            &cpus[iteration % cpus.len()],
            OPT_LEVELS[iteration % OPT_LEVELS.len()],
            &inputs,
        );
        assert!(defined_count >= values.len());
    }
}
