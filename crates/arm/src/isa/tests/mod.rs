//! Tests of the table against `llvm-mc`, in both directions, on a CPU of each kind.

mod cpus;
mod decoder;
mod disassembly;
mod immediates;
mod round_trip;
mod samples;

use std::process::{Command, Output};

use halfword_mc::assembler::Cursor;
use halfword_mc::{Error, Imm, PhysReg};

use super::{
    Inst, InstructionSet, ItState, SelectedEncoding, Subtarget, VptPredicate, cpu, matcher, reg,
};

/// CPU names with additional features.
const CPUS: &[(&str, &str)] = &[
    ("arm7tdmi", ""),
    ("arm926ej-s", ""),
    ("arm1176jzf-s", ""),
    ("arm1156t2f-s", ""),
    ("cortex-m0", ""),
    ("cortex-m3", ""),
    ("cortex-m4", ""),
    ("cortex-m23", "+8msecext"),
    ("cortex-m33", "+8msecext"),
    ("cortex-m7", ""),
    ("cortex-r5", ""),
    ("cortex-a9", ""),
    ("cortex-a15", ""),
    ("cortex-a55", "+sb"),
    ("cortex-m85", "+8msecext,+cdecp0,+cdecp1,+cdecp2,+cdecp3,+cdecp4,+cdecp5,+cdecp6,+cdecp7"),
    ("cortex-a710", "+crypto,+i8mm,+bf16"),
];

/// Returns the multiplier for the sample count, from `HALFWORD_EFFORT`.
fn get_sample_multiplier() -> usize {
    std::env::var("HALFWORD_EFFORT").map_or(1, |effort| effort.parse().unwrap())
}

#[derive(Clone, Copy)]
struct TestTarget {
    cpu: &'static str,
    features: &'static str,
    subtarget: Subtarget,
}

fn iter_targets() -> impl Iterator<Item = TestTarget> {
    CPUS.iter().flat_map(|&(name, extra_features)| {
        let features = cpu::apply_features(cpu::get_cpu_features(name).unwrap(), extra_features);
        let sets = [InstructionSet::Thumb, InstructionSet::A32].into_iter();
        sets.take(if Subtarget::new(features).is_thumb() { 1 } else { 2 }).map(move |set| {
            TestTarget {
                cpu: name,
                features: extra_features,
                subtarget: Subtarget { features, set },
            }
        })
    })
}

impl TestTarget {
    fn run_llvm_mc(&self, options: &[&str], input: &str) -> Output {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, input).unwrap();
        let architecture = if self.subtarget.is_thumb() { "thumb" } else { "arm" };
        let mut command = Command::new("llvm-mc-22");
        command.arg(format!("-triple={architecture}-none-eabi")).arg(format!("-mcpu={}", self.cpu));
        command.arg(format!("-mattr={}", self.features)).args(options).arg(file.path());
        command.output().expect("llvm-mc-22 is installed")
    }

    /// Reads an instruction whose expressions are plain integers.
    fn parse_instruction(
        &self,
        text: &str,
        it_state: ItState,
        vpt_predicate: VptPredicate,
    ) -> Result<Inst, Error> {
        matcher::parse_instruction(
            &mut Cursor::new(text.as_bytes()),
            self.subtarget,
            it_state,
            &mut IntegerContext(vpt_predicate),
        )
    }
}

impl std::fmt::Display for TestTarget {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {:?}", self.cpu, self.subtarget.set)
    }
}

struct IntegerContext(VptPredicate);

impl matcher::OperandContext for IntegerContext {
    fn lookup_register(&self, name: &[u8]) -> Option<PhysReg> {
        reg::from_name(name)
    }

    fn parse_operand(&mut self, line: &mut Cursor) -> Result<Imm, Error> {
        self.parse_constant(line).map(|value| Imm::Int(value as i32))
    }

    fn get_vpt_predicate(&self) -> VptPredicate {
        self.0
    }

    fn parse_constant(&mut self, line: &mut Cursor) -> Result<i64, Error> {
        let sign = if line.eat("-") { -1 } else { 1 };
        let radix = if line.eat("0x") { 16 } else { 10 };
        let parse = |digits: &[u8]| u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
        Ok((line.parse_keyword("a number", parse)? as i64).wrapping_mul(sign))
    }
}

fn to_bytes(encoded: &SelectedEncoding) -> Vec<u8> {
    let is_swapped = encoded.size == 4 && encoded.encoding.set == InstructionSet::Thumb;
    encoded.bits.rotate_left(if is_swapped { 16 } else { 0 }).to_le_bytes()[..encoded.size.into()]
        .into()
}

/// Panics unless `failures`, pairs of category and message, is empty. Reports one message per
/// category.
fn assert_no_failures(mut failures: Vec<(String, String)>) {
    failures.sort_by(|a, b| a.0.cmp(&b.0));
    failures.dedup_by(|a, b| a.0 == b.0);
    let lines: Vec<String> = failures.into_iter().map(|(_, message)| message).collect();
    assert!(lines.is_empty(), "{} failure categories:\n{}", lines.len(), lines.join("\n"));
}
