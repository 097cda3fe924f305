//! Halfword compiles LLVM IR to ELF objects for 32-bit Arm and MIPS. It replaces `llc`, and does
//! not link LLVM.
//!
//! [`compile`] does that in one call:
//!
//! ```
//! let ir = br#"
//!     target triple = "thumbv7em-none-eabihf"
//!     @answer = constant i32 42
//! "#;
//! let mut options = halfword::Options::default();
//! options.cpu = Some("cortex-m4".into());
//!
//! let object = halfword::compile(ir, &options)?;
//! assert!(object.starts_with(b"\x7fELF"));
//! # Ok::<(), halfword::Error>(())
//! ```
//!
//! The Cargo features `arm` and `mips` each enable one target, and are on by default.
//!
//! A [`Module`] can also be read or built, inspected and edited before it is compiled. Every
//! failure is returned as an [`Error`], never as a panic.
//!
//! ```
//! use halfword::{BinaryOp, Linkage, Module, Options, OutputKind, Position, Signature, Type};
//!
//! let mut module = Module::new("thumbv7em-none-eabihf");
//! let square = module.declare_function("square", &Signature::new([Type::I32], Type::I32))?;
//! let entry = module.define_function(square, Linkage::External)?;
//! let side = module.params(entry)?[0];
//!
//! let mut builder = module.builder(Position::End(entry))?;
//! let area = builder.binary(BinaryOp::Mul, side, side)?;
//! builder.ret(Some(area))?;
//! assert!(module.inspect(area)?.is_commutative());
//!
//! let mut options = Options::default();
//! options.output = OutputKind::Assembly;
//! assert!(String::from_utf8_lossy(&module.compile(&options)?).contains("muls"));
//! # Ok::<(), halfword::Error>(())
//! ```

#![warn(missing_docs)]

#[doc(hidden)]
pub mod command;
mod error;
mod module;
mod options;
mod pipeline;
#[doc(hidden)]
pub mod placement;
mod targets;

pub use error::{Error, Result};
pub use module::*;
pub use options::{FloatAbi, Level, Options, OutputKind, RelocationModel};

/// Compiles one module of LLVM IR, and returns the object or the assembly text.
///
/// The result depends only on the arguments, and not on [`Options::threads`].
///
/// # Errors
///
/// Fails if `ir` is malformed, or requires a feature that Halfword or the CPU lacks.
pub fn compile(ir: &[u8], options: &Options) -> Result<Vec<u8>> {
    pipeline::compile(ir, &options.to_internal(), &mut Default::default())
}
