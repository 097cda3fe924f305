//! The last transformations of legal IR before instruction selection, and the analyses that
//! selection requires.
//!
//! The result is still legal IR, and its known bits remain valid. In the blocks of [`Cfg::order`],
//! every instruction has a side effect or a use, and every parameter outside the entry block has a
//! use. Other blocks are unreachable and must be ignored. When optimising, each loop has a
//! preheader unless one of its entry edges cannot be redirected.

mod dce;
mod induction;
mod redundant_phis;
mod simplify_cfg;
mod sink;
mod sink_iv_increments;
mod split_large_offsets;
mod stack_coloring;
#[cfg(test)]
mod tests;
mod uncprop;

pub use dce::{UseCounts, Uses};
use halfword_ir::analysis::{Cfg, ControlFlow, Dominators, Frequencies, Loops};

use crate::legalize::LegalFunction;
use crate::{OptLevel, OptionalPass, Options};

/// The target properties that these passes depend on.
#[derive(Clone, Copy, Debug)]
pub struct TargetCostInfo {
    /// Whether calls in this function may become tail calls.
    pub allows_tail_calls: bool,
    /// The number of general-purpose registers that most instructions can use.
    pub register_count: u32,
    /// Whether one instruction can end an iteration of a loop that continues while a counter
    /// exceeds 1.
    pub has_hardware_loops: bool,
    /// Whether a memory access can post-increment its base register by a constant.
    pub has_post_increment: bool,
    /// The largest immediate offset that every memory access can encode.
    pub max_offset: u32,
    /// The smallest offset that a byte, a halfword and a word access cannot encode.
    pub offset_limits: [u32; 3],
    /// The size of the shortest instruction.
    pub min_instruction_bytes: u32,
    /// The maximum left shift of the index in register-plus-register addressing, or `None` if there
    /// is no such mode.
    pub max_index_shift: Option<u32>,
}

pub struct Analyses {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    pub frequencies: Frequencies,
    pub uses: Uses,
}

/// Optimises `legal` and returns the analyses of the result. `control_flow` may be that of the
/// source function: it is reused as long as no edge differs.
pub fn prepare_function(
    legal: &mut LegalFunction,
    mut control_flow: ControlFlow,
    opt_level: OptLevel,
    cost_info: &TargetCostInfo,
    options: &Options,
) -> Analyses {
    let function = &mut legal.function;
    control_flow.update(function);
    if opt_level.optimizes() && control_flow.cfg().order().len() > 1 {
        redundant_phis::remove_redundant_params(function, control_flow.cfg());
        if simplify_cfg::simplify_cfg(function, control_flow.cfg(), cost_info.allows_tail_calls) {
            control_flow.update(function);
        }
        // The stale CFG is sufficient for the exits: an edge redirected to a preheader is still a
        // forward edge.
        let cfg = control_flow.cfg();
        if simplify_cfg::add_preheaders(function, cfg)
            | (opt_level == OptLevel::Speed && simplify_cfg::split_exit_edges(function, cfg))
        {
            control_flow.update(function);
        }
    }
    let (cfg, dominators) = control_flow.into_parts();
    let loops = Loops::new(&cfg, &dominators);
    let frequencies = Frequencies::new(function, &cfg, &loops);
    let uses = dce::eliminate_dead_code(function, &cfg);
    let mut analyses = Analyses { cfg, dominators, loops, frequencies, uses };
    if opt_level.optimizes() {
        let split_offsets = options.is_pass_enabled(OptionalPass::SplitLargeOffsets)
            && split_large_offsets::split_large_offsets(function, &analyses, opt_level, cost_info);
        if split_offsets
            | (opt_level.prefers_size() && uncprop::unpropagate_constants(function, &analyses))
        {
            analyses.uses = dce::eliminate_dead_code(function, &analyses.cfg);
        }
        if induction::reduce_loop_strength(function, &analyses, opt_level, cost_info) {
            analyses.uses = dce::eliminate_dead_code(function, &analyses.cfg);
        }
        sink_iv_increments::sink_iv_increments(function, &analyses);
        sink::sink_instructions(function, &analyses);
        stack_coloring::color_stack_slots(function, &analyses.cfg, &legal.slot_classes);
    }
    analyses
}
