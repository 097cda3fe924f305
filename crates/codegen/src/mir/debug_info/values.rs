//! Maps the values that debug information references from the source function to virtual registers.
//!
//! Legalisation records the legal parts of each value. After selection each part has a
//! [`DebugValueId`], its virtual register if it has one, and a [`SalvageExpression`] that
//! recomputes it from other values. A value that was folded into its users, or is dead, is
//! therefore often still available.

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use halfword_ir::analysis::Cfg;
use halfword_ir::{DebugLoc, Op};
use halfword_mc::{FrameIndex, PhysReg, Reg, SymbolId};

/// The maximum nesting depth of salvage expressions.
pub const MAX_SALVAGE_DEPTH: u8 = 3;

/// The legaliser's map from the source function's debug value operands to legal values.
pub struct DebugValueMap {
    /// The CFG of the source function.
    pub cfg: Cfg,
    /// The parts of each debug value operand of the source function.
    pub part_ranges: Vec<Option<DebugValueParts>>,
}

/// The debug value operands of the legal function that make up a source value, least significant
/// first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DebugValueParts {
    pub start: u32,
    pub count: u32,
    pub bits: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct DebugValueId(u32);
entity_impl!(DebugValueId);

#[derive(Clone, Copy)]
pub enum SalvageExpression {
    Unknown,
    Word(u32),
    Double(u64),
    Address(SymbolId, i32),
    SlotAddress(FrameIndex),
    /// The entry value of this register.
    Argument {
        reg: PhysReg,
        is_word: bool,
    },
    /// The word at this offset above the stack pointer on entry; `StackAddress` is the address
    /// itself.
    StackArgument(i32),
    StackAddress(i32),
    Copy(DebugValueId),
    /// A binary operation or a comparison of words.
    Binary(Op, DebugValueId, DebugValueId),
    /// Sign extension from this many bits.
    SignExtend(u8, DebugValueId),
    /// `a + (b - c) / scale`.
    Induction([DebugValueId; 3], i32),
}

impl SalvageExpression {
    pub fn operands(self) -> [Option<DebugValueId>; 3] {
        match self {
            SalvageExpression::Copy(operand) | SalvageExpression::SignExtend(_, operand) => {
                [Some(operand), None, None]
            }
            SalvageExpression::Binary(_, left, right) => [Some(left), Some(right), None],
            SalvageExpression::Induction([a, b, c], _) => [Some(a), Some(b), Some(c)],
            _ => [None; 3],
        }
    }
}

/// A call in the source function.
#[derive(Clone)]
pub struct SourceCall {
    pub source_index: DebugLoc,
    pub callee: Option<SymbolId>,
    pub is_tail: bool,
    /// A range of [`TrackedValues::arguments`].
    pub arguments: Range<usize>,
}

#[derive(Clone)]
pub struct TrackedValues {
    pub value_map: Arc<DebugValueMap>,
    /// The ID of each debug value operand of the legal function.
    pub operand_ids: Vec<DebugValueId>,
    pub expressions: PrimaryMap<DebugValueId, SalvageExpression>,
    pub regs: PrimaryMap<DebugValueId, Reg>,
    /// Values that share a virtual register are tracked as the first of them.
    pub representatives: PrimaryMap<DebugValueId, DebugValueId>,
    /// Sorted by source index.
    pub calls: Vec<SourceCall>,
    pub arguments: Vec<(PhysReg, DebugValueId)>,
}
