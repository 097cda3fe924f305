//! Atomic accesses and fences, using acquire/release instructions if available and barriers
//! otherwise.

use halfword_codegen::mir::ImplicitOperands;
use halfword_codegen::select::CallLowering;
use halfword_codegen::select::asm::InlineAsmTarget;
use halfword_ir::{self as ir, AtomicOp, MemoryFlags, Ordering, Value};
use halfword_mc::{PhysReg, Reg, RegUnitSet};

use super::{ArmSelector, InstructionSelector};
use crate::abi::{CALL_CLOBBERED, Location};
use crate::expand::atomics::{AtomicLoop, get_exclusive_ops};
use crate::isa::build::Barrier;
use crate::isa::{Address, Cond, Features, InstAccessors, Op, build, reg};

/// The first registers of the fixed pairs for two-word accesses.
const OLD_PAIR: PhysReg = reg::R0;
const OPERAND_PAIR: PhysReg = reg::R2;
const NEW_PAIR: PhysReg = reg::R4;

fn get_pair(first: PhysReg) -> [PhysReg; 2] {
    [first, reg::r(first.0 + 1)]
}

impl ArmSelector<'_> {
    pub(super) fn emit_fence(&mut self, single_thread: bool) {
        if single_thread {
            self.emit_barrier(RegUnitSet::EMPTY);
        } else if self.subtarget.has(Features::BARRIERS) {
            let option = if self.subtarget.has(Features::M_PROFILE) {
                Barrier::System
            } else {
                Barrier::InnerShareable
            };
            self.emit(build::barrier(Op::Dmb, option));
        } else if self.subtarget.has(Features::V6) && self.subtarget.is_a32() {
            let zero = self.materialize_i32(0);
            self.emit(build::mcr(zero, [15, 0, 7, 10, 5]));
        } else {
            self.emit_libcall("__sync_synchronize", &[], CALL_CLOBBERED);
        }
    }

    pub(super) fn emit_fence_if(&mut self, access: MemoryFlags, needed: bool) {
        if needed && !access.single_thread {
            self.emit_fence(false);
        }
    }

    fn can_use_acquire_release(&self, access: MemoryFlags) -> bool {
        self.subtarget.has(Features::ACQUIRE_RELEASE) && !access.single_thread
    }

    /// Emits a load-acquire if `access` requires one and the subtarget has it. Returns whether it
    /// did.
    pub(super) fn try_emit_load_acquire(
        &mut self,
        op: Op,
        result: Reg,
        pointer: Value,
        access: MemoryFlags,
    ) -> bool {
        let (op, extend) = match op {
            _ if !access.ordering.is_acquire() || !self.can_use_acquire_release(access) => {
                return false;
            }
            Op::Ldr => (Op::Lda, None),
            Op::Ldrb => (Op::Ldab, None),
            Op::Ldrh => (Op::Ldah, None),
            Op::Ldrsb => (Op::Ldab, Some(Op::Sxtb)),
            Op::Ldrsh => (Op::Ldah, Some(Op::Sxth)),
            _ => return false,
        };
        let (loaded, address) = (
            if extend.is_some() { self.create_word_vreg() } else { result },
            Address::offset(self.get_value_register(pointer), 0),
        );
        self.emit_memory_access(build::load(op, loaded, address), access);
        self.emit_all(extend.map(|op| build::extend(op, result, loaded, 0)));
        true
    }

    /// Emits a store-release if `access` requires one and the subtarget has it. Returns whether it
    /// did.
    pub(super) fn try_emit_store_release(
        &mut self,
        op: Op,
        stored: Reg,
        pointer: Value,
        access: MemoryFlags,
    ) -> bool {
        let op = match op {
            _ if !access.ordering.is_release() || !self.can_use_acquire_release(access) => {
                return false;
            }
            Op::Str => Op::Stl,
            Op::Strb => Op::Stlb,
            Op::Strh => Op::Stlh,
            _ => return false,
        };
        let address = Address::offset(self.get_value_register(pointer), 0);
        self.emit_memory_access(build::store(op, stored, address), access);
        true
    }

    pub(super) fn select_load_pair(&mut self, value: Value, access: MemoryFlags) {
        let address = Address::offset(self.get_value_register(self.ir.operands(value)[0]), 0);
        let atomic = access.ordering != Ordering::NotAtomic;
        let acquires = access.ordering.is_acquire() && self.can_use_acquire_release(access);
        let op = if atomic { get_exclusive_ops(8, acquires, false).0 } else { Op::Ldrd };
        self.emit_memory_access(
            build::load_pair(op, get_pair(OLD_PAIR).map(Reg::from), address),
            access,
        );
        let used_results = self.take_used_results(value);
        self.copy_from_registers(&used_results, &get_pair(OLD_PAIR).map(Location::Reg));
        self.emit_fence_if(access, access.ordering.is_acquire() && !acquires);
    }

    pub(super) fn select_store_pair(&mut self, value: Value, access: MemoryFlags) {
        let operands = self.ir.operands(value);
        let mut words = [operands[1], operands[2]];
        if access.ordering != Ordering::NotAtomic {
            if self.abi.types.layout().big_endian {
                words.reverse();
            }
            self.emit_exclusive_loop(Some(AtomicOp::Exchange), access, 8, operands[0], &words);
            return;
        }
        let address = Address::offset(self.get_value_register(operands[0]), 0);
        self.copy_to_registers(&words, &get_pair(OPERAND_PAIR).map(Location::Reg));
        self.emit_memory_access(
            build::strd(get_pair(OPERAND_PAIR).map(Reg::from), address),
            access,
        );
    }

    pub(super) fn select_atomic_update(&mut self, value: Value) {
        let (update, access, bytes) = match self.ir.op(value) {
            ir::Op::AtomicUpdate { op, access, bytes } => (Some(op), access, bytes),
            ir::Op::CompareExchange { access, failure, bytes, .. } => {
                let ordering = match (access.ordering, failure.is_acquire()) {
                    (Ordering::Release, true) => Ordering::AcquireRelease,
                    (Ordering::Relaxed, true) => Ordering::Acquire,
                    (ordering, _) => ordering,
                };
                (None, MemoryFlags { ordering, ..access }, bytes)
            }
            _ => return,
        };
        let operands = self.ir.operands(value);
        let old = self.emit_exclusive_loop(update, access, bytes, operands[0], &operands[1..]);
        let old = &old[..usize::from(bytes).div_ceil(4)];
        let used_results = self.take_used_results(value);
        self.emit_all(
            used_results
                .iter()
                .zip(old)
                .filter(|(result, _)| result.is_some())
                .map(|(&result, &old)| build::copy(result, old)),
        );
        if let Some(&success) = used_results.get(old.len()).filter(|reg| reg.is_some()) {
            let (zero, expected) = (
                self.materialize_i32(0),
                operands[1..=old.len()]
                    .iter()
                    .map(|&word| self.get_value_register(word))
                    .collect::<Vec<Reg>>(),
            );
            let set = self.build_predicable_one(success);
            let compares = old.iter().zip(expected).zip([Cond::Al, Cond::Eq]);
            self.emit_all(compares.map(|((&old, expected), cond)| {
                build::compare(Op::Cmp, old, expected).with_cond(cond)
            }));
            self.push(set.with_predicate(Cond::Eq, zero).into());
        }
    }

    /// Emits an exclusive loop with its barriers. Returns the words of the old value, least
    /// significant first.
    fn emit_exclusive_loop(
        &mut self,
        update: Option<AtomicOp>,
        access: MemoryFlags,
        bytes: u8,
        pointer: Value,
        words: &[Value],
    ) -> [Reg; 2] {
        let (acquires, releases, has_acquire_release) = (
            access.ordering.is_acquire(),
            access.ordering.is_release(),
            self.can_use_acquire_release(access),
        );
        let imm = AtomicLoop {
            update,
            bytes,
            acquire: acquires && has_acquire_release,
            release: releases && has_acquire_release,
        }
        .to_imm();
        self.emit_fence_if(access, releases && !has_acquire_release);
        let (address, status, old) = (
            self.get_value_register(pointer),
            self.create_word_vreg(),
            [self.create_word_vreg(), self.create_word_vreg()],
        );
        let computes_new_value = update.is_some_and(|op| op != AtomicOp::Exchange);
        if bytes < 8 {
            let (operand, replacement) = (
                self.get_value_register(words[0]),
                words.get(1).map_or(Reg::NONE, |&word| self.get_value_register(word)),
            );
            let new = if computes_new_value { self.create_word_vreg() } else { Reg::NONE };
            self.emit(build::inst(
                Op::ExclusiveLoop,
                [old[0], status, new],
                [address, operand, replacement],
                imm,
            ));
        } else {
            let lowest_first = |first: PhysReg| {
                let [first, second] = get_pair(first).map(Location::Reg);
                if self.abi.types.layout().big_endian { [second, first] } else { [first, second] }
            };
            let (sources, results) =
                ([lowest_first(OPERAND_PAIR), lowest_first(NEW_PAIR)], lowest_first(OLD_PAIR));
            let sources = &sources.as_flattened()[..words.len()];
            self.copy_to_registers(words, sources);
            self.emit_copy(reg::R12.into(), address);
            let (new, replacement) = if computes_new_value {
                (NEW_PAIR.into(), Reg::NONE)
            } else {
                (Reg::NONE, if update.is_none() { NEW_PAIR.into() } else { Reg::NONE })
            };
            let inst = build::inst(
                Op::ExclusiveLoop,
                [OLD_PAIR.into(), reg::LR.into(), new],
                [reg::R12.into(), OPERAND_PAIR.into(), replacement],
                imm,
            );
            let defs = reg::collect_units(
                get_pair(OLD_PAIR)
                    .into_iter()
                    .chain(get_pair(NEW_PAIR).into_iter().filter(|_| computes_new_value)),
            );
            let uses = self.get_location_units(sources);
            self.emit_with_implicit(
                inst,
                ImplicitOperands { uses, defs, ..ImplicitOperands::default() },
            );
            self.copy_from_registers(&old, &results);
        }
        self.emit_fence_if(access, acquires && !has_acquire_release);
        old
    }
}
