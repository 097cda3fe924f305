//! The intrinsics that every target selects in the same way: those for the stack, the frame and
//! traps, and the fallbacks for hardware that a CPU may lack.

use halfword_ir::{Align, Intrinsic, Value};
use halfword_mc::{PhysReg, Reg};

use super::calls::emit_varargs_address;
use super::{CallLowering, InstOf, MemoryAccess};
use crate::Error;

/// The value of `FLT_ROUNDS` for rounding to nearest, the only mode of soft-float libraries.
const ROUND_TO_NEAREST: i32 = 1;

/// The target hooks for intrinsics.
pub trait IntrinsicLowering<'a>: CallLowering<'a> {
    /// Selects `value`, a call of `intrinsic`, into `result`, which is `Reg::NONE` for no result or
    /// a tuple. Delegates to [`Self::select_generic_intrinsic`] unless it has its own sequence.
    fn select_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        value: Value,
        result: Reg,
    ) -> Result<(), Error>;

    /// Builds a move to or from a reserved register. Unlike a copy it is never coalesced, since the
    /// reserved register may change while the other is live. It preserves the flags.
    fn build_reserved_move(to: Reg, from: Reg) -> InstOf<'a, Self>;

    fn read_reserved_register(&mut self, result: Reg, reserved: PhysReg) {
        self.push(Self::build_reserved_move(result, reserved.into()).into());
    }

    fn write_reserved_register(&mut self, reserved: PhysReg, value: Value) {
        let source = self.get_register_or_zero(value);
        self.push(Self::build_reserved_move(reserved.into(), source).into());
    }

    /// Returns a register with the address of the first variadic argument.
    fn emit_varargs_address(&mut self) -> Reg {
        emit_varargs_address(self)
    }

    /// Selects `value` like [`Self::select_intrinsic`], using no target-specific instruction.
    /// Returns an error if `intrinsic` needs one.
    fn select_generic_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        value: Value,
        result: Reg,
    ) -> Result<(), Error> {
        use Intrinsic::*;
        let convention = self.convention;
        match (intrinsic, self.ir.operands(value)) {
            // A `va_list` is one pointer.
            (VaStart, &[list]) => {
                let (first, list) = (self.emit_varargs_address(), self.get_address_base(list));
                self.emit_store(first, list, MemoryAccess::integer(4, Align::WORD));
            }
            (StackSave, _) => self.read_reserved_register(result, convention.stack_pointer),
            (StackRestore, &[saved]) => {
                self.write_reserved_register(convention.stack_pointer, saved)
            }
            (StackPointerOnEntry, _) => {
                let top = self.create_incoming_slot(0, 0);
                self.emit_frame_address(result, top, 0);
            }
            (ReturnAddress | FrameAddress, &[depth]) if self.get_i32_constant(depth) != Some(0) => {
                return Err(Error::unsupported("the frame or the return address of a caller"));
            }
            (ReturnAddress, _) => {
                let return_address = self.get_live_in(convention.return_address);
                self.emit_copy(result, return_address);
            }
            (Trap | UbsanTrap | DebugTrap, _) => self.emit_trap(),
            (EhTypeId, &[info]) => self.emit_word_constant(result, self.get_type_selector(info)),
            (GetRounding, _) => self.emit_word_constant(result, ROUND_TO_NEAREST),
            (ReadCycleCounter, _) => {
                for word in self.take_result_registers::<2>(value) {
                    self.emit_word_constant(word, 0);
                }
            }
            (Prefetch, _) => {}
            _ => {
                return Err(Error::unsupported(format!("the intrinsic {intrinsic:?} on this CPU")));
            }
        }
        Ok(())
    }
}
