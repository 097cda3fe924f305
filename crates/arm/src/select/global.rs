//! The addresses of globals, libcalls and blocks, under each relocation model and TLS model.

use std::ops::Range;

use cranelift_entity::EntityRef;
use halfword_codegen::legalize::STACK_GUARD;
use halfword_codegen::mir;
use halfword_codegen::select::CallLowering;
use halfword_ir::{GlobalId, GlobalKind, TlsModel};
use halfword_mc::{Imm, Label, Reg, RelocationSpecifier, SymbolId};

use super::{ArmSelector, InstructionSelector};
use crate::abi::CALL_CLOBBERED;
use crate::emit::specifier;
use crate::function_context::has_fixed_address;
use crate::isa::{Address, Features, Op, build, reg};

fn make_symbol_imm(symbol: SymbolId, addend: i32, specifier: RelocationSpecifier) -> Imm {
    Imm::Symbol { symbol, addend, specifier }
}

impl ArmSelector<'_> {
    fn is_code_relocatable(&self) -> bool {
        !has_fixed_address(self.function_context.context)
    }

    /// The range of addends that the relocations of a symbol's address can encode.
    fn get_addend_range(&self) -> Range<i32> {
        match self.subtarget.has(Features::EXECUTE_ONLY) && !self.subtarget.has_movw() {
            true => 0..0x100,
            // A PC-relative address also adds the distance between its own instructions.
            false => -0x7f00..0x8000,
        }
    }

    pub(super) fn emit_global_address(&mut self, result: Reg, global: GlobalId, offset: i32) {
        let context = self.function_context.context;
        let symbol = context.symbol(global);
        let tls = context.get_tls_model(global);
        let indirect = tls.is_some() || context.needs_got(global);
        // A relocation ORs in the Thumb bit after adding the addend, so an odd addend would not
        // carry.
        let is_variable = matches!(context.module.globals[global].kind, GlobalKind::Variable(_));
        let folds = !indirect
            && self.get_addend_range().contains(&offset)
            && (is_variable || offset % 2 == 0);
        if offset != 0 && !folds {
            let base = self.create_word_vreg();
            self.emit_global_address(base, global, 0);
            return self.emit_add_constant(result, base, offset);
        }
        let direct =
            make_symbol_imm(context.get_direct_symbol(global), offset, RelocationSpecifier::NONE);
        match tls {
            Some(model) => self.emit_thread_local_address(result, symbol, model),
            None if indirect => {
                self.load_from_got(result, make_symbol_imm(symbol, 0, specifier::GOT_PREL))
            }
            None if context.is_static_based(global) => {
                let distance = self.emit_def(|distance| {
                    build::load_const(distance, make_symbol_imm(symbol, offset, specifier::SBREL))
                });
                let base = self.emit_def(|base| build::copy(base, reg::R9.into()));
                self.emit(build::alu(Op::Add, result, base, distance));
            }
            None if context.is_position_independent()
                || self.is_code_relocatable() && context.is_read_only(global) =>
            {
                self.emit(build::load_pc_relative(result, direct));
            }
            None => self.emit(build::load_const(result, direct)),
        }
    }

    /// Emits the address of the run-time library symbol `name`.
    pub(super) fn emit_external_address(&mut self, result: Reg, name: &str) {
        let symbol = self.function_context.context.names.intern(name.as_bytes());
        let direct = make_symbol_imm(symbol, 0, RelocationSpecifier::NONE);
        if self.function_context.context.is_position_independent() {
            self.load_from_got(result, make_symbol_imm(symbol, 0, specifier::GOT_PREL));
        } else if self.is_code_relocatable() && name != STACK_GUARD {
            self.emit(build::load_pc_relative(result, direct));
        } else {
            self.emit(build::load_const(result, direct));
        }
    }

    pub(super) fn emit_block_address(&mut self, result: Reg, block: mir::Block) {
        self.machine_function.blocks[block].address_taken = true;
        let label = Imm::Label {
            label: Label::new(block.index()),
            addend: 0,
            specifier: RelocationSpecifier::NONE,
        };
        self.emit(if self.is_code_relocatable() {
            build::load_pc_relative(result, label)
        } else {
            build::load_const(result, label)
        });
    }

    fn load_from_got(&mut self, result: Reg, entry: Imm) {
        let entry = self.emit_def(|address| build::load_pc_relative(address, entry));
        self.emit(build::load(Op::Ldr, result, Address::offset(entry, 0)));
    }

    fn emit_thread_local_address(&mut self, result: Reg, symbol: SymbolId, model: TlsModel) {
        let offset = self.create_word_vreg();
        match model {
            TlsModel::LocalExec => {
                self.emit(build::load_const(offset, make_symbol_imm(symbol, 0, specifier::TPOFF)))
            }
            TlsModel::InitialExec => {
                self.load_from_got(offset, make_symbol_imm(symbol, 0, specifier::GOTTPOFF))
            }
            TlsModel::GeneralDynamic | TlsModel::LocalDynamic => {
                self.emit(build::load_pc_relative(
                    offset,
                    make_symbol_imm(symbol, 0, specifier::TLSGD),
                ));
                self.emit_libcall("__tls_get_addr", &[offset], CALL_CLOBBERED);
                return self.emit(build::copy(result, reg::R0.into()));
            }
        }
        let thread = self.create_word_vreg();
        self.emit_thread_pointer(thread);
        self.emit(build::alu(Op::Add, result, thread, offset));
    }

    pub(super) fn emit_thread_pointer(&mut self, result: Reg) {
        let registers = [
            (Features::READ_TP_TPIDRURW, 2),
            (Features::READ_TP_TPIDRURO, 3),
            (Features::READ_TP_TPIDRPRW, 4),
        ];
        match registers
            .into_iter()
            .find(|&(feature, _)| self.subtarget.has(feature) && !self.subtarget.is_thumb1())
        {
            Some((_, number)) => self.emit(build::mrc(result, [15, 0, 13, 0, number])),
            None => {
                self.emit_libcall(
                    "__aeabi_read_tp",
                    &[],
                    reg::collect_units([reg::R0, reg::R12, reg::LR]),
                );
                self.emit(build::copy(result, reg::R0.into()));
            }
        }
    }
}
