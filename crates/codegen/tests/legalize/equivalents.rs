//! Tests less common constructs against equivalent code that the source evaluator supports.

use fastrand::Rng;
use halfword_codegen::OptLevel;
use num_bigint::BigUint;

use crate::generate::ATOMIC_OPS;
use crate::harness::{TestFunction, cartesian_product, create_test_cpus};
use crate::memory::BASE_ADDRESS;

/// Checks on each CPU, and in both byte orders, that `body` computes the same `%r` as `reference`.
fn check_named_function(
    name: &str,
    signature: (&str, &str),
    body: &str,
    reference: &str,
    inputs: &[Vec<BigUint>],
) {
    let (result, params) = signature;
    let function =
        |name, body| format!("define {result} @{name}({params}) {{\n{body}\nret {result} %r\n}}");
    let functions = [function("reference", reference), function(name, body)].join("\n");
    for (cpu, order) in create_test_cpus().iter().zip("eEEeE".chars()) {
        let test_function = TestFunction::new(&format!(
            "target datalayout = \"{order}-p:32:32-i64:64\"\n{DECLARATIONS}{functions}"
        ));
        let random = test_function.generate_inputs(&mut Rng::with_seed(0), 8);
        let inputs = if inputs.is_empty() { &random } else { inputs };
        assert_eq!(
            test_function.check_equivalence(cpu, OptLevel::Speed, inputs),
            inputs.len(),
            "{body}"
        );
    }
}

const DECLARATIONS: &str = "@g = external global [8 x i8], align 8
    declare i32 @memcmp(ptr, ptr, i32)
    declare double @fabs(double) memory(none)
    declare float @copysignf(float, float) memory(none)\n";

fn check_equivalent(signature: (&str, &str), body: &str, reference: &str) {
    check_named_function("f", signature, body, reference, &[]);
}

#[test]
fn reductions() {
    let operators =
        ["add", "mul", "and", "or", "xor"].map(|op| (op, "i8", format!("{op} i8 X, Y")));
    let min_max_ops = ["smin", "smax", "umin", "umax"]
        .map(|op| (op, "i8", format!("call i8 @llvm.{op}.i8(i8 X, i8 Y)")));
    let floats =
        [("fmin", "minnum"), ("fmax", "maxnum"), ("fminimum", "minimum"), ("fmaximum", "maximum")]
            .map(|(op, pair)| {
                (op, "float", format!("call float @llvm.{pair}.f32(float X, float Y)"))
            });
    let ordered = ["fadd", "fmul"].map(|op| (op, "float", format!("{op} float X, Y")));
    for (op, ty, pair) in operators.into_iter().chain(min_max_ops).chain(floats).chain(ordered) {
        let step = |result, x, y| format!("{result} = {}\n", pair.replace('X', x).replace('Y', y));
        let lane = |index| format!("%l{index} = extractelement <3 x {ty}> %v, i32 {index}\n");
        let (start, first) = match op {
            "fadd" | "fmul" => ("float %s, ", step("%f", "%s", "%l0")),
            _ => ("", format!("%f = freeze {ty} %l0\n")),
        };
        check_equivalent(
            (ty, &format!("{ty} %s, <3 x {ty}> %v")),
            &format!("%r = call {ty} @llvm.vector.reduce.{op}.v3i8({start}<3 x {ty}> %v)"),
            &[lane(0), lane(1), lane(2), first, step("%t", "%f", "%l1"), step("%r", "%t", "%l2")]
                .concat(),
        );
    }
}

#[test]
fn masked_accesses() {
    let (data, mask) = ("<3 x i16>", "<3 x i1>");
    let params = format!("ptr %p, {mask} %m, {data} %v");
    let addresses = "%ps = getelementptr i16, ptr %p, <3 x i32> <i32 0, i32 1, i32 2>";
    let merged = |true_value, false_value| {
        format!(
            "%l = load {data}, ptr %p, align 2\n%r = select {mask} %m, {data} {true_value}, {data} {false_value}"
        )
    };
    for (load, store, address) in
        [("load", "store", "ptr align 2 %p"), ("gather", "scatter", "<3 x ptr> align 2 %ps")]
    {
        check_equivalent(
            (data, &params),
            &format!(
                "{addresses}\n%r = call {data} @llvm.masked.{load}.v3i16.p0({address}, {mask} %m, {data} %v)"
            ),
            &merged("%l", "%v"),
        );
        check_equivalent(
            (data, &params),
            &format!(
                "{addresses}\ncall void @llvm.masked.{store}.v3i16.p0({data} %v, {address}, {mask} %m)
                 %r = load {data}, ptr %p, align 2"
            ),
            &format!("{}\nstore {data} %r, ptr %p, align 2", merged("%v", "%l")),
        );
    }
}

#[test]
fn active_lanes() {
    let splat = |name| {
        format!(
            "%{name}1 = zext i3 %{name} to i8\n%{name}2 = insertelement <4 x i8> poison, i8 %{name}1, i32 0
             %{name}3 = shufflevector <4 x i8> %{name}2, <4 x i8> poison, <4 x i32> zeroinitializer\n"
        )
    };
    let lanes = "%i = add <4 x i8> %a3, <i8 0, i8 1, i8 2, i8 3>\n%r = icmp ult <4 x i8> %i, %n3";
    check_named_function(
        "f",
        ("<4 x i1>", "i3 %a, i3 %n"),
        "%r = call <4 x i1> @llvm.get.active.lane.mask.v4i1.i3(i3 %a, i3 %n)",
        &(splat("a") + &splat("n") + lanes),
        &Vec::from_iter(cartesian_product(0..8u8, 0..8u8).map(|(a, n)| vec![a.into(), n.into()])),
    );
}

#[test]
fn inlined_library_calls() {
    check_equivalent(
        ("double", "double %a"),
        "%r = call double @fabs(double %a) memory(none)",
        "%r = call double @llvm.fabs.f64(double %a)",
    );
    check_equivalent(
        ("float", "float %a, float %b"),
        "%r = call float @copysignf(float %a, float %b) memory(none)",
        "%r = call float @llvm.copysign.f32(float %a, float %b)",
    );
    let differences = (0..=8).map(|byte| {
        vec![BASE_ADDRESS.into(), (0x80u128 << (8 * byte) & u128::from(u64::MAX)).into()]
    });
    let differences: Vec<_> = differences.collect();
    let blocks = "%q = getelementptr i8, ptr %p, i32 8\n%x = load i64, ptr %p
        %y = xor i64 %x, %d\nstore i64 %y, ptr %q";
    for length in [1, 2, 3, 4, 7, 8] {
        let ty = format!("i{}", 8 * length);
        check_named_function(
            "f",
            ("i1", "ptr %p, i64 %d"),
            &format!(
                "{blocks}\n%c = call i32 @memcmp(ptr align 4 %p, ptr align 4 %q, i32 {length})\n%r = icmp eq i32 %c, 0"
            ),
            &format!(
                "{blocks}\n%a = load {ty}, ptr %p\n%b = load {ty}, ptr %q\n%r = icmp eq {ty} %a, %b"
            ),
            &differences,
        );
    }
}

/// Inside `memmove` itself, memory intrinsics expand to loops, which copy in either direction.
#[test]
fn memory_intrinsics_inside_memmove() {
    let inputs = cartesian_product(0..4u8, [0u8, 1, 5])
        .map(|(offset, length)| vec![BASE_ADDRESS.into(), offset.into(), length.into()]);
    let inputs: Vec<_> = inputs.collect();
    let pointers =
        "%to = getelementptr i8, ptr %p, i32 %at\n%from = getelementptr i8, ptr %p, i32 2";
    for call in ["memmove.p0.p0.i32(ptr %to, ptr %from", "memset.p0.i32(ptr %to, i8 7"] {
        let body =
            format!("{pointers}\ncall void @llvm.{call}, i32 %n, i1 false)\n%r = add i32 %n, 0");
        check_named_function("memmove", ("i32", "ptr %p, i32 %at, i32 %n"), &body, &body, &inputs);
    }
}

#[test]
fn aggregates_in_memory() {
    let ty = "{ i8, [2 x i16], i64 }";
    let field = |(index, (ty, offset))| {
        format!(
            "%p{index} = getelementptr i8, ptr %p, i32 {offset}\n%f{index} = load {ty}, ptr %p{index}
             %q{index} = getelementptr i8, ptr %p{index}, i32 16\nstore {ty} %f{index}, ptr %q{index}\n"
        )
    };
    let fields: String = [("i8", 0), ("i16", 2), ("i16", 4), ("i64", 8)]
        .into_iter()
        .enumerate()
        .map(field)
        .collect();
    check_equivalent(
        ("i16", "ptr %p"),
        &format!(
            "%v = load {ty}, ptr %p\n%q = getelementptr i8, ptr %p, i32 16
             store {ty} %v, ptr %q\n%r = extractvalue {ty} %v, 1, 1"
        ),
        &format!("{fields}%r = freeze i16 %f2"),
    );
}

#[test]
fn atomic_operations_on_floats() {
    let operations = [("fadd", "fadd T %r, %a".to_string()), ("fsub", "fsub T %r, %a".to_string())];
    let min_max_ops =
        [("fmin", "minnum"), ("fmax", "maxnum"), ("fminimum", "minimum"), ("fmaximum", "maximum")]
            .map(|(op, name)| (op, format!("call T @llvm.{name}.f32(T %r, T %a)")));
    for ((op, reference), ty) in operations
        .into_iter()
        .chain(min_max_ops)
        .zip(["half", "double", "float"].into_iter().cycle())
    {
        check_equivalent(
            (ty, &format!("ptr %p, {ty} %a, {ty} %old")),
            &format!("store {ty} %old, ptr %p\n%r = atomicrmw {op} ptr %p, {ty} %a seq_cst"),
            &format!("%r = freeze T %old\n%new = {reference}\nstore T %new, ptr %p")
                .replace('T', ty),
        );
    }
}

#[test]
fn variable_arguments_and_masked_pointers() {
    // The list is at `%p`, and is copied from the word after it. It starts at an odd word.
    let list = "%first = getelementptr i8, ptr %p, i32 12\n%other = getelementptr i8, ptr %p, i32 4
        store ptr %first, ptr %other";
    for (ty, loaded, offset, end) in
        [("i8", "i32", 12, 16), ("i32", "i32", 12, 16), ("i64", "i64", 16, 24)]
    {
        let cast = if ty == loaded {
            format!("freeze {ty} %w")
        } else {
            format!("trunc {loaded} %w to {ty}")
        };
        check_equivalent(
            (ty, "ptr %p"),
            &format!("{list}\ncall void @llvm.va_copy.p0(ptr %p, ptr %other)\n%r = va_arg ptr %p, {ty}"),
            &format!(
                "{list}\n%at = getelementptr i8, ptr %p, i32 {offset}\n%w = load {loaded}, ptr %at\n%r = {cast}
                 %end = getelementptr i8, ptr %p, i32 {end}\nstore ptr %end, ptr %p"
            ),
        );
    }
    check_equivalent(
        ("ptr", "ptr %p, i32 %m"),
        "%r = call ptr @llvm.ptrmask.p0.i32(ptr %p, i32 %m)",
        "%a = ptrtoint ptr %p to i32\n%b = and i32 %a, %m\n%r = inttoptr i32 %b to ptr",
    );
}

#[test]
fn stores_to_a_global_and_copies_through_the_frame() {
    for (first, second) in [("1", "2"), ("1", "%a"), ("%a", "2"), ("undef", "%a")] {
        let body = format!(
            "%two = add i32 1, 1\n%q = getelementptr i8, ptr @g, i32 %two\n%s = getelementptr i8, ptr %q, i32 1
             store i8 {first}, ptr %q, align 2\nstore i8 {second}, ptr %s\n%r = load i8, ptr %s"
        );
        check_equivalent(("i8", "ptr %p, i8 %a"), &body, &body);
    }
    let copy = |to, from| {
        format!("call void @llvm.memcpy.p0.p0.i32(ptr {to}, ptr {from}, i32 7, i1 false)\n")
    };
    let common_body = "%q = getelementptr i8, ptr %p, i32 9\n%f = load float, ptr %p\n%r = bitcast float %f to i32\n";
    check_equivalent(
        ("i32", "ptr %p"),
        &format!(
            "%t = alloca [7 x i8], align 1\n{common_body}{}{}",
            copy("%t", "%p"),
            copy("%q", "%t")
        ),
        &format!("{common_body}{}", copy("%q", "%p")),
    );
}

#[test]
fn undefined_and_constant_lanes() {
    check_equivalent(
        ("i32", ""),
        "%f = freeze i32 undef\n%r = xor i32 %f, %f",
        "%r = add i32 0, 0",
    );
    let shuffle = "%s = shufflevector <2 x float> %v, <2 x float> %v, <2 x i32> <i32 poison, i32 2>
        %w = bitcast <2 x float> %s to <2 x i32>\n%r = extractelement <2 x i32> %w, i32 1";
    check_equivalent(
        ("i32", "<2 x float> %v"),
        shuffle,
        "%f = extractelement <2 x float> %v, i32 0\n%r = bitcast float %f to i32",
    );
    let mask = "<2 x i1> <i1 false, i1 true>";
    check_equivalent(
        ("<2 x i8>", "ptr %p, <2 x i8> %v"),
        &format!("%r = call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, {mask}, <2 x i8> %v)"),
        &format!("%l = load <2 x i8>, ptr %p\n%r = select {mask}, <2 x i8> %l, <2 x i8> %v"),
    );
}

/// When misaligned, each operation is a loop around the compare-exchange libcall.
#[test]
fn every_atomic_operation_inline_and_as_a_loop() {
    for (op, align) in cartesian_product(ATOMIC_OPS, [1, 2]) {
        let body = format!("%r = atomicrmw {op} ptr %p, i16 %a release, align {align}");
        check_equivalent(("i16", "ptr %p, i16 %a"), &body, &body);
    }
}
