//! Tests of debug information without a debugger: validity, equivalence across input and output
//! formats, and coverage relative to llc.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};

use super::{Test, TestContext, compile_to_debug_ir};
use crate::bench::corpus;
use crate::command::Command;
use crate::cpu::Cpu;
use crate::dwarf::{self, DebugCoverage};
use crate::toolchain::{self, Assembler, IrFormat, OptLevel, SourceFile};

/// Sources under `tests`, each with a CPU, a level and clang's options.
const MODULES: &[(&str, &str, OptLevel, &str)] = &[
    ("debugging/trace.c", "cortex-m0", OptLevel::O2, "-gdwarf-4"),
    ("debugging/trace.c", "cortex-m4", OptLevel::Oz, "-gline-tables-only"),
    ("debugging/trace.c", "arm7tdmi-thumb", OptLevel::Os, "-gdwarf-3"),
    ("debugging/session.c", "cortex-a53-big", OptLevel::O2, "-gdwarf-2"),
    ("debugging/session.cpp", "cortex-a9", OptLevel::O2, "-fstandalone-debug"),
    ("programs/exceptions.cpp", "cortex-a9-thumb", OptLevel::O2, ""),
    ("programs/exceptions.cpp", "mips-pic", OptLevel::O2, ""),
    ("programs/outlined-sequences.c", "mips-big", OptLevel::Oz, ""),
    ("programs/computed-goto.c", "cortex-m4", OptLevel::O2, ""),
    ("programs/floating-point.c", "cortex-m7", OptLevel::Oz, ""),
    ("programs/switches.c", "cortex-m0", OptLevel::O0, ""),
];

/// The libraries whose coverage is tested. `cargo xtask bench debug` has all of them.
const LIBRARIES: [&str; 2] = ["zlib", "littlefs"];
const MIN_COVERAGE_RATIO_TO_LLC: f64 = 0.9;

/// The number of mutants per source file. Each has `MUTATIONS_PER_MUTANT` metadata references
/// redirected at random.
const MUTANT_COUNT: usize = 60;
const MUTATIONS_PER_MUTANT: usize = 6;

pub fn create_tests() -> Result<Vec<Test>> {
    let create_coverage_test = |name| {
        Test::new(format!("debugging/coverage/{name}"), move |context| {
            check_coverage(context, name)
        })
    };
    let mut tests = Vec::from(LIBRARIES.map(create_coverage_test));
    tests.push(Test::new("debugging/malformed-metadata".into(), check_malformed_metadata));
    for &(name, cpu, level, flags) in MODULES {
        let (path, cpu) = (Path::new("tests").join(name), Cpu::from_name(cpu)?);
        let name = format!("debugging/equivalence/{}/{}", crate::paths::get_stem(&path), cpu.name);
        tests.push(Test::new(name, move |context| {
            check_equivalence(context, &compile_to_debug_ir(&path, flags, cpu, level)?, cpu, level)
        }));
    }
    Ok(tests)
}

/// Text and bitcode input, any thread count, and assembly output must all give the same debug
/// information.
fn check_equivalence(context: &TestContext, ir: &Path, cpu: &Cpu, level: OptLevel) -> Result<()> {
    let [object, other_object, bitcode, text] =
        ["a.o", "other.o", "a.bc", "a.s"].map(|name| context.directory.join(name));
    let compile = |ir: &Path| toolchain::create_codegen_command(context.backend, ir, level);
    dwarf::compile_and_verify(|ir| compile(ir).arg("--threads=1"), ir, &object)?;

    Command::new("llvm-as-22").arg(ir).run_to_file(&bitcode)?;
    compile(&bitcode).arg("--threads=3").run_to_file(&other_object)?;
    ensure!(
        fs::read(&object)? == fs::read(&other_object)?,
        "bitcode on three threads gives {}",
        other_object.display()
    );

    compile(ir).arg("-filetype=asm").run_to_file(&text)?;
    let expected = dump_debug_info(&object)?;
    for assembler in [Assembler::Gnu, Assembler::Llvm] {
        assembler.create_command(cpu.triple, &text).run_to_file(&other_object)?;
        let actual = dump_debug_info(&other_object)?;
        let difference = expected.iter().zip(&actual).find(|(a, b)| a != b);
        ensure!(
            expected == actual,
            "{} assembles to different debug information: {difference:?}",
            text.display()
        );
    }
    Ok(())
}

/// Returns the DIEs, line table and CFI rules of `object`, with the address and size of each
/// function.
fn dump_debug_info(object: &Path) -> Result<Vec<String>> {
    let run_on_object = |command: Command| {
        Ok::<_, anyhow::Error>(String::from_utf8(command.arg(object).run()?.stdout)?)
    };
    let dump = |section| run_on_object(Command::new(dwarf::DWARFDUMP).arg(section));
    let (entries, lines, frames) =
        (dump("--debug-info")?, dump("--debug-line")?, dump("--debug-frame")?);
    let symbols =
        run_on_object(Command::new("llvm-nm-22").args(["--print-size", "--defined-only"]))?;
    // `DW_OP_addr` is printed before relocation, which may be against a symbol or its section.
    let entries = entries.lines().skip(1).filter(|line| !line.contains("DW_OP_addr"));
    let frames = frames.lines().take_while(|line| !line.starts_with(".eh_frame"));
    let rules = frames.filter(|line| line.contains(": CFA=") || line.contains(" pc="));
    let rules = rules.map(|line| line.split_once(" pc=").map_or(line, |(_, range)| range));
    // llvm-mc groups FDEs by personality, so their order is not significant.
    let mut rules: Vec<&str> = rules.collect();
    rules.sort_unstable();
    let all_lines = entries
        .chain(lines.lines().skip(1))
        .chain(rules)
        .chain(symbols.lines().filter(|line| !line.contains(" .L")));
    Ok(all_lines.map(String::from).collect())
}

fn check_coverage(context: &TestContext, name: &str) -> Result<()> {
    let cpu = Cpu::from_name("cortex-m4")?;
    for program in corpus::load_programs(|candidate| candidate == name)? {
        let flags = [program.get_flags(cpu), vec!["-g".into()]].concat();
        let compile = |path| {
            SourceFile { path, flags: &flags, headers: &program.headers }.compile_to_ir(
                cpu,
                OptLevel::O2,
                IrFormat::Bitcode,
            )
        };
        let modules =
            program.library_sources.iter().map(|path| compile(path)).collect::<Result<Vec<_>>>()?;
        let [halfword, llc] =
            DebugCoverage::compare(context.backend, &modules, &context.directory)?;
        for get_metric in [
            DebugCoverage::get_ratio,
            DebugCoverage::get_ratio_without_entry_values,
            |coverage: &DebugCoverage| coverage.located_variable_count,
        ] {
            let (halfword, llc) = (get_metric(&halfword), get_metric(&llc));
            ensure!(
                halfword >= MIN_COVERAGE_RATIO_TO_LLC * llc,
                "the coverage is {halfword:.3}, and llc's {llc:.3}"
            );
        }
    }
    Ok(())
}

/// Metadata with arbitrary references, including cycles, must give an object or a diagnostic.
fn check_malformed_metadata(context: &TestContext) -> Result<()> {
    let (cpu, mut rng) = (Cpu::from_name("cortex-a9")?, fastrand::Rng::with_seed(1));
    let [mutant, object] = ["mutant.ll", "mutant.o"].map(|name| context.directory.join(name));
    let mut compiled_count = 0;
    for name in ["session.c", "session.cpp"] {
        let text = fs::read_to_string(compile_to_debug_ir(
            &super::get_source_path(name),
            "",
            cpu,
            OptLevel::O2,
        )?)?;
        let find_digits = |start: usize| {
            start..start + text[start..].bytes().take_while(u8::is_ascii_digit).count()
        };
        let references =
            text.match_indices(": !").map(|(offset, prefix)| find_digits(offset + prefix.len()));
        let references: Vec<_> = references.filter(|reference| !reference.is_empty()).collect();
        for _ in 0..MUTANT_COUNT {
            let (mut selected, mut mutated) =
                (rng.choose_multiple(&references, MUTATIONS_PER_MUTANT), text.clone());
            selected.sort_by_key(|reference| std::cmp::Reverse(reference.start));
            for reference in selected {
                mutated.replace_range(
                    reference.clone(),
                    &text[references[rng.usize(..references.len())].clone()],
                );
            }
            fs::write(&mutant, mutated)?;
            let compile = toolchain::create_codegen_command(context.backend, &mutant, OptLevel::O2)
                .arg("-o")
                .arg(&object);
            let status = compile.output()?.status;
            ensure!(matches!(status.code(), Some(0 | 1)), "{status}\n$ {compile}");
            compiled_count += usize::from(status.success());
        }
    }
    ensure!(compiled_count > MUTANT_COUNT, "only {compiled_count} mutants were compiled");
    Ok(())
}
