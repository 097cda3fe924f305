//! The construction layer: from LLVM's constructs to Halfword's IR.
//!
//! A reader only decodes syntax. All semantic decisions are made here, so that the text and the
//! bitcode of one module give the same globals, blocks and instructions in the same order.

pub mod attributes;
mod body;
mod call;
mod constant;
mod control_flow;
pub mod data_layout;
pub mod debug;
pub mod debug_schema;
mod gep;
mod initializer;
mod intrinsic_calls;
mod intrinsic_names;
mod kcfi;
mod materialize;
pub mod metadata;
mod module;
pub mod types;

pub use body::{BodyBuilder, LocalId};
pub use call::{CallSite, Callee, InlineAsmCallee, decode_calling_convention};
pub use constant::Constant;
pub use initializer::InitializerBuilder;
pub use intrinsic_calls::parse_float_predicate;
pub use intrinsic_names::NamedIntrinsic;
pub use kcfi::TYPE_HASH_BUNDLE;
pub use module::{BlockLabels, ModuleBuilder, SpecialVariable, Symbol};
