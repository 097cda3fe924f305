//! Arm's hooks for call lowering: moves between register banks, and the call instructions.

use halfword_codegen::Error;
use halfword_codegen::legalize::LegalityInfo;
use halfword_codegen::select::{CallLowering, CallOperands, RegisterCopies};
use halfword_ir::{self as ir, Linkage, Signature, TailCall, Value};
use halfword_mc::{Imm, Reg, RelocationSpecifier};

use super::{ArmSelector, InstructionSelector};
use crate::abi::libcalls::resumes_unwinding;
use crate::abi::{ArgumentLayout, CORE_ARGUMENT_REGS, Location};
use crate::frame::FunctionKind;
use crate::isa::reg::RegBank;
use crate::isa::{Features, Inst, Op, Opcode, ShiftKind, build, reg};
use crate::security::pac_bti::SigningScope;
use crate::target_info::instr_info::get_bank;

impl<'a> CallLowering<'a> for ArmSelector<'a> {
    const STORES_STACK_ARGUMENTS_FIRST: bool = true;
    const ZEROES_UNDEFINED_ARGUMENTS: bool = true;

    fn get_legality(&self) -> &LegalityInfo {
        self.abi.legality
    }

    fn assign_arguments(&self, signature: &Signature) -> Result<ArgumentLayout, Error> {
        self.abi.compute_layout(signature)
    }

    fn allows_tail_call(&self, CallOperands { call, callee, .. }: CallOperands) -> bool {
        if call.non_secure || self.frame_info.kind != FunctionKind::Ordinary {
            return false;
        }
        call.tail == TailCall::Required
            || self.function_context.allows_tail_calls()
                && !self.is_extern_weak(callee)
                && !self.frame_info.is_jump_target
                && !call.signature.params.iter().any(|param| param.nest)
                && self.frame_info.pushed_arguments == 0
                && self.frame_info.protection.signing == SigningScope::Never
    }

    fn get_memcpy_name(&self) -> &'static str {
        if self.function_context.platform.has_eabi_memory_libcalls {
            "__aeabi_memcpy"
        } else {
            "memcpy"
        }
    }

    fn add_location_copy(
        &mut self,
        source: Reg,
        location: Location,
        copies: &mut RegisterCopies<Opcode>,
    ) {
        copies.insts.push(match location {
            Location::Reg(register) => self.build_cross_bank_copy(register.into(), source),
            Location::Pair(low, high) => build::core_from_double([low.into(), high.into()], source),
            Location::Stack(_) | Location::ByValue(_) => return,
        });
    }

    fn copy_from_registers(&mut self, used_results: &[Reg], locations: &[Location]) {
        for (&result, &location) in used_results.iter().zip(locations) {
            self.emit(match location {
                _ if result.is_none() => continue,
                Location::Reg(register) => self.build_cross_bank_copy(result, register.into()),
                Location::Pair(low, high) => {
                    build::double_from_core(result, [low.into(), high.into()])
                }
                Location::Stack(_) | Location::ByValue(_) => continue,
            });
        }
    }

    fn build_call(
        &mut self,
        CallOperands { call, callee, .. }: CallOperands,
        layout: &ArgumentLayout,
        copies: &mut RegisterCopies<Opcode>,
    ) -> Result<Inst, Error> {
        if self.get_callee_name(callee).is_some_and(resumes_unwinding) {
            copies.uses |= reg::get_units(reg::SP);
        }
        Ok(match self.get_direct_callee(callee) {
            _ if call.non_secure => self.build_non_secure_call(callee, layout, copies)?,
            Some(symbol) => build::branch(Op::Bl, symbol),
            None => {
                let address = self.get_value_register(callee);
                self.build_indirect_call(address, copies)
            }
        })
    }

    fn build_tail_call(
        &mut self,
        callee: Value,
        copies: &mut RegisterCopies<Opcode>,
    ) -> Result<Inst, Error> {
        let is_direct = self.has_long_range_branch() && !self.is_extern_weak(callee);
        if let Some(symbol) = self.get_direct_callee(callee).filter(|_| is_direct) {
            return Ok(build::branch(Op::TailCall, symbol));
        }
        let free = RegBank::Core
            .iter_registers(CORE_ARGUMENT_REGS - copies.uses)
            .last()
            .filter(|_| !self.subtarget.is_thumb1());
        let is_signed = self.frame_info.protection.signing != SigningScope::Never;
        if free.is_none() && (is_signed || copies.uses.overlaps(reg::get_units(reg::R12))) {
            return Err(Error::unsupported(
                "an indirect `musttail` call that needs `r12`, in addition to a signed return address or a static chain,",
            ));
        }
        let target = free.unwrap_or(reg::R12).into();
        copies.insts.push(build::copy(target, self.get_value_register(callee)));
        Ok(build::branch_indirect(Op::TailCall, target))
    }

    fn build_libcall(&mut self, name: &str, copies: &mut RegisterCopies<Opcode>) -> Inst {
        if self.subtarget.has(Features::LONG_CALLS) {
            let address = self.create_word_vreg();
            self.emit_external_address(address, name);
            return self.build_indirect_call(address, copies);
        }
        let symbol = self.context.names.intern(name.as_bytes());
        build::branch(
            Op::Bl,
            Imm::Symbol { symbol, addend: 0, specifier: RelocationSpecifier::NONE },
        )
    }

    fn build_return(&self) -> Inst {
        build::nullary(Op::Return)
    }

    fn build_shift_left(result: Reg, source: Reg, amount: u8) -> Inst {
        build::shift(ShiftKind::Lsl, result, source, amount)
    }

    fn build_shift_right(result: Reg, source: Reg, amount: u8) -> Inst {
        build::shift(ShiftKind::Lsr, result, source, amount)
    }

    fn build_or(result: Reg, left: Reg, right: Reg) -> Inst {
        build::alu(Op::Orr, result, left, right)
    }
}

impl ArmSelector<'_> {
    /// Builds a copy between two registers of the same size, each a core or a floating-point
    /// register.
    fn build_cross_bank_copy(&self, to: Reg, from: Reg) -> Inst {
        let get_register_bank = |register: Reg| match register.as_virtual() {
            Some(vreg) => Some(get_bank(self.machine_function.classes[vreg])),
            None => register.as_physical().map(reg::get_bank),
        };
        match [to, from].map(|register| get_register_bank(register) == Some(RegBank::Core)) {
            [true, false] => build::core_from_single(to, from),
            [false, true] => build::single_from_core(to, from),
            _ => build::copy(to, from),
        }
    }

    /// Builds a call to `address`. Armv4T and SLS thunks write `lr` before they branch, so for
    /// those the address is first copied to a fixed register.
    fn build_indirect_call(&self, mut address: Reg, copies: &mut RegisterCopies<Opcode>) -> Inst {
        if self.subtarget.is_a32() && !self.subtarget.has(Features::V5T)
            || self.subtarget.has(Features::HARDEN_SLS_BLR)
        {
            let has_static_chain = copies.insts.iter().any(|copy| copy.defs[0] == reg::R12.into());
            let register = if has_static_chain { reg::R4 } else { reg::R12 }.into();
            copies.insts.push(build::copy(register, std::mem::replace(&mut address, register)));
        }
        build::branch_indirect(Op::Blx, address)
    }

    /// Passes the callee's address in `r12`, which the expansion of the call preserves until the
    /// branch.
    fn build_non_secure_call(
        &mut self,
        callee: Value,
        layout: &ArgumentLayout,
        copies: &mut RegisterCopies<Opcode>,
    ) -> Result<Inst, Error> {
        if layout.stack_bytes > 0 || layout.results.is_none() || !self.subtarget.has(Features::CMSE)
        {
            return Err(Error::unsupported(
                "a non-secure call with arguments or a result in memory, or without CMSE,",
            ));
        }
        let (address, one) = (self.get_value_register(callee), self.materialize_i32(1));
        let target = self.emit_def(|target| build::alu(Op::Bic, target, address, one));
        copies.insts.push(build::copy(reg::R12.into(), target));
        Ok(build::branch_indirect(Op::NonSecureCall, reg::R12.into()))
    }

    fn get_callee_name(&self, callee: Value) -> Option<&[u8]> {
        match self.ir.op(callee) {
            ir::Op::Global(global, 0) => {
                Some(&self.function_context.context.module.globals[global].name)
            }
            ir::Op::External(name) => Some(self.ir.names[name].as_bytes()),
            _ => None,
        }
    }

    fn get_direct_callee(&self, callee: Value) -> Option<Imm> {
        let context = self.function_context.context;
        let symbol = match self.ir.op(callee) {
            _ if self.subtarget.has(Features::LONG_CALLS) => return None,
            ir::Op::Global(global, 0) => context.symbol(global),
            ir::Op::External(name) => context.names.intern(self.ir.names[name].as_bytes()),
            _ => return None,
        };
        Some(Imm::Symbol { symbol, addend: 0, specifier: RelocationSpecifier::NONE })
    }

    fn has_long_range_branch(&self) -> bool {
        !self.subtarget.is_thumb1() || self.subtarget.has(Features::V8M_BASELINE)
    }

    /// A linker turns a branch to an undefined weak function into a no-op, which would fall
    /// through.
    fn is_extern_weak(&self, callee: Value) -> bool {
        matches!(self.ir.op(callee), ir::Op::Global(global, _)
            if self.function_context.context.module.globals[global].linkage == Linkage::ExternWeak)
    }
}
