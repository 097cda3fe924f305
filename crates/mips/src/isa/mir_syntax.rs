//! The names of opcodes, registers and register classes in the text form of machine IR.
//!
//! An opcode is its operation followed by each modifier that is not the default, as in
//! `compare.d.olt`. The double-precision register in `$f2` is `$d2`.

use std::fmt::{self, Display};

use halfword_codegen::mir::{OpcodeSyntax, display_variant, parse_variant};
use halfword_ir::AtomicOp;
use halfword_mc::PhysReg;

use super::reg::{self, RegBank};
use super::{CONDITIONS, Format, Op, Opcode, OpcodeDetail};

/// The operations of an atomic update in legal IR.
const UPDATES: [AtomicOp; 11] = {
    use AtomicOp::*;
    [Exchange, Add, Sub, And, Nand, Or, Xor, SMax, SMin, UMax, UMin]
};

impl OpcodeSyntax for Opcode {
    const CLASS_NAMES: &[&str] = &["word", "single", "double"];
    const REGISTER_COUNT: u8 = RegBank::Double.register(31).0 + 1;

    fn display_register(register: PhysReg) -> impl Display {
        match RegBank::of(register) {
            RegBank::Double => format!("d{}", reg::get_encoding(register)),
            _ => reg::format_name(register).to_string().replace('$', ""),
        }
    }

    fn display_opcode(self) -> impl Display {
        fmt::from_fn(move |out| {
            display_variant(self.op).fmt(out)?;
            if self.format == Format::Double {
                out.write_str(".d")?;
            }
            if self.number != 0 {
                write!(out, ".{}", self.number)?;
            }
            match self.detail {
                OpcodeDetail::None => Ok(()),
                OpcodeDetail::Condition(index) => {
                    write!(out, ".{}", CONDITIONS[usize::from(index)])
                }
                OpcodeDetail::Update(op) => write!(out, ".{}", display_variant(op)),
                OpcodeDetail::Relaxable => out.write_str(".relaxable"),
            }
        })
    }

    fn parse_opcode(text: &str) -> Option<Opcode> {
        let mut words = text.split('.');
        let mut opcode = Opcode::from(parse_variant(Op::ALL, words.next()?)?);
        for word in words {
            match word {
                "d" => opcode.format = Format::Double,
                "relaxable" => opcode.detail = OpcodeDetail::Relaxable,
                _ if let Ok(number) = word.parse() => opcode.number = number,
                _ if let Some(index) = CONDITIONS.iter().position(|&name| name == word) => {
                    opcode.detail = OpcodeDetail::Condition(index as u8)
                }
                _ if let Some(op) = parse_variant(&UPDATES, word) => {
                    opcode.detail = OpcodeDetail::Update(op)
                }
                _ => return None,
            }
        }
        Some(opcode)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opcodes_round_trip() {
        let details = [OpcodeDetail::None, OpcodeDetail::Relaxable].into_iter();
        let details = details
            .chain((0..16).map(OpcodeDetail::Condition))
            .chain(UPDATES.map(OpcodeDetail::Update));
        for (index, (&op, detail)) in Op::ALL.iter().zip(details.cycle()).enumerate() {
            for format in [Format::Single, Format::Double] {
                let opcode = Opcode { op, format, number: index as u8 % 32, detail };
                let text = opcode.display_opcode().to_string();
                assert_eq!(Opcode::parse_opcode(&text), Some(opcode), "{text}");
            }
        }
    }
}
