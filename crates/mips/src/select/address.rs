//! The addresses of globals, blocks, jump tables and thread-local variables.
//!
//! Static code builds an address from `%hi` and `%lo`. Position-independent code loads it from the
//! global offset table (GOT), which for a local symbol holds only the high half. The GOT's address
//! is an ordinary value, live-in in `$gp`.

use cranelift_entity::EntityRef;
use halfword_codegen::emit::create_label_operand;
use halfword_codegen::select::{CallLowering, InstructionSelector, get_machine_block};
use halfword_ir::{self as ir, GlobalId, GlobalKind, TlsModel, Value};
use halfword_mc::{Imm, Label, Reg, RelocationSpecifier, SymbolId};

use super::Selector;
use crate::abi::CALL_CLOBBERED;
use crate::emit::{get_jump_table_symbol, modifier};
use crate::expand::apply_specifier;
use crate::isa::{Op, build, reg};

/// The hardware register that holds the thread pointer.
const USER_LOCAL: u8 = 29;

pub(super) fn symbol_operand(symbol: SymbolId, addend: i32) -> Imm {
    Imm::Symbol { symbol, addend, specifier: RelocationSpecifier::NONE }
}

/// How a constant address is materialised.
pub(super) enum SymbolAddressKind {
    /// From a high half and a low half.
    HiLo(Imm),
    /// From the symbol's GOT entry, plus an offset.
    GotEntry(SymbolId, i32),
    ThreadLocal(GlobalId, i32),
}

impl Selector<'_> {
    pub(super) fn classify_address(&mut self, value: Value) -> Option<SymbolAddressKind> {
        let context = self.context;
        Some(match self.ir.op(value) {
            ir::Op::Global(id, offset) => {
                let global = &context.module.globals[id];
                let is_local =
                    global.linkage.is_local() || matches!(global.kind, GlobalKind::Label { .. });
                match global.tls {
                    Some(_) => SymbolAddressKind::ThreadLocal(id, offset),
                    None => self.classify_symbol(context.symbol(id), offset, is_local),
                }
            }
            ir::Op::External(name) => self.classify_external(&self.ir.names[name]),
            ir::Op::BlockAddress(block) => {
                self.machine_function.blocks[get_machine_block(block)].address_taken = true;
                SymbolAddressKind::HiLo(create_label_operand(Label::new(block.index())))
            }
            _ => return None,
        })
    }

    /// Classifies the libcall `name`, which the module may define itself with any linkage.
    pub(super) fn classify_external(&self, name: &str) -> SymbolAddressKind {
        let (context, is_pic) = (self.context, self.function_context.platform.is_pic);
        let symbol = context.names.intern(name.as_bytes());
        let definition = is_pic.then(|| context.find_global(symbol)).flatten();
        self.classify_symbol(
            symbol,
            0,
            definition.is_some_and(|id| context.module.globals[id].linkage.is_local()),
        )
    }

    fn classify_symbol(&self, symbol: SymbolId, offset: i32, is_local: bool) -> SymbolAddressKind {
        match self.function_context.platform.is_pic && !is_local {
            true => SymbolAddressKind::GotEntry(symbol, offset),
            false => SymbolAddressKind::HiLo(symbol_operand(symbol, offset)),
        }
    }

    pub(super) fn get_global_pointer(&mut self) -> Reg {
        if self.function_context.platform.is_pic {
            self.uses_global_pointer = true;
            return self.get_live_in(reg::GP);
        }
        let address = symbol_operand(self.context.names.intern(b"__gnu_local_gp"), 0);
        self.emit_def(|pointer| build::inst(Op::Constant, pointer, &[], address))
    }

    fn load_got_entry(&mut self, address: Imm, specifier: RelocationSpecifier) -> Reg {
        let global_pointer = self.get_global_pointer();
        self.emit_def(|entry| {
            build::inst(Op::LoadGot, entry, &[global_pointer], apply_specifier(address, specifier))
        })
    }

    /// Returns a register with the high half of `address`, and the operand that adds the low half.
    pub(super) fn emit_high_half(&mut self, address: Imm) -> (Reg, Imm) {
        let high = match self.function_context.platform.is_pic {
            true => self.load_got_entry(address, modifier::GOT),
            false => self.emit_def(|high| {
                build::inst(Op::Constant, high, &[], apply_specifier(address, modifier::HI))
            }),
        };
        (high, apply_specifier(address, modifier::LO))
    }

    pub(super) fn load_address(&mut self, result: Reg, address_kind: SymbolAddressKind) {
        let (base, offset) = match address_kind {
            SymbolAddressKind::HiLo(address) if !self.function_context.platform.is_pic => {
                return self.emit(build::inst(Op::Constant, result, &[], address));
            }
            SymbolAddressKind::HiLo(address) => {
                let (high, low) = self.emit_high_half(address);
                return self.emit(build::inst(Op::Addiu, result, &[high], low));
            }
            address_kind => self.emit_base_and_offset(address_kind),
        };
        if offset == 0 {
            self.emit(build::copy(result, base))
        } else {
            self.emit_add_constant(result, base, offset)
        }
    }

    /// Returns the address as a base register and an offset.
    pub(super) fn emit_base_and_offset(&mut self, address_kind: SymbolAddressKind) -> (Reg, i32) {
        match address_kind {
            SymbolAddressKind::GotEntry(symbol, offset) => {
                (self.load_got_entry(symbol_operand(symbol, 0), modifier::GOT), offset)
            }
            SymbolAddressKind::ThreadLocal(id, offset) => (self.lower_tls_address(id), offset),
            SymbolAddressKind::HiLo(_) => {
                let address = self.create_word_vreg();
                self.load_address(address, address_kind);
                (address, 0)
            }
        }
    }

    /// Where the CPU lacks the register, Linux emulates this instruction quickly only for `$v1`.
    pub(super) fn read_thread_pointer(&mut self, result: Reg) {
        self.emit_all([
            build::with_number(Op::Rdhwr, reg::V1, Reg::NONE, USER_LOCAL),
            build::copy(result, reg::V1),
        ]);
    }

    fn lower_tls_address(&mut self, id: GlobalId) -> Reg {
        let variable = symbol_operand(self.context.symbol(id), 0);
        let add = |base: Reg, specifier| {
            move |sum| build::inst(Op::Addiu, sum, &[base], apply_specifier(variable, specifier))
        };
        let offset = match self.context.get_tls_model(id) {
            Some(TlsModel::LocalExec) => {
                let high = apply_specifier(variable, modifier::TPREL_HI);
                let high = self.emit_def(|result| build::inst(Op::Constant, result, &[], high));
                self.emit_def(add(high, modifier::TPREL_LO))
            }
            Some(TlsModel::InitialExec) => self.load_got_entry(variable, modifier::GOT_TPREL),
            _ => {
                let global_pointer = self.get_global_pointer();
                let entry = self.emit_def(add(global_pointer, modifier::TLS_GD));
                let result = self.emit_libcall("__tls_get_addr", &[entry], CALL_CLOBBERED);
                return self.emit_def(|address| build::copy(address, result));
            }
        };
        let thread_pointer = self.create_word_vreg();
        self.read_thread_pointer(thread_pointer);
        self.emit_binary(Op::Addu, thread_pointer, offset)
    }

    /// Returns the target address of entry `index` of jump table `table`.
    pub(super) fn load_jump_table_target(&mut self, index: Reg, table: u32) -> Reg {
        let address = symbol_operand(get_jump_table_symbol(self.function_context, table), 0);
        let is_relative = self.function_context.platform.is_pic;
        let (base, low) = match is_relative {
            true => (self.emit_base_and_offset(SymbolAddressKind::HiLo(address)).0, Imm::Int(0)),
            false => self.emit_high_half(address),
        };
        let offset = self.emit_binary_immediate(Op::Sll, index, 2);
        let entry_address = self.emit_binary(Op::Addu, base, offset);
        let entry = self.emit_def(|entry| build::inst(Op::Lw, entry, &[entry_address], low));
        if is_relative { self.emit_binary(Op::Addu, entry, base) } else { entry }
    }
}
