//! What the generic passes ask about Arm: instructions, registers, addressing modes and costs.

pub mod addressing;
pub mod instr_info;
mod pass_hooks;
mod register_info;
mod scheduling_model;
