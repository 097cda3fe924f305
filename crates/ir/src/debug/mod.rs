//! Debug information: the source program's lines, scopes, types and variables.
//!
//! It is stored entirely in side tables and adds no instructions or uses, so it cannot affect the
//! decisions of any pass. An instruction carries only its [`DebugLoc`](crate::DebugLoc).

mod entity;
mod function_data;
mod metadata;
mod source_location;

pub use entity::{
    Entity, EntityBuilder, EntityKind, IntegerField, ReferenceField, SubprogramFlags, TypeFlags,
};
pub use function_data::{
    Binding, BindingKind, BindingOperand, FunctionDebugData, InductionRelation,
};
pub use metadata::{IntegerConstant, Location, Metadata, MetadataGraph, MetadataNode, NodeId};
pub use source_location::SourceLocation;

use crate::GlobalId;

/// A module's debug information, excluding function-local nodes.
#[derive(Clone, Default)]
pub struct ModuleDebugData {
    pub metadata: Metadata,
    /// Entities of [`EntityKind::CompileUnit`].
    pub units: Vec<NodeId>,
    /// Each global with an attached [`EntityKind::GlobalVariableExpression`], sorted by global.
    pub globals: Vec<(GlobalId, NodeId)>,
}

/// LLVM's extensions to the DWARF operations of a [`MetadataNode::Expression`].
pub mod operation {
    /// Ends an expression that describes part of a variable. Operands: bit offset, then size in
    /// bits.
    pub const FRAGMENT: u64 = 0x1000;
    /// Converts the top of the stack. Operands: size in bits, then a `DW_ATE_` encoding.
    pub const CONVERT: u64 = 0x1001;
    /// Pushes the operand with this index. Without one, the only operand is pushed first.
    pub const OPERAND: u64 = 0x1005;
    /// Represents any other extension.
    pub const UNKNOWN: u64 = u64::MAX;
}
