//! Verifies SSA form.

use cranelift_entity::SecondaryMap;
use halfword_ir::analysis::{Cfg, Dominators};
use halfword_mc::{Reg, VReg};

use super::{VerifierError, ensure};
use crate::mir::{Block, Function};

/// Checks that each virtual register has one definition, which dominates its uses.
pub(super) fn verify_definitions<O>(function: &Function<O>) -> Result<(), VerifierError> {
    let cfg = Cfg::new(function);
    let dominators = Dominators::new(&cfg);
    let mut def_blocks = SecondaryMap::<VReg, Option<Block>>::new();
    let mut is_terminator_def = SecondaryMap::<VReg, bool>::new();
    for &block in &function.order {
        let data = &function.blocks[block];
        let record_def =
            |def_blocks: &mut SecondaryMap<_, Option<Block>>, vreg: VReg| match def_blocks[vreg]
                .replace(block)
            {
                None => Ok(()),
                Some(_) => Err(format!("{vreg} is defined twice")),
            };
        let is_available =
            |def_block: Block| !cfg.is_reachable(block) || dominators.dominates(def_block, block);
        let verify_use = |def_blocks: &SecondaryMap<_, Option<Block>>,
                          terminator_defs: &SecondaryMap<_, bool>,
                          reg: Reg| {
            match reg.as_virtual() {
                Some(vreg)
                    if terminator_defs[vreg] || !def_blocks[vreg].is_some_and(is_available) =>
                {
                    Err(format!("a use of {vreg} is not dominated by its definition"))
                }
                _ => Ok(()),
            }
        };
        let block_error = |message| VerifierError { block, inst_index: None, message };
        for &param in &data.params {
            record_def(&mut def_blocks, param).map_err(block_error)?;
        }
        for (index, inst) in data.insts.iter().enumerate() {
            let inst_error = |message| VerifierError { block, inst_index: Some(index), message };
            for &used in &inst.uses {
                verify_use(&def_blocks, &is_terminator_def, used).map_err(inst_error)?;
            }
            for def in inst.defs.iter().filter_map(|def| def.as_virtual()) {
                record_def(&mut def_blocks, def).map_err(inst_error)?;
                // A terminator's defs are scratch registers and must have no uses.
                is_terminator_def[def] = index + 1 == data.insts.len();
            }
        }
        for &arg in data.edges.iter().flat_map(|edge| &edge.args) {
            ensure(arg.as_physical().is_none(), block, "a block argument is a physical register")?;
            verify_use(&def_blocks, &is_terminator_def, arg).map_err(block_error)?;
        }
    }
    Ok(())
}
