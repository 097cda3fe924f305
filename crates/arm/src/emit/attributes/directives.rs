//! The directives that make GNU as and llvm-mc accept every instruction of a subtarget.
//!
//! They may enable more than the subtarget has, because not every feature set has a name. Explicit
//! `.eabi_attribute` directives describe the real one.

use halfword_mc::AsmPrinter;

use super::{ARCHITECTURES, find_first_match, get_fpu_name};
use crate::isa::{Features as F, Subtarget, cpu};

/// Extensions for which the assemblers share no name, but which Armv8.6-A has.
const V8_6A_EXTENSIONS: F = F::DOT_PRODUCT
    .union(F::I8MM)
    .union(F::BF16)
    .union(F::V8_3A)
    .union(F::FP16_FML)
    .union(F::SPECULATION_BARRIER);

/// Extensions, each with the earliest architecture in which both assemblers accept them.
#[rustfmt::skip]
const M_PROFILE_REQUIREMENTS: &[(F, &str)] = &[
    (F::THUMB2.union(F::THUMB_DIVIDE).union(F::FP_REGISTERS).union(F::DSP), "+v7"),
    (F::CMSE.union(F::ACQUIRE_RELEASE), "+v8m"),
    (F::FULL_FP16.union(F::PACBTI).union(F::LOW_OVERHEAD_BRANCHES).union(F::RAS), "+v8.1m.main"),
];

#[rustfmt::skip]
const A_PROFILE_REQUIREMENTS: &[(F, &str)] = &[
    (F::THUMB2, "+v6t2"),
    (F::THUMB_DIVIDE.union(F::A32_DIVIDE).union(F::BARRIERS).union(F::MULTIPROCESSING), "+v7"),
    (F::CRC.union(F::ACQUIRE_RELEASE).union(F::AES).union(F::SHA2), "+v8"),
    (F::FULL_FP16.union(F::RAS).union(V8_6A_EXTENSIONS), "+v8.2a"),
];

/// Adds to `features` the architecture version and the FPU that its extensions need.
fn add_prerequisites(mut features: F) -> F {
    if features.intersects(F::V8M_MAINLINE | F::MVE) && !features.contains(F::V8) {
        features |= F::M_PROFILE;
    }
    let is_m_profile = features.contains(F::M_PROFILE);
    let is_baseline =
        is_m_profile && features.contains(F::V8M_BASELINE) && !features.contains(F::THUMB2);
    let requirements = if is_m_profile { M_PROFILE_REQUIREMENTS } else { A_PROFILE_REQUIREMENTS };
    let extensions = if is_baseline { features - F::THUMB_DIVIDE } else { features };
    for &(required_by, version) in requirements {
        if extensions.intersects(required_by) {
            features = cpu::apply_features(features, version);
        }
    }
    if is_m_profile && features.contains(F::V7) && features.intersects(F::CMSE | F::ACQUIRE_RELEASE)
    {
        features |= F::V8M_MAINLINE;
    }
    if features.contains(F::V8_1A)
        || !features.contains(F::V8) && features.contains(F::VIRTUALIZATION)
    {
        features -= F::R_PROFILE;
    }
    if features.contains(F::NEON) && features.intersects(F::V8) {
        features = cpu::apply_features(features, "+fp-armv8");
    }
    if features.contains(F::NEON) && features.intersects(F::AES | F::SHA2) {
        features |= F::AES | F::SHA2;
    }
    if features.contains(F::FP_REGISTERS) && !features.intersects(F::VFP3 | F::FP64 | F::MVE) {
        features = cpu::apply_features(features, "+vfp3d16sp");
    }
    if features.contains(F::FP64) {
        features |= F::VFP2;
    }
    if features.contains(F::D32 | F::VFP2) {
        features = cpu::apply_features(features, "+vfp3");
    }
    features
}

/// The lines that select the architecture, the FPU and the extensions of `features`.
fn format_directives(features: F) -> Vec<String> {
    let features = add_prerequisites(features);
    let has = |required| features.contains(required);
    let is_m_profile = has(F::M_PROFILE);
    let architecture =
        match find_first_match(ARCHITECTURES, features).map_or("armv4", |entry| entry.0) {
            _ if !is_m_profile && features.intersects(V8_6A_EXTENSIONS) => "armv8.6-a",
            // llvm-mc crashes on this name.
            "armv7ve" => "armv7-a",
            name => name,
        };
    let fpu = format!(".fpu\t{}", get_fpu_name(features));
    let mut lines = vec![format!(".arch\t{architecture}"), fpu.clone()];
    let select_extensions = |extensions: &[(&str, bool)]| -> Vec<String> {
        let enabled = extensions.iter().filter(|extension| extension.1);
        enabled.map(|(name, _)| format!(".arch_extension\t{name}")).collect()
    };

    // GNU as has names for these extensions but not for every CPU. With llvm-mc it is the reverse.
    let mut gnu_lines = select_extensions(&[
        ("dsp", has(F::V8M_MAINLINE | F::DSP)),
        ("fp", is_m_profile && has(F::FULL_FP16)),
        ("mve", has(F::MVE)),
        ("mve.fp", has(F::MVE_FLOAT)),
        ("dotprod", has(F::DOT_PRODUCT | F::NEON) && !is_m_profile),
        ("i8mm", has(F::I8MM) && !is_m_profile),
        ("fp16", has(F::FP16_FML) && !is_m_profile),
    ]);
    let coprocessors = (0..8).filter(|&index| has(F::from_cde_coprocessor(index)));
    gnu_lines.extend(coprocessors.map(|index| format!(".arch_extension\tcdecp{index}")));
    let llvm_cpu = match architecture {
        "armv8-m.main" if has(F::DSP) => Some("cortex-m33"),
        "armv8.1-m.main" if features.intersects(F::DSP | F::FULL_FP16) => Some("cortex-m55"),
        "armv8.6-a" if has(F::FP16_FML) => Some("cortex-a710"),
        _ => None,
    };
    if !gnu_lines.is_empty() {
        lines.push(".ifdef\t.gasversion.".into());
        lines.append(&mut gnu_lines);
        if let Some(cpu) = llvm_cpu {
            lines.extend([".else".into(), format!(".cpu\t{cpu}")]);
            // `.fpu` would disable half precision and Helium, which the CPU has.
            lines.extend((!features.intersects(F::FULL_FP16 | F::MVE)).then_some(fpu));
            let has_crypto = has(F::NEON | F::AES);
            lines.extend(select_extensions(&[("crypto", has_crypto)]));
        }
        lines.push(".endif".into());
    }

    let is_v7 = has(F::V7) && !has(F::V8) && !is_m_profile;
    let has_divide = has(F::A32_DIVIDE) || has(F::THUMB_DIVIDE) && !has(F::R_PROFILE);
    lines.extend(select_extensions(&[
        ("crc", has(F::CRC | F::V8)),
        ("fp16", has(F::FULL_FP16 | F::V8_2A)),
        ("idiv", is_v7 && has_divide),
        ("mp", is_v7 && has(F::MULTIPROCESSING)),
        ("sec", is_v7 && has(F::TRUSTZONE)),
        ("virt", is_v7 && has(F::VIRTUALIZATION)),
        ("pacbti", has(F::PACBTI | F::V8_1M_MAINLINE)),
    ]));
    lines
}

/// Prints the directives for `new` that `old` did not have.
pub(in crate::emit) fn print_subtarget(
    printer: &mut AsmPrinter,
    old: Option<Subtarget>,
    new: Subtarget,
) {
    if old.is_none_or(|old| (old.features ^ new.features) - F::THUMB_MODE != F::empty()) {
        printer.start_directive(".syntax").print_str("unified").end_line();
        for line in format_directives(new.features) {
            printer.print_str("\t").print_str(&line).end_line();
        }
    }
    printer.print_str(if new.is_thumb() { "\t.thumb" } else { "\t.arm" }).end_line();
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;
    use crate::{AssemblyOptions, assemble};

    /// An instruction for each feature.
    #[rustfmt::skip]
    const PROBES: &[&str] = &[
        "movw r0, #1", "sdiv r0, r1, r2", "dmb sy", "lda r0, [r1]", "qadd8 r0, r1, r2", "pldw [r0]", "smc #0", "hvc #0",
        "crc32b r0, r1, r2", "sb", "sg", "dls lr, r0", "pacg r0, r1, r2", "clrex",
        "vmov s0, r0", "vadd.f32 s0, s1, s2", "vadd.f64 d0, d1, d2", "vldr d16, [r0]", "vfma.f32 s0, s1, s2",
        "vrinta.f32 s0, s1", "vcvtb.f32.f16 s0, s1", "vadd.f16 s0, s1, s2", "vadd.i32 q0, q1, q2", "vadd.f16 q0, q1, q2",
        "vrinta.f32 q0, q1", "aese.8 q0, q1", "sha1h.32 q0, q1", "vqrdmlah.s16 d0, d1, d2", "vsdot.s8 d0, d1, d2",
        "vsmmla.s8 q0, q1, q2", "vdot.bf16 d0, d1, d2", "vcadd.f32 d0, d1, d2, #90", "vfmal.f16 d0, s2, s3",
    ];

    #[rustfmt::skip]
    const FEATURE_SETS: &[(&str, &str)] = &[
        ("arm926ej-s", "+vfp2 +v6t2 +v8.2a +neon"),
        ("cortex-a8", "-neon -d32 +vfp4 +hwdiv +hwdiv-arm +crc +crypto +fullfp16 +virtualization +fp-armv8 +mp +dotprod"),
        ("cortex-r5", "+mp +virtualization +fp16 -fp64"), ("cortex-r52", "+fullfp16 +crypto +ras -neon"),
        ("cortex-a53", "+fullfp16 +fp16fml +bf16 +i8mm +sb +ras +v8.1a +v8.3a -sha2 -neon -fpregs"),
        ("cortex-m0", "+hwdiv"), ("cortex-m3", "+dsp +vfp4d16sp +fpregs +pacbti"), ("cortex-m4", "-dsp +fp64 +8msecext -vfp2sp"),
        ("cortex-m23", "+dsp"), ("cortex-m33", "-dsp -fpregs +fp64 +fullfp16 +mve +cdecp1"),
        ("cortex-m55", "-mve -mve.fp -fp64 -vfp2sp -fpregs -fullfp16 -mve,-dsp +pacbti +cdecp0"),
    ];

    /// The directives for a subtarget, then each of the [`PROBES`] that it has.
    fn format_test_case(cpu_name: &str, feature_list: &str) -> String {
        let features = cpu::apply_features(cpu::get_cpu_features(cpu_name).unwrap(), feature_list);
        let mut text =
            format!("@ {cpu_name} {feature_list}\n{}\n", format_directives(features).join("\n"));
        let options = AssemblyOptions {
            cpu: Some(cpu_name.into()),
            features: feature_list.into(),
            ..Default::default()
        };
        text += if Subtarget::new(features).is_thumb() { ".thumb\n" } else { ".arm\n" };
        for probe in PROBES.iter().filter(|probe| assemble(probe.as_bytes(), &options).is_ok()) {
            text += &format!("{probe} @ {cpu_name} {feature_list}\n");
        }
        text
    }

    #[test]
    fn both_assemblers_accept_the_instructions_of_every_subtarget() {
        let mut command = Command::new("llc-22");
        let help = command.args(["-mtriple=arm", "-mcpu=help"]).stdin(Stdio::null()).output();
        let help = String::from_utf8(help.expect("llc-22 is installed").stderr).unwrap();
        let cpu_lines = help.split("Available features").next().unwrap().lines();
        let cpu_names = cpu_lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
        let supported =
            cpu_names.filter(|name| cpu::get_cpu_features(name).unwrap().contains(F::V4T));
        let variants = FEATURE_SETS
            .iter()
            .flat_map(|&(name, lists)| lists.split(' ').map(move |list| (name, list)));
        let cases = supported.map(|name| (name, "")).chain(variants);
        let text: String = cases.map(|(name, list)| format_test_case(name, list)).collect();
        assert!(text.contains("vfmal.f16 d0, s2, s3 @ cortex-a710"));

        let directory = tempfile::tempdir().unwrap();
        let (source, object) = (directory.path().join("test.s"), directory.path().join("test.o"));
        let text = format!(".syntax unified\n{text}");
        std::fs::write(&source, &text).unwrap();
        let mut failures = Vec::new();
        for (assembler, options) in [
            ("arm-none-eabi-as", &[][..]),
            ("llvm-mc-22", &["-triple=arm-none-eabi", "-filetype=obj"]),
        ] {
            let output = Command::new(assembler)
                .args(options)
                .arg(&source)
                .arg("-o")
                .arg(&object)
                .output()
                .unwrap();
            let errors = String::from_utf8_lossy(&output.stderr);
            let error_lines =
                errors.lines().filter(|line| line.to_ascii_lowercase().contains("error:"));
            for error in error_lines {
                let line_number: usize = error.split(':').nth(1).unwrap().parse().unwrap();
                let line = text.lines().nth(line_number - 1).unwrap();
                failures
                    .push(format!("{assembler}: `{line}`: {}", error.rsplit(": ").next().unwrap()));
            }
            assert!(output.status.success() || !failures.is_empty(), "{errors}");
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }
}
