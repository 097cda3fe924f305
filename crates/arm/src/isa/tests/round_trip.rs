//! Checks that `llvm-mc` and the matcher both assemble the printed text of every encoding to its
//! bytes.

use std::collections::HashSet;
use std::fmt::Write;

use fastrand::Rng;
use halfword_mc::Imm;
use object::{Object, ObjectSection};

use super::samples::generate_inst;
use super::{TestTarget, assert_no_failures, get_sample_multiplier, iter_targets, to_bytes};
use crate::isa::*;

const TRIES_PER_SAMPLE: usize = 100;
/// Each sample has this many bytes of the object, and starts in the middle of them.
const SAMPLE_STRIDE: usize = 48;

pub struct Sample {
    pub inst: Inst,
    pub encoded: SelectedEncoding,
    pub it_state: ItState,
    address: u32,
}

impl Sample {
    /// An integer for a label is its distance from the program counter.
    pub fn new(inst: Inst, target: &TestTarget, it_state: ItState, address: u32) -> Option<Sample> {
        let mut encodings = iter_encodings(&inst, target.subtarget, it_state);
        let encoded = encodings.find_map(|encoded| match (encoded.fixup(), inst.imm) {
            (Some(fixup), Imm::Int(distance)) => {
                Some(SelectedEncoding { bits: fixup.patch(encoded.bits, distance)?, ..encoded })
            }
            _ => Some(encoded),
        })?;
        Some(Sample { inst, encoded, it_state, address })
    }

    /// `llvm-mc` takes a number for the distance of a branch, but not for that of a load.
    fn format_text(&self, for_llvm: bool) -> String {
        let Imm::Int(distance) = self.inst.imm else { return self.print("") };
        match (self.inst.operation(), self.encoded.fixup()) {
            (Op::B | Op::Bl | Op::Blx, _) => self.print(&format!("#{distance}")),
            (_, Some(fixup)) if for_llvm && self.encoded.encoding.set == InstructionSet::A32 => {
                self.print(&format!(
                    ".{:+}",
                    distance - fixup.compute_value(self.address, self.address)
                ))
            }
            (_, Some(_)) if for_llvm => self.print(&format!(".L{}", self.address)),
            _ => self.print(&distance.to_string()),
        }
    }

    fn print(&self, label: &str) -> String {
        print::format_assembly(&self.inst, &self.encoded, &|_, out| out.write_str(label))
            .to_string()
    }

    /// One line, with the IT instruction that the sample needs or the block that it opens.
    fn format_line(&self) -> String {
        let (text, cond) = (self.format_text(true), self.inst.op.cond);
        let (before, after): (String, String) = match (self.it_state, self.inst.operation()) {
            (ItState::Outside, Op::It) => {
                let letters = text[1..].chars().take_while(char::is_ascii_alphabetic);
                let conditions = letters.map(|c| if c == 't' { cond } else { cond.inverse() });
                (String::new(), conditions.map(|cond| format!("; nop{}", cond.name())).collect())
            }
            (_, Op::Vector) if self.inst.op.form.opens_vpt_block() => {
                let letters =
                    text.split_once('t').unwrap().1.chars().take_while(char::is_ascii_alphabetic);
                (
                    String::new(),
                    ['t']
                        .into_iter()
                        .chain(letters)
                        .map(|c| format!("; vabs{c}.s8 q0, q0"))
                        .collect(),
                )
            }
            _ if self.inst.op.vpt_predicate == VptPredicate::Then => {
                ("vpst; ".into(), "; nop".into())
            }
            (ItState::Outside, _) => Default::default(),
            // After an error `llvm-mc` may still be in the block.
            _ => (format!("it {}; ", cond.name()), "; nop".into()),
        };
        let start =
            self.address - if before.starts_with('v') { 4 } else { before.len().min(2) as u32 };
        let label = match (self.inst.imm, self.encoded.fixup()) {
            (Imm::Int(distance), Some(fixup)) => {
                let from_start = distance - fixup.compute_value(self.address, start);
                format!(".set .L{}, .Lstart{:+}; ", self.address, start as i32 + from_start)
            }
            _ => String::new(),
        };
        format!(".org {start}; {label}{before}{text}{after}")
    }

    /// Whether `llvm-mc` rejects this valid instruction, or enforces constraints that the table
    /// omits.
    fn is_unsupported_by_llvm_mc(&self, target: &TestTarget) -> bool {
        let Sample { inst, encoded, it_state, .. } = *self;
        let limits_coprocessors =
            target.subtarget.features.intersects(Features::V8 | Features::V8_1M_MAINLINE);
        match inst.operation() {
            Op::Add
                if inst.uses[0] == reg::PC.into() && encoded.size == 2 && inst.imm != Imm::None =>
            {
                true
            }
            Op::Add if inst.uses[0] == reg::PC.into() => target.subtarget.is_thumb1(),
            Op::Sub => inst.defs[0] == reg::PC.into() && it_state != ItState::Outside,
            Op::Strht => inst.imm == Imm::Int(0),
            Op::Dsb => it_state != ItState::Outside,
            // It crashes on `[pc]`.
            _ if inst.uses[0] == reg::PC.into() && inst.imm == Imm::Int(0) => true,
            _ => limits_coprocessors && encoded.encoding.spec.syntax.contains("pN:p"),
        }
    }

    pub fn make_failure(&self, target: &TestTarget, problem: String) -> (String, String) {
        let kind = format!("{:?} {}", self.encoded.encoding.set, self.encoded.encoding.spec.syntax);
        (kind, format!("{target}: `{}`: {problem}", self.format_text(true)))
    }
}

pub fn generate_samples(target: &TestTarget, per_encoding: usize, random: &mut Rng) -> Vec<Sample> {
    let (subtarget, mut samples) = (target.subtarget, Vec::new());
    for encoding in
        table::iter_all_encodings(subtarget.set).filter(|encoding| subtarget.has(encoding.features))
    {
        // Vector encodings are numerous, so test each extension on one CPU that has nearly all of
        // it.
        let is_vector = operand_roles::is_vector(encoding.spec.op);
        if is_vector && !matches!(target.cpu, "cortex-m85" | "cortex-a710") {
            continue;
        }
        let target_count = samples.len() + per_encoding;
        for _ in 0..per_encoding * TRIES_PER_SAMPLE {
            let in_it = subtarget.is_thumb2() && !is_vector && random.u8(..3) == 0;
            let it_state = if in_it { ItState::Last } else { ItState::Outside };
            let misalignment = if subtarget.is_thumb() && random.bool() { 2 } else { 0 };
            let address = (samples.len() * SAMPLE_STRIDE + SAMPLE_STRIDE / 2 + misalignment) as u32;
            let found =
                Sample::new(generate_inst(encoding, it_state, random), target, it_state, address);
            samples.extend(found.filter(|sample| std::ptr::eq(sample.encoded.encoding, encoding)));
            if samples.len() == target_count {
                break;
            }
        }
    }
    samples
}

/// Assembles `samples` with `llvm-mc` and returns the bytes. Rejected samples are removed and added
/// to `failures`.
fn assemble(
    target: &TestTarget,
    samples: &mut Vec<Sample>,
    failures: &mut Vec<(String, String)>,
) -> Vec<u8> {
    let mut text = String::from(".Lstart: ");
    samples.iter().for_each(|sample| writeln!(text, "{}", sample.format_line()).unwrap());
    let output = target.run_llvm_mc(&["-filetype=obj"], &text);
    if output.status.success() {
        let object = object::File::parse(&*output.stdout).unwrap();
        return object.section_by_name(".text").unwrap().data().unwrap().into();
    }
    let errors = String::from_utf8(output.stderr).unwrap();
    let mut rejected = HashSet::new();
    for (location, message) in errors.lines().filter_map(|line| line.split_once(": error: ")) {
        let sample =
            &samples[location.rsplit(':').nth(1).expect(message).parse::<usize>().unwrap() - 1];
        failures.push(sample.make_failure(target, format!("llvm-mc says: {message}")));
        rejected.insert(sample.address);
    }
    assert!(!rejected.is_empty(), "{errors}");
    samples.retain(|sample| !rejected.contains(&sample.address));
    assemble(target, samples, failures)
}

#[test]
fn every_encoding_matches_llvm_mc_and_round_trips() {
    let (mut random, mut failures, mut tested) = (Rng::with_seed(1), Vec::new(), HashSet::new());
    for target in iter_targets() {
        let mut samples = generate_samples(&target, 3 * get_sample_multiplier(), &mut random);
        tested.extend(samples.iter().map(|sample| std::ptr::from_ref(sample.encoded.encoding)));
        samples.retain(|sample| !sample.is_unsupported_by_llvm_mc(&target));
        let section = assemble(&target, &mut samples, &mut failures);
        for sample in &samples {
            let actual = to_bytes(&sample.encoded);
            let expected = &section[sample.address as usize..];
            if !expected.starts_with(&actual) {
                let expected = &expected[..expected.len().min(4)];
                failures.push(sample.make_failure(
                    &target,
                    format!("{actual:02x?}, but llvm-mc has {expected:02x?}"),
                ));
            }
            let reparsed = target
                .parse_instruction(
                    &sample.format_text(false),
                    sample.it_state,
                    sample.inst.op.vpt_predicate,
                )
                .map(|inst| {
                    Sample::new(inst, &target, sample.it_state, sample.address)
                        .map(|reencoded| to_bytes(&reencoded.encoded))
                });
            // Like GNU as, the matcher prefers a 16-bit `push` or `pop`.
            let may_narrow = matches!(sample.inst.operation(), Op::Ldm | Op::Stmdb)
                && sample.inst.defs[2] == reg::SP.into()
                && matches!(&reparsed, Ok(Some(bytes)) if bytes.len() == 2);
            if reparsed != Ok(Some(actual)) && !may_narrow {
                failures
                    .push(sample.make_failure(&target, format!("reads back as {reparsed:02x?}")));
            }
        }
    }
    for encoding in
        [InstructionSet::Thumb, InstructionSet::A32].into_iter().flat_map(table::iter_all_encodings)
    {
        if !tested.contains(&std::ptr::from_ref(encoding)) {
            let name = format!("{:?} {}", encoding.set, encoding.spec.syntax);
            failures.push((name.clone(), format!("{name}: no CPU gave a sample")));
        }
    }
    assert_no_failures(failures);
}
