//! Property tests of the decoder against the encoder, which the other tests compare with `llvm-mc`.

use std::collections::HashSet;

use fastrand::Rng;
use halfword_mc::table::{DecodableRow, DecodeError};
use halfword_mc::{Endian, Imm};

use super::round_trip::{Sample, generate_samples};
use super::{TestTarget, assert_no_failures, get_sample_multiplier, iter_targets};
use crate::isa::decode::{DecodeMode, decode_word};
use crate::isa::*;

/// Mnemonics, each with those that the decoder may return instead because some of their
/// instructions have the same encoding.
#[rustfmt::skip]
const ALIASES: &[(&str, &[&str])] = &[
    ("ldm", &["pop"]), ("ldr", &["pop"]), ("stmdb", &["push"]), ("str", &["push"]),
    ("vldmia", &["vpop"]), ("vstmdb", &["vpush"]),
    ("hint", &["nop", "yield", "wfe", "wfi", "sev", "sevl", "esb", "csdb", "pac", "pacbti", "aut", "bti"]),
    ("dsb", &["ssbb", "pssbb"]), ("udf", &["trap"]), ("mov", &["nop"]),
    // `subs pc, lr, #0` and `eret` are `movs pc, lr` in Thumb.
    ("sub", &["mov"]), ("eret", &["mov"]),
    // The vector table repeats the scalar moves, and has `vext` for each lane size.
    ("vmov", &["vmov", "vorr"]), ("vext", &["vext"]),
];

fn get_mode(target: &TestTarget, sample: &Sample) -> DecodeMode {
    let (opcode, it_state) = (sample.inst.op, sample.it_state);
    DecodeMode {
        subtarget: target.subtarget,
        it_state,
        cond: if it_state == ItState::Outside { Cond::Al } else { opcode.cond },
        vpt_predicate: opcode.vpt_predicate,
    }
}

/// Removes from `inst` the distinctions that no encoding records: the requested width, and the
/// order of commutative operands.
fn normalize_inst(inst: Inst) -> Inst {
    let commuted = encode::commute_operands(&inst).filter(|other| other.uses < inst.uses);
    commuted.unwrap_or(inst).with_width(Width::Any)
}

/// Whether `decoded` is another description of the instruction in `original`.
fn is_alias(original: &Encoding, decoded: &Encoding) -> bool {
    let is_listed = ALIASES.iter().any(|(mnemonic, aliases)| {
        *mnemonic == original.mnemonic.base && aliases.contains(&decoded.mnemonic.base)
    });
    is_listed && !std::ptr::eq(original, decoded)
        || original.is_generic_coprocessor() && !decoded.is_generic_coprocessor()
        || decoded.has_label() && !original.has_label()
}

#[test]
fn every_encoding_decodes_to_the_same_instruction() {
    let (mut random, mut failures, mut tested) = (Rng::with_seed(3), Vec::new(), HashSet::new());
    for target in iter_targets() {
        for sample in generate_samples(&target, 4 * get_sample_multiplier(), &mut random) {
            let SelectedEncoding { bits, size, encoding, .. } = sample.encoded;
            tested.insert(std::ptr::from_ref(encoding));
            let decoded = decode_word(bits, size, get_mode(&target, &sample));
            let reencoded = decoded
                .ok()
                .and_then(|decoded| Sample::new(decoded.inst, &target, sample.it_state, 0));
            let problem = match reencoded {
                Some(Sample { encoded, inst, .. }) if encoded.bits == bits => {
                    if normalize_inst(inst) == normalize_inst(sample.inst)
                        || is_alias(encoding, encoded.encoding)
                    {
                        continue;
                    }
                    format!("decodes as `{}`: {inst:?}", encoded.encoding.spec.syntax)
                }
                _ => format!("{bits:#x} does not round-trip: {decoded:?}"),
            };
            failures.push(sample.make_failure(&target, problem));
        }
    }
    assert_no_failures(failures);
    let sets = [InstructionSet::Thumb, InstructionSet::A32];
    for encoding in sets.into_iter().flat_map(table::iter_all_encodings) {
        assert!(tested.contains(&std::ptr::from_ref(encoding)), "{}", encoding.spec.syntax);
    }
}

#[test]
fn random_bytes_are_rejected_or_encode_to_the_same_bytes() {
    let mut random = Rng::with_seed(4);
    for target in iter_targets() {
        let mode = DecodeMode::outside_block(target.subtarget);
        for _ in 0..2_000 * get_sample_multiplier() {
            // Most random halfwords are 16-bit Thumb instructions, so force half to be 32-bit.
            let word = random.u32(..) | if random.bool() { 0xe800_0000 } else { 0 };
            let mut decoder = Decoder::new(target.subtarget, Endian::Big);
            if let Ok(decoded) = decoder.decode(&word.to_be_bytes()) {
                let expected = word >> (32 - 8 * decoded.size);
                let mut words = Encoding::iter_encoded_words(&decoded.inst, mode);
                assert!(words.any(|encoded| encoded == expected), "{target}: {word:#x}");
            }
        }
    }
}

fn create_decoder(cpu_name: &str) -> Decoder {
    Decoder::new(Subtarget::new(cpu::get_cpu_features(cpu_name).unwrap()), Endian::Little)
}

/// Decodes all of `bytes` for `cpu_name`.
fn decode_all(cpu_name: &str, mut bytes: &[u8]) -> Vec<Inst> {
    let (mut decoder, mut insts) = (create_decoder(cpu_name), Vec::new());
    while !bytes.is_empty() {
        let decoded = decoder.decode(bytes).unwrap();
        insts.push(decoded.inst);
        bytes = &bytes[decoded.size.into()..];
    }
    insts
}

#[test]
fn it_block_predicates_its_instructions() {
    // ite ne; movne r0, #1; moveq r0, #1; movs r0, #1; bl .
    let bytes = [0x14, 0xbf, 0x01, 0x20, 0x01, 0x20, 0x01, 0x20, 0xff, 0xf7, 0xfe, 0xff];
    let insts = decode_all("cortex-m3", &bytes);
    let modifiers: Vec<_> = insts[1..4].iter().map(|inst| (inst.op.cond, inst.op.flags)).collect();
    let expected =
        [(Cond::Ne, FlagMode::Keep), (Cond::Eq, FlagMode::Keep), (Cond::Al, FlagMode::Set)];
    assert_eq!(modifiers, expected);
    assert_eq!((insts[4].op.op, insts[4].imm), (Op::Bl, Imm::Int(-4)));
}

#[test]
fn vpt_block_predicates_its_instructions() {
    // vpste, then `vadd.i8 q0, q0, q0` three times.
    let add = [0x00, 0xef, 0x40, 0x08];
    let insts = decode_all("cortex-m85", &[[0x71, 0xfe, 0x4d, 0x8f], add, add, add].concat());
    let predicates: Vec<_> = insts[1..].iter().map(|inst| inst.op.vpt_predicate).collect();
    assert_eq!(predicates, [VptPredicate::Then, VptPredicate::Else, VptPredicate::Outside]);
}

#[test]
fn truncated_and_unavailable_instructions_are_rejected() {
    let divide = [0x91, 0xfb, 0xf2, 0xf0];
    assert_eq!(decode_all("cortex-m3", &divide)[0].op.op, Op::Sdiv);
    let unknown = DecodeError::Unknown { word: 0xfb91_f0f2, size: 4 };
    assert_eq!(create_decoder("cortex-m0").decode(&divide), Err(unknown));
    for length in 0..4 {
        let decoded = create_decoder("cortex-m3").decode(&divide[..length]);
        assert_eq!(decoded, Err(DecodeError::Truncated));
    }
}
