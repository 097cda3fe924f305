//! Parses operands into the positions that an encoding's syntax assigns to them.

use halfword_mc::assembler::Cursor;
use halfword_mc::table::{OperandMatcher, OperandPosition};
use halfword_mc::{Error, Imm, PhysReg, Reg, RegUnitSet};

use super::OperandContext;
use crate::isa::encoding::{Encoding, OperandField, RegisterField, SyntaxToken, get_float_bank};
use crate::isa::explicit_immediate::ExplicitImmediate;
use crate::isa::field::ImmediateCodec;
use crate::isa::operand_roles::is_vector;
use crate::isa::reg::{self, RegBank};
use crate::isa::{
    BranchFuture, Cond, Format, Indexing, Inst, NamedOperandKind, Op, Opcode, Shift, ShiftKind,
    build, immediate,
};

/// Returns the operand syntax of `encoding`. If `shortened`, returns the two-operand form, as in
/// `add r0, r1`, which omits a def equal to the first use; `None` if there is no such form.
pub(super) fn get_operand_syntax(encoding: &Encoding, shortened: bool) -> Option<&[SyntaxToken]> {
    if !shortened {
        return Some(&encoding.row.tokens);
    }
    let is_untied_at =
        |field: &RegisterField, position| (field.position, field.tied) == (position, position);
    let can_shorten = match &encoding.row.operands[..] {
        _ if encoding.mnemonic.base.starts_with("vtb") => false,
        // A vector shift that also reads its result, or a comparison with zero.
        [OperandField::Register(result), OperandField::Register(source), remaining @ ..]
            if matches!(encoding.mnemonic.base, "vsra" | "vrsra" | "vsli" | "vsri")
                || remaining.is_empty()
                    && is_vector(encoding.spec.op)
                    && encoding.spec.syntax.ends_with("n, #0") =>
        {
            result.position == OperandPosition::FIRST_DEF && result.bank == source.bank
        }
        [OperandField::Register(result), OperandField::Register(source), _, remaining @ ..] => {
            is_untied_at(result, OperandPosition::FIRST_DEF)
                && is_untied_at(source, OperandPosition::FIRST_USE)
                && matches!(encoding.row.tokens[1], SyntaxToken::Text(", "))
                && !matches!(
                    remaining.first(),
                    Some(OperandField::Register(_) | OperandField::FieldWidth { .. })
                )
                && !matches!(encoding.mnemonic.base, "mov" | "mvn" | "vmov")
        }
        _ => false,
    };
    can_shorten.then(|| &encoding.row.tokens[2..])
}

/// Parses the remainder of `line` according to `tokens`, which come from [`get_operand_syntax`].
pub(super) fn parse_operands(
    encoding: &Encoding,
    opcode: Opcode,
    tokens: &[SyntaxToken],
    line: &mut Cursor,
    context: &mut impl OperandContext,
) -> Result<Inst, Error> {
    let inst = Inst { op: opcode, ..build::nullary(opcode.op) };
    let mut parser = OperandParser { inst, second_word: None, previous: PhysReg(0), context };
    parser.match_tokens(tokens, line)?;
    line.expect_end()?;
    let OperandParser { mut inst, second_word, .. } = parser;
    if tokens.len() < encoding.row.tokens.len()
        && let OperandField::Register(result) = encoding.row.operands[0]
    {
        let source = inst.uses[0];
        result.position.set(&mut inst, source);
        result.tied.set(&mut inst, source);
    }
    if inst.op.indexing.writes_back() {
        inst.defs[2] = inst.uses[0];
    }
    inst.imm = match (inst.imm, second_word) {
        (imm, None) => imm,
        (Imm::None, Some(second_word)) => Imm::Wide([0, second_word]),
        (Imm::Int(first), Some(second_word)) => Imm::Wide([first as u32, second_word]),
        _ => return Err(not_constant_error()),
    };
    encoding
        .spec
        .rewrite
        .map_or(Some(inst), |rewrite| rewrite(inst))
        .ok_or_else(|| Error::new("an operand is out of range"))
}

/// Parses a register list such as `{r0-r3, lr}` and returns its bank and units. Q registers count
/// as their D registers. If given, `trailer` must follow the registers.
pub fn parse_register_list(
    line: &mut Cursor,
    trailer: Option<&str>,
    lookup_register: impl Fn(&[u8]) -> Option<PhysReg>,
) -> Result<(RegBank, RegUnitSet), Error> {
    line.expect("{")?;
    let bank = reg::get_bank(
        { *line }.parse_keyword("a register", &lookup_register).inspect_err(|_| _ = line.peek())?,
    );
    let parse_member = |line: &mut Cursor| {
        line.parse_keyword(describe_bank(bank), |name| {
            lookup_register(name).filter(|&r| reg::get_bank(r) == bank)
        })
    };
    let mut listed = RegUnitSet::EMPTY;
    loop {
        let first = parse_member(line)?;
        let last = if line.eat("-") { parse_member(line)? } else { first };
        if last < first {
            return Err(Error::new("the range of registers runs backwards"));
        }
        listed |= reg::collect_units((first.0..=last.0).map(PhysReg));
        let ends = match trailer {
            Some(trailer) => {
                line.expect(",")?;
                let mut lookahead = *line;
                let is_next = lookahead.take_word().eq_ignore_ascii_case(trailer.as_bytes());
                *line = if is_next { lookahead } else { *line };
                is_next
            }
            None => !line.eat(","),
        };
        if ends {
            line.expect("}")?;
            return Ok((if bank == RegBank::Quad { RegBank::Double } else { bank }, listed));
        }
    }
}

fn describe_bank(bank: RegBank) -> &'static str {
    match bank {
        RegBank::Core => "a core register",
        RegBank::Single => "an S register",
        RegBank::Double => "a D register",
        RegBank::Quad => "a Q register",
    }
}

fn not_constant_error() -> Error {
    Error::new("expected a constant that is defined by now")
}

fn parse_shift_kind(name: &[u8]) -> Option<ShiftKind> {
    let matches_name = |known: &str| known.as_bytes().eq_ignore_ascii_case(name);
    ShiftKind::ALL
        .into_iter()
        .find(|kind| matches_name(kind.name()))
        .or(matches_name("asl").then_some(ShiftKind::Lsl))
}

/// Matches the literal `text` of a syntax. `#` is optional; a trailing one is consumed with the
/// immediate.
fn parse_literal_text(mut text: &str, line: &mut Cursor) -> Result<(), Error> {
    while !text.is_empty() {
        let word = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let token;
        (token, text) = text.split_at(word.unwrap_or(text.len()).max(1));
        match token {
            " " => {}
            "#" if text.is_empty() => {}
            // GNU as also writes `p15, c7` as `15, cr7`.
            "#" | "p" => _ = line.eat(token),
            "c" if line.eat("cr") => {}
            "lsl" if line.eat("asl") => {}
            _ => line.expect(token)?,
        }
    }
    Ok(())
}

pub(super) struct OperandParser<'s, S> {
    pub inst: Inst,
    /// The second word of the immediate.
    second_word: Option<u32>,
    /// The last register that was read.
    previous: PhysReg,
    pub context: &'s mut S,
}

impl<'t, S: OperandContext> OperandMatcher<OperandField, Cursor<'t>> for OperandParser<'_, S> {
    type Error = Error;

    fn match_text(&mut self, text: &str, line: &mut Cursor<'t>) -> Result<(), Error> {
        parse_literal_text(text, line)
    }

    fn match_operand(&mut self, field: &OperandField, line: &mut Cursor<'t>) -> Result<(), Error> {
        self.parse_operand(field, line)
    }

    fn is_present(&self, group: &[SyntaxToken], line: &Cursor<'t>) -> bool {
        let mut line = *line;
        match group {
            [_, SyntaxToken::Operand(OperandField::Register(_))] => {
                line.eat(",") && self.context.lookup_register(line.take_word()).is_some()
            }
            [SyntaxToken::Text(text), ..] if text.starts_with(',') => line.eat(","),
            _ => !line.is_at_end(),
        }
    }

    fn apply_default(&mut self, field: &OperandField) {
        match field {
            OperandField::Register(field) => {
                field.position.set(&mut self.inst, PhysReg(self.previous.0 + 1).into())
            }
            OperandField::Immediate(_) => self.inst.imm = Imm::Int(0),
            OperandField::Named(NamedOperandKind::Barrier, _) => self.inst.imm = Imm::Int(15),
            _ => {}
        }
    }
}

impl<S: OperandContext> OperandParser<'_, S> {
    fn parse_operand(&mut self, operand: &OperandField, line: &mut Cursor) -> Result<(), Error> {
        match *operand {
            OperandField::Register(field) => self.parse_register(field, line)?,
            OperandField::Immediate(number) if number.codec == ImmediateCodec::Float => {
                let value = immediate::to_float_immediate(parse_float(line)?);
                let value = value.ok_or_else(|| Error::new("`vmov` cannot hold this number"))?;
                self.inst.imm = Imm::Int(value.to_bits() as i32);
            }
            OperandField::Immediate(number) if number.codec == ImmediateCodec::ByteMask => {
                line.eat("#");
                let bytes = self.context.parse_constant(line)?.to_be_bytes();
                let mask = bytes.iter().try_fold(0, |mask, &byte| {
                    matches!(byte, 0 | 0xff).then_some(mask << 1 | i32::from(byte & 1))
                });
                self.inst.imm =
                    Imm::Int(mask.ok_or_else(|| Error::new("each byte must be 0 or 0xff"))?);
            }
            OperandField::Tuple { .. }
            | OperandField::NeonAddress { .. }
            | OperandField::MveAddress { .. }
            | OperandField::VptMask(_) => self.parse_vector_operand(operand, line)?,
            OperandField::Immediate(number) => self.parse_number(number.codec, line)?,
            OperandField::Label(_) if self.inst.op.op == Op::Blx => {
                self.inst.imm = self.parse_immediate(line)?
            }
            OperandField::Label(_) => {
                line.eat("#");
                self.inst.imm = self.context.parse_operand(line)?;
            }
            OperandField::SecondWord(_) | OperandField::FieldWidth { .. } => {
                self.second_word = Some(self.parse_constant(line, u32::MAX)?)
            }
            OperandField::Nibble { index, .. } => {
                *self.second_word.get_or_insert(0) |= self.parse_constant(line, 15)? << (4 * index)
            }
            OperandField::Named(kind, _) => {
                self.inst.imm = Imm::Int(self.parse_named_operand(kind, line)?)
            }
            OperandField::Shift { .. } if line.eat("rrx") => self.inst.op.shift = Shift::RRX,
            OperandField::Shift { .. } => {
                let kind = line.parse_keyword("a shift", parse_shift_kind)?;
                self.parse_shift_amount(kind, line)?
            }
            OperandField::ShiftAmount { kind, .. } => self.parse_shift_amount(kind, line)?,
            OperandField::ShiftKind(_) => {
                self.inst.op.shift =
                    Shift::by_register(line.parse_keyword("a shift", parse_shift_kind)?)
            }
            OperandField::Sign(_) if line.eat("-") => {
                self.inst.op.indexing = self.inst.op.indexing.to_subtracting()
            }
            OperandField::Sign(_) => _ = line.eat("+"),
            OperandField::WriteBack(_) if line.eat("!") => self.inst.op.indexing = Indexing::Post,
            OperandField::List { .. } | OperandField::SingleRegisterList(_) => {
                self.parse_list(true, line)?
            }
            OperandField::FloatList { .. } => self.parse_list(false, line)?,
            OperandField::BranchPoint(_) => match self.parse_branch_point(line, false)? {
                Some(gap) if BranchFuture::is_valid_gap(gap) => {
                    BranchFuture { gap, ..BranchFuture::from_opcode(self.inst.op) }
                        .store_in(&mut self.inst.op)
                }
                Some(_) => return Err(Error::new("the branch point is out of range")),
                None => {}
            },
            OperandField::BranchEnd(size) => {
                let expected = BranchFuture::from_opcode(self.inst.op).gap + size;
                if self.parse_branch_point(line, true)?.is_some_and(|gap| gap != expected) {
                    return Err(Error::new("this is not the end of the branch"));
                }
            }
            OperandField::FutureCondition(_) => {
                let cond = line.parse_keyword("a condition", |name| {
                    Cond::from_name(&name.to_ascii_lowercase())
                })?;
                BranchFuture { cond, ..BranchFuture::from_opcode(self.inst.op) }
                    .store_in(&mut self.inst.op)
            }
            OperandField::FloatZero if parse_float(line)? != 0.0 => {
                return Err(Error::new("expected zero"));
            }
            OperandField::FloatZero | OperandField::WriteBack(_) | OperandField::ItCondition(_) => {
            }
        }
        Ok(())
    }

    pub fn parse_register(&mut self, field: RegisterField, line: &mut Cursor) -> Result<(), Error> {
        let format = self.inst.op.format;
        let bank = (field.bank.is_some() || format != Format::None).then(|| field.get_bank(format));
        let earlier = field.position.get(&self.inst);
        let description = match bank {
            _ if earlier.is_some() => "the same register again",
            Some(bank) => describe_bank(bank),
            None => "an S or D register",
        };
        let is_acceptable = |&register: &PhysReg| {
            let is_float = matches!(reg::get_bank(register), RegBank::Single | RegBank::Double);
            bank.map_or(is_float, |bank| bank == reg::get_bank(register))
                && [Reg::NONE, register.into()].contains(&earlier)
        };
        self.previous = line.parse_keyword(description, |name| {
            match self.inst.op.get_pc_alias() {
                Some(alias) if name.eq_ignore_ascii_case(alias.as_bytes()) => Some(reg::PC),
                Some(_) => {
                    self.context.lookup_register(name).filter(|&register| register != reg::PC)
                }
                None => self.context.lookup_register(name),
            }
            .filter(is_acceptable)
        })?;
        if bank.is_none() {
            self.set_format(reg::get_bank(self.previous));
        }
        field.position.set(&mut self.inst, self.previous.into());
        field.tied.set(&mut self.inst, self.previous.into());
        Ok(())
    }

    fn parse_number(&mut self, codec: ImmediateCodec, line: &mut Cursor) -> Result<(), Error> {
        let mut start = *line;
        self.inst.imm = self.parse_immediate(line)?;
        match (codec, self.inst.imm) {
            (ImmediateCodec::Signed, Imm::Int(0)) if !is_vector(self.inst.op.op) => {
                start.eat("#");
                if start.eat("-") && start.take_word() == b"0" {
                    ExplicitImmediate::NegativeZero.store_in(&mut self.inst.op);
                }
            }
            (ImmediateCodec::A32Modified, Imm::Int(byte @ 0..=255)) if line.eat(",") => {
                let rotation = self.parse_constant(line, 30)?;
                if rotation % 2 != 0 {
                    return Err(Error::new(format!("the rotation {rotation} is not even")));
                }
                self.inst.imm = Imm::Int(byte.rotate_right(rotation));
                ExplicitImmediate::Rotation(rotation as u8).store_in(&mut self.inst.op);
            }
            _ => {}
        }
        Ok(())
    }

    fn set_format(&mut self, bank: RegBank) {
        self.inst.op.format = if bank == RegBank::Single { Format::F32 } else { Format::F64 };
    }

    /// Parses a branch point. Returns its offset from the end of the branch future, or `None` if
    /// layout must resolve it.
    fn parse_branch_point(
        &mut self,
        line: &mut Cursor,
        is_end: bool,
    ) -> Result<Option<i32>, Error> {
        let point = self.parse_immediate(line)?;
        self.context.record_branch_point(point, is_end);
        Ok(if let Imm::Int(gap) = point { Some(gap) } else { None })
    }

    fn parse_list(&mut self, expects_core: bool, line: &mut Cursor) -> Result<(), Error> {
        let start = *line;
        let (bank, RegUnitSet(listed)) =
            parse_register_list(line, self.inst.op.op.list_trailer(), |name| {
                self.context.lookup_register(name)
            })?;
        let format = self.inst.op.format;
        if expects_core != (bank == RegBank::Core)
            || format != Format::None && bank != get_float_bank(format)
        {
            *line = start;
            let expected = if expects_core { "core" } else { "S or D" };
            return Err(Error::new(format!("expected a list of {expected} registers")));
        }
        if !expects_core {
            self.set_format(bank);
        }
        self.inst.imm = Imm::Wide([listed as u32, (listed >> 32) as u32]);
        Ok(())
    }

    /// Without a `#`, the name of a register or of a shift is never taken for a symbol.
    pub fn parse_immediate(&mut self, line: &mut Cursor) -> Result<Imm, Error> {
        if line.take_while(|byte| b"#$".contains(&byte)).is_empty() {
            let mut lookahead = *line;
            lookahead.take_while(|byte| b"+-".contains(&byte));
            let name = lookahead.take_word();
            let is_shift = parse_shift_kind(name).is_some() || name.eq_ignore_ascii_case(b"rrx");
            if is_shift || self.context.lookup_register(name).is_some() {
                return Err(line.expected_error("an immediate"));
            }
        }
        self.context.parse_operand(line)
    }

    fn parse_constant(&mut self, line: &mut Cursor, max: u32) -> Result<u32, Error> {
        match self.parse_immediate(line)? {
            Imm::Int(value) if value as u32 <= max => Ok(value as u32),
            Imm::Int(value) => Err(Error::new(format!("{value} is not between 0 and {max}"))),
            _ => Err(not_constant_error()),
        }
    }

    fn parse_shift_amount(&mut self, kind: ShiftKind, line: &mut Cursor) -> Result<(), Error> {
        let max = if matches!(kind, ShiftKind::Lsr | ShiftKind::Asr) { 32 } else { 31 };
        self.inst.op.shift = Shift::new(kind, self.parse_constant(line, max)? as u8);
        Ok(())
    }

    fn parse_named_operand(
        &mut self,
        kind: NamedOperandKind,
        line: &mut Cursor,
    ) -> Result<i32, Error> {
        let description = match kind {
            NamedOperandKind::Barrier if matches!(line.peek(), Some(b'#' | b'0'..=b'9')) => {
                return self.parse_constant(line, 15).map(|option| option as i32);
            }
            NamedOperandKind::Condition => "a condition",
            NamedOperandKind::Barrier => "a barrier option",
            NamedOperandKind::Interrupts => "some of `aif`",
            NamedOperandKind::Endianness => "`le` or `be`",
            _ => "a special register",
        };
        line.parse_keyword(description, |name| kind.parse_name(str::from_utf8(name).ok()?))
    }
}

/// Parses a decimal number, or the bits of an `f32` in hexadecimal.
pub(super) fn parse_float(line: &mut Cursor) -> Result<f64, Error> {
    line.eat("#");
    let mut lookahead = *line;
    let text = String::from_utf8_lossy(lookahead.take_remaining());
    let value = match text.strip_prefix("0x") {
        Some(digits) => {
            u32::from_str_radix(digits, 16).ok().map(|bits| f32::from_bits(bits).into())
        }
        None => text.parse().ok(),
    };
    let value = value.ok_or_else(|| line.expected_error("a number"))?;
    *line = lookahead;
    Ok(value)
}
