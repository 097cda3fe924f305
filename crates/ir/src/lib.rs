//! The SSA representation: types, functions, modules, and the analyses over them.
//!
//! One IR is used from parsing to instruction selection. Readers produce *source* functions, which
//! may use any type. Legalisation rewrites them as *legal* functions, whose values each fit one
//! register.
//!
//! This crate is internal to Halfword and has no stable interface; use the `halfword` crate.

pub mod analysis;
mod attributes;
mod call;
pub mod debug;
mod function;
mod intrinsic;
mod known_bits;
mod module;
mod op;
pub mod print;
pub mod support;
mod types;
pub mod verify;

pub use attributes::{Attributes, FunctionFlags};
pub use call::{
    Call, CallConv, CallId, Extension, InlineAsm, InlineAsmId, Param, Signature, TailCall,
};
pub use function::{
    Block, DebugLoc, Edge, Function, Inst, JumpTableId, LandingPad, LandingPadClause, LandingPadId,
    NameId, ShuffleId, StackSlot, StackSlotId, SwitchCase, SwitchId, Value, WideConstId,
};
pub use intrinsic::{Intrinsic, OverflowOp, ReductionOp};
pub use known_bits::KnownBits;
pub use module::{
    Comdat, ComdatId, DataReloc, FunctionDecl, FunctionLoader, Global, GlobalId, GlobalKind,
    Initializer, Linkage, Module, ModuleFlag, Structor, TlsModel, UnnamedAddr, Variable,
    Visibility,
};
pub use op::{
    AtomicOp, FloatCond, InstFlags, IntCond, MachineOp, MemoryFlags, MemoryWidth, Op, Ordering,
    SideEffect,
};
pub use types::{
    Aggregate, AggregateId, AggregateKind, Align, DataLayout, ElementType, FloatType, Type, Types,
};
