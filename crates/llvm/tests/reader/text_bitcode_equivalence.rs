//! Each module gives the expected IR, regardless of its format and LLVM version.

use std::{env, fs};

use crate::{SAMPLES, get_sample_path, read_and_print, read_sample, run_command};

fn assert_reads_as(input: &[u8], expected: &str, context: &str) {
    let actual = read_and_print(input).unwrap_or_else(|error| panic!("{context}: {error:?}"));
    let difference = actual.lines().zip(expected.lines()).find(|(left, right)| left != right);
    assert_eq!(difference, None, "{context}");
    assert_eq!(actual.len(), expected.len(), "{context}");
}

/// `NAME.ir` holds the expected IR for `NAME.ll`. Setting `HALFWORD_BLESS` regenerates it.
#[test]
fn text_gives_the_expected_ir() {
    for name in SAMPLES.into_iter().chain(["version-23.ll"]) {
        let expected = get_sample_path(name).with_extension("ir");
        if env::var_os("HALFWORD_BLESS").is_some() {
            fs::write(&expected, read_and_print(&read_sample(name)).unwrap()).unwrap();
        }
        assert_reads_as(&read_sample(name), &fs::read_to_string(expected).unwrap(), name);
    }
}

#[test]
fn bitcode_and_text_of_each_version_agree() {
    for name in SAMPLES {
        let expected = read_and_print(&read_sample(name)).unwrap();
        for version in [19, 22] {
            let bitcode = run_command(&format!("llvm-as-{version}"), &read_sample(name));
            assert_reads_as(&bitcode, &expected, &format!("{name} as bitcode {version}"));
            let text = run_command(&format!("llvm-dis-{version}"), &bitcode);
            assert_reads_as(&text, &expected, &format!("{name} as text {version}"));
        }
    }
}

/// Debug intrinsics, debug records and the index of a large metadata block do not affect the IR.
#[test]
fn compiled_programs_agree_with_and_without_debug_information() {
    let code = |ir: &str| ir[ir.find("\n@").unwrap()..].to_owned();
    for level in ["-O0", "-O2"] {
        let clang =
            format!("clang-22 --target=armv7a-linux-gnueabihf -xc++ - -o - -emit-llvm {level}");
        let [plain, text, bitcode] = ["-S", "-S -g", "-c -g"].map(|options| {
            run_command(&format!("{clang} {options}"), &read_sample("exceptions.cpp"))
        });
        let expected = read_and_print(&text).unwrap();
        assert!(expected.contains("landing_pad") && expected.contains("read_register \"sp\""));
        assert_reads_as(&bitcode, &expected, level);
        assert_eq!(code(&read_and_print(&plain).unwrap()), code(&expected), "{level}");
    }
}

#[test]
fn wrapper_and_padding_are_ignored() {
    let bitcode = run_command("llvm-as-22", &read_sample("control.ll"));
    let expected = read_and_print(&bitcode).unwrap();
    let header = [0x0b17_c0de, 0, 20, bitcode.len() as u32, 0].map(u32::to_le_bytes);
    assert_reads_as(&[header.as_flattened(), &bitcode, b"more"].concat(), &expected, "wrapped");
    assert_reads_as(&[&bitcode[..], &[0; 16]].concat(), &expected, "padded");
}

#[test]
fn whitespace_and_comments_are_ignored() {
    let comment = " ; } \" define {\n";
    for name in SAMPLES {
        let text = String::from_utf8(read_sample(name)).unwrap();
        let expected = read_and_print(text.as_bytes()).unwrap();
        for line_end in ["\r\n", "\r", " ", "\n\n\t", comment, " /* } ; \" */ "] {
            let respaced = format!("\u{feff}{}", text.replace('\n', line_end));
            assert_reads_as(respaced.as_bytes(), &expected, &format!("{name} with {line_end:?}"));
        }
    }
}

#[test]
fn local_names_do_not_affect_ir() {
    let expected = "define i32 @f(i32 %0) { %2 = add i32 %0, 1  br label %3  3: ret i32 %2 }";
    for text in [
        "define i32 @f(i32) { add i32 %0, 1  br label %3  ret i32 %2 }",
        "define i32 @f(i32 %7) { %4000000000 = add i32 %7, 1 br label %4000000001 ret i32 %4000000000 }",
        r#"define i32@"\66"(i32%"0"){%"}\22;"=add i32%"0",1 br label%a.b "a.b":ret i32%"}\22;"}"#,
        "%t = type i32 define %t @f(%t) { $:add %t %0, 1 br label %-1 -1: ret %t %1 uselistorder i32 %0, { 1, 0 } }",
    ] {
        assert_reads_as(text.as_bytes(), &read_and_print(expected.as_bytes()).unwrap(), text);
    }
}

/// If a marker may refer to any slot, stack colouring cannot share any slot.
#[test]
fn unknown_lifetime_object_removes_all_markers() {
    let count_markers = |object: &str| {
        let text = format!(
            "define void @f(i1 %c) {{ %a = alloca i8  %b = alloca i8
               %either = select i1 %c, ptr %a, ptr %b
               call void @llvm.lifetime.start.p0(i64 1, ptr {object})
               call void @llvm.lifetime.end.p0(i64 1, ptr %a)  ret void }}"
        );
        read_and_print(text.as_bytes()).unwrap().matches("lifetime_").count()
    };
    assert_eq!(count_markers("%a"), 2);
    assert_eq!(count_markers("%either"), 0);
}
