//! Checks which operations legalisation emits, which the differential tests cannot observe.

use halfword_codegen::legalize::{
    ActionTable, LegalFunction, LegalityInfo, LegalizeAction, Operation,
};
use halfword_codegen::{Error, OptLevel};
use halfword_ir::{Op, Type, Value};

use crate::harness::{FULL_FEATURED, TestFunction};

const SOFT_FLOAT: LegalityInfo = LegalityInfo {
    libcalls: crate::runtime_library::get_eabi_like_libcall,
    ..LegalityInfo::MINIMAL
};

fn legalize(text: &str, legality: &LegalityInfo) -> LegalFunction {
    TestFunction::new(text).legalize(legality, OptLevel::Speed).unwrap()
}

/// The names of the live operations, in order. A libcall appears as its symbol name.
fn list_live_operations(text: &str, legality: &LegalityInfo) -> Vec<String> {
    let function = legalize(text, legality).function;
    let insts: Vec<Value> = function.blocks().flat_map(|block| function.insts(block)).collect();
    let edges = function.blocks().flat_map(|block| function.edges(block));
    let mut live: Vec<Value> = edges.flat_map(|edge| function.edge_args(edge)).copied().collect();
    for &value in insts.iter().rev() {
        if function.has_side_effects(value) || live.contains(&value) {
            live.push(value);
            live.extend(function.operands(value));
        }
    }
    let name = |&value: &Value| match function.get_op_and_operands(value) {
        (Op::Call(_), &[callee, ..]) if let Op::External(name) = function.op(callee) => {
            function.names[name].to_string()
        }
        (op, _) => format!("{op:?}"),
    };
    let names = insts.iter().filter(|value| live.contains(value)).map(name);
    names
        .filter_map(|name| Some(name.split(['(', ' ']).next()?.to_string()))
        .filter(|name| name != "Result")
        .collect()
}

#[test]
fn a_narrow_load_is_extended_as_its_user_needs() {
    let text =
        "define i32 @f(ptr %p) {\n%b = load i8, ptr %p\n%w = sext i8 %b to i32\nret i32 %w\n}";
    assert_eq!(list_live_operations(text, &FULL_FEATURED), ["LoadNarrow", "Return"]);
}

#[test]
fn only_the_used_field_of_a_word_is_loaded() {
    let text =
        "define i32 @f(ptr %p) {\n%w = load i32, ptr %p\n%h = ashr i32 %w, 16\nret i32 %h\n}";
    assert_eq!(list_live_operations(text, &FULL_FEATURED), ["Add", "LoadNarrow", "Return"]);
    assert_eq!(
        list_live_operations(&text.replace("load", "load volatile"), &FULL_FEATURED),
        ["Load", "AShr", "Return"]
    );
}

#[test]
fn adjacent_bytes_merge_into_one_access() {
    let text = "define i16 @f(ptr %p, i16 %a) {
        %q = getelementptr i8, ptr %p, i32 1
        %x = load i8, ptr %p\n%low = zext i8 %x to i16
        %y = load i8, ptr %q\n%z = zext i8 %y to i16\n%high = shl i16 %z, 8
        %both = or i16 %low, %high
        store i8 1, ptr %p\nstore i8 2, ptr %q
        ret i16 %both
    }";
    assert_eq!(list_live_operations(text, &FULL_FEATURED), ["LoadNarrow", "StoreNarrow", "Return"]);
}

#[test]
fn a_counter_that_cannot_wrap_is_never_extended() {
    let text = "define i16 @f(i16 signext %n) {
        entry: br label %loop
        loop: %i = phi i16 [ 0, %entry ], [ %next, %loop ]
          %next = add nsw i16 %i, 1
          %more = icmp slt i16 %next, %n
          br i1 %more, label %loop, label %exit
        exit: ret i16 %i
    }";
    assert_eq!(
        list_live_operations(text, &FULL_FEATURED),
        ["AssertExtended", "Jump", "Add", "ICmp", "Branch", "Return"]
    );
}

#[test]
fn freeze_drops_the_known_extension() {
    let text = "define i32 @f(i32 %a) {\n%t = trunc nuw i32 %a to i8\n%f = freeze i8 %t\n%w = zext i8 %f to i32\nret i32 %w\n}";
    assert_eq!(list_live_operations(text, &FULL_FEATURED), ["And", "Return"]);
}

#[test]
fn a_quotient_and_a_remainder_share_one_call() {
    let remainders = ["%r = urem i64 %a, %b", "%m = mul i64 %q, %b\n%r = sub i64 %a, %m"];
    for remainder in remainders {
        let text = format!(
            "define i64 @f(i64 %a, i64 %b) {{\n%q = udiv i64 %a, %b\n{remainder}\n%x = xor i64 %q, %r\nret i64 %x\n}}"
        );
        assert_eq!(
            list_live_operations(&text, &SOFT_FLOAT),
            ["DivideWithRemainder", "Xor", "Xor", "Return"]
        );
    }
}

#[test]
fn a_float_that_is_only_copied_uses_integer_accesses() {
    let text = "define void @f(ptr %p, ptr %q) {\n%x = load float, ptr %p\nstore float %x, ptr %q\nret void\n}";
    let function = legalize(text, &FULL_FEATURED).function;
    let load = function.first_inst(function.entry()).unwrap();
    assert_eq!(function.ty(load), halfword_ir::Type::I32);
    assert_eq!(list_live_operations(text, &FULL_FEATURED), ["Load", "Store", "Return"]);
}

#[test]
fn a_float_constant_stays_to_the_right_of_an_undefined_operand() {
    let text = "define float @f() {\n%r = fadd float undef, 1.0\nret float %r\n}";
    assert_eq!(list_live_operations(text, &FULL_FEATURED), ["FAdd", "Return"]);
}

#[test]
fn a_small_memcmp_is_expanded_inline() {
    let text = "declare i32 @memcmp(ptr, ptr, i32)\ndefine i1 @f(ptr %p, ptr %q) {
        %c = call i32 @memcmp(ptr %p, ptr %q, i32 4)\n%r = icmp eq i32 %c, 0\nret i1 %r\n}";
    assert_eq!(list_live_operations(text, &FULL_FEATURED), ["Load", "Load", "ICmp", "Return"]);
    assert_eq!(
        list_live_operations(&text.replace("eq", "slt"), &FULL_FEATURED),
        ["Call", "ICmp", "Return"]
    );
}

#[test]
fn a_libcall_implementation_does_not_recurse() {
    let copy = "declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
        define void @memcpy(ptr %d, ptr %s, i32 %n) {\ncall void @llvm.memcpy.p0.p0.i32(ptr %d, ptr %s, i32 %n, i1 false)\nret void\n}";
    let divide = "define i32 @__udivsi3(i32 %a, i32 %b) {\n%q = udiv i32 %a, %b\nret i32 %q\n}";
    for text in [copy, divide] {
        assert!(legalize(text, &SOFT_FLOAT).function.calls.is_empty());
    }
    let add =
        "define float @__addsf3(float %a, float %b) {\n%s = fadd float %a, %b\nret float %s\n}";
    let unsupported_error =
        Error::unsupported("an operation in `__addsf3` that needs a call to itself");
    assert_eq!(
        TestFunction::new(add).legalize(&SOFT_FLOAT, OptLevel::Speed).err(),
        Some(unsupported_error)
    );
}

#[test]
fn stack_protector_follows_the_ssp_level() {
    let text = |level, ty| {
        format!(
            "declare void @g(ptr)\ndefine void @f() {level} {{\n%a = alloca {ty}\ncall void @g(ptr %a)\nret void\n}}"
        )
    };
    let cases = [
        ("ssp", "[8 x i8]", true),
        ("ssp", "[7 x i8]", false),
        ("ssp", "i32", false),
        ("sspstrong", "i32", true),
        ("", "[8 x i8]", false),
    ];
    for (level, ty, is_guarded) in cases {
        assert_eq!(
            legalize(&text(level, ty), &FULL_FEATURED).function.stack_guard.is_some(),
            is_guarded,
            "{level} {ty}"
        );
    }
    let checked = [
        "Load",
        "Store",
        "Call",
        "Load",
        "Load",
        "ICmp",
        "Branch",
        "__stack_chk_fail",
        "Unreachable",
        "Return",
    ];
    assert_eq!(list_live_operations(&text("sspreq", "i32"), &FULL_FEATURED), checked);
}

#[test]
fn an_oversized_aggregate_is_rejected() {
    let text =
        "define void @f(ptr %p) {\nstore [1000000000 x i32] zeroinitializer, ptr %p\nret void\n}";
    let unsupported_error = Error::unsupported("an aggregate value of more than 65536 bytes");
    assert_eq!(
        TestFunction::new(text).legalize(&FULL_FEATURED, OptLevel::Speed).err(),
        Some(unsupported_error)
    );
}

#[test]
fn a_function_over_the_growth_limit_is_rejected() {
    let step =
        |index| format!("%v{} = insertvalue [65536 x i8] %v{index}, i8 1, {index}\n", index + 1);
    let body: String = (0..100).map(step).collect();
    let text =
        format!("define [65536 x i8] @f([65536 x i8] %v0) {{\n{body}ret [65536 x i8] %v100\n}}");
    let unsupported_error =
        Error::unsupported("a function whose wide values take over 2097152 words in all");
    assert_eq!(
        TestFunction::new(&text).legalize(&FULL_FEATURED, OptLevel::Speed).err(),
        Some(unsupported_error)
    );
}

#[test]
fn resume_lowers_to_a_libcall() {
    let text = "declare i32 @personality(...)\ndeclare i64 @g()
        define i64 @f() personality ptr @personality {
          %r = invoke i64 @g() to label %done unwind label %pad
        done: ret i64 %r
        pad: %e = landingpad { ptr, i32 } cleanup
          resume { ptr, i32 } %e
    }";
    let mut operations = list_live_operations(text, &FULL_FEATURED);
    operations.retain(|name| name != "Jump");
    operations.sort();
    assert_eq!(
        operations,
        ["Call", "Invoke", "LandingPad", "Return", "Unreachable", "_Unwind_Resume"]
    );
}

/// A function that passes its arguments to one intrinsic.
fn make_intrinsic_wrapper(result: &str, intrinsic: &str, params: &[&str]) -> String {
    let named: Vec<String> =
        params.iter().enumerate().map(|(index, ty)| format!("{ty} %a{index}")).collect();
    let (callee, types, named) =
        (format!("{result} @llvm.{intrinsic}"), params.join(", "), named.join(", "));
    let (binding, value) = if result == "void" { ("", "") } else { ("%r = ", "%r") };
    format!(
        "declare {callee}({types})\ndefine {result} @f({named}) {{\n{binding}call {callee}({named})\nret {result} {value}\n}}"
    )
}

#[test]
fn intrinsics_call_the_library_for_their_format() {
    let cases: [(&str, &str, &[&str], &[&str]); 11] = [
        ("float", "sin.f32", &["float"], &["sinf"]),
        ("half", "exp.f16", &["half"], &["__extendhfsf2", "expf", "__truncsfhf2"]),
        ("<2 x double>", "pow.v2f64", &["<2 x double>"; 2], &["pow", "pow"]),
        ("double", "minnum.f64", &["double"; 2], &["fmin"]),
        ("double", "powi.f64.i32", &["double", "i32"], &["__powidf2"]),
        ("float", "ldexp.f32.i64", &["float", "i64"], &["ldexpf"]),
        ("i64", "lround.i64.f32", &["float"], &["llroundf"]),
        ("{ double, i32 }", "frexp.f64.i32", &["double"], &["frexp"]),
        ("{ float, float }", "modf.f32", &["float"], &["modff"]),
        ("{ fp128, fp128 }", "sincos.f128", &["fp128"], &["sinf128", "cosf128"]),
        ("float", "vector.reduce.fadd.v2f32", &["float", "<2 x float>"], &["__addsf3", "__addsf3"]),
    ];
    for (result, intrinsic, params, expected) in cases {
        let text = make_intrinsic_wrapper(result, intrinsic, params);
        let mut libcalls = list_live_operations(&text, &SOFT_FLOAT);
        libcalls.retain(|name| !name.starts_with(char::is_uppercase));
        assert_eq!(libcalls, expected);
        legalize(&text, &FULL_FEATURED);
    }
}

#[test]
fn the_other_intrinsics_call_the_function_of_their_name() {
    let unary = "sqrt ceil trunc rint nearbyint roundeven tan asin acos atan sinh cosh tanh exp2 exp10 log log2 log10";
    let cases = unary.split(' ').map(|name| (name, "double", 1));
    for (name, result, arity) in
        cases.chain([("atan2", "double", 2), ("lrint", "i32", 1), ("llrint", "i64", 1)])
    {
        let text = make_intrinsic_wrapper(result, &format!("{name}.f64"), &["double"; 2][..arity]);
        assert_eq!(list_live_operations(&text, &SOFT_FLOAT), [name, "Return"]);
    }
    let text = "define float @f(float %a) {\n%r = frem float %a, %a\nret float %r\n}";
    assert_eq!(list_live_operations(text, &FULL_FEATURED), ["fmodf", "Return"]);
}

#[test]
fn sqrt_and_fmuladd_use_fpu_instructions() {
    let text = "declare float @sqrtf(float) memory(none)
        define float @f(float %a) {\n%r = call float @sqrtf(float %a)\nret float %r\n}";
    assert_eq!(list_live_operations(text, &FULL_FEATURED), ["Intrinsic", "Return"]);
    assert_eq!(
        list_live_operations(&text.replace("memory(none)", ""), &FULL_FEATURED),
        ["Call", "Return"]
    );
    let text = make_intrinsic_wrapper("float", "fmuladd.f32", &["float"; 3]);
    let fusing = LegalityInfo { prefers_fused: true, ..FULL_FEATURED };
    assert_eq!(list_live_operations(&text, &FULL_FEATURED), ["FMul", "FAdd", "Return"]);
    assert_eq!(list_live_operations(&text, &fusing), ["Intrinsic", "Return"]);
}

#[test]
fn each_lane_of_a_masked_access_is_conditional() {
    let (data, mask) = ("<3 x i8>", "<3 x i1>");
    let cases = [
        (make_intrinsic_wrapper(data, "masked.load.v3i8.p0", &["ptr", mask, data]), "LoadNarrow"),
        (
            make_intrinsic_wrapper(data, "masked.gather.v3i8.v3p0", &["<3 x ptr>", mask, data]),
            "LoadNarrow",
        ),
        (
            make_intrinsic_wrapper("void", "masked.store.v3i8.p0", &[data, "ptr", mask]),
            "StoreNarrow",
        ),
        (
            make_intrinsic_wrapper("void", "masked.scatter.v3i8.v3p0", &[data, "<3 x ptr>", mask]),
            "StoreNarrow",
        ),
    ];
    for (text, access) in cases {
        let mut operations = list_live_operations(&text, &FULL_FEATURED);
        operations.retain(|name| name == "Branch" || name == access);
        assert_eq!(operations, ["Branch", access].repeat(3));
    }
}

#[test]
fn a_strict_operation_is_exempt_from_cse_and_dce() {
    let callee = "float @llvm.experimental.constrained.fadd.f32";
    let call = format!(
        "call {callee}(float %a, float %a, metadata !\"round.dynamic\", metadata !\"fpexcept.strict\")"
    );
    let text = format!(
        "declare {callee}(float, float, metadata, metadata)\ndefine void @f(float %a) strictfp {{\n%x = {call}\n%y = {call}\nret void\n}}"
    );
    assert_eq!(list_live_operations(&text, &FULL_FEATURED), ["FAdd", "FAdd", "Return"]);
}

#[test]
fn a_variable_argument_is_aligned_for_its_type() {
    let text =
        |ty| format!("define {ty} @f(ptr %list) {{\n%a = va_arg ptr %list, {ty}\nret {ty} %a\n}}");
    assert_eq!(
        list_live_operations(&text("i8"), &FULL_FEATURED),
        ["Load", "Add", "Store", "Load", "Return"]
    );
    assert_eq!(
        list_live_operations(&text("double"), &FULL_FEATURED),
        ["Load", "Add", "And", "Add", "Store", "Load", "Return"]
    );
}

#[test]
fn an_atomic_operation_on_floats_is_a_loop() {
    let text = "define float @f(ptr %p, float %a) {\n%old = atomicrmw fadd ptr %p, float %a seq_cst\nret float %old\n}";
    let mut operations = list_live_operations(text, &FULL_FEATURED);
    operations.retain(|name| name != "Bitcast");
    assert_eq!(operations, ["Load", "Jump", "FAdd", "CompareExchange", "Branch", "Return"]);
}

#[test]
fn action_selects_instruction_libcall_or_expansion() {
    let cases = [
        (
            Operation::Divide,
            Type::I32,
            "define i32 @f(i32 %a, i32 %b) { %r = udiv i32 %a, %b ret i32 %r }".to_owned(),
            "UDiv",
            "__udivsi3",
        ),
        (
            Operation::FloatMinMax,
            Type::F32,
            make_intrinsic_wrapper("float", "minnum.f32", &["float"; 2]),
            "Intrinsic",
            "fminf",
        ),
    ];
    for (operation, ty, text, legal_name, libcall_name) in cases {
        for action in [LegalizeAction::Legal, LegalizeAction::Libcall, LegalizeAction::Expand] {
            let actions = ActionTable::BASELINE
                .with_action(LegalizeAction::Legal, &[Operation::FloatArithmetic], &[Type::F32])
                .with_action(action, &[operation], &[ty]);
            let names =
                list_live_operations(&text, &LegalityInfo { actions, ..LegalityInfo::MINIMAL });
            let contains = |expected: &str| names.iter().any(|name| name == expected);
            assert_eq!(
                (contains(legal_name), contains(libcall_name)),
                (action == LegalizeAction::Legal, action == LegalizeAction::Libcall),
                "{operation:?} with {action:?}: {names:?}"
            );
        }
    }
}
