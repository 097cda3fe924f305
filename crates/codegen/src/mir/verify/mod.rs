//! The machine IR verifier. It checks the invariants in the [module documentation](super), in time
//! that is nearly linear in the size of the function. Each check relies on those before it:
//!
//! 1. [`cfg`]: the layout, terminators and edges;
//! 2. [`operands`]: register classes, tied operands and frame indices;
//! 3. [`ssa`]: the definitions of virtual registers;
//! 4. [`physical_reads`]: the definitions of physical registers and of the flags.

mod cfg;
mod operands;
mod physical_reads;
mod ssa;

pub use physical_reads::{compute_live_ins, compute_undefined_reads};

use super::{Block, Function, TargetInstrInfo, display_function};
use crate::Error;

/// Whether a function is before or after register allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MirPhase {
    Ssa,
    Allocated,
}

/// A violated invariant.
pub(super) struct VerifierError {
    pub block: Block,
    /// The index of the instruction in `block`, or `None` if the block as a whole is at fault.
    pub inst_index: Option<usize>,
    pub message: String,
}

/// Checks `function`, which is in `phase`. A violation is an internal error that prints the
/// function.
pub fn verify<M: TargetInstrInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    phase: MirPhase,
) -> Result<(), Error> {
    check_invariants(function, instr_info, phase).map_err(|error| {
        let VerifierError { block, inst_index, message } = error;
        let inst = inst_index.map(|index| format!(", instruction {index}")).unwrap_or_default();
        let text = display_function(function, instr_info);
        Error::Internal(format!("invalid machine IR in {block}{inst}: {message}\n{text}"))
    })
}

/// Returns the first violation in `function`, whose layout must not be empty.
pub(super) fn check_invariants<M: TargetInstrInfo>(
    function: &Function<M::Op>,
    instr_info: &M,
    phase: MirPhase,
) -> Result<(), VerifierError> {
    cfg::verify_cfg(function, phase)?;
    operands::verify_operands(function, instr_info, phase)?;
    if phase == MirPhase::Ssa {
        ssa::verify_definitions(function)?;
    }
    physical_reads::verify_physical_reads(function, instr_info, phase)
}

fn ensure(condition: bool, block: Block, message: &str) -> Result<(), VerifierError> {
    match condition {
        true => Ok(()),
        false => Err(VerifierError { block, inst_index: None, message: message.into() }),
    }
}
