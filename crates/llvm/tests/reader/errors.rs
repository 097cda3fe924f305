//! Each kind of invalid or unsupported input gets a specific message and the correct span.

use crate::{read_and_print, run_command};

/// Checks that `marked_text` fails with `message`, and that the span is the text between `«` and
/// `»`.
#[track_caller]
fn assert_error(marked_text: &str, message: &str) {
    let text = marked_text.replace(['«', '»'], "");
    let error = read_and_print(text.as_bytes()).expect_err(marked_text);
    assert!(error.message.contains(message), "{marked_text}: {}", error.message);
    let span = marked_text
        .find('«')
        .zip(marked_text.find('»'))
        .map(|(start, end)| start..end - '«'.len_utf8());
    let span_text = error.span.clone().map(|span| &text[span]);
    assert_eq!(error.span, span, "{marked_text}: {error} at {span_text:?}");
}

#[track_caller]
fn assert_body_error(body: &str, message: &str) {
    let others = "declare void @g() declare void @personality()";
    let header = "define void @f(i32 %x, ptr %p, i1 %c) personality ptr @personality";
    assert_error(&format!("{others} {header} {{ {body} }}"), message);
}

#[test]
fn reports_syntax_errors() {
    assert_error("«int» main() {}", "expected a definition or declaration, found `int`");
    assert_error("@a = global i8 1 «2»", "expected a definition or declaration");
    assert_error("@a = global i8«»", "expected a value of type `i8`, but the input ends");
    assert_error("@a = global [1 x i8] c«\"»a", "this string is never closed");
    assert_error("define void @f() «{» ret void", "this bracket is never closed");
    assert_error("@a = global i8 1, «aligned» 4", "expected a property");
    assert_body_error("«jump» label %x", "in function `f`: expected an instruction, found `jump`");
    assert_body_error("%a = add i32 %x «1»", "expected `,`, found `1`");
    assert_body_error("%a = icmp «less» i32 %x, 1", "expected a predicate");
    assert_body_error("«%a = store i32 %x, ptr %p» ret void", "no result to name");
}

#[test]
fn reports_name_errors() {
    assert_error("@a = global ptr «@b»", "there is no such global");
    assert_error("@a = global «%t» undef", "there is no such type");
    assert_error("@a = global i8 0, «comdat»", "there is no such comdat");
    assert_error("@a = global i8 0 declare void «@a»()", "already defined");
    assert_error("@a = alias i8, ptr @b @b = alias i8, ptr @a", "`@a` is an alias of itself");
    assert_error("declare void @llvm.trap() @a = global ptr «@llvm.trap»", "has no address");
    assert_error("declare void @f() @a = global ptr blockaddress(@f, %b)", "that has a body");
    assert_body_error("store i32 «%y», ptr %p ret void", "this value is never defined");
    assert_body_error("«%x = add i32 1, 1» ret void", "already defined");
    assert_body_error("br label «%nowhere»", "there is no such block");
    assert_body_error("«a»: br label %a", "the entry block cannot be a branch target");
    assert_body_error("a: store i32 «%a», ptr %p ret void", "expected a value, found a block");
    assert_body_error("ret void, !prof «!7»", "there is no metadata `!7`");
}

#[test]
fn reports_type_errors() {
    assert_error("@a = global i8 «null»", "expected a value of type `i8`, found one of type `ptr`");
    assert_error("@a = global [2 x i8] «[i8 1]»", "with 1 members cannot have the type `[2 x i8]`");
    assert_error("@a = global {i8} {«i16» 1}", "expected a value of type `i8`");
    assert_error("@a = global [2 x i8] «c\"abc\"»", "found one of type `[3 x i8]`");
    assert_error("@a = global float «0x3FB999999999999A»", "expected a value of type `float`");
    assert_body_error("%a = add i64 «%x», 1", "type `i64`, found one of type `i32`");
    assert_body_error("«%a = fadd i32 %x, 1»", "needs floats");
    assert_body_error("«%a = zext i32 %x to i8»", "invalid source or destination type");
    assert_body_error("«%a = load i8, i32 %x»", "cannot have these operands");
    assert_body_error(
        "«%a = load atomic i8, ptr %p release, align 1»",
        "cannot have this ordering",
    );
    assert_body_error("«%a = getelementptr {i8}, ptr %p, i32 0, i32 %x»", "must be constant");
    assert_body_error("«%a = extractvalue {i8} undef, 1»", "`{i8}` has no member 1");
    assert_body_error("«ret i32 %x»", "expected a value of type `void`");
    assert_body_error("store i8 %y, ptr %p «%y = add i32 1, 1»", "is `i32`, but was used as `i8`");
    assert_body_error(
        "«call i32 @llvm.ctlz.i32(i32 %x, i1 %c)»",
        "invalid call of `llvm.ctlz.i32`",
    );
}

#[test]
fn reports_control_flow_errors() {
    let diamond = "a: br i1 %c, label %b, label %d  b: %y = add i32 %x, 1 br label %d";
    let each_predecessor = "needs one value for each predecessor";
    assert_body_error(&format!("{diamond} «d»: phi i32 [1, %a] ret void"), each_predecessor);
    assert_body_error(
        &format!("{diamond} «d»: phi i32 [1, %a], [1, %d] ret void"),
        each_predecessor,
    );
    assert_body_error(
        &format!("{diamond} d: add i32 1, 1 «phi i32» [1, %a]"),
        "must start a block",
    );
    let undefined = "may not have been defined: `store v1, v3 align 4`";
    assert_body_error(&format!("{diamond} d: store i32 %y, ptr %p ret void"), undefined);
    assert_body_error("%y = add i32 %y, 1 ret void", "may not have been defined");
    let cases = "switch i32 %x, label %a [i32 1, label %a i32 1, label %a] a: ret void";
    assert_body_error(cases, "cannot repeat a case");
    let invoke = "invoke void @g() to label %a unwind label %b a: ret void «b»: ret void";
    assert_body_error(invoke, "must target a landing pad");
    let goto = r#"callbr void asm "", ""() to label %a [label %a] a: ret void"#;
    assert_body_error(goto, "an edge for each label");
    assert_body_error("call void @llvm.va_start.p0(ptr %p) ret void", "needs a variadic function");
}

/// Without the verifier, each of these would compile to an object file.
#[test]
fn rejects_what_llvm_verifier_rejects() {
    for (text, message) in [
        ("declare internal void @f()", "a declaration must be external: `@f`"),
        ("define extern_weak void @f() { ret void }", "cannot be `extern_weak`"),
        ("@a = common global i8 1", "all zero"),
        ("declare thread_local void @f()", "cannot be thread-local"),
        ("@a = external global i8 @b = alias i8, ptr @a", "needs a definition"),
        ("@a = global i8 0 @f = ifunc void (), ptr @a", "to resolve it"),
        ("declare void @f(i64 byval(i8))", "need a pointer"),
        ("declare void @f(ptr nest, ptr nest)", "only one parameter"),
        ("declare i64 @f(i8 returned)", "the type of the result"),
    ] {
        assert_error(text, message);
    }
    assert_body_error("«call void @g(double sret(i8) 0.0)»", "need a pointer");
    assert_body_error("musttail call void @g(i32 1) ret void", "the caller's parameter types");
    let shuffle = "«shufflevector <1 x i8> undef, <1 x i8> undef, <1 x i32> %later»";
    assert_body_error(shuffle, "must be a constant vector");
    let invoke =
        "%r = invoke i32 @g() to label %a unwind label %b b: landingpad {ptr, i32} cleanup";
    for rest in ["add i32 %r, 1 ret void a: ret void", "br label %a a: add i32 %r, 1 ret void"] {
        assert_body_error(&format!("{invoke} {rest}"), "may have unwound");
    }
}

/// Valid LLVM IR, and the construct that the error must name for both text and bitcode.
#[test]
fn reports_unsupported_constructs() {
    let body = |code| format!("declare void @g() define void @f(ptr %p) {{ {code} ret void }}");
    for (text, construct) in [
        ("@a = external global x86_fp80".into(), "the type `x86_fp80`"),
        ("@a = external global i65536".into(), "an integer of 65536 bits"),
        ("@a = global [4294967296 x i8] zeroinitializer".into(), "an object of 4 GiB or more"),
        ("@a = appending global [0 x i8] zeroinitializer".into(), "appending linkage"),
        ("@a = global i32 xor (i32 ptrtoint (ptr @a to i32), i32 1)".into(), "difference of two"),
        (r#"target datalayout = "a:64""#.into(), "the data layout entry `a:64`"),
        (r#"target datalayout = "i16:64""#.into(), "the data layout entry `i16:64`"),
        (r#"target datalayout = "f32:64""#.into(), "the data layout entry `f32:64`"),
        (r#"target datalayout = "p:32:64""#.into(), "the data layout entry `p:32:64`"),
        ("declare void @f(ptr swiftself)".into(), "the attribute `swiftself`"),
        ("define void @f() prefix i32 1 { ret void }".into(), "a function with `prefix`"),
        (body("load <vscale x 1 x i8>, ptr %p"), "in function `f`: a scalable vector"),
        (body("call i1 @llvm.coro.done(ptr %p)"), "the intrinsic `llvm.coro.done`"),
        (body("call void @g() [\"deopt\"()]"), "the operand bundle \"deopt\""),
    ] {
        for input in [text.clone().into_bytes(), run_command("llvm-as-22", text.as_bytes())] {
            let message = read_and_print(&input).expect_err(&text).message;
            assert!(
                message.ends_with(&format!("{construct} is not supported")),
                "{text}: {message}"
            );
        }
    }
}

#[test]
fn enforces_input_limits() {
    let nested = |open: &str, innermost: &str, close: &str, depth| {
        open.repeat(depth) + innermost + &close.repeat(depth)
    };
    let array = |depth| format!("@a = external global {}", nested("[1 x ", "i8", "]", depth));
    let offsets = |depth| {
        format!("@a = global ptr {}", nested("getelementptr (i8, ptr ", "@a", ", i32 1)", depth))
    };
    assert!(read_and_print(array(256).as_bytes()).is_ok());
    let named = (0..256).map(|n| format!("%t{n} = type {{ %t{} }} ", n + 1)).collect::<String>();
    assert!(
        read_and_print(format!("{named} %t256 = type i16 @a = external global %t0").as_bytes())
            .is_ok()
    );
    assert!(read_and_print(offsets(250).as_bytes()).unwrap().contains("@a+250"));

    let link = |n| format!("%t{} = type {{ %t{n} }} @a{n} = external global %t{n} ", n + 1);
    let chain = format!("%t0 = type i8 {}", (0..300).map(link).collect::<String>());
    let large_initializer =
        "@a = global {[300000000 x i8], i8} {[300000000 x i8] zeroinitializer, i8 1}";
    for (text, message) in [
        (array(100_000), "nested over 256 levels"),
        (offsets(100_000), "nested over 256 levels"),
        (chain, "nested over 256 levels"),
        ("%t = type { %t } @a = external global %t".into(), "nested over 256 levels"),
        ("%t = type %t @a = external global %t".into(), "nested over 256 levels"),
        (large_initializer.into(), "over 256 MiB of initialisers"),
        (
            ["a", "b"]
                .map(|name| {
                    large_initializer.replace("@a", &format!("@{name}")).replace("300", "150")
                })
                .concat(),
            "over 256 MiB of initialisers",
        ),
        (
            format!(
                "declare void @f() {}",
                (0..2000).map(|n| format!("\"{n}\" ")).collect::<String>()
            ),
            "over 1024 string attributes",
        ),
    ] {
        let error = read_and_print(text.as_bytes()).unwrap_err();
        assert!(error.message.contains(message), "{error}");
    }
}

/// Each of these inputs is small but would expand to gigabytes.
#[test]
fn rejects_excessive_expansion() {
    let get_error_message = |input: &[u8]| read_and_print(input).unwrap_err().message;
    for instruction in [
        "store i65535 1, ptr %p",
        "shufflevector <1 x i1> undef, <1 x i1> undef, <65535 x i32> undef",
        "getelementptr i8, ptr %p, <65535 x i1> %mask",
        "call i32 @llvm.experimental.cttz.elts(<65535 x i1> %mask, i1 false)",
    ] {
        let body = format!("{instruction}\n").repeat(2000);
        let text = format!("define void @f(ptr %p, <65535 x i1> %mask) {{ {body} ret void }}");
        assert!(
            get_error_message(text.as_bytes()).contains("over 2097152 members"),
            "{instruction}"
        );
    }

    let producers = format!("!llvm.ident = !{{!0{}}}", ", !0".repeat(1000));
    let text = format!("{producers} !0 = !{{!\"{}\"}}", "x".repeat(10_000));
    let wide = (1..3000).map(|n| format!("@a{n} = global i65535 {n}\n")).collect::<String>();
    let section = "x".repeat(5000);
    let sectioned_globals =
        (0..1000).map(|n| format!("@a{n} = global i8 0, section \"{section}\"\n"));
    let bitcode = [text.clone(), wide, sectioned_globals.collect()]
        .map(|text| run_command("llvm-as-22", text.as_bytes()));
    for input in bitcode.into_iter().chain([text.into_bytes()]) {
        assert!(get_error_message(&input).contains("over 4194304 members"));
    }
}

#[test]
fn error_names_unsupported_text_producer() {
    let module = |code: &str, producer: &str| {
        read_and_print(
            format!("{code} !llvm.ident = !{{!0}} !0 = !{{!\"{producer} (build)\"}}").as_bytes(),
        )
    };
    let typed_pointer = "declare void @f(i8*)";
    for producer in ["clang version 14.0.6", "clang version 24.1.0", "rustc version 1.60.0"] {
        assert!(module("", producer).is_ok());
        let note = format!("(the input is from `{producer}`, and Halfword reads LLVM 19 to 23)");
        assert!(module(typed_pointer, producer).unwrap_err().message.ends_with(&note));
    }
    assert!(!module(typed_pointer, "clang version 22.1.0").unwrap_err().message.contains("LLVM"));
}

#[test]
fn error_names_unsupported_bitcode_producer() {
    // The producer is the first record. Its characters are six bits each, and `2` is 54.
    let read_as_version_32 = |text: &str| {
        let mut bitcode = run_command("llvm-as-22", text.as_bytes());
        let window = u128::from_le_bytes(bitcode[16..32].try_into().unwrap());
        let (two, twenty_two) = (54, 54 << 6 | 54);
        let shift = (0..116).find(|shift| window >> shift & 0xfff == twenty_two).unwrap();
        bitcode[16..32].copy_from_slice(&(window ^ (two ^ (two + 1)) << shift).to_le_bytes());
        read_and_print(&bitcode)
    };
    assert!(read_as_version_32("@a = global i8 0").is_ok());
    let message = read_as_version_32("@a = external global x86_fp80").unwrap_err().message;
    assert!(message.contains("(the input is from `LLVM32.1"), "{message}");
}
