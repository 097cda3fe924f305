//! The macros of the MIPS assembler expand to the instructions that GNU as gives, in both byte orders.

use std::process::Command;

use halfword_mips::{AssemblyOptions, assemble};
use object::{Object, ObjectSection};

fn get_text_section(bytes: &[u8]) -> Vec<u8> {
    let object = object::File::parse(bytes).unwrap();
    object.section_by_name(".text").unwrap().data().unwrap().into()
}

/// Each of `mnemonics` with each of `operand_lists`.
fn combine(mnemonics: &str, operand_lists: &[&str]) -> Vec<String> {
    let with_operands =
        |name| operand_lists.iter().map(move |operands| format!("{name} {operands}"));
    mnemonics.split(' ').flat_map(with_operands).collect()
}

#[test]
fn macros_match_gnu_as() {
    const SLOT_BYTES: usize = 64;
    let statements = [
        combine(
            "ulw usw ulh ulhu ush",
            &["$4, 6($5)", "$4, -1($4)", "$4, 32767($5)", "$4, symbol"],
        ),
        combine("ld sd", &["$4, 8($6)", "$4, 8($4)"]),
        combine(
            "div divu rem remu",
            &["$4, $5, $6", "$4, $5", "$4, $5, 1", "$4, $5, -1", "$4, $5, 10"],
        ),
        combine(
            "seq sne sge sgeu",
            &["$4, $5, $6", "$4, $5, $0", "$4, $5, 0", "$4, $5, 9", "$4, $5, -9", "$4, $5, 70000"],
        ),
        combine("sgt sgtu sle sleu nor rol", &["$4, $5, $6", "$4, $4, $6", "$4, $5, 9"]),
        combine("mulo mulou", &["$4, $5, $6"]),
        combine("abs", &["$4, $5", "$4"]),
        combine("blt ble bgt bge bltl bgel", &["$4, $0, .", "$0, $4, .", "$4, 0, ."]),
        combine("bleu bgtu", &["$4, $0, .", "$4, 0, ."]),
        combine(
            "blt ble bgt bge bltu bleu bgtu bgeu bgtul",
            &["$4, $5, .", "$4, 1, .", "$4, -500, .", "$4, 70000, ."],
        ),
    ]
    .concat();
    let directory = tempfile::tempdir().unwrap();
    let (source, object) = (directory.path().join("test.s"), directory.path().join("test.o"));
    let lines = statements
        .iter()
        .enumerate()
        .map(|(index, statement)| format!(".org {}\n{statement}\n", index * SLOT_BYTES));
    let text = lines.collect::<String>() + &format!(".org {}\n", statements.len() * SLOT_BYTES);
    std::fs::write(&source, &text).unwrap();
    for (triple, byte_order) in [("mipsel-linux-gnu", "-EL"), ("mips-linux-gnu", "-EB")] {
        let mut command = Command::new("mipsel-linux-gnu-as");
        command
            .args([byte_order, "-mips32r2", "-O0", "-G0", "-non_shared"])
            .arg(&source)
            .arg("-o")
            .arg(&object);
        assert!(command.status().expect("GNU as for MIPS is installed").success());
        let expected = get_text_section(&std::fs::read(&object).unwrap());
        let options = AssemblyOptions { triple: triple.into(), ..Default::default() };
        let actual = get_text_section(&assemble(text.as_bytes(), &options).unwrap().0);
        let slots = expected.chunks(SLOT_BYTES).zip(actual.chunks(SLOT_BYTES));
        let different =
            statements.iter().zip(slots).filter(|(_, (expected, actual))| expected != actual);
        assert_eq!(
            different.map(|(statement, _)| statement).collect::<Vec<_>>(),
            [""; 0],
            "{triple}"
        );
    }
}
