//! Control-flow analyses.
//!
//! [`Cfg`], [`Dominators`] and [`Loops`] work on any [`BlockGraph`], so machine IR uses them too.
//! Each result is valid until an edge changes. Each analysis takes near-linear time and does not
//! recurse. Unreachable blocks are in no order, tree or loop, and are not listed as predecessors.

mod cfg;
mod control_flow;
mod dominating_conditions;
mod dominators;
mod frequency;
mod loops;
mod probability;
#[cfg(test)]
mod tests;

pub use cfg::{BlockGraph, Cfg, Predecessor};
pub use control_flow::ControlFlow;
pub use dominating_conditions::is_known_not_equal;
pub use dominators::Dominators;
pub use frequency::Frequencies;
pub use loops::{Loop, Loops};
