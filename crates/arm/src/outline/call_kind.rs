//! How an outlined function is called and returns: the cost and the instructions of each call kind.
//!
//! No kind hides a function from a backtrace taken in one of its callees.

use halfword_codegen::outline::OutlineOverhead;
use halfword_codegen::regalloc::Cost;
use halfword_ir::Linkage;
use halfword_mc::{Imm, PhysReg, Reg, RegUnitSet};
use smallvec::SmallVec;

use super::{MappedInstruction, OutlineGroup, get_literal_size};
use crate::abi::CALLEE_SAVED;
use crate::frame::PrologueStep;
use crate::isa::reg::{self, LR, PC, RegBank, SP};
use crate::isa::{self, Address, Cond, Features, Inst, InstAccessors, Offset, Op, Operand2, build};

/// The frame size of [`CallKind::Framed`].
pub(super) const FRAME_BYTES: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    /// The sequence has no calls, and a return follows it.
    Leaf,
    /// Its only call is its last instruction, which becomes a tail call.
    Thunk,
    /// It keeps its calls, so it saves `lr`, together with this register to keep the stack aligned.
    Framed(PhysReg),
}

/// Selects and builds the call kinds of the outlined functions of `group`.
pub(super) struct CallKindSelector<'a> {
    pub group: &'a OutlineGroup<'a>,
}

impl CallKindSelector<'_> {
    /// Whether `call` can become a tail call.
    fn can_tail_call(&self, call: &Inst) -> bool {
        let Imm::Symbol { symbol, .. } = call.imm else { return true };
        // A linker turns a branch to an undefined weak function into a no-op, which would fall
        // through.
        let callee =
            self.group.context.find_global(symbol).map(|id| &self.group.context.module.globals[id]);
        callee.is_none_or(|callee| callee.linkage != Linkage::ExternWeak)
            && (!self.group.subtarget.is_thumb1()
                || self.group.subtarget.has(Features::V8M_BASELINE))
    }

    fn select_framed_kind(&self, mapped_insts: &[MappedInstruction]) -> Option<CallKind> {
        let (mut read, mut written) = (RegUnitSet::EMPTY, RegUnitSet::EMPTY);
        for mapped in mapped_insts {
            read |= mapped.effects.uses;
            written |= mapped.effects.defs | mapped.effects.clobbers;
            self.adjust_sp_offset(mapped)?;
        }
        let spare = match self.group.frame_pointer {
            Some(pointer) => reg::get_units(pointer) - read - written,
            None => (CALLEE_SAVED & reg::LOW_UNITS) - written,
        };
        RegBank::Core.iter_registers(spare).last().map(CallKind::Framed)
    }

    /// The instruction of `mapped`, with its `sp` offset increased by `FRAME_BYTES`, unless that is
    /// unencodable or longer.
    fn adjust_sp_offset(&self, mapped: &MappedInstruction) -> Option<Inst> {
        let (inst, sp) = (mapped.inst, Reg::from(SP));
        if !mapped.effects.uses.overlaps(reg::get_units(SP)) {
            return Some(inst);
        }
        let add_frame_size = |offset: i32| offset.checked_add(FRAME_BYTES as i32);
        let result = inst.defs[0];
        let adjusted = match (inst.operation(), inst.operand2(), inst.address()) {
            _ if inst.uses[0] != sp || inst.uses[1..].contains(&sp) => return None,
            (Op::Mov, Some(Operand2::Reg(_)), _) if inst.op.flags != isa::FlagMode::Set => Inst {
                op: isa::Opcode { op: Op::Add, ..inst.op },
                ..build::alu(Op::Add, result, sp, add_frame_size(0)?)
            },
            (Op::Add, Some(Operand2::Imm(offset)), _) => {
                Inst { imm: Imm::Int(add_frame_size(offset)?), ..inst }
            }
            (.., Some(address @ Address { offset: Offset::Imm(Imm::Int(offset)), .. })) => inst
                .with_address(Address {
                    offset: Offset::Imm(Imm::Int(add_frame_size(offset)?)),
                    ..address
                }),
            _ => return None,
        };
        let size =
            |inst: &Inst| isa::get_encoded_size(&inst.with_cond(Cond::Al), self.group.subtarget);
        (size(&adjusted)? <= size(&inst)?).then_some(adjusted)
    }

    fn compute_overhead(
        &self,
        call_kind: CallKind,
        mapped_insts: &[MappedInstruction],
    ) -> OutlineOverhead {
        let min_inst_size = if self.group.subtarget.is_thumb() { 2 } else { 4 };
        let mut literals: SmallVec<[&Inst; 4]> = SmallVec::new();
        for load in
            mapped_insts.iter().map(|mapped| &mapped.inst).filter(|inst| get_literal_size(inst) > 0)
        {
            if literals.iter().all(|known| known.imm != load.imm) {
                literals.push(load);
            }
        }
        let pool_bytes: u32 = literals.into_iter().map(get_literal_size).sum();
        let mut code_bytes: u32 = mapped_insts.iter().map(|mapped| mapped.bytes).sum();
        let cycles = match call_kind {
            CallKind::Leaf => {
                code_bytes += min_inst_size;
                6.0
            }
            CallKind::Thunk => 3.0,
            CallKind::Framed(_) => {
                code_bytes +=
                    min_inst_size * if self.group.frame_pointer.is_some() { 3 } else { 2 };
                12.0
            }
        };
        let function_bytes =
            if pool_bytes > 0 { code_bytes.next_multiple_of(4) + pool_bytes } else { code_bytes };
        OutlineOverhead {
            function_bytes: function_bytes as f32,
            call_cost: Cost { bytes: 4.0, cycles },
        }
    }

    /// The instructions of the outlined function, and the steps of its prologue.
    pub fn build_body(
        &self,
        call_kind: CallKind,
        mapped_insts: &[MappedInstruction],
    ) -> (Vec<Inst>, Vec<PrologueStep>) {
        let mut insts: Vec<Inst> = mapped_insts.iter().map(|mapped| mapped.inst).collect();
        let last = insts.len() - 1;
        let mut steps = Vec::new();
        match (call_kind, insts[last]) {
            (CallKind::Leaf, _) => insts.push(build::branch_indirect(Op::Bx, LR.into())),
            (CallKind::Thunk, call) if call.operation() == Op::Bl => insts[last].op.op = Op::B,
            (CallKind::Thunk, _) => insts[last].op.op = Op::Bx,
            (CallKind::Framed(spare), _) => {
                insts = vec![build::push(reg::collect_units([spare, LR]))];
                steps.push(PrologueStep::Save(reg::collect_units([spare, LR])));
                if let Some(pointer) = self.group.frame_pointer {
                    insts.push(build::mov(pointer.into(), Reg::from(SP)));
                    steps.push(PrologueStep::SetFramePointer(pointer, 0));
                }
                insts
                    .extend(mapped_insts.iter().filter_map(|mapped| self.adjust_sp_offset(mapped)));
                insts.push(build::pop(reg::collect_units([spare, PC])));
            }
        }
        (insts, steps)
    }

    /// Returns the call kind and overhead for `mapped_insts`, or `None` if no kind can execute them.
    pub fn select_call_kind(
        &self,
        mapped_insts: &[MappedInstruction],
    ) -> Option<(CallKind, OutlineOverhead)> {
        let is_call =
            |mapped: &MappedInstruction| matches!(mapped.inst.operation(), Op::Bl | Op::Blx);
        let call_kind =
            match mapped_insts.iter().position(is_call).map(|index| &mapped_insts[index..]) {
                None => CallKind::Leaf,
                Some([call]) if call.inst.op.cond == Cond::Al && self.can_tail_call(&call.inst) => {
                    CallKind::Thunk
                }
                Some(_) => self.select_framed_kind(mapped_insts)?,
            };
        Some((call_kind, self.compute_overhead(call_kind, mapped_insts)))
    }
}
