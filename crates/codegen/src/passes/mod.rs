//! Target-independent machine IR passes.
//!
//! [`run_licm_and_cse`] runs on SSA form. The others run after register allocation and frame
//! lowering: blocks then have no parameters, and each returning block contains its epilogue.

mod block_placement;
mod branch_chaining;
mod branch_folding;
mod dce;
mod delay_slots;
mod if_conversion;
mod machine_cse;
mod machine_licm;
mod pass_manager;
mod register_pressure;
mod schedule;
mod tail_duplication;
mod tail_merge;
mod target;
#[cfg(test)]
mod tests;
mod update_terminators;

pub use block_placement::compute_block_layout;
pub use branch_chaining::chain_branches;
pub use branch_folding::fold_branches;
pub use delay_slots::fill_delay_slots;
use halfword_ir::analysis::{ControlFlow, Loops};
pub use pass_manager::PassManager;
pub use schedule::schedule_function;
pub use tail_duplication::duplicate_tails;
pub use tail_merge::merge_tails;
pub use target::{
    BranchInfo, BranchRangeInfo, CseTarget, DelaySlotInfo, MemoryRange, PredicationInfo,
    SchedulingInfo,
};
pub use update_terminators::update_terminators;

use crate::mir::{Block, Function};

/// Runs DCE, LICM and CSE on `function`. LICM and CSE apply only where the saving outweighs the
/// added register pressure. `control_flow` describes `function`, and remains valid.
pub fn run_licm_and_cse<T: CseTarget>(
    function: &mut Function<T::Op>,
    target: &T,
    control_flow: &ControlFlow<Block>,
) {
    let (cfg, dominators) = (control_flow.cfg(), control_flow.dominators());
    let loops = Loops::new(cfg, dominators);
    let usages = dce::eliminate_dead_code(function, target, cfg);
    machine_licm::hoist_loop_invariants(function, target, cfg, &loops, &usages);
    machine_cse::eliminate_common_subexpressions(
        function, target, cfg, dominators, &loops, &usages,
    );
}
