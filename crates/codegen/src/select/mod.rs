//! The target-independent part of instruction selection, from legal IR to machine IR in SSA form.
//!
//! Blocks and their instructions are visited in reverse order, so each use is seen before its def.
//! An instruction without side effects is selected only if a user has requested its register. A
//! user that folds the value into its own instruction makes no request.
//!
//! Constants are materialised at each use; machine CSE merges them later. A machine block has the
//! same index as its IR block.
//!
//! A target's selector wraps an [`IselContext`] and implements [`InstructionSelector`],
//! [`CallLowering`] and [`IntrinsicLowering`]; [`select_function`] drives it.

pub mod asm;
mod calls;
mod context;
mod debug_values;
mod driver;
mod intrinsics;
mod matchers;
mod memory;

use std::ops::DerefMut;

pub use calls::{CallLowering, CallOperands, CopiesOf, RegisterCopies, reserve_max_outgoing_area};
pub use context::{AsmText, IselContext, IselResult, TypeRegClasses, get_machine_block};
pub use driver::select_function;
use halfword_ir::{self as ir, Type, Value};
use halfword_mc::{self as mc, FrameIndex, Reg};
pub use intrinsics::IntrinsicLowering;
pub use matchers::{
    BitFieldExtract, BitFieldInsert, MultiplyAdd, MultiplyAddKind, match_contiguous_mask,
};
pub use memory::{AddressBase, MemoryAccess, MemoryAddress};

use crate::Error;
use crate::mir::TargetInstrInfo;

/// The machine instruction type of selector `S`.
pub type InstOf<'a, S> =
    mc::Inst<<<S as InstructionSelector<'a>>::InstrInfo as TargetInstrInfo>::Op>;

/// The target hooks of instruction selection. Each method emits instructions in execution order.
pub trait InstructionSelector<'a>:
    DerefMut<Target = IselContext<'a, Self::InstrInfo>> + Sized
{
    type InstrInfo: TargetInstrInfo + 'a;

    /// Whether `inst` is a pseudo-instruction, such as a copy.
    fn is_pseudo(inst: &InstOf<'a, Self>) -> bool;

    /// Selects `value`, which is not a call, an [intrinsic](IntrinsicLowering), a terminator, a
    /// landing pad, a tuple projection or a lifetime marker.
    fn select_instruction(&mut self, value: Value) -> Result<(), Error>;

    /// Materialises the word `value` in `result`.
    fn emit_word_constant(&mut self, result: Reg, value: i32);

    /// Materialises in `result` the float or vector of type `ty` whose representation is `bits`,
    /// zero-extended.
    fn emit_float_constant(&mut self, result: Reg, ty: Type, bits: u64);

    /// Materialises in `result` the address `value` of a global, a libcall or a block.
    fn materialize_address(&mut self, result: Reg, value: Value);

    /// Materialises in `result` the address at `offset` from the frame object `slot`.
    fn emit_frame_address(&mut self, result: Reg, slot: FrameIndex, offset: i32);

    /// Emits `result = source + constant`.
    fn emit_add_constant(&mut self, result: Reg, source: Reg, constant: i32);

    /// Emits a non-atomic load of `result` from `address`.
    fn emit_load(&mut self, result: Reg, address: MemoryAddress, access: MemoryAccess);

    /// Emits a non-atomic store of `source` to `address`.
    fn emit_store(&mut self, source: Reg, address: MemoryAddress, access: MemoryAccess);

    /// Emits the test of `condition`, then the terminator of a
    /// [`TerminatorKind::Branch`](crate::mir::TerminatorKind::Branch).
    fn select_branch(&mut self, condition: Value);

    /// Emits the jump through entry `index` of the function's jump table `table`.
    fn emit_table_jump(&mut self, index: Reg, table: u32);

    fn emit_indirect_jump(&mut self, address: Reg);

    fn emit_trap(&mut self);

    #[inline]
    fn emit(&mut self, inst: InstOf<'a, Self>) {
        self.push(inst.into());
    }

    #[inline]
    fn emit_all(&mut self, insts: impl IntoIterator<Item = InstOf<'a, Self>>) {
        insts.into_iter().for_each(|inst| self.emit(inst));
    }

    #[inline]
    fn emit_copy(&mut self, to: Reg, from: Reg) {
        self.emit(self.instr_info.build_copy(to, from));
    }

    /// Emits the instruction that `build_inst` creates for a new virtual register, and returns the
    /// register.
    #[inline]
    fn emit_def(&mut self, build_inst: impl FnOnce(Reg) -> InstOf<'a, Self>) -> Reg {
        let result = self.create_word_vreg();
        self.emit(build_inst(result));
        result
    }

    /// Returns the register of `value`, and marks it as used. A constant is materialised at the
    /// current point.
    fn get_value_register(&mut self, mut value: Value) -> Reg {
        while let (ir::Op::AssertExtended { .. }, &[source]) = self.ir.get_op_and_operands(value) {
            value = source;
        }
        if self.regs[value].is_some() {
            return self.regs[value];
        }
        let ty = self.ir.ty(value);
        let reg = self.create_vreg_for_type(ty);
        match self.ir.op(value).is_constant() {
            true => self.materialize_constant(reg, value),
            false => self.regs[value] = reg,
        }
        reg
    }

    /// Like [`Self::get_value_register`], for an operand that may be a zero register. A target that
    /// has one returns it for a word that is zero or undefined.
    fn get_register_or_zero(&mut self, value: Value) -> Reg {
        self.get_value_register(value)
    }

    /// Materialises the constant `value`, of any kind, in `result`. An undefined value becomes zero.
    fn materialize_constant(&mut self, result: Reg, value: Value) {
        match (self.ir.op(value), self.ir.ty(value)) {
            (ir::Op::Global(..) | ir::Op::External(_) | ir::Op::BlockAddress(_), _) => {
                self.materialize_address(result, value)
            }
            (ir::Op::StackAddress(slot), _) => self.emit_frame_address(result, self.slots[slot], 0),
            (ir::Op::Float(bits), ty) => self.emit_float_constant(result, ty, bits),
            (_, ty @ (Type::Float(_) | Type::V128)) => self.emit_float_constant(result, ty, 0),
            _ => self.emit_word_constant(result, self.get_i32_constant(value).unwrap_or(0)),
        }
    }

    /// Materialises `value` in a new virtual register.
    fn materialize_i32(&mut self, value: i32) -> Reg {
        let result = self.create_word_vreg();
        self.emit_word_constant(result, value);
        result
    }

    /// Materialises the address at `offset` from the frame object `slot` in a new virtual register.
    fn materialize_frame_address(&mut self, slot: FrameIndex, offset: i32) -> Reg {
        let result = self.create_word_vreg();
        self.emit_frame_address(result, slot, offset);
        result
    }

    /// Splits `pointer` into a base and a constant offset, to which further offsets can be added.
    fn get_address_base(&mut self, pointer: Value) -> MemoryAddress {
        match self.match_frame_address(pointer) {
            Some((slot, offset)) => (AddressBase::Slot(slot), offset),
            None => (AddressBase::Reg(self.get_value_register(pointer)), 0),
        }
    }
}
