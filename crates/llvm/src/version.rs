//! Adds a note to an error if the input comes from an unsupported LLVM version.
//!
//! No input is rejected for its version alone: one that parses successfully is compiled.

use std::ops::RangeInclusive;

use memchr::memmem;

use crate::{Error, bitcode};

const SUPPORTED_VERSIONS: RangeInclusive<u32> = 19..=23;

/// The first release of Rust, as 1.N, whose LLVM is supported.
const FIRST_RUST_RELEASE: u32 = 82;

pub fn add_version_note(mut error: Error, input: &[u8]) -> Error {
    if let Some(producer) = find_unsupported_producer(input) {
        let (producer, oldest, newest) =
            (producer.escape_debug(), SUPPORTED_VERSIONS.start(), SUPPORTED_VERSIONS.end());
        error.message += &format!(
            " (the input is from `{producer}`, and Halfword reads LLVM {oldest} to {newest})"
        );
    }
    error
}

fn find_unsupported_producer(input: &[u8]) -> Option<String> {
    if bitcode::is_bitcode(input) {
        let producer = bitcode::read_producer(input)?;
        let major = producer.strip_prefix("LLVM").and_then(parse_major_version);
        return major.is_none_or(|major| !SUPPORTED_VERSIONS.contains(&major)).then_some(producer);
    }
    // Text names only its front end, in metadata near the end.
    let find_version = |prefix: &str| {
        let version = &input[memmem::rfind(input, prefix.as_bytes())? + prefix.len()..];
        let length =
            version.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == b'.').count();
        let version = str::from_utf8(&version[..length]).ok()?;
        Some((format!("{prefix}{version}"), parse_major_version(version)?))
    };
    let clang =
        find_version("clang version ").filter(|(_, major)| !SUPPORTED_VERSIONS.contains(major));
    let rustc =
        || find_version("rustc version 1.").filter(|&(_, release)| release < FIRST_RUST_RELEASE);
    clang.or_else(rustc).map(|(producer, _)| producer)
}

fn parse_major_version(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}
