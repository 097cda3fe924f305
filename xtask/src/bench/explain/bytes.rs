//! Breaks down a program's code size by function and by instruction category, and measures the
//! saving of each size optimisation pass.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

use super::{MAX_FUNCTIONS_SHOWN, print_table, read_function_symbols};
use crate::bench::measure::{BenchmarkCase, FlashUsage};
use crate::command::Command;
use crate::paths;
use crate::toolchain::{self, OptLevel};

/// The passes that are disabled one at a time, by their names in `-disable-stages`.
const SIZE_PASSES: [&str; 10] = [
    "outline",
    "search",
    "relay",
    "anchors",
    "merge-tails",
    "merge-variables",
    "merge-functions",
    "share",
    "flags",
    "multiple",
];

pub fn print_breakdown(case: &BenchmarkCase) -> Result<()> {
    let (modules, library_range) =
        (case.generate_modules(OptLevel::Oz)?, ..case.program.library_sources.len());
    let (halfword, llc) = case.build_with_both_backends(&modules, OptLevel::Oz)?;
    let gcc = case.compile_sources(|source| source.compile_with_gcc(case.cpu, OptLevel::Os))?;
    let builds =
        [&halfword.objects[library_range], &llc.objects[library_range], &gcc[library_range]];
    println!("Bytes of {} on {}:\n", case.program.name, case.cpu.name);
    print_functions(builds)?;
    print_categories(builds)?;

    let baseline_size = FlashUsage::measure(builds[0])?.code as f64;
    let create_row = |pass: &str| {
        let growth = measure_size_without_pass(case, &modules[library_range], pass)? as f64
            / baseline_size
            - 1.0;
        Ok(vec![pass.to_owned(), format!("{:.2}%", 100.0 * growth)])
    };
    print_table(
        &["without", "grows by"],
        SIZE_PASSES.map(create_row).into_iter().collect::<Result<Vec<_>>>()?,
    );
    Ok(())
}

/// Prints the functions with the largest excess over the smaller of llc's and GCC's sizes. A
/// function is absent from GCC's build if GCC inlined it.
fn print_functions(builds: [&[PathBuf]; 3]) -> Result<()> {
    let mut sizes: BTreeMap<(usize, String), [Option<u64>; 3]> = BTreeMap::new();
    for (column, objects) in builds.into_iter().enumerate() {
        for (file_index, object) in objects.iter().enumerate() {
            for (name, size) in read_function_symbols(object)?.into_values() {
                sizes.entry((file_index, name)).or_default()[column] = Some(size);
            }
        }
    }
    let add_excess = |((_, name), sizes @ [halfword, llc, gcc]): (_, [Option<u64>; 3])| {
        Some((halfword? as i64 - llc?.min(gcc.unwrap_or(u64::MAX)) as i64, name, sizes))
    };
    let mut rows: Vec<_> = sizes.into_iter().filter_map(add_excess).collect();
    rows.sort_by_key(|&(excess, ..)| -excess);
    let format_cells = |(excess, name, sizes): (i64, String, [Option<u64>; 3])| {
        let sizes = sizes.map(|size| size.map_or("-".into(), |size| size.to_string()));
        [&[name], &sizes[..], &[excess.to_string()]].concat()
    };
    let header = ["function", "halfword", "llc", "gcc", "excess"];
    print_table(&header, rows.into_iter().take(MAX_FUNCTIONS_SHOWN).map(format_cells));
    Ok(())
}

fn print_categories(builds: [&[PathBuf]; 3]) -> Result<()> {
    let mut totals: BTreeMap<&str, [usize; 3]> = BTreeMap::new();
    for (column, objects) in builds.into_iter().enumerate() {
        let disassembly = Command::new("llvm-objdump-22").arg("-d").args(objects).run()?.stdout;
        for line in String::from_utf8_lossy(&disassembly).lines() {
            if let Some((category, bytes)) = classify_instruction(line) {
                totals.entry(category).or_default()[column] += bytes;
            }
        }
    }
    let format_cells = |(category, bytes): (&str, [usize; 3])| {
        [&[category.to_owned()], &bytes.map(|bytes| bytes.to_string())[..]].concat()
    };
    print_table(&["category", "halfword", "llc", "gcc"], totals.into_iter().map(format_cells));
    Ok(())
}

/// Returns the category and byte size of the instruction in a disassembly `line`, such as `  1c:
/// 4620 <tab>mov<tab>r0, r4`.
fn classify_instruction(line: &str) -> Option<(&'static str, usize)> {
    let mut fields = line.strip_prefix(' ')?.split_once(": ")?.1.split('\t');
    let (encoding, mnemonic) = (fields.next()?.trim(), fields.next()?);
    let operands = fields.next().unwrap_or_default();
    let stem = mnemonic.trim_end_matches(".w");
    let is_memory_access = ["ldr", "str", "vldr", "vstr"].iter().any(|name| stem.starts_with(name));
    let category = match stem {
        _ if stem.starts_with('.') || is_memory_access && operands.contains("[pc") => {
            "literals and tables"
        }
        "mov" | "movs" if !operands.contains('#') => "copies",
        "bl" | "blx" => "calls",
        _ if is_memory_access && operands.contains("[sp") => "spills and other stack accesses",
        _ if stem.ends_with("push") || stem.ends_with("pop") || operands.starts_with("sp,") => {
            "frames"
        }
        _ if operands.contains('<') => "branches",
        _ if encoding.contains(' ') => "other wide Thumb encodings",
        _ => "other",
    };
    Some((category, encoding.bytes().filter(u8::is_ascii_hexdigit).count() / 2))
}

fn measure_size_without_pass(case: &BenchmarkCase, modules: &[PathBuf], pass: &str) -> Result<u64> {
    let directory = paths::create_output_directory("bench/disabled-passes")?;
    let measure_size = |(index, module): (usize, &PathBuf)| {
        let object = directory.join(format!("{index}.o"));
        let compile = toolchain::create_codegen_command(case.backend, module, OptLevel::Oz);
        compile.arg(format!("-disable-stages={pass}")).run_to_file(&object)?;
        Ok(FlashUsage::measure(&[object])?.code)
    };
    modules.par_iter().enumerate().map(measure_size).sum()
}
