//! Arm's instruction selector, which the driver in [`halfword_codegen::select`] calls.
//!
//! Invariant: nothing is emitted between an instruction that sets the flags and those that read
//! them.

mod atomic;
mod call;
mod carry_chain;
mod condition;
mod conditional_select;
mod custom_datapath;
mod float;
mod global;
mod inline_asm;
mod integer;
mod memory;
mod multiply;
mod system_intrinsics;
mod target_intrinsic;
mod thumb1;
mod vector;

use std::ops::{Deref, DerefMut};

use halfword_codegen::Error;
use halfword_codegen::legalize::LegalFunction;
use halfword_codegen::prepare::Analyses;
pub use halfword_codegen::select::{AsmText, IselResult};
use halfword_codegen::select::{
    InstructionSelector, IselContext, MemoryAccess, MemoryAddress, TypeRegClasses,
    get_machine_block, reserve_max_outgoing_area, select_function,
};
use halfword_ir::{self as ir, Type, Value};
use halfword_mc::{FrameIndex, Imm, Reg};

use self::memory::get_load_store_ops;
use crate::abi::{AAPCS, Abi};
use crate::expand::materialize::ConstantSequence;
use crate::frame::FrameInfo;
use crate::function_context::FunctionContext;
use crate::isa::{Cond, FlagMode, Format, Inst, InstAccessors, Op, Opcode, Subtarget, build, reg};
use crate::target_info::instr_info::{ArmInstrInfo, DOUBLE, QUAD, SINGLE};
pub use system_intrinsics::{FPSCR, FPSCR_LOOP_LANES};

pub fn select_instructions(
    function_context: &FunctionContext,
    instr_info: &ArmInstrInfo,
    frame_info: &FrameInfo,
    legal: &LegalFunction,
    analyses: &Analyses,
) -> Result<IselResult<Opcode>, Error> {
    let classes = TypeRegClasses {
        word: instr_info.word_class(),
        single: SINGLE,
        double: DOUBLE,
        vector: Some(QUAD),
    };
    let (function, abi) =
        ((function_context.context, function_context.id), Abi::new(function_context));
    let mut selector = ArmSelector {
        isel_context: IselContext::new(
            function,
            (legal, analyses),
            instr_info,
            classes,
            (&AAPCS, abi.compute_layout(&function_context.decl.signature)?),
            instr_info.opt_level,
        ),
        function_context,
        frame_info,
        subtarget: instr_info.subtarget,
        abi,
    };
    if frame_info.is_dynamic {
        reserve_max_outgoing_area(&mut selector)?;
    }
    select_function(&mut selector)?;
    Ok(selector.isel_context.finish())
}

struct ArmSelector<'a> {
    isel_context: IselContext<'a, ArmInstrInfo>,
    function_context: &'a FunctionContext<'a>,
    frame_info: &'a FrameInfo,
    subtarget: Subtarget,
    abi: Abi<'a>,
}

impl<'a> Deref for ArmSelector<'a> {
    type Target = IselContext<'a, ArmInstrInfo>;

    fn deref(&self) -> &Self::Target {
        &self.isel_context
    }
}

impl DerefMut for ArmSelector<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.isel_context
    }
}

impl<'a> InstructionSelector<'a> for ArmSelector<'a> {
    type InstrInfo = ArmInstrInfo;

    fn is_pseudo(inst: &Inst) -> bool {
        inst.operation().is_pseudo()
    }

    fn emit_word_constant(&mut self, result: Reg, value: i32) {
        self.emit(build::load_const(result, Imm::Int(value)));
    }

    fn emit_float_constant(&mut self, result: Reg, ty: Type, bits: u64) {
        match ty {
            Type::V128 => self.emit_zero_vector(result),
            Type::F64 => self.emit_scalar_float_constant(result, Format::F64, bits),
            _ => self.emit_scalar_float_constant(result, Format::F32, bits),
        }
    }

    fn materialize_address(&mut self, result: Reg, value: Value) {
        match self.ir.op(value) {
            ir::Op::Global(global, offset) => self.emit_global_address(result, global, offset),
            ir::Op::External(name) => self.emit_external_address(result, &self.ir.names[name]),
            ir::Op::BlockAddress(block) => {
                self.emit_block_address(result, get_machine_block(block))
            }
            _ => {}
        }
    }

    fn emit_frame_address(&mut self, result: Reg, slot: FrameIndex, offset: i32) {
        self.emit(build::frame_address(result, slot, offset));
    }

    fn emit_add_constant(&mut self, result: Reg, source: Reg, constant: i32) {
        match self.subtarget.is_thumb1() {
            true => self.emit_thumb1_add_constant(result, source, constant),
            false => self.emit_wide_add_constant(result, source, constant),
        }
    }

    fn emit_load(&mut self, result: Reg, (base, offset): MemoryAddress, access: MemoryAccess) {
        let (op, _, format) = get_load_store_ops(access);
        let address = self.legalize_address(op, base, offset);
        self.emit_memory_access(build::load(op, result, address).with_format(format), access.flags);
    }

    fn emit_store(&mut self, source: Reg, (base, offset): MemoryAddress, access: MemoryAccess) {
        let (_, op, format) = get_load_store_ops(access);
        let address = self.legalize_address(op, base, offset);
        self.emit_memory_access(
            build::store(op, source, address).with_format(format),
            access.flags,
        );
    }

    /// Emits `inst`. On Thumb-1, arithmetic cannot preserve the flags, so it is marked as
    /// clobbering them.
    fn emit(&mut self, mut inst: Inst) {
        let op = inst.operation();
        if self.subtarget.is_thumb1()
            && op.has_s_form()
            && !op.is_pseudo()
            && inst.op.flags == FlagMode::Keep
            && inst.op.cond == Cond::Al
        {
            inst.op.flags = FlagMode::Any;
        }
        self.push(inst.into());
    }

    fn select_instruction(&mut self, value: Value) -> Result<(), Error> {
        use ir::Op::*;
        let (op, operands) = self.ir.get_op_and_operands(value);
        match op {
            Load(_) | LoadNarrow { .. } => self.select_load(value),
            LoadPair(access) => self.select_load_pair(value, access),
            Store(_) | StoreNarrow { .. } => self.select_store(value),
            StorePair(access) => self.select_store_pair(value, access),
            AtomicUpdate { .. } | CompareExchange { .. } => self.select_atomic_update(value),
            Fence { single_thread, .. } => self.emit_fence(single_thread),
            InlineAsm(asm) => self.select_inline_asm(value, asm)?,
            TargetIntrinsic(name) => self.select_target_intrinsic(&self.ir.names[name], value)?,
            Machine(op) => self.select_machine_op(value, op),
            DynamicAlloca(align) => self.select_dynamic_alloca(value, align),
            Select => self.lower_select_group(value),
            AddMultiword | SubMultiword => {
                self.select_carry_chain(value, op == SubMultiword, operands)
            }
            MulWide { signed } => {
                self.select_widening_multiply(value, signed, operands[0], operands[1])
            }
            SplitDouble => {
                let inst = build::core_from_double(
                    self.take_result_registers(value),
                    self.get_value_register(operands[0]),
                );
                self.emit(inst);
            }
            _ => {
                let result = self.get_value_register(value);
                self.select_pure_op(value, result)?;
            }
        }
        Ok(())
    }

    fn select_branch(&mut self, condition: Value) {
        let cond = self.emit_test(condition);
        self.emit(build::nullary(Op::B).with_cond(cond));
    }

    fn emit_table_jump(&mut self, index: Reg, table: u32) {
        let scratch = self.create_word_vreg();
        self.emit(build::jump_table(index, [scratch, Reg::NONE], table as i32));
    }

    fn emit_indirect_jump(&mut self, address: Reg) {
        // Unlike `bx`, this stays in Thumb state regardless of the address's low bit.
        self.push(build::mov(reg::PC.into(), address).into());
    }

    fn emit_trap(&mut self) {
        self.emit(build::with_number(
            Op::Udf,
            if self.subtarget.is_thumb() { 0xfe } else { 0xfdee },
        ));
    }
}

impl ArmSelector<'_> {
    /// Selects `value`, an instruction with one result and no memory effects, into `result`.
    fn select_pure_op(&mut self, value: Value, result: Reg) -> Result<(), Error> {
        use ir::Op::*;
        match self.ir.get_op_and_operands(value) {
            (
                Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | RotateRight | LongShl
                | LongLShr,
                _,
            ) => {
                let (op, operands) = self.ir.get_op_and_operands(value);
                if !self.try_fold_boolean_operand(op, result, operands) {
                    self.select_word_op(value, result);
                }
            }
            (SignExtendInReg(bits), &[source]) => {
                self.select_sign_extend(result, source, bits.into())
            }
            (op @ (UDiv | SDiv), &[left, right]) => {
                self.emit_binary(if op == UDiv { Op::Udiv } else { Op::Sdiv }, result, left, right)
            }
            (ICmp(_) | FCmp(_) | CompareMultiword(_) | Overflows(_), _) => {
                self.select_boolean(result, value)
            }
            (FAdd | FSub | FMul | FDiv, &[left, right]) => {
                self.select_float_arithmetic(value, result, left, right)
            }
            (FNeg | FpExt | FpTrunc | FpToSi | FpToUi | SiToFp | UiToFp | Bitcast, &[source]) => {
                self.select_float_unary(value, result, source)
            }
            (JoinDouble, &[low, high]) => {
                let inst = build::double_from_core(
                    result,
                    [self.get_value_register(low), self.get_value_register(high)],
                );
                self.emit(inst);
            }
            (op, _) => return Err(Error::Internal(format!("{op:?} is not legal"))),
        }
        Ok(())
    }

    /// Selects an `i32` arithmetic, logical or shift operation.
    fn select_word_op(&mut self, value: Value, result: Reg) {
        let (op, operands) = self.ir.get_op_and_operands(value);
        match integer::get_shift_kind(op) {
            Some(kind) => self.select_shift(kind, result, operands[0], operands[1]),
            None if self.subtarget.is_thumb1() => {
                self.select_thumb1_integer_op(op, result, operands[0], operands[1])
            }
            None => self.select_integer_op(op, result, operands[0], operands[1]),
        }
    }

    fn emit_unary(&mut self, op: Op, result: Reg, source: Value) {
        let source = self.get_value_register(source);
        self.emit(build::unary(op, result, source));
    }

    fn emit_binary(&mut self, op: Op, result: Reg, left: Value, right: Value) {
        let inst = build::binary(
            op,
            result,
            self.get_value_register(left),
            self.get_value_register(right),
        );
        self.emit(inst);
    }
}

/// The cost of materialising constants.
impl ArmSelector<'_> {
    fn get_constant_size(&self, value: i32) -> u32 {
        ConstantSequence::new(self.instr_info, Imm::Int(value), true).size_in_bytes(self.subtarget)
    }

    fn get_constant_cycles(&self, value: i32) -> u32 {
        ConstantSequence::new(self.instr_info, Imm::Int(value), true).cycle_count()
    }
}
