//! The placement check, on images that GNU ld and lld link from a placement probe.

use std::fs;
use std::process::Command;

use halfword::placement::check_placement;

const LINKERS: [&str; 2] = ["ld.lld-22", "arm-none-eabi-ld"];

/// `lock` and `erase` share an outlined function, `get_copy` becomes an alias of `get_original`,
/// and the three variables form a block. Garbage collection removes the `unused_` functions.
fn format_module() -> String {
    let stores = (1..12).map(|value| format!("store volatile i32 {}, ptr %device\n", value * 7));
    let stores = String::from_iter(stores);
    format!(
        r#"target triple = "thumbv7m-none-eabi"
        @first = global i32 0
        @second = global i32 0
        @third = global i32 0
        define i32 @lock(ptr %device) nounwind {{ {stores} call void @start() ret i32 1 }}
        define i32 @erase(ptr %device) nounwind {{ {stores} call void @get_copy() ret i32 2 }}
        define i32 @unused_caller(ptr %device) nounwind {{ {stores} call void @lock() ret i32 3 }}
        define i32 @get_original() unnamed_addr nounwind {{ ret i32 7 }}
        define i32 @get_copy() unnamed_addr nounwind {{ ret i32 7 }}
        define i32 @unused_original() unnamed_addr nounwind {{ ret i32 8 }}
        define i32 @unused_copy() unnamed_addr nounwind {{ ret i32 8 }}
        define void @start() nounwind {{
            store i32 1, ptr @first
            store i32 2, ptr @second
            store i32 3, ptr @third
            call i32 @lock(ptr @first)
            call i32 @erase(ptr @first)
            ret void
        }}"#
    )
}

/// Asserts that each violation has the text in `expected`. `statements` open the linker script.
#[track_caller]
fn assert_violations(statements: &str, linker_options: &[&str], expected: &[&str]) {
    let directory = tempfile::tempdir().unwrap();
    let get_path = |name| directory.path().join(name);
    let run_command = |command: &mut Command| {
        let output = command.current_dir(&directory).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    fs::write(get_path("in.ll"), format_module()).unwrap();
    let script = format!(
        "SECTIONS {{ {statements} .text 0x8000 : {{ *(.text*) }} .bss 0x20000 : {{ *(.bss*) }} \
         /DISCARD/ : {{ *(.ARM.exidx*) }} }}"
    );
    fs::write(get_path("link.ld"), script).unwrap();
    let options = "in.ll -Oz -filetype=obj -function-sections -data-sections -arm-global-merge \
                   -enable-machine-outliner -placement-probe=probe.o";
    run_command(Command::new(env!("CARGO_BIN_EXE_halfword")).args(options.split(' ')));
    let probes = [fs::read(get_path("probe.o")).unwrap()];
    for linker in LINKERS {
        let arguments = ["probe.o", "-Tlink.ld", "--gc-sections", "--entry=start", "-o", "image"];
        run_command(Command::new(linker).args(arguments).args(linker_options));
        let violations = check_placement(&probes, Some(&fs::read(get_path("image")).unwrap()));
        assert_eq!(violations.len(), expected.len(), "{linker}: {violations:?}");
        for (violation, text) in violations.iter().zip(expected) {
            assert!(violation.to_string().contains(text), "{linker}: {violation}");
        }
    }
}

#[test]
fn sharing_within_an_output_section_passes() {
    assert_violations("", &[], &[]);
    assert_violations("", &["--no-gc-sections"], &[]);
    assert_violations(".ram 0x100 : { *(.text.start .text.unused_caller) }", &[], &[]);
}

#[test]
fn shared_code_must_not_span_output_sections() {
    for section in ["erase", "outlined.*", "get_original", "get_copy"] {
        let statement = format!(".ram 0x100 : {{ *(.text.{section}) }}");
        assert_violations(
            &statement,
            &[],
            &["code is not shared across sections, because it would span"],
        );
    }
    let overlay = "OVERLAY 0x100 : AT(0x1000) { .one { *(.text.lock .text.outlined.*) } \
                   .two { *(.text.erase) } }";
    assert_violations(overlay, &[], &[r#"".one" and ".two""#]);
}

#[test]
fn merged_variables_must_not_span_output_sections() {
    for variable in ["first", "second", "third"] {
        let statement = format!(".retained 0x100 (NOLOAD) : {{ *(.bss.{variable}) }}");
        assert_violations(&statement, &[], &[r#"".retained" and ".bss""#]);
    }
}

#[test]
fn merged_variables_must_not_span_a_boundary_symbol() {
    let statement = ".ram 0x100 : { *(.bss.second) zeroed_start = .; *(.bss*) }";
    assert_violations(statement, &[], &[r#"the symbol "zeroed_start""#]);
    assert_violations(".ram 0x100 : { zeroed_start = .; *(.bss*) zeroed_end = .; }", &[], &[]);
}

#[test]
fn keep_and_discard_apply_to_the_original_sections() {
    assert_violations("/DISCARD/ : { *(.bss.third) }", &[], &["discards"]);
    assert_violations(
        ".code 0x100 : { KEEP(*(.text.unused_copy)) *(.text*) }",
        &[],
        &["keeps only"],
    );
}

#[test]
fn image_without_markers_fails_the_check() {
    assert_violations("", &["--strip-all"], &["no local symbols"; 2]);
    assert_violations("", &["--relocatable"], &["relocatable"; 2]);
}
