//! Limits on the total text that macros, repetitions and includes may expand to, so that a small
//! input cannot consume unbounded time or memory.
//!
//! Work is counted before it is done. The token count bounds the items that one long statement
//! adds.

use super::cursor::is_name_byte;
use crate::Error;

const MAX_STATEMENTS: u64 = 1 << 19;
/// An instruction takes up to ten times as long to parse as a directive.
const MAX_INSTRUCTIONS: u64 = 1 << 17;
const MAX_FILES: u64 = 1 << 15;
const MAX_TOKENS: u64 = 1 << 21;
const MAX_MEBIBYTES: u64 = 32;

/// The running totals. Each method fails if its total exceeds the limit.
#[derive(Default)]
pub(super) struct ExpansionCounters {
    statement_count: u64,
    instruction_count: u64,
    file_count: u64,
    token_count: u64,
    byte_count: u64,
}

impl ExpansionCounters {
    /// Counts `bytes` of generated or scanned text.
    pub fn count_bytes(&mut self, bytes: u64) -> Result<(), Error> {
        self.byte_count = self.byte_count.saturating_add(bytes);
        check_limit(self.byte_count.div_ceil(1 << 20), MAX_MEBIBYTES, "MiB")
    }

    /// Counts the statements and tokens in `copies` repetitions of the preprocessed `text`.
    pub fn count_statements(&mut self, text: &[u8], copies: u64) -> Result<(), Error> {
        let add =
            |total: u64, count: usize| total.saturating_add(copies.saturating_mul(count as u64));
        self.statement_count = add(self.statement_count, memchr::memchr_iter(b'\n', text).count());
        check_limit(self.statement_count, MAX_STATEMENTS, "statements")?;
        let tokens = text.chunk_by(|&a, &b| is_name_byte(a) && is_name_byte(b));
        self.token_count =
            add(self.token_count, tokens.filter(|token| !token[0].is_ascii_whitespace()).count());
        check_limit(self.token_count, MAX_TOKENS, "tokens")
    }

    /// Counts an expanded statement that is an instruction.
    pub fn count_instruction(&mut self) -> Result<(), Error> {
        self.instruction_count += 1;
        check_limit(self.instruction_count, MAX_INSTRUCTIONS, "instructions")
    }

    /// Counts an inclusion of a file that has been included before.
    pub fn count_repeated_include(&mut self) -> Result<(), Error> {
        self.file_count += 1;
        check_limit(self.file_count, MAX_FILES, "repeated inclusions")
    }
}

fn check_limit(total: u64, limit: u64, unit: &str) -> Result<(), Error> {
    if total > limit {
        return Err(Error::new(format!("the text expands to more than {limit} {unit}")));
    }
    Ok(())
}
