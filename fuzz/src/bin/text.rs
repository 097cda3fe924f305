//! Fuzzes the textual IR reader and the code generator.

#![no_main]

use halfword_fuzz::{compile, is_bitcode};
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|input: &[u8]| -> Corpus {
    if is_bitcode(input) { Corpus::Reject } else { compile(input) }
});
