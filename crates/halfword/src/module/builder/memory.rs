//! Builds address computations and memory accesses.

use halfword_ir::{self as ir, Align, Op, StackSlot};

use super::Builder;
use crate::error::Result;
use crate::module::{Access, AtomicOp, Ordering, Type, Value};

/// # Memory
impl Builder<'_> {
    /// Allocates a stack object of type `ty` and returns its address, which is a constant.
    pub fn stack_slot(&mut self, ty: Type) -> Result<Value> {
        let ty = self.module.to_value_type(ty)?;
        let (size, align) =
            (self.module.get_object_size(ty)?, self.module.ir.types.get_abi_align(ty));
        let slot =
            self.body_mut()?.ir_function_mut().stack_slots.push(StackSlot { size, align, ty });
        self.intern_constant(Op::StackAddress(slot), ir::Type::Ptr)
    }

    /// Adds the signed, pointer-width integer `bytes` to `address`.
    pub fn offset(&mut self, address: Value, bytes: Value) -> Result<Value> {
        self.add_instruction(Op::PtrAdd, self.get_type(address)?, &[address, bytes])
    }

    /// Loads a value of type `ty` from `address`.
    pub fn load(&mut self, ty: Type, address: Value, access: Access) -> Result<Value> {
        let ty = self.module.to_value_type(ty)?;
        self.add_instruction(Op::Load(self.get_memory_flags(ty, access)), ty, &[address])
    }

    /// Stores `value` at `address`.
    pub fn store(&mut self, address: Value, value: Value, access: Access) -> Result<Value> {
        let access = self.get_memory_flags(self.get_type(value)?, access);
        self.add_instruction(Op::Store(access), ir::Type::Void, &[address, value])
    }

    /// Copies `bytes` bytes from the address `from` to the address `to`. The ranges may overlap.
    pub fn copy(&mut self, to: Value, from: Value, bytes: Value) -> Result<Value> {
        let (destination, source) = (Align::BYTE, Align::BYTE);
        let copy = ir::Intrinsic::MemMove { destination, source, volatile: false };
        self.add_instruction(Op::Intrinsic(copy), ir::Type::Void, &[to, from, bytes])
    }

    /// Atomically applies `op` with `operand` to the memory at `address`, and yields the old value.
    pub fn atomic_update(
        &mut self,
        op: AtomicOp,
        address: Value,
        operand: Value,
        ordering: Ordering,
    ) -> Result<Value> {
        let ty = self.get_type(operand)?;
        let access = self.get_memory_flags(ty, Access::Atomic(ordering));
        self.add_instruction(Op::AtomicRmw(op.to_internal(), access), ty, &[address, operand])
    }

    /// Atomically stores `new` at `address` if the value there equals `expected`. Yields a
    /// structure of the old value and an `i1` success flag. On failure, the access is a load with
    /// the part of `ordering` that is valid for a load.
    pub fn compare_exchange(
        &mut self,
        address: Value,
        expected: Value,
        new: Value,
        ordering: Ordering,
    ) -> Result<Value> {
        let ty = self.get_type(new)?;
        let failure = match ordering {
            Ordering::Release => ir::Ordering::Relaxed,
            Ordering::AcquireRelease => ir::Ordering::Acquire,
            other => other.to_internal(),
        };
        let access = self.get_memory_flags(ty, Access::Atomic(ordering));
        let op = Op::CmpXchg { access, failure, weak: false };
        self.add_instruction(op, self.get_result_and_flag_type(ty), &[address, expected, new])
    }

    /// Orders earlier and later memory accesses. `ordering` must not be `Relaxed`.
    pub fn fence(&mut self, ordering: Ordering) -> Result<Value> {
        self.add_instruction(
            Op::Fence { ordering: ordering.to_internal(), single_thread: false },
            ir::Type::Void,
            &[],
        )
    }

    fn get_memory_flags(&self, ty: ir::Type, access: Access) -> ir::MemoryFlags {
        let types = &self.module.ir.types;
        let aligned = ir::MemoryFlags::simple(types.get_abi_align(ty));
        match access {
            Access::Plain => aligned,
            Access::Unaligned => ir::MemoryFlags::simple(Align::BYTE),
            Access::Volatile => ir::MemoryFlags { volatile: true, ..aligned },
            Access::Atomic(ordering) => {
                let align = Align::new(types.get_store_size(ty)).unwrap_or(aligned.align);
                ir::MemoryFlags { align, ordering: ordering.to_internal(), ..aligned }
            }
        }
    }
}
