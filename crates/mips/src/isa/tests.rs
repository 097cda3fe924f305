//! Tests the encoder, printer and assembler against `llvm-mc`, and the decoder against the encoder,
//! on every encoding with seeded operands.

use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;
use halfword_mc::table::{DecodableRow, DecodeError};
use halfword_mc::{Endian, Imm, Reg};
use object::{Object as _, ObjectSection};

use super::encoding::CompiledEncoding;
use super::reg::RegBank;
use super::{FixupField, Format, Inst, Op, Opcode, OperandKind, build, decode, encode, print_inst};
use crate::{AssemblyOptions, assembler};

const SAMPLE_COUNT: usize = 12;

/// Returns `op` with random operands. Floating-point registers are even, which is valid for every
/// format, and general registers are distinct.
fn generate_inst(op: Opcode, rng: &mut Rng) -> Inst {
    use OperandKind::*;
    let mut inst = build::without_def(op, &[], Imm::None);
    let mut general: Vec<u8> = (0..31).collect();
    rng.shuffle(&mut general);
    let mut take_general = || match general.pop().unwrap() {
        0 => Reg::NONE,
        number => RegBank::General.register(number).into(),
    };
    let format_bank = if op.format == Format::Double { RegBank::Double } else { RegBank::Single };
    for field in &op.op.get_compiled_encoding().row.operands {
        match field.kind {
            Register(position, Some(RegBank::General)) | Base(position) | Index(position) => {
                position.set(&mut inst, take_general())
            }
            Register(position, bank) => position
                .set(&mut inst, bank.unwrap_or(format_bank).register(2 * rng.u8(..16)).into()),
            Offset | Value(FixupField::Signed) => inst.imm = Imm::Int(rng.i16(..).into()),
            Value(FixupField::Unsigned) => inst.imm = Imm::Int(rng.u16(..).into()),
            Value(FixupField::Branch | FixupField::Jump) | Zero | Size | Extent => {}
            Code if rng.bool() => {}
            Amount | Code => inst.imm = Imm::Int(rng.i32(0..1 << field.bits.width())),
            Position => {
                let position = rng.u32(..32);
                inst.imm = Imm::Wide([position, rng.u32(1..=32 - position)]);
            }
            Flag | Special | Hint => inst.op.number = rng.u8(..1 << field.bits.width()),
        }
    }
    inst
}

fn read_text_words(object: &[u8]) -> Vec<u32> {
    let file = object::File::parse(object).unwrap();
    let text = file.section_by_name(".text").unwrap().data().unwrap();
    text.chunks(4).map(|word| Endian::Big.read(word) as u32).collect()
}

fn assemble_with_llvm(text: &str) -> Vec<u32> {
    let mut child = Command::new("llvm-mc-22")
        .args(["-triple=mips", "-mcpu=mips32r2", "-filetype=obj", "--no-warn", "-o", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("llvm-mc-22 is installed");
    child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    read_text_words(&output.stdout)
}

fn assemble_with_halfword(text: &str) -> Result<Vec<u32>, String> {
    let options = AssemblyOptions { triple: "mips".into(), ..AssemblyOptions::default() };
    let (object, _) =
        assembler::assemble(text.as_bytes(), &options).map_err(|error| error.message)?;
    Ok(read_text_words(&object))
}

#[test]
fn every_encoding_matches_llvm() {
    let rng = &mut Rng::with_seed(1);
    let insts: Vec<Inst> =
        Opcode::all().flat_map(|op| [op; SAMPLE_COUNT]).map(|op| generate_inst(op, rng)).collect();
    let lines = insts.iter().map(|inst| {
        let operand =
            if let Imm::Int(value) = inst.imm { value.to_string() } else { ".Lstart".into() };
        let mut line = String::new();
        print_inst(inst, &mut line, |line| std::fmt::Write::write_str(line, &operand)).unwrap();
        line
    });
    let lines: Vec<String> = lines.collect();
    let text = format!(".set noreorder\n.set noat\n.Lstart:\n{}\n", lines.join("\n"));
    let (expected, actual) = (assemble_with_llvm(&text), assemble_with_halfword(&text).unwrap());
    assert_eq!((expected.len(), actual.len()), (insts.len(), insts.len()));
    for (index, inst) in insts.iter().enumerate() {
        let (word, field) = encode(inst).unwrap();
        let distance = if field == Some(FixupField::Branch) { -4 * index as i64 } else { 0 };
        let word = word | field.map_or(0, |field| field.encode_value(distance).unwrap());
        assert_eq!([word, actual[index]], [expected[index]; 2], "{}", lines[index]);
    }
}

/// Pairs of operations such that the first, with some operands zero or fixed, decodes as the second.
#[rustfmt::skip]
const ALIASES: &[(Op, Op)] = {
    use Op::*;
    &[
        (Or, Move), (Nor, Not), (Subu, Negu), (Sub, Neg), (Beq, Beqz), (Beq, B), (Beqz, B), (Bne, Bnez),
        (Bgezal, Bal), (JalrTo, Jalr), (Sll, Nop), (Sll, Ssnop), (Sll, Ehb), (Sll, Pause),
    ]
};

/// Returns the word for `inst`, whose branch or jump target is an integer.
fn encode_resolved(inst: &Inst) -> u32 {
    CompiledEncoding::iter_encoded_words(inst, ()).next().unwrap()
}

#[test]
fn every_encoding_decodes_to_the_same_instruction() {
    let rng = &mut Rng::with_seed(2);
    for op in Opcode::all().flat_map(|op| [op; 100]) {
        let mut inst = generate_inst(op, rng);
        if op.op.has_operand(OperandKind::Value(FixupField::Branch)) {
            inst.imm = Imm::Int(4 * (i32::from(rng.i16(..)) + 1));
        } else if op.op.has_operand(OperandKind::Value(FixupField::Jump)) {
            inst.imm = Imm::Int(4 * rng.i32(0..1 << 26));
        }
        let word = encode_resolved(&inst);
        let decoded = decode(&word.to_le_bytes(), Endian::Little).unwrap();
        assert_eq!((encode_resolved(&decoded.inst), decoded.size), (word, 4), "{inst:?}");
        if op.op.has_operand(OperandKind::Code) && inst.imm == Imm::Int(0) {
            inst.imm = Imm::None;
        }
        if !ALIASES.contains(&(op.op, decoded.inst.op.op)) {
            assert_eq!(decoded.inst, inst);
        }
    }
}

#[test]
fn random_words_are_rejected_or_encode_to_the_same_word() {
    let rng = &mut Rng::with_seed(3);
    for word in std::iter::repeat_with(|| rng.u32(..) & rng.u32(..)).take(20_000) {
        match decode(&word.to_be_bytes(), Endian::Big) {
            Ok(decoded) => assert_eq!(encode_resolved(&decoded.inst), word),
            Err(error) => assert_eq!(error, DecodeError::Unknown { word, size: 4 }),
        }
    }
    // `clz` with different registers in the two fields of its def.
    assert!(decode(&0x7062_2020_u32.to_be_bytes(), Endian::Big).is_err());
    assert_eq!(decode(&[0; 3], Endian::Big), Err(DecodeError::Truncated));
}

#[test]
fn macros_and_specifiers_match_llvm() {
    let text = "
        1: li $2, -5; li $2, 0x8000; li $2, 0x12345678; li $2, 0x10000
        addu $2, $3, 7; addu $2, $3; subu $2, $3, 7; and $2, $3, 0xff00; slt $2, $3, -1
        addiu $2, $3, 0xffff; addiu $2, 0x8000; addi $2, $3, 0xfffe
        sll $2, $3, $4; sgtu $2, $3, $4; not $2; jal $9; j $31; l.d $f2, 8($sp); di
        lw $2, 0x12348000($3); sw $2, -0x9000($3); lw $2, ($3); lw $2, (4 + 4)($3)
        blt $2, $3, 1b; bgeu $2, $3, 1b; ble $2, $3, 2f; bgt $2, $3, 2f; bne $2, 9, 1b
        2: lui $2, %hi(0x12348765); addiu $2, $2, %lo(0x12348765); la $2, far + 0x8004
    ";
    assert_eq!(assemble_with_halfword(text).unwrap(), assemble_with_llvm(text));
}

#[test]
fn any_section_with_instructions_is_aligned() {
    let options = AssemblyOptions { triple: "mips".into(), ..AssemblyOptions::default() };
    let (object, _) = assembler::assemble(b".section .boot, \"ax\"; nop", &options).unwrap();
    let file = object::File::parse(&*object).unwrap();
    assert_eq!(file.section_by_name(".boot").unwrap().align(), 4);
}

#[test]
fn invalid_statements_report_their_cause() {
    let cases = [
        ("frob $2", "no instruction or macro `frob`"),
        ("ext $2, $3, 30, 4", "`ext` cannot take these operands"),
        ("teq $2, 5", "`teq` cannot take these operands"),
        ("mtc0 $2, 5", "`mtc0` cannot take these operands"),
        ("addiu $2, $3, 0x10000", "`addiu` cannot take these operands"),
        ("andi $2, $3, -1", "`andi` cannot take these operands"),
        ("sll $2, $3, 32", "`sll` cannot take these operands"),
        ("add.s $f0, $f2, $4", "`add.s` cannot take these operands"),
        (".set noat; addu $2, $3, 100000", "needs `$at`"),
        (".set mips16", "`.set mips16` is not supported"),
        (".set pop", "`.set push` is missing"),
        ("b 1f; .space 140000; 1:", "out of range"),
    ];
    for (text, message) in cases {
        let error = assemble_with_halfword(text).unwrap_err();
        assert!(error.contains(message), "{text}: {error}");
    }
}
