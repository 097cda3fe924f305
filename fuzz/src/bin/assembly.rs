//! Fuzzes the assemblers.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|input: &[u8]| -> Corpus { halfword_fuzz::assemble(input) });
