//! Properties of generated code that execution does not show, checked on the assembly text.

mod branch_free;
mod control_flow;
mod errata;
mod libcalls;
mod restricted_it;
mod speculation;
mod volatile;

use std::process::Command;

const CORTEX_M0: &str = "--target=thumbv6m-none-eabi -mcpu=cortex-m0";
const CORTEX_M23: &str = "--target=thumbv8m.base-none-eabi -mcpu=cortex-m23";
const CORTEX_M4: &str = "--target=thumbv7em-none-eabi -mcpu=cortex-m4";
const CORTEX_A9: &str = "--target=armv7a-linux-gnueabihf -mcpu=cortex-a9";
const MIPS: &str = "--target=mipsel-linux-gnu -march=mips32r2 -fno-pic -mno-abicalls";
const TARGETS: [&str; 5] = [CORTEX_M0, CORTEX_M23, CORTEX_M4, CORTEX_A9, MIPS];

/// Runs `program` with `arguments` and the file `name`, which holds `source`. Returns its standard
/// output.
#[track_caller]
fn run_on_source(program: &str, arguments: &str, name: &str, source: &str) -> String {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join(name), source).unwrap();
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace()).args([name, "-o", "-"]).current_dir(&directory);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Compiles the IR `source` to assembly text, with llc's `options`.
#[track_caller]
fn compile_ir(source: &str, options: &str) -> String {
    let arguments = format!("-verify-machineinstrs -filetype=asm {options}");
    run_on_source(env!("CARGO_BIN_EXE_halfword"), &arguments, "input.ll", source)
}

/// Translates the C `source` to IR, with clang's `options`.
#[track_caller]
fn translate_c(source: &str, options: &str) -> String {
    run_on_source("clang-22", &format!("-ffreestanding -S -emit-llvm {options}"), "input.c", source)
}

/// Compiles the C `source` to assembly text, with clang's `options`.
#[track_caller]
fn compile_c(source: &str, options: &str) -> String {
    compile_ir(&translate_c(source, options), if options.contains("-O0") { "-O0" } else { "-O2" })
}

#[derive(Debug)]
struct Instruction<'a> {
    function: &'a str,
    mnemonic: &'a str,
    operands: &'a str,
}

fn parse_instructions(assembly: &str) -> Vec<Instruction<'_>> {
    let (mut function, mut instructions) = ("", Vec::new());
    for line in assembly.lines().map(str::trim).filter(|line| !line.starts_with(['.', '$'])) {
        if let Some(label) = line.strip_suffix(':') {
            function = label;
        } else if !line.is_empty() {
            let (mnemonic, operands) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            instructions.push(Instruction { function, mnemonic, operands: operands.trim() });
        }
    }
    instructions
}

impl Instruction<'_> {
    /// Whether it is a conditional branch of Arm or MIPS.
    fn is_conditional_branch(&self) -> bool {
        const CONDITIONS: &str = "eq ne hs lo cs cc mi pl vs vc hi ls ge lt gt le c1t c1f";
        let is_listed = |suffix: &str| CONDITIONS.split(' ').any(|name| suffix.starts_with(name));
        self.mnemonic.starts_with("cb") || self.mnemonic.strip_prefix('b').is_some_and(is_listed)
    }
}
