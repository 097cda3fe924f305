//! The oracle of differential fuzzing: compares Halfword's build of a module with llc's.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::TestContext;
use super::test_case::FuzzCase;
use crate::toolchain::{self, LinkOptions, OptLevel};

/// An llc build that uses more CPU time than this is assumed not to terminate.
const REFERENCE_CPU_SECONDS: u32 = 1;
const RUN_CPU_SECONDS: u32 = 10;
/// The number of letters of a diagnostic that identify its kind.
const SIGNATURE_LENGTH: usize = 24;

pub enum Verdict {
    Passed,
    /// llc has no reference build, or its builds disagree with each other.
    Inconclusive {
        reason: String,
    },
    /// Modules that trigger the same bug have the same `signature`.
    Failed {
        signature: String,
        detail: String,
    },
}

pub fn compare_with_llc(
    test_case: &FuzzCase,
    context: &TestContext,
    module: &Path,
) -> Result<Verdict> {
    let [halfword_object, llc_object] =
        ["halfword.o", "llc.o"].map(|name| context.directory.join(name));
    let inconclusive =
        |error: anyhow::Error| Ok(Verdict::Inconclusive { reason: format!("{error:#}") });
    let support_objects = test_case.build_support_objects()?;
    let run = |object: &PathBuf, seconds| -> Result<Vec<u8>> {
        let (objects, image) = (std::slice::from_ref(object), object.with_extension("elf"));
        LinkOptions::default().link(
            test_case.cpu,
            &[objects, &support_objects].concat(),
            &image,
        )?;
        let emulator = toolchain::create_emulator_command(test_case.cpu, &image, &[])?;
        Ok(emulator.with_cpu_time_limit(seconds).run()?.stdout)
    };
    let run_with_llc = |module: &Path, level| {
        test_case.create_llc_command(module, level).run_to_file(&llc_object)?;
        run(&llc_object, REFERENCE_CPU_SECONDS)
    };

    let compile = test_case.create_halfword_command(context.backend, module);
    let compiled = compile.clone().arg("-o").arg(&halfword_object).output()?;
    if !compiled.status.success() {
        if let Err(error) =
            test_case.create_llc_command(module, OptLevel::O0).run_to_file(&llc_object)
        {
            return inconclusive(error);
        }
        let message = String::from_utf8_lossy(&compiled.stderr);
        let detail = format!("{}\n$ {compile}\n{message}", compiled.status);
        return Ok(Verdict::Failed { signature: compute_failure_signature(&message), detail });
    }
    let expected = match run_with_llc(module, OptLevel::O0) {
        Ok(expected) => expected,
        Err(error) => return inconclusive(error),
    };
    let (actual, detail) = match run(&halfword_object, RUN_CPU_SECONDS) {
        Ok(actual) if actual == expected => return Ok(Verdict::Passed),
        Ok(actual) => {
            (Some(actual), format!("the output differs from that of llc's build\n$ {compile}"))
        }
        Err(error) => (None, format!("{error:#}\n$ {compile}")),
    };
    // Reduction can introduce undefined behaviour, and llc has bugs of its own, so confirm the
    // reference with `llc -O2` and with `opt` before reporting a failure.
    let run_after_opt = || {
        let folded = context.directory.join("folded.bc");
        test_case.create_opt_command(module).run_to_file(&folded)?;
        run_with_llc(&folded, OptLevel::O0)
    };
    match run_with_llc(module, OptLevel::O2) {
        Ok(optimized_output) if optimized_output == expected => Ok(match run_after_opt() {
            Ok(folded_output) if actual.as_ref() == Some(&folded_output) => {
                Verdict::Inconclusive { reason: "llc agrees with Halfword only after opt".into() }
            }
            _ => Verdict::Failed { signature: "miscompile".into(), detail },
        }),
        Ok(optimized_output) => {
            let matching_level = if actual == Some(optimized_output) { "-O2" } else { "neither" };
            let reason =
                format!("llc's -O0 and -O2 disagree, and Halfword agrees with {matching_level}");
            Ok(Verdict::Inconclusive { reason })
        }
        Err(error) => inconclusive(error),
    }
}

/// Returns the start of the diagnostic `message`, without its function name, quoted values and
/// numbers.
fn compute_failure_signature(message: &str) -> String {
    let unquoted = message.split('`').step_by(2).collect::<String>().replace("in function", "");
    let letters = unquoted.chars().filter(char::is_ascii_alphabetic);
    "rejected-".chars().chain(letters.take(SIGNATURE_LENGTH)).collect()
}
