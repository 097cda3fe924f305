//! Tests of both readers. LLVM's own tools supply the bitcode and its canonical text.

mod errors;
mod malformed_input;
mod text_bitcode_equivalence;

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use halfword_ir::{FunctionLoader, print, verify};
use halfword_llvm::Error;

/// Reads and verifies a whole module, and prints it.
fn read_and_print(input: &[u8]) -> Result<String, Error> {
    let (module, loader) = halfword_llvm::read_module(input)?;
    let mut text = print::display_module(&module).to_string();
    for (id, global) in &module.globals {
        if global.as_function().is_some_and(|function| function.defined) {
            let function = loader.load_function(&module, id)?;
            verify::verify_function(&module, id, &function).map_err(|error| Error {
                message: error.to_string(),
                span: None,
                source_location: None,
            })?;
            let (name, body) =
                (global.name.escape_ascii(), print::display_function(&module, &function));
            write!(text, "\n@{name}:\n{body}").unwrap();
        }
    }
    Ok(text)
}

/// Runs `command` with `input` on standard input and returns its standard output.
fn run_command(command: &str, input: &[u8]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let mut words = command.split(' ');
    let mut process = Command::new(words.next().unwrap());
    let output = process.args(words).stdin(file.reopen().unwrap()).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run `{command}`: {error}"));
    assert!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn get_sample_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/modules").join(name)
}

/// The modules that every supported version of LLVM accepts.
const SAMPLES: [&str; 7] = [
    "big-endian.ll",
    "calls.ll",
    "control.ll",
    "data.ll",
    "globals.ll",
    "operations.ll",
    "section-metadata.ll",
];

fn read_sample(name: &str) -> Vec<u8> {
    fs::read(get_sample_path(name)).unwrap()
}
