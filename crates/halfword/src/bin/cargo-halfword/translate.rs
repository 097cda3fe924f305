//! Translates what rustc would configure in LLVM's back end into options of `halfword`.
//!
//! An option of rustc overrides the target specification. [`crate::support`] classifies every
//! option and key: an unsupported one is an error, and so is an unknown option. An unknown key is a
//! warning, since a new release of rustc may add one to every target.

use crate::invocation::Invocation;
use crate::process::Result;
use crate::support::{OptionSupport, classify_option, parse_bool};
use crate::target_spec::TargetSpec;

pub fn build_backend_options(invocation: &Invocation, spec: &TargetSpec) -> Result<Vec<String>> {
    check_target(invocation, spec)?;
    if let Some(option) = find_unsupported_option(invocation) {
        return Err(format!("Halfword cannot honour rustc's option `{option}`").into());
    }
    let get_string = |name| invocation.get_unstable_option(name).or(spec.get_string(name));
    let get_bool =
        |name| invocation.get_unstable_option(name).map(parse_bool).or(spec.get_bool(name));

    let level =
        if matches!(invocation.get_codegen_option("opt-level"), None | Some("0")) { 0 } else { 2 };
    let model =
        invocation.get_codegen_option("relocation-model").filter(|model| *model != "default");
    let model = model.or(spec.get_string("relocation-model")).unwrap_or("pic");
    if model == "dynamic-no-pic" {
        return Err(format!("Halfword does not support the relocation model `{model}`").into());
    }
    let mut options =
        vec!["-filetype=obj".into(), format!("-O{level}"), format!("-relocation-model={model}")];
    // rustc resolves `native` itself, and records the result in the IR.
    let cpu = invocation.get_codegen_option("target-cpu").or(spec.get_string("cpu"));
    options.extend(cpu.filter(|cpu| *cpu != "native").map(|cpu| format!("-mcpu={cpu}")));
    options.extend(spec.get_string("llvm-floatabi").map(|abi| format!("-float-abi={abi}")));
    options.push(format!("-default-features={}", join_features(invocation, spec)));

    let switches: [(bool, &[&str]); 5] = [
        (get_bool("function-sections").unwrap_or(true), &["-function-sections", "-data-sections"]),
        (
            get_bool("trap-unreachable").unwrap_or(true),
            &["-trap-unreachable", "-no-trap-after-noreturn"],
        ),
        (get_bool("use-ctors-section").unwrap_or(false), &["-use-ctors"]),
        (get_string("tls-model") == Some("emulated"), &["-emulated-tls"]),
        (
            get_string("merge-functions").is_some_and(|mode| mode != "aliases"),
            &["-disable-stages=merge-functions"],
        ),
    ];
    let enabled = switches.into_iter().filter(|(is_enabled, _)| *is_enabled);
    options.extend(enabled.flat_map(|(_, names)| names).map(|name| name.to_string()));
    Ok(options)
}

/// The target's features, then those of every `-Ctarget-feature`. `crt-static` is not LLVM's.
fn join_features(invocation: &Invocation, spec: &TargetSpec) -> String {
    let requested =
        invocation.get_key_value_pairs("-C").filter(|(name, _)| name == "target-feature");
    let lists = spec.get_string("features").into_iter().chain(requested.map(|(_, list)| list));
    let is_for_llvm =
        |feature: &&str| feature.strip_prefix(['+', '-']).is_some_and(|name| name != "crt-static");
    Vec::from_iter(lists.flat_map(|list| list.split(',')).filter(is_for_llvm)).join(",")
}

fn check_target(invocation: &Invocation, spec: &TargetSpec) -> Result {
    let target = invocation.get_value("--target").unwrap_or("this machine");
    if spec.get_string("arch") != Some("arm") {
        let advice = "name a 32-bit Arm target with `--target`";
        return Err(format!("Halfword generates no code for {target}; {advice}").into());
    }
    for key in spec.list_keys() {
        let value = spec.format_value(key);
        let description = format!("`{key}: {value}` in the specification of {target}");
        match classify_option(key, &value) {
            OptionSupport::Translated | OptionSupport::Ignored => {}
            OptionSupport::Unsupported => {
                return Err(format!("Halfword does not support {description}").into());
            }
            OptionSupport::Unknown => {
                eprintln!("warning: Halfword ignores the unknown key {description}")
            }
        }
    }
    Ok(())
}

fn find_unsupported_option(invocation: &Invocation) -> Option<String> {
    let find_option = |prefix| {
        let (name, value) = invocation.get_key_value_pairs(prefix).find(|(name, value)| {
            matches!(
                classify_option(name, value),
                OptionSupport::Unsupported | OptionSupport::Unknown
            )
        })?;
        Some(format!("{prefix}{name}={value}").trim_end_matches('=').to_owned())
    };
    let is_machine_code = |kind: &&str| kind.starts_with("asm") || kind.starts_with("obj");
    let emitted = invocation.get_list_items("--emit").find(is_machine_code);
    ["-C", "-Z"].into_iter().find_map(find_option).or(emitted.map(|kind| format!("--emit={kind}")))
}

#[cfg(test)]
mod tests {
    use std::ffi::OsString;

    use super::*;
    use crate::process::Failure;

    /// The options for this command line of rustc, or the error message.
    fn translate_line(line: &str) -> String {
        let arguments = Vec::from_iter(line.split(' ').map(OsString::from));
        let invocation = Invocation::new(&arguments).unwrap();
        let spec = TargetSpec::query("rustc".as_ref(), &invocation).unwrap();
        match build_backend_options(&invocation, &spec) {
            Ok(options) => options.join(" ") + " ",
            Err(Failure::Message(message)) => message,
            Err(failure) => panic!("{failure:?}"),
        }
    }

    #[test]
    fn options_follow_the_target_specification_unless_overridden() {
        for (line, expected) in [
            ("thumbv6m-none-eabi", "-O0 -relocation-model=static -float-abi=soft "),
            ("armv7-unknown-linux-gnueabihf -O", "-O2 -relocation-model=pic -float-abi=hard "),
            ("armv7-unknown-freebsd", "-relocation-model=pic "),
            ("armv7r-none-eabi -Crelocation-model=ropi", "-relocation-model=ropi "),
            ("armv6k-nintendo-3ds", "-mcpu=mpcore "),
            ("armv6k-nintendo-3ds -Ctarget-cpu=arm1176jzf-s", "-mcpu=arm1176jzf-s "),
            ("thumbv7em-none-eabihf -Ctarget-feature=+crt-static,-dsp", "=+vfp4d16sp,-dsp "),
            ("armv7-linux-androideabi", "-emulated-tls "),
            ("armv7-unknown-netbsd-eabihf", "-use-ctors "),
            ("thumbv7m-none-eabi -Zfunction-sections=no", "-default-features= -trap-unreachable "),
            ("armv7s-apple-ios", "does not support `binary-format: mach-o`"),
            ("aarch64-unknown-none", "generates no code for aarch64-unknown-none"),
        ] {
            let actual = translate_line(&format!("--target {line}"));
            assert!(actual.contains(expected), "{line}: {actual}");
        }
    }

    #[test]
    fn reads_custom_target_from_file() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("board.json");
        let spec = r#"{
            "arch": "arm", "llvm-target": "thumbv7m-none-eabi", "target-pointer-width": 32,
            "data-layout": "e-m:e-p:32:32-Fi8-i64:64-v128:64:128-a:0:32-n32-S64",
            "cpu": "cortex-m3", "llvm-floatabi": "soft", "relocation-model": "rwpi",
            "function-sections": false, "trap-unreachable": false
        }"#;
        std::fs::write(&path, spec).unwrap();
        assert_eq!(
            translate_line(&format!("--target {}", path.display())),
            "-filetype=obj -O0 -relocation-model=rwpi -mcpu=cortex-m3 -float-abi=soft \
             -default-features= "
        );
    }

    #[test]
    fn unsupported_and_unknown_options_are_rejected_by_name() {
        let translate = |options| translate_line(&format!("--target thumbv7m-none-eabi {options}"));
        for option in ["-Cllvm-args=-arm-x", "-Clinker-plugin-lto", "-Zabsent=1", "--emit=asm"] {
            assert!(translate(option).ends_with(&format!("option `{option}`")), "{option}");
        }
        let accepted = "-Cllvm-args=--inline-threshold=5 -Csplit-debuginfo=off --emit=link,llvm-ir";
        assert_eq!(translate(accepted), translate("-Cpanic=abort"));
    }
}
