//! Scheduling model: per-core adjustments to the latencies in the instruction table.

use halfword_codegen::passes::{MemoryRange, SchedulingInfo};
use halfword_mc::{Imm, InstProperties};

use crate::isa::reg::{self, RegBank};
use crate::isa::{self, Features, Format, Indexing, Inst, InstAccessors, Offset, Op, Subtarget};
use crate::target_info::addressing::get_access_size;
use crate::target_info::instr_info::ArmInstrInfo;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoreKind {
    /// Single issue, as on Cortex-M4 or ARM9. A taken branch refills the pipeline.
    SingleIssue,
    /// Dual issue with short latencies and branch prediction, as on Cortex-M7.
    DualIssue,
    /// Dual issue with long latencies, as on Cortex-A and Cortex-R.
    DeepPipeline,
}

impl CoreKind {
    pub fn from_subtarget(subtarget: Subtarget) -> CoreKind {
        if subtarget.has(Features::DUAL_ISSUE) {
            CoreKind::DualIssue
        } else if subtarget.has(Features::V6) && !subtarget.has(Features::M_PROFILE) {
            CoreKind::DeepPipeline
        } else {
            CoreKind::SingleIssue
        }
    }
}

/// The latency that `core` adds to the table's for a load, a multiplication, or floating-point or
/// vector arithmetic.
fn get_extra_latency(core: CoreKind, inst: &Inst) -> u32 {
    let [load, multiply, float] = match core {
        CoreKind::SingleIssue => [0, 0, 1],
        CoreKind::DualIssue => [0, 1, 2],
        CoreKind::DeepPipeline => [1, 3, 3],
    };
    let result = inst.defs[0].as_physical().map(reg::get_bank);
    match inst.operation() {
        op if op == Op::LoadLiteral || isa::get_properties(inst).contains(InstProperties::LOAD) => {
            load
        }
        op if op.is_multiply() => multiply,
        Op::Copy | Op::Vmov | Op::Vabs | Op::Vneg => 0,
        _ if result.is_some_and(|bank| bank != RegBank::Core) => float,
        _ => 0,
    }
}

impl SchedulingInfo for ArmInstrInfo {
    fn get_latency(&self, inst: &Inst) -> u32 {
        let core = CoreKind::from_subtarget(self.subtarget);
        match core {
            // Only floating-point latencies can be hidden; the core stalls for all others
            // regardless.
            CoreKind::SingleIssue => 1 + get_extra_latency(core, inst),
            CoreKind::DualIssue | CoreKind::DeepPipeline => {
                2 * (inst.operation().latency() + get_extra_latency(core, inst)).max(1)
            }
        }
    }

    fn get_memory_range(&self, inst: &Inst) -> Option<MemoryRange> {
        let address = inst.address().filter(|address| address.indexing == Indexing::Offset)?;
        let Offset::Imm(Imm::Int(start)) = address.offset else { return None };
        let bytes = match (inst.operation(), inst.op.format) {
            (Op::VectorTransfer, _) => return None,
            (Op::Ldrd | Op::Strd, _) | (_, Format::F64) => 8,
            (op, _) => get_access_size(op),
        };
        Some(MemoryRange { base: address.base, start, end: start + bytes })
    }

    /// From Cortex-M3 on, consecutive loads are pipelined: each after the first saves a cycle.
    fn is_clustered(&self, inst: &Inst) -> bool {
        use Op::*;
        let is_integer = inst.defs[0]
            .as_physical()
            .is_some_and(|register| reg::get_bank(register) == RegBank::Core);
        matches!(inst.operation(), Ldr | Ldrb | Ldrh | Ldrsb | Ldrsh | LoadLiteral)
            && is_integer
            && CoreKind::from_subtarget(self.subtarget) == CoreKind::SingleIssue
            && self.subtarget.has(Features::M_PROFILE)
    }
}
