//! Parses vector-only operands: register lists and addresses.

use halfword_mc::assembler::Cursor;
use halfword_mc::{Error, Imm, PhysReg};

use super::OperandContext;
use super::operands::OperandParser;
use crate::isa::encoding::{OperandField, RegisterField, TupleLanes};
use crate::isa::reg::{self, RegBank};
use crate::isa::{Indexing, Shift};

impl<S: OperandContext> OperandParser<'_, S> {
    pub(super) fn parse_vector_operand(
        &mut self,
        operand: &OperandField,
        line: &mut Cursor,
    ) -> Result<(), Error> {
        match *operand {
            OperandField::Tuple { first, count, stride, lanes } => {
                let start = *line;
                let listed =
                    self.parse_tuple(first.bank.unwrap_or(RegBank::Double), lanes, line)?;
                let expected = (0..count).map(|index| listed[0].0 + index * stride);
                if !expected.eq(listed.iter().map(|register| register.0)) {
                    *line = start;
                    return Err(line.expected_error("a list of another length or spacing"));
                }
                first.position.set(&mut self.inst, listed[0].into());
                first.tied.set(&mut self.inst, listed[0].into());
            }
            OperandField::NeonAddress { base, .. } => self.parse_neon_address(base, line)?,
            OperandField::MveAddress { base, .. } => {
                line.expect("[")?;
                self.parse_register(base, line)?;
                let has_offset = line.eat(",");
                self.inst.imm = if has_offset { self.parse_immediate(line)? } else { Imm::Int(0) };
                line.expect("]")?;
                if line.eat("!") {
                    self.inst.op.indexing = Indexing::Pre;
                } else if !has_offset && line.eat(",") {
                    (self.inst.imm, self.inst.op.indexing) =
                        (self.parse_immediate(line)?, Indexing::Post);
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Parses a non-empty list of registers in `bank`. Braces are optional for a single register.
    fn parse_tuple(
        &mut self,
        bank: RegBank,
        lanes: TupleLanes,
        line: &mut Cursor,
    ) -> Result<Vec<PhysReg>, Error> {
        let (has_braces, mut listed) = (line.eat("{"), Vec::<PhysReg>::new());
        let mut ends_range = false;
        loop {
            let fits =
                |&register: &PhysReg| [bank, RegBank::Quad].contains(&reg::get_bank(register));
            let named = line.parse_keyword("a vector register", |name| {
                self.context.lookup_register(name).filter(fits)
            })?;
            if lanes != TupleLanes::Whole {
                line.expect("[")?;
                if lanes.is_indexed() {
                    let lane = self.parse_immediate(line)?;
                    if ![Imm::None, lane].contains(&std::mem::replace(&mut self.inst.imm, lane)) {
                        return Err(Error::new("the lanes differ"));
                    }
                }
                line.expect("]")?;
            }
            for register in bank.iter_registers(reg::get_units(named)) {
                let range_start =
                    listed.last().filter(|_| ends_range).map_or(register.0, |last| last.0 + 1);
                listed.extend((range_start.min(register.0)..=register.0).map(PhysReg));
            }
            ends_range = line.eat("-");
            if !has_braces {
                return Ok(listed);
            } else if !ends_range && !line.eat(",") {
                return line.expect("}").map(|()| listed);
            }
        }
    }

    fn parse_neon_address(&mut self, base: RegisterField, line: &mut Cursor) -> Result<(), Error> {
        line.expect("[")?;
        self.parse_register(base, line)?;
        line.eat(",");
        if line.eat(":") {
            let log2 =
                |bits: &[u8]| (4..=8).find(|log2| (1 << log2).to_string().as_bytes() == bits);
            self.inst.op.shift = Shift::lsl(line.parse_keyword("an alignment in bits", log2)?);
        }
        line.expect("]")?;
        if line.eat(",") {
            let is_core = |&register: &PhysReg| reg::get_bank(register) == RegBank::Core;
            let index = line.parse_keyword("a core register", |name| {
                self.context.lookup_register(name).filter(is_core)
            })?;
            (self.inst.uses[1], self.inst.op.indexing) = (index.into(), Indexing::Post);
        } else if line.eat("!") {
            self.inst.op.indexing = Indexing::Post;
        }
        Ok(())
    }
}
