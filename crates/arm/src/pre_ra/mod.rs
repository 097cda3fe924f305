//! Arm's passes on SSA machine IR, before register allocation.

pub mod indexed_accesses;
pub mod optimize_compares;
pub mod vpr_cse;
