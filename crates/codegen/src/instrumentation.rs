//! Pass instrumentation: the time that each pass takes, and dumps of its result.
//!
//! Each function has its own instrumentation. The driver concatenates the reports in module order,
//! so that the text does not depend on the number of threads.

use std::fmt::{self, Display};
use std::time::{Duration, Instant};

use halfword_ir::GlobalId;
use halfword_mc::SymbolNames;

use crate::mir::{FunctionText, StackUsage};
use crate::{Options, Warning};

/// The phases of a compilation: each has the passes that start it, and its target percentage of the
/// total time. Any other pass belongs to the phase of the pass before it.
const PHASES: [(&str, &[&str], u32); 6] = [
    ("reading", &["read"], 13),
    ("legalising and preparing", &["legalize", "merge-variables"], 19),
    ("selecting", &["select"], 13),
    ("allocating", &["allocate"], 33),
    ("late passes", &["frame", "merge-functions", "outline"], 14),
    ("emitting", &["emit", "object"], 8),
];

/// The pass on machine IR after which the pipeline of one function ends.
pub struct StopPoint<'a> {
    pub pass: &'a str,
    /// How often `pass` is still to run.
    pub remaining_runs: u32,
    /// The function that replaces the pipeline's own before the last of those runs.
    pub input: Option<FunctionText<'a>>,
}

/// Runs and times the passes of one function.
pub struct PassInstrumentation<'a> {
    options: &'a Options,
    unit_name: &'a [u8],
    /// The names of the symbols in machine IR, if the unit is a function.
    pub names: Option<&'a SymbolNames>,
    pub stop_point: Option<StopPoint<'a>>,
    pass: &'static str,
    /// An index into [`PHASES`].
    phase: usize,
    report: CompilationReport,
}

impl<'a> PassInstrumentation<'a> {
    /// `unit_name` names the function or module, for the heading of each dump.
    pub fn new(options: &'a Options, unit_name: &'a [u8]) -> Self {
        PassInstrumentation {
            options,
            unit_name,
            names: None,
            stop_point: None,
            pass: "",
            phase: 0,
            report: CompilationReport::default(),
        }
    }

    /// Runs `pass`. `name` is its name in `-print-after` and `-time-passes`.
    #[inline]
    pub fn run_pass<R>(&mut self, name: &'static str, pass: impl FnOnce() -> R) -> R {
        self.pass = name;
        let start = self.options.time_passes.then(Instant::now);
        let result = pass();
        if let Some(start) = start {
            let started_phase = PHASES.iter().position(|(_, passes, _)| passes.contains(&name));
            self.phase = started_phase.unwrap_or(self.phase);
            self.report.add_time(PassTiming {
                phase: self.phase,
                pass: name,
                time: start.elapsed(),
            });
        }
        result
    }

    /// Dumps the result of the last pass if `-print-after` selects it. `text` is called only in
    /// that case.
    #[inline]
    pub fn print_after_pass<T: Display>(&mut self, text: impl FnOnce() -> T) {
        if self.options.print_after.iter().any(|name| name == self.pass || name == "all") {
            let unit_name = String::from_utf8_lossy(self.unit_name);
            let dump = format!("; {unit_name} after {}\n{}\n", self.pass, text());
            self.report.dumps.push_str(&dump);
        }
    }

    /// Returns the text that replaces the function before this run of the pass `name`, if any.
    #[inline]
    pub fn take_input(&mut self, name: &str) -> Option<FunctionText<'a>> {
        let stop_point = self.stop_point.as_mut()?;
        stop_point.input.take_if(|_| stop_point.pass == name && stop_point.remaining_runs == 1)
    }

    /// Counts the pass that has just run, and returns whether the pipeline ends with it.
    #[inline]
    pub fn advance_to_stop_point(&mut self) -> bool {
        let stop_point = self.stop_point.as_mut().filter(|stop_point| stop_point.pass == self.pass);
        stop_point.is_some_and(|stop_point| {
            stop_point.remaining_runs = stop_point.remaining_runs.saturating_sub(1);
            stop_point.remaining_runs == 0 && stop_point.input.is_none()
        })
    }

    pub fn warn(&mut self, warning: Warning) {
        self.report.warnings.push(warning);
    }

    pub fn finish(mut self) -> CompilationReport {
        std::mem::take(&mut self.report)
    }
}

impl Drop for PassInstrumentation<'_> {
    /// Prints the dumps so far if a pass has panicked.
    fn drop(&mut self) {
        if std::thread::panicking() {
            let unit_name = String::from_utf8_lossy(self.unit_name);
            eprintln!("{}pass `{}` panicked on `{unit_name}`", self.report.dumps, self.pass);
        }
    }
}

#[derive(Debug)]
struct PassTiming {
    phase: usize,
    pass: &'static str,
    time: Duration,
}

/// The output of the instrumentation. It displays as the dumps, followed by a table of timings.
#[derive(Debug, Default)]
pub struct CompilationReport {
    dumps: String,
    /// In the order in which the passes first ran.
    times: Vec<PassTiming>,
    /// Of each function, in module order. It is not displayed.
    pub stack_usage: Vec<(GlobalId, StackUsage)>,
    /// In module order. They are not displayed.
    pub warnings: Vec<Warning>,
    /// The `.dwo` file, if the options split DWARF into a separate file.
    pub split_dwarf: Option<Vec<u8>>,
    /// The placement probe, if the options request it and anything is shared across sections.
    pub placement_probe: Option<Vec<u8>>,
}

impl CompilationReport {
    pub fn append(&mut self, later: CompilationReport) {
        self.dumps.push_str(&later.dumps);
        self.stack_usage.extend(later.stack_usage);
        self.warnings.extend(later.warnings);
        self.split_dwarf = later.split_dwarf.or(self.split_dwarf.take());
        later.times.into_iter().for_each(|timing| self.add_time(timing));
    }

    fn add_time(&mut self, timing: PassTiming) {
        match self
            .times
            .iter_mut()
            .find(|known| (known.phase, known.pass) == (timing.phase, timing.pass))
        {
            Some(known) => known.time += timing.time,
            None => self.times.push(timing),
        }
    }
}

impl Display for CompilationReport {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.dumps)?;
        if self.times.is_empty() {
            return Ok(());
        }
        let total: Duration = self.times.iter().map(|timing| timing.time).sum();
        out.write_str("   seconds   share  budget  stage (summed over threads)\n")?;
        let mut write_row = |time: Duration, budget: &str, name: &str| {
            let share = 100.0 * time.div_duration_f64(total);
            writeln!(out, "{:10.6} {share:6.1}% {budget:>7}  {name}", time.as_secs_f64())
        };
        for (phase, (name, _, budget)) in PHASES.into_iter().enumerate() {
            let mut passes = self.times.iter().filter(|timing| timing.phase == phase);
            write_row(passes.clone().map(|timing| timing.time).sum(), &format!("{budget}%"), name)?;
            passes
                .try_for_each(|timing| write_row(timing.time, "", &format!("  {}", timing.pass)))?;
        }
        write_row(total, "100%", "total")
    }
}
