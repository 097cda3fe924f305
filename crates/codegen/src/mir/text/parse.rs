//! The parser of machine IR. Each line is a function property, a block header, an instruction or a
//! block's edges. The result is verified, so that a violation is reported at its line.

use cranelift_entity::SecondaryMap;
use halfword_ir::{Align, DebugLoc, LandingPadId};
use halfword_mc::{
    self as mc, FrameIndex, Imm, Label, PhysReg, Reg, RegUnitSet, RelocationSpecifier, SymbolNames,
    VReg,
};
use rustc_hash::FxHashMap;

use super::lexer::Lexer;
use super::{FunctionText, OpcodeSyntax, parse_variant};
use crate::mir::verify::{VerifierError, check_invariants};
use crate::mir::{
    Block, BlockData, Edge, FrameObject, FrameObjectKind, Function, ImplicitOperands, Inst,
    MirPhase, RegClass, SlotClass, TargetInstrInfo, TerminatorKind,
};
use crate::{Error, OptLevel};

/// The limits on block and virtual register numbers, which bound the memory for unused numbers.
const MAX_BLOCK_COUNT: u32 = 1 << 20;
const MAX_VREG_COUNT: u32 = 1 << 24;
/// The limit on the total size of the frame, so that its offsets fit in 31 bits.
const MAX_FRAME_SIZE: u64 = 1 << 30;

/// The line numbers of a block's header and of each of its instructions.
#[derive(Clone, Default)]
struct BlockLines {
    header: usize,
    insts: Vec<usize>,
}

struct Parser<'a, M: TargetInstrInfo> {
    function: Function<M::Op>,
    instr_info: &'a M,
    names: &'a SymbolNames,
    registers: FxHashMap<String, PhysReg>,
    /// Caches [`OpcodeSyntax::parse_opcode`], which may search a table.
    opcodes: FxHashMap<&'a str, M::Op>,
    lines: SecondaryMap<Block, BlockLines>,
    /// The block whose edges have not been read yet.
    open_block: Option<Block>,
    frame_size: u64,
}

/// Parses the lines of `source` after its `function` line, and verifies that they are a function in
/// `phase`. Its symbols are interned in `names`.
pub fn parse_function<M: TargetInstrInfo>(
    source: FunctionText,
    opt_level: OptLevel,
    phase: MirPhase,
    instr_info: &M,
    names: &SymbolNames,
) -> Result<Function<M::Op>, Error> {
    let registers = (0..M::Op::REGISTER_COUNT).map(PhysReg);
    let mut parser = Parser {
        function: Function::new(opt_level),
        instr_info,
        names,
        registers: registers.map(|reg| (M::Op::display_register(reg).to_string(), reg)).collect(),
        opcodes: FxHashMap::default(),
        lines: SecondaryMap::new(),
        open_block: None,
        frame_size: 0,
    };
    for (line, line_text) in (source.first_line..).zip(source.text.lines()).skip(1) {
        parser
            .parse_line(Lexer(line_text), line)
            .map_err(|message| source.create_error(line, message))?;
    }
    let Parser { function, lines, open_block, .. } = parser;
    if function.order.is_empty() {
        return Err(source.create_error(source.first_line, "the function has no blocks".into()));
    }
    if let Some(block) = open_block {
        return Err(source.create_error(lines[block].header, describe_open_block(block)));
    }
    match check_invariants(&function, instr_info, phase) {
        Ok(()) => Ok(function),
        Err(VerifierError { block, inst_index, message }) => {
            let line = inst_index.map_or(lines[block].header, |index| lines[block].insts[index]);
            Err(source.create_error(line, message))
        }
    }
}

fn describe_open_block(block: Block) -> String {
    format!("{block} does not end with a line that starts with `->`")
}

fn read_align(lexer: &mut Lexer) -> Result<Align, String> {
    let bytes = lexer.read_parenthesized(Lexer::read_integer)?;
    Align::new(bytes)
        .ok_or_else(|| format!("the alignment {bytes} is not a power of two below 2^32"))
}

/// Checks that `index`, the number in the definition of a `prefix` entity, is `expected`.
fn check_next_index(prefix: &str, index: u32, expected: usize) -> Result<(), String> {
    match index as usize == expected {
        true => Ok(()),
        false => Err(format!("expected `{prefix}{expected}`, found `{prefix}{index}`")),
    }
}

impl<'a, M: TargetInstrInfo> Parser<'a, M> {
    fn parse_line(&mut self, mut lexer: Lexer<'a>, line: usize) -> Result<(), String> {
        if lexer.is_at_end() {
            return Ok(());
        }
        match (self.open_block, lexer.accept_index("b")) {
            (Some(block), Some(_)) => return Err(describe_open_block(block)),
            (None, Some(index)) => self.parse_block_header(&mut lexer, index, line)?,
            (Some(block), None) if lexer.accept("->") => self.parse_edges(&mut lexer, block)?,
            (Some(block), None) => {
                let inst = self.parse_inst(&mut lexer)?;
                self.function.blocks[block].insts.push(inst);
                self.lines[block].insts.push(line);
            }
            (None, None) if self.function.order.is_empty() => self.parse_property(&mut lexer)?,
            (None, None) => return Err(lexer.describe_mismatch("a block header")),
        }
        lexer.expect_end()
    }

    fn parse_property(&mut self, lexer: &mut Lexer) -> Result<(), String> {
        if let Some(index) = lexer.accept_index("slot") {
            check_next_index("slot", index, self.function.frame.objects.len())?;
            return self.parse_frame_object(lexer);
        }
        if let Some(index) = lexer.accept_index("table") {
            check_next_index("table", index, self.function.jump_tables.len())?;
            lexer.expect("=")?;
            self.function.jump_tables.push(lexer.read_list(Lexer::read_integer)?);
            return Ok(());
        }
        let start = *lexer;
        match lexer.read_word() {
            "block_count" => self.reserve_blocks(lexer.read_integer()?)?,
            "vreg_count" => self.reserve_vregs(lexer.read_integer()?)?,
            "calls_returns_twice" => self.function.calls_returns_twice = true,
            "delay_slots_filled" => self.function.are_delay_slots_filled = true,
            "dynamic_allocation" => self.function.frame.has_dynamic_allocation = true,
            "live_ins" => self.function.live_ins = Some(self.parse_units(lexer)?),
            "undefined_reads" => self.function.undefined_reads = self.parse_units(lexer)?,
            "outgoing_args_size" => {
                let size = lexer.read_integer()?;
                self.function.frame.max_outgoing_args_size = size;
                self.add_to_frame_size(size.into())?;
            }
            _ => return Err(start.describe_mismatch("a function property or a block header")),
        }
        Ok(())
    }

    fn parse_frame_object(&mut self, lexer: &mut Lexer) -> Result<(), String> {
        use FrameObjectKind::{Guard, Incoming, Local, Outgoing, Spill};
        lexer.expect("=")?;
        let kind = match lexer.accept_keyword("incoming") {
            true => Incoming(lexer.read_parenthesized(Lexer::read_integer)?),
            false => lexer.expect_word("a frame object kind", |word| {
                parse_variant(&[Local, Spill, Outgoing, Guard], word)
            })?,
        };
        let size =
            lexer.expect("size").and_then(|()| lexer.read_parenthesized(Lexer::read_integer))?;
        let align = lexer.expect("align").and_then(|()| read_align(lexer))?;
        let classes = [SlotClass::AddressTaken, SlotClass::SmallArray, SlotClass::LargeArray];
        let class = lexer.accept_word(|word| parse_variant(&classes, word)).unwrap_or_default();
        self.function.frame.objects.push(FrameObject { size, align, kind, class });
        let offset = if let Incoming(offset) = kind { offset.unsigned_abs() } else { 0 };
        self.add_to_frame_size([size, align.bytes(), offset].map(u64::from).iter().sum())
    }

    fn add_to_frame_size(&mut self, bytes: u64) -> Result<(), String> {
        self.frame_size += bytes;
        match self.frame_size <= MAX_FRAME_SIZE {
            true => Ok(()),
            false => Err(format!("the frame is larger than {MAX_FRAME_SIZE} bytes")),
        }
    }

    /// Adds dead blocks until there are at least `count` blocks.
    fn reserve_blocks(&mut self, count: u32) -> Result<(), String> {
        if count > MAX_BLOCK_COUNT {
            return Err(format!("the function has more than {MAX_BLOCK_COUNT} block numbers"));
        }
        while self.function.blocks.len() < count as usize {
            self.function.blocks.push(BlockData::new(0.0));
        }
        Ok(())
    }

    /// Adds virtual registers until there are at least `count`. Each gets its class where it is
    /// defined.
    fn reserve_vregs(&mut self, count: u32) -> Result<(), String> {
        if count > MAX_VREG_COUNT {
            return Err(format!("the function has more than {MAX_VREG_COUNT} virtual registers"));
        }
        while self.function.classes.len() < count as usize {
            self.function.new_vreg(RegClass(0));
        }
        Ok(())
    }

    fn resolve_block(&mut self, index: u32) -> Result<Block, String> {
        self.reserve_blocks(index.saturating_add(1)).map(|()| Block::from_u32(index))
    }

    fn parse_block_header(
        &mut self,
        lexer: &mut Lexer,
        index: u32,
        line: usize,
    ) -> Result<(), String> {
        let (block, mut data) = (self.resolve_block(index)?, BlockData::new(1.0));
        if !self.function.blocks[block].insts.is_empty() {
            return Err(format!("{block} is defined twice"));
        }
        if lexer.starts_with("(") {
            let parse_param = |lexer: &mut Lexer| {
                let param = self.parse_def(lexer)?.as_virtual();
                param.ok_or_else(|| "a block parameter must be a virtual register".into())
            };
            data.params = lexer.read_list(parse_param)?.into();
        }
        lexer.expect(":")?;
        while !lexer.is_at_end() {
            let start = *lexer;
            match lexer.read_word() {
                "frequency" => data.frequency = lexer.read_parenthesized(Lexer::read_float)?,
                "address_taken" => data.address_taken = true,
                "landing_pad" => {
                    let pad: u32 = lexer.read_parenthesized(Lexer::read_integer)?;
                    if pad >= MAX_BLOCK_COUNT {
                        return Err(format!("the landing pad index {pad} is out of range"));
                    }
                    data.landing_pad = Some(LandingPadId::from_u32(pad));
                }
                "delay_slots" => {
                    data.delay_slot_count = lexer.read_parenthesized(Lexer::read_integer)?
                }
                _ => return Err(start.describe_mismatch("a block attribute")),
            }
        }
        self.function.blocks[block] = data;
        self.function.order.push(block);
        (self.lines[block].header, self.open_block) = (line, Some(block));
        Ok(())
    }

    fn parse_edges(&mut self, lexer: &mut Lexer, block: Block) -> Result<(), String> {
        use TerminatorKind::{AsmGoto, Branch, Exit, Indirect, Invoke, Jump, Table, Unreachable};
        let kind = match lexer.accept_index("table") {
            Some(index) => Table(index),
            None => lexer.expect_word("a terminator kind", |word| {
                parse_variant(&[Jump, Branch, Indirect, Invoke, AsmGoto, Exit, Unreachable], word)
            })?,
        };
        let edges = match lexer.is_at_end() {
            true => Vec::new(),
            false => lexer.read_separated(|lexer| self.parse_edge(lexer))?,
        };
        let data = &mut self.function.blocks[block];
        (data.terminator_kind, data.edges, self.open_block) = (kind, edges.into(), None);
        Ok(())
    }

    fn parse_edge(&mut self, lexer: &mut Lexer) -> Result<Edge, String> {
        let index = lexer.accept_index("b").ok_or_else(|| lexer.describe_mismatch("a block"))?;
        let mut edge = Edge::new(self.resolve_block(index)?, 1.0);
        if lexer.starts_with("(") {
            edge.args = lexer.read_list(|lexer| self.parse_register(lexer))?.into();
        }
        if lexer.accept_keyword("probability") {
            edge.probability = lexer.read_parenthesized(Lexer::read_float)?;
        }
        Ok(edge)
    }

    fn parse_inst(&mut self, lexer: &mut Lexer<'a>) -> Result<Inst<M::Op>, String> {
        let starts_with_register =
            |lexer: &Lexer| ["%", "$", "_"].iter().any(|sigil| lexer.starts_with(sigil));
        let mut defs = Vec::new();
        if starts_with_register(lexer) {
            defs = lexer.read_separated(|lexer| self.parse_def(lexer))?;
            lexer.expect("=")?;
        }
        let op = lexer.expect_word("an opcode", |word| {
            let op = self.opcodes.get(word).copied().or_else(|| M::Op::parse_opcode(word));
            op.inspect(|&op| _ = self.opcodes.insert(word, op))
        })?;
        // The uses come first, and an immediate ends the operands.
        let (mut uses, mut is_operand_required) = (Vec::new(), false);
        let imm = loop {
            if !starts_with_register(lexer) {
                break self.parse_immediate(lexer)?;
            }
            uses.push(self.parse_register(lexer)?);
            is_operand_required = lexer.accept(",");
            if !is_operand_required {
                break Imm::None;
            }
        };
        if is_operand_required && imm == Imm::None {
            return Err(lexer.describe_mismatch("an operand"));
        }
        let (defs, uses) = (pad_registers(&defs, "defs")?, pad_registers(&uses, "uses")?);
        let mut inst = Inst::from(mc::Inst { op, defs, uses, imm });
        let mut implicit = ImplicitOperands::default();
        while !lexer.is_at_end() {
            let start = *lexer;
            match lexer.read_word() {
                "uses" => implicit.uses = self.parse_units(lexer)?,
                "defs" => implicit.defs = self.parse_units(lexer)?,
                "clobbers" => implicit.clobbers = self.parse_units(lexer)?,
                "align" => inst.memory.align = read_align(lexer)?,
                "volatile" => inst.memory.volatile = true,
                "nomerge" => inst.is_unmergeable = true,
                "loc" => inst.loc = DebugLoc(lexer.read_parenthesized(Lexer::read_integer)?),
                _ => return Err(start.describe_mismatch("an instruction attribute")),
            }
        }
        inst.implicit = self.function.intern_implicit(implicit);
        Ok(inst)
    }

    /// Returns [`Imm::None`] if no immediate is next.
    fn parse_immediate(&mut self, lexer: &mut Lexer) -> Result<Imm, String> {
        let read_addend =
            |lexer: &mut Lexer| if lexer.accept("+") { lexer.read_integer() } else { Ok(0) };
        let read_specifier = |lexer: &mut Lexer| match lexer.accept_keyword("specifier") {
            true => lexer.read_parenthesized(Lexer::read_integer).map(RelocationSpecifier),
            false => Ok(RelocationSpecifier::NONE),
        };
        Ok(if lexer.accept("#(") {
            let low = lexer.read_integer()?;
            let high = lexer.expect(",").and_then(|()| lexer.read_integer())?;
            lexer.expect(")").map(|()| Imm::Wide([low, high]))?
        } else if lexer.accept("#") {
            Imm::Int(lexer.read_integer()?)
        } else if lexer.starts_with("@") {
            let symbol = self.names.intern(&lexer.read_symbol_name()?);
            Imm::Symbol { symbol, addend: read_addend(lexer)?, specifier: read_specifier(lexer)? }
        } else if let Some(index) = lexer.accept_index("b") {
            let label = Label::from_u32(self.resolve_block(index)?.as_u32());
            Imm::Label { label, addend: read_addend(lexer)?, specifier: read_specifier(lexer)? }
        } else if let Some(index) = lexer.accept_index("slot") {
            if index as usize >= self.function.frame.objects.len() {
                return Err(format!("the frame has no object slot{index}"));
            }
            Imm::FrameIndex {
                frame_index: FrameIndex::from_u32(index),
                offset: read_addend(lexer)?,
            }
        } else {
            Imm::None
        })
    }

    /// Parses a register, followed by its class if it is virtual.
    fn parse_def(&mut self, lexer: &mut Lexer) -> Result<Reg, String> {
        let reg = self.parse_register(lexer)?;
        if let Some(vreg) = reg.as_virtual() {
            lexer.expect(":")?;
            let find_class = |word| M::Op::CLASS_NAMES.iter().position(|&name| name == word);
            let class = lexer.expect_word("a register class", find_class)?;
            self.function.classes[vreg] = RegClass(class as u8);
        }
        Ok(reg)
    }

    fn parse_register(&mut self, lexer: &mut Lexer) -> Result<Reg, String> {
        if lexer.accept("_") {
            Ok(Reg::NONE)
        } else if lexer.accept("%") {
            let index: u32 = lexer.read_integer()?;
            self.reserve_vregs(index.saturating_add(1)).map(|()| VReg::from_u32(index).into())
        } else {
            self.parse_physical_register(lexer).map(Reg::from)
        }
    }

    fn parse_physical_register(&self, lexer: &mut Lexer) -> Result<PhysReg, String> {
        let start = *lexer;
        let reg = lexer.accept("$").then(|| self.registers.get(lexer.read_word())).flatten();
        reg.copied().ok_or_else(|| start.describe_mismatch("a register"))
    }

    /// Parses a list of registers, ranges of registers and masks of units.
    fn parse_units(&self, lexer: &mut Lexer) -> Result<RegUnitSet, String> {
        let items = lexer.read_list(|lexer| {
            if lexer.starts_with("0x") {
                return lexer.read_integer::<u64>();
            }
            let first = self.parse_physical_register(lexer)?;
            let is_range = lexer.accept_keyword("to");
            let last = if is_range { self.parse_physical_register(lexer)? } else { first };
            if last < first {
                return Err("the register range is empty".into());
            }
            let get_units = |number| self.instr_info.get_reg_units(PhysReg(number)).0;
            Ok((first.0..=last.0).fold(0, |units, number| units | get_units(number)))
        })?;
        Ok(RegUnitSet(items.iter().fold(0, |units, item| units | item)))
    }
}

/// Returns `regs` followed by absent registers. `role` names them in an error.
fn pad_registers<const N: usize>(regs: &[Reg], role: &str) -> Result<[Reg; N], String> {
    match regs.len() <= N {
        true => Ok(std::array::from_fn(|index| regs.get(index).copied().unwrap_or_default())),
        false => Err(format!("an instruction has at most {N} {role}")),
    }
}
