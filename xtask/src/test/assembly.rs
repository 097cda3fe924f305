//! Assembler tests: `halfword as` must produce the same object as GNU as from
//! `tests/assembly/NAME.s`.
//!
//! The comparison is that of the object tests, but includes the code. Both byte orders are tested.

use std::path::Path;

use anyhow::Result;

use super::directives::Directives;
use super::objects::{CodeComparison, compare_objects};
use super::runner::{Test, TestContext};
use crate::command::Command;
use crate::paths;

pub fn create_tests() -> Result<Vec<Test>> {
    let mut tests = Vec::new();
    for source in paths::find_matches("tests/assembly", "*.s")? {
        for (variant, flag) in [("little", "-EL"), ("big", "-EB")] {
            let (name, source) = (paths::get_stem(&source), source.clone());
            let check = move |context: &TestContext| check_assembler(context, &source, flag);
            tests.push(Test::new(format!("assembly/{name}/{variant}"), check));
        }
    }
    Ok(tests)
}

fn check_assembler(context: &TestContext, source: &Path, byte_order: &str) -> Result<()> {
    let flags = Directives::parse(&paths::read_text(source)?).get_words("flags")?;
    let assemble = |assembler: Command| assembler.arg(byte_order).args(&flags).arg(source);
    let [expected, actual] = ["gnu.o", "halfword.o"].map(|name| context.directory.join(name));
    assemble(Command::new("arm-none-eabi-as").arg("--no-pad-sections")).run_to_file(&expected)?;
    assemble(Command::new(context.backend).arg("as")).run_to_file(&actual)?;
    compare_objects(&actual, &expected, CodeComparison::Compared)
}
