//! The scalar `llvm.arm.*` intrinsics. Each is one instruction, which the encoder rejects on a CPU
//! that lacks it.

use halfword_codegen::Error;
use halfword_codegen::mir::ImplicitOperands;
use halfword_codegen::select::CallLowering;
use halfword_ir::{self as ir, Align, MemoryFlags, Value};
use halfword_mc::{Imm, Reg};

use super::system_intrinsics::FPSCR;
use super::{ArmSelector, InstructionSelector};
use crate::abi::Location;
use crate::expand::atomics::get_exclusive_ops;
use crate::isa::{Address, Op, Shift, build, reg};
use crate::target_info::instr_info::SINGLE;

/// Intrinsics whose operands and results are those of the instruction, in the same order.
#[rustfmt::skip]
const DIRECT_OPS: &[Op] = {
    use Op::*;
    &[
        Qadd, Qsub, Qadd8, Qadd16, Qsub8, Qsub16, Qasx, Qsax, Uqadd8, Uqadd16, Uqsub8, Uqsub16, Uqasx, Uqsax,
        Shadd8, Shadd16, Shsub8, Shsub16, Shasx, Shsax, Uhadd8, Uhadd16, Uhsub8, Uhsub16, Uhasx, Uhsax,
        Sadd8, Sadd16, Ssub8, Ssub16, Sasx, Ssax, Uadd8, Uadd16, Usub8, Usub16, Uasx, Usax, Sel,
        Smulbb, Smulbt, Smultb, Smultt, Smulwb, Smulwt, Smlabb, Smlabt, Smlatb, Smlatt, Smlawb, Smlawt,
        Smuad, Smuadx, Smusd, Smusdx, Smlad, Smladx, Smlsd, Smlsdx, Smlald, Smlaldx, Smlsld, Smlsldx,
        Usad8, Usada8, Sxtb16, Uxtb16, Sxtab16, Uxtab16,
        Crc32b, Crc32h, Crc32w, Crc32cb, Crc32ch, Crc32cw, Clrex, Tt, Ttt, Tta, Ttat,
    ]
};

/// Intrinsics with one immediate operand.
const IMMEDIATE_OPS: &[Op] = &[Op::Dmb, Op::Dsb, Op::Isb, Op::Dbg, Op::Hint];
/// The hint instructions, indexed by hint number. GNU as accepts them only by name.
const HINTS: &[Op] = &[Op::Nop, Op::Yield, Op::Wfe, Op::Wfi, Op::Sev, Op::Sevl];
const SATURATING_OPS: &[Op] = &[Op::Ssat, Op::Usat, Op::Ssat16, Op::Usat16];

/// The coprocessor instructions, with the indices of the operands that are core registers.
#[rustfmt::skip]
const COPROCESSOR_OPS: &[(Op, &[usize])] = {
    use Op::*;
    &[
        (Mrc, &[]), (Mrc2, &[]), (Mrrc, &[]), (Mrrc2, &[]), (Cdp, &[]), (Cdp2, &[]),
        (Mcr, &[2]), (Mcr2, &[2]), (Mcrr, &[2, 3]), (Mcrr2, &[2, 3]),
        (Ldc, &[2]), (Ldc2, &[2]), (Ldcl, &[2]), (Ldc2l, &[2]), (Stc, &[2]), (Stc2, &[2]), (Stcl, &[2]), (Stc2l, &[2]),
    ]
};

impl ArmSelector<'_> {
    pub(super) fn select_target_intrinsic(
        &mut self,
        full_name: &str,
        value: Value,
    ) -> Result<(), Error> {
        let unsupported = || Error::unsupported(format!("the intrinsic `{full_name}`"));
        let name = full_name.strip_prefix("llvm.arm.").ok_or_else(unsupported)?;
        if let Some(name) = name.strip_prefix("cde.") {
            return self.select_cde_intrinsic(name, value).ok_or_else(unsupported);
        }
        let stem = name.trim_start_matches("cmse.").split('.').next().unwrap_or(name);
        let is_named = |op: &Op| format!("{op:?}").eq_ignore_ascii_case(stem);
        let operands = self.ir.operands(value);
        let constants: Vec<Option<i32>> =
            operands.iter().map(|&operand| self.get_i32_constant(operand)).collect();

        let inst = if let Some(op) =
            DIRECT_OPS.iter().copied().find(is_named).filter(|_| operands.len() <= 4)
        {
            self.build_with_registers(op, value, operands, Imm::None)
        } else if let (Some(op), &[Some(number)]) =
            (IMMEDIATE_OPS.iter().copied().find(is_named), &constants[..])
        {
            let named = HINTS.get(number as usize).filter(|_| op == Op::Hint);
            named.map_or(build::with_number(op, number), |&hint| build::nullary(hint))
        } else if let (Some(op), &[_, Some(bits)]) =
            (SATURATING_OPS.iter().copied().find(is_named), &constants[..])
        {
            build::saturate(
                op,
                self.get_value_register(value),
                bits,
                self.get_value_register(operands[0]),
                Shift::NONE,
            )
        } else if let Some(&(op, register_indices)) =
            COPROCESSOR_OPS.iter().find(|(op, _)| is_named(op))
        {
            let fields =
                constants.iter().enumerate().filter(|(index, _)| !register_indices.contains(index));
            let fields: Vec<u8> = fields
                .map(|(_, number)| number.map(|number| number as u8))
                .collect::<Option<_>>()
                .ok_or_else(unsupported)?;
            let words: Vec<Value> =
                register_indices.iter().filter_map(|&index| operands.get(index).copied()).collect();
            self.build_with_registers(
                op,
                value,
                &words,
                build::pack_coprocessor_operands(&fields, 0),
            )
        } else {
            match (stem, operands) {
                ("undefined", &[number]) => build::with_number(
                    Op::Udf,
                    self.get_i32_constant(number).ok_or_else(unsupported)?,
                ),
                ("get", []) if name == "get.fpscr" => {
                    build::read_system_register(Op::Vmrs, self.get_value_register(value), FPSCR)
                }
                ("set", &[word]) if name == "set.fpscr" => {
                    build::write_system_register(Op::Vmsr, FPSCR, self.get_value_register(word))
                }
                ("vcvtr" | "vcvtru", &[source]) if self.ir.ty(source) != ir::Type::I32 => {
                    let op = if stem == "vcvtr" { Op::VcvtrToSigned } else { Op::VcvtrToUnsigned };
                    let (single, format, source) = (
                        self.create_vreg(SINGLE),
                        self.get_float_format(source),
                        self.get_value_register(source),
                    );
                    self.emit(build::float_unary(op, format, single, source));
                    build::copy(self.get_value_register(value), single)
                }
                _ => return self.select_exclusive_intrinsic(name, value).ok_or_else(unsupported),
            }
        };
        self.emit(inst);
        Ok(())
    }

    fn build_with_registers(
        &mut self,
        op: Op,
        value: Value,
        sources: &[Value],
        imm: Imm,
    ) -> crate::isa::Inst {
        let results = match self.ir.ty(value) {
            ir::Type::Void => [Reg::NONE; 2],
            ir::Type::Tuple => self.take_result_registers(value),
            _ => [self.get_value_register(value), Reg::NONE],
        };
        let sources: [Reg; 4] = std::array::from_fn(|index| {
            sources.get(index).map_or(Reg::NONE, |&source| self.get_value_register(source))
        });
        build::inst(op, results, sources, imm)
    }

    /// Selects an exclusive load or store intrinsic. The IR reader appends the accessed type to
    /// `name`.
    fn select_exclusive_intrinsic(&mut self, name: &str, value: Value) -> Option<()> {
        let (stem, suffix) = name.split_once('.').unwrap_or((name, ""));
        let (stem, bytes) = match (stem.strip_suffix('d'), suffix.rsplit('.').next()) {
            (Some(stem), _) => (stem, 8),
            (_, Some("i8")) => (stem, 1),
            (_, Some("i16")) => (stem, 2),
            (_, Some("i32")) => (stem, 4),
            _ => return None,
        };
        let (load, store) = get_exclusive_ops(bytes, stem == "ldaex", stem == "stlex");
        let (&pointer, stored) = self.ir.operands(value).split_last()?;
        let (address, pair) =
            (Address::offset(self.get_value_register(pointer), 0), [reg::R2, reg::R3]);
        let access = MemoryFlags { volatile: true, ..MemoryFlags::simple(Align::BYTE) };
        let inst = match (stem, stored) {
            ("ldrex" | "ldaex", []) if bytes == 8 => {
                self.emit_with_implicit(
                    build::load_pair(load, pair.map(Reg::from), address),
                    ImplicitOperands::default(),
                );
                let used_results = self.take_used_results(value);
                self.copy_from_registers(&used_results, &pair.map(Location::Reg));
                return Some(());
            }
            ("ldrex" | "ldaex", []) => build::load(load, self.get_value_register(value), address),
            ("strex" | "stlex", &[word]) => build::store_exclusive(
                store,
                self.get_value_register(value),
                [self.get_value_register(word), Reg::NONE],
                address,
            ),
            ("strex" | "stlex", [_, _]) => {
                self.copy_to_registers(stored, &pair.map(Location::Reg));
                build::store_exclusive(
                    store,
                    self.get_value_register(value),
                    pair.map(Reg::from),
                    address,
                )
            }
            _ => return None,
        };
        self.emit_memory_access(inst, access);
        Some(())
    }
}
