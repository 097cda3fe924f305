//! Inline and module assembly: options, diagnostics and the text that build scripts extract.

use std::fs;
use std::process::Command;

use object::{Object, ObjectSection, ObjectSymbol, SymbolKind};
use tempfile::TempDir;

const HALFWORD: &str = env!("CARGO_BIN_EXE_halfword");
const TRIPLES: [&str; 3] = ["thumbv6m-none-eabi", "armv7a-none-eabi", "mipsel-linux-gnu"];

struct RunResult {
    /// `None` if the command failed.
    output: Option<Vec<u8>>,
    diagnostics: String,
}

fn run_command(
    directory: &TempDir,
    program: &str,
    options: &str,
    name: &str,
    input: &str,
) -> RunResult {
    fs::write(directory.path().join(name), input).unwrap();
    let mut command = Command::new(program);
    command.args(options.split_whitespace()).args([name, "-o", "out"]).current_dir(directory);
    let result = command.output().unwrap();
    assert!(matches!(result.status.code(), Some(0 | 1)), "{result:?}");
    let output = result.status.success().then(|| fs::read(directory.path().join("out")).unwrap());
    RunResult { output, diagnostics: String::from_utf8_lossy(&result.stderr).into_owned() }
}

/// Compiles one function `fN` for each list of statements in `functions`.
fn compile_statements(directory: &TempDir, options: &str, functions: &[&[&str]]) -> RunResult {
    let mut module = String::new();
    for (index, statements) in functions.iter().enumerate() {
        module += &format!("define void @f{index}() nounwind {{\n");
        for text in *statements {
            let text = text.replace('"', "\\22");
            module += &format!("  call void asm sideeffect \"{text}\", \"\"()\n");
        }
        module += "  ret void\n}\n";
    }
    run_command(directory, HALFWORD, options, "in.ll", &module)
}

fn read_section(run: RunResult, name: &str) -> Vec<u8> {
    let bytes = run.output.expect(&run.diagnostics);
    let file = object::File::parse(&*bytes).unwrap();
    file.section_by_name(name).unwrap().data().unwrap().to_vec()
}

#[test]
fn assembler_state_follows_module_order_for_any_thread_count() {
    let directory = tempfile::tempdir().unwrap();
    let mut functions: Vec<&[&str]> = vec![&[".set n, 0", ".pushsection .a, \"aS\""]];
    functions.extend([&[".pushsection .a", ".byte n; .set n, n + 1", ".popsection"][..]; 40]);
    functions.push(&[".popsection"]);
    for triple in TRIPLES {
        for options in ["-O0 -threads=1", "-O2 -threads=4", "-Oz -threads=4"] {
            let options = format!("-mtriple={triple} -filetype=obj {options}");
            let run = compile_statements(&directory, &options, &functions);
            assert_eq!(read_section(run, ".a"), Vec::from_iter(0..40), "{options}");
        }
    }
}

#[test]
fn errors_name_the_function_of_the_statement() {
    let directory = tempfile::tempdir().unwrap();
    let cases = [
        ("b 1f", "no later label `1`"),
        ("b 1b", "no earlier label `1`"),
        (".4byte .Lmissing", "`.Lmissing` is not defined"),
        (".section .init, \"ax\"", "another executable section"),
        (".subsection 1", "another executable section"),
        (".if 0", "within a false `.if`"),
        (".if 1", "`.endif` is missing"),
        (".popsection", "no section has been pushed"),
        (".reloc ., BFD_RELOC_32, x + 4", "addend"),
        (".org 64", "earlier contents"),
        (".symver x, y", "name@version"),
    ];
    for triple in TRIPLES {
        for (text, expected) in cases {
            let options = format!("-mtriple={triple} -filetype=obj");
            let run = compile_statements(&directory, &options, &[&["nop"], &[text], &["nop"]]);
            assert!(run.output.is_none(), "{triple}: {text}");
            let is_found = |substring| run.diagnostics.contains(substring);
            assert!(is_found("`f1`") && is_found(expected), "{text}: {}", run.diagnostics);
        }
    }
}

#[test]
fn unknown_clobber_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let module = "define void @f() {\n call void asm \"\", \"~{memory},~{rax}\"()\n ret void\n}";
    for triple in TRIPLES {
        let run = run_command(&directory, HALFWORD, &format!("-mtriple={triple}"), "in.ll", module);
        assert!(run.diagnostics.contains("unknown register `rax`"), "{}", run.diagnostics);
    }
}

#[test]
fn each_string_has_its_own_line_in_assembly_output() {
    let directory = tempfile::tempdir().unwrap();
    let strings = ["->A 1 a".to_owned(), format!("->B 22 {}", "b".repeat(100))];
    let statements = strings.each_ref().map(|text| format!(".ascii \"{text}\""));
    for triple in TRIPLES {
        let function = statements.each_ref().map(String::as_str);
        let run = compile_statements(&directory, &format!("-mtriple={triple}"), &[&function]);
        let text = String::from_utf8(run.output.expect(&run.diagnostics)).unwrap();
        let actual =
            text.lines().filter_map(|line| line.strip_prefix("\t.ascii\t\"")?.strip_suffix('"'));
        assert_eq!(Vec::from_iter(actual.filter(|text| text.starts_with("->"))), strings);
    }
}

#[test]
fn included_files_are_found_in_include_directories() {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("assets")).unwrap();
    fs::write(directory.path().join("assets/font"), "glyphs").unwrap();
    fs::write(directory.path().join("assets/end.s"), ".byte '!'").unwrap();
    let statement = ".pushsection .font; .incbin \"font\"; .include \"end.s\"; .popsection";
    for triple in TRIPLES {
        let options = format!("-mtriple={triple} -filetype=obj -I assets");
        let run = compile_statements(&directory, &options, &[&[statement]]);
        assert_eq!(read_section(run, ".font"), b"glyphs!");
    }
}

#[test]
fn mips_files_align_data_as_gnu_as_does() {
    let directory = tempfile::tempdir().unwrap();
    let text = ".data; s: .byte 1; a: .half 2; .byte 3; 1: b: .word a - s, b - s, 1b - s
        .byte 4; c: .align 3; .4byte c - s; .align 0; .byte 5; .word 6; .data; .dword 7\n";
    let [expected, actual] =
        [("mips-linux-gnu-as", "--no-pad-sections"), (HALFWORD, "as -mtriple=mips")].map(
            |(program, options)| {
                read_section(run_command(&directory, program, options, "in.s", text), ".data")
            },
        );
    assert_eq!(actual, expected);
}

#[test]
fn mips_procedure_directives_set_type_and_size() {
    let directory = tempfile::tempdir().unwrap();
    let run =
        run_command(&directory, HALFWORD, "as -mtriple=mips", "in.s", ".ent f; f: jr $ra; .end f");
    let bytes = run.output.expect(&run.diagnostics);
    let file = object::File::parse(&*bytes).unwrap();
    let symbol = file.symbol_by_name("f").unwrap();
    assert_eq!((symbol.kind(), symbol.size()), (SymbolKind::Text, 8));
}

#[test]
fn diagnostics_give_the_source_line_of_the_statement() {
    let directory = tempfile::tempdir().unwrap();
    let cases = [
        (r#"asm("bogus");"#, "error"),
        (r#"asm("" : : "J"(100000));"#, "error"),
        (r#"asm(".byte 1f - .; .space 299; 1:");"#, "error"),
        (r#"asm(".4byte .Lmissing");"#, "error"),
        (r#"asm(".warning \"note\"");"#, "warning"),
    ];
    for triple in &TRIPLES[1..] {
        for (statement, severity) in cases {
            let source = format!("void f(void) {{\n asm(\"nop\");\n {statement}\n}}");
            let options = format!("cc clang-22 --target={triple} -O2 -c");
            let RunResult { diagnostics, .. } =
                run_command(&directory, HALFWORD, &options, "in.c", &source);
            let is_found = diagnostics.contains("in.c:3:") && diagnostics.contains(severity);
            assert!(is_found, "{triple}: {statement}: {diagnostics}");
        }
    }
}
