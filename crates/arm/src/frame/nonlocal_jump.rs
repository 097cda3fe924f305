//! `__builtin_setjmp` and `__builtin_longjmp`, which take their buffer in `r0`.
//!
//! The buffer holds the frame pointer, the resume address and the stack pointer, as with LLVM, and
//! then the base pointer. Every other register is clobbered at the resume address.

use halfword_codegen::emit::create_label_operand;
use halfword_mc::{PhysReg, Reg};

use super::BASE_POINTER;
use crate::emit::AsmBuffer;
use crate::isa::reg::{LR, R0, R1, R7, R11, SP};
use crate::isa::{Address, FlagMode, InstAccessors, Op, build};

const FRAME_POINTER_OFFSET: i32 = 0;
const RESUME_ADDRESS_OFFSET: i32 = 4;
const STACK_POINTER_OFFSET: i32 = 8;
const BASE_POINTER_OFFSET: i32 = 12;

/// Sets `r0` to 0, or to 1 after a jump. The front end has stored the frame and stack pointers.
pub fn expand_set_jump(buffer: &mut AsmBuffer) {
    let (save, done) = (buffer.new_label(), buffer.new_label());
    let set_result = |value: i32| build::mov(R0.into(), value).with_flags(FlagMode::Any);
    let store = |source: PhysReg, offset: i32| {
        build::store(Op::Str, source.into(), Address::offset(R0.into(), offset))
    };
    // `bl` yields the resume address with its Thumb bit, and needs no literal or relocation.
    buffer.emit_inst(build::branch(Op::Bl, create_label_operand(save)));
    buffer.emit_inst(set_result(1));
    buffer.emit_inst(build::branch(Op::B, create_label_operand(done)));
    buffer.bind_label(save);
    buffer.emit_inst(build::mov(R1.into(), Reg::from(LR)));
    buffer.emit_inst(store(R1, RESUME_ADDRESS_OFFSET));
    buffer.emit_inst(store(BASE_POINTER, BASE_POINTER_OFFSET));
    buffer.emit_inst(set_result(0));
    buffer.bind_label(done);
}

/// The target's frame pointer may be `r7` or `r11`, so both are loaded. The stack pointer is written
/// after the last load, as the buffer may lie in a discarded frame. `bx lr` needs no BTI landing pad.
pub fn expand_long_jump(buffer: &mut AsmBuffer) {
    let load = |result: PhysReg, offset: i32| {
        build::load(Op::Ldr, result.into(), Address::offset(R0.into(), offset))
    };
    let copy = |result: PhysReg, source: PhysReg| build::mov(result.into(), Reg::from(source));
    for inst in [
        load(R1, RESUME_ADDRESS_OFFSET),
        copy(LR, R1),
        load(BASE_POINTER, BASE_POINTER_OFFSET),
        load(R7, FRAME_POINTER_OFFSET),
        copy(R11, R7),
        load(R1, STACK_POINTER_OFFSET),
        copy(SP, R1),
        build::branch_indirect(Op::Bx, LR.into()),
    ] {
        buffer.emit_inst(inst);
    }
}
