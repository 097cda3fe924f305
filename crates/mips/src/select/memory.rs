//! Loads, stores, atomic updates and fences.

use halfword_codegen::select::asm::InlineAsmTarget;
use halfword_codegen::select::{AddressBase, InstructionSelector, MemoryAccess, MemoryAddress};
use halfword_ir::{self as ir, AtomicOp, MemoryFlags, Ordering, Type, Value};
use halfword_mc::{Imm, Reg, RegUnitSet};

use super::Selector;
use super::address::SymbolAddressKind;
use crate::isa::{Inst, Op, OpcodeDetail, build, fits_signed, reg};

fn get_load_store_ops(access: MemoryAccess) -> (Op, Op) {
    match (access.ty, access.bytes) {
        (Type::F64, _) => (Op::Ldc1, Op::Sdc1),
        (Type::F32, _) => (Op::Lwc1, Op::Swc1),
        (_, 1) => (if access.signed { Op::Lb } else { Op::Lbu }, Op::Sb),
        (_, 2) => (if access.signed { Op::Lh } else { Op::Lhu }, Op::Sh),
        _ => (Op::Lw, Op::Sw),
    }
}

/// Returns the integer access to one half of `access`.
fn halve_access(access: MemoryAccess) -> MemoryAccess {
    MemoryAccess { ty: Type::I32, bytes: access.bytes / 2, ..access }
}

/// Whether every byte of an access of up to eight bytes at `offset` has a 16-bit offset.
fn is_offset_in_range(offset: i32) -> bool {
    fits_signed(offset) && fits_signed(offset + 7)
}

fn get_address_operands((base, offset): MemoryAddress) -> (Reg, Imm) {
    match base {
        AddressBase::Reg(base) => (base, Imm::Int(offset)),
        AddressBase::Slot(slot) => (reg::SP.into(), Imm::FrameIndex { frame_index: slot, offset }),
    }
}

impl Selector<'_> {
    pub(super) fn select_base_offset(&mut self, pointer: Value) -> MemoryAddress {
        let (base, offset) = match (self.match_base_offset(pointer), self.ir.op(pointer)) {
            (Some((base, offset)), _) if is_offset_in_range(offset) => {
                (self.get_value_register(base), offset)
            }
            (_, ir::Op::Global(_, offset))
                if is_offset_in_range(offset)
                    && let Some(address_kind) = self.classify_address(pointer) =>
            {
                self.emit_base_and_offset(address_kind)
            }
            _ => return self.get_address_base(pointer),
        };
        (AddressBase::Reg(base), offset)
    }

    /// Returns the base and offset operands for a single-instruction access through `pointer`.
    fn select_address_operands(&mut self, pointer: Value) -> (Reg, Imm) {
        let terms = self.match_add(pointer).filter(|_| self.is_foldable(pointer));
        let candidates =
            terms.into_iter().flat_map(|(left, right)| [(left, Some(right)), (right, Some(left))]);
        for (symbol, index) in candidates.chain([(pointer, None)]) {
            if let Some(SymbolAddressKind::HiLo(address)) = self.classify_address(symbol) {
                let index = index.map(|index| self.get_value_register(index));
                let (high, low) = self.emit_high_half(address);
                return (index.map_or(high, |index| self.emit_binary(Op::Addu, high, index)), low);
            }
        }
        get_address_operands(self.select_base_offset(pointer))
    }

    /// Returns the two terms of `pointer` if an indexed floating-point access is profitable.
    fn match_indexed_address(&mut self, pointer: Value, access: MemoryAccess) -> Option<[Reg; 2]> {
        let can_fold = access.ty != Type::I32 && self.is_only_address(pointer);
        let (left, right) = self.match_base_index(pointer).filter(|_| can_fold)?;
        Some([self.get_value_register(left), self.get_value_register(right)])
    }

    pub(super) fn select_load(&mut self, value: Value) {
        let (pointer, result) = (self.ir.operands(value)[0], self.get_value_register(value));
        let Some(access) = self.get_memory_access(value) else { return };
        if !access.is_aligned() {
            let address = self.select_base_offset(pointer);
            return self.emit_load(result, address, access);
        }
        let inst = match self.match_indexed_address(pointer, access) {
            Some(terms) => build::inst(
                if access.bytes == 8 { Op::Ldxc1 } else { Op::Lwxc1 },
                result,
                &terms,
                Imm::None,
            ),
            None => {
                let (base, offset) = self.select_address_operands(pointer);
                build::inst(get_load_store_ops(access).0, result, &[base], offset)
            }
        };
        self.emit_memory_access(inst, access.flags);
        self.emit_fence_if(access.flags, access.flags.ordering.is_acquire());
    }

    pub(super) fn select_store(&mut self, value: Value) {
        let (pointer, stored) = (self.ir.operands(value)[0], self.ir.operands(value)[1]);
        let Some(mut access) = self.get_memory_access(value) else { return };
        let source = match (self.ir.op(stored), access.ty) {
            (ir::Op::Float(bits), Type::F32) => {
                access.ty = Type::I32;
                if bits == 0 { Reg::NONE } else { self.materialize_i32(bits as i32) }
            }
            _ => self.get_register_or_zero(stored),
        };
        if !access.is_aligned() {
            let address = self.select_base_offset(pointer);
            return self.emit_store(source, address, access);
        }
        let inst = match self.match_indexed_address(pointer, access) {
            Some([index, base]) => {
                let op = if access.bytes == 8 { Op::Sdxc1 } else { Op::Swxc1 };
                build::without_def(op, &[source, index, base], Imm::None)
            }
            None => {
                let (base, offset) = self.select_address_operands(pointer);
                build::store(get_load_store_ops(access).1, source, base, offset)
            }
        };
        self.emit_fence_if(access.flags, access.flags.ordering.is_release());
        self.emit_memory_access(inst, access.flags);
        self.emit_fence_if(access.flags, access.flags.ordering == Ordering::SequentiallyConsistent);
    }

    fn legalize_offset(&mut self, address: MemoryAddress) -> MemoryAddress {
        let (AddressBase::Reg(base), offset) = address else { return address };
        if is_offset_in_range(offset) {
            return address;
        }
        let sum = self.create_word_vreg();
        self.emit_add_constant(sum, base, offset);
        (AddressBase::Reg(sum), 0)
    }

    /// Returns the addresses of the least and of the most significant `bytes` bytes of `access`.
    fn get_end_addresses(
        &self,
        (base, offset): MemoryAddress,
        access: MemoryAccess,
        bytes: u32,
    ) -> [MemoryAddress; 2] {
        let first = (base, offset);
        let last = (base, offset.wrapping_add_unsigned(access.bytes - bytes));
        if self.is_big_endian() { [last, first] } else { [first, last] }
    }

    /// Emits a load of any alignment. A float must be at least word-aligned.
    pub(super) fn expand_load(
        &mut self,
        result: Reg,
        address: MemoryAddress,
        access: MemoryAccess,
    ) {
        let address = self.legalize_offset(address);
        let load = |op: Op, result: Reg, address: MemoryAddress| -> Inst {
            let (base, offset) = get_address_operands(address);
            build::inst(op, result, &[base], offset)
        };
        if access.is_aligned() {
            return self.emit_memory_access(
                load(get_load_store_ops(access).0, result, address),
                access.flags,
            );
        }
        let (first, second) = (self.create_word_vreg(), self.create_word_vreg());
        if access.bytes == 4 {
            let [least, most] = self.get_end_addresses(address, access, 1);
            self.emit_memory_access(load(Op::Lwl, first, most), access.flags);
            return self.emit_memory_access(
                build::tie_destination(first, load(Op::Lwr, result, least)),
                access.flags,
            );
        }
        let [least, most] = self.get_end_addresses(address, access, access.bytes / 2);
        self.emit_load(first, least, halve_access(access));
        self.emit_load(second, most, halve_access(access));
        match access.bytes {
            8 => self.join_double(result, [first, second]),
            _ => self.emit(build::tie_destination(
                first,
                build::bit_field(Op::Ins, result, second, 8, 24),
            )),
        }
    }

    /// Emits a store of any alignment. A float must be at least word-aligned.
    pub(super) fn expand_store(
        &mut self,
        source: Reg,
        address: MemoryAddress,
        access: MemoryAccess,
    ) {
        let address = self.legalize_offset(address);
        let store = |op: Op, address: MemoryAddress| {
            let (base, offset) = get_address_operands(address);
            build::store(op, source, base, offset)
        };
        let halves = match access.bytes {
            _ if access.is_aligned() => {
                return self.emit_memory_access(
                    store(get_load_store_ops(access).1, address),
                    access.flags,
                );
            }
            4 => {
                let [least, most] = self.get_end_addresses(address, access, 1);
                self.emit_memory_access(store(Op::Swl, most), access.flags);
                return self.emit_memory_access(store(Op::Swr, least), access.flags);
            }
            8 => {
                [Op::Mfc1, Op::Mfhc1].map(|op| self.emit_def(|word| build::unary(op, word, source)))
            }
            _ => [source, self.emit_binary_immediate(Op::Srl, source, 8)],
        };
        for (half, address) in
            halves.into_iter().zip(self.get_end_addresses(address, access, access.bytes / 2))
        {
            self.emit_store(half, address, halve_access(access));
        }
    }

    pub(super) fn emit_fence(&mut self, single_thread: bool) {
        if single_thread {
            self.emit_barrier(RegUnitSet::EMPTY)
        } else {
            self.emit(build::nullary(Op::Sync))
        }
    }

    fn emit_fence_if(&mut self, flags: MemoryFlags, is_needed: bool) {
        if is_needed {
            self.emit_fence(flags.single_thread);
        }
    }

    /// See [`crate::emit::evaluate_atomic_op`].
    pub(super) fn select_atomic(&mut self, value: Value) {
        let (update, flags, bytes, failure) = match self.ir.op(value) {
            ir::Op::AtomicUpdate { op, access: flags, bytes } => {
                (Some(op), flags, bytes, Ordering::Relaxed)
            }
            ir::Op::CompareExchange { access: flags, failure, bytes, .. } => {
                (None, flags, bytes, failure)
            }
            _ => return,
        };
        let (bits, mut uses) = (8 * i32::from(bytes), [Reg::NONE; 4]);
        for (source, &operand) in uses.iter_mut().zip(self.ir.operands(value)) {
            *source = self.get_register_or_zero(operand);
        }
        let is_top_aligned = update.is_some() && bytes < 4;
        if bytes < 4 {
            let pointer = self.get_value_register(self.ir.operands(value)[0]);
            let endian_mask = 4 - i32::from(bytes);
            let byte = if self.is_big_endian() {
                self.emit_binary_immediate(Op::Xori, pointer, endian_mask)
            } else {
                pointer
            };
            uses[0] = self.emit_def(|word| {
                build::tie_destination(pointer, build::bit_field(Op::Ins, word, Reg::NONE, 0, 2))
            });
            uses[3] = self.emit_binary_immediate(Op::Sll, byte, 3);
        }
        if is_top_aligned {
            uses[1] = self.emit_binary_immediate(Op::Sll, uses[1], 32 - bits);
            uses[3] = self.emit_binary_immediate(Op::Addiu, uses[3], bits);
        }
        let [result, succeeded] = self.take_result_registers(value);
        let old = if is_top_aligned { self.create_word_vreg() } else { result };
        let op = update.map_or(Op::AtomicExchange.into(), |op| {
            Op::AtomicUpdate.with_detail(OpcodeDetail::Update(op))
        });
        let inst =
            Inst { op, defs: [old, self.create_word_vreg(), Reg::NONE], uses, imm: Imm::Int(bits) };
        self.emit_fence_if(flags, flags.ordering.is_release());
        self.emit(inst);
        self.emit_fence_if(flags, flags.ordering.is_acquire() || failure.is_acquire());
        if is_top_aligned {
            let signed = matches!(update, Some(AtomicOp::SMin | AtomicOp::SMax));
            self.emit(build::immediate(
                if signed { Op::Sra } else { Op::Srl },
                result,
                old,
                32 - bits,
            ));
        } else if update.is_none() {
            let difference = self.emit_binary(Op::Xor, old, uses[1]);
            self.emit(build::immediate(Op::Sltiu, succeeded, difference, 1));
        }
    }
}
