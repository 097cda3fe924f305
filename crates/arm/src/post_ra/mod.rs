//! Arm's passes after register allocation. Low-overhead loops also reserve their counter before it.

pub mod errata;
pub mod late_compare_elimination;
pub mod load_store_opt;
pub mod loops;
pub mod merge_vmov_pairs;
