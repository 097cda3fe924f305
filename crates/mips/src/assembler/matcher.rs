//! Parses the operands of a statement, and matches them against the instruction table.

use std::sync::LazyLock;

use halfword_mc::assembler::Cursor;
use halfword_mc::table::{Mismatch, MnemonicIndex, OperandMatcher, SyntaxToken, select_candidate};
use halfword_mc::{Error, Expr, Imm, PhysReg, RelocationSpecifier};

use super::Parser;
use crate::expand::apply_specifier;
use crate::isa::reg::{self, RegBank};
use crate::isa::{FixupField, Inst, Opcode, OperandField, OperandKind, build, try_encode};

/// A parsed operand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Argument {
    General(PhysReg),
    Float(PhysReg),
    Flag(u8),
    Value(Imm),
    /// `offset(base)`
    Address(Imm, PhysReg),
    /// `index(base)`
    Indexed(PhysReg, PhysReg),
}

fn parse_register(line: &mut Cursor) -> Option<PhysReg> {
    line.parse_keyword("a register", reg::from_name).ok()
}

/// Parses `(base)`, if that is next.
fn parse_base(line: &mut Cursor) -> Option<PhysReg> {
    let mut lookahead = *line;
    let base = lookahead.eat("(").then(|| parse_register(&mut lookahead)).flatten();
    base.filter(|&base| RegBank::of(base) == RegBank::General && lookahead.eat(")"))
        .inspect(|_| *line = lookahead)
}

impl Argument {
    pub fn parse(parser: &mut Parser, line: &mut Cursor) -> Result<Argument, Error> {
        let parse_flag = |name: &[u8]| {
            if let [b'$', b'f', b'c', b'c', digit @ b'0'..=b'7'] = name {
                Some(digit - b'0')
            } else {
                None
            }
        };
        if let Ok(number) = line.parse_keyword("a flag", parse_flag) {
            return Ok(Argument::Flag(number));
        }
        if let Some(register) = parse_register(line) {
            return Ok(match RegBank::of(register) {
                RegBank::General => parse_base(line)
                    .map_or(Argument::General(register), |base| Argument::Indexed(register, base)),
                RegBank::Single | RegBank::Double => Argument::Float(register),
            });
        }
        if let Some(base) = parse_base(line) {
            return Ok(Argument::Address(Imm::Int(0), base));
        }
        let expr = parser.parse_expression(line)?;
        // `~0x80000000` has 33 significant bits, of which an instruction takes the low 32.
        let value = match parser.try_fold_constant(expr) {
            Expr::Value(value) if let Some(constant @ -0x1_0000_0000..0) = value.as_constant() => {
                Imm::Int(constant as i32)
            }
            expr => parser.expr_to_operand(expr)?,
        };
        Ok(parse_base(line).map_or(Argument::Value(value), |base| Argument::Address(value, base)))
    }
}

/// Returns the opcodes whose mnemonic is `name`.
pub(super) fn get_candidates(name: &str) -> &'static [Opcode] {
    static INDEX: LazyLock<MnemonicIndex<Opcode>> =
        LazyLock::new(|| Opcode::all().map(|op| (op.mnemonic().to_string(), op)).collect());
    INDEX.get_candidates(name)
}

/// Returns the first native instruction that matches `name` and can encode `arguments`.
pub(super) fn match_instruction(name: &str, arguments: &[Argument]) -> Option<Inst> {
    let match_candidate = |&op: &Opcode| {
        let (mut matcher, mut remaining) =
            (ArgumentMatcher(build::without_def(op, &[], Imm::None)), arguments);
        let tokens = &op.op.get_compiled_encoding().row.tokens;
        if matcher.match_tokens(tokens, &mut remaining).is_err() || !remaining.is_empty() {
            return Err(Mismatch::Syntax { offset: arguments.len() - remaining.len(), error: () });
        }
        try_encode(&matcher.0).map(|_| matcher.0).ok_or(Mismatch::Unencodable(matcher.0))
    };
    select_candidate(get_candidates(name), match_candidate).ok()
}

/// Whether `value` is a full address without a relocation specifier, which a 16-bit field cannot
/// hold.
pub(super) fn is_address(value: Imm) -> bool {
    matches!(value, Imm::Symbol { .. } | Imm::Label { .. })
        && apply_specifier(value, RelocationSpecifier::NONE) == value
}

/// Stores parsed operands in an instruction.
struct ArgumentMatcher(Inst);

impl OperandMatcher<OperandField, &[Argument]> for ArgumentMatcher {
    type Error = ();

    /// [`Argument::parse`] has already consumed the punctuation.
    fn match_text(&mut self, _: &str, _: &mut &[Argument]) -> Result<(), ()> {
        Ok(())
    }

    fn match_operand(
        &mut self,
        field: &OperandField,
        arguments: &mut &[Argument],
    ) -> Result<(), ()> {
        use {Argument::*, OperandKind as Kind};
        let inst = &mut self.0;
        match (field.kind, *arguments.first().ok_or(())?) {
            (Kind::Register(_, Some(RegBank::General)), Float(_)) => return Err(()),
            (Kind::Register(position, Some(RegBank::General)), General(register))
            | (Kind::Register(position, _), Float(register))
            | (Kind::Base(position), Address(_, register) | Indexed(_, register))
            | (Kind::Index(position), Indexed(register, _)) => position.set(inst, register.into()),
            (Kind::Zero, General(reg::ZERO)) => {}
            (Kind::Value(FixupField::Branch | FixupField::Jump), Value(target)) => {
                inst.imm = target
            }
            (Kind::Value(_) | Kind::Amount | Kind::Code, Value(value))
            | (Kind::Offset, Address(value, _))
                if !is_address(value) =>
            {
                inst.imm = value
            }
            (Kind::Position, Value(Imm::Int(position))) => {
                inst.imm = Imm::Wide([position as u32, 0])
            }
            (Kind::Size | Kind::Extent, Value(Imm::Int(size)))
                if let Imm::Wide([position, _]) = inst.imm =>
            {
                inst.imm = Imm::Wide([position, size as u32])
            }
            (Kind::Flag, Flag(number)) | (Kind::Special, General(PhysReg(number))) => {
                inst.op.number = number
            }
            (Kind::Hint, Value(Imm::Int(hint @ 0..32))) => inst.op.number = hint as u8,
            _ => return Err(()),
        }
        // An offset or an index shares its argument with the base, which follows.
        if !matches!(field.kind, Kind::Offset | Kind::Index(_)) {
            *arguments = &arguments[1..];
        }
        Ok(())
    }

    fn is_present(&self, group: &[SyntaxToken<OperandField>], arguments: &&[Argument]) -> bool {
        match group.iter().find_map(SyntaxToken::get_operand).map(|field| field.kind) {
            Some(OperandKind::Flag) => matches!(arguments, [Argument::Flag(_), ..]),
            _ => !arguments.is_empty(),
        }
    }
}
