//! The names of opcodes, registers and register classes in the text form of machine IR.
//!
//! An opcode is its operation followed by each modifier that is not the default, as in
//! `add.s.eq.lsl2`. A vector operation is the syntax of its form, as in `<vadd.i32 Qd, Qn, Qm>`.

use std::fmt::{self, Display};

use halfword_codegen::mir::{OpcodeSyntax, display_variant, parse_variant};
use halfword_mc::PhysReg;

use super::operand_roles::is_vector;
use super::{
    Cond, FlagMode, Format, Indexing, Op, Opcode, Shift, ShiftKind, VectorForm, VptPredicate,
    Width, reg,
};

impl OpcodeSyntax for Opcode {
    #[rustfmt::skip]
    const CLASS_NAMES: &[&str] = &[
        "low", "core", "single", "double", "high", "quad", "double16", "double8", "quad8", "quad4",
        "even", "odd", "link",
    ];
    const REGISTER_COUNT: u8 = reg::q(15).0 + 1;

    fn display_register(register: PhysReg) -> impl Display {
        reg::format_name(register)
    }

    fn display_opcode(self) -> impl Display {
        fmt::from_fn(move |out| {
            if is_vector(self.op) {
                let syntax = self.form.syntax();
                write!(out, "<{syntax}>")?;
                // Neon and Helium have forms with the same syntax.
                let mut homonyms = VectorForm::find_by_syntax(syntax);
                if let Some(index @ 1..) = homonyms.position(|form| form == self.form) {
                    write!(out, ".form{index}")?;
                }
            } else {
                display_variant(self.op).fmt(out)?;
            }
            if self.format != Format::None {
                write!(out, ".{}", display_variant(self.format))?;
            }
            out.write_str(match self.flags {
                FlagMode::Keep => "",
                FlagMode::Set => ".s",
                FlagMode::Any => ".s?",
            })?;
            if self.cond != Cond::Al {
                write!(out, ".{}", self.cond.name())?;
            }
            match self.shift.amount() {
                _ if self.shift.is_none() => {}
                _ if self.shift == Shift::RRX => out.write_str(".rrx")?,
                Some(amount) => write!(out, ".{}{amount}", self.shift.kind().name())?,
                None => write!(out, ".{}", self.shift.kind().name())?,
            }
            if self.indexing != Indexing::Offset {
                write!(out, ".{}", display_variant(self.indexing))?;
            }
            if self.width != Width::Any {
                write!(out, ".{}", display_variant(self.width))?;
            }
            if self.vpt_predicate != VptPredicate::Outside {
                write!(out, ".{}", display_variant(self.vpt_predicate))?;
            }
            if self.parts != 0 {
                write!(out, ".parts{}", self.parts)?;
            }
            Ok(())
        })
    }

    fn parse_opcode(text: &str) -> Option<Opcode> {
        let (syntax, text) = match text.strip_prefix('<') {
            Some(rest) => rest.split_once('>').map(|(syntax, rest)| (Some(syntax), rest))?,
            None => (None, text),
        };
        let mut words = text.split('.').peekable();
        let name = words.next()?;
        let mut opcode = match syntax {
            Some(syntax) if name.is_empty() => {
                let index = words.next_if(|word| word.starts_with("form"));
                let index = index.map_or(Some(0), |word| word["form".len()..].parse().ok())?;
                let form = VectorForm::find_by_syntax(syntax).nth(index)?;
                Opcode { form, ..Opcode::new(form.build_inst().op.op) }
            }
            Some(_) => return None,
            None => Opcode::new(parse_variant(Op::ALL, name).filter(|&op| !is_vector(op))?),
        };
        words.try_for_each(|word| apply_modifier(&mut opcode, word)).map(|()| opcode)
    }
}

/// Sets the modifier of `opcode` that `word` names, or returns `None` if it names none.
fn apply_modifier(opcode: &mut Opcode, word: &str) -> Option<()> {
    use Indexing::{OffsetSubtract, Post, PostSubtract, Pre, PreSubtract};
    let indexings = [Pre, Post, OffsetSubtract, PreSubtract, PostSubtract];
    match word {
        "s" => opcode.flags = FlagMode::Set,
        "s?" => opcode.flags = FlagMode::Any,
        "f32" => opcode.format = Format::F32,
        "f64" => opcode.format = Format::F64,
        "narrow" => opcode.width = Width::Narrow,
        "wide" => opcode.width = Width::Wide,
        "plain" => opcode.width = Width::Plain,
        "then" => opcode.vpt_predicate = VptPredicate::Then,
        "else" => opcode.vpt_predicate = VptPredicate::Else,
        "rrx" => opcode.shift = Shift::RRX,
        _ if let Some(cond) = Cond::from_name(word.as_bytes()) => opcode.cond = cond,
        _ if let Some(indexing) = parse_variant(&indexings, word) => opcode.indexing = indexing,
        _ if let Some(parts) = word.strip_prefix("parts") => opcode.parts = parts.parse().ok()?,
        _ => {
            let (name, amount) = word.split_at_checked(3)?;
            let kind = parse_variant(&ShiftKind::ALL, name)?;
            opcode.shift = match amount {
                "" => Shift::by_register(kind),
                _ => Shift::new(kind, amount.parse().ok().filter(|&amount| amount <= 32)?),
            };
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opcodes_round_trip() {
        use Indexing::*;
        let mut rng = fastrand::Rng::with_seed(1);
        let scalars = Op::ALL.iter().filter(|&&op| !is_vector(op)).map(|&op| Opcode::new(op));
        for plain in scalars.chain(VectorForm::all().map(|form| form.build_inst().op)) {
            let kind = rng.choice(ShiftKind::ALL).unwrap();
            let shifts = [Shift::RRX, Shift::by_register(kind), Shift::new(kind, rng.u8(..=32))];
            let indexings = [Offset, Pre, Post, OffsetSubtract, PreSubtract, PostSubtract];
            let predicates = [VptPredicate::Outside, VptPredicate::Then, VptPredicate::Else];
            let modified = Opcode {
                cond: rng.choice(Cond::ALL).unwrap(),
                flags: rng.choice([FlagMode::Keep, FlagMode::Set, FlagMode::Any]).unwrap(),
                shift: rng.choice(shifts).unwrap(),
                indexing: rng.choice(indexings).unwrap(),
                format: rng.choice([Format::None, Format::F32, Format::F64]).unwrap(),
                width: rng.choice([Width::Any, Width::Narrow, Width::Wide, Width::Plain]).unwrap(),
                vpt_predicate: rng.choice(predicates).unwrap(),
                parts: rng.u8(..),
                ..plain
            };
            for opcode in [plain, modified] {
                let text = opcode.display_opcode().to_string();
                assert_eq!(Opcode::parse_opcode(&text), Some(opcode), "{text}");
            }
        }
    }
}
