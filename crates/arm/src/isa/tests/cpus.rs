//! Checks CPU features against the build attributes that `llc` emits, and that every `llc` feature
//! name is accepted.

use std::process::{Command, Stdio};

use super::assert_no_failures;
use crate::emit::attributes::{BuildAttributes, tag};
use crate::isa::{Features, cpu};

fn run_llc(cpu: &str) -> String {
    let mut command = Command::new("llc-22");
    command.args(["-mtriple=arm-none-eabi", "-mattr=-neon", "-mcpu", cpu]).stdin(Stdio::null());
    let output = command.output().expect("llc-22 is installed");
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn cpu_features_match_llc() {
    let help = run_llc("help");
    let names = help.split("Available features").next().unwrap().lines();
    let names: Vec<&str> =
        names.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(names.contains(&"cortex-m4"));
    let mut failures = Vec::new();
    for name in names {
        let mut attributes = BuildAttributes::default();
        let features = cpu::apply_features(cpu::get_cpu_features(name).expect(name), "-neon");
        attributes.set_cpu_attributes(features);
        let text = run_llc(name);
        // Whether to use unaligned accesses is the front end's choice.
        for (tag, &value) in
            attributes.numbers.iter().filter(|entry| *entry.0 != tag::UNALIGNED_ACCESS)
        {
            let directive_text = text.split(&format!(".eabi_attribute\t{tag}, ")).nth(1);
            let expected = directive_text
                .map_or(0, |suffix| suffix.split_whitespace().next().unwrap().parse().unwrap());
            // `.fpu` stands for these.
            let is_implied =
                directive_text.is_none() && [tag::FP_ARCH, tag::SIMD_ARCH].contains(tag);
            // `llc` distinguishes neither Armv6K from Armv6 nor Armv9 from Armv8, and reports
            // Jazelle for XScale.
            let is_known_difference = *tag == tag::CPU_ARCH
                && matches!((value, expected), (7 | 9, 6) | (4, 5) | (22, 14));
            if value != expected && !is_implied && !is_known_difference {
                failures.push((
                    format!("{name} {tag}"),
                    format!("{name}: tag {tag} is {value}, not {expected}"),
                ));
            }
        }
        let expected = text.split(".fpu\t").nth(1).and_then(|suffix| suffix.lines().next());
        let actual = crate::emit::attributes::get_fpu_name(features);
        if actual != expected.unwrap_or("softvfp") {
            failures.push((name.into(), format!("{name}: the FPU is {actual}, not {expected:?}")));
        }
    }
    assert_no_failures(failures);
}

#[test]
fn every_llc_feature_is_implemented_or_ignored() {
    let help = run_llc("help");
    let lines = help.split("Available features").nth(1).unwrap().lines();
    let names: Vec<&str> =
        lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(names.contains(&"v8.2a"));
    let is_rejected = |name: &&str| cpu::try_apply_features(Features::empty(), name).is_err();
    assert_eq!(names.into_iter().filter(is_rejected).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn only_enabling_an_unknown_feature_is_an_error() {
    assert_eq!(cpu::try_apply_features(Features::DSP, "+crc,+nacl-trap"), Err("nacl-trap"));
    assert_eq!(cpu::try_apply_features(Features::DSP, "-nacl-trap,"), Ok(Features::DSP));
}

#[test]
fn versions_imply_earlier_versions() {
    let features = cpu::apply_features(Features::empty(), "+v8.2a");
    assert!(features.contains(Features::V8_1A | Features::V6T2));
    let features = cpu::apply_features(features, "-v7");
    assert!(features.contains(Features::V6T2));
    assert!(!features.intersects(Features::V7 | Features::V8 | Features::V8_2A));
}

#[test]
fn triple_default_fpu_matches_llc() {
    let names = "armv6kz armv7 armv7a thumbv7a armv7ve armv7r thumbv7em armv8a armv8r armv9a thumbv8.1m.main";
    for name in names.split(' ') {
        let mut command = Command::new("llc-22");
        let output =
            command.arg(format!("-mtriple={name}-none-eabi")).stdin(Stdio::null()).output();
        let text = String::from_utf8(output.unwrap().stdout).unwrap();
        let expected = text.split(".fpu\t").nth(1).and_then(|suffix| suffix.lines().next());
        let actual =
            crate::emit::attributes::get_fpu_name(cpu::parse_architecture(name).unwrap().0);
        assert_eq!(actual, expected.unwrap_or("softvfp"), "{name}");
    }
}
