//! Lowering of calls, tail calls, formal arguments and returns.
//!
//! A target supplies a [`CallingConvention`](crate::abi::CallingConvention) and implements
//! [`CallLowering`], which assigns locations and builds the moves and the call instruction.
//!
//! Invariant: the copies to physical registers directly precede the instruction that reads them, so
//! that no other instruction needs a register while they are live. They are collected in
//! [`RegisterCopies`] until then.

mod arguments;
mod by_value;
mod callee;
mod caller;
mod indirect_result;
mod tail_calls;

use halfword_ir::{self as ir, Align, Call, Signature, Value};
use halfword_mc::{self as mc, FrameIndex, PhysReg, Reg, RegUnitSet};
use smallvec::SmallVec;

pub(super) use self::callee::{emit_varargs_address, lower_formal_arguments, lower_return};
pub(super) use self::caller::lower_call;
pub use self::caller::reserve_max_outgoing_area;
pub(super) use self::tail_calls::try_lower_tail_call;
use super::{InstOf, InstructionSelector, IselContext};
use crate::Error;
use crate::abi::{ArgumentLayout, ByValue, Location};
use crate::legalize::LegalityInfo;
use crate::mir::{FrameObjectKind, TargetInstrInfo};

/// A call instruction, with its callee and arguments.
#[derive(Clone, Copy)]
pub struct CallOperands<'a> {
    pub value: Value,
    pub call: &'a Call,
    pub callee: Value,
    pub arguments: &'a [Value],
}

/// The copies to physical registers that are not yet emitted, for one call or return.
pub struct RegisterCopies<O> {
    pub insts: SmallVec<[mc::Inst<O>; 6]>,
    /// The registers that the call or return reads implicitly.
    pub uses: RegUnitSet,
}

impl<O> Default for RegisterCopies<O> {
    fn default() -> Self {
        RegisterCopies { insts: SmallVec::new(), uses: RegUnitSet::EMPTY }
    }
}

/// The [`RegisterCopies`] type of selector `S`.
pub type CopiesOf<'a, S> =
    RegisterCopies<<<S as InstructionSelector<'a>>::InstrInfo as TargetInstrInfo>::Op>;

/// The target hooks of call lowering. A `build_` method that takes `copies` emits the instructions
/// that compute the callee's address, and may add to `copies`.
pub trait CallLowering<'a>: InstructionSelector<'a> {
    /// Whether all stack arguments are stored before any register argument is materialised.
    /// Otherwise arguments are lowered in their order.
    const STORES_STACK_ARGUMENTS_FIRST: bool = false;

    /// Whether an undefined register argument is passed as zero. Otherwise it is omitted.
    const ZEROES_UNDEFINED_ARGUMENTS: bool = false;

    fn get_legality(&self) -> &LegalityInfo;

    /// Assigns a location to every legal part of the parameters and the result of `signature`.
    fn assign_arguments(&self, signature: &Signature) -> Result<ArgumentLayout, Error>;

    /// Returns the registers that a call to `callee` may overwrite. They may differ per callee.
    fn get_call_clobbers(&self, _callee: Value) -> RegUnitSet {
        self.convention.clobbers
    }

    /// Whether the target and the function allow `call` to be a tail call, provided that its
    /// arguments and results do.
    fn allows_tail_call(&self, call: CallOperands) -> bool;

    /// Returns the name of the libcall that copies a large `byval` argument.
    fn get_memcpy_name(&self) -> &'static str {
        "memcpy"
    }

    /// Appends to `copies.insts` the moves of `source` to `location`, a register or a pair in any
    /// bank. May emit instructions that write only virtual registers.
    fn add_location_copy(
        &mut self,
        source: Reg,
        location: Location,
        copies: &mut CopiesOf<'a, Self>,
    );

    /// Copies the registers among `locations` to `used_results`, skipping each `Reg::NONE`.
    fn copy_from_registers(&mut self, used_results: &[Reg], locations: &[Location]);

    /// Builds the call instruction for `call`, whose signature has `layout`.
    fn build_call(
        &mut self,
        call: CallOperands,
        layout: &ArgumentLayout,
        copies: &mut CopiesOf<'a, Self>,
    ) -> Result<InstOf<'a, Self>, Error>;

    /// Builds the jump of a tail call to `callee`.
    fn build_tail_call(
        &mut self,
        callee: Value,
        copies: &mut CopiesOf<'a, Self>,
    ) -> Result<InstOf<'a, Self>, Error>;

    /// Builds a call to the library function `name`.
    fn build_libcall(&mut self, name: &str, copies: &mut CopiesOf<'a, Self>) -> InstOf<'a, Self>;

    fn build_return(&self) -> InstOf<'a, Self>;

    /// Builds `result = source << amount`, for an `amount` from 1 to 31.
    fn build_shift_left(result: Reg, source: Reg, amount: u8) -> InstOf<'a, Self>;

    /// Builds the logical shift `result = source >> amount`, for an `amount` from 1 to 31.
    fn build_shift_right(result: Reg, source: Reg, amount: u8) -> InstOf<'a, Self>;

    /// Builds `result = left | right`.
    fn build_or(result: Reg, left: Reg, right: Reg) -> InstOf<'a, Self>;

    /// Copies the `byval` argument `object` from `pointer`, ahead of all other arguments.
    fn lower_by_value_argument(
        &mut self,
        pointer: Value,
        object: ByValue,
        area: Option<FrameIndex>,
        copies: &mut CopiesOf<'a, Self>,
    ) {
        by_value::lower_by_value_argument(self, pointer, object, area, copies);
    }

    /// Completes the `byval` argument `object`, in its order among the other arguments.
    fn finish_by_value_argument(
        &mut self,
        _pointer: Value,
        _object: ByValue,
        _area: FrameIndex,
        _copies: &mut CopiesOf<'a, Self>,
    ) {
    }

    /// Copies `values` to `locations`, which are all registers.
    fn copy_to_registers(&mut self, values: &[Value], locations: &[Location]) {
        let mut copies = RegisterCopies::default();
        for (&value, &location) in values.iter().zip(locations) {
            let source = self.get_value_register(value);
            self.add_location_copy(source, location, &mut copies);
        }
        self.emit_all(copies.insts);
    }

    /// Calls the library function `name`, which overwrites `clobbers`. The `arguments` are words
    /// that fit in the argument registers. Returns the register that holds any result.
    fn emit_libcall(&mut self, name: &str, arguments: &[Reg], clobbers: RegUnitSet) -> PhysReg {
        caller::emit_libcall(self, name, arguments, clobbers)
    }
}

impl<'a, M: TargetInstrInfo> IselContext<'a, M> {
    fn get_call_operands(&self, value: Value) -> Option<CallOperands<'a>> {
        let (ir::Op::Call(id), [callee, arguments @ ..]) = self.ir.get_op_and_operands(value)
        else {
            return None;
        };
        Some(CallOperands { value, call: &self.ir.calls[id], callee: *callee, arguments })
    }

    /// Whether `value` is the call of this block's `invoke`, or the assembly of its `asm goto`.
    pub fn is_invoked(&self, value: Value) -> bool {
        let terminator =
            self.ir.last_inst(self.source_block).map(|last| self.ir.get_op_and_operands(last));
        matches!(terminator, Some((ir::Op::Invoke | ir::Op::AsmGoto, &[invoked])) if invoked == value)
    }

    /// The register units of `locations`, excluding those of `byval` objects.
    pub fn get_location_units(&self, locations: &[Location]) -> RegUnitSet {
        let units = |location: &Location| match *location {
            Location::Reg(reg) => self.instr_info.get_reg_units(reg),
            Location::Pair(low, high) => {
                self.instr_info.get_reg_units(low) | self.instr_info.get_reg_units(high)
            }
            Location::Stack(_) | Location::ByValue(_) => RegUnitSet::EMPTY,
        };
        locations.iter().fold(RegUnitSet::EMPTY, |all, location| all | units(location))
    }

    /// Adds to `copies` a copy of `source` to `register`, in the same bank, and the implicit use of
    /// `register`.
    pub fn add_register_copy(
        &self,
        register: PhysReg,
        source: Reg,
        copies: &mut RegisterCopies<M::Op>,
    ) {
        copies.insts.push(self.instr_info.build_copy(register.into(), source));
        copies.uses |= self.instr_info.get_reg_units(register);
    }

    /// The virtual register that holds the entry value of `physical_register`.
    pub fn get_live_in(&mut self, physical_register: PhysReg) -> Reg {
        if let Some(&(_, live_in)) =
            self.live_ins.iter().find(|(live_in, _)| *live_in == physical_register)
        {
            return live_in;
        }
        let vreg = self.create_word_vreg();
        self.live_ins.push((physical_register, vreg));
        vreg
    }

    /// Creates a fixed frame object of `size` bytes at `offset` from the stack pointer on entry.
    pub fn create_incoming_slot(&mut self, offset: i32, size: u32) -> FrameIndex {
        self.machine_function.frame.add_object(FrameObjectKind::Incoming(offset), size, Align::WORD)
    }

    /// Grows the outgoing argument area to at least `bytes`, and returns its frame index.
    fn reserve_outgoing_area(&mut self, bytes: u32) -> FrameIndex {
        let frame = &mut self.machine_function.frame;
        frame.max_outgoing_args_size = frame.max_outgoing_args_size.max(bytes);
        *self
            .outgoing_args_slot
            .get_or_insert_with(|| frame.add_object(FrameObjectKind::Outgoing, 0, Align::WORD))
    }
}
