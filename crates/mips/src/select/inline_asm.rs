//! MIPS's constraints and operand modifiers for inline assembly.

use halfword_codegen::abi::{Location, Locations};
use halfword_codegen::legalize::FlattenedField;
use halfword_codegen::select::asm::{AsmOperandValue, InlineAsmTarget, OperandRegister};
use halfword_ir::Type;
use halfword_mc::{Imm, PhysReg, RegUnitSet};

use super::Selector;
use crate::instr_info::{SINGLE_ORDER, WORD_ORDER};
use crate::isa::reg::{self, RegBank};
use crate::isa::{Inst, Op, build, fits_signed, fits_unsigned};

/// Returns the registers for a value of `word_count` words, one or two, that starts in `first`.
fn get_register_span(first: PhysReg, word_count: u32) -> Option<OperandRegister> {
    let number = reg::get_encoding(first);
    let regs = match (RegBank::of(first), word_count) {
        (_, 1) => [first; 2],
        (RegBank::General, 2) if number < 31 => [first, PhysReg(number + 1)],
        (RegBank::Single, 2) if number.is_multiple_of(2) => [RegBank::Double.register(number); 2],
        _ => return None,
    };
    Some((regs[0], reg::collect_units(regs)))
}

impl<'a> InlineAsmTarget<'a> for Selector<'a> {
    const COMMENT_PREFIX: &'static str = "#";

    fn create_asm_inst(index: i32) -> Inst {
        build::without_def(Op::InlineAsm, &[], Imm::Int(index))
    }

    fn find_named_register(&self, name: &str, word_count: u32) -> Option<OperandRegister> {
        get_register_span(
            reg::from_name(format!("${}", name.trim_start_matches('$')).as_bytes())?,
            word_count,
        )
    }

    fn is_untracked_register(name: &str) -> bool {
        matches!(name, "hi" | "lo")
            || ["fcc", "ac", "dsp", "msa"].iter().any(|prefix| name.starts_with(prefix))
    }

    fn may_name_reserved(&self, register: PhysReg) -> bool {
        matches!(register, reg::K0 | reg::K1 | reg::GP | reg::SP)
    }

    fn get_frame_base_units(&self) -> RegUnitSet {
        self.frame_info.get_frame_base_registers()
    }

    fn get_constraint_registers(&self, constraint: &[u8], word_count: u32) -> Vec<OperandRegister> {
        let first_registers = match constraint {
            b"r" | b"d" | b"y" => WORD_ORDER,
            b"c" => &[reg::T9],
            b"f" if self.function_context.subtarget.hard_float => SINGLE_ORDER,
            _ => &[],
        };
        let first_registers =
            first_registers.iter().filter(|first| word_count == 1 || first.0.is_multiple_of(2));
        first_registers.filter_map(|&first| get_register_span(first, word_count)).collect()
    }

    fn is_memory_constraint(constraint: &[u8]) -> bool {
        matches!(constraint, b"R" | b"ZC")
    }

    fn allows_integer(&self, constraint: &[u8], value: i32) -> bool {
        match constraint {
            b"I" => fits_signed(value),
            b"J" => value == 0,
            b"K" => fits_unsigned(value),
            b"L" => value & 0xffff == 0,
            b"N" => (-0xffff..0).contains(&value),
            b"O" => (-0x4000..0x4000).contains(&value),
            b"P" => (1..=0xffff).contains(&value),
            _ => false,
        }
    }

    fn get_part_locations(&self, first: PhysReg, field: FlattenedField) -> Option<Locations> {
        let next = PhysReg(first.0 + 1);
        let (low, high) = if self.is_big_endian() { (next, first) } else { (first, next) };
        Some(match (RegBank::of(first), field.part_type, field.part_count) {
            (RegBank::General, Type::F64, _) => [Location::Pair(low, high)][..].into(),
            (RegBank::General, _, 2) => [Location::Reg(low), Location::Reg(high)][..].into(),
            (_, _, 1) => [Location::Reg(first)][..].into(),
            _ => return None,
        })
    }

    fn format_operand(&self, operand: &AsmOperandValue, modifier: &str) -> Option<String> {
        // `D` is the second word of two, `L` the less significant and `M` the more.
        let word = match modifier {
            "D" => 1,
            "L" | "M" => u8::from((modifier == "L") == self.is_big_endian()),
            _ => 0,
        };
        Some(match (operand, modifier) {
            (AsmOperandValue::Integer(0), "z") => reg::format_name(reg::ZERO).to_string(),
            (AsmOperandValue::Integer(value), "" | "d" | "z") => value.to_string(),
            (AsmOperandValue::Integer(value), "X") => format!("{:#x}", *value as u32),
            (AsmOperandValue::Integer(value), "x") => format!("{:#x}", *value as u16),
            (AsmOperandValue::Integer(value), "m") => value.wrapping_sub(1).to_string(),
            (AsmOperandValue::Integer(value), "y") => value.checked_ilog2()?.to_string(),
            (&AsmOperandValue::Memory(base), "" | "a" | "D" | "L" | "M") => {
                format!("{}({})", 4 * word, reg::format_name(base))
            }
            (&AsmOperandValue::Register(first, _), "" | "z") => reg::format_name(first).to_string(),
            (&AsmOperandValue::Register(first, 2), "D" | "L" | "M") => {
                reg::format_name(PhysReg(first.0 + word)).to_string()
            }
            _ => return None,
        })
    }
}
