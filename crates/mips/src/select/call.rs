//! MIPS's hooks for call lowering: moves between register banks, and the call instructions.

use halfword_codegen::Error;
use halfword_codegen::abi::{ArgumentLayout, ByValue, Location};
use halfword_codegen::legalize::LegalityInfo;
use halfword_codegen::select::{
    AddressBase, CallLowering, CallOperands, InstructionSelector, MemoryAccess, RegisterCopies,
};
use halfword_ir::{self as ir, Align, Signature, TailCall, Type, Value};
use halfword_mc::{FrameIndex, PhysReg, Reg};
use smallvec::SmallVec;

use super::Selector;
use super::address::{SymbolAddressKind, symbol_operand};
use crate::abi::{self, CALL_CLOBBERED, O32};
use crate::emit::modifier;
use crate::expand::apply_specifier;
use crate::instr_info::{SINGLE, WORD};
use crate::isa::reg::{self, RegBank};
use crate::isa::{Inst, Op, Opcode, build};

/// The maximum size of a `byval` copy that is expanded inline instead of calling `memcpy`.
const MAX_INLINE_COPY_BYTES: u32 = 32;

/// The direct and the indirect form of a call, and of a tail call.
const CALL_OPS: [Op; 2] = [Op::Jal, Op::Jalr];
const TAIL_CALL_OPS: [Op; 2] = [Op::J, Op::Jr];

impl<'a> CallLowering<'a> for Selector<'a> {
    fn get_legality(&self) -> &LegalityInfo {
        &self.function_context.legality
    }

    fn assign_arguments(&self, signature: &Signature) -> Result<ArgumentLayout, Error> {
        abi::compute_argument_layout(&self.context.module.types, self.get_legality(), signature)
    }

    fn allows_tail_call(&self, CallOperands { call, .. }: CallOperands) -> bool {
        // An `sret` function must return the address of its result, which the callee might not.
        let params = &self.function_context.decl.signature.params;
        call.tail == TailCall::Required
            || self.function_context.allows_tail_calls()
                && !params.iter().any(|param| param.struct_return)
    }

    fn add_location_copy(
        &mut self,
        source: Reg,
        location: Location,
        copies: &mut RegisterCopies<Opcode>,
    ) {
        let mut convert = |selector: &mut Self, op: Op, register: PhysReg| {
            let converted = selector.create_vreg(if op == Op::Mtc1 { SINGLE } else { WORD });
            selector.emit(build::unary(op, converted, source));
            copies.insts.push(build::copy(register, converted));
        };
        match location {
            Location::Reg(register) => {
                match (self.is_word(source), RegBank::of(register) == RegBank::General) {
                    (true, false) => convert(self, Op::Mtc1, register),
                    (false, true) => convert(self, Op::Mfc1, register),
                    _ => copies.insts.push(build::copy(register, source)),
                }
            }
            Location::Pair(low, high) => {
                convert(self, Op::Mfc1, low);
                convert(self, Op::Mfhc1, high);
            }
            Location::Stack(_) | Location::ByValue(_) => {}
        }
    }

    fn copy_from_registers(&mut self, used_results: &[Reg], locations: &[Location]) {
        let (mut conversions, mut doubles) = (SmallVec::<[Inst; 2]>::new(), Vec::new());
        for (&result, &location) in
            used_results.iter().zip(locations).filter(|pair| pair.0.is_some())
        {
            match location {
                Location::Reg(register) => {
                    let (op, class) =
                        match (self.is_word(result), RegBank::of(register) == RegBank::General) {
                            (true, false) => (Op::Mfc1, SINGLE),
                            (false, true) => (Op::Mtc1, WORD),
                            _ => {
                                self.emit(build::copy(result, register));
                                continue;
                            }
                        };
                    let temporary = self.create_vreg(class);
                    self.emit(build::copy(temporary, register));
                    conversions.push(build::unary(op, result, temporary));
                }
                Location::Pair(low, high) => {
                    doubles.push((
                        result,
                        [low, high]
                            .map(|register| self.emit_def(|word| build::copy(word, register))),
                    ));
                }
                Location::Stack(_) | Location::ByValue(_) => {}
            }
        }
        self.emit_all(conversions);
        doubles.into_iter().for_each(|(result, words)| self.join_double(result, words));
    }

    fn build_call(
        &mut self,
        call: CallOperands,
        _layout: &ArgumentLayout,
        copies: &mut RegisterCopies<Opcode>,
    ) -> Result<Inst, Error> {
        Ok(self.build_jump_to_callee(CALL_OPS, call.callee, copies))
    }

    fn build_tail_call(
        &mut self,
        callee: Value,
        copies: &mut RegisterCopies<Opcode>,
    ) -> Result<Inst, Error> {
        Ok(self.build_jump_to_callee(TAIL_CALL_OPS, callee, copies))
    }

    fn build_libcall(&mut self, name: &str, copies: &mut RegisterCopies<Opcode>) -> Inst {
        self.build_jump_to_symbol(CALL_OPS, self.classify_external(name), false, copies)
    }

    fn build_return(&self) -> Inst {
        build::nullary(Op::Return)
    }

    fn build_shift_left(result: Reg, source: Reg, amount: u8) -> Inst {
        build::immediate(Op::Sll, result, source, amount.into())
    }

    fn build_shift_right(result: Reg, source: Reg, amount: u8) -> Inst {
        build::immediate(Op::Srl, result, source, amount.into())
    }

    fn build_or(result: Reg, left: Reg, right: Reg) -> Inst {
        build::binary(Op::Or, result, left, right)
    }

    fn lower_by_value_argument(
        &mut self,
        pointer: Value,
        object: ByValue,
        area: Option<FrameIndex>,
        _copies: &mut RegisterCopies<Opcode>,
    ) {
        if let Some(area) = area {
            self.copy_to_stack(pointer, object, area);
        }
    }

    /// Loads the leading words of `object` into argument registers, assembling them in their
    /// reserved slots in `area`.
    fn finish_by_value_argument(
        &mut self,
        pointer: Value,
        object: ByValue,
        area: FrameIndex,
        copies: &mut RegisterCopies<Opcode>,
    ) {
        self.copy_bytes(pointer, object, area, 0..object.size.min(4 * u32::from(object.reg_count)));
        for index in (0..object.reg_count).map(|word| u32::from(object.first_reg + word)) {
            let word = self.create_word_vreg();
            self.emit_load(
                word,
                (AddressBase::Slot(area), 4 * index as i32),
                MemoryAccess::full_register(Type::I32, Align::WORD),
            );
            self.add_register_copy(O32.argument_registers[index as usize], word, copies);
        }
    }
}

impl Selector<'_> {
    /// Builds the jump to `callee`, using the direct or the indirect form in `ops`.
    fn build_jump_to_callee(
        &mut self,
        ops: [Op; 2],
        callee: Value,
        copies: &mut RegisterCopies<Opcode>,
    ) -> Inst {
        let decl = match self.ir.op(callee) {
            ir::Op::Global(id, _) => self.context.module.globals[id].as_function(),
            _ => None,
        };
        let has_attribute =
            |name: &str| decl.is_some_and(|decl| decl.attributes.get(name).is_some());
        let is_long_call = has_attribute("long-call")
            || self.function_context.subtarget.long_calls && !has_attribute("short-call");
        match self.classify_address(callee) {
            Some(address_kind) => {
                self.build_jump_to_symbol(ops, address_kind, is_long_call, copies)
            }
            None => {
                let address = self.get_value_register(callee);
                self.build_jump_to_register(ops[1], address, copies)
            }
        }
    }

    fn build_jump_to_symbol(
        &mut self,
        [direct, indirect]: [Op; 2],
        address_kind: SymbolAddressKind,
        is_long_call: bool,
        copies: &mut RegisterCopies<Opcode>,
    ) -> Inst {
        let address = self.create_word_vreg();
        match address_kind {
            SymbolAddressKind::HiLo(target)
                if !is_long_call && !self.function_context.platform.is_pic =>
            {
                return build::without_def(direct, &[], target);
            }
            // The entry may point to a lazy-binding stub, which needs the GOT's address in `$gp`.
            SymbolAddressKind::GotEntry(symbol, 0) => {
                let (global_pointer, entry) = (
                    self.get_global_pointer(),
                    apply_specifier(symbol_operand(symbol, 0), modifier::CALL),
                );
                self.emit(build::inst(Op::Lw, address, &[global_pointer], entry));
                self.add_register_copy(reg::GP, global_pointer, copies);
            }
            address_kind => self.load_address(address, address_kind),
        }
        self.build_jump_to_register(indirect, address, copies)
    }

    /// The callee expects its own `address` in `$t9`.
    fn build_jump_to_register(
        &self,
        op: Op,
        address: Reg,
        copies: &mut RegisterCopies<Opcode>,
    ) -> Inst {
        self.add_register_copy(reg::T9, address, copies);
        build::unary(op, Reg::NONE, reg::T9)
    }

    fn is_word(&self, reg: Reg) -> bool {
        reg.as_virtual().is_none_or(|reg| self.machine_function.classes[reg] == WORD)
    }

    /// Copies the bytes of `object` that are not passed in registers.
    fn copy_to_stack(&mut self, pointer: Value, object: ByValue, area: FrameIndex) {
        let skipped = 4 * u32::from(object.reg_count);
        let length = object.size.saturating_sub(skipped);
        if length <= MAX_INLINE_COPY_BYTES {
            return self.copy_bytes(pointer, object, area, skipped..object.size);
        }
        let (to, from, base) =
            (self.create_word_vreg(), self.create_word_vreg(), self.get_value_register(pointer));
        self.emit_frame_address(to, area, object.stack_offset as i32);
        self.emit_add_constant(from, base, skipped as i32);
        let length = self.materialize_i32(length as i32);
        let result = self.emit_libcall("memcpy", &[to, from, length], CALL_CLOBBERED);
        self.emit_def(|copy| build::copy(copy, result));
    }

    fn copy_bytes(
        &mut self,
        pointer: Value,
        object: ByValue,
        area: FrameIndex,
        mut range: std::ops::Range<u32>,
    ) {
        let base = AddressBase::Reg(self.get_value_register(pointer));
        while !range.is_empty() {
            let (offset, bytes) = (range.start, if range.len() >= 4 { 4 } else { 1 });
            let (chunk, access) = (self.create_word_vreg(), |align| MemoryAccess {
                bytes,
                ..MemoryAccess::full_register(Type::I32, align)
            });
            self.emit_load(chunk, (base, offset as i32), access(object.align));
            self.emit_store(
                chunk,
                (
                    AddressBase::Slot(area),
                    O32.get_argument_offset(object.first_reg, object.stack_offset) + offset as i32,
                ),
                access(Align::WORD),
            );
            range.start += bytes;
        }
    }
}
