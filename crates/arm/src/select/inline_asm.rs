//! Arm's constraints and operand modifiers for inline assembly.

use halfword_codegen::legalize::FlattenedField;
use halfword_codegen::select::asm::{AsmOperandValue, InlineAsmTarget, OperandRegister};
use halfword_ir::Type;
use halfword_mc::{PhysReg, RegUnitSet};

use super::ArmSelector;
use crate::abi::{Location, Locations};
use crate::isa::reg::{self, RegBank};
use crate::isa::{Features, Inst, Op, build};

const CORE_ORDER: [u8; 14] = [0, 1, 2, 3, 12, 14, 4, 5, 6, 7, 8, 9, 10, 11];

/// The registers of a value of `words` words that starts in `first`.
fn get_register_span(first: PhysReg, words: u32) -> OperandRegister {
    match reg::get_bank(first) {
        RegBank::Core => (first, RegUnitSet(((1 << words.min(16)) - 1) << first.0)),
        _ => (first, reg::get_units(first)),
    }
}

impl<'a> InlineAsmTarget<'a> for ArmSelector<'a> {
    const COMMENT_PREFIX: &'static str = "@";

    fn create_asm_inst(index: i32) -> Inst {
        build::with_number(Op::InlineAsm, index)
    }

    fn find_named_register(&self, name: &str, words: u32) -> Option<OperandRegister> {
        reg::from_name(name.as_bytes()).map(|first| get_register_span(first, words))
    }

    fn is_untracked_register(name: &str) -> bool {
        const PREFIXES: [&str; 9] =
            ["apsr", "cpsr", "spsr", "fpscr", "fpexc", "fpcxt", "vfpcc", "vpr", "itstate"];
        name == "p0" || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    }

    /// Except for `sp`, these are reserved only because the allocator could not use them.
    fn may_name_reserved(&self, named: PhysReg) -> bool {
        matches!(named, reg::SP | reg::LR | reg::R9) || reg::get_bank(named) != RegBank::Core
    }

    fn get_frame_base_units(&self) -> RegUnitSet {
        self.frame_info.get_frame_base_registers()
    }

    /// A pair of core registers is an even register and its successor.
    fn get_constraint_registers(&self, code: &[u8], words: u32) -> Vec<OperandRegister> {
        let subtarget = self.subtarget;
        let core = |mask: u64| {
            let firsts = CORE_ORDER.into_iter().filter(|first| words == 1 || first % 2 == 0);
            let spans = firsts.map(|first| get_register_span(reg::r(first), words));
            spans.filter(|span| RegUnitSet(mask).contains(span.1)).collect()
        };
        let float = |doubles: u8| {
            let bank =
                [RegBank::Single, RegBank::Double, RegBank::Quad].get(words.ilog2() as usize);
            let bank = bank.filter(|_| subtarget.has_float_registers());
            let within = reg::collect_units((0..doubles).map(reg::d));
            bank.iter()
                .flat_map(|bank| bank.iter_registers(within))
                .map(|first| get_register_span(first, words))
                .collect()
        };
        let any_core = if subtarget.is_thumb1() { 0xff } else { 0x5fff };
        match code {
            b"r" => core(any_core),
            b"l" => core(if subtarget.is_thumb() { 0xff } else { any_core }),
            b"h" if subtarget.is_thumb() => core(0x5f00),
            b"Te" => core(any_core & 0x5555),
            b"To" => core(any_core & 0x0aaa),
            b"w" => float(if subtarget.has(Features::D32) { 32 } else { 16 }),
            b"t" => float(16),
            b"x" => float(8),
            _ => Vec::new(),
        }
    }

    fn is_memory_constraint(code: &[u8]) -> bool {
        matches!(code, b"Q" | [b'U', _])
    }

    fn allows_integer(&self, code: &[u8], value: i32) -> bool {
        let subtarget = self.subtarget;
        let modified = |value: i32| subtarget.is_modified_immediate(value);
        match (code, subtarget.is_thumb1()) {
            (b"j", _) => subtarget.has_movw() && (0..0x1_0000).contains(&value),
            (b"I", true) => (0..256).contains(&value),
            (b"I", false) => modified(value),
            (b"J", true) => (-255..0).contains(&value),
            (b"J", false) => (-4095..4096).contains(&value),
            (b"K", true) => value != 0 && value as u32 >> value.trailing_zeros() < 256,
            (b"K", false) => modified(!value),
            (b"L", true) => (-7..8).contains(&value),
            (b"L", false) => modified(value.wrapping_neg()),
            (b"M", true) => (0..=1020).contains(&value) && value % 4 == 0,
            (b"M", false) => (0..=32).contains(&value) || value.count_ones() == 1,
            (b"N", true) => (0..32).contains(&value),
            (b"O", true) => (-508..=508).contains(&value) && value % 4 == 0,
            _ => false,
        }
    }

    fn get_part_locations(&self, first: PhysReg, field: FlattenedField) -> Option<Locations> {
        let (words, number) = (u8::try_from(field.word_count()).ok()?, reg::get_number(first));
        let is_double = field.part_type == Type::F64;
        let mut regs: Vec<PhysReg> = match (reg::get_bank(first), words) {
            (RegBank::Core, ..16) if number + words <= 15 => {
                (number..number + words).map(reg::r).collect()
            }
            (RegBank::Single, 1) => vec![first],
            (RegBank::Double, 2) if is_double => vec![first],
            (RegBank::Double | RegBank::Quad, _) => {
                RegBank::Single.iter_registers(reg::get_units(first)).take(words.into()).collect()
            }
            _ => Vec::new(),
        };
        if reg::get_bank(first) == RegBank::Core && self.is_big_endian() {
            regs.reverse();
        }
        match regs[..] {
            [low, high] if is_double => Some([Location::Pair(low, high)][..].into()),
            _ if field.part_count as usize == regs.len() => {
                Some(regs.into_iter().map(Location::Reg).collect())
            }
            _ => None,
        }
    }

    fn format_operand(&self, operand: &AsmOperandValue, modifier: &str) -> Option<String> {
        Some(match (operand, modifier) {
            (AsmOperandValue::Integer(value), "") => format!("#{value}"),
            (AsmOperandValue::Integer(value), "B") => (!value).to_string(),
            (AsmOperandValue::Integer(value), "L") => (value & 0xffff).to_string(),
            (&AsmOperandValue::Memory(base), "" | "a" | "A")
            | (&AsmOperandValue::Register(base, _), "a") => {
                format!("[{}]", reg::format_name(base))
            }
            (&AsmOperandValue::Memory(base), "m") => reg::format_name(base).to_string(),
            (&AsmOperandValue::Register(first, words), _) => {
                self.format_register_operand(first, words, modifier)?
            }
            _ => return None,
        })
    }
}

impl ArmSelector<'_> {
    fn format_register_operand(
        &self,
        first: PhysReg,
        words: u32,
        modifier: &str,
    ) -> Option<String> {
        let (bank, number) = (reg::get_bank(first), reg::get_number(first));
        let named = match (bank, modifier) {
            (_, "" | "P" | "q") => first,
            (RegBank::Core, "H") if words == 2 => reg::r(number + 1),
            (RegBank::Core, "Q" | "R") if words == 2 => {
                reg::r(number + u8::from((modifier == "R") != self.is_big_endian()))
            }
            (RegBank::Quad, "e" | "f") => reg::d(2 * number + u8::from(modifier == "f")),
            (RegBank::Single, "y") => return Some(format!("d{}[{}]", number / 2, number % 2)),
            (RegBank::Core, "M") => {
                let names: Vec<String> = (0..words as u8)
                    .map(|word| reg::format_name(reg::r(number + word)).to_string())
                    .collect();
                return Some(format!("{{{}}}", names.join(", ")));
            }
            (_, "M") => return Some(format!("{{{}}}", reg::format_name(first))),
            _ => return None,
        };
        Some(reg::format_name(named).to_string())
    }
}
