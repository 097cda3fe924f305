//! `cargo halfword`: a Cargo build in which Halfword generates the machine code.
//!
//! Fat LTO gathers a whole program into one optimised module, and `-Clinker-plugin-lto` makes rustc
//! leave that module as bitcode. For that, this one executable runs in several modes:
//!
//! ```text
//! cargo halfword build        subcommand  asks for fat LTO
//!   cargo build
//!     rustc, rustdoc          wrapper     asks for bitcode from each final crate
//!       the linker            linker      has `halfword` compile it, then runs the project's linker
//! ```

mod archive;
mod backend;
mod invocation;
mod linker;
mod process;
mod subcommand;
mod support;
mod target_spec;
mod translate;
mod wrapper;

use std::env;
use std::ffi::OsString;
use std::process::ExitCode;

use self::process::{Failure, Result};

/// Selects the mode. Cargo and rustc determine the `arguments`, so the mode is inferred from those
/// and the environment.
fn dispatch_mode(arguments: &[OsString]) -> Result {
    match arguments {
        [name, remaining @ ..] if name == "halfword" => subcommand::run(remaining),
        _ if env::var_os(linker::OPTIONS_VARIABLE).is_some() => linker::run(arguments),
        _ if env::var_os(backend::FINGERPRINT_VARIABLE).is_none() => subcommand::run(arguments),
        [rustc, remaining @ ..] if !rustc.as_encoded_bytes().starts_with(b"-") => {
            wrapper::run_rustc(rustc, remaining)
        }
        _ => wrapper::run_rustdoc(arguments),
    }
}

fn main() -> ExitCode {
    match dispatch_mode(&Vec::from_iter(env::args_os().skip(1))) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Reported(status)) => status,
        Err(Failure::Message(message)) => {
            eprintln!("error: {message}");
            ExitCode::FAILURE
        }
    }
}
