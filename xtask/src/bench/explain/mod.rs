//! `cargo xtask bench --explain`: size and cycle breakdowns, compared with the other compilers.

mod bytes;
mod cycles;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use object::{Object, ObjectSymbol, SymbolKind};

use super::measure::BenchmarkCase;
use super::report::Metric;

/// The maximum number of functions listed per table.
const MAX_FUNCTIONS_SHOWN: usize = 15;

pub fn print_breakdown(metric: Metric, case: &BenchmarkCase) -> Result<()> {
    match metric {
        Metric::Size => bytes::print_breakdown(case),
        Metric::Cycles => cycles::print_breakdown(case),
        _ => Ok(()),
    }
}

/// Returns the name and size of each function in the ELF file at `path`, keyed by section index and
/// address. The section index is 0 in a linked image.
fn read_function_symbols(path: &Path) -> Result<BTreeMap<(usize, u64), (String, u64)>> {
    let bytes = std::fs::read(path)?;
    let file = object::File::parse(&*bytes)?;
    let is_image = file.kind() != object::ObjectKind::Relocatable;
    let text_symbols =
        file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition());
    text_symbols
        .map(|symbol| {
            let section = symbol.section_index().filter(|_| !is_image).map_or(0, |index| index.0);
            // Bit 0 of the address is the Thumb bit.
            Ok(((section, symbol.address() & !1), (symbol.name()?.to_owned(), symbol.size())))
        })
        .collect()
}

fn print_table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    println!("| {} |\n|---{}|", header.join(" | "), "|--:".repeat(header.len() - 1));
    rows.into_iter().for_each(|row| println!("| {} |", row.join(" | ")));
    println!();
}
