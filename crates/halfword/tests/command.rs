//! End-to-end tests of the `halfword` command-line interface.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Output, Stdio};

use tempfile::TempDir;

const EXAMPLE: &str = include_str!("../../../examples/crc32.ll");
const TRIPLE: &str = "target triple = \"thumbv7m-none-eabi\"\n";

/// Creates a temporary directory that contains the example as `in.ll`.
fn create_directory() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("in.ll"), EXAMPLE).unwrap();
    directory
}

fn run_halfword(directory: &Path, arguments: &str, stdin: &[u8]) -> Output {
    let mut child = Command::new(env!("CARGO_BIN_EXE_halfword"))
        .args(arguments.split_whitespace())
        .current_dir(directory)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(stdin).unwrap();
    child.wait_with_output().unwrap()
}

/// Runs `halfword` with `arguments`, asserts success and returns its standard output.
#[track_caller]
fn expect_success(directory: &TempDir, arguments: &str, stdin: &str) -> Vec<u8> {
    let output = run_halfword(directory.path(), arguments, stdin.as_bytes());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Runs `halfword` with `arguments`, asserts status 1 with no output, and returns the diagnostic.
#[track_caller]
fn expect_failure(directory: &TempDir, arguments: &str, stdin: &str) -> String {
    let output = run_halfword(directory.path(), arguments, stdin.as_bytes());
    let diagnostic = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(1), "{diagnostic}");
    assert!(output.stdout.is_empty() && diagnostic.starts_with("error: "), "{diagnostic}");
    diagnostic
}

fn read_file(directory: &TempDir, name: &str) -> Vec<u8> {
    fs::read(directory.path().join(name)).unwrap()
}

fn list_files(directory: &TempDir) -> Vec<String> {
    let entries = fs::read_dir(directory).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Returns a module of 200 functions. Those at `invalid_indices` have a syntax error.
fn generate_module(invalid_indices: &[usize]) -> String {
    let function = |index| {
        let op = if invalid_indices.contains(&index) { "frobnicate" } else { "mul" };
        format!("define i32 @f{index}(i32 %x) {{\n  %y = {op} i32 %x, {index}\n  ret i32 %y\n}}\n")
    };
    TRIPLE.to_owned() + &(0..200).map(function).collect::<String>()
}

#[test]
fn help_and_version_succeed() {
    let text =
        |arguments| String::from_utf8(expect_success(&create_directory(), arguments, "")).unwrap();
    assert!(text("--help").contains("--relocation-model"));
    assert_eq!(text("-help"), text("--help"));
    assert_eq!(text("-version"), format!("halfword {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn output_is_named_after_the_input() {
    let directory = create_directory();
    fs::write(directory.path().join("other.ir"), EXAMPLE).unwrap();
    for arguments in
        ["in.ll", "-filetype=obj in.ll", "other.ir", "-filetype=null in.ll -o unexpected"]
    {
        assert!(expect_success(&directory, arguments, "").is_empty());
    }
    assert_eq!(list_files(&directory), ["in.ll", "in.o", "in.s", "other.ir", "other.ir.s"]);
    assert!(read_file(&directory, "in.o").starts_with(b"\x7fELF"));
    assert!(String::from_utf8(read_file(&directory, "in.s")).unwrap().contains("crc32:"));
}

#[test]
fn streams_files_and_library_give_identical_objects() {
    let directory = create_directory();
    let object = halfword::compile(EXAMPLE.as_bytes(), &halfword::Options::default()).unwrap();
    assert_eq!(expect_success(&directory, "-filetype=obj", EXAMPLE), object);
    assert_eq!(expect_success(&directory, "--filetype obj in.ll -o -", ""), object);
    expect_success(&directory, "-filetype obj - -o=é.o", EXAMPLE);
    assert_eq!(read_file(&directory, "é.o"), object);
}

#[test]
fn line_endings_whitespace_and_byte_order_mark_are_ignored() {
    let directory = create_directory();
    let variant = format!("\u{feff}{}", EXAMPLE.replace('\n', " \r\n").replace(", ", "\t,  "));
    assert_eq!(
        expect_success(&directory, "-filetype=obj", &variant),
        expect_success(&directory, "-filetype=obj", EXAMPLE)
    );
}

#[test]
fn object_contains_producer_ident() {
    let object = expect_success(&create_directory(), "-filetype=obj", EXAMPLE);
    let producer = format!("\0Halfword {}\0", env!("CARGO_PKG_VERSION"));
    assert!(String::from_utf8_lossy(&object).contains(&producer));
}

#[test]
fn output_and_dumps_are_independent_of_thread_count() {
    let (directory, module) = (create_directory(), generate_module(&[]));
    for filetype in ["obj", "asm"] {
        let run = |threads| {
            let arguments = format!("-filetype={filetype} -print-after-all --threads={threads}");
            run_halfword(directory.path(), &arguments, module.as_bytes())
        };
        let serial = run(1);
        assert!(serial.status.success());
        assert!(String::from_utf8_lossy(&serial.stderr).contains("; f199 after "));
        assert!([2, 7].into_iter().all(|threads| run(threads) == serial));
    }
}

#[test]
fn the_first_error_is_reported_for_any_thread_count() {
    let module = generate_module(&[90, 91, 150]);
    for threads in [1, 2, 7] {
        let diagnostic =
            expect_failure(&create_directory(), &format!("--threads={threads}"), &module);
        assert!(diagnostic.contains("in function `f90`"), "{diagnostic}");
        assert!(diagnostic.contains("--> <stdin>:363:8"), "{diagnostic}");
        assert!(diagnostic.contains("363 |   %y = frobnicate i32 %x, 90"), "{diagnostic}");
    }
}

#[test]
fn time_passes_lists_each_pass() {
    let output = run_halfword(create_directory().path(), "-time-passes -filetype=null in.ll", b"");
    let table = String::from_utf8(output.stderr).unwrap();
    assert!(
        table.contains(" 13%  reading\n")
            && table.contains("    read\n")
            && table.ends_with("100.0%    100%  total\n"),
        "{table}"
    );
}

#[test]
fn invalid_command_lines_are_diagnosed() {
    let directory = create_directory();
    for (arguments, expected) in [
        ("-no-such-option in.ll", "no-such-option"),
        ("-disable-stages=outlining in.ll", "outlining"),
        ("-print-after=erata in.ll", "erata"),
        ("-disable-stages=errata in.ll", "errata"),
        ("-mtriple=mips64-linux-gnuabi64 in.ll", "the target `mips64-linux-gnuabi64` is not"),
        ("-mtriple=armv7-apple-ios in.ll", "the target `armv7-apple-ios` is not"),
        ("-mtriple=mips-linux-gnu in.ll", "expected 32-bit big-endian pointers"),
        ("as -mtriple=riscv32-none-elf in.ll", "the target `riscv32-none-elf` is not"),
        ("-O9 in.ll", "'9'"),
        ("-filetype=exe in.ll", "exe"),
        ("--threads=0 in.ll", "--threads"),
        ("-mcpu=pentium in.ll", "pentium"),
        ("-mtriple=x86_64-linux-gnu in.ll", "x86_64"),
        ("absent.ll", "cannot read absent.ll"),
        ("in.ll -o absent/out.s", "cannot write absent/out.s"),
        ("in.ll -o .", "cannot write ."),
    ] {
        let diagnostic = expect_failure(&directory, arguments, "");
        assert!(diagnostic.contains(expected), "{arguments}: {diagnostic}");
    }
    assert_eq!(list_files(&directory), ["in.ll"]);
}

#[test]
fn every_printed_pass_has_a_registered_name() {
    let directory = create_directory();
    let function = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n";
    for target in ["thumbv8.1m.main-none-eabihf -mcpu=cortex-m55", "mipsel-linux-gnu"] {
        let arguments = format!("-mtriple={target} -print-after-all");
        let dumps = run_halfword(directory.path(), &arguments, function.as_bytes()).stderr;
        let dumps = String::from_utf8(dumps).unwrap();
        let names: Vec<_> =
            dumps.lines().filter_map(|line| line.strip_prefix("; f after ")).collect();
        assert!(names.contains(&"allocate"), "{dumps}");
        let arguments = format!("-mtriple={target} -print-after={}", names.join(","));
        let output = run_halfword(directory.path(), &arguments, function.as_bytes());
        assert_eq!(String::from_utf8_lossy(&output.stderr), dumps);
    }
}

#[test]
fn a_failure_leaves_earlier_output_intact() {
    let directory = create_directory();
    fs::write(directory.path().join("out.o"), "earlier").unwrap();
    expect_failure(&directory, "-filetype=obj -o out.o", &generate_module(&[199]));
    expect_failure(&directory, "-filetype=obj -o new.o", &generate_module(&[199]));
    assert_eq!(read_file(&directory, "out.o"), b"earlier");
    assert_eq!(list_files(&directory), ["in.ll", "out.o"]);
}

#[test]
fn exceeded_limits_are_named_in_diagnostics() {
    let format_load =
        |ty: &str| format!("define void @f(ptr %p) {{ %a = load volatile {ty}, ptr %p ret void }}");
    let format_zero_array =
        |name: &str, size: u64| format!("@{name} = constant [{size} x i8] zeroinitializer\n");
    let frame = "declare void @g(ptr)
        define void @f() { %a = alloca [600000000 x i8] call void @g(ptr %a) ret void }";
    let sparse = "@g = global {[300000000 x i8], i8} {[300000000 x i8] zeroinitializer, i8 1}";
    let directory = create_directory();
    for (module, limit) in [
        (format_load("i65536"), "an integer of 65536 bits"),
        (format_load("<8193 x i8>"), "a vector of more than 65536 bits"),
        (format_load("[65537 x i8]"), "more than 65536 bytes"),
        (frame.into(), "a stack frame of more than 512 MiB"),
        (sparse.into(), "over 256 MiB of initialisers"),
        (format_zero_array("g", 1 << 32), "4 GiB or more"),
        (format_zero_array("g", 1 << 30) + &format_zero_array("h", 1 << 30), "larger than 2 GiB"),
    ] {
        let diagnostic = expect_failure(&directory, "-filetype=obj", &format!("{TRIPLE}{module}"));
        assert!(diagnostic.contains(limit), "{diagnostic}");
    }
}

#[test]
fn no_truncation_of_a_module_panics() {
    let ir = EXAMPLE.as_bytes();
    let body = EXAMPLE.find("define").unwrap() + 1..EXAMPLE.rfind('}').unwrap();
    for length in 0..ir.len() {
        match halfword::compile(&ir[..length], &halfword::Options::default()) {
            Ok(_) => assert!(!body.contains(&length), "accepted after {length} bytes"),
            Err(error) => assert!(error.render("in.ll").contains("in.ll")),
        }
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{FileTypeExt, symlink};

    use super::*;

    #[test]
    fn output_has_ordinary_permissions() {
        let directory = create_directory();
        expect_success(&directory, "in.ll", "");
        let permissions = |name| directory.path().join(name).metadata().unwrap().permissions();
        assert_eq!(permissions("in.s"), permissions("in.ll"));
    }

    #[test]
    fn output_follows_symlinks() {
        let directory = create_directory();
        let link = directory.path().join("link");
        symlink("target", &link).unwrap();
        for filetype in ["asm", "obj"] {
            expect_success(&directory, &format!("-filetype={filetype} in.ll -o link"), "");
            let expected = expect_success(&directory, &format!("-filetype={filetype}"), EXAMPLE);
            assert!(link.is_symlink() && read_file(&directory, "target") == expected);
        }
    }

    /// Runs the shell `script` in `directory`, which is also `TMPDIR`, with `halfword` defined as
    /// the command under test.
    fn run_shell(directory: &TempDir, script: &str) -> Output {
        let script = format!("halfword() {{ \"$0\" \"$@\"; }}\n{script}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_halfword")]).current_dir(directory);
        shell.env("TMPDIR", directory.path()).output().unwrap()
    }

    #[test]
    fn failed_write_leaves_no_partial_files() {
        let directory = create_directory();
        fs::write(directory.path().join("in.ll"), generate_module(&[])).unwrap();
        fs::write(directory.path().join("earlier"), "earlier").unwrap();
        symlink("absent", directory.path().join("link")).unwrap();
        for name in ["earlier", "new", "link", "/dev/full"] {
            let output = run_shell(&directory, &format!("ulimit -f 1; halfword in.ll -o {name}"));
            assert_eq!(output.status.code(), Some(1), "{output:?}");
            assert!(output.stderr.starts_with(format!("error: cannot write {name}").as_bytes()));
        }
        assert_eq!(read_file(&directory, "earlier"), b"earlier");
        assert_eq!(list_files(&directory), ["earlier", "in.ll", "link"]);
    }

    #[test]
    fn signal_during_write_leaves_no_partial_files() {
        const SIZE: usize = 1 << 26;
        let directory = create_directory();
        let module = format!("{TRIPLE} @a = constant [{SIZE} x i8] zeroinitializer");
        fs::write(directory.path().join("in.ll"), module).unwrap();
        fs::write(directory.path().join("in.o"), "earlier").unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_halfword"));
        let mut child =
            command.args(["-filetype=obj", "in.ll"]).current_dir(&directory).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            if list_files(&directory).len() > 2 {
                run_shell(&directory, &format!("kill {}", child.id()));
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        child.wait().unwrap();
        assert_eq!(list_files(&directory), ["in.ll", "in.o"]);
        let object = read_file(&directory, "in.o");
        assert!(object == b"earlier" || object.len() > SIZE);
    }

    #[test]
    fn signal_in_clang_wrapper_leaves_no_temporary_files() {
        for (name, number) in [("INT", 2), ("TERM", 15)] {
            let directory = create_directory();
            let output = run_shell(
                &directory,
                &format!(
                    r#"printf '#!/bin/sh\nkill -{name} $PPID\n' > clang
                    echo 'while kill -0 $PPID; do sleep 0.01; done' >> clang
                    chmod +x clang; "$0" cc ./clang -c in.ll; echo $?"#
                ),
            );
            assert_eq!(String::from_utf8(output.stdout).unwrap(), format!("{}\n", 128 + number));
            assert_eq!(list_files(&directory), ["clang", "in.ll"]);
        }
    }

    #[test]
    fn devices_and_descriptors_are_written_directly() {
        let directory = create_directory();
        expect_success(&directory, "in.ll -o /dev/null", "");
        assert!(fs::metadata("/dev/null").unwrap().file_type().is_char_device());
        run_shell(&directory, ": > out; ln out hard-link; halfword in.ll -o /dev/stdout > out");
        assert_eq!(read_file(&directory, "hard-link"), expect_success(&directory, "", EXAMPLE));
    }

    #[test]
    fn closed_pipe_exits_without_a_diagnostic() {
        let (directory, pipe) = (create_directory(), std::io::pipe().unwrap().1);
        let mut command = Command::new(env!("CARGO_BIN_EXE_halfword"));
        let output =
            command.args(["in.ll", "-o", "-"]).current_dir(&directory).stdout(pipe).output();
        let Output { status, stderr, .. } = output.unwrap();
        assert_eq!((status.code(), stderr), (Some(1), vec![]));
    }

    #[test]
    fn unusual_paths_work_in_arguments_and_response_files() {
        let directory = create_directory();
        let output = run_shell(
            &directory,
            r#"set -e
            name=$(printf 'a "b" $\377')
            cp in.ll "$name.ll"
            halfword in.ll -filetype=obj
            halfword "$name.ll" -filetype=obj
            cmp in.o "$name.o"

            printf "\357\273\277'%s.ll'\r\n@inner\r\n-o \"\"two\\ words" "$name" > "$name"
            echo -filetype obj > inner
            halfword "@$name"
            cmp in.o 'two words'

            echo nop > "$name.s"
            printf "'%s.s'" "$name" > inner
            halfword as @inner -o "$name.out"
            test -s "$name.out"

            printf '\357\273\277int f(void) {\r\n  return 1;\r\n}' > "$name.c"
            printf "\357\273\277-g -fstack-usage\r\n-c '%s.c'" "$name" > inner
            mkdir "$name.tmp"
            TMPDIR="$name.tmp" "$0" cc clang-22 --target=thumbv7m-none-eabi @inner
            grep -qa Halfword "$name.o"
            LC_ALL=C grep -qaF "$name.c:1:f" "$name.su"
            rmdir "$name.tmp"
            "#,
        );
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        fs::write(directory.path().join("self"), "@self").unwrap();
        assert!(expect_failure(&directory, "@self", "").contains("over 256 response files"));
    }

    #[test]
    fn fifo_output_is_not_replaced() {
        let directory = create_directory();
        let pipe = directory.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let reader = std::thread::spawn({
            let pipe = pipe.clone();
            || fs::read(pipe).unwrap()
        });
        expect_success(&directory, "in.ll -o pipe", "");
        assert!(pipe.metadata().unwrap().file_type().is_fifo());
        assert_eq!(reader.join().unwrap(), expect_success(&directory, "", EXAMPLE));
    }
}

#[test]
fn assembler_errors_have_source_locations() {
    let directory = create_directory();
    fs::write(directory.path().join("part.inc"), "nop\n  frob r0\n").unwrap();
    let cases = [
        ("nop\n  adds r0, r1, [r2]", "<stdin>:2:16", "expected"),
        ("movs r0, #256", "<stdin>:1:1", "lacks"),
        (".syntax unified\nadd r0, r1, r2", "<stdin>:2:1", "sets the flags"),
        (".cpu cortex-m3\nite eq\nmoveq r0, #1\nmoveq r0, #2", "<stdin>:4:1", "condition `ne`"),
        (".cpu cortex-m3\naddeq r0, r1", "<stdin>:2:1", "IT block"),
        ("beq far\n.space 4000\nfar:", "<stdin>:1:1", "out of range"),
        ("a:\na:", "<stdin>:2:1", "twice"),
        (".include \"part.inc\"", "part.inc:2:3", "`frob`"),
        ("# 40 \"port.S\"\nnop\nfrob", "port.S:41:1", "`frob`"),
        (".macro m\nm\n.endm\nm", "<stdin>:4:1", "256 levels deep"),
        (".rept 1000000000\nnop\n.endr", "<stdin>:1:", "expands to more than"),
        (".if 1\nnop", "<stdin>:1:1", "`.endif` is missing"),
    ];
    for (text, location, cause) in cases {
        let diagnostic = expect_failure(&directory, "as -mcpu=cortex-m0 -o out.o", text);
        assert!(diagnostic.contains(location) && diagnostic.contains(cause), "{diagnostic}");
    }
    fs::write(directory.path().join("raw.S"), "#ifdef X\nnop\n#endif\n").unwrap();
    assert!(expect_failure(&directory, "as raw.S", "").contains("preprocessor"));
    assert!(expect_failure(&directory, "as -mcpu=z80", "").contains("`z80`"));
    assert_eq!(list_files(&directory), ["in.ll", "part.inc", "raw.S"]);
}

#[test]
fn assembly_formatting_does_not_change_the_object() {
    let directory = create_directory();
    let object = expect_success(&directory, "as -mcpu=cortex-m0", "f: adds r0, #1 @ one\n\tb f\n");
    fs::write(directory.path().join("f.s"), "\u{feff}f:ADDS R0,#1\r\n  b  f").unwrap();
    expect_success(&directory, "as -mcpu cortex-m0 f.s", "");
    assert_eq!(read_file(&directory, "f.o"), object);
}

/// Returns a module with debug information. `!4` is a location, and `!5` is a very large variable.
fn format_debug_module(body: &str, metadata: &str) -> String {
    format!(
        r#"{TRIPLE} define void @f(ptr %p) !dbg !3 {{ {body} ret void, !dbg !4 }}
        !llvm.dbg.cu = !{{!0}}
        !llvm.module.flags = !{{!1}}
        !0 = distinct !DICompileUnit(file: !2, emissionKind: FullDebug, retainedTypes: !6)
        !1 = !{{i32 2, !"Debug Info Version", i32 3}}
        !2 = !DIFile(filename: "a.c", directory: "/")
        !3 = distinct !DISubprogram(name: "f", file: !2, unit: !0)
        !4 = !DILocation(line: 1, scope: !3)
        !5 = !DILocalVariable(name: "x", scope: !3, type: !DIBasicType(size: 32000000))
        {metadata}"#
    )
}

#[test]
fn debug_information_grows_no_faster_than_its_input() {
    let format_fragment = |index: usize| {
        let expression = format!("!DIExpression(DW_OP_LLVM_fragment, {}, 32)", 32 * index);
        format!(
            "#dbg_value(i32 {index}, !5, {expression}, !4) store volatile i8 0, ptr %p, !dbg !4 "
        )
    };
    let module =
        format_debug_module(&(0..2000).map(format_fragment).collect::<String>(), "!6 = !{}");
    assert!(expect_success(&create_directory(), "-filetype=obj", &module).len() < 2 * module.len());

    let structure = "!DICompositeType(tag: DW_TAG_structure_type, elements: !7), ";
    let shared = format!(
        "!6 = !{{{} null}} !7 = !{{{} null}}",
        structure.repeat(1000),
        "null, ".repeat(1000)
    );
    assert!(
        expect_failure(&create_directory(), "", &format_debug_module("", &shared))
            .contains("over 262144 members")
    );
}
