//! The debug information of one function: the source locations of its instructions and the bindings
//! of its variables.
//!
//! Each input instruction has a unique [`DebugLoc`], which every instruction derived from it
//! inherits. A `DebugLoc` is therefore a *source instruction index*: it identifies both the line
//! and the state of the variables, wherever passes have since moved the instruction.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::{Location, Metadata, NodeId};
use crate::{Block, DebugLoc};

#[derive(Clone)]
pub struct FunctionDebugData {
    /// The function-local metadata nodes.
    pub metadata: Metadata,
    pub subprogram: NodeId,
    /// Indexed by source instruction index. Entry 0 is for [`DebugLoc::NONE`].
    pub locations: Vec<Option<Location>>,
    /// The source instruction indices of each block, in execution order. No variable is bound at an
    /// index outside all ranges.
    pub source_ranges: SecondaryMap<Block, Range<u32>>,
    /// Sorted by source instruction index.
    pub bindings: Vec<Binding>,
}

impl FunctionDebugData {
    pub fn new(metadata: Metadata, subprogram: NodeId) -> FunctionDebugData {
        let source_ranges = SecondaryMap::new();
        FunctionDebugData {
            metadata,
            subprogram,
            locations: vec![None],
            source_ranges,
            bindings: Vec::new(),
        }
    }

    /// Allocates an [`Inst::loc`](crate::Inst::loc) that resolves to `location`.
    pub fn add_location(&mut self, location: Location) -> DebugLoc {
        self.locations.push(Some(location));
        DebugLoc(self.locations.len() as u32 - 1)
    }

    #[inline]
    pub fn get_location(&self, loc: DebugLoc) -> Option<Location> {
        self.locations.get(loc.0 as usize).copied().flatten()
    }
}

/// Binds a variable to a value or address from a source instruction onward.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The binding takes effect immediately before this instruction.
    pub source_index: DebugLoc,
    /// A local variable, or a label.
    pub variable: NodeId,
    /// Distinguishes the inlined instances of a variable.
    pub location: Location,
    pub kind: BindingKind,
    /// Empty if the value is unknown.
    pub operands: SmallVec<[BindingOperand; 1]>,
    /// The DWARF expression to evaluate on the operands.
    pub expression: Option<NodeId>,
    /// The expression that specifies which bits of the variable are bound, if not all.
    pub fragment: Option<NodeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingKind {
    /// The expression gives the variable's value or, unless it ends in `DW_OP_stack_value` or is
    /// empty, its address.
    Value,
    /// The expression gives the variable's address.
    Address,
    /// The expression gives the variable's address for its whole scope, as in `#dbg_declare`.
    Declare,
    /// Marks the position of a source label.
    Label,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BindingOperand {
    /// An index into [`Function::debug_value_operands`](crate::Function::debug_value_operands).
    Value(u32),
    /// An integer or an address.
    Constant(NodeId),
}

/// Records that one loop header parameter advances by `scale` times the step of another.
#[derive(Clone, Copy, Debug)]
pub struct InductionRelation {
    /// The first of four entries in
    /// [`Function::debug_value_operands`](crate::Function::debug_value_operands): the other
    /// parameter and its initial value, then this parameter and its initial value.
    pub first_operand_index: u32,
    pub scale: i32,
}
