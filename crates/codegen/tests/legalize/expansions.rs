//! Tests each expansion in isolation: exhaustively at small widths, and on boundary values at the
//! widths that take other code paths.
//!
//! A *template* is the body of a function that computes `%r` from `%a`, `%c` and `B`, which have
//! the type `T`. `B` is replaced with an argument and then with each constant in turn. `W` is twice
//! as wide as `T`.

use num_bigint::{BigInt, BigUint};

use crate::generate::{
    BINARY_INTRINSICS, BINARY_OPS, CONDITIONS, FLOAT_CONDITIONS, FORMATS, format_literal,
    get_type_name,
};
use crate::harness::{OPT_LEVELS, TestFunction, cartesian_product, create_test_cpus};
use crate::integers::ApInt;
use crate::{floats, runtime_library::TestCpu};
use halfword_ir::{FloatType, Type};

/// The result type and the text of a function body.
type BodyTemplate = (&'static str, String);

fn make_intrinsic_template(result: &'static str, intrinsic: &str, arguments: &str) -> BodyTemplate {
    (result, format!("%r = call {result} @llvm.{intrinsic}.T({arguments})"))
}

fn list_arithmetic_templates() -> Vec<BodyTemplate> {
    let flagged = cartesian_product(["add", "sub", "mul", "shl"], ["nuw", "nsw"])
        .chain(cartesian_product(["udiv", "sdiv"], ["exact"]))
        .chain([("or", "disjoint")]);
    // Extending the result exercises the known extension that a flag implies.
    let extended =
        |((op, flag), cast)| ("W", format!("%s = {op} {flag} T %a, B\n%r = {cast} T %s to W"));
    let binary = BINARY_OPS.map(|op| ("T", format!("%r = {op} T %a, B")));
    let reversed = ["sub", "lshr"].map(|op| ("T", format!("%r = {op} T B, %a")));
    cartesian_product(flagged, ["zext", "sext"])
        .map(extended)
        .chain(binary)
        .chain(reversed)
        .collect()
}

fn list_comparison_templates() -> Vec<BodyTemplate> {
    let mut templates = CONDITIONS.map(|cond| ("i1", format!("%r = icmp {cond} T %a, B"))).to_vec();
    templates.push(("i1", "%r = icmp slt T B, %a".into()));
    for cond in ["eq", "ne", "ult", "ugt"] {
        templates
            .push(("i1", format!("%n = call T @llvm.ctpop.T(T %a)\n%r = icmp {cond} T %n, B")));
    }
    for (test, arms) in cartesian_product(["slt T %a, 0", "sgt T %a, -1"], ["T B, T 0", "T 0, T B"])
    {
        templates.push(("T", format!("%t = icmp {test}\n%r = select i1 %t, {arms}")));
    }
    for arms in ["%u, i1 false", "%u, i1 true", "false, i1 %u", "true, i1 %u", "%u, i1 %t"] {
        let tests = "%t = icmp slt T %a, 0\n%u = icmp ult T %a, B";
        templates.push(("i1", format!("{tests}\n%r = select i1 %t, i1 {arms}")));
    }
    templates
}

fn list_intrinsic_templates() -> Vec<BodyTemplate> {
    let mut templates =
        BINARY_INTRINSICS.map(|name| make_intrinsic_template("T", name, "T %a, T B")).to_vec();
    templates.extend(
        ["scmp", "ucmp"]
            .map(|name| make_intrinsic_template("i8", &format!("{name}.i8"), "T %a, T B")),
    );
    for op in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
        templates.push(make_intrinsic_template(
            "{ T, i1 }",
            &format!("{op}.with.overflow"),
            "T %a, T B",
        ));
    }
    for (name, pair) in cartesian_product(["fshl", "fshr"], ["T %a, T %c", "T %a, T %a"]) {
        templates.push(make_intrinsic_template("T", name, &format!("{pair}, T B")));
    }
    for (op, suffix) in cartesian_product(["smul", "umul", "sdiv", "udiv"], ["fix", "fix.sat"]) {
        templates.push(make_intrinsic_template(
            "T",
            &format!("{op}.{suffix}"),
            "T %a, T B, i32 HALF",
        ));
    }
    templates
}

fn list_unary_templates() -> Vec<BodyTemplate> {
    let mut templates =
        ["ctpop", "bitreverse"].map(|name| make_intrinsic_template("T", name, "T %a")).to_vec();
    for (name, is_poison) in cartesian_product(["abs", "ctlz", "cttz"], [false, true]) {
        templates.push(make_intrinsic_template("T", name, &format!("T %a, i1 {is_poison}")));
    }
    for cast in ["zext", "sext", "zext nneg"] {
        templates.push(("W", format!("%r = {cast} T %a to W")));
    }
    for (flag, cast) in cartesian_product(["", "nuw", "nsw"], ["zext", "sext"]) {
        let wide = "%w = sext T %a to W\n%x = add W %w, 1";
        templates
            .push(("W", format!("{wide}\n%t = trunc {flag} W %x to T\n%r = {cast} T %t to W")));
    }
    templates.push(("W", "%p = inttoptr T %a to ptr\n%r = ptrtoint ptr %p to W".into()));
    templates
}

/// Sequences of operations on wide integers that are simplified together.
fn list_combination_templates() -> Vec<BodyTemplate> {
    let mut templates = vec![("T", "%d = sub T %a, B\n%r = sub T %a, %d".to_string())];
    for (divide, remainder) in [("udiv", "urem"), ("sdiv", "srem")] {
        let quotient = format!("%q = {divide} T %a, B");
        templates.push(("T", format!("{quotient}\n%m = mul T %q, B\n%r = sub T %a, %m")));
        templates.push(("T", format!("{quotient}\n%m = {remainder} T %a, B\n%r = xor T %q, %m")));
    }
    for (cast, op) in cartesian_product(["zext", "sext"], ["mul", "sdiv", "icmp slt"]) {
        let operands = format!("%x = {cast} T %a to W\n%y = {cast} T B to W");
        templates.push((
            if op == "icmp slt" { "i1" } else { "W" },
            format!("{operands}\n%r = {op} W %x, %y"),
        ));
    }
    for (op, amount) in cartesian_product(["shl", "lshr", "ashr"], ["and T B, 31", "or T B, 32"]) {
        templates.push(("T", format!("%n = {amount}\n%r = {op} T %a, %n")));
    }
    templates
}

/// Checks a template with `B` as an argument on each of `cpus`, and as each constant on one of
/// them. Returns the number of runs without undefined behaviour.
fn check_template(
    (result, body): &BodyTemplate,
    (ty, width): (Type, u32),
    extension: &str,
    values: &[BigUint],
    cpus: &[TestCpu],
) -> usize {
    let text = |second: &str| {
        let params = format!("T {extension} %a, T {extension} %b, T %c");
        let attribute = if *result == "T" { extension } else { "" };
        format!("define {attribute} {result} @f({params}) {{\n{body}\nret {result} %r\n}}")
            .replace('B', second)
            .replace("HALF", &(width / 2).to_string())
            .replace(".T(", &format!(".i{width}("))
            .replace(" T", &format!(" {}", get_type_name(ty)))
            .replace("(T", &format!("({}", get_type_name(ty)))
            .replace(" W", &format!(" i{}", 2 * width))
    };
    // A third operand takes every value only where there are few.
    let third_operands = |a: usize| match body.contains("%c") {
        true if values.len() == 1 << width.min(8) => values,
        _ => std::slice::from_ref(&values[(a + 2) % values.len()]),
    };
    let inputs = |second_operands: &[BigUint]| -> Vec<Vec<BigUint>> {
        let make_inputs = |((index, a), b): ((usize, &BigUint), &BigUint)| {
            Vec::from_iter(
                third_operands(index).iter().map(|c| vec![a.clone(), b.clone(), c.clone()]),
            )
        };
        cartesian_product(values.iter().enumerate(), second_operands)
            .flat_map(make_inputs)
            .collect()
    };
    let second_operands = if body.contains('B') { values } else { &values[..1] };
    let (test_function, pairs) = (TestFunction::new(&text("%b")), inputs(second_operands));
    let mut defined_count = 0;
    for (index, cpu) in cpus.iter().enumerate() {
        defined_count += test_function.check_equivalence(
            cpu,
            OPT_LEVELS[(index + body.len()) % OPT_LEVELS.len()],
            &pairs,
        );
    }
    for (index, constant) in values.iter().enumerate().filter(|_| body.contains('B')) {
        let test_function = TestFunction::new(&text(&format_literal(ty, constant.clone())));
        let cpu = &cpus[(index + body.len()) % cpus.len()];
        defined_count += test_function.check_equivalence(
            cpu,
            OPT_LEVELS[index % OPT_LEVELS.len()],
            &inputs(&values[..1]),
        );
    }
    defined_count
}

fn check_integers(
    template: &BodyTemplate,
    width: u32,
    extension: &str,
    values: &[BigInt],
    cpus: &[TestCpu],
) {
    let values: Vec<_> =
        values.iter().map(|value| ApInt::wrap(width, value.clone()).bits).collect();
    let defined_count =
        check_template(template, (Type::Int(width as u16), width), extension, &values, cpus);
    assert!(defined_count > 0, "{template:?} at {width} bits");
}

fn list_all_templates() -> Vec<BodyTemplate> {
    [
        list_arithmetic_templates(),
        list_comparison_templates(),
        list_intrinsic_templates(),
        list_unary_templates(),
    ]
    .concat()
}

#[test]
fn every_operand_and_constant_at_small_widths() {
    let cpus = create_test_cpus();
    // An argument's high bits are random, or else extended as its attribute specifies.
    let kinds = [(1, ""), (2, "zeroext"), (2, "signext"), (3, "")];
    for (index, (template, (width, extension))) in
        cartesian_product(&list_all_templates(), kinds).enumerate()
    {
        let values: Vec<BigInt> = (0..1 << width).map(BigInt::from).collect();
        check_integers(template, width, extension, &values, &cpus[index % cpus.len()..][..1]);
    }
}

/// Zero, one, `width - 1`, all ones, the signed minimum and an irregular pattern. The first three
/// are valid shift amounts.
fn get_boundary_values(width: u32) -> [BigInt; 6] {
    let min_value = BigInt::from(1) << (width - 1);
    let mixed = BigInt::from(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835_u128) >> (128 - width);
    [0.into(), 1.into(), (width - 1).into(), (-1).into(), min_value, mixed]
}

#[test]
fn boundary_values_of_words() {
    let cpus = create_test_cpus();
    for template in
        list_all_templates().iter().chain([&make_intrinsic_template("T", "bswap", "T %a")])
    {
        check_integers(template, 32, "", &get_boundary_values(32), &cpus[..4]);
    }
}

#[test]
fn boundary_values_of_two_words() {
    let cpus = create_test_cpus();
    let templates = [
        list_all_templates(),
        list_combination_templates(),
        vec![make_intrinsic_template("T", "bswap", "T %a")],
    ]
    .concat();
    for (index, template) in templates.iter().enumerate() {
        // These divide bit by bit, which is slow to evaluate.
        let is_slow = template.1.contains("div.fix") || template.1.contains("sdiv W");
        let (values, cpus) = (get_boundary_values(64), &cpus[..if is_slow { 1 } else { 4 }]);
        let values = &values[if is_slow { 3 } else { 0 }..];
        check_integers(template, 64, "", values, cpus);
        if !is_slow {
            check_integers(
                template,
                48,
                "",
                &get_boundary_values(48),
                &cpus[index % cpus.len()..][..1],
            );
        }
    }
}

#[test]
fn multiplication_by_shifts_and_in_a_loop() {
    let (cpus, template) = (create_test_cpus(), ("T", "%r = mul T %a, B".to_string()));
    let factors = [7, 9, -8, 1 << 40, (1 << 40) + 4, (1i64 << 40) - 4].map(BigInt::from);
    for (index, factor) in factors.iter().enumerate() {
        let inputs = get_boundary_values(64).map(|value| vec![ApInt::wrap(64, value).bits]);
        let text = format!("define i64 @f(i64 %a) {{\n%r = mul i64 %a, {factor}\nret i64 %r\n}}");
        assert_eq!(
            TestFunction::new(&text).check_equivalence(
                &cpus[2 + index % 3],
                OPT_LEVELS[0],
                &inputs
            ),
            6
        );
    }
    check_integers(
        &template,
        320,
        "",
        &[(-1).into(), get_boundary_values(128)[5].pow(3)],
        &cpus[..1],
    );
}

/// Both zeros, the least subnormal, -1, a tie in rounding to an integer, both infinities and a NaN.
fn get_float_boundary_values(format: FloatType) -> Vec<BigUint> {
    let (sign, single) = (1 << (format.bits() - 1), FloatType::Single);
    let numbers = [-1.0, 2.5, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    let numbers = numbers.map(|number| floats::convert(single, format, number.to_bits().into()));
    [0, sign, 1].into_iter().chain(numbers).map(BigUint::from).collect()
}

#[test]
fn boundary_values_of_floats() {
    let mut templates =
        FLOAT_CONDITIONS.map(|cond| ("i1", format!("%r = fcmp {cond} T %a, B"))).to_vec();
    for test in ["true T %a, B", "false T %a, B", "nnan one T %a, B", "olt T B, %a", "uno T %a, %a"]
    {
        templates.push(("i1", format!("%r = fcmp {test}")));
    }
    for name in ["copysign", "minimum", "maximum", "minimumnum", "maximumnum"] {
        templates.push(make_intrinsic_template("T", name, "T %a, T B"));
    }
    // The sum turns either zero, which these may choose between, into the positive one.
    for (flags, name) in [("", "minnum"), ("", "maxnum"), ("nnan", "minnum"), ("nsz", "maximum")] {
        templates.push((
            "T",
            format!("%m = call {flags} T @llvm.{name}.T(T %a, T B)\n%r = fadd T %m, 0.0"),
        ));
    }
    templates.push(("T", "%n = fneg T %a\n%r = call T @llvm.fmuladd.T(T %n, T B, T %c)".into()));
    templates.push(make_intrinsic_template("T", "canonicalize", "T %a"));
    for (name, ty) in cartesian_product(["fptosi", "fptoui"], ["i1", "i32", "i64"]) {
        templates.push(make_intrinsic_template(ty, &format!("{name}.sat.{ty}"), "T %a"));
    }
    for bit in 0..10 {
        templates.push(make_intrinsic_template(
            "i1",
            "is.fpclass",
            &format!("T %a, i32 {}", 1 << bit),
        ));
    }
    let cpus = create_test_cpus();
    for (index, template) in templates.iter().enumerate() {
        // Each template is tested with a native format, a soft-float one, and one of 16 or 128
        // bits.
        let rare = [FORMATS[0], FORMATS[1], FORMATS[4]][index % 3];
        let common = [FloatType::Single, FloatType::Double][index % 2];
        for (format, cpu) in [(common, 0), (common, 2 + index / 2 % 2), (rare, index % 4)] {
            let (ty, values) =
                ((Type::Float(format), format.bits()), get_float_boundary_values(format));
            assert!(
                check_template(template, ty, "", &values, &cpus[cpu..][..1]) > 0,
                "{template:?}"
            );
        }
    }
}
