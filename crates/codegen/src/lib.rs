//! Target-independent code generation: legalisation, machine IR, register allocation and passes.
//!
//! # Layers
//!
//! A module imports only modules of earlier rows, so there are no cycles. `tests/layers.rs` checks
//! the imports against this table.
//!
//! | Layer | Modules |
//! |---|---|
//! | Options | `options`, `triple`, `union_find` |
//! | Errors and costs | `error`, `opt_level` |
//! | Machine IR and the shared context | `mir`, `context` |
//! | Shared services | `abi`, `instrumentation` |
//! | Source IR passes | `c_abi`, `diagnostics`, `legalize` |
//! | Legal IR passes, and the function's context | `prepare`, `function_context` |
//! | Selection and register allocation | `select`, `regalloc` |
//! | Machine passes | `passes` |
//! | Frame lowering | `frame` |
//! | Emission | `emit` |
//! | The pipeline of one function | `pipeline` |
//! | Passes across functions | `outline` |
//! | The module driver | `driver` |
//!
//! Passes update debug information only through [`mir::MachineDebugInfo`]. The `halfword-debuginfo`
//! crate generates DWARF from it, and the driver calls that as a [`driver::DebugInfoWriter`].
//!
//! This crate is internal to Halfword and has no stable interface; use the `halfword` crate.

pub mod abi;
pub mod c_abi;
pub mod context;
pub mod diagnostics;
pub mod driver;
pub mod emit;
mod error;
pub mod frame;
mod function_context;
pub mod instrumentation;
pub mod legalize;
pub mod mir;
mod opt_level;
mod options;
pub mod outline;
pub mod passes;
pub mod pipeline;
pub mod prepare;
pub mod regalloc;
pub mod select;
pub mod triple;
mod union_find;

pub use error::{Error, Failure, Warning, WarningKind};
pub use function_context::{FunctionContext, SubtargetInfo};
pub use opt_level::{Frequency, OptLevel};
pub use options::{
    AssemblerOptions, Compression, FloatAbi, FramePointer, Level, ObjectOptions, OptionalPass,
    Options, OutputKind, PassSelection, REQUIRED_PASSES, RelocationModel, StressMode,
};
