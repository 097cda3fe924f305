//! Bounds on the input that keep time, memory and recursion in proportion to its size.

use crate::error::{Error, Result};

/// How deeply types and constants may nest.
pub const MAX_NESTING_DEPTH: u32 = 256;

/// The operations in one constant expression, counting shared parts each time.
pub const MAX_EXPRESSION_SIZE: u32 = 256;

/// The string attributes of one function, call or variable.
pub const MAX_STRING_ATTRIBUTES: usize = 1024;

/// The distinct unsupported or unknown names that are recorded for one function.
pub const MAX_UNHANDLED_NAMES: usize = 64;

/// The operands and operations of one debug expression. A longer one is treated as unknown.
pub const MAX_DEBUG_EXPRESSION_SIZE: usize = 256;

/// A bound on what a few bytes of input, such as a `splat` or a shared constant, may expand to.
pub struct ExpansionLimit {
    remaining: u64,
    /// The construct that is reported as unsupported when the limit is exceeded.
    description: &'static str,
}

impl ExpansionLimit {
    /// For the total size of all initialisers, excluding trailing zeros.
    pub const INITIALIZER_BYTES: ExpansionLimit = ExpansionLimit {
        remaining: 1 << 28,
        description: "a module with over 256 MiB of initialisers",
    };

    /// For the members, lanes and words of a function's constants and shuffles. Each operand adds
    /// [`ExpansionLimit::PER_OPERAND`].
    pub const OPERANDS: ExpansionLimit = ExpansionLimit {
        remaining: 1 << 21,
        description: "a function whose constants and shuffles have over 2097152 members",
    };
    pub const PER_OPERAND: u64 = 64;

    /// For the members, parameters and characters that an input of size `bytes` expands to.
    pub fn for_input(bytes: u64) -> ExpansionLimit {
        let description = "input whose repeated parts expand to over 4194304 members";
        ExpansionLimit { remaining: (1 << 22) + 8 * bytes, description }
    }

    pub fn remaining(&self) -> u64 {
        self.remaining
    }

    #[inline]
    pub fn increase(&mut self, amount: u64) {
        self.remaining += amount;
    }

    #[inline]
    pub fn consume(&mut self, amount: usize) -> Result<()> {
        let remaining = self.remaining.checked_sub(amount as u64);
        self.remaining = remaining.ok_or_else(|| Error::unsupported(self.description))?;
        Ok(())
    }
}

/// Returns `depth + 1`, or an error if that exceeds [`MAX_NESTING_DEPTH`].
pub fn increment_depth(depth: u32) -> Result<u32> {
    if depth < MAX_NESTING_DEPTH {
        return Ok(depth + 1);
    }
    Err(Error::unsupported(format_args!(
        "a type or constant nested over {MAX_NESTING_DEPTH} levels deep"
    )))
}
