//! Instructions as statements: IT blocks, `ldr r0, =value` and `.inst`.

use halfword_mc::assembler::Cursor;
use halfword_mc::{AsmItem, AsmSourceLoc, Error, Expr, Imm, InstProperties, PhysReg};
use rustc_hash::FxHashMap;

use super::{ArmDialect, Parser};
use crate::emit::Directive;
use crate::isa::matcher::{self, OperandContext, Syntax};
use crate::isa::{self, Cond, Inst, InstAccessors, ItState, Op, VptPredicate, build, reg};

/// The remaining slots of the open IT or VPT block.
#[derive(Default)]
pub(super) struct ItBlock {
    /// The remaining conditions, in reverse order.
    conditions: Vec<Cond>,
    vpt_predicates: Vec<VptPredicate>,
    source_loc: AsmSourceLoc,
}

impl ItBlock {
    fn new(first: Cond, mask: i32, source_loc: AsmSourceLoc) -> ItBlock {
        let later = (mask.trailing_zeros() + 1..4)
            .map(|bit| if (mask >> bit ^ first as i32) & 1 == 0 { first } else { first.inverse() });
        ItBlock {
            conditions: later.chain([first]).collect(),
            vpt_predicates: Vec::new(),
            source_loc,
        }
    }
}

struct StatementContext<'d, 'p, 'a> {
    /// A branch future's branch point and the end of that branch.
    branch_points: &'d mut [Imm; 2],
    /// Parsed expressions and their end offsets, keyed by start offset. Each candidate encoding
    /// requests them again, and parsing one has side effects on the buffer.
    expression_cache: FxHashMap<usize, (Imm, usize)>,
    dialect: &'d ArmDialect,
    parser: &'p mut Parser<'a>,
}

impl OperandContext for StatementContext<'_, '_, '_> {
    fn lookup_register(&self, name: &[u8]) -> Option<PhysReg> {
        self.dialect.find_register(name)
    }

    fn parse_operand(&mut self, line: &mut Cursor) -> Result<Imm, Error> {
        let start = line.offset();
        if let Some(&(operand, end)) = self.expression_cache.get(&start) {
            line.advance(end - start);
            return Ok(operand);
        }
        let expr = self.parser.parse_expression(line)?;
        // `~0x80000000` has 33 significant bits, of which an instruction takes the low 32.
        let operand = match self.parser.try_fold_constant(expr) {
            Expr::Value(value) if let Some(constant @ -0x1_0000_0000..0) = value.as_constant() => {
                Imm::Int(constant as i32)
            }
            expr => self.parser.expr_to_operand(expr)?,
        };
        self.expression_cache.insert(start, (operand, line.offset()));
        Ok(operand)
    }

    fn parse_constant(&mut self, line: &mut Cursor) -> Result<i64, Error> {
        self.parser.parse_constant(line)
    }

    fn record_branch_point(&mut self, point: Imm, is_end: bool) {
        self.branch_points[usize::from(is_end)] = point;
    }

    fn get_syntax(&self) -> Syntax {
        self.dialect.syntax
    }

    fn get_vpt_predicate(&self) -> VptPredicate {
        self.dialect.it_block.vpt_predicates.last().copied().unwrap_or(VptPredicate::Outside)
    }
}

impl ArmDialect {
    pub(super) fn check_it_closed(&self, parser: &Parser) -> Result<(), Error> {
        match self.it_block.conditions[..] {
            [] if self.it_block.vpt_predicates.is_empty() => Ok(()),
            _ => Err(parser.error_at(self.it_block.source_loc, "the block lacks instructions")),
        }
    }

    fn get_it_state(&self) -> ItState {
        match self.it_block.conditions.len() {
            _ if self.subtarget.is_a32() => ItState::Outside,
            0 => ItState::Outside,
            1 => ItState::Last,
            _ => ItState::Inside,
        }
    }

    pub(super) fn parse_machine_instruction(
        &mut self,
        parser: &mut Parser,
        line: &mut Cursor,
    ) -> Result<(), Error> {
        let (subtarget, mut it_state, start) = (self.subtarget, self.get_it_state(), *line);
        let mut branch_points = [Imm::None; 2];
        let mut parse = |line: &mut Cursor, it_state| {
            let (branch_points, expression_cache) = (&mut branch_points, FxHashMap::default());
            matcher::parse_instruction(
                line,
                subtarget,
                it_state,
                &mut StatementContext { dialect: self, parser, branch_points, expression_cache },
            )
        };
        let inst = match parse(line, it_state) {
            Err(error)
                if self.implicit_it && subtarget.is_thumb2() && it_state == ItState::Outside =>
            {
                let mut retry_cursor = start;
                let inst = parse(&mut retry_cursor, ItState::Last).or(Err(error))?;
                self.emit_instruction(build::it(inst.op.cond, &[]), it_state, parser);
                (*line, it_state) = (retry_cursor, ItState::Last);
                inst
            }
            result => result?,
        };
        let inst = match { start }.remaining().contains(&b'#') {
            true => self.resolve_pc_offset(inst, it_state, parser)?,
            false => inst,
        };
        // `bkpt` and `hlt` execute whatever the condition, and have none.
        let expected_cond = self
            .it_block
            .conditions
            .pop()
            .filter(|_| !matches!(inst.operation(), Op::Bkpt | Op::Hlt));
        if let Some(cond) = expected_cond.filter(|&cond| cond != inst.op.cond) {
            let message =
                format!("the IT block gives this instruction the condition `{}`", cond.name());
            return Err(parser.error(message));
        }
        self.it_block.vpt_predicates.pop();
        match (inst.operation(), inst.imm) {
            (Op::Vector, Imm::Int(mask)) if inst.op.form.opens_vpt_block() => {
                self.it_block.vpt_predicates = [false]
                    .into_iter()
                    .chain(isa::decode_vpt_mask(mask))
                    .map(VptPredicate::from_is_else)
                    .collect();
                self.it_block.vpt_predicates.reverse();
                self.it_block.source_loc = parser.source_loc();
                self.emit_instruction(inst, it_state, parser);
            }
            (Op::It, Imm::Int(mask)) => {
                self.it_block = ItBlock::new(inst.op.cond, mask, parser.source_loc());
                if subtarget.is_thumb() {
                    self.emit_instruction(inst, it_state, parser);
                }
            }
            (op, _) if op.is_branch_future() => {
                let [point, branch_end] =
                    branch_points.map(|point| AsmItem::Directive(Directive::BranchPoint(point)));
                parser.emit(branch_end, Some(0));
                parser.emit(point, Some(0));
                self.emit_instruction(inst, it_state, parser);
            }
            (Op::LoadLiteral, _) => match self.as_move(&inst, it_state) {
                Some(inst) => self.emit_instruction(inst, it_state, parser),
                None => self.literals.emit_load(inst, parser),
            },
            _ => self.emit_instruction(inst, it_state, parser),
        }
        Ok(())
    }

    /// Interprets `#constant` in a label position as a PC-relative offset, as LLVM does. Without
    /// `#`, the constant is an absolute address.
    fn resolve_pc_offset(
        &self,
        mut inst: Inst,
        it_state: ItState,
        parser: &mut Parser,
    ) -> Result<Inst, Error> {
        let Imm::Int(offset) = inst.imm else { return Ok(inst) };
        let fixup =
            isa::encode(&inst, self.subtarget, it_state).and_then(|encoded| encoded.fixup());
        let Some(fixup) = fixup.filter(|fixup| fixup.pc_relative) else { return Ok(inst) };
        match inst.operation() {
            op if op.is_branch_future() => return Ok(inst),
            // A label would supply the instruction set of the target, which an offset must not.
            Op::Blx => {
                let message = "`blx` takes a label or an absolute address, not an offset with `#`";
                return Err(parser.error(message));
            }
            op if op.properties().intersects(InstProperties::BRANCH | InstProperties::CALL) => {
                let target = format!(". + {} + {offset}", fixup.pc_bias);
                let target = parser.parse_expression(&mut Cursor::new(target.as_bytes()))?;
                return Ok(Inst { imm: parser.expr_to_operand(target)?, ..inst });
            }
            Op::Adr if offset < 0 => {
                (inst.op.op, inst.imm) = (Op::Sub, Imm::Int(offset.wrapping_neg()))
            }
            Op::Adr => inst.op.op = Op::Add,
            _ => {}
        }
        inst.uses[0] = reg::PC.into();
        let mut forms = [Some(inst), inst.with_opposite_immediate()].into_iter().flatten();
        forms
            .find(|form| isa::encode(form, self.subtarget, it_state).is_some())
            .ok_or_else(|| parser.error(format!("the offset {offset} from `pc` is out of range")))
    }

    /// Returns an encodable move equivalent to `ldr rd, =value`, if one exists.
    fn as_move(&self, load: &Inst, it_state: ItState) -> Option<Inst> {
        let (Imm::Int(value), result) = (load.imm, load.defs[0]) else { return None };
        let plain = build::mov(result, value).with_cond(load.op.cond).with_width(load.op.width);
        let mut moves = [Some(plain), plain.with_opposite_immediate()].into_iter().flatten();
        moves.find(|inst| {
            result != reg::PC.into() && isa::encode(inst, self.subtarget, it_state).is_some()
        })
    }

    fn emit_instruction(&self, inst: Inst, it_state: ItState, parser: &mut Parser) {
        let mut encodings = isa::iter_encodings(&inst, self.subtarget, it_state);
        let shortest = encodings.next();
        let fixed_size_encoding = shortest
            .filter(|first| !first.needs_fixup || encodings.all(|other| other.size == first.size));
        parser.emit(AsmItem::Inst(inst), fixed_size_encoding.map(|encoded| encoded.size.into()));
    }

    /// Reads one operand of `.inst`, `.inst.n` or `.inst.w`.
    pub(super) fn parse_raw_instruction(
        &mut self,
        directive: &str,
        parser: &mut Parser,
        line: &mut Cursor,
    ) -> Result<(), Error> {
        /// The lowest Thumb halfword that starts a 32-bit instruction.
        const FIRST_WIDE: u32 = 0xe800;
        let bits: u32 = parser.parse_integer(line)?;
        let size = match (self.subtarget.is_a32(), directive, bits) {
            (true, ".inst", _) | (false, ".inst.w", _) => 4,
            (true, ..) => return Err(parser.error(format!("only Thumb has `{directive}`"))),
            (false, ".inst.n", ..=0xffff) | (false, ".inst", ..FIRST_WIDE) => 2,
            (false, ".inst", _) if bits >> 16 >= FIRST_WIDE => 4,
            _ => {
                return Err(parser.error(format!("{bits:#x} is no Thumb instruction of this size")));
            }
        };
        self.it_block.conditions.pop();
        self.it_block.vpt_predicates.pop();
        parser.emit(AsmItem::Directive(Directive::Raw { bits, size }), Some(size.into()));
        Ok(())
    }
}
