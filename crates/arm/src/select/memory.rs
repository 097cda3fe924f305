//! Loads and stores, and the folding of address arithmetic into their addressing modes.

use halfword_codegen::select::{AddressBase, MemoryAccess};
use halfword_ir::{self as ir, Ordering, Type, Value};
use halfword_mc::Imm;

use super::{ArmSelector, InstructionSelector};
use crate::isa::{Address, Format, InstAccessors, Offset, Op, Shift, ShiftKind, build, reg};
use crate::target_info::addressing::{get_max_index_shift, is_legal_offset, is_narrow_offset};

/// The load opcode, store opcode and format for `access`.
pub(super) fn get_load_store_ops(access: MemoryAccess) -> (Op, Op, Format) {
    match (access.ty, access.bytes) {
        (Type::F32, _) => (Op::Vldr, Op::Vstr, Format::F32),
        (Type::F64, _) => (Op::Vldr, Op::Vstr, Format::F64),
        (_, 1) => (if access.signed { Op::Ldrsb } else { Op::Ldrb }, Op::Strb, Format::None),
        (_, 2) => (if access.signed { Op::Ldrsh } else { Op::Ldrh }, Op::Strh, Format::None),
        _ => (Op::Ldr, Op::Str, Format::None),
    }
}

/// The low part of `offset` that a 16-bit encoding of `op` can add, so that nearby accesses share a
/// base.
fn split_narrow_offset(op: Op, offset: i32) -> Option<i32> {
    [0x7f, 0x3f, 0x1f]
        .map(|mask| offset & mask)
        .into_iter()
        .find(|&low_part| is_narrow_offset(op, low_part))
}

impl ArmSelector<'_> {
    pub(super) fn select_load(&mut self, value: Value) {
        let Some(access) = self.get_memory_access(value) else { return };
        let ((op, _, format), access) = (get_load_store_ops(access), access.flags);
        let pointer = self.ir.operands(value)[0];
        let result = self.get_value_register(value);
        if !self.try_emit_load_acquire(op, result, pointer, access) {
            let address = self.select_address(op, pointer);
            self.emit_memory_access(build::load(op, result, address).with_format(format), access);
            self.emit_fence_if(access, access.ordering.is_acquire());
        }
    }

    pub(super) fn select_store(&mut self, value: Value) {
        let operands = self.ir.operands(value);
        let (pointer, stored) = (operands[0], operands[1]);
        let Some(access) = self.get_memory_access(value) else { return };
        let ((_, mut op, mut format), access) = (get_load_store_ops(access), access.flags);
        let stored = match (self.ir.op(stored), format) {
            (ir::Op::Float(bits), Format::F32) => {
                (op, format) = (Op::Str, Format::None);
                self.materialize_i32(bits as i32)
            }
            _ => self.get_value_register(stored),
        };
        if !self.try_emit_store_release(op, stored, pointer, access) {
            let address = self.select_address(op, pointer);
            self.emit_fence_if(access, access.ordering.is_release());
            self.emit_memory_access(build::store(op, stored, address).with_format(format), access);
            self.emit_fence_if(access, access.ordering == Ordering::SequentiallyConsistent);
        }
    }

    /// Selects the addressing mode of `op` for `pointer`.
    pub(super) fn select_address(&mut self, op: Op, pointer: Value) -> Address {
        let subtarget = self.subtarget;
        match self.ir.op(pointer) {
            // Accesses to one object or one device share a base.
            ir::Op::Global(global, offset) => {
                let (global, offset) =
                    self.context.merged_globals.get_base_and_offset(global, offset);
                let legal_offset =
                    Some(offset).filter(|&offset| is_legal_offset(subtarget, op, offset));
                if let Some(low_part) = legal_offset.or_else(|| split_narrow_offset(op, offset)) {
                    let base = self.create_word_vreg();
                    self.emit_global_address(base, global, offset - low_part);
                    return Address::offset(base, low_part);
                }
            }
            ir::Op::Int(address) => {
                if let Some(offset) = split_narrow_offset(op, address as i32) {
                    return Address::offset(self.materialize_i32(address as i32 - offset), offset);
                }
            }
            _ if let Some((base, offset)) = self.match_base_offset(pointer)
                && (is_legal_offset(subtarget, op, offset) || self.is_foldable(pointer)) =>
            {
                let base = self.get_value_register(base);
                return self.legalize_address(op, AddressBase::Reg(base), offset);
            }
            _ if let Some((left, right)) = self.match_base_index(pointer)
                && (self.is_foldable(pointer) || self.is_only_address(pointer)) =>
            {
                if let Some(address) = self.select_indexed_address(op, left, right) {
                    return address;
                }
            }
            _ => {}
        }
        let (base, offset) = self.get_address_base(pointer);
        self.legalize_address(op, base, offset)
    }

    fn select_indexed_address(&mut self, op: Op, left: Value, right: Value) -> Option<Address> {
        let max_shift = get_max_index_shift(self.subtarget, op)?;
        let scaled = |value: Value| match self.match_constant_shift(value) {
            Some((index, ShiftKind::Lsl, amount))
                if amount <= max_shift && self.folds_as_shift(value) =>
            {
                Some((index, amount as u8))
            }
            _ => None,
        };
        let (base, (index, amount)) = match (scaled(right), scaled(left)) {
            (Some(scaled), _) => (left, scaled),
            (_, Some(scaled)) => (right, scaled),
            _ => (left, (right, 0)),
        };
        Some(Address::indexed(
            self.get_value_register(base),
            self.get_value_register(index),
            Shift::lsl(amount),
        ))
    }

    /// The address `base + offset` for `op`, emitting extra instructions if `offset` is out of
    /// range.
    pub(super) fn legalize_address(&mut self, op: Op, base: AddressBase, offset: i32) -> Address {
        let subtarget = self.subtarget;
        let base = match base {
            AddressBase::Slot(slot)
                if !subtarget.is_thumb1() || matches!(op, Op::Ldr | Op::Str) && offset % 4 == 0 =>
            {
                return Address::new(
                    reg::SP.into(),
                    Offset::Imm(Imm::FrameIndex { frame_index: slot, offset }),
                );
            }
            AddressBase::Slot(slot) => {
                let low_part =
                    if is_legal_offset(subtarget, op, offset) { offset } else { offset & 3 };
                let base = self.emit_def(|base| {
                    build::frame_address(base, slot, offset.wrapping_sub(low_part))
                });
                return self.legalize_address(op, AddressBase::Reg(base), low_part);
            }
            AddressBase::Reg(base) => base,
        };
        if is_legal_offset(subtarget, op, offset) {
            return Address::offset(base, offset);
        }
        let needs_index = !is_legal_offset(subtarget, op, 0);
        let low_part =
            [0xfff, 0x3ff, 0xff, 0].map(|mask| offset & mask).into_iter().find(|&low_part| {
                is_legal_offset(subtarget, op, low_part)
                    && subtarget.is_modified_immediate(offset.wrapping_sub(low_part))
            });
        let adds_cheaply = low_part.is_some() || (-255..0).contains(&offset);
        if needs_index
            || get_max_index_shift(subtarget, op).is_some()
                && (!adds_cheaply || self.get_constant_cycles(offset) == 1)
        {
            return Address::indexed(base, self.materialize_i32(offset), Shift::NONE);
        }
        let (new_base, low_part) = (self.create_word_vreg(), low_part.unwrap_or(0));
        self.emit_add_constant(new_base, base, offset.wrapping_sub(low_part));
        Address::offset(new_base, low_part)
    }
}
