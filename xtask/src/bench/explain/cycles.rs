//! Breaks down the cost of a run by function and by basic block, for Halfword and llc.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{MAX_FUNCTIONS_SHOWN, print_table, read_function_symbols};
use crate::bench::measure::{BenchmarkCase, RUN_TIMEOUT_SECONDS};
use crate::cpu::Cpu;
use crate::paths;
use crate::toolchain::{self, LinkOptions};

/// The maximum number of blocks listed per function.
const MAX_BLOCKS_SHOWN: usize = 3;

/// Maps a function name and a block offset to the total cost of that block.
type Profile = BTreeMap<String, BTreeMap<u64, u64>>;

pub fn print_breakdown(case: &BenchmarkCase) -> Result<()> {
    let (halfword, llc) =
        case.build_with_both_backends(&case.generate_modules(case.level)?, case.level)?;
    let (name, cpu) = (&case.program.name, case.cpu);
    let directory = paths::create_output_directory(format!("bench/{name}/{}", cpu.name))?;
    let halfword = collect_profile(cpu, &halfword.objects, &directory.join("halfword.elf"))?;
    let llc = collect_profile(cpu, &llc.objects, &directory.join("llc.elf"))?;
    let get_total_cost = |profile: &Profile, name: &String| -> i64 {
        profile.get(name).map_or(0, |blocks| blocks.values().sum::<u64>() as i64)
    };
    let mut names: Vec<&String> = halfword.keys().collect();
    names.sort_by_key(|name| get_total_cost(&llc, name) - get_total_cost(&halfword, name));

    println!("Cost of {name} on {}; the images are in {}:\n", cpu.name, directory.display());
    let format_cells = |name: &String| {
        let (halfword_cost, llc_cost) =
            (get_total_cost(&halfword, name), get_total_cost(&llc, name));
        let numbers =
            [halfword_cost, llc_cost, halfword_cost - llc_cost].map(|number| number.to_string());
        let blocks = [&halfword, &llc]
            .map(|profile| profile.get(name).map(format_hottest_blocks).unwrap_or_default());
        [std::slice::from_ref(name), &numbers, &blocks].concat()
    };
    let header = ["function", "halfword", "llc", "excess", "hottest blocks", "llc's"];
    print_table(&header, names.into_iter().take(MAX_FUNCTIONS_SHOWN).map(format_cells));
    Ok(())
}

fn format_hottest_blocks(blocks: &BTreeMap<u64, u64>) -> String {
    let mut blocks: Vec<_> = blocks.iter().collect();
    blocks.sort_by_key(|&(_, cost)| std::cmp::Reverse(cost));
    let hottest =
        blocks.iter().take(MAX_BLOCKS_SHOWN).map(|(offset, cost)| format!("+{offset:#x}: {cost}"));
    hottest.collect::<Vec<_>>().join(", ")
}

/// Links `objects` as `image` and runs it with the per-block cost model of the QEMU plugin.
fn collect_profile(cpu: &Cpu, objects: &[PathBuf], image: &Path) -> Result<Profile> {
    LinkOptions::default().link(cpu, objects, image)?;
    let plugin =
        format!("{},model={},blocks=on", toolchain::build_cost_plugin()?.display(), cpu.cost_model);
    let emulator = toolchain::create_emulator_command(cpu, image, &["-plugin".into(), plugin])?;
    let log = emulator.with_timeout(RUN_TIMEOUT_SECONDS).run()?.stderr;
    let (functions, mut profile) = (read_function_symbols(image)?, Profile::new());
    for line in String::from_utf8_lossy(&log).lines() {
        let Some((address, cost)) =
            line.strip_prefix("block: ").and_then(|fields| fields.split_once(' '))
        else {
            continue;
        };
        let address: u64 = address.parse()?;
        if let Some((&(_, start), (name, _))) = functions.range(..=(0, address)).next_back() {
            *profile.entry(name.clone()).or_default().entry(address - start).or_default() +=
                cost.parse::<u64>()?;
        }
    }
    Ok(profile)
}
