//! Tests the assembler on malformed and unusual input, and unusual symbol names in assembly output.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use object::{Object, ObjectComdat, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};
use tempfile::TempDir;

const HALFWORD: &str = env!("CARGO_BIN_EXE_halfword");

/// Runs `program` with `options` on a file that contains `text`. Returns its output file, or its
/// diagnostic on failure.
fn run_tool(
    directory: &TempDir,
    program: &str,
    options: &str,
    text: &[u8],
) -> Result<Vec<u8>, String> {
    fs::write(directory.path().join("in"), text).unwrap();
    let mut command = Command::new(program);
    command.args(options.split_whitespace()).args(["in", "-o", "out"]).current_dir(directory);
    let output = command.output().unwrap();
    match output.status.code() {
        Some(0) => Ok(fs::read(directory.path().join("out")).unwrap()),
        Some(1) => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
        _ => panic!("{output:?}"),
    }
}

fn assemble(directory: &TempDir, text: impl AsRef<[u8]>) -> Result<Vec<u8>, String> {
    run_tool(directory, HALFWORD, "as", text.as_ref())
}

#[test]
fn exceeded_limits_are_named_in_diagnostics() {
    let directory = tempfile::tempdir().unwrap();
    fs::File::create(directory.path().join("large")).unwrap().set_len(1 << 30).unwrap();
    fs::write(directory.path().join("nops"), "nop\n".repeat(1000)).unwrap();
    fs::write(directory.path().join("empty"), "").unwrap();
    let list = ["x"; 2000].join(",");
    let parameters: String = (0..4000).map(|index| format!(" p{index}")).collect();
    let chain: String = (0..300).map(|index| format!("a{index} = a{}\n", index + 1)).collect();
    let format_doubling =
        |start: &str, repeat_count| format!("x = {start}; .rept {repeat_count}; x = x + x; .endr");
    let cases = [
        (".rept 600000; nop; .endr".into(), "524288 statements"),
        (".rept 140000; nop; .endr".into(), "131072 instructions"),
        (".rept 140; .include \"nops\"; .endr".into(), "131072 instructions"),
        (".rept 40000; .include \"empty\"; .endr".into(), "32768 repeated inclusions"),
        (format!(".rept 1000; .word {list}; .endr"), "2097152 tokens"),
        (format!(".irp a, {list}; .ascii \"{:20000}\"; .endr", ""), "32 MiB"),
        (format!(".macro m{parameters}; .endm; .rept 9000; m; .endr"), "32 MiB"),
        (".macro m a; m \\a\\a; .endm; m x".into(), "32 MiB"),
        (".include \"large\"".into(), "32 MiB"),
        (".include \"in\"".into(), "256 levels deep"),
        (".rept 1000; .incbin \"large\"; .endr".into(), "larger than 2 GiB"),
        (".irp s, a, b, c; .section \\s; .space 1 << 30, 1; .endr".into(), "together"),
        (".org 1 << 31".into(), "larger than 2 GiB"),
        (format!(".word {}1", "-".repeat(300)), "200 levels deep"),
        (chain + "a300:", "256 levels deep"),
        (format_doubling("2f - 1f", 12) + "; 1: 2:", "4096 steps"),
        (format_doubling("a", 6), "32 addresses"),
        ("1: .space 2f - 1b + 1; 2:".into(), "did not converge"),
    ];
    for (text, limit) in cases {
        let diagnostic = assemble(&directory, &text).expect_err(limit);
        assert!(diagnostic.contains(limit), "{limit}: {diagnostic:.300}");
    }
}

#[test]
fn include_and_incbin_read_whole_files_and_ranges() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("digits"), "0123456789").unwrap();
    fs::write(directory.path().join("part"), "\u{feff}.byte 'x' @ c\r\n.byte 'y'").unwrap();
    let text = r#"1: .incbin "digits", 7; .incbin "digits", 1, 2; .include "part"; .include "part"
        .rept . - 1b - 7; .incbin "digits", 0, 1; .endr"#;
    let object = assemble(&directory, text).unwrap();
    let file = object::File::parse(&*object).unwrap();
    assert_eq!(file.section_by_name(".text").unwrap().data().unwrap(), b"78912xyxy00");
    for range in ["11", "-1", "8, 3", "0, -1"] {
        let diagnostic = assemble(&directory, format!(".incbin \"digits\", {range}")).unwrap_err();
        assert!(diagnostic.contains("outside the file"), "{diagnostic}");
    }
}

#[test]
fn line_endings_are_ignored_and_utf16_is_diagnosed() {
    let directory = tempfile::tempdir().unwrap();
    let text = "@ c\n.macro m a, b=2\n.ifc \\a, x\n.byte \\b\n.endif\n.endm\nm x\n.float 1.5\n";
    for (options, text) in [("as", text.into()), ("as -mtriple=mips", text.replace('@', "#"))] {
        let expected = run_tool(&directory, HALFWORD, options, text.as_bytes()).unwrap();
        for line_ending in ["\r\n", "\r", " \t\n"] {
            let variant = format!("\u{feff}{}", text.trim_end().replace('\n', line_ending));
            assert_eq!(
                run_tool(&directory, HALFWORD, options, variant.as_bytes()).as_ref(),
                Ok(&expected)
            );
        }
    }
    assert!(assemble(&directory, b"\xff\xfen\0o\0p\0").unwrap_err().contains("UTF-16"));
}

#[test]
fn references_to_weak_aliases_keep_their_relocations() {
    let directory = tempfile::tempdir().unwrap();
    let object = assemble(&directory, "b: .set a, b; .weak a; bl a").unwrap();
    let file = object::File::parse(&*object).unwrap();
    assert_eq!(file.section_by_name(".text").unwrap().relocations().count(), 1);
    assert!(assemble(&directory, "b: .set a, b; bl a; .weak a").unwrap_err().contains("first use"));
}

const TRIPLES: [&str; 2] = ["thumbv7m-none-eabi", "mipsel-linux-gnu"];

/// Returns `name` as an LLVM IR string literal.
fn quote_name(name: &[u8]) -> String {
    format!("\"{}\"", name.iter().map(|byte| format!("\\{byte:02x}")).collect::<String>())
}

/// Returns the file symbol, COMDAT groups, global symbols with their sections, and global
/// relocation targets of `object`.
fn collect_names(object: &[u8]) -> BTreeSet<String> {
    let file = object::File::parse(object).unwrap();
    let section = |index| file.section_by_index(index).unwrap().name_bytes().unwrap();
    let symbols =
        file.symbols().filter(|symbol| symbol.is_global() || symbol.kind() == SymbolKind::File);
    let symbols = symbols.map(|symbol| {
        ("symbol", symbol.name_bytes().unwrap(), symbol.section_index().map(section))
    });
    let groups = file.comdats().map(|group| ("group", group.name_bytes().unwrap(), None));
    let relocations = file.sections().flat_map(|section| section.relocations());
    let used = relocations.filter_map(|(_, relocation)| match relocation.target() {
        RelocationTarget::Symbol(index) => file.symbol_by_index(index).ok(),
        _ => None,
    });
    let used = used
        .filter(|symbol| symbol.is_global())
        .map(|symbol| ("use", symbol.name_bytes().unwrap(), None));
    let format_entry = |(kind, name, section): (&str, &[u8], Option<&[u8]>)| {
        format!("{kind} {} {}", name.escape_ascii(), section.unwrap_or_default().escape_ascii())
    };
    symbols.chain(groups).chain(used).map(format_entry).collect()
}

#[test]
fn unusual_names_round_trip_through_other_assemblers() {
    let directory = tempfile::tempdir().unwrap();
    let names = b"a b|a\"b|a\\b|a\\|a\tb|a\rb|a@b|a;b|#a|a$b|a,b|a/*b|a'b|1a|1f|r0|sp|\xff\xfe|%hi";
    let mut module = format!("source_filename = {}\n", quote_name(&[names, &b"\n"[..]].concat()));
    let mut for_gnu_only = String::new();
    for (index, name) in names.split(|&byte| byte == b'|').enumerate() {
        let [variable, function, callee, section] =
            ["", "f", "e", "s"].map(|suffix| quote_name(&[name, suffix.as_bytes()].concat()));
        module += &format!(
            "@{variable} = global ptr @{function}
             declare void @{callee}(ptr)
             define void @{function}() nounwind {{ call void @{callee}(ptr @{variable}) ret void }}\n"
        );
        // llvm-mc keeps the backslash of an escape in the name of a section or a group.
        let has_escape = name.contains(&b'"') || name.contains(&b'\\');
        *(if has_escape { &mut for_gnu_only } else { &mut module }) += &format!(
            "${variable} = comdat any\n@v{index} = global i8 1, section {section}, comdat(${variable})\n"
        );
    }
    let gnu = [("arm-none-eabi-as", ""), ("mips-linux-gnu-as", "-EL")];
    for (triple, gnu) in TRIPLES.into_iter().zip(gnu) {
        let llvm = ("llvm-mc-22", &*format!("-triple={triple} -filetype=obj"));
        for ((assembler, options), module) in
            [(gnu, module.clone() + &for_gnu_only), (llvm, module.clone())]
        {
            let [object, text] = ["obj", "asm"].map(|kind| {
                let options = format!("-mtriple={triple} -filetype={kind}");
                run_tool(&directory, HALFWORD, &options, module.as_bytes()).unwrap()
            });
            let assembled = run_tool(&directory, assembler, options, &text).unwrap();
            assert_eq!(collect_names(&assembled), collect_names(&object), "{triple}, {assembler}");
        }
    }
}

#[test]
fn unrepresentable_names_are_rejected_only_in_assembly() {
    let directory = tempfile::tempdir().unwrap();
    let [arm, mips] = TRIPLES;
    let cases = [
        (arm, r#"@"a\0ab" = global i8 1"#),
        (arm, r#"@v = global i8 1, section "a\0ab""#),
        (arm, r#"$"a\0ab" = comdat any @v = global i8 1, comdat($"a\0ab")"#),
        (arm, r#"@table = global i8 1, section "table""#),
        (arm, "@.text = external global i8 @v = global ptr @.text"),
        (mips, r#"@"$sp" = global i8 1"#),
    ];
    for (triple, module) in cases {
        let compile = |kind| {
            run_tool(
                &directory,
                HALFWORD,
                &format!("-mtriple={triple} -filetype={kind}"),
                module.as_bytes(),
            )
        };
        compile("obj").unwrap();
        assert!(compile("asm").unwrap_err().contains("cannot be represented"), "{module}");
    }
}
