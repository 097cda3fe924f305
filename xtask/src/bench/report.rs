//! The benchmark's results, as Markdown tables and as JSON.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use anyhow::Result;
use serde::{Serialize, Serializer};

use crate::cpu::Cpu;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// Code size in bytes, from IR optimised for size
    Size,
    /// Modelled cycles or executed instructions
    Cycles,
    /// Compile time and peak memory on one core
    Time,
    /// The share of delay slots that hold a `nop`, on MIPS
    Slots,
    /// With -g: location coverage of variables, and compile time
    Debug,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Language {
    C,
    Rust,
}

#[derive(Clone, Copy)]
pub struct ResultCell {
    column: &'static str,
    value: f64,
    is_ratio: bool,
}

impl ResultCell {
    pub fn count(column: &'static str, value: f64) -> ResultCell {
        ResultCell { column, value, is_ratio: false }
    }

    pub fn ratio(column: &'static str, value: f64) -> ResultCell {
        ResultCell { column, value, is_ratio: true }
    }
}

/// Every row of a table has the same columns.
pub type ResultRow = Vec<ResultCell>;

/// The results of one metric for the programs of one language on one CPU.
pub struct ResultTable {
    metric: Metric,
    language: Language,
    cpu: &'static Cpu,
    rows: BTreeMap<String, ResultRow>,
    failures: BTreeMap<String, String>,
}

impl ResultTable {
    pub fn new(metric: Metric, language: Language, cpu: &'static Cpu) -> ResultTable {
        ResultTable { metric, language, cpu, rows: BTreeMap::new(), failures: BTreeMap::new() }
    }

    pub fn add_row(&mut self, program: &str, row: Result<ResultRow>) {
        match row {
            Ok(row) => drop(self.rows.insert(program.into(), row)),
            Err(error) => drop(self.failures.insert(program.into(), format!("{error:#}"))),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.failures.is_empty()
    }

    pub fn is_complete(&self) -> bool {
        self.failures.is_empty()
    }

    /// Returns the geometric mean of each column.
    fn compute_means(&self) -> ResultRow {
        let compute_mean = |(index, cell): (usize, &ResultCell)| {
            let sum: f64 = self.rows.values().map(|row| row[index].value.ln()).sum();
            ResultCell { value: (sum / self.rows.len() as f64).exp(), ..*cell }
        };
        self.rows.values().take(1).flatten().enumerate().map(compute_mean).collect()
    }

    /// Returns the CPU name and the mean of `column`, if this table holds `metric` for C.
    pub fn find_mean_for_c(&self, metric: Metric, column: &str) -> Option<(&'static str, f64)> {
        let mean = self.compute_means().into_iter().find(|cell| cell.column == column)?;
        (self.metric == metric && self.language == Language::C)
            .then_some((self.cpu.name, mean.value))
    }

    fn title(&self) -> &'static str {
        match (self.metric, self.cpu.cost_model) {
            (Metric::Size, _) => "Bytes of code",
            (Metric::Cycles, "count") => "Executed instructions",
            (Metric::Cycles, _) => "Modelled cycles",
            (Metric::Slots, _) => "Delay slots that hold a nop",
            (Metric::Time, _) => "Compile time and peak memory",
            (Metric::Debug, _) => "Debug information",
        }
    }
}

impl Display for ResultTable {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{} of {:?} on {}:\n", self.title(), self.language, self.cpu.name)?;
        let means = self.compute_means();
        let mut write_row =
            |label: &str,
             cells: &ResultRow,
             format_value: &dyn Fn(&ResultCell, usize) -> String| {
                let cell = |cell: &ResultCell| {
                    let width = cell.column.len().max(10);
                    format!(" {:>width$} |", format_value(cell, width))
                };
                writeln!(out, "| {label:14} |{}", cells.iter().map(cell).collect::<String>())
            };
        let format_number =
            |cell: &ResultCell, _| format!("{:.*}", if cell.is_ratio { 3 } else { 0 }, cell.value);
        write_row("program", &means, &|cell, _| cell.column.into())?;
        write_row(&"-".repeat(14), &means, &|_, width| "-".repeat(width - 1) + ":")?;
        for (program, row) in &self.rows {
            write_row(program, row, &format_number)?;
        }
        write_row("geometric mean", &means, &format_number)?;
        self.failures
            .iter()
            .try_for_each(|(program, error)| writeln!(out, "FAILED {program}: {error}"))
    }
}

impl Serialize for ResultTable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let index_by_column = |row: &ResultRow| -> BTreeMap<_, _> {
            row.iter().map(|cell| (cell.column, cell.value)).collect()
        };
        let programs: BTreeMap<_, _> =
            self.rows.iter().map(|(program, row)| (program, index_by_column(row))).collect();
        serde_json::json!({
            "metric": self.metric,
            "language": self.language,
            "cpu": self.cpu.name,
            "programs": programs,
            "geometric_mean": index_by_column(&self.compute_means()),
            "failures": self.failures,
        })
        .serialize(serializer)
    }
}
