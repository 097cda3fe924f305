//! The optimisation level of a function, and the cost function by which all passes compare
//! alternatives.

use halfword_ir::FunctionFlags;

use crate::Level;

/// The estimated execution count of a block for each call of its function.
pub type Frequency = f32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OptLevel {
    /// `-O0`: minimal compile time, and code that follows the source order.
    Debug,
    Speed,
    /// `-Os`: small code, unless that slows down loops.
    Size,
    /// `-Oz`: minimal code size.
    MinSize,
}

impl OptLevel {
    pub fn optimizes(self) -> bool {
        self != OptLevel::Debug
    }

    pub fn prefers_size(self) -> bool {
        matches!(self, OptLevel::Size | OptLevel::MinSize)
    }

    /// The code size in bytes that is equivalent to one cycle in each call of the function.
    fn bytes_per_cycle(self) -> f32 {
        match self {
            OptLevel::Debug | OptLevel::Speed => 16.0,
            OptLevel::Size => 0.1,
            OptLevel::MinSize => 0.001,
        }
    }

    /// The cost, in bytes, of code of size `bytes` that takes `cycles` and runs with `frequency`.
    #[inline]
    pub fn cost(self, bytes: f32, cycles: f32, frequency: Frequency) -> f32 {
        bytes + self.bytes_per_cycle() * frequency * cycles
    }
}

/// The optimisation level of a function with the attributes `flags`, if the user requested `level`.
pub(crate) fn get_opt_level(level: Level, flags: FunctionFlags) -> OptLevel {
    if level == Level::None || flags.contains(FunctionFlags::OPTIMIZE_NONE) {
        OptLevel::Debug
    } else if level == Level::MinSize || flags.contains(FunctionFlags::MINIMIZE_SIZE) {
        OptLevel::MinSize
    } else if level == Level::Size || flags.contains(FunctionFlags::OPTIMIZE_SIZE) {
        OptLevel::Size
    } else {
        OptLevel::Speed
    }
}
