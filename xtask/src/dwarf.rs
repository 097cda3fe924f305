//! Verifies and measures the debug information in objects with `llvm-dwarfdump`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use object::{Object, ObjectSection, SectionFlags};

use crate::command::Command;
use crate::toolchain::{self, OptLevel};
use crate::{cache, paths};

pub const DWARFDUMP: &str = "llvm-dwarfdump-22";

/// Compiles `ir` to `object`. Fails if the DWARF is invalid, or if stripping the debug information
/// from `ir` changes the generated code.
pub fn compile_and_verify(
    compile: impl Fn(&Path) -> Command,
    ir: &Path,
    object: &Path,
) -> Result<()> {
    compile(ir).run_to_file(object)?;
    Command::new(DWARFDUMP).args(["--verify", "--error-display=details"]).arg(object).run()?;
    let strip = Command::new("opt-22").args(["-strip-debug", "-preserve-bc-uselistorder"]).arg(ir);
    let (stripped, stripped_object) = (
        cache::get_command_output("plain.bc", strip, &[ir.into()])?,
        object.with_extension("plain.o"),
    );
    compile(&stripped).run_to_file(&stripped_object)?;
    expect_same_allocated_sections(object, &stripped_object)
}

/// Checks that the objects `first` and `second` have identical allocated sections.
pub fn expect_same_allocated_sections(first: &Path, second: &Path) -> Result<()> {
    let (first_sections, second_sections) =
        (read_allocated_sections(first)?, read_allocated_sections(second)?);
    let differing = first_sections
        .keys()
        .chain(second_sections.keys())
        .find(|&name| first_sections.get(name) != second_sections.get(name));
    differing.map_or(Ok(()), |name| {
        anyhow::bail!("{} and {} differ in {name}", first.display(), second.display())
    })
}

fn read_allocated_sections(path: &Path) -> Result<BTreeMap<String, Vec<u8>>> {
    let (bytes, mut sections) = (fs::read(path)?, BTreeMap::<String, Vec<u8>>::new());
    for section in object::File::parse(&*bytes)?.sections().filter(|section| section.size() > 0) {
        if matches!(section.flags(), SectionFlags::Elf { sh_flags } if sh_flags as u32 & object::elf::SHF_ALLOC != 0)
        {
            sections.entry(section.name()?.into()).or_default().extend(section.data()?);
        }
    }
    Ok(sections)
}

/// Totals of `llvm-dwarfdump --statistics` over a set of objects.
#[derive(Default)]
pub struct DebugCoverage {
    /// The bytes of code in variables' scopes, summed over the variables.
    scope_bytes: f64,
    /// The scope bytes in which the variable has a location. `entry_value_bytes` counts the subset
    /// covered by `DW_OP_entry_value`.
    covered_bytes: f64,
    entry_value_bytes: f64,
    /// The number of variables that have a location at any address.
    pub located_variable_count: f64,
    /// The size of the debug sections.
    pub section_bytes: f64,
}

impl DebugCoverage {
    /// Returns the coverage of Halfword's and of llc's objects for `modules`. Halfword's objects
    /// are verified and written to `directory`.
    pub fn compare(
        backend: &Path,
        modules: &[PathBuf],
        directory: &Path,
    ) -> Result<[DebugCoverage; 2]> {
        let [mut halfword, mut llc] = <[DebugCoverage; 2]>::default();
        for (index, module) in modules.iter().enumerate() {
            let object = directory.join(format!("{index}-{}.o", paths::get_stem(module)));
            compile_and_verify(
                |ir| toolchain::create_codegen_command(backend, ir, OptLevel::O2),
                module,
                &object,
            )?;
            halfword.add_object(&object)?;
            llc.add_object(&toolchain::compile_with_llc(module, OptLevel::O2)?)?;
        }
        ensure!(llc.covered_bytes > 0.0, "the modules have no variables");
        Ok([halfword, llc])
    }

    fn add_object(&mut self, object: &Path) -> Result<()> {
        let output = Command::new(DWARFDUMP).arg("--statistics").arg(object).run()?.stdout;
        let statistics: BTreeMap<String, serde_json::Value> = serde_json::from_slice(&output)?;
        let get_statistic = |name: &str| {
            statistics
                .get(name)
                .and_then(|value| value.as_f64())
                .with_context(|| format!("no `{name}`"))
        };
        let get_scope_bytes = |suffix: &str| {
            get_statistic(&format!("sum_all_variables(#bytes in parent scope{suffix})"))
        };
        self.scope_bytes += get_scope_bytes("")?;
        self.covered_bytes += get_scope_bytes(" covered by DW_AT_location")?;
        self.entry_value_bytes += get_scope_bytes(" covered by DW_OP_entry_value")?;
        self.located_variable_count += get_statistic("#source variables with location")?;
        let sections = statistics.keys().filter(|name| name.starts_with("#bytes in .debug"));
        self.section_bytes += sections.map(|name| get_statistic(name)).sum::<Result<f64>>()?;
        Ok(())
    }

    /// Returns the fraction of scope bytes in which variables have a location.
    pub fn get_ratio(&self) -> f64 {
        self.covered_bytes / self.scope_bytes
    }

    /// Like [`Self::get_ratio`], but excludes entry values, which a debugger cannot always recover.
    pub fn get_ratio_without_entry_values(&self) -> f64 {
        (self.covered_bytes - self.entry_value_bytes) / self.scope_bytes
    }
}
