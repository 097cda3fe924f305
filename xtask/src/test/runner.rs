//! Runs tests in parallel and counts the results. A test passes or fails; none is skipped.

use std::collections::BTreeMap;
use std::iter::Sum;
use std::ops::AddAssign;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use anyhow::Result;
use rayon::prelude::*;

use crate::paths;

/// The environment of one test.
pub struct TestContext<'a> {
    /// The `halfword` command.
    pub backend: &'a Path,
    /// An empty directory private to the test. It is kept if the test fails.
    pub directory: PathBuf,
}

type Check = dyn Fn(&TestContext) -> Result<()> + Sync;

pub struct Test {
    pub name: String,
    check: Box<Check>,
}

impl Test {
    pub fn new(name: String, check: impl Fn(&TestContext) -> Result<()> + Sync + 'static) -> Test {
        Test { name, check: Box::new(check) }
    }

    fn run(&self, backend: &Path) -> Result<()> {
        let directory = paths::create_output_directory(Path::new("test").join(&self.name))?;
        std::fs::remove_dir_all(&directory)?;
        std::fs::create_dir(&directory)?;
        let context = TestContext { backend, directory };
        (self.check)(&context)?;
        Ok(std::fs::remove_dir_all(context.directory)?)
    }
}

pub fn run_tests<'a>(tests: &'a [Test], backend: &Path) -> TestCounts {
    eprintln!("running {} tests of {}", tests.len(), backend.display());
    let suite_seconds = Mutex::new(BTreeMap::<&str, f32>::new());
    let run_timed = |test: &'a Test| {
        let start = Instant::now();
        let result = test.run(backend);
        let suite = test.name.split('/').next().unwrap_or_default();
        *suite_seconds.lock().unwrap().entry(suite).or_default() += start.elapsed().as_secs_f32();
        TestCounts::from_result(&test.name, result)
    };
    let counts = tests.iter().par_bridge().map(run_timed).sum();
    eprintln!("seconds by suite: {:.0?}", suite_seconds.lock().unwrap());
    counts
}

#[derive(Default)]
pub struct TestCounts {
    pub passed_count: usize,
    failed_names: Vec<String>,
}

impl TestCounts {
    /// Counts one result, and prints it if it is a failure.
    pub fn from_result(name: &str, result: Result<()>) -> TestCounts {
        match result {
            Ok(()) => TestCounts { passed_count: 1, failed_names: Vec::new() },
            Err(error) => {
                println!("FAILED {name}: {error:#}\n");
                TestCounts { passed_count: 0, failed_names: vec![name.into()] }
            }
        }
    }

    /// Prints the failed tests and the totals. Returns whether at least one test ran and none
    /// failed.
    pub fn print_summary(mut self) -> bool {
        self.failed_names.sort();
        for name in &self.failed_names {
            println!("failed: {name}");
        }
        println!("{} passed, {} failed", self.passed_count, self.failed_names.len());
        self.passed_count > 0 && self.failed_names.is_empty()
    }
}

impl AddAssign for TestCounts {
    fn add_assign(&mut self, other: TestCounts) {
        self.passed_count += other.passed_count;
        self.failed_names.extend(other.failed_names);
    }
}

impl Sum for TestCounts {
    fn sum<I: Iterator<Item = TestCounts>>(all_counts: I) -> TestCounts {
        let mut total = TestCounts::default();
        all_counts.for_each(|counts| total += counts);
        total
    }
}
