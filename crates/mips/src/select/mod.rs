//! MIPS's instruction selector, which the driver in [`halfword_codegen::select`] calls.
//!
//! Nothing may be emitted between an instruction that sets the flags and those that read them.
//! Requesting a value's register can emit anything, even a call, so sequences request their
//! operands first.

mod address;
mod call;
mod condition;
mod float;
mod inline_asm;
mod integer;
mod memory;
mod system_intrinsics;

use std::ops::{Deref, DerefMut};

use halfword_codegen::Error;
use halfword_codegen::legalize::LegalFunction;
use halfword_codegen::prepare::Analyses;
use halfword_codegen::select::asm::select_inline_asm;
use halfword_codegen::select::{
    InstructionSelector, IselContext, IselResult, MemoryAccess, MemoryAddress, TypeRegClasses,
    reserve_max_outgoing_area, select_function,
};
use halfword_ir::{self as ir, Type, Value};
use halfword_mc::{FrameIndex, Imm, Reg};

use crate::abi;
use crate::frame::FrameInfo;
use crate::function_context::FunctionContext;
use crate::instr_info::{DOUBLE, MipsInstrInfo, SINGLE, WORD};
use crate::isa::{Format, Inst, Op, Opcode, build, fits_signed};

/// Selects instructions for `legal`. Also returns whether the function needs `$gp` to be set on
/// entry.
pub fn select_instructions(
    function_context: &FunctionContext,
    instr_info: &MipsInstrInfo,
    frame_info: &FrameInfo,
    legal: &LegalFunction,
    analyses: &Analyses,
) -> Result<(IselResult<Opcode>, bool), Error> {
    let classes = TypeRegClasses { word: WORD, single: SINGLE, double: DOUBLE, vector: None };
    let function = (function_context.context, function_context.id);
    let layout = abi::compute_argument_layout(
        &function_context.context.module.types,
        &function_context.legality,
        &function_context.decl.signature,
    )?;
    let mut selector = Selector {
        isel_context: IselContext::new(
            function,
            (legal, analyses),
            instr_info,
            classes,
            (&abi::O32, layout),
            function_context.opt_level,
        ),
        function_context,
        frame_info,
        uses_global_pointer: false,
    };
    if frame_info.has_dynamic_alloca {
        reserve_max_outgoing_area(&mut selector)?;
    }
    select_function(&mut selector)?;
    Ok((selector.isel_context.finish(), selector.uses_global_pointer))
}

struct Selector<'a> {
    isel_context: IselContext<'a, MipsInstrInfo>,
    function_context: &'a FunctionContext<'a>,
    frame_info: &'a FrameInfo,
    uses_global_pointer: bool,
}

impl<'a> Deref for Selector<'a> {
    type Target = IselContext<'a, MipsInstrInfo>;

    fn deref(&self) -> &IselContext<'a, MipsInstrInfo> {
        &self.isel_context
    }
}

impl<'a> DerefMut for Selector<'a> {
    fn deref_mut(&mut self) -> &mut IselContext<'a, MipsInstrInfo> {
        &mut self.isel_context
    }
}

impl<'a> InstructionSelector<'a> for Selector<'a> {
    type InstrInfo = MipsInstrInfo;

    fn is_pseudo(inst: &Inst) -> bool {
        inst.op.op.encoding().is_pseudo()
    }

    fn select_instruction(&mut self, value: Value) -> Result<(), Error> {
        use ir::Op::*;
        let (op, operands) = self.ir.get_op_and_operands(value);
        match op {
            Load(_) | LoadNarrow { .. } => self.select_load(value),
            Store(_) | StoreNarrow { .. } => self.select_store(value),
            AtomicUpdate { .. } | CompareExchange { .. } => self.select_atomic(value),
            Fence { single_thread, .. } => self.emit_fence(single_thread),
            InlineAsm(_) => select_inline_asm(self, value)?,
            DynamicAlloca(align) => self.lower_dynamic_alloca(value, align),
            AddMultiword | SubMultiword => self.select_carry_chain(value, op == SubMultiword),
            MulWide { signed } => self.select_widening_multiply(value, signed),
            SplitDouble => {
                let (double, [low, high]) =
                    (self.get_value_register(operands[0]), self.take_result_registers(value));
                self.emit_all([
                    build::unary(Op::Mfc1, low, double),
                    build::unary(Op::Mfhc1, high, double),
                ]);
            }
            TargetIntrinsic(name) => {
                return Err(Error::unsupported(format!("the intrinsic `{}`", self.ir.names[name])));
            }
            _ => {
                let result = self.get_value_register(value);
                self.select_pure_op(value, result)?;
            }
        }
        Ok(())
    }

    fn emit_word_constant(&mut self, result: Reg, value: i32) {
        self.emit(build::inst(Op::Constant, result, &[], Imm::Int(value)));
    }

    fn emit_float_constant(&mut self, result: Reg, ty: Type, bits: u64) {
        let format = if ty == Type::F64 { Format::Double } else { Format::Single };
        let words = Imm::Wide([bits as u32, (bits >> 32) as u32]);
        self.emit(build::inst(Op::FConstant.with_format(format), result, &[], words));
    }

    fn materialize_address(&mut self, result: Reg, value: Value) {
        if let Some(address_kind) = self.classify_address(value) {
            self.load_address(result, address_kind);
        }
    }

    fn emit_frame_address(&mut self, result: Reg, frame_index: FrameIndex, offset: i32) {
        self.emit(build::inst(
            Op::FrameAddress,
            result,
            &[],
            Imm::FrameIndex { frame_index, offset },
        ));
    }

    fn emit_add_constant(&mut self, result: Reg, source: Reg, constant: i32) {
        let inst = match fits_signed(constant) {
            true => build::immediate(Op::Addiu, result, source, constant),
            false => build::binary(Op::Addu, result, source, self.materialize_i32(constant)),
        };
        self.emit(inst);
    }

    fn emit_load(&mut self, result: Reg, address: MemoryAddress, access: MemoryAccess) {
        self.expand_load(result, address, access);
    }

    fn emit_store(&mut self, source: Reg, address: MemoryAddress, access: MemoryAccess) {
        self.expand_store(source, address, access);
    }

    /// `Reg::NONE` encodes `$zero`.
    fn get_register_or_zero(&mut self, value: Value) -> Reg {
        let is_undefined = (self.ir.op(value), self.ir.ty(value)) == (ir::Op::Undef, Type::I32);
        if is_undefined || self.get_i32_constant(value) == Some(0) {
            Reg::NONE
        } else {
            self.get_value_register(value)
        }
    }

    fn select_branch(&mut self, condition: Value) {
        self.select_conditional_branch(condition);
    }

    fn emit_table_jump(&mut self, index: Reg, table: u32) {
        let target = self.load_jump_table_target(index, table);
        self.emit_indirect_jump(target);
    }

    fn emit_indirect_jump(&mut self, address: Reg) {
        self.emit(build::unary(Op::Jr, Reg::NONE, address));
    }

    fn emit_trap(&mut self) {
        self.emit(build::nullary(Op::Break));
    }
}

impl Selector<'_> {
    /// Selects an operation with one result and no memory access.
    fn select_pure_op(&mut self, value: Value, result: Reg) -> Result<(), Error> {
        use ir::Op::*;
        match self.ir.get_op_and_operands(value) {
            (Add, &[left, right]) => self.select_add(value, result, left, right),
            (Sub, &[left, right]) => self.select_subtract(result, left, right),
            (Mul, &[left, right]) => self.select_multiply(result, left, right),
            (op @ (UDiv | SDiv), &[left, right]) => {
                self.select_divide(op, Op::Mflo, result, left, right)
            }
            (And, &[left, right]) => self.select_and(result, left, right),
            (op @ (Or | Xor), &[left, right]) => self.select_or_xor(op, result, left, right),
            (op @ (Shl | LShr | AShr | RotateRight), &[left, right]) => {
                self.select_shift(op, result, left, right)
            }
            (SignExtendInReg(bits), &[source]) => self.select_sign_extend(result, source, bits),
            (ICmp(_) | FCmp(_) | CompareMultiword(_) | Overflows(_), _) => {
                self.materialize_boolean(result, value)
            }
            (Select, &[condition, true_value, false_value]) => {
                self.lower_select(result, condition, true_value, false_value)
            }
            (FAdd | FSub | FMul | FDiv, &[left, right]) => {
                self.select_float_binary(value, result, left, right)
            }
            (FNeg | FpExt | FpTrunc | FpToSi | FpToUi | SiToFp | UiToFp | Bitcast, &[source]) => {
                self.select_float_unary(value, result, source)
            }
            (JoinDouble, &[low, high]) => {
                let words = [self.get_register_or_zero(low), self.get_register_or_zero(high)];
                self.join_double(result, words);
            }
            (op, _) => return Err(Error::Internal(format!("{op:?} is not legal"))),
        }
        Ok(())
    }

    /// Emits `op` on two registers, and returns its result in a new register.
    fn emit_binary(&mut self, op: Op, left: Reg, right: Reg) -> Reg {
        self.emit_def(|result| build::binary(op, result, left, right))
    }

    /// Emits `op` on a register and an immediate, and returns its result in a new register.
    fn emit_binary_immediate(&mut self, op: Op, source: Reg, value: i32) -> Reg {
        self.emit_def(|result| build::immediate(op, result, source, value))
    }
}
