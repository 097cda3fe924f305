//! The assembly matcher: parses an instruction by trying the syntax of each encoding with its
//! mnemonic.
//!
//! The syntax only assigns operand positions. The encoder checks constraints and may select another
//! encoding: `ands r0, r0, r1` matches a 32-bit syntax and is encoded in 16 bits.

mod divided;
mod mnemonic;
mod operands;
mod vector_aliases;
mod vector_operands;

use halfword_mc::assembler::Cursor;
use halfword_mc::table::{Mismatch, select_candidate};
use halfword_mc::{Error, Imm, PhysReg};

use self::divided::NEEDS_UNIFIED_SYNTAX;
pub use self::divided::Syntax;
use self::mnemonic::{ParsedMnemonic, normalize_types};
pub use self::operands::parse_register_list;
use super::encoding::{Encoding, OperandField};
use super::{
    Address, Cond, Features, FlagMode, Indexing, Inst, InstructionSet, ItState, Op, Opcode,
};
use super::{
    InstAccessors, Subtarget, VectorForm, VptPredicate, build, encode, encode_vpt_mask, reg, table,
};

/// Resolves register names and expressions for the matcher.
pub trait OperandContext {
    fn lookup_register(&self, name: &[u8]) -> Option<PhysReg>;

    /// Parses an expression whose value may be unresolved until layout.
    fn parse_operand(&mut self, line: &mut Cursor) -> Result<Imm, Error>;

    /// Parses a constant expression.
    fn parse_constant(&mut self, line: &mut Cursor) -> Result<i64, Error>;

    /// Records a branch future's branch point, or the end of that branch if `_is_end`, for layout
    /// to resolve.
    fn record_branch_point(&mut self, _point: Imm, _is_end: bool) {}

    /// Returns the VPT predicate of the instruction being parsed.
    fn get_vpt_predicate(&self) -> VptPredicate;

    fn get_syntax(&self) -> Syntax {
        Syntax::Unified
    }
}

/// Parses the remainder of `line` as an encodable instruction, or as `ldr rd, =value`, which yields
/// [`Op::LoadLiteral`]. On failure, `line` points at the error.
pub fn parse_instruction(
    line: &mut Cursor,
    subtarget: Subtarget,
    it_state: ItState,
    context: &mut impl OperandContext,
) -> Result<Inst, Error> {
    line.peek();
    let start = *line;
    let mut word = String::from_utf8_lossy(line.take_word()).to_ascii_lowercase();
    let vpt_predicate = context.get_vpt_predicate();
    let mask = take_vpt_suffix(&mut word, vpt_predicate).inspect_err(|_| *line = start)?;
    if let Some(inst) = parse_select_alias(&word, line, context)? {
        return find_encodable_form(inst, subtarget, it_state)
            .ok_or_else(|| diagnose_unencodable(line, start, &inst, subtarget, it_state));
    }
    if let Some(inst) = parse_it_instruction(&word, line)? {
        if subtarget.is_thumb() && context.get_syntax() == Syntax::Divided {
            *line = start;
            return Err(Error::new(NEEDS_UNIFIED_SYNTAX));
        }
        // A32 accepts IT blocks too, so that one source assembles for both instruction sets.
        let is_valid = subtarget.is_a32() || encode(&inst, subtarget, it_state).is_some();
        return if is_valid {
            Ok(inst)
        } else {
            Err(diagnose_unencodable(line, start, &inst, subtarget, it_state))
        };
    }
    normalize_types(&mut word);
    let has_encodings = |word: &str| {
        ParsedMnemonic::parse_all(word)
            .any(|mnemonic| mnemonic.iter_encodings(subtarget).next().is_some())
    };
    if let Some(unified) = divided::move_condition_to_end(&word)
        && !has_encodings(&word)
        && has_encodings(&unified)
    {
        word = unified;
    }
    let operands = *line;
    match_encodings(&word, mask, start, line, (subtarget, it_state), context).or_else(|error| {
        let parsed = ParsedMnemonic::parse_all(&word).find_map(|mnemonic| {
            let mut lookahead = operands;
            let inst = vector_aliases::parse_constant_operation(
                &mnemonic,
                &mut lookahead,
                (subtarget, it_state),
                context,
            )?;
            *line = lookahead;
            Some(inst)
        });
        parsed.ok_or(error)
    })
}

/// Parses the operands in `line` with each syntax of the mnemonic `word` until the result is
/// encodable. `start` is the statement's position, and `mask` is the mask of the VPT block that it
/// opens.
fn match_encodings<'t>(
    word: &str,
    mask: Option<i32>,
    start: Cursor<'t>,
    line: &mut Cursor<'t>,
    (subtarget, it_state): (Subtarget, ItState),
    context: &mut impl OperandContext,
) -> Result<Inst, Error> {
    let vpt_predicate = context.get_vpt_predicate();
    let is_divided = subtarget.is_thumb() && context.get_syntax() == Syntax::Divided;
    let operands = *line;
    let mut match_syntax = |shortened: bool| {
        let candidates = ParsedMnemonic::parse_all(word).flat_map(|mnemonic| {
            mnemonic.iter_encodings(subtarget).map(move |encoding| (mnemonic, encoding))
        });
        select_candidate(candidates, |(mnemonic, encoding)| {
            let opcode = mnemonic.match_opcode(encoding).ok_or(Mismatch::Inapplicable)?;
            let opcode = Opcode { vpt_predicate, ..opcode };
            let tokens =
                operands::get_operand_syntax(encoding, shortened).ok_or(Mismatch::Inapplicable)?;
            let mut lookahead = operands;
            let inst = operands::parse_operands(encoding, opcode, tokens, &mut lookahead, context)
                .map_err(|error| Mismatch::Syntax {
                    offset: lookahead.offset(),
                    error: Box::new((lookahead, error)),
                })?;
            let inst = Inst { imm: mask.map_or(inst.imm, Imm::Int), ..inst };
            let inst = mnemonic.rewrite.map_or(Some(inst), |rewrite| rewrite(inst));
            let inst = inst.ok_or(Mismatch::Inapplicable)?;
            let form = match is_divided {
                true => divided::convert_thumb(inst, mnemonic.base, subtarget),
                false => find_encodable_form(inst, subtarget, it_state),
            };
            form.inspect(|_| *line = lookahead).ok_or(Mismatch::Unencodable(inst))
        })
    };
    // The two-operand forms apply only if no full syntax matches.
    let result = match_syntax(false).or_else(|mismatch| match mismatch {
        Mismatch::Unencodable(_) => Err(mismatch),
        _ => match_syntax(true).map_err(|later| mismatch.select_closer(later)),
    });
    result.map_err(|mismatch| match mismatch {
        Mismatch::Inapplicable => {
            *line = start;
            unknown_mnemonic_error(word, start, subtarget)
        }
        Mismatch::Syntax { error, .. } => {
            let (position, error) = *error;
            *line = position;
            error
        }
        Mismatch::Unencodable(inst) => {
            let error = diagnose_unencodable(line, start, &inst, subtarget, it_state);
            let is_unified = is_divided && find_encodable_form(inst, subtarget, it_state).is_some();
            if is_unified { Error::new(NEEDS_UNIFIED_SYNTAX) } else { error }
        }
    })
}

/// Removes the `t` or `e` of an instruction in a VPT block. From `vpst` or `vpt` it removes the
/// letters that describe the block, and gives them as a mask.
fn take_vpt_suffix(word: &mut String, vpt_predicate: VptPredicate) -> Result<Option<i32>, Error> {
    let end = word.find('.').unwrap_or(word.len());
    if vpt_predicate != VptPredicate::Outside {
        if !word[..end].ends_with(vpt_predicate.suffix()) {
            return Err(Error::new(format!(
                "the VPT block gives this instruction the suffix `{}`",
                vpt_predicate.suffix()
            )));
        }
        word.remove(end - 1);
        return Ok(None);
    }
    let letters = ["vpst", "vpt"].iter().find_map(|base| word[..end].strip_prefix(base));
    let Some(letters) = letters.filter(is_block_pattern) else { return Ok(None) };
    let (mask, start) =
        (encode_vpt_mask(letters.chars().map(|letter| letter == 'e')), end - letters.len());
    word.replace_range(start..end, "");
    Ok(Some(mask))
}

fn is_block_pattern(letters: &&str) -> bool {
    letters.len() < 4 && letters.chars().all(|letter| "te".contains(letter))
}

/// Parses `cset`, `csetm`, `cinc`, `cinv` and `cneg`: aliases of `csinc`, `csinv` and `csneg` with
/// the condition inverted.
fn parse_select_alias(
    word: &str,
    line: &mut Cursor,
    context: &impl OperandContext,
) -> Result<Option<Inst>, Error> {
    let op = match word {
        "cset" | "cinc" => Op::Csinc,
        "csetm" | "cinv" => Op::Csinv,
        "cneg" => Op::Csneg,
        _ => return Ok(None),
    };
    let mut register = || {
        let register = line.parse_keyword("a register", |name| context.lookup_register(name))?;
        line.expect(",").map(|()| register.into())
    };
    let result = register()?;
    let source = if word.starts_with("cset") { reg::PC.into() } else { register()? };
    let cond =
        line.parse_keyword("a condition", |name| Cond::from_name(&name.to_ascii_lowercase()))?;
    Ok(Some(build::inst(op, [result], [source, source], Imm::Int(cond.inverse() as i32))))
}

/// Parses `it`, `itt`, `ite` and so on, whose mask letters the table syntax cannot describe.
fn parse_it_instruction(word: &str, line: &mut Cursor) -> Result<Option<Inst>, Error> {
    let Some(letters) = word.strip_prefix("it").filter(is_block_pattern) else { return Ok(None) };
    let first =
        line.parse_keyword("a condition", |name| Cond::from_name(&name.to_ascii_lowercase()))?;
    if first == Cond::Al && letters.contains('e') {
        return Err(Error::new("`al` has no opposite for an `e`"));
    }
    let following =
        letters.chars().map(|letter| if letter == 't' { first } else { first.inverse() });
    Ok(Some(build::it(first, &following.collect::<Vec<Cond>>())))
}

impl ParsedMnemonic<'_> {
    /// Iterates over the encodings with this mnemonic. System register numbers differ between
    /// profiles, so an encoding with a named operand must match the profile of `subtarget`.
    fn iter_encodings(self, subtarget: Subtarget) -> impl Iterator<Item = &'static Encoding> {
        let ops = table::find_operations(self.base, subtarget.set).iter();
        // Exclude the other profile's vector extension. Other unavailable forms remain for
        // diagnostics.
        let other = if subtarget.has(Features::M_PROFILE) { Features::NEON } else { Features::MVE };
        let forms = VectorForm::find_by_mnemonic(self.base, Features::all() - other)
            .filter(move |(_, types)| self.has_types(types));
        let vector = forms.map(move |(form, _)| form.get_encoding(subtarget.set));
        // With Neon, an untyped `vmov` prefers the Neon encoding.
        let is_neon = subtarget.has(Features::NEON) && (self.base, self.types) == ("vmov", "");
        let (before, after) = if is_neon { (Some(vector), None) } else { (None, Some(vector)) };
        let scalar = ops.flat_map(move |&op| table::get_encodings(op, subtarget.set));
        before.into_iter().flatten().chain(scalar).chain(after.into_iter().flatten()).filter(
            move |encoding| {
                let is_named = encoding
                    .row
                    .operands
                    .iter()
                    .any(|field| matches!(field, OperandField::Named(..)));
                encoding.mnemonic.base == self.base
                    && (!is_named || encoding.matches_profile(subtarget.features))
            },
        )
    }
}

/// Returns `inst` or an equivalent instruction that is encodable, if one exists.
fn find_encodable_form(inst: Inst, subtarget: Subtarget, it_state: ItState) -> Option<Inst> {
    if inst.op.vpt_predicate != VptPredicate::Outside
        && !super::operand_roles::is_vector(inst.op.op)
    {
        return None;
    }
    let size = |inst: &Inst| encode(inst, subtarget, it_state).map(|encoded| encoded.size);
    match inst.operation() {
        Op::LoadLiteral => size(&build_literal_load(&inst)).map(|_| inst),
        Op::Ldm | Op::Ldmdb | Op::Stm | Op::Stmdb if subtarget.is_thumb() => {
            let forms = [Some(inst), as_stack_transfer(inst), as_single_transfer(inst)];
            let sized = forms.into_iter().flatten().filter_map(|form| Some((size(&form)?, form)));
            sized.min_by_key(|(size, _)| *size).map(|(_, form)| form)
        }
        _ => [Some(inst), inst.with_opposite_immediate()]
            .into_iter()
            .flatten()
            .find(|form| size(form).is_some()),
    }
}

fn build_literal_load(pseudo: &Inst) -> Inst {
    let load = build::load(Op::Ldr, pseudo.defs[0], Address::literal(Imm::Int(0)));
    load.with_cond(pseudo.op.cond).with_width(pseudo.op.width)
}

/// `ldm sp!` is `pop`, and `stmdb sp!` is `push`.
fn as_stack_transfer(inst: Inst) -> Option<Inst> {
    let op = match inst.operation() {
        Op::Ldm => Op::Pop,
        Op::Stmdb => Op::Push,
        _ => return None,
    };
    let stack = Inst { imm: inst.imm, ..build::nullary(op) };
    (inst.defs[2] == reg::SP.into())
        .then(|| stack.with_cond(inst.op.cond).with_width(inst.op.width))
}

/// The 32-bit Thumb transfers need two registers, so a list of one is a plain load or store.
fn as_single_transfer(inst: Inst) -> Option<Inst> {
    let register = reg::RegBank::Core
        .iter_registers(inst.register_list())
        .next()
        .filter(|_| inst.register_list().count() == 1)?;
    let (base, writes_back) = (inst.uses[0], inst.op.indexing != Indexing::Offset);
    let address = match (matches!(inst.operation(), Op::Ldmdb | Op::Stmdb), writes_back) {
        (false, false) => Address::offset(base, 0),
        (false, true) => Address::offset(base, 4).post_indexed(base),
        (true, false) => Address::offset(base, -4),
        (true, true) => Address::offset(base, -4).pre_indexed(base),
    };
    let access = match inst.operation() {
        Op::Ldm | Op::Ldmdb => build::load(Op::Ldr, register.into(), address),
        _ => build::store(Op::Str, register.into(), address),
    };
    Some(access.with_cond(inst.op.cond).with_width(inst.op.width))
}

/// Diagnoses why `inst` is unencodable by finding a change that makes it encodable, and resets
/// `line` to `start`.
fn diagnose_unencodable<'t>(
    line: &mut Cursor<'t>,
    start: Cursor<'t>,
    inst: &Inst,
    subtarget: Subtarget,
    it_state: ItState,
) -> Error {
    *line = start;
    let fits =
        |inst: Inst, subtarget, it_state| find_encodable_form(inst, subtarget, it_state).is_some();
    let non_m_features = Features::all() - Features::M_PROFILE;
    let other_subtargets =
        [non_m_features, Features::all()].map(|features| Subtarget { features, ..subtarget });
    let unconditional = if inst.operation() == Op::It { *inst } else { inst.with_cond(Cond::Al) };
    let outside_vpt =
        Inst { op: Opcode { vpt_predicate: VptPredicate::Outside, ..inst.op }, ..*inst };
    Error::new(match it_state {
        _ if fits(outside_vpt, subtarget, it_state) => "this instruction cannot be in a VPT block",
        ItState::Inside if fits(*inst, subtarget, ItState::Last) => {
            "a branch must be the last instruction of its IT block"
        }
        ItState::Inside | ItState::Last if fits(unconditional, subtarget, ItState::Outside) => {
            "this instruction cannot be in an IT block"
        }
        ItState::Outside if fits(unconditional, subtarget, it_state) => match subtarget.is_thumb2()
        {
            true => "a conditional instruction must be in an IT block",
            false => "this instruction cannot have a condition",
        },
        _ if subtarget.is_thumb1() && fits(inst.with_flags(FlagMode::Set), subtarget, it_state) => {
            "this CPU has only the form that sets the flags, which is written with `s`"
        }
        _ if other_subtargets.into_iter().any(|other| fits(*inst, other, it_state)) => {
            "this CPU lacks the instruction, or this form of it"
        }
        _ => "an operand is out of range, or is a register that this instruction cannot take",
    })
}

fn unknown_mnemonic_error(word: &str, mut start: Cursor, subtarget: Subtarget) -> Error {
    let is_in = |set| {
        let mut mnemonics = ParsedMnemonic::parse_all(word);
        mnemonics.any(|mnemonic| !table::find_operations(mnemonic.base, set).is_empty())
    };
    match (is_in(InstructionSet::Thumb), is_in(InstructionSet::A32)) {
        _ if word.is_empty() => start.expected_error("an instruction"),
        (true, false) if subtarget.is_a32() => Error::new(format!("only Thumb has `{word}`")),
        (false, true) if subtarget.is_thumb() => Error::new(format!("only A32 has `{word}`")),
        _ => Error::new(format!("the instruction `{word}` is not supported")),
    }
}
